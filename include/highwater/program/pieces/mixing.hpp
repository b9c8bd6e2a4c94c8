// What each op does to an axis that is to be cut into pieces. An op mixes the axis unless a rule here says otherwise.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "../../support/algorithms.hpp"
#include "../axes/axes.hpp"
#include "../flow/index_arrays.hpp"
#include "../flow/lineage.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// From the best to the worst.
enum class treatment {
  absent,
  apart,   // each piece of the result comes from that piece of the operands
  summed,  // the result is a reduction of one for each piece
  mixed,
};

inline treatment apart_if(bool holds) { return holds ? treatment::apart : treatment::mixed; }

// XLA cuts a long sum into a tree: it pads, reshapes or takes windows, and then reduces. A deeper tree counts as none.
inline bool is_only_summed(const data_flow& flow, array_id array, int& allowance) {
  return flow.readers(array).size() != 0 && all_in(flow.readers(array), [&](op_id number) {
           const flow_op& op = flow.ops[number];
           if (op.kind == op_kind::reduce || op.kind == op_kind::dot) return true;
           const bool passes_on = source_of(flow, op.results.first) != op.results.first || op.kind == op_kind::pad ||
                                  op.kind == op_kind::window;
           return op.results.count == 1 && passes_on && --allowance > 0 &&
                  is_only_summed(flow, op.results.first, allowance);
         });
}

inline treatment summed_if_regrouped(const data_flow& flow, const flow_op& op) {
  int allowance = 64;
  // The user's own pooling has the same form as one level of such a tree.
  const bool pools = op.kind == op_kind::window && contains(flow.name_of(op), "window");
  return !pools && is_only_summed(flow, op.results.first, allowance) ? treatment::summed : treatment::mixed;
}

// The arguments are in the roles of the forward pass: 0 for the input, 1 for the kernel and 2 for the output.
inline treatment in_convolution(const data_flow& flow, const flow_op& op, std::size_t operand, std::size_t place) {
  const std::size_t computed = op.kind == op_kind::convolution_of_input ? 0 : op.kind == op_kind::convolution ? 2 : 1;
  if (operand > 1) return treatment::apart;
  const std::size_t role = operand == computed ? 2 : operand;
  const number_list labels = flow(op, static_cast<attribute>(input_labels + role));
  if (place != labels[0] && place != labels[1]) return apart_if(is_dot(flow, op));
  // The batch is in the input and the output, the input features in the input and the kernel, and so on.
  constexpr std::size_t lacks[3][2] = {{1, 2}, {2, 0}, {1, 0}};
  return lacks[role][place == labels[0] ? 0 : 1] == computed ? treatment::summed : treatment::apart;
}

inline treatment treatment_of(const data_flow& flow, const flow_op& op, std::size_t operand, std::size_t place) {
  if (op.mixes == mixes::none) return treatment::apart;
  const number_list extents = flow.extents(flow.inputs(op)[operand]);
  const number_list result = flow.extents(op.results.first);
  const bool is_whole = place < result.size() && place < extents.size() && result[place] == extents[place];
  const bool is_named = flow(op, dimensions).has(place);
  switch (op.mixes) {
    case mixes::named: return apart_if(!is_named);
    case mixes::reduced: return is_named ? treatment::summed : treatment::apart;
    case mixes::sliced: return apart_if(is_whole);
    case mixes::updated:
      return apart_if(is_whole && op.operands.count > 1 && place < flow.extents(flow.inputs(op)[1]).size() &&
                      flow.extents(flow.inputs(op)[1])[place] == extents[place]);
    case mixes::windowed:
      return flow(op, tiled_dimensions).has(place) ? summed_if_regrouped(flow, op) : apart_if(!is_named && is_whole);
    // A library's sort, norm or softmax does not say along which dimension it works. It is never the first of several.
    case mixes::sorted: return apart_if(flow(op, dimensions).empty() ? place == 0 && extents.size() > 1 : !is_named);
    case mixes::last: return apart_if(is_whole && place + 1 < extents.size());
    case mixes::matrix: return apart_if(place + 2 < flow.extents(flow.inputs(op)[0]).size());
    // In `solve(f32[n,n], f32[n,k])` each of the k columns is solved by itself. Where k is n, nothing tells them apart.
    case mixes::solved: {
      const number_list matrix = flow.extents(flow.inputs(op)[0]);
      return apart_if(place + 2 < matrix.size() ||
                      (operand == 1 && is_whole && !matrix.empty() && extents[place] != matrix[matrix.size() - 1]));
    }
    case mixes::normalized: return apart_if(is_named || extents.size() == 1 || op.results.count == 1);
    case mixes::indexed:
      return apart_if(operand >= op.results.count || flow(op, operand_batch).has(place) ||
                      window_extent(flow, op, place) == extents[place] || own_row_index(flow, op, place));
    case mixes::contracted:
      if (operand == 0 && flow(op, left_ragged).has(place)) return treatment::mixed;
      return operand < 2 && flow(op, operand == 0 ? left_contracted : right_contracted).has(place) ? treatment::summed
                                                                                                   : treatment::apart;
    case mixes::convolved: return in_convolution(flow, op, operand, place);
    case mixes::attended: return apart_if(operand > 2 || flow(op, right_batch).has(place));
    default: break;
  }
  return treatment::mixed;
}

