// The values next to one in the data flow, which can say what it is when it has no metadata of its own.
#pragma once

#include <cstddef>

#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../../support/ordered_map.hpp"
#include "../occupancy/slices.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// XLA never prints which values are one array at different times, as a loop's state is before the loop, in its body
// and after it. An equal offset alone proves nothing, as slots are reused. But a phi must share its slot with the
// value that it takes over from, and a body's parameter with the value that replaces it.
class loop_state_links {
 public:
  explicit loop_state_links(const xla::document& doc) : links_(doc.values().size()) {
    if (!any_in(doc.values(), [](const auto& item) { return item.phi; })) return;
    const value_list order = in_slot_order(doc);
    for (std::size_t i = 1; i < order.size(); ++i) {
      const xla::value_entry& earlier = *order[i - 1];
      const xla::value_entry& later = *order[i];
      if (!later.phi && !(earlier.phi && opcode_of(doc, earlier) == "parameter")) continue;
      if (!in_one_slot(earlier, later) || !is_same_data(earlier, later)) continue;
      links_[doc.index_of(earlier)].next = &later;
      links_[doc.index_of(later)].previous = &earlier;
    }
  }

  const xla::value_entry* next(xla::value_place value) const { return links_[index_of(value)].next; }
  const xla::value_entry* previous(xla::value_place value) const { return links_[index_of(value)].previous; }

 private:
  // A bitcast can give one stage of the state other dimensions, so those are not compared.
  static bool is_same_data(const xla::value_entry& a, const xla::value_entry& b) {
    return a.size == b.size && a.shape.is_tuple() == b.shape.is_tuple() &&
           a.shape.element_type() == b.shape.element_type();
  }

  struct link {
    const xla::value_entry* previous = nullptr;
    const xla::value_entry* next = nullptr;
  };

  lean_vector<link> links_;
};

class neighbour_finder {
 public:
  explicit neighbour_finder(const xla::document& doc) : doc_(doc), state_(doc) {}

  const loop_state_links& state() const { return state_; }

  // What its instruction reads, largest first. It is kept, as all the results of a loop ask for the same long list.
  const value_list& operands(const xla::value_entry& item) {
    const xla::node_id maker = doc_.graph().definition(doc_.place_of(item));
    const auto [entry, is_new] = operands_.try_emplace(maker);
    if (!is_new) return entry->second;
    for (const xla::edge& input : doc_.graph().inputs(maker)) entry->second.push_back(&doc_[input.value]);
    sort_items(entry->second, [](auto* a, auto* b) { return a->size > b->size; });
    return entry->second;
  }

  // Those that say most about a value come first: the same loop state one step on or back, then what it is made from,
  // then what is made from it. There are at most `limit`.
  value_list nearest(const xla::value_entry& item, std::size_t limit) {
    value_list found;
    const auto offer = [&](const xla::value_entry* other) {
      if (other != nullptr && found.size() < limit) found.push_back(other);
      return found.size() < limit;
    };
    offer(state_.next(doc_.place_of(item)));
    offer(state_.previous(doc_.place_of(item)));
    for (const xla::value_entry* operand : operands(item)) {
      if (!offer(operand)) break;
    }
    for (const xla::edge& use : doc_.graph().readers(doc_.place_of(item))) {
      const xla::span<xla::value_place> made = doc_.graph().results(use.reader);
      if (!made.empty() && !offer(&doc_[*made.begin()])) break;
    }
    return found;
  }

 private:
  xla::document doc_;
  loop_state_links state_;
  ordered_map<xla::node_id, value_list> operands_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
