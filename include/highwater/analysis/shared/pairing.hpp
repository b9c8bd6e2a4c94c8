// What the gate, the diff and the page share to compare two runs: which modules go together, and by which keys.
#pragma once

#include <cstddef>
#include <vector>

#include "../../input/shared/file_names.hpp"
#include "../catalog.hpp"
#include "../diff.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class run_pairing {
 public:
  run_pairing(const catalog& before, const catalog& after)
      : earlier_of_(match_modules(before, after)), later_of_(before.modules.size()) {
    // With one module a side, names matter only if XLA gave both and the later run was searched. A run that crashed
    // early leaves a folder with just `jit_init`, which is not the same program as `jit_step`.
    if (earlier_of_.size() == 1 && later_of_.size() == 1 &&
        (is_named_file(after) || !is_named_by_compiler(after) || !is_named_by_compiler(before)))
      earlier_of_[0] = 0;
    for (std::size_t later = 0; later < earlier_of_.size(); ++later) {
      if (earlier_of_[later]) later_of_[*earlier_of_[later]] = later;
    }
  }

  // The same program in the other run, if it is there.
  maybe<std::size_t> earlier_of(std::size_t later) const { return earlier_of_[later]; }
  maybe<std::size_t> later_of(std::size_t earlier) const { return later_of_[earlier]; }

  // Whether the user chose the run's one module, by giving its file.
  static bool is_named_file(const catalog& run) {
    const summary& first = run.modules.front().summary;
    return !run.is_folder && run.modules.size() == 1 && first.name == module_name(first.file);
  }

 private:
  // Any other module goes by the name of its file.
  static bool is_named_by_compiler(const catalog& run) {
    const summary& first = run.modules.front().summary;
    return first.format == format::xla && first.name != base_name(first.file);
  }

  std::vector<maybe<std::size_t>> earlier_of_;
  std::vector<maybe<std::size_t>> later_of_;
};

inline breakdown_options with_stable_keys(breakdown_options view, format kind) {
  if (view.by.empty()) view.by = stable_keys(kind);
  return view;
}

// `old_side(view)` and `new_side(view)` give the breakdowns. If either had to join its deep scopes, both are made again
// at one depth, or their labels would not match.
template <class OldSide, class NewSide>
outcome<difference> diff_sides(breakdown_options view, OldSide old_side, NewSide new_side) {
  outcome<breakdown> before = old_side(view);
  outcome<breakdown> after = new_side(view);
  if (before && after && !view.scope_depth && (before->scope_depth || after->scope_depth)) {
    view.scope_depth = smaller(before->scope_depth.value_or(largest), after->scope_depth.value_or(largest));
    before = after = breakdown();
    before = old_side(view);
    after = new_side(view);
  }
  if (!before || !after) return before ? after.error() : before.error();
  return diff(*before, *after);
}

}  // namespace detail
HIGHWATER_DETAIL_END
