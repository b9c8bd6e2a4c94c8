// Advice for an out-of-memory message.
#pragma once

#include "finding.hpp"
#include "xla_breakdown.hpp"

HIGHWATER_DETAIL_BEGIN

/// What to do for its cause, and the findings that its listed buffers support, such as padding.
HIGHWATER_DETAIL_API advice advise(const oom::document& doc);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "failures/list_advice.hpp"
#endif
