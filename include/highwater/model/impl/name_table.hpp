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
  explicit name_table(std::size_t expected_rows = 0) : slots_(2 * expected_rows + 1) { hashes_.reserve(expected_rows); }

  // Rows must come in rising order. Returns the first that was added with this row's key.
  template <class KeyOf>
  std::uint32_t add(std::uint32_t row, KeyOf key_of) {
    return add_if_new(key_of(row), row, key_of);
  }

  // The same for a row that is not there yet, and that the caller makes if it gets its own number back.
  template <class Key, class KeyOf>
  std::uint32_t add_if_new(Key key, std::uint32_t row, KeyOf key_of) {
    if (2 * (count_ + 1) > slots_.size()) grow();
    const std::uint32_t hash = hash_of(key);
    std::uint32_t& slot = slot_of(slots_, hash, [&](std::uint32_t other) { return key_of(other) == key; });
    if (slot != 0) return slot - 1;
    slot = row + 1;
    hashes_.resize(row);
    hashes_.push_back(hash);
    ++count_;
    return row;
  }

  template <class Key, class KeyOf>
  maybe<std::uint32_t> find(Key key, KeyOf key_of) const {
    const std::uint32_t slot = slot_of(slots_, hash_of(key), [&](std::uint32_t row) { return key_of(row) == key; });
    return slot != 0 ? maybe(slot - 1) : nothing;
  }

  std::size_t size() const { return count_; }

 private:
  static std::uint32_t hash_of(std::string_view name) { return static_cast<std::uint32_t>(hash_text(name) >> 32); }
  static std::uint32_t hash_of(xla::value_key key) { return static_cast<std::uint32_t>(key.hash() >> 32); }

  // Names lie all over a large text, so one is looked at only if its hash matches.
  template <class Slots, class IsWanted>
  auto slot_of(Slots& slots, std::uint32_t hash, IsWanted is_wanted) const -> decltype(slots[0]) {
    return find_slot(slots.data(), static_cast<std::uint32_t>(slots.size()), std::uint64_t{hash} << 32,
                     [&](std::uint32_t row) { return hashes_[row] == hash && is_wanted(row); });
  }

  void grow() {
    std::vector<std::uint32_t> wider(4 * count_ + 16);
    for (const std::uint32_t slot : slots_) {
      if (slot != 0) slot_of(wider, hashes_[slot - 1], [](std::uint32_t) { return false; }) = slot;
    }
    slots_.swap(wider);
  }

  std::vector<std::uint32_t> slots_;
  std::vector<std::uint32_t> hashes_;  // by row
  std::size_t count_ = 0;
};

}  // namespace detail
HIGHWATER_DETAIL_END
