// What a changed program would need. The planner gives its allocations and its arenas' peaks, and the dump gives what
// the planner has no rule for, so that the unchanged program needs just what XLA said.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "../../analysis/figures/derived.hpp"
#include "../../planner/plan.hpp"
#include "../../program/pieces/pieces.hpp"
#include "changed_program.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct planned_need {
  memory_plan plan;
  double device = 0;
  double arenas = 0;        // the part of that in the device's arenas
  double live = 0;          // and the most that is live in those
  std::size_t fullest = 0;  // of the plan's arenas; there can be none
  std::uint32_t peak = 0;   // the tick of that one's

  std::uint64_t peak_step() const { return plan.ranges.step_at[peak]; }

  // Those that hold bytes of an arena at its peak. Where one overwrites another there, it is the later.
  id_vector<buffer_id, bool> at_peak(const scheduled_program& program, const xla::document& doc) const {
    id_vector<buffer_id, bool> found(program.buffers.size());
    for (const planned_arena& arena : plan.arenas) {
      lean_vector<buffer_id> holder(arena.chains.sizes.size(), no_id);
      for (const chain_link& link : arena.chains.links) {
        const tick_range own = plan.ranges.of[link.value];
        if (own.start <= arena.peak && arena.peak <= own.end) holder[link.chain] = program.values[link.value].buffer;
      }
      for (const buffer_id id : holder) {
        if (id != no_id) found[id] = doc.totals().on_device(arena.color);
      }
    }
    return found;
  }
};

// The program as it was written, without what XLA added to recompute values. Remedies and predictions start from it.
class written_program {
 public:
  explicit written_program(derived& dump)
      : doc_(dump.doc),
        is_rewritten_(dump.clones().is_rewritten && doc_.has_live_ranges() && doc_),
        start_(as_written(dump)),
        pieces_(dump.model()),
        need_(plan(start_, is_rewritten_)) {
    for (const xla::space_totals& space : doc_.totals())
      temp_ += doc_.totals().on_device(space.color) ? static_cast<double>(space.temp_bytes.count()) : 0;
    rest_ =
        static_cast<double>(doc_.device_bytes_read().value_or(bytes{}).count()) - temp_ - (need_.device - need_.arenas);
    if (is_rewritten_) temp_ = larger(temp_, need_.arenas);

    need_.device += rest_ + temp_ - std::exchange(need_.arenas, temp_);
  }

  const changed_program& start() const { return start_; }
  const planned_need& need() const { return need_; }
  const program_pieces& pieces() const { return pieces_; }

  // Empty unless XLA rewrote it.
  maybe<bytes> written_bytes() const { return is_rewritten_ ? maybe(bytes{rounded(need_.device)}) : nothing; }

  // For a trial. The arenas are taken to pack as well as they do now, but for the first few kilobytes of their slack,
  // which are alignment and tuples.
  planned_need plan_unpacked(const changed_program& changed) const {
    constexpr double fixed_slack = 16384;
    planned_need found = plan(changed, false);
    const double fixed = smaller(temp_ - need_.live, fixed_slack);
    return with_arenas(std::move(found), fixed + (need_.live > 0 ? (temp_ - fixed) / need_.live : 1) * found.arenas);
  }

  bool has_only_shrunk(const changed_program& changed) const {
    return all_in(start_.program.buffers.ids(),
                  [&](buffer_id id) { return changed.program.buffers[id].size <= start_.program.buffers[id].size; });
  }

  // For a prediction. The arenas are packed afresh.
  planned_need plan_packed(const changed_program& changed) {
    if (!packing_error_) {
      const double planned = is_rewritten_ ? temp_ : plan(start_, true).arenas;
      packing_error_ = planned > 0 ? temp_ / planned : 1;
    }
    planned_need found = plan(changed, true);
    double arenas = found.arenas * *packing_error_;
    // Where nothing grew, the dump's own offsets still serve, so a worse packing is only the luck of the order.
    if (has_only_shrunk(changed))
      arenas = smaller(arenas, larger(found.live, need_.device - rest_ - (found.device - found.arenas)));
    return with_arenas(std::move(found), arenas);
  }

 private:
  changed_program as_written(derived& dump) const {
    changed_program found(dump.arrays(), dump.model().flow, dump.model().axes());
    if (is_rewritten_ && !dump.clones().originals.empty()) found.merge_clones(dump.clones().originals, doc_.graph());
    return found;
  }

  planned_need with_arenas(planned_need found, double arenas) const {
    found.device += rest_ + arenas - std::exchange(found.arenas, arenas);
    return found;
  }

  planned_need plan(const changed_program& changed, bool packs) const {
    const scheduled_program& program = changed.program;
    planned_need found{memory_plan(program)};
    const bool overflows = sizes_overflow(program);
    if (packs && !overflows) found.plan.pack(program);
    std::uint64_t most = 0;
    for (std::size_t i = 0; i < found.plan.arenas.size(); ++i) {
      const planned_arena& arena = found.plan.arenas[i];
      if (!doc_.totals().on_device(arena.color)) continue;
      found.arenas += static_cast<double>(arena.size.value_or(arena.peak_bytes()));
      found.live += static_cast<double>(arena.peak_bytes());
      if (std::exchange(most, larger(most, arena.peak_bytes())) > arena.peak_bytes()) continue;
      found.fullest = i;
      found.peak = arena.peak;
    }
    found.device = found.arenas + (overflows ? static_cast<double>(most_planned_bytes) * 2 : 0);
    for (const buffer_id owner : found.plan.allocations.owners)
      found.device +=
          doc_.totals().on_device(program.buffers[owner].color) ? static_cast<double>(program.buffers[owner].size) : 0;
    return found;
  }

  const xla::document& doc_;
  bool is_rewritten_;
  changed_program start_;
  program_pieces pieces_;
  planned_need need_;
  double temp_ = 0;  // the size of its arenas
  double rest_ = 0;  // what the dump has in other allocations, less what the planner gives
  maybe<double> packing_error_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
