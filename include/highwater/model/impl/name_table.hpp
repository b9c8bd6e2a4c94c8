// Finds rows by name. It holds only their numbers, so it is several times faster to fill than a std::unordered_map.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "../../base/maybe.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class name_table {
 public:
  name_table() = default;
  explicit name_table(std::size_t rows) : slots_(2 * rows + 1) {}

  // Keeps the first row of each name. `name_of(row)` gives the name of one that was added.
  template <class NameOf>
  void add(std::uint32_t row, NameOf name_of) {
    std::uint32_t& slot = slots_[place_of(name_of(row), name_of)];
    if (slot == 0) slot = row + 1;
  }

  template <class NameOf>
  maybe<std::uint32_t> find(std::string_view name, NameOf name_of) const {
    const std::uint32_t slot = slots_[place_of(name, name_of)];
    return slot != 0 ? maybe(slot - 1) : nothing;
  }

 private:
  template <class NameOf>
  std::size_t place_of(std::string_view name, NameOf name_of) const {
    std::size_t at = std::hash<std::string_view>()(name) % slots_.size();
    while (slots_[at] != 0 && name_of(slots_[at] - 1) != name) at = at + 1 == slots_.size() ? 0 : at + 1;
    return at;
  }

  std::vector<std::uint32_t> slots_{0};
};

}  // namespace detail
HIGHWATER_DETAIL_END
