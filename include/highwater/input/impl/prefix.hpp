// Removing what loggers put in front of each line. No logger is known by name: the prefix is whatever stands
// before an anchor and before the next line too, with any number free to change.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "../../support/lean_vector.hpp"
#include "../source.hpp"
#include "anchors.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class line_prefix {
 public:
  line_prefix() = default;

  line_prefix(std::string_view lead_in, std::string_view next_line) : pattern_(lead_in) {
    cursor pattern(lead_in);
    cursor line(next_line);
    if (match(pattern, line)) return;
    const auto is_word = [](char c) { return is_digit(c) || is_letter(c); };
    cursor shared(lead_in.data(), pattern.at);
    while (is_word(shared.back())) --shared.end;
    pattern_ = shared.rest();
  }

  // How much of the line is prefix: 0 if it has none.
  std::size_t length_in(std::string_view text) const {
    cursor pattern(pattern_);
    cursor line(text);
    return match(pattern, line) ? text.size() - line.size() : 0;
  }

 private:
  static bool skip_padded_number(cursor& in) {
    cursor rest = in;
    for (int padding = 0; padding < 16 && rest.skip(' ');) ++padding;
    if (!is_digit(rest.front())) return false;
    while (is_digit(rest.front())) ++rest.at;
    in = rest;
    return true;
  }

  // The pattern's last blanks may be missing, as on a line that is otherwise empty.
  static bool match(cursor& pattern, cursor& line) {
    while (!pattern.empty()) {
      cursor after_number = pattern;
      if (skip_padded_number(after_number)) {
        if (!skip_padded_number(line)) return false;
        pattern = after_number;
      } else if (line.skip(*pattern.at)) {
        ++pattern.at;
      } else {
        return cursor(pattern).trim_front().empty();
      }
    }
    return true;
  }

  std::string_view pattern_;
};

// No real prefix comes near this, and it bounds the work for each line.
inline constexpr std::size_t longest_prefix = 512;

inline std::string_view next_filled_line(cursor lines) {
  while (!lines.empty()) {
    const std::string_view line = take_line(lines);
    if (!trimmed(line).empty()) return line;
  }
  return {};
}

// Copies lines, less some bytes at the front of each, and remembers where each came from.
struct line_copier {
  std::string text;
  lean_vector<line_origin> origins;

  void add(std::string_view line_with_ending, std::uint64_t number, std::size_t removed) {
    if (!text.empty() && text.back() != '\n') text += '\n';
    text += line_with_ending.substr(removed);
    origins.push_back({number, removed});
  }
  // `input` is what the lines' numbers refer to.
  source in_place_of(const source& input) { return source_editor::rewrite(input, std::move(text), std::move(origins)); }
};

// Calls `visit(line with its ending, its number, the length of its prefix)` until that returns false.
template <class Visit>
bool for_each_prefix(std::string_view text, Visit visit) {
  line_prefix prefix;
  bool indented_lines_are_content = false;
  std::uint64_t number = 0;
  for (cursor lines(text); !lines.empty();) {
    const std::string_view line = take_line(lines);
    std::size_t removed = prefix.length_in(line);
    // Names in a dump are free text, and can spell an anchor.
    const bool is_content = indented_lines_are_content && starts_with(line.substr(removed), " ");
    const auto match = is_content ? nothing : find_anchor(line);
    if (match && match->lead_in.size() <= longest_prefix) {
      const std::string_view lead_in = match->lead_in;
      const bool exact = match->found->needs_indentation();
      removed = smaller(removed, lead_in.size());
      if (exact ? removed != lead_in.size() || removed == 0 : !trimmed(lead_in.substr(removed)).empty()) {
        prefix = line_prefix(lead_in, next_filled_line(lines));
        removed = match->found->place == anchoring::anywhere ? prefix.length_in(lead_in) : lead_in.size();
      }
      indented_lines_are_content = exact;
    }
    if (!visit(between(line.data(), lines.at), ++number, removed)) return false;
  }
  return true;
}

inline source without_prefixes(const source& input) {
  const auto is_bare = [](std::string_view, std::uint64_t, std::size_t removed) { return removed == 0; };
  if (for_each_prefix(input.text(), is_bare)) return input;
  line_copier out;
  for_each_prefix(input.text(), [&out](std::string_view line, std::uint64_t number, std::size_t removed) {
    out.add(line, number, removed);
    return true;
  });
  return out.in_place_of(input);
}

}  // namespace detail
HIGHWATER_DETAIL_END
