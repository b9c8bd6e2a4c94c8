// Writes one row for each value, phase or buffer. Names come from the dump, so each cell is kept from becoming a
// formula.
#pragma once

#include <string>
#include <string_view>

#include "../../advice/shared/listing.hpp"
#include "../../model/any_document.hpp"
#include "../exports.hpp"
#include "../shared/writer.hpp"
#include "printable.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::string csv_cell(std::uint64_t number) { return join(number); }
inline std::string csv_cell(bytes size) { return join(size.count()); }
inline std::string csv_cell(decimal number) { return join(number); }

inline std::string csv_cell(std::string_view raw) {
  std::string text = printable(raw);
  // A leading apostrophe is how spreadsheets are told that a cell is text and no formula.
  if (text.find_first_of("=+-@") == text.find_first_not_of(' ') && !trimmed(text).empty()) text.insert(0, 1, '\'');
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

template <class Value>
std::string csv_cell(const maybe<Value>& value) {
  return value ? csv_cell(*value) : std::string();
}

template <class First, class... Rest>
void put_csv_row(writer& out, const First& first, const Rest&... rest) {
  out.put(csv_cell(first), ("," + csv_cell(rest))..., "\n");
}

inline void put_csv(writer& out, const xla::document& doc, analyzer& subject) {
  out.put(
      "id,name,argument,space,allocation,kind,offset,size,start,end,shape,opcode,scope,pass,source,inferred_from,"
      "role\n");
  for (const xla::value_entry& item : doc.values()) {
    const value_facts& facts = facts_of(subject, item);
    put_csv_row(out, item.id, name_of(item), facts.is_argument ? facts.name : "", facts.color, item.allocation,
                facts.kind, item.offset, item.size, item.range ? maybe(item.range->start) : nothing,
                item.range ? maybe(item.range->end) : nothing, item.shape.raw(), facts.opcode, facts.scope_path(),
                facts.pass(), facts.line(), facts.inferred_from, std::string_view(role_name_of(subject, item)));
  }
}

inline void put_csv(writer& out, const poplar::document& doc, analyzer&) {
  out.put(
      "index,op,name,op_name,kind,executions,cycles,compute,exchange,sync,exchange_code_bytes,vertices,tiles_"
      "exchanging,tiles_computing\n");
  for (const poplar::phase& item : doc.phases()) {
    put_csv_row(out, item.index, item.op, item.name, item.op_name, name_of(item.kind), item.executions, item.cycles,
                item.parts.compute, item.parts.exchange, item.parts.sync, item.exchange_code_bytes, item.vertices,
                item.tiles_exchanging, item.tiles_computing);
  }
}

inline void put_csv(writer& out, const oom::document& doc, analyzer&) {
  out.put("number,name,kind,size,unpadded_size,shape,opcode,scope,pass,source\n");
  label_store labels;
  for (const oom::buffer& item : doc.buffers()) {
    const array_facts facts = facts_of(item, labels);
    put_csv_row(out, item.number, facts.name, facts.kind.empty() ? "(no kind)" : facts.kind, item.size,
                item.unpadded_size, item.shape.raw(), facts.opcode, facts.scope_path(), facts.pass(), facts.line());
  }
}

inline void put_csv(writer& out, const arrays::document& doc, analyzer&) {
  out.put("device,count,size,source,function\n");
  for (const arrays::group& item : doc.groups()) {
    const maybe<frame> place = choose(item.stack, frame_choice::user);
    put_csv_row(out, doc.devices()[item.device].name, item.count, item.size, source_text(place),
                place ? to_string(place->function) : "");
  }
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_csv(const sink& target, analyzer& subject) {
  detail::writer out(target);
  detail::visit_document(subject.document(), [&](auto& doc) { detail::put_csv(out, doc, subject); });
  return out.finish();
}

HIGHWATER_DETAIL_API bool write_csv(const sink& target, const any_document& doc) {
  analyzer subject(doc);
  return write_csv(target, subject);
}

HIGHWATER_DETAIL_END
