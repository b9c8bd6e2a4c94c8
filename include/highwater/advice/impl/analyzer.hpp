// Sends each question to the analysis for its document's format.
#pragma once

#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "../../analysis/figures/profile.hpp"
#include "../../analysis/figures/story.hpp"
#include "../analyzer.hpp"
#include "../prediction/predict.hpp"
#include "../shared/listing.hpp"
#include "xla_advice.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

HIGHWATER_DETAIL_API const value_facts& facts_of(analyzer& subject, const xla::value_entry& item) {
  return dump_of(subject)->values()[item];
}

HIGHWATER_DETAIL_API std::vector<frame> stack_of(analyzer& subject, metadata_view metadata) {
  return dump_of(subject)->values().origins.stack(metadata);
}

HIGHWATER_DETAIL_API const char* role_name_of(analyzer& subject, const xla::value_entry& item) {
  return name_of(dump_of(subject)->role_of(item));
}

}  // namespace detail

HIGHWATER_DETAIL_API analyzer::analyzer(any_document doc) : doc_(std::move(doc)) {
  if (const auto* plan = std::get_if<xla::document>(&doc_)) dump_ = std::make_unique<detail::derived>(*plan);
}

HIGHWATER_DETAIL_API analyzer::analyzer(analyzer&& other) noexcept
    : doc_(std::move(other.doc_)), dump_(std::move(other.dump_)) {}

HIGHWATER_DETAIL_API analyzer& analyzer::operator=(analyzer&& other) noexcept {
  doc_ = std::move(other.doc_);
  dump_ = std::move(other.dump_);
  return *this;
}

HIGHWATER_DETAIL_API analyzer::~analyzer() = default;

HIGHWATER_DETAIL_API summary analyzer::summarize() { return highwater::summarize(doc_); }

HIGHWATER_DETAIL_API outcome<breakdown> analyzer::break_down(const breakdown_options& options) {
  return dump_ ? detail::break_down_dump(*dump_, options) : highwater::break_down(doc_, options);
}

HIGHWATER_DETAIL_API outcome<profile> analyzer::profile_of(const breakdown_options& options) {
  return dump_ ? detail::profile_of_dump(*dump_, options) : highwater::profile_of(doc_, options);
}

HIGHWATER_DETAIL_API const std::vector<xla::occupancy>& analyzer::timeline(std::uint64_t color) & {
  static const std::vector<xla::occupancy> none;
  return dump_ ? dump_->timeline(color) : none;
}

HIGHWATER_DETAIL_API outcome<xla::story> analyzer::story_of(std::string_view name, frame_choice choice) {
  if (!dump_) return problem(error_code::bad_request, detail::base_of(doc_).file(), "only an XLA dump has values");
  return detail::tell_story(*dump_, name, choice);
}

HIGHWATER_DETAIL_API advice analyzer::advise(const advice_options& options) {
  return dump_ ? detail::advise_dump(*dump_, options) : highwater::advise(doc_, options);
}

HIGHWATER_DETAIL_API outcome<prediction> analyzer::predict(const prediction_options& options) {
  return dump_ ? detail::predictor(*dump_, options).run() : highwater::predict(doc_, options);
}

namespace detail {

HIGHWATER_DETAIL_API advice advise_with_curves(analyzer& subject, const advice_options& options,
                                               advice_curves& curves) {
  derived* const dump = dump_of(subject);
  return dump != nullptr ? advise_dump(*dump, options, &curves) : subject.advise(options);
}

}  // namespace detail
HIGHWATER_DETAIL_END
