// The keys of every JSON answer. They are a promise: add to them, and never rename or remove one.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../../analysis/shared/facts.hpp"
#include "../../analysis/shared/stored.hpp"
#include "../json.hpp"
#include "../shared/json_writer.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline void put_fields(json_writer& out, const tile_summary& tile) {
  out.field("index", tile.index);
  out.field("bytes", tile.size);
}

inline void put_fields(json_writer& out, const next_peak& peak) {
  out.field("time", peak.time);
  out.field("holder", peak.holder);
  out.field("held_bytes", peak.held);
}

template <class Optional>
void put_object(json_writer& out, std::string_view name, const Optional& item) {
  item ? out.key(name).object([&] { put_fields(out, *item); }) : out.key(name).null();
}

inline void put_fields(json_writer& out, const space_summary& space) {
  out.field("color", space.color);
  out.field("on_device", space.on_device);
  for (const auto& field : stored_space_sums) out.field(field.key, space.*field.member);
  out.field("peak_time", space.peak_time);
  for (const auto& field : stored_space_peaks) out.field(field.key, space.*field.member);
}

inline void put_fields(json_writer& out, const summary& item) {
  out.field("name", item.name);
  out.field("format", name_of(item.format));
  out.field("file", item.file);
  out.field("damaged", item.damaged);
  if (item.format == format::xla) out.text_or_null("backend", item.backend ? name_of(*item.backend) : "");
  const auto put_table = [&](const auto& table) {
    for (const auto& field : table) {
      if (field.format == item.format) out.field(field.key, item.*field.member);
    }
  };
  put_table(stored_sizes);
  put_table(stored_counts);
  if (item.format == format::xla) {
    out.field("verified", item.verified);
    out.field("estimated", item.estimated);
    out.objects("spaces", item.spaces, [&out](const space_summary& space) { put_fields(out, space); });
  } else if (item.format == format::poplar) {
    out.field("tile_capacity_derived", item.tile_capacity_derived);
    out.field("imbalance", item.imbalance);
    put_object(out, "worst_tile", item.worst_tile);
  } else if (item.format == format::oom) {
    out.field("failed", item.failed);
    out.text_or_null("cause", item.cause ? name_of(*item.cause) : "");
    for (const auto& field : stored_names) out.text_or_null(field.key, item.*field.member);
  }
  if (item.format == format::oom || item.format == format::arrays) {
    out.objects("statistics", item.statistics, [&](const named_size& line) {
      out.field("name", line.name);
      out.field("bytes", line.size);
      out.text_or_null("parent", line.parent);
    });
  }
  out.field("notes", item.notes);
}

// The unit is part of the keys' names, so that cycles are never mistaken for bytes.
inline std::string with_unit(std::string_view head, unit kind) {
  return join(head, kind == unit::bytes ? "bytes" : "cycles");
}

inline void put_keys(json_writer& out, unit kind, const std::vector<key>& keys) {
  out.field("unit", with_unit("", kind));
  out.key("by").array([&] {
    for (const key by : keys) out.value(name_of(by));
  });
}

inline void put_rows(json_writer& out, std::string_view name, const std::vector<row>& rows, unit kind) {
  out.objects(name, rows, [&](const row& item) {
    out.field("label", item.label);
    if (!item.function.empty()) out.field("function", item.function);
    out.field(with_unit("", kind), item.amount);
    if (kind == unit::bytes) out.field("inferred_bytes", item.inferred);
    out.field("count", item.count);
    out.text_or_null("largest", item.largest);
    put_rows(out, "children", item.children, kind);
  });
}

inline void put_fields(json_writer& out, const breakdown& item) {
  out.field("subject", item.subject);
  put_keys(out, item.unit, item.by);
  out.field("time", item.time);
  out.field(with_unit("total_", item.unit), item.total);
  out.field("at_least", item.at_least);
  put_rows(out, "rows", item.rows, item.unit);
  out.field("notes", item.notes);
}

inline void put_rows(json_writer& out, std::string_view name, const std::vector<diff_row>& rows, unit kind) {
  out.objects(name, rows, [&](const diff_row& item) {
    out.field("label", item.label);
    out.field(with_unit("old_", kind), item.old_amount);
    out.field(with_unit("new_", kind), item.new_amount);
    out.field(with_unit("delta_", kind), item.change());
    put_rows(out, "children", item.children, kind);
  });
}

