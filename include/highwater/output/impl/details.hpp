// Writes all that the report page draws. Values refer to their stacks by number, since thousands share one.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "../../analysis/comparing/diff_modules.hpp"
#include "../../analysis/comparing/verify.hpp"
#include "../../analysis/figures/analyzer.hpp"
#include "../details.hpp"
#include "advice_text.hpp"
#include "json.hpp"
#include "summary_text.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline void put_timelines(json_writer& out, derived& dump) {
  out.objects("timelines", dump.doc.totals(), [&](const xla::space_totals& space) {
    out.field("color", space.color);
    const std::vector<xla::occupancy>& steps = dump.timeline(space.color);
    using kind = xla::memory_kind;
    out.key("kinds").object([&] {
      for (const kind which : {kind::argument, kind::donated, kind::output, kind::constant, kind::temp, kind::other}) {
        const auto is_empty = [which](const xla::occupancy& now) { return now[which] == bytes{}; };
        if (std::all_of(steps.begin(), steps.end(), is_empty)) continue;
        out.key(name_of(which)).array([&] {
          for (const xla::occupancy& now : steps) out.value(now[which]);
        });
      }
    });
  });
}

// An allocation whose values collide has no sound owner for each byte, so it is drawn as one block.
inline void put_allocations(json_writer& out, const xla::document& doc) {
  std::vector<problem> ignored;
  const std::set<std::uint64_t> unsound =
      doc.has_live_ranges() ? overlap_finder(doc, ignored).run() : std::set<std::uint64_t>();
  out.key("allocations").array([&] {
    for_each_allocation(doc, [&](const xla::allocation& home, const value_list& members) {
      if (home.is_thread_local) return;
      const bool timed = doc.has_live_ranges() && all_have_ranges(members) && unsound.count(home.index) == 0;
      const xla::value_entry* const owner = timed ? nullptr : sole_purpose(home, members);
      out.object([&] {
        out.field("index", home.index);
        out.field("color", home.color);
        out.field("kind", name_of(kind_of(home)));
        out.field("size", home.size);
        out.field("timed", timed);
        out.field("owner", owner != nullptr ? maybe(owner->id) : nothing);
        const holding rest{&home, nullptr, home.size, timed};
        out.field("rest_label", label_of_rest(rest));
        out.field("rest_kind", kind_label(rest));
      });
    });
  });
}

// Its metadata is shown apart, and a kernel's configuration can take many kilobytes.
inline std::string shown_instruction(instruction_view item) {
  constexpr std::size_t longest = 400;
  const std::string_view head = item.raw().substr(0, longest + 1);
  const std::size_t end = smaller(head.find(", metadata={"), head.find(", backend_config="));
  return join(head.substr(0, smaller(end, longest)), smaller(end, head.size()) > longest ? "..." : "");
}

