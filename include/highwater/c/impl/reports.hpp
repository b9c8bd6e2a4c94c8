// Opens a report for a C caller, and visits its rows.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../analysis/shared/values.hpp"
#include "../../files/read.hpp"
#include "../../output/shared/json_writer.hpp"
#include "../../support/algorithms.hpp"
#include "boundary.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline outcome<catalog> catalog_from_c(const highwater_input& input) {
  if ((input.path == nullptr) == (input.bytes == nullptr)) return bad_call("give either a path or bytes");
  if (input.path != nullptr && input.module_bytes != nullptr)
    return bad_call("module_bytes go with bytes, and not with a path");
  if (input.path != nullptr) return read_catalog(input.path);
  const std::string name = input.name != nullptr ? input.name : "input";
  const auto copy = [&name](const void* data, std::size_t size) {
    return source(std::string(static_cast<const char*>(data), size), name);
  };
  auto modules = find_modules(copy(input.bytes, input.size));
  if (!modules) return modules.error();
  if (input.module_bytes != nullptr) {
    if (modules->size() != 1) return bad_call("module_bytes go with exactly one dump");
    modules->front().module_text = copy(input.module_bytes, input.module_size);
  }
  maybe<xla::backend> backend;
  for (const xla::backend kind : {xla::backend::cpu, xla::backend::gpu, xla::backend::tpu}) {
    if (input.backend != nullptr && std::string_view(input.backend) == name_of(kind)) backend = kind;
  }
  if (input.backend != nullptr && !backend) return bad_call("the back end is cpu, gpu or tpu");
  for (module_source& item : *modules) item.backend = backend ? backend : item.backend;
  return make_catalog(std::move(*modules), name);
}

inline outcome<c_report> open_from_c(const highwater_input& input) {
  auto run = catalog_from_c(input);
  if (!run) return run.error();
  if (input.module_name != nullptr) {
    const auto place = module_index(*run, input.module_name);
    if (!place) return place.error();
    run->modules = {catalog_entry(run->modules[*place])};
  }
  make_files_absolute(*run);
  const auto doc = run->modules.front().open();
  if (!doc) return doc.error();
  // The files may be gone by the time of the next question.
  keep_document(run->modules.front(), *doc);
  std::vector<problem> problems = problems_of(*doc);
  for (std::size_t i = 1; i < run->modules.size(); ++i) append_all(problems, run->modules[i].problems);
  append_all(problems, run->unreadable);
  return c_report{std::move(*run), input.module_name != nullptr, analyzer(*doc), std::move(problems)};
}

// Returns what `visit` does for the value as C sees it.
template <class Visit>
bool with_value_for_c(const xla::document& doc, xla::origins& origins, const xla::value_entry& value, Visit visit) {
  const xla::allocation& allocation = doc.allocation_of(value);
  const xla::origin from = origins.of(value);
  const std::string texts[] = {name_of(value),
                               std::string(value.shape.raw()),
                               std::string(opcode_of(doc, value)),
                               to_string(from.op_name),
                               from.source ? to_string(*from.source) : "",
                               from.argument};
  return visit(highwater_value{value.id, allocation.index, allocation.color, value.offset.count(), value.size.count(),
                               texts[0].c_str(), texts[1].c_str(), name_of(kind_of(allocation)), texts[2].c_str(),
                               texts[3].c_str(), texts[4].c_str(), texts[5].c_str()});
}

inline bool write_values(const sink& target, const any_document& subject) {
  const auto* const doc = std::get_if<xla::document>(&subject);
  return write_answer(target, 2, [doc](json_writer& out) {
    if (doc == nullptr) return out.key("values").array([] {});
    xla::origins origins(*doc);
    out.objects("values", doc->values(), [&](const xla::value_entry& value) {
      const bool is_timed = value.range && doc->has_live_ranges();
      out.field("start", is_timed ? maybe(value.range->start) : nothing);
      out.field("end", is_timed ? maybe(value.range->end) : nothing);
      with_value_for_c(*doc, origins, value, [&out](const highwater_value& item) {
        out.field("id", item.id);
        out.field("allocation", item.allocation);
        out.field("color", item.color);
        out.field("offset", item.offset);
        out.field("size", item.size);
        out.text_or_null("name", item.name);
        out.text_or_null("shape", item.shape);
        out.text_or_null("kind", item.kind);
        out.text_or_null("opcode", item.opcode);
        out.text_or_null("op_name", item.op_name);
        out.text_or_null("source", item.source);
        out.text_or_null("argument", item.argument);
        return true;
      });
    });
  });
}

// These return false if a callback stopped them.
inline bool visit_from_c(const xla::document& doc, const highwater_visitor& to) {
  for (const xla::allocation& allocation : doc.allocations()) {
    const highwater_allocation item = {allocation.index, allocation.size.count(), allocation.color,
                                       name_of(kind_of(allocation))};
    if (to.allocation != nullptr && to.allocation(to.context, &item) != 0) return false;
  }
  xla::origins origins(doc);
  const auto tell = [&to](const highwater_value& item) { return to.value(to.context, &item) == 0; };
  for (const xla::value_entry& value : doc.values()) {
    if (to.value != nullptr && !with_value_for_c(doc, origins, value, tell)) return false;
    if (to.live_range == nullptr || !value.range || !doc.has_live_ranges()) continue;
    const highwater_live_range item = {value.id, value.range->start, value.range->end};
    if (to.live_range(to.context, &item) != 0) return false;
  }
  return true;
}

inline bool visit_from_c(const poplar::document& doc, const highwater_visitor& to) {
  return to.phase == nullptr || all_in(doc.phases(), [&to](const poplar::phase& phase) {
           const std::string name(phase.name);
           const highwater_phase item = {phase.op,
                                         phase.executions,
                                         phase.cycles,
                                         phase.vertices,
                                         phase.tiles_computing,
                                         phase.tiles_exchanging,
                                         phase.exchange_code_bytes.count(),
                                         name.c_str(),
                                         name_of(phase.kind)};
           return to.phase(to.context, &item) == 0;
         });
}

inline bool visit_from_c(const oom::document&, const highwater_visitor&) { return true; }
inline bool visit_from_c(const arrays::document&, const highwater_visitor&) { return true; }

inline highwater_space space_for_c(const space_summary& space) {
  return {0,
          space.color,
          space.reserved_bytes.count(),
          space.argument_bytes.count(),
          space.output_bytes.count(),
          space.alias_bytes.count(),
          space.constant_bytes.count(),
          space.temp_bytes.count(),
          for_c(space.peak_time),
          for_c(space.peak_bytes),
          for_c(space.slack_bytes),
          for_c(space.max_live_bytes),
          space.on_device ? 1 : 0};
}

}  // namespace detail
HIGHWATER_DETAIL_END
