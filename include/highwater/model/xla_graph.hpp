// The program behind an XLA dump: its instructions, what each reads, the computations that hold them, and the stacks
// that made them. A document builds it when it is first asked for.
//
// With the module's HLO text, there is a node for every instruction of the entry and of the loops, branches and calls
// under it. Those inside a fusion hold no memory, and are given as text. Without the module's text, only instructions
// that define a value have their text, and the others, such as a `get-tuple-element`, have just a name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "../program/node.hpp"
#include "../support/ids.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {
struct graph_data;
}

namespace xla {

/// A place in `document::values()`, and not XLA's own id.
enum class value_place : std::uint32_t {};

/// An instruction reads a value. The operand can be a tuple with the value inside, as a loop's is.
struct edge : private detail::extensible {
  value_place value{};
  node_id reader{};
  std::uint32_t operand = 0;
};

/// Items that lie together in a graph, for range-for.
template <class Item>
using span = detail::items_view<Item>;

/// Never changes, and lasts as long as its document.
class graph {
 public:
  HIGHWATER_DETAIL_API explicit graph(std::unique_ptr<const detail::graph_data> data);
  HIGHWATER_DETAIL_API ~graph();

  /// Ids run from 0 to `size() - 1`.
  HIGHWATER_DETAIL_API std::size_t size() const noexcept;
  HIGHWATER_DETAIL_API const node& operator[](node_id id) const noexcept;
  HIGHWATER_DETAIL_API const computation& operator[](computation_id id) const noexcept;
  HIGHWATER_DETAIL_API maybe<node_id> find(std::string_view name) const;
  HIGHWATER_DETAIL_API maybe<computation_id> find_computation(std::string_view name) const;
  HIGHWATER_DETAIL_API maybe<computation_id> entry() const noexcept;

  /// In order. One is empty if the graph has no instruction of its name. For `%while#1` it is the `while`.
  HIGHWATER_DETAIL_API std::vector<maybe<node_id>> operands(node_id id) const;
  /// A fusion's body, a loop's condition and then its body, a conditional's branches, a reducer.
  HIGHWATER_DETAIL_API std::vector<computation_id> callees(node_id id) const;

  /// All of a computation's instructions, in order. In a fusion's body the root is the last.
  HIGHWATER_DETAIL_API std::vector<instruction_view> instructions(computation_id id) const;

  /// These four join the graph to the values, and look through tuples and bitcasts, which define none.
  HIGHWATER_DETAIL_API node_id definition(value_place value) const noexcept;
  HIGHWATER_DETAIL_API span<value_place> results(node_id id) const noexcept;
  HIGHWATER_DETAIL_API span<edge> inputs(node_id id) const noexcept;
  HIGHWATER_DETAIL_API span<edge> readers(value_place value) const noexcept;

  HIGHWATER_DETAIL_API const std::vector<donation>& donations() const noexcept;
  /// The frames under a `stack_frame_id`, innermost first and each once. Empty if the module's text lacks it.
  HIGHWATER_DETAIL_API std::vector<frame> stack(std::uint64_t frame_id) const;

 private:
  friend struct detail::graph_data;

  std::unique_ptr<const detail::graph_data> data_;
};

}  // namespace xla
HIGHWATER_DETAIL_END

// A graph comes only from a document, whose header brings the bodies of both.
#include "xla_document.hpp"
