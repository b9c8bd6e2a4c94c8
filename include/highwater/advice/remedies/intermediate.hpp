// An intermediate that can be made a piece at a time. Two forms are so common that they have names: attention's
// `scores`, which have a softmax between two matmuls, and `logits`, which a matmul with a weight makes and a softmax
// reduces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "checkpoint.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A map keeps a result for each row. Where the rows are reduced, those would be as large as the intermediate.
inline std::string loop_in_words(remedy_search& search, std::uint64_t extent, std::uint64_t piece, bool is_summed_over,
                                 bool is_under_grad) {
  const char* const body = is_under_grad ? "jax.checkpoint(f)" : "f";
  const char* const loop = is_under_grad ? "a loop that checkpoints each piece" : "a loop";
  if (!is_summed_over) {
    return search.say({join("`jax.lax.map(", body, ", x, batch_size=", piece,
                            ")`, where x has that dimension first and f takes one row of it"),
                       is_under_grad ? "tf.map_fn over a tf.recompute_grad function" : "tf.map_fn", loop, "a loop"});
  }
  const std::string other = join(loop, ", and combines the pieces' results, which are parts of one reduction");
  return search.say({join("`jax.lax.scan(", body, ", start, x.reshape(-1, ", piece,
                          ", *x.shape[1:]))`, where x has that dimension first and f combines a piece's result with "
                          "the carry, as both are parts of one reduction",
                          extent % piece != 0 ? join(". Take the last ", extent % piece, " apart") : ""),
                     other, other, other});
}

inline const char* cost_of_pieces(bool is_under_grad) {
  return is_under_grad ? "This part is computed twice, and its pieces run one after another."
                       : "The pieces run one after another, which is a little slower.";
}

class piece_cutter {
 public:
  explicit piece_cutter(remedy_search& search)
      : search_(search), flow_(search.flow), group_of_(flow_.arrays.size(), no_id) {}

  // Each layer has a family of its own, and a recomputed layer has two. Those of one form, or else of one line, are one
  // problem.
  void propose() {
    ordered_map<std::string, group_id> numbers;
    for (const family& found : search_.written.pieces().families([this] { return large_arrays(); })) {
      const finding_kind form = form_of(found);
      if (found.extent == 0 || (form == finding_kind::intermediate && !found.is_far_larger)) continue;
      const std::string key =
          form != finding_kind::intermediate ? name_of(form) : join(line_of(found), " ", found.extent);
      const group_id number = numbers.try_emplace(key, groups_.next_id()).first->second;
      if (number == groups_.next_id()) groups_.push_back({form, {}, {}});
      groups_[number].families.push_back(&found);
      for (const array_id array : found.members) group_of_[array] = number;
      for (const array_id array : found.masks) group_of_[array] = number;
    }
    const auto is_member = [this](array_id array) { return group_of_[array] != no_id; };
    for (const buffer_id number : groups_.empty() ? buffer_ids() : search_.temporaries_where(is_member))
      groups_[group_of_[search_[number].shape_source]].buffers.push_back(number);
    for (const group& next : groups_) {
      if (matters(search_.size_of(next.buffers), search_.device, threshold::percent_for(next.form)) &&
          !search_.is_claimed(search_.largest_of(next.buffers)) && !is_in_pieces(next))
        cut(next);
    }
  }

 private:
  enum class group_id : std::uint32_t {};

  struct group {
    finding_kind form;
    lean_vector<const family*> families;
    buffer_ids buffers;
  };

  lean_vector<array_id> large_arrays() const {
    lean_vector<array_id> all;
    for (const array& item : search_.arrays.all) {
      if (item.first == nullptr ||
          static_cast<double>(item.size.count()) <
              threshold::family_seed * static_cast<double>(search_.doc.device_bytes_read()->count()))
        continue;
      for (const xla::value_entry* value : {item.first, item.last}) {
        if (const array_id array = flow_array_of(search_.doc, flow_, *value); array != no_id) all.push_back(array);
      }
    }
    return all;
  }

