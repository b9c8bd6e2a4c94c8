// What a dump's other files add to it, and whether they come from the same compile. XLA numbers its modules from 0 in
// every process, so a second run into one folder overwrites some files and leaves others.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "../../hlo/module.hpp"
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
    {"\"outer_dimension_partitions\"", xla::backend::cpu},
    {"\"__ynn_", xla::backend::cpu},
    {"\"__xnn_", xla::backend::cpu},
    {"\"__onednn", xla::backend::cpu},
    {"\"tpu_custom_call\"", xla::backend::tpu},
    {"\"scoped_memory_configs\"", xla::backend::tpu},
};

// Marks are on a good share of the instructions or on none, so an even sample finds them.
inline maybe<xla::backend> backend_in_content(const xla::document& doc) {
  bool has_input_fusion = false;
  for (std::size_t i = 0; i < doc.values().size(); i += 1 + doc.values().size() / 512) {
    const std::string_view text = doc.values()[i].instruction.raw();
    for (const backend_mark& mark : backend_marks) {
      if (contains(text, mark.text)) return mark.kind;
    }
    has_input_fusion = has_input_fusion || contains(text, ", kind=kInput");
  }
  // A TPU makes these fusions too, and a CPU never does.
  return has_input_fusion && !doc.backend() ? xla::backend::gpu : doc.backend();
}

// XLA leaves out a count that is 1.
inline void count_devices(const hlo::header& header, xla_program& program) {
  program.partitions = program.replicas = 1;
  for (const attribute_view item : header.attributes) {
    if (item.key() == "num_partitions") program.partitions = whole_number(item.value());
    if (item.key() == "replica_count") program.replicas = whole_number(item.value());
  }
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

// Holds the module's HLO text to the dump: an instruction of one name must be the same in both.
class module_text_check {
 public:
  using handles = records<hlo::header, hlo::computation, hlo::instruction, diagnostic>;

  module_text_check(xla_assembler& dump, source text)
      : dump_(dump), values_(dump.doc.values()), text_(std::move(text)), names_(values_.size()) {
    for (std::uint32_t i = 0; i < values_.size(); ++i) names_.add(i, name_at());
  }

  // Returns whether the text may be used. One that is cut short still gives the right lines where it gives any.
  bool run() {
    const result parsed = hlo::parse(text_.text(), *this);
    // The bodies of asynchronous ops are not printed, so a few instructions can be missing from a sound text.
    if (!stale_ && parsed && saw_entry_ && 2 * matched_ < names_.size()) {
      report_stale(0, join("only ", matched_, " of the dump's ", names_.size(), " instructions are here"));
    }
    if (stale_) return false;
    if (parsed && !saw_entry_ && is_named_by_xla(text_.name())) {
      dump_.report(text_.locate(error_code::truncated, parsed.lines, 1, "the text breaks off: expected `ENTRY`"));
    }
    if (!misplaced_.empty() && parsed) {
      dump_.damage({error_code::inconsistent, dump_.program->ranges_file,
                    join("the steps do not have ", misplaced_, " where ", text_.name(),
                         " has it: these live ranges come from another run")});
    }
    return true;
  }

  void operator()(const diagnostic& item) { dump_.report(text_.locate(item)); }

  // A scheduled module prints its instructions in the order of the steps.
  void operator()(const hlo::header& item) {
    checks_order_ = value_of(item.attributes, "is_scheduled") == "true" && dump_.doc.has_live_ranges() &&
                    !dump_.program->ranges_file.empty();
  }

  void operator()(const hlo::computation& item) {
    in_entry_ = item.entry;
    saw_entry_ = saw_entry_ || item.entry;
  }

  flow operator()(const hlo::instruction& item) {
    cursor text(item.text);
    text.skip('%');
    const std::string_view name = text.take_until(' ');
    if (in_entry_ && checks_order_ && misplaced_.empty() && text.starts_with(" = ")) follow_schedule(name);
    const auto found = names_.find(name, name_at());
    if (!found) return flow::next;
    ++matched_;
    if (is_same_instruction(values_[*found].instruction, item.view())) return flow::next;
    report_stale(item.line, join(name, " is another instruction in the dump"));
    return flow::stop;
  }

 private:
  struct value_name {
    const std::vector<xla::value_entry>& values;
    std::string_view operator()(std::uint32_t row) const { return values[row].name; }
  };

  value_name name_at() const { return {values_}; }

  // The steps of loop bodies lie between those of the entry, and are passed over.
  void follow_schedule(std::string_view name) {
    const std::vector<std::string_view>& steps = dump_.doc.schedule();
    while (step_ < steps.size() && steps[step_] != name) ++step_;
    if (step_ == steps.size()) misplaced_ = name;
  }

  void report_stale(std::uint64_t line, const std::string& why) {
    stale_ = true;
    dump_.report(
        text_.locate(error_code::inconsistent, line, 1,
                     join(why, ": this text comes from another run than ", dump_.doc.file(), ", and is left out")));
  }

  xla_assembler& dump_;
  const std::vector<xla::value_entry>& values_;
  source text_;
  name_table names_;
  std::size_t matched_ = 0;
  std::size_t step_ = 0;
  std::string_view misplaced_;
  bool checks_order_ = false;
  bool in_entry_ = false;
  bool saw_entry_ = false;
  bool stale_ = false;
};

// The report opens with `Total bytes used: N` for all spaces, or since March 2026 with
// `Memory Space: default (color=0)` and `Total bytes: N` for one.
inline bool usage_report_agrees(std::string_view report, const xla::document& doc) {
  cursor in(report);
  maybe_number color;
  std::uint64_t number = 0;
  if (in.trim_front().starts_with("Memory Space: ") && in.skip_past("(color=") && in.number(number)) color = number;
  if (!in.skip_past(color ? literal("Total bytes: ") : literal("Total bytes used: ")) || !in.number(number))
    return true;
  bytes reserved;
  bytes scratch;
  for (const xla::space_totals& space : doc.totals()) {
    if (color && space.color != color) continue;
    reserved += space.reserved_bytes;
    scratch += space.thread_local_bytes;
  }
  return bytes{number} == reserved + scratch || bytes{number} == reserved;
}

inline void consult_siblings(xla_assembler& dump) {
  module_source& input = dump.input();
  const bool has_plan = dump.doc.device_bytes().has_value();
  if (has_plan && input.module_text && !module_text_check(dump, *input.module_text).run()) input.module_text.reset();
  dump.program->has_module = input.module_text.has_value();
  if (const auto& header = input.module_text ? input.module_text : input.module_header) {
    static_cast<void>(hlo::parse(cursor(header->text()).take_until('\n'),
                                 [&dump](const hlo::header& line) { count_devices(line, *dump.program); }));
  }
  if (const auto kind = input.backend ? input.backend : backend_in_content(dump.doc))
    dump.plan->totals.set_backend(*kind);
  if (has_plan && dump.doc && input.usage_report && !usage_report_agrees(input.usage_report->text(), dump.doc)) {
    dump.note(join(base_name(input.usage_report->name()),
                   " gives another total, so it comes from another run. These figures do not use it."));
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
