#include <string>
#include <vector>

#include "../fuzz/oracles.hpp"
#include "../support/plans.hpp"

namespace {

using hw::key;
using support::amounts;
using support::amounts_of;
using support::rows_by;

TEST(Breakdown, EveryByteHasOneRow) {
  const hw::any_document doc = support::open_data("xla/2026.txt");
  const hw::breakdown peak = rows_by(doc, {key::value});
  EXPECT_EQ(peak.time, 4U);
  EXPECT_EQ(amounts_of(peak.rows), (amounts{{"while.1{0}", 4096},
                                            {"all-reduce", 4096},
                                            {"zero", 4},
                                            {"(slack)", 256},
                                            {"(idle donated space)", 4096},
                                            {"(idle output space)", 16}}));
  EXPECT_EQ(amounts_of(rows_by(doc, {key::pass}).rows).at("backward"), 4096U);

  hw::breakdown_options options;
  options.at = 3;
  const amounts handed_over = amounts_of(rows_by(doc, {key::value}, options).rows);
  EXPECT_EQ(handed_over.count("while.1{0}"), 1);
  EXPECT_EQ(handed_over.count("kernel"), 0);
  options.at = 0;
  EXPECT_EQ(amounts_of(rows_by(doc, {key::value}, options).rows).at("state{1,0}"), 4096U);
  options.space = 5;
  EXPECT_EQ(rows_by(doc, {key::kind}, options).total, 512U);
}

TEST(Breakdown, ChildrenAddUpForEveryPairOfKeys) {
  const hw::any_document doc = support::open_data("scan_mlp");
  const key keys[] = {key::value, key::kind, key::source, key::scope, key::opcode,
                      key::shape, key::type, key::pass,   key::space};
  for (const key outer : keys) {
    for (const key inner : keys) {
      if (outer == inner) continue;
      EXPECT_TRUE(fuzz::adds_up(rows_by(doc, {outer, inner}).rows, 271440, &hw::row::amount))
          << name_of(outer) << name_of(inner);
    }
  }
}

TEST(Breakdown, WithoutRangesAnArenaIsOneRow) {
  const hw::xla::document doc(support::cut_before(support::fixture("xla/2021.txt"), "HloLiveRange"));
  const hw::breakdown rows = rows_by(doc, {key::value});
  EXPECT_FALSE(rows.time);
  EXPECT_EQ(amounts_of(rows.rows), (amounts{{"(arena 2, contents unknown)", 576}, {"argument 0", 256}, {"sum", 256}}));
}

// Too many rows make it merge the deeper scopes. That cannot help with rows that no scope made.
TEST(Breakdown, AllocationsWithNoValuesDoNotCountAsScopes) {
  std::vector<support::planned_allocation> plan(100'100, {8, "maybe-live-out", {}});
  plan.push_back({64, "parameter 0, shape |u8[64]| at ShapeIndex {}", {{"x", 0, 64, 0, 1, "parameter(0)"}}});
  const std::string text = support::dump_of(plan, 1);
  const std::string without_ranges = text.substr(0, text.find("HloLiveRange"));
  const hw::breakdown peak = rows_by(hw::xla::document(without_ranges), {key::scope});
  EXPECT_EQ(peak.rows.size(), 100'101U);
  EXPECT_EQ(peak.scope_depth, hw::nothing);
}

TEST(Breakdown, RefusesWhatDoesNotFit) {
  const hw::any_document doc = support::open_data("xla/2026.txt");
  std::vector<hw::breakdown_options> requests(5);
  requests[0].at = 9;
  requests[1].space = 2;
  requests[2].by = {key::op};
  requests[3].by = {key::kind, key::kind};
  requests[4].tile = 0;
  for (const hw::breakdown_options& options : requests)
    EXPECT_EQ(hw::break_down(doc, options).error().code, hw::error_code::bad_request);
}

TEST(Breakdown, ScopesAreTheSameInEveryPassAndRelease) {
  using parts = std::vector<std::string_view>;
  const parts expected{"layer_0", "mlp", "transpose"};
  for (const char* name : {"jit(f)/jvp(layer_0)/mlp/transpose",
                           "jit(f)/jit(main)/transpose(jvp(layer_0))/mlp/transpose[permutation=(1/0)]",
                           "jit(g)/transpose(jvp(layer_0))/jvp(layer_0)/mlp/transpose;jit(g)/other"}) {
    EXPECT_EQ(hw::detail::scopes_of(name), expected) << name;
  }
  EXPECT_EQ(hw::detail::argument_path("state['a.b'][3].kernel"), (parts{"state", "a.b", "3", "kernel"}));
  EXPECT_STREQ(hw::detail::pass_of("f/transpose(jvp(a))/rematted_computation/mul"), "recomputed");
  EXPECT_STREQ(hw::detail::pass_of("f/jvp(a)/transpose"), "forward");
}

TEST(Breakdown, OfPoplarBytesAndCycles) {
  const hw::any_document old = support::open_data("poplar/2017.txt");
  hw::breakdown_options tile;
  tile.tile = 3;
  EXPECT_EQ(rows_by(old, {key::category}, tile).rows.at(0).amount, 523828U);
  EXPECT_EQ(amounts_of(rows_by(old, {key::category}).rows.at(1).children).at("Receive mux"), 2000U);
  const hw::breakdown cycles = rows_by(old, {key::op, key::phase, key::activity});
  EXPECT_EQ(cycles.unit, hw::unit::cycles);
  EXPECT_TRUE(fuzz::adds_up(cycles.rows, 10000, &hw::row::amount));
  EXPECT_EQ(amounts_of(cycles.rows.at(0).children.at(0).children), (amounts{{"exchange", 4000}, {"sync", 5000}}));

  const hw::any_document later = support::open_data("poplar/summary.txt");
  EXPECT_EQ(amounts_of(rows_by(later, {key::category}).rows), (amounts{{"(gaps)", 4000000},
                                                                       {"Variables", 4000000},
                                                                       {"Overlapped data", 1000000},
                                                                       {"Vertex Code", 980000},
                                                                       {"Vertex Instances", 20000}}));
  EXPECT_EQ(amounts_of(rows_by(later, {key::activity}).rows).at("(unattributed)"), 3'000'000'000U);
}

TEST(Breakdown, OfAMessage) {
  const hw::oom::document bare("Error: RESOURCE_EXHAUSTED: Out of memory allocating 4096 bytes.");
  EXPECT_EQ(bare.message().requested, 4_KiB);
  EXPECT_FALSE(hw::break_down(bare));
  EXPECT_EQ(amounts_of(rows_by(support::open_data("oom/gpu.log"), {}).rows),
            (amounts{{"app/score.py:18", 6ULL << 30}, {"(arguments)", 1U << 29}}));
}

TEST(Keys, AListIsReadWholeOrRefusedWithTheKeys) {
  EXPECT_EQ(*hw::parse_keys("role,shape"), (std::vector{hw::key::role, hw::key::shape}));
  EXPECT_FALSE(hw::parse_keys("role,"));
  EXPECT_FALSE(hw::parse_keys(""));
  EXPECT_TRUE(
      support::has(hw::parse_keys("role,line").error().message, "no key `line`; the keys are value, kind, source"));
}

}  // namespace
