// The dumps are of data/remedies/programs.py. Each `_fixed` twin followed the advice, so it gives the real saving.
#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "../support/programs.hpp"

namespace {

using kind = hw::finding_kind;

hw::advice advice_on(const std::string& program, hw::maybe<hw::bytes> budget = {}) {
  hw::advice_options options;
  options.budget = budget;
  return hw::analyzer(support::open_data("remedies/" + program)).advise(options);
}

bool has_kind(const hw::advice& all, kind wanted) {
  return std::any_of(all.findings.begin(), all.findings.end(), [wanted](auto& item) { return item.kind == wanted; });
}

double share(hw::bytes part, hw::bytes whole) {
  return static_cast<double>(part.count()) / static_cast<double>(whole.count());
}

struct planted_waste {
  std::string program;
  kind cause;
  std::string where;
  std::string says;
};

TEST(Remedies, NameTheCauseAndItsSavingAndFallSilentOnceItIsFixed) {
  const planted_waste cases[] = {
      {"lstm", kind::saved, "cell, programs.py:73-75", "`jax.checkpoint(cell)`"},
      {"neighbours", kind::intermediate, "one, programs.py:88-89", "the 20,480 rows of `queries`"},
      {"perceiver", kind::scores, "attend, programs.py:113-114", "lax.map(f, x, batch_size=16)"},
      {"recommender", kind::logits, "head, programs.py:130", "lax.map(jax.checkpoint(f), x, batch_size=128)"},
      {"waves", kind::donation, "", "`field` and `speed`"},
      {"wide_mlp", kind::replicated, "", "`params` and `opt_state`"},
      {"spectra", kind::gathered, "analyse, programs.py:181-183", "shard"},
      {"replay", kind::copy, "record, programs.py:219", "Carry it whole"},
  };
  for (const planted_waste& item : cases) {
    SCOPED_TRACE(item.program);
    const hw::advice before = advice_on(item.program);
    const hw::advice after = advice_on(item.program + "_fixed");
    const hw::finding& first = before.findings.at(0);
    EXPECT_EQ(first.kind, item.cause);
    EXPECT_EQ(first.where, item.where);
    EXPECT_TRUE(support::has(first.suggestion, item.says)) << first.suggestion;
    EXPECT_NEAR(share(*first.expected, *before.device_bytes - *after.device_bytes), 1, 0.15);
    EXPECT_LE(*first.expected, first.saving);
    EXPECT_FALSE(first.changes_results);
    EXPECT_FALSE(first.cost.empty());
    EXPECT_EQ(std::count_if(before.findings.begin(), before.findings.end(),
                            [&](auto& other) { return other.kind == item.cause; }),
              1);
    EXPECT_FALSE(has_kind(after, item.cause));
  }
}

// Each of its six layers makes two arrays of one shape on one line, which must not count as twelve layers.
TEST(Remedies, CountLayersThatHaveNoLoop) {
  const hw::advice all = advice_on("tower");
  const hw::finding& first = all.findings.at(0);
  EXPECT_EQ(first.kind, kind::saved);
  EXPECT_TRUE(support::has(first.title, "over 6 calls")) << first.title;
  EXPECT_EQ(first.where, "level, programs.py:57");
  EXPECT_EQ(first.function, "level");
  const hw::bytes need_of_twin{1'100'482'244};
  EXPECT_NEAR(share(*first.expected, *all.device_bytes - need_of_twin), 1, 0.15);
}

TEST(Remedies, BlameTheSchedulerOnlyOnACpu) {
  const hw::advice all = advice_on("cpu_perceiver_fixed");
  const auto found =
      std::find_if(all.findings.begin(), all.findings.end(), [](auto& item) { return item.kind == kind::schedule; });
  ASSERT_NE(found, all.findings.end());
  const hw::bytes need_with_flag{1'515'929'720};
  EXPECT_NEAR(share(*found->expected, *all.device_bytes - need_with_flag), 1, 0.15);
  EXPECT_FALSE(has_kind(advice_on("perceiver_fixed"), kind::schedule));
}

TEST(Remedies, ThoseThatChangeResultsComeLastAndGiveOnlyABound) {
  const hw::advice all = advice_on("wide_mlp");
  const hw::finding& last = all.findings.back();
  EXPECT_EQ(last.kind, kind::optimizer);
  EXPECT_EQ(last.saving, 432_MiB);
  EXPECT_EQ(last.expected, hw::nothing);
  EXPECT_TRUE(last.changes_results);
  EXPECT_TRUE(has_kind(advice_on("lstm"), kind::batch));
  EXPECT_FALSE(has_kind(advice_on("neighbours"), kind::batch));  // it does not train
}

TEST(Remedies, SpeakTheUsersFramework) {
  const auto suggestion_for = [](const std::string& metadata) {
    const support::planned_value old{"old", 0, 1 << 20, 0, 4, "parameter(0), metadata={" + metadata + "}", {"new"}};
    const std::string text = support::dump_of(
        {{1 << 20, "parameter 0", {old}}, {1 << 20, "maybe-live-out", {{"new", 0, 1 << 20, 3, 4}}}}, 4);
    return hw::advise(hw::xla::document(text)).findings.at(0).suggestion;
  };
  EXPECT_TRUE(support::has(suggestion_for("op_name=\"jit(f)/x\""), "jax.jit"));
  EXPECT_TRUE(support::has(suggestion_for("op_name=\"XLA_Args\""), "tf.Variable"));
  EXPECT_TRUE(support::has(suggestion_for("op_type=\"aten__add\""), "tensors in place"));
  EXPECT_FALSE(support::has(suggestion_for(""), "jax"));
}

TEST(Remedies, SayWhatHoldsThePeakWhenNoneApplies) {
  const hw::advice all = advice_on("waves_fixed");
  EXPECT_TRUE(all.findings.empty());
  EXPECT_EQ(all.holders.at(0).label, "programs.py:148");
  EXPECT_EQ(all.holders.at(0).held, 2000_MiB + hw::bytes{16});
}

std::vector<kind> kinds_of(const std::vector<hw::plan_step>& steps) {
  std::vector<kind> kinds;
  kinds.reserve(steps.size());
  for (const hw::plan_step& step : steps) kinds.push_back(step.finding.kind);
  return kinds;
}

TEST(BudgetPlan, TakesOnlyTheStepsThatItNeeds) {
  const hw::advice fits = advice_on("lstm", 9_GiB);
  EXPECT_EQ(fits.fits, true);
  EXPECT_TRUE(fits.steps.empty());

  const hw::advice one = advice_on("lstm", 2_GiB);
  EXPECT_EQ(one.fits, true);
  ASSERT_EQ(kinds_of(one.steps), std::vector{kind::saved});
  EXPECT_EQ(one.steps[0].device_bytes, *one.device_bytes - *one.findings.at(0).expected);

  const hw::advice two = advice_on("lstm", 1_GiB);
  EXPECT_EQ(two.fits, true);
  EXPECT_EQ(kinds_of(two.steps), (std::vector{kind::saved, kind::nested}));
  EXPECT_EQ(advice_on("lstm").fits, hw::nothing);
}

TEST(BudgetPlan, SaysHowCloseItComes) {
  const hw::advice all = advice_on("waves", 1_GiB);
  EXPECT_EQ(all.fits, false);
  ASSERT_EQ(kinds_of(all.steps), std::vector{kind::donation});
  EXPECT_NEAR(share(all.steps[0].device_bytes, *advice_on("waves_fixed").device_bytes), 1, 0.01);
}

TEST(BudgetPlan, ShowsWhatAStepUncovers) {
  const hw::advice all = advice_on("perceiver", 2_GiB);
  ASSERT_EQ(kinds_of(all.steps), std::vector{kind::scores});
  EXPECT_EQ(all.steps[0].finding.next_peak->holder, "programs.py:117");
  EXPECT_EQ(all.steps[0].finding.next_peak->held, 784_MiB);
}

// The savings are those of compiling each program again with its cure.
TEST(Causes, ComeFirstWithTheirSaving) {
  struct known_cause {
    const char* program;
    kind cause;
    std::uint64_t saved;
  };
  const known_cause cases[] = {
      {"caches_read_in_place", kind::donation, 2147483648},
      {"star_args", kind::donation, 2147483648},
      {"column_against_row", kind::intermediate, 4294574084},
      {"prime_attention", kind::scores, 4132357444},
      {"dense_solution", kind::stacked, 2097151488},
      {"full_svd", kind::unused, 3593999872},
      {"long_rollout", kind::nested, 1959798264},
      {"scan_residual_named", kind::saved, 3599999992},
      {"tokens_equal_width", kind::saved, 1442839552},
      {"policy", kind::policy, 7708837136},
      {"offload", kind::offload, 6169819896},
      {"sharded_fft", kind::gathered, 1879048452},
      {"tall_jacobian", kind::jacobian, 1687142400},
  };
  for (const known_cause& item : cases) {
    const hw::advice all = hw::advise(support::open_data(support::join("causes/", item.program)));
    EXPECT_EQ(all.findings.at(0).kind, item.cause) << item.program;
    EXPECT_NEAR(share(all.findings.at(0).expected.value_or({}), hw::bytes{item.saved}), 1, 0.16) << item.program;
  }
}

TEST(Causes, AreNotFoundByCoincidence) {
  const auto is_advised = [](const char* program, kind wanted) {
    return has_kind(hw::advise(support::open_data(support::join("causes/", program))), wanted);
  };
  EXPECT_FALSE(is_advised("gradient_alone", kind::donation));  // its results only have the weights' shapes
  EXPECT_FALSE(is_advised("vae_mu", kind::optimizer));
  EXPECT_FALSE(is_advised("full_svd", kind::intermediate));
  EXPECT_FALSE(is_advised("promoted", kind::intermediate));
  EXPECT_FALSE(is_advised("long_rollout", kind::saved));
  EXPECT_FALSE(is_advised("offload", kind::saved));
  EXPECT_FALSE(is_advised("tokens_equal_width", kind::batch));
  EXPECT_FALSE(is_advised("star_args", kind::output));
}

const char* const advised_programs[] = {
    "remedies/tower",    "remedies/lstm",       "remedies/perceiver",        "remedies/recommender",
    "remedies/wide_mlp", "remedies/waves",      "remedies/replay",           "causes/policy",
    "causes/offload",    "causes/long_rollout", "causes/tokens_equal_width", "sizes/decoder"};

TEST(Remedies, TheUnchangedProgramNeedsWhatXlaSaidAndNoSavingExceedsItsBound) {
  for (const char* program : advised_programs) {
    hw::detail::derived dump(std::get<hw::xla::document>(support::open_data(program)));
    hw::detail::written_program written(dump);
    const auto compiled = static_cast<double>(dump.doc.device_bytes()->count());
    EXPECT_NEAR(written.plan_unpacked(written.start()).device, compiled, 1) << program;
    EXPECT_NEAR(written.plan_packed(written.start()).device, compiled, 1) << program;
    const hw::advice all = hw::advise(dump.doc);
    EXPECT_FALSE(all.findings.empty()) << program;
    for (const hw::finding& item : all.findings) {
      EXPECT_LE(item.expected.value_or({}), item.saving) << program << " " << item.title;
      EXPECT_LE(item.saving, *all.device_bytes) << program << " " << item.title;
    }
  }
}

TEST(BudgetPlan, EachStepNeedsLessThanTheLast) {
  std::mt19937 random(25);  // NOLINT(cert-msc*): the same cases at each run
  std::size_t steps = 0;
  for (const char* program : advised_programs) {
    hw::analyzer subject(support::open_data(program));
    for (int round = 0; round < 3; ++round) {
      hw::advice_options options;
      options.budget = hw::bytes{subject.summarize().device_bytes->count() / (2 + random() % 40)};
      const hw::advice all = subject.advise(options);
      hw::bytes need = *all.device_bytes;
      for (const hw::plan_step& step : all.steps) {
        EXPECT_GT(need, *options.budget) << program;
        EXPECT_LT(step.device_bytes, need) << program;
        need = step.device_bytes;
      }
      EXPECT_EQ(all.fits, need <= *options.budget) << program;
      steps += all.steps.size();
    }
  }
  EXPECT_GT(steps, 50U);
}

TEST(Remedies, RenamingChangesNothing) {
  const auto verdict = [](const hw::any_document& doc) {
    std::string text;
    for (const hw::finding& item : hw::advise(doc).findings)
      text += support::join(name_of(item.kind), " ", item.expected.value_or({}).count(), "\n");
    return text;
  };
  for (const char* program : {"remedies/tower", "remedies/lstm", "remedies/recommender"}) {
    const std::string plain = verdict(support::open_data(program));
    EXPECT_EQ(
        verdict(support::edited_program(program, "op_name=\"jit(step)", "op_name=\"jit(no_remat_checkpoint_softmax)")),
        plain);
    EXPECT_EQ(verdict(support::edited_program(program, "op_name=\"params", "op_name=\"opt_state.mu")), plain);
  }
}

TEST(BudgetPlan, TakesAsSmallABatchAsItNeeds) {
  hw::advice_options options;
  options.budget = 64_MiB;
  const hw::advice all = hw::advise(support::open_data("sizes/decoder"), options);
  ASSERT_EQ(kinds_of(all.steps), (std::vector{kind::batch, kind::cache}));
  EXPECT_EQ(all.fits, true);
}

}  // namespace
