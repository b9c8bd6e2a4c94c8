// A gradient of the shared weights for each example, which is only summed afterwards. `vmap` around a function with its
// own backward rule does that: it maps the rule too, and so gives the weights' gradient a batch.
#pragma once

#include <cstdint>

#include "gathered.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The sum over the batch that takes such an array to a weight's gradient, if this op is one.
inline bool sums_examples(remedy_search& search, const flow_op& op) {
  if (op.kind != op_kind::reduce || op.results.count != 1 || op.pass != pass::backward) return false;
  const array_id each = search.flow.inputs(op)[0];
  const flow_op& maker = search.flow.maker(source_of(search.flow, each));
  return search.flow.extents(op.results.first).size() > 1 && search.lineage.has(op.results.first, updates_weight) &&
         search.is_at_least(search.current.size_of(each), threshold::family_seed) && maker.loop != op.loop &&
         contains(search.flow.name_of(op), "vmap(");
}

inline void word_per_example(remedy_search& search, const buffer_ids& gradients, const flow_op& sum,
                             std::uint64_t examples, finding& text) {
  locate(search, sum, text);
  text.title = join("Each of ", grouped(examples), " examples has its own gradient of the shared weights, such as ",
                    search.shape_of(*search.largest_of(gradients).origin));
  text.suggestion =
      "Move this jax.vmap inside: pass the whole batch to the function that has the backward rule, and map only what "
      "it does to one example.";
  text.cost = "None, unless a solver chooses its own steps: the examples then share them.";
}

inline void find_per_example(remedy_search& search) {
  const data_flow& flow = search.flow;
  const program_axes& axes = search.model.axes();
  lean_vector<const flow_op*> sums;
  for (const flow_op& op : flow.ops) sums_examples(search, op) ? sums.push_back(&op) : void();
  if (sums.empty()) return;
  const buffer_ids gradients = search.temporaries_where([&](array_id array) {
    return any_in(sums, [&](const flow_op* sum) {
      const array_id each = flow.inputs(*sum)[0];
      return flow.shape(each).elements == flow.shape(array).elements &&
             all_in(axes.of(each), [&](dimension_id dimension) { return has_dimension(axes, array, dimension); });
    });
  });
  if (gradients.empty()) return;
  const flow_op& sum = *sums.front();
  const std::uint64_t examples =
      flow.shape(flow.inputs(sum)[0]).elements / larger<std::uint64_t>(flow.shape(sum.results.first).elements, 1);
  remedy& out = search.propose(finding_kind::per_example, gradients,
                               search.scaled(gradients, 1 / static_cast<double>(larger<std::uint64_t>(examples, 1))));
  word_per_example(search, gradients, sum, examples, out.text);
}

}  // namespace detail
HIGHWATER_DETAIL_END
