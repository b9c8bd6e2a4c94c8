// Advice on arrays that a TPU's tiles inflate, from a dump or from an out-of-memory message.
#pragma once

#include "finding.hpp"
#include "xla_breakdown.hpp"

HIGHWATER_DETAIL_BEGIN

HIGHWATER_DETAIL_API advice advise(const oom::document& doc);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "remedies/padding_advice.hpp"
#endif
