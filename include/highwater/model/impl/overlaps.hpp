// Finds values that are live in the same bytes at once, which no sound plan has. Every document pays for this, so it
// takes radix sorts and a bit set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "../../plan/sort.hpp"
#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../xla_document.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A set of small numbers, in which a member's neighbours are quick to find. Each level has a bit for each word of the
// one below that is not zero.
class number_set {
 public:
  explicit number_set(std::size_t limit) {
    for (lean_vector<std::uint64_t>& level : levels_) level.resize(limit = limit / 64 + 1);
  }

  void insert(std::size_t number) {
    for (lean_vector<std::uint64_t>& level : levels_) {
      if (std::exchange(level[number / 64], level[number / 64] | bit(number)) != 0) return;
      number /= 64;
    }
  }

  void erase(std::size_t number) {
    for (lean_vector<std::uint64_t>& level : levels_) {
      if ((level[number / 64] &= ~bit(number)) != 0) return;
      number /= 64;
    }
  }

  // The nearest member above `number`, or else below it.
  maybe<std::size_t> next_to(std::size_t number, bool above) const {
    for (std::size_t depth = 0; depth < depths; ++depth, number /= 64) {
      std::uint64_t word = levels_[depth][number / 64] & (above ? ~(2 * bit(number) - 1) : bit(number) - 1);
      if (word == 0) continue;
      for (number /= 64;; word = levels_[--depth][number]) {
        number = number * 64 + highest_bit(above ? word & (0 - word) : word);
        if (depth == 0) return number;
      }
    }
    return nothing;
  }

 private:
  static constexpr std::size_t depths = 6;

  static std::uint64_t bit(std::size_t number) { return std::uint64_t{1} << number % 64; }

  static std::size_t highest_bit(std::uint64_t word) {
    std::size_t place = 0;
    for (std::size_t half = 32; half != 0; half /= 2) place += word >> (place + half) != 0 ? half : 0;
    return place;
  }

  lean_vector<std::uint64_t> levels_[depths];
};

// Two live values may share bytes only at one offset, and then in two ways. One can end at the step where the other
// starts, as when an op writes over its operand: 2-5 and 5-8. Or they can have the very same range, which is how XLA
// printed aliases before June 2022. So 4-4 inside 0-9 is a fault, though the two meet for one step only.
class overlap_finder {
 public:
  using collision = std::pair<const xla::value_entry*, const xla::value_entry*>;  // the earlier first

  explicit overlap_finder(const xla::document& doc) {
    std::uint64_t base = 0;
    const xla::allocation* allocation = nullptr;
    slices_.reserve(doc.values().size());
    for (const xla::value_entry& item : doc.values()) {
      if (&doc.allocation_of(item) != allocation && allocation != nullptr) base += allocation->size.count();
      allocation = &doc.allocation_of(item);
      if (item.range && item.size != bytes{} && !allocation->is_thread_local)
        slices_.push_back(
            {base + item.offset.count(), base + item.offset.count() + item.size.count(), *item.range, &item});
    }
  }

  lean_vector<collision> run() {
    const auto by_end = sorted_by_key(id_range<std::uint32_t>{0, narrow(slices_.size())},
                                      [this](std::uint32_t i) { return slices_[i].life.end; });
    const auto by_start = sorted_by_key(by_end, [this](std::uint32_t i) { return slices_[i].life.start; });
    check_each_slot(sorted_by_key(by_start, [this](std::uint32_t i) { return slices_[i].address; }));
    // The live slots are kept apart, so a new slice can only collide with its neighbours.
    number_set live(slots_.size());
    const std::uint32_t* ended = by_end.begin();
    for (const std::uint32_t number : by_start) {
      slice& item = slices_[number];
      for (; slices_[*ended].life.end < item.life.start; ++ended) {
        const slice& old = slices_[*ended];
        if (old.is_live && --slots_[old.slot].count == 0) live.erase(old.slot);
      }
      const auto collides = [&](bool above) {
        const maybe<std::size_t> next = live.next_to(item.slot, above);
        const slice* const other = next ? slots_[*next].widest_at(item.life.start) : nullptr;
        if (other == nullptr || other->address >= item.limit || item.address >= other->limit) return false;
        found_.push_back({other->value, item.value});
        return true;
      };
      if (collides(false) || collides(true)) continue;
      item.is_live = true;
      slots_[item.slot].add(item);
      live.insert(item.slot);
    }
    return std::move(found_);
  }

 private:
  struct slice {
    std::uint64_t address;  // as if the allocations lay end to end
    std::uint64_t limit;
    xla::step_range life;
    const xla::value_entry* value;
    std::uint32_t slot = 0;
    bool is_live = false;
  };

  // An address, which values take in turn.
  struct slot {
    std::uint32_t count = 0;  // of those that are live
    const slice* latest = nullptr;
    const slice* widest = nullptr;  // of those that were live when the latest started

    const slice* widest_at(std::uint64_t step) const { return widest->life.end >= step ? widest : latest; }

    void add(const slice& item) {
      const slice* const other = count++ != 0 ? widest_at(item.life.start) : &item;
      widest = other->limit > item.limit ? other : &item;
      latest = &item;
    }
  };

  void check_each_slot(const lean_vector<std::uint32_t>& order) {
    const slice* longest = nullptr;
    for (const std::uint32_t number : order) {
      slice& item = slices_[number];
      const bool is_new = longest == nullptr || longest->address != item.address;
      if (is_new) slots_.emplace_back();
      item.slot = static_cast<std::uint32_t>(slots_.size() - 1);
      if (!is_new && longest->life.end > item.life.start &&
          (longest->life.start != item.life.start || longest->life.end != item.life.end))
        found_.push_back({longest->value, item.value});
      if (is_new || item.life.end >= longest->life.end) longest = &item;
    }
  }

  lean_vector<slice> slices_;
  lean_vector<slot> slots_;
  lean_vector<collision> found_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
