/* Generated from include/highwater/highwater.hpp by single_include/generate.cmake.

MIT License

Copyright (c) 2026 The highwater authors

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the "Software"), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all
copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
SOFTWARE.
*/

#ifndef HIGHWATER_DETAIL_BASE_CONFIG_HPP
#define HIGHWATER_DETAIL_BASE_CONFIG_HPP
// The version, the versioned namespace and the few compiler hints that the library uses.

#define HIGHWATER_VERSION_MAJOR 0
#define HIGHWATER_VERSION_MINOR 1
#define HIGHWATER_VERSION_PATCH 0

// A new field changes a record's layout, so two minor versions in one program must not share symbols.
#define HIGHWATER_DETAIL_BEGIN \
  namespace highwater {        \
  inline namespace v0_1 {
#define HIGHWATER_DETAIL_END \
  }                          \
  }

#if defined(__GNUC__) && defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
#define HIGHWATER_DETAIL_HOT [[gnu::always_inline]]
#define HIGHWATER_DETAIL_COLD [[gnu::noinline, gnu::cold]]
#else
#define HIGHWATER_DETAIL_HOT
#define HIGHWATER_DETAIL_COLD
#endif

// By default the library is header-only. With HIGHWATER_SEPARATE_COMPILATION defined for a whole program, the headers
// above the core only declare their functions, and one file of that program includes <highwater/src.hpp>.
#if defined(HIGHWATER_SEPARATE_COMPILATION)
#define HIGHWATER_DETAIL_API
#else
#define HIGHWATER_DETAIL_API inline
#endif

// Marks what a result points into, so that Clang warns when that is a temporary which is gone before the result.
#if defined(__clang__)
#define HIGHWATER_DETAIL_BORROWED [[clang::lifetimebound]]
#else
#define HIGHWATER_DETAIL_BORROWED
#endif

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The bases of public types have a namespace to themselves. Argument-dependent lookup searches a base's namespace, so
// in `detail` each new helper could clash with a user's function of the same name.
namespace bases {
// As a private base, rules out positional initialisers and structured bindings, which a new field would break.
struct extensible {
  char unused = 0;
};
}  // namespace bases

using bases::extensible;

// Hosts define `min` and `max` as macros.
template <class T>
constexpr T smaller(T a, T b) noexcept {
  return b < a ? b : a;
}

template <class T>
constexpr T larger(T a, T b) noexcept {
  return a < b ? b : a;
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_BASE_MAYBE_HPP
#define HIGHWATER_DETAIL_BASE_MAYBE_HPP
// A figure that may be unknown.

HIGHWATER_DETAIL_BEGIN

namespace detail {
struct nothing_type {
  constexpr explicit nothing_type(int) noexcept {}
};
}  // namespace detail

inline constexpr detail::nothing_type nothing{0};

/// Reads like `std::optional`, for small types. That one would cost the core two fifths of its compile time, cannot
/// be assigned to in a C++17 constant expression, and can reference an assertion routine.
template <class T>
class maybe {
 public:
  constexpr maybe() noexcept = default;
  constexpr maybe(detail::nothing_type) noexcept {}
  constexpr maybe(T value) noexcept : value_(value), known_(true) {}

  constexpr explicit operator bool() const noexcept { return known_; }
  constexpr bool has_value() const noexcept { return known_; }
  constexpr T value_or(T other) const noexcept { return known_ ? value_ : other; }

  /// Test it first: an empty one gives `T{}`, and unknown is not zero.
  constexpr const T& operator*() const& noexcept { return value_; }
  constexpr T operator*() const&& noexcept { return value_; }
  constexpr const T* operator->() const noexcept HIGHWATER_DETAIL_BORROWED { return &value_; }

  /// An empty one is less than any other, which suits sorting. It does not suit a budget: ask `known_to_fit`.
  friend constexpr bool operator==(const maybe& a, const maybe& b) noexcept {
    return a.known_ == b.known_ && (!a.known_ || a.value_ == b.value_);
  }
  friend constexpr bool operator<(const maybe& a, const maybe& b) noexcept {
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
#endif

#ifndef HIGHWATER_DETAIL_BASE_CHECKED_HPP
#define HIGHWATER_DETAIL_BASE_CHECKED_HPP
// 64-bit arithmetic that never wraps.

#include <cstdint>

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
#endif

#ifndef HIGHWATER_DETAIL_BASE_BYTES_HPP
#define HIGHWATER_DETAIL_BASE_BYTES_HPP
// A number of bytes, 64 bits wide on every target.

#include <cstdint>

HIGHWATER_DETAIL_BEGIN

/// The operators saturate at zero and at 2^64 - 1. The `checked_` functions report that instead.
class bytes {
 public:
  constexpr bytes() noexcept = default;
  constexpr explicit bytes(std::uint64_t count) noexcept : count_(count) {}

  constexpr std::uint64_t count() const noexcept { return count_; }

  friend constexpr bytes operator+(bytes a, bytes b) noexcept {
    return bytes{b.count_ > detail::largest - a.count_ ? detail::largest : a.count_ + b.count_};
  }
  friend constexpr bytes operator-(bytes a, bytes b) noexcept {
    return bytes{b.count_ > a.count_ ? 0 : a.count_ - b.count_};
  }
  friend constexpr bytes operator*(bytes a, std::uint64_t factor) noexcept {
    return bytes{detail::multiply(a.count_, factor).value_or(detail::largest)};
  }
  friend constexpr bytes operator*(std::uint64_t factor, bytes a) noexcept { return a * factor; }
  constexpr bytes& operator+=(bytes other) noexcept { return *this = *this + other; }
  constexpr bytes& operator-=(bytes other) noexcept { return *this = *this - other; }

  friend constexpr bool operator==(bytes a, bytes b) noexcept { return a.count_ == b.count_; }
  friend constexpr bool operator!=(bytes a, bytes b) noexcept { return a.count_ != b.count_; }
  friend constexpr bool operator<(bytes a, bytes b) noexcept { return a.count_ < b.count_; }
  friend constexpr bool operator<=(bytes a, bytes b) noexcept { return a.count_ <= b.count_; }
  friend constexpr bool operator>(bytes a, bytes b) noexcept { return a.count_ > b.count_; }
  friend constexpr bool operator>=(bytes a, bytes b) noexcept { return a.count_ >= b.count_; }

 private:
  std::uint64_t count_ = 0;
};

namespace detail {

constexpr maybe<bytes> as_bytes(maybe_number count) noexcept {
  if (!count) return nothing;
  return bytes{*count};
}

}  // namespace detail

constexpr maybe<bytes> checked_add(bytes a, bytes b) noexcept {
  return detail::as_bytes(detail::add(a.count(), b.count()));
}

constexpr maybe<bytes> checked_multiply(bytes a, std::uint64_t factor) noexcept {
  return detail::as_bytes(detail::multiply(a.count(), factor));
}

/// The next multiple of `alignment`, which need not be a power of two. Empty on overflow or a zero alignment.
constexpr maybe<bytes> align_up(bytes size, bytes alignment) noexcept {
  return detail::as_bytes(detail::round_up(size.count(), alignment.count()));
}

/// Whether `need` is known, and at most `budget`. `need <= budget` would be true of an unknown need.
constexpr bool known_to_fit(maybe<bytes> need, bytes budget) noexcept { return need && *need <= budget; }

/// `after - before`, as a sign and a magnitude, so that it is exact for any two amounts.
class delta {
 public:
  constexpr delta() noexcept = default;
  constexpr delta(std::uint64_t before, std::uint64_t after) noexcept
      : magnitude_(after < before ? before - after : after - before), negative_(after < before) {}
  constexpr delta(bytes before, bytes after) noexcept : delta(before.count(), after.count()) {}

  constexpr std::uint64_t magnitude() const noexcept { return magnitude_; }
  constexpr bool negative() const noexcept { return negative_; }

 private:
  std::uint64_t magnitude_ = 0;
  bool negative_ = false;
};

namespace literals {

constexpr bytes operator""_B(unsigned long long n) noexcept { return bytes{n}; }
constexpr bytes operator""_KiB(unsigned long long n) noexcept { return bytes{1ULL << 10} * n; }
constexpr bytes operator""_MiB(unsigned long long n) noexcept { return bytes{1ULL << 20} * n; }
constexpr bytes operator""_GiB(unsigned long long n) noexcept { return bytes{1ULL << 30} * n; }
constexpr bytes operator""_TiB(unsigned long long n) noexcept { return bytes{1ULL << 40} * n; }

}  // namespace literals

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_BASE_CURSOR_HPP
#define HIGHWATER_DETAIL_BASE_CURSOR_HPP
// Reading text by pointer pair. Most of string_view's own members reference a throw or an assertion routine.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

HIGHWATER_DETAIL_BEGIN

/// A parameter that takes whatever converts to `std::string_view`, except a temporary that owns its text.
class borrowed_text {
 public:
  constexpr borrowed_text(const char* data, std::size_t size) noexcept : view_(data, size) {}

  template <class Text, std::enable_if_t<std::is_convertible_v<Text, std::string_view>, int> = 0>
  constexpr borrowed_text(Text&& text) noexcept : view_(text) {  // NOLINT(bugprone-forwarding-reference-overload)
    static_assert(std::is_lvalue_reference_v<Text> || std::is_trivially_destructible_v<Text>,
                  "highwater: views into a temporary string would dangle. Keep the string in a variable.");
  }

  constexpr std::string_view view() const noexcept { return view_; }

 private:
  std::string_view view_;
};

namespace detail {

constexpr bool is_digit(char c) noexcept { return c >= '0' && c <= '9'; }
constexpr bool is_blank(char c) noexcept { return static_cast<unsigned char>(c) <= ' '; }

constexpr std::string_view between(const char* first, const char* last) noexcept {
  return {first, static_cast<std::size_t>(last - first)};
}

constexpr const char* end_of(std::string_view text) noexcept { return text.data() + text.size(); }

constexpr const char* find_char(const char* at, const char* end, char wanted) noexcept {
  if (at == end) return end;
  const char* found = std::char_traits<char>::find(at, static_cast<std::size_t>(end - at), wanted);
  return found != nullptr ? found : end;
}

// Returns the end of the digits, or `at` if there are none or they overflow.
constexpr const char* read_digits(const char* at, const char* end, std::uint64_t& value) noexcept {
  std::uint64_t sum = 0;
  const char* next = at;
  for (; next != end && is_digit(*next); ++next) {
    const auto digit = static_cast<std::uint64_t>(*next - '0');
    if (sum >= largest / 10 && (sum > largest / 10 || digit > largest % 10)) return at;
    sum = sum * 10 + digit;
  }
  value = sum;
  return next;
}

// A string literal, whose length comes from its type: a string_view made from one calls strlen at -O0.
struct literal {
  template <std::size_t N>
  constexpr literal(const char (&text)[N]) noexcept : data(text), size(N - 1) {}

  constexpr std::string_view view() const noexcept { return {data, size}; }

  HIGHWATER_DETAIL_HOT constexpr bool is_at(const char* at) const noexcept {
#if defined(__GNUC__)
    // Called directly, this becomes a few word comparisons however large the caller has grown.
    return __builtin_memcmp(at, data, size) == 0;
#else
    return std::char_traits<char>::compare(at, data, size) == 0;
#endif
  }

  const char* data;
  std::size_t size;
};

// Text that shrinks from either end. A member that returns false has consumed nothing.
struct cursor {
  const char* at = nullptr;
  const char* end = nullptr;

  constexpr cursor(const char* first, const char* last) noexcept : at(first), end(last) {}
  constexpr explicit cursor(std::string_view text) noexcept : at(text.data()), end(end_of(text)) {}

  constexpr bool empty() const noexcept { return at == end; }
  constexpr std::size_t size() const noexcept { return static_cast<std::size_t>(end - at); }
  constexpr std::string_view rest() const noexcept { return between(at, end); }
  constexpr char front() const noexcept { return empty() ? '\0' : *at; }
  constexpr char back() const noexcept { return empty() ? '\0' : end[-1]; }

  HIGHWATER_DETAIL_HOT constexpr bool starts_with(literal text) const noexcept {
    return size() >= text.size && text.is_at(at);
  }
  HIGHWATER_DETAIL_HOT constexpr bool ends_with(literal text) const noexcept {
    return size() >= text.size && text.is_at(end - text.size);
  }
  HIGHWATER_DETAIL_HOT constexpr bool is(literal text) const noexcept { return size() == text.size && text.is_at(at); }

  HIGHWATER_DETAIL_HOT constexpr bool skip(char c) noexcept {
    if (empty() || *at != c) return false;
    ++at;
    return true;
  }
  HIGHWATER_DETAIL_HOT constexpr bool skip(literal text) noexcept {
    if (!starts_with(text)) return false;
    at += text.size;
    return true;
  }
  HIGHWATER_DETAIL_HOT constexpr bool skip_back(literal text) noexcept {
    if (!ends_with(text)) return false;
    end -= text.size;
    return true;
  }

  // Moves to just after the first `text`.
  constexpr bool skip_past(literal text) noexcept {
    for (cursor scan = *this; !scan.empty(); ++scan.at) {
      scan.at = find_char(scan.at, end, *text.data);
      if (scan.empty()) break;
      if (scan.skip(text)) {
        at = scan.at;
        return true;
      }
    }
    return false;
  }
  constexpr bool contains(literal text) const noexcept { return cursor(*this).skip_past(text); }

  constexpr cursor& trim_front() noexcept {
    while (!empty() && is_blank(*at)) ++at;
    return *this;
  }
  HIGHWATER_DETAIL_HOT constexpr cursor& trim_back() noexcept {
    while (!empty() && is_blank(end[-1])) --end;
    return *this;
  }
  constexpr cursor& trim() noexcept { return trim_front().trim_back(); }

  // Takes the text before the first `stop`, or all of it.
  constexpr std::string_view take_until(char stop) noexcept {
    const char* const first = at;
    at = find_char(at, end, stop);
    return between(first, at);
  }

  // Takes the text after the last `stop`, or all of it.
  constexpr std::string_view take_back_until(char stop) noexcept {
    const char* const last = end;
    while (!empty() && end[-1] != stop) --end;
    return between(end, last);
  }

  constexpr bool number(std::uint64_t& value) noexcept {
    const char* const first = at;
    at = read_digits(at, end, value);
    return at != first;
  }
};

constexpr maybe_number whole_number(std::string_view text) noexcept {
  cursor in(text);
  std::uint64_t value = 0;
  if (!in.number(value) || !in.empty()) return nothing;
  return value;
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_BASE_DECIMAL_HPP
#define HIGHWATER_DETAIL_BASE_DECIMAL_HPP
// Printed fractions such as 18.1, kept exactly and without floating point.

#include <cstdint>
#include <string_view>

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
constexpr bool read_grouped(cursor& in, char separator, std::uint64_t& value) noexcept {
  cursor scan = in;
  if (!scan.number(value)) return false;
  while (scan.size() >= 2 && *scan.at == separator && is_digit(scan.at[1])) {
    const char* const first = ++scan.at;
    std::uint64_t group = 0;
    if (!scan.number(group) || scan.at - first != 3) return false;
    const auto sum = add(multiply(value, 1000), group);
    if (!sum) return false;
    value = *sum;
  }
  in = scan;
  return true;
}

constexpr bool read_decimal(cursor& in, decimal& value) noexcept {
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
  const auto digits = add(multiply(whole, power_of_ten(places)), fraction);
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
#endif

#ifndef HIGHWATER_DETAIL_BASE_UNITS_HPP
#define HIGHWATER_DETAIL_BASE_UNITS_HPP
// Reading and writing sizes, and turning cycles into time.

#include <cstddef>
#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN

/// What `kB`, `MB` and `GB` mean. `KiB` and a bare `K`, as in TPU messages, are always binary.
enum class size_prefixes {
  decimal,  ///< powers of 1000, as people write them
  binary,   ///< powers of 1024, as Poplar prints them
};

/// Reads `4096`, `4096B`, `20.7KiB`, `528.00M`, `624.0 kB` or `16GB`, in any case, to the nearest byte.
constexpr maybe<bytes> parse_bytes(std::string_view text, size_prefixes prefixes = size_prefixes::decimal) noexcept {
  detail::cursor in(text);
  decimal amount;
  if (!detail::read_decimal(in.trim(), amount)) return nothing;
  in.trim_front();
  const auto skip_letter = [&in](char lower) { return in.skip(lower) || in.skip(static_cast<char>(lower - 32)); };

  constexpr char letters[] = "kmgtpe";
  int power = 0;
  for (int i = 0; i < 6 && power == 0; ++i) power = skip_letter(letters[i]) ? i + 1 : 0;
  const bool marked_binary = power != 0 && skip_letter('i');
  const bool ends_in_b = skip_letter('b');
  if (!in.empty() || (power == 0 && amount.places() != 0)) return nothing;

  const bool binary = marked_binary || !ends_in_b || prefixes == size_prefixes::binary;
  std::uint64_t unit = 1;
  for (int i = 0; i < power; ++i) unit *= binary ? 1024U : 1000U;
  return detail::as_bytes(amount.times(unit));
}

namespace detail {
struct text_builder;
}

/// A formatted number, held by value.
class short_text {
 public:
  constexpr std::string_view view() const noexcept { return {data_, size_}; }
  constexpr const char* c_str() const noexcept { return data_; }

 private:
  friend struct detail::text_builder;
  char data_[32] = {};
  std::size_t size_ = 0;
};

namespace detail {

struct text_builder {
  short_text text;

  constexpr void put(char c) noexcept {
    if (text.size_ + 1 < sizeof text.data_) text.data_[text.size_++] = c;
  }

  constexpr void put(decimal number) noexcept {
    char reversed[28] = {};
    unsigned count = 0;
    for (auto rest = number.digits(); count < sizeof reversed && (rest != 0 || count <= number.places()); rest /= 10) {
      reversed[count++] = static_cast<char>('0' + rest % 10);
    }
    for (; count > 0; --count) {
      if (count == number.places()) put('.');
      put(reversed[count - 1]);
    }
  }

  constexpr void put(bytes size) noexcept {
    std::uint64_t count = size.count();
    if (count < 1024) {
      put(decimal{count});
    } else {
      int power = 0;
      for (; count >= 1024ULL * 1024; ++power) count /= 1024;
      const std::uint64_t scaled = count * (power == 0 ? 10U : 100U);
      // XLA uses printf, which rounds an exact half to the even digit.
      put(decimal{(scaled + 511 + (scaled / 1024) % 2) / 1024, power == 0 ? 1U : 2U});
      put("KMGTPE"[power]);
      put('i');
    }
    put('B');
  }
};

}  // namespace detail

/// Writes a size exactly as XLA does: `240B`, `20.7KiB`, `7.45GiB`.
constexpr short_text format_bytes(bytes size) noexcept {
  detail::text_builder out;
  out.put(size);
  return out.text;
}

/// Writes a change in bytes with its sign: `+20.7KiB`, `-240B`, `0B`.
constexpr short_text format_bytes(delta change) noexcept {
  detail::text_builder out;
  if (change.magnitude() != 0) out.put(change.negative() ? '-' : '+');
  out.put(bytes{change.magnitude()});
  return out.text;
}

constexpr short_text format_decimal(decimal number) noexcept {
  detail::text_builder out;
  out.put(number);
  return out.text;
}

/// `part / whole` in percent, to one decimal place. Empty if `whole` is zero.
constexpr maybe<decimal> percent_of(std::uint64_t part, std::uint64_t whole) noexcept {
  const auto tenths = detail::multiply_divide(part, 1000, whole);
  if (!tenths) return nothing;
  return decimal{*tenths, 1};
}

/// Empty on overflow or a zero clock rate.
constexpr maybe<std::uint64_t> cycles_to_nanoseconds(std::uint64_t cycles, std::uint64_t clock_hz) noexcept {
  return detail::multiply_divide(cycles, 1'000'000'000, clock_hz);
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_HLO_LIST_HPP
#define HIGHWATER_DETAIL_HLO_LIST_HPP
// Splitting HLO text at the separators that are outside every bracket and quote.

#include <cstddef>
#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A counter in place of recursion, so depth costs no stack.
struct nesting {
  std::size_t depth = 0;
  bool quoted = false;
  bool escaped = false;

  constexpr bool open() const noexcept { return depth != 0 || quoted; }

  constexpr void step(char c) noexcept {
    if (quoted) {
      quoted = escaped || c != '"';
      escaped = !escaped && c == '\\';
    } else if (c == '"') {
      quoted = true;
    } else if (c == '(' || c == '[' || c == '{') {
      ++depth;
    } else if ((c == ')' || c == ']' || c == '}') && depth != 0) {
      --depth;
    }
  }

  constexpr void scan(std::string_view text) noexcept {
    for (const char c : text) step(c);
  }
};

struct character_set {
  constexpr explicit character_set(literal members) noexcept {
    for (std::size_t i = 0; i < members.size; ++i) is_member[static_cast<unsigned char>(members.data[i])] = true;
  }

  constexpr bool has(char c) const noexcept { return is_member[static_cast<unsigned char>(c)]; }

  bool is_member[256] = {};
};

inline constexpr character_set nesting_marks("\"\\()[]{}");

// Takes the text before the first `stop` that nothing encloses, or all of it.
constexpr std::string_view take_balanced(cursor& in, char stop) noexcept {
  const char* const first = in.at;
  const char* at = first;
  for (nesting state; at != in.end; state.step(*at++)) {
    // Most characters change nothing, and are passed in a loop of their own.
    while (!state.escaped && at != in.end && !nesting_marks.has(*at) && *at != stop) ++at;
    if (at == in.end || (*at == stop && !state.open())) break;
  }
  in.at = at;
  return between(first, at);
}

// Takes a bracketed group and gives what is inside it.
constexpr maybe<std::string_view> take_group(cursor& in, char opening, char closing) noexcept {
  cursor scan = in;
  if (!scan.skip(opening)) return nothing;
  const std::string_view inside = take_balanced(scan, closing);
  if (!scan.skip(closing)) return nothing;
  in = scan;
  return inside;
}

}  // namespace detail

/// A lazy list, for range-for. Each `Item` is made from its text when the iterator is read.
template <class Item>
class list_view {
 public:
  class iterator {
   public:
    constexpr Item operator*() const noexcept { return Item(item_); }
    constexpr bool operator==(const iterator& other) const noexcept {
      return done_ == other.done_ && (done_ || rest_.at == other.rest_.at);
    }
    constexpr bool operator!=(const iterator& other) const noexcept { return !(*this == other); }

    constexpr iterator& operator++() noexcept {
      done_ = rest_.trim_front().empty();
      // XLA numbers every fifth item: /*index=5*/.
      if (rest_.starts_with("/*")) rest_.skip_past("*/");
      item_ = detail::take_balanced(rest_, separator_);
      rest_.skip(separator_);
      return *this;
    }

   private:
    friend class list_view;
    constexpr iterator(std::string_view text, char separator) noexcept : rest_(text), separator_(separator) { ++*this; }

    detail::cursor rest_;
    std::string_view item_;
    char separator_;
    bool done_ = false;
  };

  constexpr list_view() noexcept = default;
  constexpr explicit list_view(std::string_view text, char separator = ',') noexcept
      : text_(text), separator_(separator) {}

  constexpr iterator begin() const noexcept { return {text_, separator_}; }
  constexpr iterator end() const noexcept { return {{}, separator_}; }
  constexpr bool empty() const noexcept { return begin() == end(); }

  /// These two walk the list.
  constexpr std::size_t size() const noexcept {
    std::size_t count = 0;
    for (auto item = begin(); item != end(); ++item) ++count;
    return count;
  }

  constexpr maybe<Item> at(std::uint64_t position) const noexcept {
    for (auto item = begin(); item != end(); ++item) {
      if (position-- == 0) return *item;
    }
    return nothing;
  }

 private:
  std::string_view text_;
  char separator_ = ',';
};

/// One item of a list of integers.
class number_view {
 public:
  constexpr number_view() noexcept = default;
  constexpr explicit number_view(std::string_view text) noexcept : text_(text) {}

  constexpr std::string_view raw() const noexcept { return text_; }
  /// Empty for anything else, such as the `*` in a tile.
  constexpr maybe<std::uint64_t> value() const noexcept { return detail::whole_number(text_); }

 private:
  std::string_view text_;
};

/// A path into a nested tuple: `{1,0}`. XLA prints none for an array, which means the same as `{}`.
class index_view {
 public:
  constexpr index_view() noexcept = default;
  constexpr explicit index_view(borrowed_text text) noexcept : text_(text.view()) {}

  constexpr std::string_view raw() const noexcept { return text_; }
  constexpr bool empty() const noexcept { return text_.size() <= 2; }
  constexpr list_view<number_view> path() const noexcept { return list_view<number_view>(inside()); }

  friend constexpr bool operator==(index_view a, index_view b) noexcept { return a.inside() == b.inside(); }
  friend constexpr bool operator!=(index_view a, index_view b) noexcept { return !(a == b); }

 private:
  constexpr std::string_view inside() const noexcept {
    return empty() ? std::string_view() : std::string_view(text_.data() + 1, text_.size() - 2);
  }

  std::string_view text_;
};

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_HLO_METADATA_HPP
#define HIGHWATER_DETAIL_HLO_METADATA_HPP
// Lazy views of quoted strings, `key=value` pairs and an instruction's metadata.

#include <cstddef>
#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN

/// What stood between two quotes, with its C escapes still in place.
class escaped_view {
 public:
  constexpr escaped_view() noexcept = default;
  constexpr explicit escaped_view(borrowed_text text) noexcept : text_(text.view()) {}

  constexpr std::string_view raw() const noexcept { return text_; }
  constexpr bool empty() const noexcept { return text_.empty(); }

  /// Decodes into `buffer` and returns that part of it, or nothing if it is too small. `raw().size()` is enough.
  constexpr maybe<std::string_view> unescape(char* buffer, std::size_t capacity) const noexcept {
    std::size_t size = 0;
    for (detail::cursor in(text_); !in.empty(); ++size) {
      if (size == capacity) return nothing;
      const char c = *in.at++;
      buffer[size] = c == '\\' && !in.empty() ? take_escape(in) : c;
    }
    return std::string_view(buffer, size);
  }

 private:
  static constexpr char take_escape(detail::cursor& in) noexcept {
    if (in.skip('n')) return '\n';
    if (in.skip('r')) return '\r';
    if (in.skip('t')) return '\t';
    int code = 0;
    int digits = 0;
    for (; digits < 3 && in.front() >= '0' && in.front() <= '7'; ++digits) code = code * 8 + (*in.at++ - '0');
    return digits > 0 ? static_cast<char>(code) : *in.at++;
  }

  std::string_view text_;
};

/// `key=value`.
class attribute_view {
 public:
  constexpr attribute_view() noexcept = default;
  constexpr explicit attribute_view(std::string_view text) noexcept : text_(text) {}

  constexpr std::string_view raw() const noexcept { return text_; }
  constexpr std::string_view key() const noexcept { return detail::cursor(text_).take_until('='); }
  constexpr std::string_view value() const noexcept {
    detail::cursor in(text_);
    return in.skip_past("=") ? in.rest() : std::string_view();
  }

 private:
  std::string_view text_;
};

namespace detail {

constexpr std::string_view value_of(list_view<attribute_view> attributes, std::string_view key) noexcept {
  for (const attribute_view attribute : attributes) {
    if (attribute.key() == key) return attribute.value();
  }
  return {};
}

constexpr escaped_view unquoted(std::string_view text) noexcept {
  cursor in(text);
  if (in.skip('"')) in.skip_back("\"");
  return escaped_view(in.rest());
}

}  // namespace detail

/// What is inside `metadata={...}`. A field that is absent is empty.
class metadata_view {
 public:
  constexpr metadata_view() noexcept = default;
  constexpr explicit metadata_view(borrowed_text text) noexcept : text_(text.view()) {}

  constexpr std::string_view raw() const noexcept { return text_; }
  constexpr list_view<attribute_view> fields() const noexcept { return list_view<attribute_view>(text_, ' '); }

  constexpr escaped_view text(std::string_view key) const noexcept {
    return detail::unquoted(detail::value_of(fields(), key));
  }
  constexpr maybe<std::uint64_t> number(std::string_view key) const noexcept {
    return detail::whole_number(detail::value_of(fields(), key));
  }

  constexpr escaped_view op_type() const noexcept { return text(key("op_type")); }
  constexpr escaped_view op_name() const noexcept { return text(key("op_name")); }
  constexpr escaped_view source_file() const noexcept { return text(key("source_file")); }
  constexpr maybe<std::uint64_t> source_line() const noexcept { return number(key("source_line")); }
  constexpr maybe<std::uint64_t> stack_frame_id() const noexcept { return number(key("stack_frame_id")); }

 private:
  static constexpr std::string_view key(detail::literal name) noexcept { return name.view(); }

  std::string_view text_;
};

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_STRINGS_HPP
#define HIGHWATER_DETAIL_INPUT_STRINGS_HPP
// String helpers for the layers that have a heap.

#include <cstdint>
#include <string>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline bool starts_with(std::string_view text, std::string_view head) { return text.substr(0, head.size()) == head; }

inline bool ends_with(std::string_view text, std::string_view tail) {
  return text.size() >= tail.size() && text.substr(text.size() - tail.size()) == tail;
}

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

inline std::string_view trimmed(std::string_view text) { return cursor(text).trim().rest(); }

inline std::string upper_case(std::string text) {
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c;
  return text;
}

// Takes a line and its newline, and returns the line.
inline std::string_view take_line(cursor& in) {
  const std::string_view line = in.take_until('\n');
  in.skip('\n');
  return line;
}

inline void append(std::string& out, std::string_view text) { out += text; }
inline void append(std::string& out, std::uint64_t number) { out += std::to_string(number); }
inline void append(std::string& out, bytes size) { out += format_bytes(size).view(); }
inline void append(std::string& out, delta change) { out += format_bytes(change).view(); }
inline void append(std::string& out, decimal number) { out += format_decimal(number).view(); }

template <class... Parts>
std::string join(const Parts&... parts) {
  std::string out;
  (append(out, parts), ...);
  return out;
}

// 1,066,676
inline std::string grouped(std::uint64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t at = text.size(); at > 3; at -= 3) text.insert(at - 3, 1, ',');
  return text;
}

// "1 tile", "2 tiles"
inline std::string counted(std::uint64_t count, std::string_view noun) {
  return join(grouped(count), " ", noun, count == 1 ? "" : "s");
}

inline std::string percent_text(std::uint64_t part, std::uint64_t whole) {
  const auto percent = percent_of(part, whole);
  return percent ? join(*percent, "%") : "-";
}

// "8.3"
inline std::string ratio_text(std::uint64_t part, std::uint64_t whole) {
  const auto tenths = multiply_divide(part, 10, whole);
  return tenths ? join(decimal{*tenths, 1}) : "-";
}

}  // namespace detail

inline std::string to_string(escaped_view text) {
  std::string out(text.raw().size(), '\0');
  out.resize(text.unescape(out.data(), out.size()).value_or(std::string_view()).size());
  return out;
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_FINDING_HPP
#define HIGHWATER_DETAIL_ANALYSIS_FINDING_HPP
// One piece of advice.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN

/// docs/advice.md has the evidence for each.
enum class finding_kind {
  donation,
  idle,
  copy,
  padding,
  slack,
  overfull_tile,
  few_tiles,
  exchange_bound,
  saved,
  intermediate,
  scores,
  logits,
  replicated,
  gathered,
  schedule,
  precision,
  optimizer,
  batch,
};

constexpr const char* name_of(finding_kind kind) noexcept {
  constexpr const char* names[] = {"donation",      "idle",      "copy",           "padding",  "slack",
                                   "overfull_tile", "few_tiles", "exchange_bound", "saved",    "intermediate",
                                   "scores",        "logits",    "replicated",     "gathered", "schedule",
                                   "precision",     "optimizer", "batch"};
  return names[static_cast<std::size_t>(kind)];
}

/// Where the peak is once a change is made, and the line that holds most of the arena there.
struct uncovered_peak : private detail::extensible {
  std::uint64_t time = 0;
  std::string holder;  ///< `path:line`, or else a shape
  bytes held;
};

/// One problem, and what to do about it. The savings of two findings need not add.
struct finding : private detail::extensible {
  finding_kind kind = finding_kind::donation;
  bytes saving;                 ///< the most that it could save; 0 for one that saves only time
  maybe<std::uint64_t> cycles;  ///< the time at stake
  std::string title;
  std::string source;  ///< `path:line` of the line that holds most, if there is one
  std::vector<std::string> evidence;
  std::string suggestion;
  std::vector<std::string> values;       ///< all the values, arguments or ops that it is about
  std::vector<std::uint64_t> value_ids;  ///< XLA's ids of those, for a dump
  /// The fall in `device_bytes` when the changed plan is swept again. Empty where there is no honest estimate.
  maybe<bytes> expected;
  std::string where;             ///< the function and its lines, such as `attend, model.py:33-35`, or else a scope
  std::string cost;              ///< in time or precision
  bool changes_results = false;  ///< it alters the arithmetic or the training
  std::optional<uncovered_peak> next_peak;
};

/// A finding as one step on the way to a budget.
struct plan_step : private detail::extensible {
  highwater::finding finding;  ///< its `next_peak` is the one after this step
  bytes device_bytes;          ///< the need that is expected after it and the steps before
};

struct advice_options : private detail::extensible {
  maybe<bytes> budget;  ///< for `device_bytes`; by default the `budget` of the document's input
};

struct advice : private detail::extensible {
  /// By what they are expected to save. Then come those with only a bound, and last those that change the results.
  std::vector<finding> findings;
  std::vector<std::string> notes;
  maybe<bytes> device_bytes;
  maybe<bytes> budget;
  maybe<bool> fits;              ///< after the steps; empty without a budget, or where it cannot be told
  std::vector<plan_step> steps;  ///< the few that reach the budget, or else all that help
  std::vector<std::pair<std::string, bytes>> holders;  ///< what holds most of the peak, if there is no finding
  std::vector<std::string> next_steps;                 ///< for a message: what to do about its cause
};

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_BASE_RESULT_HPP
#define HIGHWATER_DETAIL_BASE_RESULT_HPP
// What every parser reports, whatever its format.

#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN

/// The fields that all records share. A record's views last as long as the text given to `parse`, or, with a
/// stream, until the callback returns.
struct record {
  std::uint64_t line = 0;  ///< where the record starts, from 1
  bool clipped = false;    ///< streams only: `...` stands for the middle of a text too long for the buffer
};

enum class error_code {
  none,
  empty_input,
  wrong_format,
  old_dialect,
  unknown_line,  ///< an error only in strict mode
  malformed_line,
  number_too_large,
  out_of_order,  ///< a line before this one is lost, or this one is misplaced
  truncated,
  inconsistent,  ///< figures that must agree do not
  indentation_lost,
  second_input,  ///< another dump or report starts here; `find_modules` separates them
  limit_exceeded,
  unreadable,  ///< a file cannot be opened or written, or is not text
  bad_request,
};

constexpr const char* describe(error_code code) noexcept {
  switch (code) {
    case error_code::none: return "no error";
    case error_code::empty_input: return "the input is empty";
    case error_code::wrong_format: return "not this format";
    case error_code::old_dialect: return "this dialect is not supported";
    case error_code::unknown_line: return "unknown line";
    case error_code::malformed_line: return "malformed line";
    case error_code::number_too_large: return "number too large";
    case error_code::out_of_order: return "a line is missing or out of order";
    case error_code::truncated: return "the text breaks off";
    case error_code::inconsistent: return "the figures disagree";
    case error_code::indentation_lost: return "the indentation is lost";
    case error_code::second_input: return "a second dump or report starts here";
    case error_code::limit_exceeded: return "past a limit";
    case error_code::unreadable: return "cannot be read";
    case error_code::bad_request: return "the request does not fit this input";
  }
  return "unknown error";
}

/// An error. It holds no view of the input, so it can be kept. A callback that takes it sees every one.
struct diagnostic : record {
  error_code code = error_code::none;
  std::uint64_t column = 0;   ///< in bytes, from 1
  const char* expected = "";  ///< static text
};

/// A line that is no part of the format as this version knows it.
struct unknown_line : record {
  std::string_view text;
};

namespace detail {
template <class Records, class... Handlers>
class dispatcher;
}

/// False if there was any error. Parsing goes on after a malformed line, so callbacks still see the rest.
struct [[nodiscard]] result {
  diagnostic error;  ///< the first one
  std::uint64_t errors = 0;
  std::uint64_t unknown_lines = 0;
  std::uint64_t lines = 0;  ///< read so far
  bool stopped = false;     ///< by a callback, which is a success

  constexpr explicit operator bool() const noexcept { return errors == 0; }

  /// Whether the text had this `xla::section`, `poplar::section` and so on.
  template <class Section>
  constexpr bool saw(Section section) const noexcept {
    return ((sections_ >> static_cast<unsigned>(section)) & 1U) != 0;
  }

 private:
  template <class Records, class... Handlers>
  friend class detail::dispatcher;
  std::uint32_t sections_ = 0;
};

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_BASE_HANDLERS_HPP
#define HIGHWATER_DETAIL_BASE_HANDLERS_HPP
// Which records a callback takes, and the compile errors for one that takes none.

#include <type_traits>
#include <utility>

HIGHWATER_DETAIL_BEGIN

/// What a callback may return in place of `void`.
enum class flow {
  next,
  skip_section,  ///< this callback gets nothing more until the next section
  stop,          ///< takes effect once every callback has seen the current record
};

/// A class with several overloads, or a generic one, lists what it takes: `using handles = records<A, B>;`.
template <class... Records>
struct records {};

namespace detail {
struct strict_mode {
  using handles = records<>;
};
}  // namespace detail

/// Passed among the callbacks: decodes every line, and fails at the first that is unknown or malformed.
inline constexpr detail::strict_mode strict{};

namespace detail {

template <class Record, class List>
inline constexpr bool is_listed = false;
template <class Record, class... Listed>
inline constexpr bool is_listed<Record, records<Listed...>> = (std::is_same_v<Record, Listed> || ...);

// Declarations only: they deduce the one parameter of a function or a call operator.
template <class Result, class Parameter>
records<std::decay_t<Parameter>> parameter_of(Result (*)(Parameter));
template <class Result, class Class, class Parameter>
records<std::decay_t<Parameter>> parameter_of(Result (Class::*)(Parameter));
template <class Result, class Class, class Parameter>
records<std::decay_t<Parameter>> parameter_of(Result (Class::*)(Parameter) const);

struct undeducible {};

template <class Handler>
auto handled_by(int, int) -> typename Handler::handles;
template <class Handler>
auto handled_by(int, long) -> decltype(parameter_of(&Handler::operator()));
template <class Handler>
auto handled_by(long, long) -> decltype(parameter_of(std::declval<Handler>()));
template <class Handler>
auto handled_by(...) -> undeducible;

template <class Handler>
using handled_list = decltype(handled_by<std::decay_t<Handler>>(0, 0));

template <class Handler, class Record>
inline constexpr bool handles = is_listed<Record, handled_list<Handler>>;

template <class Handler, class Record>
constexpr bool returns_flow() noexcept {
  return std::is_invocable_r_v<flow, Handler&, const Record&>;
}

template <class Handler, class Handled = handled_list<Handler>>
inline constexpr bool steers = false;
template <class Handler, class... Handled>
inline constexpr bool steers<Handler, records<Handled...>> = (returns_flow<Handler, Handled>() || ...);

template <class Handler, class Record, class Format>
constexpr bool check_record() noexcept {
  static_assert(is_listed<Record, Format>,
                "highwater: this callback takes no record of this format. Give it one parameter such as "
                "`const highwater::xla::allocation&`, from the namespace whose parser you call.");
  constexpr bool callable = std::is_invocable_v<Handler&, const Record&>;
  static_assert(callable,
                "highwater: take each record by const reference, in a public operator() for every type in `handles`.");
  if constexpr (callable) {
    static_assert(std::is_void_v<std::invoke_result_t<Handler&, const Record&>> || returns_flow<Handler, Record>(),
                  "highwater: a callback returns void or highwater::flow. Return flow::stop to end the parse.");
  }
  return std::is_nothrow_invocable_v<Handler&, const Record&>;
}

// Checks one callback alone, since merged into an overload set a good one would hide a bad one.
template <class Handler, class Format, class Handled = handled_list<Handler>>
struct handler_traits {
  static_assert(!std::is_same_v<Handled, undeducible>,
                "highwater: cannot tell which record this callback takes. Give it one parameter of a record type, "
                "or list its types: `using handles = highwater::records<...>;`.");
  static constexpr bool nothrow = true;
};

template <class Handler, class... All, class... Handled>
struct handler_traits<Handler, records<All...>, records<Handled...>> {
  static constexpr bool nothrow = (check_record<Handler, Handled, records<All...>>() && ...);

  static_assert(std::is_invocable_v<Handler&, const undeducible&> ||
                    ((handles<Handler, All> || !std::is_invocable_v<Handler&, const All&>)&&...),
                "highwater: this class has an overload that would never be called. Add its record to `handles`.");
};

template <class Format, class... Handlers>
inline constexpr bool never_throws = (handler_traits<std::remove_reference_t<Handlers>, Format>::nothrow && ...);

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_BASE_HELD_TEXT_HPP
#define HIGHWATER_DETAIL_BASE_HELD_TEXT_HPP
// Text that has to outlive its chunk, kept in the caller's buffer.

#include <cstddef>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Collects text of any length. What does not fit is cut from the middle, whatever pieces it came in.
class clipping_buffer {
 public:
  constexpr clipping_buffer() noexcept = default;
  constexpr clipping_buffer(char* data, std::size_t capacity) noexcept : data_(data), capacity_(capacity) {}

  constexpr std::string_view view() const noexcept { return {data_, size_}; }
  constexpr std::size_t capacity() const noexcept { return capacity_; }
  constexpr bool clipped() const noexcept { return clipped_; }

  constexpr void clear() noexcept {
    size_ = 0;
    clipped_ = false;
  }

  constexpr void append(std::string_view text) noexcept {
    const std::size_t fits = smaller(text.size(), capacity_ - size_);
    copy(data_ + size_, text.data(), fits);
    size_ += fits;
    if (fits == text.size()) return;

    const std::size_t tail_size = smaller<std::size_t>(capacity_ / 2, 512);
    char* const tail = data_ + capacity_ - tail_size;
    const std::size_t fresh = smaller(text.size() - fits, tail_size);
    copy(tail, tail + fresh, tail_size - fresh);
    copy(tail + tail_size - fresh, end_of(text) - fresh, fresh);
    // Without a mark, the digits on either side of the cut could read as one number.
    copy(tail - 3, "...", 3);
    clipped_ = true;
  }

 private:
  static constexpr void copy(char* to, const char* from, std::size_t count) noexcept {
    for (std::size_t i = 0; i < count; ++i) to[i] = from[i];
  }

  char* data_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
  bool clipped_ = false;
};

// The text of a record that is still open. It stays a view of the input for as long as that is safe, which with
// whole text is always.
class held_text {
 public:
  constexpr held_text() noexcept = default;
  constexpr explicit held_text(clipping_buffer store) noexcept : store_(store) {}

  constexpr std::string_view view() const noexcept { return view_; }
  constexpr bool clipped() const noexcept { return view_.data() == store_.view().data() && store_.clipped(); }

  constexpr void hold(std::string_view text) noexcept { view_ = text; }
  constexpr void release() noexcept { view_ = {}; }

  // `line` comes directly after the held text and its newline.
  constexpr void extend(std::string_view line) noexcept {
    if (store_.capacity() == 0) return hold(between(view_.data(), end_of(line)));
    park();
    store_.append({"\n", 1});
    store_.append(line);
    view_ = store_.view();
  }

  // Called before the memory that the view points into goes away.
  constexpr void park() noexcept {
    if (view_.data() == store_.view().data()) return;
    store_.clear();
    store_.append(view_);
    view_ = store_.view();
  }

 private:
  std::string_view view_;
  clipping_buffer store_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_BASE_SCAN_HPP
#define HIGHWATER_DETAIL_BASE_SCAN_HPP
// The byte-level searches that the parsers spend their time in, once portably and once with SSE2 or NEON.
// Only those two are used because every x86-64 and AArch64 build has them: a kernel chosen by wider compiler
// flags would give one inline function two bodies, and the linker would pick either.

#include <cstddef>
#include <cstdint>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Looser than XLA's rule for names, and cheaper: it stops at each character that can follow one.
constexpr bool is_name_char(char c) noexcept { return c > ',' && c < '{' && c != ':' && c != '>'; }

// Every line under "Used values:" starts with one of these, and no heading does.
constexpr bool starts_nested_line(char c) noexcept { return c == ' ' || c == '<'; }

// In all of these, `end` is the end of the readable text, which may be many lines away.
struct portable_kernel {
  static constexpr const char* line_end(const char* at, const char* end) noexcept { return find_char(at, end, '\n'); }

  static constexpr const char* name_end(const char* at, const char* end) noexcept {
    while (at != end && is_name_char(*at)) ++at;
    return at;
  }

  static constexpr const char* number(const char* at, const char* end, std::uint64_t& value) noexcept {
    return read_digits(at, end, value);
  }

  // Passes the line that `at` is in and the nested lines after it, and adds them to `lines`.
  static constexpr const char* skip_nested(const char* at, const char* end, std::uint64_t& lines) noexcept {
    do {
      at = line_end(at, end);
      at += at != end ? 1 : 0;
      ++lines;
    } while (at != end && starts_nested_line(*at));
    return at;
  }
};

#if (defined(__SSE2__) || (defined(__aarch64__) && defined(__ARM_NEON) && !defined(__ARM_BIG_ENDIAN))) && \
    ((defined(__clang__) && __clang_major__ >= 9) || (defined(__GNUC__) && __GNUC__ >= 9))

// Sixteen bytes, through the compilers' vector extension, which costs no intrinsics header.
struct block {
  using lanes [[gnu::vector_size(16)]] = signed char;
  using unsigned_lanes [[gnu::vector_size(16)]] = unsigned char;

  HIGHWATER_DETAIL_HOT static lanes load(const char* at) noexcept {
    lanes loaded;
    __builtin_memcpy(&loaded, at, sizeof loaded);
    return loaded;
  }

#if defined(__SSE2__)
  static constexpr int bits_per_lane = 1;
  HIGHWATER_DETAIL_HOT static std::uint64_t mask(lanes matches) noexcept {
    using chars [[gnu::vector_size(16)]] = char;
    return static_cast<unsigned>(__builtin_ia32_pmovmskb128(reinterpret_cast<chars>(matches)));
  }
#else
  // NEON has no move-mask; a narrowing shift leaves four bits for each lane.
  static constexpr int bits_per_lane = 4;
  HIGHWATER_DETAIL_HOT static std::uint64_t mask(lanes matches) noexcept {
    using pairs [[gnu::vector_size(16)]] = std::uint16_t;
    using halves [[gnu::vector_size(8)]] = std::uint8_t;
    return reinterpret_cast<std::uint64_t>(__builtin_convertvector(reinterpret_cast<pairs>(matches) >> 4, halves));
  }
#endif

  // As many blocks as one 64-bit mask describes.
  static constexpr std::ptrdiff_t widest = 64 / bits_per_lane;

  // The first byte that `test` matches, looking `Stride` bytes at a time, or where too few are left for that.
  template <std::ptrdiff_t Stride, class Test>
  HIGHWATER_DETAIL_HOT static bool find(const char*& at, const char* end, Test test) noexcept {
    constexpr std::ptrdiff_t stride = smaller(Stride, widest);
    for (; end - at >= stride; at += stride) {
      std::uint64_t found = mask(test(load(at)));
      if constexpr (stride > 16) found |= mask(test(load(at + 16))) << 16;
      if constexpr (stride > 32) found |= mask(test(load(at + 32))) << 32 | mask(test(load(at + 48))) << 48;
      if (__builtin_expect(found != 0, 1)) {
        at += static_cast<unsigned>(__builtin_ctzll(found)) / bits_per_lane;
        return true;
      }
    }
    return false;
  }
};

struct simd_kernel {
  HIGHWATER_DETAIL_HOT static constexpr const char* line_end(const char* at, const char* end) noexcept {
    if (!__builtin_is_constant_evaluated() && block::find<64>(at, end, newlines{})) return at;
    return portable_kernel::line_end(at, end);
  }

  HIGHWATER_DETAIL_HOT static constexpr const char* name_end(const char* at, const char* end) noexcept {
    if (!__builtin_is_constant_evaluated() && block::find<32>(at, end, name_stops{})) return at;
    return portable_kernel::name_end(at, end);
  }

  HIGHWATER_DETAIL_HOT static constexpr const char* number(const char* at, const char* end,
                                                           std::uint64_t& value) noexcept {
    if (!__builtin_is_constant_evaluated() && end - at >= 16) return word_number(at, end, value);
    return read_digits(at, end, value);
  }

  static constexpr const char* skip_nested(const char* at, const char* end, std::uint64_t& lines) noexcept {
    if (!__builtin_is_constant_evaluated()) at = skip_nested_blocks(at, end, lines);
    return portable_kernel::skip_nested(at, end, lines);
  }

 private:
  using lanes = block::lanes;

  struct newlines {
    HIGHWATER_DETAIL_HOT lanes operator()(lanes text) const noexcept { return text == '\n'; }
  };

  struct name_stops {
    // Adding 5 turns '{' and everything above it negative; setting bit 2 turns ':' into '>'.
    HIGHWATER_DETAIL_HOT lanes operator()(lanes text) const noexcept {
      return (reinterpret_cast<lanes>(reinterpret_cast<block::unsigned_lanes>(text) + 5) < '-' + 5) |
             ((text | 4) == '>');
    }
  };

  // Up to eight digits at once, with no branch on how many there are. Returns that count.
  HIGHWATER_DETAIL_HOT static unsigned eight_digits(const char* at, std::uint64_t& value) noexcept {
    std::uint64_t word = 0;
    __builtin_memcpy(&word, at, sizeof word);
    word ^= 0x3030303030303030;
    const std::uint64_t others = ((word + 0x7676767676767676) | word) & 0x8080808080808080;
    const unsigned count = others == 0 ? 8 : static_cast<unsigned>(__builtin_ctzll(others)) / 8;
    word <<= (64 - 8 * count) & 63;
    word = (word * 2561) >> 8 & 0x00FF00FF00FF00FF;
    word = (word * 6553601) >> 16 & 0x0000FFFF0000FFFF;
    value = (word * 42949672960001) >> 32;
    return count;
  }

  HIGHWATER_DETAIL_HOT static const char* word_number(const char* at, const char* end, std::uint64_t& value) noexcept {
    const unsigned count = eight_digits(at, value);
    if (count < 8 || !is_digit(at[8])) return at + count;
    static constexpr std::uint32_t scale[] = {1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000};
    std::uint64_t low = 0;
    const unsigned more = eight_digits(at + 8, low);
    if (more == 8) return read_digits(at, end, value);
    value = value * scale[more] + low;
    return at + 8 + more;
  }

  // Stops inside the last nested line or a little before it, having counted the newlines passed.
  static const char* skip_nested_blocks(const char* at, const char* end, std::uint64_t& lines) noexcept {
    for (bool more = true; more;) {
      lanes counts{};
      for (int round = 0; more && round < 31; ++round) {  // 31 rounds of 4 fit a signed lane
        more = end - at > 64;
        if (!more) break;
        lanes ends{};
        lanes stops{};
        const auto look = [&](const char* from) {
          const lanes is_end = block::load(from) == '\n';
          const lanes next = block::load(from + 1);
          ends += is_end;
          stops |= is_end & ~((next == ' ') | (next == '<'));
        };
        look(at), look(at + 16), look(at + 32), look(at + 48);
        more = block::mask(stops) == 0;
        if (!more) break;
        counts -= ends;
        at += 64;
      }
      for (int lane = 0; lane < 16; ++lane) lines += static_cast<std::uint64_t>(counts[lane]);
    }
    return at;
  }
};

using native_kernel = simd_kernel;
#else
using native_kernel = portable_kernel;
#endif

// One line, less its trailing blanks and carriage return, with the kernel's readers for what is on it.
template <class Kernel>
struct line_cursor : cursor {
  const char* start;
  const char* newline;   // or where it would be
  const char* readable;  // a kernel may look this far; a line's end stops a name or a number anyway

  HIGHWATER_DETAIL_HOT constexpr line_cursor(const char* first, const char* last, const char* limit) noexcept
      : cursor(first, last), start(first), newline(last), readable(limit) {
    trim_back();
  }

  constexpr std::string_view whole() const noexcept { return between(start, end); }

  HIGHWATER_DETAIL_HOT constexpr bool number(std::uint64_t& value) noexcept {
    const char* const first = at;
    at = Kernel::number(at, readable, value);
    return at != first;
  }

  HIGHWATER_DETAIL_HOT constexpr bool name(std::string_view& text) noexcept {
    const char* const first = at;
    at = Kernel::name_end(at, readable);
    text = between(first, at);
    return at != first;
  }
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_BASE_DISPATCHER_HPP
#define HIGHWATER_DETAIL_BASE_DISPATCHER_HPP
// A grammar's way out: it hands records to the callbacks that take them and keeps the result.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// What lasts from one chunk to the next, beside the grammar's own state.
struct progress {
  result outcome;
  held_text held;
  std::uint64_t muted = 0;  // a bit for each callback that asked to skip this section
  std::uint64_t last_unknown_line = 0;
  bool clipped = false;       // the current line
  bool at_last_line = false;  // whether a line without a newline is the last of the input
  bool unterminated = false;  // the current line is that one
  bool halted = false;

  // An unknown last line with no newline is most likely a known one that was cut.
  constexpr bool ends_in_a_cut_line() const noexcept { return unterminated && last_unknown_line == outcome.lines; }
};

template <std::size_t Index, class Handler>
struct handler_slot {
  constexpr explicit handler_slot(Handler& handler) noexcept : target(handler) {}

  Handler& target;
};

template <class Indices, class... Handlers>
struct handler_slots;

template <std::size_t... Indices, class... Handlers>
struct handler_slots<std::index_sequence<Indices...>, Handlers...> : handler_slot<Indices, Handlers>... {
  constexpr explicit handler_slots(Handlers&... handlers) noexcept : handler_slot<Indices, Handlers>(handlers)... {}

  template <class Record>
  static constexpr std::uint64_t takers = ((handles<Handlers, Record> ? std::uint64_t{1} << Indices : 0) | ... | 0);

  template <class Record>
  HIGHWATER_DETAIL_HOT constexpr void deliver([[maybe_unused]] const Record& item, [[maybe_unused]] progress& state) {
    (call<Indices, Handlers>(item, state), ...);
  }

 private:
  template <std::size_t Index, class Handler, class Record>
  HIGHWATER_DETAIL_HOT constexpr void call([[maybe_unused]] const Record& item, [[maybe_unused]] progress& state) {
    if constexpr (handles<Handler, Record>) {
      constexpr std::uint64_t bit = std::uint64_t{1} << Index;
      // Errors belong to no section, so skipping one does not hide them.
      if constexpr (steers<Handler> && !std::is_same_v<Record, diagnostic>) {
        if ((state.muted & bit) != 0) return;
      }
      Handler& handler = static_cast<handler_slot<Index, Handler>&>(*this).target;
      if constexpr (returns_flow<Handler, Record>()) {
        const flow wish = handler(item);
        if (wish == flow::skip_section) state.muted |= bit;
        if (wish == flow::stop) state.halted = state.outcome.stopped = true;
      } else {
        handler(item);
      }
    }
  }
};

template <class Records, class... Handlers>
class dispatcher {
  static_assert(sizeof...(Handlers) <= 64, "highwater: at most 64 callbacks. Gather some in a class with `handles`.");
  using slots = handler_slots<std::index_sequence_for<Handlers...>, Handlers...>;

 public:
  static constexpr bool is_steered = (steers<Handlers> || ...);
  static constexpr bool is_strict = (std::is_same_v<std::decay_t<Handlers>, strict_mode> || ...);

  constexpr explicit dispatcher(progress& state, Handlers&... handlers) noexcept : state_(state), slots_(handlers...) {}

  constexpr progress& state() const noexcept { return state_; }
  constexpr held_text& held() const noexcept { return state_.held; }
  constexpr record here() const noexcept { return {state_.outcome.lines, state_.clipped}; }

  // Whether any of these needs decoding. Without a callback that returns `flow`, this is a constant.
  template <class... Wanted>
  HIGHWATER_DETAIL_HOT constexpr bool wants() const noexcept {
    constexpr std::uint64_t takers = (slots::template takers<Wanted> | ...);
    return is_strict || (is_steered ? (takers & ~state_.muted) != 0 : takers != 0);
  }

  template <class Record>
  HIGHWATER_DETAIL_HOT constexpr void emit(Record& item, record where) {
    if ((is_steered || is_strict) && state_.halted) return;
    static_cast<record&>(item) = where;
    slots_.deliver(item, state_);
  }

  template <class Record>
  HIGHWATER_DETAIL_HOT constexpr void emit(Record& item) {
    emit(item, here());
  }

  template <class Section>
  constexpr void enter(Section section) noexcept {
    state_.outcome.sections_ |= 1U << static_cast<unsigned>(section);
    state_.muted = 0;
  }

  HIGHWATER_DETAIL_COLD constexpr void error(error_code code, const char* expected, std::uint64_t column = 1) {
    if (state_.halted) return;
    diagnostic item;
    item.line = larger<std::uint64_t>(state_.outcome.lines, 1);
    item.code = code;
    item.column = column;
    item.expected = expected;
    if (state_.outcome.errors++ == 0) state_.outcome.error = item;
    slots_.deliver(item, state_);
    if (is_strict) state_.halted = true;
  }

  // An error after which nothing can be trusted.
  constexpr void fatal(error_code code, const char* expected) {
    error(code, expected);
    state_.halted = true;
  }

  // `line` stands where decoding gave up.
  template <class Line>
  HIGHWATER_DETAIL_HOT constexpr void malformed(const Line& line, const char* expected) {
    malformed_at(line.start, line, expected);
  }

  HIGHWATER_DETAIL_COLD constexpr void malformed_at(const char* start, cursor rest, const char* expected) {
    std::uint64_t ignored = 0;
    const auto column = static_cast<std::uint64_t>(rest.at - start) + 1;
    const bool overflows = is_digit(rest.front()) && !rest.number(ignored);
    const error_code otherwise = state_.unterminated ? error_code::truncated : error_code::malformed_line;
    error(overflows ? error_code::number_too_large : otherwise, expected, column);
  }

  HIGHWATER_DETAIL_COLD constexpr void unknown(std::string_view text) {
    if (state_.halted) return;
    ++state_.outcome.unknown_lines;
    state_.last_unknown_line = state_.outcome.lines;
    unknown_line item;
    item.text = text;
    emit(item);
    if (is_strict) error(error_code::unknown_line, "a line of this format");
  }

  // For a text in which the grammar found nothing of its own.
  constexpr void nothing_found(const char* expected) {
    error(state_.outcome.unknown_lines == 0 ? error_code::empty_input : error_code::wrong_format, expected);
  }

 private:
  progress& state_;
  slots slots_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_BASE_STREAM_HPP
#define HIGHWATER_DETAIL_BASE_STREAM_HPP
// Runs a grammar over whole text or over chunks. A grammar is a small state with three members: `read` takes a
// line, `finish` the end of the input, and `skips_nested` says whether indented lines can be passed unseen.

#include <cstddef>
#include <string_view>
#include <type_traits>

HIGHWATER_DETAIL_BEGIN
namespace detail {

template <class Grammar, class... Handlers>
using dispatcher_for = dispatcher<typename Grammar::all_records, std::remove_reference_t<Handlers>...>;

// Reads lines in place. Returns the start of the first one longer than `limit`, or else the end.
template <class Kernel, class Grammar, class Out>
constexpr const char* read_lines(Grammar& grammar, Out out, cursor text, std::size_t limit) {
  progress& state = out.state();
  const char* const end = text.end;
  if (state.outcome.lines == 0 && static_cast<std::size_t>(find_char(text.at, end, '\n') - text.at) <= limit) {
    text.skip("\xEF\xBB\xBF");
  }
  for (const char* at = text.at; at != end && !state.halted;) {
    if (grammar.skips_nested(out) && starts_nested_line(*at)) {
      at = Kernel::skip_nested(at, end, state.outcome.lines);
      continue;
    }
    const char* const newline = Kernel::line_end(at, end);
    if (static_cast<std::size_t>(newline - at) > limit) return at;
    const char* next = end;
    if (newline != end) {
      next = newline + 1;
    } else {
      state.unterminated = state.at_last_line;
    }
    ++state.outcome.lines;
    grammar.read(line_cursor<Kernel>(at, newline, end), out);
    at = next;
  }
  return end;
}

template <class Grammar, class Kernel = native_kernel, class... Handlers>
constexpr result parse_text(std::string_view text, Handlers&... handlers) {
  Grammar grammar;
  progress state;
  dispatcher_for<Grammar, Handlers...> out(state, handlers...);
  state.at_last_line = true;
  read_lines<Kernel>(grammar, out, cursor(text), ~std::size_t{0});
  if (!state.halted) grammar.finish(out);
  return state.outcome;
}

// Each format names this as its `stream`. Half of the buffer takes a line that crosses a chunk's edge, and half
// the text of a record that is still open.
template <class Grammar, class Kernel = native_kernel>
class basic_stream {
  template <class... Handlers>
  static constexpr bool nothrow = never_throws<typename Grammar::all_records, Handlers...>;

 public:
  /// Enough for the numbers at both ends of any line.
  static constexpr std::size_t minimum_buffer = 1024;

  /// The buffer must outlive the stream. Lines longer than half of it are clipped.
  constexpr basic_stream(char* buffer, std::size_t size) noexcept : buffer_(buffer), size_(size) { reset(); }

  template <std::size_t Size>
  constexpr explicit basic_stream(char (&buffer)[Size]) noexcept : basic_stream(buffer, Size) {
    static_assert(Size >= minimum_buffer, "highwater: give a stream a buffer of at least 1024 bytes.");
  }

  basic_stream(const basic_stream&) = delete;
  basic_stream& operator=(const basic_stream&) = delete;

  /// Takes the next piece, of any size. False once there is no point in more. Give every call the same callbacks.
  template <class... Handlers>
  constexpr bool feed(std::string_view chunk, Handlers&&... handlers) noexcept(nothrow<Handlers...>) {
    dispatcher_for<Grammar, Handlers...> out(state_, handlers...);
    check_buffer(out);
    cursor rest(chunk);
    const std::string_view unfinished = rest.take_back_until('\n');
    while (!rest.empty() && !state_.halted) {
      if (line_.view().empty()) {
        rest.at = read_lines<Kernel>(grammar_, out, rest, line_.capacity());
        state_.held.park();
        if (rest.empty()) break;
      }
      line_.append(rest.take_until('\n'));
      ++rest.at;
      read_collected_line(out);
    }
    if (!state_.halted) line_.append(unfinished);
    return !state_.halted;
  }

  /// Ends the input. Only now can a section that breaks off be told from one that goes on.
  template <class... Handlers>
  constexpr result finish(Handlers&&... handlers) noexcept(nothrow<Handlers...>) {
    dispatcher_for<Grammar, Handlers...> out(state_, handlers...);
    check_buffer(out);
    state_.at_last_line = true;
    if (!state_.halted) read_collected_line(out);
    if (!state_.halted) grammar_.finish(out);
    state_.halted = true;
    return state_.outcome;
  }

  /// Starts a new input.
  constexpr void reset() noexcept {
    grammar_ = Grammar();
    state_ = progress();
    line_ = clipping_buffer(buffer_, size_ / 2);
    state_.held = held_text(clipping_buffer(buffer_ + size_ / 2, size_ / 2));
  }

 private:
  template <class Out>
  constexpr void check_buffer(Out& out) const {
    if (size_ < minimum_buffer) out.fatal(error_code::limit_exceeded, "a stream buffer of at least 1024 bytes");
  }

  template <class Out>
  constexpr void read_collected_line(Out& out) {
    state_.clipped = line_.clipped();
    read_lines<Kernel>(grammar_, out, cursor(line_.view()), line_.capacity());
    state_.clipped = false;
    state_.held.park();
    line_.clear();
  }

  char* buffer_;
  std::size_t size_;
  Grammar grammar_;
  progress state_;
  clipping_buffer line_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OOM_PATTERN_HPP
#define HIGHWATER_DETAIL_OOM_PATTERN_HPP
// Matches a line against a wording's template, such as
//   Used <used> of <capacity>|~ capacity by <excess>
//   <name>   a size such as `4.50GiB` or `12 bytes`, or text up to whatever the template has next
//   <#name>  a bare number
//   <_>      text that is passed over
//   |        all before this must match; without it, only the words before the first field must
//   ~        what follows can be anywhere later in the line, or missing
// Scripts cut lines short, so a match keeps the fields that it got. A field that may itself be cut is left out.

#include <cstddef>
#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// `7.45GiB`, `528.00M` or `8000000000 bytes`. A bare number is refused, since it may have been cut short.
constexpr maybe<bytes> take_oom_size(cursor& in) noexcept {
  cursor rest = cursor(in).trim_front();
  const char* const first = rest.at;
  while (is_digit(rest.front()) || rest.front() == '.') ++rest.at;
  const char* const digits_end = rest.at;
  if (rest.starts_with(" GB")) ++rest.at;
  while ((rest.front() | 32) >= 'a' && (rest.front() | 32) <= 'z') ++rest.at;
  const std::string_view word = between(first, rest.at);
  if (rest.at == digits_end && !rest.skip(" bytes")) return nothing;
  const auto size = parse_bytes(word, size_prefixes::binary);
  if (size) in = rest;
  return size;
}

// What a template's fields were filled with.
struct oom_fields {
  // A size with a name of its own, from `<+its name>`. The parts add up to what is needed.
  struct part {
    std::string_view name;
    bytes size;
  };

  maybe<bytes> request, used, capacity, excess, free, hole, estimate, original, target, tile;
  std::string_view space, program, op, op_name, shape, dimensions, type, allocator, device, profile;
  part parts[3] = {};
  std::size_t part_count = 0;
  std::size_t figures = 0;          // how many of the template's numbers were found
  std::size_t missing_figures = 0;  // and how many not

  constexpr maybe<bytes>* number_named(cursor name) noexcept {
    struct entry {
      literal name;
      maybe<bytes>* field;
    };
    const entry all[] = {{"request", &request}, {"used", &used}, {"capacity", &capacity}, {"excess", &excess},
                         {"free", &free},       {"hole", &hole}, {"estimate", &estimate}, {"original", &original},
                         {"target", &target},   {"tile", &tile}};
    for (const entry& item : all) {
      if (name.is(item.name)) return item.field;
    }
    return nullptr;
  }

  constexpr std::string_view* text_named(cursor name) noexcept {
    struct entry {
      literal name;
      std::string_view* field;
    };
    const entry all[] = {{"space", &space},   {"program", &program},       {"op", &op},     {"op_name", &op_name},
                         {"shape", &shape},   {"dimensions", &dimensions}, {"type", &type}, {"allocator", &allocator},
                         {"device", &device}, {"profile", &profile}};
    for (const entry& item : all) {
      if (name.is(item.name)) return item.field;
    }
    return nullptr;
  }
};

// Takes a template's words, up to its next field or mark.
constexpr std::string_view take_words(cursor& pattern) noexcept {
  const char* const first = pattern.at;
  while (!pattern.empty() && *pattern.at != '<' && *pattern.at != '|' && *pattern.at != '~') ++pattern.at;
  return between(first, pattern.at);
}

class pattern_matcher {
 public:
  // `line_is_cut` is for the last line of a text that has no final newline.
  constexpr pattern_matcher(oom_fields& out, bool line_is_cut) noexcept : out_(out), line_is_cut_(line_is_cut) {}

  // `line` starts where the template does.
  constexpr bool match(cursor pattern, cursor line) noexcept {
    cursor head(pattern.take_until('~'));
    const char* const mark = find_char(head.at, head.end, '|');
    cursor in = line;
    if (mark != head.end) {
      if (!match_all(cursor(head.at, mark), in)) return false;
      head.at = mark + 1;
    }
    match_all(head, in);
    while (pattern.skip('~')) {
      const cursor piece(pattern.take_until('~'));
      cursor words = piece;
      in = line;
      if (!move_to(in, take_words(words))) in.at = in.end;
      match_all(piece, in);
    }
    return true;
  }

 private:
  static constexpr bool is_at(cursor in, std::string_view words) noexcept {
    return in.size() >= words.size() && std::char_traits<char>::compare(in.at, words.data(), words.size()) == 0;
  }

  static constexpr bool move_to(cursor& in, std::string_view words) noexcept {
    for (cursor scan = in; (scan.at = find_char(scan.at, scan.end, *words.data())) != scan.end; ++scan.at) {
      if (!is_at(scan, words)) continue;
      in = scan;
      return true;
    }
    return false;
  }

  constexpr bool match_all(cursor pattern, cursor& in) noexcept {
    bool matches = true;
    while (!pattern.empty()) {
      const std::string_view words = take_words(pattern);
      matches = matches && is_at(in, words);
      if (matches) in.at += words.size();
      if (!pattern.skip('<')) break;
      const cursor name(pattern.take_until('>'));
      pattern.skip('>');
      cursor next = pattern;
      matches = matches && fill(name, take_words(next), in);
      if (out_.text_named(name) == nullptr && !name.is("_")) ++(matches ? out_.figures : out_.missing_figures);
    }
    return matches;
  }

  constexpr bool fill(cursor name, std::string_view next_words, cursor& in) noexcept {
    const bool is_part = name.skip('+');
    const bool is_bare = name.skip('#');
    maybe<bytes>* const number = out_.number_named(name);
    if (!is_part && number == nullptr) return fill_text(name, next_words, in);
    const maybe<bytes> size = is_bare ? take_number(in, next_words) : take_oom_size(in);
    if (size && is_part && out_.part_count < 3) out_.parts[out_.part_count++] = {name.rest(), *size};
    if (size && number != nullptr) *number = size;
    return size.has_value();
  }

  // Only what follows a number shows that it is whole.
  constexpr maybe<bytes> take_number(cursor& in, std::string_view next_words) const noexcept {
    std::uint64_t value = 0;
    if (!in.number(value)) return nothing;
    const bool is_whole = next_words.empty() ? !in.empty() || !line_is_cut_ : in.front() == *next_words.data();
    return is_whole ? maybe(bytes{value}) : nothing;
  }

  constexpr bool fill_text(cursor name, std::string_view next_words, cursor& in) noexcept {
    cursor text = in;
    if (!next_words.empty()) {
      if (!move_to(in, next_words)) return false;
      text.end = in.at;
    } else {
      text = cursor(take_balanced(in, ' '));
      while (text.back() == '.' || text.back() == ',' || text.back() == ':') --text.end;
      // These two names are acted on, and in their wordings something always follows them.
      const bool needs_ending = line_is_cut_ || name.is("space") || name.is("program");
      if (text.empty() || (needs_ending && text.end == in.end)) return false;
    }
    if (std::string_view* const field = out_.text_named(name)) *field = text.rest();
    return true;
  }

  oom_fields& out_;
  bool line_is_cut_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_HLO_ELEMENT_TYPE_HPP
#define HIGHWATER_DETAIL_HLO_ELEMENT_TYPE_HPP
// The widths of XLA's element types.

#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct element_width {
  literal type;
  unsigned bits;
};

// clang-format off
inline constexpr element_width element_widths[] = {
    {"f32", 32}, {"s32", 32}, {"u32", 32},
    {"bf16", 16}, {"f16", 16}, {"s16", 16}, {"u16", 16},
    {"pred", 1}, {"s1", 1}, {"u1", 1}, {"s2", 2}, {"u2", 2},
    {"s4", 4}, {"u4", 4}, {"f4e2m1fn", 4}, {"f6e2m3fn", 6}, {"f6e3m2fn", 6},
    {"s8", 8}, {"u8", 8}, {"f8e5m2", 8}, {"f8e4m3", 8}, {"f8e4m3fn", 8}, {"f8e4m3b11fnuz", 8},
    {"f8e5m2fnuz", 8}, {"f8e4m3fnuz", 8}, {"f8e3m4", 8}, {"f8e8m0fnu", 8},
    {"s64", 64}, {"u64", 64}, {"f64", 64}, {"c64", 64}, {"c128", 128},
};
// clang-format on

}  // namespace detail

/// The bits in one `f32`, `bf16`, `s4` and so on. Empty for a type that this version does not know.
constexpr maybe<unsigned> element_bits(std::string_view type) noexcept {
  for (const auto& width : detail::element_widths) {
    if (detail::cursor(type).is(width.type)) return width.bits;
  }
  return nothing;
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_HLO_LAYOUT_HPP
#define HIGHWATER_DETAIL_HLO_LAYOUT_HPP
// A lazy view of a layout.

#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN

/// `{1,0:T(8,128)(2,1)S(1)}`. Attributes may come in any order, and unknown ones are passed over.
class layout_view {
 public:
  constexpr layout_view() noexcept = default;
  constexpr explicit layout_view(borrowed_text text) noexcept : text_(text.view()) {}

  constexpr std::string_view raw() const noexcept { return text_; }

  /// Dimension numbers, the one that varies fastest first.
  constexpr list_view<number_view> minor_to_major() const noexcept {
    return list_view<number_view>(inside().take_until(':'));
  }

  /// What is in the brackets of an attribute such as `S` or `SC`. `T(8,128)(2,1)` has two groups.
  constexpr maybe<std::string_view> attribute(std::string_view name, unsigned group = 0) const noexcept {
    detail::cursor in = inside();
    if (!in.skip_past(":")) return nothing;
    for (bool matches = false; !in.empty();) {
      const std::string_view key = in.take_until('(');
      if (!key.empty()) matches = key == name;
      const auto value = detail::take_group(in, '(', ')');
      if (!value) break;
      if (matches && group-- == 0) return value;
    }
    return nothing;
  }

  /// The sizes of a tile, most major first; no sizes if there is no such tile.
  constexpr list_view<number_view> tile(unsigned level = 0) const noexcept {
    return list_view<number_view>(attribute({"T", 1}, level).value_or(std::string_view()));
  }

  constexpr maybe<std::uint64_t> memory_space() const noexcept { return number_or("S", 0); }
  /// Bits per element where they are packed, and otherwise 0.
  constexpr maybe<std::uint64_t> packed_bits() const noexcept { return number_or("E", 0); }
  /// The element count is padded to a multiple of this.
  constexpr maybe<std::uint64_t> element_multiple() const noexcept { return number_or("L", 1); }

 private:
  constexpr detail::cursor inside() const noexcept {
    detail::cursor in(text_);
    return in.skip('{') && in.skip_back("}") ? in : detail::cursor(std::string_view());
  }

  constexpr detail::maybe_number number_or(detail::literal name, std::uint64_t absent) const noexcept {
    const auto text = attribute(name.view());
    return text ? detail::whole_number(*text) : absent;
  }

  std::string_view text_;
};

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_HLO_SHAPE_HPP
#define HIGHWATER_DETAIL_HLO_SHAPE_HPP
// A lazy view of a shape, and its sizes.

#include <cstddef>
#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN

/// `128`, `<=128` or `?`.
class dimension_view {
 public:
  constexpr dimension_view() noexcept = default;
  constexpr explicit dimension_view(std::string_view text) noexcept : text_(text) {}

  constexpr std::string_view raw() const noexcept { return text_; }
  constexpr bool is_dynamic() const noexcept { return !detail::is_digit(detail::cursor(text_).front()); }

  /// The size, or the bound of a dynamic dimension. Empty if it is unbounded.
  constexpr maybe<std::uint64_t> size() const noexcept {
    detail::cursor in(text_);
    in.skip("<=");
    return detail::whole_number(in.rest());
  }

 private:
  std::string_view text_;
};

/// `f32[144,36]{1,0}`, a tuple of shapes, or `b(shape)`, which reads as the shape inside. A size is empty when
/// the text is malformed, a type unknown, a dimension unbounded or the product too large.
class shape_view {
 public:
  constexpr shape_view() noexcept = default;
  constexpr explicit shape_view(borrowed_text text) noexcept : text_(text.view()) {}

  constexpr std::string_view raw() const noexcept { return text_; }
  constexpr bool is_tuple() const noexcept { return unwrapped().front() == '('; }

  /// A tuple's direct elements.
  constexpr list_view<shape_view> elements() const noexcept {
    detail::cursor in = unwrapped();
    return list_view<shape_view>(detail::take_group(in, '(', ')').value_or(std::string_view()));
  }

  constexpr maybe<shape_view> at(index_view index) const noexcept {
    maybe<shape_view> shape = *this;
    unsigned depth = 0;
    for (const number_view step : index.path()) {
      if (!shape || !step.value() || ++depth > deepest_index) return nothing;
      shape = shape->elements().at(*step.value());
    }
    return shape;
  }

  /// These three are empty for a tuple.
  constexpr std::string_view element_type() const noexcept { return split().type; }
  constexpr list_view<dimension_view> dimensions() const noexcept { return split().dimensions; }
  constexpr layout_view layout() const noexcept { return split().layout; }

  constexpr bool is_tiled() const noexcept {
    // Most layouts have no attribute at all, and that shows at their end.
    return detail::cursor(text_).ends_with(")}") && !layout().tile().empty();
  }

  constexpr maybe<std::uint64_t> element_count() const noexcept {
    const array parts = split();
    if (parts.type.empty()) return nothing;
    detail::maybe_number count = 1;
    for (const dimension_view dimension : parts.dimensions) count = detail::multiply(count, dimension.size());
    return count;
  }

  /// The size without padding. A tuple is only its table of pointers.
  constexpr maybe<bytes> size() const noexcept {
    if (!is_tuple()) return size_of(element_count());
    detail::cursor in = unwrapped();
    if (!detail::take_group(in, '(', ')') || !in.empty()) return nothing;
    return bytes{8} * elements().size();
  }

  /// The size once the layout's first tile and `L(n)` have padded it, as on a TPU. Where `SC` splits it over several
  /// memories, this is the largest part. XLA applies neither to a shape without a tile.
  constexpr maybe<bytes> tiled_size() const noexcept {
    if (is_tuple() || layout().tile().empty()) return size();
    return size_of(detail::round_up(tiled_element_count(), layout().element_multiple()));
  }

  /// The multiple that the first tile rounds a dimension up to: 1 if it leaves that one alone.
  constexpr std::uint64_t tile_extent(std::uint64_t dimension) const noexcept {
    const auto tile = layout().tile();
    std::size_t remaining = tile.size();
    for (const number_view number : layout().minor_to_major()) {
      if (remaining-- == 0) break;
      if (number.value() == dimension) return tile.at(remaining)->value().value_or(1);
    }
    return 1;
  }

 private:
  // These bound the work on hostile text. Real indices and tiles have at most four entries.
  static constexpr unsigned deepest_index = 64;
  static constexpr std::size_t longest_tile = 8;

  struct array {
    std::string_view type;
    list_view<dimension_view> dimensions;
    layout_view layout;
  };

  constexpr detail::cursor unwrapped() const noexcept {
    detail::cursor in(text_);
    if (in.back() == ')' && in.skip("b(")) --in.end;
    return in;
  }

  constexpr array split() const noexcept {
    detail::cursor in = unwrapped();
    if (in.front() == '(') return {};
    const std::string_view type = in.take_until('[');
    const auto dimensions = detail::take_group(in, '[', ']');
    if (!dimensions || (!in.empty() && in.back() != '}')) return {};
    return {type, list_view<dimension_view>(*dimensions), layout_view(in.rest())};
  }

  constexpr maybe<bytes> size_of(detail::maybe_number count) const noexcept {
    const array parts = split();
    if (detail::cursor(parts.type).is("token")) return bytes{0};
    if (detail::cursor(parts.type).is("opaque")) return bytes{8};
    const auto width = element_bits(parts.type);
    const auto packed = parts.layout.packed_bits();
    if (!width || !packed) return nothing;
    if (*packed == 0) return detail::as_bytes(detail::multiply(count, (*width + 7) / 8));
    const auto bits = detail::round_up(detail::multiply(count, packed), 8);
    return bits ? maybe(bytes{*bits / 8}) : nothing;
  }

  // A dimension of 16 that is cut at `4,6` has parts of 4, 2 and 10.
  static constexpr detail::maybe_number largest_part(detail::cursor cuts, dimension_view dimension) noexcept {
    const detail::maybe_number size = dimension.size();
    std::uint64_t start = 0;
    std::uint64_t widest = 0;
    for (std::uint64_t cut = 0; cuts.number(cut) && cut >= start; start = cut, cuts.skip(',')) {
      widest = detail::larger(widest, cut - start);
    }
    if (!size || !cuts.empty() || start > *size) return nothing;
    return detail::larger(widest, *size - start);
  }

  constexpr detail::maybe_number tiled_element_count() const noexcept {
    const array parts = split();
    const std::size_t tiled = parts.layout.tile().size();
    if (tiled > longest_tile) return nothing;

    // The dimensions under the tile, most minor first. One that the shape lacks counts as 1.
    detail::maybe_number numbers[longest_tile] = {};
    std::uint64_t sizes[longest_tile] = {1, 1, 1, 1, 1, 1, 1, 1};
    for (std::size_t i = 0; i < tiled; ++i) {
      if (const auto number = parts.layout.minor_to_major().at(i)) numbers[i] = number->value();
    }
    // `SC(0:8)` cuts the most major dimension at index 8. A layout that cuts several is left unknown.
    if (parts.layout.attribute({"SC", 2}, 1)) return nothing;
    detail::cursor splits(parts.layout.attribute({"SC", 2}).value_or(std::string_view()));
    detail::maybe_number split_dimension;
    if (!splits.empty()) {
      const list_view<number_view> order = parts.layout.minor_to_major();
      std::uint64_t from_major = 0;
      if (!splits.number(from_major) || !splits.skip(':') || from_major >= order.size()) return nothing;
      split_dimension = order.at(order.size() - 1 - from_major)->value();
    }
    detail::maybe_number count = 1;
    std::uint64_t number = 0;
    for (const dimension_view dimension : parts.dimensions) {
      const detail::maybe_number size = number == split_dimension ? largest_part(splits, dimension) : dimension.size();
      if (!size) return nothing;
      std::size_t i = 0;
      while (i < tiled && numbers[i] != number) ++i;
      if (i < tiled) sizes[i] = *size;
      if (i == tiled) count = detail::multiply(count, size);
      ++number;
    }
    detail::maybe_number merged = 1;
    for (std::size_t i = tiled; i-- > 0;) {
      const number_view extent = *parts.layout.tile().at(tiled - 1 - i);
      merged = detail::multiply(merged, sizes[i]);
      if (detail::cursor(extent.raw()).is("*")) continue;
      count = detail::multiply(count, detail::round_up(merged, extent.value()));
      merged = 1;
    }
    return detail::multiply(count, merged);
  }

  std::string_view text_;
};

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_HLO_INSTRUCTION_HPP
#define HIGHWATER_DETAIL_HLO_INSTRUCTION_HPP
// A lazy view of one HLO instruction.

#include <string_view>

HIGHWATER_DETAIL_BEGIN

/// `%name`, or `shape %name` before March 2025.
class operand_view {
 public:
  constexpr operand_view() noexcept = default;
  constexpr explicit operand_view(std::string_view text) noexcept : text_(text) {}

  constexpr std::string_view raw() const noexcept { return text_; }

  constexpr std::string_view name() const noexcept {
    detail::cursor word(detail::cursor(text_).take_back_until(' '));
    word.skip('%');
    return word.rest();
  }

  constexpr shape_view shape() const noexcept {
    detail::cursor in(text_);
    in.take_back_until(' ');
    return shape_view(in.trim_back().rest());
  }

 private:
  std::string_view text_;
};

/// `%name = shape opcode(operands), key=value, ...`. A part that cannot be found is empty.
class instruction_view {
 public:
  constexpr instruction_view() noexcept = default;
  constexpr explicit instruction_view(borrowed_text text) noexcept : text_(text.view()) {}

  constexpr std::string_view raw() const noexcept { return text_; }
  constexpr std::string_view name() const noexcept { return head().name; }
  constexpr shape_view shape() const noexcept { return shape_view(head().shape); }
  constexpr std::string_view opcode() const noexcept { return head().opcode; }

  /// What is in the parentheses: the operands, a parameter's number or a constant's literal.
  constexpr std::string_view arguments() const noexcept {
    detail::cursor in(head().rest);
    return detail::take_group(in, '(', ')').value_or(std::string_view());
  }

  constexpr list_view<operand_view> operands() const noexcept {
    const detail::cursor code(opcode());
    return list_view<operand_view>(code.is("parameter") || code.is("constant") ? std::string_view() : arguments());
  }

  constexpr list_view<attribute_view> attributes() const noexcept {
    detail::cursor in(head().rest);
    return list_view<attribute_view>(detail::take_group(in, '(', ')') && in.skip(',') ? in.rest() : std::string_view());
  }

  constexpr std::string_view attribute(std::string_view key) const noexcept {
    return detail::value_of(attributes(), key);
  }

  /// The instruction's own, never the one that a `sharding` can nest.
  constexpr metadata_view metadata() const noexcept {
    detail::cursor in(attribute(detail::literal("metadata").view()));
    return metadata_view(in.skip('{') && in.skip_back("}") ? in.rest() : std::string_view());
  }

 private:
  struct parts {
    std::string_view name, shape, opcode, rest;
  };

  HIGHWATER_DETAIL_HOT constexpr parts head() const noexcept {
    detail::cursor in(text_);
    parts found;
    in.skip('%');
    found.name = in.take_until(' ');
    if (!in.skip(" = ")) return {};
    // Only a tuple's shape, or a layout's rare attribute, has a space in it.
    detail::cursor plain = in;
    const detail::cursor word(plain.take_until(' '));
    const bool is_plain = word.front() != '(' && (word.back() == '}' || word.back() == ']');
    if (is_plain) in = plain;
    found.shape = is_plain ? word.rest() : detail::take_balanced(in, ' ');
    if (!in.skip(' ')) return found;
    const std::string_view opcode = in.take_until('(');
    if (!in.empty()) found.opcode = opcode;
    found.rest = in.rest();
    return found;
  }

  std::string_view text_;
};

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OOM_RECORDS_HPP
#define HIGHWATER_DETAIL_OOM_RECORDS_HPP
// The records of out-of-memory messages. Most of their sizes are rounded to three or four digits.

#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace oom {

enum class section { message, buffers };

/// Whose wording a line is in.
enum class reporter {
  unknown,
  cpu,  ///< XLA, for each of its back ends
  gpu,
  tpu,
  allocator,   ///< the pool that JAX and TensorFlow keep on a GPU
  driver,      ///< CUDA or ROCm
  tensorflow,  ///< an op that ran without XLA
  poplar,
  neuron,
};

constexpr const char* name_of(reporter who) noexcept {
  constexpr const char* names[] = {"unknown", "cpu",        "gpu",    "tpu",   "allocator",
                                   "driver",  "tensorflow", "poplar", "neuron"};
  return names[static_cast<unsigned>(who)];
}

/// Why memory ran out. The remedies differ, and some are opposite.
enum class cause {
  program_too_large,
  arguments_too_large,  ///< its inputs and outputs alone do not fit
  array_too_large,      ///< one array alone does not fit
  already_held,         ///< by other arrays, or by another process
  fragmented,           ///< enough is free, but not in one piece
  kernel_too_large,     ///< for the chip's small, fast memory
  tile_full,
};

constexpr const char* name_of(cause why) noexcept {
  constexpr const char* names[] = {"program_too_large", "arguments_too_large", "array_too_large", "already_held",
                                   "fragmented",        "kernel_too_large",    "tile_full"};
  return names[static_cast<unsigned>(why)];
}

/// A line that says that memory ran out, such as `Out of memory while trying to allocate 8000000000 bytes.` One
/// failure often has several, which `find_modules` joins. What the line does not say is empty.
struct message : record {
  std::string_view text;
  maybe<bytes> requested;
  std::string_view space;  ///< `hbm`, `vmem`, `smem`, `shared`, `tile`, `stream` or `host`
  maybe<bytes> used;       ///< what the program needs
  maybe<bytes> capacity;
  maybe<bytes> excess = {};
  maybe<bytes> free = {};          ///< when it failed, which is not the capacity
  maybe<bytes> largest_hole = {};  ///< the most that was free in one piece
  oom::reporter reporter = oom::reporter::unknown;
  maybe<oom::cause> cause = {};  ///< only where the wording alone tells; `summarize` weighs the rest
  std::string_view program = {};
  std::string_view op = {};       ///< the instruction, kernel or node that asked
  std::string_view op_name = {};  ///< the framework's name for that, with its scopes
  shape_view shape = {};
  std::string_view dimensions = {};    ///< TensorFlow's, in place of `shape`: `48,128`
  std::string_view element_type = {};  ///< of those, in XLA's spelling
  std::string_view allocator = {};
  std::string_view device = {};
  std::string_view profile = {};  ///< the path of the one that Poplar saved
  maybe<std::uint64_t> tile = {};
  bool head_lost = false;  ///< this line is only the first that is left of a list or an allocator's dump
};

enum class warning_kind {
  rematerialization,  ///< `Can't reduce memory use below ...`: the program may still run
  refused,            ///< the driver refused the pool, which then asks for less
  harmless,           ///< it says itself that it is no failure
  usage,              ///< statistics that a program which fits prints too
};

/// A line about memory that is no failure.
struct warning : record {
  std::string_view text;
  warning_kind kind = warning_kind::harmless;
  maybe<bytes> requested;
  maybe<bytes> estimate;  ///< what the compiler expects the program to need
  maybe<bytes> original;  ///< the same before rematerialization
  maybe<bytes> target;    ///< what it aimed for, which is not the capacity
  maybe<bytes> used;
  maybe<bytes> capacity;
};

/// A later line that says what failed: `HLO module: jit_step.` or `[[{{node net/conv/Relu}}]]`.
struct culprit : record {
  std::string_view program;
  std::string_view op;
};

/// `parameter allocation: 1.53MiB`, `HLO temp 17.08G (92.8% utilization, ...)`, `arguments unknown size`, or the
/// allocator's `Limit: 15032385536`
struct statistic : record {
  std::string_view name;
  maybe<bytes> size;
  std::string_view remark;       ///< what follows the size
  std::string_view parent = {};  ///< the name of the statistic that this is a part of
};

/// `InUse at 7f00 of size 4096` or `Free  at 7f00 of size 4096`, in the allocator's dump. A free one is a hole.
struct chunk : record {
  std::string_view address;
  bytes size;
  bool in_use = false;
  std::string_view op;
};

/// `2 Chunks of size 4096 totalling 8.0KiB`: the chunks in use that have one size.
struct chunk_count : record {
  std::uint64_t count = 0;
  bytes size;
};

/// `Bin (256): Total Chunks: 5, Chunks in use: 3.`: the chunks from this size up to the next bin's.
struct bin : record {
  bytes size;
  std::uint64_t chunks = 0;
  std::uint64_t chunks_in_use = 0;
};

/// The allocator's picture of its pool, a hundredth to a character: `*` is in use, `x` is rounding, `_` is free.
struct pool_map : record {
  std::string_view cells;
};

/// `Buffer 1:` or `1. Size: 512.00M`, with the lines under it. The buffers of a message need not be live together.
struct buffer : record {
  maybe<std::uint64_t> number;
  bytes size;
  maybe<bytes> unpadded_size;
  maybe<bytes> padding;
  metadata_view metadata;
  shape_view shape;
  std::string_view label;  ///< an opcode, an instruction that may be cut short, or free text
  std::string_view allocation_type;
  std::string_view tag;
  bool parameter = false;
  bool complete = false;     ///< false if the log breaks off inside it
  bool interrupted = false;  ///< one of its lines is broken in two, so the field at the break was left out
};

/// An entry of a list that gives no sizes, as that of vmem did until 2020.
struct unsized_buffer : record {
  std::string_view label;
};

/// For a generic callback: `using handles = oom::all_records;`. Later versions can add to it.
using all_records = records<message, warning, culprit, statistic, chunk, chunk_count, bin, pool_map, buffer,
                            unsized_buffer, diagnostic>;

}  // namespace oom
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OOM_ALLOCATOR_DUMP_HPP
#define HIGHWATER_DETAIL_OOM_ALLOCATOR_DUMP_HPP
// The lines that the pool on a GPU prints after it fails. Each has a logger's prefix of its own, with another level and
// line number than the first, so they are recognised anywhere in a line.

#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline constexpr literal allocator_figures[] = {"Sum Total of in-use chunks",
                                                "Total bytes in pool",
                                                "total_region_allocated_bytes_",
                                                "Limit",
                                                "InUse",
                                                "MaxInUse",
                                                "MaxAllocSize",
                                                "Reserved",
                                                "PeakReserved",
                                                "LargestFreeBlock"};

class allocator_dump {
 public:
  // Returns false for a line that is not of a dump.
  template <class Out>
  static constexpr bool read(cursor line, Out& out) {
    // A number at the end of a text that was cut may have lost digits.
    if (out.state().unterminated && is_digit(line.back())) return false;
    return read_chunk(line, out) || read_chunk_count(line, out) || read_bin(line, out) || read_figure(line, out) ||
           read_map(line, out) || line.contains("| Requested Size: ") || line.contains("Next region of size ");
  }

  static constexpr bool has_figure(std::string_view name) noexcept {
    for (const literal known : allocator_figures) {
      if (cursor(name).is(known)) return true;
    }
    return false;
  }

  // The map is the last thing in a dump.
  static constexpr std::string_view map_in(cursor line) noexcept {
    const std::string_view cells = line.take_back_until(' ');
    for (const char cell : cells) {
      if (cell != '*' && cell != '_' && cell != 'x') return {};
    }
    return cells.size() == 100 ? cells : std::string_view();
  }

 private:
  template <class Out>
  static constexpr bool read_chunk(cursor in, Out& out) {
    oom::chunk item;
    item.in_use = in.skip_past("InUse at ") || in.skip_past("Chunk at ");
    if (!item.in_use && !in.skip_past("Free  at ") && !in.skip_past("Free at ")) return false;
    item.address = in.take_until(' ');
    std::uint64_t size = 0;
    if (!in.skip_past(" of size ") || !in.number(size)) return false;
    item.size = bytes{size};
    if (in.skip(" by op ")) item.op = in.take_until(' ');
    out.emit(item);
    return true;
  }

  template <class Out>
  static constexpr bool read_chunk_count(cursor line, Out& out) {
    constexpr literal words = " Chunks of size ";
    cursor in = line;
    std::uint64_t size = 0;
    if (!in.skip_past(words)) return false;
    const maybe_number count = whole_number(cursor(line.at, in.at - words.size).take_back_until(' '));
    if (!count || !in.number(size)) return false;
    oom::chunk_count item;
    item.count = *count;
    item.size = bytes{size};
    out.emit(item);
    return true;
  }

  template <class Out>
  static constexpr bool read_bin(cursor in, Out& out) {
    oom::bin item;
    std::uint64_t size = 0;
    if (!(in.skip_past("Bin (") && in.number(size) && in.skip_past("Total Chunks: ") && in.number(item.chunks) &&
          in.skip(", Chunks in use: ") && in.number(item.chunks_in_use))) {
      return false;
    }
    item.size = bytes{size};
    out.emit(item);
    return true;
  }

  template <class Out>
  static constexpr bool read_figure(cursor line, Out& out) {
    for (const literal name : allocator_figures) {
      cursor in = line;
      if (!in.skip_past(name)) continue;
      oom::statistic item;
      item.name = between(in.at - name.size, in.at);
      const bool starts_word = item.name.data() == line.at || (item.name.data()[-1] | 32) < 'a';
      if (!starts_word || !in.skip(':')) continue;
      item.size = take_oom_size(in);
      if (!item.size) item.size = as_bytes(whole_number(in.trim_front().take_until(' ')));
      item.remark = in.trim_front().rest();
      if (item.size) out.emit(item);
      return item.size.has_value();
    }
    return false;
  }

  template <class Out>
  static constexpr bool read_map(cursor line, Out& out) {
    oom::pool_map item;
    item.cells = map_in(line);
    if (!item.cells.empty()) out.emit(item);
    return !item.cells.empty();
  }
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OOM_BUFFER_LIST_HPP
#define HIGHWATER_DETAIL_OOM_BUFFER_LIST_HPP
// The entries of a list of buffers: a GPU's `Buffer 1:` or a TPU's `1. Size: 512.00M`, each with its fields on the
// lines below and a row of `=` at its end.

#include <cstdint>

HIGHWATER_DETAIL_BEGIN
namespace detail {

class buffer_list {
 public:
  static constexpr bool starts_entry(cursor in) noexcept {
    std::uint64_t number = 0;
    return in.skip("Buffer ") ? in.number(number) && in.is(":") : in.number(number) && in.starts_with(". Size:");
  }

  static constexpr bool is_field(cursor in) noexcept {
    oom::buffer ignored;
    return in.starts_with("Size:") || in.starts_with("Unpadded size:") || in.starts_with("Extra memory due to") ||
           in.starts_with("=====") || read_text_field(in, ignored);
  }

  // The next entry has no heading above it. If it proves to be a buffer, it also stands for its message.
  constexpr void lose_head() noexcept { head_lost_ = true; }

  // Returns false for a line that belongs to no entry.
  template <class Line, class Out>
  constexpr bool read(cursor in, const Line& line, Out& out) {
    const bool is_numbered = starts_entry(in);
    if (is_numbered || (in.starts_with("Size:") && (sized_ || !open_))) {
      if (open_) close_entry(out);
      entry_ = oom::buffer();
      std::uint64_t number = 0;
      const bool is_title = in.skip("Buffer ");
      if (is_numbered && in.number(number) && (is_title || in.skip(". "))) entry_.number = number;
      start_ = out.here();
      open_ = true;
      out.held().hold(between(line.start, line.newline));
      if (is_title) return true;
    } else if (!open_) {
      return read_unsized(in, out);
    } else if (in.starts_with("=====")) {
      entry_.complete = true;
      close_entry(out);
      return true;
    } else {
      start_.clipped |= out.here().clipped;
      out.held().extend(between(line.start, line.newline));
    }
    return read_field(in, line.start, out);
  }

  // Numbers are read as they come, and views only now, from the held lines, which may have moved.
  template <class Out>
  constexpr void close_entry(Out& out) {
    if (open_ && sized_) {
      for (cursor lines(out.held().view()); !lines.empty();) {
        cursor text = cursor(lines.take_until('\n')).trim();
        const bool is_cut = !lines.skip('\n') && out.state().unterminated && !entry_.complete;
        if (is_cut || is_broken(text, cursor(cursor(lines).take_until('\n')).trim())) drop_last_word(text, is_cut);
        read_text_field(text, entry_);
      }
      const record where{start_.line, start_.clipped || out.held().clipped()};
      if (head_lost_ && !(entry_.shape.raw().empty() && entry_.label.empty())) stand_for_message(where, out);
      if (!head_lost_) out.emit(entry_, where);
    }
    out.held().release();
    open_ = sized_ = false;
  }

 private:
  template <class Out>
  constexpr void stand_for_message(record where, Out& out) {
    oom::message item;
    item.text = cursor(cursor(out.held().view()).take_until('\n')).trim().rest();
    item.reporter = cursor(item.text).starts_with("Buffer ") ? oom::reporter::gpu : oom::reporter::tpu;
    item.head_lost = true;
    head_lost_ = false;
    out.enter(oom::section::message);
    out.emit(item, where);
    out.enter(oom::section::buffers);
  }

  // Whether the rest of a field may be on the next line, as the `2` of `source_line=42` can be.
  static constexpr bool is_broken(cursor text, cursor next) noexcept {
    if (!text.starts_with("Operator: ") && !text.starts_with("Shape: ") && !text.starts_with("Entry Parameter "))
      return false;
    nesting brackets;
    brackets.scan(text.rest());
    if (brackets.open()) return true;
    if (next.empty() || is_field(next)) return false;
    std::uint64_t number = 0;
    const bool goes_on_in_digits =
        is_digit(text.back()) && next.number(number) && (next.empty() || next.front() == ' ');
    return goes_on_in_digits ||
           (text.starts_with("Operator: ") && !text.contains("source_line=") && next.contains("="));
  }

  constexpr void drop_last_word(cursor& text, bool is_cut) noexcept {
    if (text.starts_with("XLA ") || !is_field(text)) return;  // a label is free text, and often cut
    entry_.interrupted = entry_.interrupted || !is_cut;
    if (text.back() == '"' || text.back() == ']' || text.back() == '}') {
      nesting brackets;
      brackets.scan(text.rest());
      if (!brackets.open()) return;
    }
    cursor words = text;
    while (!words.empty()) {
      text.end = words.at;
      take_balanced(words, ' ');
      words.skip(' ');
    }
    text.trim_back();
  }

  template <class Out>
  static constexpr bool read_unsized(cursor in, Out& out) {
    if (!in.skip("XLA label: ")) return in.starts_with("Allocation type: ");
    oom::unsized_buffer item;
    item.label = in.rest();
    out.emit(item);
    return true;
  }

  template <class Out>
  constexpr bool read_field(cursor in, const char* line_start, Out& out) {
    if (in.skip("Size:")) {
      const auto size = take_oom_size(in);
      sized_ = size.has_value();
      entry_.size = size.value_or(bytes{});
      // A log that is cut short gives what it has.
      if (!size && !out.state().unterminated && !head_lost_)
        out.malformed_at(line_start, in.trim_front(), "a size such as 4.50GiB");
    } else if (in.skip("Unpadded size:")) {
      entry_.unpadded_size = take_oom_size(in);
    } else if (in.skip("Extra memory due to padding:")) {
      entry_.padding = take_oom_size(in);
    } else {
      return is_field(in);
    }
    return true;
  }

  static constexpr bool read_text_field(cursor in, oom::buffer& item) noexcept {
    if (in.skip("Operator: ")) {
      item.metadata = metadata_view(in.rest());
    } else if (in.skip("Shape: ")) {
      item.shape = shape_view(in.rest());
    } else if (in.skip("Entry Parameter Subshape:")) {
      item.shape = shape_view(in.trim_front().rest());
      item.parameter = true;
    } else if (in.skip("XLA Label: ") || in.skip("XLA label: ")) {
      item.label = in.rest();
    } else if (in.skip("Allocation type: ")) {
      item.allocation_type = in.rest();
    } else if (in.skip("Tag: ")) {
      item.tag = in.rest();
    } else {
      return false;
    }
    return true;
  }

  oom::buffer entry_;
  record start_;
  bool open_ = false;
  bool sized_ = false;
  bool head_lost_ = false;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_BASE_PHRASES_HPP
#define HIGHWATER_DETAIL_BASE_PHRASES_HPP
// Finds any of a table's phrases in a line, in one pass. Two letters of each phrase, its first and its sixth, rule out
// nearly every place in a log, so no phrase may be shorter than six.

#include <cstddef>
#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

template <class Item, std::size_t Count>
class phrase_finder {
 public:
  // An item gives its phrase as `phrase()`.
  constexpr explicit phrase_finder(const Item (&items)[Count]) noexcept : items_(items) {
    for (std::size_t i = 0; i < Count; ++i) {
      const std::string_view phrase = items[i].phrase();
      sizes_[i] = phrase.size();
      by_first_[letter(phrase.data()[0])] |= std::uint64_t{1} << (i % 64);
      by_sixth_[letter(phrase.data()[5])] |= std::uint64_t{1} << (i % 64);
    }
  }

  // Calls `visit(item, where its phrase starts)`, from left to right, until that returns true.
  template <class Visit>
  constexpr void find(cursor line, Visit visit) const {
    for (; line.size() > 5; ++line.at) {
      std::uint64_t candidates = by_first_[letter(line.at[0])] & by_sixth_[letter(line.at[5])];
      for (std::size_t bit = 0; candidates != 0; candidates >>= 1, ++bit) {
        for (std::size_t i = bit; (candidates & 1) != 0 && i < Count; i += 64) {
          if (is_at(i, line) && visit(items_[i], line.at)) return;
        }
      }
    }
  }

 private:
  static constexpr unsigned char letter(char c) noexcept { return static_cast<unsigned char>(c); }

  constexpr bool is_at(std::size_t index, cursor line) const noexcept {
    return line.size() >= sizes_[index] &&
           std::char_traits<char>::compare(line.at, items_[index].text.data, sizes_[index]) == 0;
  }

  const Item* items_;
  std::size_t sizes_[Count] = {};
  std::uint64_t by_first_[256] = {};  // for each byte, a bit for the items that have it there
  std::uint64_t by_sixth_[256] = {};
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OOM_WORDINGS_HPP
#define HIGHWATER_DETAIL_OOM_WORDINGS_HPP
// Every sentence that says something about running out of memory. A new one is a line here, a case in
// tests/oom/wordings_test.cpp and a row in docs/logs.md. pattern.hpp explains the templates.

#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class wording_role : unsigned char {
  failure,
  stump,      // a failure too, but any other wording in the same line says more
  dump_line,  // of an allocator's dump, which opens a message if the dump's own first line is lost
  culprit,
  rematerialization,
  refused,
  harmless,
  usage,
};

struct wording {
  literal text;
  wording_role role;
  oom::reporter reporter = oom::reporter::unknown;
  literal space = "";
  maybe<oom::cause> cause = {};

  constexpr std::string_view phrase() const noexcept {
    cursor pattern(text.view());
    return take_words(pattern);
  }
};

namespace wording_table {

using role = wording_role;
using from = oom::reporter;
using oom::cause;

// Of two that start alike, the first that matches counts.
// clang-format off
inline constexpr wording all[] = {
    // XLA on a GPU or CPU. Other programs print `Out of memory allocating` too, so that needs XLA's words before it.
    {"Out of memory while trying to allocate <request>~ with allocator <allocator> on device <device>"
     "~[executable_name='<program>'", role::failure, from::gpu},
    {"Failed to allocate request for <request> (<request>) on device ordinal <device>", role::failure, from::gpu},
    {"The byte size of input/output arguments (<#used>) exceeds the base limit (<#capacity>)",
     role::failure, from::gpu, "", cause::arguments_too_large},
    {"Shared memory size limit exceeded~requested <#used>, available: <#capacity>",
     role::failure, from::gpu, "shared", cause::kernel_too_large},
    {"Can't reduce memory use below <target> (<target>)~only reduced to <estimate> (<estimate>)"
     "~down from <original> (<original>)", role::rematerialization, from::gpu},
    {"RESOURCE_EXHAUSTED: Out of memory allocating <request>", role::failure, from::cpu, "host"},
    {"Resource exhausted: Out of memory allocating <request>", role::failure, from::cpu, "host"},
    {"computation: Out of memory allocating <request>", role::failure, from::cpu, "host"},
    {"cuMemAllocAsync failed to allocate <request>", role::failure, from::driver},
    {"failed to allocate <_> (<request>) from device: |", role::refused, from::driver},

    // The pool on a GPU, and TensorFlow.
    {"Allocator (<_>) ran out of memory trying to allocate <request> with freed_by|", role::harmless, from::allocator},
    {"Allocator (<_>) ran out of memory trying to allocate <request>. The caller|", role::harmless, from::allocator},
    {"Allocator (<allocator>) ran out of memory| trying to allocate <request> (rounded to <#request>)"
     "~requested by op <op>", role::failure, from::allocator},
    {"InUse at <_> of size |", role::dump_line, from::allocator},
    {"Sum Total of in-use chunks: ", role::dump_line, from::allocator},
    {"OOM when allocating tensor~shape[<dimensions>] and type <type>~shape [<dimensions>] and type <type>"
     "~ on <device> by allocator <allocator>~[Op:<op>]", role::failure, from::tensorflow},
    {"[executable_name='<program>'|", role::culprit},
    {"[[{{node <op>}}|", role::culprit},
    {"[[node <op> |", role::culprit},
    {"[[Node: <op> |", role::culprit},

    // XLA on a TPU.
    {"Error allocating device buffer~Attempting to allocate <request>~There are <free> free",
     role::failure, from::tpu, "hbm"},
    {"Error loading program<_>: Attempt|~program '<program>'~Attempting to reserve <request>"
     "~Attempting to allocate <request>~There are <free> free~reserved, and <hole> reservable",
     role::failure, from::tpu, "hbm"},
    {"Attempting to allocate <request>. That was not possible|~There are <free> free", role::failure, from::tpu, "hbm"},
    {"Attempting to reserve <request> at the bottom|~There are <free> free~reserved, and <hole> reservable",
     role::failure, from::tpu, "hbm"},
    {"Ran out of memory on HBM~HLO temporaries (<used>)~available HBM (<capacity>)~HLO module: <program>",
     role::failure, from::tpu, "hbm", cause::program_too_large},
    {"Ran out of memory in memory space| <space>~Used <used> of <capacity>~ capacity by <excess>"
     "~ on stack for <op> = <shape>~op_name=\"<op_name>\""
     "~Scoped allocation with size <used> and limit <capacity>~ limit by <excess>", role::failure, from::tpu},
    {"Scoped allocation with size <used> and limit <capacity>|~exceeded scoped <space>~ limit by <excess>",
     role::failure, from::tpu, "", cause::kernel_too_large},
    {"Allocation (size=<#request>) would exceed| memory (size=<#capacity>)~shape = '<shape>'~space=<space>,"
     "~tag = '<op>'", role::failure, from::tpu, "", cause::array_too_large},
    {"Aborting compilation early because it's unlikely to have enough~Requires <used>, has <capacity>",
     role::failure, from::tpu, "hbm", cause::program_too_large},
    {"TPU TensorCore Hbm usage: <+TensorCore>, SparseCore Hbm usage <+SparseCore>, exceeding| available bytes: <capacity>",
     role::failure, from::tpu, "hbm", cause::program_too_large},
    {"XLA::TPU program <_> usage: |<used> / <capacity>", role::usage, from::tpu},
    {"HLO module: <program>|", role::culprit},

    // What is left when a script keeps only the first line, or the start of it.
    {"RuntimeBufferAllocationFailure", role::stump, from::tpu, "hbm"},
    {"RuntimeProgramAllocationFailure", role::stump, from::tpu, "hbm"},
    {"CompileTimeHbmOom", role::stump, from::tpu, "hbm"},
    {"CompileTimeScopedVmemOom", role::stump, from::tpu, "vmem"},
    {"RESOURCE_EXHAUSTED: XLA:TPU compile permanent error", role::stump, from::tpu},
    {"RESOURCE_EXHAUSTED: Error loading program~program '<program>'", role::stump, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: Error allocating", role::stump, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: Attempting to ", role::stump, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: Allocation (size=<#request>)", role::stump, from::tpu},
    {"RESOURCE_EXHAUSTED: Compilation failure: Aborting", role::stump, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: TPU TensorCore Hbm", role::stump, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: Ran out of memory", role::stump, from::tpu},
    {"RESOURCE_EXHAUSTED: Failed to allocate", role::stump},
    {"RESOURCE_EXHAUSTED: Out of memory", role::stump},

    // Graphcore and AWS.
    {"Out of memory on tile <#tile>:| <#used> bytes used but tiles only have <#capacity> bytes",
     role::failure, from::poplar, "tile", cause::tile_full},
    {"Cannot fit all variable data onto one or more tiles~Profile saved to: <profile>",
     role::failure, from::poplar, "tile", cause::tile_full},
    {"Out of memory. Single stream of length", role::failure, from::poplar, "stream"},
    {"Maximum peak HBM usage of <used> exceeds| HBM limit of <capacity>~consists of <+I/O tensors> I/O tensors, "
     "<+intermediate tensors> intermediate tensors, and <+scratchpad>",
     role::failure, from::neuron, "hbm", cause::program_too_large},
    {"[NCC_EOOM00", role::stump, from::neuron},
};
// clang-format on

inline constexpr phrase_finder finder(all);

}  // namespace wording_table

struct wording_match {
  const wording* found = nullptr;
  const char* start = nullptr;  // of the first wording in the line, which may be a stump before `found`
  oom_fields fields;
};

constexpr wording_match find_wording(cursor line, bool line_is_cut = false) noexcept {
  wording_match best;
  // Each try can read the whole line, so a hostile one gets only a few.
  int tries = 0;
  wording_table::finder.find(line, [&](const wording& candidate, const char* at) {
    // A program's source has `%d` or `{size}` where its log has a size.
    const char next = cursor(at + candidate.phrase().size(), line.end).front();
    oom_fields fields;
    if (next == '%' || next == '{' ||
        !pattern_matcher(fields, line_is_cut).match(cursor(candidate.text.view()), cursor(at, line.end))) {
      return ++tries == 16;
    }
    const bool is_stump = candidate.role == wording_role::stump;
    if (best.found == nullptr || !is_stump) best = {&candidate, best.found == nullptr ? at : best.start, fields};
    return !is_stump || ++tries == 16;
  });
  return best;
}

// XLA's name for one of TensorFlow's types, or nothing for one whose elements have no fixed size.
constexpr std::string_view from_tensorflow_type(std::string_view type) noexcept {
  constexpr literal names[][2] = {{"float", "f32"},  {"double", "f64"},    {"half", "f16"},       {"bfloat16", "bf16"},
                                  {"bool", "pred"},  {"int8", "s8"},       {"int16", "s16"},      {"int32", "s32"},
                                  {"int64", "s64"},  {"uint8", "u8"},      {"uint16", "u16"},     {"uint32", "u32"},
                                  {"uint64", "u64"}, {"complex64", "c64"}, {"complex128", "c128"}};
  for (const auto& pair : names) {
    if (cursor(type).is(pair[0])) return pair[1].view();
  }
  return {};
}

constexpr oom::message message_of(const wording_match& match) noexcept {
  const oom_fields& got = match.fields;
  oom::message item;
  item.reporter = match.found->reporter;
  item.cause = match.found->cause;
  item.head_lost = match.found->role == wording_role::dump_line;
  item.space = got.space.empty() ? match.found->space.view() : got.space;
  item.requested = got.request;
  item.used = got.used;
  if (!got.used && got.part_count == 2) item.used = checked_add(got.parts[0].size, got.parts[1].size);
  item.capacity = got.capacity;
  item.excess = got.excess;
  item.free = got.free;
  item.largest_hole = got.hole;
  item.program = got.program;
  item.op = got.op;
  item.op_name = got.op_name;
  item.shape = shape_view(got.shape);
  item.allocator = got.allocator;
  item.device = got.device;
  item.profile = got.profile;
  if (got.tile) item.tile = got.tile->count();
  item.dimensions = got.dimensions;
  item.element_type = from_tensorflow_type(got.type);
  if (const auto bits = element_bits(item.element_type)) {
    maybe_number size = (*bits + 7) / 8;
    for (const number_view extent : list_view<number_view>(got.dimensions)) size = multiply(size, extent.value());
    item.requested = as_bytes(size);
  }
  return item;
}

constexpr oom::warning warning_of(const wording_match& match) noexcept {
  const wording_role role = match.found->role;
  oom::warning item;
  item.kind = role == wording_role::rematerialization ? oom::warning_kind::rematerialization
              : role == wording_role::refused         ? oom::warning_kind::refused
              : role == wording_role::usage           ? oom::warning_kind::usage
                                                      : oom::warning_kind::harmless;
  item.requested = match.fields.request;
  item.estimate = match.fields.estimate;
  item.original = match.fields.original;
  item.target = match.fields.target;
  item.used = match.fields.used;
  item.capacity = match.fields.capacity;
  return item;
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OOM_GRAMMAR_HPP
#define HIGHWATER_DETAIL_OOM_GRAMMAR_HPP
// The grammar of out-of-memory messages. A sentence from wordings.hpp opens one, and statistics, a list of buffers or
// an allocator's dump can follow. Messages sit in logs, so a line between two of them is no unknown line.

#include <cstddef>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Nothing marks the end of a message. After this many lines that are not its own, the log has moved on.
inline constexpr unsigned longest_gap_in_a_message = 100;

class oom_grammar {
 public:
  using all_records = oom::all_records;

  template <class Out>
  constexpr bool skips_nested(const Out&) const noexcept {
    return false;
  }

  template <class Line, class Out>
  constexpr void read(const Line& line, Out& out) {
    cursor in = line;
    in.trim_front();
    saw_text_ = saw_text_ || !in.empty();
    if (read_entry(in, line, out) || read_dump_line(in, out) || read_sentence(in, out) || read_heading(in, out) ||
        read_statistic(in, out)) {
      gap_ = 0;
    } else if (place_ != place::log && ++gap_ > longest_gap_in_a_message) {
      move_to(place::log, out);
    }
  }

  template <class Out>
  constexpr void finish(Out& out) {
    list_.close_entry(out);
    if (!out.state().outcome.saw(oom::section::message)) {
      out.error(saw_text_ ? error_code::wrong_format : error_code::empty_input, "an out-of-memory message");
    }
  }

 private:
  // From `first_line` on, these are in the order of a message.
  enum class place : unsigned char { log, allocator_dump, first_line, debugging, statistics, buffers };

  // What the statistics and the list that follow belong to.
  enum class subject : unsigned char { failure, program_that_fits, unknown };

  template <class Out>
  constexpr void move_to(place next, Out& out) {
    list_.close_entry(out);
    list_ = buffer_list();
    place_ = next;
    parent_ = {};
  }

  template <class Record, class Out>
  constexpr void open(Record item, cursor line, subject about, place next, Out& out) {
    move_to(next, out);
    subject_ = about;
    item.text = line.rest();
    out.enter(oom::section::message);
    out.emit(item);
  }

  template <class Line, class Out>
  constexpr bool read_entry(cursor in, const Line& line, Out& out) {
    if (place_ != place::buffers) {
      if (!buffer_list::starts_entry(in)) return false;
      const bool has_head = place_ >= place::first_line && subject_ != subject::unknown;
      move_to(place::buffers, out);
      has_head ? out.enter(oom::section::buffers) : list_.lose_head();
      if (!has_head) subject_ = subject::failure;
    }
    return list_.read(in, line, out);
  }

  template <class Out>
  constexpr bool read_dump_line(cursor in, Out& out) {
    if (place_ != place::allocator_dump || !allocator_dump::read(in, out)) return false;
    if (!allocator_dump::map_in(in).empty()) place_ = place::log;
    return true;
  }

  template <class Out>
  constexpr bool read_sentence(cursor in, Out& out) {
    const wording_match match = find_wording(in, out.state().unterminated);
    if (match.found == nullptr) return false;
    switch (match.found->role) {
      case wording_role::dump_line:
        if (place_ == place::allocator_dump) return false;  // it was cut, or it would have been read as such
        [[fallthrough]];
      case wording_role::failure:
      case wording_role::stump: open_failure(match, in, out); break;
      case wording_role::culprit: return read_culprit(match.fields, out);
      case wording_role::usage: open(warning_of(match), in, subject::program_that_fits, place::first_line, out); break;
      default: open(warning_of(match), in, subject::unknown, place::log, out);
    }
    return true;
  }

  template <class Out>
  constexpr void open_failure(const wording_match& match, cursor in, Out& out) {
    const oom::reporter from = match.found->reporter;
    const bool has_dump = from == oom::reporter::allocator || from == oom::reporter::driver;
    open(message_of(match), in, subject::failure, has_dump ? place::allocator_dump : place::first_line, out);
    if (match.found->role == wording_role::dump_line) allocator_dump::read(in, out);
    for (std::size_t i = 0; i < match.fields.part_count; ++i) {
      oom::statistic item;
      item.name = match.fields.parts[i].name;
      item.size = match.fields.parts[i].size;
      out.emit(item);
    }
  }

  template <class Out>
  constexpr bool read_culprit(const oom_fields& fields, Out& out) const {
    if (place_ != place::first_line || subject_ != subject::failure || gap_ > 5) return false;
    oom::culprit item;
    item.program = fields.program;
    item.op = fields.op;
    out.emit(item);
    return true;
  }

  template <class Out>
  constexpr bool read_heading(cursor in, Out& out) {
    const bool is_gpu_list = in.is("Peak buffers:");
    if (in.ends_with("BufferAssignment OOM Debugging.")) {
      advance(in, oom::reporter::gpu, place::debugging, out);
    } else if (in.ends_with("BufferAssignment stats:")) {
      advance(in, oom::reporter::gpu, place::statistics, out);
    } else if (is_gpu_list || in.starts_with("Largest program allocations in ")) {
      advance(in, is_gpu_list ? oom::reporter::gpu : oom::reporter::tpu, place::buffers, out);
      out.enter(oom::section::buffers);
    } else {
      const bool is_total = in.starts_with("Total hbm usage ");
      const bool is_need = in.starts_with("Program ") &&
                           cursor(in.at, in.at + smaller<std::size_t>(in.size(), 32)).contains(" requirement ");
      if ((is_total || is_need) && place_ != place::statistics) advance(in, oom::reporter::tpu, place::statistics, out);
      return false;  // these two are statistics too
    }
    return true;
  }

  // A heading that does not carry the current message forward belongs to one whose first line is lost. Programs that
  // fit print statistics too, so only a list, or the words `OOM Debugging`, show that it was a failure.
  template <class Out>
  constexpr void advance(cursor in, oom::reporter from, place next, Out& out) {
    const bool goes_on = place_ >= place::first_line && next > place_;
    const bool fits = place_ != place::log && subject_ == subject::program_that_fits && from == oom::reporter::tpu;
    if (fits || (goes_on && subject_ == subject::failure)) return move_to(next, out);
    if (next == place::statistics) {
      oom::warning item;
      item.kind = oom::warning_kind::usage;
      return open(item, in, subject::unknown, next, out);
    }
    oom::message item;
    item.reporter = from;
    item.head_lost = true;
    if (cursor space = in; space.skip("Largest program allocations in ") && space.skip_back(":"))
      item.space = space.rest();
    open(item, in, subject::failure, next, out);
  }

  template <class Out>
  constexpr bool read_statistic(cursor in, Out& out) {
    enum level { alone, whole, part };
    struct line {
      literal name;
      level kind;
    };
    constexpr line lines[] = {{"parameter allocation", alone},
                              {"constant allocation", alone},
                              {"maybe_live_out allocation", alone},
                              {"preallocated temp allocation", alone},
                              {"preallocated temp fragmentation", alone},
                              {"total allocation", alone},
                              {"total fragmentation", alone},
                              {"Output size", alone},
                              {"Total hbm usage", whole},
                              {"Program hbm requirement", whole},
                              {"Program vmem requirement", whole},
                              {"Program smem requirement", whole},
                              {"reserved", part},
                              {"program", part},
                              {"arguments", part},
                              {"global", part},
                              {"scoped", part},
                              {"HLO temp", part},
                              {"overlays", part}};
    if (place_ != place::statistics) return false;
    for (const line& known : lines) {
      if (!in.starts_with(known.name)) continue;
      oom::statistic item;
      item.name = {in.at, known.name.size};
      in.at += known.name.size;
      if (!in.skip(':')) in.skip(" >=");
      item.size = take_oom_size(in);
      item.remark = in.trim_front().rest();
      if (!item.size && !in.starts_with("unknown")) return false;
      if (known.kind == part) item.parent = parent_;
      if (known.kind != part) parent_ = known.kind == whole ? known.name.view() : std::string_view();
      out.emit(item);
      return true;
    }
    return false;
  }

  buffer_list list_;
  std::string_view parent_;  // static text
  unsigned gap_ = 0;
  place place_ = place::log;
  subject subject_ = subject::unknown;
  bool saw_text_ = false;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OOM_PARSE_HPP
#define HIGHWATER_DETAIL_OOM_PARSE_HPP
// Finding and parsing out-of-memory messages anywhere in a log: XLA's, TensorFlow's, Poplar's and Neuron's.

HIGHWATER_DETAIL_BEGIN
namespace oom {

/// Calls each callback with the records of its parameter's type, for every message in the text, repeats included.
/// A prefix on every line has to be removed first, which `find_modules` does.
template <class... Handlers>
constexpr result parse(borrowed_text text,
                       Handlers&&... handlers) noexcept(detail::never_throws<all_records, Handlers...>) {
  return detail::parse_text<detail::oom_grammar>(text.view(), handlers...);
}

/// Checks every line of every message.
template <class Text = std::string_view>
constexpr result validate(const Text& text) noexcept {
  return parse(text, strict);
}

/// The same records from text that comes in pieces: `feed` each one, then `finish`.
using stream = detail::basic_stream<detail::oom_grammar>;

}  // namespace oom
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_POPLAR_RECORDS_HPP
#define HIGHWATER_DETAIL_POPLAR_RECORDS_HPP
// The records of a Poplar report. The 2017 report and the later summary share one wherever they mean the same.

#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace poplar {

enum class section { target, graph, memory, histogram, tile, cycles, phases };

/// The line that opens a section, such as `Target:`. In the 2017 dialect it can carry a record too.
struct heading : record {
  poplar::section section = poplar::section::target;
  std::string_view text;
};

enum class property_kind {
  ipus,
  tiles_per_ipu,
  tiles,
  tile_bytes,
  total_bytes,
  clock_hz,
  replicas,
  ipus_per_replica,
  tiles_per_replica,
  replica_bytes,
  vertices,
  edges,
  variables,
  compute_sets,
};

/// A fact about the target or the graph: `Number of vertices: 697610`, `Memory Per-Tile: 624.0 kB`.
struct property : record {
  property_kind kind = property_kind::ipus;
  std::string_view name;
  std::uint64_t value = 0;  ///< in the unit that `kind` names
};

/// `Memory usage: 57711013 (18.1%)`, `Including Gaps: 34,265,712 B`, `Maximum (Excluding Gaps): 77,352 ... on tile 0`
struct memory_total : record {
  maybe<std::uint64_t> tile;  ///< empty for the whole graph
  bytes size;
  bool includes_gaps = false;  ///< holes left by placement rules, which count towards running out
  maybe<decimal> percent;      ///< of the device
};

/// The list that a `memory_row` is in.
enum class memory_group {
  category,       ///< adds up to the total without gaps
  vertex_type,    ///< the vertices' data; in 2017 a last row, `Other`, makes up the total
  exchange_code,  ///< the parts of `Exchange supervisor code`
  region,
  overlapped,   ///< shares addresses over time; its footprint is the category `Total After Overlapping`
  vertex_data,  ///< by category
  vertex_code,  ///< by vertex type
};

/// `Tensor data: 37064641 bytes`, `PiVertex 17,664 B`
struct memory_row : record {
  memory_group group = memory_group::category;
  std::string_view name;
  bytes size;
  bool subtotal = false;  ///< the printed sum of its group, and no part of it
  maybe<std::uint64_t> tile;
  maybe<std::uint64_t> phase;  ///< the index of the phase that it belongs to, which comes after it
};

/// `44244 - 178005 *** (1215)`. Both ends are inclusive in 2017; later, neighbours share an edge.
struct histogram_row : record {
  bytes low;
  bytes high;
  std::uint64_t tiles = 0;
};

/// `Out of memory on 1 tiles`, `0 tile(s) out of memory`
struct out_of_memory : record {
  std::uint64_t tiles = 0;
};

/// `Total memory overspill: 2184449 bytes`: all that the overfull tiles hold, and not just their excess.
struct overspill : record {
  bytes size;
};

/// The line under `Programs executed:`.
struct programs : record {
  std::string_view text;
};

/// Means over all tiles, idle ones included. A figure that was not printed or not measured is empty.
struct cycle_parts : private detail::extensible {
  maybe<decimal> compute, exchange, global_exchange, host_exchange, sync, global_sync, shared_copy;
  maybe<decimal> active_compute;       ///< part of `compute`
  maybe<decimal> tile_sync, ipu_sync;  ///< parts of `sync`
  maybe<decimal> syncs, ipu_syncs;     ///< counts
  maybe<decimal> sent_per_cycle, received_per_cycle;
  bool summed_over_tiles = false;  ///< April 2020 printed sums and not means
};

/// `Number of cycles: 1066676 (666.7us @ 1.600GHz)` or `Total cycles: ...`, with the lines under it.
struct cycle_summary : record {
  std::uint64_t cycles = 0;
  maybe<decimal> microseconds;
  maybe<std::uint64_t> clock_hz;
  cycle_parts parts;
};

/// `Mul<float> : 57.4 ( 0.0%)`, a mean over tiles; or `ReduceVertex (10000 instances): 80,000`, a sum.
struct vertex_cycles : record {
  std::string_view name;
  decimal cycles;
  maybe<std::uint64_t> instances;
  maybe<std::uint64_t> phase;  ///< as in `memory_row`
};

/// In the order in which an op runs them.
enum class phase_kind { pre_exchange, pre_copy, compute, post_copy, post_exchange };

constexpr const char* name_of(phase_kind kind) noexcept {
  switch (kind) {
    case phase_kind::pre_exchange: return "pre-exchange";
    case phase_kind::pre_copy: return "pre-copy";
    case phase_kind::compute: return "compute";
    case phase_kind::post_copy: return "post-copy";
    case phase_kind::post_exchange: return "post-exchange";
  }
  return "";
}

/// `%reduce-pre-exchange (1 execution)`, with the lines under it: one phase of one op.
struct phase : record {
  std::uint64_t index = 0;
  std::uint64_t op = 0;      ///< counts ops from 0. Labels repeat, so phases are grouped by adjacency.
  std::string_view label;    ///< without the phase's suffix; it can be a whole HLO instruction
  std::string_view name;     ///< the op's short name: the label up to ` = `
  std::string_view op_name;  ///< the framework's name, if the label has metadata
  phase_kind kind = phase_kind::compute;
  std::uint64_t executions = 0;
  std::uint64_t cycles = 0;  ///< for all the executions, like `parts`
  cycle_parts parts;
  bytes exchange_code_bytes;  ///< code, and not traffic
  maybe<bytes> message_bytes, copy_pointer_bytes, edge_pointer_bytes, run_instruction_bytes;
  std::uint64_t vertices = 0;
  std::uint64_t tiles_exchanging = 0;
  std::uint64_t tiles_computing = 0;
};

/// For a generic callback: `using handles = poplar::all_records;`. Later versions can add to it.
using all_records = records<heading, property, memory_total, memory_row, histogram_row, out_of_memory, overspill,
                            programs, cycle_summary, vertex_cycles, phase, unknown_line, diagnostic>;

}  // namespace poplar
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_POPLAR_DECODE_HPP
#define HIGHWATER_DETAIL_POPLAR_DECODE_HPP
// Poplar's kinds of line. Pasted reports are shifted and re-indented, so a line is known by its words alone.

#include <cstddef>
#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// `key : value`, split at the first colon. Both are trimmed, and `value` keeps its place for error columns.
struct poplar_line {
  const char* start;
  cursor text;
  cursor key;
  cursor value;

  constexpr poplar_line(const char* line_start, cursor line) noexcept
      : start(line_start), text(line.trim_front()), key(text), value(text) {
    while (!value.empty() && *value.at != ':') ++value.at;
    key.end = value.at;
    key.trim_back();
    value.skip(':');
    value.trim_front();
  }

  constexpr std::string_view whole() const noexcept { return between(start, text.end); }
  constexpr std::size_t indent() const noexcept { return static_cast<std::size_t>(text.at - start); }

  template <class Out>
  constexpr void malformed(Out& out, const char* expected) const {
    out.malformed_at(start, value, expected);
  }
};

template <class Meaning>
struct keyword {
  literal text;
  Meaning meaning;
};

template <class Meaning, std::size_t Size>
constexpr maybe<Meaning> look_up(const keyword<Meaning> (&table)[Size], cursor key) noexcept {
  for (const auto& entry : table) {
    if (key.is(entry.text)) return entry.meaning;
  }
  return nothing;
}

constexpr bool decode_count(cursor& in, std::uint64_t& count) noexcept { return read_grouped(in, ',', count); }

constexpr bool decode_size(cursor& in, bytes& size) noexcept {
  std::uint64_t count = 0;
  if (!decode_count(in, count) || !(in.trim_front().skip("bytes") || in.skip('B'))) return false;
  size = bytes{count};
  return true;
}

inline constexpr keyword<poplar::property_kind> poplar_properties[] = {
    {"Number of IPUs", poplar::property_kind::ipus},
    {"Tiles per IPU", poplar::property_kind::tiles_per_ipu},
    {"Total Tiles", poplar::property_kind::tiles},
    {"Memory Per-Tile", poplar::property_kind::tile_bytes},
    {"Total Memory", poplar::property_kind::total_bytes},
    {"Clock Speed (approx)", poplar::property_kind::clock_hz},
    {"Number of Replicas", poplar::property_kind::replicas},
    {"IPUs per Replica", poplar::property_kind::ipus_per_replica},
    {"Tiles per Replica", poplar::property_kind::tiles_per_replica},
    {"Memory per Replica", poplar::property_kind::replica_bytes},
    {"Number of vertices", poplar::property_kind::vertices},
    {"Number of edges", poplar::property_kind::edges},
    {"Number of variables", poplar::property_kind::variables},
    {"Number of compute sets", poplar::property_kind::compute_sets},
};

constexpr bool decode_clock(cursor& in, std::uint64_t& hertz) noexcept {
  decimal rate;
  if (!read_decimal(in, rate)) return false;
  const bool giga = in.trim_front().skip("GHz");
  const auto scaled = rate.times(giga ? 1'000'000'000 : 1'000'000);
  hertz = scaled.value_or(0);
  return scaled && (giga || in.skip("MHz"));
}

constexpr bool decode_property(cursor& in, poplar::property& item) noexcept {
  using kind = poplar::property_kind;
  if (item.kind == kind::clock_hz) return decode_clock(in, item.value) && in.empty();
  if (item.kind == kind::tile_bytes || item.kind == kind::total_bytes || item.kind == kind::replica_bytes) {
    const auto size = parse_bytes(in.rest(), size_prefixes::binary);
    item.value = size.value_or(bytes{}).count();
    return size && in.back() == 'B';
  }
  return decode_count(in, item.value) && in.empty();
}

constexpr bool is_size_row(const poplar_line& in) noexcept {
  return in.text.ends_with(" bytes") || in.text.ends_with(" B");
}

// Type names hold colons, commas and spaces, so the size is read from the right.
constexpr bool decode_size_row(poplar_line& in, poplar::memory_row& item) noexcept {
  cursor name = in.text;
  name.take_back_until(' ');
  name.trim_back();
  while (is_digit(name.back()) || name.back() == ',') --name.end;
  in.value = cursor(name.end, in.text.end);
  if (!(is_blank(name.back()) || name.back() == ':') || !decode_size(in.value, item.size)) return false;
  name.trim_back().skip_back(":");
  item.name = name.trim_back().rest();
  return !item.name.empty();
}

constexpr bool decode_histogram_row(cursor& in, poplar::histogram_row& item) noexcept {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  if (!(decode_count(in, low) && in.trim_front().skip('-') && decode_count(in.trim_front(), high))) return false;
  while (in.skip(' ') || in.skip('*')) {
  }
  const bool in_bytes = in.skip('(');
  item.low = bytes{low} * (in_bytes ? 1 : 1024);
  item.high = bytes{high} * (in_bytes ? 1 : 1024);
  return decode_count(in.trim_front(), item.tiles) && (in_bytes ? in.is(")") : in.empty());
}

// `NAME : 57.4 ( 0.0%)` or `NAME (63 instances): 4,536`
constexpr bool decode_vertex_cycles(poplar_line& in, poplar::vertex_cycles& item) noexcept {
  cursor name = in.text;
  in.value = cursor(name.take_back_until(':')).trim_front();
  if (!name.skip_back(":") || !read_decimal(in.value, item.cycles)) return false;
  if (name.skip_back(" instances)")) {
    item.instances = whole_number(name.take_back_until('('));
    if (!item.instances || !name.skip_back("(") || !in.value.empty()) return false;
  }
  item.name = name.trim_back().rest();
  return true;
}

constexpr bool is_phase_label(cursor in) noexcept {
  return in.ends_with(" execution)") || in.ends_with(" executions)");
}

// Labels are free text, so they are taken apart from the right.
constexpr bool decode_phase_label(cursor in, poplar::phase& item) noexcept {
  cursor count(in.take_back_until('('));
  if (!in.skip_back(" (") || !count.number(item.executions) || !count.starts_with(" execution")) return false;
  item.kind = in.skip_back("-pre-exchange")    ? poplar::phase_kind::pre_exchange
              : in.skip_back("-pre-copy")      ? poplar::phase_kind::pre_copy
              : in.skip_back("-post-copy")     ? poplar::phase_kind::post_copy
              : in.skip_back("-post-exchange") ? poplar::phase_kind::post_exchange
                                               : poplar::phase_kind::compute;
  item.label = in.rest();
  item.name = in.skip_past(" = ") ? between(item.label.data(), in.at - 3) : item.label;
  item.op_name = in.skip_past("op_name: \"") ? in.take_until('"') : std::string_view();
  return true;
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_POPLAR_MEMORY_HPP
#define HIGHWATER_DETAIL_POPLAR_MEMORY_HPP
// The grammar of a report's memory: totals, breakdowns and the tile histogram.

#include <cstddef>
#include <cstdint>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline constexpr keyword<poplar::memory_group> poplar_group_headings[] = {
    {"Breakdown by vertex type:", poplar::memory_group::vertex_type},
    {"Breakdown by category:", poplar::memory_group::category},
    {"By Memory Region:", poplar::memory_group::region},
    {"By Data Type:", poplar::memory_group::category},
    {"Not Overlapped", poplar::memory_group::category},
    {"Overlapped", poplar::memory_group::overlapped},
    {"By Category:", poplar::memory_group::vertex_data},
};

constexpr bool is_exchange_code_part(cursor key) noexcept {
  return key.starts_with("Send") || key.starts_with("Receive ") || key.is("Exchange") || key.is("Delay");
}

class poplar_memory {
 public:
  // The lines that follow are about this tile, or about the whole graph.
  constexpr void open(maybe<std::uint64_t> tile) noexcept {
    *this = poplar_memory();
    tile_ = tile;
  }

  // Returns false for a line that is not about memory.
  template <class Out>
  constexpr bool read(poplar_line& in, Out& out) {
    if (const auto group = look_up(poplar_group_headings, in.text)) {
      group_ = group;
      in_exchange_code_ = false;
    } else if (in.text.is("By Type:")) {
      if (group_ != poplar::memory_group::vertex_code) group_ = poplar::memory_group::vertex_type;
    } else if (in.text.starts_with("Vertex Data (") || in.text.starts_with("Vertex Code (")) {
      read_vertex_heading(in, out);
    } else if (in.key.is("Including Gaps") || (in.key.is("Total") && group_ == poplar::memory_group::region)) {
      read_total(in, out);
    } else if (in.key.is("Total memory overspill")) {
      poplar::overspill item;
      emit_if(decode_size(in.value, item.size), item, in, out);
    } else if (in.key.starts_with("Maximum")) {
      read_maximum(in, out);
    } else if (in.text.starts_with("Out of memory on ") || in.text.ends_with(" tile(s) out of memory")) {
      poplar::out_of_memory item;
      in.value = in.text;
      in.value.skip("Out of memory on ");
      emit_if(decode_count(in.value, item.tiles) && in.value.starts_with(" tile"), item, in, out);
    } else if (group_ && is_size_row(in)) {
      read_row(in, out);
    } else {
      return in.text.is("Total:") || in.text.is("Total for all IPUs:") || in.text.is("Excluding Gaps:") ||
             (in.text.starts_with("Top ") && in.text.ends_with(" by memory usage:"));
    }
    return true;
  }

  template <class Out>
  static constexpr bool read_histogram(poplar_line& in, Out& out) {
    if (in.text.starts_with("Range ")) return true;
    if (!is_digit(in.text.front()) || !in.text.contains(" - ")) return false;
    poplar::histogram_row item;
    in.value = in.text;
    emit_if(decode_histogram_row(in.value, item), item, in, out);
    return true;
  }

  template <class Record, class Out>
  static constexpr void emit_if(bool decoded, Record& item, const poplar_line& in, Out& out) {
    if (!decoded) return in.malformed(out, "a number, with its unit if it has one");
    out.emit(item);
  }

 private:
  template <class Out>
  constexpr void read_total(poplar_line& in, Out& out) const {
    poplar::memory_total item;
    item.tile = tile_;
    item.includes_gaps = !in.key.is("Total");
    emit_if(decode_size(in.value, item.size), item, in, out);
  }

  template <class Out>
  static constexpr void read_maximum(poplar_line& in, Out& out) {
    poplar::memory_total item;
    std::uint64_t size = 0;
    std::uint64_t tile = 0;
    const bool decoded = decode_count(in.value, size) && in.value.skip_past(" on tile ") &&
                         decode_count(in.value, tile) && in.value.empty();
    item.size = bytes{size};
    item.tile = tile;
    item.includes_gaps = in.key.ends_with("(Including Gaps)");
    emit_if(decoded, item, in, out);
  }

  template <class Out>
  constexpr void read_vertex_heading(poplar_line& in, Out& out) {
    poplar::memory_row item;
    in.value = in.text;
    item.name = cursor(in.value.take_until('(')).trim_back().rest();
    item.group =
        in.text.starts_with("Vertex Data") ? poplar::memory_group::vertex_data : poplar::memory_group::vertex_code;
    item.subtotal = true;
    item.tile = tile_;
    group_ = item.group;
    emit_if(in.value.skip('(') && decode_size(in.value, item.size), item, in, out);
  }

  template <class Out>
  constexpr void read_row(poplar_line& in, Out& out) {
    if (!out.template wants<poplar::memory_row>()) return;
    poplar::memory_row item;
    item.group = *group_;
    item.tile = tile_;
    item.subtotal = in.key.is("Total");
    in_exchange_code_ = in_exchange_code_ && (in.indent() > exchange_code_indent_ || is_exchange_code_part(in.key));
    if (in_exchange_code_) item.group = poplar::memory_group::exchange_code;
    if (in.key.is("Total After Overlapping")) item.group = poplar::memory_group::category;
    if (in.key.is("Exchange supervisor code")) {
      in_exchange_code_ = true;
      exchange_code_indent_ = in.indent();
    }
    emit_if(decode_size_row(in, item), item, in, out);
  }

  maybe<std::uint64_t> tile_;
  maybe<poplar::memory_group> group_;
  std::size_t exchange_code_indent_ = 0;
  bool in_exchange_code_ = false;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_POPLAR_CYCLES_HPP
#define HIGHWATER_DETAIL_POPLAR_CYCLES_HPP
// The grammar of a report's cycles: the summary, and in 2017 a block of lines for each phase.

#include <cstdint>

HIGHWATER_DETAIL_BEGIN
namespace detail {

using cycle_field = maybe<decimal> poplar::cycle_parts::*;

inline constexpr keyword<cycle_field> poplar_cycle_keys[] = {
    {"Compute cycles", &poplar::cycle_parts::compute},
    {"IPU exchange cycles", &poplar::cycle_parts::exchange},
    {"Average bytes sent per cycle", &poplar::cycle_parts::sent_per_cycle},
    {"Average bytes received per cycle", &poplar::cycle_parts::received_per_cycle},
    {"Sync cycles", &poplar::cycle_parts::sync},
    {"Tile sync", &poplar::cycle_parts::tile_sync},
    {"IPU sync", &poplar::cycle_parts::ipu_sync},
    {"Number of syncs", &poplar::cycle_parts::syncs},
    {"IPU syncs", &poplar::cycle_parts::ipu_syncs},
    {"Global exchange cycles", &poplar::cycle_parts::global_exchange},
    {"Global sync", &poplar::cycle_parts::global_sync},
};

// After `Tile average ` or `Total `.
inline constexpr keyword<cycle_field> poplar_summary_cycle_keys[] = {
    {"compute cycles (including idle threads)", &poplar::cycle_parts::compute},
    {"compute cycles (excluding idle threads)", &poplar::cycle_parts::active_compute},
    {"IPU exchange cycles", &poplar::cycle_parts::exchange},
    {"global exchange cycles", &poplar::cycle_parts::global_exchange},
    {"host exchange cycles", &poplar::cycle_parts::host_exchange},
    {"shared structure copy cycles", &poplar::cycle_parts::shared_copy},
    {"sync cycles", &poplar::cycle_parts::sync},
};

inline constexpr keyword<maybe<bytes> poplar::phase::*> poplar_phase_sizes[] = {
    {"Message memory", &poplar::phase::message_bytes},
    {"Copy pointers", &poplar::phase::copy_pointer_bytes},
    {"Edge pointers", &poplar::phase::edge_pointer_bytes},
    {"In edge pointers", &poplar::phase::edge_pointer_bytes},
    {"Run instructions", &poplar::phase::run_instruction_bytes},
};

// The parts that do not overlap one another, and so add up to the elapsed cycles.
inline constexpr keyword<cycle_field> poplar_activities[] = {
    {"compute", &poplar::cycle_parts::compute},
    {"exchange", &poplar::cycle_parts::exchange},
    {"global exchange", &poplar::cycle_parts::global_exchange},
    {"host exchange", &poplar::cycle_parts::host_exchange},
    {"sync", &poplar::cycle_parts::sync},
    {"global sync", &poplar::cycle_parts::global_sync},
    {"shared structure copy", &poplar::cycle_parts::shared_copy},
};

constexpr maybe_number tenths_of(const maybe<decimal>& part) noexcept { return part ? part->times(10) : 0; }

constexpr maybe_number elapsed_tenths(const poplar::cycle_parts& parts) noexcept {
  maybe_number sum = 0;
  for (const auto& activity : poplar_activities) sum = add(sum, tenths_of(parts.*activity.meaning));
  return sum;
}

class poplar_cycles {
 public:
  template <class Out>
  static constexpr bool wants_phases(const Out& out) noexcept {
    return out.template wants<poplar::phase, poplar::vertex_cycles, poplar::memory_row>();
  }

  constexpr bool has_total() const noexcept { return total_.has_value(); }

  template <class Out>
  constexpr void open_summary(poplar_line& in, Out& out) {
    open(body::summary, out);
    cursor& value = in.value;
    decimal microseconds;
    std::uint64_t hertz = 0;
    bool decoded = decode_count(value, summary_.cycles);
    if (decoded && (value.skip(" (approx ") || value.skip(" ("))) {
      decoded = read_decimal(value, microseconds) &&
                (value.is(" microseconds)") || (value.skip("us @ ") && decode_clock(value, hertz) && value.is(")")));
      summary_.microseconds = microseconds;
      if (hertz != 0) summary_.clock_hz = hertz;
    } else {
      decoded = decoded && value.empty() && !out.state().unterminated;
    }
    if (!decoded) return drop(in, out, "the cycles, and the time in brackets");
    total_ = summary_.cycles;
  }

  template <class Out>
  constexpr void open_phase(poplar_line& in, Out& out) {
    close(out);
    skipped_ = skipped_ || !wants_phases(out);
    if (skipped_) return;
    open(body::phase, out);
    out.held().hold(in.text.rest());
    phase_ = poplar::phase();
    phase_.index = phases_++;
    in.value = in.text;
    if (!decode_phase_label(in.text, phase_)) return drop(in, out, "`LABEL (N executions)`");
    group_into_op();
  }

  // Returns false for a line that is not about cycles.
  template <class Out>
  constexpr bool read(poplar_line& in, Out& out) {
    if (body_ == body::dropped) return true;
    if (body_ != body::none && read_part(in, out)) return true;
    if (body_ == body::phase && read_phase_figure(in, out)) return true;
    if (in.text.is("Cycles by vertex type:")) {
      close(out);
      in_vertex_rows_ = true;
      return true;
    }
    if (!in_vertex_rows_ || !(body_ == body::none ? in.text.contains(" instances):") : in.text.ends_with("%)"))) {
      return false;
    }
    poplar::vertex_cycles item;
    if (body_ == body::phase) item.phase = phase_.index;
    poplar_memory::emit_if(decode_vertex_cycles(in, item), item, in, out);
    return true;
  }

  template <class Out>
  constexpr void close(Out& out) {
    if (body_ == body::summary) {
      summary_.parts = parts_;
      out.emit(summary_, start_);
    } else if (body_ == body::phase && wants_phases(out)) {
      out.error(error_code::truncated, "the rest of the phase, up to `Num tiles computing`");
    }
    body_ = body::none;
    in_vertex_rows_ = false;
  }

  // A report has no end marker, but its phases must account for all of its cycles.
  template <class Out>
  constexpr void check_phases(Out& out) const {
    if (out.state().outcome && total_ && wants_phases(out) && !skipped_ && phase_cycles_ < *total_) {
      out.error(error_code::truncated, "phases whose cycles add up to `Number of cycles`");
    }
  }

 private:
  enum class body : unsigned char { none, summary, phase, dropped };
  enum required : unsigned { exchange_code = 1, vertices = 2, tiles_exchanging = 4, all = 7 };

  template <class Out>
  constexpr void open(body next, Out& out) noexcept {
    body_ = next;
    start_ = out.here();
    parts_ = poplar::cycle_parts();
    seen_ = 0;
  }

  template <class Out>
  constexpr void drop(const poplar_line& in, Out& out, const char* expected) {
    body_ = body::dropped;
    in.malformed(out, expected);
  }

  // The previous label may be gone with its chunk, so hashes stand in. Clipping moves a label's tail with the
  // length of its suffix, and then only the heads can be compared.
  constexpr void group_into_op() noexcept {
    std::uint64_t whole = 0xCBF29CE484222325;
    std::uint64_t head = 0;
    std::size_t length = 0;
    for (const char c : phase_.label) {
      whole = (whole ^ static_cast<unsigned char>(c)) * 0x100000001B3;
      if (++length <= 128) head = whole;
    }
    const bool same_label = start_.clipped || previous_.clipped ? head == previous_.head : whole == previous_.whole;
    if (phase_.index != 0 && !(same_label && phase_.kind > previous_.kind)) ++op_;
    phase_.op = op_;
    previous_ = {whole, head, phase_.kind, start_.clipped};
  }

  template <class Out>
  constexpr bool read_part(poplar_line& in, Out& out) {
    cursor key = in.key;
    const bool summed = key.skip("Total ");
    const bool is_summary = summed || key.skip("Tile average ");
    const auto field = is_summary ? look_up(poplar_summary_cycle_keys, key) : look_up(poplar_cycle_keys, key);
    if (!field) return false;
    in_vertex_rows_ = *field == &poplar::cycle_parts::compute;
    parts_.summed_over_tiles = summed;
    if (in.value.starts_with("Must enable")) return true;
    decimal amount;
    if (read_decimal(in.value, amount) && (in.value.empty() || (in.value.front() == ' ' && in.value.back() == ')'))) {
      parts_.** field = amount;
    } else {
      drop(in, out, "a number of cycles");
    }
    return true;
  }

  template <class Out>
  constexpr bool read_phase_figure(poplar_line& in, Out& out) {
    bool decoded = true;
    if (in.text.ends_with(" bytes")) {
      poplar::memory_row row;
      decoded = decode_size(in.value, row.size);
      if (is_exchange_code_part(in.key)) {
        row.group = poplar::memory_group::exchange_code;
        row.name = in.key.rest();
        row.phase = phase_.index;
        if (decoded) out.emit(row);
      } else if (in.key.is("Exchange supervisor code")) {
        phase_.exchange_code_bytes = row.size;
        seen_ |= required::exchange_code;
      } else if (const auto field = look_up(poplar_phase_sizes, in.key)) {
        phase_.** field = row.size;
      } else {
        return false;
      }
    } else if (in.key.is("Num Vertices")) {
      decoded = in.value.number(phase_.vertices) && in.value.empty();
      seen_ |= required::vertices;
    } else if (in.key.is("Num tiles exchanging")) {
      decoded = in.value.number(phase_.tiles_exchanging) && in.value.empty();
      seen_ |= required::tiles_exchanging;
    } else if (in.key.is("Num tiles computing")) {
      decoded = in.value.number(phase_.tiles_computing) && in.value.empty();
      if (decoded) emit_phase(out);
    } else {
      return false;
    }
    if (!decoded) drop(in, out, "a number, with its unit if it has one");
    return true;
  }

  template <class Out>
  constexpr void emit_phase(Out& out) {
    body_ = body::none;
    if (seen_ != required::all || !parts_.compute || !parts_.exchange || !parts_.sync) {
      return out.error(error_code::out_of_order, "every line of the phase before `Num tiles computing`");
    }
    const maybe_number tenths = add(elapsed_tenths(parts_), 5);
    const maybe_number sum = add(phase_cycles_, tenths.value_or(0) / 10);
    if (!tenths || !sum) return out.error(error_code::number_too_large, "cycles that fit 64 bits");
    phase_cycles_ = *sum;
    phase_.cycles = *tenths / 10;
    phase_.parts = parts_;
    decode_phase_label(cursor(out.held().view()), phase_);
    out.emit(phase_, start_);
    out.held().release();
  }

  struct label_trace {
    std::uint64_t whole = 0;
    std::uint64_t head = 0;
    poplar::phase_kind kind = poplar::phase_kind::compute;
    bool clipped = false;
  };

  poplar::cycle_summary summary_;
  poplar::phase phase_;
  poplar::cycle_parts parts_;
  record start_;
  label_trace previous_;
  maybe_number total_;
  std::uint64_t phase_cycles_ = 0;
  std::uint64_t phases_ = 0;
  std::uint64_t op_ = 0;
  unsigned seen_ = 0;
  body body_ = body::none;
  bool in_vertex_rows_ = false;
  bool skipped_ = false;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_POPLAR_GRAMMAR_HPP
#define HIGHWATER_DETAIL_POPLAR_GRAMMAR_HPP
// The grammar of a whole report: its headings and their order.

#include <cstdint>

HIGHWATER_DETAIL_BEGIN
namespace detail {

class poplar_grammar {
 public:
  using all_records = poplar::all_records;

  template <class Out>
  constexpr bool skips_nested(const Out& out) const noexcept {
    return section_ == section::phases && !poplar_cycles::wants_phases(out) && flush_left_;
  }

  template <class Line, class Out>
  constexpr void read(const Line& line, Out& out) {
    if (line.empty()) return;
    poplar_line in(line.start, line);
    if (is_2017_ && section_ >= section::cycles && is_phase_label(in.text)) {
      if (section_ != section::phases) enter(section::phases, in, out);
      flush_left_ = in.indent() == 0;
      return cycles_.open_phase(in, out);
    }
    const bool in_phase = section_ == section::phases && !in.key.is("Number of vertices");
    if (in_phase && (!poplar_cycles::wants_phases(out) || cycles_.read(in, out))) return;
    // These sections never end in a bare number, so this one may have lost digits.
    if (out.state().unterminated && is_digit(line.back()) &&
        (section_ == section::target || section_ == section::histogram)) {
      return out.error(error_code::truncated, "the rest of the last line");
    }
    if (!read_heading(in, out) && !read_body(in, out)) out.unknown(in.whole());
  }

  template <class Out>
  constexpr void finish(Out& out) {
    if (!section_) return out.nothing_found("a Poplar report: `Number of vertices:`, `Target:` or `Memory Usage:`");
    check_complete(out);
    const progress& state = out.state();
    if (is_2017_ && state.outcome && state.ends_in_a_cut_line()) {
      out.error(error_code::truncated, "the rest of the last line");
    }
  }

 private:
  using section = poplar::section;

  template <class Out>
  constexpr void check_complete(Out& out) {
    cycles_.close(out);
    if (!out.state().outcome) return;
    if (!is_2017_) {
      if (owes_total_) out.error(error_code::truncated, "the total under the last heading");
    } else if (!cycles_.has_total()) {
      out.error(error_code::truncated, "the rest of the report, up to `Number of cycles:` and its phases");
    } else {
      cycles_.check_phases(out);
    }
  }

  // Tiles may repeat, and any section may be missing; but going back means that another report has begun.
  template <class Out>
  constexpr bool enter(section next, const poplar_line& in, Out& out) {
    if (section_ && next <= *section_ && !(next == section::tile && section_ == section::tile)) {
      second_report(out);
      return false;
    }
    cycles_.close(out);
    section_ = next;
    out.enter(next);
    poplar::heading item;
    item.section = next;
    item.text = in.text.rest();
    out.emit(item);
    return true;
  }

  template <class Out>
  constexpr void second_report(Out& out) {
    check_complete(out);
    out.fatal(error_code::second_input, "one report in a text");
  }

  template <class Out>
  constexpr bool read_heading(poplar_line& in, Out& out) {
    if (in.text.is("Target:")) {
      enter(section::target, in, out);
    } else if (in.text.is("Graph:")) {
      enter(section::graph, in, out);
    } else if (in.text.is("Memory Usage:")) {
      // Each tile's section repeats this heading.
      if (!owes_total_ || section_ != section::tile) open_memory(section::memory, nothing, in, out);
    } else if (in.key.is("Memory Usage") && in.value.empty()) {
      out.fatal(error_code::old_dialect, "a report of 2017, or a summary of 2019 or later; this is the 2018 form");
    } else if (in.key.is("Memory usage") && section_ == section::graph) {
      is_2017_ = true;
      read_2017_total(in, out);
    } else if (in.text.is("Tile memory balance:") || in.text.starts_with("By Tile")) {
      if (enter(section::histogram, in, out)) memory_.open(nothing);
    } else if (in.key.starts_with("Tile ") && in.key.ends_with(" memory usage")) {
      read_tile_heading(in, out);
    } else if (in.text.is("Execution:")) {
      owes_total_ = enter(section::cycles, in, out);
    } else if (in.key.is("Total cycles") || (is_2017_ && in.key.is("Number of cycles"))) {
      if ((section_ == section::cycles && owes_total_) || enter(section::cycles, in, out))
        cycles_.open_summary(in, out);
      owes_total_ = expects_programs_ = false;
    } else {
      return false;
    }
    return true;
  }

  template <class Out>
  constexpr bool open_memory(section next, maybe<std::uint64_t> tile, const poplar_line& in, Out& out) {
    memory_.open(tile);
    return owes_total_ = enter(next, in, out);
  }

  template <class Out>
  constexpr void read_2017_total(poplar_line& in, Out& out) {
    open_memory(section::memory, nothing, in, out);
    poplar::memory_total item;
    std::uint64_t size = 0;
    decimal percent;
    const bool decoded =
        in.value.number(size) && in.value.skip(" (") && read_decimal(in.value, percent) && in.value.is("%)");
    item.size = bytes{size};
    item.percent = percent;
    owes_total_ = false;
    poplar_memory::emit_if(decoded, item, in, out);
  }

  template <class Out>
  constexpr void read_tile_heading(poplar_line& in, Out& out) {
    cursor key = in.key;
    std::uint64_t tile = 0;
    key.skip("Tile ");
    key.skip("# ");
    if (!decode_count(key, tile)) return out.malformed_at(in.start, key, "a tile's number");
    if (!open_memory(section::tile, tile, in, out) || !is_2017_) return;
    poplar::memory_total item;
    item.tile = tile;
    owes_total_ = false;
    poplar_memory::emit_if(decode_size(in.value, item.size), item, in, out);
  }

  template <class Out>
  constexpr bool read_body(poplar_line& in, Out& out) {
    if (const auto kind = look_up(poplar_properties, in.key)) return read_property(*kind, in, out);
    if (section_ == section::cycles) return cycles_.read(in, out) || read_programs(in, out);
    if (section_ == section::histogram && poplar_memory::read_histogram(in, out)) return true;
    if (section_ < section::memory || section_ > section::tile) return false;
    if (in.key.is("Including Gaps") || in.text.is("Excluding Gaps:")) owes_total_ = false;
    return memory_.read(in, out);
  }

  template <class Out>
  constexpr bool read_property(poplar::property_kind kind, poplar_line& in, Out& out) {
    const section home = kind >= poplar::property_kind::vertices ? section::graph : section::target;
    const unsigned bit = 1U << static_cast<unsigned>(kind);
    if (section_ != home || (properties_ & bit) != 0) {
      // The 2017 dialect has no heading: it opens with this line. The others are common words in a log.
      if (kind != poplar::property_kind::vertices) return false;
      if (!enter(home, in, out)) return true;
      is_2017_ = !out.state().outcome.saw(section::target);
    }
    properties_ |= bit;
    poplar::property item;
    item.kind = kind;
    item.name = in.key.rest();
    poplar_memory::emit_if(decode_property(in.value, item), item, in, out);
    return true;
  }

  template <class Out>
  constexpr bool read_programs(const poplar_line& in, Out& out) {
    if (in.text.is("Programs executed:")) return expects_programs_ = true;
    if (!expects_programs_) return false;
    poplar::programs item;
    item.text = in.text.rest();
    out.emit(item);
    return true;
  }

  poplar_memory memory_;
  poplar_cycles cycles_;
  maybe<section> section_;
  unsigned properties_ = 0;
  bool is_2017_ = false;
  bool owes_total_ = false;
  bool expects_programs_ = false;
  bool flush_left_ = false;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_POPLAR_PARSE_HPP
#define HIGHWATER_DETAIL_POPLAR_PARSE_HPP
// Parsing Graphcore Poplar's text reports: the report of 2017, and the summary of 2019 to SDK 3.3.

HIGHWATER_DETAIL_BEGIN
namespace poplar {

/// Calls each callback with the records of its parameter's type.
template <class... Handlers>
constexpr result parse(borrowed_text text,
                       Handlers&&... handlers) noexcept(detail::never_throws<all_records, Handlers...>) {
  return detail::parse_text<detail::poplar_grammar>(text.view(), handlers...);
}

/// Checks every line.
template <class Text = std::string_view>
constexpr result validate(const Text& text) noexcept {
  return parse(text, strict);
}

/// The same records from text that comes in pieces: `feed` each one, then `finish`.
using stream = detail::basic_stream<detail::poplar_grammar>;

}  // namespace poplar
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_XLA_RECORDS_HPP
#define HIGHWATER_DETAIL_XLA_RECORDS_HPP
// The records of an XLA buffer-assignment dump. Each comment shows the line that a record comes from.

#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace xla {

/// In the order of a dump.
enum class section { allocations, total, used_values, schedule, live_ranges, printed_peak, printed_stack };

/// The line that opens a section, such as `Used values:`.
struct heading : record {
  xla::section section = xla::section::allocations;
  std::string_view text;
};

/// `allocation 0: size 20736, parameter 0, shape |f32[144,36]| at ShapeIndex {}, maybe-live-out:`
struct allocation : record {
  std::uint64_t index = 0;
  bytes size;
  std::uint64_t color = 0;  ///< the memory space
  std::uint64_t page = 0;
  maybe<std::uint64_t> address;    ///< inside the compiler, and printed until 2022
  maybe<std::uint64_t> parameter;  ///< with `maybe_live_out`, a donated argument
  shape_view parameter_shape;
  index_view parameter_index;
  shape_view output_shape;  ///< only where the result's top level is; `maybe_live_out` marks the outputs
  bool constant = false;
  bool is_thread_local = false;
  bool maybe_live_out = false;
  bool temp = false;
};

/// `<8 while.3{1} (phi) @0>`: the way a dump refers to a value.
struct value_reference : record {
  std::uint64_t id = 0;
  std::string_view name;  ///< of the instruction that defines it
  index_view index;
  std::uint64_t color = 0;  ///< can differ from its allocation's, which is the one that pays
  bool phi = false;         ///< control flow merges here, as in loop state
};

/// ` value: <8 param @0> (size=20736,offset=0): f32[144,36]{1,0}`
struct value : value_reference {
  std::uint64_t allocation = 0;
  bytes size;  ///< of the slice, which can exceed the shape's
  bytes offset;
  shape_view shape;
};

/// `  value: <8 param @1> (color=1)`, under ` reused by buffers of a different color:`. It repeats a `value`.
struct cross_color_value : value_reference {
  std::uint64_t allocation = 0;
};

/// `Total bytes used: 21216 (20.7KiB)`: the sum of every allocation, of any kind and color. It is no peak.
struct total : record {
  bytes size;
};

/// `<8 param @0>`, which opens a block under `Used values:`.
struct definition : value_reference {};

/// `  tuple.22 {1}`: a place where the value appears. The first is its definition.
struct position : record {
  std::uint64_t value_id = 0;
  std::string_view name;
  index_view index;
};

/// `  fusion, operand 2 {0}`
struct use : record {
  std::uint64_t value_id = 0;
  std::string_view name;
  std::uint64_t operand = 0;
  index_view index;
};

/// `  (none)`, or ` uses are not initialized yet.`, which means unknown and not unused.
struct no_uses : record {
  std::uint64_t value_id = 0;
  bool known = true;
};

/// ` from instruction: %param = f32[144,36]{1,0} parameter(0)`, with any lines that it continues on.
struct instruction : record {
  std::uint64_t value_id = 0;
  std::string_view text;

  constexpr instruction_view view() const noexcept { return instruction_view(text); }
};

/// `HloLiveRange (max 4):`. Instructions take steps 0 to `steps - 1`, and `steps` is "after the program".
struct schedule : record {
  maybe<std::uint64_t> steps;  ///< 0 without a total order; empty for `HloLiveRange not available`
};

/// `    2:get-tuple-element`
struct schedule_entry : record {
  std::uint64_t time = 0;
  std::string_view name;
};

/// `    param{}:0-4`. Both ends are inclusive.
struct live_range : record {
  std::string_view name;
  index_view index;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

/// `  Live ranges at 1 (peak):`. XLA's choice, which is often not the fullest step.
struct printed_peak : record {
  maybe<std::uint64_t> time;  ///< empty for `Peak memory could not be determined`
};

/// `    param{}: 20736 bytes (cumulative: 20736 bytes)`. Older dumps lack the last part, or the index too.
struct printed_peak_entry : record {
  std::string_view name;
  index_view index;
  bytes size;
  maybe<bytes> cumulative;
};

/// `  Stack trace breakdown for peak usage: 188 424 bytes`
struct printed_stack : record {
  bytes size;
};

/// `      ├── x (4.3%, total: 8 192 bytes, current: 8 192 bytes, remaining: 4 bytes)`
struct printed_stack_entry : record {
  std::uint64_t depth = 0;
  std::string_view label;
  maybe<decimal> percent;
  bytes total;
  bytes current;
  delta remaining;
};

/// For a generic callback: `using handles = xla::all_records;`. Later versions can add to it.
using all_records = records<heading, allocation, value, cross_color_value, total, definition, position, use, no_uses,
                            instruction, schedule, schedule_entry, live_range, printed_peak, printed_peak_entry,
                            printed_stack, printed_stack_entry, unknown_line, diagnostic>;

}  // namespace xla
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_XLA_DECODE_HPP
#define HIGHWATER_DETAIL_XLA_DECODE_HPP
// One function for each kind of line. Each starts after the text that identified the line, and on failure leaves
// the cursor where it gave up.

#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

HIGHWATER_DETAIL_HOT constexpr bool decode_index(cursor& in, index_view& index) noexcept {
  const char* const first = in.at;
  if (!in.skip('{')) return false;
  if (!in.skip('}')) {
    std::uint64_t step = 0;
    do {
      if (!in.number(step)) return false;
    } while (in.skip(','));
    if (!in.skip('}')) return false;
  }
  index = index_view(between(first, in.at));
  return true;
}

// Colors and operand numbers nearly always have one digit.
HIGHWATER_DETAIL_HOT constexpr bool decode_small_number(cursor& in, std::uint64_t& number) noexcept {
  if (is_digit(in.front()) && (in.size() == 1 || !is_digit(in.at[1]))) {
    number = static_cast<std::uint64_t>(*in.at++ - '0');
    return true;
  }
  return in.number(number);
}

template <class Line>
HIGHWATER_DETAIL_HOT constexpr bool decode_reference(Line& in, xla::value_reference& item) noexcept {
  if (!(in.skip('<') && in.number(item.id) && in.skip(' ') && in.name(item.name))) return false;
  if (in.skip(" @0>")) return true;
  if (in.front() == '{' && !decode_index(in, item.index)) return false;
  item.phi = in.skip(" (phi)");
  return (!in.skip(" @") || decode_small_number(in, item.color)) && in.skip('>');
}

constexpr bool decode_address(cursor& in, maybe<std::uint64_t>& address) noexcept {
  if (!in.skip("0x")) return true;
  std::uint64_t number = 0;
  for (int digits = 0; digits < 16; ++digits, ++in.at) {
    const int letter = (in.front() | 32) - 'a';
    if (!is_digit(in.front()) && (letter < 0 || letter > 5)) break;
    number = number * 16 + static_cast<std::uint64_t>(is_digit(*in.at) ? *in.at - '0' : letter + 10);
  }
  address = number;
  return in.skip(", ");
}

HIGHWATER_DETAIL_HOT constexpr bool decode_barred_shape(cursor& in, shape_view& shape) noexcept {
  shape = shape_view(in.take_until('|'));
  return in.skip('|');
}

// Stops before anything that it does not know, which is at the closing colon if it knows it all.
template <class Line>
HIGHWATER_DETAIL_HOT constexpr bool decode_allocation(Line& in, xla::allocation& item) noexcept {
  std::uint64_t number = 0;
  if (!(in.number(item.index) && in.skip(": ") && decode_address(in, item.address))) return false;
  if (!(in.skip("size ") && in.number(number))) return false;
  item.size = bytes{number};
  while (in.front() == ',') {
    if (in.skip(", thread-local")) {
      item.is_thread_local = true;
    } else if (in.skip(", parameter ")) {
      if (!in.number(number)) return false;
      item.parameter = number;
      if (in.skip(", shape |") && !decode_barred_shape(in, item.parameter_shape)) return false;
      if (in.skip(" at ShapeIndex ") && !decode_index(in, item.parameter_index)) return false;
    } else if (in.skip(", maybe-live-out")) {
      item.maybe_live_out = true;
    } else if (in.skip(", constant")) {
      item.constant = true;
    } else if (in.skip(", preallocated-temp")) {
      item.temp = true;
    } else if (in.skip(", color ")) {
      if (!in.number(item.color)) return false;
    } else if (in.skip(", page ")) {
      if (!in.number(item.page)) return false;
    } else if (in.skip(", output shape is |")) {
      if (!decode_barred_shape(in, item.output_shape)) return false;
    } else {
      break;
    }
  }
  return in.back() == ':' && (in.size() == 1 || in.starts_with(", "));
}

template <class Line>
HIGHWATER_DETAIL_HOT constexpr bool decode_value(Line& in, xla::value& item) noexcept {
  std::uint64_t size = 0;
  std::uint64_t offset = 0;
  if (!(decode_reference(in, item) && in.skip(" (size=") && in.number(size) && in.skip(",offset=") &&
        in.number(offset) && in.skip("): "))) {
    return false;
  }
  item.size = bytes{size};
  item.offset = bytes{offset};
  item.shape = shape_view(in.rest());
  const char last = in.back();
  in.at = in.end;
  return last == '}' || last == ']' || last == ')';
}

template <class Line>
constexpr bool decode_cross_color(Line& in, xla::cross_color_value& item) noexcept {
  return decode_reference(in, item) && in.skip(" (color=") && in.number(item.color) && in.is(")");
}

HIGHWATER_DETAIL_HOT constexpr bool decode_final_index(cursor& in, index_view& index) noexcept {
  return in.empty() || (in.skip(' ') && decode_index(in, index) && in.empty());
}

template <class Line>
HIGHWATER_DETAIL_HOT constexpr bool decode_position(Line& in, xla::position& item) noexcept {
  return in.name(item.name) && decode_final_index(in, item.index);
}

template <class Line>
HIGHWATER_DETAIL_HOT constexpr bool decode_use(Line& in, xla::use& item) noexcept {
  return in.name(item.name) && in.skip(", operand ") && decode_small_number(in, item.operand) &&
         decode_final_index(in, item.index);
}

template <class Line>
HIGHWATER_DETAIL_HOT constexpr bool decode_schedule_entry(Line& in, xla::schedule_entry& item) noexcept {
  return in.number(item.time) && in.skip(':') && in.name(item.name) && in.empty();
}

template <class Line>
HIGHWATER_DETAIL_HOT constexpr bool decode_live_range(Line& in, xla::live_range& item) noexcept {
  return in.name(item.name) && decode_index(in, item.index) && in.skip(':') && in.number(item.start) && in.skip('-') &&
         in.number(item.end) && in.empty();
}

template <class Line>
HIGHWATER_DETAIL_HOT constexpr bool decode_peak_entry(Line& in, xla::printed_peak_entry& item) noexcept {
  std::uint64_t number = 0;
  if (!in.name(item.name) || (in.front() == '{' && !decode_index(in, item.index))) return false;
  if (!(in.skip(": ") && in.number(number) && in.skip(" bytes"))) return false;
  item.size = bytes{number};
  if (in.empty()) return true;
  if (!(in.skip(" (cumulative: ") && in.number(number) && in.is(" bytes)"))) return false;
  item.cumulative = bytes{number};
  return true;
}

constexpr bool decode_spaced_size(cursor& in, bytes& size) noexcept {
  std::uint64_t number = 0;
  if (!read_grouped(in, ' ', number) || !in.skip(" bytes")) return false;
  size = bytes{number};
  return true;
}

// The label is raw text, so the figures are found from the right.
constexpr bool decode_stack_entry(cursor in, xla::printed_stack_entry& item) noexcept {
  cursor figures(in.take_back_until('('));
  if (!in.skip_back(" (")) return false;
  item.percent = parse_decimal(figures.take_until('%'));
  bytes remaining;
  if (!(figures.skip("%, total: ") && decode_spaced_size(figures, item.total) && figures.skip(", current: ") &&
        decode_spaced_size(figures, item.current) && figures.skip(", remaining: "))) {
    return false;
  }
  const bool negative = figures.skip('-');
  if (!decode_spaced_size(figures, remaining) || !figures.is(")")) return false;
  item.remaining = negative ? delta(remaining, bytes{}) : delta(bytes{}, remaining);

  if (in.skip("  ")) {
    for (item.depth = 1; in.skip("    ") || in.skip("\xE2\x94\x82   ");) ++item.depth;
    if (!in.skip("\xE2\x94\x9C\xE2\x94\x80\xE2\x94\x80 ")) in.skip("\xE2\x94\x94\xE2\x94\x80\xE2\x94\x80 ");
  }
  item.label = in.rest();
  return true;
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_XLA_ALLOCATIONS_HPP
#define HIGHWATER_DETAIL_XLA_ALLOCATIONS_HPP
// The grammar of the first section: allocations and the values in them.

#include <cstdint>

HIGHWATER_DETAIL_BEGIN
namespace detail {

class xla_allocations {
 public:
  // Returns false for a line that is not of this section.
  template <class Line, class Out>
  HIGHWATER_DETAIL_HOT constexpr bool read(Line& in, Out& out) {
    if (in.skip(" value: ")) {
      read_value(in, out);
    } else if (in.skip("allocation ")) {
      read_header(in, out);
    } else {
      return read_rare(in, out);
    }
    return true;
  }

  constexpr bool empty() const noexcept { return next_index_ == 0; }
  constexpr std::uint64_t values() const noexcept { return values_; }

  // Whether every header was read, so that the sum can be held to the total.
  constexpr bool complete() const noexcept { return complete_; }
  constexpr bytes sum() const noexcept { return sum_; }

 private:
  template <class Line, class Out>
  HIGHWATER_DETAIL_HOT constexpr void read_header(Line& in, Out& out) {
    if (!out.template wants<xla::allocation, xla::value, xla::cross_color_value, xla::total>()) {
      complete_ = false;
      ++next_index_;
      return;
    }
    xla::allocation item;
    open_ = decode_allocation(in, item);
    const std::uint64_t expected = next_index_++;
    if (!open_) {
      complete_ = false;
      return out.malformed(in, "`allocation N: size N, flags:`");
    }
    if (item.index != expected) {
      complete_ = false;
      next_index_ = item.index + 1;
      out.error(error_code::out_of_order, "allocations that count up from 0", 12);
    }
    if (!checked_add(sum_, item.size)) {
      return out.fatal(error_code::number_too_large, "allocations whose sum fits 64 bits");
    }
    sum_ += item.size;
    if (in.size() != 1) read_unknown_flags(in, item, out);
    out.emit(item);
  }

  // A newer compiler's flag must not hide the known ones after it.
  template <class Line, class Out>
  HIGHWATER_DETAIL_COLD static constexpr void read_unknown_flags(Line in, xla::allocation& item, Out& out) {
    if (in.contains(", color ") || in.contains(", parameter ")) {
      out.malformed(in, "a known flag before the color and the parameter");
    } else {
      out.unknown(in.whole());
    }
    item.constant |= in.contains(", constant");
    item.is_thread_local |= in.contains(", thread-local");
    item.maybe_live_out |= in.contains(", maybe-live-out");
    item.temp |= in.contains(", preallocated-temp");
  }

  template <class Line, class Out>
  HIGHWATER_DETAIL_HOT constexpr void read_value(Line& in, Out& out) {
    ++values_;
    if (!out.template wants<xla::value>()) return;
    xla::value item;
    if (!decode_value(in, item)) return out.malformed(in, "` value: <ID NAME @COLOR> (size=N,offset=N): SHAPE`");
    emit_member(item, out);
  }

  template <class Record, class Out>
  HIGHWATER_DETAIL_HOT constexpr void emit_member(Record& item, Out& out) const {
    if (!open_) return out.error(error_code::out_of_order, "a sound allocation line above this value");
    item.allocation = next_index_ - 1;
    out.emit(item);
  }

  template <class Line, class Out>
  HIGHWATER_DETAIL_COLD constexpr bool read_rare(Line in, Out& out) const {
    if (in.skip("  value: ")) {
      if (!out.template wants<xla::cross_color_value>()) return true;
      xla::cross_color_value item;
      if (decode_cross_color(in, item)) {
        emit_member(item, out);
      } else {
        out.malformed(in, "`  value: <ID NAME @COLOR> (color=N)`");
      }
      return true;
    }
    if (in.starts_with("  ") && (in.contains("](#") || in.ends_with(", positions:"))) {
      out.fatal(error_code::old_dialect, "a dump from September 2019 or later; this is XLA's older offset-first form");
      return true;
    }
    return in.is(" reused by buffers of a different color:");
  }

  bytes sum_;
  std::uint64_t next_index_ = 0;
  std::uint64_t values_ = 0;
  bool open_ = false;
  bool complete_ = true;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_XLA_USED_VALUES_HPP
#define HIGHWATER_DETAIL_XLA_USED_VALUES_HPP
// The grammar of "Used values:", a block of lines for each value.

#include <cstdint>

HIGHWATER_DETAIL_BEGIN
namespace detail {

class xla_used_values {
 public:
  template <class Out>
  HIGHWATER_DETAIL_HOT static constexpr bool wanted(const Out& out) noexcept {
    return out.template wants<xla::definition, xla::position, xla::use, xla::no_uses, xla::instruction>();
  }

  // Returns false for a line that is not of this section.
  template <class Line, class Out>
  HIGHWATER_DETAIL_HOT constexpr bool read(Line& in, Out& out) {
    if (part_ == part::instruction) {
      if (continue_instruction(in, out)) return true;
    }
    if (in.skip("  ")) {
      read_item(in, out);
    } else if (in.front() == '<') {
      read_header(in, out);
    } else if (in.is(" positions:")) {
      advance(part::header, part::positions, out);
    } else if (in.is(" uses:")) {
      advance(part::positions, part::uses, out);
    } else if (in.skip(" from instruction:")) {
      in.skip(' ');
      read_instruction(in, out);
    } else if (in.is(" uses are not initialized yet.")) {
      if (advance(part::positions, part::uses, out)) emit_no_uses(false, out);
    } else {
      return false;
    }
    return true;
  }

  // `values` is the number that the allocations listed, or 0 if this text has none.
  template <class Out>
  constexpr void close(std::uint64_t values, bool at_end, Out& out) {
    if (!wanted(out)) return;
    if (part_ == part::instruction) {
      const bool cut = at_end && !instruction_start_.clipped && instruction_is_open(out);
      if (cut) return out.error(error_code::truncated, "the rest of the instruction");
      emit_instruction(out);
    }
    if (!block_is_whole()) return out.error(error_code::truncated, "the rest of the value's block");
    if (definitions_ < values && out.state().outcome) {
      out.error(error_code::truncated, "a block under `Used values:` for every value");
    }
  }

 private:
  // `dropped` lasts from an error to the next header, so that no line is given to the wrong value.
  enum class part : unsigned char { none, header, positions, uses, instruction, dropped };

  constexpr bool block_is_whole() const noexcept {
    return part_ == part::none || part_ == part::dropped || (part_ == part::uses && !has_instructions_);
  }

  template <class Out>
  HIGHWATER_DETAIL_HOT constexpr bool advance(part from, part to, Out& out) {
    if (part_ == from) {
      part_ = to;
      return true;
    }
    drop_block(out);
    return false;
  }

  template <class Out>
  constexpr void drop_block(Out& out) {
    if (part_ != part::dropped)
      out.error(error_code::out_of_order, "a value, its positions, its uses, its instruction");
    part_ = part::dropped;
  }

  template <class Line, class Out>
  HIGHWATER_DETAIL_HOT constexpr void read_header(Line& in, Out& out) {
    xla::definition item;
    if (decode_reference(in, item) && in.empty()) return open_block(item, out);
    part_ = part::dropped;
    out.malformed(in, "`<ID NAME @COLOR>`");
  }

  template <class Out>
  HIGHWATER_DETAIL_HOT constexpr void open_block(xla::definition& item, Out& out) {
    if (!block_is_whole()) drop_block(out);
    part_ = part::header;
    id_ = item.id;
    ++definitions_;
    out.emit(item);
  }

  template <class Line, class Out>
  HIGHWATER_DETAIL_HOT constexpr void read_item(Line& in, Out& out) {
    if (part_ == part::positions) {
      if (!out.template wants<xla::position>()) return;
      xla::position item;
      item.value_id = id_;
      if (!decode_position(in, item)) return out.malformed(in, "`  NAME {INDEX}`");
      out.emit(item);
    } else if (part_ == part::uses) {
      if (!out.template wants<xla::use, xla::no_uses>()) return;
      xla::use item;
      item.value_id = id_;
      if (decode_use(in, item)) return out.emit(item);
      if (!cursor(in.whole()).is("  (none)")) return out.malformed(in, "`  NAME, operand N {INDEX}`");
      emit_no_uses(true, out);
    } else {
      drop_block(out);
    }
  }

  template <class Out>
  constexpr void emit_no_uses(bool is_known, Out& out) const {
    xla::no_uses item;
    item.value_id = id_;
    item.known = is_known;
    out.emit(item);
  }

  // The instruction is held until the next line shows whether it goes on. That line is nearly always a value's
  // header, so the text is scanned for open brackets only when it is not.
  template <class Line, class Out>
  HIGHWATER_DETAIL_HOT constexpr void read_instruction(Line& in, Out& out) {
    const bool in_order = advance(part::uses, part::instruction, out);
    has_instructions_ = true;
    if (in_order) {
      instruction_start_ = out.here();
      scanned_ = false;
      out.held().hold(between(in.at, in.newline));
    }
    if (in.back() == '>') split_glued_header(in, out);
  }

  template <class Line, class Out>
  HIGHWATER_DETAIL_HOT constexpr bool continue_instruction(Line& in, Out& out) {
    if (in.front() == '<') {
      xla::definition item;
      Line header = in;
      if (decode_reference(header, item) && header.empty()) {
        emit_instruction(out);
        open_block(item, out);
        return true;
      }
    }
    return extend_instruction(in, out);
  }

  template <class Line, class Out>
  HIGHWATER_DETAIL_COLD constexpr bool extend_instruction(Line in, Out& out) {
    const bool is_heading = in.starts_with("HloLiveRange") || in.is("BufferAssignment:") || in.is(" positions:") ||
                            in.is("Used values:") || in.starts_with("Total bytes used: ");
    if (is_heading || !instruction_is_open(out)) {
      emit_instruction(out);
      return false;
    }
    instruction_start_.clipped |= out.here().clipped;
    brackets_.scan(in.whole());
    out.held().extend(between(in.start, in.newline));
    if (in.back() == '>') split_glued_header(in, out);
    return true;
  }

  // With part of the text gone, brackets cannot be counted.
  template <class Out>
  constexpr bool instruction_is_open(Out& out) noexcept {
    if (!scanned_) {
      brackets_ = nesting();
      brackets_.scan(out.held().view());
      scanned_ = true;
    }
    return instruction_start_.clipped || brackets_.open();
  }

  // For most of 2024, XLA printed the next value's header at the end of the instruction's line.
  template <class Line, class Out>
  constexpr void split_glued_header(Line in, Out& out) {
    cursor before = in;
    before.take_back_until('<');
    if (before.empty()) return;
    in.at = before.end - 1;
    const auto glued = static_cast<std::size_t>(in.newline - in.at);
    xla::definition item;
    if (!decode_reference(in, item) || !in.empty()) return;
    if (part_ == part::instruction) emit_instruction(out, glued);
    open_block(item, out);
  }

  template <class Out>
  HIGHWATER_DETAIL_HOT constexpr void emit_instruction(Out& out, std::size_t glued = 0) {
    cursor text(out.held().view());
    text.end -= smaller(glued, text.size());
    xla::instruction item;
    item.value_id = id_;
    item.text = text.trim_back().rest();
    out.emit(item, {instruction_start_.line, instruction_start_.clipped || out.held().clipped()});
    out.held().release();
    part_ = part::none;
  }

  std::uint64_t id_ = 0;
  std::uint64_t definitions_ = 0;
  record instruction_start_;
  nesting brackets_;
  part part_ = part::none;
  bool scanned_ = false;
  bool has_instructions_ = false;  // dumps before September 2021 have none
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_XLA_GRAMMAR_HPP
#define HIGHWATER_DETAIL_XLA_GRAMMAR_HPP
// The grammar of a whole dump: its headings, their order, and the sections about time.

#include <cstdint>

HIGHWATER_DETAIL_BEGIN
namespace detail {

class xla_grammar {
 public:
  using all_records = xla::all_records;

  template <class Out>
  HIGHWATER_DETAIL_HOT constexpr bool skips_nested(const Out& out) const noexcept {
    return !xla_used_values::wanted(out) && place_ == place::used_values;
  }

  template <class Line, class Out>
  HIGHWATER_DETAIL_HOT constexpr void read(Line in, Out& out) {
    if (place_ == place::used_values) {
      if (xla_used_values::wanted(out) && used_values_.read(in, out)) return;
    } else if (place_ == place::allocations) {
      if (allocations_.read(in, out)) return;
    } else if (place_ >= place::schedule && in.skip("    ")) {
      return read_timed(in, out);
    }
    read_other(in, out);
  }

  template <class Out>
  constexpr void finish(Out& out) {
    const progress& state = out.state();
    if (place_ == place::start) return out.nothing_found("`BufferAssignment:`, `Total bytes used:` or `HloLiveRange`");
    if (place_ == place::allocations && allocations_.empty()) return out.error(error_code::truncated, "an allocation");
    if (place_ == place::used_values) used_values_.close(allocations_.values(), true, out);
    if (place_ == place::total && !state.outcome.saw(xla::section::allocations)) {
      return out.error(error_code::truncated, "`Used values:`");
    }
    if (place_ >= place::schedule_heading && place_ <= place::live_ranges) {
      return out.error(error_code::truncated, "the rest of the live ranges, up to `Live ranges at N (peak):`");
    }
    if (state.ends_in_a_cut_line()) {
      out.error(error_code::truncated, "the rest of the last line");
    }
  }

 private:
  enum class place : unsigned char {
    start,
    allocations,
    total,
    used_values,
    no_schedule,
    schedule_heading,
    schedule,
    live_ranges,
    printed_peak,
    printed_stack,
  };

  template <class Line, class Out>
  HIGHWATER_DETAIL_HOT constexpr void read_timed(Line& in, Out& out) {
    if (place_ == place::schedule) {
      const std::uint64_t expected = scheduled_++;
      if (!out.template wants<xla::schedule_entry>()) return;
      xla::schedule_entry item;
      if (!decode_schedule_entry(in, item)) return out.malformed(in, "`    STEP:NAME`");
      if (item.time != expected) {
        scheduled_ = item.time + 1;
        out.error(error_code::out_of_order, "steps that count up from 0", 5);
      }
      out.emit(item);
    } else if (place_ == place::live_ranges) {
      if (!out.template wants<xla::live_range>()) return;
      xla::live_range item;
      if (!decode_live_range(in, item)) return out.malformed(in, "`    NAME{INDEX}:START-END`");
      if (item.start > item.end || item.end > steps_) {
        return out.error(error_code::inconsistent, "a range that runs forwards, within the schedule", 5);
      }
      out.emit(item);
    } else if (place_ == place::printed_peak) {
      if (!out.template wants<xla::printed_peak_entry>()) return;
      xla::printed_peak_entry item;
      if (!decode_peak_entry(in, item)) return out.malformed(in, "`    NAME: N bytes`");
      out.emit(item);
    } else if (out.template wants<xla::printed_stack_entry>()) {
      xla::printed_stack_entry item;
      // A label can hold a newline, so half of an entry is no proof of damage.
      if (!decode_stack_entry(in, item)) return out.unknown(in.whole());
      out.emit(item);
    }
  }

  template <class Line, class Out>
  HIGHWATER_DETAIL_COLD constexpr void read_other(Line in, Out& out) {
    if (in.empty() || read_heading(in, out)) return;
    const bool started = place_ != place::start;
    if (started && (in.starts_with("value: <") || in.is("positions:") || in.is("InstructionSequence:"))) {
      out.fatal(error_code::indentation_lost, "leading spaces; copy the file itself, or paste it in a code block");
    } else if (place_ == place::total && in.is("Allocations sorted by size:")) {
      out.fatal(error_code::wrong_format, "a buffer assignment, not the memory usage report beside it");
    } else if (!skips_nested(out)) {
      out.unknown(in.whole());
    }
  }

  template <class Line, class Out>
  constexpr bool read_heading(Line in, Out& out) {
    if (in.is("BufferAssignment:")) {
      enter(place::allocations, xla::section::allocations, in, out);
    } else if (in.skip("Total bytes used: ")) {
      if (enter(place::total, xla::section::total, in, out)) read_total(in, out);
    } else if (in.is("Used values:")) {
      enter(place::used_values, xla::section::used_values, in, out);
    } else if (in.skip("HloLiveRange ")) {
      read_schedule_heading(in, out);
    } else if (place_ < place::schedule_heading) {
      return false;
    } else if (in.is("  InstructionSequence:")) {
      move_to(place::schedule, out);
    } else if (in.is("  BufferLiveRange:")) {
      if (scheduled_ != steps_) out.error(error_code::inconsistent, "as many instructions as `max` says");
      enter(place::live_ranges, xla::section::live_ranges, in, out);
    } else if (in.skip("  Live ranges at ") || in.starts_with("  Peak memory could not be determined")) {
      if (enter(place::printed_peak, xla::section::printed_peak, in, out)) read_peak_heading(in, out);
    } else if (in.skip("  Stack trace breakdown for peak usage: ")) {
      if (enter(place::printed_stack, xla::section::printed_stack, in, out)) read_stack_heading(in, out);
    } else {
      return false;
    }
    return true;
  }

  template <class Out>
  constexpr bool move_to(place next, Out& out) {
    if (place_ == place::used_values) used_values_.close(allocations_.values(), false, out);
    const bool in_schedule = place_ >= place::schedule_heading && place_ <= place::live_ranges;
    if (next <= place_) {
      if (in_schedule) out.error(error_code::truncated, "the rest of the live ranges");
      out.fatal(error_code::second_input, "one dump in a text");
      return false;
    }
    if (next > place::schedule_heading && static_cast<int>(next) != static_cast<int>(place_) + 1) {
      out.error(error_code::out_of_order, "the heading that comes before this one");
    }
    place_ = next;
    return true;
  }

  template <class Line, class Out>
  constexpr bool enter(place next, xla::section section, const Line& in, Out& out) {
    if (!move_to(next, out)) return false;
    out.enter(section);
    xla::heading item;
    item.section = section;
    item.text = cursor(in.whole()).trim().rest();
    out.emit(item);
    return true;
  }

  template <class Line, class Out>
  constexpr void read_total(Line& in, Out& out) const {
    std::uint64_t size = 0;
    if (!in.number(size) || !(in.empty() || (in.starts_with(" (") && in.back() == ')'))) {
      return out.malformed(in, "`Total bytes used: N`");
    }
    xla::total item;
    item.size = bytes{size};
    if (out.state().outcome.saw(xla::section::allocations) && allocations_.complete() &&
        item.size != allocations_.sum()) {
      out.error(error_code::inconsistent, "a total that equals the sum of the allocations", 19);
    }
    out.emit(item);
  }

  template <class Line, class Out>
  constexpr void read_schedule_heading(Line& in, Out& out) {
    const bool available = !in.starts_with("not available");
    if (place_ == place::no_schedule) return out.fatal(error_code::second_input, "one dump in a text");
    if (!enter(available ? place::schedule_heading : place::no_schedule, xla::section::schedule, in, out)) return;
    xla::schedule item;
    if (available) {
      if (!(in.skip("(max ") && in.number(steps_) && in.is("):"))) {
        out.malformed(in, "`HloLiveRange (max N):`");
        out.state().halted = true;
        return;
      }
      item.steps = steps_;
    }
    out.emit(item);
  }

  template <class Line, class Out>
  static constexpr void read_peak_heading(Line& in, Out& out) {
    xla::printed_peak item;
    if (in.at != in.start) {
      std::uint64_t time = 0;
      if (!(in.number(time) && in.is(" (peak):"))) return out.malformed(in, "`  Live ranges at N (peak):`");
      item.time = time;
    }
    out.emit(item);
  }

  template <class Line, class Out>
  static constexpr void read_stack_heading(Line& in, Out& out) {
    if (!out.template wants<xla::printed_stack>()) return;
    xla::printed_stack item;
    if (!(decode_spaced_size(in, item.size) && in.empty())) return out.malformed(in, "`N bytes`");
    out.emit(item);
  }

  xla_allocations allocations_;
  xla_used_values used_values_;
  std::uint64_t steps_ = 0;
  std::uint64_t scheduled_ = 0;
  place place_ = place::start;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_XLA_PARSE_HPP
#define HIGHWATER_DETAIL_XLA_PARSE_HPP
// Parsing XLA's buffer-assignment dumps, from September 2019 on.

HIGHWATER_DETAIL_BEGIN
namespace xla {

/// Calls each callback with the records of its parameter's type. Takes a whole dump, one file of a split dump,
/// or the three joined in order. Lines that no callback wants are not decoded, and so not checked.
template <class... Handlers>
constexpr result parse(borrowed_text text,
                       Handlers&&... handlers) noexcept(detail::never_throws<all_records, Handlers...>) {
  return detail::parse_text<detail::xla_grammar>(text.view(), handlers...);
}

/// Checks every line. A template, so that only those who call it pay to compile it.
template <class Text = std::string_view>
constexpr result validate(const Text& text) noexcept {
  return parse(text, strict);
}

/// The same records from text that comes in pieces: `feed` each one, then `finish`.
using stream = detail::basic_stream<detail::xla_grammar>;

}  // namespace xla
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_PLAN_SLICE_HPP
#define HIGHWATER_DETAIL_PLAN_SLICE_HPP
// A memory plan at its barest: slices of memory, each live over a range of steps. The code in this folder works on an
// array of them and on scratch memory, both the caller's, so the same code serves a microcontroller and a document.

#include <cstddef>
#include <cstdint>

HIGHWATER_DETAIL_BEGIN
namespace xla {

/// What an allocation is for. A temporary that borrows an output's space counts as that output.
enum class memory_kind { argument, donated, output, constant, temp, thread_local_scratch, other };

constexpr const char* name_of(memory_kind kind) noexcept {
  switch (kind) {
    case memory_kind::argument: return "argument";
    case memory_kind::donated: return "donated";
    case memory_kind::output: return "output";
    case memory_kind::constant: return "constant";
    case memory_kind::temp: return "temp";
    case memory_kind::thread_local_scratch: return "thread-local";
    case memory_kind::other: break;
  }
  return "other";
}

/// The length of the union of the slices that are live at one step.
class occupancy {
 public:
  constexpr bytes operator[](memory_kind kind) const noexcept { return by_kind_[static_cast<std::size_t>(kind)]; }
  constexpr bytes& operator[](memory_kind kind) noexcept { return by_kind_[static_cast<std::size_t>(kind)]; }

  constexpr bytes total() const noexcept {
    bytes sum;
    for (const bytes part : by_kind_) sum += part;
    return sum;
  }

 private:
  bytes by_kind_[static_cast<std::size_t>(memory_kind::other) + 1] = {};
};

}  // namespace xla

namespace detail {

// The allocations are laid end to end, so that one address tells a byte from every other.
struct slice {
  std::uint64_t address;
  std::uint64_t size;
  std::uint32_t start;  // both ends are inclusive
  std::uint32_t end;
  std::uint32_t tag;   // the caller's own
  std::uint8_t kind;   // an `xla::memory_kind`
  std::uint8_t space;  // the caller's own, as are the two flags
  bool timed;
  bool scheduled;
};

struct slice_plan {
  static constexpr std::size_t wide_words = 4;  // of scratch, for each slice
  static constexpr std::size_t narrow_words = 8;

  const slice* slices;
  std::size_t count;
  std::uint64_t* wide;
  std::uint32_t* narrow;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_XLA_TOTALS_HPP
#define HIGHWATER_DETAIL_XLA_TOTALS_HPP
// A callback that adds up the allocations of each memory space, with no heap.

#include <cstddef>
#include <cstdint>

HIGHWATER_DETAIL_BEGIN
namespace xla {

inline constexpr std::uint64_t host_color = 5;

constexpr memory_kind kind_of(const allocation& item) noexcept {
  if (item.is_thread_local) return memory_kind::thread_local_scratch;
  if (item.parameter) return item.maybe_live_out ? memory_kind::donated : memory_kind::argument;
  if (item.maybe_live_out) return memory_kind::output;
  return item.constant ? memory_kind::constant : item.temp ? memory_kind::temp : memory_kind::other;
}

/// What a module was compiled for.
enum class backend { cpu, gpu, tpu };

constexpr const char* name_of(backend kind) noexcept {
  return kind == backend::cpu ? "cpu" : kind == backend::gpu ? "gpu" : "tpu";
}

/// A donated argument counts in `argument_bytes`, `output_bytes` and `alias_bytes`, and once in `reserved_bytes`.
struct space_totals : private detail::extensible {
  std::uint64_t color = 0;
  bytes reserved_bytes;  ///< all but the thread-local allocations: what the runtime must find
  bytes argument_bytes;
  bytes output_bytes;
  bytes alias_bytes;
  bytes constant_bytes;
  bytes temp_bytes;
  bytes thread_local_bytes;
};

/// Pass it to `parse` or a stream, then iterate over the spaces, which are ordered by color.
template <std::size_t MostSpaces = 16>
class totals {
 public:
  using handles = records<allocation, value, total>;

  constexpr void operator()(const allocation& item) noexcept {
    sum_ += item.size;
    space_totals* const space = find_or_add(item.color);
    if (space == nullptr) return;
    (item.is_thread_local ? space->thread_local_bytes : space->reserved_bytes) += item.size;
    if (item.parameter) space->argument_bytes += item.size;
    if (item.maybe_live_out) space->output_bytes += item.size;
    if (item.parameter && item.maybe_live_out) space->alias_bytes += item.size;
    if (item.constant) space->constant_bytes += item.size;
    if (item.temp) space->temp_bytes += item.size;
  }

  constexpr void operator()(const value& item) noexcept {
    const detail::cursor shape(item.shape.raw());
    if (item.shape.is_tiled()) {
      ++tiled_arrays_;
    } else if (shape.back() == '}' && !shape.ends_with(")}")) {
      ++plain_arrays_;
    }
  }

  constexpr void operator()(const total& item) noexcept { printed_ = item.size; }

  constexpr const space_totals* begin() const noexcept { return spaces_; }
  constexpr const space_totals* end() const noexcept { return spaces_ + count_; }

  /// For a caller who knows the back end, which the allocations do not say.
  constexpr void set_backend(xla::backend kind) noexcept { backend_ = kind; }

  /// The one that was set. Failing that, a TPU if most arrays have tiled layouts: a GPU's program can ask for a tile
  /// on an argument, but only a TPU's compiler gives one to everything.
  constexpr maybe<xla::backend> backend() const noexcept {
    return !backend_ && tiled_arrays_ > plain_arrays_ ? xla::backend::tpu : backend_;
  }

  /// Whether a space shares the accelerator's main memory. On a TPU only color 0 does. Elsewhere all but the host's
  /// do, since GPU flags move temps to colors 1 and 2.
  constexpr bool on_device(std::uint64_t color) const noexcept {
    return backend() == xla::backend::tpu ? color == 0 : color != host_color;
  }

  /// Empty if no allocation was seen, as in the values file of a split dump, or if there were more spaces than
  /// `MostSpaces`.
  constexpr maybe<bytes> device_bytes() const noexcept {
    if (overflowed_ || (count_ == 0 && !verified())) return nothing;
    bytes sum;
    for (const space_totals& space : *this) {
      if (on_device(space.color)) sum += space.reserved_bytes;
    }
    return sum;
  }

  /// Whether XLA's printed total confirms the sums. Without it, a list that was cut short looks whole.
  constexpr bool verified() const noexcept { return !overflowed_ && printed_ == sum_; }

 private:
  constexpr space_totals* find_or_add(std::uint64_t color) noexcept {
    std::size_t place = 0;
    while (place < count_ && spaces_[place].color < color) ++place;
    if (place < count_ && spaces_[place].color == color) return spaces_ + place;
    if (count_ == MostSpaces) {
      overflowed_ = true;
      return nullptr;
    }
    for (std::size_t i = count_++; i > place; --i) spaces_[i] = spaces_[i - 1];
    spaces_[place] = space_totals();
    spaces_[place].color = color;
    return spaces_ + place;
  }

  space_totals spaces_[MostSpaces] = {};
  std::size_t count_ = 0;
  bytes sum_;
  maybe<bytes> printed_;
  std::uint64_t tiled_arrays_ = 0;
  std::uint64_t plain_arrays_ = 0;
  maybe<xla::backend> backend_;
  bool overflowed_ = false;
};

}  // namespace xla
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_PROBLEM_HPP
#define HIGHWATER_DETAIL_INPUT_PROBLEM_HPP
// Errors that name their file, and a value or an error.

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

HIGHWATER_DETAIL_BEGIN

/// Its text can quote the input, so pass it through `printable` before it goes to a terminal.
struct problem : private detail::extensible {
  problem() = default;
  problem(error_code kind, std::string in_file, std::string what)
      : code(kind), file(std::move(in_file)), message(std::move(what)) {}

  error_code code = error_code::none;
  std::string file;
  std::uint64_t line = 0;  ///< in the file as it arrived; 0 if it is about the whole file
  std::uint64_t column = 0;
  std::string message;
};

/// `file:line:column: what is wrong`
inline std::string to_string(const problem& item) {
  std::string text = item.file;
  if (item.line != 0) text += ':' + std::to_string(item.line) + ':' + std::to_string(item.column);
  return text.empty() ? item.message : text + ": " + item.message;
}

struct breakdown;
struct difference;
struct profile;

namespace detail {
// The results that are mainly a list of rows.
template <class T>
inline constexpr bool is_looped_over =
    std::is_same_v<T, breakdown> || std::is_same_v<T, difference> || std::is_same_v<T, profile>;
}  // namespace detail

/// A `T`, or the problem that prevented it. Test it before use.
template <class T>
class [[nodiscard]] outcome {
 public:
  outcome(T value) : value_(std::move(value)) {}
  outcome(problem error) : error_(std::move(error)) {}

  explicit operator bool() const noexcept { return value_.has_value(); }
  const problem& error() const noexcept HIGHWATER_DETAIL_BORROWED { return error_; }

  T& operator*() & noexcept { return *value_; }
  const T& operator*() const& noexcept { return *value_; }
  T operator*() && { return std::move(*value_); }
  T* operator->() & noexcept { return &*value_; }
  const T* operator->() const& noexcept { return &*value_; }

  template <class U = T, std::enable_if_t<!detail::is_looped_over<U>, int> = 0>
  T* operator->() && noexcept HIGHWATER_DETAIL_BORROWED {
    return &*value_;
  }

  /// C++ gives `->` no way to keep a temporary alive, so `for (auto& r : break_down(doc)->rows)` dangles.
  template <class U = T, std::enable_if_t<detail::is_looped_over<U>, int> = 0>
  [[deprecated("keep this result in a variable: a loop over a list inside the temporary would dangle")]] T*
  operator->() && noexcept {
    return &*value_;
  }

 private:
  std::optional<T> value_;
  problem error_;
};

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_SOURCE_HPP
#define HIGHWATER_DETAIL_INPUT_SOURCE_HPP
// A text with its name, its owner, and the way back to the lines that it arrived as.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct line_origin {
  std::uint64_t line;
  std::uint64_t removed;  // bytes taken off its front
};

struct source_editor;

}  // namespace detail

/// Cheap to copy. Views into `text()` stay valid while any copy lives, unless the text is borrowed.
class source {
 public:
  /// Takes over a `std::string` that is moved in, and borrows anything else.
  template <class Text, std::enable_if_t<std::is_convertible_v<Text, std::string_view>, int> = 0>
  source(Text&& text, std::string name = "input") : name_(std::move(name)) {  // NOLINT(*-forwarding-reference-overload)
    if constexpr (std::is_same_v<Text, std::string>) {
      own(std::forward<Text>(text));
    } else {
      text_ = borrowed_text(std::forward<Text>(text)).view();
    }
  }

  /// Text that `owner` keeps alive, such as a mapping.
  source(std::string_view text, std::string name, std::shared_ptr<const void> owner)
      : text_(text), name_(std::move(name)), owner_(std::move(owner)) {}

  std::string_view text() const noexcept { return text_; }
  const std::string& name() const noexcept { return name_; }

  /// Whether this is a mapped file that was rewritten since. Whatever was read from it may then be garbage.
  bool changed() const { return has_changed_ && (*has_changed_)(); }

  /// Where a line of `text()` stood before the log around it and its prefixes were removed.
  std::uint64_t original_line(std::uint64_t line) const noexcept { return origin_of(line).line; }

  /// A problem at a line and column of `text()`.
  problem locate(error_code code, std::uint64_t line, std::uint64_t column, std::string message) const {
    problem found(code, name_, std::move(message));
    found.line = origin_of(line).line;
    found.column = column + origin_of(line).removed;
    return found;
  }

  problem locate(const diagnostic& item) const {
    return locate(item.code, item.line, item.column, detail::join(describe(item.code), ": expected ", item.expected));
  }

 private:
  friend struct detail::source_editor;

  void own(std::string text) {
    auto owned = std::make_shared<const std::string>(std::move(text));
    text_ = *owned;
    owner_ = std::move(owned);
  }

  detail::line_origin origin_of(std::uint64_t line) const noexcept {
    line += lines_before_;
    if (!origins_ || line == 0 || line > origins_->size()) return {line, 0};
    return (*origins_)[static_cast<std::size_t>(line - 1)];
  }

  std::string_view text_;
  std::string name_;
  std::shared_ptr<const void> owner_;
  std::shared_ptr<const std::vector<detail::line_origin>> origins_;
  std::shared_ptr<const std::function<bool()>> has_changed_;
  std::uint64_t lines_before_ = 0;  // for a part of a binary file, the bytes before it
};

namespace detail {

struct source_editor {
  static source watch(source mapped, std::function<bool()> has_changed) {
    mapped.has_changed_ = std::make_shared<const std::function<bool()>>(std::move(has_changed));
    return mapped;
  }

  static source slice(source whole, std::string_view part, std::uint64_t lines_before) {
    whole.text_ = part;
    whole.lines_before_ += lines_before;
    return whole;
  }

  static source edit_within_lines(source old, std::string text) {
    old.own(std::move(text));
    return old;
  }

  // `origins` has an entry for each line of `text`, in terms of the lines of `old`.
  static source rewrite(source old, std::string text, std::vector<line_origin> origins) {
    for (line_origin& origin : origins) {
      const line_origin earlier = old.origin_of(origin.line);
      origin = {earlier.line, earlier.removed + origin.removed};
    }
    old.own(std::move(text));
    old.origins_ = std::make_shared<const std::vector<line_origin>>(std::move(origins));
    old.lines_before_ = 0;
    return old;
  }
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_MODULE_SOURCE_HPP
#define HIGHWATER_DETAIL_INPUT_MODULE_SOURCE_HPP
// The texts that make up one module, ready for a parser or a document.

#include <optional>
#include <string>
#include <vector>

HIGHWATER_DETAIL_BEGIN

enum class format { xla, poplar, oom };

constexpr const char* name_of(format kind) noexcept {
  return kind == format::xla ? "xla" : kind == format::poplar ? "poplar" : "oom";
}

/// One compiled program, report or message.
struct module_source : private detail::extensible {
  std::string name;
  highwater::format format = highwater::format::xla;
  std::vector<source> texts;          ///< the files of a split dump, a proto, or the parts of a message, fullest first
  std::optional<source> module_text;  ///< XLA's HLO text, for source lines; or a bare proto's module
  std::vector<problem> problems;      ///< with siblings that could not be read
  std::vector<std::string> notes;     ///< caveats that the document passes on
  maybe<xla::backend> backend;        ///< if the file's name tells, or the caller knows
  std::optional<source> module_header;  ///< in place of `module_text`: its first line, which counts the devices
  std::optional<source> usage_report;   ///< XLA's memory usage report: it is held to the dump, or stands in for one
  maybe<bytes> budget;        ///< what advice aims for by default, such as the capacity in a log of this program
  bool figures_only = false;  ///< spares a proto the work of spelling out its instructions, which a summary never reads
};

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_FIND_MODULES_HPP
#define HIGHWATER_DETAIL_INPUT_FIND_MODULES_HPP
// From text as it arrives to the clean text of each module in it.

#include <vector>

HIGHWATER_DETAIL_BEGIN

/// Every dump, report and out-of-memory message in a text, whatever its encoding, the log around them and the
/// prefix on their lines. Clean text is not copied. Finding none is an error. One that is
/// plainly there but cannot be read, such as a `*** Begin` with no end, comes with a problem and an empty text.
HIGHWATER_DETAIL_API outcome<std::vector<module_source>> find_modules(source input);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_MODEL_DOCUMENT_BASE_HPP
#define HIGHWATER_DETAIL_MODEL_DOCUMENT_BASE_HPP
// What the documents of all formats share: their text, their problems and their notes.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

class builder_base;

namespace bases {

class document_base {
 public:
  /// False if the input is damaged. What could be read is still there.
  explicit operator bool() const noexcept { return input_.problems.empty(); }

  const std::string& name() const noexcept { return input_.name; }
  const std::string& file() const noexcept { return file_; }
  const module_source& input() const noexcept { return input_; }
  const std::vector<problem>& problems() const noexcept { return input_.problems; }
  /// Caveats that are no damage, such as a missing sibling.
  const std::vector<std::string>& notes() const noexcept { return input_.notes; }

 protected:
  explicit document_base(module_source input)
      : input_(std::move(input)), file_(input_.texts.empty() ? input_.name : input_.texts.front().name()) {}
  document_base(const document_base&) = default;
  document_base(document_base&&) noexcept = default;
  document_base& operator=(const document_base&) = default;
  document_base& operator=(document_base&&) noexcept = default;
  ~document_base() = default;

 private:
  friend class detail::builder_base;

  module_source input_;
  std::string file_;
};

}  // namespace bases

using bases::document_base;

// A problem with a record of the document's first text.
inline problem problem_at(const document_base& doc, const record& where, error_code code, std::string message) {
  const source none(std::string_view(), doc.file());
  return (doc.input().texts.empty() ? none : doc.input().texts.front()).locate(code, where.line, 1, std::move(message));
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_OOM_DOCUMENT_HPP
#define HIGHWATER_DETAIL_MODEL_OOM_DOCUMENT_HPP
// One failure to find memory, with all that its log says about it.

#include <memory>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace oom {

/// Never changes once built. Its views last as long as it does, and as its text if borrowed.
class document : public detail::document_base {
 public:
  /// From a log with one message in it, however often that is repeated.
  HIGHWATER_DETAIL_API explicit document(const source& text);
  HIGHWATER_DETAIL_API explicit document(module_source input);

  /// False if there are only warnings, which the run may have survived.
  bool failed() const noexcept { return failed_; }

  /// The fullest line, with what the others add to it. Its fields are empty if there are only warnings.
  const oom::message& message() const noexcept { return message_; }
  /// The latest of each kind.
  const std::vector<warning>& warnings() const noexcept { return warnings_; }
  const std::vector<statistic>& statistics() const noexcept { return statistics_; }
  /// The list, or else the one array that the message names.
  const std::vector<buffer>& buffers() const noexcept { return buffers_; }
  const std::vector<unsized_buffer>& unsized_buffers() const noexcept { return unsized_buffers_; }

  /// What the allocator's dump says of its pool, if there is one.
  const std::vector<chunk>& chunks() const noexcept { return chunks_; }
  const std::vector<chunk_count>& chunk_counts() const noexcept { return chunk_counts_; }
  std::string_view pool_map() const noexcept { return pool_map_; }

  /// The size of the first statistic of this name.
  HIGHWATER_DETAIL_API maybe<bytes> find(std::string_view statistic_name) const noexcept;

 private:
  class builder;

  oom::message message_;
  std::vector<warning> warnings_;
  std::vector<statistic> statistics_;
  std::vector<buffer> buffers_;
  std::vector<unsized_buffer> unsized_buffers_;
  std::vector<chunk> chunks_;
  std::vector<chunk_count> chunk_counts_;
  std::string_view pool_map_;
  std::shared_ptr<const void> strings_;  // those that are in no text
  bool failed_ = false;
};

}  // namespace oom
HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_MODEL_POPLAR_DOCUMENT_HPP
#define HIGHWATER_DETAIL_MODEL_POPLAR_DOCUMENT_HPP
// A whole Poplar report.

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace poplar {

/// What a report says about the memory of the whole graph, or of one tile.
struct memory_usage : private detail::extensible {
  maybe<memory_total> with_gaps;
  maybe<memory_total> without_gaps;
  std::vector<memory_row> rows;

  /// With gaps where that is printed, since they count towards running out.
  maybe<bytes> total() const noexcept {
    if (!with_gaps && !without_gaps) return nothing;
    return with_gaps ? with_gaps->size : without_gaps->size;
  }
};

/// Checks every line, and never changes once built. Its views last as long as it does, and as its text if borrowed.
class document : public detail::document_base {
 public:
  /// From a text with one report in it, in any form that `find_modules` reads.
  HIGHWATER_DETAIL_API explicit document(const source& text);
  HIGHWATER_DETAIL_API explicit document(module_source input);

  maybe<std::uint64_t> find(property_kind kind) const noexcept {
    for (const property& item : properties_) {
      if (item.kind == kind) return item.value;
    }
    return nothing;
  }

  const memory_usage& memory() const noexcept { return memory_; }
  /// Only the fullest tiles are printed. The key is the tile's number.
  const std::map<std::uint64_t, memory_usage>& tiles() const noexcept { return tiles_; }
  const std::vector<histogram_row>& histogram() const noexcept { return histogram_; }
  maybe<std::uint64_t> tiles_out_of_memory() const noexcept { return tiles_out_of_memory_; }
  const maybe<cycle_summary>& cycles() const noexcept { return cycles_; }
  const std::vector<phase>& phases() const noexcept { return phases_; }
  /// These two include the rows that belong to phases.
  const std::vector<vertex_cycles>& cycle_rows() const noexcept { return cycle_rows_; }
  const std::vector<memory_row>& exchange_code_rows() const noexcept { return exchange_code_rows_; }

 private:
  class builder;

  std::vector<property> properties_;
  memory_usage memory_;
  std::map<std::uint64_t, memory_usage> tiles_;
  std::vector<histogram_row> histogram_;
  maybe<std::uint64_t> tiles_out_of_memory_;
  maybe<cycle_summary> cycles_;
  std::vector<phase> phases_;
  std::vector<vertex_cycles> cycle_rows_;
  std::vector<memory_row> exchange_code_rows_;
};

}  // namespace poplar
HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_HLO_MODULE_HPP
#define HIGHWATER_DETAIL_HLO_MODULE_HPP
// Parsing the module text that XLA writes beside a dump: its stack frame tables and its computations.

#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace hlo {

enum class section { header, file_names, function_names, file_locations, stack_frames, computations };

/// `HloModule jit_step, is_scheduled=true, ...`
struct header : record {
  std::string_view name;
  list_view<attribute_view> attributes;
};

/// `1 "train.py"`, under `FileNames`. The ids of every table start at 1.
struct file_name : record {
  std::uint64_t id = 0;
  escaped_view name;
};

/// `1 "step"`, under `FunctionNames`.
struct function_name : record {
  std::uint64_t id = 0;
  escaped_view name;
};

/// `1 {file_name_id=1 function_name_id=1 line=27 end_line=27 column=26 end_column=62}`
struct file_location : record {
  std::uint64_t id = 0;
  std::uint64_t file_name_id = 0;
  std::uint64_t function_name_id = 0;
  std::uint64_t source_line = 0;
  metadata_view fields;  ///< all of them, for the columns
};

/// `2 {file_location_id=2 parent_frame_id=2}`
struct stack_frame : record {
  std::uint64_t id = 0;
  std::uint64_t file_location_id = 0;
  std::uint64_t parent_frame_id = 0;  ///< 0 for none. XLA prints it one too high; this is the true id.
};

/// `ENTRY %main.12 (x: f32[4]) -> f32[4] {`
struct computation : record {
  std::string_view name;
  bool entry = false;
};

/// One line of a computation.
struct instruction : record {
  std::string_view text;  ///< without `ROOT`
  bool root = false;

  constexpr instruction_view view() const noexcept { return instruction_view(text); }
};

/// For a generic callback: `using handles = hlo::all_records;`. Later versions can add to it.
using all_records = records<header, file_name, function_name, file_location, stack_frame, computation, instruction,
                            unknown_line, diagnostic>;

}  // namespace hlo

namespace detail {

constexpr bool decode_module_instruction(cursor in, hlo::instruction& item) noexcept {
  if (!in.skip("  ")) return false;
  item.root = in.skip("ROOT ");
  item.text = in.trim_back().rest();
  return true;
}

constexpr bool is_whole_instruction(instruction_view item) noexcept {
  nesting brackets;
  brackets.scan(item.raw());
  return !item.opcode().empty() && !brackets.open();
}

class hlo_grammar {
 public:
  using all_records = hlo::all_records;

  template <class Out>
  constexpr bool skips_nested(const Out& out) const noexcept {
    return section_ == hlo::section::computations && !out.template wants<hlo::instruction>();
  }

  template <class Line, class Out>
  constexpr void read(Line in, Out& out) {
    if (in.front() == '}') in_computation_ = false;
    if (in.empty() || in.front() == '}') return;
    hlo::instruction item;
    if (!started_) {
      if (!in.skip("HloModule ")) return out.unknown(in.whole());
      read_header(in, out);
    } else if (section_ == hlo::section::computations && decode_module_instruction(in, item)) {
      // Counting brackets costs more than all the rest, so it is done only on request, and where a text can be cut.
      if ((Out::is_strict || out.state().unterminated) && !is_whole_instruction(item.view())) {
        return out.malformed(in, "`%NAME = SHAPE OPCODE(OPERANDS)`, with every bracket and quote closed");
      }
      out.emit(item);
    } else if (is_digit(in.front()) && section_ != hlo::section::header && section_ != hlo::section::computations) {
      if (!read_row(in, out)) out.malformed(in, "an id, then a quoted name or fields in braces");
    } else if (in.ends_with(" {")) {
      read_computation(in, out);
    } else if (!read_table_heading(in, out)) {
      out.unknown(in.whole());
    }
  }

  template <class Out>
  constexpr void finish(Out& out) const {
    if (!started_) out.nothing_found("`HloModule`");
    if (in_computation_) out.error(error_code::truncated, "the rest of the computation, up to its `}`");
  }

 private:
  template <class Out>
  constexpr void enter(hlo::section next, Out& out) {
    if (section_ != next) out.enter(next);
    section_ = next;
  }

  template <class Out>
  constexpr void read_header(cursor in, Out& out) {
    started_ = true;
    out.enter(section_);
    hlo::header item;
    item.name = in.take_until(',');
    in.skip(',');
    item.attributes = list_view<attribute_view>(in.rest());
    out.emit(item);
  }

  template <class Out>
  constexpr bool read_table_heading(cursor in, Out& out) {
    const hlo::section next = in.is("FileNames")       ? hlo::section::file_names
                              : in.is("FunctionNames") ? hlo::section::function_names
                              : in.is("FileLocations") ? hlo::section::file_locations
                              : in.is("StackFrames")   ? hlo::section::stack_frames
                                                       : hlo::section::header;
    if (next != hlo::section::header) enter(next, out);
    return next != hlo::section::header;
  }

  template <class Out>
  constexpr void read_computation(cursor in, Out& out) {
    enter(hlo::section::computations, out);
    if (in_computation_) out.error(error_code::truncated, "the `}` of the computation before this one");
    in_computation_ = true;
    hlo::computation item;
    item.entry = in.skip("ENTRY ");
    in.skip('%');
    item.name = in.take_until(' ');
    out.emit(item);
  }

  template <class Out>
  constexpr bool read_row(cursor& in, Out& out) const {
    std::uint64_t id = 0;
    if (!in.number(id) || !in.skip(' ')) return false;
    if (section_ == hlo::section::file_names) return read_name<hlo::file_name>(id, in, out);
    if (section_ == hlo::section::function_names) return read_name<hlo::function_name>(id, in, out);
    if (!in.skip('{') || !in.skip_back("}")) return false;
    const metadata_view fields(in.rest());
    // XLA leaves out a field that is 0.
    const auto field = [&fields](literal key) {
      const std::string_view text = value_of(fields.fields(), key.view());
      return text.empty() ? maybe<std::uint64_t>(0) : whole_number(text);
    };
    if (section_ == hlo::section::file_locations) {
      const maybe_number file = field("file_name_id"), function = field("function_name_id"), line = field("line");
      if (!file || !function || !line) return false;
      hlo::file_location item{{}, id, *file, *function, *line, fields};
      out.emit(item);
    } else {
      const maybe_number location = field("file_location_id"), parent = field("parent_frame_id");
      if (!location || !parent) return false;
      hlo::stack_frame item{{}, id, *location, *parent == 0 ? 0 : *parent - 1};
      out.emit(item);
    }
    return true;
  }

  template <class Record, class Out>
  static constexpr bool read_name(std::uint64_t id, cursor& in, Out& out) {
    if (!in.skip('"') || !in.skip_back("\"")) return false;
    Record item{{}, id, escaped_view(in.rest())};
    out.emit(item);
    return true;
  }

  hlo::section section_ = hlo::section::header;
  bool started_ = false;
  bool in_computation_ = false;
};

}  // namespace detail

namespace hlo {

/// Calls each callback with the records of its parameter's type. The tables come first, so a caller who needs only
/// them can return `flow::stop` at the first `computation`.
template <class... Handlers>
constexpr result parse(borrowed_text text,
                       Handlers&&... handlers) noexcept(detail::never_throws<all_records, Handlers...>) {
  return detail::parse_text<detail::hlo_grammar>(text.view(), handlers...);
}

}  // namespace hlo
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_FRAME_HPP
#define HIGHWATER_DETAIL_MODEL_FRAME_HPP
// A line of the program that was compiled.

#include <cstdint>
#include <string>

HIGHWATER_DETAIL_BEGIN

struct frame : private detail::extensible {
  escaped_view file;
  escaped_view function;  ///< empty if the dump gives only a line
  std::uint64_t line = 0;
};

/// `path:line`
inline std::string to_string(const frame& item) { return detail::join(to_string(item.file), ":", item.line); }

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_XLA_GRAPH_HPP
#define HIGHWATER_DETAIL_MODEL_XLA_GRAPH_HPP
// The program behind an XLA dump: its instructions, what each reads, the computations that hold them, and the stacks
// that made them. A document builds it when it is first asked for.
//
// With the module's HLO text, there is a node for every instruction of the entry and of the loops, branches and calls
// under it. Those inside a fusion hold no memory, and are given as text. Without the module's text, only instructions
// that define a value have their text, and the others, such as a `get-tuple-element`, have just a name.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {
struct graph_data;
}

namespace xla {

enum class node_id : std::uint32_t {};
enum class computation_id : std::uint32_t {};
/// A place in `document::values()`, and not XLA's own id.
enum class value_place : std::uint32_t {};

/// One instruction.
struct node : private detail::extensible {
  std::string_view name;
  std::string_view opcode;       ///< empty if only the name is known
  instruction_view instruction;  ///< for its shape, metadata and other attributes, such as `sharding`
  maybe<computation_id> computation;
  maybe<std::uint32_t> step;  ///< empty inside a reducer
};

struct computation : private detail::extensible {
  std::string_view name;
  node_id first{};  ///< its `size` nodes have consecutive ids. A fusion's body has none.
  std::uint32_t size = 0;
  maybe<node_id> root;
  maybe<node_id> caller;  ///< the first `while`, `conditional` or `call` that runs it
};

/// An instruction reads a value. The operand can be a tuple with the value inside, as a loop's is.
struct edge : private detail::extensible {
  value_place value{};
  node_id reader{};
  std::uint32_t operand = 0;
};

/// An output that takes the space of a donated argument.
struct alias : private detail::extensible {
  index_view output;
  std::uint64_t parameter = 0;
  index_view parameter_index;
};

/// Items that lie together in a graph, for range-for.
template <class Item>
class span {
 public:
  constexpr span(const Item* first, const Item* last) noexcept : first_(first), last_(last) {}

  constexpr const Item* begin() const noexcept { return first_; }
  constexpr const Item* end() const noexcept { return last_; }
  constexpr std::size_t size() const noexcept { return static_cast<std::size_t>(last_ - first_); }
  constexpr bool empty() const noexcept { return first_ == last_; }

 private:
  const Item* first_;
  const Item* last_;
};

/// Never changes, and lasts as long as its document.
class graph {
 public:
  HIGHWATER_DETAIL_API explicit graph(std::unique_ptr<const detail::graph_data> data);
  HIGHWATER_DETAIL_API ~graph();

  /// Ids run from 0 to `size() - 1`.
  HIGHWATER_DETAIL_API std::size_t size() const noexcept;
  HIGHWATER_DETAIL_API const node& operator[](node_id id) const noexcept;
  HIGHWATER_DETAIL_API const computation& operator[](computation_id id) const noexcept;
  HIGHWATER_DETAIL_API maybe<node_id> find(std::string_view name) const;
  HIGHWATER_DETAIL_API maybe<computation_id> entry() const noexcept;

  /// In order. One is empty if the graph has no instruction of its name.
  HIGHWATER_DETAIL_API std::vector<maybe<node_id>> operands(node_id id) const;
  /// A fusion's body, a loop's condition and then its body, a conditional's branches, a reducer.
  HIGHWATER_DETAIL_API std::vector<computation_id> callees(node_id id) const;

  /// All of a computation's instructions, in order. In a fusion's body the root is the last.
  HIGHWATER_DETAIL_API std::vector<instruction_view> instructions(computation_id id) const;

  /// These four join the graph to the values, and look through tuples and bitcasts, which define none.
  HIGHWATER_DETAIL_API node_id definition(value_place value) const noexcept;
  HIGHWATER_DETAIL_API span<value_place> results(node_id id) const noexcept;
  HIGHWATER_DETAIL_API span<edge> inputs(node_id id) const noexcept;
  HIGHWATER_DETAIL_API span<edge> readers(value_place value) const noexcept;

  HIGHWATER_DETAIL_API const std::vector<alias>& aliases() const noexcept;
  /// The frames under a `stack_frame_id`, innermost first and each once. Empty if the module's text lacks it.
  HIGHWATER_DETAIL_API std::vector<frame> stack(std::uint64_t frame_id) const;

 private:
  std::unique_ptr<const detail::graph_data> data_;
};

}  // namespace xla
HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_MODEL_XLA_DOCUMENT_HPP
#define HIGHWATER_DETAIL_MODEL_XLA_DOCUMENT_HPP
// A whole XLA dump: a plan, which says where each value is and when, and the graph of instructions that makes them.
// It does not know what filled it: text, chunks, a proto or anything else that goes through a `document_builder`.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {
class xla_assembler;
struct xla_internals;

inline constexpr std::size_t most_spaces = 64;
}  // namespace detail

namespace xla {

/// Both ends are inclusive.
struct step_range {
  std::uint64_t start = 0;
  std::uint64_t end = 0;

  constexpr bool contains(std::uint64_t step) const noexcept { return start <= step && step <= end; }
};

struct value_entry : value {
  maybe<step_range> range;       ///< empty means unknown, and not dead
  instruction_view instruction;  ///< empty if the dump does not print it

 private:
  friend class document;
  friend class detail::xla_assembler;
  friend struct detail::xla_internals;
  std::uint32_t place_ = 0;
  std::uint32_t allocation_place_ = 0;
  std::uint32_t first_mention_ = 0;  // its positions, and then its uses
  std::uint32_t positions_ = 0;
  std::uint32_t uses_ = 0;
  bool defined_ = false;
  bool uses_known_ = false;
};

/// What is left empty stays as it is. A slice cannot grow, nor a range widen, as they would run into other values.
struct value_change : private detail::extensible {
  value_place value{};
  maybe<bytes> size;
  maybe<step_range> range;
};

/// `fusion.4` or `while.2{1}`: unique in a module.
inline std::string name_of(const value_reference& item) { return detail::join(item.name, item.index.raw()); }

}  // namespace xla

namespace detail {

// A position or a use. They are most of a dump's lines, so they are kept in a third of their records' size.
struct mention {
  const char* name_start;
  std::uint32_t name_size;
  std::uint32_t line;
  std::uint32_t operand;
  std::uint32_t index;  // into `xla_program::indices`

  std::string_view name() const noexcept { return {name_start, name_size}; }
};

// What a change to the plan leaves as it is.
struct xla_program {
  std::vector<std::string_view> schedule;
  // The values' places in the order of their ids. That is the order of their text, so it is the fast one to walk.
  std::vector<std::uint32_t> by_id;
  std::vector<mention> mentions;
  std::vector<index_view> indices{index_view()};
  maybe<bytes> printed_total;
  maybe<bytes> reported_device_bytes;  // from a memory usage report that came without its dump

  maybe<std::uint64_t> printed_peak_time;
  maybe<std::uint64_t> partitions;
  maybe<std::uint64_t> replicas;
  std::string ranges_file;  // if the live ranges came in a file of their own
  unsigned sections = 0;
  bool has_module = false;              // its text, or its records
  std::shared_ptr<const void> strings;  // those that are in no text of the document's
  // Threads that ask at once may each build one, and the first to finish is kept.
  mutable std::atomic<const xla::graph*> graph{nullptr};

  // What checking the module's text has read of it, for the first that builds a graph to take over.
  mutable std::atomic<graph_data*> graph_so_far{nullptr};

  HIGHWATER_DETAIL_API ~xla_program();
};

// Where each value is, and when.
struct xla_plan {
  std::vector<xla::allocation> allocations;
  std::vector<xla::value_entry> values;
  xla::totals<most_spaces> totals;
  bool has_live_ranges = false;
};

// `*optional` gives a reference even into a temporary, so a loop over `*doc.uses(value)` would dangle. This one
// hands over its value.
template <class T>
struct owning_optional : std::optional<T> {
  using std::optional<T>::optional;
  using std::optional<T>::operator=;
  owning_optional() = default;
  owning_optional(std::optional<T> other) : std::optional<T>(std::move(other)) {}

  T& operator*() & { return *this->operator->(); }
  const T& operator*() const& { return *this->operator->(); }
  T operator*() && { return std::move(**this); }
  T& value() & { return std::optional<T>::value(); }
  const T& value() const& { return std::optional<T>::value(); }
  T value() && { return std::move(value()); }
};

}  // namespace detail

namespace xla {

/// Checks every line, and never changes once built. Copies are cheap, and share its rows. Its views last as long as
/// any copy does, and as its text if that is borrowed.
class document : public detail::document_base {
 public:
  /// From a text or a proto with one dump in it, in any form that `find_modules` reads.
  HIGHWATER_DETAIL_API explicit document(const source& text);
  /// A bare buffer assignment in `texts` is joined to a bare module in `module_text`.
  HIGHWATER_DETAIL_API explicit document(module_source input);

  // With no move of its own, a document that was moved from is still whole.
  document(const document&) = default;
  document& operator=(const document&) = default;
  ~document() = default;

  /// Whether any of the texts had this section.
  bool saw(section part) const noexcept { return ((program_->sections >> static_cast<unsigned>(part)) & 1U) != 0; }

  const std::vector<allocation>& allocations() const noexcept { return plan_->allocations; }
  /// In the dump's order, which groups them by allocation.
  const std::vector<value_entry>& values() const noexcept { return plan_->values; }
  /// The instruction at each step.
  const std::vector<std::string_view>& schedule() const noexcept { return program_->schedule; }
  const xla::totals<detail::most_spaces>& totals() const noexcept { return plan_->totals; }
  /// Empty unless there are allocations, or a total that confirms that there are none.
  maybe<bytes> device_bytes() const noexcept { return saw(section::allocations) ? totals().device_bytes() : nothing; }

  /// From the file's name, or else from the instructions and layouts.
  maybe<xla::backend> backend() const noexcept { return totals().backend(); }
  /// Partitions times replicas. Every other figure is for one of them. Empty without the module's text.
  maybe<std::uint64_t> devices() const noexcept { return detail::multiply(program_->partitions, program_->replicas); }

  maybe<bytes> printed_total() const noexcept { return program_->printed_total; }
  maybe<std::uint64_t> printed_peak_time() const noexcept { return program_->printed_peak_time; }

  /// Whether the live ranges are there and whole. Without them nothing is known about time.
  bool has_live_ranges() const noexcept { return plan_->has_live_ranges; }

  /// The arguments of these four are entries of this document's `values()`, or copies of them.
  std::size_t index_of(const value_entry& item) const noexcept { return item.place_; }
  const allocation& allocation_of(const value_entry& item) const noexcept {
    return plan_->allocations[item.allocation_place_];
  }
  HIGHWATER_DETAIL_API std::vector<position> positions(const value_entry& item) const;
  /// A `std::optional` that is empty if the dump does not say, which is not the same as no uses.
  HIGHWATER_DETAIL_API detail::owning_optional<std::vector<use>> uses(const value_entry& item) const;

  /// Built at the first call, which a summary never makes.
  HIGHWATER_DETAIL_API const xla::graph& graph() const;
  /// From the graph's id of a value to the value, and back.
  const value_entry& operator[](value_place place) const noexcept {
    return plan_->values[static_cast<std::size_t>(place)];
  }
  value_place place_of(const value_entry& item) const noexcept { return value_place{item.place_}; }

  /// The same program with some values smaller or shorter-lived. It shares this one's strings and graph. Nothing is
  /// packed afresh, so the allocations keep their sizes, and what the change frees shows in `peak_bytes`.
  HIGHWATER_DETAIL_API outcome<document> with_changes(const std::vector<value_change>& changes) const;

 private:
  friend class detail::xla_assembler;
  friend struct detail::xla_internals;

  document(module_source input, std::shared_ptr<const detail::xla_plan> plan,
           std::shared_ptr<const detail::xla_program> program)
      : document_base(std::move(input)), plan_(std::move(plan)), program_(std::move(program)) {}

  std::shared_ptr<const detail::xla_plan> plan_;
  std::shared_ptr<const detail::xla_program> program_;
};

}  // namespace xla
HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_MODEL_XLA_BUILDER_HPP
#define HIGHWATER_DETAIL_MODEL_XLA_BUILDER_HPP
// Builds an XLA document from records, whatever reads them: a stream of chunks, or a reader of your own.

#include <memory>
#include <string>

HIGHWATER_DETAIL_BEGIN
namespace detail {
class record_keeper;
}

namespace xla {

/// A callback for `xla::parse`, `xla::stream` and `hlo::parse`, which you can also call yourself. It copies the text
/// that it keeps, so a record need only last for the call.
///
/// Give the records in a dump's order: each `allocation` with its values; the `total`; each `definition` with its
/// positions, uses and instruction; the `schedule`, its entries and the live ranges. Headings are not needed, and any
/// part after the allocations can be left out. Records that disagree become the document's problems.
class document_builder {
 public:
  using handles = records<allocation, value, total, definition, position, use, no_uses, instruction, schedule,
                          schedule_entry, live_range, printed_peak, heading, unknown_line, diagnostic>;

  /// `name` stands for the file in problems. If it is one of XLA's, it also gives the module's name and back end.
  HIGHWATER_DETAIL_API explicit document_builder(std::string name = "input");
  HIGHWATER_DETAIL_API ~document_builder();

  HIGHWATER_DETAIL_API void operator()(const allocation& item);
  HIGHWATER_DETAIL_API void operator()(const value& item);
  HIGHWATER_DETAIL_API void operator()(const total& item);
  HIGHWATER_DETAIL_API void operator()(const definition& item);
  HIGHWATER_DETAIL_API void operator()(const position& item);
  HIGHWATER_DETAIL_API void operator()(const use& item);
  HIGHWATER_DETAIL_API void operator()(const no_uses& item);
  HIGHWATER_DETAIL_API void operator()(const instruction& item);
  HIGHWATER_DETAIL_API void operator()(const schedule& item);
  HIGHWATER_DETAIL_API void operator()(const schedule_entry& item);
  HIGHWATER_DETAIL_API void operator()(const live_range& item);
  HIGHWATER_DETAIL_API void operator()(const printed_peak& item);
  HIGHWATER_DETAIL_API void operator()(const heading& item);
  HIGHWATER_DETAIL_API void operator()(const unknown_line& item);
  HIGHWATER_DETAIL_API void operator()(const diagnostic& item);

  /// The callback for the module's own records, which give the graph and the source lines.
  class module_callback {
   public:
    using handles = records<hlo::header, hlo::file_name, hlo::function_name, hlo::file_location, hlo::stack_frame,
                            hlo::computation, hlo::instruction, diagnostic>;

    HIGHWATER_DETAIL_API void operator()(const hlo::header& item) const;
    HIGHWATER_DETAIL_API void operator()(const hlo::file_name& item) const;
    HIGHWATER_DETAIL_API void operator()(const hlo::function_name& item) const;
    HIGHWATER_DETAIL_API void operator()(const hlo::file_location& item) const;
    HIGHWATER_DETAIL_API void operator()(const hlo::stack_frame& item) const;
    HIGHWATER_DETAIL_API void operator()(const hlo::computation& item) const;
    HIGHWATER_DETAIL_API void operator()(const hlo::instruction& item) const;
    HIGHWATER_DETAIL_API void operator()(const diagnostic& item) const;

   private:
    friend class document_builder;
    explicit module_callback(const document_builder& owner) : owner_(owner) {}
    const document_builder& owner_;
  };

  module_callback for_module() const { return module_callback(*this); }

  HIGHWATER_DETAIL_API void set_backend(backend kind);

  /// Gives the document, and starts afresh.
  HIGHWATER_DETAIL_API document finish();

 private:
  std::unique_ptr<detail::record_keeper> keeper_;
};

}  // namespace xla
HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_MODEL_ANY_DOCUMENT_HPP
#define HIGHWATER_DETAIL_MODEL_ANY_DOCUMENT_HPP
// A document of whichever format the input turned out to have.

#include <optional>
#include <variant>
#include <vector>

HIGHWATER_DETAIL_BEGIN

/// `summarize`, `break_down`, `advise` and `verify` take this, or any one of the three. Later versions can add a
/// format, so reach a particular one with `std::get_if`.
using any_document = std::variant<xla::document, poplar::document, oom::document>;

HIGHWATER_DETAIL_API any_document make_document(module_source input);
HIGHWATER_DETAIL_API const std::vector<problem>& problems_of(const any_document& doc HIGHWATER_DETAIL_BORROWED);

/// A mapped file that was rewritten since it was opened. Ask after the last use of the document: if there is one,
/// nothing that came from the document can be trusted. Files that were read and not mapped never count.
HIGHWATER_DETAIL_API std::optional<problem> changed_file(const any_document& doc);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_FRAMES_HPP
#define HIGHWATER_DETAIL_ANALYSIS_FRAMES_HPP
// Which frame of a recorded stack stands for it. The innermost is often deep in a library, where nobody can act.

HIGHWATER_DETAIL_BEGIN

enum class frame_choice {
  user,  ///< the innermost outside installed libraries, or else the innermost
  innermost,
};

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_BREAKDOWN_HPP
#define HIGHWATER_DETAIL_ANALYSIS_BREAKDOWN_HPP
// Nested rows that add up, for the bytes or cycles of any format.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN

/// What rows are grouped by. The first nine are for XLA, and messages have those that they have the facts for.
enum class key {
  value,
  kind,
  source,
  scope,
  opcode,
  shape,
  type,
  pass,
  space,
  category,
  vertex_type,
  op,
  phase,
  activity,
  role,  ///< for XLA: parameters, optimizer state, saved activations and so on
};

namespace detail {
inline constexpr const char* key_names[] = {"value",       "kind", "source", "scope",    "opcode",
                                            "shape",       "type", "pass",   "space",    "category",
                                            "vertex_type", "op",   "phase",  "activity", "role"};
}

constexpr const char* name_of(key by) noexcept { return detail::key_names[static_cast<std::size_t>(by)]; }

HIGHWATER_DETAIL_API maybe<key> parse_key(std::string_view name) noexcept;

enum class unit { bytes, cycles };

/// What a row stands for. The label of any but the first two is in brackets.
enum class row_kind {
  named,         ///< a source line, a shape, a category and so on
  whole_module,  ///< in a breakdown of several
  arguments,     ///< these two have no source line or scope of their own
  constants,
  unlabelled,        ///< values that lack what the rows are grouped by, or a remainder that a report does not explain
  own_amount,        ///< what a row has beside its children
  idle,              ///< reserved for an argument, output or constant that is not live at this step
  slack,             ///< empty space in an arena, or Poplar's gaps
  unknown_contents,  ///< a whole allocation, for want of live ranges
};

struct row : private detail::extensible {
  std::string label;           ///< in brackets if it stands for what has none, such as `(no source)`
  maybe<highwater::key> key;   ///< empty for a module
  std::uint64_t amount = 0;    ///< the sum of the children, if there are any
  std::uint64_t inferred = 0;  ///< how much of it got its source through the data flow
  std::uint64_t count = 0;     ///< of values, buffers or phases
  std::string largest;         ///< a description of the largest of those
  std::vector<row> children;   ///< largest first
  row_kind kind = row_kind::named;
  std::vector<std::uint64_t> value_ids;  ///< XLA's ids of its values; in a row with children, those have them
  std::string function;                  ///< for a source line, the function that it is in, if the dump says
};

struct breakdown : private detail::extensible {
  std::string subject;  ///< what the total is, in words
  highwater::unit unit = highwater::unit::bytes;
  std::vector<key> by;
  std::uint64_t total = 0;
  maybe<std::uint64_t> time;  ///< the step, in the largest arena
  std::vector<row> rows;
  std::vector<std::string> notes;
};

struct breakdown_options : private detail::extensible {
  std::vector<key> by;         ///< by default `source`, and for Poplar `category`
  maybe<std::uint64_t> at;     ///< a step; by default each space's own peak
  maybe<std::uint64_t> space;  ///< a color; by default those in `device_bytes`
  maybe<std::uint64_t> tile;   ///< for Poplar's memory; by default the whole graph
  frame_choice frame = frame_choice::user;
};

/// Adds one module's breakdown to that of a folder, as a row.
HIGHWATER_DETAIL_API void add_module(breakdown& folder, const std::string& label, breakdown part);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_PLAN_SORT_HPP
#define HIGHWATER_DETAIL_PLAN_SORT_HPP
// Sorts row numbers by a 64-bit key, with no heap and no recursion. On the sizes of real dumps a radix sort also
// takes a fraction of std::sort's time.

#include <cstddef>
#include <cstdint>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Stable. `spare` must have room for twice `count` numbers: a second list, and the counters of a digit. That is why a
// short list is sorted by narrow digits.
template <class Key>
constexpr void sort_by_key(std::uint32_t* rows, std::size_t count, std::uint32_t* spare, Key key) noexcept {
  std::uint64_t varying = 0;
  bool sorted = true;
  for (std::size_t i = 1; i < count; ++i) {
    const std::uint64_t before = key(rows[i - 1]);
    const std::uint64_t here = key(rows[i]);
    varying |= before ^ here;
    sorted = sorted && before <= here;
  }
  if (sorted) return;

  unsigned digit_bits = 1;
  while (digit_bits < 11 && (std::size_t{2} << digit_bits) <= count) ++digit_bits;
  const std::size_t digits = std::size_t{1} << digit_bits;
  std::uint32_t* const starts = spare + count;
  std::uint32_t* from = rows;
  for (unsigned shift = 0; shift < 64 && (varying >> shift) != 0; shift += digit_bits) {
    while (((varying >> shift) & 1) == 0) ++shift;  // offsets are aligned, so their low bits never vary
    const auto digit = [&](std::uint32_t row) { return static_cast<std::size_t>(key(row) >> shift) & (digits - 1); };
    for (std::size_t i = 0; i < digits; ++i) starts[i] = 0;
    for (std::size_t i = 0; i < count; ++i) ++starts[digit(from[i])];
    for (std::uint32_t i = 0, sum = 0; i < digits; ++i) {
      sum += starts[i];
      starts[i] = sum - starts[i];
    }
    std::uint32_t* const to = from == rows ? spare : rows;
    for (std::size_t i = 0; i < count; ++i) to[starts[digit(from[i])]++] = from[i];
    from = to;
  }
  for (std::size_t i = 0; from != rows && i < count; ++i) rows[i] = from[i];
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_PLAN_COVERAGE_HPP
#define HIGHWATER_DETAIL_PLAN_COVERAGE_HPP
// How many bytes a changing set of slices covers. Sizes cannot simply be added: at the step where an op writes over
// its operand both are live, in the same bytes.
//
// The slices' edges cut memory into gaps, which are the leaves of a segment tree. A slice is counted in the few
// nodes that together make it up, so adding or removing one takes O(log n).

#include <cstddef>
#include <cstdint>

HIGHWATER_DETAIL_BEGIN
namespace detail {

class coverage {
 public:
  // Slice i has the two ends 2i and 2i + 1. This lists the ends of the slices that `counts` accepts, at the front of
  // the scratch memory, where the caller may then reorder them. Returns how many ends there are.
  template <class Counts>
  static constexpr std::size_t list_ends(const slice_plan& plan, Counts counts) noexcept {
    std::size_t ends = 0;
    for (std::uint32_t i = 0; i < plan.count; ++i) {
      if (plan.slices[i].size == 0 || !counts(plan.slices[i])) continue;
      plan.narrow[ends++] = 2 * i;
      plan.narrow[ends++] = 2 * i + 1;
    }
    return ends;
  }

  // Scratch that is free for sorting the list, until a coverage is made.
  static constexpr std::uint32_t* spare(const slice_plan& plan) noexcept { return plan.narrow + 4 * plan.count; }

  // Starts empty, for the slices whose ends were listed. It sorts that list by address, and leaves it to the caller.
  constexpr coverage(const slice_plan& plan, std::size_t ends) noexcept
      : edges_(plan.wide),
        covered_below_(plan.wide + ends),
        ranks_(plan.narrow + 2 * plan.count),
        covers_(spare(plan)) {
    const auto address = [&plan](std::uint32_t end) {
      return plan.slices[end / 2].address + (end % 2 == 0 ? 0 : plan.slices[end / 2].size);
    };
    sort_by_key(plan.narrow, ends, spare(plan), address);
    std::uint32_t edges = 0;
    for (std::size_t i = 0; i < ends; ++i) {
      const std::uint64_t here = address(plan.narrow[i]);
      if (edges == 0 || edges_[edges - 1] != here) edges_[edges++] = here;
      ranks_[plan.narrow[i]] = edges - 1;
    }
    leaves_ = edges == 0 ? 0 : edges - 1;
  }

  // Call this once the spare memory is no longer needed for sorting.
  constexpr void clear() noexcept {
    for (std::size_t node = 0; node < leaves_; ++node)
      covered_below_[node] = covers_[node] = covers_[leaves_ + node] = 0;
  }

  // Adds or removes a slice, and returns by how much that changed the union, modulo 2^64.
  constexpr std::uint64_t change(std::uint32_t index, bool add) noexcept {
    std::uint64_t total = 0;
    std::size_t low = leaves_ + ranks_[2 * index];
    std::size_t high = leaves_ + ranks_[2 * index + 1];
    for (unsigned level = 0; low < high; low /= 2, high /= 2, ++level) {
      if (low % 2 == 1) total += change_node(low++, level, add);
      if (high % 2 == 1) total += change_node(--high, level, add);
    }
    return total;
  }

 private:
  constexpr std::uint64_t change_node(std::size_t node, unsigned level, bool add) noexcept {
    const bool flips = add ? covers_[node]++ == 0 : --covers_[node] == 0;
    if (!flips) return 0;
    const std::uint64_t length = edges_[((node + 1) << level) - leaves_] - edges_[(node << level) - leaves_];
    const std::uint64_t bare = length - (node < leaves_ ? covered_below_[node] : 0);
    const std::uint64_t difference = add ? bare : 0 - bare;
    for (node /= 2; node > 0; node /= 2) {
      covered_below_[node] += difference;
      if (covers_[node] > 0) return 0;  // a larger slice hides the change
    }
    return difference;
  }

  std::uint64_t* edges_;          // sorted addresses
  std::uint64_t* covered_below_;  // for each inner node, by the slices that are counted in its descendants
  std::uint32_t* ranks_;          // for each end, its place among the edges
  std::uint32_t* covers_;         // for each node, how many slices are counted there
  std::size_t leaves_ = 0;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_PLAN_HOLDERS_HPP
#define HIGHWATER_DETAIL_PLAN_HOLDERS_HPP
// Who holds each byte at one step, and who holds the most.

#include <cstddef>
#include <cstdint>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Calls `visit(slice, bytes held)` for the slices that `counts` accepts and that hold anything at this step. Bytes that
// two share go to the one that starts later, which is the result that overwrites its operand; then to the one that
// ends later; then to the later in the array.
template <class Counts, class Visit>
constexpr void share_out(const slice_plan& plan, std::uint64_t step, Counts counts, Visit visit) {
  const auto is_live = [&](const slice& item) { return counts(item) && item.start <= step && step <= item.end; };
  coverage claimed(plan, coverage::list_ends(plan, is_live));
  const std::size_t ends = coverage::list_ends(plan, is_live);
  sort_by_key(plan.narrow, ends, coverage::spare(plan), [&plan](std::uint32_t end) {
    return std::uint64_t{plan.slices[end / 2].start} << 32 | plan.slices[end / 2].end;
  });
  claimed.clear();
  for (std::size_t left = ends; left != 0; left -= 2) {
    const std::uint32_t index = plan.narrow[left - 1] / 2;
    const bytes held{claimed.change(index, true)};
    if (held != bytes{}) visit(plan.slices[index], held);
  }
}

// Keeps the best of what it is offered in the caller's array, as a heap with the worst of them on top.
template <class Item, class Better>
class best_few {
 public:
  constexpr best_few(Item* items, std::size_t capacity, Better better) noexcept
      : items_(items), capacity_(capacity), better_(better) {}

  constexpr void offer(const Item& item) noexcept {
    if (count_ == capacity_) {
      if (count_ != 0 && better_(item, items_[0])) sink(item, count_);
      return;
    }
    std::size_t at = count_++;
    for (; at != 0 && better_(items_[(at - 1) / 2], item); at = (at - 1) / 2) items_[at] = items_[(at - 1) / 2];
    items_[at] = item;
  }

  // Sorts them, best first, and returns how many there are.
  constexpr std::size_t finish() noexcept {
    for (std::size_t size = count_; size > 1; --size) {
      const Item last = items_[size - 1];
      items_[size - 1] = items_[0];
      sink(last, size - 1);
    }
    return count_;
  }

 private:
  // Puts the item in place of the top, in a heap of this size.
  constexpr void sink(const Item& item, std::size_t size) noexcept {
    std::size_t at = 0;
    for (std::size_t child = 1; child < size; at = child, child = 2 * at + 1) {
      if (child + 1 < size && better_(items_[child], items_[child + 1])) ++child;
      if (!better_(item, items_[child])) break;
      items_[at] = items_[child];
    }
    items_[at] = item;
  }

  Item* items_;
  std::size_t capacity_;
  std::size_t count_ = 0;
  Better better_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_PLAN_KEY_HPP
#define HIGHWATER_DETAIL_PLAN_KEY_HPP
// Joining what a dump says about one value in different places. A live range carries no id, only a name and an index.

#include <cstddef>
#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Eight bytes at a time, in a form that compilers turn into one load.
constexpr std::uint64_t hash_text(std::string_view text, std::uint64_t seed = 0) noexcept {
  std::uint64_t hash = seed + text.size();
  const auto mix = [&hash](std::uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 32;
  };
  cursor in(text);
  const auto byte = [&in](int at) { return std::uint64_t{static_cast<unsigned char>(in.at[at])} << (8 * at); };
  const auto word = [&byte] { return byte(0) | byte(1) | byte(2) | byte(3) | byte(4) | byte(5) | byte(6) | byte(7); };
  for (; in.size() > 8; in.at += 8) mix(word());
  if (text.size() >= 8) {
    in.at = in.end - 8;  // the last word overlaps the one before, which saves a loop over single bytes
    mix(word());
  } else {
    std::uint64_t rest = 0;
    for (; !in.empty(); ++in.at) rest = rest << 8 | byte(0);
    mix(rest);
  }
  mix(text.size());
  return hash;
}

// An open hash table of row numbers, in the caller's memory. A slot holds a row's number plus 1, or 0 if it is free,
// and there must always be a free one. Returns the slot of the row that `is_wanted`, or else where that belongs.
template <class Slot, class IsWanted>
constexpr Slot& find_slot(Slot* slots, std::uint32_t count, std::uint64_t hash, IsWanted is_wanted) noexcept {
  auto at = static_cast<std::uint32_t>((hash >> 32) * count >> 32);
  while (slots[at] != 0 && !is_wanted(slots[at] - 1)) at = at + 1 == count ? 0 : at + 1;
  return slots[at];
}

}  // namespace detail

namespace xla {

/// What names a value in its module. XLA prints one array as `<8 fusion.4 @0>` and as `fusion.4{}:2-9`, so the text
/// of the index is no key: this one takes a missing index and `{}` as equal.
class value_key {
 public:
  constexpr value_key(std::string_view name, index_view index) noexcept : name_(name), index_(index) {}

  /// From a `value`, `definition`, `live_range` or any other record with a name and an index.
  template <class Record>
  constexpr explicit value_key(const Record& item) noexcept : value_key(item.name, item.index) {}

  constexpr std::string_view name() const noexcept { return name_; }
  constexpr index_view index() const noexcept { return index_; }

  /// For a hash table. It can change between versions, so do not store it.
  constexpr std::uint64_t hash() const noexcept {
    return detail::hash_text(name_, index_.empty() ? 0 : detail::hash_text(index_.raw()));
  }

  friend constexpr bool operator==(value_key a, value_key b) noexcept {
    return a.name_ == b.name_ && a.index_ == b.index_;
  }
  friend constexpr bool operator!=(value_key a, value_key b) noexcept { return !(a == b); }

 private:
  std::string_view name_;
  index_view index_;
};

}  // namespace xla
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_PLAN_SWEEP_HPP
#define HIGHWATER_DETAIL_PLAN_SWEEP_HPP
// Walks a plan from its first step to its last, and finds the peak.

#include <cstddef>
#include <cstdint>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Calls `visit(step, occupancy)` for step 0, and for each later step up to `last_step` at which a slice starts or has
// ended. Only slices that `counts` accepts are counted. O(n log n) in the slices, however many steps there are.
template <class Counts, class Visit>
constexpr void sweep(const slice_plan& plan, std::uint64_t last_step, Counts counts, Visit visit) {
  const std::size_t ends = coverage::list_ends(plan, counts);
  coverage live(plan, ends);
  const auto time_of = [&plan](std::uint32_t end) {
    return end % 2 == 0 ? std::uint64_t{plan.slices[end / 2].start} : std::uint64_t{plan.slices[end / 2].end} + 1;
  };
  sort_by_key(plan.narrow, ends, coverage::spare(plan), time_of);
  live.clear();

  xla::occupancy now;
  std::size_t next = 0;
  for (std::uint64_t step = 0; step <= last_step; step = next < ends ? time_of(plan.narrow[next]) : last_step + 1) {
    for (; next < ends && time_of(plan.narrow[next]) == step; ++next) {
      const std::uint32_t end = plan.narrow[next];
      bytes& part = now[static_cast<xla::memory_kind>(plan.slices[end / 2].kind)];
      part = bytes{part.count() + live.change(end / 2, end % 2 == 0)};
    }
    visit(step, static_cast<const xla::occupancy&>(now));
  }
}

// The peak is the step at which the arenas are fullest, since all other allocations are reserved whole anyway. Among
// equals it is the one where most is live in all, and then the earliest.
struct peak_tracker {
  std::uint64_t time = 0;
  bytes temp;
  bytes total;
  bytes most_live;

  constexpr void operator()(std::uint64_t step, const xla::occupancy& now) noexcept {
    const bytes temp_now = now[xla::memory_kind::temp];
    const bytes total_now = now.total();
    most_live = larger(most_live, total_now);
    if (temp_now < temp || (temp_now == temp && total_now <= total)) return;
    time = step;
    temp = temp_now;
    total = total_now;
  }
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_XLA_PEAK_FINDER_HPP
#define HIGHWATER_DETAIL_XLA_PEAK_FINDER_HPP
// The true peak of a dump with no heap: a callback that works in memory which the caller owns.
//
// It keeps a slice for each value, joins each live range to its slice by a hash of the value's key, and sweeps when it
// is asked. It holds no view of the text, so it serves a stream as well as whole text.

#include <cstddef>
#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN

/// One memory space of an XLA module. The last four figures are empty without live ranges.
struct space_summary : xla::space_totals {
  bool on_device = false;          ///< whether it counts in `device_bytes`
  maybe<std::uint64_t> peak_time;  ///< the step at which the temp allocations are fullest
  maybe<bytes> slack_bytes;        ///< what is empty in them even then: alignment and fragmentation
  maybe<bytes> peak_bytes;         ///< `reserved_bytes - slack_bytes`
  maybe<bytes> max_live_bytes;     ///< the highest occupancy of all allocations at any step
};

namespace detail {

constexpr space_summary summarize_space(const xla::space_totals& totals, bool on_device,
                                        maybe<peak_tracker> peak) noexcept {
  space_summary space;
  static_cast<xla::space_totals&>(space) = totals;
  space.on_device = on_device;
  if (!peak) return space;
  space.peak_time = peak->time;
  space.slack_bytes = totals.temp_bytes - peak->temp;
  space.peak_bytes = totals.reserved_bytes - *space.slack_bytes;
  space.max_live_bytes = peak->most_live;
  return space;
}

// A value's name and index. One that is too long keeps both ends, as its number is at the back.
struct short_name {
  char text[31];
  std::uint8_t size;

  constexpr void assign(std::string_view name, std::string_view index) noexcept {
    const std::size_t whole = name.size() + index.size();
    size = static_cast<std::uint8_t>(smaller(whole, sizeof text));
    for (std::size_t i = 0; i < size; ++i) {
      const std::size_t from = i < 12 ? i : i + whole - size;
      text[i] = from < name.size() ? name.data()[from] : index.data()[from - name.size()];
      if (whole != size && i >= 12 && i < 15) text[i] = '.';
    }
  }
};

}  // namespace detail

namespace xla {

/// A value that is live at some step.
struct holder : private detail::extensible {
  std::uint64_t id = 0;
  std::string_view name;  ///< with its index, in the finder's memory. Past 31 bytes, `...` stands for the middle.
  bytes held;             ///< its slice, less what a later value has taken over at this step
  memory_kind kind = memory_kind::temp;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

/// Pass it to `parse` or a stream, for a whole dump or for each of its files in order, and then ask.
template <std::size_t MostSpaces = 16>
class peak_finder {
  static_assert(MostSpaces <= 256, "highwater: a peak_finder tells at most 256 memory spaces apart.");

 public:
  using handles = records<allocation, value, total, schedule, schedule_entry, live_range, printed_peak, diagnostic>;

  static constexpr std::size_t bytes_per_value = 128;

  /// The memory must outlive the finder, and should be aligned to 8 bytes. It need not be cleared.
  constexpr peak_finder(void* memory, std::size_t size) noexcept : memory_(memory), size_(size) {}
  peak_finder(const peak_finder&) = delete;
  peak_finder& operator=(const peak_finder&) = delete;

  /// The sums need none of that memory, so they are there even if it was too small.
  constexpr xla::totals<MostSpaces>& totals() noexcept { return totals_; }
  constexpr const xla::totals<MostSpaces>& totals() const noexcept { return totals_; }

  /// What this dump needs, counted to its end even when that is more than there is.
  bytes memory_needed() const noexcept {
    return bytes{bytes_per_value} * values_ + bytes{values_ == 0 ? 0 : padding()};
  }

  /// Why the peak is unknown, in words, or null if it is known.
  const char* why_unknown() const noexcept {
    if (fault_ != nullptr) return fault_;
    if (values_ > capacity()) return "the memory is too small";
    if (!totals_.device_bytes()) return "no allocations, or too many spaces";
    if (!saw_end_ || steps_ == 0) return "no live ranges";
    for (std::size_t i = 0; i < values_; ++i) {
      // A constant inside a reducer is not among the steps, and has no range.
      const detail::slice& item = slices()[i];
      const bool needs_range = item.scheduled || static_cast<memory_kind>(item.kind) != memory_kind::constant;
      if (!item.timed && needs_range) return "a value has no live range";
    }
    return nullptr;
  }

  /// For one of the spaces in `totals()`. It sweeps at each call, in O(n log n).
  space_summary summarize(const space_totals& space) noexcept {
    detail::peak_tracker peak;
    const bool known = why_unknown() == nullptr;
    if (known)
      detail::sweep(plan(), steps_, in_space{place_of(space.color)},
                    [&peak](auto step, auto& now) { peak(step, now); });
    return detail::summarize_space(space, totals_.on_device(space.color), known ? maybe(peak) : nothing);
  }

  /// Fills `out` with the values that hold most of a space at a step, largest first, and returns how many it filled.
  std::size_t top_holders(std::uint64_t color, std::uint64_t step, holder* out, std::size_t capacity) noexcept {
    if (why_unknown() != nullptr) return 0;
    const auto holds_more = [](const holder& a, const holder& b) {
      return a.held != b.held ? a.held > b.held : a.id < b.id;
    };
    detail::best_few ranking(out, capacity, holds_more);
    detail::share_out(plan(), step, in_space{place_of(color)}, [&](const detail::slice& item, bytes held) {
      const detail::short_name& name = names()[&item - slices()];
      holder found;
      found.id = item.tag;
      found.name = {name.text, name.size};
      found.held = held;
      found.kind = static_cast<memory_kind>(item.kind);
      found.start = item.start;
      found.end = item.end;
      ranking.offer(found);
    });
    return ranking.finish();
  }

  void operator()(const allocation& item) noexcept {
    totals_(item);
    home_address_ += home_size_.count();
    home_size_ = item.size;
    home_kind_ = kind_of(item);
    home_space_ = place_of(item.color);
    if (home_space_ == spaces_ && spaces_ < MostSpaces) colors_[spaces_++] = item.color;
  }

  void operator()(const value& item) noexcept {
    totals_(item);
    if (item.size > home_size_ || item.offset > home_size_ - item.size) fault_ = "a value lies outside its allocation";
    if (item.id > largest_number || values_ >= most_values) fault_ = past_a_limit;
    if (table_size_ != 0) fault_ = "a second dump";
    if (home_kind_ == memory_kind::thread_local_scratch || ++values_ > capacity()) return;
    const auto at = static_cast<std::size_t>(values_ - 1);
    slices()[at] = {home_address_ + item.offset.count(),
                    item.size.count(),
                    0,
                    0,
                    static_cast<std::uint32_t>(item.id),
                    static_cast<std::uint8_t>(home_kind_),
                    static_cast<std::uint8_t>(home_space_),
                    false,
                    false};
    names()[at].assign(item.name, item.index.raw());
    plan().wide[at] = value_key(item).hash();
  }

  void operator()(const total& item) noexcept {
    totals_(item);
    if (!totals_.verified()) fault_ = "the total is not the sum of the allocations";
  }

  // The values are all there now, so their table is built, in the memory that a sweep will use later.
  void operator()(const schedule& item) noexcept {
    steps_ = item.steps.value_or(0);
    if (steps_ > largest_number) fault_ = past_a_limit;
    if (table_size_ != 0) fault_ = "a second dump";
    if (fault_ != nullptr || values_ > capacity()) return;
    table_size_ = static_cast<std::uint32_t>(2 * values_);
    for (std::size_t slot = 0; slot < table_size_; ++slot) plan().narrow[slot] = 0;
    for (std::uint32_t i = 0; i < values_; ++i) {
      std::uint32_t& slot = slot_of(plan().wide[i]);
      if (slot != 0) fault_ = "two values have one name";
      slot = i + 1;
    }
  }

  void operator()(const schedule_entry& item) noexcept {
    if (detail::slice* const found = find({item.name, {}})) found->scheduled = true;
  }

  void operator()(const live_range& item) noexcept {
    detail::slice* const found = find(value_key(item));
    if (found == nullptr) return;  // a view, or a constant that this backend does not allocate
    if (found->timed) fault_ = "a value has two live ranges";
    found->start = static_cast<std::uint32_t>(item.start);
    found->end = static_cast<std::uint32_t>(item.end);
    found->timed = true;
  }

  void operator()(const printed_peak&) noexcept { saw_end_ = true; }
  void operator()(const diagnostic&) noexcept { fault_ = "the dump is damaged"; }

 private:
  static constexpr std::uint64_t largest_number = 0xFFFF'FFFF;
  static constexpr std::uint64_t most_values = std::uint64_t{1} << 30;
  static constexpr const char* past_a_limit = "an id or a count needs more than 32 bits";

  // The memory is four arrays, each with this many bytes a value: slices, names, and the two kinds of scratch.
  static constexpr std::size_t quarter = bytes_per_value / 4;
  static_assert(sizeof(detail::slice) <= quarter && sizeof(detail::short_name) <= quarter &&
                8 * detail::slice_plan::wide_words <= quarter && 4 * detail::slice_plan::narrow_words <= quarter);

  struct in_space {
    std::size_t place;
    bool operator()(const detail::slice& item) const noexcept { return item.timed && item.space == place; }
  };

  std::size_t padding() const noexcept { return (0 - reinterpret_cast<std::uintptr_t>(memory_)) % 8; }
  std::size_t capacity() const noexcept { return size_ < padding() ? 0 : (size_ - padding()) / bytes_per_value; }
  void* array(std::size_t which) const noexcept {
    return static_cast<char*>(memory_) + padding() + which * quarter * capacity();
  }
  detail::slice* slices() const noexcept { return static_cast<detail::slice*>(array(0)); }
  detail::short_name* names() const noexcept { return static_cast<detail::short_name*>(array(1)); }

  detail::slice_plan plan() const noexcept {
    return {slices(), static_cast<std::size_t>(values_), static_cast<std::uint64_t*>(array(2)),
            static_cast<std::uint32_t*>(array(3))};
  }

  std::size_t place_of(std::uint64_t color) const noexcept {
    std::size_t place = 0;
    while (place < spaces_ && colors_[place] != color) ++place;
    return place;
  }

  std::uint32_t& slot_of(std::uint64_t hash) const noexcept {
    const detail::slice_plan memory = plan();
    return detail::find_slot(memory.narrow, table_size_, hash,
                             [&](std::uint32_t row) { return memory.wide[row] == hash; });
  }

  // After the last range, a sweep may have written over the table.
  detail::slice* find(value_key key) const noexcept {
    const std::uint32_t slot = table_size_ == 0 || saw_end_ || fault_ != nullptr ? 0 : slot_of(key.hash());
    return slot != 0 ? slices() + (slot - 1) : nullptr;
  }

  void* memory_;
  std::size_t size_;
  xla::totals<MostSpaces> totals_;
  std::uint64_t colors_[MostSpaces] = {};  // in the order in which they were met
  std::size_t spaces_ = 0;
  std::uint64_t home_address_ = 0;  // these four are of the latest allocation
  bytes home_size_;
  memory_kind home_kind_ = memory_kind::other;
  std::size_t home_space_ = 0;
  std::uint64_t values_ = 0;
  std::uint64_t steps_ = 0;
  std::uint32_t table_size_ = 0;
  bool saw_end_ = false;
  const char* fault_ = nullptr;
};

}  // namespace xla
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_TIMELINE_HPP
#define HIGHWATER_DETAIL_ANALYSIS_TIMELINE_HPP
// How full a memory space is at each step.

#include <cstdint>
#include <vector>

HIGHWATER_DETAIL_BEGIN

namespace xla {

/// An entry for each step, and one for "after the program". Empty without live ranges.
HIGHWATER_DETAIL_API std::vector<occupancy> timeline(const document& doc, std::uint64_t color);

}  // namespace xla

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_SUMMARY_HPP
#define HIGHWATER_DETAIL_ANALYSIS_SUMMARY_HPP
// How much memory a module needs.

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN

struct tile_summary : private detail::extensible {
  std::uint64_t index = 0;
  bytes size;
};

/// The figures of other formats, and those that the input does not give, are empty.
struct summary : private detail::extensible {
  std::string name;
  std::string file;
  highwater::format format = highwater::format::xla;
  bool damaged = false;
  std::vector<std::string> notes;

  // XLA
  maybe<bytes> device_bytes;  ///< what the runtime must find in the accelerator's main memory
  maybe<xla::backend> backend;
  maybe<std::uint64_t> devices;  ///< partitions times replicas; the figures are for each
  bool verified = false;         ///< whether XLA's printed total confirms the allocations
  maybe<std::uint64_t> steps;
  maybe<std::uint64_t> printed_peak_time;
  std::vector<space_summary> spaces;  ///< ordered by color

  // Poplar
  maybe<bytes> memory_bytes;
  maybe<std::uint64_t> tiles;
  maybe<tile_summary> worst_tile;
  maybe<std::uint64_t> tiles_out_of_memory;
  maybe<bytes> tile_capacity_bytes;
  bool tile_capacity_derived = false;  ///< from a rounded percentage, since the 2017 report does not print it
  maybe<decimal> imbalance;            ///< derived: the worst tile over the mean tile
  maybe<std::uint64_t> cycles;
  maybe<std::uint64_t> clock_hz;
  maybe<std::uint64_t> ops;

  // Out-of-memory messages
  maybe<bytes> requested_bytes;
  maybe<bytes> used_bytes;  ///< what the program needs
  maybe<bytes> capacity_bytes;
  maybe<std::uint64_t> buffers;
  std::vector<std::pair<std::string, maybe<bytes>>> statistics;
  std::vector<std::string> statistic_parents;  ///< for each of those, the one that it is a part of, or nothing
  maybe<bool> failed;                          ///< false for a warning that the run may have survived
  maybe<oom::cause> cause;
  std::string memory;   ///< `hbm`, `vmem`, `smem`, `tile` and so on
  std::string program;  ///< the module's name
  std::string op;       ///< the op, node or kernel that asked
  maybe<std::uint64_t> tile;
  maybe<bytes> in_use_bytes;
  maybe<std::uint64_t> in_use_percent;  ///< of the allocator's pool, from its map
  maybe<bytes> free_bytes;
  maybe<bytes> largest_hole_bytes;
  maybe<bytes> excess_bytes;
  maybe<bytes> estimate_bytes;  ///< what rematerialization expects the program to need
};

HIGHWATER_DETAIL_API summary summarize(const xla::document& doc);
HIGHWATER_DETAIL_API summary summarize(const poplar::document& doc);
HIGHWATER_DETAIL_API summary summarize(const oom::document& doc);
HIGHWATER_DETAIL_API summary summarize(const any_document& doc);

/// The figure that modules are ranked by: `device_bytes`, Poplar's `memory_bytes`, or what a message says was needed.
HIGHWATER_DETAIL_API maybe<bytes> size_of(const summary& item) noexcept;

struct ranked_module : private detail::extensible {
  std::size_t index = 0;  ///< into the list that was ranked
  std::string label;      ///< its name, then `name#2` and so on for smaller ones of that name
};

/// Largest first: dumps and reports, then failures, which know less, then warnings. Reports that give no memory go by
/// their cycles. Equal labels match two runs' modules.
HIGHWATER_DETAIL_API std::vector<ranked_module> rank(const std::vector<summary>& modules);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_POPLAR_BREAKDOWN_HPP
#define HIGHWATER_DETAIL_ANALYSIS_POPLAR_BREAKDOWN_HPP
// What fills a Poplar graph or tile, and where the cycles go.

HIGHWATER_DETAIL_BEGIN

/// Bytes by `category` or by `vertex_type`, or cycles by any of `op`, `phase` and `activity`.
HIGHWATER_DETAIL_API outcome<breakdown> break_down(const poplar::document& doc, const breakdown_options& options = {});

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_POPLAR_ADVICE_HPP
#define HIGHWATER_DETAIL_ANALYSIS_POPLAR_ADVICE_HPP
// Advice on a Poplar report: a tile that overflows, ops on few tiles, and phases that only move data.

HIGHWATER_DETAIL_BEGIN

HIGHWATER_DETAIL_API advice advise(const poplar::document& doc);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_ORIGINS_HPP
#define HIGHWATER_DETAIL_ANALYSIS_ORIGINS_HPP
// Which line of the user's program made a value.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {
class origin_finder;
}

namespace xla {

struct origin : private detail::extensible {
  maybe<frame> source;
  escaped_view op_name;
  std::string argument;            ///< for an argument: the user's name for it, or else `argument 3`
  std::string_view inferred_from;  ///< the instruction that lent its source, if this value's own has none
  metadata_view metadata;          ///< where `source` was found
};

/// Finds origins on demand, and builds the graph only when a value needs it. It remembers what it has found, so it and
/// its copies are for one thread each. It keeps the document alive.
class origins {
 public:
  HIGHWATER_DETAIL_API explicit origins(const document& doc, frame_choice choice = frame_choice::user);
  HIGHWATER_DETAIL_API origins(const origins& other);
  HIGHWATER_DETAIL_API ~origins();

  /// `item` is an entry of the document's `values()`, or a copy of one.
  HIGHWATER_DETAIL_API origin of(const value_entry& item);

  /// The recorded stack, innermost first, with repeats collapsed.
  HIGHWATER_DETAIL_API std::vector<frame> stack(const origin& item);

  /// Whether a source line could not be found because the module text is missing, or lacks its frame.
  HIGHWATER_DETAIL_API bool missed_module_text() const noexcept;

 private:
  std::unique_ptr<detail::origin_finder> finder_;
};

}  // namespace xla
HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_XLA_BREAKDOWN_HPP
#define HIGHWATER_DETAIL_ANALYSIS_XLA_BREAKDOWN_HPP
// What holds the memory of an XLA module, or of an out-of-memory message.

HIGHWATER_DETAIL_BEGIN

/// Every reserved byte is in one row: a live value's, idle space in an argument, output or constant, or slack.
HIGHWATER_DETAIL_API outcome<breakdown> break_down(const xla::document& doc, const breakdown_options& options = {});

/// Adds up to the buffers that the message lists, which is not what the program needed.
HIGHWATER_DETAIL_API outcome<breakdown> break_down(const oom::document& doc, const breakdown_options& options = {});

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_PADDING_ADVICE_HPP
#define HIGHWATER_DETAIL_ANALYSIS_PADDING_ADVICE_HPP
// Advice for an out-of-memory message.

HIGHWATER_DETAIL_BEGIN

/// What to do for its cause, and the findings that its listed buffers support, such as padding.
HIGHWATER_DETAIL_API advice advise(const oom::document& doc);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_STORY_HPP
#define HIGHWATER_DETAIL_ANALYSIS_STORY_HPP
// Everything that a dump says about one value.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN

namespace xla {

struct timed_use : use {
  maybe<std::uint64_t> time;  ///< empty if its instruction is not scheduled
};

/// Points into its document, which it keeps alive.
struct story : private detail::extensible {
  const value_entry* value = nullptr;
  const xla::allocation* allocation = nullptr;
  xla::origin origin;
  std::vector<frame> stack;
  maybe<std::uint64_t> time;  ///< when its instruction runs
  std::vector<position> positions;
  std::optional<std::vector<timed_use>> uses;  ///< in order of time; empty if the dump does not say
  std::vector<const value_entry*> slot_mates;  ///< the others that ever take any of its bytes, in order of time
  std::vector<std::string> notes;
  std::optional<xla::document> document;
};

/// `name` is a value's (`fusion.4`, `while.2{1}`), its id, or an argument's (`state['embed']`).
HIGHWATER_DETAIL_API outcome<story> story_of(const document& doc, std::string_view name,
                                             frame_choice choice = frame_choice::user);

}  // namespace xla

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_XLA_ADVICE_HPP
#define HIGHWATER_DETAIL_ANALYSIS_XLA_ADVICE_HPP
// All the advice for an XLA module.

HIGHWATER_DETAIL_BEGIN

/// Covers the spaces in `device_bytes`, and leaves out what is too small to matter.
HIGHWATER_DETAIL_API advice advise(const xla::document& doc);

/// With a budget, it also applies the remedies one after another, until the plan fits or none helps.
HIGHWATER_DETAIL_API advice advise(const xla::document& doc, const advice_options& options);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_ANY_FORMAT_HPP
#define HIGHWATER_DETAIL_ANALYSIS_ANY_FORMAT_HPP
// Breakdowns and advice for a document of whichever format.

HIGHWATER_DETAIL_BEGIN

HIGHWATER_DETAIL_API outcome<breakdown> break_down(const any_document& doc, const breakdown_options& options = {});
HIGHWATER_DETAIL_API advice advise(const any_document& doc);
/// Only an XLA dump can be held to a budget.
HIGHWATER_DETAIL_API advice advise(const any_document& doc, const advice_options& options);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_PROFILE_HPP
#define HIGHWATER_DETAIL_ANALYSIS_PROFILE_HPP
// Memory as weighted stacks, which is what flame graphs and profilers take.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN

struct stack_entry : private detail::extensible {
  std::string name;
  std::string file;  ///< empty unless this is a frame of the user's program
  std::uint64_t line = 0;
};

struct sample : private detail::extensible {
  std::vector<stack_entry> stack;  ///< outermost first
  std::uint64_t amount = 0;
  std::vector<std::pair<std::string, std::string>> tags;
};

/// The samples add up to the same total as a breakdown with the same options.
struct profile : private detail::extensible {
  std::string name;
  std::string subject;
  highwater::unit unit = highwater::unit::bytes;
  std::vector<sample> samples;
};

/// Without keys, an XLA module gives each value under its recorded stack. Otherwise the stacks are a breakdown's rows.
HIGHWATER_DETAIL_API outcome<profile> profile_of(const any_document& doc, breakdown_options options = {});

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_ANALYZER_HPP
#define HIGHWATER_DETAIL_ANALYSIS_ANALYZER_HPP
// One document, with all that has been worked out about it. Ask it several questions, and the sweep, the graph and
// each value's origin are paid for once. The free functions of the same names start afresh at each call.

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {
class derived;
struct analyzer_internals;
}  // namespace detail

/// For one thread. Several can share a document, and then they share its graph too.
class analyzer {
 public:
  HIGHWATER_DETAIL_API explicit analyzer(any_document doc);
  HIGHWATER_DETAIL_API analyzer(analyzer&& other) noexcept;
  HIGHWATER_DETAIL_API analyzer& operator=(analyzer&& other) noexcept;
  HIGHWATER_DETAIL_API ~analyzer();

  const any_document& document() const noexcept { return doc_; }

  HIGHWATER_DETAIL_API summary summarize();
  HIGHWATER_DETAIL_API outcome<breakdown> break_down(const breakdown_options& options = {});
  HIGHWATER_DETAIL_API outcome<profile> profile_of(const breakdown_options& options = {});
  HIGHWATER_DETAIL_API advice advise(const advice_options& options = {});

  /// Only an XLA dump has these. The timeline is empty for any other, and lasts as long as the analyzer.
  HIGHWATER_DETAIL_API const std::vector<xla::occupancy>& timeline(std::uint64_t color);
  HIGHWATER_DETAIL_API outcome<xla::story> story_of(std::string_view name, frame_choice choice = frame_choice::user);

 private:
  friend struct detail::analyzer_internals;

  any_document doc_;
  std::unique_ptr<detail::derived> dump_;  // null for the other formats, whose analyses are cheap
};

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_BASELINE_HPP
#define HIGHWATER_DETAIL_ANALYSIS_BASELINE_HPP
// Reading a saved `summary --json`, which a repository can commit in place of a dump.

#include <vector>

HIGHWATER_DETAIL_BEGIN

/// Whether this is JSON, and so meant as a baseline and not as a dump.
HIGHWATER_DETAIL_API bool is_baseline(const source& text);

/// The summaries that `write_json` saved, in this version or any earlier one.
HIGHWATER_DETAIL_API outcome<std::vector<summary>> read_baseline(const source& text);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_BUDGET_HPP
#define HIGHWATER_DETAIL_ANALYSIS_BUDGET_HPP
// Holding a module to a budget, or to an earlier run.

#include <cstdint>
#include <string>

HIGHWATER_DETAIL_BEGIN

/// Equal to the limit passes.
struct verdict : private detail::extensible {
  std::string subject;  ///< what was measured, in words
  bytes needed;
  bytes limit;
  bool at_least = false;  ///< the input is unverified or damaged, so the real need can be higher
  maybe<bytes> baseline;  ///< for a check of growth

  bool passed() const noexcept { return needed <= limit; }
};

/// The allowance is the two added together.
struct growth_limit : private detail::extensible {
  decimal percent;
  bytes size;
};

/// Measures `device_bytes`, or one space's `reserved_bytes`, or Poplar's fullest tile. What cannot be measured, such
/// as a space that the module does not have, is an error and never a pass.
HIGHWATER_DETAIL_API outcome<verdict> check_budget(const summary& item, bytes budget, maybe<std::uint64_t> space = {});

/// A baseline that is damaged, or of another format or back end, is an error.
HIGHWATER_DETAIL_API outcome<verdict> check_growth(const summary& before, const summary& after,
                                                   const growth_limit& growth, maybe<std::uint64_t> space = {});

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_CATALOG_HPP
#define HIGHWATER_DETAIL_ANALYSIS_CATALOG_HPP
// All the modules of one run, such as a dump folder or a saved summary, and what was there but could not be read.

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN

/// Calls `task` once for each number below `count`, in any order, and returns when all are done. The library starts
/// no thread, so this is how a caller lends it some. An empty one runs the tasks in turn.
using task_runner = std::function<void(std::size_t count, const std::function<void(std::size_t)>& task)>;

struct catalog_entry : private detail::extensible {
  std::string label;  ///< as `rank` gives it: `jit_step`, `jit_step#2`
  highwater::summary summary;
  std::vector<problem> problems;
  /// Gives the document, which a large folder reads again each time. Empty for a saved summary.
  std::function<outcome<any_document>()> open;
  std::size_t place = 0;  ///< in the order in which the modules were found
  bool newest = false;    ///< true of the latest compile, where there are several of one name
  maybe<bytes> budget;    ///< the capacity in a log that says that this program ran out of memory
};

struct catalog : private detail::extensible {
  std::string path;
  bool is_folder = false;
  std::vector<catalog_entry> modules;  ///< largest first, except that one which a log names comes before all
  std::vector<problem> unreadable;     ///< with what may hold a module, and gave none
  std::vector<std::string> files;      ///< all that belong to a module, read or not
  std::vector<std::string> notes;      ///< what was left out, and which compile is the newest
};

/// A catalog with no documents, such as a baseline's.
HIGHWATER_DETAIL_API catalog catalog_of(std::vector<summary> modules, std::string path = "input");

/// The place in `modules` of a label, or else of the start of a file's name, such as `module_0012`.
HIGHWATER_DETAIL_API outcome<std::size_t> find_module(const catalog& run, std::string_view name);

/// What an answer about the first module must say about the rest: why that is first, and the catalog's own notes.
HIGHWATER_DETAIL_API std::vector<std::string> notes_on_first(const catalog& run);

/// For each module of `after`, the place of the same program in `before`, if it is there. Modules match by name, and
/// then by name without its counters. Several of one name match in order of size, those of one back end first.
HIGHWATER_DETAIL_API std::vector<maybe<std::size_t>> match_modules(const catalog& before, const catalog& after);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_DIFF_HPP
#define HIGHWATER_DETAIL_ANALYSIS_DIFF_HPP
// What changed between two breakdowns.

#include <cstdint>
#include <string>
#include <vector>

HIGHWATER_DETAIL_BEGIN

struct diff_row : private detail::extensible {
  std::string label;
  std::uint64_t old_amount = 0;
  std::uint64_t new_amount = 0;
  std::vector<diff_row> children;  ///< largest change first

  delta change() const noexcept { return {old_amount, new_amount}; }
};

struct difference : private detail::extensible {
  highwater::unit unit = highwater::unit::bytes;
  std::vector<key> by;
  std::uint64_t old_total = 0;
  std::uint64_t new_total = 0;
  std::vector<diff_row> rows;  ///< those that did not change too, last
  std::vector<std::string> notes;

  delta change() const noexcept { return {old_total, new_total}; }
};

/// The keys to compare by when nothing is known about the two sides. Scope and shape survive renumbered
/// instructions, another compiler release, another checkout and lines that moved.
HIGHWATER_DETAIL_API std::vector<key> stable_keys(format kind);

/// Matches rows by label, and source lines across checkouts. The rows' changes add up to that of the total.
HIGHWATER_DETAIL_API outcome<difference> diff(const breakdown& before, const breakdown& after);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_DIFF_MODULES_HPP
#define HIGHWATER_DETAIL_ANALYSIS_DIFF_MODULES_HPP
// What changed between two runs, each of any number of modules.

#include <functional>
#include <string>

HIGHWATER_DETAIL_BEGIN

struct diff_options : private detail::extensible {
  breakdown_options view;   ///< by default, grouped by `stable_keys`
  std::string module_name;  ///< only this one, as `find_module` takes it
  task_runner runner;
  /// Called once for each problem that shows only when a module is opened, such as an HLO text from another run.
  std::function<void(const problem&)> on_problem;
};

/// With several modules on a side, the top rows are the modules, matched as by `match_modules`.
HIGHWATER_DETAIL_API outcome<difference> diff_modules(const catalog& before, const catalog& after,
                                                      const diff_options& options = {});

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_VERIFY_HPP
#define HIGHWATER_DETAIL_ANALYSIS_VERIFY_HPP
// Whether a memory plan or a report is consistent with itself.

#include <vector>

HIGHWATER_DETAIL_BEGIN

/// The document's own problems, and live values that share bytes. O(n log n).
HIGHWATER_DETAIL_API std::vector<problem> verify(const xla::document& doc);

/// The document's own problems, or if it has none, totals that their parts do not add up to.
HIGHWATER_DETAIL_API std::vector<problem> verify(const poplar::document& doc);

/// A message promises nothing that could be checked beyond its syntax.
HIGHWATER_DETAIL_API std::vector<problem> verify(const oom::document& doc);
HIGHWATER_DETAIL_API std::vector<problem> verify(const any_document& doc);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_CHECK_HPP
#define HIGHWATER_DETAIL_ANALYSIS_CHECK_HPP
// The gate: whether the modules of a run are sound, and within their limits. It fails closed, so whatever it could
// not see counts against the run.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

HIGHWATER_DETAIL_BEGIN

struct module_check : private detail::extensible {
  std::string name;
  std::vector<problem> problems;  ///< from `verify`, and whatever else kept it from being checked
  std::vector<verdict> verdicts;
  std::optional<breakdown> culprits;  ///< what holds the memory, for a module over a limit
  std::optional<difference> growth;   ///< or what grew, if the baseline is a dump
  std::vector<std::string> notes;
  std::optional<highwater::advice> advice;  ///< a way to the budget, for a dump that is over it

  bool passed() const {
    return problems.empty() &&
           std::all_of(verdicts.begin(), verdicts.end(), [](const verdict& v) { return v.passed(); });
  }
};

struct check_options : private detail::extensible {
  maybe<bytes> budget;
  std::optional<catalog> baseline;
  growth_limit growth;         ///< over the baseline; by default none
  maybe<std::uint64_t> space;  ///< a color; by default the limits are on `device_bytes`
  std::string module_name;     ///< only this one, as `find_module` takes it
  task_runner runner;
};

/// An entry for each module, and a failed one for each thing that was not seen: a file that could not be read, or
/// the baseline's largest module if the run lacks it. A module that the baseline lacks is held to that largest one.
/// An error means that the request is wrong, as with a baseline from another back end.
HIGHWATER_DETAIL_API outcome<std::vector<module_check>> check_modules(const catalog& run,
                                                                      const check_options& options = {});

/// Whether there is anything, and all of it passed.
HIGHWATER_DETAIL_API bool all_passed(const std::vector<module_check>& modules);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_PROTO_WIRE_HPP
#define HIGHWATER_DETAIL_PROTO_WIRE_HPP
// Protobuf's wire format. A message is a run of fields, each a tag and then a number or a length with its bytes. A
// length is only ever compared with what is left, so none can make a loop long or a read go astray.

#include <cstddef>
#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Seven bits a byte, lowest first.
HIGHWATER_DETAIL_HOT constexpr bool take_varint(cursor& in, std::uint64_t& value) noexcept {
  value = 0;
  const char* at = in.at;
  for (unsigned shift = 0; at != in.end && shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(*at++);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) {
      in.at = at;
      return true;
    }
  }
  return false;
}

struct wire_field {
  std::uint64_t number = 0;
  std::uint64_t value = 0;  // of a varint
  std::string_view bytes;   // of a string, a message or a packed list
  std::string_view whole;   // with its tag
  bool has_length = false;
};

class wire_reader {
 public:
  constexpr explicit wire_reader(std::string_view message) noexcept : in_(message) {}

  // False at the end, and at a field that is not sound.
  HIGHWATER_DETAIL_HOT constexpr bool next(wire_field& field) noexcept {
    cursor in = in_;
    std::uint64_t tag = 0;
    if (!take_varint(in, tag)) return false;
    const std::uint64_t type = tag & 7;
    field.number = tag >> 3;
    field.has_length = type == 2;
    field.value = 0;
    std::uint64_t size = type == 1 ? 8 : type == 5 ? 4 : 0;
    is_bad_tag_ = field.number == 0 || field.number >> 29 != 0 || (type > 2 && type != 5);
    if (is_bad_tag_ || (type == 0 && !take_varint(in, field.value)) || (type == 2 && !take_varint(in, size)) ||
        size > in.size())
      return false;
    field.bytes = {in.at, type == 2 ? static_cast<std::size_t>(size) : 0};
    field.whole = between(in_.at, in.at + size);
    in_.at = end_of(field.whole);
    return true;
  }

  // Once `next` is false: whether that was the end, and if not, where the unsound field starts and why.
  constexpr bool is_done() const noexcept { return in_.empty(); }
  constexpr const char* position() const noexcept { return in_.at; }
  constexpr bool is_bad_tag() const noexcept { return is_bad_tag_; }

 private:
  cursor in_;
  bool is_bad_tag_ = false;
};

// The last field of this number, as protobuf has it. One that is missing reads as zero or empty.
constexpr wire_field field_of(std::string_view message, std::uint64_t number) noexcept {
  wire_field found;
  wire_field field;
  for (wire_reader in(message); in.next(field);) {
    if (field.number == number) found = field;
  }
  return found;
}

}  // namespace detail

namespace proto {

/// A repeated integer field, packed or not, for range-for.
class numbers_view {
 public:
  class iterator {
   public:
    constexpr std::uint64_t operator*() const noexcept { return value_; }
    constexpr bool operator!=(const iterator& other) const noexcept { return is_done_ != other.is_done_; }

    constexpr iterator& operator++() noexcept {
      while (!detail::take_varint(packed_, value_)) {
        detail::wire_field field;
        is_done_ = !fields_.next(field);
        if (is_done_) break;
        if (field.number != number_) continue;
        packed_ = detail::cursor(field.bytes);
        value_ = field.value;
        if (!field.has_length) break;
      }
      return *this;
    }

   private:
    friend class numbers_view;
    constexpr iterator(std::string_view fields, std::uint64_t number) noexcept : fields_(fields), number_(number) {
      ++*this;
    }

    detail::wire_reader fields_;
    detail::cursor packed_{nullptr, nullptr};
    std::uint64_t number_;
    std::uint64_t value_ = 0;
    bool is_done_ = false;
  };

  constexpr numbers_view() noexcept = default;
  /// The fields of this number in a serialized message.
  constexpr numbers_view(std::string_view message, std::uint64_t number) noexcept : fields_(message), number_(number) {}

  constexpr iterator begin() const noexcept { return {fields_, number_}; }
  constexpr iterator end() const noexcept { return {{}, number_}; }
  constexpr bool empty() const noexcept { return !(begin() != end()); }
  constexpr std::string_view raw() const noexcept { return fields_; }

 private:
  std::string_view fields_;
  std::uint64_t number_ = 0;
};

}  // namespace proto
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_PROTO_RECORDS_HPP
#define HIGHWATER_DETAIL_PROTO_RECORDS_HPP
// The records of XLA's binary protos. A proto has no lines, so each record's `line` is 0.

#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// clang-format off
inline constexpr literal proto_element_types[] = {
    "", "pred", "s8", "s16", "s32", "s64", "u8", "u16", "u32", "u64", "f16", "f32", "f64", "tuple", "opaque", "c64",
    "bf16", "token", "c128", "f8e5m2", "f8e4m3fn", "s4", "u4", "f8e4m3b11fnuz", "f8e5m2fnuz", "f8e4m3fnuz", "s2", "u2",
    "f8e4m3", "f8e3m4", "s1", "u1", "f4e2m1fn", "f8e8m0fnu", "buffer", "f6e3m2fn", "f6e2m3fn"};
// clang-format on

constexpr std::string_view proto_element_type(std::uint64_t code) noexcept {
  return proto_element_types[code < sizeof proto_element_types / sizeof(literal) ? code : 0].view();
}

}  // namespace detail

namespace proto {

/// Each computation is a section of its own, so `flow::skip_section` on one passes over its instructions.
enum class section { module, computation, assignment };

/// What a run of bytes holds.
enum class content {
  other,
  hlo_proto,   ///< a module with its buffer assignment
  module,      ///< a bare `HloModuleProto`
  assignment,  ///< a bare `BufferAssignmentProto`
  profile,     ///< an `.xplane.pb`
};

/// A lazy view of a `ShapeProto`.
class shape_view {
 public:
  constexpr shape_view() noexcept = default;
  constexpr explicit shape_view(std::string_view message) noexcept : message_(message) {}

  constexpr std::string_view raw() const noexcept { return message_; }
  /// `f32`, `tuple` and so on. Empty for a type that this version does not know.
  constexpr std::string_view element_type() const noexcept {
    return detail::proto_element_type(detail::field_of(message_, 2).value);
  }
  constexpr numbers_view dimensions() const noexcept { return {message_, 3}; }

 private:
  std::string_view message_;
};

/// Comes before the other records of each program. A profile has many, and anything else has one.
struct program : record {
  std::string_view name;   ///< its module's
  std::string_view bytes;  ///< all of it, which `parse` takes too
  bool has_module = false;
  bool has_assignment = false;
};

/// The module's own fields.
struct header : record {
  std::string_view name;
  std::uint64_t entry_id = 0;  ///< of the entry computation

  maybe<std::uint64_t> replicas;
  maybe<std::uint64_t> partitions;
};

/// Comes before its instructions.
struct computation : record {
  std::uint64_t id = 0;
  std::string_view name;
  std::uint64_t root_id = 0;
  bool is_fusion = false;
};

/// Ids take 64 bits, and cannot index an array.
struct instruction : record {
  std::uint64_t id = 0;
  std::string_view name;
  std::string_view opcode;
  proto::shape_view shape;
  numbers_view operand_ids;
  numbers_view called_ids;  ///< of computations. A `while` has its body first.
  numbers_view dimensions;
  std::uint64_t parameter_number = 0;
  std::uint64_t tuple_index = 0;
  std::string_view fusion_kind;
  std::string_view custom_call_target;
  std::string_view backend_config;
  maybe<std::string_view> sharding;  ///< a serialized `OpSharding`
  std::string_view op_type;
  std::string_view op_name;
  std::string_view source_file;
  std::uint64_t source_line = 0;
  std::uint64_t stack_frame_id = 0;  ///< 0 for none
};

/// The order in which one computation runs.
struct sequence : record {
  std::uint64_t computation_id = 0;
  numbers_view instruction_ids;
};

/// A donated argument, and the output that takes its place.
struct donation : record {
  numbers_view output_index;
  std::uint64_t parameter = 0;
  numbers_view parameter_index;
};

/// The rows of the stack frame tables. Their ids count from 1.
struct file_name : record {
  std::uint64_t id = 0;
  std::string_view name;
};

struct function_name : record {
  std::uint64_t id = 0;
  std::string_view name;
};

struct file_location : record {
  std::uint64_t id = 0;
  std::uint64_t file_name_id = 0;
  std::uint64_t function_name_id = 0;
  std::uint64_t source_line = 0;
};

struct stack_frame : record {
  std::uint64_t id = 0;
  std::uint64_t file_location_id = 0;
  std::uint64_t parent_frame_id = 0;  ///< 0 for none
};

/// A part of an instruction's result. Old releases name the instruction, and later ones give its id.
struct location {
  std::uint64_t instruction_id = 0;
  std::string_view instruction_name;
  numbers_view index;
};

/// What a text dump calls a value. The `xla::value` of the same id gives its slice, and has no name or shape.
struct logical_buffer : record {
  std::uint64_t id = 0;
  highwater::bytes size;
  std::uint64_t color = 0;
  location defined_at;
};

/// Another value that must share this one's slice, as the stages of a loop's state do.
struct buffer_alias : record {
  std::uint64_t id = 0;
  location other;
};

enum class heap_action { allocate, release, share };

/// One step of XLA's own simulation of an arena. It gives an order, and no times.
struct heap_event : record {
  std::uint64_t trace = 0;  ///< which simulation, from 0
  bool whole_module = false;
  heap_action action = heap_action::allocate;
  std::uint64_t buffer_id = 0;
};

/// For a generic callback: `using handles = proto::all_records;`. Later versions can add to it. An `xla::total` comes
/// only where the bytes show that no allocation is missing, which those of a bare assignment cannot.
using all_records =
    records<program, header, computation, instruction, sequence, donation, file_name, function_name, file_location,
            stack_frame, logical_buffer, buffer_alias, xla::allocation, xla::value, xla::total, heap_event, diagnostic>;

}  // namespace proto
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_PROTO_MESSAGES_HPP
#define HIGHWATER_DETAIL_PROTO_MESSAGES_HPP
// Goes through the fields of a message, and reports the byte at which one is not sound.

#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// What the readers of all kinds of message share.
template <class Out>
struct message_walker {
  std::string_view input;
  Out& out;

  // Calls `visit` with each field. Nothing after an unsound one can be trusted, so that ends the parse.
  template <class Visit>
  HIGHWATER_DETAIL_HOT constexpr bool each(std::string_view message, Visit visit) const {
    wire_reader in(message);
    wire_field field;
    while (!out.state().halted && in.next(field)) visit(field);
    if (!in.is_done() && !out.state().halted) refuse(in, message.size() == input.size());
    return !out.state().halted;
  }

  constexpr void fail(error_code code, const char* expected, const char* at) const {
    out.error(code, expected, static_cast<std::uint64_t>(at - input.data()) + 1);
    out.state().halted = true;
  }

  template <class Record>
  HIGHWATER_DETAIL_HOT constexpr void emit(Record& item) const {
    if (!out.state().halted) out.emit(item);
  }

 private:
  HIGHWATER_DETAIL_COLD constexpr void refuse(const wire_reader& in, bool is_outermost) const {
    if (in.is_bad_tag()) return fail(error_code::malformed_line, "the tag of a field", in.position());
    fail(is_outermost ? error_code::truncated : error_code::malformed_line,
         is_outermost ? "the rest of the field that starts here" : "a field that ends within its message",
         in.position());
  }
};

// Widens a list to take in one more of its fields, so that reading it need not pass the rest of the message.
constexpr void add_field(proto::numbers_view& list, const wire_field& field) noexcept {
  list = {list.raw().empty() ? field.whole : between(list.raw().data(), end_of(field.whole)), field.number};
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_PROTO_ASSIGNMENT_READER_HPP
#define HIGHWATER_DETAIL_PROTO_ASSIGNMENT_READER_HPP
// Reads a `BufferAssignmentProto`. The numbers are those of its fields.

#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

template <class Out>
class proto_assignment_reader {
 public:
  constexpr explicit proto_assignment_reader(message_walker<Out> walker) noexcept : walk_(walker) {}

  // Inside an `HloProto` the assignment has a length, which shows that it is whole.
  constexpr void read(std::string_view message, bool is_whole) {
    Out& out = walk_.out;
    out.enter(proto::section::assignment);
    walk_.each(message, [&](const wire_field& field) {
      if (field.number == 1 && out.template wants<proto::logical_buffer>()) read_buffer(field.bytes);
      if (field.number == 2 && out.template wants<proto::buffer_alias>()) read_alias(field.bytes);
      if (field.number == 3 && out.template wants<xla::allocation, xla::value, xla::total>()) read_allocation(field);
      if (field.number == 4 && out.template wants<proto::heap_event>()) read_trace(field.bytes);
    });
    xla::total sum;
    sum.size = sum_;
    if (is_whole) walk_.emit(sum);
  }

 private:
  constexpr proto::location read_location(std::string_view message) const {
    proto::location place;
    walk_.each(message, [&place](const wire_field& field) {
      if (field.number == 2) place.instruction_name = field.bytes;
      if (field.number == 3) add_field(place.index, field);
      if (field.number == 4) place.instruction_id = field.value;
    });
    return place;
  }

  constexpr void read_buffer(std::string_view message) const {
    proto::logical_buffer item;
    walk_.each(message, [&](const wire_field& field) {
      if (field.number == 1) item.id = field.value;
      if (field.number == 2) item.size = bytes{field.value};
      if (field.number == 3) item.defined_at = read_location(field.bytes);
      if (field.number == 4) item.color = field.value;
    });
    walk_.emit(item);
  }

  constexpr void read_alias(std::string_view message) const {
    proto::buffer_alias item;
    walk_.each(message, [&](const wire_field& field) {
      if (field.number == 1) item.id = field.value;
      if (field.number == 2) item.other = read_location(field.bytes);
    });
    walk_.emit(item);
  }

  constexpr void read_allocation(const wire_field& whole) {
    xla::allocation item;
    std::uint64_t number = 0;
    bool is_parameter = false;
    const bool is_sound = walk_.each(whole.bytes, [&](const wire_field& field) {
      if (field.number == 1) item.index = field.value;
      if (field.number == 2) item.size = bytes{field.value};
      if (field.number == 3) item.is_thread_local = field.value != 0;
      if (field.number == 5) is_parameter = field.value != 0;
      if (field.number == 6) number = field.value;
      if (field.number == 7) item.maybe_live_out = field.value != 0;
      if (field.number == 8) item.color = field.value;
      if (field.number == 12) item.constant = field.value != 0;
    });
    if (!is_sound) return;
    if (item.index != allocations_++)
      return walk_.fail(error_code::out_of_order, "allocations that count up from 0", whole.whole.data());
    if (!checked_add(sum_, item.size) || item.size.count() >> 63 != 0)
      return walk_.fail(error_code::number_too_large, "sizes that are not negative, and whose sum fits 64 bits",
                        whole.whole.data());
    sum_ += item.size;
    if (is_parameter) item.parameter = number;
    item.temp = !item.is_thread_local && !is_parameter && !item.maybe_live_out && !item.constant;
    walk_.emit(item);
    if (!walk_.out.template wants<xla::value>()) return;
    walk_.each(whole.bytes, [&](const wire_field& field) {
      if (field.number == 9) read_slice(field.bytes, item);
    });
  }

  constexpr void read_slice(std::string_view message, const xla::allocation& home) const {
    xla::value item;
    item.allocation = home.index;
    item.color = home.color;
    walk_.each(message, [&item](const wire_field& field) {
      if (field.number == 1) item.id = field.value;
      if (field.number == 2) item.offset = bytes{field.value};
      if (field.number == 3) item.size = bytes{field.value};
    });
    walk_.emit(item);
  }

  constexpr void read_trace(std::string_view message) {
    proto::heap_event first;
    first.trace = traces_++;
    first.whole_module = field_of(message, 2).value != 0;
    walk_.each(message, [&](const wire_field& event) {
      if (event.number != 1) return;
      proto::heap_event item = first;
      std::uint64_t action = 0;
      walk_.each(event.bytes, [&](const wire_field& field) {
        if (field.number == 1) action = field.value;
        if (field.number == 2) item.buffer_id = field.value;
      });
      item.action = static_cast<proto::heap_action>(smaller<std::uint64_t>(action, 2));
      if (action <= 2) walk_.emit(item);
    });
  }

  message_walker<Out> walk_;
  bytes sum_;
  std::uint64_t allocations_ = 0;
  std::uint64_t traces_ = 0;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_PROTO_MODULE_READER_HPP
#define HIGHWATER_DETAIL_PROTO_MODULE_READER_HPP
// Reads an `HloModuleProto`. The numbers are those of its fields.

#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

template <class Out>
class proto_module_reader {
 public:
  constexpr explicit proto_module_reader(message_walker<Out> walker) noexcept : walk_(walker) {}

  constexpr void read(std::string_view message) const {
    Out& out = walk_.out;
    out.enter(proto::section::module);
    if (out.template wants<proto::header>()) read_header(message);
    if (out.template wants<proto::computation, proto::instruction>()) {
      walk_.each(message, [this](const wire_field& field) {
        if (field.number == 3) read_computation(field.bytes);
      });
      out.enter(proto::section::module);
    }
    const bool wants_frames =
        out.template wants<proto::file_name, proto::function_name, proto::file_location, proto::stack_frame>();
    if (!wants_frames && !out.template wants<proto::sequence, proto::donation>()) return;
    walk_.each(message, [&](const wire_field& field) {
      if (field.number == 7 && out.template wants<proto::sequence>()) read_schedule(field.bytes);
      if (field.number == 8 && out.template wants<proto::donation>()) read_donations(field.bytes);
      if (field.number == 17 && wants_frames) read_frames(field.bytes);
    });
  }

 private:
  constexpr void read_header(std::string_view message) const {
    proto::header item;
    walk_.each(message, [&item](const wire_field& field) {
      if (field.number == 1) item.name = field.bytes;
      if (field.number == 6) item.entry_id = field.value;
      if (field.number == 15 && field_of(field.bytes, 1).value != 0) {  // the device assignment
        item.replicas = field_of(field.bytes, 1).value;
        item.partitions = field_of(field.bytes, 2).value;
      }
    });
    walk_.emit(item);
  }

  constexpr void read_computation(std::string_view message) const {
    proto::computation item;
    walk_.each(message, [&item](const wire_field& field) {
      if (field.number == 1) item.name = field.bytes;
      if (field.number == 5) item.id = field.value;
      if (field.number == 6) item.root_id = field.value;
      if (field.number == 7) item.is_fusion = field.value != 0;
    });
    walk_.out.enter(proto::section::computation);
    walk_.emit(item);
    if (!walk_.out.template wants<proto::instruction>()) return;
    walk_.each(message, [this](const wire_field& field) {
      if (field.number == 2) read_instruction(field.bytes);
    });
  }

  constexpr void read_instruction(std::string_view message) const {
    proto::instruction item;
    walk_.each(message, [&](const wire_field& field) {
      switch (field.number) {
        case 1: item.name = field.bytes; break;
        case 2: item.opcode = field.bytes; break;
        case 3: item.shape = proto::shape_view(field.bytes); break;
        case 7: read_metadata(field.bytes, item); break;
        case 9: item.parameter_number = field.value; break;
        case 11: item.fusion_kind = field.bytes; break;
        case 13: item.tuple_index = field.value; break;
        case 14: add_field(item.dimensions, field); break;
        case 28: item.custom_call_target = field.bytes; break;
        case 35: item.id = field.value; break;
        case 36: add_field(item.operand_ids, field); break;
        case 38: add_field(item.called_ids, field); break;
        case 40: item.sharding = field.bytes; break;
        case 43: item.backend_config = field.bytes; break;
        default: break;
      }
    });
    walk_.emit(item);
  }

  constexpr void read_metadata(std::string_view message, proto::instruction& item) const {
    walk_.each(message, [&item](const wire_field& field) {
      if (field.number == 1) item.op_type = field.bytes;
      if (field.number == 2) item.op_name = field.bytes;
      if (field.number == 3) item.source_file = field.bytes;
      if (field.number == 4) item.source_line = field.value;
      if (field.number == 15) item.stack_frame_id = field.value;
    });
  }

  // A map from a computation's id to a message with its instructions' ids.
  constexpr void read_schedule(std::string_view message) const {
    walk_.each(message, [this](const wire_field& entry) {
      if (entry.number != 1) return;
      proto::sequence item;
      walk_.each(entry.bytes, [&](const wire_field& field) {
        if (field.number == 1) item.computation_id = field.value;
        if (field.number == 2) item.instruction_ids = {field.bytes, 1};
      });
      walk_.emit(item);
    });
  }

  constexpr void read_donations(std::string_view message) const {
    walk_.each(message, [this](const wire_field& entry) {
      if (entry.number != 1) return;
      proto::donation item;
      walk_.each(entry.bytes, [&item](const wire_field& field) {
        if (field.number == 1) add_field(item.output_index, field);
        if (field.number == 2) item.parameter = field.value;
        if (field.number == 3) add_field(item.parameter_index, field);
      });
      walk_.emit(item);
    });
  }

  constexpr void read_frames(std::string_view message) const {
    std::uint64_t rows[5] = {};
    walk_.each(message, [&](const wire_field& row) {
      if (row.number > 4) return;
      const std::uint64_t id = ++rows[row.number];
      std::uint64_t numbers[4] = {};
      if (row.number > 2) {
        walk_.each(row.bytes, [&numbers](const wire_field& field) {
          if (field.number < 4) numbers[field.number] = field.value;
        });
      }
      proto::file_name file{{}, id, row.bytes};
      proto::function_name function{{}, id, row.bytes};
      proto::file_location place{{}, id, numbers[1], numbers[2], numbers[3]};
      proto::stack_frame frame{{}, id, numbers[1], numbers[2]};
      if (row.number == 1) walk_.emit(file);
      if (row.number == 2) walk_.emit(function);
      if (row.number == 3) walk_.emit(place);
      if (row.number == 4) walk_.emit(frame);
    });
  }

  message_walker<Out> walk_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_PROTO_PARSE_HPP
#define HIGHWATER_DETAIL_PROTO_PARSE_HPP
// Parsing XLA's binary protos, and the profiles that hold them, with no protobuf library.

#include <cstdint>
#include <string_view>
#include <type_traits>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A module opens with its name and its entry's name, fields 1 and 2. Text can open with a newline, which is the tag of
// field 1, but it does not go on with the control character that is the tag of field 2.
constexpr bool starts_like_a_module(cursor in) noexcept {
  std::uint64_t size = 0;
  return in.skip('\x0A') && take_varint(in, size) && size < in.size() && in.at[size] == '\x12';
}

template <class Out>
class proto_reader {
 public:
  constexpr proto_reader(std::string_view input, Out& out) noexcept : walk_{input, out} {}

  constexpr void read(proto::content kind) const {
    const std::string_view input = walk_.input;
    switch (kind) {
      case proto::content::hlo_proto: return read_hlo_proto(input);
      case proto::content::module: return read_program(input, input, nothing);
      case proto::content::assignment: return read_program(input, nothing, input);
      case proto::content::profile: return read_profile(input);
      case proto::content::other: break;
    }
    walk_.fail(input.empty() ? error_code::empty_input : error_code::wrong_format, "one of XLA's protos, or a profile",
               input.data());
  }

 private:
  using part = maybe<std::string_view>;

  constexpr void read_hlo_proto(std::string_view message) const {
    part module_part;
    part assignment;
    const bool is_sound = walk_.each(message, [&](const wire_field& field) {
      if (field.number == 1 && field.has_length) module_part = field.bytes;
      if (field.number == 3 && !field.bytes.empty()) assignment = field.bytes;
    });
    if (is_sound) read_program(message, module_part, assignment);
  }

  constexpr void read_program(std::string_view whole, part module_part, part assignment) const {
    proto::program item;
    item.bytes = whole;
    item.has_module = module_part.has_value();
    item.has_assignment = assignment.has_value();
    if (wire_field first; module_part && wire_reader(*module_part).next(first) && first.number == 1)
      item.name = first.bytes;
    walk_.out.enter(module_part ? proto::section::module : proto::section::assignment);
    walk_.emit(item);
    if (module_part) proto_module_reader<Out>(walk_).read(*module_part);
    const bool is_wanted = walk_.out.template wants<proto::logical_buffer, proto::buffer_alias, proto::heap_event,
                                                    xla::allocation, xla::value, xla::total>();
    if (assignment && (is_wanted || Out::is_steered))
      proto_assignment_reader<Out>(walk_).read(*assignment, module_part.has_value());
  }

  // The programs are in one plane. All the others, which hold the trace's events, are passed by their lengths.
  constexpr void read_profile(std::string_view message) const {
    walk_.each(message, [this](const wire_field& plane) {
      if (plane.number != 1 || !is_metadata_plane(plane.bytes)) return;
      maybe_number stat_id;
      walk_.each(plane.bytes, [&stat_id](const wire_field& entry) {
        const std::string_view stat = entry.number == 5 ? field_of(entry.bytes, 2).bytes : std::string_view();
        if (cursor(field_of(stat, 2).bytes).is("Hlo Proto")) stat_id = field_of(entry.bytes, 1).value;
      });
      walk_.each(plane.bytes, [&](const wire_field& entry) {
        if (entry.number == 4 && stat_id) read_event_metadata(entry.bytes, *stat_id);
      });
    });
  }

  // Its name comes before its lines of events, so those are never touched.
  static constexpr bool is_metadata_plane(std::string_view plane) noexcept {
    wire_field field;
    for (wire_reader in(plane); in.next(field) && field.number <= 2;) {
      if (field.number == 2) return cursor(field.bytes).is("/host:metadata");
    }
    return false;
  }

  constexpr void read_event_metadata(std::string_view entry, std::uint64_t stat_id) const {
    std::string_view metadata;
    walk_.each(entry, [&metadata](const wire_field& field) {
      if (field.number == 2) metadata = field.bytes;
    });
    walk_.each(metadata, [&](const wire_field& stat) {
      std::uint64_t id = 0;
      std::string_view value;
      if (stat.number != 5) return;
      walk_.each(stat.bytes, [&](const wire_field& field) {
        if (field.number == 1) id = field.value;
        if (field.number == 6) value = field.bytes;
      });
      if (id == stat_id && !value.empty()) read_hlo_proto(value);
    });
  }

  message_walker<Out> walk_;
};

}  // namespace detail

namespace proto {

/// Tells by the first few hundred bytes, since protos have no magic number. All four kinds open with field 1, and
/// differ in the fields inside it.
constexpr content identify(std::string_view head) noexcept {
  detail::cursor in(head);
  const bool may_be_module = detail::starts_like_a_module(in);
  std::uint64_t number = 0;
  if (!in.skip('\x0A') || !detail::take_varint(in, number)) return content::other;
  if (may_be_module && !detail::is_blank(in.front())) return content::module;
  if (detail::starts_like_a_module(in)) return content::hlo_proto;
  // A plane and a logical buffer both start with an id, unless that is 0. Then comes a name, or a size or a place.
  if (in.skip('\x08') && !detail::take_varint(in, number)) return content::other;
  if (in.skip('\x12')) return content::profile;
  return in.skip('\x10') || in.skip('\x1A') ? content::assignment : content::other;
}

/// Calls each callback with the records of its parameter's type. What no callback wants is passed by its length, and
/// unknown fields are too. The first error ends the parse. Its `line` is 1, and its `column` is the byte's, from 1.
template <class... Handlers>
constexpr result parse(borrowed_text input,
                       Handlers&&... handlers) noexcept(detail::never_throws<all_records, Handlers...>) {
  detail::progress state;
  detail::dispatcher<all_records, std::remove_reference_t<Handlers>...> out(state, handlers...);
  detail::proto_reader(input.view(), out).read(identify(input.view()));
  return state.outcome;
}

}  // namespace proto
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_CORE_HPP
#define HIGHWATER_DETAIL_CORE_HPP
// The parsers, the lazy views and the units: no heap, exceptions, RTTI, I/O, floating point or recursion.

#endif

#ifndef HIGHWATER_DETAIL_FILES_READ_FILE_HPP
#define HIGHWATER_DETAIL_FILES_READ_FILE_HPP
// Reading or mapping one file.

#include <string>

HIGHWATER_DETAIL_BEGIN

struct read_options : private detail::extensible {
  /// Map large files, which is several times faster than reading them. If a mapped file is cut short while it is
  /// in use, the process gets SIGBUS, and if it is rewritten, the text changes under the document. So choose this only
  /// for files that nobody is writing, or else handle the signal and ask `changed_file` when you are done.
  bool map = false;
  /// Also load a dump's HLO text, which source lines can need and a summary does not.
  bool module_text = true;
};

/// `-` is standard input.
HIGHWATER_DETAIL_API outcome<source> read_file(const std::string& path, const read_options& options = {});

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_FILES_FIND_FILES_HPP
#define HIGHWATER_DETAIL_FILES_FIND_FILES_HPP
// From a path to the files of each module, by their names.

#include <optional>
#include <string>
#include <vector>

HIGHWATER_DETAIL_BEGIN

/// Files that are read together: the siblings of a dump, or a single file of any kind.
struct file_group : private detail::extensible {
  std::vector<std::string> paths;
  std::string module_text;   ///< where the HLO text would be
  bool incidental = false;   ///< only met in a folder, so it is no error if it holds nothing of ours
  std::string usage_report;  ///< XLA's memory usage report, if there is one
  /// Why what may be a module cannot be read, as with a locked folder or a packed file. `read_modules` returns it.
  std::optional<problem> obstacle;
};

/// Lists what to read for a file, a folder searched in depth, or `-`. The groups can be read in parallel.
HIGHWATER_DETAIL_API outcome<std::vector<file_group>> find_files(const std::string& path);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_FILES_READ_MODULES_HPP
#define HIGHWATER_DETAIL_FILES_READ_MODULES_HPP
// From files to modules, with the siblings of a split dump joined.

#include <string>
#include <vector>

HIGHWATER_DETAIL_BEGIN

/// The modules in a group's files: one for a dump, any number for a log, none for an incidental file.
HIGHWATER_DETAIL_API outcome<std::vector<module_source>> read_modules(const file_group& group,
                                                                      const read_options& options = {});

/// Every module at a path, all in memory at once. A file that cannot be read fails the whole call; to carry on
/// past one, or to go through a large folder, use `read_catalog`.
HIGHWATER_DETAIL_API outcome<std::vector<module_source>> read_modules(const std::string& path,
                                                                      const read_options& options = {});

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_FILES_READ_CATALOG_HPP
#define HIGHWATER_DETAIL_FILES_READ_CATALOG_HPP
// From a path to the ranked list of its modules, carrying on past whatever cannot be read.

#include <string>

HIGHWATER_DETAIL_BEGIN

struct catalog_options : private detail::extensible {
  read_options reading;
  bool saved_summary = false;  ///< also take a saved `summary --json`, as a baseline can be
  task_runner runner;
};

/// Every module in a file, a folder searched in depth, or `-`. It is an error only if there is none that can be used.
HIGHWATER_DETAIL_API outcome<catalog> read_catalog(const std::string& path, const catalog_options& options = {});

/// Whether writing to `path` would destroy one of the files that the catalog was read from, under any of its names.
HIGHWATER_DETAIL_API bool would_overwrite(const std::string& path, const catalog& run);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_FILES_READ_DOCUMENT_HPP
#define HIGHWATER_DETAIL_FILES_READ_DOCUMENT_HPP
// From a path to a document, in one call.

#include <string>

HIGHWATER_DETAIL_BEGIN

/// The module at a path that `rank` would put first, as the command takes it. It can still have `problems()`. If
/// other files could not be read, its notes say so.
HIGHWATER_DETAIL_API outcome<any_document> read_document(const std::string& path, const read_options& options = {});

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_SINK_HPP
#define HIGHWATER_DETAIL_OUTPUT_SINK_HPP
// Where output goes.

#include <functional>
#include <string>
#include <string_view>

HIGHWATER_DETAIL_BEGIN

/// Takes the next piece of output, and returns whether it could. Every `write_` function returns false if its
/// sink did, and calls it no more after that.
using sink = std::function<bool(std::string_view)>;

/// A sink that appends to a string, which must outlive it.
HIGHWATER_DETAIL_API sink append_to(std::string& text);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_FILES_WRITE_FILE_HPP
#define HIGHWATER_DETAIL_FILES_WRITE_FILE_HPP
// Writing a file whole or not at all, and otherwise as a shell's `>` would.

#include <functional>
#include <optional>
#include <string>

HIGHWATER_DETAIL_BEGIN

/// Gives `write` a sink for the file, or for standard output if the path is `-`. Returns the problem, if there was
/// one, and then a file that was there is as it was. A file keeps its links, owner and permissions, a read-only one
/// is refused, and `/dev/stdout` is written where it stands.
[[nodiscard]] HIGHWATER_DETAIL_API std::optional<problem> write_file(const std::string& path,
                                                                     const std::function<bool(const sink&)>& write);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_PRINTABLE_HPP
#define HIGHWATER_DETAIL_OUTPUT_PRINTABLE_HPP
// Making text from a dump safe for a terminal, and fitting it to columns.

#include <string>
#include <string_view>

HIGHWATER_DETAIL_BEGIN

/// Valid UTF-8 with no control characters: they are spelled out, as in `\x1b`.
HIGHWATER_DETAIL_API std::string printable(std::string_view text);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_SCREEN_HPP
#define HIGHWATER_DETAIL_OUTPUT_SCREEN_HPP
// Paragraphs and aligned tables for a terminal. All text passes through `printable` here.

#include <cstddef>

HIGHWATER_DETAIL_BEGIN

struct text_style : private detail::extensible {
  std::size_t width = 0;  ///< in columns; with 0, prose wraps at 100 and no label is cut
  std::size_t top = 12;   ///< rows in a list before the rest are summed; 0 shows every one
  bool color = false;
};

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_ROWS_TEXT_HPP
#define HIGHWATER_DETAIL_OUTPUT_ROWS_TEXT_HPP
// Breakdowns and differences for people: the top rows, and a remainder that makes them add up.

HIGHWATER_DETAIL_BEGIN

HIGHWATER_DETAIL_API bool write_text(const sink& target, const breakdown& item, const text_style& style = {});
HIGHWATER_DETAIL_API bool write_text(const sink& target, const difference& item, const text_style& style = {});

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_ADVICE_TEXT_HPP
#define HIGHWATER_DETAIL_OUTPUT_ADVICE_TEXT_HPP
// Advice and the results of checks, for people.

#include <vector>

HIGHWATER_DETAIL_BEGIN

HIGHWATER_DETAIL_API bool write_text(const sink& target, const advice& all, const text_style& style = {});

/// Every module that failed, and as many of the others as `top` allows.
HIGHWATER_DETAIL_API bool write_text(const sink& target, const std::vector<module_check>& modules,
                                     const text_style& style = {});

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_CSV_HPP
#define HIGHWATER_DETAIL_OUTPUT_CSV_HPP
// A row for each value, phase or buffer, for a spreadsheet.

HIGHWATER_DETAIL_BEGIN

/// Every value of every space, every phase, or every buffer. An empty cell is unknown, and none is a formula.
HIGHWATER_DETAIL_API bool write_csv(const sink& target, analyzer& subject);
HIGHWATER_DETAIL_API bool write_csv(const sink& target, const any_document& doc);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_JSON_HPP
#define HIGHWATER_DETAIL_OUTPUT_JSON_HPP
// Every analysis as JSON. Nothing is cut to the top rows, and what is unknown is null.

#include <vector>

HIGHWATER_DETAIL_BEGIN

/// In the order given. `read_baseline` reads this back.
HIGHWATER_DETAIL_API bool write_json(const sink& target, const std::vector<summary>& modules);

/// The summaries, with notes on what was left out.
HIGHWATER_DETAIL_API bool write_json(const sink& target, const catalog& run);
HIGHWATER_DETAIL_API bool write_json(const sink& target, const std::vector<module_check>& modules);
HIGHWATER_DETAIL_API bool write_json(const sink& target, const breakdown& item);
HIGHWATER_DETAIL_API bool write_json(const sink& target, const difference& item);
HIGHWATER_DETAIL_API bool write_json(const sink& target, const advice& item);
HIGHWATER_DETAIL_API bool write_json(const sink& target, const xla::story& item);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_SUMMARY_TEXT_HPP
#define HIGHWATER_DETAIL_OUTPUT_SUMMARY_TEXT_HPP
// Summaries for people.

#include <vector>

HIGHWATER_DETAIL_BEGIN

HIGHWATER_DETAIL_API bool write_text(const sink& target, const summary& item, const text_style& style = {});

/// A ranking, unless there is just one module.
HIGHWATER_DETAIL_API bool write_text(const sink& target, const std::vector<summary>& modules,
                                     const text_style& style = {});

/// The summaries, with notes on what was left out.
HIGHWATER_DETAIL_API bool write_text(const sink& target, const catalog& run, const text_style& style = {});

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_DETAILS_HPP
#define HIGHWATER_DETAIL_OUTPUT_DETAILS_HPP
// All that a viewer needs to draw a module, as one JSON object, so that it has no analysis of its own to do.

#include <string>
#include <vector>

HIGHWATER_DETAIL_BEGIN

/// The summary, the advice, and for XLA every value and step. It has no `<`, so it can stand in a script element.
/// `more_notes` are about what surrounds the module, such as files that were left out.
HIGHWATER_DETAIL_API bool write_details(const sink& target, analyzer& subject,
                                        const std::vector<std::string>& more_notes = {});
HIGHWATER_DETAIL_API bool write_details(const sink& target, const any_document& doc);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_FOLDED_HPP
#define HIGHWATER_DETAIL_OUTPUT_FOLDED_HPP
// A profile as folded stacks, for flamegraph.pl, speedscope and Perfetto.

HIGHWATER_DETAIL_BEGIN

/// The module is the root of every stack.
HIGHWATER_DETAIL_API bool write_folded(const sink& target, const profile& item);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_MARKDOWN_HPP
#define HIGHWATER_DETAIL_OUTPUT_MARKDOWN_HPP
// A difference as a Markdown table, for a pull request.

HIGHWATER_DETAIL_BEGIN

/// Of the style, only `top` matters.
HIGHWATER_DETAIL_API bool write_markdown(const sink& target, const difference& item, const text_style& style = {});

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_OVERVIEW_HPP
#define HIGHWATER_DETAIL_OUTPUT_OVERVIEW_HPP
// The one screen: the totals, the timeline, the top of the peak and the top advice.

#include <string>
#include <vector>

HIGHWATER_DETAIL_BEGIN

/// `more_notes` come after the module's own.
HIGHWATER_DETAIL_API bool write_overview(const sink& target, analyzer& subject, const text_style& style = {},
                                         const std::vector<std::string>& more_notes = {});
HIGHWATER_DETAIL_API bool write_overview(const sink& target, const any_document& doc, const text_style& style = {},
                                         const std::vector<std::string>& more_notes = {});

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_PERFETTO_HPP
#define HIGHWATER_DETAIL_OUTPUT_PERFETTO_HPP
// A trace in Chrome's JSON format, for Perfetto. One microsecond stands for one step, or for one cycle.

HIGHWATER_DETAIL_BEGIN

/// Whether there is anything to put in a trace: a dump's steps, or a report's phases.
HIGHWATER_DETAIL_API bool has_trace(const any_document& doc);

/// For a dump: the schedule, and for each space its counters, its peak and the values' lifetimes. For a Poplar report:
/// the phases, and how many tiles each keeps busy. For a message: a trace with no events.
HIGHWATER_DETAIL_API bool write_perfetto(const sink& target, analyzer& subject);
HIGHWATER_DETAIL_API bool write_perfetto(const sink& target, const any_document& doc);
HIGHWATER_DETAIL_API bool write_perfetto(const sink& target, const xla::document& doc);
HIGHWATER_DETAIL_API bool write_perfetto(const sink& target, const poplar::document& doc);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_PPROF_HPP
#define HIGHWATER_DETAIL_OUTPUT_PPROF_HPP
// A profile in pprof's format, which speedscope and Perfetto open too. All three take it without gzip.

HIGHWATER_DETAIL_BEGIN

HIGHWATER_DETAIL_API bool write_pprof(const sink& target, const profile& item);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_RECORDS_HPP
#define HIGHWATER_DETAIL_OUTPUT_RECORDS_HPP
// Every visitor record, as JSON Lines.

HIGHWATER_DETAIL_BEGIN

/// One object a line: `record` is the record's name, and the other keys are its fields.
HIGHWATER_DETAIL_API bool write_records(const sink& target, const module_source& input);

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_STORY_TEXT_HPP
#define HIGHWATER_DETAIL_OUTPUT_STORY_TEXT_HPP
// One value's story, for people.

HIGHWATER_DETAIL_BEGIN

HIGHWATER_DETAIL_API bool write_text(const sink& target, const xla::story& item, const text_style& style = {});

HIGHWATER_DETAIL_END

#endif

#ifndef HIGHWATER_DETAIL_HIGHWATER_HPP
#define HIGHWATER_DETAIL_HIGHWATER_HPP
// Everything: the core, and the layers that use the heap. None of it needs exceptions or RTTI, or starts a thread.

#endif

#if !defined(HIGHWATER_SEPARATE_COMPILATION) || defined(HIGHWATER_DETAIL_WANTS_BODIES)

#ifndef HIGHWATER_DETAIL_INPUT_IMPL_ENCODING_HPP
#define HIGHWATER_DETAIL_INPUT_IMPL_ENCODING_HPP
// Getting UTF-8 from what arrives, or saying why that cannot be done.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline constexpr std::uint32_t replacement_character = 0xFFFD;

inline void append_utf8(std::string& out, std::uint32_t code) {
  const int continuations = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::uint32_t leads[] = {0x00, 0xC0, 0xE0, 0xF0};
  out += static_cast<char>(leads[continuations] | code >> (6 * continuations));
  for (int i = continuations - 1; i >= 0; --i) out += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
}

// Takes one character from text that is not empty. A byte that starts none gives the replacement character.
inline std::uint32_t take_utf8(cursor& in) {
  const std::uint32_t lead = static_cast<unsigned char>(*in.at++);
  if (lead < 0x80) return lead;
  const std::size_t continuations = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
  if (lead < 0xC2 || lead > 0xF4 || in.size() < continuations) return replacement_character;
  std::uint32_t code = lead & (0x3FU >> continuations);
  for (std::size_t i = 0; i < continuations; ++i) {
    const std::uint32_t next = static_cast<unsigned char>(in.at[i]);
    if ((next & 0xC0) != 0x80) return replacement_character;
    code = code << 6 | (next & 0x3F);
  }
  constexpr std::uint32_t lowest[] = {0, 0x80, 0x800, 0x10000};
  if (code < lowest[continuations] || code > 0x10FFFF || (code >> 11) == 0x1B) return replacement_character;
  in.at += continuations;
  return code;
}

// Joins a surrogate pair, or else leaves `low` for the caller.
inline maybe<std::uint32_t> join_surrogates(std::uint32_t high, std::uint32_t low) {
  if ((high >> 10) != 0x36 || (low >> 10) != 0x37) return nothing;
  return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

inline std::uint32_t unless_surrogate(std::uint32_t code) {
  return (code >> 11) == 0x1B ? replacement_character : code;
}

// Which byte of each UTF-16 unit is the high one. Without a byte-order mark, ASCII shows it by its zeros.
inline maybe<std::size_t> utf16_high_byte(std::string_view text) {
  if (starts_with(text, "\xFF\xFE")) return 1;
  if (starts_with(text, "\xFE\xFF")) return 0;
  for (const std::size_t high : {std::size_t{0}, std::size_t{1}}) {
    bool ascii = text.size() >= 16;
    for (std::size_t at = 0; ascii && at < 16; at += 2) ascii = text[at + high] == '\0' && text[at + 1 - high] != '\0';
    if (ascii) return high;
  }
  return nothing;
}

inline std::string from_utf16(std::string_view text, std::size_t high) {
  const auto unit = [&](std::size_t at) -> std::uint32_t {
    if (at + 1 >= text.size()) return 0;
    return static_cast<unsigned char>(text[at + high]) * 256U + static_cast<unsigned char>(text[at + 1 - high]);
  };
  std::string out;
  out.reserve(text.size() / 2);
  for (std::size_t at = 0; at + 1 < text.size(); at += 2) {
    const auto pair = join_surrogates(unit(at), unit(at + 2));
    append_utf8(out, pair ? *pair : unless_surrogate(unit(at)));
    if (pair) at += 2;
  }
  return out;
}

// Whether the start of a file rules out that it is text.
inline bool looks_binary(std::string_view head) {
  head = head.substr(0, 1024);
  const auto is_control = [](char c) { return is_blank(c) && c != ' ' && c != '\033' && (c < '\t' || c > '\r'); };
  return !utf16_high_byte(head) && std::count_if(head.begin(), head.end(), is_control) > 2;
}

inline const char* compression_remedy(std::string_view text) {
  if (starts_with(text, "\x1F\x8B")) return "this is gzip data: unpack it with gunzip, or pipe it from zcat";
  if (starts_with(text, "\x28\xB5\x2F\xFD")) return "this is zstd data: unpack it with unzstd";
  if (starts_with(text, "\xFD\x37zXZ")) return "this is xz data: unpack it with unxz";
  if (starts_with(text, "PK\x03\x04")) return "this is a zip archive: unpack it and pass the folder";
  return nullptr;
}

// UTF-8 with no byte-order mark, whose lines end in a newline. Text that is so already is not copied.
inline outcome<source> decode(source input) {
  if (const char* remedy = compression_remedy(input.text()))
    return problem(error_code::unreadable, input.name(), remedy);
  if (const auto high = utf16_high_byte(input.text())) input = source(from_utf16(input.text(), *high), input.name());
  cursor text(input.text());
  text.skip("\xEF\xBB\xBF");
  const std::string_view first_line = cursor(text).take_until('\n');
  if (first_line.size() == text.size() && contains(trimmed(first_line), "\r")) {
    std::string lines(first_line);
    std::replace(lines.begin(), lines.end(), '\r', '\n');
    return source(std::move(lines), input.name());
  }
  return source_editor::slice(std::move(input), text.rest(), 0);
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_IMPL_JSON_HPP
#define HIGHWATER_DETAIL_INPUT_IMPL_JSON_HPP
// Enough of a JSON reader for a saved summary, and for the strings of a log that is kept as JSON.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct json_value {
  enum class type { word, string, array, object };

  type kind = type::word;
  std::string key;   // in its parent object
  std::string text;  // a string's value, or a number or keyword as written
  std::vector<json_value> items;

  const json_value* find(std::string_view name) const {
    for (const json_value& item : items) {
      if (kind == type::object && item.key == name) return &item;
    }
    return nullptr;
  }

  std::string_view text_at(std::string_view name, type wanted) const {
    const json_value* const item = find(name);
    return item != nullptr && item->kind == wanted ? std::string_view(item->text) : std::string_view();
  }

  maybe_number number(std::string_view name) const { return whole_number(text_at(name, type::word)); }
  bool flag(std::string_view name) const { return text_at(name, type::word) == "true"; }
  std::string string(std::string_view name) const { return std::string(text_at(name, type::string)); }
};

inline maybe<std::uint32_t> take_utf16_escape(cursor& in) {
  if (in.size() < 6 || !in.starts_with("\\u")) return nothing;
  std::uint32_t unit = 0;
  for (int i = 2; i < 6; ++i) {
    const std::size_t digit = std::string_view("0123456789abcdef").find(static_cast<char>(in.at[i] | 32));
    if (digit == std::string_view::npos) return nothing;
    unit = unit * 16 + static_cast<std::uint32_t>(digit);
  }
  in.at += 6;
  return unit;
}

// Decodes from after the opening quote to after the closing one. If it returns false, `out` has what could be read.
inline bool take_json_string(cursor& in, std::string& out) {
  while (!in.empty() && *in.at != '"') {
    if (*in.at != '\\') {
      out += *in.at++;
    } else if (const auto unit = take_utf16_escape(in)) {
      cursor ahead = in;
      const auto pair = join_surrogates(*unit, take_utf16_escape(ahead).value_or(0));
      if (pair) in = ahead;
      append_utf8(out, pair ? *pair : unless_surrogate(*unit));
    } else {
      ++in.at;
      const std::size_t which = std::string_view("\"\\/bfnrt").find(in.front());
      if (which == std::string_view::npos) return false;
      out += "\"\\/\b\f\n\r\t"[which];
      ++in.at;
    }
  }
  return in.skip('"');
}

class json_reader {
 public:
  explicit json_reader(std::string_view text) : in_(text) {}

  bool read(json_value& out) { return read_value(out, 0) && in_.trim_front().empty(); }

  // Where reading stopped.
  const char* position() const { return in_.at; }

 private:
  static constexpr std::size_t deepest = 32;

  bool read_value(json_value& out, std::size_t depth) {
    if (in_.trim_front().skip('{')) return read_items(out, json_value::type::object, depth + 1);
    if (in_.skip('[')) return read_items(out, json_value::type::array, depth + 1);
    if (in_.front() == '"') {
      out.kind = json_value::type::string;
      return read_string(out.text);
    }
    while (!is_blank(in_.front()) && !contains(",]}", {in_.at, 1})) out.text += *in_.at++;
    return is_digit(cursor(out.text).back()) || out.text == "true" || out.text == "false" || out.text == "null";
  }

  bool read_items(json_value& out, json_value::type kind, std::size_t depth) {
    const bool keyed = kind == json_value::type::object;
    const char closing = keyed ? '}' : ']';
    out.kind = kind;
    if (depth > deepest) return false;
    if (in_.trim_front().skip(closing)) return true;
    do {
      json_value& item = out.items.emplace_back();
      if (keyed && !(read_string(item.key) && in_.trim_front().skip(':'))) return false;
      if (!read_value(item, depth)) return false;
    } while (in_.trim_front().skip(','));
    return in_.skip(closing);
  }

  bool read_string(std::string& out) { return in_.trim_front().skip('"') && take_json_string(in_, out); }

  cursor in_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_IMPL_LIMITS_HPP
#define HIGHWATER_DETAIL_INPUT_IMPL_LIMITS_HPP
// What documents refuse, far above anything real. The parsers alone have no limits: they use no memory.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline constexpr bytes largest_input{sizeof(std::size_t) < 8 ? 1ULL << 30 : 4ULL << 30};
inline constexpr std::size_t longest_line = std::size_t{64} << 20;
inline constexpr std::size_t most_rows = 20'000'000;          // of any one kind
inline constexpr std::size_t most_mentions = 10 * most_rows;  // positions and uses; past it, uses are unknown
inline constexpr std::size_t most_modules = 20'000;           // in one text
inline constexpr std::size_t deepest_tuple = 64;
inline constexpr std::size_t most_problems = 50;

inline problem input_too_large(std::string name) {
  return {error_code::limit_exceeded, std::move(name), join("the input is larger than the limit of ", largest_input)};
}

inline problem too_many_modules(std::string name) {
  return {error_code::limit_exceeded, std::move(name), join("more modules than the limit of ", grouped(most_modules))};
}

// Jumps a whole limit ahead and looks back for a newline, so that sound text is hardly touched.
inline std::optional<problem> check_size_limits(const source& input) {
  const std::string_view text = input.text();
  if (bytes{text.size()} > largest_input) return input_too_large(input.name());
  for (std::size_t start = 0; text.size() - start > longest_line;) {
    const std::size_t newline = text.substr(start, longest_line + 1).rfind('\n');
    if (newline == std::string_view::npos) {
      const auto line = static_cast<std::uint64_t>(std::count(text.data(), text.data() + start, '\n')) + 1;
      return input.locate(error_code::limit_exceeded, line, 1,
                          join("the line is longer than the limit of ", bytes{longest_line}));
    }
    start += newline + 1;
  }
  return std::nullopt;
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_IMPL_ANCHORS_HPP
#define HIGHWATER_DETAIL_INPUT_IMPL_ANCHORS_HPP
// The lines by which a format is recognised in a log.

#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class content { dump, module_text, usage_report, dumped_file, poplar, oom };

enum class placement {
  starts_line,
  fills_line,
  starts_entry,  // of a list of buffers, with the number that goes with it

  anywhere,  // its own parser looks for it after any lead-in
};

struct anchor {
  literal text;
  content opens;
  placement place;

  constexpr std::string_view phrase() const { return text.view(); }

  // Poplar's and the out-of-memory parsers go by words alone.
  bool needs_indentation() const { return opens != content::poplar && opens != content::oom; }
};

inline constexpr anchor anchors[] = {
    {"BufferAssignment:", content::dump, placement::fills_line},
    {"Total bytes used: ", content::dump, placement::starts_line},
    {"Used values:", content::dump, placement::fills_line},
    {"HloLiveRange (max ", content::dump, placement::starts_line},
    {"HloLiveRange not available", content::dump, placement::starts_line},
    {"HloModule ", content::module_text, placement::starts_line},
    {"Memory Space: ", content::usage_report, placement::starts_line},
    {"*** Begin ", content::dumped_file, placement::starts_line},
    {"Target:", content::poplar, placement::fills_line},
    {"Graph:", content::poplar, placement::fills_line},
    {"Number of vertices:", content::poplar, placement::starts_line},
    {"Memory Usage:", content::poplar, placement::fills_line},
    {"Memory Usage  :", content::poplar, placement::fills_line},
    {"By Tile (Excluding Gaps):", content::poplar, placement::fills_line},
    {"Tile # ", content::poplar, placement::starts_line},
    {"Execution:", content::poplar, placement::fills_line},
    {"BufferAssignment OOM Debugging.", content::oom, placement::anywhere},
    {"BufferAssignment stats:", content::oom, placement::anywhere},
    {"Peak buffers:", content::oom, placement::fills_line},
    {"Total hbm usage >=", content::oom, placement::starts_line},
    {"Program hbm requirement ", content::oom, placement::starts_line},
    {"Program vmem requirement ", content::oom, placement::starts_line},
    {"Largest program allocations in ", content::oom, placement::starts_line},
    {"Buffer ", content::oom, placement::starts_entry},
    {". Size:", content::oom, placement::starts_entry},
};

inline constexpr phrase_finder anchor_finder(anchors);

// Stands for each of the sentences in oom/wordings.hpp.
inline constexpr anchor any_wording{"", content::oom, placement::anywhere};

struct anchor_match {
  const anchor* found;
  std::string_view lead_in;
};

inline maybe<anchor_match> find_anchor(std::string_view line) {
  cursor bare = cursor(line).trim_back();
  if (bare.skip_back("\033[0m") || bare.skip_back("\033[m")) bare.trim_back();
  maybe<anchor_match> match;
  anchor_finder.find(bare, [&](const anchor& candidate, const char* at) {
    if (candidate.place == placement::fills_line && at + candidate.text.size != bare.end) return false;
    if (candidate.place == placement::starts_entry) {
      while (*candidate.text.data == '.' && at != bare.at && is_digit(at[-1])) --at;
      if (!buffer_list::starts_entry(cursor(at, bare.end))) return false;
    }
    match = anchor_match{&candidate, between(bare.at, at)};
    return true;
  });

  const wording_match sentence = find_wording(bare);
  if (sentence.found == nullptr || sentence.found->role == wording_role::culprit) return match;
  if (match && end_of(match->lead_in) < sentence.start) return match;
  return anchor_match{&any_wording, between(bare.at, sentence.start)};
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_IMPL_PREFIX_HPP
#define HIGHWATER_DETAIL_INPUT_IMPL_PREFIX_HPP
// Removing what loggers put in front of each line. No logger is known by name: the prefix is whatever stands
// before an anchor and before the next line too, with any number free to change.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

class line_prefix {
 public:
  line_prefix() = default;

  line_prefix(std::string_view lead_in, std::string_view next_line) : pattern_(lead_in) {
    cursor pattern(lead_in);
    cursor line(next_line);
    if (match(pattern, line)) return;
    const auto is_word = [](char c) { return is_digit(c) || ((c | 32) >= 'a' && (c | 32) <= 'z'); };
    cursor shared(lead_in.data(), pattern.at);
    while (is_word(shared.back())) --shared.end;
    pattern_ = shared.rest();
  }

  // How much of the line is prefix: 0 if it has none.
  std::size_t length_in(std::string_view text) const {
    cursor pattern(pattern_);
    cursor line(text);
    return match(pattern, line) ? text.size() - line.size() : 0;
  }

 private:
  static bool skip_padded_number(cursor& in) {
    cursor rest = in;
    for (int padding = 0; padding < 16 && rest.skip(' ');) ++padding;
    if (!is_digit(rest.front())) return false;
    while (is_digit(rest.front())) ++rest.at;
    in = rest;
    return true;
  }

  // The pattern's last blanks may be missing, as on a line that is otherwise empty.
  static bool match(cursor& pattern, cursor& line) {
    while (!pattern.empty()) {
      cursor after_number = pattern;
      if (skip_padded_number(after_number)) {
        if (!skip_padded_number(line)) return false;
        pattern = after_number;
      } else if (line.skip(*pattern.at)) {
        ++pattern.at;
      } else {
        return cursor(pattern).trim_front().empty();
      }
    }
    return true;
  }

  std::string_view pattern_;
};

// No real prefix comes near this, and it bounds the work for each line.
inline constexpr std::size_t longest_prefix = 512;

inline std::string_view next_filled_line(cursor lines) {
  while (!lines.empty()) {
    const std::string_view line = take_line(lines);
    if (!trimmed(line).empty()) return line;
  }
  return {};
}

// Copies lines, less some bytes at the front of each, and remembers where each came from.
struct line_copier {
  std::string text;
  std::vector<line_origin> origins;

  void add(std::string_view line_with_ending, std::uint64_t number, std::size_t removed) {
    if (!text.empty() && text.back() != '\n') text += '\n';
    text += line_with_ending.substr(removed);
    origins.push_back({number, removed});
  }
};

// Calls `visit(line with its ending, its number, the length of its prefix)` until that returns false.
template <class Visit>
bool for_each_prefix(std::string_view text, Visit visit) {
  line_prefix prefix;
  bool indented_lines_are_content = false;
  std::uint64_t number = 0;
  for (cursor lines(text); !lines.empty();) {
    const std::string_view line = take_line(lines);
    std::size_t removed = prefix.length_in(line);
    // Names in a dump are free text, and can spell an anchor.
    const bool is_content = indented_lines_are_content && starts_with(line.substr(removed), " ");
    const auto match = is_content ? nothing : find_anchor(line);
    if (match && match->lead_in.size() <= longest_prefix) {
      const std::string_view lead_in = match->lead_in;
      const bool exact = match->found->needs_indentation();
      removed = smaller(removed, lead_in.size());
      if (exact ? removed != lead_in.size() || removed == 0 : !trimmed(lead_in.substr(removed)).empty()) {
        prefix = line_prefix(lead_in, next_filled_line(lines));
        removed = match->found->place == placement::anywhere ? prefix.length_in(lead_in) : lead_in.size();
      }
      indented_lines_are_content = exact;
    }
    if (!visit(between(line.data(), lines.at), ++number, removed)) return false;
  }
  return true;
}

inline source without_prefixes(const source& input) {
  const auto is_bare = [](std::string_view, std::uint64_t, std::size_t removed) { return removed == 0; };
  if (for_each_prefix(input.text(), is_bare)) return input;
  line_copier out;
  for_each_prefix(input.text(), [&out](std::string_view line, std::uint64_t number, std::size_t removed) {
    out.add(line, number, removed);
    return true;
  });
  return source_editor::rewrite(input, std::move(out.text), std::move(out.origins));
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_IMPL_CONTAINERS_HPP
#define HIGHWATER_DETAIL_INPUT_IMPL_CONTAINERS_HPP
// Takes a log out of the JSON or CSV that it is kept in: a notebook, a cloud logger's records, an exported table. None
// is known by name. The log is in whichever field has one of our anchors somewhere, and the other fields are dropped.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Each reader calls `visit(field's name, its text, the line that it is on)` for the fields of a text. A line that is
// not of its form comes whole, with this for a name.
inline constexpr std::string_view plain_line = "\n";

// A string in JSON never spans lines, so it is read a line at a time and with no tree. That serves a whole document,
// one record to a line, records among plain lines, and a file that was cut short.
template <class Visit>
void for_each_json_field(std::string_view text, Visit visit) {
  std::string key;
  std::string value;
  std::uint64_t number = 0;
  bool is_document = false;  // its records span lines, so a line can start with a string or a bracket
  for (cursor lines(text); !lines.empty();) {
    const std::string_view line = take_line(lines);
    cursor in = cursor(line).trim();
    ++number;
    is_document = is_document || in.is("{") || in.is("[") || in.starts_with("[{");
    if (!is_document || !contains("{}[],\"", {in.at, smaller<std::size_t>(in.size(), 1)})) {
      // A runtime can put its own prefix before each record.
      if (!in.skip_past("{\"") || (in.back() != '}' && !lines.empty()) || contains(between(line.data(), in.at), "={")) {
        visit(plain_line, line, number);
        continue;
      }
      --in.at;
    }
    while (in.skip_past("\"")) {
      value.clear();
      take_json_string(in, value);
      if (in.trim_front().skip(':')) {
        key = value;
      } else if (key != "source") {  // a notebook's code
        visit(key, value, number);
      }
    }
  }
}

// Takes one field and what ends it. Returns whether the row goes on.
inline bool take_csv_field(cursor& in, std::string& out, std::uint64_t& line) {
  out.clear();
  for (bool is_quoted = in.skip('"'); is_quoted && !in.empty();) {
    out += in.take_until('"');
    in.skip('"');
    is_quoted = in.skip('"');
    if (is_quoted) out += '"';
  }
  line += static_cast<std::uint64_t>(std::count(out.begin(), out.end(), '\n'));
  for (; !in.empty() && *in.at != ',' && *in.at != '\n'; ++in.at) {
    if (*in.at != '\r') out += *in.at;
  }
  if (in.skip(',')) return true;
  if (in.skip('\n')) ++line;
  return false;
}

// The names of a table's columns. Empty unless the first rows all have as many fields as the titles.
inline std::vector<std::string> csv_titles(std::string_view text) {
  const std::string_view first_line = cursor(text.substr(0, 16384)).take_until('\n');
  if (!contains(first_line, ",") || contains(first_line, ", ") || contains(first_line, ":") ||
      contains(first_line, "{"))
    return {};
  std::vector<std::string> titles;
  std::string field;
  std::uint64_t line = 1;
  cursor in(text);
  for (bool goes_on = true; goes_on;) goes_on = take_csv_field(in, titles.emplace_back(), line);
  for (int row = 0; row < 4 && !cursor(in).trim_front().empty(); ++row) {
    std::size_t fields = 1;
    while (take_csv_field(in, field, line)) ++fields;
    if (fields != titles.size() && !in.empty()) return {};
  }
  return titles;
}

template <class Visit>
void for_each_csv_field(std::string_view text, const std::vector<std::string>& titles, Visit visit) {
  std::string field;
  std::uint64_t line = 1;
  std::size_t column = 0;
  for (cursor in(text); !in.empty();) {
    const std::uint64_t start = line;
    const bool goes_on = take_csv_field(in, field, line);
    if (start > 1 && column < titles.size()) visit(titles[column], field, start);
    column = goes_on ? column + 1 : 0;
  }
}

inline bool has_anchor(std::string_view text) {
  for (cursor lines(text); !lines.empty();) {
    if (find_anchor(take_line(lines))) return true;
  }
  return false;
}

// `2026-01-02T03:04:05Z`, which sorts as text.
inline bool is_time(std::string_view text) {
  return text.size() >= 19 && text.size() <= 40 && is_digit(text[0]) && text[4] == '-' && text[7] == '-' &&
         text[13] == ':';
}

// `for_each_field(visit)` is one of the readers above.
template <class Reader>
source log_in_fields(const source& input, Reader for_each_field) {
  std::set<std::string, std::less<>> wanted;
  std::string time_field, first_time, last_time;
  for_each_field([&](std::string_view name, std::string_view text, std::uint64_t) {
    if (name == plain_line) return;
    if (wanted.count(name) == 0 && has_anchor(text)) wanted.emplace(name);
    if (time_field.empty() && is_time(text) && contains(upper_case(std::string(name)), "TIME")) {
      time_field = name;
      first_time = text;
    }
    if (name == time_field && is_time(text)) last_time = text;
  });
  if (wanted.empty()) return input;

  line_copier out;
  std::vector<std::pair<std::string, std::uint64_t>> held;  // cloud consoles export the newest record first
  const bool is_backwards = last_time < first_time;
  const auto add = [&out](std::string_view text, std::uint64_t number) {
    cursor lines(text);
    do {
      out.add(take_line(lines), number, 0);
      out.text += '\n';
    } while (!lines.empty());
  };
  bool ends_inside_a_field = false;
  for_each_field([&](std::string_view name, std::string_view text, std::uint64_t number) {
    ends_inside_a_field = (name == plain_line || wanted.count(name) != 0) && !ends_with(text, "\n");
    if (name != plain_line && wanted.count(name) == 0) return;
    is_backwards ? static_cast<void>(held.emplace_back(text, number)) : add(text, number);
  });
  for (auto item = held.rbegin(); item != held.rend(); ++item) add(item->first, item->second);
  // The parsers distrust a number at the end of a text that was cut, so such a text must still look cut.
  const char last = cursor(input.text()).back();
  if (ends_inside_a_field && !is_backwards && last != '\n' && last != '}' && last != ']') out.text.pop_back();
  return source_editor::rewrite(input, std::move(out.text), std::move(out.origins));
}

// Python prints an exception inside a tuple or a dictionary on one line, with `\n` for each of its line breaks.
inline source with_escaped_lines_split(const source& input) {
  const auto is_escaped = [](std::string_view line) {
    const std::size_t first = line.find("\\n");
    if (first == std::string_view::npos) return false;
    const auto match = find_anchor(line.substr(0, first));
    return match && match->found == &any_wording;
  };
  bool has_one = false;
  for (cursor lines(input.text()); !has_one && lines.skip_past("\\n");) {
    const std::string_view before = cursor(input.text().data(), lines.at).take_back_until('\n');
    has_one = is_escaped(between(before.data(), end_of(take_line(lines))));
  }
  if (!has_one) return input;
  line_copier out;
  std::uint64_t number = 0;
  for (cursor lines(input.text()); !lines.empty();) {
    const std::string_view line = take_line(lines);
    const std::string_view whole = between(line.data(), lines.at);
    const std::string text = is_escaped(line) ? to_string(escaped_view(whole)) : std::string(whole);
    ++number;
    for (cursor parts(text); !parts.empty();) {
      const char* const first = take_line(parts).data();
      out.add(between(first, parts.at), number, 0);
    }
  }
  return source_editor::rewrite(input, std::move(out.text), std::move(out.origins));
}

inline source out_of_container(const source& input) {
  const std::string_view text = input.text();
  if (const std::vector<std::string> titles = csv_titles(text); !titles.empty())
    return log_in_fields(input, [&](auto visit) { for_each_csv_field(text, titles, visit); });
  return with_escaped_lines_split(log_in_fields(input, [text](auto visit) { for_each_json_field(text, visit); }));
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_IMPL_DECORATION_HPP
#define HIGHWATER_DETAIL_INPUT_IMPL_DECORATION_HPP
// What terminals, chat and web pages add inside a line. XLA escapes both in its own names, so neither is content.

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Replaces each `start`, with what `skip_rest` takes after it. Text that has none is not copied.
template <class SkipRest>
source with_replaced(source input, literal start, std::string_view replacement, SkipRest skip_rest) {
  cursor rest(input.text());
  if (!rest.contains(start)) return input;
  std::string out;
  for (const char* from = rest.at;; from = rest.at) {
    const bool found = rest.skip_past(start);
    out += between(from, found ? rest.at - start.size : rest.end);
    if (!found) return source_editor::edit_within_lines(std::move(input), std::move(out));
    out += replacement;
    skip_rest(rest);
  }
}

inline source with_plain_spaces(source input) {
  return with_replaced(std::move(input), "\xC2\xA0", " ", [](cursor&) {});
}

inline source without_colors(source input) {
  return with_replaced(std::move(input), "\033[", "", [](cursor& rest) {
    while (is_digit(rest.front()) || rest.front() == ';') ++rest.at;
    if (!rest.skip('m')) rest.skip('K');
  });
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_IMPL_FILE_NAMES_HPP
#define HIGHWATER_DETAIL_INPUT_IMPL_FILE_NAMES_HPP
// What XLA's file names say. For one module it writes files such as
//   module_0012.jit_step.sm_9.0a_gpu_after_optimizations.txt                      the HLO text
//   module_0012.jit_step.sm_9.0a_gpu_after_optimizations-buffer-assignment.txt    the allocations
// so a name gives the module's number, its name, the back end, and the names of its other files.

#include <cstddef>
#include <string>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline constexpr std::string_view allocations_part = "buffer-assignment";
inline constexpr std::string_view values_part = "buffer-assignment-values";
inline constexpr std::string_view ranges_part = "live-range";
inline constexpr std::string_view usage_part = "memory-usage-report";
// The files of a dump, in the order in which they are read.
inline constexpr std::string_view dump_parts[] = {allocations_part, values_part, ranges_part};
inline constexpr std::string_view optimized_stage = "after_optimizations";

inline std::string_view base_name(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

// `module_0012.`, with the timestamp before it if there is one. Empty if XLA did not name this file.
inline std::string_view module_number_part(std::string_view file) {
  cursor in(file);
  std::uint64_t number = 0;
  if (in.number(number) && !in.skip('.')) return {};
  return in.skip("module_") && in.number(number) && in.skip('.') ? between(file.data(), in.at) : std::string_view();
}

inline bool is_named_by_xla(std::string_view path) { return !module_number_part(base_name(path)).empty(); }

// A path, cut around the part that differs between the files of one module.
struct sibling_name {
  std::string_view stem;    // up to the dash before the part
  std::string_view part;    // empty for the HLO text
  std::string_view ending;  // `.txt`, or what a copy made of that, such as ` (1).txt` or `.txt.gz`

  std::string with_part(std::string_view other) const {
    // In `buffer-assignment.txt`, with no stem, nothing is left to name an HLO text by.
    const bool bare = base_name(stem).empty();
    return other.empty() && bare ? std::string() : join(stem, other.empty() || bare ? "" : "-", other, ending);
  }

  bool is_dump() const { return !part.empty() && part != usage_part; }
};

// Only XLA's own names may have another ending than `.txt`: `live-range-notes.md` is someone's notes.
inline maybe<sibling_name> parse_sibling_name(std::string_view path) {
  const std::size_t folder = path.size() - base_name(path).size();
  const bool from_xla = is_named_by_xla(path);
  for (const std::string_view part : {values_part, allocations_part, ranges_part, usage_part}) {
    const std::size_t at = path.rfind(part);
    if (at == std::string_view::npos || at < folder || (at != folder && path[at - 1] != '-')) continue;
    const std::string_view ending = path.substr(at + part.size());
    if (ending != ".txt" && (!from_xla || contains(ending, ".pb") || contains(ending, optimized_stage))) continue;
    return sibling_name{path.substr(0, at == folder ? at : at - 1), part, ending};
  }
  if (!from_xla || !ends_with(path, ".txt")) return nothing;
  return sibling_name{path.substr(0, path.size() - 4), {}, ".txt"};
}

// Empty unless this is one of the three files of a dump.
inline maybe<sibling_name> parse_dump_name(std::string_view path) {
  const auto name = parse_sibling_name(path);
  return name && name->is_dump() ? name : nothing;
}

// The name of a dump's other file, for a message.
inline std::string sibling_for_people(std::string_view path, std::string_view part) {
  const auto name = parse_sibling_name(base_name(path));
  if (name && !name->stem.empty()) return name->with_part(part);
  return part.empty() ? join("*", optimized_stage, ".txt") : join("*-", part, ".txt");
}

inline maybe<xla::backend> backend_in_name(std::string_view path) {
  for (const xla::backend kind : {xla::backend::cpu, xla::backend::gpu, xla::backend::tpu}) {
    if (contains(base_name(path), join(name_of(kind), "_", optimized_stage))) return kind;
  }
  return nothing;
}

// What stands between the number and the stage, or else the file's name.
inline std::string module_name(std::string_view path) {
  const std::string_view file = base_name(path);
  const std::size_t start = module_number_part(file).size();
  if (start == 0) return std::string(file);
  cursor name(file.substr(start, file.rfind(optimized_stage) - start));
  const auto drop_part = [&name] {
    name.take_back_until('.');
    name.skip_back(".");
  };
  // The stage can hold a dot of its own (`sm_9.0a_gpu_...`), and some builds put `cl_N` before it.
  const auto drop_numbered_part = [&](literal head) {
    cursor part(cursor(name).take_back_until('.'));
    if (part.skip(head) && whole_number(part.rest())) drop_part();
  };
  name.skip_back(".txt");
  const bool split_stage = is_digit(cursor(cursor(name).take_back_until('.')).front());
  drop_part();
  if (split_stage) drop_numbered_part("sm_");
  drop_numbered_part("cl_");
  return std::string(name.empty() ? file : name.rest());
}

// What all the files of one compile share, whatever their stage: `dump/module_0012.jit_step`.
inline std::string compile_of(std::string_view path) {
  const std::string_view file = base_name(path);
  const std::string name = module_name(file);
  return join(path.substr(0, path.size() - file.size()), module_number_part(file), name == file ? "" : name);
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_IMPL_DUMPED_FILES_HPP
#define HIGHWATER_DETAIL_INPUT_IMPL_DUMPED_FILES_HPP
// The files that `--xla_dump_to=-` prints into a log, each between `*** Begin NAME ***` and `*** End NAME ***`.
// They are joined into modules by their names, as the files of a folder are.

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline module_source make_module(std::string_view file, format kind, source text) {
  module_source found;
  found.name = module_name(file);
  found.format = kind;
  found.backend = backend_in_name(file);
  found.texts.push_back(std::move(text));
  return found;
}

// Stands for a module that is known to be there and cannot be read. It has a problem and an empty text.
inline bool is_lost(const module_source& item) { return !item.problems.empty() && item.texts.front().text().empty(); }

class dumped_files {
 public:
  explicit dumped_files(std::vector<module_source>& modules) : modules_(modules) {}

  // `text` starts on the line after `*** Begin`. `title` must outlive this object.
  void add(std::string_view title, const source& text, bool has_end) {
    const auto name = parse_sibling_name(title);
    const auto cut = [&] { return problem_with(title, text, "has no `*** End` line: the log is cut short"); };
    if (name && name->is_dump()) {
      module_source& dump = add_part(*name, title, text);
      if (!has_end) dump.problems.push_back(cut());
    } else if (!has_end) {
      add_lost(title, text, cut());
    } else if (name && name->part.empty() && ends_with(name->stem, optimized_stage)) {
      // A log can hold two runs, and each numbers its modules from the start.
      const auto dump = dumps_.find(name->stem);
      if (dump != dumps_.end() && !modules_[dump->second.index].module_text && !dump->second.has_allocations()) {
        modules_[dump->second.index].module_text = text;
      } else {
        waiting_texts_.push_back({title, name->stem, text});
      }
    }
  }

  // An HLO text that no dump took either came after its dump, or shows that a dump is missing.
  void finish() {
    for (const waiting_text& item : waiting_texts_) {
      const auto dump = dumps_.find(item.stem);
      if (dump != dumps_.end() && !modules_[dump->second.index].module_text) {
        modules_[dump->second.index].module_text = item.text;
      } else if (dump != dumps_.end() || compiles_.count(compile_of(item.title)) == 0) {
        add_lost(item.title, item.text,
                 problem_with(item.title, item.text, "is not followed by its buffer assignment"));
      }
    }
  }

 private:
  struct open_dump {
    std::size_t index = 0;
    std::set<std::string_view> parts;

    bool has_allocations() const { return parts.count(allocations_part) != 0; }
  };

  struct waiting_text {
    std::string_view title;
    std::string_view stem;
    source text;
  };

  static problem problem_with(std::string_view title, const source& text, std::string_view what) {
    return text.locate(error_code::truncated, 0, 1, join(title, " ", what));
  }

  module_source& add_part(const sibling_name& name, std::string_view title, const source& text) {
    const auto earlier = dumps_.find(name.stem);
    if (earlier != dumps_.end() && earlier->second.parts.insert(name.part).second) {
      modules_[earlier->second.index].texts.push_back(text);
      return modules_[earlier->second.index];
    }
    dumps_[name.stem] = {modules_.size(), {name.part}};
    compiles_.insert(compile_of(title));
    module_source& dump = modules_.emplace_back(make_module(title, format::xla, text));
    // XLA prints the HLO text just before the dump, but other threads can print theirs in between.
    const auto recent =
        waiting_texts_.rbegin() + static_cast<std::ptrdiff_t>(smaller<std::size_t>(waiting_texts_.size(), 256));
    const auto own = std::find_if(waiting_texts_.rbegin(), recent, [&](auto& item) { return item.stem == name.stem; });
    if (own != recent) {
      dump.module_text = own->text;
      waiting_texts_.erase(own.base() - 1);
    }
    return dump;
  }

  void add_lost(std::string_view title, const source& text, problem why) {
    modules_.push_back(make_module(title, format::xla, source_editor::slice(text, {}, 0)));
    modules_.back().problems.push_back(std::move(why));
  }

  std::vector<module_source>& modules_;
  std::map<std::string_view, open_dump> dumps_;  // the latest of each stem
  std::set<std::string> compiles_;
  std::vector<waiting_text> waiting_texts_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_IMPL_EXTENT_HPP
#define HIGHWATER_DETAIL_INPUT_IMPL_EXTENT_HPP
// Where a dump, a report or a message ends in a log. None has an end marker, so its own parser is asked.

#include <cstdint>
#include <string_view>
#include <type_traits>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The log resumes at the first unindented, unknown line that no record follows.
template <class Records>
struct extent {
  using handles = Records;

  std::uint64_t first_foreign_line = 0;
  std::uint64_t substance = 0;  // records that a stray line of some log could not have been
  error_code refusal = error_code::none;

  template <class Record>
  flow operator()(const Record& item) {
    if constexpr (std::is_same_v<Record, unknown_line>) {
      // The anchor was false, and reading on could swallow what lies between it and a true one.
      if (item.line == 1) return flow::stop;
      if (first_foreign_line == 0 && !is_blank(cursor(item.text).front())) first_foreign_line = item.line;
    } else if constexpr (std::is_same_v<Record, diagnostic>) {
      // Likewise `Total bytes used: 123 of 456`, from some other program.
      if (std::is_same_v<Records, xla::all_records> && item.line == 1 && item.code == error_code::malformed_line) {
        substance = 0;
        return flow::stop;
      }
      if (item.code == error_code::second_input && first_foreign_line == 0) first_foreign_line = item.line;
      // The line that caused a refusal stays in, so that the document reports it.
      if (item.code == error_code::indentation_lost || item.code == error_code::old_dialect ||
          item.code == error_code::wrong_format) {
        refusal = item.code;
        first_foreign_line = 0;
      }
    } else {
      if (item.line > first_foreign_line) first_foreign_line = 0;
      substance += is_substance(item) ? 1U : 0U;
    }
    return flow::next;
  }

  std::uint64_t lines(const result& parsed) const {
    return first_foreign_line != 0 ? first_foreign_line - 1 : parsed.lines;
  }

 private:
  static bool is_substance(const record&) { return true; }
  static bool is_substance(const xla::heading& item) { return item.section != xla::section::total; }
  static bool is_substance(const xla::total&) { return false; }
  static bool is_substance(const poplar::heading&) { return false; }
  static bool is_substance(const poplar::property& item) { return item.kind < poplar::property_kind::vertices; }
};

// Whether the text is one dump, or one file of one, and nothing else. It looks only at unindented lines.
inline bool is_bare_dump(std::string_view text) {
  constexpr literal headings[] = {"BufferAssignment:", "Total bytes used: ", "Used values:", "HloLiveRange "};
  std::size_t next_heading = 0;
  bool total_only = true;
  std::uint64_t lines = 0;
  for (cursor in(text); !in.empty();) {
    if (next_heading != 0 && starts_nested_line(*in.at)) {
      in.at = native_kernel::skip_nested(in.at, in.end, lines);
      continue;
    }
    const cursor line = cursor(take_line(in)).trim_back();
    if (line.empty() || (next_heading == 1 && line.starts_with("allocation "))) continue;
    while (next_heading < 4 && !line.starts_with(headings[next_heading])) ++next_heading;
    if (next_heading++ == 4) return false;
    total_only = total_only && next_heading == 2;
  }
  return !total_only;
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_IMPL_FAILURES_HPP
#define HIGHWATER_DETAIL_INPUT_IMPL_FAILURES_HPP
// Joins the parts of one failure. A log tells of it several times, far apart: the compiler warns, the allocator prints
// its pool, the runtime logs an error, the exception repeats it, and every rank does all of that again.
//
// Two parts belong together if they share a figure and disagree on none. Attempts with other figures stay apart.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Messages print three or four digits, and the allocator rounds a request up to 256 bytes.
inline bool is_roughly(bytes a, bytes b) {
  return delta(a, b).magnitude() <= larger<std::uint64_t>(a.count() / 190, 256);
}

inline bool has_exact_request(const oom::message& item) {
  return item.requested && (!item.element_type.empty() || contains(item.text, join(item.requested->count())));
}

// A callback that reads one part, from its first line up to the next part's, and keeps what tells it from others.
struct failure_part {
  using handles = oom::all_records;

  maybe<oom::message> message;
  maybe<oom::warning> warning;
  std::map<std::string, bytes> figures;
  std::uint64_t record_count = 0;
  std::uint64_t last_start = 0;  // the line of its last record
  std::uint64_t next_part = 0;

  flow operator()(const oom::message& item) {
    // Statistics whose first line is lost turn out to be a failure's when their list begins.
    const bool proves_failure = !message && warning && !warning->used && item.head_lost &&
                                warning->kind == oom::warning_kind::usage && item.reporter != oom::reporter::allocator;
    if (item.line > 1 && !proves_failure) return stop_at(item);
    message = item;
    add("used", item.used);
    add("capacity", item.capacity);
    return count(item);
  }

  flow operator()(const oom::warning& item) {
    if (item.line > 1) return stop_at(item);
    warning = item;
    add("estimate", item.estimate);
    return count(item);
  }

  flow operator()(const oom::culprit& item) {
    if (message && !item.program.empty()) {
      oom::message named = *message;
      named.program = item.program;
      message = named;
    }
    return count(item);
  }

  // What the pool holds differs from rank to rank, so an allocator's statistics are not compared.
  flow operator()(const oom::statistic& item) {
    if (!is_from_allocator()) add(join(item.parent, " ", item.name), item.size);
    return count(item);
  }

  flow operator()(const oom::buffer& item) {
    if (item.number) add(join("buffer ", *item.number), item.size);
    return count(item);
  }

  flow operator()(const diagnostic&) { return flow::next; }
  flow operator()(const record& item) { return count(item); }

  bool is_from_allocator() const {
    return message && (message->reporter == oom::reporter::allocator || message->reporter == oom::reporter::driver);
  }

  bool is_warning(oom::warning_kind kind) const { return !message && warning && warning->kind == kind; }

 private:
  void add(std::string name, maybe<bytes> size) {
    if (size && figures.size() < 64) figures.emplace(std::move(name), *size);
  }

  flow count(const record& item) {
    ++record_count;
    last_start = larger(last_start, item.line);
    return flow::next;
  }

  flow stop_at(const record& item) {
    next_part = item.line;
    return flow::stop;
  }
};

class failure_joiner {
 public:
  explicit failure_joiner(std::vector<module_source>& modules) : modules_(modules) {}

  void add(const failure_part& part, source text) {
    failure* home = latest([&part](const failure& known) { return known.is_repeated_by(part); });
    if (home == nullptr && !failures_.empty() && failures_.back().leads_to(part)) home = &failures_.back();
    if (home == nullptr) home = latest([&part](const failure& known) { return known.may_be(part); });
    if (home == nullptr) {
      home = &failures_.emplace_back();
      home->module = modules_.size();
      modules_.push_back(make_module(text.name(), format::oom, text));
      modules_.back().texts.clear();
    }
    std::vector<source>& texts = modules_[home->module].texts;
    texts.push_back(std::move(text));
    if (home->absorb(part)) std::swap(texts.front(), texts.back());
  }

 private:
  struct failure {
    std::size_t module = 0;
    std::map<std::string, bytes> figures;
    maybe<oom::message> asked;  // the part with the best word on the request
    std::string_view program, space;
    oom::reporter reporter = oom::reporter::unknown;
    bool is_final = false;  // it has more than the lines that come before a failure
    bool was_refused = false;
    std::tuple<bool, bool, std::uint64_t> best_weight;

    bool is_repeated_by(const failure_part& part) const {
      const auto is_shared = [this](const auto& figure) { return figures.count(figure.first) != 0; };
      return agrees(part) && ((asked && part.message && part.message->requested) ||
                              std::any_of(part.figures.begin(), part.figures.end(), is_shared));
    }

    // Whether this is only what comes before a failure on a GPU, and `part` carries on from it. The compiler's
    // warning is about some other program if the request is well over all that it expected.
    bool leads_to(const failure_part& part) const {
      if (is_final || !agrees(part)) return false;
      if (part.is_warning(oom::warning_kind::refused)) return true;
      if (!part.message) return !was_refused;
      const auto estimate = figures.find("estimate");
      const bytes request = part.message->requested.value_or(bytes{});
      return is_on_gpu(part.message->reporter) && part.message->space.empty() &&
             (estimate == figures.end() || request.count() / 3 <= estimate->second.count() / 2);
    }

    // A stump, or a list without its head, has no figure to share. It goes with whatever it does not contradict.
    bool may_be(const failure_part& part) const {
      if (!part.message || !is_final || !agrees(part)) return false;
      const oom::message& said = *part.message;
      const bool same_kind = reporter == said.reporter || reporter == oom::reporter::unknown ||
                             said.reporter == oom::reporter::unknown ||
                             (is_on_gpu(reporter) && is_on_gpu(said.reporter));
      const bool is_bare = !asked && figures.count("used") == 0;
      return same_kind && (is_bare || (!said.requested && !said.used));
    }

    // Returns whether `part` is the fullest so far.
    bool absorb(const failure_part& part) {
      figures.insert(part.figures.begin(), part.figures.end());
      was_refused = was_refused || part.is_warning(oom::warning_kind::refused);
      const bool is_precursor = !part.message || part.message->cause == oom::cause::arguments_too_large;
      is_final = is_final || !is_precursor;
      if (const maybe<oom::message>& said = part.message) {
        if (said->requested && !(asked && has_exact_request(*asked))) asked = said;
        if (!said->program.empty()) program = said->program;
        if (!said->space.empty()) space = said->space;
        if (said->reporter != oom::reporter::unknown) reporter = said->reporter;
      }
      const auto weight =
          std::make_tuple(part.message.has_value(), !is_precursor && !part.is_from_allocator(),
                          part.record_count + part.figures.size() + (part.message && part.message->requested ? 1 : 0));
      return std::exchange(best_weight, larger(best_weight, weight)) < weight;
    }

   private:
    static bool is_on_gpu(oom::reporter from) {
      return from == oom::reporter::gpu || from == oom::reporter::allocator || from == oom::reporter::driver ||
             from == oom::reporter::tensorflow || from == oom::reporter::unknown;
    }

    bool agrees(const failure_part& part) const {
      for (const auto& [name, size] : part.figures) {
        const auto known = figures.find(name);
        if (known != figures.end() && known->second != size) return false;
      }
      if (!part.message) return true;
      const oom::message& said = *part.message;
      const auto differ = [](std::string_view a, std::string_view b) { return !a.empty() && !b.empty() && a != b; };
      if (differ(program, said.program) || differ(space, said.space)) return false;
      if (!asked || !said.requested) return true;
      const bool both_exact = has_exact_request(*asked) && has_exact_request(said);
      const std::uint64_t apart = delta(*asked->requested, *said.requested).magnitude();
      return both_exact ? apart < 256 : is_roughly(*asked->requested, *said.requested);
    }
  };

  // The parts of a failure follow one another, so only the latest few are compared.
  template <class Test>
  failure* latest(Test test) {
    const auto oldest = failures_.rbegin() + static_cast<std::ptrdiff_t>(smaller<std::size_t>(failures_.size(), 64));
    const auto found = std::find_if(failures_.rbegin(), oldest, test);
    return found != oldest ? &*found : nullptr;
  }

  std::vector<module_source>& modules_;
  std::vector<failure> failures_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_IMPL_USAGE_REPORT_HPP
#define HIGHWATER_DETAIL_INPUT_IMPL_USAGE_REPORT_HPP
// The totals of XLA's memory usage report. Until March 2026 it has one for all spaces together:
//   Total bytes used: 6442450944 (6.00GiB)
//   Allocations sorted by size:
// Since then it has one for each space:
//   Memory Space: default (color=0)
//   Total bytes: 6442450944 (6.00GiB)

#include <cstdint>
#include <map>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct usage_totals {
  bool is_report = false;
  std::map<std::uint64_t, bytes> by_color;
  maybe<bytes> of_all_spaces;  // only where that cannot be split
};

inline usage_totals read_usage_report(std::string_view text) {
  const auto size_after = [](cursor line, literal words) -> maybe<bytes> {
    std::uint64_t size = 0;
    return line.skip(words) && line.number(size) && line.starts_with(" (") ? maybe(bytes{size}) : nothing;
  };
  usage_totals out;
  cursor lines = cursor(text).trim_front();
  if (const auto total = size_after(lines, "Total bytes used: ")) {
    take_line(lines);
    out.is_report = lines.trim_front().starts_with("Allocations sorted by size");
    if (lines.contains(", color ")) {
      out.of_all_spaces = total;
    } else {
      out.by_color[0] = *total;
    }
    return out;
  }
  while (!lines.empty()) {
    cursor line(take_line(lines));
    std::uint64_t color = 0;
    if (!line.skip("Memory Space: ") || !line.skip_past("(color=") || !line.number(color)) continue;
    // A color that comes again starts another module's report.
    const auto total = size_after(lines, "Total bytes: ");
    if (!total || !out.by_color.emplace(color, *total).second) break;
    out.is_report = true;
  }
  return out;
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_IMPL_LOG_SPLITTER_HPP
#define HIGHWATER_DETAIL_INPUT_IMPL_LOG_SPLITTER_HPP
// Cuts a log, whose prefixes are already gone, into the dumps, reports and messages that it holds.
//
// It goes down the log until a line is an anchor, such as `BufferAssignment:`. None of the formats marks its own end,
// so the format's parser then reads on from there and tells how many lines are its own (see extent.hpp). Those
// become a module, and the walk goes on after them. An anchor that leads to nothing was an ordinary log line.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

class log_splitter {
 public:
  explicit log_splitter(source log) : log_(std::move(log)), rest_(log_.text()) {
    // A file with a dump's name that holds only its first line is a dump that was cut, where any other is a log.
    bool trusts_anchor = parse_dump_name(log_.name()).has_value();
    while (!rest_.empty() && modules.size() <= most_modules) {
      const std::string_view line = cursor(rest_).take_until('\n');
      const auto match = find_anchor(line);
      if (!match || !opens_here(*match) || !take(match->found->opens, trusts_anchor)) skip_lines(1);
      trusts_anchor = trusts_anchor && trimmed(line).empty();
    }
    dumped_.finish();
    add_usage_report();
  }

  std::vector<module_source> modules;
  const char* near_miss = nullptr;  // a file of XLA's that holds no allocations
  bool saw_reassurance = false;     // lines about memory that tell of no failure

 private:
  // A dump's headings start their lines, so an indented `Used values:` is not one. Poplar's may be indented, and a
  // message can start in the middle of a line, as in `RuntimeError: Out of memory while ...`.
  static bool opens_here(const anchor_match& match) {
    if (match.found->place == placement::anywhere) return true;
    return (match.found->needs_indentation() ? match.lead_in : trimmed(match.lead_in)).empty();
  }

  source take_lines(std::uint64_t count) {
    const char* const first = rest_.at;
    const std::uint64_t before = line_;
    skip_lines(count);
    return source_editor::slice(log_, between(first, rest_.at), before);
  }

  void skip_lines(std::uint64_t count) {
    for (; count > 0 && !rest_.empty(); --count, ++line_) take_line(rest_);
  }

  // A parser that found nothing has still read ahead. Asking it again at each anchor would take quadratic time.
  bool reject(format kind, std::uint64_t barren_lines) {
    barren_until_[kind] = line_ + barren_lines;
    return false;
  }

  // Returns whether it took any lines.
  bool take(content kind, bool trusts_anchor) {
    switch (kind) {
      case content::dump: return take_parsed<xla_grammar>(format::xla, trusts_anchor);
      case content::poplar: return take_parsed<poplar_grammar>(format::poplar, trusts_anchor);
      case content::oom: return take_message();
      case content::dumped_file: return take_dumped_file();
      case content::module_text: near_miss = "an HLO module's text"; break;
      case content::usage_report: return take_usage_report();
    }
    return false;
  }

  template <class Grammar>
  bool take_parsed(format kind, bool trusts_anchor) {
    if (line_ < barren_until_[kind]) return false;
    extent<typename Grammar::all_records> found;
    const result parsed = parse_text<Grammar>(rest_.rest(), found);
    if (found.refusal == error_code::wrong_format) {
      if (kind == format::xla) take_usage_report();
      return reject(kind, parsed.lines - 1);
    }
    if (found.substance == 0 && found.refusal == error_code::none && !(trusts_anchor && kind == format::xla)) {
      return reject(kind, parsed.lines - 1);
    }
    modules.push_back(make_module(log_.name(), kind, take_lines(larger<std::uint64_t>(found.lines(parsed), 1))));
    return true;
  }

  bool take_message() {
    // A part ends soon after its last line of its own. Parsing no further keeps a log of many false anchors linear.
    failure_part part;
    std::uint64_t lines = 0;
    for (std::uint64_t window = 2 * longest_gap_in_a_message;; window *= 2) {
      cursor ahead = rest_;
      for (lines = 0; lines < window && !ahead.empty(); ++lines) take_line(ahead);
      part = failure_part();
      static_cast<void>(oom::parse(between(rest_.at, ahead.at), part));
      if (ahead.empty() || part.next_part != 0 || part.last_start + longest_gap_in_a_message < lines) break;
    }
    if (!part.message && !part.warning) return false;
    // Its last entry is only a few lines long, and another format may come before the next part.
    const std::uint64_t limit = part.next_part != 0 ? part.next_part - 1 : lines;
    cursor ahead = rest_;
    for (lines = 0; lines < limit; ++lines) {
      const std::string_view line = take_line(ahead);
      const auto match = lines < part.last_start ? nothing : find_anchor(line);
      if (match && match->found->opens != content::oom) break;
    }
    source text = take_lines(lines);
    if (part.is_warning(oom::warning_kind::harmless) || part.is_warning(oom::warning_kind::usage)) {
      saw_reassurance = true;
    } else {
      failures_.add(part, std::move(text));
    }
    return true;
  }

  // It says little, so it counts only if the text has no dump.
  bool take_usage_report() {
    if (usage_report_ || !read_usage_report(rest_.rest().substr(0, 4096)).is_report) return false;
    usage_report_ = source_editor::slice(log_, rest_.rest(), line_);
    return false;
  }

  void add_usage_report() {
    const auto is_dump = [](const module_source& item) { return item.format == format::xla; };
    if (!usage_report_ || std::any_of(modules.begin(), modules.end(), is_dump)) return;
    modules.push_back(make_module(log_.name(), format::xla, source_editor::slice(log_, {}, 0)));
    modules.back().usage_report = usage_report_;
  }

  // A file ends at its `*** End` line. If another `*** Begin` comes first, or the log's end, it was cut short.
  bool take_dumped_file() {
    cursor title = cursor(cursor(rest_).take_until('\n')).trim_back();
    if (!title.skip("*** Begin ")) return false;
    const bool whole_title = title.skip_back(" ***");
    // Other programs print such lines too, as TensorFlow does with `*** Begin stack trace ***`.
    if (!is_named_by_xla(title.rest()) && !(whole_title && parse_dump_name(title.rest()))) return false;
    skip_lines(1);
    std::uint64_t lines = 0;
    cursor ahead = rest_;
    for (; !ahead.empty() && !ahead.starts_with("*** End ") && !ahead.starts_with("*** Begin "); ++lines)
      take_line(ahead);
    dumped_.add(title.rest(), take_lines(lines), ahead.starts_with("*** End "));
    near_miss = "XLA's output without a buffer assignment";
    return true;
  }

  source log_;
  cursor rest_;
  std::uint64_t line_ = 0;
  std::map<format, std::uint64_t> barren_until_;
  dumped_files dumped_{modules};
  failure_joiner failures_{modules};
  std::optional<source> usage_report_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_IMPL_PROTOS_HPP
#define HIGHWATER_DETAIL_INPUT_IMPL_PROTOS_HPP
// Finds the modules in a binary proto or a profile, or says why there are none.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline bool is_proto(std::string_view bytes) { return proto::identify(bytes) != proto::content::other; }

// Other programs' files end in `.pb` too.
inline bool has_name_of_a_proto(std::string_view path) {
  return ends_with(path, ".hlo.pb") || ends_with(path, ".hlo_proto.pb") || ends_with(path, ".xplane.pb");
}

// What a tool for text does to the first bytes: it puts a return before the newline, or replaces the high bytes.
inline bool is_mangled_proto(std::string_view bytes) {
  const bool has_replacement = starts_with(bytes, "\n") && contains(bytes.substr(0, 6), "\xEF\xBF\xBD");
  return (starts_with(bytes, "\r\n") || has_replacement) && looks_binary(bytes);
}

// A proto's place in its profile stands where a text's first line would, so offsets count from the start of the file.
inline problem problem_in_proto(const source& bytes, const diagnostic& item) {
  const std::uint64_t offset = bytes.original_line(0) + item.column - 1;
  const std::string what =
      item.code == error_code::truncated
          ? join("the proto is cut short, at ", grouped(bytes.original_line(0) + bytes.text().size()), " bytes")
      : item.code == error_code::malformed_line || item.code == error_code::wrong_format
          ? "this is no sound proto, and may have been copied as text"
          : describe(item.code);
  return {item.code == error_code::wrong_format ? error_code::unreadable : item.code, bytes.name(),
          join("byte offset ", offset, ": ", what, ": expected ", item.expected)};
}

inline problem proto_without_assignment(const source& bytes, proto::content kind, std::size_t bare_modules) {
  const char* const remedy = "compile with XLA_FLAGS=--xla_dump_to=DIR and pass DIR";
  return {error_code::wrong_format, bytes.name(),
          kind == proto::content::module ? join("this is a module without its buffer assignment; ", remedy)
          : kind == proto::content::hlo_proto
              ? join("this proto ends at byte ", bytes.text().size(),
                     " with no buffer assignment: it is from before the assignment, or cut short; ",
                     "pass the module's *", optimized_stage, ".hlo.pb")
          : bare_modules != 0
              ? join("this profile has ", counted(bare_modules, "module"), ", but no buffer assignment; ", remedy)
              : join("this profile holds no compiled module; profile while the program is loaded, with "
                     "enable_hlo_proto on, or ",
                     remedy)};
}

inline outcome<std::vector<module_source>> modules_in_proto(const source& input) {
  if (bytes{input.text().size()} > largest_input) return input_too_large(input.name());
  std::vector<module_source> modules;
  std::vector<std::string_view> bare;
  const result parsed = proto::parse(input.text(), [&](const proto::program& item) {
    if (!item.has_assignment) return bare.push_back(item.name);
    if (modules.size() > most_modules) return;
    const auto offset = static_cast<std::uint64_t>(item.bytes.data() - input.text().data());
    module_source& found =
        modules.emplace_back(make_module(input.name(), format::xla, source_editor::slice(input, item.bytes, offset)));
    // XLA's name for the file is what its text dumps go by.
    if (!item.name.empty() && !is_named_by_xla(input.name())) found.name = item.name;
  });
  if (!parsed && modules.empty()) return problem_in_proto(input, parsed.error);
  if (modules.empty()) return proto_without_assignment(input, proto::identify(input.text()), bare.size());
  if (modules.size() > most_modules) return too_many_modules(input.name());
  for (module_source& item : modules) {
    if (!bare.empty())
      item.notes.push_back(join("The profile has no buffer assignment for ", counted(bare.size(), "other module"),
                                ", such as ", bare.front(), "."));
  }
  if (!parsed) {
    modules.push_back(make_module(input.name(), format::xla, source_editor::slice(input, {}, 0)));
    modules.back().problems.push_back(problem_in_proto(input, parsed.error));
  }
  return modules;
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_IMPL_WRAPPING_HPP
#define HIGHWATER_DETAIL_INPUT_IMPL_WRAPPING_HPP
// Joins lines that a terminal or a paste broke in two. A wrong join would invent a path or a number, so each needs
// evidence. What stays broken is left out by the parsers, and noted.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::string_view without_return(std::string_view line) {
  return line.substr(0, line.size() - (ends_with(line, "\r") ? 1 : 0));
}

// In characters, since a copy of a terminal has its tabs as spaces.
inline std::size_t width_of(std::string_view line) {
  const auto continues_character = [](char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; };
  return line.size() - static_cast<std::size_t>(std::count_if(line.begin(), line.end(), continues_character));
}

inline bool is_open(std::string_view text) {
  nesting brackets;
  brackets.scan(text);
  return brackets.open();
}

inline bool starts_like_a_dump(std::string_view line) {
  for (const std::string_view head : {"allocation ", " value: ", " positions:", " uses:", " from instruction: "}) {
    if (starts_with(line, head)) return true;
  }
  return line.size() > 1 && line[0] == '<' && is_digit(line[1]) && ends_with(line, ">");
}

// Whether `next` cannot be the rest of `line`: one of our formats starts lines so, or it has the same prefix.
inline bool stands_alone(std::string_view line, std::string_view next) {
  const cursor words = cursor(next).trim();
  if (words.empty() || starts_with(next, "\t") || starts_with(next, "  ")) return true;
  if (buffer_list::is_field(words) || buffer_list::starts_entry(words)) return true;
  if (starts_like_a_dump(next) || !allocator_dump::map_in(cursor(line)).empty()) return true;
  const bool starts_sentence =
      next.size() > 2 && next[0] >= 'A' && next[0] <= 'Z' && next[1] >= 'a' && contains(next.substr(0, 12), " ");
  if (starts_sentence && ends_with(line, "by op ")) return true;  // JAX names no op
  const auto match = find_anchor(next);
  return (match && match->lead_in.empty()) || line_prefix(line.substr(0, 64), next).length_in(next) >= 3;
}

// What goes between two lines, if the first is one of a message's and only the second makes it whole.
inline maybe<std::string_view> glue_by_grammar(std::string_view line, std::string_view next) {
  if (contains(line, "Operator: ")) {
    if (stands_alone(line, next)) return nothing;
    const std::string_view fields = line.substr(line.find("Operator: "));
    // Inside quotes, the lines go together up to the one that closes them.
    if (is_open(fields)) return contains(next, "\"") ? maybe(std::string_view()) : nothing;
    const bool starts_field = starts_with(next, "source_file=\"") || starts_with(next, "source_line=");
    return starts_field ? maybe(std::string_view(" ")) : nothing;
  }
  const wording_match alone = find_wording(cursor(line));
  const bool is_unfinished =
      alone.found != nullptr && (alone.fields.missing_figures != 0 || alone.found->role == wording_role::stump);
  if (!is_unfinished || stands_alone(line, next)) return nothing;
  // A number that ends one line and another that starts the next may or may not be one.
  if (is_digit(cursor(line).back()) && is_digit(cursor(next).front())) return nothing;
  if (find_wording(cursor(next)).found != nullptr) return nothing;
  const std::string joined = join(cursor(line).trim_back().rest(), " ", next);
  const wording_match both = find_wording(cursor(joined));
  const bool gains = both.fields.figures > alone.fields.figures;
  return gains ? maybe(std::string_view(ends_with(line, " ") ? "" : " ")) : nothing;
}

// Whether joining the two with nothing between mends something, as when a bracket closes or a sentence grows.
inline bool is_mended_by(std::string_view line, std::string_view next) {
  if (stands_alone(line, next)) return false;
  const std::string joined = join(line, next);
  if (is_open(line) && !is_open(joined)) return true;
  // These are always followed by a line of their own format, or a blank one.
  if (starts_like_a_dump(line) || contains(line, "Operator: ")) return true;
  const auto worth = [](std::string_view text) {
    const wording_match match = find_wording(cursor(text));
    return match.found == nullptr || match.found->role == wording_role::stump ? 0 : 1 + match.fields.figures;
  };
  return worth(joined) > worth(line) + worth(next);
}

// The width at which a terminal broke this text: that of its longest lines, if one of those is plainly unfinished.
inline maybe<std::size_t> wrap_width(std::string_view text) {
  constexpr std::size_t narrowest = 40;
  constexpr std::size_t widest = 400;
  std::size_t width = 0;
  for (cursor lines(text); !lines.empty() && width <= widest;) {
    const std::string_view line = without_return(take_line(lines));
    if (line.size() > width) width = larger(width, width_of(line));
  }
  if (width < narrowest || width > widest) return nothing;
  int tries = 0;
  for (cursor lines(text); !lines.empty() && tries < 1000;) {
    const std::string_view line = without_return(take_line(lines));
    if (line.size() < width || width_of(line) != width) continue;
    if (is_mended_by(line, without_return(cursor(lines).take_until('\n')))) return width;
    ++tries;
  }
  return nothing;
}

// `glue(line so far, its last piece, next line)` says what joins them, if anything does. Unbroken text is not copied.
template <class Glue>
source with_lines_joined(const source& input, Glue glue) {
  constexpr std::size_t longest_joined = std::size_t{1} << 20;
  line_copier out;
  bool is_copying = false;
  std::string joined;
  std::uint64_t number = 0;
  for (cursor lines(input.text()); !lines.empty();) {
    const char* const start = lines.at;
    const std::uint64_t first = ++number;
    std::string_view piece = without_return(take_line(lines));
    std::string_view line = piece;
    while (!lines.empty() && line.size() < longest_joined) {
      const std::string_view next = without_return(cursor(lines).take_until('\n'));
      const maybe<std::string_view> between_them = glue(line, piece, next);
      if (!between_them) break;
      if (number++ == first) joined = line;
      line = joined.append(*between_them).append(piece = next);
      take_line(lines);
    }
    if (number != first && !std::exchange(is_copying, true)) {
      out.text = between(input.text().data(), start);
      for (std::uint64_t earlier = 1; earlier < first; ++earlier) out.origins.push_back({earlier, 0});
    }
    if (is_copying) out.add(line, first, 0);
    if (is_copying && lines.at[-1] == '\n') out.text += '\n';
  }
  return is_copying ? source_editor::rewrite(input, std::move(out.text), std::move(out.origins)) : input;
}

// A terminal breaks a line with its prefix, so this comes before the prefixes go.
inline source without_terminal_breaks(const source& input) {
  const maybe<std::size_t> width = wrap_width(input.text());
  if (!width) return input;
  return with_lines_joined(input, [&width](std::string_view line, std::string_view piece, std::string_view next) {
    const bool is_full = piece.size() >= *width && width_of(piece) == *width;
    return is_full && !stands_alone(line, next) ? maybe(std::string_view()) : nothing;
  });
}

inline source without_broken_sentences(const source& input) {
  return with_lines_joined(input, [](std::string_view line, std::string_view, std::string_view next) {
    return line.size() < 4096 && next.size() < 4096 ? glue_by_grammar(line, next) : nothing;
  });
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_IMPL_WRITERS_HPP
#define HIGHWATER_DETAIL_INPUT_IMPL_WRITERS_HPP
// Processes that share a log interleave their lines. This puts the lines of each together.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// `[rank3]` or `(Worker pid=489)` at the start of a line, which can only be a process.
inline std::string_view named_writer(std::string_view line) {
  const cursor head(line.substr(0, 80));
  if (head.front() != '[' && head.front() != '(' && head.front() != '\033') return {};
  cursor rest = head;
  if (!rest.skip_past("[rank") && !rest.skip_past("pid=")) return {};
  const char* const first = rest.at;
  while (is_digit(rest.front())) ++rest.at;
  return between(first, rest.at);
}

// One word with a number in it and a mark after it: `0:`, `[1,0]` or `worker-3 |`. It can also be a time.
inline std::string_view short_tag(std::string_view line) {
  cursor in(line.substr(0, 48));
  for (int padding = 0; padding < 3 && in.skip(' ');) ++padding;
  const char* const first = in.at;
  const auto is_mark = [](char c) { return c == ':' || c == '|' || c == ']' || c == '>' || c == ')'; };
  bool has_number = false;
  for (; !is_blank(in.front()) && !is_mark(in.front()); ++in.at) has_number = has_number || is_digit(*in.at);
  const std::string_view tag = between(first, in.at);
  return has_number && is_mark(in.trim_front().front()) ? tag : std::string_view();
}

inline std::string without_digits(std::string_view tag) {
  std::string form(tag);
  form.erase(std::remove_if(form.begin(), form.end(), is_digit), form.end());
  return form;
}

// The form of the short tags that stand for processes, if any do. They stand before an anchor, and one of them comes
// back after another, which a time or a line's number never does.
inline std::optional<std::string> form_of_writers(std::string_view text) {
  std::set<std::string_view> before_anchors;
  std::string_view previous;
  for (cursor lines(text); !lines.empty();) {
    const std::string_view line = take_line(lines);
    const std::string_view tag = short_tag(line);
    if (tag.empty()) continue;
    const bool is_known = before_anchors.count(tag) != 0;
    if (is_known && tag != previous && without_digits(tag) == without_digits(previous)) return without_digits(tag);
    if (!is_known && find_anchor(line)) before_anchors.insert(tag);
    previous = tag;
  }
  return std::nullopt;
}

// A line with no writer of its own stays with the one before it.
template <class WriterOf>
source sorted_by(const source& input, WriterOf writer_of) {
  struct entry {
    std::size_t writer;
    std::uint64_t number;
    std::string_view line;
  };
  std::unordered_map<std::string_view, std::size_t> writers;
  const auto for_each_line = [&](auto visit) {
    entry current{0, 0, {}};
    for (cursor lines(input.text()); !lines.empty();) {
      const std::string_view line = take_line(lines);
      const std::string_view writer = writer_of(line);
      if (!writer.empty()) current.writer = writers.emplace(writer, writers.size()).first->second;
      current = {current.writer, current.number + 1, between(line.data(), lines.at)};
      visit(current);
    }
  };
  for_each_line([](const entry&) {});
  if (writers.size() < 2) return input;

  std::vector<entry> entries;
  for_each_line([&entries](const entry& item) { entries.push_back(item); });
  std::stable_sort(entries.begin(), entries.end(), [](const entry& a, const entry& b) { return a.writer < b.writer; });
  line_copier out;
  for (const entry& item : entries) out.add(item.line, item.number, 0);
  return source_editor::rewrite(input, std::move(out.text), std::move(out.origins));
}

inline source sorted_by_writer(const source& input) {
  source by_name = sorted_by(input, named_writer);
  const std::optional<std::string> form = form_of_writers(by_name.text());
  if (!form) return by_name;
  return sorted_by(by_name, [&form](std::string_view line) {
    const std::string_view tag = short_tag(line);
    return without_digits(tag) == *form ? tag : std::string_view();
  });
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_INPUT_IMPL_FIND_MODULES_HPP
#define HIGHWATER_DETAIL_INPUT_IMPL_FIND_MODULES_HPP
// Takes text through its stages: decode it to UTF-8, and if it is not one clean dump, undo what containers, terminals
// and loggers did to it and split it into modules. If there are none, this also works out what the text is instead.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Colors go last, since a prefix can have them and its length is part of every column.
inline source cleaned(source text) {
  text = out_of_container(text);
  text = with_plain_spaces(std::move(text));
  text = without_terminal_breaks(text);
  text = sorted_by_writer(text);
  text = without_prefixes(text);
  return without_broken_sentences(without_colors(std::move(text)));
}

inline outcome<source> clean_module_text(source input) {
  auto decoded = decode(std::move(input));
  if (!decoded || starts_with(decoded->text(), "HloModule ")) return decoded;
  return cleaned(*decoded);
}

inline problem nothing_usable(const source& input, const char* near_miss) {
  const auto refuse = [&input](error_code code, std::string why) { return input.locate(code, 1, 1, std::move(why)); };
  if (trimmed(input.text()).empty() && !looks_binary(input.text()))
    return refuse(error_code::empty_input, "the input is empty");
  if (near_miss != nullptr) {
    const std::string needed = contains(base_name(input.name()), optimized_stage)
                                   ? sibling_for_people(input.name(), allocations_part)
                                   : join("the module's *", optimized_stage, "-", allocations_part, ".txt");
    return refuse(error_code::wrong_format, join("this is ", near_miss, "; the file that is needed is ", needed));
  }
  if (looks_binary(input.text()) || ends_with(input.name(), ".pb")) {
    return refuse(error_code::unreadable,
                  join("this is binary data that is neither one of XLA's protos nor a profile; pass the module's *",
                       optimized_stage, ".hlo.pb or *-", allocations_part, ".txt"));
  }
  if (!contains(input.text(), "\n") && (ends_with(input.text(), ".txt") || contains(input.text(), "/"))) {
    return refuse(error_code::wrong_format, "this looks like a path, where a file's contents were expected");
  }
  return refuse(error_code::wrong_format,
                "found no XLA buffer assignment, Poplar report or out-of-memory message; "
                "XLA_FLAGS=--xla_dump_to=DIR makes XLA write one");
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<std::vector<module_source>> find_modules(source input) {
  const std::string_view head = input.text().substr(0, 1024);
  const bool is_named_proto = detail::has_name_of_a_proto(input.name()) && detail::looks_binary(head) &&
                              detail::compression_remedy(head) == nullptr;
  if (detail::is_proto(input.text()) || detail::is_mangled_proto(head) || is_named_proto)
    return detail::modules_in_proto(input);
  const auto decoded = detail::decode(std::move(input));
  if (!decoded) return decoded.error();
  if (auto excess = detail::check_size_limits(*decoded)) return std::move(*excess);
  if (detail::is_bare_dump(decoded->text())) {
    return std::vector<module_source>{detail::make_module(decoded->name(), format::xla, *decoded)};
  }
  detail::log_splitter log(detail::cleaned(*decoded));
  if (log.modules.empty() && log.saw_reassurance) {
    return problem(
        error_code::wrong_format, decoded->name(),
        "nothing ran out of memory here: this log has only statistics, or warnings that say they are no failure");
  }
  if (log.modules.empty()) return detail::nothing_usable(*decoded, log.near_miss);
  if (std::all_of(log.modules.begin(), log.modules.end(), detail::is_lost)) return log.modules.front().problems.front();
  if (log.modules.size() > detail::most_modules) return detail::too_many_modules(decoded->name());
  return std::move(log.modules);
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_IMPL_BUILDER_BASE_HPP
#define HIGHWATER_DETAIL_MODEL_IMPL_BUILDER_BASE_HPP
// What the builders of all documents share: finding their one module, and collecting problems and notes.

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The one module of this format in a text, or else a module with no text and a problem.
inline module_source only_module(format wanted, const source& text) {
  module_source none;
  none.name = text.name();
  none.format = wanted;
  auto found = find_modules(text);
  std::vector<module_source> matching;
  for (std::size_t i = 0; found && i < found->size(); ++i) {
    if ((*found)[i].format == wanted) matching.push_back(std::move((*found)[i]));
  }
  if (matching.size() == 1) return std::move(matching.front());
  const std::string count =
      join("expected one ", name_of(wanted), " module and found ", matching.size(), "; find_modules gives each one");
  const error_code code = matching.empty() ? error_code::wrong_format : error_code::second_input;
  none.problems.push_back(found ? problem(code, text.name(), count) : found.error());
  return none;
}

// The part of a document's builder that takes errors and unknown lines.
class builder_base {
 public:
  explicit builder_base(document_base& target) : base_(target) {}

  void operator()(const diagnostic& item) { report(text_->locate(item)); }

  void operator()(const unknown_line& item) {
    if (unknown_lines_++ == 0) first_unknown_ = join(text_->name(), ":", text_->original_line(item.line));
  }

  void note(std::string caveat) { base_.input_.notes.push_back(std::move(caveat)); }
  void set_budget(maybe<bytes> budget) { base_.input_.budget = budget; }

 protected:
  // Returns whether the text is within the limits.
  bool start(const source& text) {
    text_ = &text;
    auto excess = check_size_limits(text);
    if (excess) report(std::move(*excess));
    return !excess;
  }

  const source& text() const { return *text_; }

  void report(problem found) {
    std::vector<problem>& problems = base_.input_.problems;
    if (problems.size() < most_problems) problems.push_back(std::move(found));
    ++problem_count_;
  }

  void report(error_code code, const record& where, std::string message) {
    report(text_->locate(code, where.line, 1, std::move(message)));
  }

  template <class Row>
  bool has_room(const std::vector<Row>& rows, const record& where) {
    if (rows.size() < most_rows) return true;
    if (!full_) report(error_code::limit_exceeded, where, join("more than ", grouped(most_rows), " rows of a kind"));
    full_ = true;
    return false;
  }

  template <class Row>
  void keep(std::vector<Row>& rows, const Row& row) {
    if (has_room(rows, row)) rows.push_back(row);
  }

  module_source& input() { return base_.input_; }

  void finish() {
    if (unknown_lines_ != 0)
      note(join("Passed over ", counted(unknown_lines_, "unknown line"), ", from ", first_unknown_, "."));
    if (problem_count_ > most_problems)
      note(join("Only the first ", most_problems, " of ", problem_count_, " problems are listed."));
    if (!base_) note("The input is damaged, so these figures cover only what could be read.");
  }

 private:
  document_base& base_;
  const source* text_ = nullptr;
  std::string first_unknown_;
  std::uint64_t unknown_lines_ = 0;
  std::uint64_t problem_count_ = 0;
  bool full_ = false;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_IMPL_OOM_DOCUMENT_HPP
#define HIGHWATER_DETAIL_MODEL_IMPL_OOM_DOCUMENT_HPP
// Fills a message's document from its parts. Each figure comes from the first part that has it, the list from the part
// with the longest, and the pool from the fullest dump. Lists and dumps are never mixed, as those of two ranks can
// differ.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// All the records of one part.
struct message_part {
  using handles = records<oom::message, oom::warning, oom::culprit, oom::statistic, oom::chunk, oom::chunk_count,
                          oom::pool_map, oom::buffer, oom::unsized_buffer, diagnostic>;

  const source* text = nullptr;
  std::optional<oom::message> message;
  std::vector<oom::warning> warnings;
  std::vector<oom::statistic> statistics;
  std::vector<oom::chunk> chunks;
  std::vector<oom::chunk_count> chunk_counts;
  std::vector<oom::buffer> buffers;
  std::vector<oom::unsized_buffer> unsized_buffers;
  std::vector<diagnostic> errors;
  std::string_view pool_map;

  void operator()(const oom::message& item) { message = item; }
  void operator()(const oom::warning& item) { keep(warnings, item); }
  void operator()(const oom::statistic& item) { keep(statistics, item); }
  void operator()(const oom::chunk& item) { keep(chunks, item); }
  void operator()(const oom::chunk_count& item) { keep(chunk_counts, item); }
  void operator()(const oom::pool_map& item) { pool_map = item.cells; }
  void operator()(const oom::buffer& item) { keep(buffers, item); }
  void operator()(const oom::unsized_buffer& item) { keep(unsized_buffers, item); }
  void operator()(const diagnostic& item) { keep(errors, item); }

  void operator()(const oom::culprit& item) {
    if (message && message->program.empty()) message->program = item.program;
    if (message && !item.op.empty()) message->op = item.op;
  }

  bool is_dump() const {
    return message && (message->reporter == oom::reporter::allocator || message->reporter == oom::reporter::driver);
  }
  std::size_t rows() const {
    return statistics.size() + chunks.size() + buffers.size() + unsized_buffers.size() + (pool_map.empty() ? 0 : 1);
  }

 private:
  template <class Row>
  static void keep(std::vector<Row>& rows, const Row& row) {
    if (rows.size() < most_rows) rows.push_back(row);
  }
};

inline void fill_in(oom::message& known, const oom::message& other) {
  // `24.00GiB` in the exception is `25769803776` in the allocator's line.
  if (has_exact_request(other) && !has_exact_request(known) &&
      is_roughly(*other.requested, known.requested.value_or(*other.requested)))
    known.requested = other.requested;
  using oom::message;
  for (const auto size : {&message::requested, &message::used, &message::capacity, &message::excess, &message::free,
                          &message::largest_hole}) {
    if (!(known.*size)) known.*size = other.*size;
  }
  for (const auto text : {&message::space, &message::program, &message::op, &message::op_name, &message::dimensions,
                          &message::element_type, &message::allocator, &message::device, &message::profile}) {
    if ((known.*text).empty()) known.*text = other.*text;
  }
  if (known.shape.raw().empty()) known.shape = other.shape;
  if (!known.cause) known.cause = other.cause;
  if (!known.tile) known.tile = other.tile;
  if (known.reporter == oom::reporter::unknown) known.reporter = other.reporter;
  known.head_lost = known.head_lost && other.head_lost;
}

}  // namespace detail

namespace oom {

class document::builder : public detail::builder_base {
 public:
  explicit builder(document& target) : builder_base(target), doc_(target) {}

  void build() {
    for (const source& part : doc_.input().texts) {
      if (start(part)) read(part);
    }
    if (doc_.input().texts.empty()) return finish();
    take_pool();
    take_list();
    if (doc_.buffers_.empty()) list_the_one_array();
    if (copies_ > 1) note(detail::join("This message is in the log ", copies_, " times, and counts once."));
    note_faults_of_list();
    finish();
  }

 private:
  void read(const source& text) {
    detail::message_part part;
    part.text = &text;
    static_cast<void>(parse(text.text(), part));  // each error arrives as a diagnostic
    for (const warning& item : part.warnings) {
      const auto same_kind = [&item](const warning& other) { return other.kind == item.kind; };
      doc_.warnings_.erase(std::remove_if(doc_.warnings_.begin(), doc_.warnings_.end(), same_kind),
                           doc_.warnings_.end());
      if (item.kind != warning_kind::usage) doc_.warnings_.push_back(item);
    }
    if (part.message) {
      const oom::message& said = *part.message;
      if (!std::exchange(doc_.failed_, true)) doc_.message_ = said;
      const oom::message& known = doc_.message_;
      const bool is_copy = said.reporter == known.reporter && (said.requested || said.used) &&
                           said.requested.has_value() == known.requested.has_value();
      if (copies_ == 0 || is_copy) ++copies_;
      detail::fill_in(doc_.message_, said);
    }
    detail::message_part& best = part.is_dump() ? pool_ : list_;
    if (best.text == nullptr || part.rows() > best.rows()) best = std::move(part);
  }

  void take_pool() {
    doc_.chunks_ = std::move(pool_.chunks);
    doc_.chunk_counts_ = std::move(pool_.chunk_counts);
    doc_.pool_map_ = pool_.pool_map;
    doc_.statistics_ = std::move(list_.statistics);
    doc_.statistics_.insert(doc_.statistics_.end(), pool_.statistics.begin(), pool_.statistics.end());
  }

  void take_list() {
    if (list_.text == nullptr) return;
    start(*list_.text);
    for (const diagnostic& item : list_.errors) builder_base::operator()(item);
    doc_.unsized_buffers_ = std::move(list_.unsized_buffers);
    bytes sum;
    for (const buffer& item : list_.buffers) {
      if (!checked_add(sum, item.size)) {
        report(error_code::number_too_large, item, "the buffers' sum overflows");
        continue;
      }
      sum += item.size;
      doc_.buffers_.push_back(item);
    }
  }

  // TensorFlow's message, and one of the TPU's, name a single array in place of a list.
  void list_the_one_array() {
    const oom::message& said = doc_.message_;
    if (!said.requested || (said.element_type.empty() && said.shape.raw().empty())) return;
    const auto texts = std::make_shared<std::pair<std::string, std::string>>();
    texts->first = said.element_type.empty() ? std::string(said.shape.raw())
                                             : detail::join(said.element_type, "[", said.dimensions, "]");
    const bool op_is_a_scope = said.reporter == reporter::tensorflow && !detail::contains(said.op, "\"");
    if (op_is_a_scope && !said.op.empty()) texts->second = detail::join("op_name=\"", said.op, "\"");
    buffer& only = doc_.buffers_.emplace_back();
    only.line = said.line;
    only.size = *said.requested;
    only.shape = shape_view(texts->first);
    only.metadata = metadata_view(texts->second);
    only.label = said.op;
    only.complete = true;
    doc_.strings_ = texts;
  }

  void note_faults_of_list() {
    const std::vector<buffer>& all = list_.buffers;
    if (all.empty()) return;
    if (all.front().number > 1U) {
      note(detail::join("The top of the list is missing: it starts at buffer ", *all.front().number,
                        ", so the largest are not here."));
    }
    const auto skips = [](const buffer& a, const buffer& b) {
      return a.number && b.number && *b.number != *a.number + 1;
    };
    if (const auto gap = std::adjacent_find(all.begin(), all.end(), skips); gap != all.end()) {
      note(detail::join("The list goes from buffer ", *gap->number, " to buffer ", *(gap + 1)->number, " at line ",
                        text().original_line((gap + 1)->line), ": lines are lost, or two lists are mixed."));
    }
    const auto broken = std::find_if(all.begin(), all.end(), [](const buffer& item) { return item.interrupted; });
    if (broken != all.end()) {
      note(detail::join("A line of the buffer at line ", text().original_line(broken->line),
                        " is broken in two and cannot be joined with certainty, so its source or shape is unknown."));
    }
    if (!all.back().complete) note("The message is cut short.");
    note("A message rounds its sizes and lists only the largest buffers, which need not be live together.");
  }

  document& doc_;
  detail::message_part list_;
  detail::message_part pool_;
  std::uint64_t copies_ = 0;
};

HIGHWATER_DETAIL_API document::document(const source& text) : document(detail::only_module(format::oom, text)) {}
HIGHWATER_DETAIL_API document::document(module_source input) : document_base(std::move(input)) {
  builder(*this).build();
}

HIGHWATER_DETAIL_API maybe<bytes> document::find(std::string_view statistic_name) const noexcept {
  for (const statistic& item : statistics_) {
    if (item.name == statistic_name) return item.size;
  }
  return nothing;
}

}  // namespace oom
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_FAILURES_CAUSE_HPP
#define HIGHWATER_DETAIL_ANALYSIS_FAILURES_CAUSE_HPP
// Works out a message's figures, and why memory ran out. Few wordings say why, so the rest is weighed from what was
// asked for, what was held and how the free memory lay. Where that does not settle it, the cause stays unknown.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline maybe<oom::warning> warning_of(const oom::document& doc, oom::warning_kind kind) {
  for (const oom::warning& item : doc.warnings()) {
    if (item.kind == kind) return item;
  }
  return nothing;
}

// The allocator prints `LargestFreeBlock: 0` whatever its holes, so they come from its chunks, if all are there.
inline void read_pool(const oom::document& doc, summary& out) {
  if (!out.capacity_bytes) out.capacity_bytes = doc.find("Limit");
  out.in_use_bytes = doc.find("InUse") ? doc.find("InUse") : doc.find("Sum Total of in-use chunks");
  if (doc.find("Limit") && out.in_use_bytes) out.free_bytes = *doc.find("Limit") - *out.in_use_bytes;
  bytes held;
  bytes largest_hole;
  for (const oom::chunk& item : doc.chunks()) {
    held += item.in_use ? item.size : bytes{};
    if (!item.in_use) largest_hole = larger(largest_hole, item.size);
  }
  if (!doc.chunks().empty() && doc.find("InUse") == held) out.largest_hole_bytes = largest_hole;
  const std::string_view map = doc.pool_map();
  if (!map.empty()) out.in_use_percent = map.size() - static_cast<std::size_t>(std::count(map.begin(), map.end(), '_'));
}

// Whether the pool may grow by the request and still could not, which means that something else has the device's
// memory.
inline bool is_held_outside_pool(const oom::document& doc, bytes request) {
  const maybe<bytes> pool =
      doc.find("Total bytes in pool") ? doc.find("Total bytes in pool") : doc.find("total_region_allocated_bytes_");
  const maybe<bytes> limit = doc.find("Limit");
  return pool && limit && *limit - *pool >= request && *pool - doc.find("InUse").value_or(*pool) < request;
}

inline bool is_one_array(const oom::document& doc, bytes request) {
  const bool is_eager_op = !doc.message().op.empty() && doc.buffers().empty();
  return is_eager_op || (!doc.buffers().empty() && is_roughly(doc.buffers().front().size, request));
}

// For a request at run time.
inline maybe<oom::cause> weigh_request(const oom::document& doc, const summary& known) {
  using oom::cause;
  const maybe<bytes> request = known.requested_bytes;
  const maybe<bytes> capacity = known.capacity_bytes;
  if (request && capacity && request > capacity)
    return is_one_array(doc, *request) ? cause::array_too_large : cause::program_too_large;
  if (capacity && doc.find("parameter allocation") > capacity) return cause::arguments_too_large;
  if (capacity && doc.find("total allocation") > capacity) return cause::program_too_large;
  if (request && known.free_bytes >= request)
    return is_held_outside_pool(doc, *request) ? cause::already_held : cause::fragmented;
  // A full pool that cannot give a hundredth of what the compiler expected is not that program's doing.
  const bool is_full = known.in_use_percent >= 80U ||
                       (known.in_use_bytes && known.free_bytes && *known.in_use_bytes >= *known.free_bytes * 4);
  if (known.estimate_bytes && !(is_full && request && *request * 100 < *known.estimate_bytes))
    return cause::program_too_large;
  if (request && known.free_bytes) {
    const bool request_is_most = known.in_use_bytes && request > known.in_use_bytes && !is_one_array(doc, *request);
    return request_is_most ? cause::program_too_large : cause::already_held;
  }
  if (is_full) return cause::already_held;
  // More than half of the pool was free in one piece, and even that was too little.
  if (contains(doc.pool_map(), std::string(55, '_')))
    return request && is_one_array(doc, *request) ? cause::array_too_large : cause::program_too_large;
  return nothing;
}

inline maybe<oom::cause> find_cause(const oom::document& doc, const summary& known) {
  using oom::cause;
  const oom::message& said = doc.message();
  if (!doc.failed()) return nothing;
  if (said.cause) return said.cause;
  if (said.space == "vmem" || said.space == "smem") return cause::kernel_too_large;
  if (said.capacity && doc.find("arguments") > said.capacity) return cause::arguments_too_large;
  // Only the compiler says how much a program needs, or speaks of a memory space.
  const bool is_from_compiler =
      said.reporter == oom::reporter::tpu && !said.requested &&
      (contains(said.text, "memory space") || contains(said.text, "CompileTime") || said.head_lost);
  if (said.used || (is_from_compiler && !said.space.empty())) return cause::program_too_large;
  if (said.largest_hole && said.requested && said.requested <= said.largest_hole) return nothing;
  return weigh_request(doc, known);
}

inline maybe<bytes> find_excess(const summary& known) {
  const auto over = [](maybe<bytes> need, maybe<bytes> room) {
    return room && need > room ? maybe(*need - *room) : nothing;
  };
  if (known.used_bytes) return over(known.used_bytes, known.capacity_bytes);
  return over(known.requested_bytes, known.free_bytes ? known.free_bytes : known.capacity_bytes);
}

inline void summarize_failure(const oom::document& doc, summary& out) {
  const oom::message& said = doc.message();
  out.failed = doc.failed();
  out.requested_bytes = said.requested;
  if (const auto refusal = warning_of(doc, oom::warning_kind::refused); refusal && !doc.failed())
    out.requested_bytes = refusal->requested;
  if (const auto remat = warning_of(doc, oom::warning_kind::rematerialization)) out.estimate_bytes = remat->estimate;
  out.used_bytes = said.used;
  out.capacity_bytes = said.capacity;
  out.free_bytes = said.free;
  out.largest_hole_bytes = said.largest_hole;
  const bool is_on_host = contains(said.allocator, "cpu") || contains(said.allocator, "host");
  out.memory = is_on_host ? "host" : said.space;
  out.program = said.program;
  out.op = said.op.substr(starts_with(said.op, "%") ? 1 : 0);
  if (!said.op_name.empty()) out.op += join(" (", to_string(escaped_view(said.op_name)), ")");
  out.tile = said.tile;
  out.buffers = doc.buffers().size() + doc.unsized_buffers().size();
  for (const oom::statistic& item : doc.statistics()) {
    out.statistics.emplace_back(item.name, item.size);
    out.statistic_parents.emplace_back(item.parent);
  }
  read_pool(doc, out);
  out.cause = find_cause(doc, out);
  out.excess_bytes = said.excess ? said.excess : find_excess(out);
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_IMPL_POPLAR_DOCUMENT_HPP
#define HIGHWATER_DETAIL_MODEL_IMPL_POPLAR_DOCUMENT_HPP
// Fills a Poplar report's document from its parser's records.

#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace poplar {

class document::builder : public detail::builder_base {
 public:
  using handles = all_records;
  using builder_base::operator();

  explicit builder(document& target) : builder_base(target), doc_(target) {}

  void build() {
    for (const source& part : doc_.input().texts) {
      if (start(part)) static_cast<void>(parse(part.text(), *this));  // each error arrives as a diagnostic
    }
    finish();
  }

  void operator()(const record&) {}
  void operator()(const property& item) { keep(doc_.properties_, item); }
  void operator()(const histogram_row& item) { keep(doc_.histogram_, item); }
  void operator()(const out_of_memory& item) { doc_.tiles_out_of_memory_ = item.tiles; }
  void operator()(const cycle_summary& item) { doc_.cycles_ = item; }
  void operator()(const vertex_cycles& item) { keep(doc_.cycle_rows_, item); }
  void operator()(const phase& item) { keep(doc_.phases_, item); }

  void operator()(const memory_total& item) {
    auto& total = item.includes_gaps ? usage(item.tile).with_gaps : usage(item.tile).without_gaps;
    // A second total for the graph heads a part of it that this version does not know, such as one IPU.
    in_repeat_ = total && !item.tile;
    if (!total) total = item;
  }

  void operator()(const memory_row& item) {
    if (item.group == memory_group::exchange_code) keep(doc_.exchange_code_rows_, item);
    if (!item.phase && !in_repeat_) keep(usage(item.tile).rows, item);
  }

 private:
  memory_usage& usage(maybe<std::uint64_t> tile) { return tile ? doc_.tiles_[*tile] : doc_.memory_; }

  document& doc_;
  bool in_repeat_ = false;
};

HIGHWATER_DETAIL_API document::document(const source& text) : document(detail::only_module(format::poplar, text)) {}
HIGHWATER_DETAIL_API document::document(module_source input) : document_base(std::move(input)) {
  builder(*this).build();
}

}  // namespace poplar
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_IMPL_STRING_POOL_HPP
#define HIGHWATER_DETAIL_MODEL_IMPL_STRING_POOL_HPP
// Copies of text that never move, for views to point into.

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>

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
#endif

#ifndef HIGHWATER_DETAIL_MODEL_IMPL_NAME_TABLE_HPP
#define HIGHWATER_DETAIL_MODEL_IMPL_NAME_TABLE_HPP
// Finds rows by name. It holds only their numbers, so it is several times faster to fill than a std::unordered_map.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Its members take `key_of(row)`, which gives the name or the `value_key` of a row that was added.
class name_table {
 public:
  explicit name_table(std::size_t expected_rows = 0) : slots_(2 * expected_rows + 1) { hashes_.reserve(expected_rows); }

  // Rows must come in rising order. Returns the first that was added with this row's key.
  template <class KeyOf>
  std::uint32_t add(std::uint32_t row, KeyOf key_of) {
    return add_if_new(key_of(row), row, key_of);
  }

  // The same for a row that is not there yet, and that the caller makes if it gets its own number back.
  template <class Key, class KeyOf>
  std::uint32_t add_if_new(Key key, std::uint32_t row, KeyOf key_of) {
    if (2 * (count_ + 1) > slots_.size()) grow();
    const std::uint32_t hash = hash_of(key);
    std::uint32_t& slot = slot_of(slots_, hash, [&](std::uint32_t other) { return key_of(other) == key; });
    if (slot != 0) return slot - 1;
    slot = row + 1;
    hashes_.resize(row);
    hashes_.push_back(hash);
    ++count_;
    return row;
  }

  template <class Key, class KeyOf>
  maybe<std::uint32_t> find(Key key, KeyOf key_of) const {
    const std::uint32_t slot = slot_of(slots_, hash_of(key), [&](std::uint32_t row) { return key_of(row) == key; });
    return slot != 0 ? maybe(slot - 1) : nothing;
  }

  std::size_t size() const { return count_; }

 private:
  static std::uint32_t hash_of(std::string_view name) { return static_cast<std::uint32_t>(hash_text(name) >> 32); }
  static std::uint32_t hash_of(xla::value_key key) { return static_cast<std::uint32_t>(key.hash() >> 32); }

  // Names lie all over a large text, so one is looked at only if its hash matches.
  template <class Slots, class IsWanted>
  auto slot_of(Slots& slots, std::uint32_t hash, IsWanted is_wanted) const -> decltype(slots[0]) {
    return find_slot(slots.data(), static_cast<std::uint32_t>(slots.size()), std::uint64_t{hash} << 32,
                     [&](std::uint32_t row) { return hashes_[row] == hash && is_wanted(row); });
  }

  void grow() {
    std::vector<std::uint32_t> wider(4 * count_ + 16);
    for (const std::uint32_t slot : slots_) {
      if (slot != 0) slot_of(wider, hashes_[slot - 1], [](std::uint32_t) { return false; }) = slot;
    }
    slots_.swap(wider);
  }

  std::vector<std::uint32_t> slots_;
  std::vector<std::uint32_t> hashes_;  // by row
  std::size_t count_ = 0;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_IMPL_XLA_ASSEMBLER_HPP
#define HIGHWATER_DETAIL_MODEL_IMPL_XLA_ASSEMBLER_HPP
// Turns XLA's records into a document, whoever reads them. A dump tells of each value three times: its slice under
// its allocation, its block under `Used values:`, and its live range. This joins the three, and checks that they
// agree. It keeps the records' views as they are, so their text must outlive the document.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A base, so that the document is there before `builder_base` refers to it.
struct xla_draft {
  std::shared_ptr<xla_plan> plan;
  std::shared_ptr<xla_program> program;
  xla::document doc;
};

class xla_assembler : public xla_draft, public builder_base {
 public:
  // Every record is taken, so that every line is checked.
  using handles = xla::all_records;

  using builder_base::input;
  using builder_base::report;

  explicit xla_assembler(module_source from) : xla_draft(draft_of(std::move(from))), builder_base(doc) {}
  xla_assembler(const xla_assembler&) = delete;
  xla_assembler& operator=(const xla_assembler&) = delete;

  // The next records come from this text, which must last until `finish`. Returns whether it is within the limits.
  bool start_text(const source& part) {
    in_section_ = xla::section::allocations;
    if (first_text_ == nullptr) first_text_ = &part;
    return start(part);
  }

  void enter(xla::section part) {
    in_section_ = part;
    defined_ = nullptr;
    program->sections |= 1U << static_cast<unsigned>(part);
    if (part == xla::section::used_values) blocks_text_ = &text();
    if (part == xla::section::live_ranges && &text() != first_text_) program->ranges_file = text().name();
    if (part == xla::section::used_values || part == xla::section::live_ranges) index_by_id();
  }

  // A slice or a range is lost or wrong, so any peak would be wrong too.
  void damage(problem found) {
    lost_something_ = true;
    plan->has_live_ranges = false;
    report(std::move(found));
  }

  void damage(error_code code, const record& where, std::string message) {
    damage(text().locate(code, where.line, 1, std::move(message)));
  }

  void operator()(const record&) {}
  void operator()(const unknown_line& item) { builder_base::operator()(item); }
  void operator()(const xla::heading& item) { enter(item.section); }

  void operator()(const diagnostic& item) {
    builder_base::operator()(item);
    const bool is_refusal = item.code == error_code::old_dialect || item.code == error_code::indentation_lost;
    refused_ = refused_ || (is_refusal && &text() == first_text_);
    if (defined_ != nullptr) defined_->uses_known_ = false;
    if (in_section_ != xla::section::used_values && in_section_ < xla::section::printed_peak) lost_something_ = true;
  }

  void operator()(const xla::allocation& item) {
    keep(plan->allocations, item);
    const bool had_room = plan->totals.end() - plan->totals.begin() < std::ptrdiff_t{most_spaces};
    plan->totals(item);
    if (!had_room && !too_many_spaces_ && !plan->totals.device_bytes()) {
      too_many_spaces_ = true;
      damage(error_code::limit_exceeded, item, join("more than ", most_spaces, " memory spaces"));
    }
  }

  void operator()(const xla::value& item) {
    if (!has_room(plan->values, item) || plan->allocations.back().index != item.allocation) {
      lost_something_ = true;
      return;
    }
    const xla::allocation& home = plan->allocations.back();
    if (item.size > home.size || item.offset > home.size - item.size) return report_overrun(item, home);
    if (cursor(item.shape.raw()).front() == '(' && !check_depth(item)) return;
    plan->totals(item);
    xla::value_entry& added = plan->values.emplace_back();
    static_cast<xla::value&>(added) = item;
    added.place_ = static_cast<std::uint32_t>(plan->values.size() - 1);
    added.allocation_place_ = static_cast<std::uint32_t>(plan->allocations.size() - 1);
  }

  void operator()(const xla::total& item) {
    plan->totals(item);
    program->printed_total = item.size;
    // Within one text, the parser has compared them.
    if (doc.saw(xla::section::allocations) && &text() != first_text_ && !plan->totals.verified()) {
      damage(error_code::inconsistent, item,
             join("the total is not the sum of the allocations in ", first_text_->name(),
                  ": that file is cut short, or the two come from different runs"));
    }
  }

  void operator()(const xla::definition& item) {
    defined_ = next_ < by_id_.size() && entry(next_).id == item.id ? &entry(next_++) : find_by_id(item.id);
    if (defined_ == nullptr || defined_->name != item.name || defined_->defined_) return report_stranger(item);
    defined_->defined_ = defined_->uses_known_ = true;
    defined_->first_mention_ = static_cast<std::uint32_t>(program->mentions.size());
    ++definitions_;
  }

  void operator()(const xla::position& item) {
    if (add_mention(item, 0)) ++defined_->positions_;
  }

  void operator()(const xla::use& item) {
    if (add_mention(item, item.operand)) ++defined_->uses_;
  }

  void operator()(const xla::no_uses& item) {
    if (defined_ != nullptr) defined_->uses_known_ = item.known;
  }

  void operator()(const xla::instruction& item) {
    if (defined_ != nullptr) defined_->instruction = item.view();
    defined_ = nullptr;
  }

  void operator()(const xla::schedule& item) {
    steps_ = item.steps;
    // No entry is shorter than 8 bytes, so the text bounds this and the printed number cannot.
    program->schedule.reserve(static_cast<std::size_t>(
        smaller<std::uint64_t>(steps_.value_or(0), smaller(text().text().size() / 8, most_rows))));
  }

  void operator()(const xla::schedule_entry& item) {
    if (has_room(program->schedule, item)) program->schedule.push_back(item.name);
  }

  void operator()(const xla::live_range& item) {
    xla::value_entry* const owner = find_owner(item);
    if (owner == nullptr) return;  // a view, or a constant that this backend does not allocate
    if (owner->range) return damage(error_code::inconsistent, item, name_of(*owner) + " has a second live range");
    owner->range = xla::step_range{item.start, item.end};
  }

  // For a reader that knows each range's value by its id, in the order of the ids.
  void set_range(std::uint64_t id, xla::step_range range) {
    while (next_ < by_id_.size() && entry(next_).id < id) ++next_;
    if (next_ < by_id_.size() && entry(next_).id == id) entry(next_).range = range;
  }

  void operator()(const xla::printed_peak& item) { program->printed_peak_time = item.time; }

  // After the last record: finds what is missing.
  void close() {
    if (refused_) forget_everything();
    index_by_id();
    check_definitions();
    check_ranges();
  }

  // For a dump that came as text, whose other files may have the rest.
  void note_what_is_missing() {
    const auto sibling = [this](std::string_view part) { return sibling_for_people(doc.file(), part); };
    if (program->sections == 0) return;
    if (!doc.saw(xla::section::allocations)) {
      return note("There are no allocations here; they are in " + sibling(allocations_part) + ".");
    }
    if (!doc.saw(xla::section::total)) {
      note(join("Unverified: no total confirms that the allocations are complete. ",
                "The total, and each value's source, are in ", sibling(values_part), "."));
    }
    if (!doc.saw(xla::section::schedule)) {
      note("The peak is unknown without live ranges. XLA writes them to " + sibling(ranges_part) +
           " or, before April 2026, to the end of the dump file.");
    } else if (steps_.value_or(0) == 0 && doc) {
      note("The peak is unknown: XLA recorded no order for this program's instructions.");
    }
  }

  xla::document finish() {
    builder_base::finish();
    return doc;
  }

 private:
  static xla_draft draft_of(module_source from) {
    auto new_plan = std::make_shared<xla_plan>();
    auto new_program = std::make_shared<xla_program>();
    return {new_plan, new_program, xla::document(std::move(from), new_plan, new_program)};
  }

  xla::value_entry& entry(std::size_t rank) { return plan->values[by_id_[rank]]; }

  template <class Record>
  bool add_mention(const Record& item, std::uint64_t operand) {
    if (defined_ == nullptr || defined_->id != item.value_id) return false;
    if (program->mentions.size() >= most_mentions) {
      defined_->uses_known_ = false;
      return false;
    }
    const auto narrow = [](std::uint64_t number) {
      return static_cast<std::uint32_t>(smaller<std::uint64_t>(number, ~0U));
    };
    const bool indexed = !item.index.raw().empty();
    program->mentions.push_back({item.name.data(), narrow(item.name.size()), narrow(item.line), narrow(operand),
                                 indexed ? narrow(program->indices.size()) : 0});
    if (indexed) program->indices.push_back(item.index);
    return true;
  }

  void report_overrun(const xla::value& item, const xla::allocation& home) {
    damage(error_code::inconsistent, item,
           join(name_of(item), " (size ", item.size.count(), ", offset ", item.offset.count(),
                ") lies outside allocation ", home.index, " (size ", home.size.count(), ")"));
  }

  bool check_depth(const xla::value& item) {
    nesting brackets;
    for (const char c : item.shape.raw()) {
      brackets.step(c);
      if (c != '(' || brackets.depth <= deepest_tuple) continue;
      damage(error_code::limit_exceeded, item, join("tuples nest deeper than ", deepest_tuple));
      return false;
    }
    return true;
  }

  void report_stranger(const xla::definition& item) {
    defined_ = nullptr;
    if (!doc.saw(xla::section::allocations) || lost_something_) return;
    damage(error_code::inconsistent, item,
           join("value ", item.id, " (", name_of(item), ") is not in the allocations of ", first_text_->name()));
  }

  // Definitions and ranges both come in the order of the ids, so a cursor joins them with no lookups.
  void index_by_id() {
    next_ = 0;
    if (!by_id_.empty()) return;
    by_id_.reserve(plan->values.size());
    for (const xla::value_entry& item : plan->values) by_id_.push_back(item.place_);
    // The sort reads each key several times, and a list of them stays in the cache where the rows do not.
    std::vector<std::uint64_t> ids;
    ids.reserve(by_id_.size());
    for (const xla::value_entry& item : plan->values) ids.push_back(item.id);
    std::vector<std::uint32_t> spare(2 * by_id_.size());
    sort_by_key(by_id_.data(), by_id_.size(), spare.data(), [&ids](std::uint32_t place) { return ids[place]; });
    for (std::size_t rank = 1; rank < by_id_.size() && !lost_something_; ++rank) {
      if (ids[by_id_[rank]] == ids[by_id_[rank - 1]]) report_value(entry(rank), "has the id of another value");
    }
  }

  xla::value_entry* find_by_id(std::uint64_t id) {
    const auto found =
        std::partition_point(by_id_.begin(), by_id_.end(), [&](auto place) { return plan->values[place].id < id; });
    if (found == by_id_.end() || plan->values[*found].id != id) return nullptr;
    next_ = static_cast<std::size_t>(found - by_id_.begin());
    return &entry(next_++);
  }

  // A range has no id, only a name and an index. The table is built once a range is not the next value's.
  xla::value_entry* find_owner(const xla::live_range& item) {
    const xla::value_key key(item);
    const auto key_at = [this](std::uint32_t place) { return xla::value_key(plan->values[place]); };
    if (!by_key_) {
      while (next_ < by_id_.size() && doc.allocation_of(entry(next_)).is_thread_local) ++next_;
      if (next_ < by_id_.size() && key == key_at(by_id_[next_])) return &entry(next_++);
      by_key_.emplace(plan->values.size());
      for (const xla::value_entry& other : plan->values) by_key_->add(other.place_, key_at);
    }
    const auto found = by_key_->find(key, key_at);
    return found ? &plan->values[*found] : nullptr;
  }

  void report_value(const xla::value_entry& item, std::string_view what) {
    damage(first_text_->locate(error_code::inconsistent, item.line, 1, join(name_of(item), " ", what)));
  }

  // The few lines before a refusal would look like a small program.
  void forget_everything() {
    *plan = xla_plan();
    by_id_.clear();
    program->schedule.clear();
    program->sections = 0;
  }

  void check_definitions() {
    if (blocks_text_ == nullptr || definitions_ == plan->values.size() || !doc) return;
    const auto lacks_block = [](const xla::value_entry& item) { return !item.defined_; };
    const xla::value_entry& lost = *std::find_if(plan->values.begin(), plan->values.end(), lacks_block);
    report(first_text_->locate(error_code::truncated, lost.line, 1,
                               join(name_of(lost), " has no block under `Used values:` in ", blocks_text_->name(),
                                    ": that is cut short, or from another run")));
  }

  // XLA gives a range to every value whose instruction is among the steps. What is not there is a reducer's scratch,
  // or a constant inside a reducer.
  void check_ranges() {
    const bool whole = doc.saw(xla::section::allocations) && doc.saw(xla::section::live_ranges) && !lost_something_;
    if (!whole || steps_.value_or(0) == 0 || steps_ != program->schedule.size()) return;
    const std::string& file = program->ranges_file;
    const std::string place = file.empty() ? "" : " in " + file;
    for (const xla::value_entry& item : plan->values) {
      const xla::allocation& home = doc.allocation_of(item);
      if (!item.range && !home.is_thread_local && (!home.constant || is_scheduled(item.name))) {
        return report_value(item,
                            join("has no live range", place, ": a line is lost, or the ranges come from another run"));
      }
      // Donating an argument changes no name, so this is all that tells the ranges of the two programs apart.
      if (item.range && !file.empty() && is_kept_argument(item) && item.range->end != steps_) {
        return report_value(item, join("is an argument that is not donated, yet its live range", place,
                                       " ends early: that file comes from another run"));
      }
    }
    plan->has_live_ranges = true;
  }

  bool is_kept_argument(const xla::value_entry& item) const {
    const xla::allocation& home = doc.allocation_of(item);
    const auto shares_home = [&](std::size_t other) {
      return other < plan->values.size() && plan->values[other].allocation_place_ == item.allocation_place_;
    };
    const std::size_t place = item.place_;
    return home.parameter && !home.maybe_live_out && !shares_home(place - 1) && !shares_home(place + 1);
  }

  bool is_scheduled(std::string_view name) {
    const auto name_at = [this](std::uint32_t step) { return program->schedule[step]; };
    if (!scheduled_) {
      scheduled_.emplace(program->schedule.size());
      for (std::uint32_t step = 0; step < program->schedule.size(); ++step) scheduled_->add(step, name_at);
    }
    return scheduled_->find(name, name_at).has_value();
  }

  const source* first_text_ = nullptr;
  const source* blocks_text_ = nullptr;
  std::vector<std::uint32_t>& by_id_ = program->by_id;
  std::optional<name_table> by_key_;
  std::optional<name_table> scheduled_;
  xla::value_entry* defined_ = nullptr;  // the value whose block is being read
  maybe<std::uint64_t> steps_;
  std::size_t next_ = 0;  // in `by_id_`
  std::size_t definitions_ = 0;
  xla::section in_section_ = xla::section::allocations;
  bool lost_something_ = false;
  bool too_many_spaces_ = false;
  bool refused_ = false;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_IMPL_FRAME_TABLES_HPP
#define HIGHWATER_DETAIL_MODEL_IMPL_FRAME_TABLES_HPP
// The four tables at the top of a module's HLO text. A stack frame names a location and its parent frame, and a
// location names a file, a function and a line.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Ids come from the input, so they index maps and never size a vector.
class frame_tables {
 public:
  void operator()(const hlo::file_name& row) { files_[row.id] = row.name; }
  void operator()(const hlo::function_name& row) { functions_[row.id] = row.name; }
  void operator()(const hlo::file_location& row) { locations_[row.id] = row; }
  void operator()(const hlo::stack_frame& row) { frames_[row.id] = row; }

  // Innermost first, with each frame once: JAX records those around a loop's body again for every transform.
  std::vector<frame> stack(std::uint64_t id) const {
    std::vector<frame> found;
    // The bound is also what ends a cycle.
    for (std::size_t depth = 0; depth < deepest_stack; ++depth) {
      const auto row = frames_.find(id);
      if (row == frames_.end()) break;
      id = row->second.parent_frame_id;
      const maybe<frame> next = frame_at(row->second.file_location_id);
      const auto is_same = [&next](const frame& other) {
        return other.line == next->line && other.file.raw() == next->file.raw() &&
               other.function.raw() == next->function.raw();
      };
      if (next && std::none_of(found.begin(), found.end(), is_same)) found.push_back(*next);
    }
    return found;
  }

 private:
  static constexpr std::size_t deepest_stack = 256;

  maybe<frame> frame_at(std::uint64_t location_id) const {
    const auto location = locations_.find(location_id);
    if (location == locations_.end()) return nothing;
    const auto file = files_.find(location->second.file_name_id);
    const auto function = functions_.find(location->second.function_name_id);
    if (file == files_.end()) return nothing;
    frame item;
    item.file = file->second;
    item.line = location->second.source_line;
    if (function != functions_.end()) item.function = function->second;
    return item;
  }

  std::unordered_map<std::uint64_t, escaped_view> files_;
  std::unordered_map<std::uint64_t, escaped_view> functions_;
  std::unordered_map<std::uint64_t, hlo::file_location> locations_;
  std::unordered_map<std::uint64_t, hlo::stack_frame> frames_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_IMPL_XLA_GRAPH_HPP
#define HIGHWATER_DETAIL_MODEL_IMPL_XLA_GRAPH_HPP
// Builds the graph from a module's records, and answers its queries.
//
// A large module has tens of thousands of instructions, mostly inside fusions, and an analysis looks at few of those.
// So only the computations are found at first, which skips their lines at speed. Nodes are then made for the entry and
// what it runs, and a node's operands and callees are found by name when they are asked for.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

template <class Id>
constexpr std::size_t index_of(Id id) noexcept {
  return static_cast<std::size_t>(id);
}

// Lists of items, one for each of a range of numbers, in one block of memory.
template <class Item>
class grouped_items {
 public:
  grouped_items() = default;

  template <class GroupOf>
  grouped_items(const std::vector<Item>& items, std::size_t groups, GroupOf group_of)
      : items_(items.size()), starts_(groups + 2) {
    for (const Item& item : items) ++starts_[group_of(item) + 2];
    for (std::size_t i = 2; i < starts_.size(); ++i) starts_[i] += starts_[i - 1];
    for (const Item& item : items) items_[starts_[group_of(item) + 1]++] = item;
  }

  xla::span<Item> operator[](std::size_t group) const {
    return {items_.data() + starts_[group], items_.data() + starts_[group + 1]};
  }

 private:
  std::vector<Item> items_;
  std::vector<std::uint32_t> starts_;
};

template <class Row>
struct name_in {
  const std::vector<Row>& rows;
  std::string_view operator()(std::uint32_t row) const { return rows[row].name; }
};

// A callback for `hlo::parse`. The records' text must outlive it.
struct graph_data : frame_tables {
  // Either the text from a computation's heading on, or the instructions that a builder was given.
  struct body {
    std::string_view text;
    std::vector<hlo::instruction> given;
    bool has_nodes = false;
  };

  using handles =
      records<hlo::header, hlo::file_name, hlo::function_name, hlo::file_location, hlo::stack_frame, hlo::computation>;
  using frame_tables::operator();

  explicit graph_data(std::size_t expected_nodes = 0) : node_names(expected_nodes) {
    nodes.reserve(2 * expected_nodes);
  }

  std::string_view module_text;  // what is being parsed; empty for a builder
  std::vector<xla::node> nodes;
  std::vector<xla::computation> computations;
  std::vector<body> bodies;  // for each computation
  std::vector<xla::alias> aliases;
  maybe<xla::computation_id> entry;
  bool is_scheduled = false;
  name_table node_names;
  name_table computation_names;
  std::vector<xla::node_id> definitions;
  grouped_items<xla::value_place> results;
  grouped_items<xla::edge> inputs;
  grouped_items<xla::edge> readers;

  void operator()(const hlo::header& item) {
    is_scheduled = value_of(item.attributes, "is_scheduled") == "true";
    for (const attribute_view other : item.attributes) {
      if (other.key() == "input_output_alias") read_aliases(other.value());
      if (other.key() != "is_scheduled") break;  // the aliases come next or not at all, and the rest is long
    }
  }

  // `{ {0}: (1, {}, may-alias), ... }`
  void read_aliases(std::string_view text) {
    cursor in(text);
    for (const attribute_view entry_text : list_view<attribute_view>(take_group(in, '{', '}').value_or({}))) {
      cursor pair(entry_text.raw());
      xla::alias found;
      found.output = index_view(pair.take_until(':'));
      if (!pair.skip(": (") || !pair.number(found.parameter) || !pair.skip(", ")) continue;
      found.parameter_index = index_view(take_balanced(pair, ','));
      aliases.push_back(found);
    }
  }

  void operator()(const hlo::computation& item) {
    const auto id = static_cast<std::uint32_t>(computations.size());
    xla::computation& added = computations.emplace_back();
    added.name = item.name;
    bodies.emplace_back().text = module_text.empty() ? module_text : between(item.name.data(), end_of(module_text));
    computation_names.add(id, name_in<xla::computation>{computations});
    if (item.entry) entry = xla::computation_id{id};
  }

  template <class Visit>
  void for_each_instruction(xla::computation_id id, Visit visit) const {
    const body& found = bodies[index_of(id)];
    for (const hlo::instruction& item : found.given) visit(item);
    cursor lines(found.text);
    for (take_line(lines); !lines.empty();) {
      const cursor line(take_line(lines));
      // A raw newline in an attribute continues an instruction, and can be followed by `}}`.
      if ((line.front() == '}' && !line.starts_with("}}")) ||
          (line.front() != ' ' && cursor(line).trim_back().ends_with(" {")))
        return;
      hlo::instruction item;
      if (decode_module_instruction(line, item) && !is_blank(cursor(item.text).front())) visit(item);
    }
  }

  // Makes nodes of the entry's instructions, and of those in each loop, branch and call under it.
  void add_nodes() {
    std::vector<xla::computation_id> waiting;
    if (entry) waiting.push_back(*entry);
    while (!waiting.empty()) {
      const xla::computation_id id = waiting.back();
      waiting.pop_back();
      if (std::exchange(bodies[index_of(id)].has_nodes, true)) continue;
      computations[index_of(id)].first = static_cast<xla::node_id>(nodes.size());
      for_each_instruction(id, [&](const hlo::instruction& item) { add_node(id, item, waiting); });
    }
  }

  void add_node(xla::computation_id owner, const hlo::instruction& item, std::vector<xla::computation_id>& waiting) {
    cursor text(item.text);
    text.skip('%');
    const std::string_view name = text.take_until(' ');
    const std::size_t before = nodes.size();
    if (!text.starts_with(" = ") || index_of(node_named(name)) != before) return;
    const auto id = static_cast<xla::node_id>(before);
    set_text(id, item.view());
    nodes.back().computation = owner;
    ++computations[index_of(owner)].size;
    if (item.root) computations[index_of(owner)].root = id;
    const std::string_view opcode = nodes.back().opcode;
    if (opcode != "while" && opcode != "conditional" && opcode != "call" && opcode != "async-start") return;
    for (const xla::computation_id callee : callees(id)) {
      if (!computations[index_of(callee)].caller) computations[index_of(callee)].caller = id;
      waiting.push_back(callee);
    }
  }

  // Calls `also` with what else it takes, such as the errors.
  template <class... Handlers>
  result read(std::string_view text, Handlers&&... also) {
    module_text = text;
    const result parsed = hlo::parse(text, *this, also...);
    add_nodes();
    return parsed;
  }

  // Adds one if there is none.
  xla::node_id node_named(std::string_view name) {
    const auto next = static_cast<std::uint32_t>(nodes.size());
    const std::uint32_t first = node_names.add_if_new(name, next, name_in<xla::node>{nodes});
    if (first == next) nodes.emplace_back().name = name;
    return xla::node_id{first};
  }

  void set_text(xla::node_id id, instruction_view text) {
    nodes[index_of(id)].instruction = text;
    nodes[index_of(id)].opcode = text.opcode();
  }

  std::vector<xla::computation_id> callees(xla::node_id id) const {
    std::vector<xla::computation_id> found;
    for (const attribute_view item : nodes[index_of(id)].instruction.attributes()) {
      const std::string_view key = item.key();
      if (key == "metadata") break;  // what follows can be huge, and names no computation
      if (key != "calls" && key != "condition" && key != "body" && key != "to_apply" && !contains(key, "_computation"))
        continue;
      cursor value(item.value());
      for (const operand_view callee : list_view<operand_view>(take_group(value, '{', '}').value_or(item.value()))) {
        const auto place = computation_names.find(callee.name(), name_in<xla::computation>{computations});
        if (place) found.push_back(xla::computation_id{*place});
      }
    }
    return found;
  }
};

}  // namespace detail

namespace xla {

HIGHWATER_DETAIL_API graph::graph(std::unique_ptr<const detail::graph_data> data) : data_(std::move(data)) {}
HIGHWATER_DETAIL_API graph::~graph() = default;

HIGHWATER_DETAIL_API std::size_t graph::size() const noexcept { return data_->nodes.size(); }
HIGHWATER_DETAIL_API const node& graph::operator[](node_id id) const noexcept {
  return data_->nodes[detail::index_of(id)];
}
HIGHWATER_DETAIL_API const computation& graph::operator[](computation_id id) const noexcept {
  return data_->computations[detail::index_of(id)];
}

HIGHWATER_DETAIL_API maybe<node_id> graph::find(std::string_view name) const {
  const auto place = data_->node_names.find(name, detail::name_in<node>{data_->nodes});
  return place ? maybe(node_id{*place}) : nothing;
}

HIGHWATER_DETAIL_API maybe<computation_id> graph::entry() const noexcept { return data_->entry; }

HIGHWATER_DETAIL_API std::vector<maybe<node_id>> graph::operands(node_id id) const {
  std::vector<maybe<node_id>> found;
  for (const operand_view operand : (*this)[id].instruction.operands()) found.push_back(find(operand.name()));
  return found;
}

HIGHWATER_DETAIL_API std::vector<computation_id> graph::callees(node_id id) const { return data_->callees(id); }

HIGHWATER_DETAIL_API std::vector<instruction_view> graph::instructions(computation_id id) const {
  std::vector<instruction_view> found;
  data_->for_each_instruction(id, [&found](const hlo::instruction& item) { found.push_back(item.view()); });
  return found;
}

HIGHWATER_DETAIL_API node_id graph::definition(value_place value) const noexcept {
  return data_->definitions[detail::index_of(value)];
}
HIGHWATER_DETAIL_API span<value_place> graph::results(node_id id) const noexcept {
  return data_->results[detail::index_of(id)];
}
HIGHWATER_DETAIL_API span<edge> graph::inputs(node_id id) const noexcept { return data_->inputs[detail::index_of(id)]; }
HIGHWATER_DETAIL_API span<edge> graph::readers(value_place value) const noexcept {
  return data_->readers[detail::index_of(value)];
}
HIGHWATER_DETAIL_API const std::vector<alias>& graph::aliases() const noexcept { return data_->aliases; }
HIGHWATER_DETAIL_API std::vector<frame> graph::stack(std::uint64_t frame_id) const { return data_->stack(frame_id); }

}  // namespace xla
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_IMPL_XLA_SIBLINGS_HPP
#define HIGHWATER_DETAIL_MODEL_IMPL_XLA_SIBLINGS_HPP
// What a dump's other files add to it, and whether they come from the same compile. XLA numbers its modules from 0 in
// every process, so a second run into one folder overwrites some files and leaves others.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct backend_mark {
  std::string_view text;
  xla::backend kind;
};

// Library calls and configuration keys that only one compiler prints.
inline constexpr backend_mark backend_marks[] = {
    {"\"operation_queue_id\"", xla::backend::gpu},
    {"\"__cublas", xla::backend::gpu},
    {"\"__cudnn", xla::backend::gpu},
    {"\"__triton", xla::backend::gpu},
    {"\"outer_dimension_partitions\"", xla::backend::cpu},
    {"\"__ynn_", xla::backend::cpu},
    {"\"__xnn_", xla::backend::cpu},
    {"\"__onednn", xla::backend::cpu},
    {"\"tpu_custom_call\"", xla::backend::tpu},
    {"\"scoped_memory_configs\"", xla::backend::tpu},
};

// Marks are on a good share of the instructions or on none, so an even sample of their texts finds them.
struct backend_guess {
  maybe<xla::backend> marked;
  bool has_input_fusion = false;

  void look_at(std::string_view text) {
    for (const backend_mark& mark : backend_marks) {
      if (!marked && contains(text, mark.text)) marked = mark.kind;
    }
    has_input_fusion = has_input_fusion || contains(text, ", kind=kInput");
  }

  // A TPU makes input fusions too, and a CPU never does.
  maybe<xla::backend> settle(const xla::document& doc) const {
    return marked ? marked : has_input_fusion && !doc.backend() ? xla::backend::gpu : doc.backend();
  }
};

inline maybe<xla::backend> backend_in_content(const xla::document& doc) {
  backend_guess guess;
  for (std::size_t i = 0; !guess.marked && i < doc.values().size(); i += 1 + doc.values().size() / 512)
    guess.look_at(doc.values()[i].instruction.raw());
  return guess.settle(doc);
}

// XLA leaves out a count that is 1.
inline void count_devices(const hlo::header& header, xla_program& program) {
  program.partitions = program.replicas = 1;
  for (const attribute_view item : header.attributes) {
    if (item.key() == "num_partitions") program.partitions = whole_number(item.value());
    if (item.key() == "replica_count") program.replicas = whole_number(item.value());
  }
}

// Some releases print the two with different options, such as operands with and without their shapes. The quick ways
// to agree come first, as they settle nearly every case.
inline bool is_same_instruction(instruction_view a, instruction_view b) {
  if (a.raw() == b.raw() || a.raw().empty()) return true;
  if (a.shape().raw() != b.shape().raw()) return false;
  const auto from_metadata = [](std::string_view text) {
    return text.substr(smaller(text.find("metadata={"), text.size()));
  };
  if (from_metadata(a.raw()) == from_metadata(b.raw())) return true;
  const metadata_view one = a.metadata();
  const metadata_view other = b.metadata();
  const auto agree = [&](std::string_view key) {
    const std::string_view first = one.text(key).raw();
    const std::string_view second = other.text(key).raw();
    return first.empty() || second.empty() || first == second;
  };
  return agree("op_name") && agree("stack_frame_id") && agree("source_line");
}

// Why a module's HLO text cannot be that of this dump: an instruction of one name must be the same in both.
inline std::optional<problem> find_foreign_instruction(const xla_assembler& dump, const source& text,
                                                       const graph_data& program, bool is_whole) {
  const xla::document& doc = dump.doc;
  const auto foreign = [&](std::uint64_t line, const std::string& why) {
    return text.locate(error_code::inconsistent, line, 1,
                       join(why, ": this text comes from another run than ", doc.file(), ", and is left out"));
  };
  std::size_t listed = 0;
  std::size_t matched = 0;
  for (const std::uint32_t place : dump.program->by_id) {
    const xla::value_entry& item = doc.values()[place];
    if (doc.allocation_of(item).is_thread_local || !item.index.empty()) continue;
    ++listed;
    const auto found = program.node_names.find(item.name, name_in<xla::node>{program.nodes});
    if (!found) continue;
    ++matched;
    const instruction_view printed = program.nodes[*found].instruction;
    if (is_same_instruction(item.instruction, printed)) continue;
    const auto lines_before = static_cast<std::uint64_t>(std::count(text.text().data(), printed.raw().data(), '\n'));
    return foreign(lines_before + 1, join(item.name, " is another instruction in the dump"));
  }
  // The bodies of asynchronous ops are not printed, so a few instructions can be missing from a sound text.
  if (!is_whole || 2 * matched >= listed) return std::nullopt;
  return foreign(0, join("only ", matched, " of the dump's ", listed, " instructions are here"));
}

// A scheduled module prints its instructions in the order of the steps. Returns the first of the entry's that the
// dump's steps have elsewhere. The steps of loop bodies lie in between, and are passed over.
inline std::string_view find_misplaced_step(const xla::document& doc, const graph_data& program) {
  const xla::computation& entry = program.computations[index_of(*program.entry)];
  auto step = doc.schedule().begin();
  for (std::size_t i = 0; i < entry.size; ++i) {
    const std::string_view name = program.nodes[index_of(entry.first) + i].name;
    step = std::find(step, doc.schedule().end(), name);
    if (step == doc.schedule().end()) return name;
  }
  return {};
}

// Returns whether the text may be used. One that is cut short still gives the right lines where it gives any.
inline bool check_module_text(xla_assembler& dump, const source& text) {
  auto kept = std::make_unique<graph_data>(dump.doc.schedule().size());
  graph_data& program = *kept;
  const result parsed = program.read(text.text(), [&](const diagnostic& item) { dump.report(text.locate(item)); });
  const bool is_whole = parsed && program.entry;
  if (parsed && !program.entry && is_named_by_xla(text.name())) {
    dump.report(text.locate(error_code::truncated, parsed.lines, 1, "the text breaks off: expected `ENTRY`"));
  }
  if (auto foreign = find_foreign_instruction(dump, text, program, is_whole)) {
    dump.report(std::move(*foreign));
    return false;
  }
  const std::string& ranges = dump.program->ranges_file;
  const bool can_compare = is_whole && program.is_scheduled && dump.doc.has_live_ranges() && !ranges.empty();
  if (const std::string_view name = can_compare ? find_misplaced_step(dump.doc, program) : ""; !name.empty()) {
    dump.damage({error_code::inconsistent, ranges,
                 join("the steps do not have ", name, " where ", text.name(),
                      " has it: these live ranges come from another run")});
  }
  dump.program->graph_so_far = kept.release();
  return true;
}

// Only the start of a report beside a dump is read, so this compares its first total.
inline bool usage_report_agrees(std::string_view report, const xla::document& doc) {
  const usage_totals printed = read_usage_report(report);
  if (!printed.is_report) return true;
  const maybe_number color =
      starts_with(trimmed(report), "Memory Space: ") ? maybe(printed.by_color.begin()->first) : nothing;
  const bytes total = printed.of_all_spaces ? *printed.of_all_spaces : printed.by_color.begin()->second;
  bytes reserved;
  bytes scratch;
  for (const xla::space_totals& space : doc.totals()) {
    if (color && space.color != color) continue;
    reserved += space.reserved_bytes;
    scratch += space.thread_local_bytes;
  }
  return total == reserved + scratch || total == reserved;
}

// With no dump, the report still says how much. Which spaces are the device's depends on the back end, so where that
// is unknown only space 0 counts.
inline void take_figure_from_usage_report(xla_assembler& dump, const source& report) {
  const usage_totals printed = read_usage_report(report.text());
  dump.program->printed_total = printed.of_all_spaces;
  const bool counts_others = dump.doc.backend().has_value();
  for (const auto& [color, size] : printed.by_color) {
    if (color == 0 || (counts_others && dump.doc.totals().on_device(color))) {
      dump.program->reported_device_bytes = dump.program->reported_device_bytes.value_or(bytes{}) + size;
    } else {
      dump.note(join("Space ", color, " takes another ", size, "."));
    }
  }
  dump.note(
      join("This is a memory usage report, which gives only the total. What holds it, the peak and the advice need ",
           sibling_for_people(report.name(), allocations_part), " and its siblings, from the same folder."));
}

inline void consult_siblings(xla_assembler& dump) {
  module_source& input = dump.input();
  const bool has_plan = dump.doc.device_bytes().has_value();
  if (has_plan && input.module_text && !check_module_text(dump, *input.module_text)) input.module_text.reset();
  dump.program->has_module = input.module_text.has_value();
  if (const auto& header = input.module_text ? input.module_text : input.module_header) {
    static_cast<void>(hlo::parse(cursor(header->text()).take_until('\n'),
                                 [&dump](const hlo::header& line) { count_devices(line, *dump.program); }));
  }
  if (const auto kind = input.backend ? input.backend : backend_in_content(dump.doc))
    dump.plan->totals.set_backend(*kind);
  if (dump.program->sections == 0 && input.usage_report) take_figure_from_usage_report(dump, *input.usage_report);
  if (has_plan && dump.doc && input.usage_report && !usage_report_agrees(input.usage_report->text(), dump.doc)) {
    dump.note(join(base_name(input.usage_report->name()),
                   " gives another total, so it comes from another run. These figures do not use it."));
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_PROTOS_PROGRAM_HPP
#define HIGHWATER_DETAIL_MODEL_PROTOS_PROGRAM_HPP
// A proto's records, gathered and joined by their ids, so that the rest can go by places in lists.
//
// Each instruction's result is a tree, of one array or of nested tuples. Its nodes are laid out here in order as
// *slots*:
// `(f32[2], (s32[], s32[]))` has five, for the indices {}, {0}, {1}, {1,0} and {1,1}.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The place of a row in one of the lists below.
using row_id = std::uint32_t;
inline constexpr row_id no_row = ~row_id{0};

struct proto_slot {
  std::string_view shape;  // serialized
  row_id size = 1;         // in slots, with all that is under it
  row_id parent = no_row;
  row_id number = 0;      // among its parent's elements
  row_id value = no_row;  // the one that is defined here
  bool is_tuple = false;
};

// What the live ranges need of an instruction. Fresh memory is half the cost of a summary, so the rest is kept apart.
struct proto_node {
  std::uint64_t id = 0;
  std::string_view name;
  std::string_view opcode;
  std::uint64_t number = 0;  // of a parameter, or of the element that a `get-tuple-element` takes
  row_id computation = 0;
  row_id first_slot = 0;
  row_id first_link = 0;  // its operands, and then the computations that it calls
  row_id operands = 0;
  row_id callees = 0;
  row_id step = no_row;
};

struct proto_computation : proto::computation {
  row_id first = 0;  // of its instructions
  row_id size = 0;
  row_id root = no_row;
  row_id caller = no_row;       // the loop, branch or call that runs it
  row_id async_start = no_row;  // the asynchronous op that it runs under, at any depth
  maybe<proto::numbers_view> sequence;
  row_id first_step = no_row;
  row_id end_step = no_row;  // one past its last
};

struct proto_value : proto::logical_buffer {
  row_id node = no_row;
  row_id slot = no_row;
};

// Ids are 64 bits wide and come from the input, so they are looked up, and never index anything.
template <class Row>
class id_table {
 public:
  explicit id_table(const std::vector<Row>& rows) : rows_(rows) {}

  // Returns false if two rows have one id.
  bool build() {
    std::size_t size = 16;
    while (size < 2 * rows_.size()) size *= 2;
    places_.assign(size, no_row);
    for (row_id i = 0; i < rows_.size(); ++i) {
      row_id& entry = places_[probe(rows_[i].id)];
      if (entry != no_row) return false;
      entry = i;
    }
    return true;
  }

  row_id operator[](std::uint64_t id) const { return places_[probe(id)]; }

 private:
  std::size_t probe(std::uint64_t id) const {
    auto at = static_cast<std::size_t>(((id ^ id >> 29) * 0x9E3779B97F4A7C15) >> 32);
    while (places_[at &= places_.size() - 1] != no_row && rows_[places_[at]].id != id) ++at;
    return at;
  }

  const std::vector<Row>& rows_;
  std::vector<row_id> places_;
};

// A callback for `proto::parse`. Call `link` when it has seen everything.
class proto_program {
 public:
  using handles =
      records<proto::program, proto::header, proto::computation, proto::instruction, proto::sequence, proto::donation,
              proto::logical_buffer, proto::buffer_alias, xla::allocation, xla::value, xla::total, proto::heap_event>;

  // The bodies of fusions are most of a module, and hold no memory.
  explicit proto_program(bool with_fusions) : with_fusions_(with_fusions) {}
  proto_program(const proto_program&) = delete;
  proto_program& operator=(const proto_program&) = delete;

  maybe<proto::header> header;
  row_id entry = no_row;
  std::vector<proto_computation> computations;
  std::vector<proto_node> nodes;
  std::vector<proto::instruction> details;  // for each node, or if fusions are left out for a sample of them
  std::vector<proto_slot> slots;
  std::vector<proto::donation> donations;
  std::vector<proto_value> values;
  std::vector<std::pair<row_id, row_id>> alias_pairs;  // of values
  std::vector<xla::allocation> allocations;
  std::vector<xla::value> slices;
  std::vector<proto::heap_event> heap_events;
  maybe<xla::total> total;
  std::size_t programs = 0;
  id_table<proto_node> node_by_id{nodes};
  id_table<proto_value> value_by_id{values};

  void operator()(const proto::program& item) {
    ++programs;
    // Growing would copy every row, and pages that are never touched cost nothing.
    const std::size_t rows = smaller<std::size_t>(item.bytes.size() / 100, 1 << 20);
    nodes.reserve(rows);
    details.reserve(rows);
    slots.reserve(rows);
    values.reserve(rows);
    slices.reserve(rows);
    heap_events.reserve(rows);
  }
  void operator()(const proto::header& item) { header = item; }
  void operator()(const proto::sequence& item) { sequences_.push_back(item); }
  void operator()(const proto::donation& item) { donations.push_back(item); }
  void operator()(const proto::logical_buffer& item) { keep(values, item); }
  void operator()(const proto::buffer_alias& item) { keep(aliases_, item); }
  void operator()(const xla::allocation& item) { keep(allocations, item); }
  void operator()(const xla::value& item) { keep(slices, item); }
  void operator()(const xla::total& item) { total = item; }
  void operator()(const proto::heap_event& item) { keep(heap_events, item); }

  flow operator()(const proto::computation& item) {
    if (!keep(computations, item)) return flow::stop;
    computations.back().first = static_cast<row_id>(nodes.size());
    return item.is_fusion && !with_fusions_ ? flow::skip_section : flow::next;
  }

  void operator()(const proto::instruction& item) {
    is_full_ = is_full_ || nodes.size() == most_rows;
    if (is_full_) return;
    if (with_fusions_ || nodes.size() < 128 || nodes.size() % 16 == 0) details.push_back(item);
    proto_node& node = nodes.emplace_back();
    node.id = item.id;
    node.name = item.name;
    node.opcode = item.opcode;
    node.number = item.parameter_number | item.tuple_index;
    node.computation = static_cast<row_id>(computations.size() - 1);
    node.first_link = static_cast<row_id>(link_ids_.size());
    node.operands = add_links(item.operand_ids);
    node.callees = add_links(item.called_ids);
    node.first_slot = static_cast<row_id>(slots.size());
    if (!add_slots(item.shape.raw(), no_row, 0, 0)) bad_shape_ = item.name;
    if (item.id == computations.back().root_id) computations.back().root = static_cast<row_id>(nodes.size() - 1);
    ++computations.back().size;
  }

  // Returns what is wrong, or nothing.
  std::string link() {
    if (is_full_) return join("there are more than ", grouped(most_rows), " rows of a kind");
    id_table<proto_computation> computation_by_id(computations);
    if (!value_by_id.build()) return "two logical buffers have one id";
    if (!header) return {};
    if (!node_by_id.build() || !computation_by_id.build()) return "two instructions or computations have one id";
    entry = computation_by_id[header->entry_id];
    if (entry == no_row) return "the module has no entry computation";
    for (const proto::sequence& item : sequences_) {
      const row_id owner = computation_by_id[item.computation_id];
      if (owner != no_row) computations[owner].sequence = item.instruction_ids;
    }
    if (bad_shape_) return join("the shape of ", *bad_shape_, " is damaged, or nests too deep");
    links_.reserve(link_ids_.size());
    for (const proto_node& node : nodes) {
      for (row_id i = 0; i < node.operands + node.callees; ++i) {
        const std::uint64_t id = link_ids_[node.first_link + i];
        if (links_.emplace_back(i < node.operands ? node_by_id[id] : computation_by_id[id]) == no_row)
          return join(node.name, " refers to what is not in the module");
      }
    }
    return link_values();
  }

  row_id operand(const proto_node& node, row_id number) const { return links_[node.first_link + number]; }
  row_id callee(const proto_node& node, row_id number) const {
    return links_[node.first_link + node.operands + number];
  }
  bool is_root(row_id node) const { return computations[nodes[node].computation].root == node; }

  // The slot of a tuple's element, or no place.
  row_id element(row_id slot, std::uint64_t number) const {
    if (slot == no_row || number + 1 >= slots[slot].size || number + 1 == 0) return no_row;
    // Most tuples are flat, and a loop's state can have thousands of elements.
    const auto direct = static_cast<row_id>(slot + 1 + number);
    if (slots[direct].parent == slot && slots[direct].number == number) return direct;
    const auto found = nested_.find({slot, static_cast<row_id>(number)});
    return found != nested_.end() ? found->second : no_row;
  }

  row_id slot_at(row_id slot, proto::numbers_view index) const {
    for (const std::uint64_t number : index) slot = element(slot, number);
    return slot;
  }

 private:
  template <class Row, class Record>
  bool keep(std::vector<Row>& rows, const Record& item) {
    is_full_ = is_full_ || rows.size() == most_rows;
    if (!is_full_) static_cast<Record&>(rows.emplace_back()) = item;
    return !is_full_;
  }

  row_id add_links(proto::numbers_view ids) {
    const std::size_t first = link_ids_.size();
    for (const std::uint64_t id : ids) {
      is_full_ = is_full_ || link_ids_.size() == most_mentions;
      if (!is_full_) link_ids_.push_back(id);
    }
    return static_cast<row_id>(link_ids_.size() - first);
  }

  bool add_slots(std::string_view shape, row_id parent, row_id number, std::size_t depth) {
    const auto slot = static_cast<row_id>(slots.size());
    slots.push_back({shape, 1, parent, number});
    if (parent != no_row && slot != parent + 1 + number) nested_[{parent, number}] = slot;
    wire_reader in(shape);
    row_id elements = 0;
    bool is_tuple = false;
    for (wire_field field; in.next(field);) {
      if (field.number == 2) is_tuple = field.value == 13;
      if (field.number != 4 || !is_tuple) continue;
      if (depth == deepest_tuple || slots.size() == most_mentions ||
          !add_slots(field.bytes, slot, elements++, depth + 1))
        return false;
    }
    slots[slot].is_tuple = is_tuple;
    slots[slot].size = static_cast<row_id>(slots.size()) - slot;
    return in.is_done();
  }

  row_id node_at(const proto::location& where) {
    if (where.instruction_name.empty()) return node_by_id[where.instruction_id];
    const auto name_at = [this](std::uint32_t node) { return nodes[node].name; };
    if (!by_name_) {
      by_name_.emplace(nodes.size());
      for (row_id node = 0; node < nodes.size(); ++node) by_name_->add(node, name_at);
    }
    return by_name_->find(where.instruction_name, name_at).value_or(no_row);
  }

  row_id slot_at(row_id node, const proto::location& where) const {
    return node == no_row ? no_row : slot_at(nodes[node].first_slot, where.index);
  }

  std::string link_values() {
    for (row_id i = 0; i < values.size(); ++i) {
      proto_value& item = values[i];
      item.node = node_at(item.defined_at);
      item.slot = slot_at(item.node, item.defined_at);
      if (item.slot == no_row || slots[item.slot].value != no_row)
        return join("logical buffer ", item.id,
                    " has no place of its own in the module, so the two come from different compiles");
      slots[item.slot].value = i;
    }
    for (const proto::buffer_alias& item : aliases_) {
      const row_id one = value_by_id[item.id];
      const row_id slot = slot_at(node_at(item.other), item.other);
      if (one != no_row && slot != no_row && slots[slot].value != no_row)
        alias_pairs.emplace_back(one, slots[slot].value);
    }
    return {};
  }

  std::vector<std::uint64_t> link_ids_;
  std::vector<row_id> links_;
  maybe<std::string_view> bad_shape_;
  std::vector<proto::sequence> sequences_;
  std::vector<proto::buffer_alias> aliases_;
  std::map<std::pair<row_id, row_id>, row_id> nested_;  // the elements that come after a nested tuple
  std::optional<name_table> by_name_;
  bool with_fusions_;
  bool is_full_ = false;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_PROTOS_STEPS_HPP
#define HIGHWATER_DETAIL_MODEL_PROTOS_STEPS_HPP
// Flattens a module's schedule into steps, as XLA does: a loop's condition and body, or a call's callee, come once,
// just before the instruction that runs them.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline bool runs_callees_in_steps(std::string_view opcode) {
  return opcode == "while" || opcode == "call" || opcode == "conditional" || opcode == "async-start";
}

// It keeps its own stack and enters each computation once, so a call graph can be deep or cyclic.
class step_orderer {
 public:
  explicit step_orderer(proto_program& program) : program_(program) {
    enter(program.entry, no_row);
    while (!stack_.empty()) advance();
  }

  std::vector<row_id> order;  // of instructions
  // Without a schedule the order is the stored one. That still has each value made before it is read, but is no run.
  bool is_scheduled = true;
  std::string fault;

 private:
  struct frame {
    row_id computation;
    std::vector<row_id> nodes;
    std::size_t next = 0;
    row_id next_callee = 0;
  };

  void enter(row_id id, row_id caller) {
    proto_computation& body = program_.computations[id];
    if (body.first_step != no_row) return;
    body.first_step = static_cast<row_id>(order.size());
    body.caller = caller;
    if (caller != no_row) {
      const proto_node& from = program_.nodes[caller];
      body.async_start = from.opcode == "async-start" ? caller : program_.computations[from.computation].async_start;
    }
    std::vector<row_id> nodes;
    nodes.reserve(body.size);
    is_scheduled = is_scheduled && body.sequence;
    for (const std::uint64_t node : body.sequence.value_or({})) nodes.push_back(program_.node_by_id[node]);
    const auto is_foreign = [&body](row_id node) { return node < body.first || node - body.first >= body.size; };
    if (body.sequence && (nodes.size() != body.size || std::any_of(nodes.begin(), nodes.end(), is_foreign)))
      return give_up(body);
    for (row_id i = 0; !body.sequence && i < body.size; ++i) nodes.push_back(body.first + i);
    stack_.push_back({id, std::move(nodes)});
  }

  void advance() {
    frame& top = stack_.back();
    proto_computation& body = program_.computations[top.computation];
    if (top.next == top.nodes.size()) {
      body.end_step = static_cast<row_id>(order.size());
      return stack_.pop_back();
    }
    const row_id id = top.nodes[top.next];
    proto_node& node = program_.nodes[id];
    if (top.next_callee < node.callees && runs_callees_in_steps(node.opcode)) {
      // A loop lists its body first, and runs its condition first.
      const row_id number = top.next_callee++;
      return enter(program_.callee(node, node.opcode == "while" ? node.callees - 1 - number : number), id);
    }
    if (node.step != no_row) return give_up(body);
    node.step = static_cast<row_id>(order.size());
    order.push_back(id);
    ++top.next;
    top.next_callee = 0;
  }

  void give_up(const proto_computation& body) {
    fault = join("the schedule of ", body.name, " does not have each of its instructions once");
    stack_.clear();
  }

  proto_program& program_;
  std::vector<frame> stack_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_PROTOS_DATA_FLOW_HPP
#define HIGHWATER_DETAIL_MODEL_PROTOS_DATA_FLOW_HPP
// Works out where each value appears and what reads it, which a text dump prints and a proto does not.
//
// A proto says which slots define a value. Every other slot passes one on from somewhere else, as a tuple does its
// operands. The instructions are visited in the order of the steps, so that what a slot takes is already known.

#include <cstddef>
#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct proto_mention {
  row_id value;
  row_id node;
  row_id slot;     // of the instruction's own result for a position, and of its operand's for a use
  row_id operand;  // no row for a position
};

class proto_data_flow {
 public:
  // `most_work` bounds the mentions, since a small input can spell out a huge tuple and then read it many times.
  proto_data_flow(const proto_program& program, const std::vector<row_id>& order, std::size_t most_work)
      : program_(program), held_(program.slots.size()), work_left_(most_work) {
    pool_.resize(program.values.size());
    for (row_id i = 0; i < pool_.size(); ++i) pool_[i] = i;
    mentions.reserve(4 * program.values.size());
    for (const row_id node : order) visit(node);
    // Reducers and comparators have values too, and no steps.
    for (row_id node = 0; node < program.nodes.size(); ++node) {
      const proto_node& item = program.nodes[node];
      if (item.step == no_row && !program.computations[item.computation].is_fusion) visit(node);
    }
  }

  std::vector<proto_mention> mentions;
  std::set<std::string_view> unknown_opcodes;  // that pass on values by a rule that we do not know

  bool is_complete() const { return work_left_ != 0; }

 private:
  // Part of `pool_`, whose first rows stand each for one value.
  struct value_set {
    row_id first = 0;
    row_id size = 0;
  };

  bool spend(std::size_t work) {
    work_left_ -= smaller(work_left_, work);
    return work_left_ != 0;
  }

  row_id result_of(row_id node) const { return node == no_row ? no_row : program_.nodes[node].first_slot; }
  row_id operand_of(const proto_node& node, std::uint64_t number) const {
    return number < node.operands ? result_of(program_.operand(node, static_cast<row_id>(number))) : no_row;
  }
  row_id root_of_callee(const proto_node& node, row_id number) const {
    return number < node.callees ? result_of(program_.computations[program_.callee(node, number)].root) : no_row;
  }

  // Gives each slot under `to` what the same slot under `from` holds, unless it has something already.
  void pass(row_id to, row_id from) {
    if (to == no_row || from == no_row || program_.slots[to].size != program_.slots[from].size) return;
    if (!spend(program_.slots[to].size)) return;
    for (row_id i = 0; i < program_.slots[to].size; ++i) {
      if (held_[to + i].size == 0) held_[to + i] = held_[from + i];
    }
  }

  void pass_operands(const proto_node& node, row_id to) {
    for (row_id i = 0; i < node.operands; ++i) pass(program_.element(to, i), operand_of(node, i));
  }

  void pass_argument(const proto_node& parameter) {
    const proto_computation& body = program_.computations[parameter.computation];
    if (body.caller == no_row) return;
    const proto_node& caller = program_.nodes[body.caller];
    std::uint64_t number = parameter.number;
    // A conditional's first operand chooses the branch, and each of the others goes to one.
    for (row_id i = 0; caller.opcode == "conditional" && i < caller.callees && spend(1); ++i) {
      if (program_.callee(caller, i) == parameter.computation) number = i + 1;
    }
    pass(parameter.first_slot, operand_of(caller, number));
  }

  // Returns false for an opcode that has no rule.
  bool pass_by_rule(const proto_node& node) {
    const std::string_view op = node.opcode;
    const row_id result = node.first_slot;
    const row_id first = operand_of(node, 0);
    if (op == "get-tuple-element") {
      pass(result, program_.element(first, node.number));
    } else if (op == "bitcast" || op == "copy" || op == "while" || op == "opt-barrier" || op == "domain" ||
               op == "add-dependency" || op == "all-reduce-done") {
      pass(result, first);
    } else if (op == "tuple") {
      pass_operands(node, result);
    } else if (op == "parameter") {
      pass_argument(node);
    } else if (op == "call" || op == "conditional") {
      pass(result, root_of_callee(node, 0));  // branches that disagree define a value of their own
    } else if (op == "copy-start") {
      pass(program_.element(result, 1), first);
    } else if (op == "copy-done") {
      pass(result, program_.element(first, 0));
    } else if (op == "async-start") {
      pass_operands(node, program_.element(result, 0));
      pass(program_.element(result, 1), root_of_callee(node, 0));
    } else if (op == "all-gather-start" || op == "collective-permute-start") {
      pass(program_.element(result, 0), first);
      pass_operands(node, program_.element(result, 0));
    } else if (op == "async-done" || op == "all-gather-done" || op == "collective-permute-done") {
      pass(result, program_.element(first, 1));
    } else {
      return node.operands == 0;
    }
    return true;
  }

  // With no rule, a slot is taken to hold all that the operands do. That can lengthen a range, and never shorten one.
  void pass_everything(const proto_node& node) {
    unknown_opcodes.insert(node.opcode);
    std::set<row_id> all;
    for (row_id i = 0; i < node.operands; ++i) {
      const row_id from = operand_of(node, i);
      for (row_id slot = from; slot < from + program_.slots[from].size && spend(1 + held_[slot].size); ++slot)
        all.insert(pool_.begin() + held_[slot].first, pool_.begin() + held_[slot].first + held_[slot].size);
    }
    const value_set everything{static_cast<row_id>(pool_.size()), static_cast<row_id>(all.size())};
    pool_.insert(pool_.end(), all.begin(), all.end());
    for (row_id i = 0; i < program_.slots[node.first_slot].size; ++i) {
      if (held_[node.first_slot + i].size == 0) held_[node.first_slot + i] = everything;
    }
  }

  void mention(row_id node, row_id first_slot, row_id slots, row_id operand) {
    for (row_id slot = first_slot; slot < first_slot + slots && spend(1 + held_[slot].size); ++slot) {
      for (row_id i = 0; i < held_[slot].size; ++i)
        mentions.push_back({pool_[held_[slot].first + i], node, slot, operand});
    }
  }

  void visit(row_id id) {
    const proto_node& node = program_.nodes[id];
    const row_id slots = program_.slots[node.first_slot].size;
    bool defines_all = true;
    for (row_id slot = node.first_slot; slot < node.first_slot + slots; ++slot) {
      const row_id value = program_.slots[slot].value;
      if (value != no_row) held_[slot] = {value, 1};
      defines_all = defines_all && value != no_row;
    }
    if (!defines_all && !pass_by_rule(node) && node.step != no_row) pass_everything(node);
    mention(id, node.first_slot, slots, no_row);

    // A tuple only points at its operands, unless it is a result. These two others read only a tuple's table.
    if (node.opcode == "tuple" && !program_.is_root(id)) return;
    const bool reads_only_table = node.opcode == "get-tuple-element" || node.opcode == "copy";
    for (row_id i = 0; i < node.operands; ++i) {
      const row_id from = operand_of(node, i);
      mention(id, from, reads_only_table ? 1 : program_.slots[from].size, i);
    }
  }

  const proto_program& program_;
  std::vector<value_set> held_;  // for each slot
  std::vector<row_id> pool_;
  std::size_t work_left_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_PROTOS_LIVE_RANGES_HPP
#define HIGHWATER_DETAIL_MODEL_PROTOS_LIVE_RANGES_HPP
// Computes each value's live range by XLA's own rules, and holds the result to XLA's heap trace where there is one.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

class proto_live_ranges {
 public:
  proto_live_ranges(const proto_program& program, const std::vector<row_id>& order,
                    const std::vector<proto_mention>& mentions)
      : ranges(program.values.size()), program_(program), steps_(order.size()) {
    find_ends_of_async_ops(order);
    for (const proto::donation& item : program.donations) donations_.emplace(item.parameter, item.parameter_index);
    for (row_id value = 0; value < ranges.size(); ++value) start_range(value);
    for (const proto_mention& item : mentions) {
      const row_id step = item.operand == no_row ? end_of_position(item.node) : step_of_use(item.node);
      if (step != no_row) last_until(item.value, step);
    }
    hand_over_between_aliases();
    hold_to_heap_traces();
  }

  std::vector<maybe<xla::step_range>> ranges;  // for each value; those in reducers have none
  std::vector<row_id> lengthened;              // values that the trace has alive for longer
  std::vector<row_id> freed_earlier;           // and those that it frees before their end here

 private:
  void last_until(row_id value, std::uint64_t step) {
    if (ranges[value] && step > ranges[value]->end) ranges[value] = xla::step_range{ranges[value]->start, step};
  }

  void find_ends_of_async_ops(const std::vector<row_id>& order) {
    std::map<row_id, row_id> start_of;
    for (const row_id id : order) {
      const proto_node& node = program_.nodes[id];
      if (node.operands == 0 || (node.opcode != "async-update" && node.opcode != "async-done")) continue;
      const row_id previous = program_.operand(node, 0);
      const row_id start = start_of[id] = start_of.count(previous) != 0 ? start_of[previous] : previous;
      async_ends_[start] = node.step;
    }
  }

  bool is_donated(const proto_value& item) const {
    const proto_node& node = program_.nodes[item.node];
    const auto [first, last] = donations_.equal_range(node.number);
    return std::any_of(first, last,
                       [&](auto& entry) { return program_.slot_at(node.first_slot, entry.second) == item.slot; });
  }

  void start_range(row_id value) {
    const proto_node& node = program_.nodes[program_.values[value].node];
    if (node.step == no_row) return;
    const proto_computation& body = program_.computations[node.computation];
    const bool is_parameter = node.opcode == "parameter";
    ranges[value] = xla::step_range{is_parameter ? body.first_step : node.step, node.step};
    if (is_parameter && node.computation == program_.entry && !is_donated(program_.values[value]))
      last_until(value, steps_);
    if (const auto done = async_ends_.find(body.async_start); done != async_ends_.end())
      last_until(value, done->second);
  }

  // What a computation returns lasts one step past it.
  row_id end_of_position(row_id id) const {
    const proto_node& node = program_.nodes[id];
    return program_.is_root(id) ? program_.computations[node.computation].end_step : node.step;
  }

  // A call's operands are used inside it, and a loop's are used up when its body takes them.
  row_id step_of_use(row_id id) {
    const proto_node& node = program_.nodes[id];
    if (node.callees == 0 || node.step == no_row) return node.step;
    if (node.opcode == "call") return no_row;
    if (node.opcode != "while") return node.step;
    const auto [known, is_new] = loop_entries_.try_emplace(program_.callee(node, 0), node.step);
    const proto_computation& body = program_.computations[known->first];
    for (row_id i = body.first; is_new && i < body.first + body.size; ++i) {
      if (program_.nodes[i].opcode == "parameter") known->second = program_.nodes[i].step;
    }
    return known->second;
  }

  // Values that must share a slice take turns in it: each ends where the next starts, and the last outlives them all.
  void hand_over_between_aliases() {
    std::vector<row_id> leader(ranges.size());
    for (row_id i = 0; i < leader.size(); ++i) leader[i] = i;
    const auto find = [&leader](row_id value) {
      while (leader[value] != value) value = leader[value] = leader[leader[value]];
      return value;
    };
    std::vector<row_id> members;
    for (const auto& [one, other] : program_.alias_pairs) {
      const row_id a = find(one);
      const row_id b = find(other);
      if (a == b) continue;
      leader[a] = b;
      for (const row_id value : {one, other}) {
        if (ranges[value]) members.push_back(value);
      }
    }
    for (const row_id value : members) leader[value] = find(value);
    const auto key = [&](row_id value) {
      return std::make_tuple(leader[value], ranges[value]->start, ranges[value]->end, program_.values[value].id);
    };
    std::sort(members.begin(), members.end(), [&key](row_id a, row_id b) { return key(a) < key(b); });
    members.erase(std::unique(members.begin(), members.end()), members.end());
    for (std::size_t i = 1; i < members.size(); ++i) {
      if (leader[members[i - 1]] != leader[members[i]]) continue;
      const xla::step_range first = *ranges[members[i - 1]];
      last_until(members[i], first.end);
      ranges[members[i - 1]] = xla::step_range{first.start, smaller(first.end, ranges[members[i]]->start)};
    }
  }

  // A trace gives an order: a value that is freed after another is made lasts at least until that one starts, and one
  // that is freed before lasts no longer.
  void hold_to_heap_traces() {
    std::uint64_t trace = 0;
    std::uint64_t now = 0;
    std::vector<row_id> freed;
    for (const proto::heap_event& event : program_.heap_events) {
      const row_id value = program_.value_by_id[event.buffer_id];
      if (!event.whole_module || value == no_row || !ranges[value]) continue;
      if (std::exchange(trace, event.trace) != event.trace) {
        now = 0;
        freed.clear();
      }
      if (event.action == proto::heap_action::release) {
        if (ranges[value]->end < now) lengthened.push_back(value);
        last_until(value, now);
        freed.push_back(value);
        continue;
      }
      now = ranges[value]->start;
      std::copy_if(freed.begin(), freed.end(), std::back_inserter(freed_earlier),
                   [&](row_id other) { return ranges[other]->end > now; });
      freed.clear();
    }
  }

  const proto_program& program_;
  std::uint64_t steps_;
  std::multimap<std::uint64_t, proto::numbers_view> donations_;
  std::map<row_id, row_id> async_ends_;    // the step at which each `async-start` is done
  std::map<row_id, row_id> loop_entries_;  // the step of each body's parameter
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_PROTOS_PRINTER_HPP
#define HIGHWATER_DETAIL_MODEL_PROTOS_PRINTER_HPP
// Spells a proto's shapes and instructions as HLO text, which is how a document holds them. An instruction gets the
// attributes that analyses read, and not its literal, its window or its back end's configuration.

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline void put_numbers(std::string& out, proto::numbers_view numbers) {
  const char* separator = "";
  for (const std::uint64_t number : numbers) {
    out += std::exchange(separator, ",");
    out += number >> 63 != 0 ? "*" : std::to_string(number);  // a tile marks a merged dimension as negative
  }
}

inline void put_layout(std::string& out, std::string_view layout) {
  std::string attributes;
  std::string splits;
  wire_field field;
  for (wire_reader in(layout); in.next(field);) {
    if (field.number == 6) put_numbers(attributes += attributes.empty() ? "T(" : "(", {field.bytes, 1});
    if (field.number == 17)
      put_numbers(splits += join(splits.empty() ? "SC(" : "(", field_of(field.bytes, 1).value, ":"), {field.bytes, 2});
    if (field.number == 6 || field.number == 17) (field.number == 6 ? attributes : splits) += ')';
  }
  const auto add = [&](const char* name, std::uint64_t number, std::uint64_t least) {
    const std::uint64_t value = field_of(layout, number).value;
    if (value >= least) attributes += join(name, "(", value, ")");
  };
  add("L", 16, 2);
  add("E", 7, 1);
  add("S", 8, 1);
  attributes += splits;
  add("M", 15, 1);
  const proto::numbers_view order(layout, 1);
  if (order.empty() && attributes.empty()) return;
  put_numbers(out += '{', order);
  out += join(attributes.empty() ? "" : ":", attributes, "}");
}

inline void put_shape(std::string& out, std::string_view message, std::size_t depth = 0) {
  const proto::shape_view shape(message);
  const std::string_view type = shape.element_type();
  if (type == "tuple" || type == "buffer") {
    out += type == "tuple" ? "(" : "b(";
    std::uint64_t count = 0;
    wire_field field;
    for (wire_reader in(message); depth < deepest_tuple && in.next(field);) {
      if (field.number != 4) continue;
      if (count != 0) out += count % 5 == 0 ? join(", /*index=", count, "*/") : ", ";
      put_shape(out, field.bytes, depth + 1);
      ++count;
    }
    out += ')';
    return;
  }
  out += type.empty() ? join("type", field_of(message, 2).value) : std::string(type);
  out += '[';
  const proto::numbers_view flags(message, 6);
  auto is_dynamic = flags.begin();
  const char* separator = "";
  for (const std::uint64_t size : shape.dimensions()) {
    const bool is_bounded = is_dynamic != flags.end() && *is_dynamic != 0;
    out += join(std::exchange(separator, ","), size >> 63 != 0 ? "?" : join(is_bounded ? "<=" : "", size));
    if (is_dynamic != flags.end()) ++is_dynamic;
  }
  put_layout(out += ']', field_of(message, 5).bytes);
}

// With C escapes, as XLA prints names.
inline void put_escaped(std::string& out, std::string_view text) {
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') out += '\\';
    if (code >= ' ' && code < 0x7F) {
      out += c;
    } else {
      out += {'\\', static_cast<char>('0' + (code >> 6)), static_cast<char>('0' + (code >> 3 & 7)),
              static_cast<char>('0' + (code & 7))};
    }
  }
}

// Only how many devices hold each element matters here, so the order of the devices is left out.
inline void put_sharding(std::string& out, std::string_view sharding) {
  const std::uint64_t type = field_of(sharding, 1).value;
  if (type == 0) out += ", sharding={replicated}";
  if (type != 3) return;
  put_numbers(out += ", sharding={devices=[", {sharding, 3});
  out += field_of(sharding, 6).value != 0 ? "] last_tile_dim_replicate}" : "]}";
}

class proto_printer {
 public:
  proto_printer(const proto_program& program, string_pool& strings) : program_(program), strings_(strings) {}

  // A module has few shapes, and each very often.
  shape_view shape(row_id slot) {
    const auto [known, is_new] = shapes_.try_emplace(program_.slots[slot].shape);
    if (is_new) {
      std::string text;
      put_shape(text, known->first);
      known->second = strings_.keep(text);
    }
    return shape_view(known->second);
  }

  // The whole result has none if it is an array, and `{}` if it is a tuple.
  index_view index(row_id slot) {
    const proto_slot& here = program_.slots[slot];
    if (here.parent == no_row) return here.is_tuple ? index_view("{}") : index_view();
    const std::string_view outer = index(here.parent).raw();
    const auto [known, is_new] = indices_.try_emplace({outer.data(), here.number});
    if (is_new)
      known->second =
          strings_.keep(join(outer.size() <= 2 ? "{" : join(outer.substr(0, outer.size() - 1), ","), here.number, "}"));
    return index_view(known->second);
  }

  std::string_view escaped(std::string_view name) {
    text_.clear();
    put_escaped(text_, name);
    return strings_.keep(text_);
  }

  std::string_view instruction(const proto_node& node) {
    const proto_node* const wrapped = wrapped_by(node);
    const std::string_view result = shape(node.first_slot).raw();
    text_.assign("%").append(node.name).append(" = ").append(result).append(" ");
    (wrapped != nullptr ? text_.append(wrapped->opcode).append(node.opcode.substr(5)) : text_.append(node.opcode)) +=
        '(';
    if (node.opcode == "parameter") append(text_, node.number);
    if (node.opcode == "constant") text_ += "{...}";
    for (row_id i = 0; i < node.operands; ++i)
      text_.append(i == 0 ? "%" : ", %").append(program_.nodes[program_.operand(node, i)].name);
    text_ += ')';
    if (wrapped == nullptr || node.opcode == "async-start") put_attributes(wrapped != nullptr ? *wrapped : node);
    if (const auto sharding = details_of(node).sharding) put_sharding(text_, *sharding);
    put_metadata(details_of(node));
    return strings_.keep(text_);
  }

 private:
  const proto::instruction& details_of(const proto_node& node) const {
    return program_.details[static_cast<std::size_t>(&node - program_.nodes.data())];
  }

  // XLA prints an `async-start` around a lone `reduce-scatter` as `reduce-scatter-start`, and its end likewise.
  const proto_node* wrapped_by(const proto_node& node) const {
    if (node.opcode != "async-start" && node.opcode != "async-done") return nullptr;
    const proto_node& start =
        node.opcode == "async-done" && node.operands == 1 ? program_.nodes[program_.operand(node, 0)] : node;
    if (start.opcode != "async-start" || start.callees != 1) return nullptr;
    const proto_computation& body = program_.computations[program_.callee(start, 0)];
    return body.root != no_row && body.size == start.operands + 1 ? &program_.nodes[body.root] : nullptr;
  }

  void put_attributes(const proto_node& node) {
    const proto::instruction& details = details_of(node);
    const std::string_view op = node.opcode;
    const auto callee = [&](row_id number) { return program_.computations[program_.callee(node, number)].name; };
    if (op == "get-tuple-element") append(text_ += ", index=", node.number);
    if (op == "broadcast" || !details.dimensions.empty()) {
      put_numbers(text_ += ", dimensions={", details.dimensions);
      text_ += '}';
    }
    if (!details.fusion_kind.empty()) text_.append(", kind=").append(details.fusion_kind);
    if (!details.custom_call_target.empty()) put_quoted(", custom_call_target=", details.custom_call_target);
    if (op == "while" && node.callees == 2) {
      text_.append(", condition=%").append(callee(1)).append(", body=%").append(callee(0));
    } else if (node.callees == 1 && op != "conditional" && op != "custom-call") {
      text_.append(op == "fusion" || op == "async-start" ? ", calls=%" : ", to_apply=%").append(callee(0));
    } else if (node.callees != 0) {
      text_ += op == "conditional" ? ", branch_computations={" : ", called_computations={";
      for (row_id i = 0; i < node.callees; ++i) text_.append(i == 0 ? "%" : ", %").append(callee(i));
      text_ += '}';
    }
  }

  void put_quoted(std::string_view key, std::string_view value) {
    put_escaped(text_.append(key) += '"', value);
    text_ += '"';
  }

  void put_metadata(const proto::instruction& node) {
    const char* separator = ", metadata={";
    const auto field = [&](const char* key) { return join(std::exchange(separator, " "), key); };
    if (!node.op_type.empty()) put_quoted(field("op_type="), node.op_type);
    if (!node.op_name.empty()) put_quoted(field("op_name="), node.op_name);
    if (!node.source_file.empty()) put_quoted(field("source_file="), node.source_file);
    if (node.source_line != 0) append(text_ += field("source_line="), node.source_line);
    if (node.stack_frame_id != 0) append(text_ += field("stack_frame_id="), node.stack_frame_id);
    if (*separator == ' ') text_ += '}';
  }

  const proto_program& program_;
  string_pool& strings_;
  std::string text_;
  std::unordered_map<std::string_view, std::string_view> shapes_;
  std::map<std::pair<const char*, row_id>, std::string_view>
      indices_;  // by the outer index's text, and one more number
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_PROTOS_FILLER_HPP
#define HIGHWATER_DETAIL_MODEL_PROTOS_FILLER_HPP
// Fills an XLA document from a proto. It gives the assembler the records that the text of the same compile would.

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

class proto_filler {
 public:
  explicit proto_filler(xla_assembler& dump)
      : dump_(dump), bytes_(dump.input().texts.front()), program_(!dump.input().figures_only) {
    dump.program->strings = strings_;
    dump.start_text(blank_);
    if (dump.input().backend) dump.plan->totals.set_backend(*dump.input().backend);
  }

  // Returns the module's graph, unless there is no module or it is not wanted.
  std::unique_ptr<graph_data> fill() {
    const std::optional<source>& bare_module = dump_.input().module_text;
    if (!read(bytes_) || (bare_module && !program_.header && !read(*bare_module)) || !link()) return nullptr;
    if (!program_.header) {
      add_allocations();
      dump_.note(
          "This is a buffer assignment without its module, so it gives the totals, and no names, steps or peak.");
      return nullptr;
    }
    const step_orderer steps(program_);
    if (!steps.fault.empty()) return fail(error_code::inconsistent, steps.fault);
    const proto_data_flow flow(program_, steps.order, smaller(most_mentions, 32 * input_size_ + 4096));
    if (!flow.is_complete())
      return fail(error_code::limit_exceeded, "its tuples are read more often than the limit allows");
    if (!add_allocations()) return nullptr;
    describe_devices();
    const bool with_sources = !dump_.input().figures_only;
    std::unique_ptr<graph_data> graph = with_sources ? make_graph() : nullptr;
    if (with_sources) add_definitions(flow.mentions);
    if (steps.is_scheduled) add_live_ranges(steps.order, flow);
    if (!steps.is_scheduled)
      dump_.note("The peak is unknown: this proto has no schedule. The text dump of the same compile may have one.");
    return graph;
  }

 private:
  std::nullptr_t fail(error_code code, std::string why) {
    dump_.damage({code, bytes_.name(), std::move(why)});
    return nullptr;
  }

  bool read(const source& part) {
    input_size_ += part.text().size();
    const std::size_t programs_before = program_.programs;
    const result parsed = proto::parse(part.text(), program_);
    if (!parsed) dump_.damage(problem_in_proto(part, parsed.error));
    if (program_.programs > programs_before + 1)
      fail(error_code::second_input, "expected one module; find_modules gives each one of a profile");
    if (program_.header && module_bytes_.empty()) module_bytes_ = part.text();
    return parsed && program_.programs == programs_before + 1;
  }

  bool link() {
    const std::string fault = program_.allocations.empty() ? "there is no buffer assignment here" : program_.link();
    if (!fault.empty()) fail(error_code::inconsistent, fault);
    return fault.empty();
  }

  void describe_devices() {
    dump_.program->partitions = program_.header->partitions;
    dump_.program->replicas = program_.header->replicas;
    backend_guess guess{dump_.input().backend};
    for (std::size_t i = 0; !guess.marked && i < program_.details.size(); ++i) {
      const proto::instruction& node = program_.details[i];
      if (node.custom_call_target.empty() && node.fusion_kind.empty()) continue;
      guess.look_at(
          join("\"", node.custom_call_target, "\", kind=", node.fusion_kind, node.backend_config.substr(0, 4096)));
    }
    if (const auto kind = guess.settle(dump_.doc)) dump_.plan->totals.set_backend(*kind);
  }

  // A value that is defined by a loop, a branch or their parameters is where control flow merges.
  xla::value_reference reference_to(const proto_value& item) {
    xla::value_reference out;
    out.id = item.id;
    out.color = item.color;
    if (!program_.header) {
      out.name = strings_->keep(join("value.", item.id));
      return out;
    }
    const proto_node& node = program_.nodes[item.node];
    out.name = node.name;
    out.index = print_.index(item.slot);
    out.phi = node.opcode == "while" || node.opcode == "conditional" ||
              (node.opcode == "parameter" && program_.computations[node.computation].caller != no_row);
    return out;
  }

  bool add_allocations() {
    dump_.enter(xla::section::allocations);
    dump_.plan->values.reserve(program_.slices.size());
    dump_.plan->allocations.reserve(program_.allocations.size());
    auto slice = program_.slices.begin();
    for (const xla::allocation& home : program_.allocations) {
      dump_(home);
      for (; slice != program_.slices.end() && slice->allocation == home.index; ++slice) {
        const row_id value = program_.value_by_id[slice->id];
        if (value == no_row) {
          fail(error_code::inconsistent,
               join("allocation ", home.index, " holds logical buffer ", slice->id, ", which is not listed"));
          return false;
        }
        xla::value item = *slice;
        static_cast<xla::value_reference&>(item) = reference_to(program_.values[value]);
        if (program_.header) item.shape = print_.shape(program_.values[value].slot);
        dump_(item);
        assigned_.push_back(value);
      }
    }
    std::vector<std::uint32_t> spare(2 * assigned_.size());
    sort_by_key(assigned_.data(), assigned_.size(), spare.data(),
                [this](row_id value) { return program_.values[value].id; });
    // A bare assignment has no length, but it lists its logical buffers first: if each has its slice, none is lost.
    if (!program_.total && assigned_.size() < program_.values.size()) {
      fail(error_code::truncated, join("byte offset ", bytes_.text().size(),
                                       ": the assignment ends before each of its buffers has an allocation"));
      return false;
    }
    xla::total sum;
    for (const xla::allocation& home : program_.allocations) sum.size += home.size;
    dump_.enter(xla::section::total);
    dump_(sum);
    return true;
  }

  std::unique_ptr<graph_data> make_graph() {
    auto graph = std::make_unique<graph_data>(program_.values.size());
    static_cast<void>(proto::parse(  // it was checked when it was first read, but for these tables
        module_bytes_,
        [&](const proto::file_name& row) {
          (*graph)(hlo::file_name{{}, row.id, escaped_view(print_.escaped(row.name))});
        },
        [&](const proto::function_name& row) {
          (*graph)(hlo::function_name{{}, row.id, escaped_view(print_.escaped(row.name))});
        },
        [&](const proto::file_location& row) {
          (*graph)(hlo::file_location{{}, row.id, row.file_name_id, row.function_name_id, row.source_line, {}});
        },
        [&](const proto::stack_frame& row) {
          (*graph)(hlo::stack_frame{{}, row.id, row.file_location_id, row.parent_frame_id});
        },
        [&](const diagnostic& item) { dump_.report(problem_in_proto(bytes_, item)); }));
    for (const proto::donation& item : program_.donations) {
      xla::alias& added = graph->aliases.emplace_back();
      added.output = index_of(item.output_index);
      added.parameter = item.parameter;
      added.parameter_index = index_of(item.parameter_index);
    }
    texts_.reserve(program_.nodes.size());
    for (const proto_computation& body : program_.computations) {
      (*graph)(hlo::computation{{}, body.name, &body == &program_.computations[program_.entry]});
      std::vector<hlo::instruction>& lines = graph->bodies.back().given;
      for (row_id i = body.first; i < body.first + body.size; ++i)
        lines.push_back({{}, texts_.emplace_back(print_.instruction(program_.nodes[i])), i == body.root});
      // A scheduled module's text has its instructions in the order of the steps.
      const auto step_of = [&](const hlo::instruction& line) { return program_.nodes[body.first + line.line].step; };
      for (row_id i = 0; i < body.size; ++i) lines[i].line = i;
      if (body.first_step != no_row)
        std::sort(lines.begin(), lines.end(), [&](auto& a, auto& b) { return step_of(a) < step_of(b); });
    }
    graph->is_scheduled = program_.computations[program_.entry].sequence.has_value();
    return graph;
  }

  index_view index_of(proto::numbers_view numbers) {
    std::string text = "{";
    put_numbers(text, numbers);
    return index_view(strings_->keep(text + "}"));
  }

  void add_definitions(const std::vector<proto_mention>& mentions) {
    const grouped_items<proto_mention> by_value(mentions, program_.values.size(),
                                                [](const proto_mention& item) { return item.value; });
    dump_.enter(xla::section::used_values);
    dump_.program->mentions.reserve(mentions.size());
    for (const row_id value : assigned_) {
      const proto_value& item = program_.values[value];
      dump_(xla::definition{reference_to(item)});
      for (const proto_mention& at : by_value[value]) {
        if (at.operand == no_row)
          dump_(xla::position{{}, item.id, program_.nodes[at.node].name, print_.index(at.slot)});
      }
      for (const proto_mention& at : by_value[value]) {
        if (at.operand != no_row)
          dump_(xla::use{{}, item.id, program_.nodes[at.node].name, at.operand, print_.index(at.slot)});
      }
      dump_(xla::instruction{{}, item.id, texts_[item.node]});
    }
  }

  void add_live_ranges(const std::vector<row_id>& order, const proto_data_flow& flow) {
    const proto_live_ranges found(program_, order, flow.mentions);
    dump_.enter(xla::section::schedule);
    dump_(xla::schedule{{}, order.size()});
    for (const row_id node : order)
      dump_(xla::schedule_entry{{}, program_.nodes[node].step, program_.nodes[node].name});
    dump_.enter(xla::section::live_ranges);
    for (const row_id value : assigned_) {
      if (const maybe<xla::step_range> range = found.ranges[value]) dump_.set_range(program_.values[value].id, *range);
    }
    const auto some = [this](const std::vector<row_id>& values) {
      return join(counted(values.size(), "value"), ", such as ",
                  name_of(reference_to(program_.values[values.front()])));
    };
    if (!found.lengthened.empty()) {
      dump_.note(join(
          "XLA's heap trace keeps ", some(found.lengthened), ", for longer than the recomputed live ranges did. ",
          "They were lengthened to agree, but the peak may still be too low; the text dump has the exact ranges."));
    }
    if (!found.freed_earlier.empty()) {
      dump_.note(join("XLA's heap trace frees ", some(found.freed_earlier), ", before the recomputed live ranges do, ",
                      "so the peak may be too high; the text dump has the exact ranges."));
    }
    for (const std::string_view opcode : flow.unknown_opcodes) {
      dump_.note(
          join("Which operands `", opcode,
               "` passes on is not known, so all are kept for as long as its result. The peak may be too high."));
    }
  }

  xla_assembler& dump_;
  const source& bytes_;
  const source blank_{std::string_view(), bytes_.name()};  // names the file in the assembler's problems
  proto_program program_;
  std::shared_ptr<string_pool> strings_ = std::make_shared<string_pool>();
  proto_printer print_{program_, *strings_};
  std::string_view module_bytes_;
  std::size_t input_size_ = 0;
  std::vector<row_id> assigned_;         // the values that have a slice, by their ids
  std::vector<std::string_view> texts_;  // of the instructions
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_IMPL_XLA_DOCUMENT_HPP
#define HIGHWATER_DETAIL_MODEL_IMPL_XLA_DOCUMENT_HPP
// Reads an XLA document from its texts or its proto, joins it to its graph, and changes its plan.

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// For the analyses, which walk millions of uses and cannot afford a vector for each value.
struct xla_internals {
  struct mentions {
    const mention* first;
    const mention* last;

    const mention* begin() const { return first; }
    const mention* end() const { return last; }
  };

  static const xla_program& program(const xla::document& doc) { return *doc.program_; }

  static mentions positions(const xla::document& doc, const xla::value_entry& item) {
    const mention* const first = doc.program_->mentions.data() + item.first_mention_;
    return {first, first + item.positions_};
  }

  static mentions uses(const xla::document& doc, const xla::value_entry& item) {
    const mention* const first = positions(doc, item).last;
    return {first, first + item.uses_};
  }

  static bool knows_uses(const xla::value_entry& item) { return item.uses_known_; }

  template <class Record>
  static Record record_of(const xla::document& doc, const xla::value_entry& item, const mention& found) {
    Record out;
    out.line = found.line;
    out.value_id = item.id;
    out.name = found.name();
    out.index = doc.program_->indices[found.index];
    return out;
  }
};

inline maybe<xla::section> first_section(const source& text) {
  maybe<xla::section> first;
  static_cast<void>(xla::parse(text.text(), [&first](const xla::heading& item) {
    first = item.section;
    return flow::stop;
  }));
  return first;
}

// Values and ranges are joined to what came before them, so the texts are read in the order of a dump.
inline module_source in_dump_order(module_source input) {
  if (input.texts.size() < 2) return input;
  std::multimap<xla::section, source> ordered;
  for (source& text : input.texts) ordered.emplace(first_section(text).value_or(xla::section::printed_stack), text);
  input.texts.clear();
  for (auto& entry : ordered) input.texts.push_back(std::move(entry.second));
  return input;
}

// Growing would copy every row, and pages that are never touched cost nothing.
inline void reserve_rows(xla_assembler& dump) {
  std::size_t size = 0;
  for (const source& text : dump.input().texts) size += text.text().size();
  const std::size_t values = smaller(size / 256, std::size_t{1} << 21);
  dump.plan->values.reserve(values);
  dump.plan->allocations.reserve(smaller<std::size_t>(values / 2, 1 << 16));
  dump.program->mentions.reserve(4 * values);
}

inline xla::document read_xla_texts(module_source input) {
  xla_assembler dump(in_dump_order(std::move(input)));
  reserve_rows(dump);
  for (const source& part : dump.input().texts) {
    // Either a problem already says why there is nothing, or a usage report stands in for the dump.
    if (part.text().empty() && (!dump.doc || dump.input().usage_report)) continue;
    // A one-file dump can have the siblings of an earlier run beside it.
    const auto first = dump.program->sections != 0 ? first_section(part) : nothing;
    if (first && (dump.program->sections >> static_cast<unsigned>(*first)) != 0) {
      dump.note(join("Left out ", part.name(), ", which repeats a section of this dump."));
    } else if (dump.start_text(part)) {
      static_cast<void>(xla::parse(part.text(), dump));  // each error arrives as a diagnostic
    }
  }
  dump.close();
  dump.note_what_is_missing();
  consult_siblings(dump);
  return dump.finish();
}

inline xla::document read_xla_proto(module_source input) {
  xla_assembler dump(std::move(input));
  proto_filler filler(dump);
  std::unique_ptr<graph_data> graph = filler.fill();
  dump.close();
  dump.program->has_module = graph != nullptr;
  if (graph) graph->add_nodes();
  dump.program->graph_so_far = graph ? graph.release() : new graph_data();
  return dump.finish();
}

inline xla::document read_xla_input(module_source input) {
  const bool is_binary = input.texts.size() == 1 && is_proto(input.texts.front().text());
  return is_binary ? read_xla_proto(std::move(input)) : read_xla_texts(std::move(input));
}

// Adds to the module's instructions what the dump knows: the steps, and which values each makes and reads.
inline std::unique_ptr<const xla::graph> join_graph(const xla::document& doc, std::unique_ptr<graph_data> data) {
  const xla_program& program = xla_internals::program(doc);
  std::vector<xla::node_id> mentioned(program.mentions.size());
  data->definitions.resize(doc.values().size());
  for (const std::uint32_t place : program.by_id) {
    const xla::value_entry& item = doc.values()[place];
    const xla::node_id maker = data->definitions[place] = data->node_named(item.name);
    if (data->nodes[index_of(maker)].opcode.empty()) data->set_text(maker, item.instruction);
    for (const mention& user : xla_internals::uses(doc, item)) {
      mentioned[static_cast<std::size_t>(&user - program.mentions.data())] = data->node_named(user.name());
    }
  }
  std::vector<xla::value_place> places;
  std::vector<xla::edge> edges;
  places.reserve(doc.values().size());
  edges.reserve(mentioned.size());
  for (const xla::value_entry& item : doc.values()) {
    places.push_back(doc.place_of(item));
    for (const mention& user : xla_internals::uses(doc, item)) {
      xla::edge& added = edges.emplace_back();
      added.value = places.back();
      added.reader = mentioned[static_cast<std::size_t>(&user - program.mentions.data())];
      added.operand = user.operand;
    }
  }
  for (std::uint32_t step = 0; step < doc.schedule().size(); ++step) {
    xla::node& scheduled = data->nodes[index_of(data->node_named(doc.schedule()[step]))];
    if (!scheduled.step) scheduled.step = step;
  }
  const std::size_t nodes = data->nodes.size();
  data->results = {places, nodes,
                   [&data](xla::value_place value) { return index_of(data->definitions[index_of(value)]); }};
  data->inputs = {edges, nodes, [](const xla::edge& item) { return index_of(item.reader); }};
  data->readers = {edges, places.size(), [](const xla::edge& item) { return index_of(item.value); }};
  return std::make_unique<const xla::graph>(std::move(data));
}

inline std::unique_ptr<const xla::graph> read_graph(const xla::document& doc) {
  std::unique_ptr<graph_data> data(xla_internals::program(doc).graph_so_far.exchange(nullptr));
  if (!data) {
    data = std::make_unique<graph_data>(larger(doc.values().size(), doc.schedule().size()));
    if (doc.input().module_text && !is_proto(doc.input().module_text->text()))
      static_cast<void>(data->read(doc.input().module_text->text()));  // errors are reported already
  }
  return join_graph(doc, std::move(data));
}

HIGHWATER_DETAIL_API xla_program::~xla_program() {
  delete graph.load();
  delete graph_so_far.load();
}

}  // namespace detail

namespace xla {

HIGHWATER_DETAIL_API document::document(const source& text) : document(detail::only_module(format::xla, text)) {}
HIGHWATER_DETAIL_API document::document(module_source input) : document(detail::read_xla_input(std::move(input))) {}

HIGHWATER_DETAIL_API std::vector<position> document::positions(const value_entry& item) const {
  std::vector<position> found;
  for (const detail::mention& place : detail::xla_internals::positions(*this, item)) {
    found.push_back(detail::xla_internals::record_of<position>(*this, item, place));
  }
  return found;
}

HIGHWATER_DETAIL_API detail::owning_optional<std::vector<use>> document::uses(const value_entry& item) const {
  if (!item.uses_known_) return {};
  std::vector<use> found;
  for (const detail::mention& user : detail::xla_internals::uses(*this, item)) {
    found.push_back(detail::xla_internals::record_of<use>(*this, item, user));
    found.back().operand = user.operand;
  }
  return found;
}

HIGHWATER_DETAIL_API const xla::graph& document::graph() const {
  const xla::graph* kept = program_->graph.load();
  if (kept != nullptr) return *kept;
  std::unique_ptr<const xla::graph> built = detail::read_graph(*this);
  return program_->graph.compare_exchange_strong(kept, built.get()) ? *built.release() : *kept;
}

HIGHWATER_DETAIL_API outcome<document> document::with_changes(const std::vector<value_change>& changes) const {
  auto changed = std::make_shared<detail::xla_plan>(*plan_);
  for (const value_change& change : changes) {
    const auto refuse = [this](std::string why) { return problem(error_code::bad_request, file(), std::move(why)); };
    if (detail::index_of(change.value) >= values().size()) return refuse("there is no such value");
    value_entry& item = changed->values[detail::index_of(change.value)];
    const bool narrows =
        !change.range || (item.range && change.range->start <= change.range->end &&
                          item.range->contains(change.range->start) && item.range->contains(change.range->end));
    if (change.size > item.size || !narrows)
      return refuse(name_of(item) + " can only shrink, within its slice and its range");
    item.size = change.size.value_or(item.size);
    if (change.range) item.range = change.range;
  }
  return document(input(), std::move(changed), program_);
}

}  // namespace xla
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_IMPL_XLA_BUILDER_HPP
#define HIGHWATER_DETAIL_MODEL_IMPL_XLA_BUILDER_HPP
// The public builder. It stands between any reader and the assembler, which trusts a parser: it copies the records'
// text, and checks the order and the bounds that a parser would have checked.

#include <memory>
#include <string>
#include <string_view>
#include <utility>

HIGHWATER_DETAIL_BEGIN
namespace detail {

class record_keeper {
 public:
  explicit record_keeper(std::string name) : place(std::string_view(), std::move(name)), dump(input_for(place.name())) {
    dump.program->strings = strings;
    dump.start_text(place);
  }

  // Returns false for a record that comes too late.
  bool reach(xla::section part, const record& where) {
    if (section_ && part < *section_) {
      dump.damage(error_code::out_of_order, where, "this record belongs to an earlier section");
      return false;
    }
    if (section_ != part) dump.enter(part);
    section_ = part;
    return true;
  }

  template <class Record>
  void add(xla::section part, const Record& item) {
    if (reach(part, item)) dump(item);
  }

  template <class Record>
  void add_named(xla::section part, Record item) {
    item.name = strings->keep(item.name);
    strings->keep_view(item.index);
    add(part, item);
  }

  graph_data& graph() {
    if (!module_records) module_records = std::make_unique<graph_data>();
    return *module_records;
  }

  source place;  // has no text, and names the file in problems
  std::shared_ptr<string_pool> strings = std::make_shared<string_pool>();
  xla_assembler dump;
  std::unique_ptr<graph_data> module_records;
  bytes allocated;

 private:
  static module_source input_for(const std::string& name) {
    return make_module(name, format::xla, source(std::string_view(), name));
  }

  maybe<xla::section> section_;
};

}  // namespace detail

namespace xla {

HIGHWATER_DETAIL_API document_builder::document_builder(std::string name)
    : keeper_(std::make_unique<detail::record_keeper>(std::move(name))) {}
HIGHWATER_DETAIL_API document_builder::~document_builder() = default;

HIGHWATER_DETAIL_API void document_builder::operator()(const allocation& item) {
  const std::vector<allocation>& earlier = keeper_->dump.doc.allocations();
  const maybe<bytes> sum = checked_add(keeper_->allocated, item.size);
  if (!sum || (!earlier.empty() && item.index <= earlier.back().index)) {
    return keeper_->dump.damage(error_code::inconsistent, item, "allocations must count up, and their sum fit 64 bits");
  }
  keeper_->allocated = *sum;
  allocation copy = item;
  keeper_->strings->keep_view(copy.parameter_shape);
  keeper_->strings->keep_view(copy.parameter_index);
  keeper_->strings->keep_view(copy.output_shape);
  keeper_->add(section::allocations, copy);
}

HIGHWATER_DETAIL_API void document_builder::operator()(const value& item) {
  const std::vector<allocation>& homes = keeper_->dump.doc.allocations();
  if (homes.empty() || homes.back().index != item.allocation) {
    return keeper_->dump.damage(error_code::out_of_order, item, name_of(item) + " does not follow its allocation");
  }
  value copy = item;
  keeper_->strings->keep_view(copy.shape);
  keeper_->add_named(section::allocations, copy);
}

HIGHWATER_DETAIL_API void document_builder::operator()(const total& item) {
  keeper_->add(section::total, item);
  if (keeper_->dump.doc && keeper_->dump.doc.saw(section::allocations) && item.size != keeper_->allocated) {
    keeper_->dump.damage(error_code::inconsistent, item, "the total is not the sum of the allocations");
  }
}

HIGHWATER_DETAIL_API void document_builder::operator()(const definition& item) {
  keeper_->add(section::used_values, item);
}
HIGHWATER_DETAIL_API void document_builder::operator()(const position& item) {
  keeper_->add_named(section::used_values, item);
}
HIGHWATER_DETAIL_API void document_builder::operator()(const use& item) {
  keeper_->add_named(section::used_values, item);
}
HIGHWATER_DETAIL_API void document_builder::operator()(const no_uses& item) {
  keeper_->add(section::used_values, item);
}

HIGHWATER_DETAIL_API void document_builder::operator()(const instruction& item) {
  instruction copy = item;
  copy.text = keeper_->strings->keep(item.text);
  keeper_->add(section::used_values, copy);
}

HIGHWATER_DETAIL_API void document_builder::operator()(const schedule& item) { keeper_->add(section::schedule, item); }

HIGHWATER_DETAIL_API void document_builder::operator()(const schedule_entry& item) {
  if (keeper_->dump.doc && item.time != keeper_->dump.doc.schedule().size()) {
    keeper_->dump.damage(error_code::out_of_order, item, "steps must count up from 0");
  }
  schedule_entry copy = item;
  copy.name = keeper_->strings->keep(item.name);
  keeper_->add(section::schedule, copy);
}

HIGHWATER_DETAIL_API void document_builder::operator()(const live_range& item) {
  if (item.start > item.end || item.end > keeper_->dump.doc.schedule().size()) {
    return keeper_->dump.damage(error_code::inconsistent, item, "a range must run forwards, within the schedule");
  }
  keeper_->add(section::live_ranges, item);
}

HIGHWATER_DETAIL_API void document_builder::operator()(const printed_peak& item) {
  keeper_->add(section::printed_peak, item);
}
HIGHWATER_DETAIL_API void document_builder::operator()(const heading& item) { keeper_->reach(item.section, item); }
HIGHWATER_DETAIL_API void document_builder::operator()(const unknown_line& item) { keeper_->dump(item); }
HIGHWATER_DETAIL_API void document_builder::operator()(const diagnostic& item) { keeper_->dump(item); }

HIGHWATER_DETAIL_API void document_builder::module_callback::operator()(const hlo::header& item) const {
  detail::record_keeper& keeper = *owner_.keeper_;
  detail::count_devices(item, *keeper.dump.program);
  keeper.graph().read_aliases(keeper.strings->keep(detail::value_of(item.attributes, "input_output_alias")));
}

HIGHWATER_DETAIL_API void document_builder::module_callback::operator()(const hlo::file_name& item) const {
  hlo::file_name copy = item;
  owner_.keeper_->strings->keep_view(copy.name);
  owner_.keeper_->graph()(copy);
}

HIGHWATER_DETAIL_API void document_builder::module_callback::operator()(const hlo::function_name& item) const {
  hlo::function_name copy = item;
  owner_.keeper_->strings->keep_view(copy.name);
  owner_.keeper_->graph()(copy);
}

HIGHWATER_DETAIL_API void document_builder::module_callback::operator()(const hlo::file_location& item) const {
  hlo::file_location copy = item;
  copy.fields = {};
  owner_.keeper_->graph()(copy);
}

HIGHWATER_DETAIL_API void document_builder::module_callback::operator()(const hlo::stack_frame& item) const {
  owner_.keeper_->graph()(item);
}

HIGHWATER_DETAIL_API void document_builder::module_callback::operator()(const hlo::computation& item) const {
  hlo::computation copy = item;
  copy.name = owner_.keeper_->strings->keep(item.name);
  owner_.keeper_->graph()(copy);
}

HIGHWATER_DETAIL_API void document_builder::module_callback::operator()(const hlo::instruction& item) const {
  hlo::instruction copy = item;
  copy.text = owner_.keeper_->strings->keep(item.text);
  std::vector<detail::graph_data::body>& bodies = owner_.keeper_->graph().bodies;
  if (!bodies.empty()) bodies.back().given.push_back(copy);
}

HIGHWATER_DETAIL_API void document_builder::module_callback::operator()(const diagnostic& item) const {
  const source module_text(std::string_view(), "the module of " + owner_.keeper_->place.name());
  owner_.keeper_->dump.report(module_text.locate(item));
}

HIGHWATER_DETAIL_API void document_builder::set_backend(backend kind) { keeper_->dump.input().backend = kind; }

HIGHWATER_DETAIL_API document document_builder::finish() {
  const auto done = std::exchange(keeper_, std::make_unique<detail::record_keeper>(keeper_->place.name()));
  detail::xla_assembler& dump = done->dump;
  if (dump.program->sections == 0 && dump.doc)
    dump.report({error_code::empty_input, done->place.name(), "there were no records"});
  dump.close();
  dump.note_what_is_missing();
  detail::consult_siblings(dump);
  dump.program->has_module = done->module_records != nullptr;
  if (done->module_records) {
    done->module_records->add_nodes();
    dump.program->graph = detail::join_graph(dump.doc, std::move(done->module_records)).release();
  }
  return dump.finish();
}

}  // namespace xla
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_MODEL_IMPL_ANY_DOCUMENT_HPP
#define HIGHWATER_DETAIL_MODEL_IMPL_ANY_DOCUMENT_HPP
// Makes the document of a module's format, and reaches what the three have in common.

#include <optional>
#include <utility>
#include <variant>
#include <vector>

HIGHWATER_DETAIL_BEGIN
HIGHWATER_DETAIL_API any_document make_document(module_source input) {
  if (input.format == format::poplar) return poplar::document(std::move(input));
  if (input.format == format::oom) return oom::document(std::move(input));
  return xla::document(std::move(input));
}

namespace detail {

inline const document_base& base_of(const any_document& doc) {
  return std::visit([](const document_base& base) -> const document_base& { return base; }, doc);
}

inline void set_budget(any_document& doc, maybe<bytes> budget) {
  std::visit([budget](document_base& base) { builder_base(base).set_budget(budget); }, doc);
}

inline void add_note(any_document& doc, std::string note) {
  std::visit([&note](document_base& base) { builder_base(base).note(std::move(note)); }, doc);
}

}  // namespace detail

HIGHWATER_DETAIL_API const std::vector<problem>& problems_of(const any_document& doc) {
  return detail::base_of(doc).problems();
}

HIGHWATER_DETAIL_API std::optional<problem> changed_file(const any_document& doc) {
  const module_source& input = detail::base_of(doc).input();
  std::vector<source> files = input.texts;
  if (input.module_text) files.push_back(*input.module_text);
  for (const source& file : files) {
    if (file.changed())
      return problem(error_code::unreadable, file.name(), "changed while it was being read; try again");
  }
  return std::nullopt;
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_FIGURES_SLICES_HPP
#define HIGHWATER_DETAIL_ANALYSIS_FIGURES_SLICES_HPP
// Hands a document's values to the code in plan/, which does the sweeping and the sharing out.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <tuple>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

using value_list = std::vector<const xla::value_entry*>;

inline bool takes_space(const xla::document& doc, const xla::value_entry& item) {
  return item.range && item.size != bytes{} && !doc.allocation_of(item).is_thread_local;
}

// Calls `visit(allocation, its values)`.
template <class Visit>
void for_each_allocation(const xla::document& doc, Visit visit) {
  value_list members;
  auto item = doc.values().begin();
  for (const xla::allocation& home : doc.allocations()) {
    members.clear();
    for (; item != doc.values().end() && &doc.allocation_of(*item) == &home; ++item) members.push_back(&*item);
    visit(home, members);
  }
}

inline bool starts_before(const xla::value_entry* a, const xla::value_entry* b) {
  return std::tie(a->range->start, a->range->end, a->id) < std::tie(b->range->start, b->range->end, b->id);
}

// A slot is an offset in an allocation, which values take in turn.
inline bool in_one_slot(const xla::value_entry& a, const xla::value_entry& b) {
  return a.allocation == b.allocation && a.offset == b.offset;
}

inline bool share_bytes(const xla::value_entry& a, const xla::value_entry& b) {
  return a.allocation == b.allocation && a.offset < b.offset + b.size && b.offset < a.offset + a.size;
}

// The values that take space, by slot and then by time.
inline value_list in_slot_order(const xla::document& doc) {
  value_list order;
  for (const xla::value_entry& item : doc.values()) {
    if (takes_space(doc, item)) order.push_back(&item);
  }
  std::sort(order.begin(), order.end(), [](const xla::value_entry* a, const xla::value_entry* b) {
    return in_one_slot(*a, *b) ? starts_before(a, b)
                               : std::tie(a->allocation, a->offset) < std::tie(b->allocation, b->offset);
  });
  return order;
}

// Slices, with the scratch memory that working on them needs. Each one's tag is its value's place in the document.
class slice_set {
 public:
  slice_set() = default;

  // Those of one space. There are none without live ranges.
  slice_set(const xla::document& doc, std::uint64_t color) {
    slices.reserve(doc.values().size());
    std::uint64_t address = 0;
    for_each_allocation(doc, [&](const xla::allocation& home, const value_list& members) {
      for (const xla::value_entry* item : members) {
        if (doc.has_live_ranges() && home.color == color && takes_space(doc, *item)) add(doc, *item, address);
      }
      address += home.size.count();
    });
  }

  void add(const xla::document& doc, const xla::value_entry& item, std::uint64_t home_address) {
    slices.push_back({home_address + item.offset.count(), item.size.count(),
                      static_cast<std::uint32_t>(item.range->start), static_cast<std::uint32_t>(item.range->end),
                      static_cast<std::uint32_t>(doc.index_of(item)),
                      static_cast<std::uint8_t>(kind_of(doc.allocation_of(item))), 0, true, true});
  }

  template <class Visit>
  void sweep(std::uint64_t last_step, Visit visit) {
    detail::sweep(
        plan(), last_step, [](const slice&) { return true; }, visit);
  }

  template <class Visit>
  void share_out(std::uint64_t step, Visit visit) {
    detail::share_out(
        plan(), step, [](const slice&) { return true; }, visit);
  }

  std::vector<slice> slices;

 private:
  // Left uninitialised, so that pages which are never used are never touched.
  slice_plan plan() {
    if (room_ < slices.size()) {
      room_ = slices.size();
      wide_.reset(new std::uint64_t[slice_plan::wide_words * room_]);
      narrow_.reset(new std::uint32_t[slice_plan::narrow_words * room_]);
    }
    return {slices.data(), slices.size(), wide_.get(), narrow_.get()};
  }

  std::size_t room_ = 0;
  std::unique_ptr<std::uint64_t[]> wide_;
  std::unique_ptr<std::uint32_t[]> narrow_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_FIGURES_TIMELINE_HPP
#define HIGHWATER_DETAIL_ANALYSIS_FIGURES_TIMELINE_HPP
// Runs the sweep of plan/ over a document's space, for the whole timeline or for the peak alone.

#include <cstddef>
#include <cstdint>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A sweep stops only where something changes, so the steps in between repeat the one before.
inline std::vector<xla::occupancy> timeline_of(const xla::document& doc, slice_set& space) {
  std::vector<xla::occupancy> steps;
  if (!doc.has_live_ranges()) return steps;
  steps.reserve(doc.schedule().size() + 1);
  const auto fill_up_to = [&steps](std::uint64_t step) {
    if (steps.size() < step) steps.resize(static_cast<std::size_t>(step), xla::occupancy(steps.back()));
  };
  space.sweep(doc.schedule().size(), [&](std::uint64_t step, const xla::occupancy& now) {
    fill_up_to(step);
    steps.push_back(now);
  });
  fill_up_to(doc.schedule().size() + 1);
  return steps;
}

inline maybe<peak_tracker> peak_of(const xla::document& doc, slice_set& space) {
  if (!doc.has_live_ranges()) return nothing;
  peak_tracker peak;
  space.sweep(doc.schedule().size(), [&peak](std::uint64_t step, const xla::occupancy& now) { peak(step, now); });
  return peak;
}

}  // namespace detail

namespace xla {

HIGHWATER_DETAIL_API std::vector<occupancy> timeline(const document& doc, std::uint64_t color) {
  detail::slice_set space(doc, color);
  return detail::timeline_of(doc, space);
}

}  // namespace xla

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_FIGURES_SUMMARY_HPP
#define HIGHWATER_DETAIL_ANALYSIS_FIGURES_SUMMARY_HPP
// Works out each format's totals, and ranks modules by them. For a dump that takes one sweep of each space, and never
// the graph.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline tile_summary make_tile(std::uint64_t index, bytes size) {
  tile_summary tile;
  tile.index = index;
  tile.size = size;
  return tile;
}

inline summary start_summary(const document_base& doc) {
  summary out;
  out.name = doc.name();
  out.file = doc.file();
  out.format = doc.input().format;
  out.damaged = !doc;
  out.notes = doc.notes();
  return out;
}

// `summarize_one(totals)` gives a space's figures, from a fresh sweep or from one that was kept.
template <class SummarizeOne>
summary summarize_dump(const xla::document& doc, SummarizeOne summarize_one) {
  summary out = start_summary(doc);
  out.device_bytes = doc.device_bytes();
  out.backend = doc.backend();
  out.devices = doc.devices();
  if (!out.device_bytes && doc.printed_total()) {
    out.notes.push_back(join("All allocations together, of any kind and space, take ", *doc.printed_total(), "."));
  }
  out.verified = out.device_bytes && doc.totals().verified();
  if (!out.device_bytes) out.device_bytes = xla_internals::program(doc).reported_device_bytes;
  if (!doc.schedule().empty() && doc.saw(xla::section::live_ranges)) {
    out.steps = doc.schedule().size();
    out.printed_peak_time = doc.printed_peak_time();
  }
  for (const xla::space_totals& totals : doc.totals()) out.spaces.push_back(summarize_one(totals));
  return out;
}

// The space whose peak stands for the module's: the device's largest arena.
inline const space_summary* main_space(const std::vector<space_summary>& spaces) {
  const auto weight = [](const space_summary& space) { return std::make_pair(space.on_device, space.temp_bytes); };
  const auto found =
      std::max_element(spaces.begin(), spaces.end(), [&](auto& a, auto& b) { return weight(a) < weight(b); });
  return found == spaces.end() ? nullptr : &*found;
}

// The percentage is rounded, so it allows a range of sizes, and memories come in the roundest of them.
inline maybe<bytes> derive_tile_capacity(const poplar::memory_total& total, std::uint64_t tiles) {
  const std::uint64_t twentieths = total.percent ? total.percent->times(20).value_or(0) : 0;
  if (twentieths < 20 || twentieths == largest || tiles == 0) return nothing;
  const auto low = multiply_divide(total.size.count(), 2000, twentieths + 1);
  const auto high = multiply_divide(total.size.count(), 2000, twentieths - 1);
  if (!low || !high) return nothing;
  std::uint64_t roundest = *high / tiles;
  while (roundest != 0 && (roundest & (roundest - 1)) >= larger<std::uint64_t>(*low / tiles, 1))
    roundest &= roundest - 1;
  return roundest != 0 ? maybe(bytes{roundest}) : nothing;
}

inline maybe<std::uint64_t> count_tiles(const poplar::document& doc) {
  if (const auto printed = doc.find(poplar::property_kind::tiles)) return printed;
  maybe_number sum = 0;
  for (const poplar::histogram_row& row : doc.histogram()) sum = add(sum, row.tiles);
  // Only something after the histogram shows that it is whole.
  return doc.histogram().empty() || doc.tiles().empty() ? nothing : sum;
}

}  // namespace detail

HIGHWATER_DETAIL_API summary summarize(const xla::document& doc) {
  return detail::summarize_dump(doc, [&doc](const xla::space_totals& totals) {
    detail::slice_set space(doc, totals.color);
    return detail::summarize_space(totals, doc.totals().on_device(totals.color), detail::peak_of(doc, space));
  });
}

HIGHWATER_DETAIL_API summary summarize(const poplar::document& doc) {
  summary out = detail::start_summary(doc);
  out.memory_bytes = doc.memory().total();
  out.tiles = detail::count_tiles(doc);
  for (const auto& [index, usage] : doc.tiles()) {
    if (!usage.total() || (out.worst_tile && *usage.total() <= out.worst_tile->size)) continue;
    out.worst_tile = detail::make_tile(index, *usage.total());
  }
  out.tiles_out_of_memory = doc.tiles_out_of_memory();
  out.tile_capacity_bytes = detail::as_bytes(doc.find(poplar::property_kind::tile_bytes));
  const auto& total = doc.memory().without_gaps;
  if (total && total->percent) {
    out.tile_capacity_bytes = detail::derive_tile_capacity(*total, out.tiles.value_or(0));
    out.tile_capacity_derived = out.tile_capacity_bytes.has_value();
    // That dialect leaves the line out when everything fits.
    if (doc && !out.tiles_out_of_memory) out.tiles_out_of_memory = 0;
  }
  if (out.worst_tile && out.memory_bytes && out.tiles) {
    const auto scale = detail::multiply(out.tiles, 10);
    const auto tenths =
        detail::multiply_divide(out.worst_tile->size.count(), scale.value_or(0), out.memory_bytes->count());
    if (scale && tenths) out.imbalance = decimal{*tenths, 1};
  }
  out.clock_hz = doc.find(poplar::property_kind::clock_hz);
  if (doc.cycles()) {
    out.cycles = doc.cycles()->cycles;
    if (!out.clock_hz) out.clock_hz = doc.cycles()->clock_hz;
  }
  if (!doc.phases().empty()) out.ops = doc.phases().back().op + 1;
  return out;
}

HIGHWATER_DETAIL_API summary summarize(const oom::document& doc) {
  summary out = detail::start_summary(doc);
  detail::summarize_failure(doc, out);
  return out;
}

HIGHWATER_DETAIL_API summary summarize(const any_document& doc) {
  return std::visit([](const auto& one) { return summarize(one); }, doc);
}

HIGHWATER_DETAIL_API maybe<bytes> size_of(const summary& item) noexcept {
  for (const auto& size :
       {item.device_bytes, item.memory_bytes, item.used_bytes, item.requested_bytes, item.estimate_bytes}) {
    if (size) return size;
  }
  return nothing;
}

HIGHWATER_DETAIL_API std::vector<ranked_module> rank(const std::vector<summary>& modules) {
  std::vector<ranked_module> ranked(modules.size());
  for (std::size_t i = 0; i < ranked.size(); ++i) ranked[i].index = i;
  const auto weight = [&modules](const ranked_module& item) {
    const summary& one = modules[item.index];
    return std::make_tuple(one.format != format::oom, one.failed != false, size_of(one), one.cycles);
  };
  std::stable_sort(ranked.begin(), ranked.end(), [&](auto& a, auto& b) { return weight(b) < weight(a); });
  std::map<std::string_view, std::uint64_t> seen;
  for (ranked_module& item : ranked) {
    const std::string& name = modules[item.index].name;
    item.label = ++seen[name] == 1 ? name : detail::join(name, "#", seen[name]);
  }
  return ranked;
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_COMPARING_BASELINE_HPP
#define HIGHWATER_DETAIL_ANALYSIS_COMPARING_BASELINE_HPP
// Reads a saved summary. The tables here name its stored keys, and the JSON writer goes through the same tables, so
// the two cannot drift apart.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Goes up only when the meaning of a key changes. Keys can be added without that.
inline constexpr std::uint64_t json_schema = 1;

// The tables below are the stored format: the writer and the reader both go through them.
template <class Owner, class Type>
struct stored_field {
  const char* key;
  Type Owner::*member;
  highwater::format format = highwater::format::xla;
};

inline constexpr stored_field<summary, maybe<bytes>> stored_sizes[] = {
    {"device_bytes", &summary::device_bytes, format::xla},
    {"memory_bytes", &summary::memory_bytes, format::poplar},
    {"tile_capacity_bytes", &summary::tile_capacity_bytes, format::poplar},
    {"requested_bytes", &summary::requested_bytes, format::oom},
    {"used_bytes", &summary::used_bytes, format::oom},
    {"capacity_bytes", &summary::capacity_bytes, format::oom},
    {"in_use_bytes", &summary::in_use_bytes, format::oom},
    {"free_bytes", &summary::free_bytes, format::oom},
    {"largest_hole_bytes", &summary::largest_hole_bytes, format::oom},
    {"excess_bytes", &summary::excess_bytes, format::oom},
    {"estimate_bytes", &summary::estimate_bytes, format::oom},
};

inline constexpr stored_field<summary, maybe_number> stored_counts[] = {
    {"devices", &summary::devices, format::xla},
    {"steps", &summary::steps, format::xla},
    {"printed_peak_time", &summary::printed_peak_time, format::xla},
    {"tiles", &summary::tiles, format::poplar},
    {"tiles_out_of_memory", &summary::tiles_out_of_memory, format::poplar},
    {"cycles", &summary::cycles, format::poplar},
    {"clock_hz", &summary::clock_hz, format::poplar},
    {"ops", &summary::ops, format::poplar},
    {"buffers", &summary::buffers, format::oom},
    {"in_use_percent", &summary::in_use_percent, format::oom},
    {"tile", &summary::tile, format::oom},
};

inline constexpr stored_field<summary, std::string> stored_names[] = {
    {"memory", &summary::memory, format::oom},
    {"program", &summary::program, format::oom},
    {"op", &summary::op, format::oom},
};

inline constexpr stored_field<xla::space_totals, bytes> stored_space_sums[] = {
    {"reserved_bytes", &xla::space_totals::reserved_bytes},
    {"argument_bytes", &xla::space_totals::argument_bytes},
    {"output_bytes", &xla::space_totals::output_bytes},
    {"alias_bytes", &xla::space_totals::alias_bytes},
    {"constant_bytes", &xla::space_totals::constant_bytes},
    {"temp_bytes", &xla::space_totals::temp_bytes},
    {"thread_local_bytes", &xla::space_totals::thread_local_bytes},
};

inline constexpr stored_field<space_summary, maybe<bytes>> stored_space_peaks[] = {
    {"peak_bytes", &space_summary::peak_bytes},
    {"slack_bytes", &space_summary::slack_bytes},
    {"max_live_bytes", &space_summary::max_live_bytes},
};

inline const std::vector<json_value>& items_at(const json_value& parent, std::string_view name) {
  static const std::vector<json_value> none;
  const json_value* const list = parent.find(name);
  return list != nullptr ? list->items : none;
}

inline bool read_space(const json_value& stored, space_summary& space) {
  for (const auto& field : stored_space_sums) {
    if (!stored.number(field.key)) return false;
    space.*field.member = bytes{stored.number(field.key).value_or(0)};
  }
  for (const auto& field : stored_space_peaks) space.*field.member = as_bytes(stored.number(field.key));
  space.color = stored.number("color").value_or(0);
  space.on_device = stored.flag("on_device");
  space.peak_time = stored.number("peak_time");
  return stored.number("color").has_value();
}

inline bool read_summary(const json_value& stored, summary& item) {
  const std::string kind = stored.string("format");
  item.format = kind == "poplar" ? format::poplar : kind == "oom" ? format::oom : format::xla;
  item.name = stored.string("name");
  item.file = stored.string("file");
  // The first release stored no back end, but the name of the dump's file has it.
  item.backend = backend_in_name(item.file);
  for (const xla::backend other : {xla::backend::cpu, xla::backend::gpu, xla::backend::tpu}) {
    if (stored.string("backend") == name_of(other)) item.backend = other;
  }
  item.damaged = stored.flag("damaged");
  item.verified = stored.flag("verified");
  item.tile_capacity_derived = stored.flag("tile_capacity_derived");
  item.imbalance = parse_decimal(stored.text_at("imbalance", json_value::type::word));
  for (const auto& field : stored_sizes) item.*field.member = as_bytes(stored.number(field.key));
  for (const auto& field : stored_counts) item.*field.member = stored.number(field.key);
  for (const auto& field : stored_names) item.*field.member = stored.string(field.key);
  // The first release read only failures, and did not say so.
  if (item.format == format::oom) item.failed = stored.flag("failed") || stored.find("failed") == nullptr;
  for (unsigned i = 0; i <= static_cast<unsigned>(oom::cause::tile_full); ++i) {
    if (stored.string("cause") == name_of(static_cast<oom::cause>(i))) item.cause = static_cast<oom::cause>(i);
  }
  for (const json_value& note : items_at(stored, "notes")) item.notes.push_back(note.text);
  for (const json_value& line : items_at(stored, "statistics")) {
    item.statistics.emplace_back(line.string("name"), as_bytes(line.number("bytes")));
    item.statistic_parents.push_back(line.string("parent"));
  }
  for (const json_value& space : items_at(stored, "spaces")) {
    if (!read_space(space, item.spaces.emplace_back())) return false;
  }
  const json_value* const tile = stored.find("worst_tile");
  if (tile != nullptr && tile->number("index") && tile->number("bytes")) {
    item.worst_tile = make_tile(*tile->number("index"), bytes{*tile->number("bytes")});
  }
  return kind == name_of(item.format) && stored.find("name") != nullptr;
}

inline constexpr bytes largest_baseline{64 << 20};

}  // namespace detail

HIGHWATER_DETAIL_API bool is_baseline(const source& text) {
  const auto head = detail::decode(source(text.text().substr(0, 256)));
  return head && detail::cursor(head->text()).trim_front().front() == '{';
}

HIGHWATER_DETAIL_API outcome<std::vector<summary>> read_baseline(const source& text) {
  const auto refuse = [&text](error_code code, std::string why) { return problem(code, text.name(), std::move(why)); };
  if (bytes{text.text().size()} > detail::largest_baseline) {
    return refuse(error_code::limit_exceeded, detail::join("a baseline may take at most ", detail::largest_baseline));
  }
  const auto decoded = detail::decode(text);
  if (!decoded) return decoded.error();
  detail::json_reader reader(decoded->text());
  detail::json_value root;
  if (!reader.read(root)) {
    detail::cursor before(decoded->text().data(), reader.position());
    const std::size_t column = before.take_back_until('\n').size() + 1;
    const auto line = static_cast<std::uint64_t>(std::count(before.at, before.end, '\n')) + 1;
    return decoded->locate(error_code::malformed_line, line, column, "this is not valid JSON");
  }
  const auto schema = root.number("schema");
  if (schema > detail::json_schema) {
    return refuse(error_code::wrong_format,
                  detail::join("schema ", *schema, " is from a newer highwater; upgrade to read it"));
  }
  std::vector<summary> modules;
  bool sound = schema == detail::json_schema && !detail::items_at(root, "modules").empty();
  for (const detail::json_value& stored : detail::items_at(root, "modules")) {
    sound = sound && detail::read_summary(stored, modules.emplace_back());
  }
  if (!sound) return refuse(error_code::wrong_format, "this is not what `highwater summary --json` writes");
  return modules;
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_COMPARING_BUDGET_HPP
#define HIGHWATER_DETAIL_ANALYSIS_COMPARING_BUDGET_HPP
// Picks the figure of a module that a limit applies to, and compares. Whatever cannot be measured is an error.

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline bool has_space(const summary& item, maybe<std::uint64_t> color) {
  const auto is_it = [&color](const space_summary& space) { return space.color == color; };
  return !color || std::any_of(item.spaces.begin(), item.spaces.end(), is_it);
}

inline problem no_such_space(const std::string& file, std::uint64_t color) {
  return {error_code::bad_request, file, join("there is no space ", color)};
}

// A space that the module does not use needs nothing. The callers make sure that some module does use it, since a
// mistyped number would otherwise pass any limit.
inline outcome<verdict> measure(const summary& item, maybe<std::uint64_t> color) {
  const auto refuse = [&item](const char* why) { return problem(error_code::bad_request, item.file, why); };
  verdict out;
  if (item.format == format::poplar) {
    if (color) return refuse("only an XLA dump has spaces");
    if (!item.worst_tile) return refuse("cannot be held to a limit: the report does not give its fullest tile");
    out.subject = join("tile ", item.worst_tile->index);
    out.needed = item.worst_tile->size;
    return out;
  }
  if (!item.device_bytes) return refuse("cannot be held to a limit: that needs the allocations of a dump");
  out.at_least = !item.verified;
  out.subject = color ? join("space ", *color) : "device memory";
  out.needed = color ? bytes{} : *item.device_bytes;
  for (const space_summary& space : item.spaces) {
    if (space.color == color) out.needed = space.reserved_bytes;
  }
  return out;
}

inline outcome<verdict> measure_against(const summary& item, bytes budget, maybe<std::uint64_t> space) {
  auto out = measure(item, space);
  if (out) out->limit = budget;
  return out;
}

inline bool backends_differ(const summary& a, const summary& b) {
  return a.backend && b.backend && a.backend != b.backend;
}

inline problem other_backend(const summary& before, const summary& after) {
  return {error_code::bad_request, before.file,
          join("the baseline was compiled for a ", upper_case(name_of(*before.backend)), " and ", after.name, " for a ",
               upper_case(name_of(*after.backend)), ", and figures do not carry over between them")};
}

inline outcome<verdict> measure_growth(const summary& before, const summary& after, const growth_limit& growth,
                                       maybe<std::uint64_t> space) {
  if (backends_differ(before, after)) return other_backend(before, after);
  if (before.format != after.format || before.damaged) {
    return problem(
        error_code::bad_request, before.file,
        before.damaged ? "the baseline is damaged, so it cannot be compared with" : "the baseline has another format");
  }
  const auto old = measure(before, space);
  auto out = old ? measure(after, space) : old;
  if (!out) return out;
  // Rounded down, so that no growth beyond the percentage passes.
  const bytes hundredfold{growth.percent.times(old->needed.count()).value_or(largest)};
  out->baseline = old->needed;
  out->limit = old->needed + bytes{hundredfold.count() / 100} + growth.size;
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<verdict> check_budget(const summary& item, bytes budget, maybe<std::uint64_t> space) {
  auto out = detail::measure_against(item, budget, space);
  if (out && !detail::has_space(item, space)) return detail::no_such_space(item.file, *space);
  return out;
}

HIGHWATER_DETAIL_API outcome<verdict> check_growth(const summary& before, const summary& after,
                                                   const growth_limit& growth, maybe<std::uint64_t> space) {
  auto out = detail::measure_growth(before, after, growth, space);
  if (out && !detail::has_space(before, space) && !detail::has_space(after, space)) {
    return detail::no_such_space(after.file, *space);
  }
  return out;
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_COMPARING_CATALOG_HPP
#define HIGHWATER_DETAIL_ANALYSIS_COMPARING_CATALOG_HPP
// Ranks the modules of a run, finds one by name, and matches those of two runs. Matching goes in rounds, from the
// strictest key to the loosest, and each round takes only what the ones before left over.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline void run_tasks(const task_runner& runner, std::size_t count, const std::function<void(std::size_t)>& task) {
  if (runner) return runner(count, task);
  for (std::size_t index = 0; index < count; ++index) task(index);
}

inline std::vector<summary> summaries_of(const catalog& run) {
  std::vector<summary> all;
  all.reserve(run.modules.size());
  for (const catalog_entry& entry : run.modules) all.push_back(entry.summary);
  return all;
}

inline void rank_entries(catalog& run) {
  std::vector<catalog_entry> ranked;
  for (ranked_module& item : rank(summaries_of(run))) {
    ranked.push_back(std::move(run.modules[item.index]));
    ranked.back().label = std::move(item.label);
    ranked.back().place = item.index;
  }
  run.modules = std::move(ranked);
}

// TensorFlow and PyTorch/XLA put counters in a name, and they move at each change to the program:
// `SyncTensorsGraph.2199` and `a_inference_step_48__.57` become `SyncTensorsGraph.` and `a_inference_step___.`.
inline std::string without_counters(std::string_view name) {
  const auto is_separator = [](char c) { return c == '.' || c == '_'; };
  std::string out;
  for (cursor in(name); !in.empty();) {
    out += *in.at++;
    cursor after = in;
    while (is_digit(after.front())) ++after.at;
    if (is_separator(out.back()) && (after.empty() || is_separator(after.front()))) in = after;
  }
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_API catalog catalog_of(std::vector<summary> modules, std::string path) {
  catalog out;
  out.path = std::move(path);
  for (summary& item : modules) out.modules.emplace_back().summary = std::move(item);
  detail::rank_entries(out);
  return out;
}

HIGHWATER_DETAIL_API outcome<std::size_t> find_module(const catalog& run, std::string_view name) {
  const std::string file_start = detail::join("/", name, ".");
  for (const bool by_label : {true, false}) {
    for (std::size_t i = 0; i < run.modules.size(); ++i) {
      const catalog_entry& entry = run.modules[i];
      if (by_label ? entry.label == name : detail::contains("/" + entry.summary.file, file_start)) return i;
    }
  }
  std::string message = detail::join("there is no module `", name, "`; the largest are");
  for (std::size_t i = 0; i < run.modules.size() && i < 5; ++i) message += (i == 0 ? " " : ", ") + run.modules[i].label;
  return problem(error_code::bad_request, run.path, message);
}

HIGHWATER_DETAIL_API std::vector<std::string> notes_on_first(const catalog& run) {
  std::vector<std::string> all = run.notes;
  if (run.modules.size() < 2) return all;
  const summary& first = run.modules.front().summary;
  const auto is_larger = [&first](const catalog_entry& other) {
    return other.summary.format != format::oom && size_of(other.summary) > size_of(first);
  };
  const char* const place = first.format == format::oom ? "the first"
                            : !size_of(first)           ? first.cycles ? "the slowest" : "the first"
                            : std::any_of(run.modules.begin(), run.modules.end(), is_larger) ? "one"
                                                                                             : "the largest";
  all.insert(all.begin(), detail::join("This is ", run.modules.front().label, ", ", place, " of ", run.modules.size(),
                                       first.format == format::oom ? " messages" : " modules",
                                       ". `highwater summary` lists them, and --module chooses one."));
  return all;
}

HIGHWATER_DETAIL_API std::vector<maybe<std::size_t>> match_modules(const catalog& before, const catalog& after) {
  std::vector<maybe<std::size_t>> matches(after.modules.size());
  std::vector<bool> taken(before.modules.size());
  for (const bool exact_name : {true, false}) {
    for (const bool same_backend : {true, false}) {
      const auto key_of = [&](const summary& item) {
        return std::make_tuple(exact_name ? item.name : detail::without_counters(item.name), item.format,
                               same_backend ? item.backend : nothing);
      };
      std::multimap<decltype(key_of(summary())), std::size_t> waiting;
      for (std::size_t i = 0; i < taken.size(); ++i) {
        if (!taken[i]) waiting.emplace(key_of(before.modules[i].summary), i);
      }
      for (std::size_t i = 0; i < matches.size(); ++i) {
        if (matches[i]) continue;
        const auto wanted = key_of(after.modules[i].summary);
        const auto largest = waiting.lower_bound(wanted);
        if (largest == waiting.end() || largest->first != wanted) continue;
        matches[i] = largest->second;
        taken[largest->second] = true;
        waiting.erase(largest);
      }
    }
  }
  return matches;
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_FINDING_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_FINDING_HPP
// What all advice shares: the size below which a saving is not worth a word, and the order of findings.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A healthy program should get no advice, so each kind has a share of the whole that it must reach.
inline bool matters(bytes saving, bytes whole, std::uint64_t percent) {
  return saving >= bytes{64 << 10} && saving.count() >= whole.count() / 100 * percent;
}

inline constexpr std::size_t most_evidence = 3;
inline constexpr std::size_t most_of_a_kind = 3;

inline finding make_finding(finding_kind kind, bytes saving, std::string title, std::string suggestion) {
  finding out;
  out.kind = kind;
  out.saving = saving;
  out.title = std::move(title);
  out.suggestion = std::move(suggestion);
  return out;
}

// Names every value, and describes the first few.
inline void cite(finding& item, maybe<std::uint64_t> id, std::string name, const std::string& description) {
  if (id) item.value_ids.push_back(*id);
  if (item.values.size() < most_evidence) item.evidence.push_back(join(name, " ", description));
  item.values.push_back(std::move(name));
}

inline advice rank_findings(std::vector<finding> findings, std::vector<std::string> notes) {
  const auto weight = [](const finding& item) {
    return std::make_tuple(!item.changes_results, item.expected, item.saving, item.cycles);
  };
  std::stable_sort(findings.begin(), findings.end(), [&](auto& a, auto& b) { return weight(b) < weight(a); });
  advice out;
  out.notes = std::move(notes);
  for (finding& item : findings) {
    const auto same_kind = [&item](const finding& other) { return other.kind == item.kind; };
    const auto earlier = static_cast<std::size_t>(std::count_if(out.findings.begin(), out.findings.end(), same_kind));
    if (earlier < most_of_a_kind) out.findings.push_back(std::move(item));
  }
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_ORIGINS_FRAMES_HPP
#define HIGHWATER_DETAIL_ANALYSIS_ORIGINS_FRAMES_HPP
// Tells the user's own frames from those of installed libraries, by their paths.

#include <algorithm>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline bool is_installed(std::string_view path) {
  return contains(path, "site-packages") || contains(path, "dist-packages") || contains(path, "/lib/python3") ||
         starts_with(path, "<frozen ") || contains(path, "jax/_src/");
}

inline bool is_installed(const frame& item) { return is_installed(item.file.raw()); }

inline maybe<frame> choose(const std::vector<frame>& stack, frame_choice choice) {
  if (stack.empty()) return nothing;
  const auto own = choice == frame_choice::user ? std::find_if_not(stack.begin(), stack.end(),
                                                                   [](const frame& item) { return is_installed(item); })
                                                : stack.end();
  return own != stack.end() ? *own : stack.front();
}

inline maybe<frame> printed_frame(metadata_view metadata) {
  frame item;
  item.file = metadata.source_file();
  if (item.file.empty()) return nothing;
  item.line = metadata.source_line().value_or(0);
  return item;
}

}  // namespace detail

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_FIGURES_BREAKDOWN_HPP
#define HIGHWATER_DETAIL_ANALYSIS_FIGURES_BREAKDOWN_HPP
// Builds nested rows that add up. Each item is walked down a tree by its labels, one level for each key, and its
// amount is added to every row on the way back up, so a parent always equals its children.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
HIGHWATER_DETAIL_API maybe<key> parse_key(std::string_view name) noexcept {
  for (std::size_t i = 0; i < std::size(detail::key_names); ++i) {
    if (name == detail::key_names[i]) return static_cast<key>(i);
  }
  return nothing;
}

namespace detail {

inline constexpr const char* own_amount_label = "(self)";

inline void sort_rows(std::vector<row>& rows) {
  std::sort(rows.begin(), rows.end(),
            [](const row& a, const row& b) { return a.amount != b.amount ? a.amount > b.amount : a.label < b.label; });
}

// Takes one item at a time: `step` for each of its labels, then `add`.
class row_builder {
 public:
  void step(key by, std::string_view label, row_kind kind = row_kind::named) {
    // Neighbours mostly share their labels, so the last child that was entered is tried before any lookup.
    const std::size_t latest = nodes_[current_].latest_child;
    if (latest != 0 && nodes_[latest].item.key == by && nodes_[latest].item.label == label) {
      current_ = latest;
      return;
    }
    lookup_.assign(reinterpret_cast<const char*>(&current_), sizeof current_);
    lookup_ += static_cast<char>(by);
    lookup_ += label;
    const auto [entry, is_new] = index_.try_emplace(lookup_, nodes_.size());
    if (is_new) {
      nodes_.emplace_back().parent = current_;
      nodes_.back().item.label = label;
      nodes_.back().item.key = by;
      nodes_.back().item.kind = kind;
    }
    current_ = nodes_[current_].latest_child = entry->second;
  }

  // For the row that the last `step` entered.
  template <class Name>
  void name_function(Name name) {
    row& item = nodes_[current_].item;
    if (item.count == 0) item.function = name();
  }

  // `describe` is called only if this is the largest item of some row. Space that holds nothing counts no item.
  template <class Describe>
  void add(std::uint64_t amount, maybe<std::uint64_t> value_id, bool inferred, Describe describe) {
    if (value_id) nodes_[current_].item.value_ids.push_back(*value_id);
    std::optional<std::string> description;
    for (std::size_t at = current_; at != 0; at = nodes_[at].parent) {
      node& sum = nodes_[at];
      ++sum.item.count;
      if (inferred) sum.item.inferred += amount;
      if (amount <= sum.largest) continue;
      if (!description) description = describe();
      sum.largest = amount;
      sum.item.largest = *description;
    }
    add(amount);
  }

  void add(std::uint64_t amount) {
    for (; current_ != 0; current_ = nodes_[current_].parent) grow(nodes_[current_].item, amount);
    grow(nodes_[0].item, amount);
  }

  std::uint64_t total() const { return nodes_[0].item.amount; }

  // A child always comes after its parent, so going backwards needs no recursion.
  void finish(breakdown& out) {
    for (std::size_t at = nodes_.size(); at-- > 0;) {
      row& item = nodes_[at].item;
      add_own_amount(item);
      sort_rows(item.children);
      if (at != 0 && item.amount != 0) nodes_[nodes_[at].parent].item.children.push_back(std::move(item));
    }
    out.total = nodes_[0].item.amount;
    out.rows = std::move(nodes_[0].item.children);
  }

 private:
  struct node {
    row item;
    std::size_t parent = 0;
    std::uint64_t largest = 0;
    std::size_t latest_child = 0;
  };

  static void grow(row& item, std::uint64_t amount) { item.amount = saturating_add(item.amount, amount); }

  // One op's name can be the scope of another.
  static void add_own_amount(row& item) {
    if (item.children.empty()) return;
    row own;
    own.label = own_amount_label;
    own.key = item.key;
    own.kind = row_kind::own_amount;
    own.value_ids = std::exchange(item.value_ids, {});
    own.amount = item.amount;
    own.inferred = item.inferred;
    own.count = item.count;
    for (const row& child : item.children) {
      own.amount -= smaller(own.amount, child.amount);
      own.inferred -= child.inferred;
      own.count -= child.count;
    }
    if (own.amount != 0) item.children.push_back(std::move(own));
  }

  std::vector<node> nodes_{1};
  std::unordered_map<std::string, std::size_t> index_;
  std::string lookup_;
  std::size_t current_ = 0;
};

// Starts a breakdown by the keys asked for, or says which ones there are.
inline outcome<breakdown> start_breakdown(const document_base& doc, const breakdown_options& options,
                                          std::initializer_list<key> allowed) {
  const format kind = doc.input().format;
  const auto refuse = [&doc](std::string why) { return problem(error_code::bad_request, doc.file(), std::move(why)); };
  if ((options.at || options.space) && kind != format::xla) return refuse("only an XLA dump has steps and spaces");
  if (options.tile && kind != format::poplar) return refuse("only a Poplar report has tiles");
  breakdown out;
  out.by = options.by.empty() ? std::vector<key>{*allowed.begin()} : options.by;
  out.notes = doc.notes();
  for (const key by : out.by) {
    if (std::count(out.by.begin(), out.by.end(), by) > 1)
      return refuse(join("the key ", name_of(by), " is given twice"));
    if (std::find(allowed.begin(), allowed.end(), by) != allowed.end()) continue;
    std::string names;
    for (const key other : allowed) names += join(names.empty() ? "" : ", ", name_of(other));
    return refuse(join("cannot group by ", name_of(by), " here; the keys are ", names));
  }
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_API void add_module(breakdown& folder, const std::string& label, breakdown part) {
  row item;
  item.label = label;
  item.kind = row_kind::whole_module;
  item.amount = part.total;
  for (const row& child : part.rows) {
    item.inferred += child.inferred;
    item.count += child.count;
  }
  item.children = std::move(part.rows);
  if (!part.by.empty()) {
    folder.unit = part.unit;
    folder.by = std::move(part.by);
  }
  folder.total = detail::saturating_add(folder.total, item.amount);
  folder.rows.push_back(std::move(item));
  for (const std::string& note : part.notes) folder.notes.push_back(detail::join(label, ": ", note));
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_POPLAR_POPLAR_BREAKDOWN_HPP
#define HIGHWATER_DETAIL_ANALYSIS_POPLAR_POPLAR_BREAKDOWN_HPP
// Turns a Poplar report's printed rows into rows that add up. What they leave of the printed total gets a row of its
// own.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline constexpr const char* unattributed = "(unattributed)";

inline bytes sum_of(const std::vector<poplar::memory_row>& rows, poplar::memory_group group) {
  bytes sum;
  for (const poplar::memory_row& item : rows) {
    if (item.group == group && !item.subtotal) sum += item.size;
  }
  return sum;
}

// May 2019 printed only its parts.
inline maybe<bytes> total_without_gaps(const poplar::memory_usage& usage) {
  if (usage.without_gaps) return usage.without_gaps->size;
  const bytes regions = sum_of(usage.rows, poplar::memory_group::region);
  return regions != bytes{} ? maybe(regions) : nothing;
}

inline outcome<breakdown> break_down_memory(const poplar::document& doc, maybe<std::uint64_t> tile, breakdown out) {
  using group = poplar::memory_group;
  const auto found = tile ? doc.tiles().find(*tile) : doc.tiles().end();
  const poplar::memory_usage& usage = found != doc.tiles().end() ? found->second : doc.memory();
  out.subject = tile ? join("tile ", *tile) : "the whole graph";
  if (!usage.total() || (tile && found == doc.tiles().end())) {
    return problem(error_code::bad_request, doc.file(), "the report does not give the memory of " + out.subject);
  }

  const key by = out.by.front();
  const bytes code_parts = sum_of(usage.rows, group::exchange_code);
  row_builder rows;
  const auto add = [&](std::string_view label, bytes size, row_kind kind = row_kind::named) {
    rows.step(by, label, kind);
    rows.add(size.count());
  };
  bool has_code = false;
  for (const poplar::memory_row& item : usage.rows) {
    if (item.subtotal) continue;
    if (by == key::vertex_type) {
      if (item.group == group::vertex_type && starts_with(item.name, "Other (")) {
        add("(not in a vertex)", item.size, row_kind::unlabelled);
      } else if (item.group == group::vertex_type || item.group == group::vertex_code) {
        add(item.name, item.size);
      }
    } else if (item.group == group::category) {
      has_code = item.name == "Exchange supervisor code" && item.size == code_parts;
      if (!has_code) add(item.name == "Total After Overlapping" ? "Overlapped data" : item.name, item.size);
    } else if (item.group == group::exchange_code && has_code) {
      rows.step(by, "Exchange supervisor code");
      add(item.name, item.size);
    }
  }
  const bytes listed{rows.total()};
  const bytes used = smaller(*usage.total(), total_without_gaps(usage).value_or(*usage.total()));
  add(by == key::vertex_type && listed != bytes{} ? "(not in a vertex)" : unattributed, used - listed,
      row_kind::unlabelled);
  add("(gaps)", *usage.total() - larger(used, listed), row_kind::slack);
  if (listed > *usage.total())
    out.notes.push_back(join("The rows add up to more than the printed total, ", *usage.total(), "."));
  rows.finish(out);
  return out;
}

// The parts are fractions. Rounding their running sum gives whole cycles that still add up. What they leave
// over comes with no activity.
template <class Visit>
void for_each_activity(const poplar::cycle_parts& parts, std::uint64_t cycles, std::uint64_t divisor, Visit visit) {
  std::uint64_t tenths = 0;
  std::uint64_t given = 0;
  for (const auto& activity : poplar_activities) {
    tenths = saturating_add(tenths, tenths_of(parts.*activity.meaning).value_or(largest) / divisor);
    const std::uint64_t upto = smaller(cycles, saturating_add(tenths, 5) / 10);
    if (upto > given) visit(activity.text.view(), upto - given);
    given = upto;
  }
  if (cycles > given) visit(std::string_view(), cycles - given);
}

inline outcome<breakdown> break_down_cycles(const poplar::document& doc, breakdown out) {
  if (!doc.cycles()) return problem(error_code::bad_request, doc.file(), "the report does not give any cycles");
  out.unit = unit::cycles;
  out.subject = "the run";
  row_builder rows;
  const auto add = [&](const poplar::phase* item, std::string_view activity, std::uint64_t cycles) {
    for (const key by : out.by) {
      const bool is_known = by == key::activity ? !activity.empty() : item != nullptr;
      if (!is_known) rows.step(by, unattributed, row_kind::unlabelled);
      if (is_known) rows.step(by, by == key::activity ? activity : by == key::op ? item->name : name_of(item->kind));
    }
    rows.add(cycles);
  };
  for (const poplar::phase& item : doc.phases()) {
    for_each_activity(item.parts, item.cycles, 1, [&](auto activity, auto cycles) { add(&item, activity, cycles); });
  }
  if (std::count(out.by.begin(), out.by.end(), key::op) != 0 && !doc.phases().empty()) {
    out.notes.emplace_back("Ops of one name are added together.");
  }
  const poplar::cycle_summary& whole = *doc.cycles();
  const std::uint64_t tiles = whole.parts.summed_over_tiles ? count_tiles(doc).value_or(0) : 1;
  if (doc.phases().empty() && tiles != 0) {
    for_each_activity(whole.parts, whole.cycles, tiles,
                      [&](auto activity, auto cycles) { add(nullptr, activity, cycles); });
  }
  if (tiles == 0)
    out.notes.emplace_back("The parts are sums over the tiles, and the report does not say how many there are.");
  if (rows.total() < whole.cycles) add(nullptr, {}, whole.cycles - rows.total());
  rows.finish(out);
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<breakdown> break_down(const poplar::document& doc, const breakdown_options& options) {
  auto out =
      detail::start_breakdown(doc, options, {key::category, key::vertex_type, key::op, key::phase, key::activity});
  if (!out) return out;
  const bool memory = std::any_of(out->by.begin(), out->by.end(), [](key by) { return by < key::op; });
  if (memory && out->by.size() == 1) return detail::break_down_memory(doc, options.tile, std::move(*out));
  if (!memory && !options.tile) return detail::break_down_cycles(doc, std::move(*out));
  return problem(error_code::bad_request, doc.file(),
                 "a report gives memory by category or by vertex_type alone, and cycles for no single tile");
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_POPLAR_POPLAR_ADVICE_HPP
#define HIGHWATER_DETAIL_ANALYSIS_POPLAR_POPLAR_ADVICE_HPP
// Looks for three things in a Poplar report: a tile over its capacity, an op that keeps few tiles busy, and a phase
// that mostly waits for data.

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline void find_overfull_tile(const poplar::document& doc, const summary& figures, std::vector<finding>& out) {
  if (!figures.worst_tile || !figures.tile_capacity_bytes || figures.worst_tile->size <= *figures.tile_capacity_bytes)
    return;
  const tile_summary& tile = *figures.worst_tile;
  finding item =
      make_finding(finding_kind::overfull_tile, tile.size - *figures.tile_capacity_bytes,
                   join("Tile ", tile.index, " needs ",
                        ratio_text(tile.size.count(), figures.tile_capacity_bytes->count()), " times its capacity"),
                   "A program fits only if every tile does. Map the tensors and vertices on this one over more tiles.");
  breakdown_options options;
  options.tile = tile.index;
  const auto parts = break_down(doc, options);
  for (std::size_t i = 0; parts && i < parts->rows.size() && i < most_evidence; ++i) {
    const row& part = parts->rows[i];
    if (part.kind == row_kind::unlabelled) continue;
    item.evidence.push_back(
        join(part.label, ": ", bytes{part.amount}, ", ", percent_text(part.amount, parts->total), " of the tile"));
  }
  if (figures.imbalance)
    item.evidence.push_back(join("it holds ", *figures.imbalance, " times as much as the mean tile"));
  out.push_back(std::move(item));
}

struct phase_total {
  std::uint64_t cycles = 0;
  std::uint64_t count = 0;
  std::uint64_t tiles = 0;
};

inline finding time_finding(finding_kind kind, std::string_view op, std::uint64_t cycles, std::string title,
                            std::string suggestion) {
  finding item = make_finding(kind, bytes{}, std::move(title), std::move(suggestion));
  item.cycles = cycles;
  item.values.emplace_back(op);
  return item;
}

// The whole op counts, since gathering its inputs onto those few tiles is where the time goes.
inline void find_few_tiles(const poplar::document& doc, const summary& figures, std::vector<finding>& out) {
  struct op_total {
    std::string_view name;
    phase_total sum;
  };
  std::map<std::uint64_t, op_total> ops;
  for (const poplar::phase& item : doc.phases()) {
    op_total& op = ops[item.op];
    op.name = item.name;
    op.sum.cycles = saturating_add(op.sum.cycles, item.cycles);
    if (item.kind == poplar::phase_kind::compute) op.sum.tiles = item.tiles_computing;
  }
  std::map<std::string_view, phase_total> narrow;
  for (const auto& [index, op] : ops) {
    if (op.sum.tiles == 0 || op.sum.tiles > figures.tiles.value_or(0) / 10) continue;
    phase_total& sum = narrow[op.name];
    sum = {saturating_add(sum.cycles, op.sum.cycles), sum.count + 1, larger(sum.tiles, op.sum.tiles)};
  }
  const std::uint64_t whole = figures.cycles.value_or(0);
  for (const auto& [name, sum] : narrow) {
    if (sum.cycles <= whole / 20) continue;
    out.push_back(time_finding(
        finding_kind::few_tiles, name, sum.cycles,
        join(name, " computes on at most ", sum.tiles, " of ", grouped(figures.tiles.value_or(0)), " tiles"),
        "Split its work: let each tile handle the data that it holds, then combine the results."));
    out.back().evidence.push_back(
        join(counted(sum.count, "op"), " of this name, ", percent_text(sum.cycles, whole), " of the cycles"));
  }
}

inline void find_exchange_bound(const poplar::document& doc, const summary& figures, std::vector<finding>& out) {
  std::map<std::pair<std::string_view, poplar::phase_kind>, phase_total> waiting;
  for (const poplar::phase& item : doc.phases()) {
    if (tenths_of(item.parts.compute).value_or(largest) / 10 > item.cycles / 5) continue;
    phase_total& sum = waiting[{item.name, item.kind}];
    sum = {saturating_add(sum.cycles, item.cycles), sum.count + 1, larger(sum.tiles, item.tiles_exchanging)};
  }
  const std::uint64_t whole = figures.cycles.value_or(0);
  for (const auto& [identity, sum] : waiting) {
    if (sum.cycles <= whole / 10) continue;
    out.push_back(
        time_finding(finding_kind::exchange_bound, identity.first, sum.cycles,
                     join(identity.first, " ", name_of(identity.second), " takes ", percent_text(sum.cycles, whole),
                          " of the cycles"),
                     "Tiles are moving data or waiting for it. Map this op's inputs to the tiles that use them."));
    out.back().evidence.push_back(join(counted(sum.count, "phase"), ", each at least four fifths exchange and sync"));
  }
}

}  // namespace detail

HIGHWATER_DETAIL_API advice advise(const poplar::document& doc) {
  const summary figures = summarize(doc);
  std::vector<finding> findings;
  detail::find_overfull_tile(doc, figures, findings);
  detail::find_few_tiles(doc, figures, findings);
  detail::find_exchange_bound(doc, figures, findings);
  return detail::rank_findings(std::move(findings), doc.notes());
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_ORIGINS_OP_NAME_HPP
#define HIGHWATER_DETAIL_ANALYSIS_ORIGINS_OP_NAME_HPP
// What a framework's name for an op says: its scopes, and which pass it belongs to.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline constexpr std::size_t deepest_scope = 48;

// XLA joins the names of merged ops with a semicolon. A scope can hold one too, but then the root does not follow.
inline std::string_view first_op_name(std::string_view op_name) {
  const std::size_t root_end = op_name.find('/');
  const std::size_t split = op_name.find(';');
  if (root_end == std::string_view::npos || split == std::string_view::npos) return op_name;
  return op_name.substr(0, op_name.find(join(";", op_name.substr(0, smaller<std::size_t>(root_end + 1, 256)))));
}

enum class pass { none, forward, backward, recomputed };

// JAX wraps a scope in `jvp(...)` for the forward pass and in `transpose(jvp(...))` for the backward one, so the order
// of these tests matters. TensorFlow marks only its backward pass.
inline pass pass_in(std::string_view op_name) {
  op_name = first_op_name(op_name);
  if (contains(op_name, "rematted_computation")) return pass::recomputed;
  if (contains(op_name, "transpose(") || contains(op_name, "gradient_tape/")) return pass::backward;
  return contains(op_name, "jvp(") ? pass::forward : pass::none;
}

inline const char* pass_of(std::string_view op_name) {
  constexpr const char* names[] = {"none", "forward", "backward", "recomputed"};
  return names[static_cast<std::size_t>(pass_in(op_name))];
}

// `all-gather` for `all-gather-start`, and empty for an opcode that is no collective.
inline std::string_view collective_name(std::string_view opcode) {
  for (const std::string_view name :
       {"all-gather", "all-reduce", "all-to-all", "reduce-scatter", "collective-permute"}) {
    if (starts_with(opcode, name)) return name;
  }
  return {};
}

// `block` for `model.<locals>.block`. A method keeps its class, as `__call__` alone says nothing.
inline std::string short_function(const frame& place) {
  const std::string name = to_string(place.function);
  const std::size_t scope = name.rfind("<locals>.");
  return scope == std::string::npos ? name : name.substr(scope + 9);
}

// `transpose(jvp(layer_0))` is the scope `layer_0`, seen in another pass.
inline std::string_view without_transforms(std::string_view part) {
  cursor in(part);
  while (in.back() == ')' && (in.skip("transpose(") || in.skip("jvp(") || in.skip("vmap(") || in.skip("remat(")))
    --in.end;
  return in.rest();
}

// Takes the text up to a slash that no bracket encloses. Quotes in a scope's name need not pair up.
inline std::string_view take_scope(cursor& in) {
  const char* const first = in.at;
  for (nesting brackets; !in.empty() && (brackets.open() || *in.at != '/'); ++in.at) {
    if (*in.at != '"') brackets.step(*in.at);
  }
  const std::string_view part = between(first, in.at);
  in.skip('/');
  return part;
}

// The scopes, outermost first and ending in the op. What differs between passes and releases is left out: the
// program's own name, `jit(main)`, transforms and the op's parameters.
inline std::vector<std::string_view> scopes_of(std::string_view op_name) {
  std::vector<std::string_view> parts;
  cursor in(first_op_name(op_name));
  if ((in.starts_with("jit(") || in.starts_with("pjit(") || in.starts_with("pmap(")) && in.contains(")/"))
    take_scope(in);
  while (!in.empty() && parts.size() < deepest_scope) {
    const std::string_view whole = take_scope(in);
    std::string_view part = without_transforms(whole);
    if (in.empty() && cursor(part).back() == ']') part = cursor(part).take_until('[');
    const bool repeats = part.size() != whole.size() && !parts.empty() && parts.back() == part;
    if (!part.empty() && part != "jit(main)" && part != "gradient_tape" && !repeats) parts.push_back(part);
  }
  return parts;
}

// `state['params'].embed` gives `state`, `params` and `embed`.
inline std::vector<std::string_view> argument_path(std::string_view name) {
  std::vector<std::string_view> parts;
  for (cursor in(name); !in.empty() && parts.size() < deepest_scope;) {
    cursor part = in;
    if (in.skip("['")) {
      part.at = in.at;
      if (!in.skip_past("']")) return {name};
      part.end = in.at - 2;
    } else {
      if (in.skip('.') || in.skip('[')) part.at = in.at;
      while (!in.empty() && *in.at != '.' && *in.at != '[' && *in.at != ']') ++in.at;
      part.end = in.at;
      in.skip(']');
    }
    if (!part.empty()) parts.push_back(part.rest());
  }
  return parts;
}

// `f32[8,512]`. The layout is the compiler's choice, and would split one array's bytes over several rows.
inline std::string plain_shape(shape_view shape) {
  if (shape.is_tuple()) return "(tuple table)";
  cursor text(shape.raw());
  if (text.skip("b(")) text.skip_back(")");  // a buffer type, which takes the memory of the array inside
  return text.empty() ? "(no shape)" : std::string(text.take_until('{'));
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_ORIGINS_NEIGHBOURS_HPP
#define HIGHWATER_DETAIL_ANALYSIS_ORIGINS_NEIGHBOURS_HPP
// The values next to one in the data flow, which can say what it is when it has no metadata of its own.

#include <algorithm>
#include <cstddef>
#include <unordered_map>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// XLA never prints which values are one array at different times, as a loop's state is before the loop, in its body
// and after it. An equal offset alone proves nothing, as slots are reused. But a phi must share its slot with the
// value that it takes over from, and a body's parameter with the value that replaces it.
class loop_state_links {
 public:
  explicit loop_state_links(const xla::document& doc) : links_(doc.values().size()) {
    if (std::none_of(doc.values().begin(), doc.values().end(), [](const auto& item) { return item.phi; })) return;
    const value_list order = in_slot_order(doc);
    for (std::size_t i = 1; i < order.size(); ++i) {
      const xla::value_entry& earlier = *order[i - 1];
      const xla::value_entry& later = *order[i];
      if (!in_one_slot(earlier, later) || !is_same_data(earlier, later)) continue;
      if (!later.phi && !(earlier.phi && earlier.instruction.opcode() == "parameter")) continue;
      links_[doc.index_of(earlier)].next = &later;
      links_[doc.index_of(later)].previous = &earlier;
    }
  }

  const xla::value_entry* next(xla::value_place value) const { return links_[index_of(value)].next; }
  const xla::value_entry* previous(xla::value_place value) const { return links_[index_of(value)].previous; }

 private:
  // A bitcast can give one stage of the state other dimensions, so those are not compared.
  static bool is_same_data(const xla::value_entry& a, const xla::value_entry& b) {
    return a.size == b.size && a.shape.is_tuple() == b.shape.is_tuple() &&
           a.shape.element_type() == b.shape.element_type();
  }

  struct link {
    const xla::value_entry* previous = nullptr;
    const xla::value_entry* next = nullptr;
  };

  std::vector<link> links_;
};

class neighbour_finder {
 public:
  explicit neighbour_finder(const xla::document& doc) : doc_(doc), state_(doc) {}

  const loop_state_links& state() const { return state_; }

  // What its instruction reads, largest first. It is kept, as all the results of a loop ask for the same long list.
  const value_list& operands(const xla::value_entry& item) {
    const xla::node_id maker = doc_.graph().definition(doc_.place_of(item));
    const auto [entry, is_new] = operands_.try_emplace(maker);
    if (!is_new) return entry->second;
    for (const xla::edge& input : doc_.graph().inputs(maker)) entry->second.push_back(&doc_[input.value]);
    std::stable_sort(entry->second.begin(), entry->second.end(), [](auto* a, auto* b) { return a->size > b->size; });
    return entry->second;
  }

  // Those that say most about a value come first: the same loop state one step on or back, then what it is made from,
  // then what is made from it. There are at most `limit`.
  value_list neighbours(const xla::value_entry& item, std::size_t limit) {
    value_list found;
    const auto offer = [&](const xla::value_entry* other) {
      if (other != nullptr && found.size() < limit) found.push_back(other);
      return found.size() < limit;
    };
    offer(state_.next(doc_.place_of(item)));
    offer(state_.previous(doc_.place_of(item)));
    for (const xla::value_entry* operand : operands(item)) {
      if (!offer(operand)) break;
    }
    for (const xla::edge& use : doc_.graph().readers(doc_.place_of(item))) {
      const xla::span<xla::value_place> made = doc_.graph().results(use.reader);
      if (!made.empty() && !offer(&doc_[*made.begin()])) break;
    }
    return found;
  }

 private:
  xla::document doc_;
  loop_state_links state_;
  std::unordered_map<xla::node_id, value_list> operands_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_ORIGINS_ORIGINS_HPP
#define HIGHWATER_DETAIL_ANALYSIS_ORIGINS_ORIGINS_HPP
// Finds a value's source line. Most have their own, in their instruction's metadata. Loop state and copies, which the
// compiler made up, often have none, and borrow that of the nearest value in the data flow.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

class origin_finder {
 public:
  origin_finder(const xla::document& doc, frame_choice choice)
      : doc_(doc), choice_(choice), has_module_(xla_internals::program(doc).has_module) {}

  neighbour_finder& flow() {
    if (!flow_) flow_.emplace(doc_);
    return *flow_;
  }

  xla::origin of(const xla::value_entry& item) {
    const metadata_view own = item.instruction.metadata();
    xla::origin found;
    found.op_name = own.op_name();
    if (const xla::value_entry* const carried = carried_argument(item)) {
      found.argument = argument_name(*carried, carried->instruction.metadata());
      return found;
    }
    if (is_argument(item)) found.argument = argument_name(item, own);
    if (adopt(found, own) || !found.argument.empty() || doc_.allocation_of(item).constant) return found;
    // A frame that the module text does not resolve is no reason to borrow another value's.
    if (own.stack_frame_id()) return found;

    const lender nearest = find_lender(item);
    if (!adopt(found, nearest.metadata)) return found;
    found.inferred_from = nearest.name;
    // A name with no scope in it, such as a reducer's, says less than the lender's.
    if (!contains(found.op_name.raw(), "/")) found.op_name = nearest.metadata.op_name();
    return found;
  }

  std::vector<frame> stack(const xla::origin& item) { return stack_of(item.metadata); }

  bool missed_module_text() const noexcept { return missed_module_text_; }

 private:
  // How far the search for a source goes. Further than this, a line would say little about the value.
  static constexpr std::size_t search_limit = 48;

  struct lender {
    std::string_view name;
    metadata_view metadata;
  };

  // An argument's space can hold temporaries too, and loop parameters among them.
  bool is_argument(const xla::value_entry& item) const {
    const xla::allocation& home = doc_.allocation_of(item);
    if (!home.parameter || item.phi) return false;
    if (!item.instruction.raw().empty()) return item.instruction.opcode() == "parameter";
    return !home.maybe_live_out || (item.range && item.range->start == 0);
  }

  // A donated argument that a loop updates in place, such as a cache, is a new value at each stage. They follow one
  // another in its space with no gap, and all go by the argument's name.
  const xla::value_entry* carried_argument(const xla::value_entry& item) {
    const xla::allocation& home = doc_.allocation_of(item);
    if (!home.parameter || !home.maybe_live_out || !item.range || is_argument(item)) return nullptr;
    const auto [entry, is_new] = carried_.try_emplace(&home, nullptr, 0);
    if (is_new) entry->second = find_carried(doc_.index_of(item));
    const auto [argument, last_step] = entry->second;
    const bool is_stage =
        argument != nullptr && item.range->start <= last_step && item.shape.raw() == argument->shape.raw();
    return is_stage ? argument : nullptr;
  }

  // The argument in this value's allocation, and the step at which its last stage in a loop starts.
  std::pair<const xla::value_entry*, std::uint64_t> find_carried(std::size_t place) const {
    const std::vector<xla::value_entry>& all = doc_.values();
    const std::uint64_t home = all[place].allocation;
    while (place > 0 && all[place - 1].allocation == home) --place;
    value_list stages;
    for (; place < all.size() && all[place].allocation == home; ++place) {
      if (all[place].range) stages.push_back(&all[place]);
    }
    std::sort(stages.begin(), stages.end(), starts_before);
    std::pair<const xla::value_entry*, std::uint64_t> found(nullptr, 0);
    for (std::size_t i = 1; i < stages.size() && is_argument(*stages.front()); ++i) {
      const bool follows = stages[i]->phi || stages[i - 1]->phi || stages[i]->range->start <= stages[i - 1]->range->end;
      if (!follows || stages[i]->shape.raw() != stages.front()->shape.raw()) break;
      if (stages[i]->phi) found = {stages.front(), stages[i]->range->start};
    }
    return found;
  }

  // XLA merges equal constants, and their broadcasts, and keeps the metadata of the first. So the zeros of the last
  // layer's ReLU carry the first layer's name.
  static bool is_shared_constant(instruction_view made) {
    const std::string_view opcode = made.opcode();
    return opcode == "constant" || opcode == "iota" || (opcode == "broadcast" && made.attribute("dimensions") == "{}");
  }

  // Before about JAX 0.4.31, and in other frameworks, a parameter's op_name is some op's and not the user's.
  std::string argument_name(const xla::value_entry& item, metadata_view own) const {
    const std::string_view name = own.op_name().raw();
    if (!name.empty() && own.op_type().empty() && name != "XLA_Args" && !contains(name, ")/")) {
      return to_string(own.op_name()) + std::string(item.index.empty() ? std::string_view() : item.index.raw());
    }
    return join("argument ", doc_.allocation_of(item).parameter.value_or(0), item.index.raw());
  }

  std::vector<frame> stack_of(metadata_view metadata) {
    std::vector<frame> found;
    const auto id = metadata.stack_frame_id();
    if (id && has_module_) found = doc_.graph().stack(*id);
    const auto printed = found.empty() ? printed_frame(metadata) : nothing;
    if (printed) found.push_back(*printed);
    return found;
  }

  maybe<frame> source_of(metadata_view metadata) {
    const auto id = metadata.stack_frame_id();
    if (!id || !has_module_) {
      const auto printed = printed_frame(metadata);
      missed_module_text_ = missed_module_text_ || (id && !printed);
      return printed;
    }
    const auto [entry, is_new] = sources_.try_emplace(*id);
    if (is_new) entry->second = choose(stack_of(metadata), choice_);
    missed_module_text_ = missed_module_text_ || !entry->second;
    return entry->second;
  }

  bool adopt(xla::origin& found, metadata_view metadata) {
    found.source = source_of(metadata);
    if (found.source) found.metadata = metadata;
    return found.source.has_value();
  }

  // Breadth first, so that the nearest value with a source lends it.
  lender find_lender(const xla::value_entry& item) {
    value_list queue{&doc_.values()[doc_.index_of(item)]};
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const xla::value_entry& candidate = *queue[next];
      // These are shared by unrelated code.
      if (is_argument(candidate) || doc_.allocation_of(candidate).constant) continue;
      const auto [entry, is_new] = lenders_.try_emplace(&candidate);
      if (is_new) entry->second = own_or_fused(candidate);
      if (next != 0 && is_shared_constant(candidate.instruction)) continue;
      if (!entry->second.name.empty()) return entry->second;
      for (const xla::value_entry* other : flow().neighbours(candidate, search_limit - queue.size())) {
        if (std::find(queue.begin(), queue.end(), other) == queue.end()) queue.push_back(other);
      }
    }
    return {};
  }

  // The instruction itself, or in its body the last one with a source that this result can come from.
  lender own_or_fused(const xla::value_entry& item) {
    const metadata_view own = item.instruction.metadata();
    if (source_of(own)) return {item.name, own};
    if (!has_module_ || item.instruction.opcode() != "fusion") return {};
    const xla::graph& graph = doc_.graph();
    const std::vector<xla::computation_id> callees = graph.callees(graph.definition(doc_.place_of(item)));
    if (callees.empty()) return {};
    const auto [entry, is_new] = bodies_.try_emplace(callees.front());
    if (is_new) entry->second = graph.instructions(callees.front());
    const std::vector<instruction_view>& body = entry->second;
    // A fusion with several results has a tuple for a root, and result {1} is that tuple's operand 1.
    auto inner = body.rbegin();
    const auto element = item.index.path().at(0);
    if (const auto result =
            element && !body.empty() ? body.back().operands().at(element->value().value_or(0)) : nothing) {
      inner = std::find_if(inner, body.rend(), [&](instruction_view other) { return other.name() == result->name(); });
    }
    for (std::size_t tried = 0; inner != body.rend() && tried < search_limit; ++inner, ++tried) {
      if (is_shared_constant(*inner)) continue;
      const metadata_view metadata = inner->metadata();
      if (source_of(metadata)) return {inner->name(), metadata};
    }
    return {};
  }

  xla::document doc_;
  frame_choice choice_;
  bool has_module_;
  std::optional<neighbour_finder> flow_;
  std::unordered_map<xla::computation_id, std::vector<instruction_view>> bodies_;
  std::unordered_map<std::uint64_t, maybe<frame>> sources_;
  std::unordered_map<const xla::value_entry*, lender> lenders_;
  std::unordered_map<const xla::allocation*, std::pair<const xla::value_entry*, std::uint64_t>> carried_;
  bool missed_module_text_ = false;
};

inline std::string label_of(const xla::value_entry& item, const xla::origin& from) {
  return from.argument.empty() ? name_of(item) : from.argument;
}

inline std::string source_text(const maybe<frame>& place) { return place ? to_string(*place) : std::string(); }
inline std::string source_text(const xla::origin& from) { return source_text(from.source); }

inline std::string module_text_note(const xla::document& doc) {
  if (xla_internals::program(doc).has_module)
    return "Some source lines are not in the module's HLO text: it is cut short, or from another run.";
  return join("Source lines need the module's HLO text, ", sibling_for_people(doc.file(), {}), ", beside the dump.");
}

}  // namespace detail

namespace xla {

HIGHWATER_DETAIL_API origins::origins(const document& doc, frame_choice choice)
    : finder_(std::make_unique<detail::origin_finder>(doc, choice)) {}
HIGHWATER_DETAIL_API origins::origins(const origins& other)
    : finder_(std::make_unique<detail::origin_finder>(*other.finder_)) {}
HIGHWATER_DETAIL_API origins::~origins() = default;
HIGHWATER_DETAIL_API origin origins::of(const value_entry& item) { return finder_->of(item); }
HIGHWATER_DETAIL_API std::vector<frame> origins::stack(const origin& item) { return finder_->stack(item); }
HIGHWATER_DETAIL_API bool origins::missed_module_text() const noexcept { return finder_->missed_module_text(); }

}  // namespace xla
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_ORIGINS_FACTS_HPP
#define HIGHWATER_DETAIL_ANALYSIS_ORIGINS_FACTS_HPP
// What is known about one array, for a value of a dump and a buffer of a message alike. Rows, exports and advice all
// take their labels from here.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct array_facts {
  std::string name;
  std::string_view kind;
  std::string op_name;
  maybe<frame> source;
  shape_view shape;
  std::string_view opcode;
  std::uint64_t color = 0;
  bool is_argument = false;
  bool is_constant = false;
  std::string source_line = {};  // `source` as `path:line`, or empty

  bool has_scope() const { return !is_argument && !scopes_of(op_name).empty(); }

  std::vector<std::string_view> scopes() const {
    std::vector<std::string_view> parts = is_argument ? argument_path(name) : scopes_of(op_name);
    if (is_argument) parts.insert(parts.begin(), "(arguments)");
    if (parts.empty()) parts.emplace_back(is_constant ? "(constants)" : "(no scope)");
    return parts;
  }

  std::string_view source_label() const {
    if (source) return source_line;
    return is_argument ? "(arguments)" : is_constant ? "(constants)" : "(no source)";
  }

  const char* pass() const { return is_argument ? "none" : pass_of(op_name); }

  std::string scope_path() const {
    std::string path;
    for (const std::string_view part : is_argument ? std::vector<std::string_view>() : scopes_of(op_name)) {
      path += join(path.empty() ? "" : "/", part);
    }
    return path;
  }

  std::string description() const {
    std::string path = scope_path();
    // The compiler puts a collective in by itself, under the name of whatever op needed it.
    if (const std::string_view collective = collective_name(opcode); !collective.empty()) {
      path = join(path.substr(0, path.rfind('/') + 1), collective);
    }
    return join(shape.raw().empty() ? "" : plain_shape(shape) + " ", path.empty() ? name : path);
  }
};

inline array_facts facts_of(const xla::document& doc, const xla::value_entry& item, const xla::origin& from) {
  const xla::allocation& home = doc.allocation_of(item);
  return {label_of(item, from),
          name_of(kind_of(home)),
          to_string(from.op_name),
          from.source,
          item.shape,
          item.instruction.opcode(),
          home.color,
          !from.argument.empty(),
          home.constant,
          source_text(from)};
}

inline array_facts facts_of(const oom::buffer& item) {
  const std::string_view opcode = instruction_view(item.label).opcode();
  const std::string_view name = instruction_view(item.label).name();
  array_facts facts;
  // A label is an instruction, an opcode, or words such as `register allocator spill slots`.
  const bool is_words = name.empty() && (contains(item.label, " ") || !item.number) && !item.label.empty();
  facts.name = !name.empty() ? std::string(name)
               : is_words    ? std::string(item.label)
               : item.number ? join("buffer ", *item.number)
                             : "(unnumbered buffer)";
  facts.kind = item.parameter ? "argument" : item.allocation_type;
  facts.op_name = to_string(item.metadata.op_name());
  // A path with no line after it may be only the start of a path.
  if (item.metadata.source_line()) facts.source = printed_frame(item.metadata);
  facts.source_line = source_text(facts.source);
  facts.shape = item.shape;
  facts.opcode = !opcode.empty()                                 ? opcode
                 : is_words || cursor(item.label).front() == '%' ? std::string_view()
                                                                 : item.label;
  facts.is_argument = item.parameter;
  return facts;
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_FIGURES_HOLDINGS_HPP
#define HIGHWATER_DETAIL_ANALYSIS_FIGURES_HOLDINGS_HPP
// Accounts for each reserved byte of a space at one step: to the value that holds it, or else to its allocation.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct holding {
  const xla::allocation* home;
  const xla::value_entry* value;  // null for the rest of the allocation
  bytes size;
  bool empty;  // for that rest: whether it is known to hold nothing
};

inline bool all_have_ranges(const value_list& members) {
  return std::all_of(members.begin(), members.end(),
                     [](const xla::value_entry* item) { return item->range.has_value(); });
}

// What an allocation is there for, where that is plain without any ranges.
inline const xla::value_entry* sole_purpose(const xla::allocation& home, const value_list& members) {
  if (home.temp) return nullptr;
  if (members.size() == 1) return members.front();
  const auto argument = std::find_if(members.begin(), members.end(), [&home](const xla::value_entry* item) {
    return home.parameter && !item->phi && item->instruction.opcode() == "parameter";
  });
  return argument != members.end() ? *argument : nullptr;
}

// One space, ready to be asked about any step.
class space_holdings {
 public:
  space_holdings(const xla::document& doc, std::uint64_t color) : slices(doc, color) {
    for_each_allocation(doc, [&](const xla::allocation& home, const value_list& members) {
      if (home.color != color || home.is_thread_local || home.size == bytes{}) return;
      const bool timed = doc.has_live_ranges() && all_have_ranges(members);
      homes_.push_back({&home, timed ? nullptr : sole_purpose(home, members), home.size, timed});
    });
  }

  // The sizes add up to the space's `reserved_bytes`. Without live ranges, an arena is one holding.
  std::vector<holding> at(const xla::document& doc, std::uint64_t step) {
    std::vector<holding> live;
    slices.share_out(step, [&](const slice& item, bytes held) {
      const xla::value_entry& value = doc.values()[item.tag];
      live.push_back({&doc.allocation_of(value), &value, held, false});
    });
    const auto by_home = [](const holding& a, const holding& b) { return a.home < b.home; };
    std::stable_sort(live.begin(), live.end(), by_home);

    std::vector<holding> found;
    found.reserve(live.size() + homes_.size());
    auto next = live.begin();
    for (holding rest : homes_) {
      for (; next != live.end() && next->home == rest.home; ++next) {
        if (!rest.empty) continue;
        found.push_back(*next);
        rest.size -= next->size;
      }
      if (rest.size != bytes{}) found.push_back(rest);
    }
    return found;
  }

  slice_set slices;

 private:
  std::vector<holding> homes_;  // each allocation, as if no value were live in it
};

// What a value holds over its life, for a viewer that steps through the plan.
struct ownership {
  bytes held;       // before its last step
  bytes held_last;  // at its last step, when the next value can take the slot over
};

// In a sound plan, values share bytes only at one offset, and only at their first or last step. So each slot is shared
// out alone, at those steps.
inline std::vector<ownership> ownerships(const xla::document& doc) {
  std::vector<ownership> owned(doc.values().size());
  const value_list order = doc.has_live_ranges() ? in_slot_order(doc) : value_list();
  slice_set live;
  for (auto first = order.begin(); first != order.end();) {
    const auto last = std::find_if(first, order.end(), [&](auto* item) { return !in_one_slot(**first, *item); });
    std::vector<std::uint64_t> steps;
    for (auto item = first; item != last; ++item)
      steps.insert(steps.end(), {(*item)->range->start, (*item)->range->end});
    std::sort(steps.begin(), steps.end());
    steps.erase(std::unique(steps.begin(), steps.end()), steps.end());
    live.slices.clear();
    for (const std::uint64_t step : steps) {
      const auto has_ended = [step](const slice& item) { return item.end < step; };
      live.slices.erase(std::remove_if(live.slices.begin(), live.slices.end(), has_ended), live.slices.end());
      // A plan with hundreds live in one slot is unsound, and following it would take quadratic time.
      if (live.slices.size() > 256) live.slices.clear();
      for (; first != last && (*first)->range->start == step; ++first) live.add(doc, **first, 0);
      live.share_out(step, [&](const slice& item, bytes held) {
        if (item.start == step) owned[item.tag].held = held;
        if (item.end == step) owned[item.tag].held_last = held;
      });
    }
  }
  return owned;
}

inline const char* kind_label(const holding& held) {
  return !held.empty ? name_of(kind_of(*held.home)) : held.home->temp ? "slack" : "idle";
}

inline std::string label_of_rest(const holding& rest) {
  if (!rest.empty)
    return join("(", rest.home->temp ? "arena" : name_of(kind_of(*rest.home)), " ", rest.home->index,
                ", contents unknown)");
  return rest.home->temp ? "(slack)" : join("(idle ", name_of(kind_of(*rest.home)), " space)");
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_ORIGINS_LOOPS_HPP
#define HIGHWATER_DETAIL_ANALYSIS_ORIGINS_LOOPS_HPP
// Where the loops lie among the steps. A loop's condition and body appear once, just before the `while` itself, however
// often they run. So whatever a body reads is in use for the whole loop, and not just at one step of it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

class loop_map {
 public:
  // The tuple that a loop passes around is its condition's parameter first, and that is where the loop starts.
  loop_map(const xla::document& doc, const loop_state_links& state) {
    for (const xla::value_entry& table : doc.values()) {
      if (!table.phi || !table.range || !table.index.empty() || table.instruction.opcode() != "while") continue;
      xla::step_range steps{table.range->start, table.range->start};
      const xla::value_entry* earlier = state.previous(doc.place_of(table));
      for (; earlier != nullptr && earlier->instruction.opcode() != "while";
           earlier = state.previous(doc.place_of(*earlier))) {
        if (earlier->phi) steps.start = earlier->range->start;
      }
      loops_.push_back({steps, nothing});
    }
    std::sort(loops_.begin(), loops_.end(), [](const loop& a, const loop& b) {
      return std::tie(a.steps.start, b.steps.end) < std::tie(b.steps.start, a.steps.end);
    });
    if (!loops_.empty()) innermost_.resize(doc.schedule().size() + 1);
    maybe<std::size_t> open;
    std::size_t next = 0;
    for (std::size_t step = 0; step < innermost_.size(); ++step) {
      while (open && loops_[*open].steps.end < step) open = loops_[*open].parent;
      for (; next < loops_.size() && loops_[next].steps.start == step; open = next++) loops_[next].parent = open;
      innermost_[step] = open;
    }
  }

  // The steps of the innermost loop around this one.
  maybe<xla::step_range> around(std::uint64_t step) const {
    const maybe<std::size_t> at = innermost_at(step);
    return at ? maybe(loops_[*at].steps) : nothing;
  }

  // For how long a read at `step` keeps an array in use: for all of each loop that it was made outside of.
  xla::step_range span_of_read(std::uint64_t step, std::uint64_t made) const {
    xla::step_range span{step, step};
    maybe<std::size_t> at = innermost_at(step);
    for (int depth = 0; at && !loops_[*at].steps.contains(made) && depth < deepest; at = loops_[*at].parent, ++depth) {
      span = loops_[*at].steps;
    }
    return span;
  }

 private:
  maybe<std::size_t> innermost_at(std::uint64_t step) const {
    return step < innermost_.size() ? innermost_[static_cast<std::size_t>(step)] : nothing;
  }

  static constexpr int deepest = 64;

  struct loop {
    xla::step_range steps;
    maybe<std::size_t> parent;
  };

  std::vector<loop> loops_;
  std::vector<maybe<std::size_t>> innermost_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_ORIGINS_OPS_HPP
#define HIGHWATER_DETAIL_ANALYSIS_ORIGINS_OPS_HPP
// What each instruction does, in the few terms that a diagnosis needs. Most work is inside fusions, so this looks into
// their bodies. Without the module's text it goes by the names that the compiler and the framework gave them.

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum op_trait : unsigned {
  multiplies = 1,  // a dot or a convolution
  exponentiates = 2,
  reduces = 4,
  updates_slice = 8,
  looks_up = 16,  // a gather, as in an embedding
  copies = 32,
  computes = 64,  // anything but moving data as it is
};

inline unsigned traits_of_opcode(std::string_view opcode) {
  if (opcode == "parameter" || opcode == "bitcast" || opcode == "tuple") return 0;
  if (opcode == "copy") return copies;
  if (opcode == "dot" || opcode == "convolution" || opcode == "ragged-dot" || opcode == "scaled-dot")
    return computes | multiplies;
  if (opcode == "exponential") return computes | exponentiates;
  if (opcode == "reduce" || opcode == "reduce-window") return computes | reduces;
  if (opcode == "dynamic-update-slice") return computes | updates_slice;
  return opcode == "gather" ? computes | looks_up : computes;
}

inline unsigned traits_in_name(std::string_view name) {
  const auto any = [name](std::initializer_list<std::string_view> words) {
    return std::any_of(words.begin(), words.end(), [name](std::string_view word) { return contains(name, word); });
  };
  return (any({"gemm", "matmul", "MatMul", "dot", "convolution", "$conv", "conv_general"}) ? multiplies : 0U) |
         (any({"exponential", "softmax", "Softmax", "reduce_max"}) || name == "exp" ? exponentiates : 0U) |
         (any({"reduce", "softmax", "Softmax"}) ? reduces : 0U) |
         (any({"update_slice", "update-slice"}) ? updates_slice : 0U) | (any({"gather"}) ? looks_up : 0U);
}

// Each answer is worked out when it is first asked for.
class op_table {
 public:
  op_table(const xla::document& doc, origin_finder& origins)
      : doc_(doc), graph_(doc.graph()), origins_(origins), traits_(graph_.size()), names_(graph_.size()) {}

  bool has(xla::node_id id, op_trait trait) { return (traits(id) & trait) != 0; }
  bool is_plain_copy(xla::node_id id) { return traits(id) == copies; }

  // The framework's name for it. One that the compiler made up borrows that of its result's origin.
  std::string_view name(xla::node_id id) {
    maybe<std::string_view>& known = names_[index_of(id)];
    if (known) return *known;
    known = graph_[id].instruction.metadata().op_name().raw();
    const xla::span<xla::value_place> made = graph_.results(id);
    if (!contains(*known, "/") && !made.empty()) known = origins_.of(doc_[*(made.end() - 1)]).op_name.raw();
    return *known;
  }

  detail::pass pass(xla::node_id id) { return pass_in(name(id)); }

  // Empty for anything but a fusion, and without the module's text.
  std::vector<instruction_view> body(xla::node_id id) const {
    const auto callees = graph_[id].opcode == "fusion" ? graph_.callees(id) : std::vector<xla::computation_id>();
    return callees.empty() ? std::vector<instruction_view>() : graph_.instructions(callees.front());
  }

 private:
  unsigned traits(xla::node_id id) {
    maybe<unsigned>& known = traits_[index_of(id)];
    if (!known) known = find_traits(id);
    return *known;
  }

  unsigned find_traits(xla::node_id id) const {
    const xla::node& op = graph_[id];
    if (op.opcode == "custom-call") return computes | traits_in_name(op.instruction.attribute("custom_call_target"));
    if (op.opcode != "fusion") return traits_of_opcode(op.opcode);
    unsigned found = 0;
    for (const instruction_view inner : body(id)) found |= traits_of_opcode(inner.opcode());
    if (found != 0) return found;
    const std::string_view last_op = cursor(op.instruction.metadata().op_name().raw()).take_back_until('/');
    return computes | traits_in_name(op.name) | traits_in_name(last_op);
  }

  const xla::document& doc_;
  const xla::graph& graph_;
  origin_finder& origins_;
  std::vector<maybe<unsigned>> traits_;
  std::vector<maybe<std::string_view>> names_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_ORIGINS_ARRAYS_HPP
#define HIGHWATER_DETAIL_ANALYSIS_ORIGINS_ARRAYS_HPP
// A dump's values as the arrays that a person would count. XLA makes a new value of a loop's state before the loop, in
// its condition, in its body and after it. Here they are one array, with one life.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Why an array is where it is.
enum class tenure {
  arena,
  argument,
  output,
  guest,  // a temporary that borrows the idle space of an output or a donated argument
  fixed,  // a constant, or anything outside the device's memory
};

struct array {
  const xla::value_entry* first;  // its values are linked from this one to the last
  const xla::value_entry* last;
  const xla::allocation* home;
  bytes size;
  xla::step_range life;  // without a last step at which another array has taken its place
  tenure place;
  bool weighs;  // false if others hold its bytes for all its life

  bool is_temporary() const { return place == tenure::arena || place == tenure::guest; }
  bool is_loop_state() const { return first != last; }
  std::uint64_t elements() const { return last->shape.element_count().value_or(0); }
  bool is_floating() const { return contains("fbc", last->shape.element_type().substr(0, 1)); }
};

using array_list = std::vector<const array*>;

inline bytes total_size(const array_list& arrays) {
  bytes sum;
  for (const array* item : arrays) sum += item->size;
  return sum;
}

// Its dimensions other than 1, in order of size, so that a weight and its transpose have the same.
inline std::vector<std::uint64_t> extents_of(shape_view shape, std::size_t skipped = 0) {
  std::vector<std::uint64_t> extents;
  for (const dimension_view dimension : shape.dimensions()) {
    if (skipped == 0 && dimension.size() != 1U) extents.push_back(dimension.size().value_or(0));
    skipped -= smaller<std::size_t>(skipped, 1);
  }
  std::sort(extents.begin(), extents.end());
  return extents;
}

// An output's space can hold temporaries first, so the result is the value that lasts longest. Without ranges, it
// is known only if all the values that fill the space have one shape.
inline const xla::value_entry* final_value(const xla::allocation& home, const value_list& members) {
  const xla::value_entry* last = nullptr;
  for (const xla::value_entry* item : members) {
    if (item->size != home.size) continue;
    if (last != nullptr && !(item->range && last->range) && item->shape.raw() != last->shape.raw()) return nullptr;
    if (last == nullptr || (item->range && last->range && item->range->end >= last->range->end)) last = item;
  }
  return last;
}

// The longest stretch of an array's life in which nothing reads it, and who reads it next.
struct pause {
  xla::step_range steps;
  xla::node_id reader;

  std::uint64_t length() const { return steps.end - steps.start + 1; }
};

class array_table {
 public:
  array_table(const xla::document& dump, origin_finder& origins)
      : doc(dump),
        graph(dump.graph()),
        ops(dump, origins),
        state_(origins.flow().state()),
        loops(dump, state_),
        array_of_(dump.values().size(), none) {
    const std::vector<ownership> owned = ownerships(doc);
    for_each_allocation(doc, [&](const xla::allocation& home, const value_list& members) {
      if (home.is_thread_local) return;
      const std::size_t first_here = all.size();
      for (const xla::value_entry* item : members) {
        if (!item->shape.is_tuple() && state_.previous(doc.place_of(*item)) == nullptr) add(*item, home, owned);
      }
      if (first_here == all.size()) return;
      if (home.maybe_live_out) settle(final_value(home, members), tenure::output);
      if (home.parameter) settle(sole_purpose(home, members), tenure::argument);
    });
  }

  const xla::document& doc;
  const xla::graph& graph;
  op_table ops;

 private:
  const loop_state_links& state_;

 public:
  const loop_map loops;
  std::vector<array> all;

  std::size_t index(const array& item) const { return static_cast<std::size_t>(&item - all.data()); }

  // Null for a tuple's table of pointers.
  const array* of(xla::value_place value) const {
    return array_of_[index_of(value)] == none ? nullptr : &all[array_of_[index_of(value)]];
  }
  const array* of(const xla::value_entry& value) const { return of(doc.place_of(value)); }

  xla::node_id maker(const xla::value_entry& value) const { return graph.definition(doc.place_of(value)); }
  // For loop state this is the loop. `maker(*item.first)` makes what it starts as.
  xla::node_id maker(const array& item) const { return maker(*item.last); }

  template <class Visit>
  void for_each_value(const array& item, Visit visit) const {
    for (const xla::value_entry* at = item.first; at != nullptr; at = state_.next(doc.place_of(*at))) visit(*at);
  }

  // Those that only pass it on are left out: tuples and bitcasts.
  template <class Visit>
  void for_each_reader(const array& item, Visit visit) const {
    for_each_value(item, [&](const xla::value_entry& value) {
      for (const xla::edge& use : graph.readers(doc.place_of(value))) {
        const std::string_view opcode = graph[use.reader].opcode;
        if (opcode != "tuple" && opcode != "bitcast" && opcode != "get-tuple-element") visit(use.reader);
      }
    });
  }

  array_list inputs(xla::node_id op) const {
    array_list found;
    for (const xla::edge& input : graph.inputs(op)) {
      if (const array* const item = of(input.value)) found.push_back(item);
    }
    return found;
  }

  array_list results(xla::node_id op) const {
    array_list found;
    for (const xla::value_place made : graph.results(op)) {
      if (const array* const item = of(made)) found.push_back(item);
    }
    return found;
  }

  // Whether a loop fills it in a slice at a time, as `scan` does its outputs.
  bool is_stacked(const array& item) {
    bool stacked = false;
    if (item.is_loop_state())
      for_each_value(item, [&](auto& value) { stacked = stacked || ops.has(maker(value), updates_slice); });
    return stacked;
  }

  // Made at 10 and read at 12 and 90, an array pauses in 13-89. A read inside a loop counts for the whole loop.
  maybe<pause> longest_pause(const array& item) const {
    if (!item.last->range || !xla_internals::knows_uses(*item.last)) return nothing;
    std::uint64_t touched = item.last->range->start;
    std::vector<std::pair<xla::step_range, xla::node_id>> reads;
    for_each_reader(item, [&](xla::node_id reader) {
      if (graph[reader].step > static_cast<std::uint32_t>(touched))
        reads.emplace_back(loops.span_of_read(*graph[reader].step, touched), reader);
    });
    std::sort(reads.begin(), reads.end(), [](const auto& a, const auto& b) {
      return std::tie(a.first.start, a.second) < std::tie(b.first.start, b.second);
    });
    maybe<pause> longest;
    for (const auto& [span, reader] : reads) {
      if (span.start > touched + 1 && (!longest || span.start - touched - 1 > longest->length())) {
        longest = pause{{touched + 1, span.start - 1}, reader};
      }
      touched = larger(touched, span.end);
    }
    return longest;
  }

 private:
  static constexpr std::uint32_t none = ~0U;

  void add(const xla::value_entry& first, const xla::allocation& home, const std::vector<ownership>& owned) {
    const bool counts = doc.totals().on_device(home.color) && !home.constant;
    array item{&first,     &first, &home,
               first.size, {},     !counts ? tenure::fixed : home.temp ? tenure::arena : tenure::guest,
               false};
    for_each_value(item, [&](const xla::value_entry& value) {
      array_of_[doc.index_of(value)] = static_cast<std::uint32_t>(all.size());
      item.last = &value;
    });
    if (doc.has_live_ranges() && first.range) {
      const ownership& held = owned[doc.index_of(*item.last)];
      const bool hands_over = held.held_last * 2 < item.size;
      item.life = {first.range->start, item.last->range->end};
      item.weighs = item.is_loop_state() || (item.life.start == item.life.end ? !hands_over : held.held != bytes{});
      if (hands_over && item.life.end > item.life.start) --item.life.end;
    }
    all.push_back(item);
  }

  void settle(const xla::value_entry* owner, tenure place) {
    const std::uint32_t found = owner != nullptr ? array_of_[doc.index_of(*owner)] : none;
    if (found != none && all[found].place != tenure::fixed) all[found].place = place;
  }

  std::vector<std::uint32_t> array_of_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_ORIGINS_ROLES_HPP
#define HIGHWATER_DETAIL_ANALYSIS_ORIGINS_ROLES_HPP
// What each array is to the person who wrote the program: a parameter, optimizer state, a saved activation and so on.
//
// The evidence is the data flow. In a training step, an argument that comes back as an output is either a parameter,
// which reaches a matrix product, or optimizer state, which only meets the gradient on its way out. Names help where
// there are any. What neither settles is left unknown.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class role { parameter, optimizer_state, input, saved, gradient, transient, output, constant, unknown };

constexpr const char* name_of(role kind) noexcept {
  constexpr const char* names[] = {"parameters", "optimizer state", "inputs",    "saved activations", "gradients",
                                   "transients", "outputs",         "constants", "(role unknown)"};
  return names[static_cast<std::size_t>(kind)];
}

class role_table {
 public:
  role_table(array_table& arrays, origin_finder& origins)
      : arrays_(arrays), origins_(origins), roles_(arrays.all.size()) {
    for (const array& item : arrays.all) {
      if (item.place == tenure::argument) arguments.push_back(&item);
    }
    std::stable_sort(arguments.begin(), arguments.end(),
                     [](auto* a, auto* b) { return a->home->parameter < b->home->parameter; });
    pair_with_outputs();
    find_turn();
    for (const array* item : arguments) names_parameters_ = names_parameters_ || role_in_name(*item) == role::parameter;
    for (const array* item : arguments) {
      if (of(*item) == role::parameter) note_weight(item->first->shape, weights_);
    }
  }

  array_list arguments;  // in order

  // The step at which the forward pass ends. Empty unless this is a training step.
  maybe<std::uint64_t> turn() const { return turn_; }
  bool is_backward(xla::node_id op) {
    if (is_marked_) return arrays_.ops.pass(op) >= pass::backward;
    return turn_ && arrays_.graph[op].step >= static_cast<std::uint32_t>(*turn_);
  }

  // The output of the same shape that JAX would give an argument's space to, or the argument of such an output.
  const array* twin(const array& item) const {
    const auto found = twins_.find(&item);
    return found != twins_.end() ? found->second : nullptr;
  }

  std::string name_of_argument(const array& item) { return origins_.of(*item.first).argument; }

  role of(const array& item) {
    maybe<role>& known = roles_[arrays_.index(item)];
    if (!known) known = find_role(item);
    return *known;
  }

  // A forward value that waits for the backward pass, and for how long.
  maybe<pause> wait_for_backward(const array& item) {
    // XLA itself recomputes values when memory is short, and marks those only in their own names.
    if (!turn_ || !item.is_temporary() || (item.life.start > *turn_ && contains(item.last->name, ".remat")))
      return nothing;
    const maybe<pause> idle = arrays_.longest_pause(item);
    if (!idle || is_backward(arrays_.maker(item))) return nothing;
    return is_backward(idle->reader) || idle->steps.contains(*turn_) ? idle : nothing;
  }

  bool has_shape_of_weight(const array& item) const { return weights_.count(extents_of(item.last->shape)) != 0; }

  // An argument other than the data, or a cast, slice or gathered copy of one.
  bool is_weight(const array& item, int depth = 0) {
    if (item.place == tenure::argument) return of(item) != role::input;
    const xla::node_id op = arrays_.maker(item);
    if (depth == 5 || item.is_loop_state() || arrays_.ops.has(op, multiplies) || arrays_.ops.has(op, looks_up))
      return false;
    // An index is small beside what it picks from.
    const array* source = nullptr;
    for (const array* input : arrays_.inputs(op)) {
      if (input->size <= bytes{64}) continue;
      if (source != nullptr && (input->place != tenure::argument || of(*input) != role::parameter)) return false;
      source = input;
    }
    return source != nullptr && is_weight(*source, depth + 1);
  }

 private:
  using shape_set = std::set<std::vector<std::uint64_t>>;

  // A scan takes its layers' weights stacked, so one layer's slice counts too.
  static void note_weight(shape_view shape, shape_set& shapes) {
    shapes.insert(extents_of(shape));
    if (shape.dimensions().size() > 2) shapes.insert(extents_of(shape, 1));
  }

  // JAX pairs a donated argument with the first output of its shape, in the order of the arguments.
  void pair_with_outputs() {
    using signature = std::tuple<std::uint64_t, bytes, std::string>;
    const auto signature_of = [](const array& item) {
      return signature(item.home->color, item.home->size, plain_shape(item.last->shape));
    };
    std::multimap<signature, const array*> outputs;
    for (const array& item : arrays_.all) {
      if (item.place == tenure::output && !item.home->parameter) outputs.emplace(signature_of(item), &item);
    }
    for (const array* item : arguments) {
      if (item->home->maybe_live_out) continue;
      const signature wanted = signature_of(*item);
      const auto output = outputs.lower_bound(wanted);
      if (output == outputs.end() || output->first != wanted) continue;
      twins_.insert({{item, output->second}, {output->second, item}});
      outputs.erase(output);
    }
  }

  bool is_updated(const array& argument) const { return argument.home->maybe_live_out || twin(argument) != nullptr; }

  // Frameworks mark the backward pass in their names for ops. PyTorch/XLA does not, and then the first product that
  // has the shape of an updated matrix is taken for the first gradient.
  void find_turn() {
    const auto is_marked = [](const xla::value_entry& item) {
      return contains(item.instruction.raw(), "transpose(jvp(") || contains(item.instruction.raw(), "gradient_tape/");
    };
    is_marked_ = std::any_of(arrays_.doc.values().begin(), arrays_.doc.values().end(), is_marked);
    shape_set updated;
    for (const array* item : arguments) {
      if (is_updated(*item) && item->is_floating() && item->first->shape.dimensions().size() > 1)
        note_weight(item->first->shape, updated);
    }
    if (is_marked_) {
      turn_ = last_forward_product();
    } else if (updated.size() >= 2) {
      for (const array& item : arrays_.all) {
        if (is_product(item) && updated.count(extents_of(item.last->shape)) != 0)
          turn_ = smaller(turn_.value_or(largest), item.life.start);
      }
    }
  }

  bool is_product(const array& item) {
    return item.is_temporary() && item.weighs && arrays_.ops.has(arrays_.maker(item), multiplies);
  }

  // A few products always stray into the other pass, or have lost their mark. So the turn is where the forward ones
  // are furthest ahead in a running count.
  std::uint64_t last_forward_product() {
    std::map<std::uint64_t, int> votes;
    for (const array& item : arrays_.all) {
      if (is_product(item)) votes[item.life.start] += is_backward(arrays_.maker(item)) ? -1 : 1;
    }
    std::pair<int, std::uint64_t> best{0, 0};
    int lead = 0;
    for (const auto& [step, vote] : votes) {
      if ((lead += vote) > best.first) best = {lead, step};
    }
    return best.second;
  }

  maybe<role> role_in_name(const array& argument) {
    const std::string name = name_of_argument(argument);
    maybe<role> found;
    for (const std::string_view part : argument_path(name)) {
      const auto is = [part](std::initializer_list<std::string_view> words) {
        return std::find(words.begin(), words.end(), part) != words.end();
      };
      if (starts_with(part, "opt") || is({"mu", "nu", "moment", "moments", "momentum", "velocity"}))
        return role::optimizer_state;
      if (starts_with(part, "param") || starts_with(part, "weight") || is({"kernel", "bias", "model", "w"}))
        found = role::parameter;
    }
    return found;
  }

  bool reaches_a_product(const array& argument) {
    array_list queue{&argument};
    bool reaches = false;
    for (std::size_t next = 0; next < queue.size() && next < 32 && !reaches; ++next) {
      arrays_.for_each_reader(*queue[next], [&](xla::node_id reader) {
        const bool is_loop = arrays_.graph[reader].opcode == "while";
        reaches = reaches || is_loop || arrays_.ops.has(reader, multiplies) || arrays_.ops.pass(reader) != pass::none;
        if (reaches || queue.size() > 32) return;
        for (const array* made : arrays_.results(reader)) queue.push_back(made);
      });
    }
    return reaches;
  }

  role role_of_argument(const array& item) {
    const maybe<role> named = role_in_name(item);
    if (named == role::parameter || (named && is_updated(item))) return *named;
    if (!xla_internals::knows_uses(*item.first)) return role::unknown;
    if (turn_ && is_updated(item))
      return !reaches_a_product(item) ? role::optimizer_state : item.is_floating() ? role::parameter : role::input;
    // Outside training, a matrix that goes into a product can be a weight or the data, and only a name can tell.
    const bool may_be_weight = !turn_ && !names_parameters_ && !is_updated(item) && item.is_floating();
    return may_be_weight && reaches_a_product(item) ? role::unknown : role::input;
  }

  role find_role(const array& item) {
    if (item.home->constant) return role::constant;
    if (item.place == tenure::argument) return role_of_argument(item);
    if (item.place == tenure::output && item.home->parameter) {
      // The new value of a donated argument is still that argument.
      const auto old = std::partition_point(arguments.begin(), arguments.end(),
                                            [&](auto* other) { return other->home->parameter < item.home->parameter; });
      if (old != arguments.end() && (*old)->home == item.home) return of(**old);
    }
    if (item.place == tenure::output) return role::output;
    if (!item.is_temporary() || !xla_internals::knows_uses(*item.last)) return role::unknown;
    if (wait_for_backward(item)) return role::saved;
    const bool is_gradient = turn_ && has_shape_of_weight(item) && is_backward(arrays_.maker(item)) && !is_weight(item);
    return is_gradient ? role::gradient : role::transient;
  }

  array_table& arrays_;
  origin_finder& origins_;
  std::vector<maybe<role>> roles_;
  std::map<const array*, const array*> twins_;
  shape_set weights_;
  maybe<std::uint64_t> turn_;
  bool is_marked_ = false;
  bool names_parameters_ = false;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_FIGURES_DERIVED_HPP
#define HIGHWATER_DETAIL_ANALYSIS_FIGURES_DERIVED_HPP
// Everything that has been worked out about one XLA document, kept so that nothing is worked out twice. Every analysis
// of a dump takes one of these. The public `analyzer` holds one, and the free functions make one for the call.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct value_facts : array_facts {
  xla::origin origin;
};

// The origins and labels of the values, under one choice of frame.
class value_catalog {
 public:
  value_catalog(const xla::document& doc, frame_choice choice)
      : origins(doc, choice), doc_(doc), known_(doc.values().size()) {}

  const value_facts& operator[](const xla::value_entry& item) {
    const value_facts*& found = known_[doc_.index_of(item)];
    if (found == nullptr) found = &facts_.emplace_back(look_up(item));
    return *found;
  }

  // For a pass over all the values, which would fill memory with facts that are needed once.
  value_facts look_up(const xla::value_entry& item) {
    xla::origin from = origins.of(item);
    return {facts_of(doc_, item, from), std::move(from)};
  }

  void add_note_on_sources(std::vector<std::string>& notes) const {
    if (origins.missed_module_text()) notes.push_back(module_text_note(doc_));
  }

  origin_finder origins;

 private:
  const xla::document& doc_;
  std::vector<const value_facts*> known_;
  std::deque<value_facts> facts_;
};

class derived {
 public:
  explicit derived(const xla::document& dump) : doc(dump) {}
  derived(const derived&) = delete;
  derived& operator=(const derived&) = delete;

  const xla::document doc;

  value_catalog& values(frame_choice choice = frame_choice::user) {
    return values_.try_emplace(choice, doc, choice).first->second;
  }

  array_table& arrays() {
    if (!arrays_) arrays_.emplace(doc, values().origins);
    return *arrays_;
  }

  role_table& roles() {
    if (!roles_) roles_.emplace(arrays(), values().origins);
    return *roles_;
  }

  // A tuple's table of pointers is no array, and is a few bytes of whatever its allocation is for.
  role role_of(const xla::value_entry& item) {
    if (const array* const whole = arrays().of(item)) return roles().of(*whole);
    const xla::allocation& home = doc.allocation_of(item);
    return home.parameter ? role::input : home.maybe_live_out ? role::output : role::transient;
  }

  const std::vector<xla::occupancy>& timeline(std::uint64_t color) {
    space& found = space_of(color);
    if (found.timeline.empty()) found.timeline = timeline_of(doc, found.holdings.slices);
    return found.timeline;
  }

  // Whoever wants the peak here nearly always wants the timeline too, so one sweep serves both.
  space_summary figures(const xla::space_totals& totals) {
    space& found = space_of(totals.color);
    if (!found.peak && doc.has_live_ranges()) {
      peak_tracker peak;
      std::uint64_t step = 0;
      for (const xla::occupancy& now : timeline(totals.color)) peak(step++, now);
      found.peak = peak;
    }
    return summarize_space(totals, doc.totals().on_device(totals.color), found.peak);
  }

  summary summarize() {
    return summarize_dump(doc, [this](const xla::space_totals& totals) { return figures(totals); });
  }

  // One space if `color` is given, or else those of the device.
  outcome<std::vector<space_summary>> chosen_spaces(maybe<std::uint64_t> color) {
    const auto refuse = [this](std::string why) {
      return problem(error_code::bad_request, doc.file(), std::move(why));
    };
    if (!doc.device_bytes()) return refuse(join("this needs the allocations, from *-", allocations_part, ".txt"));
    std::vector<space_summary> chosen;
    std::string colors;
    for (const xla::space_totals& totals : doc.totals()) {
      colors += join(colors.empty() ? "" : ", ", totals.color);
      if (color ? totals.color == *color : doc.totals().on_device(totals.color)) chosen.push_back(figures(totals));
    }
    if (chosen.empty() && color) return refuse(join("there is no space ", *color, "; the spaces here are: ", colors));
    return chosen;
  }

  // At a step, or else at the space's own peak. The list lasts until another step of that space is asked for.
  const std::vector<holding>& holdings(const space_summary& which, maybe<std::uint64_t> step = nothing) {
    space& found = space_of(which.color);
    const std::uint64_t wanted = step.value_or(which.peak_time.value_or(0));
    if (found.held_at != wanted) found.held = found.holdings.at(doc, wanted);
    found.held_at = wanted;
    return found.held;
  }

 private:
  struct space {
    space(const xla::document& dump, std::uint64_t color) : holdings(dump, color) {}

    space_holdings holdings;
    std::vector<xla::occupancy> timeline;
    maybe<peak_tracker> peak;
    maybe<std::uint64_t> held_at;
    std::vector<holding> held;
  };

  space& space_of(std::uint64_t color) { return spaces_.try_emplace(color, doc, color).first->second; }

  std::map<std::uint64_t, space> spaces_;
  std::map<frame_choice, value_catalog> values_;
  std::optional<array_table> arrays_;
  std::optional<role_table> roles_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_FIGURES_XLA_BREAKDOWN_HPP
#define HIGHWATER_DETAIL_ANALYSIS_FIGURES_XLA_BREAKDOWN_HPP
// Labels each holding of a dump, or each buffer of a message, by the keys that were asked for.

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Takes the array one level down the rows, or for a scope as many levels as that has parts.
inline void step_by(row_builder& rows, const array_facts& item, key by) {
  const row_kind otherwise = item.is_argument   ? row_kind::arguments
                             : item.is_constant ? row_kind::constants
                                                : row_kind::unlabelled;
  const auto step_or = [&](std::string_view label, std::string_view missing) {
    label.empty() ? rows.step(by, missing, row_kind::unlabelled) : rows.step(by, label);
  };
  switch (by) {
    case key::kind: return step_or(item.kind, "(no kind)");
    case key::source:
      rows.step(by, item.source_label(), item.source ? row_kind::named : otherwise);
      return rows.name_function([&item] { return item.source ? short_function(*item.source) : std::string(); });
    case key::opcode: return step_or(item.opcode, "(no opcode)");
    case key::shape: return step_or(item.shape.raw().empty() ? "" : plain_shape(item.shape), "(no shape)");
    case key::type: return step_or(item.shape.element_type(), plain_shape(item.shape));
    case key::pass: return rows.step(by, item.pass());
    case key::space: return rows.step(by, join("space ", item.color));
    case key::scope: {
      row_kind kind = item.has_scope() ? row_kind::named : otherwise;
      for (const std::string_view part : item.scopes()) rows.step(by, part, std::exchange(kind, row_kind::named));
      return;
    }
    default: return rows.step(by, item.name);
  }
}

inline void step_by_role(row_builder& rows, role kind) {
  rows.step(key::role, name_of(kind), kind == role::unknown ? row_kind::unlabelled : row_kind::named);
}

// Bytes that no value holds have a space and a kind, and one label for all the other keys.
inline void add_rest(row_builder& rows, const holding& rest, const std::vector<key>& keys) {
  const row_kind kind = !rest.empty ? row_kind::unknown_contents : rest.home->temp ? row_kind::slack : row_kind::idle;
  bool named = false;
  for (const key by : keys) {
    if (by == key::space) {
      rows.step(by, join("space ", rest.home->color));
    } else if (by == key::kind) {
      rows.step(by, kind_label(rest), rest.empty ? kind : row_kind::named);
    } else if (!named) {
      rows.step(by, label_of_rest(rest), kind);
      named = true;
    }
  }
  rows.add(rest.size.count());
}

// Checks the request, and gives a breakdown that has all but its rows.
inline outcome<breakdown> start_breakdown(derived& dump, const breakdown_options& options,
                                          std::vector<space_summary>& spaces) {
  const xla::document& doc = dump.doc;
  auto out = start_breakdown(doc, options,
                             {key::source, key::value, key::kind, key::scope, key::opcode, key::shape, key::type,
                              key::pass, key::space, key::role});
  if (!out) return out;
  auto chosen = dump.chosen_spaces(options.space);
  if (!chosen) return chosen.error();
  spaces = std::move(*chosen);
  if (options.at && (!doc.has_live_ranges() || *options.at > doc.schedule().size())) {
    return problem(error_code::bad_request, doc.file(),
                   doc.has_live_ranges() ? join("the steps run from 0 to ", doc.schedule().size())
                                         : "a step needs live ranges, and this dump has none");
  }
  const space_summary* const main = main_space(spaces);
  out->time = options.at || main == nullptr ? options.at : main->peak_time;
  out->subject = join(options.space ? join("space ", *options.space) : "device memory",
                      !out->time ? "" : join(options.at ? " at step " : " at the peak, step ", *out->time));
  if (spaces.size() > 1 && out->time && !options.at) out->notes.emplace_back("Each space is shown at its own peak.");
  return out;
}

inline outcome<breakdown> break_down_dump(derived& dump, const breakdown_options& options) {
  std::vector<space_summary> spaces;
  auto out = start_breakdown(dump, options, spaces);
  if (!out) return out;
  value_catalog& values = dump.values(options.frame);
  row_builder rows;
  for (const space_summary& space : spaces) {
    for (const holding& held : dump.holdings(space, options.at)) {
      if (held.value == nullptr) {
        add_rest(rows, held, out->by);
        continue;
      }
      const value_facts& facts = values[*held.value];
      for (const key by : out->by)
        by == key::role ? step_by_role(rows, dump.role_of(*held.value)) : step_by(rows, facts, by);
      rows.add(held.size.count(), held.value->id, !facts.origin.inferred_from.empty(),
               [&facts] { return facts.description(); });
    }
  }
  rows.finish(*out);
  values.add_note_on_sources(out->notes);
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<breakdown> break_down(const xla::document& doc, const breakdown_options& options) {
  detail::derived dump(doc);
  return detail::break_down_dump(dump, options);
}

HIGHWATER_DETAIL_API outcome<breakdown> break_down(const oom::document& doc, const breakdown_options& options) {
  auto out = detail::start_breakdown(
      doc, options, {key::source, key::value, key::kind, key::scope, key::opcode, key::shape, key::type, key::pass});
  if (!out) return out;
  if (doc.buffers().empty()) {
    return problem(
        error_code::bad_request, doc.file(),
        doc.unsized_buffers().empty() ? "this message has no list of buffers" : "this message's list gives no sizes");
  }
  detail::row_builder rows;
  for (const oom::buffer& item : doc.buffers()) {
    const detail::array_facts facts = detail::facts_of(item);
    for (const key by : out->by) detail::step_by(rows, facts, by);
    rows.add(item.size.count(), nothing, false, [&facts] { return facts.description(); });
  }
  rows.finish(*out);
  out->subject = "the listed buffers";
  return out;
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_PADDING_ADVICE_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_PADDING_ADVICE_HPP
// Finds arrays that a TPU's tiles inflate. With tiles of 8 by 128, f32[64,1024,4] takes the room of f32[64,1024,128].

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// From the shape alone, since a slice's printed size can be a slot-mate's.
inline bytes padding_of(shape_view shape) {
  if (!shape.is_tiled()) return {};
  const auto tiled = shape.tiled_size();
  const auto logical = shape.size();
  return tiled && logical ? *tiled - *logical : bytes{};
}

// Arrays of one shape from one line make one finding.
class padding_findings {
 public:
  void add(const array_facts& item, bytes held, maybe<std::uint64_t> id = nothing) {
    add(item, item.shape.tiled_size().value_or(bytes{}), item.shape.size().value_or(bytes{}), held, id);
  }

  // For sizes that are printed, which count whether or not the shape shows its tiles.
  void add(const array_facts& item, bytes padded, bytes logical, bytes held, maybe<std::uint64_t> id) {
    group& found = groups_[{source_text(item.source), item.shape.raw()}];
    found.padded = padded;
    found.logical = logical;
    found.saving += smaller(padded - logical, held);
    found.arrays.emplace_back(id, item.name, item.description());
  }

  void finish(bytes whole, std::vector<finding>& out) const {
    for (const auto& [identity, found] : groups_) {
      if (!matters(found.saving, whole, 1)) continue;
      const shape_view shape(identity.second);
      finding item = make_finding(
          finding_kind::padding, found.saving,
          join("Tiles pad ", counted(found.arrays.size(), "array"), " of ", plain_shape(shape), " ",
               ratio_text(found.padded.count(), found.logical.count()), "x, from ", found.logical, " to ",
               found.padded),
          "Make the padded dimension a multiple of its tile, or reshape or transpose so that a larger one is minor.");
      item.source = identity.first;
      describe_dimensions(shape, item.evidence);
      for (const auto& [id, name, description] : found.arrays) cite(item, id, name, description);
      out.push_back(std::move(item));
    }
  }

 private:
  struct group {
    bytes saving, padded, logical;
    std::vector<std::tuple<maybe<std::uint64_t>, std::string, std::string>> arrays;
  };

  static void describe_dimensions(shape_view shape, std::vector<std::string>& evidence) {
    std::size_t remaining = shape.layout().tile().size();
    for (const number_view number : shape.layout().minor_to_major()) {
      if (remaining-- == 0) break;
      const std::uint64_t index = number.value().value_or(largest);
      const auto dimension = shape.dimensions().at(index);
      const maybe_number size = dimension ? dimension->size() : nothing;
      const maybe_number padded = round_up(size, shape.tile_extent(index));
      if (!padded || padded == size) continue;
      evidence.push_back(
          join("dimension ", index, " grows from ", *size, " to ", *padded, " in ", shape.layout().raw()));
    }
  }

  std::map<std::pair<std::string, std::string_view>, group> groups_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_FRAMEWORK_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_FRAMEWORK_HPP
// Which framework a program came from, so that advice can use its words. JAX's would mislead someone who writes Keras.

#include <string>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class framework { jax, tensorflow, pytorch, other };

// `shows(mark)` says whether the program's text has these words.
template <class Shows>
framework framework_of(std::string_view program, Shows shows) {
  if (starts_with(program, "jit_") || starts_with(program, "pjit_") || shows("op_name=\"jit(")) return framework::jax;
  if (starts_with(program, "SyncTensorsGraph") || shows("op_type=\"aten__")) return framework::pytorch;
  const bool is_tensorflow =
      starts_with(program, "a_inference") || starts_with(program, "cluster_") || shows("XLA_Args");
  return is_tensorflow ? framework::tensorflow : framework::other;
}

// The same advice for each.
struct phrasing {
  std::string_view jax, tensorflow, pytorch, other;

  std::string in(framework which) const {
    return std::string(which == framework::jax          ? jax
                       : which == framework::tensorflow ? tensorflow
                       : which == framework::pytorch    ? pytorch
                                                        : other);
  }
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_FAILURES_NEXT_STEPS_HPP
#define HIGHWATER_DETAIL_ANALYSIS_FAILURES_NEXT_STEPS_HPP
// What to do after a failure, for its cause and in its framework's words.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A log's prefixes and traceback are not part of its message, so this goes by the message's own lines.
inline framework framework_of(const oom::document& doc) {
  const auto shows = [&doc](std::string_view mark) {
    const std::vector<source>& parts = doc.input().texts;
    return std::any_of(parts.begin(),
                       parts.begin() + static_cast<std::ptrdiff_t>(smaller<std::size_t>(parts.size(), 16)),
                       [mark](const source& part) { return contains(part.text(), mark); });
  };
  const oom::message& said = doc.message();
  if (const framework named = framework_of(said.program, shows); named != framework::other) return named;
  if (shows("jax.errors") || shows("jaxlib") || shows("XlaRuntimeError")) return framework::jax;
  if (shows("Bad StatusOr access") || shows("torch_xla")) return framework::pytorch;
  // JAX leaves the allocator's `requested by op` empty.
  const bool names_op = said.reporter == oom::reporter::allocator && !said.op.empty();
  return names_op || said.reporter == oom::reporter::tensorflow || shows("tensorflow.python") || shows("op_type=\"")
             ? framework::tensorflow
             : framework::other;
}

class step_chooser {
 public:
  step_chooser(const oom::document& doc, const summary& known)
      : doc_(doc), said_(doc.message()), known_(known), framework_(framework_of(doc)) {}

  std::vector<std::string> choose() {
    using oom::cause;
    if (!doc_.failed()) {
      after_a_warning();
    } else if (said_.reporter == oom::reporter::poplar) {
      for_poplar();
    } else if (known_.cause == cause::kernel_too_large || (known_.cause && is_small_memory())) {
      for_a_kernel();
    } else if (known_.cause == cause::already_held) {
      for_held_memory();
    } else if (known_.cause == cause::fragmented) {
      for_fragments();
    } else {
      for_too_much();
    }
    return std::move(steps_);
  }

 private:
  template <class... Parts>
  void add(const Parts&... parts) {
    steps_.push_back(join(parts...));
  }

  std::string say(const phrasing& words) const { return words.in(framework_); }

  bool is_small_memory() const { return known_.memory == "vmem" || known_.memory == "smem"; }

  // TensorFlow's own ops never go through XLA, so a dump would be empty.
  bool is_compiled_by_xla() const {
    const bool is_eager = said_.reporter == oom::reporter::tensorflow ||
                          (framework_ == framework::tensorflow &&
                           (said_.reporter == oom::reporter::allocator || said_.reporter == oom::reporter::driver));
    return !is_eager && said_.reporter != oom::reporter::neuron;
  }

  void suggest_dump() {
    if (!is_compiled_by_xla()) return;
    add("For what holds the peak and what each remedy would save, run again with XLA_FLAGS=--xla_dump_to=DIR",
        said_.reporter == oom::reporter::tpu ? " on a device where it fits, or with a smaller batch," : "",
        " and pass DIR, with this log in it",
        known_.program.empty() ? "." : join(". The module to look at is ", known_.program, "."));
  }

  void after_a_warning() {
    if (!known_.estimate_bytes)
      return add("If the run went on, there is nothing to do. If not, look for another process on the GPU.");
    add("If the run went on, it has little room to spare, and recomputes values to get by.");
    suggest_dump();
  }

  void for_poplar() {
    if (known_.memory == "stream")
      return add(
          "A host stream's buffer is too large, and no tile is at fault: transfer less at a time, with fewer device "
          "iterations or a smaller batch.");
    add("Lower the micro-batch size or availableMemoryProportion, recompute activations, or spread the model over more "
        "IPUs.");
    add("To see what fills the tile, ", said_.profile.empty() ? "" : join("open ", said_.profile, " in PopVision, or "),
        "set debug.allowOutOfMemory in POPLAR_ENGINE_OPTIONS, print the profile summary, and pass that text.");
  }

  void for_a_kernel() {
    if (known_.memory == "shared")
      return add("Use smaller blocks, or fewer pipeline stages, in that kernel. A smaller batch will not help.");
    if (known_.memory == "smem")
      return add(
          "Pass fewer scalars to the kernel, or split it: smem holds its scalar arguments and its grid's indices.");
    add("In a Pallas kernel, use smaller blocks or less scratch. More HBM, or a smaller batch, seldom helps.");
    if (contains(said_.text, "Scoped"))
      add("Or raise the limit: vmem_limit_bytes in the kernel's compiler parameters, or "
          "--xla_tpu_scoped_vmem_limit_kib in LIBTPU_INIT_ARGS.");
  }

  void for_held_memory() {
    if (is_held_outside_pool(doc_, known_.requested_bytes.value_or(bytes{})))
      return add("The pool was allowed to grow and the driver refused, so look for another process on the GPU.");
    add("Find the arrays that are still alive, and free those that are done with: ",
        say({"jax.live_arrays() lists them, and donate_argnums lets a step reuse its old state",
             "look for a dataset held as one tensor, and call tf.keras.backend.clear_session() between models",
             "look for tensors kept from earlier steps, such as losses in a list",
             "look for an old copy of the model, a cache, or results kept from earlier steps"}),
        ".");
    add("A dump of one program will not show them.");
  }

  void for_fragments() {
    if (said_.reporter == oom::reporter::tpu)
      return add(
          "Load the largest programs and arrays first, and free short-lived arrays before making long-lived ones.");
    add("Use an allocator that can join holes: ",
        say({"XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async", "TF_GPU_ALLOCATOR=cuda_malloc_async",
             "PJRT_ALLOCATOR_CUDA_ASYNC=true",
             "XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async for JAX, or TF_GPU_ALLOCATOR=cuda_malloc_async for TensorFlow"}),
        ".");
    add("Or let the pool take its memory at once and not grow, and make the large arrays first.");
  }

  void for_too_much() {
    using oom::cause;
    if (known_.cause == cause::arguments_too_large) {
      add("Shard the arguments over more devices, donate those that are returned (",
          say({"donate_argnums", "tf.Variable", "in-place updates", "input-output aliasing"}),
          "), or store them in a smaller type. Rematerialization cannot help.");
    } else if (known_.cause == cause::array_too_large || said_.reporter == oom::reporter::tensorflow) {
      add("Make that array smaller: use a smaller batch, work on it in pieces, or shard it.");
    } else if (known_.cause == cause::program_too_large) {
      add("Use a smaller batch, recompute activations (",
          say({"jax.checkpoint", "tf.recompute_grad", "torch_xla.utils.checkpoint", "gradient checkpointing"}),
          "), or shard over more devices.");
    } else if (doc_.buffers().empty() && said_.requested) {
      add("Compare the request with the device's memory. If it is a small part, other arrays hold the rest",
          say({": jax.live_arrays() lists them.", ".", ".", "."}));
    } else if (doc_.buffers().empty()) {
      add("Keep the whole error: its next lines have the figures.");
    }
    if (contains(said_.text, "Aborting compilation early"))
      add("For a list of the largest buffers, put --xla_tpu_impure_oom_fast_exit_threshold=-1 in LIBTPU_INIT_ARGS.");
    suggest_dump();
  }

  const oom::document& doc_;
  const oom::message& said_;
  const summary& known_;
  framework framework_;
  std::vector<std::string> steps_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_FAILURES_LIST_ADVICE_HPP
#define HIGHWATER_DETAIL_ANALYSIS_FAILURES_LIST_ADVICE_HPP
// The advice that a list of buffers supports. A list has shapes and names but no graph and no steps, so these findings
// have a bound and never an estimate.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A hundredth is within what the printed sizes round away.
inline maybe<bytes> unpadded_size_of(const oom::buffer& item) {
  const maybe<bytes> unpadded = item.unpadded_size      ? item.unpadded_size
                                : item.shape.is_tiled() ? item.shape.size()
                                                        : nothing;
  return unpadded && item.size - *unpadded > bytes{item.size.count() / 100} ? unpadded : nothing;
}

inline void find_listed_padding(const oom::document& doc, bytes listed, std::vector<finding>& out) {
  padding_findings padded;
  for (const oom::buffer& item : doc.buffers()) {
    if (const auto unpadded = unpadded_size_of(item))
      padded.add(facts_of(item), item.size, *unpadded, item.size, nothing);
  }
  padded.finish(listed, out);
}

// Listed buffers that have one number of elements, largest first.
struct buffer_group {
  std::vector<const oom::buffer*> members;
  bytes size;

  finding make(finding_kind kind, bytes saving, std::string title, std::string suggestion) const {
    finding out = make_finding(kind, saving, std::move(title), std::move(suggestion));
    for (const oom::buffer* item : members) {
      const array_facts facts = facts_of(*item);
      if (out.source.empty() && facts.source && !is_installed(*facts.source)) out.source = facts.source_line;
      cite(out, nothing, facts.name, facts.description());
    }
    return out;
  }

  bool any_op_has(std::string_view word) const {
    return std::any_of(members.begin(), members.end(),
                       [word](auto* item) { return contains(item->metadata.op_name().raw(), word); });
  }
};

// A donated argument is in the sums of both the arguments and the outputs, and once in the total.
inline maybe<bytes> donated_bytes(const oom::document& doc) {
  const maybe<bytes> parts[] = {doc.find("parameter allocation"), doc.find("maybe_live_out allocation"),
                                doc.find("preallocated temp allocation")};
  const maybe<bytes> total = doc.find("total allocation");
  return parts[0] && parts[1] && parts[2] && total ? maybe(*parts[0] + *parts[1] + *parts[2] - *total) : nothing;
}

// No argument is larger than this. One that is not listed is smaller than the last buffer that is, unless it is
// donated: then the list shows it under the name of the result that replaces it.
inline maybe<bytes> largest_argument(const oom::document& doc) {
  const maybe<bytes> all = doc.find("parameter allocation");
  if (all && donated_bytes(doc) > bytes{all->count() / 10}) return all;
  for (const oom::buffer& item : doc.buffers()) {
    if (item.parameter) return item.size;
  }
  return all ? smaller(*all, doc.buffers().back().size) : doc.find("arguments");
}

// Batch, head, query and key, or the first two merged.
inline bool has_shape_of_scores(shape_view shape) {
  const std::size_t rank = shape.dimensions().size();
  if (rank < 3) return false;
  const maybe_number keys = shape.dimensions().at(rank - 1)->size();
  return keys >= 512U && keys == shape.dimensions().at(rank - 2)->size();
}

inline void find_listed_waste(const oom::document& doc, const buffer_group& group, bytes listed,
                              std::vector<finding>& out) {
  const framework words = framework_of(doc);
  const oom::buffer& first = *group.members.front();
  const std::string shape = join(plain_shape(first.shape), " of ", first.size);
  const bool is_training = group.any_op_has("jvp(") || group.any_op_has("gradient_tape/");
  const auto is_forward = [](const oom::buffer* item) {
    return pass_in(item->metadata.op_name().raw()) == pass::forward;
  };
  const auto forward = static_cast<std::size_t>(std::count_if(group.members.begin(), group.members.end(), is_forward));
  const std::string looping = phrasing{is_training ? "lax.map(jax.checkpoint(f), pieces)" : "lax.map(f, pieces)",
                                       "tf.map_fn", "a loop", "a loop"}
                                  .in(words);
  const maybe<bytes> argument = largest_argument(doc);

  if (matters(group.size, listed, 25) && has_shape_of_scores(first.shape) &&
      (group.any_op_has("softmax") || group.any_op_has("ttention") || group.any_op_has("attn"))) {
    out.push_back(group.make(
        finding_kind::scores, group.size, join("Attention holds its scores whole, ", shape),
        join("Use a fused attention kernel, or attend to a piece of the queries at a time: ", looping, ".")));
  } else if (matters(group.size, listed, 25) && forward >= 4) {
    out.push_back(group.make(
        finding_kind::saved, group.size - first.size,
        join("The forward pass holds ", forward, " arrays like ", shape, ", most likely for the backward pass"),
        join("Recompute them: put ",
             phrasing{"jax.checkpoint", "tf.recompute_grad", "torch_xla.utils.checkpoint", "a checkpoint"}.in(words),
             " around each layer.")));
  } else if (matters(group.size, listed, 40) && argument && first.size >= *argument * 6) {
    // With no temps, the program is a single op that was run by itself, and this is its result.
    const bool is_result = doc.find("preallocated temp allocation") < bytes{first.size.count() / 2} &&
                           doc.find("maybe_live_out allocation") >= bytes{first.size.count() / 100 * 99};
    out.push_back(
        group.make(finding_kind::intermediate, group.size,
                   join(is_result ? "A result, " : "An intermediate, ", shape, ", is far larger than any argument"),
                   join(is_result ? join("Compile the code that uses it too (",
                                         phrasing{"jax.jit", "jit_compile=True", "one graph", "one jit"}.in(words),
                                         "), so that it need not be stored, or work")
                                  : "Work",
                        " on a piece at a time: ", looping, ".",
                        first.shape.element_type() == "f64" ? " In f32 it would be half the size." : "")));
  }
}

inline void find_listed_donation(const oom::document& doc, std::vector<finding>& out) {
  const maybe<bytes> donated = donated_bytes(doc);
  const maybe<bytes> arguments = doc.find("parameter allocation");
  const maybe<bytes> outputs = doc.find("maybe_live_out allocation");
  if (!donated || !matters(*outputs, *doc.find("total allocation"), 10)) return;
  const bool is_state = *outputs <= *arguments && *outputs >= bytes{arguments->count() / 10 * 8};
  if (!is_state || *donated > bytes{outputs->count() / 10}) return;
  out.push_back(make_finding(finding_kind::donation, *outputs,
                             join("It takes ", *arguments, " and returns ", *outputs, ", and the two share no memory"),
                             join("If it returns a new version of its state, let that replace the old: ",
                                  phrasing{"jax.jit(f, donate_argnums=...)", "keep the state in a tf.Variable",
                                           "update it in place", "donate it"}
                                      .in(framework_of(doc)),
                                  ".")));
}

}  // namespace detail

HIGHWATER_DETAIL_API advice advise(const oom::document& doc) {
  bytes listed;
  std::map<std::uint64_t, detail::buffer_group> groups;
  for (const oom::buffer& item : doc.buffers()) {
    listed += item.size;
    const bool is_mostly_padding = detail::unpadded_size_of(item).value_or(item.size) * 2 < item.size;
    if (item.parameter || is_mostly_padding || !item.shape.element_count()) continue;
    detail::buffer_group& group = groups[*item.shape.element_count()];
    group.members.push_back(&item);
    group.size += item.size;
  }
  std::vector<finding> findings;
  detail::find_listed_padding(doc, listed, findings);
  detail::find_listed_donation(doc, findings);
  for (const auto& entry : groups) detail::find_listed_waste(doc, entry.second, listed, findings);
  advice out = detail::rank_findings(std::move(findings), doc.notes());
  const summary known = summarize(doc);
  out.next_steps = detail::step_chooser(doc, known).choose();
  return out;
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_SIMULATOR_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_SIMULATOR_HPP
// Says what a change to the program would do to its memory, without compiling it.
//
// A change makes some arrays smaller, takes some out of memory for part of their lives, and adds what the new code must
// keep instead. The simulator applies that and sweeps the steps again, so whatever stood behind the old peak counts.
// It keeps the schedule as it is, and takes the arena to pack as well as it does now.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct array_change {
  const array* target;
  double scale = 1;                    // an argument or an output takes its allocation with it
  maybe<xla::step_range> absent = {};  // the steps for which it is not in memory
};

// Memory that the changed program needs and the old one did not.
struct addition {
  const array* beside;  // it is in this one's space, and shrinks with it in a later change
  bytes size;
  xla::step_range life;
};

struct plan_change {
  std::vector<array_change> arrays;
  std::vector<addition> additions;
};

struct forecast {
  bytes need;         // `device_bytes`
  bytes at_old_peak;  // the same if the peak stayed where it is now, which is the best that the change can do
  std::uint64_t peak = 0;
  std::uint64_t color = 0;  // of the largest arena, which `peak` is in
};

// Cheap to copy, so that a change can be tried and thrown away.
class changed_plan {
 public:
  changed_plan(const array_table& arrays, const std::vector<space_summary>& spaces)
      : arrays_(&arrays), spaces_(&spaces), states_(arrays.all.size()) {}

  changed_plan with(const plan_change& change) const {
    changed_plan next = *this;
    for (const array_change& item : change.arrays) {
      state& now = next.states_[arrays_->index(*item.target)];
      now.scale *= item.scale;
      if (!item.absent) continue;
      // Two remedies take an array out over much the same steps, so the longer absence stands for both.
      if (!now.absent || item.absent->end - item.absent->start > now.absent->end - now.absent->start)
        now.absent = item.absent;
    }
    next.additions_.insert(next.additions_.end(), change.additions.begin(), change.additions.end());
    return next;
  }

  bytes size_of(const array& item) const { return scaled(item.size, item); }

  bool is_in_arena_at(const array& item, std::uint64_t step) const {
    const maybe<xla::step_range>& absent = states_[arrays_->index(item)].absent;
    return item.weighs && item.place == tenure::arena && item.life.contains(step) &&
           !(absent && absent->contains(step));
  }

  forecast sweep() const {
    const std::vector<bytes> reserved = allocation_sizes();
    forecast out;
    for (const xla::allocation& home : arrays_->doc.allocations()) {
      const bool counts = !home.temp && !home.is_thread_local && arrays_->doc.totals().on_device(home.color);
      if (counts) out.need += reserved[place_of(home)];
    }
    out.at_old_peak = out.need;
    bytes largest_arena;
    for (const space_summary& space : *spaces_) {
      const std::vector<bytes> curve = arena_curve(space.color, reserved);
      const auto fullest = std::max_element(curve.begin(), curve.end());
      const bytes used = space.temp_bytes - space.slack_bytes.value_or(bytes{});
      const auto with_slack = [&](bytes live) {
        return live + times(space.temp_bytes - used, smaller(1.0, ratio(live, used)));
      };
      out.need += with_slack(*fullest);
      out.at_old_peak += with_slack(curve[static_cast<std::size_t>(space.peak_time.value_or(0))]);
      if (*fullest <= largest_arena) continue;
      largest_arena = *fullest;
      out.peak = static_cast<std::uint64_t>(fullest - curve.begin());
      out.color = space.color;
    }
    return out;
  }

  static double ratio(bytes part, bytes whole) {
    return whole == bytes{} ? 1 : static_cast<double>(part.count()) / static_cast<double>(whole.count());
  }

  static bytes times(bytes size, double scale) {
    return scale >= 1 ? size
                      : bytes{static_cast<std::uint64_t>(static_cast<double>(size.count()) * larger(scale, 0.0))};
  }

 private:
  struct state {
    double scale = 1;
    maybe<xla::step_range> absent;
  };

  bytes scaled(bytes size, const array& like) const { return times(size, states_[arrays_->index(like)].scale); }
  std::size_t place_of(const xla::allocation& home) const {
    return static_cast<std::size_t>(&home - arrays_->doc.allocations().data());
  }

  std::vector<bytes> allocation_sizes() const {
    std::vector<bytes> sizes;
    for (const xla::allocation& home : arrays_->doc.allocations()) sizes.push_back(home.size);
    for (const array& item : arrays_->all) {
      const bool owns = item.place == (item.home->parameter ? tenure::argument : tenure::output);
      if (owns) sizes[place_of(*item.home)] = scaled(item.home->size, item);
    }
    return sizes;
  }

  // A guest whose host's space has shrunk under it needs room in the arena.
  std::vector<bytes> arena_curve(std::uint64_t color, const std::vector<bytes>& reserved) const {
    std::vector<std::uint64_t> changes(arrays_->doc.schedule().size() + 2);
    const auto add = [&changes](std::uint64_t size, xla::step_range steps) {
      if (steps.start > steps.end) return;
      changes[static_cast<std::size_t>(steps.start)] += size;
      changes[static_cast<std::size_t>(steps.end) + 1] -= size;
    };
    const std::uint64_t main_color = main_space(*spaces_)->color;
    const auto arena_of = [main_color](const array& item) { return item.home->temp ? item.home->color : main_color; };
    for (const array& item : arrays_->all) {
      const bytes size = size_of(item);
      const bool evicted = item.place == tenure::guest && size > reserved[place_of(*item.home)];
      if (!item.weighs || (item.place != tenure::arena && !evicted) || arena_of(item) != color) continue;
      add(size.count(), item.life);
      if (const maybe<xla::step_range>& absent = states_[arrays_->index(item)].absent) {
        add(0 - size.count(), {larger(absent->start, item.life.start), smaller(absent->end, item.life.end)});
      }
    }
    for (const addition& extra : additions_) {
      if (arena_of(*extra.beside) == color) add(scaled(extra.size, *extra.beside).count(), extra.life);
    }
    std::vector<bytes> curve;
    std::uint64_t level = 0;
    for (std::size_t step = 0; step + 1 < changes.size(); ++step) curve.emplace_back(level += changes[step]);
    return curve;
  }

  const array_table* arrays_;
  const std::vector<space_summary>* spaces_;
  std::vector<state> states_;
  std::vector<addition> additions_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_REMEDY_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_REMEDY_HPP
// What every remedy is given, and what it gives back. A remedy is a function in a file of its own. It picks arrays by
// evidence in the graph, says how they would change, and words that for the user. The rest is common to all.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class confidence {
  estimate,     // the simulation is close to what recompiling gives
  bound,        // it is the most that could be had, so it is never promised in a plan
  last_resort,  // it changes the results, so a plan takes it only when nothing else is left
};

struct remedy {
  finding text;
  plan_change change;
  confidence trust = confidence::estimate;
  std::uint64_t least_percent = 5;  // of `device_bytes`, below which it is not worth a word
};

inline constexpr std::string_view memory_scheduler_flag = "--xla_cpu_enable_concurrency_optimized_scheduler=false";

class diagnosis {
 public:
  diagnosis(derived& analysed, std::vector<space_summary> device_spaces)
      : dump(analysed),
        doc(analysed.doc),
        arrays(analysed.arrays()),
        ops(arrays.ops),
        roles(analysed.roles()),
        spaces(std::move(device_spaces)),
        device(doc.device_bytes().value_or(bytes{})),
        claimed_(arrays.all.size()) {
    for (const array& item : arrays.all) {
      if (item.is_temporary() && item.weighs && item.size >= bytes{device.count() / 20'000})
        temporaries.push_back(&item);
    }
    std::stable_sort(temporaries.begin(), temporaries.end(),
                     [](auto* a, auto* b) { return a->life.start < b->life.start; });
  }

  derived& dump;
  const xla::document& doc;
  array_table& arrays;
  op_table& ops;
  role_table& roles;
  const std::vector<space_summary> spaces;
  const bytes device;
  array_list temporaries;  // all but the tiny, in the order in which they are made
  std::vector<remedy> remedies;

  const value_facts& facts(const array& item) {
    return dump.values()[item.place == tenure::argument ? *item.first : *item.last];
  }

  std::uint64_t peak_of(const array& item) const {
    const auto own = [&item](const space_summary& space) { return space.color == item.home->color; };
    return std::find_if(spaces.begin(), spaces.end(), own)->peak_time.value_or(0);
  }

  bool is_at_peak(const array& item) const {
    return !item.is_temporary() || (item.weighs && item.life.contains(peak_of(item)));
  }

  std::string say(const phrasing& words) const {
    const auto shows = [this](std::string_view mark) {
      const std::size_t stride = 1 + doc.values().size() / 64;
      bool found = false;
      for (std::size_t i = 0; i < doc.values().size() && !found; i += stride)
        found = contains(doc.values()[i].instruction.raw(), mark);
      return found;
    };
    return words.in(framework_of(doc.name(), shows));
  }

  // One problem is one finding, so a vaguer remedy leaves alone what a sharper one has explained.
  bool is_claimed(const array& item) const { return claimed_[arrays.index(item)]; }

  void claim(const array& item) { claimed_[arrays.index(item)] = true; }

  // Lists the arrays in the finding, those at the peak first and then by size, with evidence for the first few.
  template <class Describe>
  remedy& propose(finding_kind kind, array_list about, Describe describe) {
    remedy& added = remedies.emplace_back();
    added.text.kind = kind;
    std::stable_sort(about.begin(), about.end(), [this](auto* a, auto* b) {
      return std::make_pair(is_at_peak(*b), b->size) < std::make_pair(is_at_peak(*a), a->size);
    });
    for (const array* item : about) {
      claim(*item);
      const bool is_argument = item->place == tenure::argument;
      const bool has_room = added.text.values.size() < most_evidence;
      cite(added.text, (is_argument ? item->first : item->last)->id,
           is_argument ? facts(*item).name : name_of(*item->last),
           has_room ? join(plain_shape(item->last->shape), ", ", item->size, describe(*item)) : "");
    }
    return added;
  }

  remedy& propose(finding_kind kind, array_list about) {
    return propose(kind, std::move(about), [this](const array& item) {
      const std::string& line = facts(item).source_line;
      return line.empty() ? line : ", from " + line;
    });
  }

 private:
  std::vector<bool> claimed_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_PLACES_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_PLACES_HPP
// Says where a set of arrays comes from, in words that can be acted on: a function and its lines, or arguments by name.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

template <class Key>
Key heaviest(const std::map<Key, bytes>& weights) {
  const auto found =
      std::max_element(weights.begin(), weights.end(), [](auto& a, auto& b) { return a.second < b.second; });
  return found != weights.end() ? found->first : Key();
}

// `layer_12/mlp` becomes `layer_*/mlp`.
inline std::string with_numbers_folded(std::string_view text) {
  std::string out;
  for (cursor in(text); !in.empty();) {
    out += is_digit(*in.at) ? '*' : *in.at;
    for (++in.at; out.back() == '*' && is_digit(in.front());) ++in.at;
  }
  return out;
}

// The innermost function that nearly all of some arrays were made under. A checkpoint around one line of it can make
// things worse, as that line's inputs are then kept, so advice names the function.
class place_finder {
 public:
  place_finder(diagnosis& patient, const array_list& about) : patient_(patient) {
    for (const array* item : about) {
      const value_facts& facts = patient.facts(*item);
      const bytes weight = facts.origin.inferred_from.empty() ? item->size : bytes{item->size.count() / 16};
      total_ += weight;
      const std::vector<std::string_view> scopes = scopes_of(facts.op_name);
      std::string path;
      for (std::size_t i = 0; i + 1 < scopes.size() && i < 4; ++i)
        scopes_[path += join(i == 0 ? "" : "/", with_numbers_folded(scopes[i]))] += weight;
      if (!facts.source || is_installed(*facts.source)) continue;
      lines_[facts.source_line] += weight;
      by_stack_.try_emplace({facts.origin.metadata.stack_frame_id(), facts.source_line}, &facts, bytes{})
          .first->second.second += weight;
    }
    for (const auto& [identity, item] : by_stack_) add_stack(*item.first, item.second);
  }

  // With the stack of a loop, it is instead the outermost function inside that loop: its body.
  void fill(finding& out, const std::vector<frame>& loop = {}) const {
    out.source = heaviest(lines_);
    bytes most;
    for (const auto& entry : functions_) most = larger(most, entry.second.weight);
    const function_use* best = nullptr;
    for (const auto& [identity, use] : functions_) {
      if (use.weight * 100 >= most * 85 && (best == nullptr || use.depth < best->depth)) best = &use;
    }
    for (const auto& entry : functions_) {
      const function_use& use = entry.second;
      const auto is_this = [&use](const frame& place) { return place.function.raw() == use.place.function.raw(); };
      const bool is_inside = !loop.empty() && std::none_of(loop.begin(), loop.end(), is_this) &&
                             !starts_with(short_function(use.place), "<");
      if (is_inside && use.weight * 100 >= most * 85 && use.depth > best->depth) best = &use;
    }
    if (best != nullptr) {
      const std::string name = short_function(best->place);
      out.where = join(name, name.empty() ? "" : ", ", cursor(to_string(best->place.file)).take_back_until('/'), ":",
                       best->first_line, best->last_line != best->first_line ? join("-", best->last_line) : "");
      return;
    }
    // Every line is inside a library, as with Keras, so the longest scope that most of them share must do.
    for (const auto& [path, weight] : scopes_) {
      if (weight * 100 >= total_ * 85 && path.size() > out.where.size()) out.where = path;
    }
    if (contains(out.where, "/")) return;
    // The outermost is only the model's name, so say which of its parts is heaviest.
    std::map<std::string, bytes> parts;
    for (const auto& [path, weight] : scopes_) {
      if (starts_with(path, out.where + "/") && std::count(path.begin(), path.end(), '/') == 1) parts[path] = weight;
    }
    if (!parts.empty())
      out.where =
          join(heaviest(parts), parts.size() > 1 ? join(" and ", counted(parts.size() - 1, "other scope")) : "");
  }

 private:
  struct function_use {
    frame place;
    bytes weight;
    std::size_t depth = 0;  // at its furthest from the innermost frame
    std::uint64_t first_line = largest;
    std::uint64_t last_line = 0;
  };

  void add_stack(const value_facts& facts, bytes weight) {
    std::set<const function_use*> counted_already;
    std::size_t depth = 0;
    for (const frame& place : patient_.dump.values().origins.stack(facts.origin)) {
      if (is_installed(place)) continue;
      function_use& use = functions_[{place.file.raw(), place.function.raw()}];
      if (!counted_already.insert(&use).second) continue;
      use.place = place;
      use.weight += weight;
      if (weight * 50 >= total_ || use.last_line == 0) {
        use.depth = larger(use.depth, depth);
        use.first_line = smaller(use.first_line, place.line);
        use.last_line = larger(use.last_line, place.line);
      }
      ++depth;
    }
  }

  diagnosis& patient_;
  bytes total_;
  std::map<std::string, bytes> lines_;
  std::map<std::string, bytes> scopes_;
  std::map<std::pair<maybe_number, std::string>, std::pair<const value_facts*, bytes>> by_stack_;
  std::map<std::pair<std::string_view, std::string_view>, function_use> functions_;
};

inline void locate(diagnosis& patient, const array_list& about, finding& out) {
  place_finder(patient, about).fill(out);
}

// The function in `where`, to write into advice.
inline std::string function_of(const finding& item, std::string_view otherwise) {
  const std::size_t comma = item.where.find(", ");
  const bool is_usable = comma != std::string::npos && !starts_with(item.where, "<");
  return is_usable ? item.where.substr(0, comma) : std::string(otherwise);
}

// `state['mu']['embed']` is `state` at depth 1, and `state['mu']` at depth 2.
inline std::string argument_prefix(const std::string& name, std::size_t depth) {
  std::size_t end = 0;
  for (; depth > 0 && end != std::string::npos; --depth) end = name.find_first_of("[.{", end + 1);
  return name.substr(0, end);
}

// The arguments by their shortest names that take in little else: `state` for all its leaves, but `state['mu']` if
// `state['params']` is not meant. Empty if the dump has no names for them.
inline std::vector<std::string> argument_names(diagnosis& patient, const array_list& chosen, std::size_t deepest = 3) {
  const std::set<const array*> is_chosen(chosen.begin(), chosen.end());
  std::vector<std::string> names;
  for (std::size_t depth = 1; depth <= deepest; ++depth) {
    std::map<std::string, std::pair<bytes, bytes>> groups;  // what is chosen, and what is not
    names.clear();
    for (const array* item : patient.roles.arguments) {
      const std::string& name = patient.facts(*item).name;
      if (starts_with(name, "argument ")) return {};
      auto& [inside, outside] = groups[argument_prefix(name, depth)];
      if (is_chosen.count(item) != 0 && inside == bytes{}) names.push_back(argument_prefix(name, depth));
      (is_chosen.count(item) != 0 ? inside : outside) += item->size + bytes{1};
    }
    const auto is_clean = [&groups](const std::string& name) { return groups[name].second * 4 <= groups[name].first; };
    if (std::all_of(names.begin(), names.end(), is_clean)) break;
  }
  return names;
}

// "`a`, `b` and 3 more", or "12 arguments".
inline std::string arguments_in_words(diagnosis& patient, const array_list& chosen) {
  const std::vector<std::string> names = argument_names(patient, chosen);
  std::string text;
  for (std::size_t i = 0; i < names.size() && i < 3; ++i)
    text += join(i == 0 ? "" : i + 1 == names.size() ? " and " : ", ", "`", names[i], "`");
  return names.empty()      ? counted(chosen.size(), "argument")
         : names.size() > 3 ? join(text, " and ", names.size() - 3, " more")
                            : text;
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_BUDGET_PLAN_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_BUDGET_PLAN_HPP
// Finds a few remedies that together reach a budget. Each is applied to the plan that the one before left, so a remedy
// that does nothing at first can come in once another has uncovered its peak.

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Turns forecasts into figures for the user. The simulator's own figure for the unchanged plan can differ from the
// dump's by a few tuples and alignments, so only its differences are used.
class forecaster {
 public:
  explicit forecaster(diagnosis& patient)
      : unchanged(patient.arrays, patient.spaces), patient_(patient), before_(unchanged.sweep()) {}

  const changed_plan unchanged;

  bytes saving(const forecast& after) const { return smaller(patient_.device, before_.need - after.need); }
  bytes saving_at_peak(const forecast& after) const {
    return smaller(patient_.device, before_.at_old_peak - after.at_old_peak);
  }
  bytes need(const changed_plan& plan) const { return patient_.device - saving(plan.sweep()); }

  std::optional<uncovered_peak> peak_of(const changed_plan& plan) const {
    const forecast after = plan.sweep();
    std::map<std::string, bytes> holders;
    for (const array* item : patient_.temporaries) {
      if (item->home->color != after.color || !plan.is_in_arena_at(*item, after.peak)) continue;
      const value_facts& facts = patient_.facts(*item);
      const bool has_line = facts.source && !is_installed(*facts.source);
      holders[has_line ? facts.source_line : plain_shape(facts.shape)] += plan.size_of(*item);
    }
    uncovered_peak found;
    found.time = after.peak;
    found.holder = heaviest(holders);
    found.held = holders[found.holder];
    return found.held != bytes{} ? std::optional(found) : std::nullopt;
  }

 private:
  diagnosis& patient_;
  forecast before_;
};

class budget_planner {
 public:
  budget_planner(diagnosis& patient, const forecaster& future, bytes budget)
      : patient_(patient), future_(future), budget_(budget) {}

  void plan(advice& out) {
    for (const confidence tier : {confidence::estimate, confidence::last_resort}) {
      while (need_of(chosen_) > budget_ && chosen_.size() < most_steps && add_best(tier)) {
      }
    }
    drop_needless_steps();
    changed_plan so_far = future_.unchanged;
    for (const remedy* item : chosen_) {
      so_far = so_far.with(item->change);
      plan_step& step = out.steps.emplace_back();
      step.finding = item->text;
      step.finding.next_peak = future_.peak_of(so_far);
      step.device_bytes = future_.need(so_far);
    }
    out.fits = need_of(chosen_) <= budget_;
  }

 private:
  using remedy_list = std::vector<const remedy*>;

  static constexpr std::size_t most_steps = 12;

  changed_plan after(const remedy_list& steps) const {
    changed_plan plan = future_.unchanged;
    for (const remedy* item : steps) plan = plan.with(item->change);
    return plan;
  }

  bytes need_of(const remedy_list& steps) const { return future_.need(after(steps)); }

  // Returns whether anything helps. Two equal peaks with different causes hide each other's remedy, so if no single
  // one helps and all together do, one is taken that lowers the peak where it now is.
  bool add_best(confidence tier) {
    const changed_plan so_far = after(chosen_);
    const bytes now = future_.need(so_far);
    const auto helps = [now](bytes need) { return need < now && (now - need) * 100 >= now; };
    remedy_list open;
    for (const remedy& item : patient_.remedies) {
      const bool is_taken = std::find(chosen_.begin(), chosen_.end(), &item) != chosen_.end();
      if (item.trust <= tier && item.trust != confidence::bound && !is_taken) open.push_back(&item);
    }
    const remedy* best = nullptr;
    bytes best_need = now;
    for (const remedy* item : open) {
      const bytes need = future_.need(so_far.with(item->change));
      if (need < best_need) std::tie(best, best_need) = std::make_pair(item, need);
    }
    if (!helps(best_need) && best_need > budget_) {
      remedy_list all = chosen_;
      all.insert(all.end(), open.begin(), open.end());
      best = helps(need_of(all)) ? most_missed(all, open) : nullptr;
    }
    if (best != nullptr) chosen_.push_back(best);
    return best != nullptr;
  }

  const remedy* most_missed(const remedy_list& all, const remedy_list& open) const {
    const auto need_without = [&](const remedy* item) {
      remedy_list rest = all;
      rest.erase(std::find(rest.begin(), rest.end(), item));
      return need_of(rest);
    };
    return *std::max_element(open.begin(), open.end(),
                             [&](auto* a, auto* b) { return need_without(a) < need_without(b); });
  }

  // A later step can make an earlier one pointless.
  void drop_needless_steps() {
    const bytes good_enough = larger(budget_, need_of(chosen_));
    for (std::size_t i = chosen_.size(); i-- > 0;) {
      remedy_list fewer = chosen_;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
      if (need_of(fewer) <= good_enough) chosen_ = std::move(fewer);
    }
  }

  diagnosis& patient_;
  const forecaster& future_;
  bytes budget_;
  remedy_list chosen_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_DONATION_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_DONATION_HPP
// Arguments that could give their space to an output of the same shape. The outputs' own space then goes, and the
// temporaries that were borrowing it need room in the arena, so the saving is less than the outputs' size.

#include <string>
#include <string_view>
#include <utility>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A loop that fills in an output while it still reads the argument, as a `scan` over a cache does, needs both at once.
inline bool is_read_while_rebuilt(diagnosis& patient, const array& argument, const array& output) {
  bool is_read = false;
  patient.arrays.for_each_reader(
      argument, [&](xla::node_id reader) { is_read = is_read || reader == patient.arrays.maker(output); });
  return is_read && patient.arrays.is_stacked(output);
}

// An op can write over its operand only if each element depends on that element alone. For a stencil, which reads its
// neighbours, XLA would copy the argument first.
inline bool reads_out_of_place(diagnosis& patient, const array& argument, xla::node_id op) {
  const auto moves_data = [](std::string_view opcode) {
    return opcode == "slice" || opcode == "pad" || opcode == "reverse" || opcode == "concatenate" ||
           opcode == "reduce-window";
  };
  for (const xla::edge& input : patient.arrays.graph.inputs(op)) {
    if (patient.arrays.of(input.value) != &argument) continue;
    std::string_view parameter;
    for (const instruction_view inner : patient.ops.body(op)) {
      if (inner.opcode() == "parameter" && whole_number(inner.arguments()) == input.operand) parameter = inner.name();
      if (moves_data(inner.opcode()) && inner.operands().at(0).value_or({}).name() == parameter) return true;
    }
  }
  return false;
}

inline void find_donation(diagnosis& patient) {
  array_list donated;
  plan_change change;
  for (const array* argument : patient.roles.arguments) {
    const array* const output = patient.roles.twin(*argument);
    if (output == nullptr || is_read_while_rebuilt(patient, *argument, *output)) continue;
    donated.push_back(argument);
    change.arrays.push_back({output, 0});
    if (output->weighs && argument->size * 100 >= patient.device &&
        reads_out_of_place(patient, *argument, patient.arrays.maker(*output))) {
      change.additions.push_back({argument, argument->size, {output->life.start, output->life.start}});
    }
  }
  if (donated.empty()) return;

  remedy& out = patient.propose(finding_kind::donation, donated);
  out.change = std::move(change);
  out.least_percent = 1;
  out.text.saving = total_size(donated);
  out.text.title = join("Both the old and the new value of ", arguments_in_words(patient, donated), " are held, ",
                        out.text.saving, " each");
  std::string names;
  for (const std::string& name : argument_names(patient, donated, 1)) names += join("\"", name, "\", ");
  const std::string with_jit = names.empty()
                                   ? "jax.jit(f, donate_argnums=...)."
                                   : join("jax.jit(f, donate_argnames=(",
                                          names.substr(0, names.size() - (contains(names, ", \"") ? 2 : 1)), ")).");
  out.text.suggestion =
      "If the caller is done with the old, let the new take its space: " +
      patient.say({with_jit, "keep it in a tf.Variable, and assign to that inside the function.",
                   "update the tensors in place, and drop other references to them before the step ends.",
                   "alias each such argument to its output."});
  out.text.cost = "None, but the arguments cannot be used after the call.";
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_COPY_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_COPY_HPP
// Copies that hold a second version of something large. The costly case is a cache that a loop rebuilds slice by slice
// beside the old one. The rest are XLA's own copies at the peak.

#include <string>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The argument that a loop builds a second copy of: the one that the copy is returned as, if the loop also reads it.
inline const array* rebuilt_argument(diagnosis& patient, const array& stack) {
  if (stack.place == tenure::output) return stack.home->parameter ? nullptr : patient.roles.twin(stack);
  const array* found = nullptr;
  patient.arrays.for_each_reader(stack, [&](xla::node_id reader) {
    if (!patient.ops.is_plain_copy(reader)) return;
    for (const array* result : patient.arrays.results(reader)) {
      if (result->place != tenure::output || !result->home->parameter || result->size != stack.size) continue;
      for (const array* argument : patient.roles.arguments) found = argument->home == result->home ? argument : found;
    }
  });
  return found;
}

inline void find_rebuilt_state(diagnosis& patient) {
  array_list stacks;
  array_list arguments;
  for (const array& item : patient.arrays.all) {
    if (item.size * 1000 < patient.device || item.place == tenure::argument || !patient.arrays.is_stacked(item))
      continue;
    const array* const argument = rebuilt_argument(patient, item);
    if (argument == nullptr || !is_read_while_rebuilt(patient, *argument, item) ||
        patient.roles.is_backward(patient.arrays.maker(item)))
      continue;
    stacks.push_back(&item);
    arguments.push_back(argument);
  }
  if (stacks.empty()) return;
  remedy& out = patient.propose(finding_kind::copy, stacks);
  for (const array* item : stacks) out.change.arrays.push_back({item, 0});
  locate(patient, stacks, out.text);
  const std::string names = arguments_in_words(patient, arguments);
  out.text.title = join("A loop builds a second ", names, " beside the first, ", total_size(stacks), " in all");
  out.text.suggestion =
      join(patient.say({"Do not scan over it. ", "", "", ""}),
           "Carry it whole through the loop, and write each slice in place",
           patient.say({" with .at[i].set(...)", "", "", ""}),
           arguments.front()->home->maybe_live_out ? "." : ". Then donate it, which alone would save nothing.");
  out.text.cost = "None.";
}

inline std::string describe_original(diagnosis& patient, const array& copy) {
  const value_list& operands = patient.dump.values().origins.flow().operands(*copy.first);
  if (operands.empty()) return ", a copy";
  const xla::value_entry& original = *operands.front();
  const value_facts& from = patient.dump.values()[original];
  const char* const what =
      from.is_argument
          ? (patient.doc.allocation_of(original).maybe_live_out ? "the donated argument " : "the argument ")
      : original.phi ? "the loop state "
                     : "";
  const bool relaid = original.shape.layout().raw() != copy.first->shape.layout().raw();
  return join(", a copy of ", what, from.name, relaid ? " in another layout" : "");
}

inline void find_copies(diagnosis& patient) {
  find_rebuilt_state(patient);
  array_list found;
  for (const array* item : patient.temporaries) {
    const bool is_candidate = item->place == tenure::arena && patient.is_at_peak(*item) && !patient.is_claimed(*item);
    if (is_candidate && patient.ops.is_plain_copy(patient.arrays.maker(*item))) found.push_back(item);
  }
  if (found.empty()) return;
  remedy& out = patient.propose(finding_kind::copy, found,
                                [&patient](const array& item) { return describe_original(patient, item); });
  for (const array* item : found) out.change.arrays.push_back({item, 1, item->life});
  out.trust = confidence::bound;
  out.least_percent = 2;
  locate(patient, found, out.text);
  out.text.title =
      join(counted(found.size(), "value"), " at the peak ", found.size() == 1 ? "is a copy" : "are copies");
  out.text.suggestion =
      "XLA copies a value that is still read after its space is overwritten, or is needed in another layout. "
      "Read the old value before updating it, or avoid the transpose.";
  out.text.cost = "None.";
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_GATHERED_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_GATHERED_HPP
// An activation that an all-gather makes whole on every device. Gathering each weight in turn is how FSDP works, and is
// left alone. A gathered activation nearly always means that XLA lost track of how it was sharded.

#include <algorithm>
#include <cstdint>
#include <map>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline void find_gathered(diagnosis& patient) {
  std::map<std::uint64_t, double> share_of_elements;
  array_list gathers;
  for (const array* item : patient.temporaries) {
    const xla::node_id op = patient.arrays.maker(*item);
    if (collective_name(patient.arrays.graph[op].opcode) != "all-gather" || item->size * 100 < patient.device) continue;
    // One instruction can gather several arrays, and each result belongs to the operand whose size divides its own.
    const array* shard = nullptr;
    for (const array* input : patient.arrays.inputs(op)) {
      const bool divides =
          input->size != bytes{} && input->size < item->size && item->size.count() % input->size.count() == 0;
      if (divides && (shard == nullptr || input->size > shard->size)) shard = input;
    }
    if (shard == nullptr || patient.roles.is_weight(*shard) || patient.roles.has_shape_of_weight(*shard) ||
        patient.roles.has_shape_of_weight(*item))
      continue;
    gathers.push_back(item);
    share_of_elements[item->elements()] = changed_plan::ratio(shard->size, item->size);
  }
  if (gathers.empty()) return;

  remedy& out = patient.propose(finding_kind::gathered, gathers);
  // What is made from it, or makes it on the way back, is whole too, and would be sharded with it.
  for (const array* item : patient.temporaries) {
    const auto share = share_of_elements.find(item->elements());
    if (share == share_of_elements.end() || patient.roles.is_weight(*item)) continue;
    out.change.arrays.push_back({item, share->second});
    patient.claim(*item);
  }
  locate(patient, gathers, out.text);
  const array& shown =
      **std::max_element(gathers.begin(), gathers.end(), [](auto* a, auto* b) { return a->size < b->size; });
  out.text.title = join("An all-gather makes an activation whole on every device, ", plain_shape(shown.last->shape),
                        " of ", shown.size);
  out.text.suggestion =
      "Keep it sharded. Remove any constraint that replicates it, or else pin its sharding there and on the array that "
      "it is made from" +
      patient.say({": lax.with_sharding_constraint(x, P(axis)).", ".", ": xs.mark_sharding.", "."});
  out.text.cost = "None: there is less traffic too.";
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_LAYERS_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_LAYERS_HPP
// Finds the layers of a model that has no loop over
//     them.They are told apart by repetition : the same line makes the same shape once in each.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct waiting_array {
  const array* item;
  pause wait;
};

// How often the heaviest arrays repeat, unless a layer makes those several times on one line. Twelve hidden arrays
// beside five or six residuals are six layers: the first layer's residual is the data.
inline std::size_t layer_count(const std::map<std::size_t, bytes>& weight_of_count, bytes total) {
  const std::size_t most = heaviest(weight_of_count);
  for (const auto& [count, weight] : weight_of_count) {
    if (count < 3 || count * 2 > most || weight * 10 < total) continue;
    if (most % count == 0) return count;
    if (most % (count + 1) == 0) return count + 1;
  }
  return most;
}

// Sorts the waiting arrays into layers. Where nothing repeats, as in a U-Net, they are cut into about as many runs of
// equal size as each run has large arrays, which is what saves most.
inline std::vector<std::vector<waiting_array>> split_into_layers(diagnosis& patient,
                                                                 const std::vector<waiting_array>& waiting) {
  using signature = std::tuple<std::string, std::string_view, std::string_view, std::string>;
  std::map<signature, std::vector<waiting_array>> repeats;
  bytes total;
  bytes unexplained;  // by another finding, as the logits are
  for (const waiting_array& entry : waiting) {
    const value_facts& facts = patient.facts(*entry.item);
    const std::string_view op = cursor(facts.op_name).take_back_until('/');
    repeats[{facts.source_line, entry.item->last->shape.raw(), entry.item->last->index.raw(), std::string(op)}]
        .push_back(entry);
    total += entry.item->size;
    if (!patient.is_claimed(*entry.item)) unexplained += entry.item->size;
  }
  std::map<std::size_t, bytes> weight_of_count;
  bytes repeated;
  for (const auto& [identity, same] : repeats) {
    if (same.size() < 2) continue;
    weight_of_count[same.size()] += same.front().item->size * same.size();
    repeated += same.front().item->size * same.size();
  }
  std::vector<std::vector<waiting_array>> layers(repeated * 2 > total ? layer_count(weight_of_count, repeated) : 0);
  std::vector<std::uint64_t> starts(layers.size());  // each layer starts where the one before made its last
  for (const auto& [identity, same] : repeats) {
    for (std::size_t i = 1; i < starts.size() && same.size() % starts.size() == 0; ++i)
      starts[i] = larger(starts[i], same[i * same.size() / starts.size() - 1].item->life.start);
  }
  bytes left_out;
  for (const auto& [identity, same] : repeats) {
    if (same.size() * 2 <= layers.size() || same.size() < 2) {  // it is in no layer, as the loss is not
      if (!patient.is_claimed(*same.front().item)) left_out += same.front().item->size * same.size();
      continue;
    }
    for (std::size_t i = 0; i < same.size() && !layers.empty(); ++i) {
      // XLA can drop an array from some layers and not from others. Then only the time tells which layer it is in.
      const auto later = std::upper_bound(starts.begin() + 1, starts.end(), same[i].item->life.start);
      const bool is_regular = same.size() % layers.size() == 0;
      layers[is_regular ? i * layers.size() / same.size() : static_cast<std::size_t>(later - starts.begin() - 1)]
          .push_back(same[i]);
    }
  }
  if (!layers.empty() && left_out * 3 <= unexplained) return layers;

  const auto large =
      std::count_if(waiting.begin(), waiting.end(), [&](auto& entry) { return entry.item->size * 100 >= total; });
  std::size_t count = 1;
  while ((count + 1) * (count + 1) <= static_cast<std::size_t>(large)) ++count;
  layers.assign(count, {});
  bytes so_far;
  for (const waiting_array& entry : waiting) {
    layers[smaller(count - 1,
                   static_cast<std::size_t>(changed_plan::ratio(so_far, total) * static_cast<double>(count)))]
        .push_back(entry);
    so_far += entry.item->size;
  }
  return layers;
}

// At each step, the bytes that the forward pass has made and will itself still read. Where that is least, one layer
// hands over to the next, and that much is what a checkpoint must keep.
class forward_frontier {
 public:
  explicit forward_frontier(diagnosis& patient) : levels_(patient.doc.schedule().size() + 2) {
    for (const array* item : patient.temporaries) {
      if (item->life.start > patient.roles.turn() || patient.roles.is_backward(patient.arrays.maker(*item))) continue;
      const array_list sources = patient.arrays.inputs(patient.arrays.maker(*item->first));
      const auto is_data = [](const array* input) { return input->place != tenure::fixed; };
      if (patient.roles.is_weight(*item) || std::none_of(sources.begin(), sources.end(), is_data)) continue;
      const maybe<pause> wait = patient.roles.wait_for_backward(*item);
      needed_.push_back({item, wait ? wait->steps.start - 1 : item->last->range->end});
      levels_[static_cast<std::size_t>(item->life.start)] += item->size.count();
      levels_[static_cast<std::size_t>(needed_.back().until)] -= item->size.count();
    }
    for (std::size_t step = 1; step < levels_.size(); ++step) levels_[step] += levels_[step - 1];
  }

  // What to keep at the narrowest of these steps. Layers ask in order, and an array that crosses several, as a U-Net's
  // skip connection does, is kept only once.
  maybe<bytes> cut_within(xla::step_range steps) {
    maybe<std::size_t> cut;
    for (auto step = static_cast<std::size_t>(steps.start); step <= steps.end; ++step) {
      if (levels_[step] != 0 && (!cut || levels_[step] < levels_[*cut])) cut = step;
    }
    if (!cut) return nothing;
    bytes kept;
    for (; next_ < needed_.size() && needed_[next_].item->life.start <= *cut; ++next_) {
      if (needed_[next_].until > *cut) kept += needed_[next_].item->size;
    }
    return kept != bytes{} ? maybe(kept) : nothing;
  }

 private:
  struct need {
    const array* item;
    std::uint64_t until;
  };

  std::vector<std::uint64_t> levels_;
  std::vector<need> needed_;  // in the order in which they are made
  std::size_t next_ = 0;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_SAVED_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_SAVED_HPP
// Activations that the forward pass saves for the backward pass. With a checkpoint on each layer, only the layers'
// inputs wait, and one layer's values at a time come back for its own backward pass.
//
// In a `scan`, what is saved is loop state with the trip count for its first dimension.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct saved_activations {
  array_list arrays;
  array_list made_by_layer;  // which tell the function to name
  plan_change change;
  std::uint64_t layers = 0;
  bool in_scan = false;
  std::vector<frame> loop_stack;
};

// A scan that is checkpointed saves only its carry, once for each trip.
inline void checkpoint_scan(diagnosis& patient, xla::node_id loop, const std::vector<waiting_array>& stacks,
                            saved_activations& out) {
  const array& first = *stacks.front().item;
  const std::uint64_t trips = first.last->shape.dimensions().at(0).value_or({}).size().value_or(1);
  bytes carry;
  for (const array* state : patient.arrays.results(loop)) {
    if (!patient.arrays.is_stacked(*state)) carry += state->size;
  }
  bytes stacked;
  for (const waiting_array& stack : stacks) stacked += stack.item->size;
  if (trips < 2 || carry * trips * 3 > stacked * 2) return;  // it is checkpointed already, or has little else to save
  const double kept = changed_plan::ratio(carry * trips, stacked);
  for (const waiting_array& stack : stacks) {
    out.arrays.push_back(stack.item);
    out.change.arrays.push_back({stack.item, kept + 1.0 / static_cast<double>(trips)});
  }
  const xla::step_range body = patient.arrays.loops.around(first.last->range->start).value_or({});
  auto inside = std::partition_point(patient.temporaries.begin(), patient.temporaries.end(),
                                     [&](auto* item) { return item->life.start < body.start; });
  for (; inside != patient.temporaries.end() && (*inside)->life.start < body.end; ++inside) {
    if (patient.ops.has(patient.arrays.maker(**inside), multiplies)) out.made_by_layer.push_back(*inside);
  }
  out.layers = larger(out.layers, trips);
  out.in_scan = true;
  out.loop_stack = patient.dump.values().origins.stack(patient.facts(first).origin);
}

// The step by which this share of a layer's bytes has been read again.
inline std::uint64_t step_of_reading(std::vector<waiting_array> layer, std::uint64_t percent) {
  std::sort(layer.begin(), layer.end(), [](auto& a, auto& b) { return a.wait.steps.end < b.wait.steps.end; });
  bytes size;
  for (const waiting_array& entry : layer) size += entry.item->size;
  bytes read;
  const auto reached = std::find_if(layer.begin(), layer.end(),
                                    [&](auto& entry) { return (read += entry.item->size) * 100 >= size * percent; });
  return reached != layer.end() ? reached->wait.steps.end : 0;
}

// A layer is computed again when its backward pass starts. The scheduler can pull stray reads far ahead of that, so
// the start is where a tenth of its bytes have been read, and not before the layer after it is half done.
inline std::vector<std::uint64_t> steps_of_return(const std::vector<std::vector<waiting_array>>& layers,
                                                  std::uint64_t turn) {
  std::vector<std::uint64_t> steps(layers.size());
  std::uint64_t earliest = turn;
  for (std::size_t i = layers.size(); i-- > 0;) {
    steps[i] = larger(earliest, step_of_reading(layers[i], 10));
    earliest = larger(steps[i], step_of_reading(layers[i], 50));
  }
  return steps;
}

inline void checkpoint_layer(diagnosis& patient, const std::vector<waiting_array>& layer, std::uint64_t back_at,
                             forward_frontier& frontier, saved_activations& out) {
  bytes size;
  xla::step_range forward{largest, 0};
  const array* stand_in = nullptr;  // an activation, so that the kept input shrinks with the batch
  for (const waiting_array& entry : layer) {
    size += entry.item->size;
    if (patient.roles.is_weight(*entry.item)) continue;
    forward = {smaller(forward.start, entry.wait.steps.start - 1), larger(forward.end, entry.wait.steps.start - 1)};
    if (stand_in == nullptr || entry.item->size < stand_in->size) stand_in = entry.item;
  }
  if (stand_in == nullptr) return;
  for (const waiting_array& entry : layer) {
    out.arrays.push_back(entry.item);
    const xla::step_range absent{entry.wait.steps.start, smaller(entry.wait.steps.end, back_at)};
    if (absent.start <= absent.end) out.change.arrays.push_back({entry.item, 1, absent});
  }
  const bytes input = frontier.cut_within(forward).value_or(stand_in->size);
  out.change.additions.push_back({stand_in, smaller(input, size), {forward.end, back_at}});
}

inline bool is_checkpoint_input(diagnosis& patient, const pause& wait) {
  const std::string_view reader = patient.ops.name(wait.reader);
  return contains(reader, "checkpoint") || contains(reader, "remat") || contains(reader, "recompute");
}

inline void find_saved(diagnosis& patient) {
  std::map<xla::node_id, std::vector<waiting_array>> scans;
  std::vector<waiting_array> unrolled;
  bytes fresh;
  bytes checkpointed;
  for (const array* item : patient.temporaries) {
    const xla::node_id maker = patient.arrays.maker(*item);
    maybe<pause> wait = patient.roles.wait_for_backward(*item);
    if (!wait || !collective_name(patient.arrays.graph[maker].opcode).empty()) continue;  // it would be sent again
    if (patient.arrays.is_stacked(*item) && patient.arrays.loops.around(wait->steps.end + 1)) {
      scans[maker].push_back({item, *wait});
    } else if (!item->is_loop_state()) {
      unrolled.push_back({item, *wait});
      (is_checkpoint_input(patient, *wait) ? checkpointed : fresh) += item->size;
    }
  }

  saved_activations found;
  for (const auto& [loop, stacks] : scans) checkpoint_scan(patient, loop, stacks, found);
  if (fresh > checkpointed && fresh * 4 > total_size(found.arrays)) {
    const std::size_t from_scans = found.arrays.size();
    const auto layers = split_into_layers(patient, unrolled);
    forward_frontier frontier(patient);
    const std::vector<std::uint64_t> returns = steps_of_return(layers, *patient.roles.turn());
    for (std::size_t i = 0; i < layers.size() && layers.size() > 1; ++i)
      checkpoint_layer(patient, layers[i], returns[i], frontier, found);
    found.made_by_layer.insert(found.made_by_layer.end(),
                               found.arrays.begin() + static_cast<std::ptrdiff_t>(from_scans), found.arrays.end());
    if (from_scans == 0) found.layers = layers.size();
  }
  if (found.arrays.empty()) return;

  remedy& out = patient.propose(finding_kind::saved, found.arrays);
  out.change = std::move(found.change);
  place_finder(patient, found.made_by_layer.empty() ? found.arrays : found.made_by_layer)
      .fill(out.text, found.loop_stack);
  out.text.title =
      join("The forward pass saves ", total_size(found.arrays), " of activations for the backward pass, over ",
           found.in_scan ? join("the ", grouped(found.layers), " trips of a loop") : counted(found.layers, "layer"));
  const std::string layer = function_of(out.text, "layer");
  out.text.suggestion =
      join("Checkpoint ", found.in_scan ? "the loop's body" : "each layer", ", as a whole and not a line of it: ",
           patient.say({join("wrap `", layer, "` in jax.checkpoint (nn.remat in Flax)."),
                        "wrap its call in tf.recompute_grad (keras.remat in Keras 3).",
                        "call it through torch_xla.utils.checkpoint.checkpoint.",
                        "keep only its inputs, and compute it again in the backward pass."}));
  if (!found.in_scan && patient.doc.backend() == xla::backend::cpu) {
    out.text.suggestion += join(" On a CPU also set XLA_FLAGS=", memory_scheduler_flag,
                                ", or XLA recomputes every layer at once and nothing is saved.");
  }
  out.text.cost = "One more forward pass, which is about a third more time.";
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_IDLE_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_IDLE_HPP
// Large values that no sharper remedy explains, and that nothing reads anywhere near the peak. In a training step only
// a checkpoint's inputs are left to this, since recomputing is done already and they can only go to the host.

#include <cstdint>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline void find_idle(diagnosis& patient) {
  const std::uint64_t shortest = larger<std::uint64_t>(2, patient.doc.schedule().size() / 50);
  array_list idle;
  for (const array* item : patient.temporaries) {
    if (item->place != tenure::arena || !patient.is_at_peak(*item) || patient.is_claimed(*item)) continue;
    const maybe<pause> wait = patient.arrays.longest_pause(*item);
    if (!wait || wait->length() < shortest || !wait->steps.contains(patient.peak_of(*item))) continue;
    // Loop state, and what a loop reads, only look idle where the loop's extent is not known.
    if (item->last->phi || patient.arrays.graph[wait->reader].opcode == "while") continue;
    if (!collective_name(item->last->instruction.opcode()).empty()) continue;
    if (patient.roles.turn() && !(patient.roles.wait_for_backward(*item) && is_checkpoint_input(patient, *wait)))
      continue;
    idle.push_back(item);
  }
  if (idle.empty()) return;
  const auto steps_of = [&patient](const array& item) { return patient.arrays.longest_pause(item)->steps; };
  remedy& out = patient.propose(finding_kind::idle, idle, [&](const array& item) {
    return join(", idle in steps ", steps_of(item).start, "-", steps_of(item).end);
  });
  for (const array* item : idle) out.change.arrays.push_back({item, 1, steps_of(*item)});
  out.trust = confidence::bound;
  locate(patient, idle, out.text);
  out.text.title = join(counted(idle.size(), "value"), idle.size() == 1 ? " sits" : " sit", " unused across the peak");
  out.text.suggestion =
      patient.roles.turn()
          ? "These are the inputs of checkpoints. Offload them to the host, or checkpoint several layers at a time."
          : "Make each one later, or again when it is needed, or offload it to the host.";
  out.text.cost = "The time to copy or to recompute them.";
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_FAMILIES_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_FAMILIES_HPP
// Finds the forms that one large intermediate takes. Attention's scores, their softmax and the gradients of both are
// made on different lines, but each is made from the last and all have about as many elements. They are one family,
// and one problem.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

class disjoint_sets {
 public:
  explicit disjoint_sets(std::size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), std::size_t{0});
  }

  std::size_t root(std::size_t item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }

  void join(std::size_t a, std::size_t b) { parents_[root(a)] = root(b); }

 private:
  std::vector<std::size_t> parents_;
};

struct family {
  array_list members;
  std::uint64_t elements = 0;  // of its largest member
  array_list sources;          // what goes in
  array_list products;         // what comes out
  bool is_anchored = false;    // it is also an argument, an output, a scan's stack or a collective's operand
  bool exponentiates = false;
  bool is_reduced = false;
  bool is_recomputed = false;
  bool comes_from_product = false;
  bool comes_from_weight = false;
  bool feeds_forward_product = false;

  bool has_softmax() const { return exponentiates && is_reduced; }

  void absorb(const family& other) {
    members.insert(members.end(), other.members.begin(), other.members.end());
    sources.insert(sources.end(), other.sources.begin(), other.sources.end());
    products.insert(products.end(), other.products.begin(), other.products.end());
    elements = larger(elements, other.elements);
    exponentiates |= other.exponentiates;
    is_reduced |= other.is_reduced;
    is_recomputed |= other.is_recomputed;
    comes_from_product |= other.comes_from_product;
    comes_from_weight |= other.comes_from_weight;
    feeds_forward_product |= other.feeds_forward_product;
  }
};

class family_finder {
 public:
  explicit family_finder(diagnosis& patient) : patient_(patient), arrays_(patient.arrays), sets_(arrays_.all.size()) {}

  // Only families with a member of this size are looked at.
  std::vector<family> find(bytes least) {
    for (const array& item : arrays_.all) {
      if (item.size * 16 >= least && item.place != tenure::fixed) link_to_inputs(item);
    }
    std::map<std::size_t, family> found;
    for (const array* item : patient_.temporaries) {
      if (item->size >= least) found[root(*item)];
    }
    for (const array& item : arrays_.all) {
      const auto own = found.find(root(item));
      if (own != found.end()) add_member(item, own->second);
    }
    std::vector<family> all;
    for (auto& entry : found) all.push_back(std::move(entry.second));
    return all;
  }

 private:
  std::size_t root(const array& item) { return sets_.root(arrays_.index(item)); }

  // A slice or a concatenation can halve or double an array and leave it the same thing. A matrix product makes a new
  // thing, unless the size stays; and its weights, and their gradients, are never of the family.
  void link_to_inputs(const array& item) {
    const xla::node_id op = arrays_.maker(*item.first);
    const bool is_product = patient_.ops.has(op, multiplies);
    if (is_product && patient_.roles.has_shape_of_weight(item)) return;
    const std::uint64_t elements = item.elements();
    for (const array* input : arrays_.inputs(op)) {
      const std::uint64_t other = input->elements();
      const std::uint64_t fewer = smaller(elements, other);
      const bool is_alike = larger(elements, other) - fewer <= (is_product ? fewer / 4 : fewer + fewer / 2);
      if (is_alike && !(is_product && patient_.roles.is_weight(*input)))
        sets_.join(arrays_.index(item), arrays_.index(*input));
    }
  }

  // A fusion that multiplies too may be a whole attention, and then its exponential is not the array that comes out.
  bool is_exponential(const array& item, xla::node_id op) {
    if (!patient_.ops.has(op, exponentiates)) return false;
    if (!patient_.ops.has(op, multiplies)) return true;
    const std::vector<instruction_view> body = patient_.ops.body(op);
    return std::any_of(body.begin(), body.end(), [&item](instruction_view inner) {
      return inner.opcode() == "exponential" && inner.shape().element_count() == item.elements();
    });
  }

  void add_member(const array& item, family& out) {
    out.is_anchored = out.is_anchored || !item.is_temporary() || arrays_.is_stacked(item) ||
                      patient_.is_claimed(item) || !collective_name(item.first->instruction.opcode()).empty();
    if (out.is_anchored) return;
    out.members.push_back(&item);
    out.elements = larger(out.elements, item.elements());
    const xla::node_id op = arrays_.maker(*item.first);
    const bool is_forward_product = patient_.ops.has(op, multiplies) && patient_.ops.pass(op) != pass::backward;
    out.comes_from_product |= is_forward_product;
    out.exponentiates |= is_exponential(item, op);
    out.is_recomputed |= patient_.ops.pass(op) == pass::recomputed;
    for (const array* input : arrays_.inputs(op)) {
      if (root(*input) == root(item)) continue;
      out.sources.push_back(input);
      out.comes_from_weight |= is_forward_product && patient_.roles.is_weight(*input);
    }
    arrays_.for_each_reader(item, [&](xla::node_id reader) {
      if (arrays_.graph[reader].opcode == "while") return;  // the readers in its body come too
      out.is_anchored |= !collective_name(arrays_.graph[reader].opcode).empty();
      // A reader that multiplies too is a whole fused attention, and this is only its input.
      if (!patient_.ops.has(reader, multiplies) && patient_.ops.pass(reader) != pass::backward) {
        out.exponentiates |= patient_.ops.has(reader, exponentiates);
        out.is_reduced |= patient_.ops.has(reader, reduces);
      }
      out.feeds_forward_product |= patient_.ops.has(reader, multiplies) && !patient_.roles.is_backward(reader);
      for (const array* made : arrays_.results(reader)) {
        if (root(*made) != root(item)) out.products.push_back(made);
      }
    });
  }

  diagnosis& patient_;
  array_table& arrays_;
  disjoint_sets sets_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_INTERMEDIATE_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_INTERMEDIATE_HPP
// An intermediate that is far larger than what goes into it and what comes out, and so can be made a piece at a time.
// Two forms are so common that they have names: attention's `scores`, which have a softmax between two products, and
// `logits`, which a product with a large weight makes and a softmax reduces.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline constexpr std::uint64_t pieces = 32;

// A weight, and its gradient, stay whole however the rest is cut, so they need only be smaller than the family.
inline bool towers_over_neighbours(diagnosis& patient, const family& found) {
  const std::uint64_t times = found.has_softmax() ? 2 : 6;
  const auto is_dwarfed = [&](const array* other) {
    if (patient.roles.has_shape_of_weight(*other)) return true;
    // A loop takes one slice of a stack at a time.
    const std::uint64_t slices =
        patient.arrays.is_stacked(*other) ? other->last->shape.dimensions().at(0).value_or({}).size().value_or(1) : 1;
    return other->elements() / larger<std::uint64_t>(slices, 1) <=
           found.elements / (other->place == tenure::argument && slices == 1 ? 2 : times);
  };
  const auto is_larger = [&](const array* other) {
    return other->is_temporary() && !other->is_loop_state() && other->elements() > found.elements;
  };
  const auto all_pass = [&](const array_list& around) {
    return std::all_of(around.begin(), around.end(), is_dwarfed) &&
           std::none_of(around.begin(), around.end(), is_larger);
  };
  const bool is_understood = !found.sources.empty() && !found.products.empty();
  return is_understood && !found.is_anchored && all_pass(found.sources) && all_pass(found.products);
}

// Each layer has its own family, and a recomputed layer has two. Those of one size that share a line are one.
inline std::vector<family> merge_repeats(diagnosis& patient, const std::vector<family>& all) {
  disjoint_sets same(all.size());
  std::map<std::pair<std::uint64_t, std::string>, std::size_t> first_seen;
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const array* item : all[i].members) {
      same.join(i, first_seen.try_emplace({all[i].elements, patient.facts(*item).source_line}, i).first->second);
    }
  }
  std::map<std::size_t, family> merged;
  for (std::size_t i = 0; i < all.size(); ++i) merged[same.root(i)].absorb(all[i]);
  std::vector<family> out;
  for (auto& entry : merged) out.push_back(std::move(entry.second));
  return out;
}

// The member with the most dimensions, since a product's result has its batch dimensions merged.
inline const array& most_telling(const family& found) {
  const auto weight = [](const array* item) {
    return std::make_tuple(item->elements(), item->last->shape.dimensions().size(), item->size);
  };
  return **std::max_element(found.members.begin(), found.members.end(),
                            [&](auto* a, auto* b) { return weight(a) < weight(b); });
}

inline finding_kind form_of(const family& found) {
  if (!found.has_softmax() || !found.comes_from_product) return finding_kind::intermediate;
  if (found.feeds_forward_product) return finding_kind::scores;
  if (found.comes_from_weight) return finding_kind::logits;
  // A checkpoint recomputes attention only as far as the softmax. Its dimensions are batch, head, query and key.
  const bool is_attention = found.is_recomputed && most_telling(found).last->shape.dimensions().size() >= 4;
  return is_attention ? finding_kind::scores : finding_kind::intermediate;
}

// The dimension to cut is one that runs through, from the data to the results, and is long enough for all the pieces.
// Among equals it is the longest.
inline std::uint64_t dimension_to_cut(diagnosis& patient, const family& found) {
  std::set<std::uint64_t> in_data;
  std::set<std::uint64_t> in_results;
  const auto note = [](const array& item, std::set<std::uint64_t>& seen) {
    for (const std::uint64_t extent : extents_of(item.last->shape)) seen.insert(extent);
  };
  for (const array* source : found.sources) {
    if (!patient.roles.is_weight(*source)) note(*source, in_data);
  }
  for (const array* made : found.products) {
    if (!patient.roles.is_backward(patient.arrays.maker(*made))) note(*made, in_results);
  }
  const auto merit = [&](std::uint64_t extent) {
    const bool stays = in_results.count(extent) != 0;
    return std::make_tuple(stays && in_data.count(extent) != 0, extent >= pieces, stays, extent);
  };
  const std::vector<std::uint64_t> extents = extents_of(most_telling(found).last->shape);
  const auto best =
      std::max_element(extents.begin(), extents.end(), [&](auto a, auto b) { return merit(a) < merit(b); });
  return best != extents.end() ? *best : 1;
}

// Under `grad` each piece is checkpointed, so none waits for the backward pass. But the gradient of the operand that
// is not cut is then added up piece by piece, which takes its size twice.
inline plan_change cut_into_pieces(diagnosis& patient, const family& found, std::uint64_t count) {
  plan_change change;
  maybe<xla::step_range> backward;
  for (const array* item : found.members) {
    const maybe<pause> wait = patient.roles.wait_for_backward(*item);
    change.arrays.push_back({item, 1.0 / static_cast<double>(count), wait ? maybe(wait->steps) : nothing});
    if (!patient.roles.is_backward(patient.arrays.maker(*item))) continue;
    backward = xla::step_range{smaller(backward ? backward->start : largest, item->life.end),
                               larger(backward ? backward->end : 0, item->life.end)};
  }
  const array* whole = nullptr;
  for (const array* source : found.sources) {
    if (source->elements() < found.elements && (whole == nullptr || source->size > whole->size)) whole = source;
  }
  if (backward && whole != nullptr) change.additions.push_back({whole, whole->size * 2, *backward});
  return change;
}

inline void word_intermediate(diagnosis& patient, const family& found, std::uint64_t extent, finding& out) {
  const array& shown = most_telling(found);
  const std::string shape = plain_shape(shown.last->shape);

  const std::uint64_t count = smaller(pieces, extent);
  const std::string looping =
      patient.say({patient.roles.turn() ? "lax.map(jax.checkpoint(f), pieces), where f is those lines"
                                        : "lax.map(f, pieces), where f is those lines",
                   patient.roles.turn() ? "tf.map_fn over a tf.recompute_grad function" : "tf.map_fn",
                   patient.roles.turn() ? "a loop that checkpoints each piece" : "a loop", "a loop"});
  out.cost = patient.roles.turn() ? "This part is computed twice, and its pieces run one after another."
                                  : "The pieces run one after another, which is a little slower.";
  if (out.kind == finding_kind::scores) {
    out.title = join("Attention holds its scores whole, ", shape, " of ", shown.size,
                     ", which grow with both sequence lengths");
    const bool has_kernel = patient.doc.backend() != xla::backend::cpu;
    const std::string fused = patient.say(
        {patient.doc.backend() == xla::backend::tpu ? "the splash attention kernel of Pallas"
                                                    : "jax.nn.dot_product_attention(q, k, v, implementation=\"cudnn\")",
         "flash attention", "the flash_attention kernel of torch_xla", "a fused attention kernel"});
    out.suggestion = join(has_kernel ? join("Use ", fused, ", or cut") : "Cut", " the queries into ", count,
                          " pieces and attend one at a time: ", looping, ".");
    if (has_kernel) out.cost = "A fused kernel is usually faster. Pieces are somewhat slower.";
  } else if (out.kind == finding_kind::logits) {
    out.title = join("The logits are held whole, ", shape, " of ", shown.size, ", only for a softmax to reduce them");
    out.suggestion =
        join("Cut the rows into ", count, " pieces, and take each from the last matrix product to its loss: ", looping,
             ".", patient.roles.turn() ? " A checkpoint without the pieces saves nothing." : "");
  } else {
    out.title = join("An intermediate, ", shape, " of ", shown.size, ", is far larger than what goes in and comes out");
    out.suggestion = join("Cut the dimension of ", grouped(extent), " into ", count,
                          " pieces, and work on one at a time: ", looping, ".");
  }
}

// A loop over layers carries an activation from trip to trip. One over pieces carries nothing but what it stacks.
inline bool is_in_pieces(diagnosis& patient, const family& found) {
  const auto is_whole = [&patient](const array* item) {
    const maybe<xla::step_range> loop = patient.arrays.loops.around(item->life.start);
    if (!loop || loop->end >= patient.doc.schedule().size()) return true;
    if (patient.roles.is_backward(patient.arrays.maker(*item))) return false;  // its loop carries sums of gradients
    const array_list state =
        patient.arrays.results(*patient.arrays.graph.find(patient.doc.schedule()[static_cast<std::size_t>(loop->end)]));
    return std::any_of(state.begin(), state.end(), [&](const array* carried) {
      return carried->size > bytes{1024} && !patient.arrays.is_stacked(*carried);
    });
  };
  return std::none_of(found.members.begin(), found.members.end(), is_whole);
}

inline void find_intermediates(diagnosis& patient) {
  std::vector<family> candidates = family_finder(patient).find(bytes{patient.device.count() / 500});
  const auto is_ordinary = [&patient](const family& found) { return !towers_over_neighbours(patient, found); };
  candidates.erase(std::remove_if(candidates.begin(), candidates.end(), is_ordinary), candidates.end());

  std::vector<std::pair<finding_kind, family>> problems;
  for (family& found : merge_repeats(patient, candidates)) {
    // Self-attention and cross-attention differ in size, and are still one problem with one cure.
    const finding_kind form = form_of(found);
    const auto same =
        std::find_if(problems.begin(), problems.end(), [form](auto& other) { return other.first == form; });
    if (same == problems.end() || form == finding_kind::intermediate) {
      problems.emplace_back(form, std::move(found));
    } else {
      same->second.absorb(found);
    }
  }
  for (const auto& [form, found] : problems) {
    const std::uint64_t extent = dimension_to_cut(patient, found);
    if (extent < 2 || is_in_pieces(patient, found)) continue;
    remedy& out = patient.propose(form, found.members);
    out.change = cut_into_pieces(patient, found, smaller(pieces, extent));
    locate(patient, found.members, out.text);
    word_intermediate(patient, found, extent, out.text);
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_LAST_RESORTS_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_LAST_RESORTS_HPP
// Three ways to save memory that change what is computed: narrower types, a leaner optimizer and a smaller batch. They
// apply to nearly any program, so they come last, and give a bound and no estimate.

#include <utility>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A program whose products are mostly narrow has chosen its few wide arrays on purpose.
inline void find_precision(diagnosis& patient) {
  const auto is_wide = [](const array* item) {
    return item->last->shape.element_type() == "f32" || item->last->shape.element_type() == "f64";
  };
  array_list wide;
  bytes narrow;
  for (const array* item : patient.temporaries) {
    if (is_wide(item) && patient.is_at_peak(*item) && patient.roles.of(*item) != role::gradient) wide.push_back(item);
    if (!is_wide(item) && item->is_floating()) narrow += item->size;
  }
  if (wide.empty() || narrow * 10 > total_size(wide)) return;
  remedy& out = patient.propose(finding_kind::precision, wide);
  for (const array* item : patient.temporaries) {
    if (is_wide(item) && patient.roles.of(*item) != role::gradient) out.change.arrays.push_back({item, 0.5});
  }
  const bool is_double = wide.front()->last->shape.element_type() == "f64";
  out.trust = confidence::bound;
  out.text.changes_results = true;
  out.least_percent = 15;
  out.text.title = join("The temporaries are ", is_double ? "f64" : "f32", ", ", total_size(wide), " at the peak");
  out.text.suggestion =
      is_double
          ? "Compute in f32 where that is accurate enough."
          : patient.say({"Compute in jnp.bfloat16, and keep any weights and sums in f32.",
                         "Use the mixed_bfloat16 policy.", "Run the forward pass under torch.autocast with bfloat16.",
                         "Compute in bf16, and keep any weights and sums in f32."});
  out.text.cost = is_double ? "About 7 digits are left of 16."
                            : "About 3 digits are left of 7. Casts take memory too, so expect well under the bound.";
}

inline void find_optimizer(diagnosis& patient) {
  array_list state;
  plan_change change;
  for (const array* item : patient.roles.arguments) {
    if (item->first->shape.element_type() != "f32" || patient.roles.of(*item) != role::optimizer_state) continue;
    state.push_back(item);
    change.arrays.push_back({item, 0.5});
    if (const array* const output = patient.roles.twin(*item)) change.arrays.push_back({output, 0.5});
  }
  if (state.empty()) return;
  remedy& out = patient.propose(finding_kind::optimizer, state);
  out.change = std::move(change);
  out.trust = confidence::last_resort;
  out.least_percent = 10;
  out.text.title =
      join("The optimizer keeps ", total_size(state), " of f32 state, in ", arguments_in_words(patient, state));
  out.text.suggestion =
      "Keep it in bf16, which halves it, or use an optimizer with less, such as " +
      patient.say({"optax.adafactor.", "keras.optimizers.Adafactor.", "torch.optim.Adafactor.", "Adafactor."});
  out.text.cost = "Training takes another course, and may need tuning again.";
}

// The first dimension of the largest input. Layouts and merged dimensions hide it in other arrays, so all that is not
// a weight or a gradient is taken to grow with it.
inline void find_batch(diagnosis& patient) {
  const array* data = nullptr;
  for (const array* item : patient.roles.arguments) {
    if (patient.roles.of(*item) == role::input && (data == nullptr || item->size > data->size)) data = item;
  }
  if (!patient.roles.turn() || data == nullptr || data->first->shape.dimensions().at(0).value_or({}).size() < 2U)
    return;
  array_list growing;
  plan_change change{{{data, 0.5}}, {}};
  for (const array* item : patient.temporaries) {
    if (patient.roles.has_shape_of_weight(*item) || patient.roles.is_weight(*item)) continue;
    change.arrays.push_back({item, 0.5});
    if (patient.is_at_peak(*item)) growing.push_back(item);
  }
  if (growing.empty()) return;
  remedy& out = patient.propose(finding_kind::batch, growing);
  out.change = std::move(change);
  out.trust = confidence::last_resort;
  out.least_percent = 15;
  const value_facts& facts = patient.facts(*data);
  out.text.title =
      join(total_size(growing), " of the peak grows with the batch, in ", facts.name, " ", plain_shape(facts.shape));
  out.text.suggestion = "Halve the batch. To keep its effect, add up the gradients of two steps before each update.";
  out.text.cost =
      "Smaller steps use the device less well, and a sum of gradients needs a copy of the parameters' size.";
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_PADDING_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_PADDING_HPP
// Arrays of a dump that a TPU's tiles inflate. Those at the peak make the finding, and every array of the same shape
// would shrink with them.

#include <cstdint>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline void find_padding(diagnosis& patient) {
  padding_findings padded;
  std::map<std::uint64_t, std::string_view> shape_of_id;
  for (const space_summary& space : patient.spaces) {
    for (const holding& held : patient.dump.holdings(space)) {
      if (held.value == nullptr || padding_of(held.value->shape) == bytes{}) continue;
      padded.add(patient.dump.values()[*held.value], held.size, held.value->id);
      shape_of_id[held.value->id] = held.value->shape.raw();
    }
  }
  std::vector<finding> findings;
  padded.finish(patient.device, findings);
  for (finding& text : findings) {
    const std::string_view shape = shape_of_id[text.value_ids.front()];
    remedy& out = patient.remedies.emplace_back();
    for (const array& item : patient.arrays.all) {
      if (item.last->shape.raw() != shape || patient.facts(item).source_line != text.source) continue;
      out.change.arrays.push_back({&item, changed_plan::ratio(item.size - padding_of(item.last->shape), item.size)});
    }
    out.least_percent = 1;
    out.text = std::move(text);
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_REPLICATED_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_REPLICATED_HPP
// Large arguments that every device holds whole. Sharded, each device holds its part of them and of their gradients,
// and gathers a weight only to use it.

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// How many devices hold each element: all for `{replicated}`, and 2 for `{devices=[4,1,2]<=[8]
// last_tile_dim_replicate}`.
inline std::uint64_t copies_of(const array& argument, std::uint64_t partitions) {
  cursor sharding(argument.first->instruction.attribute("sharding"));
  if (sharding.starts_with("{replicated")) return partitions;
  if (!sharding.contains("last_tile_dim_replicate") || !sharding.skip("{devices=[")) return 1;
  return whole_number(cursor(sharding.take_until(']')).take_back_until(',')).value_or(1);
}

// A weight that products read directly is gathered for the first and kept until the last, unless a loop or a
// checkpoint gathers it afresh. One that is cast first has that cast in the plan already.
inline void add_gathered_weight(diagnosis& patient, const array& weight, const array& beside, plan_change& change) {
  maybe<xla::step_range> needed;
  patient.arrays.for_each_reader(weight, [&](xla::node_id reader) {
    const maybe<std::uint32_t> step = patient.arrays.graph[reader].step;
    if (!step || !patient.ops.has(reader, multiplies) || patient.arrays.loops.around(*step)) return;
    const xla::step_range here{*step, *step};
    if (contains(patient.ops.name(reader), "checkpoint"))
      return change.additions.push_back({&beside, weight.size, here});
    needed = needed ? xla::step_range{smaller(needed->start, here.start), larger(needed->end, here.end)} : here;
  });
  if (needed) change.additions.push_back({&beside, weight.size, *needed});
}

inline void find_replicated(diagnosis& patient) {
  const std::uint64_t partitions = xla_internals::program(patient.doc).partitions.value_or(1);
  array_list whole;
  plan_change change;
  std::map<std::vector<std::uint64_t>, double> share_of_shape;
  for (const array* item : patient.roles.arguments) {
    const std::uint64_t copies = partitions > 1 ? copies_of(*item, partitions) : 1;
    if (copies < 2 || item->size * 5000 < patient.device) continue;
    const double share = 1.0 / static_cast<double>(copies);
    whole.push_back(item);
    change.arrays.push_back({item, share});
    if (const array* const output = patient.roles.twin(*item)) change.arrays.push_back({output, share});
    share_of_shape[extents_of(item->first->shape)] = share;
    if (item->first->shape.dimensions().size() > 2) share_of_shape[extents_of(item->first->shape, 1)] = share;
  }
  if (whole.empty()) return;

  const array* activation = nullptr;
  for (const array* item : patient.temporaries) {
    const auto share = share_of_shape.find(extents_of(item->last->shape));
    if (share == share_of_shape.end()) activation = item;
    // What a product reads must be whole. Gradients, and slices on their way to a cast, need not be.
    bool feeds_product = false;
    patient.arrays.for_each_reader(*item,
                                   [&](xla::node_id reader) { feeds_product |= patient.ops.has(reader, multiplies); });
    if (share != share_of_shape.end() && !feeds_product) change.arrays.push_back({item, share->second});
  }
  for (std::size_t i = 0; i < whole.size() && activation != nullptr; ++i)
    add_gathered_weight(patient, *whole[i], *activation, change);

  remedy& out = patient.propose(finding_kind::replicated, whole);
  out.change = std::move(change);
  const std::string names = arguments_in_words(patient, whole);
  out.text.title = join("Each of the ", partitions, " devices holds its own copy of ", names, ", ", total_size(whole));
  out.text.suggestion =
      join("Shard ", names, " over the devices, as FSDP does: ",
           patient.say({"give each large array NamedSharding(mesh, P(axis)) in place of P(), for the results too.",
                        "give each large variable a sharded layout.", "mark each large tensor with xs.mark_sharding.",
                        "split each large array along its first dimension."}));
  out.text.cost = "Each weight is gathered when it is used, which adds traffic between the devices.";
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_SCHEDULE_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_SCHEDULE_HPP
// On a CPU, XLA orders ops so that many can run at once, and starts each as soon as its inputs are there. So what a
// checkpoint should recompute late is made early, and waits just as if it had been saved.

#include <algorithm>
#include <utility>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline void find_early_schedule(diagnosis& patient) {
  if (patient.doc.backend() != xla::backend::cpu) return;
  array_list early;
  plan_change change;
  for (const array* item : patient.temporaries) {
    const maybe<pause> wait = item->is_loop_state() ? nothing : patient.arrays.longest_pause(*item);
    if (!wait || wait->length() * 20 < patient.doc.schedule().size()) continue;
    // Making an array later helps only if that does not keep its inputs waiting in its place.
    const xla::node_id op = patient.arrays.maker(*item);
    const array_list inputs = patient.arrays.inputs(op);
    const auto waits_anyway = [&](const array* input) {
      return !input->is_temporary() || input->life.end > wait->steps.end || input->size * 8 < item->size;
    };
    const bool is_unread = wait->steps.start == item->life.start + 1;
    if (patient.ops.pass(op) != pass::recomputed &&
        !(is_unread && std::all_of(inputs.begin(), inputs.end(), waits_anyway)))
      continue;
    early.push_back(item);
    // Even in the best order it is made some way ahead of its use.
    change.arrays.push_back(
        {item, 1,
         xla::step_range{
             wait->steps.start,
             wait->steps.end - smaller<std::uint64_t>(wait->length() - 1, patient.doc.schedule().size() / 16)}});
  }
  if (early.empty()) return;
  remedy& out = patient.propose(finding_kind::schedule, early, [&patient](const array& item) {
    return join(", made at step ", item.life.start, " and next used at ",
                patient.arrays.longest_pause(item)->steps.end + 1);
  });
  out.change = std::move(change);
  out.least_percent = 10;
  locate(patient, early, out.text);
  out.text.title = "XLA's CPU scheduler makes large values long before they are used";
  out.text.suggestion = join("Have it schedule for memory: XLA_FLAGS=", memory_scheduler_flag,
                             ". If this is to run on a GPU or TPU, compile for that: these figures do not carry over.");
  out.text.cost = "Fewer ops run side by side.";
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_SLACK_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_SLACK_HPP
// An arena of which a good part is never live at once. That is the compiler's packing, so no change to the arrays
// stands for it, and the finding has only a bound.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline void describe_holes(const xla::allocation& arena, const value_list& members, std::uint64_t peak, finding& item) {
  std::vector<std::pair<bytes, bytes>> live{{arena.size, arena.size}};
  for (const xla::value_entry* value : members) {
    if (value->range && value->range->contains(peak)) live.emplace_back(value->offset, value->offset + value->size);
  }
  std::sort(live.begin(), live.end());
  std::vector<std::pair<bytes, bytes>> holes;
  bytes filled;
  for (const auto& [start, end] : live) {
    if (start > filled) holes.emplace_back(start - filled, filled);
    filled = larger(filled, end);
  }
  std::sort(holes.rbegin(), holes.rend());
  for (std::size_t i = 0; i < holes.size() && i < most_evidence && holes[i].first * 20 >= item.saving; ++i) {
    item.evidence.push_back(join("at the peak, a hole of ", holes[i].first, " at offset ", holes[i].second.count(),
                                 " of allocation ", arena.index));
  }
}

// Tuple tables sit at the very top and weigh nothing, so it is the highest large values that pin it.
inline void describe_top(diagnosis& patient, value_list members, finding& item) {
  const auto is_light = [&item](const xla::value_entry* value) {
    return value->size * 100 < item.saving || !value->range;
  };
  members.erase(std::remove_if(members.begin(), members.end(), is_light), members.end());
  std::stable_sort(members.begin(), members.end(),
                   [](auto* a, auto* b) { return a->offset + a->size > b->offset + b->size; });
  for (std::size_t i = 0; i < members.size() && i < most_evidence; ++i) {
    const xla::value_entry& value = *members[i];
    if (item.source.empty()) item.source = patient.dump.values()[value].source_line;
    cite(item, value.id, name_of(value),
         join(plain_shape(value.shape), ", ", value.size, ", pins the top in steps ", value.range->start, "-",
              value.range->end));
  }
}

inline void find_slack(diagnosis& patient) {
  for (const space_summary& space : patient.spaces) {
    const bytes slack = space.slack_bytes.value_or(bytes{});
    if (!matters(slack, patient.device, 10)) continue;
    std::pair<const xla::allocation*, value_list> arena;
    for_each_allocation(patient.doc, [&](const xla::allocation& home, const value_list& members) {
      if (home.temp && home.color == space.color && (arena.first == nullptr || home.size > arena.first->size))
        arena = {&home, members};
    });
    remedy& out = patient.remedies.emplace_back();
    out.trust = confidence::bound;
    out.text = make_finding(
        finding_kind::slack, slack,
        join(percent_text(slack.count(), space.temp_bytes.count()), " of the ", space.temp_bytes,
             " arena is never live at once"),
        "This is the compiler's packing, so no value is to blame. Shortening the lives of those that pin the top, or "
        "making large arrays more alike in size, lets it pack tighter.");
    describe_holes(*arena.first, arena.second, *space.peak_time, out.text);
    describe_top(patient, std::move(arena.second), out.text);
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_REMEDIES_XLA_ADVICE_HPP
#define HIGHWATER_DETAIL_ANALYSIS_REMEDIES_XLA_ADVICE_HPP
// Runs every remedy over a dump, has the simulator say what each would save, and keeps those that matter.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The sharpest come first, since copies and idle values are only what the others have not explained.
inline constexpr void (*remedy_finders[])(diagnosis&) = {
    find_donation,       find_replicated, find_gathered, find_intermediates, find_saved,
    find_early_schedule, find_padding,    find_copies,   find_idle,          find_slack,
    find_precision,      find_optimizer,  find_batch,
};

// A remedy may have set its own bound. Otherwise that is what it frees at the present peak.
inline void weigh(const diagnosis& patient, const forecaster& future, remedy& item) {
  const changed_plan plan = future.unchanged.with(item.change);
  const forecast after = plan.sweep();
  finding& text = item.text;
  const bool has_estimate = item.trust == confidence::estimate && patient.doc.has_live_ranges();
  if (text.saving == bytes{})
    text.saving = has_estimate ? larger(future.saving_at_peak(after), future.saving(after)) : future.saving(after);
  if (has_estimate) text.expected = smaller(text.saving, future.saving(after));
  text.changes_results = text.changes_results || item.trust == confidence::last_resort;
  if (has_estimate && matters(text.saving, patient.device, item.least_percent)) text.next_peak = future.peak_of(plan);
}

inline void name_holders(derived& dump, advice& out) {
  const auto peak = break_down_dump(dump, {});
  for (std::size_t i = 0; peak && i < peak->rows.size() && i < most_evidence; ++i) {
    if (i != 0 && peak->rows[i].amount < peak->total / 100) break;
    out.holders.emplace_back(peak->rows[i].label, bytes{peak->rows[i].amount});
  }
}

inline advice advise_dump(derived& dump, const advice_options& options) {
  const maybe<bytes> budget = options.budget ? options.budget : dump.doc.input().budget;
  const auto spaces = dump.chosen_spaces(nothing);
  if (!spaces || spaces->empty()) {
    advice out = rank_findings({}, dump.doc.notes());
    out.budget = budget;
    return out;
  }
  diagnosis patient(dump, *spaces);
  for (const auto find : remedy_finders) find(patient);
  const forecaster future(patient);
  std::vector<finding> findings;
  for (remedy& item : patient.remedies) {
    weigh(patient, future, item);
    if (matters(item.text.saving, patient.device, item.least_percent)) findings.push_back(item.text);
  }

  // One that another peak hides would save nothing yet. It is worth a word only if it is large and nothing else helps.
  const auto helps = [&patient](const finding& item) {
    return item.expected && matters(*item.expected, patient.device, 1);
  };
  const bool any_helps = std::any_of(findings.begin(), findings.end(), helps);
  const auto is_idle_talk = [&](const finding& item) {
    return item.expected && !helps(item) && item.kind != finding_kind::donation &&
           (any_helps || !matters(item.saving, patient.device, 25));
  };
  findings.erase(std::remove_if(findings.begin(), findings.end(), is_idle_talk), findings.end());

  advice out = rank_findings(std::move(findings), dump.doc.notes());
  out.device_bytes = patient.device;
  out.budget = budget;
  if (budget && (dump.doc.has_live_ranges() || patient.device <= *budget)) {
    budget_planner(patient, future, *budget).plan(out);
  }
  if (!dump.doc) out.fits = out.fits == false ? out.fits : nothing;  // what was not read may need more
  if (out.findings.empty()) name_holders(dump, out);
  dump.values().add_note_on_sources(out.notes);
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_API advice advise(const xla::document& doc) { return advise(doc, {}); }

HIGHWATER_DETAIL_API advice advise(const xla::document& doc, const advice_options& options) {
  detail::derived dump(doc);
  return detail::advise_dump(dump, options);
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_FIGURES_ANY_FORMAT_HPP
#define HIGHWATER_DETAIL_ANALYSIS_FIGURES_ANY_FORMAT_HPP
// Sends a question about a document of any format to the analysis for that format.

#include <variant>

HIGHWATER_DETAIL_BEGIN
HIGHWATER_DETAIL_API outcome<breakdown> break_down(const any_document& doc, const breakdown_options& options) {
  return std::visit([&options](const auto& one) { return break_down(one, options); }, doc);
}

HIGHWATER_DETAIL_API advice advise(const any_document& doc) {
  return std::visit([](const auto& one) { return advise(one); }, doc);
}

HIGHWATER_DETAIL_API advice advise(const any_document& doc, const advice_options& options) {
  if (const auto* dump = std::get_if<xla::document>(&doc)) return advise(*dump, options);
  advice out = advise(doc);
  out.budget = options.budget;
  if (options.budget) out.notes.emplace_back("A way to a budget can be worked out only from an XLA dump.");
  return out;
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_COMPARING_DIFF_HPP
#define HIGHWATER_DETAIL_ANALYSIS_COMPARING_DIFF_HPP
// Walks two trees of rows together, matching by label. Source files are first mapped from one checkout to the other,
// so that a run from another folder does not look like a new program.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
HIGHWATER_DETAIL_API std::vector<key> stable_keys(format kind) {
  return kind == format::poplar ? std::vector<key>{key::category} : std::vector<key>{key::scope, key::shape};
}

namespace detail {

// Renames the files of one checkout to those of another, where the ends of their paths leave no doubt.
class checkout_map {
 public:
  checkout_map(const std::vector<row>& before, const std::vector<row>& after) {
    std::set<std::string_view> old_files;
    std::set<std::string_view> new_files;
    collect(before, old_files);
    collect(after, new_files);
    std::multimap<std::string_view, std::string_view> candidates;
    for (const std::string_view file : new_files) {
      if (old_files.count(file) == 0) candidates.emplace(base_name(file), file);
    }
    for (const std::string_view file : old_files) {
      if (new_files.count(file) != 0) continue;
      std::size_t best = 0;
      const auto [first, last] = candidates.equal_range(base_name(file));
      for (auto other = first; other != last; ++other) {
        const std::size_t shared = shared_ending(file, other->second);
        if (shared >= best) renamed_[file] = shared > best ? other->second : file;
        best = larger(best, shared);
      }
    }
  }

  std::string label_of(const row& item) const {
    const auto found = item.key == key::source ? renamed_.find(file_of(item)) : renamed_.end();
    return found == renamed_.end() ? item.label : join(found->second, item.label.substr(found->first.size()));
  }

 private:
  static std::string_view file_of(const row& item) {
    return std::string_view(item.label).substr(0, item.label.rfind(':'));
  }

  static void collect(const std::vector<row>& rows, std::set<std::string_view>& files) {
    for (const row& item : rows) {
      if (item.key == key::source) files.insert(file_of(item));
      collect(item.children, files);
    }
  }

  static std::size_t shared_ending(std::string_view a, std::string_view b) {
    return static_cast<std::size_t>(std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin());
  }

  std::map<std::string_view, std::string_view> renamed_;
};

struct row_pair {
  std::vector<const row*> before;
  std::vector<const row*> after;
};

// Recursion is as deep as the keys and a scope's parts, and both are bounded.
inline diff_row compare_rows(std::string label, const row_pair& sides, const checkout_map& files) {
  diff_row out;
  out.label = std::move(label);
  std::map<std::string, row_pair> children;
  diff_row own;
  own.label = own_amount_label;
  for (const row* item : sides.before) {
    out.old_amount += item->amount;
    if (item->children.empty()) own.old_amount += item->amount;
    for (const row& child : item->children) children[files.label_of(child)].before.push_back(&child);
  }
  for (const row* item : sides.after) {
    out.new_amount += item->amount;
    if (item->children.empty()) own.new_amount += item->amount;
    for (const row& child : item->children) children[child.label].after.push_back(&child);
  }
  if (children.empty()) return out;

  // A row can have children on one side only.
  for (const auto& [name, pair] : children) {
    diff_row child = compare_rows(name, pair, files);
    if (name != own.label || !child.children.empty()) {
      out.children.push_back(std::move(child));
    } else {
      own.old_amount += child.old_amount;
      own.new_amount += child.new_amount;
    }
  }
  if (own.old_amount != 0 || own.new_amount != 0) out.children.push_back(std::move(own));
  const auto weight = [](const diff_row& item) { return std::make_pair(item.change().magnitude(), item.new_amount); };
  std::stable_sort(out.children.begin(), out.children.end(), [&](auto& a, auto& b) { return weight(b) < weight(a); });
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<difference> diff(const breakdown& before, const breakdown& after) {
  // A side that was never filled stands for a module or a space that is not there.
  if (before.by != after.by && !before.by.empty() && !after.by.empty()) {
    return problem(error_code::bad_request, "", "the two sides are not grouped by the same keys");
  }
  row old_root;
  row new_root;
  old_root.children = before.rows;
  new_root.children = after.rows;
  const detail::checkout_map files(old_root.children, new_root.children);
  difference out;
  out.unit = (after.by.empty() ? before : after).unit;
  out.by = (after.by.empty() ? before : after).by;
  out.old_total = before.total;
  out.new_total = after.total;
  out.rows = detail::compare_rows({}, {{&old_root}, {&new_root}}, files).children;
  for (const std::string& note : before.notes) out.notes.push_back("Old: " + note);
  for (const std::string& note : after.notes) out.notes.push_back("New: " + note);
  return out;
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_COMPARING_DIFF_MODULES_HPP
#define HIGHWATER_DETAIL_ANALYSIS_COMPARING_DIFF_MODULES_HPP
// Compares two runs: chooses the modules of each side, breaks each down, and diffs the two sums.

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A space that only the other side has counts as empty here.
inline outcome<breakdown> break_down_entry(const catalog_entry& entry, const breakdown_options& view,
                                           std::vector<problem>* found = nullptr) {
  if (!entry.open) return problem(error_code::bad_request, entry.summary.file, "a saved summary has only totals");
  if (entry.summary.format == format::xla && !has_space(entry.summary, view.space)) return breakdown();
  const auto doc = entry.open();
  if (!doc) return doc.error();
  if (found != nullptr) *found = problems_of(*doc);
  auto rows = break_down(*doc, view);
  if (auto change = changed_file(*doc)) return std::move(*change);
  return rows;
}

inline breakdown_options with_stable_keys(breakdown_options view, format kind) {
  if (view.by.empty()) view.by = stable_keys(kind);
  return view;
}

struct diff_side {
  std::vector<const catalog_entry*> modules;
  std::vector<std::string> labels;

  void add(const catalog_entry& entry, std::string label) {
    modules.push_back(&entry);
    labels.push_back(std::move(label));
  }
};

inline outcome<breakdown> break_down_side(const diff_side& side, const diff_options& options, bool by_module) {
  const breakdown_options view = with_stable_keys(options.view, side.modules.front()->summary.format);
  std::vector<outcome<breakdown>> parts(side.modules.size(), breakdown());
  std::vector<std::vector<problem>> problems(parts.size());
  run_tasks(options.runner, parts.size(),
            [&](std::size_t index) { parts[index] = break_down_entry(*side.modules[index], view, &problems[index]); });
  breakdown folder;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    for (const problem& found : problems[index]) {
      if (options.on_problem) options.on_problem(found);
    }
    if (!parts[index] || !by_module) return std::move(parts[index]);
    add_module(folder, side.labels[index], std::move(*parts[index]));
  }
  return folder;
}

// Chooses the modules of each side, and gives those that match one label.
class diff_pairing {
 public:
  diff_pairing(const catalog& before, const catalog& after)
      : before_(before), after_(after), matches_(match_modules(before, after)) {}

  diff_side old_side;
  diff_side new_side;
  std::vector<std::string> notes;

  // The name need only be on one side, if the other has a match for it.
  std::optional<problem> choose_named(const std::string& name) {
    const auto in_old = find_module(before_, name);
    const auto in_new = find_module(after_, name);
    const maybe<std::size_t> old_place = in_old ? *in_old : in_new ? matches_[*in_new] : nothing;
    const maybe<std::size_t> new_place = in_new ? *in_new : in_old ? match_of_old(*in_old) : nothing;
    if (!old_place || !new_place) return old_place ? in_new.error() : in_old.error();
    choose_pair(*old_place, *new_place);
    return std::nullopt;
  }

  // One dump against a folder means its match there, or else the largest.
  void choose_all() {
    if (is_single(before_) && after_.modules.size() > 1) return choose_pair(0, or_largest(match_of_old(0), after_));
    if (is_single(after_) && before_.modules.size() > 1) return choose_pair(or_largest(matches_[0], before_), 0);
    std::vector<std::string> old_labels;
    for (const catalog_entry& entry : before_.modules) old_labels.push_back(entry.label);
    for (std::size_t i = 0; i < matches_.size(); ++i) {
      if (matches_[i]) old_labels[*matches_[i]] = after_.modules[i].label;
      add_if_comparable(new_side, after_, i, after_.modules[i].label);
    }
    for (std::size_t i = 0; i < old_labels.size(); ++i) add_if_comparable(old_side, before_, i, old_labels[i]);
  }

 private:
  static bool is_single(const catalog& run) { return !run.is_folder && run.modules.size() == 1; }

  maybe<std::size_t> match_of_old(std::size_t place) const {
    const auto found = std::find(matches_.begin(), matches_.end(), place);
    return found != matches_.end() ? maybe(static_cast<std::size_t>(found - matches_.begin())) : nothing;
  }

  std::size_t or_largest(maybe<std::size_t> match, const catalog& many) {
    if (!match) {
      notes.push_back(join("No module of ", many.path, " has this one's name, so it is compared with the largest, ",
                           many.modules.front().label, "."));
    }
    return match.value_or(0);
  }

  void choose_pair(std::size_t old_place, std::size_t new_place) {
    old_side.add(before_.modules[old_place], {});
    new_side.add(after_.modules[new_place], {});
  }

  // A log beside the dumps has no place in a comparison of them.
  void add_if_comparable(diff_side& side, const catalog& run, std::size_t place, std::string label) {
    const summary& item = run.modules[place].summary;
    if (item.format == run.modules.front().summary.format) return side.add(run.modules[place], std::move(label));
    notes.push_back(join("Left out ", item.file, ", which has another format."));
  }

  const catalog& before_;
  const catalog& after_;
  std::vector<maybe<std::size_t>> matches_;
};

}  // namespace detail

HIGHWATER_DETAIL_API outcome<difference> diff_modules(const catalog& before, const catalog& after,
                                                      const diff_options& options) {
  for (const catalog* run : {&before, &after}) {
    if (run->modules.empty()) return problem(error_code::bad_request, run->path, "there is no module to compare");
  }
  detail::diff_pairing pairs(before, after);
  if (options.module_name.empty()) {
    pairs.choose_all();
  } else if (auto error = pairs.choose_named(options.module_name)) {
    return std::move(*error);
  }
  const summary& old_largest = pairs.old_side.modules.front()->summary;
  const summary& new_largest = pairs.new_side.modules.front()->summary;
  if (old_largest.format != new_largest.format) {
    return problem(error_code::bad_request, after.path, "its format is not that of " + before.path);
  }
  const auto uses_space = [&options](const detail::diff_side& side) {
    return std::any_of(side.modules.begin(), side.modules.end(), [&](const catalog_entry* entry) {
      return detail::has_space(entry->summary, options.view.space);
    });
  };
  if (!uses_space(pairs.old_side) && !uses_space(pairs.new_side))
    return detail::no_such_space(after.path, *options.view.space);

  const bool by_module = pairs.old_side.modules.size() > 1 || pairs.new_side.modules.size() > 1;
  const auto old_rows = detail::break_down_side(pairs.old_side, options, by_module);
  const auto new_rows = detail::break_down_side(pairs.new_side, options, by_module);
  if (!old_rows || !new_rows) return old_rows ? new_rows.error() : old_rows.error();
  auto changes = diff(*old_rows, *new_rows);
  if (!changes) return changes;

  std::vector<std::string>& notes = pairs.notes;
  if (by_module) {
    notes.emplace_back(
        "The totals add up separate programs, which need not be in memory together; --module chooses one.");
  }
  if (detail::backends_differ(old_largest, new_largest))
    notes.emplace_back("The two sides were compiled for different back ends.");
  for (const std::string& note : before.notes) notes.push_back("Old: " + note);
  for (const std::string& note : after.notes) notes.push_back("New: " + note);
  changes->notes.insert(changes->notes.begin(), notes.begin(), notes.end());
  return changes;
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_POPLAR_IDENTITIES_HPP
#define HIGHWATER_DETAIL_ANALYSIS_POPLAR_IDENTITIES_HPP
// Holds the totals of a Poplar report to their parts.

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Poplar prints most figures twice, as a total and as its parts. Each part is rounded to a tenth of a cycle.
class identity_checker {
 public:
  identity_checker(const poplar::document& doc, std::vector<problem>& found) : doc_(doc), found_(found) {}

  void run() {
    check_memory(doc_.memory());
    for (const auto& [index, usage] : doc_.tiles()) check_memory(usage);
    check_histogram();
    if (doc_.cycles()) check_cycles(*doc_.cycles());
  }

 private:
  using group = poplar::memory_group;

  void expect(const record& where, std::string_view what, decimal parts, decimal printed, std::uint64_t tolerance = 0) {
    if (delta(parts.digits(), printed.digits()).magnitude() <= tolerance || found_.size() >= most_problems) return;
    found_.push_back(
        problem_at(doc_, where, error_code::inconsistent, join(what, " come to ", parts, ", not ", printed)));
  }

  void expect(const record& where, std::string_view what, bytes parts, bytes printed) {
    expect(where, what, decimal{parts.count()}, decimal{printed.count()});
  }

  void expect_tenths(const record& where, std::string_view what, maybe_number parts, maybe_number printed,
                     std::uint64_t terms) {
    expect(where, what, decimal{parts.value_or(largest), 1}, decimal{printed.value_or(largest), 1}, (terms + 1) / 2);
  }

  void check_memory(const poplar::memory_usage& usage) {
    std::map<group, bytes> sums;
    bool lists_all_types = false;
    for (const poplar::memory_row& item : usage.rows) {
      // These totals follow their rows; those of the vertices come first.
      if (item.subtotal && item.name == "Total") expect(item, "the rows above", sums[item.group], item.size);
      if (!item.subtotal) sums[item.group] += item.size;
      lists_all_types = lists_all_types || starts_with(item.name, "Other (");
    }
    for (const poplar::memory_row& item : usage.rows) {
      const bool heads_code = item.name == "Exchange supervisor code";
      const auto parts = sums.find(heads_code ? group::exchange_code : item.group);
      if ((heads_code || (item.subtotal && item.name != "Total")) && parts != sums.end()) {
        expect(item, "the rows below", parts->second, item.size);
      }
    }
    const auto total = total_without_gaps(usage);
    if (!total || usage.rows.empty()) return;
    const record& where = usage.without_gaps ? static_cast<const record&>(*usage.without_gaps) : usage.rows.front();
    if (sums.count(group::category) != 0) expect(where, "the categories", sums[group::category], *total);
    if (sums.count(group::region) != 0) expect(where, "the regions", sums[group::region], *total);
    if (lists_all_types) expect(where, "the vertex types", sums[group::vertex_type], *total);
  }

  void check_histogram() {
    if (doc_.histogram().empty()) return;
    std::uint64_t tiles = 0;
    for (const poplar::histogram_row& item : doc_.histogram()) tiles = saturating_add(tiles, item.tiles);
    const poplar::histogram_row& last = doc_.histogram().back();
    if (const auto printed = doc_.find(poplar::property_kind::tiles))
      expect(last, "the histogram's tiles", decimal{tiles}, decimal{*printed});
    const summary figures = summarize(doc_);
    if (!doc_.phases().empty() && figures.worst_tile) {
      expect(last, "the bytes of the histogram's fullest tile", last.high, figures.worst_tile->size);
    }
  }

  struct row_sum {
    maybe_number tenths = 0;
    std::uint64_t rows = 0;
  };

  void check_parts(const record& where, const poplar::cycle_parts& parts, std::uint64_t cycles,
                   const row_sum& vertices) {
    const std::uint64_t terms = 3U + (parts.global_exchange ? 1U : 0U) + (parts.global_sync ? 1U : 0U);
    expect_tenths(where, "compute, exchange and sync", elapsed_tenths(parts), multiply(cycles, 10), terms - 1);
    expect_tenths(where, "the vertex types' cycles", vertices.tenths, tenths_of(parts.compute), vertices.rows);
    if (parts.tile_sync && parts.ipu_sync) {
      expect_tenths(where, "tile and IPU sync", add(tenths_of(parts.tile_sync), tenths_of(parts.ipu_sync)),
                    tenths_of(parts.sync), 2);
    }
  }

  void check_cycles(const poplar::cycle_summary& whole) {
    const auto clock = whole.clock_hz ? whole.clock_hz : doc_.find(poplar::property_kind::clock_hz);
    if (clock && whole.microseconds) {
      const maybe_number tenths = multiply_divide(whole.cycles, 10'000'000, *clock);
      // The clock is printed to four or five digits.
      expect_tenths(whole, "the cycles, in microseconds,", tenths, whole.microseconds->times(10),
                    2 + tenths.value_or(0) / 500);
    }
    // In the later summary the parts can fall far short, which is unattributed time and no damage.
    if (doc_.phases().empty()) return;

    std::map<maybe_number, row_sum> vertices;
    for (const poplar::vertex_cycles& item : doc_.cycle_rows()) {
      vertices[item.phase] = {add(vertices[item.phase].tenths, item.cycles.times(10)), vertices[item.phase].rows + 1};
    }
    std::map<maybe_number, bytes> code;
    for (const poplar::memory_row& item : doc_.exchange_code_rows()) code[item.phase] += item.size;
    check_parts(whole, whole.parts, whole.cycles, vertices[nothing]);
    std::uint64_t cycles = 0;
    maybe_number syncs = 0;
    for (const poplar::phase& item : doc_.phases()) {
      check_parts(item, item.parts, item.cycles, vertices[item.index]);
      expect(item, "the parts of the exchange code", code[item.index], item.exchange_code_bytes);
      cycles = saturating_add(cycles, item.cycles);
      syncs = add(syncs, tenths_of(item.parts.syncs));
    }
    expect(whole, "the phases' cycles", decimal{cycles}, decimal{whole.cycles});
    expect_tenths(whole, "the phases' syncs", syncs, tenths_of(whole.parts.syncs), 0);
  }

  const poplar::document& doc_;
  std::vector<problem>& found_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_COMPARING_OVERLAPS_HPP
#define HIGHWATER_DETAIL_ANALYSIS_COMPARING_OVERLAPS_HPP
// Finds values that are live in the same bytes at once, which no sound plan has.

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Two live values may share bytes only at one offset, and then in two ways. One can end at the step where the other
// starts, as when an op writes over its operand: 2-5 and 5-8. Or they can have the very same range, which is how XLA
// printed aliases before June 2022. So 4-4 inside 0-9 is a fault, though the two meet for one step only.
class overlap_finder {
 public:
  overlap_finder(const xla::document& doc, std::vector<problem>& found) : doc_(doc), found_(found) {}

  // Returns the indices of the allocations that have a fault.
  std::set<std::uint64_t> run() {
    value_list order = in_slot_order(doc_);
    check_each_slot(order);
    std::sort(order.begin(), order.end(), starts_before);
    check_between_slots(order);
    return std::move(unsound_);
  }

 private:
  void check_each_slot(const value_list& order) {
    const xla::value_entry* longest = nullptr;
    for (const xla::value_entry* item : order) {
      if (longest != nullptr && in_one_slot(*longest, *item)) {
        const xla::step_range a = *longest->range;
        const xla::step_range b = *item->range;
        if (a.end > b.start && (a.start != b.start || a.end != b.end)) report(*longest, *item);
        if (b.end < a.end) continue;
      }
      longest = item;
    }
  }

  // The live slices are kept apart, so a new one can only collide with its neighbours.
  void check_between_slots(const value_list& by_start) {
    using placed_value = std::tuple<std::uint64_t, bytes, bytes, const xla::value_entry*>;
    std::set<placed_value> live;
    std::multimap<std::uint64_t, placed_value> by_end;
    for (const xla::value_entry* item : by_start) {
      for (; !by_end.empty() && by_end.begin()->first < item->range->start; by_end.erase(by_end.begin())) {
        live.erase(by_end.begin()->second);
      }
      const auto collides = [&](const placed_value& neighbour) {
        const xla::value_entry& other = *std::get<3>(neighbour);
        const bool overlaps = share_bytes(other, *item);
        if (overlaps) report(other, *item);
        return overlaps;
      };
      const auto here = live.lower_bound({item->allocation, item->offset, bytes{}, nullptr});
      const auto above = live.lower_bound({item->allocation, item->offset + bytes{1}, bytes{}, nullptr});
      if ((here != live.begin() && collides(*std::prev(here))) || (above != live.end() && collides(*above))) continue;
      by_end.emplace(item->range->end, *live.emplace(item->allocation, item->offset, item->size, item).first);
    }
  }

  void report(const xla::value_entry& earlier, const xla::value_entry& later) {
    unsound_.insert(later.allocation);
    if (found_.size() >= most_problems) return;
    const std::string& ranges = xla_internals::program(doc_).ranges_file;
    const auto describe_slice = [](const xla::value_entry& item) {
      return join(name_of(item), " (offset ", item.offset.count(), ", size ", item.size.count(), ", steps ",
                  item.range->start, "-", item.range->end, ")");
    };
    found_.push_back(
        problem_at(doc_, later, error_code::inconsistent,
                   join(describe_slice(later), " shares bytes with ", describe_slice(earlier), " while both are live",
                        ranges.empty() ? "" : "; the ranges in " + ranges + " may come from another run")));
  }

  const xla::document& doc_;
  std::vector<problem>& found_;
  std::set<std::uint64_t> unsound_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_COMPARING_VERIFY_HPP
#define HIGHWATER_DETAIL_ANALYSIS_COMPARING_VERIFY_HPP
// Adds to a document's own problems those that take an analysis to find.

#include <variant>
#include <vector>

HIGHWATER_DETAIL_BEGIN
HIGHWATER_DETAIL_API std::vector<problem> verify(const xla::document& doc) {
  std::vector<problem> found = doc.problems();
  if (doc.has_live_ranges()) detail::overlap_finder(doc, found).run();
  return found;
}

HIGHWATER_DETAIL_API std::vector<problem> verify(const poplar::document& doc) {
  std::vector<problem> found = doc.problems();
  if (found.empty()) detail::identity_checker(doc, found).run();
  return found;
}

HIGHWATER_DETAIL_API std::vector<problem> verify(const oom::document& doc) { return doc.problems(); }

HIGHWATER_DETAIL_API std::vector<problem> verify(const any_document& doc) {
  return std::visit([](const auto& one) { return verify(one); }, doc);
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_COMPARING_CHECK_HPP
#define HIGHWATER_DETAIL_ANALYSIS_COMPARING_CHECK_HPP
// Runs the gate. Each module is opened and verified, paired with its baseline, and held to its limits. Then comes an
// entry for each thing that was not seen.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline module_check failed_check(std::string name, problem why) {
  module_check out;
  out.name = std::move(name);
  out.problems.push_back(std::move(why));
  return out;
}

// Decides which module of the baseline each one of the run is held to.
class baseline_pairing {
 public:
  baseline_pairing(const catalog& baseline, const catalog& run)
      : baseline_(baseline), run_(run), matches_(match_modules(baseline, run)) {
    // With one module a side, names matter only if XLA gave both and the run was searched. A run that crashed
    // early leaves a folder with just `jit_init`, which must not stand in for `jit_step`.
    const summary& only = run.modules.front().summary;
    const bool alone = run.modules.size() == 1 && baseline.modules.size() == 1;
    if (alone && (is_named_file(run) || !is_named_by_compiler(only) || !is_named_by_compiler(largest())))
      matches_[0] = 0;
  }

  const summary& largest() const { return baseline_.modules.front().summary; }

  // Whether the user chose the run's one module, by giving its file.
  static bool is_named_file(const catalog& run) {
    const summary& first = run.modules.front().summary;
    return !run.is_folder && run.modules.size() == 1 && first.name == module_name(first.file);
  }

  // Null for a new module. A GPU's run has small CPU modules too, and those never stand for one another.
  const catalog_entry* match_of(std::size_t place) const {
    if (!matches_[place]) return nullptr;
    const catalog_entry& match = baseline_.modules[*matches_[place]];
    return place != 0 && backends_differ(match.summary, run_.modules[place].summary) ? nullptr : &match;
  }

  // Modules of one name match in order of size, so the largest finds a match even if it is the one that is gone.
  // Where the run has fewer of that name, a match that is nearer in size to the next one is taken to be that one.
  bool has_largest() const {
    const auto match = std::find(matches_.begin(), matches_.end(), std::size_t{0});
    if (match == matches_.end()) return false;
    const std::string family = without_counters(largest().name);
    const auto in_family = [&family](const catalog_entry& entry) {
      return without_counters(entry.summary.name) == family;
    };
    const auto count = [&](const catalog& side) {
      return std::count_if(side.modules.begin(), side.modules.end(), in_family);
    };
    const auto second = std::find_if(baseline_.modules.begin() + 1, baseline_.modules.end(), in_family);
    if (count(run_) >= count(baseline_) || second == baseline_.modules.end()) return true;
    const auto size = [](const summary& item) { return size_of(item).value_or(bytes{}); };
    const bytes found = size(run_.modules[static_cast<std::size_t>(match - matches_.begin())].summary);
    return size(largest()) - found <= found - size(second->summary);
  }

 private:
  // Any other module goes by the name of its file.
  static bool is_named_by_compiler(const summary& item) {
    return item.format == format::xla && item.name != base_name(item.file);
  }

  const catalog& baseline_;
  const catalog& run_;
  std::vector<maybe<std::size_t>> matches_;
};

// Opens the module, since only its whole document shows every problem.
inline void check_soundness(const catalog_entry& entry, module_check& out) {
  out.name = entry.label;
  out.problems = entry.problems;
  out.notes = entry.summary.notes;
  const auto fail = [&](error_code code, const char* why) { out.problems.emplace_back(code, entry.summary.file, why); };
  if (entry.open) {
    const auto doc = entry.open();
    out.problems = doc ? verify(*doc) : std::vector<problem>{doc.error()};
    if (auto change = doc ? changed_file(*doc) : std::nullopt) out.problems.push_back(std::move(*change));
  }
  if (entry.summary.damaged && out.problems.empty())
    fail(error_code::inconsistent, "this was saved from a damaged input");
  if (entry.summary.failed == true) fail(error_code::limit_exceeded, "this program ran out of memory");
  if (entry.summary.failed == false) out.notes.emplace_back("This is a warning about memory, and no failure.");
  const bool has_allocations = entry.summary.device_bytes && (entry.summary.verified || !entry.summary.spaces.empty());
  if (entry.summary.format == format::xla && !has_allocations && out.problems.empty()) {
    fail(error_code::truncated, "the allocations of this dump are missing");
  }
  if (entry.summary.tiles_out_of_memory.value_or(0) != 0) {
    out.notes.emplace_back("The report says that this program does not fit its tiles.");
  }
}

// What grew says more than what is large, but it needs the baseline's dump.
inline void name_culprits(const catalog_entry& entry, const catalog_entry* grew_from, maybe<std::uint64_t> space,
                          module_check& out) {
  breakdown_options view;
  view.space = space;
  if (entry.summary.worst_tile) view.tile = entry.summary.worst_tile->index;
  if (grew_from != nullptr && grew_from->open) {
    const breakdown_options stable = with_stable_keys(view, entry.summary.format);
    const auto old_rows = break_down_entry(*grew_from, stable);
    const auto new_rows = break_down_entry(entry, stable);
    auto changes = old_rows && new_rows ? diff(*old_rows, *new_rows) : problem();
    if (changes) out.growth = std::move(*changes);
  }
  auto rows = out.growth ? problem() : break_down_entry(entry, view);
  if (rows) out.culprits = std::move(*rows);
}

// Returns why a limit cannot be applied, if one cannot.
inline std::optional<problem> check_limits(const catalog_entry& entry, const catalog_entry* match,
                                           const check_options& options, module_check& out) {
  if (entry.summary.format == format::oom) return std::nullopt;
  std::vector<outcome<verdict>> verdicts;
  const maybe<bytes> budget = options.budget || options.space ? options.budget : entry.budget;
  if (budget) verdicts.push_back(measure_against(entry.summary, *budget, options.space));
  if (options.baseline) {
    const catalog_entry& held_to = match != nullptr ? *match : options.baseline->modules.front();
    summary before = held_to.summary;
    before.file = held_to.open ? before.file : options.baseline->path;
    if (match == nullptr) {
      if (before.backend != entry.summary.backend) before.backend = nothing;
      out.notes.push_back(
          join("The baseline has no ", entry.label, ", so that is held to its largest module, ", held_to.label, "."));
    } else if (before.devices && entry.summary.devices && before.devices != entry.summary.devices) {
      out.notes.push_back(join("The baseline ran on ", counted(*before.devices, "device"), ", and this on ",
                               *entry.summary.devices, "."));
    }
    verdicts.push_back(measure_growth(before, entry.summary, options.growth, options.space));
  }
  for (const outcome<verdict>& found : verdicts) {
    if (!found) return found.error();
    out.verdicts.push_back(*found);
  }
  const auto passed = [](const verdict& item) { return item.passed(); };
  if (std::all_of(out.verdicts.begin(), out.verdicts.end(), passed)) return std::nullopt;
  name_culprits(entry, out.verdicts.back().passed() ? nullptr : match, options.space, out);
  if (budget && !out.verdicts.front().passed() && !options.space && entry.summary.format == format::xla && entry.open) {
    advice_options goal;
    goal.budget = budget;
    if (const auto doc = entry.open()) out.advice = advise(*doc, goal);
  }
  return std::nullopt;
}

// What makes the whole request wrong.
inline std::optional<problem> refuse_check(const catalog& run, const summary& chosen, const check_options& options) {
  const auto uses_space = [&options](const catalog& side) {
    return std::any_of(side.modules.begin(), side.modules.end(),
                       [&](const catalog_entry& entry) { return has_space(entry.summary, options.space); });
  };
  if (!uses_space(run) && !(options.baseline && uses_space(*options.baseline)))
    return no_such_space(run.path, *options.space);
  // With only warnings there is nothing to hold to a limit, and a check that could not look does not pass.
  if (chosen.failed == false && (options.budget || options.baseline))
    return problem(error_code::bad_request, chosen.file, "a warning cannot be held to a limit: that needs a dump");
  if (!options.baseline) return std::nullopt;
  const std::vector<catalog_entry>& earlier = options.baseline->modules;
  if (earlier.empty()) return problem(error_code::bad_request, options.baseline->path, "the baseline has no module");
  const auto is_foreign = [&chosen](const catalog_entry& entry) { return backends_differ(entry.summary, chosen); };
  if (!std::all_of(earlier.begin(), earlier.end(), is_foreign)) return std::nullopt;
  problem foreign = other_backend(earlier.front().summary, chosen);
  foreign.file = options.baseline->path;
  return foreign;
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<std::vector<module_check>> check_modules(const catalog& run,
                                                                      const check_options& options) {
  if (run.modules.empty()) return problem(error_code::bad_request, run.path, "there is no module to check");
  const bool named = !options.module_name.empty();
  const outcome<std::size_t> first = named ? find_module(run, options.module_name) : std::size_t{0};
  if (!first) return first.error();
  if (auto refusal = detail::refuse_check(run, run.modules[*first].summary, options)) return std::move(*refusal);

  std::optional<detail::baseline_pairing> pairs;
  if (options.baseline) pairs.emplace(*options.baseline, run);
  std::vector<module_check> results(named ? 1 : run.modules.size());
  std::vector<std::optional<problem>> obstacles(results.size());
  detail::run_tasks(options.runner, results.size(), [&](std::size_t index) {
    const catalog_entry& entry = run.modules[*first + index];
    detail::check_soundness(entry, results[index]);
    obstacles[index] =
        detail::check_limits(entry, pairs ? pairs->match_of(*first + index) : nullptr, options, results[index]);
  });
  if (obstacles.front()) return std::move(*obstacles.front());
  for (std::size_t index = 1; index < results.size(); ++index) {
    if (obstacles[index]) results[index].problems.push_back(std::move(*obstacles[index]));
  }
  results.front().notes.insert(results.front().notes.end(), run.notes.begin(), run.notes.end());

  // Whoever names one module, or gives its file, asks about that one alone.
  const bool chosen = named || (pairs && detail::baseline_pairing::is_named_file(run) && pairs->match_of(0) != nullptr);
  if (pairs && !chosen && !pairs->has_largest()) {
    const std::string& label = options.baseline->modules.front().label;
    results.push_back(detail::failed_check(
        label, {error_code::inconsistent, run.path,
                detail::join("the baseline's largest module, ", label, ", is not in this run, which may have stopped ",
                             "early; if it is gone for good, save a new baseline, or pass --module")}));
  }
  for (const problem& item : run.unreadable) results.push_back(detail::failed_check(item.file, item));
  for (std::size_t i = 0; options.baseline && i < options.baseline->unreadable.size(); ++i) {
    results.push_back(detail::failed_check(options.baseline->unreadable[i].file, options.baseline->unreadable[i]));
  }
  return results;
}

HIGHWATER_DETAIL_API bool all_passed(const std::vector<module_check>& modules) {
  return !modules.empty() &&
         std::all_of(modules.begin(), modules.end(), [](const module_check& item) { return item.passed(); });
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_ORIGINS_STORY_HPP
#define HIGHWATER_DETAIL_ANALYSIS_ORIGINS_STORY_HPP
// Finds a value by any of its names, and gathers its origin, its uses in order of time, and the values that share its
// bytes.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN

namespace detail {

inline maybe<std::uint64_t> step_of(const xla::graph& graph, std::string_view instruction) {
  const auto id = graph.find(instruction);
  return id && graph[*id].step ? maybe<std::uint64_t>(*graph[*id].step) : nothing;
}

inline std::optional<std::vector<xla::timed_use>> timed_uses(const xla::document& doc, const xla::value_entry& item) {
  const auto uses = doc.uses(item);
  if (!uses) return std::nullopt;
  std::vector<xla::timed_use> timed;
  for (const xla::use& usage : *uses) timed.push_back({usage, step_of(doc.graph(), usage.name)});
  std::stable_sort(timed.begin(), timed.end(), [](const auto& a, const auto& b) { return a.time < b.time; });
  return timed;
}

inline const xla::value_entry* find_value(const xla::document& doc, origin_finder& origins, std::string_view wanted) {
  if (starts_with(wanted, "%")) wanted.remove_prefix(1);
  const maybe_number id = whole_number(wanted);
  const xla::value_entry* best = nullptr;
  for (const xla::value_entry& item : doc.values()) {
    if (item.id == id || (starts_with(wanted, item.name) && wanted.substr(item.name.size()) == item.index.raw()))
      return &item;
    // A tuple's name alone means its largest element.
    if (item.name == wanted && (best == nullptr || item.size > best->size)) best = &item;
    if (best == nullptr && doc.allocation_of(item).parameter && origins.of(item).argument == wanted) best = &item;
  }
  return best;
}

inline outcome<xla::story> tell_story(derived& dump, std::string_view name, frame_choice choice) {
  const xla::document& doc = dump.doc;
  origin_finder& finder = dump.values(choice).origins;
  xla::story out;
  out.value = name.empty() ? nullptr : find_value(doc, finder, name);
  if (out.value == nullptr) return problem(error_code::bad_request, doc.file(), join("there is no value `", name, "`"));
  const xla::value_entry& item = *out.value;
  out.allocation = &doc.allocation_of(item);
  out.origin = finder.of(item);
  out.stack = finder.stack(out.origin);
  out.notes = doc.notes();
  out.document = doc;
  if (finder.missed_module_text()) out.notes.push_back(module_text_note(doc));
  out.time = step_of(doc.graph(), item.name);
  out.positions = doc.positions(item);
  out.uses = timed_uses(doc, item);
  for (const xla::value_entry& other : doc.values()) {
    if (&other != &item && share_bytes(item, other)) out.slot_mates.push_back(&other);
  }
  const auto start = [](const xla::value_entry* other) { return other->range ? other->range->start : largest; };
  std::stable_sort(out.slot_mates.begin(), out.slot_mates.end(), [&](auto* a, auto* b) { return start(a) < start(b); });
  return out;
}

}  // namespace detail

namespace xla {

HIGHWATER_DETAIL_API outcome<story> story_of(const document& doc, std::string_view name, frame_choice choice) {
  detail::derived dump(doc);
  return detail::tell_story(dump, name, choice);
}

}  // namespace xla

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_FIGURES_PROFILE_HPP
#define HIGHWATER_DETAIL_ANALYSIS_FIGURES_PROFILE_HPP
// Turns holdings or rows into weighted stacks. A dump's values go under their recorded Python stacks; anything else
// goes under the labels of its rows.

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline stack_entry named_entry(std::string name) {
  stack_entry entry;
  entry.name = std::move(name);
  return entry;
}

inline void add_samples(const std::vector<row>& rows, std::vector<stack_entry>& path, std::vector<sample>& out) {
  for (const row& item : rows) {
    path.push_back(named_entry(item.label));
    add_samples(item.children, path, out);
    if (item.children.empty()) {
      out.emplace_back().stack = path;
      out.back().amount = item.amount;
    }
    path.pop_back();
  }
}

inline sample sample_of(value_catalog& values, const holding& held) {
  sample out;
  out.amount = held.size.count();
  out.tags = {{"kind", kind_label(held)}, {"space", join(held.home->color)}};
  if (held.value == nullptr) {
    out.stack.push_back(named_entry(label_of_rest(held)));
    return out;
  }
  const value_facts& facts = values[*held.value];
  const xla::origin& from = facts.origin;
  const std::vector<frame> frames = values.origins.stack(from);
  for (auto place = frames.rbegin(); place != frames.rend(); ++place) {
    stack_entry& entry = out.stack.emplace_back();
    entry.file = to_string(place->file);
    entry.name = place->function.empty() ? std::string(base_name(entry.file)) : to_string(place->function);
    entry.line = place->line;
  }
  if (frames.empty()) out.stack.push_back(named_entry(std::string(facts.source_label())));
  out.stack.push_back(named_entry(facts.description()));
  out.tags.emplace_back("value", facts.name);
  out.tags.emplace_back("shape", plain_shape(facts.shape));
  out.tags.emplace_back("pass", facts.pass());
  if (!from.inferred_from.empty()) out.tags.emplace_back("inferred_from", from.inferred_from);
  return out;
}

inline outcome<profile> profile_of_rows(const std::string& name, const outcome<breakdown>& rows) {
  if (!rows) return rows.error();
  profile out;
  out.name = name;
  out.subject = rows->subject;
  out.unit = rows->unit;
  std::vector<stack_entry> path;
  add_samples(rows->rows, path, out.samples);
  return out;
}

inline outcome<profile> profile_of_dump(derived& dump, const breakdown_options& options) {
  if (!options.by.empty()) return profile_of_rows(dump.doc.name(), break_down_dump(dump, options));
  std::vector<space_summary> spaces;
  auto out = profile_of_rows(dump.doc.name(), start_breakdown(dump, options, spaces));
  for (std::size_t i = 0; out && i < spaces.size(); ++i) {
    for (const holding& held : dump.holdings(spaces[i], options.at))
      out->samples.push_back(sample_of(dump.values(options.frame), held));
  }
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<profile> profile_of(
    const any_document& doc,
    breakdown_options options) {  // NOLINT(performance-unnecessary-value-param)
  const auto* const plan = std::get_if<xla::document>(&doc);
  if (plan == nullptr) return detail::profile_of_rows(detail::base_of(doc).name(), break_down(doc, options));
  detail::derived dump(*plan);
  return detail::profile_of_dump(dump, options);
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_FIGURES_ANALYZER_HPP
#define HIGHWATER_DETAIL_ANALYSIS_FIGURES_ANALYZER_HPP
// Sends each of the analyzer's questions to the analysis for its document's format.

#include <memory>
#include <utility>
#include <variant>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The writers go through every value, which the public questions do not offer.
struct analyzer_internals {
  static derived* dump(analyzer& owner) { return owner.dump_.get(); }
};

// Calls `visit` with what is derived from a dump, or with the document of any other format.
template <class Visit>
void visit_subject(analyzer& subject, Visit visit) {
  if (derived* const dump = analyzer_internals::dump(subject)) visit(*dump);
  if (const auto* report = std::get_if<poplar::document>(&subject.document())) visit(*report);
  if (const auto* message = std::get_if<oom::document>(&subject.document())) visit(*message);
}

}  // namespace detail

HIGHWATER_DETAIL_API analyzer::analyzer(any_document doc) : doc_(std::move(doc)) {
  if (const auto* plan = std::get_if<xla::document>(&doc_)) dump_ = std::make_unique<detail::derived>(*plan);
}

HIGHWATER_DETAIL_API analyzer::analyzer(analyzer&& other) noexcept
    : doc_(std::move(other.doc_)), dump_(std::move(other.dump_)) {}

HIGHWATER_DETAIL_API analyzer& analyzer::operator=(analyzer&& other) noexcept {
  doc_ = std::move(other.doc_);
  dump_ = std::move(other.dump_);
  return *this;
}

HIGHWATER_DETAIL_API analyzer::~analyzer() = default;

HIGHWATER_DETAIL_API summary analyzer::summarize() { return dump_ ? dump_->summarize() : highwater::summarize(doc_); }

HIGHWATER_DETAIL_API outcome<breakdown> analyzer::break_down(const breakdown_options& options) {
  return dump_ ? detail::break_down_dump(*dump_, options) : highwater::break_down(doc_, options);
}

HIGHWATER_DETAIL_API outcome<profile> analyzer::profile_of(const breakdown_options& options) {
  return dump_ ? detail::profile_of_dump(*dump_, options) : highwater::profile_of(doc_, options);
}

HIGHWATER_DETAIL_API advice analyzer::advise(const advice_options& options) {
  return dump_ ? detail::advise_dump(*dump_, options) : highwater::advise(doc_, options);
}

HIGHWATER_DETAIL_API const std::vector<xla::occupancy>& analyzer::timeline(std::uint64_t color) {
  static const std::vector<xla::occupancy> none;
  return dump_ ? dump_->timeline(color) : none;
}

HIGHWATER_DETAIL_API outcome<xla::story> analyzer::story_of(std::string_view name, frame_choice choice) {
  if (!dump_) return problem(error_code::bad_request, detail::base_of(doc_).file(), "only an XLA dump has values");
  return detail::tell_story(*dump_, name, choice);
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_FILES_IMPL_READ_FILE_HPP
#define HIGHWATER_DETAIL_FILES_IMPL_READ_FILE_HPP
// Reads a file or a pipe into memory, or maps it where the system can and the caller allows.

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#if defined(__unix__) || defined(__APPLE__)
#include <sys/mman.h>
#include <sys/stat.h>
#endif

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct file_closer {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

using open_file = std::unique_ptr<std::FILE, file_closer>;

inline problem file_problem(const std::string& path, const char* action, std::error_code why) {
  return {error_code::unreadable, path, join("cannot ", action, ": ", why.message())};
}

inline std::error_code last_error() { return {errno, std::generic_category()}; }

inline outcome<source> read_stream(std::FILE* file, const std::string& name, std::size_t expected_size) {
  std::string text;
  for (std::size_t step = expected_size + 1;; step = std::size_t{1} << 20) {
    const std::size_t filled = text.size();
    text.resize(filled + step);
    const std::size_t count = std::fread(text.data() + filled, 1, step, file);
    text.resize(filled + count);
    if (std::ferror(file) != 0) return file_problem(name, "read it", last_error());
    if (count < step) return source(std::move(text), name);
    // A pipe need not end.
    if (auto excess = check_size_limits(source(std::string_view(text), name))) return std::move(*excess);
  }
}

#if defined(__unix__) || defined(__APPLE__)

inline bytes regular_file_size(std::FILE* file) {
  struct stat status = {};
  const bool regular = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode);
  return bytes{regular ? static_cast<std::uint64_t>(status.st_size) : 0};
}

inline auto time_written(const struct stat& status) {
#if defined(__APPLE__)
  return std::make_pair(status.st_mtimespec.tv_sec, status.st_mtimespec.tv_nsec);
#else
  return std::make_pair(status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
#endif
}

// A mapping shows whatever is written to its file later, so the source gets a way to tell. Two changes are harmless:
// another file taking over the name, and a log that only grew, which still has the same bytes where it used to end.
inline std::optional<source> map_file(std::FILE* file, const std::string& name, std::size_t size) {
  struct stat then = {};
  if (fstat(fileno(file), &then) != 0 || static_cast<std::uint64_t>(then.st_size) < size) return std::nullopt;
  void* const start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
  if (start == MAP_FAILED) return std::nullopt;
  const std::shared_ptr<void> mapping(start, [size](void* at) { munmap(at, size); });
  const std::string_view text(static_cast<const char*>(start), size);
  const std::string_view tail = text.substr(size - smaller<std::size_t>(size, 1024));
  return source_editor::watch(source(text, name, mapping), [name, then, mapping, tail, old_tail = std::string(tail)] {
    struct stat now = {};
    if (stat(name.c_str(), &now) != 0 || now.st_ino != then.st_ino || now.st_dev != then.st_dev) return false;
    if (now.st_size == then.st_size) return time_written(now) != time_written(then);
    return now.st_size < then.st_size || tail != old_tail;
  });
}

#else

inline bytes regular_file_size(std::FILE*) { return {}; }
inline std::optional<source> map_file(std::FILE*, const std::string&, std::size_t) { return std::nullopt; }

#endif

// The first `limit` bytes at most. With `one_line`, it stops soon after the first newline.
inline outcome<std::string> read_head(const std::string& path, std::size_t limit, bool one_line = false) {
  const open_file file(std::fopen(path.c_str(), "rb"));
  if (!file) return file_problem(path, "open it", last_error());
  std::string head;
  for (char block[4096]; head.size() < limit;) {
    const std::string_view piece(block, std::fread(block, 1, smaller(sizeof block, limit - head.size()), file.get()));
    head += piece;
    if (piece.empty() || (one_line && contains(piece, "\n"))) break;
  }
  if (std::ferror(file.get()) != 0) return file_problem(path, "read it", last_error());
  return head;
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<source> read_file(const std::string& path, const read_options& options) {
  if (path == "-") return detail::read_stream(stdin, "<stdin>", 0);
  const detail::open_file file(std::fopen(path.c_str(), "rb"));
  if (!file) return detail::file_problem(path, "open it", detail::last_error());
  const bytes size = detail::regular_file_size(file.get());
  if (size > detail::largest_input) return detail::input_too_large(path);
  const auto count = static_cast<std::size_t>(size.count());
  if (options.map && count >= std::size_t{128} << 10) {
    if (auto mapped = detail::map_file(file.get(), path, count)) return std::move(*mapped);
  }
  static_cast<void>(std::setvbuf(file.get(), nullptr, _IONBF, 0));
  return detail::read_stream(file.get(), path, count);
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_FILES_IMPL_LIST_FOLDER_HPP
#define HIGHWATER_DETAIL_FILES_IMPL_LIST_FOLDER_HPP
// Lists the files under a folder, and says what it could not look into.

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>
#include <string>
#include <system_error>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct folder_listing {
  std::vector<std::string> files;  // sorted
  std::vector<problem> obstacles;
};

// Links to folders are followed, and each folder is entered once. Links wait until last, so that a folder which is
// there under both its own name and a link's goes by its own.
inline folder_listing list_folder(const std::string& top) {
  namespace fs = std::filesystem;
  folder_listing out;
  std::set<fs::path> entered;
  for (std::deque<fs::path> waiting{top}; !waiting.empty();) {
    const fs::path folder = std::move(waiting.front());
    waiting.pop_front();
    std::error_code why;
    if (!entered.insert(fs::canonical(folder, why)).second && !why) continue;
    for (fs::directory_iterator entry(folder, why); !why && entry != fs::directory_iterator(); entry.increment(why)) {
      const std::string path = entry->path().string();
      std::error_code unseen;
      std::error_code ignored;
      if (entry->is_regular_file(unseen)) {
        out.files.push_back(path);
      } else if (entry->is_directory(ignored)) {
        waiting.insert(entry->is_symlink(ignored) ? waiting.end() : waiting.begin(), entry->path());
      } else if (unseen && !starts_with(base_name(path), ".#")) {  // Emacs locks a file with a link to nowhere
        out.obstacles.push_back(
            file_problem(path, entry->is_symlink(ignored) ? "follow this link" : "look at it", unseen));
      } else if (parse_dump_name(path)) {
        out.obstacles.emplace_back(error_code::unreadable, path, "this has a dump's name, but is not a regular file");
      }
    }
    if (why) out.obstacles.push_back(file_problem(folder.string(), "list it", why));
  }
  std::sort(out.files.begin(), out.files.end());
  std::sort(out.obstacles.begin(), out.obstacles.end(), [](auto& a, auto& b) { return a.file < b.file; });
  return out;
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_FILES_IMPL_FIND_FILES_HPP
#define HIGHWATER_DETAIL_FILES_IMPL_FIND_FILES_HPP
// Sorts files into groups by their names alone, since a dump folder can hold tens of thousands. Whatever may be a
// module and cannot be read becomes a group with an obstacle, so that nobody overlooks it.

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// True of a link to nowhere too, so that reading it fails aloud.
inline bool is_there(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
}

template <class Exists>
file_group siblings_of(const sibling_name& name, Exists exists) {
  file_group group;
  for (const std::string_view part : dump_parts) {
    std::string path = name.with_part(part);
    if (exists(path)) group.paths.push_back(std::move(path));
  }
  group.module_text = name.with_part({});
  if (exists(name.with_part(usage_part))) group.usage_report = name.with_part(usage_part);
  return group;
}

inline file_group single_file(const std::string& path, bool incidental) {
  file_group group;
  group.paths.push_back(path);
  group.incidental = incidental;
  return group;
}

inline file_group blocked_by(problem obstacle) {
  file_group group = single_file(obstacle.file, true);
  group.obstacle = std::move(obstacle);
  return group;
}

// The name that a packed file has when it is unpacked.
inline maybe<std::string_view> unpacked_name(std::string_view path) {
  for (const std::string_view ending : {".gz", ".zst", ".xz", ".bz2", ".lz4", ".zip", ".7z", ".tar", ".tgz"}) {
    if (ends_with(path, ending)) return path.substr(0, path.size() - ending.size());
  }
  return nothing;
}

// `train.log.gz` and `dump.zip` may hold a module, and `trace.json.gz` and `shard.npy.zst` do not.
inline bool may_unpack_to_a_module(std::string_view unpacked) {
  if (has_name_of_a_proto(unpacked)) return true;
  for (const std::string_view ending :
       {".json", ".jsonl", ".csv", ".tsv", ".pb", ".prof", ".npy", ".pkl", ".tfrecord"}) {
    if (ends_with(unpacked, ending)) return false;
  }
  return true;
}

// Sorts the files of a folder into dumps, other files that are worth opening, and obstacles.
class file_grouper {
 public:
  explicit file_grouper(const std::vector<std::string>& files) : files_(files) {
    for (const std::string& path : files) add_dump(path);
    for (const std::string& path : files) {
      if (!parse_dump_name(path)) is_named_by_xla(path) ? add_other_output(path) : add_stranger(path);
    }
    for (const auto& [compile, path] : unassigned_) {
      if (compiles_.count(compile) == 0) groups.push_back(blocked_by(no_assignment(path)));
    }
  }

  std::vector<file_group> groups;

 private:
  bool exists(std::string_view path) const { return std::binary_search(files_.begin(), files_.end(), path); }

  // The first of a dump's files that is there starts its group.
  void add_dump(const std::string& path) {
    const auto name = parse_dump_name(path);
    if (!name) return;
    if (const auto unpacked = unpacked_name(path)) {
      if (!exists(*unpacked)) groups.push_back(blocked_by(is_packed(path)));
    } else if (name->part == allocations_part || !exists(name->with_part(allocations_part))) {
      file_group group = siblings_of(*name, [this](const std::string& other) { return exists(other); });
      if (group.paths.front() == path) groups.push_back(std::move(group));
    } else {
      return;
    }
    if (!is_named_by_xla(path)) return;
    compiles_.insert(compile_of(path));
    numbers_.insert(up_to_number(path));
  }

  // A dump folder is mostly XLA's other output, which is large and never holds allocations. It matters only where
  // a module has no dump: then the dump may have been renamed, or never written.
  void add_other_output(const std::string& path) {
    const bool is_optimized = contains(base_name(path), optimized_stage);
    if (numbers_.count(up_to_number(path)) != 0 && (!is_optimized || compiles_.count(compile_of(path)) != 0)) return;
    const auto head = read_head(path, 1024);
    if (!head || contains(*head, "BufferAssignment:") || is_proto_of_dump(path) || is_lone_usage_report(path)) {
      groups.push_back(single_file(path, true));
      compiles_.insert(compile_of(path));
    } else if (is_optimized) {
      // The HLO text is the one to name, if it is there.
      const auto entry = unassigned_.emplace(compile_of(path), path).first;
      if (ends_with(path, join(optimized_stage, ".txt"))) entry->second = path;
    }
  }

  static bool is_proto_of_dump(std::string_view path) { return ends_with(path, join(optimized_stage, ".hlo.pb")); }

  // The proto says more, if that is there too.
  bool is_lone_usage_report(const std::string& path) const {
    const auto name = parse_sibling_name(path);
    return name && name->part == usage_part && name->ending == ".txt" && !exists(join(name->stem, ".hlo.pb"));
  }

  void add_stranger(const std::string& path) {
    const auto unpacked = unpacked_name(path);
    if (!unpacked) return groups.push_back(single_file(path, true));
    // An archive beside what it unpacks to, such as `dump.tar.gz` beside `dump/`, was unpacked already.
    const std::string plain(unpacked_name(*unpacked).value_or(*unpacked));
    if (may_unpack_to_a_module(plain) && !is_there(plain)) groups.push_back(blocked_by(is_packed(path)));
  }

  static std::string_view up_to_number(std::string_view path) {
    return path.substr(0, path.size() - base_name(path).size() + module_number_part(base_name(path)).size());
  }

  static problem is_packed(const std::string& path) {
    return {error_code::unreadable, path, "this is a packed file (gzip, zip or the like); unpack it, or move it away"};
  }

  static problem no_assignment(const std::string& path) {
    return {error_code::truncated, path,
            join("this module has no *-", allocations_part, ".txt: ",
                 ends_with(path, ".gz") ? "unpack its proto, or dump without --xla_dump_compress_protos"
                                        : "XLA is still compiling it, or stopped, or the file was not copied")};
  }

  const std::vector<std::string>& files_;
  std::set<std::string> compiles_;      // those that have a dump
  std::set<std::string_view> numbers_;  // their paths up to the number, which is quicker to look up
  std::map<std::string, std::string> unassigned_;
};

inline file_group group_for_file(const std::string& path) {
  const auto name = parse_sibling_name(path);
  if (name && (name->is_dump() || is_there(name->with_part(allocations_part)))) return siblings_of(*name, is_there);
  return single_file(path, false);
}

inline std::vector<file_group> group_folder(const folder_listing& listing) {
  std::vector<file_group> groups = file_grouper(listing.files).groups;
  for (const problem& obstacle : listing.obstacles) groups.push_back(blocked_by(obstacle));
  return groups;
}

inline outcome<bool> is_folder(const std::string& path) {
  if (path == "-") return false;
  std::error_code why;
  const auto status = std::filesystem::status(path, why);
  if (why) return file_problem(path, "open it", why);
  return std::filesystem::is_directory(status);
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<std::vector<file_group>> find_files(const std::string& path) {
  const auto folder = detail::is_folder(path);
  if (!folder) return folder.error();
  if (*folder) return detail::group_folder(detail::list_folder(path));
  return std::vector<file_group>{detail::group_for_file(path)};
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_ANALYSIS_COMPARING_NAMED_BY_LOG_HPP
#define HIGHWATER_DETAIL_ANALYSIS_COMPARING_NAMED_BY_LOG_HPP
// Connects a log to the dump of the program that it says ran out of memory, where a folder or a log has both.

#include <algorithm>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Of several compiles of that name, it is the one whose arena was asked for, or else the largest.
inline std::vector<catalog_entry>::iterator find_named(catalog& run, const summary& failure) {
  const auto has_name = [&failure](const catalog_entry& entry) {
    return entry.summary.format == format::xla && entry.summary.name == failure.program;
  };
  const auto was_asked_for = [&](const catalog_entry& entry) {
    const space_summary* const space = main_space(entry.summary.spaces);
    return has_name(entry) && space != nullptr && failure.requested_bytes &&
           is_roughly(space->temp_bytes, *failure.requested_bytes);
  };
  const auto exact = std::find_if(run.modules.begin(), run.modules.end(), was_asked_for);
  return exact != run.modules.end() ? exact : std::find_if(run.modules.begin(), run.modules.end(), has_name);
}

inline void put_named_module_first(catalog& run) {
  for (const catalog_entry& message : run.modules) {
    const summary& failure = message.summary;
    const auto named =
        failure.failed == true && !failure.program.empty() ? find_named(run, failure) : run.modules.end();
    if (named == run.modules.end()) continue;
    // The capacity of vmem says nothing about `device_bytes`.
    const maybe<bytes> budget = failure.memory.empty() || failure.memory == "hbm" ? failure.capacity_bytes : nothing;
    run.notes.push_back(join(base_name(failure.file), " says that ", failure.program,
                             " ran out of memory, so it comes first",
                             budget ? join(", with the capacity of ", *budget, " as its budget") : "", ". --module '",
                             message.label, "' shows the message."));
    named->budget = budget;
    if (named->open) {
      named->open = [open = named->open, budget] {
        outcome<any_document> doc = open();
        if (doc) set_budget(*doc, budget);
        return doc;
      };
    }
    std::rotate(run.modules.begin(), named, named + 1);
    return;
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_FILES_IMPL_READ_MODULES_HPP
#define HIGHWATER_DETAIL_FILES_IMPL_READ_MODULES_HPP
// Reads a group's first file, and if that is a dump, adds its other parts, its HLO text and its usage report.

#include <cstddef>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline outcome<std::vector<module_source>> modules_in_file(const std::string& path, const read_options& options) {
  auto text = read_file(path, options);
  if (!text) return text.error();
  auto found = find_modules(std::move(*text));
  for (std::size_t i = 0; found && i < found->size(); ++i) (*found)[i].figures_only = !options.module_text;
  return found;
}

inline outcome<std::vector<module_source>> unless_it_holds_nothing(outcome<std::vector<module_source>> found) {
  const error_code code = found.error().code;
  if (code == error_code::wrong_format || code == error_code::empty_input) return std::vector<module_source>();
  return found;
}

// What a file that was only met in a folder holds. Checkpoints and object files can be huge, so a look at the first
// bytes comes first. Holding nothing of ours is no error, but failing to look is.
inline outcome<std::vector<module_source>> modules_in_stranger(const std::string& path, const read_options& options) {
  const std::vector<module_source> none;
  const auto head = read_head(path, 1024);
  if (!head) return head.error();
  const bool is_named_as_text = ends_with(path, ".txt") || ends_with(path, ".log");
  const bool is_named_as_proto = has_name_of_a_proto(path);
  if (is_proto(*head) && !is_named_as_proto) {
    // Many kinds of protobuf start alike, so this counts only if it proves to be ours.
    auto found = proto::identify(*head) != proto::content::assignment ? modules_in_file(path, options) : none;
    return found || proto::identify(*head) == proto::content::hlo_proto ? unless_it_holds_nothing(std::move(found))
                                                                        : none;
  }
  if (compression_remedy(*head) != nullptr ? !is_named_as_text : looks_binary(*head) && !is_named_as_proto) return none;
  // The output of `write_records` quotes the lines that a dump is known by.
  if (starts_with(*head, "{\"record\":\"") || (ends_with(path, ".pb") && !is_named_as_proto)) return none;
  auto found = modules_in_file(path, options);
  // A module that XLA has optimized must have its assignment.
  return is_named_by_xla(path) && is_named_as_proto ? found : unless_it_holds_nothing(std::move(found));
}

// The totals need only the first line of the HLO text, and of the usage report.
inline void join_companions(module_source& dump, const file_group& group, const read_options& options) {
  const auto head_of = [](const std::string& path, std::size_t limit, bool one_line) -> outcome<source> {
    auto head = read_head(path, limit, one_line);
    if (!head) return head.error();
    return source(std::move(*head), path);
  };
  if (is_there(group.module_text)) {
    auto text =
        options.module_text ? read_file(group.module_text, options) : head_of(group.module_text, longest_line, true);
    if (text) text = clean_module_text(std::move(*text));
    if (text) (options.module_text ? dump.module_text : dump.module_header) = std::move(*text);
    if (!text) dump.problems.push_back(text.error());
  }
  if (group.usage_report.empty()) return;
  if (auto report = head_of(group.usage_report, 256, false)) dump.usage_report = std::move(*report);
}

inline void join_sibling(module_source& dump, const std::string& path, const read_options& options) {
  auto found = modules_in_file(path, options);
  if (!found) {
    dump.problems.push_back(found.error());
  } else if (found->size() != 1 || found->front().format != format::xla || found->front().usage_report) {
    dump.problems.emplace_back(error_code::wrong_format, path, "expected one part of a split dump");
  } else {
    for (source& text : found->front().texts) dump.texts.push_back(std::move(text));
    for (problem& item : found->front().problems) dump.problems.push_back(std::move(item));
  }
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<std::vector<module_source>> read_modules(const file_group& group,
                                                                      const read_options& options) {
  if (group.obstacle) return *group.obstacle;
  if (group.paths.empty()) return std::vector<module_source>();
  auto found = (group.incidental ? detail::modules_in_stranger : detail::modules_in_file)(group.paths.front(), options);
  if (!found || found->size() != 1 || found->front().format != format::xla || found->front().usage_report) return found;

  module_source& dump = found->front();
  for (std::size_t i = 1; i < group.paths.size(); ++i) detail::join_sibling(dump, group.paths[i], options);
  detail::join_companions(dump, group, options);
  return found;
}

HIGHWATER_DETAIL_API outcome<std::vector<module_source>> read_modules(const std::string& path,
                                                                      const read_options& options) {
  const auto groups = find_files(path);
  if (!groups) return groups.error();
  std::vector<module_source> all;
  for (const file_group& group : *groups) {
    auto found = read_modules(group, options);
    if (!found) return found;
    for (module_source& item : *found) all.push_back(std::move(item));
  }
  if (all.empty()) return problem(error_code::wrong_format, path, "found no dump, report or message in this folder");
  return all;
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_FILES_IMPL_READ_CATALOG_HPP
#define HIGHWATER_DETAIL_FILES_IMPL_READ_CATALOG_HPP
// Reads and summarizes each group of files at a path, and keeps a way to open each module again.

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A folder can hold thousands of dumps. Past this many, each is dropped once it is summarized, and read again when
// it is needed. The modules of a log are always kept, since each would read the whole log again.
inline constexpr std::size_t most_kept_groups = 8;

inline std::function<outcome<any_document>()> reopening(const file_group& files, const read_options& options,
                                                        maybe<bytes> size) {
  return [files, options, size]() -> outcome<any_document> {
    auto found = read_modules(files, options);
    if (!found) return found.error();
    if (found->size() == 1) {
      any_document doc = make_document(std::move(found->front()));
      const auto* const dump = std::get_if<xla::document>(&doc);
      if (dump == nullptr || !dump->device_bytes() || dump->device_bytes() == size) return doc;
    }
    return problem(error_code::unreadable, files.paths.front(), "changed while it was being read; try again");
  };
}

inline void add_modules(outcome<std::vector<module_source>> found, const file_group& files, const read_options& options,
                        bool keep, catalog& out) {
  if (!found) out.unreadable.push_back(found.error());
  if (!found || !found->empty()) out.files = files.paths;
  for (const std::string& path : {files.module_text, files.usage_report}) {
    if (!path.empty()) out.files.push_back(path);
  }
  for (std::size_t i = 0; found && i < found->size(); ++i) {
    // A profile can hold thousands of modules, so each is spelled out only when it is opened.
    std::optional<module_source> later;
    if (found->size() > 1 && is_proto((*found)[i].texts.front().text())) {
      later = (*found)[i];
      later->figures_only = !options.module_text;
      (*found)[i].figures_only = true;
    }
    const any_document doc = make_document(std::move((*found)[i]));
    catalog_entry entry;
    entry.summary = summarize(doc);
    entry.problems = problems_of(doc);
    if (auto change = changed_file(doc)) {
      out.unreadable.push_back(std::move(*change));
    } else if (entry.summary.damaged && !size_of(entry.summary) && !entry.summary.buffers) {
      out.unreadable.insert(out.unreadable.end(), entry.problems.begin(), entry.problems.end());
    } else {
      entry.open = [doc]() -> outcome<any_document> { return doc; };
      if (later) entry.open = [later]() -> outcome<any_document> { return make_document(*later); };
      if (!keep && found->size() == 1) entry.open = reopening(files, options, entry.summary.device_bytes);
      out.modules.push_back(std::move(entry));
    }
  }
}

// XLA's numbers start again in each process, so they only break a tie between the files' times.
inline void mark_newest(catalog& run) {
  std::map<std::string_view, std::vector<catalog_entry*>> by_name;
  for (catalog_entry& entry : run.modules) {
    if (entry.summary.name != base_name(entry.summary.file)) by_name[entry.summary.name].push_back(&entry);
  }
  for (const auto& [name, compiles] : by_name) {
    if (compiles.size() < 2) continue;
    std::map<std::pair<std::filesystem::file_time_type, std::size_t>, catalog_entry*> by_time;
    for (catalog_entry* entry : compiles) {
      std::error_code ignored;
      by_time[{std::filesystem::last_write_time(entry->summary.file, ignored), entry->place}] = entry;
    }
    catalog_entry& newest = *by_time.rbegin()->second;
    newest.newest = true;
    // Every program has dozens of `jit_broadcast_in_dim`, and nobody asks which is the newest of those.
    if (name != run.modules.front().summary.name) continue;
    run.notes.push_back(join("There are ", grouped(compiles.size()), " compiles of ", name, " here. The newest needs ",
                             size_of(newest.summary).value_or(bytes{}), "; --module '", newest.label, "' chooses it."));
  }
}

inline std::string left_out_note(const std::vector<problem>& unreadable) {
  std::vector<std::string_view> files;
  for (const problem& item : unreadable) {
    if (files.empty() || files.back() != item.file) files.push_back(item.file);
  }
  std::string note = "Left out what could not be read, which may hold a larger module: ";
  for (std::size_t i = 0; i < files.size() && i < 3; ++i) note += join(i == 0 ? "" : ", ", files[i]);
  return note + (files.size() > 3 ? join(" and ", grouped(files.size() - 3), " more.") : ".");
}

// What is in a folder tells why no dump is.
inline const char* likely_cause(const std::vector<std::string>& files) {
  const auto any = [&files](std::string_view part) {
    return std::any_of(files.begin(), files.end(), [part](auto& path) { return contains(base_name(path), part); });
  };
  if (std::any_of(files.begin(), files.end(), is_named_by_xla)) {
    return "XLA started to dump here, but no module got as far as its buffer assignment, so the compile failed or is "
           "still running";
  }
  if (any(".xplane.pb")) return "its profile has no buffer assignment; run with XLA_FLAGS=--xla_dump_to=DIR";
  if (any("jax_ir")) {
    return "these are JAX's own dumps, from JAX_DUMP_IR_TO; XLA's need XLA_FLAGS=--xla_dump_to=DIR";
  }
  if (any("-cache")) return "this is a compilation cache; dumps go to the folder in XLA_FLAGS=--xla_dump_to=DIR";
  if (!files.empty()) return "XLA wrote nothing here; is this the folder in XLA_FLAGS=--xla_dump_to=DIR?";
  return "it is empty, so either XLA_FLAGS=--xla_dump_to=DIR was set after the framework had started, which does "
         "nothing, or a compilation cache answered and XLA never compiled";
}

// A pipe can be read only once, so the same text must serve to tell a saved summary from a dump.
inline outcome<catalog> read_summary_or_dump(const std::string& path, const read_options& options) {
  const auto text = read_file(path, options);
  if (!text) return text.error();
  catalog out;
  if (!is_baseline(*text)) {
    add_modules(find_modules(*text), single_file(path, false), options, true, out);
    return out;
  }
  auto saved = read_baseline(*text);
  // A log can be JSON too.
  if (auto log = saved ? problem() : find_modules(*text); log && !contains(text->text().substr(0, 256), "\"schema\"")) {
    add_modules(std::move(log), single_file(path, false), options, true, out);
    return out;
  }
  if (!saved) return saved.error();
  out = catalog_of(std::move(*saved));
  out.files = {path};
  return out;
}

// A profile holds a module that may be here as text too, in the profile of each other host, and as XProf's extract.
inline void drop_copies_in_protos(std::vector<catalog_entry>& modules) {
  const auto is_copyable = [](const catalog_entry& entry) {
    return ends_with(entry.summary.file, ".pb") && !is_named_by_xla(entry.summary.file);
  };
  if (std::none_of(modules.begin(), modules.end(), is_copyable)) return;
  const auto identity = [](const summary& item) {
    std::string text = item.name;
    for (const space_summary& space : item.spaces)
      text += join(" ", space.color, ":", space.reserved_bytes.count(), ":", space.temp_bytes.count());
    return text;
  };
  std::map<std::string, std::string> file_of;
  for (const catalog_entry& entry : modules) {
    if (!is_copyable(entry) && !entry.summary.damaged) file_of.emplace(identity(entry.summary), entry.summary.file);
  }
  const auto is_copy = [&](const catalog_entry& entry) {
    const summary& item = entry.summary;
    return is_copyable(entry) && !item.damaged && file_of.emplace(identity(item), item.file).first->second != item.file;
  };
  modules.erase(std::remove_if(modules.begin(), modules.end(), is_copy), modules.end());
}

inline catalog read_groups(const std::vector<file_group>& groups, const catalog_options& options) {
  const bool keep = groups.size() <= most_kept_groups;
  read_options first_pass = options.reading;
  first_pass.module_text = first_pass.module_text && keep;
  std::vector<catalog> parts(groups.size());
  run_tasks(options.runner, groups.size(), [&](std::size_t index) {
    add_modules(read_modules(groups[index], first_pass), groups[index], options.reading, keep, parts[index]);
  });
  catalog out;
  for (catalog& part : parts) {
    for (catalog_entry& entry : part.modules) out.modules.push_back(std::move(entry));
    for (problem& item : part.unreadable) out.unreadable.push_back(std::move(item));
    for (std::string& path : part.files) out.files.push_back(std::move(path));
  }
  drop_copies_in_protos(out.modules);
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<catalog> read_catalog(const std::string& path, const catalog_options& options) {
  const auto is_folder = detail::is_folder(path);
  if (!is_folder) return is_folder.error();
  const detail::folder_listing listing = *is_folder ? detail::list_folder(path) : detail::folder_listing();
  const std::vector<file_group> groups =
      *is_folder ? detail::group_folder(listing) : std::vector{detail::group_for_file(path)};
  auto out = options.saved_summary && !*is_folder && !detail::parse_dump_name(groups.front().paths.front())
                 ? detail::read_summary_or_dump(path, options.reading)
                 : detail::read_groups(groups, options);
  if (!out) return out;
  if (out->modules.empty() && out->unreadable.empty()) {
    return problem(
        error_code::wrong_format, path,
        detail::join("found no *-buffer-assignment.txt, Poplar report or out-of-memory message in this folder: ",
                     detail::likely_cause(listing.files)));
  }
  if (out->modules.empty()) {
    problem first = out->unreadable.front();
    if (out->unreadable.size() > 1)
      first.message += detail::join(" (and ", detail::counted(out->unreadable.size() - 1, "more problem"), ")");
    return first;
  }
  out->path = path;
  out->is_folder = *is_folder;
  detail::rank_entries(*out);
  if (!out->unreadable.empty()) out->notes.push_back(detail::left_out_note(out->unreadable));
  // A baseline is known by its largest module.
  if (!options.saved_summary) detail::put_named_module_first(*out);
  if (out->modules.front().open) detail::mark_newest(*out);
  return out;
}

HIGHWATER_DETAIL_API bool would_overwrite(const std::string& path, const catalog& run) {
  std::error_code ignored;
  if (path == "-" || !std::filesystem::is_regular_file(path, ignored)) return false;
  return std::any_of(run.files.begin(), run.files.end(), [&](const std::string& input) {
    return std::filesystem::equivalent(path, input == "-" ? "/dev/stdin" : input, ignored);
  });
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_FILES_IMPL_READ_DOCUMENT_HPP
#define HIGHWATER_DETAIL_FILES_IMPL_READ_DOCUMENT_HPP
// Takes the largest module of a catalog.

#include <string>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
HIGHWATER_DETAIL_API outcome<any_document> read_document(const std::string& path, const read_options& options) {
  const auto is_folder = detail::is_folder(path);
  if (!is_folder) return is_folder.error();
  catalog_options listing;
  listing.reading = options;
  catalog found;
  if (*is_folder) {
    auto all = read_catalog(path, listing);
    if (!all) return all.error();
    found = std::move(*all);
  } else {
    // One module needs no ranking, and is handed over however damaged it is.
    auto modules = read_modules(detail::group_for_file(path), options);
    if (modules && modules->size() == 1) return make_document(std::move(modules->front()));
    detail::add_modules(std::move(modules), {}, options, true, found);
    if (found.modules.empty()) return found.unreadable.front();
    detail::rank_entries(found);
  }
  auto doc = found.modules.front().open();
  if (doc && !found.unreadable.empty()) detail::add_note(*doc, detail::left_out_note(found.unreadable));
  return doc;
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_SINK_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_SINK_HPP
// Gathers small pieces of output into large ones, and remembers a sink's first failure.

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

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
#endif

#ifndef HIGHWATER_DETAIL_FILES_IMPL_WRITE_FILE_HPP
#define HIGHWATER_DETAIL_FILES_IMPL_WRITE_FILE_HPP
// Writes a file whole or not at all, and otherwise as a shell's `>` would.
//
// The whole output is made in memory first. It then goes to a draft beside the file, and the draft takes the file's
// name. Where that would change more than the contents, because the file has other names or another owner, or where
// no draft can be made, it is written in place. Signals wait meanwhile, so Ctrl-C leaves no draft and no half file.

#include <cstdio>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#if defined(__unix__) || defined(__APPLE__)
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#endif

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::error_code fill(std::FILE* file, const std::function<bool(const sink&)>& write) {
  errno = 0;
  const sink to_file = [file](std::string_view text) {
    return std::fwrite(text.data(), 1, text.size(), file) == text.size();
  };
  if (write(to_file) && std::fflush(file) == 0) return {};
  return errno != 0 ? last_error() : std::make_error_code(std::errc::io_error);
}

inline std::error_code fill_and_close(open_file file, const std::function<bool(const sink&)>& write) {
  if (!file) return last_error();
  if (const std::error_code why = fill(file.get(), write)) return why;
  return std::fclose(file.release()) == 0 ? std::error_code() : last_error();
}

#if defined(__unix__) || defined(__APPLE__)

class signals_held {
 public:
  signals_held() {
    sigset_t held;
    sigemptyset(&held);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&held, number);
    sigprocmask(SIG_BLOCK, &held, &before_);
  }
  signals_held(const signals_held&) = delete;
  signals_held& operator=(const signals_held&) = delete;
  ~signals_held() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_ = {};
};

// Opening `/dev/stdout` afresh would empty the log that `>> job.log` sends it to.
inline open_file share_descriptor(int number) {
  static_cast<void>(std::fflush(nullptr));
  const int copy = dup(number);
  open_file file(copy < 0 ? nullptr : fdopen(copy, "wb"));
  if (copy >= 0 && !file) close(copy);
  return file;
}

inline bool copy_owner(const std::string& from, std::FILE* to) {
  struct stat old = {};
  return stat(from.c_str(), &old) == 0 && fchown(fileno(to), old.st_uid, old.st_gid) == 0;
}

// So that a full disk or a size limit is met before the first old byte is lost.
inline std::error_code make_room([[maybe_unused]] std::FILE* file, [[maybe_unused]] std::size_t size) {
#if defined(__linux__)
  const int failure = size == 0 ? 0 : posix_fallocate(fileno(file), 0, static_cast<off_t>(size));
  if (failure == ENOSPC || failure == EFBIG || failure == EDQUOT) return {failure, std::generic_category()};
#endif
  return {};
}

#else

struct signals_held {};
inline open_file share_descriptor(int) { return nullptr; }
inline bool copy_owner(const std::string&, std::FILE*) { return true; }
inline std::error_code make_room(std::FILE*, std::size_t) { return {}; }

#endif

// `/dev/fd/3` or `/proc/self/fd/3`, which `/dev/stdout` is a link to as well.
inline maybe<int> descriptor_named(const std::filesystem::path& path) {
  const maybe_number number = whole_number(path.filename().string());
  const std::string folder = path.parent_path().lexically_normal().string();
  if (!number || *number > 1'000'000 || (folder != "/dev/fd" && folder != "/proc/self/fd")) return nothing;
  return static_cast<int>(*number);
}

// Follows links one by one, since the last may lead to a file that is yet to be made.
inline std::filesystem::path final_target(std::filesystem::path path) {
  std::error_code why;
  for (int hops = 0; hops < 40 && !descriptor_named(path); ++hops) {
    const std::filesystem::path next = std::filesystem::read_symlink(path, why);
    if (why) break;
    path = path.parent_path() / next;
  }
  return path;
}

// Returns nothing if no draft can stand in for the file.
inline std::optional<std::error_code> write_through_draft(const std::filesystem::path& target, bool exists,
                                                          const std::function<bool(const sink&)>& write) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (exists && fs::hard_link_count(target, ignored) != 1) return std::nullopt;
  fs::path draft;
  open_file file;
  for (unsigned attempt = 0; !file; ++attempt) {
    draft =
        target.parent_path() / join(".highwater", attempt, ".part");  // the file's own name may have no room to grow
    file.reset(std::fopen(draft.string().c_str(), "wbx"));
    if (!file && (errno != EEXIST || attempt == 1000)) return exists ? std::nullopt : std::optional(last_error());
  }
  std::optional<std::error_code> why;
  if (!exists || copy_owner(target.string(), file.get())) {
    if (exists) fs::permissions(draft, fs::status(target, ignored).permissions(), ignored);
    why = fill_and_close(std::move(file), write);
    if (!*why) fs::rename(draft, target, *why);
    if (!*why) return why;
  }
  file.reset();
  fs::remove(draft, ignored);
  return why;
}

inline std::error_code write_regular_file(const std::filesystem::path& target, bool exists, const std::string& text) {
  [[maybe_unused]] const signals_held until_done;
  // Opening it asks the system whether we may write it, which renaming would not.
  const auto open_old = [&target] { return open_file(std::fopen(target.string().c_str(), "r+b")); };
  if (exists && !open_old()) return last_error();
  const auto write = [&text](const sink& out) { return out(text); };
  if (const auto why = write_through_draft(target, exists, write)) return *why;
  open_file old = open_old();
  std::error_code why = old ? make_room(old.get(), text.size()) : last_error();
  if (!why) why = fill_and_close(std::move(old), write);
  if (!why) std::filesystem::resize_file(target, text.size(), why);
  return why;
}

inline std::error_code write_to_path(const std::string& path, const std::function<bool(const sink&)>& write) {
  namespace fs = std::filesystem;
  const fs::path target = final_target(path);
  if (const auto number = descriptor_named(target)) return fill_and_close(share_descriptor(*number), write);
  std::error_code why;
  const fs::file_status old = fs::status(target, why);
  if (old.type() == fs::file_type::none) return why;
  // A device or a pipe cannot be replaced.
  if (fs::exists(old) && !fs::is_regular_file(old))
    return fill_and_close(open_file(std::fopen(path.c_str(), "wb")), write);
  // The system lets root write any file, but one that nobody may write was protected on purpose.
  const fs::perms writable = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  if (fs::exists(old) && (old.permissions() & writable) == fs::perms::none)
    return std::make_error_code(std::errc::permission_denied);
  std::string text;
  if (!write(append_to(text))) return std::make_error_code(std::errc::io_error);
  return write_regular_file(target, fs::exists(old), text);
}

}  // namespace detail

HIGHWATER_DETAIL_API std::optional<problem> write_file(const std::string& path,
                                                       const std::function<bool(const sink&)>& write) {
  const std::error_code why = path == "-" ? detail::fill(stdout, write) : detail::write_to_path(path, write);
  if (!why) return std::nullopt;
  return detail::file_problem(path == "-" ? "<stdout>" : path, "write it", why);
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_PRINTABLE_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_PRINTABLE_HPP
// Spells out control characters, and counts and cuts text in terminal columns and not in bytes.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Control characters, and those that reorder or break the text around them.
inline bool is_unprintable(std::uint32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

inline void append_hex(std::string& out, std::uint32_t code, int digits) {
  while (digits-- > 0) out += "0123456789abcdef"[(code >> (4 * digits)) & 15];
}

inline std::size_t columns_of(std::uint32_t code) {
  if (code >= 0x300 && code < 0x370) return 0;
  const bool wide = (code >= 0x1100 && code < 0x1160) || (code >= 0x2E80 && code < 0xA4D0) ||
                    (code >= 0xAC00 && code < 0xD7A4) || (code >= 0xF900 && code < 0xFB00) ||
                    (code >= 0xFF00 && code < 0xFF61) || (code >= 0x1F300 && code < 0x40000);
  return wide ? 2 : 1;
}

inline std::size_t columns_of(std::string_view text) {
  std::size_t columns = 0;
  for (cursor in(text); !in.empty();) columns += columns_of(take_utf8(in));
  return columns;
}

// Keeps `head_columns` of the start, and as much of the end as fits.
inline std::string shortened(std::string_view text, std::size_t columns, std::size_t head_columns) {
  std::size_t remaining = columns_of(text);
  if (remaining <= columns || columns == 0) return std::string(text);
  cursor in(text);
  std::size_t used = 1;
  for (cursor ahead = in; !ahead.empty(); in = ahead) {
    const std::size_t next = columns_of(take_utf8(ahead));
    if (used + next > smaller(head_columns + 1, columns)) break;
    used += next;
    remaining -= next;
  }
  const std::string_view head = between(text.data(), in.at);
  while (!in.empty() && used + remaining > columns) remaining -= columns_of(take_utf8(in));
  return join(head, "\xE2\x80\xA6", in.rest());
}

}  // namespace detail

HIGHWATER_DETAIL_API std::string printable(std::string_view text) {
  std::string out;
  for (detail::cursor in(text); !in.empty();) {
    const std::uint32_t code = detail::take_utf8(in);
    if (detail::is_unprintable(code)) {
      out += code < 0x100 ? "\\x" : "\\u";
      detail::append_hex(out, code, code < 0x100 ? 2 : 4);
    } else {
      detail::append_utf8(out, code);
    }
  }
  return out;
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_SCREEN_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_SCREEN_HPP
// Wraps paragraphs and fits tables to a width. Every piece of text is made printable here, so no caller can forget.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class tone { plain, strong, faint, alert, good, accent };

struct column {
  enum class holds { number, label, remark };

  std::string title;
  holds content = holds::number;
};

struct table {
  std::vector<column> columns;
  std::vector<std::vector<std::string>> rows;
};

class screen {
 public:
  screen(const sink& target, const text_style& style) : out_(target), style_(style) {}

  const text_style& style() const { return style_; }
  std::size_t width() const { return style_.width != 0 ? larger<std::size_t>(style_.width, 40) : 100; }

  void blank() { out_.put("\n"); }

  void line(std::string_view text, tone look = tone::plain) {
    paint(printable(text), look);
    blank();
  }

  // `lead` starts the first line, and as many spaces start the others.
  void paragraph(std::string_view text, tone look = tone::plain, std::string_view lead = {},
                 tone lead_look = tone::plain) {
    const std::string safe = printable(text);
    const std::size_t indent = columns_of(lead);
    paint(lead, lead_look);
    std::string current;
    std::size_t used = indent;
    for (cursor words(safe); !words.empty(); words.skip(' ')) {
      const std::string_view word = words.take_until(' ');
      if (!current.empty() && used + 1 + columns_of(word) > width()) {
        paint(std::exchange(current, {}), look);
        out_.put("\n", std::string(used = indent, ' '));
      }
      used += columns_of(word) + (current.empty() ? 0 : 1);
      current += join(current.empty() ? "" : " ", word);
    }
    paint(current, look);
    blank();
  }

  void notes(const std::vector<std::string>& caveats) {
    if (!caveats.empty()) blank();
    for (const std::string& note : caveats) paragraph(note, tone::faint, "Note: ", tone::faint);
  }

  void print(table grid) {
    std::vector<std::string> titles;
    for (const column& item : grid.columns) titles.push_back(item.title);
    const bool has_titles =
        std::any_of(titles.begin(), titles.end(), [](const std::string& title) { return !title.empty(); });
    if (has_titles) grid.rows.insert(grid.rows.begin(), std::move(titles));
    std::vector<std::size_t> widths(grid.columns.size());
    for (std::vector<std::string>& cells : grid.rows) {
      cells.resize(widths.size());
      for (std::size_t i = 0; i < cells.size(); ++i) {
        cells[i] = printable(cells[i]);
        widths[i] = larger(widths[i], columns_of(cells[i]));
      }
    }
    fit(grid.columns, widths);
    for (const std::vector<std::string>& cells : grid.rows)
      print_row(grid.columns, widths, cells, has_titles && &cells == grid.rows.data());
  }

  bool finish() { return out_.finish(); }

 private:
  static constexpr std::size_t gap = 2;

  void paint(std::string_view text, tone look) {
    constexpr const char* codes[] = {"", "\033[1m", "\033[2m", "\033[1;31m", "\033[32m", "\033[36m"};
    const bool painted = style_.color && look != tone::plain && !text.empty();
    out_.put(painted ? codes[static_cast<std::size_t>(look)] : "", text, painted ? "\033[0m" : "");
  }

  // Remarks give way first, down to a size that still says something; then labels; then remarks go altogether.
  void fit(const std::vector<column>& columns, std::vector<std::size_t>& widths) const {
    const auto shrink = [&](column::holds content, std::size_t least, std::size_t limit) {
      std::size_t total = 0;
      for (const std::size_t used : widths) total += used != 0 ? used + gap : 0;
      for (std::size_t i = 0; i < widths.size(); ++i) {
        if (columns[i].content != content || total <= limit || widths[i] <= least) continue;
        const std::size_t cut = least == 0 ? widths[i] : smaller(total - limit, widths[i] - least);
        widths[i] -= cut;
        total -= cut;
      }
    };
    shrink(column::holds::remark, style_.width != 0 ? width() / 4 : 48, width());
    if (style_.width == 0) return;
    shrink(column::holds::label, 24, width());
    shrink(column::holds::remark, 0, width());
    shrink(column::holds::label, 8, width());
  }

  void print_row(const std::vector<column>& columns, const std::vector<std::size_t>& widths,
                 const std::vector<std::string>& cells, bool is_title) {
    std::size_t owed = 0;  // padding, printed only if something follows it
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (widths[i] == 0) continue;
      const column::holds content = columns[i].content;
      // A label is known by its end, such as a file's name and line, and a remark by its first word too.
      const std::size_t head = content == column::holds::remark
                                   ? smaller(cells[i].find(' '), widths[i]) + 1
                                   : smaller(cells[i].find_first_not_of(' '), widths[i] / 2);
      const std::string text = shortened(cells[i], widths[i], head);
      const std::size_t padding = widths[i] - smaller(widths[i], columns_of(text));
      owed += gap + (content == column::holds::number ? padding : 0);
      if (!text.empty()) out_.put(std::string(std::exchange(owed, 0), ' '));
      paint(text, is_title || content == column::holds::remark ? tone::faint : tone::plain);
      owed += content == column::holds::number ? 0 : padding;
    }
    blank();
  }

  writer out_;
  text_style style_;
};

}  // namespace detail

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_ROWS_TEXT_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_ROWS_TEXT_HPP
// Chooses which rows of a tree a table shows, and sums the rest into one row so that what is shown still adds up.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::uint64_t weight_of(const row& item) { return item.amount; }
inline std::uint64_t weight_of(const diff_row& item) { return item.change().magnitude(); }

inline void fold_into(row& sum, const row& item) {
  sum.amount += item.amount;
  sum.inferred += item.inferred;
  sum.count += item.count;
}

inline void fold_into(diff_row& sum, const diff_row& item) {
  sum.old_amount += item.old_amount;
  sum.new_amount += item.new_amount;
}

// Adds up the children too, by label.
template <class Row>
void merge_into(Row& sum, const Row& item) {
  fold_into(sum, item);
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < sum.children.size(); ++i) places[sum.children[i].label] = i;
  for (const Row& child : item.children) {
    const auto found = places.find(child.label);
    found != places.end() ? merge_into(sum.children[found->second], child) : sum.children.push_back(child);
  }
}

// `layer_0` to `layer_47` read better as one row, `layer_* (48)`. Only scopes are numbered in that way: the digits of a
// line or a shape are what tells them apart.
template <class Row>
std::vector<Row> with_layers_folded(const std::vector<Row>& rows) {
  std::map<std::string, std::vector<const Row*>> alike;
  for (const Row& item : rows) {
    cursor stem(item.label);
    while (is_digit(stem.back())) --stem.end;
    const bool is_numbered =
        stem.size() != item.label.size() && stem.back() != ':' && stem.back() != '.' && !item.children.empty();
    alike[is_numbered ? join(stem.rest(), "*") : item.label].push_back(&item);
  }
  std::vector<Row> folded;
  for (const auto& [label, same] : alike) {
    for (const Row* item : same)
      same.size() < 4 || item == same.front() ? folded.push_back(*item) : merge_into(folded.back(), *item);
    if (same.size() >= 4) folded.back().label = join(label, " (", same.size(), ")");
  }
  std::stable_sort(folded.begin(), folded.end(),
                   [](const Row& a, const Row& b) { return weight_of(a) > weight_of(b); });
  return folded;
}

inline std::string label_for_people(const row& item) {
  return item.function.empty() ? item.label : join(item.label, " ", item.function);
}
inline std::string label_for_people(const diff_row& item) { return item.label; }

// The one screen has no room for a tree, so there only a row that holds nearly everything shows its parts.
enum class unfolding { full, shallow };

// Chooses the rows that a table shows, and calls `show(row, label, depth)` for each.
template <class Row, class Show>
class row_walker {
 public:
  row_walker(const std::vector<Row>& rows, std::size_t top, const std::vector<key>& by, unfolding nest, Show show)
      : top_(top),
        is_shallow_(nest == unfolding::shallow),
        folds_(top != 0 && by.size() <= 2 && !by.empty() && by.front() == key::scope),
        show_(show) {
    // Without a floor under nested rows, a tree of scopes fills many screens.
    for (const Row& item : rows) floor_ += top != 0 ? weight_of(item) / 25 : 0;
    walk(rows, 0, top);
  }

 private:
  void walk(const std::vector<Row>& given, std::size_t depth, std::size_t room) {
    const std::vector<Row> folded = folds_ ? with_layers_folded(given) : std::vector<Row>();
    const std::vector<Row>& rows = folds_ ? folded : given;
    Row rest;
    std::size_t shown = 0;
    std::size_t hidden = 0;
    for (const Row& item : rows) {
      if (weight_of(item) == 0) continue;
      const bool has_room = top_ == 0 || shown < room;
      const bool is_last_alone = hidden == 0 && shown != 0 && &item == &rows.back();
      const std::uint64_t least = depth != 0 ? floor_ : is_shallow_ && folds_ ? floor_ / 40 : 0;
      if (is_last_alone || (has_room && weight_of(item) >= least)) {
        show_branch(item, depth);
        ++shown;
      } else {
        fold_into(rest, item);
        ++hidden;
      }
    }
    if (shown != 0 && hidden != 0) show_(rest, join("(", grouped(hidden), " more)"), depth);
  }

  // An only child says nothing that needs a line of its own.
  void show_branch(const Row& item, std::size_t depth) {
    std::string label = label_for_people(item);
    const Row* last = &item;
    for (; last->children.size() == 1; last = last->children.data()) {
      if (last->children.front().label != last->label) label += " > " + label_for_people(last->children.front());
    }
    show_(item, label, depth);
    // A model's name can hold nearly everything, and then its parts are the rows that matter.
    const bool holds_most = folds_ && weight_of(item) / 20 >= floor_;
    if (holds_most || !is_shallow_) walk(last->children, depth + 1, holds_most ? top_ : (top_ + 2) / 3);
  }

  std::size_t top_;
  bool is_shallow_;
  bool folds_;
  Show show_;
  std::uint64_t floor_ = 0;
};

inline std::string amount_text(std::uint64_t amount, unit kind) {
  return kind == unit::bytes ? join(bytes{amount}) : grouped(amount);
}
inline std::string total_text(std::uint64_t amount, unit kind) {
  return amount_text(amount, kind) + (kind == unit::bytes ? "" : " cycles");
}

inline std::string change_text(delta change, unit kind) {
  return join(change.magnitude() == 0 ? "" : change.negative() ? "-" : "+", amount_text(change.magnitude(), kind));
}

inline std::string growth_text(std::uint64_t before, std::uint64_t after) {
  if (before == 0 || after == 0) return before == after ? "" : before == 0 ? "new" : "gone";
  if (after / 1000 >= before) return ">1000x";
  return join(after < before ? "-" : "+", percent_text(delta(before, after).magnitude(), before));
}

inline std::string keys_title(const std::vector<key>& keys) {
  std::string title;
  for (const key by : keys) title += join(title.empty() ? "" : " > ", name_of(by));
  return upper_case(title);
}

inline table table_of(const breakdown& item, std::size_t top, unfolding nest) {
  const auto any = [&item](auto test) { return std::any_of(item.rows.begin(), item.rows.end(), test); };
  const bool by_origin =
      std::any_of(item.by.begin(), item.by.end(), [](key by) { return by == key::source || by == key::scope; });
  const bool inferred = by_origin && any([](const row& r) { return r.inferred != 0; });
  const bool counts = any([](const row& r) { return r.count != 0; });
  table grid{{{item.unit == unit::bytes ? "SIZE" : "CYCLES"},
              {"SHARE"},
              {inferred ? "INFERRED" : ""},
              {keys_title(item.by), column::holds::label},
              {counts ? "VALUES" : ""},
              {counts ? "LARGEST" : "", column::holds::remark}},
             {}};
  row_walker(item.rows, top, item.by, nest, [&](const row& r, const std::string& label, std::size_t depth) {
    grid.rows.push_back({amount_text(r.amount, item.unit), percent_text(r.amount, item.total),
                         inferred && r.inferred != 0 ? percent_text(r.inferred, r.amount) : "",
                         std::string(2 * depth, ' ') + label, r.count != 0 ? grouped(r.count) : "", r.largest});
  });
  return grid;
}

inline table table_of(const difference& item, std::size_t top, unfolding nest) {
  table grid{{{"CHANGE"}, {"GROWTH"}, {"OLD"}, {"NEW"}, {keys_title(item.by), column::holds::label}}, {}};
  row_walker(item.rows, top, item.by, nest, [&](const diff_row& r, const std::string& label, std::size_t depth) {
    grid.rows.push_back({change_text(r.change(), item.unit), growth_text(r.old_amount, r.new_amount),
                         amount_text(r.old_amount, item.unit), amount_text(r.new_amount, item.unit),
                         std::string(2 * depth, ' ') + label});
  });
  return grid;
}

inline std::string headline(const breakdown& item) {
  return join(total_text(item.total, item.unit), ": ", item.subject, ".");
}

inline std::string headline(const difference& item) {
  if (item.old_total == item.new_total)
    return join("No change in the total: ", total_text(item.new_total, item.unit), ".");
  return join("From ", amount_text(item.old_total, item.unit), " to ", total_text(item.new_total, item.unit), ": ",
              change_text(item.change(), item.unit), " (", growth_text(item.old_total, item.new_total), ").");
}

template <class Rows>
void print_rows(screen& out, const Rows& item, std::size_t top, const std::string& title,
                unfolding nest = unfolding::full) {
  out.paragraph(title, tone::strong);
  table grid = table_of(item, top, nest);
  if (!grid.rows.empty()) out.print(std::move(grid));
}

template <class Rows>
bool write_rows(const sink& target, const Rows& item, const text_style& style) {
  screen out(target, style);
  print_rows(out, item, style.top, headline(item));
  out.notes(item.notes);
  return out.finish();
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_text(const sink& target, const breakdown& item, const text_style& style) {
  return detail::write_rows(target, item, style);
}

HIGHWATER_DETAIL_API bool write_text(const sink& target, const difference& item, const text_style& style) {
  return detail::write_rows(target, item, style);
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_ADVICE_TEXT_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_ADVICE_TEXT_HPP
// Words findings and verdicts for a terminal.

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::string stake_of(const finding& item) {
  if (item.cycles) return join(grouped(*item.cycles), " cycles");
  return item.expected ? join("about ", *item.expected) : join("up to ", item.saving);
}

inline std::string title_of(const finding& item) {
  const std::string& place = item.where.empty() ? item.source : item.where;
  return join(item.title, place.empty() ? "" : " (" + place + ")", ".");
}

inline void print_remedy(screen& out, const finding& item) {
  out.paragraph(item.suggestion, tone::plain, "   Try: ", tone::good);
  if (!item.cost.empty()) out.paragraph(item.cost, tone::faint, "   Cost: ", tone::faint);
  if (!item.next_peak) return;
  out.paragraph(join("The peak is at step ", item.next_peak->time, ", where ", item.next_peak->holder,
                     " holds the most, ", item.next_peak->held, "."),
                tone::faint, "   Then: ", tone::faint);
}

// A title for each, and for the first what to do about it.
inline void print_titles(screen& out, const std::vector<finding>& findings) {
  std::size_t widest = 0;
  for (const finding& item : findings) widest = larger(widest, stake_of(item).size());
  for (const finding& item : findings) {
    const std::string stake = stake_of(item);
    out.paragraph(title_of(item), tone::plain, join("  ", stake, std::string(widest - stake.size() + 2, ' ')),
                  tone::accent);
    if (&item == findings.data()) out.paragraph(item.suggestion, tone::good, std::string(widest + 4, ' '));
  }
}

inline void print_finding(screen& out, const finding& item, std::size_t number) {
  // A remedy can free a great deal at the peak and still save little, if another peak stands right behind.
  const bool is_capped = item.expected && *item.expected * 10 < item.saving * 9;
  out.paragraph(join(name_of(item.kind), item.cycles ? ", " : ": saves ", stake_of(item),
                     is_capped ? join(", and at most ", item.saving) : ""),
                tone::accent, join(number, ". "));
  out.paragraph(title_of(item), tone::strong, "   ");
  for (const std::string& fact : item.evidence) out.paragraph(fact, tone::plain, "   - ");
  print_remedy(out, item);
}

inline void print_next_steps(screen& out, const advice& all) {
  out.paragraph("What to do:", tone::strong);
  for (const std::string& step : all.next_steps) out.paragraph(step, tone::plain, "  - ");
}

inline std::string no_remedy_text(const advice& all) {
  std::string text = "No known remedy applies.";
  for (std::size_t i = 0; i < all.holders.size(); ++i) {
    text += join(i == 0                        ? " Most of the memory is held by "
                 : i + 1 == all.holders.size() ? " and "
                                               : ", ",
                 all.holders[i].first, " with ", all.holders[i].second);
  }
  return all.holders.empty() ? text : text + ".";
}

inline std::string plan_headline(const advice& all) {
  const std::string budget = join("the budget of ", *all.budget);
  if (!all.fits) return join("Whether it can reach ", budget, " cannot be told from this input.");
  if (all.steps.empty()) {
    return *all.fits ? join("It needs ", *all.device_bytes, ", which fits ", budget, " as it is.")
                     : join("No known remedy brings ", *all.device_bytes, " nearer to ", budget, ".");
  }
  const bytes reached = all.steps.back().device_bytes;
  return join(counted(all.steps.size(), "step"), " should take it from ", *all.device_bytes, " to about ", reached,
              *all.fits ? ", within " : join(". That is still ", reached - *all.budget, " over "), budget, ".");
}

inline void print_plan(screen& out, const advice& all) {
  out.paragraph(plan_headline(all), tone::strong);
  for (std::size_t i = 0; i < all.steps.size(); ++i) {
    const finding& item = all.steps[i].finding;
    out.blank();
    out.paragraph(join(name_of(item.kind), ": down to about ", all.steps[i].device_bytes,
                       item.changes_results ? ", but this changes the results" : ""),
                  tone::accent, join(i + 1, ". "));
    out.paragraph(title_of(item), tone::strong, "   ");
    print_remedy(out, item);
  }
}

inline std::string verdict_text(const verdict& item) {
  const bytes margin{delta(item.limit, item.needed).magnitude()};
  const std::string limit = item.baseline ? join("the ", item.limit, " allowed from a baseline of ", *item.baseline)
                                          : join("the budget of ", item.limit);
  return join(item.subject, item.at_least ? " needs at least " : " needs ", item.needed, ", ",
              margin == bytes{} ? "exactly" : join(margin, item.passed() ? " under" : " over"), " ", limit);
}

inline void print_check(screen& out, const module_check& item) {
  const auto state = [&](bool passed, const std::string& text) {
    out.paragraph(join(item.name, ": ", text, "."), tone::plain, passed ? "ok    " : "FAIL  ",
                  passed ? tone::good : tone::alert);
  };
  if (!item.problems.empty()) {
    const problem& first = item.problems.front();
    const bool needs_place = first.line != 0 && first.file != item.name;
    state(false, item.problems.size() == 1 && !needs_place
                     ? first.message
                     : join(counted(item.problems.size(), "problem"), " in ", first.file));
  }
  if (item.problems.empty() && item.verdicts.empty()) state(true, "no problem found");
  for (const verdict& found : item.verdicts) state(found.passed(), verdict_text(found));
  const std::size_t top = (out.style().top + 1) / 2;
  if (item.growth || item.culprits) out.blank();
  if (item.growth) print_rows(out, *item.growth, top, "What changed:");
  if (item.culprits) print_rows(out, *item.culprits, top, "What holds it:");
  if (item.advice) {
    out.blank();
    print_plan(out, *item.advice);
  }
  out.notes(item.notes);
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_text(const sink& target, const advice& all, const text_style& style) {
  detail::screen out(target, style);
  std::vector<std::string> notes = all.notes;
  const bool has_plan = all.fits && (*all.fits || !all.steps.empty());
  const std::size_t count = has_plan         ? 0
                            : style.top == 0 ? all.findings.size()
                                             : detail::smaller(all.findings.size(), style.top);
  if (all.budget) detail::print_plan(out, all);
  if (all.findings.empty() && !has_plan && all.next_steps.empty()) out.paragraph(detail::no_remedy_text(all));
  for (std::size_t i = 0; i < count; ++i) {
    if (i != 0 || all.budget) out.blank();
    detail::print_finding(out, all.findings[i], i + 1);
  }
  if (!all.next_steps.empty()) {
    if (count != 0 || all.budget) out.blank();
    detail::print_next_steps(out, all);
  }
  if (count < all.findings.size() && !has_plan) {
    notes.push_back(detail::join("Left out ", detail::counted(all.findings.size() - count, "smaller finding"), "."));
  }
  if (count > 1)
    notes.emplace_back(all.device_bytes ? "Savings need not add. --budget SIZE works out how they combine."
                                        : "Savings need not add.");
  if (!all.steps.empty()) notes.emplace_back("These figures are simulated. Compile again after each step.");
  out.notes(notes);
  return out.finish();
}

HIGHWATER_DETAIL_API bool write_text(const sink& target, const std::vector<module_check>& modules,
                                     const text_style& style) {
  detail::screen out(target, style);
  std::size_t passed = 0;
  for (const module_check& item : modules) {
    if (item.passed() && (++passed <= style.top || style.top == 0)) detail::print_check(out, item);
  }
  for (const module_check& item : modules) {
    if (!item.passed()) detail::print_check(out, item);
  }
  if (modules.size() > 1)
    out.paragraph(detail::join(detail::grouped(passed), " of ", detail::counted(modules.size(), "module"), " passed."),
                  detail::tone::strong);
  return out.finish();
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_CSV_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_CSV_HPP
// Writes one row for each value, phase or buffer. Names come from the dump, so each cell is kept from becoming a
// formula.

#include <string>
#include <string_view>
#include <variant>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::string csv_cell(std::uint64_t number) { return join(number); }
inline std::string csv_cell(bytes size) { return join(size.count()); }
inline std::string csv_cell(decimal number) { return join(number); }

inline std::string csv_cell(std::string_view raw) {
  std::string text = printable(raw);
  // A leading apostrophe is how spreadsheets are told that a cell is text and no formula.
  if (text.find_first_of("=+-@") == text.find_first_not_of(' ') && !trimmed(text).empty()) text.insert(0, 1, '\'');
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

template <class Value>
std::string csv_cell(const maybe<Value>& value) {
  return value ? csv_cell(*value) : std::string();
}

template <class First, class... Rest>
void put_csv_row(writer& out, const First& first, const Rest&... rest) {
  out.put(csv_cell(first), ("," + csv_cell(rest))..., "\n");
}

inline void put_csv(writer& out, derived& dump) {
  const xla::document& doc = dump.doc;
  out.put(
      "id,name,argument,space,allocation,kind,offset,size,start,end,shape,opcode,scope,pass,source,inferred_from\n");
  for (const xla::value_entry& item : doc.values()) {
    const value_facts facts = dump.values().look_up(item);
    const xla::origin& from = facts.origin;
    put_csv_row(out, item.id, name_of(item), from.argument, facts.color, item.allocation, facts.kind, item.offset,
                item.size, item.range ? maybe(item.range->start) : nothing,
                item.range ? maybe(item.range->end) : nothing, item.shape.raw(), facts.opcode, facts.scope_path(),
                facts.pass(), source_text(from), from.inferred_from);
  }
}

inline void put_csv(writer& out, const poplar::document& doc) {
  out.put(
      "index,op,name,op_name,kind,executions,cycles,compute,exchange,sync,exchange_code_bytes,vertices,tiles_"
      "exchanging,tiles_computing\n");
  for (const poplar::phase& item : doc.phases()) {
    put_csv_row(out, item.index, item.op, item.name, item.op_name, name_of(item.kind), item.executions, item.cycles,
                item.parts.compute, item.parts.exchange, item.parts.sync, item.exchange_code_bytes, item.vertices,
                item.tiles_exchanging, item.tiles_computing);
  }
}

inline void put_csv(writer& out, const oom::document& doc) {
  out.put("number,name,kind,size,unpadded_size,shape,opcode,scope,pass,source\n");
  for (const oom::buffer& item : doc.buffers()) {
    const array_facts facts = facts_of(item);
    put_csv_row(out, item.number, facts.name, facts.kind.empty() ? "(no kind)" : facts.kind, item.size,
                item.unpadded_size, item.shape.raw(), facts.opcode, facts.scope_path(), facts.pass(),
                source_text(facts.source));
  }
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_csv(const sink& target, analyzer& subject) {
  detail::writer out(target);
  detail::visit_subject(subject, [&out](auto& one) { detail::put_csv(out, one); });
  return out.finish();
}

HIGHWATER_DETAIL_API bool write_csv(const sink& target, const any_document& doc) {
  analyzer subject(doc);
  return write_csv(target, subject);
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_JSON_WRITER_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_JSON_WRITER_HPP
// Writes JSON that is valid UTF-8 whatever the input, with exact integers.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

class json_writer {
 public:
  // Containers up to `spread_depth` deep put each item on a line of its own.
  explicit json_writer(const sink& target, std::size_t spread_depth = 0) : out_(target), spread_depth_(spread_depth) {}

  template <class Fill>
  void object(Fill fill) {
    enclose("{", fill, "}");
  }

  template <class Fill>
  void array(Fill fill) {
    enclose("[", fill, "]");
  }

  json_writer& key(std::string_view name) {
    value(name);
    out_.put(depth_ <= spread_depth_ ? ": " : ":");
    after_key_ = true;
    return *this;
  }

  template <class Value>
  void field(std::string_view name, const Value& item) {
    key(name).value(item);
  }

  // An array with an object for each item.
  template <class Items, class Fill>
  void objects(std::string_view name, const Items& items, Fill fill) {
    key(name).array([&] {
      for (const auto& item : items) object([&] { fill(item); });
    });
  }

  void null() { raw("null"); }
  void value(std::uint64_t number) { raw(number); }
  void value(bytes size) { raw(size.count()); }
  void value(decimal number) { raw(number); }
  void value(delta change) { raw(change.negative() ? "-" : "", change.magnitude()); }
  void value(shape_view shape) { shape.raw().empty() ? null() : value(shape.raw()); }
  void value(index_view index) { value(index.empty() ? std::string_view("{}") : index.raw()); }

  template <class Bool, std::enable_if_t<std::is_same_v<Bool, bool>, int> = 0>
  void value(Bool flag) {
    raw(flag ? "true" : "false");
  }

  template <class Value>
  void value(const maybe<Value>& item) {
    item ? value(*item) : null();
  }

  template <class Value>
  void value(const std::vector<Value>& items) {
    array([&] {
      for (const Value& item : items) value(item);
    });
  }

  void value(proto::numbers_view numbers) {
    array([&] {
      for (const std::uint64_t number : numbers) value(number);
    });
  }

  // `<` is escaped so that the output can stand inside a script element.
  void value(std::string_view text) {
    escaped_.clear();
    for (cursor in(text); !in.empty();) {
      const std::uint32_t code = take_utf8(in);
      if (code == '"' || code == '\\') escaped_ += '\\';
      if (is_unprintable(code) || code == '<') {
        append_hex(escaped_.append("\\u"), code, 4);
      } else if (code < 0x80) {
        escaped_ += static_cast<char>(code);
      } else {
        append_utf8(escaped_, code);
      }
    }
    raw("\"", escaped_, "\"");
  }

  void text_or_null(std::string_view name, std::string_view text) {
    text.empty() ? key(name).null() : field(name, text);
  }

  void end_line() {
    out_.put("\n");
    first_ = true;
  }

  bool finish() { return out_.finish(); }

 private:
  template <class... Parts>
  void raw(const Parts&... parts) {
    if (!after_key_) {
      if (!first_) out_.put(",");
      if (depth_ != 0 && depth_ <= spread_depth_) out_.put("\n", std::string(2 * depth_, ' '));
    }
    first_ = after_key_ = false;
    out_.put(parts...);
  }

  template <class Fill>
  void enclose(std::string_view opening, Fill& fill, std::string_view closing) {
    raw(opening);
    first_ = true;
    ++depth_;
    fill();
    if (depth_-- <= spread_depth_ && !first_) out_.put("\n", std::string(2 * depth_, ' '));
    first_ = false;
    out_.put(closing);
  }

  writer out_;
  std::string escaped_;
  std::size_t spread_depth_;
  std::size_t depth_ = 0;
  bool first_ = true;
  bool after_key_ = false;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_JSON_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_JSON_HPP
// The keys of every JSON answer. They are a promise: add to them, and never rename or remove one.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

template <class Fill>
bool write_answer(const sink& target, std::size_t spread_depth, Fill fill) {
  json_writer out(target, spread_depth);
  out.object([&] {
    out.field("schema", json_schema);
    fill(out);
  });
  out.end_line();
  return out.finish();
}

inline void put_fields(json_writer& out, const space_summary& space) {
  out.field("color", space.color);
  out.field("on_device", space.on_device);
  for (const auto& field : stored_space_sums) out.field(field.key, space.*field.member);
  out.field("peak_time", space.peak_time);
  for (const auto& field : stored_space_peaks) out.field(field.key, space.*field.member);
}

inline void put_fields(json_writer& out, const summary& item) {
  out.field("name", item.name);
  out.field("format", name_of(item.format));
  out.field("file", item.file);
  out.field("damaged", item.damaged);
  if (item.format == format::xla) out.text_or_null("backend", item.backend ? name_of(*item.backend) : "");
  const auto put_table = [&](const auto& table) {
    for (const auto& field : table) {
      if (field.format == item.format) out.field(field.key, item.*field.member);
    }
  };
  put_table(stored_sizes);
  put_table(stored_counts);
  if (item.format == format::xla) {
    out.field("verified", item.verified);
    out.objects("spaces", item.spaces, [&out](const space_summary& space) { put_fields(out, space); });
  } else if (item.format == format::poplar) {
    out.field("tile_capacity_derived", item.tile_capacity_derived);
    out.field("imbalance", item.imbalance);
    out.key("worst_tile");
    if (!item.worst_tile) out.null();
    if (item.worst_tile) {
      out.object([&] {
        out.field("index", item.worst_tile->index);
        out.field("bytes", item.worst_tile->size);
      });
    }
  } else {
    out.field("failed", item.failed);
    out.text_or_null("cause", item.cause ? name_of(*item.cause) : "");
    for (const auto& field : stored_names) out.text_or_null(field.key, item.*field.member);
    out.objects("statistics", item.statistics, [&](const auto& line) {
      const auto place = static_cast<std::size_t>(&line - item.statistics.data());
      out.field("name", line.first);
      out.field("bytes", line.second);
      out.text_or_null("parent", place < item.statistic_parents.size() ? item.statistic_parents[place] : "");
    });
  }
  out.field("notes", item.notes);
}

// The unit is part of the keys' names, so that cycles are never mistaken for bytes.
inline std::string with_unit(std::string_view head, unit kind) {
  return join(head, kind == unit::bytes ? "bytes" : "cycles");
}

inline void put_keys(json_writer& out, unit kind, const std::vector<key>& keys) {
  out.field("unit", with_unit("", kind));
  out.key("by").array([&] {
    for (const key by : keys) out.value(name_of(by));
  });
}

inline void put_rows(json_writer& out, std::string_view name, const std::vector<row>& rows, unit kind) {
  out.objects(name, rows, [&](const row& item) {
    out.field("label", item.label);
    if (!item.function.empty()) out.field("function", item.function);
    out.field(with_unit("", kind), item.amount);
    if (kind == unit::bytes) out.field("inferred_bytes", item.inferred);
    out.field("count", item.count);
    out.text_or_null("largest", item.largest);
    put_rows(out, "children", item.children, kind);
  });
}

inline void put_fields(json_writer& out, const breakdown& item) {
  out.field("subject", item.subject);
  put_keys(out, item.unit, item.by);
  out.field("time", item.time);
  out.field(with_unit("total_", item.unit), item.total);
  put_rows(out, "rows", item.rows, item.unit);
  out.field("notes", item.notes);
}

inline void put_rows(json_writer& out, std::string_view name, const std::vector<diff_row>& rows, unit kind) {
  out.objects(name, rows, [&](const diff_row& item) {
    out.field("label", item.label);
    out.field(with_unit("old_", kind), item.old_amount);
    out.field(with_unit("new_", kind), item.new_amount);
    out.field(with_unit("delta_", kind), item.change());
    put_rows(out, "children", item.children, kind);
  });
}

inline void put_fields(json_writer& out, const difference& item) {
  put_keys(out, item.unit, item.by);
  out.field(with_unit("total_old_", item.unit), item.old_total);
  out.field(with_unit("total_new_", item.unit), item.new_total);
  out.field(with_unit("total_delta_", item.unit), item.change());
  put_rows(out, "rows", item.rows, item.unit);
  out.field("notes", item.notes);
}

inline void put_fields(json_writer& out, const finding& item) {
  out.field("kind", name_of(item.kind));
  out.field("bytes", item.saving);
  out.field("expected_bytes", item.expected);
  out.field("cycles", item.cycles);
  out.field("title", item.title);
  out.text_or_null("source", item.source);
  out.text_or_null("where", item.where);
  out.field("evidence", item.evidence);
  out.field("suggestion", item.suggestion);
  out.text_or_null("cost", item.cost);
  out.field("changes_results", item.changes_results);
  out.key("next_peak");
  if (!item.next_peak) out.null();
  if (item.next_peak) {
    out.object([&] {
      out.field("time", item.next_peak->time);
      out.field("holder", item.next_peak->holder);
      out.field("held_bytes", item.next_peak->held);
    });
  }
  out.field("values", item.values);
  out.field("value_ids", item.value_ids);
}

inline void put_fields(json_writer& out, const advice& all) {
  out.objects("findings", all.findings, [&out](const finding& item) { put_fields(out, item); });
  out.field("device_bytes", all.device_bytes);
  out.field("budget_bytes", all.budget);
  out.field("fits", all.fits);
  out.objects("steps", all.steps, [&out](const plan_step& step) {
    put_fields(out, step.finding);
    out.field("device_bytes", step.device_bytes);
  });
  out.objects("holders", all.holders, [&out](const auto& holder) {
    out.field("label", holder.first);
    out.field("bytes", holder.second);
  });
  out.field("next_steps", all.next_steps);
  out.field("notes", all.notes);
}

template <class Item>
void put_object(json_writer& out, std::string_view name, const std::optional<Item>& item) {
  item ? out.key(name).object([&] { put_fields(out, *item); }) : out.key(name).null();
}

inline void put_fields(json_writer& out, const module_check& item) {
  out.field("name", item.name);
  out.field("passed", item.passed());
  out.objects("problems", item.problems, [&out](const problem& found) {
    out.field("file", found.file);
    out.field("line", found.line != 0 ? maybe(found.line) : nothing);
    out.field("column", found.line != 0 ? maybe(found.column) : nothing);
    out.field("message", found.message);
  });
  out.objects("verdicts", item.verdicts, [&out](const verdict& found) {
    out.field("subject", found.subject);
    out.field("passed", found.passed());
    out.field("needed_bytes", found.needed);
    out.field("at_least", found.at_least);
    out.field("limit_bytes", found.limit);
    out.field("baseline_bytes", found.baseline);
  });
  put_object(out, "culprits", item.culprits);
  put_object(out, "growth", item.growth);
  put_object(out, "advice", item.advice);
  out.field("notes", item.notes);
}

inline void put_slice(json_writer& out, const xla::value_entry& item) {
  out.field("id", item.id);
  out.field("name", name_of(item));
  out.field("shape", item.shape);
  out.field("allocation", item.allocation);
  out.field("offset", item.offset);
  out.field("size", item.size);
  out.field("start", item.range ? maybe(item.range->start) : nothing);
  out.field("end", item.range ? maybe(item.range->end) : nothing);
}

inline void put_origin(json_writer& out, const xla::origin& from) {
  out.text_or_null("argument", from.argument);
  out.text_or_null("source", source_text(from));
  out.text_or_null("inferred_from", from.inferred_from);
}

inline void put_stack(json_writer& out, const std::vector<frame>& stack) {
  out.array([&] {
    for (const frame& item : stack) {
      out.object([&] {
        out.field("file", to_string(item.file));
        out.field("line", item.line);
        out.text_or_null("function", to_string(item.function));
      });
    }
  });
}

inline void put_uses(json_writer& out, const std::optional<std::vector<xla::timed_use>>& uses) {
  if (!uses) return out.key("uses").null();
  out.objects("uses", *uses, [&out](const xla::timed_use& usage) {
    out.field("name", usage.name);
    out.field("operand", usage.operand);
    out.field("time", usage.time);
  });
}

inline void put_fields(json_writer& out, const xla::story& item) {
  put_slice(out, *item.value);
  out.field("kind", name_of(kind_of(*item.allocation)));
  out.field("color", item.allocation->color);
  out.field("time", item.time);
  out.text_or_null("instruction", item.value->instruction.raw());
  out.text_or_null("op_name", to_string(item.origin.op_name));
  put_origin(out, item.origin);
  put_stack(out.key("stack"), item.stack);
  out.objects("positions", item.positions, [&out](const xla::position& place) {
    out.field("name", place.name);
    out.field("index", place.index);
  });
  put_uses(out, item.uses);
  out.objects("slot_mates", item.slot_mates, [&out](const xla::value_entry* other) { put_slice(out, *other); });
  out.field("notes", item.notes);
}

template <class Item>
bool write_one(const sink& target, const Item& item, std::size_t spread_depth) {
  return write_answer(target, spread_depth, [&item](json_writer& out) { put_fields(out, item); });
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_json(const sink& target, const std::vector<summary>& modules) {
  return detail::write_answer(target, 5, [&modules](detail::json_writer& out) {
    out.objects("modules", modules, [&out](const summary& item) { put_fields(out, item); });
  });
}

HIGHWATER_DETAIL_API bool write_json(const sink& target, const catalog& run) {
  return detail::write_answer(target, 5, [&run](detail::json_writer& out) {
    out.objects("modules", run.modules, [&out](const catalog_entry& entry) { put_fields(out, entry.summary); });
    out.field("notes", run.notes);
  });
}

HIGHWATER_DETAIL_API bool write_json(const sink& target, const std::vector<module_check>& modules) {
  return detail::write_answer(target, 4, [&modules](detail::json_writer& out) {
    out.field("passed", all_passed(modules));
    out.objects("modules", modules, [&out](const module_check& item) { put_fields(out, item); });
  });
}

HIGHWATER_DETAIL_API bool write_json(const sink& target, const breakdown& item) {
  return detail::write_one(target, item, 2);
}

HIGHWATER_DETAIL_API bool write_json(const sink& target, const difference& item) {
  return detail::write_one(target, item, 2);
}

HIGHWATER_DETAIL_API bool write_json(const sink& target, const advice& item) {
  return detail::write_one(target, item, 3);
}

HIGHWATER_DETAIL_API bool write_json(const sink& target, const xla::story& item) {
  return detail::write_one(target, item, 2);
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_FAILURE_TEXT_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_FAILURE_TEXT_HPP
// Words a message for a terminal: the cause first, then the figures that show it.

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::string memory_in_words(const summary& item) {
  if (item.memory.empty()) return "device memory";
  return item.memory == "hbm"                             ? "HBM"
         : item.memory == "vmem" || item.memory == "smem" ? item.memory
                                                          : item.memory + " memory";
}

inline std::string cause_in_words(const summary& item) {
  const std::string memory = memory_in_words(item);
  const std::string program = item.program.empty() ? "the program" : item.program;
  const std::string excess = item.excess_bytes ? join(", by ", *item.excess_bytes) : "";
  const std::string when = item.program.empty() ? "" : join(" when ", item.program, " ran");
  if (item.memory == "stream") return "a host stream is too large";
  if (!item.cause) return join(item.program.empty() ? "" : item.program + " ", "ran out of ", memory);
  switch (*item.cause) {
    case oom::cause::program_too_large: return join(program, " is too large for ", memory, excess);
    case oom::cause::arguments_too_large:
      return join("the arguments of ", program, " alone are too large for ", memory, excess);
    case oom::cause::array_too_large: return join("one array is too large for ", memory, excess, when);
    case oom::cause::already_held:
      return join(memory, " was already held", when,
                  item.excess_bytes ? join(", leaving it ", *item.excess_bytes, " short") : "");
    case oom::cause::fragmented:
      return join(memory, " was fragmented", when, ": there was room, but no hole large enough");
    case oom::cause::kernel_too_large:
      return join("a kernel", item.program.empty() ? "" : " of " + item.program, " is too large for ", memory, excess);
    case oom::cause::tile_full: break;
  }
  return join(item.tile ? join("tile ", *item.tile) : "a tile", " is overfull", excess);
}

inline std::string failure_headline(const summary& item) {
  if (item.failed != false) return join(item.name, ": ", cause_in_words(item), ".");
  return join(item.name, ": a warning, and no failure. ",
              item.estimate_bytes
                  ? join("The compiler expects a program to need ", *item.estimate_bytes, ", more than it aimed for.")
              : item.requested_bytes
                  ? join("The driver refused ", *item.requested_bytes, ", and the pool then asks for less.")
                  : "Its figures are cut off.");
}

// The figures behind the headline, as sentences.
inline std::string failure_evidence(const summary& item) {
  if (item.failed == false) return {};
  std::string text;
  const auto add = [&text](const auto&... parts) { text += join(text.empty() ? "" : " ", parts..., "."); };
  const std::string asker = item.op.empty() ? "It" : item.op;
  if (item.requested_bytes) add(asker, " asked for ", *item.requested_bytes);
  if (item.used_bytes) {
    add(item.cause == oom::cause::arguments_too_large && item.memory.empty()
            ? "Arguments and outputs take "
            : (item.requested_bytes ? "It" : asker) + " needs ",
        *item.used_bytes, item.capacity_bytes ? join(", and there is ", *item.capacity_bytes) : "");
  } else if (item.in_use_bytes) {
    add(*item.in_use_bytes, item.capacity_bytes ? join(" of ", *item.capacity_bytes) : "", " was in use");
  } else if (item.capacity_bytes) {
    add("There is ", *item.capacity_bytes, " in all");
  } else if (item.in_use_percent) {
    add("The allocator's map shows about ", *item.in_use_percent, "% of its pool in use");
  }
  if (item.free_bytes) {
    const bool is_split = item.largest_hole_bytes && item.largest_hole_bytes < item.free_bytes;
    add(*item.free_bytes, " was free",
        is_split ? join(", and at most ", *item.largest_hole_bytes, " in one piece") : "");
  }
  if (item.estimate_bytes) add("The compiler had expected the program to need ", *item.estimate_bytes);
  if (text.empty()) add("The message gives no figures");
  if (!item.cause && item.requested_bytes)
    add("The log does not say whether that was too much, or the memory was already held");
  return text;
}

// The allocator's own statistics are in the sentences above.
inline table statistics_of(const summary& item) {
  table grid{{{"", column::holds::label}, {}}, {}};
  for (std::size_t i = 0; i < item.statistics.size(); ++i) {
    const auto& [name, size] = item.statistics[i];
    if (allocator_dump::has_figure(name)) continue;
    const bool is_part = i < item.statistic_parents.size() && !item.statistic_parents[i].empty();
    grid.rows.push_back({join(is_part ? "  " : "", name), size ? join(*size) : "unknown"});
  }
  return grid;
}

inline void print_failure(screen& out, const summary& item) {
  out.paragraph(failure_headline(item), tone::strong);
  if (const std::string evidence = failure_evidence(item); !evidence.empty())
    out.paragraph(evidence, tone::plain, "  ");
  table grid = statistics_of(item);
  if (grid.rows.empty()) return;
  out.blank();
  out.print(std::move(grid));
}

inline void print_unsized_buffers(screen& out, const oom::document& doc, std::size_t top) {
  if (doc.unsized_buffers().empty()) return;
  out.blank();
  out.paragraph("The largest buffers, whose sizes it does not give:", tone::strong);
  for (std::size_t i = 0; i < doc.unsized_buffers().size() && (top == 0 || i < top); ++i) {
    const instruction_view label(doc.unsized_buffers()[i].label);
    out.paragraph(label.name().empty() ? std::string(label.raw()) : join(label.name(), " ", plain_shape(label.shape())),
                  tone::plain, "  ");
  }
}

// What holds a pool, where there is no list to say more.
inline void print_chunk_counts(screen& out, const oom::document& doc, const summary& item, std::size_t top) {
  std::vector<oom::chunk_count> counts = doc.chunk_counts();
  if (counts.empty() || (item.cause != oom::cause::already_held && item.cause != oom::cause::fragmented)) return;
  std::stable_sort(counts.begin(), counts.end(), [](auto& a, auto& b) { return a.size * a.count > b.size * b.count; });
  table grid{{{"SIZE"}, {"ARRAYS"}, {"EACH"}}, {}};
  for (std::size_t i = 0; i < counts.size() && (top == 0 || i < top); ++i)
    grid.rows.push_back({join(counts[i].size * counts[i].count), grouped(counts[i].count), join(counts[i].size)});
  out.blank();
  out.paragraph("What held the pool:", tone::strong);
  out.print(std::move(grid));
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_SUMMARY_TEXT_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_SUMMARY_TEXT_HPP
// Words summaries for a terminal: the headline of each format, its figures, and the ranking of several modules.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

template <class Value>
std::string or_unknown(const maybe<Value>& figure) {
  return figure ? join(*figure) : "unknown";
}

inline std::string space_title(const space_summary& space) {
  return join("space ", space.color, space.on_device ? "" : space.color == xla::host_color ? " (host)" : " (other)");
}

// `jit_step (GPU, 1 device)`. Several devices are counted beside the figure, which is for each of them.
inline std::string name_and_backend(const summary& item) {
  std::string facts = item.backend ? upper_case(name_of(*item.backend)) : "";
  if (item.devices == 1U) facts += facts.empty() ? "1 device" : ", 1 device";
  return facts.empty() ? item.name : join(item.name, " (", facts, ")");
}

inline std::string xla_headline(const summary& item) {
  if (!item.device_bytes) return join(item.name, ": how much memory it needs is unknown.");
  const space_summary* const space = main_space(item.spaces);
  const std::string need =
      join(name_and_backend(item), " needs ", item.damaged ? "at least " : "", *item.device_bytes,
           item.devices > 1U ? join(" per device, of ", grouped(*item.devices)) : " of device memory");
  if (space == nullptr || !space->peak_time || !item.steps) return need + ".";
  return join(need, ", and peaks at step ", *space->peak_time, " of ", *item.steps, ".");
}

inline std::string poplar_headline(const summary& item) {
  std::string text = join(item.name, ":");
  const auto capacity = item.tile_capacity_bytes ? multiply(item.tile_capacity_bytes->count(), item.tiles) : nothing;
  if (item.memory_bytes) {
    text += capacity ? join(" the device is ", percent_text(item.memory_bytes->count(), *capacity), " full (",
                            *item.memory_bytes, ")")
                     : join(" the graph takes ", *item.memory_bytes);
  }
  if (item.worst_tile) {
    const std::uint64_t used = item.worst_tile->size.count();
    const std::uint64_t room = item.tile_capacity_bytes.value_or(bytes{}).count();
    const bool overflows = room != 0 && used > room;
    text += join(!item.memory_bytes ? ""
                 : overflows        ? ", but"
                                    : ", and",
                 " tile ", item.worst_tile->index, " needs ",
                 room == 0   ? join(item.worst_tile->size)
                 : overflows ? ratio_text(used, room) + " times its capacity"
                             : percent_text(used, room) + " of its capacity");
  }
  return text + (item.memory_bytes || item.worst_tile ? "." : " this report gives no memory figures.");
}

inline std::string headline(const summary& item) {
  if (item.format == format::xla) return xla_headline(item);
  if (item.format == format::poplar) return poplar_headline(item);
  return failure_headline(item);
}

// The user will see XLA's figure too, and wonder.
inline std::vector<std::string> notes_for_people(const summary& item) {
  std::vector<std::string> notes = item.notes;
  const space_summary* const space = main_space(item.spaces);
  if (space != nullptr && space->peak_time && item.printed_peak_time && item.printed_peak_time != space->peak_time) {
    notes.push_back(join("XLA marks step ", *item.printed_peak_time,
                         " as \"(peak)\"; its rule ignores padding, tuple results and shared bytes."));
  }
  return notes;
}

inline table xla_figures(const summary& item) {
  table grid{{{"", column::holds::label}}, {}};
  for (const space_summary& space : item.spaces) grid.columns.push_back({space_title(space)});
  grid.columns.push_back({"", column::holds::remark});
  const auto add = [&](const char* label, auto member, const char* meaning) {
    std::vector<std::string> cells{label};
    for (const space_summary& space : item.spaces) cells.push_back(or_unknown(maybe(space.*member)));
    cells.emplace_back(meaning);
    grid.rows.push_back(std::move(cells));
  };
  add("reserved", &space_summary::reserved_bytes, "what the runtime must find");
  add("  temp", &space_summary::temp_bytes, "");
  add("  arguments", &space_summary::argument_bytes, "");
  add("  outputs", &space_summary::output_bytes, "");
  add("  donated", &space_summary::alias_bytes, "in both, and counted once");
  add("  constants", &space_summary::constant_bytes, "");
  add("slack", &space_summary::slack_bytes, "temp space that is empty at the peak");
  add("peak", &space_summary::peak_bytes, "reserved less slack");
  add("peak step", &space_summary::peak_time, "");
  add("max live", &space_summary::max_live_bytes, "the most in use at any one step");
  return grid;
}

inline table poplar_figures(const summary& item) {
  table grid{{{"", column::holds::label}, {}, {"", column::holds::remark}}, {}};
  const auto count = [](maybe_number number) { return number ? grouped(*number) : "unknown"; };
  const auto nanoseconds = item.cycles ? cycles_to_nanoseconds(*item.cycles, item.clock_hz.value_or(0)) : nothing;
  grid.rows = {
      {"tiles", count(item.tiles),
       item.tiles_out_of_memory ? join(grouped(*item.tiles_out_of_memory), " out of memory") : ""},
      {"tile capacity", or_unknown(item.tile_capacity_bytes),
       item.tile_capacity_derived ? "derived from the printed percentage" : ""},
      {"worst tile", or_unknown(item.worst_tile ? maybe(item.worst_tile->size) : nothing),
       item.imbalance ? join(*item.imbalance, " times the mean (derived)") : ""},
      {"cycles", count(item.cycles),
       join(nanoseconds ? join(decimal{*nanoseconds / 1000 + *nanoseconds % 1000 / 500, 3}, " ms") : "",
            nanoseconds && item.ops ? ", " : "", item.ops ? counted(*item.ops, "op") : "")},
  };
  return grid;
}

inline void print_ranking(screen& out, const std::vector<summary>& modules) {
  const auto any = [&modules](auto test) { return std::any_of(modules.begin(), modules.end(), test); };
  const bool has_sizes = any([](const summary& item) { return size_of(item).has_value(); });
  const bool has_dumps = any([](const summary& item) { return item.format == format::xla; });
  const bool by_cycles = any([](const summary& item) { return !size_of(item) && item.cycles; });
  const bool only_messages = !any([](const summary& item) { return item.format != format::oom; });
  table grid{{{has_sizes || !by_cycles ? "NEEDS" : ""},
              {has_dumps ? "TEMP" : ""},
              {has_dumps ? "PEAK STEP" : ""},
              {by_cycles ? "CYCLES" : ""},
              {"MODULE", column::holds::label},
              {only_messages ? "CAUSE" : "FILE", column::holds::remark}},
             {}};
  const std::vector<ranked_module> ranked = rank(modules);
  const std::size_t shown = out.style().top == 0 ? ranked.size() : smaller(ranked.size(), out.style().top);
  for (std::size_t i = 0; i < shown; ++i) {
    const summary& item = modules[ranked[i].index];
    const space_summary* const space = main_space(item.spaces);
    const std::string_view number = module_number_part(base_name(item.file));
    grid.rows.push_back(
        {has_sizes || !by_cycles ? or_unknown(size_of(item)) : "", space != nullptr ? join(space->temp_bytes) : "",
         space != nullptr ? or_unknown(space->peak_time) : "", by_cycles && item.cycles ? grouped(*item.cycles) : "",
         join(ranked[i].label, item.damaged                                   ? " (damaged)"
                               : item.failed == false                         ? " (warning)"
                               : item.format == format::xla && !item.verified ? " (unverified)"
                                                                              : ""),
         only_messages    ? item.cause ? name_of(*item.cause) : ""
         : number.empty() ? shortened(item.file, 40, 0)
                          : join(number, "*")});
  }
  if (shown < ranked.size()) {
    const maybe<bytes> most = size_of(modules[ranked[shown].index]);
    grid.rows.push_back(
        {"", "", "", "",
         join("(", grouped(ranked.size() - shown), " more", most ? join(", each at most ", *most) : "", ")")});
  }
  out.paragraph(join(counted(modules.size(), only_messages ? "message" : "module"), has_sizes   ? ", largest first."
                                                                                    : by_cycles ? ", slowest first."
                                                                                                : "."),
                tone::strong);
  out.blank();
  out.print(std::move(grid));
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_text(const sink& target, const summary& item, const text_style& style) {
  detail::screen out(target, style);
  if (item.format == format::oom) {
    detail::print_failure(out, item);
    out.notes(item.notes);
    return out.finish();
  }
  out.paragraph(detail::headline(item), detail::tone::strong);
  detail::table figures = item.format == format::xla ? detail::xla_figures(item) : detail::poplar_figures(item);
  if (!figures.rows.empty() && (item.format != format::xla || !item.spaces.empty())) {
    out.blank();
    out.print(std::move(figures));
  }
  out.notes(detail::notes_for_people(item));
  return out.finish();
}

HIGHWATER_DETAIL_API bool write_text(const sink& target, const std::vector<summary>& modules, const text_style& style) {
  if (modules.size() == 1) return write_text(target, modules.front(), style);
  detail::screen out(target, style);
  detail::print_ranking(out, modules);
  return out.finish();
}

HIGHWATER_DETAIL_API bool write_text(const sink& target, const catalog& run, const text_style& style) {
  std::vector<summary> modules = detail::summaries_of(run);
  if (modules.size() == 1) {
    modules.front().notes.insert(modules.front().notes.end(), run.notes.begin(), run.notes.end());
    return write_text(target, modules.front(), style);
  }
  detail::screen out(target, style);
  detail::print_ranking(out, modules);
  out.notes(run.notes);
  return out.finish();
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_DETAILS_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_DETAILS_HPP
// Writes all that the report page draws. Values refer to their stacks by number, since thousands share one.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <variant>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline void put_timelines(json_writer& out, derived& dump) {
  out.objects("timelines", dump.doc.totals(), [&](const xla::space_totals& space) {
    out.field("color", space.color);
    const std::vector<xla::occupancy>& steps = dump.timeline(space.color);
    using kind = xla::memory_kind;
    out.key("kinds").object([&] {
      for (const kind which : {kind::argument, kind::donated, kind::output, kind::constant, kind::temp, kind::other}) {
        const auto is_empty = [which](const xla::occupancy& now) { return now[which] == bytes{}; };
        if (std::all_of(steps.begin(), steps.end(), is_empty)) continue;
        out.key(name_of(which)).array([&] {
          for (const xla::occupancy& now : steps) out.value(now[which]);
        });
      }
    });
  });
}

// An allocation whose values collide has no sound owner for each byte, so it is drawn as one block.
inline void put_allocations(json_writer& out, const xla::document& doc) {
  std::vector<problem> ignored;
  const std::set<std::uint64_t> unsound =
      doc.has_live_ranges() ? overlap_finder(doc, ignored).run() : std::set<std::uint64_t>();
  out.key("allocations").array([&] {
    for_each_allocation(doc, [&](const xla::allocation& home, const value_list& members) {
      if (home.is_thread_local) return;
      const bool timed = doc.has_live_ranges() && all_have_ranges(members) && unsound.count(home.index) == 0;
      const xla::value_entry* const owner = timed ? nullptr : sole_purpose(home, members);
      out.object([&] {
        out.field("index", home.index);
        out.field("color", home.color);
        out.field("kind", name_of(kind_of(home)));
        out.field("size", home.size);
        out.field("timed", timed);
        out.field("owner", owner != nullptr ? maybe(owner->id) : nothing);
        out.field("rest_label", label_of_rest({&home, nullptr, home.size, timed}));
      });
    });
  });
}

inline void put_details(json_writer& out, derived& dump) {
  const xla::document& doc = dump.doc;
  out.field("schedule", doc.schedule());
  put_timelines(out, dump);
  put_allocations(out, doc);

  const std::vector<ownership> owned = ownerships(doc);
  std::map<std::pair<maybe_number, std::string>, std::uint64_t> stack_numbers;
  std::vector<std::vector<frame>> stacks;
  value_list reserved;
  for (const xla::value_entry& item : doc.values()) {
    if (!doc.allocation_of(item).is_thread_local) reserved.push_back(&item);
  }
  out.objects("values", reserved, [&](const xla::value_entry* item) {
    const value_facts facts = dump.values().look_up(*item);
    const xla::origin& from = facts.origin;
    const auto [stack, is_new] =
        stack_numbers.try_emplace({from.metadata.stack_frame_id(), source_text(from)}, stacks.size());
    if (is_new) stacks.push_back(dump.values().origins.stack(from));
    put_slice(out, *item);
    put_origin(out, from);
    out.field("held", owned[doc.index_of(*item)].held);
    out.field("held_last", owned[doc.index_of(*item)].held_last);
    out.field("opcode", facts.opcode);
    out.field("scope", facts.scopes());
    out.field("pass", facts.pass());
    out.field("stack", stack->second);
    put_uses(out, timed_uses(doc, *item));
  });
  out.key("stacks").array([&] {
    for (const std::vector<frame>& stack : stacks) put_stack(out, stack);
  });
}

template <class Document>
void put_breakdown(json_writer& out, const Document& doc, std::vector<key> by, maybe_number tile = nothing) {
  breakdown_options options;
  options.by = std::move(by);
  options.tile = tile;
  const auto rows = break_down(doc, options);
  if (rows && !rows->rows.empty()) out.object([&] { put_fields(out, *rows); });
}

inline void put_details(json_writer& out, const poplar::document& doc) {
  out.objects("histogram", doc.histogram(), [&out](const poplar::histogram_row& item) {
    out.field("low", item.low);
    out.field("high", item.high);
    out.field("tiles", item.tiles);
  });
  const maybe<tile_summary> worst = summarize(doc).worst_tile;
  out.key("breakdowns").array([&] {
    for (const key by : {key::category, key::vertex_type}) put_breakdown(out, doc, {by});
    for (const key by : {key::category, key::vertex_type}) {
      if (worst && !doc.tiles().at(worst->index).rows.empty()) put_breakdown(out, doc, {by}, worst->index);
    }
    if (!doc.phases().empty()) put_breakdown(out, doc, {key::op, key::phase});
    put_breakdown(out, doc, {key::activity});
  });
}

inline void put_details(json_writer& out, const oom::document& doc) {
  out.key("breakdowns").array([&] {
    put_breakdown(out, doc, {key::source, key::value});
    put_breakdown(out, doc, {key::shape});
  });
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_details(const sink& target, analyzer& subject,
                                        const std::vector<std::string>& more_notes) {
  return detail::write_answer(target, 0, [&](detail::json_writer& out) {
    const summary figures = subject.summarize();
    out.field("headline", detail::headline(figures));
    std::vector<std::string> warnings;
    for (const problem& found : verify(subject.document())) warnings.push_back(to_string(found));
    out.field("problems", warnings);
    out.field("notes", more_notes);
    out.key("summary").object([&] { put_fields(out, figures); });
    out.key("advice").object([&] { put_fields(out, subject.advise()); });
    detail::visit_subject(subject, [&out](auto& one) { put_details(out, one); });
  });
}

HIGHWATER_DETAIL_API bool write_details(const sink& target, const any_document& doc) {
  analyzer subject(doc);
  return write_details(target, subject);
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_FOLDED_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_FOLDED_HPP
// Writes folded stacks, one line for each distinct stack. The format has no escapes, so names are altered where they
// would be misread.

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The format has no escapes. A name that ends in a space and a number would be read as a second count.
inline std::string folded_name(std::string_view name) {
  std::string text = printable(trimmed(name));
  std::replace(text.begin(), text.end(), ';', ',');
  const std::size_t last = text.find_last_not_of("0123456789.");
  if (last != std::string::npos && text[last] == ' ') text[last] = '#';
  return text.empty() ? "(unnamed)" : text;
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_folded(const sink& target, const profile& item) {
  std::map<std::string, std::uint64_t> stacks;
  for (const sample& one : item.samples) {
    std::string line = detail::folded_name(item.name);
    for (const stack_entry& entry : one.stack) {
      line += ';' + detail::folded_name(entry.file.empty()
                                            ? entry.name
                                            : detail::join(entry.name, " (", entry.file, ":", entry.line, ")"));
    }
    stacks[line] += one.amount;
  }
  detail::writer out(target);
  for (const auto& [line, amount] : stacks) out.put(line, " ", amount, "\n");
  return out.finish();
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_MARKDOWN_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_MARKDOWN_HPP
// Writes a difference as a table. Every label goes into a code span.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// In a code span, nothing from a dump becomes markup, a link or a mention.
inline std::string code_span(std::string_view text) {
  std::string inside;
  std::size_t run = 0;
  std::size_t longest_run = 0;
  for (const char c : printable(text)) {
    run = c == '`' ? run + 1 : 0;
    longest_run = larger(longest_run, run);
    // A table is split into cells before spans are read, and a backslash already there would cancel ours.
    if (c == '|') inside += ends_with(inside, "\\") ? " \\" : "\\";
    inside += c;
  }
  const std::string fence(longest_run + 1, '`');
  const char* const padding = longest_run != 0 ? " " : "";
  return join(fence, padding, inside, padding, fence);
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_markdown(const sink& target, const difference& item, const text_style& style) {
  detail::writer out(target);
  out.put("**", detail::headline(item), "**\n");
  const detail::table grid = detail::table_of(item, style.top, detail::unfolding::full);
  if (!grid.rows.empty()) out.put("\n| Change | Growth | Old | New | Where |\n|--:|--:|--:|--:|:--|\n");
  for (const std::vector<std::string>& cells : grid.rows) {
    out.put("| ", cells[0], " | ", cells[1], " | ", cells[2], " | ", cells[3], " | ");
    const std::string_view label = detail::cursor(cells[4]).trim_front().rest();
    for (std::size_t indent = cells[4].size() - label.size(); indent >= 2; indent -= 2) out.put("&emsp;");
    out.put(detail::code_span(label), " |\n");
  }
  if (!item.notes.empty()) out.put("\n");
  for (const std::string& note : item.notes) out.put("- ", detail::code_span(note), "\n");
  return out.finish();
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_OVERVIEW_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_OVERVIEW_HPP
// Lays out the one screen: the headline, a timeline in block characters, the top rows and the top advice.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The parts add up to `reserved_bytes`.
inline std::string composition_of(const space_summary& space) {
  const std::pair<bytes, const char*> parts[] = {{space.temp_bytes, "temp"},
                                                 {space.argument_bytes - space.alias_bytes, "arguments"},
                                                 {space.alias_bytes, "donated"},
                                                 {space.output_bytes - space.alias_bytes, "outputs"},
                                                 {space.constant_bytes, "constants"}};
  std::string text;
  for (const auto& [size, name] : parts) {
    if (size != bytes{}) text += join(text.empty() ? "" : " + ", size, " ", name);
  }
  return text.empty() ? "nothing" : text;
}

// Each column shows the fullest of its steps, so that a narrow peak is never averaged away.
inline void print_timeline(screen& out, const std::vector<xla::occupancy>& steps, const space_summary& space) {
  if (steps.empty() || !space.peak_time || space.reserved_bytes == bytes{}) return;
  constexpr std::uint64_t height = 4;
  const std::string top = join(space.reserved_bytes);
  const std::size_t margin = top.size() + 3;
  const std::size_t columns = smaller<std::size_t>(out.width() - margin - 1, 80);
  const auto first_step = [&](std::size_t column) {
    return static_cast<std::size_t>(std::uint64_t{column} * steps.size() / columns);
  };

  std::vector<std::uint64_t> eighths(columns);
  std::size_t peak_column = 0;
  for (std::size_t column = 0; column < columns; ++column) {
    bytes most;
    for (std::size_t step = first_step(column); step < larger(first_step(column + 1), first_step(column) + 1); ++step) {
      most = larger(most, steps[step].total());
      if (step == space.peak_time) peak_column = column;
    }
    eighths[column] = multiply_divide(most.count(), 8 * height, space.reserved_bytes.count()).value_or(0);
  }
  out.blank();
  for (std::uint64_t level = height; level-- > 0;) {
    std::string bars;
    for (const std::uint64_t filled : eighths) {
      const auto part = static_cast<std::uint32_t>(smaller<std::uint64_t>(filled - smaller(filled, 8 * level), 8));
      append_utf8(bars, part == 0 ? 0x20 : 0x2580 + part);
    }
    const std::string label = level == height - 1 ? top : level == 0 ? "0" : "";
    out.line(join(std::string(margin - 1 - label.size(), ' '), label, " ", cursor(bars).trim_back().rest()),
             tone::accent);
  }
  const std::string marker = join("step ", *space.peak_time);
  const bool label_left = peak_column > marker.size();
  out.line(join(std::string(margin + peak_column - (label_left ? marker.size() + 1 : 0), ' '),
                label_left ? marker + " ^" : "^ " + marker),
           tone::faint);
}

inline void add_new(std::vector<std::string>& notes, const std::vector<std::string>& more) {
  for (const std::string& note : more) {
    if (std::find(notes.begin(), notes.end(), note) == notes.end()) notes.push_back(note);
  }
}

inline void print_top(screen& out, const outcome<breakdown>& rows, std::size_t top, const std::string& title) {
  if (!rows || rows->rows.empty()) return;
  out.blank();
  print_rows(out, *rows, top, title, rows->by.front() == key::scope ? unfolding::shallow : unfolding::full);
}

// Source lines say most, but a dump can have none, as without the module text. And where the lines of a library hold
// nearly all that has a line, as in Keras and PyTorch/XLA, the scopes say more.
inline outcome<breakdown> most_telling_breakdown(analyzer& subject, std::vector<std::string>& notes) {
  breakdown_options options;
  for (const key by : {key::source, key::scope}) {
    options.by = {by};
    auto rows = subject.break_down(options);
    if (!rows) return rows;
    add_new(notes, rows->notes);
    std::uint64_t named = 0;
    std::uint64_t in_libraries = 0;
    for (const row& item : rows->rows) {
      if (item.kind != row_kind::named) continue;
      named += item.amount;
      if (by == key::source && is_installed(item.label)) in_libraries += item.amount;
    }
    if (named != 0 && in_libraries <= named - named / 5) return rows;
  }
  options.by = {key::value};
  return subject.break_down(options);
}

// Parts under a two-hundredth are left to `peak --by role`.
inline std::string roles_in_words(analyzer& subject) {
  breakdown_options options;
  options.by = {key::role};
  const auto roles = subject.break_down(options);
  std::string text;
  std::uint64_t unused = 0;
  for (std::size_t i = 0; roles && i < roles->rows.size(); ++i) {
    const row& item = roles->rows[i];
    if (item.kind == row_kind::idle || item.kind == row_kind::slack) {
      unused += item.amount;
    } else if (item.amount > roles->total / 200) {
      text += join(text.empty() ? "" : ", ", bytes{item.amount}, " ",
                   item.kind == row_kind::named ? item.label : "of unknown role");
    }
  }
  return !text.empty() && unused > roles->total / 200 ? join(text, ", ", bytes{unused}, " unused") : text;
}

// The best of each kind gets a place before a second of any kind does. The order stays.
inline std::vector<finding> varied(std::vector<finding> findings, std::size_t count) {
  for (std::size_t i = findings.size(); i-- > 0 && findings.size() > count;) {
    const auto item = findings.begin() + static_cast<std::ptrdiff_t>(i);
    const auto same_kind = [&item](const finding& other) { return other.kind == item->kind; };
    if (std::any_of(findings.begin(), item, same_kind)) findings.erase(item);
  }
  findings.resize(smaller(findings.size(), count));
  return findings;
}

inline void print_poplar_tops(screen& out, const poplar::document& report, const summary& figures) {
  const std::size_t top = (out.style().top + 3) / 4;
  breakdown_options memory;
  if (figures.worst_tile && !report.tiles().at(figures.worst_tile->index).rows.empty())
    memory.tile = figures.worst_tile->index;
  print_top(out, break_down(report, memory), memory.tile ? top : 2 * top,
            memory.tile ? join("What fills tile ", *memory.tile, ":") : "What fills the graph:");
  breakdown_options cycles;
  cycles.by = report.phases().empty() ? std::vector<key>{key::activity} : std::vector<key>{key::op, key::phase};
  print_top(out, break_down(report, cycles), top, "Where the cycles go:");
}

inline void print_dump(screen& out, analyzer& subject, const summary& figures, std::vector<std::string>& notes) {
  out.paragraph(headline(figures), tone::strong);
  for (const space_summary& space : figures.spaces)
    out.paragraph(composition_of(space), tone::plain,
                  figures.spaces.size() > 1 ? "  " + space_title(space) + ": " : "  ");
  const bool has_peak = !figures.spaces.empty() && figures.spaces.front().peak_time;
  if (const std::string roles = has_peak ? roles_in_words(subject) : ""; !roles.empty())
    out.paragraph(roles, tone::plain, "  At the peak: ");
  if (const space_summary* space = main_space(figures.spaces))
    print_timeline(out, subject.timeline(space->color), *space);
  print_top(out, most_telling_breakdown(subject, notes), (2 * out.style().top + 2) / 3,
            has_peak ? "What holds the peak:" : "What is reserved:");
}

inline void print_message(screen& out, analyzer& subject, const summary& figures, std::vector<std::string>& notes) {
  const oom::document& doc = *std::get_if<oom::document>(&subject.document());
  const std::size_t top = (2 * out.style().top + 2) / 3;
  print_failure(out, figures);
  print_top(out, most_telling_breakdown(subject, notes), top,
            doc.buffers().size() == 1 && !doc.buffers()[0].number ? "The array:" : "The largest buffers:");
  print_unsized_buffers(out, doc, top);
  print_chunk_counts(out, doc, figures, (top + 1) / 2);
}

inline void print_top_advice(screen& out, const advice& all) {
  std::vector<finding> tips;
  for (const plan_step& step : all.steps) tips.push_back(step.finding);
  if (tips.empty()) tips = varied(all.findings, 3);
  if (all.fits) {
    out.blank();
    out.paragraph(plan_headline(all), tone::strong);
  }
  if (all.steps.empty() && (!tips.empty() || all.device_bytes)) {
    out.blank();
    out.paragraph(tips.empty() ? "No known remedy applies." : "What could help, and what it would save:",
                  tips.empty() ? tone::plain : tone::strong);
  }
  print_titles(out, tips);
  if (all.next_steps.empty()) return;
  out.blank();
  print_next_steps(out, all);
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_overview(const sink& target, analyzer& subject, const text_style& style,
                                         const std::vector<std::string>& more_notes) {
  detail::screen out(target, style);
  const summary figures = subject.summarize();
  std::vector<std::string> notes = figures.notes;
  if (const auto* report = std::get_if<poplar::document>(&subject.document())) {
    out.paragraph(detail::headline(figures), detail::tone::strong);
    out.print(detail::poplar_figures(figures));
    detail::print_poplar_tops(out, *report, figures);
  } else {
    (figures.format == format::xla ? detail::print_dump : detail::print_message)(out, subject, figures, notes);
  }
  detail::print_top_advice(out, subject.advise());
  detail::add_new(notes, more_notes);
  out.notes(notes);
  return out.finish();
}

HIGHWATER_DETAIL_API bool write_overview(const sink& target, const any_document& doc, const text_style& style,
                                         const std::vector<std::string>& more_notes) {
  analyzer subject(doc);
  return write_overview(target, subject, style, more_notes);
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_PERFETTO_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_PERFETTO_HPP
// Writes trace events. Each memory space is a process, with counters, and with lifetimes packed onto as few tracks as
// they need.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <queue>
#include <string_view>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

class trace_writer {
 public:
  explicit trace_writer(json_writer& out) : out_(out) {}

  void write(const oom::document&) {}

  void write(derived& dump) {
    const xla::document& doc = dump.doc;
    name_track("process_name", 1, 0, join(doc.name(), ": schedule (1 us = 1 step)"));
    for (std::size_t step = 0; step < doc.schedule().size(); ++step) slice(doc.schedule()[step], 1, 1, step, 1, [] {});
    std::uint64_t process = 1;
    for (const space_summary& space : dump.summarize().spaces) {
      name_track("process_name", ++process, 0, join("space ", space.color));
      write_counters(dump.timeline(space.color), space, process);
      write_lifetimes(doc, dump.values().origins, space.color, process);
      if (!space.peak_time) continue;
      event("i", "peak", process, 0, [&] {
        out_.field("ts", *space.peak_time);
        out_.field("s", "p");
      });
    }
  }

  // Repeated phases are merged in the report, so this is their order and not a strict timeline.
  void write(const poplar::document& doc) {
    name_track("process_name", 1, 0, join(doc.name(), " (1 us = 1 cycle)"));
    name_track("thread_name", 1, 1, "phases");
    std::uint64_t now = 0;
    for (const poplar::phase& item : doc.phases()) {
      slice(join(item.name, " ", name_of(item.kind)), 1, 1, now, item.cycles, [&] {
        out_.field("op", item.op);
        out_.field("op_name", item.op_name);
        out_.field("executions", item.executions);
        out_.field("compute", item.parts.compute);
        out_.field("exchange", item.parts.exchange);
        out_.field("sync", item.parts.sync);
      });
      count_tiles(now, item.tiles_computing, item.tiles_exchanging);
      now += item.cycles;
    }
    count_tiles(now, 0, 0);
  }

 private:
  template <class Fill>
  void event(std::string_view phase, std::string_view name, std::uint64_t process, std::uint64_t thread, Fill fill) {
    out_.object([&] {
      out_.field("ph", phase);
      out_.field("name", name);
      out_.field("pid", process);
      out_.field("tid", thread);
      fill();
    });
  }

  void name_track(std::string_view what, std::uint64_t process, std::uint64_t thread, std::string_view name) {
    event("M", what, process, thread, [&] { out_.key("args").object([&] { out_.field("name", name); }); });
  }

  template <class Arguments>
  void slice(std::string_view name, std::uint64_t process, std::uint64_t thread, std::uint64_t start,
             std::uint64_t length, Arguments arguments) {
    event("X", name, process, thread, [&] {
      out_.field("ts", start);
      out_.field("dur", length);
      out_.key("args").object(arguments);
    });
  }

  template <class Arguments>
  void counter(std::string_view name, std::uint64_t process, std::uint64_t time, Arguments arguments) {
    event("C", name, process, 0, [&] {
      out_.field("ts", time);
      out_.key("args").object(arguments);
    });
  }

  void count_tiles(std::uint64_t time, std::uint64_t computing, std::uint64_t exchanging) {
    counter("tiles", 1, time, [&] {
      out_.field("computing", computing);
      out_.field("exchanging", exchanging);
    });
  }

  void write_counters(const std::vector<xla::occupancy>& steps, const space_summary& space, std::uint64_t process) {
    std::optional<std::pair<bytes, bytes>> previous;
    const auto sample_at = [&](std::uint64_t step) {
      counter("bytes", process, step, [&] {
        out_.field("reserved", space.reserved_bytes);
        if (previous) out_.field("live", previous->first);
        if (previous) out_.field("temp", previous->second);
      });
    };
    for (std::size_t step = 0; step < steps.size(); ++step) {
      const std::pair<bytes, bytes> level(steps[step].total(), steps[step][xla::memory_kind::temp]);
      if (std::exchange(previous, level) != level) sample_at(step);
    }
    sample_at(steps.size());
  }

  // Slices on one track must nest, and lifetimes do not, so each takes a track that is free.
  void write_lifetimes(const xla::document& doc, origin_finder& origins, std::uint64_t color, std::uint64_t process) {
    value_list order;
    for (const xla::value_entry& item : doc.values()) {
      if (doc.has_live_ranges() && takes_space(doc, item) && doc.allocation_of(item).color == color)
        order.push_back(&item);
    }
    std::sort(order.begin(), order.end(), starts_before);
    using track = std::pair<std::uint64_t, std::uint64_t>;  // its last busy step, and its number
    std::priority_queue<track, std::vector<track>, std::greater<>> tracks;
    for (const xla::value_entry* item : order) {
      const bool reuses = !tracks.empty() && tracks.top().first < item->range->start;
      const std::uint64_t thread = reuses ? tracks.top().second : tracks.size() + 1;
      if (reuses) tracks.pop();
      if (!reuses) name_track("thread_name", process, thread, "lifetimes");
      tracks.emplace(item->range->end, thread);
      const xla::origin from = origins.of(*item);
      slice(label_of(*item, from), process, thread, item->range->start, item->range->end - item->range->start + 1, [&] {
        out_.field("size", item->size);
        out_.field("shape", item->shape);
        out_.field("allocation", item->allocation);
        out_.field("offset", item->offset);
        out_.field("op_name", to_string(from.op_name));
        out_.field("source", source_text(from));
      });
    }
  }

  json_writer& out_;
};

}  // namespace detail

HIGHWATER_DETAIL_API bool has_trace(const any_document& doc) {
  const auto* const report = std::get_if<poplar::document>(&doc);
  return std::holds_alternative<xla::document>(doc) || (report != nullptr && !report->phases().empty());
}

HIGHWATER_DETAIL_API bool write_perfetto(const sink& target, analyzer& subject) {
  detail::json_writer out(target, 2);
  const auto put_events = [&out](auto& one) { detail::trace_writer(out).write(one); };
  out.object([&] { out.key("traceEvents").array([&] { detail::visit_subject(subject, put_events); }); });
  out.end_line();
  return out.finish();
}

HIGHWATER_DETAIL_API bool write_perfetto(const sink& target, const any_document& doc) {
  analyzer subject(doc);
  return write_perfetto(target, subject);
}

HIGHWATER_DETAIL_API bool write_perfetto(const sink& target, const xla::document& doc) {
  return write_perfetto(target, any_document(doc));
}

HIGHWATER_DETAIL_API bool write_perfetto(const sink& target, const poplar::document& doc) {
  return write_perfetto(target, any_document(doc));
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_PPROF_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_PPROF_HPP
// Encodes pprof's protobuf by hand, which needs only varints and length-prefixed fields.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// One protobuf message.
class pprof_message {
 public:
  pprof_message& number(unsigned field, std::uint64_t value) { return varint(std::uint64_t{field} << 3).varint(value); }
  pprof_message& message(unsigned field, const pprof_message& inner) { return text(field, inner.bytes_); }

  pprof_message& text(unsigned field, std::string_view value) {
    varint(std::uint64_t{field} << 3 | 2).varint(value.size());
    bytes_ += value;
    return *this;
  }

  const std::string& encoded() const { return bytes_; }

 private:
  pprof_message& varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>((value & 0x7F) | 0x80);
    bytes_ += static_cast<char>(value);
    return *this;
  }

  std::string bytes_;
};

// A message's fields may come in any order, so each table entry is written when it is first needed.
class pprof_writer {
 public:
  explicit pprof_writer(const sink& target) : out_(target) {}

  bool write(const profile& item) {
    // Some releases of Perfetto know the format only if the sample type comes first, so it names strings 1 and 2
    // before they are written.
    put(field::sample_type, pprof_message().number(1, 1).number(2, 2));
    const bool is_bytes = item.unit == unit::bytes;
    for (const char* text : {"", is_bytes ? "reserved" : "cycles", is_bytes ? "bytes" : "count"}) string_id(text);
    out_.put(pprof_message().number(field::comment, string_id(join(item.name, ": ", item.subject))).encoded());
    for (const sample& one : item.samples) write_sample(one);
    return out_.finish();
  }

 private:
  // The numbers of profile.proto.
  enum field : unsigned { sample_type = 1, samples = 2, locations = 4, functions = 5, strings = 6, comment = 13 };

  void put(field number, const pprof_message& message) { out_.put(pprof_message().message(number, message).encoded()); }

  std::uint64_t string_id(const std::string& text) {
    const auto [entry, is_new] = strings_.try_emplace(text, strings_.size());
    if (is_new) out_.put(pprof_message().text(field::strings, printable(text)).encoded());
    return entry->second;
  }

  // `system_name` stays unset: where it equals the name, pprof takes that for C++ and strips its brackets.
  std::uint64_t location_id(const stack_entry& entry) {
    const std::uint64_t name = string_id(entry.name);
    const std::uint64_t file = string_id(entry.file);
    const auto [function, new_function] = functions_.try_emplace({name, file}, functions_.size() + 1);
    if (new_function)
      put(field::functions, pprof_message().number(1, function->second).number(2, name).number(4, file));
    const auto [location, new_location] = locations_.try_emplace({function->second, entry.line}, locations_.size() + 1);
    if (new_location) {
      put(field::locations, pprof_message()
                                .number(1, location->second)
                                .message(4, pprof_message().number(1, function->second).number(2, entry.line)));
    }
    return location->second;
  }

  void write_sample(const sample& one) {
    pprof_message message;
    for (auto entry = one.stack.rbegin(); entry != one.stack.rend(); ++entry) message.number(1, location_id(*entry));
    message.number(2, one.amount);
    for (const auto& [name, text] : one.tags) {
      const std::uint64_t name_id = string_id(name);
      message.message(3, pprof_message().number(1, name_id).number(2, string_id(text)));
    }
    put(field::samples, message);
  }

  using id_table = std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t>;

  writer out_;
  std::unordered_map<std::string, std::uint64_t> strings_;
  id_table functions_;
  id_table locations_;
};

}  // namespace detail

HIGHWATER_DETAIL_API bool write_pprof(const sink& target, const profile& item) {
  return detail::pprof_writer(target).write(item);
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_RECORD_FIELDS_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_RECORD_FIELDS_HPP
// Each visitor record's name and fields, for whatever writes records out.

#include <cstddef>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

template <class Enum, std::size_t Size>
constexpr std::string_view pick(const char* const (&names)[Size], Enum which) {
  return names[static_cast<std::size_t>(which)];
}

// `Out` is called as `out(record's name)(key, value)(key, value)...`.
template <class Out>
struct record_fields {
  Out& out;

  void operator()(const unknown_line& r) { out("unknown_line")("text", r.text); }

  void operator()(const xla::heading& r) {
    static constexpr const char* names[] = {"allocations", "total",        "used_values",  "schedule",
                                            "live_ranges", "printed_peak", "printed_stack"};
    out("heading")("section", pick(names, r.section))("text", r.text);
  }
  void operator()(const xla::allocation& r) {
    out("allocation")("index", r.index)("size", r.size)("color", r.color)("page", r.page)("address", r.address);
    out("parameter", r.parameter)("parameter_shape", r.parameter_shape)("parameter_index", r.parameter_index);
    out("output_shape", r.output_shape)("constant", r.constant)("is_thread_local", r.is_thread_local);
    out("maybe_live_out", r.maybe_live_out)("temp", r.temp);
  }
  Out& reference(const char* name, const xla::value_reference& r) {
    return out(name)("id", r.id)("name", r.name)("index", r.index)("color", r.color)("phi", r.phi);
  }
  void operator()(const xla::value& r) {
    reference("value", r)("allocation", r.allocation)("size", r.size)("offset", r.offset)("shape", r.shape);
  }
  void operator()(const xla::cross_color_value& r) { reference("cross_color_value", r)("allocation", r.allocation); }
  void operator()(const xla::total& r) { out("total")("size", r.size); }
  void operator()(const xla::definition& r) { reference("definition", r); }
  void operator()(const xla::position& r) { out("position")("value_id", r.value_id)("name", r.name)("index", r.index); }
  void operator()(const xla::use& r) {
    out("use")("value_id", r.value_id)("name", r.name)("operand", r.operand)("index", r.index);
  }
  void operator()(const xla::no_uses& r) { out("no_uses")("value_id", r.value_id)("known", r.known); }
  void operator()(const xla::instruction& r) { out("instruction")("value_id", r.value_id)("text", r.text); }
  void operator()(const xla::schedule& r) { out("schedule")("steps", r.steps); }
  void operator()(const xla::schedule_entry& r) { out("schedule_entry")("time", r.time)("name", r.name); }
  void operator()(const xla::live_range& r) {
    out("live_range")("name", r.name)("index", r.index)("start", r.start)("end", r.end);
  }
  void operator()(const xla::printed_peak& r) { out("printed_peak")("time", r.time); }
  void operator()(const xla::printed_peak_entry& r) {
    out("printed_peak_entry")("name", r.name)("index", r.index)("size", r.size)("cumulative", r.cumulative);
  }
  void operator()(const xla::printed_stack& r) { out("printed_stack")("size", r.size); }
  void operator()(const xla::printed_stack_entry& r) {
    out("printed_stack_entry")("depth", r.depth)("label", r.label)("percent", r.percent);
    out("total", r.total)("current", r.current)("remaining", r.remaining);
  }

  void operator()(const poplar::heading& r) {
    static constexpr const char* names[] = {"target", "graph", "memory", "histogram", "tile", "cycles", "phases"};
    out("heading")("section", pick(names, r.section))("text", r.text);
  }
  void operator()(const poplar::property& r) {
    static constexpr const char* names[] = {"ipus",          "tiles_per_ipu",    "tiles",
                                            "tile_bytes",    "total_bytes",      "clock_hz",
                                            "replicas",      "ipus_per_replica", "tiles_per_replica",
                                            "replica_bytes", "vertices",         "edges",
                                            "variables",     "compute_sets"};
    out("property")("kind", pick(names, r.kind))("name", r.name)("value", r.value);
  }
  void operator()(const poplar::memory_total& r) {
    out("memory_total")("tile", r.tile)("size", r.size)("includes_gaps", r.includes_gaps)("percent", r.percent);
  }
  void operator()(const poplar::memory_row& r) {
    static constexpr const char* names[] = {"category",   "vertex_type", "exchange_code", "region",
                                            "overlapped", "vertex_data", "vertex_code"};
    out("memory_row")("group", pick(names, r.group))("name", r.name)("size", r.size)("subtotal", r.subtotal);
    out("tile", r.tile)("phase", r.phase);
  }
  void operator()(const poplar::histogram_row& r) {
    out("histogram_row")("low", r.low)("high", r.high)("tiles", r.tiles);
  }
  void operator()(const poplar::out_of_memory& r) { out("out_of_memory")("tiles", r.tiles); }
  void operator()(const poplar::overspill& r) { out("overspill")("size", r.size); }
  void operator()(const poplar::programs& r) { out("programs")("text", r.text); }
  void parts(const poplar::cycle_parts& r) {
    out("compute", r.compute)("active_compute", r.active_compute)("exchange", r.exchange);
    out("global_exchange", r.global_exchange)("host_exchange", r.host_exchange)("shared_copy", r.shared_copy);
    out("sync", r.sync)("tile_sync", r.tile_sync)("ipu_sync", r.ipu_sync)("global_sync", r.global_sync);
    out("syncs", r.syncs)("ipu_syncs", r.ipu_syncs)("sent_per_cycle", r.sent_per_cycle);
    out("received_per_cycle", r.received_per_cycle)("summed_over_tiles", r.summed_over_tiles);
  }
  void operator()(const poplar::cycle_summary& r) {
    out("cycle_summary")("cycles", r.cycles)("microseconds", r.microseconds)("clock_hz", r.clock_hz);
    parts(r.parts);
  }
  void operator()(const poplar::vertex_cycles& r) {
    out("vertex_cycles")("name", r.name)("cycles", r.cycles)("instances", r.instances)("phase", r.phase);
  }
  void operator()(const poplar::phase& r) {
    out("phase")("index", r.index)("op", r.op)("label", r.label)("name", r.name)("op_name", r.op_name);
    out("kind", name_of(r.kind))("executions", r.executions)("cycles", r.cycles);
    parts(r.parts);
    out("exchange_code_bytes", r.exchange_code_bytes)("message_bytes", r.message_bytes);
    out("copy_pointer_bytes", r.copy_pointer_bytes)("edge_pointer_bytes", r.edge_pointer_bytes);
    out("run_instruction_bytes", r.run_instruction_bytes)("vertices", r.vertices);
    out("tiles_exchanging", r.tiles_exchanging)("tiles_computing", r.tiles_computing);
  }

  void operator()(const proto::program& r) {
    out("proto_program")("name", r.name)("size", bytes{r.bytes.size()})("has_module", r.has_module)("has_assignment",
                                                                                                    r.has_assignment);
  }
  void operator()(const proto::header& r) {
    out("proto_header")("name", r.name)("entry_id", r.entry_id)("replicas", r.replicas)("partitions", r.partitions);
  }
  void operator()(const proto::computation& r) {
    out("proto_computation")("id", r.id)("name", r.name)("root_id", r.root_id)("is_fusion", r.is_fusion);
  }
  void operator()(const proto::instruction& r) {
    out("proto_instruction")("id", r.id)("name", r.name)("opcode", r.opcode)("element_type", r.shape.element_type());
    out("shape", r.shape.dimensions())("operand_ids", r.operand_ids)("called_ids", r.called_ids)("dimensions",
                                                                                                 r.dimensions);
    out("parameter_number", r.parameter_number)("tuple_index", r.tuple_index)("fusion_kind", r.fusion_kind);
    out("custom_call_target", r.custom_call_target)("op_type", r.op_type)("op_name", r.op_name);
    out("source_file", r.source_file)("source_line", r.source_line)("stack_frame_id", r.stack_frame_id);
  }
  void operator()(const proto::sequence& r) {
    out("proto_sequence")("computation_id", r.computation_id)("instruction_ids", r.instruction_ids);
  }
  void operator()(const proto::donation& r) {
    out("proto_donation")("output_index", r.output_index)("parameter", r.parameter)("parameter_index",
                                                                                    r.parameter_index);
  }
  void operator()(const proto::file_name& r) { out("proto_file_name")("id", r.id)("name", r.name); }
  void operator()(const proto::function_name& r) { out("proto_function_name")("id", r.id)("name", r.name); }
  void operator()(const proto::file_location& r) {
    out("proto_file_location")("id", r.id)("file_name_id", r.file_name_id)("function_name_id", r.function_name_id);
    out("source_line", r.source_line);
  }
  void operator()(const proto::stack_frame& r) {
    out("proto_stack_frame")("id", r.id)("file_location_id", r.file_location_id)("parent_frame_id", r.parent_frame_id);
  }
  void location(const proto::location& r) {
    out("instruction_id", r.instruction_id)("instruction_name", r.instruction_name)("index", r.index);
  }
  void operator()(const proto::logical_buffer& r) {
    out("proto_logical_buffer")("id", r.id)("size", r.size)("color", r.color);
    location(r.defined_at);
  }
  void operator()(const proto::buffer_alias& r) {
    out("proto_buffer_alias")("id", r.id);
    location(r.other);
  }
  void operator()(const proto::heap_event& r) {
    static constexpr const char* names[] = {"allocate", "release", "share"};
    out("proto_heap_event")("trace", r.trace)("whole_module", r.whole_module)("action", pick(names, r.action));
    out("buffer_id", r.buffer_id);
  }

  void operator()(const oom::message& r) {
    out("oom_message")("text", r.text)("requested", r.requested)("space", r.space)("used", r.used);
    out("capacity", r.capacity)("excess", r.excess)("free", r.free)("largest_hole", r.largest_hole);
    out("reporter", name_of(r.reporter))("cause", r.cause ? name_of(*r.cause) : "")("program", r.program);
    out("op", r.op)("op_name", r.op_name)("shape", r.shape)("dimensions", r.dimensions);
    out("element_type", r.element_type)("allocator", r.allocator)("device", r.device)("profile", r.profile);
    out("tile", r.tile)("head_lost", r.head_lost);
  }
  void operator()(const oom::warning& r) {
    static constexpr const char* names[] = {"rematerialization", "refused", "harmless", "usage"};
    out("oom_warning")("text", r.text)("kind", pick(names, r.kind))("requested", r.requested);
    out("estimate", r.estimate)("original", r.original)("target", r.target)("used", r.used)("capacity", r.capacity);
  }
  void operator()(const oom::culprit& r) { out("oom_culprit")("program", r.program)("op", r.op); }
  void operator()(const oom::statistic& r) {
    out("oom_statistic")("name", r.name)("size", r.size)("remark", r.remark)("parent", r.parent);
  }
  void operator()(const oom::chunk& r) {
    out("oom_chunk")("address", r.address)("size", r.size)("in_use", r.in_use)("op", r.op);
  }
  void operator()(const oom::chunk_count& r) { out("oom_chunk_count")("count", r.count)("size", r.size); }
  void operator()(const oom::bin& r) {
    out("oom_bin")("size", r.size)("chunks", r.chunks)("chunks_in_use", r.chunks_in_use);
  }
  void operator()(const oom::pool_map& r) { out("oom_pool_map")("cells", r.cells); }
  void operator()(const oom::unsized_buffer& r) { out("oom_unsized_buffer")("label", r.label); }
  void operator()(const oom::buffer& r) {
    out("oom_buffer")("number", r.number)("size", r.size)("unpadded_size", r.unpadded_size)("padding", r.padding);
    out("metadata", r.metadata.raw())("shape", r.shape)("label", r.label)("allocation_type", r.allocation_type);
    out("tag", r.tag)("parameter", r.parameter)("complete", r.complete)("interrupted", r.interrupted);
  }
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_RECORDS_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_RECORDS_HPP
// Parses a module's texts again with a callback for every record, and prints each as it comes.

#include <string_view>
#include <type_traits>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Adapts a JSON object to `record_fields`.
struct json_fields {
  json_writer& out;

  json_fields& operator()(std::string_view name) { return (*this)("record", name); }

  template <class Value>
  json_fields& operator()(std::string_view key, const Value& value) {
    out.field(key, value);
    return *this;
  }
};

template <class Records>
struct record_printer {
  using handles = Records;

  json_writer& out;
  const source& text;

  template <class Record>
  void operator()(const Record& item) {
    json_fields fields{out};
    out.object([&] {
      if constexpr (std::is_same_v<Record, diagnostic>) {
        fields("diagnostic")("message", describe(item.code))("expected", item.expected)("column", item.column);
      } else {
        record_fields<json_fields>{fields}(item);
      }
      if (item.line != 0 && !is_proto(text.text())) fields("line", text.original_line(item.line));
    });
    out.end_line();
  }
};

template <class Grammar>
void print_records(json_writer& out, const source& text) {
  record_printer<typename Grammar::all_records> printer{out, text};
  static_cast<void>(parse_text<Grammar>(text.text(), printer));  // errors are among the records
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_records(const sink& target, const module_source& input) {
  detail::json_writer out(target);
  for (const source& text : input.texts) {
    if (text.text().empty()) continue;  // the module was lost, or built from records
    if (detail::is_proto(text.text())) {
      static_cast<void>(proto::parse(text.text(), detail::record_printer<proto::all_records>{out, text}));
      continue;
    }
    if (input.format == format::xla) detail::print_records<detail::xla_grammar>(out, text);
    if (input.format == format::poplar) detail::print_records<detail::poplar_grammar>(out, text);
    if (input.format == format::oom) detail::print_records<detail::oom_grammar>(out, text);
  }
  return out.finish();
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OUTPUT_IMPL_STORY_TEXT_HPP
#define HIGHWATER_DETAIL_OUTPUT_IMPL_STORY_TEXT_HPP
// Words one value's story for a terminal.

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::string range_text(const xla::value_entry& item) {
  return item.range ? join(item.range->start, "-", item.range->end) : "unknown";
}

inline void print_list(screen& out, const std::string& title, table grid) {
  out.blank();
  out.paragraph(title, tone::strong);
  const std::size_t top = out.style().top;
  const std::size_t hidden = top != 0 && grid.rows.size() > top ? grid.rows.size() - top : 0;
  grid.rows.resize(grid.rows.size() - hidden);
  if (!grid.rows.empty()) out.print(std::move(grid));
  if (hidden != 0) out.line(join("  (", grouped(hidden), " more)"), tone::faint);
}

inline void print_origin(screen& out, const xla::story& item) {
  table stack{{{"", column::holds::label}, {"", column::holds::remark}}, {}};
  for (const frame& place : item.stack) stack.rows.push_back({to_string(place), to_string(place.function)});
  std::string title = !item.origin.argument.empty() ? "An argument"
                      : item.time                   ? join("Made at step ", *item.time)
                                                    : "Made";
  if (item.origin.source) title += " by " + source_text(item.origin);
  if (!item.origin.inferred_from.empty()) title += join(" (inferred from ", item.origin.inferred_from, ")");
  print_list(out,
             title + (item.origin.source || !item.origin.argument.empty() ? "." : "; the dump gives no source line."),
             std::move(stack));
  if (!item.origin.op_name.empty())
    out.paragraph(to_string(item.origin.op_name), tone::plain, "  op_name: ", tone::faint);
  const std::string_view text = item.value->instruction.raw();
  const std::string_view brief = text.substr(0, smaller(text.find(", metadata={"), text.find(", backend_config=")));
  if (!brief.empty()) out.paragraph(shortened(printable(brief), 400, 300), tone::faint, "  ");
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_text(const sink& target, const xla::story& item, const text_style& style) {
  using detail::column;
  using detail::join;
  detail::screen out(target, style);
  const xla::value_entry& value = *item.value;
  out.paragraph(join(detail::label_of(value, item.origin), ": ", detail::plain_shape(value.shape), ", ", value.size,
                     value.range ? ", live in steps " + detail::range_text(value) : "", "."),
                detail::tone::strong);
  out.paragraph(join("Its slot is at offset ", value.offset.count(), " of allocation ", value.allocation, " (",
                     name_of(kind_of(*item.allocation)), ", space ", item.allocation->color, ")."));
  detail::print_origin(out, item);

  detail::table uses{{{"STEP"}, {"OPERAND"}, {"INSTRUCTION", column::holds::label}}, {}};
  for (const xla::timed_use& usage : item.uses.value_or(std::vector<xla::timed_use>())) {
    uses.rows.push_back({detail::or_unknown(usage.time), join(usage.operand), std::string(usage.name)});
  }
  detail::print_list(out,
                     item.uses ? detail::counted(item.uses->size(), "use") + "." : "The dump does not list its uses.",
                     std::move(uses));

  detail::table mates{{{"STEPS"}, {"SIZE"}, {"VALUE", column::holds::label}, {"SHAPE", column::holds::remark}}, {}};
  for (const xla::value_entry* other : item.slot_mates) {
    mates.rows.push_back(
        {detail::range_text(*other), join(other->size), name_of(*other), detail::plain_shape(other->shape)});
  }
  detail::print_list(
      out, join("Its bytes are taken at other times by ", detail::counted(item.slot_mates.size(), "value"), "."),
      std::move(mates));
  out.notes(item.notes);
  return out.finish();
}

HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_SRC_HPP
#define HIGHWATER_DETAIL_SRC_HPP
// The bodies of everything above the core, for a program that compiles them once. Define
// HIGHWATER_SEPARATE_COMPILATION for the whole program, and include this header in exactly one of its files.

#endif
#endif
