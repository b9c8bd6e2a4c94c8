// The widths of XLA's element types.
#pragma once

#include <string_view>

#include "../base/cursor.hpp"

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
