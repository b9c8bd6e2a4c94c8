// From a path to a document, in one call.
#pragma once

#include <string>

#include "read_catalog.hpp"

HIGHWATER_DETAIL_BEGIN

/// The module at a path that `rank` would put first, as the command takes it. It can still have `problems()`. If
/// other files could not be read, its notes say so.
HIGHWATER_DETAIL_API outcome<any_document> read_document(const std::string& path, const read_options& options = {});

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/read_document.hpp"
#endif
