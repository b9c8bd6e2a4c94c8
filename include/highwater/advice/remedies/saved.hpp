// Activations that the forward pass saves for the backward pass. A checkpoint is tried on each function that is called
// more than once, and on each loop's body. Where that is checkpointed already, it is the policy that saves them.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "checkpoint.hpp"
#include "scans.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A plain class can call a linen module, and `nn.remat` raises an error on it. A module's own method shows in the
// scopes of its ops, as `Encoder.embed` does.
inline framework framework_of(remedy_search& search, std::string_view function) {
  const std::size_t dot = function.rfind('.');
  if (search.framework_used() != framework::linen || dot == std::string_view::npos || ends_with(function, ".__call__"))
    return search.framework_used();
  const auto is_in_scope = [&](const op_name_facts& op) { return contains(op.name, function.substr(dot)); };
  return any_in(search.flow.names, is_in_scope) ? framework::linen : framework::jax;
}

inline void word_checkpoint(remedy_search& search, remedy& out, bytes size, const std::string& how_often,
                            bool is_loop) {
  finding& text = out.text;
  const std::string name = !text.function.empty() ? join("`", text.function, "`")
                           : is_loop              ? "the loop's body"
                                                  : "each of them";
  if (text.kind == finding_kind::policy) {
    text.title = join("A checkpoint's policy saves ", size, " of results for the backward pass, over ", how_often);
    text.suggestion = join("Drop the policy of the checkpoint on ", name,
                           ", or have it save less. A second checkpoint would not help.");
    return;
  }
  text.title = join("The forward pass saves ", size, " of activations for the backward pass, over ", how_often);
  // A body with no name can be an object that holds arrays, which jax.checkpoint cannot hash. A lambda takes either.
  const char* const stand_in = search.framework_used() == framework::linen
                                   ? (is_loop ? "Cell.__call__" : "Layer.__call__")
                               : is_loop ? "lambda *args: body(*args)"
                                         : "layer";
  const std::string code =
      checkpoint_code(framework_of(search, text.function), text.function.empty() ? stand_in : text.function);
  text.suggestion =
      join("Checkpoint ", name, is_loop && !text.function.empty() ? ", the loop's body" : "", ": ", code, ".");
  if (is_loop || !search.is_on(xla::backend::cpu)) return;
  out.has_estimate = false;
  text.suggestion += join(" A CPU's scheduler recomputes every layer at once, and then nothing is saved. So also set ",
                          memory_scheduler_flag, ".");
}

struct checkpoint_trial {
  changed_program changed;
  buffer_ids saved;
  std::optional<planned_need> planned;
  lean_vector<const scan_state*> loops;  // either these,
  lean_vector<region_id> calls;          // or these
  std::string cost;
  bool is_in_library = false;  // both the function and its caller
};

// A user can wrap a library's function where their own code calls it.
inline bool is_in_library(const program_regions& regions, region_id call) {
  return is_installed(regions.all[call].place) && is_installed(regions.all[regions.all[call].parent].place);
}

// Loops with one body, as the two directions of an RNN are, get one checkpoint.
inline void try_loops(remedy_search& search, lean_vector<checkpoint_trial>& trials) {
  ordered_map<std::string, lean_vector<const scan_state*>> by_body;
  for (const scan_state& scan : scans_of(search)) {
    if (saves_mostly_its_carry(search, scan) || (scan.is_checkpointed && !scan.has_policy)) continue;
    const std::string_view name = search.model.regions().all[scan.body].name;
    by_body[name.empty() || ends_with(name, ">") ? join(index_of(scan.loop)) : join(name, " ", scan.is_checkpointed)]
        .push_back(&scan);
  }
  for (const auto& [key, loops] : by_body) {
    checkpoint_trial& trial = trials.emplace_back(checkpoint_trial{search.current, {}, {}, loops, {}, {}});
    for (const scan_state* scan : loops) {
      recompute_stacks(search, *scan, static_cast<double>(scan->trips), 1, trial.changed);
      trial.saved.append(scan->stacks.begin(), scan->stacks.end());
    }
    trial.planned = search.written.plan_unpacked(trial.changed);
    trial.cost = repeated_work(search, [&](op_id op) {
      return any_in(trial.loops, [&](const scan_state* scan) { return search.flow.ops[op].loop == scan->loop; });
    });
  }
}

