// Walking a dump's values and spaces.
#pragma once

#include <string_view>

#include "../../model/xla_document.hpp"
#include "../../model/xla_graph.hpp"
#include "../../support/algorithms.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

using value_list = lean_vector<const xla::value_entry*>;

inline bool takes_space(const xla::document& doc, const xla::value_entry& item) {
  return item.range && item.size != bytes{} && !doc.allocation_of(item).is_thread_local;
}

// A loop's state can have thousands of values, whose one instruction spells out all their shapes before its opcode.
// Reading that for each would take quadratic time, so such an instruction is read once, for the graph.
inline bool has_long_instruction(const xla::value_entry& item) { return item.instruction.raw().size() > 4096; }

inline std::string_view opcode_of(const xla::document& doc, const xla::value_entry& item) {
  return has_long_instruction(item) ? doc.graph()[doc.graph().definition(doc.place_of(item))].opcode
                                    : item.instruction.opcode();
}

// Calls `visit(allocation, its values)`.
template <class Visit>
void for_each_allocation(const xla::document& doc, Visit visit) {
  value_list members;
  auto item = doc.values().begin();
  for (const xla::allocation& allocation : doc.allocations()) {
    members.clear();
    for (; item != doc.values().end() && &doc.allocation_of(*item) == &allocation; ++item) members.push_back(&*item);
    visit(allocation, members);
  }
}

inline bool starts_before(const xla::value_entry* a, const xla::value_entry* b) {
  return is_before({a->range->start, a->range->end, a->id}, {b->range->start, b->range->end, b->id});
}

}  // namespace detail
HIGHWATER_DETAIL_END
