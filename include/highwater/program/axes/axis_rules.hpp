// One rule for each kind of op, which gives its results their dimensions and joins those of its operands.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "../../support/algorithms.hpp"
#include "../../support/ordered_map.hpp"
#include "../flow/index_arrays.hpp"
#include "matmul_axes.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class axis_finder : matmul_axes {
 public:
  // With `inside`, by array, only the ops that read or make such an array are followed, and any other operand has new
  // dimensions at each use. So the queries and the keys of self-attention have different lengths there.
  axis_finder(const data_flow& flow, program_axes& axes, const id_vector<array_id, bool>* inside = nullptr)
      : matmul_axes(flow, axes), inside_(inside), counter_(flow.arrays.size(), no_id) {}

  void run() {
    axes_.range_of_array.reserve(flow_.arrays.size());
    axes_.range_of_use.resize(flow_.operands.size());
    axes_.all_dimensions.reserve(inside_ == nullptr ? 4 * flow_.arrays.size() : 0);
    factors_.reserve(inside_ == nullptr ? 3 * flow_.arrays.size() : 0);
    for (const flow_op& op : flow_.ops) note_split_sum(op);
    for (const flow_op& op : flow_.ops) {
      if (inside_ != nullptr && !touches_inside(op)) {
        axes_.range_of_array.resize(axes_.range_of_array.size() + op.results.count);
        continue;
      }
      start(op);
      if (!out_.empty() && (!in_.empty() || op.kind == op_kind::argument)) apply_rule();
      finish();
    }
    for (const flow_op& op : flow_.ops) {
      if (op.kind == op_kind::loop_state) join_all(axes_.of(op.results.first), axes_.of(flow_.inputs(op)[1]));
    }
    if (inside_ == nullptr) join_mapped_outputs();
    for (const auto& [a, b] : factors_.equal_products) axes_.links.push_back({link::product, a, b});
    // The classes are few, so what follows finds them in the cache.
    for (dimension_id& dimension : axes_.all_dimensions) dimension = factors_.find(dimension);
  }

 private:
  static constexpr std::uint64_t most_views = 4;

  bool touches_inside(const flow_op& op) const {
    const auto is_inside = [this](array_id array) { return (*inside_)[array]; };
    return any_in(op.results, is_inside) || any_in(flow_.inputs(op), is_inside);
  }

  // `vmap` broadcasts a result that is the same for every row, such as a Kalman filter's covariance. Nothing ties its
  // first dimension to the rows, except that all the other results start with them.
  void join_mapped_outputs() {
    lean_vector<dimension_id> repeated;
    dimension_id rows = no_id;
    for (const array_id array : flow_.outputs) {
      if (axes_.of(array).empty()) return;
      const dimension_id first = axes_.of(array)[0];
      if (!is_given(first) && flow_.maker(source_of(flow_, array)).kind == op_kind::broadcast) {
        repeated.push_back(first);
      } else if (rows == no_id) {
        rows = first;
      } else if (!factors_.is_same(rows, first)) {
        return;
      }
    }
    if (rows == no_id) return;
    for (const dimension_id first : repeated) factors_.join(first, rows);
  }

  void apply_rule() {
    switch (op_->kind) {
      case op_kind::argument:
        for (const list_place result : out_) {
          for (const dimension_id dimension : view(result)) factors_.mark(dimension, of_argument | from_argument);
        }
        return;
      case op_kind::loop_state:
      case op_kind::merge:
      case op_kind::multiply:
      case op_kind::elementwise:
      case op_kind::along: return all_alike();
      case op_kind::copy: return pair_up(nothing);
      case op_kind::collective: return collective();
      case op_kind::all_to_all: return all_to_all();
      case op_kind::ragged_all_to_all: return ragged_all_to_all();
      case op_kind::batch_norm: return batch_norm();
      case op_kind::window: return window();
      case op_kind::top_k: return each_result_follows(in(0), nothing);
      case op_kind::broadcast: return place_by(in(0), out(0), attribute_of(dimensions));
      case op_kind::transpose: return place_by(out(0), in(0), attribute_of(dimensions));
      case op_kind::reshape: return reshape(false);
      case op_kind::bitcast: return reshape(true);
      case op_kind::reduce: return reduce();
      case op_kind::slice: return slice();
      case op_kind::dynamic_slice: return dynamic_slice();
      case op_kind::dynamic_update_slice: return dynamic_update_slice();
      case op_kind::pad: return pad();
      case op_kind::concatenate: return concatenate();
      case op_kind::gather: return gather_or_scatter(in(0), 1, out(0));
      case op_kind::scatter: return scatter();
      case op_kind::dot: return dot();
      case op_kind::convolution: return convolution(in(0), in(1), out(0));
      case op_kind::convolution_of_input: return convolution(out(0), in(1), in(0));
      case op_kind::convolution_of_kernel: return convolution(in(0), out(0), in(1));
      case op_kind::attention: return attention();
      case op_kind::solver: return solver();
      default: return no_rule();
    }
  }

  // Each result starts with new dimensions. XLA merges equal iotas, zeros and masks, whatever they are for, so a
  // dimension that no argument gave must not join its readers to one another: each gets its own, by a link.
  void start(const flow_op& op) {
    op_ = &op;
    scratch_.clear();
    in_.clear();
    out_.clear();
    for (const array_id array : flow_.inputs(op)) {
      if (array >= op.results.first || (op.kind == op_kind::loop_state && !in_.empty())) break;
      if (inside_ != nullptr && !(*inside_)[array]) {
        in_.push_back({narrow(scratch_.size()), flow_.shape(array).extents.count});
        for (const std::uint64_t extent : flow_.extents(array)) scratch_.push_back(factors_.add(extent, from_argument));
        continue;
      }
      in_.push_back({narrow(scratch_.size()), axes_.range_of_array[array].count});
      for (dimension_id dimension : axes_.of(array)) {
        if (inside_ == nullptr && flow_.readers(array).size() > 1 && dimension != factor_table::unit &&
            !is_given(dimension)) {
          axes_.links.push_back({link::shared, dimension, factors_.add(factors_.extent(dimension))});
          dimension = axes_.links.back().to;
        }
        scratch_.push_back(op.kind == op_kind::elementwise ? triangle_of_qr(array, dimension) : dimension);
      }
    }
    for (std::size_t k = 0; k < in_.size(); ++k) note_use(k);
    for (std::uint32_t i = 0; i < op.results.count; ++i) {
      const number_list extents = flow_.extents(op.results[i]);
      out_.push_back({narrow(scratch_.size()), narrow(extents.size())});
      // Most ops keep their first operand's dimensions, and new ones would only be joined to those.
      const bool keeps = (is_arithmetic(op.kind) || op.kind == op_kind::copy) && op.results.count == 1 &&
                         in(0).size() == extents.size();
      for (std::size_t k = 0; k < extents.size(); ++k)
        scratch_.push_back(keeps && factors_.extent(in(0)[k]) == extents[k] ? in(0)[k] : factors_.add(extents[k]));
    }
  }

  void note_use(std::size_t operand) {
    list_place& range = axes_.range_of_use[op_->operands.first + operand];
    range = axes_.range_of_array[flow_.inputs(*op_)[operand]];
    bool is_same = range.count == in(operand).size();
    for (std::uint32_t i = 0; is_same && i < range.count; ++i)
      is_same = axes_.all_dimensions[range.first + i] == in(operand)[i];
    if (is_same) return;
    range = {narrow(axes_.all_dimensions.size()), in_[operand].count};
    axes_.all_dimensions.append(in(operand).begin(), in(operand).end());
  }

  void finish() {
    for (const list_place result : out_) {
      axes_.range_of_array.push_back({narrow(axes_.all_dimensions.size()), result.count});
      for (const dimension_id dimension : view(result)) axes_.all_dimensions.push_back(factors_.find(dimension));
    }
    if (out_.size() == 1 && flow_.shape(op_->results.first).elements == 1)
      counter_[op_->results.first] = find_counter();
  }

  void all_alike() {
    for (const list_place operand : in_) {
      if (operand.count == out_[0].count) join_all(out(0), view(operand));
    }
    for (std::size_t i = 1; i < out_.size(); ++i) join_all(out(i), out(0));
    if (out_.size() > 1) let_workspace_grow_with(out_[0]);
  }

  // XLA combines unrelated collectives into one, whose results go with their operands in order.
  void pair_up(maybe<link> otherwise) {
    for (std::size_t k = 0; k < out_.size(); ++k) {
      for (std::size_t i = 0; i < out(k).size(); ++i) follow(at(in(k), i), out(k)[i], otherwise);
    }
  }

  bool mark_devices(dimension_id dimension) {
    const bool counts_devices = flow_.devices % factors_.extent(dimension) == 0;
    factors_.mark(dimension, counts_devices ? is_count | from_argument : 0);
    return counts_devices;
  }

  void collective() {
    pair_up(link::proportional);
    for (std::size_t k = 0; k < out_.size(); ++k) {
      for (std::size_t i = 0; i < out(k).size(); ++i) {
        if (at(in(k), i) == factor_table::unit || out(k)[i] == factor_table::unit)
          mark_devices(larger(at(in(k), i), out(k)[i]));
      }
    }
  }

  // The devices are a part of one axis before, and of another after.
  void all_to_all() {
    for (std::size_t k = 0; k < out_.size(); ++k) {
      for (std::size_t i = 0; i < out(k).size(); ++i) {
        const bool swaps = attribute_of(dimensions).has(i) && mark_devices(at(in(k), i)) && mark_devices(out(k)[i]);
        if (!swaps) follow(at(in(k), i), out(k)[i], link::proportional);
      }
    }
  }

  // It overwrites its second operand with rows of the first.
  void ragged_all_to_all() {
    join_all(out(0), in(1));
    for (std::size_t i = 1; i < out(0).size(); ++i) factors_.join(out(0)[i], at(in(0), i));
    if (!out(0).empty()) follow(at(in(0), 0), out(0)[0], link::part);
  }

  // Each array is like the first operand, or has one number for each feature.
  void batch_norm() {
    const lean_vector<dimension_id> features = picked(in(0), attribute_of(dimensions));
    for (const lean_vector<list_place>* side : {&in_, &out_}) {
      for (const list_place array : *side) join_all(view(array), array.count == in(0).size() ? in(0) : view(features));
    }
  }

  void window() {
    each_result_follows(in(0), link::proportional);
    for (std::size_t k = 1; k < in_.size(); ++k) {
      for (std::size_t i = 0; i < in(k).size(); ++i) follow(at(in(0), i), in(k)[i], link::proportional);
    }
  }

  // Dimension i of `each` is dimension `places[i]` of `among`.
  void place_by(dimensions_view each, dimensions_view among, number_list places) {
    for (std::size_t i = 0; i < each.size() && i < places.size(); ++i) factors_.join(each[i], at(among, places[i]));
  }

  // A bitcast keeps the order in memory, and a reshape the logical one.
  void reshape(bool by_layout) {
    const array_id arrays[2] = {flow_.inputs(*op_)[0], op_->results.first};
    // A bitcast between types of different widths has one more dimension on one side, the most minor.
    lean_vector<dimension_id> lists[2];
    for (std::size_t side = 0; side < 2; ++side) {
      const dimensions_view list = side == 0 ? in(0) : out(0);
      const number_list order = flow_.minor_to_major(arrays[side]);
      if (list.size() != order.size()) return no_rule();
      for (std::size_t i = 0; i < order.size(); ++i)
        lists[side].push_back(at(list, by_layout ? order[i] : order.size() - 1 - i));
    }
    factors_.join_products(std::move(lists[1]), std::move(lists[0]));
  }

  void reduce() {
    for (std::size_t k = 1; k < out_.size(); ++k) join_all(in(k), in(0));
    const lean_vector<dimension_id> kept = without(in(0), attribute_of(dimensions));
    for (const list_place result : out_) join_all(view(result), view(kept));
  }

  // A slice that is exactly one piece of a concatenation is that piece again, as with `ravel_pytree`.
  // The first few after a sort are a top-k, which stays as it is.
  void slice() {
    const op_kind source = flow_.maker(flow_.inputs(*op_)[0]).kind;
    const number_list starts = attribute_of(slice_starts);
    for (std::size_t i = 0; i < out(0).size() && i < starts.size(); ++i) {
      const dimension_id whole = at(in(0), i);
      const dimension_id part = out(0)[i];
      const auto piece = pieces_.find({factors_.concatenation(whole), starts[i]});
      const bool is_piece = piece != pieces_.end() && factors_.extent(piece->second) == factors_.extent(part);
      const bool is_top_k = source == op_kind::along && factors_.extent(part) * 16 <= factors_.extent(whole);
      const bool is_tail =
          starts[i] + factors_.extent(part) == factors_.extent(whole) && starts[i] != factors_.extent(part);
      if (!is_top_k)
        is_piece ? factors_.join(part, piece->second) : follow(whole, part, is_tail ? link::tail : link::part);
      if (part == factor_table::unit && factors_.extent(whole) <= most_views) factors_.mark(whole, is_count);
    }
  }

  void concatenate() {
    const number_list along = attribute_of(dimensions);
    const dimension_id whole = along.empty() ? factor_table::unit : at(out(0), along[0]);
    if (whole != factor_table::unit) factors_.concatenation(whole) = op_->results.first;
    std::uint64_t start = 0;
    for (const list_place operand : in_) {
      join_all(out(0), view(operand));
      if (whole == factor_table::unit) continue;
      const dimension_id piece = at(view(operand), along[0]);
      add_link(link::sum, piece, whole);
      pieces_[{op_->results.first, std::exchange(start, start + factors_.extent(piece))}] = piece;
    }
  }

  void pad() {
    for (std::size_t i = 0; i < out(0).size(); ++i) {
      const bool at_most_doubles = factors_.extent(out(0)[i]) / 2 <= factors_.extent(at(in(0), i)) + 1;
      // A transposed convolution puts zeros between the elements, and its result grows by that stride.
      const bool follows = at_most_doubles || attribute_of(dilated_dimensions).has(i);
      follow(at(in(0), i), out(0)[i], follows ? link::part : link::fixed_padding);
    }
  }

  // The loop whose counter this scalar is computed from, if it is computed from nothing else but constants.
  loop_id find_counter() const {
    const items_view<array_id> inputs = flow_.inputs(*op_);
    if (op_->kind == op_kind::loop_state) {
      if (inputs[1] == op_->results.first) return counter_[inputs[0]];  // an outer loop's, passed through this one
      return flow_.shape(op_->results.first).is_floating ? no_id : op_->loop;
    }
    loop_id found = no_id;
    for (const array_id array : inputs) {
      if (flow_.shape(array).elements != 1) return no_id;
      if (counter_[array] != no_id) found = found == no_id ? counter_[array] : larger(found, counter_[array]);
    }
    return found;
  }

  // All that one loop's counter indexes, at one extent, is as long as its trips. So a `scan`'s outputs grow with its
  // inputs.
  bool index_by_counter(dimension_id dimension, std::size_t index_operand) {
    const loop_id loop = index_operand < in_.size() ? counter_[flow_.inputs(*op_)[index_operand]] : no_id;
    if (loop == no_id) return false;
    factors_.mark(dimension, is_trips);
    factors_.join(dimension, trips_.try_emplace({loop, factors_.extent(dimension)}, dimension).first->second);
    return true;
  }

  void dynamic_slice() {
    for (std::size_t i = 0; i < out(0).size(); ++i) {
      const dimension_id whole = at(in(0), i);
      if (factors_.extent(whole) != factors_.extent(out(0)[i]) && index_by_counter(whole, 1 + i)) continue;
      if (out(0)[i] == factor_table::unit) mark_devices(whole);  // each device takes its own
      follow(whole, out(0)[i], link::part);
    }
  }

  void dynamic_update_slice() {
    join_all(out(0), in(0));
    join_all(out(0), in(1));
    for (std::size_t i = 0; i < out(0).size(); ++i) {
      if (factors_.extent(out(0)[i]) != factors_.extent(at(in(1), i))) index_by_counter(out(0)[i], 2 + i);
    }
  }

  // Indices that no argument gave, and that cover an axis up to 8 times, cut it into frames. A longer axis has more.
  void follow_frames(dimensions_view table, std::size_t place, dimensions_view indices) {
    if (attribute_of(indexed_dimensions).size() != 1 || !attribute_of(indexed_dimensions).has(place) ||
        indices.empty() || !is_given(table[place]) ||
        any_in(indices, [this](dimension_id dimension) { return is_given(dimension); }))
      return;
    const std::uint64_t read =
        multiply(flow_.shape(flow_.inputs(*op_)[1]).elements, window_extent(flow_, *op_, place)).value_or(largest);
    const std::uint64_t extent = factors_.extent(table[place]);
    if (indices[0] != factor_table::unit && read >= extent / 2 && read / 8 <= extent)
      add_link(link::part, table[place], indices[0]);
  }

  // `slices` is what a gather makes, or a scatter takes: the indices' dimensions, and a window of the table for each.
  void gather_or_scatter(dimensions_view table, std::size_t index_operand, dimensions_view slices) {
    const dimensions_view indices = in(index_operand);
    const number_list windows = attribute_of(window_dimensions);
    join_all(view(without(slices, windows)), view(without(indices, attribute_of(index_dimension))));
    join_all(view(picked(slices, windows)),
             view(without(table, attribute_of(collapsed_dimensions), attribute_of(operand_batch))));
    join_all(view(picked(table, attribute_of(operand_batch))), view(picked(indices, attribute_of(index_batch))));
    for (std::size_t i = 0; i < table.size(); ++i) {
      const maybe<sub_axis> own = own_row_index(flow_, *op_, i);
      if (!own && op_->kind == op_kind::gather) follow_frames(table, i, indices);
      if (!own || own->place >= indices.size()) continue;
      const std::uint64_t outer = factors_.extent(indices[own->place]) / own->inner / own->extent;
      factors_.join_products({factors_.add(own->inner), table[i], factors_.add(outer)}, {indices[own->place]});
    }
  }

  void scatter() {
    for (std::size_t k = 0; k < out_.size(); ++k) {
      join_all(out(k), in(k));
      gather_or_scatter(in(k), out_.size(), in(out_.size() + 1 + k));
    }
  }

  const id_vector<array_id, bool>* inside_;
  id_vector<array_id, loop_id> counter_;                                // by array
  ordered_map<std::pair<loop_id, std::uint64_t>, dimension_id> trips_;  // by loop and extent
  ordered_map<std::pair<array_id, std::uint64_t>, dimension_id>
      pieces_;  // by a concatenation's result, and where the piece starts
};

inline program_axes find_axes(const data_flow& flow) {
  program_axes axes;
  axis_finder(flow, axes).run();
  return axes;
}

}  // namespace detail
HIGHWATER_DETAIL_END
