// Decodes the pprof output with a reader of its own, which shares nothing with the writer.
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "../support/plans.hpp"

namespace {

struct wire_message {
  explicit wire_message(std::string_view data) {
    const auto varint = [&data] {
      std::uint64_t value = 0;
      for (unsigned shift = 0;; shift += 7) {
        const auto byte = static_cast<unsigned char>(data.at(0));
        data.remove_prefix(1);
        value |= std::uint64_t{byte & 0x7FU} << shift;
        if (byte < 0x80) return value;
      }
    };
    while (!data.empty()) {
      const std::uint64_t tag = varint();
      const std::uint64_t value = varint();
      order.push_back(tag >> 3);
      if ((tag & 7) == 0) {
        numbers[tag >> 3].push_back(value);
      } else {
        parts[tag >> 3].push_back(data.substr(0, value));
        data = data.substr(value);
      }
    }
  }

  std::vector<std::uint64_t> order;
  std::map<std::uint64_t, std::vector<std::uint64_t>> numbers;
  std::map<std::uint64_t, std::vector<std::string_view>> parts;
};

// The sample type, then a line for each sample: its value, its stack from the leaf up, and its tags.
std::string decoded(const std::string& data) {
  wire_message root(data);
  const auto text = [&root](wire_message& message, std::uint64_t field) {
    return root.parts[6].at(message.numbers[field].at(0));
  };
  std::map<std::uint64_t, std::string> functions;
  for (const std::string_view part : root.parts[5]) {
    wire_message function(part);
    functions[function.numbers[1].at(0)] = support::join(text(function, 2), "@", text(function, 4));
  }
  std::map<std::uint64_t, std::string> locations;
  for (const std::string_view part : root.parts[4]) {
    wire_message location(part);
    wire_message line(location.parts[4].at(0));
    locations[location.numbers[1].at(0)] = support::join(functions.at(line.numbers[1].at(0)), line.numbers[2].at(0));
  }
  wire_message type(root.parts[1].at(0));
  std::string out = support::join("[", root.parts[6].at(0), "] ", text(type, 1), " in ", text(type, 2), "\n");
  for (const std::string_view part : root.parts[2]) {
    wire_message sample(part);
    out += support::join(sample.numbers[2].at(0), ":");
    for (const std::uint64_t id : sample.numbers[1]) out += " | " + locations.at(id);
    for (const std::string_view tag : sample.parts[3]) {
      wire_message label(tag);
      out += support::join(" ", text(label, 1), "=", text(label, 2));
    }
    out += "\n";
  }
  return out;
}

std::string pprof_of(const std::string& name, std::vector<hw::key> by = {}) {
  hw::breakdown_options options;
  options.by = std::move(by);
  const auto stacks = hw::profile_of(support::open_data(name), options);
  return support::written([&](const hw::sink& out) { return write_pprof(out, *stacks); });
}

TEST(Pprof, HasEachHolderWithItsSizeStackAndTags) {
  EXPECT_EQ(decoded(pprof_of("xla/tpu-padding.txt")),
            "[] reserved in bytes\n"
            "1048576: | f32[2048,128] ids@0 | (arguments)@0 kind=argument space=0 value=ids shape=f32[2048,128] "
            "pass=none\n"
            "512: | f32[] reduce_sum@0 | detect.py@detect.py35 kind=output space=0 value=loss shape=f32[] pass=none\n"
            "33554432: | f32[64,1024,4] anchors/reshape@0 | detect.py@detect.py31 kind=temp space=0 value=boxes "
            "shape=f32[64,1024,4] pass=none\n");
}

TEST(Pprof, CountsCyclesForPoplar) {
  EXPECT_EQ(decoded(pprof_of("poplar/2017.txt", {hw::key::op})),
            "[] cycles in count\n9500: | %sum@0\n500: | %scale@0\n");
}

TEST(Pprof, TheSampleTypeComesFirst) { EXPECT_EQ(wire_message(pprof_of("xla/2021.txt")).order.at(0), 1U); }

}  // namespace
