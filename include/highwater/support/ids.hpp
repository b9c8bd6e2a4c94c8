// Tables whose rows are known by typed ids. An id is an `enum class` over the row's place, so the compiler refuses an
// op's id where an array's is wanted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "../base/config.hpp"
#include "lean_vector.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

template <class Id>
constexpr std::size_t index_of(Id id) noexcept {
  return static_cast<std::size_t>(id);
}

// Stands for no row, in any table.
struct no_id_type {
  template <class Id>
  using if_id = std::enable_if_t<std::is_enum_v<Id> && sizeof(Id) == sizeof(std::uint32_t), int>;

  template <class Id, if_id<Id> = 0>
  constexpr operator Id() const noexcept {
    return static_cast<Id>(~0U);
  }

  template <class Id, if_id<Id> = 0>
  friend constexpr bool operator==(Id id, no_id_type) noexcept {
    return id == static_cast<Id>(~0U);
  }

  template <class Id, if_id<Id> = 0>
  friend constexpr bool operator!=(Id id, no_id_type) noexcept {
    return id != static_cast<Id>(~0U);
  }
};

inline constexpr no_id_type no_id;

// For a count or a place that is known to be small. Documents limit their rows to far fewer.
constexpr std::uint32_t narrow(std::uint64_t number) noexcept { return static_cast<std::uint32_t>(number); }

// Consecutive ids, for range-for.
template <class Id>
struct id_range {
  Id first{};
  std::uint32_t count = 0;

  template <bool IsReversed>
  struct iterator {
    std::uint32_t at;

    Id operator*() const { return static_cast<Id>(IsReversed ? at - 1 : at); }
    void operator++() { IsReversed ? --at : ++at; }
    bool operator!=(iterator other) const { return at != other.at; }
    bool operator==(iterator other) const { return at == other.at; }
  };

  struct reversed_range {
    id_range ids;

    iterator<true> begin() const { return {ids.end().at}; }
    iterator<true> end() const { return {ids.begin().at}; }
  };

  iterator<false> begin() const { return {static_cast<std::uint32_t>(first)}; }
  iterator<false> end() const { return {static_cast<std::uint32_t>(first) + count}; }
  reversed_range reversed() const { return {*this}; }
  std::size_t size() const { return count; }
  bool empty() const { return count == 0; }
  bool has(Id id) const { return index_of(id) - index_of(first) < count; }
  Id back() const { return (*this)[count - 1]; }

  Id operator[](std::size_t place) const {
    expect(place < count);
    return static_cast<Id>(index_of(first) + place);
  }
};

template <class Id, class Item>
struct id_vector : lean_vector<Item> {
  using lean_vector<Item>::lean_vector;

  Item& operator[](Id id) noexcept { return lean_vector<Item>::operator[](index_of(id)); }
  const Item& operator[](Id id) const noexcept { return lean_vector<Item>::operator[](index_of(id)); }
  id_range<Id> ids() const noexcept { return {Id{}, narrow(this->size())}; }
  Id next_id() const noexcept { return static_cast<Id>(this->size()); }
  Id id_of(const Item& item) const noexcept { return static_cast<Id>(&item - this->data()); }

  Id add(Item item) {
    this->push_back(std::move(item));
    return static_cast<Id>(this->size() - 1);
  }
};

// Items that lie together in a vector.
template <class Item>
struct items_view {
  const Item* first;
  std::size_t count;

  const Item* begin() const { return first; }
  const Item* end() const { return first + count; }
  std::size_t size() const { return count; }
  bool empty() const { return count == 0; }
  const Item& back() const { return (*this)[count - 1]; }

  const Item& operator[](std::size_t place) const {
    expect(place < count);
    return first[place];
  }

  bool has(Item wanted) const {
    for (const Item& item : *this) {
      if (item == wanted) return true;
    }
    return false;
  }
};

using number_list = items_view<std::uint64_t>;

// Where one row's list is, in a vector that holds the lists of all the rows. Unlike a view, it survives growth.
struct list_place {
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  // What `all` has gained since it had `size` items.
  template <class Items>
  static list_place since(std::size_t size, const Items& all) {
    return {narrow(size), narrow(all.size() - size)};
  }

  template <class Item>
  items_view<Item> in(const lean_vector<Item>& all) const {
    expect(first + count <= all.size());
    return {all.data() + first, count};
  }
};

// A list of items for each id, in one block of memory.
template <class Id, class Item>
class grouped_items {
 public:
  grouped_items() = default;

  // `list(add)` is called twice, and must call `add(id, item)` for the same items each time.
  template <class List>
  grouped_items(std::size_t groups, const List& list) : starts_(groups + 2) {
    list([this](Id id, const Item&) { ++starts_[index_of(id) + 2]; });
    for (std::size_t i = 2; i < starts_.size(); ++i) starts_[i] += starts_[i - 1];
    items_.resize(starts_.back());
    list([this](Id id, const Item& item) { items_[starts_[index_of(id) + 1]++] = item; });
  }

  items_view<Item> operator[](Id id) const {
    return {items_.data() + starts_[index_of(id)], starts_[index_of(id) + 1] - starts_[index_of(id)]};
  }

 private:
  lean_vector<Item> items_;
  lean_vector<std::uint32_t> starts_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
