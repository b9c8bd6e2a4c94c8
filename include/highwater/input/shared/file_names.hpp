// What XLA's file names say. For one module it writes files such as
//   module_0012.jit_step.sm_9.0a_gpu_after_optimizations.txt                      the HLO text
//   module_0012.jit_step.sm_9.0a_gpu_after_optimizations-buffer-assignment.txt    the allocations
// so a name gives the module's number, its name, the back end, and the names of its other files.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "../../support/strings.hpp"
#include "../../xla/totals.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline constexpr std::string_view allocations_part = "buffer-assignment";
inline constexpr std::string_view values_part = "buffer-assignment-values";
inline constexpr std::string_view ranges_part = "live-range";
inline constexpr std::string_view usage_part = "memory-usage-report";
// The files of a dump, in the order in which they are read.
inline constexpr std::string_view dump_parts[] = {allocations_part, values_part, ranges_part};
inline constexpr std::string_view proto_ending = ".hlo.pb";
inline constexpr std::string_view optimized_stage = "after_optimizations";

inline std::string_view base_name(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

// `module_0012.`, with the timestamp before it if there is one. Empty if XLA did not name this file.
inline std::string_view module_number_part(std::string_view file) {
  cursor in(file);
  std::uint64_t number = 0;
  if (in.number(number) && !in.skip('.')) return {};
  return in.skip("module_") && in.number(number) && in.skip('.') ? between(file.data(), in.at) : std::string_view();
}

inline bool is_named_by_xla(std::string_view path) { return !module_number_part(base_name(path)).empty(); }

// `train.log`, `train.log.1`, `slurm-7.out`, `stderr`.
inline bool has_name_of_a_log(std::string_view path) {
  const std::string_view file = base_name(path);
  for (const std::string_view part : {".log", ".txt", ".out", ".err", "stdout", "stderr"}) {
    const std::size_t at = file.rfind(part);
    if (at != std::string_view::npos && file.find_first_not_of(".-_0123456789", at + part.size()) == file.npos)
      return true;
  }
  return false;
}

// A path, cut around the part that differs between the files of one module.
struct sibling_name {
  std::string_view stem;    // up to the dash before the part
  std::string_view part;    // empty for the HLO text
  std::string_view ending;  // `.txt`, or what a copy made of that, such as ` (1).txt` or `.txt.gz`

  std::string with_part(std::string_view other) const {
    // In `buffer-assignment.txt`, with no stem, nothing is left to name an HLO text by.
    const bool bare = base_name(stem).empty();
    return other.empty() && bare ? std::string() : join(stem, other.empty() || bare ? "" : "-", other, ending);
  }

  bool is_dump() const { return !part.empty() && part != usage_part; }
};

// Only XLA's own names may have another ending than `.txt`: `live-range-notes.md` is someone's notes.
inline maybe<sibling_name> parse_sibling_name(std::string_view path) {
  const std::size_t folder = path.size() - base_name(path).size();
  const bool from_xla = is_named_by_xla(path);
  for (const std::string_view part : {values_part, allocations_part, ranges_part, usage_part}) {
    const std::size_t at = path.rfind(part);
    if (at == std::string_view::npos || at < folder || at == folder + 1 || (at != folder && path[at - 1] != '-'))
      continue;
    const std::string_view ending = path.substr(at + part.size());
    if (ending != ".txt" && (!from_xla || contains(ending, ".pb") || contains(ending, optimized_stage))) continue;
    return sibling_name{path.substr(0, at == folder ? at : at - 1), part, ending};
  }
  if (!from_xla || !ends_with(path, ".txt")) return nothing;
  return sibling_name{path.substr(0, path.size() - 4), {}, ".txt"};
}

// Empty unless this is one of the three files of a dump.
inline maybe<sibling_name> parse_dump_name(std::string_view path) {
  const auto name = parse_sibling_name(path);
  return name && name->is_dump() ? name : nothing;
}

// What the names of a module's texts and of its proto start with, given any one of them.
inline maybe<std::string_view> stem_of(std::string_view path) {
  if (const auto name = parse_sibling_name(path)) return name->stem;
  return ends_with(path, proto_ending) ? maybe(path.substr(0, path.size() - proto_ending.size())) : nothing;
}

// The name of a dump's other file, for a message.
inline std::string sibling_for_people(std::string_view path, std::string_view part) {
  const auto name = parse_sibling_name(base_name(path));
  if (name && !name->stem.empty()) return name->with_part(part);
  return part.empty() ? join("*", optimized_stage, ".txt") : join("*-", part, ".txt");
}

inline maybe<xla::backend> backend_in_name(std::string_view path) {
  for (const xla::backend kind : {xla::backend::cpu, xla::backend::gpu, xla::backend::tpu}) {
    if (contains(base_name(path), join(name_of(kind), "_", optimized_stage))) return kind;
  }
  return nothing;
}

// What stands between the number and the stage, or else the file's name.
inline std::string module_name(std::string_view path) {
  const std::string_view file = base_name(path);
  const std::size_t start = module_number_part(file).size();
  if (start == 0) return std::string(file);
  cursor name(file.substr(start, file.rfind(optimized_stage) - start));
  const auto drop_part = [&name] {
    name.take_back_until('.');
    name.skip_back(".");
  };
  // The stage can hold a dot of its own (`sm_9.0a_gpu_...`), and some builds put `cl_N` before it.
  const auto drop_numbered_part = [&](literal head) {
    cursor part(cursor(name).take_back_until('.'));
    if (part.skip(head) && whole_number(part.rest())) drop_part();
  };
  name.skip_back(".txt");
  const bool split_stage = is_digit(cursor(cursor(name).take_back_until('.')).front());
  drop_part();
  if (split_stage) drop_numbered_part("sm_");
  drop_numbered_part("cl_");
  return std::string(name.empty() ? file : name.rest());
}

// What all the files of one compile share, whatever their stage: `dump/module_0012.jit_step`.
inline std::string compile_of(std::string_view path) {
  const std::string_view file = base_name(path);
  const std::string name = module_name(file);
  return join(path.substr(0, path.size() - file.size()), module_number_part(file), name == file ? "" : name);
}

}  // namespace detail
HIGHWATER_DETAIL_END
