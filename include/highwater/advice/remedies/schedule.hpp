// On a CPU, XLA orders ops so that many can run at once, and starts each as soon as its inputs are there. So what a
// checkpoint should recompute late is made early, and waits just as if it had been saved.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "places.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::string describe_wait(remedy_search& search, const live_buffer& item) {
  const xla::step_range steps = search.lives.longest_pause(item.id)->steps;
  return join(", idle in steps ", steps.start, "-", steps.end);
}

inline bool is_made_early(remedy_search& search, const live_buffer& item) {
  const maybe<pause> wait = item.is_added || !item.is_temporary() || item.origin->is_loop_state
                                ? nothing
                                : search.lives.longest_pause(item.id);
  if (!wait ||
      static_cast<double>(wait->length()) < threshold::early_steps * static_cast<double>(search.doc.schedule().size()))
    return false;
  // Making an array later helps only if that does not keep its inputs waiting in its place.
  const auto waits_anyway = [&](value_id value) {
    const live_buffer& input = search[search.lives.program.values[value].buffer];
    return !input.is_temporary() || input.life.end > wait->steps.end || input.size < threshold::small_input * item.size;
  };
  return search.ops.pass(search.arrays.maker(*item.origin)) == pass::recomputed ||
         (wait->steps.start == item.life.start + 1 &&
          all_in(search.lives.inputs[search.lives.maker(item.id)], waits_anyway));
}

inline void word_schedule(remedy_search& search, const buffer_ids& early, finding& text) {
  locate(search, early, text);
  text.function.clear();
  text.title = "XLA's CPU scheduler makes large values long before they are used";
  text.suggestion = join("Have it schedule for memory: ", memory_scheduler_flag,
                         ". If this is to run on a GPU or TPU, compile for that: these figures do not carry over.");
  text.cost = "Fewer ops run side by side.";
}

inline void find_early_schedule(remedy_search& search) {
  if (!search.is_on(xla::backend::cpu)) return;
  const buffer_ids early =
      search.buffers_where([&search](const live_buffer& item) { return is_made_early(search, item); });
  if (early.empty()) return;
  const std::uint64_t lead = rounded(threshold::lead_steps * static_cast<double>(search.doc.schedule().size()));
  changed_program next = made_again(search, early, [&](const live_buffer& item) {
    const pause wait = *search.lives.longest_pause(item.id);
    return wait.steps.end + 1 - smaller(wait.length() - 1, lead);
  });
  remedy& out = search.propose(finding_kind::schedule, early, std::move(next), describe_wait);
  word_schedule(search, early, out.text);
}

}  // namespace detail
HIGHWATER_DETAIL_END
