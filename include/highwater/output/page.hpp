// The report page, and the JSON that it draws.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "json.hpp"
#include "text.hpp"

HIGHWATER_DETAIL_BEGIN

/// The summary, the advice, and for XLA every value and step. It has no `<`, so it can stand in a script element.
HIGHWATER_DETAIL_API bool write_details(const sink& target, const any_document& doc);

struct page_options : private detail::extensible {
  std::optional<catalog> against;  ///< an earlier run, to compare each module with
  maybe<bytes> budget;             ///< to plan for
  std::size_t most_modules = 12;   ///< more would make the page slow to open
  /// Called for each problem that shows only when a module is opened. The page shows those too.
  std::function<void(const problem&)> on_problem;
};

/// Writes `page_template`, with a JSON script element for each module in place of its `<!-- modules -->`. Without that
/// mark it writes nothing and fails. The command's template is installed as share/highwater/page.html.
HIGHWATER_DETAIL_API bool write_page(const sink& target, std::string_view page_template, const catalog& run,
                                     const page_options& options = {});

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/details.hpp"
#include "impl/page.hpp"
#endif
