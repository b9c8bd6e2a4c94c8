// Printed fractions such as 18.1, kept exactly and without floating point.
#pragma once

#include <cstdint>
#include <string_view>

#include "cursor.hpp"

HIGHWATER_DETAIL_BEGIN

/// `digits / 10^places`, never negative: 18.1 is `decimal{181, 1}`.
class decimal {
 public:
  constexpr decimal() noexcept = default;
  constexpr explicit decimal(std::uint64_t digits, unsigned places = 0) noexcept : digits_(digits), places_(places) {}

  constexpr std::uint64_t digits() const noexcept { return digits_; }
  constexpr unsigned places() const noexcept { return places_; }

  /// This number times `factor`, to the nearest integer. Empty on overflow.
  constexpr maybe<std::uint64_t> times(std::uint64_t factor) const noexcept {
    const std::uint64_t divisor = detail::power_of_ten(places_).value_or(0);
    const auto product = detail::add(detail::multiply(digits_, factor), divisor / 2);
    if (product && divisor != 0) return *product / divisor;
    return detail::multiply_divide(digits_, factor, divisor);
  }

  friend constexpr bool operator==(decimal a, decimal b) noexcept {
    a.drop_trailing_zeros();
    b.drop_trailing_zeros();
    return a.digits_ == b.digits_ && a.places_ == b.places_;
  }
  friend constexpr bool operator!=(decimal a, decimal b) noexcept { return !(a == b); }

 private:
  constexpr void drop_trailing_zeros() noexcept {
    for (; places_ > 0 && digits_ % 10 == 0; --places_) digits_ /= 10;
  }

  std::uint64_t digits_ = 0;
  unsigned places_ = 0;
};

namespace detail {

// Reads an integer whose digits may be grouped in threes, as in 1,472 or 1 048 576.
HIGHWATER_DETAIL_HOT constexpr bool read_grouped(cursor& in, char separator, std::uint64_t& value) noexcept {
  cursor scan = in;
  if (!scan.number(value)) return false;
  while (scan.size() >= 2 && *scan.at == separator && is_digit(scan.at[1])) {
    const char* const digits = scan.at + 1;
    if (scan.size() < 4 || !is_digit(digits[1]) || !is_digit(digits[2])) return false;
    scan.at += 4;
    if (is_digit(scan.front())) return false;
    const auto group = static_cast<std::uint64_t>((digits[0] - '0') * 100 + (digits[1] - '0') * 10 + (digits[2] - '0'));
    const auto sum = add(multiply(value, 1000), group);
    if (!sum) return false;
    value = *sum;
  }
  in = scan;
  return true;
}

HIGHWATER_DETAIL_HOT constexpr bool read_decimal(cursor& in, decimal& value) noexcept {
  cursor scan = in;
  std::uint64_t whole = 0;
  std::uint64_t fraction = 0;
  unsigned places = 0;
  if (!read_grouped(scan, ',', whole)) return false;
  if (scan.size() >= 2 && *scan.at == '.' && is_digit(scan.at[1])) {
    const char* const first = ++scan.at;
    if (!scan.number(fraction) || scan.at - first > 19) return false;
    places = static_cast<unsigned>(scan.at - first);
  }
  maybe_number digits = whole;
  for (unsigned place = 0; place < places; ++place) digits = multiply(digits, 10);
  digits = add(digits, fraction);
  if (!digits) return false;
  value = decimal{*digits, places};
  in = scan;
  return true;
}

}  // namespace detail

/// Reads `18.1`, `7` or `1,850.0`.
constexpr maybe<decimal> parse_decimal(std::string_view text) noexcept {
  detail::cursor in(text);
  decimal value;
  if (!detail::read_decimal(in, value) || !in.empty()) return nothing;
  return value;
}

HIGHWATER_DETAIL_END
