// With nothing set, the axes. Otherwise the need, the arguments that change and what would hold the peak.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "../text.hpp"
#include "advice_text.hpp"
#include "rows_text.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::string headline(const prediction& item) {
  std::string settings;
  for (const axis_setting& setting : item.set)
    settings += join(settings.empty() ? " at " : ", ", setting.axis, "=", setting.extent);
  const bool changes = !settings.empty() || !item.largest_axis.empty();
  if (!item.device_bytes)
    return join("The need", settings, " cannot be predicted. As compiled it is ", item.compiled_bytes, ".");
  const std::string need = join(
      *item.device_bytes,
      known_below(item.device_bytes, item.high_bytes) ? join(", or at worst ", *item.high_bytes) : "",
      item.budget ? join(", ", margin_text(*item.high_bytes, *item.budget), " the budget of ", *item.budget) : "", ".");
  if (!changes) return join("As compiled it needs ", need);
  const std::string then = join(need, " As compiled it needs ", item.compiled_bytes, ".");
  if (!item.largest) return join("A", settings.substr(2), " it would need ", then);
  if (*item.largest == 0) return join("No ", item.largest_axis, " fits", settings, ". Even 1 would need ", then);
  return join("The largest ", item.largest_axis, item.doubt.empty() ? " that fits" : " that fits at worst", settings,
              " is ", *item.largest, ". It would need ", then);
}

inline void print_axes(screen& out, const prediction& item) {
  table grid{{{"AXIS", column::holds::label},
              {"EXTENT"},
              {"GROWS WITH IT"},
              {"WITH ITS SQUARE"},
              {any_in(item.axes, [](const program_axis& axis) { return axis.is_of_weights; }) ? "OF" : "",
               column::holds::label},
              {"ARGUMENTS", column::holds::remark}},
             {}};
  const auto share = [&item](maybe<bytes> size) {
    return !size ? "unknown"
           : *size == bytes{}
               ? std::string()
               : join(*size, " (",
                      percent_text(size->count(), item.written_bytes.value_or(item.compiled_bytes).count()), ")");
  };
  for (const program_axis& axis : item.axes) {
    const std::size_t others = axis.arguments.size() - 1;
    const std::string holders =
        axis.arguments.empty()
            ? ""
            : join(axis.arguments.front(), others != 0 ? join(" and ", grouped(others), " more") : "");
    grid.rows.push_back({axis.name, join(axis.extent, axis.shards > 1 ? join(" on each of ", axis.shards) : ""),
                         share(axis.linear_bytes), share(axis.squared_bytes), axis.is_of_weights ? "weights" : "",
                         holders});
  }
  out.blank();
  out.print(grid);
}

inline void print_resized(screen& out, const prediction& item) {
  const std::size_t top =
      out.style().top == 0 ? item.resized.size() : smaller(item.resized.size(), (out.style().top + 1) / 2);
  table grid{
      {{"ARGUMENT", column::holds::label}, {"AS COMPILED", column::holds::label}, {"THEN", column::holds::label}}, {}};
  for (std::size_t i = 0; i < top; ++i)
    grid.rows.push_back({item.resized[i].name, item.resized[i].shape, item.resized[i].new_shape});
  if (top < item.resized.size()) grid.rows.push_back({join("(", grouped(item.resized.size() - top), " more)")});
  out.blank();
  out.print(grid);
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_text(const sink& target, const prediction& item, const text_style& style) {
  detail::screen out(target, style);
  out.paragraph(detail::headline(item), detail::tone::strong);
  if (!item.doubt.empty()) out.paragraph(item.doubt);
  std::vector<std::string> notes = item.notes;
  if (item.set.empty() && item.largest_axis.empty() && !item.axes.empty()) {
    detail::print_axes(out, item);
    const std::string& axis = item.axes.front().name;
    if (style.audience == audience::command_line)
      notes.push_back(detail::join("Try --set ", axis, "=", 2 * item.axes.front().extent, ", or --largest ", axis,
                                   " --budget SIZE."));
  }
  if (!item.resized.empty()) detail::print_resized(out, item);
  if (item.peak) {
    out.blank();
    detail::print_rows(out, *item.peak, style.top, "What would hold it:");
  }
  out.notes(notes);
  return out.finish();
}

HIGHWATER_DETAIL_END
