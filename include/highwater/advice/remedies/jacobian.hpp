// A Jacobian that is taken along its longer side. Both modes push an identity through the function, reverse mode one of
// the outputs' size and forward mode one of the inputs', and each temporary has a row for each of its rows.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "places.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// `iota == iota`, with no argument in it, and not the `>=` of a causal mask. It has as many rows as the square root of
// its size.
inline std::uint64_t rows_of_identity(const data_flow& flow, const program_lineage& lineage, const flow_op& op) {
  if (op.kind != op_kind::elementwise || op.results.count != 1 || !compares(flow, op, "EQ") ||
      lineage.has(op.results.first, has_argument))
    return 0;
  const std::uint64_t elements = flow.shape(op.results.first).elements;
  const std::uint64_t rows = rounded(std::sqrt(static_cast<double>(elements)));
  return rows >= threshold::identity_rows && rows * rows == elements ? rows : 0;
}

inline void word_jacobian(remedy_search& search, const buffer_ids& wide, bool is_reverse,
                          std::pair<std::uint64_t, std::uint64_t> sides, finding& text) {
  locate(search, wide, text);
  text.title = join(is_reverse ? "Reverse" : "Forward", " mode takes a Jacobian in ", grouped(sides.first),
                    " passes, though its other side has only ", grouped(sides.second));
  // The module does not show whether a backward rule was the user's own.
  text.suggestion =
      is_reverse ? "Use `jax.jacfwd(f)` in place of jax.jacrev or jax.jacobian. If f has a custom_vjp in it, that "
                   "raises a TypeError: then map jax.vjp's function over the rows of the identity, a few at a time."
                 : "Use `jax.jacrev(f)` in place of jax.jacfwd.";
  text.cost = "None: it is faster too.";
}

inline void try_other_mode(remedy_search& search, op_id identity, std::uint64_t rows) {
  const data_flow& flow = search.flow;
  id_vector<array_id, bool> has_rows(flow.arrays.size());
  bool is_reverse = false;
  bool is_forward = false;
  bool has_while_loop = false;
  double other_side = 0;  // the largest result that the derivative's ops hand on, for each row
  for (const op_id number : id_range<op_id>{identity, narrow(flow.ops.size() - index_of(identity))}) {
    const flow_op& op = flow.ops[number];
    if (rows_of_identity(flow, search.lineage, op) == rows)
      has_rows[op.results.first] = true;  // XLA repeats it in each fusion
    if (!any_in(flow.inputs(op), [&has_rows](array_id array) { return has_rows[array]; })) continue;
    const std::string_view name = flow.name_of(op);
    const bool is_mapped = contains(name, "vmap(transpose(") || contains(name, "vmap(jvp(");
    is_reverse = is_reverse || contains(name, "vmap(transpose(");
    is_forward = is_forward || (is_mapped && !is_reverse);
    has_while_loop = has_while_loop || (is_mapped && op.loop != no_id && !flow.loops[op.loop].trips);
    for (std::uint32_t i = 0; i < op.results.count; ++i) {
      const array_id array = op.results[i];
      const std::uint64_t elements = flow.shape(array).elements;
      const bool leaves = (is_reverse || is_forward) && !is_mapped && contains(name, "/") && !only_moves(op.kind);
      has_rows[array] = elements % rows == 0 && !leaves;
      for (const array_id input : leaves ? flow.inputs(op) : items_view<array_id>{}) {
        if (has_rows[input] && search.lineage.has(input, has_argument))
          other_side = larger(other_side, static_cast<double>(flow.shape(input).elements / rows));
      }
      if (has_rows[array] && search.lineage.has(array, is_returned))
        other_side = larger(other_side, static_cast<double>(elements / rows));
    }
  }
  const double share = other_side / static_cast<double>(rows);
  const buffer_ids wide = search.temporaries_where([&](array_id array) {
    return has_rows[array] && static_cast<double>(flow.shape(array).elements / rows) > other_side;
  });
  // Reverse mode cannot go through a `while_loop`.
  if ((!is_reverse && (!is_forward || has_while_loop)) || other_side == 0 || share > threshold::other_mode ||
      wide.empty())
    return;
  remedy& out = search.propose(finding_kind::jacobian, wide, search.scaled(wide, share));
  word_jacobian(search, wide, is_reverse, {rows, rounded(other_side)}, out.text);
}

inline void find_jacobian(remedy_search& search) {
  ordered_set<std::uint64_t> tried;
  constexpr std::size_t most_identities = 4;
  for (const op_id number : search.flow.ops.ids()) {
    const std::uint64_t rows = rows_of_identity(search.flow, search.lineage, search.flow.ops[number]);
    if (rows != 0 && tried.size() < most_identities && tried.insert(rows)) try_other_mode(search, number, rows);
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
