// A dump's scheduled program, and the transforms that remedies and predictions are made of. Each edits the ops, their
// order or their sizes, and none knows XLA's rules: the planner gives the live ranges again. So transforms compose.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "../../analysis/buffers/arrays.hpp"
#include "../../analysis/buffers/lives.hpp"
#include "../../program/axes/scaling.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::uint64_t rounded(double size) {
  constexpr auto most = static_cast<double>(most_planned_bytes);
  return static_cast<std::uint64_t>(smaller(larger(size, 0.0), most) + 0.5);  // NOLINT(*-incorrect-roundings)
}

struct buffer_label {
  const array* origin;    // the dump's array that it is, or that it is named after; null for a tuple's table
  array_id shape_source;  // the array of the data flow whose dimensions it has, or `no_id`
  bool is_added;          // a transform made it
};

// Buffers that are made a second time, just before a step, for those that read them from `first_reader` on.
struct repetition {
  lean_vector<buffer_id> buffers;
  std::uint64_t before_step;
  std::uint64_t first_reader;
};

class changed_program {
 public:
  // All three must outlive it, and the programs that are made from it.
  changed_program(const array_table& arrays, const data_flow& flow, const program_axes& axes)
      : program(arrays.program()),
        flow_(&flow),
        axes_(&axes),
        scales_(std::make_shared<scaling>(flow, axes, lean_vector<new_extent>())) {
    labels.reserve(arrays.all.size());
    for (const array& item : arrays.all)
      labels.push_back(item.first != nullptr ? buffer_label{&item, flow_array_of(arrays.doc, flow, item.value()), false}
                                             : buffer_label{nullptr, no_id, false});
  }

  scheduled_program program;
  id_vector<buffer_id, buffer_label> labels;

  const scaling& scales() const { return *scales_; }
  double size_of(array_id array) const {
    return static_cast<double>(flow_->shape(array).size) * scales_->of_array(array);
  }

  void scale(buffer_id id, double factor) {
    program.buffers[id].size = rounded(static_cast<double>(program.buffers[id].size) * factor);
  }

  // The same program with some dimensions at other extents, and all that must change with them. Each is counted from
  // the compiled program, so a later extent replaces an earlier one.
  changed_program resized(const lean_vector<new_extent>& changes, const reading& how = {}) const {
    changed_program next = *this;
    for (const new_extent& change : changes) next.extents_[axes_->factors.growing_factor(change.dimension)] = change;
    lean_vector<new_extent> all;
    for (const auto& [factor, change] : next.extents_) all.push_back(change);
    next.scales_ = std::make_shared<scaling>(*flow_, *axes_, all, how);
    for (const buffer_id id : labels.ids()) {
      const array_id source = labels[id].shape_source;
      if (source != no_id)
        next.scale(id, next.scales_->of_array(source) / (extents_.empty() ? 1 : scales_->of_array(source)));
      if (source == no_id && labels[id].origin != nullptr) next.scale(id, larger(how.free_scale, 1.0));
    }
    return next;
  }

  // A new temporary, which the op at one step makes and the op at another reads.
  void add_temporary(const array& name, array_id shape_source, double size, xla::step_range life) {
    if (life.start > life.end) return;
    const buffer_id id = add_buffer({rounded(size)}, {&name, shape_source, true});
    program.uses.push_back({program.values.add({id, step_id{narrow(life.start)}}), step_id{narrow(life.end)}, false});
  }

  // Each output becomes the new value of its argument.
  void donate(const lean_vector<std::pair<buffer_id, buffer_id>>& arguments_and_outputs) {
    id_vector<buffer_id, buffer_id> argument_of(program.buffers.size(), no_id);
    for (const auto& [argument, output] : arguments_and_outputs) {
      argument_of[output] = argument;
      program.buffers[argument].is_output = program.buffers[argument].is_donated = true;
    }
    for (scheduled_value& value : program.values)
      value.buffer = argument_of[value.buffer] != no_id ? argument_of[value.buffer] : value.buffer;
  }

  // Whatever reads each buffer after its step reads something else instead, or has run by then.
  void stop_reading(const lean_vector<std::pair<buffer_id, std::uint64_t>>& last_steps) {
    id_vector<buffer_id, std::uint32_t> last(program.buffers.size(), ~0U);
    for (const auto& [id, step] : last_steps) last[id] = narrow(step);
    for (value_use& use : program.uses) {
      const std::uint32_t step = last[program.values[use.value].buffer];
      if (program.ops[use.op].step > step) use = {use.value, step_id{step}, false};
    }
  }

  // Each op runs just before its new step. Those of one step keep the order of the list.
  void move(const lean_vector<std::pair<step_id, std::uint64_t>>& new_steps) {
    id_vector<step_id, step_id> moved(program.ops.size(), no_id);
    for (const auto& [op, step] : new_steps) moved[op] = program.ops.add({narrow(step), program.ops[op].instruction});
    const auto follow = [&moved](step_id& op) { op = op != no_id && moved[op] != no_id ? moved[op] : op; };
    for (scheduled_value& value : program.values) follow(value.start);
    for (value_use& use : program.uses) follow(use.op);
  }

