// What terminals, chat and web pages add inside a line. XLA escapes both in its own names, so neither is content.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "prefix.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Replaces each `start`, with what `skip_rest` takes after it. Text that has none is not copied.
template <class SkipRest>
source with_replaced(source input, literal start, std::string_view replacement, SkipRest skip_rest) {
  cursor rest(input.text());
  if (!rest.contains(start)) return input;
  std::string out;
  for (const char* from = rest.at;; from = rest.at) {
    const bool found = rest.skip_past(start);
    out += between(from, found ? rest.at - start.size : rest.end);
    if (!found) return source_editor::edit_within_lines(std::move(input), std::move(out));
    out += replacement;
    skip_rest(rest);
  }
}

inline source with_plain_spaces(source input) {
  return with_replaced(std::move(input), "\xC2\xA0", " ", [](cursor&) {});
}

// A log that is truncated under its writer, as `copytruncate` does, has zeros where its old lines were.
inline source without_holes(source input) {
  const std::string_view text = input.text();
  input = source_editor::slice(std::move(input), text.substr(smaller(text.find_first_not_of('\0'), text.size())), 0);
  return with_replaced(std::move(input), "\n\0", "\n", [](cursor& rest) {
    while (!rest.empty() && *rest.at == '\0') ++rest.at;
  });
}

// A progress bar draws over its line after a carriage return, and what is printed next starts there too.
inline source with_returns_as_line_breaks(const source& input) {
  const auto take_drawn = [](cursor& line) {
    const char* const first = line.at;
    line.take_until('\r');
    if (cursor(line).trim_front().empty()) line.at = line.end;
    const std::string_view drawn = between(first, line.at);
    line.skip('\r');
    return drawn;
  };
  bool draws = false;
  for (cursor rest(input.text()); !draws && rest.skip_past("\r");)
    draws = !rest.empty() && *rest.at != '\n' && *rest.at != '\r';
  if (!draws) return input;
  line_copier out;
  std::uint64_t number = 1;
  for (cursor lines(input.text()); !lines.empty(); ++number) {
    const char* const first = take_line(lines).data();
    for (cursor line(first, lines.at); !line.empty();) {
      const std::string_view drawn = take_drawn(line);
      if (!drawn.empty()) out.add(drawn, number, 0);
    }
  }
  return out.in_place_of(input);
}

inline source without_colors(source input) {
  return with_replaced(std::move(input), "\033[", "", [](cursor& rest) {
    while (is_digit(rest.front()) || rest.front() == ';') ++rest.at;
    if (!rest.skip('m')) rest.skip('K');
  });
}

}  // namespace detail
HIGHWATER_DETAIL_END
