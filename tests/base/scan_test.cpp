#include <cstdint>
#include <random>
#include <string>
#include <string_view>

#include "../support/fixtures.hpp"

namespace {

using native = hw::detail::native_kernel;
using portable = hw::detail::portable_kernel;

TEST(Scan, KernelsAgreeOnRandomText) {
  std::mt19937 random(2);
  const std::string alphabets[] = {"0123456789:", "0123456789999999999999999999 ", "abcxyz_.-/09AZ,{>",
                                   "\n\n <<  aaaaaaaaaaaaaaaaaaaaaaaaaa", std::string(40, ' ') + "\t\r\n:"};
  for (int round = 0; round < 20000; ++round) {
    const std::string& alphabet = alphabets[round % 5];
    std::string text(1 + random() % 200, ' ');
    for (char& c : text) c = random() % 64 == 0 ? static_cast<char>(random()) : alphabet[random() % alphabet.size()];
    const char* const at = text.data();
    const char* const end = at + text.size();
    std::uint64_t a = 0;
    std::uint64_t b = 0;
    ASSERT_EQ(native::line_end(at, end), portable::line_end(at, end));
    ASSERT_EQ(native::name_end(at, end), portable::name_end(at, end));
    const char* const line_end = hw::detail::cursor(at, portable::line_end(at, end)).trim_back().end;
    ASSERT_EQ(native::colon(at, line_end, end), portable::colon(at, line_end, end));
    ASSERT_EQ(native::blanks_end(at, line_end, end), portable::blanks_end(at, line_end, end));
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

TEST(Scan, FindsAPartAtEveryPlaceInAText) {
  const std::string part = "transpose(";
  for (std::size_t size = part.size(); size < 70; ++size) {
    for (std::size_t at = 0; at + part.size() <= size; ++at) {
      std::string text = std::string(size, 't').replace(at, part.size(), part);
      ASSERT_TRUE(native::contains(text, part)) << text;
      ASSERT_FALSE(native::contains(std::string_view(text).substr(0, at + part.size() - 1), part)) << text;
      text[at + 4] = '?';  // its first and last letters still match
      ASSERT_FALSE(native::contains(text, part)) << text;
    }
  }
}

}  // namespace