  bool is_forward_matmul(op_id op) const {
    return is_matmul(flow_.ops[op].kind) && search_.lineage.passes[op] != pass::backward &&
           !search_.lineage.is_gradient(flow_.ops[op].results.first);
  }

  finding_kind form_of(const family& found) const {
    const auto is_product = [this](op_id op) { return is_forward_matmul(op) && is_dot(flow_, flow_.ops[op]); };
    const op_id* const first = first_where(found.entries, is_product);
    if (!found.has_softmax || first == found.entries.end()) return finding_kind::intermediate;
    const flow_op& product = flow_.ops[*first];
    const items_view<array_id> operands = flow_.inputs(product);
    const auto is_argument = [this](array_id array) { return search_.lineage.has(array, is_moved_argument); };
    const auto is_trained = [&](array_id array) {
      return is_argument(array) && search_.lineage.is_trained(first_source_of(flow_, array));
    };
    const bool has_weight = any_in(
        operands, [&](array_id array) { return is_argument(array) && !search_.model.data_axes().carries_data(array); });
    // A checkpoint recomputes attention only as far as the softmax.
    if (any_in(found.exits, is_product) || (!has_weight && search_.lineage.passes[*first] == pass::recomputed))
      return has_weight && any_in(operands, is_trained) ? finding_kind::intermediate : finding_kind::scores;
    // A transport cost has a softmax too, but no model before it, and no labels.
    const bool has_labels =
        any_in(search_.roles.arguments, [](const array* item) { return !item->is_floating() && item->elements() > 1; });
    return has_weight && (has_labels || (any_in(operands, is_trained) && !all_in(operands, is_argument)))
               ? finding_kind::logits
               : finding_kind::intermediate;
  }

  std::string line_of(const family& found) const {
    std::string first;
    for (const op_id op : found.entries) {
      const maybe<frame> place =
          choose(search_.dump.values().origins.stack(flow_.ops[op].origin().metadata), frame_choice::user);
      if (place && (first.empty() || to_string(*place) < first)) first = to_string(*place);
    }
    return first;
  }

  // A loop over pieces has little else in it, and carries no activation from trip to trip as one over layers does.
  bool is_in_pieces(const group& next) const {
    if (any_in(search_.earlier, [&](const remedy& step) {
          return step.text.kind == next.form &&
                 (next.form != finding_kind::intermediate || step.text.title == title_of(next));
        }))
      return true;
    const family& found = *next.families.front();
    const loop_id loop = flow_.maker(found.shown).loop;
    if (loop == no_id) return false;
    std::size_t others = 0;
    std::size_t own = 0;
    for (const flow_op& op : flow_.ops) {
      if (op.loop != loop || op.results.count == 0) continue;
      const auto is_own = [&](array_id array) { return group_of_[array] == group_of_[found.shown]; };
      if (is_matmul(op.kind)) ++(is_own(op.results.first) || any_in(flow_.inputs(op), is_own) ? own : others);
    }
    return others == 0 && own != 0;
  }

  static std::uint64_t piece_of(const family& found) {
    std::uint64_t size = 1;
    while (size * threshold::pieces < found.extent) size *= 2;
    return size;
  }

