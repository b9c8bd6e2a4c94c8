#include <cstdint>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "../support/programs.hpp"
#include "../support/protos.hpp"

namespace {

hw::outcome<hw::prediction> at_extents(const hw::any_document& doc, std::vector<hw::axis_setting> set) {
  hw::prediction_options options;
  options.set = std::move(set);
  return hw::predict(doc, options);
}

std::uint64_t need_at(const hw::any_document& doc, std::vector<hw::axis_setting> set) {
  const auto found = at_extents(doc, std::move(set));
  EXPECT_TRUE(found && found->device_bytes) << (found ? support::lines_of(found->notes) : to_string(found.error()));
  return found ? found->device_bytes.value_or(hw::bytes{}).count() : 0;
}

// The figures on the right are from compiling each program at that size.
TEST(Predict, ComesWithinAThousandthOfRecompiling) {
  const auto ratio = [](const char* program, const char* axis, std::uint64_t extent, double real) {
    return static_cast<double>(need_at(support::open_data(support::join("sizes/", program)), {{axis, extent}})) / real;
  };
  EXPECT_NEAR(ratio("decoder", "batch", 64, 2194149420), 1, 0.001);
  EXPECT_NEAR(ratio("decoder", "caches:1", 32768, 8673952812), 1, 0.001);
  EXPECT_NEAR(ratio("particles", "positions:0", 16384, 35433874512), 1, 0.001);
  EXPECT_NEAR(ratio("recurrent", "series:0", 1024, 2965113264), 1, 0.001);
  EXPECT_NEAR(ratio("recurrent", "series:1", 2048, 5913446832), 1, 0.001);
}

const char* const resizable[] = {"sizes/decoder",  "sizes/particles",    "sizes/recurrent",  "scan_mlp",
                                 "remedies/tower", "remedies/perceiver", "remedies/spectra", "remedies/recommender"};

TEST(Predict, AnAxisAtItsOwnExtentChangesNothing) {
  for (const char* program : resizable) {
    const hw::any_document doc = support::open_data(program);
    const auto listed = hw::predict(doc);
    ASSERT_FALSE(listed->axes.empty()) << program;
    for (const hw::program_axis& axis : listed->axes) {
      const auto same = at_extents(doc, {{axis.name, axis.extent}});
      EXPECT_EQ(same->device_bytes, hw::summarize(doc).device_bytes) << program << " " << axis.name;
      EXPECT_TRUE(same->resized.empty());
    }
  }
}

TEST(Plans, ResizesCommuteAndTheLastOfOneAxisCounts) {
  std::mt19937 random(24);  // NOLINT(cert-msc*): the same cases at each run
  for (const char* program : resizable) {
    hw::detail::derived dump(std::get<hw::xla::document>(support::open_data(program)));
    const hw::detail::written_program written(dump);
    const hw::detail::changed_program& plan = written.start();
    const auto need = [&written](const hw::detail::changed_program& changed) {
      return written.plan_unpacked(changed).device;
    };
    const hw::detail::axis_names names(dump);
    std::vector<hw::detail::dimension_id> all;
    names.for_each_dimension([&all](const hw::detail::argument_dimension& member) { all.push_back(member.dimension); });
    for (int round = 0; round < 6; ++round) {
      const hw::detail::new_extent a{all[random() % all.size()], 2 + random() % 5000};
      const hw::detail::new_extent b{all[random() % all.size()], 2 + random() % 5000};
      // Each resize rounds the sizes to whole bytes.
      EXPECT_NEAR(need(plan.resized({{a.dimension, b.extent}}).resized({a})) / need(plan.resized({a})), 1, 1e-3)
          << program;
      if (names.identity_of(a.dimension).first == names.identity_of(b.dimension).first) continue;
      EXPECT_NEAR(need(plan.resized({a}).resized({b})) / need(plan.resized({b}).resized({a})), 1, 1e-3) << program;
    }
  }
}

TEST(Predict, RenamingChangesNothing) {
  const hw::any_document doc = support::open_data("sizes/recurrent");
  hw::module_source input = hw::read_modules(support::data_path("sizes/recurrent"))->front();
  const auto rename = [](hw::source& file) {
    std::string text(file.text());
    for (const auto& [old, fresh] : {std::pair("params", "series"),
                                     {"opt_state", "data_data"},
                                     {"\\'series\\'", "\\'params\\'"},
                                     {".mu[", ".xx["}}) {
      for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; ++at)
        text.replace(at, std::string(old).size(), fresh);
    }
    file = hw::source(std::move(text), file.name());
  };
  for (hw::source& file : input.texts) rename(file);
  rename(*input.module_text);
  const hw::any_document renamed = hw::make_document(input);
  EXPECT_EQ(hw::predict(renamed)->axes.at(0).arguments.at(0), "data['params']:0");
  EXPECT_EQ(need_at(renamed, {{"batch", 1000}}), need_at(doc, {{"batch", 1000}}));
  EXPECT_EQ(support::amounts_of(support::rows_by(renamed, {hw::key::role}).rows),
            support::amounts_of(support::rows_by(doc, {hw::key::role}).rows));
}

