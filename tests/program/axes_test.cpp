#include <cstdint>
#include <string>

#include "../support/programs.hpp"

namespace {

// The shapes of the outputs, once dimension `place` of `%x` has the new extent.
std::string outputs_at(std::size_t place, std::uint64_t extent, const std::string& entry,
                       const std::string& others = {}, const std::string& header = {}) {
  support::modelled program(entry, others, header);
  hw::detail::program_model& model = program.model;
  if (!model.flow.is_known) return "unknown";
  const auto dimension = model.axes().of(program["x"])[place];
  const hw::detail::scaling scales(model.flow, model.axes(), {{dimension, extent}});
  std::string text;
  for (const auto array : model.flow.outputs) {
    text += scales.array_lost_at(array) != hw::detail::no_id
                ? "lost"
                : hw::detail::planned_shape(model, scales, array, hw::shape_view("f32[]")).substr(3);
  }
  return text;
}

TEST(Axes, EqualExtentsAreNotOneAxis) {
  const char* const program = R"(
  %x = f32[8,8]{1,0} parameter(0)
  %w = f32[8,8]{1,0} parameter(1)
  %y = f32[8,8]{1,0} dot(%x, %w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  %t = f32[8,8]{1,0} transpose(%y), dimensions={1,0}
  %b = f32[8,8,8]{2,1,0} broadcast(%y), dimensions={1,2}
  %out = (f32[8,8], f32[8,8], f32[8,8], f32[8,8,8]) tuple(%w, %y, %t, %b))";
  EXPECT_EQ(outputs_at(0, 24, program), "[8,8][24,8][8,24][8,24,8]");
  EXPECT_EQ(outputs_at(1, 24, program), "[24,8][8,8][8,8][8,8,8]");
}

TEST(Axes, ASplitReductionKeepsTheLengthOutOfTheBatch) {
  const char* const program = R"(
  %x = f32[4,256]{1,0} parameter(0)
  %zero = f32[] constant(0)
  %split = f32[8,128]{1,0} bitcast(%x)
  %sums = f32[8]{0} reduce(%split, %zero), dimensions={1}, to_apply=%add
  %pairs = f32[4,2]{1,0} bitcast(%sums)
  %rows = f32[4]{0} reduce(%pairs, %zero), dimensions={1}, to_apply=%add
  %out = (f32[8], f32[4]) tuple(%sums, %rows))";
  EXPECT_EQ(outputs_at(0, 12, program, support::adder), "[24][12]");
  EXPECT_EQ(outputs_at(1, 1024, program, support::adder), "[32][4]");
}

TEST(Axes, ABitcastGoesByTheLayout) {
  EXPECT_EQ(outputs_at(0, 32, "\n  %x = f32[8,8]{0,1} parameter(0)\n  %y = f32[8,8]{1,0} bitcast(%x)"), "[8,32]");
  EXPECT_EQ(outputs_at(0, 32, "\n  %x = f32[8,8]{0,1} parameter(0)\n  %y = f32[8,8]{1,0} reshape(%x)"), "[32,8]");
}

TEST(Axes, SlicesPadsAndConcatenationsFollowTheirOperands) {
  EXPECT_EQ(outputs_at(0, 4097, R"(
  %x = f32[513]{0} parameter(0)
  %extra = f32[100]{0} parameter(1)
  %zero = f32[] constant(0)
  %shifted = f32[512]{0} slice(%x), slice={[1:513]}
  %half = f32[256]{0} slice(%shifted), slice={[0:512:2]}
  %padded = f32[516]{0} pad(%shifted, %zero), padding=2_2
  %joined = f32[612]{0} concatenate(%shifted, %extra), dimensions={0}
  %back = f32[100]{0} slice(%joined), slice={[512:612]}
  %sorted = f32[512]{0} sort(%shifted), dimensions={0}
  %best = f32[10]{0} slice(%sorted), slice={[0:10]}
  %out = () tuple(%shifted, %half, %padded, %joined, %back, %best))"),
            "[4096][2048][4100][4196][100][10]");
}

