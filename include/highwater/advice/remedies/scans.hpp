// A loop's state, by what it is for. A carry is replaced at each trip. A stack gets one slice at each trip, and under
// `grad` those are what the loop saves for its backward pass. An outer loop stacks an inner one's stacks in turn.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "places.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct scan_state {
  loop_id loop = no_id;
  std::uint64_t trips = 0;
  std::uint64_t outer_trips = 1;   // of the loops around it that stack its stacks
  buffer_ids stacks;               // that wait for the backward pass, in the outermost of those loops
  buffer_ids inner_stacks;         // the same for one trip of such a loop, on their way there and back
  lean_vector<array_id> slices;    // what one trip adds to them
  buffer_ids read_inputs;          // temporaries that it only reads
  lean_vector<array_id> carries;   // those that some stack depends on
  region_id body = whole_program;  // the one to name
  xla::step_range wait{};          // from the forward loop to the end of the backward one
  loop_id backward_loop = no_id;
  std::uint64_t backward_start = 0;
  bool is_checkpointed = false;
  bool has_policy = false;  // that saves the results of matmuls

  double all_trips() const { return static_cast<double>(trips) * static_cast<double>(outer_trips); }
};

// With no policy, all but the last of a checkpoint's matmuls are run again.
inline bool keeps_matmuls(std::size_t forward, std::size_t recomputed) {
  return forward > 1 && static_cast<double>(recomputed) < threshold::rerun_matmuls * static_cast<double>(forward);
}

// The loop that fills an array a slice at a time, if one does.
inline loop_id loop_that_stacks(program_model& model, array_id array) {
  const flow_op& update = model.flow.maker(first_source_of(model.flow, array));
  if (update.kind != op_kind::dynamic_update_slice || update.loop == no_id || update.operands.count < 2) return no_id;
  const auto counts_trips = [&](dimension_id dimension) {
    return (model.axes().factors.traits(dimension) & is_trips) != 0;
  };
  return any_in(model.axes().of(update.results.first), counts_trips) ? update.loop : no_id;
}

class scan_finder {
 public:
  explicit scan_finder(remedy_search& search) : search_(search), flow_(search.flow) {}

  // An inner loop comes after the one around it.
  lean_vector<scan_state> find() {
    const auto is_state = [](const live_buffer& item) {
      return item.has_shape() && item.is_temporary() && !item.is_added;
    };
    const buffer_ids temporaries = flow_.loops.empty() ? buffer_ids() : search_.buffers_where(is_state);
    for (const buffer_id id : temporaries) add_stack(search_[id]);
    lean_vector<scan_state> found;
    for (auto& [loop, scan] : by_loop_) {
      if (scan.trips < 2 || !matters(search_.size_of(scan.stacks), search_.device, threshold::percent_expected))
        continue;
      for (const buffer_id id : scan.outer_trips > 1 ? temporaries : buffer_ids()) {
        if (is_inner_stack(scan, search_[id].shape_source)) scan.inner_stacks.push_back(id);
      }
      find_state(scan);
      find_body(scan);
      found.push_back(std::move(scan));
    }
    return found;
  }

 private:
  static constexpr std::size_t most_moves = 64;

  array_id slice_of(array_id stack) const { return flow_.inputs(flow_.maker(first_source_of(flow_, stack)))[1]; }

  std::uint64_t trips_of(array_id stack) const {
    const std::uint64_t slice = flow_.shape(slice_of(stack)).elements;
    return flow_.loops[loop_that_stacks(search_.model, stack)].trips.value_or(
        slice != 0 ? flow_.shape(stack).elements / slice : 0);
  }

  void add_stack(const live_buffer& item) {
    const flow_op* const read =
        loop_that_stacks(search_.model, item.shape_source) != no_id ? backward_read(item.shape_source) : nullptr;
    if (read == nullptr || search_.lineage.has(item.shape_source, from_gradient)) return;
    std::uint64_t outer_trips = 1;
    loop_id backward_loop = read->loop;
    for (array_id stack = item.shape_source;;) {
      const loop_id loop = loop_that_stacks(search_.model, stack);
      scan_state& scan = by_loop_[loop];
      scan.wait = {scan.stacks.empty() ? item.life.start : smaller(scan.wait.start, item.life.start),
                   larger(scan.wait.end, item.life.end)};
      scan.loop = loop;
      scan.trips = trips_of(stack);
      scan.outer_trips = outer_trips;
      scan.backward_loop = backward_loop;
      scan.backward_start = search_.lives.loops.around(search_.step_of(*read)).value_or({}).start;
      scan.stacks.push_back(item.id);
      scan.slices.push_back(stack = slice_of(stack));
      outer_trips = multiply(outer_trips, scan.trips).value_or(largest);
      const loop_id inner = loop_that_stacks(search_.model, stack);
      if (inner == no_id || flow_.loops[inner].parent != loop) return;
    }
  }

