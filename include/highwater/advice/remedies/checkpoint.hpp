// The transform behind `saved` and `policy`, for calls that a Python loop makes. It does what `jax.checkpoint` makes
// XLA do: each call runs again just before its own backward pass, and only its inputs wait for that.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "places.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The region that made a buffer. A copy or a transpose that XLA put in has none of its own.
inline region_id region_of(remedy_search& search, array_id array) {
  constexpr int most_unnamed_ops = 4;
  op_id op = search.flow.arrays[first_source_of(search.flow, array)].op;
  const program_regions& regions = search.model.regions();
  for (int depth = 0;
       depth < most_unnamed_ops && regions.region_of_op[op] == whole_program && search.flow.ops[op].operands.count != 0;
       ++depth)
    op = search.flow.arrays[search.flow.inputs(search.flow.ops[op])[0]].op;
  return regions.region_of_op[op];
}

// A matmul's multiplications: those for one element of its result, times the elements.
inline double work_of(const data_flow& flow, const flow_op& op) {
  const number_list left = flow.extents(flow.inputs(op)[0]);
  const auto elements = [&flow](array_id array) { return static_cast<double>(flow.shape(array).elements); };
  const auto extent = [](number_list extents, std::uint64_t place) {
    return place < extents.size() ? static_cast<double>(extents[narrow(place)]) : 1;
  };
  if (op.mixes == mixes::convolved) {
    // In the roles of the forward pass, whichever of them this op computes.
    const array_id kernel = op.kind == op_kind::convolution_of_kernel ? op.results.first : flow.inputs(op)[1];
    const array_id output = op.kind == op_kind::convolution
                                ? op.results.first
                                : flow.inputs(op)[op.kind == op_kind::convolution_of_input ? 0 : 1];
    return elements(output) * elements(kernel) / extent(flow.extents(kernel), flow(op, kernel_labels)[1]);
  }
  double work = elements(op.results.first);
  for (const std::uint64_t place : flow(op, left_contracted)) work *= extent(left, place);
  return work;
}

// Words the share of all matmul work that is in the forward pass of the ops for which `is_repeated(op)` holds.
template <class IsRepeated>
std::string repeated_work(remedy_search& search, const IsRepeated& is_repeated) {
  const data_flow& flow = search.flow;
  double all = 0;
  double repeated = 0;
  for (const op_id number : flow.ops.ids()) {
    const flow_op& op = flow.ops[number];
    if (!is_matmul(op.kind) || op.operands.count < 2 || op.results.empty()) continue;
    double work = work_of(flow, op);
    for (loop_id loop = op.loop; loop != no_id; loop = flow.loops[loop].parent)
      work *= static_cast<double>(flow.loops[loop].trips.value_or(1));
    all += work;
    repeated += search.lineage.passes[number] < pass::backward && is_repeated(number) ? work : 0;
  }
  return repeated >= threshold::stated_work * all && all > 0
             ? join("It runs again in the backward pass, which is about ", rounded(100 * repeated / all),
                    "% more matmul work.")
             : "It runs again in the backward pass.";
}

// What all the trials of one search share.
struct checkpoint_facts {
  explicit checkpoint_facts(remedy_search& search)
      : region_of_buffer(search.current.labels.size()), region_of_instruction(search.arrays.graph.size()) {
    temporaries = search.buffers_where(
        [](const live_buffer& item) { return item.is_temporary() && item.has_shape() && !item.is_added; });
    for (const buffer_id id : temporaries) region_of_buffer[id] = region_of(search, search[id].shape_source);
    const program_regions& regions = search.model.regions();
    id_vector<instruction_id, bool> is_by_matmul(region_of_instruction.size());
    for (const op_id id : search.flow.ops.ids()) {
      const flow_op& op = search.flow.ops[id];
      if (regions.region_of_op[id] == whole_program || is_by_matmul[op.step_node]) continue;
      region_of_instruction[op.step_node] = regions.region_of_op[id];
      is_by_matmul[op.step_node] = is_matmul(op.kind);
    }
    order.resize(search.current.program.ops.size());
    for (const step_id op : search.current.program.ops.ids()) order[search.lives.ranges.tick_of[op]] = op;
  }

