#include <highwater/c/highwater.h>

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "../support/protos.hpp"

namespace {

using report = std::unique_ptr<highwater_report, decltype(&highwater_close)>;

template <class Struct>
Struct sized() {
  Struct item = {};
  item.struct_size = sizeof item;
  return item;
}

report open_input(const highwater_input& input) {
  highwater_report* opened = nullptr;
  auto error = sized<highwater_error>();
  EXPECT_EQ(highwater_open(&input, &opened, &error), HIGHWATER_OK) << error.message;
  return {opened, highwater_close};
}

report open_data(const std::string& name) {
  const std::string path = support::data_path(name);
  auto input = sized<highwater_input>();
  input.path = path.c_str();
  return open_input(input);
}

highwater_input of_bytes(const std::string& bytes) {
  auto input = sized<highwater_input>();
  input.bytes = bytes.data();
  input.size = bytes.size();
  return input;
}

// The answer, after `status: message` if that is not HIGHWATER_OK.
std::string ask(const report& subject, const char* answer, std::vector<const char*> options = {},
                const highwater_report* against = nullptr) {
  std::string text;
  options.push_back(nullptr);
  const auto append = [](void* to, const char* bytes, std::size_t size) {
    return static_cast<std::string*>(to)->append(bytes, size), 0;
  };
  const highwater_question question = {sizeof question, answer, options.data(), against, append, &text, nullptr};
  auto error = sized<highwater_error>();
  const highwater_status status = highwater_ask(subject.get(), &question, &error);
  return status == HIGHWATER_OK ? text : std::to_string(status) + ": " + error.message + text;
}

TEST(CInterface, GivesTheTotalsAndThePeak) {
  const report dump = open_data("scan_mlp");
  auto totals = sized<highwater_totals>();
  auto space = sized<highwater_space>();
  ASSERT_EQ(highwater_get_totals(dump.get(), &totals, nullptr), HIGHWATER_OK);
  ASSERT_EQ(highwater_get_space(dump.get(), 0, &space, nullptr), HIGHWATER_OK);
  EXPECT_EQ(totals.device_bytes, 271440U);
  EXPECT_EQ(totals.verified, 1);
  EXPECT_EQ(totals.estimated, 0);
  EXPECT_EQ(space.peak_time, 51U);
  EXPECT_EQ(space.slack_bytes, 1004U);
  EXPECT_EQ(space.peak_bytes, 270436U);
  EXPECT_EQ(space.argument_bytes, 73728U);
  EXPECT_EQ(highwater_get_space(dump.get(), totals.spaces, &space, nullptr), HIGHWATER_BAD_REQUEST);
  highwater_get_totals(open_data("science/lookup.txt").get(), &totals, nullptr);
  EXPECT_EQ(totals.estimated, 1);
  highwater_get_totals(open_data("oom/gpu.log").get(), &totals, nullptr);
  EXPECT_EQ(totals.device_bytes, HIGHWATER_UNKNOWN);
}

TEST(CInterface, AStructWithoutItsSizeIsRefused) {
  const report dump = open_data("scan_mlp");
  highwater_totals totals = {};
  highwater_space space = {};
  const highwater_visitor visitor = {};
  auto error = sized<highwater_error>();
  EXPECT_EQ(highwater_get_totals(dump.get(), &totals, &error), HIGHWATER_BAD_REQUEST);
  EXPECT_STREQ(error.message, "this needs a report and a highwater_totals, with its struct_size set");
  EXPECT_EQ(highwater_get_space(dump.get(), 0, &space, nullptr), HIGHWATER_BAD_REQUEST);
  EXPECT_EQ(highwater_visit(dump.get(), &visitor, nullptr), HIGHWATER_BAD_REQUEST);
}

TEST(CInterface, ANewerCallersStructKeepsItsSizeAndItsOwnFields) {
  struct {
    highwater_totals known;
    int newer;
  } totals = {{sizeof totals, 0, 0, 0, 0, 0}, 77};
  EXPECT_EQ(highwater_get_totals(open_data("scan_mlp").get(), &totals.known, nullptr), HIGHWATER_OK);
  EXPECT_EQ(totals.known.device_bytes, 271440U);
  EXPECT_EQ(totals.known.struct_size, sizeof totals);
  EXPECT_EQ(totals.newer, 77);
}

TEST(CInterface, AnOlderCallersStructIsNeitherReadNorWrittenPastItsEnd) {
  const std::string path = support::data_path("scan_mlp");
  auto input = sized<highwater_input>();
  input.struct_size = offsetof(highwater_input, module_name);
  input.path = path.c_str();
  input.module_name = "not one of its fields";
  const report dump = open_input(input);

  highwater_totals totals = {offsetof(highwater_totals, spaces), 0, 0, 77, 77, 77};
  EXPECT_EQ(highwater_get_totals(dump.get(), &totals, nullptr), HIGHWATER_OK);
  EXPECT_EQ(totals.device_bytes, 271440U);
  EXPECT_EQ(totals.spaces, 77U);

  highwater_buffer text = {};
  highwater_question question = {
      offsetof(highwater_question, text_context), "peak", nullptr, nullptr, highwater_append, &text, &totals};
  EXPECT_EQ(highwater_ask(dump.get(), &question, nullptr), HIGHWATER_OK);
  EXPECT_EQ(text.bytes, ask(dump, "peak"));
  highwater_free_buffer(&text);

  auto error = sized<highwater_error>();
  error.struct_size = offsetof(highwater_error, message) + 8;
  error.message[8] = 'x';
  question.struct_size = sizeof(void*);
  EXPECT_EQ(highwater_ask(dump.get(), &question, &error), HIGHWATER_BAD_REQUEST);
  EXPECT_STREQ(error.message, "this ne");
  EXPECT_EQ(error.message[8], 'x');
}

TEST(CInterface, OneQuestionGivesJsonAndText) {
  const report dump = open_data("scan_mlp");
  highwater_buffer json = {};
  highwater_buffer text = {};
  const char* const options[] = {"format", "json", nullptr};
  highwater_question question = {sizeof question, "advise", options, nullptr, highwater_append, &json, &text};
  ASSERT_EQ(highwater_ask(dump.get(), &question, nullptr), HIGHWATER_OK);
  EXPECT_EQ(json.bytes, ask(dump, "advise", {"format", "json"}));
  EXPECT_EQ(std::string(text.bytes, text.size), ask(dump, "advise"));
  question.options = nullptr;
  EXPECT_EQ(highwater_ask(dump.get(), &question, nullptr), HIGHWATER_BAD_REQUEST);
  highwater_free_buffer(&json);
  highwater_free_buffer(&text);
}

TEST(CInterface, AMistypedBudgetAdmitsNothing) {
  uint64_t budget = 1;
  EXPECT_EQ(highwater_parse_budget("1.5KiB", &budget, nullptr), HIGHWATER_OK);
  EXPECT_EQ(budget, 1536U);
  EXPECT_EQ(highwater_parse_budget("1 meg", &budget, nullptr), HIGHWATER_BAD_REQUEST);
  EXPECT_EQ(budget, 0U);
}

TEST(CInterface, BytesAreCopiedAndABareAssignmentJoinsItsModule) {
  std::string assignment = support::part_of(support::fixture(support::scan_mlp_proto), 3);
  std::string bare_module = support::part_of(support::fixture(support::scan_mlp_proto), 1);
  highwater_input input = of_bytes(assignment);
  input.module_bytes = bare_module.data();
  input.module_size = bare_module.size();
  const report joined = open_input(input);
  assignment.assign(assignment.size(), '?');
  bare_module.assign(bare_module.size(), '?');
  EXPECT_EQ(ask(joined, "overview"), ask(open_data("scan_mlp"), "overview"));
}

TEST(CInterface, WhatOnlyBytesCanUseIsRefusedWithAPath) {
  const std::string path = support::data_path("scan_mlp");
  auto input = sized<highwater_input>();
  input.path = path.c_str();
  input.module_bytes = "HloModule f";
  highwater_report* opened = nullptr;
  EXPECT_EQ(highwater_open(&input, &opened, nullptr), HIGHWATER_BAD_REQUEST);
}

TEST(CInterface, VisitsRowsUntilACallbackStops) {
  std::string seen;
  auto visitor = sized<highwater_visitor>();
  visitor.context = &seen;
  visitor.value = [](void* to, const highwater_value* item) {
    if (item->id == 126)
      *static_cast<std::string*>(to) += std::string(item->shape) + " " + item->kind + " " + item->argument;
    return 0;
  };
  visitor.live_range = [](void* to, const highwater_live_range* item) {
    if (item->value_id == 126) *static_cast<std::string*>(to) += " from " + std::to_string(item->start);
    return item->value_id == 126 ? 1 : 0;
  };
  visitor.phase = [](void* to, const highwater_phase* item) {
    return *static_cast<std::string*>(to) += " " + std::to_string(item->cycles), 0;
  };
  EXPECT_EQ(highwater_visit(open_data("scan_mlp").get(), &visitor, nullptr), HIGHWATER_STOPPED);
  EXPECT_EQ(highwater_visit(open_data("poplar/2017.txt").get(), &visitor, nullptr), HIGHWATER_OK);
  EXPECT_EQ(seen, "f32[4,64,64]{2,1,0} donated weights from 0 300 200 9000 100 400");

  visitor.allocation = [](void*, const highwater_allocation*) -> int { throw std::runtime_error("from a callback"); };
  EXPECT_EQ(highwater_visit(open_data("scan_mlp").get(), &visitor, nullptr), HIGHWATER_INTERNAL);
}

TEST(CInterface, AnswersAndRefusals) {
  const report dump = open_data("scan_mlp");
  const std::pair<std::string, const char*> cases[] = {
      {ask(dump, "peak", {"by", "kind", "at", "3", "format", "json"}), "\"time\": 3,"},
      {ask(dump, "value", {"name", "weights"}), "f32[4,64,64]"},
      {ask(dump, "advise", {"budget", "200KiB"}), "within the budget of 200.0KiB"},
      {ask(dump, "check", {"budget", "1KiB", "format", "json"}), "\"passed\": false"},
      {ask(dump, "check", {"budget", "1KiB"}), "7: the check failed"},
      {ask(dump, "check", {"max-growth", "5%"}), "4: `max-growth` needs a baseline"},
      {ask(dump, "check", {"budget", "1KiB", "budget", "1TiB"}), "4: `budget` is given twice"},
      {ask(dump, "check", {"against", "memory.json"}, dump.get()), "4: give `against` as a report or as a path"},
      {ask(dump, "predict", {"set", "batch=64", "set", "weights:0=2"}), "At batch=64, weights:0=2 it would need"},
      {ask(dump, "predict", {"largest", "batch"}), "the largest extent needs a budget"},
      {ask(dump, "advise", {"space", "7"}), "4: advise does not take `space`; it takes format top width budget"},
      {ask(dump, "peak", {}, dump.get()), "4: peak takes no earlier run"},
      {ask(dump, "peak", {"at"}), "4: `at` needs a value"},
      {ask(dump, "value"), "4: value needs the option `name`"},
      {ask(dump, "report", {"template", "page.html"}), "4: a page's template is HTML with <!-- modules --> in it"},
      {ask(dump, "check", {"max-growth", "1KiB"}, dump.get()), "1.0KiB under"},
      {ask(dump, "diff", {"format", "markdown"}, open_data("remedies/lstm").get()), "|"},
      {ask(dump, "folded"), "workloads.py:24"},
      {ask(dump, "report", {"template", "<b><!-- modules --></b>"}), "</script>\n</b>"},
      {ask(dump, "diff"), "4: diff needs the earlier run"},
      {ask(dump, "peak", {"by", "colour"}), "4: there is no key `colour`; the keys are value, kind"},
      {ask(dump, "advise", {"budget", "16"}), "4: `budget` takes a size with its unit, such as 16GiB, or a device's"},
      {ask(dump, "csv", {"format", "json"}), "4: csv does not take `format`; it takes no option"},
      {ask(dump, "why"), "4: there is no answer `why`"},
      {ask({nullptr, highwater_close}, "peak"), "4: this needs a report"}};
  for (const auto& [answer, words] : cases) EXPECT_TRUE(support::has(answer, words)) << answer;
  EXPECT_EQ(ask(dump, "check", {"budget", "1MiB"}).substr(0, 2), "ok");
}

TEST(CInterface, DamageHasItsFileLineAndCause) {
  const std::string text = support::replaced(support::fixture("xla/2021.txt"), "(size=16,", "(size=?,");
  highwater_input input = of_bytes(text);
  input.name = "job.txt";
  const report damaged = open_input(input);
  auto problem = sized<highwater_error>();
  EXPECT_EQ(highwater_get_problem(damaged.get(), 0, &problem), HIGHWATER_DAMAGED);
  EXPECT_STREQ(problem.file, "job.txt");
  EXPECT_EQ(problem.line, 7U);
  EXPECT_EQ(highwater_get_problem(damaged.get(), 99, &problem), HIGHWATER_OK);

  highwater_report* none = nullptr;
  input.size = 0;
  EXPECT_EQ(highwater_open(&input, &none, &problem), HIGHWATER_WRONG_FORMAT);
  EXPECT_EQ(highwater_open(nullptr, &none, nullptr), HIGHWATER_BAD_REQUEST);
  EXPECT_EQ(none, nullptr);
}

}  // namespace
