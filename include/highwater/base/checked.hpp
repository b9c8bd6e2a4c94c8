// 64-bit arithmetic that never wraps.
#pragma once

#include <cstdint>

#include "maybe.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline constexpr std::uint64_t largest = ~std::uint64_t{0};

// Unknown stays unknown, so a chain of these needs one test at its end.
using maybe_number = maybe<std::uint64_t>;

constexpr maybe_number add(maybe_number a, maybe_number b) noexcept {
  if (!a || !b || *b > largest - *a) return nothing;
  return *a + *b;
}

constexpr std::uint64_t saturating_add(std::uint64_t a, std::uint64_t b) noexcept {
  return add(a, b).value_or(largest);
}

constexpr maybe_number multiply(maybe_number a, maybe_number b) noexcept {
  if (!a || !b) return nothing;
  if (((*a | *b) >> 32) != 0 && *a != 0 && *b > largest / *a) return nothing;
  return *a * *b;
}

constexpr maybe_number round_up(maybe_number n, maybe_number multiple) noexcept {
  if (!n || !multiple || *multiple == 0) return nothing;
  return add(n, (*multiple - *n % *multiple) % *multiple);
}

// a * b / divisor to the nearest integer. The product may exceed 64 bits.
constexpr maybe_number multiply_divide(std::uint64_t a, std::uint64_t b, std::uint64_t divisor) noexcept {
  if (divisor == 0) return nothing;
  const std::uint64_t rest = a % divisor;
  std::uint64_t quotient = 0;
  std::uint64_t remainder = 0;
  const auto accumulate = [&](std::uint64_t addend) {
    const bool carries = remainder >= divisor - addend;
    remainder = carries ? remainder - (divisor - addend) : remainder + addend;
    quotient += carries ? 1 : 0;
  };
  for (int bit = 63; bit >= 0; --bit) {
    quotient *= 2;
    accumulate(remainder);
    if (((b >> bit) & 1) != 0) accumulate(rest);
  }
  return add(add(multiply(a / divisor, b), quotient), remainder >= divisor - remainder ? 1 : 0);
}

constexpr maybe_number power_of_ten(unsigned exponent) noexcept {
  maybe_number power = 1;
  for (; exponent > 0 && power; --exponent) power = multiply(power, 10);
  return power;
}

}  // namespace detail
HIGHWATER_DETAIL_END
