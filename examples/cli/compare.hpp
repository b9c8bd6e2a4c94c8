// The commands that hold one run to another, or to a limit: diff and check.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "answer.hpp"

namespace cli {

inline hw::outcome<hw::breakdown> break_down_module(const module_entry& entry, hw::breakdown_options view,
                                                    bool to_compare) {
  const auto doc = open_module(entry);
  if (!doc) return doc.error();
  if (view.by.empty() && to_compare) view.by = hw::stable_keys(entry.summary.format);
  return hw::break_down(**doc, view);
}

inline bool has_space(const hw::summary& item, hw::maybe<std::uint64_t> color) {
  return !color ||
         std::any_of(item.spaces.begin(), item.spaces.end(), [&](const auto& space) { return space.color == color; });
}

// One side of a diff. A space that only the other side has counts as empty here.
inline hw::outcome<hw::breakdown> break_down_side(const workspace& side, const hw::breakdown_options& view,
                                                  bool by_module) {
  std::vector<hw::outcome<hw::breakdown>> parts(side.modules.size(), hw::breakdown());
  for_each_index(parts.size(), [&](std::size_t index) {
    const module_entry& entry = side.modules[index];
    if (entry.summary.format != hw::format::xla || has_space(entry.summary, view.space))
      parts[index] = break_down_module(entry, view, true);
  });
  if (!by_module) return std::move(parts.front());
  hw::breakdown folder;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    if (!parts[index]) return parts[index];
    add_module(folder, side.modules[index].label, std::move(*parts[index]));
  }
  return folder;
}

// A log beside the dumps has no place in a comparison of them.
inline void keep_one_format(workspace& side) {
  const hw::format kind = side.modules.front().summary.format;
  const auto differs = [kind](const module_entry& entry) { return entry.summary.format != kind; };
  side.modules.erase(std::remove_if(side.modules.begin(), side.modules.end(), differs), side.modules.end());
}

inline std::optional<hw::problem> require_space(const std::vector<const workspace*>& sides,
                                                hw::maybe<std::uint64_t> color) {
  for (const workspace* side : sides) {
    for (const module_entry& entry : side->modules) {
      if (has_space(entry.summary, color)) return std::nullopt;
    }
  }
  return hw::problem(hw::error_code::bad_request, sides.back()->path,
                     "there is no space " + std::to_string(color.value_or(0)));
}

inline exit_status run_diff(const arguments& given) {
  auto before = load(given.operands.front(), depth::sources, given.module_name);
  auto after = load(given.operands.back(), depth::sources, given.module_name);
  if (!before || !after) return unusable;
  const exit_status status = std::max(status_of(*before), status_of(*after));
  keep_one_format(*before);
  keep_one_format(*after);
  if (before->modules.front().summary.format != after->modules.front().summary.format) {
    return refuse({hw::error_code::bad_request, after->path, "its format is not that of " + before->path});
  }
  if (const auto error = require_space({&*before, &*after}, given.view.space)) return refuse(*error);

  // One dump against a folder means the module of that name, or else the largest.
  std::vector<std::string> notes;
  for (const auto& [one, many] : {std::pair(&*before, &*after), std::pair(&*after, &*before)}) {
    if (one->is_folder || one->modules.size() > 1 || many->modules.size() == 1) continue;
    const bool has_no_namesake = keep_only(*many, one->modules.front().label).has_value();
    if (has_no_namesake) add_choice_note(*many, notes);
    many->modules.resize(1);
  }
  const bool by_module = before->modules.size() > 1 || after->modules.size() > 1;
  const auto old_rows = break_down_side(*before, given.view, by_module);
  const auto new_rows = break_down_side(*after, given.view, by_module);
  if (!old_rows || !new_rows) return refuse(old_rows ? new_rows.error() : old_rows.error());
  auto changes = diff(*old_rows, *new_rows);
  if (!changes) return refuse(changes.error());
  if (by_module)
    notes.emplace_back(
        "The totals add up separate programs, which need not be in memory together; --module chooses one.");
  changes->notes.insert(changes->notes.begin(), notes.begin(), notes.end());
  if (!given.markdown) return answer(given, status, *changes);
  return deliver(given, status,
                 [&](const hw::sink& out) { return hw::write_markdown(out, *changes, style_of(given)); });
}

