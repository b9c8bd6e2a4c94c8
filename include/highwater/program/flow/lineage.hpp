// What each array is made from, and what becomes of it. One pass forwards and one backwards give the marks from which
// a weight, a gradient, optimizer state and a cache can be told with no look at a name or a shape.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../../support/algorithms.hpp"
#include "data_flow.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum lineage_mark : std::uint16_t {
  is_moved_argument = 1,  // an argument, or a cast, a transpose or a slice of one
  from_gradient = 2,      // it comes after a backward matmul or sum. Where no pass is marked, after any matmul.
  is_returned = 4,        // an output is this, but for its type or layout
  updates_output = 8,     // an output depends on it element by element
  updates_weight = 16,    // and that output is from a gradient
  feeds_model = 32,       // the forward or the backward pass reads it, or what is made from it
  is_multiplied = 64,     // a matmul reads it whole
  is_patched = 128,       // a slice of it is written anew, or it is returned with more appended
  has_argument = 256,     // some argument went into it, as none does into a mask
};

struct program_lineage {
  bool has_backward_names = false;           // whether the framework named a backward pass
  bool is_training = false;                  // that, or else several matrices are both multiplied and updated
  id_vector<array_id, std::uint16_t> marks;  // by array
  id_vector<op_id, pass> passes;             // by op; only of matmuls, reductions and scatters

  bool has(array_id array, unsigned wanted) const { return (marks[array] & wanted) == wanted; }

  // With tied embeddings a weight is scattered into and multiplied too, but by its gradient.
  bool is_cache(array_id array) const {
    const bool is_read =
        has(array, is_multiplied) || (!has_backward_names && has(array, feeds_model));  // as a cache's scales are
    return has(array, is_patched) && is_read && !(has_backward_names && has(array, updates_weight));
  }
  bool is_trained(array_id array) const { return is_training && has(array, updates_weight) && !is_cache(array); }
  bool is_gradient(array_id array) const {
    return is_training && has(array, from_gradient | updates_output) && !has(array, feeds_model);
  }
};

// An op inside a fusion can have lost its name, and then has the fusion's.
inline pass pass_of_op(const data_flow& flow, const flow_op& op) {
  return flow.has_scope(op) ? op.pass : flow.pass_by_name((*flow.hlo)[op.step_node].origin().op_name.raw());
}

class lineage_tracer {
 public:
  lineage_tracer(const data_flow& flow, program_lineage& out) : flow_(flow), out_(out) {
    out.marks.resize(flow.arrays.size());
    for (const flow_op& op : flow.ops) {
      out.passes.push_back(sums(op.kind) ? pass_of_op(flow, op) : pass::none);
      out.has_backward_names =
          out.has_backward_names || op.pass == pass::backward || out.passes.back() == pass::backward;
    }
  }

  void run() {
    for (const op_id op : flow_.ops.ids()) trace_forwards(op);
    trace_later_trips();
    for (const array_id array : flow_.outputs)
      mark(array, is_returned | updates_output | (out_.has(array, from_gradient) ? updates_weight : 0));
    for (const op_id op : flow_.ops.ids().reversed()) trace_backwards(op);
    const auto is_trained_matrix = [this](array_id array) {
      return flow_.maker(array).kind == op_kind::argument && flow_.extents(array).size() > 1 &&
             out_.has(array, updates_weight | is_multiplied) && !out_.has(array, is_patched);
    };
    out_.is_training = out_.has_backward_names || count_in(flow_.arrays.ids(), is_trained_matrix) >= 2;
  }

 private:
  static constexpr bool sums(op_kind kind) {
    return is_matmul(kind) || kind == op_kind::reduce || kind == op_kind::scatter;
  }
  static constexpr bool cuts(op_kind kind) { return kind == op_kind::slice || kind == op_kind::dynamic_slice; }

  void mark(array_id array, unsigned more) { out_.marks[array] |= static_cast<std::uint16_t>(more); }

  // A loop's state is taken as it is on the first trip, so that one update does not count as the next step's input.
  items_view<array_id> inputs(const flow_op& op) const {
    const items_view<array_id> all = flow_.inputs(op);
    return {all.begin(), op.kind == op_kind::loop_state ? 1 : all.size()};
  }

  // XLA turns a matmul with few rows, as in decoding, into a product and a sum. A sum of squares is a norm.
  bool multiplies_matrices(const flow_op& op) const {
    if (op.kind != op_kind::reduce || inputs(op).empty()) return is_matmul(op.kind);
    const flow_op& product = flow_.maker(source_of(flow_, inputs(op)[0]));
    return product.kind == op_kind::multiply && inputs(product).size() == 2 && inputs(product)[0] != inputs(product)[1];
  }

  // A matmul that XLA has rewritten can be without a name, and be the first to read the loss's gradient.
  bool reads_backward_op(op_id number) const {
    return is_matmul(flow_.ops[number].kind) && out_.passes[number] == pass::none &&
           any_in(inputs(flow_.ops[number]), [this](array_id array) {
             return pass_of_op(flow_, flow_.maker(source_of(flow_, array))) == pass::backward;
           });
  }

