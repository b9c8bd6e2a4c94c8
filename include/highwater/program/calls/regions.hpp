// The tree of calls and loops, with each call told from the next and paired with its backward pass.
//
// Stack frames give the tree, or scopes where a dump has no frames.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../support/key_index.hpp"
#include "../../support/ordered_map.hpp"
#include "calls.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class region_id : std::uint32_t {};
inline constexpr region_id whole_program{};

// One call of one function. A loop's body is one region for all its trips.
struct region {
  region_id parent = no_id;
  std::uint32_t depth = 0;
  std::string_view name;   // a function, or a scope
  frame place;             // a line of that function, if there are frames
  std::uint32_t call = 0;  // of `calls` that its parent makes from one line
  std::uint32_t calls = 1;
  loop_id loop = no_id;            // the innermost that all of its forward pass is in
  maybe<xla::step_range> forward;  // from its first matmul to its last; with none, of all its ops
  maybe<xla::step_range> backward;
  std::uint32_t forward_matmuls = 0;
  std::uint32_t recomputed_matmuls = 0;
  bool is_checkpointed = false;  // all its backward pass is under a checkpoint: its own, or a caller's
};

struct program_regions {
  id_vector<region_id, region> all;             // the whole program first, and each after its parent
  id_vector<op_id, region_id> region_of_op;     // the innermost
  id_vector<loop_id, std::size_t> loop_depths;  // the depth of the region that starts it

  bool is_loop_body(const region& item) const { return item.parent != no_id && item.loop != all[item.parent].loop; }
};

class region_finder {
 public:
  region_finder(const data_flow& flow, program_regions& out)
      : flow_(flow), out_(out), places_(flow.ops.size()), scope_keys_(flow.names.size()) {}

  void run() {
    out_.region_of_op.resize(flow_.ops.size());
    out_.loop_depths.resize(flow_.loops.size());
    ops_.reserve(flow_.ops.size());
    members all;
    for (const op_id op : flow_.ops.ids()) {
      note_op(flow_.ops[op]);
      if (ops_.back().site != no_site) all.push_back(op);
      if (is_matmul(flow_.ops[op].kind) && !ops_.back().is_forward())
        first_backward_step_ = smaller(first_backward_step_, flow_.step_of(flow_.ops[op]).value_or(~0U));
    }
    align_backward_paths(all);
    differentiated_ = count_differentiated(all);
    latest_groups_.resize(paths_.size());
    split(out_.all.add({}), all, 0);
  }

 private:
  using members = lean_vector<op_id>;  // in the program's order

  // JAX leaves out the frames of a library such as Flax, so all of its attention has one frame. The scopes tell those
  // ops apart. Where there are frames the scopes' numbers are left out, so that each layer has the same sites.
  std::uint32_t scope_key(const flow_op& op) {
    std::uint32_t& known = scope_keys_[op.name].of[op.has_frame ? 1 : 0];
    if (known != no_site) return known;
    std::string name(flow_.name_of(op));
    if (op.has_frame) erase_where(name, is_digit);
    std::uint32_t& key = op.has_frame ? keys_by_name_[name] : known;
    if (key != key_index::no_row) return known = key;
    std::string scopes;
    for (const std::string_view part : scopes_of(name)) scopes.append(part) += '/';
    return known = key = keys_.row_for(scopes);
  }

  std::uint32_t site_of(const flow_op& op) {
    if (!op.has_frame && !flow_.has_scope(op)) return no_site;
    const std::uint32_t site = sites_.row_for(std::uint64_t{op.place} << 32 | scope_key(op));
    if (site != paths_.size()) return site;
    call_path& path = paths_.emplace_back();
    const std::vector<frame> stack = op.has_frame ? flow_.hlo->frames.stack(op.place) : std::vector<frame>();
    for (std::size_t i = smaller(stack.size(), deepest_scope); i-- > 0;)
      path.push_back({stack[i].function.raw(), stack[i]});
    const std::vector<std::string_view> parts =
        op.has_frame ? std::vector<std::string_view>() : scopes_of(flow_.name_of(op));
    for (std::size_t i = 0; i + 1 < parts.size(); ++i) path.push_back({parts[i], {}});
    return site;
  }

  void note_op(const flow_op& op) {
    placed_op facts{site_of(op), 0, op.pass, is_matmul(op.kind)};
    // A loop's state has the metadata of the line around the loop.
    if (op.kind == op_kind::loop_state && facts.site != no_site)
      out_.loop_depths[op.loop] = paths_[std::exchange(facts.site, no_site)].size();
    for (const array_id array : flow_.inputs(op)) {
      if (array < op.results.first) facts.depth = larger(facts.depth, ops_[flow_.arrays[array].op].depth);
    }
    if (is_matmul(op.kind) && facts.is_forward()) ++facts.depth;
    ops_.push_back(facts);
  }

  std::size_t count_differentiated(const members& ops) const {
    return count_in(ops, [this](op_id op) { return ops_[op].pass != pass::none; });
  }

  static bool is_same_place(const path_level& a, const path_level& b) {
    return a.place.line == b.place.line && a.name == b.name;
  }

