// Fills an XLA document from a proto. That has the allocations, and leaves the uses and the live ranges to the planner.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "../../program/module/proto_reader.hpp"
#include "xla_planned.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A callback for `proto::parse`.
struct proto_assignment {
  using handles = records<proto::program, proto::logical_buffer, proto::buffer_alias, xla::allocation, xla::value,
                          xla::total, proto::heap_event>;

  std::size_t programs = 0;
  lean_vector<proto::logical_buffer> buffers;
  lean_vector<proto::buffer_alias> aliases;
  lean_vector<xla::allocation> allocations;
  lean_vector<xla::value> slices;
  lean_vector<proto::heap_event> heap_events;
  maybe<xla::total> total;
  bool is_full = false;

  void operator()(const proto::program& item) {
    ++programs;
    // Growing would copy every row, and pages that are never touched cost nothing.
    const std::size_t rows = smaller<std::size_t>(item.bytes.size() / 100, 1 << 20);
    buffers.reserve(rows);
    slices.reserve(rows);
    heap_events.reserve(rows);
  }

  void operator()(const proto::logical_buffer& item) { keep(buffers, item); }
  void operator()(const proto::buffer_alias& item) { keep(aliases, item); }
  void operator()(const xla::allocation& item) { keep(allocations, item); }
  void operator()(const xla::value& item) { keep(slices, item); }
  void operator()(const xla::total& item) { total = item; }
  void operator()(const proto::heap_event& item) { keep(heap_events, item); }

 private:
  template <class Row>
  void keep(lean_vector<Row>& rows, const Row& item) {
    is_full = is_full || rows.size() == most_rows;
    if (!is_full) rows.push_back(item);
  }
};

class proto_filler {
 public:
  explicit proto_filler(xla_assembler& dump)
      : dump_(dump),
        bytes_(dump.input().texts.front()),
        figures_only_(dump.input().internal.figures_only),
        is_bare_(proto::identify(bytes_.text()) == proto::content::module) {
    if (dump.input().backend) dump.plan->totals.set_backend(*dump.input().backend);
  }

  // Returns the module's graph, unless there is no module or it is not wanted.
  std::unique_ptr<graph_data> fill() {
    const std::optional<source>& bare_module = dump_.input().module_text;
    if (!read(bytes_) || (bare_module && !module_.header && !read(*bare_module))) return nullptr;
    if (module_.header) module_.finish();
    if (is_bare_) return plan_module(dump_, hlo_, bytes_), std::move(graph_);
    if (stored_.allocations.empty()) return fail(error_code::inconsistent, "there is no buffer assignment here");
    if (stored_.is_full)
      return fail(error_code::limit_exceeded, join("there are more than ", grouped(most_rows), " rows of a kind"));
    if (!hlo_.fault.empty()) return fail(error_code::inconsistent, hlo_.fault);
    if (module_.header) records_.emplace(dump_, hlo_, input_size_);
    if ((records_ && !records_->values.is_complete) || !list_values() || !add_allocations()) return nullptr;
    if (!records_) {
      dump_.note(
          "This is a buffer assignment without its module, so it gives the totals, and no names, steps or peak.");
      return nullptr;
    }
    guess_backend(dump_, module_.stored.size(), [this](std::size_t i) {
      const proto::instruction& item = module_.stored[i];
      return join("\"", item.custom_call_target, "\", kind=", item.fusion_kind, item.backend_config.substr(0, 4096));
    });
    // A bare assignment has no name but its file's.
    if (has_module_apart_) dump_.input().name = hlo_.name;
    const std::string_view doubtful = doubtful_opcode();
    if (!figures_only_ && doubtful.empty()) records_->add_definitions(assigned_);
    if (!hlo_.is_scheduled) {
      dump_.note("The peak is unknown: this proto has no schedule. The text dump of the same compile may have one.");
    } else if (!doubtful.empty()) {
      dump_.note(join("The peak is unknown: which operands `", doubtful,
                      "` passes on is not known. The text dump has the live ranges."));
    } else {
      add_live_ranges();
    }
    return figures_only_ ? nullptr : std::move(graph_);
  }

