// Hands a document's values to the code in plan/, which does the sweeping and the sharing out.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../../model/shared/xla_internals.hpp"
#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../../xla/peak_finder.hpp"
#include "../shared/values.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A slot is an offset in an allocation, which values take in turn.
inline bool in_one_slot(const xla::value_entry& a, const xla::value_entry& b) {
  return a.allocation == b.allocation && a.offset == b.offset;
}

inline bool share_bytes(const xla::value_entry& a, const xla::value_entry& b) {
  return a.allocation == b.allocation && a.offset < b.offset + b.size && b.offset < a.offset + a.size;
}

// The values that take space, by slot and then by time.
inline value_list in_slot_order(const xla::document& doc) {
  value_list order;
  order.reserve(doc.values().size());
  const auto comes_first = [](const xla::value_entry* a, const xla::value_entry* b) {
    return a->offset != b->offset ? a->offset < b->offset : starts_before(a, b);
  };
  for_each_allocation(doc, [&](const xla::allocation&, const value_list& members) {
    const std::size_t first = order.size();
    for (const xla::value_entry* item : members) {
      if (takes_space(doc, *item)) order.push_back(item);
    }
    sort_items(order.data() + first, order.size() - first, comes_first);
  });
  return order;
}

// Slices, with the scratch memory that working on them needs. Each one's tag is its value's place in the document.
class slice_set {
 public:
  slice_set() = default;

  // Those of one space. There are none without live ranges.
  slice_set(const xla::document& doc, std::uint64_t color) {
    slices.reserve(doc.values().size());
    std::uint64_t address = 0;
    for_each_allocation(doc, [&](const xla::allocation& allocation, const value_list& members) {
      for (const xla::value_entry* item : members) {
        if (doc.has_live_ranges() && allocation.color == color && takes_space(doc, *item)) add(doc, *item, address);
      }
      address += allocation.size.count();
    });
  }

  void add(const xla::document& doc, const xla::value_entry& item, std::uint64_t allocation_address) {
    slices.push_back({allocation_address + item.offset.count(), item.size.count(),
                      static_cast<std::uint32_t>(item.range->start), static_cast<std::uint32_t>(item.range->end),
                      static_cast<std::uint32_t>(doc.index_of(item)),
                      static_cast<std::uint8_t>(kind_of(doc.allocation_of(item))), 0, true, true});
  }

  template <class Visit>
  void sweep(std::uint64_t last_step, Visit visit) {
    detail::sweep(
        plan(), last_step, [](const slice&) { return true; }, visit);
  }

  template <class Visit>
  void share_out(std::uint64_t step, Visit visit) {
    // Most slots hold one value at a time, and then there is nothing to share.
    if (slices.size() == 1 && slices[0].start <= step && step <= slices[0].end)
      return visit(slices[0], bytes{slices[0].size});
    detail::share_out(
        plan(), step, [](const slice&) { return true; }, visit);
  }

  lean_vector<slice> slices;

 private:
  // The scratch is only reserved, so that pages which are never used are never touched.
  slice_plan plan() {
    wide_.reserve(slice_plan::wide_words * slices.size());
    narrow_.reserve(slice_plan::narrow_words * slices.size());
    return {slices.data(), slices.size(), wide_.data(), narrow_.data()};
  }

  lean_vector<std::uint64_t> wide_;
  lean_vector<std::uint32_t> narrow_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
