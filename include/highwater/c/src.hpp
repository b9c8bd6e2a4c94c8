// The bodies of the C interface. Include this in exactly one C++ file of a program.
#pragma once

#include <cstdlib>
#include <string_view>
#include <utility>

#include "../model/any_document.hpp"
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
    if (report == nullptr) return set_error(bad_call("there is no place for the report"), error);
    *report = nullptr;
    if (!is_sized(input)) return refuse_arguments("a highwater_input", error);
    auto opened = open_from_c(copy_in(input));
    if (!opened) return set_error(opened.error(), error);
    *report = new highwater_report{std::move(*opened)};
    return HIGHWATER_OK;
  });
}

void highwater_close(highwater_report* report) { delete report; }

highwater_status highwater_get_problem(const highwater_report* report, size_t index, highwater_error* problem) {
  using namespace highwater::detail;
  return guarded(problem, [&] {
    if (report == nullptr) return set_error(bad_call("there is no report"), problem);
    return index < report->inner.problems.size() ? set_error(report->inner.problems[index], problem) : HIGHWATER_OK;
  });
}

highwater_status highwater_get_totals(const highwater_report* report, highwater_totals* totals,
                                      highwater_error* error) {
  using namespace highwater::detail;
  return guarded(error, [&] {
    if (report == nullptr || !is_sized(totals)) return refuse_arguments("a report and a highwater_totals", error);
    const highwater::summary& item = report->inner.run.modules.front().summary;
    copy_out({0, for_c(item.device_bytes), for_c(item.steps), item.spaces.size(),
              item.verified && !item.damaged ? 1 : 0, item.estimated ? 1 : 0},
             totals);
    return HIGHWATER_OK;
  });
}

highwater_status highwater_get_space(const highwater_report* report, size_t index, highwater_space* space,
                                     highwater_error* error) {
  using namespace highwater::detail;
  return guarded(error, [&] {
    if (report == nullptr || !is_sized(space)) return refuse_arguments("a report and a highwater_space", error);
    const highwater::summary& item = report->inner.run.modules.front().summary;
    if (index >= item.spaces.size())
      return set_error(bad_call(join("this module has ", counted(item.spaces.size(), "space"))), error);
    copy_out(space_for_c(item.spaces[index]), space);
    return HIGHWATER_OK;
  });
}

highwater_status highwater_visit(const highwater_report* report, const highwater_visitor* visitor,
                                 highwater_error* error) {
  using namespace highwater::detail;
  return guarded(error, [&] {
    if (report == nullptr || !is_sized(visitor)) return refuse_arguments("a report and a highwater_visitor", error);
    const auto visit = [visitor](const auto& doc) { return visit_from_c(doc, copy_in(visitor)); };
    return visit_document(report->inner.first.document(), visit)
               ? HIGHWATER_OK
               : set_error(HIGHWATER_STOPPED, error, "a callback stopped the visit");
  });
}

highwater_status highwater_ask(highwater_report* report, const highwater_question* question, highwater_error* error) {
  using namespace highwater::detail;
  return guarded(error, [&] {
    if (report == nullptr || !is_sized(question)) return refuse_arguments("a report and a highwater_question", error);
    const highwater_question asked = copy_in(question);
    if (asked.answer == nullptr || asked.write == nullptr)
      return set_error(bad_call("a question needs an answer's name and a writer"), error);
    return ask_from_c(report->inner, asked.against != nullptr ? &asked.against->inner : nullptr, asked, error);
  });
}

int highwater_append(void* buffer, const char* bytes, size_t size) {
  auto* const to = static_cast<highwater_buffer*>(buffer);
  if (to == nullptr || size >= SIZE_MAX / 2 - to->size) return 1;
  if (to->size + size >= to->capacity) {
    const size_t capacity = 2 * (to->size + size) + 1;
    void* const grown = std::realloc(to->bytes, capacity);
    if (grown == nullptr) return 1;
    *to = {static_cast<char*>(grown), to->size, capacity};
  }
  to->size += std::string_view(bytes, size).copy(to->bytes + to->size, size);
  to->bytes[to->size] = '\0';
  return 0;
}

void highwater_free_buffer(highwater_buffer* buffer) {
  if (buffer != nullptr) std::free(std::exchange(*buffer, {}).bytes);
}

highwater_status highwater_refuse_overwrite(const highwater_report* report, const char* path, highwater_error* error) {
  using namespace highwater::detail;
  return guarded(error, [&] {
    if (report == nullptr || path == nullptr) return set_error(bad_call("this needs a report and a path"), error);
    if (!would_overwrite(path, report->inner.run)) return HIGHWATER_OK;
    return set_error({highwater::error_code::bad_request, path, "this is an input, and would be overwritten"}, error);
  });
}

highwater_status highwater_parse_budget(const char* text, uint64_t* budget, highwater_error* error) {
  using namespace highwater::detail;
  return guarded(error, [&] {
    if (budget != nullptr) *budget = 0;
    if (text == nullptr || budget == nullptr)
      return set_error(bad_call("this needs a text and a place for the size"), error);
    const auto size = highwater::parse_budget(text);
    if (!size)
      return set_error(bad_call(join("expected a size with its unit, such as 16GiB, not `", text, "`")), error);
    *budget = size->count();
    return HIGHWATER_OK;
  });
}

#define HIGHWATER_DETAIL_QUOTE(major, minor, patch) #major "." #minor "." #patch
#define HIGHWATER_DETAIL_VERSION_TEXT(major, minor, patch) HIGHWATER_DETAIL_QUOTE(major, minor, patch)

const char* highwater_version(void) {
  return HIGHWATER_DETAIL_VERSION_TEXT(HIGHWATER_VERSION_MAJOR, HIGHWATER_VERSION_MINOR, HIGHWATER_VERSION_PATCH);
}

}  // extern "C"
// NOLINTEND(misc-definitions-in-headers)
