// Sorts files into groups by their names alone, since a dump folder can hold tens of thousands. Whatever may be a
// module and cannot be read becomes a group with an obstacle, so that nobody overlooks it.
#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "../../input/shared/protos.hpp"
#include "../../support/ordered_map.hpp"
#include "../read.hpp"
#include "list_folder.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Files that are read together: the siblings of a dump, or a single file of any kind.
struct file_group {
  std::vector<std::string> paths;
  std::string module_text;          // where the HLO text would be
  std::string usage_report;         // XLA's memory usage report, if there is one
  bool incidental = false;          // only met in a folder, so it is no error if it holds nothing of ours
  std::optional<problem> obstacle;  // why what may be a module cannot be read, as with a locked folder or a packed file
};

// True of a link to nowhere too, so that reading it fails aloud.
inline bool is_there(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
}

template <class Exists>
file_group siblings_of(const sibling_name& name, Exists exists) {
  file_group group;
  for (const std::string_view part : dump_parts) {
    std::string path = name.with_part(part);
    if (exists(path)) group.paths.push_back(std::move(path));
  }
  group.module_text = name.with_part({});
  if (exists(name.with_part(usage_part))) group.usage_report = name.with_part(usage_part);
  return group;
}

inline file_group single_file(const std::string& path, bool incidental) {
  file_group group;
  group.paths.push_back(path);
  group.incidental = incidental;
  return group;
}

inline file_group blocked_by(problem obstacle) {
  file_group group = single_file(obstacle.file, true);
  group.obstacle = std::move(obstacle);
  return group;
}

// The name that a packed file has when it is unpacked.
inline maybe<std::string_view> unpacked_name(std::string_view path) {
  for (const std::string_view ending : {".gz", ".zst", ".xz", ".bz2", ".lz4", ".zip", ".7z", ".tar", ".tgz"}) {
    if (ends_with(path, ending)) return path.substr(0, path.size() - ending.size());
  }
  return nothing;
}

// `train.log.gz` and `dump.zip` may hold a module, and `trace.json.gz` and `shard.npy.zst` do not.
inline bool may_unpack_to_a_module(std::string_view unpacked) {
  const std::string_view without_type = unpacked.substr(0, unpacked.rfind('.'));  // a log can be JSON
  if (has_name_of_a_proto(unpacked) || ends_with(without_type, "log") || ends_with(without_type, "logs")) return true;
  for (const std::string_view ending :
       {".json", ".jsonl", ".csv", ".tsv", ".pb", ".prof", ".npy", ".pkl", ".tfrecord"}) {
    if (ends_with(unpacked, ending)) return false;
  }
  return true;
}

inline problem no_assignment(const std::string& path) {
  return {
      error_code::truncated, path,
      join("this module has no *-", allocations_part, ".txt: ",
           unpacked_name(path) ? "unpack its compressed proto, or use `python -m highwater`, which reads gzip and xz"
                               : "XLA is still compiling it, or stopped, or the file was not copied")};
}

// Sorts the files of a folder into dumps, other files that are worth opening, and obstacles.
class file_grouper {
 public:
  explicit file_grouper(const std::vector<std::string>& files) : files_(files) {
    for (const std::string& path : files) add_dump(path);
    for (const std::string& path : files) {
      if (!parse_dump_name(path)) is_named_by_xla(path) ? add_other_output(path) : add_other_file(path);
    }
    for (const auto& [compile, path] : unassigned_) {
      if (compiles_.count(compile) != 0) continue;
      groups.push_back(can_plan(path) ? single_file(path, true) : blocked_by(no_assignment(path)));
    }
  }

  lean_vector<file_group> groups;

 private:
  bool exists(std::string_view path) const { return std::binary_search(files_.begin(), files_.end(), path); }

  static bool can_plan(const std::string& path) {
    const auto head = read_head(path, 1024);
    return head && is_module_text(*head) && is_scheduled_text(*head);
  }

  // Without the allocations, the module's own plan says more than a dump's other files do.
  bool is_planned_instead(const sibling_name& name) const {
    const std::string text = name.with_part({});
    return !exists(name.with_part(allocations_part)) && is_named_by_xla(text) && exists(text) && can_plan(text);
  }

  // The first of a dump's files that is there starts its group.
  void add_dump(const std::string& path) {
    const auto name = parse_dump_name(path);
    if (!name) return;
    if (const auto unpacked = unpacked_name(path)) {
      if (!exists(*unpacked)) groups.push_back(blocked_by(is_packed(path)));
    } else if (name->part == allocations_part ||
               (!exists(name->with_part(allocations_part)) && !is_planned_instead(*name))) {
      file_group group = siblings_of(*name, [this](const std::string& other) { return exists(other); });
      if (group.paths.front() == path) groups.push_back(std::move(group));
    } else {
      return;
    }
    if (!is_named_by_xla(path)) return;
    compiles_.insert(compile_of(path));
    numbers_.insert(up_to_number(path));
  }

