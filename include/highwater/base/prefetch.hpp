// Asks for text that will be read soon. A large dump does not fit the processor's cache, so a loop that hops about in
// it spends most of its time waiting, unless it asks ahead.
#pragma once

#include <cstddef>
#include <string_view>

#include "config.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline constexpr std::size_t prefetch_distance = 8;

// By default only the start, since an instruction has all that an analysis reads in its first few hundred bytes.
HIGHWATER_DETAIL_HOT constexpr void prefetch([[maybe_unused]] std::string_view text,
                                             [[maybe_unused]] std::size_t most = 384) noexcept {
#if (defined(__clang__) && __clang_major__ >= 9) || (defined(__GNUC__) && __GNUC__ >= 9)
  if (__builtin_is_constant_evaluated()) return;
  for (std::size_t at = 0; at < smaller(text.size(), most); at += 64) __builtin_prefetch(text.data() + at);
#endif
}

}  // namespace detail
HIGHWATER_DETAIL_END
