// Reads and summarizes each group of files at a path, and keeps a way to open each module again.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "../../analysis/catalog.hpp"
#include "../../model/any_document.hpp"
#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../../support/ordered_map.hpp"
#include "../read.hpp"
#include "read_modules.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A folder can hold thousands of dumps. Past this many, each but the longest is dropped once it is summarized, and read
// again when it is needed. The modules of a log are always kept, since each would read the whole log again.
inline constexpr std::size_t most_kept_groups = 8;

inline std::function<outcome<any_document>()> reopening(const file_group& files, const read_options& options,
                                                        maybe<bytes> size) {
  return [files, options, size]() -> outcome<any_document> {
    auto found = modules_in_group(files, options);
    if (!found) return found.error();
    if (found->size() == 1) {
      any_document doc = make_document(std::move(found->front()));
      const auto* const dump = std::get_if<xla::document>(&doc);
      if (dump == nullptr || !dump->device_bytes_read() || dump->device_bytes_read() == size) return doc;
    }
    return problem(error_code::unreadable, files.paths.front(), "changed while it was being read; try again");
  };
}

inline void add_modules(outcome<std::vector<module_source>> found, const file_group& files, const read_options& options,
                        bool keep, catalog& out) {
  if (!found) out.unreadable.push_back(found.error());
  if (!found || !found->empty()) out.files = files.paths;
  for (const std::string& path : {files.module_text, files.usage_report}) {
    if (!path.empty()) out.files.push_back(path);
  }
  for (std::size_t i = 0; found && i < found->size(); ++i) {
    // A profile can hold thousands of modules, so each is spelled out only when it is opened.
    std::function<outcome<any_document>()> opener;
    if (found->size() > 1 && is_proto((*found)[i].texts.front().text())) {
      (*found)[i].internal.figures_only = !options.module_text;
      opener = [later = (*found)[i]]() -> outcome<any_document> { return make_document(later); };
      (*found)[i].internal.figures_only = true;
    }
    const any_document doc = make_document(std::move((*found)[i]));
    catalog_entry entry;
    entry.summary = summarize(doc);
    entry.problems = problems_of(doc);
    if (auto change = changed_file(doc)) {
      out.unreadable.push_back(std::move(*change));
    } else if (entry.summary.damaged && !size_of(entry.summary) && !entry.summary.buffers) {
      out.unreadable.insert(out.unreadable.end(), entry.problems.begin(), entry.problems.end());
    } else {
      keep_document(entry, doc);
      if (!keep && found->size() == 1) opener = reopening(files, options, size_of(entry.summary));
      if (opener) opener_of(entry) = std::move(opener);
      out.modules.push_back(std::move(entry));
    }
  }
}

// XLA's numbers start again in each process, so they only break a tie between the files' times.
// Only the first module gets the note: every program has dozens of `jit_broadcast_in_dim`, and nobody asks about those.
inline void note_newest(catalog& run) {
  const catalog_entry* newest = nullptr;
  std::filesystem::file_time_type latest;
  std::size_t compiles = 0;
  const std::string& name = run.modules.front().summary.name;
  for (const catalog_entry& entry : run.modules) {
    if (entry.summary.name != name || name == base_name(entry.summary.file)) continue;
    std::error_code ignored;
    const auto time = std::filesystem::last_write_time(entry.summary.file, ignored);
    if (++compiles > 1 && (time != latest ? time < latest : entry.order_found < newest->order_found)) continue;
    newest = &entry;
    latest = time;
  }
  if (compiles < 2) return;
  run.notes.push_back(join("There are ", grouped(compiles), " compiles of ", name, " here. The newest needs ",
                           join(newest->summary.damaged ? "at least " : "", size_of(newest->summary).value_or(bytes{})),
                           "; ",
                           run.audience == audience::library ? join("the module name '", newest->label, "' chooses it.")
                                                             : join("--module '", newest->label, "' chooses it.")));
}

inline std::string left_out_note(const std::vector<problem>& unreadable) {
  std::vector<std::string_view> files;
  for (const problem& item : unreadable) {
    if (files.empty() || files.back() != item.file) files.push_back(item.file);
  }
  std::string note = "Left out what could not be read, which may hold a larger module: ";
  for (std::size_t i = 0; i < files.size() && i < 3; ++i) note += join(i == 0 ? "" : ", ", files[i]);
  return note + (files.size() > 3 ? join(" and ", grouped(files.size() - 3), " more.") : ".");
}

