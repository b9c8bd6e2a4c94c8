// A result, a constant or a factorization that is much of the memory. Nothing tells how much of it the user can do
// without, so these only name it.
#pragma once

#include "scans.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline finding& name_holders(remedy_search& search, finding_kind kind, const buffer_ids& held) {
  remedy& out = search.propose(kind, held, search.current);
  out.has_estimate = false;
  out.text.saving = search.size_of(held);
  return out.text;
}

inline void word_output(remedy_search& search, const buffer_ids& outputs, finding& text) {
  const array& shown = *search.largest_of(outputs).origin;
  locate(search, outputs, text);
  text.title =
      join("The result ", search.shape_of(shown), " takes ", shown.size, ", which is reserved for the whole run");
  text.suggestion =
      "Return only what the caller needs, such as the last position or a sum, or compute it over several calls.";
  text.cost = "None, if the rest goes unused.";
  // `guess - y`, with a guess of (N, 1) and a y of (N,), has N by N elements.
  const auto vector_of = [&](std::size_t rank) {
    return first_where(search.roles.arguments, [&](const array* item) {
      const shape_view shape = item->first->shape;
      return shape.dimensions().size() == rank && multiply(item->elements(), item->elements()) == shown.elements();
    });
  };
  const auto column = vector_of(2), row = vector_of(1);
  if (column == search.roles.arguments.end() || row == search.roles.arguments.end()) return;
  text.suggestion = join(search.shape_of(**column), " meets ", search.shape_of(**row),
                         " here. If they broadcast by mistake, drop the spare axis. If not, jit the code that uses "
                         "the result too, so that it need not be stored.");
  text.cost = "None.";
}

inline void word_returned_stacks(remedy_search& search, const buffer_ids& stacks, finding& text) {
  const live_buffer& shown = search.largest_of(stacks);
  locate(search, search.flow.maker(first_source_of(search.flow, shown.shape_source)), text);
  text.title = join("A loop's result for every trip is returned, ", search.size_of(stacks),
                    " with its copies, the largest ", search.shape_of(*shown.origin));
  text.suggestion =
      "Reduce it in the loop's body, as to a mean, or keep only every so many trips, or run the outer loop in Python.";
  text.cost = "None, if the rest goes unused.";
}

// The stacks that a loop returns count together, and with the copies that XLA makes to transpose them.
inline void find_output(remedy_search& search) {
  const buffer_ids stacks = search.buffers_where([&search](const live_buffer& item) {
    return item.place != placement::argument && item.has_shape() && item.is_at_peak && !item.is_added &&
           !item.is_borrowing && !search.is_claimed(item) && search.lineage.has(item.shape_source, is_returned) &&
           !search.lineage.has(item.shape_source, from_gradient | updates_weight) &&
           loop_that_stacks(search.model, item.shape_source) != no_id;
  });
  const auto is_large = [&search](bytes size) {
    return matters(size, search.device, threshold::percent_for(finding_kind::output));
  };
  const bool are_stacks = is_large(search.size_of(stacks));
  const buffer_ids outputs = are_stacks ? stacks : search.buffers_where([&](const live_buffer& item) {
    return item.place == placement::output && !search.is_claimed(item) && is_large(bytes{rounded(item.size)});
  });
  if (outputs.empty()) return;
  // An output about as large as an argument, as an updated state is, is no surprise.
  const array& shown = *search.largest_of(outputs).origin;
  if (any_in(search.roles.arguments, [&shown](const array* item) {
        return item->size * 2 > shown.size && item->elements() * 2 > shown.elements();
      }))
    return;
  (are_stacks ? word_returned_stacks : word_output)(search, outputs,
                                                    name_holders(search, finding_kind::output, outputs));
}

// A constant has no line, so it is given that of its first reader which has.
inline void word_constant(remedy_search& search, const buffer_ids& constants, finding& text) {
  constexpr std::size_t most_moves = 64;
  const live_buffer& shown = search.largest_of(constants);
  place_finder places(search);
  lean_vector<array_id> queue;
  if (shown.has_shape()) queue.push_back(first_source_of(search.flow, shown.shape_source));
  for (std::size_t next = 0; next < queue.size() && next < most_moves; ++next) {
    for (const op_id number : search.flow.readers(queue[next])) {
      const flow_op& reader = search.flow.ops[number];
      only_moves(reader.kind) ? queue.push_back(reader.results.first) : places.add(reader.origin(), 1);
    }
  }
  places.fill(text);
  text.title = join("The program has ", search.size_of(constants), " of constants built in, the largest ",
                    search.shape_of(*shown.origin));
  text.suggestion = pass_as_arguments;
  text.cost = "None, and it compiles faster.";
}

inline void find_constant(remedy_search& search) {
  const buffer_ids constants = search.buffers_where([&search](const live_buffer& item) {
    return item.place == placement::fixed && search.is_at_least(item.size, threshold::large);
  });
  if (!constants.empty()) word_constant(search, constants, name_holders(search, finding_kind::constant, constants));
}

// The solver with the largest operand, if that is large.
inline const flow_op* largest_solver(remedy_search& search) {
  const flow_op* found = nullptr;
  const auto size = [&search](const flow_op& op) { return search.current.size_of(search.flow.inputs(op)[0]); };
  for (const flow_op& op : search.flow.ops) {
    if (op.kind == op_kind::solver && op.operands.count != 0 && (found == nullptr || size(op) > size(*found)))
      found = &op;
  }
  return found != nullptr && search.is_at_least(size(*found), threshold::large) ? found : nullptr;
}

inline const char* name_of_solver(const flow_op& op) {
  const std::string_view target = op.opcode() == "custom-call" ? library_target(op) : op.opcode();
  constexpr std::pair<const char*, const char*> names[] = {{"potrf", "A Cholesky factorization"},
                                                           {"holesky", "A Cholesky factorization"},
                                                           {"getrf", "An LU factorization"},
                                                           {"qr", "A QR factorization"},
                                                           {"gesvd", "An SVD"},
                                                           {"gesdd", "An SVD"},
                                                           {"evd", "An eigendecomposition"},
                                                           {"geev", "An eigendecomposition"},
                                                           {"riangular", "A triangular solve"},
                                                           {"trsm", "A triangular solve"}};
  for (const auto& [part, name] : names) {
    if (contains(target, part)) return name;
  }
  return "A factorization";
}

// A solver needs its matrix whole, and so does its gradient, several times over.
inline void find_factorization(remedy_search& search) {
  const flow_op* const solver = largest_solver(search);
  if (solver == nullptr) return;
  const std::uint64_t elements = search.flow.shape(search.flow.inputs(*solver)[0]).elements;
  const buffer_ids matrices = search.buffers_where([&](const live_buffer& item) {
    return item.is_temporary() && item.is_at_peak && item.origin->elements() == elements;
  });
  if (matrices.size() < 2) return;
  finding& text = name_holders(search, finding_kind::factorization, matrices);
  locate(search, *solver, text);
  text.title =
      join(name_of_solver(*solver), search.lineage.has_backward_names ? " and its gradient hold " : " holds ",
           matrices.size(), " matrices like ", search.shape_of(*search.largest_of(matrices).origin), " at once");
  text.suggestion = join(
      "It cannot be cut into pieces, and takes no 16-bit type. ",
      search.lineage.has_backward_names ? "A closed form of the gradient, in a custom_vjp, needs fewer. Or use" : "Use",
      " an iterative solver, such as conjugate gradients, which needs only products with the matrix.");
  text.cost = "An iterative solver gives the result only to its tolerance.";
  text.changes_results = true;
}

}  // namespace detail
HIGHWATER_DETAIL_END
