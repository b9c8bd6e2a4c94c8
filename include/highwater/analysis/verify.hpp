// Whether a memory plan or a report is consistent with itself.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "data_flow.hpp"
#include "poplar_breakdown.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Two live values may share bytes only at one offset, and then in two ways. One can end at the step where the other
// starts, as when an op writes over its operand: 2-5 and 5-8. Or they can have the very same range, which is how XLA
// printed aliases before June 2022. So 4-4 inside 0-9 is a fault, though the two meet for one step only.
class overlap_finder {
 public:
  overlap_finder(const xla::document& doc, std::vector<problem>& found) : doc_(doc), found_(found) {}

  // Returns the indices of the allocations that have a fault.
  std::set<std::uint64_t> run() {
    value_list order = in_slot_order(doc_);
    check_each_slot(order);
    std::sort(order.begin(), order.end(), starts_before);
    check_between_slots(order);
    return std::move(unsound_);
  }

 private:
  void check_each_slot(const value_list& order) {
    const xla::value_entry* longest = nullptr;
    for (const xla::value_entry* item : order) {
      if (longest != nullptr && in_one_slot(*longest, *item)) {
        const xla::step_range a = *longest->range;
        const xla::step_range b = *item->range;
        if (a.end > b.start && (a.start != b.start || a.end != b.end)) report(*longest, *item);
        if (b.end < a.end) continue;
      }
      longest = item;
    }
  }

  // The live slices are kept apart, so a new one can only collide with its neighbours.
  void check_between_slots(const value_list& by_start) {
    using slice = std::tuple<std::uint64_t, bytes, bytes, const xla::value_entry*>;
    std::set<slice> live;
    std::multimap<std::uint64_t, slice> by_end;
    for (const xla::value_entry* item : by_start) {
      for (; !by_end.empty() && by_end.begin()->first < item->range->start; by_end.erase(by_end.begin())) {
        live.erase(by_end.begin()->second);
      }
      const auto collides = [&](const slice& neighbour) {
        const xla::value_entry& other = *std::get<3>(neighbour);
        const bool overlaps = share_bytes(other, *item);
        if (overlaps) report(other, *item);
        return overlaps;
      };
      const auto here = live.lower_bound({item->allocation, item->offset, bytes{}, nullptr});
      const auto above = live.lower_bound({item->allocation, item->offset + bytes{1}, bytes{}, nullptr});
      if ((here != live.begin() && collides(*std::prev(here))) || (above != live.end() && collides(*above))) continue;
      by_end.emplace(item->range->end, *live.emplace(item->allocation, item->offset, item->size, item).first);
    }
  }

  void report(const xla::value_entry& earlier, const xla::value_entry& later) {
    unsound_.insert(later.allocation);
    if (found_.size() >= most_problems) return;
    const std::string& ranges = xla_internals::program(doc_).ranges_file;
    const auto describe_slice = [](const xla::value_entry& item) {
      return join(name_of(item), " (offset ", item.offset.count(), ", size ", item.size.count(), ", steps ",
                  item.range->start, "-", item.range->end, ")");
    };
    found_.push_back(
        problem_at(doc_, later, error_code::inconsistent,
                   join(describe_slice(later), " shares bytes with ", describe_slice(earlier), " while both are live",
                        ranges.empty() ? "" : "; the ranges in " + ranges + " may come from another run")));
  }

  const xla::document& doc_;
  std::vector<problem>& found_;
  std::set<std::uint64_t> unsound_;
};

// Poplar prints most figures twice, as a total and as its parts. Each part is rounded to a tenth of a cycle.
class identity_checker {
 public:
  identity_checker(const poplar::document& doc, std::vector<problem>& found) : doc_(doc), found_(found) {}

  void run() {
    check_memory(doc_.memory());
    for (const auto& [index, usage] : doc_.tiles()) check_memory(usage);
    check_histogram();
    if (doc_.cycles()) check_cycles(*doc_.cycles());
  }

 private:
  using group = poplar::memory_group;

  void expect(const record& where, std::string_view what, decimal parts, decimal printed, std::uint64_t tolerance = 0) {
    if (delta(parts.digits(), printed.digits()).magnitude() <= tolerance || found_.size() >= most_problems) return;
    found_.push_back(
        problem_at(doc_, where, error_code::inconsistent, join(what, " come to ", parts, ", not ", printed)));
  }

  void expect(const record& where, std::string_view what, bytes parts, bytes printed) {
    expect(where, what, decimal{parts.count()}, decimal{printed.count()});
  }

  void expect_tenths(const record& where, std::string_view what, maybe_number parts, maybe_number printed,
                     std::uint64_t terms) {
    expect(where, what, decimal{parts.value_or(largest), 1}, decimal{printed.value_or(largest), 1}, (terms + 1) / 2);
  }

