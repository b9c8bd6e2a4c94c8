// Dimensions as products of factors, so that a reshape loses nothing. Once f32[8,512] has been seen as f32[4096] and
// that as f32[32,128], the 512 is known to be 4 by 128, and the 32 to be the 8 by that 4.
//
// Dimensions that must be equal are one class of a union-find. A class is either a factor, or a major class by a minor
// one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "../flow/data_flow.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class dimension_id : std::uint32_t {};

// What is known about a factor. It holds for a dimension if it does for any of its factors.
enum factor_trait : std::uint8_t {
  of_argument = 1,
  from_argument = 2,  // its extent follows from an argument's, and not from an iota's or a broadcast's alone
  is_trips = 4,       // a loop's counter indexes it
  is_count = 8,       // it counts devices, as in [4,16] for a batch of 64, or the views that `a, b = x` unpacks
};

class factor_table {
 public:
  // Every dimension of extent 1, which XLA adds and removes at will. It has no factors.
  static constexpr dimension_id unit{};

  factor_table() { nodes_.push_back({unit, unit, unit, no_id, 1, 0}); }

  // Two products that are equal and have no common factors, as after a reshape from [6,10] to [4,15].
  lean_vector<std::pair<dimension_id, dimension_id>> equal_products;

  void reserve(std::size_t count) { nodes_.reserve(count); }
  std::size_t size() const { return nodes_.size(); }
  std::uint64_t extent(dimension_id dimension) const { return nodes_[dimension].extent; }

  dimension_id add(std::uint64_t extent, unsigned traits = 0) {
    if (extent <= 1) return unit;
    const dimension_id added = nodes_.next_id();
    nodes_.push_back({added, unit, unit, no_id, extent, static_cast<std::uint8_t>(traits)});
    return added;
  }

  dimension_id find(dimension_id at) const {
    while (nodes_[at].parent != at) at = nodes_[at].parent = nodes_[nodes_[at].parent].parent;
    return at;
  }
  bool is_same(dimension_id a, dimension_id b) const { return find(a) == find(b); }

  // The most major first. There are under 64, as each is at least 2.
  template <class Visit>
  void for_each_factor(dimension_id dimension, const Visit& visit) const {
    if (dimension == unit) return;
    if (is_factor(dimension = find(dimension))) return void(visit(dimension));
    dimension_id waiting[64];
    std::size_t count = 0;
    for (waiting[count++] = dimension; count != 0;) {
      const dimension_id at = find(waiting[--count]);
      if (nodes_[at].major == unit) {
        if (at != unit) visit(at);
      } else {
        waiting[count++] = nodes_[at].minor;
        waiting[count++] = nodes_[at].major;
      }
    }
  }

  // Of several it is the most major that grows: there are more tiles, patches or chunks, of the same size. But there
  // are no more devices or views.
  HIGHWATER_DETAIL_SHARED dimension_id growing_factor(dimension_id dimension) const {
    dimension_id found = unit;
    for_each_factor(dimension, [&](dimension_id factor) {
      if (found == unit || (nodes_[found].traits & ~nodes_[factor].traits & is_count) != 0) found = factor;
    });
    return found;
  }

  HIGHWATER_DETAIL_SHARED unsigned traits(dimension_id dimension) const {
    unsigned all = 0;
    for_each_factor(dimension, [&](dimension_id factor) { all |= nodes_[factor].traits; });
    return all;
  }

  HIGHWATER_DETAIL_SHARED void mark(dimension_id dimension, unsigned more) {
    if (more != 0)
      for_each_factor(dimension,
                      [&](dimension_id factor) { nodes_[factor].traits |= static_cast<std::uint8_t>(more); });
  }

  // The concatenation that made a class, if one did.
  array_id& concatenation(dimension_id dimension) { return nodes_[find(dimension)].concatenation; }

  // Dimensions of different extents are left apart.
  void join(dimension_id a, dimension_id b) {
    a = find(a), b = find(b);
    if (a == b || extent(a) != extent(b)) return;
    if (is_factor(a) || is_factor(b)) return is_factor(a) ? link(a, b) : link(b, a);
    join_products({a}, {b});
    if (find(a) != find(b)) link(find(a), find(b));
  }

  // The two lists, minor first, have the same product.
  HIGHWATER_DETAIL_SHARED void join_products(lean_vector<dimension_id> left, lean_vector<dimension_id> right) {
    while (drop_units(left) && drop_units(right)) {
      const bool left_is_larger = extent(left.back()) >= extent(right.back());
      lean_vector<dimension_id>& large = left_is_larger ? left : right;
      lean_vector<dimension_id>& other = left_is_larger ? right : left;
      const dimension_id a = find(large.back());
      const dimension_id b = find(other.back());
      if (a == b || (extent(a) == extent(b) && (is_factor(a) || is_factor(b)))) {
        if (a != b) is_factor(a) ? link(a, b) : link(b, a);
        left.pop_back();
        right.pop_back();
      } else if (!is_factor(a)) {
        expand(large);
      } else if (extent(a) % extent(b) == 0) {
        const unsigned inherited = nodes_[a].traits;
        const dimension_id rest = add(extent(a) / extent(b), inherited);
        mark(b, inherited);
        nodes_[a].major = b;
        nodes_[a].minor = rest;
      } else if (!is_factor(b)) {
        expand(other);
      } else if (!take_equal_products(left, right)) {
        return;
      }
    }
  }

 private:
  struct node {
    mutable dimension_id parent;
    dimension_id major;  // both are `unit` for a factor
    dimension_id minor;
    array_id concatenation;
    std::uint64_t extent;
    std::uint8_t traits;
  };

  bool is_factor(dimension_id root) const { return nodes_[root].major == unit; }

  static bool drop_units(lean_vector<dimension_id>& list) {
    while (!list.empty() && list.back() == unit) list.pop_back();
    return !list.empty();
  }

  void expand(lean_vector<dimension_id>& list) const {
    const node& whole = nodes_[find(list.back())];
    list.back() = whole.minor;
    list.push_back(whole.major);
  }

  // `from` gives up its own factors, so it must have none that `to` lacks.
  void link(dimension_id from, dimension_id to) {
    if (is_factor(from)) mark(to, traits(from));
    if (nodes_[to].concatenation == no_id) nodes_[to].concatenation = nodes_[from].concatenation;
    nodes_[from].parent = to;
  }

  bool take_equal_products(lean_vector<dimension_id>& left, lean_vector<dimension_id>& right) {
    dimension_id products[2] = {unit, unit};
    do {
      const bool takes_left = extent(products[0]) <= extent(products[1]);
      lean_vector<dimension_id>& list = takes_left ? left : right;
      dimension_id& product = products[takes_left ? 0 : 1];
      if (!drop_units(list)) return false;
      while (!is_factor(find(list.back()))) expand(list);
      const dimension_id major = std::exchange(product, list.back());
      if (major != unit) {
        product = add(extent(major) * extent(list.back()));
        nodes_[product].major = major;
        nodes_[product].minor = list.back();
      }
      list.pop_back();
    } while (extent(products[0]) != extent(products[1]));
    const unsigned origin = (traits(products[0]) | traits(products[1])) & from_argument;
    for (const dimension_id product : products) mark(product, origin);
    equal_products.push_back({products[0], products[1]});
    return true;
  }

  id_vector<dimension_id, node> nodes_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
