// What each of HLO's opcodes and XLA's library calls does, in one table. An op that is in neither list has no rule: it
// loses every axis, mixes every axis and shares no memory, and whatever depends on that says so.
#pragma once

#include <cstdint>
#include <string_view>

#include "../support/strings.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// How its dimensions follow from its operands'. axes/axis_rules.hpp has a rule for each kind.
enum class op_kind : std::uint8_t {
  unknown,
  passes_on,   // it only hands arrays on, or runs a computation, and so leaves no op in a `data_flow`
  argument,    // a parameter of the entry
  generator,   // its dimensions come from no operand: a constant, an iota, random bits
  loop_state,  // from its first value, and from what the body returns
  merge,       // what either branch returns. Its last operand chooses the branch.
  copy,        // each element as it is, in any type or on any device
  multiply,
  elementwise,
  broadcast,
  transpose,
  reshape,
  bitcast,
  reduce,
  window,  // a result's extents follow the operand's, by a stride
  along,   // it reorders or accumulates along a dimension, and keeps the shape
  top_k,
  slice,
  dynamic_slice,
  dynamic_update_slice,
  pad,
  concatenate,
  gather,
  scatter,
  collective,  // it gathers or scatters a dimension across devices
  all_to_all,
  ragged_all_to_all,
  batch_norm,
  dot,
  convolution,
  convolution_of_input,
  convolution_of_kernel,
  attention,
  solver,  // a factorization or the like, whose results have its operands' extents
};

// The dimensions along which one element of the result depends on several of an operand's. See pieces/mixing.hpp.
enum class mixes : std::uint8_t {
  all,
  none,
  named,       // those in its `dimensions`
  reduced,     // the same, but only as a sum
  sliced,      // those that it does not take whole
  updated,     // those that the update does not cover
  windowed,    // those that a window or a padding changes
  sorted,      // those named, or if a library call names none, all but the first
  last,        //
  matrix,      // the last two
  solved,      // the same, but for the right-hand sides of a triangular solve
  normalized,  // all but the features
  indexed,     // those that its indices address
  contracted,  // as a sum
  convolved,   // the spatial ones, and the input features as a sum
  attended,    // all but the batch and the heads
};

// Which parts of its result are arrays that exist already, and take no memory of their own. See planner/values.hpp.
enum class forwards : std::uint8_t {
  nothing,
  operand,       // all of the first
  elements,      // those of a tuple that it copies
  element,       // one of a tuple
  operands,      // as the elements of a tuple
  argument,      // what its computation was called with
  callee,        // what its computation returns
  loop,          // the state that the body returns unchanged
  branches,      // what all branches return alike
  async_start,   // the operands at {0}, and the callee's result at {1}
  operand_at_0,  // or the operands, as a tuple there
  operand_at_1,  //
  element_0,     // of the tuple that the start gave
  element_1,     // but for a tuple's own table
  element_0_at_0,
};

// Which operand's memory a result may take, or must. See planner/sharing.hpp.
enum class overwrites : std::uint8_t {
  nothing,
  any,          // may: it is elementwise
  own,          // may: result i takes operand i
  second,       // may
  third,        // may: a matmul that adds to a matrix
  as_its_body,  // a fusion
  must_own,     // result i is operand i, updated in place
  must_second,
};

struct op_rule {
  op_kind kind = op_kind::unknown;
  detail::mixes mixes = mixes::all;
  detail::overwrites overwrites = overwrites::nothing;
  detail::forwards forwards = forwards::nothing;
};

struct rule_entry {
  const char* names;
  op_rule rule;
};

