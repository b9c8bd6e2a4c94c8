// What holds the memory of an XLA module, or of an out-of-memory message.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "breakdown.hpp"
#include "holdings.hpp"
#include "op_name.hpp"
#include "origins.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The facts that rows are labelled from, for a value of a dump and a buffer of a message alike.
struct array_facts {
  std::string name;
  std::string_view kind;
  std::string op_name;
  maybe<frame> source;
  shape_view shape;
  std::string_view opcode;
  std::uint64_t color = 0;
  bool is_argument = false;
  bool is_constant = false;

  std::vector<std::string_view> scopes() const {
    std::vector<std::string_view> parts = is_argument ? argument_path(name) : scopes_of(op_name);
    if (is_argument) parts.insert(parts.begin(), "(arguments)");
    if (parts.empty()) parts.emplace_back(is_constant ? "(constants)" : "(no scope)");
    return parts;
  }

  std::string source_label() const {
    if (source) return to_string(*source);
    return is_argument ? "(arguments)" : is_constant ? "(constants)" : "(no source)";
  }

  const char* pass() const { return is_argument ? "none" : pass_of(op_name); }

  std::string scope_path() const {
    std::string path;
    for (const std::string_view part : is_argument ? std::vector<std::string_view>() : scopes_of(op_name)) {
      path += join(path.empty() ? "" : "/", part);
    }
    return path;
  }

  std::string description() const {
    const std::string path = scope_path();
    return join(plain_shape(shape), " ", path.empty() ? name : path);
  }

  void label(row_builder& rows, key by) const {
    const auto or_else = [](std::string_view text, std::string_view missing) { return text.empty() ? missing : text; };
    switch (by) {
      case key::kind: return rows.step(by, kind);
      case key::source: return rows.step(by, source_label());
      case key::opcode: return rows.step(by, or_else(opcode, "(no opcode)"));
      case key::shape: return rows.step(by, plain_shape(shape));
      case key::type: return rows.step(by, or_else(shape.element_type(), plain_shape(shape)));
      case key::pass: return rows.step(by, pass());
      case key::space: return rows.step(by, join("space ", color));
      case key::scope:
        for (const std::string_view part : scopes()) rows.step(by, part);
        return;
      default: return rows.step(by, name);
    }
  }
};

inline array_facts facts_of(const xla::document& doc, const xla::value_entry& item, const xla::origin& from) {
  const xla::allocation& home = doc.allocation_of(item);
  return {label_of(item, from),
          name_of(kind_of(home)),
          to_string(from.op_name),
          from.source,
          item.shape,
          item.instruction.opcode(),
          home.color,
          !from.argument.empty(),
          home.constant};
}

inline array_facts facts_of(const oom::buffer& item) {
  const std::string_view opcode = instruction_view(item.label).opcode();
  const std::string_view name = instruction_view(item.label).name();
  array_facts facts;
  facts.name = !name.empty() ? std::string(name) : item.number ? join("buffer ", *item.number) : "(unnumbered buffer)";
  facts.kind = item.parameter ? "argument" : item.allocation_type.empty() ? "(no kind)" : item.allocation_type;
  facts.op_name = to_string(item.metadata.op_name());
  facts.source = printed_frame(item.metadata);
  facts.shape = item.shape;
  facts.opcode = !opcode.empty() ? opcode : cursor(item.label).front() == '%' ? std::string_view() : item.label;
  facts.is_argument = item.parameter;
  return facts;
}

inline const char* kind_label(const holding& held) {
  return !held.empty ? name_of(kind_of(*held.home)) : held.home->temp ? "slack" : "idle";
}

inline std::string label_of_rest(const holding& rest) {
  if (!rest.empty)
    return join("(", rest.home->temp ? "arena" : name_of(kind_of(*rest.home)), " ", rest.home->index,
                ", contents unknown)");
  return rest.home->temp ? "(slack)" : join("(idle ", name_of(kind_of(*rest.home)), " space)");
}

inline void add_rest(row_builder& rows, const holding& rest, const std::vector<key>& keys) {
  bool named = false;
  for (const key by : keys) {
    if (by == key::space) {
      rows.step(by, join("space ", rest.home->color));
    } else if (by == key::kind) {
      rows.step(by, kind_label(rest));
    } else if (!named) {
      rows.step(by, label_of_rest(rest));
      named = true;
    }
  }
  rows.add(rest.size.count());
}

}  // namespace detail

/// Every reserved byte is in one row: a live value's, idle space in an argument, output or constant, or slack.
inline outcome<breakdown> break_down(const xla::document& doc, const breakdown_options& options = {}) {
  auto out = detail::start_breakdown(
      doc, options,
      {key::source, key::value, key::kind, key::scope, key::opcode, key::shape, key::type, key::pass, key::space});
  if (!out) return out;
  const auto spaces = detail::chosen_spaces(doc, options.space);
  if (!spaces) return spaces.error();
  if (options.at && (!doc.has_live_ranges() || *options.at > doc.schedule().size())) {
    return problem(error_code::bad_request, doc.file(),
                   doc.has_live_ranges() ? detail::join("the steps run from 0 to ", doc.schedule().size())
                                         : "a step needs live ranges, and this dump has none");
  }

  xla::origins origins(doc, options.frame);
  detail::row_builder rows;
  for (const space_summary& space : *spaces) {
    for (const detail::holding& held :
         detail::holdings_at(doc, space.color, options.at ? options.at : space.peak_time)) {
      if (held.value == nullptr) {
        detail::add_rest(rows, held, out->by);
        continue;
      }
      const xla::origin from = origins.of(*held.value);
      const detail::array_facts facts = detail::facts_of(doc, *held.value, from);
      for (const key by : out->by) facts.label(rows, by);
      rows.add(held.size.count(), !from.inferred_from.empty(), [&facts] { return facts.description(); });
    }
  }
  rows.finish(*out);

  const space_summary* const largest = detail::main_space(*spaces);
  out->time = options.at || largest == nullptr ? options.at : largest->peak_time;
  out->subject =
      detail::join(options.space ? detail::join("space ", *options.space) : "device memory",
                   !out->time ? "" : detail::join(options.at ? " at step " : " at the peak, step ", *out->time));
  if (spaces->size() > 1 && out->time && !options.at) out->notes.emplace_back("Each space is shown at its own peak.");
  if (origins.missed_module_text()) out->notes.push_back(detail::module_text_note(doc));
  return out;
}

/// Adds up to the buffers that the message lists, which is not what the program needed.
inline outcome<breakdown> break_down(const oom::document& doc, const breakdown_options& options = {}) {
  auto out = detail::start_breakdown(
      doc, options, {key::source, key::value, key::kind, key::scope, key::opcode, key::shape, key::type, key::pass});
  if (!out) return out;
  if (doc.buffers().empty()) return problem(error_code::bad_request, doc.file(), "this message has no list of buffers");
  detail::row_builder rows;
  for (const oom::buffer& item : doc.buffers()) {
    const detail::array_facts facts = detail::facts_of(item);
    for (const key by : out->by) facts.label(rows, by);
    rows.add(item.size.count(), false, [&facts] { return facts.description(); });
  }
  rows.finish(*out);
  out->subject = "the listed buffers";
  return out;
}

HIGHWATER_DETAIL_END
