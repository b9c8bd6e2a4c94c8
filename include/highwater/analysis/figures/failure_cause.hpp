// Works out a message's figures, and why memory ran out. Few wordings say why, so the rest is weighed from what was
// asked for, what was held and how the free memory lay. Where that does not settle it, the cause stays unknown.
#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "../../input/shared/printed_sizes.hpp"
#include "../../model/oom_document.hpp"
#include "../../oom/parse.hpp"
#include "../summary.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline maybe<oom::warning> warning_of(const oom::document& doc, oom::warning_kind kind) {
  for (const oom::warning& item : doc.warnings()) {
    if (item.kind == kind) return item;
  }
  return nothing;
}

inline maybe<bytes> first_statistic(const oom::document& doc, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (const maybe<bytes> size = doc.find(name)) return size;
  }
  return nothing;
}

// A log's prefixes and traceback are not part of its message, so this goes by the message's own lines.
inline bool message_shows(const oom::document& doc, std::string_view mark) {
  const std::vector<source>& parts = doc.input().texts;
  return std::any_of(parts.begin(), parts.begin() + static_cast<std::ptrdiff_t>(smaller<std::size_t>(parts.size(), 16)),
                     [mark](const source& part) { return contains(part.text(), mark); });
}

// The sum and the largest of the pool's holes, if all of its chunks are there. The allocator's own
// `LargestFreeBlock` is 0 in most releases, whatever its holes.
struct pool_holes {
  bytes sum, largest_one;
};

inline maybe<pool_holes> holes_of(const oom::document& doc) {
  bytes held;
  pool_holes holes;
  for (const oom::chunk& item : doc.chunks()) {
    (item.in_use ? held : holes.sum) += item.size;
    if (!item.in_use) holes.largest_one = larger(holes.largest_one, item.size);
  }
  const maybe<bytes> in_use = doc.find("InUse");
  return !doc.chunks().empty() && in_use && is_roughly(*in_use, held) ? maybe(holes) : nothing;
}

// What the pool has got from the driver, which can be less than its limit. Its chunks tell if the line is reworded.
inline maybe<bytes> pool_size(const oom::document& doc) {
  const maybe<bytes> printed =
      first_statistic(doc, {"Total bytes in pool", "Total size in pool", "pool size", "total_region_allocated_bytes_"});
  if (printed) return printed;
  const maybe<pool_holes> holes = holes_of(doc);
  return holes ? maybe(*doc.find("InUse") + holes->sum) : nothing;
}

// Whether the pool may grow by the request and still could not, which means that something else has the device's
// memory.
inline bool is_held_outside_pool(const oom::document& doc, const summary& known) {
  const maybe<bytes> pool = pool_size(doc);
  if (!pool || !known.capacity_bytes || !known.in_use_bytes || !known.requested_bytes) return false;
  return *known.capacity_bytes - *pool >= *known.requested_bytes &&
         *pool - *known.in_use_bytes < *known.requested_bytes && !message_shows(doc, "growth disabled");
}

inline void read_pool(const oom::document& doc, summary& out) {
  // Other programs print `Limit:` too.
  const bool has_statistics = doc.find("InUse") || doc.message().reporter != oom::reporter::gpu;
  if (!out.capacity_bytes && has_statistics) out.capacity_bytes = first_statistic(doc, {"Limit", "pool limit"});
  if (out.capacity_bytes == bytes{}) out.capacity_bytes = nothing;  // an allocator with no limit
  if (!out.capacity_bytes) out.capacity_bytes = doc.find("Total memory");
  const maybe<oom::warning> start = warning_of(doc, oom::warning_kind::pool);
  if (!out.capacity_bytes && start && out.memory.empty()) out.capacity_bytes = start->capacity;
  out.in_use_bytes = first_statistic(doc, {"InUse", "Sum Total of in-use chunks", "allocated", "total"});
  if (out.capacity_bytes && out.in_use_bytes && !out.free_bytes) {
    const bool cannot_grow =
        is_held_outside_pool(doc, out) || (pool_size(doc) && message_shows(doc, "growth disabled"));
    out.free_bytes = (cannot_grow ? *pool_size(doc) : *out.capacity_bytes) - *out.in_use_bytes;
  }
  if (doc.find("Free memory") && doc.find("Total memory") == out.capacity_bytes)
    out.free_bytes = doc.find("Free memory");
  if (const auto holes = holes_of(doc)) out.largest_hole_bytes = holes->largest_one;
  // A pool with two ends keeps the holes of each for that end.
  if (const auto own = first_statistic(doc, {"usable by lower end", "usable by upper end"}))
    out.largest_hole_bytes = own;
  const std::string_view map = doc.pool_map();
  if (!map.empty()) out.in_use_percent = map.size() - static_cast<std::size_t>(std::count(map.begin(), map.end(), '_'));
}