// clang-format off
inline constexpr rule_entry opcode_rules[] = {
    {"parameter",                {op_kind::passes_on, mixes::none, overwrites::nothing, forwards::argument}},
    {"tuple",                    {op_kind::passes_on, mixes::none, overwrites::nothing, forwards::operands}},
    {"get-tuple-element",        {op_kind::passes_on, mixes::none, overwrites::nothing, forwards::element}},
    {"fusion",                   {op_kind::passes_on, mixes::none, overwrites::as_its_body}},
    {"call",                     {op_kind::passes_on, mixes::none, overwrites::nothing, forwards::callee}},
    {"while",                    {op_kind::loop_state, mixes::none, overwrites::nothing, forwards::loop}},
    {"conditional",              {op_kind::merge, mixes::none, overwrites::nothing, forwards::branches}},
    {"async-start",              {op_kind::passes_on, mixes::none, overwrites::nothing, forwards::async_start}},
    {"copy-done",                {op_kind::passes_on, mixes::none, overwrites::nothing, forwards::element_0}},
    {"async-done all-gather-done collective-permute-done",
                                 {op_kind::passes_on, mixes::none, overwrites::nothing, forwards::element_1}},
    {"opt-barrier domain add-dependency all-reduce-done async-update",
                                 {op_kind::passes_on, mixes::none, overwrites::nothing, forwards::operand}},
    {"send",                     {op_kind::unknown, mixes::all, overwrites::nothing, forwards::operand_at_0}},
    {"recv-done",                {op_kind::unknown, mixes::all, overwrites::nothing, forwards::element_0_at_0}},
    {"custom-call recv send-done", {}},
    {"constant iota rng rng-bit-generator rng-get-and-update-state partition-id replica-id after-all "
     "get-dimension-size infeed outfeed", {op_kind::generator}},
    {"copy",                     {op_kind::copy, mixes::none, overwrites::nothing, forwards::elements}},
    {"copy-start",               {op_kind::copy, mixes::none, overwrites::nothing, forwards::operand_at_1}},
    {"collective-permute-start", {op_kind::copy, mixes::none, overwrites::nothing, forwards::operand_at_0}},
    {"all-reduce-start set-dimension-size", {op_kind::copy, mixes::none, overwrites::must_own}},
    {"convert bitcast-convert reduce-precision stochastic-convert", {op_kind::copy, mixes::none, overwrites::any}},
    {"all-reduce collective-permute collective-broadcast collective-reduce", {op_kind::copy, mixes::none}},
    {"multiply",                 {op_kind::multiply, mixes::none, overwrites::any}},
    {"abs acos acosh add and asin asinh atan atan2 atanh cbrt ceil clamp compare complex cosh cosine "
     "count-leading-zeros divide erf exponential exponential-minus-one floor imag is-finite log log-plus-one logistic "
     "map maximum minimum mulhi negate not or popcnt power real remainder round-nearest-afz round-nearest-even rsqrt "
     "select shift-left shift-right-arithmetic shift-right-logical sign sine sinh sqrt subtract tan tanh xor",
                                 {op_kind::elementwise, mixes::none, overwrites::any}},
    {"broadcast",                {op_kind::broadcast, mixes::none}},
    {"transpose",                {op_kind::transpose, mixes::none}},
    {"reshape dynamic-reshape",  {op_kind::reshape, mixes::none}},
    {"bitcast",                  {op_kind::bitcast, mixes::none, overwrites::nothing, forwards::operand}},
    {"reduce",                   {op_kind::reduce, mixes::reduced}},
    {"reduce-window select-and-scatter fft", {op_kind::window, mixes::windowed}},
    {"sort",                     {op_kind::along, mixes::sorted, overwrites::own}},
    {"reverse scan shuffle",     {op_kind::along, mixes::sorted}},
    {"topk",                     {op_kind::top_k, mixes::last}},
    {"slice",                    {op_kind::slice, mixes::sliced}},
    {"dynamic-slice",            {op_kind::dynamic_slice, mixes::sliced}},
    {"dynamic-update-slice",     {op_kind::dynamic_update_slice, mixes::updated, overwrites::must_own}},
    {"pad",                      {op_kind::pad, mixes::windowed}},
    {"concatenate",              {op_kind::concatenate, mixes::named}},
    {"gather",                   {op_kind::gather, mixes::indexed}},
    {"scatter",                  {op_kind::scatter, mixes::indexed, overwrites::must_own}},
    {"all-gather reduce-scatter", {op_kind::collective}},
    {"all-gather-start",         {op_kind::collective, mixes::all, overwrites::nothing, forwards::operand_at_0}},
    {"all-to-all",               {op_kind::all_to_all, mixes::named}},
    {"ragged-all-to-all",        {op_kind::ragged_all_to_all, mixes::all, overwrites::must_second}},
    {"batch-norm-inference batch-norm-training batch-norm-grad", {op_kind::batch_norm, mixes::normalized}},
    {"dot scaled-dot ragged-dot", {op_kind::dot, mixes::contracted}},
    {"convolution",              {op_kind::convolution, mixes::convolved}},
    {"cholesky",                 {op_kind::solver, mixes::matrix}},
    {"triangular-solve",         {op_kind::solver, mixes::solved, overwrites::second}},
};

