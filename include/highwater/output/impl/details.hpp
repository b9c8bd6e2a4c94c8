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

#include "../../analysis/comparing/verify.hpp"
#include "../../analysis/figures/analyzer.hpp"
#include "../details.hpp"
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
        out.field("rest_label", label_of_rest({&home, nullptr, home.size, timed}));
      });
    });
  });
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
    const value_facts facts = dump.values().look_up(*item);
    const xla::origin& from = facts.origin;
    const auto [stack, is_new] =
        stack_numbers.try_emplace({from.metadata.stack_frame_id(), source_text(from)}, stacks.size());
    if (is_new) stacks.push_back(dump.values().origins.stack(from));
    put_slice(out, *item);
    put_origin(out, from);
    out.field("held", owned[doc.index_of(*item)].held);
    out.field("held_last", owned[doc.index_of(*item)].held_last);
    out.field("opcode", facts.opcode);
    out.field("scope", facts.scopes());
    out.field("pass", facts.pass());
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
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_details(const sink& target, analyzer& subject,
                                        const std::vector<std::string>& more_notes) {
  return detail::write_answer(target, 0, [&](detail::json_writer& out) {
    const summary figures = subject.summarize();
    out.field("headline", detail::headline(figures));
    std::vector<std::string> warnings;
    for (const problem& found : verify(subject.document())) warnings.push_back(to_string(found));
    out.field("problems", warnings);
    out.field("notes", more_notes);
    out.key("summary").object([&] { put_fields(out, figures); });
    out.key("advice").object([&] { put_fields(out, subject.advise()); });
    detail::visit_subject(subject, [&out](auto& one) { put_details(out, one); });
  });
}

HIGHWATER_DETAIL_API bool write_details(const sink& target, const any_document& doc) {
  analyzer subject(doc);
  return write_details(target, subject);
}

HIGHWATER_DETAIL_END
