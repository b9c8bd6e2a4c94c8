// Intermediates that are far larger than what goes into them and what comes out. A family is such an array, with all of
// about its size that it is computed from or into. cuts.hpp finds the axis along which it could be made in pieces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "../../support/algorithms.hpp"
#include "../axes/batch.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct family {
  lean_vector<array_id> members;
  lean_vector<array_id> masks;  // as large, and made from no argument
  lean_vector<op_id> entries;   // ops that read a smaller array, and make a member
  lean_vector<op_id> exits;     // ops that read a member, and make a smaller array
  array_id input = no_id;       // the largest of those smaller arrays that are no weights
  array_id result = no_id;
  array_id shown = no_id;         // the member with the most dimensions, since a matmul merges some
  std::uint64_t extent = 0;       // of the dimension to cut; 0 if there is none
  std::size_t place = 0;          // of that dimension in `shown`
  bool is_summed_over = false;    // each piece gives a part of the result's sum, and not a part of the result
  bool needs_index = false;       // a piece depends on where its rows are, as under a causal mask
  bool is_random = false;         // each piece would draw other bits
  bool is_plain_softmax = false;  // with at most a scale, a mask and a bias, as a fused kernel has
  bool must_stay_whole = false;   // a member is an argument, an output or a carry, or it is a whole model
  bool has_softmax = false;       // of a dot
  bool is_far_larger = false;     // than its ends. With a softmax, twice as large will do.
};

// XLA pads a matmul's operand to a multiple of its tiles, under the name of the op before.
inline array_id unpadded(const data_flow& flow, array_id array) {
  const flow_op& maker = flow.maker(source_of(flow, array));
  const bool is_by_xla =
      maker.kind == op_kind::pad && maker.operands.count != 0 && !ends_with(flow.name_of(maker), "pad");
  return is_by_xla ? flow.inputs(maker)[0] : array;
}

class family_finder {
 public:
  family_finder(const data_flow& flow, const program_lineage& lineage, const batch_finder& data)
      : flow_(flow), lineage_(lineage), data_(data), family_of_(flow.arrays.size(), no_id) {}

  // `seeds` are arrays that take memory, the largest first.
  lean_vector<family> find(const lean_vector<array_id>& seeds) {
    lean_vector<family> found;

    for (const array_id seed : seeds) {
      if (family_of_[seed] != no_id || is_weight(seed) || !lineage_.has(seed, has_argument)) continue;
      family next = grow(seed);
      if (next.must_stay_whole || next.input == no_id || next.exits.empty()) continue;
      const std::uint64_t end = larger(elements(next.input), next.result != no_id ? elements(next.result) : 0);
      // A transformer's hidden layer has four times its input, and a checkpoint serves that better.
      next.has_softmax =
          next.has_softmax && any_in(next.entries, [this](op_id op) { return is_dot(flow_, flow_.ops[op]); });
      next.is_far_larger = end <= elements(seed) / 8;
      if (!next.is_far_larger && (!next.has_softmax || end > elements(seed) / 2)) continue;

      found.push_back(std::move(next));
    }
    return found;
  }

 private:
  std::uint64_t elements(array_id array) const { return flow_.shape(array).elements; }

  // A weight and its gradient stay whole, however the rest is cut.
  bool is_weight(array_id array) const {
    if (lineage_.is_gradient(array)) return !data_.carries_data(array);
    return lineage_.has(array, is_moved_argument) && lineage_.is_training &&
           (lineage_.is_trained(first_source_of(flow_, array)) ||
            (data_.has_axis_of_weight(array) && !data_.carries_data(array)));
  }

  void note_end(array_id& end, array_id array) const {
    if (!is_weight(array) && lineage_.has(array, has_argument) && (end == no_id || elements(array) > elements(end)))
      end = array;
  }

