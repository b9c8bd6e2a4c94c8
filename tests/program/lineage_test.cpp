#include <cstdint>
#include <string>

#include "../support/programs.hpp"

namespace {

// `marked` says whether ops have the names that JAX gives them. PyTorch/XLA's have none.
std::string training_step(bool marked) {
  const std::string forward = marked ? ", metadata={op_name=\"jit(f)/jvp()/dot_general\"}" : "";
  const std::string backward = marked ? ", metadata={op_name=\"jit(f)/transpose(jvp())/dot_general\"}" : "";
  const auto dot = [](const char* name, const char* operands, int left, int right, const std::string& metadata) {
    return support::join("\n  %", name, " = f32[8,8]{1,0} dot(", operands, "), lhs_contracting_dims={", left,
                         "}, rhs_contracting_dims={", right, "}", metadata);
  };
  return R"(
  %w1 = f32[8,8]{1,0} parameter(0)
  %w2 = f32[8,8]{1,0} parameter(1)
  %moment = f32[8,8]{1,0} parameter(2)
  %x = f32[8,8]{1,0} parameter(3))" +
         dot("h", "%x, %w1", 1, 0, forward) + dot("y", "%h, %w2", 1, 0, forward) +
         dot("dh", "%y, %w2", 1, 1, backward) + dot("dw2", "%h, %y", 0, 0, backward) +
         dot("dw1", "%x, %dh", 0, 0, backward) + R"(
  %new_moment = f32[8,8]{1,0} add(%moment, %dw1)
  %new_w1 = f32[8,8]{1,0} subtract(%w1, %new_moment)
  %new_w2 = f32[8,8]{1,0} subtract(%w2, %dw2)
  %out = () tuple(%new_w1, %new_w2, %new_moment))";
}

TEST(Lineage, TellsArraysOfOneShapeApartWithOrWithoutNames) {
  for (const bool marked : {true, false}) {
    support::modelled program(training_step(marked));
    hw::detail::program_model& model = program.model;
    const hw::detail::program_lineage& lineage = model.lineage();
    std::string found;
    for (const char* name : {"w1", "w2", "moment", "x", "h", "dh", "dw1", "dw2"}) {
      const auto array = program[name];
      found += lineage.is_gradient(array)                    ? "gradient "
               : !lineage.is_trained(array)                  ? "- "
               : lineage.has(array, hw::detail::feeds_model) ? "weight "
                                                             : "state ";
    }
    EXPECT_EQ(found, "weight weight state - - - gradient gradient ") << marked;
    EXPECT_EQ(lineage.has_backward_names, marked);
    EXPECT_EQ(model.axes().factors.find(model.data_axes().batch.front()),
              model.axes().factors.find(model.axes().of(program["x"])[0]));
  }
}

TEST(Lineage, ACacheIsWrittenInASliceAndReadWhole) {
  support::modelled program(R"(
  %keys = f32[64,8]{1,0} parameter(0)
  %log = f32[64,8]{1,0} parameter(1)
  %past = f32[64,8]{1,0} parameter(2)
  %q = f32[1,8]{1,0} parameter(3)
  %i = s32[] parameter(4)
  %new_keys = f32[64,8]{1,0} dynamic-update-slice(%keys, %q, %i, %i)
  %new_log = f32[64,8]{1,0} dynamic-update-slice(%log, %q, %i, %i)
  %longer = f32[65,8]{1,0} concatenate(%past, %q), dimensions={0}
  %a = f32[1,64]{1,0} dot(%q, %new_keys), lhs_contracting_dims={1}, rhs_contracting_dims={1}
  %b = f32[1,65]{1,0} dot(%q, %longer), lhs_contracting_dims={1}, rhs_contracting_dims={1}
  %out = () tuple(%new_keys, %new_log, %longer, %a, %b))");
  hw::detail::program_model& model = program.model;
  EXPECT_TRUE(model.lineage().is_cache(program["keys"]));
  EXPECT_TRUE(model.lineage().is_cache(program["past"]));
  EXPECT_FALSE(model.lineage().is_cache(program["log"]));
  EXPECT_FALSE(model.lineage().is_training);
}

TEST(Lineage, GivesTheRolesOfADecoder) {
  support::amounts roles =
      support::amounts_of(support::rows_by(support::open_data("sizes/decoder"), {hw::key::role}).rows);
  EXPECT_EQ(roles["cache"], std::uint64_t{4} * 16 * 2048 * 16 * 128 * 2);
  EXPECT_EQ(roles["parameters"], std::uint64_t{4} * 2048 * 2048 * 2);
}

// Each region of this name, with its matmuls in each pass.
std::string calls_of(const hw::any_document& any, const std::string& name) {
  hw::detail::derived dump(std::get<hw::xla::document>(any));
  const hw::detail::program_regions& regions = dump.model().regions();
  std::string text;
  for (const hw::detail::region& item : regions.all) {
    if (!hw::detail::ends_with(item.name, name) || !item.forward || !item.backward) continue;
    text += support::join(item.call, "/", item.calls, regions.is_loop_body(item) ? " loop " : " ", item.forward->start,
                          "-", item.forward->end, " ", item.backward->start, "-", item.backward->end, "; ");
  }
  return text;
}

TEST(Regions, EachCallFromAPythonLoopHasItsOwnBackwardPass) {
  const hw::any_document tower = support::open_data("remedies/tower");
  EXPECT_EQ(calls_of(tower, ".level"),
            "0/6 37-41 157-167; 1/6 43-47 142-154; 2/6 50-54 127-139; 3/6 57-61 112-124; 4/6 64-68 97-109; 5/6 71-75 "
            "78-90; ");
  EXPECT_EQ(calls_of(tower, ".loss"), "0/1 37-75 78-167; ");
}

TEST(Regions, ALoopsBodyIsNotItsCaller) {
  const hw::any_document scan = support::open_data("scan_mlp");
  EXPECT_EQ(calls_of(scan, ".layer"), "0/1 loop 22-22 51-57; ");
  EXPECT_EQ(calls_of(scan, ".loss"), "0/1 22-22 51-57; ");
}

TEST(Regions, ComeFromScopesWhereThereAreNoFrames) {
  const auto dot = [](const char* name, const char* operand, const char* scope) {
    return support::join("\n  %", name, " = f32[8,8]{1,0} dot(", operand,
                         ", %x), lhs_contracting_dims={1}, rhs_contracting_dims={0}, metadata={op_name=\"jit(f)/",
                         scope, "/dot_general\"}");
  };
  support::modelled program("\n  %x = f32[8,8]{1,0} parameter(0)" + dot("a", "%x", "jvp(Block_0)/mlp") +
                            dot("b", "%a", "jvp(Block_1)/mlp") + dot("c", "%b", "transpose(jvp(Block_1))/mlp"));
  const hw::detail::data_flow& flow = program.model.flow;
  const hw::detail::program_regions& regions = program.model.regions();
  std::string paths;
  for (std::size_t op = 1; op < flow.ops.size(); ++op) {
    const hw::detail::region& item = regions.all[regions.region_of_op[flow.ops.ids()[op]]];
    paths += support::join(regions.all[item.parent].name, "/", item.name, " ");
  }
  EXPECT_EQ(paths, "Block_0/mlp Block_1/mlp Block_1/mlp ");
  EXPECT_EQ(regions.region_of_op[flow.ops.ids()[2]], regions.region_of_op[flow.ops.ids()[3]]);
}

}  // namespace
