// Gives each chain an offset, by XLA's best fit: the smallest gap that is free during all of the chain's life, and
// among equals the lowest.
//
// XLA finds the gaps by visiting every chain that is live then, which takes quadratic time. Here a segment tree over
// time keeps the used addresses as merged ranges. A tight packing merges to a few, so a search takes logarithmic time.
// Each size of array can leave a gap, though, and every gap is looked at: thousands of sizes make it quadratic again.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "chains.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Sorted ranges of addresses, of which no two touch.
class address_set {
 public:
  struct range {
    std::uint64_t start;
    std::uint64_t end;  // exclusive
  };

  lean_vector<range> ranges;

  // Returns false if it had all of them already.
  bool insert(range added) {
    range* const first =
        std::partition_point(ranges.begin(), ranges.end(), [&](const range& own) { return own.end < added.start; });
    if (first != ranges.end() && first->start <= added.start && added.end <= first->end) return false;
    range* last = first;
    for (; last != ranges.end() && last->start <= added.end; ++last)
      added = {smaller(added.start, last->start), larger(added.end, last->end)};
    const auto place = static_cast<std::size_t>(first - ranges.begin());
    if (last == first) {
      if (ranges.capacity() == 0) ranges.reserve(4);
      ranges.push_back(added);
      std::copy_backward(ranges.begin() + place, ranges.end() - 1, ranges.end());
    } else {
      ranges.erase(first + 1, last);
    }
    ranges[place] = added;
    return true;
  }
};

class best_fit {
 public:
  best_fit(const arena_chains& chains, std::uint64_t alignment) : chains_(chains), alignment_(alignment) {
    // Only a free that an allocation follows can part two lives, so the moments between two such are one point in time.
    lean_vector<std::uint32_t> point_at(2 * chains.links.size());
    for (const chain_link& link : chains.links) point_at[link.allocated] = 1;
    std::uint32_t points = 0;
    bool was_allocation = true;
    for (std::uint32_t& entry : point_at) {
      const bool is_allocation = entry != 0;
      entry = points += is_allocation && !was_allocation ? 1 : 0;
      was_allocation = is_allocation;
    }
    while (leaves_ <= points) leaves_ *= 2;
    tree_.resize(2 * leaves_);
    lives_ = {chains.sizes.size(), [&](const auto& add) {
                for (const chain_link& link : chains.links)
                  add(link.chain, life{&link, point_at[link.allocated], point_at[link.freed]});
              }};
  }

  lean_vector<std::uint64_t> offsets;  // by chain

  // XLA packs in two orders and keeps the smaller arena: the largest first, and the longest-lived first.
  std::uint64_t run() {
    const std::uint64_t by_size = pack(false, largest);
    lean_vector<std::uint64_t> first = std::move(offsets);
    const std::uint64_t by_life = pack(true, by_size);
    if (by_size <= by_life) offsets = std::move(first);
    return smaller(by_size, by_life);
  }

 private:
  using range = address_set::range;

  struct life {
    const chain_link* link;
    std::uint32_t first;  // points
    std::uint32_t last;
  };

  struct node {
    address_set throughout;  // what is used during all of the node's time, and was not recorded further up
    address_set at_times;    // what is used at any time of it, and was recorded here or further down
  };

  // It stops once it has reached the size to beat.
  std::uint64_t pack(bool longest_first, std::uint64_t to_beat) {
    // XLA measures a chain by its first link alone in the one order, and by all of them in the other.
    const auto by_length = [&](std::uint32_t chain) {
      std::uint32_t freed = lives_[chain][0].link->freed;
      for (const life& one : longest_first ? lives_[chain] : items_view<life>{}) freed = larger(freed, one.link->freed);
      return ~std::uint64_t{freed - lives_[chain][0].link->allocated};
    };
    lean_vector<std::uint32_t> order =
        sorted_by_key(id_range<std::uint32_t>{0, narrow(chains_.sizes.size())},
                      [this](std::uint32_t chain) { return index_of(lives_[chain][0].link->value); });
    if (!longest_first) order = sorted_by_key(order, by_length);
    order = sorted_by_key(order, [this](std::uint32_t chain) { return ~chains_.sizes[chain]; });
    if (longest_first) order = sorted_by_key(order, by_length);

    for (node& one : tree_) one.throughout.ranges.clear(), one.at_times.ranges.clear();
    offsets.assign(order.size(), 0);
    std::uint64_t top = 0;
    for (const std::uint32_t chain : order) {
      const std::uint64_t size = chains_.sizes[chain];
      const std::uint64_t offset = offsets[chain] = find_gap(chain, size);
      top = larger(top, offset + size);
      if (top >= to_beat) break;
      for (const life& one : lives_[chain]) mark(one, {offset, *round_up(offset + size, alignment_)});
    }
    return top;
  }

  // Calls `visit(node)` for the few nodes whose times together are exactly the life.
  template <class Visit>
  void for_each_part(const life& one, const Visit& visit) {
    for (std::size_t low = leaves_ + one.first, high = leaves_ + one.last + 1; low < high; low /= 2, high /= 2) {
      if (low % 2 != 0) visit(low++);
      if (high % 2 != 0) visit(--high);
    }
  }

  void mark(const life& one, range used) {
    for_each_part(one, [&](std::size_t part) {
      if (part < leaves_) tree_[part].throughout.insert(used);
      while (part != 0 && tree_[part].at_times.insert(used)) part /= 2;
    });
  }

  std::uint64_t find_gap(std::uint32_t chain, std::uint64_t size) {
    gaps_.assign(1, {0, largest});
    for (const life& one : lives_[chain]) {
      // From the root down, since the long lives are recorded near it and rule out the most.
      for (std::size_t width = leaves_; width > 1; width /= 2) {
        const std::size_t left = (leaves_ + one.first) / width;
        const std::size_t right = (leaves_ + one.last) / width;
        subtract(tree_[left].throughout, size);
        if (right != left) subtract(tree_[right].throughout, size);
      }
      for_each_part(one, [&](std::size_t part) { subtract(tree_[part].at_times, size); });
    }
    const range* best = gaps_.data();
    for (const range& gap : gaps_) best = gap.end - gap.start < best->end - best->start ? &gap : best;
    return best->start;
  }

  // Gaps that become smaller than `size` are dropped.
  void subtract(const address_set& used, std::uint64_t size) {
    if (used.ranges.empty() || used.ranges.back().end <= gaps_.front().start) return;
    left_over_.clear();
    const range* next = used.ranges.begin();
    for (range gap : gaps_) {
      // With many gaps the next range is mostly near, and a binary search would only cost time.
      const auto is_below = [&gap](const range& own) { return own.end <= gap.start; };
      if (used.ranges.end() - next > 4 && is_below(next[4]))
        next = std::partition_point(next, used.ranges.end(), is_below);
      while (next != used.ranges.end() && is_below(*next)) ++next;
      for (const range* own = next; own != used.ranges.end() && own->start < gap.end; ++own) {
        if (own->start >= gap.start + size) left_over_.push_back({gap.start, own->start});
        gap.start = own->end;
      }
      if (gap.start + size <= gap.end) left_over_.push_back(gap);
    }
    gaps_.swap(left_over_);
  }

  const arena_chains& chains_;
  std::uint64_t alignment_;
  grouped_items<std::uint32_t, life> lives_;  // by chain
  std::size_t leaves_ = 1;
  lean_vector<node> tree_;  // with its root at 1
  lean_vector<range> gaps_;
  lean_vector<range> left_over_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
