// Parsing Graphcore Poplar's text reports: the report of 2017, and the summary of 2019 to SDK 3.3.
#pragma once

#include "../base/stream.hpp"
#include "grammar.hpp"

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
