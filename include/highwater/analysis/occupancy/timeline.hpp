// Runs the sweep of plan/ over a document's space, for the whole timeline or for the peak alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "../../model/any_document.hpp"
#include "../../support/lean_vector.hpp"
#include "../summary.hpp"
#include "slices.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A sweep stops only where something changes, so the steps in between repeat the one before.
inline std::vector<xla::occupancy> timeline_of(const xla::document& doc, slice_set& space) {
  std::vector<xla::occupancy> steps;
  if (!doc.has_live_ranges()) return steps;
  steps.reserve(doc.schedule().size() + 1);
  const auto fill_up_to = [&steps](std::uint64_t step) {
    if (steps.size() < step) steps.resize(static_cast<std::size_t>(step), xla::occupancy(steps.back()));
  };
  space.sweep(doc.schedule().size(), [&](std::uint64_t step, const xla::occupancy& now) {
    fill_up_to(step);
    steps.push_back(now);
  });
  fill_up_to(doc.schedule().size() + 1);
  return steps;
}

// A catalog needs the peaks to rank a module, and then each analysis needs them again, so the document keeps them.
inline maybe<peak_tracker> peak_of(const xla::document& doc, std::uint64_t color) {
  if (!doc.has_live_ranges()) return nothing;
  const lean_vector<peak_tracker>& peaks = xla_internals::plan(doc).peaks.get([&doc] {
    lean_vector<peak_tracker> found;
    for (const xla::space_totals& space : doc.totals()) {
      peak_tracker& peak = found.emplace_back();
      slice_set(doc, space.color).sweep(doc.schedule().size(), [&peak](std::uint64_t step, const xla::occupancy& now) {
        peak(step, now);
      });
    }
    return found;
  });
  std::size_t place = 0;
  while (doc.totals().begin()[place].color != color) ++place;
  return peaks[place];
}

}  // namespace detail

namespace xla {

HIGHWATER_DETAIL_API std::vector<occupancy> timeline(const document& doc, std::uint64_t color) {
  detail::slice_set space(doc, color);
  return detail::timeline_of(doc, space);
}

}  // namespace xla

HIGHWATER_DETAIL_END
