// When each value of a scheduled program is live.
//
// Ranges count *ticks*: the places of the ops in the order in which they run. Until a transform adds an op, an op's
// tick is its step.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../support/algorithms.hpp"
#include "scheduled_program.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Both ends are inclusive.
struct tick_range {
  std::uint32_t start;
  std::uint32_t end;
};

class live_ranges {
 public:
  explicit live_ranges(const scheduled_program& program) : of(program.values.size()) {
    order_ops(program);
    for (const value_id id : program.values.ids()) {
      const scheduled_value& value = program.values[id];
      if (value.start == no_id) continue;
      const scheduled_buffer& buffer = program.buffers[value.buffer];
      const bool is_kept = buffer.kind == buffer_kind::argument && !buffer.is_donated;
      of[id] = {tick_of[value.start], is_kept ? last_tick() : tick_of[value.start]};
    }
    for (const value_use& use : program.uses) of[use.value].end = larger(of[use.value].end, tick_of[use.op]);
    values_of = {program.buffers.size(), [&program](const auto& add) {
                   for (const value_id id : program.values.ids()) {
                     if (program.values[id].start != no_id) add(program.values[id].buffer, id);
                   }
                 }};
    for (const buffer_id buffer : program.buffers.ids()) {
      if (values_of[buffer].size() > 1) take_turns(values_of[buffer]);
    }
  }

  id_vector<value_id, tick_range> of;
  grouped_items<buffer_id, value_id> values_of;  // those that have a range
  id_vector<step_id, std::uint32_t> tick_of;
  lean_vector<std::uint32_t> step_at;  // by tick

  std::uint32_t last_tick() const { return narrow(step_at.size() - 1); }

  // From the start of its first value to the end of its last. It must have one.
  tick_range of_buffer(buffer_id buffer) const {
    tick_range all = of[values_of[buffer][0]];
    for (const value_id id : values_of[buffer]) all = {smaller(all.start, of[id].start), larger(all.end, of[id].end)};
    return all;
  }

 private:
  // Those that were added before a step run in the order in which they were added.
  void order_ops(const scheduled_program& program) {
    lean_vector<std::uint32_t> next_tick(program.steps + 2);
    for (const scheduled_op& op : program.ops) ++next_tick[op.step + 1];
    for (std::size_t step = 1; step < next_tick.size(); ++step) next_tick[step] += next_tick[step - 1];
    tick_of.resize(program.ops.size());
    step_at.resize(program.ops.size());
    for (const step_id id : program.ops.ids()) {
      const std::uint32_t step = program.ops[id].step;
      tick_of[id] = index_of(id) <= program.steps ? next_tick[step + 1] - 1 : next_tick[step]++;
      step_at[tick_of[id]] = step;
    }
  }

  // Values that share a buffer take turns in it. If `x` lives in steps 2-9 and its update in place starts at 5, then
  // x's range becomes 2-5, and the update's lasts at least until 9.
  void take_turns(items_view<value_id> values) {
    order_.clear();
    order_.append(values.begin(), values.end());
    sort_items(order_, [this](value_id a, value_id b) {
      return is_before({of[a].start, of[a].end}, {of[b].start, of[b].end});
    });
    for (std::size_t i = 1; i < order_.size(); ++i) {
      tick_range& earlier = of[order_[i - 1]];
      tick_range& later = of[order_[i]];
      later.end = larger(later.end, earlier.end);
      earlier.end = smaller(earlier.end, later.start);
    }
  }

  lean_vector<value_id> order_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
