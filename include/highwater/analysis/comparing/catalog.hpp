// Ranks the modules of a run, finds one by name, and matches those of two runs. Matching goes in rounds, from the
// strictest key to the loosest, and each round takes only what the ones before left over.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../../support/ordered_map.hpp"
#include "../catalog.hpp"
#include "../figures/summary.hpp"
#include "named_by_log.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

HIGHWATER_DETAIL_API void rank_entries(catalog& run) {
  std::vector<catalog_entry> ranked;
  for (ranked_module& item : rank(summaries_of(run))) {
    ranked.push_back(std::move(run.modules[item.index]));
    ranked.back().label = std::move(item.label);
    ranked.back().order_found = item.index;
  }
  run.modules = std::move(ranked);
}

// TensorFlow and PyTorch/XLA put counters in a name, and they move at each change to the program:
// `SyncTensorsGraph.2199` and `a_inference_step_48__.57` become `SyncTensorsGraph.` and `a_inference_step___.`.
inline std::string without_counters(std::string_view name) {
  const auto is_separator = [](char c) { return c == '.' || c == '_'; };
  std::string out;
  for (cursor in(name); !in.empty();) {
    out += *in.at++;
    cursor after = in;
    while (is_digit(after.front())) ++after.at;
    if (is_separator(out.back()) && (after.empty() || is_separator(after.front()))) in = after;
  }
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<any_document> catalog_entry::open() const {
  return opener_ ? opener_() : problem(error_code::bad_request, summary.file, "a saved summary has only totals");
}

HIGHWATER_DETAIL_API catalog make_catalog(std::vector<summary> modules, std::string path) {
  catalog out;
  out.path = std::move(path);
  for (summary& item : modules) out.modules.emplace_back().summary = std::move(item);
  detail::rank_entries(out);
  return out;
}

HIGHWATER_DETAIL_API outcome<std::size_t> module_index(const catalog& run, std::string_view name) {
  const std::string file_start = detail::join("/", name, ".");
  for (const bool by_label : {true, false}) {
    for (std::size_t i = 0; i < run.modules.size(); ++i) {
      const catalog_entry& entry = run.modules[i];
      if (by_label ? entry.label == name : detail::contains("/" + entry.summary.file, file_start)) return i;
    }
  }
  std::string message = detail::join("there is no module `", name, "`; the largest are");
  for (std::size_t i = 0; i < run.modules.size() && i < 5; ++i) message += (i == 0 ? " " : ", ") + run.modules[i].label;
  return problem(error_code::bad_request, run.path, message);
}

HIGHWATER_DETAIL_API std::vector<std::string> notes_on_first(const catalog& run) {
  std::vector<std::string> all = run.notes;
  if (run.modules.size() < 2) return all;
  const summary& first = run.modules.front().summary;
  const auto is_larger = [&first](const catalog_entry& other) {
    return other.summary.format != format::oom &&
           size_of(other.summary).value_or(bytes{}) > size_of(first).value_or(bytes{});
  };
  const char* const place = first.format == format::oom              ? "the first"
                            : !size_of(first)                        ? first.cycles ? "the slowest" : "the first"
                            : detail::any_in(run.modules, is_larger) ? "one"
                                                                     : "the largest";
  all.insert(all.begin(), detail::join("This is ", run.modules.front().label, ", ", place, " of ", run.modules.size(),
                                       first.format == format::oom ? " messages" : " modules", ". ",
                                       run.audience == audience::library
                                           ? "The summary lists them, and a module's name chooses one."
                                           : "`highwater summary` lists them, and --module chooses one."));
  return all;
}

HIGHWATER_DETAIL_API std::vector<maybe<std::size_t>> match_modules(const catalog& before, const catalog& after) {
  std::vector<maybe<std::size_t>> matches(after.modules.size());
  detail::lean_vector<bool> taken(before.modules.size());
  for (const bool exact_name : {true, false}) {
    for (const bool same_backend : {true, false}) {
      const auto key_of = [&](const summary& item) {
        return detail::join(name_of(item.format), " ", same_backend && item.backend ? name_of(*item.backend) : "", " ",
                            exact_name ? item.name : detail::without_counters(item.name));
      };
      detail::ordered_map<std::string, detail::lean_vector<std::size_t>> waiting;  // the largest last
      for (std::size_t i = taken.size(); i-- > 0;) {
        if (!taken[i]) waiting[key_of(before.modules[i].summary)].push_back(i);
      }
      for (std::size_t i = 0; i < matches.size(); ++i) {
        if (matches[i]) continue;
        detail::lean_vector<std::size_t>& alike = waiting[key_of(after.modules[i].summary)];
        if (alike.empty()) continue;
        matches[i] = alike.back();
        taken[alike.back()] = true;
        alike.pop_back();
      }
    }
  }
  return matches;
}

HIGHWATER_DETAIL_END
