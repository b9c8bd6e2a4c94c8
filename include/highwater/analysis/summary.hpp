// How much memory a module needs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "timeline.hpp"

HIGHWATER_DETAIL_BEGIN

/// One memory space of an XLA module. The last four figures are empty without live ranges.
struct space_summary : xla::space_totals {
  bool on_device = false;          ///< whether it counts in `device_bytes`
  maybe<std::uint64_t> peak_time;  ///< the step at which the temp allocations are fullest
  maybe<bytes> slack_bytes;        ///< what is empty in them even then: alignment and fragmentation
  maybe<bytes> peak_bytes;         ///< `reserved_bytes - slack_bytes`
  maybe<bytes> max_live_bytes;     ///< the highest occupancy of all allocations at any step
};

struct tile_summary : private detail::extensible {
  std::uint64_t index = 0;
  bytes size;
};

/// The figures of other formats, and those that the input does not give, are empty.
struct summary : private detail::extensible {
  std::string name;
  std::string file;
  highwater::format format = highwater::format::xla;
  bool damaged = false;
  std::vector<std::string> notes;

  // XLA
  maybe<bytes> device_bytes;  ///< what the runtime must find in the accelerator's main memory
  maybe<xla::backend> backend;
  maybe<std::uint64_t> devices;  ///< partitions times replicas; the figures are for each
  bool verified = false;         ///< whether XLA's printed total confirms the allocations
  maybe<std::uint64_t> steps;
  maybe<std::uint64_t> printed_peak_time;
  std::vector<space_summary> spaces;  ///< ordered by color

  // Poplar
  maybe<bytes> memory_bytes;
  maybe<std::uint64_t> tiles;
  maybe<tile_summary> worst_tile;
  maybe<std::uint64_t> tiles_out_of_memory;
  maybe<bytes> tile_capacity_bytes;
  bool tile_capacity_derived = false;  ///< from a rounded percentage, since the 2017 report does not print it
  maybe<decimal> imbalance;            ///< derived: the worst tile over the mean tile
  maybe<std::uint64_t> cycles;
  maybe<std::uint64_t> clock_hz;
  maybe<std::uint64_t> ops;

  // Out-of-memory messages
  maybe<bytes> requested_bytes;
  maybe<bytes> used_bytes;
  maybe<bytes> capacity_bytes;
  maybe<std::uint64_t> buffers;
  std::vector<std::pair<std::string, maybe<bytes>>> statistics;
};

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

inline space_summary summarize_space(const xla::document& doc, const xla::space_totals& totals) {
  space_summary space;
  static_cast<xla::space_totals&>(space) = totals;
  space.on_device = doc.totals().on_device(totals.color);
  if (!doc.has_live_ranges()) return space;

  std::pair<bytes, bytes> fullest;
  bytes most_live;
  space.peak_time = 0;
  sweep(doc, totals.color, [&](std::uint64_t step, const xla::occupancy& now) {
    const std::pair<bytes, bytes> level(now[xla::memory_kind::temp], now.total());
    most_live = larger(most_live, level.second);
    if (level <= fullest) return;
    fullest = level;
    space.peak_time = step;
  });
  space.slack_bytes = totals.temp_bytes - fullest.first;
  space.peak_bytes = totals.reserved_bytes - *space.slack_bytes;
  space.max_live_bytes = most_live;
  return space;
}

// The space whose peak stands for the module's: the device's largest arena.
inline const space_summary* main_space(const std::vector<space_summary>& spaces) {
  const auto weight = [](const space_summary& space) { return std::make_pair(space.on_device, space.temp_bytes); };
  const auto found =
      std::max_element(spaces.begin(), spaces.end(), [&](auto& a, auto& b) { return weight(a) < weight(b); });
  return found == spaces.end() ? nullptr : &*found;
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

inline summary summarize(const xla::document& doc) {
  summary out = detail::start_summary(doc);
  out.device_bytes = doc.device_bytes();
  out.backend = doc.backend();
  out.devices = doc.devices();
  if (!out.device_bytes && doc.printed_total()) {
    out.notes.push_back(
        detail::join("All allocations together, of any kind and space, take ", *doc.printed_total(), "."));
  }
  out.verified = out.device_bytes && doc.totals().verified();
  if (!doc.schedule().empty() && doc.saw(xla::section::live_ranges)) {
    out.steps = doc.schedule().size();
    out.printed_peak_time = doc.printed_peak_time();
  }
  for (const xla::space_totals& totals : doc.totals()) out.spaces.push_back(detail::summarize_space(doc, totals));
  return out;
}

inline summary summarize(const poplar::document& doc) {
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

inline summary summarize(const oom::document& doc) {
  summary out = detail::start_summary(doc);
  out.requested_bytes = doc.message().requested;
  out.used_bytes = doc.message().used;
  out.capacity_bytes = doc.message().capacity;
  out.buffers = doc.buffers().size();
  for (const oom::statistic& item : doc.statistics()) out.statistics.emplace_back(item.name, item.size);
  return out;
}

inline summary summarize(const any_document& doc) {
  return std::visit([](const auto& one) { return summarize(one); }, doc);
}

/// The figure that modules are ranked by: `device_bytes`, Poplar's `memory_bytes`, or what a message says was needed.
inline maybe<bytes> size_of(const summary& item) noexcept {
  for (const auto& size : {item.device_bytes, item.memory_bytes, item.used_bytes, item.requested_bytes}) {
    if (size) return size;
  }
  return nothing;
}

struct ranked_module : private detail::extensible {
  std::size_t index = 0;  ///< into the list that was ranked
  std::string label;      ///< its name, then `name#2` and so on for smaller ones of that name
};

/// Largest first, with dumps and reports ahead of messages, which know less. Equal labels match two runs' modules.
inline std::vector<ranked_module> rank(const std::vector<summary>& modules) {
  std::vector<ranked_module> ranked(modules.size());
  for (std::size_t i = 0; i < ranked.size(); ++i) ranked[i].index = i;
  const auto weight = [&modules](const ranked_module& item) {
    return std::make_pair(modules[item.index].format != format::oom, size_of(modules[item.index]));
  };
  std::stable_sort(ranked.begin(), ranked.end(), [&](auto& a, auto& b) { return weight(b) < weight(a); });
  std::map<std::string_view, std::uint64_t> seen;
  for (ranked_module& item : ranked) {
    const std::string& name = modules[item.index].name;
    item.label = ++seen[name] == 1 ? name : detail::join(name, "#", seen[name]);
  }
  return ranked;
}

HIGHWATER_DETAIL_END
