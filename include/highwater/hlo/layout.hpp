// A lazy view of a layout.
#pragma once

#include <cstdint>
#include <string_view>

#include "list.hpp"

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
