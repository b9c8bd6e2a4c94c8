// Protobuf's wire format. A message is a run of fields, each a tag and then a number or a length with its bytes. A
// length is only ever compared with what is left, so none can make a loop long or a read go astray.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../base/cursor.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Seven bits a byte, lowest first.
HIGHWATER_DETAIL_HOT constexpr bool take_varint(cursor& in, std::uint64_t& value) noexcept {
  value = 0;
  const char* at = in.at;
  for (unsigned shift = 0; at != in.end && shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(*at++);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) {
      in.at = at;
      return true;
    }
  }
  return false;
}

struct wire_field {
  std::uint64_t number = 0;
  std::uint64_t value = 0;  // of a varint
  std::string_view bytes;   // of a string, a message or a packed list
  std::string_view whole;   // with its tag
  bool has_length = false;
};

class wire_reader {
 public:
  constexpr explicit wire_reader(std::string_view message) noexcept : in_(message) {}

  // False at the end, and at a field that is not sound.
  HIGHWATER_DETAIL_HOT constexpr bool next(wire_field& field) noexcept {
    cursor in = in_;
    std::uint64_t tag = 0;
    if (!take_varint(in, tag)) return false;
    const std::uint64_t type = tag & 7;
    field.number = tag >> 3;
    field.has_length = type == 2;
    field.value = 0;
    std::uint64_t size = type == 1 ? 8 : type == 5 ? 4 : 0;
    is_bad_tag_ = field.number == 0 || field.number >> 29 != 0 || (type > 2 && type != 5);
    if (is_bad_tag_ || (type == 0 && !take_varint(in, field.value)) || (type == 2 && !take_varint(in, size)) ||
        size > in.size())
      return false;
    field.bytes = {in.at, type == 2 ? static_cast<std::size_t>(size) : 0};
    field.whole = between(in_.at, in.at + size);
    in_.at = end_of(field.whole);
    return true;
  }

  // Once `next` is false: whether that was the end, and if not, where the unsound field starts and why.
  constexpr bool is_done() const noexcept { return in_.empty(); }
  constexpr const char* position() const noexcept { return in_.at; }
  constexpr bool is_bad_tag() const noexcept { return is_bad_tag_; }

 private:
  cursor in_;
  bool is_bad_tag_ = false;
};

// The last field of this number, as protobuf has it. One that is missing reads as zero or empty.
constexpr wire_field field_of(std::string_view message, std::uint64_t number) noexcept {
  wire_field found;
  wire_field field;
  for (wire_reader in(message); in.next(field);) {
    if (field.number == number) found = field;
  }
  return found;
}

}  // namespace detail

namespace proto {

/// A repeated integer field, packed or not, for range-for.
class numbers_view {
 public:
  class iterator {
   public:
    constexpr std::uint64_t operator*() const noexcept { return value_; }
    constexpr bool operator!=(const iterator& other) const noexcept { return is_done_ != other.is_done_; }

    constexpr iterator& operator++() noexcept {
      while (!detail::take_varint(packed_, value_)) {
        detail::wire_field field;
        is_done_ = !fields_.next(field);
        if (is_done_) break;
        if (field.number != number_) continue;
        packed_ = detail::cursor(field.bytes);
        value_ = field.value;
        if (!field.has_length) break;
      }
      return *this;
    }

   private:
    friend class numbers_view;
    constexpr iterator(std::string_view fields, std::uint64_t number) noexcept : fields_(fields), number_(number) {
      ++*this;
    }

    detail::wire_reader fields_;
    detail::cursor packed_{nullptr, nullptr};
    std::uint64_t number_;
    std::uint64_t value_ = 0;
    bool is_done_ = false;
  };

  constexpr numbers_view() noexcept = default;
  /// The fields of this number in a serialized message.
  constexpr numbers_view(std::string_view message, std::uint64_t number) noexcept : fields_(message), number_(number) {}

  constexpr iterator begin() const noexcept { return {fields_, number_}; }
  constexpr iterator end() const noexcept { return {{}, number_}; }
  constexpr bool empty() const noexcept { return !(begin() != end()); }
  constexpr std::string_view raw() const noexcept { return fields_; }

 private:
  std::string_view fields_;
  std::uint64_t number_ = 0;
};

}  // namespace proto
HIGHWATER_DETAIL_END