  // The shape that the user made: not one that XLA padded, and not one whose dimensions a matmul merged.
  std::pair<std::uint64_t, std::size_t> rank_for_showing(array_id array) const {
    const flow_op& maker = flow_.maker(array);
    const bool is_made_by_user = !only_moves(maker.kind) && maker.kind != op_kind::broadcast;
    return {elements(unpadded(flow_, array)), unpadded(flow_, array) != array ? 0
                                              : is_made_by_user               ? 1 + flow_.extents(array).size()
                                                                              : 1};
  }

  family grow(array_id seed) {
    family out;
    const auto take = [&](array_id array) {
      if (elements(array) * 2 <= elements(seed) || is_weight(array)) return false;
      // A mask is shared among layers, and would make them one family.
      if (!lineage_.has(array, has_argument)) out.masks.push_back(array);
      if (!lineage_.has(array, has_argument)) return true;
      out.must_stay_whole = out.must_stay_whole || (family_of_[array] != no_id && family_of_[array] != seed);
      if (family_of_[array] == no_id) out.members.push_back(array);
      family_of_[array] = family_of_[array] == no_id ? seed : family_of_[array];
      return true;
    };
    take(seed);
    bool exponentiates = false;
    bool reduces = false;
    int inner_matmuls = 0;
    for (std::size_t next = 0; next < out.members.size(); ++next) {
      const array_id array = out.members[next];
      const flow_op& maker = flow_.maker(array);
      out.must_stay_whole =
          out.must_stay_whole || maker.kind == op_kind::argument || lineage_.has(array, is_returned) || is_carry(array);
      // A softmax first subtracts the largest, where a sigmoid negates.
      exponentiates = exponentiates || (maker.kind == op_kind::elementwise && maker.operands.count == 1 &&
                                        maker.opcode() == "exponential" &&
                                        flow_.maker(source_of(flow_, flow_.inputs(maker)[0])).opcode() == "subtract");
      // One that is larger than the seed, such as a gather's indices, is inside a fusion and takes no memory.
      if (out.shown == no_id ||
          (elements(array) <= elements(seed) && rank_for_showing(array) > rank_for_showing(out.shown)))
        out.shown = array;
      bool enters = false;
      for (const array_id operand : flow_.inputs(maker)) {
        if (take(operand)) continue;
        enters = enters || elements(operand) > 1;
        note_end(out.input, operand);
      }
      // With several matmuls inside, it is a model and no intermediate.
      const bool is_inner = is_matmul(maker.kind) && array == maker.results.first &&
                            lineage_.passes[flow_.arrays[array].op] < pass::backward &&
                            any_in(flow_.inputs(maker), [&](array_id operand) { return family_of_[operand] == seed; });
      inner_matmuls += is_inner && (!lineage_.has_backward_names || !lineage_.has(array, from_gradient)) ? 1 : 0;
      if (enters) out.entries.push_back(flow_.arrays[array].op);
      for (const op_id reader : flow_.readers(array)) {
        const flow_op& op = flow_.ops[reader];
        for (std::uint32_t i = 1; i < op.results.count; ++i) take(op.results[i]);
        if (op.results.count == 0 || take(op.results.first)) continue;
        reduces = reduces || op.kind == op_kind::reduce || op.kind == op_kind::window;
        note_end(out.result, op.results.first);
        out.exits.push_back(reader);
      }
    }
    out.has_softmax = exponentiates && reduces;
    out.must_stay_whole = out.must_stay_whole || inner_matmuls > 2;
    return out;
  }

  bool is_carry(array_id array) const {
    const flow_op& state = flow_.maker(array);
    if (state.kind != op_kind::loop_state || is_invariant(flow_, array)) return false;
    return flow_.maker(source_of(flow_, flow_.inputs(state)[1])).kind != op_kind::dynamic_update_slice;
  }

  const data_flow& flow_;
  const program_lineage& lineage_;
  const batch_finder& data_;
  id_vector<array_id, array_id> family_of_;  // by array, its family's seed
};

}  // namespace detail
HIGHWATER_DETAIL_END
