// What the readers of text and of protos share: the order in which computations are read, the rule of each op, and the
// attributes that are worked out from others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "module.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// One dimension of a window or of a padding. A negative padding is kept in two's complement.
struct window_dimension {
  std::uint64_t size = 1;
  std::uint64_t stride = 1;
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  std::uint64_t holes = 0;  // between the elements
};

// An attribute that is a plain list: its key in the text, its field in the proto with the field inside that, and its
// key in a library call's JSON.
struct list_form {
  attribute key;
  literal text;
  std::uint8_t field;
  std::uint8_t inner_field = 0;
  const char* json = nullptr;
};

// clang-format off
inline constexpr list_form list_forms[] = {
    {dimensions, "dimensions", 14},
    {dimensions, "iota_dimension", 0},
    {dimensions, "feature_index", 25},
    {left_batch, "lhs_batch_dims", 30, 3, "\"lhs_batch_dimensions\":"},
    {left_contracted, "lhs_contracting_dims", 30, 1, "\"lhs_contracting_dimensions\":"},
    {right_batch, "rhs_batch_dims", 30, 4, "\"rhs_batch_dimensions\":"},
    {right_contracted, "rhs_contracting_dims", 30, 2, "\"rhs_contracting_dimensions\":"},
    {left_ragged, "lhs_ragged_dims", 90, 2, "\"lhs_ragged_dimensions\":"},
    {right_groups, "rhs_group_dims", 90, 3, "\"rhs_group_dimensions\":"},
    {window_dimensions, "offset_dims", 33, 1},
    {collapsed_dimensions, "collapsed_slice_dims", 33, 2},
    {indexed_dimensions, "start_index_map", 33, 3},
    {index_dimension, "index_vector_dim", 33, 4},
    {operand_batch, "operand_batching_dims", 33, 5},
    {index_batch, "start_indices_batching_dims", 33, 6},
    {window_dimensions, "update_window_dims", 48, 1},
    {collapsed_dimensions, "inserted_window_dims", 48, 2},
    {indexed_dimensions, "scatter_dims_to_operand_dims", 48, 3},
    {index_dimension, "index_vector_dim", 48, 4},
    {operand_batch, "input_batching_dims", 48, 5},
    {index_batch, "scatter_indices_batching_dims", 48, 6},
};
// clang-format on

class module_builder {
 protected:
  explicit module_builder(hlo_module& out) : out_(out), strings_(*out.strings.emplace_back(new string_pool)) {}

  // `read(id)` adds one computation's instructions. It is called for the entry, and for each that has steps under it.
  template <class Read>
  void read_outline(const Read& read) {
    lean_vector<computation_id> waiting;
    if (out_.entry) waiting.push_back(*out_.entry);
    while (!waiting.empty()) {
      const computation_id id = waiting.back();
      waiting.pop_back();
      if (out_[id].is_read) continue;
      read(id);
      hlo_computation& body = out_.computations[id];
      body.first = body.instructions.first;
      body.size = body.instructions.count;
      if (body.result != no_id) body.root = body.result;
      for (const instruction_id caller : body.instructions) {
        if (!runs_callees_in_steps(out_[caller].rule)) continue;
        for (const computation_id callee : out_.callees(out_[caller])) {
          if (!out_[callee].caller && callee != out_.entry) out_.computations[callee].caller = caller;
          waiting.push_back(callee);
        }
      }
    }
    out_.outline_size = out_.instructions.size();
  }

  void start_computation(computation_id id) {
    current_ = id;
    out_.computations[id].is_read = true;
    out_.computations[id].instructions.first = out_.instructions.next_id();
  }

  // Without a `ROOT`, the last instruction is the result.
  void finish_computation() {
    hlo_computation& body = out_.computations[current_];
    body.instructions.count = narrow(out_.instructions.size() - index_of(body.instructions.first));
    if (body.instructions.empty()) return out_.fail(body.text.data(), join(body.name, " has no instructions"));
    if (body.result == no_id) body.result = body.instructions.back();
  }

  // Its operands, callees and attributes are those that are added from now until `finish_instruction`.
  void start_instruction(std::string_view opcode) {
    item_ = {};
    item_.computation = current_;
    item_.operands.first = narrow(out_.operand_lists.size());
    item_.callees.first = narrow(out_.callee_lists.size());
    item_.attributes.first = narrow(out_.attribute_lists.size());
    const std::uint32_t row = opcode_names_.row_for(opcode);
    const known_opcode& found = row < opcodes_.size() ? opcodes_[row] : add_opcode(opcode);
    item_.opcode = found.name;
    item_.rule = found.rule;
  }

