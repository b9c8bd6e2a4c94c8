// Lazy views of quoted strings, `key=value` pairs and an instruction's metadata.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "list.hpp"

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
