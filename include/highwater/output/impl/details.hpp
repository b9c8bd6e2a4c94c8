// Writes all that the report page draws. Values refer to their stacks by number, since thousands share one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "../../advice/shared/listing.hpp"
#include "../../analysis/shared/pairing.hpp"
#include "../../analysis/shared/values.hpp"
#include "../../model/any_document.hpp"
#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../../support/ordered_map.hpp"
#include "../page.hpp"
#include "advice_text.hpp"
#include "json.hpp"
#include "rows_text.hpp"
#include "summary_text.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline void put_timelines(json_writer& out, const xla::document& doc, analyzer& subject) {
  out.objects("timelines", doc.totals(), [&](const xla::space_totals& space) {
    out.field("color", space.color);
    const std::vector<xla::occupancy>& steps = subject.timeline(space.color);
    using kind = xla::memory_kind;
    out.key("kinds").object([&] {
      for (const kind which : {kind::argument, kind::donated, kind::output, kind::constant, kind::temp, kind::other}) {
        const auto is_empty = [which](const xla::occupancy& now) { return now[which] == bytes{}; };
        if (all_in(steps, is_empty)) continue;
        out.key(name_of(which)).array([&] {
          for (const xla::occupancy& now : steps) out.value(now[which]);
        });
      }
    });
  });
}

inline void put_allocations(json_writer& out, const xla::document& doc) {
  out.objects("allocations", outline_allocations(doc), [&out](const allocation_outline& item) {
    out.field("index", item.allocation->index);
    out.field("color", item.allocation->color);
    out.field("kind", name_of(kind_of(*item.allocation)));
    out.field("size", item.allocation->size);
    out.field("timed", item.is_timed);
    out.field("owner", item.owner);
    out.field("rest_label", item.label_of_rest);
    out.field("rest_kind", item.kind_of_rest);
    if (!item.owner_of_rest || item.allocation->size < item.least_owned_rest) return;
    out.field("rest_owner", item.owner_of_rest);
    out.field("least_owned_rest", item.least_owned_rest);
  });
}

// Its metadata is shown apart, and a kernel's configuration can take many kilobytes.
inline std::string shown_instruction(instruction_view item) {
  constexpr std::size_t longest = 400;
  const std::string_view head = item.raw().substr(0, longest + 1);
  const std::size_t end = smaller(head.find(", metadata={"), head.find(", backend_config="));
  return join(head.substr(0, smaller(end, longest)), smaller(end, head.size()) > longest ? "..." : "");
}

inline void put_details(json_writer& out, const xla::document& doc, analyzer& subject) {
  out.field("schedule", doc.schedule());
  put_timelines(out, doc, subject);
  put_allocations(out, doc);

  const lean_vector<ownership> owned = ownerships(doc);
  ordered_map<std::string, std::uint64_t> stack_numbers;
  lean_vector<std::vector<frame>> stacks;
  value_list reserved;
  for (const xla::value_entry& item : doc.values()) {
    if (!doc.allocation_of(item).is_thread_local) reserved.push_back(&item);
  }
  out.objects("values", reserved, [&](const xla::value_entry* item) {
    const value_facts& facts = facts_of(subject, *item);
    const auto [stack, is_new] = stack_numbers.try_emplace(
        join(facts.metadata.stack_frame_id().value_or(largest), " ", facts.line()), stacks.size());
    if (is_new) stacks.push_back(stack_of(subject, facts.metadata));
    put_slice(out, *item);
    put_origin(out, facts.is_argument ? facts.name : "", facts.line(), facts.inferred_from);
    out.field("held", owned[doc.index_of(*item)].held);
    out.field("held_last", owned[doc.index_of(*item)].held_last);
    out.field("opcode", facts.opcode);
    out.field("scope", facts.scopes());
    out.field("pass", facts.pass());
    out.field("role", role_name_of(subject, *item));
    out.field("op_name", facts.op_name);
    out.field("instruction", shown_instruction(item->instruction));
    out.field("no_source", facts.source != nullptr ? "" : facts.source_label());
    out.field("stack", stack->second);
    put_uses(out, timed_uses(doc, *item));
  });
  out.key("stacks").array([&] {
    for (const std::vector<frame>& stack : stacks) put_stack(out, stack);
  });
}

template <class Document>
void put_breakdown(json_writer& out, const Document& doc, std::vector<key> by, maybe_number tile = nothing,
                   maybe_number space = nothing) {
  breakdown_options options;
  options.by = std::move(by);
  options.tile = tile;
  options.space = space;
  const auto rows = break_down(doc, options);
  if (rows && !rows->rows.empty()) out.object([&] { put_fields(out, *rows); });
}

inline void put_details(json_writer& out, const poplar::document& doc, analyzer&) {
  out.objects("histogram", doc.histogram(), [&out](const poplar::histogram_row& item) {
    out.field("low", item.low);
    out.field("high", item.high);
    out.field("tiles", item.tiles);
  });
  const maybe<tile_summary> worst = summarize(doc).worst_tile;
  out.key("breakdowns").array([&] {
    for (const key by : {key::category, key::vertex_type}) put_breakdown(out, doc, {by});
    for (const key by : {key::category, key::vertex_type}) {
      if (worst && !doc.tiles().at(worst->index).rows.empty()) put_breakdown(out, doc, {by}, worst->index);
    }
    if (!doc.phases().empty()) put_breakdown(out, doc, {key::op, key::phase});
    put_breakdown(out, doc, {key::activity});
  });
}

