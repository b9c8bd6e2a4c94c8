// Memory as weighted stacks, which is what flame graphs and profilers take.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "any_format.hpp"

HIGHWATER_DETAIL_BEGIN

struct stack_entry : private detail::extensible {
  std::string name;
  std::string file;  ///< empty unless this is a frame of the user's program
  std::uint64_t line = 0;
};

struct sample : private detail::extensible {
  std::vector<stack_entry> stack;  ///< outermost first
  std::uint64_t amount = 0;
  std::vector<std::pair<std::string, std::string>> tags;
};

/// The samples add up to the same total as a breakdown with the same options.
struct profile : private detail::extensible {
  std::string name;
  std::string subject;
  highwater::unit unit = highwater::unit::bytes;
  std::vector<sample> samples;
};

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

inline sample sample_of(const xla::document& doc, xla::origins& origins, const holding& held) {
  sample out;
  out.amount = held.size.count();
  out.tags = {{"kind", kind_label(held)}, {"space", join(held.home->color)}};
  if (held.value == nullptr) {
    out.stack.push_back(named_entry(label_of_rest(held)));
    return out;
  }
  const xla::origin from = origins.of(*held.value);
  const array_facts facts = facts_of(doc, *held.value, from);
  const std::vector<frame> frames = origins.stack(from);
  for (auto place = frames.rbegin(); place != frames.rend(); ++place) {
    stack_entry& entry = out.stack.emplace_back();
    entry.file = to_string(place->file);
    entry.name = place->function.empty() ? std::string(base_name(entry.file)) : to_string(place->function);
    entry.line = place->line;
  }
  if (frames.empty()) out.stack.push_back(named_entry(facts.source_label()));
  out.stack.push_back(named_entry(facts.description()));
  out.tags.emplace_back("value", facts.name);
  out.tags.emplace_back("shape", plain_shape(facts.shape));
  out.tags.emplace_back("pass", facts.pass());
  if (!from.inferred_from.empty()) out.tags.emplace_back("inferred_from", from.inferred_from);
  return out;
}

}  // namespace detail

/// Without keys, an XLA module gives each value under its recorded stack. Otherwise the stacks are a breakdown's rows.
inline outcome<profile> profile_of(const any_document& doc, breakdown_options options = {}) {
  const auto* const dump = options.by.empty() ? std::get_if<xla::document>(&doc) : nullptr;
  if (dump != nullptr) options.by = {key::space};
  const auto rows = break_down(doc, options);
  if (!rows) return rows.error();
  profile out;
  out.name = detail::base_of(doc).name();
  out.subject = rows->subject;
  out.unit = rows->unit;
  if (dump == nullptr) {
    std::vector<stack_entry> path;
    detail::add_samples(rows->rows, path, out.samples);
    return out;
  }
  xla::origins origins(*dump, options.frame);
  for (const space_summary& space : *detail::chosen_spaces(*dump, options.space)) {
    for (const detail::holding& held :
         detail::holdings_at(*dump, space.color, options.at ? options.at : space.peak_time)) {
      out.samples.push_back(detail::sample_of(*dump, origins, held));
    }
  }
  return out;
}

HIGHWATER_DETAIL_END
