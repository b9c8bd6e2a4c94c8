// From a path to the peak and the lines that hold it.   peak PATH
#include <highwater/highwater.hpp>
#include <iostream>

namespace hw = highwater;

int main(int count, char** words) {
  const auto doc = hw::read_document(count > 1 ? words[1] : "-");
  if (!doc) {
    std::cerr << to_string(doc.error()) << '\n';
    return 2;
  }
  const auto peak = hw::break_down(*doc);
  for (const hw::problem& found : hw::verify(*doc)) std::cerr << to_string(found) << '\n';
  if (!peak) return 1;
  std::cout << peak->subject << '\n';
  for (const hw::row& item : peak->rows) std::cout << item.amount << '\t' << hw::printable(item.label) << '\n';
}
