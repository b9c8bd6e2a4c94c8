// Fills an XLA document from a module that came without its assignment, by planning it.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "../../planner/plan.hpp"
#include "module_records.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline void add_planned_allocations(xla_assembler& dump, const hlo_module& hlo, module_records& records,
                                    const scheduled_program& program, const memory_plan& plan,
                                    const lean_vector<listed_value>& listed) {
  const std::size_t owned = plan.allocations.owners.size();
  const grouped_items<std::size_t, const listed_value*> members(owned + plan.arenas.size(), [&](const auto& add) {
    for (const listed_value& item : listed) {
      const buffer_id buffer = program.values[item.value].buffer;
      const allocation_id own = plan.allocations.of_buffer[buffer];
      add(own != in_arena ? index_of(own) : owned + plan.arena_of(program.buffers[buffer].color), &item);
    }
  });
  dump.enter(xla::section::allocations);
  dump.plan->values.reserve(listed.size());
  for (std::size_t index = 0; index < owned + plan.arenas.size(); ++index) {
    xla::allocation next;
    next.index = index;
    next.temp = index >= owned;
    const scheduled_buffer owner =
        next.temp ? scheduled_buffer{*plan.arenas[index - owned].size, plan.arenas[index - owned].color}
                  : program.buffers[plan.allocations.owners[allocation_id{narrow(index)}]];
    next.size = bytes{owner.size};
    next.color = owner.color;
    next.constant = owner.kind == buffer_kind::constant;
    next.maybe_live_out = owner.is_output;
    xla::value slice;
    for (const listed_value* item :
         owner.kind == buffer_kind::argument ? members[index] : items_view<const listed_value*>{}) {
      if (!hlo[item->instruction].is_parameter() || hlo[item->instruction].computation != hlo.entry) continue;
      records.describe(*item, slice);
      next.parameter = hlo[item->instruction].number;
      next.parameter_shape = slice.shape;
      next.parameter_index = slice.index.raw().empty() ? index_view("{}") : slice.index;
    }
    dump(next);
    for (const listed_value* item : members[index]) {
      const buffer_id buffer = program.values[item->value].buffer;
      records.describe(*item, slice);
      slice.color = next.color;
      slice.allocation = index;
      slice.size = bytes{program.buffers[buffer].size};
      slice.offset = bytes{plan.offsets[buffer]};
      dump(slice);
    }
  }
}

// `text` is what the module was read from.
inline void plan_module(xla_assembler& dump, const hlo_module& hlo, const source& text) {
  const auto refuse = [&](error_code code, const char* at, std::string why) {
    const bool has_line =
        at != nullptr && !is_proto(text.text()) && at >= text.text().data() && at <= end_of(text.text());
    dump.damage(has_line ? text.locate(code, text.line_at(at), 1, std::move(why))
                         : problem(code, text.name(), std::move(why)));
  };
  if (!hlo.fault.empty()) return refuse(error_code::inconsistent, hlo.fault_at, hlo.fault);
  if (!hlo.is_scheduled) return refuse(error_code::wrong_format, hlo.name.data(), no_schedule_message);
  module_records records(dump, hlo, text.text().size());
  if (!dump.doc) return;
  if (!is_named_by_xla(text.name()) && dump.input().name == base_name(text.name())) dump.input().name = hlo.name;

  // A TPU's compiler gives nearly every array a tile.
  std::size_t tiled = 0;
  for (const shape_id id : hlo.shapes.ids())
    tiled += hlo.shapes[id].text.is_tiled() ? 2U : hlo.shapes.extents(id).empty() ? 1U : 0U;
  if (tiled > hlo.shapes.ids().count) dump.plan->totals.set_backend(xla::backend::tpu);
  guess_backend(dump, hlo.outline_size,
                [&hlo](std::size_t i) { return hlo[instruction_id{narrow(i)}].instruction.raw(); });

  lowering lowered(hlo, records.schedule, records.values, dump.doc.backend().value_or(xla::backend::cpu));
  const scheduled_program program = lowered.run();
  if (lowered.without_size != no_id) {
    const value_definition& value = records.values.all[lowered.without_size];
    return refuse(error_code::malformed_line, hlo[value.instruction].name.data(),
                  join("the size of ", hlo[value.instruction].name, " is not known, as its shape is ",
                       hlo.shapes[value.shape].text.raw()));
  }
  if (sizes_overflow(program)) return refuse(error_code::limit_exceeded, nullptr, "the sizes of its arrays overflow");
  memory_plan plan(program);
  plan.pack(program);

  lean_vector<listed_value> listed;
  for (const value_id id : program.values.ids()) {
    if (program.buffers[program.values[id].buffer].kind != buffer_kind::scratch)
      listed.push_back({index_of(id), records.values.all[id].instruction, records.values.all[id].slot, id});
  }
  dump.program->is_estimated = true;
  add_planned_allocations(dump, hlo, records, program, plan, listed);
  records.add_definitions(listed);
  records.add_ranges(listed, plan.ranges);
  dump.note("This plan was worked out from the module alone, by XLA's rules. XLA's own can differ a little.");
  for (std::size_t i = 0; i < hlo.unknown_opcodes.size() && i < most_problems; ++i) {
    dump.note(join("What `", hlo.unknown_opcodes[i],
                   "` shares with its operands is not known, so it is planned as sharing nothing."));
  }
}

inline std::unique_ptr<graph_data> plan_module_text(xla_assembler& dump) {
  const source& text = dump.input().texts.front();
  auto graph = std::make_unique<graph_data>();
  if (!dump.start_text(text)) return graph;
  text_reader reader(graph->hlo);
  const result parsed =
      reader.read_outline(text.text(), [&](const diagnostic& item) { dump.damage(text.locate(item)); });
  if (parsed && !graph->hlo.entry)
    dump.damage(text.locate(error_code::truncated, parsed.lines, 1, "the text breaks off: expected `ENTRY`"));
  if (!parsed || !graph->hlo.entry) return graph;
  reader.read_bodies();
  plan_module(dump, graph->hlo, text);
  dump.input().module_text = text;
  return graph;
}

}  // namespace detail
HIGHWATER_DETAIL_END
