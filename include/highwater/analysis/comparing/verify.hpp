// Adds to a document's own problems those that take an analysis to find.
#pragma once

#include <vector>

#include "../../model/any_document.hpp"
#include "../../support/lean_vector.hpp"
#include "../figures/derived.hpp"
#include "../gate.hpp"
#include "../occupancy/holdings.hpp"
#include "../poplar/identities.hpp"
#include "../poplar/poplar_breakdown.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// An allocation whose values collide has no sound owner for each byte, so it is one block.
HIGHWATER_DETAIL_API lean_vector<allocation_outline> outline_allocations(const xla::document& doc) {
  ordered_set<std::uint64_t> unsound;
  for (const std::uint64_t index : xla_internals::program(doc).overlapping) unsound.insert(index);
  lean_vector<allocation_outline> outlines;
  for_each_allocation(doc, [&](const xla::allocation& allocation, const value_list& members) {
    if (allocation.is_thread_local) return;
    const bool timed = doc.has_live_ranges() && all_have_ranges(members) && unsound.count(allocation.index) == 0;
    const xla::value_entry* const owner = timed ? nullptr : sole_purpose(allocation, members);
    const holding rest{&allocation, nullptr, allocation.size, timed};
    const xla::value_entry* const last =
        timed && !allocation.temp && !allocation.parameter ? final_value(allocation, members) : nullptr;
    outlines.push_back({&allocation, timed, owner != nullptr ? maybe(owner->id) : nothing, label_of_rest(rest),
                        kind_label(rest), last != nullptr ? maybe(last->id) : nothing, least_named_idle_space(doc)});
  });
  return outlines;
}

}  // namespace detail

HIGHWATER_DETAIL_API std::vector<problem> verify(const xla::document& doc) {
  std::vector<problem> found = doc.problems();
  if (doc.input().missing) found.push_back(*doc.input().missing);
  return found;
}

HIGHWATER_DETAIL_API std::vector<problem> verify(const poplar::document& doc) {
  std::vector<problem> found = doc.problems();
  if (found.empty()) detail::identity_checker(doc, found).run();
  return found;
}

HIGHWATER_DETAIL_API std::vector<problem> verify(const arrays::document& doc) { return doc.problems(); }
HIGHWATER_DETAIL_API std::vector<problem> verify(const oom::document& doc) { return doc.problems(); }

HIGHWATER_DETAIL_API std::vector<problem> verify(const any_document& doc) {
  return detail::visit_document(doc, [](const auto& one) { return verify(one); });
}

HIGHWATER_DETAIL_END
