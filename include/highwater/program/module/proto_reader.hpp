// Fills a module from the records of an `HloModuleProto`. The numbers here are those of its fields.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "../../proto/parse.hpp"
#include "module_builder.hpp"
#include "proto_text.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A callback for `proto::parse`. Call `finish` when that has seen everything.
class proto_module_filler : module_builder {
 public:
  using handles = records<proto::header, proto::computation, proto::instruction, proto::sequence, proto::donation,
                          proto::file_name, proto::function_name, proto::file_location, proto::stack_frame>;

  // For the figures alone, the bodies of fusions are left out, and no instruction is spelt out as text.
  proto_module_filler(hlo_module& out, bool figures_only) : module_builder(out), figures_only_(figures_only) {}

  maybe<proto::header> header;
  lean_vector<proto::instruction> stored;

  void operator()(const proto::header& item) {
    header = item;
    wire_field field;
    for (wire_reader in(item.payloads); in.next(field);) {
      if (field.number == 22) payloads_.push_back(field.bytes);
    }
  }

  flow operator()(const proto::computation& item) {
    if (computation_ids_.row_for(item.id) != bodies_.size()) out_.fail(nullptr, "two computations have one id");
    hlo_computation& added = out_.computations[out_.add_computation(item.name)];
    added.is_called = true;  // perhaps only by a fusion that is skipped
    added.is_fused = item.is_fusion;
    bodies_.push_back({item.root_id, {narrow(stored.size()), 0}, nothing, item.is_fusion});
    return item.is_fusion && figures_only_ ? flow::skip_section : flow::next;
  }

  void operator()(const proto::instruction& item) {
    if (stored.size() == most_rows) return out_.fail(nullptr, "there are too many instructions");
    if (instruction_ids_.row_for(item.id) != stored.size()) out_.fail(nullptr, "two instructions have one id");
    stored.push_back(item);
    if (item.payload && *item.payload < payloads_.size())
      stored.back().backend_config = payloads_[static_cast<std::size_t>(*item.payload)];
    ++bodies_.back().stored.count;
  }

  void operator()(const proto::sequence& item) {
    if (const auto owner = computation_ids_.find(item.computation_id)) bodies_[*owner].sequence = item.instruction_ids;
  }

  void operator()(const proto::donation& item) {
    xla::donation& added = out_.donations.emplace_back();
    added.output = index_text(item.output_index);
    added.parameter = item.parameter;
    added.parameter_index = index_text(item.parameter_index);
  }

  void operator()(const proto::file_name& row) { out_.frames.files[row.id] = escaped(row.name); }
  void operator()(const proto::function_name& row) { out_.frames.functions[row.id] = escaped(row.name); }
  void operator()(const proto::file_location& row) { out_.frames.add_location(row); }
  void operator()(const proto::stack_frame& row) { out_.frames.add_frame(row); }

  void finish() {
    const maybe<std::uint32_t> entry = computation_ids_.find(header->entry_id);
    if (!entry) out_.fail(nullptr, "the module has no entry computation");
    if (!out_.fault.empty()) return;
    out_.name = header->name;
    out_.partitions = header->partitions;
    out_.replica_count = header->replicas;
    out_.entry = computation_id{*entry};
    out_.is_scheduled = true;
    out_.instructions.reserve(stored.size());
    rows_.assign(stored.size(), no_id);
    read_outline([this](computation_id id) {
      out_.is_scheduled = out_.is_scheduled && bodies_[index_of(id)].sequence;
      read(id);
    });
    out_.has_bodies = true;
    for (const computation_id id : out_.computations.ids()) {
      if (!out_[id].is_read && !(figures_only_ && bodies_[index_of(id)].is_fusion)) read(id);
    }
    out_.has_bodies = !figures_only_;
  }

  instruction_id find(std::uint64_t id) const {
    const maybe<std::uint32_t> place = instruction_ids_.find(id);
    return place ? rows_[*place] : no_id;
  }

