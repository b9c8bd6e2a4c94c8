// Turns a Poplar report's printed rows into rows that add up. What they leave of the printed total gets a row of its
// own.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "../../support/algorithms.hpp"
#include "../breakdown.hpp"
#include "../figures/breakdown.hpp"
#include "../figures/summary.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline constexpr const char* unattributed = "(unattributed)";

inline bytes sum_of(const std::vector<poplar::memory_row>& rows, poplar::memory_group group) {
  bytes sum;
  for (const poplar::memory_row& item : rows) {
    if (item.group == group && !item.subtotal) sum += item.size;
  }
  return sum;
}

// May 2019 printed only its parts.
inline maybe<bytes> total_without_gaps(const poplar::memory_usage& usage) {
  if (usage.without_gaps) return usage.without_gaps->size;
  const bytes regions = sum_of(usage.rows, poplar::memory_group::region);
  return regions != bytes{} ? maybe(regions) : nothing;
}

inline outcome<breakdown> break_down_memory(const poplar::document& doc, maybe<std::uint64_t> tile, breakdown out) {
  using group = poplar::memory_group;
  const auto found = tile ? doc.tiles().find(*tile) : doc.tiles().end();
  const poplar::memory_usage& usage = found != doc.tiles().end() ? found->second : doc.memory();
  out.subject = tile ? join("tile ", *tile) : "the whole graph";
  if (!usage.total() || (tile && found == doc.tiles().end())) {
    return problem(error_code::bad_request, doc.file(), join("the report does not give the memory of ", out.subject));
  }

  const key by = out.by.front();
  const bytes code_parts = sum_of(usage.rows, group::exchange_code);
  row_builder rows;
  const auto add = [&](std::string_view label, bytes size, row_kind kind = row_kind::named) {
    rows.step(by, label, kind);
    rows.add(size.count());
  };
  bool has_code = false;
  for (const poplar::memory_row& item : usage.rows) {
    if (item.subtotal) continue;
    if (by == key::vertex_type) {
      if (item.group == group::vertex_type && starts_with(item.name, "Other (")) {
        add("(not in a vertex)", item.size, row_kind::unlabelled);
      } else if (item.group == group::vertex_type || item.group == group::vertex_code) {
        add(item.name, item.size);
      }
    } else if (item.group == group::category) {
      has_code = item.name == "Exchange supervisor code" && item.size == code_parts;
      if (!has_code) add(item.name == "Total After Overlapping" ? "Overlapped data" : item.name, item.size);
    } else if (item.group == group::exchange_code && has_code) {
      rows.step(by, "Exchange supervisor code");
      add(item.name, item.size);
    }
  }
  const bytes listed{rows.total()};
  const bytes used = smaller(*usage.total(), total_without_gaps(usage).value_or(*usage.total()));
  add(by == key::vertex_type && listed != bytes{} ? "(not in a vertex)" : unattributed, used - listed,
      row_kind::unlabelled);
  add("(gaps)", *usage.total() - larger(used, listed), row_kind::slack);
  if (listed > *usage.total())
    out.notes.push_back(join("The rows add up to more than the printed total, ", *usage.total(), "."));
  rows.finish(out);
  return out;
}

// The parts are fractions. Rounding their running sum gives whole cycles that still add up. What they leave
// over comes with no activity.
template <class Visit>
void for_each_activity(const poplar::cycle_parts& parts, std::uint64_t cycles, std::uint64_t divisor, Visit visit) {
  std::uint64_t tenths = 0;
  std::uint64_t given = 0;
  for (const auto& activity : poplar_activities) {
    tenths = saturating_add(tenths, tenths_of(parts.*activity.meaning).value_or(largest) / divisor);
    const std::uint64_t upto = smaller(cycles, saturating_add(tenths, 5) / 10);
    if (upto > given) visit(activity.text.view(), upto - given);
    given = upto;
  }
  if (cycles > given) visit(std::string_view(), cycles - given);
}

inline outcome<breakdown> break_down_cycles(const poplar::document& doc, breakdown out) {
  if (!doc.cycles()) return problem(error_code::bad_request, doc.file(), "the report does not give any cycles");
  out.unit = unit::cycles;
  out.subject = "the run";
  row_builder rows;
  const auto add = [&](const poplar::phase* item, std::string_view activity, std::uint64_t cycles) {
    for (const key by : out.by) {
      const bool is_known = by == key::activity ? !activity.empty() : item != nullptr;
      if (!is_known) rows.step(by, unattributed, row_kind::unlabelled);
      if (is_known) rows.step(by, by == key::activity ? activity : by == key::op ? item->name : name_of(item->kind));
    }
    rows.add(cycles);
  };
  // The phases' roundings add up, so the activities alone come from the totals that the report prints.
  const bool by_phases = !doc.phases().empty() && out.by != std::vector<key>{key::activity};
  for (std::size_t i = 0; by_phases && i < doc.phases().size(); ++i) {
    const poplar::phase& item = doc.phases()[i];
    for_each_activity(item.parts, item.cycles, 1, [&](auto activity, auto cycles) { add(&item, activity, cycles); });
  }
  if (by_phases && std::count(out.by.begin(), out.by.end(), key::activity) != 0) {
    out.notes.emplace_back(
        "Each phase is rounded to whole cycles, so an activity's sum can differ a little from the report's total.");
  }
  if (std::count(out.by.begin(), out.by.end(), key::op) != 0 && !doc.phases().empty()) {
    out.notes.emplace_back("Ops of one name are added together.");
  }
  const poplar::cycle_summary& whole = *doc.cycles();
  const std::uint64_t tiles = whole.parts.summed_over_tiles ? count_tiles(doc).value_or(0) : 1;
  if (!by_phases && tiles != 0) {
    for_each_activity(whole.parts, whole.cycles, tiles,
                      [&](auto activity, auto cycles) { add(nullptr, activity, cycles); });
  }
  if (tiles == 0)
    out.notes.emplace_back("The parts are sums over the tiles, and the report does not say how many there are.");
  if (rows.total() < whole.cycles) add(nullptr, {}, whole.cycles - rows.total());
  rows.finish(out);
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<breakdown> break_down(const poplar::document& doc, const breakdown_options& options) {
  auto out =
      detail::start_breakdown(doc, options, {key::category, key::vertex_type, key::op, key::phase, key::activity});
  if (!out) return out;
  const bool memory = detail::any_in(out->by, [](key by) { return by < key::op; });
  if (memory && out->by.size() == 1) return detail::break_down_memory(doc, options.tile, std::move(*out));
  if (!memory && !options.tile) return detail::break_down_cycles(doc, std::move(*out));
  return problem(error_code::bad_request, doc.file(),
                 "a report gives memory by category or by vertex_type alone, and cycles for no single tile");
}

HIGHWATER_DETAIL_END
