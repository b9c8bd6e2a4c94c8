// What the writers that list every value ask of an analyzer, beyond the public questions.
#pragma once

#include <cstdint>
#include <vector>

#include "../../analysis/shared/listing.hpp"
#include "../advise.hpp"

HIGHWATER_DETAIL_BEGIN

class analyzer;

namespace detail {

// A value with the size that it would have after a change, or else what a label sums up.
struct planned_holding {
  maybe<std::uint64_t> value;
  const char* label;
  bytes held;
};

// For a picture of the advice: what the main space is expected to need at each step, after each finding or step.
struct advice_curves {
  maybe<std::uint64_t> color;
  lean_vector<lean_vector<bytes>> of_findings;  // empty for one with no estimate
  lean_vector<lean_vector<bytes>> of_steps;
  lean_vector<lean_vector<planned_holding>> holders;  // of the peak after each step, which add up to its `device_bytes`
};

// The value is one of the analyzer's document.
HIGHWATER_DETAIL_API const value_facts& facts_of(analyzer& subject, const xla::value_entry& item);
HIGHWATER_DETAIL_API std::vector<frame> stack_of(analyzer& subject, metadata_view metadata);
HIGHWATER_DETAIL_API const char* role_name_of(analyzer& subject, const xla::value_entry& item);

HIGHWATER_DETAIL_API advice advise_with_curves(analyzer& subject, const advice_options& options, advice_curves& curves);

inline std::string rewritten_note(bytes written, bytes compiled) {
  if ((written - compiled) * 100 < compiled)
    return "XLA recomputed some values, which costs time and saves little here.";
  return join("XLA recomputed values to get it this low, which costs time. As written it needs about ", written,
              ", and the advice is for that program.");
}

}  // namespace detail
HIGHWATER_DETAIL_END
