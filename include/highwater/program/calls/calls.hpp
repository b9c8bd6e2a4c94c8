// Tells apart the calls that one line makes of one function. Those from a Python loop share their frames, so the data
// flow has to: the same matmul, met again further down, starts another call. Calls with no matmul are left as one.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "../../support/algorithms.hpp"
#include "../../support/ordered_map.hpp"
#include "../flow/data_flow.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A function and the line at which it goes on to the next level, or else a scope.
struct path_level {
  std::string_view name;
  frame place;
};

using call_path = lean_vector<path_level>;  // outermost first

inline constexpr std::uint32_t no_site = ~0U;

struct placed_op {
  std::uint32_t site;   // the number of its path
  std::uint32_t depth;  // the most forward matmuls on any way to its result
  detail::pass pass;
  bool is_matmul;

  bool is_forward() const { return pass < pass::backward; }
};

class call_splitter {
 public:
  using members = lean_vector<op_id>;

  // `group` has the ops of all the calls, in the program's order. `places` is scratch, with a number for each op.
  call_splitter(const data_flow& flow, const id_vector<op_id, placed_op>& ops, const lean_vector<call_path>& paths,
                const members& group, id_vector<op_id, std::uint32_t>& places)
      : flow_(flow), ops_(ops), paths_(paths), group_(group), places_(places) {}

  // The function is at `level` of each op's path.
  lean_vector<members> split(std::size_t level) {
    if (count_in(group_, [this](op_id op) { return ops_[op].is_forward() && multiplies(op); }) < 2) return {group_};
    for (std::uint32_t i = 0; i < group_.size(); ++i) places_[group_[i]] = i;
    find_depths();
    const bool shares_weights = find_anchors_by_weight();
    if (!shares_weights) find_anchors_by_line();
    if (anchors_.size() < 2 || (shares_weights && anchors_.size() == 2 && only_passes_on(level)) ||
        has_the_loop_inside(level))
      return {group_};
    calls_.resize(group_.size(), no_call);
    place_forward_ops();
    place_backward_matmuls();
    place_by_neighbours();
    lean_vector<members> calls(anchors_.size());
    for (std::size_t i = 0; i < group_.size(); ++i) calls[calls_[i] != no_call ? calls_[i] : 0].push_back(group_[i]);
    return calls;
  }

 private:
  static constexpr std::uint32_t no_call = ~0U;

  bool multiplies(op_id op) const { return ops_[op].is_matmul; }

  bool is_member(op_id op) const { return places_[op] < group_.size() && group_[places_[op]] == op; }
  std::uint32_t depth_of(op_id op) const { return depths_[places_[op]]; }

  // Calls `visit(place)` for each op of the group and of the same pass that the one at a place reads.
  template <class Visit>
  void for_each_source(std::size_t place, const Visit& visit) const {
    for (const array_id array : flow_.inputs(flow_.ops[group_[place]])) {
      for (const array_id made : {array, source_of(flow_, array)}) {
        const op_id source = flow_.arrays[made].op;
        if (is_member(source) && ops_[source].is_forward() == ops_[group_[place]].is_forward()) visit(places_[source]);
      }
    }
  }

  // Each layer can project the same input to its own keys, and all of those are one matmul deep. So an op that only its
  // own function reads is placed as late as that allows.
  void find_depths() {
    depths_.assign(group_.size(), no_call);
    for (std::size_t i = group_.size(); i-- > 0;) {
      if (ops_[group_[i]].is_forward()) depths_[i] = latest_depth(group_[i], 0);
    }
    // XLA repeats a cheap forward op for the backward pass. That has no forward reader, and follows its operands.
    for (std::size_t i = 0; i < group_.size(); ++i) {
      const placed_op& op = ops_[group_[i]];
      depths_[i] = depths_[i] != no_call ? larger(depths_[i], op.depth) : op.depth;
      for_each_source(i,
                      [&](std::size_t source) { depths_[i] = larger(depths_[i], source < i ? depths_[source] : 0); });
      if (op.is_forward() && multiplies(group_[i])) depths_by_site_[op.site].insert(depths_[i]);
    }
  }

  std::uint32_t depth_before(op_id reader) const {
    if (!multiplies(reader)) return depth_of(reader);
    return larger(depth_of(reader) != no_call ? depth_of(reader) : 0, ops_[reader].depth) - 1;
  }

  // It looks through the moves that XLA adds, which have no line.
  std::uint32_t latest_depth(op_id op, int moves) const {
    constexpr int most_moves = 4;
    std::uint32_t latest = no_call;
    for (const array_id array : flow_.ops[op].results) {
      for (const op_id reader : flow_.readers(array)) {
        if (reader <= op || !ops_[reader].is_forward()) continue;
        const bool is_unnamed_move = only_moves(flow_.ops[reader].kind) && moves < most_moves;
        latest = smaller(latest, is_member(reader) ? depth_before(reader)
                                 : is_unnamed_move ? latest_depth(reader, moves + 1)
                                                   : 0);
      }
    }
    return latest;
  }

