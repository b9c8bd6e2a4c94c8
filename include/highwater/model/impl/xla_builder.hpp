// The public builder. It stands between any reader and the assembler, which trusts a parser: it copies the records'
// text, and checks the order and the bounds that a parser would have checked.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../support/lean_vector.hpp"
#include "../../support/strings.hpp"
#include "../xla_builder.hpp"
#include "xla_document.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class record_keeper {
 public:
  using handles = xla::all_records;

  explicit record_keeper(std::string name)
      : place(std::string_view(), std::move(name)), dump(make_module(place.name(), format::xla, place)) {
    dump.program->strings.push_back(strings_);
    dump.start_text(place);
  }

  source place;  // has no text, and names the file in problems
  xla_assembler dump;

  void operator()(const record&) {}
  void operator()(const unknown_line& item) { dump(item); }
  void operator()(const diagnostic& item) { dump(item); }
  void operator()(const xla::heading& item) { reach(item.section, item); }
  void operator()(const xla::definition& item) { add(section::used_values, item); }
  void operator()(const xla::position& item) { add_named(section::used_values, item); }
  void operator()(const xla::use& item) { add_named(section::used_values, item); }
  void operator()(const xla::no_uses& item) { add(section::used_values, item); }
  void operator()(const xla::schedule& item) { add(section::schedule, item); }
  void operator()(const xla::printed_peak& item) { add(section::printed_peak, item); }

  void operator()(xla::allocation item) {
    const std::vector<xla::allocation>& earlier = dump.doc.allocations();
    if (!checked_add(allocated_, item.size) || (!earlier.empty() && item.index <= earlier.back().index))
      return dump.damage(error_code::inconsistent, item, "allocations must count up, and their sum fit 64 bits");
    allocated_ += item.size;
    strings_->keep_view(item.parameter_shape);
    strings_->keep_view(item.parameter_index);
    strings_->keep_view(item.output_shape);
    add(section::allocations, item);
  }

  void operator()(xla::value item) {
    if (dump.doc.allocations().empty() || dump.doc.allocations().back().index != item.allocation)
      return dump.damage(error_code::out_of_order, item, name_of(item) + " does not follow its allocation");
    strings_->keep_view(item.shape);
    add_named(section::allocations, item);
  }

  void operator()(const xla::total& item) {
    add(section::total, item);
    if (dump.doc && dump.doc.saw(section::allocations) && item.size != allocated_)
      dump.damage(error_code::inconsistent, item, "the total is not the sum of the allocations");
  }

  void operator()(xla::instruction item) {
    item.text = strings_->keep(item.text);
    add(section::used_values, item);
  }

  void operator()(xla::schedule_entry item) {
    if (dump.doc && item.time != dump.doc.schedule().size())
      dump.damage(error_code::out_of_order, item, "steps must count up from 0");
    item.name = strings_->keep(item.name);
    add(section::schedule, item);
  }

  void operator()(const xla::live_range& item) {
    if (item.start > item.end || item.end > dump.doc.schedule().size())
      return dump.damage(error_code::inconsistent, item, "a range must run forwards, within the schedule");
    add(section::live_ranges, item);
  }

 private:
  using section = xla::section;

  // Returns false for a record that comes too late.
  bool reach(section part, const record& where) {
    if (section_ && part < *section_) {
      dump.damage(error_code::out_of_order, where, "this record belongs to an earlier section");
      return false;
    }
    if (std::exchange(section_, part) != part) dump.enter(part);
    return true;
  }

  template <class Record>
  void add(section part, const Record& item) {
    if (reach(part, item)) dump(item);
  }

  template <class Record>
  void add_named(section part, Record item) {
    item.name = strings_->keep(item.name);
    strings_->keep_view(item.index);
    add(part, item);
  }

  std::shared_ptr<string_pool> strings_ = std::make_shared<string_pool>();
  bytes allocated_;
  maybe<section> section_;
};

// Spells a module's records out again, so that one reader serves them and a file alike.
struct module_printer {
  using handles = hlo::all_records;

  std::string text;
  lean_vector<diagnostic> errors;
  std::string_view heading;  // of the last of the frame tables
  bool is_in_computation = false;

  void operator()(const record&) {}
  void operator()(const diagnostic& item) { errors.push_back(item); }
  void operator()(const hlo::file_name& item) { add("FileNames", join(item.id, " \"", item.name.raw(), "\"")); }
  void operator()(const hlo::function_name& item) { add("FunctionNames", join(item.id, " \"", item.name.raw(), "\"")); }
  void operator()(const hlo::instruction& item) { add({}, join(item.root ? "  ROOT " : "  ", item.text)); }
  void operator()(const hlo::header& item) {
    std::string line = join("HloModule ", item.name);
    for (const attribute_view attribute : item.attributes) line.append(", ").append(attribute.raw());
    add({}, line);
  }
  void operator()(const hlo::file_location& item) {
    add("FileLocations", join(item.id, " {file_name_id=", item.file_name_id,
                              " function_name_id=", item.function_name_id, " line=", item.source_line, "}"));
  }
  void operator()(const hlo::stack_frame& item) {
    add("StackFrames", join(item.id, " {file_location_id=", item.file_location_id,
                            " parent_frame_id=", item.parent_frame_id + 1, "}"));
  }
  void operator()(const hlo::computation& item) {
    add({}, join(std::exchange(is_in_computation, true) ? "}\n" : "", item.entry ? "ENTRY %" : "%", item.name, " {"));
  }

  void add(std::string_view table, const std::string& line) {
    if (text.empty() && !starts_with(line, "HloModule ")) text = "HloModule unnamed\n";
    if (std::exchange(heading, table) != table && !table.empty()) text.append(table) += '\n';
    text.append(line) += '\n';
  }
};

}  // namespace detail

namespace xla {

HIGHWATER_DETAIL_API document_builder::document_builder(std::string name)
    : keeper_(new detail::record_keeper(std::move(name))), module_(new detail::module_printer) {}
HIGHWATER_DETAIL_API document_builder::~document_builder() = default;
HIGHWATER_DETAIL_API void document_builder::set_backend(backend kind) { keeper_->dump.input().backend = kind; }

HIGHWATER_DETAIL_API detail::record_callback<all_records> document_builder::callback() const {
  return detail::record_callback<all_records>::of(*keeper_);
}

HIGHWATER_DETAIL_API detail::record_callback<hlo::all_records> document_builder::for_module() const {
  return detail::record_callback<hlo::all_records>::of(*module_);
}

HIGHWATER_DETAIL_API document document_builder::finish() {
  const auto done = std::exchange(keeper_, std::make_unique<detail::record_keeper>(keeper_->place.name()));
  const detail::module_printer printed = std::exchange(*module_, {});
  const source module_text(printed.text + (printed.is_in_computation ? "}\n" : ""),
                           "the module of " + done->place.name());
  detail::xla_assembler& dump = done->dump;
  for (const diagnostic& error : printed.errors) dump.report(module_text.locate(error));
  if (dump.program->sections == 0 && dump.doc)
    dump.report({error_code::empty_input, done->place.name(), "there were no records"});
  dump.close();
  dump.note_what_is_missing();
  if (!printed.text.empty()) dump.input().module_text = module_text;
  detail::consult_siblings(dump);
  return dump.finish();
}

}  // namespace xla
HIGHWATER_DETAIL_END
