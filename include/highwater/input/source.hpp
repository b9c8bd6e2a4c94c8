// A text with its name, its owner, and the way back to the lines that it arrived as.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "../support/algorithms.hpp"
#include "../support/lean_vector.hpp"
#include "../support/strings.hpp"
#include "problem.hpp"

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

  HIGHWATER_DETAIL_SHARED_COPIES(source)

  std::string_view text() const noexcept { return text_; }
  const std::string& name() const noexcept { return name_; }

  /// Whether this is a mapped file that was rewritten since. Whatever was read from it may then be garbage.
  bool changed() const { return has_changed_ && (*has_changed_)(); }

  /// Where a line of `text()` stood before the log around it and its prefixes were removed.
  std::uint64_t original_line(std::uint64_t line) const noexcept { return origin_of(line).line; }

  /// The line of `text()` that a character of it is on.
  std::uint64_t line_at(const char* at) const noexcept {
    return 1 + detail::count_in(detail::between(text_.data(), at), [](char c) { return c == '\n'; });
  }

  /// A problem at a line and column of `text()`.
  HIGHWATER_DETAIL_COLD problem locate(error_code code, std::uint64_t line, std::uint64_t column,
                                       std::string message) const {
    problem found(code, name_, std::move(message));
    found.line = origin_of(line).line;
    found.column = column + origin_of(line).removed;
    return found;
  }

  HIGHWATER_DETAIL_COLD problem locate(const diagnostic& item) const {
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
  std::shared_ptr<const detail::lean_vector<detail::line_origin>> origins_;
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
  static source rewrite(source old, std::string text, lean_vector<line_origin> origins) {
    for (line_origin& origin : origins) {
      const line_origin earlier = old.origin_of(origin.line);
      origin = {earlier.line, earlier.removed + origin.removed};
    }
    old.own(std::move(text));
    old.origins_ = std::make_shared<const lean_vector<line_origin>>(std::move(origins));
    old.lines_before_ = 0;
    return old;
  }
};

}  // namespace detail
HIGHWATER_DETAIL_END
