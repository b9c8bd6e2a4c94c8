// A hash of every field of every record of a parse, so that two ways of parsing can be compared.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <highwater/highwater.hpp>
#include <string_view>
#include <type_traits>
#include <vector>

namespace support {

namespace hw = highwater;

struct field_hash {
  std::uint64_t sum = 0;

  void add(std::uint64_t number) { sum = (sum ^ number) * 0x9E3779B97F4A7C15 + (sum >> 29) + 1; }
  void add(std::string_view text) { add(std::hash<std::string_view>()(text)); }
  void add(hw::bytes size) { add(size.count()); }
  void add(hw::decimal number) { add(number.digits() * 32 + number.places()); }
  void add(hw::delta change) { add(change.negative() ? ~change.magnitude() : change.magnitude()); }
  void add(hw::shape_view shape) { add(shape.raw()); }
  void add(hw::index_view index) { add(index.raw()); }
  void add(hw::proto::numbers_view numbers) {
    for (const std::uint64_t number : numbers) add(number);
  }

  template <class Value>
  void add(const hw::maybe<Value>& value) {
    add(std::uint64_t{value.has_value()});
    add(*value);
  }

  field_hash& operator()(std::string_view name) { return (*this)("", name); }

  template <class Value>
  field_hash& operator()(const char* /*key*/, const Value& value) {
    add(value);
    return *this;
  }
};

template <class Records>
struct fingerprinter {
  using handles = Records;

  field_hash hash;

  template <class Record>
  void operator()(const Record& item) {
    hash("", item.line)("", item.clipped);
    if constexpr (std::is_same_v<Record, hw::diagnostic>) {
      hash("", item.column)("", std::string_view(describe(item.code)));
    } else {
      hw::detail::record_fields<field_hash>{hash}(item);
    }
  }

  std::uint64_t finish(const hw::result& result) {
    return hash("", result.errors)("", result.error.line)("", result.unknown_lines)("", result.lines).sum;
  }
};

template <class Grammar, class Records = typename Grammar::all_records, class Kernel = hw::detail::native_kernel>
std::uint64_t whole_print(std::string_view text) {
  fingerprinter<Records> print;
  return print.finish(hw::detail::parse_text<Grammar, Kernel>(text, print));
}

// Each piece is copied, then overwritten and freed, so that a view which outlives one shows.
template <class Grammar, class Records = typename Grammar::all_records>
std::uint64_t chunked_print(std::string_view text, std::size_t first, std::size_t others, std::size_t buffer_size) {
  fingerprinter<Records> print;
  std::vector<char> buffer(buffer_size);
  hw::detail::basic_stream<Grammar> stream(buffer.data(), buffer.size());
  for (std::size_t at = 0, size = first; at < text.size(); at += size, size = others) {
    const std::string_view part = text.substr(at, size);
    std::vector<char> piece(part.begin(), part.end());
    stream.feed({piece.data(), piece.size()}, print);
    std::fill(piece.begin(), piece.end(), '?');
  }
  return print.finish(stream.finish(print));
}

}  // namespace support
