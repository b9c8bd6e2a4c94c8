// Which axes belong to the data and which to the weights. The data's run through most of the forward matmuls, and no
// weight has them. The batch is the one of those along which no matmul mixes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../flow/lineage.hpp"
#include "axes.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class batch_finder {
 public:
  batch_finder(const data_flow& flow, const program_axes& axes, const program_lineage& lineage)
      : flow_(flow), axes_(axes), lineage_(lineage), uses_(axes.factors.size()) {
    count_matmuls();
    for (const array_id array : flow.arrays.ids()) {
      if (flow.maker(array).kind != op_kind::argument) continue;
      const bool is_weight = lineage.is_trained(array) && flow.shape(array).is_floating;
      has_trained_weights_ = has_trained_weights_ || is_weight;
      is_weight ? add_to_all(array, is_feature | of_weight) : others_.push_back(array);
    }
    // `text[:, :-1]` is what the matmuls see, and `text` is what the user knows.
    for (std::size_t i = axes.links.size(); i-- > 0;) {
      use later = use_of(axes.links[i].to);
      // A product of the batch and a weight's axis does not make the batch a weight's.
      if (axes.links[i].how == axis_link::kind::product) later.marks = 0;
      add(axes.links[i].from, later);
    }
    choose();
    // Zeros that a gradient is scattered into have the batch only by their readers.
    for (std::size_t i = axes.links.size(); i-- > 0;) {
      if (axes.links[i].how == axis_link::kind::shared)
        add(axes.links[i].from, {0, 0, use_of(axes.links[i].to).marks & is_main});
    }
    for (const axis_link& link : axes.links) add(link.to, {0, 0, use_of(link.from).marks & is_main});
    for (const array_id array : others_) {
      if (main_ != factor_table::unit && !carries_data(array) && lineage.has(array, is_multiplied))
        add_to_all(array, of_weight);
    }
  }

  // Dimensions of arguments: one, or one for each tower of a model that has two. Empty where the program has no batch,
  // as a solver or a batch of one has not.
  lean_vector<dimension_id> batch;

  // Attention to keys and values is the same two matmuls as a perceptron's are with its weights.
  bool tells_weights_from_data() const { return matmuls_ > 2 || lineage_.is_training; }

  // Whether it has the batch, or with no batch the axis that most matmuls have.
  bool carries_data(array_id array) const {
    return any_in(axes_.of(array), [this](dimension_id dimension) { return (use_of(dimension).marks & is_main) != 0; });
  }

  bool is_batch_dimension(array_id array, std::size_t place) const {
    return !batch.empty() && place < axes_.of(array).size() && (use_of(axes_.of(array)[place]).marks & is_main) != 0;
  }

  bool is_weight_dimension(array_id array, std::size_t place) const {
    return has_trained_weights_ && place < axes_.of(array).size() &&
           (use_of(axes_.of(array)[place]).marks & of_weight) != 0;
  }

  bool has_axis_of_weight(array_id array) const {
    return any_in(axes_.of(array),
                  [this](dimension_id dimension) { return (use_of(dimension).marks & of_weight) != 0; });
  }

 private:
  enum : unsigned {
    is_mixed = 1,    // a forward matmul sums over it, or slides along it
    is_feature = 2,  // it does so with an argument, or a weight that is trained has it
    of_weight = 4,
    is_main = 8,
  };

  struct use {
    std::uint32_t matmuls = 0;  // forward ones whose result has it
    std::uint32_t twice = 0;    // of those
    unsigned marks = 0;
  };

  static void merge(use& to, const use& from) {
    to = {larger(to.matmuls, from.matmuls), larger(to.twice, from.twice), to.marks | from.marks};
  }

  HIGHWATER_DETAIL_SHARED use use_of(dimension_id dimension) const {
    use all;
    axes_.factors.for_each_factor(dimension, [&](dimension_id factor) { merge(all, uses_[factor]); });
    return all;
  }

  HIGHWATER_DETAIL_SHARED void add(dimension_id dimension, const use& more) {
    axes_.factors.for_each_factor(dimension, [&](dimension_id factor) { merge(uses_[factor], more); });
  }

  void add_to_all(array_id array, unsigned marks) {
    for (const dimension_id dimension : axes_.of(array)) add(dimension, {0, 0, marks});
  }

  // A matmul that XLA has merged with another can lose its name, so this goes by the lineage. With no marks, only those
  // that give a weight's gradient are known to be backward, and they are the ones that sum over the batch.
  bool is_forward(op_id op) const {
    const id_range<array_id> results = flow_.ops[op].results;
    if (results.count == 0 || lineage_.passes[op] == pass::forward) return results.count != 0;
    return !(lineage_.has_backward_names ? lineage_.has(results.first, from_gradient)
                                         : lineage_.is_gradient(results.first));
  }

  void count_matmuls() {
    id_vector<dimension_id, op_id> counted_at(uses_.size(), no_id);
    for (const op_id op : flow_.ops.ids()) {
      if (!is_matmul(flow_.ops[op].kind) || !is_forward(op)) continue;
      ++matmuls_;
      for (const dimension_id dimension : axes_.of(flow_.ops[op].results.first)) {
        axes_.factors.for_each_factor(dimension, [&](dimension_id factor) {
          ++(std::exchange(counted_at[factor], op) == op ? uses_[factor].twice : uses_[factor].matmuls);
        });
      }
    }
    for (const auto& [op, dimension] : axes_.slides) add(dimension, {0, 0, is_forward(op) ? is_mixed : 0U});
    for (const auto& [op, dimension] : axes_.contractions) {
      const items_view<array_id> operands = flow_.inputs(flow_.ops[op]);
      const auto is_argument = [this](array_id array) { return lineage_.has(array, is_moved_argument); };
      const bool with_argument =
          any_in(items_view<array_id>{operands.begin(), smaller<std::size_t>(operands.size(), 2)}, is_argument);
      if (is_forward(op)) add(dimension, {0, 0, is_mixed | (with_argument ? is_feature : 0U)});
    }
  }

  // How many matmuls have it, if it can be an axis of the data.
  std::uint32_t weight_as_data(dimension_id dimension) const {
    const use found = use_of(dimension);
    return (found.marks & is_feature) == 0 ? found.matmuls : 0;
  }

  // Pairs of particles have one axis twice in every matmul, where a contrastive loss has the batch twice in one.
  bool is_unmixed(dimension_id dimension) const {
    const use found = use_of(dimension);
    return (found.marks & is_mixed) == 0 && found.twice * 2 <= found.matmuls;
  }

  // In `x @ w` alone, nothing tells the rows of one from the columns of the other.
  void choose() {
    std::uint32_t most = 0;
    for (const array_id array : others_) {
      for (const dimension_id dimension : axes_.of(array)) most = larger(most, weight_as_data(dimension));
    }
    const bool is_plain = has_trained_weights_ || (most * 3 > matmuls_ && matmuls_ > 1);
    std::uint64_t best = 0;
    maybe<std::size_t> batch_place;
    for (const array_id array : others_) {
      const items_view<dimension_id> dimensions = axes_.of(array);
      const std::size_t sample_axes =
          count_in(dimensions, [&](dimension_id own) { return is_plain && weight_as_data(own) * 2 > most; });
      for (std::size_t i = 0; i < dimensions.size() && sample_axes != 0; ++i) {
        if (weight_as_data(dimensions[i]) * 2 <= most) continue;
        // With no lineage to tell, a matrix's columns are more likely a weight's than a batch.
        if (!has_trained_weights_ && i != 0 && i + 1 == dimensions.size() && flow_.shape(array).is_floating) continue;
        // A mixture of experts sums over all tokens to dispatch them. There the batch is the first of two, unless
        // those are one length twice, as a mask's are.
        const std::uint64_t kind = is_unmixed(dimensions[i]) ? 2
                                   : i == 0 && sample_axes > 1 && !axes_.factors.is_same(dimensions[0], dimensions[1])
                                       ? 1
                                       : 0;
        const std::uint64_t score = kind << 48 | std::uint64_t{weight_as_data(dimensions[i])} << 8 | (64 - i);
        if (kind == 2) add(dimensions[i], {0, 0, is_main});
        if (score <= best) continue;
        best = score;
        main_ = dimensions[i];
        // In f32[1,4096,512] the batch is the first, which XLA has removed.
        batch_place = kind != 0 && (i == 0 || dimensions[0] != factor_table::unit) ? maybe(i) : nothing;
      }
    }
    add(main_, {0, 0, is_main});
    if (batch_place) gather_batch(*batch_place);
  }

  // Images and their captions meet only in an outer product, so nothing joins their batches.
  void gather_batch(std::size_t place) {
    batch.push_back(main_);
    for (const array_id array : others_) {
      const items_view<dimension_id> dimensions = axes_.of(array);
      if (place >= dimensions.size() || axes_.factors.extent(dimensions[place]) != axes_.factors.extent(main_))
        continue;
      if (weight_as_data(dimensions[place]) < (has_trained_weights_ ? 1 : 2) || !is_unmixed(dimensions[place]))
        continue;
      batch.push_back(dimensions[place]);
      add(dimensions[place], {0, 0, is_main});
    }
  }

  const data_flow& flow_;
  const program_axes& axes_;
  const program_lineage& lineage_;
  id_vector<dimension_id, use> uses_;  // by factor
  lean_vector<array_id> others_;       // the arguments that are not trained
  std::uint32_t matmuls_ = 0;
  dimension_id main_ = factor_table::unit;
  bool has_trained_weights_ = false;
};

}  // namespace detail
HIGHWATER_DETAIL_END
