// Finds a few remedies that together reach a budget. Each is looked for in the plan that the one before left, so one
// that does nothing at first can come in once another has uncovered its peak.
#pragma once

#include <cstddef>
#include <utility>

#include "finders.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class budget_planner {
 public:
  budget_planner(derived& dump, const written_program& written, bytes budget)
      : dump_(dump), written_(written), budget_(budget) {}

  // The sums of `accumulate` take memory too, so where that falls short a smaller batch can still do.
  lean_vector<remedy> plan() {
    take_steps();
    if (is_met() || !any_in(steps_, [](const remedy& step) { return step.text.kind == finding_kind::accumulate; }))
      return std::move(steps_);
    lean_vector<remedy> first = std::exchange(steps_, {});
    may_accumulate_ = false;
    take_steps();
    return is_met() ? std::move(steps_) : std::move(first);
  }

 private:
  // A tier is used only when those before it have nothing more to give.
  void take_steps() {
    for (unsigned tier = 1; tier < never_a_step && steps_.size() < threshold::most_steps && !is_met();) {
      if (!add_best(tier)) ++tier;
    }
  }

  bool fits(const remedy& step) const { return need_with_margin(*step.planned) <= budget_; }
  bool is_met() const { return !steps_.empty() && fits(steps_.back()); }
  bool helps(double before, const remedy& step) const {
    return step.need() <= before * (1 - threshold::step_gain) || (step.need() < before && fits(step));
  }

  bool repeats_a_step(const finding& text) const {
    return any_in(steps_, [&text](const remedy& step) {
      return step.text.kind == text.kind && step.text.function == text.function && step.text.source == text.source;
    });
  }

  // The best first. Of those that reach the budget, it is the one of the lowest tier.
  lean_vector<remedy> options(unsigned tier) {
    remedy_search search(dump_, written_, steps_);
    search.budget = budget_;
    find_remedies(search, tier);
    lean_vector<remedy> found;
    for (remedy& item : search.remedies) {
      // These two have no estimate as advice, since how far to go is the user's choice. A plan makes that choice.
      const bool is_usable =
          item.has_estimate || item.text.kind == finding_kind::optimizer || item.text.kind == finding_kind::batch;
      if (is_usable && (may_accumulate_ || item.text.kind != finding_kind::accumulate) && item.text.tier <= tier &&
          rounded(item.need()) < search.device.count() && !repeats_a_step(item.text) &&
          (item.is_reported || !steps_.empty()))
        found.push_back(std::move(item));
    }
    sort_items(found, [this](const remedy& a, const remedy& b) {
      return is_before({fits(a) ? a.text.tier : never_a_step, rounded(a.need())},
                       {fits(b) ? b.text.tier : never_a_step, rounded(b.need())});
    });
    return found;
  }

  // Two peaks of nearly one height hide each other's remedy. So one that saves little is taken if a second then helps.
  bool add_best(unsigned tier) {
    const double now = steps_.empty() ? written_.need().device : steps_.back().need();
    lean_vector<remedy> found = options(tier);
    if (!found.empty() && helps(now, found.front())) {
      steps_.push_back(std::move(found.front()));
      return true;
    }
    sort_items(found, [](const remedy& a, const remedy& b) { return a.freed > b.freed; });
    for (std::size_t i = 0; i < found.size() && i < threshold::hidden_steps_tried &&
                            matters(found[i].freed, bytes{rounded(now)}, found[i].least_percent);
         ++i) {
      steps_.push_back(std::move(found[i]));
      const lean_vector<remedy> then = options(tier);
      if (!then.empty() && helps(now, then.front())) return true;
      steps_.pop_back();
    }
    return false;
  }

  derived& dump_;
  const written_program& written_;
  bytes budget_;
  lean_vector<remedy> steps_;
  bool may_accumulate_ = true;
};

}  // namespace detail
HIGHWATER_DETAIL_END
