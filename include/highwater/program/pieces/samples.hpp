// Whether the samples of a batch are independent up to the last sum, so that micro-batches give the same gradient.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "mixing.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The worst that is done to the batch, and the first op that does it.
struct sample_mixing {
  enum class kind {
    none,
    position,    // a sample's result depends on its place in the batch
    random,      // each sample gets random bits
    sum_reused,  // a batch norm, or a loss that is divided by the sum of its mask
    mixed,       // a sort, a slice, or an op with no rule
    no_batch,    // its rows meet in pairs, windows, a softmax or by index, as points, cells and a graph's nodes do
  };

  kind how = kind::none;
  op_id op = no_id;
};

class sample_checker {
 public:
  // `batch` has the dimensions of the arguments, and is not empty.
  sample_checker(const data_flow& flow, const program_axes& axes, const program_lineage& lineage,
                 const lean_vector<dimension_id>& batch)
      : flow_(flow),
        axes_(axes),
        lineage_(lineage),
        axis_(flow, axes, lineage),
        samples_(flow, axes, lineage),
        extent_(axes.factors.extent(batch.front())),
        sums_(flow.arrays.size()) {
    for (const dimension_id dimension : batch) {
      axis_.add(dimension);
      samples_.add(dimension);
    }
    axis_.whole_extent = extent_;
    // 48 samples of 1,536 tokens, taken as 32 pieces of 2,304, have the batch in both dimensions.
    for (const axis_link& link : axes.links) {
      const bool is_from = samples_.extent_in(link.from) > 1;
      if (link.how == axis_link::kind::product && is_from != (samples_.extent_in(link.to) > 1))
        axis_.add(is_from ? link.to : link.from);
    }
    axis_.add_broadcasts();
  }

  sample_mixing run() {
    id_vector<op_id, treatment> treatments;
    for (const op_id number : flow_.ops.ids()) treatments.push_back(check(number));
    for (const op_id number : flow_.ops.ids()) check_carry(number);
    while (!waiting_.empty()) pass_on_sums();
    for (const op_id number : flow_.ops.ids()) {
      const unsigned reused = reused_sums(flow_.ops[number], treatments[number]);
      if (reused != 0) note((reused & after_meeting) != 0 ? kind::no_batch : kind::sum_reused, number);
    }
    return found_;
  }

 private:
  using kind = sample_mixing::kind;
  enum : std::uint8_t {
    after_sum = 1,
    after_forward_sum = 2,
    after_meeting = 4,  // a forward sum in which rows meet: a softmax over them, or a scatter of edges to their nodes
  };

  void note(kind how, op_id op) {
    if (how > found_.how) found_ = {how, op};
  }

  static bool relates_rows(op_kind op) {
    return op == op_kind::gather || op == op_kind::scatter || op == op_kind::window || op == op_kind::solver ||
           (is_matmul(op) && op != op_kind::dot);
  }

  treatment check(op_id number) {
    const flow_op& op = flow_.ops[number];
    if (op.results.count == 0) return treatment::absent;
    const array_id result = op.results.first;
    const std::uint64_t elements = flow_.shape(op.results.back()).elements;
    if (found_.how < kind::random && elements % extent_ == 0 && elements > 2 && draws_random_bits(flow_, op))
      note(kind::random, number);
    treatment how = axis_.at(number);
    if (how == treatment::absent) return how;
    if (how > treatment::apart && (takes_own_piece(op) || undoes_pooling(op))) how = treatment::apart;
    if (how == treatment::mixed) note(relates_rows(op.kind) ? kind::no_batch : kind::mixed, number);
    if (samples_.extent_in(axes_.of(result)) > extent_) note(kind::no_batch, number);
    if (found_.how == kind::none && axis_.reads_position(op)) note(kind::position, number);
    for (std::uint32_t i = 0; how == treatment::summed && i < op.results.count; ++i)
      mark(op.results[i], kind_of_sum(op));
    return how;
  }

  std::uint8_t kind_of_sum(const flow_op& op) const {
    if (lineage_.has(op.results.first, from_gradient) || starts_tree(op)) return after_sum;
    const bool meets =
        op.kind == op_kind::scatter || flow_.maker(source_of(flow_, flow_.inputs(op)[0])).opcode() == "exponential";
    return after_sum | after_forward_sum | (meets ? after_meeting : 0);
  }

  // XLA turns a max pool's gradient into a scatter. Its windows are those of the pool, which has been judged.
  bool undoes_pooling(const flow_op& op) const {
    const std::string_view name = op.kind == op_kind::scatter ? flow_.name_of(op) : std::string_view();
    return ends_with(name, "/select_and_scatter") || ends_with(name, "PoolGrad");
  }

  // An index as a number times the loop's counter, plus another.
  maybe<std::pair<double, double>> index_form(array_id array, int depth = 0) const {
    if (const maybe<double> value = constant_value(flow_, array)) return std::pair(0.0, *value);
    const flow_op& op = flow_.maker(source_of(flow_, array));
    if (op.kind == op_kind::loop_state) return std::pair(1.0, 0.0);
    const double sign = op.opcode() == "add" ? 1 : op.opcode() == "subtract" ? -1 : 0;
    if (sign == 0 || op.operands.count != 2 || depth == 3) return nothing;
    const auto left = index_form(flow_.inputs(op)[0], depth + 1);
    const auto right = index_form(flow_.inputs(op)[1], depth + 1);
    return left && right ? maybe(std::pair(left->first + sign * right->first, left->second + sign * right->second))
                         : nothing;
  }

