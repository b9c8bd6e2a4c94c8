// All the modules of one run, such as a dump folder or a saved summary, and what was there but could not be read.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "summary.hpp"

HIGHWATER_DETAIL_BEGIN

/// Calls `task` once for each number below `count`, in any order, and returns when all are done. The library starts
/// no thread, so this is how a caller lends it some. An empty one runs the tasks in turn.
using task_runner = std::function<void(std::size_t count, const std::function<void(std::size_t)>& task)>;

struct catalog_entry : private detail::extensible {
  std::string label;  ///< as `rank` gives it: `jit_step`, `jit_step#2`
  highwater::summary summary;
  std::vector<problem> problems;
  /// Gives the document, which a large folder reads again each time. Empty for a saved summary.
  std::function<outcome<any_document>()> open;
  std::size_t place = 0;  ///< in the order in which the modules were found
  bool newest = false;    ///< true of the latest compile, where there are several of one name
};

struct catalog : private detail::extensible {
  std::string path;
  bool is_folder = false;
  std::vector<catalog_entry> modules;  ///< largest first
  std::vector<problem> unreadable;     ///< with what may hold a module, and gave none
  std::vector<std::string> files;      ///< all that belong to a module, read or not
  std::vector<std::string> notes;      ///< what was left out, and which compile is the newest
};

namespace detail {

inline void run_tasks(const task_runner& runner, std::size_t count, const std::function<void(std::size_t)>& task) {
  if (runner) return runner(count, task);
  for (std::size_t index = 0; index < count; ++index) task(index);
}

inline std::vector<summary> summaries_of(const catalog& run) {
  std::vector<summary> all;
  all.reserve(run.modules.size());
  for (const catalog_entry& entry : run.modules) all.push_back(entry.summary);
  return all;
}

inline void rank_entries(catalog& run) {
  std::vector<catalog_entry> ranked;
  for (ranked_module& item : rank(summaries_of(run))) {
    ranked.push_back(std::move(run.modules[item.index]));
    ranked.back().label = std::move(item.label);
    ranked.back().place = item.index;
  }
  run.modules = std::move(ranked);
}

// TensorFlow and PyTorch/XLA put counters in a name, and they move at each change to the program:
// `SyncTensorsGraph.2199` and `a_inference_step_48__.57` become `SyncTensorsGraph.` and `a_inference_step___.`.
inline std::string without_counters(std::string_view name) {
  const auto is_separator = [](char c) { return c == '.' || c == '_'; };
  std::string out;
  for (cursor in(name); !in.empty();) {
    out += *in.at++;
    cursor after = in;
    while (is_digit(after.front())) ++after.at;
    if (is_separator(out.back()) && (after.empty() || is_separator(after.front()))) in = after;
  }
  return out;
}

}  // namespace detail

/// A catalog with no documents, such as a baseline's.
inline catalog catalog_of(std::vector<summary> modules, std::string path = "input") {
  catalog out;
  out.path = std::move(path);
  for (summary& item : modules) out.modules.emplace_back().summary = std::move(item);
  detail::rank_entries(out);
  return out;
}

/// The place in `modules` of a label, or else of the start of a file's name, such as `module_0012`.
inline outcome<std::size_t> find_module(const catalog& run, std::string_view name) {
  const std::string file_start = detail::join("/", name, ".");
  for (const bool by_label : {true, false}) {
    for (std::size_t i = 0; i < run.modules.size(); ++i) {
      const catalog_entry& entry = run.modules[i];
      if (by_label ? entry.label == name : detail::contains("/" + entry.summary.file, file_start)) return i;
    }
  }
  std::string message = detail::join("there is no module `", name, "`; the largest are");
  for (std::size_t i = 0; i < run.modules.size() && i < 5; ++i) message += (i == 0 ? " " : ", ") + run.modules[i].label;
  return problem(error_code::bad_request, run.path, message);
}

/// For each module of `after`, the place of the same program in `before`, if it is there. Modules match by name, and
/// then by name without its counters. Several of one name match in order of size, those of one back end first.
inline std::vector<maybe<std::size_t>> match_modules(const catalog& before, const catalog& after) {
  std::vector<maybe<std::size_t>> matches(after.modules.size());
  std::vector<bool> taken(before.modules.size());
  for (const bool exact_name : {true, false}) {
    for (const bool same_backend : {true, false}) {
      const auto key_of = [&](const summary& item) {
        return std::make_tuple(exact_name ? item.name : detail::without_counters(item.name), item.format,
                               same_backend ? item.backend : nothing);
      };
      std::multimap<decltype(key_of(summary())), std::size_t> waiting;
      for (std::size_t i = 0; i < taken.size(); ++i) {
        if (!taken[i]) waiting.emplace(key_of(before.modules[i].summary), i);
      }
      for (std::size_t i = 0; i < matches.size(); ++i) {
        if (matches[i]) continue;
        const auto wanted = key_of(after.modules[i].summary);
        const auto largest = waiting.lower_bound(wanted);
        if (largest == waiting.end() || largest->first != wanted) continue;
        matches[i] = largest->second;
        taken[largest->second] = true;
        waiting.erase(largest);
      }
    }
  }
  return matches;
}

HIGHWATER_DETAIL_END
