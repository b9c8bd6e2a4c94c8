// Large arguments that every device holds whole. Sharded, each device holds its part of them and of their gradients,
// and gathers a weight only to use it.
#pragma once

#include <cstdint>
#include <string>

#include "narrower.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// How many devices hold each element of an argument. Without the module it is taken from the dump's own text.
inline std::uint64_t copies_of(remedy_search& search, const live_buffer& argument, std::uint64_t partitions) {
  if (!argument.has_shape())
    return starts_with(argument.origin->first->instruction.attribute("sharding"), "{replicated") ? partitions : 1;
  const number_list count = search.flow(search.flow.maker(argument.shape_source), replicas);
  return count.empty() ? 1 : count[0] != 0 ? count[0] : partitions;
}

// A weight that matmuls read directly is gathered for the first and kept until the last, unless a loop or a checkpoint
// gathers it afresh. One that is cast first has that cast in the plan already.
inline void add_gathered_weight(remedy_search& search, const live_buffer& weight, changed_program& next) {
  xla::step_range needed{largest, 0};
  for (const step_id reader : search.lives.readers[weight.id]) {
    const instruction_id instruction = search.lives.instruction_of(reader);
    const std::uint64_t step = search.lives.step_of(reader);
    if (!search.ops.has(instruction, multiplies) || search.lives.loops.around(step)) continue;
    if (is_under_checkpoint(search.ops.name(instruction))) {
      next.add_temporary(*weight.origin, weight.shape_source, weight.size, {step, step});
    } else {
      needed = {smaller(needed.start, step), larger(needed.end, step)};
    }
  }
  next.add_temporary(*weight.origin, weight.shape_source, weight.size, needed);
}

// What a matmul reads must be whole. Gradients, and slices on their way to a cast, need not be.
inline changed_program with_shards(remedy_search& search, const buffer_ids& whole, double share) {
  const auto multiplies_it = [&search](step_id reader) {
    return search.ops.has(search.lives.instruction_of(reader), multiplies);
  };
  const auto shrinks_too = [&](const live_buffer& item) {
    return item.is_temporary() && item.has_shape() && search.lineage.is_training &&
           !search.model.data_axes().carries_data(item.shape_source) &&
           (search.lineage.has(item.shape_source, updates_weight) ||
            search.lineage.has(item.shape_source, is_moved_argument)) &&
           !any_in(search.lives.readers[item.id], multiplies_it);
  };
  changed_program next = search.scaled(with_new_values(search, whole), share);
  for (const buffer_id id : search.buffers_where(shrinks_too)) next.scale(id, share);
  for (const buffer_id id : whole) add_gathered_weight(search, search[id], next);
  return next;
}

inline void word_replicated(remedy_search& search, const buffer_ids& whole, std::uint64_t partitions, finding& text) {
  const std::string names = arguments_in_words(search, whole);
  text.title = join("Each of the ", partitions, " devices holds its own copy of ", names, ", ", search.size_of(whole));
  text.suggestion = join(
      "Shard ", names, " over the devices, as FSDP does: ",
      search.say(
          {join("give each large array and result `NamedSharding(mesh, P(axis))` in place of P()", sharding_imports),
           "give each large variable a sharded layout.", "mark each large tensor with xs.mark_sharding.",
           "split each large array along its first dimension."}));
  text.cost = "Each weight is gathered when it is used, which adds traffic between the devices.";
}

inline void find_replicated(remedy_search& search) {
  const std::uint64_t partitions = xla_internals::program(search.doc).partitions.value_or(1);
  if (partitions < 2) return;
  const buffer_ids whole = search.buffers_where([&](const live_buffer& item) {
    return item.is_own_argument() && search.is_at_least(item.size, threshold::weight) &&
           copies_of(search, item, partitions) > 1;
  });
  if (whole.empty()) return;
  const double share = 1 / static_cast<double>(copies_of(search, search.largest_of(whole), partitions));
  remedy& out = search.propose(finding_kind::replicated, whole, with_shards(search, whole, share));
  word_replicated(search, whole, partitions, out.text);
}

}  // namespace detail
HIGHWATER_DETAIL_END