  op_rule rule_of_target(std::string_view target) {
    const auto [entry, is_new] = targets_.try_emplace(target);
    if (is_new) entry->second = rule_of_library_call(target);
    return entry->second;
  }

  void add_operand(instruction_id operand) {
    out_.operand_lists.push_back(operand);
    ++item_.operands.count;
  }

  void add_predecessor(instruction_id earlier) {
    out_.operand_lists.push_back(earlier);
    ++item_.predecessors;
  }

  void add_callee(computation_id callee) {
    out_.callee_lists.push_back(callee);
    ++item_.callees.count;
    out_.computations[callee].is_called = true;
    if (item_.rule.overwrites == overwrites::as_its_body) out_.computations[callee].is_fused = true;
  }

  void start_list(attribute key) {
    out_.attribute_lists.push_back({key, {narrow(out_.numbers.size()), 0}});
    ++item_.attributes.count;
  }

  void add_number(std::uint64_t number) {
    out_.numbers.push_back(number);
    ++out_.attribute_lists.back().numbers.count;
  }

  void add_list(attribute key, std::uint64_t only_number) {
    start_list(key);
    add_number(only_number);
  }

  // `{0,2}`, `["0","2"]` in a library call's JSON, or a bare number.
  void add_list(attribute key, cursor in) {
    start_list(key);
    const bool is_list = in.skip('{') || in.skip('[');
    for (std::uint64_t number = 0; in.skip('"'), in.number(number);) {
      add_number(number);
      in.skip('"');
      if (!is_list || !in.skip(',')) return;
    }
  }

