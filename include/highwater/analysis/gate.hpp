// The gate: whether a module is sound, and within a budget or the limit of an earlier run. It fails closed, so whatever
// it could not see counts against the run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../support/algorithms.hpp"
#include "diff.hpp"

HIGHWATER_DETAIL_BEGIN

/// The document's own problems, such as live values that share bytes, and a file of the dump that is missing.
HIGHWATER_DETAIL_API std::vector<problem> verify(const xla::document& doc);

/// The document's own problems, or if it has none, totals that their parts do not add up to.
HIGHWATER_DETAIL_API std::vector<problem> verify(const poplar::document& doc);

/// A message promises nothing that could be checked beyond its syntax.
HIGHWATER_DETAIL_API std::vector<problem> verify(const oom::document& doc);
HIGHWATER_DETAIL_API std::vector<problem> verify(const arrays::document& doc);
HIGHWATER_DETAIL_API std::vector<problem> verify(const any_document& doc);

/// Equal to the limit passes.
struct verdict : private detail::extensible {
  std::string subject;  ///< what was measured, in words
  bytes needed;
  bytes limit;
  bool at_least = false;  ///< the input is unverified or damaged, so the real need can be higher
  maybe<bytes> baseline;  ///< for a check of growth

  bool passed() const noexcept { return needed <= limit; }
};

/// The allowance is the two added together.
struct growth_limit : private detail::extensible {
  decimal percent;
  bytes size;
};

/// Reads `16GiB`, `1.5 GB` or `0`. Unlike `parse_bytes` it refuses any other bare number: 16 could mean gigabytes.
/// `gpu:80GB` or `tpu:32GiB` names a device's memory, and gives what a program may use of it: by default 75% of a GPU,
/// and 96% of a TPU. `gpu:80GB@90%` gives another share.
HIGHWATER_DETAIL_API maybe<bytes> parse_budget(std::string_view text) noexcept;

/// For a budget that names a device, a note with the share and the setting that raises it. Otherwise empty.
HIGHWATER_DETAIL_API std::string explain_budget(std::string_view text);

/// Reads `5%`, or a size with its unit.
HIGHWATER_DETAIL_API maybe<growth_limit> parse_growth_limit(std::string_view text) noexcept;

/// Measures `device_bytes`, or one space's `reserved_bytes`, or Poplar's fullest tile. What cannot be measured, such
/// as a space that the module does not have, is an error and never a pass.
HIGHWATER_DETAIL_API outcome<verdict> check_budget(const summary& item, bytes budget, maybe<std::uint64_t> space = {});

/// A baseline that is damaged, or of another format or back end, is an error.
HIGHWATER_DETAIL_API outcome<verdict> check_growth(const summary& before, const summary& after,
                                                   const growth_limit& growth, maybe<std::uint64_t> space = {});

struct gate_result : private detail::extensible {
  gate_result() = default;
  HIGHWATER_DETAIL_SHARED_COPIES(gate_result)

  std::string name;
  std::vector<problem> problems;  ///< from `verify`, and whatever else kept it from being checked
  std::vector<verdict> verdicts;
  std::optional<breakdown> culprits;  ///< what holds the memory, for a module over a limit
  std::optional<difference> growth;   ///< or what grew, if the baseline is a dump
  std::vector<std::string> notes;
  maybe<std::size_t> module;  ///< its place in the catalog

  bool passed() const {
    return problems.empty() && detail::all_in(verdicts, [](const verdict& item) { return item.passed(); });
  }
};

struct check_options : private detail::extensible {
  maybe<bytes> budget;
  std::optional<catalog> against;  ///< the baseline: an earlier run, or a saved summary
  growth_limit max_growth;         ///< over the baseline; by default none
  maybe<std::uint64_t> space;      ///< a color; by default the limits are on `device_bytes`
  std::string module_name;         ///< only this one, as `module_index` takes it
  task_runner runner;
};

/// An entry for each module, and a failed one for each thing that was not seen: a file that could not be read, or
/// the baseline's largest module if the run lacks it. A module that the baseline lacks is held to that largest one.
/// An error means that the request is wrong, as with a baseline from another back end.
HIGHWATER_DETAIL_API outcome<std::vector<gate_result>> run_gate(const catalog& run, const check_options& options = {});

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "comparing/budget.hpp"
#include "comparing/gate.hpp"
#include "comparing/verify.hpp"
#endif
