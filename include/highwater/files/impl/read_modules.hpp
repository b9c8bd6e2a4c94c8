// Reads a group's first file, and if that is a dump, adds its other parts, its HLO text and its usage report.
#pragma once

#include <cstddef>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "../../input/shared/modules.hpp"
#include "../read.hpp"
#include "find_files.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline outcome<std::vector<module_source>> with_shortcuts(outcome<std::vector<module_source>> found,
                                                          const read_options& options) {
  for (std::size_t i = 0; found && i < found->size(); ++i) (*found)[i].internal.figures_only = !options.module_text;
  return found;
}

inline outcome<std::vector<module_source>> modules_in_file(const std::string& path, const read_options& options) {
  auto text = read_file(path, options);
  if (!text) return text.error();
  return with_shortcuts(find_modules(std::move(*text)), options);
}

// Many kinds of protobuf start alike, so one under another name than XLA's counts only if it proves to be ours.
inline bool is_surely_ours(const source& bytes, const outcome<std::vector<module_source>>& found) {
  const proto::content kind = proto::identify(bytes.text());
  if (kind != proto::content::assignment) return found || kind == proto::content::hlo_proto;
  bool has_slice = false;
  return proto::parse(bytes.text(), [&has_slice](const xla::value&) { has_slice = true; }) && has_slice;
}

inline outcome<std::vector<module_source>> modules_in_stray_proto(const std::string& path,
                                                                  const read_options& options) {
  const auto bytes = read_file(path, options);
  const bool is_named = has_name_of_a_proto(path);
  if (!bytes && (is_named || bytes.error().code != error_code::limit_exceeded)) return bytes.error();
  if (!bytes) return std::vector<module_source>();
  auto found = with_shortcuts(find_modules(*bytes), options);
  // A sound profile or module can lack an assignment, unless XLA dumped it as optimized.
  const bool holds_none =
      found.error().code == error_code::wrong_format && is_proto(bytes->text()) && !(is_named && is_named_by_xla(path));
  return holds_none || (!is_named && !is_surely_ours(*bytes, found)) ? std::vector<module_source>() : found;
}

// What a file that was only met in a folder holds. Checkpoints and object files can be huge, so a look at their ends
// comes first. Holding nothing of ours is no error, but failing to look is.
inline outcome<std::vector<module_source>> modules_in_other_file(const std::string& path, const read_options& options) {
  const std::vector<module_source> none;
  const auto head = read_head(path, 1024);
  if (!head) return head.error();
  // XProf leaves this empty file to mark a profile that has no module.
  if (head->empty() && base_name(path) == "NO_MODULE.hlo_proto.pb") return none;
  if (is_executable(*head)) return modules_in_file(path, options);
  if (has_name_of_a_proto(path) || is_proto(*head)) {
    auto found = modules_in_stray_proto(path, options);
    if (!found || !found->empty() || has_name_of_a_proto(path)) return found;
  }
  // The output of `write_records` quotes the lines that a dump is known by.
  if (starts_with(*head, "{\"record\":\"")) return none;
  if (!has_name_of_a_log(path)) {
    // Checkpoints are zip and zstd files under all sorts of names.
    const outcome<bool> is_binary = compression_remedy(*head) != nullptr ? outcome<bool>(true) : is_binary_file(path);
    if (!is_binary) return is_binary.error();
    if (*is_binary) return none;
  }
  auto text = read_file(path, options);
  if (!text) return text.error();
  return modules_in_any_text(std::move(*text));
}

// Empty if XLA would not have written one beside these files.
inline std::string proto_beside(const file_group& group) {
  const auto name = parse_dump_name(group.paths.front());
  return name && name->ending == ".txt" ? join(name->stem, proto_ending) : std::string();
}

inline void join_proto_beside(module_source& dump, const std::string& path, const read_options& options) {
  const auto bytes = read_file(path, options);
  if (!bytes) return dump.problems.push_back(bytes.error());
  lean_vector<xla::allocation> allocations;
  // Some releases write it with no assignment, which is no error to a callback that takes the program.
  const result parsed = proto::parse(
      bytes->text(), [](const proto::program&) {}, [&](const xla::allocation& item) { allocations.push_back(item); });
  if (!parsed) return dump.problems.push_back(problem_in_proto(*bytes, parsed.error));
  dump.internal.proto_file = path;
  dump.internal.proto_allocations = std::move(allocations);
}

// The totals need only the first line of the HLO text, and of the usage report.
inline void join_siblings(module_source& dump, const file_group& group, const read_options& options) {
  const auto head_of = [](const std::string& path, std::size_t limit, bool one_line) -> outcome<source> {
    auto head = read_head(path, limit, one_line);
    if (!head) return head.error();
    return source(std::move(*head), path);
  };
  if (is_there(group.module_text)) {
    auto text =
        options.module_text ? read_file(group.module_text, options) : head_of(group.module_text, longest_line, true);
    if (text) text = clean_module_text(std::move(*text));
    if (text) (options.module_text ? dump.module_text : dump.internal.module_header) = std::move(*text);
    if (!text) dump.problems.push_back(text.error());
  }
  if (const std::string path = proto_beside(group); is_there(path)) join_proto_beside(dump, path, options);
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

// One module for a dump, any number for a log, and none for a file that was only met in a folder.
inline outcome<std::vector<module_source>> modules_in_group(const file_group& group, const read_options& options) {
  if (group.obstacle) return *group.obstacle;
  auto found = (group.incidental ? modules_in_other_file : modules_in_file)(group.paths.front(), options);
  if (!found || found->size() != 1 || found->front().format != format::xla || found->front().usage_report) return found;

  module_source& dump = found->front();
  if (is_module_text(dump.texts.front().text()) && !parse_dump_name(group.paths.front())) {
    if (group.incidental && is_named_by_xla(group.paths.front())) dump.missing = no_assignment(group.paths.front());
    return found;
  }
  for (std::size_t i = 1; i < group.paths.size(); ++i) join_sibling(dump, group.paths[i], options);
  join_siblings(dump, group, options);
  return found;
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<std::vector<module_source>> read_modules(const std::string& path,
                                                                      const read_options& options) {
  const auto found_files = detail::find_files(path);
  if (!found_files) return found_files.error();
  std::vector<module_source> all;
  for (const detail::file_group& group : found_files->groups) {
    auto found = detail::modules_in_group(group, options);
    if (!found) return found;
    for (module_source& item : *found) all.push_back(std::move(item));
  }
  if (all.empty()) return problem(error_code::wrong_format, path, "found no dump, report or message in this folder");
  return all;
}

HIGHWATER_DETAIL_END
