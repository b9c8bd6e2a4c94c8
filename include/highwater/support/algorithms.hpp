// Searching and sorting whole containers. The standard library's algorithms instantiate six templates a call, and its
// sorts take several kilobytes for each type and comparison. Here only the comparison and the moves are compiled
// afresh.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>

#include "../base/config.hpp"
#include "../plan/sort.hpp"
#include "ids.hpp"
#include "lean_vector.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

template <class Items, class Test>
auto first_where(Items& items, const Test& test) {
  auto at = items.begin();
  while (at != items.end() && !test(*at)) ++at;
  return at;
}

template <class Items, class Test>
bool any_in(const Items& items, const Test& test) {
  return first_where(items, test) != items.end();
}

template <class Items, class Test>
bool all_in(const Items& items, const Test& test) {
  auto at = items.begin();
  while (at != items.end() && test(*at)) ++at;
  return at == items.end();
}

template <class Items, class Test>
std::size_t count_in(const Items& items, const Test& test) {
  std::size_t count = 0;
  for (const auto& item : items) count += test(item) ? 1U : 0U;
  return count;
}

template <class Items, class Test>
void erase_where(Items& items, const Test& test) {
  auto kept = first_where(items, test);
  for (auto at = kept; at != items.end() && ++at != items.end();) {
    if (!test(*at)) *kept++ = std::move(*at);
  }
  items.erase(kept, items.end());
}

template <class Items, class More>
void append_all(Items& items, const More& more) {
  for (const auto& item : more) items.push_back(item);
}

// The numbers below `count`, in the order that `comes_first` gives them. Empty if that is the order that they are in.
HIGHWATER_DETAIL_SHARED inline lean_vector<std::size_t> sorted_order(
    std::size_t count, bool (*comes_first)(const void*, std::size_t, std::size_t), const void* context) {
  std::size_t in_order = 1;
  while (in_order < count && !comes_first(context, in_order, in_order - 1)) ++in_order;
  if (in_order >= count) return {};
  lean_vector<std::size_t> order(count);
  lean_vector<std::size_t> merged(count);
  for (std::size_t i = 0; i < count; ++i) order[i] = i;
  for (std::size_t width = 1; width < count; width *= 2, order.swap(merged)) {
    for (std::size_t start = 0; start < count; start += 2 * width) {
      const std::size_t middle = smaller(start + width, count);
      const std::size_t end = smaller(middle + width, count);
      const bool overlap = middle < end && comes_first(context, order[middle], order[middle - 1]);
      std::size_t to = start;
      std::size_t left = start;
      std::size_t right = middle;
      while (overlap && left < middle && right < end)
        merged[to++] = order[comes_first(context, order[right], order[left]) ? right++ : left++];
      while (left < middle) merged[to++] = order[left++];
      while (right < end) merged[to++] = order[right++];
    }
  }
  return order;
}

template <class Item>
HIGHWATER_DETAIL_COLD void put_in_order(Item* items, lean_vector<std::size_t> order) {
  for (std::size_t first = 0; first < order.size(); ++first) {
    if (order[first] == first) continue;
    Item held = std::move(items[first]);
    std::size_t at = first;
    for (; order[at] != first; at = std::exchange(order[at], at)) items[at] = std::move(items[order[at]]);
    items[at] = std::move(held);
    order[at] = at;
  }
}

template <class Item, class ComesFirst>
void sort_items(Item* items, std::size_t count, const ComesFirst& comes_first) {
  struct comparison {
    const Item* items;
    const ComesFirst& comes_first;

    static bool call(const void* self, std::size_t a, std::size_t b) {
      const comparison& given = *static_cast<const comparison*>(self);
      return given.comes_first(given.items[a], given.items[b]);
    }
  };
  const comparison context{items, comes_first};
  put_in_order(items, sorted_order(count, &comparison::call, &context));
}

template <class Items, class ComesFirst>
void sort_items(Items& items, const ComesFirst& comes_first) {
  sort_items(items.data(), items.size(), comes_first);
}

HIGHWATER_DETAIL_SHARED inline lean_vector<std::uint32_t> order_of(const lean_vector<std::uint64_t>& keys) {
  lean_vector<std::uint32_t> order(keys.size());
  lean_vector<std::uint32_t> spare(2 * keys.size());
  for (std::uint32_t i = 0; i < order.size(); ++i) order[i] = i;
  sort_by_key(order.data(), order.size(), spare.data(), [&keys](std::uint32_t place) { return keys[place]; });
  return order;
}

// A list of ids in the order of `key(id)`, a number. It is a stable radix sort, for lists as long as a program.
template <class Ids, class Key>
auto sorted_by_key(const Ids& ids, const Key& key) {
  lean_vector<std::uint64_t> keys(ids.size());
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = key(ids[i]);
  lean_vector<std::decay_t<decltype(ids[0])>> sorted;
  sorted.reserve(keys.size());
  for (const std::uint32_t place : order_of(keys)) sorted.push_back(ids[place]);
  return sorted;
}

// Compares two lists of numbers, the first that differ deciding. std::tie does that at far greater cost to compile.
inline bool is_before(std::initializer_list<std::uint64_t> a, std::initializer_list<std::uint64_t> b) noexcept {
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a.begin()[i] != b.begin()[i]) return a.begin()[i] < b.begin()[i];
  }
  return false;
}

template <class Items>
void sort_items(Items& items) {
  sort_items(items, [](const auto& a, const auto& b) { return a < b; });
}

}  // namespace detail
HIGHWATER_DETAIL_END
