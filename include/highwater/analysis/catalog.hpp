// All the modules of one run, such as a dump folder or a saved summary, and what was there but could not be read.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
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
  maybe<bytes> budget;    ///< the capacity in a log that says that this program ran out of memory
};

struct catalog : private detail::extensible {
  std::string path;
  bool is_folder = false;
  std::vector<catalog_entry> modules;  ///< largest first, except that one which a log names comes before all
  std::vector<problem> unreadable;     ///< with what may hold a module, and gave none
  std::vector<std::string> files;      ///< all that belong to a module, read or not
  std::vector<std::string> notes;      ///< what was left out, and which compile is the newest
};

/// A catalog with no documents, such as a baseline's.
HIGHWATER_DETAIL_API catalog catalog_of(std::vector<summary> modules, std::string path = "input");

/// The place in `modules` of a label, or else of the start of a file's name, such as `module_0012`.
HIGHWATER_DETAIL_API outcome<std::size_t> find_module(const catalog& run, std::string_view name);

/// What an answer about the first module must say about the rest: why that is first, and the catalog's own notes.
HIGHWATER_DETAIL_API std::vector<std::string> notes_on_first(const catalog& run);

/// For each module of `after`, the place of the same program in `before`, if it is there. Modules match by name, and
/// then by name without its counters. Several of one name match in order of size, those of one back end first.
HIGHWATER_DETAIL_API std::vector<maybe<std::size_t>> match_modules(const catalog& before, const catalog& after);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "comparing/catalog.hpp"
#endif
