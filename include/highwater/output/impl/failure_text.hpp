// Words a message for a terminal: the cause first, then the figures that show it.
#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "../../analysis/shared/summaries.hpp"
#include "../../analysis/summary.hpp"
#include "../../oom/parse.hpp"
#include "../../program/module/op_name.hpp"
#include "../../support/algorithms.hpp"
#include "screen.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::string memory_in_words(const summary& item) {
  if (item.memory.empty()) return "device memory";
  return item.memory == "hbm"                             ? "HBM"
         : item.memory == "vmem" || item.memory == "smem" ? item.memory
                                                          : item.memory + " memory";
}

inline std::string cause_in_words(const summary& item) {
  const std::string memory = memory_in_words(item);
  const std::string name = item.program_may_be_later ? "" : item.program;
  const std::string program = name.empty() ? "the program" : name;
  const std::string excess = item.excess_bytes ? join(", by ", *item.excess_bytes) : "";
  const std::string when = name.empty() ? "" : join(" when ", name, " ran");
  if (item.memory == "stream") return "a host stream is too large";
  if (!item.cause) return join(name.empty() ? "" : name + " ", "ran out of ", memory);
  switch (*item.cause) {
    case oom::cause::program_too_large: return join(program, " is too large for ", memory, excess);
    case oom::cause::arguments_too_large:
      return join(statistic_of(item, "arguments") ? "the arguments of " : "the arguments and outputs of ", program,
                  " alone are too large for ", memory, statistic_of(item, "arguments") ? "" : excess);
    case oom::cause::array_too_large: return join("one array is too large for ", memory, excess, when);
    case oom::cause::already_held:
      return join(memory, " was already held", when,
                  item.excess_bytes ? join(", leaving it ", *item.excess_bytes, " short") : "");
    case oom::cause::fragmented:
      return join(memory, " was fragmented", when, ": there was room, but no hole large enough");
    case oom::cause::kernel_too_large:
      return join("a kernel", item.program.empty() ? "" : " of " + item.program, " is too large for ", memory, excess);
    case oom::cause::outside_the_pool: return "the driver had no memory left outside the framework's pool";
    case oom::cause::tile_full: break;
  }
  return join(item.tile ? join("tile ", *item.tile) : "a tile", " is overfull", excess);
}

inline std::string failure_headline(const summary& item) {
  if (item.failed != false) return join(item.name, ": ", cause_in_words(item), ".");
  if (item.in_use_bytes && !item.estimate_bytes && !item.requested_bytes)
    return join(item.name, ": no failure. ", *item.in_use_bytes,
                item.capacity_bytes ? join(" of ", *item.capacity_bytes) : "", " is in use.");
  return join(item.name, ": a warning, and no failure.",
              item.estimate_bytes
                  ? join(" The compiler expects a program to need ", *item.estimate_bytes, ", more than it aimed for.")
              : item.used_bytes      ? join(" A program's arguments and outputs take ", *item.used_bytes,
                                            ", more than the compiler plans for.")
              : item.requested_bytes ? join(" A request for ", *item.requested_bytes,
                                            item.memory.empty() ? "" : " of " + memory_in_words(item),
                                            " was refused, and the pool then asks for less.")
                                     : "");
}

