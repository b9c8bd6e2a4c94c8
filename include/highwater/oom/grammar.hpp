// The grammar of out-of-memory messages. A sentence from wordings.hpp opens one, and statistics, a list of buffers or
// an allocator's dump can follow. Messages sit in logs, so a line between two of them is no unknown line.
#pragma once

#include <cstddef>
#include <string_view>

#include "../base/dispatcher.hpp"
#include "allocator_dump.hpp"
#include "buffer_list.hpp"
#include "wordings.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Nothing marks the end of a message. After this many lines that are not its own, the log has moved on.
inline constexpr unsigned longest_gap_in_a_message = 100;

class oom_grammar {
 public:
  using all_records = oom::all_records;

  template <class Out>
  constexpr bool skips_nested(const Out&) const noexcept {
    return false;
  }

  template <class Line, class Out>
  constexpr void read(const Line& line, Out& out) {
    cursor in = line;
    in.trim_front();
    saw_text_ = saw_text_ || !in.empty();
    if (read_entry(in, line, out) || read_dump_line(in, out) || read_sentence(in, out) || read_heading(in, out) ||
        read_statistic(in, out) || read_rest_of_a_dump(in, out)) {
      gap_ = 0;
    } else if (place_ != place::log && ++gap_ > longest_gap_in_a_message) {
      move_to(place::log, out);
    }
  }

  template <class Out>
  constexpr void finish(Out& out) {
    list_.close_entry(out);
    if (!out.state().outcome.saw(oom::section::message)) {
      out.error(saw_text_ ? error_code::wrong_format : error_code::empty_input, "an out-of-memory message");
    }
  }

 private:
  // From `first_line` on, these are in the order of a message.
  enum class place : unsigned char { log, allocator_dump, first_line, debugging, statistics, buffers };

  // What the statistics and the list that follow belong to.
  enum class subject : unsigned char { failure, program_that_fits, unknown };

  template <class Out>
  constexpr void move_to(place next, Out& out) {
    list_.close_entry(out);
    list_ = buffer_list();
    place_ = next;
    parent_ = {};
  }

  template <class Record, class Out>
  constexpr void open(Record item, cursor line, subject about, place next, Out& out) {
    move_to(next, out);
    subject_ = about;
    item.text = line.rest();
    out.enter(oom::section::message);
    out.give(item);
  }

  template <class Line, class Out>
  constexpr bool read_entry(cursor in, const Line& line, Out& out) {
    if (place_ != place::buffers) {
      if (!buffer_list::starts_entry(in)) return false;
      const bool has_head = place_ >= place::first_line && subject_ != subject::unknown;
      move_to(place::buffers, out);
      has_head ? out.enter(oom::section::buffers) : list_.lose_head();
      if (!has_head) subject_ = subject::failure;
    }
    return list_.read(in, line, out);
  }

  template <class Out>
  constexpr bool read_dump_line(cursor in, Out& out) {
    if (place_ != place::allocator_dump) return false;
    const bool is_map = !allocator_dump::map_in(in).empty();
    if (is_map && subject_ == subject::unknown) stand_for_failure(in, out);
    if (!allocator_dump::read(in, out)) return false;
    if (is_map) place_ = place::log;
    return true;
  }

  // People paste the end of a dump without its first line. Statistics can be printed at any time, but a map only
  // after a failure.
  template <class Out>
  constexpr bool read_rest_of_a_dump(cursor in, Out& out) {
    const bool is_map = allocator_dump::may_be_a_map(in);
    if (!is_map && !in.starts_with(allocator_dump::first_figure)) return false;
    if (allocator_dump::is_surely_a_map(in)) {
      stand_for_failure(in, out);
    } else {
      oom::warning item;
      item.kind = oom::warning_kind::pool;
      open(item, in, subject::unknown, place::allocator_dump, out);
    }
    if (is_map) place_ = place::log;
    return allocator_dump::read(in, out);
  }

  template <class Out>
  constexpr void stand_for_failure(cursor in, Out& out) {
    oom::message item;
    item.reporter = oom::reporter::allocator;
    item.head_lost = true;
    open(item, in, subject::failure, place::allocator_dump, out);
  }

  template <class Out>
  constexpr bool read_sentence(cursor in, Out& out) {
    const wording_match match = find_wording(in, out.state().unterminated);
    if (match.found == nullptr) return false;
    switch (match.found->role) {
      case wording_role::dump_line:
        if (place_ == place::allocator_dump) return false;  // it was cut, or it would have been read as such
        [[fallthrough]];
      case wording_role::failure:
      case wording_role::fragment: open_failure(match, in, out); break;
      case wording_role::culprit: return read_culprit(match.fields, out);
      case wording_role::warning:
        match.found->kind == oom::warning_kind::usage
            ? open(warning_of(match), in, subject::program_that_fits, place::first_line, out)
            : open(warning_of(match), in, subject::unknown, place::log, out);
    }
    return true;
  }

  template <class Out>
  constexpr void open_failure(const wording_match& match, cursor in, Out& out) {
    from_ = match.found->reporter;
    const bool has_dump = from_ == oom::reporter::allocator || from_ == oom::reporter::driver;
    open(message_of(match), in, subject::failure, has_dump ? place::allocator_dump : place::first_line, out);
    if (match.found->role == wording_role::dump_line) allocator_dump::read(in, out);
    for (std::size_t i = 0; i < match.fields.part_count; ++i) {
      oom::statistic item;
      item.name = match.fields.parts[i].name;
      item.size = match.fields.parts[i].size;
      out.give(item);
    }
  }

