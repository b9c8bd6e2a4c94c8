// Dumps written from a list of values, and short ways to ask about a document.
#pragma once

#include <cstdint>
#include <highwater/highwater.hpp>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "fixtures.hpp"

namespace support {

using hw::detail::join;

struct planned_value {
  std::string name;
  std::uint64_t offset, size, start, end;
  std::string rest = "fusion()";  // of its instruction, from the opcode on
  std::vector<std::string> users = {};
};

struct planned_allocation {
  std::uint64_t size;
  std::string flags;
  std::vector<planned_value> values;
};

inline std::string from_line(std::uint64_t line, const std::string& call = "fusion()",
                             const std::string& file = "net.py") {
  return join(call, ", metadata={op_name=\"jit(f)/part", line, "/op\" source_file=\"", file, "\" source_line=", line,
              "}");
}

// Each value's instruction runs at its start. A step that starts none is named `step5` and so on.
inline std::string dump_of(const std::vector<planned_allocation>& plan, std::uint64_t steps) {
  std::string head = "BufferAssignment:\n", blocks, ranges;
  std::map<std::uint64_t, std::string> schedule;
  std::uint64_t index = 0, id = 0, total = 0;
  for (const planned_allocation& home : plan) {
    head += join("allocation ", index++, ": size ", home.size, ", ", home.flags, ":\n");
    total += home.size;
    for (const planned_value& item : home.values) {
      const std::string reference = join("<", id++, " ", item.name, " @0>");
      const std::string shape = join("u8[", item.size, "]{0}");
      head += join(" value: ", reference, " (size=", item.size, ",offset=", item.offset, "): ", shape, "\n");
      blocks += join(reference, "\n positions:\n  ", item.name, "\n uses:\n");
      for (const std::string& user : item.users) blocks += join("  ", user, ", operand 0\n");
      blocks += join(" from instruction: %", item.name, " = ", shape, " ", item.rest, "\n");
      ranges += join("    ", item.name, "{}:", item.start, "-", item.end, "\n");
      schedule.emplace(item.start, item.name);
    }
  }
  std::string text = join(head, "\nTotal bytes used: ", total, "\n\nUsed values:\n", blocks, "\n\nHloLiveRange (max ",
                          steps, "):\n  InstructionSequence:\n");
  for (std::uint64_t step = 0; step < steps; ++step) {
    text += join("    ", step, ":", schedule.count(step) != 0 ? schedule[step] : join("step", step), "\n");
  }
  return join(text, "  BufferLiveRange:\n", ranges, "  Live ranges at 0 (peak):\n");
}

inline hw::any_document open_data(const std::string& name) {
  auto modules = hw::read_modules(data_path(name));
  EXPECT_TRUE(modules) << to_string(modules.error());
  return hw::make_document(modules ? modules->front() : hw::module_source());
}

template <class Document>
hw::breakdown rows_by(const Document& doc, std::vector<hw::key> by, hw::breakdown_options options = {}) {
  options.by = std::move(by);
  auto rows = hw::break_down(doc, options);
  EXPECT_TRUE(rows) << to_string(rows.error());
  return rows ? *rows : hw::breakdown();
}

using amounts = std::map<std::string, std::uint64_t>;

inline amounts amounts_of(const std::vector<hw::row>& rows) {
  amounts all;
  for (const hw::row& item : rows) all[item.label] = item.amount;
  return all;
}

inline std::string lines_of(const std::vector<std::string>& notes) {
  std::string all;
  for (const std::string& note : notes) all += note + "\n";
  return all;
}

inline std::string lines_of(const std::vector<hw::problem>& problems) {
  std::string all;
  for (const hw::problem& item : problems) all += to_string(item) + "\n";
  return all;
}

// `write` is given a sink.
template <class Write>
std::string written(Write write) {
  std::string text;
  EXPECT_TRUE(write(hw::append_to(text)));
  return text;
}

}  // namespace support
