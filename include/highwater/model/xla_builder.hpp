// Builds an XLA document: an ordinary callback that joins the sections and checks that they agree.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "keyed_sort.hpp"
#include "xla_document.hpp"

HIGHWATER_DETAIL_BEGIN
namespace xla {

class document::builder : public builder_base {
 public:
  using handles = all_records;

  explicit builder(document& target) : builder_base(target), doc_(target) {}

  void build() {
    for (const source& part : doc_.input().texts) {
      if (!start(part) || is_surplus(part)) continue;
      if (!doc_.saw(section::allocations)) reserve(part.text().size());
      in_section_ = section::allocations;
      first_text_ = first_text_ != nullptr ? first_text_ : &part;
      static_cast<void>(parse(part.text(), *this));  // each error arrives as a diagnostic
    }
    if (refused_) forget_everything();
    check_definitions();
    check_ranges();
    note_what_is_missing();
    finish();
  }

  // Every record is taken, so that every line is checked.
  void operator()(const record&) {}

  void operator()(const unknown_line& item) { builder_base::operator()(item); }

  void operator()(const diagnostic& item) {
    builder_base::operator()(item);
    const bool is_refusal = item.code == error_code::old_dialect || item.code == error_code::indentation_lost;
    refused_ = refused_ || (is_refusal && &text() == first_text_);
    if (in_section_ != section::used_values && in_section_ < section::printed_peak) lost_something_ = true;
  }

  void operator()(const heading& item) {
    in_section_ = item.section;
    doc_.sections_ |= 1U << static_cast<unsigned>(item.section);
    if (item.section == section::used_values) {
      doc_.blocks_end_ = detail::end_of(text().text());
      blocks_text_ = &text();
    }
    if (item.section == section::used_values || item.section == section::live_ranges) index_by_id();
  }

  void operator()(const allocation& item) {
    keep(doc_.allocations_, item);
    const bool had_room = doc_.totals_.end() - doc_.totals_.begin() < std::ptrdiff_t{detail::most_spaces};
    doc_.totals_(item);
    if (!had_room && !too_many_spaces_ && !doc_.totals_.device_bytes()) {
      too_many_spaces_ = true;
      damage(error_code::limit_exceeded, item, detail::join("more than ", detail::most_spaces, " memory spaces"));
    }
  }

  void operator()(const value& item) {
    if (!has_room(doc_.values_, item) || doc_.allocations_.back().index != item.allocation) {
      lost_something_ = true;
      return;
    }
    const allocation& home = doc_.allocations_.back();
    if (item.size > home.size || item.offset > home.size - item.size) return report_overrun(item, home);
    if (item.shape.raw().front() == '(' && !check_depth(item)) return;
    doc_.totals_(item);
    value_entry& added = doc_.values_.emplace_back();
    static_cast<value&>(added) = item;
    added.place_ = static_cast<std::uint32_t>(doc_.values_.size() - 1);
    added.allocation_place_ = static_cast<std::uint32_t>(doc_.allocations_.size() - 1);
  }

  void operator()(const total& item) {
    doc_.totals_(item);
    doc_.printed_total_ = item.size;
    // Within one text, the parser has compared them.
    if (doc_.saw(section::allocations) && &text() != first_text_ && !doc_.totals_.verified()) {
      damage(error_code::inconsistent, item,
             detail::join("the total is not the sum of the allocations in ", first_text_->name(),
                          ": that file is cut short, or the two come from different runs"));
    }
  }

  void operator()(const definition& item) {
    defined_ = next_ < by_id_.size() && by_id_[next_].key == item.id ? &entry(next_++) : find_by_id(item.id);
    if (defined_ == nullptr || defined_->name != item.name || defined_->block_ != nullptr) return report_stranger(item);
    defined_->block_ = item.name.data();
    defined_->block_line_ = item.line;
    ++definitions_;
  }

  void operator()(const instruction& item) {
    if (defined_ != nullptr) defined_->instruction = item.view();
    defined_ = nullptr;
  }

