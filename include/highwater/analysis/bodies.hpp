// The instructions inside a fusion, which only the module text has.
#pragma once

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "../hlo/module.hpp"
#include "../input/strings.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class fusion_bodies {
 public:
  explicit fusion_bodies(std::string_view module_text) : end_(end_of(module_text)) {
    static_cast<void>(hlo::parse(  // a body that cannot be read is one fewer place to look
        module_text, [this](const hlo::computation& item) { bodies_[item.name].heading = item.name.data(); }));
  }

  // Ends with the root. Empty if the instruction calls nothing.
  const std::vector<instruction_view>& of(instruction_view caller) {
    cursor callee(caller.attribute("calls"));
    callee.skip('%');
    body& found = bodies_[callee.rest()];
    if (found.heading == nullptr) return found.instructions;
    cursor lines(found.heading, end_);
    found.heading = nullptr;
    take_line(lines);
    for (hlo::instruction item; !item.root && decode_module_instruction(cursor(take_line(lines)), item);) {
      found.instructions.push_back(item.view());
    }
    return found.instructions;
  }

 private:
  struct body {
    const char* heading = nullptr;  // until it is read
    std::vector<instruction_view> instructions;
  };

  const char* end_;
  std::unordered_map<std::string_view, body> bodies_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
