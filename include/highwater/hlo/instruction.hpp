// A lazy view of one HLO instruction.
#pragma once

#include <string_view>

#include "metadata.hpp"
#include "shape.hpp"

HIGHWATER_DETAIL_BEGIN

/// `%name`, or `shape %name` before March 2025.
class operand_view {
 public:
  constexpr operand_view() noexcept = default;
  constexpr explicit operand_view(std::string_view text) noexcept : text_(text) {}

  constexpr std::string_view raw() const noexcept { return text_; }

  constexpr std::string_view name() const noexcept {
    detail::cursor word(detail::cursor(text_).take_back_until(' '));
    word.skip('%');
    return word.rest();
  }

  constexpr shape_view shape() const noexcept {
    detail::cursor in(text_);
    in.take_back_until(' ');
    return shape_view(in.trim_back().rest());
  }

 private:
  std::string_view text_;
};

/// `%name = shape opcode(operands), key=value, ...`. A part that cannot be found is empty.
class instruction_view {
 public:
  constexpr instruction_view() noexcept = default;
  constexpr explicit instruction_view(borrowed_text text) noexcept : text_(text.view()) {}

  constexpr std::string_view raw() const noexcept { return text_; }
  constexpr std::string_view name() const noexcept { return head().name; }
  constexpr shape_view shape() const noexcept { return shape_view(head().shape); }
  constexpr std::string_view opcode() const noexcept { return head().opcode; }

  /// What is in the parentheses: the operands, a parameter's number or a constant's literal.
  constexpr std::string_view arguments() const noexcept {
    detail::cursor in(head().rest);
    return take_arguments(in).value_or(std::string_view());
  }

  constexpr list_view<operand_view> operands() const noexcept {
    const detail::cursor code(opcode());
    return list_view<operand_view>(code.is("parameter") || code.is("constant") ? std::string_view() : arguments());
  }

  constexpr list_view<attribute_view> attributes() const noexcept {
    detail::cursor in(head().rest);
    return list_view<attribute_view>(take_arguments(in) && in.skip(',') ? in.rest() : std::string_view());
  }

  constexpr std::string_view attribute(std::string_view key) const noexcept {
    return detail::value_of(attributes(), key);
  }

  /// The instruction's own, never the one that a `sharding` can nest.
  constexpr metadata_view metadata() const noexcept {
    detail::cursor in(attribute(detail::literal("metadata").view()));
    return metadata_view(in.skip('{') && in.skip_back("}") ? in.rest() : std::string_view());
  }

 private:
  struct parts {
    std::string_view name, shape, opcode, rest;
  };

  HIGHWATER_DETAIL_HOT constexpr parts head() const noexcept {
    detail::cursor in(text_);
    parts found;
    in.skip('%');
    found.name = in.take_until(' ');
    if (!in.skip(" = ")) return {};
    // Only a tuple's shape, or a layout's rare attribute, has a space in it.
    detail::cursor plain = in;
    const detail::cursor word(plain.take_until(' '));
    const bool is_plain = word.front() != '(' && (word.back() == '}' || word.back() == ']');
    if (is_plain) in = plain;
    found.shape = is_plain ? word.rest() : detail::take_balanced(in, ' ');
    if (!in.skip(' ')) return found;
    const std::string_view opcode = in.take_until('(');
    if (!in.empty()) found.opcode = opcode;
    found.rest = in.rest();
    return found;
  }

  // Operands seldom hold a parenthesis or a quote. Then the first `)` closes them, and no bracket needs counting.
  static constexpr maybe<std::string_view> take_arguments(detail::cursor& in) noexcept {
    detail::cursor plain = in;
    if (!plain.skip('(')) return nothing;
    const detail::cursor inside(plain.take_until(')'));
    const auto has = [&inside](char c) { return detail::find_char(inside.at, inside.end, c) != inside.end; };
    if (!plain.skip(')') || has('(') || has('"')) return detail::take_group(in, '(', ')');
    in = plain;
    return inside.rest();
  }

  std::string_view text_;
};

HIGHWATER_DETAIL_END