TEST(Axes, GathersAndScattersTakeTheIndicesDimensions) {
  EXPECT_EQ(outputs_at(0, 48, R"(
  %x = s32[16,1]{1,0} parameter(0)
  %table = f32[16,16]{1,0} parameter(1)
  %rows = f32[16,16]{1,0} gather(%table, %x), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, slice_sizes={1,16}
  %new = f32[16,16]{1,0} scatter(%table, %x, %rows), update_window_dims={1}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=%add
  %out = () tuple(%rows, %new))",
                       support::adder),
            "[48,16][16,16]");
}

TEST(Axes, LibraryCallsHaveTheirNumbersInLabelsAndConfigurations) {
  const char* const program = R"(
  %x = f32[8,32,32,8]{3,2,1,0} parameter(0)
  %w = f32[8,3,3,8]{3,2,1,0} parameter(1)
  %y = (f32[8,16,16,8]{3,2,1,0}, u8[0]{0}) custom-call(%x, %w), window={size=3x3 stride=2x2}, dim_labels=b01f_o01i->b01f, custom_call_target="__cudnn$convForward"
  %dw = (f32[8,3,3,8]{3,2,1,0}, u8[0]{0}) custom-call(%x, %y#0), window={size=3x3}, dim_labels=b01f_o01i->b01f, custom_call_target="__cudnn$convBackwardFilter"
  %flat = f32[8,2048]{1,0} bitcast(%y#0)
  %gram = (f32[8,8]{1,0}, s8[64]{0}) custom-call(%flat, %flat), custom_call_target="__cublas$gemm", backend_config={"gemm_backend_config":{"dot_dimension_numbers":{"lhs_contracting_dimensions":["1"],"rhs_contracting_dimensions":["1"],"lhs_batch_dimensions":[],"rhs_batch_dimensions":[]}}}
  %out = () tuple(%y#0, %dw#0, %gram#0))";
  EXPECT_EQ(outputs_at(0, 24, program), "[24,16,16,8][8,3,3,8][24,24]");
  EXPECT_EQ(outputs_at(1, 128, program), "[8,64,16,8][8,3,3,8][8,8]");
}

TEST(Axes, AnOlderConfigurationIsAStringWithItsQuotesEscaped) {
  EXPECT_EQ(outputs_at(0, 24, R"(
  %x = f32[8,8]{1,0} parameter(0)
  %w = f32[8,8]{1,0} parameter(1)
  %y = f32[8,8]{1,0} custom-call(%x, %w), custom_call_target="__cublas$gemm", backend_config="{\"dot_dimension_numbers\":{\"lhs_contracting_dimensions\":[\"0\"],\"rhs_contracting_dimensions\":[\"1\"],\"lhs_batch_dimensions\":[],\"rhs_batch_dimensions\":[]}}"
  %out = () tuple(%w, %y))"),
            "[8,24][8,8]");
}

TEST(Axes, ASolversBatchIsNotItsMatrixOfTheSameExtent) {
  const char* const program = "\n  %x = f32[8,8,8]{2,1,0} parameter(0)\n  %y = f32[8,8,8]{2,1,0} cholesky(%x)";
  EXPECT_EQ(outputs_at(0, 24, program), "[24,8,8]");
  EXPECT_EQ(outputs_at(1, 24, program), "[8,24,24]");
}

TEST(Axes, ATpuWritesABatchedDotAsAConvolution) {
  EXPECT_EQ(outputs_at(0, 24, R"(
  %x = f32[8,64,32]{2,1,0} parameter(0)
  %k = f32[8,64,32]{2,1,0} parameter(1)
  %s = f32[8,64,64]{2,1,0} convolution(%x, %k), window={size=8 stride=7 lhs_dilate=8}, dim_labels=0bf_0oi->0bf
  %out = () tuple(%k, %s))"),
            "[24,64,32][24,64,64]");
}

// The queries are 32 long and the keys 64, in a batch of 2 with 4 heads.
TEST(Axes, FusedAttentionPutsTheHeadsBeforeTheLength) {
  const std::string numbers =
      R"(backend_config={"bmm1_dot_dimension_numbers":{"lhs_contracting_dimensions":["3"],)"
      R"("rhs_contracting_dimensions":["3"],"lhs_batch_dimensions":["0","2"],"rhs_batch_dimensions":["0","2"]}})";
  const auto attention = [&numbers](const char* q, const char* k) {
    return support::join(
        "\n  %", q, " = f32[2,32,4,8] parameter(0)\n  %", k, R"( = f32[2,64,4,8] parameter(1)
  %v = f32[2,64,4,8] parameter(2)
  %forward = (f32[2,4,32,8], f32[2,4,32]) custom-call(%)",
        q, ", %", k, R"(, %v), custom_call_target="__cudnn$fmhaSoftmax", )", numbers, R"(
  %y = f32[2,4,32,8] get-tuple-element(%forward), index=0
  %sums = f32[2,4,32] get-tuple-element(%forward), index=1
  %slope = f32[2,32,4,8] transpose(%y), dimensions={0,2,1,3}
  %backward = (f32[2,4,32,8], f32[2,4,64,8], f32[2,4,64,8]) custom-call(%)",
        q, ", %", k, R"(, %v, %sums, %slope, %slope), custom_call_target="__cudnn$fmhaSoftmaxBackward", )", numbers,
        "\n  %out = (f32[2,4,32], (f32[2,4,32,8], f32[2,4,64,8], f32[2,4,64,8])) tuple(%sums, %backward)");
  };
  EXPECT_EQ(outputs_at(0, 6, attention("x", "k")), "[6,4,32][6,4,32,8][6,4,64,8][6,4,64,8]");
  EXPECT_EQ(outputs_at(1, 96, attention("x", "k")), "[2,4,96][2,4,96,8][2,4,64,8][2,4,64,8]");
  EXPECT_EQ(outputs_at(1, 96, attention("q", "x")), "[2,4,32][2,4,32,8][2,4,96,8][2,4,96,8]");
}

TEST(Axes, ABatchNormsStatisticsHaveItsFeatures) {
  const char* const program = R"(
  %x = f32[8,8]{1,0} parameter(0)
  %scale = f32[8]{0} parameter(1)
  %normed = (f32[8,8], f32[8], f32[8]) batch-norm-training(%x, %scale, %scale), epsilon=0.001, feature_index=1)";
  EXPECT_EQ(outputs_at(0, 24, program), "[24,8][8][8]");
  EXPECT_EQ(outputs_at(1, 24, program), "[8,24][24][24]");
}

TEST(Axes, ARaggedDotHasAWeightForEachGroup) {
  const char* const program = R"(
  %rows = f32[16,8]{1,0} parameter(0)
  %w = f32[4,8,8]{2,1,0} parameter(1)
  %x = s32[4]{0} parameter(2)
  %y = f32[16,8]{1,0} ragged-dot(%rows, %w, %x), lhs_contracting_dims={1}, rhs_contracting_dims={1}, lhs_ragged_dims={0}, rhs_group_dims={0}
  %slope = f32[4,8,8]{2,1,0} ragged-dot(%rows, %y, %x), lhs_contracting_dims={0}, rhs_contracting_dims={0}, lhs_ragged_dims={0}
  %out = (f32[4,8,8], f32[16,8], f32[4,8,8]) tuple(%w, %y, %slope))";
  EXPECT_EQ(outputs_at(0, 12, program), "[12,8,8][16,8][12,8,8]");
}

TEST(Axes, AKernelsGradientStaysAsSmallAsTheKernel) {
  EXPECT_EQ(outputs_at(1, 90, R"(
  %x = f32[4,30,2]{2,1,0} parameter(0)
  %seed = f32[] parameter(1)
  %slope = f32[4,28,5]{2,1,0} broadcast(%seed), dimensions={}
  %kernel = f32[3,2,5]{2,1,0} convolution(%x, %slope), window={size=28}, dim_labels=f0b_i0o->0bf
  %out = (f32[4,28,5], f32[3,2,5]) tuple(%slope, %kernel))"),
            "[4,88,5][3,2,5]");
}

// The loop has 8 trips and the batch is 8.
TEST(Axes, OnlyWhatALoopsCounterIndexesIsAsLongAsItsTrips) {
  const char* const loop = R"(%test (s: ()) -> pred[] {
  %s = (s32[], f32[8,8]{1,0}, f32[8,8]{1,0}) parameter(0)
  ROOT %more = pred[] constant(true)
}

%body (state: ()) -> () {
  %state = (s32[], f32[8,8]{1,0}, f32[8,8]{1,0}) parameter(0)
  %i = s32[] get-tuple-element(%state), index=0
  %from = f32[8,8]{1,0} get-tuple-element(%state), index=1
  %to = f32[8,8]{1,0} get-tuple-element(%state), index=2
  %first = s32[] constant(0)
  %row = f32[1,8]{1,0} dynamic-slice(%from, %i, %first), dynamic_slice_sizes={1,8}
  %filled = f32[8,8]{1,0} dynamic-update-slice(%to, %row, %i, %first)
  %next = s32[] add(%i, %first)
  ROOT %again = (s32[], f32[8,8]{1,0}, f32[8,8]{1,0}) tuple(%next, %from, %filled)
})";
  const char* const program = R"(
  %x = f32[8,8]{1,0} parameter(0)
  %zero = s32[] constant(0)
  %empty = f32[8,8]{1,0} broadcast(%zero), dimensions={}
  %start = (s32[], f32[8,8]{1,0}, f32[8,8]{1,0}) tuple(%zero, %x, %empty)
  %while = (s32[], f32[8,8]{1,0}, f32[8,8]{1,0}) while(%start), condition=%test, body=%body, backend_config={"known_trip_count":{"n":"8"}}
  %out = () tuple(%while#2))";
  EXPECT_EQ(outputs_at(0, 40, program, loop), "[40,8]");
  EXPECT_EQ(outputs_at(1, 40, program, loop), "[8,40]");
  EXPECT_EQ(support::modelled(program, loop).model.flow.loops.front().trips, 8U);
}

