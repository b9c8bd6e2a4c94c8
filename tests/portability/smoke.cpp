// One program for every target, built as a difficult host would: with its own `xla` and macros, no exceptions and
// no RTTI. It is linked with second_unit.cpp.   smoke TESTS_DATA_DIR
#include "hostile_host.hpp"
// The library comes after the host's names.
#include "../support/fingerprint.hpp"

namespace hw = highwater;

std::uint64_t device_bytes_in_second_unit(std::string_view text);

namespace {

int failures = 0;

void expect(bool holds, const char* what) {
  if (!holds) std::printf("failed: %s\n", what);
  failures += holds ? 0 : 1;
}

template <class Grammar>
void expect_one_result(const std::string& path) {
  using all = typename Grammar::all_records;
  const auto file = hw::read_file(path);
  expect(bool(file), path.c_str());
  if (!file) return;
  const std::uint64_t whole = support::whole_print<Grammar>(file->text());
  expect(whole == support::whole_print<Grammar, all, hw::detail::portable_kernel>(file->text()),
         "SIMD equals portable");
  expect(whole == support::chunked_print<Grammar>(file->text(), 7, 61, 8192), "chunked equals whole");
}

}  // namespace

int main(int count, char** words) {
#if defined(__aarch64__) || defined(__x86_64__)
  static_assert(!std::is_same_v<hw::detail::native_kernel, hw::detail::portable_kernel>, "this target has SIMD");
#endif
  const std::string data = count > 1 ? words[1] : ".";
  const auto modules = hw::read_modules(data + "/scan_mlp");
  if (!modules) return 1;
  for (const hw::source& text : modules->front().texts) expect_one_result<hw::detail::xla_grammar>(text.name());
  expect_one_result<hw::detail::xla_grammar>(data + "/xla/2026.txt");
  expect_one_result<hw::detail::poplar_grammar>(data + "/poplar/2017.txt");
  expect(device_bytes_in_second_unit(modules->front().texts.front().text()) == 271440, "totals");

  const hw::xla::document doc(modules->front());
  const auto rows = hw::break_down(doc);
  expect(doc && hw::summarize(doc).spaces.at(0).peak_time == 51U, "the peak");
  expect(rows && rows->rows.at(0).label == "workloads.py:24", "the top source line");
  const hw::xla::document huge(
      "BufferAssignment:\nallocation 0: size 123456789012345, preallocated-temp:\n\nTotal bytes used: "
      "123456789012345\n");
  expect(hw::summarize(huge).device_bytes == hw::bytes{123456789012345}, "sizes beyond 32 bits");
  std::printf("%d failures\n", failures);
  return failures;
}
