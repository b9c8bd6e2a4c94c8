// A lazy view of a shape, and its sizes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../base/bytes.hpp"
#include "element_type.hpp"
#include "layout.hpp"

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
