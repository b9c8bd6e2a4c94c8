// Which line of the user's program made a value.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "bodies.hpp"
#include "data_flow.hpp"
#include "frames.hpp"

HIGHWATER_DETAIL_BEGIN
namespace xla {

struct origin : private detail::extensible {
  maybe<frame> source;
  escaped_view op_name;
  std::string argument;            ///< for an argument: the user's name for it, or else `argument 3`
  std::string_view inferred_from;  ///< the instruction that lent its source, if this value's own has none
  metadata_view metadata;          ///< where `source` was found
};

/// Finds origins on demand, and reads the module text only when a value needs it. It remembers what it has read,
/// so it is for one thread. It keeps the document alive.
class origins {
 public:
  explicit origins(const document& doc, frame_choice choice = frame_choice::user)
      : doc_(doc),
        choice_(choice),
        text_(doc.input().module_text ? doc.input().module_text->text() : std::string_view()) {}

  /// `item` is an entry of the document's `values()`, or a copy of one.
  origin of(const value_entry& item) {
    const metadata_view own = item.instruction.metadata();
    origin found;
    found.op_name = own.op_name();
    if (is_argument(item)) found.argument = argument_name(item, own);
    if (adopt(found, own) || !found.argument.empty() || doc_.allocation_of(item).constant) return found;
    // A frame that the module text does not resolve is no reason to borrow another value's.
    if (own.stack_frame_id()) return found;

    const lender nearest = find_lender(item);
    if (!adopt(found, nearest.metadata)) return found;
    found.inferred_from = nearest.name;
    // A name with no scope in it, such as a reducer's, says less than the lender's.
    if (!detail::contains(found.op_name.raw(), "/")) found.op_name = nearest.metadata.op_name();
    return found;
  }

  /// The recorded stack, innermost first, with repeats collapsed.
  std::vector<frame> stack(const origin& item) { return stack_of(item.metadata); }

  /// Whether a source line could not be found because the module text is missing, or lacks its frame.
  bool missed_module_text() const noexcept { return missed_module_text_; }

 private:
  // How far the search for a source goes. Further than this, a line would say little about the value.
  static constexpr std::size_t search_limit = 48;

  struct lender {
    std::string_view name;
    metadata_view metadata;
  };

  // An argument's space can hold temporaries too, and loop parameters among them.
  bool is_argument(const value_entry& item) const {
    const allocation& home = doc_.allocation_of(item);
    if (!home.parameter || item.phi) return false;
    if (!item.instruction.raw().empty()) return item.instruction.opcode() == "parameter";
    return !home.maybe_live_out || (item.range && item.range->start == 0);
  }

  // Before about JAX 0.4.31, and in other frameworks, a parameter's op_name is some op's and not the user's.
  std::string argument_name(const value_entry& item, metadata_view own) const {
    const std::string_view name = own.op_name().raw();
    if (!name.empty() && own.op_type().empty() && name != "XLA_Args" && !detail::contains(name, ")/")) {
      return to_string(own.op_name()) + std::string(item.index.empty() ? std::string_view() : item.index.raw());
    }
    return detail::join("argument ", doc_.allocation_of(item).parameter.value_or(0), item.index.raw());
  }

  std::vector<frame> stack_of(metadata_view metadata) {
    std::vector<frame> found;
    if (const auto id = metadata.stack_frame_id()) {
      if (!tables_) tables_.emplace(text_);
      found = tables_->stack(*id);
    }
    const auto printed = found.empty() ? detail::printed_frame(metadata) : nothing;
    if (printed) found.push_back(*printed);
    return found;
  }

  maybe<frame> source_of(metadata_view metadata) {
    const auto id = metadata.stack_frame_id();
    if (!id || text_.empty()) {
      const auto printed = detail::printed_frame(metadata);
      missed_module_text_ = missed_module_text_ || (id && !printed);
      return printed;
    }
    const auto [entry, is_new] = sources_.try_emplace(*id);
    if (is_new) entry->second = detail::choose(stack_of(metadata), choice_);
    missed_module_text_ = missed_module_text_ || !entry->second;
    return entry->second;
  }

  bool adopt(origin& found, metadata_view metadata) {
    found.source = source_of(metadata);
    if (found.source) found.metadata = metadata;
    return found.source.has_value();
  }

  // Breadth first, so that the nearest value with a source lends it.
  lender find_lender(const value_entry& item) {
    detail::value_list queue{&doc_.values()[doc_.index_of(item)]};
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const value_entry& candidate = *queue[next];
      // These are shared by unrelated code.
      if (is_argument(candidate) || doc_.allocation_of(candidate).constant) continue;
      const auto [entry, is_new] = lenders_.try_emplace(&candidate);
      if (is_new) entry->second = own_or_fused(candidate);
      if (!entry->second.name.empty()) return entry->second;
      if (!flow_) flow_.emplace(doc_);
      for (const value_entry* other : flow_->neighbours(candidate, search_limit - queue.size())) {
        if (std::find(queue.begin(), queue.end(), other) == queue.end()) queue.push_back(other);
      }
    }
    return {};
  }

  // The instruction itself, or in its body the last one with a source that this result can come from.
  lender own_or_fused(const value_entry& item) {
    const metadata_view own = item.instruction.metadata();
    if (source_of(own)) return {item.name, own};
    if (text_.empty() || item.instruction.opcode() != "fusion") return {};
    if (!bodies_) bodies_.emplace(text_);
    const std::vector<instruction_view>& body = bodies_->of(item.instruction);
    auto inner = body.rbegin();
    const auto element = item.index.path().at(0);
    if (const auto result =
            element && !body.empty() ? body.back().operands().at(element->value().value_or(0)) : nothing) {
      inner = std::find_if(inner, body.rend(), [&](instruction_view other) { return other.name() == result->name(); });
    }
    for (std::size_t tried = 0; inner != body.rend() && tried < search_limit; ++inner, ++tried) {
      const metadata_view metadata = inner->metadata();
      if (source_of(metadata)) return {inner->name(), metadata};
    }
    return {};
  }

  document doc_;
  frame_choice choice_;
  std::string_view text_;
  std::optional<detail::frame_tables> tables_;
  std::optional<detail::fusion_bodies> bodies_;
  std::optional<detail::data_flow> flow_;
  std::unordered_map<std::uint64_t, maybe<frame>> sources_;
  std::unordered_map<const value_entry*, lender> lenders_;
  bool missed_module_text_ = false;
};

}  // namespace xla

namespace detail {

inline std::string label_of(const xla::value_entry& item, const xla::origin& from) {
  return from.argument.empty() ? name_of(item) : from.argument;
}

inline std::string source_text(const maybe<frame>& place) { return place ? to_string(*place) : std::string(); }
inline std::string source_text(const xla::origin& from) { return source_text(from.source); }

inline std::string module_text_note(const xla::document& doc) {
  if (doc.input().module_text)
    return "Some source lines are not in the module's HLO text: it is cut short, or from another run.";
  return join("Source lines need the module's HLO text, ", sibling_for_people(doc.file(), {}), ", beside the dump.");
}

}  // namespace detail
HIGHWATER_DETAIL_END
