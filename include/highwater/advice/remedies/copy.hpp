// Copies that hold a second version of something large. The costly case is a cache that a loop rebuilds slice by slice
// beside the old one. The rest are XLA's own copies at the peak.
#pragma once

#include <string>

#include "donation.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The argument that a loop builds a second copy of: the one that the copy is returned as.
inline const array* rebuilt_argument(remedy_search& search, const live_buffer& stack) {
  if (stack.place == placement::output) return search.roles.alias_of(*stack.origin);
  for (const step_id reader : search.lives.readers[stack.id]) {
    for (const buffer_id result : search.lives.results[reader]) {
      if (search[result].is_donated && search[result].size == stack.size &&
          search.ops.is_plain_copy(search.lives.instruction_of(reader)))
        return search[result].origin;
    }
  }
  return nullptr;
}

inline void word_rebuilt_state(remedy_search& search, const buffer_ids& stacks, const buffer_ids& arguments,
                               finding& text) {
  locate(search, stacks, text);
  text.title = join("A loop builds a second ", arguments_in_words(search, arguments), " beside the first, ",
                    search.size_of(stacks), " in all");
  text.suggestion =
      join(search.say({"Do not scan over it. ", "", "", ""}),
           "Carry it whole through the loop, and write each slice in place",
           search.say({" with .at[i].set(...)", "", "", ""}),
           search[arguments.front()].is_donated ? "." : ". Then donate it, which alone would save nothing.");
  text.cost = "None.";
}

inline void find_rebuilt_state(remedy_search& search) {
  buffer_ids arguments;
  const buffer_ids stacks = search.buffers_where([&](const live_buffer& item) {
    if (item.is_added || !search.is_at_least(item.size, threshold::state) || item.place == placement::argument ||
        !is_stacked(search, item))
      return false;
    const array* const argument = rebuilt_argument(search, item);
    if (argument == nullptr || !is_read_while_rebuilt(search, search[search.arrays.all.id_of(*argument)], item) ||
        search.roles.is_backward(search.arrays.maker(*item.origin)))
      return false;
    arguments.push_back(search.arrays.all.id_of(*argument));
    return true;
  });
  if (stacks.empty()) return;
  remedy& out = search.propose(finding_kind::copy, stacks, search.scaled(stacks, 0));
  word_rebuilt_state(search, stacks, arguments, out.text);
}

inline std::string describe_original(remedy_search& search, const live_buffer& buffer) {
  const array& copy = *buffer.origin;
  const value_list& operands = search.dump.values().origins.neighbours().operands(*copy.first);
  if (operands.empty()) return ", a copy";
  const xla::value_entry& original = *operands.front();
  const value_facts& from = search.dump.values()[original];
  const char* const what =
      from.is_argument ? (search.doc.allocation_of(original).maybe_live_out ? "the donated argument " : "the argument ")
      : original.phi   ? "the loop state "
                       : "";
  const bool relaid = original.shape.layout().raw() != copy.first->shape.layout().raw();
  return join(", a copy of ", what, from.name, relaid ? " in another layout" : "");
}

inline void word_copies(remedy_search& search, const buffer_ids& found, finding& text) {
  locate(search, found, text);
  text.title = join(counted(found.size(), "value"), " at the peak ", found.size() == 1 ? "is a copy" : "are copies");
  text.suggestion =
      "XLA copies a value that is still read after its space is overwritten, or is needed in another layout. "
      "Read the old value before updating it, or avoid the transpose.";
  text.cost = "None.";
}

inline void find_copies(remedy_search& search) {
  const buffer_ids found = search.buffers_where([&search](const live_buffer& item) {
    return item.is_in_arena() && !item.is_added && item.is_at_peak && !search.is_claimed(item) &&
           search.ops.is_plain_copy(search.arrays.maker(*item.origin));
  });
  if (found.empty()) return;
  remedy& out = search.propose(finding_kind::copy, found, search.scaled(found, 0), describe_original);
  out.has_estimate = false;
  out.least_percent = threshold::percent_for_plain_copies;
  word_copies(search, found, out.text);
}

}  // namespace detail
HIGHWATER_DETAIL_END
