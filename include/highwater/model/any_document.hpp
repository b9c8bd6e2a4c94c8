// A document of whichever format the input turned out to have.
#pragma once

#include <optional>
#include <utility>
#include <variant>
#include <vector>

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

inline void add_note(any_document& doc, std::string note) {
  std::visit([&note](document_base& base) { builder_base(base).note(std::move(note)); }, doc);
}

}  // namespace detail

inline const std::vector<problem>& problems_of(const any_document& doc HIGHWATER_DETAIL_BORROWED) {
  return detail::base_of(doc).problems();
}

/// A mapped file that was rewritten since it was opened. Ask after the last use of the document: if there is one,
/// nothing that came from the document can be trusted. Files that were read and not mapped never count.
inline std::optional<problem> changed_file(const any_document& doc) {
  const module_source& input = detail::base_of(doc).input();
  std::vector<source> files = input.texts;
  if (input.module_text) files.push_back(*input.module_text);
  for (const source& file : files) {
    if (file.changed())
      return problem(error_code::unreadable, file.name(), "changed while it was being read; try again");
  }
  return std::nullopt;
}

HIGHWATER_DETAIL_END