  void operator()(const xla::schedule& item) {
    steps_ = item.steps;
    // No entry is shorter than 8 bytes, so the text bounds this and the printed number cannot.
    doc_.schedule_.reserve(static_cast<std::size_t>(detail::smaller<std::uint64_t>(
        steps_.value_or(0), detail::smaller(text().text().size() / 8, detail::most_rows))));
  }

  void operator()(const schedule_entry& item) {
    if (has_room(doc_.schedule_, item)) doc_.schedule_.push_back(item.name);
  }

  void operator()(const live_range& item) {
    value_entry* const owner = find_owner(item);
    if (owner == nullptr) return;  // a view, or a constant that this backend does not allocate
    if (owner->range) return damage(error_code::inconsistent, item, name_of(*owner) + " has a second live range");
    owner->range = step_range{item.start, item.end};
  }

  void operator()(const printed_peak& item) { doc_.printed_peak_time_ = item.time; }

 private:
  struct value_key {
    std::string_view name;
    index_view index;

    bool operator==(const value_key& other) const { return name == other.name && index == other.index; }
  };

  struct value_hash {
    std::size_t operator()(const value_key& key) const {
      const std::hash<std::string_view> hash;
      return hash(key.name) * 31 + (key.index.empty() ? 0 : hash(key.index.raw()));
    }
  };

  value_entry& entry(std::size_t rank) { return doc_.values_[by_id_[rank].index]; }

  void damage(error_code code, const record& where, std::string message) {
    lost_something_ = true;
    report(code, where, std::move(message));
  }

  // Growing would copy every row, and pages that are never touched cost nothing.
  void reserve(std::size_t text_size) {
    const bool split = doc_.input().texts.size() > 1;
    const std::size_t values = detail::smaller(text_size / (split ? 64 : 384), std::size_t{1} << 21);
    doc_.values_.reserve(values);
    doc_.allocations_.reserve(detail::smaller<std::size_t>(values / 2, 1 << 16));
  }

  // A one-file dump can have the siblings of an earlier run beside it.
  bool is_surplus(const source& part) {
    if (doc_.sections_ == 0) return false;
    section first = section::printed_stack;
    static_cast<void>(parse(part.text(), [&first](const heading& item) {
      first = item.section;
      return flow::stop;
    }));
    if (first == section::printed_stack || (doc_.sections_ >> static_cast<unsigned>(first)) == 0) return false;
    note(detail::join("Left out ", part.name(), ", which repeats a section of this dump."));
    return true;
  }

  void report_overrun(const value& item, const allocation& home) {
    damage(error_code::inconsistent, item,
           detail::join(name_of(item), " (size ", item.size.count(), ", offset ", item.offset.count(),
                        ") lies outside allocation ", home.index, " (size ", home.size.count(), ")"));
  }

  bool check_depth(const value& item) {
    detail::nesting brackets;
    for (const char c : item.shape.raw()) {
      brackets.step(c);
      if (c != '(' || brackets.depth <= detail::deepest_tuple) continue;
      damage(error_code::limit_exceeded, item, detail::join("tuples nest deeper than ", detail::deepest_tuple));
      return false;
    }
    return true;
  }

  void report_stranger(const definition& item) {
    defined_ = nullptr;
    if (!doc_.saw(section::allocations) || lost_something_) return;
    damage(
        error_code::inconsistent, item,
        detail::join("value ", item.id, " (", name_of(item), ") is not in the allocations of ", first_text_->name()));
  }

  // Definitions and ranges both come in the order of the ids, so a cursor joins them with no lookups.
  void index_by_id() {
    next_ = 0;
    if (!by_id_.empty()) return;
    by_id_.reserve(doc_.values_.size());
    for (const value_entry& item : doc_.values_) by_id_.push_back({item.id, static_cast<std::uint32_t>(by_id_.size())});
    detail::sort_by_key(by_id_);
    for (std::size_t rank = 1; rank < by_id_.size() && !lost_something_; ++rank) {
      if (by_id_[rank].key == by_id_[rank - 1].key) report_value(entry(rank), "has the id of another value");
    }
  }