  void add_scalar(double value) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    add_list(scalar_value, bits);
  }

  void add_comparison(std::string_view direction) {
    start_list(comparison);
    for (const char letter : direction.substr(0, 2)) add_number(static_cast<unsigned char>(letter));
  }

  void add_window(const lean_vector<window_dimension>& all) {
    const bool is_padding = item_.rule.kind == op_kind::pad;
    add_dimensions_where(dimensions, all, [](const window_dimension& one) {
      return one.size != 1 || one.stride != 1 || (one.low | one.high | one.holes) != 0;
    });
    add_dimensions_where(tiled_dimensions, all, [is_padding](const window_dimension& one) {
      const bool appends = one.low == 0 && one.high != 0 && one.high >> 63 == 0;
      return one.holes == 0 && (is_padding ? appends : one.stride == one.size && one.stride != 1);
    });
    add_dimensions_where(dilated_dimensions, all, [](const window_dimension& one) { return one.holes != 0; });
  }

  // An FFT works on the last `count` dimensions. A library's does not say how many, and may change any.
  void add_fft(std::size_t count) {
    start_list(dimensions);
    for (std::size_t i = count == 0 || count > rank_of(0) ? 0 : rank_of(0) - count; i < rank_of(0); ++i) add_number(i);
  }

  void add_alias(index_view result, std::uint64_t operand, index_view within) {
    if (operand >= item_.operands.count || item_.shape == no_id || shape_of(operand) == no_id) return;
    const maybe<std::uint32_t> own = out_.shapes.slot_at(item_.shape, result);
    const maybe<std::uint32_t> other = out_.shapes.slot_at(shape_of(operand), within);
    if (!own || !other) return;
    if (item_.attributes.count == 0 || out_.attribute_lists.back().key != aliased_operands)
      start_list(aliased_operands);
    for (const std::uint64_t number : {std::uint64_t{*own}, operand, std::uint64_t{*other}}) add_number(number);
  }

  // Whether `read_config` has a use for this instruction's. A kernel's config can be its whole source.
  bool needs_config() const {
    return item_.rule.forwards == forwards::loop ||
           (item_.opcode == "custom-call" && item_.rule.kind >= op_kind::dot && item_.rule.mixes != mixes::convolved);
  }

  void read_config(std::string_view target, std::string_view config) {
    if (item_.rule.forwards == forwards::loop) {
      cursor count = after(config, "known_trip_count");
      while (!count.empty() && !is_digit(count.front()) && count.front() != '}') ++count.at;
      return add_list(trip_count, count);
    }
    if (item_.rule.kind == op_kind::solver) {
      if (contains(config, "full_matrices = true") || contains(config, "mode = 65")) add_list(full_matrices, 1);
      return;
    }
    if (contains(target, "onednn") || contains(target, "$block")) {
      return add_plain_matmul(contains(config, "\"transpose_a\":true"),
                              contains(target, "$block") || contains(config, "\"transpose_b\":true"));
    }
    // Attention has several products. The first that is printed has the queries or the keys on its right, and the two
    // are laid out alike.
    const std::string_view numbers = after(config, "dot_dimension_numbers").take_until('}');
    for (const list_form& form : list_forms) {
      if (form.json != nullptr && !numbers.empty() && (form.key < left_ragged || contains(target, "grouped")))
        add_list(form.key, after(form.key < left_ragged ? numbers : config, form.json));
    }
  }

  // An op that lacks what its rule needs has no rule.
  instruction_id finish_instruction(bool is_root) {
    const op_kind kind = item_.rule.kind;
    if (kind == op_kind::window && item_.attributes.count == 0) add_fft(0);
    const auto has_labels = [this](attribute key) { return out_(item_, key).size() >= 2; };
    if (item_.rule.mixes == mixes::convolved
            ? !has_labels(input_labels) || !has_labels(kernel_labels) || !has_labels(output_labels)
            : is_matmul(kind) && item_.opcode == "custom-call" && out_(item_, left_contracted).empty())
      item_.rule = {};
    out_.computations[current_].traits |= traits_of(item_.rule);
    if (is_root) out_.computations[current_].result = out_.instructions.next_id();
    if (!out_.has_bodies) out_.outline_names[item_.name] = narrow(out_.instructions.size());
    return out_.instructions.add(item_);
  }

  // What follows `key`.
  static cursor after(std::string_view text, std::string_view key) {
    const std::size_t at = text.find(key);
    return cursor(at == std::string_view::npos ? std::string_view() : text.substr(at + key.size()));
  }

  hlo_module& out_;
  string_pool& strings_;
  computation_id current_{};
  hlo_instruction item_;

 private:
  struct known_opcode {
    std::string_view name;
    op_rule rule;
  };

  // XLA prints an `async-start` around a lone `all-to-all` as `all-to-all-start`, and its end as `all-to-all-done`.
  HIGHWATER_DETAIL_COLD const known_opcode& add_opcode(std::string_view opcode) {
    maybe<op_rule> rule = rule_of_opcode(opcode);
    const std::size_t dash = opcode.rfind('-');
    if (!rule && dash != std::string_view::npos) rule = rule_of_opcode(join("async", opcode.substr(dash)));
    if (!rule && !out_.has_bodies) out_.unknown_opcodes.push_back(opcode);
    // Opcodes are compared again and again. Copied together they stay in the cache, which the text does not.
    return opcodes_.emplace_back(known_opcode{strings_.keep(opcode), rule.value_or({})});
  }

  shape_id shape_of(std::uint64_t operand) const {
    return operand < item_.operands.count ? out_[out_.operands(item_)[static_cast<std::size_t>(operand)]].shape : no_id;
  }

  std::size_t rank_of(std::size_t operand) const {
    return shape_of(operand) != no_id ? out_.shapes.extents(shape_of(operand)).size() : 0;
  }

  template <class Test>
  void add_dimensions_where(attribute key, const lean_vector<window_dimension>& all, const Test& test) {
    start_list(key);
    for (std::size_t i = 0; i < all.size() && i < highest_rank; ++i) {
      if (test(all[i])) add_number(i);
    }
  }

  // Some libraries have no dimension numbers: all but the last two of each operand are the batch.
  void add_plain_matmul(bool left_is_transposed, bool right_is_transposed) {
    if (rank_of(0) < 2 || rank_of(1) < 2) return;
    for (const attribute batch : {left_batch, right_batch}) {
      start_list(batch);
      for (std::size_t i = 0; i + 2 < smaller(rank_of(0), rank_of(1)); ++i) add_number(i);
    }
    add_list(left_contracted, rank_of(0) - (left_is_transposed ? 2 : 1));
    add_list(right_contracted, rank_of(1) - (right_is_transposed ? 1 : 2));
  }

  lean_vector<known_opcode> opcodes_;
  key_index opcode_names_;
  ordered_map<std::string_view, op_rule> targets_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
