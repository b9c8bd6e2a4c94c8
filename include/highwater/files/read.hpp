// Reading a file, the modules at a path, and a whole run.
#pragma once

#include <string>
#include <vector>

#include "../analysis/catalog.hpp"
#include "../analysis/summary.hpp"
#include "../input/find_modules.hpp"
#include "../input/source.hpp"
#include "../xla/totals.hpp"

HIGHWATER_DETAIL_BEGIN

struct read_options : private detail::extensible {
  /// Map large files, which is several times faster than reading them. If a mapped file is cut short while it is
  /// in use, the process gets SIGBUS, and if it is rewritten, the text changes under the document. So choose this only
  /// for files that nobody is writing, or else handle the signal and ask `changed_file` when you are done.
  bool map = false;
  /// Also load a dump's HLO text, which source lines can need and a summary does not.
  bool module_text = true;
};

/// `-` is standard input.
HIGHWATER_DETAIL_API outcome<source> read_file(const std::string& path, const read_options& options = {});

/// Every module at a path, all in memory at once. A file that cannot be read fails the whole call; to carry on
/// past one, or to go through a large folder, use `read_catalog`.
HIGHWATER_DETAIL_API outcome<std::vector<module_source>> read_modules(const std::string& path,
                                                                      const read_options& options = {});

struct catalog_options : private detail::extensible {
  read_options reading;
  bool saved_summary = false;  ///< also take a saved `summary --json`, as a baseline can be
  task_runner runner;
  highwater::audience audience = highwater::audience::library;
};

/// Every module in a file, a folder searched in depth, or `-`. It is an error only if there is none that can be used.
HIGHWATER_DETAIL_API outcome<catalog> read_catalog(const std::string& path, const catalog_options& options = {});

/// The same for modules that are in memory, such as those from `find_modules`.
HIGHWATER_DETAIL_API outcome<catalog> make_catalog(std::vector<module_source> modules, std::string name = "input");

/// Whether writing to `path` would destroy one of the files that the catalog was read from, under any of its names.
HIGHWATER_DETAIL_API bool would_overwrite(const std::string& path, const catalog& run);

/// The module at a path that `rank` would put first, as the command takes it. It can still have `problems()`. If
/// other files could not be read, its notes say so.
HIGHWATER_DETAIL_API outcome<any_document> read_document(const std::string& path, const read_options& options = {});

namespace detail {

// For a catalog that outlasts a change of the working folder.
HIGHWATER_DETAIL_API void make_files_absolute(catalog& run);

}  // namespace detail
HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/find_files.hpp"
#include "impl/read_catalog.hpp"
#include "impl/read_file.hpp"
#include "impl/read_modules.hpp"
#endif
