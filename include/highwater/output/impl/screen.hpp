// Wraps paragraphs and fits tables to a width. Every piece of text is made printable here, so no caller can forget.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../shared/writer.hpp"
#include "../text.hpp"
#include "printable.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class tone { plain, strong, faint, alert, good, accent };

struct column {
  enum class holds { number, label, remark };

  std::string title;
  holds content = holds::number;
};

struct table {
  lean_vector<column> columns;
  lean_vector<std::vector<std::string>> rows;
};

class screen {
 public:
  screen(const sink& target, const text_style& style) : out_(target), style_(style) {}

  const text_style& style() const { return style_; }
  std::size_t width() const { return style_.width != 0 ? larger<std::size_t>(style_.width, 40) : 100; }

  HIGHWATER_DETAIL_SHARED void blank() { out_.put("\n"); }

  HIGHWATER_DETAIL_SHARED void line(std::string_view text, tone look = tone::plain) {
    paint(printable(text), look);
    blank();
  }

  // `lead` starts the first line, and as many spaces start the others.
  HIGHWATER_DETAIL_SHARED void paragraph(std::string_view text, tone look = tone::plain, std::string_view lead = {},
                                         tone lead_look = tone::plain) {
    const std::string safe = printable(text);
    const std::size_t indent = columns_of(lead);
    paint(lead, lead_look);
    std::string current;
    std::size_t used = indent;
    for (cursor words(safe); !words.empty(); words.skip(' ')) {
      const std::string_view word = words.take_until(' ');
      if (!current.empty() && used + 1 + columns_of(word) > width()) {
        paint(std::exchange(current, {}), look);
        out_.put("\n", std::string(used = indent, ' '));
      }
      used += columns_of(word) + (current.empty() ? 0 : 1);
      current += join(current.empty() ? "" : " ", word);
    }
    paint(current, look);
    blank();
  }

  HIGHWATER_DETAIL_SHARED void notes(const std::vector<std::string>& caveats) {
    if (!caveats.empty()) blank();
    for (const std::string& note : caveats) paragraph(note, tone::faint, "Note: ", tone::faint);
  }

  HIGHWATER_DETAIL_SHARED void print(const table& grid) {
    std::vector<std::string> titles;
    for (const column& item : grid.columns) titles.push_back(item.title);
    const bool has_titles = any_in(titles, [](const std::string& title) { return !title.empty(); });
    lean_vector<std::vector<std::string>> rows(has_titles ? 1 : 0, titles);
    append_all(rows, grid.rows);
    lean_vector<std::size_t> widths(grid.columns.size());
    for (std::vector<std::string>& cells : rows) {
      cells.resize(widths.size());
      for (std::size_t i = 0; i < cells.size(); ++i) {
        cells[i] = printable(cells[i]);
        widths[i] = larger(widths[i], columns_of(cells[i]));
      }
    }
    fit(grid.columns, widths);
    for (const std::vector<std::string>& cells : rows)
      print_row(grid.columns, widths, cells, has_titles && &cells == rows.data());
  }

  bool finish() { return out_.finish(); }

 private:
  static constexpr std::size_t gap = 2;

  HIGHWATER_DETAIL_SHARED void paint(std::string_view text, tone look) {
    constexpr const char* codes[] = {"", "\033[1m", "\033[2m", "\033[1;31m", "\033[32m", "\033[36m"};
    const bool painted = style_.color && look != tone::plain && !text.empty();
    out_.put(painted ? codes[static_cast<std::size_t>(look)] : "", text, painted ? "\033[0m" : "");
  }

  // Remarks give way first, down to a size that still says something; then labels; then remarks go altogether.
  void fit(const lean_vector<column>& columns, lean_vector<std::size_t>& widths) const {
    const auto shrink = [&](column::holds content, std::size_t least, std::size_t limit) {
      std::size_t total = 0;
      for (const std::size_t used : widths) total += used != 0 ? used + gap : 0;
      for (std::size_t i = 0; i < widths.size(); ++i) {
        if (columns[i].content != content || total <= limit || widths[i] <= least) continue;
        const std::size_t cut = least == 0 ? widths[i] : smaller(total - limit, widths[i] - least);
        widths[i] -= cut;
        total -= cut;
      }
    };
    shrink(column::holds::remark, style_.width != 0 ? width() / 4 : 48, width());
    if (style_.width == 0) return shrink(column::holds::label, 96, width());
    shrink(column::holds::label, 24, width());
    shrink(column::holds::remark, 0, width());
    shrink(column::holds::label, 8, width());
  }

  void print_row(const lean_vector<column>& columns, const lean_vector<std::size_t>& widths,
                 const std::vector<std::string>& cells, bool is_title) {
    std::size_t owed = 0;  // padding, printed only if something follows it
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (widths[i] == 0) continue;
      const column::holds content = columns[i].content;
      // A label is known by its end, such as a file's name and line, and a remark by its first word too.
      const std::size_t head = content == column::holds::remark
                                   ? smaller(cells[i].find(' '), widths[i]) + 1
                                   : smaller(cells[i].find_first_not_of(' '), widths[i] / 2);
      const std::string text = shortened(cells[i], widths[i], head);
      const std::size_t padding = widths[i] - smaller(widths[i], columns_of(text));
      owed += gap + (content == column::holds::number ? padding : 0);
      if (!text.empty()) out_.put(std::string(std::exchange(owed, 0), ' '));
      paint(text, is_title || content == column::holds::remark ? tone::faint : tone::plain);
      owed += content == column::holds::number ? 0 : padding;
    }
    blank();
  }

  writer out_;
  text_style style_;
};

}  // namespace detail

HIGHWATER_DETAIL_END
