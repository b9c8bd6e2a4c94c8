// Makes the document of a module's format, and reaches what they all have in common.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "../any_document.hpp"
#include "arrays_document.hpp"
#include "builder_base.hpp"
#include "oom_document.hpp"
#include "poplar_document.hpp"
#include "xla_builder.hpp"

HIGHWATER_DETAIL_BEGIN
HIGHWATER_DETAIL_API any_document make_document(module_source input) {
  if (input.format == format::poplar) return poplar::document(std::move(input));
  if (input.format == format::oom) return oom::document(std::move(input));
  if (input.format == format::arrays) return arrays::document(std::move(input));
  return xla::document(std::move(input));
}

HIGHWATER_DETAIL_API const std::vector<problem>& problems_of(const any_document& doc) {
  return detail::base_of(doc).problems();
}

HIGHWATER_DETAIL_API std::optional<problem> changed_file(const any_document& doc) {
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
