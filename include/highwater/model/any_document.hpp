// A document of whichever format the input turned out to have.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "../input/find_modules.hpp"
#include "arrays_document.hpp"
#include "oom_document.hpp"
#include "poplar_document.hpp"
#include "xla_builder.hpp"

HIGHWATER_DETAIL_BEGIN

/// `summarize`, `break_down`, `advise` and `verify` take this, or any one of the four. Later versions can add a
/// format, so reach a particular one with `std::get_if`.
using any_document = std::variant<xla::document, poplar::document, oom::document, arrays::document>;

HIGHWATER_DETAIL_API any_document make_document(module_source input);
HIGHWATER_DETAIL_API const std::vector<problem>& problems_of(const any_document& doc HIGHWATER_DETAIL_BORROWED);
/// A temporary gives a copy, so that a loop over it is safe.
inline std::vector<problem> problems_of(const any_document&& doc) { return problems_of(doc); }

/// A mapped file that was rewritten since it was opened. Ask after the last use of the document: if there is one,
/// nothing that came from the document can be trusted. Files that were read and not mapped never count.
HIGHWATER_DETAIL_API std::optional<problem> changed_file(const any_document& doc);

namespace detail {

// Calls `visit` with the document in `doc`. std::visit does the same at many times the cost to compile.
template <class Document, class Visit>
decltype(auto) visit_document(Document& doc, Visit visit) {
  if (auto* const report = std::get_if<poplar::document>(&doc)) return visit(*report);
  if (auto* const message = std::get_if<oom::document>(&doc)) return visit(*message);
  if (auto* const snapshot = std::get_if<arrays::document>(&doc)) return visit(*snapshot);
  return visit(*std::get_if<xla::document>(&doc));
}

inline document_base& base_of(any_document& doc) {
  return visit_document(doc, [](document_base& base) -> document_base& { return base; });
}

inline const document_base& base_of(const any_document& doc) {
  return visit_document(doc, [](const document_base& base) -> const document_base& { return base; });
}

}  // namespace detail
HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/any_document.hpp"
#endif
