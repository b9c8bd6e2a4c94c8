// A part of a document or of an analysis that is made when it is first asked for, by any thread.
#pragma once

#include <atomic>

#include "../base/config.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

template <class T>
class made_once {
 public:
  made_once() = default;
  // A copy is made in order to be changed, so it starts with nothing.
  made_once(const made_once&) noexcept {}
  made_once& operator=(const made_once&) = delete;
  ~made_once() { delete static_cast<T*>(kept_.load()); }

  // Threads that ask at once may each call `make`, and what the first to finish made is kept.
  template <class Make>
  T& get(const Make& make) const {
    void* kept = kept_.load();
    if (kept == nullptr) {
      T* const made = new T(make());
      if (kept_.compare_exchange_strong(kept, made)) return *made;
      delete made;
    }
    return *static_cast<T*>(kept);
  }

 private:
  mutable std::atomic<void*> kept_{nullptr};
};

}  // namespace detail
HIGHWATER_DETAIL_END
