#include <string>
#include <string_view>

#include "../support/fixtures.hpp"

namespace {

using support::kept;
namespace dump = hw::xla;

constexpr std::string_view tiny_dump =
    "BufferAssignment:\n"
    "allocation 0: size 64, parameter 0, shape |f32[16]| at ShapeIndex {}:\n"
    " value: <1 x @0> (size=64,offset=0): f32[16]{0}\n"
    "allocation 1: size 128, preallocated-temp:\n"
    "\nTotal bytes used: 192 (192B)\n";

constexpr hw::maybe<hw::bytes> device_bytes_of(std::string_view text) {
  dump::totals totals;
  return dump::parse(text, totals) && totals.verified() ? totals.device_bytes() : hw::nothing;
}

static_assert(device_bytes_of(tiny_dump) == 192_B);
static_assert(dump::validate(tiny_dump) && !dump::validate(tiny_dump.substr(0, 100)));

TEST(XlaParse, AllocationsAndValues) {
  const std::string text = support::fixture("xla/2026.txt");
  kept<dump::allocation> allocations;
  kept<dump::value> values;
  kept<dump::cross_color_value> repeats;
  ASSERT_TRUE(dump::parse(text, hw::strict, allocations, values, repeats));
  ASSERT_EQ(allocations.size(), 6U);
  EXPECT_EQ(allocations[0].parameter, 0U);
  EXPECT_TRUE(allocations[0].maybe_live_out);
  EXPECT_FALSE(allocations[0].temp);
  EXPECT_EQ(allocations[0].parameter_index.raw(), "{1,0}");
  EXPECT_EQ(allocations[1].output_shape.raw(), "(f32[32,32], s32[])");
  EXPECT_TRUE(allocations[2].constant);
  EXPECT_TRUE(allocations[3].is_thread_local);
  EXPECT_TRUE(allocations[4].temp);
  EXPECT_EQ(allocations[4].page, 1U);
  EXPECT_EQ(allocations[5].color, 5U);
  ASSERT_EQ(values.size(), 9U);
  EXPECT_TRUE(values[6].phi);
  EXPECT_EQ(values[6].name, "while.1");
  EXPECT_EQ(values[6].index.raw(), "{0}");
  EXPECT_EQ(values[7].allocation, 4);
  EXPECT_EQ(values[7].color, 1);
  EXPECT_EQ(values[7].line, 14);
  EXPECT_EQ(values[7].offset, 4352_B);
  EXPECT_EQ(values[7].name.data(), text.data() + text.find("all-reduce"));
  ASSERT_EQ(repeats.size(), 1U);
  EXPECT_EQ(repeats[0].id, 9);
  EXPECT_EQ(repeats[0].allocation, 4);
}

TEST(XlaParse, UsedValuesAndAContinuedInstruction) {
  const std::string text = support::fixture("xla/2026.txt");
  kept<dump::position> positions;
  kept<dump::use> uses;
  kept<dump::no_uses> unused;
  kept<dump::instruction> instructions;
  ASSERT_TRUE(dump::parse(text, hw::strict, positions, uses, unused, instructions));
  EXPECT_EQ(positions.at(1).index.raw(), "{1,0}");
  EXPECT_EQ(uses.at(5).operand, 12);
  EXPECT_EQ(uses[5].value_id, 9);
  ASSERT_EQ(unused.size(), 3U);
  EXPECT_FALSE(unused[0].known);
  EXPECT_TRUE(unused[1].known);
  ASSERT_EQ(instructions.size(), 9U);
  EXPECT_TRUE(support::has(instructions[3].text, "\n\n  \"note\""));
  EXPECT_EQ(instructions[3].view().metadata().source_line(), 7U);
}

TEST(XlaParse, AnOpenBracketNeverSwallowsAHeaderOrAHeading) {
  std::string text = support::replaced(support::fixture("xla/2026.txt"), "constant(0)", "constant({");
  text = support::replaced(text, "%update, %zero)", "%update, \"");
  kept<dump::instruction> instructions;
  kept<dump::live_range> ranges;
  EXPECT_TRUE(dump::parse(text, hw::strict, instructions, ranges));
  EXPECT_EQ(instructions.size(), 9U);
  EXPECT_EQ(ranges.size(), 8U);
}

TEST(XlaParse, TimeAndThePrintedPeak) {
  const std::string text = support::fixture("xla/2026.txt");
  kept<dump::schedule> lengths;
  kept<dump::schedule_entry> schedule;
  kept<dump::live_range> ranges;
  kept<dump::printed_peak_entry> peak;
  kept<dump::printed_stack_entry> tree;
  ASSERT_TRUE(dump::parse(text, lengths, schedule, ranges, peak, tree));
  EXPECT_EQ(lengths.at(0).steps, 8U);
  EXPECT_EQ(schedule.at(4).name, "all-reduce");
  EXPECT_EQ(ranges.at(4).name, "all-reduce");
  EXPECT_EQ(ranges[4].start, 4);
  EXPECT_EQ(ranges[4].end, 6);
  EXPECT_EQ(peak.at(2).cumulative, 8196_B);
  ASSERT_EQ(tree.size(), 4U);
  EXPECT_EQ(tree[0].depth, 0);
  EXPECT_EQ(tree[1].depth, 1);
  EXPECT_EQ(tree[2].depth, 2);
  EXPECT_EQ(tree[3].depth, 1);
  EXPECT_EQ(tree[2].label, "step (a, b)");
  EXPECT_EQ(tree[1].remaining.magnitude(), 8192U);
}

TEST(XlaParse, OlderDialects) {
  const std::string old = support::fixture("xla/2021.txt");
  const std::string glued = support::fixture("xla/2024-glued.txt");
  kept<dump::allocation> allocations;
  kept<dump::printed_peak_entry> peak;
  kept<dump::definition> definitions;
  kept<dump::instruction> instructions;
  ASSERT_TRUE(dump::parse(old, hw::strict, allocations, peak));
  ASSERT_TRUE(dump::parse(glued, hw::strict, definitions, instructions, peak));
  EXPECT_EQ(allocations.at(0).address, 0x55d0c0ffee00U);
  EXPECT_TRUE(peak.at(1).index.raw().empty());
  EXPECT_EQ(peak.at(4).index.raw(), "{}");
  EXPECT_FALSE(peak[4].cumulative);
  ASSERT_EQ(definitions.size(), 2U);
  EXPECT_EQ(definitions[1].name, "y");
  EXPECT_EQ(instructions.at(0).view().metadata().op_name().raw(), R"(args[\'<1 a @0>\'])");
}

TEST(XlaParse, ASplitDumpAloneOrJoined) {
  std::string joined;
  for (const char* suffix : {"-buffer-assignment.txt", "-buffer-assignment-values.txt", "-live-range.txt"}) {
    const std::string part = support::fixture(support::scan_mlp_stem + suffix);
    const hw::result result = dump::validate(part);
    EXPECT_TRUE(result) << suffix;
    EXPECT_EQ(result.saw(dump::section::allocations), joined.empty());
    joined += part;
  }
  const hw::result result = dump::validate(joined);
  EXPECT_TRUE(result);
  EXPECT_TRUE(result.saw(dump::section::used_values));
  EXPECT_TRUE(result.saw(dump::section::printed_stack));
  EXPECT_EQ(device_bytes_of(joined), 271440_B);
}

TEST(XlaParse, RangesThatAreNotThere) {
  kept<dump::schedule> lengths;
  kept<dump::printed_peak> peaks;
  EXPECT_TRUE(dump::parse("HloLiveRange not available (finalized or constructed from proto)", lengths));
  EXPECT_TRUE(
      dump::parse("HloLiveRange (max 0):\n  InstructionSequence:\n  BufferLiveRange:\n"
                  "  Peak memory could not be determined due to unbounded dynamic shape.\n",
                  lengths, peaks));
  EXPECT_FALSE(lengths.at(0).steps);
  EXPECT_EQ(lengths.at(1).steps, 0U);
  EXPECT_FALSE(peaks.at(0).time);
}

TEST(XlaTotals, DeviceBytesDependOnTheBackend) {
  const std::string gpu = support::replaced(support::fixture("xla/2026.txt"), "page 1", "color 2");
  EXPECT_EQ(device_bytes_of(gpu), 12564_B);
  EXPECT_EQ(device_bytes_of(support::fixture("xla/tpu-padding.txt")), 34603520_B);

  dump::totals<2> cramped;
  EXPECT_TRUE(dump::parse(gpu, cramped));
  EXPECT_FALSE(cramped.device_bytes());
  EXPECT_FALSE(cramped.verified());
  dump::totals unconfirmed;
  EXPECT_TRUE(dump::parse(tiny_dump.substr(0, tiny_dump.find("\nTotal")), unconfirmed));
  EXPECT_FALSE(unconfirmed.verified());
}

TEST(XlaTotals, AValuesFileAloneFitsNoBudget) {
  const std::string values = support::fixture(support::scan_mlp_stem + "-buffer-assignment-values.txt");
  hw::xla::totals totals;
  ASSERT_TRUE(hw::xla::parse(values, totals));
  EXPECT_FALSE(totals.device_bytes());
  EXPECT_FALSE(known_to_fit(totals.device_bytes(), 1_TiB));
  EXPECT_TRUE(known_to_fit(4_B, 4_B));
  EXPECT_FALSE(known_to_fit(5_B, 4_B));
}

TEST(XlaTotals, ATileOnOneArgumentDoesNotMakeATpu) {
  const std::string text =
      "BufferAssignment:\n"
      "allocation 0: size 4096, parameter 0:\n value: <0 a @0> (size=4096,offset=0): f32[8,128]{1,0:T(8,128)}\n"
      "allocation 1: size 4096, color 2, preallocated-temp:\n value: <1 b @0> (size=4096,offset=0): f32[8,128]{1,0}\n";
  const std::string all_tiled = support::replaced(text, "{1,0}\n", "{1,0:T(8,128)}\n");
  hw::xla::totals mixed;
  hw::xla::totals tiled;
  ASSERT_TRUE(hw::xla::parse(text, mixed));
  ASSERT_TRUE(hw::xla::parse(all_tiled, tiled));
  EXPECT_EQ(mixed.device_bytes(), 8_KiB);
  EXPECT_EQ(tiled.device_bytes(), 4_KiB);
  tiled.set_backend(hw::xla::backend::gpu);
  EXPECT_EQ(tiled.device_bytes(), 8_KiB);
}

}  // namespace
