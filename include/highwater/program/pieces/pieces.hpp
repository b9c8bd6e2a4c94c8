// What in a program can be taken a piece at a time. Only advice asks, so this is kept apart from the model.
#pragma once

#include "../model.hpp"
#include "cuts.hpp"
#include "samples.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class program_pieces {
 public:
  explicit program_pieces(program_model& model) : model_(model) {}

  // The program must have a batch.
  const sample_mixing& samples() const {
    return samples_.get(
        [this] { return sample_checker(model_.flow, model_.axes(), model_.lineage(), batch_and_labels()).run(); });
  }

  // Of the arrays that `large_arrays()` gives, which is called once.
  template <class Seeds>
  const lean_vector<family>& families(const Seeds& large_arrays) const {
    return families_.get([&] { return find_families(large_arrays()); });
  }

 private:
  // In `guess - y`, with a guess of (N, 1) and a y of (N,), nothing joins y to the batch. Whoever cuts the batch cuts y
  // too, and so changes which pairs meet.
  lean_vector<dimension_id> batch_and_labels() const {
    lean_vector<dimension_id> all = model_.data_axes().batch;
    for (const array_id array : model_.flow.arrays.ids()) {
      if (model_.flow.maker(array).kind == op_kind::argument && !model_.data_axes().has_axis_of_weight(array) &&
          model_.flow.shape(array).elements == model_.axes().factors.extent(all.front()))
        all.append(model_.axes().of(array).begin(), model_.axes().of(array).end());
    }
    return all;
  }

  lean_vector<family> find_families(const lean_vector<array_id>& large_arrays) const {
    lean_vector<array_id> seeds;
    for (const array_id array : large_arrays) {
      // A loop's stack is of its slices' family, and is no measure for that.
      const op_kind kind = model_.flow.maker(first_source_of(model_.flow, array)).kind;
      if (kind != op_kind::loop_state && kind != op_kind::dynamic_update_slice) seeds.push_back(array);
    }
    seeds = sorted_by_key(seeds, [this](array_id array) { return ~model_.flow.shape(array).elements; });
    lean_vector<family> found = family_finder(model_.flow, model_.lineage(), model_.data_axes()).find(seeds);
    if (!found.empty()) cut_finder(model_.flow, model_.lineage(), model_.data_axes()).run(found);
    return found;
  }

  program_model& model_;
  made_once<lean_vector<family>> families_;
  made_once<sample_mixing> samples_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
