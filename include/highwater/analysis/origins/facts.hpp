// What is known about one array, for a value of a dump and a buffer of a message alike. Rows, exports and advice all
// take their labels from here.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "op_name.hpp"
#include "origins.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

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
  std::string source_line = {};  // `source` as `path:line`, or empty

  bool has_scope() const { return !is_argument && !scopes_of(op_name).empty(); }

  std::vector<std::string_view> scopes() const {
    std::vector<std::string_view> parts = is_argument ? argument_path(name) : scopes_of(op_name);
    if (is_argument) parts.insert(parts.begin(), "(arguments)");
    if (parts.empty()) parts.emplace_back(is_constant ? "(constants)" : "(no scope)");
    return parts;
  }

  std::string_view source_label() const {
    if (source) return source_line;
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
    std::string path = scope_path();
    // The compiler puts a collective in by itself, under the name of whatever op needed it.
    if (const std::string_view collective = collective_name(opcode); !collective.empty()) {
      path = join(path.substr(0, path.rfind('/') + 1), collective);
    }
    return join(shape.raw().empty() ? "" : plain_shape(shape) + " ", path.empty() ? name : path);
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
          home.constant,
          source_text(from)};
}

inline array_facts facts_of(const oom::buffer& item) {
  const std::string_view opcode = instruction_view(item.label).opcode();
  const std::string_view name = instruction_view(item.label).name();
  array_facts facts;
  // A label is an instruction, an opcode, or words such as `register allocator spill slots`.
  const bool is_words = name.empty() && (contains(item.label, " ") || !item.number) && !item.label.empty();
  facts.name = !name.empty() ? std::string(name)
               : is_words    ? std::string(item.label)
               : item.number ? join("buffer ", *item.number)
                             : "(unnumbered buffer)";
  facts.kind = item.parameter ? "argument" : item.allocation_type;
  facts.op_name = to_string(item.metadata.op_name());
  // A path with no line after it may be only the start of a path.
  if (item.metadata.source_line()) facts.source = printed_frame(item.metadata);
  facts.source_line = source_text(facts.source);
  facts.shape = item.shape;
  facts.opcode = !opcode.empty()                                 ? opcode
                 : is_words || cursor(item.label).front() == '%' ? std::string_view()
                                                                 : item.label;
  facts.is_argument = item.parameter;
  return facts;
}

}  // namespace detail
HIGHWATER_DETAIL_END
