#include <cstdint>
#include <string>

#include "../support/programs.hpp"

namespace {

// `%table` has 512 rows and 256 columns. `lines` make `%last` of the same shape, which a matmul then sums by rows.
std::string cut_of(const std::string& lines, const std::string& others = {}) {
  support::modelled program(R"(
  %x = f32[512,8]{1,0} parameter(0)
  %y = f32[256,8]{1,0} parameter(1)
  %order = s32[512,1]{1,0} parameter(2)
  %zero = f32[] constant(0)
  %table = f32[512,256]{1,0} dot(%x, %y), lhs_contracting_dims={1}, rhs_contracting_dims={1}
)" + lines + R"(
  %out = f32[512,8]{1,0} dot(%last, %y), lhs_contracting_dims={1}, rhs_contracting_dims={0})",
                            support::adder + others);
  hw::detail::program_model& model = program.model;
  if (!model.flow.is_known) return "unknown";
  auto found = hw::detail::family_finder(model.flow, model.lineage(), model.data_axes()).find({program["table"]});
  hw::detail::cut_finder(model.flow, model.lineage(), model.data_axes()).run(found);
  if (found.empty() || found[0].extent == 0) return "none";
  return support::join(found[0].extent == 512 ? "rows" : "columns", found[0].is_summed_over ? ", summed" : "",
                       found[0].needs_index ? ", index" : "", found[0].is_random ? ", random" : "");
}

std::string last(const std::string& call) { return "  %last = f32[512,256]{1,0} " + call; }

TEST(Cuts, RowsArePreferredWhereNothingMixesThem) {
  for (const char* call : {"tanh(%table)", "sort(%table), dimensions={1}", "reverse(%table), dimensions={1}",
                           "fft(%table), fft_type=FFT, fft_length={256}",
                           "reduce-window(%table, %zero), window={size=1x5 pad=0_0x2_2}, to_apply=%add"})
    EXPECT_EQ(cut_of(last(call)), "rows") << call;
}

TEST(Cuts, AnOpThatMixesRowsLeavesTheColumns) {
  for (const char* call :
       {"sort(%table), dimensions={0}", "reverse(%table), dimensions={0}", "pad(%table, %zero), padding=1_-1x0_0",
        "reduce-window(%table, %zero), window={size=5x1 pad=2_2x0_0}, to_apply=%add",
        "gather(%table, %order), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1"})
    EXPECT_EQ(cut_of(last(call)), "columns, summed") << call;
}

TEST(Cuts, AConvolutionMixesItsSpatialAxisAndNotItsBatch) {
  const auto convolved = [](const std::string& labels) {
    return cut_of(R"(
  %image = f32[512,256,1]{2,1,0} reshape(%table)
  %kernel = f32[3,1,1]{2,1,0} broadcast(%zero), dimensions={}
  %blurred = f32[512,256,1]{2,1,0} convolution(%image, %kernel), window={size=3 pad=1_1}, dim_labels=)" +
                  labels + "\n" + last("reshape(%blurred)"));
  };
  EXPECT_EQ(convolved("b0f_0io->b0f"), "rows");
  EXPECT_EQ(convolved("0bf_0io->0bf"), "columns, summed");
}

TEST(Cuts, FusedAttentionAndABatchNormKeepOneAxisApart) {
  const auto attended = [](const char* shape) {
    return cut_of(support::join(
        "  %q = ", shape, R"( reshape(%table)
  %y2 = )",
        shape,
        R"( custom-call(%q, %q, %q), custom_call_target="__cudnn$fmhaSoftmax", backend_config={"bmm1_dot_dimension_numbers":{"lhs_contracting_dimensions":["3"],"rhs_contracting_dimensions":["3"],"lhs_batch_dimensions":["0","1"],"rhs_batch_dimensions":["0","1"]}}
)",
        last("reshape(%y2)")));
  };
  EXPECT_EQ(attended("f32[512,1,256,1]{3,2,1,0}"), "rows");
  EXPECT_EQ(attended("f32[1,1,512,256]{3,2,1,0}"), "none");
  EXPECT_EQ(cut_of(R"(  %one = f32[256]{0} broadcast(%zero), dimensions={}
  %normed = (f32[512,256], f32[256], f32[256]) batch-norm-training(%table, %one, %one), epsilon=0.001, feature_index=1
)" + last("get-tuple-element(%normed), index=0")),
            "columns, summed");
}

TEST(Cuts, AnOpWithNoRuleMixesEveryAxis) {
  EXPECT_EQ(cut_of(last("fft(%table), fft_type=FFT, fft_length={512,256}")), "none");
  EXPECT_EQ(cut_of(last(R"(custom-call(%table), custom_call_target="mine", output_to_operand_aliasing={{}: (0, {})})")),
            "none");
}

