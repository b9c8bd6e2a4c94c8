#include <string>

#include "../support/plans.hpp"

namespace {

std::string operands_of(const hw::xla::graph& graph, const char* name) {
  std::string text;
  for (const auto id : graph.operands(*graph.find(name))) text += support::join(id ? graph[*id].name : "?", " ");
  return text;
}

TEST(Graph, KnowsOperandsComputationsAndAliases) {
  const auto doc = std::get<hw::xla::document>(support::open_data("scan_mlp"));
  const hw::xla::graph& graph = doc.graph();
  EXPECT_EQ(operands_of(graph, "tuple.6"),
            "copy.4 copy.34 get-tuple-element.69 get-tuple-element.71 get-tuple-element.70 weights.1 ");
  const hw::xla::node_id loop = *graph.find("while.13");
  EXPECT_EQ(graph[loop].computation, graph.entry());
  EXPECT_EQ(graph[loop].step, 30U);
  const auto callees = graph.callees(loop);
  ASSERT_EQ(callees.size(), 2U);
  const hw::xla::computation& body = graph[callees[1]];
  EXPECT_EQ(body.name, "region_0.4");
  EXPECT_EQ(body.caller, loop);
  EXPECT_EQ(graph[*body.root].name, "tuple.10");
  EXPECT_EQ(graph[*graph.find("copy.15")].computation, callees[1]);
  EXPECT_EQ(graph[*graph.find("x.1")].instruction.attribute("sharding"), "{replicated}");
  EXPECT_EQ(graph.instructions(graph.callees(*graph.find("loop_broadcast_fusion.1")).at(0)).back().opcode(), "tuple");
  ASSERT_EQ(graph.donations().size(), 1U);
  EXPECT_EQ(graph.donations()[0].output.raw(), "{0}");
  EXPECT_EQ(graph.donations()[0].parameter, 0U);
}

TEST(Graph, JoinsValuesToTheirMakersAndReadersWithoutTheModuleText) {
  const hw::xla::document doc(support::fixture("xla/2026.txt"));
  const hw::xla::graph& graph = doc.graph();
  const hw::xla::value_place reduced = doc.place_of(doc.values().at(7));
  EXPECT_EQ(graph[graph.definition(reduced)].opcode, "all-reduce");
  std::string readers;
  for (const hw::xla::edge& use : graph.readers(reduced))
    readers += support::join(graph[use.reader].name, ":", use.operand, " ");
  EXPECT_EQ(readers, "offload:0 update:12 ");
  const auto inputs = graph.inputs(*graph.find("kernel"));
  ASSERT_EQ(inputs.size(), 1U);
  EXPECT_EQ(name_of(doc[inputs.begin()->value]), "state{1,0}");
  EXPECT_EQ(*graph.results(*graph.find("all-reduce")).begin(), reduced);
  EXPECT_EQ(operands_of(graph, "kernel"), "? ");
  EXPECT_FALSE(graph.entry());
}

}  // namespace
