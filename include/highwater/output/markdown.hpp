// A difference as a Markdown table, for a pull request.
#pragma once

#include "rows_text.hpp"

HIGHWATER_DETAIL_BEGIN

/// Of the style, only `top` matters.
HIGHWATER_DETAIL_API bool write_markdown(const sink& target, const difference& item, const text_style& style = {});

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/markdown.hpp"
#endif
