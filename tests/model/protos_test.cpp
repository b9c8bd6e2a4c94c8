#include "../support/protos.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "../support/plans.hpp"

namespace {

using support::field;
using support::join;

// All that a document knows of each value, in any order.
std::multiset<std::string> facts_in(const hw::xla::document& doc) {
  std::multiset<std::string> facts;
  for (const hw::xla::value_entry& item : doc.values()) {
    const std::string name = join(item.id, " ", name_of(item), " ");
    facts.insert(join(name, item.phi ? "phi " : "", item.allocation, " ", item.offset.count(), " ", item.size.count(),
                      " ", item.shape.raw(), " ", item.instruction.opcode(), " ",
                      item.instruction.metadata().op_name().raw(),
                      item.range ? join(" ", item.range->start, "-", item.range->end) : ""));
    for (const hw::xla::position& at : doc.positions(item)) facts.insert(join(name, "at ", at.name, at.index.raw()));
    for (const hw::xla::use& user : *doc.uses(item))
      facts.insert(join(name, "for ", user.name, " ", user.operand, user.index.raw()));
  }
  for (std::size_t step = 0; step < doc.schedule().size(); ++step) facts.insert(join(step, ":", doc.schedule()[step]));
  return facts;
}

hw::xla::document dump_at(const std::string& name) { return std::get<hw::xla::document>(support::open_data(name)); }

TEST(Protos, GiveTheDocumentThatTheTextGives) {
  const std::pair<std::string, std::string> pairs[] = {
      {support::scan_mlp_proto, "scan_mlp"},
      {"proto/control_flow/module_0003.jit_solve.cpu_after_optimizations.hlo.pb", "proto/control_flow"},
      {"proto/ring/module_0001.jit_f.sm_9.0a_gpu_after_optimizations.hlo.pb", "proto/ring"}};
  for (const auto& [binary, text] : pairs) {
    const hw::xla::document doc = dump_at(binary);
    EXPECT_EQ(support::lines_of(doc.notes()) + support::lines_of(hw::verify(doc)), "");
    const std::multiset<std::string> ours = facts_in(doc);
    const std::multiset<std::string> xlas = facts_in(dump_at(text));
    std::vector<std::string> different;
    std::set_symmetric_difference(ours.begin(), ours.end(), xlas.begin(), xlas.end(), std::back_inserter(different));
    EXPECT_EQ(support::lines_of(different), "") << binary;
    EXPECT_GT(ours.size(), 200U);
  }
  EXPECT_EQ(dump_at(pairs[2].first).devices(), 4U);
  EXPECT_EQ(support::amounts_of(support::rows_by(dump_at(pairs[0].first), {}).rows),
            support::amounts_of(support::rows_by(dump_at("scan_mlp"), {}).rows));
}

TEST(Protos, ThreadsThatAskForTheGraphAtOnceAllGetTheModule) {
  for (int round = 0; round < 100; ++round) {
    const hw::xla::document doc = dump_at(support::scan_mlp_proto);
    std::atomic<int> ready{0};
    const auto has_module = [&] {
      for (++ready; ready < 2;) std::this_thread::yield();
      return doc.graph().entry().has_value();
    };
    std::future<bool> other = std::async(std::launch::async, has_module);
    ASSERT_TRUE(has_module() && other.get());
  }
}

TEST(Protos, ABareAssignmentJoinsABareModule) {
  const std::string bytes = support::fixture(support::scan_mlp_proto);
  hw::module_source input;
  input.texts.emplace_back(support::part_of(bytes, 3));
  const hw::summary alone = hw::summarize(hw::xla::document(input));
  EXPECT_EQ(alone.device_bytes, 271440_B);
  EXPECT_FALSE(alone.spaces.at(0).peak_bytes);

  input.module_text = support::part_of(bytes, 1);
  EXPECT_EQ(facts_in(hw::xla::document(input)), facts_in(dump_at("scan_mlp")));
  input.module_text =
      support::part_of(support::fixture("proto/ring/module_0001.jit_f.sm_9.0a_gpu_after_optimizations.hlo.pb"), 1);
  EXPECT_TRUE(support::has(support::lines_of(hw::xla::document(input).problems()), "different compiles"));
}

TEST(Protos, OneWithoutAnAssignmentSaysWhatToDo) {
  const std::string bare = support::part_of(support::fixture(support::scan_mlp_proto), 1);
  const std::pair<std::string, const char*> cases[] = {

      {field(1, bare), "from before the assignment"},
      {support::profile_with({field(1, bare)}), "has 1 module, but no buffer assignment"},
      {support::profile_with({}), "holds no compiled module"},
      {"\r" + field(1, bare), "copied as text"}};
  for (const auto& [bytes, words] : cases)
    EXPECT_TRUE(support::has(hw::find_modules(bytes).error().message, words)) << words;
  const hw::xla::document planned((hw::source(bare)));
  EXPECT_TRUE(planned.is_estimated());
  EXPECT_EQ(planned.device_bytes(), 271440_B);
}

TEST(Protos, NoCutGivesAQuietFigure) {
  const std::string bytes = support::fixture(support::scan_mlp_proto);
  for (const std::string& whole : {bytes, support::part_of(bytes, 3), support::profile_with({bytes})}) {
    for (std::size_t size = 16; size < whole.size(); size += 1 + whole.size() / 3000) {
      const hw::xla::document doc(hw::source(whole.substr(0, size)));
      // A bare assignment can lose its traces unseen, and they hold no figure.
      ASSERT_TRUE(!doc || doc.device_bytes() == 271440_B) << size;
    }
  }
  const std::string profile =
      support::profile_with({support::replaced(bytes, "\x12\x09parameter", "\x17\x09parameter")});
  const hw::xla::document doc{hw::source(profile)};
  EXPECT_TRUE(support::has(doc.problems().at(0).message, join("byte offset ", profile.find("\x17\x09parameter"), ":")));
}

// One computation of instructions that each give four floats. Those that define a value have a slice of their own.
struct program_writer {
  std::string instructions, sequence, buffers, slices, trace, more_module;
  std::uint64_t count = 0;

