// Finds the row of a table by a name or an id, several times faster than a std::unordered_map does.
//
// It keeps a copy of each key. Names lie all over a large text, and together they stay in the cache.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../plan/key.hpp"
#include "ids.hpp"
#include "lean_vector.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class key_index {
 public:
  static constexpr std::uint32_t no_row = ~0U;

  std::uint32_t size() const { return narrow(entries_.size()); }

  // The row of a key, to be read or set. For a new key it is `no_row`.
  HIGHWATER_DETAIL_SHARED std::uint32_t& operator[](std::string_view key) {
    if (2 * (entries_.size() + 1) > slots_.size()) grow();
    const std::uint64_t hash = hash_text(key);
    std::uint64_t& slot = slot_of(slots_, key, hash);
    if (slot == 0) {
      entries_.push_back({keys_.size(), key.size(), no_row});
      keys_.append(key.data(), end_of(key));
      slot = hash >> 32 << 32 | size();
    }
    return entries_[narrow(slot - 1)].row;
  }

  HIGHWATER_DETAIL_SHARED maybe<std::uint32_t> find(std::string_view key) const {
    const std::uint64_t slot = slots_.empty() ? 0 : slot_of(slots_, key, hash_text(key));
    return slot != 0 ? maybe(entries_[narrow(slot - 1)].row) : nothing;
  }

  // The key's row, which becomes `next` if it has none yet. By default the keys are numbered as they come.
  std::uint32_t row_for(std::string_view key) { return row_for(key, size()); }
  std::uint32_t row_for(std::string_view key, std::size_t next) {
    std::uint32_t& row = (*this)[key];
    return row = row != no_row ? row : narrow(next);
  }

  // Ids come from the input and have 64 bits, so they too are looked up, and never index anything.
  maybe<std::uint32_t> find(std::uint64_t id) const { return find(bytes_of(id)); }
  std::uint32_t row_for(std::uint64_t id) { return row_for(bytes_of(id)); }

 private:
  struct entry {
    std::size_t start;  // in `keys_`
    std::size_t size;
    std::uint32_t row;
  };

  static std::string_view bytes_of(const std::uint64_t& id) { return {reinterpret_cast<const char*>(&id), sizeof id}; }

  template <class Slots>
  auto slot_of(Slots& table, std::string_view key, std::uint64_t hash) const -> decltype(table[0]) {
    return find_slot(table.data(), narrow(table.size()), hash, [&](std::uint64_t slot) {
      return slot >> 32 == hash >> 32 &&
             std::string_view(keys_.data() + entries_[narrow(slot)].start, entries_[narrow(slot)].size) == key;
    });
  }

  HIGHWATER_DETAIL_COLD void grow() {
    lean_vector<std::uint64_t> wider(6 * entries_.size() + 16);
    for (const std::uint64_t slot : slots_) {
      if (slot != 0) find_slot(wider.data(), narrow(wider.size()), slot, [](std::uint64_t) { return false; }) = slot;
    }
    slots_.swap(wider);
  }

  lean_vector<char> keys_;
  lean_vector<entry> entries_;
  lean_vector<std::uint64_t> slots_;  // half of a key's hash in the high half, and its entry plus 1 in the low half
};

}  // namespace detail
HIGHWATER_DETAIL_END