  buffer_ids temporaries;
  id_vector<buffer_id, region_id> region_of_buffer;
  id_vector<instruction_id, region_id> region_of_instruction;  // of its matmul, or else of its last op that has one
  lean_vector<step_id> order;                                  // by tick
};

class call_checkpoint {
 public:
  // `calls` are regions, of which none is inside another, and each has both passes.
  call_checkpoint(remedy_search& search, const checkpoint_facts& facts, const lean_vector<region_id>& calls)
      : changed(search.current),
        search_(search),
        facts_(facts),
        regions_(search.model.regions()),
        lives_(search.lives) {
    call_of_region_.resize(regions_.all.size(), no_id);
    lean_vector<std::uint64_t> starts;
    for (const region_id id : calls) {
      call_of_region_[id] = call_id{narrow(starts.size())};
      starts.push_back(regions_.all[id].backward->start);
    }
    for (const region_id id : regions_.all.ids()) {
      if (id != whole_program && call_of_region_[id] == no_id)
        call_of_region_[id] = call_of_region_[regions_.all[id].parent];
    }
    sort_items(starts);
    for (const region_id id : calls) calls_.push_back(steps_of(regions_.all[id], starts));
  }

  changed_program changed;
  buffer_ids saved;
  double kept_inputs = 0;  // bytes

  bool repeats(op_id op) const { return call_of_region_[regions_.region_of_op[op]] != no_id; }

  void apply() {
    const lean_vector<repetition> repeated = find_repetitions();
    if (saved.empty()) return;
    keep_inputs();
    pass_gradients_at_barriers();
    changed.stop_reading(last_reads_);
    reserve_copied_arguments();
    start_each_call_in_turn();
    finish_each_call_in_turn();
    release_what_could_not_move(repeated);
    changed.repeat(repeated);
  }

 private:
  enum class call_id : std::uint32_t {};

  struct call_steps {
    std::uint64_t last_forward;
    std::uint64_t end_of_forward;  // where the first backward pass after its forward pass starts
    std::uint64_t previous;        // where that of the call after it starts, or else its own forward pass ends
    xla::step_range backward;      // its own, up to where the next one's starts
    std::uint64_t next;            // where that is
    double largest_input = 0;
  };

  static call_steps steps_of(const region& call, const lean_vector<std::uint64_t>& starts) {
    const xla::step_range own = *call.backward;
    const std::uint64_t* const first = std::upper_bound(starts.begin(), starts.end(), call.forward->end);
    const std::uint64_t* const place = std::lower_bound(starts.begin(), starts.end(), own.start);
    const std::uint64_t* const next = std::upper_bound(starts.begin(), starts.end(), own.start);
    return {call.forward->end,
            first != starts.end() ? *first : own.start,
            larger(place != starts.begin() ? place[-1] : 0, call.forward->end),
            {own.start, next != starts.end() ? smaller(*next - 1, 2 * own.end - own.start) : own.end},
            next != starts.end() ? *next : largest};
  }

  call_id call_of(step_id op) const {
    return lives_.instruction_of(op) != no_id ? call_of_region_[facts_.region_of_instruction[lives_.instruction_of(op)]]
                                              : no_id;
  }

