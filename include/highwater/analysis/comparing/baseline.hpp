// Reads a saved summary.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../input/shared/encoding.hpp"
#include "../../input/shared/file_names.hpp"
#include "../../input/shared/limits.hpp"
#include "../../support/json.hpp"
#include "../../support/lean_vector.hpp"
#include "../figures/summary.hpp"
#include "../shared/stored.hpp"
#include "../summary.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline const lean_vector<json_value>& items_at(const json_value& parent, std::string_view name) {
  static const lean_vector<json_value> none;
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
  for (const format other : {format::poplar, format::oom, format::arrays}) {
    if (kind == name_of(other)) item.format = other;
  }
  item.name = stored.string("name");
  item.file = stored.string("file");
  // The first release stored no back end, but the name of the dump's file has it.
  item.backend = backend_in_name(item.file);
  for (const xla::backend other : {xla::backend::cpu, xla::backend::gpu, xla::backend::tpu}) {
    if (stored.string("backend") == name_of(other)) item.backend = other;
  }
  item.damaged = stored.flag("damaged");
  item.verified = stored.flag("verified");
  item.estimated = stored.flag("estimated");
  item.tile_capacity_derived = stored.flag("tile_capacity_derived");
  item.imbalance = parse_decimal(stored.text_at("imbalance", json_value::type::word));
  for (const auto& field : stored_sizes) item.*field.member = as_bytes(stored.number(field.key));
  // Earlier releases gave a damaged dump the part that could be read.
  if (item.damaged && item.device_bytes) item.at_least_bytes = std::exchange(item.device_bytes, nothing);
  for (const auto& field : stored_counts) item.*field.member = stored.number(field.key);
  for (const auto& field : stored_names) item.*field.member = stored.string(field.key);
  // The first release read only failures, and did not say so.
  if (item.format == format::oom) item.failed = stored.flag("failed") || stored.find("failed") == nullptr;
  for (unsigned i = 0; i <= static_cast<unsigned>(oom::cause::outside_the_pool); ++i) {
    if (stored.string("cause") == name_of(static_cast<oom::cause>(i))) item.cause = static_cast<oom::cause>(i);
  }
  for (const json_value& note : items_at(stored, "notes")) item.notes.push_back(note.text);
  for (const json_value& line : items_at(stored, "statistics")) {
    item.statistics.push_back({line.string("name"), as_bytes(line.number("bytes")), line.string("parent")});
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
    return decoded->locate(error_code::malformed_line, decoded->line_at(before.end), column, "this is not valid JSON");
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
