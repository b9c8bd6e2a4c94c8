// Builds nested rows that add up. Each item is walked down a tree by its labels, one level for each key, and its
// amount is added to every row on the way back up, so a parent always equals its children.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../model/any_document.hpp"
#include "../../program/module/op_name.hpp"
#include "../../support/algorithms.hpp"
#include "../../support/key_index.hpp"
#include "../../support/lean_vector.hpp"
#include "../../support/strings.hpp"
#include "../breakdown.hpp"
#include "../shared/facts.hpp"

HIGHWATER_DETAIL_BEGIN
HIGHWATER_DETAIL_API maybe<key> parse_key(std::string_view name) noexcept {
  for (std::size_t i = 0; i < std::size(detail::key_names); ++i) {
    if (name == detail::key_names[i]) return static_cast<key>(i);
  }
  return nothing;
}

namespace detail {

inline constexpr const char* own_amount_label = "(self)";

inline void sort_rows(std::vector<row>& rows) {
  sort_items(rows,
             [](const row& a, const row& b) { return a.amount != b.amount ? a.amount > b.amount : a.label < b.label; });
}

// Takes one item at a time: `step` for each of its labels, then `add`.
class row_builder {
 public:
  void step(key by, std::string_view label, row_kind kind = row_kind::named) {
    // Neighbours mostly share their labels, so the last child that was entered is tried before any lookup.
    const std::size_t latest = nodes_[current_].latest_child;
    if (latest != 0 && nodes_[latest].item.key == by && nodes_[latest].item.label == label) {
      current_ = latest;
      return;
    }
    lookup_.assign(reinterpret_cast<const char*>(&current_), sizeof current_);
    lookup_ += static_cast<char>(by);
    lookup_ += label;
    const std::size_t found = index_.row_for(lookup_, nodes_.size());
    if (found == nodes_.size()) {
      nodes_.emplace_back().parent = current_;
      nodes_.back().item.label = label;
      nodes_.back().item.key = by;
      nodes_.back().item.kind = kind;
    }
    current_ = nodes_[current_].latest_child = found;
  }

  // For the row that the last `step` entered.
  void place_at(const frame& place) {
    row& item = nodes_[current_].item;
    if (item.count != 0) return;
    item.file = to_string(place.file);
    item.function = short_function(place);
  }

  // `describe` is called only if this is the largest item of some row. Space that holds nothing counts no item.
  template <class Describe>
  void add(std::uint64_t amount, maybe<std::uint64_t> value_id, bool inferred, Describe describe,
           std::uint64_t count = 1) {
    if (value_id) nodes_[current_].item.value_ids.push_back(*value_id);
    std::string description;
    for (std::size_t at = current_; at != 0; at = nodes_[at].parent) {
      node& sum = nodes_[at];
      sum.item.count = saturating_add(sum.item.count, count);
      if (inferred) sum.item.inferred += amount;
      if (amount <= sum.largest) continue;
      if (description.empty()) description = describe();
      sum.largest = amount;
      sum.item.largest = description;
    }
    add(amount);
  }

  void add(std::uint64_t amount) {
    for (; current_ != 0; current_ = nodes_[current_].parent) grow(nodes_[current_].item, amount);
    grow(nodes_[0].item, amount);
  }

  std::size_t size() const { return nodes_.size(); }
  std::uint64_t total() const { return nodes_[0].item.amount; }

  // A child always comes after its parent, so going backwards needs no recursion.
  void finish(breakdown& out) {
    for (std::size_t at = nodes_.size(); at-- > 0;) {
      row& item = nodes_[at].item;
      add_own_amount(item);
      sort_rows(item.children);
      if (at != 0 && item.amount != 0) nodes_[nodes_[at].parent].item.children.push_back(std::move(item));
    }
    out.total = nodes_[0].item.amount;
    out.rows = std::move(nodes_[0].item.children);
  }

 private:
  struct node {
    row item;
    std::size_t parent = 0;
    std::uint64_t largest = 0;
    std::size_t latest_child = 0;
  };

  static void grow(row& item, std::uint64_t amount) { item.amount = saturating_add(item.amount, amount); }

  // One op's name can be the scope of another.
  static void add_own_amount(row& item) {
    if (item.children.empty()) return;
    row own;
    own.label = own_amount_label;
    own.key = item.key;
    own.kind = row_kind::own_amount;
    own.value_ids = std::exchange(item.value_ids, {});
    own.amount = item.amount;
    own.inferred = item.inferred;
    own.count = item.count;
    for (const row& child : item.children) {
      own.amount -= smaller(own.amount, child.amount);
      own.inferred -= child.inferred;
      own.count -= child.count;
    }
    if (own.amount != 0) item.children.push_back(std::move(own));
  }

  lean_vector<node> nodes_{1};
  key_index index_;  // each node but the root, by its parent, its key and its label
  std::string lookup_;
  std::size_t current_ = 0;
};

// Starts a breakdown by the keys asked for, or says which ones there are.
inline outcome<breakdown> start_breakdown(const document_base& doc, const breakdown_options& options,
                                          std::initializer_list<key> allowed) {
  const format kind = doc.input().format;
  const auto refuse = [&doc](std::string why) { return problem(error_code::bad_request, doc.file(), std::move(why)); };
  if ((options.at || (options.space && kind != format::arrays)) && kind != format::xla)
    return refuse("only an XLA dump has steps and spaces");
  if (options.tile && kind != format::poplar) return refuse("only a Poplar report has tiles");
  breakdown out;
  out.by = options.by.empty() ? std::vector<key>{*allowed.begin()} : options.by;
  out.notes = doc.notes();
  out.at_least = !doc;
  for (const key by : out.by) {
    if (std::count(out.by.begin(), out.by.end(), by) > 1)
      return refuse(join("the key ", name_of(by), " is given twice"));
    if (std::find(allowed.begin(), allowed.end(), by) != allowed.end()) continue;
    return refuse(join("cannot group by ", name_of(by), " here; the keys are ",
                       joined(allowed, ", ", [](key own) { return name_of(own); })));
  }
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<std::vector<key>> parse_keys(std::string_view list) {
  std::vector<key> keys;
  detail::cursor in(list);
  do {
    const std::string_view name = in.take_until(',');
    const maybe<key> by = parse_key(name);
    if (!by) {
      return problem(error_code::bad_request, "",
                     detail::join("there is no key `", name, "`; the keys are ",
                                  detail::joined(detail::key_names, ", ", [](const char* known) { return known; })));
    }
    keys.push_back(*by);
  } while (in.skip(','));
  return keys;
}

HIGHWATER_DETAIL_API void add_module(breakdown& folder, const std::string& label, breakdown part) {
  row item;
  item.label = label;
  item.kind = row_kind::whole_module;
  item.amount = part.total;
  for (const row& child : part.rows) {
    item.inferred += child.inferred;
    item.count += child.count;
  }
  item.children = std::move(part.rows);
  if (!part.by.empty()) {
    folder.unit = part.unit;
    folder.by = std::move(part.by);
  }
  if (part.scope_depth)
    folder.scope_depth = detail::smaller(*part.scope_depth, folder.scope_depth.value_or(detail::largest));
  folder.total = detail::saturating_add(folder.total, item.amount);
  folder.rows.push_back(std::move(item));
  folder.at_least = folder.at_least || part.at_least;
  for (const std::string& note : part.notes) folder.notes.push_back(detail::join(label, ": ", note));
}

HIGHWATER_DETAIL_END
