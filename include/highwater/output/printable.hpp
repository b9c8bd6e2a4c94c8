// Making text from a dump safe for a terminal, and fitting it to columns.
#pragma once

#include <string>
#include <string_view>

#include "../input/source.hpp"

HIGHWATER_DETAIL_BEGIN

/// Valid UTF-8 with no control characters: they are spelled out, as in `\x1b`.
HIGHWATER_DETAIL_API std::string printable(std::string_view text);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/printable.hpp"
#endif
