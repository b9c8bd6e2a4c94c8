// What holds the memory, as rows that add up or as weighted stacks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "origins.hpp"

HIGHWATER_DETAIL_BEGIN

/// What rows are grouped by. A dump takes `value` to `space`, and `role`. A message takes `value` to `pass`, and a
/// Poplar report `category` to `activity`. A snapshot takes `source`, `value` and `device`.
enum class key {
  value,
  kind,
  source,
  scope,
  opcode,
  shape,
  type,
  pass,
  space,
  category,
  vertex_type,
  op,
  phase,
  activity,
  role,  ///< parameters, optimizer state, saved activations and so on
  device,
};

namespace detail {
inline constexpr const char* key_names[] = {"value", "kind",     "source", "scope",    "opcode",      "shape",
                                            "type",  "pass",     "space",  "category", "vertex_type", "op",
                                            "phase", "activity", "role",   "device"};
}

constexpr const char* name_of(key by) noexcept { return detail::key_names[static_cast<std::size_t>(by)]; }

HIGHWATER_DETAIL_API maybe<key> parse_key(std::string_view name) noexcept;
/// Reads `source,shape`. The error lists the keys.
HIGHWATER_DETAIL_API outcome<std::vector<key>> parse_keys(std::string_view list);

enum class unit { bytes, cycles };

/// What a row stands for. The label of any but the first two is in brackets.
enum class row_kind {
  named,         ///< a source line, a shape, a category and so on
  whole_module,  ///< in a breakdown of several
  arguments,     ///< these two have no source line or scope of their own
  constants,
  unlabelled,        ///< values that lack what the rows are grouped by, or a remainder that a report does not explain
  own_amount,        ///< what a row has beside its children
  idle,              ///< reserved for an argument, output or constant that is not live at this step
  slack,             ///< empty space in an arena, or Poplar's gaps
  unknown_contents,  ///< a whole allocation, for want of live ranges
};

struct row : private detail::extensible {
  row() = default;
  HIGHWATER_DETAIL_SHARED_COPIES(row)

  std::string label;           ///< in brackets if it stands for what has none, such as `(no source)`
  maybe<highwater::key> key;   ///< empty for a module
  std::uint64_t amount = 0;    ///< the sum of the children, if there are any
  std::uint64_t inferred = 0;  ///< how much of it got its source through the data flow
  std::uint64_t count = 0;     ///< of values, buffers or phases
  std::string largest;         ///< a description of the largest of those
  std::vector<row> children;   ///< largest first
  row_kind kind = row_kind::named;
  std::vector<std::uint64_t> value_ids;  ///< XLA's ids of its values; in a row with children, those have them
  std::string function;                  ///< for a source line, the function that it is in, if the dump says
  std::string file;                      ///< for a source line, its file. `label` starts with it.
};

struct breakdown : private detail::extensible {
  breakdown() = default;
  HIGHWATER_DETAIL_SHARED_COPIES(breakdown)

  std::string subject;  ///< what the total is, in words
  highwater::unit unit = highwater::unit::bytes;
  std::vector<key> by;
  std::uint64_t total = 0;
  bool at_least = false;      ///< the input is damaged, so `total` is only what could be read
  maybe<std::uint64_t> time;  ///< the step, in the largest arena
  std::vector<row> rows;
  std::vector<std::string> notes;
  maybe<std::uint64_t> scope_depth;  ///< if deeper scopes were joined into one label, as `scope_depth` below does
};

struct breakdown_options : private detail::extensible {
  std::vector<key> by;         ///< by default `source`, and for Poplar `category`
  maybe<std::uint64_t> at;     ///< a step; by default each space's own peak
  maybe<std::uint64_t> space;  ///< a color; by default those in `device_bytes`
  maybe<std::uint64_t> tile;   ///< for Poplar's memory; by default the whole graph
  frame_choice frame = frame_choice::user;
  /// Scopes from this level on make one label, such as `attention/softmax/exp`. By default that is done only where the
  /// tree would have over 100,000 inner rows. Give both sides of a `diff` the same.
  maybe<std::uint64_t> scope_depth;
};

/// Adds one module's breakdown to that of a folder, as a row.
HIGHWATER_DETAIL_API void add_module(breakdown& folder, const std::string& label, breakdown part);

/// Every reserved byte is in one row: a live value's, idle space in an argument, output or constant, or slack.
HIGHWATER_DETAIL_API outcome<breakdown> break_down(const xla::document& doc, const breakdown_options& options = {});

/// Adds up to the buffers that the message lists, which is not what the program needed.
HIGHWATER_DETAIL_API outcome<breakdown> break_down(const oom::document& doc, const breakdown_options& options = {});

/// The arrays on the fullest device, or on the one whose place `space` gives. With the key `device`, on them all.
HIGHWATER_DETAIL_API outcome<breakdown> break_down(const arrays::document& doc, const breakdown_options& options = {});

/// Bytes by `category` or by `vertex_type`, or cycles by any of `op`, `phase` and `activity`.
HIGHWATER_DETAIL_API outcome<breakdown> break_down(const poplar::document& doc, const breakdown_options& options = {});

HIGHWATER_DETAIL_API outcome<breakdown> break_down(const any_document& doc, const breakdown_options& options = {});

struct stack_entry : private detail::extensible {
  std::string name;
  std::string file;  ///< empty unless this is a frame of the user's program
  std::uint64_t line = 0;
};

struct sample : private detail::extensible {
  std::vector<stack_entry> stack;  ///< outermost first
  std::uint64_t amount = 0;
  std::vector<std::pair<std::string, std::string>> tags;
};

/// The samples add up to the same total as a breakdown with the same options.
struct profile : private detail::extensible {
  std::string name;
  std::string subject;
  highwater::unit unit = highwater::unit::bytes;
  std::vector<sample> samples;
};

/// Without keys, an XLA module gives each value under its recorded stack. Otherwise the stacks are a breakdown's rows.
HIGHWATER_DETAIL_API outcome<profile> profile_of(const any_document& doc, const breakdown_options& options = {});

HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "figures/arrays_breakdown.hpp"
#include "figures/breakdown.hpp"
#include "figures/profile.hpp"
#include "figures/xla_breakdown.hpp"
#include "poplar/poplar_breakdown.hpp"
#endif
