// One value's story, for people.
#pragma once

#include "../analysis/story.hpp"
#include "summary_text.hpp"

HIGHWATER_DETAIL_BEGIN

HIGHWATER_DETAIL_API bool write_text(const sink& target, const xla::story& item, const text_style& style = {});

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/story_text.hpp"
#endif
