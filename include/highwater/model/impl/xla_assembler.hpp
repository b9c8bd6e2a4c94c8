// Turns XLA's records into a document, whoever reads them. A dump tells of each value three times: its slice under
// its allocation, its block under `Used values:`, and its live range. This joins the three, and checks that they
// agree. It keeps the records' views as they are, so their text must outlive the document.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../plan/sort.hpp"
#include "../../support/algorithms.hpp"
#include "../../support/key_index.hpp"
#include "../../support/lean_vector.hpp"
#include "../xla_document.hpp"
#include "builder_base.hpp"
#include "overlaps.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// Where the value with this id is in `by_id`, which lists the values' places in the order of their ids.
inline maybe<std::size_t> rank_of_id(const std::vector<xla::value_entry>& values,
                                     const lean_vector<std::uint32_t>& by_id, std::uint64_t id) {
  const auto found =
      std::partition_point(by_id.begin(), by_id.end(), [&](std::uint32_t place) { return values[place].id < id; });
  if (found == by_id.end() || values[*found].id != id) return nothing;
  return static_cast<std::size_t>(found - by_id.begin());
}

// A base, so that the document is there before `builder_base` refers to it.
struct xla_draft {
  std::shared_ptr<xla_plan> plan;
  std::shared_ptr<xla_program> program;
  xla::document doc;
};

class xla_assembler : public xla_draft, public builder_base {
 public:
  // Every record is taken, so that every line is checked.
  using handles = xla::all_records;

  using builder_base::input;
  using builder_base::report;

  explicit xla_assembler(module_source from) : xla_draft(draft_of(std::move(from))), builder_base(doc) {}
  xla_assembler(const xla_assembler&) = delete;
  xla_assembler& operator=(const xla_assembler&) = delete;

  // The next records come from this text, which must last until `finish`. Returns whether it is within the limits.
  bool start_text(const source& part) {
    in_section_ = xla::section::allocations;
    if (first_text_ == nullptr) first_text_ = &part;
    return start(part);
  }

  void enter(xla::section part) {
    in_section_ = part;
    defined_ = nullptr;
    program->sections |= 1U << static_cast<unsigned>(part);
    if (part == xla::section::used_values) blocks_text_ = &text();
    if (part == xla::section::live_ranges && &text() != first_text_) program->ranges_file = text().name();
    if (part == xla::section::used_values || part == xla::section::live_ranges) index_by_id();
  }

  // A slice or a range is lost or wrong, so any peak would be wrong too.
  void damage(problem found) {
    lost_something_ = true;
    plan->has_live_ranges = false;
    report(std::move(found));
  }

  void damage(error_code code, const record& where, std::string message) {
    damage(text().locate(code, where.line, 1, std::move(message)));
  }

  void operator()(const record&) {}
  void operator()(const unknown_line& item) { builder_base::operator()(item); }
  void operator()(const xla::heading& item) { enter(item.section); }

  void operator()(const diagnostic& item) {
    builder_base::operator()(item);
    const bool is_refusal = item.code == error_code::old_dialect || item.code == error_code::indentation_lost;
    refused_ = refused_ || (is_refusal && &text() == first_text_);
    if (defined_ != nullptr) defined_->uses_known_ = false;
    if (in_section_ != xla::section::used_values && in_section_ < xla::section::printed_peak) lost_something_ = true;
  }

  void operator()(const xla::allocation& item) {
    keep(plan->allocations, item);
    const bool had_room = plan->totals.end() - plan->totals.begin() < std::ptrdiff_t{most_spaces};
    plan->totals(item);
    if (!had_room && !too_many_spaces_ && !plan->totals.device_bytes()) {
      too_many_spaces_ = true;
      damage(error_code::limit_exceeded, item, join("more than ", most_spaces, " memory spaces"));
    }
  }

