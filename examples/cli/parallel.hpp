// A loop over all the cores, with progress on a terminal once it takes long.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <functional>
#include <future>
#include <system_error>
#include <thread>
#include <vector>

#include "terminal.hpp"

namespace cli {

inline void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next{0};
  const auto drain = [&] {
    for (std::size_t index = next++; index < count; index = next++) work(index);
  };
  // Starting a thread costs more than a few small files do.
  const std::size_t wanted = count < 8 ? 0 : std::min<std::size_t>(std::thread::hardware_concurrency(), 16);
  std::vector<std::future<void>> workers;
  try {
    while (workers.size() < wanted) workers.push_back(std::async(std::launch::async, drain));
  } catch (const std::system_error&) {
    // A limit on threads or on address space leaves the work to those there are.
  }
  if (workers.empty()) return drain();

  bool shown = false;
  for (const std::future<void>& worker : workers) {
    while (worker.wait_for(std::chrono::milliseconds(shown ? 100 : 500)) != std::future_status::ready) {
      if (!is_terminal(stderr)) continue;
      static_cast<void>(std::fprintf(stderr, "\rReading %zu of %zu", std::min(next.load(), count), count));
      shown = true;
    }
  }
  if (shown) static_cast<void>(std::fprintf(stderr, "\r%40s\r", ""));
}

}  // namespace cli
