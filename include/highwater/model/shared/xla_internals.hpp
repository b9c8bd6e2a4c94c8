// The rows of an XLA document, as it keeps them.
#pragma once

#include "../../support/ids.hpp"
#include "../xla_document.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// For the analyses, which walk millions of uses and cannot afford a vector for each value.
struct xla_internals {
  static const xla_program& program(const xla::document& doc) { return *doc.program_; }
  static const xla_plan& plan(const xla::document& doc) { return *doc.plan_; }

  static items_view<mention> positions(const xla::document& doc, const xla::value_entry& item) {
    return list_place{item.first_mention_, item.positions_}.in(doc.program_->mentions);
  }

  static items_view<mention> uses(const xla::document& doc, const xla::value_entry& item) {
    return list_place{item.first_mention_ + item.positions_, item.uses_}.in(doc.program_->mentions);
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

}  // namespace detail
HIGHWATER_DETAIL_END
