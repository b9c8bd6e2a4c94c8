// Works out each format's totals, and ranks modules by them. For a dump that takes one sweep of each space, and never
// the graph.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "../../model/any_document.hpp"
#include "../../support/algorithms.hpp"
#include "../../support/ordered_map.hpp"
#include "../../xla/peak_finder.hpp"
#include "../occupancy/timeline.hpp"
#include "../shared/summaries.hpp"
#include "../summary.hpp"
#include "failure_cause.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline tile_summary make_tile(std::uint64_t index, bytes size) {
  tile_summary tile;
  tile.index = index;
  tile.size = size;
  return tile;
}

inline summary start_summary(const document_base& doc) {
  summary out;
  out.name = doc.name();
  out.file = doc.file();
  out.format = doc.input().format;
  out.damaged = !doc;
  out.notes = doc.notes();
  return out;
}

inline space_summary figures_of(const xla::document& doc, const xla::space_totals& totals) {
  return summarize_space(totals, doc.totals().on_device(totals.color), peak_of(doc, totals.color));
}

// The percentage is rounded, so it allows a range of sizes, and memories come in the roundest of them.
inline maybe<bytes> derive_tile_capacity(const poplar::memory_total& total, std::uint64_t tiles) {
  const std::uint64_t twentieths = total.percent ? total.percent->times(20).value_or(0) : 0;
  if (twentieths < 20 || twentieths == largest || tiles == 0) return nothing;
  const auto low = multiply_divide(total.size.count(), 2000, twentieths + 1);
  const auto high = multiply_divide(total.size.count(), 2000, twentieths - 1);
  if (!low || !high) return nothing;
  std::uint64_t roundest = *high / tiles;
  while (roundest != 0 && (roundest & (roundest - 1)) >= larger<std::uint64_t>(*low / tiles, 1))
    roundest &= roundest - 1;
  return roundest != 0 ? maybe(bytes{roundest}) : nothing;
}

inline maybe<std::uint64_t> count_tiles(const poplar::document& doc) {
  if (const auto printed = doc.find(poplar::property_kind::tiles)) return printed;
  maybe_number sum = 0;
  for (const poplar::histogram_row& row : doc.histogram()) sum = add(sum, row.tiles);
  // Only something after the histogram shows that it is whole.
  return doc.histogram().empty() || doc.tiles().empty() ? nothing : sum;
}

}  // namespace detail

HIGHWATER_DETAIL_API summary summarize(const xla::document& doc) {
  summary out = detail::start_summary(doc);
  out.device_bytes = doc.device_bytes_read();
  out.backend = doc.backend();
  out.devices = doc.devices();
  out.estimated = doc.is_estimated();
  if (!out.device_bytes && doc.printed_total()) {
    out.notes.push_back(
        detail::join("All allocations together, of any kind and space, take ", *doc.printed_total(), "."));
  }
  out.verified = out.device_bytes && doc.totals().verified();
  if (!out.device_bytes) out.device_bytes = detail::xla_internals::program(doc).reported_device_bytes;
  if (out.damaged) out.at_least_bytes = std::exchange(out.device_bytes, nothing);
  if (!doc.schedule().empty() && doc.saw(xla::section::live_ranges)) {
    out.steps = doc.schedule().size();
    out.printed_peak_time = doc.printed_peak_time();
  }
  for (const xla::space_totals& totals : doc.totals()) out.spaces.push_back(detail::figures_of(doc, totals));
  return out;
}

HIGHWATER_DETAIL_API summary summarize(const poplar::document& doc) {
  summary out = detail::start_summary(doc);
  out.memory_bytes = doc.memory().total();
  out.tiles = detail::count_tiles(doc);
  for (const auto& [index, usage] : doc.tiles()) {
    if (!usage.total() || (out.worst_tile && *usage.total() <= out.worst_tile->size)) continue;
    out.worst_tile = detail::make_tile(index, *usage.total());
  }
  out.tiles_out_of_memory = doc.tiles_out_of_memory();
  out.tile_capacity_bytes = detail::as_bytes(doc.find(poplar::property_kind::tile_bytes));
  const auto& total = doc.memory().without_gaps;
  if (total && total->percent) {
    out.tile_capacity_bytes = detail::derive_tile_capacity(*total, out.tiles.value_or(0));
    out.tile_capacity_derived = out.tile_capacity_bytes.has_value();
    // That dialect leaves the line out when everything fits.
    if (doc && !out.tiles_out_of_memory) out.tiles_out_of_memory = 0;
  }
  if (out.worst_tile && out.memory_bytes && out.tiles) {
    const auto scale = detail::multiply(out.tiles, 10);
    const auto tenths =
        detail::multiply_divide(out.worst_tile->size.count(), scale.value_or(0), out.memory_bytes->count());
    if (scale && tenths) out.imbalance = decimal{*tenths, 1};
  }
  out.clock_hz = doc.find(poplar::property_kind::clock_hz);
  if (doc.cycles()) {
    out.cycles = doc.cycles()->cycles;
    if (!out.clock_hz) out.clock_hz = doc.cycles()->clock_hz;
  }
  if (!doc.phases().empty()) out.ops = doc.phases().back().op + 1;
  return out;
}

HIGHWATER_DETAIL_API summary summarize(const oom::document& doc) {
  summary out = detail::start_summary(doc);
  detail::summarize_failure(doc, out);
  return out;
}

HIGHWATER_DETAIL_API summary summarize(const arrays::document& doc) {
  summary out = detail::start_summary(doc);
  const arrays::device fullest = doc.fullest_device() ? doc.devices()[*doc.fullest_device()] : arrays::device();
  (doc ? out.in_use_bytes : out.at_least_bytes) = fullest.in_use;
  out.buffers = fullest.count;
  out.devices = doc.devices().size();
  for (const arrays::device& item : doc.devices()) out.statistics.push_back({item.name, item.in_use, {}});
  return out;
}

HIGHWATER_DETAIL_API summary summarize(const any_document& doc) {
  return detail::visit_document(doc, [](const auto& one) { return summarize(one); });
}

HIGHWATER_DETAIL_API maybe<bytes> size_of(const summary& item) noexcept {
  if (item.format == format::arrays && item.in_use_bytes) return item.in_use_bytes;
  for (const auto& size : {item.device_bytes, item.at_least_bytes, item.memory_bytes, item.used_bytes,
                           item.requested_bytes, item.estimate_bytes}) {
    if (size) return size;
  }
  return nothing;
}

HIGHWATER_DETAIL_API std::vector<ranked_module> rank(const std::vector<summary>& modules) {
  std::vector<ranked_module> ranked(modules.size());
  for (std::size_t i = 0; i < ranked.size(); ++i) ranked[i].index = i;
  detail::sort_items(ranked, [&modules](const ranked_module& first, const ranked_module& second) {
    const summary& a = modules[first.index];
    const summary& b = modules[second.index];
    if ((a.format == format::oom) != (b.format == format::oom)) return b.format == format::oom;
    if ((a.failed == false) != (b.failed == false)) return b.failed == false;
    return size_of(a) != size_of(b) ? !size_of(b) || detail::known_below(size_of(b), size_of(a)) : a.cycles > b.cycles;
  });
  detail::ordered_map<std::string_view, std::uint64_t> seen;
  for (ranked_module& item : ranked) {
    const std::string& name = modules[item.index].name;
    item.label = ++seen[name] == 1 ? name : detail::join(name, "#", seen[name]);
  }
  return ranked;
}

HIGHWATER_DETAIL_END