  // A dump folder is mostly XLA's other output, which is large and never holds allocations. It matters only where
  // a module has no dump: then the dump may have been renamed, or never written.
  void add_other_output(const std::string& path) {
    // A TPU's compiler dumps the second when it runs out of memory.
    const bool is_optimized =
        contains(base_name(path), optimized_stage) || ends_with(path, ".oom_intermediate_module.txt");
    if (is_proto_of_dump(path)) {
      // Beside the text of its name it is held to that. Any other may be from another run, and is a module of its own.
      if (!exists(join(*stem_of(path), "-", allocations_part, ".txt"))) groups.push_back(single_file(path, true));
      compiles_.insert(compile_of(path));
      return;
    }
    if (numbers_.count(up_to_number(path)) != 0 && (!is_optimized || compiles_.count(compile_of(path)) != 0)) return;
    const auto head = read_head(path, 1024);
    if (!head || contains(*head, "BufferAssignment:") || is_lone_usage_report(path)) {
      groups.push_back(single_file(path, true));
      compiles_.insert(compile_of(path));
    } else if (is_optimized) {
      // The HLO text is the one to name, if it is there.
      const auto entry = unassigned_.try_emplace(compile_of(path), path).first;
      if (ends_with(path, join(optimized_stage, ".txt"))) entry->second = path;
    }
  }

  static bool is_proto_of_dump(std::string_view path) { return ends_with(path, join(optimized_stage, proto_ending)); }

  // The proto says more, if that is there too.
  bool is_lone_usage_report(const std::string& path) const {
    const auto name = parse_sibling_name(path);
    return name && name->part == usage_part && name->ending == ".txt" && !exists(join(name->stem, proto_ending)) &&
           !is_planned_instead(*name);
  }

  void add_other_file(const std::string& path) {
    if (has_name_of_a_cache_entry(path)) {
      const auto head = read_head(path, 4);
      const std::string folder = path.substr(0, path.size() - base_name(path).size());
      if (head && compression_remedy(*head) != nullptr) {
        if (caches_.insert(folder)) groups.push_back(blocked_by(is_cache(folder)));
        return;
      }
    }
    const auto unpacked = unpacked_name(path);
    const bool is_text_of_dump =
        ends_with(path, ".txt") &&
        exists(join(std::string_view(path).substr(0, path.size() - 4), "-", allocations_part, ".txt"));
    if (is_text_of_dump) return;
    if (!unpacked) return groups.push_back(single_file(path, true));
    // An archive beside what it unpacks to, such as `dump.tar.gz` beside `dump/`, was unpacked already.
    const std::string plain(unpacked_name(*unpacked).value_or(*unpacked));
    if (may_unpack_to_a_module(plain) && !is_there(plain)) groups.push_back(blocked_by(is_packed(path)));
  }

  static std::string_view up_to_number(std::string_view path) {
    return path.substr(0, path.size() - base_name(path).size() + module_number_part(base_name(path)).size());
  }

  static problem is_packed(const std::string& path) {
    return {error_code::unreadable, path,
            "this is a packed file (gzip, zip or the like); unpack it, or move it away. `python -m highwater` reads "
            "gzip and xz"};
  }

  static problem is_cache(const std::string& folder) {
    return {error_code::unreadable, folder,
            "this is JAX's compilation cache, which is packed; read it with `python -m highwater`"};
  }

  const std::vector<std::string>& files_;
  ordered_set<std::string> compiles_;      // those that have a dump
  ordered_set<std::string> caches_;        // folders, each of which is named once
  ordered_set<std::string_view> numbers_;  // their paths up to the number, which is quicker to look up
  ordered_map<std::string, std::string> unassigned_;
};

inline file_group group_for_file(const std::string& path) {
  const auto name = parse_sibling_name(path);
  const bool has_dump = name && (name->is_dump() || is_there(name->with_part(allocations_part)));
  const file_group siblings = has_dump ? siblings_of(*name, is_there) : file_group();
  return siblings.paths.empty() ? single_file(path, false) : siblings;
}

struct found_files {
  bool is_folder = false;
  std::vector<std::string> in_folder;
  lean_vector<file_group> groups;  // they can be read in parallel
};

// What to read for a file, a folder searched in depth, or `-`.
inline outcome<found_files> find_files(const std::string& path) {
  std::error_code why;
  const bool is_folder = path != "-" && std::filesystem::is_directory(std::filesystem::status(path, why));
  if (why) return file_problem(path, "open it", why);
  if (!is_folder) return found_files{false, {}, {group_for_file(path)}};
  const folder_listing listing = list_folder(path);
  found_files out{true, listing.files, file_grouper(listing.files).groups};
  for (const problem& obstacle : listing.obstacles) out.groups.push_back(blocked_by(obstacle));
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_END
