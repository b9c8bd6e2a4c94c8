// Finds a value's source line. Most have their own, in their instruction's metadata. Loop state and copies, which the
// compiler made up, often have none, and take that of the nearest value in the data flow.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../input/shared/file_names.hpp"
#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../../support/ordered_map.hpp"
#include "../origins.hpp"
#include "../shared/facts.hpp"
#include "neighbours.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct found_origin : xla::origin {
  bool is_numbered = false;  // an argument that the dump gives no name for
};

class origin_finder {
 public:
  origin_finder(const xla::document& doc, frame_choice choice)
      : doc_(doc), choice_(choice), has_module_(xla_internals::program(doc).has_module) {}

  neighbour_finder& neighbours() {
    return neighbours_.get([this] { return neighbour_finder(doc_); });
  }

  found_origin of(const xla::value_entry& item) {
    const origin_fields own(metadata_of(item));
    found_origin found;
    found.op_name = own.op_name;
    if (const xla::value_entry* const carried = carried_argument(item)) {
      name_argument(*carried, found);
      return found;
    }
    if (is_argument(item)) name_argument(item, found);
    if (take_source(found, own) || !found.argument.empty() || doc_.allocation_of(item).constant) return found;
    // A frame that the module text does not resolve is no reason to take another value's.
    if (own.frame_id) return found;

    const sourced_instruction nearest = nearest_with_source(item);
    const origin_fields theirs(nearest.metadata);
    if (!take_source(found, theirs)) return found;
    found.inferred_from = nearest.name;
    // A name with no scope in it, such as a reducer's, says less than the neighbour's.
    if (!contains(found.op_name.raw(), "/")) found.op_name = theirs.op_name;
    return found;
  }

  // The value's own. It comes late in a long line, so it is looked for only once.
  metadata_view metadata_of(const xla::value_entry& item) {
    if (metadata_.empty()) metadata_.resize(doc_.values().size());
    maybe<metadata_view>& known = metadata_[doc_.index_of(item)];
    if (!known && has_long_instruction(item)) {
      const auto [entry, is_new] = shared_metadata_.try_emplace(doc_.graph().definition(doc_.place_of(item)));
      known = entry->second = is_new ? item.instruction.metadata() : entry->second;
    }
    if (!known) known = item.instruction.metadata();
    return *known;
  }

  // `metadata` is an origin's.
  std::vector<frame> stack(metadata_view metadata) { return stack_of(origin_fields(metadata)); }

  bool missed_module_text() const noexcept { return missed_module_text_; }

 private:
  // How far the search for a source goes. Further than this, a line would say little about the value.
  static constexpr std::size_t search_limit = 48;

  struct sourced_instruction {
    std::string_view name;
    metadata_view metadata;
  };

  // An argument's space can hold temporaries too, and loop parameters among them.
  bool is_argument(const xla::value_entry& item) const {
    const xla::allocation& allocation = doc_.allocation_of(item);
    if (!allocation.parameter || item.phi) return false;
    if (!item.instruction.raw().empty()) return opcode_of(doc_, item) == "parameter";
    return !allocation.maybe_live_out || (item.range && item.range->start == 0);
  }

  // A donated argument that a loop updates in place, such as a cache, is a new value at each stage. They follow one
  // another in its space with no gap, and all go by the argument's name.
  const xla::value_entry* carried_argument(const xla::value_entry& item) {
    const xla::allocation& allocation = doc_.allocation_of(item);
    if (!allocation.parameter || !allocation.maybe_live_out || !item.range || is_argument(item)) return nullptr;
    const auto [entry, is_new] = carried_.try_emplace(&allocation);
    if (is_new) entry->second = find_carried(doc_.index_of(item));
    const auto [argument, last_step] = entry->second;
    const bool is_stage =
        argument != nullptr && item.range->start <= last_step && item.shape.raw() == argument->shape.raw();
    return is_stage ? argument : nullptr;
  }

  // The argument in this value's allocation, and the step at which its last stage in a loop starts.
  std::pair<const xla::value_entry*, std::uint64_t> find_carried(std::size_t place) const {
    const std::vector<xla::value_entry>& all = doc_.values();
    const std::uint64_t allocation = all[place].allocation;
    while (place > 0 && all[place - 1].allocation == allocation) --place;
    value_list stages;
    for (; place < all.size() && all[place].allocation == allocation; ++place) {
      if (all[place].range) stages.push_back(&all[place]);
    }
    sort_items(stages, starts_before);
    std::pair<const xla::value_entry*, std::uint64_t> found(nullptr, 0);
    for (std::size_t i = 1; i < stages.size() && is_argument(*stages.front()); ++i) {
      const bool follows = stages[i]->phi || stages[i - 1]->phi || stages[i]->range->start <= stages[i - 1]->range->end;
      if (!follows || stages[i]->shape.raw() != stages.front()->shape.raw()) break;
      if (stages[i]->phi) found = {stages.front(), stages[i]->range->start};
    }
    return found;
  }