inline void put_details(json_writer& out, const oom::document& doc, analyzer&) {
  out.key("breakdowns").array([&] {
    put_breakdown(out, doc, {key::source, key::value});
    put_breakdown(out, doc, {key::shape});
  });
  out.key("buffers").array([&] {
    label_store labels;
    for (const oom::buffer& item : doc.buffers()) {
      const array_facts facts = facts_of(item, labels);
      out.object([&] {
        out.field("size", item.size);
        out.field("unpadded_size", item.unpadded_size);
        out.field("shape", item.shape.raw().empty() ? "" : plain_shape(item.shape));
        out.field("op", item.parameter                             ? "(argument)"
                        : !facts.scope_path().empty()              ? facts.scope_path()
                        : !facts.opcode.empty() && !facts.has_name ? std::string(facts.opcode)
                                                                   : std::string(facts.name));
        out.field("source", facts.line());
      });
    }
    for (const oom::unsized_buffer& item : doc.unsized_buffers()) {
      const instruction_view label(item.label);
      out.object([&] {
        out.key("size").null();
        out.field("shape", label.name().empty() ? "" : plain_shape(label.shape()));
        out.field("op", label.name().empty() ? item.label : label.name());
      });
    }
  });
  out.objects("chunks", doc.chunks(), [&out](const oom::chunk& item) {
    out.field("size", item.size);
    out.field("in_use", item.in_use);
  });
  out.objects("chunk_counts", doc.chunk_counts(), [&out](const oom::chunk_count& item) {
    out.field("size", item.size);
    out.field("count", item.count);
  });
  out.field("pool_map", doc.pool_map());
}

inline void put_details(json_writer& out, const arrays::document& doc, analyzer&) {
  out.key("breakdowns").array([&] {
    for (std::size_t device = 0; device < doc.devices().size(); ++device)
      put_breakdown(out, doc, {key::source, key::value}, nothing, device);
  });
}

// What surrounds a module.
struct details_context {
  std::vector<std::string> notes;
  std::vector<problem> problems;
  maybe<bytes> budget;
  const any_document* earlier = nullptr;
};

inline void put_holdings(json_writer& out, const lean_vector<planned_holding>& holders) {
  out.array([&] {
    for (const planned_holding& item : holders) {
      out.object([&] {
        item.value ? out.field("value", item.value) : out.field("label", item.label);
        out.field("bytes", item.held);
      });
    }
  });
}

// Each curve is the need that is expected at each step, for the main space.
inline void put_advice(json_writer& out, analyzer& subject, const summary& figures, maybe<bytes> budget) {
  advice_options options;
  options.budget = budget;
  advice_curves curves;
  const advice all = advise_with_curves(subject, options, curves);
  out.key("advice").object([&] { put_fields(out, all); });
  out.text_or_null("plan_headline", all.budget ? plan_headline(all) : "");
  if (all.written_bytes) out.field("recomputed", rewritten_note(*all.written_bytes, *size_of(figures)));
  out.key("curves").object([&] {
    out.field("color", curves.color);
    out.field("findings", curves.of_findings);
    out.field("steps", curves.of_steps);
    out.key("holders").array([&] {
      for (const lean_vector<planned_holding>& holders : curves.holders) put_holdings(out, holders);
    });
  });
}

// At every depth, as the command's table does for the rows that it shows.
inline void fold_layers(std::vector<diff_row>& rows) {
  rows = with_layers_folded(rows);
  for (diff_row& item : rows) fold_layers(item.children);
}

inline void put_comparison(json_writer& out, analyzer& subject, const any_document& earlier_doc,
                           std::vector<std::string>& notes) {
  analyzer earlier(earlier_doc);
  const summary before = earlier.summarize();
  const summary after = subject.summarize();
  // A leak need not be on the fullest device.
  breakdown_options keys;
  if (after.format == format::arrays && (before.devices > 1U || after.devices > 1U))
    keys.by = {key::device, key::source};
  auto changes = diff_sides(
      with_stable_keys(keys, before.format),
      [&earlier](const breakdown_options& view) { return earlier.break_down(view); },
      [&subject](const breakdown_options& view) { return subject.break_down(view); });
  if (!changes) return notes.push_back("The two runs cannot be compared: " + to_string(changes.error()) + ".");
  if (changes->by.front() == key::scope) fold_layers(changes->rows);
  if (backends_differ(before, after))
    notes.emplace_back("The two runs are for different back ends, and figures do not carry over.");
  out.key("against").object([&] {
    out.field("headline", headline(*changes));
    out.key("summary").object([&] { put_fields(out, before); });
    out.key("difference").object([&] { put_fields(out, *changes); });
    if (const auto* dump = std::get_if<xla::document>(&earlier_doc)) put_timelines(out, *dump, earlier);
  });
}

inline bool write_details_in(const sink& target, analyzer& subject, const details_context& context) {
  return write_answer(target, 0, [&](json_writer& out) {
    const summary figures = subject.summarize();
    std::vector<std::string> notes = context.notes;
    out.field("headline", headline(figures));
    if (figures.format == format::oom) out.field("evidence", failure_evidence(figures));
    out.key("problems").array([&] {
      for (const problem& found : context.problems) out.value(to_string(found));
    });
    out.key("summary").object([&] { put_fields(out, figures); });
    put_advice(out, subject, figures, context.budget);
    visit_document(subject.document(), [&](auto& doc) { put_details(out, doc, subject); });
    if (context.earlier != nullptr) put_comparison(out, subject, *context.earlier, notes);
    const std::vector<std::string> own = notes_for_people(figures);
    for (std::size_t i = figures.notes.size(); i < own.size(); ++i) notes.push_back(own[i]);
    out.field("notes", notes);
  });
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_details(const sink& target, const any_document& doc) {
  analyzer subject(doc);
  return detail::write_details_in(target, subject, {{}, verify(doc), nothing});
}

HIGHWATER_DETAIL_END