  void operator()(const xla::value& item) {
    if (!has_room(plan->values, item) || plan->allocations.back().index != item.allocation) {
      lost_something_ = true;
      return;
    }
    const xla::allocation& allocation = plan->allocations.back();
    if (item.size > allocation.size || item.offset > allocation.size - item.size)
      return report_overrun(item, allocation);
    if (cursor(item.shape.raw()).front() == '(' && !check_depth(item)) return;
    plan->totals(item);
    xla::value_entry& added = plan->values.emplace_back();
    static_cast<xla::value&>(added) = item;
    added.place_ = static_cast<std::uint32_t>(plan->values.size() - 1);
    added.allocation_place_ = static_cast<std::uint32_t>(plan->allocations.size() - 1);
  }

  void operator()(const xla::total& item) {
    plan->totals(item);
    program->printed_total = item.size;
    // Within one text, the parser has compared them.
    if (doc.saw(xla::section::allocations) && &text() != first_text_ && !plan->totals.verified()) {
      damage(error_code::inconsistent, item,
             join("the total is not the sum of the allocations in ", first_text_->name(),
                  ": that file is cut short, or the two come from different runs"));
    }
  }

  void operator()(const xla::definition& item) {
    defined_ = next_ < by_id_.size() && entry(next_).id == item.id ? &entry(next_++) : find_by_id(item.id);
    if (defined_ == nullptr || defined_->name != item.name || defined_->defined_) return report_unknown_value(item);
    defined_->defined_ = defined_->uses_known_ = true;
    defined_->first_mention_ = static_cast<std::uint32_t>(program->mentions.size());
    ++definitions_;
  }

  void operator()(const xla::position& item) {
    if (add_mention(item, 0)) ++defined_->positions_;
  }

  void operator()(const xla::use& item) {
    if (add_mention(item, item.operand)) ++defined_->uses_;
  }

  void operator()(const xla::no_uses& item) {
    if (defined_ != nullptr) defined_->uses_known_ = item.known;
  }

  void operator()(const xla::instruction& item) {
    if (defined_ != nullptr) defined_->instruction = item.view();
    defined_ = nullptr;
  }

  void operator()(const xla::schedule& item) {
    steps_ = item.steps;
    // No entry is shorter than 8 bytes, so the text bounds this and the printed number cannot.
    program->schedule.reserve(static_cast<std::size_t>(
        smaller<std::uint64_t>(steps_.value_or(0), smaller(text().text().size() / 8, most_rows))));
  }

  void operator()(const xla::schedule_entry& item) {
    if (has_room(program->schedule, item)) program->schedule.push_back(item.name);
  }

  void operator()(const xla::live_range& item) {
    xla::value_entry* const owner = find_owner(item);
    if (owner == nullptr) return;  // a view, or a constant that this backend does not allocate
    if (owner->range) return damage(error_code::inconsistent, item, name_of(*owner) + " has a second live range");
    owner->range = xla::step_range{item.start, item.end};
  }

  // For a reader that knows each range's value by its id, in the order of the ids.
  void set_range(std::uint64_t id, xla::step_range range) {
    while (next_ < by_id_.size() && entry(next_).id < id) ++next_;
    if (next_ < by_id_.size() && entry(next_).id == id) entry(next_).range = range;
  }

  void operator()(const xla::printed_peak& item) { program->printed_peak_time = item.time; }

  // After the last record: finds what is missing.
  void close() {
    if (refused_) forget_everything();
    index_by_id();
    check_definitions();
    check_ranges();
    if (plan->has_live_ranges && !program->is_estimated) check_overlaps();
  }

  // For a dump that came as text, whose other files may have the rest.
  void note_what_is_missing() {
    const auto sibling = [this](std::string_view part) { return sibling_for_people(doc.file(), part); };
    if (program->sections == 0) return;
    if (!doc.saw(xla::section::allocations)) {
      return note("There are no allocations here; they are in " + sibling(allocations_part) + ".");
    }
    if (!doc.saw(xla::section::total)) {
      note(join("Unverified: no total confirms that the allocations are complete. ",
                "The total, and each value's source, are in ", sibling(values_part), "."));
    }
    if (!doc.saw(xla::section::schedule)) {
      note("The peak is unknown without live ranges. XLA writes them to " + sibling(ranges_part) +
           " or, before April 2026, to the end of the dump file.");
    } else if (steps_.value_or(0) == 0 && doc) {
      note("The peak is unknown: XLA recorded no order for this program's instructions.");
    }
  }

