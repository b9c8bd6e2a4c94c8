// The questions that remedies ask of a program, on programs that are written for one question each.
#include <string>

#include "../support/programs.hpp"

namespace {

TEST(Evidence, AConvolutionIsADotOnlyIfItsNameSaysSo) {
  support::modelled program(R"hlo(
  %x = f32[8,8]{1,0} parameter(0)
  %dot = f32[8,8]{1,0} convolution(%x, %x), dim_labels=bf_io->bf, metadata={op_name="jit(f)/dot_general"}
  %conv = f32[8,8]{1,0} convolution(%x, %x), dim_labels=bf_io->bf, metadata={op_name="jit(f)/conv_general_dilated"}
  %cast = f32[8,8]{1,0} negate(%dot), metadata={op_name="jit(f)/dot_general"}
  %out = () tuple(%conv, %cast))hlo");
  const hw::detail::data_flow& flow = program.model.flow;
  for (const std::string name : {"dot", "conv", "cast"})
    EXPECT_EQ(is_dot(flow, flow.maker(program[name])), name == "dot") << name;
}

TEST(Evidence, APolicyShowsInACheckpointThatRecomputesFewMatmuls) {
  EXPECT_TRUE(hw::detail::keeps_matmuls(6, 2));
  EXPECT_FALSE(hw::detail::keeps_matmuls(6, 5));
  EXPECT_FALSE(hw::detail::keeps_matmuls(1, 0));
}

TEST(Evidence, WhatIsReadOfAnArrayAddsUpOverItsReaders) {
  support::modelled program(R"(
  %x = f32[64,64]{1,0} parameter(0)
  %y = f32[64,64]{1,0} dot(%x, %x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  %top = f32[2,64]{1,0} slice(%y), slice={[0:2], [0:64]}
  %side = f32[64,3]{1,0} slice(%y), slice={[0:64], [0:3]}
  %again = f32[2,64]{1,0} slice(%y), slice={[0:2], [0:64]}
  %below = f32[2,64]{1,0} slice(%y), slice={[2:4], [0:64]}
  %out = () tuple(%top, %side, %again, %below))");
  hw::detail::derived dump((hw::xla::document(std::string_view(program.text))));
  const hw::detail::written_program written(dump);
  const hw::detail::lean_vector<hw::detail::remedy> no_steps;
  hw::detail::remedy_search search(dump, written, no_steps);
  EXPECT_EQ(hw::detail::final_readers(search, program["y"]).elements, 448);
}

TEST(Evidence, ALoopStacksOnlyWhatItsCounterIndexes) {
  const auto stacks = [](const char* row) {
    support::modelled program(R"(
  %x = f32[8,8]{1,0} parameter(0)
  %zero = s32[] constant(0)
  %start = (s32[], f32[8,8]{1,0}) tuple(%zero, %x)
  %while = (s32[], f32[8,8]{1,0}) while(%start), condition=%test, body=%body, backend_config={"known_trip_count":{"n":"8"}}
  %out = () tuple(%while#1))",
                              support::join(R"(%test (s: ()) -> pred[] {
  %s = (s32[], f32[8,8]{1,0}) parameter(0)
  ROOT %more = pred[] constant(true)
}

%body (state: ()) -> () {
  %state = (s32[], f32[8,8]{1,0}) parameter(0)
  %i = s32[] get-tuple-element(%state), index=0
  %to = f32[8,8]{1,0} get-tuple-element(%state), index=1
  %first = s32[] constant(0)
  %row = f32[1,8]{1,0} broadcast(%i), dimensions={}
  %filled = f32[8,8]{1,0} dynamic-update-slice(%to, %row, )",
                                            row, R"(, %first)
  %next = s32[] add(%i, %first)
  ROOT %again = (s32[], f32[8,8]{1,0}) tuple(%next, %filled)
})"));
    return loop_that_stacks(program.model, program["filled"]) != hw::detail::no_id;
  };
  EXPECT_TRUE(stacks("%i"));
  EXPECT_FALSE(stacks("%first"));
}

// `step` calls `block` at line 10. The backward matmul is in `block` too, but by way of line 11 and `other`.
TEST(Evidence, ABackwardOpJoinsOnlyAForwardPathOfTheSameFunctions) {
  support::modelled program(R"hlo(
  %x = f32[8,8]{1,0} parameter(0)
  %y = f32[8,8]{1,0} dot(%x, %x), lhs_contracting_dims={1}, rhs_contracting_dims={0}, metadata={op_name="jit(f)/jvp()/dot_general" stack_frame_id=2}
  %dx = f32[8,8]{1,0} dot(%y, %x), lhs_contracting_dims={1}, rhs_contracting_dims={1}, metadata={op_name="jit(f)/transpose(jvp())/dot_general" stack_frame_id=5})hlo",
                            R"(FileNames
1 "net.py"

FunctionNames
1 "step"
2 "block"
3 "other"

FileLocations
1 {file_name_id=1 function_name_id=1 line=10 end_line=10 column=1 end_column=2}
2 {file_name_id=1 function_name_id=2 line=5 end_line=5 column=1 end_column=2}
3 {file_name_id=1 function_name_id=1 line=11 end_line=11 column=1 end_column=2}
4 {file_name_id=1 function_name_id=3 line=20 end_line=20 column=1 end_column=2}

StackFrames
1 {file_location_id=1 parent_frame_id=1}
2 {file_location_id=2 parent_frame_id=2}
3 {file_location_id=3 parent_frame_id=1}
4 {file_location_id=4 parent_frame_id=4}
5 {file_location_id=2 parent_frame_id=5}
)");
  hw::detail::program_model& model = program.model;
  const auto region_of = [&](const char* name) {
    return model.regions().region_of_op[model.flow.arrays[program[name]].op];
  };
  EXPECT_EQ(model.regions().all[region_of("y")].name, "block");
  EXPECT_NE(region_of("dx"), region_of("y"));
}

}  // namespace
