// Reads an XLA document from its texts, and hands out its positions and uses.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "../../xla/parse.hpp"
#include "../xla_document.hpp"
#include "xla_siblings.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// For the analyses, which walk millions of uses and cannot afford a vector for each value.
struct xla_internals {
  struct mentions {
    const mention* first;
    const mention* last;

    const mention* begin() const { return first; }
    const mention* end() const { return last; }
  };

  static const xla_program& program(const xla::document& doc) { return *doc.program_; }

  static mentions positions(const xla::document& doc, const xla::value_entry& item) {
    const mention* const first = doc.program_->mentions.data() + item.first_mention_;
    return {first, first + item.positions_};
  }

  static mentions uses(const xla::document& doc, const xla::value_entry& item) {
    const mention* const first = positions(doc, item).last;
    return {first, first + item.uses_};
  }

  static bool knows_uses(const xla::value_entry& item) { return item.uses_known_; }

  template <class Record>
  static Record record_of(const xla::document& doc, const xla::value_entry& item, const mention& found) {
    Record out;
    out.line = found.line;
    out.value_id = item.id;
    out.name = found.name();
    out.index = doc.program_->indices[found.index];
    return out;
  }
};

inline maybe<xla::section> first_section(const source& text) {
  maybe<xla::section> first;
  static_cast<void>(xla::parse(text.text(), [&first](const xla::heading& item) {
    first = item.section;
    return flow::stop;
  }));
  return first;
}

// Values and ranges are joined to what came before them, so the texts are read in the order of a dump.
inline module_source in_dump_order(module_source input) {
  if (input.texts.size() < 2) return input;
  std::multimap<xla::section, source> ordered;
  for (source& text : input.texts) ordered.emplace(first_section(text).value_or(xla::section::printed_stack), text);
  input.texts.clear();
  for (auto& entry : ordered) input.texts.push_back(std::move(entry.second));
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
    if (part.text().empty() && !dump.doc) continue;  // a problem already says why there is nothing
    // A one-file dump can have the siblings of an earlier run beside it.
    const auto first = dump.program->sections != 0 ? first_section(part) : nothing;
    if (first && (dump.program->sections >> static_cast<unsigned>(*first)) != 0) {
      dump.note(join("Left out ", part.name(), ", which repeats a section of this dump."));
    } else if (dump.start_text(part)) {
      static_cast<void>(xla::parse(part.text(), dump));  // each error arrives as a diagnostic
    }
  }
  dump.close();
  consult_siblings(dump);
  return dump.finish();
}

}  // namespace detail

namespace xla {

inline document::document(const source& text) : document(detail::only_module(format::xla, text)) {}
inline document::document(module_source input) : document(detail::read_xla_texts(std::move(input))) {}

inline std::vector<position> document::positions(const value_entry& item) const {
  std::vector<position> found;
  for (const detail::mention& place : detail::xla_internals::positions(*this, item)) {
    found.push_back(detail::xla_internals::record_of<position>(*this, item, place));
  }
  return found;
}

inline detail::owning_optional<std::vector<use>> document::uses(const value_entry& item) const {
  if (!item.uses_known_) return {};
  std::vector<use> found;
  for (const detail::mention& user : detail::xla_internals::uses(*this, item)) {
    found.push_back(detail::xla_internals::record_of<use>(*this, item, user));
    found.back().operand = user.operand;
  }
  return found;
}

}  // namespace xla
HIGHWATER_DETAIL_END
