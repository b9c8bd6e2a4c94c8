// What is known about one array, for a value of a dump and a buffer of a message alike. Rows, exports and advice all
// take their labels from here.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "../../program/module/frame_tables.hpp"
#include "../../program/module/op_name.hpp"
#include "../../support/algorithms.hpp"
#include "../../support/ordered_map.hpp"
#include "../../support/strings.hpp"
#include "../origins.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The user's own frames are told from those of installed libraries by their paths.
inline bool is_installed(std::string_view path) {
  // A checkout of one of the frameworks is known by its folders.
  const std::initializer_list<const char*> marks = {"site-packages", "dist-packages",     "/lib/python3", "jax/_src/",
                                                    "flax/linen/",   "flax/core/",        "flax/nnx/",    "equinox/_",
                                                    "equinox/nn/",   "equinox/internal/", "haiku/_src/"};
  return starts_with(path, "<frozen ") || any_in(marks, [path](const char* mark) { return contains(path, mark); });
}

inline bool is_installed(const frame& item) { return is_installed(item.file.raw()); }

inline maybe<frame> choose(const std::vector<frame>& stack, frame_choice choice) {
  if (stack.empty()) return nothing;
  const auto own = first_where(stack, [](const frame& item) { return !is_installed(item); });
  return choice == frame_choice::user && own != stack.end() ? *own : stack.front();
}

// A line of the program, as all the arrays that it makes share it.
struct source_line {
  frame place;
  std::string label;  // `path:line`
  bool is_installed = false;
};

// Holds the few labels that are not in the input word for word. Facts are views, and last as long as this does.
class label_store {
 public:
  std::string_view keep(std::string_view text) { return strings_.keep(text); }
  std::string_view unescaped(escaped_view text) {
    return contains(text.raw(), "\\") ? keep(to_string(text)) : text.raw();
  }

  const source_line* line_of(const maybe<frame>& place) {
    if (!place) return nullptr;
    const auto [entry, is_new] = lines_.try_emplace({place->line, place->function.raw(), place->file.raw()});
    if (is_new) entry->second = {*place, to_string(*place), is_installed(*place)};
    return &entry->second;
  }

 private:
  struct line_key {
    std::uint64_t line;
    std::string_view function;
    std::string_view file;

    bool operator<(const line_key& other) const {
      return line != other.line           ? line < other.line
             : function != other.function ? function < other.function
                                          : file < other.file;
    }
  };

  string_pool strings_;
  ordered_map<line_key, source_line> lines_;
};

struct array_facts {
  std::string_view name;
  std::string_view kind;
  std::string_view op_name;
  const source_line* source = nullptr;
  shape_view shape;
  std::string_view opcode;
  std::uint64_t color = 0;
  bool is_argument = false;
  bool is_constant = false;
  bool has_name = true;  // false if `name` only numbers it, as `argument 3` and `buffer 7` do

  // `path:line`, or empty.
  std::string_view line() const { return source != nullptr ? std::string_view(source->label) : std::string_view(); }
  bool has_line_of_user() const { return source != nullptr && !source->is_installed; }

  bool has_scope() const { return !is_argument && !scopes_of(op_name).empty(); }

  std::vector<std::string_view> scopes() const {
    std::vector<std::string_view> parts = is_argument ? argument_path(name) : scopes_of(op_name);
    if (is_argument) parts.insert(parts.begin(), "(arguments)");
    if (parts.empty()) parts.emplace_back(is_constant ? "(constants)" : "(no scope)");
    return parts;
  }

  std::string_view source_label() const {
    if (source != nullptr) return line();
    return is_argument ? "(arguments)" : is_constant ? "(constants)" : "(no source)";
  }

  const char* pass() const { return is_argument ? "none" : pass_of(op_name); }

  std::string scope_path() const {
    return is_argument ? "" : joined(scopes_of(op_name), "/", [](std::string_view part) { return part; });
  }

  std::string description() const {
    std::string path = scope_path();
    // The compiler puts a collective in by itself, under the name of whatever op needed it.
    if (const std::string_view collective = collective_name(opcode); !collective.empty()) {
      path = join(path.substr(0, path.rfind('/') + 1), collective);
    }
    return join(shape.raw().empty() ? "" : plain_shape(shape) + " ", path.empty() ? name : std::string_view(path));
  }
};

struct value_facts : array_facts {
  metadata_view metadata;  // these two are its origin's
  std::string_view inferred_from;
};

inline std::string label_of(const xla::value_entry& item, const xla::origin& from) {
  return from.argument.empty() ? name_of(item) : from.argument;
}

inline std::string source_text(const maybe<frame>& place) { return place ? to_string(*place) : std::string(); }

inline array_facts facts_of(const oom::buffer& item, label_store& labels) {
  const std::string_view opcode = instruction_view(item.label).opcode();
  const std::string_view name = instruction_view(item.label).name();
  array_facts facts;
  // A label is an instruction, an opcode, or words such as `register allocator spill slots`.
  const bool is_words = name.empty() && (contains(item.label, " ") || !item.number) && !item.label.empty();
  facts.name = !name.empty() ? name
               : is_words    ? item.label
               : item.number ? labels.keep(join("buffer ", *item.number))
                             : "(unnumbered buffer)";
  facts.has_name = !name.empty() || is_words || !item.number;
  facts.kind = item.parameter ? "argument" : item.allocation_type;
  facts.op_name = labels.unescaped(item.metadata.op_name());
  // A path with no line after it may be only the start of a path.
  if (item.metadata.source_line()) facts.source = labels.line_of(origin_fields(item.metadata).printed_frame);
  facts.shape = item.shape;
  facts.opcode = !opcode.empty()                                 ? opcode
                 : is_words || cursor(item.label).front() == '%' ? std::string_view()
                                                                 : item.label;
  facts.is_argument = item.parameter;
  return facts;
}

}  // namespace detail
HIGHWATER_DETAIL_END
