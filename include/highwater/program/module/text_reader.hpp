// Fills a module from HLO text, as XLA dumps it or as `compiled.as_text()` gives it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "../../hlo/module.hpp"
#include "module_builder.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Calls `visit(instruction)` for each line of the computation whose heading `text` starts in.
template <class Visit>
void for_each_line(std::string_view text, const Visit& visit) {
  cursor lines(text);
  for (take_line(lines); !lines.empty();) {
    const char* const end = native_kernel::line_end(lines.at, lines.end);
    const cursor line(std::exchange(lines.at, end + (end != lines.end ? 1 : 0)), end);
    // A raw newline in an attribute continues an instruction, and can be followed by `}}`.
    if ((line.front() == '}' && !line.starts_with("}}")) ||
        (line.front() != ' ' && cursor(line).trim_back().ends_with(" {")))
      return;
    hlo::instruction item;
    if (decode_module_instruction(line, item) && !is_blank(cursor(item.text).front())) visit(item);
  }
}

// A callback for `hlo::parse`. That only finds the computations, which lets it skip their lines at speed.
class text_reader : module_builder {
 public:
  using handles =
      records<hlo::header, hlo::file_name, hlo::function_name, hlo::file_location, hlo::stack_frame, hlo::computation>;

  explicit text_reader(hlo_module& out) : module_builder(out) {}

  // The text must outlive the module. `also` gets what else it takes, such as the errors.
  template <class... Handlers>
  result read_outline(std::string_view text, Handlers&&... also) {
    text_ = text;
    const result parsed = hlo::parse(text, *this, also...);
    reserve_for(text);
    module_builder::read_outline([this](computation_id id) { read(id); });
    return parsed;
  }

  void read_bodies() {
    out_.has_bodies = true;
    if (!out_.computations.empty()) reserve_for(out_.computations.front().text);
    for (std::size_t i = 0; i < out_.computations.size(); ++i) {
      if (!out_[computation_id{narrow(i)}].is_read) read(computation_id{narrow(i)});
    }
  }

  // XLA leaves out a count that is 1.
  void operator()(const hlo::header& header) {
    out_.name = header.name;
    out_.partitions = out_.replica_count = 1;
    for (const attribute_view item : header.attributes) {
      if (item.key() == "is_scheduled") out_.is_scheduled = item.value() == "true";
      if (item.key() == "input_output_alias")
        for_each_alias(cursor(item.value()), [this](const xla::donation& found) { out_.donations.push_back(found); });
      if (item.key() == "num_partitions") out_.partitions = whole_number(item.value());
      if (item.key() == "replica_count") out_.replica_count = whole_number(item.value());
    }
  }

  void operator()(const hlo::file_name& row) { out_.frames.files[row.id] = row.name; }
  void operator()(const hlo::function_name& row) { out_.frames.functions[row.id] = row.name; }
  void operator()(const hlo::file_location& row) { out_.frames.add_location(row); }
  void operator()(const hlo::stack_frame& row) { out_.frames.add_frame(row); }

  void operator()(const hlo::computation& item) {
    const computation_id id = out_.add_computation(item.name);
    out_.computations[id].text = between(item.name.data(), end_of(text_));
    if (item.entry) out_.entry = id;
  }

 private:
  // Room that is never written costs nothing, and growing would touch each page twice.
  void reserve_for(std::string_view text) {
    out_.instructions.reserve(smaller<std::size_t>(text.size() / 96, most_rows));
  }

  // `{ {0}: (1, {}, may-alias), ... }`, which is also the form of an instruction's `output_to_operand_aliasing`.
  template <class Visit>
  static void for_each_alias(cursor in, const Visit& visit) {
    for (const attribute_view entry : list_view<attribute_view>(take_group(in, '{', '}').value_or({}))) {
      cursor pair(entry.raw());
      xla::donation found;
      found.output = index_view(pair.take_until(':'));
      if (!pair.skip(": (") || !pair.number(found.parameter) || !pair.skip(", ")) continue;
      const char* const index = pair.at;
      if (pair.skip_past("}")) found.parameter_index = index_view(between(index, pair.at));
      visit(found);
    }
  }

  void read(computation_id id) {
    start_computation(id);
    if (const auto wrapped = wrapped_.find(id); wrapped != wrapped_.end()) read_wrapped(wrapped->second);
    std::string_view previous;
    for_each_line(out_[id].text, [&](const hlo::instruction& line) {
      if (out_.instructions.size() >= most_rows) return out_.fail(line.text.data(), "there are too many instructions");
      if (read_instruction(line)) return void(previous = line.text);
      nesting brackets;
      brackets.scan(previous);
      if (!brackets.open()) out_.fail(line.text.data(), "expected `%NAME = SHAPE OPCODE(OPERANDS)`");
    });
    finish_computation();
  }

