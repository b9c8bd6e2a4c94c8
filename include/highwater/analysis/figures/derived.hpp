// What has been worked out about one XLA document, kept so that nothing is worked out twice. Breakdowns, stories and
// advice take one of these. The public `analyzer` holds one, and the free functions make one for the call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "../../base/prefetch.hpp"
#include "../../input/shared/file_names.hpp"
#include "../../support/lean_vector.hpp"
#include "../../support/ordered_map.hpp"
#include "../buffers/clones.hpp"
#include "../buffers/roles.hpp"
#include "../occupancy/holdings.hpp"
#include "../origins/origins.hpp"
#include "../shared/facts.hpp"
#include "summary.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// An output is reserved before it is written, and a constant after its last read. Where one is a fifth of the memory,
// "idle" would hide the cause, so its space goes by its value.
inline bytes least_named_idle_space(const xla::document& doc) {
  return bytes{
      larger<std::uint64_t>(1 << 20, saturating_add(doc.device_bytes_read().value_or(bytes{}).count(), 4) / 5)};
}

inline array_facts facts_of(const xla::document& doc, const xla::value_entry& item, const found_origin& from,
                            label_store& labels) {
  const xla::allocation& allocation = doc.allocation_of(item);
  return {from.argument.empty() && item.index.raw().empty() ? item.name : labels.keep(label_of(item, from)),
          name_of(kind_of(allocation)),
          labels.unescaped(from.op_name),
          labels.line_of(from.source),
          item.shape,
          opcode_of(doc, item),
          allocation.color,
          !from.argument.empty(),
          allocation.constant,
          !from.is_numbered};
}

// The origins and labels of the values, under one choice of frame.
class value_catalog {
 public:
  value_catalog(const xla::document& doc, frame_choice choice)
      : origins(doc, choice), doc_(doc), known_(doc.values().size()) {}

  HIGHWATER_DETAIL_SHARED const value_facts& operator[](const xla::value_entry& item) {
    const value_facts*& found = known_[doc_.index_of(item)];
    if (found != nullptr) return *found;
    const found_origin from = origins.of(item);
    if (facts_.empty() || facts_.back().size() == facts_.back().capacity()) facts_.emplace_back().reserve(256);
    found = &facts_.back().emplace_back(
        value_facts{facts_of(doc_, item, from, labels_), from.metadata, from.inferred_from});
    return *found;
  }

  // Faster than asking for their values one at a time.
  void look_up(const lean_vector<holding>& holdings) {
    value_list unknown;
    for (const holding& held : holdings) {
      if (held.value != nullptr && known_[doc_.index_of(*held.value)] == nullptr) unknown.push_back(held.value);
    }
    for (std::size_t i = 0; i < unknown.size(); ++i) {
      prefetch(unknown[smaller(i + prefetch_distance, unknown.size() - 1)]->instruction.raw());
      (*this)[*unknown[i]];
    }
  }

  void add_note_on_sources(std::vector<std::string>& notes) const {
    if (origins.missed_module_text()) notes.push_back(module_text_note(doc_));
  }

  origin_finder origins;

 private:
  const xla::document& doc_;
  lean_vector<const value_facts*> known_;
  lean_vector<lean_vector<value_facts>> facts_;  // in blocks, so that they never move
  label_store labels_;
};

class derived {
 public:
  explicit derived(const xla::document& dump) : doc(dump) {}
  derived(const derived&) = delete;
  derived& operator=(const derived&) = delete;

  const xla::document doc;

  value_catalog& values(frame_choice choice = frame_choice::user) {
    return values_[static_cast<std::size_t>(choice)].get([&] { return value_catalog(doc, choice); });
  }

  HIGHWATER_DETAIL_SHARED const array_table& arrays() {
    return arrays_.get([this] { return array_table(doc, values().origins.neighbours().state()); });
  }
  HIGHWATER_DETAIL_SHARED op_table& ops() {
    return ops_.get([this] { return op_table(doc, values().origins, model().flow); });
  }
  HIGHWATER_DETAIL_SHARED const clone_table& clones() {
    return clones_.get([this] { return clone_table(doc.graph()); });
  }
  HIGHWATER_DETAIL_SHARED program_model& model() {
    return model_.get([this] { return program_model(graph_data::of(doc.graph()).whole_module(), clones().originals); });
  }
  HIGHWATER_DETAIL_SHARED role_table& roles() {
    return roles_.get([this] { return role_table(arrays(), ops(), values().origins, model()); });
  }

