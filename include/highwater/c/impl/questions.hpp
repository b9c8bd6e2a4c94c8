// Answers `highwater_ask`, by the same functions and writers that the command uses.
#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "../../model/any_document.hpp"
#include "options.hpp"
#include "reports.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Each answer is whether the caller's writer took it all, or else why there is none.
class c_answerer {
 public:
  c_answerer(c_report& report, const c_report* against, const question_options& options, sink out, sink text_out)
      : report_(report),
        subject_(report.first),
        against_(against),
        options_(options),
        out_(std::move(out)),
        text_out_(std::move(text_out)) {}

  outcome<bool> answer(std::string_view what) {
    if (what == "summary") return write(report_.run);
    if (what == "diff") return write_diff();
    if (what == "check") return write_check();
    if (what == "records") return write_records(out_, base_of(subject_.document()).input());
    if (what == "values") return write_values(out_, subject_.document());
    if (what == "report") return write_whole_page();
    const auto found = ask(what, report_.run, subject_, options_);
    if (!found) return found.error();
    if (options_.format != "json" || !found->json) return found->text(out_, style_for(options_));
    return found->json(out_) && (!text_out_ || found->text(text_out_, style_for(options_)));
  }

  bool check_failed() const { return check_failed_; }

 private:
  template <class Answer>
  bool write(const Answer& item) const {
    if (options_.format != "json") return write_text(out_, item, style_for(options_));
    return write_json(out_, item) && (!text_out_ || write_text(text_out_, item, style_for(options_)));
  }

  outcome<bool> write_diff() const {
    diff_options options;
    options.view = options_.view;
    const auto changes = diff_modules(against_->run, report_.run, options);
    if (!changes) return changes.error();
    return options_.format == "markdown" ? write_markdown(out_, *changes, style_for(options_)) : write(*changes);
  }

  std::optional<problem> take_earlier_run(std::optional<catalog>& out, bool may_be_summary) const {
    if (against_ != nullptr) out = against_->run;
    if (options_.against.empty()) return std::nullopt;
    catalog_options reading;
    reading.saved_summary = may_be_summary;
    auto earlier = read_catalog(options_.against, reading);
    if (!earlier) return earlier.error();
    out = std::move(*earlier);
    return std::nullopt;
  }

  outcome<bool> write_check() {
    check_options options;
    options.budget = options_.budget;
    options.max_growth = options_.max_growth.value_or({});
    options.space = options_.view.space;
    if (report_.is_chosen) options.module_name = report_.run.modules.front().label;
    if (auto error = take_earlier_run(options.against, true)) return std::move(*error);
    auto results = check_modules(report_.run, options);
    if (!results) return results.error();
    if (!options_.budget_note.empty()) results->front().notes.push_back(options_.budget_note);
    check_failed_ = !all_passed(*results);
    return write(*results);
  }

  outcome<bool> write_whole_page() const {
    page_options options;
    options.budget = options_.budget;
    if (auto error = take_earlier_run(options.against, false)) return std::move(*error);
    std::optional<problem> wrong_template;
    options.on_problem = [&wrong_template](const problem& item) {
      if (item.file.empty()) wrong_template = item;
    };
    const bool is_whole = write_page(out_, options_.page_template, report_.run, options);
    if (!is_whole && wrong_template) return *wrong_template;
    return is_whole;
  }

  c_report& report_;
  analyzer& subject_;
  const c_report* against_;
  const question_options& options_;
  sink out_;
  sink text_out_;
  bool check_failed_ = false;
};

inline highwater_status ask_from_c(c_report& report, const c_report* against, const highwater_question& question,
                                   highwater_error* error) {
  const outcome<question_options> options = read_c_options(question);
  if (!options) return set_error(options.error(), error);
  if (question.text_context != nullptr && options->format != "json")
    return set_error(bad_call("`text_context` goes with the format json"), error);
  const auto sink_to = [&question](void* context) -> sink {
    return [&question, context](std::string_view piece) {
      return question.write(context, piece.data(), piece.size()) == 0;
    };
  };
  c_answerer answerer(report, against, *options, sink_to(question.context),
                      question.text_context != nullptr ? sink_to(question.text_context) : sink());
  const outcome<bool> written = answerer.answer(question.answer);
  if (!written) return set_error(written.error(), error);
  if (!*written) return set_error(HIGHWATER_STOPPED, error, "the writer stopped the answer");
  return answerer.check_failed() ? set_error(HIGHWATER_CHECK_FAILED, error, "the check failed") : HIGHWATER_OK;
}

}  // namespace detail
HIGHWATER_DETAIL_END
