// A document of whichever format the input turned out to have.
#pragma once

#include <utility>
#include <variant>

#include "oom_document.hpp"
#include "poplar_document.hpp"
#include "xla_builder.hpp"

HIGHWATER_DETAIL_BEGIN

/// `summarize`, `break_down`, `advise` and `verify` take this, or any one of the three. Later versions can add a
/// format, so reach a particular one with `std::get_if`.
using any_document = std::variant<xla::document, poplar::document, oom::document>;

inline any_document make_document(module_source input) {
  if (input.format == format::poplar) return poplar::document(std::move(input));
  if (input.format == format::oom) return oom::document(std::move(input));
  return xla::document(std::move(input));
}

namespace detail {

inline const document_base& base_of(const any_document& doc) {
  return std::visit([](const document_base& base) -> const document_base& { return base; }, doc);
}

}  // namespace detail
HIGHWATER_DETAIL_END
