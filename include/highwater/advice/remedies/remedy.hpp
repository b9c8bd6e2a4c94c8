// What every remedy is given, and what it gives back. A remedy has a file of its own, and four parts:
//
// 1. Find the evidence, in the model of the program and in its present plan.
// 2. Transform the program.
// 3. Estimate. The planner does that from the changed program, so this part is common to all.
// 4. Word it for the user.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "../transforms/need.hpp"
#include "dialect.hpp"
#include "finding.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct scan_state;

struct remedy {
  finding text;
  changed_program changed;
  std::uint64_t least_percent;            // of `device_bytes`, below which it is not reported
  bool has_estimate = true;               // false if the plan gives only the most that could be had
  std::optional<planned_need> planned{};  // of `changed`. This and the rest come with the estimate, at the latest.
  bytes freed{};                          // at the present peak
  bool is_reported = false;
  lean_vector<std::shared_ptr<const scan_state>> loops{};  // whose bodies it checkpoints

  double need() const { return planned->device; }
};

using buffer_ids = lean_vector<buffer_id>;

// One buffer, as the present plan has it.
struct live_buffer : buffer_label {
  buffer_id id;
  double size;
  xla::step_range life;
  placement place;
  bool is_donated;
  bool is_borrowing;  // a temporary in the idle space of an output
  bool is_at_peak;    // live then, wherever it is

  bool is_temporary() const { return place == placement::temporary; }
  bool is_in_arena() const { return is_temporary() && !is_borrowing; }
  bool is_own_argument() const { return place == placement::argument && !is_added; }
  bool has_shape() const { return shape_source != no_id; }
};

// One look at one program: the written one, or the one that a budget's earlier steps left.
class remedy_search {
 public:
  remedy_search(derived& analysed, const written_program& as_written, const lean_vector<remedy>& earlier_steps)
      : dump(analysed),
        doc(analysed.doc),
        arrays(analysed.arrays()),
        ops(analysed.ops()),
        roles(analysed.roles()),
        model(analysed.model()),
        flow(model.flow),
        lineage(model.lineage()),
        written(as_written),
        current(earlier_steps.empty() ? as_written.start() : earlier_steps.back().changed),
        need(earlier_steps.empty() ? as_written.need() : *earlier_steps.back().planned),
        lives(current.program, need.plan.ranges),
        device(rounded(need.device)),
        earlier(earlier_steps),
        claimed_(arrays.all.size()) {
    const id_vector<buffer_id, bool> in_arena_at_peak = need.at_peak(current.program, doc);
    buffers_.reserve(current.labels.size());
    for (const buffer_id id : current.labels.ids()) {
      const scheduled_buffer& buffer = current.program.buffers[id];
      const placement place = placement_of(doc, buffer);
      const bool is_borrowing = place == placement::temporary && need.plan.allocations.of_buffer[id] != in_arena;
      const xla::step_range life = lives.life(id);
      buffers_.push_back(
          {current.labels[id], id, static_cast<double>(buffer.size), life, place, buffer.is_donated, is_borrowing,
           place != placement::temporary || (is_borrowing ? life.contains(need.peak_step()) : in_arena_at_peak[id])});
      const bool counts = current.labels[id].origin != nullptr && doc.totals().on_device(buffer.color) &&
                          (buffer.kind == buffer_kind::constant || !need.plan.ranges.values_of[id].empty());
      if (counts && buffer.size != 0 && is_at_least(buffers_.back().size, threshold::tiny)) sizable_.push_back(id);
    }
  }

  derived& dump;
  const xla::document& doc;
  const array_table& arrays;
  op_table& ops;
  role_table& roles;
  program_model& model;
  const data_flow& flow;
  const program_lineage& lineage;
  const written_program& written;
  const changed_program& current;
  const planned_need& need;
  const buffer_lives lives;
  const bytes device;
  const lean_vector<remedy>& earlier;
  maybe<bytes> budget;  // in a plan, for a remedy that can go as far as is needed
  lean_vector<remedy> remedies;
  std::shared_ptr<const lean_vector<scan_state>> scans;  // see `scans_of`

  const live_buffer& operator[](buffer_id id) const { return buffers_[id]; }
  const value_facts& facts(const array& item) { return dump.values()[item.value()]; }

  std::string shape_of(const array& item) const { return plain_shape(item.shape->text); }
  std::uint64_t step_of(const flow_op& op) const { return flow.step_of(op).value_or(0); }
  std::string_view opcode_of(step_id op) const {
    return lives.instruction_of(op) != no_id ? arrays.graph[lives.instruction_of(op)].opcode : std::string_view();
  }
  bool is_on(xla::backend kind) const { return doc.backend() == kind; }
  bool is_at_least(double size, double share_of_need) const { return size >= share_of_need * need.device; }
  maybe<pause> wait_for_backward(const live_buffer& item) {
    return item.is_temporary() ? roles.wait_for_backward(lives, item.id, *item.origin) : nothing;
  }