  // Only a tuple's shape, or a layout's rare attribute, has a space in it.
  static std::string_view take_shape(cursor& in) {
    cursor plain = in;
    const cursor word(plain.take_until(' '));
    if (word.front() == '(' || (word.back() != '}' && word.back() != ']')) return take_balanced(in, ' ');
    in = plain;
    return word.rest();
  }

  static std::string_view take_name(cursor& in) {
    in.skip('%');
    const char* const first = in.at;
    in.at = native_kernel::name_end(in.at, in.end);
    return between(first, in.at);
  }

  bool read_instruction(const hlo::instruction& line) {
    cursor in(line.text);
    const std::string_view name = take_name(in);
    if (!in.skip(" = ")) return false;
    const std::string_view shape = take_shape(in);
    const std::string_view opcode = in.skip(' ') ? take_name(in) : std::string_view();
    if (opcode.empty() || in.front() != '(') return false;
    const bool has_literal = opcode == "constant" || opcode == "parameter";
    const cursor argument(has_literal ? take_group(in, '(', ')').value_or({}) : std::string_view());
    operands_.clear();
    if (!has_literal) read_operands(in, name);

    start_instruction(opcode);
    item_.name = name;
    item_.instruction = line.view();
    item_.shape = out_.shapes.add(shape);
    if (item_.shape == no_id) out_.fail(shape.data(), join("tuples nest deeper than ", deepest_tuple));
    if (item_.is_parameter()) item_.number = small_number(argument.rest());
    if (has_literal && !item_.is_parameter()) read_scalar(argument);
    for (const instruction_id operand : operands_) add_operand(operand);
    const bool is_sugar = item_.rule.forwards == forwards::async_start && opcode != "async-start";
    if (is_sugar) add_wrapper(in);
    read_attributes(in, !is_sugar);
    finish_instruction(line.root);
    return true;
  }

  static std::uint32_t small_number(std::string_view text) {
    return narrow(smaller<std::uint64_t>(whole_number(text).value_or(largest), ~0U));
  }

  // `(%a, /*index=1*/%b)`. Some releases print each operand's shape before it, and some no `%`.
  void read_operands(cursor& in, std::string_view user) {
    for (in.skip('('); !in.skip(')'); in.skip(", ")) {
      if (in.starts_with("/*")) in.skip_past("*/");
      cursor ahead = in;
      if (in.front() != '%' && (in.front() == '(' || contains(take_name(ahead), "["))) {
        take_shape(in);
        in.skip(' ');
      }
      const std::string_view name = take_name(in);
      instruction_id operand = find(name);
      for (std::uint64_t index = 0; operand != no_id && in.skip('#') && in.number(index);)
        operand = add_element(operand, index);
      if (operand != no_id) operands_.push_back(operand);
      if (operand == no_id)
        out_.fail(name.data(), name.empty() ? join("expected an operand of ", user)
                                            : join(user, " reads ", name, ", which no line before it defines"));
      if (name.empty()) return;
    }
  }

  // Most computations are fusions of a few lines, which a search from the end serves best.
  instruction_id find(std::string_view name) {
    constexpr std::size_t most_searched = 24;
    const std::size_t first = index_of(out_[current_].instructions.first);
    if (out_.instructions.size() - first <= most_searched) {
      for (std::size_t i = out_.instructions.size(); i-- > first;) {
        if (out_[instruction_id{narrow(i)}].name == name) return instruction_id{narrow(i)};
      }
      return no_id;
    }
    for (std::size_t i = larger(first, named_); out_.has_bodies && i < out_.instructions.size(); named_ = ++i)
      body_names_[out_[instruction_id{narrow(i)}].name] = narrow(i);
    const maybe<std::uint32_t> row = (out_.has_bodies ? body_names_ : out_.outline_names).find(name);
    return row && *row >= first ? instruction_id{*row} : no_id;
  }

  // From JAX 0.11 the text leaves out each `get-tuple-element`, and an operand reads `%while#1`.
  HIGHWATER_DETAIL_COLD instruction_id add_element(instruction_id tuple, std::uint64_t index) {
    const std::string name = join(out_[tuple].name, "#", index);
    if (const instruction_id known = find(name); known != no_id) return known;
    const shape_id whole = out_[tuple].shape;
    if (whole == no_id || index >= out_.shapes.members(whole).size()) return no_id;
    start_implied("get-tuple-element", name, element_of(whole, static_cast<std::size_t>(index)));
    item_.number = narrow(index);
    add_operand(tuple);
    return finish_instruction(false);
  }