// JAX's default generator is spelt out in shifts and `xor`s. An `xor` with a constant only turns a float into a sort
// key.
inline bool draws_random_bits(const data_flow& flow, const flow_op& op) {
  if (op.results.count == 0 || (op.kind != op_kind::generator && op.kind != op_kind::elementwise)) return false;
  const typed_shape& last = flow.shape(op.results.back());
  if (op.kind == op_kind::generator) return starts_with(op.opcode(), "rng") && last.elements > 4;
  const auto is_constant = [&flow](array_id array) { return constant_value(flow, array).has_value(); };
  return !last.is_floating && last.size > last.elements &&
         (op.results.count > 1 || (op.opcode() == "xor" && !any_in(flow.inputs(op), is_constant)));
}

// One axis, as a set of factors, and what each op does to it.
class axis_tracker {
 public:
  axis_tracker(const data_flow& flow, const program_axes& axes, const program_lineage& lineage)
      : flow_(flow), axes_(axes), lineage_(lineage), variation_(flow) {}

  void add(dimension_id dimension) {
    axes_.factors.for_each_factor(dimension, [this](dimension_id factor) {
      if (has_factor_.size() <= index_of(factor) / 64) has_factor_.resize(index_of(factor) / 64 + 1);
      has_factor_[index_of(factor) / 64] |= std::uint64_t{1} << index_of(factor) % 64;
    });
  }

  // What is broadcast along the axis, such as a weight or a loop's first state, has it only by its readers.
  void add_broadcasts() {
    for (std::size_t i = axes_.links.size(); i-- > 0;) {
      const axis_link& link = axes_.links[i];
      if (link.how == axis_link::kind::shared && extent_in(link.to) == axes_.factors.extent(link.to)) add(link.from);
    }
  }

  // A reshape may lose factors, as long as this much of the axis is left. Samples that were regrouped with their tokens
  // become samples again so.
  std::uint64_t whole_extent = largest;

  // The product of the axis's factors among these dimensions. It is more than the axis's extent where they have it
  // twice.
  HIGHWATER_DETAIL_SHARED std::uint64_t extent_in(items_view<dimension_id> list) const {
    std::uint64_t extent = 1;
    for (const dimension_id dimension : list) {
      axes_.factors.for_each_factor(dimension, [&](dimension_id factor) {
        if (has(factor)) extent *= axes_.factors.extent(factor);
      });
    }
    return extent;
  }

  std::uint64_t extent_in(dimension_id dimension) const { return extent_in({&dimension, 1}); }

  bool is_in_result(const flow_op& op) const {
    return op.results.count != 0 && extent_in(axes_.of(op.results.first)) > 1;
  }

  treatment at(op_id number) {
    const flow_op& op = flow_.ops[number];
    treatment worst = treatment::absent;
    if (op.kind == op_kind::generator) return worst;
    for (std::size_t k = 0; k < op.operands.count; ++k) {
      const items_view<dimension_id> list = axes_.of_operand(op, k);
      for (std::size_t i = 0; i < list.size(); ++i) {
        if (extent_in(list[i]) > 1) worst = larger(worst, at_dimension(number, k, i));
      }
    }
    if (worst != treatment::absent || !is_in_result(op)) return worst;
    // It is made here from another axis, as by a concatenation or a stride, unless it only repeats one value.
    const bool regroups = whole_extent != largest && (op.kind == op_kind::reshape || op.kind == op_kind::bitcast);
    return apart_if(op.kind == op_kind::broadcast || regroups || op.operands.count == 0 ||
                    !lineage_.has(op.results.first, has_argument));
  }

