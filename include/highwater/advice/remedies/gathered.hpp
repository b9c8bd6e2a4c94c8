// An axis of the data that an all-gather makes whole on every device. Gathering each weight in turn is how FSDP works,
// and is left alone. Gathered data nearly always means that XLA lost track of how it was sharded, or cannot partition
// an op.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "replicated.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline bool has_dimension(const program_axes& axes, array_id array, dimension_id dimension) {
  bool has_all = true;
  axes.factors.for_each_factor(dimension, [&](dimension_id wanted) {
    bool has = false;
    for (const dimension_id own : axes.of(array))
      axes.factors.for_each_factor(own, [&](dimension_id factor) { has = has || factor == wanted; });
    has_all = has_all && has;
  });
  return has_all;
}

inline bool is_of_weights(remedy_search& search, array_id array) {
  if (search.model.data_axes().carries_data(array)) return false;
  return (search.lineage.is_training && search.lineage.has(array, updates_weight)) ||
         (search.lineage.has(array, is_moved_argument) && search.lineage.has(array, is_multiplied));
}

inline void word_gathered(remedy_search& search, const buffer_ids& whole, array_id gathered, std::size_t place,
                          finding& text) {
  const data_flow& flow = search.flow;
  const flow_op* unsplit = nullptr;  // an op that XLA runs whole on each device, whatever surrounds it
  bool is_mapped = false;
  for (const buffer_id number : whole) {
    const flow_op& op = flow.maker(source_of(flow, search[number].shape_source));
    if (op.kind == op_kind::solver || op.kind == op_kind::unknown ||
        (op.kind == op_kind::window && op.opcode() == "fft"))
      unsplit = &op;
    is_mapped = is_mapped || contains(search.facts(*search[number].origin).op_name, "vmap(");
  }

  locate(search, whole, text);
  const array& shown = *search.largest_of(whole).origin;
  text.title = join("An all-gather makes dimension ", place, ", of ", grouped(flow.extents(gathered)[place]),
                    ", whole on every device, and so ", search.shape_of(shown), " of ", shown.size);
  std::string spec;
  for (std::size_t i = 0; i < place; ++i) spec += "None, ";
  spec = join("P(", spec, "axis)");
  text.cost = "None: there is less traffic too.";
  if (unsplit != nullptr) {
    text.suggestion = join("XLA does not partition ", unsplit->opcode() == "fft" ? "an FFT" : "this op",
                           ", and a sharding constraint will not make it. Run it on each device's own part",
                           search.say({join(": `jax.shard_map(f, mesh=mesh, in_specs=", spec, ", out_specs=", spec,
                                            ")`", sharding_imports),
                                       ".", ".", "."}));
    return;
  }
  text.suggestion = "Keep it sharded. Remove any constraint that replicates it, or else pin each activation there" +
                    search.say({join(": `jax.lax.with_sharding_constraint(x, NamedSharding(mesh, ", spec, "))`",
                                     sharding_imports, " On a mesh with explicit axes, use jax.sharding.reshard.",
                                     is_mapped ? " Inside jax.vmap, pass that spmd_axis_name too." : ""),
                                ".", ": xs.mark_sharding.", "."});
}

inline void keep_sharded(remedy_search& search, array_id gathered, std::size_t place, double share) {
  const dimension_id dimension = search.model.axes().of(gathered)[place];
  const buffer_ids whole = search.temporaries_where([&](array_id array) {
    return !is_of_weights(search, array) && has_dimension(search.model.axes(), array, dimension);
  });
  if (whole.empty() || any_in(whole, [&](buffer_id id) { return search.is_claimed(search[id]); })) return;
  word_gathered(search, whole, gathered, place,
                search.propose(finding_kind::gathered, whole, search.scaled(whole, share)).text);
}

inline void find_gathered(remedy_search& search) {
  const data_flow& flow = search.flow;
  constexpr std::size_t most_axes = 16;
  ordered_set<dimension_id> tried;
  for (const flow_op& op : flow.ops) {
    for (std::uint32_t k = 0; op.kind == op_kind::collective && k < op.results.count && k < op.operands.count; ++k) {
      const array_id gathered = op.results[k];
      const number_list before = flow.extents(flow.inputs(op)[k]);
      const number_list after = flow.extents(gathered);
      // A TPU's kernels can hide where a weight comes from, so in training it must be seen to have the batch.
      const bool is_activation = search.lineage.is_training ? search.model.data_axes().carries_data(gathered)
                                                            : !is_of_weights(search, gathered);
      for (std::size_t i = 0; i < after.size() && i < before.size() && tried.size() < most_axes; ++i) {
        if (after[i] <= before[i] || !is_activation ||
            !tried.insert(search.model.axes().factors.find(search.model.axes().of(gathered)[i])))
          continue;
        keep_sharded(search, gathered, i, static_cast<double>(before[i]) / static_cast<double>(after[i]));
      }
    }
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
