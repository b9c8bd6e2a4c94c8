// One out-of-memory message.
#pragma once

#include <utility>
#include <vector>

#include "../oom/records.hpp"
#include "document_base.hpp"

HIGHWATER_DETAIL_BEGIN
namespace oom {

/// Never changes once built. Its views last as long as it does, and as its text if borrowed.
class document : public detail::document_base {
 public:
  /// From a log with one message in it, however often that is repeated.
  HIGHWATER_DETAIL_API explicit document(const source& text);
  HIGHWATER_DETAIL_API explicit document(module_source input);

  const oom::message& message() const noexcept { return message_; }
  const std::vector<statistic>& statistics() const noexcept { return statistics_; }
  const std::vector<buffer>& buffers() const noexcept { return buffers_; }

 private:
  class builder;

  oom::message message_;
  std::vector<statistic> statistics_;
  std::vector<buffer> buffers_;
};

}  // namespace oom
HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/oom_document.hpp"
#endif
