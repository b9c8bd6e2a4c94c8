// Two remedies that resize the batch. `accumulate` takes the same batch in parts and adds up their gradients, and
// `batch` takes a smaller one.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "places.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// For a loop over pieces: the arguments and the results keep their sizes.
inline changed_program with_temporaries_at(const remedy_search& search, const lean_vector<new_extent>& changes) {
  changed_program next = search.current.resized(changes);
  for (const buffer_id id : next.labels.ids()) {
    if (!search[id].is_temporary()) next.program.buffers[id].size = search.current.program.buffers[id].size;
  }
  return next;
}

inline bool has_trained_argument(remedy_search& search) {
  return any_in(search.roles.arguments, [&search](const array* item) {
    return search.dump.flow_array(*item) != no_id && search.lineage.is_trained(search.dump.flow_array(*item));
  });
}

// Whether the program is a training step, or the part of one that only returns the gradient. That has the size of
// an argument with no batch. `vmap(grad(f))` gives one for each sample, and so is none.
inline bool sums_gradient_over_batch(remedy_search& search) {
  const batch_finder& data = search.model.data_axes();
  if (data.batch.empty()) return false;
  if (has_trained_argument(search)) return true;
  if (!search.lineage.has_backward_names) return false;
  const auto has_batch = [&](array_id array) {
    return any_in(data.batch, [&](dimension_id own) { return search.model.axes().has(array, own); });
  };
  ordered_set<std::uint64_t> sizes;
  for (const array* item : search.roles.arguments) {
    const array_id own = search.dump.flow_array(*item);
    if (own != no_id && item->is_floating() && !has_batch(own)) sizes.insert(item->elements());
  }
  std::size_t gradients = 0;
  for (const array_id array : search.flow.outputs) {
    const std::uint64_t elements = search.flow.shape(array).elements;
    if (!search.lineage.has(array, from_gradient) || elements == 1) continue;
    if (has_batch(array) || sizes.count(elements) == 0) return false;
    ++gradients;
  }
  return gradients != 0;
}

class batch_resizer {
 public:
  explicit batch_resizer(remedy_search& search) : search_(search), batch_(search.model.data_axes().batch) {
    if (batch_.empty() || !search.doc.has_live_ranges()) return;
    extent = rounded(search.current.scales().extent_of(batch_.front()));
    growing = search.buffers_where([&](const live_buffer& item) {
      return item.has_shape() && item.is_at_peak && search.model.data_axes().carries_data(item.shape_source);
    });
  }

  std::uint64_t extent = 0;  // as the plan has it
  buffer_ids growing;

  bool can_shrink() const { return extent >= 2 && !growing.empty() && data() != nullptr; }

  changed_program at(std::uint64_t smaller_extent) const { return search_.current.resized(extents(smaller_extent)); }

  // Each gradient gets a sum that lasts for the whole loop.
  changed_program in_parts(std::uint64_t parts) const {
    changed_program next = with_temporaries_at(search_, extents(extent / parts));
    const auto is_weight = [this](const live_buffer& item) {
      return item.is_own_argument() && item.has_shape() && search_.lineage.is_trained(item.shape_source) &&
             search_.lineage.has(item.shape_source, feeds_model);
    };
    for (const buffer_id id : search_.buffers_where(is_weight))
      next.add_temporary(*search_[id].origin, search_[id].shape_source, search_[id].size, {0, next.program.steps});
    return next;
  }

  bool fits(const changed_program& next) const {
    return known_at_most(need_with_margin(search_.written.plan_unpacked(next)), search_.budget);
  }

  // The largest argument that has it, or else the largest of the data.
  const array* data() const {
    const array* found = nullptr;
    std::pair<bool, bytes> best;
    for (const array* item : search_.roles.arguments) {
      const array_id row = search_.dump.flow_array(*item);
      if (row == no_id || !search_.model.data_axes().carries_data(row) ||
          (search_.lineage.is_trained(row) && item->is_floating()))
        continue;
      const std::pair merit(search_.model.axes().has(row, batch_.front()), item->size);
      if (found == nullptr || merit > best) found = item, best = merit;
    }
    return found;
  }

