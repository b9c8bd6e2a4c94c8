// What holds the memory of a changed program at its peak.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "../../analysis/figures/xla_breakdown.hpp"
#include "../transforms/need.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Calls `visit(buffer, bytes)` for the temporaries in each arena at its peak, and for what each other allocation is
// there for.
template <class Visit>
void for_each_at_peak(const xla::document& doc, const changed_program& changed, const planned_need& need,
                      const Visit& visit) {
  id_vector<buffer_id, bool> holds = need.at_peak(changed.program, doc);
  for (const buffer_id owner : need.plan.allocations.owners)
    holds[owner] = doc.totals().on_device(changed.program.buffers[owner].color);
  for (const buffer_id id : holds.ids()) {
    if (holds[id] && changed.labels[id].origin != nullptr)
      visit(id, static_cast<double>(changed.program.buffers[id].size));
  }
}

// `f32[64,512]`
inline std::string planned_shape(program_model& model, const scaling& scales, array_id array, shape_view shape) {
  const number_list extents = model.flow.extents(array);
  const items_view<dimension_id> dimensions = model.axes().of(array);
  if (model.flow.shape(array).elements == 0) return plain_shape(shape);
  const bool is_workspace = extents.size() == 1;
  std::string text = join(shape.element_type(), "[");
  for (std::size_t i = 0; i < extents.size() && (is_workspace || i < dimensions.size()); ++i) {
    const double scale = is_workspace ? scales.of_array(array) : scales.of_dimension(dimensions[i]);
    text += join(i == 0 ? "" : ",", larger<std::uint64_t>(rounded(static_cast<double>(extents[i]) * scale), 1));
  }
  return text + "]";
}

// `out` has its keys. The rows add up to `total`, as the slack takes what rounding leaves.
inline void fill_planned_peak(derived& dump, const changed_program& changed, const planned_need& need, breakdown& out) {
  row_builder rows;
  const buffer_lives lives(changed.program, need.plan.ranges);
  const auto role_of = [&](buffer_id id, const array& item) {
    return item.place == placement::temporary && dump.roles().wait_for_backward(lives, id, item)
               ? role::saved
               : dump.roles().of(item);
  };
  for_each_at_peak(dump.doc, changed, need, [&](buffer_id id, double size) {
    const buffer_label& label = changed.labels[id];
    value_facts facts = dump.values()[label.origin->value()];
    const std::string shape = label.shape_source != no_id
                                  ? planned_shape(dump.model(), changed.scales(), label.shape_source, facts.shape)
                                  : plain_shape(facts.shape);
    facts.shape = shape_view(shape);
    for (const key by : out.by)
      by == key::role ? step_by_role(rows, role_of(id, *label.origin)) : step_by(rows, facts, by, nothing);
    rows.add(rounded(size), label.origin->value().id, !facts.inferred_from.empty(),
             [&facts] { return facts.description(); });
  });
  const std::uint64_t total = rounded(need.device);
  const auto arena = first_where(dump.doc.allocations(), [&](const xla::allocation& allocation) {
    return allocation.temp && dump.doc.totals().on_device(allocation.color);
  });
  xla::allocation new_arena;
  new_arena.temp = true;
  if (total > rows.total())
    add_rest(rows,
             {arena != dump.doc.allocations().end() ? &*arena : &new_arena, nullptr, bytes{total - rows.total()}, true},
             out.by);
  rows.finish(out);
}

}  // namespace detail
HIGHWATER_DETAIL_END