  shape_id element_of(shape_id tuple, std::size_t index) const {
    return out_.shapes.all_slots(tuple)[static_cast<std::size_t>(out_.shapes.members(tuple)[index])];
  }

  void start_implied(std::string_view opcode, std::string_view name, shape_id shape) {
    start_instruction(opcode);
    item_.name = strings_.keep(name);
    item_.shape = shape;
    item_.is_implied = true;
  }

  // `all-to-all-start` stands for an `async-start` and its computation, and has the attributes of the op inside.
  HIGHWATER_DETAIL_COLD void add_wrapper(cursor attributes) {
    if (item_.shape == no_id || out_.shapes.members(item_.shape).size() < 2)
      return out_.fail(item_.name.data(), join("expected a tuple of operands and a result from ", item_.name));
    const computation_id wrapper = out_.add_computation(strings_.keep(join(item_.name, "#wrapped")));
    wrapped_.try_emplace(wrapper, wrapped_op{out_.instructions.next_id(), attributes});
    add_callee(wrapper);
  }

  struct wrapped_op {
    instruction_id start;
    cursor attributes;
  };

  HIGHWATER_DETAIL_COLD void read_wrapped(const wrapped_op& wrapped) {
    const hlo_instruction start = out_[wrapped.start];
    operands_.clear();
    for (std::uint32_t i = 0; i < start.operands.count; ++i) {
      start_implied("parameter", join(start.name, "#operand.", i), out_[out_.operands(start)[i]].shape);
      item_.number = i;
      operands_.push_back(finish_instruction(false));
    }
    const std::string_view opcode = start.opcode.substr(0, start.opcode.rfind('-'));
    start_implied(opcode, join(start.name, "#", opcode), element_of(start.shape, 1));
    item_.instruction = start.instruction;
    for (const instruction_id operand : operands_) add_operand(operand);
    read_attributes(wrapped.attributes, true);
    finish_instruction(true);
  }

  void read_scalar(cursor in) {
    constexpr std::uint64_t highest_power = 400;
    double value = 0;
    double scale = in.skip('-') ? -1 : 1;
    if (!is_digit(in.front())) return;
    for (; is_digit(in.front()); ++in.at) value = value * 10 + (in.front() - '0');
    for (in.skip('.'); is_digit(in.front()); ++in.at, scale /= 10) value = value * 10 + (in.front() - '0');
    const bool is_negative = in.skip("e-");
    std::uint64_t power = 0;
    if ((is_negative || in.skip("e+") || in.skip('e')) && (!in.number(power) || power > highest_power)) return;
    for (; power > 0; --power) scale *= is_negative ? 0.1 : 10;
    add_scalar(value * scale);
  }

  // All that the model needs comes before the metadata, but for the config.
  void read_attributes(cursor in, bool are_its_own) {
    std::string_view target;
    while (in.skip(", ") && !in.starts_with("metadata={") && !in.starts_with("backend_config=")) {
      const cursor key(take_name_of_attribute(in));
      const cursor value(take_balanced(in, ','));
      if (key.is("control-predecessors") && !item_.is_implied) read_predecessors(value);
      if (!are_its_own) continue;
      if (key.is("custom_call_target")) item_.rule = rule_of_target(target = unquoted(value.rest()).raw());
      read_attribute(key, value);
    }
    if (in.skip("metadata={"))
      item_.metadata_at = narrow(static_cast<std::size_t>(in.at - item_.instruction.raw().data()));
    if (!are_its_own || !needs_config() || !in.skip_past("backend_config=")) return;
    // Until 2023 a config was a string, with its quotes escaped.
    in.front() == '"' ? read_config(target, to_string(unquoted(in.rest()))) : read_config(target, in.rest());
  }

  static std::string_view take_name_of_attribute(cursor& in) {
    const char* const first = in.at;
    while (!in.empty() && *in.at != '=') ++in.at;
    const std::string_view key = between(first, in.at);
    in.skip('=');
    return key;
  }

