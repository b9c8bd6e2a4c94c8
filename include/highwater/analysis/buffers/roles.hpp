// What each array is to the person who wrote the program: a parameter, optimizer state, a saved activation and so on.
//
// The evidence is the program's lineage and axes, and names only break ties. Without the module's text there are just
// the values and their readers: an argument that comes back as an output is a parameter if it reaches a matmul, and
// otherwise optimizer state. What nothing settles is left unknown.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../program/model.hpp"
#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../../support/ordered_map.hpp"
#include "arrays.hpp"
#include "lives.hpp"
#include "ops.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class role { parameter, optimizer_state, input, saved, gradient, transient, output, constant, cache, unknown };

constexpr const char* name_of(role kind) noexcept {
  constexpr const char* names[] = {"parameters", "optimizer state", "inputs",  "saved activations",
                                   "gradients",  "transients",      "outputs", "constants",
                                   "cache",      "(role unknown)"};
  return names[static_cast<std::size_t>(kind)];
}

constexpr bool is_of_weights(role kind) { return kind == role::parameter || kind == role::optimizer_state; }

class role_table {
 public:
  role_table(const array_table& arrays, op_table& ops, origin_finder& origins, program_model& model)
      : arrays_(arrays), ops_(ops), origins_(origins), model_(model), roles_(arrays.all.size()) {
    for (const array& item : arrays.all) {
      if (item.place == placement::argument && item.first != nullptr) arguments.push_back(&item);
    }
    sort_items(arguments, [&](auto* a, auto* b) { return arrays.parameter_number(*a) < arrays.parameter_number(*b); });
    pair_with_outputs();
    find_end_of_forward();
    for (const array* item : model.flow.is_known ? array_list() : arguments) {
      if (of(*item) == role::parameter) note_weight(*item, weights_);
    }
  }

  array_list arguments;  // in order

  // The step at which the forward pass ends. Empty unless this is a training step.
  maybe<std::uint64_t> end_of_forward() const { return end_of_forward_; }

  bool is_backward(xla::node_id op) {
    if (has_backward_names_) return ops_.pass(op) >= pass::backward;
    return end_of_forward_ && arrays_.graph[op].step >= narrow(*end_of_forward_);
  }

  // The output of the same shape that JAX would give an argument's space to, or the argument of such an output.
  const array* alias_of(const array& item) const {
    const auto found = aliases_.find(&item);
    return found != aliases_.end() ? found->second : nullptr;
  }

  role of(const array& item) {
    maybe<role>& known = roles_[arrays_.all.id_of(item)];
    if (!known) known = find_role(item);
    return *known;
  }

  // If a temporary is a forward value that waits for the backward pass, for how long. `lives` can be a changed
  // program's.
  maybe<pause> wait_for_backward(const buffer_lives& lives, buffer_id id, const array& item) {
    // What XLA itself recomputes keeps the name of the forward pass.
    if (!end_of_forward_ ||
        (lives.life(id).start > *end_of_forward_ && (is_clone_name(item.last->name) || id != arrays_.all.id_of(item))))
      return nothing;
    const maybe<pause> idle = lives.longest_pause(id);
    if (!idle || is_backward(arrays_.maker(item))) return nothing;
    return is_backward(idle->reader) || idle->steps.contains(*end_of_forward_) ? idle : nothing;
  }

  bool is_gradient(const array& item) {
    const array_id array = flow_array_of(arrays_.doc, model_.flow, *item.last);
    if (array != no_id) return model_.lineage().is_gradient(array);
    return end_of_forward_ && weights_.count(arrays_.sorted_extents(item)) != 0 && is_product(item) &&
           is_backward(arrays_.maker(item));
  }

 private:
  using shape_set = ordered_set<std::vector<std::uint64_t>>;

  // A scan takes its layers' weights stacked, so one layer's slice counts too.
  void note_weight(const array& item, shape_set& shapes) const {
    shapes.insert(arrays_.sorted_extents(item));
    if (item.shape->extents.count > 2) shapes.insert(arrays_.sorted_extents(item, 1));
  }

