// By how much each factor grows when some dimensions are given new extents. The change starts at those, and spreads
// along the links to each dimension that has not changed yet.
#pragma once

#include <cstddef>
#include <cstdint>

#include "axes.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Up to here a double holds every whole number.
inline constexpr std::uint64_t most_extent = std::uint64_t{1} << 52;

// A figure is given only if what lies beyond an op with no rule could move it by less than this share.
inline constexpr double lost_share = 0.02;

struct new_extent {
  dimension_id dimension;
  std::uint64_t extent;
};

// One dump can fit several programs. By default this is the likeliest of them.
struct reading {
  // `reshape(n // 256, 256)` and `reshape(4, n // 4)` are alike at 1,024. This many factors are passed over, from the
  // most major, to find the one that grows.
  std::size_t skipped_factors = 0;
  // By factor, whether an argument that stays as it is has it.
  const id_vector<dimension_id, bool>* is_pinned = nullptr;
  // Python can work an extent out from the axis, and the module then shows only a number. These grow by `free_scale`.
  const lean_vector<dimension_id>* free_factors = nullptr;
  std::uint64_t axis_extent = 0;
  double free_scale = 1;

  // Then slices and paddings are taken at their largest too.
  bool is_worst_case() const { return is_pinned != nullptr; }
};

class scaling {
 public:
  scaling(const data_flow& flow, const program_axes& axes, const lean_vector<new_extent>& changes,
          const reading& how = {})
      : axes_(&axes), reading_(how), scales_(axes.factors.size(), 1), lost_at_(axes.factors.size(), no_id) {
    for (const new_extent& change : changes) offer(change.dimension, static_cast<double>(change.extent), 0);
    bool has_settled = spread();
    if (how.free_factors != nullptr && how.free_scale > 1) {
      for (const dimension_id factor : *how.free_factors) grow_free(factor);
      has_settled = spread();
    }
    for (const split_sum& sum : axes.split_sums) {
      const double grown = of_array(sum.array);
      const double whole = (sum.of_halves ? 0.5 : 1) / old_extent(sum.dimension);
      if (grown > 1 && sum.dimension != factor_table::unit && !has_changed(sum.dimension))
        scales_[axes.factors.growing_factor(sum.dimension)] = larger(whole, 1 / grown);
    }
    // What a search that gave up has not reached may grow in any way.
    for (std::size_t i = 0; !has_settled && i < axes.links.size(); ++i) {
      if (has_changed(axes.links[i].from) && !has_changed(axes.links[i].to))
        lost_at_[axes.factors.growing_factor(axes.links[i].to)] = op_id{};
    }
    bool is_lost = !has_settled;
    for (const op_id op : axes.ops_without_rule) is_lost = lose_results(flow, op) || is_lost;
    for (const axis_link& item : axes.links) {
      if (const op_id op = is_lost ? lost_at(item.from) : no_id; op != no_id) lose(item.to, op);
    }
  }

  HIGHWATER_DETAIL_SHARED double of_dimension(dimension_id dimension) const {
    double scale = 1;
    axes_->factors.for_each_factor(dimension, [&](dimension_id factor) { scale *= scales_[factor]; });
    return scale;
  }

  double of_array(array_id array) const {
    double scale = 1;
    for (const dimension_id dimension : axes_->of(array)) scale *= of_dimension(dimension);
    return scale;
  }

  double extent_of(dimension_id dimension) const { return old_extent(dimension) * of_dimension(dimension); }

  // The op with no rule beyond which this array's size cannot be told, if there is one.
  op_id array_lost_at(array_id array) const {
    op_id op = no_id;
    for (const dimension_id dimension : axes_->of(array)) op = smaller(op, lost_at(dimension));
    return op;
  }

 private:
  using link = axis_link::kind;

  static bool is_one(double scale) { return scale >= 1 - 1e-12 && scale <= 1 + 1e-12; }
  double old_extent(dimension_id dimension) const { return static_cast<double>(axes_->factors.extent(dimension)); }
  bool has_changed(dimension_id dimension) const { return !is_one(of_dimension(dimension)); }

  // `unless` lists the traits that keep a dimension as it is. Returns whether it changed.
  HIGHWATER_DETAIL_SHARED bool offer(dimension_id dimension, double extent, unsigned unless) {
    const double scale = larger(extent, 1.0) / old_extent(dimension);
    if (dimension == factor_table::unit || is_one(scale) || has_changed(dimension)) return false;
    dimension_id first = axes_->factors.growing_factor(dimension);
    if ((axes_->factors.traits(first) & unless) != 0) return false;
    std::size_t seen = 0;
    axes_->factors.for_each_factor(dimension, [&](dimension_id factor) {
      const bool may_grow =
          reading_.is_worst_case() && !(*reading_.is_pinned)[factor] && (axes_->factors.traits(factor) & is_count) == 0;
      if (may_grow && seen++ <= reading_.skipped_factors) first = factor;
    });
    scales_[first] = scale;
    return true;
  }

