// Finds any of a table's phrases in a line, in one pass. Two letters of each phrase, its first and its sixth, rule out
// nearly every place in a log, so no phrase may be shorter than six.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "cursor.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

template <class Item, std::size_t Count>
class phrase_finder {
 public:
  // An item gives its phrase as `phrase()`.
  constexpr explicit phrase_finder(const Item (&items)[Count]) noexcept : items_(items) {
    for (std::size_t i = 0; i < Count; ++i) {
      const std::string_view phrase = items[i].phrase();
      sizes_[i] = phrase.size();
      by_first_[letter(phrase.data()[0])] |= std::uint64_t{1} << (i % 64);
      by_sixth_[letter(phrase.data()[5])] |= std::uint64_t{1} << (i % 64);
    }
  }

  // Calls `visit(item, where its phrase starts)`, from left to right, until that returns true.
  template <class Visit>
  constexpr void find(cursor line, Visit visit) const {
    for (; line.size() > 5; ++line.at) {
      std::uint64_t candidates = by_first_[letter(line.at[0])] & by_sixth_[letter(line.at[5])];
      for (std::size_t bit = 0; candidates != 0; candidates >>= 1, ++bit) {
        for (std::size_t i = bit; (candidates & 1) != 0 && i < Count; i += 64) {
          if (is_at(i, line) && visit(items_[i], line.at)) return;
        }
      }
    }
  }

 private:
  static constexpr unsigned char letter(char c) noexcept { return static_cast<unsigned char>(c); }

  constexpr bool is_at(std::size_t index, cursor line) const noexcept {
    return line.size() >= sizes_[index] &&
           std::char_traits<char>::compare(line.at, items_[index].text.data, sizes_[index]) == 0;
  }

  const Item* items_;
  std::size_t sizes_[Count] = {};
  std::uint64_t by_first_[256] = {};  // for each byte, a bit for the items that have it there
  std::uint64_t by_sixth_[256] = {};
};

}  // namespace detail
HIGHWATER_DETAIL_END
