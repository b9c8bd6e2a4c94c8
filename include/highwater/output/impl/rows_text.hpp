// Chooses which rows of a tree a table shows, and sums the rest into one row so that what is shown still adds up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../../support/ordered_map.hpp"
#include "../text.hpp"
#include "screen.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::uint64_t net_of(const row& item) { return item.amount; }
inline std::uint64_t net_of(const diff_row& item) { return item.change().magnitude(); }
inline std::uint64_t weight_of(const row& item) { return item.amount; }

// A layer whose attention grew by what its MLP shrank has changed too.
inline std::uint64_t weight_of(const diff_row& item) {
  std::uint64_t most = net_of(item);
  for (const diff_row& child : item.children) most = larger(most, weight_of(child));
  return most;
}

// Rows that are added up must not cancel.
inline char direction_of(const row&) { return '+'; }
inline char direction_of(const diff_row& item) { return item.change().negative() ? '-' : '+'; }

inline void fold_into(row& sum, const row& item) {
  sum.amount += item.amount;
  sum.inferred += item.inferred;
  sum.count += item.count;
}

inline void fold_into(diff_row& sum, const diff_row& item) {
  sum.old_amount += item.old_amount;
  sum.new_amount += item.new_amount;
}

// Adds up the children too, by label.
template <class Row>
void merge_into(Row& sum, const Row& item) {
  fold_into(sum, item);
  ordered_map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < sum.children.size(); ++i) places[sum.children[i].label] = i;
  for (const Row& child : item.children) {
    const auto found = places.find(child.label);
    found != places.end() ? merge_into(sum.children[found->second], child) : sum.children.push_back(child);
  }
}

// `layer_0` to `layer_47` read better as one row, `layer_* (48)`. Only scopes are numbered in that way: the digits of a
// line or a shape are what tells them apart.
template <class Row>
std::vector<Row> with_layers_folded(const std::vector<Row>& rows) {
  ordered_map<std::string, lean_vector<const Row*>> alike;
  for (const Row& item : rows) {
    cursor stem(item.label);
    while (is_digit(stem.back())) --stem.end;
    const bool is_numbered =
        stem.size() != item.label.size() && stem.back() != ':' && stem.back() != '.' && !item.children.empty();
    alike[(is_numbered ? join(stem.rest(), "*") : item.label) + direction_of(item)].push_back(&item);
  }
  std::vector<Row> folded;
  for (const auto& [label, same] : alike) {
    for (const Row* item : same)
      same.size() < 4 || item == same.front() ? folded.push_back(*item) : merge_into(folded.back(), *item);
    if (same.size() >= 4) folded.back().label = join(label.substr(0, label.size() - 1), " (", same.size(), ")");
  }
  sort_items(folded, [](const Row& a, const Row& b) {
    return is_before({net_of(b), weight_of(b)}, {net_of(a), weight_of(a)});
  });
  return folded;
}

inline std::string label_for_people(const row& item) {
  return item.function.empty() ? item.label : join(item.label, " ", item.function);
}
inline std::string label_for_people(const diff_row& item) { return item.label; }

// The one screen has no room for a tree, so there only a row that holds nearly everything shows its parts.
enum class unfolding { full, shallow };

// Chooses the rows that a table shows, and calls `show(row, label, depth)` for each.
template <class Row, class Show>
class row_walker {
 public:
  row_walker(const std::vector<Row>& rows, std::size_t top, const std::vector<key>& by, unfolding nest, Show show)
      : top_(top),
        is_shallow_(nest == unfolding::shallow),
        folds_(top != 0 && by.size() <= 2 && !by.empty() && by.front() == key::scope),
        show_(show) {
    // Without a floor under nested rows, a tree of scopes fills many screens.
    for (const Row& item : rows) floor_ += top != 0 ? net_of(item) / 25 : 0;
    walk(rows, 0, top);
  }

 private:
  void walk(const std::vector<Row>& given, std::size_t depth, std::size_t room) {
    const std::vector<Row> folded = folds_ ? with_layers_folded(given) : std::vector<Row>();
    const std::vector<Row>& rows = folds_ ? folded : given;
    Row rest;
    std::size_t shown = 0;
    std::size_t hidden = 0;
    for (const Row& item : rows) {
      if (weight_of(item) == 0) continue;
      const bool has_room = top_ == 0 || shown < room;
      const bool is_last_alone = hidden == 0 && shown != 0 && &item == &rows.back();
      const std::uint64_t least = depth != 0 ? floor_ : is_shallow_ && folds_ ? floor_ / 40 : 0;
      if (is_last_alone || (has_room && weight_of(item) >= least)) {
        show_branch(item, depth);
        ++shown;
      } else {
        fold_into(rest, item);
        ++hidden;
      }
    }
    if (shown != 0 && hidden != 0) show_(rest, join("(", grouped(hidden), " more)"), depth);
  }