  array_id flow_array(const array& item) { return flow_array_of(doc, model().flow, item.value()); }

  // A tuple's table of pointers is no array, and is a few bytes of whatever its allocation is for.
  role role_of(const xla::value_entry& item) {
    if (const array* const whole = arrays().of(item)) return roles().of(*whole);
    const xla::allocation& allocation = doc.allocation_of(item);
    return allocation.parameter ? role::input : allocation.maybe_live_out ? role::output : role::transient;
  }

  const std::vector<xla::occupancy>& timeline(std::uint64_t color) {
    space& found = space_of(color);
    if (found.timeline.empty()) found.timeline = timeline_of(doc, found.holdings.slices);
    return found.timeline;
  }

  // One space if `color` is given, or else those of the device.
  outcome<std::vector<space_summary>> chosen_spaces(maybe<std::uint64_t> color) {
    const auto refuse = [this](std::string why) {
      return problem(error_code::bad_request, doc.file(), std::move(why));
    };
    if (!doc.device_bytes_read()) return refuse(join("this needs the allocations, from *-", allocations_part, ".txt"));
    std::vector<space_summary> chosen;
    for (const xla::space_totals& totals : doc.totals()) {
      if (color ? totals.color == *color : doc.totals().on_device(totals.color))
        chosen.push_back(figures_of(doc, totals));
    }
    if (chosen.empty() && color)
      return refuse(join("there is no space ", *color, "; the spaces here are: ",
                         joined(doc.totals(), ", ", [](const xla::space_totals& own) { return own.color; })));
    return chosen;
  }

  // At a step, or else at the space's own peak. The list lasts until another step of that space is asked for.
  const lean_vector<holding>& holdings(const space_summary& which, maybe<std::uint64_t> step = nothing) {
    space& found = space_of(which.color);
    const std::uint64_t wanted = step.value_or(which.peak_time.value_or(0));
    if (found.held_at != wanted) name_large_idle_space(found.held = found.holdings.at(doc, wanted));
    found.held_at = wanted;
    return found.held;
  }

 private:
  struct space {
    space(const xla::document& dump, std::uint64_t color) : holdings(dump, color) {}

    space_holdings holdings;
    std::vector<xla::occupancy> timeline;
    maybe<std::uint64_t> held_at;
    lean_vector<holding> held;
  };

  void name_large_idle_space(lean_vector<holding>& all) const {
    for (holding& rest : all) {
      const bool is_reserved =
          rest.value == nullptr && rest.is_empty && !rest.allocation->temp && !rest.allocation->parameter;
      if (!is_reserved || rest.size < least_named_idle_space(doc)) continue;
      value_list members;
      for (const xla::value_entry& item : doc.values()) {
        if (&doc.allocation_of(item) == rest.allocation) members.push_back(&item);
      }
      rest.value = final_value(*rest.allocation, members);
      rest.is_empty = rest.value == nullptr;
    }
  }

  space& space_of(std::uint64_t color) { return spaces_.try_emplace(color, doc, color).first->second; }

  ordered_map<std::uint64_t, space> spaces_;
  made_once<value_catalog> values_[2];
  made_once<array_table> arrays_;
  made_once<op_table> ops_;
  made_once<clone_table> clones_;
  made_once<program_model> model_;
  made_once<role_table> roles_;
};

// An allocation whose values collide has no sound owner for each byte, so it is one block.
HIGHWATER_DETAIL_API lean_vector<allocation_outline> outline_allocations(const xla::document& doc) {
  ordered_set<std::uint64_t> unsound;
  for (const std::uint64_t index : xla_internals::program(doc).overlapping) unsound.insert(index);
  lean_vector<allocation_outline> outlines;
  for_each_allocation(doc, [&](const xla::allocation& allocation, const value_list& members) {
    if (allocation.is_thread_local) return;
    const bool timed = doc.has_live_ranges() && all_have_ranges(members) && unsound.count(allocation.index) == 0;
    const xla::value_entry* const owner = timed ? nullptr : sole_purpose(allocation, members);
    const holding rest{&allocation, nullptr, allocation.size, timed};
    const xla::value_entry* const last =
        timed && !allocation.temp && !allocation.parameter ? final_value(allocation, members) : nullptr;
    outlines.push_back({&allocation, timed, owner != nullptr ? maybe(owner->id) : nothing, label_of_rest(rest),
                        kind_label(rest), last != nullptr ? maybe(last->id) : nothing, least_named_idle_space(doc)});
  });
  return outlines;
}

}  // namespace detail
HIGHWATER_DETAIL_END
