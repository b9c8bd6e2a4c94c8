// Which value is at each slot of each instruction's result. An instruction defines a new one at every slot, except
// where its rule forwards one that exists: `tuple(%a, %b)` defines only its table of two pointers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "schedule.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class slot_id : std::uint32_t {};

struct value_definition {
  instruction_id instruction;
  std::uint32_t slot;  // of its result
  shape_id shape;
  bool is_phi;  // control flow merges here
};

class module_values {
 public:
  // A small input can spell out a huge tuple and then read it many times, so `most_slots` bounds the work.
  module_values(const hlo_module& hlo, const flat_schedule& schedule, std::size_t most_slots)
      : hlo_(hlo), first_slot_(hlo.instructions.size(), no_id) {
    if (!lay_out_slots(most_slots)) return;
    for (const instruction_id id : schedule.order) forward(id);
    for_each_unscheduled([this](instruction_id id) { forward(id); });
    value_at_.assign(source_.size(), no_id);
    for (const hlo_computation& body : hlo.computations) {
      if (holds_values(body)) number_values(body);
    }
    for (const slot_id slot : source_.ids()) value_at_[slot] = value_at_[resolve(slot)];
    for (const auto& [a, b] : merged_) aliases.push_back({value_at_[a], value_at_[b]});
    is_complete = true;
  }

  bool is_complete = false;
  id_vector<value_id, value_definition> all;           // by computation, and then depth first from its root
  lean_vector<std::pair<value_id, value_id>> aliases;  // what a loop or a conditional merges

  // One for each slot of the result. Empty inside a fusion.
  items_view<value_id> at(instruction_id id) const {
    if (first_slot_[id] == no_id) return {};
    return {&value_at_[first_slot_[id]], hlo_.shapes[hlo_[id].shape].all_slots.count};
  }

  // Reducers and comparators have values too, and no steps.
  template <class Visit>
  void for_each_unscheduled(const Visit& visit) const {
    for (const hlo_computation& body : hlo_.computations) {
      if (body.size != 0 || !holds_values(body)) continue;
      for (const instruction_id id : body.instructions) visit(id);
    }
  }

  // Calls `visit(value, operand's number, slot of that operand)` for each value that the instruction uses. A tuple only
  // points at its operands, unless it is a result. An element's and a tuple's copy read only the table.
  template <class Visit>
  void for_each_use(instruction_id id, const Visit& visit) const {
    const forwards rule = hlo_[id].rule.forwards;
    if (rule == forwards::operands && !hlo_.is_root(id)) return;
    const items_view<instruction_id> operands = hlo_.operands(hlo_[id]);
    for (std::uint32_t number = 0; number < operands.size(); ++number) {
      const items_view<value_id> held = at(operands[number]);
      const std::size_t count = rule == forwards::element || rule == forwards::elements ? 1 : held.size();
      for (std::uint32_t slot = 0; slot < count; ++slot) visit(held[slot], number, slot);
    }
  }

 private:
  // A part of a result, with all that is under it.
  struct part {
    slot_id first = no_id;
    shape_id shape = no_id;

    slot_id operator[](std::uint32_t slot) const { return slot_id{narrow(index_of(first) + slot)}; }
  };

  static bool holds_values(const hlo_computation& body) {
    return body.size != 0 || (body.is_read && body.is_called && !body.is_fused);
  }

  bool lay_out_slots(std::size_t most_slots) {
    std::size_t all_slots = 0;
    std::size_t work = 0;
    for (const hlo_computation& body : hlo_.computations) {
      for (const instruction_id id : holds_values(body) ? body.instructions : id_range<instruction_id>()) {
        first_slot_[id] = slot_id{narrow(all_slots)};
        all_slots += size_of(result_of(id));
        work += size_of(result_of(id)) * (1 + hlo_[id].callees.count);
        for (const instruction_id operand : hlo_.operands(hlo_[id]))
          work += hlo_[id].rule.forwards == forwards::element ? 1 : size_of(result_of(operand));
        if (work > smaller(most_slots, most_mentions)) return false;
      }
    }
    source_.resize(all_slots);
    for (const slot_id slot : source_.ids()) source_[slot] = slot;
    is_phi_.resize(all_slots);
    return true;
  }

