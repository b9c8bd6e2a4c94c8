// Who holds each byte at one step, and who holds the most.
#pragma once

#include <cstddef>
#include <cstdint>

#include "coverage.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Calls `visit(slice, bytes held)` for the slices that `counts` accepts and that hold anything at this step. Bytes that
// two share go to the one that starts later, which is the result that overwrites its operand; then to the one that
// ends later; then to the later in the array.
template <class Counts, class Visit>
constexpr void share_out(const slice_plan& plan, std::uint64_t step, Counts counts, Visit visit) {
  const auto is_live = [&](const slice& item) { return counts(item) && item.start <= step && step <= item.end; };
  coverage claimed(plan, coverage::list_ends(plan, is_live));
  const std::size_t ends = coverage::list_ends(plan, is_live);
  sort_by_key(plan.narrow, ends, coverage::spare(plan), [&plan](std::uint32_t end) {
    return std::uint64_t{plan.slices[end / 2].start} << 32 | plan.slices[end / 2].end;
  });
  claimed.clear();
  for (std::size_t left = ends; left != 0; left -= 2) {
    const std::uint32_t index = plan.narrow[left - 1] / 2;
    const bytes held{claimed.change(index, true)};
    if (held != bytes{}) visit(plan.slices[index], held);
  }
}

// Keeps the best of what it is offered in the caller's array, as a heap with the worst of them on top.
template <class Item, class Better>
class best_few {
 public:
  constexpr best_few(Item* items, std::size_t capacity, Better better) noexcept
      : items_(items), capacity_(capacity), better_(better) {}

  constexpr void offer(const Item& item) noexcept {
    if (count_ == capacity_) {
      if (count_ != 0 && better_(item, items_[0])) sink(item, count_);
      return;
    }
    std::size_t at = count_++;
    for (; at != 0 && better_(items_[(at - 1) / 2], item); at = (at - 1) / 2) items_[at] = items_[(at - 1) / 2];
    items_[at] = item;
  }

  // Sorts them, best first, and returns how many there are.
  constexpr std::size_t finish() noexcept {
    for (std::size_t size = count_; size > 1; --size) {
      const Item last = items_[size - 1];
      items_[size - 1] = items_[0];
      sink(last, size - 1);
    }
    return count_;
  }

 private:
  // Puts the item in place of the top, in a heap of this size.
  constexpr void sink(const Item& item, std::size_t size) noexcept {
    std::size_t at = 0;
    for (std::size_t child = 1; child < size; at = child, child = 2 * at + 1) {
      if (child + 1 < size && better_(items_[child], items_[child + 1])) ++child;
      if (!better_(item, items_[child])) break;
      items_[at] = items_[child];
    }
    items_[at] = item;
  }

  Item* items_;
  std::size_t capacity_;
  std::size_t count_ = 0;
  Better better_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
