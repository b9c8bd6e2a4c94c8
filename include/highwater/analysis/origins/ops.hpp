// What each instruction does, in the few terms that a diagnosis needs. Most work is inside fusions, so this looks into
// their bodies. Without the module's text it goes by the names that the compiler and the framework gave them.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "op_name.hpp"
#include "origins.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum op_trait : unsigned {
  multiplies = 1,  // a dot or a convolution
  exponentiates = 2,
  reduces = 4,
  updates_slice = 8,
  looks_up = 16,  // a gather, as in an embedding
  copies = 32,
  computes = 64,  // anything but moving data as it is
};

inline unsigned traits_of_opcode(std::string_view opcode) {
  if (opcode == "parameter" || opcode == "bitcast" || opcode == "tuple") return 0;
  if (opcode == "copy") return copies;
  if (opcode == "dot" || opcode == "convolution" || opcode == "ragged-dot" || opcode == "scaled-dot")
    return computes | multiplies;
  if (opcode == "exponential") return computes | exponentiates;
  if (opcode == "reduce" || opcode == "reduce-window") return computes | reduces;
  if (opcode == "dynamic-update-slice") return computes | updates_slice;
  return opcode == "gather" ? computes | looks_up : computes;
}

inline unsigned traits_in_name(std::string_view name) {
  const auto any = [name](std::initializer_list<std::string_view> words) {
    return std::any_of(words.begin(), words.end(), [name](std::string_view word) { return contains(name, word); });
  };
  return (any({"gemm", "matmul", "MatMul", "dot", "convolution", "$conv", "conv_general"}) ? multiplies : 0U) |
         (any({"exponential", "softmax", "Softmax", "reduce_max"}) || name == "exp" ? exponentiates : 0U) |
         (any({"reduce", "softmax", "Softmax"}) ? reduces : 0U) |
         (any({"update_slice", "update-slice"}) ? updates_slice : 0U) | (any({"gather"}) ? looks_up : 0U);
}

// Each answer is worked out when it is first asked for.
class op_table {
 public:
  op_table(const xla::document& doc, origin_finder& origins)
      : doc_(doc), graph_(doc.graph()), origins_(origins), traits_(graph_.size()), names_(graph_.size()) {}

  bool has(xla::node_id id, op_trait trait) { return (traits(id) & trait) != 0; }
  bool is_plain_copy(xla::node_id id) { return traits(id) == copies; }

  // The framework's name for it. One that the compiler made up borrows that of its result's origin.
  std::string_view name(xla::node_id id) {
    maybe<std::string_view>& known = names_[index_of(id)];
    if (known) return *known;
    known = graph_[id].instruction.metadata().op_name().raw();
    const xla::span<xla::value_place> made = graph_.results(id);
    if (!contains(*known, "/") && !made.empty()) known = origins_.of(doc_[*(made.end() - 1)]).op_name.raw();
    return *known;
  }

  detail::pass pass(xla::node_id id) { return pass_in(name(id)); }

  // Empty for anything but a fusion, and without the module's text.
  std::vector<instruction_view> body(xla::node_id id) const {
    const auto callees = graph_[id].opcode == "fusion" ? graph_.callees(id) : std::vector<xla::computation_id>();
    return callees.empty() ? std::vector<instruction_view>() : graph_.instructions(callees.front());
  }

 private:
  unsigned traits(xla::node_id id) {
    maybe<unsigned>& known = traits_[index_of(id)];
    if (!known) known = find_traits(id);
    return *known;
  }

  unsigned find_traits(xla::node_id id) const {
    const xla::node& op = graph_[id];
    if (op.opcode == "custom-call") return computes | traits_in_name(op.instruction.attribute("custom_call_target"));
    if (op.opcode != "fusion") return traits_of_opcode(op.opcode);
    unsigned found = 0;
    for (const instruction_view inner : body(id)) found |= traits_of_opcode(inner.opcode());
    if (found != 0) return found;
    const std::string_view last_op = cursor(op.instruction.metadata().op_name().raw()).take_back_until('/');
    return computes | traits_in_name(op.name) | traits_in_name(last_op);
  }

  const xla::document& doc_;
  const xla::graph& graph_;
  origin_finder& origins_;
  std::vector<maybe<unsigned>> traits_;
  std::vector<maybe<std::string_view>> names_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
