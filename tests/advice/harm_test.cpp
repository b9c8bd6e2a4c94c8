// Programs on which a plausible remedy changes the results, or a plausible prediction is far too low. Each figure that
// is held against one of ours comes from compiling the changed program.
#include <cstdint>
#include <string>
#include <utility>

#include "../support/programs.hpp"

namespace {

hw::finding finding_in(const std::string& program, hw::finding_kind kind) {
  return support::first_finding(hw::advise(support::open_data(program)), kind);
}

hw::prediction predicted(const std::string& program, const std::string& axis, std::uint64_t extent) {
  hw::prediction_options options;
  options.set = {{axis, extent}};
  return *hw::predict(support::open_data(program), options);
}

double over(hw::maybe<hw::bytes> ours, double real) {
  return static_cast<double>(ours.value_or(hw::bytes{}).count()) / real;
}

TEST(Harm, ACureThatDoesNotApplyIsWithheld) {
  EXPECT_EQ(finding_in("harm/null_space", hw::finding_kind::unused).title, "");
  EXPECT_TRUE(support::has(finding_in("causes/full_svd", hw::finding_kind::unused).suggestion, "full_matrices=False"));
  EXPECT_EQ(finding_in("harm/distance_from_the_end", hw::finding_kind::stacked).title, "");
  EXPECT_EQ(finding_in("causes/column_against_row", hw::finding_kind::accumulate).title, "");
  EXPECT_EQ(finding_in("harm/one_graph", hw::finding_kind::accumulate).title, "");
  EXPECT_TRUE(support::has(finding_in("harm/inline_layers", hw::finding_kind::saved).suggestion, "Make each layer"));
}

TEST(Harm, MicroBatchesFollowTheLossAndTheSharding) {
  const hw::finding summed = finding_in("harm/summed_loss", hw::finding_kind::accumulate);
  EXPECT_TRUE(support::has(summed.suggestion, "t + g, total"));
  EXPECT_EQ(summed.tier, 2U);
  EXPECT_EQ(summed.extent, 65536U);
  const hw::finding sharded = finding_in("harm/sharded_micro_batches", hw::finding_kind::accumulate);
  EXPECT_TRUE(support::has(sharded.suggestion, "t + g / 4, total"));
  EXPECT_TRUE(support::has(sharded.suggestion, "reshape(-1, 4, *a.shape[1:]).swapaxes(0, 1)"));
  const hw::finding masked = finding_in("harm/masked_loss", hw::finding_kind::accumulate);
  EXPECT_TRUE(masked.changes_results);
  EXPECT_EQ(masked.tier, 3U);
  EXPECT_TRUE(support::has(masked.cost, "is used again at harm.py:99"));
}

TEST(Harm, WhereNothingIsInDoubtTheTwoFiguresAreOne) {
  const hw::prediction strided = predicted("harm/upsampled", "x:1", 128);
  EXPECT_NEAR(over(strided.device_bytes, 280906368), 1, 0.08);
  EXPECT_EQ(strided.high_bytes, strided.device_bytes);
  EXPECT_EQ(strided.doubt, "");
  EXPECT_NEAR(over(predicted("harm/two_views", "x:0", 16384).device_bytes, 276873216), 1, 0.001);
  EXPECT_NEAR(over(predicted("harm/audio_frames", "x:1", 65536).device_bytes, 275742720), 1, 0.03);
}

TEST(Harm, TheLargestExtentGoesByTheWorstReading) {
  const hw::prediction bins = predicted("harm/binned", "x:0", 16384);
  EXPECT_LT(over(bins.device_bytes, 81854464), 0.5);
  EXPECT_NEAR(over(bins.high_bytes, 81854464), 1, 0.06);
  EXPECT_TRUE(support::has(bins.doubt, "would be f32[1024,4096], and in the other f32[4096,4096]")) << bins.doubt;
  hw::prediction_options options;
  options.largest_axis = "x:0";
  options.budget = hw::bytes{81854464};
  const hw::any_document doc = support::open_data("harm/binned");
  EXPECT_NEAR(static_cast<double>(*hw::predict(doc, options)->largest) / 16384, 1, 0.06);
  options.largest_axis.clear();
  options.set = {{"x:0", 32768}};
  EXPECT_EQ(hw::predict(doc, options)->fits, hw::nothing);
}

TEST(Harm, ASmallerAxisNeverNeedsMore) {
  for (const char* program :
       {"causes/tokens_equal_width", "sizes/decoder", "remedies/tower", "ways_in/square_svd/dump"}) {
    const auto listed = hw::predict(support::open_data(program));
    for (const hw::program_axis& axis : listed->axes)
      EXPECT_TRUE(known_to_fit(predicted(program, axis.name, axis.extent - 1).device_bytes, *listed->device_bytes))
          << program << " " << axis.name;
  }
}

TEST(Rewritten, AdviceAndPredictionsStartFromTheProgramAsWritten) {
  const hw::advice all = hw::advise(support::open_data("rewritten/tower"));
  EXPECT_EQ(all.device_bytes, hw::bytes{1873805456});
  EXPECT_NEAR(over(all.written_bytes, 2679111824), 1, 0.001);
  EXPECT_EQ(all.findings.at(0).function, "block");
  EXPECT_NEAR(over(all.findings.at(0).expected, 1873805456 - 691013048), 1, 0.04);
  EXPECT_EQ(predicted("rewritten/tower", "batch", 32768).device_bytes, all.written_bytes);
  EXPECT_TRUE(support::has(support::lines_of(predicted("rewritten/tower", "batch", 65536).notes),
                           "XLA recomputes values by itself"));
  EXPECT_EQ(hw::advise(support::open_data("remedies/tower")).written_bytes, hw::nothing);
}

TEST(Rewritten, WhatFitsAsCompiledNeedsNoStep) {
  hw::advice_options options;
  options.budget = hw::bytes{1873805456};
  const hw::advice all = hw::advise(support::open_data("rewritten/tower"), options);
  EXPECT_EQ(all.fits, true);
  EXPECT_TRUE(all.steps.empty());
}

TEST(WaysIn, AnExecutableAnswersAsItsTextDoes) {
  const struct {
    const char* program;
    const char* axis;
    std::uint64_t extent;
    double real;
  } cases[] = {{"cublas_step", "batch", 32768, 711987504},
               {"all_to_all", "x:0", 8192, 75497984},
               {"ragged_all_to_all", "x:0", 8192, 125830496},
               {"square_qr", "a:0", 4096, 26214672},
               {"square_svd", "a:0", 16384, 436216089}};
  for (const auto& [program, axis, extent, real] : cases) {
    std::string advised[2];
    for (const bool is_text : {false, true}) {
      const std::string path = support::join("ways_in/", program, is_text ? "/dump" : "/pjrt.bin");
      EXPECT_NEAR(over(predicted(path, axis, extent).device_bytes, real), 1, 0.05) << path;
      for (const hw::finding& item : hw::advise(support::open_data(path)).findings)
        advised[is_text ? 1 : 0] +=
            support::join(item.title, item.expected.value_or(hw::bytes{}).count(), item.suggestion);
    }
    EXPECT_EQ(advised[0], advised[1]) << program;
  }
}

TEST(WaysIn, AProtoAndItsTextHaveTheSameConstants) {
  const auto constants_in = [](const hw::any_document& doc) {
    hw::detail::derived dump(std::get<hw::xla::document>(doc));
    std::map<std::string, float> all;
    for (const hw::detail::flow_op& op : dump.model().flow.ops) {
      const auto value = op.opcode() == "constant" ? constant_value(dump.model().flow, op.results.first) : hw::nothing;
      if (value) all[std::string(op.hlo->name)] = static_cast<float>(*value);
    }
    return all;
  };
  const auto from_text = constants_in(support::open_data("scan_mlp"));
  EXPECT_GT(from_text.size(), 4U);
  EXPECT_EQ(constants_in(support::open_data("executables/gpu.bin")), from_text);
}

}  // namespace
