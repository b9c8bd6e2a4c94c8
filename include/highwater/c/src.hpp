// The bodies of the C interface. Include this in exactly one C++ file of a program.
#pragma once

#include <string>
#include <utility>
#include <variant>

#include "impl/questions.hpp"
#include "impl/reports.hpp"

struct highwater_report {
  highwater::detail::c_report inner;
};

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

highwater_status highwater_open(const highwater_input* input, highwater_report** report, highwater_error* error) {
  using namespace highwater::detail;
  return guarded(error, [&] {
    if (report == nullptr) return tell_c(bad_call("there is no place for the report"), error);
    *report = nullptr;
    auto opened = open_from_c(copy_in(input));
    if (!opened) return tell_c(opened.error(), error);
    *report = new highwater_report{std::move(*opened)};
    return HIGHWATER_OK;
  });
}

void highwater_close(highwater_report* report) { delete report; }

highwater_status highwater_get_problem(const highwater_report* report, size_t index, highwater_error* problem) {
  using namespace highwater::detail;
  return guarded(problem, [&] {
    if (report == nullptr) return tell_c(bad_call("there is no report"), problem);
    return index < report->inner.problems.size() ? tell_c(report->inner.problems[index], problem) : HIGHWATER_OK;
  });
}

highwater_status highwater_get_totals(const highwater_report* report, highwater_totals* totals,
                                      highwater_error* error) {
  using namespace highwater::detail;
  return guarded(error, [&] {
    if (report == nullptr || totals == nullptr) return tell_c(bad_call("this needs a report and a struct"), error);
    const highwater::summary& item = report->inner.run.modules.front().summary;
    copy_out(
        {0, for_c(item.device_bytes), for_c(item.steps), item.spaces.size(), item.verified && !item.damaged ? 1 : 0},
        totals);
    return HIGHWATER_OK;
  });
}

highwater_status highwater_get_space(const highwater_report* report, size_t index, highwater_space* space,
                                     highwater_error* error) {
  using namespace highwater::detail;
  return guarded(error, [&] {
    if (report == nullptr || space == nullptr) return tell_c(bad_call("this needs a report and a struct"), error);
    const highwater::summary& item = report->inner.run.modules.front().summary;
    if (index >= item.spaces.size()) return tell_c(bad_call(join("there are ", item.spaces.size(), " spaces")), error);
    copy_out(space_for_c(item.spaces[index]), space);
    return HIGHWATER_OK;
  });
}

highwater_status highwater_visit(const highwater_report* report, const highwater_visitor* visitor,
                                 highwater_error* error) {
  using namespace highwater::detail;
  return guarded(error, [&] {
    if (report == nullptr || visitor == nullptr) return tell_c(bad_call("this needs a report and a visitor"), error);
    const auto visit = [to = copy_in(visitor)](const auto& doc) { return visit_from_c(doc, to); };
    return std::visit(visit, report->inner.first.document())
               ? HIGHWATER_OK
               : tell_c(HIGHWATER_STOPPED, error, "a callback stopped the visit");
  });
}

highwater_status highwater_ask(highwater_report* report, const highwater_question* question, highwater_error* error) {
  using namespace highwater::detail;
  return guarded(error, [&] {
    const highwater_question asked = copy_in(question);
    if (report == nullptr || asked.answer == nullptr || asked.write == nullptr)
      return tell_c(bad_call("this needs a report, and a question with an answer's name and a writer"), error);
    const auto written = ask_from_c(report->inner, asked.against != nullptr ? &asked.against->inner : nullptr, asked);
    if (!written) return tell_c(written.error(), error);
    return *written ? HIGHWATER_OK : tell_c(HIGHWATER_STOPPED, error, "the writer stopped the answer");
  });
}

uint64_t highwater_parse_size(const char* text) {
  const bool has_unit = text != nullptr && !highwater::parse_decimal(text);
  return highwater::detail::for_c(has_unit ? highwater::parse_bytes(text) : highwater::maybe<highwater::bytes>());
}

#define HIGHWATER_DETAIL_QUOTE(major, minor, patch) #major "." #minor "." #patch
#define HIGHWATER_DETAIL_VERSION_TEXT(major, minor, patch) HIGHWATER_DETAIL_QUOTE(major, minor, patch)

const char* highwater_version(void) {
  return HIGHWATER_DETAIL_VERSION_TEXT(HIGHWATER_VERSION_MAJOR, HIGHWATER_VERSION_MINOR, HIGHWATER_VERSION_PATCH);
}

}  // extern "C"
// NOLINTEND(misc-definitions-in-headers)
