// An array that is made whole for the sake of far less: a loop's stack that is only summed up, or a result of which
// only a slice is read.
#pragma once

#include <cstddef>
#include <cstdint>

#include "scans.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Follows an array through elementwise ops and moves, to the ops that read it in the end.
struct final_readers {
  static constexpr std::size_t most_arrays = 64;

  final_readers(remedy_search& search, array_id start) {
    const data_flow& flow = search.flow;
    lean_vector<array_id> queue{start};
    arrays.insert(start);
    const loop_id own_loop = flow.maker(start).loop;
    for (std::size_t next = 0; next < queue.size() && !gave_up; ++next) {
      gave_up = queue.size() > most_arrays;
      is_read_whole = is_read_whole || search.lineage.has(queue[next], is_returned) || gave_up;
      for (const op_id number : flow.readers(queue[next])) {
        const flow_op& op = flow.ops[number];
        if (op.kind == op_kind::loop_state && op.loop == own_loop) continue;
        const bool passes_on = (only_moves(op.kind) && op.kind != op_kind::loop_state) || is_arithmetic(op.kind);
        if (passes_on && arrays.insert(op.results.first)) queue.push_back(op.results.first);
        if (passes_on) continue;
        is_read_whole = is_read_whole || (op.kind != op_kind::reduce && op.kind != op_kind::slice);
        is_reduced = is_reduced || op.kind == op_kind::reduce;
        if (op.results.count != 0 && !is_repeated_slice(flow, op))
          elements += static_cast<double>(flow.shape(op.results.first).elements);
        readers.push_back(number);
      }
    }
  }

  // XLA copies a slice into each fusion that reads it.
  bool is_repeated_slice(const data_flow& flow, const flow_op& op) const {
    const auto is_same = [](number_list a, number_list b) {
      return std::equal(a.begin(), a.end(), b.begin(), b.end());
    };
    return op.kind == op_kind::slice && any_in(readers, [&](op_id number) {
             const flow_op& other = flow.ops[number];
             return other.kind == op.kind && flow.inputs(other)[0] == flow.inputs(op)[0] &&
                    is_same(flow(other, slice_starts), flow(op, slice_starts)) &&
                    is_same(flow(other, slice_limits), flow(op, slice_limits)) &&
                    is_same(flow.extents(other.results.first), flow.extents(op.results.first));
           });
  }

  ordered_set<array_id> arrays;
  lean_vector<op_id> readers;
  double elements = 0;  // of what they make
  bool is_read_whole = false;
  bool is_reduced = false;
  bool gave_up = false;
};

// Whether what is done to a stack needs more of the loop than each trip has, as `path - last` and `path - path.mean(0)`
// do. A search that gives up takes it that it does.
inline bool needs_whole_loop(remedy_search& search, const final_readers& uses, array_id stack) {
  const data_flow& flow = search.flow;
  constexpr std::size_t most_ops = 1024;
  const loop_id loop = flow.maker(stack).loop;
  lean_vector<array_id> queue;
  for (const auto& [array, unused] : uses.arrays) {
    for (const array_id operand : array != stack ? flow.inputs(flow.maker(array)) : items_view<array_id>{}) {
      const bool is_of_same_loop = loop_that_stacks(search.model, operand) == loop;
      if (uses.arrays.count(operand) == 0 && !is_of_same_loop) queue.push_back(operand);
    }
  }
  ordered_set<array_id> seen;
  while (!queue.empty()) {
    const flow_op& op = flow.maker(queue.back());
    const bool is_new = seen.insert(queue.back());
    queue.pop_back();
    if (op.loop == loop || seen.size() > most_ops) return true;
    if (is_new && op.results.first > stack) queue.append(flow.inputs(op).begin(), flow.inputs(op).end());
  }
  return false;
}

