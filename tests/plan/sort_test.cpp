#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

#include "../support/fixtures.hpp"

namespace {

TEST(PlanSort, EqualsAStableSortAtEverySize) {
  std::mt19937_64 random(7);
  for (const std::size_t count : {0U, 1U, 2U, 3U, 4U, 17U, 300U, 5000U}) {
    for (const std::uint64_t mask : {0x3ULL, 0xFFF00ULL, ~0ULL}) {
      std::vector<std::uint64_t> keys(count);
      for (std::uint64_t& key : keys) key = random() & mask;
      std::vector<std::uint32_t> rows(count);
      std::iota(rows.begin(), rows.end(), 0U);
      std::vector<std::uint32_t> expected = rows;
      std::stable_sort(expected.begin(), expected.end(), [&](auto a, auto b) { return keys[a] < keys[b]; });
      std::vector<std::uint32_t> spare(2 * count);
      hw::detail::sort_by_key(rows.data(), count, spare.data(), [&](std::uint32_t row) { return keys[row]; });
      EXPECT_EQ(rows, expected) << count << " " << mask;
    }
  }
}

TEST(ValueKey, AMissingIndexEqualsAnEmptyOne) {
  constexpr hw::xla::value_key bare("fusion.4", {});
  constexpr hw::xla::value_key braced("fusion.4", hw::index_view("{}"));
  static_assert(bare == braced);
  static_assert(bare.hash() == braced.hash());
  EXPECT_NE(bare, hw::xla::value_key("fusion.4", hw::index_view("{0}")));
  EXPECT_NE(bare, hw::xla::value_key("fusion.5", {}));
}

}  // namespace
