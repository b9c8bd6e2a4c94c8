// Reads a saved summary. The tables here name its stored keys, and the JSON writer goes through the same tables, so
// the two cannot drift apart.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../input/impl/json.hpp"
#include "../../input/impl/limits.hpp"
#include "../baseline.hpp"
#include "../figures/summary.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Goes up only when the meaning of a key changes. Keys can be added without that.
inline constexpr std::uint64_t json_schema = 1;

// The tables below are the stored format: the writer and the reader both go through them.
template <class Owner, class Type>
struct stored_field {
  const char* key;
  Type Owner::*member;
  highwater::format format = highwater::format::xla;
};

inline constexpr stored_field<summary, maybe<bytes>> stored_sizes[] = {
    {"device_bytes", &summary::device_bytes, format::xla},
    {"memory_bytes", &summary::memory_bytes, format::poplar},
    {"tile_capacity_bytes", &summary::tile_capacity_bytes, format::poplar},
    {"requested_bytes", &summary::requested_bytes, format::oom},
    {"used_bytes", &summary::used_bytes, format::oom},
    {"capacity_bytes", &summary::capacity_bytes, format::oom},
    {"in_use_bytes", &summary::in_use_bytes, format::oom},
    {"free_bytes", &summary::free_bytes, format::oom},
    {"largest_hole_bytes", &summary::largest_hole_bytes, format::oom},
    {"excess_bytes", &summary::excess_bytes, format::oom},
    {"estimate_bytes", &summary::estimate_bytes, format::oom},
};

inline constexpr stored_field<summary, maybe_number> stored_counts[] = {
    {"devices", &summary::devices, format::xla},
    {"steps", &summary::steps, format::xla},
    {"printed_peak_time", &summary::printed_peak_time, format::xla},
    {"tiles", &summary::tiles, format::poplar},
    {"tiles_out_of_memory", &summary::tiles_out_of_memory, format::poplar},
    {"cycles", &summary::cycles, format::poplar},
    {"clock_hz", &summary::clock_hz, format::poplar},
    {"ops", &summary::ops, format::poplar},
    {"buffers", &summary::buffers, format::oom},
    {"in_use_percent", &summary::in_use_percent, format::oom},
    {"tile", &summary::tile, format::oom},
};

inline constexpr stored_field<summary, std::string> stored_names[] = {
    {"memory", &summary::memory, format::oom},
    {"program", &summary::program, format::oom},
    {"op", &summary::op, format::oom},
};

inline constexpr stored_field<xla::space_totals, bytes> stored_space_sums[] = {
    {"reserved_bytes", &xla::space_totals::reserved_bytes},
    {"argument_bytes", &xla::space_totals::argument_bytes},
    {"output_bytes", &xla::space_totals::output_bytes},
    {"alias_bytes", &xla::space_totals::alias_bytes},
    {"constant_bytes", &xla::space_totals::constant_bytes},
    {"temp_bytes", &xla::space_totals::temp_bytes},
    {"thread_local_bytes", &xla::space_totals::thread_local_bytes},
};

inline constexpr stored_field<space_summary, maybe<bytes>> stored_space_peaks[] = {
    {"peak_bytes", &space_summary::peak_bytes},
    {"slack_bytes", &space_summary::slack_bytes},
    {"max_live_bytes", &space_summary::max_live_bytes},
};

inline const std::vector<json_value>& items_at(const json_value& parent, std::string_view name) {
  static const std::vector<json_value> none;
  const json_value* const list = parent.find(name);
  return list != nullptr ? list->items : none;
}

inline bool read_space(const json_value& stored, space_summary& space) {
  for (const auto& field : stored_space_sums) {
    if (!stored.number(field.key)) return false;
    space.*field.member = bytes{stored.number(field.key).value_or(0)};
  }
  for (const auto& field : stored_space_peaks) space.*field.member = as_bytes(stored.number(field.key));
  space.color = stored.number("color").value_or(0);
  space.on_device = stored.flag("on_device");
  space.peak_time = stored.number("peak_time");
  return stored.number("color").has_value();
}