  xla::document finish() {
    builder_base::finish();
    return doc;
  }

 private:
  static xla_draft draft_of(module_source from) {
    auto new_plan = std::make_shared<xla_plan>();
    auto new_program = std::make_shared<xla_program>();
    return {new_plan, new_program, xla::document(std::move(from), new_plan, new_program)};
  }

  xla::value_entry& entry(std::size_t rank) { return plan->values[by_id_[rank]]; }

  template <class Record>
  bool add_mention(const Record& item, std::uint64_t operand) {
    if (defined_ == nullptr || defined_->id != item.value_id) return false;
    if (program->mentions.size() >= most_mentions) {
      defined_->uses_known_ = false;
      return false;
    }
    const auto narrow = [](std::uint64_t number) {
      return static_cast<std::uint32_t>(smaller<std::uint64_t>(number, ~0U));
    };
    const bool indexed = !item.index.raw().empty();
    program->mentions.push_back({item.name.data(), narrow(item.name.size()), narrow(item.line), narrow(operand),
                                 indexed ? narrow(program->indices.size()) : 0});
    if (indexed) program->indices.push_back(item.index);
    return true;
  }

  void report_overrun(const xla::value& item, const xla::allocation& allocation) {
    damage(error_code::inconsistent, item,
           join(name_of(item), " (size ", item.size.count(), ", offset ", item.offset.count(),
                ") lies outside allocation ", allocation.index, " (size ", allocation.size.count(), ")"));
  }

  bool check_depth(const xla::value& item) {
    nesting brackets;
    for (const char c : item.shape.raw()) {
      brackets.step(c);
      if (c != '(' || brackets.depth <= deepest_tuple) continue;
      damage(error_code::limit_exceeded, item, join("tuples nest deeper than ", deepest_tuple));
      return false;
    }
    return true;
  }

  void report_unknown_value(const xla::definition& item) {
    defined_ = nullptr;
    if (!doc.saw(xla::section::allocations) || lost_something_) return;
    damage(error_code::inconsistent, item,
           join("value ", item.id, " (", name_of(item), ") is not in the allocations of ", first_text_->name()));
  }

  // Definitions and ranges both come in the order of the ids, so a cursor joins them with no lookups.
  void index_by_id() {
    next_ = 0;
    if (!by_id_.empty()) return;
    lean_vector<std::uint64_t> ids;
    ids.reserve(plan->values.size());
    for (const xla::value_entry& item : plan->values) ids.push_back(item.id);
    by_id_ = order_of(ids);
    for (std::size_t rank = 1; rank < by_id_.size() && !lost_something_; ++rank) {
      if (ids[by_id_[rank]] == ids[by_id_[rank - 1]]) report_value(entry(rank), "has the id of another value");
    }
  }

  xla::value_entry* find_by_id(std::uint64_t id) {
    const maybe<std::size_t> rank = rank_of_id(plan->values, by_id_, id);
    if (!rank) return nullptr;
    next_ = *rank;
    return &entry(next_++);
  }

  template <class Record>
  static std::string key_of(const Record& item) {
    return join(item.name, item.index.empty() ? "" : item.index.raw());
  }

  // A range has no id, only a name and an index. The table is built once a range is not the next value's.
  xla::value_entry* find_owner(const xla::live_range& item) {
    if (by_name_.size() == 0) {
      while (next_ < by_id_.size() && doc.allocation_of(entry(next_)).is_thread_local) ++next_;
      if (next_ < by_id_.size() && xla::value_key(item) == xla::value_key(entry(next_))) return &entry(next_++);
      for (const xla::value_entry& other : plan->values) by_name_.row_for(key_of(other), other.place_);
    }
    const auto found = by_name_.find(key_of(item));
    return found ? &plan->values[*found] : nullptr;
  }

  void report_value(const xla::value_entry& item, std::string_view what) {
    damage(first_text_->locate(error_code::inconsistent, item.line, 1, join(name_of(item), " ", what)));
  }

