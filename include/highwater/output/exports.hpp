// Formats for tools that people already have: a spreadsheet, Perfetto, pprof and flame graphs.
#pragma once

#include "../advice/analyzer.hpp"
#include "../analysis/gate.hpp"
#include "sink.hpp"

HIGHWATER_DETAIL_BEGIN

/// Every value of every space, every phase, or every buffer. An empty cell is unknown, and none is a formula.
HIGHWATER_DETAIL_API bool write_csv(const sink& target, analyzer& subject);
HIGHWATER_DETAIL_API bool write_csv(const sink& target, const any_document& doc);

/// Whether there is anything to put in a trace: a dump's steps, or a report's phases.
HIGHWATER_DETAIL_API bool has_trace(const any_document& doc);

/// For a dump: the schedule, and for each space its counters, its peak and the values' lifetimes. For a Poplar report:
/// the phases, and how many tiles each keeps busy. For a message: a trace with no events.
HIGHWATER_DETAIL_API bool write_perfetto(const sink& target, analyzer& subject);
HIGHWATER_DETAIL_API bool write_perfetto(const sink& target, const any_document& doc);

HIGHWATER_DETAIL_API bool write_pprof(const sink& target, const profile& item);

/// The module is the root of every stack.
HIGHWATER_DETAIL_API bool write_folded(const sink& target, const profile& item);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/csv.hpp"
#include "impl/folded.hpp"
#include "impl/perfetto.hpp"
#include "impl/pprof.hpp"
#endif
