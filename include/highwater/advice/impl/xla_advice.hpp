// The advice for a dump: the remedies that matter, and with a budget the steps that would reach it.
#pragma once

#include <utility>
#include <vector>

#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../advise.hpp"
#include "../remedies/budget_plan.hpp"
#include "../shared/listing.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline void list_holders(derived& dump, advice& out) {
  const auto peak = break_down_dump(dump, {});
  for (std::size_t i = 0; peak && i < peak->rows.size() && i < most_evidence; ++i) {
    if (i != 0 && peak->rows[i].amount < peak->total / 100 * threshold::percent_for_holder) break;
    out.holders.emplace_back().label = peak->rows[i].label;
    out.holders.back().held = bytes{peak->rows[i].amount};
  }
}

// What the main space would need at each step: the most that its arena holds at any op that runs at or just before
// that, on top of all its other allocations.
inline lean_vector<bytes> need_by_step(const remedy& item, std::uint64_t color) {
  const changed_program& changed = item.changed;
  const planned_need& need = *item.planned;
  std::uint64_t fixed = 0;
  for (const buffer_id owner : need.plan.allocations.owners)
    fixed += changed.program.buffers[owner].color == color ? changed.program.buffers[owner].size : 0;
  lean_vector<bytes> curve(changed.program.steps + 1, bytes{fixed});
  for (const planned_arena& arena : need.plan.arenas) {
    for (std::size_t tick = 0; arena.color == color && tick < arena.live.size(); ++tick) {
      bytes& most = curve[need.plan.ranges.step_at[tick]];
      most = larger(most, bytes{fixed + arena.live[tick]});
    }
  }
  return curve;
}

inline lean_vector<planned_holding> holders_after(remedy_search& search, const remedy& step) {
  const planned_need& need = *step.planned;
  lean_vector<planned_holding> all;
  bytes rest{rounded(step.need())};
  const auto add = [&](maybe<std::uint64_t> value, const char* label, bytes size) {
    if (smaller(size, rest) == bytes{}) return;
    all.push_back({value, label, smaller(size, rest)});
    rest -= all.back().held;
  };
  for_each_holder(search, step.changed, need,
                  [&](const array& item, double size) { add(item.value().id, "", bytes{rounded(size)}); });
  add(nothing, "(arguments, outputs, constants)", bytes{rounded(need.device - need.arenas)});
  add(nothing, "(slack and small values)", rest);
  return all;
}

inline void add_curves(remedy_search& search, const advice& all, const lean_vector<remedy>& steps, advice_curves& out) {
  const std::vector<space_summary> spaces = *search.dump.chosen_spaces(nothing);
  out.color = main_space(spaces)->color;
  for (const finding& shown : all.findings) {
    const auto is_it = [&shown](const remedy& item) {
      return item.text.kind == shown.kind && item.text.title == shown.title && item.text.value_ids == shown.value_ids;
    };
    out.of_findings.push_back(shown.expected ? need_by_step(*first_where(search.remedies, is_it), *out.color)
                                             : lean_vector<bytes>());
  }
  for (const remedy& step : steps) {
    out.of_steps.push_back(need_by_step(step, *out.color));
    out.holders.push_back(holders_after(search, step));
  }
}

// XLA's own recomputing has had a part of each saving already. A remedy that frees less than that part saves time, and
// how much memory is up to XLA.
inline void count_from_compiled(maybe<bytes> written, bytes compiled, finding& item) {
  if (!written) return;
  const bytes had = *written - compiled;
  item.expected = known_below(had, item.expected) ? maybe(*item.expected - had) : nothing;
  item.saving = smaller(item.saving, compiled);
  if (!item.expected) item.next_peak.reset();
}

inline advice advise_dump(derived& dump, const advice_options& options, advice_curves* curves = nullptr) {
  const maybe<bytes> budget = options.budget ? options.budget : dump.doc.input().budget;
  const auto spaces = dump.chosen_spaces(nothing);
  if (!spaces || spaces->empty()) {
    advice out = rank_findings({}, dump.doc.notes());
    out.budget = budget;
    return out;
  }
  const written_program written(dump);
  lean_vector<remedy> steps;
  remedy_search search(dump, written, steps);
  find_remedies(search);
  std::vector<finding> findings;
  for (const remedy& item : search.remedies) {
    // One that another peak hides would save nothing yet. A plan can still come to it.
    const bool is_hidden =
        item.text.expected && !matters(*item.text.expected, search.device, threshold::percent_expected);
    // Nor does one help that leaves the program larger than XLA's own recomputing has made it.
    const bool loses_to_xla = written.written_bytes() && item.has_estimate &&
                              known_at_most(dump.doc.device_bytes(), bytes{rounded(item.need())});
    if (item.is_reported && !is_hidden && !loses_to_xla) findings.push_back(item.text);
  }
  advice out = rank_findings(std::move(findings), dump.doc.notes());
  const bytes compiled = *dump.doc.device_bytes_read();
  out.device_bytes = dump.doc.device_bytes();
  out.written_bytes = written.written_bytes();
  if (out.written_bytes) out.notes.push_back(rewritten_note(*out.written_bytes, compiled));
  for (finding& item : out.findings) count_from_compiled(out.written_bytes, compiled, item);
  out.budget = budget;
  if (budget && dump.doc && (dump.doc.has_live_ranges() || compiled <= *budget)) {
    if (compiled > *budget) steps = budget_planner(dump, written, *budget).plan();
    for (const remedy& taken : steps) {
      plan_step& step = out.steps.emplace_back();
      step.finding = taken.text;
      if (&taken == steps.data()) count_from_compiled(out.written_bytes, compiled, step.finding);
      step.finding.next_peak = peak_of(search, taken.changed, *taken.planned);
      step.device_bytes = bytes{rounded(taken.need())};
    }
    out.fits = (steps.empty() ? compiled : need_with_margin(*steps.back().planned)) <= *budget;
  }
  if (curves != nullptr && dump.doc.has_live_ranges()) add_curves(search, out, steps, *curves);

  if (out.findings.empty()) list_holders(dump, out);
  dump.values().add_note_on_sources(out.notes);
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_API advice advise(const xla::document& doc, const advice_options& options) {
  detail::derived dump(doc);
  return detail::advise_dump(dump, options);
}

HIGHWATER_DETAIL_API advice advise(const arrays::document& doc) {
  advice out;
  out.notes = doc.notes();
  if (doc.groups().empty()) return out;
  out.next_steps = {
      "An array stays until the last reference to it goes. Delete those that are no longer needed, and keep results "
      "on the host, with `jax.device_get` or `float(loss)`.",
      "To find a leak, save a second profile some steps later, and run `highwater diff OLD NEW`.",
      "A program that runs needs its temporaries on top of these. In Python, `highwater.live_arrays(compiled)` says "
      "whether it fits."};
  return out;
}

HIGHWATER_DETAIL_API advice advise(const any_document& doc, const advice_options& options) {
  if (const auto* dump = std::get_if<xla::document>(&doc)) return advise(*dump, options);
  advice out = detail::visit_document(doc, [](const auto& one) { return advise(one); });
  out.budget = options.budget;
  if (options.budget) out.notes.emplace_back("A way to a budget can be worked out only from an XLA dump.");
  return out;
}

HIGHWATER_DETAIL_END
