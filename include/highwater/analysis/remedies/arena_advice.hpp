// Advice on one space's temp arenas: values that idle across the peak, copies, and slack.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../origins/story.hpp"
#include "finding.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class arena_advisor {
 public:
  arena_advisor(derived& dump, const space_summary& space, bytes device)
      : doc_(dump.doc),
        origins_(dump.values().origins),
        space_(space),
        device_(device),
        peak_(space.peak_time.value_or(0)) {
    for (const xla::occupancy& now : dump.timeline(space.color)) curve_.push_back(now[xla::memory_kind::temp]);
    for (const holding& held : dump.holdings(space)) {
      if (held.home->temp && held.value != nullptr && !held.value->shape.is_tuple()) live_.push_back(held.value);
    }
    std::stable_sort(live_.begin(), live_.end(), [](auto* a, auto* b) { return a->size > b->size; });
  }

  void run(std::vector<finding>& out) {
    find_idle(out);
    find_copies(out);
    find_slack(out);
  }

 private:
  // A value, and the steps for which the advice would take it out of memory.
  struct candidate {
    const xla::value_entry* value;
    xla::step_range absent;
  };

  struct group {
    std::string source;
    bytes size;
    std::vector<candidate> members;
  };

  // Once these values are gone, some other step is the peak.
  bytes saving_of(const group& removed) const {
    std::vector<std::uint64_t> changes(curve_.size() + 1);
    for (const candidate& item : removed.members) {
      changes[static_cast<std::size_t>(item.absent.start)] += item.value->size.count();
      changes[static_cast<std::size_t>(item.absent.end) + 1] -= item.value->size.count();
    }
    bytes next_peak;
    std::uint64_t freed = 0;
    for (std::size_t step = 0; step < curve_.size(); ++step) {
      freed += changes[step];
      next_peak = larger(next_peak, curve_[step] - bytes{freed});
    }
    return curve_[static_cast<std::size_t>(peak_)] - next_peak;
  }

  // Groups by source line the live values that `absence` gives steps for, and keeps the groups that would matter.
  template <class Absence>
  std::vector<std::pair<group, bytes>> worthwhile(Absence absence, std::uint64_t percent) {
    std::map<std::string, group> groups;
    for (const xla::value_entry* item : live_) {
      const maybe<xla::step_range> absent = absence(*item);
      if (!absent) continue;
      const std::string source = source_text(origins_.of(*item));
      group& found = groups[source.empty() ? plain_shape(item->shape) : source];
      found.source = source;
      found.size += item->size;
      found.members.push_back({item, *absent});
    }
    std::vector<std::pair<group, bytes>> kept;
    for (auto& [label, found] : groups) {
      const bytes saving = matters(found.size, device_, percent) ? saving_of(found) : bytes{};
      if (matters(saving, device_, percent)) kept.emplace_back(std::move(found), saving);
    }
    return kept;
  }

  static void note_next_peak(finding& item, const group& removed) {
    if (item.saving < removed.size)
      item.evidence.push_back(
          join("they take ", removed.size, ", but past ", item.saving, " another step becomes the peak"));
  }

  // The steps around the peak in which nothing reads the value: made at 10, read at 12 and 90, it is idle in 13-89.
  // There are none if it is touched at the peak or soon before or after. Nor for what a loop carries (a phi), reads
  // on each trip (a use by `while`) or passes on (a use by `tuple`): a loop's body is among the steps only once, so
  // those only look idle.
  maybe<xla::step_range> idle_steps(const xla::value_entry& item) const {
    const auto uses = timed_uses(doc_, item);
    if (item.phi || !uses || item.range->start == peak_) return nothing;
    std::uint64_t touched = item.range->start;
    maybe<xla::step_range> idle;
    for (const xla::timed_use& usage : *uses) {
      if (!usage.time || *usage.time == peak_) return nothing;
      if (*usage.time < peak_) touched = larger(touched, *usage.time);
      if (*usage.time < peak_) continue;
      const std::string_view opcode = doc_.graph()[*doc_.graph().find(usage.name)].opcode;
      if (opcode == "while" && (idle || touched != item.range->start)) return nothing;
      if (idle) continue;
      if (opcode == "tuple") return nothing;
      idle = xla::step_range{touched + 1, *usage.time - 1};
    }
    const std::uint64_t shortest = larger<std::uint64_t>(2, doc_.schedule().size() / 50);
    return idle && idle->end - idle->start + 1 >= shortest ? idle : nothing;
  }

  void find_idle(std::vector<finding>& out) {
    for (const auto& [found, saving] : worthwhile([this](const auto& item) { return idle_steps(item); }, 5)) {
      finding item = make_finding(
          finding_kind::idle, saving,
          join(counted(found.members.size(), "value"), found.members.size() == 1 ? " sits" : " sit",
               " unused across the peak"),
          "Recompute it when it is needed (jax.checkpoint around the code that makes it), or offload it to the host.");
      item.source = found.source;
      for (const candidate& member : found.members) {
        cite(item, member.value->id, name_of(*member.value),
             join(plain_shape(member.value->shape), ", ", member.value->size, ", idle in steps ", member.absent.start,
                  "-", member.absent.end));
      }
      note_next_peak(item, found);
      out.push_back(std::move(item));
    }
  }

  // Backends wrap a copy in a fusion, and its name proves nothing.
  bool is_copy(const xla::value_entry& item) {
    const std::string_view opcode = item.instruction.opcode();
    const xla::graph& graph = doc_.graph();
    const auto callees =
        opcode == "fusion" ? graph.callees(graph.definition(doc_.place_of(item))) : std::vector<xla::computation_id>();
    if (callees.empty()) return opcode == "copy";
    bool copies = false;
    for (const instruction_view inner : graph.instructions(callees.front())) {
      const std::string_view step = inner.opcode();
      if (step != "copy" && step != "parameter" && step != "bitcast" && step != "tuple") return false;
      copies = copies || step == "copy";
    }
    return copies;
  }

  std::string describe_original(const xla::value_entry& copy) {
    if (origins_.flow().operands(copy).empty()) return "a copy";
    const xla::value_entry& original = *origins_.flow().operands(copy).front();
    const xla::origin from = origins_.of(original);
    const char* const role = original.phi                                  ? "the loop state "
                             : from.argument.empty()                       ? ""
                             : doc_.allocation_of(original).maybe_live_out ? "the donated argument "
                                                                           : "the argument ";
    const bool relaid = original.shape.layout().raw() != copy.shape.layout().raw();
    return join("a copy of ", role, label_of(original, from), relaid ? " in another layout" : "");
  }

  void find_copies(std::vector<finding>& out) {
    const auto whole_life = [this](const xla::value_entry& item) { return is_copy(item) ? item.range : nothing; };
    for (const auto& [found, saving] : worthwhile(whole_life, 2)) {
      finding item = make_finding(
          finding_kind::copy, saving,
          join(counted(found.members.size(), "value"), " at the peak ",
               found.members.size() == 1 ? "is a copy" : "are copies"),
          "XLA copies a value that is still read after its space is overwritten, or is needed in another layout. "
          "Read the old value before updating it, or avoid the transpose.");
      item.source = found.source;
      for (const candidate& member : found.members) {
        cite(item, member.value->id, name_of(*member.value),
             join(plain_shape(member.value->shape), ", ", member.value->size, ", ", describe_original(*member.value)));
      }
      note_next_peak(item, found);
      out.push_back(std::move(item));
    }
  }

  void describe_holes(const xla::allocation& arena, const value_list& members, finding& item) const {
    std::vector<std::pair<bytes, bytes>> live{{arena.size, arena.size}};
    for (const xla::value_entry* value : members) {
      if (value->range && value->range->contains(peak_)) live.emplace_back(value->offset, value->offset + value->size);
    }
    std::sort(live.begin(), live.end());
    std::vector<std::pair<bytes, bytes>> holes;
    bytes filled;
    for (const auto& [start, end] : live) {
      if (start > filled) holes.emplace_back(start - filled, filled);
      filled = larger(filled, end);
    }
    std::sort(holes.rbegin(), holes.rend());
    for (std::size_t i = 0; i < holes.size() && i < most_evidence && holes[i].first * 20 >= item.saving; ++i) {
      item.evidence.push_back(join("at the peak, a hole of ", holes[i].first, " at offset ", holes[i].second.count(),
                                   " of allocation ", arena.index));
    }
  }

  // Tuple tables sit at the very top and weigh nothing, so it is the highest large values that pin it.
  void describe_top(value_list members, finding& item) {
    const auto is_light = [&item](const xla::value_entry* value) {
      return value->size * 100 < item.saving || !value->range;
    };
    members.erase(std::remove_if(members.begin(), members.end(), is_light), members.end());
    std::stable_sort(members.begin(), members.end(),
                     [](auto* a, auto* b) { return a->offset + a->size > b->offset + b->size; });
    for (std::size_t i = 0; i < members.size() && i < most_evidence; ++i) {
      const xla::value_entry& value = *members[i];
      if (item.source.empty()) item.source = source_text(origins_.of(value));
      cite(item, value.id, name_of(value),
           join(plain_shape(value.shape), ", ", value.size, ", pins the top in steps ", value.range->start, "-",
                value.range->end));
    }
  }

  void find_slack(std::vector<finding>& out) {
    const bytes slack = space_.slack_bytes.value_or(bytes{});
    if (!matters(slack, device_, 10)) return;
    finding item = make_finding(
        finding_kind::slack, slack,
        join(percent_text(slack.count(), space_.temp_bytes.count()), " of the ", space_.temp_bytes,
             " arena is never live at once"),
        "This is the compiler's packing, so no value is to blame. Shortening the lives of those that pin the top, or "
        "making large arrays more alike in size, lets it pack tighter.");
    std::pair<const xla::allocation*, value_list> arena;
    for_each_allocation(doc_, [&](const xla::allocation& home, const value_list& members) {
      if (home.temp && home.color == space_.color && (arena.first == nullptr || home.size > arena.first->size))
        arena = {&home, members};
    });
    if (arena.first == nullptr) return;
    describe_holes(*arena.first, arena.second, item);
    describe_top(std::move(arena.second), item);
    out.push_back(std::move(item));
  }

  const xla::document& doc_;
  origin_finder& origins_;
  const space_summary& space_;
  bytes device_;
  std::uint64_t peak_;
  std::vector<bytes> curve_;
  value_list live_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
