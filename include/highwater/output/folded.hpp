// A profile as folded stacks, for flamegraph.pl, speedscope and Perfetto.
#pragma once

#include "../analysis/profile.hpp"
#include "printable.hpp"
#include "sink.hpp"

HIGHWATER_DETAIL_BEGIN

/// The module is the root of every stack.
HIGHWATER_DETAIL_API bool write_folded(const sink& target, const profile& item);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/folded.hpp"
#endif
