// The program at other extents: under the likeliest reading of the dump, and under the one that needs most.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "need.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A smaller extent that no argument gives is a count of channels, corners or the like, and follows no axis.
inline constexpr std::uint64_t least_free_extent = 16;

// XLA's own trees of sums differ a little from one reading to the next. Within this share, nothing is in doubt.
inline constexpr double doubt_share = 0.02;

struct sized_program {
  changed_program changed;
  planned_need need;
};

class resizer {
 public:
  resizer(derived& dump, written_program& written) : dump_(dump), model_(dump.model()), written_(written) {}

  sized_program likeliest(const lean_vector<new_extent>& changes) const {
    return planned(written_.start().resized(changes));
  }

  // `likely` is what `likeliest` gave, and is the answer where nothing is in doubt.
  sized_program highest(const lean_vector<new_extent>& changes, sized_program likely) {
    const program_axes& axes = model_.axes();
    id_vector<dimension_id, bool> is_pinned(axes.factors.size());
    for (const array_id array : model_.flow.arrays.ids()) {
      if (model_.flow.maker(array).kind != op_kind::argument) continue;
      for (const dimension_id dimension : axes.of(array)) {
        if (likely.changed.scales().of_dimension(dimension) == 1)
          axes.factors.for_each_factor(dimension, [&](dimension_id factor) { is_pinned[factor] = true; });
      }
    }
    reading how;
    how.is_pinned = &is_pinned;
    how.free_factors = &free_factors_.get([this] { return free_factors(); });
    for (const new_extent& change : changes) {
      const std::uint64_t extent = axes.factors.extent(change.dimension);
      const double scale = static_cast<double>(change.extent) / static_cast<double>(extent);
      if (scale <= how.free_scale || is_plain_batch(change.dimension)) continue;
      how.free_scale = scale;
      how.axis_extent = extent;
    }
    double to_beat = likely.need.device * (1 + doubt_share);
    // The most major factor grows, or the next, or the most minor.
    for (const std::size_t skipped : {0U, 1U, 64U}) {
      how.skipped_factors = skipped;
      sized_program other = planned(written_.start().resized(changes, how));
      // Where a link leads back to another factor of the axis, both grow, and the reading is no program.
      const auto overshoots = [&other](const new_extent& change) {
        return other.changed.scales().extent_of(change.dimension) > 1.01 * static_cast<double>(change.extent);
      };
      if (other.need.device <= to_beat || any_in(changes, overshoots)) continue;
      to_beat = other.need.device;
      likely = std::move(other);
    }
    return likely;
  }

 private:
  sized_program planned(changed_program changed) const {
    drop_copies(changed);
    planned_need need = written_.plan_packed(changed);
    if (need.device > written_.need().device && written_.has_only_shrunk(changed)) {
      keep_room_for_borrowers(changed);
      need = written_.plan_packed(changed);
    }
    return {std::move(changed), std::move(need)};
  }

  // A smaller axis never needs more. It would seem to where an output of f32[2047,2048] can no longer lend its space to
  // a temporary of f32[2048,2048].
  void keep_room_for_borrowers(changed_program& changed) const {
    const planned_allocations& before = written_.need().plan.allocations;
    for (const buffer_id id : before.of_buffer.ids()) {
      if (index_of(before.of_buffer[id]) >= before.owners.size()) continue;
      std::uint64_t& room = changed.program.buffers[before.owners[before.of_buffer[id]]].size;
      room = larger(room, changed.program.buffers[id].size);
    }
  }

  // XLA copies an array that an op overwrites while another has yet to read it. Once that other's result is far the
  // smaller, as a tall QR's R is, the scheduler runs it first and no copy is made.
  void drop_copies(changed_program& changed) const {
    constexpr std::uint64_t far_smaller = 4;

    lean_vector<std::pair<buffer_id, std::uint64_t>> last_reads;
    for (const buffer_id id : changed.labels.ids()) {
      const array* const item = changed.labels[id].origin;
      if (item == nullptr || item->place != placement::temporary || item->is_loop_state ||
          lives_.readers[id].size() < 2)
        continue;
      maybe<std::uint64_t> copied;
      bool others_shrink = true;
      for (const step_id reader : lives_.readers[id]) {
        if (reader <= lives_.maker(id)) continue;  // an update in place
        if (!copied && dump_.doc.graph()[lives_.instruction_of(reader)].opcode == "copy") {
          copied = lives_.step_of(reader);
          continue;
        }
        for (const buffer_id made : lives_.results[reader]) {
          others_shrink =
              others_shrink && (changed.labels[made].origin == nullptr ||
                                (changed.program.buffers[made].size <= changed.program.buffers[id].size / far_smaller &&
                                 lives_.program.buffers[made].size > item->size.count() / far_smaller));
        }
      }
      if (copied && others_shrink && *copied > lives_.life(id).start && *copied < lives_.life(id).end)
        last_reads.push_back({id, *copied - 1});
    }
    if (!last_reads.empty()) changed.stop_reading(last_reads);
  }

  // Where no op moves data from one sample to another, no extent has a reason to follow their number.
  bool is_plain_batch(dimension_id dimension) const {
    const factor_table& factors = model_.axes().factors;
    return any_in(model_.data_axes().batch, [&](dimension_id own) { return factors.is_same(own, dimension); }) &&
           written_.pieces().samples().how < sample_mixing::kind::mixed;
  }

  // Those that no argument gives. A mask or an iota is not free, as it has the extent that its readers need.
  lean_vector<dimension_id> free_factors() const {
    lean_vector<dimension_id> found;
    const program_axes& axes = model_.axes();
    id_vector<dimension_id, bool> is_tied(axes.factors.size());
    const auto is_free = [&](dimension_id factor) {
      return !is_tied[factor] && (axes.factors.traits(factor) & from_argument) == 0;
    };
    for (std::size_t i = axes.links.size(); i-- > 0;) {
      bool has_free = false;
      axes.factors.for_each_factor(axes.links[i].to,
                                   [&](dimension_id factor) { has_free = has_free || is_free(factor); });
      if (!has_free)
        axes.factors.for_each_factor(axes.links[i].from, [&](dimension_id factor) { is_tied[factor] = true; });
    }
    for (const axis_link& link : axes.links) {
      if (link.how == axis_link::kind::shared && is_tied[axes.factors.growing_factor(link.from)])
        axes.factors.for_each_factor(link.to, [&](dimension_id factor) { is_tied[factor] = true; });
    }
    // Of a dimension's free factors only one grows, so they are taken by the dimensions that have them.
    id_vector<dimension_id, bool> is_taken(axes.factors.size());
    for (const dimension_id dimension : axes.all_dimensions) {
      dimension_id first = no_id;
      std::uint64_t extent = 1;
      bool is_new = true;
      axes.factors.for_each_factor(dimension, [&](dimension_id factor) {
        if (!is_free(factor)) return;
        if (first == no_id) first = factor;
        extent *= axes.factors.extent(factor);
        is_new = is_new && !is_taken[factor];
      });
      if (extent < least_free_extent || !is_new) continue;
      found.push_back(first);
      is_taken[first] = true;
    }
    return found;
  }

  derived& dump_;
  program_model& model_;
  written_program& written_;
  const buffer_lives lives_{written_.start().program, written_.need().plan.ranges};
  made_once<lean_vector<dimension_id>> free_factors_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