  // A network that is run twice meets its first weight twice, however many layers a loop inside it has.
  bool find_anchors_by_weight() {
    op_id first = no_id;
    for (const op_id op : group_) {
      if (ops_[op].is_forward() && multiplies(op) && (first == no_id || depth_of(op) < depth_of(first))) first = op;
    }
    if (first == no_id || weight_of(first) == no_id) return false;
    ordered_map<array_id, ordered_set<std::uint32_t>> uses;  // by weight, the depths
    for (const op_id op : group_) {
      if (ops_[op].is_forward() && multiplies(op)) uses[weight_of(op)].insert(depth_of(op));
    }
    if (uses[weight_of(first)].size() < 2) return false;
    anchor_site_ = ops_[first].site;
    for (const auto& [depth, unused] : uses[weight_of(first)]) anchors_.push_back(depth);
    place_by_weight(uses);
    return true;
  }

  // A head that the next call does not wait for can be deeper than that call's start. The first use of its weight is
  // still the first call's, and so is what follows from that alone.
  void place_by_weight(ordered_map<array_id, ordered_set<std::uint32_t>>& uses) {
    lean_vector<bool> is_moved(group_.size());
    depths_by_site_ = {};
    for (std::size_t i = 0; i < group_.size(); ++i) {
      const op_id op = group_[i];
      if (!ops_[op].is_forward()) continue;
      std::uint32_t depth = depths_[i];
      if (multiplies(op) && weight_of(op) != no_id && uses[weight_of(op)].size() == anchors_.size()) {
        std::size_t call = 0;
        for (const auto& [other, unused] : uses[weight_of(op)]) call += other < depth ? 1 : 0;
        if (call + 1 < anchors_.size()) depth = anchors_[call + 1] - 1;
      } else if (!multiplies(op)) {
        std::pair<std::uint32_t, bool> deepest{0, false};
        for_each_source(i, [&](std::size_t source) { deepest = larger(deepest, {depths_[source], is_moved[source]}); });
        if (deepest.second) depth = deepest.first;
      }
      is_moved[i] = depth < depths_[i];
      depths_[i] = smaller(depths_[i], depth);
      if (multiplies(op)) depths_by_site_[ops_[op].site].insert(depths_[i]);
    }
  }

  // The smaller of its operands that are arguments.
  array_id weight_of(op_id matmul) const {
    array_id found = no_id;
    for (std::size_t i = 0; i < 2 && i < flow_.ops[matmul].operands.count; ++i) {
      const array_id source = first_source_of(flow_, flow_.inputs(flow_.ops[matmul])[i]);
      if (flow_.maker(source).kind == op_kind::argument &&
          (found == no_id || flow_.shape(source).size < flow_.shape(found).size))
        found = source;
    }
    return found;
  }

  // Whether all its matmuls are under one line that calls another function. Two calls are too few to tell whose the
  // loop is, and a checkpoint on the inner function is right either way.
  bool only_passes_on(std::size_t level) const {
    return all_in(depths_by_site_, [&](const auto& entry) {
      const call_path& path = paths_[entry.first];
      return path.size() > level + 1 && path[level].place.line == paths_[anchor_site_][level].place.line;
    });
  }

  // One line can have two matmuls, and a shortcut's is in only some calls. So the number of calls is the count that
  // the most lines have, or have a multiple of. The anchors are the depths of the earliest matmul with that count.
  void find_anchors_by_line() {
    ordered_map<std::size_t, std::size_t> sites_by_count;
    for (const auto& [site, depths] : depths_by_site_) ++sites_by_count[depths.size()];
    std::pair<std::size_t, std::size_t> best{0, 0};  // votes, and the count
    for (const auto& [count, unused] : sites_by_count) {
      std::size_t votes = 0;
      for (const auto& [other, sites] : sites_by_count) votes += other % count == 0 ? sites : 0;
      if (count > 1) best = larger(best, {votes, count});
    }
    for (const auto& [site, depths] : depths_by_site_) {
      if (depths.size() != best.second || (!anchors_.empty() && depths.begin()->first >= anchors_.front())) continue;
      anchor_site_ = site;
      anchors_.clear();
      for (const auto& [depth, unused] : depths) anchors_.push_back(depth);
    }
  }