TEST(Axes, SharedZerosDoNotJoinTheirReaders) {
  EXPECT_EQ(outputs_at(0, 24, R"(
  %x = f32[8]{0} parameter(0)
  %w = f32[8]{0} parameter(1)
  %zero = f32[] constant(0)
  %zeros = f32[8]{0} broadcast(%zero), dimensions={}
  %a = f32[8]{0} maximum(%x, %zeros)
  %b = f32[8]{0} maximum(%w, %zeros)
  %out = () tuple(%a, %b, %zeros))"),
            "[24][8][24]");
}

TEST(Axes, ALargerBatchIsOnNoMoreDevices) {
  EXPECT_EQ(outputs_at(0, 256, R"(
  %x = f32[64,32]{1,0} parameter(0)
  %parts = f32[4,16,32]{2,1,0} bitcast(%x)
  %swapped = f32[4,16,32]{2,1,0} all-to-all(%parts), dimensions={0}
  %started = (f32[64,32]{1,0}, f32[256,32]{1,0}) all-gather-start(%x), dimensions={0}
  %all = f32[256,32]{1,0} all-gather-done(%started)
  %out = () tuple(%swapped, %all))",
                       {}, ", num_partitions=4"),
            "[4,64,32][1024,32]");
}

TEST(Axes, AMatmulsSumIsCutIntoFewerPartsAsItsResultGrows) {
  const char* const program = R"(
  %x = f32[64,1024]{1,0} parameter(0)
  %w = f32[1024,16]{1,0} parameter(1)
  %zero = f32[] constant(0)
  %left = f32[64,4,256]{2,1,0} bitcast(%x)
  %right = f32[4,256,16]{2,1,0} bitcast(%w)
  %parts = f32[4,64,16]{2,1,0} dot(%left, %right), lhs_batch_dims={1}, lhs_contracting_dims={2}, rhs_batch_dims={0}, rhs_contracting_dims={1}
  %y = f32[64,16]{1,0} reduce(%parts, %zero), dimensions={0}, to_apply=%add
  %out = () tuple(%parts, %y))";
  EXPECT_EQ(outputs_at(0, 128, program, support::adder), "[2,128,16][128,16]");
  EXPECT_EQ(outputs_at(0, 1024, program, support::adder), "[1,1024,16][1024,16]");
  EXPECT_EQ(outputs_at(1, 4096, program, support::adder), "[4,64,16][64,16]");
}