  // JAX pairs a donated argument with the first output of its shape, in the order of the arguments.
  void pair_with_outputs() {
    const auto signature_of = [](const array& item) {
      return join(item.first->color, " ", item.size.count(), " ", plain_shape(item.shape->text));
    };
    array_list all;
    for (const array& item : arrays_.all) {
      if (item.place == placement::output && item.first != nullptr) all.push_back(&item);
    }
    sort_items(all, [](const array* a, const array* b) { return a->last->allocation > b->last->allocation; });
    ordered_map<std::string, array_list> outputs;  // the first last
    for (const array* item : all) outputs[signature_of(*item)].push_back(item);
    for (const array* item : all.empty() ? array_list() : arguments) {
      if (item->is_donated) continue;
      array_list& alike = outputs[signature_of(*item)];
      if (alike.empty()) continue;
      aliases_[item] = alike.back();
      aliases_[alike.back()] = item;
      alike.pop_back();
    }
  }

  bool is_updated(const array& argument) const { return argument.is_donated || alias_of(argument) != nullptr; }
  static std::uint64_t start_of(const array& item) { return item.first->range.value_or({}).start; }

  // Frameworks mark the backward pass in their names for ops. PyTorch/XLA does not, and then the first product that
  // has the shape of an updated matrix is taken for the first gradient.
  void find_end_of_forward() {
    has_backward_names_ = model_.flow.is_known
                              ? model_.lineage().has_backward_names
                              : any_in(arrays_.doc.values(), [this](const xla::value_entry& item) {
                                  return pass_in(origins_.metadata_of(item).op_name().raw()) == pass::backward;
                                });
    if (has_backward_names_) return void(end_of_forward_ = last_forward_product());
    shape_set updated;
    for (const array* item : arguments) {
      if (is_updated(*item) && item->is_floating() && item->shape->extents.count > 1) note_weight(*item, updated);
    }
    for (const array& item : arrays_.all) {
      if (updated.size() >= 2 && is_product(item) && updated.count(arrays_.sorted_extents(item)) != 0)
        end_of_forward_ = smaller(end_of_forward_.value_or(largest), start_of(item));
    }
  }

  bool is_product(const array& item) {
    return item.place == placement::temporary && item.first != nullptr && item.size != bytes{} && item.first->range &&
           ops_.has(arrays_.maker(item), multiplies);
  }

  // A few products always stray into the other pass, or have lost their mark. So the forward pass ends where its own
  // are furthest ahead in a running count.
  std::uint64_t last_forward_product() {
    lean_vector<int> votes(arrays_.doc.schedule().size() + 1);
    for (const array& item : arrays_.all) {
      if (is_product(item) && start_of(item) < votes.size())
        votes[narrow(start_of(item))] += is_backward(arrays_.maker(item)) ? -1 : 1;
    }
    std::pair<int, std::uint64_t> best{0, 0};
    int lead = 0;
    for (std::size_t step = 0; step < votes.size(); ++step) {
      if ((lead += votes[step]) > best.first) best = {lead, step};
    }
    return best.second;
  }

  maybe<role> role_in_name(const array& argument) {
    const std::string name = origins_.of(*argument.first).argument;
    maybe<role> found;
    for (const std::string_view part : argument_path(name)) {
      const auto is = [part](std::initializer_list<std::string_view> words) {
        return any_in(words, [part](std::string_view word) { return word == part; });
      };
      if (starts_with(part, "opt") || is({"mu", "nu", "moment", "moments", "momentum", "velocity"}))
        return role::optimizer_state;
      if (starts_with(part, "param") || starts_with(part, "weight") || is({"kernel", "bias", "model", "w"}))
        found = role::parameter;
    }
    return found;
  }

  // Empty if the search gave up.
  maybe<bool> reaches_a_product(const array& argument) {
    // It runs for each argument, and thousands of those can lead to one value with thousands of readers.
    constexpr std::size_t limit = 256;
    std::size_t uses_left = limit;
    lean_vector<xla::value_place> queue{arrays_.doc.place_of(*argument.first)};
    for (std::size_t next = 0; next < queue.size(); ++next) {
      for (const xla::edge& use : arrays_.graph.readers(queue[next])) {
        if (uses_left-- == 0) return nothing;
        const std::string_view opcode = arrays_.graph[use.reader].opcode;
        if (opcode == "tuple" || opcode == "bitcast" || opcode == "get-tuple-element") continue;
        if (opcode == "while" || ops_.has(use.reader, multiplies) || ops_.pass(use.reader) != pass::none) return true;
        for (const xla::value_place made : arrays_.graph.results(use.reader)) {
          if (queue.size() > limit) return nothing;
          if (!arrays_.doc[made].shape.is_tuple()) queue.push_back(made);
        }
      }
    }
    return false;
  }

