// Sorting indices by a 64-bit key. On the sizes of real dumps a radix sort takes a fraction of std::sort's time.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "../base/config.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct keyed {
  std::uint64_t key;
  std::uint32_t index;
};

// Stable.
inline void sort_by_key(std::vector<keyed>& items) {
  const auto before = [](const keyed& a, const keyed& b) { return a.key < b.key; };
  if (std::is_sorted(items.begin(), items.end(), before)) return;
  if (items.size() < 256) return std::stable_sort(items.begin(), items.end(), before);

  constexpr unsigned digit_bits = 10;
  constexpr std::uint64_t digit_mask = (1U << digit_bits) - 1;
  std::uint64_t varying = 0;
  for (const keyed& item : items) varying |= item.key ^ items.front().key;
  std::vector<keyed> spare(items.size());
  for (unsigned shift = 0; shift < 64 && (varying >> shift) != 0; shift += digit_bits) {
    while (((varying >> shift) & 1) == 0) ++shift;
    const auto digit = [shift](const keyed& item) {
      return static_cast<std::size_t>((item.key >> shift) & digit_mask);
    };
    std::array<std::uint32_t, digit_mask + 2> starts{};
    for (const keyed& item : items) ++starts[digit(item) + 1];
    for (std::size_t i = 1; i < starts.size(); ++i) starts[i] += starts[i - 1];
    for (const keyed& item : items) spare[starts[digit(item)]++] = item;
    items.swap(spare);
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
