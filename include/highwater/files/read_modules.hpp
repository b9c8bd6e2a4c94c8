// From files to modules, with the siblings of a split dump joined.
#pragma once

#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "../input/find_modules.hpp"
#include "find_files.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline outcome<std::vector<module_source>> modules_in_file(const std::string& path, const read_options& options) {
  auto text = read_file(path, options);
  if (!text) return text.error();
  return find_modules(std::move(*text));
}

// Checkpoints and object files can be huge, so only their first bytes are read.
inline bool may_be_text(const std::string& path) {
  const open_file file(std::fopen(path.c_str(), "rb"));
  char head[1024];
  return file && !looks_binary({head, std::fread(head, 1, sizeof head, file.get())});
}

inline void join_sibling(module_source& dump, const std::string& path, const read_options& options) {
  auto found = modules_in_file(path, options);
  if (!found) {
    dump.problems.push_back(found.error());
  } else if (found->size() != 1 || found->front().format != format::xla) {
    dump.problems.emplace_back(error_code::wrong_format, path, "expected one part of a split dump");
  } else {
    for (source& text : found->front().texts) dump.texts.push_back(std::move(text));
  }
}

}  // namespace detail

/// The modules in a group's files: one for a dump, any number for a log, none for an incidental file.
inline outcome<std::vector<module_source>> read_modules(const file_group& group, const read_options& options = {}) {
  const std::vector<module_source> none;
  if (group.paths.empty() || (group.incidental && !detail::may_be_text(group.paths.front()))) return none;
  auto found = detail::modules_in_file(group.paths.front(), options);
  if (!found && group.incidental) return none;
  if (!found || found->size() != 1 || found->front().format != format::xla) return found;

  module_source& dump = found->front();
  for (std::size_t i = 1; i < group.paths.size(); ++i) detail::join_sibling(dump, group.paths[i], options);
  if (options.module_text && detail::is_file(group.module_text)) {
    auto text = read_file(group.module_text, options);
    if (text) text = detail::clean_module_text(std::move(*text));
    if (text) dump.module_text = std::move(*text);
    if (!text) dump.problems.push_back(text.error());
  }
  return found;
}

/// Every module at a path, all in memory at once. A file that cannot be read fails the whole call; to carry on
/// past one, or to go through a large folder, use `find_files` and read each group.
inline outcome<std::vector<module_source>> read_modules(const std::string& path, const read_options& options = {}) {
  const auto groups = find_files(path);
  if (!groups) return groups.error();
  std::vector<module_source> all;
  for (const file_group& group : *groups) {
    auto found = read_modules(group, options);
    if (!found) return found;
    for (module_source& item : *found) all.push_back(std::move(item));
  }
  if (all.empty()) return problem(error_code::wrong_format, path, "found no dump, report or message in this folder");
  return all;
}

HIGHWATER_DETAIL_END
