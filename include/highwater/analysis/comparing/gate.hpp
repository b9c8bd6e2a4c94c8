// Runs the gate. Each module is opened and verified, paired with its baseline, and held to its limits. Then comes an
// entry for each thing that was not seen.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "../../input/shared/usage_report.hpp"
#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../gate.hpp"
#include "budget.hpp"
#include "diff_modules.hpp"
#include "verify.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline gate_result failed_check(std::string name, problem why) {
  gate_result out;
  out.name = std::move(name);
  out.problems.push_back(std::move(why));
  return out;
}

// Null for a new module. A GPU's run has small CPU modules too, and those never stand for one another.
inline const catalog_entry* baseline_of(const run_pairing& pairs, const catalog& baseline, const catalog& run,
                                        std::size_t place) {
  if (!pairs.earlier_of(place)) return nullptr;
  const catalog_entry& match = baseline.modules[*pairs.earlier_of(place)];
  return place != 0 && backends_differ(match.summary, run.modules[place].summary) ? nullptr : &match;
}

// Modules of one name match in order of size, so the largest finds a match even if it is the one that is gone.
// Where the run has fewer of that name, a match that is nearer in size to the next one is taken to be that one.
inline bool has_largest_of_baseline(const run_pairing& pairs, const catalog& baseline, const catalog& run) {
  if (!pairs.later_of(0)) return false;
  const std::string family = without_counters(baseline.modules.front().summary.name);
  const auto sizes_in_family = [&family](const catalog& side) {
    lean_vector<bytes> sizes;
    for (const catalog_entry& entry : side.modules) {
      if (without_counters(entry.summary.name) == family) sizes.push_back(size_of(entry.summary).value_or(bytes{}));
    }
    return sizes;
  };
  const lean_vector<bytes> before = sizes_in_family(baseline);
  if (before.size() < 2 || sizes_in_family(run).size() >= before.size()) return true;
  const bytes found = size_of(run.modules[*pairs.later_of(0)].summary).value_or(bytes{});
  return before[0] - found <= found - before[1];
}

// Opens the module, since only its whole document shows every problem.
inline void check_soundness(const catalog_entry& entry, gate_result& out) {
  out.name = entry.label;
  out.problems = entry.problems;
  out.notes = entry.summary.notes;
  const auto fail = [&](error_code code, const std::string& why) {
    out.problems.emplace_back(code, entry.summary.file, why);
  };
  // What `memory_analysis()` prints is whole as it stands, while a usage report is one file of a dump.
  bool is_whole_total = false;
  if (has_document(entry)) {
    const auto doc = entry.open();
    if (const std::optional<source>& report = doc ? base_of(*doc).input().usage_report : std::nullopt)
      is_whole_total = read_usage_report(report->text().substr(0, 4096)).from_python.has_value();
    out.problems = doc ? verify(*doc) : std::vector<problem>{doc.error()};
    if (auto change = doc ? changed_file(*doc) : std::nullopt) out.problems.push_back(std::move(*change));
  }
  if (entry.summary.damaged && out.problems.empty())
    fail(error_code::inconsistent, "this was saved from a damaged input");
  if (entry.summary.failed == true) fail(error_code::limit_exceeded, "this program ran out of memory");
  if (entry.summary.failed == false) out.notes.emplace_back("This is a warning about memory, and no failure.");
  const bool has_allocations = entry.summary.device_bytes && (entry.summary.verified || !entry.summary.spaces.empty());
  if (entry.summary.format == format::xla && !has_allocations && !is_whole_total && out.problems.empty()) {
    fail(error_code::truncated, "the allocations of this dump are missing");
  }
  if (entry.summary.tiles_out_of_memory.value_or(0) != 0) {
    out.notes.emplace_back("The report says that this program does not fit its tiles.");
  }
}

// What grew says more than what is large, but it needs the baseline's dump.
inline void name_culprits(const catalog_entry& entry, const catalog_entry* grew_from, maybe<std::uint64_t> space,
                          gate_result& out) {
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
                                           const check_options& options, gate_result& out) {
  if (entry.summary.format == format::oom) return std::nullopt;
  lean_vector<outcome<verdict>> verdicts;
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
    if (unless_damaged(entry.summary, found)) out.verdicts.push_back(*found);
  }
  const auto passed = [](const verdict& item) { return item.passed(); };
  if (all_in(out.verdicts, passed)) return std::nullopt;
  name_culprits(entry, out.verdicts.back().passed() ? nullptr : match, options.space, out);
  return std::nullopt;
}

// What makes the whole request wrong.
inline std::optional<problem> refuse_check(const catalog& run, const summary& chosen, const check_options& options) {
  const auto uses_space = [&options](const catalog& side) {
    return any_in(side.modules, [&](const catalog_entry& entry) { return has_space(entry.summary, options.space); });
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
  if (!all_in(earlier, is_foreign)) return std::nullopt;
  problem foreign = other_backend(earlier.front().summary, chosen);
  foreign.file = options.against->path;
  return foreign;
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<std::vector<gate_result>> run_gate(const catalog& run, const check_options& options) {
  if (run.modules.empty()) return problem(error_code::bad_request, run.path, "there is no module to check");
  const bool named = !options.module_name.empty();
  const outcome<std::size_t> first = named ? module_index(run, options.module_name) : std::size_t{0};
  if (!first) return first.error();
  if (auto refusal = detail::refuse_check(run, run.modules[*first].summary, options)) return std::move(*refusal);

  std::optional<detail::run_pairing> pairs;
  if (options.against) pairs.emplace(*options.against, run);
  std::vector<gate_result> results(named ? 1 : run.modules.size());
  detail::lean_vector<std::optional<problem>> obstacles(results.size());
  detail::run_tasks(options.runner, results.size(), [&](std::size_t index) {
    const catalog_entry& entry = run.modules[*first + index];
    results[index].module = *first + index;
    detail::check_soundness(entry, results[index]);
    const catalog_entry* const match =
        pairs ? detail::baseline_of(*pairs, *options.against, run, *first + index) : nullptr;
    obstacles[index] = detail::check_limits(entry, match, options, results[index]);
  });
  if (obstacles.front()) return std::move(*obstacles.front());
  for (std::size_t index = 1; index < results.size(); ++index) {
    if (obstacles[index]) results[index].problems.push_back(std::move(*obstacles[index]));
  }
  detail::append_all(results.front().notes, run.notes);

  // Whoever names one module, or gives its file, asks about that one alone.
  const bool chosen = named || (pairs && detail::run_pairing::is_named_file(run) && pairs->earlier_of(0));
  if (pairs && !chosen && !detail::has_largest_of_baseline(*pairs, *options.against, run)) {
    const std::string& label = options.against->modules.front().label;
    results.push_back(detail::failed_check(
        label,
        {error_code::inconsistent, run.path,
         detail::join(
             "the baseline's largest module, ", label,
             ", is not in this run, which may have stopped early; if it is gone for good, save a new baseline, or ",
             run.audience == audience::library ? "choose a module by name" : "pass --module")}));
  }
  for (const problem& item : run.unreadable) results.push_back(detail::failed_check(item.file, item));
  for (std::size_t i = 0; options.against && i < options.against->unreadable.size(); ++i) {
    results.push_back(detail::failed_check(options.against->unreadable[i].file, options.against->unreadable[i]));
  }
  return results;
}

HIGHWATER_DETAIL_END