// What is in a folder tells why no dump is.
inline const char* likely_cause(const std::vector<std::string>& files) {
  const auto any = [&files](std::string_view part) {
    return any_in(files, [part](auto& path) { return contains(base_name(path), part); });
  };
  if (any_in(files, is_named_by_xla)) {
    return "XLA started to dump here, but no module got as far as its buffer assignment, so the compile failed or is "
           "still running";
  }
  if (any(".xplane.pb")) return "its profile has no buffer assignment; run with XLA_FLAGS=--xla_dump_to=DIR";
  if (any("jax_ir")) {
    return "these are JAX's own dumps, from JAX_DUMP_IR_TO; XLA's need XLA_FLAGS=--xla_dump_to=DIR";
  }
  if (!files.empty()) return "XLA wrote nothing here; is this the folder in XLA_FLAGS=--xla_dump_to=DIR?";
  return "it is empty, so either XLA_FLAGS=--xla_dump_to=DIR was set after the framework had started, which does "
         "nothing, or a compilation cache answered and XLA never compiled";
}

// A pipe can be read only once, so the same text must serve to tell a saved summary from a dump.
inline outcome<catalog> read_summary_or_dump(const std::string& path, const read_options& options) {
  const auto text = read_file(path, options);
  if (!text) return text.error();
  catalog out;
  if (!is_baseline(*text)) {
    add_modules(find_modules(*text), single_file(path, false), options, true, out);
    return out;
  }
  auto saved = read_baseline(*text);
  // A log can be JSON too.
  if (auto log = saved ? problem() : find_modules(*text); log && !contains(text->text().substr(0, 256), "\"schema\"")) {
    add_modules(std::move(log), single_file(path, false), options, true, out);
    return out;
  }
  if (!saved) return saved.error();
  out = make_catalog(std::move(*saved));
  out.files = {path};
  return out;
}

// A profile holds a module that may be here as text too, in the profile of each other host, and as XProf's extract.
inline void drop_copies_in_protos(std::vector<catalog_entry>& modules) {
  const auto is_copyable = [](const catalog_entry& entry) {
    return ends_with(entry.summary.file, ".pb") && !is_named_by_xla(entry.summary.file);
  };
  if (!any_in(modules, is_copyable)) return;
  const auto identity = [](const summary& item) {
    std::string text = item.name;
    for (const space_summary& space : item.spaces)
      text += join(" ", space.color, ":", space.reserved_bytes.count(), ":", space.temp_bytes.count());
    return text;
  };
  ordered_map<std::string, std::string> file_of;
  for (const catalog_entry& entry : modules) {
    if (!is_copyable(entry) && !entry.summary.damaged) file_of.try_emplace(identity(entry.summary), entry.summary.file);
  }
  const auto is_copy = [&](const catalog_entry& entry) {
    const summary& item = entry.summary;
    return is_copyable(entry) && !item.damaged &&
           file_of.try_emplace(identity(item), item.file).first->second != item.file;
  };
  erase_where(modules, is_copy);
}

// The dump with the most text is nearly always the one that is asked about.
inline const file_group* longest_dump(const lean_vector<file_group>& groups) {
  std::pair<std::uintmax_t, const file_group*> longest{0, nullptr};
  for (const file_group& group : groups) {
    std::error_code failed;
    const std::uintmax_t size = group.incidental ? 0 : std::filesystem::file_size(group.paths.front(), failed);
    if (!failed && size > longest.first) longest = {size, &group};
  }
  return longest.second;
}

inline catalog read_groups(const lean_vector<file_group>& groups, const catalog_options& options) {
  const file_group* const longest = longest_dump(groups);
  lean_vector<catalog> parts(groups.size());
  run_tasks(options.runner, groups.size(), [&](std::size_t index) {
    const bool keep = groups.size() <= most_kept_groups || &groups[index] == longest;
    read_options first_pass = options.reading;
    first_pass.module_text = first_pass.module_text && keep;
    add_modules(modules_in_group(groups[index], first_pass), groups[index], options.reading, keep, parts[index]);
  });
  catalog out;
  for (catalog& part : parts) {
    for (catalog_entry& entry : part.modules) out.modules.push_back(std::move(entry));
    append_all(out.unreadable, part.unreadable);
    append_all(out.files, part.files);
  }
  drop_copies_in_protos(out.modules);
  return out;
}

