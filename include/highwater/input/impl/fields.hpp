// Reads the fields of JSON and of tables. Each reader calls `visit(field's name, its text, the line that it is on)`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "../../support/json.hpp"
#include "anchors.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A line that is not of the reader's form comes whole, with this for a name.
inline constexpr std::string_view plain_line = "\n";

// A string in JSON never spans lines, so it is read a line at a time and with no tree. That serves a whole document,
// one record to a line, records among plain lines, and a file that was cut short.
template <class Visit>
void for_each_json_field(std::string_view text, Visit visit) {
  std::string key;
  std::string value;
  std::uint64_t number = 0;
  bool is_document = false;  // its records span lines, so a line can start with a string or a bracket
  for (cursor lines(text); !lines.empty();) {
    const std::string_view line = take_line(lines);
    cursor in = cursor(line).trim();
    ++number;
    if (in.empty()) key.clear();  // a blank line can stand for lines that were cut from a long log
    is_document = is_document || in.is("{") || in.is("[") || in.starts_with("[{");
    if (!is_document || !contains("{}[],\"", {in.at, smaller<std::size_t>(in.size(), 1)})) {
      // A runtime can put its own prefix before each record.
      if (!in.skip_past("{\"") || (in.back() != '}' && !lines.empty()) || contains(between(line.data(), in.at), "={")) {
        visit(plain_line, line, number);
        continue;
      }
      --in.at;
    }
    while (in.skip_past("\"")) {
      value.clear();
      take_json_string(in, value);
      if (in.trim_front().skip(':')) {
        key = value;
        const char* const first = in.trim_front().at;
        while (is_digit(in.front()) || in.front() == '.') ++in.at;
        if (in.at != first) visit(key, between(first, in.at), number);
      } else if (key != "source") {  // a notebook's code
        visit(key, value, number);
      }
    }
  }
}

struct table_row {
  std::vector<std::string> cells;
  std::size_t anchored = 0;  // the cell with an anchor, counted from 1
  bool is_quoted = false;    // that cell
};

// A quote opens a cell only if its partner closes one, or else the text is cut inside it.
inline bool take_quoted_cell(cursor& in, char separator, std::string& out) {
  cursor rest = in;
  rest.skip(' ');
  if (!rest.skip('"')) return false;
  for (;; out += '"') {
    out += rest.take_until('"');
    if (!rest.skip('"') || !rest.skip('"')) break;
  }
  if (!rest.empty() && *rest.at != separator && *rest.at != '\n' && *rest.at != '\r') return false;
  in = rest;
  return true;
}

inline table_row take_row(cursor& in, char separator, bool seeks_anchor) {
  table_row row;
  do {
    std::string& cell = row.cells.emplace_back();
    const bool is_quoted = take_quoted_cell(in, separator, cell);
    if (!is_quoted) cell.clear();
    for (; !in.empty() && *in.at != separator && *in.at != '\n'; ++in.at) {
      if (*in.at != '\r') cell += *in.at;
    }
    if (seeks_anchor && row.anchored == 0 && has_anchor(cell))
      row.anchored = row.cells.size(), row.is_quoted = is_quoted;
  } while (in.skip(separator));
  in.skip('\n');
  return row;
}

// Whether a row's separators could be punctuation: `in shape[2,3]`, or `of memory, so`.
inline bool may_be_prose(const table_row& row) {
  nesting brackets;
  for (std::size_t i = 0; i < row.cells.size(); ++i) {
    if (brackets.open() || (i >= row.anchored && starts_with(row.cells[i], " "))) return true;
    brackets.scan(row.cells[i]);
  }
  return false;
}

// How many columns the table around the first anchor has, or 0 if that is in none. The rows above it do not count, as a
// log can open with a table of metrics, and a table with comments. It is a table if a cell with an anchor is in
// quotes, or else if every row from the one before to the last has as many cells, or only one.
inline std::size_t columns_around_anchor(std::string_view text, char separator) {
  if (!contains(text, {&separator, 1})) return 0;
  std::size_t columns = 0;
  std::size_t anchored = 0;  // rows
  bool is_doubtful = false;
  for (cursor in(text); !in.trim_back().empty();) {
    const table_row row = take_row(in, separator, true);
    const std::size_t cells = row.cells.size();
    if (row.is_quoted && (cells == columns || (anchored == 0 && cells > 1))) return cells;
    if (cells == 1 && row.anchored == 0 && (anchored != 0 || trimmed(row.cells[0]).empty())) continue;
    if (anchored == 0 && row.anchored == 0) columns = cells;
    const bool is_cut = anchored != 0 && in.empty() && cells < columns && !ends_with(text, "\n");
    if ((cells != columns && !is_cut) || (cells == 1 && row.anchored != 0)) return 0;
    if (row.anchored != 0 && anchored++ == 0) is_doubtful = may_be_prose(row);
  }
  return anchored >= (is_doubtful ? 3U : 1U) ? columns : 0;
}

// A column's name is its number.
template <class Visit>
void for_each_cell(std::string_view text, char separator, std::size_t columns, Visit visit) {
  std::uint64_t number = 1;
  for (cursor in(text); !in.empty();) {
    const char* const first = in.at;
    const table_row row = take_row(in, separator, false);
    const std::string_view whole = between(first, in.at);
    if (row.cells.size() == columns || (!ends_with(whole, "\n") && row.cells.size() < columns)) {
      for (std::size_t i = 0; i < row.cells.size(); ++i) visit(join(i), row.cells[i], number);
    } else if (!trimmed(whole).empty()) {
      visit(plain_line, whole, number);
    }
    number += count_in(whole, [](char c) { return c == '\n'; });
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
