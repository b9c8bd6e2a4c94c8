// Reading a saved `summary --json`, which a repository can commit in place of a dump.
#pragma once

#include <vector>

#include "summary.hpp"

HIGHWATER_DETAIL_BEGIN

/// Whether this is JSON, and so meant as a baseline and not as a dump.
HIGHWATER_DETAIL_API bool is_baseline(const source& text);

/// The summaries that `write_json` saved, in this version or any earlier one.
HIGHWATER_DETAIL_API outcome<std::vector<summary>> read_baseline(const source& text);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "comparing/baseline.hpp"
#endif
