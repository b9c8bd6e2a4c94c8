// Breakdowns and advice for a document of whichever format.
#pragma once

#include <variant>

#include "poplar_advice.hpp"
#include "xla_advice.hpp"

HIGHWATER_DETAIL_BEGIN

inline outcome<breakdown> break_down(const any_document& doc, const breakdown_options& options = {}) {
  return std::visit([&options](const auto& one) { return break_down(one, options); }, doc);
}

inline advice advise(const any_document& doc) {
  return std::visit([](const auto& one) { return advise(one); }, doc);
}

HIGHWATER_DETAIL_END
