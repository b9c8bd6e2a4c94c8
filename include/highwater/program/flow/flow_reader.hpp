// Fills a `data_flow` from a module. It walks the entry as if it ran it, and keeps for each instruction the array at
// each slot of its result. A tuple's own slot has none.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "data_flow.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// For each instruction of the outline, the earlier one that XLA repeated it from, or `no_id`. Empty if there is none.
using clone_origins = id_vector<instruction_id, instruction_id>;

class flow_reader {
 public:
  flow_reader(const hlo_module& hlo, const clone_origins& originals, data_flow& flow)
      : hlo_(hlo), originals_(originals), flow_(flow) {}

  bool read() {
    flow_.hlo = &hlo_;
    flow_.devices = multiply(hlo_.partitions, hlo_.replica_count).value_or(1);
    // Room that is never written costs nothing, and growing would touch each page twice.
    flow_.ops.reserve(2 * hlo_.instructions.size());
    flow_.arrays.reserve(2 * hlo_.instructions.size());
    flow_.operands.reserve(4 * hlo_.instructions.size());
    flow_.slots_of.resize(hlo_.instructions.size());
    name_of("");
    const list_place result = run(*hlo_.entry, nullptr, 0);
    if (result.count == 0) return false;
    append_arrays(result, flow_.outputs);
    flow_.reader_lists = {flow_.arrays.size(), [this](const auto& add) {
                            for (const op_id op : flow_.ops.ids()) {
                              for (const array_id array : flow_.inputs(flow_.ops[op])) add(array, op);
                            }
                          }};
    find_sources();
    mark_passes();
    return true;
  }

 private:
  // Part of `slot_arrays`. An empty one is what could not be read, and ends the walk.
  using slots_place = list_place;
  static constexpr std::size_t deepest_call = 64;

  array_id& array_in(slots_place place, std::uint32_t slot) { return flow_.slot_arrays[place.first + slot]; }
  slots_place operand_of(const hlo_instruction& item, std::size_t number) const {
    return number < item.operands.count ? flow_.slots_of[hlo_.operands(item)[number]] : slots_place();
  }

  void append_arrays(slots_place place, lean_vector<array_id>& out) {
    work_ += place.count;
    for (const array_id array : place.in(flow_.slot_arrays)) array != no_id ? out.push_back(array) : void();
  }

  void append_slots(slots_place place) {
    work_ += place.count;
    for (std::uint32_t slot = 0; slot < place.count && has_room(); ++slot)
      flow_.slot_arrays.push_back(array_in(place, slot));
  }

  // A computation is spelt out at each call, which a file could nest to no end.
  bool has_room() const { return work_ < 64 * hlo_.instructions.size() + (1U << 22); }

  void find_sources() {
    for (const array_id array : flow_.arrays.ids()) {
      const flow_op& op = flow_.maker(array);
      flow_.arrays[array].source =
          only_moves(op.kind) && op.operands.count == 1 ? source_of(flow_, flow_.inputs(op)[0]) : array;
    }
    for (const array_id array : flow_.arrays.ids()) {
      const array_id source = source_of(flow_, array);
      flow_.arrays[array].first_source =
          is_invariant(flow_, source) ? first_source_of(flow_, flow_.inputs(flow_.maker(source))[0]) : source;
    }
  }

  // Where gradients are nested, as of a loss that uses a force, the passes are those of the outermost one.
  void mark_passes() {
    flow_.has_outer_gradient = any_in(flow_.names, [](const op_name_facts& name) {
      return name.pass == pass::backward && !is_under_forward(name.name);
    });
    for (op_name_facts& name : flow_.names) {
      if (name.pass >= pass::backward) name.pass = flow_.pass_by_name(name.name);
    }
    for (flow_op& op : flow_.ops) {
      op.pass = flow_.names[op.name].pass;
      if (op.kind == op_kind::loop_state) flow_.loops[op.loop].pass = op.pass;
    }
  }

  // The ops of one line come together, so most have the name of the one before.
  name_id name_of(std::string_view text) {
    if (!flow_.names.empty() && flow_.names[last_name_].name == text) return last_name_;
    last_name_ = name_id{names_.row_for(text)};
    if (last_name_ == flow_.names.next_id())
      flow_.names.push_back({text, pass_in(text), is_under_checkpoint(text), contains(text, "/")});
    return last_name_;
  }

