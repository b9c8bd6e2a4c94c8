// Holding a module to a budget, or to an earlier run.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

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

/// Reads `16GiB`, `1.5 GB` or `0`. Unlike `parse_bytes` it refuses any other bare number, since 16 could mean
/// gigabytes.
HIGHWATER_DETAIL_API maybe<bytes> parse_budget(std::string_view text) noexcept;

/// Reads `5%`, or a size as `parse_budget` does.
HIGHWATER_DETAIL_API maybe<growth_limit> parse_growth_limit(std::string_view text) noexcept;

/// Measures `device_bytes`, or one space's `reserved_bytes`, or Poplar's fullest tile. What cannot be measured, such
/// as a space that the module does not have, is an error and never a pass.
HIGHWATER_DETAIL_API outcome<verdict> check_budget(const summary& item, bytes budget, maybe<std::uint64_t> space = {});

/// A baseline that is damaged, or of another format or back end, is an error.
HIGHWATER_DETAIL_API outcome<verdict> check_growth(const summary& before, const summary& after,
                                                   const growth_limit& growth, maybe<std::uint64_t> space = {});

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "comparing/budget.hpp"
#endif