  void read_attribute(cursor key, cursor value) {
    if (key.is("kind")) return void(item_.is_input_fusion = value.is("kInput"));
    if (key.is("index")) return void(item_.number = small_number(value.rest()));
    if (key.is("calls") || key.is("to_apply") || key.is("condition") || key.is("body") || key.is("select") ||
        key.is("scatter") || key.ends_with("_computation") || key.ends_with("_computations"))
      return read_callees(value, key.is("condition"));
    for (const list_form& form : list_forms) {
      if (key.is(form.text)) return add_list(form.key, value);
    }
    if (key.is("direction")) return add_comparison(value.rest());
    if (key.is("slice")) return read_slice(value);
    if (key.is("dim_labels")) return read_labels(value);
    if (key.is("fft_length")) return add_fft(list_view<number_view>(take_group(value, '{', '}').value_or({})).size());
    if (key.is("sharding") && item_.is_parameter()) return read_sharding(value);
    if (key.is("padding") || (key.is("window") && item_.rule.kind == op_kind::window)) return read_window(value);
    if (!key.is("output_to_operand_aliasing")) return;
    for_each_alias(value,
                   [this](const xla::donation& pair) { add_alias(pair.output, pair.parameter, pair.parameter_index); });
  }

  void read_predecessors(cursor in) {
    for (in.skip('{'); !in.empty() && in.front() != '}'; in.skip(", ")) {
      const std::string_view name = take_name(in);
      if (name.empty()) return;
      if (const instruction_id earlier = find(name); earlier != no_id) add_predecessor(earlier);
    }
  }

  // One name, or several in braces.
  void read_callees(cursor in, bool comes_first) {
    for (in.skip('{'); !in.empty() && in.front() != '}'; in.skip(", ")) {
      const std::string_view name = take_name(in);
      const maybe<computation_id> callee = out_.find_computation(name);
      if (!callee) return out_.fail(name.data(), join(item_.name, " calls ", name, ", which is not in the text"));
      add_callee(*callee);
      if (comes_first) std::swap(out_.callee_lists[item_.callees.first], out_.callee_lists.back());
    }
  }

  // `{[0:256], [256:512:2]}`
  void read_slice(cursor all) {
    for (const attribute key : {slice_starts, slice_limits}) {
      start_list(key);
      cursor in = all;
      for (std::uint64_t start = 0, end = 0; in.skip_past("[") && in.number(start) && in.skip(':') && in.number(end);)
        add_number(key == slice_starts ? start : end);
    }
  }

  // `b01f_o01i->b01f`
  void read_labels(cursor in) {
    for (const attribute key : {input_labels, kernel_labels, output_labels}) {
      const std::string_view labels = in.take_until(key == input_labels ? '_' : '-');
      static_cast<void>(in.skip('_') || in.skip("->"));
      start_list(key);
      for (const char label : std::string_view(key == kernel_labels ? "io0123456789" : "bf0123456789")) {
        if (labels.find(label) != std::string_view::npos) add_number(labels.find(label));
      }
    }
  }

  // `{replicated}`, or `{devices=[4,1,2]<=[8] last_tile_dim_replicate}`, in which two devices hold each element.
  void read_sharding(cursor in) {
    if (in.starts_with("{replicated")) return add_list(replicas, 0);
    if (!in.skip("{devices=")) return;
    add_list(shards, in);
    if (in.contains("last_tile_dim_replicate") && !out_(item_, shards).empty())
      add_list(replicas, out_(item_, shards).back());
  }

  // A window is `{size=5x1 stride=2x1 pad=2_2x0_0}`. A padding is `0_0x3_3_1`, with the holes last if there are any.
  void read_window(cursor in) {
    using field = std::uint64_t window_dimension::*;
    lean_vector<window_dimension> all;
    const auto read_fields = [&all](cursor list, std::initializer_list<field> fields) {
      for (std::size_t i = 0; !list.empty() && i < highest_rank; ++i, list.skip('x')) {
        if (i == all.size()) all.emplace_back();
        cursor entry(list.take_until('x'));
        for (const field next : fields) {
          const bool is_negative = entry.skip('-');
          if (entry.number(all[i].*next) && is_negative) all[i].*next = 0 - all[i].*next;
          entry.skip('_');
        }
      }
    };
    if (in.skip('{') && in.skip_back("}")) {
      const auto part = [&in](std::string_view key) { return cursor(after(in.rest(), key).take_until(' ')); };
      read_fields(part("lhs_dilate="), {&window_dimension::holes});
      for (window_dimension& one : all) --one.holes;
      read_fields(part("size="), {&window_dimension::size});
      read_fields(part("stride="), {&window_dimension::stride});
      read_fields(part("pad="), {&window_dimension::low, &window_dimension::high});
    } else {
      read_fields(in, {&window_dimension::low, &window_dimension::high, &window_dimension::holes});
    }
    add_window(all);
  }

  std::string_view text_;
  lean_vector<instruction_id> operands_;
  key_index body_names_;   // in the bodies that are long
  std::size_t named_ = 0;  // the first instruction that this has not seen
  ordered_map<computation_id, wrapped_op> wrapped_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