  bool names_parameters() {
    if (!names_parameters_)
      names_parameters_ = any_in(arguments, [this](auto* item) { return role_in_name(*item) == role::parameter; });
    return *names_parameters_;
  }

  maybe<role> role_by_lineage(const array& item) {
    const array_id array = flow_array_of(arrays_.doc, model_.flow, *item.first);
    if (array == no_id) return nothing;
    const program_lineage& lineage = model_.lineage();
    const bool feeds = lineage.has(array, feeds_model);
    if (lineage.is_cache(array)) return role::cache;
    if (lineage.is_trained(array) && item.is_floating()) return feeds ? role::parameter : role::optimizer_state;
    // A step count, or the running statistics of a batch norm.
    if (lineage.is_training && !feeds && lineage.has(array, updates_output) && is_updated(item))
      return item.is_floating() ? role::parameter : role::optimizer_state;
    // Quantized weights are whole numbers too, but a matmul reads those.
    if (!item.is_floating() && !lineage.has(array, is_multiplied)) return feeds ? maybe(role::input) : nothing;
    if (!model_.data_axes().tells_weights_from_data()) return nothing;
    if (model_.data_axes().carries_data(array)) return role::input;
    return feeds && model_.data_axes().has_axis_of_weight(array) ? maybe(role::parameter) : nothing;
  }

  role role_of_argument(const array& item) {
    if (const maybe<role> known = role_by_lineage(item)) return *known;
    const maybe<role> named = role_in_name(item);
    if (named == role::parameter || (named && is_updated(item))) return *named;
    if (!xla_internals::knows_uses(*item.first)) return role::unknown;
    if (end_of_forward_ && is_updated(item)) {
      const maybe<bool> reaches = reaches_a_product(item);
      return !reaches             ? role::unknown
             : !*reaches          ? role::optimizer_state
             : item.is_floating() ? role::parameter
                                  : role::input;
    }
    // Outside training, a matrix that goes into a product can be a weight or the data, and only a name can tell.
    const bool may_be_weight = !end_of_forward_ && !names_parameters() && !is_updated(item) && item.is_floating();
    return may_be_weight && reaches_a_product(item) != false ? role::unknown : role::input;
  }

  role find_role(const array& item) {
    if (arrays_.doc.allocation_of(*item.first).constant) return role::constant;
    if (item.place == placement::argument) return role_of_argument(item);
    if (item.place == placement::output) return role::output;
    if (item.place != placement::temporary || !xla_internals::knows_uses(*item.last)) return role::unknown;
    const live_ranges& ranges = ranges_.get([this] { return live_ranges(arrays_.program()); });
    const buffer_lives& lives = lives_.get([&] { return buffer_lives(arrays_.program(), ranges); });
    if (wait_for_backward(lives, arrays_.all.id_of(item), item)) return role::saved;
    if (is_gradient(item)) return role::gradient;
    // A loop fills its stack in one layout, and XLA may transpose that into the result afterwards.
    const array_id state = item.is_loop_state ? flow_array_of(arrays_.doc, model_.flow, *item.last) : no_id;
    return state != no_id && model_.lineage().has(state, is_returned) ? role::output : role::transient;
  }

  const array_table& arrays_;
  op_table& ops_;
  origin_finder& origins_;
  program_model& model_;
  made_once<live_ranges> ranges_;
  made_once<buffer_lives> lives_;
  id_vector<buffer_id, maybe<role>> roles_;
  ordered_map<const array*, const array*> aliases_;
  shape_set weights_;  // only without the module
  maybe<std::uint64_t> end_of_forward_;
  bool has_backward_names_ = false;
  maybe<bool> names_parameters_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
