// Which values feed which, when each instruction runs, and who takes a slot in turn.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "timeline.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

using value_list = std::vector<const xla::value_entry*>;

// Of two values that share bytes at a step, the later one in this order owns them.
inline bool starts_before(const xla::value_entry* a, const xla::value_entry* b) {
  return std::tie(a->range->start, a->range->end, a->id) < std::tie(b->range->start, b->range->end, b->id);
}

inline bool in_one_slot(const xla::value_entry& a, const xla::value_entry& b) {
  return a.allocation == b.allocation && a.offset == b.offset;
}

inline bool share_bytes(const xla::value_entry& a, const xla::value_entry& b) {
  return a.allocation == b.allocation && a.offset < b.offset + b.size && b.offset < a.offset + a.size;
}

// The values that take space, by slot and then by time.
inline value_list in_slot_order(const xla::document& doc) {
  value_list order;
  for (const xla::value_entry& item : doc.values()) {
    if (takes_space(doc, item)) order.push_back(&item);
  }
  std::sort(order.begin(), order.end(), [](const xla::value_entry* a, const xla::value_entry* b) {
    return in_one_slot(*a, *b) ? starts_before(a, b)
                               : std::tie(a->allocation, a->offset) < std::tie(b->allocation, b->offset);
  });
  return order;
}

class step_index {
 public:
  explicit step_index(const xla::document& doc) {
    steps_.reserve(doc.schedule().size());
    for (std::size_t step = 0; step < doc.schedule().size(); ++step) steps_.emplace(doc.schedule()[step], step);
  }

  // Empty for an instruction that is not scheduled, such as one in a reducer.
  maybe<std::uint64_t> of(std::string_view instruction) const {
    const auto found = steps_.find(instruction);
    return found != steps_.end() ? maybe(found->second) : nothing;
  }

 private:
  std::unordered_map<std::string_view, std::uint64_t> steps_;
};

class data_flow {
 public:
  explicit data_flow(const xla::document& doc) : doc_(doc), links_(doc.values().size()) {
    instructions_.reserve(doc.values().size());
    for (const xla::value_entry& item : doc.values()) instructions_[item.name].results.push_back(&item);
    for (const xla::value_entry& item : doc.values()) {
      for (const xla::use& usage : doc.uses(item).value_or(std::vector<xla::use>())) {
        const auto user = instructions_.find(usage.name);
        if (user == instructions_.end()) continue;
        user->second.operands.push_back(&item);
        links_[doc.index_of(item)].users.push_back(&user->second);
      }
    }
    for (auto& [name, node] : instructions_) {
      std::stable_sort(node.operands.begin(), node.operands.end(), [](auto* a, auto* b) { return a->size > b->size; });
    }
    link_loop_state();
  }

  // Largest first.
  const value_list& operands(const xla::value_entry& item) const {
    return instructions_.find(item.name)->second.operands;
  }
  const value_list& results(const xla::value_entry& item) const {
    return instructions_.find(item.name)->second.results;
  }

  // The neighbours that say most about a value come first: the same loop state one step on or back, then what it
  // is made from, then what is made from it. There are at most `limit`.
  value_list neighbours(const xla::value_entry& item, std::size_t limit) const {
    const links& link = links_[doc_.index_of(item)];
    value_list found;
    const auto offer = [&](const xla::value_entry* other) {
      if (other != nullptr && found.size() < limit) found.push_back(other);
      return found.size() < limit;
    };
    offer(link.next_state);
    offer(link.previous_state);
    for (const xla::value_entry* operand : operands(item)) {
      if (!offer(operand)) break;
    }
    for (const instruction* user : link.users) {
      if (!offer(user->results.front())) break;
    }
    return found;
  }

 private:
  struct instruction {
    value_list results;
    value_list operands;
  };

  struct links {
    std::vector<const instruction*> users;
    const xla::value_entry* previous_state = nullptr;
    const xla::value_entry* next_state = nullptr;
  };

  // An equal offset alone proves nothing. But a phi must share its slot with the value that it takes over from,
  // and a body's parameter with the value that replaces it.
  void link_loop_state() {
    if (std::none_of(doc_.values().begin(), doc_.values().end(), [](const auto& item) { return item.phi; })) return;
    const value_list order = in_slot_order(doc_);
    for (std::size_t i = 1; i < order.size(); ++i) {
      const xla::value_entry& earlier = *order[i - 1];
      const xla::value_entry& later = *order[i];
      if (!in_one_slot(earlier, later) || earlier.shape.raw() != later.shape.raw()) continue;
      if (!later.phi && !(earlier.phi && earlier.instruction.opcode() == "parameter")) continue;
      links_[doc_.index_of(earlier)].next_state = &later;
      links_[doc_.index_of(later)].previous_state = &earlier;
    }
  }

  xla::document doc_;
  std::unordered_map<std::string_view, instruction> instructions_;
  std::vector<links> links_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