  void check_memory(const poplar::memory_usage& usage) {
    std::map<group, bytes> sums;
    bool lists_all_types = false;
    for (const poplar::memory_row& item : usage.rows) {
      // These totals follow their rows; those of the vertices come first.
      if (item.subtotal && item.name == "Total") expect(item, "the rows above", sums[item.group], item.size);
      if (!item.subtotal) sums[item.group] += item.size;
      lists_all_types = lists_all_types || starts_with(item.name, "Other (");
    }
    for (const poplar::memory_row& item : usage.rows) {
      const bool heads_code = item.name == "Exchange supervisor code";
      const auto parts = sums.find(heads_code ? group::exchange_code : item.group);
      if ((heads_code || (item.subtotal && item.name != "Total")) && parts != sums.end()) {
        expect(item, "the rows below", parts->second, item.size);
      }
    }
    const auto total = total_without_gaps(usage);
    if (!total || usage.rows.empty()) return;
    const record& where = usage.without_gaps ? static_cast<const record&>(*usage.without_gaps) : usage.rows.front();
    if (sums.count(group::category) != 0) expect(where, "the categories", sums[group::category], *total);
    if (sums.count(group::region) != 0) expect(where, "the regions", sums[group::region], *total);
    if (lists_all_types) expect(where, "the vertex types", sums[group::vertex_type], *total);
  }

  void check_histogram() {
    if (doc_.histogram().empty()) return;
    bytes tiles;
    for (const poplar::histogram_row& item : doc_.histogram()) tiles += bytes{item.tiles};
    const poplar::histogram_row& last = doc_.histogram().back();
    if (const auto printed = doc_.find(poplar::property_kind::tiles))
      expect(last, "the histogram's tiles", tiles, bytes{*printed});
    const summary figures = summarize(doc_);
    if (!doc_.phases().empty() && figures.worst_tile) {
      expect(last, "the bytes of the histogram's fullest tile", last.high, figures.worst_tile->size);
    }
  }

  struct row_sum {
    maybe_number tenths = 0;
    std::uint64_t rows = 0;
  };

  void check_parts(const record& where, const poplar::cycle_parts& parts, std::uint64_t cycles,
                   const row_sum& vertices) {
    const std::uint64_t terms = 3U + (parts.global_exchange ? 1U : 0U) + (parts.global_sync ? 1U : 0U);
    expect_tenths(where, "compute, exchange and sync", elapsed_tenths(parts), multiply(cycles, 10), terms - 1);
    expect_tenths(where, "the vertex types' cycles", vertices.tenths, tenths_of(parts.compute), vertices.rows);
    if (parts.tile_sync && parts.ipu_sync) {
      expect_tenths(where, "tile and IPU sync", add(tenths_of(parts.tile_sync), tenths_of(parts.ipu_sync)),
                    tenths_of(parts.sync), 2);
    }
  }

  void check_cycles(const poplar::cycle_summary& whole) {
    const auto clock = whole.clock_hz ? whole.clock_hz : doc_.find(poplar::property_kind::clock_hz);
    if (clock && whole.microseconds) {
      const maybe_number tenths = multiply_divide(whole.cycles, 10'000'000, *clock);
      // The clock is printed to four or five digits.
      expect_tenths(whole, "the cycles, in microseconds,", tenths, whole.microseconds->times(10),
                    2 + tenths.value_or(0) / 500);
    }
    // In the later summary the parts can fall far short, which is unattributed time and no damage.
    if (doc_.phases().empty()) return;

    std::map<maybe_number, row_sum> vertices;
    for (const poplar::vertex_cycles& item : doc_.cycle_rows()) {
      vertices[item.phase] = {add(vertices[item.phase].tenths, item.cycles.times(10)), vertices[item.phase].rows + 1};
    }
    std::map<maybe_number, bytes> code;
    for (const poplar::memory_row& item : doc_.exchange_code_rows()) code[item.phase] += item.size;
    check_parts(whole, whole.parts, whole.cycles, vertices[nothing]);
    bytes cycles;
    maybe_number syncs = 0;
    for (const poplar::phase& item : doc_.phases()) {
      check_parts(item, item.parts, item.cycles, vertices[item.index]);
      expect(item, "the parts of the exchange code", code[item.index], item.exchange_code_bytes);
      cycles += bytes{item.cycles};
      syncs = add(syncs, tenths_of(item.parts.syncs));
    }
    expect(whole, "the phases' cycles", cycles, bytes{whole.cycles});
    expect_tenths(whole, "the phases' syncs", syncs, tenths_of(whole.parts.syncs), 0);
  }

  const poplar::document& doc_;
  std::vector<problem>& found_;
};

}  // namespace detail

/// The document's own problems, and live values that share bytes. O(n log n).
inline std::vector<problem> verify(const xla::document& doc) {
  std::vector<problem> found = doc.problems();
  if (doc.has_live_ranges()) detail::overlap_finder(doc, found).run();
  return found;
}

/// The document's own problems, or if it has none, totals that their parts do not add up to.
inline std::vector<problem> verify(const poplar::document& doc) {
  std::vector<problem> found = doc.problems();
  if (found.empty()) detail::identity_checker(doc, found).run();
  return found;
}

/// A message promises nothing that could be checked beyond its syntax.
inline std::vector<problem> verify(const oom::document& doc) { return doc.problems(); }

inline std::vector<problem> verify(const any_document& doc) {
  return std::visit([](const auto& one) { return verify(one); }, doc);
}

HIGHWATER_DETAIL_END
