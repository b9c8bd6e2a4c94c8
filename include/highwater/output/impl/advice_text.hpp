// Words findings and verdicts for a terminal.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "../text.hpp"
#include "rows_text.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::string saving_text(const finding& item) {
  if (item.cycles) return join(grouped(*item.cycles), " cycles");
  return item.expected ? join("about ", *item.expected) : join("up to ", item.saving);
}

inline std::string title_of(const finding& item) {
  const std::string& place = item.where.empty() ? item.source : item.where;
  return join(item.title, place.empty() ? "" : " (" + place + ")", ".");
}

inline void print_remedy(screen& out, const finding& item) {
  out.paragraph(item.suggestion, tone::plain, "   Try: ", tone::good);
  if (!item.cost.empty()) out.paragraph(item.cost, tone::faint, "   Cost: ", tone::faint);
  if (!item.next_peak) return;
  out.paragraph(join("The peak is at step ", item.next_peak->time, ", where ", item.next_peak->holder,
                     " holds the most, ", item.next_peak->held, "."),
                tone::faint, "   Then: ", tone::faint);
}

// A title for each, and for the first what to do about it.
inline void print_titles(screen& out, const std::vector<finding>& findings) {
  std::size_t widest = 0;
  for (const finding& item : findings) widest = larger(widest, saving_text(item).size());
  for (const finding& item : findings) {
    const std::string saving = saving_text(item);
    out.paragraph(join(title_of(item), item.changes_results ? " The cure changes the results." : ""), tone::plain,
                  join("  ", saving, std::string(widest - saving.size() + 2, ' ')), tone::accent);
    if (&item == findings.data()) out.paragraph(item.suggestion, tone::good, std::string(widest + 4, ' '));
  }
}

inline void print_finding(screen& out, const finding& item, std::size_t number) {
  out.paragraph(join(name_of(item.kind), item.cycles ? ", " : ": saves ", saving_text(item),
                     item.changes_results ? ", but this changes the results" : ""),
                tone::accent, join(number, ". "));
  out.paragraph(title_of(item), tone::strong, "   ");
  for (const std::string& fact : item.evidence) out.paragraph(fact, tone::plain, "   - ");
  print_remedy(out, item);
}

inline void print_next_steps(screen& out, const advice& all) {
  out.paragraph("What to do:", tone::strong);
  for (const std::string& step : all.next_steps) out.paragraph(step, tone::plain, "  - ");
}

inline std::string no_remedy_text(const advice& all) {
  std::string text = "No known remedy applies.";
  for (std::size_t i = 0; i < all.holders.size(); ++i) {
    text += join(i == 0                        ? " Most of the memory is held by "
                 : i + 1 == all.holders.size() ? " and "
                                               : ", ",
                 all.holders[i].label, " with ", all.holders[i].held);
  }
  return all.holders.empty() ? text : text + ".";
}

inline std::string plan_headline(const advice& all) {
  const std::string budget = join("the budget of ", *all.budget);
  if (!all.fits) return join("Whether it can reach ", budget, " cannot be told from this input.");
  if (all.steps.empty()) {
    return *all.fits ? join("It needs ", *all.device_bytes, ", which fits ", budget, " as it is.")
                     : join("No known remedy brings ", *all.device_bytes, " nearer to ", budget, ".");
  }
  const bytes reached = all.steps.back().device_bytes;
  const std::string verdict = *all.fits               ? ", within "
                              : reached > *all.budget ? join(". That is still ", reached - *all.budget, " over ")
                                                      : ". The estimate's error could leave it over ";
  return join(counted(all.steps.size(), "step"), " should take it from ", *all.device_bytes, " to about ", reached,
              verdict, budget, ".");
}

inline void print_plan(screen& out, const advice& all) {
  out.paragraph(plan_headline(all), tone::strong);
  for (std::size_t i = 0; i < all.steps.size(); ++i) {
    const finding& item = all.steps[i].finding;
    out.blank();
    out.paragraph(join(name_of(item.kind), ": down to about ", all.steps[i].device_bytes,
                       item.changes_results ? ", but this changes the results" : ""),
                  tone::accent, join(i + 1, ". "));
    out.paragraph(title_of(item), tone::strong, "   ");
    print_remedy(out, item);
  }
}

