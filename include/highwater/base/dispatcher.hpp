// A grammar's way out: it hands records to the callbacks that take them and keeps the result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "handlers.hpp"
#include "held_text.hpp"
#include "scan.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// What lasts from one chunk to the next, beside the grammar's own state.
struct progress {
  result outcome;
  held_text held;
  std::uint64_t muted = 0;  // a bit for each callback that asked to skip this section
  std::uint64_t last_unknown_line = 0;
  bool clipped = false;       // the current line
  bool at_last_line = false;  // whether a line without a newline is the last of the input
  bool unterminated = false;  // the current line is that one
  bool halted = false;

  // An unknown last line with no newline is most likely a known one that was cut.
  constexpr bool ends_in_a_cut_line() const noexcept { return unterminated && last_unknown_line == outcome.lines; }
};

template <std::size_t Index, class Handler>
struct handler_slot {
  constexpr explicit handler_slot(Handler& handler) noexcept : target(handler) {}

  Handler& target;
};

template <class Indices, class... Handlers>
struct handler_slots;

template <std::size_t... Indices, class... Handlers>
struct handler_slots<std::index_sequence<Indices...>, Handlers...> : handler_slot<Indices, Handlers>... {
  constexpr explicit handler_slots(Handlers&... handlers) noexcept : handler_slot<Indices, Handlers>(handlers)... {}

  template <class Record>
  static constexpr std::uint64_t takers = ((handles<Handlers, Record> ? std::uint64_t{1} << Indices : 0) | ... | 0);

  template <class Record>
  HIGHWATER_DETAIL_HOT constexpr void deliver([[maybe_unused]] const Record& item, [[maybe_unused]] progress& state) {
    (call<Indices, Handlers>(item, state), ...);
  }

 private:
  template <std::size_t Index, class Handler, class Record>
  HIGHWATER_DETAIL_HOT constexpr void call([[maybe_unused]] const Record& item, [[maybe_unused]] progress& state) {
    if constexpr (handles<Handler, Record>) {
      constexpr std::uint64_t bit = std::uint64_t{1} << Index;
      // Errors belong to no section, so skipping one does not hide them.
      if constexpr (steers<Handler> && !std::is_same_v<Record, diagnostic>) {
        if ((state.muted & bit) != 0) return;
      }
      Handler& handler = static_cast<handler_slot<Index, Handler>&>(*this).target;
      if constexpr (returns<Handler, Record, flow>) {
        const flow wish = handler(item);
        if (wish == flow::skip_section) state.muted |= bit;
        if (wish == flow::stop) state.halted = state.outcome.stopped = true;
      } else {
        handler(item);
      }
    }
  }
};

template <class Records, class... Handlers>
class dispatcher {
  static_assert(sizeof...(Handlers) <= 64, "highwater: at most 64 callbacks. Gather some in a class with `handles`.");
  using all_slots = handler_slots<std::index_sequence_for<Handlers...>, Handlers...>;

 public:
  static constexpr bool is_steered = (steers<Handlers> || ...);
  static constexpr bool is_strict = (std::is_same_v<std::decay_t<Handlers>, strict_mode> || ...);

  constexpr explicit dispatcher(progress& state, Handlers&... handlers) noexcept : state_(state), slots_(handlers...) {}

  constexpr progress& state() const noexcept { return state_; }
  constexpr held_text& held() const noexcept { return state_.held; }
  constexpr record here() const noexcept { return {state_.outcome.lines, state_.clipped}; }

  // Whether any of these needs decoding. Without a callback that returns `flow`, this is a constant.
  template <class... Wanted>
  HIGHWATER_DETAIL_HOT constexpr bool wants() const noexcept {
    constexpr std::uint64_t takers = (all_slots::template takers<Wanted> | ...);
    return is_strict || (is_steered ? (takers & ~state_.muted) != 0 : takers != 0);
  }

  template <class Record>
  HIGHWATER_DETAIL_HOT constexpr void give(Record& item, record where) {
    if ((is_steered || is_strict) && state_.halted) return;
    static_cast<record&>(item) = where;
    slots_.deliver(item, state_);
  }

  template <class Record>
  HIGHWATER_DETAIL_HOT constexpr void give(Record& item) {
    give(item, here());
  }

  template <class Section>
  constexpr void enter(Section section) noexcept {
    state_.outcome.sections_ |= 1U << static_cast<unsigned>(section);
    state_.muted = 0;
  }

  HIGHWATER_DETAIL_COLD constexpr void error(error_code code, const char* expected, std::uint64_t column = 1) {
    if (state_.halted) return;
    diagnostic item;
    item.line = larger<std::uint64_t>(state_.outcome.lines, 1);
    item.code = code;
    item.column = column;
    item.expected = expected;
    if (state_.outcome.errors++ == 0) state_.outcome.error = item;
    slots_.deliver(item, state_);
    if (is_strict) state_.halted = true;
  }

  // An error after which nothing can be trusted.
  constexpr void fatal(error_code code, const char* expected) {
    error(code, expected);
    state_.halted = true;
  }

  // `line` stands where decoding gave up.
  template <class Line>
  HIGHWATER_DETAIL_HOT constexpr void malformed(const Line& line, const char* expected) {
    malformed_at(line.start, line, expected);
  }

  HIGHWATER_DETAIL_COLD constexpr void malformed_at(const char* start, cursor rest, const char* expected) {
    std::uint64_t ignored = 0;
    const auto column = static_cast<std::uint64_t>(rest.at - start) + 1;
    const bool overflows = is_digit(rest.front()) && !rest.number(ignored);
    const error_code otherwise = state_.unterminated ? error_code::truncated : error_code::malformed_line;
    error(overflows ? error_code::number_too_large : otherwise, expected, column);
  }

  HIGHWATER_DETAIL_COLD constexpr void unknown(std::string_view text) {
    if (state_.halted) return;
    ++state_.outcome.unknown_lines;
    state_.last_unknown_line = state_.outcome.lines;
    unknown_line item;
    item.text = text;
    give(item);
    if (is_strict) error(error_code::unknown_line, "a line of this format");
  }

  // For a text in which the grammar found nothing of its own.
  constexpr void nothing_found(const char* expected) {
    error(state_.outcome.unknown_lines == 0 ? error_code::empty_input : error_code::wrong_format, expected);
  }

 private:
  progress& state_;
  all_slots slots_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
