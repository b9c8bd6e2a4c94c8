// From text as it arrives to the clean text of each module in it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "decoration.hpp"
#include "encoding.hpp"
#include "extent.hpp"
#include "file_names.hpp"
#include "limits.hpp"
#include "prefix.hpp"

HIGHWATER_DETAIL_BEGIN

enum class format { xla, poplar, oom };

constexpr const char* name_of(format kind) noexcept {
  return kind == format::xla ? "xla" : kind == format::poplar ? "poplar" : "oom";
}

/// One compiled program, report or message, ready for its parser or its document.
struct module_source : private detail::extensible {
  std::string name;
  highwater::format format = highwater::format::xla;
  std::vector<source> texts;          ///< the files of a split dump in order, or each copy of a message, fullest first
  std::optional<source> module_text;  ///< XLA's HLO text, which source lines can need
  std::vector<problem> problems;      ///< with siblings that could not be read
};

namespace detail {

inline module_source make_module(std::string_view file, format kind, source text) {
  module_source found;
  found.name = module_name(file);
  found.format = kind;
  found.texts.push_back(std::move(text));
  return found;
}

// Colors go last, since a prefix can have them and its length is part of every column.
inline source cleaned(const source& text) {
  return without_colors(without_prefixes(sorted_by_writer(with_plain_spaces(text))));
}

inline outcome<source> clean_module_text(source input) {
  auto decoded = decode(std::move(input));
  if (!decoded || starts_with(decoded->text(), "HloModule ")) return decoded;
  return cleaned(*decoded);
}

// Walks a log whose prefixes are gone, from one anchor to the next.
class log_splitter {
 public:
  explicit log_splitter(source log) : log_(std::move(log)), rest_(log_.text()) {
    for (bool at_start = true; !rest_.empty() && modules.size() <= most_modules;) {
      const std::string_view line = cursor(rest_).take_until('\n');
      const auto match = find_anchor(line);
      const bool stands_alone =
          match && (match->found->needs_indentation() ? match->lead_in : trimmed(match->lead_in)).empty();
      const bool opens = stands_alone || (match && match->found->place == placement::anywhere);
      if (!opens || !take(match->found->opens, at_start)) skip_lines(1);
      at_start = at_start && trimmed(line).empty();
    }
    for (auto& [stem, index] : dumped_stems_) {
      const auto text = dumped_texts_.find(module_text_name(stem));
      if (text != dumped_texts_.end()) modules[index].module_text = text->second;
    }
  }

  std::vector<module_source> modules;
  const char* near_miss = nullptr;  // a file of XLA's that holds no allocations

 private:
  source take_lines(std::uint64_t count) {
    const char* const first = rest_.at;
    const std::uint64_t before = line_;
    skip_lines(count);
    return source_editor::slice(log_, between(first, rest_.at), before);
  }

  void skip_lines(std::uint64_t count) {
    for (; count > 0 && !rest_.empty(); --count, ++line_) take_line(rest_);
  }

  // A parser that found nothing has still read ahead. Asking it again at each anchor would take quadratic time.
  bool reject(format kind, std::uint64_t barren_lines) {
    barren_until_[kind] = line_ + barren_lines;
    return false;
  }

  bool take(content kind, bool at_start) {
    switch (kind) {
      case content::dump: return take_parsed<xla_grammar>(format::xla, at_start);
      case content::poplar: return take_parsed<poplar_grammar>(format::poplar, at_start);
      case content::oom: return take_message();
      case content::dumped_file: return take_dumped_file();
      case content::module_text: near_miss = "an HLO module's text"; break;
      case content::usage_report: near_miss = "a memory usage report"; break;
    }
    return false;
  }

  template <class Grammar>
  bool take_parsed(format kind, bool at_start) {
    if (line_ < barren_until_[kind]) return false;
    extent<typename Grammar::all_records> found;
    const result parsed = parse_text<Grammar>(rest_.rest(), found);
    if (found.refusal == error_code::wrong_format) {
      if (kind == format::xla) near_miss = "a memory usage report";
      return reject(kind, parsed.lines - 1);
    }
    if (found.substance == 0 && found.refusal == error_code::none && !(at_start && kind == format::xla)) {
      return reject(kind, parsed.lines - 1);
    }
    modules.push_back(make_module(log_.name(), kind, take_lines(larger<std::uint64_t>(found.lines(parsed), 1))));
    return true;
  }

  bool take_message() {
    if (line_ < barren_until_[format::oom]) return false;
    oom_extent found;
    const result parsed = oom::parse(rest_.rest(), found);
    if (found.last_start == 0) return reject(format::oom, parsed.lines - 1);
    // The last entry is only a few lines long, and another format may come before the next message.
    std::uint64_t lines = found.last_start;
    const std::uint64_t limit = found.next_message != 0 ? found.next_message - 1 : parsed.lines;
    cursor ahead = rest_;
    for (std::uint64_t i = 0; i < lines; ++i) take_line(ahead);
    for (; lines < limit; ++lines) {
      const auto match = find_anchor(take_line(ahead));
      if (match && match->found->opens != content::oom) break;
    }
    add_message(std::move(found), take_lines(lines));
    return true;
  }

