// One function for each kind of line. Each starts after the text that identified the line, and on failure leaves
// the cursor where it gave up.
#pragma once

#include <cstdint>
#include <string_view>

#include "../base/scan.hpp"
#include "records.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

HIGHWATER_DETAIL_HOT constexpr bool decode_index(cursor& in, index_view& index) noexcept {
  const char* const first = in.at;
  if (!in.skip('{')) return false;
  if (!in.skip('}')) {
    std::uint64_t step = 0;
    do {
      if (!in.number(step)) return false;
    } while (in.skip(','));
    if (!in.skip('}')) return false;
  }
  index = index_view(between(first, in.at));
  return true;
}

// Colors and operand numbers nearly always have one digit.
HIGHWATER_DETAIL_HOT constexpr bool decode_small_number(cursor& in, std::uint64_t& number) noexcept {
  if (is_digit(in.front()) && (in.size() == 1 || !is_digit(in.at[1]))) {
    number = static_cast<std::uint64_t>(*in.at++ - '0');
    return true;
  }
  return in.number(number);
}

template <class Line>
HIGHWATER_DETAIL_HOT constexpr bool decode_reference(Line& in, xla::value_reference& item) noexcept {
  if (!(in.skip('<') && in.number(item.id) && in.skip(' ') && in.name(item.name))) return false;
  if (in.skip(" @0>")) return true;
  if (in.front() == '{' && !decode_index(in, item.index)) return false;
  item.phi = in.skip(" (phi)");
  return (!in.skip(" @") || decode_small_number(in, item.color)) && in.skip('>');
}

constexpr bool decode_address(cursor& in, maybe<std::uint64_t>& address) noexcept {
  if (!in.skip("0x")) return true;
  std::uint64_t number = 0;
  for (int digits = 0; digits < 16; ++digits, ++in.at) {
    const int letter = (in.front() | 32) - 'a';
    if (!is_digit(in.front()) && (letter < 0 || letter > 5)) break;
    number = number * 16 + static_cast<std::uint64_t>(is_digit(*in.at) ? *in.at - '0' : letter + 10);
  }
  address = number;
  return in.skip(", ");
}

HIGHWATER_DETAIL_HOT constexpr bool decode_barred_shape(cursor& in, shape_view& shape) noexcept {
  shape = shape_view(in.take_until('|'));
  return in.skip('|');
}

// Stops before anything that it does not know, which is at the closing colon if it knows it all.
template <class Line>
HIGHWATER_DETAIL_HOT constexpr bool decode_allocation(Line& in, xla::allocation& item) noexcept {
  std::uint64_t number = 0;
  if (!(in.number(item.index) && in.skip(": ") && decode_address(in, item.address))) return false;
  if (!(in.skip("size ") && in.number(number))) return false;
  item.size = bytes{number};
  while (in.front() == ',') {
    if (in.skip(", thread-local")) {
      item.is_thread_local = true;
    } else if (in.skip(", parameter ")) {
      if (!in.number(number)) return false;
      item.parameter = number;
      if (in.skip(", shape |") && !decode_barred_shape(in, item.parameter_shape)) return false;
      if (in.skip(" at ShapeIndex ") && !decode_index(in, item.parameter_index)) return false;
    } else if (in.skip(", maybe-live-out")) {
      item.maybe_live_out = true;
    } else if (in.skip(", constant")) {
      item.constant = true;
    } else if (in.skip(", preallocated-temp")) {
      item.temp = true;
    } else if (in.skip(", color ")) {
      if (!in.number(item.color)) return false;
    } else if (in.skip(", page ")) {
      if (!in.number(item.page)) return false;
    } else if (in.skip(", output shape is |")) {
      if (!decode_barred_shape(in, item.output_shape)) return false;
    } else {
      break;
    }
  }
  return in.back() == ':' && (in.size() == 1 || in.starts_with(", "));
}