inline void put_fields(json_writer& out, const difference& item) {
  put_keys(out, item.unit, item.by);
  out.field(with_unit("total_old_", item.unit), item.old_at_least ? nothing : maybe(item.old_total));
  out.field(with_unit("total_new_", item.unit), item.new_at_least ? nothing : maybe(item.new_total));
  out.field(with_unit("total_delta_", item.unit),
            item.old_at_least || item.new_at_least ? nothing : maybe(item.change()));
  put_rows(out, "rows", item.rows, item.unit);
  out.field("notes", item.notes);
}

inline void put_fields(json_writer& out, const finding& item) {
  out.field("kind", name_of(item.kind));
  out.field("bytes", item.saving);
  out.field("expected_bytes", item.expected);
  out.field("cycles", item.cycles);
  out.field("title", item.title);
  out.text_or_null("source", item.source);
  out.text_or_null("where", item.where);
  out.text_or_null("function", item.function);
  out.field("extent", item.extent);
  out.field("tier", std::uint64_t{item.tier});
  out.field("evidence", item.evidence);
  out.field("suggestion", item.suggestion);
  out.text_or_null("cost", item.cost);
  out.field("changes_results", item.changes_results);
  put_object(out, "next_peak", item.next_peak);
  out.field("values", item.values);
  out.field("value_ids", item.value_ids);
}

inline void put_fields(json_writer& out, const advice& all) {
  out.objects("findings", all.findings, [&out](const finding& item) { put_fields(out, item); });
  out.field("device_bytes", all.device_bytes);
  out.field("written_bytes", all.written_bytes);
  out.field("budget_bytes", all.budget);
  out.field("fits", all.fits);
  out.objects("steps", all.steps, [&out](const plan_step& step) {
    put_fields(out, step.finding);
    out.field("device_bytes", step.device_bytes);
  });
  out.objects("holders", all.holders, [&out](const peak_holder& holder) {
    out.field("label", holder.label);
    out.field("bytes", holder.held);
  });
  out.field("next_steps", all.next_steps);
  out.field("notes", all.notes);
}

inline void put_fields(json_writer& out, const prediction& item) {
  out.field("device_bytes", item.device_bytes);
  out.field("high_bytes", item.high_bytes);
  out.text_or_null("doubt", item.doubt);
  out.field("compiled_bytes", item.compiled_bytes);
  out.field("written_bytes", item.written_bytes);
  out.objects("set", item.set, [&out](const axis_setting& setting) {
    out.field("axis", setting.axis);
    out.field("extent", setting.extent);
  });
  out.text_or_null("largest_axis", item.largest_axis);
  out.field("largest", item.largest);
  out.field("budget_bytes", item.budget);
  out.field("fits", item.fits);
  out.objects("axes", item.axes, [&out](const program_axis& axis) {
    out.field("name", axis.name);
    out.field("extent", axis.extent);
    out.field("new_extent", axis.new_extent);
    out.field("shards", axis.shards);
    out.field("is_batch", axis.is_batch);
    out.field("is_of_weights", axis.is_of_weights);
    out.field("linear_bytes", axis.linear_bytes);
    out.field("squared_bytes", axis.squared_bytes);
    out.field("arguments", axis.arguments);
  });
  out.objects("resized", item.resized, [&out](const resized_argument& argument) {
    out.field("name", argument.name);
    out.field("shape", argument.shape);
    out.field("new_shape", argument.new_shape);
  });
  put_object(out, "peak", item.peak);
  out.field("notes", item.notes);
}

inline void put_fields(json_writer& out, const module_check& item) {
  out.field("name", item.name);
  out.field("passed", item.passed());
  out.objects("problems", item.problems, [&out](const problem& found) {
    out.field("file", found.file);
    out.field("line", found.line != 0 ? maybe(found.line) : nothing);
    out.field("column", found.line != 0 ? maybe(found.column) : nothing);
    out.field("message", found.message);
  });
  out.objects("verdicts", item.verdicts, [&out](const verdict& found) {
    out.field("subject", found.subject);
    out.field("passed", found.passed());
    out.field("needed_bytes", found.needed);
    out.field("at_least", found.at_least);
    out.field("limit_bytes", found.limit);
    out.field("baseline_bytes", found.baseline);
  });
  put_object(out, "culprits", item.culprits);
  put_object(out, "growth", item.growth);
  put_object(out, "advice", item.advice);
  out.field("largest_batch", item.largest_batch);
  out.field("notes", item.notes);
}

