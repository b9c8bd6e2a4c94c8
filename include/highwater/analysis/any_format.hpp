// Breakdowns and advice for a document of whichever format.
#pragma once

#include "poplar_advice.hpp"
#include "xla_advice.hpp"

HIGHWATER_DETAIL_BEGIN

HIGHWATER_DETAIL_API outcome<breakdown> break_down(const any_document& doc, const breakdown_options& options = {});
HIGHWATER_DETAIL_API advice advise(const any_document& doc);
/// Only an XLA dump can be held to a budget.
HIGHWATER_DETAIL_API advice advise(const any_document& doc, const advice_options& options);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "figures/any_format.hpp"
#endif
