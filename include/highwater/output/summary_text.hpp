// Summaries for people.
#pragma once

#include <vector>

#include "../analysis/catalog.hpp"
#include "screen.hpp"

HIGHWATER_DETAIL_BEGIN

HIGHWATER_DETAIL_API bool write_text(const sink& target, const summary& item, const text_style& style = {});

/// A ranking, unless there is just one module.
HIGHWATER_DETAIL_API bool write_text(const sink& target, const std::vector<summary>& modules,
                                     const text_style& style = {});

/// The summaries, with notes on what was left out.
HIGHWATER_DETAIL_API bool write_text(const sink& target, const catalog& run, const text_style& style = {});

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/summary_text.hpp"
#endif