inline void put_slice(json_writer& out, const xla::value_entry& item) {
  out.field("id", item.id);
  out.field("name", name_of(item));
  out.field("shape", item.shape);
  out.field("allocation", item.allocation);
  out.field("offset", item.offset);
  out.field("size", item.size);
  out.field("start", item.range ? maybe(item.range->start) : nothing);
  out.field("end", item.range ? maybe(item.range->end) : nothing);
}

inline void put_origin(json_writer& out, std::string_view argument, std::string_view line, std::string_view lender) {
  out.text_or_null("argument", argument);
  out.text_or_null("source", line);
  out.text_or_null("inferred_from", lender);
}

inline void put_stack(json_writer& out, const std::vector<frame>& stack) {
  out.array([&] {
    for (const frame& item : stack) {
      out.object([&] {
        out.field("file", to_string(item.file));
        out.field("line", item.line);
        out.text_or_null("function", to_string(item.function));
      });
    }
  });
}

inline void put_uses(json_writer& out, const std::optional<std::vector<xla::timed_use>>& uses) {
  if (!uses) return out.key("uses").null();
  out.objects("uses", *uses, [&out](const xla::timed_use& usage) {
    out.field("name", usage.name);
    out.field("operand", usage.operand);
    out.field("time", usage.time);
  });
}

inline void put_fields(json_writer& out, const xla::story& item) {
  put_slice(out, *item.value);
  out.field("kind", name_of(kind_of(*item.allocation)));
  out.field("color", item.allocation->color);
  out.field("time", item.time);
  out.field("role", item.role);
  out.text_or_null("instruction", item.value->instruction.raw());
  out.text_or_null("op_name", to_string(item.origin.op_name));
  put_origin(out, item.origin.argument, source_text(item.origin.source), item.origin.inferred_from);
  put_stack(out.key("stack"), item.stack);
  out.objects("positions", item.positions, [&out](const xla::position& place) {
    out.field("name", place.name);
    out.field("index", place.index);
  });
  put_uses(out, item.uses);
  out.objects("slot_mates", item.slot_mates, [&out](const xla::value_entry* other) { put_slice(out, *other); });
  out.field("notes", item.notes);
}

template <class Item>
bool write_one(const sink& target, const Item& item, std::size_t spread_depth) {
  return write_answer(target, spread_depth, [&item](json_writer& out) { put_fields(out, item); });
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_json(const sink& target, const std::vector<summary>& modules) {
  return detail::write_answer(target, 5, [&modules](detail::json_writer& out) {
    out.objects("modules", modules, [&out](const summary& item) { put_fields(out, item); });
  });
}

HIGHWATER_DETAIL_API bool write_json(const sink& target, const catalog& run) {
  return detail::write_answer(target, 5, [&run](detail::json_writer& out) {
    out.objects("modules", run.modules, [&out](const catalog_entry& entry) { put_fields(out, entry.summary); });
    out.field("notes", run.notes);
  });
}

HIGHWATER_DETAIL_API bool write_json(const sink& target, const std::vector<module_check>& modules) {
  return detail::write_answer(target, 4, [&modules](detail::json_writer& out) {
    out.field("passed", all_passed(modules));
    out.objects("modules", modules, [&out](const module_check& item) { put_fields(out, item); });
  });
}

HIGHWATER_DETAIL_API bool write_json(const sink& target, const breakdown& item) {
  return detail::write_one(target, item, 2);
}

HIGHWATER_DETAIL_API bool write_json(const sink& target, const difference& item) {
  return detail::write_one(target, item, 2);
}

HIGHWATER_DETAIL_API bool write_json(const sink& target, const advice& item) {
  return detail::write_one(target, item, 3);
}

HIGHWATER_DETAIL_API bool write_json(const sink& target, const prediction& item) {
  return detail::write_one(target, item, 3);
}

HIGHWATER_DETAIL_API bool write_json(const sink& target, const xla::story& item) {
  return detail::write_one(target, item, 2);
}

HIGHWATER_DETAIL_END
