// Copies of text that never move, for views to point into.
#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>

#include "../../base/config.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class string_pool {
 public:
  std::string_view keep(std::string_view text) {
    if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() < text.size()) {
      blocks_.emplace_back().reserve(larger<std::size_t>(text.size(), 64 << 10));
    }
    std::string& block = blocks_.back();
    block += text;
    return std::string_view(block).substr(block.size() - text.size());
  }

  template <class View>
  void keep_view(View& view) {
    view = View(keep(view.raw()));
  }

 private:
  std::deque<std::string> blocks_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
