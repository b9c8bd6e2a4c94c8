// Sorts row numbers by a 64-bit key, with no heap and no recursion. On the sizes of real dumps a radix sort also
// takes a fraction of std::sort's time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../base/config.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Stable. `spare` must have room for twice `count` numbers: a second list, and the counters of a digit. That is why a
// short list is sorted by narrow digits.
template <class Key>
constexpr void sort_by_key(std::uint32_t* rows, std::size_t count, std::uint32_t* spare, Key key) noexcept {
  std::uint64_t varying = 0;
  bool sorted = true;
  for (std::size_t i = 1; i < count; ++i) {
    const std::uint64_t before = key(rows[i - 1]);
    const std::uint64_t here = key(rows[i]);
    varying |= before ^ here;
    sorted = sorted && before <= here;
  }
  if (sorted) return;

  unsigned digit_bits = 1;
  while (digit_bits < 11 && (std::size_t{2} << digit_bits) <= count) ++digit_bits;
  const std::size_t digits = std::size_t{1} << digit_bits;
  std::uint32_t* const starts = spare + count;
  std::uint32_t* from = rows;
  for (unsigned shift = 0; shift < 64 && (varying >> shift) != 0; shift += digit_bits) {
    while (((varying >> shift) & 1) == 0) ++shift;  // offsets are aligned, so their low bits never vary
    const auto digit = [&](std::uint32_t row) { return static_cast<std::size_t>(key(row) >> shift) & (digits - 1); };
    for (std::size_t i = 0; i < digits; ++i) starts[i] = 0;
    for (std::size_t i = 0; i < count; ++i) ++starts[digit(from[i])];
    for (std::uint32_t i = 0, sum = 0; i < digits; ++i) {
      sum += starts[i];
      starts[i] = sum - starts[i];
    }
    std::uint32_t* const to = from == rows ? spare : rows;
    for (std::size_t i = 0; i < count; ++i) to[starts[digit(from[i])]++] = from[i];
    from = to;
  }
  for (std::size_t i = 0; from != rows && i < count; ++i) rows[i] = from[i];
}

}  // namespace detail
HIGHWATER_DETAIL_END