  index_view index_text(proto::numbers_view numbers) {
    if (numbers.empty()) return index_view("{}");
    put_numbers(text_.assign("{"), numbers);
    return index_view(strings_.keep(text_ += '}'));
  }

 private:
  struct stored_body {
    std::uint64_t root_id;
    list_place stored;
    maybe<proto::numbers_view> sequence;
    bool is_fusion;
  };

  escaped_view escaped(std::string_view name) {
    text_.clear();
    put_escaped(text_, name);
    return escaped_view(strings_.keep(text_));
  }

  // Without a schedule the order is the stored one. That still has each value made before it is read.
  void read(computation_id id) {
    const stored_body& body = bodies_[index_of(id)];
    start_computation(id);
    for (const std::uint64_t next : body.sequence.value_or({})) {
      const std::uint32_t place = instruction_ids_.find(next).value_or(~0U);
      if (place - body.stored.first >= body.stored.count || rows_[place] != no_id) break;
      read_instruction(place, body.root_id);
    }
    for (std::uint32_t i = 0; !body.sequence && i < body.stored.count; ++i)
      read_instruction(body.stored.first + i, body.root_id);
    finish_computation();
    if (out_[id].instructions.count != body.stored.count)
      out_.fail(nullptr, join("the schedule of ", out_[id].name, " does not have each of its instructions once"));
  }

  void read_instruction(std::uint32_t place, std::uint64_t root_id) {
    const proto::instruction& item = stored[place];
    const proto::instruction* const wrapped = wrapped_by(item);
    start_instruction(wrapped != nullptr ? join(wrapped->opcode, item.opcode.substr(item.opcode.rfind('-')))
                                         : item.opcode);
    if (wrapped != nullptr) item_.rule = *rule_of_opcode(item.opcode);
    if (item.opcode == "custom-call") item_.rule = rule_of_target(item.custom_call_target);
    item_.name = item.name;
    item_.shape = shape_of(item.shape.raw());
    item_.number = narrow(smaller<std::uint64_t>(item.parameter_number | item.tuple_index, ~0U));
    item_.is_input_fusion = item.fusion_kind == "kInput";
    if (item_.shape == no_id) out_.fail(nullptr, join("the shape of ", item.name, " is damaged, or nests too deep"));
    link(item);
    wire_field field;
    for (wire_reader in(item.bytes); (!figures_only_ || item.called_ids.empty()) && in.next(field);)
      read_field(item, field);
    if (!figures_only_) read_lists(item);
    if (!figures_only_ && out_.fault.empty()) spell_out(item, wrapped != nullptr ? *wrapped : item);
    rows_[place] = finish_instruction(item.id == root_id);
  }

  void link(const proto::instruction& item) {
    const auto is_here = [this](instruction_id other) { return other != no_id && out_[other].computation == current_; };
    bool is_sound = true;
    for (const std::uint64_t id : item.operand_ids) is_here(find(id)) ? add_operand(find(id)) : void(is_sound = false);
    for (const std::uint64_t id : proto::numbers_view(figures_only_ ? std::string_view() : item.bytes, 37)) {
      if (is_here(find(id))) add_predecessor(find(id));
    }
    for (const std::uint64_t id : item.called_ids)
      computation_ids_.find(id) ? add_callee(computation_id{*computation_ids_.find(id)}) : void(is_sound = false);
    if (!is_sound) out_.fail(nullptr, join(item.name, " refers to what is not in the module"));
    // A loop lists its body first, and runs its condition first.
    if (item_.rule.forwards == forwards::loop && item_.callees.count == 2)
      std::swap(out_.callee_lists[item_.callees.first], out_.callee_lists.back());
  }