// The sum along one axis, and after `steps` more ops back into the table.
std::string normalized(int axis, int steps, const std::string& step = "negate") {
  const std::string shape = axis == 0 ? "f32[256]{0}" : "f32[512]{0}";
  std::string lines =
      support::join("  %s0 = ", shape, " reduce(%table, %zero), dimensions={", axis, "}, to_apply=%add\n");
  for (int i = 0; i < steps; ++i)
    lines += support::join("  %s", i + 1, " = ", shape, " ", step, "(%s", i, "), dimensions={0}\n");
  return support::join(lines, "  %wide = f32[512,256]{1,0} broadcast(%s", steps, "), dimensions={", 1 - axis, "}\n",
                       last("divide(%table, %wide)"));
}

TEST(Cuts, ASumThatComesBackMixesHoweverLongItsWay) {
  for (const int steps : {0, 40, 2000}) {
    EXPECT_EQ(cut_of(normalized(0, steps)), "columns, summed") << steps;
    EXPECT_EQ(cut_of(normalized(1, steps)), "rows") << steps;
  }
}

TEST(Cuts, SmallArraysOnTheWayCanMixToo) { EXPECT_EQ(cut_of(normalized(1, 1, "sort")), "none"); }

TEST(Cuts, ABranchMayHangOnASum) {
  EXPECT_EQ(cut_of(R"(  %total = f32[] reduce(%table, %zero), dimensions={0,1}, to_apply=%add
  %is_positive = pred[] compare(%total, %zero), direction=GT
  %scale = f32[] conditional(%is_positive, %zero, %zero), true_computation=%same, false_computation=%same
  %wide = f32[512,256]{1,0} broadcast(%scale), dimensions={}
)" + last("multiply(%table, %wide)"),
                   "\n\n%same (a: f32[]) -> f32[] {\n  ROOT %a = f32[] parameter(0)\n}"),
            "none");
}

TEST(Cuts, APieceMayNeedItsIndexOrAKey) {
  const auto with_iota = [](int axis) {
    return support::join("  %place = f32[512,256]{1,0} iota(), iota_dimension=", axis, "\n",
                         last("add(%table, %place)"));
  };
  EXPECT_EQ(cut_of(with_iota(0)), "rows, index");
  EXPECT_EQ(cut_of(with_iota(1)), "rows");
  EXPECT_EQ(cut_of(R"(  %word = u32[512,256]{1,0} convert(%table)
  %bits = u32[512,256]{1,0} xor(%word, %word)
)" + last("convert(%bits)")),
            "rows, random");
  EXPECT_EQ(cut_of(R"(  %word = s32[512,256]{1,0} bitcast-convert(%table)
  %most = s32[] constant(2147483647)
  %mask = s32[512,256]{1,0} broadcast(%most), dimensions={}
  %key = s32[512,256]{1,0} xor(%mask, %word)
)" + last("convert(%key)")),
            "rows");
}

TEST(Cuts, AGatherOfEachRowsOwnLabelKeepsRowsApart) {
  const auto picked = [](const char* rows) {
    return support::join("  %rows = s32[512,1]{1,0} ", rows, R"(
  %places = s32[512,2]{1,0} concatenate(%rows, %order), dimensions={1}
  %own = f32[512]{0} gather(%table, %places), offset_dims={}, collapsed_slice_dims={0,1}, start_index_map={0,1}, index_vector_dim=1
  %wide = f32[512,256]{1,0} broadcast(%own), dimensions={0}
)",
                         last("subtract(%table, %wide)"));
  };
  EXPECT_EQ(cut_of(picked("iota(), iota_dimension=0")), "rows");
  EXPECT_EQ(cut_of(picked("negate(%order)")), "none");
}

using mixing = hw::detail::sample_mixing::kind;

// `lines` make `%last` from `%h`, which has 64 samples.
mixing samples_in(const std::string& lines) {
  support::modelled program(R"(
  %x = f32[64,8]{1,0} parameter(0)
  %order = s32[64,1]{1,0} parameter(1)
  %zero = f32[] constant(0)
  %h = f32[64,8]{1,0} tanh(%x)
)" + lines + R"(
  %gradient = f32[8,8]{1,0} dot(%x, %last), lhs_contracting_dims={0}, rhs_contracting_dims={0})",
                            support::adder);
  hw::detail::program_model& model = program.model;
  const auto batch = model.axes().of(program["x"])[0];
  return hw::detail::sample_checker(model.flow, model.axes(), model.lineage(), {batch}).run().how;
}

TEST(Samples, OnlyTheLastSumMayMixThem) {
  const std::string result = "  %last = f32[64,8]{1,0} ";
  EXPECT_EQ(samples_in(result + "sort(%h), dimensions={1}"), mixing::none);
  EXPECT_EQ(samples_in(result + "sort(%h), dimensions={0}"), mixing::mixed);
  EXPECT_EQ(samples_in("  %place = f32[64,8]{1,0} iota(), iota_dimension=0\n" + result + "add(%h, %place)"),
            mixing::position);
  EXPECT_EQ(samples_in(R"(  %mean = f32[8]{0} reduce(%h, %zero), dimensions={0}, to_apply=%add
  %wide = f32[64,8]{1,0} broadcast(%mean), dimensions={1}
)" + result + "subtract(%h, %wide)"),
            mixing::sum_reused);
  EXPECT_EQ(
      samples_in(
          result +
          "gather(%h, %order), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1"),
      mixing::no_batch);
  EXPECT_EQ(samples_in("  %pairs = f32[64,64]{1,0} dot(%h, %h), lhs_contracting_dims={1}, rhs_contracting_dims={1}\n" +
                       result + "dot(%pairs, %h), lhs_contracting_dims={1}, rhs_contracting_dims={0}"),
            mixing::no_batch);
}

