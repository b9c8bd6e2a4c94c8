// From files to modules, with the siblings of a split dump joined.
#pragma once

#include <string>
#include <vector>

#include "../input/find_modules.hpp"
#include "find_files.hpp"

HIGHWATER_DETAIL_BEGIN

/// The modules in a group's files: one for a dump, any number for a log, none for an incidental file.
HIGHWATER_DETAIL_API outcome<std::vector<module_source>> read_modules(const file_group& group,
                                                                      const read_options& options = {});

/// Every module at a path, all in memory at once. A file that cannot be read fails the whole call; to carry on
/// past one, or to go through a large folder, use `read_catalog`.
HIGHWATER_DETAIL_API outcome<std::vector<module_source>> read_modules(const std::string& path,
                                                                      const read_options& options = {});

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/read_modules.hpp"
#endif