 private:
  std::nullptr_t fail(error_code code, std::string why) {
    dump_.damage({code, bytes_.name(), std::move(why)});
    return nullptr;
  }

  bool read(const source& part) {
    input_size_ += part.text().size();
    has_module_apart_ = &part != &bytes_;
    const std::size_t before = stored_.programs;
    const result parsed = proto::parse(part.text(), stored_, module_);
    if (!parsed) dump_.damage(problem_in_proto(part, parsed.error));
    if (stored_.programs > before + 1)
      fail(error_code::second_input, "expected one module; find_modules gives each one of a profile");
    // Where an allocation is lost, the others can still be shown.
    return (parsed || parsed.error.code == error_code::inconsistent) && stored_.programs == before + 1;
  }

  // Old releases name the instruction, and later ones give its id.
  listed_value value_at(std::uint64_t id, const proto::location& where) {
    if (!where.instruction_name.empty() && by_name_.size() == 0) {
      for (const instruction_id row : hlo_.instructions.ids()) by_name_.row_for(hlo_[row].name, index_of(row));
    }
    const instruction_id maker = where.instruction_name.empty()
                                     ? module_.find(where.instruction_id)
                                     : instruction_id{by_name_.find(where.instruction_name).value_or(~0U)};
    const auto slot =
        maker != no_id ? hlo_.shapes.slot_at(hlo_[maker].shape, module_.index_text(where.index)) : nothing;
    return {id, maker, slot.value_or(0),
            slot && !records_->values.at(maker).empty() ? records_->values.at(maker)[*slot] : no_id};
  }

  bool list_values() {
    ordered_set<std::pair<instruction_id, std::uint32_t>> forwarded;
    if (records_) is_listed_.resize(records_->values.all.size());
    for (const proto::logical_buffer& buffer : stored_.buffers) {
      if (buffer_ids_.row_for(buffer.id) != listed_.size())
        return fail(error_code::inconsistent, "two logical buffers have one id"), false;
      const listed_value& item = listed_.emplace_back(records_ ? value_at(buffer.id, buffer.defined_at)
                                                               : listed_value{buffer.id, no_id, 0, no_id});
      if (!records_) continue;
      if (item.value != no_id && (is_defined_there(item) ? !std::exchange(is_listed_[item.value], true)
                                                         : forwarded.insert({item.instruction, item.slot})))
        continue;
      fail(error_code::inconsistent,
           join("logical buffer ", buffer.id,
                " has no place of its own in the module, so the two come from different compiles"));
      return false;
    }
    return true;
  }

  bool is_defined_there(const listed_value& item) const {
    const value_definition& value = records_->values.all[item.value];
    return value.instruction == item.instruction && value.slot == item.slot;
  }

  // An op of which XLA and our rules disagree on whether it makes an array, or only passes one on.
  std::string_view doubtful_opcode() const {
    for (const listed_value& item : listed_) {
      if (!is_defined_there(item) && !hlo_.shapes[records_->values.all[item.value].shape].is_tuple)
        return hlo_[item.instruction].opcode;
    }
    for (const value_id id : is_listed_.ids()) {
      const value_definition& value = records_->values.all[id];
      const hlo_instruction& maker = hlo_[value.instruction];
      if (!is_listed_[id] && dump_.doc && maker.operands.count != 0 && hlo_.shapes[value.shape].bits != 0 &&
          records_->schedule.has(value.instruction))
        return maker.opcode;
    }
    return {};
  }

