// Fills an out-of-memory message's document from its parser's records.
#pragma once

#include <utility>
#include <vector>

#include "../oom_document.hpp"
#include "builder_base.hpp"

HIGHWATER_DETAIL_BEGIN
namespace oom {

class document::builder : public detail::builder_base {
 public:
  using handles = records<oom::message, statistic, buffer, diagnostic>;

  explicit builder(document& target) : builder_base(target), doc_(target) {}

  void build() {
    const std::vector<source>& copies = doc_.input().texts;
    if (copies.empty() || !start(copies.front())) return finish();
    static_cast<void>(parse(text().text(), *this));  // each error arrives as a diagnostic
    if (copies.size() > 1) note(detail::join("This message is in the log ", copies.size(), " times, and counts once."));
    if (!doc_.buffers_.empty()) {
      if (!doc_.buffers_.back().complete) note("The message is cut short.");
      note("A message rounds its sizes and lists only the largest buffers, which need not be live together.");
    } else {
      note("No list of buffers was found with this message.");
    }
    note("For the whole picture, run again with XLA_FLAGS=--xla_dump_to=DIR and pass DIR.");
    finish();
  }

  void operator()(const diagnostic& item) { builder_base::operator()(item); }
  void operator()(const oom::message& item) { doc_.message_ = item; }
  void operator()(const statistic& item) { keep(doc_.statistics_, item); }

  void operator()(const buffer& item) {
    if (!checked_add(sum_, item.size)) return report(error_code::number_too_large, item, "the buffers' sum overflows");
    sum_ += item.size;
    keep(doc_.buffers_, item);
  }

 private:
  document& doc_;
  bytes sum_;
};

HIGHWATER_DETAIL_API document::document(const source& text) : document(detail::only_module(format::oom, text)) {}
HIGHWATER_DETAIL_API document::document(module_source input) : document_base(std::move(input)) {
  builder(*this).build();
}

}  // namespace oom
HIGHWATER_DETAIL_END
