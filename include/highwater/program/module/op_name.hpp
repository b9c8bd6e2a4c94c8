// What a framework's name for an op says: its scopes, and which pass it belongs to.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "../../hlo/shape.hpp"
#include "../../support/algorithms.hpp"
#include "../node.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline constexpr std::size_t deepest_scope = 48;

// XLA joins the names of merged ops with a semicolon. A scope can hold one too, but then the root does not follow.
inline std::string_view first_op_name(std::string_view op_name) {
  const std::size_t root_end = op_name.find('/');
  const std::size_t split = op_name.find(';');
  if (root_end == std::string_view::npos || split == std::string_view::npos) return op_name;
  return op_name.substr(0, op_name.find(join(";", op_name.substr(0, smaller<std::size_t>(root_end + 1, 256)))));
}

enum class pass : unsigned char { none, forward, backward, recomputed };

// JAX wraps a scope in `jvp(...)` for the forward pass and in `transpose(jvp(...))` for the backward one, so the order
// of these tests matters. TensorFlow marks only its backward pass.
inline pass pass_in(std::string_view op_name) {
  op_name = first_op_name(op_name);
  if (contains(op_name, "rematted_computation")) return pass::recomputed;
  if (contains(op_name, "transpose(") || contains(op_name, "gradient_tape/")) return pass::backward;
  return contains(op_name, "jvp(") ? pass::forward : pass::none;
}

// Whether the outermost transform is a forward pass, as in `jvp(step)/transpose(jvp(energy))/mul`.
inline bool is_under_forward(std::string_view op_name) { return op_name.find("jvp(") < op_name.find("transpose("); }

inline const char* pass_of(std::string_view op_name) {
  constexpr const char* names[] = {"none", "forward", "backward", "recomputed"};
  return names[static_cast<std::size_t>(pass_in(op_name))];
}

// `all-gather` for `all-gather-start`, and empty for an opcode that is no collective.
inline std::string_view collective_name(std::string_view opcode) {
  for (const std::string_view name :
       {"all-gather", "all-reduce", "all-to-all", "reduce-scatter", "collective-permute"}) {
    if (starts_with(opcode, name)) return name;
  }
  return {};
}

// `block` for `model.<locals>.block`. A method keeps its class, as `__call__` alone says nothing.
inline std::string short_function(const frame& place) {
  const std::string name = to_string(place.function);
  const std::size_t scope = name.rfind("<locals>.");
  return scope == std::string::npos ? name : name.substr(scope + 9);
}

// `transpose(jvp(layer_0))` is the scope `layer_0`, seen in another pass.
inline std::string_view without_transforms(std::string_view part) {
  cursor in(part);
  while (in.back() == ')' && (in.skip("transpose(") || in.skip("jvp(") || in.skip("vmap(") || in.skip("remat(")))
    --in.end;
  return in.rest();
}

// Takes the text up to a slash that no bracket encloses. Quotes in a scope's name need not pair up.
inline std::string_view take_scope(cursor& in) {
  const char* const first = in.at;
  for (nesting brackets; !in.empty() && (brackets.open() || *in.at != '/'); ++in.at) {
    if (*in.at != '"') brackets.step(*in.at);
  }
  const std::string_view part = between(first, in.at);
  in.skip('/');
  return part;
}

// The scopes, outermost first and ending in the op. What differs between passes and releases is left out: the
// program's own name, `jit(main)`, transforms and the op's parameters.
inline std::vector<std::string_view> scopes_of(std::string_view op_name) {
  std::vector<std::string_view> parts;
  cursor in(first_op_name(op_name));
  if ((in.starts_with("jit(") || in.starts_with("pjit(") || in.starts_with("pmap(")) && in.contains(")/"))
    take_scope(in);
  while (!in.empty() && parts.size() < deepest_scope) {
    const std::string_view whole = take_scope(in);
    std::string_view part = without_transforms(whole);
    if (in.empty() && cursor(part).back() == ']') part = cursor(part).take_until('[');
    const bool repeats = part.size() != whole.size() && !parts.empty() && parts.back() == part;
    if (!part.empty() && part != "jit(main)" && part != "gradient_tape" && !repeats) parts.push_back(part);
  }
  return parts;
}

// Whether the op is under a checkpoint. The words count only as whole scopes: `train_no_remat` is not one.
inline bool is_under_checkpoint(std::string_view op_name) {
  const auto is_checkpoint = [](std::string_view part) {
    return part == "checkpoint" || part == "rematted_computation" || part == "remat" ||
           starts_with(part, "recompute_grad");
  };
  return (contains(op_name, "checkpoint") || contains(op_name, "remat") || contains(op_name, "recompute_grad")) &&
         any_in(scopes_of(op_name), is_checkpoint);
}

struct op_name_facts {
  std::string_view name;
  detail::pass pass;
  bool is_checkpointed;
  bool has_scope;  // what XLA made up has none
};

// `state['params'].embed` gives `state`, `params` and `embed`.
inline std::vector<std::string_view> argument_path(std::string_view name) {
  std::vector<std::string_view> parts;
  for (cursor in(name); !in.empty() && parts.size() < deepest_scope;) {
    cursor part = in;
    if (in.skip("['")) {
      part.at = in.at;
      if (!in.skip_past("']")) return {name};
      part.end = in.at - 2;
    } else {
      if (in.skip('.') || in.skip('[')) part.at = in.at;
      while (!in.empty() && *in.at != '.' && *in.at != '[' && *in.at != ']') ++in.at;
      part.end = in.at;
      in.skip(']');
    }
    if (!part.empty()) parts.push_back(part.rest());
  }
  return parts;
}

// `f32[8,512]`. The layout is the compiler's choice, and would split one array's bytes over several rows.
inline std::string plain_shape(shape_view shape) {
  if (shape.is_tuple()) return "(tuple table)";
  cursor text(shape.raw());
  if (text.skip("b(")) text.skip_back(")");  // a buffer type, which takes the memory of the array inside
  return text.empty() ? "(no shape)" : std::string(text.take_until('{'));
}

}  // namespace detail
HIGHWATER_DETAIL_END
