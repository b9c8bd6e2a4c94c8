// Every public name, so that removing or renaming one, or changing a field's type, fails to compile.
// Lines are only ever added here: changing one would break someone's program.
#include <highwater/highwater.hpp>
#include <type_traits>

#define FIELD(name, ...) static_assert(std::is_same_v<decltype(subject::name), __VA_ARGS__>);
#define NAME(name) static_assert(sizeof(decltype(subject::name)) != 0);
#define METHOD(name) static_assert(std::is_member_function_pointer_v<decltype(&subject::name)>);

// clang-format off
namespace public_api {

namespace in_highwater {
  using highwater::nothing; using highwater::maybe; using highwater::bytes; using highwater::checked_add;
  using highwater::checked_multiply; using highwater::align_up; using highwater::delta; using highwater::borrowed_text;
  using highwater::decimal; using highwater::parse_decimal; using highwater::size_prefixes;
  using highwater::parse_bytes; using highwater::short_text; using highwater::format_bytes;
  using highwater::format_decimal; using highwater::percent_of; using highwater::cycles_to_nanoseconds;
  using highwater::list_view; using highwater::number_view; using highwater::index_view; using highwater::escaped_view;
  using highwater::attribute_view; using highwater::metadata_view; using highwater::to_string;
  using highwater::finding_kind; using highwater::name_of; using highwater::finding; using highwater::advice;
  using highwater::record; using highwater::error_code; using highwater::describe; using highwater::diagnostic;
  using highwater::unknown_line; using highwater::result; using highwater::problem; using highwater::outcome;
  using highwater::source; using highwater::flow; using highwater::records; using highwater::strict;
  using highwater::element_bits; using highwater::layout_view; using highwater::dimension_view;
  using highwater::shape_view; using highwater::operand_view; using highwater::instruction_view;
  using highwater::format; using highwater::module_source; using highwater::find_modules; using highwater::any_document;
  using highwater::make_document; using highwater::frame; using highwater::frame_choice; using highwater::key;
  using highwater::parse_key; using highwater::unit; using highwater::row; using highwater::breakdown;
  using highwater::breakdown_options; using highwater::add_module; using highwater::space_summary;
  using highwater::tile_summary; using highwater::summary; using highwater::summarize; using highwater::size_of;
  using highwater::ranked_module; using highwater::rank; using highwater::break_down; using highwater::advise;
  using highwater::is_baseline; using highwater::read_baseline; using highwater::verdict; using highwater::growth_limit;
  using highwater::check_budget; using highwater::check_growth; using highwater::diff_row; using highwater::difference;
  using highwater::stable_keys; using highwater::diff; using highwater::module_check; using highwater::verify;
  using highwater::read_options; using highwater::read_file; using highwater::file_group; using highwater::find_files;
  using highwater::read_modules; using highwater::read_document; using highwater::sink; using highwater::append_to;
  using highwater::write_file; using highwater::printable; using highwater::text_style; using highwater::write_text;
  using highwater::write_csv; using highwater::write_json; using highwater::write_details; using highwater::stack_entry;
  using highwater::sample; using highwater::profile; using highwater::profile_of; using highwater::write_folded;
  using highwater::write_markdown; using highwater::write_overview; using highwater::write_perfetto;
  using highwater::write_pprof; using highwater::write_records;
}

namespace in_oom {
  using highwater::oom::section; using highwater::oom::message; using highwater::oom::statistic;
  using highwater::oom::buffer; using highwater::oom::all_records; using highwater::oom::parse;
  using highwater::oom::validate; using highwater::oom::stream; using highwater::oom::document;
}

namespace in_poplar {
  using highwater::poplar::section; using highwater::poplar::heading; using highwater::poplar::property_kind;
  using highwater::poplar::property; using highwater::poplar::memory_total; using highwater::poplar::memory_group;
  using highwater::poplar::memory_row; using highwater::poplar::histogram_row; using highwater::poplar::out_of_memory;
  using highwater::poplar::overspill; using highwater::poplar::programs; using highwater::poplar::cycle_parts;
  using highwater::poplar::cycle_summary; using highwater::poplar::vertex_cycles; using highwater::poplar::phase_kind;
  using highwater::poplar::name_of; using highwater::poplar::phase; using highwater::poplar::all_records;
  using highwater::poplar::parse; using highwater::poplar::validate; using highwater::poplar::stream;
  using highwater::poplar::memory_usage; using highwater::poplar::document;
}

namespace in_xla {
  using highwater::xla::section; using highwater::xla::heading; using highwater::xla::allocation;
  using highwater::xla::value_reference; using highwater::xla::value; using highwater::xla::cross_color_value;
  using highwater::xla::total; using highwater::xla::definition; using highwater::xla::position;
  using highwater::xla::use; using highwater::xla::no_uses; using highwater::xla::instruction;
  using highwater::xla::schedule; using highwater::xla::schedule_entry; using highwater::xla::live_range;
  using highwater::xla::printed_peak; using highwater::xla::printed_peak_entry; using highwater::xla::printed_stack;
  using highwater::xla::printed_stack_entry; using highwater::xla::all_records; using highwater::xla::parse;
  using highwater::xla::validate; using highwater::xla::stream; using highwater::xla::host_color;
  using highwater::xla::space_totals; using highwater::xla::totals; using highwater::xla::step_range;
  using highwater::xla::value_entry; using highwater::xla::name_of; using highwater::xla::document;
  using highwater::xla::memory_kind; using highwater::xla::kind_of; using highwater::xla::occupancy;
  using highwater::xla::timeline; using highwater::xla::origin; using highwater::xla::origins;
  using highwater::xla::timed_use; using highwater::xla::story; using highwater::xla::story_of;
}

namespace in_hlo {
  using highwater::hlo::section; using highwater::hlo::header; using highwater::hlo::file_name;
  using highwater::hlo::function_name; using highwater::hlo::file_location; using highwater::hlo::stack_frame;
  using highwater::hlo::computation; using highwater::hlo::instruction; using highwater::hlo::all_records;
  using highwater::hlo::parse;
}

using namespace highwater;
using namespace highwater::literals;
using u64 = std::uint64_t;
using text = std::string;
using view = std::string_view;
static_assert(1_TiB == 1024_GiB && 1_MiB == 1024_KiB && 1_KiB == 1024_B);
static_assert(HIGHWATER_VERSION_MAJOR + HIGHWATER_VERSION_MINOR + HIGHWATER_VERSION_PATCH > 0);

namespace of_bytes { using subject = highwater::bytes;
  METHOD(count)
}

namespace of_delta { using subject = highwater::delta;
  METHOD(magnitude) METHOD(negative)
}

namespace of_borrowed_text { using subject = highwater::borrowed_text;
  METHOD(view)
}

namespace of_decimal { using subject = highwater::decimal;
  METHOD(digits) METHOD(places) METHOD(times)
}

namespace of_size_prefixes { using subject = highwater::size_prefixes;
  NAME(decimal) NAME(binary)
}

namespace of_short_text { using subject = highwater::short_text;
  METHOD(view) METHOD(c_str)
}

namespace of_number_view { using subject = highwater::number_view;
  METHOD(raw) METHOD(value)
}

namespace of_index_view { using subject = highwater::index_view;
  METHOD(raw) METHOD(empty) METHOD(path)
}

namespace of_escaped_view { using subject = highwater::escaped_view;
  METHOD(raw) METHOD(empty) METHOD(unescape)
}

namespace of_attribute_view { using subject = highwater::attribute_view;
  METHOD(raw) METHOD(key) METHOD(value)
}

namespace of_metadata_view { using subject = highwater::metadata_view;
  METHOD(raw) METHOD(fields) METHOD(text) METHOD(number) METHOD(op_type) METHOD(op_name) METHOD(source_file)
  METHOD(source_line) METHOD(stack_frame_id)
}

namespace of_finding_kind { using subject = highwater::finding_kind;
  NAME(donation) NAME(idle) NAME(copy) NAME(padding) NAME(slack) NAME(overfull_tile) NAME(few_tiles)
  NAME(exchange_bound)
}

namespace of_finding { using subject = highwater::finding;
  FIELD(kind, finding_kind) FIELD(saving, bytes) FIELD(cycles, maybe<u64>) FIELD(title, text) FIELD(source, text)
  FIELD(evidence, std::vector<text>) FIELD(suggestion, text) FIELD(values, std::vector<text>)
}

namespace of_advice { using subject = highwater::advice;
  FIELD(findings, std::vector<finding>) FIELD(notes, std::vector<text>)
}

namespace of_record { using subject = highwater::record;
  FIELD(line, u64) FIELD(clipped, bool)
}

namespace of_error_code { using subject = highwater::error_code;
  NAME(none) NAME(empty_input) NAME(wrong_format) NAME(old_dialect) NAME(unknown_line) NAME(malformed_line)
  NAME(number_too_large) NAME(out_of_order) NAME(truncated) NAME(inconsistent) NAME(indentation_lost) NAME(second_input)
  NAME(limit_exceeded) NAME(unreadable) NAME(bad_request)
}

namespace of_diagnostic { using subject = highwater::diagnostic;
  FIELD(code, error_code) FIELD(column, u64) FIELD(expected, const char *)
}

namespace of_unknown_line { using subject = highwater::unknown_line;
  FIELD(text, view)
}

namespace of_result { using subject = highwater::result;
  FIELD(error, diagnostic) FIELD(errors, u64) FIELD(unknown_lines, u64) FIELD(lines, u64) FIELD(stopped, bool)
}

namespace of_problem { using subject = highwater::problem;
  FIELD(code, error_code) FIELD(file, text) FIELD(line, u64) FIELD(column, u64) FIELD(message, text)
}

namespace of_source { using subject = highwater::source;
  METHOD(text) METHOD(name) METHOD(original_line)
}

namespace of_flow { using subject = highwater::flow;
  NAME(next) NAME(skip_section) NAME(stop)
}

namespace of_layout_view { using subject = highwater::layout_view;
  METHOD(raw) METHOD(minor_to_major) METHOD(attribute) METHOD(tile) METHOD(memory_space) METHOD(packed_bits)
  METHOD(element_multiple)
}

namespace of_dimension_view { using subject = highwater::dimension_view;
  METHOD(raw) METHOD(is_dynamic) METHOD(size)
}

namespace of_shape_view { using subject = highwater::shape_view;
  METHOD(raw) METHOD(is_tuple) METHOD(elements) METHOD(at) METHOD(element_type) METHOD(dimensions) METHOD(layout)
  METHOD(is_tiled) METHOD(element_count) METHOD(size) METHOD(tiled_size) METHOD(tile_extent)
}

namespace of_operand_view { using subject = highwater::operand_view;
  METHOD(raw) METHOD(name) METHOD(shape)
}

namespace of_instruction_view { using subject = highwater::instruction_view;
  METHOD(raw) METHOD(name) METHOD(shape) METHOD(opcode) METHOD(arguments) METHOD(operands) METHOD(attributes)
  METHOD(attribute) METHOD(metadata)
}

namespace of_oom_section { using subject = highwater::oom::section;
  NAME(message) NAME(buffers)
}

namespace of_oom_message { using subject = highwater::oom::message;
  FIELD(text, view) FIELD(requested, maybe<bytes>) FIELD(space, view)
  FIELD(used, maybe<bytes>) FIELD(capacity, maybe<bytes>)
}

namespace of_oom_statistic { using subject = highwater::oom::statistic;
  FIELD(name, view) FIELD(size, maybe<bytes>) FIELD(remark, view)
}

namespace of_oom_buffer { using subject = highwater::oom::buffer;
  FIELD(number, maybe<u64>) FIELD(size, bytes) FIELD(unpadded_size, maybe<bytes>) FIELD(padding, maybe<bytes>)
  FIELD(metadata, metadata_view) FIELD(shape, shape_view) FIELD(label, view) FIELD(allocation_type, view)
  FIELD(tag, view) FIELD(parameter, bool) FIELD(complete, bool)
}

namespace of_poplar_section { using subject = highwater::poplar::section;
  NAME(target) NAME(graph) NAME(memory) NAME(histogram) NAME(tile) NAME(cycles) NAME(phases)
}

namespace of_poplar_heading { using subject = highwater::poplar::heading;
  FIELD(section, poplar::section) FIELD(text, view)
}

namespace of_poplar_property_kind { using subject = highwater::poplar::property_kind;
  NAME(ipus) NAME(tiles_per_ipu) NAME(tiles) NAME(tile_bytes) NAME(total_bytes) NAME(clock_hz) NAME(replicas)
  NAME(ipus_per_replica) NAME(tiles_per_replica) NAME(replica_bytes) NAME(vertices) NAME(edges) NAME(variables)
  NAME(compute_sets)
}

namespace of_poplar_property { using subject = highwater::poplar::property;
  FIELD(kind, poplar::property_kind) FIELD(name, view) FIELD(value, u64)
}

namespace of_poplar_memory_total { using subject = highwater::poplar::memory_total;
  FIELD(tile, maybe<u64>) FIELD(size, bytes) FIELD(includes_gaps, bool) FIELD(percent, maybe<decimal>)
}

namespace of_poplar_memory_group { using subject = highwater::poplar::memory_group;
  NAME(category) NAME(vertex_type) NAME(exchange_code) NAME(region) NAME(overlapped) NAME(vertex_data) NAME(vertex_code)
}

namespace of_poplar_memory_row { using subject = highwater::poplar::memory_row;
  FIELD(group, poplar::memory_group) FIELD(name, view) FIELD(size, bytes) FIELD(subtotal, bool) FIELD(tile, maybe<u64>)
  FIELD(phase, maybe<u64>)
}

namespace of_poplar_histogram_row { using subject = highwater::poplar::histogram_row;
  FIELD(low, bytes) FIELD(high, bytes) FIELD(tiles, u64)
}

namespace of_poplar_out_of_memory { using subject = highwater::poplar::out_of_memory;
  FIELD(tiles, u64)
}

namespace of_poplar_overspill { using subject = highwater::poplar::overspill;
  FIELD(size, bytes)
}

namespace of_poplar_programs { using subject = highwater::poplar::programs;
  FIELD(text, view)
}

namespace of_poplar_cycle_parts { using subject = highwater::poplar::cycle_parts;
  FIELD(compute, maybe<decimal>) FIELD(exchange, maybe<decimal>) FIELD(global_exchange, maybe<decimal>)
  FIELD(host_exchange, maybe<decimal>) FIELD(sync, maybe<decimal>) FIELD(global_sync, maybe<decimal>)
  FIELD(shared_copy, maybe<decimal>) FIELD(active_compute, maybe<decimal>) FIELD(tile_sync, maybe<decimal>)
  FIELD(ipu_sync, maybe<decimal>) FIELD(syncs, maybe<decimal>) FIELD(ipu_syncs, maybe<decimal>)
  FIELD(sent_per_cycle, maybe<decimal>) FIELD(received_per_cycle, maybe<decimal>) FIELD(summed_over_tiles, bool)
}

namespace of_poplar_cycle_summary { using subject = highwater::poplar::cycle_summary;
  FIELD(cycles, u64) FIELD(microseconds, maybe<decimal>) FIELD(clock_hz, maybe<u64>) FIELD(parts, poplar::cycle_parts)
}

namespace of_poplar_vertex_cycles { using subject = highwater::poplar::vertex_cycles;
  FIELD(name, view) FIELD(cycles, decimal) FIELD(instances, maybe<u64>) FIELD(phase, maybe<u64>)
}

namespace of_poplar_phase_kind { using subject = highwater::poplar::phase_kind;
  NAME(pre_exchange) NAME(pre_copy) NAME(compute) NAME(post_copy) NAME(post_exchange)
}

namespace of_poplar_phase { using subject = highwater::poplar::phase;
  FIELD(index, u64) FIELD(op, u64) FIELD(label, view) FIELD(name, view) FIELD(op_name, view)
  FIELD(kind, poplar::phase_kind) FIELD(executions, u64) FIELD(cycles, u64) FIELD(parts, poplar::cycle_parts)
  FIELD(exchange_code_bytes, bytes) FIELD(message_bytes, maybe<bytes>) FIELD(copy_pointer_bytes, maybe<bytes>)
  FIELD(edge_pointer_bytes, maybe<bytes>) FIELD(run_instruction_bytes, maybe<bytes>) FIELD(vertices, u64)
  FIELD(tiles_exchanging, u64) FIELD(tiles_computing, u64)
}

namespace of_xla_section { using subject = highwater::xla::section;
  NAME(allocations) NAME(total) NAME(used_values) NAME(schedule) NAME(live_ranges) NAME(printed_peak)
  NAME(printed_stack)
}

namespace of_xla_heading { using subject = highwater::xla::heading;
  FIELD(section, xla::section) FIELD(text, view)
}

namespace of_xla_allocation { using subject = highwater::xla::allocation;
  FIELD(index, u64) FIELD(size, bytes) FIELD(color, u64) FIELD(page, u64) FIELD(address, maybe<u64>)
  FIELD(parameter, maybe<u64>) FIELD(parameter_shape, shape_view) FIELD(parameter_index, index_view)
  FIELD(output_shape, shape_view) FIELD(constant, bool) FIELD(is_thread_local, bool) FIELD(maybe_live_out, bool)
  FIELD(temp, bool)
}

namespace of_xla_value_reference { using subject = highwater::xla::value_reference;
  FIELD(id, u64) FIELD(name, view) FIELD(index, index_view) FIELD(color, u64) FIELD(phi, bool)
}

namespace of_xla_value { using subject = highwater::xla::value;
  FIELD(allocation, u64) FIELD(size, bytes) FIELD(offset, bytes) FIELD(shape, shape_view)
}

namespace of_xla_cross_color_value { using subject = highwater::xla::cross_color_value;
  FIELD(allocation, u64)
}

namespace of_xla_total { using subject = highwater::xla::total;
  FIELD(size, bytes)
}

namespace of_xla_position { using subject = highwater::xla::position;
  FIELD(value_id, u64) FIELD(name, view) FIELD(index, index_view)
}

namespace of_xla_use { using subject = highwater::xla::use;
  FIELD(value_id, u64) FIELD(name, view) FIELD(operand, u64) FIELD(index, index_view)
}

namespace of_xla_no_uses { using subject = highwater::xla::no_uses;
  FIELD(value_id, u64) FIELD(known, bool)
}

namespace of_xla_instruction { using subject = highwater::xla::instruction;
  FIELD(value_id, u64) FIELD(text, view) METHOD(view)
}

namespace of_xla_schedule { using subject = highwater::xla::schedule;
  FIELD(steps, maybe<u64>)
}

namespace of_xla_schedule_entry { using subject = highwater::xla::schedule_entry;
  FIELD(time, u64) FIELD(name, view)
}

namespace of_xla_live_range { using subject = highwater::xla::live_range;
  FIELD(name, view) FIELD(index, index_view) FIELD(start, u64) FIELD(end, u64)
}

namespace of_xla_printed_peak { using subject = highwater::xla::printed_peak;
  FIELD(time, maybe<u64>)
}

namespace of_xla_printed_peak_entry { using subject = highwater::xla::printed_peak_entry;
  FIELD(name, view) FIELD(index, index_view) FIELD(size, bytes) FIELD(cumulative, maybe<bytes>)
}

namespace of_xla_printed_stack { using subject = highwater::xla::printed_stack;
  FIELD(size, bytes)
}

namespace of_xla_printed_stack_entry { using subject = highwater::xla::printed_stack_entry;
  FIELD(depth, u64) FIELD(label, view) FIELD(percent, maybe<decimal>) FIELD(total, bytes) FIELD(current, bytes)
  FIELD(remaining, delta)
}

namespace of_format { using subject = highwater::format;
  NAME(xla) NAME(poplar) NAME(oom)
}

namespace of_module_source { using subject = highwater::module_source;
  FIELD(name, text) FIELD(format, format) FIELD(texts, std::vector<source>) FIELD(module_text, std::optional<source>)
  FIELD(problems, std::vector<problem>)
}

namespace of_oom_document { using subject = highwater::oom::document;
  METHOD(message) METHOD(statistics) METHOD(buffers)
}

namespace of_poplar_memory_usage { using subject = highwater::poplar::memory_usage;
  FIELD(with_gaps, maybe<poplar::memory_total>) FIELD(without_gaps, maybe<poplar::memory_total>)
  FIELD(rows, std::vector<poplar::memory_row>) METHOD(total)
}

namespace of_poplar_document { using subject = highwater::poplar::document;
  METHOD(find) METHOD(memory) METHOD(tiles) METHOD(histogram) METHOD(tiles_out_of_memory) METHOD(cycles) METHOD(phases)
  METHOD(cycle_rows) METHOD(exchange_code_rows)
}

namespace of_xla_space_totals { using subject = highwater::xla::space_totals;
  FIELD(color, u64) FIELD(reserved_bytes, bytes) FIELD(argument_bytes, bytes) FIELD(output_bytes, bytes)
  FIELD(alias_bytes, bytes) FIELD(constant_bytes, bytes) FIELD(temp_bytes, bytes) FIELD(thread_local_bytes, bytes)
}

namespace of_xla_step_range { using subject = highwater::xla::step_range;
  FIELD(start, u64) FIELD(end, u64) METHOD(contains)
}

namespace of_xla_value_entry { using subject = highwater::xla::value_entry;
  FIELD(range, maybe<xla::step_range>) FIELD(instruction, instruction_view)
}

namespace of_xla_document { using subject = highwater::xla::document;
  METHOD(saw) METHOD(allocations) METHOD(values) METHOD(schedule) METHOD(totals) METHOD(device_bytes)
  METHOD(printed_total) METHOD(printed_peak_time) METHOD(has_live_ranges) METHOD(index_of) METHOD(allocation_of)
  METHOD(positions) METHOD(uses)
}

namespace of_hlo_section { using subject = highwater::hlo::section;
  NAME(header) NAME(file_names) NAME(function_names) NAME(file_locations) NAME(stack_frames) NAME(computations)
}

namespace of_hlo_header { using subject = highwater::hlo::header;
  FIELD(name, view) FIELD(attributes, list_view<attribute_view>)
}

namespace of_hlo_file_name { using subject = highwater::hlo::file_name;
  FIELD(id, u64) FIELD(name, escaped_view)
}

namespace of_hlo_function_name { using subject = highwater::hlo::function_name;
  FIELD(id, u64) FIELD(name, escaped_view)
}

namespace of_hlo_file_location { using subject = highwater::hlo::file_location;
  FIELD(id, u64) FIELD(file_name_id, u64) FIELD(function_name_id, u64) FIELD(source_line, u64)
  FIELD(fields, metadata_view)
}

namespace of_hlo_stack_frame { using subject = highwater::hlo::stack_frame;
  FIELD(id, u64) FIELD(file_location_id, u64) FIELD(parent_frame_id, u64)
}

namespace of_hlo_computation { using subject = highwater::hlo::computation;
  FIELD(name, view) FIELD(entry, bool)
}

namespace of_hlo_instruction { using subject = highwater::hlo::instruction;
  FIELD(text, view) FIELD(root, bool) METHOD(view)
}

namespace of_frame { using subject = highwater::frame;
  FIELD(file, escaped_view) FIELD(function, escaped_view) FIELD(line, u64)
}

namespace of_frame_choice { using subject = highwater::frame_choice;
  NAME(user) NAME(innermost)
}

namespace of_key { using subject = highwater::key;
  NAME(value) NAME(kind) NAME(source) NAME(scope) NAME(opcode) NAME(shape) NAME(type) NAME(pass) NAME(space)
  NAME(category) NAME(vertex_type) NAME(op) NAME(phase) NAME(activity)
}

namespace of_unit { using subject = highwater::unit;
  NAME(bytes) NAME(cycles)
}

namespace of_row { using subject = highwater::row;
  FIELD(label, text) FIELD(key, maybe<key>) FIELD(amount, u64) FIELD(inferred, u64) FIELD(count, u64)
  FIELD(largest, text) FIELD(children, std::vector<row>)
}

namespace of_breakdown { using subject = highwater::breakdown;
  FIELD(subject, text) FIELD(unit, unit) FIELD(by, std::vector<key>) FIELD(total, u64) FIELD(time, maybe<u64>)
  FIELD(rows, std::vector<row>) FIELD(notes, std::vector<text>)
}

namespace of_breakdown_options { using subject = highwater::breakdown_options;
  FIELD(by, std::vector<key>) FIELD(at, maybe<u64>) FIELD(space, maybe<u64>) FIELD(tile, maybe<u64>)
  FIELD(frame, frame_choice)
}

namespace of_xla_memory_kind { using subject = highwater::xla::memory_kind;
  NAME(argument) NAME(donated) NAME(output) NAME(constant) NAME(temp) NAME(thread_local_scratch) NAME(other)
}

namespace of_xla_occupancy { using subject = highwater::xla::occupancy;
  METHOD(total)
}

namespace of_space_summary { using subject = highwater::space_summary;
  FIELD(on_device, bool) FIELD(peak_time, maybe<u64>) FIELD(slack_bytes, maybe<bytes>) FIELD(peak_bytes, maybe<bytes>)
  FIELD(max_live_bytes, maybe<bytes>)
}

namespace of_tile_summary { using subject = highwater::tile_summary;
  FIELD(index, u64) FIELD(size, bytes)
}

namespace of_summary { using subject = highwater::summary;
  FIELD(name, text) FIELD(file, text) FIELD(format, format) FIELD(damaged, bool) FIELD(notes, std::vector<text>)
  FIELD(device_bytes, maybe<bytes>) FIELD(verified, bool) FIELD(steps, maybe<u64>) FIELD(printed_peak_time, maybe<u64>)
  FIELD(spaces, std::vector<space_summary>) FIELD(memory_bytes, maybe<bytes>) FIELD(tiles, maybe<u64>)
  FIELD(worst_tile, maybe<tile_summary>) FIELD(tiles_out_of_memory, maybe<u64>) FIELD(tile_capacity_bytes, maybe<bytes>)
  FIELD(tile_capacity_derived, bool) FIELD(imbalance, maybe<decimal>) FIELD(cycles, maybe<u64>)
  FIELD(clock_hz, maybe<u64>) FIELD(ops, maybe<u64>) FIELD(requested_bytes, maybe<bytes>)
  FIELD(used_bytes, maybe<bytes>) FIELD(capacity_bytes, maybe<bytes>) FIELD(buffers, maybe<u64>)
  FIELD(statistics, std::vector<std::pair<text, maybe<bytes>>>)
}

namespace of_ranked_module { using subject = highwater::ranked_module;
  FIELD(index, std::size_t) FIELD(label, text)
}

namespace of_xla_origin { using subject = highwater::xla::origin;
  FIELD(source, maybe<frame>) FIELD(op_name, escaped_view) FIELD(argument, text) FIELD(inferred_from, view)
  FIELD(metadata, metadata_view)
}

namespace of_xla_origins { using subject = highwater::xla::origins;
  METHOD(of) METHOD(stack) METHOD(missed_module_text)
}

namespace of_xla_timed_use { using subject = highwater::xla::timed_use;
  FIELD(time, maybe<u64>)
}

namespace of_xla_story { using subject = highwater::xla::story;
  FIELD(value, const xla::value_entry *) FIELD(allocation, const xla::allocation *) FIELD(origin, xla::origin)
  FIELD(stack, std::vector<frame>) FIELD(time, maybe<u64>) FIELD(positions, std::vector<xla::position>)
  FIELD(uses, std::optional<std::vector<xla::timed_use>>) FIELD(slot_mates, std::vector<const xla::value_entry *>)
  FIELD(notes, std::vector<text>)
}

namespace of_verdict { using subject = highwater::verdict;
  FIELD(subject, text) FIELD(needed, bytes) FIELD(limit, bytes) FIELD(at_least, bool) FIELD(baseline, maybe<bytes>)
  METHOD(passed)
}

namespace of_growth_limit { using subject = highwater::growth_limit;
  FIELD(percent, decimal) FIELD(size, bytes)
}

namespace of_diff_row { using subject = highwater::diff_row;
  FIELD(label, text) FIELD(old_amount, u64) FIELD(new_amount, u64) FIELD(children, std::vector<diff_row>) METHOD(change)
}

namespace of_difference { using subject = highwater::difference;
  FIELD(unit, unit) FIELD(by, std::vector<key>) FIELD(old_total, u64) FIELD(new_total, u64)
  FIELD(rows, std::vector<diff_row>) FIELD(notes, std::vector<text>) METHOD(change)
}

namespace of_module_check { using subject = highwater::module_check;
  FIELD(name, text) FIELD(problems, std::vector<problem>) FIELD(verdicts, std::vector<verdict>)
  FIELD(culprits, std::optional<breakdown>) FIELD(growth, std::optional<difference>) FIELD(notes, std::vector<text>)
  METHOD(passed)
}

namespace of_read_options { using subject = highwater::read_options;
  FIELD(map, bool) FIELD(module_text, bool)
}

namespace of_file_group { using subject = highwater::file_group;
  FIELD(paths, std::vector<text>) FIELD(module_text, text) FIELD(incidental, bool)
}

namespace of_text_style { using subject = highwater::text_style;
  FIELD(width, std::size_t) FIELD(top, std::size_t) FIELD(color, bool)
}

namespace of_stack_entry { using subject = highwater::stack_entry;
  FIELD(name, text) FIELD(file, text) FIELD(line, u64)
}

namespace of_sample { using subject = highwater::sample;
  FIELD(stack, std::vector<stack_entry>) FIELD(amount, u64) FIELD(tags, std::vector<std::pair<text, text>>)
}

namespace of_profile { using subject = highwater::profile;
  FIELD(name, text) FIELD(subject, text) FIELD(unit, unit) FIELD(samples, std::vector<sample>)
}

// Members that templates and base classes supply.
namespace of_maybe { using subject = maybe<bytes>; METHOD(has_value) METHOD(value_or) }
namespace of_outcome { using subject = outcome<int>; METHOD(error) }
namespace of_list_view { using subject = list_view<number_view>; METHOD(begin) METHOD(end) METHOD(empty) METHOD(size) METHOD(at) }
namespace of_totals { using subject = xla::totals<>; METHOD(begin) METHOD(end) METHOD(on_device) METHOD(device_bytes) METHOD(verified) }
namespace of_stream { using subject = xla::stream; METHOD(feed<>) METHOD(finish<>) METHOD(reset) NAME(minimum_buffer) }
namespace of_documents { using subject = oom::document; METHOD(name) METHOD(file) METHOD(input) METHOD(problems) METHOD(notes) }
static_assert(!result().saw(xla::section::total));

// Neither can be listed by position, which a new field would break.
static_assert(!std::is_aggregate_v<breakdown_options> && !std::is_aggregate_v<summary>);

}  // namespace public_api
// clang-format on

#undef FIELD
#undef NAME
#undef METHOD
