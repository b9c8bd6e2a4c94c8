#include <stdexcept>
#include <string>

#include "../support/fixtures.hpp"

namespace {

int totals_seen_by_function = 0;
void count_total(const hw::xla::total& /*item*/) { ++totals_seen_by_function; }

struct two_kinds {
  using handles = hw::records<hw::xla::allocation, hw::xla::live_range>;
  int allocations = 0;
  int ranges = 0;
  void operator()(const hw::xla::allocation& /*item*/) { ++allocations; }
  void operator()(const hw::xla::live_range& /*item*/) { ++ranges; }
};

TEST(Handlers, CanBeFunctionsLambdasOrClasses) {
  const std::string text = support::fixture("xla/2026.txt");
  two_kinds both;
  int by_value = 0;
  EXPECT_TRUE(hw::xla::parse(text, count_total, &count_total, both, [&](hw::xla::total) { ++by_value; }));
  EXPECT_EQ(totals_seen_by_function, 2);
  EXPECT_EQ(by_value, 1);
  EXPECT_EQ(both.allocations, 6);
  EXPECT_EQ(both.ranges, 8);
}

TEST(Handlers, StopIsASuccessAndEveryoneSeesTheLastRecord) {
  const std::string text = support::fixture("xla/2026.txt");
  support::kept<hw::xla::value> values;
  const auto stop_at_second = [](const hw::xla::value& item) {
    return item.id == 14 ? hw::flow::stop : hw::flow::next;
  };
  const hw::result result = hw::xla::parse(text, stop_at_second, values);
  EXPECT_TRUE(result);
  EXPECT_TRUE(result.stopped);
  EXPECT_EQ(values.size(), 2U);
  EXPECT_FALSE(result.saw(hw::xla::section::total));
}

TEST(Handlers, SkipSectionAffectsOneCallbackForOneSection) {
  struct first_of_each {
    using handles = hw::records<hw::xla::value, hw::xla::definition, hw::xla::live_range>;
    int calls = 0;
    hw::flow operator()(const hw::xla::value_reference& /*item*/) { return ++calls, hw::flow::skip_section; }
    hw::flow operator()(const hw::xla::live_range& /*item*/) { return ++calls, hw::flow::skip_section; }
    void operator()(const hw::xla::cross_color_value&) = delete;
  } skipper;
  const std::string text = support::fixture("xla/2026.txt");
  support::kept<hw::xla::value> values;
  const hw::result result = hw::xla::parse(text, skipper, values);
  EXPECT_TRUE(result);
  EXPECT_EQ(skipper.calls, 3);
  EXPECT_EQ(values.size(), 9U);
  EXPECT_EQ(result.lines, hw::xla::validate(text).lines);
}

TEST(Handlers, ExceptionsPassThroughAndNoexceptFollowsTheCallbacks) {
  const std::string text = support::fixture("xla/2021.txt");
  const auto quiet = [](const hw::xla::total&) noexcept {};
  const auto thrower = [](const hw::xla::total&) { throw std::runtime_error("mine"); };
  static_assert(noexcept(hw::xla::parse(text, quiet)) && !noexcept(hw::xla::parse(text, quiet, thrower)));
  EXPECT_THROW(static_cast<void>(hw::xla::parse(text, thrower)), std::runtime_error);
}

}  // namespace
