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
  name_index names;  // by node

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
    const maybe<std::uint32_t> row = names.find(name);
    return row ? maybe(xla::node_id{*row}) : nothing;
  }

  // Adds a node for each name that has none.
  lean_vector<xla::node_id> nodes_named(items_view<std::string_view> wanted) {
    lean_vector<xla::node_id> found;
    found.reserve(wanted.size());
    for (const std::uint32_t row : names.rows_for(wanted)) {
      if (row == size()) others.emplace_back().name = wanted[found.size()];
      found.push_back(xla::node_id{row});
    }
    return found;
  }

  // Once the outline is read.
  void list_names(std::size_t expected_nodes) {
    names.reserve(larger(expected_nodes, hlo.outline_size));
    while (names.size() < hlo.outline_size) names.add(hlo[instruction_id{names.size()}].name);
  }

 private:
  made_once<hlo_module> whole_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
