// Reading or mapping one file.
#pragma once

#include <string>

#include "../input/source.hpp"

HIGHWATER_DETAIL_BEGIN

struct read_options : private detail::extensible {
  /// Map large files, which is several times faster than reading them. If a mapped file is cut short while it is
  /// in use, the process gets SIGBUS, and if it is rewritten, the text changes under the document. So choose this only
  /// for files that nobody is writing, or else handle the signal and ask `changed_file` when you are done.
  bool map = false;
  /// Also load a dump's HLO text, which source lines can need and a summary does not.
  bool module_text = true;
};

/// `-` is standard input.
HIGHWATER_DETAIL_API outcome<source> read_file(const std::string& path, const read_options& options = {});

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/read_file.hpp"
#endif