template <class Line>
HIGHWATER_DETAIL_HOT constexpr bool decode_value(Line& in, xla::value& item) noexcept {
  std::uint64_t size = 0;
  std::uint64_t offset = 0;
  if (!(decode_reference(in, item) && in.skip(" (size=") && in.number(size) && in.skip(",offset=") &&
        in.number(offset) && in.skip("): "))) {
    return false;
  }
  item.size = bytes{size};
  item.offset = bytes{offset};
  item.shape = shape_view(in.rest());
  const char last = in.back();
  in.at = in.end;
  return last == '}' || last == ']' || last == ')';
}

template <class Line>
constexpr bool decode_cross_color(Line& in, xla::cross_color_value& item) noexcept {
  return decode_reference(in, item) && in.skip(" (color=") && in.number(item.color) && in.is(")");
}

HIGHWATER_DETAIL_HOT constexpr bool decode_final_index(cursor& in, index_view& index) noexcept {
  return in.empty() || (in.skip(' ') && decode_index(in, index) && in.empty());
}

template <class Line>
HIGHWATER_DETAIL_HOT constexpr bool decode_position(Line& in, xla::position& item) noexcept {
  return in.name(item.name) && decode_final_index(in, item.index);
}

template <class Line>
HIGHWATER_DETAIL_HOT constexpr bool decode_use(Line& in, xla::use& item) noexcept {
  return in.name(item.name) && in.skip(", operand ") && decode_small_number(in, item.operand) &&
         decode_final_index(in, item.index);
}

template <class Line>
HIGHWATER_DETAIL_HOT constexpr bool decode_schedule_entry(Line& in, xla::schedule_entry& item) noexcept {
  return in.number(item.time) && in.skip(':') && in.name(item.name) && in.empty();
}

template <class Line>
HIGHWATER_DETAIL_HOT constexpr bool decode_live_range(Line& in, xla::live_range& item) noexcept {
  return in.name(item.name) && decode_index(in, item.index) && in.skip(':') && in.number(item.start) && in.skip('-') &&
         in.number(item.end) && in.empty();
}

template <class Line>
HIGHWATER_DETAIL_HOT constexpr bool decode_peak_entry(Line& in, xla::printed_peak_entry& item) noexcept {
  std::uint64_t number = 0;
  if (!in.name(item.name) || (in.front() == '{' && !decode_index(in, item.index))) return false;
  if (!(in.skip(": ") && in.number(number) && in.skip(" bytes"))) return false;
  item.size = bytes{number};
  if (in.empty()) return true;
  if (!(in.skip(" (cumulative: ") && in.number(number) && in.is(" bytes)"))) return false;
  item.cumulative = bytes{number};
  return true;
}

HIGHWATER_DETAIL_HOT constexpr bool decode_spaced_size(cursor& in, bytes& size) noexcept {
  std::uint64_t number = 0;
  if (!read_grouped(in, ' ', number) || !in.skip(" bytes")) return false;
  size = bytes{number};
  return true;
}

// The label is raw text, so the figures are found from the right.
constexpr bool decode_stack_entry(cursor in, xla::printed_stack_entry& item) noexcept {
  cursor figures = in;
  // Searching forwards for the last `(` is faster than walking back to it.
  for (cursor rest = in; rest.take_until('('), rest.skip('(');) figures = rest;
  in.end = figures.at;
  if (!in.skip_back(" (")) return false;
  item.percent = parse_decimal(figures.take_until('%'));
  bytes remaining;
  if (!(figures.skip("%, total: ") && decode_spaced_size(figures, item.total) && figures.skip(", current: ") &&
        decode_spaced_size(figures, item.current) && figures.skip(", remaining: "))) {
    return false;
  }
  const bool negative = figures.skip('-');
  if (!decode_spaced_size(figures, remaining) || !figures.is(")")) return false;
  item.remaining = negative ? delta(remaining, bytes{}) : delta(bytes{}, remaining);

  if (in.skip("  ")) {
    for (item.depth = 1; in.skip("    ") || in.skip("\xE2\x94\x82   ");) ++item.depth;
    if (!in.skip("\xE2\x94\x9C\xE2\x94\x80\xE2\x94\x80 ")) in.skip("\xE2\x94\x94\xE2\x94\x80\xE2\x94\x80 ");
  }
  item.label = in.rest();
  return true;
}

}  // namespace detail
HIGHWATER_DETAIL_END
