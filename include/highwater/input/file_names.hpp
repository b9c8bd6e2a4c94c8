// What XLA's file names say: which files are siblings, and the module's name.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "strings.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The files of a dump, in the order in which they are read. A stem keeps the dash that comes before these.
inline constexpr std::string_view allocations_suffix = "buffer-assignment.txt";
inline constexpr std::string_view values_suffix = "buffer-assignment-values.txt";
inline constexpr std::string_view ranges_suffix = "live-range.txt";
inline constexpr std::string_view dump_suffixes[] = {allocations_suffix, values_suffix, ranges_suffix};

inline std::string_view base_name(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

inline maybe<std::string_view> dump_stem(std::string_view path) {
  for (const std::string_view suffix : dump_suffixes) {
    if (ends_with(path, suffix)) return path.substr(0, path.size() - suffix.size());
  }
  return nothing;
}

inline std::string module_text_name(std::string_view stem) {
  return ends_with(stem, "-") ? join(stem.substr(0, stem.size() - 1), ".txt") : std::string();
}

// `module_0012.`, with the timestamp before it if there is one. Empty if XLA did not name this file.
inline std::string_view module_number_part(std::string_view file) {
  cursor in(file);
  std::uint64_t number = 0;
  if (in.number(number) && !in.skip('.')) return {};
  return in.skip("module_") && in.number(number) && in.skip('.') ? between(file.data(), in.at) : std::string_view();
}

// The stem of the dump that a module's HLO text or usage report belongs to. Empty for any other file.
inline std::string companion_stem(std::string_view path) {
  cursor stem(path);
  if (stem.skip_back("memory-usage-report.txt")) return std::string(stem.rest());
  return !module_number_part(base_name(path)).empty() && stem.skip_back(".txt") ? join(stem.rest(), "-")
                                                                                : std::string();
}

// What stands between the number and the stage, or else the file's name.
inline std::string module_name(std::string_view path) {
  const std::string_view file = base_name(path);
  const std::size_t start = module_number_part(file).size();
  if (start == 0) return std::string(file);
  cursor name(file.substr(start));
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

}  // namespace detail
HIGHWATER_DETAIL_END
