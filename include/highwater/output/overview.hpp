// The one screen: the totals, the timeline, the top of the peak and the top advice.
#pragma once

#include <string>
#include <vector>

#include "../analysis/analyzer.hpp"
#include "advice_text.hpp"
#include "summary_text.hpp"

HIGHWATER_DETAIL_BEGIN

/// `more_notes` come after the module's own.
HIGHWATER_DETAIL_API bool write_overview(const sink& target, analyzer& subject, const text_style& style = {},
                                         const std::vector<std::string>& more_notes = {});
HIGHWATER_DETAIL_API bool write_overview(const sink& target, const any_document& doc, const text_style& style = {},
                                         const std::vector<std::string>& more_notes = {});

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/overview.hpp"
#endif
