// Walks two trees of rows together, matching by label. Source files are first mapped from one checkout to the other,
// so that a run from another folder does not look like a new program.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../input/shared/file_names.hpp"
#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../../support/ordered_map.hpp"
#include "../diff.hpp"
#include "../figures/breakdown.hpp"

HIGHWATER_DETAIL_BEGIN
HIGHWATER_DETAIL_API std::vector<key> stable_keys(format kind) {
  if (kind == format::arrays) return {key::source};
  return kind == format::poplar ? std::vector<key>{key::category} : std::vector<key>{key::scope, key::shape};
}

namespace detail {

// Renames the files of one checkout to those of another, where the ends of their paths leave no doubt.
class checkout_map {
 public:
  checkout_map(const std::vector<row>& before, const std::vector<row>& after) {
    ordered_set<std::string_view> old_files;
    ordered_set<std::string_view> new_files;
    collect(before, old_files);
    collect(after, new_files);
    ordered_map<std::string_view, lean_vector<std::string_view>> candidates;
    for (const auto& file : new_files) {
      if (old_files.count(file.first) == 0) candidates[base_name(file.first)].push_back(file.first);
    }
    for (const auto& entry : old_files) {
      const std::string_view file = entry.first;
      if (new_files.count(file) != 0) continue;
      std::size_t best = 0;
      for (const std::string_view other : candidates[base_name(file)]) {
        const std::size_t shared = shared_ending(file, other);
        if (shared >= best) renamed_[file] = shared > best ? other : file;
        best = larger(best, shared);
      }
    }
  }

  std::string label_of(const row& item) const {
    const auto found = renamed_.find(item.file);
    return found == renamed_.end() ? item.label : join(found->second, item.label.substr(found->first.size()));
  }

 private:
  static void collect(const std::vector<row>& rows, ordered_set<std::string_view>& files) {
    for (const row& item : rows) {
      if (!item.file.empty()) files.insert(item.file);
      collect(item.children, files);
    }
  }

  static std::size_t shared_ending(std::string_view a, std::string_view b) {
    return static_cast<std::size_t>(std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin());
  }

  ordered_map<std::string_view, std::string_view> renamed_;
};

struct row_pair {
  lean_vector<const row*> before;
  lean_vector<const row*> after;
};

inline void sort_changes(std::vector<diff_row>& rows) {
  sort_items(rows, [](const diff_row& a, const diff_row& b) {
    return is_before({b.change().magnitude(), b.new_amount}, {a.change().magnitude(), a.new_amount});
  });
}

// Recursion is as deep as the keys and a scope's parts, and both are bounded.
inline diff_row compare_rows(std::string label, const row_pair& sides, const checkout_map& files) {
  diff_row out;
  out.label = std::move(label);
  ordered_map<std::string, row_pair> children;
  diff_row own;
  own.label = own_amount_label;
  for (const row* item : sides.before) {
    out.old_amount += item->amount;
    if (item->children.empty()) own.old_amount += item->amount;
    for (const row& child : item->children) children[files.label_of(child)].before.push_back(&child);
  }
  for (const row* item : sides.after) {
    out.new_amount += item->amount;
    if (item->children.empty()) own.new_amount += item->amount;
    for (const row& child : item->children) children[child.label].after.push_back(&child);
  }
  if (children.empty()) return out;

  // A row can have children on one side only.
  for (const auto& [name, pair] : children) {
    diff_row child = compare_rows(name, pair, files);
    if (name != own.label || !child.children.empty()) {
      out.children.push_back(std::move(child));
    } else {
      own.old_amount += child.old_amount;
      own.new_amount += child.new_amount;
    }
  }
  if (own.old_amount != 0 || own.new_amount != 0) out.children.push_back(std::move(own));
  sort_changes(out.children);
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<difference> diff(const breakdown& before, const breakdown& after) {
  // A side that was never filled stands for a module or a space that is not there.
  if (before.by != after.by && !before.by.empty() && !after.by.empty()) {
    return problem(error_code::bad_request, "", "the two sides are not grouped by the same keys");
  }
  const detail::checkout_map files(before.rows, after.rows);
  difference out;
  out.unit = (after.by.empty() ? before : after).unit;
  out.by = (after.by.empty() ? before : after).by;
  out.old_total = before.total;
  out.new_total = after.total;
  out.old_at_least = before.at_least;
  out.new_at_least = after.at_least;
  detail::ordered_map<std::string, detail::row_pair> tops;
  for (const row& item : before.rows) tops[files.label_of(item)].before.push_back(&item);
  for (const row& item : after.rows) tops[item.label].after.push_back(&item);
  for (const auto& [label, pair] : tops) out.rows.push_back(detail::compare_rows(label, pair, files));
  detail::sort_changes(out.rows);
  for (const std::string& note : before.notes) out.notes.push_back("Old: " + note);
  for (const std::string& note : after.notes) out.notes.push_back("New: " + note);
  return out;
}

HIGHWATER_DETAIL_END
