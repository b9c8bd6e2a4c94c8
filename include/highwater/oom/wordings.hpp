// Every sentence that says something about running out of memory. A new one is a line here, a case in
// tests/oom/wordings_test.cpp and a row in docs/logs.md. pattern.hpp explains the templates.
#pragma once

#include <string_view>

#include "../base/phrases.hpp"
#include "pattern.hpp"
#include "records.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class wording_role : unsigned char {
  failure,
  stump,      // a failure too, but any other wording in the same line says more
  dump_line,  // of an allocator's dump, which opens a message if the dump's own first line is lost
  culprit,
  rematerialization,
  refused,
  harmless,
  usage,
};

struct wording {
  literal text;
  wording_role role;
  oom::reporter reporter = oom::reporter::unknown;
  literal space = "";
  maybe<oom::cause> cause = {};

  constexpr std::string_view phrase() const noexcept {
    cursor pattern(text.view());
    return take_words(pattern);
  }
};

namespace wording_table {

using role = wording_role;
using from = oom::reporter;
using oom::cause;

// Of two that start alike, the first that matches counts.
// clang-format off
inline constexpr wording all[] = {
    // XLA on a GPU or CPU. Other programs print `Out of memory allocating` too, so that needs XLA's words before it.
    {"Out of memory while trying to allocate <request>~ with allocator <allocator> on device <device>"
     "~[executable_name='<program>'", role::failure, from::gpu},
    {"Failed to allocate request for <request> (<request>) on device ordinal <device>", role::failure, from::gpu},
    {"The byte size of input/output arguments (<#used>) exceeds the base limit (<#capacity>)",
     role::failure, from::gpu, "", cause::arguments_too_large},
    {"Shared memory size limit exceeded~requested <#used>, available: <#capacity>",
     role::failure, from::gpu, "shared", cause::kernel_too_large},
    {"Can't reduce memory use below <target> (<target>)~only reduced to <estimate> (<estimate>)"
     "~down from <original> (<original>)", role::rematerialization, from::gpu},
    {"RESOURCE_EXHAUSTED: Out of memory allocating <request>", role::failure, from::cpu, "host"},
    {"Resource exhausted: Out of memory allocating <request>", role::failure, from::cpu, "host"},
    {"computation: Out of memory allocating <request>", role::failure, from::cpu, "host"},
    {"cuMemAllocAsync failed to allocate <request>", role::failure, from::driver},
    {"failed to allocate <_> (<request>) from device: |", role::refused, from::driver},

    // The pool on a GPU, and TensorFlow.
    {"Allocator (<_>) ran out of memory trying to allocate <request> with freed_by|", role::harmless, from::allocator},
    {"Allocator (<_>) ran out of memory trying to allocate <request>. The caller|", role::harmless, from::allocator},
    {"Allocator (<allocator>) ran out of memory| trying to allocate <request> (rounded to <#request>)"
     "~requested by op <op>", role::failure, from::allocator},
    {"InUse at <_> of size |", role::dump_line, from::allocator},
    {"Sum Total of in-use chunks: ", role::dump_line, from::allocator},
    {"OOM when allocating tensor~shape[<dimensions>] and type <type>~shape [<dimensions>] and type <type>"
     "~ on <device> by allocator <allocator>~[Op:<op>]", role::failure, from::tensorflow},
    {"[executable_name='<program>'|", role::culprit},
    {"[[{{node <op>}}|", role::culprit},
    {"[[node <op> |", role::culprit},
    {"[[Node: <op> |", role::culprit},

    // XLA on a TPU.
    {"Error allocating device buffer~Attempting to allocate <request>~There are <free> free",
     role::failure, from::tpu, "hbm"},
    {"Error loading program<_>: Attempt|~program '<program>'~Attempting to reserve <request>"
     "~Attempting to allocate <request>~There are <free> free~reserved, and <hole> reservable",
     role::failure, from::tpu, "hbm"},
    {"Attempting to allocate <request>. That was not possible|~There are <free> free", role::failure, from::tpu, "hbm"},
    {"Attempting to reserve <request> at the bottom|~There are <free> free~reserved, and <hole> reservable",
     role::failure, from::tpu, "hbm"},
    {"Ran out of memory on HBM~HLO temporaries (<used>)~available HBM (<capacity>)~HLO module: <program>",
     role::failure, from::tpu, "hbm", cause::program_too_large},
    {"Ran out of memory in memory space| <space>~Used <used> of <capacity>~ capacity by <excess>"
     "~ on stack for <op> = <shape>~op_name=\"<op_name>\""
     "~Scoped allocation with size <used> and limit <capacity>~ limit by <excess>", role::failure, from::tpu},
    {"Scoped allocation with size <used> and limit <capacity>|~exceeded scoped <space>~ limit by <excess>",
     role::failure, from::tpu, "", cause::kernel_too_large},
    {"Allocation (size=<#request>) would exceed| memory (size=<#capacity>)~shape = '<shape>'~space=<space>,"
     "~tag = '<op>'", role::failure, from::tpu, "", cause::array_too_large},
    {"Aborting compilation early because it's unlikely to have enough~Requires <used>, has <capacity>",
     role::failure, from::tpu, "hbm", cause::program_too_large},
    {"TPU TensorCore Hbm usage: <+TensorCore>, SparseCore Hbm usage <+SparseCore>, exceeding| available bytes: <capacity>",
     role::failure, from::tpu, "hbm", cause::program_too_large},
    {"XLA::TPU program <_> usage: |<used> / <capacity>", role::usage, from::tpu},
    {"HLO module: <program>|", role::culprit},

    // What is left when a script keeps only the first line, or the start of it.
    {"RuntimeBufferAllocationFailure", role::stump, from::tpu, "hbm"},
    {"RuntimeProgramAllocationFailure", role::stump, from::tpu, "hbm"},
    {"CompileTimeHbmOom", role::stump, from::tpu, "hbm"},
    {"CompileTimeScopedVmemOom", role::stump, from::tpu, "vmem"},
    {"RESOURCE_EXHAUSTED: XLA:TPU compile permanent error", role::stump, from::tpu},
    {"RESOURCE_EXHAUSTED: Error loading program~program '<program>'", role::stump, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: Error allocating", role::stump, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: Attempting to ", role::stump, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: Allocation (size=<#request>)", role::stump, from::tpu},
    {"RESOURCE_EXHAUSTED: Compilation failure: Aborting", role::stump, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: TPU TensorCore Hbm", role::stump, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: Ran out of memory", role::stump, from::tpu},
    {"RESOURCE_EXHAUSTED: Failed to allocate", role::stump},
    {"RESOURCE_EXHAUSTED: Out of memory", role::stump},

    // Graphcore and AWS.
    {"Out of memory on tile <#tile>:| <#used> bytes used but tiles only have <#capacity> bytes",
     role::failure, from::poplar, "tile", cause::tile_full},
    {"Cannot fit all variable data onto one or more tiles~Profile saved to: <profile>",
     role::failure, from::poplar, "tile", cause::tile_full},
    {"Out of memory. Single stream of length", role::failure, from::poplar, "stream"},
    {"Maximum peak HBM usage of <used> exceeds| HBM limit of <capacity>~consists of <+I/O tensors> I/O tensors, "
     "<+intermediate tensors> intermediate tensors, and <+scratchpad>",
     role::failure, from::neuron, "hbm", cause::program_too_large},
    {"[NCC_EOOM00", role::stump, from::neuron},
};
// clang-format on

inline constexpr phrase_finder finder(all);

}  // namespace wording_table

struct wording_match {
  const wording* found = nullptr;
  const char* start = nullptr;  // of the first wording in the line, which may be a stump before `found`
  oom_fields fields;
};

constexpr wording_match find_wording(cursor line, bool line_is_cut = false) noexcept {
  wording_match best;
  // Each try can read the whole line, so a hostile one gets only a few.
  int tries = 0;
  wording_table::finder.find(line, [&](const wording& candidate, const char* at) {
    // A program's source has `%d` or `{size}` where its log has a size.
    const char next = cursor(at + candidate.phrase().size(), line.end).front();
    oom_fields fields;
    if (next == '%' || next == '{' ||
        !pattern_matcher(fields, line_is_cut).match(cursor(candidate.text.view()), cursor(at, line.end))) {
      return ++tries == 16;
    }
    const bool is_stump = candidate.role == wording_role::stump;
    if (best.found == nullptr || !is_stump) best = {&candidate, best.found == nullptr ? at : best.start, fields};
    return !is_stump || ++tries == 16;
  });
  return best;
}

// XLA's name for one of TensorFlow's types, or nothing for one whose elements have no fixed size.
constexpr std::string_view from_tensorflow_type(std::string_view type) noexcept {
  constexpr literal names[][2] = {{"float", "f32"},  {"double", "f64"},    {"half", "f16"},       {"bfloat16", "bf16"},
                                  {"bool", "pred"},  {"int8", "s8"},       {"int16", "s16"},      {"int32", "s32"},
                                  {"int64", "s64"},  {"uint8", "u8"},      {"uint16", "u16"},     {"uint32", "u32"},
                                  {"uint64", "u64"}, {"complex64", "c64"}, {"complex128", "c128"}};
  for (const auto& pair : names) {
    if (cursor(type).is(pair[0])) return pair[1].view();
  }
  return {};
}

constexpr oom::message message_of(const wording_match& match) noexcept {
  const oom_fields& got = match.fields;
  oom::message item;
  item.reporter = match.found->reporter;
  item.cause = match.found->cause;
  item.head_lost = match.found->role == wording_role::dump_line;
  item.space = got.space.empty() ? match.found->space.view() : got.space;
  item.requested = got.request;
  item.used = got.used;
  if (!got.used && got.part_count == 2) item.used = checked_add(got.parts[0].size, got.parts[1].size);
  item.capacity = got.capacity;
  item.excess = got.excess;
  item.free = got.free;
  item.largest_hole = got.hole;
  item.program = got.program;
  item.op = got.op;
  item.op_name = got.op_name;
  item.shape = shape_view(got.shape);
  item.allocator = got.allocator;
  item.device = got.device;
  item.profile = got.profile;
  if (got.tile) item.tile = got.tile->count();
  item.dimensions = got.dimensions;
  item.element_type = from_tensorflow_type(got.type);
  if (const auto bits = element_bits(item.element_type)) {
    maybe_number size = (*bits + 7) / 8;
    for (const number_view extent : list_view<number_view>(got.dimensions)) size = multiply(size, extent.value());
    item.requested = as_bytes(size);
  }
  return item;
}

constexpr oom::warning warning_of(const wording_match& match) noexcept {
  const wording_role role = match.found->role;
  oom::warning item;
  item.kind = role == wording_role::rematerialization ? oom::warning_kind::rematerialization
              : role == wording_role::refused         ? oom::warning_kind::refused
              : role == wording_role::usage           ? oom::warning_kind::usage
                                                      : oom::warning_kind::harmless;
  item.requested = match.fields.request;
  item.estimate = match.fields.estimate;
  item.original = match.fields.original;
  item.target = match.fields.target;
  item.used = match.fields.used;
  item.capacity = match.fields.capacity;
  return item;
}

}  // namespace detail
HIGHWATER_DETAIL_END
