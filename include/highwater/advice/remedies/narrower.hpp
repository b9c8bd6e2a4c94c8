// Three remedies that keep the same arrays in fewer bits: the temporaries, the optimizer's state and a decoder's cache.
#pragma once

#include <string_view>

#include "holders.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline bool has_type(const live_buffer& item, std::string_view type) {
  return item.origin->shape->element_type == type;
}

inline void word_precision(remedy_search& search, const buffer_ids& wide, bool is_double, finding& text) {
  text.title = join("The temporaries are ", is_double ? "f64" : "f32", ", ", search.size_of(wide), " at the peak");
  if (!is_double) {
    text.suggestion =
        search.say({"Compute in jnp.bfloat16, and keep any weights and sums in f32.", "Use the mixed_bfloat16 policy.",
                    "Run the forward pass under torch.autocast with bfloat16.",
                    "Compute in bf16, and keep any weights and sums in f32."});
    text.cost = "About 3 digits are left of 7. Casts take memory too, so expect well under the bound.";
    return;
  }
  text.suggestion = "Compute in f32 where that is accurate enough.";
  text.cost = "About 7 digits are left of 16.";
  const auto is_of = [](const char* wanted) {
    return [wanted](const array* item) { return item->shape->element_type == wanted && item->elements() > 1; };
  };
  if (any_in(search.roles.arguments, is_of("f64")) || !any_in(search.roles.arguments, is_of("f32"))) return;
  // Nobody asked for f64, so this is a fault and not a trade.
  text.tier = 1;
  locate(search, wide, text);
  text.title += ", though the arguments are f32";
  text.suggestion = "Find what promotes them, such as a NumPy scalar or a new array with no dtype, and make that f32.";
}

// No solver or FFT takes 16 bits. A network with an FFT in front of its matmuls can still narrow the rest.
inline bool needs_32_bits(remedy_search& search) {
  const auto is_wide = [](const flow_op& op) { return op.kind == op_kind::solver || op.opcode() == "fft"; };
  return largest_solver(search) != nullptr ||
         count_in(search.flow.ops, is_wide) >
             count_in(search.flow.ops, [](const flow_op& op) { return is_matmul(op.kind); });
}

// A program whose temporaries are mostly narrow has chosen its few wide ones on purpose.
inline void find_precision(remedy_search& search) {
  const auto of_type = [&search](std::string_view type, bool at_peak) {
    return search.buffers_where([&](const live_buffer& item) {
      return item.is_temporary() && has_type(item, type) && (!at_peak || item.is_at_peak) &&
             (item.is_added || !search.roles.is_gradient(*item.origin) ||
              search.roles.of(*item.origin) != role::gradient);
    });
  };
  const bool is_double = search.size_of(of_type("f64", true)) > search.size_of(of_type("f32", true));
  const char* const type = is_double ? "f64" : "f32";
  const buffer_ids wide = of_type(type, true);
  const bytes narrow_size = search.size_of(of_type("bf16", false)) + search.size_of(of_type("f16", false));
  if (wide.empty() ||
      static_cast<double>(narrow_size.count()) >
          threshold::narrow_temporaries * static_cast<double>(search.size_of(wide).count()) ||
      (!is_double && needs_32_bits(search)))
    return;
  remedy& out = search.propose(finding_kind::precision, wide, search.scaled(of_type(type, false), 0.5));
  mark_as_last_resort(out.text);
  out.has_estimate = false;
  word_precision(search, wide, is_double, out.text);
}

// The arguments of a role, and the outputs that are their new values.
inline buffer_ids with_new_values(remedy_search& search, const buffer_ids& arguments) {
  ordered_set<const array*> outputs;
  for (const buffer_id number : arguments) outputs.insert(search.roles.alias_of(*search[number].origin));
  buffer_ids all = search.buffers_where(
      [&](const live_buffer& item) { return item.place == placement::output && outputs.count(item.origin) != 0; });
  all.append(arguments.begin(), arguments.end());
  return all;
}

inline buffer_ids arguments_of_role(remedy_search& search, role wanted, std::string_view type) {
  return search.buffers_where([&](const live_buffer& item) {
    return item.is_own_argument() && has_type(item, type) && search.roles.of(*item.origin) == wanted;
  });
}

inline void find_optimizer(remedy_search& search) {
  const buffer_ids state = arguments_of_role(search, role::optimizer_state, "f32");
  if (state.empty()) return;
  remedy& out = search.propose(finding_kind::optimizer, state, search.scaled(with_new_values(search, state), 0.5));
  mark_as_last_resort(out.text);
  out.has_estimate = false;
  out.text.title =
      join("The optimizer keeps ", search.size_of(state), " of f32 state, in ", arguments_in_words(search, state));
  out.text.suggestion =
      "Keep it in bf16, which halves it, or use an optimizer with less, such as " +
      search.say({"optax.adafactor.", "keras.optimizers.Adafactor.", "torch.optim.Adafactor.", "Adafactor."});
  out.text.cost = "Training takes another course, and may need tuning again.";
}

// Each element takes one byte, and each row, taken to have 128, a scale of two.
inline void find_cache(remedy_search& search) {
  for (const char* type : {"f32", "bf16", "f16"}) {
    const buffer_ids cache = arguments_of_role(search, role::cache, type);
    if (cache.empty() || search.lineage.is_training) continue;
    remedy& out =
        search.propose(finding_kind::cache, cache,
                       search.scaled(with_new_values(search, cache), (1 + 2.0 / 128) / (*element_bits(type) / 8.0)));
    mark_as_last_resort(out.text);
    out.text.title =
        join("A cache holds ", search.size_of(cache), " of ", type, ", in ", arguments_in_words(search, cache));
    out.text.suggestion =
        "Keep it in int8, with a scale for each row. Or shorten the context: a prediction gives the need at any "
        "length.";
    out.text.cost = "The keys and values keep about 2 digits.";
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
