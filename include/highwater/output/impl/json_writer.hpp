// Writes JSON that is valid UTF-8 whatever the input, with exact integers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "../../hlo/shape.hpp"
#include "../../proto/wire.hpp"
#include "printable.hpp"
#include "sink.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class json_writer {
 public:
  // Containers up to `spread_depth` deep put each item on a line of its own.
  explicit json_writer(const sink& target, std::size_t spread_depth = 0) : out_(target), spread_depth_(spread_depth) {}

  template <class Fill>
  void object(Fill fill) {
    enclose("{", fill, "}");
  }

  template <class Fill>
  void array(Fill fill) {
    enclose("[", fill, "]");
  }

  json_writer& key(std::string_view name) {
    value(name);
    out_.put(depth_ <= spread_depth_ ? ": " : ":");
    after_key_ = true;
    return *this;
  }

  template <class Value>
  void field(std::string_view name, const Value& item) {
    key(name).value(item);
  }

  // An array with an object for each item.
  template <class Items, class Fill>
  void objects(std::string_view name, const Items& items, Fill fill) {
    key(name).array([&] {
      for (const auto& item : items) object([&] { fill(item); });
    });
  }

  void null() { raw("null"); }
  void value(std::uint64_t number) { raw(number); }
  void value(bytes size) { raw(size.count()); }
  void value(decimal number) { raw(number); }
  void value(delta change) { raw(change.negative() ? "-" : "", change.magnitude()); }
  void value(shape_view shape) { shape.raw().empty() ? null() : value(shape.raw()); }
  void value(index_view index) { value(index.empty() ? std::string_view("{}") : index.raw()); }

  template <class Bool, std::enable_if_t<std::is_same_v<Bool, bool>, int> = 0>
  void value(Bool flag) {
    raw(flag ? "true" : "false");
  }

  template <class Value>
  void value(const maybe<Value>& item) {
    item ? value(*item) : null();
  }

  template <class Value>
  void value(const std::vector<Value>& items) {
    array([&] {
      for (const Value& item : items) value(item);
    });
  }

  void value(proto::numbers_view numbers) {
    array([&] {
      for (const std::uint64_t number : numbers) value(number);
    });
  }

  // `<` is escaped so that the output can stand inside a script element.
  void value(std::string_view text) {
    escaped_.clear();
    for (cursor in(text); !in.empty();) {
      const std::uint32_t code = take_utf8(in);
      if (code == '"' || code == '\\') escaped_ += '\\';
      if (is_unprintable(code) || code == '<') {
        append_hex(escaped_.append("\\u"), code, 4);
      } else if (code < 0x80) {
        escaped_ += static_cast<char>(code);
      } else {
        append_utf8(escaped_, code);
      }
    }
    raw("\"", escaped_, "\"");
  }

  void text_or_null(std::string_view name, std::string_view text) {
    text.empty() ? key(name).null() : field(name, text);
  }

  void end_line() {
    out_.put("\n");
    first_ = true;
  }

  bool finish() { return out_.finish(); }

 private:
  template <class... Parts>
  void raw(const Parts&... parts) {
    if (!after_key_) {
      if (!first_) out_.put(",");
      if (depth_ != 0 && depth_ <= spread_depth_) out_.put("\n", std::string(2 * depth_, ' '));
    }
    first_ = after_key_ = false;
    out_.put(parts...);
  }

  template <class Fill>
  void enclose(std::string_view opening, Fill& fill, std::string_view closing) {
    raw(opening);
    first_ = true;
    ++depth_;
    fill();
    if (depth_-- <= spread_depth_ && !first_) out_.put("\n", std::string(2 * depth_, ' '));
    first_ = false;
    out_.put(closing);
  }

  writer out_;
  std::string escaped_;
  std::size_t spread_depth_;
  std::size_t depth_ = 0;
  bool first_ = true;
  bool after_key_ = false;
};

}  // namespace detail
HIGHWATER_DETAIL_END
