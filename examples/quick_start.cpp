// The visitor: a callback is chosen by its parameter's type.   quick_start FILE-buffer-assignment.txt
#include <fstream>
#include <highwater/core.hpp>
#include <iostream>
#include <iterator>
#include <string>

namespace hw = highwater;

int main(int count, char** words) {
  std::ifstream file(count > 1 ? words[1] : "");
  const std::string text(std::istreambuf_iterator<char>(file), {});

  hw::bytes arena;
  hw::xla::value largest;
  const hw::result result = hw::xla::parse(
      text, [&](const hw::xla::allocation& a) { arena += a.temp ? a.size : hw::bytes{}; },
      [&](const hw::xla::value& v) { largest = v.size > largest.size ? v : largest; });
  if (!result) {
    std::cerr << "line " << result.error.line << ": expected " << result.error.expected << '\n';
    return 1;
  }
  std::cout << format_bytes(arena).view() << " of temps; the largest value is " << largest.shape.raw() << '\n';
}
