// A runtime's after-compile hook: refuse a program that is over budget, and say why.   budget_hook FILE SIZE
// BufferAssignment::ToString() has no live ranges, so this works from the allocations alone.
#include <cstdio>
#include <fstream>
#include <highwater/core.hpp>
#include <iterator>
#include <string>
#include <string_view>

namespace hw = highwater;

bool admit(std::string_view assignment, hw::bytes budget) {
  hw::xla::totals totals;
  hw::xla::value largest;
  const hw::result result = hw::xla::parse(assignment, totals, [&](const hw::xla::value& v) {
    if (v.size > largest.size && v.color != hw::xla::host_color) largest = v;
  });
  const hw::maybe<hw::bytes> needed = totals.device_bytes();
  if (result && known_to_fit(needed, budget)) return true;
  if (!result || !needed) {
    std::printf("refused: its memory plan cannot be read (%s)\n",
                result ? "it lists no allocations" : describe(result.error.code));
    return false;
  }

  std::printf("refused: it needs %s, %s over the budget\n", format_bytes(*needed).c_str(),
              format_bytes(*needed - budget).c_str());
  for (const hw::xla::space_totals& space : totals) {
    if (!totals.on_device(space.color)) continue;
    std::printf("  temp %s, arguments %s, outputs %s\n", format_bytes(space.temp_bytes).c_str(),
                format_bytes(space.argument_bytes).c_str(), format_bytes(space.output_bytes).c_str());
  }
  std::printf("  the largest value is %.*s, %s\n", static_cast<int>(largest.name.size()), largest.name.data(),
              format_bytes(largest.size).c_str());
  return false;
}

int main(int count, char** words) {
  const hw::maybe<hw::bytes> budget = hw::parse_bytes(count == 3 ? words[2] : "");
  if (!budget) return 2;
  std::ifstream file(words[1]);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  return admit(text, *budget) ? 0 : 1;
}
