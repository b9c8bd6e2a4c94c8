// Gives each argument, constant and output an allocation of its own, and lets temporaries borrow the outputs' while
// those are idle. What is left goes to an arena.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "../plan/sort.hpp"
#include "ranges.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class allocation_id : std::uint32_t {};
inline constexpr allocation_id in_arena{~0U};

struct planned_allocations {
  id_vector<allocation_id, buffer_id> owners;  // what each is there for, and has the size of
  id_vector<buffer_id, allocation_id> of_buffer;
  lean_vector<buffer_id> in_order;  // those and the tables, as XLA first lists them
  std::size_t unscheduled = 0;      // how many it then adds for the values inside reducers
};

class allocator {
 public:
  allocator(const scheduled_program& program, const live_ranges& ranges)
      : program_(program),
        ranges_(ranges),
        overwritten_by_(program.values.size(),
                        [&program](const auto& add) {
                          for (const overwrite& pair : program.overwrites)
                            pair.in_output ? add(pair.result, pair.operand) : void();
                        }),
        read_by_(program.ops.size(), [&program](const auto& add) {
          for (const value_use& use : program.uses) use.reads ? add(use.op, use.value) : void();
        }) {}

  // The largest come first, and among equals the outputs.
  planned_allocations run() {
    const std::size_t outputs =
        count_in(program_.buffers, [](const scheduled_buffer& buffer) { return buffer.is_output; });
    while (leaves_ < outputs) leaves_ *= 2;
    gaps_.resize(2 * leaves_);
    out_.of_buffer.assign(program_.buffers.size(), in_arena);
    lender_of_.assign(program_.buffers.size(), no_lender);
    const auto rank = [this](buffer_id id) {
      return ~(2 * program_.buffers[id].size + (program_.buffers[id].is_output ? 1 : 0));
    };
    for (const buffer_id id : sorted_by_key(program_.buffers.ids(), rank)) assign(id);
    return std::move(out_);
  }

 private:
  static constexpr std::uint32_t no_lender = ~0U;

  struct held_value : tick_range {
    value_id value;
  };

  // An output's allocation, with all the values that it holds by their starts.
  struct lender {
    allocation_id allocation;
    std::uint32_t color;
    lean_vector<held_value> values;
  };

  // No idle stretch of the lenders under a node of the tree starts earlier, ends later or is longer.
  struct gap_bounds {
    std::uint32_t start = ~0U;
    std::uint32_t end = 0;
    std::uint32_t length = 0;

    void take_in(const gap_bounds& other) {
      *this = {smaller(start, other.start), larger(end, other.end), larger(length, other.length)};
    }
  };

  void assign(buffer_id id) {
    const scheduled_buffer& buffer = program_.buffers[id];
    const bool has_range = !ranges_.values_of[id].empty();
    out_.unscheduled += !has_range && buffer.kind >= buffer_kind::constant ? 1 : 0;
    if (!has_range && buffer.kind != buffer_kind::constant) return;
    if (!buffer.is_output && buffer.kind == buffer_kind::array) return borrow(id);
    if (has_range) out_.in_order.push_back(id);
    if (!buffer.is_output && buffer.kind == buffer_kind::table) return;
    out_.of_buffer[id] = out_.owners.add(id);
    if (!buffer.is_output || (buffer.kind != buffer_kind::array && !buffer.is_donated)) return;
    lenders_.push_back({out_.of_buffer[id], buffer.color, {}});
    lend(narrow(lenders_.size() - 1), id);
  }

  // It tries its operands' allocations, and then the others from the newest, which is the smallest.
  void borrow(buffer_id id) {
    if (lenders_.empty()) return;
    tick_range longest{0, 0};
    for (const value_id value : ranges_.values_of[id]) {
      if (const tick_range own = ranges_.of[value]; own.end - own.start >= longest.end - longest.start) longest = own;
      const items_view<value_id> operands = read_by_[program_.values[value].start];
      for (std::size_t i = 0; i < operands.size() && i < most_operands_tried; ++i) {
        const std::uint32_t operands_lender = lender_of_[program_.values[operands[i]].buffer];
        if (operands_lender != no_lender && fits(operands_lender, id)) return lend(operands_lender, id);
      }
    }
    if (const std::uint32_t found = search(1, longest, id); found != no_lender) lend(found, id);
  }

  // An op with thousands of operands and as many results would take quadratic time.
  static constexpr std::size_t most_operands_tried = 128;

  std::uint32_t search(std::size_t node, tick_range wanted, buffer_id id) const {
    const gap_bounds& bounds = gaps_[node];
    if (bounds.start > wanted.start || bounds.end < wanted.end || bounds.length < wanted.end - wanted.start)
      return no_lender;
    if (node >= leaves_) return fits(narrow(node - leaves_), id) ? narrow(node - leaves_) : no_lender;
    const std::uint32_t newer = search(2 * node + 1, wanted, id);
    return newer != no_lender ? newer : search(2 * node, wanted, id);
  }

  bool fits(std::uint32_t number, buffer_id id) const {
    const lender& from = lenders_[number];
    if (from.color != program_.buffers[id].color) return false;
    for (const value_id value : ranges_.values_of[id]) {
      const tick_range own = ranges_.of[value];
      const held_value* other = std::partition_point(from.values.begin(), from.values.end(),
                                                     [&](const held_value& held) { return held.end < own.start; });
      for (; other != from.values.end() && other->start <= own.end; ++other) {
        const bool hands_over = own.end == other->start
                                    ? overwritten_by_[other->value].has(value)
                                    : own.start == other->end && overwritten_by_[value].has(other->value);
        if (!hands_over) return false;
      }
    }
    return true;
  }

  void lend(std::uint32_t number, buffer_id id) {
    lean_vector<held_value>& held = lenders_[number].values;
    const std::size_t before = held.size();
    out_.of_buffer[id] = lenders_[number].allocation;
    lender_of_[id] = number;
    for (const value_id value : ranges_.values_of[id]) {
      const held_value own = held.emplace_back(held_value{ranges_.of[value], value});
      held_value* place = &held.back();
      for (; place != held.begin() && is_before({own.start, own.end}, {place[-1].start, place[-1].end}); --place)
        *place = place[-1];
      *place = own;
    }
    // Old bounds stay true as the gaps fill, so a long list is measured again only when it has doubled.
    if (before < 16 || (before ^ held.size()) > before) measure_gaps(number);
  }

  void measure_gaps(std::uint32_t number) {
    std::size_t node = leaves_ + number;
    gaps_[node] = {};
    std::uint32_t free_from = 0;
    for (const tick_range own : lenders_[number].values) {
      if (own.start > free_from) gaps_[node].take_in({free_from, own.start, own.start - free_from});
      free_from = larger(free_from, own.end);
    }
    while ((node /= 2) != 0) (gaps_[node] = gaps_[2 * node]).take_in(gaps_[2 * node + 1]);
  }

  const scheduled_program& program_;
  const live_ranges& ranges_;
  grouped_items<value_id, value_id> overwritten_by_;  // for a result, the operands that it may overwrite
  grouped_items<step_id, value_id> read_by_;
  lean_vector<lender> lenders_;
  id_vector<buffer_id, std::uint32_t> lender_of_;
  std::size_t leaves_ = 1;
  lean_vector<gap_bounds> gaps_;  // a binary tree over the lenders, with its root at 1
  planned_allocations out_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
