// Breakdowns and differences for people: the top rows, and a remainder that makes them add up.
#pragma once

#include "../analysis/diff.hpp"
#include "screen.hpp"

HIGHWATER_DETAIL_BEGIN

HIGHWATER_DETAIL_API bool write_text(const sink& target, const breakdown& item, const text_style& style = {});
HIGHWATER_DETAIL_API bool write_text(const sink& target, const difference& item, const text_style& style = {});

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/rows_text.hpp"
#endif
