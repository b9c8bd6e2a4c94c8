// Finds a value by any of its names, and gathers its origin, its uses in order of time, and the values that share its
// bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "../../support/algorithms.hpp"
#include "../story.hpp"
#include "derived.hpp"

HIGHWATER_DETAIL_BEGIN

namespace detail {

inline maybe<std::uint64_t> step_of(const xla::graph& graph, std::string_view instruction) {
  const auto id = graph.find(instruction);
  return id && graph[*id].step ? maybe<std::uint64_t>(*graph[*id].step) : nothing;
}

HIGHWATER_DETAIL_API std::optional<std::vector<xla::timed_use>> timed_uses(const xla::document& doc,
                                                                           const xla::value_entry& item) {
  const auto uses = doc.uses(item);
  if (!uses) return std::nullopt;
  std::vector<xla::timed_use> timed;
  for (const xla::use& usage : *uses) timed.push_back({usage, step_of(doc.graph(), usage.name)});
  sort_items(timed, [](const auto& a, const auto& b) { return a.time < b.time; });
  return timed;
}

inline const xla::value_entry* find_value(const xla::document& doc, origin_finder& origins, std::string_view wanted) {
  if (starts_with(wanted, "%")) wanted.remove_prefix(1);
  const maybe_number id = whole_number(wanted);
  const xla::value_entry* best = nullptr;
  for (const xla::value_entry& item : doc.values()) {
    if (item.id == id || (starts_with(wanted, item.name) && wanted.substr(item.name.size()) == item.index.raw()))
      return &item;
    // A tuple's name alone means its largest element.
    if (item.name == wanted && (best == nullptr || item.size > best->size)) best = &item;
    if (best == nullptr && doc.allocation_of(item).parameter && origins.of(item).argument == wanted) best = &item;
  }
  return best;
}

inline outcome<xla::story> tell_story(derived& dump, std::string_view name, frame_choice choice) {
  const xla::document& doc = dump.doc;
  origin_finder& finder = dump.values(choice).origins;
  xla::story out;
  out.value = name.empty() ? nullptr : find_value(doc, finder, name);
  if (out.value == nullptr) return problem(error_code::bad_request, doc.file(), join("there is no value `", name, "`"));
  const xla::value_entry& item = *out.value;
  out.allocation = &doc.allocation_of(item);
  out.origin = finder.of(item);
  out.role = name_of(dump.role_of(item));
  out.stack = finder.stack(out.origin.metadata);
  out.notes = doc.notes();
  out.document = doc;
  if (finder.missed_module_text()) out.notes.push_back(module_text_note(doc));
  out.time = step_of(doc.graph(), item.name);
  out.positions = doc.positions(item);
  out.uses = timed_uses(doc, item);
  for (const xla::value_entry& other : doc.values()) {
    if (&other != &item && share_bytes(item, other)) out.slot_mates.push_back(&other);
  }
  const auto start = [](const xla::value_entry* other) { return other->range ? other->range->start : largest; };
  sort_items(out.slot_mates, [&](auto* a, auto* b) { return start(a) < start(b); });
  return out;
}

}  // namespace detail

namespace xla {

HIGHWATER_DETAIL_API outcome<story> story_of(const document& doc, std::string_view name, frame_choice choice) {
  detail::derived dump(doc);
  return detail::tell_story(dump, name, choice);
}

}  // namespace xla

HIGHWATER_DETAIL_END
