// A long loop that stacks its carry for the backward pass. A checkpoint on the body would keep that too. With two
// loops, and a checkpoint on the inner one, the carry is kept once for each outer trip.
#pragma once

#include <cmath>
#include <cstdint>

#include "scans.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A loop over layers would need its weights reshaped, and their gradients twice.
inline bool is_over_layers(remedy_search& search, const scan_state& scan) {
  return any_in(search.flow.ops, [&](const flow_op& op) {
    return op.loop == scan.loop && op.kind == op_kind::dynamic_slice &&
           search.lineage.is_trained(first_source_of(search.flow, search.flow.inputs(op)[0]));
  });
}

// About the square root of the trips, and if there is one near that, a number that divides them.
inline std::uint64_t inner_trips(std::uint64_t trips) {
  const std::uint64_t root = static_cast<std::uint64_t>(std::sqrt(static_cast<double>(trips)));
  std::uint64_t inner = root;
  while (inner * 2 > root && trips % inner != 0) --inner;
  return trips % inner == 0 ? inner : root;
}

inline void word_nested(remedy_search& search, const scan_state& scan, bytes size, finding& text) {
  const std::uint64_t inner = inner_trips(scan.trips);
  const std::uint64_t outer = scan.trips / inner;
  locate_body(search, scan, text);
  const std::string body = text.function.empty() ? "body" : text.function;
  text.title = join("A loop saves its state at each of ", grouped(scan.trips), " trips for the backward pass, ", size,
                    " in all");
  text.suggestion = join("Run it as ", outer, " trips of a checkpointed loop of ", inner,
                         scan.trips % inner != 0 ? join(", and then the last ", scan.trips % inner) : "",
                         search.say({join(": `jax.lax.scan(jax.checkpoint(lambda carry, part: jax.lax.scan(", body,
                                          ", carry, part, length=", inner, ")), start, xs, length=", outer,
                                          ")`, with any xs reshaped to (", outer, ", ", inner, ", ...)"),
                                     "", "", ""}),
                         ".");
  text.cost = "The loop runs twice.";
}

// In a plan, an earlier step may have left just the carry.
inline void find_nested_after_checkpoint(remedy_search& search, const scan_state& scan) {
  const buffer_ids kept = search.buffers_where([&scan](const live_buffer& item) {
    return item.is_added && item.life.start <= scan.wait.start &&
           any_in(scan.carries, [&item](array_id carry) { return carry == item.shape_source; });
  });
  if (kept.empty() || scan.trips < threshold::nested_trips || is_over_layers(search, scan)) return;
  const auto inner = static_cast<double>(inner_trips(scan.trips));
  changed_program next = search.scaled(
      kept, 1 / inner + (inner + static_cast<double>(scan.trips % inner_trips(scan.trips))) / scan.all_trips());
  word_nested(search, scan, search.size_of(kept), search.propose(finding_kind::nested, kept, std::move(next)).text);
}

inline void find_nested(remedy_search& search) {
  if (!search.lineage.has_backward_names) return;
  for (const remedy& step : search.earlier) {
    for (const auto& scan : step.loops) find_nested_after_checkpoint(search, *scan);
  }
  for (const scan_state& scan : scans_of(search)) {
    if (scan.trips < threshold::nested_trips || is_over_layers(search, scan) || !saves_mostly_its_carry(search, scan))
      continue;
    const std::uint64_t inner = inner_trips(scan.trips);
    const std::uint64_t outer = scan.trips / inner;
    changed_program next = search.current;
    recompute_stacks(search, scan, static_cast<double>(outer), static_cast<double>(inner + scan.trips % inner), next);
    word_nested(search, scan, search.size_of(scan.stacks),
                search.propose(finding_kind::nested, scan.stacks, std::move(next)).text);
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
