// From a module and its values to a scheduled program: sizes, buffers, uses, and what may overwrite what.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "../plan/sort.hpp"
#include "../support/algorithms.hpp"
#include "../xla/records.hpp"
#include "sharing.hpp"
#include "values.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// What XLA aligns the offsets in an arena to.
constexpr std::uint64_t alignment_on(xla::backend kind) {
  return kind == xla::backend::gpu ? 256 : kind == xla::backend::cpu ? 64 : 16384;
}

// A tuple is a table of pointers. A dynamic array also holds its extents.
inline maybe<bytes> size_on(xla::backend kind, shape_view shape) {
  constexpr bytes least_table_on_tpu{32};
  const maybe<bytes> size = kind == xla::backend::tpu ? shape.tiled_size() : shape.size();
  if (size && shape.is_tuple()) return kind == xla::backend::tpu ? larger(*size, least_table_on_tpu) : *size;
  const bool is_dynamic = any_in(shape.dimensions(), [](dimension_view one) { return one.is_dynamic(); });
  return size && is_dynamic ? *size + bytes{4} * shape.dimensions().size() : size;
}

class lowering {
 public:
  lowering(const hlo_module& hlo, const flat_schedule& schedule, const module_values& values, xla::backend kind)
      : hlo_(hlo),
        schedule_(schedule),
        values_(values),
        backend_(kind),
        sharing_(hlo, kind == xla::backend::gpu),
        leader_(values.all.size()) {
    for (const value_id id : leader_.ids()) leader_[id] = id;
  }

  value_id without_size = no_id;  // the first whose shape has no size that we know

  // For a reader that knows of more than the rules do.
  void must_share(value_id a, value_id b) { leader_[find(a)] = find(b); }

  scheduled_program run() {
    out_.start_with(schedule_.steps);
    out_.alignment = alignment_on(backend_);
    find_spans();
    for (const auto& [a, b] : values_.aliases) must_share(a, b);
    for (const instruction_id id : schedule_.order) {
      sharing_.for_each_must(hlo_[id], [&](std::uint32_t slot, std::uint32_t operand, std::uint32_t within) {
        must_share(values_.at(id)[slot], values_.at(hlo_.operands(hlo_[id])[operand])[within]);
      });
    }
    const lean_vector<value_id> donated = donate();
    make_buffers();
    for (const value_id id : donated) out_.buffers[out_.values[id].buffer].is_donated = true;
    for (const value_id id : values_.at(hlo_[*hlo_.entry].result))
      out_.buffers[out_.values[id].buffer].is_output = true;
    add_uses();
    for (const instruction_id id : schedule_.order) add_overwrites(id);
    return std::move(out_);
  }

 private:
  struct span {
    std::uint32_t start = ~0U;
    std::uint32_t end = 0;         // one past its last step, which is how long its result lasts
    std::uint32_t held_until = 0;  // inside an asynchronous op, the step of its `-done`
    instruction_id parameter = no_id;
  };

  value_id find(value_id id) {
    while (leader_[id] != id) id = leader_[id] = leader_[leader_[id]];
    return id;
  }

  std::uint32_t step_of(instruction_id id) const { return schedule_.step_of[id]; }
  const span& span_around(instruction_id id) const { return spans_[*hlo_[id].computation]; }

  void find_spans() {
    spans_.resize(hlo_.computations.size());
    ordered_map<instruction_id, instruction_id> start_of;
    for (const instruction_id id : schedule_.order) {
      const hlo_instruction& item = hlo_[id];
      span& own = spans_[*item.computation];
      out_.ops[step_id{step_of(id)}].instruction = id;
      own.start = smaller(own.start, step_of(id));
      own.end = larger(own.end, smaller(step_of(id) + 1, out_.steps));
      if (item.is_parameter()) own.parameter = id;
      for (const computation_id callee :
           runs_callees_in_steps(item.rule) ? hlo_.callees(item) : items_view<computation_id>{})
        own.start = smaller(own.start, spans_[callee].start);
      if (item.rule.forwards == forwards::loop && item.callees.count != 0)
        out_.loops.push_back({smaller(spans_[hlo_.callees(item)[0]].start, step_of(id)), step_of(id)});
      if (item.rule.forwards == forwards::async_start && item.callees.count != 0) start_of[id] = id;
      const auto earlier =
          item.operands.count == 1 && !start_of.empty() ? start_of.find(hlo_.operands(item)[0]) : start_of.end();
      if (earlier == start_of.end() || item.rule.forwards == forwards::async_start) continue;
      if (item.rule.forwards == forwards::operand) start_of[id] = earlier->second;
      if (item.rule.forwards == forwards::element_1)
        spans_[hlo_.callees(hlo_[earlier->second])[0]].held_until = step_of(id);
    }
    for (std::size_t i = schedule_.order.size(); i-- > 0;) {
      const computation_id own = *hlo_[schedule_.order[i]].computation;
      if (hlo_[own].caller)
        spans_[own].held_until = larger(spans_[own].held_until, span_around(*hlo_[own].caller).held_until);
    }
  }

  lean_vector<value_id> donate() {
    const hlo_computation& entry = hlo_[*hlo_.entry];
    lean_vector<instruction_id> parameters(entry.instructions.count, no_id);
    for (const instruction_id id : entry.instructions) {
      if (hlo_[id].is_parameter() && hlo_[id].number < parameters.size()) parameters[hlo_[id].number] = id;
    }
    lean_vector<value_id> donated;
    for (const xla::donation& item : hlo_.donations) {
      const instruction_id parameter =
          item.parameter < parameters.size() ? parameters[static_cast<std::size_t>(item.parameter)] : no_id;
      const auto from = parameter != no_id ? hlo_.shapes.slot_at(hlo_[parameter].shape, item.parameter_index) : nothing;
      const auto to = hlo_.shapes.slot_at(hlo_[entry.result].shape, item.output);
      if (from && to) must_share(donated.emplace_back(values_.at(parameter)[*from]), values_.at(entry.result)[*to]);
    }
    return donated;
  }

