// Sends a question about a document of any format to the analysis for that format.
#pragma once

#include <variant>

#include "../any_format.hpp"
#include "../poplar/poplar_advice.hpp"
#include "../remedies/xla_advice.hpp"

HIGHWATER_DETAIL_BEGIN
HIGHWATER_DETAIL_API outcome<breakdown> break_down(const any_document& doc, const breakdown_options& options) {
  return std::visit([&options](const auto& one) { return break_down(one, options); }, doc);
}

HIGHWATER_DETAIL_API advice advise(const any_document& doc) {
  return std::visit([](const auto& one) { return advise(one); }, doc);
}

HIGHWATER_DETAIL_API advice advise(const any_document& doc, const advice_options& options) {
  if (const auto* dump = std::get_if<xla::document>(&doc)) return advise(*dump, options);
  advice out = advise(doc);
  out.budget = options.budget;
  if (options.budget) out.notes.emplace_back("A way to a budget can be worked out only from an XLA dump.");
  return out;
}

HIGHWATER_DETAIL_END
