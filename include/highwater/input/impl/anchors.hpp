// The lines by which a format is recognised in a log.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../strings.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class content { dump, module_text, usage_report, dumped_file, poplar, oom };

enum class placement {
  starts_line,
  fills_line,
  anywhere,  // its own parser looks for it after any lead-in
};

struct anchor {
  std::string_view text;
  content opens;
  placement place;

  // Poplar's and the out-of-memory parsers go by words alone.
  bool needs_indentation() const { return opens != content::poplar && opens != content::oom; }
};

inline constexpr anchor anchors[] = {
    {"BufferAssignment:", content::dump, placement::fills_line},
    {"Total bytes used: ", content::dump, placement::starts_line},
    {"Used values:", content::dump, placement::fills_line},
    {"HloLiveRange (max ", content::dump, placement::starts_line},
    {"HloLiveRange not available", content::dump, placement::starts_line},
    {"HloModule ", content::module_text, placement::starts_line},
    {"Memory Space: ", content::usage_report, placement::starts_line},
    {"*** Begin ", content::dumped_file, placement::starts_line},
    {"Target:", content::poplar, placement::fills_line},
    {"Graph:", content::poplar, placement::fills_line},
    {"Number of vertices:", content::poplar, placement::starts_line},
    {"Memory Usage:", content::poplar, placement::fills_line},
    {"Memory Usage  :", content::poplar, placement::fills_line},
    {"By Tile (Excluding Gaps):", content::poplar, placement::fills_line},
    {"Tile # ", content::poplar, placement::starts_line},
    {"Execution:", content::poplar, placement::fills_line},
    {"Out of memory while trying to allocate ", content::oom, placement::anywhere},
    {"Out of memory allocating ", content::oom, placement::anywhere},
    {"Ran out of memory in memory space ", content::oom, placement::anywhere},
    {"Allocation (size=", content::oom, placement::anywhere},
    {"BufferAssignment OOM Debugging.", content::oom, placement::anywhere},
    {"BufferAssignment stats:", content::oom, placement::anywhere},
    {"Peak buffers:", content::oom, placement::fills_line},
    {"Total hbm usage >=", content::oom, placement::starts_line},
    {"Program hbm requirement ", content::oom, placement::starts_line},
    {"Largest program allocations in ", content::oom, placement::starts_line},
};

// For each byte, a bit for every anchor that has it at this place.
template <std::size_t Place>
inline constexpr std::array<std::uint32_t, 256> anchors_by_letter = [] {
  std::array<std::uint32_t, 256> table{};
  std::uint32_t bit = 1;
  for (const anchor& candidate : anchors) {
    table[static_cast<unsigned char>(candidate.text[Place])] |= bit;
    bit <<= 1;
  }
  return table;
}();

struct anchor_match {
  const anchor* found;
  std::string_view lead_in;
};

inline maybe<anchor_match> find_anchor(std::string_view line) {
  cursor bare = cursor(line).trim_back();
  if (bare.skip_back("\033[0m") || bare.skip_back("\033[m")) bare.trim_back();
  line = bare.rest();
  const auto letter = [line](std::size_t at) { return static_cast<unsigned char>(line[at]); };
  for (std::size_t at = 0; at + 5 < line.size(); ++at) {
    // These two letters rule out nearly every place, and no anchor is shorter.
    std::uint32_t candidates = anchors_by_letter<0>[letter(at)] & anchors_by_letter<5>[letter(at + 5)];
    for (const anchor* candidate = anchors; candidates != 0; candidates >>= 1, ++candidate) {
      if ((candidates & 1) == 0 || !starts_with(line.substr(at), candidate->text)) continue;
      if (candidate->place == placement::fills_line && at + candidate->text.size() != line.size()) continue;
      return anchor_match{candidate, line.substr(0, at)};
    }
  }
  return nothing;
}

}  // namespace detail
HIGHWATER_DETAIL_END
