// What a dump's other files add to it, and whether they come from the same compile. XLA numbers its modules from 0 in
// every process, so a second run into one folder overwrites some files and leaves others.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../hlo/module.hpp"
#include "../../input/shared/protos.hpp"
#include "../../input/shared/usage_report.hpp"
#include "../../support/lean_vector.hpp"
#include "../shared/graph_data.hpp"
#include "xla_assembler.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct backend_mark {
  std::string_view text;
  xla::backend kind;
};

// Library calls and configuration keys that only one compiler prints.
inline constexpr backend_mark backend_marks[] = {
    {"\"operation_queue_id\"", xla::backend::gpu},
    {"\"__cublas", xla::backend::gpu},
    {"\"__cudnn", xla::backend::gpu},
    {"\"__triton", xla::backend::gpu},
    {" scheduling_name=\"", xla::backend::gpu},
    {"\"outer_dimension_partitions\"", xla::backend::cpu},
    {"\"__ynn_", xla::backend::cpu},
    {"\"__xnn_", xla::backend::cpu},
    {"\"__onednn", xla::backend::cpu},
    {"\"tpu_custom_call\"", xla::backend::tpu},
    {"\"scoped_memory_configs\"", xla::backend::tpu},
};

// Marks are on a good share of the instructions or on none, so a sample of their texts finds them.
template <class TextAt>
void guess_backend(xla_assembler& dump, std::size_t count, const TextAt& text_at) {
  maybe<xla::backend> marked = dump.input().backend;
  bool has_input_fusion = false;  // a TPU makes those too, and a CPU never does
  for (std::size_t i = 0; !marked && i < count; i += i < 128 ? 1 : 1 + count / 512) {
    const auto text = text_at(i);
    for (const backend_mark& mark : backend_marks) {
      if (!marked && contains(text, mark.text)) marked = mark.kind;
    }
    has_input_fusion = has_input_fusion || contains(text, ", kind=kInput");
  }
  if (marked || (has_input_fusion && !dump.doc.backend()))
    dump.plan->totals.set_backend(marked.value_or(xla::backend::gpu));
}

// Some releases print the two with different options, such as operands with and without their shapes. The quick ways
// to agree come first, as they settle nearly every case.
inline bool is_same_instruction(instruction_view a, instruction_view b) {
  if (a.raw() == b.raw() || a.raw().empty()) return true;
  if (a.shape().raw() != b.shape().raw()) return false;
  const auto from_metadata = [](std::string_view text) {
    return text.substr(smaller(text.find("metadata={"), text.size()));
  };
  if (from_metadata(a.raw()) == from_metadata(b.raw())) return true;
  const metadata_view one = a.metadata();
  const metadata_view other = b.metadata();
  const auto agree = [&](std::string_view key) {
    const std::string_view first = one.text(key).raw();
    const std::string_view second = other.text(key).raw();
    return first.empty() || second.empty() || first == second;
  };
  return agree("op_name") && agree("stack_frame_id") && agree("source_line");
}

// Why a module's HLO text cannot be that of this dump: an instruction of one name must be the same in both.
inline std::optional<problem> find_foreign_instruction(const xla_assembler& dump, const source& text,
                                                       const graph_data& program, bool is_whole) {
  const xla::document& doc = dump.doc;
  const auto foreign = [&](std::uint64_t line, const std::string& why) {
    return text.locate(error_code::inconsistent, line, 1,
                       join(why, ": this text comes from another run than ", doc.file(), ", and is left out"));
  };
  lean_vector<std::pair<const xla::value_entry*, instruction_view>> pairs;
  std::size_t listed = 0;
  for (const xla::value_entry& item : doc.values()) {
    if (doc.allocation_of(item).is_thread_local || !item.index.empty()) continue;
    const maybe<xla::node_id> found = program.find(item.name);
    if (found) pairs.push_back({&item, program[*found].instruction});
    // A constant has an allocation even inside a comparator or a reducer, and the instructions there have no node.
    if (found || !doc.allocation_of(item).constant) ++listed;
  }
  std::pair<const xla::value_entry*, const char*> first{nullptr,
                                                        end_of(text.text())};  // in the text, of those that differ
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const auto& [ahead, ahead_in_text] = pairs[smaller(i + prefetch_distance, pairs.size() - 1)];
    prefetch(ahead->instruction.raw());
    prefetch(ahead_in_text.raw());
    const auto& [item, in_text] = pairs[i];
    if (!in_text.raw().empty() && in_text.raw().data() < first.second &&
        !is_same_instruction(item->instruction, in_text))
      first = {item, in_text.raw().data()};
  }
  if (first.first != nullptr)
    return foreign(text.line_at(first.second), join(first.first->name, " is another instruction in the dump"));
  // The bodies of asynchronous ops are not printed, so a few instructions can be missing from a sound text.
  if (!is_whole || 2 * pairs.size() >= listed) return std::nullopt;
  return foreign(0, join("only ", pairs.size(), " of the dump's ", listed, " instructions are here"));
}

// A scheduled module prints its instructions in the order of the steps. Returns the first of the entry's that the
// dump's steps have elsewhere. The steps of loop bodies lie in between, and are passed over.
inline std::string_view find_misplaced_step(const xla::document& doc, const hlo_module& hlo) {
  auto step = doc.schedule().begin();
  for (const instruction_id id : hlo[*hlo.entry].instructions) {
    if (!hlo[id].is_implied) step = std::find(step, doc.schedule().end(), hlo[id].name);
    if (step == doc.schedule().end()) return hlo[id].name;
  }
  return {};
}

