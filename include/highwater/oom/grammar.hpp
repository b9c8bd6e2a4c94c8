// The grammar of out-of-memory messages. They sit in logs, so a line between two messages is no unknown line.
#pragma once

#include <cstdint>
#include <string_view>

#include "../base/dispatcher.hpp"
#include "../base/units.hpp"
#include "records.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// `7.45GiB`, `528.00M` or `8000000000 bytes`. A bare number is refused, since it may have been cut short.
constexpr maybe<bytes> take_oom_size(cursor& in) noexcept {
  cursor rest = in;
  cursor word(rest.trim_front().take_until(' '));
  while (word.back() == '.' || word.back() == ';' || word.back() == ',' || word.back() == ':') --word.end;
  if (is_digit(word.back()) && !rest.skip(" bytes")) return nothing;
  const auto size = parse_bytes(word.rest(), size_prefixes::binary);
  if (size) in = rest;
  return size;
}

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
    if (place_ == place::buffers && read_entry(in, line, out)) return;
    if (in.empty() || read_opening(in, out)) return;
    if (place_ == place::statistics) read_statistic(in, out);
    saw_text_ = true;
  }

  template <class Out>
  constexpr void finish(Out& out) {
    close_entry(out);
    if (place_ == place::log) {
      out.error(saw_text_ ? error_code::wrong_format : error_code::empty_input, "an out-of-memory message of XLA's");
    }
  }

 private:
  enum class place : unsigned char { log, first_line, debugging, statistics, buffers };

  template <class Out>
  constexpr bool read_opening(cursor in, Out& out) {
    oom::message item;
    item.text = in.rest();
    cursor rest = in;
    if (rest.skip_past("Out of memory while trying to allocate ") || rest.skip_past("Out of memory allocating ") ||
        rest.skip_past("Allocation (size=")) {
      const bool one_line = rest.at[-1] == '=';
      if (one_line && !rest.contains(" would exceed memory")) return false;
      item.requested = one_line ? as_bytes(whole_number(rest.take_until(')'))) : take_oom_size(rest);
      if (one_line && rest.skip_past("(size=")) item.capacity = as_bytes(whole_number(rest.take_until(')')));
      open_message(item, place::first_line, out);
    } else if (rest.skip_past("Ran out of memory in memory space ")) {
      item.space = rest.take_until('.');
      item.space = cursor(item.space).take_until(' ');
      if (rest.skip_past("Used ")) item.used = take_oom_size(rest);
      if (rest.skip(" of ")) item.capacity = take_oom_size(rest);
      open_message(item, place::statistics, out);
    } else if (in.ends_with("BufferAssignment OOM Debugging.")) {
      advance(item, place::debugging, out);
    } else if (in.ends_with("BufferAssignment stats:")) {
      advance(item, place::statistics, out);
    } else if (in.is("Peak buffers:") || in.starts_with("Largest program allocations in ")) {
      advance(item, place::buffers, out);
      out.enter(oom::section::buffers);
    } else if (in.starts_with("Total hbm usage ") || (in.starts_with("Program ") && in.contains(" requirement "))) {
      if (place_ != place::statistics) advance(item, place::statistics, out);
      return false;  // it is a statistic too
    } else {
      return false;
    }
    return true;
  }

  // A heading that does not carry the current message forward belongs to one whose first line is lost.
  template <class Out>
  constexpr void advance(oom::message& item, place next, Out& out) {
    if (place_ == place::log || next <= place_) open_message(item, next, out);
    place_ = next;
  }

  template <class Out>
  constexpr void open_message(oom::message& item, place next, Out& out) {
    close_entry(out);
    place_ = next;
    out.enter(oom::section::message);
    out.emit(item);
  }

  template <class Out>
  static constexpr void read_statistic(cursor in, Out& out) {
    constexpr literal names[] = {"parameter allocation",
                                 "constant allocation",
                                 "maybe_live_out allocation",
                                 "preallocated temp allocation",
                                 "preallocated temp fragmentation",
                                 "total allocation",
                                 "total fragmentation",
                                 "Total hbm usage",
                                 "Program hbm requirement",
                                 "Program vmem requirement",
                                 "Program smem requirement",
                                 "Output size",
                                 "reserved",
                                 "program",
                                 "arguments",
                                 "global",
                                 "scoped",
                                 "HLO temp"};
    for (const literal name : names) {
      if (!in.starts_with(name)) continue;
      oom::statistic item;
      item.name = {in.at, name.size};
      in.at += name.size;
      if (!in.skip(':')) in.skip(" >=");
      item.size = take_oom_size(in);
      item.remark = in.trim_front().rest();
      if (item.size || in.starts_with("unknown")) out.emit(item);
      return;
    }
  }

  template <class Line, class Out>
  constexpr bool read_entry(cursor in, const Line& line, Out& out) {
    std::uint64_t number = 0;
    cursor rest = in;
    const bool gpu_start = rest.skip("Buffer ") && rest.number(number) && rest.is(":");
    const bool tpu_start = !gpu_start && rest.number(number) && rest.skip(". ") && rest.starts_with("Size:");
    if (tpu_start) in = rest;
    const bool is_size = in.starts_with("Size:");
    if (gpu_start || tpu_start || (is_size && (sized_ || !open_))) {
      close_entry(out);
      entry_ = oom::buffer();
      if (gpu_start || tpu_start) entry_.number = number;
      start_ = out.here();
      open_ = true;
      out.held().hold(between(line.start, line.newline));
    } else if (!open_) {
      return false;
    } else if (in.starts_with("=====")) {
      entry_.complete = true;
      close_entry(out);
      return true;
    } else {
      start_.clipped |= out.here().clipped;
      out.held().extend(between(line.start, line.newline));
    }
    return gpu_start || read_field(in, line.start, out);
  }

  template <class Out>
  constexpr bool read_field(cursor in, const char* line_start, Out& out) {
    if (in.skip("Size:")) {
      const auto size = take_oom_size(in);
      sized_ = size.has_value();
      entry_.size = size.value_or(bytes{});
      // A log that is cut short gives what it has.
      if (!size && !out.state().unterminated) out.malformed_at(line_start, in.trim_front(), "a size such as 4.50GiB");
    } else if (in.skip("Unpadded size:")) {
      entry_.unpadded_size = take_oom_size(in);
    } else if (in.skip("Extra memory due to padding:")) {
      entry_.padding = take_oom_size(in);
    } else {
      oom::buffer ignored;
      return read_text_field(in, ignored);
    }
    return true;
  }

  static constexpr bool read_text_field(cursor in, oom::buffer& item) noexcept {
    if (in.skip("Operator: ")) {
      item.metadata = metadata_view(in.rest());
    } else if (in.skip("Shape: ")) {
      item.shape = shape_view(in.rest());
    } else if (in.skip("Entry Parameter Subshape: ")) {
      item.shape = shape_view(in.rest());
      item.parameter = true;
    } else if (in.skip("XLA Label: ") || in.skip("XLA label: ")) {
      item.label = in.rest();
    } else if (in.skip("Allocation type: ")) {
      item.allocation_type = in.rest();
    } else if (in.skip("Tag: ")) {
      item.tag = in.rest();
    } else {
      return false;
    }
    return true;
  }

  // Numbers are read as they come, and views only now, from the held lines, which may have moved.
  template <class Out>
  constexpr void close_entry(Out& out) {
    if (open_ && sized_) {
      for (cursor lines(out.held().view()); !lines.empty(); lines.skip('\n')) {
        read_text_field(cursor(lines.take_until('\n')).trim(), entry_);
      }
      out.emit(entry_, {start_.line, start_.clipped || out.held().clipped()});
    }
    out.held().release();
    open_ = sized_ = false;
  }

  oom::buffer entry_;
  record start_;
  place place_ = place::log;
  bool open_ = false;
  bool sized_ = false;
  bool saw_text_ = false;
};

}  // namespace detail
HIGHWATER_DETAIL_END
