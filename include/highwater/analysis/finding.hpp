// One piece of advice.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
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
  std::vector<std::string> values;  ///< all the values, arguments or ops that it is about
};

struct advice : private detail::extensible {
  std::vector<finding> findings;  ///< by bytes, then by cycles
  std::vector<std::string> notes;
};

namespace detail {

// A healthy program should get no advice, so each kind has a share of the whole that it must reach.
inline bool matters(bytes saving, bytes whole, std::uint64_t percent) {
  return saving >= bytes{64 << 10} && saving.count() >= whole.count() / 100 * percent;
}

inline constexpr std::size_t most_evidence = 3;
inline constexpr std::size_t most_of_a_kind = 3;

inline finding make_finding(finding_kind kind, bytes saving, std::string title, std::string suggestion) {
  finding out;
  out.kind = kind;
  out.saving = saving;
  out.title = std::move(title);
  out.suggestion = std::move(suggestion);
  return out;
}

// Names every value, and describes the first few.
inline void cite(finding& item, std::string name, const std::string& description) {
  if (item.values.size() < most_evidence) item.evidence.push_back(join(name, " ", description));
  item.values.push_back(std::move(name));
}

inline advice rank_findings(std::vector<finding> findings, std::vector<std::string> notes) {
  const auto weight = [](const finding& item) { return std::make_pair(item.saving, item.cycles); };
  std::stable_sort(findings.begin(), findings.end(), [&](auto& a, auto& b) { return weight(b) < weight(a); });
  advice out;
  out.notes = std::move(notes);
  for (finding& item : findings) {
    const auto same_kind = [&item](const finding& other) { return other.kind == item.kind; };
    const auto earlier = static_cast<std::size_t>(std::count_if(out.findings.begin(), out.findings.end(), same_kind));
    if (earlier < most_of_a_kind) out.findings.push_back(std::move(item));
  }
  return out;
}

}  // namespace detail
HIGHWATER_DETAIL_END
