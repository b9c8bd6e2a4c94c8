// A profiler's table: Poplar's phases, totalled by op.   poplar_ops REPORT
#include <cstdint>
#include <fstream>
#include <highwater/core.hpp>
#include <iostream>
#include <iterator>
#include <map>
#include <string>
#include <string_view>

namespace hw = highwater;

struct op_total {
  std::string_view name;
  std::uint64_t cycles = 0;
  std::uint64_t phases = 0;
};

int main(int count, char** words) {
  std::ifstream file(count > 1 ? words[1] : "");
  const std::string text(std::istreambuf_iterator<char>(file), {});

  // Names repeat, so the key is the op's number.
  std::map<std::uint64_t, op_total> ops;
  const hw::result result = hw::poplar::parse(text, [&](const hw::poplar::phase& phase) {
    op_total& op = ops[phase.op];
    op = {phase.name, op.cycles + phase.cycles, op.phases + 1};
  });
  if (!result) {
    std::cerr << "line " << result.error.line << ": expected " << result.error.expected << '\n';
    return 1;
  }
  for (const auto& [number, op] : ops)
    std::cout << op.name << ": " << op.cycles << " cycles, phases: " << op.phases << '\n';
}
