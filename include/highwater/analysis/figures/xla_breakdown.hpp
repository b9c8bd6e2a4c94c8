// Labels each holding of a dump, or each buffer of a message, by the keys that were asked for.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../support/lean_vector.hpp"
#include "../breakdown.hpp"
#include "breakdown.hpp"
#include "derived.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Takes the array one level down the rows, or for a scope as many levels as that has parts.
HIGHWATER_DETAIL_SHARED inline void step_by(row_builder& rows, const array_facts& item, key by,
                                            maybe_number scope_depth) {
  const row_kind otherwise = item.is_argument   ? row_kind::arguments
                             : item.is_constant ? row_kind::constants
                                                : row_kind::unlabelled;
  const auto step_or = [&](std::string_view label, std::string_view missing) {
    label.empty() ? rows.step(by, missing, row_kind::unlabelled) : rows.step(by, label);
  };
  switch (by) {
    case key::kind: return step_or(item.kind, "(no kind)");
    case key::source:
      rows.step(by, item.source_label(), item.source != nullptr ? row_kind::named : otherwise);
      if (item.source != nullptr) rows.place_at(item.source->place);
      return;
    case key::opcode: return step_or(item.opcode, "(no opcode)");
    case key::shape: return step_or(item.shape.raw().empty() ? "" : plain_shape(item.shape), "(no shape)");
    case key::type: return step_or(item.shape.element_type(), plain_shape(item.shape));
    case key::pass: return rows.step(by, item.pass());
    case key::space: return rows.step(by, join("space ", item.color));
    case key::scope: {
      row_kind kind = item.has_scope() ? row_kind::named : otherwise;
      const std::vector<std::string_view> parts = item.scopes();
      std::string label;
      for (std::size_t i = 0; i < parts.size(); ++i) {
        label += parts[i];
        if (i + 1 < parts.size() && i + 1 >= scope_depth.value_or(largest)) {
          label += '/';
          continue;
        }
        rows.step(by, label, std::exchange(kind, row_kind::named));
        label.clear();
      }
      return;
    }
    default: return rows.step(by, item.name);
  }
}

inline void step_by_role(row_builder& rows, role kind) {
  rows.step(key::role, name_of(kind), kind == role::unknown ? row_kind::unlabelled : row_kind::named);
}

// Bytes that no value holds have a space and a kind, and one label for all the other keys.
inline void add_rest(row_builder& rows, const holding& rest, const std::vector<key>& keys) {
  const row_kind kind = !rest.is_empty          ? row_kind::unknown_contents
                        : rest.allocation->temp ? row_kind::slack
                                                : row_kind::idle;
  bool named = false;
  for (const key by : keys) {
    if (by == key::space) {
      rows.step(by, join("space ", rest.allocation->color));
    } else if (by == key::kind) {
      rows.step(by, kind_label(rest), rest.is_empty ? kind : row_kind::named);
    } else if (!named) {
      rows.step(by, label_of_rest(rest), kind);
      named = true;
    }
  }
  rows.add(rest.size.count());
}

// Checks the request, and gives a breakdown that has all but its rows.
inline outcome<breakdown> start_breakdown(derived& dump, const breakdown_options& options,
                                          std::vector<space_summary>& spaces) {
  const xla::document& doc = dump.doc;
  auto out = start_breakdown(doc, options,
                             {key::source, key::value, key::kind, key::scope, key::opcode, key::shape, key::type,
                              key::pass, key::space, key::role});
  if (!out) return out;
  auto chosen = dump.chosen_spaces(options.space);
  if (!chosen) return chosen.error();
  spaces = std::move(*chosen);
  if (options.at && (!doc.has_live_ranges() || *options.at > doc.schedule().size())) {
    return problem(error_code::bad_request, doc.file(),
                   doc.has_live_ranges() ? join("the steps run from 0 to ", doc.schedule().size())
                                         : "a step needs live ranges, and this dump has none");
  }
  const space_summary* const main = main_space(spaces);
  out->time = options.at || main == nullptr ? options.at : main->peak_time;
  out->subject = join(options.space ? join("space ", *options.space) : "device memory",
                      !out->time   ? ""
                      : options.at ? join(" at step ", *out->time)
                                   : join(" at the peak, step ", *out->time));
  if (spaces.size() > 1 && out->time && !options.at) out->notes.emplace_back("Each space is shown at its own peak.");
  return out;
}

// Returns false, early, if the scopes make too many rows. Each part of a scope takes a few bytes in a dump and hundreds
// as a row, so many deep scopes that share nothing could take a hundred times the dump's size.
inline bool fill_rows(derived& dump, const std::vector<space_summary>& spaces, const breakdown_options& options,
                      breakdown& out) {
  value_catalog& values = dump.values(options.frame);
  row_builder rows;
  std::size_t most_rows_here = 100'000;
  for (const space_summary& space : spaces) {
    const lean_vector<holding>& holdings = dump.holdings(space, options.at);
    values.look_up(holdings);
    for (const holding& held : holdings) {
      most_rows_here += out.by.size();  // which one level of scopes never exceeds
      if (held.value == nullptr) {
        add_rest(rows, held, out.by);
        continue;
      }
      const value_facts& facts = values[*held.value];
      for (const key by : out.by)
        by == key::role ? step_by_role(rows, dump.role_of(*held.value)) : step_by(rows, facts, by, out.scope_depth);
      rows.add(held.size.count(), held.value->id, !facts.inferred_from.empty(),
               [&facts] { return facts.description(); });
      if (!options.scope_depth && rows.size() > most_rows_here) return false;
    }
  }
  rows.finish(out);
  return true;
}

inline outcome<breakdown> break_down_dump(derived& dump, const breakdown_options& options) {
  std::vector<space_summary> spaces;
  auto out = start_breakdown(dump, options, spaces);
  if (!out) return out;
  out->scope_depth = options.scope_depth;
  while (!fill_rows(dump, spaces, options, *out)) out->scope_depth = out->scope_depth.value_or(deepest_scope) / 2;
  if (out->scope_depth && !options.scope_depth)
    out->notes.push_back(
        join("The scopes are so many that those from level ", *out->scope_depth, " on are shown as one."));
  dump.values(options.frame).add_note_on_sources(out->notes);
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<breakdown> break_down(const xla::document& doc, const breakdown_options& options) {
  detail::derived dump(doc);
  return detail::break_down_dump(dump, options);
}

HIGHWATER_DETAIL_API outcome<breakdown> break_down(const oom::document& doc, const breakdown_options& options) {
  auto out = detail::start_breakdown(
      doc, options, {key::source, key::value, key::kind, key::scope, key::opcode, key::shape, key::type, key::pass});
  if (!out) return out;
  if (doc.buffers().empty()) {
    return problem(
        error_code::bad_request, doc.file(),
        doc.unsized_buffers().empty() ? "this message has no list of buffers" : "this message's list gives no sizes");
  }
  detail::row_builder rows;
  detail::label_store labels;
  for (const oom::buffer& item : doc.buffers()) {
    const detail::array_facts facts = detail::facts_of(item, labels);
    for (const key by : out->by) detail::step_by(rows, facts, by, options.scope_depth);
    rows.add(item.size.count(), nothing, false, [&facts] { return facts.description(); });
  }
  rows.finish(*out);
  out->subject = "the listed buffers";
  return out;
}

HIGHWATER_DETAIL_API outcome<breakdown> break_down(const any_document& doc, const breakdown_options& options) {
  return detail::visit_document(doc, [&options](const auto& one) { return break_down(one, options); });
}

HIGHWATER_DETAIL_END