  std::uint32_t size_of(part whole) const {
    return whole.first != no_id ? hlo_.shapes[whole.shape].all_slots.count : 0;
  }
  part result_of(instruction_id id) const { return id != no_id ? part{first_slot_[id], hlo_[id].shape} : part(); }

  part element(part tuple, std::size_t number) const {
    if (tuple.first == no_id || number >= hlo_.shapes.members(tuple.shape).size()) return {};
    const std::uint32_t slot = narrow(hlo_.shapes.members(tuple.shape)[number]);
    return {tuple[slot], hlo_.shapes.all_slots(tuple.shape)[slot]};
  }

  part operand_of(const hlo_instruction& item, std::size_t number) const {
    return number < item.operands.count ? result_of(hlo_.operands(item)[number]) : part();
  }

  part root_of(const hlo_instruction& caller, std::size_t callee) const {
    return callee < caller.callees.count ? result_of(hlo_[hlo_.callees(caller)[callee]].result) : part();
  }

  slot_id resolve(slot_id slot) {
    while (source_[slot] != slot) slot = source_[slot] = source_[source_[slot]];
    return slot;
  }

  void pass(part to, part from, std::uint32_t first_slot = 0) {
    if (size_of(to) != size_of(from)) return;
    for (std::uint32_t i = first_slot; i < size_of(to); ++i) source_[resolve(to[i])] = resolve(from[i]);
  }

  // An asynchronous op makes a table of its own for a tuple that it passes on.
  void pass_arrays(part to, part from) { pass(to, from, size_of(to) > 1 ? 1 : 0); }

  void pass_operands(part to, const hlo_instruction& item) {
    for (std::size_t i = 0; i < item.operands.count; ++i) pass(element(to, i), operand_of(item, i));
  }

  void forward(instruction_id id) {
    const hlo_instruction& item = hlo_[id];
    const part result = result_of(id);
    const part first = operand_of(item, 0);
    switch (item.rule.forwards) {
      case forwards::nothing: return;
      case forwards::operand: return pass(result, first);
      case forwards::elements: return pass(result, first, 1);
      case forwards::element: return pass(result, element(first, item.number));
      case forwards::operands: return pass_operands(result, item);
      case forwards::argument: return pass_argument(id);
      case forwards::callee: return pass(result, root_of(item, 0));
      case forwards::loop: return merge_loop(id);
      case forwards::branches: return merge_branches(id);
      case forwards::async_start:
        pass_operands(element(result, 0), item);
        return pass_arrays(element(result, 1), root_of(item, 0));
      case forwards::operand_at_0: pass(element(result, 0), first); return pass_operands(element(result, 0), item);
      case forwards::operand_at_1: return pass(element(result, 1), first);
      case forwards::element_0: return pass(result, element(first, 0));
      case forwards::element_1: return pass_arrays(result, element(first, 1));
      case forwards::element_0_at_0: return pass(element(result, 0), element(first, 0));
    }
  }

  // A loop's parameters keep values of their own until its body has been seen.
  void pass_argument(instruction_id parameter) {
    const computation_id own = *hlo_[parameter].computation;
    if (!hlo_[own].caller) return;
    const hlo_instruction& caller = hlo_[*hlo_[own].caller];
    if (caller.rule.forwards == forwards::loop) return void(loop_parameters_[own] = parameter);
    std::size_t number = hlo_[parameter].number;
    // A conditional's first operand chooses the branch, and each of the others goes to one.
    if (caller.rule.forwards == forwards::branches)
      number = 1 + static_cast<std::size_t>(std::find(hlo_.callees(caller).begin(), hlo_.callees(caller).end(), own) -
                                            hlo_.callees(caller).begin());
    pass(result_of(parameter), operand_of(caller, number));
  }

