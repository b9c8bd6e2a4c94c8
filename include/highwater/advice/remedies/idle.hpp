// Large values that no other remedy explains, and that nothing reads anywhere near the peak. What waits for a
// backward pass is left to the remedies for that.
#pragma once

#include <utility>

#include "schedule.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline void word_idle(remedy_search& search, const buffer_ids& idle, finding& text) {
  locate(search, idle, text);
  text.title = join(counted(idle.size(), "value"), idle.size() == 1 ? " sits" : " sit", " unused across the peak");
  text.suggestion = "Make each one later, or again when it is needed, or offload it to the host.";
  text.cost = "The time to copy or to recompute them.";
}

inline void find_idle(remedy_search& search) {
  if (search.roles.end_of_forward()) return;
  const double shortest = larger(2.0, threshold::idle_steps * static_cast<double>(search.doc.schedule().size()));
  const buffer_ids idle = search.buffers_where([&](const live_buffer& item) {
    if (!item.is_in_arena() || item.is_added || !item.is_at_peak || search.is_claimed(item) ||
        item.origin->is_loop_state)
      return false;
    const maybe<pause> wait = search.lives.longest_pause(item.id);
    if (!wait || static_cast<double>(wait->length()) < shortest || !wait->steps.contains(search.need.peak_step()))
      return false;
    // What a loop reads only looks idle where the loop's extent is not known.
    const std::string_view reader = search.arrays.graph[wait->reader].opcode;
    return reader != "while" && reader != "parameter" &&
           collective_name(search.opcode_of(search.lives.maker(item.id))).empty();
  });
  if (idle.empty()) return;
  changed_program next = made_again(
      search, idle, [&search](const live_buffer& item) { return search.lives.longest_pause(item.id)->steps.end + 1; });
  remedy& out = search.propose(finding_kind::idle, idle, std::move(next), describe_wait);
  out.has_estimate = false;
  word_idle(search, idle, out.text);
}

}  // namespace detail
HIGHWATER_DETAIL_END