  // XLA lays a weight out once for both passes, and what a collective makes would have to be sent again. A CPU's
  // scheduler can recompute an array early, which is no fault of the program.
  bool can_recompute(const live_buffer& item, call_id call) const {
    const data_flow& flow = search_.flow;
    const array_id source = source_of(flow, item.shape_source);
    const bool is_relaid =
        flow.maker(source).kind == op_kind::argument && flow.shape(source).size == flow.shape(item.shape_source).size;
    if (call == no_id || item.life.start >= calls_[call].end_of_forward || is_relaid ||
        flow.maker(source).pass == pass::recomputed ||
        !collective_name(search_.arrays.graph[search_.arrays.maker(*item.origin)].opcode).empty())
      return false;
    // What follows the call needs its result before the call is run again, as a batch norm does a convolution's.
    return !any_in(lives_.readers[item.id], [&](step_id reader) {
      const instruction_id instruction = lives_.instruction_of(reader);
      return call_of(reader) == no_id && facts_.region_of_instruction[instruction] != whole_program &&
             lives_.step_of(reader) > calls_[call].previous && lives_.step_of(reader) < calls_[call].backward.start &&
             search_.roles.is_backward(instruction);
    });
  }

  // For each call, what it saves and all of its own that that is computed from.
  lean_vector<repetition> find_repetitions() {
    lean_vector<repetition> all;
    for (const call_steps& call : calls_) all.push_back({{}, call.backward.start, call.end_of_forward});
    id_vector<buffer_id, call_id> waiting(search_.current.labels.size(), no_id);
    for (const buffer_id id : facts_.temporaries) {
      const live_buffer& item = search_[id];
      const call_id call = call_of_region_[facts_.region_of_buffer[id]];
      if (search_.lineage.has(item.shape_source, from_gradient | updates_output)) continue;
      if (!can_recompute(item, call)) {
        std::uint64_t& until = held_until_[first_source_of(search_.flow, item.shape_source)];
        until = larger(until, call == no_id ? release(item) : item.life.end);
      } else if (item.life.end < calls_[call].end_of_forward) {
        waiting[id] = call;
      } else {
        saved.push_back(id);
        all[index_of(call)].buffers.push_back(id);
      }
    }
    for (const call_id call : calls_.ids()) {
      buffer_ids& own = all[index_of(call)].buffers;
      for (std::size_t next = 0; next < own.size(); ++next) {
        for (const value_id input : lives_.inputs[lives_.maker(own[next])]) {
          const buffer_id earlier = lives_.program.values[input].buffer;
          if (waiting[earlier] == call) waiting[own.emplace_back(earlier)] = no_id;
        }
      }
    }
    return all;
  }

  // An array from outside that waits only for the calls' backward passes need not: those now start from their inputs.
  // Returns the step at which it ends.
  std::uint64_t release(const live_buffer& item) {
    if (item.origin->is_loop_state || !search_.lineage.has(item.shape_source, has_argument) ||
        search_.lineage.has(item.shape_source, is_moved_argument) ||
        (search_.lineage.has(item.shape_source, from_gradient) &&
         search_.flow.maker(source_of(search_.flow, item.shape_source)).pass != pass::forward))
      return item.life.end;
    std::uint64_t end = item.life.start;
    for (const step_id reader : lives_.readers[item.id]) {
      // What is made after a call stands for the gradient of its result.
      if (call_of(reader) == no_id || lives_.step_of(reader) < calls_[call_of(reader)].end_of_forward ||
          item.life.start > calls_[call_of(reader)].last_forward)
        end = larger(end, lives_.step_of(reader));
    }
    if (end < item.life.end) last_reads_.push_back({item.id, end});
    return smaller(end, item.life.end);
  }

