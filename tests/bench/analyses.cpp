// Each round opens the document afresh, so the first question pays for all that it needs and later ones show what an
// analyzer keeps.
#include "analyses.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <highwater/highwater.hpp>
#include <map>
#include <optional>

namespace hw = highwater;

void time_analyses(const std::string& path) {
  std::map<std::string, double> best;
  const auto timed = [&best](const std::string& name, auto work) {
    const auto start = std::chrono::steady_clock::now();
    if (!work()) std::exit(1);
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    double& kept = best.try_emplace(name, seconds).first->second;
    kept = std::min(kept, seconds);
  };
  hw::read_options reading;
  reading.map = true;
  for (int round = 0; round < 10; ++round) {
    std::optional<hw::analyzer> subject;
    const auto open = [&] {
      const auto doc = hw::read_document(path, reading);
      if (doc) subject.emplace(*doc);
      return bool(doc);
    };
    timed("1. open, with the module text", open);
    hw::breakdown_options options;
    timed("2. first breakdown, at the peak", [&] {
      const auto rows = subject->break_down();
      if (rows) options.at = rows->time.value_or(0) * 9 / 10;
      return bool(rows);
    });
    timed("3. second, at 90% of that step", [&] { return bool(subject->break_down(options)); });
    open();
    timed("4. advice, asked first", [&] { return subject->advise().device_bytes.has_value(); });
    open();
    hw::advice_options unreachable;
    unreachable.budget = hw::bytes{1};
    timed("5. a plan for 1 byte, asked first", [&] { return subject->advise(unreachable).fits.has_value(); });
  }
  for (const auto& [name, seconds] : best) std::printf("%-36s %9.3f ms\n", name.c_str(), seconds * 1e3);
}

void time_profile(const std::string& path) {
  for (const bool finds_modules : {false, true}) {
    double best = 1e9;
    for (int round = 0; round < 5; ++round) {
      const auto start = std::chrono::steady_clock::now();
      hw::read_options reading;
      reading.map = finds_modules;
      if (!(finds_modules ? bool(hw::read_modules(path, reading)) : bool(hw::read_file(path, reading)))) std::exit(1);
      best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::printf("%-36s %9.3f ms\n", finds_modules ? "mapping it, and finding its modules" : "reading the file",
                best * 1e3);
  }
}
