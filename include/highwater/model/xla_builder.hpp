// Builds an XLA document from records, whatever reads them: a stream of chunks, or a reader of your own.
#pragma once

#include <memory>
#include <string>

#include "../hlo/module.hpp"
#include "../input/shared/every_record.hpp"
#include "xla_document.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {
class record_keeper;
struct module_printer;
}  // namespace detail

namespace xla {

/// A callback for `xla::parse` and `xla::stream`, which you can also call yourself. It copies the text
/// that it keeps, so a record need only last for the call.
///
/// Give the records in a dump's order: each `allocation` with its values; the `total`; each `definition` with its
/// positions, uses and instruction; the `schedule`, its entries and the live ranges. Headings are not needed, and any
/// part after the allocations can be left out. Records that disagree become the document's problems.
class document_builder {
 public:
  using handles = all_records;

  /// `name` stands for the file in problems. If it is one of XLA's, it also gives the module's name and back end.
  HIGHWATER_DETAIL_API explicit document_builder(std::string name = "input");
  HIGHWATER_DETAIL_API ~document_builder();

  template <class Record>
  void operator()(const Record& item) {
    callback()(item);
  }

  /// The callback for the module's own records, which give the graph and the source lines.
  HIGHWATER_DETAIL_API detail::record_callback<hlo::all_records> for_module() const;

  HIGHWATER_DETAIL_API void set_backend(backend kind);

  /// Gives the document, and starts afresh.
  HIGHWATER_DETAIL_API document finish();

 private:
  HIGHWATER_DETAIL_API detail::record_callback<all_records> callback() const;

  std::unique_ptr<detail::record_keeper> keeper_;
  std::unique_ptr<detail::module_printer> module_;
};

}  // namespace xla
HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/xla_builder.hpp"
#endif
