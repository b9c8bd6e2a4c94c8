// The core on a Cortex-M3 with no operating system and no heap: a dump arrives in blocks, and its totals go out.
#include <cstddef>
#include <cstdint>
#include <highwater/core.hpp>

#include "board.hpp"

namespace {

namespace hw = highwater;

// All three are initialised at compile time, and stay off the stack.
char buffer[1024];
hw::xla::stream stream(buffer);
hw::xla::totals<4> totals;

void print(const char* label, std::uint64_t number) {
  board::print(label);
  board::print(hw::format_decimal(hw::decimal{number}).c_str());
}

}  // namespace

bool run() {
  static char block[256];
  while (const std::size_t size = board::read(block, sizeof block)) {
    if (!stream.feed({block, size}, totals)) break;
  }
  const hw::result result = stream.finish(totals);
  if (!result || !totals.device_bytes()) {
    print("cannot read line ", result.error.line);
    return false;
  }
  for (const hw::xla::space_totals& space : totals) {
    print("space ", space.color);
    print(": reserved ", space.reserved_bytes.count());
    print(", temp ", space.temp_bytes.count());
    board::print("\n");
  }
  print(totals.verified() ? "verified; stack bytes used: " : "unverified; stack bytes used: ", board::stack_used());
  board::print("\n");
  return true;
}