  framework framework_used() {
    return framework_.get([this] { return find_framework(dump); });
  }

  std::string say(const phrasing& words) { return words.in(framework_used()); }

  bool was_taken(finding_kind kind, std::string_view function = {}) const {
    return any_in(earlier, [&](const remedy& step) {
      return step.text.kind == kind && (function.empty() || step.text.function == function);
    });
  }

  // Those for which `test(buffer)` holds, less the tiny.
  template <class Test>
  buffer_ids buffers_where(const Test& test) const {
    buffer_ids found;
    for (const buffer_id id : sizable_) test(buffers_[id]) ? found.push_back(id) : void();
    return found;
  }

  // The temporaries for whose array `test(array)` holds.
  template <class Test>
  buffer_ids temporaries_where(const Test& test) const {
    return buffers_where(
        [&](const live_buffer& item) { return item.is_temporary() && item.has_shape() && test(item.shape_source); });
  }

  const planned_need& plan_of(remedy& item) const {
    return item.planned ? *item.planned : item.planned.emplace(written.plan_unpacked(item.changed));
  }

  HIGHWATER_DETAIL_SHARED bytes size_of(const buffer_ids& list) const {
    double sum = 0;
    for (const buffer_id id : list) sum += buffers_[id].size;
    return bytes{rounded(smaller(sum, need.device))};  // they need not all be live at once
  }

  HIGHWATER_DETAIL_SHARED const live_buffer& largest_of(const buffer_ids& list) const {
    buffer_id best = list.front();
    for (const buffer_id id : list) best = buffers_[id].size > buffers_[best].size ? id : best;
    return buffers_[best];
  }

  HIGHWATER_DETAIL_SHARED changed_program scaled(const buffer_ids& list, double factor) const {
    changed_program next = current;
    for (const buffer_id id : list) next.scale(id, factor);
    return next;
  }

  // One problem is one finding, so a later remedy leaves alone what an earlier one has explained.
  bool is_claimed(const live_buffer& item) const { return claimed_[arrays.all.id_of(*item.origin)]; }

  // Lists the arrays in the finding, those at the peak first and then by size. `describe` words the evidence for the
  // first few, and by default gives their lines.
  using describer = std::string (*)(remedy_search&, const live_buffer&);
  HIGHWATER_DETAIL_SHARED remedy& propose(finding_kind kind, buffer_ids about, changed_program changed,
                                          describer describe = nullptr) {
    remedy& added = remedies.emplace_back(remedy{finding(), std::move(changed), threshold::percent_for(kind)});
    added.text.kind = kind;
    sort_items(about, [this](buffer_id a, buffer_id b) {
      return is_before({buffers_[b].is_at_peak, rounded(buffers_[b].size)},
                       {buffers_[a].is_at_peak, rounded(buffers_[a].size)});
    });
    id_vector<buffer_id, bool> is_cited(arrays.all.size());
    for (const buffer_id id : about) {
      const array& item = *buffers_[id].origin;
      if (std::exchange(is_cited[arrays.all.id_of(item)], true)) continue;
      claimed_[arrays.all.id_of(item)] = true;
      std::string evidence;
      if (added.text.values.size() < most_evidence) {
        const std::string_view line = facts(item).line();
        evidence =
            join(shape_of(item), ", ", item.size,
                 describe != nullptr ? describe(*this, buffers_[id]) : join(line.empty() ? "" : ", from ", line));
      }
      cite(added.text, item.value().id,
           item.place == placement::argument ? std::string(facts(item).name) : name_of(item.value()), evidence);
    }
    return added;
  }

 private:
  id_vector<buffer_id, live_buffer> buffers_;
  buffer_ids sizable_;
  id_vector<buffer_id, bool> claimed_;  // by the dump's array
  made_once<framework> framework_;
};

// The program with each buffer made a second time, just before `step_for(buffer)`, for its readers from there on.
template <class StepFor>
changed_program made_again(const remedy_search& search, const buffer_ids& list, const StepFor& step_for) {
  lean_vector<repetition> all;
  for (const buffer_id id : list) all.push_back({{id}, step_for(search[id]), step_for(search[id])});
  changed_program next = search.current;
  next.repeat(all);
  return next;
}

// XLA orders and packs the changed program in its own way, so a plan counts as fitting only with room to spare.
inline bytes need_with_margin(const planned_need& need) {
  return bytes{rounded(need.device + threshold::margin * need.arenas)};
}

inline void mark_as_last_resort(finding& text) {
  text.tier = 3;
  text.changes_results = true;
}

}  // namespace detail
HIGHWATER_DETAIL_END
