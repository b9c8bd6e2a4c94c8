// Runs every remedy over one program, and estimates what each would save.
#pragma once

#include <optional>
#include <string>

#include "batch.hpp"
#include "copy.hpp"
#include "gathered.hpp"
#include "holders.hpp"
#include "idle.hpp"
#include "intermediate.hpp"
#include "jacobian.hpp"
#include "nested.hpp"
#include "offload.hpp"
#include "one_hot.hpp"
#include "padding.hpp"
#include "per_example.hpp"
#include "rows.hpp"
#include "saved.hpp"
#include "slack.hpp"
#include "unread.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct remedy_finder {
  void (*find)(remedy_search&);
  unsigned first_tier;       // at which a budget's plan can take it as a step
  maybe<finding_kind> once;  // a plan takes this kind only once
};

inline constexpr unsigned never_a_step = 4;

// The most specific come first, since copies and idle values are only what the others have not explained.
inline constexpr remedy_finder remedy_finders[] = {
    {find_donation, 1, finding_kind::donation},
    {find_rebuilt_state, 1, nothing},
    {find_replicated, 1, finding_kind::replicated},
    {find_gathered, 1, finding_kind::gathered},
    {find_jacobian, 1, finding_kind::jacobian},
    {find_unread, 1, nothing},
    {find_per_example, 1, finding_kind::per_example},
    {find_one_hot, 1, finding_kind::one_hot},
    {find_intermediates, 1, nothing},
    {find_rows, 1, nothing},
    {find_saved, 1, nothing},
    {find_nested, 1, nothing},
    {find_offload, 2, finding_kind::offload},
    {find_early_schedule, 1, finding_kind::schedule},
    {find_padding, 1, nothing},
    {find_output, never_a_step, nothing},
    {find_constant, never_a_step, nothing},
    {find_factorization, never_a_step, nothing},
    {find_copies, never_a_step, nothing},
    {find_idle, never_a_step, nothing},
    {find_slack, never_a_step, nothing},
    {find_accumulate, 2, finding_kind::accumulate},
    {find_cache, 3, finding_kind::cache},
    {find_precision, never_a_step, nothing},
    {find_optimizer, 3, finding_kind::optimizer},
    {find_batch, 3, finding_kind::batch},
};

// Calls `visit(array, size)` for what holds the arenas' peaks, less the tiny.
template <class Visit>
void for_each_holder(remedy_search& search, const changed_program& changed, const planned_need& need, Visit visit) {
  const id_vector<buffer_id, bool> is_at_peak = need.at_peak(changed.program, search.doc);
  for (const buffer_id id : is_at_peak.ids()) {
    const auto size = static_cast<double>(changed.program.buffers[id].size);
    if (is_at_peak[id] && size >= threshold::tiny * need.device && changed.labels[id].origin != nullptr)
      visit(*changed.labels[id].origin, size);
  }
}

// The holder goes by the label that `peak` gives.
inline std::optional<next_peak> peak_of(remedy_search& search, const changed_program& changed,
                                        const planned_need& need) {
  ordered_map<std::string, double> holders;
  for_each_holder(search, changed, need, [&](const array& item, double size) {
    const value_facts& facts = search.facts(item);
    holders[facts.source != nullptr ? facts.source->label : plain_shape(facts.shape)] += size;
  });
  next_peak found;
  found.time = need.peak_step();
  found.holder = heaviest(holders);
  found.held = bytes{rounded(holders[found.holder])};
  return found.held != bytes{} ? std::optional(found) : std::nullopt;
}

// XLA fuses and orders the ops afresh after these, so they can save more than they free here. They cannot save more
// than the temporaries take.
constexpr bool changes_the_order(finding_kind kind) {
  return kind == finding_kind::saved || kind == finding_kind::policy || kind == finding_kind::nested ||
         kind == finding_kind::intermediate || kind == finding_kind::scores || kind == finding_kind::logits ||
         kind == finding_kind::per_example || kind == finding_kind::one_hot || kind == finding_kind::accumulate;
}

// A remedy may have set its own bound. Otherwise that is what it frees at the present peak.
inline void estimate(remedy_search& search, remedy& item) {
  const bool only_names_holders = !item.has_estimate && item.text.saving != bytes{};
  const planned_need& after = only_names_holders ? search.need : search.plan_of(item);
  const auto fall_to = [&search](double need) { return bytes{rounded(search.need.device - need)}; };
  double at_old_peak = after.device;
  if (!after.plan.arenas.empty()) {
    const planned_arena& arena = after.plan.arenas[after.fullest];
    at_old_peak -= static_cast<double>(arena.peak_bytes() -
                                       arena.live[after.plan.ranges.tick_of[step_id{narrow(search.need.peak_step())}]]);
  }
  finding& text = item.text;
  item.has_estimate = item.has_estimate && search.doc.has_live_ranges();
  if (text.saving == bytes{}) text.saving = fall_to(item.has_estimate ? at_old_peak : after.device);
  text.saving = smaller(text.saving, search.device);
  // A budget makes even a small sum matter, or a tiny program's plan would begin with a change to its results.
  item.is_reported = search.budget ? is_share_of(text.saving, search.device, item.least_percent)
                                   : matters(text.saving, search.device, item.least_percent);
  if (item.has_estimate) text.expected = smaller(text.saving, fall_to(after.device));
  if (item.has_estimate && item.is_reported) text.next_peak = peak_of(search, item.changed, after);
  item.freed = text.saving;
  if (item.has_estimate && changes_the_order(text.kind))
    text.saving = larger(text.saving, bytes{rounded(search.need.arenas)});
}

inline void find_remedies(remedy_search& search, unsigned last_tier = never_a_step) {
  for (const remedy_finder& finder : remedy_finders) {
    if (finder.first_tier <= last_tier && !(finder.once && search.was_taken(*finder.once))) finder.find(search);
  }
  for (remedy& item : search.remedies) estimate(search, item);
}

}  // namespace detail
HIGHWATER_DETAIL_END
