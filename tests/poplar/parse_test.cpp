#include <algorithm>
#include <string>

#include "../support/fixtures.hpp"

namespace {

namespace ipu = hw::poplar;

TEST(PoplarParse, PhasesAreWholeAndGroupedByAdjacency) {
  const std::string text = support::fixture("poplar/2017.txt");
  support::kept<ipu::phase> phases;
  ASSERT_TRUE(ipu::parse(text, hw::strict, phases));
  ASSERT_EQ(phases.size(), 5U);
  EXPECT_EQ(phases[0].op, 0);
  EXPECT_EQ(phases[1].op, 1);
  EXPECT_EQ(phases[2].op, 2);
  EXPECT_EQ(phases[4].op, 2);
  EXPECT_EQ(phases[0].name, "%scale");
  EXPECT_EQ(phases[0].op_name, "dense-1/mul (x)");
  EXPECT_EQ(phases[1].executions, 2);
  EXPECT_EQ(phases[1].cycles, 200);
  EXPECT_EQ(phases[1].vertices, 64);
  EXPECT_EQ(phases[2].label, "%sum");
  EXPECT_EQ(phases[2].kind, ipu::phase_kind::pre_exchange);
  EXPECT_EQ(phases[2].cycles, 9000);
  EXPECT_EQ(phases[2].tiles_exchanging, 64);
  EXPECT_EQ(phases[2].tiles_computing, 0);
  EXPECT_EQ(phases[2].exchange_code_bytes, 3000_B);
  EXPECT_EQ(phases[3].parts.tile_sync, hw::decimal(995, 1));
  EXPECT_FALSE(phases[3].parts.global_exchange);
}

TEST(PoplarParse, MemoryOf2017) {
  const std::string text = support::fixture("poplar/2017.txt");
  support::kept<ipu::memory_total> totals;
  support::kept<ipu::memory_row> rows;
  support::kept<ipu::histogram_row> bins;
  support::kept<ipu::overspill> spills;
  support::kept<ipu::cycle_summary> cycles;
  ASSERT_TRUE(ipu::parse(text, totals, rows, bins, spills, cycles));
  EXPECT_FALSE(totals.at(0).tile);
  EXPECT_EQ(totals[0].percent, hw::decimal(125, 1));
  EXPECT_EQ(totals.at(1).tile, 3U);
  EXPECT_EQ(rows.at(0).name, "ns::Scale<float, 2>");
  EXPECT_EQ(rows.at(9).group, ipu::memory_group::category);
  EXPECT_EQ(rows.at(10).group, ipu::memory_group::exchange_code);
  EXPECT_EQ(rows.back().phase, 4U);
  ASSERT_EQ(bins.size(), 16);
  EXPECT_EQ(bins[0].tiles, 63);
  EXPECT_EQ(bins[15].high, 512_KiB);
  EXPECT_EQ(spills.at(0).size, 512_KiB);
  EXPECT_EQ(cycles.at(0).cycles, 10000);
  EXPECT_EQ(cycles[0].clock_hz, 1'600'000'000U);
}

TEST(PoplarParse, TheLaterSummary) {
  const std::string text = support::fixture("poplar/summary.txt");
  support::kept<ipu::property> properties;
  support::kept<ipu::memory_total> totals;
  support::kept<ipu::memory_row> rows;
  support::kept<ipu::histogram_row> bins;
  support::kept<ipu::cycle_summary> cycles;
  support::kept<ipu::vertex_cycles> vertices;
  ASSERT_TRUE(ipu::parse(text, hw::strict, properties, totals, rows, bins, cycles, vertices));
  EXPECT_EQ(properties.at(3).value, 524288U);
  EXPECT_EQ(properties.at(5).value, 1'250'000'000U);
  ASSERT_EQ(totals.size(), 4U);
  EXPECT_TRUE(totals[0].includes_gaps);
  EXPECT_FALSE(totals[1].includes_gaps);
  EXPECT_EQ(totals[2].tile, 1001U);
  EXPECT_TRUE(std::any_of(rows.begin(), rows.end(),
                          [](const auto& row) { return row.name == "Count8" && row.size == 1000_B; }));
  EXPECT_EQ(bins.at(0).tiles, 1023);
  EXPECT_EQ(bins[0].high, 32_KiB);
  EXPECT_EQ(cycles.at(0).cycles, 5'000'000'000U);
  EXPECT_FALSE(cycles[0].parts.host_exchange);
  EXPECT_EQ(vertices.at(0).name, "ops::Blur<half,true,3>");
  EXPECT_EQ(vertices[0].instances, 2048U);
}

TEST(PoplarParse, AnySectionOfTheSummaryMayBeMissingAndStepsAreUnknownLines) {
  const std::string text = support::fixture("poplar/summary.txt");
  EXPECT_TRUE(ipu::validate(text.substr(text.find("Execution:"))));
  EXPECT_TRUE(ipu::validate(support::cut_before(text, "Memory Usage:")));
  const std::string with_steps = text + "    OnTileExecute: blur\n      Active Tiles: 4\n";
  const hw::result result = ipu::parse(with_steps);
  EXPECT_TRUE(result);
  EXPECT_EQ(result.unknown_lines, 2);
}

TEST(PoplarParse, DamageIsAnError) {
  const std::string text = support::fixture("poplar/2017.txt");
  for (const char* from : {"Tile memory", "Number of cycles", "%scale", "%sum-post", "  Num tiles computing"}) {
    EXPECT_EQ(ipu::validate(support::cut_before(text, from)).error.code, hw::error_code::truncated) << from;
  }
  EXPECT_EQ(ipu::validate(support::replaced(text, "    Num Vertices: 64\n", "")).error.code,
            hw::error_code::out_of_order);
  EXPECT_EQ(ipu::validate(support::replaced(text, "1032 bytes", "1o32 bytes")).error.code,
            hw::error_code::malformed_line);
  EXPECT_EQ(ipu::validate(text + text).error.code, hw::error_code::second_input);
  EXPECT_EQ(ipu::validate("Memory Usage  :\n  Total\n").error.code, hw::error_code::old_dialect);
  EXPECT_EQ(ipu::validate("Memory Usage:\n").error.code, hw::error_code::truncated);
  EXPECT_EQ(ipu::parse("BufferAssignment:\n").error.code, hw::error_code::wrong_format);
}

}  // namespace