// The functions that are worth a trial, each with its calls.
class checkpoint_candidates {
 public:
  checkpoint_candidates(remedy_search& search, const checkpoint_facts& facts)
      : search_(search), regions_(search.model.regions()), waiting_(regions_.all.size()) {
    for (const buffer_id id : facts.temporaries) {
      const live_buffer& item = search[id];
      const maybe<xla::step_range>& backward = regions_.all[facts.region_of_buffer[id]].backward;
      if (!search.lineage.has(item.shape_source, from_gradient | updates_output) &&
          (!backward || item.life.start < backward->start))
        waiting_[facts.region_of_buffer[id]] += item.size;
    }
    for (const region_id id : regions_.all.ids().reversed()) {
      if (id != whole_program) waiting_[regions_.all[id].parent] += waiting_[id];
    }
  }

  struct candidate {
    lean_vector<region_id> calls;
    double waiting = 0;  // bytes that they make
  };

  // A function that is called once saves nothing unless much else comes after it, so the whole model is never tried.
  lean_vector<candidate> list() const {
    ordered_map<std::string, candidate> by_function;
    for (const region_id id : regions_.all.ids()) {
      if (id == whole_program || !can_be_wrapped(regions_.all[id])) continue;
      candidate& next = by_function[key_of(regions_.all[id])];
      next.calls.push_back(id);
      next.waiting += waiting_[id];
    }
    lean_vector<candidate> found;
    for (auto& [key, next] : by_function) {
      const region& first = regions_.all[next.calls.front()];
      const bool is_small_part =
          first.forward_matmuls < threshold::part_of_model * regions_.all[whole_program].forward_matmuls &&
          next.waiting < threshold::part_of_model * waiting_[whole_program];
      if ((next.calls.size() > 1 || is_small_part) && search_.is_at_least(next.waiting, threshold::large) &&
          !search_.was_taken(finding_kind::saved, short_function(first.place)))
        found.push_back(std::move(next));
    }
    sort_items(found, [](const candidate& a, const candidate& b) { return a.waiting > b.waiting; });
    found.resize(smaller(found.size(), threshold::functions_tried));
    return found;
  }

 private:
  static std::string key_of(const region& call) {
    return call.place.line != 0 ? join(call.is_checkpointed, call.place.file.raw(), " ", call.name)
                                : join(call.is_checkpointed, with_numbers_folded(call.name));
  }

  bool can_be_wrapped(const region& call) const {
    if (!call.forward || !call.backward || call.forward->start >= call.backward->start ||
        (call.is_checkpointed && !keeps_matmuls(call.forward_matmuls, call.recomputed_matmuls)) ||
        ends_with(call.name, ">") || contains(call.name, "(") || regions_.is_loop_body(call))
      return false;
    // Nor a function that calls itself, or one under a checkpoint that is a caller's.
    for (region_id up = call.parent; up != whole_program; up = regions_.all[up].parent) {
      const region& outer = regions_.all[up];
      if (outer.name == call.name || (call.is_checkpointed && outer.is_checkpointed && outer.calls > 1)) return false;
    }
    return true;
  }

  remedy_search& search_;
  const program_regions& regions_;
  id_vector<region_id, double> waiting_;
};

inline void try_functions(remedy_search& search, lean_vector<checkpoint_trial>& trials) {
  const checkpoint_facts facts(search);
  for (auto& next : checkpoint_candidates(search, facts).list()) {
    call_checkpoint change(search, facts, next.calls);
    change.apply();
    if (change.saved.empty() ||
        change.kept_inputs > threshold::kept_inputs * static_cast<double>(search.size_of(change.saved).count()))
      continue;
    planned_need planned = search.written.plan_unpacked(change.changed);
    if (planned.device > search.need.device) continue;
    std::string cost = repeated_work(search, [&change](op_id op) { return change.repeats(op); });
    trials.push_back({std::move(change.changed),
                      std::move(change.saved),
                      std::move(planned),
                      {},
                      std::move(next.calls),
                      std::move(cost)});
    trials.back().is_in_library = is_in_library(search.model.regions(), trials.back().calls.front());
  }
}

inline void propose_checkpoint(remedy_search& search, checkpoint_trial& trial) {
  const scan_state* const loop = trial.loops.empty() ? nullptr : trial.loops.front();
  const region& call = search.model.regions().all[loop != nullptr ? loop->body : trial.calls.front()];
  const bool is_checkpointed = loop != nullptr ? loop->is_checkpointed : call.is_checkpointed;
  remedy& out = search.propose(is_checkpointed ? finding_kind::policy : finding_kind::saved, trial.saved,
                               std::move(trial.changed));
  out.planned = trial.planned;
  out.text.cost = trial.cost;
  for (const scan_state* scan : trial.loops) out.loops.push_back(std::make_shared<scan_state>(*scan));
  if (loop != nullptr) {
    locate_body(search, *loop, out.text);
    return word_checkpoint(search, out, search.size_of(trial.saved),
                           join("the ", grouped(loop->trips), " trips of ",
                                trial.loops.size() > 1 ? join("each of ", trial.loops.size(), " loops") : "a loop",
                                loop->outer_trips > 1 ? join(" that runs ", grouped(loop->outer_trips), " times") : ""),
                           true);
  }
  locate(search, trial.saved, out.text, call.name);
  if (is_installed(call.place)) out.text.where = lines_in_words(call.place, call.place.line, call.place.line);
  if (call.place.line == 0) out.text.where = with_numbers_folded(call.name);
  out.text.function = call.place.line != 0 ? short_function(call.place) : "";
  word_checkpoint(search, out, search.size_of(trial.saved), counted(trial.calls.size(), "call"), false);
  if (trial.is_in_library) out.text.suggestion += " Only a library calls it, so that change has to be made there.";
}