  // Under `grad` each piece is checkpointed, so none waits for the backward pass. But the gradient of the operand that
  // is not cut is then added up piece by piece, which takes its size twice.
  changed_program in_pieces(const group& next) const {
    changed_program changed = search_.current;
    ordered_map<array_id, const family*> family_of;
    for (const family* found : next.families) {
      for (const array_id array : found->members) family_of[array] = found;
      for (const array_id array : found->masks) family_of[array] = found;
    }
    ordered_map<const family*, xla::step_range> backward;
    lean_vector<repetition> repeated;
    for (const buffer_id number : next.buffers) {
      const live_buffer& item = search_[number];
      const family& found = *family_of[item.shape_source];
      changed.scale(number, static_cast<double>(piece_of(found)) / static_cast<double>(found.extent));
      if (item.is_added) continue;
      if (const maybe<pause> wait = search_.wait_for_backward(item))
        repeated.push_back({{number}, wait->steps.end + 1, wait->steps.end + 1});
      if (!search_.roles.is_backward(search_.arrays.maker(*item.origin))) continue;
      xla::step_range& steps =
          backward.try_emplace(&found, xla::step_range{item.life.end, item.life.end}).first->second;
      steps = {smaller(steps.start, item.life.end), larger(steps.end, item.life.end)};
    }
    changed.repeat(repeated);
    for (const auto& [found, steps] : backward) {
      array_id whole = found->input;
      for (const op_id op : found->entries) {
        for (const array_id array : flow_.inputs(flow_.ops[op])) {
          if (group_of_[array] == no_id && search_.lineage.has(array, has_argument) &&
              flow_.shape(array).size > flow_.shape(whole).size)
            whole = array;
        }
      }
      changed.add_temporary(*search_[next.buffers.front()].origin, whole, 2 * changed.size_of(whole), steps);
      // The zeros that a loop starts from depend on nothing, so XLA makes them ahead of the checkpoint that they are
      // in, for all layers at once: for the result, its gradient, and the sums for the keys and values.
      const bool is_recomputed = search_.was_taken(finding_kind::saved) || any_in(found->entries, [this](op_id op) {
                                   return search_.lineage.passes[op] == pass::recomputed;
                                 });
      if (is_recomputed && backward.size() > 1)
        changed.add_temporary(*search_[next.buffers.front()].origin, found->input, 4 * changed.size_of(found->input),
                              {0, steps.start});
    }
    return changed;
  }

  // "the 200,000 rows of `x`". Empty if no argument that has a name has the axis.
  std::string axis_in_words(const family& found) const {
    const program_axes& axes = search_.model.axes();
    const dimension_id wanted = axes.factors.find(axes.of(found.shown)[found.place]);
    std::string words;
    std::pair<bool, bytes> best;
    for (const array* item : search_.roles.arguments) {
      const array_id array = search_.dump.flow_array(*item);
      const items_view<dimension_id> all =
          array != no_id && has_users_name(search_.facts(*item)) ? axes.of(array) : items_view<dimension_id>{};
      for (std::size_t i = 0; i < all.size(); ++i) {
        const std::pair merit(!search_.lineage.is_trained(array), item->size);
        if (axes.factors.find(all[i]) != wanted || merit <= best) continue;
        best = merit;
        words = join("the ", grouped(found.extent),
                     all.size() == 1 ? " entries"
                     : i == 0        ? " rows"
                                     : join(" entries along axis ", i),
                     " of `", search_.facts(*item).name, "`");
      }
    }
    return words;
  }

  std::string title_of(const group& next) const {
    const family& found = *next.families.front();
    const typed_shape& stored = *search_.largest_of(next.buffers).origin->shape;
    const double bytes_each =
        static_cast<double>(stored.size) / static_cast<double>(larger<std::uint64_t>(stored.elements, 1));
    const std::string shown = plain_shape(flow_.shape(found.shown).text);
    const std::string what = join(stored.element_type, shown.substr(shown.find('[')), " of ",
                                  bytes{rounded(static_cast<double>(flow_.shape(found.shown).elements) * bytes_each)});
    return next.form == finding_kind::scores
               ? join("Attention holds its scores whole, ", what, ", which grow with both sequence lengths")
           : next.form == finding_kind::logits
               ? join("The logits are held whole, ", what, ", only for a softmax to reduce them")
               : join("An intermediate, ", what, ", is far larger than what goes in and comes out");
  }

  // Two axes of one extent that meet only here, of which one belongs to a plain vector.
  bool is_broadcast_by_mistake(const family& found) const {
    const program_axes& axes = search_.model.axes();
    const items_view<dimension_id> both = axes.of(found.shown);
    if (both.size() != 2 || axes.factors.extent(both[0]) != axes.factors.extent(both[1]) ||
        axes.factors.is_same(both[0], both[1]))
      return false;
    return any_in(search_.roles.arguments, [&](const array* item) {
      const array_id array = search_.dump.flow_array(*item);
      return item->elements() == axes.factors.extent(both[0]) && array != no_id &&
             (axes.has(array, both[0]) || axes.has(array, both[1]));
    });
  }

