// What the documents of all formats share: their text, their problems and their notes.
#pragma once

#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "../input/module_source.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A document borrows a string that is in a variable. It has a constructor for just that case, so that Clang can warn
// where it outlives the string.
template <class Text>
using if_named_string = std::enable_if_t<
    std::is_same_v<const std::remove_reference_t<Text>, const std::string> && std::is_lvalue_reference_v<Text>, int>;

namespace bases {

class document_base {
 public:
  /// False if the input is damaged. What could be read is still there.
  explicit operator bool() const noexcept { return input_.problems.empty(); }

  const std::string& name() const noexcept { return input_.name; }
  const std::string& file() const noexcept { return file_; }
  const module_source& input() const noexcept { return input_; }
  const std::vector<problem>& problems() const& noexcept { return input_.problems; }
  /// Caveats that are no damage, such as a missing sibling.
  const std::vector<std::string>& notes() const& noexcept { return input_.notes; }

  /// A temporary gives copies, so that a loop over them is safe.
  std::vector<problem> problems() const&& { return input_.problems; }
  std::vector<std::string> notes() const&& { return input_.notes; }

 protected:
  explicit document_base(module_source input)
      : input_(std::move(input)), file_(input_.texts.empty() ? input_.name : input_.texts.front().name()) {}
  document_base(const document_base&) = default;
  document_base(document_base&&) noexcept = default;
  document_base& operator=(const document_base&) = default;
  document_base& operator=(document_base&&) noexcept = default;
  ~document_base() = default;

 private:
  // For a builder, and for a reader that adds a note or a budget before it hands the document out.
  friend module_source& input_of(document_base& doc) { return doc.input_; }

  module_source input_;
  std::string file_;
};

}  // namespace bases

using bases::document_base;

// A problem with a record of the document's first text.
inline problem problem_at(const document_base& doc, const record& where, error_code code, std::string message) {
  const source none(std::string_view(), doc.file());
  return (doc.input().texts.empty() ? none : doc.input().texts.front()).locate(code, where.line, 1, std::move(message));
}

}  // namespace detail
HIGHWATER_DETAIL_END