  value_entry* find_by_id(std::uint64_t id) {
    const auto found = std::partition_point(by_id_.begin(), by_id_.end(), [id](auto item) { return item.key < id; });
    if (found == by_id_.end() || found->key != id) return nullptr;
    next_ = static_cast<std::size_t>(found - by_id_.begin());
    return &entry(next_++);
  }

  value_entry* find_owner(const live_range& item) {
    const value_key key{item.name, item.index};
    if (by_name_.empty()) {
      while (next_ < by_id_.size() && doc_.allocation_of(entry(next_)).is_thread_local) ++next_;
      if (next_ < by_id_.size() && key == value_key{entry(next_).name, entry(next_).index}) return &entry(next_++);
      by_name_.reserve(doc_.values_.size());
      for (value_entry& other : doc_.values_) by_name_.emplace(value_key{other.name, other.index}, &other);
    }
    const auto found = by_name_.find(key);
    return found == by_name_.end() ? nullptr : found->second;
  }

  void report_value(const value_entry& item, std::string_view what) {
    lost_something_ = true;
    report(first_text_->locate(error_code::inconsistent, item.line, 1, detail::join(name_of(item), " ", what)));
  }

  // The few lines before a refusal would look like a small program.
  void forget_everything() {
    doc_.allocations_.clear();
    doc_.values_.clear();
    doc_.schedule_.clear();
    doc_.totals_ = {};
    doc_.sections_ = 0;
  }

  void check_definitions() {
    if (blocks_text_ == nullptr || definitions_ == doc_.values_.size() || !doc_) return;
    const auto lacks_block = [](const value_entry& item) { return item.block_ == nullptr; };
    const value_entry& lost = *std::find_if(doc_.values_.begin(), doc_.values_.end(), lacks_block);
    report(first_text_->locate(error_code::truncated, lost.line, 1,
                               detail::join(name_of(lost), " has no block under `Used values:` in ",
                                            blocks_text_->name(), ": that is cut short, or from another run")));
  }

  void check_ranges() {
    const bool whole = doc_.saw(section::allocations) && doc_.saw(section::printed_peak) && !lost_something_;
    if (!whole || steps_.value_or(0) == 0 || steps_ != doc_.schedule_.size()) return;
    for (const value_entry& item : doc_.values_) {
      if (item.range || !doc_.allocation_of(item).temp) continue;
      return report_value(item, "has no live range: a line is lost, or the ranges come from another run");
    }
    doc_.has_live_ranges_ = true;
  }

  std::string sibling(std::string_view suffix) const {
    const auto stem = detail::dump_stem(detail::base_name(doc_.file()));
    return detail::join(stem && !stem->empty() ? *stem : "*-", suffix);
  }

  void note_what_is_missing() {
    if (doc_.sections_ == 0) return;
    if (!doc_.saw(section::allocations)) {
      return note("There are no allocations here; they are in " + sibling(detail::allocations_suffix) + ".");
    }
    if (!doc_.saw(section::total)) {
      note(
          "Unverified: no total confirms that the allocations are complete. The total, and each value's source, are "
          "in " +
          sibling(detail::values_suffix) + ".");
    }
    if (!doc_.saw(section::schedule)) {
      note("The peak is unknown without live ranges. XLA writes them to " + sibling(detail::ranges_suffix) +
           " or, before April 2026, to the end of the dump file.");
    } else if (steps_.value_or(0) == 0 && doc_) {
      note("The peak is unknown: XLA recorded no order for this program's instructions.");
    }
  }

  document& doc_;
  const source* first_text_ = nullptr;
  const source* blocks_text_ = nullptr;
  std::vector<detail::keyed> by_id_;
  std::unordered_map<value_key, value_entry*, value_hash> by_name_;
  value_entry* defined_ = nullptr;
  maybe<std::uint64_t> steps_;
  std::size_t next_ = 0;
  std::size_t definitions_ = 0;
  section in_section_ = section::allocations;
  bool lost_something_ = false;  // a slice or a range, without which any peak would be wrong
  bool too_many_spaces_ = false;
  bool refused_ = false;
};

inline document::document(module_source input) : document_base(std::move(input)) { builder(*this).build(); }

}  // namespace xla
HIGHWATER_DETAIL_END
