// String helpers for the layers that have a heap.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "../base/scan.hpp"
#include "../base/units.hpp"
#include "../hlo/metadata.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline bool starts_with(std::string_view text, std::string_view head) { return text.substr(0, head.size()) == head; }

inline bool ends_with(std::string_view text, std::string_view tail) {
  return text.size() >= tail.size() && text.substr(text.size() - tail.size()) == tail;
}

inline bool contains(std::string_view text, std::string_view part) { return native_kernel::contains(text, part); }

inline std::string_view trimmed(std::string_view text) { return cursor(text).trim().rest(); }

inline std::string upper_case(std::string text) {
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c;
  return text;
}

// Takes a line and its newline, and returns the line.
inline std::string_view take_line(cursor& in) {
  const std::string_view line = in.take_until('\n');
  in.skip('\n');
  return line;
}

inline void append(std::string& out, std::string_view text) { out += text; }
inline void append(std::string& out, std::uint64_t number) { out += std::to_string(number); }
inline void append(std::string& out, bytes size) { out += format_bytes(size).view(); }
inline void append(std::string& out, delta change) { out += format_bytes(change).view(); }
inline void append(std::string& out, decimal number) { out += format_decimal(number).view(); }

template <class... Parts>
std::string join(const Parts&... parts) {
  std::string out;
  (append(out, parts), ...);
  return out;
}

// 1,066,676
inline std::string grouped(std::uint64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t at = text.size(); at > 3; at -= 3) text.insert(at - 3, 1, ',');
  return text;
}

// "1 tile", "2 tiles"
inline std::string counted(std::uint64_t count, std::string_view noun) {
  return join(grouped(count), " ", noun, count == 1 ? "" : "s");
}

inline std::string percent_text(std::uint64_t part, std::uint64_t whole) {
  const auto percent = percent_of(part, whole);
  return percent ? join(*percent, "%") : "-";
}

// "8.3"
inline std::string ratio_text(std::uint64_t part, std::uint64_t whole) {
  const auto tenths = multiply_divide(part, 10, whole);
  return tenths ? join(decimal{*tenths, 1}) : "-";
}

}  // namespace detail

inline std::string to_string(escaped_view text) {
  std::string out(text.raw().size(), '\0');
  out.resize(text.unescape(out.data(), out.size()).value_or(std::string_view()).size());
  return out;
}

HIGHWATER_DETAIL_END
