// The gate, with a way to the budget for each dump that is over it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "../analysis/gate.hpp"
#include "analyzer.hpp"

HIGHWATER_DETAIL_BEGIN

struct module_check : gate_result {
  std::optional<highwater::advice> advice;
  maybe<std::uint64_t> largest_batch;  ///< that is predicted to fit the budget, if one is; for one device
};

/// As `run_gate`.
HIGHWATER_DETAIL_API outcome<std::vector<module_check>> check_modules(const catalog& run,
                                                                      const check_options& options = {});

/// Whether there is anything, and all of it passed.
HIGHWATER_DETAIL_API bool all_passed(const std::vector<module_check>& modules);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/check.hpp"
#endif
