// The core on a Cortex-M3 with no operating system and no heap: a dump arrives in blocks, and its peak goes out.
#include <cstddef>
#include <cstdint>
#include <highwater/core.hpp>

#include "board.hpp"

namespace {

namespace hw = highwater;

// These are initialised at compile time, and stay off the stack.
char buffer[1024];
hw::xla::stream stream(buffer);
alignas(8) char memory[500 * hw::xla::peak_finder<>::bytes_per_value];
hw::xla::peak_finder<4> finder(memory, sizeof memory);

void print(const char* label, std::uint64_t number) {
  board::print(label);
  board::print(hw::format_decimal(hw::decimal{number}).c_str());
}

}  // namespace

bool run() {
  static char block[256];
  while (const std::size_t size = board::read(block, sizeof block)) {
    if (!stream.feed({block, size}, finder)) break;
  }
  const hw::result result = stream.finish(finder);
  const auto& totals = finder.totals();
  if (!result || !totals.device_bytes()) {
    print("cannot read line ", result.error.line);
    return false;
  }
  for (const hw::xla::space_totals& space : totals) {
    print("space ", space.color);
    print(": reserved ", space.reserved_bytes.count());
    print(", temp ", space.temp_bytes.count());
    const hw::space_summary figures = finder.summarize(space);
    if (figures.peak_time) {
      print(", peak ", figures.peak_bytes->count());
      print(" at step ", *figures.peak_time);
    } else {
      board::print(", peak unknown: ");
      board::print(finder.why_unknown());
    }
    board::print("\n");
  }
  print(totals.verified() ? "verified; stack bytes used: " : "unverified; stack bytes used: ", board::stack_used());
  board::print("\n");
  return true;
}
