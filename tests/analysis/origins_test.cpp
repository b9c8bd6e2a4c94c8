#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "../support/plans.hpp"

namespace {

// Frame 3 is in a library, under line 20 of the user's file. Frames 4 and 5 are each other's parents.
const std::string module_with_frames = R"(HloModule f

FileNames
1 "train.py"
2 "env/lib/python3.12/site-packages/flax/linear.py"

FunctionNames
1 "main"

FileLocations
1 {file_name_id=1 function_name_id=1 line=10}
2 {file_name_id=1 function_name_id=1 line=20}
3 {file_name_id=2 function_name_id=1 line=30}

StackFrames
1 {file_location_id=1 parent_frame_id=1}
2 {file_location_id=2 parent_frame_id=2}
3 {file_location_id=3 parent_frame_id=3}
4 {file_location_id=3 parent_frame_id=6}
5 {file_location_id=3 parent_frame_id=5}

%body (p: u8[8]) -> u8[8] {
  %p = u8[8]{0} parameter(0)
  %inner = u8[8]{0} negate(%p), metadata={op_name="jit(f)/neg" stack_frame_id=1}
  ROOT %out = u8[8]{0} bitcast(%inner)
}
)";

hw::xla::document with_frames(const std::vector<support::planned_value>& values, bool has_module_text = true) {
  hw::module_source input;
  input.texts.emplace_back(support::dump_of({{64, "preallocated-temp", values}}, 4));
  if (has_module_text) input.module_text = hw::source(module_with_frames);
  return hw::xla::document(input);
}

std::string source_of(const hw::xla::document& doc, const char* name,
                      hw::frame_choice choice = hw::frame_choice::user) {
  const hw::xla::origin from = story_of(doc, name, choice)->origin;
  return support::join(from.source ? to_string(*from.source) : "none", from.inferred_from.empty() ? "" : " from ",
                       from.inferred_from);
}

TEST(Origins, PrefersTheUsersFrameAndEndsCycles) {
  const hw::xla::document doc = with_frames({{"a", 0, 8, 0, 1, "dot(), metadata={stack_frame_id=3}"},
                                             {"b", 8, 8, 1, 2, "dot(), metadata={stack_frame_id=4}"}});
  EXPECT_EQ(source_of(doc, "a"), "train.py:20");
  EXPECT_TRUE(support::has(source_of(doc, "a", hw::frame_choice::innermost), "linear.py:30"));
  EXPECT_EQ(story_of(doc, "a")->stack.size(), 3U);
  EXPECT_TRUE(support::has(source_of(doc, "b"), "linear.py:30"));
  EXPECT_EQ(story_of(doc, "b")->stack.size(), 1U);
}

TEST(Origins, InfersThroughTheDataFlowAndNotFromAnEqualOffset) {
  const hw::xla::document doc = with_frames({{"made", 0, 8, 0, 1, support::from_line(5), {"copied"}},
                                             {"copied", 8, 8, 1, 2, "copy(%made)"},
                                             {"stranger", 0, 8, 1, 3, "iota()"}});
  EXPECT_EQ(source_of(doc, "copied"), "net.py:5 from made");

  EXPECT_EQ(source_of(doc, "stranger"), "none");
}

TEST(Origins, AFusionWithNoLineTakesItsBodys) {
  const hw::xla::document doc(support::replaced(module_with_frames, "HloModule f", "HloModule f, is_scheduled=true") +
                              "\nENTRY %main () -> u8[8] {\n  %x = u8[8]{0} parameter(0)\n"
                              "  ROOT %fused = u8[8]{0} fusion(%x), calls=%body\n}\n");
  EXPECT_EQ(source_of(doc, "fused"), "train.py:10 from inner");
}