// A saved summary gives entries that have no files.
inline std::optional<workspace> load_baseline(const std::string& path) {
  const auto text = hw::read_file(path, reading(false));
  if (path != "-" && (!text || !hw::is_baseline(*text))) return load(path, depth::sources, std::nullopt);
  auto saved = text ? hw::read_baseline(*text) : text.error();
  if (!saved) {
    refuse(saved.error());
    return std::nullopt;
  }
  workspace out;
  out.path = path;
  for (hw::summary& item : *saved) {
    item.file = path;
    out.modules.emplace_back().summary = std::move(item);
  }
  rank_modules(out);
  return out;
}

inline void name_culprits(hw::module_check& result, const module_entry& entry, const module_entry* grew_from,
                          const arguments& given) {
  hw::breakdown_options view = given.view;
  if (entry.summary.worst_tile) view.tile = entry.summary.worst_tile->index;
  if (grew_from != nullptr && !grew_from->files.paths.empty()) {
    const auto old_rows = break_down_module(*grew_from, view, true);
    const auto new_rows = break_down_module(entry, view, true);
    auto changes = old_rows && new_rows ? diff(*old_rows, *new_rows) : hw::problem();
    if (changes) result.growth = std::move(*changes);
  }
  auto rows = result.growth ? hw::problem() : break_down_module(entry, view, false);
  if (rows) result.culprits = std::move(*rows);
}

inline hw::outcome<hw::module_check> check_module(const module_entry& entry, const module_entry* earlier,
                                                  const arguments& given) {
  hw::module_check result;
  result.name = entry.label;
  result.problems = entry.problems;
  result.notes = entry.summary.notes;
  if (given.against && earlier == nullptr)
    result.notes.emplace_back("The baseline has no module of this name, so its growth is not checked.");
  if (entry.summary.tiles_out_of_memory.value_or(0) != 0)
    result.notes.emplace_back("The report says that this program does not fit its tiles.");

  std::vector<hw::outcome<hw::verdict>> verdicts;
  if (given.budget) verdicts.push_back(check_budget(entry.summary, *given.budget, given.view.space));
  if (earlier != nullptr) {
    verdicts.push_back(
        check_growth(earlier->summary, entry.summary, given.max_growth.value_or(hw::growth_limit()), given.view.space));
  }
  bool over = false;
  for (const auto& found : verdicts) {
    if (!found) return found.error();
    result.verdicts.push_back(*found);
    over = over || !found->passed();
  }
  if (over) name_culprits(result, entry, result.verdicts.back().passed() ? nullptr : earlier, given);
  return result;
}

inline exit_status run_check(const arguments& given) {
  auto loaded = load(given.operands.front(), depth::verified, given.module_name);
  const auto baseline = given.against ? load_baseline(*given.against) : workspace();
  if (!loaded || !baseline) return unusable;
  if (given.budget || given.against) keep_one_format(*loaded);
  if (const auto error = require_space({&*baseline, &*loaded}, given.view.space)) return refuse(*error);

  std::map<std::string, const module_entry*> earlier;
  for (const module_entry& entry : baseline->modules) earlier[entry.label] = &entry;
  // With one module on each side there is no doubt, whatever their names.
  if (loaded->modules.size() == 1 && baseline->modules.size() == 1)
    earlier[loaded->modules.front().label] = baseline->modules.data();
  const auto has_baseline = [&earlier](const module_entry& entry) { return earlier.count(entry.label) != 0; };
  if (given.against && std::none_of(loaded->modules.begin(), loaded->modules.end(), has_baseline)) {
    return refuse(
        {hw::error_code::bad_request, baseline->path, "no module here has the name of one in " + loaded->path});
  }

  std::vector<hw::module_check> results;
  for (const module_entry& entry : loaded->modules) {
    auto result = check_module(entry, earlier[entry.label], given);
    if (!result) return refuse(result.error());
    results.push_back(std::move(*result));
  }
  for (const workspace* side : {static_cast<const workspace*>(&*loaded), &*baseline}) {
    for (const hw::problem& item : side->unreadable) {
      results.emplace_back().name = item.file;
      results.back().problems = {item};
    }
  }
  const bool passed =
      std::all_of(results.begin(), results.end(), [](const hw::module_check& item) { return item.passed(); });
  return answer(given, passed ? fine : failed, results);
}

}  // namespace cli
