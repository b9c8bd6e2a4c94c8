// Writes JSON that is valid UTF-8 whatever the input, with exact integers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "../../analysis/shared/stored.hpp"
#include "../../hlo/shape.hpp"
#include "../../input/shared/encoding.hpp"
#include "../../proto/wire.hpp"
#include "writer.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class json_writer {
 public:
  // Containers up to `spread_depth` deep put each item on a line of its own.
  explicit json_writer(const sink& target, std::size_t spread_depth = 0) : out_(target), spread_depth_(spread_depth) {}

  template <class Fill>
  void object(Fill fill) {
    open("{");
    fill();
    close("}");
  }

  template <class Fill>
  void array(Fill fill) {
    open("[");
    fill();
    close("]");
  }

  HIGHWATER_DETAIL_SHARED json_writer& key(std::string_view name) {
    value(name);
    out_.put(depth_ <= spread_depth_ ? ": " : ":");
    after_key_ = true;
    return *this;
  }

  template <class Value>
  HIGHWATER_DETAIL_SHARED void field(std::string_view name, const Value& item) {
    key(name).value(item);
  }

  // An array with an object for each item.
  template <class Items, class Fill>
  void objects(std::string_view name, const Items& items, Fill fill) {
    key(name).open("[");
    for (const auto& item : items) {
      open("{");
      fill(item);
      close("}");
    }
    close("]");
  }

  HIGHWATER_DETAIL_SHARED void null() { raw("null"); }
  HIGHWATER_DETAIL_SHARED void value(std::uint64_t number) { raw(number); }
  void value(bytes size) { raw(size.count()); }
  HIGHWATER_DETAIL_SHARED void value(decimal number) { raw(number); }
  HIGHWATER_DETAIL_SHARED void value(delta change) { raw(change.negative() ? "-" : "", change.magnitude()); }
  HIGHWATER_DETAIL_SHARED void value(shape_view shape) { shape.raw().empty() ? null() : value(shape.raw()); }
  HIGHWATER_DETAIL_SHARED void value(index_view index) { value(index.empty() ? std::string_view("{}") : index.raw()); }

  template <class Bool, std::enable_if_t<std::is_same_v<Bool, bool>, int> = 0>
  HIGHWATER_DETAIL_SHARED void value(Bool flag) {
    raw(flag ? "true" : "false");
  }

  template <class Value>
  void value(const maybe<Value>& item) {
    item ? value(*item) : null();
  }

  template <class Items, class = decltype(std::declval<Items>().begin()),
            std::enable_if_t<!std::is_convertible_v<Items, std::string_view>, int> = 0>
  void value(const Items& items) {
    array([&] {
      for (const auto& item : items) value(item);
    });
  }

  // `<` is escaped so that the output can stand inside a script element.
  HIGHWATER_DETAIL_SHARED void value(std::string_view text) {
    escaped_.assign(1, '"');
    for (cursor in(text); !in.empty();) {
      const char* const plain = in.at;
      while (!in.empty() && *in.at >= ' ' && *in.at <= '~' && *in.at != '"' && *in.at != '\\' && *in.at != '<') ++in.at;
      escaped_ += between(plain, in.at);
      if (in.empty()) break;
      const std::uint32_t code = take_utf8(in);
      if (code == '"' || code == '\\') escaped_ += '\\';
      if (is_unprintable(code) || code == '<') {
        append_hex(escaped_.append("\\u"), code, 4);
      } else {
        append_utf8(escaped_, code);
      }
    }
    raw(escaped_ += '"');
  }

  HIGHWATER_DETAIL_SHARED void text_or_null(std::string_view name, std::string_view text) {
    text.empty() ? key(name).null() : field(name, text);
  }

  // Each length of literal would be a type of its own to `field`.
  void field(std::string_view name, const char* text) { field(name, std::string_view(text)); }

  void end_line() {
    out_.put("\n");
    first_ = true;
  }

  bool finish() { return out_.finish(); }

 private:
  HIGHWATER_DETAIL_SHARED void start_item() {
    if (!after_key_) {
      if (!first_) out_.put(",");
      if (depth_ != 0 && depth_ <= spread_depth_) out_.put("\n", std::string(2 * depth_, ' '));
    }
    first_ = after_key_ = false;
  }

  template <class... Parts>
  void raw(const Parts&... parts) {
    start_item();
    out_.put(parts...);
  }

  HIGHWATER_DETAIL_SHARED void open(const char* bracket) {
    raw(bracket);
    first_ = true;
    ++depth_;
  }

  HIGHWATER_DETAIL_SHARED void close(const char* bracket) {
    if (depth_-- <= spread_depth_ && !first_) out_.put("\n", std::string(2 * depth_, ' '));
    first_ = false;
    out_.put(bracket);
  }

  writer out_;
  std::string escaped_;
  std::size_t spread_depth_;
  std::size_t depth_ = 0;
  bool first_ = true;
  bool after_key_ = false;
};

template <class Fill>
bool write_answer(const sink& target, std::size_t spread_depth, Fill fill) {
  json_writer out(target, spread_depth);
  out.object([&] {
    out.field("schema", json_schema);
    fill(out);
  });
  out.end_line();
  return out.finish();
}

}  // namespace detail
HIGHWATER_DETAIL_END