  // XLA repeats a cheap op, such as a residual's sum, in each fusion that needs it, and those are one input.
  void keep_inputs() {
    const data_flow& flow = search_.flow;
    ordered_set<std::pair<std::pair<call_id, call_id>, std::uint64_t>> seen;
    for (const op_id id : flow.ops.ids()) {
      const flow_op& op = flow.ops[id];
      const call_id call = call_of_region_[regions_.region_of_op[id]];
      if (call == no_id || op.pass >= pass::backward || search_.step_of(op) >= calls_[call].end_of_forward) continue;
      for (const array_id operand : flow.inputs(op)) {
        const array_id array = first_source_of(flow, operand);
        if (search_.lineage.has(array, is_moved_argument) || !search_.lineage.has(array, has_argument) ||
            !search_.is_at_least(static_cast<double>(flow.shape(array).size), threshold::tiny) ||
            flow.maker(array).kind == op_kind::broadcast)
          continue;
        const call_id from = call_of_region_[region_of(search_, array)];
        if (from == call || !seen.insert({{call, from}, flow.shape(array).elements})) continue;
        // What many calls read, such as an encoder's result, is kept once.
        std::uint64_t& until = held_until_[array];
        const std::uint64_t start = (until != 0 ? until : search_.step_of(flow.maker(array))) + 1;
        const array_id kept = flow.shape(operand).size < flow.shape(array).size ? operand : array;
        kept_inputs += until < calls_[call].backward.start ? changed.size_of(array) : 0;
        until = larger(until, calls_[call].backward.end);
        calls_[call].largest_input = larger(calls_[call].largest_input, changed.size_of(kept));
        changed.add_temporary(*search_[saved.front()].origin, kept, changed.size_of(kept), {start, until});
      }
    }
  }

  // XLA can put off the sum of a residual's gradient, and hold its terms from several calls until one fusion adds them.
  // Across a barrier there goes only the gradient of the call's input, and no further than into the next call.
  void pass_gradients_at_barriers() {
    for (const buffer_id id : facts_.temporaries) {
      const live_buffer& item = search_[id];
      const call_id call = call_of(lives_.maker(id));
      if (call == no_id || item.life.start < calls_[call].backward.start || item.life.end <= calls_[call].next ||
          item.size <= calls_[call].largest_input || search_.lineage.is_gradient(item.shape_source))
        continue;
      std::uint64_t first_late = largest;
      bool only_calls = true;
      for (const step_id reader : lives_.readers[id]) {
        if (lives_.step_of(reader) <= calls_[call].next || call_of(reader) == call) continue;
        first_late = smaller(first_late, lives_.step_of(reader));
        only_calls = only_calls && call_of(reader) != no_id;
      }
      if (first_late == largest || !only_calls) continue;
      last_reads_.push_back({id, calls_[call].next - 1});
      changed.add_temporary(*item.origin, item.shape_source, calls_[call].largest_input,
                            {calls_[call].next - 1, first_late});
    }
  }

  // A donated argument that XLA has copied lends its space meanwhile. That is the luck of one order, and the new order
  // may well copy more.
  void reserve_copied_arguments() {
    for (const buffer_id id : search_.buffers_where([](const live_buffer& item) { return item.is_donated; })) {
      if (any_in(lives_.readers[id], [this](step_id reader) { return search_.opcode_of(reader) == "copy"; }))
        changed.program.uses.push_back({lives_.ranges.values_of[id][0], lives_.maker(id), false});
    }
  }

  // XLA may make every layer's keys at the start, since they would all wait for the backward pass anyway. Once they do
  // not, each is made in its own call.
  void start_each_call_in_turn() {
    lean_vector<std::uint64_t> ends;
    for (const call_steps& call : calls_) ends.push_back(call.last_forward);
    sort_items(ends);
    id_vector<step_id, std::uint64_t> needed_at(facts_.order.size(), largest);
    lean_vector<std::pair<step_id, std::uint64_t>> moves;
    for (std::size_t tick = facts_.order.size(); tick-- > 0;) {
      const step_id op = facts_.order[tick];
      const call_id call = call_of(op);
      const std::uint64_t* const own =
          call != no_id ? std::lower_bound(ends.begin(), ends.end(), calls_[call].last_forward) : ends.begin();
      std::uint64_t step = own != ends.begin() ? smaller(own[-1] + 1, needed_at[op]) : 0;
      if (step > lives_.step_of(op) + 1 && is_in_one_loop(step, lives_.step_of(op))) {
        moves.push_back({op, step});
      } else {
        step = lives_.step_of(op);
      }
      for (const value_id input : lives_.inputs[op]) {
        if (const step_id maker = lives_.program.values[input].start; maker != no_id)
          needed_at[maker] = smaller(needed_at[maker], step);
      }
    }
    std::reverse(moves.begin(), moves.end());
    changed.move(moves);
  }

