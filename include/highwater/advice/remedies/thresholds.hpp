// The shares and counts by which a remedy judges whether it applies, and why. docs/thresholds.md has the same, and a
// test holds the two together.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../advise.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

namespace threshold {

// A healthy program should get no advice, so each kind has a share of the need that it must reach, in percent. A cure
// that costs nothing is reported sooner than one that costs time, or one whose saving is only a bound.
constexpr std::uint64_t percent_for(finding_kind kind) {
  switch (kind) {
    case finding_kind::donation:
    case finding_kind::padding: return 1;
    case finding_kind::schedule:
    case finding_kind::slack:
    case finding_kind::cache:
    case finding_kind::optimizer: return 10;
    case finding_kind::accumulate:
    case finding_kind::precision:
    case finding_kind::batch: return 15;
    case finding_kind::constant: return 20;
    case finding_kind::output:
    case finding_kind::factorization: return 33;
    default: return 5;
  }
}

inline constexpr std::uint64_t percent_for_plain_copies = 2;
inline constexpr std::uint64_t percent_for_rows = 50;  // a loop around the whole program is a large change
inline constexpr std::uint64_t percent_for_unplaced_checkpoint = 25;  // it names no function, and has no estimate
inline constexpr std::uint64_t percent_expected = 1;                  // less, and another peak hides the saving
inline constexpr std::uint64_t percent_for_holder = 1;  // with no finding, a smaller holder of the peak is not listed
inline constexpr bytes least_saving{64 << 10};          // smaller sums are alignment and tuples

// Shares of the need.
inline constexpr double tiny = 1.0 / 20'000;      // a smaller buffer is left out of every search
inline constexpr double large = 1.0 / 20;         // one array that is worth a search of its own
inline constexpr double family_seed = 1.0 / 500;  // a layer's part of something that all the layers together make large
inline constexpr double state = 1.0 / 1000;       // a loop's second copy of an argument
inline constexpr double weight = 1.0 / 5000;      // an argument that is worth sharding

// Checkpoints.
inline constexpr double kept_inputs = 2.0 / 3;  // of what is freed. Above it, what is left is within the error.
inline constexpr double overlap = 1.0 / 4;      // two checkpoints that share more of their arrays cure one problem
inline constexpr double part_of_model = 0.5;    // a function that is called once must be smaller, or nothing is saved
inline constexpr double rerun_matmuls = 0.5;    // with fewer run again, a checkpoint has a policy that saves them
inline constexpr double inner_loop = 0.8;       // of the outer loop's saving, for the inner one to be named
inline constexpr double own_code = 1.0 / 4;     // of a library function's saving, for the user's own to be named
inline constexpr std::size_t functions_tried = 8;
inline constexpr std::uint64_t nested_trips = 16;  // two loops of 4 are the first to halve what is kept
inline constexpr double helps = 0.9;  // of the need. If a remedy leaves less, no unplaced checkpoint is given.

// Others.
inline constexpr std::uint64_t pieces = 48;     // the most that an axis is cut into: more save little, and run slower
inline constexpr std::uint64_t row_pieces = 8;  // of a whole program, each of which must still fill the device
inline constexpr double read_part = 1.0 / 8;    // of an array that is made whole for far less
inline constexpr std::uint64_t identity_rows = 64;  // a smaller identity is a mask or a regularizer, and no Jacobian's
inline constexpr double other_mode = 1.0 / 4;       // of a Jacobian's passes
inline constexpr std::uint64_t micro_batches = 4;   // enough to free most of what grows with the batch
inline constexpr std::uint64_t most_micro_batches = 4096;
inline constexpr double narrow_temporaries = 1.0 / 10;  // with more in 16 bits, the wide ones were chosen on purpose
inline constexpr double idle_steps = 1.0 / 50;          // of the schedule, for a value to count as waiting
inline constexpr double early_steps = 1.0 / 20;         // and as made too early
inline constexpr double lead_steps = 1.0 / 16;          // how early even the best order makes it
inline constexpr double small_input = 1.0 / 8;          // of a result, for the input to wait in its place for free

// A message's list of buffers, which has no graph, and so needs plainer evidence.
inline constexpr std::uint64_t percent_listed = 25;  // of the listed bytes, for arrays of one size to be a finding
inline constexpr std::uint64_t percent_listed_intermediate = 40;  // which has only its size to show
inline constexpr std::uint64_t times_largest_argument = 6;        // a transformer's hidden layer has four
inline constexpr std::uint64_t listed_keys = 512;                 // a shorter square is as likely an image
inline constexpr std::uint64_t listed_classes = 8192;             // a vocabulary; a model's width is less
inline constexpr std::size_t listed_layers = 4;       // forward arrays of one size, for those to be saved ones
inline constexpr std::uint64_t percent_state = 80;    // of the arguments that is returned, for that to be a state
inline constexpr std::uint64_t percent_donated = 10;  // less counts as no donation, and as no output worth one

// Poplar, in percent.
inline constexpr std::uint64_t few_tiles = 10;        // of the tiles, at most, on which an op computes
inline constexpr std::uint64_t few_tiles_cycles = 5;  // of the cycles, for such ops to be worth splitting
inline constexpr std::uint64_t exchange_cycles = 10;  // and for a phase that computes a fifth of its time or less

// A plan for a budget.
inline constexpr double step_gain = 0.01;  // of the need, for a step to be worth the change to the code
inline constexpr double margin = 0.1;      // of the temporaries that are left: four estimates in five come closer
inline constexpr std::size_t most_steps = 12;
inline constexpr std::size_t hidden_steps_tried = 2;  // that save little alone; each costs a search for a second step

// Words.
inline constexpr double common_function = 0.85;       // of the bytes must be under the function or scope that is named
inline constexpr double named_line = 1.0 / 50;        // of them, for a line to count among the function's
inline constexpr double other_arguments = 1.0 / 4;    // that a short name may take in beside those that are meant
inline constexpr double matmul_votes = 4;             // for its line, as a family's place. A member has one vote.
inline constexpr double end_votes = 0.5;              // any other op that enters or leaves the family
inline constexpr std::uint64_t percent_for_hole = 5;  // of the slack, for a hole to be listed
inline constexpr std::uint64_t percent_for_top = 1;   // and for a value at the arena's top, which tuple tables are not
inline constexpr double stated_work = 1.0 / 200;      // less extra matmul work rounds to 0%

}  // namespace threshold

}  // namespace detail
HIGHWATER_DETAIL_END
