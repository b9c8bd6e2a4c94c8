// Lays out the one screen: the headline, a timeline in block characters, the top rows and the top advice.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "../../advice/shared/listing.hpp"
#include "../../analysis/shared/facts.hpp"
#include "../text.hpp"
#include "advice_text.hpp"
#include "summary_text.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The parts add up to `reserved_bytes`.
inline std::string composition_of(const space_summary& space) {
  const std::pair<bytes, const char*> parts[] = {{space.temp_bytes, "temp"},
                                                 {space.argument_bytes - space.alias_bytes, "arguments"},
                                                 {space.alias_bytes, "donated"},
                                                 {space.output_bytes - space.alias_bytes, "outputs"},
                                                 {space.constant_bytes, "constants"}};
  std::string text;
  for (const auto& [size, name] : parts) {
    if (size != bytes{}) text += join(text.empty() ? "" : " + ", size, " ", name);
  }
  return text.empty() ? "nothing" : text;
}

// Each column shows the fullest of its steps, so that a narrow peak is never averaged away.
inline void print_timeline(screen& out, const std::vector<xla::occupancy>& steps, const space_summary& space) {
  if (steps.empty() || !space.peak_time || space.reserved_bytes == bytes{}) return;
  constexpr std::uint64_t height = 4;
  const std::string top = join(space.reserved_bytes);
  const std::size_t margin = top.size() + 3;
  const std::size_t columns = smaller<std::size_t>(out.width() - margin - 1, 80);
  const auto first_step = [&](std::size_t column) {
    return static_cast<std::size_t>(std::uint64_t{column} * steps.size() / columns);
  };

  std::vector<std::uint64_t> eighths(columns);
  std::size_t peak_column = 0;
  for (std::size_t column = 0; column < columns; ++column) {
    bytes most;
    for (std::size_t step = first_step(column); step < larger(first_step(column + 1), first_step(column) + 1); ++step) {
      most = larger(most, steps[step].total());
      if (step == space.peak_time) peak_column = column;
    }
    eighths[column] = multiply_divide(most.count(), 8 * height, space.reserved_bytes.count()).value_or(0);
  }
  out.blank();
  for (std::uint64_t level = height; level-- > 0;) {
    std::string bars;
    for (const std::uint64_t filled : eighths) {
      const auto part = static_cast<std::uint32_t>(smaller<std::uint64_t>(filled - smaller(filled, 8 * level), 8));
      append_utf8(bars, part == 0 ? 0x20 : 0x2580 + part);
    }
    const std::string label = level == height - 1 ? top : level == 0 ? "0" : "";
    out.line(join(std::string(margin - 1 - label.size(), ' '), label, " ", cursor(bars).trim_back().rest()),
             tone::accent);
  }
  const std::string marker = join("step ", *space.peak_time);
  const bool label_left = peak_column > marker.size();
  out.line(join(std::string(margin + peak_column - (label_left ? marker.size() + 1 : 0), ' '),
                label_left ? marker + " ^" : "^ " + marker),
           tone::faint);
}

inline void add_new(std::vector<std::string>& notes, const std::vector<std::string>& more) {
  for (const std::string& note : more) {
    if (!any_in(notes, [&note](const std::string& known) { return known == note; })) notes.push_back(note);
  }
}

inline void print_top(screen& out, const outcome<breakdown>& rows, std::size_t top, const std::string& title) {
  if (!rows || rows->rows.empty()) return;
  out.blank();
  print_rows(out, *rows, top, title, rows->by.front() == key::scope ? unfolding::shallow : unfolding::full);
}

// Source lines say most, but a dump can have none, as without the module text. And where the lines of a library hold
// nearly all that has a line, as in Keras and PyTorch/XLA, the scopes say more.
inline outcome<breakdown> breakdown_by_place(analyzer& subject, std::vector<std::string>& notes) {
  breakdown_options options;
  for (const key by : {key::source, key::scope}) {
    options.by = {by};
    auto rows = subject.break_down(options);
    if (!rows) return rows;
    add_new(notes, rows->notes);
    std::uint64_t named = 0;
    std::uint64_t in_libraries = 0;
    for (const row& item : rows->rows) {
      if (item.kind != row_kind::named) continue;
      named += item.amount;
      if (is_installed(item.file)) in_libraries += item.amount;
    }
    if (named != 0 && in_libraries <= named - named / 5) return rows;
  }
  options.by = {key::value};
  return subject.break_down(options);
}

// Parts under a two-hundredth are left to `peak --by role`.
inline std::string roles_in_words(analyzer& subject) {
  breakdown_options options;
  options.by = {key::role};
  const auto roles = subject.break_down(options);
  std::string text;
  std::uint64_t unused = 0;
  for (std::size_t i = 0; roles && i < roles->rows.size(); ++i) {
    const row& item = roles->rows[i];
    if (item.kind == row_kind::idle || item.kind == row_kind::slack) {
      unused += item.amount;
    } else if (item.amount > roles->total / 200) {
      text += join(text.empty() ? "" : ", ", bytes{item.amount}, " ",
                   item.kind == row_kind::named ? item.label : "of unknown role");
    }
  }
  return !text.empty() && unused > roles->total / 200 ? join(text, ", ", bytes{unused}, " unused") : text;
}

