// Runs a grammar over whole text or over chunks. A grammar is a small state with three members: `read` takes a
// line, `finish` the end of the input, and `skips_nested` says whether indented lines can be passed unseen.
#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>

#include "dispatcher.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

template <class Grammar, class... Handlers>
using dispatcher_for = dispatcher<typename Grammar::all_records, std::remove_reference_t<Handlers>...>;

// Reads lines in place. Returns the start of the first one longer than `limit`, or else the end.
template <class Kernel, class Grammar, class Out>
constexpr const char* read_lines(Grammar& grammar, Out out, cursor text, std::size_t limit) {
  progress& state = out.state();
  const char* const end = text.end;
  if (state.outcome.lines == 0 && static_cast<std::size_t>(find_char(text.at, end, '\n') - text.at) <= limit) {
    text.skip("\xEF\xBB\xBF");
  }
  for (const char* at = text.at; at != end && !state.halted;) {
    if (grammar.skips_nested(out) && starts_nested_line(*at)) {
      at = Kernel::skip_nested(at, end, state.outcome.lines);
      continue;
    }
    const char* const newline = Kernel::line_end(at, end);
    if (static_cast<std::size_t>(newline - at) > limit) return at;
    const char* next = end;
    if (newline != end) {
      next = newline + 1;
    } else {
      state.unterminated = state.at_last_line;
    }
    ++state.outcome.lines;
    grammar.read(line_cursor<Kernel>(at, newline, end), out);
    at = next;
  }
  return end;
}

template <class Grammar, class Kernel = native_kernel, class... Handlers>
constexpr result parse_text(std::string_view text, Handlers&... handlers) {
  Grammar grammar;
  progress state;
  dispatcher_for<Grammar, Handlers...> out(state, handlers...);
  state.at_last_line = true;
  read_lines<Kernel>(grammar, out, cursor(text), ~std::size_t{0});
  if (!state.halted) grammar.finish(out);
  return state.outcome;
}

// Each format names this as its `stream`. Half of the buffer takes a line that crosses a chunk's edge, and half
// the text of a record that is still open.
template <class Grammar, class Kernel = native_kernel>
class basic_stream {
  template <class... Handlers>
  static constexpr bool nothrow = never_throws<typename Grammar::all_records, Handlers...>;

 public:
  /// Enough for the numbers at both ends of any line.
  static constexpr std::size_t minimum_buffer = 1024;

  /// The buffer must outlive the stream. Lines longer than half of it are clipped.
  constexpr basic_stream(char* buffer, std::size_t size) noexcept : buffer_(buffer), size_(size) { reset(); }

  template <std::size_t Size>
  constexpr explicit basic_stream(char (&buffer)[Size]) noexcept : basic_stream(buffer, Size) {
    static_assert(Size >= minimum_buffer, "highwater: give a stream a buffer of at least 1024 bytes.");
  }

  basic_stream(const basic_stream&) = delete;
  basic_stream& operator=(const basic_stream&) = delete;

  /// Takes the next piece, of any size. False once there is no point in more. Give every call the same callbacks.
  template <class... Handlers>
  constexpr bool feed(std::string_view chunk, Handlers&&... handlers) noexcept(nothrow<Handlers...>) {
    dispatcher_for<Grammar, Handlers...> out(state_, handlers...);
    check_buffer(out);
    cursor rest(chunk);
    const std::string_view unfinished = rest.take_back_until('\n');
    while (!rest.empty() && !state_.halted) {
      if (line_.view().empty()) {
        rest.at = read_lines<Kernel>(grammar_, out, rest, line_.capacity());
        state_.held.park();
        if (rest.empty()) break;
      }
      line_.append(rest.take_until('\n'));
      ++rest.at;
      read_collected_line(out);
    }
    if (!state_.halted) line_.append(unfinished);
    return !state_.halted;
  }

  /// Ends the input. Only now can a section that breaks off be told from one that goes on.
  template <class... Handlers>
  constexpr result finish(Handlers&&... handlers) noexcept(nothrow<Handlers...>) {
    dispatcher_for<Grammar, Handlers...> out(state_, handlers...);
    check_buffer(out);
    state_.at_last_line = true;
    if (!state_.halted) read_collected_line(out);
    if (!state_.halted) grammar_.finish(out);
    state_.halted = true;
    return state_.outcome;
  }

  /// Starts a new input.
  constexpr void reset() noexcept {
    grammar_ = Grammar();
    state_ = progress();
    line_ = clipping_buffer(buffer_, size_ / 2);
    state_.held = held_text(clipping_buffer(buffer_ + size_ / 2, size_ / 2));
  }

 private:
  template <class Out>
  constexpr void check_buffer(Out& out) const {
    if (size_ < minimum_buffer) out.fatal(error_code::limit_exceeded, "a stream buffer of at least 1024 bytes");
  }

  template <class Out>
  constexpr void read_collected_line(Out& out) {
    state_.clipped = line_.clipped();
    read_lines<Kernel>(grammar_, out, cursor(line_.view()), line_.capacity());
    state_.clipped = false;
    state_.held.park();
    line_.clear();
  }

  char* buffer_;
  std::size_t size_;
  Grammar grammar_;
  progress state_;
  clipping_buffer line_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
