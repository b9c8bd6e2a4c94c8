#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <variant>

#include "../fuzz/oracles.hpp"
#include "../support/plans.hpp"

namespace {

using hw::detail::json_value;
using support::has;
using support::written;

hw::any_document hostile_names() {
  const std::string name = R"(=1+2/\033[31m|`x`;</script>\377\303\251 12)";
  return hw::xla::document(
      support::dump_of({{64,
                         "preallocated-temp",
                         {{"a", 0, 64, 0, 1,
                           "dot(), metadata={op_name=\"" + name + "\" source_file=\"@" + name + "\" source_line=1}"}}}},
                       2));
}

json_value as_json(const std::string& text) {
  json_value root;
  EXPECT_TRUE(hw::detail::json_reader(text).read(root)) << text;
  return root;
}

TEST(Output, TextFromADumpStaysText) {
  const hw::any_document doc = hostile_names();
  const hw::breakdown rows = support::rows_by(doc, {hw::key::source});
  const std::string screen = written([&](const hw::sink& out) { return hw::write_overview(out, doc); });
  const std::string details = written([&](const hw::sink& out) { return hw::write_details(out, doc); });
  const std::string table = written([&](const hw::sink& out) { return hw::write_csv(out, doc); });
  const std::string markdown = written([&](const hw::sink& out) { return hw::write_markdown(out, *diff({}, rows)); });
  const std::string folded = written([&](const hw::sink& out) { return hw::write_folded(out, *hw::profile_of(doc)); });
  EXPECT_TRUE(fuzz::is_safe_text(screen + details + table + markdown + folded));
  EXPECT_TRUE(has(screen, "\\x1b[31m")) << screen;
  EXPECT_TRUE(has(screen, "\xEF\xBF\xBD\xC3\xA9")) << screen;
  EXPECT_FALSE(has(details, "<"));
  EXPECT_TRUE(has(as_json(details).find("values")->items[0].string("source"), "\033[31m|`x`;</script>"));
  EXPECT_TRUE(has(table, ",\"'=1+2/")) << table;
  EXPECT_TRUE(has(table, ",\"'@=1+2/")) << table;
  EXPECT_TRUE(has(markdown, "| `` @=1+2/\\x1b[31m\\|`x`;")) << markdown;
  EXPECT_EQ(std::count(folded.begin(), folded.end(), ';'), 2) << folded;
  EXPECT_TRUE(has(folded, "#12 64\n")) << folded;
}

TEST(Output, TablesFitTheWidthAndColorIsOptional) {
  const hw::any_document doc = support::open_data("scan_mlp");
  hw::text_style style;
  for (const std::size_t width : {std::size_t{60}, std::size_t{80}}) {
    style.width = width;
    const std::string screen = written([&](const hw::sink& out) { return hw::write_overview(out, doc, style); });
    for (hw::detail::cursor lines(screen); !lines.empty();)
      EXPECT_LE(hw::detail::columns_of(hw::detail::take_line(lines)), width) << screen;
    EXPECT_TRUE(has(screen, "workloads.py:24"));
    EXPECT_FALSE(has(screen, "XLA marks"));
    EXPECT_FALSE(has(screen, "\033"));
  }
  style.color = true;
  EXPECT_TRUE(has(written([&](const hw::sink& out) { return hw::write_overview(out, doc, style); }), "\033[1m"));
}

TEST(Output, FourLayersAreOneRowWithTheirPartsAddedUp) {
  hw::breakdown rows;
  rows.by = {hw::key::scope};
  for (int i = 0; i < 4; ++i) {
    hw::row& layer = rows.rows.emplace_back();
    layer.label = support::join("layer_", i);
    for (const char* part : {"mlp", i == 3 ? "head" : "attention"}) {
      layer.children.emplace_back().label = part;
      layer.amount += layer.children.back().amount = 100;
    }
    rows.total += layer.amount;
  }
  const std::string table = written([&](const hw::sink& out) { return hw::write_text(out, rows); });
  for (const char* line : {"800B  100.0%  layer_* (4)\n", "400B   50.0%    mlp\n", "300B   37.5%    attention\n",
                           "100B   12.5%    head\n"})
    EXPECT_TRUE(has(table, line)) << table;
}

TEST(Output, TablesHaveARemainderAndJsonHasEveryRow) {
  const hw::breakdown rows = support::rows_by(support::open_data("xla/2026.txt"), {hw::key::value});
  hw::text_style style;
  style.top = 3;
  EXPECT_TRUE(has(written([&](const hw::sink& out) { return write_text(out, rows, style); }), "276B   2.2%  (3 more)"));
  const json_value root = as_json(written([&](const hw::sink& out) { return write_json(out, rows); }));
  EXPECT_EQ(root.number("total_bytes"), 12564U);
  EXPECT_EQ(root.find("rows")->items.size(), 6);
}

TEST(Output, RecordsAreJsonLinesWithTheOriginalLineNumbers) {
  const auto modules = hw::find_modules("log\n" + support::fixture("xla/2021.txt"));
  const std::string lines = written([&](const hw::sink& out) { return write_records(out, modules->front()); });
  EXPECT_TRUE(has(
      lines, "\n{\"record\":\"live_range\",\"name\":\"pair\",\"index\":\"{1}\",\"start\":1,\"end\":2,\"line\":49}\n"))
      << lines;
}

TEST(Output, ThePagesOwnershipAgreesWithTheBreakdownAtEveryStep) {
  const hw::any_document doc = support::open_data("scan_mlp");
  const json_value details = as_json(written([&](const hw::sink& out) { return hw::write_details(out, doc); }));
  for (std::uint64_t step = 0; step <= 66; ++step) {
    hw::breakdown_options options;
    options.at = step;
    support::amounts expected = support::amounts_of(support::rows_by(doc, {hw::key::value}, options).rows);
    for (const json_value& item : details.find("values")->items) {
      const bool live = item.number("start") <= step && item.number("end") >= step;
      const std::uint64_t held = live ? *item.number(item.number("end") == step ? "held_last" : "held") : 0;
      ASSERT_EQ(held, expected[item.string(item.string("argument").empty() ? "name" : "argument")]) << step;
    }
  }
}

TEST(Output, PerfettoSlicesNeverOverlapOnATrack) {
  const hw::any_document doc = support::open_data("scan_mlp");
  const json_value trace =
      as_json(written([&](const hw::sink& out) { return hw::write_perfetto(out, std::get<hw::xla::document>(doc)); }));
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> busy_until;
  std::size_t slices = 0;
  std::uint64_t most_live = 0;
  for (const json_value& event : trace.find("traceEvents")->items) {
    if (event.string("ph") == "C") most_live = std::max(most_live, *event.find("args")->number("live"));
    if (event.string("ph") != "X") continue;
    std::uint64_t& until = busy_until[{*event.number("pid"), *event.number("tid")}];
    EXPECT_GE(*event.number("ts"), until);
    until = *event.number("ts") + *event.number("dur");
    ++slices;
  }
  EXPECT_EQ(slices, 66U + 67U);
  EXPECT_EQ(most_live, 270416U);
}

TEST(Output, AProfileHasFullStacksAndAddsUp) {
  const auto stacks = hw::profile_of(support::open_data("scan_mlp"));
  std::uint64_t sum = 0;
  for (const hw::sample& one : stacks->samples) sum += one.amount;
  EXPECT_EQ(sum, 271440U);
  EXPECT_TRUE(has(written([&](const hw::sink& out) { return write_folded(out, *stacks); }),
                  "jit_step;<module> (compile_dumps.py:132);main ("));
}

TEST(Output, AFailingSinkFailsTheWrite) {
  int calls = 0;
  EXPECT_FALSE(hw::write_details([&calls](std::string_view) { return ++calls < 0; }, support::open_data("scan_mlp")));
  EXPECT_EQ(calls, 1);
}

TEST(Output, ThePageDrawsAnUnsoundArenaAsOneBlockAndSaysWhy) {
  const hw::xla::document doc(
      support::dump_of({{96, "preallocated-temp", {{"a", 0, 64, 0, 5}, {"b", 32, 64, 2, 6}}}}, 8));
  const json_value details = as_json(written([&](const hw::sink& out) { return hw::write_details(out, doc); }));
  EXPECT_FALSE(details.find("allocations")->items[0].flag("timed"));
  EXPECT_TRUE(has(details.find("problems")->items[0].text, "shares bytes with a"));
}

TEST(Output, ABufferTypeIsLabelledAsItsArray) {
  const std::string text = support::dump_of({{64, "preallocated-temp", {{"a", 0, 64, 0, 1}}}}, 2);
  const hw::xla::document doc(support::replaced(text, "): u8[64]{0}", "): b(u8[64]{0})"));
  EXPECT_EQ(support::rows_by(doc, {hw::key::shape}).rows.at(0).label, "u8[64]");
}

}  // namespace
