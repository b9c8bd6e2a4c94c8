// All that a viewer needs to draw a module, as one JSON object, so that it has no analysis of its own to do.
#pragma once

#include <string>
#include <vector>

#include "../analysis/analyzer.hpp"
#include "json.hpp"
#include "summary_text.hpp"

HIGHWATER_DETAIL_BEGIN

/// The summary, the advice, and for XLA every value and step. It has no `<`, so it can stand in a script element.
/// `more_notes` are about what surrounds the module, such as files that were left out.
HIGHWATER_DETAIL_API bool write_details(const sink& target, analyzer& subject,
                                        const std::vector<std::string>& more_notes = {});
HIGHWATER_DETAIL_API bool write_details(const sink& target, const any_document& doc);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/details.hpp"
#endif
