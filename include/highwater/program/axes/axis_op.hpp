// One op as a rule for axes sees it: the dimensions of its operands and results, and the ways to tie those together.
#pragma once

#include <cstddef>
#include <cstdint>

#include "axes.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class axis_op {
 protected:
  axis_op(const data_flow& flow, program_axes& axes) : flow_(flow), axes_(axes), factors_(axes.factors) {}

  using link = axis_link::kind;
  using dimensions_view = items_view<dimension_id>;

  dimensions_view view(list_place range) const { return {scratch_.data() + range.first, range.count}; }
  dimensions_view in(std::size_t operand) const { return view(operand < in_.size() ? in_[operand] : list_place()); }
  dimensions_view out(std::size_t result) const { return view(result < out_.size() ? out_[result] : list_place()); }
  number_list attribute_of(attribute which) const { return flow_(*op_, which); }
  bool is_given(dimension_id dimension) const { return (factors_.traits(dimension) & from_argument) != 0; }

  // A number from the input may be out of range.
  static dimension_id at(dimensions_view list, std::uint64_t place) {
    return place < list.size() ? list[static_cast<std::size_t>(place)] : factor_table::unit;
  }

  static lean_vector<dimension_id> picked(dimensions_view list, number_list places) {
    lean_vector<dimension_id> found;
    for (const std::uint64_t place : places) found.push_back(at(list, place));
    return found;
  }

  static lean_vector<dimension_id> without(dimensions_view list, number_list some, number_list more = {}) {
    lean_vector<dimension_id> found;
    for (std::size_t i = 0; i < list.size(); ++i) {
      if (!some.has(i) && !more.has(i)) found.push_back(list[i]);
    }
    return found;
  }

  static dimensions_view view(const lean_vector<dimension_id>& list) { return {list.data(), list.size()}; }

  HIGHWATER_DETAIL_SHARED void join_all(dimensions_view a, dimensions_view b) {
    for (std::size_t i = 0; i < a.size() && i < b.size(); ++i) factors_.join(a[i], b[i]);
  }

  bool has_same_extents(dimensions_view a, dimensions_view b) const {
    for (std::size_t i = 0; i < a.size() && a.size() == b.size(); ++i) {
      if (factors_.extent(a[i]) != factors_.extent(b[i])) return false;
    }
    return a.size() == b.size();
  }

  void add_link(link how, dimension_id from, dimension_id to) {
    if (is_given(from)) factors_.mark(to, from_argument);
    axes_.links.push_back({how, from, to});
  }

  // Equal extents are joined, and those within an eighth differ by an offset. `otherwise` is for the rest.
  HIGHWATER_DETAIL_SHARED void follow(dimension_id from, dimension_id to, maybe<link> otherwise) {
    const std::uint64_t low = smaller(factors_.extent(from), factors_.extent(to));
    const std::uint64_t high = larger(factors_.extent(from), factors_.extent(to));
    if (low == high) return factors_.join(to, from);
    if (low != 1 && otherwise) add_link(high - low <= high / 8 ? link::offset : *otherwise, from, to);
  }

  void each_result_follows(dimensions_view operand, maybe<link> otherwise) {
    for (const list_place result : out_) {
      for (std::size_t i = 0; i < result.count; ++i) follow(at(operand, i), view(result)[i], otherwise);
    }
  }

  // The last result of a library call is its workspace, if that is a list of bytes which nothing reads.
  void let_workspace_grow_with(list_place array) {
    const array_id last = op_->results.back();
    if (out_.size() > 1 && out_.back().count == 1 && flow_.readers(last).size() == 0 &&
        !flow_.shape(last).is_floating && op_->opcode() == "custom-call")
      out_.back() = array;
  }

  void no_rule() {
    axes_.ops_without_rule.push_back(flow_.ops.id_of(*op_));
    const number_list aliases = op_->kind == op_kind::unknown ? attribute_of(aliased_operands) : number_list{};
    // Result i of a flat tuple is at slot i + 1.
    for (std::size_t i = 0; i + 2 < aliases.size(); i += 3) {
      if (aliases[i + 2] == 0)
        join_all(out(narrow(larger<std::uint64_t>(aliases[i], 1) - 1)), in(narrow(aliases[i + 1])));
    }
  }

  const data_flow& flow_;
  program_axes& axes_;
  factor_table& factors_;
  const flow_op* op_ = nullptr;
  lean_vector<dimension_id> scratch_;  // the dimensions of this op's operands and results
  lean_vector<list_place> in_;
  lean_vector<list_place> out_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