  buffer_kind kind_of(const value_definition& value) const {
    const hlo_instruction& maker = hlo_[value.instruction];
    if (maker.rule.kind == op_kind::generator && maker.opcode == "constant") return buffer_kind::constant;
    if (!schedule_.has(value.instruction)) return buffer_kind::scratch;
    if (maker.is_parameter() && maker.computation == hlo_.entry) return buffer_kind::argument;
    return hlo_.shapes[value.shape].is_tuple ? buffer_kind::table : buffer_kind::array;
  }

  // Among buffers of one size XLA takes a caller's before its callee's. The text has the callees first.
  void make_buffers() {
    struct sized_shape {
      maybe<bytes> size;
      std::uint32_t color;
    };
    id_vector<shape_id, sized_shape> sizes;
    for (const shape_id id : hlo_.shapes.ids()) {
      const shape_view text = hlo_.shapes[id].text;
      sizes.push_back(
          {size_on(backend_, text), narrow(smaller<std::uint64_t>(text.layout().memory_space().value_or(0), ~0U))});
    }
    const auto rank = [this](value_id id) {
      const computation_id own = *hlo_[values_.all[id].instruction].computation;
      return own == hlo_.entry ? 0 : hlo_.computations.size() - index_of(own);
    };
    out_.values.assign(values_.all.size(), {no_id, no_id});
    for (const value_id id : sorted_by_key(values_.all.ids(), rank)) {
      const value_definition& value = values_.all[id];
      buffer_id& shared = out_.values[find(id)].buffer;
      if (shared == no_id) shared = out_.buffers.add({0, sizes[value.shape].color});
      scheduled_buffer& buffer = out_.buffers[out_.values[id].buffer = shared];
      if (!sizes[value.shape].size) without_size = smaller(without_size, id);
      buffer.size = larger(buffer.size, sizes[value.shape].size.value_or(bytes{}).count());
      buffer.kind = larger(buffer.kind, kind_of(value));
      buffer.is_loop_state = buffer.is_loop_state || value.is_phi;
      if (!schedule_.has(value.instruction)) continue;
      // A parameter is there from the start of its computation.
      const bool is_parameter = hlo_[value.instruction].is_parameter();
      out_.values[id].start = step_id{is_parameter ? span_around(value.instruction).start : step_of(value.instruction)};
    }
  }

  // A loop's first state is used up once the body takes it. A call's operands are used inside it.
  void add_uses() {
    id_vector<value_id, std::uint32_t> last_read(values_.all.size());
    id_vector<value_id, std::uint32_t> held_until(values_.all.size());
    last_position_.assign(values_.all.size(), {0, no_id});
    for (const instruction_id id : schedule_.order) {
      const hlo_instruction& item = hlo_[id];
      const std::uint32_t end = hlo_.is_root(id) ? span_around(id).end : step_of(id);
      for (const value_id value : values_.at(id)) {
        const bool is_own = values_.all[value].instruction == id;
        held_until[value] = larger(held_until[value], is_own ? larger(end, span_around(id).held_until) : end);
        if (is_own || end > last_position_[value].first) last_position_[value] = {held_until[value], id};
      }
      const forwards rule = item.rule.forwards;
      if (rule == forwards::callee) continue;
      const instruction_id taker =
          rule == forwards::loop && item.callees.count == 2 ? spans_[hlo_.callees(item)[1]].parameter : id;
      const std::uint32_t step = step_of(taker != no_id ? taker : id);
      const bool reads = rule != forwards::operand && rule != forwards::operands && rule != forwards::element;
      values_.for_each_use(id, [&](value_id value, std::uint32_t, std::uint32_t) {
        if (reads) out_.uses.push_back({value, step_id{step}, true});
        (reads ? last_read : held_until)[value] = larger((reads ? last_read : held_until)[value], step);
      });
    }
    // A hold that a read outlasts is left out, so that a transform which moves the read frees the value.
    for (const value_id id : out_.values.ids()) {
      const step_id start = out_.values[id].start;
      if (start != no_id && held_until[id] > larger<std::size_t>(last_read[id], index_of(start)))
        out_.uses.push_back({id, step_id{held_until[id]}, false});
    }
  }

  void add_overwrites(instruction_id id) {
    sharing_.for_each_may(hlo_[id], [&](std::uint32_t slot, std::uint32_t number) {
      const instruction_id operand = hlo_.operands(hlo_[id])[number];
      const value_id value = values_.at(operand)[0];
      const overwrite pair{value, values_.at(id)[slot], values_.all[value].instruction == operand,
                           last_position_[value].second == operand};
      if (pair.in_arena || pair.in_output) out_.overwrites.push_back(pair);
    });
  }

  const hlo_module& hlo_;
  const flat_schedule& schedule_;
  const module_values& values_;
  xla::backend backend_;
  sharing_rules sharing_;
  id_vector<value_id, value_id> leader_;  // a union-find of the values that must share
  id_vector<computation_id, span> spans_;
  id_vector<value_id, std::pair<std::uint32_t, instruction_id>> last_position_;  // its step, and the instruction there
  scheduled_program out_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