  void cut(const group& next) {
    const family& found = *next.families.front();
    finding& out = search_.propose(next.form, next.buffers, in_pieces(next)).text;
    out.extent = found.extent;
    // A fusion can take its name from the line before, so the lines are those of the ops themselves.
    place_finder places(search_);
    for (const array_id array : found.members) {
      if (flow_.maker(array).kind != op_kind::broadcast) places.add(flow_.maker(array).origin(), 1);
    }
    for (const lean_vector<op_id>* ends : {&found.entries, &found.exits}) {
      for (const op_id op : *ends)
        places.add(flow_.ops[op].origin(),
                   is_matmul(flow_.ops[op].kind) ? threshold::matmul_votes : threshold::end_votes);
    }
    places.fill(out);
    out.title = title_of(next);
    const bool trains = search_.lineage.is_training;
    const std::string size = grouped(piece_of(found));
    const std::string axis = axis_in_words(found);
    const auto any_family = [&next](bool family::*trait) {
      return any_in(next.families, [trait](const family* other) { return other->*trait; });
    };
    const std::string looping =
        loop_in_words(search_, found.extent, piece_of(found), any_family(&family::is_summed_over), trains);
    const char* const caveats = any_family(&family::needs_index)
                                    ? " A row depends on its index, as under a causal mask, so pass that in beside it."
                                    : "";
    out.cost = cost_of_pieces(trains);
    if (next.form == finding_kind::scores) {
      // The last two dimensions of the scores are the queries and the keys, even where the queries come first in `q`.
      const bool is_outer_batch = search_.model.data_axes().is_batch_dimension(found.shown, found.place) &&
                                  found.place + 2 < search_.model.axes().of(found.shown).size();
      out.suggestion =
          join("Take the ", grouped(found.extent), is_outer_batch ? " samples " : " queries ", size,
               " at a time, from the first matmul to the second: ", looping, ".", caveats, fused_attention(found));
    } else if (next.form == finding_kind::logits) {
      out.suggestion = join("Take the ", grouped(found.extent), " rows ", size,
                            " at a time, from the last matmul to the loss: ", looping, ".", caveats,
                            trains ? " A checkpoint without the pieces saves nothing." : "");
    } else {
      out.suggestion = join(
          is_broadcast_by_mistake(found) ? join("If (", found.extent, ", 1) meets (", found.extent,
                                                ",) there and broadcasts by mistake, drop the spare axis. If not, take")
                                         : "Take",
          " ",
          axis.empty() ? join("axis ", found.place, " of that array, which has ", grouped(found.extent), " entries,")
                       : axis,
          " ", size, " at a time, for all the ops that make it and read it: ", looping, ".", caveats);
    }
    if (!any_family(&family::is_random)) return;
    out.changes_results = true;
    out.cost += " Each piece needs a random key of its own, so the bits differ, though not their distribution.";
  }

  std::string fused_attention(const family& found) {
    if (search_.is_on(xla::backend::cpu) || !found.is_plain_softmax) return {};
    const bool is_half = flow_.shape(found.input).is_half;
    return join(" Or use a fused kernel, which is usually faster too, and rounds differently: ",
                search_.say({search_.is_on(xla::backend::tpu)
                                 ? "splash attention, in Pallas"
                                 : join(is_half ? "" : "cast to bfloat16, and call ",
                                        "`jax.nn.dot_product_attention(q, k, v, implementation=\"cudnn\")`, with "
                                        "is_causal, the mask or the bias"),
                             "flash attention", "the flash_attention of torch_xla", "flash attention"}),
                ".");
  }

  remedy_search& search_;
  const data_flow& flow_;
  id_vector<array_id, group_id> group_of_;
  id_vector<group_id, group> groups_;
};

inline void find_intermediates(remedy_search& search) { piece_cutter(search).propose(); }

}  // namespace detail
HIGHWATER_DETAIL_END
