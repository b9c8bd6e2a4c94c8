// From a path to the peak and the lines that hold it.   peak PATH
#include <highwater/highwater.hpp>
#include <iostream>

namespace hw = highwater;

int main(int count, char** words) {
  const auto modules = hw::read_modules(count > 1 ? words[1] : "-");
  if (!modules) {
    std::cerr << to_string(modules.error()) << '\n';
    return 2;
  }
  const hw::any_document doc = hw::make_document(modules->front());
  const auto peak = hw::break_down(doc);
  for (const hw::problem& found : hw::verify(doc)) std::cerr << to_string(found) << '\n';
  if (!peak) return 1;
  std::cout << peak->subject << '\n';
  for (const hw::row& item : peak->rows) std::cout << item.amount << '\t' << hw::printable(item.label) << '\n';
}
