// Gives the assembler what a text dump prints about each value, and what a proto or a bare module leaves to be worked
// out: where it appears, what reads it, and when it is live.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "../../planner/lowering.hpp"
#include "../../planner/ranges.hpp"
#include "xla_siblings.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct listed_value {
  std::uint64_t id;
  instruction_id instruction;
  std::uint32_t slot;
  value_id value;
};

class module_records {
 public:
  module_records(xla_assembler& dump, const hlo_module& hlo, std::size_t input_size)
      : schedule(flatten(hlo)), values(hlo, schedule, 32 * input_size + 4096), dump_(dump), hlo_(hlo) {
    dump.program->strings.push_back(strings_);
    dump.program->strings.push_back(hlo.strings.front());
    count_devices(hlo, *dump.program);
    if (!values.is_complete)
      dump.damage(
          {error_code::limit_exceeded, dump.doc.file(), "its tuples are read more often than the limit allows"});
  }

  const flat_schedule schedule;
  const module_values values;

  // Fills in all but its place.
  void describe(const listed_value& item, xla::value& out) {
    out.id = item.id;
    out.name = hlo_[item.instruction].name;
    out.index = index_at(item.instruction, item.slot);
    out.phi = values.all[item.value].is_phi;
    out.shape = hlo_.shapes[hlo_.shapes.all_slots(hlo_[item.instruction].shape)[item.slot]].text;
  }

  // `listed` is in the order of the ids, here and below.
  void add_definitions(const lean_vector<listed_value>& listed) {
    struct appearance {
      instruction_id instruction;
      std::uint32_t slot;     // of its own result for a position, and of its operand's for a use
      std::uint32_t operand;  // `no_operand` for a position
    };
    constexpr std::uint32_t no_operand = ~0U;
    const auto for_each_instruction = [this](const auto& visit) {
      for (const instruction_id id : schedule.order) visit(id);
      values.for_each_unscheduled(visit);
    };
    const grouped_items<value_id, appearance> appearances(values.all.size(), [&](const auto& add) {
      for_each_instruction([&](instruction_id id) {
        for (std::uint32_t slot = 0; slot < values.at(id).size(); ++slot)
          add(values.at(id)[slot], appearance{id, slot, no_operand});
      });
      for_each_instruction([&](instruction_id id) {
        values.for_each_use(id, [&](value_id value, std::uint32_t operand, std::uint32_t slot) {
          add(value, appearance{id, slot, operand});
        });
      });
    });
    dump_.enter(xla::section::used_values);
    dump_.program->mentions.reserve(4 * listed.size());
    for (const listed_value& item : listed) {
      xla::definition opening;
      opening.id = item.id;
      opening.name = hlo_[item.instruction].name;
      dump_(opening);
      for (const appearance& at : appearances[item.value]) {
        const hlo_instruction& user = hlo_[at.instruction];
        if (at.operand == no_operand) {
          dump_(xla::position{{}, item.id, user.name, index_at(at.instruction, at.slot)});
        } else {
          dump_(xla::use{{}, item.id, user.name, at.operand, index_at(hlo_.operands(user)[at.operand], at.slot)});
        }
      }
      dump_(xla::instruction{{}, item.id, hlo_[item.instruction].instruction.raw()});
    }
  }

  void add_ranges(const lean_vector<listed_value>& listed, const live_ranges& ranges) {
    dump_.enter(xla::section::schedule);
    dump_(xla::schedule{{}, schedule.order.size()});
    for (const instruction_id id : schedule.order) dump_(xla::schedule_entry{{}, schedule.step_of[id], hlo_[id].name});
    dump_.enter(xla::section::live_ranges);
    for (const listed_value& item : listed) {
      if (schedule.has(item.instruction))
        dump_.set_range(item.id, {ranges.of[item.value].start, ranges.of[item.value].end});
    }
  }

 private:
  // The whole result has none if it is an array, and `{}` if it is a tuple.
  index_view index_at(instruction_id id, std::uint32_t slot) {
    shape_id shape = hlo_[id].shape;
    if (slot == 0) return hlo_.shapes[shape].is_tuple ? index_view("{}") : index_view();
    const auto [known, is_new] = indices_.try_emplace({shape, slot});
    std::string text;
    while (is_new && slot != 0) {
      const number_list members = hlo_.shapes.members(shape);
      const std::uint64_t* const member = std::upper_bound(members.begin(), members.end(), slot) - 1;
      text += join(text.empty() ? "{" : ",", member - members.begin());
      shape = hlo_.shapes.all_slots(shape)[static_cast<std::size_t>(*member)];
      slot -= narrow(*member);
    }
    if (is_new) known->second = index_view(strings_->keep(text += '}'));
    return known->second;
  }

  xla_assembler& dump_;
  const hlo_module& hlo_;
  std::shared_ptr<string_pool> strings_ = std::make_shared<string_pool>();
  ordered_map<std::pair<shape_id, std::uint32_t>, index_view> indices_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
