// Compares two runs: chooses the modules of each side, breaks each down, and diffs the two sums.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../diff.hpp"
#include "../shared/pairing.hpp"
#include "../shared/summaries.hpp"
#include "catalog.hpp"
#include "diff.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A space that only the other side has counts as empty here.
inline outcome<breakdown> break_down_entry(const catalog_entry& entry, const breakdown_options& view,
                                           std::vector<problem>* found = nullptr) {
  if (has_document(entry) && entry.summary.format == format::xla && !has_space(entry.summary, view.space))
    return breakdown();
  const auto doc = entry.open();
  if (!doc) return doc.error();
  if (found != nullptr) *found = problems_of(*doc);
  auto rows = break_down(*doc, view);
  if (auto change = changed_file(*doc)) return std::move(*change);
  return rows;
}

struct diff_side {
  lean_vector<const catalog_entry*> modules;
  std::vector<std::string> labels;

  void add(const catalog_entry& entry, std::string label) {
    modules.push_back(&entry);
    labels.push_back(std::move(label));
  }
};

inline outcome<breakdown> break_down_side(const diff_side& side, const breakdown_options& view,
                                          const diff_options& options, bool by_module) {
  lean_vector<outcome<breakdown>> parts(side.modules.size(), breakdown());
  lean_vector<std::vector<problem>> problems(parts.size());
  run_tasks(options.runner, parts.size(),
            [&](std::size_t index) { parts[index] = break_down_entry(*side.modules[index], view, &problems[index]); });
  breakdown folder;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    for (const problem& found : problems[index]) {
      if (options.on_problem) options.on_problem(found);
    }
    if (!parts[index] || !by_module) return std::move(parts[index]);
    add_module(folder, side.labels[index], std::move(*parts[index]));
  }
  return folder;
}

// Chooses the modules of each side, and gives those that match one label.
class diff_choice {
 public:
  diff_choice(const catalog& before, const catalog& after) : before_(before), after_(after), pairs_(before, after) {}

  diff_side old_side;
  diff_side new_side;
  std::vector<std::string> notes;

  // The name need only be on one side, if the other has a match for it.
  std::optional<problem> choose_named(const std::string& name) {
    const auto in_old = module_index(before_, name);
    const auto in_new = module_index(after_, name);
    const maybe<std::size_t> old_place = in_old ? *in_old : in_new ? pairs_.earlier_of(*in_new) : nothing;
    const maybe<std::size_t> new_place = in_new ? *in_new : in_old ? pairs_.later_of(*in_old) : nothing;
    if (!old_place || !new_place) return old_place ? in_new.error() : in_old.error();
    choose_pair(*old_place, *new_place);
    return std::nullopt;
  }

  // One dump against a folder means its match there, or else the largest.
  void choose_all() {
    if (is_single(before_) && after_.modules.size() > 1) return choose_pair(0, or_largest(pairs_.later_of(0), after_));
    if (is_single(after_) && before_.modules.size() > 1)
      return choose_pair(or_largest(pairs_.earlier_of(0), before_), 0);
    std::vector<std::string> old_labels;
    for (const catalog_entry& entry : before_.modules) old_labels.push_back(entry.label);
    for (std::size_t i = 0; i < after_.modules.size(); ++i) {
      if (pairs_.earlier_of(i)) old_labels[*pairs_.earlier_of(i)] = after_.modules[i].label;
      add_if_comparable(new_side, after_, i, after_.modules[i].label);
    }
    for (std::size_t i = 0; i < old_labels.size(); ++i) add_if_comparable(old_side, before_, i, old_labels[i]);
  }

 private:
  static bool is_single(const catalog& run) { return !run.is_folder && run.modules.size() == 1; }

  std::size_t or_largest(maybe<std::size_t> match, const catalog& many) {
    if (!match) {
      notes.push_back(join("No module of ", many.path, " has this one's name, so it is compared with the largest, ",
                           many.modules.front().label, "."));
    }
    return match.value_or(0);
  }

  void choose_pair(std::size_t old_place, std::size_t new_place) {
    old_side.add(before_.modules[old_place], {});
    new_side.add(after_.modules[new_place], {});
  }

  // A log beside the dumps has no place in a comparison of them.
  void add_if_comparable(diff_side& side, const catalog& run, std::size_t place, std::string label) {
    const summary& item = run.modules[place].summary;
    if (item.format == run.modules.front().summary.format) return side.add(run.modules[place], std::move(label));
    notes.push_back(join("Left out ", item.file, ", which has another format."));
  }

  const catalog& before_;
  const catalog& after_;
  run_pairing pairs_;
};

}  // namespace detail

HIGHWATER_DETAIL_API outcome<difference> diff_modules(const catalog& before, const catalog& after,
                                                      const diff_options& options) {
  for (const catalog* run : {&before, &after}) {
    if (run->modules.empty()) return problem(error_code::bad_request, run->path, "there is no module to compare");
  }
  detail::diff_choice pairs(before, after);
  if (options.module_name.empty()) {
    pairs.choose_all();
  } else if (auto error = pairs.choose_named(options.module_name)) {
    return std::move(*error);
  }
  const summary& old_largest = pairs.old_side.modules.front()->summary;
  const summary& new_largest = pairs.new_side.modules.front()->summary;
  if (old_largest.format != new_largest.format) {
    return problem(error_code::bad_request, after.path, detail::join("its format is not that of ", before.path));
  }
  const auto uses_space = [&options](const detail::diff_side& side) {
    return detail::any_in(side.modules, [&](const catalog_entry* entry) {
      return detail::has_space(entry->summary, options.view.space);
    });
  };
  if (!uses_space(pairs.old_side) && !uses_space(pairs.new_side))
    return detail::no_such_space(after.path, *options.view.space);

  const bool by_module = pairs.old_side.modules.size() > 1 || pairs.new_side.modules.size() > 1;
  const auto side = [&options, by_module](const detail::diff_side& modules) {
    // A side can be asked twice, and tells of its problems once.
    return [&modules, by_module, own = options](const breakdown_options& view) mutable {
      auto rows = detail::break_down_side(modules, view, own, by_module);
      own.on_problem = nullptr;
      return rows;
    };
  };
  auto changes = detail::diff_sides(detail::with_stable_keys(options.view, old_largest.format), side(pairs.old_side),
                                    side(pairs.new_side));
  if (!changes) return changes;

  std::vector<std::string>& notes = pairs.notes;
  if (by_module) {
    notes.emplace_back(
        detail::join("The totals add up separate programs, which need not be in memory together; ",
                     after.audience == audience::library ? "a module's name chooses one." : "--module chooses one."));
  }
  if (detail::backends_differ(old_largest, new_largest))
    notes.emplace_back("The two sides were compiled for different back ends.");
  for (const std::string& note : before.notes) notes.push_back("Old: " + note);
  for (const std::string& note : after.notes) notes.push_back("New: " + note);
  detail::append_all(notes, changes->notes);
  changes->notes = std::move(notes);
  return changes;
}

HIGHWATER_DETAIL_END
