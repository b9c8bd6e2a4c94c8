// From a path to a document, in one call.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "../analysis/summary.hpp"
#include "read_modules.hpp"

HIGHWATER_DETAIL_BEGIN

/// The module at a path that `rank` would put first, as the command takes it. It can still have `problems()`.
inline outcome<any_document> read_document(const std::string& path, const read_options& options = {}) {
  auto modules = read_modules(path, options);
  if (!modules) return modules.error();
  if (modules->size() == 1) return make_document(std::move(modules->front()));
  std::vector<summary> summaries;
  for (const module_source& input : *modules) summaries.push_back(summarize(make_document(input)));
  return make_document(std::move((*modules)[rank(summaries).front().index]));
}

HIGHWATER_DETAIL_END