  // Its operands are those from `first_operand` on.
  void add_op(op_kind kind, const hlo_instruction& item, std::size_t first_operand) {
    flow_op& op = flow_.ops.emplace_back();
    op.kind = kind;
    op.mixes = item.rule.mixes;
    op.attributes = item.attributes;
    op.branches = branches_;
    op.operands = list_place::since(first_operand, flow_.operands);
    op.results.first = flow_.arrays.next_id();
    op.loop = loop_;
    op.step_node = step_node_;
    op.hlo = &item;
    // XLA shares what has no operands among unrelated code, so its name says nothing.
    if (op.operands.count == 0 || item.metadata_at == 0) return;
    if (std::exchange(described_, &item) != &item) origin_ = item.origin();
    op.name = name_of(origin_.op_name.raw());
    op.is_checkpointed = flow_.names[op.name].is_checkpointed;
    op.has_frame = origin_.frame_id.has_value();
    op.place = narrow(origin_.frame_id.value_or(origin_.printed_frame.value_or({}).line));
  }

  array_id add_result(shape_id shape) {
    ++flow_.ops.back().results.count;
    return flow_.arrays.add({flow_.ops.ids().back(), shape, no_id, no_id});
  }

  slots_place compute(const hlo_instruction& item, shape_id result) {
    const std::size_t first_operand = flow_.operands.size();
    for (std::size_t i = 0; i < item.operands.count; ++i) append_arrays(operand_of(item, i), flow_.operands);
    add_op(item.is_parameter() ? op_kind::argument : item.rule.kind, item, first_operand);
    const std::size_t first = flow_.slot_arrays.size();
    work_ += hlo_.shapes.all_slots(result).size();
    for (const shape_id shape : hlo_.shapes.all_slots(result))
      flow_.slot_arrays.push_back(hlo_.shapes[shape].is_tuple ? no_id : add_result(shape));
    return list_place::since(first, flow_.slot_arrays);
  }

  // The results are alike. This gives one more, each of whose arrays an op of its own makes from those at its slot.
  slots_place merge(const hlo_instruction& item, const lean_vector<slots_place>& results, array_id chooser) {
    const std::size_t first = flow_.slot_arrays.size();
    if (any_in(results, [&](slots_place other) { return other.count != results[0].count; })) return {};
    for (std::uint32_t slot = 0; slot < results[0].count && has_room(); ++slot, work_ += results.size()) {
      const bool is_array = all_in(results, [&](slots_place other) { return array_in(other, slot) != no_id; });
      const std::size_t first_operand = flow_.operands.size();
      for (std::size_t i = 0; is_array && i < results.size(); ++i) flow_.operands.push_back(array_in(results[i], slot));
      if (is_array && chooser != no_id) flow_.operands.push_back(chooser);
      if (is_array) add_op(item.rule.kind, item, first_operand);
      flow_.slot_arrays.push_back(is_array ? add_result(flow_.arrays[array_in(results[0], slot)].shape) : no_id);
    }
    return list_place::since(first, flow_.slot_arrays);
  }

  slots_place element(const hlo_instruction& item, std::size_t number) const {
    if (item.operands.count == 0) return {};
    const shape_id tuple = hlo_[hlo_.operands(item)[0]].shape;
    const slots_place whole = operand_of(item, 0);
    if (number >= hlo_.shapes.members(tuple).size() || whole.count != hlo_.shapes[tuple].all_slots.count) return {};
    const std::uint32_t slot = narrow(hlo_.shapes.members(tuple)[number]);
    return {whole.first + slot, hlo_.shapes[hlo_.shapes.all_slots(tuple)[slot]].all_slots.count};
  }

  slots_place make_tuple(const hlo_instruction& item) {
    const std::size_t first = flow_.slot_arrays.size();
    flow_.slot_arrays.push_back(no_id);
    for (std::size_t i = 0; i < item.operands.count; ++i) append_slots(operand_of(item, i));
    return list_place::since(first, flow_.slot_arrays);
  }

  // What a computation's parameters stand for: a caller's operands, or else one result.
  struct arguments {
    const hlo_instruction* caller;
    slots_place only;
  };

  slots_place call(const hlo_instruction& item, std::size_t callee, arguments given, std::size_t depth) {
    return callee < item.callees.count ? run(hlo_.callees(item)[callee], &given, depth + 1) : slots_place();
  }

  HIGHWATER_DETAIL_COLD slots_place run_loop(const hlo_instruction& item, std::size_t depth) {
    const number_list trips = hlo_(item, trip_count);
    const loop_id outer = loop_;
    loop_ = flow_.loops.add({step_node_, outer, trips.empty() ? nothing : maybe(trips[0])});
    const slots_place state = merge(item, {operand_of(item, 0), operand_of(item, 0)}, no_id);
    const bool has_condition = state.count != 0 && call(item, 0, {nullptr, state}, depth).count != 0;
    const slots_place next = has_condition ? call(item, 1, {nullptr, state}, depth) : slots_place();
    loop_ = outer;
    for (std::uint32_t slot = 0; slot < state.count && next.count == state.count; ++slot) {
      if (array_in(state, slot) != no_id && array_in(next, slot) != no_id)
        flow_.operands[flow_.maker(array_in(state, slot)).operands.first + 1] = array_in(next, slot);
    }
    return next.count == state.count ? next : slots_place();
  }