  // Whether the op brings in a value that depends on the place along the axis, as a causal mask does.
  bool reads_position(const flow_op& op) {
    if (op.results.count == 0 || !lineage_.has(op.results.first, has_argument)) return false;
    // The iotas of `own_row_index` count from the start of each piece, as do those that find a max pool's winners.
    if ((op.kind == op_kind::concatenate && !flow_.shape(op.results.first).is_floating) ||
        (op.kind == op_kind::window && op.results.count > 1))
      return false;
    bool found = false;
    for (std::size_t k = 0; k < op.operands.count && !found; ++k) {
      const array_id array = flow_.inputs(op)[k];
      const items_view<dimension_id> list = axes_.of_operand(op, k);
      for (std::size_t i = 0; i < list.size() && !lineage_.has(array, has_argument); ++i) {
        std::uint64_t inner = axes_.factors.extent(list[i]);
        axes_.factors.for_each_factor(list[i], [&](dimension_id factor) {
          inner /= axes_.factors.extent(factor);
          found = found || (has(factor) && variation_.varies(array, {i, inner, axes_.factors.extent(factor)}));
        });
      }
    }
    return found;
  }

 private:
  bool has(dimension_id factor) const {
    return index_of(factor) / 64 < has_factor_.size() &&
           (has_factor_[index_of(factor) / 64] >> index_of(factor) % 64 & 1) != 0;
  }

  // Its start is looked up by, or is a multiple of, the device's number.
  bool is_device_share(const flow_op& slice, std::size_t place) const {
    lean_vector<array_id> queue;
    if (place + 1 < slice.operands.count) queue.push_back(flow_.inputs(slice)[place + 1]);
    bool found = false;
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const flow_op& op = flow_.maker(queue[next]);
      if (next == 32 || lineage_.has(queue[next], has_argument)) return false;
      found = found || op.opcode() == "partition-id";
      queue.append(flow_.inputs(op).begin(), flow_.inputs(op).end());
    }
    return found;
  }

  treatment at_dimension(op_id number, std::size_t operand, std::size_t place) {
    const flow_op& op = flow_.ops[number];
    if (op.results.count == 0 ||
        std::binary_search(axes_.ops_without_rule.begin(), axes_.ops_without_rule.end(), number))
      return treatment::mixed;
    // Outside a loop, each device takes its own share of an array that all of them hold.
    const bool reshards = op.kind == op_kind::collective || (op.kind == op_kind::dynamic_slice && flow_.devices > 1 &&
                                                             op.loop == no_id && is_device_share(op, place));
    const treatment ruled = reshards ? treatment::apart : treatment_of(flow_, op, operand, place);
    if (ruled != treatment::apart) return ruled;

    const items_view<dimension_id> result = axes_.of(op.results[is_paired(op) ? operand : 0]);
    // The pieces of all devices, gathered, are a piece of the whole.
    if (reshards && place < result.size() &&
        extent_in(axes_.of_operand(op, operand)[place]) == axes_.factors.extent(axes_.of_operand(op, operand)[place]))
      add(result[place]);
    if (reshards) return apart_if(place < result.size() && extent_in(result[place]) > 1);
    if (extent_in(result) >= extent_in(axes_.of_operand(op, operand))) return treatment::apart;
    if (op.kind == op_kind::reshape || op.kind == op_kind::bitcast)
      return extent_in(result) >= whole_extent ? treatment::apart : summed_if_regrouped(flow_, op);
    // The factors that a reduction keeps are apart, and its others are judged at their own places.
    const bool sums = op.kind == op_kind::reduce || op.kind == op_kind::scatter || op.kind == op_kind::dot ||
                      (op.kind == op_kind::convolution && is_dot(flow_, op));
    return sums ? treatment::summed : treatment::mixed;
  }

  const data_flow& flow_;
  const program_axes& axes_;
  const program_lineage& lineage_;
  variation_finder variation_;
  lean_vector<std::uint64_t> has_factor_;  // a bit for each
};

}  // namespace detail
HIGHWATER_DETAIL_END
