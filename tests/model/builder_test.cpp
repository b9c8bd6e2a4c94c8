#include <string>

#include "../support/plans.hpp"

namespace {

std::string csv_of(const hw::xla::document& doc) {
  return support::written([&](const hw::sink& out) { return hw::write_csv(out, doc); });
}

TEST(Builder, ChunksAndModuleRecordsGiveTheSameDocumentAsFiles) {
  hw::xla::document_builder builder("module_0001.jit_step.gpu_after_optimizations-buffer-assignment.txt");
  for (const char* part : {"-buffer-assignment.txt", "-buffer-assignment-values.txt", "-live-range.txt"}) {
    const std::string text = support::fixture(support::scan_mlp_stem + part);
    char buffer[16 << 10];
    hw::xla::stream stream(buffer);
    for (std::size_t at = 0; at < text.size(); at += 50) stream.feed(std::string(text, at, 50), builder);
    ASSERT_TRUE(stream.finish(builder));
  }
  {
    const std::string module_text = support::fixture(support::scan_mlp_stem + ".txt");
    ASSERT_TRUE(hw::hlo::parse(module_text, builder.for_module()));
  }
  const hw::xla::document doc = builder.finish();
  EXPECT_EQ(support::lines_of(doc.problems()) + support::lines_of(doc.notes()), "");
  EXPECT_EQ(doc.name(), "jit_step");
  EXPECT_EQ(doc.devices(), 1U);
  EXPECT_EQ(doc.graph().donations().size(), 1U);
  EXPECT_EQ(csv_of(doc), csv_of(std::get<hw::xla::document>(support::open_data("scan_mlp"))));
  EXPECT_FALSE(builder.finish());
}

// One arena with one value, and no text at all.
hw::xla::document built_by_hand(std::uint64_t allocation, std::uint64_t end) {
  hw::xla::document_builder builder("mine");
  hw::xla::allocation arena;
  arena.size = 64_B;
  arena.temp = true;
  builder(arena);
  hw::xla::value array;
  array.name = "a";
  array.size = 48_B;
  array.allocation = allocation;
  builder(array);
  builder(hw::xla::schedule{{}, 2});
  builder(hw::xla::schedule_entry{{}, 0, "start"});
  builder(hw::xla::schedule_entry{{}, 1, "a"});
  builder(hw::xla::live_range{{}, "a", {}, 1, end});
  return builder.finish();
}

TEST(Builder, TakesRecordsThatNoTextGave) {
  const hw::space_summary space = hw::summarize(built_by_hand(0, 2)).spaces.at(0);
  EXPECT_EQ(space.peak_bytes, 48_B);
  EXPECT_EQ(space.peak_time, 1U);
  EXPECT_EQ(support::lines_of(built_by_hand(1, 2).problems()), "mine: a does not follow its allocation\n");
  EXPECT_EQ(support::lines_of(built_by_hand(0, 3).problems()),
            "mine: a range must run forwards, within the schedule\n");
  EXPECT_FALSE(built_by_hand(0, 3).has_live_ranges());
}

TEST(Builder, RefusesWhatNoParserWouldGive) {
  hw::xla::document_builder builder("mine");
  auto module_records = builder.for_module();
  const auto problems_after = [&builder](const auto&... records) {
    (builder(records), ...);
    return support::lines_of(builder.finish().problems());
  };
  hw::xla::allocation arena;
  arena.size = 64_B;
  hw::xla::total total;
  EXPECT_EQ(problems_after(arena, arena), "mine: allocations must count up, and their sum fit 64 bits\n");
  EXPECT_EQ(problems_after(arena, total), "mine: the total is not the sum of the allocations\n");
  EXPECT_EQ(problems_after(hw::xla::schedule{{}, 1}, arena), "mine: this record belongs to an earlier section\n");
  EXPECT_EQ(problems_after(arena, hw::xla::schedule_entry{{}, 1, "a"}), "mine: steps must count up from 0\n");
  EXPECT_FALSE(hw::hlo::parse("HloModule f\n\nENTRY %main () -> () {\n", module_records));
  EXPECT_TRUE(support::has(problems_after(arena), "the module of mine:3:1: "));
  EXPECT_EQ(problems_after(arena), "");
}

TEST(ChangedPlan, SharesTheGraphAndLeavesTheOriginal) {
  const hw::xla::document doc(support::fixture("xla/2026.txt"));
  hw::xla::value_change halved;
  halved.value = doc.place_of(doc.values().at(7));
  halved.size = 2_KiB;
  ASSERT_EQ(hw::summarize(doc).spaces.at(0).peak_bytes, 12308_B);  // which the document then keeps
  const auto changed = doc.with_changes({halved});
  ASSERT_TRUE(changed);
  EXPECT_EQ(hw::summarize(*changed).spaces.at(0).peak_bytes, 12308_B - 2_KiB);
  EXPECT_EQ(hw::summarize(doc).spaces.at(0).peak_bytes, 12308_B);
  EXPECT_EQ(&changed->graph(), &doc.graph());
  EXPECT_TRUE(support::has(changed->notes().back(), "not packed afresh"));
  EXPECT_FALSE(doc.with_changes({hw::xla::value_change()}));

  halved.range = hw::xla::step_range{5, 6};
  EXPECT_EQ(hw::summarize(*doc.with_changes({halved})).spaces.at(0).peak_bytes, 12308_B - 4_KiB);
  halved.range = hw::xla::step_range{3, 6};
  EXPECT_FALSE(doc.with_changes({halved}));
}

TEST(Document, FindsAValueByItsId) {
  const hw::xla::document doc(support::fixture("xla/2026.txt"));
  for (const hw::xla::value_entry& item : doc.values()) EXPECT_EQ(doc.find(item.id), doc.place_of(item));
  EXPECT_FALSE(doc.find(1'000'000));
}

}  // namespace
