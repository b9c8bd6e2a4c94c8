// Parsing XLA's buffer-assignment dumps, from September 2019 on.
#pragma once

#include "../base/stream.hpp"
#include "grammar.hpp"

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