inline outcome<catalog> finish_catalog(catalog out, std::string path, bool is_baseline) {
  if (out.modules.empty()) {
    problem first = out.unreadable.front();
    if (out.unreadable.size() > 1)
      first.message += join(" (and ", counted(out.unreadable.size() - 1, "more problem"), ")");
    return first;
  }
  out.path = std::move(path);
  rank_entries(out);
  if (!out.unreadable.empty()) out.notes.push_back(left_out_note(out.unreadable));
  if (!is_baseline) put_named_module_first(out);  // a baseline is known by its largest module
  if (has_document(out.modules.front())) note_newest(out);
  return out;
}

HIGHWATER_DETAIL_API void make_files_absolute(catalog& run) {
  std::error_code ignored;
  for (std::string& path : run.files) path = path == "-" ? path : std::filesystem::absolute(path, ignored).string();
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<catalog> read_catalog(const std::string& path, const catalog_options& options) {
  const auto found = detail::find_files(path);
  if (!found) return found.error();
  const auto& [is_folder, in_folder, groups] = *found;
  auto out = options.saved_summary && !is_folder && !detail::parse_dump_name(groups.front().paths.front())
                 ? detail::read_summary_or_dump(path, options.reading)
                 : detail::read_groups(groups, options);
  if (!out) return out;
  if (out->modules.empty() && out->unreadable.empty()) {
    return problem(
        error_code::wrong_format, path,
        detail::join("found no *-buffer-assignment.txt, Poplar report or out-of-memory message in this folder: ",
                     detail::likely_cause(in_folder)));
  }
  out->is_folder = is_folder;
  out->audience = options.audience;
  return detail::finish_catalog(std::move(*out), path, options.saved_summary);
}

HIGHWATER_DETAIL_API outcome<catalog> make_catalog(std::vector<module_source> modules, std::string name) {
  if (modules.empty()) return problem(error_code::empty_input, name, "there is no module");
  catalog out;
  detail::add_modules(std::move(modules), {}, {}, true, out);
  return detail::finish_catalog(std::move(out), std::move(name), false);
}

HIGHWATER_DETAIL_API bool would_overwrite(const std::string& path, const catalog& run) {
  std::error_code ignored;
  if (path == "-" || !std::filesystem::is_regular_file(path, ignored)) return false;
  const auto is_it = [&](const std::string& other) { return std::filesystem::equivalent(path, other, ignored); };
  return detail::any_in(run.files, [&](const std::string& input) {
    if (is_it(input == "-" ? "/dev/stdin" : input)) return true;
    // Only one of a module's text and its proto is read, and the other is no less a part of it.
    const auto stem = detail::stem_of(input);
    if (!stem) return false;
    const detail::sibling_name text{*stem, {}, ".txt"};
    return is_it(detail::join(*stem, detail::proto_ending)) ||
           is_it(detail::join(*stem, detail::proto_ending, ".gz")) || is_it(text.with_part({})) ||
           is_it(text.with_part(detail::usage_part)) ||
           std::any_of(std::begin(detail::dump_parts), std::end(detail::dump_parts),
                       [&](std::string_view part) { return is_it(text.with_part(part)); });
  });
}

HIGHWATER_DETAIL_API outcome<any_document> read_document(const std::string& path, const read_options& options) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  auto modules = is_folder ? std::vector<module_source>() : read_modules(path, options);
  if (!modules) return modules.error();
  // One module needs no ranking, and is handed over however damaged it is.
  if (modules->size() == 1) return make_document(std::move(modules->front()));
  catalog_options listing;
  listing.reading = options;
  const auto run = is_folder ? read_catalog(path, listing) : make_catalog(std::move(*modules), path);
  auto doc = run ? run->modules.front().open() : run.error();
  if (doc && !run->unreadable.empty())
    input_of(detail::base_of(*doc)).notes.push_back(detail::left_out_note(run->unreadable));
  return doc;
}

HIGHWATER_DETAIL_END
