// All the advice for an XLA module.
#pragma once

#include "padding_advice.hpp"
#include "story.hpp"

HIGHWATER_DETAIL_BEGIN

/// Covers the spaces in `device_bytes`, and leaves out what is too small to matter.
HIGHWATER_DETAIL_API advice advise(const xla::document& doc);

/// With a budget, it also applies the remedies one after another, until the plan fits or none helps.
HIGHWATER_DETAIL_API advice advise(const xla::document& doc, const advice_options& options);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "remedies/xla_advice.hpp"
#endif
