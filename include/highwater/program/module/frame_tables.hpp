// Where an instruction came from. Its metadata has the framework's name for the op, and either a line or the id of a
// stack frame. The frames are in four tables at the top of the module: a frame names a location and its parent frame,
// and a location names a file, a function and a line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "../../support/algorithms.hpp"
#include "../../support/ordered_map.hpp"
#include "../node.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The fields of an instruction's metadata that say where it came from, found in one pass.
struct origin_fields {
  explicit origin_fields(metadata_view text = {}) : origin_fields(text.raw()) {}

  // From just after `metadata={`. The text can go on past its end.
  explicit origin_fields(std::string_view text) {
    frame place;
    cursor in(text);
    for (; !in.empty() && *in.at != '}'; in.skip(' ')) {
      if (in.skip("op_name=")) {
        op_name = unquoted(take_value(in));
      } else if (in.skip("stack_frame_id=")) {
        frame_id = whole_number(take_value(in));
      } else if (in.skip("source_file=")) {
        place.file = unquoted(take_value(in));
      } else if (in.skip("source_line=")) {
        place.line = whole_number(take_value(in)).value_or(0);
      } else {
        while (!in.empty() && *in.at != '=' && *in.at != '}') ++in.at;
        if (in.skip('=')) take_value(in);
      }
    }
    metadata = metadata_view(between(text.data(), in.at));
    if (!place.file.empty()) printed_frame = place;
  }

  metadata_view metadata;
  escaped_view op_name;
  maybe_number frame_id;
  maybe<frame> printed_frame;

 private:
  static std::string_view take_value(cursor& in) {
    const char* const first = in.at;
    if (in.skip('"')) {
      in.at = end_of_quote(in.at, in.end);
    } else if (!take_group(in, '{', '}')) {
      while (!in.empty() && *in.at != ' ' && *in.at != '}') ++in.at;
    }
    return between(first, in.at);
  }
};

// Ids come from the input, so they index maps and never size a vector.
class frame_tables {
 public:
  ordered_map<std::uint64_t, escaped_view> files;
  ordered_map<std::uint64_t, escaped_view> functions;

  // These two take the record of a text or of a proto.
  template <class Row>
  void add_location(const Row& row) {
    locations_[row.id] = {row.file_name_id, row.function_name_id, row.source_line};
  }

  template <class Row>
  void add_frame(const Row& row) {
    frames_[row.id] = {row.file_location_id, row.parent_frame_id};
  }

  // Innermost first, with each frame once: JAX records those around a loop's body again for every transform.
  std::vector<frame> stack(std::uint64_t id) const {
    std::vector<frame> found;
    // The bound is also what ends a cycle.
    for (std::size_t depth = 0; depth < deepest_stack; ++depth) {
      const auto row = frames_.find(id);
      if (row == frames_.end()) break;
      id = row->second.parent;
      const maybe<frame> next = frame_at(row->second.location);
      const auto is_same = [&next](const frame& other) {
        return other.line == next->line && other.file.raw() == next->file.raw() &&
               other.function.raw() == next->function.raw();
      };
      if (next && !any_in(found, is_same)) found.push_back(*next);
    }
    return found;
  }

 private:
  static constexpr std::size_t deepest_stack = 256;

  struct location_row {
    std::uint64_t file, function, line;
  };

  struct frame_row {
    std::uint64_t location, parent;
  };

  maybe<frame> frame_at(std::uint64_t location_id) const {
    const auto location = locations_.find(location_id);
    if (location == locations_.end()) return nothing;
    const auto file = files.find(location->second.file);
    const auto function = functions.find(location->second.function);
    if (file == files.end()) return nothing;
    frame item;
    item.file = file->second;
    item.line = location->second.line;
    if (function != functions.end()) item.function = function->second;
    return item;
  }

  ordered_map<std::uint64_t, location_row> locations_;
  ordered_map<std::uint64_t, frame_row> frames_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