  void trace_forwards(op_id number) {
    const flow_op& op = flow_.ops[number];
    if (is_paired(op) && op.results.count > 1) {
      for (std::uint32_t i = 0; i < op.results.count; ++i)
        mark(op.results[i], out_.marks[inputs(op)[i]] & (from_gradient | has_argument | is_moved_argument));
      return;
    }
    const bool is_seed = out_.has_backward_names ? out_.passes[number] == pass::backward || reads_backward_op(number)
                                                 : is_matmul(op.kind);
    unsigned found = op.kind == op_kind::argument ? is_moved_argument | has_argument
                     : is_seed                    ? unsigned{from_gradient}
                                                  : 0U;
    for (const array_id array : inputs(op)) found |= out_.marks[array] & (from_gradient | has_argument);
    if ((only_moves(op.kind) || cuts(op.kind)) && !inputs(op).empty())
      found |= out_.marks[inputs(op)[0]] & is_moved_argument;
    for (std::uint32_t i = 0; i < op.results.count; ++i) mark(op.results[i], found);
  }

  // A binary search starts from constants, and only its second trip depends on an argument. It is no mask.
  void trace_later_trips() {
    lean_vector<array_id> waiting;
    const auto reach = [&](array_id array) {
      if (!out_.has(array, has_argument)) waiting.push_back(array);
      mark(array, has_argument);
    };
    for (const flow_op& op : flow_.ops) {
      if (op.kind == op_kind::loop_state && out_.has(flow_.inputs(op)[1], has_argument)) reach(op.results.first);
    }
    for (std::size_t next = 0; next < waiting.size(); ++next) {
      for (const op_id reader : flow_.readers(waiting[next])) {
        for (const array_id array : flow_.ops[reader].results) reach(array);
      }
    }
  }

  // Which of a result's marks its operand gets.
  static unsigned passed_back(op_kind kind, std::size_t operand) {
    constexpr unsigned updates = feeds_model | updates_output | updates_weight;
    if (only_moves(kind)) return updates | is_returned | is_multiplied | is_patched;
    if (cuts(kind)) return operand == 0 ? updates | is_multiplied | is_patched : unsigned{feeds_model};
    switch (kind) {
      case op_kind::multiply:
      case op_kind::pad:
      case op_kind::concatenate: return updates | is_multiplied;
      case op_kind::elementwise: return updates;
      case op_kind::broadcast: return feeds_model | is_multiplied;
      case op_kind::gather: return operand == 0 ? feeds_model | is_multiplied : feeds_model;
      case op_kind::scatter:
      case op_kind::dynamic_update_slice: return updates | (operand == 0 ? is_multiplied : 0);
      // A library's matmul can add to its third operand, and that can be the whole of an update.
      default: return is_matmul(kind) && kind != op_kind::attention && operand >= 2 ? updates : unsigned{feeds_model};
    }
  }

  // A new weight that the same step goes on to use, as a GAN's does, does not make its optimizer part of the model.
  unsigned marks_for_operands(array_id result) const {
    const bool is_new_weight = out_.has_backward_names && out_.has(result, is_returned | from_gradient);
    return out_.marks[result] & (is_new_weight ? ~unsigned{feeds_model | is_multiplied} : ~0U);
  }

  void trace_backwards(op_id number) {
    const flow_op& op = flow_.ops[number];
    // A kernel that has no rule, such as paged attention, is most likely made of matmuls.
    const bool multiplies = multiplies_matrices(op) || op.kind == op_kind::unknown;
    const bool is_of_model =
        out_.has_backward_names ? out_.passes[number] != pass::none && op.kind != op_kind::scatter : multiplies;
    const items_view<array_id> operands = inputs(op);

    unsigned later = 0;
    for (std::uint32_t i = 0; i < op.results.count; ++i) later |= marks_for_operands(op.results[i]);
    for (std::uint32_t i = 0; i < operands.size(); ++i) {
      unsigned found = (is_paired(op) ? marks_for_operands(op.results[i]) : later) & passed_back(op.kind, i);
      const bool is_addend = is_matmul(op.kind) && op.kind != op_kind::attention && i >= 2;
      if (!is_addend) found |= (multiplies ? is_multiplied : 0) | (is_of_model ? feeds_model : 0);
      const bool writes_into = i == 0 && (op.kind == op_kind::dynamic_update_slice || op.kind == op_kind::scatter);
      if (writes_into || (op.kind == op_kind::concatenate && (later & is_returned) != 0)) found |= is_patched;
      mark(operands[i], found);
    }
  }

  const data_flow& flow_;
  program_lineage& out_;
};

inline program_lineage trace_lineage(const data_flow& flow) {
  program_lineage lineage;
  lineage_tracer(flow, lineage).run();
  return lineage;
}

}  // namespace detail
HIGHWATER_DETAIL_END
