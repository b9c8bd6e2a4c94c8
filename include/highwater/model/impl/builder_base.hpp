// What the builders of all documents share: finding their one module, and collecting problems and notes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "../../input/find_modules.hpp"
#include "../../input/shared/every_record.hpp"
#include "../../input/shared/limits.hpp"
#include "../../input/shared/modules.hpp"
#include "../document_base.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The one module of this format in a text, or else a module with no text and a problem.
inline module_source only_module(format wanted, const source& text, outcome<std::vector<module_source>> found) {
  module_source none;
  none.name = text.name();
  none.format = wanted;
  std::vector<module_source> matching;
  for (std::size_t i = 0; found && i < found->size(); ++i) {
    if ((*found)[i].format == wanted) matching.push_back(std::move((*found)[i]));
  }
  if (matching.size() == 1) return std::move(matching.front());
  const std::string count =
      join("expected one ", name_of(wanted), " module and found ", matching.size(), "; find_modules gives each one");
  const error_code code = matching.empty() ? error_code::wrong_format : error_code::second_input;
  none.problems.push_back(found ? problem(code, text.name(), count) : found.error());
  return none;
}

// The part of a document's builder that takes errors and unknown lines.
class builder_base {
 public:
  explicit builder_base(document_base& target) : base_(target) {}

  void operator()(const diagnostic& item) { report(text_->locate(item)); }

  void operator()(const unknown_line& item) {
    if (unknown_lines_++ == 0) first_unknown_ = join(text_->name(), ":", text_->original_line(item.line));
  }

  void note(std::string caveat) { input_of(base_).notes.push_back(std::move(caveat)); }

 protected:
  // Returns whether the text is within the limits.
  bool start(const source& text) {
    text_ = &text;
    auto excess = check_size_limits(text);
    if (excess) report(std::move(*excess));
    return !excess;
  }

  const source& text() const { return *text_; }

  void report(problem found) {
    std::vector<problem>& problems = input_of(base_).problems;
    if (problems.size() < most_problems) problems.push_back(std::move(found));
    ++problem_count_;
  }

  void report(error_code code, const record& where, std::string message) {
    report(text_->locate(code, where.line, 1, std::move(message)));
  }

  template <class Rows>
  bool has_room(const Rows& rows, const record& where) {
    if (rows.size() < most_rows) return true;
    if (!full_) report(error_code::limit_exceeded, where, join("more than ", grouped(most_rows), " rows of a kind"));
    full_ = true;
    return false;
  }

  template <class Rows, class Row>
  void keep(Rows& rows, const Row& row) {
    if (has_room(rows, row)) rows.push_back(row);
  }

  module_source& input() { return input_of(base_); }

  void finish() {
    if (unknown_lines_ != 0)
      note(join("Passed over ", counted(unknown_lines_, "unknown line"), ", from ", first_unknown_, "."));
    if (problem_count_ > most_problems)
      note(join("Only the first ", most_problems, " of ", problem_count_, " problems are listed."));
    if (!base_) note("The input is damaged, so these figures cover only what could be read.");
  }

 private:
  document_base& base_;
  const source* text_ = nullptr;
  std::string first_unknown_;
  std::uint64_t unknown_lines_ = 0;
  std::uint64_t problem_count_ = 0;
  bool full_ = false;
};

}  // namespace detail
HIGHWATER_DETAIL_END
