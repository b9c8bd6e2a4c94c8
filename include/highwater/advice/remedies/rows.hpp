// A program that is many independent problems at once. It can take them a few at a time.
#pragma once

#include <cstdint>

#include "../../program/pieces/rows.hpp"
#include "batch.hpp"
#include "intermediate.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The arguments that have the dimension `rows`. They can be tiny beside what is made from them.
inline buffer_ids arguments_with(remedy_search& search, dimension_id rows) {
  buffer_ids found;
  for (const buffer_id id : search.current.labels.ids()) {
    const live_buffer& item = search[id];
    if (item.is_own_argument() && item.has_shape() && search.model.axes().has(item.shape_source, rows))
      found.push_back(id);
  }
  return found;
}

// The arguments' first dimensions that an array has. XLA can merge them with others, as 4,096 rows of 256 into
// 1,048,576.
inline lean_vector<dimension_id> rows_in(remedy_search& search, array_id held) {
  const program_axes& axes = search.model.axes();
  ordered_map<dimension_id, dimension_id> by_factor;
  for (const array* item : search.roles.arguments) {
    const array_id own = search.dump.flow_array(*item);
    if (own != no_id && !axes.of(own).empty())
      by_factor.try_emplace(axes.factors.growing_factor(axes.of(own)[0]), axes.of(own)[0]);
  }
  lean_vector<dimension_id> found;
  for (const dimension_id dimension : axes.of(held)) {
    axes.factors.for_each_factor(dimension, [&](dimension_id factor) {
      if (const auto rows = by_factor.find(factor); rows != by_factor.end()) found.push_back(rows->second);
    });
  }
  return found;
}

inline void word_rows(remedy_search& search, dimension_id rows, std::uint64_t piece, treatment how,
                      const buffer_ids& growing, finding& text) {
  const bool is_summed_over = how == treatment::summed;
  // A loop in a vmap's place is under `grad`, where it would stack what every piece saves, unless it is checkpointed.
  const bool is_under_grad = is_summed_over && search.lineage.is_training;
  text.extent = search.model.axes().factors.extent(rows);
  text.title =
      join("The ", grouped(*text.extent), " rows of ", arguments_in_words(search, arguments_with(search, rows)),
           is_summed_over ? " meet only in a last reduction" : " never meet", ", and all are worked on at once, in ",
           search.size_of(growing));
  text.suggestion = join(is_summed_over ? "Run all that has those rows on " : "Run the whole function on ",
                         grouped(piece), " at a time, in place of any vmap over them: ",
                         loop_in_words(search, *text.extent, piece, is_summed_over, is_under_grad), ".");
  text.cost = cost_of_pieces(is_under_grad);
}

inline void find_rows(remedy_search& search) {
  const program_axes& axes = search.model.axes();
  const auto cuts_an_axis = [](const remedy& other) { return other.text.extent.has_value(); };
  // A training step's batch is for `accumulate`.
  const bool trains_on_batch = sums_gradient_over_batch(search);
  if (trains_on_batch || search.flow.devices > 1 || any_in(search.remedies, cuts_an_axis) ||
      any_in(search.earlier, cuts_an_axis))
    return;
  const buffer_ids held = search.buffers_where(
      [](const live_buffer& item) { return item.is_in_arena() && item.is_at_peak && item.has_shape(); });
  if (!matters(search.size_of(held), search.device, threshold::percent_for_rows) ||
      search.is_claimed(search.largest_of(held)))
    return;
  for (const dimension_id rows : rows_in(search, search.largest_of(held).shape_source)) {
    const buffer_ids arguments = arguments_with(search, rows);
    const auto starts_with_rows = [&](buffer_id id) {
      return axes.factors.is_same(axes.of(search[id].shape_source)[0], rows);
    };
    const std::uint64_t extent = axes.factors.extent(rows);
    if (extent < threshold::row_pieces || arguments.empty() || !all_in(arguments, starts_with_rows)) continue;
    const treatment how = treatment_of_rows(search.flow, axes, search.lineage, rows);
    if (how == treatment::mixed) continue;
    std::uint64_t piece = 1;
    while (2 * piece * threshold::row_pieces <= extent) piece *= 2;
    return word_rows(
        search, rows, piece, how, held,
        search.propose(finding_kind::intermediate, held, with_temporaries_at(search, {{rows, piece}})).text);
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
