// The inputs of checkpointed layers, which are all that such layers still save. They can wait in the host's memory.
#pragma once

#include <utility>

#include "checkpoint.hpp"
#include "scans.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline void word_offload(remedy_search& search, const scan_state& scan, const buffer_ids& inputs, finding& text) {
  locate_body(search, scan, text);
  text.tier = 2;
  text.title = join("The inputs of the ", grouped(scan.trips),
                    " trips of a checkpointed loop wait for the backward pass, ", search.size_of(inputs), " in all");
  text.suggestion =
      "Let them wait on the host. After `from jax.ad_checkpoint import checkpoint_name`, start the loop's body with "
      "`x = checkpoint_name(x, \"input\")`, and give its checkpoint "
      "`policy=jax.checkpoint_policies.save_and_offload_only_these_names(names_which_can_be_saved=[], "
      "names_which_can_be_offloaded=[\"input\"], offload_src=\"device\", offload_dst=\"pinned_host\")`.";
  text.cost = join(search.size_of(inputs), " of pinned host memory, which goes there and back at each step.");
}

inline void find_offload(remedy_search& search) {
  if (!search.lineage.has_backward_names || search.is_on(xla::backend::cpu) || !is_jax(search.framework_used())) return;
  changed_program next = search.current;
  buffer_ids inputs;
  const scan_state* shown = nullptr;
  for (const scan_state& scan : scans_of(search)) {
    if (!scan.is_checkpointed || scan.outer_trips > 1 || !saves_mostly_its_carry(search, scan)) continue;
    for (const buffer_id number : scan.stacks) next.scale(number, 1 / static_cast<double>(scan.trips));
    inputs.append(scan.stacks.begin(), scan.stacks.end());
    shown = &scan;
  }
  if (shown == nullptr) return;
  remedy& out = search.propose(finding_kind::offload, inputs, std::move(next));
  word_offload(search, *shown, inputs, out.text);
}

}  // namespace detail
HIGHWATER_DETAIL_END