// The figures behind the headline, as sentences.
inline std::string failure_evidence(const summary& item) {
  if (item.failed == false) return {};
  std::string text;
  const auto add = [&text](const auto&... parts) { text += join(text.empty() ? "" : " ", parts..., "."); };
  const std::string asker = item.op.empty() ? "It" : item.op;
  if (item.padding_bytes &&
      *item.padding_bytes * 2 > item.used_bytes.value_or(statistic_of(item, "HLO temp").value_or(bytes{})))
    add(*item.padding_bytes, " of its temporaries is padding");
  const maybe<bytes> arguments = statistic_of(item, "arguments");
  const bool blames_arguments = item.cause == oom::cause::arguments_too_large;
  if (arguments && (blames_arguments || is_mostly_arguments(item))) add("Its arguments take ", *arguments);
  if (item.requested_bytes) add(asker, " asked for ", *item.requested_bytes);
  if (item.used_bytes) {
    // Only the warning about arguments gives a need beside a request.
    add(item.requested_bytes || (blames_arguments && !arguments) ? "Arguments and outputs take " : asker + " needs ",
        *item.used_bytes, item.capacity_bytes ? join(", and there is ", *item.capacity_bytes) : "");
  } else if (item.in_use_bytes) {
    add(*item.in_use_bytes, item.capacity_bytes ? join(" of ", *item.capacity_bytes) : "", " was in use");
  } else if (item.capacity_bytes) {
    add("There is ", *item.capacity_bytes, " in all");
  }
  if (item.in_use_percent && !item.in_use_bytes && !item.used_bytes) {
    add("The allocator's map shows about ", *item.in_use_percent, "% of its pool in use");
  }
  if (item.free_bytes) {
    const bool is_split = known_below(item.largest_hole_bytes, item.free_bytes);
    add(*item.free_bytes, " was free",
        is_split ? join(", and at most ", *item.largest_hole_bytes, " in one piece") : "");
  }
  const maybe<bytes> reserved = statistic_of(item, "Reserved");
  if (known_below(bytes{}, reserved)) add("Loaded programs had reserved ", *reserved);
  if (const maybe<bytes> own = statistic_of(item, "output"); known_below(item.requested_bytes, own))
    add("The program's own output takes ", *own, " of what was held");
  if (item.estimate_bytes) add("The compiler had expected the program to need ", *item.estimate_bytes);
  if (item.free_bytes && item.in_use_bytes && !statistic_of(item, "Free memory") &&
      known_below(*item.in_use_bytes + *item.free_bytes + reserved.value_or(bytes{}), item.capacity_bytes))
    add("The pool could not grow past ", *item.in_use_bytes + *item.free_bytes);
  if (text.empty() && !item.op.empty()) add(item.op, " asked for memory, and the message does not say how much");
  if (text.empty() && item.statistics.empty()) add("The message gives no size in bytes");
  if (item.program_may_be_later)
    add("The error came out in ", item.program, ", which may only have read the result of the program that failed");
  if (item.cause) return text;
  if (known_below(item.used_bytes, item.capacity_bytes)) {
    add("That would fit, so these figures do not give the cause");
  } else if (item.requested_bytes) {
    add("The log does not say ", known_at_most(item.requested_bytes, item.free_bytes)
                                     ? "why that was not enough: it lay in small holes, or another process had it"
                                     : "whether that was too much, or the memory was already held");
  }
  return text;
}

// The allocator's own statistics are in the sentences above.
inline table statistics_of(const summary& item) {
  table grid{{{"", column::holds::label}, {}}, {}};
  for (const auto& [name, size, parent] : item.statistics) {
    if (!allocator_dump::has_figure(name))
      grid.rows.push_back({join(parent.empty() ? "" : "  ", name), size ? join(*size) : "unknown"});
  }
  return grid;
}

inline void print_failure(screen& out, const summary& item) {
  out.paragraph(failure_headline(item), tone::strong);
  if (const std::string evidence = failure_evidence(item); !evidence.empty())
    out.paragraph(evidence, tone::plain, "  ");
  table grid = statistics_of(item);
  if (grid.rows.empty()) return;
  out.blank();
  out.print(grid);
}

inline void print_unsized_buffers(screen& out, const oom::document& doc, std::size_t top) {
  if (doc.unsized_buffers().empty()) return;
  out.blank();
  out.paragraph("The largest buffers, whose sizes it does not give:", tone::strong);
  for (std::size_t i = 0; i < doc.unsized_buffers().size() && (top == 0 || i < top); ++i) {
    const instruction_view label(doc.unsized_buffers()[i].label);
    out.paragraph(label.name().empty() ? std::string(label.raw()) : join(label.name(), " ", plain_shape(label.shape())),
                  tone::plain, "  ");
  }
}

// What holds a pool, where there is no list to say more.
inline void print_chunk_counts(screen& out, const oom::document& doc, const summary& item, std::size_t top) {
  if (item.cause != oom::cause::already_held && item.cause != oom::cause::fragmented) return;
  // By the program that made them where the chunks say that, and otherwise by their size.
  ordered_map<std::string, std::pair<bytes, std::uint64_t>> groups;
  const bool has_programs = any_in(doc.chunks(), [](const oom::chunk& one) { return !one.program.empty(); });
  for (const oom::chunk& one : doc.chunks()) {
    if (!has_programs || !one.in_use) continue;
    auto& [size, count] = groups[std::string(one.program.empty() ? "(no program)" : one.program)];
    size += one.size;
    ++count;
  }
  struct holder {
    bytes size;
    std::uint64_t count;
    std::string label;
  };
  lean_vector<holder> all;
  for (const auto& [program, sum] : groups) all.push_back({sum.first, sum.second, program});
  for (const oom::chunk_count& one : doc.chunk_counts()) {
    if (!has_programs) all.push_back({one.size * one.count, one.count, join(one.size)});
  }
  if (all.empty()) return;
  sort_items(all, [](const holder& a, const holder& b) { return a.size > b.size; });
  table grid{{{"SIZE"}, {"ARRAYS"}, has_programs ? column{"MADE BY", column::holds::label} : column{"EACH"}}, {}};
  for (std::size_t i = 0; i < all.size() && (top == 0 || i < top); ++i)
    grid.rows.push_back({join(all[i].size), grouped(all[i].count), all[i].label});
  out.blank();
  out.paragraph("What held the pool:", tone::strong);
  out.print(grid);
}

}  // namespace detail
HIGHWATER_DETAIL_END
