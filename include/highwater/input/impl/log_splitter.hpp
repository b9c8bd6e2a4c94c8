// Cuts a log, whose prefixes are already gone, into the dumps, reports and messages that it holds.
//
// It goes down the log until a line is an anchor, such as `BufferAssignment:`. None of the formats marks its own end,
// so the format's parser then reads on from there and tells how many lines are its own (see extent.hpp). Those
// become a module, and the walk goes on after them. An anchor that leads to nothing was an ordinary log line.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "../../support/algorithms.hpp"
#include "../../support/ordered_map.hpp"
#include "../shared/every_record.hpp"
#include "../shared/limits.hpp"
#include "../shared/usage_report.hpp"
#include "dumped_files.hpp"
#include "extent.hpp"
#include "failures.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class log_splitter {
 public:
  // A text that was only met in a folder `is_incidental`.
  log_splitter(source log, bool is_incidental)
      : is_incidental_(is_incidental), log_(std::move(log)), rest_(log_.text()) {
    // A file with a dump's name that holds only its first line is a dump that was cut, where any other is a log.
    bool trusts_anchor = parse_dump_name(log_.name()).has_value();
    while (!rest_.empty() && modules.size() + module_texts_.size() <= most_modules) {
      const std::string_view line = cursor(rest_).take_until('\n');
      const auto match = find_anchor(line);
      if (!match || !opens_here(*match) || !take(match->found->opens, trusts_anchor)) skip_lines(1);
      trusts_anchor = trusts_anchor && trimmed(line).empty();
    }
    dumped_.finish();
    failures_.finish();
    failures_.note_launcher(log_.text());
    add_module_texts();
    add_usage_report();
  }

  std::vector<module_source> modules;
  const char* near_miss = nullptr;  // a file of XLA's that holds no allocations
  bool saw_unscheduled_module = false;
  bool saw_only_warning = false;  // lines about memory that tell of no failure

 private:
  // A dump's headings start their lines, so an indented `Used values:` is not one. Poplar's may be indented, and a
  // message can start in the middle of a line, as in `RuntimeError: Out of memory while ...`.
  static bool opens_here(const anchor_match& match) {
    if (match.found->place == anchoring::anywhere) return true;
    return (match.found->needs_indentation() ? match.lead_in : trimmed(match.lead_in)).empty();
  }

  source take_lines(std::uint64_t count) {
    const char* const first = rest_.at;
    const std::uint64_t before = line_;
    skip_lines(count);
    return source_editor::slice(log_, between(first, rest_.at), before);
  }

  void skip_lines(std::uint64_t count) {
    for (; count > 0 && !rest_.empty(); --count, ++line_) take_line(rest_);
  }

  // A parser that found nothing has still read ahead. Asking it again at each anchor would take quadratic time.
  bool reject(format kind, std::uint64_t lines_read) {
    rejected_until_[kind] = line_ + lines_read;
    return false;
  }

  // Returns whether it took any lines.
  bool take(content kind, bool trusts_anchor) {
    switch (kind) {
      case content::dump: return take_parsed<xla::all_records>(format::xla, trusts_anchor);
      case content::poplar: return take_parsed<poplar::all_records>(format::poplar, false);
      case content::oom: return take_message();
      case content::dumped_file: return take_dumped_file();
      case content::module_text: return take_module_text();
      case content::usage_report: return note_usage_report();
    }
    return false;
  }

  template <class Records>
  bool take_parsed(format kind, bool trusts_anchor) {
    if (line_ < rejected_until_[kind]) return false;
    extent<Records> found;
    const result parsed = parse_every_record<Records>(rest_.rest(), found);
    if (found.refusal == error_code::wrong_format) {
      if (kind == format::xla) note_usage_report();
      return reject(kind, parsed.lines - 1);
    }
    if (found.distinctive == 0 && found.refusal == error_code::none && !(trusts_anchor && kind == format::xla)) {
      return reject(kind, parsed.lines - 1);
    }
    modules.push_back(make_module(log_.name(), kind, take_lines(larger<std::uint64_t>(found.lines(parsed), 1))));
    return true;
  }

  bool take_message() {
    // A part ends soon after its last line of its own. Parsing no further keeps a log of many false anchors linear.
    failure_part part;
    std::uint64_t lines = 0;
    for (std::uint64_t window = 2 * longest_gap_in_a_message;; window *= 2) {
      cursor ahead = rest_;
      for (lines = 0; lines < window && !ahead.empty(); ++lines) take_line(ahead);
      part = failure_part();
      static_cast<void>(parse_every_record<oom::all_records>(between(rest_.at, ahead.at), part));
      if (ahead.empty() || part.next_part != 0 || part.last_start + longest_gap_in_a_message < lines) break;
    }
    if (!part.message && !part.warning) return false;
    // Its last entry is only a few lines long, and another format may come before the next part.
    const std::uint64_t limit = part.next_part != 0 ? part.next_part - 1 : lines;
    cursor ahead = rest_;
    for (lines = 0; lines < limit; ++lines) {
      const std::string_view line = take_line(ahead);
      const auto match = lines < part.last_start ? nothing : find_anchor(line);
      if (match && match->found->opens != content::oom) break;
    }
    part.position = line_;
    saw_only_warning = saw_only_warning || !part.message;
    failures_.add(part, take_lines(lines));

    return true;
  }

  // The entry computation comes last. A module that has no end is kept as it is, and is found to be cut short.
  bool take_module_text() {
    saw_unscheduled_module = saw_unscheduled_module || !is_scheduled_text(rest_.rest());
    if (!is_scheduled_text(rest_.rest())) return false;
    std::uint64_t lines = 1;
    cursor ahead = rest_;
    bool is_in_entry = false;
    for (take_line(ahead); !ahead.empty(); ++lines) {
      const cursor line = cursor(take_line(ahead)).trim_back();
      const auto match =
          line.front() == ' ' || line.front() == '%' || is_digit(line.front()) ? nothing : find_anchor(line.rest());
      if (match && opens_here(*match)) break;
      is_in_entry = is_in_entry || line.starts_with("ENTRY ");
      if (is_in_entry && closes_computation(line.rest())) ahead.at = ahead.end;
    }
    module_texts_.push_back(take_lines(lines));
    return true;
  }

  // XLA's own plan says more, so these count only if the text has no dump.
  void add_module_texts() {
    if (any_in(modules, is_dump)) return;
    for (const source& text : module_texts_) modules.push_back(make_module(log_.name(), format::xla, text));
  }

  static bool is_dump(const module_source& item) { return item.format == format::xla; }

  // It says little, so it counts only if the text has no dump.
  bool note_usage_report() {
    const usage_totals found = read_usage_report(rest_.rest().substr(0, 4096));
    // Of the totals that a log prints for each program, the largest counts.
    if (!found.is_report ||
        (usage_report_ && found.from_python.value_or(bytes{}) <= largest_from_python_.value_or(bytes{})))
      return false;
    largest_from_python_ = found.from_python;
    usage_report_ = source_editor::slice(log_, rest_.rest(), line_);
    return false;
  }

  void add_usage_report() {
    if (!usage_report_ || any_in(modules, is_dump)) return;
    // A line of a log must not come before that log's crash, nor before the dumps of its folder.
    if (failures_.has_failure() && !largest_from_python_) return;
    if (largest_from_python_ && (is_incidental_ || failures_.has_failure())) {
      for (module_source& item : modules)
        item.notes.push_back(join("At line ", usage_report_->original_line(1),
                                  ", memory_analysis() says that a program needs ", *largest_from_python_, "."));
      return;
    }
    modules.push_back(make_module(log_.name(), format::xla, source_editor::slice(log_, {}, 0)));
    modules.back().usage_report = usage_report_;
  }

  // A file ends at its `*** End` line. If another `*** Begin` comes first, or the log's end, it was cut short.
  bool take_dumped_file() {
    cursor title = cursor(cursor(rest_).take_until('\n')).trim_back();
    if (!title.skip("*** Begin ")) return false;
    const bool whole_title = title.skip_back(" ***");
    // Other programs print such lines too, as TensorFlow does with `*** Begin stack trace ***`.
    if (!is_named_by_xla(title.rest()) && !(whole_title && parse_dump_name(title.rest()))) return false;
    skip_lines(1);
    std::uint64_t lines = 0;
    cursor ahead = rest_;
    for (; !ahead.empty() && !ahead.starts_with("*** End ") && !ahead.starts_with("*** Begin "); ++lines)
      take_line(ahead);
    dumped_.add(title.rest(), take_lines(lines), ahead.starts_with("*** End "));
    near_miss = "XLA's output without a buffer assignment";
    return true;
  }

  bool is_incidental_;
  source log_;
  cursor rest_;
  std::uint64_t line_ = 0;
  ordered_map<format, std::uint64_t> rejected_until_;
  dumped_files dumped_{modules};
  failure_joiner failures_{modules};
  std::optional<source> usage_report_;
  lean_vector<source> module_texts_;
  maybe<bytes> largest_from_python_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
