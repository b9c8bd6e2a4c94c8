// The axis along which a family can be made a piece at a time with the same results.
//
// A piece runs the members, and all that lies on a path from one member to an op that makes or reads another: in a
// softmax, the row's sum and its reciprocal. Each of those ops must keep the axis apart. Only an op whose result leaves
// for good may sum over it. The backward pass is not looked at, since JAX derives that from whatever the forward pass
// becomes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "../axes/axis_rules.hpp"
#include "families.hpp"
#include "mixing.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class cut_finder {
 public:
  cut_finder(const data_flow& flow, const program_lineage& lineage, const batch_finder& data)
      : flow_(flow),
        lineage_(lineage),
        data_(data),
        allowance_(64 * flow.operands.size() + 4096),
        inside_(flow.arrays.size()),
        depths_(flow.ops.size()),
        is_backward_(flow.ops.size()),
        marks_(flow.ops.size()) {
    for (const op_id number : flow.ops.ids()) place_op(number);
    // XLA pads and reshapes an activation for a backward matmul, and that is no part of the forward pass.
    for (const op_id number : flow.ops.ids().reversed()) {
      const flow_op& op = flow.ops[number];
      if (op.results.count != 1 || is_backward_[number] || unpadded(flow, op.results.first) == op.results.first)
        continue;
      const items_view<op_id> readers = flow.readers(op.results.first);
      is_backward_[number] = !readers.empty() && all_in(readers, [this](op_id reader) { return is_backward_[reader]; });
    }
  }

  void run(lean_vector<family>& families) {
    lean_vector<subgraph> subgraphs;
    for (const family& found : families) subgraphs.push_back(subgraph_of(found));
    axis_finder(flow_, axes_, &inside_).run();
    for (std::size_t i = 0; i < families.size(); ++i) {
      if (!subgraphs[i].ops.empty()) choose_axis(families[i], subgraphs[i]);
    }
  }

 private:
  // What each piece would run. It has no ops if no axis can be proved safe.
  struct subgraph {
    lean_vector<op_id> ops;
    lean_vector<op_id> exits;
  };

  // An op's depth is the length of the longest path to it. All of a loop's state starts at one depth, since any of it
  // can decide how many trips there are.
  void place_op(op_id number) {
    const flow_op& op = flow_.ops[number];
    const auto starts_same_loop = [&](std::size_t place) {
      const op_id other{narrow(place)};
      return place < flow_.ops.size() && op.kind == op_kind::loop_state && flow_.ops[other].kind == op.kind &&
             flow_.ops[other].loop == op.loop;
    };
    bool reads_backward = false;
    for (const array_id array : flow_.inputs(op)) {
      if (array >= op.results.first) continue;
      depths_[number] = larger(depths_[number], depths_[flow_.arrays[array].op] + 1);
      reads_backward = reads_backward || is_backward_[flow_.arrays[array].op];
    }
    const std::uint32_t own = narrow(index_of(number));
    if (own != 0 && starts_same_loop(own - 1)) depths_[number] = larger(depths_[number], depths_[op_id{own - 1}]);
    for (std::uint32_t i = own; !starts_same_loop(own + 1) && i-- > 0 && starts_same_loop(i);)
      depths_[op_id{i}] = depths_[number];
    // What XLA made up has no name, and belongs to the pass that it reads.
    is_backward_[number] =
        lineage_.has_backward_names &&
        (op.pass == pass::backward || (reads_backward && op.pass == pass::none && !flow_.has_scope(op)));
  }

  // Calls `visit(op)` for each op that reads a result of this one, but for a loop's next trip.
  template <class Visit>
  void for_each_reader(op_id number, const Visit& visit) {
    for (const array_id array : flow_.ops[number].results) {
      allowance_ -= smaller<std::size_t>(allowance_, 1 + flow_.readers(array).size());
      for (const op_id reader : flow_.readers(array)) {
        if (reader > number) visit(reader);
      }
    }
  }

  // The ops that follow from these, down to a depth. Each is marked as reached.
  lean_vector<op_id> reach(lean_vector<op_id> ops, std::uint32_t deepest) {
    for (std::size_t next = 0; next < ops.size() && allowance_ != 0; ++next) {
      for_each_reader(ops[next], [&](op_id reader) {
        if (depths_[reader] > deepest || marks_[reader] >= reached_) return;
        marks_[reader] = reached_;
        ops.push_back(reader);
      });
    }
    return ops;
  }

  subgraph subgraph_of(const family& found) {
    reached_ += 3;
    const std::uint32_t in_subgraph = reached_ + 1;
    const std::uint32_t is_exit = reached_ + 2;
    const bool has_forward =
        any_in(found.members, [this](array_id array) { return !is_backward_[flow_.arrays[array].op]; });
    subgraph out;
    for (const array_id array : found.members) {
      const op_id op = flow_.arrays[array].op;
      inside_[array] = true;
      if (!(has_forward && is_backward_[op]) && std::exchange(marks_[op], in_subgraph) != in_subgraph)
        out.ops.push_back(op);
    }
    const std::size_t member_ops = out.ops.size();
    const flow_op& first = flow_.ops[out.ops.front()];
    const auto is_elsewhere = [&](op_id op) {
      return flow_.ops[op].loop != first.loop || flow_.ops[op].branches > first.branches;
    };
    lean_vector<op_id> ends = out.ops;
    std::uint32_t deepest = 0;
    for (const op_id op : out.ops) {
      for_each_reader(op, [&](op_id reader) {
        if (!has_forward || !is_backward_[reader]) ends.push_back(reader);
      });
    }
    for (const op_id op : ends) deepest = larger(deepest, depths_[op]);
    // A loop that starts in between can carry anything to anywhere.
    if (any_in(reach(out.ops, deepest), [this](op_id op) { return flow_.ops[op].kind == op_kind::loop_state; }) ||
        allowance_ == 0)
      return {};
    for (std::size_t next = 0; next < ends.size(); ++next) {
      for (const array_id array : flow_.inputs(flow_.ops[ends[next]])) {
        const op_id op = flow_.arrays[array].op;
        if (marks_[op] != reached_) continue;
        marks_[op] = in_subgraph;
        out.ops.push_back(op);
        ends.push_back(op);
      }
    }
    for (std::size_t i = 0; i < member_ops; ++i) {
      for_each_reader(out.ops[i], [&](op_id reader) {
        if (marks_[reader] >= in_subgraph || (has_forward && is_backward_[reader])) return;
        marks_[reader] = is_exit;
        out.exits.push_back(reader);
      });
    }
    // A stack that a loop fills from smaller arrays was made by that loop, which is no part of the subgraph.
    const auto fills_stack = [&](op_id number) {
      const flow_op& op = flow_.ops[number];
      return op.kind == op_kind::dynamic_update_slice && op.loop != no_id && op.operands.count > 1 &&
             marks_[flow_.arrays[flow_.inputs(op)[1]].op] != in_subgraph;
    };
    if (any_in(out.exits, is_elsewhere) || any_in(out.ops, [&](op_id op) {
          return is_elsewhere(op) || flow_.ops[op].branches != first.branches || fills_stack(op);
        }))
      return {};
    for (const op_id op : out.ops) {
      for (std::uint32_t i = 0; i < flow_.ops[op].results.count; ++i) inside_[flow_.ops[op].results[i]] = true;
    }
    return out;
  }

  // `apart`, `summed` if only an exit sums over it, or else `mixed`.
  treatment judge(axis_tracker& axis, std::uint64_t extent, const subgraph& part) const {
    const auto is_twice = [&](op_id op) {
      return flow_.ops[op].results.count != 0 && axis.extent_in(axes_.of(flow_.ops[op].results.first)) > extent;
    };

    if (any_in(part.ops, [&](op_id op) { return axis.at(op) > treatment::apart || is_twice(op); }))
      return treatment::mixed;
    treatment worst = treatment::apart;
    for (const op_id number : part.exits) {
      const flow_op& op = flow_.ops[number];
      const treatment how = axis.at(number);
      int allowance = 64;
      const bool is_half_summed =
          how == treatment::summed && axis.is_in_result(op) && !is_only_summed(flow_, op.results.first, allowance);
      worst = larger(worst, is_half_summed || is_twice(number) ? treatment::mixed : how);
    }
    return worst;
  }

  bool is_of_softmax(const flow_op& op) const {
    if (op.kind == op_kind::elementwise)
      return contains(" add subtract divide exponential maximum select compare and ", join(" ", op.opcode(), " "));
    if (op.kind != op_kind::reduce && op.kind != op_kind::window)
      return op.kind <= op_kind::bitcast || is_dot(flow_, op) || op.kind == op_kind::pad;
    if (op.operands.count == 0) return false;
    const flow_op& from = flow_.maker(source_of(flow_, flow_.inputs(op)[0]));
    return from.kind == op_kind::reduce || from.kind == op_kind::window || from.kind == op_kind::pad ||
           from.opcode() == "exponential" || !ends_with(flow_.name_of(op), "_sum");
  }

  void choose_axis(family& found, const subgraph& part) const {
    // Inside a `vmap` over the batch, the user's code does not see that dimension. A weight's needs the weight cut too,
    // but a table of positions only shares the length of attention's queries.
    const bool is_mapped =
        any_in(found.entries, [this](op_id op) { return contains(flow_.name_of(flow_.ops[op]), "vmap("); });
    std::pair<int, std::uint64_t> best{0, 0};
    dimension_id chosen = factor_table::unit;
    const items_view<dimension_id> all = axes_.of(found.shown);
    for (std::size_t i = 0; i < all.size(); ++i) {
      const std::uint64_t extent = axes_.factors.extent(all[i]);
      axis_tracker axis(flow_, axes_, lineage_);
      axis.add(all[i]);
      // `shown` can be of the backward pass, and then the forward pass must be seen to have the axis too.
      const treatment how = extent < 4 || axis.extent_in(axes_.of(flow_.ops[part.ops.front()].results.first)) < extent
                                ? treatment::mixed
                                : judge(axis, extent, part);
      const bool is_awkward = (is_mapped && data_.is_batch_dimension(found.shown, i)) ||
                              (!found.has_softmax && data_.is_weight_dimension(found.shown, i));
      const std::pair merit(how == treatment::summed || extent < 16 ? 0 : is_awkward ? 1 : 2, extent);
      if (how == treatment::mixed || merit <= best) continue;
      best = merit;
      chosen = all[i];
      found.place = i;
      found.is_summed_over = how == treatment::summed;
      const auto reads_position = [&](op_id op) { return axis.reads_position(flow_.ops[op]); };
      found.needs_index = any_in(part.ops, reads_position) || any_in(part.exits, reads_position);
    }
    found.extent = best.second;
    // Keys can be as large as the scores, and stay whole when the queries are cut.
    axis_tracker axis(flow_, axes_, lineage_);
    axis.add(chosen);
    lean_vector<array_id> cut;
    for (const array_id array : found.members) {
      if (axis.extent_in(axes_.of(unpadded(flow_, array))) > 1) cut.push_back(array);
    }
    if (found.extent != 0) found.members = std::move(cut);
    found.is_plain_softmax =
        found.has_softmax && all_in(part.ops, [this](op_id op) { return is_of_softmax(flow_.ops[op]); });
    found.is_random = any_in(part.ops, [this](op_id op) { return draws_random_bits(flow_, flow_.ops[op]); });
  }

  const data_flow& flow_;
  const program_lineage& lineage_;
  const batch_finder& data_;
  std::size_t allowance_;                   // of steps for all the families together, which keeps the time linear
  id_vector<array_id, bool> inside_;        // by array
  id_vector<op_id, std::uint32_t> depths_;  // by op, as are the next two
  id_vector<op_id, bool> is_backward_;
  id_vector<op_id, std::uint32_t> marks_;
  std::uint32_t reached_ = 0;  // the lowest of the three marks of the present family
  program_axes axes_;          // within the subgraphs
};

}  // namespace detail
HIGHWATER_DETAIL_END