  void add_message(oom_extent found, source text) {
    // Copies follow one another, so only the latest few messages are compared.
    for (std::size_t i = messages_.size() - smaller<std::size_t>(messages_.size(), 64); i < messages_.size(); ++i) {
      auto& [earlier, index] = messages_[i];
      if (!found.repeats(earlier)) continue;
      std::vector<source>& copies = modules[index].texts;
      copies.push_back(std::move(text));
      if (found.figures.size() <= earlier.figures.size()) return;
      std::swap(copies.front(), copies.back());
      earlier = std::move(found);
      return;
    }
    messages_.emplace_back(std::move(found), modules.size());
    modules.push_back(make_module(log_.name(), format::oom, std::move(text)));
  }

  // What --xla_dump_to=- prints: `*** Begin NAME ***`, the file, `*** End NAME ***`.
  bool take_dumped_file() {
    cursor title = cursor(cursor(rest_).take_until('\n')).trim_back();
    if (!title.skip("*** Begin ") || !title.skip_back(" ***")) return false;
    skip_lines(1);
    std::uint64_t lines = 0;
    for (cursor ahead = rest_; !ahead.empty() && !ahead.starts_with("*** End ") && !ahead.starts_with("*** Begin ");) {
      take_line(ahead);
      ++lines;
    }
    source text = take_lines(lines);
    const auto stem = dump_stem(title.rest());
    if (!stem) {
      near_miss = "XLA's output without a buffer assignment";
      dumped_texts_.insert_or_assign(std::string(title.rest()), std::move(text));
      return true;
    }
    const auto earlier = dumped_stems_.find(*stem);
    if (earlier != dumped_stems_.end() && !title.ends_with("buffer-assignment.txt")) {
      modules[earlier->second].texts.push_back(std::move(text));
    } else {
      dumped_stems_[*stem] = modules.size();
      modules.push_back(make_module(title.rest(), format::xla, std::move(text)));
    }
    return true;
  }

  source log_;
  cursor rest_;
  std::uint64_t line_ = 0;
  std::map<format, std::uint64_t> barren_until_;
  std::map<std::string_view, std::size_t> dumped_stems_;
  std::map<std::string, source> dumped_texts_;
  std::vector<std::pair<oom_extent, std::size_t>> messages_;
};

inline problem nothing_usable(const source& input, const char* near_miss) {
  const auto refuse = [&input](error_code code, std::string why) { return input.locate(code, 1, 1, std::move(why)); };
  if (trimmed(input.text()).empty() && !looks_binary(input.text()))
    return refuse(error_code::empty_input, "the input is empty");
  if (near_miss != nullptr) {
    const std::string stem = companion_stem(base_name(input.name()));
    return refuse(error_code::wrong_format,
                  join("this is ", near_miss, "; the file that is needed is ",
                       ends_with(stem, "after_optimizations-") ? stem : "the module's *after_optimizations-",
                       allocations_suffix));
  }
  if (looks_binary(input.text()) || ends_with(input.name(), ".pb")) {
    return refuse(
        error_code::unreadable,
        join("this is binary data, such as a protobuf; add --xla_dump_hlo_as_text to XLA_FLAGS and pass the *-",
             allocations_suffix, " file"));
  }
  if (!contains(input.text(), "\n") && (ends_with(input.text(), ".txt") || contains(input.text(), "/"))) {
    return refuse(error_code::wrong_format, "this looks like a path, where a file's contents were expected");
  }
  return refuse(error_code::wrong_format,
                "found no XLA buffer assignment, Poplar report or out-of-memory message; "
                "XLA_FLAGS=--xla_dump_to=DIR makes XLA write one");
}

}  // namespace detail

/// Every dump, report and out-of-memory message in a text, whatever its encoding, the log around them and the
/// prefix on their lines. Clean text is not copied. Finding none is an error.
inline outcome<std::vector<module_source>> find_modules(source input) {
  const auto decoded = detail::decode(std::move(input));
  if (!decoded) return decoded.error();
  if (auto excess = detail::check_size_limits(*decoded)) return std::move(*excess);
  if (detail::is_bare_dump(decoded->text())) {
    return std::vector<module_source>{detail::make_module(decoded->name(), format::xla, *decoded)};
  }
  detail::log_splitter log(detail::cleaned(*decoded));
  if (log.modules.empty()) return detail::nothing_usable(*decoded, log.near_miss);
  if (log.modules.size() > detail::most_modules) {
    return problem(error_code::limit_exceeded, decoded->name(),
                   detail::join("more modules than the limit of ", detail::grouped(detail::most_modules)));
  }
  return std::move(log.modules);
}

HIGHWATER_DETAIL_END
