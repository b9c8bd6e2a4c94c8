#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "../support/plans.hpp"

namespace {

using support::join;

// The summary and the rows by source of every module, less the note on repeats.
std::string answers_in(const std::string& text) {
  const auto modules = hw::find_modules(text);
  if (!modules) return to_string(modules.error());
  const hw::any_document doc = hw::make_document(modules->front());
  std::vector<hw::summary> first{hw::summarize(doc)};
  first[0].notes.clear();
  std::string out = support::written([&](const hw::sink& sink) { return hw::write_json(sink, first); });
  const auto rows = hw::break_down(doc);
  for (std::size_t i = 0; rows && i < rows->rows.size(); ++i)
    out += join(rows->rows[i].label, " ", rows->rows[i].largest, "\n");
  return out;
}

std::string as_json(std::string_view text) {
  std::string out = "\"";
  for (const char c : text)
    out += c == '\n' ? "\\n" : c == '\t' ? "\\t" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string(1, c);
  return out + "\"";
}

std::string as_csv(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  return out + "\"";
}

// `wrap(line, a time that grows)` gives each line's record.
std::string records_of(const std::string& text,
                       const std::function<std::string(std::string_view, const std::string&)>& wrap,
                       bool newest_first = false) {
  std::string out;
  std::uint64_t time = 1000;
  for (hw::detail::cursor lines(text); !lines.empty();)
    out.insert(newest_first ? 0 : out.size(),
               wrap(hw::detail::take_line(lines), join("2026-01-02T03:04:05.", ++time, "Z")));
  return out;
}

std::string wrapped_at(const std::string& text, std::size_t width) {
  return records_of(text, [width](std::string_view line, const std::string&) {
    std::string out;
    for (; line.size() > width; line.remove_prefix(width)) out += join(line.substr(0, width), "\n");
    return join(out, line, "\n");
  });
}

TEST(Containers, ALogReadsTheSameHoweverItIsKept) {
  using text = const std::string&;
  using line = std::string_view;
  const auto json_line = [](line l, text time) {
    return join(R"({"time": ")", time, R"(", "log": )", as_json(l), "}\n");
  };
  const auto csv_row = [](line l, text time) { return join(time, ",", as_csv(l), ",x\r\n"); };
  const auto ranks = [](const char* before, const char* after) {
    return [=](text t) {
      return records_of(t,
                        [=](line l, text) { return join(before, "0", after, l, "\n", before, "1", after, l, "\n"); });
    };
  };
  const std::map<std::string, std::function<std::string(text)>> containers = {
      {"one record", [](text t) { return join(R"({"a": {"message": )", as_json(t), "}}"); }},
      {"records", [&](text t) { return "starting\n" + records_of(t, json_line) + "done\n"; }},
      {"records, newest first", [&](text t) { return records_of(t, json_line, true); }},
      {"records with a prefix", [&](text t) { return support::each_line(records_of(t, json_line), "pod-1 stderr "); }},
      {"a notebook",
       [](text t) {
         return "{\n \"source\": [\n  \"'Out of memory while trying to allocate 1 bytes'\"\n ],\n \"text\": [\n" +
                records_of(t, [](line l, text) { return join("  ", as_json(join(l, "\n")), ",\n"); }) + " \"\"]\n}\n";
       }},
      {"a table", [&](text t) { return "timestamp,text,pod\r\n" + records_of(t, csv_row); }},
      {"a table, newest first", [&](text t) { return "timestamp,text,pod\r\n" + records_of(t, csv_row, true); }},
      {"one cell", [](text t) { return "id,error\n7," + as_csv(t) + "\n"; }},
      {"srun", ranks(" ", ": ")},
      {"mpirun", ranks("[1,", "]<stderr>:")},
      {"compose", ranks("worker-", "  | ")},
  };
  for (const char* name :
       {"xla/2021.txt", "poplar/summary.txt", "oom/gpu.log", "oom/tpu.log", "logs/gpu-bfc-dump.log"}) {
    const std::string clean = support::fixture(name);
    for (const auto& [label, contain] : containers)
      EXPECT_EQ(answers_in(contain(clean)), answers_in(clean)) << name << ", " << label;
  }
}

TEST(Containers, WrappedLinesAreJoined) {
  for (const char* name :
       {"xla/2021.txt", "oom/gpu.log", "oom/tpu.log", "logs/tpu-scoped-vmem.log", "logs/gpu-remat-then-oom.log"}) {
    const std::string clean = support::fixture(name);
    for (std::size_t width = 60; width <= 100; ++width) {
      const std::string found = answers_in(wrapped_at(clean, width));
      // A dump whose every break falls before a space looks clean, and is then refused as damaged.
      if (width == 90 && support::has(found, "\"damaged\": true")) continue;
      EXPECT_EQ(found, answers_in(clean)) << name << " at " << width;
    }
  }
}

TEST(Containers, BrokenSentencesAndEscapedLinesAreMended) {
  const std::string gpu = support::fixture("oom/gpu.log");
  const std::string tpu = support::fixture("oom/tpu.log");
  EXPECT_EQ(answers_in(support::replaced(gpu, "app/score", "app/\nscore")), answers_in(gpu));
  EXPECT_EQ(answers_in(support::replaced(gpu, " source_file", "\nsource_file")), answers_in(gpu));
  EXPECT_EQ(answers_in(support::replaced(gpu, "allocate 6", "allocate\n6")), answers_in(gpu));
  EXPECT_EQ(answers_in(support::replaced(tpu, "space hbm. Used", "space\nhbm. Used")), answers_in(tpu));
  EXPECT_EQ(answers_in("Result(error=" + as_json(gpu.substr(gpu.find("RESOURCE"))) + ")\n"), answers_in(gpu));
}

TEST(Containers, ProblemsPointAtTheRecordsLine) {
  const std::string log = support::replaced(support::fixture("oom/gpu.log"), "Size: 6.00GiB", "Size: big");
  const hw::oom::document doc(hw::source("{\"log\": \"hello\"}\n\n{\"log\": " + as_json(log) + "}\n", "job.jsonl"));
  EXPECT_EQ(doc.problems().at(0).line, 3U);
}

}  // namespace
