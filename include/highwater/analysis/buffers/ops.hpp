// What a scheduled instruction does as a whole. Most work is inside fusions, so this looks into their bodies. Without
// the module it goes by the names that the compiler and the framework gave them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "../../model/shared/graph_data.hpp"
#include "../../program/flow/data_flow.hpp"
#include "../origins/origins.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Each answer is worked out when it is first asked for.
class op_table {
 public:
  op_table(const xla::document& doc, origin_finder& origins, const data_flow& flow)
      : doc_(doc),
        graph_(doc.graph()),
        hlo_(graph_data::of(graph_).whole_module()),
        origins_(origins),
        flow_(flow),
        known_(graph_.size()) {}

  bool has(xla::node_id id, op_trait trait) { return (traits(id) & trait) != 0; }
  bool is_plain_copy(xla::node_id id) { return traits(id) == copies; }

  // The framework's name for it. One that the compiler made up borrows that of its result's origin.
  std::string_view name(xla::node_id id) {
    const xla::span<xla::value_place> made = graph_.results(id);
    const xla::value_entry* const result = made.empty() ? nullptr : &doc_[*(made.end() - 1)];
    const std::string_view own = index_of(id) < hlo_.outline_size ? hlo_[id].origin().op_name.raw()
                                 : result != nullptr              ? origins_.metadata_of(*result).op_name().raw()
                                                                  : std::string_view();
    return contains(own, "/") || result == nullptr ? own : origins_.of(*result).op_name.raw();
  }

  detail::pass pass(xla::node_id id) {
    if (!known_[id].pass) known_[id].pass = flow_.pass_by_name(name(id));
    return *known_[id].pass;
  }

 private:
  struct answers {
    maybe<std::uint8_t> traits;
    maybe<detail::pass> pass;
  };

  static unsigned traits_in_name(std::string_view name) {
    const auto any = [name](std::initializer_list<std::string_view> words) {
      return any_in(words, [name](std::string_view word) { return contains(name, word); });
    };
    return computes |
           (any({"gemm", "matmul", "MatMul", "dot", "convolution", "$conv", "conv_general"}) ? multiplies : no_trait) |
           (any({"update_slice", "update-slice"}) ? updates_slice : no_trait);
  }

  unsigned traits(xla::node_id id) {
    if (!known_[id].traits) known_[id].traits = static_cast<std::uint8_t>(find_traits(id));
    return *known_[id].traits;
  }

  unsigned find_traits(xla::node_id id) const {
    const xla::node& op = graph_[id];
    const bool is_in_module = index_of(id) < hlo_.outline_size;
    const op_rule rule = is_in_module ? hlo_[id].rule : rule_of_opcode(op.opcode).value_or({});
    if (op.opcode == "custom-call" && rule.kind == op_kind::unknown)
      return traits_in_name(op.instruction.attribute("custom_call_target"));
    if (rule.overwrites != overwrites::as_its_body) return traits_of(rule);
    unsigned found = 0;
    for (const computation_id body : is_in_module ? hlo_.callees(hlo_[id]) : items_view<computation_id>{})
      found |= hlo_[body].traits;
    if (found != 0) return found;
    return traits_in_name(op.name) |
           traits_in_name(cursor(op.instruction.metadata().op_name().raw()).take_back_until('/'));
  }

  const xla::document& doc_;
  const xla::graph& graph_;
  const hlo_module& hlo_;
  origin_finder& origins_;
  const data_flow& flow_;
  id_vector<xla::node_id, answers> known_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
