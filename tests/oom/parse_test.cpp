#include <string>

#include "../support/fixtures.hpp"

namespace {

TEST(OomParse, GpuMessageInALog) {
  const std::string text = support::fixture("oom/gpu.log");
  support::kept<hw::oom::message> messages;
  support::kept<hw::oom::statistic> statistics;
  support::kept<hw::oom::buffer> buffers;
  ASSERT_TRUE(hw::oom::parse(text, hw::strict, messages, statistics, buffers));
  ASSERT_EQ(messages.size(), 1U);
  EXPECT_EQ(messages[0].requested, 6_GiB);
  EXPECT_EQ(statistics.at(3).size, 1536_B);
  EXPECT_EQ(statistics[3].remark, "(0.00%)");
  ASSERT_EQ(buffers.size(), 2U);
  EXPECT_EQ(buffers[0].label, "custom-call");
  EXPECT_EQ(buffers[0].metadata.source_line(), 18U);
  EXPECT_TRUE(buffers[0].complete);
  EXPECT_TRUE(buffers[1].parameter);
  EXPECT_EQ(buffers[1].size, 512_MiB);
  EXPECT_EQ(buffers[1].shape.size(), 512_MiB);
}

TEST(OomParse, TpuMessageWithPadding) {
  const std::string text = support::fixture("oom/tpu.log");
  support::kept<hw::oom::message> messages;
  support::kept<hw::oom::statistic> statistics;
  support::kept<hw::oom::buffer> buffers;
  ASSERT_TRUE(hw::oom::parse(text, messages, statistics, buffers));
  EXPECT_EQ(messages.at(0).space, "hbm");
  EXPECT_EQ(messages[0].used, 9472_MiB);
  EXPECT_EQ(messages[0].capacity, 8_GiB);
  EXPECT_EQ(statistics.at(3).name, "arguments");
  EXPECT_FALSE(statistics[3].size);
  EXPECT_EQ(buffers.at(0).unpadded_size, 256_MiB);
  EXPECT_EQ(buffers[0].padding, 7936_MiB);
  EXPECT_EQ(buffers[0].shape.tiled_size(), buffers[0].size);
  EXPECT_FALSE(buffers.at(1).padding);
}

TEST(OomParse, OneCutShortGivesWhatItHasAndNoCutNumber) {
  const std::string text = support::fixture("oom/gpu.log");
  const std::string in_entry = support::cut_before(text, "\t\tEntry");
  const std::string in_size = support::cut_before(text, "2.00MiB\n\t\tEntry");
  support::kept<hw::oom::buffer> buffers;
  EXPECT_TRUE(hw::oom::parse(in_entry, buffers));
  ASSERT_EQ(buffers.size(), 2);
  EXPECT_FALSE(buffers[1].complete);
  buffers.clear();
  EXPECT_TRUE(hw::oom::parse(in_size, buffers));
  EXPECT_EQ(buffers.size(), 1U);
  EXPECT_EQ(hw::oom::validate(support::replaced(text, "Size: 6.00GiB", "Size: big")).error.line, 11U);
  EXPECT_EQ(hw::oom::validate("all is well\n").error.code, hw::error_code::wrong_format);
}

}  // namespace
