// Answers `highwater_ask`, by the same functions and writers that the command uses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "boundary.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct c_options {
  breakdown_options view;
  text_style style;
  maybe<bytes> budget;
  growth_limit growth;
  std::string_view form = "text", name, baseline, page;

  // Returns whether the value suits the option.
  bool set(std::string_view option, std::string_view value) {
    const maybe_number number = whole_number(value);
    const auto keep = [&number](maybe_number& field) { return (field = number).has_value(); };
    if (option == "at") return keep(view.at);
    if (option == "space") return keep(view.space);
    if (option == "tile") return keep(view.tile);
    if (option == "by") return set_keys(value);
    if (option == "budget") return (budget = number ? nothing : parse_bytes(value)).has_value();
    if (option == "max-growth") return set_growth(value);
    if (option == "top" || option == "width") {
      (option == "top" ? style.top : style.width) =
          static_cast<std::size_t>(smaller<std::uint64_t>(number.value_or(0), 10'000));
      return number.has_value();
    }
    if (option == "frame") {
      view.frame = value == "innermost" ? frame_choice::innermost : frame_choice::user;
      return value == "innermost" || value == "user";
    }
    if (option == "format") return (form = value) == "text" || value == "json" || value == "markdown";
    std::string_view* const text = option == "name"       ? &name
                                   : option == "baseline" ? &baseline
                                   : option == "template" ? &page
                                                          : nullptr;
    return text != nullptr && !(*text = value).empty();
  }

 private:
  bool set_keys(std::string_view list) {
    for (cursor in(list); !in.empty(); in.skip(',')) {
      const maybe<key> by = parse_key(in.take_until(','));
      if (!by) return false;
      view.by.push_back(*by);
    }
    return true;
  }

  // A bare number could be a percentage or a size.
  bool set_growth(std::string_view text) {
    cursor in(text);
    const maybe<decimal> percent = in.skip_back("%") ? parse_decimal(in.rest()) : nothing;
    const maybe<bytes> size = parse_decimal(text) ? nothing : parse_bytes(text);
    growth.percent = percent.value_or({});
    growth.size = size.value_or({});
    return percent || size;
  }
};

// Each answer is whether the caller's writer took it all, or else why there is none.
class c_answerer {
 public:
  c_answerer(c_report& report, const c_report* against, const c_options& options, sink out)
      : report_(report), subject_(report.first), against_(against), options_(options), out_(std::move(out)) {}

  outcome<bool> answer(std::string_view what) {
    if (options_.form == "markdown" && what != "diff") return bad_call("only diff has a markdown form");
    if (what == "summary") return write(report_.run);
    if (what == "peak") return write_with_notes(subject_.break_down(options_.view));
    if (what == "value") return write_with_notes(subject_.story_of(options_.name, options_.view.frame));
    if (what == "advise") return write_with_notes(outcome<advice>(subject_.advise(goal())));
    if (what == "diff") return write_diff();
    if (what == "check") return write_check();
    if (options_.form != "text") return bad_call(join(what, " has only one form"));
    if (what == "overview") return write_overview(out_, subject_, options_.style, notes_on_first(report_.run));
    if (what == "records")
      return std::visit([this](const auto& doc) { return write_records(out_, doc.input()); }, subject_.document());
    if (what == "csv") return write_csv(out_, subject_);
    if (what == "page") return write_whole_page();
    if (what == "perfetto") {
      if (!has_trace(subject_.document())) return bad_call("this has no steps or phases to put in a trace");
      return write_perfetto(out_, subject_);
    }
    if (what != "pprof" && what != "folded") return bad_call(join("there is no answer `", what, "`"));
    const auto stacks = subject_.profile_of(options_.view);
    if (!stacks) return stacks.error();
    return what == "pprof" ? write_pprof(out_, *stacks) : write_folded(out_, *stacks);
  }

 private:
  advice_options goal() const {
    advice_options options;
    options.budget = options_.budget;
    return options;
  }

  template <class Answer>
  bool write(const Answer& item) const {
    return options_.form == "json" ? write_json(out_, item) : write_text(out_, item, options_.style);
  }

  template <class Answer>
  outcome<bool> write_with_notes(outcome<Answer> item) const {
    if (!item) return item.error();
    const std::vector<std::string> notes = notes_on_first(report_.run);
    item->notes.insert(item->notes.begin(), notes.begin(), notes.end());
    return write(*item);
  }

  outcome<bool> write_diff() const {
    if (against_ == nullptr) return bad_call("diff needs the earlier run, in `against`");
    diff_options options;
    options.view = options_.view;
    const auto changes = diff_modules(against_->run, report_.run, options);
    if (!changes) return changes.error();
    return options_.form == "markdown" ? write_markdown(out_, *changes, options_.style) : write(*changes);
  }

  outcome<bool> write_check() const {
    check_options options;
    options.budget = options_.budget;
    options.growth = options_.growth;
    options.space = options_.view.space;
    if (report_.is_chosen) options.module_name = report_.run.modules.front().label;
    if (against_ != nullptr) options.baseline = against_->run;
    if (!options_.baseline.empty()) {
      catalog_options reading;
      reading.saved_summary = true;
      auto baseline = read_catalog(std::string(options_.baseline), reading);
      if (!baseline) return baseline.error();
      options.baseline = std::move(*baseline);
    }
    const auto results = check_modules(report_.run, options);
    if (!results) return results.error();
    return write(*results);
  }

  outcome<bool> write_whole_page() const {
    if (options_.page.empty()) return bad_call("page needs the option `template`");
    page_options options;
    options.budget = options_.budget;
    if (against_ != nullptr) options.against = against_->run;
    return write_page(out_, options_.page, report_.run, options);
  }

  c_report& report_;
  analyzer& subject_;
  const c_report* against_;
  const c_options& options_;
  sink out_;
};

inline outcome<bool> ask_from_c(c_report& report, const c_report* against, const highwater_question& question) {
  c_options options;
  for (const char* const* pair = question.options; pair != nullptr && pair[0] != nullptr; pair += 2) {
    if (pair[1] == nullptr || !options.set(pair[0], pair[1]))
      return bad_call(join("`", pair[0], "` is no option, or does not take `", pair[1] != nullptr ? pair[1] : "", "`"));
  }
  const auto out = [&question](std::string_view piece) {
    return question.write(question.context, piece.data(), piece.size()) == 0;
  };
  return c_answerer(report, against, options, out).answer(question.answer);
}

}  // namespace detail
HIGHWATER_DETAIL_END
