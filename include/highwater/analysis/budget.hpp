// Holding a module to a budget, or to an earlier run.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "summary.hpp"

HIGHWATER_DETAIL_BEGIN

/// Equal to the limit passes.
struct verdict : private detail::extensible {
  std::string subject;  ///< what was measured, in words
  bytes needed;
  bytes limit;
  bool at_least = false;  ///< the input is unverified or damaged, so the real need can be higher
  maybe<bytes> baseline;  ///< for a check of growth

  bool passed() const noexcept { return needed <= limit; }
};

/// The allowance is the two added together.
struct growth_limit : private detail::extensible {
  decimal percent;
  bytes size;
};

namespace detail {

inline outcome<verdict> measure(const summary& item, maybe<std::uint64_t> color) {
  const auto refuse = [&item](const char* why) { return problem(error_code::bad_request, item.file, why); };
  verdict out;
  if (item.format == format::poplar) {
    if (color) return refuse("only an XLA dump has spaces");
    if (!item.worst_tile) return refuse("cannot be held to a limit: the report does not give its fullest tile");
    out.subject = join("tile ", item.worst_tile->index);
    out.needed = item.worst_tile->size;
    return out;
  }
  if (!item.device_bytes) return refuse("cannot be held to a limit: that needs the allocations of a dump");
  out.at_least = !item.verified;
  out.subject = color ? join("space ", *color) : "device memory";
  out.needed = color ? bytes{} : *item.device_bytes;
  for (const space_summary& space : item.spaces) {
    if (space.color == color) out.needed = space.reserved_bytes;
  }
  return out;
}

}  // namespace detail

/// Measures `device_bytes`, or one space's `reserved_bytes`, or Poplar's fullest tile.
inline outcome<verdict> check_budget(const summary& item, bytes budget, maybe<std::uint64_t> space = {}) {
  auto out = detail::measure(item, space);
  if (out) out->limit = budget;
  return out;
}

inline outcome<verdict> check_growth(const summary& before, const summary& after, const growth_limit& growth,
                                     maybe<std::uint64_t> space = {}) {
  if (before.format != after.format || before.damaged) {
    return problem(
        error_code::bad_request, before.file,
        before.damaged ? "the baseline is damaged, so it cannot be compared with" : "the baseline has another format");
  }
  const auto old = detail::measure(before, space);
  auto out = old ? detail::measure(after, space) : old;
  if (!out) return out;
  // Rounded down, so that no growth beyond the percentage passes.
  const bytes hundredfold{growth.percent.times(old->needed.count()).value_or(detail::largest)};
  out->baseline = old->needed;
  out->limit = old->needed + bytes{hundredfold.count() / 100} + growth.size;
  return out;
}

HIGHWATER_DETAIL_END
