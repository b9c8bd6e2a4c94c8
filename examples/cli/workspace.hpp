// The modules at a path, ranked. A large folder's documents are dropped once summarized, and read again if needed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <highwater/highwater.hpp>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <variant>
#include <vector>

#include "parallel.hpp"

namespace cli {

using document_pointer = std::shared_ptr<const hw::any_document>;

struct module_entry {
  std::string label;
  hw::summary summary;
  std::vector<hw::problem> problems;
  document_pointer kept;
  hw::file_group files;
  std::size_t place = 0;  // among the modules of those files
};

struct workspace {
  std::string path;
  std::vector<module_entry> modules;    // largest first
  std::vector<hw::problem> unreadable;  // files that gave no module
  bool is_folder = false;
};

enum class depth { summary, sources, verified };

inline hw::read_options reading(bool module_text) {
  hw::read_options options;
  options.map = true;
  options.module_text = module_text;
  return options;
}

inline void read_group(const hw::file_group& files, depth wanted, bool keep, workspace& out) {
  auto found = hw::read_modules(files, reading(keep && wanted != depth::summary));
  if (!found) return out.unreadable.push_back(found.error());
  for (std::size_t place = 0; place < found->size(); ++place) {
    auto doc = std::make_shared<const hw::any_document>(hw::make_document(std::move((*found)[place])));
    module_entry entry{{}, hw::summarize(*doc), {}, keep ? doc : nullptr, files, place};
    entry.problems =
        wanted == depth::verified ? hw::verify(*doc) : std::visit([](const auto& one) { return one.problems(); }, *doc);
    if (entry.summary.damaged && !size_of(entry.summary) && !entry.summary.buffers) {
      out.unreadable.insert(out.unreadable.end(), entry.problems.begin(), entry.problems.end());
    } else {
      out.modules.push_back(std::move(entry));
    }
  }
}

inline std::vector<hw::summary> summaries_of(const std::vector<module_entry>& modules) {
  std::vector<hw::summary> all;
  all.reserve(modules.size());
  for (const module_entry& entry : modules) all.push_back(entry.summary);
  return all;
}

inline void rank_modules(workspace& out) {
  std::vector<module_entry> ranked;
  for (hw::ranked_module& item : hw::rank(summaries_of(out.modules))) {
    ranked.push_back(std::move(out.modules[item.index]));
    ranked.back().label = std::move(item.label);
  }
  out.modules = std::move(ranked);
}

// `name` is a label from the ranking, or else the start of a file's name, such as module_0012.
inline std::optional<hw::problem> keep_only(workspace& out, const std::string& name) {
  auto found = std::find_if(out.modules.begin(), out.modules.end(),
                            [&](const module_entry& entry) { return entry.label == name; });
  if (found == out.modules.end()) {
    found = std::find_if(out.modules.begin(), out.modules.end(), [&](const module_entry& entry) {
      return ("/" + entry.summary.file).find("/" + name + ".") != std::string::npos;
    });
  }
  if (found != out.modules.end()) {
    out.modules = {*found};
    return std::nullopt;
  }
  std::string message = "there is no module `" + name + "`; the largest are";
  for (std::size_t i = 0; i < out.modules.size() && i < 5; ++i) message += (i == 0 ? " " : ", ") + out.modules[i].label;
  return hw::problem(hw::error_code::bad_request, out.path, message);
}

// Problems go to standard error. Returns nothing if no module can be used.
inline std::optional<workspace> load(const std::string& path, depth wanted,
                                     const std::optional<std::string>& module_name) {
  const auto groups = hw::find_files(path);
  if (!groups) {
    refuse(groups.error());
    return std::nullopt;
  }
  std::vector<workspace> parts(groups->size());
  const bool keep = groups->size() <= 8;
  for_each_index(groups->size(), [&](std::size_t index) { read_group((*groups)[index], wanted, keep, parts[index]); });

  workspace out;
  out.path = path;
  out.is_folder = groups->size() != 1 || groups->front().incidental;
  for (workspace& part : parts) {
    for (module_entry& entry : part.modules) out.modules.push_back(std::move(entry));
    for (hw::problem& item : part.unreadable) out.unreadable.push_back(std::move(item));
  }
  rank_modules(out);
  for (const hw::problem& item : out.unreadable) tell(to_string(item));
  if (out.modules.empty()) {
    if (out.unreadable.empty()) {
      tell(path +
           ": found no *-buffer-assignment.txt, Poplar report or out-of-memory message in this folder; "
           "XLA writes dumps only when it compiles, so turn off any compilation cache");
    }
    return std::nullopt;
  }
  if (const auto error = module_name ? keep_only(out, *module_name) : std::nullopt) {
    refuse(*error);
    return std::nullopt;
  }
  for (const module_entry& entry : out.modules) {
    for (const hw::problem& item : entry.problems) tell(to_string(item));
  }
  return out;
}

inline bool is_among_inputs(const std::string& path, const workspace& loaded) {
  const auto is_same = [&path](const std::string& input) {
    std::error_code ignored;
    return std::filesystem::equivalent(path, input, ignored);
  };
  return std::any_of(loaded.modules.begin(), loaded.modules.end(), [&is_same](const module_entry& entry) {
    return is_same(entry.files.module_text) || std::any_of(entry.files.paths.begin(), entry.files.paths.end(), is_same);
  });
}

inline exit_status status_of(const workspace& loaded) {
  const auto has_problems = [](const module_entry& entry) { return !entry.problems.empty(); };
  return loaded.unreadable.empty() && std::none_of(loaded.modules.begin(), loaded.modules.end(), has_problems) ? fine
                                                                                                               : failed;
}

inline hw::outcome<document_pointer> open_module(const module_entry& entry) {
  if (entry.kept) return entry.kept;
  auto found = hw::read_modules(entry.files, reading(true));
  if (!found) return found.error();
  if (entry.place >= found->size())
    return hw::problem(hw::error_code::unreadable, entry.summary.file, "changed while it was being read");
  return std::make_shared<const hw::any_document>(hw::make_document(std::move((*found)[entry.place])));
}

}  // namespace cli
