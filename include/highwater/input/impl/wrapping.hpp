// Joins lines that a terminal or a paste broke in two. A wrong join would invent a path or a number, so each needs
// evidence. What stays broken is left out by the parsers, and noted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "prefix.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::string_view without_return(std::string_view line) {
  return line.substr(0, line.size() - (ends_with(line, "\r") ? 1 : 0));
}

// In characters, since a copy of a terminal has its tabs as spaces.
inline std::size_t width_of(std::string_view line) {
  return count_in(line, [](char c) { return (static_cast<unsigned char>(c) & 0xC0) != 0x80; });
}

inline bool is_open(std::string_view text) {
  nesting brackets;
  brackets.scan(text);
  return brackets.open();
}

inline bool starts_like_a_dump(std::string_view line) {
  for (const std::string_view head : {"allocation ", " value: ", " positions:", " uses:", " from instruction: "}) {
    if (starts_with(line, head)) return true;
  }
  return line.size() > 1 && line[0] == '<' && is_digit(line[1]) && ends_with(line, ">");
}

// Whether `next` cannot be the rest of `line`: one of our formats starts lines so, or it has the same prefix.
inline bool stands_alone(std::string_view line, std::string_view next) {
  const cursor words = cursor(next).trim();
  if (words.empty() || starts_with(next, "\t") || starts_with(next, "  ")) return true;
  if (buffer_list::is_field(words) || buffer_list::starts_entry(words)) return true;
  if (starts_like_a_dump(next) || !allocator_dump::map_in(cursor(line)).empty()) return true;
  const bool starts_sentence =
      next.size() > 2 && next[0] >= 'A' && next[0] <= 'Z' && next[1] >= 'a' && contains(next.substr(0, 12), " ");
  if (starts_sentence && ends_with(line, "by op ")) return true;  // JAX names no op
  const auto match = find_anchor(next);
  return (match && match->lead_in.empty()) || line_prefix(line.substr(0, 64), next).length_in(next) >= 3;
}

// What goes between two lines, if the first is one of a message's and only the second makes it whole.
inline maybe<std::string_view> separator_by_grammar(std::string_view line, std::string_view next) {
  if (contains(line, "Operator: ")) {
    if (stands_alone(line, next)) return nothing;
    const std::string_view fields = line.substr(line.find("Operator: "));
    // Inside quotes, the lines go together up to the one that closes them.
    if (is_open(fields)) return contains(next, "\"") ? maybe(std::string_view()) : nothing;
    const bool starts_field = starts_with(next, "source_file=\"") || starts_with(next, "source_line=");
    return starts_field ? maybe(std::string_view(" ")) : nothing;
  }
  const wording_match alone = find_wording(cursor(line));
  const bool is_unfinished =
      alone.found != nullptr && (alone.fields.missing_figures != 0 || alone.found->role == wording_role::fragment);
  next = cursor(next).trim_front().rest();  // people indent what they wrap
  if (!is_unfinished || stands_alone(line, next)) return nothing;
  // A number that ends one line and another that starts the next may or may not be one.
  if (is_digit(cursor(line).back()) && is_digit(cursor(next).front())) return nothing;
  if (find_wording(cursor(next)).found != nullptr) return nothing;
  const std::string joined = join(cursor(line).trim_back().rest(), " ", next);
  const wording_match both = find_wording(cursor(joined));
  const bool gains = both.fields.figures > alone.fields.figures;
  return gains ? maybe(std::string_view(ends_with(line, " ") ? "" : " ")) : nothing;
}

// Whether joining the two with nothing between mends something, as when a bracket closes or a sentence grows.
inline bool is_mended_by(std::string_view line, std::string_view next) {
  if (stands_alone(line, next)) return false;
  const std::string joined = join(line, next);
  if (is_open(line) && !is_open(joined)) return true;
  // These are always followed by a line of their own format, or a blank one.
  if (starts_like_a_dump(line) || contains(line, "Operator: ")) return true;
  const auto worth = [](std::string_view text) {
    const wording_match match = find_wording(cursor(text));
    return match.found == nullptr || match.found->role == wording_role::fragment ? 0 : 1 + match.fields.figures;
  };
  return worth(joined) > worth(line) + worth(next);
}

// The width at which a terminal broke this text: that of its longest lines, if one of those is plainly unfinished.
inline maybe<std::size_t> wrap_width(std::string_view text) {
  constexpr std::size_t narrowest = 40;
  constexpr std::size_t widest = 400;
  std::size_t width = 0;
  for (cursor lines(text); !lines.empty() && width <= widest;) {
    const std::string_view line = without_return(take_line(lines));
    if (line.size() > width) width = larger(width, width_of(line));
  }
  if (width < narrowest || width > widest) return nothing;
  int tries = 0;
  for (cursor lines(text); !lines.empty() && tries < 1000;) {
    const std::string_view line = without_return(take_line(lines));
    if (line.size() < width || width_of(line) != width) continue;
    if (is_mended_by(line, without_return(cursor(lines).take_until('\n')))) return width;
    ++tries;
  }
  return nothing;
}

// `separator(line so far, its last piece, next line)` says what joins them, if anything does. Unbroken text is not
// copied.
template <class Separator>
source with_lines_joined(const source& input, Separator separator) {
  constexpr std::size_t longest_joined = std::size_t{1} << 20;
  line_copier out;
  bool is_copying = false;
  std::string joined;
  std::uint64_t number = 0;
  for (cursor lines(input.text()); !lines.empty();) {
    const char* const start = lines.at;
    const std::uint64_t first = ++number;
    std::string_view piece = without_return(take_line(lines));
    std::string_view line = piece;
    while (!lines.empty() && line.size() < longest_joined) {
      const std::string_view next = without_return(cursor(lines).take_until('\n'));
      const maybe<std::string_view> between_them = separator(line, piece, next);
      if (!between_them) break;
      if (number++ == first) joined = line;
      line = joined.append(*between_them).append(piece = next);
      take_line(lines);
    }
    if (number != first && !std::exchange(is_copying, true)) {
      out.text = between(input.text().data(), start);
      for (std::uint64_t earlier = 1; earlier < first; ++earlier) out.origins.push_back({earlier, 0});
    }
    if (is_copying) out.add(line, first, 0);
    if (is_copying && lines.at[-1] == '\n') out.text += '\n';
  }
  return is_copying ? out.in_place_of(input) : input;
}

// A terminal breaks a line with its prefix, so this comes before the prefixes go.
inline source without_terminal_breaks(const source& input) {
  const maybe<std::size_t> width = wrap_width(input.text());
  if (!width) return input;
  return with_lines_joined(input, [&width](std::string_view line, std::string_view piece, std::string_view next) {
    const bool is_full = piece.size() >= *width && width_of(piece) == *width;
    return is_full && !stands_alone(line, next) ? maybe(std::string_view()) : nothing;
  });
}

inline source without_broken_sentences(const source& input) {
  return with_lines_joined(input, [](std::string_view line, std::string_view, std::string_view next) {
    return line.size() < 4096 && next.size() < 4096 ? separator_by_grammar(line, next) : nothing;
  });
}

}  // namespace detail
HIGHWATER_DETAIL_END
