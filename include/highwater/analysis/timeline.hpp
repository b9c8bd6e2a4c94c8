// How full a memory space is at each step.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "../model/any_document.hpp"
#include "coverage.hpp"

HIGHWATER_DETAIL_BEGIN
namespace xla {

/// What an allocation is for. A temporary that borrows an output's space counts as that output.
enum class memory_kind { argument, donated, output, constant, temp, thread_local_scratch, other };

constexpr memory_kind kind_of(const allocation& item) noexcept {
  if (item.is_thread_local) return memory_kind::thread_local_scratch;
  if (item.parameter) return item.maybe_live_out ? memory_kind::donated : memory_kind::argument;
  if (item.maybe_live_out) return memory_kind::output;
  return item.constant ? memory_kind::constant : item.temp ? memory_kind::temp : memory_kind::other;
}

constexpr const char* name_of(memory_kind kind) noexcept {
  switch (kind) {
    case memory_kind::argument: return "argument";
    case memory_kind::donated: return "donated";
    case memory_kind::output: return "output";
    case memory_kind::constant: return "constant";
    case memory_kind::temp: return "temp";
    case memory_kind::thread_local_scratch: return "thread-local";
    case memory_kind::other: break;
  }
  return "other";
}

/// The length of the union of the slices that are live at one step.
class occupancy {
 public:
  bytes operator[](memory_kind kind) const noexcept { return by_kind_[static_cast<std::size_t>(kind)]; }
  bytes& operator[](memory_kind kind) noexcept { return by_kind_[static_cast<std::size_t>(kind)]; }

  bytes total() const noexcept {
    bytes sum;
    for (const bytes part : by_kind_) sum += part;
    return sum;
  }

 private:
  std::array<bytes, static_cast<std::size_t>(memory_kind::other) + 1> by_kind_{};
};

}  // namespace xla

namespace detail {

// Lays the allocations end to end, so that one union serves them all. Returns where each one starts.
inline std::vector<std::uint64_t> allocation_addresses(const xla::document& doc) {
  std::vector<std::uint64_t> starts;
  starts.reserve(doc.allocations().size());
  bytes next;
  for (const xla::allocation& item : doc.allocations()) {
    starts.push_back(next.count());
    next += item.size;
  }
  return starts;
}

inline std::size_t place_of(const xla::document& doc, const xla::allocation& item) {
  return static_cast<std::size_t>(&item - doc.allocations().data());
}

inline bool takes_space(const xla::document& doc, const xla::value_entry& item) {
  return item.range && item.size != bytes{} && !doc.allocation_of(item).is_thread_local;
}

// Calls `visit(step, occupancy)` for each step from 0 to "after the program", in O(n log n).
template <class Visit>
void sweep(const xla::document& doc, std::uint64_t color, Visit visit) {
  if (!doc.has_live_ranges()) return;
  // Slice i has the edges 2i and 2i + 1, and likewise two events: its start, and the step after its end.
  std::vector<keyed> edges;
  std::vector<keyed> events;
  std::vector<xla::memory_kind> kinds;
  edges.reserve(2 * doc.values().size());
  events.reserve(2 * doc.values().size());
  const std::vector<std::uint64_t> starts = allocation_addresses(doc);
  for (const xla::value_entry& item : doc.values()) {
    const xla::allocation& home = doc.allocation_of(item);
    if (home.color != color || !takes_space(doc, item)) continue;
    const std::uint64_t address = starts[place_of(doc, home)] + item.offset.count();
    const auto first = static_cast<std::uint32_t>(edges.size());
    edges.push_back({address, first});
    edges.push_back({address + item.size.count(), first + 1});
    events.push_back({item.range->start, first});
    events.push_back({item.range->end + 1, first + 1});
    kinds.push_back(xla::kind_of(home));
  }
  sort_by_key(edges);
  sort_by_key(events);

  std::vector<std::uint64_t> addresses;
  std::vector<std::uint32_t> ranks(edges.size());
  for (const keyed& edge : edges) {
    if (addresses.empty() || addresses.back() != edge.key) addresses.push_back(edge.key);
    ranks[edge.index] = static_cast<std::uint32_t>(addresses.size() - 1);
  }
  edges = std::vector<keyed>();

  coverage live(addresses);
  xla::occupancy now;
  auto event = events.begin();
  for (std::uint64_t step = 0; step <= doc.schedule().size(); ++step) {
    for (; event != events.end() && event->key == step; ++event) {
      const std::size_t slice = event->index / 2;
      const std::uint64_t change = live.change(ranks[2 * slice], ranks[2 * slice + 1], event->index % 2 == 0 ? 1 : -1);
      now[kinds[slice]] = bytes{now[kinds[slice]].count() + change};
    }
    visit(step, static_cast<const xla::occupancy&>(now));
  }
}

}  // namespace detail

namespace xla {

/// An entry for each step, and one for "after the program". Empty without live ranges.
inline std::vector<occupancy> timeline(const document& doc, std::uint64_t color) {
  std::vector<occupancy> steps;
  steps.reserve(doc.has_live_ranges() ? doc.schedule().size() + 1 : 0);
  detail::sweep(doc, color, [&steps](std::uint64_t, const occupancy& now) { steps.push_back(now); });
  return steps;
}

}  // namespace xla
HIGHWATER_DETAIL_END
