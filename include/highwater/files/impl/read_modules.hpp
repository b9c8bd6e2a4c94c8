// Reads a group's first file, and if that is a dump, adds its other parts, its HLO text and its usage report.
#pragma once

#include <cstddef>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "../../input/impl/find_modules.hpp"
#include "../read_modules.hpp"
#include "find_files.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline outcome<std::vector<module_source>> modules_in_file(const std::string& path, const read_options& options) {
  auto text = read_file(path, options);
  if (!text) return text.error();
  auto found = find_modules(std::move(*text));
  for (std::size_t i = 0; found && i < found->size(); ++i)
    module_internals::shortcuts((*found)[i]).figures_only = !options.module_text;
  return found;
}

inline outcome<std::vector<module_source>> unless_it_holds_nothing(outcome<std::vector<module_source>> found) {
  const error_code code = found.error().code;
  if (code == error_code::wrong_format || code == error_code::empty_input) return std::vector<module_source>();
  return found;
}

// What a file that was only met in a folder holds. Checkpoints and object files can be huge, so a look at the first
// bytes comes first. Holding nothing of ours is no error, but failing to look is.
inline outcome<std::vector<module_source>> modules_in_stranger(const std::string& path, const read_options& options) {
  const std::vector<module_source> none;
  const auto head = read_head(path, 1024);
  if (!head) return head.error();
  const bool is_named_as_text = ends_with(path, ".txt") || ends_with(path, ".log");
  const bool is_named_as_proto = has_name_of_a_proto(path);
  if (is_proto(*head) && !is_named_as_proto) {
    // Many kinds of protobuf start alike, so this counts only if it proves to be ours.
    auto found = proto::identify(*head) != proto::content::assignment ? modules_in_file(path, options) : none;
    return found || proto::identify(*head) == proto::content::hlo_proto ? unless_it_holds_nothing(std::move(found))
                                                                        : none;
  }
  if (compression_remedy(*head) != nullptr ? !is_named_as_text : looks_binary(*head) && !is_named_as_proto) return none;
  // The output of `write_records` quotes the lines that a dump is known by.
  if (starts_with(*head, "{\"record\":\"") || (ends_with(path, ".pb") && !is_named_as_proto)) return none;
  auto found = modules_in_file(path, options);
  // A module that XLA has optimized must have its assignment.
  return is_named_by_xla(path) && is_named_as_proto ? found : unless_it_holds_nothing(std::move(found));
}

// The totals need only the first line of the HLO text, and of the usage report.
inline void join_companions(module_source& dump, const file_group& group, const read_options& options) {
  const auto head_of = [](const std::string& path, std::size_t limit, bool one_line) -> outcome<source> {
    auto head = read_head(path, limit, one_line);
    if (!head) return head.error();
    return source(std::move(*head), path);
  };
  if (is_there(group.module_text)) {
    auto text =
        options.module_text ? read_file(group.module_text, options) : head_of(group.module_text, longest_line, true);
    if (text) text = clean_module_text(std::move(*text));
    if (text)
      (options.module_text ? dump.module_text : module_internals::shortcuts(dump).module_header) = std::move(*text);
    if (!text) dump.problems.push_back(text.error());
  }
  if (group.usage_report.empty()) return;
  if (auto report = head_of(group.usage_report, 256, false)) dump.usage_report = std::move(*report);
}

inline void join_sibling(module_source& dump, const std::string& path, const read_options& options) {
  auto found = modules_in_file(path, options);
  if (!found) {
    dump.problems.push_back(found.error());
  } else if (found->size() != 1 || found->front().format != format::xla || found->front().usage_report) {
    dump.problems.emplace_back(error_code::wrong_format, path, "expected one part of a split dump");
  } else {
    for (source& text : found->front().texts) dump.texts.push_back(std::move(text));
    for (problem& item : found->front().problems) dump.problems.push_back(std::move(item));
  }
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<std::vector<module_source>> read_modules(const file_group& group,
                                                                      const read_options& options) {
  if (group.obstacle) return *group.obstacle;
  if (group.paths.empty()) return std::vector<module_source>();
  auto found = (group.incidental ? detail::modules_in_stranger : detail::modules_in_file)(group.paths.front(), options);
  if (!found || found->size() != 1 || found->front().format != format::xla || found->front().usage_report) return found;

  module_source& dump = found->front();
  for (std::size_t i = 1; i < group.paths.size(); ++i) detail::join_sibling(dump, group.paths[i], options);
  detail::join_companions(dump, group, options);
  return found;
}

HIGHWATER_DETAIL_API outcome<std::vector<module_source>> read_modules(const std::string& path,
                                                                      const read_options& options) {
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