  // An only child says nothing that needs a line of its own.
  void show_branch(const Row& item, std::size_t depth) {
    std::string label = label_for_people(item);
    const Row* last = &item;
    for (; last->children.size() == 1; last = last->children.data()) {
      if (last->children.front().label != last->label) label += " > " + label_for_people(last->children.front());
    }
    show_(item, label, depth);
    // A model's name can hold nearly everything, and then its parts are the rows that matter.
    const bool holds_most = folds_ && weight_of(item) / 20 >= floor_;
    // Where changes cancel, the parts that did so are enough.
    const std::size_t outer =
        std::exchange(deepest_, top_ != 0 && net_of(item) == 0 ? smaller(deepest_, depth + 1) : deepest_);
    if ((holds_most || !is_shallow_) && depth < deepest_)
      walk(last->children, depth + 1, holds_most ? top_ : (top_ + 2) / 3);
    deepest_ = outer;
  }

  std::size_t top_;
  bool is_shallow_;
  bool folds_;
  Show show_;
  std::uint64_t floor_ = 0;
  std::size_t deepest_ = ~std::size_t{0};
};

inline std::string amount_text(std::uint64_t amount, unit kind) {
  return kind == unit::bytes ? join(bytes{amount}) : grouped(amount);
}
inline std::string total_text(std::uint64_t amount, unit kind) {
  return amount_text(amount, kind) + (kind == unit::bytes ? "" : " cycles");
}

inline std::string change_text(delta change, unit kind) {
  return join(change.magnitude() == 0 ? "" : change.negative() ? "-" : "+", amount_text(change.magnitude(), kind));
}

inline std::string growth_text(std::uint64_t before, std::uint64_t after) {
  if (before == 0 || after == 0) return before == after ? "" : before == 0 ? "new" : "gone";
  if (after / 1000 >= before) return ">1000x";
  return join(after < before ? "-" : "+", percent_text(delta(before, after).magnitude(), before));
}

inline std::string keys_title(const std::vector<key>& keys) {
  return upper_case(joined(keys, " > ", [](key by) { return name_of(by); }));
}

inline table table_of(const breakdown& item, std::size_t top, unfolding nest) {
  const auto any = [&item](auto test) { return any_in(item.rows, test); };
  const bool by_origin = any_in(item.by, [](key by) { return by == key::source || by == key::scope; });
  const bool inferred = by_origin && any([](const row& r) { return r.inferred != 0; });
  const bool counts = any([](const row& r) { return r.count != 0; });
  table grid{{{item.unit == unit::bytes ? "SIZE" : "CYCLES"},
              {"SHARE"},
              {inferred ? "INFERRED" : ""},
              {keys_title(item.by), column::holds::label},
              {counts ? "VALUES" : ""},
              {counts ? "LARGEST" : "", column::holds::remark}},
             {}};
  row_walker(item.rows, top, item.by, nest, [&](const row& r, const std::string& label, std::size_t depth) {
    grid.rows.push_back({amount_text(r.amount, item.unit), percent_text(r.amount, item.total),
                         inferred && r.inferred != 0 ? percent_text(r.inferred, r.amount) : "",
                         std::string(2 * depth, ' ') + label, r.count != 0 ? grouped(r.count) : "", r.largest});
  });
  return grid;
}

inline table table_of(const difference& item, std::size_t top, unfolding nest) {
  table grid{{{"CHANGE"}, {"GROWTH"}, {"OLD"}, {"NEW"}, {keys_title(item.by), column::holds::label}}, {}};
  row_walker(item.rows, top, item.by, nest, [&](const diff_row& r, const std::string& label, std::size_t depth) {
    grid.rows.push_back({change_text(r.change(), item.unit), growth_text(r.old_amount, r.new_amount),
                         amount_text(r.old_amount, item.unit), amount_text(r.new_amount, item.unit),
                         std::string(2 * depth, ' ') + label});
  });
  return grid;
}

inline std::string headline(const breakdown& item) {
  return join(item.at_least ? "At least " : "", total_text(item.total, item.unit), ": ", item.subject, ".");
}

inline std::string headline(const difference& item) {
  if (item.old_at_least || item.new_at_least) {
    return join("The change is unknown: from ", item.old_at_least ? "at least " : "",
                amount_text(item.old_total, item.unit), " to ", item.new_at_least ? "at least " : "",
                total_text(item.new_total, item.unit), ".");
  }
  if (item.old_total == item.new_total)
    return join("No change in the total: ", total_text(item.new_total, item.unit), ".");
  return join("From ", amount_text(item.old_total, item.unit), " to ", total_text(item.new_total, item.unit), ": ",
              change_text(item.change(), item.unit), " (", growth_text(item.old_total, item.new_total), ").");
}

template <class Rows>
void print_rows(screen& out, const Rows& item, std::size_t top, const std::string& title,
                unfolding nest = unfolding::full) {
  out.paragraph(title, tone::strong);
  table grid = table_of(item, top, nest);
  if (!grid.rows.empty()) out.print(grid);
}

template <class Rows>
bool write_rows(const sink& target, const Rows& item, const text_style& style) {
  screen out(target, style);
  print_rows(out, item, style.top, headline(item));
  out.notes(item.notes);
  return out.finish();
}

}  // namespace detail

HIGHWATER_DETAIL_API bool write_text(const sink& target, const breakdown& item, const text_style& style) {
  return detail::write_rows(target, item, style);
}

HIGHWATER_DETAIL_API bool write_text(const sink& target, const difference& item, const text_style& style) {
  return detail::write_rows(target, item, style);
}

HIGHWATER_DETAIL_END
