// What all advice shares: the size below which a saving is not reported, and the order of findings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "../../support/algorithms.hpp"
#include "../../support/strings.hpp"
#include "thresholds.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline bool is_share_of(bytes part, bytes whole, std::uint64_t percent) {
  return part.count() >= whole.count() / 100 * percent;
}

inline bool matters(bytes saving, bytes whole, std::uint64_t percent) {
  return saving >= threshold::least_saving && is_share_of(saving, whole, percent);
}

inline constexpr std::size_t most_evidence = 3;
inline constexpr std::size_t most_of_a_kind = 3;

inline constexpr const char* pass_as_arguments =
    "Pass each array that the function closes over as an argument. It then takes as much of the "
    "device, but only once: a constant is a copy beside the original.";

inline finding make_finding(finding_kind kind, bytes saving, std::string title, std::string suggestion) {
  finding out;
  out.kind = kind;
  out.saving = saving;
  out.title = std::move(title);
  out.suggestion = std::move(suggestion);
  return out;
}

// Names every value, and describes the first few.
inline void cite(finding& item, maybe<std::uint64_t> id, std::string name, const std::string& description) {
  if (id) item.value_ids.push_back(*id);
  if (item.values.size() < most_evidence) item.evidence.push_back(join(name, " ", description));
  item.values.push_back(std::move(name));
}

inline advice rank_findings(std::vector<finding> findings, std::vector<std::string> notes) {
  // What names the holder of most of the memory has no estimate, so it ranks as if half of that could be saved.
  const auto merit = [](const finding& item) {
    const bool names_holder = item.kind == finding_kind::output || item.kind == finding_kind::constant ||
                              item.kind == finding_kind::precision || item.kind == finding_kind::factorization;
    return item.expected ? item.expected->count() + 1 : names_holder && item.tier == 1 ? item.saving.count() / 2 : 0;
  };
  sort_items(findings, [&](const finding& a, const finding& b) {
    return is_before({a.tier, merit(b), b.saving.count(), b.cycles.value_or(0)},
                     {b.tier, merit(a), a.saving.count(), a.cycles.value_or(0)});
  });
  advice out;
  out.notes = std::move(notes);
  for (finding& item : findings) {
    const auto same_kind = [&item](const finding& other) { return other.kind == item.kind; };
    if (count_in(out.findings, same_kind) < most_of_a_kind) out.findings.push_back(std::move(item));
  }
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_END
