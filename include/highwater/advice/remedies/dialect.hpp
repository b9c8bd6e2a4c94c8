// Which framework and which library a program was written with, so that advice can use its words and give code that
// runs there. JAX's words would mislead someone who writes Keras, and `jax.checkpoint` raises an error on a module of
// NNX.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "../../analysis/figures/derived.hpp"
#include "../../support/strings.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class framework { jax, linen, nnx, equinox, haiku, tensorflow, pytorch, other };

constexpr bool is_jax(framework which) { return which <= framework::haiku; }

// `shows(mark)` says whether the program's text has these words.
template <class Shows>
framework framework_of(std::string_view program, Shows shows) {
  if (starts_with(program, "jit_") || starts_with(program, "pjit_") || shows("op_name=\"jit(")) return framework::jax;
  if (starts_with(program, "SyncTensorsGraph") || shows("op_type=\"aten__")) return framework::pytorch;
  const bool is_tensorflow =
      starts_with(program, "a_inference") || starts_with(program, "cluster_") || shows("XLA_Args");
  return is_tensorflow ? framework::tensorflow : framework::other;
}

// The same advice for each.
struct phrasing {
  std::string_view jax, tensorflow, pytorch, other;

  std::string in(framework which) const {
    return std::string(is_jax(which)                    ? jax
                       : which == framework::tensorflow ? tensorflow
                       : which == framework::pytorch    ? pytorch
                                                        : other);
  }
};

inline constexpr phrasing checkpoint_call{"jax.checkpoint", "tf.recompute_grad", "torch_xla.utils.checkpoint",
                                          "gradient checkpointing"};

// JAX hides the frames of linen and of Equinox. Those show in what they call their weights and their scopes.
inline framework find_framework(derived& dump) {
  const std::vector<xla::value_entry>& values = dump.doc.values();
  const std::size_t stride = 1 + values.size() / 128;
  const auto shows = [&](std::string_view mark) {
    bool found = false;
    for (std::size_t i = 0; i < values.size() && !found; i += stride)
      found = contains(values[i].instruction.raw(), mark);
    return found;
  };
  const framework named = framework_of(dump.doc.name(), shows);
  if (named != framework::jax) return named;
  bool has_linen_name = false;
  for (std::size_t i = 0; i < values.size(); i += stride) {
    const value_facts& facts = dump.values()[values[i]];
    const std::string_view name = facts.is_argument ? facts.name : facts.op_name;
    if (starts_with(name, "dynamic_nodonate") || starts_with(name, "dynamic_donate") || contains(name, "eqx."))
      return framework::equinox;
    if (facts.is_argument && ends_with(name, "].value")) return framework::nnx;
    has_linen_name = has_linen_name ||
                     (facts.is_argument && (ends_with(name, "['kernel']") || ends_with(name, "['embedding']"))) ||
                     contains(name, "/Dense_") || contains(name, "/Conv_");
    for (const frame& place : dump.values().origins.stack(facts.metadata)) {
      if (contains(place.file.raw(), "flax/nnx/")) return framework::nnx;
      if (contains(place.file.raw(), "equinox/nn/")) return framework::equinox;
      if (contains(place.file.raw(), "haiku/_src/")) return framework::haiku;
      has_linen_name = has_linen_name || contains(place.file.raw(), "flax/linen/");
    }
  }
  return has_linen_name ? framework::linen : framework::jax;
}

// What to write so that `function` is computed again in the backward pass.
inline std::string checkpoint_code(framework which, const std::string& function) {
  const std::size_t dot = function.rfind('.');
  const bool is_method = dot != std::string::npos;
  const std::string owner = function.substr(0, dot);
  const bool is_call = ends_with(function, ".__call__");
  const std::string bound = is_call ? "layer" : is_method ? "self" + function.substr(dot) : function;
  const std::string of_layer = is_call ? join(" for each ", owner) : "";
  switch (which) {
    case framework::linen:
      if (!is_method) break;
      return join("use `nn.remat(", owner, is_call ? "" : join(", methods=[\"", function.substr(dot + 1), "\"]"),
                  ")` in place of the class (`import flax.linen as nn`). ",
                  "Pass any flag such as `train` by position, and list it in static_argnums, where `self` is 0. It "
                  "renames the parameters of a module that has no name, so pass the old one, as in name=\"",
                  owner, "_0\"");
    case framework::nnx:
      // nnx.remat refuses a function with a keyword-only parameter, which a lambda hides.
      return join("call it as `nnx.remat(",
                  is_method ? join("lambda m, x: m", is_call ? "" : function.substr(dot), "(x)") : function, ")(",
                  is_method ? "layer, " : "", "x)` (`from flax import nnx`)");
    case framework::equinox:
      return join("call it as `eqx.filter_checkpoint(", bound, ")(x)`", of_layer, " (`import equinox as eqx`)");
    case framework::haiku: return join("call it as `hk.remat(", bound, ")(x)`", of_layer, " (`import haiku as hk`)");
    case framework::tensorflow: return "wrap its call in tf.recompute_grad, or in keras.remat in Keras 3";
    case framework::pytorch: return "call it through torch_xla.utils.checkpoint.checkpoint";
    case framework::other: return "keep only its inputs, and compute it again in the backward pass";
    case framework::jax: break;
  }
  // jax.checkpoint hashes its function, which fails for a method of an object that holds traced arrays.
  return join("use `jax.checkpoint(", is_method ? join("lambda *args: ", bound, "(*args)") : bound, ")` in its place",
              of_layer);
}

inline constexpr const char* sharding_imports = ", after `from jax.sharding import NamedSharding, PartitionSpec as P`.";

// XLA stops at a flag that it does not know, and this one was renamed.
inline constexpr const char* memory_scheduler_flag =
    "XLA_FLAGS=--xla_cpu_scheduler_type=CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED, or where jaxlib is too old to know that, "
    "--xla_cpu_enable_concurrency_optimized_scheduler=false";

}  // namespace detail
HIGHWATER_DETAIL_END
