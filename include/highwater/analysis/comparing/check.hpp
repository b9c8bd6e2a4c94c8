// Runs the gate. Each module is opened and verified, paired with its baseline, and held to its limits. Then comes an
// entry for each thing that was not seen.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "../check.hpp"
#include "budget.hpp"
#include "diff_modules.hpp"
#include "verify.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline module_check failed_check(std::string name, problem why) {
  module_check out;
  out.name = std::move(name);
  out.problems.push_back(std::move(why));
  return out;
}

// Decides which module of the baseline each one of the run is held to.
class baseline_pairing {
 public:
  baseline_pairing(const catalog& baseline, const catalog& run)
      : baseline_(baseline), run_(run), matches_(match_modules(baseline, run)) {
    // With one module a side, names matter only if XLA gave both and the run was searched. A run that crashed
    // early leaves a folder with just `jit_init`, which must not stand in for `jit_step`.
    const summary& only = run.modules.front().summary;
    const bool alone = run.modules.size() == 1 && baseline.modules.size() == 1;
    if (alone && (is_named_file(run) || !is_named_by_compiler(only) || !is_named_by_compiler(largest())))
      matches_[0] = 0;
  }

  const summary& largest() const { return baseline_.modules.front().summary; }

  // Whether the user chose the run's one module, by giving its file.
  static bool is_named_file(const catalog& run) {
    const summary& first = run.modules.front().summary;
    return !run.is_folder && run.modules.size() == 1 && first.name == module_name(first.file);
  }

  // Null for a new module. A GPU's run has small CPU modules too, and those never stand for one another.
  const catalog_entry* match_of(std::size_t place) const {
    if (!matches_[place]) return nullptr;
    const catalog_entry& match = baseline_.modules[*matches_[place]];
    return place != 0 && backends_differ(match.summary, run_.modules[place].summary) ? nullptr : &match;
  }

  // Modules of one name match in order of size, so the largest finds a match even if it is the one that is gone.
  // Where the run has fewer of that name, a match that is nearer in size to the next one is taken to be that one.
  bool has_largest() const {
    const auto match = std::find(matches_.begin(), matches_.end(), std::size_t{0});
    if (match == matches_.end()) return false;
    const std::string family = without_counters(largest().name);
    const auto in_family = [&family](const catalog_entry& entry) {
      return without_counters(entry.summary.name) == family;
    };
    const auto count = [&](const catalog& side) {
      return std::count_if(side.modules.begin(), side.modules.end(), in_family);
    };
    const auto second = std::find_if(baseline_.modules.begin() + 1, baseline_.modules.end(), in_family);
    if (count(run_) >= count(baseline_) || second == baseline_.modules.end()) return true;
    const auto size = [](const summary& item) { return size_of(item).value_or(bytes{}); };
    const bytes found = size(run_.modules[static_cast<std::size_t>(match - matches_.begin())].summary);
    return size(largest()) - found <= found - size(second->summary);
  }

 private:
  // Any other module goes by the name of its file.
  static bool is_named_by_compiler(const summary& item) {
    return item.format == format::xla && item.name != base_name(item.file);
  }

  const catalog& baseline_;
  const catalog& run_;
  std::vector<maybe<std::size_t>> matches_;
};

// Opens the module, since only its whole document shows every problem.
inline void check_soundness(const catalog_entry& entry, module_check& out) {
  out.name = entry.label;
  out.problems = entry.problems;
  out.notes = entry.summary.notes;
  const auto fail = [&](error_code code, const char* why) { out.problems.emplace_back(code, entry.summary.file, why); };
  if (has_document(entry)) {
    const auto doc = entry.open();
    out.problems = doc ? verify(*doc) : std::vector<problem>{doc.error()};
    if (auto change = doc ? changed_file(*doc) : std::nullopt) out.problems.push_back(std::move(*change));
  }
  if (entry.summary.damaged && out.problems.empty())
    fail(error_code::inconsistent, "this was saved from a damaged input");
  if (entry.summary.failed == true) fail(error_code::limit_exceeded, "this program ran out of memory");
  if (entry.summary.failed == false) out.notes.emplace_back("This is a warning about memory, and no failure.");
  const bool has_allocations = entry.summary.device_bytes && (entry.summary.verified || !entry.summary.spaces.empty());
  if (entry.summary.format == format::xla && !has_allocations && out.problems.empty()) {
    fail(error_code::truncated, "the allocations of this dump are missing");
  }
  if (entry.summary.tiles_out_of_memory.value_or(0) != 0) {
    out.notes.emplace_back("The report says that this program does not fit its tiles.");
  }
}

// What grew says more than what is large, but it needs the baseline's dump.
inline void name_culprits(const catalog_entry& entry, const catalog_entry* grew_from, maybe<std::uint64_t> space,
                          module_check& out) {
  breakdown_options view;
  view.space = space;
  if (entry.summary.worst_tile) view.tile = entry.summary.worst_tile->index;
  if (grew_from != nullptr && has_document(*grew_from)) {
    auto changes = diff_sides(
        with_stable_keys(view, entry.summary.format),
        [grew_from](const breakdown_options& keys) { return break_down_entry(*grew_from, keys); },
        [&entry](const breakdown_options& keys) { return break_down_entry(entry, keys); });
    if (changes) out.growth = std::move(*changes);
  }
  auto rows = out.growth ? problem() : break_down_entry(entry, view);
  if (rows) out.culprits = std::move(*rows);
}

