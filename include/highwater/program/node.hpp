// The public face of a module's rows and of its stack frames, which `xla::graph` hands out.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "../hlo/instruction.hpp"
#include "../support/strings.hpp"

HIGHWATER_DETAIL_BEGIN

/// A line of the program that was compiled.
struct frame : private detail::extensible {
  escaped_view file;
  escaped_view function;  ///< empty if the dump gives only a line
  std::uint64_t line = 0;
};

/// `path:line`
inline std::string to_string(const frame& item) { return detail::join(to_string(item.file), ":", item.line); }

namespace xla {

enum class node_id : std::uint32_t {};
enum class computation_id : std::uint32_t {};

/// Both ends are inclusive.
struct step_range {
  std::uint64_t start = 0;
  std::uint64_t end = 0;

  constexpr bool contains(std::uint64_t step) const noexcept { return start <= step && step <= end; }
};

/// One instruction.
struct node : private detail::extensible {
  std::string_view name;
  std::string_view opcode;       ///< empty if only the name is known
  instruction_view instruction;  ///< for its shape, metadata and other attributes, such as `sharding`
  maybe<computation_id> computation;
  maybe<std::uint32_t> step;  ///< empty inside a reducer
};

struct computation : private detail::extensible {
  std::string_view name;
  node_id first{};  ///< its `size` nodes have consecutive ids. A fusion's body has none.
  std::uint32_t size = 0;
  maybe<node_id> root;
  maybe<node_id> caller;  ///< the first `while`, `conditional` or `call` that runs it
};

/// An output that takes the space of a donated argument: an entry of the module's `input_output_alias`.
struct donation : private detail::extensible {
  index_view output;
  std::uint64_t parameter = 0;
  index_view parameter_index;
};

}  // namespace xla
HIGHWATER_DETAIL_END
