// Walks a plan from its first step to its last, and finds the peak.
#pragma once

#include <cstddef>
#include <cstdint>

#include "coverage.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Calls `visit(step, occupancy)` for step 0, and for each later step up to `last_step` at which a slice starts or has
// ended. Only slices that `counts` accepts are counted. O(n log n) in the slices, however many steps there are.
template <class Counts, class Visit>
constexpr void sweep(const slice_plan& plan, std::uint64_t last_step, Counts counts, Visit visit) {
  const std::size_t ends = coverage::list_ends(plan, counts);
  coverage live(plan, ends);
  const auto time_of = [&plan](std::uint32_t end) {
    return end % 2 == 0 ? std::uint64_t{plan.slices[end / 2].start} : std::uint64_t{plan.slices[end / 2].end} + 1;
  };
  sort_by_key(plan.narrow, ends, coverage::spare(plan), time_of);
  live.clear();

  xla::occupancy now;
  std::size_t next = 0;
  for (std::uint64_t step = 0; step <= last_step; step = next < ends ? time_of(plan.narrow[next]) : last_step + 1) {
    for (; next < ends && time_of(plan.narrow[next]) == step; ++next) {
      const std::uint32_t end = plan.narrow[next];
      bytes& part = now[static_cast<xla::memory_kind>(plan.slices[end / 2].kind)];
      part = bytes{part.count() + live.change(end / 2, end % 2 == 0)};
    }
    visit(step, static_cast<const xla::occupancy&>(now));
  }
}

// The peak is the step at which the arenas are fullest, since all other allocations are reserved whole anyway. Among
// equals it is the one where most is live in all, and then the earliest.
struct peak_tracker {
  std::uint64_t time = 0;
  bytes temp;
  bytes total;
  bytes most_live;

  constexpr void operator()(std::uint64_t step, const xla::occupancy& now) noexcept {
    const bytes temp_now = now[xla::memory_kind::temp];
    const bytes total_now = now.total();
    most_live = larger(most_live, total_now);
    if (temp_now < temp || (temp_now == temp && total_now <= total)) return;
    time = step;
    temp = temp_now;
    total = total_now;
  }
};

}  // namespace detail
HIGHWATER_DETAIL_END