TEST(Predict, AProtoGivesWhatItsTextGives) {
  const std::uint64_t from_text = need_at(support::open_data("scan_mlp"), {{"batch", 4096}});
  EXPECT_GT(from_text, 10 * 271440U);
  EXPECT_EQ(need_at(support::open_data(support::scan_mlp_proto), {{"batch", 4096}}), from_text);
}

TEST(Predict, TheLargestFitsAndOneMoreDoesNot) {
  for (const auto& [program, axis] :
       {std::pair("sizes/recurrent", "batch"), {"sizes/particles", "positions:0"}, {"sizes/decoder", "caches:1"}}) {
    const hw::any_document doc = support::open_data(program);
    for (const hw::bytes budget : {100_MiB, 1_GiB, 80_GiB}) {
      hw::prediction_options options;
      options.largest_axis = axis;
      options.budget = budget;
      const auto found = hw::predict(doc, options);
      EXPECT_EQ(found->device_bytes, hw::bytes{need_at(doc, {{axis, *found->largest}})});
      EXPECT_TRUE(known_to_fit(found->device_bytes, budget));
      EXPECT_GT(need_at(doc, {{axis, *found->largest + 1}}), budget.count());
    }
  }
}

TEST(Predict, ListsWhatGrowsOnceAndSquared) {
  const auto listed = hw::predict(support::open_data("sizes/particles"));
  const hw::program_axis& axis = listed->axes.at(0);
  EXPECT_EQ(axis.name, "positions:0");
  EXPECT_FALSE(axis.is_batch);
  EXPECT_EQ(axis.linear_bytes, hw::bytes{2 * 4096 * 3 * 4});
  EXPECT_EQ(axis.squared_bytes, hw::bytes{std::uint64_t{4096} * 4096 * 33 * 4});
}

TEST(Predict, GivesNoFigureWhereTheAxisIsLost) {
  const hw::any_document doc =
      support::edited_program("sizes/particles", "fusion(%wrapped_transpose, %positions.1), kind=kLoop",
                              "custom-call(%wrapped_transpose, %positions.1), custom_call_target=\"pairs\"");
  const auto lost = at_extents(doc, {{"positions:0", 8192}});
  EXPECT_EQ(lost->device_bytes, hw::nothing);
  EXPECT_EQ(support::lines_of(lost->notes),
            "The axis is lost at loop_reduce_sqrt_fusion (pairs): nothing says how the results of that op grow.\n");
  EXPECT_EQ(need_at(doc, {{"radial:0", 64}}), need_at(support::open_data("sizes/particles"), {{"radial:0", 64}}));
}

}  // namespace