// `lines` make the result from `%x`, which has 64 rows.
hw::detail::treatment rows_in(const std::string& lines, const std::string& others = {}) {
  support::modelled program("\n  %x = f32[64,8]{1,0} parameter(0)\n  %zero = f32[] constant(0)\n" + lines,
                            support::adder + others);
  hw::detail::program_model& model = program.model;
  return hw::detail::treatment_of_rows(model.flow, model.axes(), model.lineage(), model.axes().of(program["x"])[0]);
}

TEST(Rows, MeetOnlyInALastSumOutsideAnyLoop) {
  using hw::detail::treatment;
  const std::string sum = "  %sum = f32[8]{0} reduce(%x, %zero), dimensions={0}, to_apply=%add";
  EXPECT_EQ(rows_in("  %y = f32[64,8]{1,0} tanh(%x)"), treatment::apart);
  EXPECT_EQ(rows_in(sum), treatment::summed);
  EXPECT_EQ(
      rows_in(sum + "\n  %wide = f32[64,8]{1,0} broadcast(%sum), dimensions={1}\n  %y = f32[64,8]{1,0} add(%x, %wide)"),
      treatment::mixed);
  EXPECT_EQ(rows_in("  %noise = f32[64,8]{1,0} rng(%zero, %zero)\n  %y = f32[64,8]{1,0} add(%x, %noise)"),
            treatment::mixed);
  EXPECT_EQ(rows_in("  %y = f32[64,8]{1,0} while(%x), condition=%unsettled, body=%relax", R"(
%unsettled (c: f32[64,8]) -> pred[] {
  %c = f32[64,8]{1,0} parameter(0)
  %none = f32[] constant(0)
  %error = f32[] reduce(%c, %none), dimensions={0,1}, to_apply=%add
  ROOT %more = pred[] compare(%error, %none), direction=GT
}
%relax (r: f32[64,8]) -> f32[64,8] {
  %r = f32[64,8]{1,0} parameter(0)
  ROOT %next = f32[64,8]{1,0} tanh(%r)
})"),
            treatment::mixed);
}

TEST(Rows, ASolversRightHandSidesAndPivotsStayApart) {
  using hw::detail::treatment;
  const auto solved = [](int size, const char* call) {
    return rows_in(support::join("  %a = f32[", size, ",", size, "]{1,0} parameter(1)\n  %y = f32[64,8]{1,0} ", call));
  };
  for (const char* call : {"triangular-solve(%a, %x)", R"(custom-call(%a, %x), custom_call_target="lapack_strsm_ffi")",
                           R"(custom-call(%a, %x), custom_call_target="__cublas$triangularSolve")"}) {
    EXPECT_EQ(solved(8, call), treatment::apart) << call;
    EXPECT_EQ(solved(64, call), treatment::mixed) << call;
  }
  EXPECT_EQ(solved(8, R"(custom-call(%x), custom_call_target="cu_lu_pivots_to_permutation")"), treatment::apart);
  EXPECT_EQ(solved(8, R"(custom-call(%x), custom_call_target="cusolver_getrf_ffi")"), treatment::mixed);
}

// As a binary search does, the loop starts from zeros and reads the data only in its body.
TEST(Rows, ALoopsStateThatStartsFromZerosIsNoMask) {
  const std::string loop = R"(
%more (c: (f32[64,8], f32[64,8])) -> pred[] {
  %c = (f32[64,8]{1,0}, f32[64,8]{1,0}) parameter(0)
  ROOT %yes = pred[] constant(true)
}
%trip (t: (f32[64,8], f32[64,8])) -> (f32[64,8], f32[64,8]) {
  %t = (f32[64,8]{1,0}, f32[64,8]{1,0}) parameter(0)
  %low = f32[64,8]{1,0} get-tuple-element(%t), index=0
  %data = f32[64,8]{1,0} get-tuple-element(%t), index=1
  %sorted = f32[64,8]{1,0} sort(%low), dimensions={1}
  %next = f32[64,8]{1,0} add(%sorted, %data)
  ROOT %again = (f32[64,8]{1,0}, f32[64,8]{1,0}) tuple(%next, %data)
})";
  const auto from = [&loop](const char* start) {
    return rows_in(support::join("  %start = f32[64,8]{1,0} ", start, R"(
  %state = (f32[64,8]{1,0}, f32[64,8]{1,0}) tuple(%start, %x)
  %y = (f32[64,8]{1,0}, f32[64,8]{1,0}) while(%state), condition=%more, body=%trip)"),
                   loop);
  };
  EXPECT_EQ(from("broadcast(%zero), dimensions={}"), hw::detail::treatment::apart);
  EXPECT_EQ(from("iota(), iota_dimension=0"), hw::detail::treatment::mixed);
}

}  // namespace
