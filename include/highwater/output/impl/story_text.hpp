// Words one value's story for a terminal.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "../../analysis/shared/facts.hpp"
#include "../text.hpp"
#include "summary_text.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::string range_text(const xla::value_entry& item) {
  return item.range ? join(item.range->start, "-", item.range->end) : "unknown";
}

inline void print_list(screen& out, const std::string& title, table grid) {
  out.blank();
  out.paragraph(title, tone::strong);
  const std::size_t top = out.style().top;
  const std::size_t hidden = top != 0 && grid.rows.size() > top ? grid.rows.size() - top : 0;
  grid.rows.resize(grid.rows.size() - hidden);
  if (!grid.rows.empty()) out.print(grid);
  if (hidden != 0) out.line(join("  (", grouped(hidden), " more)"), tone::faint);
}

inline void print_origin(screen& out, const xla::story& item) {
  table stack{{{"", column::holds::label}, {"", column::holds::remark}}, {}};
  for (const frame& place : item.stack) stack.rows.push_back({to_string(place), to_string(place.function)});
  std::string title = !item.origin.argument.empty() ? "An argument"
                      : item.time                   ? join("Made at step ", *item.time)
                                                    : "Made";
  if (item.origin.source) title += " by " + source_text(item.origin.source);
  if (!item.origin.inferred_from.empty()) title += join(" (inferred from ", item.origin.inferred_from, ")");
  print_list(out,
             title + (item.origin.source || !item.origin.argument.empty() ? "." : "; the dump gives no source line."),
             std::move(stack));
  out.paragraph(std::string(item.role), tone::plain, "  role: ", tone::faint);
  if (!item.origin.op_name.empty())
    out.paragraph(to_string(item.origin.op_name), tone::plain, "  op_name: ", tone::faint);
  const std::string_view text = item.value->instruction.raw();
  const std::string_view brief = text.substr(0, smaller(text.find(", metadata={"), text.find(", backend_config=")));
  if (!brief.empty()) out.paragraph(shortened(printable(brief), 400, 300), tone::faint, "  ");
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_text(const sink& target, const xla::story& item, const text_style& style) {
  using detail::column;
  using detail::join;
  detail::screen out(target, style);
  const xla::value_entry& value = *item.value;
  out.paragraph(join(detail::label_of(value, item.origin), ": ", detail::plain_shape(value.shape), ", ", value.size,
                     value.range ? ", live in steps " + detail::range_text(value) : "", "."),
                detail::tone::strong);
  out.paragraph(join("Its slot is at offset ", value.offset.count(), " of allocation ", value.allocation, " (",
                     name_of(kind_of(*item.allocation)), ", space ", item.allocation->color, ")."));
  detail::print_origin(out, item);

  detail::table uses{{{"STEP"}, {"OPERAND"}, {"INSTRUCTION", column::holds::label}}, {}};
  for (const xla::timed_use& usage : item.uses.value_or(std::vector<xla::timed_use>())) {
    uses.rows.push_back({detail::or_unknown(usage.time), join(usage.operand), std::string(usage.name)});
  }
  detail::print_list(out,
                     item.uses ? detail::counted(item.uses->size(), "use") + "." : "The dump does not list its uses.",
                     std::move(uses));

  detail::table mates{{{"STEPS"}, {"SIZE"}, {"VALUE", column::holds::label}, {"SHAPE", column::holds::remark}}, {}};
  for (const xla::value_entry* other : item.slot_mates) {
    mates.rows.push_back(
        {detail::range_text(*other), join(other->size), name_of(*other), detail::plain_shape(other->shape)});
  }
  detail::print_list(
      out, join("Its bytes are taken at other times by ", detail::counted(item.slot_mates.size(), "value"), "."),
      std::move(mates));
  out.notes(item.notes);
  return out.finish();
}

HIGHWATER_DETAIL_END
