// Words summaries for a terminal: the headline of each format, its figures, and the ranking of several modules.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "../../analysis/catalog.hpp"
#include "../../analysis/shared/summaries.hpp"
#include "../../input/shared/file_names.hpp"
#include "../../support/algorithms.hpp"
#include "../text.hpp"
#include "failure_text.hpp"
#include "screen.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

template <class Value>
std::string or_unknown(const maybe<Value>& figure) {
  return figure ? join(*figure) : "unknown";
}

inline std::string space_title(const space_summary& space) {
  return join("space ", space.color, space.on_device ? "" : space.color == xla::host_color ? " (host)" : " (other)");
}

// `jit_step (GPU, 1 device)`. Several devices are counted beside the figure, which is for each of them.
inline std::string name_and_backend(const summary& item) {
  std::string facts = item.backend ? upper_case(name_of(*item.backend)) : "";
  if (item.devices == 1U) facts += facts.empty() ? "1 device" : ", 1 device";
  return facts.empty() ? item.name : join(item.name, " (", facts, ")");
}

inline std::string xla_headline(const summary& item) {
  if (!item.device_bytes && !item.at_least_bytes) return join(item.name, ": how much memory it needs is unknown.");
  const space_summary* const space = main_space(item.spaces);
  const std::string need =
      join(name_and_backend(item), " needs ",
           item.damaged     ? "at least "
           : item.estimated ? "about "
                            : "",
           *size_of(item), item.devices > 1U ? join(" per device, of ", grouped(*item.devices)) : " of device memory");
  if (space == nullptr || !space->peak_time || !item.steps) return need + ".";
  return join(need, ", and peaks at step ", *space->peak_time, " of ", *item.steps, ".");
}

inline std::string poplar_headline(const summary& item) {
  std::string text = join(item.name, ":");
  const auto capacity = item.tile_capacity_bytes ? multiply(item.tile_capacity_bytes->count(), item.tiles) : nothing;
  if (item.memory_bytes) {
    text += capacity ? join(" the device is ", percent_text(item.memory_bytes->count(), *capacity), " full (",
                            *item.memory_bytes, ")")
                     : join(" the graph takes ", *item.memory_bytes);
  }
  if (item.worst_tile) {
    const std::uint64_t used = item.worst_tile->size.count();
    const std::uint64_t room = item.tile_capacity_bytes.value_or(bytes{}).count();
    const bool overflows = room != 0 && used > room;
    text += join(!item.memory_bytes ? ""
                 : overflows        ? ", but"
                                    : ", and",
                 " tile ", item.worst_tile->index, " needs ",
                 room == 0   ? join(item.worst_tile->size)
                 : overflows ? ratio_text(used, room) + " times its capacity"
                             : percent_text(used, room) + " of its capacity");
  }
  return text + (item.memory_bytes || item.worst_tile ? "." : " this report gives no memory figures.");
}

inline std::string snapshot_headline(const summary& item) {
  const auto fullest =
      first_where(item.statistics, [&item](const auto& device) { return device.size == size_of(item); });
  if (fullest == item.statistics.end()) return join(item.name, ": no array is held on any device.");
  return join(item.name, ": ", counted(item.buffers.value_or(0), "live array"),
              item.buffers == 1U ? " holds " : " hold ", item.damaged ? "at least " : "", *size_of(item), " on ",
              fullest->name, item.devices > 1U ? join(", the fullest of ", *item.devices, " devices") : "", ".");
}

inline table snapshot_figures(const summary& item) {
  table grid{{{"SPACE"}, {"HOLDS"}, {"DEVICE", column::holds::label}}, {}};
  for (std::size_t i = 0; item.devices > 1U && i < item.statistics.size(); ++i)
    grid.rows.push_back({join(i), or_unknown(item.statistics[i].size), item.statistics[i].name});
  return grid;
}

inline std::string headline(const summary& item) {
  if (item.format == format::xla) return xla_headline(item);
  if (item.format == format::poplar) return poplar_headline(item);
  if (item.format == format::arrays) return snapshot_headline(item);
  return failure_headline(item);
}

// The user will see XLA's figure too, and wonder.
inline std::vector<std::string> notes_for_people(const summary& item) {
  std::vector<std::string> notes = item.notes;
  const space_summary* const space = main_space(item.spaces);
  if (space != nullptr && space->peak_time && item.printed_peak_time && item.printed_peak_time != space->peak_time) {
    notes.push_back(join("XLA marks step ", *item.printed_peak_time,
                         " as \"(peak)\"; its rule ignores padding, tuple results and shared bytes."));
  }
  return notes;
}

inline table xla_figures(const summary& item) {
  table grid{{{"", column::holds::label}}, {}};
  for (const space_summary& space : item.spaces) grid.columns.push_back({space_title(space)});
  grid.columns.push_back({"", column::holds::remark});
  const auto add = [&](const char* label, auto member, const char* meaning) {
    std::vector<std::string> cells{label};
    for (const space_summary& space : item.spaces) cells.push_back(or_unknown(maybe(space.*member)));
    cells.emplace_back(meaning);
    grid.rows.push_back(std::move(cells));
  };
  add("reserved", &space_summary::reserved_bytes, "what the runtime must find");
  add("  temp", &space_summary::temp_bytes, "");
  add("  arguments", &space_summary::argument_bytes, "");
  add("  outputs", &space_summary::output_bytes, "");
  add("  donated", &space_summary::alias_bytes, "in both, and counted once");
  add("  constants", &space_summary::constant_bytes, "");
  add("slack", &space_summary::slack_bytes, "temp space that is empty at the peak");
  add("peak", &space_summary::peak_bytes, "reserved less slack");
  add("peak step", &space_summary::peak_time, "");
  add("max live", &space_summary::max_live_bytes, "the most in use at any one step");
  return grid;
}

