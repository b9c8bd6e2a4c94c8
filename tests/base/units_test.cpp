#include <cstdint>
#include <cstdio>
#include <random>

#include "../support/fixtures.hpp"

namespace {

constexpr std::uint64_t top = ~std::uint64_t{0};

static_assert(3_KiB + 1_B == hw::bytes{3073});
static_assert(hw::parse_bytes("20.7KiB") == hw::bytes{21197});
static_assert(hw::format_bytes(21216_B).view() == "20.7KiB");
static_assert(hw::cycles_to_nanoseconds(1066676, 1'600'000'000) == 666673U);

TEST(Bytes, NeverWraps) {
  EXPECT_EQ(hw::bytes{top} + 1_B, hw::bytes{top});
  EXPECT_EQ(1_B - 2_B, 0_B);
  EXPECT_EQ(1_TiB * (1ULL << 40), hw::bytes{top});
  EXPECT_FALSE(checked_add(hw::bytes{top}, 1_B));
  EXPECT_EQ(checked_add(hw::bytes{top - 1}, 1_B), hw::bytes{top});
  EXPECT_FALSE(checked_multiply(4_GiB, 1ULL << 32));
  EXPECT_EQ(checked_multiply(4_GiB, 3), 12_GiB);
}

TEST(Bytes, AlignsToAnyMultiple) {
  EXPECT_EQ(align_up(257_B, 256_B), 512_B);
  EXPECT_EQ(align_up(256_B, 256_B), 256_B);
  EXPECT_EQ(align_up(10_B, 3_B), 12_B);
  EXPECT_FALSE(align_up(10_B, 0_B));
  EXPECT_FALSE(align_up(hw::bytes{top}, 2_B));
}

TEST(Bytes, DifferenceIsExactBeyondSixtyThreeBits) {
  const hw::delta fall(hw::bytes{top}, 0_B);
  EXPECT_TRUE(fall.negative());
  EXPECT_EQ(fall.magnitude(), top);
  EXPECT_EQ(format_bytes(hw::delta(1_KiB, 3_KiB)).view(), "+2.0KiB");
  EXPECT_EQ(format_bytes(hw::delta(3_B, 1_B)).view(), "-2B");
  EXPECT_EQ(format_bytes(hw::delta(1_B, 1_B)).view(), "0B");
}

TEST(Units, ReadsSizesAsTheirWritersMeanThem) {
  EXPECT_EQ(hw::parse_bytes("16GB"), 16'000'000'000_B);
  EXPECT_EQ(hw::parse_bytes("1.5 gb"), 1'500'000'000_B);
  EXPECT_EQ(hw::parse_bytes("16GiB"), 16_GiB);
  EXPECT_EQ(hw::parse_bytes("528.00M"), 528_MiB);
  EXPECT_EQ(hw::parse_bytes("624.0 kB", hw::size_prefixes::binary), 624_KiB);
  EXPECT_EQ(hw::parse_bytes("4,096B"), 4_KiB);
  EXPECT_EQ(hw::parse_bytes("15.5EiB"), hw::bytes{31ULL << 59});
  for (const char* bad : {"", "GB", "1.5B", "1,5GB", "-1B", "16EiB", "1GiBs", "1.GB", "99999999999999999999"}) {
    EXPECT_FALSE(hw::parse_bytes(bad)) << bad;
  }
}

TEST(Units, FormatsAsPrintfDoesForXla) {
  EXPECT_EQ(format_bytes(1023_B).view(), "1023B");
  EXPECT_EQ(format_bytes(1048575_B).view(), "1024.0KiB");
  EXPECT_EQ(format_bytes(1280_B).view(), "1.2KiB");
  std::mt19937_64 random(1);
  for (int round = 0; round < 20000; ++round) {
    const std::uint64_t size = (random() >> (random() % 54)) | 1024;
    std::uint64_t count = size;
    int power = 0;
    for (; count >= 1024ULL * 1024; ++power) count /= 1024;
    char expected[32];
    ASSERT_GT(std::snprintf(expected, sizeof expected, "%.*f%ciB", power == 0 ? 1 : 2,
                            static_cast<double>(count) / 1024, "KMGTPE"[power]),
              0);
    ASSERT_STREQ(format_bytes(hw::bytes{size}).c_str(), expected);
  }
}

TEST(Units, DecimalsAreExact) {
  EXPECT_EQ(hw::parse_decimal("1,850.0"), hw::decimal{1850});
  EXPECT_EQ(format_decimal(hw::decimal{5, 3}).view(), "0.005");
  EXPECT_EQ(hw::decimal(181, 1).times(3), 54U);
  EXPECT_EQ(hw::decimal(5, 1).times(top), 1ULL << 63);
  EXPECT_FALSE(hw::decimal(2).times(top));
  EXPECT_EQ(hw::percent_of(top / 3, top), hw::decimal(333, 1));
  EXPECT_FALSE(hw::percent_of(1, 0));
  EXPECT_FALSE(hw::cycles_to_nanoseconds(1, 0));
}

}  // namespace
