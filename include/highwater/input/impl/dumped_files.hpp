// The files that `--xla_dump_to=-` prints into a log, each between `*** Begin NAME ***` and `*** End NAME ***`.
// They are joined into modules by their names, as the files of a folder are.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../support/lean_vector.hpp"
#include "../../support/ordered_map.hpp"
#include "../module_source.hpp"
#include "../shared/file_names.hpp"
#include "../shared/modules.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Stands for a module that is known to be there and cannot be read. It has a problem and an empty text.
inline bool is_lost(const module_source& item) { return !item.problems.empty() && item.texts.front().text().empty(); }

class dumped_files {
 public:
  explicit dumped_files(std::vector<module_source>& modules) : modules_(modules) {}

  // `text` starts on the line after `*** Begin`. `title` must outlive this object.
  void add(std::string_view title, const source& text, bool has_end) {
    const auto name = parse_sibling_name(title);
    const auto cut = [&] { return problem_with(title, text, "has no `*** End` line: the log is cut short"); };
    if (name && name->is_dump()) {
      module_source& dump = add_part(*name, title, text);
      if (!has_end) dump.problems.push_back(cut());
    } else if (!has_end) {
      add_lost(title, text, cut());
    } else if (name && name->part.empty() && ends_with(name->stem, optimized_stage)) {
      // A log can hold two runs, and each numbers its modules from the start.
      const auto dump = dumps_.find(name->stem);
      if (dump != dumps_.end() && !modules_[dump->second.index].module_text && !dump->second.has_allocations()) {
        modules_[dump->second.index].module_text = text;
      } else {
        waiting_texts_.push_back({title, name->stem, text});
      }
    }
  }

  // An HLO text that no dump took either came after its dump, or shows that a dump is missing.
  void finish() {
    for (const waiting_text& item : waiting_texts_) {
      const auto dump = dumps_.find(item.stem);
      if (dump != dumps_.end() && !modules_[dump->second.index].module_text) {
        modules_[dump->second.index].module_text = item.text;
      } else if (dump != dumps_.end() || compiles_.count(compile_of(item.title)) == 0) {
        const problem why = problem_with(item.title, item.text, "is not followed by its buffer assignment");
        is_scheduled_text(item.text.text())
            ? void(modules_.emplace_back(make_module(item.title, format::xla, item.text)).missing = why)
            : add_lost(item.title, item.text, why);
      }
    }
  }

 private:
  struct open_dump {
    std::size_t index = 0;
    ordered_set<std::string_view> parts;

    bool has_allocations() const { return parts.count(allocations_part) != 0; }
  };

  struct waiting_text {
    std::string_view title;
    std::string_view stem;
    source text;
  };

  static problem problem_with(std::string_view title, const source& text, std::string_view what) {
    return text.locate(error_code::truncated, 0, 1, join(title, " ", what));
  }

  module_source& add_part(const sibling_name& name, std::string_view title, const source& text) {
    const auto earlier = dumps_.find(name.stem);
    if (earlier != dumps_.end() && earlier->second.parts.insert(name.part)) {
      modules_[earlier->second.index].texts.push_back(text);
      return modules_[earlier->second.index];
    }
    (dumps_[name.stem] = {modules_.size(), {}}).parts.insert(name.part);
    compiles_.insert(compile_of(title));
    module_source& dump = modules_.emplace_back(make_module(title, format::xla, text));
    // XLA prints the HLO text just before the dump, but other threads can print theirs in between.
    for (std::size_t i = waiting_texts_.size(); i-- > 0 && i + 256 >= waiting_texts_.size() && !dump.module_text;) {
      if (waiting_texts_[i].stem != name.stem) continue;
      dump.module_text = waiting_texts_[i].text;
      waiting_texts_.erase(&waiting_texts_[i]);
    }
    return dump;
  }

  void add_lost(std::string_view title, const source& text, problem why) {
    modules_.push_back(make_module(title, format::xla, source_editor::slice(text, {}, 0)));
    modules_.back().problems.push_back(std::move(why));
  }

  std::vector<module_source>& modules_;
  ordered_map<std::string_view, open_dump> dumps_;  // the latest of each stem
  ordered_set<std::string> compiles_;
  lean_vector<waiting_text> waiting_texts_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
