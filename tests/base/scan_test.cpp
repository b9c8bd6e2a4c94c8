#include <cstdint>
#include <random>
#include <string>

#include "../support/fixtures.hpp"

namespace {

using native = hw::detail::native_kernel;
using portable = hw::detail::portable_kernel;

TEST(Scan, KernelsAgreeOnRandomText) {
  std::mt19937 random(2);
  const std::string alphabets[] = {"0123456789:", "0123456789999999999999999999 ", "abcxyz_.-/09AZ,{>",
                                   "\n\n <<  aaaaaaaaaaaaaaaaaaaaaaaaaa"};
  for (int round = 0; round < 20000; ++round) {
    const std::string& alphabet = alphabets[round % 4];
    std::string text(1 + random() % 200, ' ');
    for (char& c : text) c = random() % 64 == 0 ? static_cast<char>(random()) : alphabet[random() % alphabet.size()];
    const char* const at = text.data();
    const char* const end = at + text.size();
    std::uint64_t a = 0;
    std::uint64_t b = 0;
    ASSERT_EQ(native::line_end(at, end), portable::line_end(at, end));
    ASSERT_EQ(native::name_end(at, end), portable::name_end(at, end));
    ASSERT_EQ(native::skip_nested(at, end, a), portable::skip_nested(at, end, b));
    ASSERT_EQ(a, b);
    const char* const digits_end = native::number(at, end, a);
    ASSERT_EQ(digits_end, portable::number(at, end, b)) << text;
    ASSERT_TRUE(digits_end == at || a == b) << text;
  }
}

TEST(Scan, CountsMoreNewlinesThanALaneHolds) {
  const std::string text = support::each_line(std::string(100000, '\n'), " ") + "Heading\n";
  std::uint64_t lines = 0;
  EXPECT_STREQ(native::skip_nested(text.data(), text.data() + text.size(), lines), "Heading\n");
  EXPECT_EQ(lines, 100000U);
}

}  // namespace
