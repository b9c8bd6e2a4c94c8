// Poplar's kinds of line. Pasted reports are shifted and re-indented, so a line is known by its words alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "../base/scan.hpp"
#include "../base/units.hpp"
#include "records.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// `key : value`, split at the first colon. Both are trimmed, and `value` keeps its place for error columns.
struct poplar_line {
  const char* start;
  cursor text;
  cursor key;
  cursor value;

  template <class Kernel>
  HIGHWATER_DETAIL_HOT constexpr explicit poplar_line(const line_cursor<Kernel>& line) noexcept
      : start(line.start),
        text(Kernel::blanks_end(line.at, line.end, line.readable), line.end),
        key(text),
        value(text) {
    key.end = Kernel::colon(text.at, text.end, line.readable);
    value.at = key.end == text.end ? key.end : Kernel::blanks_end(key.end + 1, text.end, line.readable);
    key.trim_back();
  }

  constexpr std::string_view whole() const noexcept { return between(start, text.end); }
  constexpr std::size_t indent() const noexcept { return static_cast<std::size_t>(text.at - start); }

  template <class Out>
  HIGHWATER_DETAIL_HOT constexpr void malformed(Out& out, const char* expected) const {
    out.malformed_at(start, value, expected);
  }
};

template <class Meaning>
struct keyword {
  literal text;
  Meaning meaning;
};

template <const auto& Table, std::size_t... Rows>
HIGHWATER_DETAIL_HOT constexpr auto look_up_in(cursor key, std::index_sequence<Rows...>) noexcept {
  maybe<decltype(Table[0].meaning)> found;
  static_cast<void>(((key.is(Table[Rows].text) && (found = Table[Rows].meaning)) || ...));
  return found;
}

// The table is a template's argument so that the search unrolls, and each keyword is compared as a few constant words.
template <const auto& Table>
HIGHWATER_DETAIL_HOT constexpr auto look_up(cursor key) noexcept {
  return look_up_in<Table>(key, std::make_index_sequence<sizeof Table / sizeof Table[0]>());
}

HIGHWATER_DETAIL_HOT constexpr bool decode_count(cursor& in, std::uint64_t& count) noexcept {
  return read_grouped(in, ',', count);
}

HIGHWATER_DETAIL_HOT constexpr bool decode_size(cursor& in, bytes& size) noexcept {
  std::uint64_t count = 0;
  if (!decode_count(in, count) || !(in.trim_front().skip("bytes") || in.skip('B'))) return false;
  size = bytes{count};
  return true;
}

inline constexpr keyword<poplar::property_kind> poplar_properties[] = {
    {"Number of IPUs", poplar::property_kind::ipus},
    {"Tiles per IPU", poplar::property_kind::tiles_per_ipu},
    {"Total Tiles", poplar::property_kind::tiles},
    {"Memory Per-Tile", poplar::property_kind::tile_bytes},
    {"Total Memory", poplar::property_kind::total_bytes},
    {"Clock Speed (approx)", poplar::property_kind::clock_hz},
    {"Number of Replicas", poplar::property_kind::replicas},
    {"IPUs per Replica", poplar::property_kind::ipus_per_replica},
    {"Tiles per Replica", poplar::property_kind::tiles_per_replica},
    {"Memory per Replica", poplar::property_kind::replica_bytes},
    {"Number of vertices", poplar::property_kind::vertices},
    {"Number of edges", poplar::property_kind::edges},
    {"Number of variables", poplar::property_kind::variables},
    {"Number of compute sets", poplar::property_kind::compute_sets},
};

constexpr bool decode_clock(cursor& in, std::uint64_t& hertz) noexcept {
  decimal rate;
  if (!read_decimal(in, rate)) return false;
  const bool giga = in.trim_front().skip("GHz");
  const auto scaled = rate.times(giga ? 1'000'000'000 : 1'000'000);
  hertz = scaled.value_or(0);
  return scaled && (giga || in.skip("MHz"));
}

constexpr bool decode_property(cursor& in, poplar::property& item) noexcept {
  using kind = poplar::property_kind;
  if (item.kind == kind::clock_hz) return decode_clock(in, item.value) && in.empty();
  if (item.kind == kind::tile_bytes || item.kind == kind::total_bytes || item.kind == kind::replica_bytes) {
    const auto size = parse_bytes(in.rest(), size_prefixes::binary);
    item.value = size.value_or(bytes{}).count();
    return size && in.back() == 'B';
  }
  return decode_count(in, item.value) && in.empty();
}

constexpr bool is_size_row(const poplar_line& in) noexcept {
  return in.text.ends_with(" bytes") || in.text.ends_with(" B");
}

// Type names hold colons, commas and spaces, so the size is read from the right.
constexpr bool decode_size_row(poplar_line& in, poplar::memory_row& item) noexcept {
  cursor name = in.text;
  name.take_back_until(' ');
  name.trim_back();
  while (is_digit(name.back()) || name.back() == ',') --name.end;
  in.value = cursor(name.end, in.text.end);
  if (!(is_blank(name.back()) || name.back() == ':') || !decode_size(in.value, item.size)) return false;
  name.trim_back().skip_back(":");
  item.name = name.trim_back().rest();
  return !item.name.empty();
}

constexpr bool decode_histogram_row(cursor& in, poplar::histogram_row& item) noexcept {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  if (!(decode_count(in, low) && in.trim_front().skip('-') && decode_count(in.trim_front(), high))) return false;
  while (in.skip(' ') || in.skip('*')) {
  }
  const bool in_bytes = in.skip('(');
  item.low = bytes{low} * (in_bytes ? 1 : 1024);
  item.high = bytes{high} * (in_bytes ? 1 : 1024);
  return decode_count(in.trim_front(), item.tiles) && (in_bytes ? in.is(")") : in.empty());
}

// `NAME : 57.4 ( 0.0%)` or `NAME (63 instances): 4,536`
constexpr bool decode_vertex_cycles(poplar_line& in, poplar::vertex_cycles& item) noexcept {
  cursor name = in.text;
  in.value = cursor(name.take_back_until(':')).trim_front();
  if (!name.skip_back(":") || !read_decimal(in.value, item.cycles)) return false;
  if (name.skip_back(" instances)")) {
    item.instances = whole_number(name.take_back_until('('));
    if (!item.instances || !name.skip_back("(") || !in.value.empty()) return false;
  }
  item.name = name.trim_back().rest();
  return true;
}

constexpr bool is_phase_label(cursor in) noexcept {
  return in.ends_with(" execution)") || in.ends_with(" executions)");
}

// Labels are free text, so they are taken apart from the right.
constexpr bool decode_phase_label(cursor in, poplar::phase& item) noexcept {
  cursor count(in.take_back_until('('));
  if (!in.skip_back(" (") || !count.number(item.executions) || !count.starts_with(" execution")) return false;
  item.kind = in.skip_back("-pre-exchange")    ? poplar::phase_kind::pre_exchange
              : in.skip_back("-pre-copy")      ? poplar::phase_kind::pre_copy
              : in.skip_back("-post-copy")     ? poplar::phase_kind::post_copy
              : in.skip_back("-post-exchange") ? poplar::phase_kind::post_exchange
                                               : poplar::phase_kind::compute;
  item.label = in.rest();
  item.name = in.skip_past(" = ") ? between(item.label.data(), in.at - 3) : item.label;
  item.op_name = in.skip_past("op_name: \"") ? in.take_until('"') : std::string_view();
  return true;
}

}  // namespace detail
HIGHWATER_DETAIL_END
