// The length of a union of intervals, as intervals come and go.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "../base/config.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A segment tree whose leaves are the gaps between sorted edges.
class coverage {
 public:
  explicit coverage(const std::vector<std::uint64_t>& edges) {
    while (leaves_ + 1 < edges.size()) leaves_ *= 2;
    nodes_.resize(2 * leaves_);
    for (std::size_t i = 1; i < edges.size(); ++i) nodes_[leaves_ + i - 1].length = edges[i] - edges[i - 1];
    for (std::size_t i = leaves_ - 1; i > 0; --i) nodes_[i].length = nodes_[2 * i].length + nodes_[2 * i + 1].length;
  }

  // Adds or removes the interval between two edges, and returns by how much that changed the union, modulo 2^64.
  std::uint64_t change(std::size_t first_edge, std::size_t last_edge, int copies) {
    std::uint64_t total = 0;
    for (std::size_t low = first_edge + leaves_, high = last_edge + leaves_; low < high; low /= 2, high /= 2) {
      if (low % 2 == 1) total += change_node(low++, copies);
      if (high % 2 == 1) total += change_node(--high, copies);
    }
    return total;
  }

 private:
  struct node {
    std::uint64_t length = 0;
    std::uint64_t covered_below = 0;
    std::int64_t covers = 0;

    std::uint64_t covered() const { return covers > 0 ? length : covered_below; }
  };

  std::uint64_t change_node(std::size_t index, int copies) {
    const std::uint64_t before = nodes_[index].covered();
    nodes_[index].covers += copies;
    const std::uint64_t difference = nodes_[index].covered() - before;
    if (difference == 0) return 0;
    for (index /= 2; index > 0; index /= 2) {
      nodes_[index].covered_below += difference;
      if (nodes_[index].covers > 0) return 0;
    }
    return difference;
  }

  std::size_t leaves_ = 1;
  std::vector<node> nodes_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
