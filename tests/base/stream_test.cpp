#include <cstddef>
#include <string>
#include <vector>

#include "../support/fingerprint.hpp"
#include "../support/fixtures.hpp"

namespace {

template <class Grammar>
void expect_same_at_every_split(const std::string& text) {
  const auto whole = support::whole_print<Grammar>(text);
  EXPECT_EQ(whole, (support::whole_print<Grammar, typename Grammar::all_records, hw::detail::portable_kernel>(text)));
  EXPECT_EQ(whole, support::chunked_print<Grammar>(text, 1, 1, 2048));
  for (std::size_t split = 1; split < text.size(); ++split) {
    ASSERT_EQ(whole, support::chunked_print<Grammar>(text, split, text.size(), 2048)) << "split at " << split;
  }
}

TEST(Stream, GivesTheSameRecordsAtEverySplit) {
  for (const char* name : {"xla/2026.txt", "xla/2024-glued.txt", "xla/2021.txt"})
    expect_same_at_every_split<hw::detail::xla_grammar>(support::fixture(name));
  for (const char* name : {"poplar/2017.txt", "poplar/summary.txt"})
    expect_same_at_every_split<hw::detail::poplar_grammar>(support::fixture(name));
  for (const char* name : {"oom/gpu.log", "oom/tpu.log", "logs/gpu-bfc-dump.log", "logs/gpu-remat-then-oom.log",
                           "logs/tf-oom-tensor.log", "logs/tpu-vmem-no-sizes.log", "logs/tpu-scoped-vmem.log"})
    expect_same_at_every_split<hw::detail::oom_grammar>(support::fixture(name));
  const std::string list = support::fixture("oom/gpu.log");
  expect_same_at_every_split<hw::detail::oom_grammar>(list.substr(list.find("\tBuffer 1")));
}

TEST(Stream, SplitsInsideCrlfAndTheByteOrderMark) {
  expect_same_at_every_split<hw::detail::xla_grammar>("\xEF\xBB\xBF" +
                                                      support::each_line(support::fixture("xla/2026.txt"), "", "\r"));
}

TEST(Stream, TheFingerprintNoticesAChangedField) {
  const std::string text = support::fixture("xla/2026.txt");
  EXPECT_NE(support::whole_print<hw::detail::xla_grammar>(text),
            support::whole_print<hw::detail::xla_grammar>(support::replaced(text, "operand 12", "operand 13")));
}

template <class Stream, class... Handlers>
hw::result in_small_pieces(const std::string& text, Handlers&&... handlers) {
  char buffer[1024];
  Stream stream(buffer);
  for (std::size_t at = 0; at < text.size(); at += 300)
    stream.feed(std::string_view(text).substr(at, 300), handlers...);
  return stream.finish(handlers...);
}

TEST(Stream, AClippedInstructionKeepsItsGluedHeader) {
  const std::string text = support::replaced(support::fixture("xla/2024-glued.txt"), "parameter(0)",
                                             "parameter(0), config=\"" + std::string(20000, 'x') + "\"");
  std::vector<std::string> clipped;
  support::kept<hw::xla::definition> definitions;
  EXPECT_TRUE(in_small_pieces<hw::xla::stream>(text, definitions, [&](const hw::xla::instruction& item) {
    if (item.clipped) clipped.emplace_back(item.text);
  }));
  ASSERT_EQ(definitions.size(), 2U);
  EXPECT_EQ(definitions[1].id, 6U);
  ASSERT_EQ(clipped.size(), 1U);
  EXPECT_TRUE(support::has(clipped[0], "%x = f32[16]{0} parameter(0)"));
  EXPECT_TRUE(support::has(clipped[0], "xxx...xxx"));
  EXPECT_EQ(clipped[0].back(), '}');
}

TEST(Stream, AClippedHeaderKeepsItsSizeAndFlags) {
  const std::string text =
      support::replaced(support::fixture("xla/2026.txt"), "|f32[32,32]|", "|(" + std::string(5000, '7') + ")|");
  support::kept<hw::xla::allocation> all;
  EXPECT_TRUE(in_small_pieces<hw::xla::stream>(text, all));
  EXPECT_TRUE(all.at(0).clipped);
  EXPECT_TRUE(all[0].maybe_live_out);
  EXPECT_FALSE(all.at(1).clipped);
  EXPECT_EQ(all[0].size, 4096_B);
}

TEST(Stream, ClippedLabelsKeepTheirCountsAndTheirOps) {
  std::string text = support::fixture("poplar/2017.txt");
  for (int i = 0; i < 3; ++i) text = support::replaced(text, "\n%sum", "\n%" + std::string(3000, 's'));
  support::kept<hw::poplar::phase> phases;
  EXPECT_TRUE(in_small_pieces<hw::poplar::stream>(text, phases));
  EXPECT_TRUE(phases.at(4).clipped);
  EXPECT_EQ(phases[4].executions, 2U);
  EXPECT_EQ(phases[4].op, 2U);
}

TEST(Stream, RefusesATinyBufferAndCanBeReset) {
  char buffer[1024];
  hw::xla::stream tiny(buffer, 100);
  EXPECT_FALSE(tiny.feed("BufferAssignment:\n"));
  EXPECT_EQ(tiny.finish().error.code, hw::error_code::limit_exceeded);

  hw::xla::stream stream(buffer);
  EXPECT_EQ(stream.finish().error.code, hw::error_code::empty_input);
  stream.reset();
  EXPECT_TRUE(stream.feed(support::fixture("xla/2021.txt"), hw::strict));
  EXPECT_TRUE(stream.finish(hw::strict));
}

}  // namespace
