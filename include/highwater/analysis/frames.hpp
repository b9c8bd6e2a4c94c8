// Source lines and stacks, from an instruction's metadata and the module text's tables.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "../hlo/module.hpp"
#include "../input/strings.hpp"

HIGHWATER_DETAIL_BEGIN

struct frame : private detail::extensible {
  escaped_view file;
  escaped_view function;  ///< empty if the dump gives only a line
  std::uint64_t line = 0;
};

/// `path:line`
inline std::string to_string(const frame& item) { return detail::join(to_string(item.file), ":", item.line); }

enum class frame_choice {
  user,  ///< the innermost outside installed libraries, or else the innermost
  innermost,
};

namespace detail {

inline bool is_installed(const frame& item) {
  const std::string_view path = item.file.raw();
  return contains(path, "site-packages") || contains(path, "dist-packages") || contains(path, "/lib/python3") ||
         starts_with(path, "<frozen ") || contains(path, "jax/_src/");
}

inline maybe<frame> choose(const std::vector<frame>& stack, frame_choice choice) {
  if (stack.empty()) return nothing;
  const auto own =
      choice == frame_choice::user ? std::find_if_not(stack.begin(), stack.end(), is_installed) : stack.end();
  return own != stack.end() ? *own : stack.front();
}

inline maybe<frame> printed_frame(metadata_view metadata) {
  frame item;
  item.file = metadata.source_file();
  if (item.file.empty()) return nothing;
  item.line = metadata.source_line().value_or(0);
  return item;
}

// Ids come from the input, so they index maps and never size a vector.
class frame_tables {
 public:
  explicit frame_tables(std::string_view module_text) {
    static_cast<void>(hlo::parse(  // a row that cannot be read costs one source line, which then shows as missing
        module_text, [this](const hlo::file_name& row) { files_[row.id] = row.name; },
        [this](const hlo::function_name& row) { functions_[row.id] = row.name; },
        [this](const hlo::file_location& row) { locations_[row.id] = row; },
        [this](const hlo::stack_frame& row) { frames_[row.id] = row; },
        [](const hlo::computation&) { return flow::stop; }));
  }

  // Innermost first, with each frame once: JAX records those around a loop's body again for every transform.
  std::vector<frame> stack(std::uint64_t id) const {
    std::vector<frame> found;
    // The bound is also what ends a cycle.
    for (std::size_t depth = 0; depth < deepest_stack; ++depth) {
      const auto row = frames_.find(id);
      if (row == frames_.end()) break;
      id = row->second.parent_frame_id;
      const maybe<frame> next = frame_at(row->second.file_location_id);
      const auto is_same = [&next](const frame& other) {
        return other.line == next->line && other.file.raw() == next->file.raw() &&
               other.function.raw() == next->function.raw();
      };
      if (next && std::none_of(found.begin(), found.end(), is_same)) found.push_back(*next);
    }
    return found;
  }

 private:
  static constexpr std::size_t deepest_stack = 256;

  maybe<frame> frame_at(std::uint64_t location_id) const {
    const auto location = locations_.find(location_id);
    if (location == locations_.end()) return nothing;
    const auto file = files_.find(location->second.file_name_id);
    const auto function = functions_.find(location->second.function_name_id);
    if (file == files_.end()) return nothing;
    frame item;
    item.file = file->second;
    item.line = location->second.source_line;
    if (function != functions_.end()) item.function = function->second;
    return item;
  }

  std::unordered_map<std::uint64_t, escaped_view> files_;
  std::unordered_map<std::uint64_t, escaped_view> functions_;
  std::unordered_map<std::uint64_t, hlo::file_location> locations_;
  std::unordered_map<std::uint64_t, hlo::stack_frame> frames_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