  bool is_first_dimension() const {
    const dimension_id first = search_.model.axes().of(search_.dump.flow_array(*data()))[0];
    return any_in(batch_, [&](dimension_id own) { return search_.model.axes().factors.is_same(own, first); });
  }

  std::string title() const {
    const array* const shown = data();
    return join(search_.size_of(growing), " of the peak grows with the batch of ", extent,
                search_.flow.devices > 1 ? " on each device" : "",
                !starts_with(search_.facts(*shown).name, "dynamic_")
                    ? join(", in ", search_.facts(*shown).name, " ", search_.shape_of(*shown))
                    : "");
  }

 private:
  lean_vector<new_extent> extents(std::uint64_t smaller_extent) const {
    lean_vector<new_extent> changes;
    for (const dimension_id dimension : batch_) changes.push_back({dimension, smaller_extent});
    return changes;
  }

  remedy_search& search_;
  const lean_vector<dimension_id>& batch_;
};

// A sum's gradient starts from 1, or from 2 for a square, over the count of anything else that is averaged. Any other
// number is taken for a mean's. The two can be alike at one size, so the advice says which it took.
inline bool is_loss_a_mean(remedy_search& search, std::uint64_t batch) {
  const data_flow& flow = search.flow;
  if (!search.lineage.has_backward_names || search.written.pieces().samples().how == sample_mixing::kind::sum_reused)
    return true;
  const auto is_factor_of_a_mean = [&](array_id array) {
    const double value = flow.shape(array).is_floating ? constant_value(flow, array).value_or(0) : 0;
    const double size = larger(value, -value);
    const std::uint64_t each = flow.shape(array).elements / batch;
    const auto is = [size](double number) { return size > number * 0.999 && size < number * 1.001; };
    const auto count = static_cast<double>(each % batch != 0 ? each : 1);
    return size != 0 && !is(1) && !is(2) && !is(count) && !is(1 / count) && !is(2 / count);
  };
  // It is among the ops that lead up to the backward pass's first sums.
  const auto is_late = [&search](array_id array) { return search.lineage.has(array, from_gradient); };
  id_vector<array_id, bool> leads_there(flow.arrays.size());
  for (const op_id number : flow.ops.ids().reversed()) {
    const flow_op& op = flow.ops[number];
    const pass own = op.pass;
    if (op.results.count == 0 || own == pass::forward || own == pass::recomputed) continue;
    if (is_late(op.results.first) ? any_in(flow.inputs(op), is_late) : !leads_there[op.results.first]) continue;
    if (any_in(flow.inputs(op), is_factor_of_a_mean)) return true;
    for (const array_id array : flow.inputs(op)) leads_there[array] = true;
  }
  return false;
}

// The code does not say `jax.grad(loss)`, since that would drop the clipping of a private training step.
// `reshape(4, -1)` would put each micro-batch on a few of the devices, and XLA would gather it to them all.
inline std::string accumulation_code(remedy_search& search, std::uint64_t parts, bool is_mean) {
  return join(": `jax.lax.scan(lambda total, part: (jax.tree.map(lambda t, g: t + g", is_mean ? join(" / ", parts) : "",
              ", total, gradient(params, part)), None), jax.tree.map(jax.numpy.zeros_like, params), "
              "jax.tree.map(lambda a: a.reshape(",
              search.flow.devices > 1 ? join("-1, ", parts, ", *a.shape[1:]).swapaxes(0, 1)")
                                      : join(parts, ", -1, *a.shape[1:])"),
              ", batch))[0]`, where `gradient` is your own code for it, with any per-sample clipping");
}

