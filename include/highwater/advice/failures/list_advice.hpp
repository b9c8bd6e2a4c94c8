// The advice that a list of buffers supports. A list has shapes and names but no graph and no steps, so these findings
// have a bound and never an estimate.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../analysis/figures/summary.hpp"
#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../../support/ordered_map.hpp"
#include "../advise.hpp"
#include "../remedies/padding.hpp"
#include "next_steps.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A hundredth is within what the printed sizes round away.
inline maybe<bytes> unpadded_size_of(const oom::buffer& item) {
  const maybe<bytes> unpadded = item.unpadded_size      ? item.unpadded_size
                                : item.shape.is_tiled() ? item.shape.size()
                                                        : nothing;
  return unpadded && item.size - *unpadded > bytes{item.size.count() / 100} ? unpadded : nothing;
}

inline void find_listed_padding(const oom::document& doc, bytes listed, std::vector<finding>& out) {
  padding_findings padded;
  label_store labels;
  for (const oom::buffer& item : doc.buffers()) {
    if (const auto unpadded = unpadded_size_of(item))
      padded.add(facts_of(item, labels), item.size, *unpadded, item.size, nothing);
  }
  padded.finish(listed, out);
  // The totals tell even where the list is cut off.
  const maybe<bytes> padding = padding_of_temporaries(doc);
  if (out.empty() && padding && doc.find("HLO temp") &&
      matters(*padding, *doc.find("HLO temp"), threshold::percent_listed)) {
    out.push_back(
        make_finding(finding_kind::padding, *padding,
                     join("Tiles pad the temporaries by ", *padding, ", of ", *doc.find("HLO temp"), " in all"),
                     "Look for arrays whose last dimension is far under 128, or whose last but one is under 8, and "
                     "reshape or transpose them. The whole list of buffers would name them."));
  }
}

// Listed buffers that have one number of elements, largest first.
struct buffer_group {
  lean_vector<const oom::buffer*> members;
  bytes size;

  finding make(finding_kind kind, bytes saving, std::string title, std::string suggestion) const {
    finding out = make_finding(kind, saving, std::move(title), std::move(suggestion));
    label_store labels;
    for (const oom::buffer* item : members) {
      const array_facts facts = facts_of(*item, labels);
      if (out.source.empty() && facts.has_line_of_user()) out.source = facts.line();
      cite(out, nothing, std::string(facts.name), facts.description());
    }
    return out;
  }

  bool any_op_has(std::string_view word) const {
    return any_in(members, [word](auto* item) { return contains(item->metadata.op_name().raw(), word); });
  }
};

// A donated argument is in the sums of both the arguments and the outputs, and once in the total.
inline maybe<bytes> donated_bytes(const oom::document& doc) {
  const maybe<bytes> parts[] = {doc.find("parameter allocation"), doc.find("maybe_live_out allocation"),
                                doc.find("preallocated temp allocation")};
  const maybe<bytes> total = doc.find("total allocation");
  return parts[0] && parts[1] && parts[2] && total ? maybe(*parts[0] + *parts[1] + *parts[2] - *total) : nothing;
}

// No argument is larger than this. One that is not listed is smaller than the last buffer that is, unless it is
// donated: then the list shows it under the name of the result that replaces it.
inline maybe<bytes> largest_argument(const oom::document& doc) {
  const maybe<bytes> all = doc.find("parameter allocation");
  if (all && known_below(bytes{all->count() / 100 * threshold::percent_donated}, donated_bytes(doc))) return all;
  for (const oom::buffer& item : doc.buffers()) {
    if (item.parameter) return item.size;
  }
  return all ? smaller(*all, doc.buffers().back().size) : doc.find("arguments");
}

// Batch, head, query and key, or the first two merged.
inline bool has_shape_of_scores(shape_view shape) {
  const std::size_t rank = shape.dimensions().size();
  if (rank < 3) return false;
  const maybe_number keys = shape.dimensions().at(rank - 1)->size();
  return keys >= threshold::listed_keys && keys == shape.dimensions().at(rank - 2)->size();
}

// Tokens by vocabulary.
inline bool has_shape_of_logits(shape_view shape) {
  const std::size_t rank = shape.dimensions().size();
  return rank >= 2 && shape.dimensions().at(rank - 1)->size() >= threshold::listed_classes &&
         !has_shape_of_scores(shape);
}

// An argument's copy has the argument's path for its name, where any op has a scope.
inline bool is_copy_of_argument(const oom::buffer& item) {
  const std::string_view name = item.metadata.op_name().raw();
  return !name.empty() && !contains(name, "/") && (contains(item.label, " copy(") || item.label == "copy");
}

