// Which dimensions change together. Those that must be equal are joined in a `factor_table`. Those that follow one
// another at another extent, as across a slice or a strided convolution, are tied by a link. axis_rules.hpp fills both.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "../../support/algorithms.hpp"
#include "factors.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct axis_link {
  enum class kind : std::uint8_t {
    offset,        // they differ by a few: `text[:, :-1]` takes 513 to 512
    product,       // they are equal, in other factors
    proportional,  // a stride, or a gather across devices
    part,  // a slice, or padding to twice the length, which leaves alone a result whose extent an argument fixes
    fixed_padding,  // padding to a fixed length, which grows only once it is outgrown
    tail,           // a slice to the end, as `x[100:]` is. Like `part`, unless its start stays where it is.
    sum,            // a concatenation. Its links are consecutive.
    least,          // the lesser of a matrix's two extents. Its two links are consecutive.
    shared,         // one use of an array that XLA may have merged with an equal one, such as zeros
  };

  kind how;
  dimension_id from;
  dimension_id to;
};

// To keep a GPU's cores busy, XLA cuts the sum of a matmul with a small result into parts, and adds those up
// afterwards. The number of parts is no axis of the program, and falls as the result grows.
struct split_sum {
  array_id array;  // the parts, in f32
  dimension_id dimension;
  bool of_halves;  // whole, the result would be bf16 or f16
};

struct program_axes {
  factor_table factors;
  lean_vector<axis_link> links;  // in the program's order
  lean_vector<op_id> ops_without_rule;
  lean_vector<split_sum> split_sums;
  lean_vector<std::pair<op_id, dimension_id>> contractions;  // a matmul, and a dimension that it sums over
  lean_vector<std::pair<op_id, dimension_id>> slides;        // a convolution, and one that it slides along

  id_vector<array_id, list_place> range_of_array;  // in `all_dimensions`
  lean_vector<list_place> range_of_use;            // likewise, by place in the flow's `operands`
  lean_vector<dimension_id> all_dimensions;

  // A library's workspace has those of the operand that it grows with.
  items_view<dimension_id> of(array_id array) const { return range_of_array[array].in(all_dimensions); }
  bool has(array_id array, dimension_id wanted) const {
    return any_in(of(array), [&](dimension_id own) { return factors.is_same(own, wanted); });
  }

  // An operand's as that op sees them, which differ from the array's own across a `shared` link.
  items_view<dimension_id> of_operand(const flow_op& op, std::size_t operand) const {
    return range_of_use[op.operands.first + operand].in(all_dimensions);
  }
};

}  // namespace detail
HIGHWATER_DETAIL_END
