// Where a dump, a report or a message ends in a log. None has an end marker, so its own parser is asked.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "../../poplar/parse.hpp"
#include "../../xla/parse.hpp"
#include "../shared/modules.hpp"
#include "anchors.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The log resumes at the first unindented, unknown line that no record follows.
template <class Records>
struct extent {
  using handles = Records;

  std::uint64_t first_foreign_line = 0;
  std::uint64_t distinctive = 0;  // records that a stray line of some log could not have been
  error_code refusal = error_code::none;

  template <class Record>
  flow operator()(const Record& item) {
    if constexpr (std::is_same_v<Record, unknown_line>) {
      // The anchor was false, and reading on could swallow what lies between it and a true one.
      if (item.line == 1) return flow::stop;
      if (first_foreign_line == 0 && !is_blank(cursor(item.text).front())) first_foreign_line = item.line;
    } else if constexpr (std::is_same_v<Record, diagnostic>) {
      // Likewise `Total bytes used: 123 of 456`, from some other program.
      if (std::is_same_v<Records, xla::all_records> && item.line == 1 && item.code == error_code::malformed_line) {
        distinctive = 0;
        return flow::stop;
      }
      if (item.code == error_code::second_input && first_foreign_line == 0) first_foreign_line = item.line;
      // The line that caused a refusal stays in, so that the document reports it.
      if (item.code == error_code::indentation_lost || item.code == error_code::old_dialect ||
          item.code == error_code::wrong_format) {
        refusal = item.code;
        first_foreign_line = 0;
      }
    } else {
      if (item.line > first_foreign_line) first_foreign_line = 0;
      distinctive += is_distinctive(item) ? 1U : 0U;
    }
    return flow::next;
  }

  std::uint64_t lines(const result& parsed) const {
    return first_foreign_line != 0 ? first_foreign_line - 1 : parsed.lines;
  }

 private:
  static bool is_distinctive(const record&) { return true; }
  static bool is_distinctive(const xla::heading& item) { return item.section != xla::section::total; }
  static bool is_distinctive(const xla::total&) { return false; }
  static bool is_distinctive(const poplar::heading&) { return false; }
  static bool is_distinctive(const poplar::property& item) { return item.kind < poplar::property_kind::vertices; }
};

// Whether the text is one dump, or one file of one, and nothing else. It looks only at unindented lines.
inline bool is_bare_dump(std::string_view text) {
  constexpr literal headings[] = {"BufferAssignment:", "Total bytes used: ", "Used values:", "HloLiveRange "};
  std::size_t next_heading = 0;
  bool total_only = true;
  std::uint64_t lines = 0;
  for (cursor in(text); !in.empty();) {
    if (next_heading != 0 && starts_nested_line(*in.at)) {
      in.at = native_kernel::skip_nested(in.at, in.end, lines);
      continue;
    }
    const cursor line = cursor(take_line(in)).trim_back();
    if (line.empty() || (next_heading == 1 && line.starts_with("allocation "))) continue;
    while (next_heading < 4 && !line.starts_with(headings[next_heading])) ++next_heading;
    if (next_heading++ == 4) return false;
    total_only = total_only && next_heading == 2;
  }
  return !total_only;
}

// Some releases print the computation's name after its brace.
inline bool closes_computation(std::string_view line) { return line == "}" || starts_with(line, "} // "); }

// Whether the text is one scheduled module and nothing else, with its lines as XLA printed them.
inline bool is_bare_module(std::string_view text) {
  const std::string_view lines = trimmed(text);
  return is_module_text(text) && is_scheduled_text(text) && closes_computation(lines.substr(lines.rfind('\n') + 1)) &&
         contains(text.substr(0, text.find('\n') + 3), "\n\n") && !contains(text, "\nHloModule ");
}

}  // namespace detail
HIGHWATER_DETAIL_END