inline std::string margin_text(bytes need, bytes limit) {
  return need == limit ? "exactly" : join(bytes{delta(limit, need).magnitude()}, need < limit ? " under" : " over");
}

inline std::string verdict_text(const verdict& item) {
  const std::string limit = item.baseline ? join("the ", item.limit, " allowed from a baseline of ", *item.baseline)
                                          : join("the budget of ", item.limit);
  return join(item.subject, item.at_least ? " needs at least " : " needs ", item.needed, ", ",
              margin_text(item.needed, item.limit), " ", limit);
}

inline void print_check(screen& out, const module_check& item) {
  const auto state = [&](bool passed, const std::string& text) {
    out.paragraph(join(item.name, ": ", text, "."), tone::plain, passed ? "ok    " : "FAIL  ",
                  passed ? tone::good : tone::alert);
  };
  if (!item.problems.empty()) {
    const problem& first = item.problems.front();
    const bool needs_place = first.line != 0 && first.file != item.name;
    state(false, item.problems.size() == 1 && !needs_place
                     ? first.message
                     : join(counted(item.problems.size(), "problem"), " in ", first.file));
  }
  if (item.problems.empty() && item.verdicts.empty()) state(true, "no problem found");
  for (const verdict& found : item.verdicts) state(found.passed(), verdict_text(found));
  const std::size_t top = (out.style().top + 1) / 2;
  if (item.growth || item.culprits) out.blank();
  if (item.growth) print_rows(out, *item.growth, top, "What changed:");
  if (item.culprits) print_rows(out, *item.culprits, top, "What holds it:");
  if (item.advice) {
    out.blank();
    print_plan(out, *item.advice);
  }
  out.notes(item.notes);
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_text(const sink& target, const advice& all, const text_style& style) {
  detail::screen out(target, style);
  std::vector<std::string> notes = all.notes;
  const bool has_plan = all.fits && (*all.fits || !all.steps.empty());
  const std::size_t count = has_plan         ? 0
                            : style.top == 0 ? all.findings.size()
                                             : detail::smaller(all.findings.size(), style.top);
  if (all.budget) detail::print_plan(out, all);
  if (all.findings.empty() && !has_plan && all.next_steps.empty()) out.paragraph(detail::no_remedy_text(all));
  for (std::size_t i = 0; i < count; ++i) {
    if (i != 0 || all.budget) out.blank();
    detail::print_finding(out, all.findings[i], i + 1);
  }
  if (!all.next_steps.empty()) {
    if (count != 0 || all.budget) out.blank();
    detail::print_next_steps(out, all);
  }
  if (count < all.findings.size() && !has_plan) {
    notes.push_back(detail::join("Left out ", detail::counted(all.findings.size() - count, "smaller finding"), "."));
  }
  if (count > 1)
    notes.emplace_back(all.device_bytes
                           ? detail::join("Savings need not add. ", style.audience == audience::library
                                                                        ? "A budget works out how they combine."
                                                                        : "--budget SIZE works out how they combine.")
                           : "Savings need not add.");
  if (!all.steps.empty()) notes.emplace_back("These figures are simulated. Compile again after each step.");
  out.notes(notes);
  return out.finish();
}

HIGHWATER_DETAIL_API bool write_text(const sink& target, const std::vector<module_check>& modules,
                                     const text_style& style) {
  detail::screen out(target, style);
  std::size_t passed = 0;
  for (const module_check& item : modules) {
    if (item.passed() && (++passed <= style.top || style.top == 0)) detail::print_check(out, item);
  }
  for (const module_check& item : modules) {
    if (!item.passed()) detail::print_check(out, item);
  }
  if (modules.size() > 1)
    out.paragraph(detail::join(detail::grouped(passed), " of ", detail::counted(modules.size(), "module"), " passed."),
                  detail::tone::strong);
  return out.finish();
}

HIGHWATER_DETAIL_END
