// Connects a log to the dump of the program that it says ran out of memory, where a folder or a log has both.
#pragma once

#include <algorithm>
#include <vector>

#include "../../input/shared/printed_sizes.hpp"
#include "../../model/any_document.hpp"
#include "../../support/algorithms.hpp"
#include "../catalog.hpp"
#include "../figures/summary.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Of several compiles of that name, it is the one whose arena was asked for, or else the largest.
inline std::vector<catalog_entry>::iterator find_named(catalog& run, const summary& failure) {
  const auto has_name = [&failure](const catalog_entry& entry) {
    return entry.summary.format == format::xla && entry.summary.name == failure.program;
  };
  const auto was_asked_for = [&](const catalog_entry& entry) {
    const space_summary* const space = main_space(entry.summary.spaces);
    return has_name(entry) && space != nullptr && failure.requested_bytes &&
           is_roughly(space->temp_bytes, *failure.requested_bytes);
  };
  const auto exact = first_where(run.modules, was_asked_for);
  return exact != run.modules.end() ? exact : first_where(run.modules, has_name);
}

// With no name, it is the first to ask for that size. JAX goes on compiling eager ops after one has failed, and each
// that takes its result is as large.
inline std::vector<catalog_entry>::iterator find_by_size(catalog& run, bytes request) {
  auto first = run.modules.end();
  for (auto entry = run.modules.begin(); entry != run.modules.end(); ++entry) {
    const space_summary* const space = main_space(entry->summary.spaces);
    const bool asks = space != nullptr && (is_roughly(space->temp_bytes, request) ||
                                           is_roughly(space->output_bytes - space->alias_bytes, request));
    if (asks && (first == run.modules.end() || entry->order_found < first->order_found)) first = entry;
  }
  return first;
}

HIGHWATER_DETAIL_API void put_named_module_first(catalog& run) {
  for (const catalog_entry& message : run.modules) {
    const summary& failure = message.summary;
    // Many small modules ask for any small size.
    const bool is_telling = known_at_most(bytes{64 << 20}, failure.requested_bytes);
    if (failure.failed != true) continue;
    // The name may be that of a later program, which only read the failed result.
    const bool may_go_by_size = (failure.program.empty() || failure.program_may_be_later) && is_telling;
    const auto asker = may_go_by_size ? find_by_size(run, *failure.requested_bytes) : run.modules.end();
    const auto named = asker != run.modules.end() || failure.program.empty() ? asker : find_named(run, failure);
    if (named == run.modules.end()) continue;
    // The capacity of vmem says nothing about `device_bytes`.
    const maybe<bytes> budget = failure.memory.empty() || failure.memory == "hbm" ? failure.capacity_bytes : nothing;
    run.notes.push_back(
        join(base_name(failure.file), " ",
             named->summary.name != failure.program ? join("failed to get ", *failure.requested_bytes, ", and ",
                                                           named->label, " is the first module to ask for that")
                                                    : join("says that ", failure.program, " ran out of memory"),
             ", so it comes first", budget ? join(", with the capacity of ", *budget, " as its budget") : "", ". ",
             run.audience == audience::library ? join("The module name '", message.label, "' shows the message.")
                                               : join("--module '", message.label, "' shows the message.")));
    named->budget = budget;
    if (auto& opener = opener_of(*named)) {
      opener = [open = opener, budget] {
        outcome<any_document> doc = open();
        if (doc) input_of(base_of(*doc)).budget = budget;
        return doc;
      };
    }
    std::rotate(run.modules.begin(), named, named + 1);
    return;
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