// The best of each kind gets a place before a second of any kind does. The order stays. `accumulate` and
// `batch` have one title, which is shown once.
inline std::vector<finding> best_of_each_kind(std::vector<finding> findings, std::size_t count) {
  for (std::size_t i = findings.size(); i-- > 0;) {
    const auto item = findings.begin() + static_cast<std::ptrdiff_t>(i);
    const auto says_as_much = [&](const finding& other) {
      return other.kind == item->kind ? findings.size() > count : other.title == item->title;
    };
    if (std::any_of(findings.begin(), item, says_as_much)) findings.erase(item);
  }
  findings.resize(smaller(findings.size(), count));
  return findings;
}

inline void print_poplar_tops(screen& out, const poplar::document& report, const summary& figures) {
  const std::size_t top = (out.style().top + 3) / 4;
  breakdown_options memory;
  if (figures.worst_tile && !report.tiles().at(figures.worst_tile->index).rows.empty())
    memory.tile = figures.worst_tile->index;
  print_top(out, break_down(report, memory), memory.tile ? top : 2 * top,
            memory.tile ? join("What fills tile ", *memory.tile, ":") : "What fills the graph:");
  breakdown_options cycles;
  cycles.by = report.phases().empty() ? std::vector<key>{key::activity} : std::vector<key>{key::op, key::phase};
  print_top(out, break_down(report, cycles), top, "Where the cycles go:");
}

inline void print_dump(screen& out, analyzer& subject, const summary& figures, const advice& all,
                       std::vector<std::string>& notes) {
  out.paragraph(headline(figures), tone::strong);
  for (const space_summary& space : figures.spaces)
    out.paragraph(composition_of(space), tone::plain,
                  figures.spaces.size() > 1 ? "  " + space_title(space) + ": " : "  ");
  const bool has_peak = !figures.spaces.empty() && figures.spaces.front().peak_time;
  if (const std::string roles = has_peak ? roles_in_words(subject) : ""; !roles.empty())
    out.paragraph(roles, tone::plain, "  At the peak: ");
  if (all.written_bytes) out.paragraph(rewritten_note(*all.written_bytes, *size_of(figures)), tone::plain, "  ");
  if (const space_summary* space = main_space(figures.spaces))
    print_timeline(out, subject.timeline(space->color), *space);
  print_top(out, breakdown_by_place(subject, notes), (2 * out.style().top + 2) / 3,
            has_peak ? "What holds the peak:" : "What is reserved:");
}

inline void print_message(screen& out, analyzer& subject, const summary& figures, std::vector<std::string>& notes) {
  const oom::document& doc = *std::get_if<oom::document>(&subject.document());
  const std::size_t top = (2 * out.style().top + 2) / 3;
  print_failure(out, figures);
  print_top(out, breakdown_by_place(subject, notes), top,
            doc.buffers().size() == 1 && !doc.buffers()[0].number ? "The array:" : "The largest buffers:");
  print_unsized_buffers(out, doc, top);
  print_chunk_counts(out, doc, figures, (top + 1) / 2);
}

inline void print_top_advice(screen& out, const advice& all) {
  std::vector<finding> tips;
  for (const plan_step& step : all.steps) tips.push_back(step.finding);
  if (tips.empty()) tips = best_of_each_kind(all.findings, 3);
  if (all.fits) {
    out.blank();
    out.paragraph(plan_headline(all), tone::strong);
  }
  if (all.steps.empty() && (!tips.empty() || all.device_bytes)) {
    out.blank();
    out.paragraph(tips.empty() ? "No known remedy applies." : "What could help, and what it would save:",
                  tips.empty() ? tone::plain : tone::strong);
  }
  print_titles(out, tips);
  if (all.next_steps.empty()) return;
  out.blank();
  print_next_steps(out, all);
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_overview(const sink& target, analyzer& subject, const text_style& style,
                                         const std::vector<std::string>& more_notes) {
  detail::screen out(target, style);
  const summary figures = subject.summarize();
  const advice all = subject.advise();
  std::vector<std::string> notes = figures.notes;
  if (const auto* report = std::get_if<poplar::document>(&subject.document())) {
    out.paragraph(detail::headline(figures), detail::tone::strong);
    out.print(detail::poplar_figures(figures));
    detail::print_poplar_tops(out, *report, figures);
  } else if (figures.format == format::xla) {
    detail::print_dump(out, subject, figures, all, notes);
  } else if (figures.format == format::arrays) {
    out.paragraph(detail::headline(figures), detail::tone::strong);
    if (figures.devices > 1U) out.print(detail::snapshot_figures(figures));
    detail::print_top(out, subject.break_down({}), out.style().top, "The lines that made them:");
  } else {
    detail::print_message(out, subject, figures, notes);
  }
  detail::print_top_advice(out, all);
  detail::add_new(notes, more_notes);
  out.notes(notes);
  return out.finish();
}

HIGHWATER_DETAIL_API bool write_overview(const sink& target, const any_document& doc, const text_style& style,
                                         const std::vector<std::string>& more_notes) {
  analyzer subject(doc);
  return write_overview(target, subject, style, more_notes);
}

HIGHWATER_DETAIL_END