  // Runs the ops that make each set of buffers again, in their order. The second run reads its own results, and
  // nothing else: the caller keeps whatever more it needs. So repeating one buffer alone models offloading it: no input
  // is kept.
  void repeat(const lean_vector<repetition>& all) {
    const live_ranges ranges(program);
    id_vector<buffer_id, const repetition*> set_of(program.buffers.size());
    id_vector<value_id, value_id> second_value(program.values.size(), no_id);
    id_vector<step_id, std::pair<const repetition*, step_id>> second_op(program.ops.size());
    lean_vector<std::pair<value_id, buffer_id>> made;
    for (const repetition& next : all) {
      made.clear();
      for (const buffer_id id : next.buffers) {
        set_of[id] = &next;
        const buffer_id second =
            add_buffer(program.buffers[id], {labels[id].origin, labels[id].shape_source, labels[id].is_added});
        for (const value_id value : ranges.values_of[id]) made.push_back({value, second});
      }
      sort_items(made, [&ranges](const auto& a, const auto& b) {
        return ranges.of[a.first].start < ranges.of[b.first].start;
      });
      for (const auto& [value, second] : made) {
        const step_id op = program.values[value].start;
        if (program.ops[op].step >= next.first_reader) {
          program.values[value].buffer = second;  // a later update in place
          continue;
        }
        if (second_op[op].first != &next)
          second_op[op] = {&next, program.ops.add({narrow(next.before_step), program.ops[op].instruction})};
        second_value[value] = program.values.add({second, second_op[op].second});
      }
    }
    const auto is_late = [&](value_id value, step_id op) {
      return program.ops[op].step >= set_of[program.values[value].buffer]->first_reader;
    };
    const auto runs_again = [&](value_id value, step_id op) {
      return second_op[op].first == set_of[program.values[value].buffer];
    };
    for (std::size_t i = program.uses.size(); i-- > 0;) {
      const value_use use = program.uses[i];
      if (second_value[use.value] == no_id) continue;
      if (is_late(use.value, use.op)) program.uses[i].value = second_value[use.value];
      if (runs_again(use.value, use.op))
        program.uses.push_back({second_value[use.value], second_op[use.op].second, use.reads});
    }
    for (std::size_t i = program.overwrites.size(); i-- > 0;) {
      const overwrite pair = program.overwrites[i];
      if (second_value[pair.operand] == no_id || program.values[pair.result].start == no_id) continue;
      if (is_late(pair.operand, program.values[pair.result].start))
        program.overwrites[i].operand = second_value[pair.operand];
      if (second_value[pair.result] != no_id)
        program.overwrites.push_back(
            {second_value[pair.operand], second_value[pair.result], pair.in_arena, pair.in_output});
    }
  }

  // Undoes XLA's rematerialization: each clone goes, and its readers read the original. A loop overwrites its state, so
  // that stays a buffer of its own.
  void merge_clones(const clone_origins& originals, const xla::graph& graph) {
    const live_ranges ranges(program);
    const grouped_items<step_id, value_id> made_by(program.ops.size(), [this](const auto& add) {
      for (const value_id id : program.values.ids())
        program.values[id].start != no_id ? add(program.values[id].start, id) : void();
    });
    const auto is_plain = [&](value_id id) {
      return ranges.values_of[program.values[id].buffer].size() == 1 &&
             !program.buffers[program.values[id].buffer].is_output;
    };
    id_vector<value_id, value_id> original_of(program.values.size(), no_id);
    id_vector<step_id, bool> is_dropped(program.ops.size());
    for (const step_id op : program.ops.ids()) {
      const instruction_id clone = program.ops[op].instruction;
      if (clone == no_id || originals[clone] == no_id) continue;
      const items_view<value_id> own = made_by[op];
      const items_view<value_id> first = made_by[step_id{graph[originals[clone]].step.value_or(0)}];
      is_dropped[op] = own.size() == first.size() && all_in(own, is_plain) && all_in(first, is_plain);
      for (std::size_t i = 0; is_dropped[op] && i < own.size(); ++i) original_of[own[i]] = first[i];
    }
    const auto follow = [&original_of](value_id& id) { id = original_of[id] != no_id ? original_of[id] : id; };
    erase_where(program.uses, [&](const value_use& use) { return is_dropped[use.op]; });
    for (value_use& use : program.uses) follow(use.value);
    for (overwrite& pair : program.overwrites) follow(pair.operand);
    for (const value_id id : original_of.ids())
      program.values[id].start = original_of[id] != no_id ? no_id : program.values[id].start;
  }

 private:
  buffer_id add_buffer(scheduled_buffer buffer, buffer_label label) {
    labels.push_back(label);
    return program.buffers.add(buffer);
  }

  const data_flow* flow_;
  const program_axes* axes_;
  ordered_map<dimension_id, new_extent> extents_;  // by the factor that grows
  std::shared_ptr<const scaling> scales_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