inline table poplar_figures(const summary& item) {
  table grid{{{"", column::holds::label}, {}, {"", column::holds::remark}}, {}};
  const auto count = [](maybe_number number) { return number ? grouped(*number) : "unknown"; };
  const auto nanoseconds = item.cycles ? cycles_to_nanoseconds(*item.cycles, item.clock_hz.value_or(0)) : nothing;
  grid.rows = {
      {"tiles", count(item.tiles),
       item.tiles_out_of_memory ? join(grouped(*item.tiles_out_of_memory), " out of memory") : ""},
      {"tile capacity", or_unknown(item.tile_capacity_bytes),
       item.tile_capacity_derived ? "derived from the printed percentage" : ""},
      {"worst tile", or_unknown(item.worst_tile ? maybe(item.worst_tile->size) : nothing),
       item.imbalance ? join(*item.imbalance, " times the mean (derived)") : ""},
      {"cycles", count(item.cycles),
       join(nanoseconds ? join(decimal{*nanoseconds / 1000 + *nanoseconds % 1000 / 500, 3}, " ms") : "",
            nanoseconds && item.ops ? ", " : "", item.ops ? counted(*item.ops, "op") : "")},
  };
  return grid;
}

inline void print_ranking(screen& out, const std::vector<summary>& modules) {
  const auto any = [&modules](auto test) { return any_in(modules, test); };
  const bool has_sizes = any([](const summary& item) { return size_of(item).has_value(); });
  const bool has_dumps = any([](const summary& item) { return item.format == format::xla; });
  const bool by_cycles = any([](const summary& item) { return !size_of(item) && item.cycles; });
  const bool only_messages = !any([](const summary& item) { return item.format != format::oom; });
  table grid{{{has_sizes || !by_cycles ? "NEEDS" : ""},
              {has_dumps ? "TEMP" : ""},
              {has_dumps ? "PEAK STEP" : ""},
              {by_cycles ? "CYCLES" : ""},
              {"MODULE", column::holds::label},
              {only_messages ? "CAUSE" : "FILE", column::holds::remark}},
             {}};
  const std::vector<ranked_module> ranked = rank(modules);
  const std::size_t shown = out.style().top == 0 ? ranked.size() : smaller(ranked.size(), out.style().top);
  for (std::size_t i = 0; i < shown; ++i) {
    const summary& item = modules[ranked[i].index];
    const space_summary* const space = main_space(item.spaces);
    const std::string_view number = module_number_part(base_name(item.file));
    grid.rows.push_back(
        {has_sizes || !by_cycles ? join(item.at_least_bytes ? ">=" : "", or_unknown(size_of(item))) : "",
         space != nullptr ? join(space->temp_bytes) : "", space != nullptr ? or_unknown(space->peak_time) : "",
         by_cycles && item.cycles ? grouped(*item.cycles) : "",
         join(ranked[i].label, item.damaged                                   ? " (damaged)"
                               : item.failed == false                         ? " (warning)"
                               : item.estimated                               ? " (estimated)"
                               : item.format == format::xla && !item.verified ? " (unverified)"
                                                                              : ""),
         only_messages    ? item.cause ? name_of(*item.cause) : ""
         : number.empty() ? shortened(item.file, 40, 0)
                          : join(number, "*")});
  }
  if (shown < ranked.size()) {
    const maybe<bytes> most = size_of(modules[ranked[shown].index]);
    grid.rows.push_back(
        {"", "", "", "",
         join("(", grouped(ranked.size() - shown), " more", most ? join(", each at most ", *most) : "", ")")});
  }
  out.paragraph(join(counted(modules.size(), only_messages ? "message" : "module"), has_sizes   ? ", largest first."
                                                                                    : by_cycles ? ", slowest first."
                                                                                                : "."),
                tone::strong);
  out.blank();
  out.print(grid);
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_text(const sink& target, const summary& item, const text_style& style) {
  detail::screen out(target, style);
  if (item.format == format::oom) {
    detail::print_failure(out, item);
    out.notes(item.notes);
    return out.finish();
  }
  out.paragraph(detail::headline(item), detail::tone::strong);
  detail::table figures = item.format == format::xla      ? detail::xla_figures(item)
                          : item.format == format::poplar ? detail::poplar_figures(item)
                                                          : detail::snapshot_figures(item);
  if (!figures.rows.empty() && (item.format != format::xla || !item.spaces.empty())) {
    out.blank();
    out.print(figures);
  }
  out.notes(detail::notes_for_people(item));
  return out.finish();
}

HIGHWATER_DETAIL_API bool write_text(const sink& target, const std::vector<summary>& modules, const text_style& style) {
  if (modules.size() == 1) return write_text(target, modules.front(), style);
  detail::screen out(target, style);
  detail::print_ranking(out, modules);
  return out.finish();
}

HIGHWATER_DETAIL_API bool write_text(const sink& target, const catalog& run, const text_style& style) {
  std::vector<summary> modules = detail::summaries_of(run);
  if (modules.size() == 1) detail::append_all(modules.front().notes, run.notes);
  if (!write_text(target, modules, style)) return false;
  detail::screen out(target, style);
  if (modules.size() != 1) out.notes(run.notes);
  return out.finish();
}

HIGHWATER_DETAIL_END