  // A head or a loss after all the layers runs once, and so does a stem before the function that is repeated. A
  // function in which one line only is there every time, and that calls another, leaves the question to that: a stage
  // of blocks.
  bool has_the_loop_inside(std::size_t level) const {
    for (const auto& [site, depths] : depths_by_site_) {
      const std::uint32_t first = depths.begin()->first;
      const bool is_stem = depths.size() == 1 && first < anchors_.front() && paths_[anchor_site_].size() > level + 1;
      if (is_stem || first > anchors_.back()) return true;
    }
    ordered_map<std::uint64_t, std::uint32_t> first_depths;  // by line

    // By line and by whether the op is the function's own, the calls that it would be in.
    ordered_map<std::pair<std::uint64_t, bool>, ordered_set<std::ptrdiff_t>> calls;
    for (const op_id op : group_) {
      if (!ops_[op].is_forward()) continue;
      const call_path& path = paths_[ops_[op].site];
      const std::ptrdiff_t started =
          std::upper_bound(anchors_.begin(), anchors_.end(), depth_of(op)) - anchors_.begin();
      if (started != 0 && depth_of(op) < anchors_.back())
        calls[{path[level].place.line, path.size() == level + 1}].insert(started);
      std::uint32_t& first = first_depths.try_emplace(path[level].place.line, ~0U).first->second;
      first = smaller(first, depth_of(op));
    }
    std::size_t repeated = 0;
    for (const auto& [line, in] : calls) repeated += in.size() + 1 < anchors_.size() ? 0 : line.second ? 2 : 1;
    return repeated == 1 || any_in(first_depths, [this](const auto& line) { return line.second >= anchors_.back(); });
  }

  // An array that the matmuls of several calls read, such as a shared weight, says nothing about any.
  void claim_operands(op_id op, std::uint32_t call) {
    for (const array_id array : flow_.inputs(flow_.ops[op])) {
      std::uint32_t& owner = owners_.try_emplace(source_of(flow_, array), call).first->second;
      if (owner != call) owner = no_call;
    }
  }

  // What comes before the first call's first matmul, such as a norm, comes before each other call's too.
  void place_forward_ops() {
    for (const op_id op : group_) {
      if (ops_[op].is_forward() && depth_of(op) < anchors_.front()) leading_.insert(ops_[op].site);
    }
    for (std::size_t i = 0; i < group_.size(); ++i) {
      const placed_op& op = ops_[group_[i]];
      if (!op.is_forward() || depths_[i] < anchors_.front()) continue;
      const auto started =
          static_cast<std::uint32_t>(std::upper_bound(anchors_.begin(), anchors_.end(), depths_[i]) - anchors_.begin());
      const bool leads = started < anchors_.size() && anchors_[started] == depths_[i] + 1 &&
                         leading_.count(op.site) != 0 && !multiplies(group_[i]);
      calls_[i] = leads ? started : started - 1;
      if (multiplies(group_[i])) claim_operands(group_[i], calls_[i]);
    }
  }

  // One reads a weight or an activation that its forward matmul read. The other reads the same gradient.
  void place_backward_matmuls() {
    for (int round = 0; round < 2; ++round) {
      for (std::size_t i = 0; i < group_.size(); ++i) {
        if (calls_[i] != no_call || !multiplies(group_[i])) continue;
        for (const array_id array : flow_.inputs(flow_.ops[group_[i]])) {
          if (const auto owner = owners_.find(source_of(flow_, array)); owner != owners_.end())
            calls_[i] = smaller(calls_[i], owner->second);
        }
        if (calls_[i] != no_call) claim_operands(group_[i], calls_[i]);
      }
    }
  }

  // The backward pass of a call's leading ops comes after its matmuls, and follows what it reads. All else follows its
  // first reader in the same pass: a weight's cast, or the backward pass of an activation function.
  void place_by_neighbours() {
    lean_vector<std::uint32_t> of_reader(group_.size(), no_call);
    for (std::size_t i = group_.size(); i-- > 0;) {
      const placed_op& op = ops_[group_[i]];
      if (calls_[i] == no_call && (op.pass != pass::backward || leading_.count(op.site) == 0)) calls_[i] = of_reader[i];
      if (calls_[i] != no_call) for_each_source(i, [&](std::size_t source) { of_reader[source] = calls_[i]; });
    }
    auto latest = narrow(anchors_.size() - 1);
    for (std::size_t i = 0; i < group_.size(); ++i) {
      if (ops_[group_[i]].is_forward()) continue;
      if (calls_[i] == no_call)
        for_each_source(i, [&](std::size_t source) { calls_[i] = smaller(calls_[i], calls_[source]); });
      latest = calls_[i] = calls_[i] != no_call ? calls_[i] : latest;
    }
  }

  const data_flow& flow_;
  const id_vector<op_id, placed_op>& ops_;
  const lean_vector<call_path>& paths_;
  const members& group_;
  id_vector<op_id, std::uint32_t>& places_;                                // in the group, if the op is in it
  ordered_map<std::uint32_t, ordered_set<std::uint32_t>> depths_by_site_;  // of the forward matmuls
  lean_vector<std::uint32_t> depths_;                                      // by place in the group
  std::uint32_t anchor_site_ = 0;
  lean_vector<std::uint32_t> anchors_;           // by call, the depth of its first matmul
  lean_vector<std::uint32_t> calls_;             // by place in the group
  ordered_set<std::uint32_t> leading_;           // sites
  ordered_map<array_id, std::uint32_t> owners_;  // by array, the call whose matmuls read it
};

}  // namespace detail
HIGHWATER_DETAIL_END