inline void put_details(json_writer& out, derived& dump) {
  const xla::document& doc = dump.doc;
  out.field("schedule", doc.schedule());
  put_timelines(out, dump);
  put_allocations(out, doc);

  const std::vector<ownership> owned = ownerships(doc);
  std::map<std::pair<maybe_number, std::string>, std::uint64_t> stack_numbers;
  std::vector<std::vector<frame>> stacks;
  value_list reserved;
  for (const xla::value_entry& item : doc.values()) {
    if (!doc.allocation_of(item).is_thread_local) reserved.push_back(&item);
  }
  out.objects("values", reserved, [&](const xla::value_entry* item) {
    const value_facts& facts = dump.values()[*item];
    const xla::origin from = dump.values().origins.of(*item);
    const auto [stack, is_new] =
        stack_numbers.try_emplace({from.metadata.stack_frame_id(), source_text(from)}, stacks.size());
    if (is_new) stacks.push_back(dump.values().origins.stack(from.metadata));
    put_slice(out, *item);
    put_origin(out, from);
    out.field("held", owned[doc.index_of(*item)].held);
    out.field("held_last", owned[doc.index_of(*item)].held_last);
    out.field("opcode", facts.opcode);
    out.field("scope", facts.scopes());
    out.field("pass", facts.pass());
    out.field("role", name_of(dump.role_of(*item)));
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
void put_breakdown(json_writer& out, const Document& doc, std::vector<key> by, maybe_number tile = nothing) {
  breakdown_options options;
  options.by = std::move(by);
  options.tile = tile;
  const auto rows = break_down(doc, options);
  if (rows && !rows->rows.empty()) out.object([&] { put_fields(out, *rows); });
}

inline void put_details(json_writer& out, const poplar::document& doc) {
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

inline void put_details(json_writer& out, const oom::document& doc) {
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
        out.field("op", item.parameter                                                ? "(argument)"
                        : !facts.scope_path().empty()                                 ? facts.scope_path()
                        : !facts.opcode.empty() && starts_with(facts.name, "buffer ") ? std::string(facts.opcode)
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
  out.field("pool_map", doc.pool_map());
}

// What surrounds a module.
struct details_context {
  std::vector<std::string> notes;
  std::vector<problem> problems;
  maybe<bytes> budget;
  const any_document* earlier = nullptr;
};

// Each curve is the need that is expected at each step, for the main space.
inline void put_advice(json_writer& out, analyzer& subject, maybe<bytes> budget) {
  advice_options options;
  options.budget = budget;
  advice_curves curves;
  derived* const dump = analyzer_internals::dump(subject);
  const advice all = dump != nullptr ? advise_dump(*dump, options, &curves) : subject.advise(options);
  out.key("advice").object([&] { put_fields(out, all); });
  out.text_or_null("plan_headline", all.budget ? plan_headline(all) : "");
  out.key("curves").object([&] {
    out.field("color", curves.color);
    out.field("findings", curves.of_findings);
    out.field("steps", curves.of_steps);
  });
}

inline void put_comparison(json_writer& out, analyzer& subject, const any_document& earlier_doc,
                           std::vector<std::string>& notes) {
  analyzer earlier(earlier_doc);
  const summary before = earlier.summarize();
  const auto changes = diff_sides(
      with_stable_keys({}, before.format),
      [&earlier](const breakdown_options& view) { return earlier.break_down(view); },
      [&subject](const breakdown_options& view) { return subject.break_down(view); });
  if (!changes) return notes.push_back("The two runs cannot be compared: " + to_string(changes.error()) + ".");
  if (backends_differ(before, subject.summarize()))
    notes.emplace_back("The two runs are for different back ends, and figures do not carry over.");
  out.key("against").object([&] {
    out.field("headline", headline(*changes));
    out.key("summary").object([&] { put_fields(out, before); });
    out.key("difference").object([&] { put_fields(out, *changes); });
    if (derived* const dump = analyzer_internals::dump(earlier)) put_timelines(out, *dump);
  });
}

inline bool write_details_in(const sink& target, analyzer& subject, const details_context& context) {
  return write_answer(target, 0, [&](json_writer& out) {
    const summary figures = subject.summarize();
    std::vector<std::string> notes = context.notes;
    out.field("headline", headline(figures));
    if (figures.format == format::oom) out.field("evidence", failure_evidence(figures));
    std::vector<std::string> problems;
    problems.reserve(context.problems.size());
    for (const problem& found : context.problems) problems.push_back(to_string(found));
    out.field("problems", problems);
    out.key("summary").object([&] { put_fields(out, figures); });
    put_advice(out, subject, context.budget);
    visit_subject(subject, [&out](auto& one) { put_details(out, one); });
    if (context.earlier != nullptr) put_comparison(out, subject, *context.earlier, notes);
    const std::vector<std::string> own = notes_for_people(figures);
    notes.insert(notes.end(), own.begin() + static_cast<std::ptrdiff_t>(figures.notes.size()), own.end());
    out.field("notes", notes);
  });
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_details(const sink& target, analyzer& subject,
                                        const std::vector<std::string>& more_notes) {
  return detail::write_details_in(target, subject, {more_notes, verify(subject.document()), nothing});
}

HIGHWATER_DETAIL_API bool write_details(const sink& target, const any_document& doc) {
  analyzer subject(doc);
  return write_details(target, subject);
}

HIGHWATER_DETAIL_END
