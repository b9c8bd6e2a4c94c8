// A dump of any size in constant memory, a block at a time.   chunked < FILE
#include <cstddef>
#include <cstdio>
#include <highwater/core.hpp>

namespace hw = highwater;

int main() {
  static char buffer[32 << 10];
  static char block[64 << 10];
  hw::xla::stream stream(buffer);
  hw::xla::totals totals;
  while (const std::size_t size = std::fread(block, 1, sizeof block, stdin)) {
    if (!stream.feed({block, size}, totals)) break;
  }
  const hw::result result = stream.finish(totals);
  if (!result || !totals.device_bytes() || std::ferror(stdin) != 0) {
    std::printf("cannot read the dump: %s\n", result ? "found no allocations" : describe(result.error.code));
    return 1;
  }
  std::printf("%s%s\n", format_bytes(*totals.device_bytes()).c_str(), totals.verified() ? "" : " (unverified)");
}
