// Runs each kind of advice over a dump.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "../xla_advice.hpp"
#include "arena_advice.hpp"
#include "donation_advice.hpp"
#include "padding_advice.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline advice advise_dump(derived& dump) {
  const xla::document& doc = dump.doc;
  const auto spaces = dump.chosen_spaces(nothing);
  if (!spaces) return rank_findings({}, doc.notes());
  const bytes device = *doc.device_bytes();
  std::vector<finding> findings;
  if (auto donation = find_donation(doc, dump.values().origins, device)) findings.push_back(std::move(*donation));

  padding_findings padded;
  for (const space_summary& space : *spaces) {
    if (space.peak_time) arena_advisor(dump, space, device).run(findings);
    for (const holding& held : dump.holdings(space)) {
      if (held.value == nullptr || padding_of(held.value->shape) == bytes{}) continue;
      padded.add(dump.values()[*held.value], held.size, held.value->id);
    }
  }
  padded.finish(device, findings);

  std::vector<std::string> notes = doc.notes();
  dump.values().add_note_on_sources(notes);
  return rank_findings(std::move(findings), std::move(notes));
}

}  // namespace detail

HIGHWATER_DETAIL_API advice advise(const xla::document& doc) {
  detail::derived dump(doc);
  return detail::advise_dump(dump);
}

HIGHWATER_DETAIL_END