// The checkpoint that saves most comes first. One inside it, or around it, cures the same problem. Of two loops that
// do about as well the inner is named, since the outer would leave one whole run of that.
inline void choose_checkpoints(remedy_search& search) {
  lean_vector<checkpoint_trial> trials;
  try_loops(search, trials);
  try_functions(search, trials);
  const auto merit = [&search](const checkpoint_trial& trial) {
    const bool is_inner = !trial.loops.empty() && trial.loops.front()->outer_trips > 1;
    const double saving = search.need.device - trial.planned->device;
    return is_inner ? saving / threshold::inner_loop : trial.is_in_library ? saving * threshold::own_code : saving;
  };
  sort_items(trials, [&merit](const checkpoint_trial& a, const checkpoint_trial& b) { return merit(a) > merit(b); });
  id_vector<buffer_id, bool> is_taken(search.current.labels.size());
  for (checkpoint_trial& trial : trials) {
    double shared = 0;
    for (const buffer_id id : trial.saved) shared += is_taken[id] ? search[id].size : 0;
    if (shared > threshold::overlap * static_cast<double>(search.size_of(trial.saved).count())) continue;
    for (const buffer_id id : trial.saved) is_taken[id] = true;
    propose_checkpoint(search, trial);
    const checkpoint_trial* const better = first_where(trials, [&](const checkpoint_trial& other) {
      return other.is_in_library && !trial.is_in_library &&
             other.planned->device < threshold::helps * trial.planned->device;
    });
    if (better == trials.end()) continue;
    const frame& place = search.model.regions().all[better->calls.front()].place;
    search.remedies.back().text.suggestion +=
        join(" Inside the library, one on ", lines_in_words(place, place.line, place.line), " would leave about ",
             bytes{rounded(better->planned->device)}, ".");
  }
}

// PyTorch/XLA names no pass, and a dump can lack its module. What waits is still plain to see, but not what to wrap.
inline void find_saved_without_regions(remedy_search& search) {
  const buffer_ids waiting = search.buffers_where([&search](const live_buffer& item) {
    const maybe<pause> wait = item.is_added || (item.origin->is_loop_state && search.lineage.has_backward_names)
                                  ? nothing
                                  : search.wait_for_backward(item);
    return wait && !is_under_checkpoint(search.ops.name(wait->reader));
  });
  if (waiting.size() < 2) return;
  changed_program next = made_again(
      search, waiting, [&search](const live_buffer& item) { return search.wait_for_backward(item)->steps.end + 1; });
  remedy& out = search.propose(finding_kind::saved, waiting, std::move(next));
  out.has_estimate = false;
  out.least_percent = threshold::percent_for_unplaced_checkpoint;
  locate(search, waiting, out.text);
  out.text.function.clear();
  out.text.title = join("The forward pass saves ", search.size_of(waiting), " of activations for the backward pass");
  out.text.suggestion =
      join("Make each layer, or each stretch of a few lines, a function with a checkpoint of its own: ",
           checkpoint_code(is_jax(search.framework_used()) ? framework::jax : search.framework_used(), "layer"),
           ". One around the whole model adds memory.");
  out.text.cost = "One more forward pass, which is about a third more time.";
}

inline void find_saved(remedy_search& search) {
  if (search.lineage.has_backward_names && search.doc.has_live_ranges()) choose_checkpoints(search);
  // Where there are layers or a loop, those have been tried.
  const auto was_tried = [](const region& call) { return call.is_checkpointed || (call.calls > 1 && call.backward); };
  const auto helps = [&search](remedy& item) {
    return item.text.kind != finding_kind::donation &&
           search.plan_of(item).device < threshold::helps * search.need.device;
  };
  if (!search.was_taken(finding_kind::saved) &&
      !(search.lineage.has_backward_names && any_in(search.model.regions().all, was_tried)) &&
      first_where(search.remedies, helps) == search.remedies.end())
    find_saved_without_regions(search);
}

}  // namespace detail
HIGHWATER_DETAIL_END
