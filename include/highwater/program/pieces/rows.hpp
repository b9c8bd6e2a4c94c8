// Whether a whole program treats each row of an axis by itself, as `vmap` of a solver does, but for sums
// over the rows that never come back to them. It then gives the same results when it takes a few rows at a time.
#pragma once

#include <cstddef>
#include <utility>

#include "mixing.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A loop under `vmap` goes on while any row needs it, and leaves the others as they are. The test for
// that has a name of its own, or else the loop's.
inline bool is_condition_of_mapped_loop(const data_flow& flow, const flow_op& op) {
  return op.kind == op_kind::reduce && op.loop != no_id && flow.readers(op.results.first).empty() &&
         contains(flow.name_of(op), "vmap(") &&
         (ends_with(flow.name_of(op), "reduce_or") || ends_with(flow.name_of(op), "/while"));
}

// `apart`, `summed` or `mixed`.
inline treatment treatment_of_rows(const data_flow& flow, const program_axes& axes, const program_lineage& lineage,
                                   dimension_id rows) {
  axis_tracker axis(flow, axes, lineage);
  axis.add(rows);
  axis.add_broadcasts();
  id_vector<op_id, treatment> treatments;
  lean_vector<array_id> after_sum;
  for (const op_id id : flow.ops.ids()) {
    const flow_op& op = flow.ops[id];
    if (op.kind == op_kind::generator && starts_with(op.opcode(), "rng")) return treatment::mixed;
    const treatment how = axis.at(id);
    treatments.push_back(how);
    if (how == treatment::absent || (how == treatment::summed && is_condition_of_mapped_loop(flow, op))) continue;
    if (how == treatment::mixed || axis.reads_position(op) ||
        axis.extent_in(axes.of(op.results.first)) > axes.factors.extent(rows))
      return treatment::mixed;
    if (how != treatment::summed) continue;
    // The loop over pieces would have to go inside the user's own loop. A weight's gradient is JAX's to add up.
    if (op.loop != no_id && !lineage.has(op.results.first, from_gradient)) return treatment::mixed;
    for (const array_id array : op.results) after_sum.push_back(array);
  }
  id_vector<array_id, bool> is_after_sum(flow.arrays.size());
  for (std::size_t next = 0; next < after_sum.size(); ++next) {
    for (const op_id reader : flow.readers(after_sum[next])) {
      const flow_op& op = flow.ops[reader];
      // XLA sums a long axis in steps, and what is left of the rows between those is no row.
      const bool goes_on_summing = only_moves(op.kind) || op.kind == op_kind::reduce || op.kind == op_kind::pad ||
                                   (op.kind == op_kind::window && treatments[reader] == treatment::summed);
      if (treatments[reader] != treatment::absent && !(goes_on_summing && axis.extent_in(axes.of(after_sum[next])) > 1))
        return treatment::mixed;
      for (const array_id array : op.results)
        std::exchange(is_after_sum[array], true) ? void() : after_sum.push_back(array);
    }
  }
  return after_sum.empty() ? treatment::apart : treatment::summed;
}

}  // namespace detail
HIGHWATER_DETAIL_END
