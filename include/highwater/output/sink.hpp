// Where output goes.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "../input/strings.hpp"

HIGHWATER_DETAIL_BEGIN

/// Takes the next piece of output, and returns whether it could. Every `write_` function returns false if its
/// sink did, and calls it no more after that.
using sink = std::function<bool(std::string_view)>;

/// A sink that appends to a string, which must outlive it.
inline sink append_to(std::string& text) {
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
