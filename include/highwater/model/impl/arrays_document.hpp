// Fills a snapshot's document: resolves each sample's stack, and sums each device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "../../input/shared/protos.hpp"
#include "../../program/module/proto_text.hpp"
#include "../../proto/pprof.hpp"
#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../../support/ordered_map.hpp"
#include "../../support/strings.hpp"
#include "../arrays_document.hpp"
#include "builder_base.hpp"

HIGHWATER_DETAIL_BEGIN
namespace arrays {

class document::builder : public detail::builder_base {
 public:
  using handles = records<pprof::text, pprof::function, pprof::location, pprof::sample>;

  explicit builder(document& target) : builder_base(target), doc_(target) {}

  void build() {
    doc_.strings_ = pool_;
    if (doc_.input().texts.empty()) return finish();
    const source& profile = doc_.input().texts.front();
    if (const result parsed = pprof::parse(profile.text(), *this); !parsed)
      report(detail::problem_in_snapshot(profile, parsed.error));
    sum_devices();
    finish();
  }

  // A frame's names are escaped, as those of HLO text are.
  void operator()(const pprof::text& item) {
    std::string escaped;
    detail::put_escaped(escaped, item.value);
    texts_.push_back(escaped_view(pool_->keep(escaped)));
  }

  void operator()(const pprof::function& item) {
    functions_[item.id].function = text_at(item.name_id);
    functions_[item.id].file = text_at(item.file_id);
  }

  void operator()(const pprof::location& item) {
    const auto function = functions_.find(item.function_id);
    if (function == functions_.end()) return;
    (locations_[item.id] = function->second).line = item.source_line;
  }

  flow operator()(const pprof::sample& item) {
    if (item.is_executable) return flow::next;
    group& added = doc_.groups_.emplace_back();
    added.count = item.count;
    added.size = *item.size;
    added.device = static_cast<std::size_t>(item.device_id);
    if (!checked_add(total_, added.size)) return refuse(error_code::number_too_large, "the arrays' sum overflows");
    total_ += added.size;
    for (const std::uint64_t id : item.location_ids) {
      const auto place = locations_.find(id);
      if (place == locations_.end())
        return refuse(error_code::inconsistent, detail::join("a sample names the location ", id, ", which is missing"));
      if (++frames_ > most_frames) return refuse(error_code::limit_exceeded, "its stacks have too many frames");
      added.stack.push_back(place->second);
    }
    return flow::next;
  }

 private:
  // A frame takes a byte in the profile and forty here.
  static constexpr std::uint64_t most_frames = 20'000'000;

  escaped_view text_at(std::uint64_t id) const { return texts_[static_cast<std::size_t>(id)]; }

  flow refuse(error_code code, std::string why) {
    doc_.groups_.pop_back();
    report(problem(code, doc_.file(), std::move(why)));
    return flow::stop;
  }

  // Until now a group's device is the string that names it. Shorter names go first, so that `cuda:2` precedes
  // `cuda:10`.
  void sum_devices() {
    detail::ordered_map<std::size_t, std::size_t> places;
    detail::lean_vector<std::size_t> names;
    for (const group& item : doc_.groups_) {
      if (places.try_emplace(item.device, 0).second) names.push_back(item.device);
    }
    detail::sort_items(names, [this](std::size_t a, std::size_t b) {
      return std::pair(texts_[a].raw().size(), texts_[a].raw()) < std::pair(texts_[b].raw().size(), texts_[b].raw());
    });
    for (const std::size_t name : names) {
      places[name] = doc_.devices_.size();
      doc_.devices_.emplace_back().name = texts_[name].raw().empty() ? "the device" : to_string(texts_[name]);
    }
    for (group& item : doc_.groups_) {
      device& holder = doc_.devices_[item.device = places[item.device]];
      holder.in_use += item.size;
      holder.count = detail::saturating_add(holder.count, item.count);
    }
    for (std::size_t i = 0; i < doc_.devices_.size(); ++i) {
      if (!doc_.fullest_ || doc_.devices_[i].in_use > doc_.devices_[*doc_.fullest_].in_use) doc_.fullest_ = i;
    }
  }

  document& doc_;
  std::shared_ptr<detail::string_pool> pool_ = std::make_shared<detail::string_pool>();
  detail::lean_vector<escaped_view> texts_;
  detail::ordered_map<std::uint64_t, frame> functions_, locations_;
  bytes total_;
  std::uint64_t frames_ = 0;
};

HIGHWATER_DETAIL_API document::document(const source& profile)
    : document(detail::only_module(format::arrays, profile, find_modules(profile))) {}
HIGHWATER_DETAIL_API document::document(module_source input) : document_base(std::move(input)) {
  builder(*this).build();
}

}  // namespace arrays
HIGHWATER_DETAIL_END