  template <class Out>
  constexpr bool read_culprit(const oom_fields& fields, Out& out) const {
    if (place_ != place::first_line || subject_ != subject::failure || gap_ > 5) return false;
    oom::culprit item;
    item.program = fields.program;
    item.op = fields.op;
    out.give(item);
    return true;
  }

  template <class Out>
  constexpr bool read_heading(cursor in, Out& out) {
    const bool is_gpu_list = in.is("Peak buffers:");
    if (in.ends_with("BufferAssignment OOM Debugging.")) {
      advance(in, oom::reporter::gpu, place::debugging, out);
    } else if (in.ends_with("BufferAssignment stats:")) {
      advance(in, oom::reporter::gpu, place::statistics, out);
    } else if (is_gpu_list || in.starts_with("Largest program allocations in ")) {
      advance(in, is_gpu_list ? oom::reporter::gpu : oom::reporter::tpu, place::buffers, out);
      out.enter(oom::section::buffers);
    } else if (place_ == place::first_line && subject_ == subject::failure && in.starts_with("[OOM Summary")) {
      move_to(place::allocator_dump, out);
    } else if (place_ == place::buffers && in.starts_with("Largest program arguments ")) {
      list_.close_entry(out);
      list_.list_arguments();
    } else {
      const bool is_total = in.starts_with("Total hbm usage ");
      const bool is_need = in.starts_with("Program ") &&
                           cursor(in.at, in.at + smaller<std::size_t>(in.size(), 32)).contains(" requirement ");
      if ((is_total || is_need) && place_ != place::statistics) advance(in, oom::reporter::tpu, place::statistics, out);
      return false;  // these two are statistics too
    }
    return true;
  }

  // A heading that does not carry the current message forward belongs to one whose first line is lost. Programs that
  // fit print statistics too, so only a list, or the words `OOM Debugging`, show that it was a failure.
  template <class Out>
  constexpr void advance(cursor in, oom::reporter from, place next, Out& out) {
    const bool goes_on = place_ >= place::first_line && next > place_;
    const bool fits = place_ != place::log && subject_ == subject::program_that_fits && from == oom::reporter::tpu;
    if (fits || (goes_on && subject_ == subject::failure)) return move_to(next, out);
    if (next == place::statistics) {
      oom::warning item;
      item.kind = oom::warning_kind::usage;
      return open(item, in, subject::unknown, next, out);
    }
    oom::message item;
    item.reporter = from;
    item.head_lost = true;
    if (cursor space = in; space.skip("Largest program allocations in ") && space.skip_back(":"))
      item.space = space.rest();
    open(item, in, subject::failure, next, out);
  }

  template <class Out>
  constexpr bool read_statistic(cursor in, Out& out) {
    enum level { alone, whole, part };
    struct line {
      literal name;
      level kind;
    };
    constexpr line lines[] = {{"parameter allocation", alone},
                              {"constant allocation", alone},
                              {"maybe_live_out allocation", alone},
                              {"preallocated temp allocation", alone},
                              {"preallocated temp fragmentation", alone},
                              {"total allocation", alone},
                              {"total fragmentation", alone},
                              {"Output size", alone},
                              {"output", alone},
                              {"Total hbm usage", whole},
                              {"Program hbm requirement", whole},
                              {"Program vmem requirement", whole},
                              {"Program smem requirement", whole},
                              {"reserved", part},
                              {"program", part},
                              {"arguments", part},
                              {"global", part},
                              {"scoped", part},
                              {"HLO temp", part},
                              {"overlays", part}};
    if (place_ == place::first_line && from_ == oom::reporter::neuron && in.skip("* ")) return read_use(in, out);
    if (place_ != place::statistics) return false;
    for (const line& known : lines) {
      if (!in.starts_with(known.name)) continue;
      oom::statistic item;
      item.name = {in.at, known.name.size};
      in.at += known.name.size;
      if (!in.skip(':')) in.skip(" >=");
      item.size = take_oom_size(in);
      item.remark = in.trim_front().rest();
      if (!item.size && !in.starts_with("unknown")) return false;
      if (known.kind == part) item.parent = parent_;
      if (known.kind != part) parent_ = known.kind == whole ? known.name.view() : std::string_view();
      out.give(item);
      return true;
    }
    return false;
  }

  // Neuron's `* tensors: 15.900GB`, of which the first is the total.
  template <class Out>
  static constexpr bool read_use(cursor in, Out& out) {
    oom::statistic item;
    item.name = in.take_until(':');
    if (!in.skip(':') || !(item.size = take_oom_size(in))) return false;
    if (!cursor(item.name).is("total")) item.parent = literal("total").view();
    out.give(item);
    return true;
  }

  buffer_list list_;
  std::string_view parent_;  // static text
  unsigned gap_ = 0;
  oom::reporter from_ = oom::reporter::unknown;
  place place_ = place::log;
  subject subject_ = subject::unknown;
  bool saw_text_ = false;
};

}  // namespace detail
HIGHWATER_DETAIL_END
