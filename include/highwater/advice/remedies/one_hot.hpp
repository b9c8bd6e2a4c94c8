// A matmul with a one-hot table, which picks rows or adds them up. Indexing does the same, and needs no table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "places.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class one_hot_finder {
 public:
  explicit one_hot_finder(remedy_search& search) : search_(search), flow_(search.flow) {}

  id_vector<array_id, bool> is_table;  // and what has a table's shape only for its sake, such as its gradient
  const flow_op* matmul = nullptr;     // the first in the forward pass that reads one

  void find() {
    lean_vector<array_id> tables;
    for (const op_id number : flow_.ops.ids()) {
      const flow_op& op = flow_.ops[number];
      if (op.results.count == 1 && is_one_hot(op)) add(op.results.first, tables);
      const auto inputs = flow_.inputs(op);
      if (!is_matmul(op.kind) || is_table.empty() || search_.lineage.passes[number] >= pass::backward) continue;
      const array_id* table = first_where(inputs, [this](array_id array) { return is_table[array]; });
      if (table == inputs.end()) continue;
      if (matmul == nullptr) matmul = &op;
      multiplied_.insert(flow_.shape(*table).elements);
    }
    for (const array_id table : tables) is_table[table] = multiplied_.count(flow_.shape(table).elements) != 0;
    for (std::size_t next = 0; next < tables.size(); ++next) {
      if (is_table[tables[next]]) add_neighbours(tables[next], tables);
    }
  }

 private:
  void add(array_id array, lean_vector<array_id>& tables) {
    is_table.resize(flow_.arrays.size());
    if (!std::exchange(is_table[array], true)) tables.push_back(array);
  }

  bool is_repeated(array_id array) const {
    const op_kind kind = flow_.maker(source_of(flow_, array)).kind;
    return kind == op_kind::broadcast || kind == op_kind::generator || flow_.shape(array).elements == 1;
  }

  // `iota == indices`, or a table that is only scaled, cast, padded or masked.
  bool is_one_hot(const flow_op& op) const {
    const items_view<array_id> inputs = flow_.inputs(op);
    const auto is_known = [this](array_id array) { return !is_table.empty() && is_table[array]; };
    if (op.kind == op_kind::elementwise && compares(flow_, op, "EQ") && inputs.size() == 2 &&
        !any_in(inputs, is_known)) {
      const auto counts = [&](std::size_t side) {
        return search_.lineage.has(inputs[1 - side], has_argument) && iota_in(flow_, inputs[side], nothing, 0);
      };
      return search_.is_at_least(static_cast<double>(flow_.shape(op.results.first).elements), threshold::family_seed) &&
             (counts(0) || counts(1));
    }
    if (!any_in(inputs, is_known)) return false;
    const bool keeps_zeros = only_moves(op.kind) || op.kind == op_kind::multiply || op.kind == op_kind::pad ||
                             op.opcode() == "select" || op.opcode() == "compare" || op.opcode() == "and";
    return keeps_zeros && all_in(inputs, [&](array_id array) { return is_known(array) || is_repeated(array); });
  }

  void add_neighbours(array_id table, lean_vector<array_id>& tables) {
    const auto take = [&](const flow_op& op) {
      if (is_matmul(op.kind)) return;
      for (const array_id array : flow_.inputs(op))
        flow_.shape(array).elements == flow_.shape(table).elements ? add(array, tables) : void();
      for (const array_id array : op.results)
        flow_.shape(array).elements == flow_.shape(table).elements ? add(array, tables) : void();
    };
    take(flow_.maker(table));
    for (const op_id reader : flow_.readers(table)) take(flow_.ops[reader]);
  }

  remedy_search& search_;
  const data_flow& flow_;
  ordered_set<std::uint64_t> multiplied_;  // the sizes of the tables that matmuls read, in elements
};

inline void word_one_hot(remedy_search& search, const buffer_ids& tables, const flow_op& matmul, finding& text) {
  locate(search, matmul, text);
  const array& shown = *search.largest_of(tables).origin;
  text.title = join("A matmul reads a one-hot table, ", search.shape_of(shown), " of ", shown.size,
                    ", which is nearly all zeros");
  text.suggestion =
      search.say({"Use the indices themselves: `x[indices]` to pick rows, and `jax.ops.segment_sum(x, indices, count)` "
                  "to add them up. "
                  "Scale the rows afterwards by whatever scaled the table, and mask those whose index is out of range.",
                  "Use tf.gather to pick rows, and tf.math.unsorted_segment_sum to add them up.",
                  "Use indexing to pick rows, and index_add to add them up.",
                  "Use a gather to pick rows, and a scatter to add them up."});
  text.cost = "None: it is less work too.";
}

inline void find_one_hot(remedy_search& search) {
  one_hot_finder found(search);
  found.find();
  if (found.matmul == nullptr) return;
  const buffer_ids tables = search.temporaries_where([&found](array_id array) { return found.is_table[array]; });
  if (!tables.empty())
    word_one_hot(search, tables, *found.matmul,
                 search.propose(finding_kind::one_hot, tables, search.scaled(tables, 0)).text);
}

}  // namespace detail
HIGHWATER_DETAIL_END
