// The records of a Poplar report. The 2017 report and the later summary share one wherever they mean the same.
#pragma once

#include <cstdint>
#include <string_view>

#include "../base/bytes.hpp"
#include "../base/decimal.hpp"
#include "../base/handlers.hpp"

HIGHWATER_DETAIL_BEGIN
namespace poplar {

enum class section { target, graph, memory, histogram, tile, cycles, phases };

/// The line that opens a section, such as `Target:`. In the 2017 dialect it can carry a record too.
struct heading : record {
  poplar::section section = poplar::section::target;
  std::string_view text;
};

enum class property_kind {
  ipus,
  tiles_per_ipu,
  tiles,
  tile_bytes,
  total_bytes,
  clock_hz,
  replicas,
  ipus_per_replica,
  tiles_per_replica,
  replica_bytes,
  vertices,
  edges,
  variables,
  compute_sets,
};

/// A fact about the target or the graph: `Number of vertices: 697610`, `Memory Per-Tile: 624.0 kB`.
struct property : record {
  property_kind kind = property_kind::ipus;
  std::string_view name;
  std::uint64_t value = 0;  ///< in the unit that `kind` names
};

/// `Memory usage: 57711013 (18.1%)`, `Including Gaps: 34,265,712 B`, `Maximum (Excluding Gaps): 77,352 ... on tile 0`
struct memory_total : record {
  maybe<std::uint64_t> tile;  ///< empty for the whole graph
  bytes size;
  bool includes_gaps = false;  ///< holes left by placement rules, which count towards running out
  maybe<decimal> percent;      ///< of the device
};

/// The list that a `memory_row` is in.
enum class memory_group {
  category,       ///< adds up to the total without gaps
  vertex_type,    ///< the vertices' data; in 2017 a last row, `Other`, makes up the total
  exchange_code,  ///< the parts of `Exchange supervisor code`
  region,
  overlapped,   ///< shares addresses over time; its footprint is the category `Total After Overlapping`
  vertex_data,  ///< by category
  vertex_code,  ///< by vertex type
};

/// `Tensor data: 37064641 bytes`, `PiVertex 17,664 B`
struct memory_row : record {
  memory_group group = memory_group::category;
  std::string_view name;
  bytes size;
  bool subtotal = false;  ///< the printed sum of its group, and no part of it
  maybe<std::uint64_t> tile;
  maybe<std::uint64_t> phase;  ///< the index of the phase that it belongs to, which comes after it
};

/// `44244 - 178005 *** (1215)`. Both ends are inclusive in 2017; later, neighbours share an edge.
struct histogram_row : record {
  bytes low;
  bytes high;
  std::uint64_t tiles = 0;
};

/// `Out of memory on 1 tiles`, `0 tile(s) out of memory`
struct out_of_memory : record {
  std::uint64_t tiles = 0;
};

/// `Total memory overspill: 2184449 bytes`: all that the overfull tiles hold, and not just their excess.
struct overspill : record {
  bytes size;
};

/// The line under `Programs executed:`.
struct programs : record {
  std::string_view text;
};

/// Means over all tiles, idle ones included. A figure that was not printed or not measured is empty.
struct cycle_parts : private detail::extensible {
  maybe<decimal> compute, exchange, global_exchange, host_exchange, sync, global_sync, shared_copy;
  maybe<decimal> active_compute;       ///< part of `compute`
  maybe<decimal> tile_sync, ipu_sync;  ///< parts of `sync`
  maybe<decimal> syncs, ipu_syncs;     ///< counts
  maybe<decimal> sent_per_cycle, received_per_cycle;
  bool summed_over_tiles = false;  ///< April 2020 printed sums and not means
};

/// `Number of cycles: 1066676 (666.7us @ 1.600GHz)` or `Total cycles: ...`, with the lines under it.
struct cycle_summary : record {
  std::uint64_t cycles = 0;
  maybe<decimal> microseconds;
  maybe<std::uint64_t> clock_hz;
  cycle_parts parts;
};

/// `Mul<float> : 57.4 ( 0.0%)`, a mean over tiles; or `ReduceVertex (10000 instances): 80,000`, a sum.
struct vertex_cycles : record {
  std::string_view name;
  decimal cycles;
  maybe<std::uint64_t> instances;
  maybe<std::uint64_t> phase;  ///< as in `memory_row`
};

/// In the order in which an op runs them.
enum class phase_kind { pre_exchange, pre_copy, compute, post_copy, post_exchange };

constexpr const char* name_of(phase_kind kind) noexcept {
  switch (kind) {
    case phase_kind::pre_exchange: return "pre-exchange";
    case phase_kind::pre_copy: return "pre-copy";
    case phase_kind::compute: return "compute";
    case phase_kind::post_copy: return "post-copy";
    case phase_kind::post_exchange: return "post-exchange";
  }
  return "";
}

/// `%reduce-pre-exchange (1 execution)`, with the lines under it: one phase of one op.
struct phase : record {
  std::uint64_t index = 0;
  std::uint64_t op = 0;      ///< counts ops from 0. Labels repeat, so phases are grouped by adjacency.
  std::string_view label;    ///< without the phase's suffix; it can be a whole HLO instruction
  std::string_view name;     ///< the op's short name: the label up to ` = `
  std::string_view op_name;  ///< the framework's name, if the label has metadata
  phase_kind kind = phase_kind::compute;
  std::uint64_t executions = 0;
  std::uint64_t cycles = 0;  ///< for all the executions, like `parts`
  cycle_parts parts;
  bytes exchange_code_bytes;  ///< code, and not traffic
  maybe<bytes> message_bytes, copy_pointer_bytes, edge_pointer_bytes, run_instruction_bytes;
  std::uint64_t vertices = 0;
  std::uint64_t tiles_exchanging = 0;
  std::uint64_t tiles_computing = 0;
};

/// For a generic callback: `using handles = poplar::all_records;`. Later versions can add to it.
using all_records = records<heading, property, memory_total, memory_row, histogram_row, out_of_memory, overspill,
                            programs, cycle_summary, vertex_cycles, phase, unknown_line, diagnostic>;

}  // namespace poplar
HIGHWATER_DETAIL_END