inline void find_listed_copies(const buffer_group& copies, bytes listed, std::vector<finding>& out) {
  if (!matters(copies.size, listed, threshold::percent_listed)) return;
  out.push_back(copies.make(
      finding_kind::copy, copies.size,
      join("The program copies ", counted(copies.members.size(), "argument"), " into another layout at each call"),
      "Put them on the device in the layout that it wants: compile with in_shardings=Format(Layout.AUTO), from "
      "jax.experimental.layout, and pass compiled.input_formats to jax.device_put."));
}

inline void find_listed_waste(const oom::document& doc, const buffer_group& group, bytes listed,
                              std::vector<finding>& out) {
  const framework words = framework_of(doc);
  const oom::buffer& first = *group.members.front();
  const std::string shape = join(plain_shape(first.shape), " of ", first.size);
  const bool is_training = group.any_op_has("jvp(") || group.any_op_has("gradient_tape/");
  const auto is_forward = [](const oom::buffer* item) {
    return pass_in(item->metadata.op_name().raw()) == pass::forward;
  };
  const std::size_t forward = count_in(group.members, is_forward);
  const std::string looping = phrasing{is_training ? "lax.map(jax.checkpoint(f), pieces)" : "lax.map(f, pieces)",
                                       "tf.map_fn", "a loop", "a loop"}
                                  .in(words);
  const maybe<bytes> argument = largest_argument(doc);

  if (matters(group.size, listed, threshold::percent_listed) && has_shape_of_scores(first.shape) &&
      (group.any_op_has("softmax") || group.any_op_has("ttention") || group.any_op_has("attn"))) {
    out.push_back(group.make(
        finding_kind::scores, group.size, join("Attention holds its scores whole, ", shape),
        join("Use a fused attention kernel, or attend to a piece of the queries at a time: ", looping, ".")));
  } else if (matters(group.size, listed, threshold::percent_listed) && has_shape_of_logits(first.shape) &&
             (group.any_op_has("softmax") || group.any_op_has("logsumexp") || group.any_op_has("logits") ||
              group.any_op_has("cross_entropy"))) {
    out.push_back(group.make(
        finding_kind::logits, group.size, join("The logits are held whole, ", shape),
        join("Compute the loss for a piece of the tokens at a time, from the last matmul on: ", looping, ".")));
  } else if (matters(group.size, listed, threshold::percent_listed) && forward >= threshold::listed_layers) {
    out.push_back(group.make(
        finding_kind::saved, group.size - first.size,
        join("The forward pass holds ", forward, " arrays like ", shape, ", most likely for the backward pass"),
        join("Recompute them: put ", checkpoint_call.in(words), " around each layer.")));
  } else if (matters(group.size, listed, threshold::percent_listed_intermediate) && argument &&
             first.size >= *argument * threshold::times_largest_argument) {
    // With no temps, the program is a single op that was run by itself, and this is its result.
    const bool is_result = doc.find("preallocated temp allocation").value_or(bytes{}) < bytes{first.size.count() / 2} &&
                           known_at_most(bytes{first.size.count() / 100 * 99}, doc.find("maybe_live_out allocation"));
    out.push_back(
        group.make(finding_kind::intermediate, group.size,
                   join(is_result ? "A result, " : "An intermediate, ", shape, ", is far larger than any argument"),
                   join(is_result ? join("Compile the code that uses it too (",
                                         phrasing{"jax.jit", "jit_compile=True", "one graph", "one jit"}.in(words),
                                         "), so that it need not be stored, or work")
                                  : "Work",
                        " on a piece at a time: ", looping, ".",
                        first.shape.element_type() == "f64" ? " In f32 it would be half the size." : "")));
  }
}

// A TPU makes room for what a scan stacks over its trips with this call, which has no source.
inline bool is_stacked_by_scan(const oom::document& doc, const oom::buffer& item) {
  return contains(item.label, "AllocateBuffer") && item.shape.dimensions().size() >= 3 && message_shows(doc, "jvp(");
}

inline void find_listed_stacks(const oom::document& doc, const buffer_group& stacks, bytes listed,
                               std::vector<finding>& out) {
  if (!matters(stacks.size, listed, threshold::percent_listed)) return;
  const shape_view shape = stacks.members.front()->shape;
  out.push_back(
      stacks.make(finding_kind::saved, stacks.size,
                  join("A scan over ", shape.dimensions().at(0)->size().value_or(0), " layers saves ",
                       counted(stacks.members.size(), "array"), " like ", plain_shape(shape), " for the backward pass"),
                  join("Put ", checkpoint_call.in(framework_of(doc)),
                       " around the scanned layer, with a policy that saves less. If it saves only its input already, "
                       "nest two scans and checkpoint the inner one.")));
}

