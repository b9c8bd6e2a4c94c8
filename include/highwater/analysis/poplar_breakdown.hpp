// What fills a Poplar graph or tile, and where the cycles go.
#pragma once

#include "breakdown.hpp"
#include "summary.hpp"

HIGHWATER_DETAIL_BEGIN

/// Bytes by `category` or by `vertex_type`, or cycles by any of `op`, `phase` and `activity`.
HIGHWATER_DETAIL_API outcome<breakdown> break_down(const poplar::document& doc, const breakdown_options& options = {});

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "poplar/poplar_breakdown.hpp"
#endif
