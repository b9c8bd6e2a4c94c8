/* Generated from include/highwater/core.hpp by single_include/generate.cmake.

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
#define HIGHWATER_VERSION_MINOR 4
#define HIGHWATER_VERSION_PATCH 0

// A new field changes a record's layout, so two minor versions in one program must not share symbols.
#define HIGHWATER_DETAIL_BEGIN \
  namespace highwater {        \
  inline namespace v0_4 {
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

// For what is called from many places above the core: a copy in each would cost far more build time than it saves.
#if defined(__GNUC__)
#define HIGHWATER_DETAIL_SHARED [[gnu::noinline]]
#else
#define HIGHWATER_DETAIL_SHARED
#endif

// For a struct of many strings and vectors, which would otherwise be copied and destroyed afresh at each place.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define HIGHWATER_DETAIL_SHARED_COPIES(type)                          \
  HIGHWATER_DETAIL_SHARED type(const type&) = default;                \
  HIGHWATER_DETAIL_SHARED type(type&&) noexcept = default;            \
  HIGHWATER_DETAIL_SHARED type& operator=(const type&) = default;     \
  HIGHWATER_DETAIL_SHARED type& operator=(type&&) noexcept = default; \
  HIGHWATER_DETAIL_SHARED ~type() = default;
// NOLINTEND(bugprone-macro-parentheses)

// By default the library is header-only. With HIGHWATER_SEPARATE_COMPILATION defined for a whole program, the headers
// above the core only declare their functions, and one file of that program includes <highwater/src.hpp>.
#if defined(HIGHWATER_SEPARATE_COMPILATION)
#define HIGHWATER_DETAIL_API
#else
#define HIGHWATER_DETAIL_API inline
#endif

// nvcc takes each assignment to such a type for a discarded result.
#if defined(__NVCC__)
#define HIGHWATER_DETAIL_NODISCARD_TYPE
#else
#define HIGHWATER_DETAIL_NODISCARD_TYPE [[nodiscard]]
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

/// Whether `need` is known, and at most `budget`.
constexpr bool known_to_fit(maybe<bytes> need, bytes budget) noexcept { return need && *need <= budget; }

namespace detail {

// Both are false where either size is unknown, so neither is the other's negation.
constexpr bool known_below(maybe<bytes> a, maybe<bytes> b) noexcept { return a && b && *a < *b; }
constexpr bool known_at_most(maybe<bytes> a, maybe<bytes> b) noexcept { return a && b && *a <= *b; }

}  // namespace detail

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
constexpr bool is_letter(char c) noexcept { return (c | 32) >= 'a' && (c | 32) <= 'z'; }
constexpr bool is_blank(char c) noexcept { return static_cast<unsigned char>(c) <= ' '; }

constexpr std::string_view between(const char* first, const char* last) noexcept {
  return {first, static_cast<std::size_t>(last - first)};
}

constexpr const char* end_of(std::string_view text) noexcept { return text.data() + text.size(); }

HIGHWATER_DETAIL_HOT constexpr const char* find_char(const char* at, const char* end, char wanted) noexcept {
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

  HIGHWATER_DETAIL_HOT constexpr cursor& trim_front() noexcept {
    while (!empty() && is_blank(*at)) ++at;
    return *this;
  }
  HIGHWATER_DETAIL_HOT constexpr cursor& trim_back() noexcept {
    while (!empty() && is_blank(end[-1])) --end;
    return *this;
  }
  constexpr cursor& trim() noexcept { return trim_front().trim_back(); }

  // Takes the text before the first `stop`, or all of it.
  HIGHWATER_DETAIL_HOT constexpr std::string_view take_until(char stop) noexcept {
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

constexpr bool is_at(cursor in, std::string_view text) noexcept {
  return in.size() >= text.size() && (text.empty() || *in.at == *text.data()) &&
         std::char_traits<char>::compare(in.at, text.data(), text.size()) == 0;
}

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
  constexpr std::string_view view() const noexcept HIGHWATER_DETAIL_BORROWED { return {data_, size_}; }
  constexpr const char* c_str() const noexcept HIGHWATER_DETAIL_BORROWED { return data_; }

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

// std::is_invocable and its kin say the same as these, at several times the cost to compile.
template <class Handler, class Record>
auto call_with(int) -> decltype(std::declval<Handler&>()(std::declval<const Record&>()));
template <class Handler, class Record>
auto call_with(...) -> undeducible;

template <class Handler, class Record, class Result>
inline constexpr bool returns =
    std::is_same_v<const std::remove_reference_t<decltype(call_with<Handler, Record>(0))>, const Result>;
template <class Handler, class Record>
inline constexpr bool is_callable = !returns<Handler, Record, undeducible>;

template <class Handler, class Handled = handled_list<Handler>>
inline constexpr bool steers = false;
template <class Handler, class... Handled>
inline constexpr bool steers<Handler, records<Handled...>> = (returns<Handler, Handled, flow> || ...);

template <class Handler, class Record, class Format>
constexpr bool check_record() noexcept {
  static_assert(is_listed<Record, Format>,
                "highwater: this callback takes no record of this format. Give it one parameter such as "
                "`const highwater::xla::allocation&`, from the namespace whose parser you call.");
  static_assert(is_callable<Handler, Record>,
                "highwater: take each record by const reference, in a public operator() for every type in `handles`.");
  if constexpr (is_callable<Handler, Record>) {
    static_assert(returns<Handler, Record, void> || returns<Handler, Record, flow>,
                  "highwater: a callback returns void or highwater::flow. Return flow::stop to end the parse.");
    return noexcept(std::declval<Handler&>()(std::declval<const Record&>()));
  } else {
    return true;
  }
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

  static_assert(is_callable<Handler, undeducible> || ((handles<Handler, All> || !is_callable<Handler, All>)&&...),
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
#include <string_view>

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

  // These two stop at `line_end` at the latest.
  static constexpr const char* colon(const char* at, const char* line_end, const char*) noexcept {
    while (at != line_end && *at != ':') ++at;
    return at;
  }

  static constexpr const char* blanks_end(const char* at, const char* line_end, const char*) noexcept {
    return cursor(at, line_end).trim_front().at;
  }

  static constexpr const char* number(const char* at, const char* end, std::uint64_t& value) noexcept {
    return read_digits(at, end, value);
  }

  static constexpr bool contains(std::string_view text, std::string_view part) noexcept {
    return text.find(part) != std::string_view::npos;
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

  // Two blocks where one 64-bit mask can describe them. Four measure slower, as most lines are short, and so does
  // finding all the newlines in a first pass.
  static constexpr std::ptrdiff_t stride = bits_per_lane == 1 ? 32 : 16;

  // Moves to the first byte that `test` matches, or else to where less than a stride is left.
  template <class Test>
  HIGHWATER_DETAIL_HOT static bool find(const char*& at, const char* end, Test test) noexcept {
    for (; end - at >= stride; at += stride) {
      std::uint64_t found = mask(test(load(at)));
      if constexpr (stride > 16) found |= mask(test(load(at + 16))) << 16;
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
    if (!__builtin_is_constant_evaluated() && block::find(at, end, newlines{})) return at;
    return portable_kernel::line_end(at, end);
  }

  HIGHWATER_DETAIL_HOT static constexpr const char* name_end(const char* at, const char* end) noexcept {
    if (!__builtin_is_constant_evaluated() && block::find(at, end, name_stops{})) return at;
    return portable_kernel::name_end(at, end);
  }

  HIGHWATER_DETAIL_HOT static constexpr const char* colon(const char* at, const char* line_end,
                                                          const char* end) noexcept {
    if (!__builtin_is_constant_evaluated() && block::find(at, end, key_stops{})) return smaller(at, line_end);
    return portable_kernel::colon(smaller(at, line_end), line_end, end);
  }

  HIGHWATER_DETAIL_HOT static constexpr const char* blanks_end(const char* at, const char* line_end,
                                                               const char* end) noexcept {
    if (!__builtin_is_constant_evaluated() && block::find(at, end, blank_stops{})) return smaller(at, line_end);
    return portable_kernel::blanks_end(smaller(at, line_end), line_end, end);
  }

  HIGHWATER_DETAIL_HOT static constexpr const char* number(const char* at, const char* end,
                                                           std::uint64_t& value) noexcept {
    if (!__builtin_is_constant_evaluated() && end - at >= 16) return word_number(at, end, value);
    return read_digits(at, end, value);
  }

  // Looks for the part's first and last letters together, since its first alone can be as common as `t`.
  static bool contains(std::string_view text, std::string_view part) noexcept {
    if (part.size() < 2 || text.size() < part.size() + 15) return portable_kernel::contains(text, part);
    const auto first = static_cast<signed char>(part.data()[0]);
    const auto last = static_cast<signed char>(end_of(part)[-1]);
    const char* const final_block = end_of(text) - part.size() - 15;  // it overlaps the one before
    for (const char* at = text.data();; at = smaller(at + 16, final_block)) {
      const lanes both = (block::load(at) == first) & (block::load(at + part.size() - 1) == last);
      for (std::uint64_t found = block::mask(both); found != 0; found &= found - 1) {
        if (__builtin_memcmp(at + __builtin_ctzll(found) / block::bits_per_lane, part.data(), part.size()) == 0)
          return true;
      }
      if (at == final_block) return false;
    }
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

  struct key_stops {
    HIGHWATER_DETAIL_HOT lanes operator()(lanes text) const noexcept { return (text == ':') | (text == '\n'); }
  };

  struct blank_stops {
    HIGHWATER_DETAIL_HOT lanes operator()(lanes text) const noexcept {
      return (reinterpret_cast<block::unsigned_lanes>(text) > ' ') | (text == '\n');
    }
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

  // A section that no callback wants is passed 64 bytes at a time.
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
      if constexpr (returns<Handler, Record, flow>) {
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
  using all_slots = handler_slots<std::index_sequence_for<Handlers...>, Handlers...>;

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
    constexpr std::uint64_t takers = (all_slots::template takers<Wanted> | ...);
    return is_strict || (is_steered ? (takers & ~state_.muted) != 0 : takers != 0);
  }

  template <class Record>
  HIGHWATER_DETAIL_HOT constexpr void give(Record& item, record where) {
    if ((is_steered || is_strict) && state_.halted) return;
    static_cast<record&>(item) = where;
    slots_.deliver(item, state_);
  }

  template <class Record>
  HIGHWATER_DETAIL_HOT constexpr void give(Record& item) {
    give(item, here());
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
    give(item);
    if (is_strict) error(error_code::unknown_line, "a line of this format");
  }

  // For a text in which the grammar found nothing of its own.
  constexpr void nothing_found(const char* expected) {
    error(state_.outcome.unknown_lines == 0 ? error_code::empty_input : error_code::wrong_format, expected);
  }

 private:
  progress& state_;
  all_slots slots_;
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

// From just inside a quote to just past its end. Names are most of an instruction, and this passes them at speed.
constexpr const char* end_of_quote(const char* at, const char* end) noexcept {
  for (const char* const first = at; (at = find_char(at, end, '"')) != end; ++at) {
    const char* backslashes = at;
    while (backslashes != first && backslashes[-1] == '\\') --backslashes;
    if ((at - backslashes) % 2 == 0) return at + 1;
  }
  return end;
}

// Takes the text before the first `stop` that nothing encloses, or all of it.
constexpr std::string_view take_balanced(cursor& in, char stop) noexcept {
  const char* const first = in.at;
  const char* at = first;
  for (nesting state;;) {
    // Most characters change nothing, and are passed in a loop of their own.
    while (at != in.end && !nesting_marks.has(*at) && *at != stop) ++at;
    if (at == in.end || (*at == stop && !state.open())) break;
    if (*at == '"') {
      at = end_of_quote(at + 1, in.end);
    } else {
      state.step(*at++);
    }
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
    return take_arguments(in).value_or(std::string_view());
  }

  constexpr list_view<operand_view> operands() const noexcept {
    const detail::cursor code(opcode());
    return list_view<operand_view>(code.is("parameter") || code.is("constant") ? std::string_view() : arguments());
  }

  constexpr list_view<attribute_view> attributes() const noexcept {
    detail::cursor in(head().rest);
    return list_view<attribute_view>(take_arguments(in) && in.skip(',') ? in.rest() : std::string_view());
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

  // Operands seldom hold a parenthesis or a quote. Then the first `)` closes them, and no bracket needs counting.
  static constexpr maybe<std::string_view> take_arguments(detail::cursor& in) noexcept {
    detail::cursor plain = in;
    if (!plain.skip('(')) return nothing;
    const detail::cursor inside(plain.take_until(')'));
    const auto has = [&inside](char c) { return detail::find_char(inside.at, inside.end, c) != inside.end; };
    if (!plain.skip(')') || has('(') || has('"')) return detail::take_group(in, '(', ')');
    in = plain;
    return inside.rest();
  }

  std::string_view text_;
};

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
  std::uint64_t parent_frame_id = 0;  ///< 0 for none. Most releases print it one too high; this is the true id.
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
      out.give(item);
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
    out.give(item);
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
    out.give(item);
  }

  template <class Out>
  constexpr bool read_row(cursor& in, Out& out) {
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
      out.give(item);
    } else {
      const maybe_number location = field("file_location_id"), parent = field("parent_frame_id");
      if (!location || !parent) return false;
      if (*parent == 0) parents_are_exact_ = true;
      hlo::stack_frame item{{}, id, *location, parents_are_exact_ ? *parent : *parent - 1};
      out.give(item);
    }
    return true;
  }

  template <class Record, class Out>
  static constexpr bool read_name(std::uint64_t id, cursor& in, Out& out) {
    if (!in.skip('"') || !in.skip_back("\"")) return false;
    Record item{{}, id, escaped_view(in.rest())};
    out.give(item);
    return true;
  }

  hlo::section section_ = hlo::section::header;
  bool started_ = false;
  bool parents_are_exact_ = false;  // the first frame has no parent, so it shows whether that is 0 or 1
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

#ifndef HIGHWATER_DETAIL_OOM_PATTERN_HPP
#define HIGHWATER_DETAIL_OOM_PATTERN_HPP
// Matches a line against a wording's template, such as
//   Used <used> of <capacity>|~capacity by <excess>
//   <name>   a size such as `4.50GiB` or `12 bytes`, or text up to whatever the template has next
//   <#name>  a bare number
//   <.name>  a size in powers of 1000
//   <^name>  a bare number of GiB
//   <$name>  one word, which ends the line
//   <_>      text that is passed over
//   |        the words before this must be there; without it, only those before the first field must
//   ~        what follows can be anywhere later in the line, or missing
// XLA rewords these lines every few months, so the line may have other words between those of the template. A figure
// must follow its word directly, though: `allocate room for 3GiB` gives none, as it could be any other size.
// Scripts cut lines short, so a match keeps the fields that it got. A field that may itself be cut is left out.

#include <cstddef>
#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// `7.45GiB`, `528.00M` or `8000000000 bytes`. A bare number is refused, since it may have been cut short.
constexpr maybe<bytes> take_oom_size(cursor& in, size_prefixes prefixes = size_prefixes::binary) noexcept {
  cursor rest = cursor(in).trim_front();
  const char* const first = rest.at;
  while (is_digit(rest.front()) || rest.front() == '.') ++rest.at;
  const char* const digits_end = rest.at;
  if (rest.starts_with(" GB")) ++rest.at;
  while (is_letter(rest.front())) ++rest.at;
  const std::string_view word = between(first, rest.at);
  if (rest.at == digits_end && !rest.skip(" bytes")) return nothing;
  const auto size = parse_bytes(word, prefixes);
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

  maybe<bytes> request, used, capacity, excess, free, hole, estimate, original, target, peak, tile;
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
                         {"target", &target},   {"peak", &peak}, {"tile", &tile}};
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

// Takes a template's text up to its next field or mark, or up to `stop`.
constexpr std::string_view take_words(cursor& pattern, char stop) noexcept {
  const char* const first = pattern.at;
  while (!pattern.empty() && *pattern.at != '<' && *pattern.at != '|' && *pattern.at != '~' && *pattern.at != stop)
    ++pattern.at;
  return between(first, pattern.at);
}

class pattern_matcher {
 public:
  // `line_is_cut` is for the last line of a text that has no final newline.
  constexpr pattern_matcher(oom_fields& out, bool line_is_cut, bool allows_other_words) noexcept
      : out_(out), line_is_cut_(line_is_cut), widest_gap_(allows_other_words ? 64 : 0) {}

  // `line` starts where the template does.
  constexpr bool match(cursor pattern, cursor line) noexcept {
    const cursor head(pattern.take_until('~'));
    const char* required = find_char(head.at, head.end, '|');
    if (required == head.end) required = find_char(head.at, head.end, '<');
    if (!match_piece(head, required, line)) return false;
    in_head_ = false;
    while (pattern.skip('~')) {
      const cursor piece(pattern.take_until('~'));
      cursor words = piece;
      const std::string_view first = take_words(words, ' ');
      bool found = false;
      cursor in = line;
      for (int tries = 0; !found && tries < 8 && seek(in, first, false, in.size()); ++tries, ++in.at)
        found = match_piece(piece, find_char(piece.at, piece.end, '<'), in);
      if (!found) match_piece(piece, piece.at, cursor(line.end, line.end));  // to count what is missing
    }
    // Common words can come in this order by chance, but then no size stands among them.
    return !is_reworded_ || out_.figures != 0 || out_.missing_figures == 0;
  }

  constexpr bool is_reworded() const noexcept { return is_reworded_; }

 private:
  static constexpr bool has_letter(std::string_view word) noexcept {
    for (const char c : word) {
      if (is_letter(c)) return true;
    }
    return false;
  }

  constexpr bool has_digit_soon(cursor in) const noexcept {
    for (std::size_t i = 0; i < in.size() && i <= widest_gap_; ++i) {
      if (is_digit(in.at[i])) return true;
    }
    return false;
  }

  // Moves to `word`, if that starts within `reach` bytes and is no part of a longer one.
  static constexpr bool seek(cursor& in, std::string_view word, bool must_end, std::size_t reach) noexcept {
    const char* const limit = in.at + smaller(in.size(), reach + 1);
    for (cursor scan = in; (scan.at = find_char(scan.at, limit, *word.data())) != limit; ++scan.at) {
      if (!is_at(scan, word) || (scan.at != in.at && is_letter(*scan.at) && is_letter(scan.at[-1]))) continue;
      if (must_end && is_letter(end_of(word)[-1]) && is_letter(cursor(scan.at + word.size(), in.end).front())) continue;
      in = scan;
      return true;
    }
    return false;
  }

  // Returns false if a word before `required` is missing. Punctuation never is, but the field after it then is.
  constexpr bool match_piece(cursor pattern, const char* required, cursor in) noexcept {
    cursor open_text(nullptr, nullptr);  // the name of a text that the next word ends
    bool is_in_step = true;
    bool is_lost = false;
    bool lacks_figure = false;
    bool must_end_line = false;
    while (!pattern.trim_front().empty()) {
      if (pattern.skip('|')) continue;
      const bool is_required = pattern.at < required;
      if (pattern.skip('<')) {
        must_end_line = pattern.skip('$');
        const cursor name(pattern.take_until('>'));
        pattern.skip('>');
        const bool is_text = name.is("_") || out_.text_named(name) != nullptr;
        // A program's source has `%d` or `{size}` where its log has a size.
        const char next = in.trim_front().front();
        if (in_head_ && !is_lost && !name.is("_") && (next == '%' || next == '{')) return false;
        if (is_text && (is_in_step || name.is("_"))) open_text = name;
        if (is_text) continue;
        lacks_figure = !is_in_step || !fill(name, pattern.empty(), in);
        ++(lacks_figure ? out_.missing_figures : out_.figures);
        if (lacks_figure && is_required && !has_digit_soon(in)) is_reworded_ = true;
        continue;
      }
      const std::string_view word = take_words(pattern, ' ');
      const cursor before = in.trim_front();
      const std::size_t reach = !open_text.empty()                                  ? in.size()
                                : has_letter(word) || (lacks_figure && is_required) ? widest_gap_
                                                                                    : 0;
      is_in_step = !is_lost && seek(in, word, pattern.front() == ' ', reach);
      if (is_in_step) {
        if (!open_text.empty()) keep(open_text, cursor(before.at, in.at).trim_back());
        is_reworded_ =
            is_reworded_ || (in_head_ && is_required && open_text.empty() && !lacks_figure && in.at != before.at);
        lacks_figure = false;
        in.at += word.size();
      } else if (has_letter(word) || (is_required && (!in_head_ || widest_gap_ == 0))) {
        if (is_required) return false;
        is_lost = true;
      }
      open_text.at = open_text.end;
    }
    if (!open_text.empty() && !is_lost && !(must_end_line && in.trim().contains(" ")))
      fill_last_text(open_text, in.trim_front());
    return true;
  }

  constexpr bool fill(cursor name, bool is_last, cursor& in) noexcept {
    const bool is_part = name.skip('+');
    const size_prefixes prefixes = name.skip('.') ? size_prefixes::decimal : size_prefixes::binary;
    maybe<bytes> size = name.skip('#')   ? take_number(in, is_last)
                        : name.skip('^') ? take_gibibytes(in)
                                         : take_oom_size(in, prefixes);
    if (!size) return false;
    // `1.00GiB (1073741824 bytes)`
    if (cursor rest = in; rest.skip(" (")) {
      std::uint64_t exact = 0;
      if (rest.number(exact) && (rest.skip(" bytes)") || rest.skip("B)"))) size = bytes{exact}, in = rest;
    }
    if (!is_part) *out_.number_named(name) = size;
    if (is_part && out_.part_count < 3) out_.parts[out_.part_count++] = {name.rest(), *size};
    return true;
  }

  // `4096` or `4,096`. Only what follows a number shows that it is whole.
  constexpr maybe<bytes> take_number(cursor& in, bool is_last) const noexcept {
    std::uint64_t digits = 0;
    if (!in.number(digits)) return nothing;
    maybe_number value = digits;
    for (cursor rest = in; rest.skip(',') && rest.number(digits); in = rest)
      value = rest.at - in.at == 4 ? add(multiply(value, 1000), digits) : nothing;
    const bool is_cut = in.empty() ? !is_last || line_is_cut_ : in.is(",") && !is_last;
    return is_cut ? nothing : as_bytes(value);
  }

  static constexpr maybe<bytes> take_gibibytes(cursor& in) noexcept {
    decimal amount;
    if (!read_decimal(in, amount) || in.empty()) return nothing;
    return as_bytes(multiply_divide(amount.digits(), 1U << 30, power_of_ten(amount.places()).value_or(0)));
  }

  constexpr void fill_last_text(cursor name, cursor in) noexcept {
    cursor text(take_balanced(in, ' '));
    while (text.back() == '.' || text.back() == ',' || text.back() == ':') --text.end;
    // These two names are acted on, and in their wordings something always follows them.
    const bool needs_ending = line_is_cut_ || name.is("space") || name.is("program");
    if (!text.empty() && !(needs_ending && text.end == in.end)) keep(name, text);
  }

  constexpr void keep(cursor name, cursor text) noexcept {
    if (std::string_view* const field = out_.text_named(name)) *field = text.rest();
  }

  oom_fields& out_;
  bool line_is_cut_;
  std::size_t widest_gap_;  // in bytes, between two words
  bool in_head_ = true;
  bool is_reworded_ = false;
};

}  // namespace detail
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
  outside_the_pool,  ///< the driver or a library found no memory beside the preallocated pool
};

constexpr const char* name_of(cause why) noexcept {
  constexpr const char* names[] = {"program_too_large", "arguments_too_large", "array_too_large", "already_held",
                                   "fragmented",        "kernel_too_large",    "tile_full",       "outside_the_pool"};
  return names[static_cast<unsigned>(why)];
}

/// A line that says that memory ran out, such as `Out of memory while trying to allocate 8000000000 bytes.` One
/// failure often has several, which `find_modules` joins. What the line does not say is empty.
struct message : record {
  std::string_view text;
  maybe<bytes> requested;
  std::string_view
      space;  ///< `hbm`, `vmem`, `smem`, `SparseCore`, `shared`, `tensor`, `tile`, `stream`, `host` or `unified`
  maybe<bytes> used;  ///< what the program needs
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
  rematerialization,   ///< `Can't reduce memory use below ...`: the program may still run
  refused,             ///< the driver refused the pool, which then asks for less
  harmless,            ///< it says itself that it is no failure
  usage,               ///< statistics that a program which fits prints too
  large_arguments,     ///< arguments and outputs, `used`, are over what the scheduler plans for, `target`
  autotuner,           ///< one algorithm could not have its scratch, and is passed over
  captured_constants,  ///< arrays of the size `used` are closed over, and built into the program
  unusable_donation,   ///< the arrays that `text` names were donated, and no output could reuse them
  pool,                ///< the pool's `capacity`, or its statistics or its map where no line says that it failed
  refused_on_host,     ///< like `refused`, for pinned or unified memory
  failed_autotuning,   ///< `text` has an op that could not be tried, which a failure after it may explain
  device_statistics,   ///< what `device.memory_stats()` gives: `used`, `peak` and `capacity`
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
  maybe<bytes> peak = {};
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
  std::string_view program = {};  ///< the one that made it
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
                                                "Total size in pool",
                                                "pool size",
                                                "pool limit",
                                                "usable by lower end",
                                                "usable by upper end",
                                                "total_region_allocated_bytes_",
                                                "Limit",
                                                "InUse",
                                                "MaxInUse",
                                                "MaxAllocSize",
                                                "Reserved",
                                                "PeakReserved",
                                                "LargestFreeBlock",
                                                "Free memory",
                                                "Total memory"};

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
    if (line.back() != '*' && line.back() != '_' && line.back() != 'x') return {};
    const std::string_view cells = line.take_back_until(' ');
    for (const char cell : cells) {
      if (cell != '*' && cell != '_' && cell != 'x') return {};
    }
    return cells.size() == 100 ? cells : std::string_view();
  }

  // Whether a line is a map even where no dump leads up to it. A row of stars alone is as often a banner.
  static constexpr bool is_surely_a_map(cursor line) noexcept {
    const cursor cells(map_in(line));
    return !cells.empty() && (line.contains("bfc") || (cells.contains("*") && cells.contains("_")));
  }

  static constexpr bool may_be_a_map(cursor line) noexcept {
    return is_surely_a_map(line) || (line.ends_with("*") && line.contains("warning] *") && !map_in(line).empty());
  }

  // The first line of its statistics.
  static constexpr literal first_figure = "Limit:  ";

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
    if (in.skip_past("{executable=") && in.contains("}")) item.program = cursor(in.take_until('}')).take_until(',');
    out.give(item);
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
    out.give(item);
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
    out.give(item);
    return true;
  }

  template <class Out>
  static constexpr bool read_figure(cursor line, Out& out) {
    if (cursor in = line; in.skip_past("Free memory/Total memory: ")) {  // the driver's, from the async allocator
      constexpr literal names[] = {"Free memory", "Total memory"};
      for (const literal name : names) {
        oom::statistic item;
        item.name = name.view();
        if ((item.size = as_bytes(whole_number(in.take_until('/'))))) out.give(item);
        in.skip('/');
      }
      return true;
    }
    bool has_one = false;
    for (const literal name : allocator_figures) {
      cursor in = line;
      if (!in.skip_past(name)) continue;
      oom::statistic item;
      item.name = between(in.at - name.size, in.at);
      const bool starts_word = item.name.data() == line.at || !is_letter(item.name.data()[-1]);
      if (!starts_word || !(in.skip(':') || line.contains("memory summary"))) continue;
      item.size = take_oom_size(in);
      if (!item.size) item.size = as_bytes(whole_number(in.trim_front().take_until(' ')));
      item.remark = in.trim_front().rest();
      if (item.size) out.give(item);
      has_one = has_one || item.size;
    }
    return has_one;
  }

  template <class Out>
  static constexpr bool read_map(cursor line, Out& out) {
    oom::pool_map item;
    item.cells = map_in(line);
    if (!item.cells.empty()) out.give(item);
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
  static constexpr literal argument_or_output = "argument or output";

  static constexpr bool starts_entry(cursor in) noexcept {
    std::uint64_t number = 0;
    return in.skip("Buffer ") ? in.number(number) && in.is(":")
                              : in.number(number) && (in.starts_with(". Size:") ||
                                                      in.starts_with("\\. Size:"));  // as Markdown escapes it
  }

  static constexpr bool is_field(cursor in) noexcept {
    oom::buffer ignored;
    return in.starts_with("Size:") || in.starts_with("Unpadded size:") || in.starts_with("Extra memory due to") ||
           in.starts_with("=====") || read_text_field(in, ignored);
  }

  // The next entry has no heading above it. If it proves to be a buffer, it also stands for its message.
  constexpr void lose_head() noexcept { head_lost_ = true; }

  // A TPU's second list, which is numbered from 1 again.
  constexpr void list_arguments() noexcept { lists_arguments_ = true; }

  // Returns false for a line that belongs to no entry.
  template <class Line, class Out>
  constexpr bool read(cursor in, const Line& line, Out& out) {
    const bool is_numbered = starts_entry(in);
    if (is_numbered || (in.starts_with("Size:") && (sized_ || !open_))) {
      if (open_) close_entry(out);
      entry_ = oom::buffer();
      std::uint64_t number = 0;
      const bool is_title = in.skip("Buffer ");
      if (is_numbered && in.number(number) && (is_title || in.skip_past(". "))) entry_.number = number;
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
      if (lists_arguments_) {
        entry_.parameter = cursor(entry_.label).starts_with("Argument ");
        if (entry_.allocation_type.empty()) entry_.allocation_type = argument_or_output.view();
      }
      const record where{start_.line, start_.clipped || out.held().clipped()};
      if (head_lost_ && !(entry_.shape.raw().empty() && entry_.label.empty())) stand_for_message(where, out);
      if (!head_lost_) out.give(entry_, where);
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
    out.give(item, where);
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
    out.give(item);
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
  bool lists_arguments_ = false;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_BASE_PHRASES_HPP
#define HIGHWATER_DETAIL_BASE_PHRASES_HPP
// Finds any of a table's phrases in a text, in one pass that looks at every third place only. A phrase of six letters
// has four of them at one of those places, wherever it starts, so no phrase may be shorter than six.

#include <cstddef>
#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

template <std::size_t Count>
class phrase_finder {
 public:
  // `phrase_at(index)` gives each phrase, as text that outlives this.
  template <class PhraseAt>
  constexpr explicit phrase_finder(PhraseAt phrase_at) noexcept {
    for (std::size_t entry = Count * stride; entry-- > 0;) {
      const std::string_view phrase = phrases_[entry / stride] = phrase_at(entry / stride);
      const std::uint32_t hash = hash_at(phrase.substr(entry % stride + 4).data() - 4);
      filter_[hash / 32] |= 1U << hash % 32;
      std::uint16_t& first = first_[hash / 64];
      next_[entry] = first;
      first = static_cast<std::uint16_t>(entry + 1);
    }
  }

  // Calls `visit(index, where that phrase starts)`, from left to right, until that returns true.
  template <class Visit>
  constexpr void find(cursor text, Visit visit) const {
    find(text, visit, [](std::size_t, const char*) { return true; });
  }

  // The same for only the phrases of which `is_wanted` says so, which is asked before they are compared.
  template <class Visit, class Filter>
  constexpr void find(cursor text, Visit visit, Filter is_wanted) const {
    const std::size_t size = text.size();
    for (std::size_t at = 0; (at = next_candidate(text.at, at, size)) + 4 <= size; at += stride) {
      for (std::size_t link = first_[hash_at(text.at + at) / 64]; link != 0; link = next_[link - 1]) {
        const std::size_t index = (link - 1) / stride;
        const std::size_t offset = (link - 1) % stride;
        if (offset > at) continue;
        const cursor rest(text.at + at - offset, text.end);
        if (is_wanted(index, rest.at) && is_at(rest, phrases_[index]) && visit(index, rest.at)) return;
      }
    }
  }

 private:
  static constexpr std::size_t stride = 3;
  static constexpr int hash_bits = 15;

  HIGHWATER_DETAIL_HOT static constexpr std::uint32_t hash_at(const char* at) noexcept {
    const auto letter = [at](int i) { return std::uint32_t{static_cast<unsigned char>(at[i])} << (8 * i); };
    return (letter(0) | letter(1) | letter(2) | letter(3)) * 0x9E3779B1U >> (32 - hash_bits);
  }

  // A loop of its own, which keeps its few variables in registers however large `visit` is.
  HIGHWATER_DETAIL_SHARED constexpr std::size_t next_candidate(const char* text, std::size_t at,
                                                               std::size_t size) const noexcept {
    const auto may_match = [&](std::size_t place) {
      const std::uint32_t hash = hash_at(text + place);
      return filter_[hash / 32] >> hash % 32;
    };
    for (; at + 3 * stride + 4 <= size; at += 4 * stride) {
      if (((may_match(at) | may_match(at + stride) | may_match(at + 2 * stride) | may_match(at + 3 * stride)) & 1) != 0)
        break;
    }
    while (at + 4 <= size && (may_match(at) & 1) == 0) at += stride;
    return at;
  }

  std::string_view phrases_[Count] = {};
  std::uint32_t filter_[(1 << hash_bits) / 32] = {};  // a bit for each hash, so that few places get a second look
  std::uint16_t first_[(1 << hash_bits) / 64] = {};   // lists of a phrase and an offset in it, counted from 1
  std::uint16_t next_[Count * stride] = {};
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_OOM_WORDINGS_HPP
#define HIGHWATER_DETAIL_OOM_WORDINGS_HPP
// Every sentence that says something about running out of memory. A new one is a line here, a case in
// tests/oom/wordings_test.cpp and a row in docs/inputs.md. pattern.hpp explains the templates.

#include <cstddef>
#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class wording_role : unsigned char {
  failure,
  warning,
  fragment,   // a failure too, of which only the first words are left
  dump_line,  // of an allocator's dump, which opens a message if the dump's own first line is lost
  culprit,
};

struct wording {
  static constexpr std::ptrdiff_t reach = 256;  // how far before its key a sentence may start

  literal text;
  wording_role role;
  oom::reporter reporter = oom::reporter::unknown;
  literal space = "";
  maybe<oom::cause> cause = {};
  oom::warning_kind kind = oom::warning_kind::harmless;
  literal asker = "";  // what wanted the memory, where the wording itself tells

  // Any other wording in the same line says more.
  constexpr bool says_little() const noexcept {
    return role == wording_role::fragment || kind == oom::warning_kind::failed_autotuning;
  }

  // The others are a few common words, which would match ordinary lines if more could stand between them.
  constexpr bool may_be_reworded() const noexcept { return role <= wording_role::warning; }

  // What a line is searched for. Of a sentence it is one word, so that no added word can split it.
  constexpr std::string_view key() const noexcept {
    cursor pattern(text.view());
    if (!may_be_reworded()) return take_words(pattern, '<');
    pattern = cursor(pattern.take_until('~'));
    pattern = cursor(pattern.take_until(pattern.contains("|") ? '|' : '<'));
    std::string_view longest;
    while (!pattern.trim_front().empty()) {
      if (pattern.skip('<') && pattern.skip_past(">")) continue;
      const std::string_view word = take_words(pattern, ' ');
      if (word.size() > longest.size()) longest = word;
    }
    return longest;
  }

  // The last place at or before `key_at` where this could start, or null.
  constexpr const char* start_before(const char* key_at, cursor line, std::size_t letters = 64) const noexcept {
    const char* found = nullptr;
    const char* at = key_at - smaller<std::ptrdiff_t>(key_at - line.at, may_be_reworded() ? reach : 0);
    for (; (at = find_char(at, key_at + 1, *text.data)) <= key_at; ++at) {
      cursor pattern(text.data, text.data + smaller(text.size, letters));
      if (at[1] == text.data[1] && is_at(cursor(at, line.end), take_words(pattern, ' '))) found = at;
    }
    return found;
  }
};

namespace wording_table {

using role = wording_role;
using from = oom::reporter;
using kind = oom::warning_kind;
using oom::cause;

constexpr wording warns(literal text, kind about) noexcept {
  return {text, role::warning, from::unknown, "", {}, about};
}

constexpr wording outside_the_pool(literal text, literal asker = "", role as = role::failure) noexcept {
  return {text, as, from::gpu, "", cause::outside_the_pool, kind::harmless, asker};
}

constexpr wording asked_by(literal asker, literal text, from reporter = from::gpu, role as = role::failure) noexcept {
  return {text, as, reporter, "", {}, kind::harmless, asker};
}

// Of two that start at one place, the first counts, but a failure that matches word for word before another.
// clang-format off
inline constexpr wording all[] = {
    // XLA on a GPU or CPU. Other programs print `Out of memory allocating` too, so that needs XLA's words before it.
    {"Out of host memory while trying to allocate <request>~with allocator <allocator>~on device <device>"
     "~[executable_name='<program>'", role::failure, from::gpu, "host"},
    {"Out of memory while trying to allocate <request>~with allocator <allocator>~on device <device>"
     "~[executable_name='<program>'", role::failure, from::gpu},
    warns("conv_algorithm_picker.cc:<_> Failed to allocate request for| <request>", kind::autotuner),
    {"Failed to allocate request for <request>~device ordinal <device>", role::failure, from::gpu},
    {"Failed to allocate <request> of pinned host memory|", role::failure, from::driver, "host"},
    {"Failed to allocate <request> of host memory pinned|", role::failure, from::driver, "host"},
    {"Error: <_> Failed to allocate <request> of unified memory|", role::failure, from::driver, "unified"},
    warns("Failed to allocate <request> of unified memory|", kind::refused_on_host),
    warns("could not allocate pinned host memory of size:| <#request>", kind::refused_on_host),
    {"Not enough PA budget~pa_allocated=<+allocated>~allocation_size=<request>~rounded_size=<request>"
     "~pa_budget=<capacity>", role::failure, from::gpu},
    warns("The byte size of input/output arguments (<#used>)~base limit (<#target>)", kind::large_arguments),
    {"Shared memory size limit exceeded~requested <#used>,~available: <#capacity>",
     role::failure, from::gpu, "shared", cause::kernel_too_large},
    {"Mosaic GPU kernel exceeds available shared memory~smem_bytes=<#used> >~max_smem_bytes=<#capacity>",
     role::failure, from::gpu, "shared", cause::kernel_too_large},
    // These count columns, and not bytes.
    {"Tensor memory size limit exceeded", role::failure, from::gpu, "tensor", cause::kernel_too_large},
    {"Total TMEM allocation exceeds memory limit", role::failure, from::gpu, "tensor", cause::kernel_too_large},
    warns("Can't reduce memory use below <target>~only reduced to <estimate>~down from <original>",
          kind::rematerialization),
    {"RESOURCE_EXHAUSTED: Out of memory allocating <request>", role::failure, from::cpu, "host"},
    {"Resource exhausted: Out of memory allocating <request>", role::failure, from::cpu, "host"},
    {"computation: Out of memory allocating <request>", role::failure, from::cpu, "host"},
    {"cuMemAllocAsync failed to allocate <request>", role::failure, from::driver},
    warns("failed to allocate <request> from device:|", kind::refused),
    warns("Failed to allocate device memory of| <request>", kind::refused),
    {"Error: <_> Failed to allocate device memory of| <request>", role::failure, from::driver},

    outside_the_pool("Failed to load <_> CUDA_ERROR_OUT_OF_MEMORY|"),
    outside_the_pool("Underlying backend ran out of memory trying to instantiate"),
    outside_the_pool("Failure to initialize cublas may be due to OOM"),
    outside_the_pool(": CUDNN_STATUS_ALLOC_FAILED", "", role::fragment),
    outside_the_pool("CUDA driver ran out of memory trying to instantiate"),
    outside_the_pool("Unexpected CUDA error: out of memory"),
    outside_the_pool("Cuda failure 'out of memory'", "NCCL"),
    outside_the_pool("cuSolver allocation failed", "cuSolver"),
    outside_the_pool("Warp CUDA error 2: out of memory", "Warp"),
    outside_the_pool("Failed to allocate <request> on device 'cuda:|", "Warp"),
    outside_the_pool("Failed to allocate <request> for new constant|", "A constant"),
    // These two take their workspaces from the pool.
    {"Unable to allocate workspace for| <op>", role::failure, from::gpu},
    asked_by("An FFT", "initialize batched cufft plan with customized allocator: Out of memory|~allocate <request>"),
    {"initialize batched cufft plan with customized allocator~Allocating <request> exceeds the memory limit of <capacity>",
     role::failure, from::gpu, "FFT scratch"},
    asked_by("An FFT", "Failed to create cuFFT batched plan with scratch allocator", from::gpu, role::fragment),
    warns("Autotuning failed for HLO:", kind::failed_autotuning),

    // JAX, as it lowers a program.
    warns("large amount of constants were captured during lowering (<.used>", kind::captured_constants),
    warns("Some donated buffers were not usable:", kind::unusable_donation),
    warns("'bytes_in_use': <#used>,~'peak_bytes_in_use': <#peak>,~'bytes_limit': <#capacity>", kind::device_statistics),

    // The pool on a GPU, and TensorFlow.
    warns("XLA backend allocating <capacity> <_> BFCAllocator|", kind::pool),
    warns("XLA backend will use up to <capacity> <_> BFCAllocator|", kind::pool),
    warns("Allocator (<_>) ran out of memory trying to allocate <request> <_> freed_by|", kind::harmless),
    warns("Allocator (<_>) ran out of memory trying to allocate <request> <_> caller|", kind::harmless),
    {"Allocator (<allocator>) ran out of memory| trying to allocate <request>~(rounded to <#request>)"
     "~requested by op <$op>", role::failure, from::allocator},
    {"InUse at <_> of size |", role::dump_line, from::allocator},
    {"Sum Total of in-use chunks: ", role::dump_line, from::allocator},
    {"OOM when allocating tensor~shape [<dimensions>] and type <type>~on <device> by allocator <allocator>"
     "~[Op:<op>]", role::failure, from::tensorflow},
    asked_by("A copy to the device", "Dst tensor is not initialized", from::tensorflow),
    {"ResourceExhaustedError: <_> failed to allocate memory|~[Op:<op>]", role::failure, from::tensorflow},
    {"[executable_name='<program>'|", role::culprit},
    {"[[{{node <op>}}|", role::culprit},
    {"[[node <op>", role::culprit},
    {"[[Node: <op>", role::culprit},

    // XLA on a TPU.
    {"Error allocating device buffer~Attempting to allocate <request>~There are <free> free"
     "~contiguous region of free memory is <hole>", role::failure, from::tpu, "hbm"},
    {"Error loading program <_> Attempting to reserve| <request>~program '<program>'~There are <free> free"
     "~reserved, and <hole> reservable", role::failure, from::tpu, "hbm"},
    {"Error loading program <_> Attempting to allocate| <request>~program '<program>'~There are <free> free",
     role::failure, from::tpu, "hbm"},
    {"Attempting to allocate <request>. That was not possible|~There are <free> free"
     "~contiguous region of free memory is <hole>", role::failure, from::tpu, "hbm"},
    {"Attempting to reserve <request> at the bottom|~There are <free> free~reserved, and <hole> reservable",
     role::failure, from::tpu, "hbm"},
    {"Ran out of memory on HBM~HLO temporaries (<used>)~available HBM (<capacity>)~HLO module: <program>",
     role::failure, from::tpu, "hbm", cause::program_too_large},
    {"Ran out of memory in memory space| <space>~Used <used> of <capacity>~capacity by <excess>"
     "~on stack for <op> = <shape>~op_name=\"<op_name>\""
     "~Scoped allocation with size <used> and limit <capacity>~limit by <excess>", role::failure, from::tpu},
    {"Scoped allocation with size <used> and limit| <capacity>~exceeded scoped <space>~limit by <excess>",
     role::failure, from::tpu, "", cause::kernel_too_large},
    {"Allocation (size=<#request>) would exceed| memory (size=<#capacity>)~shape = '<shape>'~space=<space>,"
     "~tag = '<op>'", role::failure, from::tpu, "", cause::array_too_large},
    {"Aborting compilation early because it's unlikely to have enough~Requires <used>, has <capacity>",
     role::failure, from::tpu, "hbm", cause::program_too_large},
    {"TPU TensorCore Hbm usage: <+TensorCore>, SparseCore Hbm usage <+SparseCore>, exceeding| available bytes: <capacity>",
     role::failure, from::tpu, "hbm", cause::program_too_large},
    // Its sizes are words.
    {"current allocation offset upper bound <_> exceeds the legitimate|",
     role::failure, from::tpu, "SparseCore", cause::kernel_too_large},
    warns("XLA::TPU program <_> usage:| <used> / <capacity>", kind::usage),
    {"HLO module: <program>|", role::culprit},

    // What is left when a script keeps only the first line, or the start of it.
    {"RuntimeBufferAllocationFailure", role::fragment, from::tpu, "hbm"},
    {"RuntimeProgramAllocationFailure", role::fragment, from::tpu, "hbm"},
    {"CompileTimeHbmOom", role::fragment, from::tpu, "hbm"},
    {"CompileTimeScopedVmemOom", role::fragment, from::tpu, "vmem"},
    {"RESOURCE_EXHAUSTED: XLA:TPU compile permanent error", role::fragment, from::tpu},
    {"RESOURCE_EXHAUSTED: Error loading program~program '<program>'", role::fragment, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: Error allocating", role::fragment, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: Attempting to ", role::fragment, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: Allocation (size=<#request>)", role::fragment, from::tpu},
    {"RESOURCE_EXHAUSTED: Compilation failure: Aborting", role::fragment, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: TPU TensorCore Hbm", role::fragment, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: Ran out of memory", role::fragment, from::tpu},
    {"RESOURCE_EXHAUSTED: Failed to allocate", role::fragment},
    {"RESOURCE_EXHAUSTED: Out of memory", role::fragment},

    // Graphcore and AWS.
    {"Out of memory on tile <#tile>:| <#used> bytes used but tiles only have <#capacity> bytes",
     role::failure, from::poplar, "tile", cause::tile_full},
    {"Cannot fit all variable data onto one or more tiles~Profile saved to: <profile>",
     role::failure, from::poplar, "tile", cause::tile_full},
    {"Tile <#tile> receives more data than it has total memory|~exchange '<op>'",
     role::failure, from::poplar, "tile", cause::tile_full},
    {"tile <#tile> _poplar_start must be|", role::failure, from::poplar, "tile", cause::tile_full},
    {"Out of memory. Single stream of length", role::failure, from::poplar, "stream"},
    {"Maximum peak HBM usage of <used> exceeds| HBM limit of <capacity>~consists of <+I/O tensors> I/O tensors, "
     "<+intermediate tensors> intermediate tensors, and <+scratchpad>",
     role::failure, from::neuron, "hbm", cause::program_too_large},
    {"Estimated peak HBM usage (<^used>) exceeds| <capacity>", role::failure, from::neuron, "hbm", cause::program_too_large},
    {"Size of total input and output tensors exceeds HBM limit~Needed <#used> bytes~available <#capacity> bytes",
     role::failure, from::neuron, "hbm", cause::arguments_too_large},
    {"Failed to alloc DEVICE memory: <#request>", role::failure, from::neuron, "hbm"},
    {"Failed to allocate <request> <_> ND |", role::failure, from::neuron, "hbm"},
    {"[NCC_EOOM00", role::fragment, from::neuron},
};
// clang-format on

inline constexpr std::size_t count = sizeof all / sizeof *all;
inline constexpr phrase_finder<count> finder([](std::size_t index) { return all[index].key(); });

}  // namespace wording_table

struct wording_match {
  const wording* found = nullptr;
  const char* start = nullptr;  // of the first wording in the line, which may be a fragment before `found`
  oom_fields fields;
};

constexpr wording_match find_wording(cursor line, bool line_is_cut = false) noexcept {
  wording_match best;
  std::uint64_t best_rank = largest;
  // Each try can read the whole line, so a hostile one gets only a few.
  int tries = 0;
  wording_table::finder.find(line, [&](std::size_t index, const char* key_at) {
    const wording& candidate = wording_table::all[index];
    const char* const at = candidate.start_before(key_at, line);
    if (at == nullptr) return false;
    oom_fields fields;
    pattern_matcher matcher(fields, line_is_cut, candidate.may_be_reworded());
    if (matcher.match(cursor(candidate.text.view()), cursor(at, line.end))) {
      const std::uint64_t rank =
          std::uint64_t{candidate.says_little()} << 62 | static_cast<std::uint64_t>(at - line.at) << 9 |
          std::uint64_t{matcher.is_reworded() && candidate.role != wording_role::warning} << 8 | index;
      const char* const start = best.found == nullptr ? at : smaller(at, best.start);
      if (rank < best_rank) best_rank = rank, best.found = &candidate, best.fields = fields;
      best.start = start;
    }
    return ++tries == 64;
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

// Of an array that a framework prints by its dimensions, as in `48,128`.
constexpr maybe<bytes> size_of_array(std::uint64_t bits, std::string_view dimensions) noexcept {
  maybe_number size = (bits + 7) / 8;
  for (const number_view extent : list_view<number_view>(dimensions)) size = multiply(size, extent.value());
  return as_bytes(size);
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
  item.op = got.op.empty() ? match.found->asker.view() : got.op;
  item.op_name = got.op_name;
  item.shape = shape_view(got.shape);
  item.allocator = got.allocator;
  item.device = got.device;
  item.profile = got.profile;
  if (got.tile) item.tile = got.tile->count();
  item.dimensions = got.dimensions;
  item.element_type = from_tensorflow_type(got.type);
  if (const auto bits = element_bits(item.element_type)) item.requested = size_of_array(*bits, got.dimensions);
  return item;
}

constexpr oom::warning warning_of(const wording_match& match) noexcept {
  oom::warning item;
  item.kind = match.found->kind;
  item.requested = match.fields.request;
  item.estimate = match.fields.estimate;
  item.original = match.fields.original;
  item.target = match.fields.target;
  item.used = match.fields.used;
  item.peak = match.fields.peak;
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
        read_statistic(in, out) || read_rest_of_a_dump(in, out)) {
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
    out.give(item);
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
    if (place_ != place::allocator_dump) return false;
    const bool is_map = !allocator_dump::map_in(in).empty();
    if (is_map && subject_ == subject::unknown) stand_for_failure(in, out);
    if (!allocator_dump::read(in, out)) return false;
    if (is_map) place_ = place::log;
    return true;
  }

  // People paste the end of a dump without its first line. Statistics can be printed at any time, but a map only
  // after a failure.
  template <class Out>
  constexpr bool read_rest_of_a_dump(cursor in, Out& out) {
    const bool is_map = allocator_dump::may_be_a_map(in);
    if (!is_map && !in.starts_with(allocator_dump::first_figure)) return false;
    if (allocator_dump::is_surely_a_map(in)) {
      stand_for_failure(in, out);
    } else {
      oom::warning item;
      item.kind = oom::warning_kind::pool;
      open(item, in, subject::unknown, place::allocator_dump, out);
    }
    if (is_map) place_ = place::log;
    return allocator_dump::read(in, out);
  }

  template <class Out>
  constexpr void stand_for_failure(cursor in, Out& out) {
    oom::message item;
    item.reporter = oom::reporter::allocator;
    item.head_lost = true;
    open(item, in, subject::failure, place::allocator_dump, out);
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
      case wording_role::fragment: open_failure(match, in, out); break;
      case wording_role::culprit: return read_culprit(match.fields, out);
      case wording_role::warning:
        match.found->kind == oom::warning_kind::usage
            ? open(warning_of(match), in, subject::program_that_fits, place::first_line, out)
            : open(warning_of(match), in, subject::unknown, place::log, out);
    }
    return true;
  }

  template <class Out>
  constexpr void open_failure(const wording_match& match, cursor in, Out& out) {
    from_ = match.found->reporter;
    const bool has_dump = from_ == oom::reporter::allocator || from_ == oom::reporter::driver;
    open(message_of(match), in, subject::failure, has_dump ? place::allocator_dump : place::first_line, out);
    if (match.found->role == wording_role::dump_line) allocator_dump::read(in, out);
    for (std::size_t i = 0; i < match.fields.part_count; ++i) {
      oom::statistic item;
      item.name = match.fields.parts[i].name;
      item.size = match.fields.parts[i].size;
      out.give(item);
    }
  }

  template <class Out>
  constexpr bool read_culprit(const oom_fields& fields, Out& out) const {
    if (place_ != place::first_line || subject_ != subject::failure || gap_ > 5) return false;
    oom::culprit item;
    item.program = fields.program;
    item.op = fields.op;
    out.give(item);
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
    } else if (place_ == place::first_line && subject_ == subject::failure && in.starts_with("[OOM Summary")) {
      move_to(place::allocator_dump, out);
    } else if (place_ == place::buffers && in.starts_with("Largest program arguments ")) {
      list_.close_entry(out);
      list_.list_arguments();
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
                              {"output", alone},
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
    if (place_ == place::first_line && from_ == oom::reporter::neuron && in.skip("* ")) return read_use(in, out);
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
      out.give(item);
      return true;
    }
    return false;
  }

  // Neuron's `* tensors: 15.900GB`, of which the first is the total.
  template <class Out>
  static constexpr bool read_use(cursor in, Out& out) {
    oom::statistic item;
    item.name = in.take_until(':');
    if (!in.skip(':') || !(item.size = take_oom_size(in))) return false;
    if (!cursor(item.name).is("total")) item.parent = literal("total").view();
    out.give(item);
    return true;
  }

  buffer_list list_;
  std::string_view parent_;  // static text
  unsigned gap_ = 0;
  oom::reporter from_ = oom::reporter::unknown;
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

constexpr std::uint32_t first_slot(std::uint32_t count, std::uint64_t hash) noexcept {
  return static_cast<std::uint32_t>((hash >> 32) * count >> 32);
}

// An open hash table of row numbers, in the caller's memory. A slot holds a row's number plus 1, or 0 if it is free,
// and there must always be a free one. Returns the slot of the row that `is_wanted`, or else where that belongs.
template <class Slot, class IsWanted>
constexpr Slot& find_slot(Slot* table, std::uint32_t count, std::uint64_t hash, IsWanted is_wanted) noexcept {
  std::uint32_t at = first_slot(count, hash);
  while (table[at] != 0 && !is_wanted(table[at] - 1)) at = at + 1 == count ? 0 : at + 1;
  return table[at];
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
#include <utility>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// `key : value`, split at the first colon. Both are trimmed, and `value` keeps its place for error columns.
struct poplar_line {
  const char* start;
  cursor text;
  cursor key;
  cursor value;

  template <class Kernel>
  HIGHWATER_DETAIL_HOT constexpr explicit poplar_line(const line_cursor<Kernel>& line) noexcept
      : start(line.start),
        text(Kernel::blanks_end(line.at, line.end, line.readable), line.end),
        key(text),
        value(text) {
    key.end = Kernel::colon(text.at, text.end, line.readable);
    value.at = key.end == text.end ? key.end : Kernel::blanks_end(key.end + 1, text.end, line.readable);
    key.trim_back();
  }

  constexpr std::string_view whole() const noexcept { return between(start, text.end); }
  constexpr std::size_t indent() const noexcept { return static_cast<std::size_t>(text.at - start); }

  template <class Out>
  HIGHWATER_DETAIL_HOT constexpr void malformed(Out& out, const char* expected) const {
    out.malformed_at(start, value, expected);
  }
};

template <class Meaning>
struct keyword {
  literal text;
  Meaning meaning;
};

template <const auto& Table, std::size_t... Rows>
HIGHWATER_DETAIL_HOT constexpr auto look_up_in(cursor key, std::index_sequence<Rows...>) noexcept {
  maybe<decltype(Table[0].meaning)> found;
  static_cast<void>(((key.is(Table[Rows].text) && (found = Table[Rows].meaning)) || ...));
  return found;
}

// The table is a template's argument so that the search unrolls, and each keyword is compared as a few constant words.
template <const auto& Table>
HIGHWATER_DETAIL_HOT constexpr auto look_up(cursor key) noexcept {
  return look_up_in<Table>(key, std::make_index_sequence<sizeof Table / sizeof Table[0]>());
}

HIGHWATER_DETAIL_HOT constexpr bool decode_count(cursor& in, std::uint64_t& count) noexcept {
  return read_grouped(in, ',', count);
}

HIGHWATER_DETAIL_HOT constexpr bool decode_size(cursor& in, bytes& size) noexcept {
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
    if (const auto group = look_up<poplar_group_headings>(in.text)) {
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
    out.give(item);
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

#include <cstddef>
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
  constexpr void open_phase(poplar_line in, Out& out) {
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
  HIGHWATER_DETAIL_HOT constexpr bool read(poplar_line& in, Out& out) {
    if (body_ == body::dropped) return true;
    if (body_ == body::phase && read_phase_figure(in, out)) return true;
    if (body_ != body::none && read_part(in, out)) return true;
    if (in.text.is("Cycles by vertex type:")) {
      close(out);
      in_vertex_rows_ = true;
      return true;
    }
    if (!in_vertex_rows_ || !(body_ == body::none ? in.text.contains(" instances):") : in.text.ends_with("%)"))) {
      return false;
    }
    read_vertex_row(in, out);
    return true;
  }

  template <class Out>
  constexpr void close(Out& out) {
    if (body_ == body::summary) {
      summary_.parts = parts_;
      out.give(summary_, start_);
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
  HIGHWATER_DETAIL_HOT constexpr void drop(const poplar_line& in, Out& out, const char* expected) {
    body_ = body::dropped;
    in.malformed(out, expected);
  }

  // The previous label may be gone with its chunk, so hashes stand in. Clipping moves a label's tail with the
  // length of its suffix, and then only the heads can be compared.
  constexpr void group_into_op() noexcept {
    const std::uint64_t whole = hash_text(phase_.label);
    const std::uint64_t head = hash_text({phase_.label.data(), smaller<std::size_t>(phase_.label.size(), 128)});
    const bool same_label = start_.clipped || previous_.clipped ? head == previous_.head : whole == previous_.whole;
    if (phase_.index != 0 && !(same_label && phase_.kind > previous_.kind)) ++op_;
    phase_.op = op_;
    previous_ = {whole, head, phase_.kind, start_.clipped};
  }

  template <class Out>
  constexpr void read_vertex_row(poplar_line in, Out& out) const {
    poplar::vertex_cycles item;
    if (body_ == body::phase) item.phase = phase_.index;
    poplar_memory::emit_if(decode_vertex_cycles(in, item), item, in, out);
  }

  template <class Out>
  HIGHWATER_DETAIL_HOT constexpr bool read_part(poplar_line& in, Out& out) {
    cursor key = in.key;
    const bool summed = key.skip("Total ");
    const bool is_summary = summed || key.skip("Tile average ");
    const auto field = is_summary ? look_up<poplar_summary_cycle_keys>(key) : look_up<poplar_cycle_keys>(key);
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
  HIGHWATER_DETAIL_HOT constexpr bool read_phase_figure(poplar_line& in, Out& out) {
    bool decoded = true;
    if (in.text.ends_with(" bytes")) {
      poplar::memory_row row;
      decoded = decode_size(in.value, row.size);
      if (is_exchange_code_part(in.key)) {
        row.group = poplar::memory_group::exchange_code;
        row.name = in.key.rest();
        row.phase = phase_.index;
        if (decoded) out.give(row);
      } else if (in.key.is("Exchange supervisor code")) {
        phase_.exchange_code_bytes = row.size;
        seen_ |= required::exchange_code;
      } else if (const auto field = look_up<poplar_phase_sizes>(in.key)) {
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
    out.give(phase_, start_);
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
  HIGHWATER_DETAIL_HOT constexpr void read(const Line& line, Out& out) {
    if (line.empty()) return;
    poplar_line in(line);
    if (is_2017_ && section_ >= section::cycles && is_phase_label(in.text)) {
      if (section_ != section::phases) enter(section::phases, in, out);
      flush_left_ = in.indent() == 0;
      return cycles_.open_phase(in, out);
    }
    const bool in_phase = section_ == section::phases && !in.key.is("Number of vertices");
    if (in_phase && (!poplar_cycles::wants_phases(out) || cycles_.read(in, out))) return;
    read_other(in, out);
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
  constexpr void read_other(poplar_line in, Out& out) {
    // These sections never end in a bare number, so this one may have lost digits.
    if (out.state().unterminated && is_digit(in.text.back()) &&
        (section_ == section::target || section_ == section::histogram)) {
      return out.error(error_code::truncated, "the rest of the last line");
    }
    if (!read_heading(in, out) && !read_body(in, out)) out.unknown(in.whole());
  }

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
  constexpr bool enter(section next, poplar_line in, Out& out) {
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
    out.give(item);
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
    if (const auto kind = look_up<poplar_properties>(in.key)) return read_property(*kind, in, out);
    if (section_ == section::cycles) return cycles_.read(in, out) || read_programs(in, out);
    if (section_ == section::histogram && poplar_memory::read_histogram(in, out)) return true;
    if (section_ < section::memory || section_ > section::tile) return false;
    if (in.key.is("Including Gaps") || in.text.is("Excluding Gaps:")) owes_total_ = false;
    return memory_.read(in, out);
  }

  template <class Out>
  constexpr bool read_property(poplar::property_kind kind, poplar_line& in, Out& out) {
    const section listed_in = kind >= poplar::property_kind::vertices ? section::graph : section::target;
    const unsigned bit = 1U << static_cast<unsigned>(kind);
    if (section_ != listed_in || (properties_ & bit) != 0) {
      // The 2017 dialect has no heading: it opens with this line. The others are common words in a log.
      if (kind != poplar::property_kind::vertices) return false;
      if (!enter(listed_in, in, out)) return true;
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
    out.give(item);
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

/// What a module was compiled for.
enum class backend { cpu, gpu, tpu };

constexpr const char* name_of(backend kind) noexcept {
  return kind == backend::cpu ? "cpu" : kind == backend::gpu ? "gpu" : "tpu";
}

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
  maybe<xla::backend> backend = nothing;  ///< only an executable says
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
  executable,  ///< a serialized one, in any of its containers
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
  std::string_view bytes;  ///< all of it, which `parse` takes too unless it was unpacked
  bool has_module = false;
  bool has_assignment = false;
};

/// The module's own fields.
struct header : record {
  std::string_view name;
  std::uint64_t entry_id = 0;  ///< of the entry computation

  maybe<std::uint64_t> replicas;
  maybe<std::uint64_t> partitions;
  std::string_view payloads;  ///< the serialized fields, numbered 22, in which an executable pools its backend configs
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
  maybe<std::uint64_t> payload;      ///< if the config is pooled, its place among the header's `payloads`
  maybe<std::string_view> sharding;  ///< a serialized `OpSharding`
  std::string_view op_type;
  std::string_view op_name;
  std::string_view source_file;
  std::uint64_t source_line = 0;
  std::uint64_t stack_frame_id = 0;  ///< 0 for none
  std::string_view bytes;            ///< the whole `HloInstructionProto`, for any other field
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
  HIGHWATER_DETAIL_HOT constexpr void give(Record& item) const {
    if (!out.state().halted) out.give(item);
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

  // Inside another message the assignment has a length, which shows that it is whole.
  constexpr void read(std::string_view message, bool is_whole, maybe<xla::backend> backend) {
    Out& out = walk_.out;
    out.enter(proto::section::assignment);
    std::uint64_t buffers = 0;
    const bool is_sound = walk_.each(message, [&](const wire_field& field) {
      if (field.number == 1) ++buffers;
      if (field.number == 1 && out.template wants<proto::logical_buffer>()) read_buffer(field.bytes);
      if (field.number == 2 && out.template wants<proto::buffer_alias>()) read_alias(field.bytes);
      if (field.number == 3 && out.template wants<xla::allocation, xla::value, xla::total>()) read_allocation(field);
      if (field.number == 4 && out.template wants<proto::heap_event>()) read_trace(field.bytes);
    });
    // XLA lists only the buffers that it has assigned, so one without a slice shows that an allocation is lost.
    if (is_whole && is_sound && slices_ < buffers && out.template wants<xla::allocation, xla::value, xla::total>())
      return walk_.fail(error_code::inconsistent, "an allocation for each logical buffer", message.data());
    xla::total sum;
    sum.size = sum_;
    sum.backend = backend;
    if (is_whole) walk_.give(sum);
  }

  constexpr bool has_allocations() const noexcept { return allocations_ != 0; }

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
    walk_.give(item);
  }

  constexpr void read_alias(std::string_view message) const {
    proto::buffer_alias item;
    walk_.each(message, [&](const wire_field& field) {
      if (field.number == 1) item.id = field.value;
      if (field.number == 2) item.other = read_location(field.bytes);
    });
    walk_.give(item);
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
      if (field.number == 9) ++slices_;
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
    walk_.give(item);
    if (!walk_.out.template wants<xla::value>()) return;
    walk_.each(whole.bytes, [&](const wire_field& field) {
      if (field.number == 9) read_slice(field.bytes, item);
    });
  }

  constexpr void read_slice(std::string_view message, const xla::allocation& allocation) const {
    xla::value item;
    item.allocation = allocation.index;
    item.color = allocation.color;
    walk_.each(message, [&item](const wire_field& field) {
      if (field.number == 1) item.id = field.value;
      if (field.number == 2) item.offset = bytes{field.value};
      if (field.number == 3) item.size = bytes{field.value};
    });
    walk_.give(item);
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
      if (action <= 2) walk_.give(item);
    });
  }

  message_walker<Out> walk_;
  bytes sum_;
  std::uint64_t allocations_ = 0;
  std::uint64_t slices_ = 0;
  std::uint64_t traces_ = 0;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_PROTO_RIEGELI_HPP
#define HIGHWATER_DETAIL_PROTO_RIEGELI_HPP
// Riegeli, the record file that XLA keeps a GPU's executable in, and the Snappy inside it.
//
// A file is a run of chunks, each with a header and some records. Its hashes are not checked, as a proto has none.

#include <cstddef>
#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

constexpr bool is_riegeli(std::string_view bytes) noexcept {
  return cursor(bytes).starts_with("\x83\xAF\x70\xD1\x0D\x88\x4A\x3F");
}

constexpr std::uint64_t little_endian(const char* at, std::size_t size) noexcept {
  std::uint64_t value = 0;
  while (size-- > 0) value = value << 8 | static_cast<unsigned char>(at[size]);
  return value;
}

// A part of a file, less the 24 bytes at each multiple of 64 KiB, which interrupt whatever is there. A member that
// returns false has run past the end.
class riegeli_bytes {
 public:
  constexpr riegeli_bytes() noexcept = default;
  constexpr explicit riegeli_bytes(std::string_view file) noexcept
      : file_(file.data()), end_(file.size() / block * payload + larger(file.size() % block, header) - header) {}

  constexpr std::size_t size() const noexcept { return end_ - at_; }
  constexpr const char* position() const noexcept { return file_ + (at_ == end_ ? 0 : offset()); }

  // As much as lies in one piece.
  constexpr std::string_view run() const noexcept { return {position(), smaller(size(), payload - at_ % payload)}; }
  constexpr void skip(std::size_t count) noexcept { at_ += count; }

  constexpr bool take(std::uint64_t count, riegeli_bytes& part) noexcept {
    if (count > size()) return false;
    part = *this;
    part.end_ = at_ += static_cast<std::size_t>(count);
    return true;
  }

  constexpr bool take_number(std::size_t width, std::uint64_t& value) noexcept {
    if (width > size()) return false;
    value = 0;
    for (std::size_t i = 0; i < width; ++i, ++at_) value |= little_endian(position(), 1) << 8 * i;
    return true;
  }

  constexpr bool take_varint(std::uint64_t& value) noexcept {
    value = 0;
    std::uint64_t byte = 0x80;
    for (unsigned shift = 0; byte >= 0x80 && shift < 64 && take_number(1, byte); shift += 7)
      value |= (byte & 0x7F) << shift;
    return byte < 0x80;
  }

 private:
  static constexpr std::size_t block = 1 << 16;
  static constexpr std::size_t header = 24;
  static constexpr std::size_t payload = block - header;

  constexpr std::size_t offset() const noexcept { return at_ + (at_ / payload + 1) * header; }

  const char* file_ = nullptr;
  std::size_t at_ = 0;
  std::size_t end_ = 0;
};

// Snappy is a run of elements: a literal, or a copy of earlier output. So the output can be made only from its start,
// but the work can stop anywhere and go on later.
class snappy_reader {
 public:
  // `room` must not be more than the block unpacks to.
  constexpr snappy_reader(riegeli_bytes elements, char* out, std::size_t room) noexcept
      : in_(elements), out_(out), room_(room) {}

  // Makes the first `wanted` bytes of the output, which must be within the room. False if the input is not sound.
  bool unpack(std::size_t wanted) noexcept {
    while (done_ < wanted) {
      unpack_short_elements(wanted);
      if (done_ < wanted && !unpack_element()) return false;
    }
    return true;
  }

 private:
  static constexpr std::size_t longest_copy = 64;

  // The way for nearly all elements. Away from the ends of the input and the output, no length needs a check, and
  // copying 16 bytes at a time is quicker than copying the right number.
  void unpack_short_elements(std::size_t wanted) noexcept {
    const std::string_view run = in_.run();
    if (run.size() <= longest_copy + 1 || room_ <= longest_copy) return;
    const char* at = run.data();
    const char* const last = end_of(run) - longest_copy - 1;
    char* const out = out_;
    std::size_t done = done_;
    for (const std::size_t limit = smaller(wanted, room_ - longest_copy); at < last && done < limit;) {
      const std::size_t tag = static_cast<unsigned char>(at[0]);
      const std::size_t low = static_cast<unsigned char>(at[1]);
      const std::size_t high = static_cast<unsigned char>(at[2]);
      const std::size_t kind = tag & 3;
      const std::size_t length = kind == 1 ? (tag >> 2 & 7) + 4 : (tag >> 2) + 1;
      const std::size_t distance = (kind == 1 ? tag >> 5 : high) << 8 | low;
      if (kind == 0 ? length > 60 : kind == 3 || distance > done || distance < length) break;
      const char* const from = kind == 0 ? at + 1 : out + done - distance;
      std::char_traits<char>::move(out + done, from, 16);
      for (std::size_t i = 16; i < length; i += 16) std::char_traits<char>::move(out + done + i, from + i, 16);
      at += 1 + (kind == 0 ? length : kind);
      done += length;
    }
    in_.skip(static_cast<std::size_t>(at - run.data()));
    done_ = done;
  }

  // What does not fit the room is dropped.
  HIGHWATER_DETAIL_SHARED bool unpack_element() noexcept {
    std::uint64_t tag = 0;
    if (!in_.take_number(1, tag)) return false;
    const std::uint64_t kind = tag & 3;
    std::uint64_t length = tag >> 2;
    if (kind == 0) {
      riegeli_bytes literal;
      if (length >= 60 && !in_.take_number(static_cast<std::size_t>(length - 59), length)) return false;
      if (!in_.take(length + 1, literal)) return false;
      while (literal.size() != 0 && done_ < room_) {
        const std::size_t count = smaller(literal.run().size(), room_ - done_);
        std::char_traits<char>::move(out_ + done_, literal.position(), count);
        literal.skip(count);
        done_ += count;
      }
      return true;
    }
    std::uint64_t distance = 0;
    if (!in_.take_number(kind == 3 ? 4 : static_cast<std::size_t>(kind), distance)) return false;
    if (kind == 1) distance |= tag >> 5 << 8;
    if (distance == 0 || distance > done_) return false;
    // A copy may overlap its own output: "ab" and then six bytes from two back gives "abababab".
    for (length = kind == 1 ? (length & 7) + 4 : length + 1; length-- > 0 && done_ < room_; ++done_)
      out_[done_] = out_[done_ - static_cast<std::size_t>(distance)];
    return true;
  }

  riegeli_bytes in_;
  char* out_;
  std::size_t room_;
  std::size_t done_ = 0;
};

struct snappy_block {
  riegeli_bytes elements;
  std::uint64_t size = 0;  // unpacked
};

// The sizes of the records as varints, and the records themselves with nothing between them.
struct riegeli_chunk {
  snappy_block sizes;
  snappy_block values;
  std::uint64_t first_record = 0;
};

struct riegeli_fault {
  error_code code = error_code::none;
  const char* expected = "";
  const char* at = nullptr;
};

// Riegeli gives the unpacked size, and then Snappy gives it again.
constexpr riegeli_fault open_block(riegeli_bytes in, snappy_block& block) noexcept {
  const char* const start = in.position();
  std::uint64_t again = 0;
  if (!in.take_varint(block.size) || !in.take_varint(again) || again != block.size)
    return {error_code::malformed_line, "the size of a block, twice", start};
  // The densest element makes 64 bytes of 3, so no size can ask for memory out of proportion to the input.
  if (block.size / 22 > in.size()) return {error_code::limit_exceeded, "a size that this much Snappy can hold", start};
  block.elements = in;
  return {};
}

// Finds the chunk that has the record of this number, or else the last record, and sets `record` to the number found.
// The other chunks are passed by their lengths.
constexpr riegeli_fault find_chunk(std::string_view file, std::uint64_t& record, riegeli_chunk& found) noexcept {
  riegeli_bytes data;
  const char* start = file.data();
  std::uint64_t records = 0;
  bool is_simple = false;
  for (riegeli_bytes in(file); in.size() != 0 && records <= record;) {
    const char* const here = in.position();
    riegeli_bytes part;
    std::uint64_t size = 0;
    std::uint64_t type_and_count = 0;
    if (!in.take(8, part) || !in.take_number(8, size) || !in.take(8, part) || !in.take_number(8, type_and_count) ||
        !in.take(8, part) || !in.take(size, part))
      return {error_code::truncated, "the rest of the Riegeli chunk that starts here", here};
    if (type_and_count >> 8 == 0) continue;
    data = part;
    start = here;
    is_simple = (type_and_count & 0xFF) == 'r';
    found.first_record = records;
    records += smaller(type_and_count >> 8, ~records);
  }
  if (records == 0) return {error_code::truncated, "a Riegeli chunk with records", end_of(file)};
  record = smaller(record, records - 1);
  std::uint64_t number = 0;
  if (!is_simple || !data.take_number(1, number) || number != 's')
    return {error_code::unreadable, "Snappy, which is the only compression that highwater unpacks", start};
  riegeli_bytes sizes;
  if (!data.take_varint(number) || !data.take(number, sizes))
    return {error_code::malformed_line, "the sizes of a chunk's records", start};
  const riegeli_fault fault = open_block(sizes, found.sizes);
  return fault.code != error_code::none ? fault : open_block(data, found.values);
}

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_PROTO_EXECUTABLE_HPP
#define HIGHWATER_DETAIL_PROTO_EXECUTABLE_HPP
// From a serialized executable to the module and the buffer assignment inside it. The layers, outermost first:
//
//   JAX's pickle          the bytes that follow the string `exec`; nothing is unpickled
//   IFRT's header         a varint, and that many bytes
//   PJRT's message        field 1 is the back end's message; in Riegeli, that is record 1
//   Riegeli, on a GPU     the last record is the back end's message, less its code and its constants
//   the back end's        field 1.1 is the module, and field 2 the assignment

#include <cstddef>
#include <cstdint>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A module opens with its name and its entry's name, fields 1 and 2. Text can open with a newline, which is the tag of
// field 1, but it does not go on with the control character that is the tag of field 2.
constexpr bool starts_like_a_module(cursor in) noexcept {
  std::uint64_t size = 0;
  return in.skip('\x0A') && take_varint(in, size) && size < in.size() && in.at[size] == '\x12';
}

constexpr bool enter_first_field(cursor& in) noexcept {
  std::uint64_t size = 0;
  return in.skip('\x0A') && take_varint(in, size);
}

// People often pickle what `serialize` gave once more, with its trees, so the class can come a little later.
constexpr bool is_pickled_executable(std::string_view bytes) noexcept {
  const cursor head(bytes.data(), bytes.data() + smaller<std::size_t>(bytes.size(), 1024));
  return (head.starts_with("\x80\x04\x95") || head.starts_with("\x80\x05\x95") || head.starts_with("\x80\x04\x42") ||
          head.starts_with("\x80\x05\x42")) &&
         head.contains("UnloadedMeshExecutable");
}

constexpr bool has_ifrt_header(std::string_view bytes) noexcept {
  cursor in(bytes);
  std::uint64_t number = 0;
  return take_varint(in, number) && in.skip('\x08') && take_varint(in, number) && in.skip("\x12\x09pjrt_ifrt");
}

// A checkpoint or a data set can be Riegeli too. XLA's first record names a message, and its first bytes are a literal.
constexpr bool is_riegeli_of_xla(std::string_view bytes) noexcept {
  const cursor head(bytes.data(), bytes.data() + smaller<std::size_t>(bytes.size(), 1024));
  return is_riegeli(bytes) && (head.contains("xla.gpu.") || head.contains("xla.Exec"));
}

constexpr bool is_pjrt_message(std::string_view bytes) noexcept {
  cursor in(bytes);
  if (is_riegeli_of_xla(bytes)) return true;
  if (!enter_first_field(in)) return false;
  if (is_riegeli(in.rest())) return true;
  // With neither a module nor an assignment, a GPU's starts with its PTX.
  if (std::uint64_t size = 0; in.skip('\x1A')) return take_varint(in, size) && in.starts_with("//");
  return enter_first_field(in) && enter_first_field(in) && starts_like_a_module(in);
}

constexpr bool is_executable(std::string_view head) noexcept {
  return is_pickled_executable(head) || has_ifrt_header(head) || is_pjrt_message(head);
}

// A CPU's message has the kind of its object files in field 5, or the name of its entry in 3, where a GPU's has PTX.
// A GPU's program that launches no kernel has none of these.
constexpr xla::backend backend_of_executable(std::string_view message) noexcept {
  wire_field field;
  for (wire_reader in(message); in.next(field);) {
    if (field.number == 5 ? !field.has_length : field.number == 3 && !cursor(field.bytes).starts_with("//"))
      return xla::backend::cpu;
  }
  return xla::backend::gpu;
}

struct executable_internals;

}  // namespace detail

namespace proto {

/// What `PJRT_Executable_Serialize` gives, also behind IFRT's header or in JAX's pickle. Pass it to `parse`.
///
/// A CPU's needs no memory, and the views point into its bytes. A GPU's is compressed: it is unpacked into yours, as
/// far as the plan goes, and the views point there.
class executable {
 public:
  constexpr explicit executable(borrowed_text input, char* memory = nullptr, std::size_t size = 0) noexcept
      : input_(input.view()), memory_(memory), room_(size) {
    std::string_view part = input_;
    if (!detail::is_executable(part)) {
      fail(part.empty() ? error_code::empty_input : error_code::wrong_format, "a serialized executable", part.data());
    } else if (leave_pickle(part) && leave_ifrt_header(part) && leave_pjrt_message(part)) {
      read_plan(part);
    }
  }

  /// Whether the plan was found.
  constexpr explicit operator bool() const noexcept { return error_.code == error_code::none; }

  /// Why not: `truncated` for a cut, `unreadable` for another compression than Snappy, `wrong_format` if the plan was
  /// left out, and `limit_exceeded` for too little memory. Its `column` is a byte of the input, from 1.
  constexpr const diagnostic& error() const noexcept { return error_; }

  /// If this is more than you gave, try again with that much. Where one compressed layer holds another, the second
  /// try can ask for more. It is at most 22 times the input for each layer.
  constexpr bytes memory_needed() const noexcept { return bytes{needed_}; }

  /// The `HloModuleProto`. It is empty if it was left out.
  constexpr std::string_view module_bytes() const noexcept { return module_; }
  /// The `BufferAssignmentProto`.
  constexpr std::string_view assignment_bytes() const noexcept { return assignment_; }
  constexpr maybe<xla::backend> backend() const noexcept { return backend_; }

 private:
  friend struct detail::executable_internals;

  constexpr bool fail(error_code code, const char* expected, const char* at) noexcept {
    error_.line = 1;
    error_.code = code;
    error_.expected = expected;
    error_.column = static_cast<std::uint64_t>((packed_at_ != nullptr ? packed_at_ : at) - input_.data()) + 1;
    return false;
  }

  constexpr bool fail(const detail::riegeli_fault& fault) noexcept {
    return fail(fault.code, fault.expected, fault.at);
  }

  // The executable is pickled as the pair `("exec", bytes)`. A frame can start between the two.
  constexpr bool leave_pickle(std::string_view& part) noexcept {
    if (!detail::is_pickled_executable(part)) return true;
    constexpr detail::literal mark = "\x8C\x04\x65xec\x94";
    const auto cut = [&] { return fail(error_code::truncated, "the rest of the pickle", detail::end_of(input_)); };
    detail::cursor in(part);
    if (!in.skip_past(mark)) return cut();
    if (in.front() == '\x95') in.at += detail::smaller<std::size_t>(in.size(), 9);
    const std::size_t width = in.skip('C') ? 1 : in.skip('B') ? 4 : in.skip('\x8E') ? 8 : 0;
    if (width == 0 && !in.empty()) return fail(error_code::malformed_line, "the bytes of an executable", in.at);
    if (in.size() <= width || detail::little_endian(in.at, width) > in.size() - width) return cut();
    part = {in.at + width, static_cast<std::size_t>(detail::little_endian(in.at, width))};
    in.at = detail::end_of(part);
    if (in.skip_past(mark)) return fail(error_code::second_input, "one executable in a pickle", in.at);
    return in.back() == '.' || cut();
  }

  constexpr bool leave_ifrt_header(std::string_view& part) noexcept {
    if (!detail::has_ifrt_header(part)) return true;
    detail::cursor in(part);
    std::uint64_t size = 0;
    if (!detail::take_varint(in, size) || size >= in.size())
      return fail(error_code::truncated, "an executable after IFRT's header", in.end);
    part = detail::between(in.at + size, in.end);
    return true;
  }

  constexpr bool leave_pjrt_message(std::string_view& part) noexcept {
    if (detail::is_riegeli(part))
      return names(part, "xla.ExecutableAndOptionsProto") ? unpack(part, 1, false) : bool(*this);
    detail::cursor head(part);
    if (!detail::is_pjrt_message(part) && (head.size() >= 64 || !head.skip('\x0A')))
      return fail(error_code::wrong_format, "the executable of XLA's CPU or GPU back end", part.data());
    const std::string_view message = part;
    part = detail::field_of(message, 1).bytes;
    return is_whole(message, error_code::truncated);
  }

  constexpr bool is_whole(std::string_view message, error_code otherwise) noexcept {
    detail::wire_reader in(message);
    for (detail::wire_field field; in.next(field);) {
    }
    if (in.is_bad_tag()) return fail(error_code::malformed_line, "the tag of a field", in.position());
    return in.is_done() || fail(otherwise, "the rest of the field that starts here", in.position());
  }

  constexpr void read_plan(std::string_view message) noexcept {
    if (detail::is_riegeli(message)) {
      backend_ = xla::backend::gpu;
      if (!names(message, "xla.gpu.GpuExecutableProto")) {
        if (*this) fail(error_code::wrong_format, "the executable of XLA's CPU or GPU back end", message.data());
        return;
      }
      if (!unpack(message, ~std::uint64_t{0}, true)) return;
    }
    if (!is_whole(message, error_code::malformed_line)) return;
    if (!backend_) backend_ = detail::backend_of_executable(message);
    if (!is_whole(detail::field_of(message, 1).bytes, error_code::malformed_line)) return;
    module_ = detail::field_of(detail::field_of(message, 1).bytes, 1).bytes;
    assignment_ = detail::field_of(message, 2).bytes;
    if (assignment_.empty())
      fail(error_code::wrong_format, "a buffer assignment, which was left out of this executable", message.data());
  }

  // Whether the first record, a manifest, names this message in its first field.
  bool names(std::string_view file, detail::literal message) noexcept {
    std::uint64_t record = 0;
    detail::riegeli_chunk chunk;
    if (const auto fault = detail::find_chunk(file, record, chunk); fault.code != error_code::none) return fail(fault);
    char head[48] = {};
    const auto size = static_cast<std::size_t>(detail::smaller<std::uint64_t>(chunk.values.size, sizeof head));
    if (!detail::snappy_reader(chunk.values.elements, head, size).unpack(size)) return fail_in_snappy(chunk.values);
    return detail::cursor(detail::field_of({head, size}, 1).bytes).is(message);
  }

  constexpr bool fail_in_snappy(const detail::snappy_block& block) noexcept {
    return fail(error_code::malformed_line, "sound Snappy in the block that starts here", block.elements.position());
  }

  // Replaces a file by one of its records. With `only_plan`, that ends after field 2: the rest is the compiled code,
  // and is most of it.
  HIGHWATER_DETAIL_SHARED bool unpack(std::string_view& file, std::uint64_t record, bool only_plan) noexcept {
    detail::riegeli_chunk chunk;
    if (const auto fault = detail::find_chunk(file, record, chunk); fault.code != error_code::none) return fail(fault);
    const std::uint64_t enough = needed_ + detail::larger(chunk.sizes.size, chunk.values.size);
    const auto reader_of = [this](const detail::snappy_block& block) {
      const auto room = static_cast<std::size_t>(detail::smaller<std::uint64_t>(block.size, room_));
      return detail::snappy_reader(block.elements, memory_, room);
    };
    const auto make = [&](detail::snappy_reader& reader, const detail::snappy_block& block, std::uint64_t size) {
      if (size <= room_) return reader.unpack(static_cast<std::size_t>(size)) || fail_in_snappy(block);
      needed_ = enough;
      return fail(error_code::limit_exceeded, "memory to unpack into; proto::executable takes it", file.data());
    };

    detail::snappy_reader sizes = reader_of(chunk.sizes);
    if (!make(sizes, chunk.sizes, chunk.sizes.size)) return false;
    detail::cursor list(memory_, memory_ + chunk.sizes.size);
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    for (std::uint64_t i = chunk.first_record; i <= record; ++i) {
      start += size;
      if (!detail::take_varint(list, size) || size > chunk.values.size - start)
        return fail(error_code::malformed_line, "records that fit their chunk", chunk.sizes.elements.position());
    }

    detail::snappy_reader values = reader_of(chunk.values);
    std::uint64_t end = only_plan ? start : start + size;
    while (end < start + size) {
      constexpr std::uint64_t longest_head = 11;  // a tag and a length
      const std::uint64_t known = detail::smaller(end + longest_head, start + size);
      if (!make(values, chunk.values, known)) return false;
      detail::cursor head(memory_ + end, memory_ + known);
      std::uint64_t length = 0;
      if (!(head.skip('\x0A') || head.skip('\x12')) || !detail::take_varint(head, length)) break;
      end = static_cast<std::uint64_t>(head.at - memory_);
      end += detail::smaller(length, start + size - end);
    }
    if (!make(values, chunk.values, end)) return false;

    if (packed_at_ == nullptr) packed_at_ = file.data();
    file = unpacked_ = {memory_ + start, static_cast<std::size_t>(end - start)};
    memory_ += end;
    room_ -= static_cast<std::size_t>(end);
    needed_ += end;
    return true;
  }

  std::string_view input_;
  char* memory_;  // what is left of it
  std::size_t room_;
  std::uint64_t needed_ = 0;
  const char* packed_at_ = nullptr;  // an error in unpacked bytes is placed at the start of what they came from
  std::string_view unpacked_;
  std::string_view module_;
  std::string_view assignment_;
  maybe<xla::backend> backend_;
  diagnostic error_;
};

}  // namespace proto

namespace detail {

struct executable_internals {
  // The bytes that the plan's views point into.
  static constexpr std::string_view holder(const proto::executable& item) noexcept {
    return item.packed_at_ != nullptr ? item.unpacked_ : item.input_;
  }
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_BASE_PREFETCH_HPP
#define HIGHWATER_DETAIL_BASE_PREFETCH_HPP
// Asks for text that will be read soon. A large dump does not fit the processor's cache, so a loop that hops about in
// it spends most of its time waiting, unless it asks ahead.

#include <cstddef>
#include <string_view>

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline constexpr std::size_t prefetch_distance = 8;

// By default only the start, since an instruction has all that an analysis reads in its first few hundred bytes.
HIGHWATER_DETAIL_HOT constexpr void prefetch([[maybe_unused]] std::string_view text,
                                             [[maybe_unused]] std::size_t most = 384) noexcept {
#if (defined(__clang__) && __clang_major__ >= 9) || (defined(__GNUC__) && __GNUC__ >= 9)
  if (__builtin_is_constant_evaluated()) return;
  for (std::size_t at = 0; at < smaller(text.size(), most); at += 64) __builtin_prefetch(text.data() + at);
#endif
}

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
      if (field.number == 22)
        item.payloads = between(item.payloads.empty() ? field.whole.data() : item.payloads.data(), end_of(field.whole));
      if (field.number == 15 && field_of(field.bytes, 1).value != 0) {  // the device assignment
        item.replicas = field_of(field.bytes, 1).value;
        item.partitions = field_of(field.bytes, 2).value;
      }
    });
    walk_.give(item);
  }

  constexpr void read_computation(std::string_view message) const {
    prefetch(message, 8192);  // its own fields come after its instructions, each of which must be hopped over
    proto::computation item;
    walk_.each(message, [&item](const wire_field& field) {
      if (field.number == 1) item.name = field.bytes;
      if (field.number == 5) item.id = field.value;
      if (field.number == 6) item.root_id = field.value;
      if (field.number == 7) item.is_fusion = field.value != 0;
    });
    walk_.out.enter(proto::section::computation);
    walk_.give(item);
    if (!walk_.out.template wants<proto::instruction>()) return;
    walk_.each(message, [this](const wire_field& field) {
      if (field.number == 2) read_instruction(field.bytes);
    });
  }

  constexpr void read_instruction(std::string_view message) const {
    proto::instruction item;
    item.bytes = message;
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
        case 99: read_payload(field.bytes, item); break;
        default: break;
      }
    });
    walk_.give(item);
  }

  constexpr void read_payload(std::string_view message, proto::instruction& item) const {
    walk_.each(message, [&item](const wire_field& field) {
      if (field.number == 1) item.backend_config = field.bytes;
      if (field.number == 2) item.payload = field.value;
    });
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
      walk_.give(item);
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
      walk_.give(item);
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
      if (row.number == 1) walk_.give(file);
      if (row.number == 2) walk_.give(function);
      if (row.number == 3) walk_.give(place);
      if (row.number == 4) walk_.give(frame);
    });
  }

  message_walker<Out> walk_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_PROTO_PARSE_HPP
#define HIGHWATER_DETAIL_PROTO_PARSE_HPP
// Parsing XLA's binary protos, and the profiles and executables that hold them, with no protobuf library.

#include <cstdint>
#include <string_view>
#include <type_traits>

HIGHWATER_DETAIL_BEGIN
namespace detail {

template <class Handler>
inline constexpr bool needs_live_ranges = handles<std::remove_reference_t<Handler>, xla::live_range>;

template <class Out>
class proto_reader {
 public:
  constexpr proto_reader(std::string_view input, Out& out) noexcept : walk_{input, out} {}

  constexpr void read(proto::content kind) {
    const std::string_view input = walk_.input;
    switch (kind) {
      case proto::content::hlo_proto: read_hlo_proto(input); return require_allocations();
      case proto::content::module: read_program(input, input, nothing); return require_allocations();
      case proto::content::assignment: read_program(input, nothing, input); return require_allocations();
      case proto::content::profile: read_profile(input); return require_allocations();
      case proto::content::executable: return read(proto::executable(input));
      case proto::content::other: break;
    }
    walk_.fail(input.empty() ? error_code::empty_input : error_code::wrong_format, "one of XLA's protos, or a profile",
               input.data());
  }

  constexpr void read(const proto::executable& found) {
    if (!found) return walk_.out.error(found.error().code, found.error().expected, found.error().column);
    backend_ = found.backend();
    read_program(walk_.input, found.module_bytes().empty() ? nothing : part(found.module_bytes()),
                 found.assignment_bytes());
    require_allocations();
  }

 private:
  using part = maybe<std::string_view>;

  // Callbacks that wait for allocations, and hear of nothing else, would take silence for a program that needs nothing.
  constexpr void require_allocations() const {
    const Out& out = walk_.out;
    if (!has_allocations_ && out.template wants<xla::allocation, xla::total>() &&
        !out.template wants<proto::program, proto::header, proto::computation, proto::instruction>())
      walk_.fail(error_code::wrong_format, "a buffer assignment with allocations", end_of(walk_.input));
  }

  constexpr void read_hlo_proto(std::string_view message) {
    part module_part;
    part assignment;
    const bool is_sound = walk_.each(message, [&](const wire_field& field) {
      if (field.number == 1 && field.has_length) module_part = field.bytes;
      if (field.number == 3 && !field.bytes.empty()) assignment = field.bytes;
    });
    if (is_sound) read_program(message, module_part, assignment);
  }

  constexpr void read_program(std::string_view whole, part module_part, part assignment) {
    proto::program item;
    item.bytes = whole;
    item.has_module = module_part.has_value();
    item.has_assignment = assignment.has_value();
    if (wire_field first; module_part && wire_reader(*module_part).next(first) && first.number == 1)
      item.name = first.bytes;
    walk_.out.enter(module_part ? proto::section::module : proto::section::assignment);
    walk_.give(item);
    if (module_part) proto_module_reader<Out>(walk_).read(*module_part);
    const bool is_wanted = walk_.out.template wants<proto::logical_buffer, proto::buffer_alias, proto::heap_event,
                                                    xla::allocation, xla::value, xla::total>();
    if (!assignment || !(is_wanted || Out::is_steered)) return;
    proto_assignment_reader<Out> reader(walk_);
    reader.read(*assignment, assignment->size() != whole.size(), backend_);
    has_allocations_ = has_allocations_ || reader.has_allocations();
  }

  // The programs are in one plane. All the others, which hold the trace's events, are passed by their lengths.
  constexpr void read_profile(std::string_view message) {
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

  constexpr void read_event_metadata(std::string_view entry, std::uint64_t stat_id) {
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
  maybe<xla::backend> backend_;
  bool has_allocations_ = false;
};

}  // namespace detail

namespace proto {

/// Tells by the first few hundred bytes, since protos have no magic number. They all open with field 1, and
/// differ in the fields inside it.
constexpr content identify(std::string_view head) noexcept {
  if (detail::is_executable(head)) return content::executable;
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
/// Finding no allocations is an error if the callbacks take those, and take neither `program` nor the module.
template <class... Handlers, std::enable_if_t<!(detail::needs_live_ranges<Handlers> || ...), int> = 0>
constexpr result parse(borrowed_text input,
                       Handlers&&... handlers) noexcept(detail::never_throws<all_records, Handlers...>) {
  detail::progress state;
  detail::dispatcher<all_records, std::remove_reference_t<Handlers>...> out(state, handlers...);
  detail::proto_reader reader(input.view(), out);
  reader.read(identify(input.view()));
  return state.outcome;
}

/// The same for an executable that was opened with memory to unpack into. In unpacked bytes, `column` counts those.
template <class... Handlers, std::enable_if_t<!(detail::needs_live_ranges<Handlers> || ...), int> = 0>
constexpr result parse(const executable& input,
                       Handlers&&... handlers) noexcept(detail::never_throws<all_records, Handlers...>) {
  detail::progress state;
  detail::dispatcher<all_records, std::remove_reference_t<Handlers>...> out(state, handlers...);
  detail::proto_reader reader(detail::executable_internals::holder(input), out);
  reader.read(input);
  return state.outcome;
}

// This one is there only to give one error, and not one for each record that a proto lacks.
template <class Input, class... Handlers, std::enable_if_t<(detail::needs_live_ranges<Handlers> || ...), int> = 0>
constexpr result parse(const Input&, Handlers&&...) noexcept {
  static_assert(!(detail::needs_live_ranges<Handlers> || ...),
                "highwater: a proto stores no live ranges, so a peak_finder cannot read one. Use xla::totals for the "
                "need, or xla::document, which works out the ranges, for the peak.");
  return {};
}

}  // namespace proto
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_PROTO_PPROF_HPP
#define HIGHWATER_DETAIL_PROTO_PPROF_HPP
// Parsing JAX's device memory profile: a snapshot of the arrays that a process holds, in pprof's format. JAX gzips it,
// and this takes it unpacked.

#include <cstdint>
#include <string_view>
#include <type_traits>

HIGHWATER_DETAIL_BEGIN
namespace pprof {

/// An entry of the profile's table of strings. The other records name strings by `id`, and these come first.
struct text : record {
  std::uint64_t id = 0;
  std::string_view value;
};

struct function : record {
  std::uint64_t id = 0;
  std::uint64_t name_id = 0;
  std::uint64_t file_id = 0;
};

struct location : record {
  std::uint64_t id = 0;
  std::uint64_t function_id = 0;
  std::uint64_t source_line = 0;
};

/// The arrays of one size that one Python stack made on one device, or the executables that it compiled.
struct sample : record {
  std::uint64_t count = 0;
  maybe<bytes> size;  ///< of them all; a back end may not know that of an executable
  bool is_executable = false;
  std::uint64_t device_id = 0;       ///< the string that names it
  proto::numbers_view location_ids;  ///< innermost first
};

using all_records = records<text, function, location, sample, diagnostic>;

/// Whether these bytes open as a pprof profile does. It may still be another program's.
constexpr bool is_profile(std::string_view head) noexcept {
  return detail::cursor(head).starts_with("\x0A\x04\x08\x01\x10\x02");
}

}  // namespace pprof

namespace detail {

template <class Out>
class pprof_reader {
 public:
  constexpr pprof_reader(std::string_view input, Out& out) noexcept : walk_{input, out} {}

  // Each kind of record takes a pass of its own, so that it comes after all that it refers to.
  constexpr void read() {
    if (!pprof::is_profile(walk_.input)) return refuse();
    each(strings, [this](std::string_view value) { read_string(value); });
    if (walk_.out.state().halted || !has_string(space)) return;
    if (columns_ != 2) return refuse();
    each(functions, [this](std::string_view message) {
      pprof::function item;
      item.id = field_of(message, 1).value;
      item.name_id = field_of(message, 2).value;
      item.file_id = field_of(message, 4).value;
      if (has_string(item.name_id) && has_string(item.file_id)) walk_.give(item);
    });
    each(locations, [this](std::string_view message) {
      pprof::location item;
      item.id = field_of(message, 1).value;
      item.function_id = field_of(field_of(message, 4).bytes, 1).value;
      item.source_line = field_of(field_of(message, 4).bytes, 2).value;
      walk_.give(item);
    });
    each(samples, [this](std::string_view message) { read_sample(message); });
  }

 private:
  // The field numbers of profile.proto, and the strings that name the two values of each sample.
  enum field : std::uint64_t { samples = 2, locations = 4, functions = 5, strings = 6 };
  enum column : std::uint64_t { allocations = 1, space = 3 };

  template <class Visit>
  constexpr void each(field wanted, Visit visit) {
    walk_.each(walk_.input, [&](const wire_field& item) {
      if (item.number == wanted) visit(item.bytes);
    });
  }

  constexpr void refuse() const {
    walk_.fail(walk_.input.empty() ? error_code::empty_input : error_code::wrong_format, "JAX's device memory profile",
               walk_.input.data());
  }

  // The strings come last, so a profile that was cut between two fields lacks some.
  constexpr bool has_string(std::uint64_t id) const {
    if (id >= strings_) walk_.fail(error_code::truncated, "the rest of its strings", end_of(walk_.input));
    return id < strings_;
  }

  constexpr void read_string(std::string_view value) {
    pprof::text item;
    item.id = strings_++;
    item.value = value;
    const cursor word(value);
    if ((item.id == allocations && word.is("allocations")) || (item.id == space && word.is("space"))) ++columns_;
    if (word.is("kind")) kind_ = item.id;
    if (word.is("buffer")) buffer_ = item.id;
    if (word.is("device")) device_ = item.id;
    walk_.give(item);
  }

  constexpr void read_sample(std::string_view message) {
    pprof::sample item;
    item.location_ids = {message, 1};
    maybe_number kind;
    walk_.each(message, [&](const wire_field& label) {
      if (label.number != 3) return;
      const std::uint64_t key = field_of(label.bytes, 1).value;
      const std::uint64_t value = field_of(label.bytes, 2).value;
      if (!has_string(key) || !has_string(value)) return;
      if (key == kind_) kind = value;
      if (key == device_) item.device_id = value;
    });
    std::uint64_t values = 0;
    for (const std::uint64_t value : proto::numbers_view(message, 2)) {
      if (values == 0) item.count = value;
      if (++values == 2 && value >> 63 == 0) item.size = bytes{value};
    }
    item.is_executable = kind != buffer_;
    if (walk_.out.state().halted) return;
    if (!kind || values != 2 || item.count >> 63 != 0 || !(item.size || item.is_executable))
      return walk_.fail(error_code::malformed_line, "a sample with a kind, a count and a size", message.data());
    walk_.give(item);
  }

  message_walker<Out> walk_;
  std::uint64_t strings_ = 0, columns_ = 0;
  maybe_number kind_, buffer_, device_;
};

}  // namespace detail

namespace pprof {

/// Calls each callback with the records of its parameter's type. The first error ends the parse, and its `column` is
/// the byte's, from 1.
template <class... Handlers>
constexpr result parse(borrowed_text input,
                       Handlers&&... handlers) noexcept(detail::never_throws<all_records, Handlers...>) {
  detail::progress state;
  detail::dispatcher<all_records, std::remove_reference_t<Handlers>...> out(state, handlers...);
  detail::pprof_reader reader(input.view(), out);
  reader.read();
  return state.outcome;
}

}  // namespace pprof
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

HIGHWATER_DETAIL_HOT constexpr bool decode_spaced_size(cursor& in, bytes& size) noexcept {
  std::uint64_t number = 0;
  if (!read_grouped(in, ' ', number) || !in.skip(" bytes")) return false;
  size = bytes{number};
  return true;
}

// The label is raw text, so the figures are found from the right.
constexpr bool decode_stack_entry(cursor in, xla::printed_stack_entry& item) noexcept {
  cursor figures = in;
  // Searching forwards for the last `(` is faster than walking back to it.
  for (cursor rest = in; rest.take_until('('), rest.skip('(');) figures = rest;
  in.end = figures.at;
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

  // Every parameter has an allocation, so a list with parameters 0 and 2 and no 1 was cut. A tuple parameter has
  // several, which would hide a gap from the count alone.
  constexpr bool skips_a_parameter() const noexcept {
    return complete_ && (parameters_ < parameter_end_ || (first_parameters_ & (first_parameters_ + 1)) != 0);
  }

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
    if (item.parameter) {
      ++parameters_;
      parameter_end_ = larger(parameter_end_, *item.parameter + 1);
      first_parameters_ |= std::uint64_t{1} << smaller<std::uint64_t>(*item.parameter, 63);
    }
    if (in.size() != 1) read_unknown_flags(in, item, out);
    out.give(item);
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
    out.give(item);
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
  std::uint64_t parameters_ = 0;
  std::uint64_t parameter_end_ = 0;     // the highest number, plus 1
  std::uint64_t first_parameters_ = 0;  // a bit for each of the lowest numbers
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
    out.give(item);
  }

  template <class Line, class Out>
  HIGHWATER_DETAIL_HOT constexpr void read_item(Line& in, Out& out) {
    if (part_ == part::positions) {
      if (!out.template wants<xla::position>()) return;
      xla::position item;
      item.value_id = id_;
      if (!decode_position(in, item)) return out.malformed(in, "`  NAME {INDEX}`");
      out.give(item);
    } else if (part_ == part::uses) {
      if (!out.template wants<xla::use, xla::no_uses>()) return;
      xla::use item;
      item.value_id = id_;
      if (decode_use(in, item)) return out.give(item);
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
    out.give(item);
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
    out.give(item, {instruction_start_.line, instruction_start_.clipped || out.held().clipped()});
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
    if (place_ == place::allocations && allocations_.skips_a_parameter())
      return out.error(error_code::truncated, "more allocations, as some parameters have none");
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
      out.give(item);
    } else if (place_ == place::live_ranges) {
      if (!out.template wants<xla::live_range>()) return;
      xla::live_range item;
      if (!decode_live_range(in, item)) return out.malformed(in, "`    NAME{INDEX}:START-END`");
      if (item.start > item.end || item.end > steps_) {
        return out.error(error_code::inconsistent, "a range that runs forwards, within the schedule", 5);
      }
      out.give(item);
    } else if (place_ == place::printed_peak) {
      if (!out.template wants<xla::printed_peak_entry>()) return;
      xla::printed_peak_entry item;
      if (!decode_peak_entry(in, item)) return out.malformed(in, "`    NAME: N bytes`");
      out.give(item);
    } else if (out.template wants<xla::printed_stack_entry>()) {
      xla::printed_stack_entry item;
      // A label can hold a newline, so half of an entry is no proof of damage.
      if (!decode_stack_entry(in, item)) return out.unknown(in.whole());
      out.give(item);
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
    out.give(item);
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
    out.give(item);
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
    out.give(item);
  }

  template <class Line, class Out>
  static constexpr void read_peak_heading(Line& in, Out& out) {
    xla::printed_peak item;
    if (in.at != in.start) {
      std::uint64_t time = 0;
      if (!(in.number(time) && in.is(" (peak):"))) return out.malformed(in, "`  Live ranges at N (peak):`");
      item.time = time;
    }
    out.give(item);
  }

  template <class Line, class Out>
  static constexpr void read_stack_heading(Line& in, Out& out) {
    if (!out.template wants<xla::printed_stack>()) return;
    xla::printed_stack item;
    if (!(decode_spaced_size(in, item.size) && in.empty())) return out.malformed(in, "`N bytes`");
    out.give(item);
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

  constexpr void operator()(const total& item) noexcept {
    printed_ = item.size;
    if (!backend_) backend_ = item.backend;
  }

  constexpr const space_totals* begin() const noexcept { return spaces_; }
  constexpr const space_totals* end() const noexcept { return spaces_ + count_; }

  /// For a caller who knows the back end, which the allocations do not say.
  constexpr void set_backend(xla::backend kind) noexcept { backend_ = kind; }

  /// The one that was set, or an executable's. Failing that, a TPU if most arrays have tiled layouts: a GPU's program
  /// can ask for a tile on an argument, but only a TPU's compiler gives one to everything.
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
    if (item.index == 0 && spaces_ != 0) {
      fault_ = "a second dump";
    } else if (item.index == 0 && saw_schedule_) {
      fault_ = "the files are out of order: give the live ranges after the allocations";
    }
    allocation_address_ += allocation_size_.count();
    allocation_size_ = item.size;
    allocation_kind_ = kind_of(item);
    allocation_space_ = place_of(item.color);
    if (allocation_space_ == spaces_ && spaces_ < MostSpaces) colors_[spaces_++] = item.color;
  }

  void operator()(const value& item) noexcept {
    totals_(item);
    if (item.size > allocation_size_ || item.offset > allocation_size_ - item.size)
      fault_ = "a value lies outside its allocation";
    if (item.id > largest_number || values_ >= most_values) fault_ = past_a_limit;
    if (allocation_kind_ == memory_kind::thread_local_scratch || ++values_ > capacity()) return;
    const auto at = static_cast<std::size_t>(values_ - 1);
    slices()[at] = {allocation_address_ + item.offset.count(),
                    item.size.count(),
                    0,
                    0,
                    static_cast<std::uint32_t>(item.id),
                    static_cast<std::uint8_t>(allocation_kind_),
                    static_cast<std::uint8_t>(allocation_space_),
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
    if (saw_schedule_) fault_ = "a second dump";
    saw_schedule_ = true;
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

  // To the parser, files that were joined in the wrong order are the start of a second dump.
  void operator()(const diagnostic& item) noexcept {
    fault_ = item.code == error_code::second_input
                 ? "a second dump, or files out of order: give the allocations, the values and then the live ranges"
                 : "the dump is damaged";
  }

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
  std::uint64_t allocation_address_ = 0;  // these four are of the latest allocation
  bytes allocation_size_;
  memory_kind allocation_kind_ = memory_kind::other;
  std::size_t allocation_space_ = 0;
  std::uint64_t values_ = 0;
  std::uint64_t steps_ = 0;
  std::uint32_t table_size_ = 0;
  bool saw_schedule_ = false;
  bool saw_end_ = false;
  const char* fault_ = nullptr;
};

}  // namespace xla
HIGHWATER_DETAIL_END
#endif

#ifndef HIGHWATER_DETAIL_CORE_HPP
#define HIGHWATER_DETAIL_CORE_HPP
// The parsers, the lazy views and the units: no heap, exceptions, RTTI, I/O, floating point or recursion.

#endif
