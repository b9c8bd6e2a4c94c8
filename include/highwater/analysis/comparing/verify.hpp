// Adds to a document's own problems those that take an analysis to find.
#pragma once

#include <vector>

#include "../../model/any_document.hpp"
#include "../gate.hpp"
#include "../poplar/identities.hpp"
#include "../poplar/poplar_breakdown.hpp"

HIGHWATER_DETAIL_BEGIN

HIGHWATER_DETAIL_API std::vector<problem> verify(const xla::document& doc) {
  std::vector<problem> found = doc.problems();
  if (doc.input().missing) found.push_back(*doc.input().missing);
  return found;
}

HIGHWATER_DETAIL_API std::vector<problem> verify(const poplar::document& doc) {
  std::vector<problem> found = doc.problems();
  if (found.empty()) detail::identity_checker(doc, found).run();
  return found;
}

HIGHWATER_DETAIL_API std::vector<problem> verify(const arrays::document& doc) { return doc.problems(); }
HIGHWATER_DETAIL_API std::vector<problem> verify(const oom::document& doc) { return doc.problems(); }

HIGHWATER_DETAIL_API std::vector<problem> verify(const any_document& doc) {
  return detail::visit_document(doc, [](const auto& one) { return verify(one); });
}

HIGHWATER_DETAIL_END
