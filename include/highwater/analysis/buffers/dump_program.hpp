// The scheduled program behind a dump, with the value of it that each of the dump's values is.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "../../model/shared/graph_data.hpp"
#include "../../planner/lowering.hpp"
#include "../occupancy/holdings.hpp"
#include "../origins/neighbours.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct dump_program {
  scheduled_program program;
  id_vector<xla::value_place, value_id> value_of;  // `no_id` inside a reducer
};

// An output's space can hold temporaries first, so the result is the value that lasts longest. Without ranges, it
// is known only if all the values that fill the space have one shape.
inline const xla::value_entry* final_value(const xla::allocation& allocation, const value_list& members) {
  const xla::value_entry* last = nullptr;
  for (const xla::value_entry* item : members) {
    if (item->size != allocation.size) continue;
    if (last != nullptr && !(item->range && last->range) && item->shape.raw() != last->shape.raw()) return nullptr;
    if (last == nullptr || (item->range && last->range && item->range->end >= last->range->end)) last = item;
  }
  return last;
}

// What `at(instruction, index)` gives for a value. The op that a `reduce-scatter-start` wraps is not printed, so its
// value goes by the other places that hold it.
template <class At>
auto find_at_positions(const xla::document& doc, const xla::value_entry& item, const At& at) {
  auto found = at(doc.graph().definition(doc.place_of(item)), item.index);
  for (const xla::position& other : found == no_id ? doc.positions(item) : std::vector<xla::position>()) {
    if (found == no_id) found = at(doc.graph().find(other.name).value_or(no_id), other.index);
  }
  return found;
}

// By the planner's rules. Returns false unless those give each array that the dump has, and no other.
inline bool read_program_of_module(const xla::document& doc, dump_program& out) {
  const hlo_module& hlo = graph_data::of(doc.graph()).whole_module();
  if (!hlo.is_whole() || !doc.has_live_ranges()) return false;
  const flat_schedule schedule = as_dumped(hlo, doc.schedule().size());
  const module_values values(hlo, schedule, 64 * xla_internals::program(doc).mentions.size() + 4096);
  if (!values.is_complete) return false;
  out.program = lowering(hlo, schedule, values, doc.backend().value_or(xla::backend::cpu)).run();
  const auto value_at = [&](instruction_id id, index_view index) -> value_id {
    const maybe<std::uint32_t> slot = hlo.slot_at(id, index);
    return slot ? values.at(id)[*slot] : no_id;
  };
  id_vector<value_id, bool> is_dumped(values.all.size());
  for (const xla::value_entry& item : doc.values()) {
    const value_id value = out.value_of.emplace_back(item.range ? find_at_positions(doc, item, value_at) : no_id);
    if (value != no_id && !std::exchange(is_dumped[value], true)) {
      out.program.buffers[out.program.values[value].buffer].size = item.size.count();
    } else if (takes_space(doc, item) && !item.shape.is_tuple()) {
      return false;
    }
  }
  for (const value_id id : is_dumped.ids()) {
    const scheduled_buffer& buffer = out.program.buffers[out.program.values[id].buffer];
    if (!is_dumped[id] && buffer.kind == buffer_kind::array && buffer.size != 0) return false;
  }
  return true;
}

// Without the module there is what the dump itself prints. It does not say which values must share memory and which
// may, so this goes by those that do.
class program_from_values {
 public:
  program_from_values(const xla::document& doc, const loop_state_links& state) : doc_(doc), state_(state) {}

  dump_program run() {
    scheduled_program& program = out_.program;
    program.start_with(doc_.has_live_ranges() ? doc_.schedule().size() : 0);
    for (std::uint32_t step = 0; step < program.steps; ++step)
      program.ops[step_id{step}].instruction = doc_.graph().find(doc_.schedule()[step]).value_or(no_id);
    out_.value_of.assign(doc_.values().size(), no_id);
    for (const std::uint32_t place : xla_internals::program(doc_).by_id) add_value(doc_.values()[place]);
    const xla::value_entry* earlier = nullptr;
    for (const xla::value_entry* item : doc_.has_live_ranges() ? in_slot_order(doc_) : value_list()) {
      if (earlier != nullptr && in_one_slot(*earlier, *item)) join_neighbours(*earlier, *item);
      earlier = item;
    }
    for_each_allocation(doc_, [this](const xla::allocation& allocation, const value_list& members) {
      mark_owners(allocation, members);
    });
    return std::move(out_);
  }

 private:
  scheduled_value& value_of(const xla::value_entry& item) {
    return out_.program.values[out_.value_of[doc_.place_of(item)]];
  }
  bool is_in_loop_state(const xla::value_entry& item) const {
    return state_.next(doc_.place_of(item)) != nullptr || state_.previous(doc_.place_of(item)) != nullptr;
  }