  // Under a checkpoint, the forward pass lacks some of the frames that the backward pass has. So a backward op takes
  // the longest forward path that its own contains.
  void align_backward_paths(const members& ops) {
    ordered_map<std::uint64_t, ordered_set<std::uint32_t>> forward_sites;  // by their innermost line
    ordered_set<std::uint32_t> backward_sites;
    for (const op_id op : ops) {
      const call_path& path = paths_[ops_[op].site];
      if (path.empty() || path.back().place.line == 0) continue;
      (ops_[op].is_forward() ? forward_sites[path.back().place.line] : backward_sites).insert(ops_[op].site);
    }
    for (const auto& [site, unused] : backward_sites) {
      const call_path& own = paths_[site];
      const call_path* best = nullptr;
      std::size_t tries = 0;
      for (const auto& [other, also_unused] : forward_sites[own.back().place.line]) {
        const call_path& path = paths_[other];
        std::size_t matched = 0;
        for (const path_level& level : own)
          matched += matched < path.size() && is_same_place(level, path[matched]) ? 1U : 0U;
        if (matched == path.size() && (best == nullptr || matched > best->size())) best = &path;
        if (++tries == 256) break;
      }
      if (best != nullptr && best->size() != own.size()) paths_[site] = *best;
    }
  }

  // Only the matmuls count where there are any, as XLA hoists a weight's cast and repeats cheap forward ops in the
  // backward pass.
  void describe(region& whole, const members& ops, std::size_t depth) const {
    const bool multiplies = any_in(ops, [this](op_id op) { return ops_[op].is_matmul; });
    bool is_first = true;
    bool is_plain = false;
    for (const op_id op : ops) {
      const maybe<std::uint32_t> step = !multiplies || ops_[op].is_matmul ? flow_.step_of(flow_.ops[op]) : nothing;
      if (!step) continue;
      const placed_op& facts = ops_[op];
      // Where XLA deleted the original, a forward op runs only as a clone in the backward pass.
      if (facts.is_forward() && *step > first_backward_step_ &&
          is_clone_name((*flow_.hlo)[flow_.ops[op].step_node].name))
        continue;
      maybe<xla::step_range>& steps = facts.is_forward() ? whole.forward : whole.backward;
      steps =
          steps ? xla::step_range{smaller<std::uint64_t>(steps->start, *step), larger<std::uint64_t>(steps->end, *step)}
                : xla::step_range{*step, *step};
      whole.forward_matmuls += multiplies && facts.is_forward() ? 1 : 0;
      whole.recomputed_matmuls += multiplies && facts.pass == pass::recomputed ? 1 : 0;
      is_plain = is_plain || (!facts.is_forward() && !flow_.ops[op].is_checkpointed);
      // XLA hoists what it can out of a loop, but seldom a matmul.
      const loop_id loop = flow_.ops[op].loop;
      if (facts.is_forward() && (multiplies || loop != no_id))
        whole.loop = std::exchange(is_first, false) ? loop : common_loop(whole.loop, loop);
    }
    whole.is_checkpointed = whole.backward && !is_plain;
    // The function that calls `scan` can have all its matmuls in the loop, and is not its body.
    while (whole.loop != no_id && depth <= out_.loop_depths[whole.loop]) whole.loop = flow_.loops[whole.loop].parent;
  }

  // Sorts the ops of one call by the line that they are under, and by the function that this calls.
  void split(region_id parent, const members& ops, std::size_t depth) {
    ordered_map<std::pair<std::uint64_t, std::string_view>, members> groups;  // by the calling line, and name
    ++splits_;
    for (const op_id op : ops) {
      out_.region_of_op[op] = parent;
      const call_path& path = paths_[ops_[op].site];
      if (depth >= path.size()) continue;
      auto& [split_number, group] = latest_groups_[ops_[op].site];
      if (std::exchange(split_number, splits_) != splits_)
        group = &groups[{depth == 0 ? 0 : path[depth - 1].place.line, path[depth].name}];
      group->push_back(op);
    }
    describe(out_.all[parent], ops, depth);
    for (const auto& [key, group] : groups) {
      // A function with all that is differentiated in it is the loss, and any loop over layers is inside it.
      const bool is_loss = differentiated_ != 0 && count_differentiated(group) == differentiated_;
      const lean_vector<members> calls =
          is_loss ? lean_vector<members>{group} : call_splitter(flow_, ops_, paths_, group, places_).split(depth);
      for (std::uint32_t i = 0; i < calls.size(); ++i) {
        const path_level& here = paths_[ops_[group.front()].site][depth];
        region child;
        child.parent = parent;
        child.depth = narrow(depth + 1);
        child.name = here.name;
        child.place = here.place;
        child.call = i;
        child.calls = narrow(calls.size());
        child.loop = out_.all[parent].loop;
        split(out_.all.add(child), calls[i], depth + 1);
      }
    }
  }

  // An inner loop has a higher number than those around it.
  loop_id common_loop(loop_id a, loop_id b) const {
    while (a != b && a != no_id && b != no_id) (a > b ? a : b) = flow_.loops[larger(a, b)].parent;
    return a == b ? a : no_id;
  }

  struct key_pair {
    std::uint32_t of[2] = {no_site, no_site};  // with the scopes' numbers, and without
  };

  const data_flow& flow_;
  program_regions& out_;
  id_vector<op_id, placed_op> ops_;
  id_vector<op_id, std::uint32_t> places_;
  std::size_t differentiated_ = 0;  // ops
  std::uint32_t first_backward_step_ = ~0U;
  lean_vector<call_path> paths_;                                 // by site
  lean_vector<std::pair<std::size_t, members*>> latest_groups_;  // by site, its group in the split of that number
  std::size_t splits_ = 0;
  id_vector<name_id, key_pair> scope_keys_;
  key_index keys_by_name_;
  key_index keys_;
  key_index sites_;  // by frame or line, and key
};

inline program_regions find_regions(const data_flow& flow) {
  program_regions regions;
  region_finder(flow, regions).run();
  return regions;
}

}  // namespace detail
HIGHWATER_DETAIL_END
