// Turns a serialized executable into bytes that a document can read with no more unpacking, or says why it cannot.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "../../proto/executable.hpp"
#include "../module_source.hpp"
#include "file_names.hpp"
#include "limits.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline problem problem_in_executable(const source& input, const diagnostic& item) {
  const std::string detail = join("byte offset ", item.column - 1, ": expected ", item.expected);
  const auto refuse = [&](std::string why) { return problem(item.code, input.name(), std::move(why)); };
  switch (item.code) {
    case error_code::truncated:
      return refuse(join("the executable is cut short, at ", grouped(input.text().size()), " bytes; ", detail));
    case error_code::unreadable: return refuse(join("this executable has an unknown compression; ", detail));
    case error_code::limit_exceeded:
      return refuse(join("this executable claims to unpack to more than its bytes can hold; ", detail));
    case error_code::second_input: return refuse(join("save each executable in a file of its own; ", detail));
    case error_code::wrong_format:
      return refuse(join("this executable has no memory plan that highwater can read; ", detail,
                         ". Compile with XLA_FLAGS=--xla_dump_to=DIR and pass DIR"));
    default: return refuse(join("the executable is damaged, and may have been copied as text; ", detail));
  }
}

inline void append_field(std::string& out, char tag, std::string_view field) {
  out += tag;
  std::size_t size = field.size();
  for (; size > 127; size >>= 7) out += static_cast<char>(size | 128);
  (out += static_cast<char>(size)) += field;
}

// Leaves a plain executable as it is, and replaces a compressed one by an `HloProto` of its plan.
inline void unpack_executable(module_source& input) {
  source& text = input.texts.front();
  std::unique_ptr<char[]> memory;
  proto::executable found(text.text());
  for (bytes size; found.memory_needed() > size && found.memory_needed() <= largest_input;) {
    size = found.memory_needed();
    // Not filled with zeros: pages that are never touched cost nothing.
    memory.reset(new char[static_cast<std::size_t>(size.count())]);
    found = proto::executable(text.text(), memory.get(), static_cast<std::size_t>(size.count()));
  }
  if (!found) {
    input.problems.push_back(found.memory_needed() > largest_input ? input_too_large(text.name())
                                                                   : problem_in_executable(text, found.error()));
    text = source_editor::slice(text, {}, 0);
    return;
  }
  if (found.backend()) input.backend = found.backend();
  if (!memory) return;
  std::string plan;
  plan.reserve(found.module_bytes().size() + found.assignment_bytes().size() + 32);
  if (found.module_bytes().empty()) {
    plan = found.assignment_bytes();
  } else {
    append_field(plan, '\x0A', found.module_bytes());
    append_field(plan, '\x1A', found.assignment_bytes());
  }
  text = source_editor::edit_within_lines(text, std::move(plan));
}

// An entry of JAX's compilation cache is named `jit_step-HASH-cache`, and older releases leave out the last part.
inline bool has_name_of_a_cache_entry(std::string_view path) {
  cursor name(base_name(path));
  name.skip_back("-cache");
  const std::string_view hash = name.take_back_until('-');
  return hash.size() == 64 && hash.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace detail
HIGHWATER_DETAIL_END