  // The few lines before a refusal would look like a small program.
  void forget_everything() {
    plan->allocations.clear();
    plan->values.clear();
    plan->totals = {};
    by_id_.clear();
    program->schedule.clear();
    program->sections = 0;
  }

  void check_definitions() {
    if (blocks_text_ == nullptr || definitions_ == plan->values.size() || !doc) return;
    const auto lacks_block = [](const xla::value_entry& item) { return !item.defined_; };
    const xla::value_entry& lost = *first_where(plan->values, lacks_block);
    report(first_text_->locate(error_code::truncated, lost.line, 1,
                               join(name_of(lost), " has no block under `Used values:` in ", blocks_text_->name(),
                                    ": that is cut short, or from another run")));
  }

  // XLA gives a range to every value whose instruction is among the steps. What is not there is a reducer's scratch,
  // or a constant inside a reducer.
  void check_ranges() {
    const bool whole = doc.saw(xla::section::allocations) && doc.saw(xla::section::live_ranges) && !lost_something_;
    if (!whole || steps_.value_or(0) == 0 || steps_ != program->schedule.size()) return;
    const std::string& file = program->ranges_file;
    const std::string place = file.empty() ? "" : " in " + file;
    for (const xla::value_entry& item : plan->values) {
      const xla::allocation& allocation = doc.allocation_of(item);
      if (!item.range && !allocation.is_thread_local && (!allocation.constant || is_scheduled(item.name))) {
        return report_value(item,
                            join("has no live range", place, ": a line is lost, or the ranges come from another run"));
      }
      // Donating an argument changes no name, so this is all that tells the ranges of the two programs apart.
      if (item.range && !file.empty() && is_kept_argument(item) && item.range->end != steps_) {
        return report_value(item, join("is an argument that is not donated, yet its live range", place,
                                       " ends early: that file comes from another run"));
      }
    }
    plan->has_live_ranges = true;
  }

  void check_overlaps() {
    const auto describe = [](const xla::value_entry& item) {
      return join(name_of(item), " (offset ", item.offset.count(), ", size ", item.size.count(), ", steps ",
                  item.range->start, "-", item.range->end, ")");
    };
    const std::string& file = program->ranges_file;
    for (const auto& [earlier, later] : overlap_finder(doc).run()) {
      program->overlapping.push_back(later->allocation);
      if (program->overlapping.size() > most_problems) continue;
      report(
          first_text_->locate(error_code::inconsistent, later->line, 1,
                              join(describe(*later), " shares bytes with ", describe(*earlier), " while both are live",
                                   file.empty() ? "" : join("; the ranges in ", file, " may come from another run"))));
    }
  }

  bool is_kept_argument(const xla::value_entry& item) const {
    const xla::allocation& allocation = doc.allocation_of(item);
    const auto shares_allocation = [&](std::size_t other) {
      return other < plan->values.size() && plan->values[other].allocation_place_ == item.allocation_place_;
    };
    const std::size_t place = item.place_;
    return allocation.parameter && !allocation.maybe_live_out && !shares_allocation(place - 1) &&
           !shares_allocation(place + 1);
  }

  bool is_scheduled(std::string_view name) {
    if (scheduled_.size() == 0) {
      for (const std::string_view step : program->schedule) scheduled_.row_for(step);
    }
    return scheduled_.find(name).has_value();
  }

  const source* first_text_ = nullptr;
  const source* blocks_text_ = nullptr;
  lean_vector<std::uint32_t>& by_id_ = program->by_id;
  key_index by_name_;
  key_index scheduled_;
  xla::value_entry* defined_ = nullptr;  // the value whose block is being read
  maybe<std::uint64_t> steps_;
  std::size_t next_ = 0;  // in `by_id_`
  std::size_t definitions_ = 0;
  xla::section in_section_ = xla::section::allocations;
  bool lost_something_ = false;
  bool too_many_spaces_ = false;
  bool refused_ = false;
};

}  // namespace detail
HIGHWATER_DETAIL_END
