// Turns holdings or rows into weighted stacks. Values and live arrays go under their recorded Python stacks; anything
// else goes under the labels of its rows.
#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "../breakdown.hpp"
#include "arrays_breakdown.hpp"
#include "xla_breakdown.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline stack_entry named_entry(std::string name) {
  stack_entry entry;
  entry.name = std::move(name);
  return entry;
}

inline void add_samples(const std::vector<row>& rows, std::vector<stack_entry>& path, std::vector<sample>& out) {
  for (const row& item : rows) {
    path.push_back(named_entry(item.label));
    add_samples(item.children, path, out);
    if (item.children.empty()) {
      out.emplace_back().stack = path;
      out.back().amount = item.amount;
    }
    path.pop_back();
  }
}

// `frames` has the innermost first.
inline void add_frames(const std::vector<frame>& frames, sample& out) {
  for (auto place = frames.rbegin(); place != frames.rend(); ++place) {
    stack_entry& entry = out.stack.emplace_back();
    entry.file = to_string(place->file);
    entry.name = place->function.empty() ? std::string(base_name(entry.file)) : to_string(place->function);
    entry.line = place->line;
  }
}

inline sample sample_of(value_catalog& values, const holding& held) {
  sample out;
  out.amount = held.size.count();
  out.tags = {{"kind", kind_label(held)}, {"space", join(held.allocation->color)}};
  if (held.value == nullptr) {
    out.stack.push_back(named_entry(label_of_rest(held)));
    return out;
  }
  const value_facts& facts = values[*held.value];
  const std::vector<frame> frames = values.origins.stack(facts.metadata);
  add_frames(frames, out);
  if (frames.empty()) out.stack.push_back(named_entry(std::string(facts.source_label())));
  out.stack.push_back(named_entry(facts.description()));
  out.tags.emplace_back("value", facts.name);
  out.tags.emplace_back("shape", plain_shape(facts.shape));
  out.tags.emplace_back("pass", facts.pass());
  if (!facts.inferred_from.empty()) out.tags.emplace_back("inferred_from", facts.inferred_from);
  return out;
}

inline outcome<profile> profile_of_rows(const std::string& name, const outcome<breakdown>& rows) {
  if (!rows) return rows.error();
  profile out;
  out.name = name;
  out.subject = rows->subject;
  out.unit = rows->unit;
  std::vector<stack_entry> path;
  add_samples(rows->rows, path, out.samples);
  return out;
}

inline outcome<profile> profile_of_dump(derived& dump, const breakdown_options& options) {
  if (!options.by.empty()) return profile_of_rows(dump.doc.name(), break_down_dump(dump, options));
  std::vector<space_summary> spaces;
  auto out = profile_of_rows(dump.doc.name(), start_breakdown(dump, options, spaces));
  for (std::size_t i = 0; out && i < spaces.size(); ++i) {
    for (const holding& held : dump.holdings(spaces[i], options.at))
      out->samples.push_back(sample_of(dump.values(options.frame), held));
  }
  return out;
}

inline outcome<profile> profile_of_snapshot(const arrays::document& doc, const breakdown_options& options) {
  auto out = profile_of_rows(doc.name(), break_down(doc, options));
  if (!out || !options.by.empty()) return out;
  out->samples.clear();
  for (const arrays::group& item : doc.groups()) {
    if (item.device != chosen_device(doc, options)) continue;
    sample& added = out->samples.emplace_back();
    added.amount = item.size.count();
    added.tags = {{"device", doc.devices()[item.device].name}};
    add_frames(item.stack, added);
    added.stack.push_back(named_entry(description_of(item)));
  }
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<profile> profile_of(const any_document& doc, const breakdown_options& options) {
  if (const auto* snapshot = std::get_if<arrays::document>(&doc))
    return detail::profile_of_snapshot(*snapshot, options);
  const auto* const plan = std::get_if<xla::document>(&doc);
  if (plan == nullptr) return detail::profile_of_rows(detail::base_of(doc).name(), break_down(doc, options));
  detail::derived dump(*plan);
  return detail::profile_of_dump(dump, options);
}

HIGHWATER_DETAIL_END