  // XLA's text has an `async-start` around a lone `reduce-scatter` as `reduce-scatter-start`, and its end likewise.
  const proto::instruction* wrapped_by(const proto::instruction& item) const {
    if (item.opcode != "async-start" && item.opcode != "async-done") return nullptr;
    const maybe<std::uint32_t> place =
        instruction_ids_.find(item.opcode == "async-done" ? *item.operand_ids.begin() : item.id);
    if (!place || stored[*place].opcode != "async-start") return nullptr;
    const maybe<std::uint32_t> callee = computation_ids_.find(*stored[*place].called_ids.begin());
    const maybe<std::uint32_t> root = callee ? instruction_ids_.find(bodies_[*callee].root_id) : nothing;
    std::uint32_t count = 1;
    for ([[maybe_unused]] const std::uint64_t id : stored[*place].operand_ids) ++count;
    return root && bodies_[*callee].stored.count == count ? &stored[*root] : nullptr;
  }

  // A module has few shapes, and each very often.
  shape_id shape_of(std::string_view message) {
    const std::uint32_t row = shape_rows_.row_for(message);
    if (row != shapes_.size()) return shapes_[row];
    text_.clear();
    const bool is_sound = put_shape(text_, message);
    return shapes_.emplace_back(is_sound ? out_.shapes.add(strings_.keep(text_)) : no_id);
  }

  void add_numbers(attribute key, proto::numbers_view numbers) {
    if (numbers.empty() && key != index_dimension) return;
    start_list(key);
    for (const std::uint64_t number : numbers) add_number(number);
    if (numbers.empty()) add_number(0);  // protobuf leaves out a number that is 0
  }

  void read_field(const proto::instruction& item, const wire_field& field) {
    if (field.number == 74) {
      const index_view result = index_text({field.bytes, 1});
      add_alias(result, field_of(field.bytes, 2).value, index_text({field.bytes, 3}));
    }
    if (figures_only_) return;
    if (field.number == 8) read_scalar(field.bytes);
    if (field.number == 16) read_labels(field.bytes);
    if (field.number == 63 && !field.bytes.empty()) add_comparison(field.bytes);
    if (field.number == 21 || (field.number == 15 && item_.rule.kind == op_kind::window)) read_window(field);
    if (field.number == 40 && item_.is_parameter()) read_sharding(*item.sharding);
    if (field.number != 25 && field.number != 30 && field.number != 33 && field.number != 48 && field.number != 90)
      return;
    for (const list_form& form : list_forms) {
      // A ragged dot has a plain one's numbers inside its own.
      if (form.field == 30 && field.number == 90)
        add_numbers(form.key, {field_of(field.bytes, 1).bytes, form.inner_field});
      if (form.field != field.number) continue;
      form.inner_field != 0 ? add_numbers(form.key, {field.bytes, form.inner_field}) : add_list(form.key, field.value);
    }
  }

  // Those that can be spread over several fields.
  void read_lists(const proto::instruction& item) {
    add_numbers(dimensions, item.dimensions);
    if (needs_config()) read_config(item.custom_call_target, item.backend_config);
    if (item.opcode == "fft") {
      std::size_t count = 0;
      for ([[maybe_unused]] const std::uint64_t length : proto::numbers_view(item.bytes, 32)) ++count;
      add_fft(count);
    }
    if (item_.rule.kind != op_kind::slice) return;
    for (const attribute key : {slice_starts, slice_limits}) {
      start_list(key);
      wire_field field;
      for (wire_reader in(item.bytes); in.next(field);) {
        if (field.number == 17) add_number(field_of(field.bytes, key == slice_starts ? 1 : 2).value);
      }
    }
  }

  void read_labels(std::string_view numbers) {
    constexpr struct {
      attribute key;
      std::uint64_t first, second, spatial;
    } parts[] = {{input_labels, 7, 8, 11}, {kernel_labels, 3, 4, 6}, {output_labels, 9, 10, 12}};
    for (const auto& part : parts) {
      add_list(part.key, field_of(numbers, part.first).value);
      add_number(field_of(numbers, part.second).value);
      for (const std::uint64_t place : proto::numbers_view(numbers, part.spatial)) add_number(place);
    }
  }

