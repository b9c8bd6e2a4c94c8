// From text as it arrives to the clean text of each module in it.
#pragma once

#include <vector>

#include "../oom/parse.hpp"
#include "../poplar/parse.hpp"
#include "../xla/parse.hpp"
#include "module_source.hpp"

HIGHWATER_DETAIL_BEGIN

/// Every dump, report and out-of-memory message in a text, whatever its encoding, the log around them and the
/// prefix on their lines. Clean text is not copied. Finding none is an error. One that is
/// plainly there but cannot be read, such as a `*** Begin` with no end, comes with a problem and an empty text.
HIGHWATER_DETAIL_API outcome<std::vector<module_source>> find_modules(source input);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/find_modules.hpp"
#endif
