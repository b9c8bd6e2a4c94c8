// Every question about one document, asked of an object that keeps what it works out.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "../analysis/story.hpp"
#include "advise.hpp"
#include "predict.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {
class derived;
}  // namespace detail

/// One document, with all that has been worked out about it. Ask it several questions, and the sweep, the graph and
/// each value's origin are paid for once. The free functions of the same names start afresh at each call.
///
/// For one thread. Several can share a document, and then they share its graph too.
class analyzer {
 public:
  HIGHWATER_DETAIL_API explicit analyzer(any_document doc);
  HIGHWATER_DETAIL_API analyzer(analyzer&& other) noexcept;
  HIGHWATER_DETAIL_API analyzer& operator=(analyzer&& other) noexcept;
  HIGHWATER_DETAIL_API ~analyzer();

  const any_document& document() const& noexcept { return doc_; }
  void document() const&& = delete;  ///< it would dangle

  HIGHWATER_DETAIL_API summary summarize();
  HIGHWATER_DETAIL_API outcome<breakdown> break_down(const breakdown_options& options = {});
  HIGHWATER_DETAIL_API outcome<profile> profile_of(const breakdown_options& options = {});
  HIGHWATER_DETAIL_API advice advise(const advice_options& options = {});
  HIGHWATER_DETAIL_API outcome<prediction> predict(const prediction_options& options = {});

  /// Only an XLA dump has these. The timeline is empty for any other, and lasts as long as the analyzer.
  HIGHWATER_DETAIL_API const std::vector<xla::occupancy>& timeline(std::uint64_t color) &;
  HIGHWATER_DETAIL_API outcome<xla::story> story_of(std::string_view name, frame_choice choice = frame_choice::user);

 private:
  friend detail::derived* dump_of(analyzer& subject) { return subject.dump_.get(); }

  any_document doc_;
  std::unique_ptr<detail::derived> dump_;  // null for the other formats, whose analyses are cheap
};

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/analyzer.hpp"
#endif