  bool is_in_one_loop(std::uint64_t step, std::uint64_t other) const {
    return lives_.loops.around(step).value_or({}).start == lives_.loops.around(other).value_or({}).start;
  }

  // Without a checkpoint XLA often leaves the matmuls for the weights' gradients to the end, and holds their operands
  // until then. A checkpoint's barrier ends that. So each op of a call's backward pass, with whatever unnamed ops it
  // needs, moves up to before the next call's, as far as its operands allow.
  void finish_each_call_in_turn() {
    id_vector<step_id, std::uint64_t> wanted(facts_.order.size(), largest);
    id_vector<call_id, std::uint64_t> ends(calls_.size());  // just after the last of its ops that is in time
    for (const step_id op : facts_.order) {
      if (call_of(op) != no_id && lives_.step_of(op) < calls_[call_of(op)].next)
        ends[call_of(op)] = lives_.step_of(op) + 1;
    }
    for (std::size_t tick = facts_.order.size(); tick-- > 0;) {
      const step_id op = facts_.order[tick];
      const call_id call = call_of(op);
      if (call != no_id && lives_.step_of(op) >= calls_[call].end_of_forward)
        wanted[op] = smaller(wanted[op], ends[call]);
      for (const value_id input : wanted[op] < lives_.step_of(op) ? lives_.inputs[op] : items_view<value_id>{}) {
        const step_id maker = lives_.program.values[input].start;
        if (maker != no_id && call_of(maker) == no_id) wanted[maker] = smaller(wanted[maker], wanted[op]);
      }
    }
    lean_vector<std::pair<step_id, std::uint64_t>> moves;
    id_vector<step_id, std::uint64_t> free_from(facts_.order.size());  // the first step before which a reader can run
    for (const step_id op : facts_.order) {
      std::uint64_t step = wanted[op];
      for (const value_id input : step < lives_.step_of(op) ? lives_.inputs[op] : items_view<value_id>{}) {
        if (const step_id maker = lives_.program.values[input].start; maker != no_id)
          step = larger(step, free_from[maker]);
      }
      const bool can_move = step < lives_.step_of(op) && is_in_one_loop(step, lives_.step_of(op));
      free_from[op] = can_move ? step : lives_.step_of(op) + 1;
      if (can_move) moves.push_back({op, step});
    }
    changed.move(moves);
  }

  // One fusion can serve two calls that share a weight, and so holds both up. A barrier would part it.
  void release_what_could_not_move(const lean_vector<repetition>& repeated) {
    id_vector<buffer_id, std::uint64_t> next_call(changed.program.buffers.size(), largest);
    for (const call_id call : calls_.ids()) {
      for (const buffer_id id : repeated[index_of(call)].buffers) next_call[id] = calls_[call].next;
    }
    last_reads_.clear();
    for (const value_use& use : changed.program.uses) {
      const buffer_id id = changed.program.values[use.value].buffer;
      if (changed.program.ops[use.op].step > next_call[id]) last_reads_.push_back({id, next_call[id] - 1});
    }
    changed.stop_reading(last_reads_);
  }

  remedy_search& search_;
  const checkpoint_facts& facts_;
  const program_regions& regions_;
  const buffer_lives& lives_;
  id_vector<region_id, call_id> call_of_region_;
  id_vector<call_id, call_steps> calls_;
  lean_vector<std::pair<buffer_id, std::uint64_t>> last_reads_;
  ordered_map<array_id, std::uint64_t> held_until_;  // a step
};

}  // namespace detail
HIGHWATER_DETAIL_END
