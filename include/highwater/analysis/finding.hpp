// One piece of advice.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "../input/strings.hpp"

HIGHWATER_DETAIL_BEGIN

enum class finding_kind { donation, idle, copy, padding, slack, overfull_tile, few_tiles, exchange_bound };

constexpr const char* name_of(finding_kind kind) noexcept {
  switch (kind) {
    case finding_kind::donation: return "donation";
    case finding_kind::idle: return "idle";
    case finding_kind::copy: return "copy";
    case finding_kind::padding: return "padding";
    case finding_kind::slack: return "slack";
    case finding_kind::overfull_tile: return "overfull_tile";
    case finding_kind::few_tiles: return "few_tiles";
    case finding_kind::exchange_bound: return "exchange_bound";
  }
  return "";
}

/// Savings are upper bounds, and those of two findings need not add.
struct finding : private detail::extensible {
  finding_kind kind = finding_kind::donation;
  bytes saving;                 ///< 0 for one that saves only time
  maybe<std::uint64_t> cycles;  ///< the time at stake
  std::string title;
  std::string source;  ///< `path:line`, if there is one
  std::vector<std::string> evidence;
  std::string suggestion;
  std::vector<std::string> values;       ///< all the values, arguments or ops that it is about
  std::vector<std::uint64_t> value_ids;  ///< XLA's ids of those, for a dump
};

struct advice : private detail::extensible {
  std::vector<finding> findings;  ///< by bytes, then by cycles
  std::vector<std::string> notes;
};

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "remedies/finding.hpp"
#endif