  HIGHWATER_DETAIL_COLD slots_place run_branches(const hlo_instruction& item, std::size_t depth) {
    lean_vector<slots_place> results;
    ++branches_;
    for (std::size_t i = 0; i < item.callees.count; ++i)
      results.push_back(call(item, i, {nullptr, operand_of(item, i + 1)}, depth));
    --branches_;
    if (results.empty() || operand_of(item, 0).count != 1 || array_in(operand_of(item, 0), 0) == no_id) return {};
    return merge(item, results, array_in(operand_of(item, 0), 0));
  }

  // `all-gather-start` gives a tuple of its operands, its result and some context, and `all-gather-done` takes the
  // result out. A copy has the first two the other way round.
  HIGHWATER_DETAIL_COLD slots_place start_asynchronous(const hlo_instruction& item, std::size_t depth) {
    const number_list members = hlo_.shapes.members(item.shape);
    if (members.size() < 2) return {};
    const std::uint32_t slot = narrow(members[item.rule.forwards == forwards::operand_at_1 ? 0 : 1]);
    const shape_id shape = hlo_.shapes.all_slots(item.shape)[slot];
    const slots_place result =
        item.rule.kind == op_kind::passes_on ? call(item, 0, {&item, {}}, depth) : compute(item, shape);
    if (result.count != hlo_.shapes[shape].all_slots.count) return {};
    const slots_place whole{narrow(flow_.slot_arrays.size()), hlo_.shapes[item.shape].all_slots.count};
    work_ += whole.count;
    flow_.slot_arrays.resize(whole.first + whole.count, no_id);
    for (std::uint32_t i = 0; i < result.count; ++i) array_in(whole, slot + i) = array_in(result, i);
    return whole;
  }

  slots_place evaluate(const hlo_instruction& item, const arguments* given, std::size_t depth) {
    const bool passes_on = item.rule.kind == op_kind::passes_on;
    if (item.rule.kind == op_kind::unknown) return compute(item, item.shape);
    switch (item.rule.forwards) {
      case forwards::argument:
        if (given == nullptr) return compute(item, item.shape);
        return given->caller != nullptr ? operand_of(*given->caller, item.number) : given->only;
      case forwards::operands: return make_tuple(item);
      case forwards::element: return element(item, item.number);
      case forwards::element_0: return element(item, 0);
      case forwards::element_1: return element(item, 1);
      case forwards::operand: return passes_on ? operand_of(item, 0) : compute(item, item.shape);
      case forwards::loop: return run_loop(item, depth);
      case forwards::branches: return run_branches(item, depth);
      case forwards::async_start:
      case forwards::operand_at_0:
      case forwards::operand_at_1: return start_asynchronous(item, depth);
      default: return passes_on ? call(item, 0, {&item, {}}, depth) : compute(item, item.shape);
    }
  }

  // `given` is null for the entry.
  slots_place run(computation_id id, const arguments* given, std::size_t depth) {
    const hlo_computation& body = hlo_[id];
    const instruction_id caller = step_node_;
    for (const instruction_id next : body.instructions) {
      const hlo_instruction& item = hlo_[next];
      if (++work_, depth > deepest_call || !has_room()) return {};
      if (body.size != 0) step_node_ = item.step || !item.is_implied ? next : caller;
      // What XLA recomputes is read once, at the step of its original.
      const instruction_id original = index_of(next) < originals_.size() ? originals_[next] : no_id;
      flow_.slots_of[next] = original != no_id ? flow_.slots_of[original] : evaluate(item, given, depth);
      if (flow_.slots_of[next].count == 0) return {};
    }
    step_node_ = caller;
    return body.result != no_id ? flow_.slots_of[body.result] : slots_place();
  }

  const hlo_module& hlo_;
  const clone_origins& originals_;
  data_flow& flow_;
  key_index names_;
  name_id last_name_{};
  const hlo_instruction* described_ = nullptr;  // a loop makes an op for each array of its state
  origin_fields origin_;                        // of that instruction
  instruction_id step_node_{};
  loop_id loop_ = no_id;
  std::uint8_t branches_ = 0;
  std::size_t work_ = 0;
};

inline data_flow read_data_flow(const hlo_module& hlo, const clone_origins& originals) {
  data_flow flow;
  flow.is_known = hlo.is_whole() && flow_reader(hlo, originals, flow).read();
  if (!flow.is_known) flow = data_flow();
  flow.hlo = &hlo;
  return flow;
}

}  // namespace detail
HIGHWATER_DETAIL_END
