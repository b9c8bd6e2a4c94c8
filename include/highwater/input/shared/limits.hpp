// What documents refuse, far above anything real. The parsers alone have no limits: they use no memory.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "../source.hpp"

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

// Jumps a whole limit ahead and looks back for the end of a line, so that sound text is hardly touched.
inline std::optional<problem> check_size_limits(const source& input) {
  const std::string_view text = input.text();
  if (bytes{text.size()} > largest_input) return input_too_large(input.name());
  for (std::size_t start = 0; text.size() - start > longest_line;) {
    const std::size_t newline = text.substr(start, longest_line + 1).find_last_of("\n\r");
    if (newline == std::string_view::npos) {
      return input.locate(error_code::limit_exceeded, input.line_at(text.data() + start), 1,
                          join("the line is longer than the limit of ", bytes{longest_line}));
    }
    start += newline + 1;
  }
  return std::nullopt;
}

}  // namespace detail
HIGHWATER_DETAIL_END
