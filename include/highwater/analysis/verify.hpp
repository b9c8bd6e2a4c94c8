// Whether a memory plan or a report is consistent with itself.
#pragma once

#include <vector>

#include "poplar_breakdown.hpp"

HIGHWATER_DETAIL_BEGIN

/// The document's own problems, and live values that share bytes. O(n log n).
HIGHWATER_DETAIL_API std::vector<problem> verify(const xla::document& doc);

/// The document's own problems, or if it has none, totals that their parts do not add up to.
HIGHWATER_DETAIL_API std::vector<problem> verify(const poplar::document& doc);

/// A message promises nothing that could be checked beyond its syntax.
HIGHWATER_DETAIL_API std::vector<problem> verify(const oom::document& doc);
HIGHWATER_DETAIL_API std::vector<problem> verify(const any_document& doc);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "comparing/verify.hpp"
#endif