  // The pairs among n points are n², or n(n-1)/2 or the like.
  void grow_free(dimension_id factor) {
    const auto n = static_cast<double>(reading_.axis_extent);
    const double extent = old_extent(factor);
    const bool counts_pairs =
        extent == n * n || extent == n * (n - 1) || 2 * extent == n * (n - 1) || 2 * extent == n * (n + 1);
    if (!has_changed(factor)) scales_[factor] = reading_.free_scale * (counts_pairs ? reading_.free_scale : 1);
  }

  // As for an FFT. A few more elements are a halo, and a whole multiple is a stride or a gather.
  bool pads_to_power_of_two(const axis_link& item) const {
    const std::uint64_t from = axes_->factors.extent(item.from);
    const std::uint64_t to = axes_->factors.extent(item.to);
    return item.how != link::sum && to > from + 16 && (to & (to - 1)) == 0 && to % from != 0;
  }

  bool pass_forwards(std::size_t& place) {
    const axis_link& item = axes_->links[place];
    const double grown = extent_of(item.from) - old_extent(item.from);
    const double in_proportion = old_extent(item.to) * of_dimension(item.from);
    if (reading_.is_worst_case() && grown > 0 && pads_to_power_of_two(item)) {
      double extent = old_extent(item.to);
      while (extent < in_proportion) extent *= 2;
      return offer(item.to, extent, of_argument);
    }
    switch (item.how) {
      case link::offset: return offer(item.to, old_extent(item.to) + grown, 0);
      case link::product:
      case link::proportional: return offer(item.to, in_proportion, 0);
      case link::tail:
        if (reading_.is_worst_case())
          return offer(item.to, larger(in_proportion, old_extent(item.to) + grown), of_argument);
        return offer(item.to, in_proportion, of_argument);
      case link::part: return offer(item.to, in_proportion, of_argument);
      case link::fixed_padding:
        return offer(item.to,
                     larger(old_extent(item.to), reading_.is_worst_case() ? in_proportion : extent_of(item.from)),
                     of_argument);
      case link::least: return offer(item.to, smaller(extent_of(item.from), extent_of(axes_->links[++place].from)), 0);
      case link::shared: return offer(item.to, in_proportion, from_argument);
      case link::sum: break;
    }
    double sum = 0;
    for (; place < axes_->links.size() && axes_->links[place].to == item.to && axes_->links[place].how == link::sum;
         ++place)
      sum += extent_of(axes_->links[place].from);
    --place;
    return offer(item.to, sum, 0);
  }

  // What no argument gave, such as a mask or random bits, has the size that its readers need.
  bool pass_backwards(const axis_link& item) {
    if (!has_changed(item.to) || item.how == link::least) return false;
    const double in_proportion = old_extent(item.from) * of_dimension(item.to);
    if (item.how == link::offset)
      return offer(item.from, old_extent(item.from) + extent_of(item.to) - old_extent(item.to), 0);
    if (item.how == link::product) return offer(item.from, in_proportion, 0);
    const bool is_small_part =
        larger(old_extent(item.from), old_extent(item.to)) > 2.5 * smaller(old_extent(item.from), old_extent(item.to));
    return (item.how == link::proportional || !is_small_part) && offer(item.from, in_proportion, from_argument);
  }

  // Each round goes as far as links lead in one direction. Real programs need three. Returns false if it gave up.
  bool spread() {
    bool changed = true;
    for (int round = 0; changed && round < 16; ++round) {
      changed = false;
      for (std::size_t place = 0; place < axes_->links.size(); ++place) changed = pass_forwards(place) || changed;
      for (std::size_t place = axes_->links.size(); place-- > 0;)
        changed = pass_backwards(axes_->links[place]) || changed;
    }
    return !changed;
  }

  op_id lost_at(dimension_id dimension) const {
    op_id op = no_id;
    axes_->factors.for_each_factor(dimension, [&](dimension_id factor) { op = smaller(op, lost_at_[factor]); });
    return op;
  }

  // A result is found again if it meets an array that is known, as across a residual connection.
  void lose(dimension_id dimension, op_id op) {
    if (has_changed(dimension)) return;
    axes_->factors.for_each_factor(dimension, [&](dimension_id factor) {
      if ((axes_->factors.traits(factor) & from_argument) == 0) lost_at_[factor] = smaller(lost_at_[factor], op);
    });
  }

  bool lose_results(const data_flow& flow, op_id number) {
    const flow_op& op = flow.ops[number];
    bool is_affected = false;
    for (const array_id array : flow.inputs(op)) {
      for (const dimension_id dimension : axes_->of(array))
        is_affected = is_affected || has_changed(dimension) || lost_at(dimension) != no_id;
    }
    for (std::uint32_t i = 0; is_affected && i < op.results.count; ++i) {
      for (const dimension_id dimension : axes_->of(op.results[i])) lose(dimension, number);
    }
    return is_affected;
  }

  const program_axes* axes_;
  reading reading_;                         // read only by the constructor
  id_vector<dimension_id, double> scales_;  // by factor
  id_vector<dimension_id, op_id> lost_at_;  // by factor
};

}  // namespace detail
HIGHWATER_DETAIL_END