inline bool is_one_array(const oom::document& doc, bytes request) {
  const bool is_eager_op = !doc.message().op.empty() && doc.buffers().empty();
  return is_eager_op || (!doc.buffers().empty() && is_roughly(doc.buffers().front().size, request));
}

// Room below a pool's limit is in holes only if the pool has got it. Without its size, its map shows that by having
// about as much of it free.
inline bool has_room_in_holes(const oom::document& doc, const summary& known) {
  if (known_at_most(known.requested_bytes, known.largest_hole_bytes)) return false;
  if (!known.in_use_bytes || pool_size(doc) || doc.message().largest_hole) return true;
  const maybe_number percent =
      multiply_divide(known.in_use_bytes->count(), 100, known.capacity_bytes.value_or(bytes{}).count());
  return known.in_use_percent && *known.in_use_percent < 100 && percent && *known.in_use_percent <= *percent + 15;
}

// The compiler warned that arguments and outputs take more than it plans for, and then a request failed.
inline maybe<oom::cause> cause_from_arguments(const oom::document& doc, const summary& known) {
  using oom::cause;
  const maybe<bytes> all = warning_of(doc, oom::warning_kind::large_arguments)->used;
  if (!all || !known.requested_bytes || (known.in_use_bytes && !known.capacity_bytes)) return nothing;
  if (known_at_most(all, known.capacity_bytes)) return cause::program_too_large;
  const bool is_one = delta(*all, *known.requested_bytes).magnitude() <= all->count() / 10;
  return is_one ? cause::array_too_large : cause::arguments_too_large;
}

// For a request at run time. A rule that lacks one of its figures gives no cause, and does not leave it to the next.
inline maybe<oom::cause> cause_from_request(const oom::document& doc, const summary& known) {
  using oom::cause;
  const maybe<bytes> request = known.requested_bytes;
  const maybe<bytes> capacity = known.capacity_bytes;
  if (warning_of(doc, oom::warning_kind::large_arguments)) return cause_from_arguments(doc, known);
  // The compiler's target is what the arguments and outputs leave.
  const maybe<oom::warning> recomputing = warning_of(doc, oom::warning_kind::rematerialization);
  if (recomputing && contains(recomputing->text, "use below -")) return cause::arguments_too_large;
  if (!request && !doc.message().head_lost && (capacity || known.in_use_percent)) return nothing;
  if (known_below(capacity, request))
    return is_one_array(doc, *request) ? cause::array_too_large : cause::program_too_large;
  if (known_below(capacity, doc.find("parameter allocation"))) return cause::arguments_too_large;
  if (known_below(capacity, doc.find("total allocation"))) return cause::program_too_large;
  if (is_held_outside_pool(doc, known)) return cause::already_held;
  if (known_at_most(request, known.free_bytes))
    return has_room_in_holes(doc, known) ? maybe(cause::fragmented) : nothing;
  if (recomputing && !known.estimate_bytes) return nothing;
  // Neuron gives no capacity, but it is less than what is in use and the request together.
  if (doc.message().reporter == oom::reporter::neuron)
    return request && known_at_most(*request * 4, known.in_use_bytes) ? maybe(cause::already_held) : nothing;
  if (doc.find("MaxInUse") && !known.free_bytes) return nothing;
  // A full pool that cannot give a hundredth of what the compiler expected is not that program's doing.
  const bool is_full = known.in_use_percent >= 80U ||
                       (known.in_use_bytes && known.free_bytes && *known.in_use_bytes >= *known.free_bytes * 4);
  if (known.estimate_bytes && !(is_full && request && *request * 100 < *known.estimate_bytes))
    return cause::program_too_large;
  if (request && known.free_bytes) {
    const bool request_is_most = known_below(known.in_use_bytes, request) && !is_one_array(doc, *request);
    return request_is_most ? cause::program_too_large : cause::already_held;
  }
  if (is_full) return cause::already_held;
  // More than half of the pool was free in one piece, and even that was too little.
  if (contains(doc.pool_map(), std::string(55, '_')))
    return request && is_one_array(doc, *request) ? cause::array_too_large : cause::program_too_large;
  return nothing;
}