inline bool read_summary(const json_value& stored, summary& item) {
  const std::string kind = stored.string("format");
  item.format = kind == "poplar" ? format::poplar : kind == "oom" ? format::oom : format::xla;
  item.name = stored.string("name");
  item.file = stored.string("file");
  // The first release stored no back end, but the name of the dump's file has it.
  item.backend = backend_in_name(item.file);
  for (const xla::backend other : {xla::backend::cpu, xla::backend::gpu, xla::backend::tpu}) {
    if (stored.string("backend") == name_of(other)) item.backend = other;
  }
  item.damaged = stored.flag("damaged");
  item.verified = stored.flag("verified");
  item.tile_capacity_derived = stored.flag("tile_capacity_derived");
  item.imbalance = parse_decimal(stored.text_at("imbalance", json_value::type::word));
  for (const auto& field : stored_sizes) item.*field.member = as_bytes(stored.number(field.key));
  for (const auto& field : stored_counts) item.*field.member = stored.number(field.key);
  for (const auto& field : stored_names) item.*field.member = stored.string(field.key);
  // The first release read only failures, and did not say so.
  if (item.format == format::oom) item.failed = stored.flag("failed") || stored.find("failed") == nullptr;
  for (unsigned i = 0; i <= static_cast<unsigned>(oom::cause::tile_full); ++i) {
    if (stored.string("cause") == name_of(static_cast<oom::cause>(i))) item.cause = static_cast<oom::cause>(i);
  }
  for (const json_value& note : items_at(stored, "notes")) item.notes.push_back(note.text);
  for (const json_value& line : items_at(stored, "statistics")) {
    item.statistics.emplace_back(line.string("name"), as_bytes(line.number("bytes")));
    item.statistic_parents.push_back(line.string("parent"));
  }
  for (const json_value& space : items_at(stored, "spaces")) {
    if (!read_space(space, item.spaces.emplace_back())) return false;
  }
  const json_value* const tile = stored.find("worst_tile");
  if (tile != nullptr && tile->number("index") && tile->number("bytes")) {
    item.worst_tile = make_tile(*tile->number("index"), bytes{*tile->number("bytes")});
  }
  return kind == name_of(item.format) && stored.find("name") != nullptr;
}

inline constexpr bytes largest_baseline{64 << 20};

}  // namespace detail

HIGHWATER_DETAIL_API bool is_baseline(const source& text) {
  const auto head = detail::decode(source(text.text().substr(0, 256)));
  return head && detail::cursor(head->text()).trim_front().front() == '{';
}

HIGHWATER_DETAIL_API outcome<std::vector<summary>> read_baseline(const source& text) {
  const auto refuse = [&text](error_code code, std::string why) { return problem(code, text.name(), std::move(why)); };
  if (bytes{text.text().size()} > detail::largest_baseline) {
    return refuse(error_code::limit_exceeded, detail::join("a baseline may take at most ", detail::largest_baseline));
  }
  const auto decoded = detail::decode(text);
  if (!decoded) return decoded.error();
  detail::json_reader reader(decoded->text());
  detail::json_value root;
  if (!reader.read(root)) {
    detail::cursor before(decoded->text().data(), reader.position());
    const std::size_t column = before.take_back_until('\n').size() + 1;
    const auto line = static_cast<std::uint64_t>(std::count(before.at, before.end, '\n')) + 1;
    return decoded->locate(error_code::malformed_line, line, column, "this is not valid JSON");
  }
  const auto schema = root.number("schema");
  if (schema > detail::json_schema) {
    return refuse(error_code::wrong_format,
                  detail::join("schema ", *schema, " is from a newer highwater; upgrade to read it"));
  }
  std::vector<summary> modules;
  bool sound = schema == detail::json_schema && !detail::items_at(root, "modules").empty();
  for (const detail::json_value& stored : detail::items_at(root, "modules")) {
    sound = sound && detail::read_summary(stored, modules.emplace_back());
  }
  if (!sound) return refuse(error_code::wrong_format, "this is not what `highwater summary --json` writes");
  return modules;
}

HIGHWATER_DETAIL_END
