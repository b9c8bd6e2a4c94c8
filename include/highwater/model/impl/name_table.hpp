// Finds rows by name. It holds only their numbers, so it is several times faster to fill than a std::unordered_map.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "../../plan/key.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Its members take `key_of(row)`, which gives the name or the `value_key` of a row that was added.
class name_table {
 public:
  explicit name_table(std::size_t expected_rows = 0) : slots_(2 * expected_rows + 1) {}

  // Returns the first row that was added with this row's key.
  template <class KeyOf>
  std::uint32_t add(std::uint32_t row, KeyOf key_of) {
    if (2 * (rows_ + 1) > slots_.size()) grow(key_of);
    std::uint32_t& slot = slot_of(slots_, key_of(row), key_of);
    if (slot == 0) {
      slot = row + 1;
      ++rows_;
    }
    return slot - 1;
  }

  template <class Key, class KeyOf>
  maybe<std::uint32_t> find(Key key, KeyOf key_of) const {
    const std::uint32_t slot = slot_of(slots_, key, key_of);
    return slot != 0 ? maybe(slot - 1) : nothing;
  }

  std::size_t size() const { return rows_; }

 private:
  static std::uint64_t hash_of(std::string_view name) { return hash_text(name); }
  static std::uint64_t hash_of(xla::value_key key) { return key.hash(); }

  template <class Slots, class Key, class KeyOf>
  static auto slot_of(Slots& slots, Key key, KeyOf key_of) -> decltype(slots[0]) {
    return find_slot(slots.data(), static_cast<std::uint32_t>(slots.size()), hash_of(key),
                     [&](std::uint32_t row) { return key_of(row) == key; });
  }

  template <class KeyOf>
  void grow(KeyOf key_of) {
    std::vector<std::uint32_t> wider(4 * rows_ + 16);
    for (const std::uint32_t slot : slots_) {
      if (slot != 0) slot_of(wider, key_of(slot - 1), key_of) = slot;
    }
    slots_.swap(wider);
  }

  std::vector<std::uint32_t> slots_;
  std::size_t rows_ = 0;
};

}  // namespace detail
HIGHWATER_DETAIL_END
