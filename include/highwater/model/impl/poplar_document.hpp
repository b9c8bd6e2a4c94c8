// Fills a Poplar report's document from its parser's records.
#pragma once

#include <utility>

#include "../poplar_document.hpp"
#include "builder_base.hpp"

HIGHWATER_DETAIL_BEGIN
namespace poplar {

class document::builder : public detail::builder_base {
 public:
  using handles = all_records;
  using builder_base::operator();

  explicit builder(document& target) : builder_base(target), doc_(target) {}

  void build() {
    for (const source& part : doc_.input().texts) {
      if (start(part))
        static_cast<void>(
            detail::parse_every_record<all_records>(part.text(), *this));  // each error arrives as a diagnostic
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

HIGHWATER_DETAIL_API document::document(const source& text)
    : document(detail::only_module(format::poplar, text, find_modules(text))) {}
HIGHWATER_DETAIL_API document::document(module_source input) : document_base(std::move(input)) {
  builder(*this).build();
}

}  // namespace poplar
HIGHWATER_DETAIL_END
