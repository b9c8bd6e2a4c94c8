#include <string>
#include <vector>

#include "../support/protos.hpp"

namespace {

using support::field;

std::vector<std::uint64_t> listed(hw::proto::numbers_view numbers) {
  std::vector<std::uint64_t> all;
  for (const std::uint64_t number : numbers) all.push_back(number);
  return all;
}

TEST(ProtoParse, TotalsAreThoseOfTheText) {
  const std::string bytes = support::fixture(support::scan_mlp_proto);
  hw::xla::totals totals;
  ASSERT_TRUE(hw::proto::parse(bytes, hw::strict, totals));
  EXPECT_TRUE(totals.verified());
  EXPECT_EQ(totals.device_bytes(), 271440_B);
  EXPECT_EQ(totals.begin()->alias_bytes, 64_KiB);
  EXPECT_EQ(totals.begin()->thread_local_bytes, 12_B);

  const std::string bare = support::part_of(bytes, 3);
  hw::xla::totals from_bare;
  ASSERT_TRUE(hw::proto::parse(bare, from_bare));
  EXPECT_EQ(from_bare.device_bytes(), 271440_B);
  EXPECT_FALSE(from_bare.verified());
}

TEST(ProtoParse, TellsTheKindsApartAndFromText) {
  using hw::proto::content;
  const std::string bytes = support::fixture(support::scan_mlp_proto);
  EXPECT_EQ(hw::proto::identify(bytes), content::hlo_proto);
  EXPECT_EQ(hw::proto::identify(support::part_of(bytes, 1)), content::module);
  EXPECT_EQ(hw::proto::identify(support::part_of(bytes, 3)), content::assignment);
  EXPECT_EQ(hw::proto::identify(support::profile_with({})), content::profile);
  EXPECT_EQ(hw::proto::identify(field(1, std::string(200, 'n')) + field(2, "main")), content::module);
  for (const char* text : {"", "\n", "\n\n\n\nBufferAssignment:\n", "\n\tBuffer 2:\n\t\tSize: 1.00GiB\n"})
    EXPECT_EQ(hw::proto::identify(text), content::other) << text;
}

TEST(ProtoParse, ListsComePackedOrNotAndUnknownFieldsArePassed) {
  const std::string unknown = field(900, "\xFF\xFF") +
                              "\x7D"
                              "1234"
                              "\x79"
                              "12345678";
  const std::string instruction = field(1, "x") + field(36, support::varint(5ULL << 32) + support::varint(6)) +
                                  unknown + field(35, 9ULL << 32) + field(36, 7) +
                                  field(3, field(2, 16) + field(3, 4) + field(3, 8));
  const std::string bytes = field(1, "m") + field(2, "main") + unknown + field(3, field(2, instruction) + unknown);
  support::kept<hw::proto::instruction> all;
  ASSERT_TRUE(hw::proto::parse(bytes, all));
  EXPECT_EQ(all.at(0).id, 9ULL << 32);
  EXPECT_EQ(listed(all[0].operand_ids), (std::vector<std::uint64_t>{5ULL << 32, 6, 7}));
  EXPECT_EQ(all[0].shape.element_type(), "bf16");
  EXPECT_EQ(listed(all[0].shape.dimensions()), (std::vector<std::uint64_t>{4, 8}));
  EXPECT_TRUE(all[0].called_ids.empty());
}

TEST(ProtoParse, WhatNoCallbackWantsIsNotRead) {
  const std::string bytes = support::fixture(support::scan_mlp_proto);
  const std::string broken =
      field(1, field(1, "m") + field(2, "main") + field(3, field(2, "\x07"))) + field(3, support::part_of(bytes, 3));
  hw::xla::totals totals;
  EXPECT_TRUE(hw::proto::parse(broken, totals));
  const hw::result strictly = hw::proto::parse(broken, hw::strict);
  EXPECT_EQ(strictly.error.code, hw::error_code::malformed_line);
  EXPECT_EQ(strictly.error.column, 16U);

  const std::string profile = support::profile_with({bytes, bytes});
  support::kept<hw::proto::program> programs;
  ASSERT_TRUE(hw::proto::parse(profile, hw::strict, programs));
  ASSERT_EQ(programs.size(), 2U);
  EXPECT_EQ(programs[1].name, "jit_step");
  EXPECT_EQ(programs[1].bytes, bytes);
}

TEST(ProtoParse, AHostileLengthIsAnErrorAtItsByte) {
  const std::string head = field(1, "m") + field(2, "main");
  for (const std::string& rest :
       {"\x1A" + support::varint(~0ULL), "\x1A" + std::string(11, '\x80'), std::string("\x1A")}) {
    const std::string bytes = head + rest;
    const hw::result parsed = hw::proto::parse(bytes, hw::strict);
    EXPECT_EQ(parsed.error.code, hw::error_code::truncated);
    EXPECT_EQ(parsed.error.column, head.size() + 1);
  }
}

static_assert(hw::proto::parse("\x0A\x02\x10\x04\x1A\x02\x10\x04", hw::strict));

}  // namespace
