// Accounts for each reserved byte of a space at one step: to the value that holds it, or else to its allocation.
#pragma once

#include <cstdint>
#include <string>

#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../shared/listing.hpp"
#include "slices.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct holding {
  const xla::allocation* allocation;
  const xla::value_entry* value;  // null for the rest of the allocation
  bytes size;
  bool is_empty;  // for that rest: whether it is known to hold nothing
};

inline bool all_have_ranges(const value_list& members) {
  return all_in(members, [](const xla::value_entry* item) { return item->range.has_value(); });
}

// What an allocation is there for, where that is plain without any ranges.
inline const xla::value_entry* sole_purpose(const xla::allocation& allocation, const value_list& members) {
  if (allocation.temp) return nullptr;
  if (members.size() == 1) return members.front();
  const auto argument = first_where(members, [&allocation](const xla::value_entry* item) {
    return allocation.parameter && !item->phi && item->instruction.opcode() == "parameter";
  });
  return argument != members.end() ? *argument : nullptr;
}

// One space, ready to be asked about any step.
class space_holdings {
 public:
  space_holdings(const xla::document& doc, std::uint64_t color) : slices(doc, color) {
    for_each_allocation(doc, [&](const xla::allocation& allocation, const value_list& members) {
      if (allocation.color != color || allocation.is_thread_local || allocation.size == bytes{}) return;
      const bool timed = doc.has_live_ranges() && all_have_ranges(members);
      allocations_.push_back(
          {&allocation, timed ? nullptr : sole_purpose(allocation, members), allocation.size, timed});
    });
  }

  // The sizes add up to the space's `reserved_bytes`. Without live ranges, an arena is one holding.
  lean_vector<holding> at(const xla::document& doc, std::uint64_t step) {
    lean_vector<holding> live;
    slices.share_out(step, [&](const slice& item, bytes held) {
      const xla::value_entry& value = doc.values()[item.tag];
      live.push_back({&doc.allocation_of(value), &value, held, false});
    });
    const auto by_allocation = [](const holding& a, const holding& b) { return a.allocation < b.allocation; };
    sort_items(live, by_allocation);

    lean_vector<holding> found;
    found.reserve(live.size() + allocations_.size());
    auto next = live.begin();
    for (holding rest : allocations_) {
      for (; next != live.end() && next->allocation == rest.allocation; ++next) {
        if (!rest.is_empty) continue;
        found.push_back(*next);
        rest.size -= next->size;
      }
      if (rest.size != bytes{}) found.push_back(rest);
    }
    return found;
  }

  slice_set slices;

 private:
  lean_vector<holding> allocations_;  // each allocation, as if no value were live in it
};

// In a sound plan, values share bytes only at one offset, and only at their first or last step. So each slot is shared
// out alone, at those steps.
HIGHWATER_DETAIL_API lean_vector<ownership> ownerships(const xla::document& doc) {
  lean_vector<ownership> owned(doc.values().size());
  const value_list order = doc.has_live_ranges() ? in_slot_order(doc) : value_list();
  slice_set live;
  for (auto first = order.begin(), last = first; first != order.end(); first = last) {
    while (last != order.end() && in_one_slot(**first, **last)) ++last;
    // Most slots hold values that never meet, and then each holds all of its bytes.
    auto apart = first + 1;
    while (apart != last && (*(apart - 1))->range->end < (*apart)->range->start) ++apart;
    for (; apart == last && first != last; ++first) owned[doc.index_of(**first)] = {(*first)->size, (*first)->size};
    ordered_set<std::uint64_t> steps;
    for (auto item = first; item != last; ++item)
      steps.insert((*item)->range->start), steps.insert((*item)->range->end);
    live.slices.clear();
    for (const auto& entry : steps) {
      const std::uint64_t step = entry.first;
      erase_where(live.slices, [step](const slice& item) { return item.end < step; });
      // A plan with hundreds live in one slot is unsound, and following it would take quadratic time.
      if (live.slices.size() > 256) live.slices.clear();
      for (; first != last && (*first)->range->start == step; ++first) live.add(doc, **first, 0);
      live.share_out(step, [&](const slice& item, bytes held) {
        if (item.start == step) owned[item.tag].held = held;
        if (item.end == step) owned[item.tag].held_last = held;
      });
    }
  }
  return owned;
}

inline const char* kind_label(const holding& held) {
  return !held.is_empty ? name_of(kind_of(*held.allocation)) : held.allocation->temp ? "slack" : "idle";
}

inline std::string label_of_rest(const holding& rest) {
  if (!rest.is_empty)
    return join("(", rest.allocation->temp ? "arena" : name_of(kind_of(*rest.allocation)), " ", rest.allocation->index,
                ", contents unknown)");
  return rest.allocation->temp ? "(slack)" : join("(idle ", name_of(kind_of(*rest.allocation)), " space)");
}

}  // namespace detail
HIGHWATER_DETAIL_END
