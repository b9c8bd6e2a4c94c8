// The axes that are worth a person's look, and how much of the peak grows with each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "../predict.hpp"
#include "axis_names.hpp"
#include "planned_peak.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline lean_vector<new_extent> extents_for(const axis_members& members, std::uint64_t extent) {
  lean_vector<new_extent> changes;
  for (const argument_dimension& member : members) changes.push_back({member.dimension, extent});
  return changes;
}

class axis_lister {
 public:
  // `written` is null without live ranges.
  axis_lister(derived& dump, const axis_names& names, const written_program* written)
      : dump_(dump), model_(dump.model()), names_(names), is_timed_(written != nullptr) {
    if (written == nullptr) return;
    for_each_at_peak(dump.doc, written->start(), written->need(), [&](buffer_id id, double size) {
      if (const array_id array = written->start().labels[id].shape_source; array != no_id)
        at_peak_.push_back({array, size});
    });
  }

  // `scales` is the change that was asked for. A model has hundreds of axes in its weights, and each costs a pass.
  std::vector<program_axis> list(const scaling& scales) {
    constexpr std::size_t most[] = {12, 4};           // of the data, and of the weights
    constexpr std::uint64_t negligible_parts = 1000;  // of the need, of which less than one grows
    std::size_t counts[2] = {};
    ordered_set<axis_names::identity> listed;
    std::vector<program_axis> axes;
    for (const candidate& next : candidates()) {
      const std::size_t group = next.is_weight ? 1 : 0;
      if (counts[group] == most[group] || listed.count(names_.identity_of(next.member.dimension)) != 0) continue;
      ++counts[group];
      program_axis& axis = axes.emplace_back();
      axis.name = next.is_batch ? "batch" : names_.short_name(next.member);
      const auto named = names_.find(axis.name);
      const axis_members members = named ? *named : axis_members{next.member};
      for (const argument_dimension& member : members) listed.insert(names_.identity_of(member.dimension));
      axis.extent = names_.extent_of(next.member);
      axis.is_batch = next.is_batch;
      axis.is_of_weights = next.is_weight;
      if (const std::uint64_t extent = rounded(scales.extent_of(next.member.dimension)); extent != axis.extent)
        axis.new_extent = extent;
      axis.arguments.push_back(next.member.name());
      add_arguments(members, axis);
      if (is_timed_) measure(members, axis);
      // Such as the two words of a random key.
      const bool is_negligible = axis.linear_bytes && (*axis.linear_bytes + *axis.squared_bytes).count() <
                                                          dump_.doc.device_bytes_read()->count() / negligible_parts;
      if (is_negligible && axes.size() > 1 && !axis.new_extent) axes.pop_back();
    }
    sort_items(axes, [](const program_axis& a, const program_axis& b) {
      const auto size = [](const program_axis& axis) {
        return ~(axis.linear_bytes.value_or(bytes{}) + axis.squared_bytes.value_or(bytes{})).count();
      };
      return is_before({!a.is_batch, a.is_of_weights, size(a)}, {!b.is_batch, b.is_of_weights, size(b)});
    });
    return axes;
  }

 private:
  struct candidate {
    argument_dimension member;
    bool is_batch;
    bool is_weight;  // some weight has it, and this argument is no input
    std::uint64_t size;
  };

  // Each axis goes by the first argument here that has it: the data's before a weight's, and that before its
  // optimizer's.
  lean_vector<candidate> candidates() const {
    const factor_table& factors = model_.axes().factors;
    id_vector<dimension_id, double> sizes(factors.size());
    for (const auto& [array, size] : at_peak_) {
      for (const dimension_id dimension : model_.axes().of(array))
        factors.for_each_factor(dimension, [&, more = size](dimension_id factor) { sizes[factor] += more; });
    }
    id_vector<dimension_id, bool> of_weight(factors.size());
    names_.for_each_dimension([&](const argument_dimension& member) {
      if (is_of_weights(dump_.roles().of(*member.argument->item)))
        factors.for_each_factor(member.dimension, [&](dimension_id factor) { of_weight[factor] = true; });
    });
    lean_vector<candidate> all;
    names_.for_each_dimension([&](const argument_dimension& member) {
      const axis_names::identity axis = names_.identity_of(member.dimension);
      all.push_back({member, names_.is_batch(member),
                     of_weight[axis.first] && dump_.roles().of(*member.argument->item) != role::input,
                     rounded(sizes[axis.first])});
    });
    const auto rank = [this](const candidate& item) -> std::uint64_t {
      const role kind = dump_.roles().of(*item.member.argument->item);
      return kind == role::optimizer_state ? 3 : kind == role::parameter ? 2 : kind == role::cache ? 1 : 0;
    };
    sort_items(all, [&](const candidate& a, const candidate& b) {
      return is_before({!a.is_batch, ~a.size, rank(a), ~a.member.argument->item->size.count()},
                       {!b.is_batch, ~b.size, rank(b), ~b.member.argument->item->size.count()});
    });
    return all;
  }

  void add_arguments(const axis_members& members, program_axis& axis) const {
    const ordered_set<axis_names::identity> meant = names_.identities_of(members);
    names_.for_each_dimension([&](const argument_dimension& other) {
      if (meant.count(names_.identity_of(other.dimension)) == 0) return;
      if (other.name() != axis.arguments.front()) axis.arguments.push_back(other.name());
      const number_list tiles = model_.flow(model_.flow.maker(other.argument->row), shards);
      if (other.place < tiles.size()) axis.shards = larger(axis.shards, tiles[other.place]);
    });
  }

  // Doubled, an array that has the axis once takes twice the bytes, and one that has it twice four times. The bounds
  // lie in between.
  void measure(const axis_members& members, program_axis& axis) const {
    const scaling doubled(model_.flow, model_.axes(), extents_for(members, saturating_add(axis.extent, axis.extent)));
    double linear = 0;
    double squared = 0;
    double lost = 0;
    for (const auto& [array, size] : at_peak_) {
      const double scale = doubled.of_array(array);
      if (scale > 1.4) (scale > 2.8 ? squared : linear) += size;
      if (doubled.array_lost_at(array) != no_id) lost += size;
    }
    if (lost > lost_share * static_cast<double>(dump_.doc.device_bytes_read()->count())) return;
    axis.linear_bytes = bytes{rounded(linear)};
    axis.squared_bytes = bytes{rounded(squared)};
  }

  derived& dump_;
  program_model& model_;
  const axis_names& names_;
  bool is_timed_;
  lean_vector<std::pair<array_id, double>> at_peak_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