  void read_window(const wire_field& list) {
    lean_vector<window_dimension> all;
    wire_field entry;
    for (wire_reader in(list.bytes); in.next(entry);) {
      const auto at = [&entry](std::uint64_t number) { return field_of(entry.bytes, number).value; };
      all.push_back(list.number == 21
                        ? window_dimension{1, 1, at(1), at(2), at(3)}
                        : window_dimension{at(1), at(2), at(3), at(4), larger<std::uint64_t>(at(6), 1) - 1});
    }
    add_window(all);
  }

  void read_sharding(std::string_view sharding) {
    const std::uint64_t type = field_of(sharding, 1).value;
    if (type == 0) add_list(replicas, 0);
    if (type == 3) add_numbers(shards, {sharding, 3});
    if (field_of(sharding, 6).value != 0 && !out_(item_, shards).empty())
      add_list(replicas, out_(item_, shards).back());
  }

  void read_scalar(std::string_view literal) {
    if (!proto::shape_view(field_of(literal, 1).bytes).dimensions().empty()) return;
    for (const std::uint64_t field : {4U, 5U, 6U, 7U}) {  // s32, s64, u32 and u64
      for (const std::uint64_t number : proto::numbers_view(literal, field))
        return add_scalar(field < 6 && number >> 63 != 0 ? -static_cast<double>(0 - number)
                                                         : static_cast<double>(number));
    }
    constexpr struct {
      std::uint64_t field;
      std::size_t size;
      int exponent_bits;
    } floats[] = {{8, 4, 8}, {9, 8, 11}, {11, 2, 5}, {13, 2, 8}};  // f32, f64, f16 and bf16
    for (const auto& type : floats) {
      const std::string_view raw = field_of(literal, type.field).bytes;
      if (raw.size() == type.size) return read_float(raw, type.exponent_bits);
    }
  }

  // A little-endian IEEE float. An infinity or a NaN has no value, as in the text.
  void read_float(std::string_view raw, int exponent_bits) {
    std::uint64_t bits = 0;
    for (std::size_t i = raw.size(); i-- > 0;) bits = bits << 8 | static_cast<unsigned char>(raw[i]);
    const int fraction_bits = 8 * static_cast<int>(raw.size()) - 1 - exponent_bits;
    const int all_ones = (1 << exponent_bits) - 1;
    const int exponent = static_cast<int>(bits >> fraction_bits) & all_ones;
    const std::uint64_t one = std::uint64_t{1} << fraction_bits;
    const double size = __builtin_ldexp(static_cast<double>(bits % one + (exponent != 0 ? one : 0)),
                                        larger(exponent, 1) - all_ones / 2 - fraction_bits);
    if (exponent != all_ones) add_scalar(bits >> (fraction_bits + exponent_bits) != 0 ? -size : size);
  }

  // A document gives each instruction as text, for people to read. `inner` has the attributes.
  void spell_out(const proto::instruction& item, const proto::instruction& inner) {
    text_.assign("%").append(item.name).append(" = ").append(out_.shapes[item_.shape].text.raw());
    text_.append(" ").append(item_.opcode) += '(';
    if (item_.is_parameter()) append(text_, item_.number);
    if (item.opcode == "constant") text_ += "{...}";
    const char* separator = "%";
    for (const instruction_id operand : out_.operands(item_))
      text_.append(std::exchange(separator, ", %")).append(out_[operand].name);
    text_ += ')';
    if (item_.rule.forwards == forwards::element) append(text_ += ", index=", item_.number);
    put_attributes(text_, inner);
    if (item.sharding) put_sharding(text_, *item.sharding);
    item_.metadata_at = narrow(put_metadata(text_, item));
    item_.instruction = instruction_view(strings_.keep(text_));
  }

  bool figures_only_;
  lean_vector<std::string_view> payloads_;
  lean_vector<stored_body> bodies_;
  key_index computation_ids_;
  key_index instruction_ids_;
  lean_vector<instruction_id> rows_;  // for each that is stored
  lean_vector<shape_id> shapes_;
  key_index shape_rows_;
  std::string text_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
