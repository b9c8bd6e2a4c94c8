// A vector for the library's own rows, which costs a fraction of std::vector to compile. That one brings dozens of
// helper templates and a kilobyte of code for each element type, and there are a hundred types. What a caller sees
// stays a std::vector.
//
// Its members do what std::vector's do. An element's move must not throw.
#pragma once

#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <new>
#include <utility>

#include "../base/config.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// States an invariant, which no input can break. It is checked in a debug build, and where the host has std::vector
// check its indices.
inline void expect([[maybe_unused]] bool holds) noexcept {
#if defined(__GNUC__) && (defined(_GLIBCXX_ASSERTIONS) || (!defined(NDEBUG) && !defined(__OPTIMIZE__)))
  if (!holds) __builtin_trap();
#endif
}

// The part that does not depend on the element's type.
class vector_block {
 protected:
  // Null if the elements can be moved by copying their bytes.
  using relocator = void (*)(void* from, void* to, std::size_t count);

  HIGHWATER_DETAIL_SHARED void reallocate(std::size_t capacity, std::size_t item_size, relocator relocate) {
    // A count that is too large fails in `new`, as it would there.
    void* const fresh = ::operator new(smaller(capacity, (~std::size_t{0} >> 1) / item_size) * item_size);
    if (size_ != 0 && relocate == nullptr) std::memcpy(fresh, items_, size_ * item_size);
    if (size_ != 0 && relocate != nullptr) relocate(items_, fresh, size_);
    ::operator delete(std::exchange(items_, fresh));
    capacity_ = capacity;
  }

  void* items_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

template <class Item>
class lean_vector : vector_block {
 public:
  using value_type = Item;

  lean_vector() noexcept = default;
  explicit lean_vector(std::size_t count) : lean_vector() { resize(count); }
  lean_vector(std::size_t count, const Item& value) : lean_vector() { resize(count, value); }
  lean_vector(std::initializer_list<Item> items) : lean_vector() { append(items.begin(), items.end()); }
  lean_vector(const lean_vector& other) : lean_vector() { append(other.begin(), other.end()); }
  lean_vector(lean_vector&& other) noexcept { swap(other); }

  lean_vector& operator=(lean_vector other) noexcept {
    swap(other);
    return *this;
  }

  ~lean_vector() {
    clear();
    ::operator delete(items_);
  }

  std::size_t size() const noexcept { return size_; }
  std::size_t capacity() const noexcept { return capacity_; }
  bool empty() const noexcept { return size_ == 0; }

  Item* data() noexcept { return static_cast<Item*>(items_); }
  const Item* data() const noexcept { return static_cast<const Item*>(items_); }
  Item* begin() noexcept { return data(); }
  const Item* begin() const noexcept { return data(); }
  Item* end() noexcept { return data() + size_; }
  const Item* end() const noexcept { return data() + size_; }
  Item& operator[](std::size_t place) noexcept { return data()[checked(place)]; }
  const Item& operator[](std::size_t place) const noexcept { return data()[checked(place)]; }
  Item& front() noexcept { return (*this)[0]; }
  const Item& front() const noexcept { return (*this)[0]; }
  Item& back() noexcept { return (*this)[size_ - 1]; }
  const Item& back() const noexcept { return (*this)[size_ - 1]; }

  void reserve(std::size_t count) {
    if (count <= capacity_) return;
    if constexpr (__is_trivially_copyable(Item)) {
      reallocate(count, item_size, nullptr);
    } else {
      reallocate(count, item_size, relocate);
    }
  }

  // By value, so that an element of this vector survives its growing.
  void push_back(Item item) {
    make_room(1);
    new (end()) Item(std::move(item));
    ++size_;
  }

  template <class... Arguments>
  Item& emplace_back(Arguments&&... arguments) {
    push_back(Item(std::forward<Arguments>(arguments)...));
    return back();
  }

  // The range must be another container's.
  void append(const Item* first, const Item* last) {
    const auto count = static_cast<std::size_t>(last - first);
    make_room(count);
    if constexpr (__is_trivially_copyable(Item)) {
      if (count != 0) std::memcpy(static_cast<void*>(end()), first, count * item_size);
      size_ += count;
    } else {
      for (; first != last; ++first, ++size_) new (end()) Item(*first);
    }
  }

  void assign(std::size_t count, Item value) {
    clear();
    resize(count, std::move(value));
  }

  void resize(std::size_t count) {
    shrink_to(count);
    make_room(count - size_);
    Item* const last = data() + count;
    for (Item* at = end(); at != last; ++at) new (at) Item();
    size_ = count;
  }
  void resize(std::size_t count, Item value) {
    shrink_to(count);
    make_room(count - size_);
    Item* const last = data() + count;
    for (Item* at = end(); at != last; ++at) new (at) Item(value);
    size_ = count;
  }

  void erase(const Item* first, const Item* last) {
    Item* to = data() + (first - data());
    for (Item* from = to + (last - first); first != last && from != end();) *to++ = std::move(*from++);
    shrink_to(size_ - static_cast<std::size_t>(last - first));
  }

  void erase(const Item* item) { erase(item, item + 1); }
  void pop_back() noexcept { shrink_to(checked(size_ - 1)); }
  void clear() noexcept { shrink_to(0); }

  void swap(lean_vector& other) noexcept {
    const vector_block mine = *this;
    static_cast<vector_block&>(*this) = other;
    static_cast<vector_block&>(other) = mine;
  }

 private:
  static constexpr std::size_t item_size = sizeof(Item);  // NOLINT(bugprone-sizeof-expression): it can be a pointer

  static void relocate(void* from, void* to, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      new (static_cast<Item*>(to) + i) Item(std::move(static_cast<Item*>(from)[i]));
      static_cast<Item*>(from)[i].~Item();
    }
  }

  std::size_t checked(std::size_t place) const noexcept {
    expect(place < size_);
    return place;
  }

  void make_room(std::size_t more) {
    if (more > capacity_ - size_) reserve(larger(size_ + larger(size_, more), 32 / item_size));
  }

  void shrink_to(std::size_t count) noexcept {
    if constexpr (!__is_trivially_copyable(Item)) {
      while (size_ > count) data()[--size_].~Item();
    }
    size_ = smaller(size_, count);
  }
};

}  // namespace detail
HIGHWATER_DETAIL_END
