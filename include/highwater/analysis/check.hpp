// The result of checking modules: whether they are sound, and within their limits.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "budget.hpp"
#include "diff.hpp"

HIGHWATER_DETAIL_BEGIN

struct module_check : private detail::extensible {
  std::string name;
  std::vector<problem> problems;  ///< from `verify`
  std::vector<verdict> verdicts;
  std::optional<breakdown> culprits;  ///< what holds the memory, for a module over a limit
  std::optional<difference> growth;   ///< or what grew, if the baseline is a dump
  std::vector<std::string> notes;

  bool passed() const {
    return problems.empty() &&
           std::all_of(verdicts.begin(), verdicts.end(), [](const verdict& v) { return v.passed(); });
  }
};

HIGHWATER_DETAIL_END
