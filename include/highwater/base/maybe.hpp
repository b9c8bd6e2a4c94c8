// A figure that may be unknown.
#pragma once

#include "config.hpp"

HIGHWATER_DETAIL_BEGIN

class bytes;

namespace detail {

struct nothing_type {
  constexpr explicit nothing_type(int) noexcept {}
};

template <class T>
inline constexpr bool is_size = false;
template <>
inline constexpr bool is_size<bytes> = true;

// Has a `type` where `Optional` is `std::optional<T>`, once a header above the core has declared that.
template <class Optional, class T>
struct optional_of {};

}  // namespace detail

inline constexpr detail::nothing_type nothing{0};

/// Reads like `std::optional`, for small types. That one would cost the core two fifths of its compile time, cannot
/// be assigned to in a C++17 constant expression, and can reference an assertion routine.
template <class T>
class maybe {
 public:
  constexpr maybe() noexcept {}  // GCC 9 deletes a defaulted one where `T{}` may throw
  constexpr maybe(detail::nothing_type) noexcept {}
  constexpr maybe(T value) noexcept : value_(value), known_(true) {}

  constexpr explicit operator bool() const noexcept { return known_; }
  constexpr bool has_value() const noexcept { return known_; }
  constexpr T value_or(T other) const noexcept { return known_ ? value_ : other; }

  /// Test it first: an empty one gives `T{}`, and unknown is not zero.
  constexpr const T& operator*() const& noexcept { return value_; }
  constexpr T operator*() const&& noexcept { return value_; }
  constexpr const T* operator->() const noexcept HIGHWATER_DETAIL_BORROWED { return &value_; }

  /// To `std::optional<T>`, above the core.
  template <class Optional, class = typename detail::optional_of<Optional, T>::type>
  constexpr operator Optional() const noexcept {
    return known_ ? Optional(value_) : Optional();
  }

  /// An empty one is less than any other, which suits sorting. It would pass any budget, so sizes have no order.
  friend constexpr bool operator==(const maybe& a, const maybe& b) noexcept {
    return a.known_ == b.known_ && (!a.known_ || a.value_ == b.value_);
  }
  friend constexpr bool operator<(const maybe& a, const maybe& b) noexcept {
    static_assert(!detail::is_size<T>,
                  "highwater: an unknown size would count as the smallest. Ask known_to_fit(need, budget), or test it "
                  "and compare its value.");
    return b.known_ && (!a.known_ || a.value_ < b.value_);
  }
  friend constexpr bool operator!=(const maybe& a, const maybe& b) noexcept { return !(a == b); }
  friend constexpr bool operator>(const maybe& a, const maybe& b) noexcept { return b < a; }
  friend constexpr bool operator<=(const maybe& a, const maybe& b) noexcept { return !(b < a); }
  friend constexpr bool operator>=(const maybe& a, const maybe& b) noexcept { return !(a < b); }

 private:
  T value_{};
  bool known_ = false;
};

HIGHWATER_DETAIL_END
