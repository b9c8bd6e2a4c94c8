// The values of one arena as *chains*: those that will have one offset. A buffer's values are a chain, and a result
// that overwrites its operand joins the operand's.
#pragma once

#include <cstdint>

#include "allocations.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct chain_link {
  value_id value;
  std::uint32_t chain;
  std::uint32_t allocated;  // XLA counts each allocation and each free as a moment of its own
  std::uint32_t freed;
  bool is_handed_over;  // at its first tick the link before it holds the same bytes
};

struct arena_chains {
  lean_vector<chain_link> links;  // in the order of their allocation
  lean_vector<std::uint64_t> sizes;
};

// Replays the ticks, each with its allocations and then its frees.
inline arena_chains find_chains(const scheduled_program& program, const live_ranges& ranges,
                                const planned_allocations& allocations, std::uint32_t color) {
  lean_vector<value_id> by_start;
  for (const value_id id : program.values.ids()) {
    const buffer_id own = program.values[id].buffer;
    const scheduled_buffer& buffer = program.buffers[own];
    if (program.values[id].start != no_id && allocations.of_buffer[own] == in_arena &&
        buffer.kind == buffer_kind::array && buffer.color == color && buffer.size != 0)
      by_start.push_back(id);
  }
  by_start = sorted_by_key(by_start,
                           [&](value_id id) { return std::uint64_t{ranges.of[id].start} << 32 | ranges.of[id].end; });
  const lean_vector<value_id> by_end = sorted_by_key(by_start, [&](value_id id) { return ranges.of[id].end; });
  const grouped_items<value_id, value_id> overwritten_by(program.values.size(), [&](const auto& add) {
    for (const overwrite& pair : program.overwrites) {
      if (pair.in_arena && ranges.of[pair.operand].end == ranges.of[pair.result].start) add(pair.result, pair.operand);
    }
  });

  constexpr std::uint32_t none = ~0U;
  arena_chains out;
  id_vector<value_id, std::uint32_t> link_of(program.values.size(), none);
  id_vector<buffer_id, std::uint32_t> latest_link(program.buffers.size(), none);
  const auto is_alone = [&](value_id id) { return ranges.values_of[program.values[id].buffer].size() == 1; };
  std::uint32_t moment = 0;
  const auto free_link = [&](chain_link& link) { link.freed = link.freed == none ? moment++ : link.freed; };
  const value_id* ending = by_end.begin();
  for (const value_id id : by_start) {
    const buffer_id buffer = program.values[id].buffer;
    for (; ranges.of[*ending].end < ranges.of[id].start; ++ending) free_link(out.links[link_of[*ending]]);
    std::uint32_t earlier = latest_link[buffer];
    for (const value_id operand : is_alone(id) ? overwritten_by[id] : items_view<value_id>{}) {
      if (earlier == none && link_of[operand] != none && is_alone(operand) && out.links[link_of[operand]].freed == none)
        free_link(out.links[earlier = link_of[operand]]);
    }
    if (earlier == none) out.sizes.push_back(0);
    const std::uint32_t chain = earlier != none ? out.links[earlier].chain : narrow(out.sizes.size() - 1);
    const bool is_handed_over = earlier != none && ranges.of[out.links[earlier].value].end >= ranges.of[id].start;
    out.sizes[chain] = larger(out.sizes[chain], program.buffers[buffer].size);
    latest_link[buffer] = link_of[id] = narrow(out.links.size());
    out.links.push_back({id, chain, moment++, none, is_handed_over});
  }
  for (; ending != by_end.end(); ++ending) free_link(out.links[link_of[*ending]]);
  return out;
}

}  // namespace detail
HIGHWATER_DETAIL_END
