// String helpers for the layers that have a heap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "../base/config.hpp"
#include "../base/scan.hpp"
#include "../base/units.hpp"
#include "../hlo/metadata.hpp"
#include "lean_vector.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline bool starts_with(std::string_view text, std::string_view head) { return text.substr(0, head.size()) == head; }

inline bool ends_with(std::string_view text, std::string_view tail) {
  return text.size() >= tail.size() && text.substr(text.size() - tail.size()) == tail;
}

HIGHWATER_DETAIL_SHARED inline bool contains(std::string_view text, std::string_view part) {
  return native_kernel::contains(text, part);
}

inline std::string_view trimmed(std::string_view text) { return cursor(text).trim().rest(); }

inline std::string upper_case(std::string text) {
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c;
  return text;
}

// `layer_12/mlp` becomes `layer_*/mlp`.
inline std::string with_numbers_folded(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!is_digit(text[i]) || i == 0 || !is_digit(text[i - 1])) out += is_digit(text[i]) ? '*' : text[i];
  }
  return out;
}

// Takes a line and its newline, and returns the line.
inline std::string_view take_line(cursor& in) {
  const std::string_view line = in.take_until('\n');
  in.skip('\n');
  return line;
}

// Text, or a figure that is yet to be written out. A caller only stores these, and one function does the writing.
class piece {
 public:
  piece(const char* text) noexcept : text_(text), kind_(kind::terminated) {}
  piece(std::string_view text) noexcept : text_(text.data()), number_(text.size()) {}
  piece(const std::string& text) noexcept : text_(text.data()), number_(text.size()) {}
  piece(bytes size) noexcept : number_(size.count()), kind_(kind::size) {}
  piece(decimal number) noexcept : number_(number.digits()), places_(number.places()), kind_(kind::fraction) {}

  template <class Number, std::enable_if_t<std::is_integral_v<Number>, int> = 0>
  piece(Number number) noexcept : number_(static_cast<std::uint64_t>(number)), kind_(kind::number) {}

  HIGHWATER_DETAIL_SHARED void append_to(std::string& out) const {
    char digits[20];
    std::size_t first = sizeof digits;
    switch (kind_) {
      case kind::text: out.append(text_, static_cast<std::size_t>(number_)); return;
      case kind::terminated: out.append(text_); return;
      case kind::size: out += format_bytes(bytes{number_}).view(); return;
      case kind::fraction: out += format_decimal(decimal{number_, places_}).view(); return;
      case kind::number: break;
    }
    for (std::uint64_t rest = number_; rest != 0 || first == sizeof digits; rest /= 10)
      digits[--first] = static_cast<char>('0' + rest % 10);
    out.append(digits + first, sizeof digits - first);
  }

 private:
  enum class kind : unsigned char { text, terminated, number, size, fraction };

  const char* text_ = nullptr;
  std::uint64_t number_ = 0;
  unsigned places_ = 0;
  kind kind_ = kind::text;
};

inline void append(std::string& out, const piece& part) { part.append_to(out); }

HIGHWATER_DETAIL_SHARED inline std::string join_pieces(std::initializer_list<piece> parts) {
  std::string out;
  for (const piece& part : parts) part.append_to(out);
  return out;
}

template <class... Parts>
HIGHWATER_DETAIL_HOT inline std::string join(const Parts&... parts) {
  return join_pieces({piece(parts)...});
}

// `word(item)` for each item, with a separator between them.
template <class Items, class Word>
std::string joined(const Items& items, std::string_view separator, const Word& word) {
  std::string text;
  std::string_view next;
  for (const auto& item : items) text += join(std::exchange(next, separator), word(item));
  return text;
}

// 1,066,676
HIGHWATER_DETAIL_SHARED inline std::string grouped(std::uint64_t number) {
  std::string text = join(number);
  for (std::size_t at = text.size(); at > 3; at -= 3) text.insert(at - 3, 1, ',');
  return text;
}

// "1 tile", "2 tiles"
HIGHWATER_DETAIL_SHARED inline std::string counted(std::uint64_t count, std::string_view noun) {
  return join(grouped(count), " ", noun, count == 1 ? "" : "s");
}

HIGHWATER_DETAIL_SHARED inline std::string percent_text(std::uint64_t part, std::uint64_t whole) {
  const auto percent = percent_of(part, whole);
  return percent ? join(*percent, "%") : "-";
}

// "8.3"
HIGHWATER_DETAIL_SHARED inline std::string ratio_text(std::uint64_t part, std::uint64_t whole) {
  const auto tenths = multiply_divide(part, 10, whole);
  return tenths ? join(decimal{*tenths, 1}) : "-";
}

}  // namespace detail

HIGHWATER_DETAIL_SHARED inline std::string to_string(escaped_view text) {
  std::string out(text.raw().size(), '\0');
  out.resize(text.unescape(out.data(), out.size()).value_or(std::string_view()).size());
  return out;
}

namespace detail {

// Copies of text that never move, for views to point into.
class string_pool {
 public:
  std::string_view keep(std::string_view text) {
    if (room_ < text.size()) {
      // Small at first, for the many pools that keep only a few words.
      room_ = larger(text.size(), std::size_t{256} << smaller<std::size_t>(2 * blocks_.size(), 8));
      next_ = blocks_.emplace_back(std::unique_ptr<char[]>(new char[room_])).get();
    }
    const std::string_view copy(next_, text.copy(next_, text.size()));
    next_ += text.size();
    room_ -= text.size();
    return copy;
  }

  template <class View>
  void keep_view(View& view) {
    view = View(keep(view.raw()));
  }

 private:
  lean_vector<std::unique_ptr<char[]>> blocks_;
  char* next_ = nullptr;
  std::size_t room_ = 0;
};

}  // namespace detail
HIGHWATER_DETAIL_END
