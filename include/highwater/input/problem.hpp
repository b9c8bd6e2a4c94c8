// Errors that name their file, and a value or an error.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include "../base/result.hpp"
#include "../support/lean_vector.hpp"
#include "../support/standard.hpp"

HIGHWATER_DETAIL_BEGIN

/// Its text can quote the input, so pass it through `printable` before it goes to a terminal.
struct problem : private detail::extensible {
  problem() = default;
  HIGHWATER_DETAIL_SHARED_COPIES(problem)
  HIGHWATER_DETAIL_SHARED problem(error_code kind, std::string in_file, std::string what)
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
struct catalog;
struct difference;
struct profile;

namespace detail {
// The results that are mainly a list of rows.
template <class T>
inline constexpr bool is_looped_over = std::is_same_v<T, breakdown> || std::is_same_v<T, difference> ||
                                       std::is_same_v<T, profile> || std::is_same_v<T, catalog>;
}  // namespace detail

/// A `T`, or the problem that prevented it. Test it before use.
template <class T>
class HIGHWATER_DETAIL_NODISCARD_TYPE outcome {
 public:
  outcome(T value) { value_.push_back(std::move(value)); }
  outcome(problem error) : error_(std::move(error)) {}

  explicit operator bool() const noexcept { return !value_.empty(); }
  const problem& error() const noexcept HIGHWATER_DETAIL_BORROWED { return error_; }

  T& operator*() & noexcept { return value_[0]; }
  const T& operator*() const& noexcept { return value_[0]; }
  T operator*() && { return std::move(value_[0]); }
  T* operator->() & noexcept { return value_.data(); }
  const T* operator->() const& noexcept { return value_.data(); }

  template <class U = T, std::enable_if_t<!detail::is_looped_over<U>, int> = 0>
  T* operator->() && noexcept HIGHWATER_DETAIL_BORROWED {
    return value_.data();
  }

  /// C++ gives `->` no way to keep a temporary alive, so `for (auto& r : break_down(doc)->rows)` dangles.
  template <class U = T, std::enable_if_t<detail::is_looped_over<U>, int> = 0>
  [[deprecated("keep this result in a variable: a loop over a list inside the temporary would dangle")]] T*
  operator->() && noexcept {
    return value_.data();
  }

 private:
  detail::lean_vector<T> value_;  // one or none. A std::optional of each result costs far more to compile.
  problem error_;
};

HIGHWATER_DETAIL_END