  // One trip's part of an outer loop's stack: the inner loop's own stack, or the slice that the backward pass takes.
  bool is_inner_stack(const scan_state& scan, array_id array) const {
    const flow_op& maker = flow_.maker(first_source_of(flow_, array));
    if (loop_that_stacks(search_.model, array) == scan.loop)
      return any_in(scan.slices, [&](array_id slice) { return slice == slice_of(array); });
    return maker.kind == op_kind::dynamic_slice && maker.loop == scan.backward_loop &&
           any_in(scan.stacks, [&](buffer_id id) {
             return first_source_of(flow_, flow_.inputs(maker)[0]) == first_source_of(flow_, search_[id].shape_source);
           });
  }

  // An op of the loop that reads it, if it is read only in the backward pass. A scan's own result stays.
  const flow_op* backward_read(array_id stack) const {
    lean_vector<array_id> queue{first_source_of(flow_, stack)};
    const loop_id own = flow_.maker(queue[0]).loop;
    const flow_op* found = nullptr;
    for (std::size_t next = 0; next < queue.size(); ++next) {
      if (next == most_moves) return nullptr;
      for (const op_id number : flow_.readers(queue[next])) {
        const flow_op& reader = flow_.ops[number];
        if (reader.kind == op_kind::loop_state ? reader.loop == own || flow_.inputs(reader)[0] != queue[next]
                                               : reader.loop == own && !only_moves(reader.kind))
          continue;
        if (only_moves(reader.kind)) {
          queue.push_back(reader.results.first);
        } else if (reader.loop != no_id && reader.loop != flow_.loops[own].parent &&
                   flow_.loops[reader.loop].pass >= pass::backward) {
          found = found == nullptr || reader.loop < found->loop ? &reader : found;
        } else if (reader.pass < pass::backward) {
          return nullptr;
        }
      }
    }
    return found;
  }

  // A sum that is only added to, as a loss is, is no input of the backward pass.
  void find_state(scan_state& scan) const {
    id_vector<array_id, bool> is_needed(flow_.arrays.size());
    for (const array_id slice : scan.slices) is_needed[slice] = true;
    ordered_set<array_id> inputs;
    for (const op_id number : flow_.ops.ids().reversed()) {
      const flow_op& op = flow_.ops[number];
      if (op.loop == no_id || !any_in(op.results, [&is_needed](array_id array) { return is_needed[array]; })) continue;
      if (op.kind != op_kind::loop_state || op.loop != scan.loop) {
        for (const array_id array : flow_.inputs(op)) is_needed[array] = true;
      } else if (is_invariant(flow_, op.results.first)) {
        inputs.insert(first_source_of(flow_, op.results.first));
      } else if (flow_.shape(op.results.first).elements > 1 &&
                 loop_that_stacks(search_.model, flow_.inputs(op)[1]) != scan.loop) {
        scan.carries.push_back(op.results.first);
      }
    }
    scan.read_inputs = search_.buffers_where([&](const live_buffer& item) {
      return item.is_temporary() && item.has_shape() && item.origin->is_loop_state &&
             inputs.count(first_source_of(flow_, item.shape_source)) != 0;
    });
  }

  bool is_within(loop_id loop, loop_id outer) const {
    while (loop != no_id && loop != outer) loop = flow_.loops[loop].parent;
    return loop == outer;
  }

  void find_body(scan_state& scan) const {
    constexpr std::size_t stray_ops = 8;  // one in this many can have lost its checkpoint's name
    const program_regions& regions = search_.model.regions();
    op_id heaviest_op = no_id;
    std::size_t matmuls[4] = {};  // by pass
    std::size_t checkpointed[2] = {};
    const auto weight = [this](op_id op) {
      return std::pair(is_matmul(flow_.ops[op].kind), flow_.shape(flow_.ops[op].results.first).size);
    };
    for (const op_id number : flow_.ops.ids()) {
      const flow_op& op = flow_.ops[number];
      const bool is_backward = scan.outer_trips > 1
                                   ? op.loop != scan.backward_loop && is_within(op.loop, scan.backward_loop)
                                   : op.loop == scan.backward_loop;
      if ((!is_within(op.loop, scan.loop) && !is_backward) || op.results.empty()) continue;
      // The loop's own ops, which slice and stack, have the line that starts it.
      if (!is_matmul(op.kind) &&
          regions.all[regions.region_of_op[number]].depth <= regions.loop_depths[is_backward ? op.loop : scan.loop])
        continue;
      if (!is_backward && (heaviest_op == no_id || weight(number) > weight(heaviest_op))) heaviest_op = number;
      if (is_backward && op.pass >= pass::backward) ++checkpointed[op.is_checkpointed ? 1 : 0];
      if (is_matmul(op.kind) && (is_backward || op.loop == scan.loop))
        ++matmuls[static_cast<std::size_t>(is_backward ? op.pass : pass::forward)];
    }
    scan.is_checkpointed = checkpointed[1] > stray_ops * checkpointed[0];
    scan.has_policy = scan.is_checkpointed && keeps_matmuls(matmuls[static_cast<std::size_t>(pass::forward)],
                                                            matmuls[static_cast<std::size_t>(pass::recomputed)]);
    // `lambda x, layer: (block(x, layer), None)` only passes on, and `block` is the function to name.
    for (region_id at = heaviest_op != no_id ? regions.region_of_op[heaviest_op] : whole_program;
         regions.all[at].depth > regions.loop_depths[scan.loop]; at = regions.all[at].parent) {
      const region& call = regions.all[at];
      const bool is_nameless = ends_with(call.name, ">") || is_installed(call.place) || call.place.line == 0;
      if (!is_nameless || scan.body == whole_program || regions.all[scan.body].forward_matmuls != call.forward_matmuls)
        scan.body = at;
    }
  }

