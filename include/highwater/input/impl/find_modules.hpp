// Takes text through its stages: decode it to UTF-8, and if it is not one clean dump, undo what containers, terminals
// and loggers did to it and split it into modules. If there are none, this also works out what the text is instead.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../oom/parse.hpp"
#include "../../poplar/parse.hpp"
#include "../../support/algorithms.hpp"
#include "../../xla/parse.hpp"
#include "../find_modules.hpp"
#include "../module_source.hpp"
#include "../shared/encoding.hpp"
#include "../shared/every_record.hpp"
#include "../shared/protos.hpp"
#include "containers.hpp"
#include "decoration.hpp"
#include "log_splitter.hpp"
#include "long_logs.hpp"
#include "processes.hpp"
#include "wrapping.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The one copy of each text parser that documents and writers share.
HIGHWATER_DETAIL_API result parse_with(std::string_view text, record_callback<xla::all_records> callback) {
  return xla::parse(text, callback);
}

HIGHWATER_DETAIL_API result parse_with(std::string_view text, record_callback<poplar::all_records> callback) {
  return poplar::parse(text, callback);
}

HIGHWATER_DETAIL_API result parse_with(std::string_view text, record_callback<oom::all_records> callback) {
  return oom::parse(text, callback);
}

// Colors go last, since a prefix can have them and its length is part of every column.
inline source cleaned(source text) {
  text = out_of_container(with_returns_as_line_breaks(text));
  text = with_returns_as_line_breaks(with_plain_spaces(std::move(text)));
  text = without_terminal_breaks(text);
  text = sorted_by_process(text);
  text = without_prefixes(text);
  return without_broken_sentences(without_colors(std::move(text)));
}

HIGHWATER_DETAIL_API outcome<source> clean_module_text(source input) {
  auto decoded = decode(std::move(input));
  if (!decoded || is_module_text(decoded->text())) return decoded;
  return cleaned(*decoded);
}

inline problem nothing_usable(const source& input, const char* near_miss) {
  const auto refuse = [&input](error_code code, std::string why) { return input.locate(code, 1, 1, std::move(why)); };
  const bool is_binary = looks_binary(input.text()) || input.text().find_first_not_of('\0') == std::string_view::npos;
  if (input.text().empty() || (trimmed(input.text()).empty() && !is_binary))
    return refuse(error_code::empty_input, "the input is empty");
  if (near_miss != nullptr) {
    const std::string needed = contains(base_name(input.name()), optimized_stage)
                                   ? sibling_for_people(input.name(), allocations_part)
                                   : join("the module's *", optimized_stage, "-", allocations_part, ".txt");
    return refuse(error_code::wrong_format, join("this is ", near_miss, "; the file that is needed is ", needed,
                                                 ". XLA_FLAGS=--xla_dump_to=DIR makes XLA write it, and in Python "
                                                 "highwater.analyze(compiled) needs no file"));
  }
  if (is_binary || ends_with(input.name(), ".pb")) {
    return refuse(error_code::unreadable,
                  join("this is binary data that is neither one of XLA's protos nor a profile; pass the module's *",
                       optimized_stage, ".hlo.pb or *-", allocations_part, ".txt"));
  }
  if (const std::string_view head = trimmed(input.text().substr(0, 256));
      starts_with(head, "{") && contains(head, "\"schema\"") && contains(head, "\"modules\"")) {
    return refuse(error_code::wrong_format,
                  "this is a saved summary, which has only totals: it can serve only as the baseline of a check");
  }
  if (!contains(input.text(), "\n") && (ends_with(input.text(), ".txt") || contains(input.text(), "/"))) {
    return refuse(error_code::wrong_format, "this looks like a path, where a file's contents were expected");
  }
  return refuse(error_code::wrong_format,
                "found no XLA buffer assignment, Poplar report or out-of-memory message; "
                "XLA_FLAGS=--xla_dump_to=DIR makes XLA write one");
}

inline outcome<std::vector<module_source>> split_text(source input, bool may_hold_none) {
  const auto decoded = decode(std::move(input));
  if (!decoded) return decoded.error();
  const bool is_bare = is_bare_dump(decoded->text()) || is_bare_module(decoded->text());
  if (bytes{decoded->text().size()} > largest_input) return input_too_large(decoded->name());
  const source text = is_bare ? *decoded : without_holes(without_far_lines(*decoded));
  if (auto excess = check_size_limits(text)) return std::move(*excess);
  if (is_bare) return std::vector<module_source>{make_module(text.name(), format::xla, text)};
  log_splitter log(cleaned(text), may_hold_none);
  if (log.modules.empty() && may_hold_none) return std::move(log.modules);
  if (log.modules.empty() && log.saw_only_warning) {
    return problem(
        error_code::wrong_format, text.name(),
        "nothing ran out of memory here: this log has only statistics, or warnings that say they are no failure");
  }
  if (log.modules.empty() && log.saw_unscheduled_module)
    return text.locate(error_code::wrong_format, 1, 1, no_schedule_message);
  if (log.modules.empty()) return nothing_usable(*decoded, log.near_miss);
  if (all_in(log.modules, is_lost)) return log.modules.front().problems.front();
  if (log.modules.size() > most_modules) return too_many_modules(text.name());
  return std::move(log.modules);
}

inline bool is_meant_as_proto(const source& input) {
  const std::string_view head = input.text().substr(0, 1024);
  return is_proto(input.text()) || is_mangled_proto(head) ||
         (has_name_of_a_proto(input.name()) && looks_binary(head) && compression_remedy(head) == nullptr);
}

HIGHWATER_DETAIL_API outcome<std::vector<module_source>> modules_in_any_text(source input) {
  return split_text(std::move(input), true);
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<std::vector<module_source>> find_modules(source input) {
  if (pprof::is_profile(input.text())) return detail::modules_in_snapshot(input);
  if (detail::is_meant_as_proto(input)) return detail::modules_in_proto(input);
  return detail::split_text(std::move(input), false);
}

HIGHWATER_DETAIL_END
