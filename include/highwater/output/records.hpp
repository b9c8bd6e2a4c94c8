// Every visitor record, as JSON Lines.
#pragma once

#include "../input/find_modules.hpp"
#include "printable.hpp"
#include "sink.hpp"

HIGHWATER_DETAIL_BEGIN

/// One object a line: `record` is the record's name, and the other keys are its fields.
HIGHWATER_DETAIL_API bool write_records(const sink& target, const module_source& input);

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/records.hpp"
#endif