  bool add_allocations() {
    const auto names = std::make_shared<string_pool>();
    dump_.program->strings.push_back(names);
    dump_.enter(xla::section::allocations);
    dump_.plan->values.reserve(stored_.slices.size());
    dump_.plan->allocations.reserve(stored_.allocations.size());
    xla::total sum;
    auto slice = stored_.slices.begin();
    for (const xla::allocation& allocation : stored_.allocations) {
      dump_(allocation);
      sum.size += allocation.size;
      for (; slice != stored_.slices.end() && slice->allocation == allocation.index; ++slice) {
        const maybe<std::uint32_t> row = buffer_ids_.find(slice->id);
        if (!row) {
          fail(error_code::inconsistent,
               join("allocation ", allocation.index, " holds logical buffer ", slice->id, ", which is not listed"));
          return false;
        }
        slice->color = stored_.buffers[*row].color;
        records_ ? records_->describe(listed_[*row], *slice)
                 : void(slice->name = names->keep(join("value.", slice->id)));
        dump_(*slice);
        assigned_.push_back(listed_[*row]);
      }
    }
    assigned_ = sorted_by_key(assigned_, [](const listed_value& item) { return item.id; });
    if (!dump_.doc && !stored_.total) return false;
    // A bare assignment has no length, but it lists its logical buffers first: if each has its slice, none is lost.
    if (!stored_.total && assigned_.size() < listed_.size()) {
      fail(error_code::truncated, join("byte offset ", bytes_.text().size(),
                                       ": the assignment ends before each of its buffers has an allocation"));
      return false;
    }
    dump_.enter(xla::section::total);
    dump_(sum);
    return true;
  }

  void add_live_ranges() {
    lowering lowered(hlo_, records_->schedule, records_->values, dump_.doc.backend().value_or(xla::backend::cpu));
    for (const proto::buffer_alias& alias : stored_.aliases) {
      const maybe<std::uint32_t> row = buffer_ids_.find(alias.id);
      const value_id other = row ? value_at(0, alias.other).value : no_id;
      if (other != no_id) lowered.must_share(listed_[*row].value, other);
    }
    live_ranges ranges(lowered.run());
    hold_to_heap_traces(ranges);
    records_->add_ranges(assigned_, ranges);
  }

  // A trace gives an order: a value that is freed after another is made lasts at least until that one starts, and one
  // that is freed before lasts no longer.
  void hold_to_heap_traces(live_ranges& ranges) {
    std::uint64_t trace = 0;
    std::uint32_t now = 0;
    lean_vector<const listed_value*> freed, too_short, too_long;
    for (const proto::heap_event& event : stored_.heap_events) {
      const maybe<std::uint32_t> row = buffer_ids_.find(event.buffer_id);
      if (!event.whole_module || !row || !records_->schedule.has(listed_[*row].instruction)) continue;
      if (std::exchange(trace, event.trace) != event.trace) freed.clear(), now = 0;
      tick_range& own = ranges.of[listed_[*row].value];
      if (event.action == proto::heap_action::release) {
        if (std::exchange(own.end, larger(own.end, now)) < now) too_short.push_back(&listed_[*row]);
        freed.push_back(&listed_[*row]);
        continue;
      }
      now = own.start;
      for (const listed_value* other : freed) ranges.of[other->value].end > now ? too_long.push_back(other) : void();
      freed.clear();
    }
    const auto some = [this](const lean_vector<const listed_value*>& values) {
      xla::value first;
      records_->describe(*values.front(), first);
      return join(counted(values.size(), "value"), ", such as ", name_of(first));
    };
    if (!too_short.empty()) {
      dump_.note(join(
          "XLA's heap trace keeps ", some(too_short), ", for longer than the recomputed live ranges did. ",
          "They were lengthened to agree, but the peak may still be too low; the text dump has the exact ranges."));
    }
    if (!too_long.empty()) {
      dump_.note(join("XLA's heap trace frees ", some(too_long), ", before the recomputed live ranges do, ",
                      "so the peak may be too high; the text dump has the exact ranges."));
    }
  }

  xla_assembler& dump_;
  const source& bytes_;
  bool figures_only_;
  bool is_bare_;  // a module with no assignment
  std::unique_ptr<graph_data> graph_ = std::make_unique<graph_data>();
  const hlo_module& hlo_ = graph_->hlo;
  proto_module_filler module_{graph_->hlo, figures_only_ && !is_bare_};
  std::optional<module_records> records_;  // only with a module
  proto_assignment stored_;
  key_index buffer_ids_;
  lean_vector<listed_value> listed_;    // for each logical buffer
  lean_vector<listed_value> assigned_;  // those that have a slice, by their ids
  id_vector<value_id, bool> is_listed_;
  key_index by_name_;
  std::size_t input_size_ = 0;
  bool has_module_apart_ = false;
};

}  // namespace detail
HIGHWATER_DETAIL_END
