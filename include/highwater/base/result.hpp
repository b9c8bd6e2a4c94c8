// What every parser reports, whatever its format.
#pragma once

#include <cstdint>
#include <string_view>

#include "config.hpp"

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
