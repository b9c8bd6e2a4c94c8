// From a path to the files of each module, by name alone.
#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "../input/file_names.hpp"
#include "read_file.hpp"

HIGHWATER_DETAIL_BEGIN

/// Files that are read together: the siblings of a dump, or a single file of any kind.
struct file_group : private detail::extensible {
  std::vector<std::string> paths;
  std::string module_text;  ///< where the HLO text would be
  bool incidental = false;  ///< only met in a folder, so it is no error if it holds nothing of ours
};

namespace detail {

inline bool is_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

template <class Exists>
file_group siblings_of(std::string_view stem, Exists exists) {
  file_group group;
  for (const std::string_view suffix : dump_suffixes) {
    std::string path = join(stem, suffix);
    if (exists(path)) group.paths.push_back(std::move(path));
  }
  group.module_text = module_text_name(stem);
  return group;
}

inline file_group single_file(const std::string& path, bool incidental) {
  file_group group;
  group.paths.push_back(path);
  group.incidental = incidental;
  return group;
}

inline outcome<std::vector<std::string>> list_files(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code why;
  using walker = std::filesystem::recursive_directory_iterator;
  const auto options = std::filesystem::directory_options::skip_permission_denied;
  for (walker entry(folder, options, why); !why && entry != walker(); entry.increment(why)) {
    std::error_code ignored;
    if (entry->is_regular_file(ignored)) files.push_back(entry->path().string());
  }
  if (why) return file_problem(folder, "list it", why);
  std::sort(files.begin(), files.end());
  return files;
}

// A dump folder is mostly XLA's other output, which is large and never holds allocations. That is opened only if
// nothing has a dump's name.
inline std::vector<file_group> group_files(const std::vector<std::string>& files) {
  std::vector<file_group> groups;
  const auto exists = [&files](const std::string& path) {
    return std::binary_search(files.begin(), files.end(), path);
  };
  for (const std::string& path : files) {
    const auto stem = dump_stem(path);
    // The allocations' file starts a group, and any other only if those before it are missing.
    if (!stem || (!ends_with(path, allocations_suffix) && exists(join(*stem, allocations_suffix)))) continue;
    file_group group = siblings_of(*stem, exists);
    if (group.paths.front() == path) groups.push_back(std::move(group));
  }
  const bool has_dumps = !groups.empty();
  for (const std::string& path : files) {
    const bool from_xla = !module_number_part(base_name(path)).empty();
    if (!dump_stem(path) && !(has_dumps && from_xla)) groups.push_back(single_file(path, true));
  }
  return groups;
}

inline file_group group_for_file(const std::string& path) {
  const auto exists = [&path](const std::string& other) { return other == path || is_file(other); };
  if (const auto stem = dump_stem(path)) return siblings_of(*stem, exists);

  const std::string stem = companion_stem(path);
  if (!stem.empty() && is_file(join(stem, allocations_suffix))) return siblings_of(stem, is_file);
  return single_file(path, false);
}

}  // namespace detail

/// Lists what to read for a file, a folder searched in depth, or `-`. The groups can be read in parallel.
inline outcome<std::vector<file_group>> find_files(const std::string& path) {
  if (path == "-") return std::vector<file_group>{detail::single_file(path, false)};
  std::error_code why;
  const auto status = std::filesystem::status(path, why);
  if (why) return detail::file_problem(path, "open it", why);
  if (!std::filesystem::is_directory(status)) return std::vector<file_group>{detail::group_for_file(path)};
  const auto files = detail::list_files(path);
  if (!files) return files.error();
  return detail::group_files(*files);
}

HIGHWATER_DETAIL_END
