// Finds values that are live in the same bytes at once, which no sound plan has.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "../figures/slices.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Two live values may share bytes only at one offset, and then in two ways. One can end at the step where the other
// starts, as when an op writes over its operand: 2-5 and 5-8. Or they can have the very same range, which is how XLA
// printed aliases before June 2022. So 4-4 inside 0-9 is a fault, though the two meet for one step only.
class overlap_finder {
 public:
  overlap_finder(const xla::document& doc, std::vector<problem>& found) : doc_(doc), found_(found) {}

  // Returns the indices of the allocations that have a fault.
  std::set<std::uint64_t> run() {
    value_list order = in_slot_order(doc_);
    check_each_slot(order);
    std::sort(order.begin(), order.end(), starts_before);
    check_between_slots(order);
    return std::move(unsound_);
  }

 private:
  void check_each_slot(const value_list& order) {
    const xla::value_entry* longest = nullptr;
    for (const xla::value_entry* item : order) {
      if (longest != nullptr && in_one_slot(*longest, *item)) {
        const xla::step_range a = *longest->range;
        const xla::step_range b = *item->range;
        if (a.end > b.start && (a.start != b.start || a.end != b.end)) report(*longest, *item);
        if (b.end < a.end) continue;
      }
      longest = item;
    }
  }

  // The live slices are kept apart, so a new one can only collide with its neighbours.
  void check_between_slots(const value_list& by_start) {
    using placed_value = std::tuple<std::uint64_t, bytes, bytes, const xla::value_entry*>;
    std::set<placed_value> live;
    std::multimap<std::uint64_t, placed_value> by_end;
    for (const xla::value_entry* item : by_start) {
      for (; !by_end.empty() && by_end.begin()->first < item->range->start; by_end.erase(by_end.begin())) {
        live.erase(by_end.begin()->second);
      }
      const auto collides = [&](const placed_value& neighbour) {
        const xla::value_entry& other = *std::get<3>(neighbour);
        const bool overlaps = share_bytes(other, *item);
        if (overlaps) report(other, *item);
        return overlaps;
      };
      const auto here = live.lower_bound({item->allocation, item->offset, bytes{}, nullptr});
      const auto above = live.lower_bound({item->allocation, item->offset + bytes{1}, bytes{}, nullptr});
      if ((here != live.begin() && collides(*std::prev(here))) || (above != live.end() && collides(*above))) continue;
      by_end.emplace(item->range->end, *live.emplace(item->allocation, item->offset, item->size, item).first);
    }
  }

  void report(const xla::value_entry& earlier, const xla::value_entry& later) {
    unsound_.insert(later.allocation);
    if (found_.size() >= most_problems) return;
    const std::string& ranges = xla_internals::program(doc_).ranges_file;
    const auto describe_slice = [](const xla::value_entry& item) {
      return join(name_of(item), " (offset ", item.offset.count(), ", size ", item.size.count(), ", steps ",
                  item.range->start, "-", item.range->end, ")");
    };
    found_.push_back(
        problem_at(doc_, later, error_code::inconsistent,
                   join(describe_slice(later), " shares bytes with ", describe_slice(earlier), " while both are live",
                        ranges.empty() ? "" : "; the ranges in " + ranges + " may come from another run")));
  }

  const xla::document& doc_;
  std::vector<problem>& found_;
  std::set<std::uint64_t> unsound_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
