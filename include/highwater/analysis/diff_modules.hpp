// What changed between two runs, each of any number of modules.
#pragma once

#include <functional>
#include <string>

#include "any_format.hpp"
#include "budget.hpp"
#include "catalog.hpp"
#include "diff.hpp"

HIGHWATER_DETAIL_BEGIN

struct diff_options : private detail::extensible {
  breakdown_options view;   ///< by default, grouped by `stable_keys`
  std::string module_name;  ///< only this one, as `module_index` takes it
  task_runner runner;
  /// Called once for each problem that shows only when a module is opened, such as an HLO text from another run.
  std::function<void(const problem&)> on_problem;
};

/// With several modules on a side, the top rows are the modules, matched as by `match_modules`.
HIGHWATER_DETAIL_API outcome<difference> diff_modules(const catalog& before, const catalog& after,
                                                      const diff_options& options = {});

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "comparing/diff_modules.hpp"
#endif
