// The module as it runs: every array that it computes, and the op that makes each from others. Fusions, calls and loop
// bodies are spelt out where they are used, and tuples are looked through, so an analysis is one pass over `ops`.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "../module/module.hpp"
#include "../module/op_name.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class op_id : std::uint32_t {};
enum class array_id : std::uint32_t {};
enum class loop_id : std::uint32_t {};
enum class name_id : std::uint32_t {};

struct flow_op {
  op_kind kind = op_kind::unknown;
  detail::pass pass = pass::none;  // these two are by its own name, and are left out for an op with no operands
  bool is_checkpointed = false;
  std::uint8_t branches = 0;  // how many conditionals are around it
  list_place operands;
  list_place attributes;  // with `mixes`, copied from its instruction, which is seldom in the cache
  id_range<array_id> results;
  loop_id loop = no_id;        // the innermost around it
  instruction_id step_node{};  // the instruction that runs it: itself, or its fusion
  name_id name{};
  std::uint32_t place = 0;  // its stack frame's id, or else its line
  bool has_frame = false;
  detail::mixes mixes = mixes::all;
  const hlo_instruction* hlo = nullptr;

  std::string_view opcode() const { return hlo->opcode; }
  origin_fields origin() const { return hlo->origin(); }
};

struct flow_array {
  op_id op;
  shape_id shape;
  array_id source;  // see `source_of`
  array_id first_source;
};

struct flow_loop {
  instruction_id node;
  loop_id parent;
  maybe_number trips;
  detail::pass pass = pass::none;
};

struct data_flow {
  // False without the module, or if that could not be followed. The rows are then empty.
  bool is_known = false;
  bool has_outer_gradient = false;  // some backward pass is inside no forward one
  const hlo_module* hlo = nullptr;
  std::uint64_t devices = 1;
  // Each op comes after those that it reads, but for a loop's state, which reads its next value too.
  id_vector<op_id, flow_op> ops;
  id_vector<array_id, flow_array> arrays;
  id_vector<loop_id, flow_loop> loops;
  id_vector<name_id, op_name_facts> names;
  lean_vector<array_id> outputs;

  lean_vector<array_id> operands;
  grouped_items<array_id, op_id> reader_lists;
  id_vector<instruction_id, list_place> slots_of;
  lean_vector<array_id> slot_arrays;

  const flow_op& maker(array_id array) const { return ops[arrays[array].op]; }
  const typed_shape& shape(array_id array) const { return hlo->shapes[arrays[array].shape]; }
  number_list extents(array_id array) const { return hlo->shapes.extents(arrays[array].shape); }
  number_list minor_to_major(array_id array) const { return hlo->shapes.minor_to_major(arrays[array].shape); }
  items_view<array_id> inputs(const flow_op& op) const { return op.operands.in(operands); }
  items_view<op_id> readers(array_id array) const { return reader_lists[array]; }
  number_list operator()(const flow_op& op, attribute key) const { return (*hlo)(op.attributes, key); }
  std::string_view name_of(const flow_op& op) const { return names[op.name].name; }
  bool has_scope(const flow_op& op) const { return names[op.name].has_scope; }
  maybe<std::uint32_t> step_of(const flow_op& op) const { return (*hlo)[op.step_node].step; }

  detail::pass pass_by_name(std::string_view name) const {
    return has_outer_gradient && is_under_forward(name) ? pass::forward : pass_in(name);
  }

  // The array at an index of an instruction's result, or `no_id`.
  array_id array_at(instruction_id id, index_view index) const {
    const maybe<std::uint32_t> slot = is_known ? hlo->slot_at(id, index) : nothing;
    return slot && *slot < slots_of[id].count ? slots_of[id].in(slot_arrays)[*slot] : no_id;
  }
};

// A TPU's compiler writes each dot as a convolution.
inline bool is_dot(const data_flow& flow, const flow_op& op) {
  return op.kind == op_kind::dot || (op.kind == op_kind::convolution && contains(flow.name_of(op), "/dot_general"));
}

// XLA combines the collectives of many arrays into one, whose results go with its operands in order.
inline bool is_paired(const flow_op& op) { return only_moves(op.kind) && op.results.count == op.operands.count; }

// What an array is a cast, a transpose or a reshape of, or else the array itself.
inline array_id source_of(const data_flow& flow, array_id array) { return flow.arrays[array].source; }

// A loop's state that each trip passes on as it is.
inline bool is_invariant(const data_flow& flow, array_id state) {
  return flow.maker(state).kind == op_kind::loop_state && source_of(flow, flow.inputs(flow.maker(state))[1]) == state;
}

// The same as `source_of`, also through the loops that only read it.
inline array_id first_source_of(const data_flow& flow, array_id array) { return flow.arrays[array].first_source; }

inline std::string_view library_target(const flow_op& op) {
  return unquoted(op.hlo->instruction.attribute("custom_call_target")).raw();
}

// `direction` is two letters, such as `LT`.
inline bool compares(const data_flow& flow, const flow_op& op, std::string_view direction) {
  const number_list letters = flow(op, comparison);
  return letters.size() == 2 && static_cast<char>(letters[0]) == direction[0] &&
         static_cast<char>(letters[1]) == direction[1];
}

// The number that fills an array, if it is a constant or a broadcast of one.
inline maybe<double> constant_value(const data_flow& flow, array_id array) {
  const flow_op* op = &flow.maker(first_source_of(flow, array));
  if (op->kind == op_kind::broadcast && op->operands.count == 1)
    op = &flow.maker(first_source_of(flow, flow.inputs(*op)[0]));
  if (flow(*op, scalar_value).empty()) return nothing;
  double value = 0;
  std::memcpy(&value, &flow(*op, scalar_value)[0], sizeof value);
  return value;
}

}  // namespace detail
HIGHWATER_DETAIL_END
