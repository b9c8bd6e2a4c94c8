// Reads an XLA document from its texts or its proto, joins it to its graph, and changes its plan.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../../xla/parse.hpp"
#include "../shared/xla_internals.hpp"
#include "../xla_document.hpp"
#include "xla_graph.hpp"
#include "xla_proto.hpp"
#include "xla_siblings.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct first_heading {
  using handles = xla::all_records;

  maybe<xla::section> section;

  flow operator()(const record&) const { return flow::next; }

  flow operator()(const xla::heading& item) {
    section = item.section;
    return flow::stop;
  }
};

inline maybe<xla::section> first_section(const source& text) {
  first_heading found;
  static_cast<void>(parse_every_record<xla::all_records>(text.text(), found));
  return found.section;
}

// Values and ranges are joined to what came before them, so the texts are read in the order of a dump.
inline module_source in_dump_order(module_source input) {
  if (input.texts.size() < 2) return input;
  const auto place = [](const source& text) { return first_section(text).value_or(xla::section::printed_stack); };
  sort_items(input.texts, [&place](const source& a, const source& b) { return place(a) < place(b); });
  return input;
}

// Growing would copy every row, and pages that are never touched cost nothing.
inline void reserve_rows(xla_assembler& dump) {
  std::size_t size = 0;
  for (const source& text : dump.input().texts) size += text.text().size();
  const std::size_t values = smaller(size / 256, std::size_t{1} << 21);
  dump.plan->values.reserve(values);
  dump.plan->allocations.reserve(smaller<std::size_t>(values / 2, 1 << 16));
  dump.program->mentions.reserve(4 * values);
}

inline xla::document read_xla_texts(module_source input) {
  xla_assembler dump(in_dump_order(std::move(input)));
  reserve_rows(dump);
  for (const source& part : dump.input().texts) {
    // Either a problem already says why there is nothing, or a usage report stands in for the dump.
    if (part.text().empty() && (!dump.doc || dump.input().usage_report)) continue;
    // A one-file dump can have the siblings of an earlier run beside it.
    const auto first = dump.program->sections != 0 ? first_section(part) : nothing;
    if (first && (dump.program->sections >> static_cast<unsigned>(*first)) != 0) {
      dump.note(join("Left out ", part.name(), ", which repeats a section of this dump."));
    } else if (dump.start_text(part)) {
      static_cast<void>(parse_every_record<xla::all_records>(part.text(), dump));  // each error arrives as a diagnostic
    }
  }
  dump.close();
  dump.note_what_is_missing();
  consult_siblings(dump);
  return dump.finish();
}

inline xla::document read_xla_module(module_source input, bool is_binary) {
  xla_assembler dump(std::move(input));
  const source blank(std::string_view(), dump.doc.file());  // a proto has no lines for the assembler's problems
  if (is_binary) dump.start_text(blank);
  std::unique_ptr<graph_data> graph = is_binary ? proto_filler(dump).fill() : plan_module_text(dump);
  dump.close();
  dump.program->has_module = graph != nullptr;
  dump.program->parsed_module = graph ? graph.release() : new graph_data();
  xla::document doc = dump.finish();
  // Of two threads that ask for the graph at once, one reads the module again, which it can do only from text.
  if (is_binary && xla_internals::program(doc).has_module) static_cast<void>(doc.graph());
  return doc;
}

inline module_source only_dump(const source& text) {
  // It can end in a total or a usage report, which would pass for one file of a split dump.
  const bool is_verbose = contains(text.text().substr(0, 256), "BufferAssignment OOM Debugging.") &&
                          !contains(text.text(), "BufferAssignment:");
  if (!is_verbose) return only_module(format::xla, text, find_modules(text));
  return only_module(format::xla, text,
                     problem(error_code::wrong_format, text.name(),
                             "this is the text of ToVerboseString, which has no allocations: pass that of ToString, or "
                             "read this as an oom::document"));
}

inline xla::document read_xla_input(module_source input) {
  if (input.texts.size() == 1 && is_executable(input.texts.front().text())) unpack_executable(input);
  const bool is_binary = input.texts.size() == 1 && is_proto(input.texts.front().text());
  const bool is_module = input.texts.size() == 1 && is_module_text(input.texts.front().text());
  return is_binary || is_module ? read_xla_module(std::move(input), is_binary) : read_xla_texts(std::move(input));
}

HIGHWATER_DETAIL_API xla_program::~xla_program() { delete parsed_module.load(); }

}  // namespace detail

namespace xla {

HIGHWATER_DETAIL_API document::document(const source& text) : document(detail::only_dump(text)) {}
HIGHWATER_DETAIL_API document::document(module_source input) : document(detail::read_xla_input(std::move(input))) {}

HIGHWATER_DETAIL_API std::vector<position> document::positions(const value_entry& item) const {
  std::vector<position> found;
  for (const detail::mention& place : detail::xla_internals::positions(*this, item)) {
    found.push_back(detail::xla_internals::record_of<position>(*this, item, place));
  }
  return found;
}

HIGHWATER_DETAIL_API outcome<std::vector<use>> document::uses(const value_entry& item) const {
  if (!item.uses_known_) return problem(error_code::bad_request, file(), "the dump does not list its uses");
  std::vector<use> found;
  for (const detail::mention& user : detail::xla_internals::uses(*this, item)) {
    found.push_back(detail::xla_internals::record_of<use>(*this, item, user));
    found.back().operand = user.operand;
  }
  return found;
}

HIGHWATER_DETAIL_API const xla::graph& document::graph() const& {
  return program_->graph.get([this] { return detail::read_graph(*this); });
}

HIGHWATER_DETAIL_API maybe<value_place> document::find(std::uint64_t id) const noexcept {
  const maybe<std::size_t> rank = detail::rank_of_id(values(), program_->by_id, id);
  return rank ? maybe(value_place{program_->by_id[*rank]}) : nothing;
}

HIGHWATER_DETAIL_API outcome<document> document::with_changes(const std::vector<value_change>& changes) const {
  auto changed = std::make_shared<detail::xla_plan>(*plan_);
  for (const value_change& change : changes) {
    const auto refuse = [this](std::string why) { return problem(error_code::bad_request, file(), std::move(why)); };
    if (detail::index_of(change.value) >= values().size())
      return refuse("a change must name one of this document's values");
    value_entry& item = changed->values[detail::index_of(change.value)];
    const bool narrows =
        !change.range || (item.range && change.range->start <= change.range->end &&
                          item.range->contains(change.range->start) && item.range->contains(change.range->end));
    if (detail::known_below(item.size, change.size) || !narrows)
      return refuse(name_of(item) + " can only shrink, within its slice and its range");
    item.size = change.size.value_or(item.size);
    if (change.range) item.range = change.range;
  }
  module_source noted = input();
  const std::string_view note =
      "This plan was changed, and not packed afresh: what the change frees shows as slack, and in `peak_bytes`.";
  if (std::find(notes().begin(), notes().end(), note) == notes().end()) noted.notes.emplace_back(note);
  return document(std::move(noted), std::move(changed), program_);
}

}  // namespace xla
HIGHWATER_DETAIL_END
