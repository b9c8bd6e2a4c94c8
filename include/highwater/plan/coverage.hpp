// How many bytes a changing set of slices covers. Sizes cannot simply be added: at the step where an op writes over
// its operand both are live, in the same bytes.
//
// The slices' edges cut memory into gaps, which are the leaves of a segment tree. A slice is counted in the few
// nodes that together make it up, so adding or removing one takes O(log n).
#pragma once

#include <cstddef>
#include <cstdint>

#include "slice.hpp"
#include "sort.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class coverage {
 public:
  // Slice i has the two ends 2i and 2i + 1. This lists the ends of the slices that `counts` accepts, at the front of
  // the scratch memory, where the caller may then reorder them. Returns how many ends there are.
  template <class Counts>
  static constexpr std::size_t list_ends(const slice_plan& plan, Counts counts) noexcept {
    std::size_t ends = 0;
    for (std::uint32_t i = 0; i < plan.count; ++i) {
      if (plan.slices[i].size == 0 || !counts(plan.slices[i])) continue;
      plan.narrow[ends++] = 2 * i;
      plan.narrow[ends++] = 2 * i + 1;
    }
    return ends;
  }

  // Scratch that is free for sorting the list, until a coverage is made.
  static constexpr std::uint32_t* spare(const slice_plan& plan) noexcept { return plan.narrow + 4 * plan.count; }

  // Starts empty, for the slices whose ends were listed. It sorts that list by address, and leaves it to the caller.
  constexpr coverage(const slice_plan& plan, std::size_t ends) noexcept
      : edges_(plan.wide),
        covered_below_(plan.wide + ends),
        ranks_(plan.narrow + 2 * plan.count),
        covers_(spare(plan)) {
    const auto address = [&plan](std::uint32_t end) {
      return plan.slices[end / 2].address + (end % 2 == 0 ? 0 : plan.slices[end / 2].size);
    };
    sort_by_key(plan.narrow, ends, spare(plan), address);
    std::uint32_t edges = 0;
    for (std::size_t i = 0; i < ends; ++i) {
      const std::uint64_t here = address(plan.narrow[i]);
      if (edges == 0 || edges_[edges - 1] != here) edges_[edges++] = here;
      ranks_[plan.narrow[i]] = edges - 1;
    }
    leaves_ = edges == 0 ? 0 : edges - 1;
  }

  // Call this once the spare memory is no longer needed for sorting.
  constexpr void clear() noexcept {
    for (std::size_t node = 0; node < leaves_; ++node)
      covered_below_[node] = covers_[node] = covers_[leaves_ + node] = 0;
  }

  // Adds or removes a slice, and returns by how much that changed the union, modulo 2^64.
  constexpr std::uint64_t change(std::uint32_t index, bool add) noexcept {
    std::uint64_t total = 0;
    std::size_t low = leaves_ + ranks_[2 * index];
    std::size_t high = leaves_ + ranks_[2 * index + 1];
    for (unsigned level = 0; low < high; low /= 2, high /= 2, ++level) {
      if (low % 2 == 1) total += change_node(low++, level, add);
      if (high % 2 == 1) total += change_node(--high, level, add);
    }
    return total;
  }

 private:
  constexpr std::uint64_t change_node(std::size_t node, unsigned level, bool add) noexcept {
    const bool flips = add ? covers_[node]++ == 0 : --covers_[node] == 0;
    if (!flips) return 0;
    const std::uint64_t length = edges_[((node + 1) << level) - leaves_] - edges_[(node << level) - leaves_];
    const std::uint64_t bare = length - (node < leaves_ ? covered_below_[node] : 0);
    const std::uint64_t difference = add ? bare : 0 - bare;
    for (node /= 2; node > 0; node /= 2) {
      covered_below_[node] += difference;
      if (covers_[node] > 0) return 0;  // a larger slice hides the change
    }
    return difference;
  }

  std::uint64_t* edges_;          // sorted addresses
  std::uint64_t* covered_below_;  // for each inner node, by the slices that are counted in its descendants
  std::uint32_t* ranks_;          // for each end, its place among the edges
  std::uint32_t* covers_;         // for each node, how many slices are counted there
  std::size_t leaves_ = 0;
};

}  // namespace detail
HIGHWATER_DETAIL_END
