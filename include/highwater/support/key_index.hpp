// Numbers keys in the order in which they come, and finds a key's number. The rows of a table are found by name or by
// id that way, several times faster than with a std::unordered_map.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../base/prefetch.hpp"
#include "../plan/key.hpp"
#include "ids.hpp"
#include "lean_vector.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::uint64_t hash_of(std::string_view name) { return hash_text(name); }
inline std::uint64_t hash_of(xla::value_key key) { return key.hash(); }
inline std::uint64_t hash_of(std::uint64_t id) { return (id ^ id >> 29) * 0x9E3779B97F4A7C15; }

template <class Key>
class key_index {
 public:
  std::uint32_t size() const { return narrow(keys_.size()); }
  void reserve(std::size_t count) {
    keys_.reserve(count);
    if (2 * count > slots_.size()) spread_over(count * 9 / 4 + 16);
  }

  // The first row that has the key. A new key gets the next row.
  std::uint32_t row_for(Key key) { return row_for(key, hash_of(key)); }
  // Gives the key the next row in any case. Returns false if an earlier row has it too, which is the one to be found.
  bool add(Key key) {
    const std::uint32_t next = size();
    if (row_for(key) == next) return true;
    keys_.push_back(key);
    return false;
  }
  maybe<std::uint32_t> find(Key key) const {
    const std::uint64_t slot = slots_.empty() ? 0 : slot_of(slots_, key, hash_of(key));
    return slot != 0 ? maybe(narrow(slot - 1)) : nothing;
  }

  // `row_for` of many names. One lookup waits for memory three times in a row: for the slot, the key and its text.
  // Here a batch of lookups takes each step together.
  lean_vector<std::uint32_t> rows_for(items_view<Key> names) {
    constexpr std::size_t batch = 32;
    std::uint64_t hashes[batch];
    lean_vector<std::uint32_t> rows(names.size());
    reserve(size() + 1);
    for (std::size_t first = 0; first < names.size(); first += batch) {
      const std::size_t count = smaller(batch, names.size() - first);
      const auto slot = [&](std::size_t i) { return &slots_[first_slot(narrow(slots_.size()), hashes[i])]; };
      for (std::size_t i = first + count; i < smaller(first + 2 * batch, names.size()); ++i) prefetch(names[i]);
      for (std::size_t i = 0; i < count; ++i) {
        hashes[i] = hash_of(names[first + i]);
        prefetch({reinterpret_cast<const char*>(slot(i)), 1});
      }
      for (std::size_t i = 0; i < count; ++i) *slot(i) != 0 ? prefetch(keys_[narrow(*slot(i) - 1)]) : void();
      for (std::size_t i = 0; i < count; ++i) rows[first + i] = row_for(names[first + i], hashes[i]);
    }
    return rows;
  }

 private:
  std::uint32_t row_for(Key key, std::uint64_t hash) {
    if (2 * (keys_.size() + 1) > slots_.size()) spread_over(4 * keys_.size() + 16);
    std::uint64_t& slot = slot_of(slots_, key, hash);
    if (slot == 0) {
      keys_.push_back(key);
      slot = hash >> 32 << 32 | size();
    }
    return narrow(slot - 1);
  }

  // Names lie all over a large text, so one is looked at only if its hash matches.
  template <class Slots>
  auto& slot_of(Slots& table, Key key, std::uint64_t hash) const {
    return find_slot(table.data(), narrow(table.size()), hash,
                     [&](std::uint64_t entry) { return entry >> 32 == hash >> 32 && keys_[narrow(entry)] == key; });
  }

  HIGHWATER_DETAIL_COLD void spread_over(std::size_t count) {
    lean_vector<std::uint64_t> wider(count);
    for (const std::uint64_t slot : slots_) {
      if (slot != 0) find_slot(wider.data(), narrow(count), slot, [](std::uint64_t) { return false; }) = slot;
    }
    slots_.swap(wider);
  }

  lean_vector<Key> keys_;
  lean_vector<std::uint64_t> slots_;  // half of a hash in the high half, and a row plus 1 in the low half
};

using name_index = key_index<std::string_view>;

}  // namespace detail
HIGHWATER_DETAIL_END
