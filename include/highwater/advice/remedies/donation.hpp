// Arguments whose new values are outputs. Donated, each gives its space to that output. The outputs' own space then
// goes, and the temporaries that were borrowing it need room in the arena, so the saving is less than the outputs'
// size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "unread.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The arguments that an output can be the new value of, the nearest first: those of its shape that it depends on
// element by element, and not through the backward pass, as a gradient does. JAX's own pairing goes by shape alone.
// `allowance` is for all the outputs together. Once that is spent there are none.
inline buffer_ids old_values_of(remedy_search& search, const live_buffer& output,
                                const ordered_map<array_id, buffer_id>& free_arguments, std::size_t& allowance) {
  const data_flow& flow = search.flow;
  lean_vector<array_id> queue{output.shape_source};
  ordered_set<array_id> seen;
  buffer_ids all;
  for (std::size_t next = 0; next < queue.size() && queue[next] != no_id; ++next) {
    const flow_op& op = flow.maker(queue[next]);
    if (allowance <= op.operands.count) return {};
    allowance -= 1 + op.operands.count;
    const auto found = free_arguments.find(queue[next]);
    if (found != free_arguments.end() && search[found->second].size == output.size &&
        search.shape_of(*search[found->second].origin) == search.shape_of(*output.origin))
      all.push_back(found->second);
    if (search.lineage.has_backward_names && !only_moves(op.kind) && op.pass == pass::backward &&
        op.kind != op_kind::scatter && !is_matmul(op.kind))
      continue;
    for (std::size_t i = 0; i < op.operands.count; ++i) {
      const array_id operand = flow.inputs(op)[i];
      const bool is_its_own = is_paired(op) ? op.results[i] == queue[next] : !is_matmul(op.kind) || i >= 2;
      if (is_its_own && search.lineage.has(operand, updates_output) &&
          flow.shape(operand).elements > (output.origin->elements() > 1 ? 1U : 0U) && seen.insert(operand))
        queue.push_back(operand);
    }
  }
  return all;
}

// An op can write over its operand only if each element depends on that element alone. For a stencil, which reads its
// neighbours, XLA copies the argument first.
inline bool is_read_out_of_place(remedy_search& search, array_id argument, xla::node_id step) {
  constexpr std::size_t most_ops = 1024;
  lean_vector<array_id> queue{argument};
  ordered_set<array_id> seen;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    if (next == most_ops) return true;
    for (const op_id number : search.flow.readers(queue[next])) {
      const flow_op& op = search.flow.ops[number];
      if (op.step_node != step && op.kind != op_kind::bitcast) continue;
      const bool is_addend = is_matmul(op.kind) && op.operands.count > 2 && search.flow.inputs(op)[2] == queue[next];
      if (is_arithmetic(op.kind) || op.kind == op_kind::copy || op.kind == op_kind::bitcast) {
        if (seen.insert(op.results.first)) queue.push_back(op.results.first);
      } else if (!is_addend && op.kind != op_kind::reduce && op.kind != op_kind::dynamic_update_slice &&
                 op.kind != op_kind::scatter && op.kind != op_kind::loop_state) {
        return true;
      }
    }
  }
  return false;
}

// Whether a loop fills it in a slice at a time, as `scan` does its outputs.
inline bool is_stacked(remedy_search& search, const live_buffer& item) {
  return item.origin->is_loop_state && any_in(search.lives.ranges.values_of[item.id], [&search](value_id value) {
           const instruction_id maker = search.lives.instruction_of(search.lives.program.values[value].start);
           return maker != no_id && search.ops.has(maker, updates_slice);
         });
}

// A loop that fills in an output while it still reads the argument, as a `scan` over a cache does, needs both at once.
inline bool is_read_while_rebuilt(remedy_search& search, const live_buffer& argument, const live_buffer& output) {
  const maybe<xla::step_range> loop = search.lives.loops.around(search.lives.step_of(search.lives.maker(output.id)));
  return loop && is_stacked(search, output) && any_in(search.lives.readers[argument.id], [&](step_id reader) {
           return loop->contains(search.lives.step_of(reader));
         });
}

// The names in a dump are those of the function that JAX traced, which can be a wrapper's, and `*args` has no name to
// give.
inline std::string donation_code(remedy_search& search, const buffer_ids& donated) {
  const std::string_view first = search.facts(*search[donated.front()].origin).name;
  if (starts_with(first, "dynamic_"))
    return "`eqx.filter_jit(step, donate=\"all\")` (`import equinox as eqx`), or \"all-except-first\" with the data "
           "first.";
  const char* const by_position = starts_with(search.doc.name(), "pmap_") ? "jax.pmap"
                                  : search.framework_used() == framework::nnx && contains(first, ".states[") ? "nnx.jit"
                                                                                                             : nullptr;
  const std::vector<std::string> names = argument_names(search, donated, 1);
  if (names.empty() || by_position != nullptr)
    return join("give ", by_position != nullptr ? by_position : "jax.jit", " their positions in donate_argnums.");
  const bool is_starred = names.size() == 1 && names.front() == "args" &&
                          starts_with(search.facts(*search.roles.arguments.front()).name, "args[");
  ordered_set<std::string> items;
  for (const buffer_id number : donated) {
    const std::vector<std::string_view> path = argument_path(search.facts(*search[number].origin).name);
    if (is_starred && path.size() > 1) items.insert(std::string(path[1]));
  }
  const std::string list = is_starred
                               ? joined(items, ", ", [](const auto& item) { return item.first; })
                               : joined(names, ", ", [](const std::string& name) { return join("\"", name, "\""); });
  return join("`jax.jit(step, ", is_starred ? "donate_argnums=(" : "donate_argnames=(", list,
              (is_starred ? items.size() : names.size()) > 1 ? "" : ",", "))`.");
}

