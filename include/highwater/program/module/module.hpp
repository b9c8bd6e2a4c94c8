// A module as typed rows: its computations, their instructions, and each one's rule, shape, operands and attributes.
// text_reader.hpp and proto_reader.hpp fill it, and nothing after them looks at an attribute's text.
//
// The computations that have steps come first: the entry, and the loops, branches and calls under it. They are the
// *outline*. The bodies of fusions and reducers are four fifths of a module and hold no memory, so they are read only
// for the questions that need them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../support/strings.hpp"
#include "../node.hpp"
#include "../op_rules.hpp"
#include "frame_tables.hpp"
#include "shapes.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

using instruction_id = xla::node_id;
using xla::computation_id;

// A list of numbers that an instruction can have.
enum attribute : std::uint8_t {
  dimensions,          // XLA's own, or an iota's, or those that a window, an FFT or a padding changes
  tiled_dimensions,    // of the latter, where windows lie side by side, or a padding only appends
  dilated_dimensions,  // and where a padding goes between the elements
  slice_starts,
  slice_limits,
  left_batch,  // these six are a dot's, or those of attention's first one
  left_contracted,
  right_batch,
  right_contracted,
  left_ragged,
  right_groups,
  input_labels,  // a convolution's dimensions: the batch or the input features, the features, and then the spatial ones
  kernel_labels,
  output_labels,
  window_dimensions,  // these six are a gather's or a scatter's
  collapsed_dimensions,
  index_dimension,
  operand_batch,
  index_batch,
  indexed_dimensions,
  shards,            // into how many pieces each dimension of a parameter is cut
  replicas,          // how many devices hold each of its elements; 0 for all
  aliased_operands,  // in threes: a slot of the result, an operand's number, and the slot of that which it must share
  trip_count,
  comparison,     // the two letters of `direction=LT`
  scalar_value,   // of a constant, as the bits of a double
  full_matrices,  // present for an SVD that gives square factors
};

struct attribute_entry {
  attribute key;
  list_place numbers;
};

struct hlo_instruction : xla::node {
  op_rule rule;
  shape_id shape = no_id;
  std::uint32_t number = 0;       // of a parameter, or of the element that a `get-tuple-element` takes
  std::uint32_t metadata_at = 0;  // in its text; 0 if it has none
  list_place operands;
  list_place callees;  // a loop's condition, and then its body
  list_place attributes;
  std::uint32_t predecessors = 0;  // how many control predecessors follow the operands
  bool is_input_fusion = false;    // it is built around a reduction or a transpose
  bool is_implied = false;         // XLA's printer leaves it out, and its name is ours

  bool is_parameter() const { return rule.forwards == forwards::argument; }
  origin_fields origin() const { return origin_fields(metadata_at != 0 ? instruction.raw().substr(metadata_at) : ""); }
};

// Where a program would not fit, XLA repeats `X` as `X.remat`, `X.remat2` or `X.remat.1` just before a later reader,
// and deletes `X` if no reader is left to it. JAX's own checkpoint is `remat2.4`, with no name before it.
inline bool is_clone_name(std::string_view name) { return contains(name, ".remat"); }

struct hlo_computation : xla::computation {
  id_range<instruction_id> instructions;  // each after its operands. In a scheduled module this is their order.
  instruction_id result = no_id;          // the root
  std::string_view text;                  // from its heading on, if it came as text
  unsigned traits = 0;                    // of all its ops
  bool is_read = false;
  bool is_fused = false;
  bool is_called = false;
};

struct hlo_module {
  std::string_view name;
  maybe<computation_id> entry;
  maybe_number partitions;
  maybe_number replica_count;
  bool is_scheduled = false;
  bool has_bodies = false;
  std::size_t outline_size = 0;  // in instructions
  std::vector<xla::donation> donations;
  frame_tables frames;

  // The first thing that is wrong with it, if any is. The rows are then only good for names and source lines.
  std::string fault;
  const char* fault_at = nullptr;  // in its text
  lean_vector<std::string_view> unknown_opcodes;

  id_vector<computation_id, hlo_computation> computations;
  id_vector<instruction_id, hlo_instruction> instructions;
  shape_table shapes;
  key_index computation_names;
  key_index outline_names;  // of the instructions that have steps
  lean_vector<instruction_id> operand_lists;
  lean_vector<computation_id> callee_lists;
  lean_vector<attribute_entry> attribute_lists;
  lean_vector<std::uint64_t> numbers;
  lean_vector<std::shared_ptr<string_pool>> strings;  // what is not in the input word for word

  const hlo_instruction& operator[](instruction_id id) const { return instructions[id]; }
  const hlo_computation& operator[](computation_id id) const { return computations[id]; }
  items_view<instruction_id> operands(const hlo_instruction& item) const { return item.operands.in(operand_lists); }
  items_view<computation_id> callees(const hlo_instruction& item) const { return item.callees.in(callee_lists); }
  bool is_root(instruction_id id) const { return computations[*instructions[id].computation].result == id; }
  bool is_whole() const { return entry && has_bodies && fault.empty(); }

  // Empty if it has none.
  number_list operator()(const hlo_instruction& item, attribute key) const { return (*this)(item.attributes, key); }

  number_list operator()(list_place attributes, attribute key) const {
    for (const attribute_entry& entry_here : attributes.in(attribute_lists)) {
      if (entry_here.key == key) return entry_here.numbers.in(numbers);
    }
    return {};
  }

  // The slot at an index of an outline instruction's result.
  maybe<std::uint32_t> slot_at(instruction_id id, index_view index) const {
    return index_of(id) < outline_size ? shapes.slot_at(instructions[id].shape, index) : nothing;
  }

  maybe<computation_id> find_computation(std::string_view wanted) const {
    const maybe<std::uint32_t> row = computation_names.find(wanted);
    return row ? maybe(computation_id{*row}) : nothing;
  }

  computation_id add_computation(std::string_view new_name) {
    computations.emplace_back().name = new_name;
    computation_names.row_for(new_name, computations.size() - 1);
    return computations.ids().back();
  }

  void fail(const char* at, std::string why) {
    if (!fault.empty()) return;
    fault = std::move(why);
    fault_at = at;
  }
};

}  // namespace detail
HIGHWATER_DETAIL_END
