#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <set>
#include <utility>
#include <vector>

#include "../support/plans.hpp"

namespace {

// Slices overlap at will here, which no sound plan does.
std::vector<support::planned_allocation> random_plan(std::mt19937& random, std::uint64_t steps,
                                                     std::size_t most_values) {
  std::vector<support::planned_allocation> plan;
  std::uint64_t names = 0;
  for (const char* flags : {"parameter 0", "maybe-live-out", "preallocated-temp", "preallocated-temp"}) {
    support::planned_allocation home{1 + random() % 60, flags, {}};
    for (std::size_t count = random() % most_values; count > 0; --count) {
      const std::uint64_t offset = random() % home.size;
      const std::uint64_t start = random() % (steps + 1);
      const std::uint64_t size = random() % (std::min<std::uint64_t>(home.size - offset, 400 / most_values) + 1);
      home.values.push_back({support::join("v", names++), offset, size, start, start + random() % (steps + 1 - start)});
    }
    plan.push_back(std::move(home));
  }
  return plan;
}

// Temp bytes and all bytes, counted one by one.
std::pair<std::uint64_t, std::uint64_t> count_live_bytes(const std::vector<support::planned_allocation>& plan,
                                                         std::uint64_t step) {
  std::pair<std::uint64_t, std::uint64_t> live;
  for (const support::planned_allocation& home : plan) {
    std::set<std::uint64_t> taken;
    for (const support::planned_value& item : home.values) {
      for (std::uint64_t i = 0; i < item.size && item.start <= step && step <= item.end; ++i)
        taken.insert(item.offset + i);
    }
    live.first += home.flags == "preallocated-temp" ? taken.size() : 0;
    live.second += taken.size();
  }
  return live;
}

TEST(Timeline, TheSweepAndTheBreakdownEqualABruteForceCount) {
  std::mt19937 random(3);
  for (int round = 0; round < 150; ++round) {
    const std::uint64_t steps = 1 + random() % 12;
    const auto plan = random_plan(random, steps, round % 10 == 0 ? 150 : 8);
    const hw::xla::document doc(support::dump_of(plan, steps));
    const std::vector<hw::xla::occupancy> timeline = hw::xla::timeline(doc, 0);
    const hw::space_summary space = hw::summarize(doc).spaces.at(0);
    ASSERT_EQ(timeline.size(), steps + 1);

    std::vector<std::pair<std::uint64_t, std::uint64_t>> counted;
    std::uint64_t most = 0;
    for (std::uint64_t step = 0; step <= steps; ++step) {
      const auto [temp, all] = counted.emplace_back(count_live_bytes(plan, step));
      most = std::max(most, all);
      ASSERT_EQ(timeline[step][hw::xla::memory_kind::temp].count(), temp);
      ASSERT_EQ(timeline[step].total().count(), all);
      hw::breakdown_options options;
      options.at = step;
      support::amounts kinds = support::amounts_of(support::rows_by(doc, {hw::key::kind}, options).rows);
      ASSERT_EQ(kinds["temp"], temp);
      ASSERT_EQ(kinds["slack"] + kinds["idle"] + all, space.reserved_bytes.count());
    }
    const auto peak = std::max_element(counted.begin(), counted.end());
    ASSERT_EQ(space.peak_time, static_cast<std::uint64_t>(peak - counted.begin()));
    ASSERT_EQ(space.peak_bytes, space.reserved_bytes - space.temp_bytes + hw::bytes{peak->first});
    ASSERT_EQ(space.max_live_bytes, hw::bytes{most});
  }
}

TEST(Summary, OfARealDump) {
  const hw::summary figures = hw::summarize(support::open_data("scan_mlp"));
  const hw::space_summary& space = figures.spaces.at(0);
  EXPECT_TRUE(figures.verified);
  EXPECT_TRUE(figures.notes.empty());
  EXPECT_EQ(figures.name, "jit_step");
  EXPECT_EQ(space.argument_bytes, 73728_B);
  EXPECT_EQ(space.output_bytes, 65556_B);
  EXPECT_EQ(space.alias_bytes, 65536_B);
  EXPECT_EQ(space.peak_time, 51U);
  EXPECT_EQ(figures.printed_peak_time, 27U);
  EXPECT_EQ(space.peak_bytes, 270436_B);
  EXPECT_EQ(space.max_live_bytes, 270416_B);
  EXPECT_EQ(space.thread_local_bytes, 12_B);
}

TEST(Summary, OfPoplarReports) {
  const hw::summary old = hw::summarize(support::open_data("poplar/2017.txt"));
  EXPECT_EQ(old.tiles, 64U);
  EXPECT_EQ(old.ops, 3U);
  EXPECT_EQ(old.tiles_out_of_memory, 1U);
  EXPECT_EQ(old.worst_tile->index, 3);
  EXPECT_EQ(old.tile_capacity_bytes, 256_KiB);
  EXPECT_TRUE(old.tile_capacity_derived);
  EXPECT_EQ(old.imbalance, hw::decimal{16});
  const hw::summary later = hw::summarize(support::open_data("poplar/summary.txt"));
  EXPECT_EQ(later.memory_bytes, 10'000'000_B);
  EXPECT_EQ(later.worst_tile->size, 70000_B);
  EXPECT_EQ(later.tile_capacity_bytes, 512_KiB);
  EXPECT_FALSE(later.tile_capacity_derived);
  EXPECT_FALSE(later.ops);
}

TEST(Summary, RanksModulesAndNumbersThoseOfOneName) {
  std::vector<hw::summary> modules(3);
  modules[0].name = modules[1].name = "f";
  modules[0].device_bytes = 1_B;
  modules[1].device_bytes = 2_B;
  modules[2].format = hw::format::oom;
  modules[2].requested_bytes = 9_B;
  const std::vector<hw::ranked_module> ranked = rank(modules);
  EXPECT_EQ(ranked[0].index, 1);
  EXPECT_EQ(ranked[0].label, "f");
  EXPECT_EQ(ranked[1].label, "f#2");
  EXPECT_EQ(ranked[2].index, 2);
}

}  // namespace