  void add_value(const xla::value_entry& item) {
    const xla::allocation& allocation = doc_.allocation_of(item);
    if (allocation.is_thread_local) return;
    const xla::step_range life = doc_.has_live_ranges() ? item.range.value_or({}) : xla::step_range();
    scheduled_program& program = out_.program;
    const buffer_kind kind = allocation.constant     ? buffer_kind::constant
                             : item.shape.is_tuple() ? buffer_kind::table
                                                     : buffer_kind::array;
    const buffer_id buffer = program.buffers.add(
        {item.size.count(), narrow(allocation.color), kind, false, false, item.phi || is_in_loop_state(item)});
    const value_id id = out_.value_of[doc_.place_of(item)] = program.values.add({buffer, step_id{narrow(life.start)}});
    std::uint64_t last_read = life.start;
    for (const xla::edge& use : doc_.graph().readers(doc_.place_of(item))) {
      const xla::node& reader = doc_.graph()[use.reader];
      if (!reader.step || !life.contains(*reader.step) || reader.opcode == "tuple" || reader.opcode == "bitcast" ||
          reader.opcode == "get-tuple-element")
        continue;
      program.uses.push_back({id, step_id{*reader.step}, true});
      last_read = larger<std::uint64_t>(last_read, *reader.step);
    }
    if (life.end > last_read) program.uses.push_back({id, step_id{narrow(life.end)}, false});
    if (item.phi && item.index.empty() && opcode_of(doc_, item) == "while" && item.range) add_loop(item);
  }

  // The tuple that a loop passes around is its condition's parameter first, and that is where the loop starts.
  void add_loop(const xla::value_entry& table) {
    xla::step_range steps{table.range->start, table.range->start};
    const xla::value_entry* earlier = state_.previous(doc_.place_of(table));
    for (; earlier != nullptr && opcode_of(doc_, *earlier) != "while";
         earlier = state_.previous(doc_.place_of(*earlier))) {
      if (earlier->phi) steps.start = earlier->range->start;
    }
    if (doc_.has_live_ranges()) out_.program.loops.push_back(steps);
  }

  void join_neighbours(const xla::value_entry& earlier, const xla::value_entry& later) {
    const bool is_next_stage = state_.next(doc_.place_of(earlier)) == &later;
    if (!is_next_stage && earlier.range->end < later.range->start) return;
    const bool is_alias = earlier.range->end > later.range->start;
    if (is_next_stage || is_alias ||
        (doc_.allocation_of(later).temp && (is_in_loop_state(earlier) || is_in_loop_state(later))))
      return share(value_of(earlier).buffer, value_of(later));
    out_.program.overwrites.push_back(
        {out_.value_of[doc_.place_of(earlier)], out_.value_of[doc_.place_of(later)], true, true});
  }

  void share(buffer_id kept, scheduled_value& other) {
    scheduled_buffer& buffer = out_.program.buffers[kept];
    buffer.size = larger(buffer.size, out_.program.buffers[other.buffer].size);
    buffer.is_loop_state = buffer.is_loop_state || out_.program.buffers[other.buffer].is_loop_state;
    other.buffer = kept;
  }

  void mark_owners(const xla::allocation& allocation, const value_list& members) {
    if (members.empty() || allocation.is_thread_local || (!allocation.parameter && !allocation.maybe_live_out)) return;
    const auto or_else = [](const xla::value_entry* known, const xla::value_entry* guess) {
      return known != nullptr ? known : guess;
    };
    const xla::value_entry& result = *or_else(final_value(allocation, members), members.back());
    const xla::value_entry& owner =
        allocation.parameter ? *or_else(sole_purpose(allocation, members), members.front()) : result;
    const buffer_id kept = value_of(owner).buffer;
    const buffer_id merged = allocation.maybe_live_out ? value_of(result).buffer : kept;
    for (const xla::value_entry* item : members)
      value_of(*item).buffer == merged ? share(kept, value_of(*item)) : void();
    scheduled_buffer& buffer = out_.program.buffers[kept];
    buffer.size = allocation.size.count();
    buffer.is_output = allocation.maybe_live_out;
    buffer.is_donated = allocation.maybe_live_out && allocation.parameter;
    if (allocation.parameter) buffer.kind = buffer_kind::argument;
  }

  const xla::document& doc_;
  const loop_state_links& state_;
  dump_program out_;
};

inline dump_program program_of(const xla::document& doc, const loop_state_links& state) {
  dump_program planned;
  return read_program_of_module(doc, planned) ? std::move(planned) : program_from_values(doc, state).run();
}

}  // namespace detail
HIGHWATER_DETAIL_END
