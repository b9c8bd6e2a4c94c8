// Each answer as text for a terminal, and a difference as Markdown too.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "../advice/check.hpp"
#include "sink.hpp"

HIGHWATER_DETAIL_BEGIN

struct text_style : private detail::extensible {
  std::size_t width = 0;  ///< in columns; with 0, prose wraps at 100, and only a label over 96 is cut
  std::size_t top = 12;   ///< rows in a list before the rest are summed; 0 shows every one
  bool color = false;
  highwater::audience audience = highwater::audience::library;
};

HIGHWATER_DETAIL_API bool write_text(const sink& target, const summary& item, const text_style& style = {});

/// A ranking, unless there is just one module.
HIGHWATER_DETAIL_API bool write_text(const sink& target, const std::vector<summary>& modules,
                                     const text_style& style = {});

/// The summaries, with notes on what was left out.
HIGHWATER_DETAIL_API bool write_text(const sink& target, const catalog& run, const text_style& style = {});

HIGHWATER_DETAIL_API bool write_text(const sink& target, const breakdown& item, const text_style& style = {});
HIGHWATER_DETAIL_API bool write_text(const sink& target, const difference& item, const text_style& style = {});

/// Of the style, only `top` matters.
HIGHWATER_DETAIL_API bool write_markdown(const sink& target, const difference& item, const text_style& style = {});

HIGHWATER_DETAIL_API bool write_text(const sink& target, const xla::story& item, const text_style& style = {});

HIGHWATER_DETAIL_API bool write_text(const sink& target, const advice& all, const text_style& style = {});

/// Every module that failed, and as many of the others as `top` allows.
HIGHWATER_DETAIL_API bool write_text(const sink& target, const std::vector<module_check>& modules,
                                     const text_style& style = {});

HIGHWATER_DETAIL_API bool write_text(const sink& target, const prediction& item, const text_style& style = {});

/// `more_notes` come after the module's own.
HIGHWATER_DETAIL_API bool write_overview(const sink& target, analyzer& subject, const text_style& style = {},
                                         const std::vector<std::string>& more_notes = {});
HIGHWATER_DETAIL_API bool write_overview(const sink& target, const any_document& doc, const text_style& style = {},
                                         const std::vector<std::string>& more_notes = {});

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/advice_text.hpp"
#include "impl/markdown.hpp"
#include "impl/overview.hpp"
#include "impl/prediction_text.hpp"
#include "impl/rows_text.hpp"
#include "impl/screen.hpp"
#include "impl/story_text.hpp"
#include "impl/summary_text.hpp"
#endif
