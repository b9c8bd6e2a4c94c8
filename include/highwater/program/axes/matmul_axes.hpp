// The rules for the axes of dots, convolutions, attention and the solvers, whether XLA's own or a library's.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "../../support/algorithms.hpp"
#include "../../support/ordered_map.hpp"
#include "axis_op.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class matmul_axes : protected axis_op {
 protected:
  matmul_axes(const data_flow& flow, program_axes& axes) : axis_op(flow, axes) {}

  void contract(dimension_id a, dimension_id b) {
    factors_.join(a, b);
    axes_.contractions.push_back({flow_.ops.id_of(*op_), a});
  }

  // A library's matmul can take a bias, and give the result before its activation too.
  void join_extras() {
    for (std::size_t k = 2; k < in_.size(); ++k) {
      if (has_same_extents(in(k), out(0))) join_all(in(k), out(0));
    }
    for (std::size_t k = 1; k < out_.size(); ++k) {
      if (has_same_extents(out(k), out(0))) join_all(out(k), out(0));
    }
  }

  void dot() {
    // cuBLAS can repeat one operand along the other's batch, and then only that other lists it.
    const bool repeats_left = attribute_of(left_batch).empty();
    lean_vector<dimension_id> result =
        repeats_left ? picked(in(1), attribute_of(right_batch)) : picked(in(0), attribute_of(left_batch));
    join_all(view(result), view(picked(in(1), attribute_of(right_batch))));
    const lean_vector<dimension_id> summed = picked(in(1), attribute_of(right_contracted));
    for (std::size_t i = 0; i < summed.size() && i < attribute_of(left_contracted).size(); ++i)
      contract(at(in(0), attribute_of(left_contracted)[i]), summed[i]);
    for (const dimension_id dimension : without(in(0), attribute_of(left_batch), attribute_of(left_contracted)))
      result.push_back(dimension);
    for (std::size_t i = 0; i < in(1).size(); ++i) {
      if (!attribute_of(right_batch).has(i) && !attribute_of(right_contracted).has(i) &&
          !attribute_of(right_groups).has(i))
        result.push_back(in(1)[i]);
    }
    // A ragged dot has a weight for each group of rows, or else sums each group apart.
    if (!attribute_of(left_ragged).empty() && !in(2).empty()) {
      const dimension_id groups = in(2)[in(2).size() - 1];
      for (const dimension_id own : picked(in(1), attribute_of(right_groups))) factors_.join(own, groups);
      if (attribute_of(left_contracted).has(attribute_of(left_ragged)[0])) {
        result.push_back(groups);
        std::rotate(result.begin(), result.end() - 1, result.end());
      }
    }
    if (!has_same_extents(view(result), out(0))) return no_rule();
    if (split_results_.count(op_->results.first) != 0) {
      const dimension_id parts = result[attribute_of(left_batch).size() - 1] =
          out(0)[attribute_of(left_batch).size() - 1];
      factors_.mark(parts, from_argument);
      axes_.split_sums.push_back({op_->results.first, parts, flow_.shape(flow_.inputs(*op_)[0]).is_half});
    }
    join_all(out(0), view(result));
    join_extras();
  }

  // The parts are a dot's last batch dimension, just before what it contracts, and a sum that nobody wrote adds them.
  void note_split_sum(const flow_op& sum) {
    if (sum.kind != op_kind::reduce || sum.operands.count == 0 || flow_(sum, dimensions).size() != 1) return;
    const array_id summed = flow_.inputs(sum)[0];
    const array_id parts = source_of(flow_, summed);
    const flow_op& op = flow_.maker(parts);
    const auto is_split = [&](attribute batch, attribute contracted) {
      return !flow_(op, batch).empty() && flow_(op, contracted).has(*(flow_(op, batch).end() - 1) + 1);
    };
    if (op.kind != op_kind::dot || !is_split(left_batch, left_contracted) || !is_split(right_batch, right_contracted))
      return;
    const std::size_t place = flow_(op, left_batch).size() - 1;
    const std::uint64_t along = flow_(sum, dimensions)[0];
    if (place < flow_.extents(parts).size() && along < flow_.extents(summed).size() &&
        flow_.extents(parts)[place] == flow_.extents(summed)[static_cast<std::size_t>(along)] &&
        !ends_with(flow_.name_of(sum), "/reduce_sum"))
      split_results_.insert(parts);
  }

  // A TPU's compiler writes each dot as a convolution, and gives the dimensions that are left over to the window. One
  // of the right operand's then comes through whole, and a batch dimension is in all three. No real kernel is that
  // large.
  bool joins_as_dot(dimension_id input, dimension_id kernel, dimension_id output) {
    const std::uint64_t extent = factors_.extent(kernel);
    const bool is_batch =
        factors_.extent(input) == extent && (extent > 7 || (factors_.traits(kernel) & of_argument) == 0);
    if (op_->kind != op_kind::convolution || factors_.extent(output) != extent ||
        (!is_batch && input != factor_table::unit))
      return false;
    factors_.join(output, kernel);
    factors_.join(output, input);
    return true;
  }

  // The arguments are in the roles of the forward pass, whichever of them this op computes.
  void convolution(dimensions_view input_list, dimensions_view kernel_list, dimensions_view output_list) {
    const lean_vector<dimension_id> input = picked(input_list, attribute_of(input_labels));
    const lean_vector<dimension_id> kernel = picked(kernel_list, attribute_of(kernel_labels));
    const lean_vector<dimension_id> output = picked(output_list, attribute_of(output_labels));
    factors_.join(output[0], input[0]);
    factors_.join(output[1], kernel[1]);
    contract(input[1], kernel[0]);
    const bool runs_backwards = op_->kind == op_kind::convolution_of_input;
    for (std::size_t i = 2; i < input.size() && i < output.size(); ++i) {
      if (i < kernel.size() && joins_as_dot(input[i], kernel[i], output[i])) continue;
      axes_.slides.push_back({flow_.ops.id_of(*op_), input[i]});
      // A plain convolution that computes a kernel's gradient slides one image over another, and its result is as small
      // as a kernel is.
      const bool makes_kernel = i < kernel.size() && factors_.extent(kernel[i]) > factors_.extent(output[i]) &&
                                (factors_.traits(kernel[i]) & of_argument) == 0 && op_->kind == op_kind::convolution;
      if (makes_kernel) {
        follow(input[i], kernel[i], link::part);
      } else {
        follow(runs_backwards ? output[i] : input[i], runs_backwards ? input[i] : output[i], link::proportional);
      }
    }
    join_extras();
    let_workspace_grow_with(runs_backwards ? out_[0] : in_[0]);
  }

  // cuDNN takes the queries, keys and values in the user's order of dimensions. Its results are as batch, head, length
  // and width: the output and its softmax's sums, or else the gradients of those three.
  void attention() {
    const number_list leading = attribute_of(right_batch);
    lean_vector<dimension_id> parts[3];
    for (std::size_t k = 0; k < 3; ++k) {
      parts[k] = picked(in(k), leading);
      for (const dimension_id dimension : without(in(k), leading)) parts[k].push_back(dimension);
      if (parts[k].size() != 4) return no_rule();
    }
    join_all(view(parts[1]), view(parts[2]));
    for (const std::size_t i : {0U, 1U, 3U}) factors_.join(parts[0][i], parts[1][i]);
    contract(parts[1][2], parts[2][2]);
    const bool is_backward = contains(library_target(*op_), "Backward");
    for (std::size_t k = 0; k < (is_backward ? 3U : 2U); ++k) {
      if (out(k).size() >= 3) join_all(out(k), view(parts[is_backward ? k : 0]));
    }
    const lean_vector<dimension_id> scores{parts[0][0], parts[0][1], parts[0][2], parts[1][2]};
    for (std::size_t k = 3; k < in_.size(); ++k) join_all(in(k), has_same_extents(in(k), in(0)) ? in(0) : view(scores));
    if (is_backward) join_all(out(3), view(scores));
    let_workspace_grow_with(in_[0]);
  }

  // The extents of a square input do not tell which of its two each dimension of a result follows, so the routine's
  // name must. With k the lesser of m and n, a QR gives (m x n, k), and an SVD (m x n, k, m x k, k x n).
  bool rectangular_solver() {
    const std::string_view target = library_target(*op_);
    const auto is = [target](const char* routine) { return contains(target, routine); };
    const std::size_t rank = in(0).size();
    const bool is_svd = is("gesvd") || is("gesdd");
    if (rank < 2 || factors_.extent(in(0)[rank - 1]) != factors_.extent(in(0)[rank - 2]) ||
        !(is_svd || is("geqrf") || is("orgqr") || is("ungqr")) || out(0).size() != rank)
      return false;
    const dimension_id m = in(0)[rank - 2];
    const dimension_id n = in(0)[rank - 1];
    const dimension_id k = factors_.add(factors_.extent(m));
    for (const dimension_id side : {m, n}) add_link(link::least, side, k);
    const bool is_full = !attribute_of(full_matrices).empty();
    const dimension_id across = is_full ? n : k;
    // cuSOLVER's Jacobi routine gives V, and not its transpose.
    const lean_vector<dimension_id> results[] = {
        {m, n}, {k}, {m, is_full ? m : k}, {is("gesvdj") ? n : across, is("gesvdj") ? across : n}};
    for (std::size_t i = 0; i < out_.size(); ++i) {
      lean_vector<dimension_id> all;
      all.append(in(0).begin(), in(0).end() - 2);
      if (i < (is_svd ? 4 : 2)) all.append(results[i].begin(), results[i].end());
      if (has_same_extents(out(i), view(all))) join_all(out(i), view(all));
    }
    if (is("geqrf")) square_qrs_[op_->results.first] = {m, k};
    return true;
  }

  // R is the first k rows of what a QR leaves. Of a square input that is all of them, so XLA drops the slice.
  dimension_id triangle_of_qr(array_id array, dimension_id dimension) const {
    const auto found = square_qrs_.empty() ? square_qrs_.end() : square_qrs_.find(source_of(flow_, array));
    const bool is_rows = found != square_qrs_.end() && factors_.is_same(found->second.first, dimension);
    return is_rows ? found->second.second : dimension;
  }

  // Each dimension is the first operand's at the same place, or else the first there of its extent.
  void solver() {
    if (rectangular_solver()) return;
    for (const lean_vector<list_place>* side : {&in_, &out_}) {
      for (const list_place array : *side) {
        const dimensions_view list = view(array);
        const dimensions_view model = in_.size() > 1 && side == &out_ && has_same_extents(list, in(1)) ? in(1) : in(0);
        for (std::size_t i = 0; i < list.size(); ++i) {
          const auto has_extent = [&](dimension_id other) {
            return factors_.extent(other) == factors_.extent(list[i]);
          };
          const auto* const other =
              i < model.size() && has_extent(model[i]) ? model.begin() + i : first_where(model, has_extent);
          if (other != model.end()) factors_.join(list[i], *other);
        }
      }
    }
    // A square matrix stays square.
    if (in(0).size() >= 2) factors_.join(in(0)[in(0).size() - 1], in(0)[in(0).size() - 2]);
  }

 private:
  ordered_set<array_id> split_results_;
  ordered_map<array_id, std::pair<dimension_id, dimension_id>> square_qrs_;  // by result, its m and k
};

}  // namespace detail
HIGHWATER_DETAIL_END