  // State that the body returns unchanged is one value throughout. The rest has a value at each of the two parameters
  // and at the `while`, and those share memory with its first value and with what the body returns.
  void merge_loop(instruction_id id) {
    const hlo_instruction& loop = hlo_[id];
    const auto parameter = [&](std::size_t callee) {
      const auto found =
          callee < loop.callees.count ? loop_parameters_.find(hlo_.callees(loop)[callee]) : loop_parameters_.end();
      return found != loop_parameters_.end() ? result_of(found->second) : part();
    };
    const part first = operand_of(loop, 0);
    const part next = root_of(loop, 1);
    const part stages[] = {parameter(0), parameter(1), result_of(id)};
    for (const part other : {next, stages[0], stages[1], stages[2]}) {
      if (size_of(other) != size_of(first)) return;
    }
    for (std::uint32_t i = 0; i < size_of(first); ++i) {
      const bool is_unchanged = resolve(next[i]) == resolve(stages[1][i]) || resolve(next[i]) == resolve(first[i]);
      for (const part stage : stages) {
        if (is_unchanged) source_[resolve(stage[i])] = resolve(first[i]);
        if (!is_unchanged) merge(stage[i], first[i]);
      }
      if (!is_unchanged) merge(stages[2][i], next[i]);
    }
  }

  void merge_branches(instruction_id id) {
    const hlo_instruction& item = hlo_[id];
    const part result = result_of(id);
    for (std::size_t k = 0; k < item.callees.count; ++k) {
      if (size_of(root_of(item, k)) != size_of(result)) return;
    }
    for (std::uint32_t i = 0; i < size_of(result) && item.callees.count != 0; ++i) {
      bool agree = true;
      for (std::size_t k = 1; k < item.callees.count; ++k)
        agree = agree && resolve(root_of(item, k)[i]) == resolve(root_of(item, 0)[i]);
      if (agree) source_[resolve(result[i])] = resolve(root_of(item, 0)[i]);
      for (std::size_t k = 0; k < item.callees.count && !agree; ++k) merge(result[i], root_of(item, k)[i]);
    }
  }

  void merge(slot_id phi, slot_id input) {
    is_phi_[phi] = true;
    merged_.push_back({phi, input});
  }

  // Control predecessors come before operands. What nothing reads is walked too, in its order.
  void number_values(const hlo_computation& body) {
    enum : std::uint8_t { is_read = 1, is_entered = 2, is_done = 4 };
    lean_vector<std::uint8_t> marks(body.instructions.count);
    const auto mark = [&](instruction_id id) -> std::uint8_t& {
      return marks[index_of(id) - index_of(body.instructions.first)];
    };
    for (const instruction_id id : body.instructions) {
      for (const instruction_id operand : hlo_.operands(hlo_[id])) mark(operand) = is_read;
    }
    lean_vector<instruction_id> stack;
    for (const instruction_id sink : body.instructions) {
      if (mark(sink) == 0) stack.push_back(sink);
      while (!stack.empty()) {
        const instruction_id id = stack.back();
        if (mark(id) >= is_entered) {
          stack.pop_back();
          if (std::exchange(mark(id), is_done) != is_done) define(id);
          continue;
        }
        mark(id) = is_entered;
        const auto visit = [&](instruction_id earlier) {
          mark(earlier) < is_entered ? stack.push_back(earlier) : void();
        };
        const items_view<instruction_id> operands = hlo_.operands(hlo_[id]);
        for (std::size_t i = operands.size(); i-- > 0;) visit(operands[i]);
        for (std::size_t i = 0; i < hlo_[id].predecessors; ++i) visit(operands.end()[i]);
      }
    }
  }

  void define(instruction_id id) {
    const part result = result_of(id);
    for (std::uint32_t i = 0; i < size_of(result); ++i) {
      if (source_[result[i]] == result[i])
        value_at_[result[i]] = all.add({id, i, hlo_.shapes.all_slots(result.shape)[i], is_phi_[result[i]]});
    }
  }

  const hlo_module& hlo_;
  id_vector<instruction_id, slot_id> first_slot_;
  id_vector<slot_id, slot_id> source_;  // a union-find, whose roots are the slots that define a value
  id_vector<slot_id, bool> is_phi_;
  id_vector<slot_id, value_id> value_at_;
  lean_vector<std::pair<slot_id, slot_id>> merged_;
  ordered_map<computation_id, instruction_id> loop_parameters_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
