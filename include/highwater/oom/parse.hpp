// Finding and parsing out-of-memory messages anywhere in a log: XLA's, TensorFlow's, Poplar's and Neuron's.
#pragma once

#include "../base/stream.hpp"
#include "grammar.hpp"

HIGHWATER_DETAIL_BEGIN
namespace oom {

/// Calls each callback with the records of its parameter's type, for every message in the text, repeats included.
/// A prefix on every line has to be removed first, which `find_modules` does.
template <class... Handlers>
constexpr result parse(borrowed_text text,
                       Handlers&&... handlers) noexcept(detail::never_throws<all_records, Handlers...>) {
  return detail::parse_text<detail::oom_grammar>(text.view(), handlers...);
}

/// Checks every line of every message.
template <class Text = std::string_view>
constexpr result validate(const Text& text) noexcept {
  return parse(text, strict);
}

/// The same records from text that comes in pieces: `feed` each one, then `finish`.
using stream = detail::basic_stream<detail::oom_grammar>;

}  // namespace oom
HIGHWATER_DETAIL_END
