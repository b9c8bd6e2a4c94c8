// Joins a module's rows to a dump's values, and answers the graph's queries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "../../input/shared/protos.hpp"
#include "../shared/graph_data.hpp"
#include "../shared/xla_internals.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The values are taken in the order of their text, which is the fast one. Without the module, an instruction has the
// text that the dump prints with them. Returns each use of a value.
inline lean_vector<xla::edge> join_values(const xla::document& doc, graph_data& data) {
  data.definitions.resize(doc.values().size());
  lean_vector<xla::node_id> readers(xla_internals::program(doc).mentions.size());
  const auto reader_of = [&](const mention& use) -> xla::node_id& {
    return readers[static_cast<std::size_t>(&use - xla_internals::program(doc).mentions.data())];
  };
  for (const xla::value_entry& item : doc.values()) data.definitions[doc.place_of(item)] = data.node_named(item.name);
  for (const std::uint32_t place : xla_internals::program(doc).by_id) {
    const xla::value_entry& item = doc.values()[place];
    for (const mention& use : xla_internals::uses(doc, item)) reader_of(use) = data.node_named(use.name());
    xla::node& maker = data[data.definitions[xla::value_place{place}]];
    if (!maker.opcode.empty()) continue;
    maker.instruction = item.instruction;
    maker.opcode = maker.instruction.opcode();
  }
  lean_vector<xla::edge> edges;
  edges.reserve(readers.size());
  for (const xla::value_entry& item : doc.values()) {
    for (const mention& use : xla_internals::uses(doc, item)) {
      xla::edge& added = edges.emplace_back();
      added.value = doc.place_of(item);
      added.reader = reader_of(use);
      added.operand = use.operand;
    }
  }
  return edges;
}

inline xla::graph read_graph(const xla::document& doc) {
  std::unique_ptr<graph_data> data(xla_internals::program(doc).parsed_module.exchange(nullptr));
  if (!data) {
    data = std::make_unique<graph_data>();
    if (doc.input().module_text && !is_proto(doc.input().module_text->text()))
      static_cast<void>(text_reader(data->hlo).read_outline(doc.input().module_text->text()));  // errors were reported
  }
  const lean_vector<xla::edge> edges = join_values(doc, *data);
  // If a name comes twice, its first step stays.
  for (std::uint32_t step = 0; step < doc.schedule().size(); ++step) {
    xla::node& op = (*data)[data->node_named(doc.schedule()[step])];
    op.step = op.step.value_or(step);
  }
  data->results = {data->size(), [&data](const auto& add) {
                     for (const xla::value_place value : data->definitions.ids()) add(data->definitions[value], value);
                   }};
  data->inputs = {data->size(), [&edges](const auto& add) {
                    for (const xla::edge& item : edges) add(item.reader, item);
                  }};
  data->readers = {doc.values().size(), [&edges](const auto& add) {
                     for (const xla::edge& item : edges) add(item.value, item);
                   }};
  return xla::graph(std::move(data));
}

}  // namespace detail

namespace xla {

HIGHWATER_DETAIL_API graph::graph(std::unique_ptr<const detail::graph_data> data) : data_(std::move(data)) {}
HIGHWATER_DETAIL_API graph::~graph() = default;
HIGHWATER_DETAIL_API std::size_t graph::size() const noexcept { return data_->size(); }
HIGHWATER_DETAIL_API const node& graph::operator[](node_id id) const noexcept { return (*data_)[id]; }
HIGHWATER_DETAIL_API const computation& graph::operator[](computation_id id) const noexcept { return data_->hlo[id]; }
HIGHWATER_DETAIL_API maybe<node_id> graph::find(std::string_view name) const { return data_->find(name); }
HIGHWATER_DETAIL_API maybe<computation_id> graph::entry() const noexcept { return data_->hlo.entry; }

HIGHWATER_DETAIL_API maybe<computation_id> graph::find_computation(std::string_view name) const {
  return data_->hlo.find_computation(name);
}

HIGHWATER_DETAIL_API std::vector<maybe<node_id>> graph::operands(node_id id) const {
  std::vector<maybe<node_id>> found;
  for (const operand_view operand : (*this)[id].instruction.operands())
    found.push_back(find(detail::cursor(operand.name()).take_until('#')));
  return found;
}

HIGHWATER_DETAIL_API std::vector<computation_id> graph::callees(node_id id) const {
  if (!data_->is_in_module(id)) return {};
  const detail::items_view<computation_id> all = data_->hlo.callees(data_->hlo[id]);
  return {all.begin(), all.end()};
}

HIGHWATER_DETAIL_API std::vector<instruction_view> graph::instructions(computation_id id) const {
  std::vector<instruction_view> found;
  const detail::hlo_computation& body = data_->hlo[id];
  for (const node_id row : body.instructions) {
    if (!data_->hlo[row].is_implied) found.push_back(data_->hlo[row].instruction);
  }
  if (!body.is_read)
    detail::for_each_line(body.text, [&](const hlo::instruction& line) { found.push_back(line.view()); });
  return found;
}

HIGHWATER_DETAIL_API node_id graph::definition(value_place value) const noexcept { return data_->definitions[value]; }
HIGHWATER_DETAIL_API span<value_place> graph::results(node_id id) const noexcept { return data_->results[id]; }
HIGHWATER_DETAIL_API span<edge> graph::inputs(node_id id) const noexcept { return data_->inputs[id]; }
HIGHWATER_DETAIL_API span<edge> graph::readers(value_place value) const noexcept { return data_->readers[value]; }
HIGHWATER_DETAIL_API const std::vector<donation>& graph::donations() const noexcept { return data_->hlo.donations; }
HIGHWATER_DETAIL_API std::vector<frame> graph::stack(std::uint64_t frame_id) const {
  return data_->hlo.frames.stack(frame_id);
}

}  // namespace xla
HIGHWATER_DETAIL_END