// JAX names each array as `bfloat16[1024,32]`, and until 2025 put `ShapedArray(...)` around that.
inline void find_unusable_donation(cursor text, std::vector<finding>& out) {
  bytes size;
  std::string shapes;
  std::size_t count = 0;
  for (text.skip_past("usable:"); text.contains("]"); text.skip(']')) {
    cursor type(text.take_until('['));
    type = cursor(cursor(type.take_back_until(' ')).take_back_until('('));
    text.skip('[');
    const std::string_view dimensions = text.take_until(']');
    if (++count <= most_evidence) shapes += join(count == 1 ? "" : ", ", type.rest(), "[", dimensions, "]");
    const bool is_bool = type.is("bool");
    std::uint64_t bits = 8;
    while (is_letter(type.front())) ++type.at;
    if (is_bool || type.number(bits)) size += size_of_array(bits, dimensions).value_or(bytes{});
  }
  if (count > most_evidence) shapes += join(" and ", count - most_evidence, " more");
  if (size != bytes{})
    out.push_back(make_finding(finding_kind::donation, size,
                               join(size, " was donated and could not be reused: ", shapes),
                               "An output reuses an argument only if it has its shape, type and sharding. Return one "
                               "that does, with out_shardings as in_shardings."));
}

inline void find_in_warnings(const oom::document& doc, std::vector<finding>& out) {
  for (const oom::warning& item : doc.warnings()) {
    if (item.kind == oom::warning_kind::unusable_donation) find_unusable_donation(cursor(item.text), out);
    if (item.kind == oom::warning_kind::captured_constants && item.used)
      out.push_back(
          make_finding(finding_kind::constant, *item.used,
                       join("The program closes over ", *item.used, " of arrays, which are built into it as constants"),
                       pass_as_arguments));
  }
}

inline void find_listed_donation(const oom::document& doc, std::vector<finding>& out) {
  const maybe<bytes> donated = donated_bytes(doc);
  const maybe<bytes> arguments = doc.find("parameter allocation");
  const maybe<bytes> outputs = doc.find("maybe_live_out allocation");
  if (!donated || !matters(*outputs, *doc.find("total allocation"), threshold::percent_donated)) return;
  const bool is_state = *outputs <= *arguments && is_share_of(*outputs, *arguments, threshold::percent_state);
  if (!is_state || is_share_of(*donated, *outputs, threshold::percent_donated)) return;
  out.push_back(make_finding(finding_kind::donation, *outputs,
                             join("It takes ", *arguments, " and returns ", *outputs, ", and the two share no memory"),
                             join("If it returns a new version of its state, let that replace the old: ",
                                  phrasing{"jax.jit(f, donate_argnums=...)", "keep the state in a tf.Variable",
                                           "update it in place", "donate it"}
                                      .in(framework_of(doc)),
                                  ".")));
}

}  // namespace detail

HIGHWATER_DETAIL_API advice advise(const oom::document& doc) {
  bytes listed;
  detail::ordered_map<std::uint64_t, detail::buffer_group> groups;
  detail::buffer_group stacks;
  detail::buffer_group copies;
  for (const oom::buffer& item : doc.buffers()) {
    listed += item.size;
    const bool is_mostly_padding = detail::unpadded_size_of(item).value_or(item.size) * 2 < item.size;
    if (item.parameter || is_mostly_padding || !item.shape.element_count()) continue;
    detail::buffer_group& group = detail::is_stacked_by_scan(doc, item) ? stacks
                                  : detail::is_copy_of_argument(item)   ? copies
                                                                        : groups[*item.shape.element_count()];
    group.members.push_back(&item);
    group.size += item.size;
  }
  std::vector<finding> findings;
  detail::find_listed_padding(doc, listed, findings);
  detail::find_listed_donation(doc, findings);
  detail::find_listed_stacks(doc, stacks, listed, findings);
  detail::find_listed_copies(copies, listed, findings);
  detail::find_in_warnings(doc, findings);
  for (const auto& entry : groups) detail::find_listed_waste(doc, entry.second, listed, findings);
  advice out = detail::rank_findings(std::move(findings), doc.notes());
  const summary known = summarize(doc);
  out.next_steps = detail::step_chooser(doc, known).choose();
  return out;
}

HIGHWATER_DETAIL_END
