// A libFuzzer target. HIGHWATER_ORACLE names the function of oracles.hpp that it runs.
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "oracles.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string broken = fuzz::HIGHWATER_ORACLE({reinterpret_cast<const char*>(data), size});
  if (broken.empty()) return 0;
  static_cast<void>(std::fprintf(stderr, "broken: %s\n", broken.c_str()));
  std::abort();
}