  remedy_search& search_;
  const data_flow& flow_;
  ordered_map<loop_id, scan_state> by_loop_;
};

inline const lean_vector<scan_state>& scans_of(remedy_search& search) {
  if (!search.scans) search.scans = std::make_shared<lean_vector<scan_state>>(scan_finder(search).find());
  return *search.scans;
}

// What the backward pass holds of one trip that it runs again. JAX stacks the input of every elementwise op, but XLA
// then fuses those, and stores only what they are computed from: the results of matmuls, sums and the like.
inline double size_of_one_trip(remedy_search& search, const scan_state& scan) {
  const data_flow& flow = search.flow;
  ordered_set<array_id> seen;
  double stored = 0;
  for (lean_vector<array_id> waiting = scan.slices; !waiting.empty();) {
    const array_id array = source_of(flow, waiting.back());
    const flow_op& op = flow.maker(array);
    waiting.pop_back();
    if (op.kind == op_kind::loop_state || op.kind == op_kind::generator || !seen.insert(array)) continue;
    const bool is_fused = is_arithmetic(op.kind) || op.kind == op_kind::broadcast || op.kind == op_kind::slice ||
                          op.kind == op_kind::concatenate || op.kind == op_kind::pad;
    is_fused ? waiting.append(flow.inputs(op).begin(), flow.inputs(op).end())
             : void(stored += search.current.size_of(array));
  }
  return smaller(stored, static_cast<double>(search.size_of(scan.stacks).count()) / scan.all_trips());
}

// Keeps `kept` copies of the carry in place of the stacks, and `trips_at_once` trips' worth for the backward pass.
inline void recompute_stacks(remedy_search& search, const scan_state& scan, double kept, double trips_at_once,
                             changed_program& next) {
  const live_buffer& shown = search.largest_of(scan.stacks);
  const double at_once =
      trips_at_once > 1 ? trips_at_once * static_cast<double>(search.size_of(scan.stacks).count()) / scan.all_trips()
                        : size_of_one_trip(search, scan);
  const auto outer = static_cast<double>(scan.outer_trips);
  for (const buffer_id id : scan.stacks) next.scale(id, 0);
  for (const buffer_id id : scan.inner_stacks) next.scale(id, 0);
  next.add_temporary(*shown.origin, scan.slices.front(), at_once, {scan.backward_start, scan.wait.end});
  for (const array_id carry : scan.carries)
    next.add_temporary(*shown.origin, carry, (outer > 1 ? outer + 1 : 1) * kept * next.size_of(carry), scan.wait);
  for (const buffer_id id : scan.read_inputs)
    next.add_temporary(*search[id].origin, search[id].shape_source, search[id].size,
                       {search[id].life.end + 1, scan.wait.end});
}

// Whether a checkpoint on the body would leave most of the stacks as they are.
inline bool saves_mostly_its_carry(remedy_search& search, const scan_state& scan) {
  double carries = 0;
  for (const array_id carry : scan.carries) carries += search.current.size_of(carry);
  return carries * scan.all_trips() > threshold::kept_inputs * static_cast<double>(search.size_of(scan.stacks).count());
}

// The stacks have the line of the loop, so the body's lines are those of its ops.
inline void locate_body(remedy_search& search, const scan_state& scan, finding& out) {
  place_finder places(search);
  for (const flow_op& op : search.flow.ops) {
    const bool is_inside = op.loop == scan.loop || (op.loop != no_id && search.flow.loops[op.loop].parent == scan.loop);
    if (is_inside && !op.results.empty() && !only_moves(op.kind) && op.kind != op_kind::dynamic_update_slice &&
        op.kind != op_kind::dynamic_slice)
      places.add(op.origin(), static_cast<double>(search.flow.shape(op.results.first).size));
  }
  places.fill(out, search.model.regions().all[scan.body].name);
  // JAX hides a library's frames, as of a Flax cell, and then the nearest function is the loop's caller.
  if (scan.body == whole_program) out.function.clear();
}

}  // namespace detail
HIGHWATER_DETAIL_END