inline void count_devices(const hlo_module& hlo, xla_program& program) {
  program.partitions = hlo.partitions;
  program.replicas = hlo.replica_count;
}

// Returns whether the text may be used. One that is cut short still gives the right lines where it gives any.
inline bool check_module_text(xla_assembler& dump, const source& text) {
  auto kept = std::make_unique<graph_data>();
  const result parsed =
      text_reader(kept->hlo).read_outline(text.text(), [&](const diagnostic& item) { dump.report(text.locate(item)); });
  const bool is_whole = parsed && kept->hlo.entry;
  if (parsed && !kept->hlo.entry && is_named_by_xla(text.name())) {
    dump.report(text.locate(error_code::truncated, parsed.lines, 1, "the text breaks off: expected `ENTRY`"));
  }
  if (auto foreign = find_foreign_instruction(dump, text, *kept, is_whole)) {
    dump.report(std::move(*foreign));
    return false;
  }
  const std::string& ranges = dump.program->ranges_file;
  const bool can_compare = is_whole && kept->hlo.is_scheduled && dump.doc.has_live_ranges() && !ranges.empty();
  if (const std::string_view name = can_compare ? find_misplaced_step(dump.doc, kept->hlo) : ""; !name.empty()) {
    dump.damage({error_code::inconsistent, ranges,
                 join("the steps do not have ", name, " where ", text.name(),
                      " has it: these live ranges come from another run")});
  }
  count_devices(kept->hlo, *dump.program);
  dump.program->parsed_module = kept.release();
  return true;
}

// Only the start of a report beside a dump is read, so this compares its first total.
inline bool usage_report_agrees(std::string_view report, const xla::document& doc) {
  const usage_totals printed = read_usage_report(report);
  if (!printed.is_report) return true;
  const maybe_number color =
      starts_with(trimmed(report), "Memory Space: ") ? maybe(printed.by_color.begin()->first) : nothing;
  const bytes total = printed.of_all_spaces ? *printed.of_all_spaces : printed.by_color.begin()->second;
  bytes reserved;
  bytes scratch;
  for (const xla::space_totals& space : doc.totals()) {
    if (color && space.color != color) continue;
    reserved += space.reserved_bytes;
    scratch += space.thread_local_bytes;
  }
  return total == reserved + scratch || total == reserved;
}

// With no dump, the report still says how much. Which spaces are the device's depends on the back end, so where that
// is unknown only space 0 counts.
inline void take_figure_from_usage_report(xla_assembler& dump, const source& report) {
  const usage_totals printed = read_usage_report(report.text());
  dump.program->printed_total = printed.of_all_spaces;
  const bool counts_others = dump.doc.backend().has_value();
  for (const auto& [color, size] : printed.by_color) {
    if (color == 0 || (counts_others && dump.doc.totals().on_device(color))) {
      dump.program->reported_device_bytes = dump.program->reported_device_bytes.value_or(bytes{}) + size;
    } else {
      dump.note(join("Space ", color, " takes another ", size, "."));
    }
  }
  if (printed.from_python) {
    return dump.note(
        "This is what memory_analysis() prints, which gives only totals and leaves constants out. For what holds it, "
        "the peak and the advice, call highwater.analyze(compiled), or pass the DIR of XLA_FLAGS=--xla_dump_to=DIR.");
  }
  dump.note(
      join("This is a memory usage report, which gives only the total. What holds it, the peak and the advice need ",
           sibling_for_people(report.name(), allocations_part), " and its siblings, from the same folder."));
}

// The figures come from the text, so a proto of its name must have the same allocations, or it hides another module.
inline void check_proto_beside(xla_assembler& dump) {
  const lean_vector<xla::allocation> theirs = std::move(dump.input().internal.proto_allocations);
  const std::vector<xla::allocation>& ours = dump.doc.allocations();
  const auto is_same = [](const xla::allocation& a, const xla::allocation& b) {
    return a.size == b.size && a.color == b.color;
  };
  if (theirs.empty() || std::equal(ours.begin(), ours.end(), theirs.begin(), theirs.end(), is_same)) return;
  bytes need;
  for (const xla::allocation& item : theirs) {
    if (!item.is_thread_local && dump.doc.totals().on_device(item.color)) need += item.size;
  }
  dump.report({error_code::inconsistent, dump.input().internal.proto_file,
               join("this proto needs ", need, ", in other allocations than ", dump.doc.file(),
                    " has: the two come from different runs")});
}

inline void consult_siblings(xla_assembler& dump) {
  module_source& input = dump.input();
  const bool has_plan = dump.doc.device_bytes_read().has_value();
  if (has_plan && input.module_text && !check_module_text(dump, *input.module_text)) input.module_text.reset();
  dump.program->has_module = input.module_text.has_value();
  const auto& header = input.module_text ? input.module_text : input.internal.module_header;
  if (header && !dump.program->partitions) {
    hlo_module first_line;
    static_cast<void>(text_reader(first_line).read_outline(cursor(header->text()).take_until('\n')));
    count_devices(first_line, *dump.program);
  }
  guess_backend(dump, dump.doc.values().size(),
                [&dump](std::size_t i) { return dump.doc.values()[i].instruction.raw(); });
  if (has_plan && dump.doc) check_proto_beside(dump);
  if (dump.program->sections == 0 && input.usage_report) take_figure_from_usage_report(dump, *input.usage_report);
  if (has_plan && dump.doc && input.usage_report && !usage_report_agrees(input.usage_report->text(), dump.doc)) {
    dump.note(join(base_name(input.usage_report->name()),
                   " gives another total, so it comes from another run. These figures do not use it."));
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
