// A whole Poplar report.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "../poplar/records.hpp"
#include "document_base.hpp"

HIGHWATER_DETAIL_BEGIN
namespace poplar {

/// What a report says about the memory of the whole graph, or of one tile.
struct memory_usage : private detail::extensible {
  maybe<memory_total> with_gaps;
  maybe<memory_total> without_gaps;
  std::vector<memory_row> rows;

  /// With gaps where that is printed, since they count towards running out.
  maybe<bytes> total() const noexcept {
    if (!with_gaps && !without_gaps) return nothing;
    return with_gaps ? with_gaps->size : without_gaps->size;
  }
};

/// Checks every line, and never changes once built. Its views last as long as it does, and as its text if borrowed.
class document : public detail::document_base {
 public:
  /// From a text with one report in it, in any form that `find_modules` reads.
  HIGHWATER_DETAIL_API explicit document(const source& text);
  template <class Text, detail::if_named_string<Text> = 0>
  explicit document(Text&& text HIGHWATER_DETAIL_BORROWED)
      : document(source(text)) {}  // NOLINT(*-forwarding-reference-overload)
  HIGHWATER_DETAIL_API explicit document(module_source input);

  maybe<std::uint64_t> find(property_kind kind) const noexcept {
    for (const property& item : properties_) {
      if (item.kind == kind) return item.value;
    }
    return nothing;
  }

  const memory_usage& memory() const& noexcept { return memory_; }
  /// Only the fullest tiles are printed. The key is the tile's number.
  const std::map<std::uint64_t, memory_usage>& tiles() const& noexcept { return tiles_; }
  const std::vector<histogram_row>& histogram() const& noexcept { return histogram_; }
  maybe<std::uint64_t> tiles_out_of_memory() const noexcept { return tiles_out_of_memory_; }
  const maybe<cycle_summary>& cycles() const noexcept { return cycles_; }
  const std::vector<phase>& phases() const& noexcept { return phases_; }
  /// These two include the rows that belong to phases.
  const std::vector<vertex_cycles>& cycle_rows() const& noexcept { return cycle_rows_; }
  const std::vector<memory_row>& exchange_code_rows() const& noexcept { return exchange_code_rows_; }

  // These lists go with the document, so a loop over those of a temporary would dangle. Keep it in a variable.
  void memory() const&& = delete;
  void tiles() const&& = delete;
  void histogram() const&& = delete;
  void phases() const&& = delete;
  void cycle_rows() const&& = delete;
  void exchange_code_rows() const&& = delete;

 private:
  class builder;

  std::vector<property> properties_;
  memory_usage memory_;
  std::map<std::uint64_t, memory_usage> tiles_;
  std::vector<histogram_row> histogram_;
  maybe<std::uint64_t> tiles_out_of_memory_;
  maybe<cycle_summary> cycles_;
  std::vector<phase> phases_;
  std::vector<vertex_cycles> cycle_rows_;
  std::vector<memory_row> exchange_code_rows_;
};

}  // namespace poplar
HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/poplar_document.hpp"
#endif
