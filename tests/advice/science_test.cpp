// The modules are of data/science/programs.py, which also prints what each cure really saves.
#include <algorithm>
#include <cstdint>
#include <string>

#include "../support/programs.hpp"

namespace {

hw::advice advice_on_module(const std::string& name, hw::maybe<hw::bytes> budget = {}) {
  hw::advice_options options;
  options.budget = budget;
  return hw::analyzer(support::open_data("science/" + name + ".txt")).advise(options);
}

TEST(Science, TheCureComesFirstWithItsSaving) {
  struct known_cure {
    const char* program;
    hw::finding_kind kind;
    const char* says;
    std::uint64_t saved;
  };
  const known_cure cases[] = {
      {"diffusion", hw::finding_kind::saved, "jax.checkpoint(substep)", 1998585600},
      {"springs", hw::finding_kind::saved, "jax.checkpoint(move)", 2826421064},
      {"clipped", hw::finding_kind::intermediate, "the 512 rows of `x` 16 at a time", 4193254604},
      {"lookup", hw::finding_kind::one_hot, "x[indices]", 2419204096},
  };
  for (const known_cure& item : cases) {
    SCOPED_TRACE(item.program);
    const hw::advice all = advice_on_module(item.program);
    const hw::finding& first = all.findings.at(0);
    EXPECT_EQ(first.kind, item.kind);
    EXPECT_TRUE(support::has(first.suggestion, item.says)) << first.suggestion;
    EXPECT_NEAR(static_cast<double>(first.expected->count()) / static_cast<double>(item.saved), 1, 0.1);
    EXPECT_FALSE(first.changes_results);
    EXPECT_LE(first.saving, *all.device_bytes);
  }
}

// Each example's norm sums over the other two axes, and then scales that example's gradient.
TEST(Science, AnAxisIsNotCutWhereItsSumComesBack) {
  const hw::finding first = advice_on_module("clipped").findings.at(0);
  EXPECT_EQ(first.extent, 512U);
  EXPECT_TRUE(support::has(first.suggestion, "jax.lax.scan(")) << "a map would keep every example's gradient";
}

// The labels have as many elements as the logits, and only a product of elements reads them.
TEST(Science, OneHotLabelsThatNoMatmulReadsAreNoTable) {
  const std::string text = support::module_text(R"(
  %ids = s32[4096]{0} parameter(0)
  %x = f32[4096,64]{1,0} parameter(1)
  %w = f32[64,1024]{1,0} parameter(2)
  %classes = s32[4096,1024]{1,0} iota(), iota_dimension=1
  %wanted = s32[4096,1024]{1,0} broadcast(%ids), dimensions={0}
  %hit = pred[4096,1024]{1,0} compare(%classes, %wanted), direction=EQ
  %labels = f32[4096,1024]{1,0} convert(%hit)
  %logits = f32[4096,1024]{1,0} dot(%x, %w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  %picked = f32[4096,1024]{1,0} multiply(%logits, %labels)
  %loss = f32[4096]{0} custom-call(%picked), custom_call_target="loss"
)");
  for (const hw::finding& item : hw::advise(hw::xla::document(text)).findings)
    EXPECT_NE(item.kind, hw::finding_kind::one_hot) << item.title;
}

TEST(Science, WhatHasNoCureIsNamedAndPromisesNothing) {
  const hw::finding returned = advice_on_module("trajectory").findings.at(0);
  EXPECT_EQ(returned.kind, hw::finding_kind::output);
  EXPECT_EQ(returned.saving, 2000_MiB);
  EXPECT_EQ(returned.expected, hw::nothing);

  const hw::advice solver = advice_on_module("regression");
  ASSERT_EQ(solver.findings.size(), 1U) << "bfloat16 is not for a solver";
  EXPECT_EQ(solver.findings[0].kind, hw::finding_kind::factorization);
  EXPECT_TRUE(support::has(solver.findings[0].title, "Cholesky"));
  EXPECT_TRUE(solver.findings[0].changes_results);
}

TEST(Science, APlanTakesNoStepTwiceAndLeavesAMargin) {
  const hw::advice all = advice_on_module("diffusion", 1_MiB);
  for (std::size_t i = 1; i < all.steps.size(); ++i) {
    EXPECT_NE(all.steps[i].finding.suggestion, all.steps[i - 1].finding.suggestion);
    EXPECT_LT(all.steps[i].device_bytes, all.steps[i - 1].device_bytes);
  }
  EXPECT_EQ(all.fits, false);
  const hw::bytes after_one = all.steps.at(0).device_bytes;
  EXPECT_GT(advice_on_module("diffusion", after_one + 1_KiB).steps.size(), 1U);
  EXPECT_EQ(advice_on_module("diffusion", after_one + hw::bytes{after_one.count() / 5}).steps.size(), 1U);
}

TEST(Science, TheCurveOfAFindingPeaksAtTheNeedThatItPromises) {
  hw::analyzer subject(support::open_data("science/diffusion.txt"));
  hw::detail::advice_curves curves;
  const hw::advice all = hw::detail::advise_with_curves(subject, {}, curves);
  const auto& curve = curves.of_findings[0];
  EXPECT_EQ(curve.size(), *subject.summarize().steps + 1);
  const hw::bytes promised = *all.device_bytes - *all.findings.at(0).expected;
  EXPECT_NEAR(static_cast<double>(std::max_element(curve.begin(), curve.end())->count()) /
                  static_cast<double>(promised.count()),
              1, 0.005);
}

TEST(Science, LinenIsToldWhichMethodToCheckpoint) {
  EXPECT_TRUE(support::has(hw::detail::checkpoint_code(hw::detail::framework::linen, "Model.encode"),
                           R"(`nn.remat(Model, methods=["encode"])`)"));
}

TEST(Budgets, CanNameADevice) {
  EXPECT_EQ(hw::parse_budget("80GB"), hw::bytes{80'000'000'000});
  EXPECT_EQ(hw::parse_budget("gpu:80GB"), hw::bytes{60'000'000'000});
  EXPECT_EQ(hw::parse_budget("gpu:80GB@92.5%"), hw::bytes{74'000'000'000});
  EXPECT_EQ(hw::parse_budget("tpu:100B"), hw::bytes{96});
  for (const char* wrong : {"gpu:", "gpu:80", "gpu:80GB@", "gpu:80GB@90", "gpu:80GB@101%", "cpu:80GB"})
    EXPECT_EQ(hw::parse_budget(wrong), hw::nothing) << wrong;
  EXPECT_EQ(hw::explain_budget("80GB"), "");
  EXPECT_TRUE(support::has(hw::explain_budget("gpu:80GB"), "75% of the GPU's 80GB"));
  EXPECT_TRUE(support::has(hw::explain_budget("gpu:80GB@95%"), "XLA_CLIENT_MEM_FRACTION=0.95"));
}

// The first finding of this kind, for a program with an adder.
hw::finding finding_for(hw::finding_kind wanted, const std::string& entry) {
  return support::first_finding(hw::advise(hw::xla::document(support::module_text(entry, support::adder))), wanted);
}

TEST(Science, RowsAreFoundInATinyArgumentAndInAMergedDimension) {
  const hw::finding found = finding_for(hw::finding_kind::intermediate, R"(
  %seeds = f32[64]{0} parameter(0), metadata={op_name="seeds"}
  %wide = f32[64,1024,256]{2,1,0} broadcast(%seeds), dimensions={0}
  %flat = f32[65536,256]{1,0} bitcast(%wide)
  %state = f32[65536,256]{1,0} reverse(%flat), dimensions={1}
  %next = f32[65536,256]{1,0} reverse(%state), dimensions={1}
  %last = f32[65536,256]{1,0} reverse(%next), dimensions={1}
  %all = f32[65536,256]{1,0} clamp(%flat, %state, %next)
  %out = f32[65536,256]{1,0} clamp(%all, %last, %state))");
  EXPECT_TRUE(support::has(found.title, "The 64 rows of `seeds` never meet")) << found.title;
}

TEST(Science, AStepThatReturnsItsGradientCanTakeMicroBatches) {
  const auto returning = [](const char* result) {
    return finding_for(hw::finding_kind::accumulate, support::join(R"hlo(
  %x = f32[65536,8]{1,0} parameter(0)
  %w = f32[8,512]{1,0} parameter(1)
  %v = f32[512,16]{1,0} parameter(2)
  %h = f32[65536,512]{1,0} dot(%x, %w), lhs_contracting_dims={1}, rhs_contracting_dims={0}, metadata={op_name="jit(f)/jvp()/dot_general"}
  %y = f32[65536,16]{1,0} dot(%h, %v), lhs_contracting_dims={1}, rhs_contracting_dims={0}, metadata={op_name="jit(f)/jvp()/dot_general"}
  %dv = f32[512,16]{1,0} dot(%h, %y), lhs_contracting_dims={0}, rhs_contracting_dims={0}, metadata={op_name="jit(f)/transpose(jvp())/dot_general"}
  %dh = f32[65536,512]{1,0} dot(%y, %v), lhs_contracting_dims={1}, rhs_contracting_dims={1}, metadata={op_name="jit(f)/transpose(jvp())/dot_general"}
  %dx = f32[65536,8]{1,0} dot(%dh, %w), lhs_contracting_dims={1}, rhs_contracting_dims={1}, metadata={op_name="jit(f)/transpose(jvp())/dot_general"}
  %out = )hlo",
                                                                   result));
  };
  EXPECT_EQ(returning("(f32[512,16]{1,0}) tuple(%dv)").extent, 65536U);
  EXPECT_EQ(returning("(f32[512,16]{1,0}, f32[65536,8]{1,0}) tuple(%dv, %dx)").title, "");
}

TEST(Science, AnArrayOfBooleansTakesAByteForEach) {
  const hw::finding found = finding_for(hw::finding_kind::intermediate, R"(
  %x = pred[4096]{0} parameter(0)
  %no = pred[] constant(false)
  %wide = pred[4096,1024]{1,0} broadcast(%x), dimensions={0}
  %turned = pred[4096,1024]{1,0} reverse(%wide), dimensions={1}
  %out = pred[4096]{0} reduce(%turned, %no), dimensions={1}, to_apply=%add)");
  EXPECT_TRUE(support::has(found.title, "pred[4096,1024] of 4.00MiB")) << found.title;
}

TEST(Science, AProgramWithNoAxisSaysSo) {
  const std::string text =
      support::module_text("\n  %x = f32[] parameter(0)\n  %y = f32[64]{0} broadcast(%x), dimensions={}");
  EXPECT_TRUE(support::has(hw::predict(hw::xla::document(text), {})->notes.back(), "No argument has an axis"));
}

TEST(Science, AProgramOfFftsIsNotOfferedBfloat16) {
  const auto precision = [](const char* call) {
    return finding_for(hw::finding_kind::precision, support::join(R"(
  %x = f32[1024]{0} parameter(0)
  %zero = f32[] constant(0)
  %wave = f32[1024]{0} )",
                                                                  call, R"(
  %field = f32[1024,1024]{1,0} broadcast(%wave), dimensions={0}
  %out = f32[] reduce(%field, %zero), dimensions={0,1}, to_apply=%add)"))
        .title;
  };
  EXPECT_EQ(precision("fft(%x), fft_type=FFT, fft_length={1024}"), "");
  EXPECT_TRUE(support::has(precision("tanh(%x)"), "The temporaries are f32"));
}

}  // namespace
