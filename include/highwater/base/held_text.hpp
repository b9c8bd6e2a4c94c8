// Text that has to outlive its chunk, kept in the caller's buffer.
#pragma once

#include <cstddef>
#include <string_view>

#include "cursor.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Collects text of any length. What does not fit is cut from the middle, whatever pieces it came in.
class clipping_buffer {
 public:
  constexpr clipping_buffer() noexcept = default;
  constexpr clipping_buffer(char* data, std::size_t capacity) noexcept : data_(data), capacity_(capacity) {}

  constexpr std::string_view view() const noexcept { return {data_, size_}; }
  constexpr std::size_t capacity() const noexcept { return capacity_; }
  constexpr bool clipped() const noexcept { return clipped_; }

  constexpr void clear() noexcept {
    size_ = 0;
    clipped_ = false;
  }

  constexpr void append(std::string_view text) noexcept {
    const std::size_t fits = smaller(text.size(), capacity_ - size_);
    copy(data_ + size_, text.data(), fits);
    size_ += fits;
    if (fits == text.size()) return;

    const std::size_t tail_size = smaller<std::size_t>(capacity_ / 2, 512);
    char* const tail = data_ + capacity_ - tail_size;
    const std::size_t fresh = smaller(text.size() - fits, tail_size);
    copy(tail, tail + fresh, tail_size - fresh);
    copy(tail + tail_size - fresh, end_of(text) - fresh, fresh);
    // Without a mark, the digits on either side of the cut could read as one number.
    copy(tail - 3, "...", 3);
    clipped_ = true;
  }

 private:
  static constexpr void copy(char* to, const char* from, std::size_t count) noexcept {
    for (std::size_t i = 0; i < count; ++i) to[i] = from[i];
  }

  char* data_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
  bool clipped_ = false;
};

// The text of a record that is still open. It stays a view of the input for as long as that is safe, which with
// whole text is always.
class held_text {
 public:
  constexpr held_text() noexcept = default;
  constexpr explicit held_text(clipping_buffer store) noexcept : store_(store) {}

  constexpr std::string_view view() const noexcept { return view_; }
  constexpr bool clipped() const noexcept { return view_.data() == store_.view().data() && store_.clipped(); }

  constexpr void hold(std::string_view text) noexcept { view_ = text; }
  constexpr void release() noexcept { view_ = {}; }

  // `line` comes directly after the held text and its newline.
  constexpr void extend(std::string_view line) noexcept {
    if (store_.capacity() == 0) return hold(between(view_.data(), end_of(line)));
    park();
    store_.append({"\n", 1});
    store_.append(line);
    view_ = store_.view();
  }

  // Called before the memory that the view points into goes away.
  constexpr void park() noexcept {
    if (view_.data() == store_.view().data()) return;
    store_.clear();
    store_.append(view_);
    view_ = store_.view();
  }

 private:
  std::string_view view_;
  clipping_buffer store_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
