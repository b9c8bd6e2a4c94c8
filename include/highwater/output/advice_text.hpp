// Advice and the results of checks, for people.
#pragma once

#include <vector>

#include "../analysis/check.hpp"
#include "rows_text.hpp"

HIGHWATER_DETAIL_BEGIN

HIGHWATER_DETAIL_API bool write_text(const sink& target, const advice& all, const text_style& style = {});

/// Every module that failed, and as many of the others as `top` allows.
HIGHWATER_DETAIL_API bool write_text(const sink& target, const std::vector<module_check>& modules,
                                     const text_style& style = {});

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/advice_text.hpp"
#endif