// For m x n with m > n, the economy form of an SVD or a QR has only the first n columns of U or Q. Returns whether the
// slices lie within those, or within the first m rows of the other factor where m < n.
inline bool fits_economy_form(const data_flow& flow, const final_readers& uses, array_id factor) {
  const flow_op& solver = flow.maker(factor);
  const std::string_view target = library_target(solver);
  const bool is_svd = contains(target, "gesvd") || contains(target, "gesdd");
  const number_list extents = flow.extents(factor);
  const number_list input = flow.extents(flow.inputs(solver)[is_svd ? 0 : solver.operands.count - 1]);
  if (!(is_svd || contains(target, "gqr")) || extents.size() < 2 || input.size() < (is_svd ? 2 : 1)) return false;
  const std::uint64_t n = *(input.end() - 1);
  const bool is_wide = is_svd && *(input.end() - 2) < n;
  const std::uint64_t kept = is_wide ? *(input.end() - 2) : n;
  const std::size_t place = extents.size() - (is_wide && !contains(target, "gesvdj") ? 2 : 1);
  ordered_map<array_id, sub_axis> axes;
  axes[factor] = {place, 1, extents[place]};
  for (const auto& [array, unused] : uses.arrays) {
    for (const array_id operand : array != factor ? flow.inputs(flow.maker(array)) : items_view<array_id>{}) {
      const auto known = axes.find(operand);
      if (const maybe<sub_axis> axis =
              known != axes.end() ? moved(flow, flow.maker(array), known->second, true) : nothing)
        axes[array] = *axis;
    }
  }
  return all_in(uses.readers, [&](op_id number) {
    const auto known = axes.find(flow.inputs(flow.ops[number])[0]);
    const number_list limits = flow(flow.ops[number], slice_limits);
    return known != axes.end() && known->second.inner == 1 && known->second.place < limits.size() &&
           limits[known->second.place] <= kept;
  });
}

inline void word_unread(remedy_search& search, const buffer_ids& whole, const live_buffer& item,
                        const final_readers& uses, finding& text) {
  const array& shown = *item.origin;
  const array_id start = first_source_of(search.flow, item.shape_source);
  const flow_op& maker = search.flow.maker(start);
  locate(search, whole, text);
  text.cost = "None: it is faster too.";
  if (uses.is_reduced) {
    text.title =
        join("A loop stacks ", search.shape_of(shown), " of ", shown.size, ", which is only reduced afterwards");
    text.suggestion = "Reduce it in the loop's body, and stack or carry only what that gives.";
    return;
  }
  text.title = join("Only ", percent_text(rounded(uses.elements), search.flow.shape(start).elements), " of ",
                    search.shape_of(shown), ", ", shown.size, ", is ever read");
  text.suggestion =
      join("Compute only that part",
           is_matmul(maker.kind) ? ": take the slice before the matmul, and not after it."
           : maker.kind != op_kind::solver
               ? ": have the loop stack only that. If it is all of the last trip, carry it, and stack nothing."
           : contains(library_target(maker), "gqr") ? ": pass mode=\"reduced\"."
                                                    : ": pass full_matrices=False.");
}

inline void find_unread(remedy_search& search) {
  const data_flow& flow = search.flow;
  const auto is_large = [&search](const live_buffer& item) {
    return item.is_temporary() && !item.is_added && item.has_shape() && search.is_at_least(item.size, threshold::large);
  };
  for (const buffer_id number : search.buffers_where(is_large)) {
    const array_id start = first_source_of(flow, search[number].shape_source);
    const flow_op& maker = flow.maker(start);
    const bool is_stack = loop_that_stacks(search.model, start) != no_id;
    if (search.is_claimed(search[number]) || (!is_stack && maker.kind != op_kind::solver && !is_matmul(maker.kind)))
      continue;
    const final_readers uses(search, start);
    const double share = uses.elements / static_cast<double>(flow.shape(start).elements);
    if (uses.is_read_whole || uses.readers.empty() || share > threshold::read_part || (uses.is_reduced && !is_stack) ||
        (search.lineage.has_backward_names && search.lineage.has(start, from_gradient)))
      continue;
    if (uses.is_reduced
            ? needs_whole_loop(search, uses, start)
            : maker.kind == op_kind::solver && (maker.operands.count == 0 || !fits_economy_form(flow, uses, start)))
      continue;
    const buffer_ids whole =
        search.temporaries_where([&](array_id array) { return uses.arrays.count(first_source_of(flow, array)) != 0; });
    remedy& out = search.propose(uses.is_reduced ? finding_kind::stacked : finding_kind::unused, whole,
                                 search.scaled(whole, share));
    word_unread(search, whole, search[number], uses, out.text);
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