struct donation_evidence {
  lean_vector<std::pair<buffer_id, buffer_id>> pairs;  // an argument, and the output that is its new value
  buffer_ids donated;                                  // those arguments
  buffer_ids possible;                                 // and the others that could as well be the old value
};

inline donation_evidence pair_outputs_with_arguments(remedy_search& search) {
  ordered_map<array_id, buffer_id> free_arguments;
  const buffer_ids arguments =
      search.buffers_where([](const live_buffer& item) { return item.is_own_argument() && !item.is_donated; });
  for (const buffer_id id : arguments) free_arguments[search[id].shape_source] = id;
  const auto is_output = [](const live_buffer& item) { return item.place == placement::output; };
  lean_vector<std::pair<buffer_id, buffer_ids>> outputs;
  std::size_t allowance = 16 * search.flow.operands.size() + 4096;
  for (const buffer_id id : arguments.empty() ? buffer_ids() : search.buffers_where(is_output)) {
    // Without the module there is only the shape to go by.
    const array* const alias = search.roles.alias_of(*search[id].origin);
    outputs.push_back({id, search.flow.is_known ? old_values_of(search, search[id], free_arguments, allowance)
                           : alias != nullptr   ? buffer_ids{search.arrays.all.id_of(*alias)}
                                                : buffer_ids()});
  }
  // Adam's new moment depends on one argument, and its new weight on three.
  sort_items(outputs, [](const auto& a, const auto& b) { return a.second.size() < b.second.size(); });
  donation_evidence found;
  ordered_set<buffer_id> is_taken;
  for (const auto& [output, old_values] : outputs) {
    const buffer_id* const argument =
        first_where(old_values, [&is_taken](buffer_id id) { return is_taken.count(id) == 0; });
    if (argument == old_values.end() || is_read_while_rebuilt(search, search[*argument], search[output])) continue;
    is_taken.insert(found.donated.emplace_back(*argument));
    found.pairs.push_back({*argument, output});
    found.possible.append(old_values.begin(), old_values.end());
  }
  return found;
}

// Two kinds of temporary borrow an output's space only for want of donation. One is the argument's copy, which is then
// updated in place. The other is a gradient whose update XLA has put off, since that would make a new array.
inline changed_program with_donation(remedy_search& search, const donation_evidence& found) {
  const data_flow& flow = search.flow;
  changed_program next = search.current;
  ordered_set<array_id> arguments;
  for (const auto& [argument, output] : found.pairs) {
    const live_buffer& old = search[argument];
    const std::uint64_t step = search[output].life.start;
    arguments.insert(old.shape_source);
    if (old.has_shape() && is_read_out_of_place(search, old.shape_source, search.arrays.maker(*search[output].origin)))
      next.add_temporary(*old.origin, old.shape_source, old.size, {step, step});
  }
  const auto may_be_reduced = [](const final_readers& uses) { return uses.is_reduced || uses.gave_up; };
  lean_vector<std::pair<buffer_id, std::uint64_t>> last_reads;
  for (const buffer_id id : search.buffers_where(
           [](const live_buffer& item) { return item.is_borrowing && item.has_shape() && !item.is_added; })) {
    const array_id array = search[id].shape_source;
    const array_id source = source_of(flow, array);
    if (search[search.need.plan.allocations.owners[search.need.plan.allocations.of_buffer[id]]].is_donated) continue;
    if (arguments.count(source) != 0 && flow.arrays[source].shape == flow.arrays[array].shape) next.scale(id, 0);
    if (search.lineage.is_gradient(array) && !search.lineage.has(array, is_multiplied) &&
        flow.maker(source).loop == no_id && !may_be_reduced(final_readers(search, array)))
      last_reads.push_back({id, search.lives.step_of(search.lives.maker(id)) + 1});
  }
  next.stop_reading(last_reads);
  next.donate(found.pairs);
  return next;
}

inline void word_donation(remedy_search& search, const donation_evidence& found, finding& text) {
  text.saving = search.size_of(found.donated);
  text.cost = "None, but the arguments cannot be used after the call.";
  // In `0.01 * params + 0.99 * average` either could be the old value, and donating the other deletes live weights.
  const std::vector<std::string> names = argument_names(search, found.possible, 1);
  if (names.size() <= argument_names(search, found.donated, 1).size()) {
    text.title = join("Both the old and the new value of ", arguments_in_words(search, found.donated), " are held, ",
                      text.saving, " each");
    text.suggestion =
        "If the caller is done with the old, let the new take its space: " +
        search.say({donation_code(search, found.donated),
                    "keep it in a tf.Variable, and assign to that inside the function.",
                    "update the tensors in place, and drop other references to them before the step ends.",
                    "alias each such argument to its output."});
    return;
  }

  text.title = join("Results of ", text.saving, " could take the space of arguments of their shape");
  text.suggestion = join("They are computed from ", names_in_words(names, names.size()),
                         ". Let them take the space of only those that the caller is done with: ",
                         search.say({"name those in jax.jit's donate_argnames.", "assign to those, as tf.Variables.",
                                     "update those in place.", "alias those to the outputs."}));
}

inline void find_donation(remedy_search& search) {
  const donation_evidence found = pair_outputs_with_arguments(search);
  if (!found.pairs.empty())
    word_donation(search, found,
                  search.propose(finding_kind::donation, found.donated, with_donation(search, found)).text);
}

}  // namespace detail
HIGHWATER_DETAIL_END
