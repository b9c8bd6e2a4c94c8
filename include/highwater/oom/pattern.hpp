// Matches a line against a wording's template, such as
//   Used <used> of <capacity>|~ capacity by <excess>
//   <name>   a size such as `4.50GiB` or `12 bytes`, or text up to whatever the template has next
//   <#name>  a bare number
//   <_>      text that is passed over
//   |        all before this must match; without it, only the words before the first field must
//   ~        what follows can be anywhere later in the line, or missing
// Scripts cut lines short, so a match keeps the fields that it got. A field that may itself be cut is left out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../base/units.hpp"
#include "../hlo/list.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// `7.45GiB`, `528.00M` or `8000000000 bytes`. A bare number is refused, since it may have been cut short.
constexpr maybe<bytes> take_oom_size(cursor& in) noexcept {
  cursor rest = cursor(in).trim_front();
  const char* const first = rest.at;
  while (is_digit(rest.front()) || rest.front() == '.') ++rest.at;
  const char* const digits_end = rest.at;
  if (rest.starts_with(" GB")) ++rest.at;
  while ((rest.front() | 32) >= 'a' && (rest.front() | 32) <= 'z') ++rest.at;
  const std::string_view word = between(first, rest.at);
  if (rest.at == digits_end && !rest.skip(" bytes")) return nothing;
  const auto size = parse_bytes(word, size_prefixes::binary);
  if (size) in = rest;
  return size;
}

// What a template's fields were filled with.
struct oom_fields {
  // A size with a name of its own, from `<+its name>`. The parts add up to what is needed.
  struct part {
    std::string_view name;
    bytes size;
  };

  maybe<bytes> request, used, capacity, excess, free, hole, estimate, original, target, tile;
  std::string_view space, program, op, op_name, shape, dimensions, type, allocator, device, profile;
  part parts[3] = {};
  std::size_t part_count = 0;
  std::size_t figures = 0;          // how many of the template's numbers were found
  std::size_t missing_figures = 0;  // and how many not

  constexpr maybe<bytes>* number_named(cursor name) noexcept {
    struct entry {
      literal name;
      maybe<bytes>* field;
    };
    const entry all[] = {{"request", &request}, {"used", &used}, {"capacity", &capacity}, {"excess", &excess},
                         {"free", &free},       {"hole", &hole}, {"estimate", &estimate}, {"original", &original},
                         {"target", &target},   {"tile", &tile}};
    for (const entry& item : all) {
      if (name.is(item.name)) return item.field;
    }
    return nullptr;
  }

  constexpr std::string_view* text_named(cursor name) noexcept {
    struct entry {
      literal name;
      std::string_view* field;
    };
    const entry all[] = {{"space", &space},   {"program", &program},       {"op", &op},     {"op_name", &op_name},
                         {"shape", &shape},   {"dimensions", &dimensions}, {"type", &type}, {"allocator", &allocator},
                         {"device", &device}, {"profile", &profile}};
    for (const entry& item : all) {
      if (name.is(item.name)) return item.field;
    }
    return nullptr;
  }
};

// Takes a template's words, up to its next field or mark.
constexpr std::string_view take_words(cursor& pattern) noexcept {
  const char* const first = pattern.at;
  while (!pattern.empty() && *pattern.at != '<' && *pattern.at != '|' && *pattern.at != '~') ++pattern.at;
  return between(first, pattern.at);
}

class pattern_matcher {
 public:
  // `line_is_cut` is for the last line of a text that has no final newline.
  constexpr pattern_matcher(oom_fields& out, bool line_is_cut) noexcept : out_(out), line_is_cut_(line_is_cut) {}

  // `line` starts where the template does.
  constexpr bool match(cursor pattern, cursor line) noexcept {
    cursor head(pattern.take_until('~'));
    const char* const mark = find_char(head.at, head.end, '|');
    cursor in = line;
    if (mark != head.end) {
      if (!match_all(cursor(head.at, mark), in)) return false;
      head.at = mark + 1;
    }
    match_all(head, in);
    while (pattern.skip('~')) {
      const cursor piece(pattern.take_until('~'));
      cursor words = piece;
      in = line;
      if (!move_to(in, take_words(words))) in.at = in.end;
      match_all(piece, in);
    }
    return true;
  }

 private:
  static constexpr bool is_at(cursor in, std::string_view words) noexcept {
    return in.size() >= words.size() && std::char_traits<char>::compare(in.at, words.data(), words.size()) == 0;
  }

  static constexpr bool move_to(cursor& in, std::string_view words) noexcept {
    for (cursor scan = in; (scan.at = find_char(scan.at, scan.end, *words.data())) != scan.end; ++scan.at) {
      if (!is_at(scan, words)) continue;
      in = scan;
      return true;
    }
    return false;
  }

  constexpr bool match_all(cursor pattern, cursor& in) noexcept {
    bool matches = true;
    while (!pattern.empty()) {
      const std::string_view words = take_words(pattern);
      matches = matches && is_at(in, words);
      if (matches) in.at += words.size();
      if (!pattern.skip('<')) break;
      const cursor name(pattern.take_until('>'));
      pattern.skip('>');
      cursor next = pattern;
      matches = matches && fill(name, take_words(next), in);
      if (out_.text_named(name) == nullptr && !name.is("_")) ++(matches ? out_.figures : out_.missing_figures);
    }
    return matches;
  }

  constexpr bool fill(cursor name, std::string_view next_words, cursor& in) noexcept {
    const bool is_part = name.skip('+');
    const bool is_bare = name.skip('#');
    maybe<bytes>* const number = out_.number_named(name);
    if (!is_part && number == nullptr) return fill_text(name, next_words, in);
    const maybe<bytes> size = is_bare ? take_number(in, next_words) : take_oom_size(in);
    if (size && is_part && out_.part_count < 3) out_.parts[out_.part_count++] = {name.rest(), *size};
    if (size && number != nullptr) *number = size;
    return size.has_value();
  }

  // Only what follows a number shows that it is whole.
  constexpr maybe<bytes> take_number(cursor& in, std::string_view next_words) const noexcept {
    std::uint64_t value = 0;
    if (!in.number(value)) return nothing;
    const bool is_whole = next_words.empty() ? !in.empty() || !line_is_cut_ : in.front() == *next_words.data();
    return is_whole ? maybe(bytes{value}) : nothing;
  }

  constexpr bool fill_text(cursor name, std::string_view next_words, cursor& in) noexcept {
    cursor text = in;
    if (!next_words.empty()) {
      if (!move_to(in, next_words)) return false;
      text.end = in.at;
    } else {
      text = cursor(take_balanced(in, ' '));
      while (text.back() == '.' || text.back() == ',' || text.back() == ':') --text.end;
      // These two names are acted on, and in their wordings something always follows them.
      const bool needs_ending = line_is_cut_ || name.is("space") || name.is("program");
      if (text.empty() || (needs_ending && text.end == in.end)) return false;
    }
    if (std::string_view* const field = out_.text_named(name)) *field = text.rest();
    return true;
  }

  oom_fields& out_;
  bool line_is_cut_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