// By a part of `custom_call_target`. The first that matches counts. A call lists what it overwrites in an attribute.
inline constexpr rule_entry library_rules[] = {
    {"AllocateBuffer CreateBuffer", {op_kind::generator}},
    {"Sharding MoveToHost MoveToDevice annotate_device_placement LayoutConstraint SliceToDynamic PadToStatic "
     "X64Combine X64Split Unpin $convReorderFilter", {op_kind::copy, mixes::none}},
    {"threefry2x32",             {op_kind::elementwise, mixes::none}},
    {"triangularSolve trsm_ffi", {op_kind::solver, mixes::solved}},
    {"lu_pivots",                {op_kind::solver, mixes::last}},
    {"cusolver lapack_ cublas_ hipsolver $cholesky sparse_gtsv2 Cholesky LuDecomposition Eigh",
                                 {op_kind::solver, mixes::matrix}},
    {"__cublas$lt$matmul",       {op_kind::dot, mixes::contracted, overwrites::third}},
    {"__cublas$ __onednn$matmul $blockScaledDot $block_scaled_dot", {op_kind::dot, mixes::contracted}},
    {"$convBackwardInput",       {op_kind::convolution_of_input, mixes::convolved}},
    {"$convBackwardFilter",      {op_kind::convolution_of_kernel, mixes::convolved}},
    {"__cudnn$conv __onednn$convolution", {op_kind::convolution, mixes::convolved}},
    {"__cudnn$fmha",             {op_kind::attention, mixes::attended}},
    {"DeviceRadixSort cub_sort cub_scan __cudnn$norm __onednn$softmax __onednn$layernorm",
                                 {op_kind::along, mixes::sorted}},
    {"ducc_fft pocketfft",       {op_kind::window, mixes::windowed}},
    {"TopK PartialReduce",       {op_kind::top_k, mixes::last}},
};
// clang-format on

inline maybe<op_rule> rule_of_opcode(std::string_view opcode) {
  for (const rule_entry& entry : opcode_rules) {
    for (cursor names{std::string_view(entry.names)}; !names.empty(); names.skip(' ')) {
      if (names.take_until(' ') == opcode) return entry.rule;
    }
  }
  return nothing;
}

inline op_rule rule_of_library_call(std::string_view target) {
  for (const rule_entry& entry : library_rules) {
    for (cursor names{std::string_view(entry.names)}; !names.empty(); names.skip(' ')) {
      if (contains(target, names.take_until(' '))) return entry.rule;
    }
  }
  return {};
}

constexpr bool is_matmul(op_kind kind) { return kind >= op_kind::dot && kind <= op_kind::attention; }

constexpr bool is_arithmetic(op_kind kind) { return kind == op_kind::elementwise || kind == op_kind::multiply; }

// Each element of the result is one of an operand's.
constexpr bool only_moves(op_kind kind) {
  return kind == op_kind::copy || kind == op_kind::transpose || kind == op_kind::reshape || kind == op_kind::bitcast ||
         kind == op_kind::loop_state || kind == op_kind::merge || kind == op_kind::collective ||
         kind == op_kind::all_to_all;
}

// What an op does, in the few terms that can be added up over a fusion's body.
enum op_trait : unsigned {
  no_trait = 0,
  multiplies = 1,  // a dot or a convolution
  updates_slice = 2,
  copies = 4,
  computes = 8,  // anything but moving data as it is
};

constexpr unsigned traits_of(op_rule rule) {
  if (rule.kind == op_kind::passes_on || rule.kind == op_kind::bitcast) return 0;
  if (rule.forwards == forwards::elements) return copies;
  const bool is_product = is_matmul(rule.kind) && rule.kind != op_kind::attention;
  return computes | (is_product ? multiplies : no_trait) |
         (rule.kind == op_kind::dynamic_update_slice ? updates_slice : no_trait);
}

// A loop, a branch or a call, whose computations have steps of their own. A fusion's or a reducer's has none.
constexpr bool runs_callees_in_steps(op_rule rule) {
  return rule.forwards >= forwards::callee && rule.forwards <= forwards::async_start;
}

}  // namespace detail
HIGHWATER_DETAIL_END
