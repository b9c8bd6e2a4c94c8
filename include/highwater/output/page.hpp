// The report page: a template that draws, with the details of each module inside it.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>

#include "../analysis/diff_modules.hpp"
#include "details.hpp"

HIGHWATER_DETAIL_BEGIN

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
#include "impl/page.hpp"
#endif
