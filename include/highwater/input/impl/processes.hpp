// Processes that share a log interleave their lines. This puts the lines of each together.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../../support/ordered_map.hpp"
#include "prefix.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A collector puts its own time before whatever the process wrote.
inline std::string_view after_time(std::string_view line) {
  const std::size_t end = smaller(line.substr(0, 40).find_first_not_of("0123456789-/:.,+TZ "), line.size());
  const std::size_t blank = line.substr(0, end).rfind(' ');
  if (blank == std::string_view::npos || std::count(line.begin(), line.begin() + blank, ':') < 2) return line;
  return line.substr(blank + 1);
}

// `[rank3]` or `(Worker pid=489)` at the start of a line, which can only be a process.
inline std::string_view named_process(std::string_view line) {
  const cursor head(after_time(line).substr(0, 80));
  if (head.front() != '[' && head.front() != '(' && head.front() != '\033') return {};
  cursor rest = head;
  if (!rest.skip_past("[rank") && !rest.skip_past("pid=")) return {};
  const char* const first = rest.at;
  while (is_digit(rest.front())) ++rest.at;
  return between(first, rest.at);
}

// One word with a number in it and a mark after it: `0:`, `[1,0]` or `worker-3 |`. It can also be a time.
inline std::string_view short_tag(std::string_view line) {
  cursor in(line.substr(0, 48));
  for (int padding = 0; padding < 3 && in.skip(' ');) ++padding;
  const char* const first = in.at;
  const auto is_mark = [](char c) { return c == ':' || c == '|' || c == ']' || c == '>' || c == ')'; };
  bool has_number = false;
  for (; !is_blank(in.front()) && !is_mark(in.front()); ++in.at) has_number = has_number || is_digit(*in.at);
  const std::string_view tag = between(first, in.at);
  return has_number && is_mark(in.trim_front().front()) ? tag : std::string_view();
}

inline std::string without_digits(std::string_view tag) {
  std::string form(tag);
  erase_where(form, is_digit);
  return form;
}

// One of the short tags that stand for processes, if any do. They stand before an anchor, and one of them comes
// back after another, which a time or a line's number never does.
inline maybe<std::string_view> tag_of_a_process(std::string_view text) {
  ordered_set<std::string_view> before_anchors;
  std::string_view previous;
  for (cursor lines(text); !lines.empty();) {
    const std::string_view line = take_line(lines);
    const std::string_view tag = short_tag(line);
    if (tag.empty()) continue;
    const bool is_known = before_anchors.count(tag) != 0;
    if (is_known && tag != previous && without_digits(tag) == without_digits(previous)) return tag;
    if (!is_known && find_anchor(line)) before_anchors.insert(tag);
    previous = tag;
  }
  return nothing;
}

// A line with no process of its own stays with the one before it.
template <class ProcessOf>
source sorted_by(const source& input, ProcessOf process_of) {
  struct entry {
    std::size_t process;
    std::uint64_t number;
    std::string_view line;
  };
  ordered_map<std::string_view, std::size_t> processes;
  const auto for_each_line = [&](auto visit) {
    entry current{0, 0, {}};
    for (cursor lines(input.text()); !lines.empty();) {
      const std::string_view line = take_line(lines);
      const std::string_view process = process_of(line);
      if (!process.empty()) current.process = processes.try_emplace(process, processes.size()).first->second;
      current = {current.process, current.number + 1, between(line.data(), lines.at)};
      visit(current);
    }
  };
  for_each_line([](const entry&) {});
  if (processes.size() < 2) return input;

  lean_vector<entry> entries;
  for_each_line([&entries](const entry& item) { entries.push_back(item); });
  sort_items(entries, [](const entry& a, const entry& b) { return a.process < b.process; });
  line_copier out;
  for (const entry& item : entries) out.add(item.line, item.number, 0);
  return out.in_place_of(input);
}

inline source sorted_by_process(const source& input) {
  source by_name = sorted_by(input, named_process);
  const maybe<std::string_view> example = tag_of_a_process(by_name.text());
  if (!example) return by_name;
  return sorted_by(by_name, [form = without_digits(*example)](std::string_view line) {
    const std::string_view tag = short_tag(line);
    return without_digits(tag) == form ? tag : std::string_view();
  });
}

}  // namespace detail
HIGHWATER_DETAIL_END
