// From a path to the files of each module, by their names.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "../xla/totals.hpp"
#include "read_file.hpp"

HIGHWATER_DETAIL_BEGIN

/// Files that are read together: the siblings of a dump, or a single file of any kind.
struct file_group : private detail::extensible {
  std::vector<std::string> paths;
  std::string module_text;   ///< where the HLO text would be
  bool incidental = false;   ///< only met in a folder, so it is no error if it holds nothing of ours
  std::string usage_report;  ///< XLA's memory usage report, if there is one
  /// Why what may be a module cannot be read, as with a locked folder or a packed file. `read_modules` returns it.
  std::optional<problem> obstacle;
};

/// Lists what to read for a file, a folder searched in depth, or `-`. The groups can be read in parallel.
HIGHWATER_DETAIL_API outcome<std::vector<file_group>> find_files(const std::string& path);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/find_files.hpp"
#endif
