// Words findings and verdicts for a terminal.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "../../analysis/comparing/check.hpp"
#include "../../analysis/remedies/finding.hpp"
#include "../advice_text.hpp"
#include "rows_text.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::string stake_of(const finding& item) {
  return item.cycles ? join(grouped(*item.cycles), " cycles") : join("up to ", item.saving);
}

// Without `details`, a finding takes only its title.
inline void print_findings(screen& out, const std::vector<finding>& findings, std::size_t count, bool details) {
  std::size_t widest = 0;
  for (std::size_t i = 0; i < count; ++i) widest = larger(widest, stake_of(findings[i]).size());
  for (std::size_t i = 0; i < count; ++i) {
    const finding& item = findings[i];
    const std::string stake = stake_of(item);
    const std::string title = join(item.title, item.source.empty() ? "" : " (" + item.source + ")", ".");
    if (!details) {
      out.paragraph(title, tone::plain, join("  ", stake, std::string(widest - stake.size() + 2, ' ')), tone::accent);
      continue;
    }
    if (i != 0) out.blank();
    out.paragraph(join(name_of(item.kind), ", ", stake), tone::accent, join(i + 1, ". "));
    out.paragraph(title, tone::strong, "   ");
    for (const std::string& fact : item.evidence) out.paragraph(fact, tone::plain, "   - ");

    out.paragraph(item.suggestion, tone::plain, "   Try: ", tone::good);
  }
}

inline std::string verdict_text(const verdict& item) {
  const bytes margin{delta(item.limit, item.needed).magnitude()};
  const std::string limit = item.baseline ? join("the ", item.limit, " allowed from a baseline of ", *item.baseline)
                                          : join("the budget of ", item.limit);
  return join(item.subject, item.at_least ? " needs at least " : " needs ", item.needed, ", ",
              margin == bytes{} ? "exactly" : join(margin, item.passed() ? " under" : " over"), " ", limit);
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
  out.notes(item.notes);
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_text(const sink& target, const advice& all, const text_style& style) {
  detail::screen out(target, style);
  const std::size_t count = style.top == 0 ? all.findings.size() : detail::smaller(all.findings.size(), style.top);
  if (count == 0) out.paragraph("Found nothing large enough to advise on.");
  detail::print_findings(out, all.findings, count, true);
  std::vector<std::string> notes = all.notes;
  if (count < all.findings.size())
    notes.push_back(detail::join("Left out ", detail::counted(all.findings.size() - count, "smaller finding"), "."));
  if (count > 1) notes.emplace_back("Each saving is an upper bound, and they need not add.");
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
