// Builds an XLA document from records, whatever reads them: a stream of chunks, or a reader of your own.
#pragma once

#include <memory>
#include <string>

#include "../hlo/module.hpp"
#include "xla_document.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {
class record_keeper;
}

namespace xla {

/// A callback for `xla::parse`, `xla::stream` and `hlo::parse`, which you can also call yourself. It copies the text
/// that it keeps, so a record need only last for the call.
///
/// Give the records in a dump's order: each `allocation` with its values; the `total`; each `definition` with its
/// positions, uses and instruction; the `schedule`, its entries and the live ranges. Headings are not needed, and any
/// part after the allocations can be left out. Records that disagree become the document's problems.
class document_builder {
 public:
  using handles = records<allocation, value, total, definition, position, use, no_uses, instruction, schedule,
                          schedule_entry, live_range, printed_peak, heading, unknown_line, diagnostic>;

  /// `name` stands for the file in problems. If it is one of XLA's, it also gives the module's name and back end.
  HIGHWATER_DETAIL_API explicit document_builder(std::string name = "input");
  HIGHWATER_DETAIL_API ~document_builder();

  HIGHWATER_DETAIL_API void operator()(const allocation& item);
  HIGHWATER_DETAIL_API void operator()(const value& item);
  HIGHWATER_DETAIL_API void operator()(const total& item);
  HIGHWATER_DETAIL_API void operator()(const definition& item);
  HIGHWATER_DETAIL_API void operator()(const position& item);
  HIGHWATER_DETAIL_API void operator()(const use& item);
  HIGHWATER_DETAIL_API void operator()(const no_uses& item);
  HIGHWATER_DETAIL_API void operator()(const instruction& item);
  HIGHWATER_DETAIL_API void operator()(const schedule& item);
  HIGHWATER_DETAIL_API void operator()(const schedule_entry& item);
  HIGHWATER_DETAIL_API void operator()(const live_range& item);
  HIGHWATER_DETAIL_API void operator()(const printed_peak& item);
  HIGHWATER_DETAIL_API void operator()(const heading& item);
  HIGHWATER_DETAIL_API void operator()(const unknown_line& item);
  HIGHWATER_DETAIL_API void operator()(const diagnostic& item);

  /// The callback for the module's own records, which give the graph and the source lines.
  class module_callback {
   public:
    using handles = records<hlo::header, hlo::file_name, hlo::function_name, hlo::file_location, hlo::stack_frame,
                            hlo::computation, hlo::instruction, diagnostic>;

    HIGHWATER_DETAIL_API void operator()(const hlo::header& item) const;
    HIGHWATER_DETAIL_API void operator()(const hlo::file_name& item) const;
    HIGHWATER_DETAIL_API void operator()(const hlo::function_name& item) const;
    HIGHWATER_DETAIL_API void operator()(const hlo::file_location& item) const;
    HIGHWATER_DETAIL_API void operator()(const hlo::stack_frame& item) const;
    HIGHWATER_DETAIL_API void operator()(const hlo::computation& item) const;
    HIGHWATER_DETAIL_API void operator()(const hlo::instruction& item) const;
    HIGHWATER_DETAIL_API void operator()(const diagnostic& item) const;

   private:
    friend class document_builder;
    explicit module_callback(const document_builder& owner) : owner_(owner) {}
    const document_builder& owner_;
  };

  module_callback for_module() const { return module_callback(*this); }

  HIGHWATER_DETAIL_API void set_backend(backend kind);

  /// Gives the document, and starts afresh.
  HIGHWATER_DETAIL_API document finish();

 private:
  std::unique_ptr<detail::record_keeper> keeper_;
};

}  // namespace xla
HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/xla_builder.hpp"
#endif
