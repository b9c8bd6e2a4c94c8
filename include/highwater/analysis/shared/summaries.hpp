// Small questions about summaries.
#pragma once

#include <string_view>
#include <vector>

#include "../../support/algorithms.hpp"
#include "../summary.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The space whose peak stands for the module's: the device's largest arena.
inline const space_summary* main_space(const std::vector<space_summary>& spaces) {
  const space_summary* found = nullptr;
  for (const space_summary& space : spaces) {
    if (found == nullptr ||
        (space.on_device != found->on_device ? space.on_device : space.temp_bytes > found->temp_bytes))
      found = &space;
  }
  return found;
}

inline bool backends_differ(const summary& a, const summary& b) {
  return a.backend && b.backend && a.backend != b.backend;
}

inline maybe<bytes> statistic_of(const summary& failure, std::string_view wanted) {
  const auto found = first_where(failure.statistics, [wanted](const named_size& item) { return item.name == wanted; });
  return found != failure.statistics.end() ? found->size : nothing;
}

// Whether a failed program's arguments are three quarters of what it needs.
inline bool is_mostly_arguments(const summary& failure) {
  return failure.used_bytes &&
         known_at_most(bytes{failure.used_bytes->count() / 4 * 3}, statistic_of(failure, "arguments"));
}

inline bool has_space(const summary& item, maybe<std::uint64_t> color) {
  const auto is_it = [&color](const space_summary& space) { return space.color == color; };
  return !color || any_in(item.spaces, is_it);
}

inline problem no_such_space(const std::string& file, std::uint64_t color) {
  return {error_code::bad_request, file, join("there is no space ", color)};
}

}  // namespace detail
HIGHWATER_DETAIL_END
