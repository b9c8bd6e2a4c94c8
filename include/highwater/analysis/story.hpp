// Everything that a dump says about one value.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "origins.hpp"

HIGHWATER_DETAIL_BEGIN
namespace xla {

struct timed_use : use {
  maybe<std::uint64_t> time;  ///< empty if its instruction is not scheduled
};

/// Points into its document, which it keeps alive.
struct story : private detail::extensible {
  const value_entry* value = nullptr;
  const xla::allocation* allocation = nullptr;
  xla::origin origin;
  std::vector<frame> stack;
  maybe<std::uint64_t> time;  ///< when its instruction runs
  std::vector<position> positions;
  std::optional<std::vector<timed_use>> uses;  ///< in order of time; empty if the dump does not say
  std::vector<const value_entry*> slot_mates;  ///< the others that ever take any of its bytes, in order of time
  std::vector<std::string> notes;
  std::optional<xla::document> document;
};

}  // namespace xla

namespace detail {

inline std::optional<std::vector<xla::timed_use>> timed_uses(const xla::document& doc, const step_index& steps,
                                                             const xla::value_entry& item) {
  const auto uses = doc.uses(item);
  if (!uses) return std::nullopt;
  std::vector<xla::timed_use> timed;
  for (const xla::use& usage : *uses) timed.push_back({usage, steps.of(usage.name)});
  std::stable_sort(timed.begin(), timed.end(), [](const auto& a, const auto& b) { return a.time < b.time; });
  return timed;
}

inline const xla::value_entry* find_value(const xla::document& doc, xla::origins& origins, std::string_view wanted) {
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

}  // namespace detail

namespace xla {

/// `name` is a value's (`fusion.4`, `while.2{1}`), its id, or an argument's (`state['embed']`).
inline outcome<story> story_of(const document& doc, std::string_view name, frame_choice choice = frame_choice::user) {
  origins finder(doc, choice);
  story out;
  out.value = name.empty() ? nullptr : detail::find_value(doc, finder, name);
  if (out.value == nullptr)
    return problem(error_code::bad_request, doc.file(), detail::join("there is no value `", name, "`"));
  const value_entry& item = *out.value;
  const detail::step_index steps(doc);
  out.allocation = &doc.allocation_of(item);
  out.origin = finder.of(item);
  out.stack = finder.stack(out.origin);
  out.notes = doc.notes();
  out.document = doc;
  if (finder.missed_module_text()) out.notes.push_back(detail::module_text_note(doc));
  out.time = steps.of(item.name);
  out.positions = doc.positions(item);
  out.uses = detail::timed_uses(doc, steps, item);
  for (const value_entry& other : doc.values()) {
    if (&other != &item && detail::share_bytes(item, other)) out.slot_mates.push_back(&other);
  }
  const auto start = [](const value_entry* other) { return other->range ? other->range->start : detail::largest; };
  std::stable_sort(out.slot_mates.begin(), out.slot_mates.end(), [&](auto* a, auto* b) { return start(a) < start(b); });
  return out;
}

}  // namespace xla
HIGHWATER_DETAIL_END
