// A document of whichever format the input turned out to have.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "../input/find_modules.hpp"
#include "oom_document.hpp"
#include "poplar_document.hpp"
#include "xla_builder.hpp"

HIGHWATER_DETAIL_BEGIN

/// `summarize`, `break_down`, `advise` and `verify` take this, or any one of the three. Later versions can add a
/// format, so reach a particular one with `std::get_if`.
using any_document = std::variant<xla::document, poplar::document, oom::document>;

HIGHWATER_DETAIL_API any_document make_document(module_source input);
HIGHWATER_DETAIL_API const std::vector<problem>& problems_of(const any_document& doc HIGHWATER_DETAIL_BORROWED);

/// A mapped file that was rewritten since it was opened. Ask after the last use of the document: if there is one,
/// nothing that came from the document can be trusted. Files that were read and not mapped never count.
HIGHWATER_DETAIL_API std::optional<problem> changed_file(const any_document& doc);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/any_document.hpp"
#endif
