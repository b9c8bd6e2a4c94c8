// An arena of which a good part is never live at once. That is the compiler's packing, so no change to the arrays
// stands for it, and the finding has only a bound.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "remedy.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline void describe_holes(const xla::allocation& arena, const value_list& members, std::uint64_t peak, finding& item) {
  lean_vector<std::pair<bytes, bytes>> live{{arena.size, arena.size}};
  for (const xla::value_entry* value : members) {
    if (value->range && value->range->contains(peak)) live.emplace_back(value->offset, value->offset + value->size);
  }
  sort_items(live);
  lean_vector<std::pair<bytes, bytes>> holes;
  bytes filled;
  for (const auto& [start, end] : live) {
    if (start > filled) holes.emplace_back(start - filled, filled);
    filled = larger(filled, end);
  }
  sort_items(holes, [](const auto& a, const auto& b) { return b < a; });
  const auto is_listed = [&item](bytes hole) { return is_share_of(hole, item.saving, threshold::percent_for_hole); };
  for (std::size_t i = 0; i < holes.size() && i < most_evidence && is_listed(holes[i].first); ++i) {
    item.evidence.push_back(join("at the peak, a hole of ", holes[i].first, " at offset ", holes[i].second.count(),
                                 " of allocation ", arena.index));
  }
}

// The arena's size is set by the large values that end highest. Tuple tables end higher, but are tiny.
inline void describe_top(remedy_search& search, value_list members, finding& item) {
  erase_where(members, [&item](const xla::value_entry* value) {
    return !is_share_of(value->size, item.saving, threshold::percent_for_top) || !value->range;
  });
  sort_items(members, [](auto* a, auto* b) { return a->offset + a->size > b->offset + b->size; });
  for (std::size_t i = 0; i < members.size() && i < most_evidence; ++i) {
    const xla::value_entry& value = *members[i];
    if (item.source.empty()) item.source = search.dump.values()[value].line();
    cite(item, value.id, name_of(value),
         join(plain_shape(value.shape), ", ", value.size, ", pins the top in steps ", value.range->start, "-",
              value.range->end));
  }
}

inline void find_slack(remedy_search& search) {
  for (const space_summary& space : *search.dump.chosen_spaces(nothing)) {
    const bytes slack = space.slack_bytes.value_or(bytes{});
    if (!matters(slack, search.device, threshold::percent_for(finding_kind::slack))) continue;
    std::pair<const xla::allocation*, value_list> arena;
    for_each_allocation(search.doc, [&](const xla::allocation& allocation, const value_list& members) {
      if (allocation.temp && allocation.color == space.color &&
          (arena.first == nullptr || allocation.size > arena.first->size))
        arena = {&allocation, members};
    });
    remedy& out =
        search.remedies.emplace_back(remedy{finding(), search.current, threshold::percent_for(finding_kind::slack)});
    out.has_estimate = false;
    out.text = make_finding(
        finding_kind::slack, slack,
        join(percent_text(slack.count(), space.temp_bytes.count()), " of the ", space.temp_bytes,
             " arena is never live at once"),
        "This is the compiler's packing, so no value is to blame. Shortening the lives of those that pin the top, or "
        "making large arrays more alike in size, lets it pack tighter.");
    describe_holes(*arena.first, arena.second, *space.peak_time, out.text);
    describe_top(search, std::move(arena.second), out.text);
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