TEST(Origins, SaysWhenTheModuleTextIsNeeded) {
  const hw::breakdown rows =
      support::rows_by(with_frames({{"a", 0, 64, 0, 1, "dot(), metadata={stack_frame_id=3}"}}, false), {});
  EXPECT_EQ(rows.rows.at(0).label, "(no source)");
  EXPECT_TRUE(support::has(support::lines_of(rows.notes), "HLO text"));
}

TEST(Origins, SaysWhenTheModuleTextLacksAFrame) {
  const hw::breakdown rows =
      support::rows_by(with_frames({{"a", 0, 64, 0, 1, "dot(), metadata={stack_frame_id=9}"}}), {});
  EXPECT_TRUE(support::has(support::lines_of(rows.notes), "cut short"));
}

TEST(Origins, TakesCopiesOfTheValues) {
  const hw::any_document any = support::open_data("scan_mlp");
  const auto& doc = std::get<hw::xla::document>(any);
  const std::vector<hw::xla::value_entry> copies(doc.values().rbegin(), doc.values().rend());
  hw::xla::origins origins(doc);
  for (const hw::xla::value_entry& copy : copies) {
    EXPECT_EQ(doc.allocation_of(copy).index, copy.allocation);
    EXPECT_EQ(origins.of(copy).inferred_from, story_of(doc, name_of(copy))->origin.inferred_from);
  }
}

TEST(Origins, LoopStateGetsALineAndIsReportedAsInferred) {
  const hw::row temp = support::rows_by(support::open_data("scan_mlp"), {hw::key::kind, hw::key::source}).rows.at(0);
  EXPECT_EQ(support::amounts_of(temp.children),
            (support::amounts{{"workloads.py:24", 172108}, {"workloads.py:23", 24576}}));
  EXPECT_GT(temp.inferred, temp.amount / 4);
}

TEST(Story, TellsUsesAndSlotMates) {
  const hw::any_document any = support::open_data("scan_mlp");
  const auto& doc = std::get<hw::xla::document>(any);
  const auto story = story_of(doc, "copy.15");
  ASSERT_TRUE(story);
  EXPECT_EQ(story->time, 27U);
  EXPECT_EQ(story->uses->at(0).name, "tuple.10");
  EXPECT_EQ(story->uses->at(0).time, 29U);
  EXPECT_EQ(story->slot_mates.at(0)->name, "copy.34");
  EXPECT_EQ(story_of(doc, "weights")->value->name, "weights.1");
  EXPECT_EQ(story_of(doc, "55")->value, story->value);
  EXPECT_EQ(name_of(*story_of(doc, "while.20")->value), "while.20{2}");
  EXPECT_FALSE(story_of(doc, "copy.1"));
}

// These three once pointed into a document that was gone, which AddressSanitizer shows.
TEST(Lifetimes, AStoryKeepsItsDocument) {
  const auto story = story_of(hw::xla::document(support::fixture("xla/2026.txt")), "kernel");
  EXPECT_EQ(story->value->name, "kernel");
  EXPECT_EQ(story->allocation->size, 8448_B);
}

TEST(Lifetimes, OriginsOutliveTheirDocument) {
  auto first = std::make_unique<hw::xla::document>(support::fixture("xla/2026.txt"));
  hw::xla::origins origins(*first);
  const hw::xla::document second = std::move(*first);  // NOLINT(performance-move-const-arg)
  first.reset();
  EXPECT_EQ(to_string(*origins.of(second.values().at(8)).source), "model.py:11");
}

TEST(Lifetimes, ALoopOverTheUsesKeepsThem) {
  const hw::xla::document doc(support::fixture("xla/2026.txt"));
  static_assert(!std::is_reference_v<decltype(*doc.uses(doc.values().at(7)))>);
  std::string users;
  for (auto& usage : *doc.uses(doc.values().at(7))) users += support::join(usage.name, " ");
  EXPECT_EQ(users, "offload update ");
  EXPECT_EQ(doc.uses(doc.values().at(4)).error().message, "the dump does not list its uses");
}

}  // namespace
