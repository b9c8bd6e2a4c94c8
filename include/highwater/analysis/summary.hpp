// How much memory a module needs: in all, at each step, and as a saved summary has it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "../model/any_document.hpp"
#include "../xla/peak_finder.hpp"

HIGHWATER_DETAIL_BEGIN

struct tile_summary : private detail::extensible {
  std::uint64_t index = 0;
  bytes size;
};

/// A figure that a message prints, or what one device of a snapshot holds.
struct named_size {
  std::string name;
  maybe<bytes> size;
  std::string parent;  ///< the one that it is a part of, if any
};

/// The figures of other formats, and those that the input does not give, are empty.
struct summary : private detail::extensible {
  summary() = default;
  HIGHWATER_DETAIL_SHARED_COPIES(summary)

  std::string name;
  std::string file;
  highwater::format format = highwater::format::xla;
  bool damaged = false;
  std::vector<std::string> notes;

  // XLA
  maybe<bytes> device_bytes;    ///< what the runtime must find in the accelerator's main memory; empty if `damaged`
  maybe<bytes> at_least_bytes;  ///< only if `damaged`: the part of that which could be read
  maybe<xla::backend> backend;
  maybe<std::uint64_t> devices;  ///< partitions times replicas; the figures are for each
  bool estimated = false;        ///< whether the plan was worked out from the module, and is not XLA's own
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

  // Out-of-memory messages. A snapshot has `in_use_bytes` and `buffers` for its fullest device, `devices`, and a
  // statistic for each of those.
  maybe<bytes> requested_bytes;
  maybe<bytes> used_bytes;  ///< what the program needs
  maybe<bytes> capacity_bytes;
  maybe<std::uint64_t> buffers;
  std::vector<named_size> statistics;
  maybe<bool> failed;  ///< false for a warning that the run may have survived
  maybe<oom::cause> cause;
  std::string memory;                 ///< `hbm`, `vmem`, `smem`, `tile` and so on
  std::string program;                ///< the module's name
  bool program_may_be_later = false;  ///< each program that reads a failed result writes its own name over that
  std::string op;                     ///< the op, node or kernel that asked
  maybe<std::uint64_t> tile;
  maybe<bytes> in_use_bytes;
  maybe<std::uint64_t> in_use_percent;  ///< of the allocator's pool, from its map
  maybe<bytes> free_bytes;
  maybe<bytes> largest_hole_bytes;
  maybe<bytes> excess_bytes;
  maybe<bytes> estimate_bytes;  ///< what rematerialization expects the program to need
  maybe<bytes> padding_bytes;   ///< what a TPU's tiles add to all of the temporaries
};

HIGHWATER_DETAIL_API summary summarize(const xla::document& doc);
HIGHWATER_DETAIL_API summary summarize(const poplar::document& doc);
HIGHWATER_DETAIL_API summary summarize(const oom::document& doc);
HIGHWATER_DETAIL_API summary summarize(const arrays::document& doc);
HIGHWATER_DETAIL_API summary summarize(const any_document& doc);

/// The figure that modules are ranked by: `device_bytes`, Poplar's `memory_bytes`, what a message says was needed, or
/// what a snapshot holds. For a damaged dump it is `at_least_bytes`, so hold only `device_bytes` to a budget.
HIGHWATER_DETAIL_API maybe<bytes> size_of(const summary& item) noexcept;

struct ranked_module : private detail::extensible {
  std::size_t index = 0;  ///< into the list that was ranked
  std::string label;      ///< its name, then `name#2` and so on for smaller ones of that name
};

/// Largest first: dumps and reports, then failures, which know less, then warnings. Reports that give no memory go by
/// their cycles. Equal labels match two runs' modules.
HIGHWATER_DETAIL_API std::vector<ranked_module> rank(const std::vector<summary>& modules);

namespace xla {

/// An entry for each step, and one for "after the program". Empty without live ranges.
HIGHWATER_DETAIL_API std::vector<occupancy> timeline(const document& doc, std::uint64_t color);

}  // namespace xla

/// Whether this is JSON, and so meant as a baseline and not as a dump.
HIGHWATER_DETAIL_API bool is_baseline(const source& text);

/// The summaries that `write_json` saved, in this version or any earlier one.
HIGHWATER_DETAIL_API outcome<std::vector<summary>> read_baseline(const source& text);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "comparing/baseline.hpp"
#include "figures/summary.hpp"
#include "occupancy/timeline.hpp"
#endif
