// What lies behind an `xla::graph`: the module's rows, and what joins them to the dump's values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../../program/module/text_reader.hpp"
#include "../../support/made_once.hpp"
#include "../xla_graph.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct graph_data {
  hlo_module hlo;  // its outline's instructions are the first nodes

  // The other nodes: what the dump names and the module lacks. Without the module that is all of them.
  lean_vector<xla::node> others;
  key_index other_names;

  id_vector<xla::value_place, xla::node_id> definitions;
  grouped_items<xla::node_id, xla::value_place> results;
  grouped_items<xla::node_id, xla::edge> inputs;
  grouped_items<xla::value_place, xla::edge> readers;

  static const graph_data& of(const xla::graph& graph) { return *graph.data_; }

  std::size_t size() const { return hlo.outline_size + others.size(); }
  bool is_in_module(xla::node_id id) const { return index_of(id) < hlo.outline_size; }
  xla::node& operator[](xla::node_id id) {
    return is_in_module(id) ? hlo.instructions[id] : others[index_of(id) - hlo.outline_size];
  }
  const xla::node& operator[](xla::node_id id) const {
    return is_in_module(id) ? hlo[id] : others[index_of(id) - hlo.outline_size];
  }

  // With the bodies of its fusions, which are read now if they were not before.
  const hlo_module& whole_module() const {
    if (hlo.has_bodies || !hlo.entry || hlo[*hlo.entry].text.empty()) return hlo;
    return whole_.get([this] {
      hlo_module whole = hlo;
      text_reader(whole).read_bodies();
      return whole;
    });
  }

  maybe<xla::node_id> find(std::string_view name) const {
    maybe<std::uint32_t> row = hlo.outline_names.find(name);
    if (!row) row = other_names.find(name);
    return row ? maybe(xla::node_id{*row}) : nothing;
  }

  // Adds a node if the name has none.
  xla::node_id node_named(std::string_view name) {
    const maybe<std::uint32_t> known = hlo.outline_names.find(name);
    const std::uint32_t row = known ? *known : other_names.row_for(name, size());
    if (row == size()) others.emplace_back().name = name;
    return xla::node_id{row};
  }

 private:
  made_once<hlo_module> whole_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
