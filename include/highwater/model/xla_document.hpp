// A whole XLA dump, with each value joined to its allocation, its range and its instruction.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../xla/totals.hpp"
#include "document_base.hpp"

HIGHWATER_DETAIL_BEGIN
namespace xla {

/// Both ends are inclusive.
struct step_range {
  std::uint64_t start = 0;
  std::uint64_t end = 0;

  constexpr bool contains(std::uint64_t step) const noexcept { return start <= step && step <= end; }
};

struct value_entry : value {
  maybe<step_range> range;       ///< empty means unknown, and not dead
  instruction_view instruction;  ///< empty if the dump does not print it

 private:
  friend class document;
  // Positions and uses are most of a dump's lines, and few are ever asked for, so they stay text until then.
  const char* block_ = nullptr;
  std::uint64_t block_line_ = 0;
  std::uint32_t place_ = 0;
  std::uint32_t allocation_place_ = 0;
};

/// `fusion.4` or `while.2{1}`: unique in a module.
inline std::string name_of(const value_reference& item) { return detail::join(item.name, item.index.raw()); }

/// Checks every line, and never changes once built. Its views last as long as it does, and as its text if borrowed.
class document : public detail::document_base {
 public:
  /// From a text with one dump in it, in any form that `find_modules` reads.
  explicit document(const source& text) : document(only_module(format::xla, text)) {}
  explicit document(module_source input);

  /// Whether any of the texts had this section.
  bool saw(section part) const noexcept { return ((sections_ >> static_cast<unsigned>(part)) & 1U) != 0; }

  const std::vector<allocation>& allocations() const noexcept { return allocations_; }
  /// In the dump's order, which groups them by allocation.
  const std::vector<value_entry>& values() const noexcept { return values_; }
  /// The instruction at each step.
  const std::vector<std::string_view>& schedule() const noexcept { return schedule_; }
  const xla::totals<detail::most_spaces>& totals() const noexcept { return totals_; }
  /// Empty unless there are allocations, or a total that confirms that there are none.
  maybe<bytes> device_bytes() const noexcept {
    const bool confirmed = saw(section::allocations) && totals_.verified();
    return !allocations_.empty() || confirmed ? totals_.device_bytes() : nothing;
  }

  maybe<bytes> printed_total() const noexcept { return printed_total_; }
  maybe<std::uint64_t> printed_peak_time() const noexcept { return printed_peak_time_; }

  /// Whether the live ranges are there and whole. Without them nothing is known about time.
  bool has_live_ranges() const noexcept { return has_live_ranges_; }

  /// The arguments of these four are entries of this document's `values()`, or copies of them.
  std::size_t index_of(const value_entry& item) const noexcept { return item.place_; }
  const allocation& allocation_of(const value_entry& item) const noexcept {
    return allocations_[item.allocation_place_];
  }

  std::vector<position> positions(const value_entry& item) const {
    return block_items<position>(item, " positions:", [](line& in, position& out) { return decode_position(in, out); });
  }

  /// Empty if the dump does not say, which is not the same as no uses.
  std::optional<std::vector<use>> uses(const value_entry& item) const {
    bool listed = false;
    auto found = block_items<use>(
        item, " uses:", [](line& in, use& out) { return decode_use(in, out); }, &listed);
    if (!listed) return std::nullopt;
    return found;
  }

 private:
  class builder;
  using line = detail::line_cursor<detail::native_kernel>;

  template <class Record, class Decode>
  std::vector<Record> block_items(const value_entry& item, detail::literal title, Decode decode,
                                  bool* listed = nullptr) const {
    std::vector<Record> found;
    if (item.block_ == nullptr) return found;
    detail::cursor lines(item.block_, blocks_end_);
    detail::take_line(lines);
    bool inside = false;
    for (std::uint64_t number = item.block_line_ + 1; !lines.empty(); ++number) {
      if (lines.starts_with("<") || lines.starts_with(" from instruction:") || lines.starts_with("HloLiveRange")) break;
      const std::string_view text = detail::take_line(lines);
      line in(text.data(), detail::end_of(text), blocks_end_);
      Record entry;
      entry.line = number;
      entry.value_id = item.id;
      if (in.is(title)) {
        inside = true;
        if (listed != nullptr) *listed = true;
      } else if (inside && in.starts_with(" uses")) {
        break;
      } else if (inside && in.skip("  ") && decode(in, entry)) {
        found.push_back(entry);
      }
    }
    return found;
  }

  std::vector<allocation> allocations_;
  std::vector<value_entry> values_;
  std::vector<std::string_view> schedule_;
  xla::totals<detail::most_spaces> totals_;
  maybe<bytes> printed_total_;
  maybe<std::uint64_t> printed_peak_time_;
  const char* blocks_end_ = nullptr;
  unsigned sections_ = 0;
  bool has_live_ranges_ = false;
};

}  // namespace xla
HIGHWATER_DETAIL_END