TEST(Axes, AreLostAtAnOpWithNoRuleAndFoundAgainAtAResidual) {
  EXPECT_EQ(outputs_at(0, 24, R"(
  %x = f32[8,4]{1,0} parameter(0)
  %w = f32[8]{0} parameter(1)
  %both = (f32[8,4]{1,0}, f32[8,4]{1,0}, f32[8,4]{1,0}) custom-call(%x), custom_call_target="mine", output_to_operand_aliasing={{2}: (0, {})}
  %sum = f32[8,4]{1,0} add(%both#0, %x)
  %apart = f32[8]{0} custom-call(%w), custom_call_target="mine"
  %out = () tuple(%sum, %both#1, %both#2, %apart))"),
            "[24,4]lost[24,4][8]");
}

TEST(Axes, AProgramThatCannotBeFollowedIsUnknown) {
  EXPECT_EQ(outputs_at(0, 2, "\n  %x = f32[8]{0} parameter(0)\n  %y = f32[8]{0} add(%x, %missing)"), "unknown");
  const char* const endless =
      "%self (p: f32[8]) -> f32[8] {\n  %p = f32[8]{0} parameter(0)\n  ROOT %r = f32[8]{0} call(%p), to_apply=%self\n}";
  EXPECT_EQ(outputs_at(0, 2, "\n  %x = f32[8]{0} parameter(0)\n  %y = f32[8]{0} call(%x), to_apply=%self", endless),
            "unknown");
}

TEST(Axes, ALibrarysMatmulCanRepeatItsLeftOperand) {
  EXPECT_EQ(outputs_at(0, 24, R"(
  %x = f32[4,8,8]{2,1,0} parameter(0)
  %w = f32[8,8]{1,0} parameter(1)
  %y = f32[4,8,8]{2,1,0} custom-call(%w, %x), custom_call_target="__cublas$lt$matmul", backend_config={"gemm_backend_config":{"dot_dimension_numbers":{"lhs_contracting_dimensions":["1"],"rhs_contracting_dimensions":["1"],"lhs_batch_dimensions":[],"rhs_batch_dimensions":["0"]}}})"),
            "[24,8,8]");
}

TEST(Axes, AResultThatVmapOnlyRepeatsHasTheRowsOfTheOthers) {
  const std::string program = R"(
  %x = f32[8,4]{1,0} parameter(0)
  %w = f32[4]{0} parameter(1)
  %mean = f32[8,4]{1,0} tanh(%x)
  %variance = f32[8,4]{1,0} broadcast(%w), dimensions={1}
  %out = () tuple(%mean, %variance)";
  EXPECT_EQ(outputs_at(0, 24, program + ")"), "[24,4][24,4]");
  EXPECT_EQ(outputs_at(0, 24, program + ", %w)"), "[24,4][8,4][4]");
}

}  // namespace
