// The exact peak of each memory space, and what holds it, with no heap.   cat DUMP_FILES | heap_free_peak
#include <cinttypes>
#include <cstddef>
#include <cstdio>
#include <highwater/core.hpp>

namespace hw = highwater;

int main() {
  static char buffer[32 << 10];
  static char block[64 << 10];
  alignas(8) static char memory[500'000 * hw::xla::peak_finder<>::bytes_per_value];
  hw::xla::stream stream(buffer);
  hw::xla::peak_finder finder(memory, sizeof memory);
  while (const std::size_t size = std::fread(block, 1, sizeof block, stdin)) {
    if (!stream.feed({block, size}, finder)) break;
  }
  const hw::result result = stream.finish(finder);
  if (!result || std::ferror(stdin) != 0) {
    std::printf("cannot read line %" PRIu64 ": expected %s\n", result.error.line, result.error.expected);
    return 1;
  }
  if (const char* why = finder.why_unknown()) {
    std::printf("the peak is unknown: %s (the values take %s)\n", why, format_bytes(finder.memory_needed()).c_str());
    return 1;
  }

  for (const hw::xla::space_totals& totals : finder.totals()) {
    const hw::space_summary space = finder.summarize(totals);
    std::printf("space %" PRIu64 ": peak_bytes %" PRIu64 ", peak_time %" PRIu64 "\n", space.color,
                space.peak_bytes->count(), *space.peak_time);
    hw::xla::holder top[3];
    const std::size_t count = finder.top_holders(space.color, *space.peak_time, top, 3);
    for (std::size_t i = 0; i < count; ++i) {
      std::printf("  %10s  %.*s\n", format_bytes(top[i].held).c_str(), static_cast<int>(top[i].name.size()),
                  top[i].name.data());
    }
  }
}
