// All the modules of one run, such as a dump folder or a saved summary, and what was there but could not be read.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "summary.hpp"

HIGHWATER_DETAIL_BEGIN

enum class audience {
  library,       ///< a caller in C++, C or Python
  command_line,  ///< a user of the `highwater` command
};

/// Calls `task` once for each number below `count`, in any order, and returns when all are done. The library starts
/// no thread, so this is how a caller lends it some. An empty one runs the tasks in turn.
using task_runner = std::function<void(std::size_t count, const std::function<void(std::size_t)>& task)>;

struct catalog_entry : private detail::extensible {
  catalog_entry() = default;
  HIGHWATER_DETAIL_SHARED_COPIES(catalog_entry)

  std::string label;  ///< as `rank` gives it: `jit_step`, `jit_step#2`
  highwater::summary summary;
  std::vector<problem> problems;
  std::size_t order_found = 0;  ///< 0 for the first in its file or folder, whatever its rank
  maybe<bytes> budget;          ///< the capacity in a log that says that this program ran out of memory

  /// A large folder keeps no documents, and reads this one again at each call. So keep the result for as long as you
  /// use any part of it. A saved summary has no document.
  HIGHWATER_DETAIL_API outcome<any_document> open() const;

 private:
  friend auto& opener_of(catalog_entry& entry) { return entry.opener_; }
  friend bool has_document(const catalog_entry& entry) { return bool(entry.opener_); }
  std::function<outcome<any_document>()> opener_;
};

namespace detail {

// From now on, the entry gives this document.
inline void keep_document(catalog_entry& entry, const any_document& doc) {
  opener_of(entry) = [doc]() -> outcome<any_document> { return doc; };
}

}  // namespace detail

struct catalog : private detail::extensible {
  catalog() = default;
  HIGHWATER_DETAIL_SHARED_COPIES(catalog)

  std::string path;
  bool is_folder = false;
  std::vector<catalog_entry> modules;  ///< largest first, except that one which a log names comes before all
  std::vector<problem> unreadable;     ///< with what may hold a module, and gave none
  std::vector<std::string> files;      ///< all that belong to a module, read or not
  std::vector<std::string> notes;      ///< what was left out, and which compile is the newest
  highwater::audience audience = highwater::audience::library;  ///< of its notes, and of the answers about it
};

/// A catalog with no documents, such as that of the summaries from `read_baseline`.
HIGHWATER_DETAIL_API catalog make_catalog(std::vector<summary> modules, std::string path = "input");

/// The index in `modules` of a label, or else of the start of a file's name, such as `module_0012`.
HIGHWATER_DETAIL_API outcome<std::size_t> module_index(const catalog& run, std::string_view name);

/// What an answer about the first module must say about the rest: why that is first, and the catalog's own notes.
HIGHWATER_DETAIL_API std::vector<std::string> notes_on_first(const catalog& run);

/// For each module of `after`, the index of the same program in `before`, if it is there. Modules match by name, and
/// then by name without its counters. Several of one name match in order of size, those of one back end first.
HIGHWATER_DETAIL_API std::vector<maybe<std::size_t>> match_modules(const catalog& before, const catalog& after);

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

// Puts the largest first, and gives each its label.
HIGHWATER_DETAIL_API void rank_entries(catalog& run);

// Where a log in the catalog says which program ran out of memory.
HIGHWATER_DETAIL_API void put_named_module_first(catalog& run);

}  // namespace detail
HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "comparing/catalog.hpp"
#include "comparing/named_by_log.hpp"
#endif
