// Gathers small pieces of output into large ones, and remembers a sink's first failure.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "../../input/strings.hpp"
#include "../sink.hpp"

HIGHWATER_DETAIL_BEGIN
HIGHWATER_DETAIL_API sink append_to(std::string& text) {
  return [&text](std::string_view piece) {
    text += piece;
    return true;
  };
}

namespace detail {

class writer {
 public:
  explicit writer(const sink& target) : target_(target) {}

  template <class... Parts>
  void put(const Parts&... parts) {
    (append(pending_, parts), ...);
    if (pending_.size() >= std::size_t{64} << 10) finish();
  }

  bool finish() {
    sound_ = sound_ && (pending_.empty() || target_(pending_));
    pending_.clear();
    return sound_;
  }

 private:
  const sink& target_;
  std::string pending_;
  bool sound_ = true;
};

}  // namespace detail

HIGHWATER_DETAIL_END
