// All the advice for an XLA module.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "arena_advice.hpp"
#include "donation_advice.hpp"
#include "padding_advice.hpp"

HIGHWATER_DETAIL_BEGIN

/// Covers the spaces in `device_bytes`, and leaves out what is too small to matter.
inline advice advise(const xla::document& doc) {
  const auto spaces = detail::chosen_spaces(doc, nothing);
  if (!spaces) return detail::rank_findings({}, doc.notes());
  const bytes device = *doc.device_bytes();
  xla::origins origins(doc);
  std::vector<finding> findings;
  if (auto donation = detail::find_donation(doc, origins, device)) findings.push_back(std::move(*donation));

  detail::padding_findings padded;
  for (const space_summary& space : *spaces) {
    const std::vector<detail::holding> at_peak = detail::holdings_at(doc, space.color, space.peak_time);
    if (space.peak_time) detail::arena_advisor(doc, origins, space, at_peak, device).run(findings);
    for (const detail::holding& held : at_peak) {
      if (held.value == nullptr || detail::padding_of(held.value->shape) == bytes{}) continue;
      padded.add(detail::facts_of(doc, *held.value, origins.of(*held.value)), held.size);
    }
  }
  padded.finish(device, findings);

  std::vector<std::string> notes = doc.notes();
  if (origins.missed_module_text()) notes.push_back(detail::module_text_note(doc));
  return detail::rank_findings(std::move(findings), std::move(notes));
}

HIGHWATER_DETAIL_END