inline maybe<oom::cause> find_cause(const oom::document& doc, const summary& known) {
  using oom::cause;
  const oom::message& said = doc.message();
  if (!doc.failed()) return nothing;
  // Each cause that a wording gives itself is that something does not fit.
  const maybe<bytes> need = said.cause == cause::array_too_large ? said.requested : said.used;
  if (known_below(need, said.capacity)) return nothing;
  if (said.cause) return said.cause;
  if (said.space == "vmem" || said.space == "smem") return cause::kernel_too_large;
  // Only the compiler says how much a program needs, or speaks of a memory space.
  const bool is_from_compiler =
      said.reporter == oom::reporter::tpu && !said.requested &&
      (contains(said.text, "memory space") || contains(said.text, "CompileTime") || said.head_lost);
  if (is_from_compiler && !said.space.empty() && said.space != "hbm" && said.space != "host") return nothing;
  if (known_below(said.capacity, doc.find("arguments"))) return cause::arguments_too_large;
  if (said.used || (is_from_compiler && !said.space.empty())) return cause::program_too_large;
  return cause_from_request(doc, known);
}

// From `HLO temp 12.00G (1.2% utilization: Unpadded (150.00M) Padded (12.00G), ...`.
inline maybe<bytes> padding_of_temporaries(const oom::document& doc) {
  for (const oom::statistic& item : doc.statistics()) {
    cursor in(item.remark);
    const maybe<bytes> unpadded = item.name == "HLO temp" && in.skip_past("Unpadded (") ? take_oom_size(in) : nothing;
    const maybe<bytes> padded = unpadded && in.skip_past("Padded (") ? take_oom_size(in) : nothing;
    if (padded) return *padded - *unpadded;
  }
  return nothing;
}

inline maybe<bytes> find_excess(const summary& known) {
  const auto over = [](maybe<bytes> need, maybe<bytes> room) {
    return known_below(room, need) ? maybe(*need - *room) : nothing;
  };
  if (known.used_bytes) return over(known.used_bytes, known.capacity_bytes);
  return over(known.requested_bytes, known.free_bytes ? known.free_bytes : known.capacity_bytes);
}

// `Autotuning failed for HLO: %fusion = f32[8] fusion(...)` comes before the failure that explains it.
inline std::string autotuned_op(const oom::document& doc) {
  const maybe<oom::warning> before = warning_of(doc, oom::warning_kind::failed_autotuning);
  cursor in(before ? before->text : doc.message().text);
  const instruction_view op(in.skip_past("Autotuning failed for HLO: ") ? in.rest() : "");
  return op.name().empty()
             ? ""
             : join("The autotuner's trial of ", op.name(), " ", cursor(op.shape().raw()).take_until('{'));
}

inline void summarize_failure(const oom::document& doc, summary& out) {
  const oom::message& said = doc.message();
  out.failed = doc.failed();
  out.requested_bytes = said.requested;
  out.used_bytes = said.used;
  for (const oom::warning& item : doc.warnings()) {
    if (item.requested && !doc.failed()) out.requested_bytes = item.requested;
    if (item.estimate) out.estimate_bytes = item.estimate;
    if (item.kind == oom::warning_kind::large_arguments) out.used_bytes = item.used;
    if (item.kind == oom::warning_kind::refused_on_host && (!doc.failed() || contains(item.text, "unified")))
      out.memory = contains(item.text, "unified") ? "unified" : "host";
  }
  out.padding_bytes = padding_of_temporaries(doc);
  out.capacity_bytes = said.capacity;
  out.free_bytes = said.free;
  out.largest_hole_bytes = said.largest_hole;
  const bool is_on_host = contains(said.allocator, "cpu") || contains(said.allocator, "host");
  if (out.memory.empty()) out.memory = is_on_host ? "host" : said.space;
  out.program = said.program;
  out.program_may_be_later = !out.program.empty() && message_shows(doc, "[executable_name=");
  out.op = said.op.substr(starts_with(said.op, "%") ? 1 : 0);
  if (!said.op_name.empty()) out.op += join(" (", to_string(escaped_view(said.op_name)), ")");
  if (out.op.empty()) out.op = autotuned_op(doc);
  out.tile = said.tile;
  out.buffers = doc.buffers().size() + doc.unsized_buffers().size();
  for (const oom::statistic& item : doc.statistics())
    out.statistics.push_back({std::string(item.name), item.size, std::string(item.parent)});
  read_pool(doc, out);
  if (const auto device = doc.failed() ? nothing : warning_of(doc, oom::warning_kind::device_statistics)) {
    out.in_use_bytes = device->used;
    out.capacity_bytes = device->capacity;
    out.statistics.push_back({"the most so far", device->peak, {}});
  }
  out.cause = find_cause(doc, out);
  out.excess_bytes = said.excess ? said.excess : find_excess(out);
}

}  // namespace detail
HIGHWATER_DETAIL_END
