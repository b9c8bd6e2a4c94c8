// A profile in pprof's format, which speedscope and Perfetto open too. All three take it without gzip.
#pragma once

#include "../analysis/profile.hpp"
#include "printable.hpp"
#include "sink.hpp"

HIGHWATER_DETAIL_BEGIN

HIGHWATER_DETAIL_API bool write_pprof(const sink& target, const profile& item);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/pprof.hpp"
#endif
