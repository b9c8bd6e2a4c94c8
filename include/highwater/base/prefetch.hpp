// Asks for text that will be read soon. A large dump does not fit the processor's cache, so a loop that hops about in
// it spends most of its time waiting, unless it asks ahead.
#pragma once

#include <cstddef>
#include <string_view>

#include "config.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline constexpr std::size_t turns_ahead = 8;

// By default only the start, since an instruction has all that an analysis reads in its first few hundred bytes.
HIGHWATER_DETAIL_HOT constexpr void prefetch([[maybe_unused]] std::string_view text,
                                             [[maybe_unused]] std::size_t most = 384) noexcept {
#if (defined(__clang__) && __clang_major__ >= 9) || (defined(__GNUC__) && __GNUC__ >= 9)
  if (__builtin_is_constant_evaluated()) return;
  for (std::size_t at = 0; at < smaller(text.size(), most); at += 64) __builtin_prefetch(text.data() + at);
#endif
}

// Calls `visit(i)` for each number below `count`, having asked for `text_at(i)` a few turns before.
template <class TextAt, class Visit>
void for_each_prefetched(std::size_t count, TextAt text_at, Visit visit) {
  for (std::size_t i = 0; i < count + turns_ahead; ++i) {
    if (i < count) prefetch(text_at(i));
    if (i >= turns_ahead) visit(i - turns_ahead);
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