  void add(const std::string& opcode, const std::vector<std::uint64_t>& operands, bool defines = true,
           const std::string& more = "") {
    ++count;
    std::string fields =
        field(1, join("i", count)) + field(2, opcode) + field(3, field(2, 11) + field(3, 4)) + field(35, count) + more;
    for (const std::uint64_t operand : operands) fields += field(36, operand);
    instructions += field(2, fields);
    sequence += field(1, count);
    if (!defines) return;
    buffers += field(1, field(1, count) + field(2, 16) + field(3, field(4, count)));
    slices += field(9, field(1, count) + field(2, 16 * count) + field(3, 16));
  }

  void event(std::uint64_t action, std::uint64_t id) { trace += field(1, field(1, action) + field(2, id)); }

  hw::xla::document read() const {
    const std::string entry = field(3, field(1, "main") + instructions + field(5, 1) + field(6, count));
    const std::string schedule = field(7, field(1, field(1, 1) + field(2, sequence)));
    return hw::xla::document(
        hw::source(field(1, field(1, "m") + field(2, "main") + entry + field(6, 1) + schedule + more_module) +
                   field(3, buffers + field(3, field(2, 4096) + slices) + field(4, trace + field(2, 1)))));
  }
};

TEST(Protos, AnUnknownOpcodeNeverShortensARangeQuietly) {
  program_writer program;
  program.add("iota", {});
  program.add("new-kind-of-view", {1}, false);
  program.add("iota", {});
  program.add("negate", {2});
  const hw::xla::document doc = program.read();
  EXPECT_FALSE(doc.has_live_ranges());
  EXPECT_TRUE(support::has(support::lines_of(doc.notes()), "`new-kind-of-view` passes on is not known"));
}

TEST(Protos, RangesAreHeldToTheHeapTrace) {
  program_writer program;
  program.add("iota", {});
  program.add("negate", {1});
  program.add("negate", {2});
  program.add("negate", {3});
  const auto with_trace = [&program](const std::vector<std::pair<std::uint64_t, std::uint64_t>>& events) {
    program_writer copy = program;
    for (const auto& [action, id] : events) copy.event(action, id);
    return copy.read();
  };
  EXPECT_EQ(support::lines_of(with_trace({{0, 1}, {0, 2}, {1, 1}, {0, 3}, {1, 2}}).notes()), "");
  const hw::xla::document longer = with_trace({{0, 1}, {0, 2}, {0, 3}, {1, 1}});
  EXPECT_EQ(longer.values().at(0).range->end, 2U);
  EXPECT_TRUE(support::has(support::lines_of(longer.notes()), "keeps 1 value, such as i1, for longer"));
  EXPECT_TRUE(
      support::has(support::lines_of(with_trace({{0, 2}, {1, 2}, {0, 1}}).notes()), "frees 1 value, such as i2"));
}

TEST(Protos, ACallGraphCanBeDeepOrCyclic) {
  program_writer program;
  program.add("call", {}, true, field(38, 2));
  constexpr std::uint64_t depth = 20'000;
  for (std::uint64_t id = 2; id <= depth; ++id) {
    const std::string call =
        field(1, join("c", id)) + field(2, "call") + field(35, id << 32) + field(38, id == depth ? 1 : id + 1);
    program.more_module += field(3, field(1, join("f", id)) + field(2, call) + field(5, id) + field(6, id << 32)) +
                           field(7, field(1, field(1, id) + field(2, field(1, id << 32))));
  }
  const hw::xla::document doc = program.read();
  EXPECT_EQ(doc.schedule().size(), depth);
  EXPECT_EQ(doc.values().at(0).range->start, depth - 1);
}

TEST(Protos, TuplesNestAsDeepAsTheLimitAndNoDeeper) {
  const auto with_tuples = [](int depth) {
    std::string shape = field(2, 11);
    for (; depth > 0; --depth) shape = field(2, 13) + field(4, shape);
    program_writer program;
    program.add("custom-call", {}, true, field(3, shape));
    return program.read();
  };
  EXPECT_TRUE(with_tuples(64));
  EXPECT_FALSE(with_tuples(65));
}

TEST(Protos, IdsThatLeadNowhereAreProblems) {
  program_writer lost;
  lost.add("negate", {77});
  EXPECT_EQ(support::lines_of(lost.read().problems()), "input: i1 refers to what is not in the module\n");
  program_writer twice;
  twice.add("iota", {});
  twice.add("iota", {});
  twice.sequence = field(1, 1) + field(1, 1);
  EXPECT_TRUE(support::has(support::lines_of(twice.read().problems()), "does not have each of its instructions once"));
}

TEST(Protos, ShardingsSayHowManyDevicesHoldEachElement) {
  const auto spelled = [](const std::string& sharding) {
    std::string text;
    hw::detail::put_sharding(text, sharding);
    return text;
  };
  const std::string tiled = field(1, 3) + field(3, 2) + field(3, 4);
  EXPECT_EQ(spelled(""), ", sharding={replicated}");
  EXPECT_EQ(spelled(tiled), ", sharding={devices=[2,4]}");
  EXPECT_EQ(spelled(tiled + field(6, 1)), ", sharding={devices=[2,4] last_tile_dim_replicate}");
}

TEST(Protos, ShapesAreSpelledAsXlaSpellsThem) {
  const auto spelled = [](const std::string& shape) {
    std::string text;
    hw::detail::put_shape(text, shape);
    return text;
  };
  const std::string layout = field(1, 1) + field(1, 0) + field(6, field(1, 8) + field(1, 128)) +
                             field(6, field(1, 2) + field(1, 1)) + field(7, 4) + field(8, 1) + field(16, 16);
  EXPECT_EQ(spelled(field(2, 21) + field(3, 8) + field(3, 9) + field(5, layout) + field(6, 0) + field(6, 1)),
            "s4[8,<=9]{1,0:T(8,128)(2,1)L(16)E(4)S(1)}");
  EXPECT_EQ(spelled(field(2, 13) + field(4, field(2, 17)) + field(4, field(2, 34) + field(4, field(2, 99)))),
            "(token[], b(type99[]))");
}

TEST(Protos, ABufferThatNoAllocationHoldsIsDamage) {
  const std::string whole = support::fixture(support::scan_mlp_proto);
  const std::string unassigned = support::field(1, support::field(1, 99'999) + support::field(2, 4096));
  const std::string bytes =
      support::field(1, support::part_of(whole, 1)) + support::field(3, support::part_of(whole, 3) + unassigned);
  hw::xla::totals<> sums;
  EXPECT_STREQ(hw::proto::parse(bytes, sums).error.expected, "an allocation for each logical buffer");
  EXPECT_FALSE(sums.verified());
}

TEST(Protos, WhatIsLeftAfterALostAllocationIsShownAsDamaged) {
  const hw::summary left = hw::summarize(*hw::read_document(support::data_path("lost_allocation/step.hlo.pb")));
  EXPECT_TRUE(left.damaged && !left.verified && left.at_least_bytes && !left.device_bytes);
}

}  // namespace