  // XLA merges equal constants, and their broadcasts, and keeps the metadata of the first. So the zeros of the last
  // layer's ReLU carry the first layer's name.
  static bool is_shared_constant(instruction_view made) {
    const std::string_view opcode = made.opcode();
    return opcode == "constant" || opcode == "iota" || (opcode == "broadcast" && made.attribute("dimensions") == "{}");
  }

  // Before about JAX 0.4.31, and in other frameworks, a parameter's op_name is some op's and not the user's.
  void name_argument(const xla::value_entry& item, found_origin& out) {
    const metadata_view own = metadata_of(item);
    const std::string_view name = own.op_name().raw();
    out.is_numbered = name.empty() || !own.op_type().empty() || name == "XLA_Args" || contains(name, ")/");
    out.argument = out.is_numbered ? join("argument ", doc_.allocation_of(item).parameter.value_or(0), item.index.raw())
                                   : join(to_string(own.op_name()), item.index.empty() ? "" : item.index.raw());
  }

  std::vector<frame> stack_of(const origin_fields& fields) {
    std::vector<frame> found;
    if (fields.frame_id && has_module_) found = doc_.graph().stack(*fields.frame_id);
    if (found.empty() && fields.printed_frame) found.push_back(*fields.printed_frame);
    return found;
  }

  maybe<frame> source_of(const origin_fields& fields) {
    if (!fields.frame_id || !has_module_) {
      missed_module_text_ = missed_module_text_ || (fields.frame_id && !fields.printed_frame);
      return fields.printed_frame;
    }
    const auto [entry, is_new] = sources_.try_emplace(*fields.frame_id);
    if (is_new) entry->second = choose(stack_of(fields), choice_);
    missed_module_text_ = missed_module_text_ || !entry->second;
    return entry->second;
  }

  bool take_source(xla::origin& found, const origin_fields& fields) {
    found.source = source_of(fields);
    if (found.source) found.metadata = fields.metadata;
    return found.source.has_value();
  }

  // Breadth first, so that the nearest value with a source is found.
  sourced_instruction nearest_with_source(const xla::value_entry& item) {
    value_list queue{&doc_.values()[doc_.index_of(item)]};
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const xla::value_entry& candidate = *queue[next];
      // These are shared by unrelated code.
      if (is_argument(candidate) || doc_.allocation_of(candidate).constant) continue;
      const auto [entry, is_new] = sourced_.try_emplace(&candidate);
      if (is_new) entry->second = own_or_fused(candidate);
      if (next != 0 && !has_long_instruction(candidate) && is_shared_constant(candidate.instruction)) continue;
      if (!entry->second.name.empty()) return entry->second;
      for (const xla::value_entry* other : neighbours().nearest(candidate, search_limit - queue.size())) {
        if (!any_in(queue, [other](auto* known) { return known == other; })) queue.push_back(other);
      }
    }
    return {};
  }

  // The instruction itself, or in its body the last one with a source that this result can come from.
  sourced_instruction own_or_fused(const xla::value_entry& item) {
    const metadata_view own = metadata_of(item);
    if (source_of(origin_fields(own))) return {item.name, own};
    if (!has_module_ || opcode_of(doc_, item) != "fusion") return {};
    const xla::graph& graph = doc_.graph();
    const std::vector<xla::computation_id> callees = graph.callees(graph.definition(doc_.place_of(item)));
    if (callees.empty()) return {};
    const auto [entry, is_new] = bodies_.try_emplace(callees.front());
    if (is_new) entry->second = graph.instructions(callees.front());
    const std::vector<instruction_view>& body = entry->second;
    // A fusion with several results has a tuple for a root, and result {1} is that tuple's operand 1.
    std::size_t end = body.size();
    const auto element = item.index.path().at(0);
    const auto result = element && !body.empty() ? body.back().operands().at(element->value().value_or(0)) : nothing;
    while (result && end != 0 && body[end - 1].name() != result->name()) --end;
    for (std::size_t i = end; i-- > 0 && i + search_limit >= end;) {
      if (!is_shared_constant(body[i]) && source_of(origin_fields(body[i].metadata())))
        return {body[i].name(), body[i].metadata()};
    }
    return {};
  }

  xla::document doc_;
  frame_choice choice_;
  bool has_module_;
  made_once<neighbour_finder> neighbours_;
  lean_vector<maybe<metadata_view>> metadata_;  // by value
  ordered_map<xla::node_id, metadata_view> shared_metadata_;
  ordered_map<xla::computation_id, std::vector<instruction_view>> bodies_;
  ordered_map<std::uint64_t, maybe<frame>> sources_;
  ordered_map<const xla::value_entry*, sourced_instruction> sourced_;
  ordered_map<const xla::allocation*, std::pair<const xla::value_entry*, std::uint64_t>> carried_;
  bool missed_module_text_ = false;
};

inline std::string module_text_note(const xla::document& doc) {
  if (xla_internals::program(doc).has_module)
    return "Some source lines are not in the module's HLO text: it is cut short, or from another run.";
  return join("Source lines need the module's HLO text, ", sibling_for_people(doc.file(), {}), ", beside the dump.");
}

}  // namespace detail

HIGHWATER_DETAIL_END
