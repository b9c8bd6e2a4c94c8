// Asks for text that will be read soon. A large dump does not fit the processor's cache, so a loop that hops about in
// it spends most of its time waiting, unless it asks a few turns ahead.
#pragma once

#include <cstddef>
#include <string_view>

#include "../../base/config.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline constexpr std::size_t turns_ahead = 8;

// An instruction has all that an analysis reads in its first few hundred bytes.
inline void prefetch([[maybe_unused]] std::string_view text) {
#if defined(__GNUC__)
  for (std::size_t at = 0; at < smaller<std::size_t>(text.size(), 384); at += 64) __builtin_prefetch(text.data() + at);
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
