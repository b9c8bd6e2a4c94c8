// Who owns each reserved byte at one step.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <string>
#include <vector>

#include "data_flow.hpp"
#include "summary.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct holding {
  const xla::allocation* home;
  const xla::value_entry* value;  // null for the rest of the allocation
  bytes size;
  bool empty;  // for that rest: whether it is known to hold nothing
};

// Disjoint intervals, by their start.
class claimed_bytes {
 public:
  // Returns how many of these bytes were free.
  bytes claim(bytes start, bytes end) {
    bytes fresh = end - start;
    bytes merged_start = start;
    bytes merged_end = end;
    auto other = intervals_.upper_bound(start);
    if (other != intervals_.begin() && std::prev(other)->second >= start) --other;
    for (; other != intervals_.end() && other->first <= end; other = intervals_.erase(other)) {
      fresh -= smaller(end, other->second) - larger(start, other->first);
      merged_start = smaller(merged_start, other->first);
      merged_end = larger(merged_end, other->second);
    }
    intervals_.emplace_hint(other, merged_start, merged_end);
    return fresh;
  }

  const std::map<bytes, bytes>& intervals() const { return intervals_; }

 private:
  std::map<bytes, bytes> intervals_;
};

// Calls `visit(allocation, its values)`.
template <class Visit>
void for_each_allocation(const xla::document& doc, Visit visit) {
  value_list members;
  auto item = doc.values().begin();
  for (const xla::allocation& home : doc.allocations()) {
    members.clear();
    for (; item != doc.values().end() && &doc.allocation_of(*item) == &home; ++item) members.push_back(&*item);
    visit(home, members);
  }
}

inline bool all_have_ranges(const value_list& members) {
  return std::all_of(members.begin(), members.end(),
                     [](const xla::value_entry* item) { return item->range.has_value(); });
}

// What an allocation is there for, where that is plain without any ranges.
inline const xla::value_entry* sole_purpose(const xla::allocation& home, const value_list& members) {
  if (home.temp) return nullptr;
  if (members.size() == 1) return members.front();
  const auto argument = std::find_if(members.begin(), members.end(), [&home](const xla::value_entry* item) {
    return home.parameter && !item->phi && item->instruction.opcode() == "parameter";
  });
  return argument != members.end() ? *argument : nullptr;
}

// The sizes add up to the space's `reserved_bytes`. Without a step, an arena is one holding.
inline std::vector<holding> holdings_at(const xla::document& doc, std::uint64_t color, maybe<std::uint64_t> step) {
  std::vector<holding> found;
  for_each_allocation(doc, [&](const xla::allocation& home, value_list& members) {
    if (home.color != color || home.is_thread_local || home.size == bytes{}) return;
    if (!step || !all_have_ranges(members))
      return found.push_back({&home, sole_purpose(home, members), home.size, false});

    const auto is_dead = [&step](const xla::value_entry* item) { return !item->range->contains(*step); };
    members.erase(std::remove_if(members.begin(), members.end(), is_dead), members.end());
    std::sort(members.rbegin(), members.rend(), starts_before);
    claimed_bytes claimed;
    bytes rest = home.size;
    for (const xla::value_entry* item : members) {
      const bytes owned = claimed.claim(item->offset, item->offset + item->size);
      if (owned != bytes{}) found.push_back({&home, item, owned, false});
      rest -= owned;
    }
    if (rest != bytes{}) found.push_back({&home, nullptr, rest, true});
  });
  return found;
}

// One space if `color` is given, or else those of the device.
inline outcome<std::vector<space_summary>> chosen_spaces(const xla::document& doc, maybe<std::uint64_t> color) {
  if (!doc.device_bytes()) {
    return problem(error_code::bad_request, doc.file(),
                   join("this needs the allocations, from *-", allocations_part, ".txt"));
  }
  std::vector<space_summary> spaces;
  std::string colors;
  for (const xla::space_totals& totals : doc.totals()) {
    colors += join(colors.empty() ? "" : ", ", totals.color);
    if (color ? totals.color == *color : doc.totals().on_device(totals.color))
      spaces.push_back(summarize_space(doc, totals));
  }
  if (spaces.empty() && color) {
    return problem(error_code::bad_request, doc.file(),
                   join("there is no space ", *color, "; the spaces here are: ", colors));
  }
  return spaces;
}

}  // namespace detail
HIGHWATER_DETAIL_END
