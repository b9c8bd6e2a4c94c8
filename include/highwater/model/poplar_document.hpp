// A whole Poplar report.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "builder_base.hpp"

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
  explicit document(const source& text) : document(detail::only_module(format::poplar, text)) {}
  explicit document(module_source input) : document_base(std::move(input)) { builder(*this).build(); }

  maybe<std::uint64_t> find(property_kind kind) const noexcept {
    for (const property& item : properties_) {
      if (item.kind == kind) return item.value;
    }
    return nothing;
  }

  const memory_usage& memory() const noexcept { return memory_; }
  /// Only the fullest tiles are printed. The key is the tile's number.
  const std::map<std::uint64_t, memory_usage>& tiles() const noexcept { return tiles_; }
  const std::vector<histogram_row>& histogram() const noexcept { return histogram_; }
  maybe<std::uint64_t> tiles_out_of_memory() const noexcept { return tiles_out_of_memory_; }
  const maybe<cycle_summary>& cycles() const noexcept { return cycles_; }
  const std::vector<phase>& phases() const noexcept { return phases_; }
  /// These two include the rows that belong to phases.
  const std::vector<vertex_cycles>& cycle_rows() const noexcept { return cycle_rows_; }
  const std::vector<memory_row>& exchange_code_rows() const noexcept { return exchange_code_rows_; }

 private:
  class builder : public detail::builder_base {
   public:
    using handles = all_records;
    using builder_base::operator();

    explicit builder(document& target) : builder_base(target), doc_(target) {}

    void build() {
      for (const source& part : doc_.input().texts) {
        if (start(part)) static_cast<void>(parse(part.text(), *this));  // each error arrives as a diagnostic
      }
      finish();
    }

    void operator()(const record&) {}
    void operator()(const property& item) { keep(doc_.properties_, item); }
    void operator()(const histogram_row& item) { keep(doc_.histogram_, item); }
    void operator()(const out_of_memory& item) { doc_.tiles_out_of_memory_ = item.tiles; }
    void operator()(const cycle_summary& item) { doc_.cycles_ = item; }
    void operator()(const vertex_cycles& item) { keep(doc_.cycle_rows_, item); }
    void operator()(const phase& item) { keep(doc_.phases_, item); }

    void operator()(const memory_total& item) {
      auto& total = item.includes_gaps ? usage(item.tile).with_gaps : usage(item.tile).without_gaps;
      // A second total for the graph heads a part of it that this version does not know, such as one IPU.
      in_repeat_ = total && !item.tile;
      if (!total) total = item;
    }

    void operator()(const memory_row& item) {
      if (item.group == memory_group::exchange_code) keep(doc_.exchange_code_rows_, item);
      if (!item.phase && !in_repeat_) keep(usage(item.tile).rows, item);
    }

   private:
    memory_usage& usage(maybe<std::uint64_t> tile) { return tile ? doc_.tiles_[*tile] : doc_.memory_; }

    document& doc_;
    bool in_repeat_ = false;
  };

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