inline std::string why_gradient_changes(remedy_search& search, const sample_mixing& found) {
  finding place;
  locate(search, search.flow.ops[found.op], place);
  const std::string at = place.source.empty() ? "" : " at " + place.source;
  switch (found.how) {
    case sample_mixing::kind::position: return join("A sample's result can depend on its place in the batch", at);
    case sample_mixing::kind::random: return join("Each micro-batch needs a key of its own for the random bits", at);
    case sample_mixing::kind::sum_reused:
      return join("A sum over the batch, such as a batch norm's or a mask's, is used again", at);
    default: return join("Nothing shows that the ", search.flow.ops[found.op].opcode(), at, " keeps the samples apart");
  }
}

// The parts must be equal. Of the counts that divide the batch it takes the first that is enough, or in a plan the
// first that fits. Returns 1 if there is none.
inline std::uint64_t count_micro_batches(remedy_search& search, const batch_resizer& batch) {
  constexpr std::uint64_t most_tries = 16;
  std::uint64_t parts = 1;
  for (std::uint64_t count = 2, tries = 0;
       count <= smaller(batch.extent, threshold::most_micro_batches) && tries < most_tries; ++count) {
    if (batch.extent % count != 0) continue;
    parts = count;
    ++tries;
    if (search.budget ? batch.fits(batch.in_parts(parts)) : parts >= threshold::micro_batches) break;
  }
  return parts;
}

inline void word_accumulate(remedy_search& search, const batch_resizer& batch, std::uint64_t parts, finding& text) {
  const sample_mixing& mixing = search.written.pieces().samples();
  const bool is_mean = is_loss_a_mean(search, batch.extent);
  text.tier = 2;
  text.title = batch.title();
  text.extent = batch.extent;
  text.suggestion =
      join("Take it as ", parts, " micro-batches of ", batch.extent / parts, ", and ", is_mean ? "average" : "add up",
           " their gradients before the update",
           search.say({batch.is_first_dimension() ? accumulation_code(search, parts, is_mean) : ", in a jax.lax.scan",
                       ", with gradient_accumulation_steps in a Keras optimizer", "", ""}),
           is_mean ? ". That is for a loss that is a mean over the batch; do not divide a term that is a sum over it."
                   : join(". That is for a loss that is a sum over the batch; divide any other term, such as a mean or "
                          "a weight decay, by ",
                          parts, "."));
  text.cost = "Smaller matmuls use the device less well.";
  if (mixing.how == sample_mixing::kind::none) return;
  mark_as_last_resort(text);
  text.cost = join(why_gradient_changes(search, mixing),
                   mixing.how == sample_mixing::kind::mixed || mixing.how == sample_mixing::kind::position
                       ? ", so the gradient may change. "
                       : ", so the gradient changes. ",
                   text.cost);
}

inline void find_accumulate(remedy_search& search) {
  if (search.was_taken(finding_kind::batch) || !sums_gradient_over_batch(search)) return;
  const batch_resizer batch(search);
  if (!batch.can_shrink() || search.written.pieces().samples().how == sample_mixing::kind::no_batch) return;
  const std::uint64_t parts = count_micro_batches(search, batch);
  if (parts != 1)
    word_accumulate(search, batch, parts,
                    search.propose(finding_kind::accumulate, batch.growing, batch.in_parts(parts)).text);
}

inline void find_batch(remedy_search& search) {
  if (search.was_taken(finding_kind::accumulate)) return;
  const batch_resizer batch(search);
  if (!batch.can_shrink()) return;
  std::uint64_t extent = batch.extent / 2;
  if (search.budget) {
    std::uint64_t too_large = batch.extent;
    for (extent = 1; too_large - extent > 1;) {
      const std::uint64_t middle = extent + (too_large - extent) / 2;
      (batch.fits(batch.at(middle)) ? extent : too_large) = middle;
    }
  }
  remedy& out = search.propose(finding_kind::batch, batch.growing, batch.at(extent));
  mark_as_last_resort(out.text);
  out.has_estimate = false;
  out.text.title = batch.title();
  out.text.suggestion = join("Use a batch of ", extent, ". A prediction gives the need at any other.");
  out.text.cost = has_trained_argument(search)
                      ? "Smaller steps use the device less well, and may need another learning rate."
                      : "Smaller calls use the device less well.";
}

}  // namespace detail
HIGHWATER_DETAIL_END
