// Looks options up in their table, and sends each question to its analysis and its writers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../question.hpp"
#include "../shared/option_forms.hpp"

HIGHWATER_DETAIL_BEGIN

HIGHWATER_DETAIL_API bool takes_option(std::string_view answer, std::string_view option, audience reader) {
  const detail::option_form* const form = detail::find_option(option, reader);
  return form != nullptr && (answer.empty() || detail::contains(form->answers, detail::join(" ", answer, " ")));
}

HIGHWATER_DETAIL_API std::optional<problem> set_option(question_options& options, std::string_view option,
                                                       std::string_view value, audience reader) {
  const detail::option_form* const form = detail::find_option(option, reader);
  if (form != nullptr && form->read(options, value)) return std::nullopt;
  const std::string name = reader == audience::library ? detail::join("`", option, "`") : detail::join("--", option);
  if (form == nullptr) return problem(error_code::bad_request, "", "there is no option " + name);
  // The command's help lists the keys, and a caller has only this message.
  if (const auto keys = parse_keys(value); option == "by" && reader == audience::library) return keys.error();
  return problem(error_code::bad_request, "", detail::join(name, " takes ", form->wanted, ", not `", value, "`"));
}

HIGHWATER_DETAIL_API prediction_options prediction_options_for(const question_options& options) {
  prediction_options out;
  out.set = options.set;
  out.largest_axis = options.largest_axis;
  out.budget = options.budget;
  out.by = options.view.by;
  return out;
}

HIGHWATER_DETAIL_API text_style style_for(const question_options& options, text_style style) {
  if (options.top) style.top = static_cast<std::size_t>(detail::smaller<std::uint64_t>(*options.top, 1U << 30));
  if (options.width) style.width = static_cast<std::size_t>(detail::smaller<std::uint64_t>(*options.width, 10'000));
  return style;
}

namespace detail {

template <class Result>
outcome<answer> answer_with(outcome<Result> result, std::vector<std::string> notes) {
  if (!result) return result.error();
  append_all(notes, result->notes);
  result->notes = std::move(notes);
  const auto kept = std::make_shared<const Result>(std::move(*result));
  answer out;
  out.text = [kept](const sink& target, const text_style& style) { return write_text(target, *kept, style); };
  out.json = [kept](const sink& target) { return write_json(target, *kept); };
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<answer> ask(std::string_view question, const catalog& run, analyzer& subject,
                                         const question_options& options, const std::vector<std::string>& more_notes) {
  std::vector<std::string> notes = notes_on_first(run);
  detail::append_all(notes, more_notes);
  if (!options.budget_note.empty()) notes.push_back(options.budget_note);
  advice_options goal;
  goal.budget = options.budget;
  if (question == "peak") return detail::answer_with(subject.break_down(options.view), notes);
  if (question == "value") return detail::answer_with(subject.story_of(options.name, options.view.frame), notes);
  if (question == "advise") return detail::answer_with(outcome<advice>(subject.advise(goal)), notes);
  if (question == "predict") return detail::answer_with(subject.predict(prediction_options_for(options)), notes);
  answer out;
  if (question == "overview") {
    out.text = [&subject, notes](const sink& target, const text_style& style) {
      return write_overview(target, subject, style, notes);
    };
  } else if (question == "csv") {
    out.text = [&subject](const sink& target, const text_style&) { return write_csv(target, subject); };
  } else if (question == "perfetto") {
    if (!has_trace(subject.document()))
      return problem(error_code::bad_request, run.path, "this has no steps or phases to put in a trace");
    out.text = [&subject](const sink& target, const text_style&) { return write_perfetto(target, subject); };
  } else if (question == "pprof" || question == "folded") {
    auto stacks = subject.profile_of(options.view);
    if (!stacks) return stacks.error();
    out.text = [stacks = std::move(*stacks), is_pprof = question == "pprof"](const sink& target, const text_style&) {
      return is_pprof ? write_pprof(target, stacks) : write_folded(target, stacks);
    };
  } else {
    return problem(error_code::bad_request, "", detail::join("there is no question `", question, "`"));
  }
  return out;
}

HIGHWATER_DETAIL_END