  // `lax.map` over pieces of the batch reads and writes one piece at each trip, and the same one of every array.
  bool takes_own_piece(const flow_op& op) {
    const std::size_t first_index = op.kind == op_kind::dynamic_slice ? 1 : 2;
    if ((op.kind != op_kind::dynamic_slice && op.kind != op_kind::dynamic_update_slice) || op.loop == no_id ||
        op.operands.count <= first_index || !lineage_.has(op.results.first, has_argument))
      return false;
    const items_view<dimension_id> all = axes_.of_operand(op, 0);
    const number_list piece = flow_.extents(first_index == 1 ? op.results.first : flow_.inputs(op)[1]);
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (axis_.extent_in(all[i]) == 1 || (i < piece.size() && piece[i] == axes_.factors.extent(all[i]))) continue;
      const auto form = first_index + i < op.operands.count ? index_form(flow_.inputs(op)[first_index + i]) : nothing;
      if (!form || form->first == 0 || i >= piece.size() || piece[i] != 1 ||
          maps_.try_emplace(op.loop, *form).first->second != *form)
        return false;
    }
    return true;
  }

  // All else that such a loop carries is a sum over the batch, which a trip may only add to.
  void check_carry(op_id number) {
    const flow_op& state = flow_.ops[number];
    if (state.kind != op_kind::loop_state || maps_.count(state.loop) == 0 || is_invariant(flow_, state.results.first))
      return;
    const array_id next = source_of(flow_, flow_.inputs(state)[1]);
    const flow_op& update = flow_.maker(next);
    if (!lineage_.has(next, has_argument) ||
        (update.kind == op_kind::dynamic_update_slice && axis_.is_in_result(update)))
      return;
    std::size_t reads = 0;
    lean_vector<array_id> queue{state.results.first};
    for (std::size_t i = 0; i < queue.size(); ++i) {
      for (const op_id reader : flow_.readers(queue[i]))
        source_of(flow_, flow_.ops[reader].results.first) == state.results.first&& reader != number
            ? queue.push_back(flow_.ops[reader].results.first)
            : void(++reads);
    }
    const items_view<array_id> inputs = flow_.inputs(update);
    const auto is_state = [&](array_id array) { return source_of(flow_, array) == state.results.first; };
    const bool adds = update.opcode() == "add" ? any_in(inputs, is_state)
                                               : is_matmul(update.kind) && inputs.size() > 2 && is_state(inputs[2]);
    if (reads != 0 && (reads > 1 || !adds)) note(kind::mixed, flow_.arrays[next].op);
    mark(next, lineage_.has(next, from_gradient) ? after_sum : after_sum | after_forward_sum);
  }

  // It only regroups, and which pass the sum is of shows at the op that does sum.
  static bool starts_tree(const flow_op& op) { return op.kind == op_kind::pad || only_moves(op.kind); }

  void mark(array_id array, std::uint8_t more) {
    if ((more & ~sums_[array]) == 0) return;
    if (lineage_.has(array, from_gradient | is_returned) || is_weight(array)) return;
    sums_[array] |= more;
    waiting_.push_back(array);
  }

  bool is_weight(array_id array) const { return lineage_.has(array, is_moved_argument) && lineage_.is_trained(array); }

  // `w - rate * gradient`. The new weight starts afresh, whether a second step uses it or a GAN's other half.
  bool is_update(const flow_op& op) const {
    return op.kind == op_kind::elementwise &&
           any_in(flow_.inputs(op), [this](array_id array) { return is_weight(array); });
  }

  void pass_on_sums() {
    const array_id array = waiting_.back();
    waiting_.pop_back();
    op_id previous = no_id;
    for (const op_id number : flow_.readers(array)) {
      const flow_op& op = flow_.ops[number];
      if (std::exchange(previous, number) == number || (sums_[array] == after_sum && is_update(op))) continue;

      for (std::uint32_t i = 0; i < op.results.count; ++i) {
        if (!is_paired(op) || flow_.inputs(op)[i] == array) mark(op.results[i], sums_[array]);
      }
    }
  }

  // The kinds of sum that an op uses for more than adding them up.
  unsigned reused_sums(const flow_op& op, treatment how) const {
    const items_view<array_id> inputs = flow_.inputs(op);
    unsigned all = 0;
    unsigned factors = 0;  // without what a matmul or a scatter only adds to
    for (std::size_t i = 0; i < inputs.size() && op.results.count != 0; ++i) {
      all |= sums_[inputs[i]];
      if (op.kind == op_kind::scatter ? i >= op.results.count : !is_matmul(op.kind) || i < 2)
        factors |= sums_[inputs[i]];
    }
    // The gradient of `log(sum)` is no sum of the parts' gradients.
    if ((all & after_forward_sum) != 0 && lineage_.has_backward_names && op.results.count == 1 &&
        lineage_.has(op.results.first, from_gradient | updates_weight))
      return all;
    const bool goes_on_summing =
        starts_tree(op) || op.kind == op_kind::reduce || op.kind == op_kind::window ||
        (op.kind == op_kind::dot && inputs.size() > 1 && sums_[inputs[0]] != 0 && sums_[inputs[1]] != 0);
    return how == treatment::absent || goes_on_summing ? 0 : how == treatment::summed ? factors : all;
  }

  const data_flow& flow_;
  const program_axes& axes_;
  const program_lineage& lineage_;
  axis_tracker axis_;
  axis_tracker samples_;  // the batch alone, without what it is regrouped or gathered with
  std::uint64_t extent_;
  id_vector<array_id, std::uint8_t> sums_;  // by array, which kinds of sum over the batch it comes after
  lean_vector<array_id> waiting_;
  ordered_map<loop_id, std::pair<double, double>> maps_;  // by loop over pieces of the batch, its `index_form`
  sample_mixing found_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
