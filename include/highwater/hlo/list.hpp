// Splitting HLO text at the separators that are outside every bracket and quote.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../base/cursor.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A counter in place of recursion, so depth costs no stack.
struct nesting {
  std::size_t depth = 0;
  bool quoted = false;
  bool escaped = false;

  constexpr bool open() const noexcept { return depth != 0 || quoted; }

  constexpr void step(char c) noexcept {
    if (quoted) {
      quoted = escaped || c != '"';
      escaped = !escaped && c == '\\';
    } else if (c == '"') {
      quoted = true;
    } else if (c == '(' || c == '[' || c == '{') {
      ++depth;
    } else if ((c == ')' || c == ']' || c == '}') && depth != 0) {
      --depth;
    }
  }

  constexpr void scan(std::string_view text) noexcept {
    for (const char c : text) step(c);
  }
};

struct character_set {
  constexpr explicit character_set(literal members) noexcept {
    for (std::size_t i = 0; i < members.size; ++i) is_member[static_cast<unsigned char>(members.data[i])] = true;
  }

  constexpr bool has(char c) const noexcept { return is_member[static_cast<unsigned char>(c)]; }

  bool is_member[256] = {};
};

inline constexpr character_set nesting_marks("\"\\()[]{}");

// From just inside a quote to just past its end. Names are most of an instruction, and this passes them at speed.
constexpr const char* end_of_quote(const char* at, const char* end) noexcept {
  for (const char* const first = at; (at = find_char(at, end, '"')) != end; ++at) {
    const char* backslashes = at;
    while (backslashes != first && backslashes[-1] == '\\') --backslashes;
    if ((at - backslashes) % 2 == 0) return at + 1;
  }
  return end;
}

// Takes the text before the first `stop` that nothing encloses, or all of it.
constexpr std::string_view take_balanced(cursor& in, char stop) noexcept {
  const char* const first = in.at;
  const char* at = first;
  for (nesting state;;) {
    // Most characters change nothing, and are passed in a loop of their own.
    while (at != in.end && !nesting_marks.has(*at) && *at != stop) ++at;
    if (at == in.end || (*at == stop && !state.open())) break;
    if (*at == '"') {
      at = end_of_quote(at + 1, in.end);
    } else {
      state.step(*at++);
    }
  }
  in.at = at;
  return between(first, at);
}

// Takes a bracketed group and gives what is inside it.
constexpr maybe<std::string_view> take_group(cursor& in, char opening, char closing) noexcept {
  cursor scan = in;
  if (!scan.skip(opening)) return nothing;
  const std::string_view inside = take_balanced(scan, closing);
  if (!scan.skip(closing)) return nothing;
  in = scan;
  return inside;
}

}  // namespace detail

/// A lazy list, for range-for. Each `Item` is made from its text when the iterator is read.
template <class Item>
class list_view {
 public:
  class iterator {
   public:
    constexpr Item operator*() const noexcept { return Item(item_); }
    constexpr bool operator==(const iterator& other) const noexcept {
      return done_ == other.done_ && (done_ || rest_.at == other.rest_.at);
    }
    constexpr bool operator!=(const iterator& other) const noexcept { return !(*this == other); }

    constexpr iterator& operator++() noexcept {
      done_ = rest_.trim_front().empty();
      // XLA numbers every fifth item: /*index=5*/.
      if (rest_.starts_with("/*")) rest_.skip_past("*/");
      item_ = detail::take_balanced(rest_, separator_);
      rest_.skip(separator_);
      return *this;
    }

   private:
    friend class list_view;
    constexpr iterator(std::string_view text, char separator) noexcept : rest_(text), separator_(separator) { ++*this; }

    detail::cursor rest_;
    std::string_view item_;
    char separator_;
    bool done_ = false;
  };

  constexpr list_view() noexcept = default;
  constexpr explicit list_view(std::string_view text, char separator = ',') noexcept
      : text_(text), separator_(separator) {}

  constexpr iterator begin() const noexcept { return {text_, separator_}; }
  constexpr iterator end() const noexcept { return {{}, separator_}; }
  constexpr bool empty() const noexcept { return begin() == end(); }

  /// These two walk the list.
  constexpr std::size_t size() const noexcept {
    std::size_t count = 0;
    for (auto item = begin(); item != end(); ++item) ++count;
    return count;
  }

  constexpr maybe<Item> at(std::uint64_t position) const noexcept {
    for (auto item = begin(); item != end(); ++item) {
      if (position-- == 0) return *item;
    }
    return nothing;
  }

 private:
  std::string_view text_;
  char separator_ = ',';
};

/// One item of a list of integers.
class number_view {
 public:
  constexpr number_view() noexcept = default;
  constexpr explicit number_view(std::string_view text) noexcept : text_(text) {}

  constexpr std::string_view raw() const noexcept { return text_; }
  /// Empty for anything else, such as the `*` in a tile.
  constexpr maybe<std::uint64_t> value() const noexcept { return detail::whole_number(text_); }

 private:
  std::string_view text_;
};

/// A path into a nested tuple: `{1,0}`. XLA prints none for an array, which means the same as `{}`.
class index_view {
 public:
  constexpr index_view() noexcept = default;
  constexpr explicit index_view(borrowed_text text) noexcept : text_(text.view()) {}

  constexpr std::string_view raw() const noexcept { return text_; }
  constexpr bool empty() const noexcept { return text_.size() <= 2; }
  constexpr list_view<number_view> path() const noexcept { return list_view<number_view>(inside()); }

  friend constexpr bool operator==(index_view a, index_view b) noexcept { return a.inside() == b.inside(); }
  friend constexpr bool operator!=(index_view a, index_view b) noexcept { return !(a == b); }

 private:
  constexpr std::string_view inside() const noexcept {
    return empty() ? std::string_view() : std::string_view(text_.data() + 1, text_.size() - 2);
  }

  std::string_view text_;
};

HIGHWATER_DETAIL_END
