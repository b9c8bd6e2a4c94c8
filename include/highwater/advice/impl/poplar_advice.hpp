// Looks for three things in a Poplar report: a tile over its capacity, an op that keeps few tiles busy, and a phase
// that mostly waits for data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../analysis/poplar/poplar_breakdown.hpp"
#include "../../support/ordered_map.hpp"
#include "../advise.hpp"
#include "../remedies/finding.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline void find_overfull_tile(const poplar::document& doc, const summary& figures, std::vector<finding>& out) {
  if (!figures.worst_tile || !figures.tile_capacity_bytes || figures.worst_tile->size <= *figures.tile_capacity_bytes)
    return;
  const tile_summary& tile = *figures.worst_tile;
  finding item =
      make_finding(finding_kind::overfull_tile, tile.size - *figures.tile_capacity_bytes,
                   join("Tile ", tile.index, " needs ",
                        ratio_text(tile.size.count(), figures.tile_capacity_bytes->count()), " times its capacity"),
                   "A program fits only if every tile does. Map the tensors and vertices on this one over more tiles.");
  breakdown_options options;
  options.tile = tile.index;
  const auto parts = break_down(doc, options);
  for (std::size_t i = 0; parts && i < parts->rows.size() && i < most_evidence; ++i) {
    const row& part = parts->rows[i];
    if (part.kind == row_kind::unlabelled) continue;
    item.evidence.push_back(
        join(part.label, ": ", bytes{part.amount}, ", ", percent_text(part.amount, parts->total), " of the tile"));
  }
  if (figures.imbalance)
    item.evidence.push_back(join("it holds ", *figures.imbalance, " times as much as the mean tile"));
  out.push_back(std::move(item));
}

struct phase_total {
  std::uint64_t cycles = 0;
  std::uint64_t count = 0;
  std::uint64_t tiles = 0;
};

inline finding time_finding(finding_kind kind, std::string_view op, std::uint64_t cycles, std::string title,
                            std::string suggestion) {
  finding item = make_finding(kind, bytes{}, std::move(title), std::move(suggestion));
  item.cycles = cycles;
  item.values.emplace_back(op);
  return item;
}

// The whole op counts, since gathering its inputs onto those few tiles is where the time goes.
inline void find_few_tiles(const poplar::document& doc, const summary& figures, std::vector<finding>& out) {
  struct op_total {
    std::string_view name;
    phase_total sum;
  };
  ordered_map<std::uint64_t, op_total> ops;
  for (const poplar::phase& item : doc.phases()) {
    op_total& op = ops[item.op];
    op.name = item.name;
    op.sum.cycles = saturating_add(op.sum.cycles, item.cycles);
    if (item.kind == poplar::phase_kind::compute) op.sum.tiles = item.tiles_computing;
  }
  ordered_map<std::string_view, phase_total> narrow;
  for (const auto& [index, op] : ops) {
    if (op.sum.tiles == 0 || op.sum.tiles > figures.tiles.value_or(0) / (100 / threshold::few_tiles)) continue;
    phase_total& sum = narrow[op.name];
    sum = {saturating_add(sum.cycles, op.sum.cycles), sum.count + 1, larger(sum.tiles, op.sum.tiles)};
  }
  const std::uint64_t whole = figures.cycles.value_or(0);
  for (const auto& [name, sum] : narrow) {
    if (sum.cycles <= whole / (100 / threshold::few_tiles_cycles)) continue;
    out.push_back(time_finding(
        finding_kind::few_tiles, name, sum.cycles,
        join(name, " computes on at most ", sum.tiles, " of ", grouped(figures.tiles.value_or(0)), " tiles"),
        "Split its work: let each tile handle the data that it holds, then combine the results."));
    out.back().evidence.push_back(
        join(counted(sum.count, "op"), " of this name, ", percent_text(sum.cycles, whole), " of the cycles"));
  }
}

inline void find_exchange_bound(const poplar::document& doc, const summary& figures, std::vector<finding>& out) {
  ordered_map<std::pair<std::string_view, poplar::phase_kind>, phase_total> waiting;
  for (const poplar::phase& item : doc.phases()) {
    if (tenths_of(item.parts.compute).value_or(largest) / 10 > item.cycles / 5) continue;
    phase_total& sum = waiting[{item.name, item.kind}];
    sum = {saturating_add(sum.cycles, item.cycles), sum.count + 1, larger(sum.tiles, item.tiles_exchanging)};
  }
  const std::uint64_t whole = figures.cycles.value_or(0);
  for (const auto& [identity, sum] : waiting) {
    if (sum.cycles <= whole / (100 / threshold::exchange_cycles)) continue;
    out.push_back(
        time_finding(finding_kind::exchange_bound, identity.first, sum.cycles,
                     join(identity.first, " ", name_of(identity.second), " takes ", percent_text(sum.cycles, whole),
                          " of the cycles"),
                     "Tiles are moving data or waiting for it. Map this op's inputs to the tiles that use them."));
    out.back().evidence.push_back(join(counted(sum.count, "phase"), ", each at least four fifths exchange and sync"));
  }
}

}  // namespace detail

HIGHWATER_DETAIL_API advice advise(const poplar::document& doc) {
  const summary figures = summarize(doc);
  std::vector<finding> findings;
  detail::find_overfull_tile(doc, figures, findings);
  detail::find_few_tiles(doc, figures, findings);
  detail::find_exchange_bound(doc, figures, findings);
  return detail::rank_findings(std::move(findings), doc.notes());
}

HIGHWATER_DETAIL_END
