// A dump's values as the arrays that a person would count: one for each buffer of its scheduled program. XLA makes a
// new value of a loop's state before the loop, in its condition, in its body and after it. Here they are one array.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "../../program/flow/data_flow.hpp"
#include "dump_program.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class placement : std::uint8_t {
  temporary,  // in an arena, or in the idle space of an output
  argument,   // if it is donated, its new value too
  output,
  fixed,  // a constant, or anything outside the device's memory
};

inline placement placement_of(const xla::document& doc, const scheduled_buffer& buffer) {
  if (buffer.kind == buffer_kind::constant || !doc.totals().on_device(buffer.color)) return placement::fixed;
  return buffer.kind == buffer_kind::argument ? placement::argument
         : buffer.is_output                   ? placement::output
                                              : placement::temporary;
}

// `no_id` where the model does not have it.
inline array_id flow_array_of(const xla::document& doc, const data_flow& flow, const xla::value_entry& item) {
  const auto array_at = [&flow](instruction_id id, index_view index) { return flow.array_at(id, index); };
  return flow.is_known ? find_at_positions(doc, item, array_at) : no_id;
}

struct array {
  const xla::value_entry* first = nullptr;  // both are null for a tuple's table, and for what the dump does not list
  const xla::value_entry* last = nullptr;
  const typed_shape* shape = nullptr;
  bytes size;
  placement place = placement::fixed;
  bool is_donated = false;
  bool is_loop_state = false;

  // The value that it is known by.
  const xla::value_entry& value() const { return place == placement::argument ? *first : *last; }
  std::uint64_t elements() const { return shape->elements; }
  bool is_floating() const { return shape->is_floating; }
};

using array_list = lean_vector<const array*>;

class array_table {
 public:
  array_table(const xla::document& dump, const loop_state_links& state)
      : doc(dump), graph(dump.graph()), dumped_(program_of(dump, state)) {
    all.resize(program().buffers.size());
    for (const xla::value_entry& value : doc.values()) {
      if (buffer_of(value) == no_id || value.shape.is_tuple()) continue;
      array& item = all[buffer_of(value)];
      const bool is_parameter = program().buffers[buffer_of(value)].kind == buffer_kind::argument && !value.range &&
                                opcode_of(doc, value) == "parameter";
      if (item.first == nullptr || is_parameter ||
          (value.range && item.first->range && starts_before(&value, item.first)))
        item.first = &value;
      if (item.last == nullptr || (value.range && item.last->range && starts_before(item.last, &value)))
        item.last = &value;
    }
    lean_vector<shape_id> shape_ids;
    for (const buffer_id id : all.ids()) {
      const scheduled_buffer& buffer = program().buffers[id];
      all[id] = {all[id].first,     all[id].last,        nullptr, bytes{buffer.size}, placement_of(doc, buffer),
                 buffer.is_donated, buffer.is_loop_state};
      if (all[id].first != nullptr) shape_ids.push_back(shapes.add(all[id].value().shape.raw()));
    }
    const shape_id* next = shape_ids.begin();
    for (array& item : all) item.shape = item.first != nullptr ? &shapes[*next++] : nullptr;
  }

  const xla::document& doc;
  const xla::graph& graph;
  id_vector<buffer_id, array> all;
  shape_table shapes;

  const scheduled_program& program() const { return dumped_.program; }

  // Null for a tuple's table of pointers.
  const array* of(const xla::value_entry& value) const {
    return buffer_of(value) != no_id && all[buffer_of(value)].first != nullptr ? &all[buffer_of(value)] : nullptr;
  }

  xla::node_id maker(const xla::value_entry& value) const { return graph.definition(doc.place_of(value)); }

  // For loop state this is the loop. `maker(*item.first)` makes what it starts as.
  xla::node_id maker(const array& item) const { return maker(*item.last); }

  std::uint64_t parameter_number(const array& argument) const {
    return doc.allocation_of(*argument.first).parameter.value_or(0);
  }

  // Its dimensions other than 1, in order of size, so that a weight and its transpose have the same.
  std::vector<std::uint64_t> sorted_extents(const array& item, std::size_t skipped = 0) const {
    std::vector<std::uint64_t> extents;
    for (const dimension_view dimension : item.shape->text.dimensions()) {
      if (skipped == 0 && dimension.size() != 1U) extents.push_back(dimension.size().value_or(0));
      skipped -= smaller<std::size_t>(skipped, 1);
    }
    sort_items(extents);
    return extents;
  }

 private:
  buffer_id buffer_of(const xla::value_entry& value) const {
    const value_id id = dumped_.value_of[doc.place_of(value)];
    return id != no_id ? program().values[id].buffer : no_id;
  }

  dump_program dumped_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
