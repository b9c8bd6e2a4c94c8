// Advice on a Poplar report: a tile that overflows, ops on few tiles, and phases that only move data.
#pragma once

#include "finding.hpp"
#include "poplar_breakdown.hpp"

HIGHWATER_DETAIL_BEGIN

HIGHWATER_DETAIL_API advice advise(const poplar::document& doc);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "poplar/poplar_advice.hpp"
#endif
