// The stored format of a summary. The JSON writer and the reader of baselines both go through these tables, so the two
// cannot drift apart.
#pragma once

#include <cstdint>
#include <string>

#include "../../base/config.hpp"
#include "../summary.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The version of every JSON answer. It goes up only when the meaning of a key changes. Keys can be added without that.
inline constexpr std::uint64_t json_schema = 1;

template <class Owner, class Type>
struct stored_field {
  const char* key;
  Type Owner::*member;
  highwater::format format = highwater::format::xla;
};

inline constexpr stored_field<summary, maybe<bytes>> stored_sizes[] = {
    {"device_bytes", &summary::device_bytes, format::xla},
    {"at_least_bytes", &summary::at_least_bytes, format::xla},
    {"memory_bytes", &summary::memory_bytes, format::poplar},
    {"tile_capacity_bytes", &summary::tile_capacity_bytes, format::poplar},
    {"requested_bytes", &summary::requested_bytes, format::oom},
    {"used_bytes", &summary::used_bytes, format::oom},
    {"capacity_bytes", &summary::capacity_bytes, format::oom},
    {"in_use_bytes", &summary::in_use_bytes, format::oom},
    {"free_bytes", &summary::free_bytes, format::oom},
    {"largest_hole_bytes", &summary::largest_hole_bytes, format::oom},
    {"excess_bytes", &summary::excess_bytes, format::oom},
    {"estimate_bytes", &summary::estimate_bytes, format::oom},
    {"padding_bytes", &summary::padding_bytes, format::oom},
    {"in_use_bytes", &summary::in_use_bytes, format::arrays},
    {"at_least_bytes", &summary::at_least_bytes, format::arrays},
};

inline constexpr stored_field<summary, maybe_number> stored_counts[] = {
    {"devices", &summary::devices, format::xla},
    {"steps", &summary::steps, format::xla},
    {"printed_peak_time", &summary::printed_peak_time, format::xla},
    {"tiles", &summary::tiles, format::poplar},
    {"tiles_out_of_memory", &summary::tiles_out_of_memory, format::poplar},
    {"cycles", &summary::cycles, format::poplar},
    {"clock_hz", &summary::clock_hz, format::poplar},
    {"ops", &summary::ops, format::poplar},
    {"buffers", &summary::buffers, format::oom},
    {"in_use_percent", &summary::in_use_percent, format::oom},
    {"tile", &summary::tile, format::oom},
    {"buffers", &summary::buffers, format::arrays},
    {"devices", &summary::devices, format::arrays},
};

inline constexpr stored_field<summary, std::string> stored_names[] = {
    {"memory", &summary::memory, format::oom},
    {"program", &summary::program, format::oom},
    {"op", &summary::op, format::oom},
};

inline constexpr stored_field<xla::space_totals, bytes> stored_space_sums[] = {
    {"reserved_bytes", &xla::space_totals::reserved_bytes},
    {"argument_bytes", &xla::space_totals::argument_bytes},
    {"output_bytes", &xla::space_totals::output_bytes},
    {"alias_bytes", &xla::space_totals::alias_bytes},
    {"constant_bytes", &xla::space_totals::constant_bytes},
    {"temp_bytes", &xla::space_totals::temp_bytes},
    {"thread_local_bytes", &xla::space_totals::thread_local_bytes},
};

inline constexpr stored_field<space_summary, maybe<bytes>> stored_space_peaks[] = {
    {"peak_bytes", &space_summary::peak_bytes},
    {"slack_bytes", &space_summary::slack_bytes},
    {"max_live_bytes", &space_summary::max_live_bytes},
};

}  // namespace detail
HIGHWATER_DETAIL_END
