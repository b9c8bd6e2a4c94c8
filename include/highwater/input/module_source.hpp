// The texts that make up one module, ready for a parser or a document.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "../xla/totals.hpp"
#include "source.hpp"

HIGHWATER_DETAIL_BEGIN

enum class format { xla, poplar, oom, arrays };

constexpr const char* name_of(format kind) noexcept {
  constexpr const char* names[] = {"xla", "poplar", "oom", "arrays"};
  return names[static_cast<unsigned>(kind)];
}

namespace detail {

// What one of the library's readers tells the next about a module.
struct reading_notes {
  bool figures_only = false;            // spares a proto the work of spelling out its instructions
  std::optional<source> module_header;  // then in place of `module_text`: its first line, which counts the devices
  std::string_view launcher;            // static text: a folder in the traceback of a failure
  std::string proto_file;               // the proto of a text dump's name, which is only held to that dump
  lean_vector<xla::allocation> proto_allocations;
};

}  // namespace detail

/// One compiled program, report, message or snapshot.
struct module_source : private detail::extensible {
  module_source() = default;
  HIGHWATER_DETAIL_SHARED_COPIES(module_source)

  std::string name;
  highwater::format format = highwater::format::xla;
  std::vector<source> texts;           ///< the files of a split dump, a proto, or the parts of a message, fullest first
  std::optional<source> module_text;   ///< XLA's HLO text, for source lines; or a bare proto's module
  std::vector<problem> problems;       ///< with siblings that could not be read
  std::vector<std::string> notes;      ///< caveats that the document passes on
  maybe<xla::backend> backend;         ///< if the file's name tells, or the caller knows
  std::optional<source> usage_report;  ///< XLA's memory usage report: it is held to the dump, or stands in for one
  maybe<bytes> budget;             ///< what advice aims for by default, such as the capacity in a log of this program
  std::optional<problem> missing;  ///< why a module that XLA dumped has no assignment; it is planned, and fails a check

  detail::reading_notes internal;
};

HIGHWATER_DETAIL_END