// Returns why a limit cannot be applied, if one cannot.
inline std::optional<problem> check_limits(const catalog_entry& entry, const catalog_entry* match,
                                           const check_options& options, module_check& out) {
  if (entry.summary.format == format::oom) return std::nullopt;
  std::vector<outcome<verdict>> verdicts;
  const maybe<bytes> budget = options.budget || options.space ? options.budget : entry.budget;
  if (budget) verdicts.push_back(measure_against(entry.summary, *budget, options.space));
  if (options.against) {
    const catalog_entry& held_to = match != nullptr ? *match : options.against->modules.front();
    summary before = held_to.summary;
    before.file = has_document(held_to) ? before.file : options.against->path;
    if (match == nullptr) {
      if (before.backend != entry.summary.backend) before.backend = nothing;
      out.notes.push_back(
          join("The baseline has no ", entry.label, ", so that is held to its largest module, ", held_to.label, "."));
    } else if (before.devices && entry.summary.devices && before.devices != entry.summary.devices) {
      out.notes.push_back(join("The baseline ran on ", counted(*before.devices, "device"), ", and this on ",
                               *entry.summary.devices, "."));
    }
    verdicts.push_back(measure_growth(before, entry.summary, options.max_growth, options.space));
  }
  for (const outcome<verdict>& found : verdicts) {
    if (!found) return found.error();
    out.verdicts.push_back(*found);
  }
  const auto passed = [](const verdict& item) { return item.passed(); };
  if (std::all_of(out.verdicts.begin(), out.verdicts.end(), passed)) return std::nullopt;
  name_culprits(entry, out.verdicts.back().passed() ? nullptr : match, options.space, out);
  if (budget && !out.verdicts.front().passed() && !options.space && entry.summary.format == format::xla) {
    advice_options goal;
    goal.budget = budget;
    if (const auto doc = entry.open()) out.advice = advise(*doc, goal);
  }
  return std::nullopt;
}

// What makes the whole request wrong.
inline std::optional<problem> refuse_check(const catalog& run, const summary& chosen, const check_options& options) {
  const auto uses_space = [&options](const catalog& side) {
    return std::any_of(side.modules.begin(), side.modules.end(),
                       [&](const catalog_entry& entry) { return has_space(entry.summary, options.space); });
  };
  if (!uses_space(run) && !(options.against && uses_space(*options.against)))
    return no_such_space(run.path, *options.space);
  // With only warnings there is nothing to hold to a limit, and a check that could not look does not pass.
  if (chosen.failed == false && (options.budget || options.against))
    return problem(error_code::bad_request, chosen.file, "a warning cannot be held to a limit: that needs a dump");
  if (!options.against) return std::nullopt;
  const std::vector<catalog_entry>& earlier = options.against->modules;
  if (earlier.empty()) return problem(error_code::bad_request, options.against->path, "the baseline has no module");
  const auto is_foreign = [&chosen](const catalog_entry& entry) { return backends_differ(entry.summary, chosen); };
  if (!std::all_of(earlier.begin(), earlier.end(), is_foreign)) return std::nullopt;
  problem foreign = other_backend(earlier.front().summary, chosen);
  foreign.file = options.against->path;
  return foreign;
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<std::vector<module_check>> check_modules(const catalog& run,
                                                                      const check_options& options) {
  if (run.modules.empty()) return problem(error_code::bad_request, run.path, "there is no module to check");
  const bool named = !options.module_name.empty();
  const outcome<std::size_t> first = named ? module_index(run, options.module_name) : std::size_t{0};
  if (!first) return first.error();
  if (auto refusal = detail::refuse_check(run, run.modules[*first].summary, options)) return std::move(*refusal);

  std::optional<detail::baseline_pairing> pairs;
  if (options.against) pairs.emplace(*options.against, run);
  std::vector<module_check> results(named ? 1 : run.modules.size());
  std::vector<std::optional<problem>> obstacles(results.size());
  detail::run_tasks(options.runner, results.size(), [&](std::size_t index) {
    const catalog_entry& entry = run.modules[*first + index];
    detail::check_soundness(entry, results[index]);
    obstacles[index] =
        detail::check_limits(entry, pairs ? pairs->match_of(*first + index) : nullptr, options, results[index]);
  });
  if (obstacles.front()) return std::move(*obstacles.front());
  for (std::size_t index = 1; index < results.size(); ++index) {
    if (obstacles[index]) results[index].problems.push_back(std::move(*obstacles[index]));
  }
  results.front().notes.insert(results.front().notes.end(), run.notes.begin(), run.notes.end());

  // Whoever names one module, or gives its file, asks about that one alone.
  const bool chosen = named || (pairs && detail::baseline_pairing::is_named_file(run) && pairs->match_of(0) != nullptr);
  if (pairs && !chosen && !pairs->has_largest()) {
    const std::string& label = options.against->modules.front().label;
    results.push_back(detail::failed_check(
        label, {error_code::inconsistent, run.path,
                detail::join("the baseline's largest module, ", label, ", is not in this run, which may have stopped ",
                             "early; if it is gone for good, save a new baseline, or pass --module")}));
  }
  for (const problem& item : run.unreadable) results.push_back(detail::failed_check(item.file, item));
  for (std::size_t i = 0; options.against && i < options.against->unreadable.size(); ++i) {
    results.push_back(detail::failed_check(options.against->unreadable[i].file, options.against->unreadable[i]));
  }
  return results;
}

HIGHWATER_DETAIL_API bool all_passed(const std::vector<module_check>& modules) {
  return !modules.empty() &&
         std::all_of(modules.begin(), modules.end(), [](const module_check& item) { return item.passed(); });
}

HIGHWATER_DETAIL_END
