// Adds to a document's own problems those that take an analysis to find.
#pragma once

#include <variant>
#include <vector>

#include "../poplar/identities.hpp"
#include "../poplar/poplar_breakdown.hpp"
#include "../verify.hpp"
#include "overlaps.hpp"

HIGHWATER_DETAIL_BEGIN
HIGHWATER_DETAIL_API std::vector<problem> verify(const xla::document& doc) {
  std::vector<problem> found = doc.problems();
  if (doc.has_live_ranges()) detail::overlap_finder(doc, found).run();
  return found;
}

HIGHWATER_DETAIL_API std::vector<problem> verify(const poplar::document& doc) {
  std::vector<problem> found = doc.problems();
  if (found.empty()) detail::identity_checker(doc, found).run();
  return found;
}

HIGHWATER_DETAIL_API std::vector<problem> verify(const oom::document& doc) { return doc.problems(); }

HIGHWATER_DETAIL_API std::vector<problem> verify(const any_document& doc) {
  return std::visit([](const auto& one) { return verify(one); }, doc);
}

HIGHWATER_DETAIL_END
