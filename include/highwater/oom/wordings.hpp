// Every sentence that says something about running out of memory. A new one is a line here, a case in
// tests/oom/wordings_test.cpp and a row in docs/inputs.md. pattern.hpp explains the templates.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../base/phrases.hpp"
#include "pattern.hpp"
#include "records.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

enum class wording_role : unsigned char {
  failure,
  warning,
  fragment,   // a failure too, of which only the first words are left
  dump_line,  // of an allocator's dump, which opens a message if the dump's own first line is lost
  culprit,
};

struct wording {
  static constexpr std::ptrdiff_t reach = 256;  // how far before its key a sentence may start

  literal text;
  wording_role role;
  oom::reporter reporter = oom::reporter::unknown;
  literal space = "";
  maybe<oom::cause> cause = {};
  oom::warning_kind kind = oom::warning_kind::harmless;
  literal asker = "";  // what wanted the memory, where the wording itself tells

  // Any other wording in the same line says more.
  constexpr bool says_little() const noexcept {
    return role == wording_role::fragment || kind == oom::warning_kind::failed_autotuning;
  }

  // The others are a few common words, which would match ordinary lines if more could stand between them.
  constexpr bool may_be_reworded() const noexcept { return role <= wording_role::warning; }

  // What a line is searched for. Of a sentence it is one word, so that no added word can split it.
  constexpr std::string_view key() const noexcept {
    cursor pattern(text.view());
    if (!may_be_reworded()) return take_words(pattern, '<');
    pattern = cursor(pattern.take_until('~'));
    pattern = cursor(pattern.take_until(pattern.contains("|") ? '|' : '<'));
    std::string_view longest;
    while (!pattern.trim_front().empty()) {
      if (pattern.skip('<') && pattern.skip_past(">")) continue;
      const std::string_view word = take_words(pattern, ' ');
      if (word.size() > longest.size()) longest = word;
    }
    return longest;
  }

  // The last place at or before `key_at` where this could start, or null.
  constexpr const char* start_before(const char* key_at, cursor line, std::size_t letters = 64) const noexcept {
    const char* found = nullptr;
    const char* at = key_at - smaller<std::ptrdiff_t>(key_at - line.at, may_be_reworded() ? reach : 0);
    for (; (at = find_char(at, key_at + 1, *text.data)) <= key_at; ++at) {
      cursor pattern(text.data, text.data + smaller(text.size, letters));
      if (at[1] == text.data[1] && is_at(cursor(at, line.end), take_words(pattern, ' '))) found = at;
    }
    return found;
  }
};

namespace wording_table {

using role = wording_role;
using from = oom::reporter;
using kind = oom::warning_kind;
using oom::cause;

constexpr wording warns(literal text, kind about) noexcept {
  return {text, role::warning, from::unknown, "", {}, about};
}

constexpr wording outside_the_pool(literal text, literal asker = "", role as = role::failure) noexcept {
  return {text, as, from::gpu, "", cause::outside_the_pool, kind::harmless, asker};
}

constexpr wording asked_by(literal asker, literal text, from reporter = from::gpu, role as = role::failure) noexcept {
  return {text, as, reporter, "", {}, kind::harmless, asker};
}

// Of two that start at one place, the first counts, but a failure that matches word for word before another.
// clang-format off
inline constexpr wording all[] = {
    // XLA on a GPU or CPU. Other programs print `Out of memory allocating` too, so that needs XLA's words before it.
    {"Out of host memory while trying to allocate <request>~with allocator <allocator>~on device <device>"
     "~[executable_name='<program>'", role::failure, from::gpu, "host"},
    {"Out of memory while trying to allocate <request>~with allocator <allocator>~on device <device>"
     "~[executable_name='<program>'", role::failure, from::gpu},
    warns("conv_algorithm_picker.cc:<_> Failed to allocate request for| <request>", kind::autotuner),
    {"Failed to allocate request for <request>~device ordinal <device>", role::failure, from::gpu},
    {"Failed to allocate <request> of pinned host memory|", role::failure, from::driver, "host"},
    {"Failed to allocate <request> of host memory pinned|", role::failure, from::driver, "host"},
    {"Error: <_> Failed to allocate <request> of unified memory|", role::failure, from::driver, "unified"},
    warns("Failed to allocate <request> of unified memory|", kind::refused_on_host),
    warns("could not allocate pinned host memory of size:| <#request>", kind::refused_on_host),
    {"Not enough PA budget~pa_allocated=<+allocated>~allocation_size=<request>~rounded_size=<request>"
     "~pa_budget=<capacity>", role::failure, from::gpu},
    warns("The byte size of input/output arguments (<#used>)~base limit (<#target>)", kind::large_arguments),
    {"Shared memory size limit exceeded~requested <#used>,~available: <#capacity>",
     role::failure, from::gpu, "shared", cause::kernel_too_large},
    {"Mosaic GPU kernel exceeds available shared memory~smem_bytes=<#used> >~max_smem_bytes=<#capacity>",
     role::failure, from::gpu, "shared", cause::kernel_too_large},
    // These count columns, and not bytes.
    {"Tensor memory size limit exceeded", role::failure, from::gpu, "tensor", cause::kernel_too_large},
    {"Total TMEM allocation exceeds memory limit", role::failure, from::gpu, "tensor", cause::kernel_too_large},
    warns("Can't reduce memory use below <target>~only reduced to <estimate>~down from <original>",
          kind::rematerialization),
    {"RESOURCE_EXHAUSTED: Out of memory allocating <request>", role::failure, from::cpu, "host"},
    {"Resource exhausted: Out of memory allocating <request>", role::failure, from::cpu, "host"},
    {"computation: Out of memory allocating <request>", role::failure, from::cpu, "host"},
    {"cuMemAllocAsync failed to allocate <request>", role::failure, from::driver},
    warns("failed to allocate <request> from device:|", kind::refused),
    warns("Failed to allocate device memory of| <request>", kind::refused),
    {"Error: <_> Failed to allocate device memory of| <request>", role::failure, from::driver},

    outside_the_pool("Failed to load <_> CUDA_ERROR_OUT_OF_MEMORY|"),
    outside_the_pool("Underlying backend ran out of memory trying to instantiate"),
    outside_the_pool("Failure to initialize cublas may be due to OOM"),
    outside_the_pool(": CUDNN_STATUS_ALLOC_FAILED", "", role::fragment),
    outside_the_pool("CUDA driver ran out of memory trying to instantiate"),
    outside_the_pool("Unexpected CUDA error: out of memory"),
    outside_the_pool("Cuda failure 'out of memory'", "NCCL"),
    outside_the_pool("cuSolver allocation failed", "cuSolver"),
    outside_the_pool("Warp CUDA error 2: out of memory", "Warp"),
    outside_the_pool("Failed to allocate <request> on device 'cuda:|", "Warp"),
    outside_the_pool("Failed to allocate <request> for new constant|", "A constant"),
    // These two take their workspaces from the pool.
    {"Unable to allocate workspace for| <op>", role::failure, from::gpu},
    asked_by("An FFT", "initialize batched cufft plan with customized allocator: Out of memory|~allocate <request>"),
    {"initialize batched cufft plan with customized allocator~Allocating <request> exceeds the memory limit of <capacity>",
     role::failure, from::gpu, "FFT scratch"},
    asked_by("An FFT", "Failed to create cuFFT batched plan with scratch allocator", from::gpu, role::fragment),
    warns("Autotuning failed for HLO:", kind::failed_autotuning),

    // JAX, as it lowers a program.
    warns("large amount of constants were captured during lowering (<.used>", kind::captured_constants),
    warns("Some donated buffers were not usable:", kind::unusable_donation),
    warns("'bytes_in_use': <#used>,~'peak_bytes_in_use': <#peak>,~'bytes_limit': <#capacity>", kind::device_statistics),

    // The pool on a GPU, and TensorFlow.
    warns("XLA backend allocating <capacity> <_> BFCAllocator|", kind::pool),
    warns("XLA backend will use up to <capacity> <_> BFCAllocator|", kind::pool),
    warns("Allocator (<_>) ran out of memory trying to allocate <request> <_> freed_by|", kind::harmless),
    warns("Allocator (<_>) ran out of memory trying to allocate <request> <_> caller|", kind::harmless),
    {"Allocator (<allocator>) ran out of memory| trying to allocate <request>~(rounded to <#request>)"
     "~requested by op <$op>", role::failure, from::allocator},
    {"InUse at <_> of size |", role::dump_line, from::allocator},
    {"Sum Total of in-use chunks: ", role::dump_line, from::allocator},
    {"OOM when allocating tensor~shape [<dimensions>] and type <type>~on <device> by allocator <allocator>"
     "~[Op:<op>]", role::failure, from::tensorflow},
    asked_by("A copy to the device", "Dst tensor is not initialized", from::tensorflow),
    {"ResourceExhaustedError: <_> failed to allocate memory|~[Op:<op>]", role::failure, from::tensorflow},
    {"[executable_name='<program>'|", role::culprit},
    {"[[{{node <op>}}|", role::culprit},
    {"[[node <op>", role::culprit},
    {"[[Node: <op>", role::culprit},

    // XLA on a TPU.
    {"Error allocating device buffer~Attempting to allocate <request>~There are <free> free"
     "~contiguous region of free memory is <hole>", role::failure, from::tpu, "hbm"},
    {"Error loading program <_> Attempting to reserve| <request>~program '<program>'~There are <free> free"
     "~reserved, and <hole> reservable", role::failure, from::tpu, "hbm"},
    {"Error loading program <_> Attempting to allocate| <request>~program '<program>'~There are <free> free",
     role::failure, from::tpu, "hbm"},
    {"Attempting to allocate <request>. That was not possible|~There are <free> free"
     "~contiguous region of free memory is <hole>", role::failure, from::tpu, "hbm"},
    {"Attempting to reserve <request> at the bottom|~There are <free> free~reserved, and <hole> reservable",
     role::failure, from::tpu, "hbm"},
    {"Ran out of memory on HBM~HLO temporaries (<used>)~available HBM (<capacity>)~HLO module: <program>",
     role::failure, from::tpu, "hbm", cause::program_too_large},
    {"Ran out of memory in memory space| <space>~Used <used> of <capacity>~capacity by <excess>"
     "~on stack for <op> = <shape>~op_name=\"<op_name>\""
     "~Scoped allocation with size <used> and limit <capacity>~limit by <excess>", role::failure, from::tpu},
    {"Scoped allocation with size <used> and limit| <capacity>~exceeded scoped <space>~limit by <excess>",
     role::failure, from::tpu, "", cause::kernel_too_large},
    {"Allocation (size=<#request>) would exceed| memory (size=<#capacity>)~shape = '<shape>'~space=<space>,"
     "~tag = '<op>'", role::failure, from::tpu, "", cause::array_too_large},
    {"Aborting compilation early because it's unlikely to have enough~Requires <used>, has <capacity>",
     role::failure, from::tpu, "hbm", cause::program_too_large},
    {"TPU TensorCore Hbm usage: <+TensorCore>, SparseCore Hbm usage <+SparseCore>, exceeding| available bytes: <capacity>",
     role::failure, from::tpu, "hbm", cause::program_too_large},
    // Its sizes are words.
    {"current allocation offset upper bound <_> exceeds the legitimate|",
     role::failure, from::tpu, "SparseCore", cause::kernel_too_large},
    warns("XLA::TPU program <_> usage:| <used> / <capacity>", kind::usage),
    {"HLO module: <program>|", role::culprit},

    // What is left when a script keeps only the first line, or the start of it.
    {"RuntimeBufferAllocationFailure", role::fragment, from::tpu, "hbm"},
    {"RuntimeProgramAllocationFailure", role::fragment, from::tpu, "hbm"},
    {"CompileTimeHbmOom", role::fragment, from::tpu, "hbm"},
    {"CompileTimeScopedVmemOom", role::fragment, from::tpu, "vmem"},
    {"RESOURCE_EXHAUSTED: XLA:TPU compile permanent error", role::fragment, from::tpu},
    {"RESOURCE_EXHAUSTED: Error loading program~program '<program>'", role::fragment, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: Error allocating", role::fragment, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: Attempting to ", role::fragment, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: Allocation (size=<#request>)", role::fragment, from::tpu},
    {"RESOURCE_EXHAUSTED: Compilation failure: Aborting", role::fragment, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: TPU TensorCore Hbm", role::fragment, from::tpu, "hbm"},
    {"RESOURCE_EXHAUSTED: Ran out of memory", role::fragment, from::tpu},
    {"RESOURCE_EXHAUSTED: Failed to allocate", role::fragment},
    {"RESOURCE_EXHAUSTED: Out of memory", role::fragment},

    // Graphcore and AWS.
    {"Out of memory on tile <#tile>:| <#used> bytes used but tiles only have <#capacity> bytes",
     role::failure, from::poplar, "tile", cause::tile_full},
    {"Cannot fit all variable data onto one or more tiles~Profile saved to: <profile>",
     role::failure, from::poplar, "tile", cause::tile_full},
    {"Tile <#tile> receives more data than it has total memory|~exchange '<op>'",
     role::failure, from::poplar, "tile", cause::tile_full},
    {"tile <#tile> _poplar_start must be|", role::failure, from::poplar, "tile", cause::tile_full},
    {"Out of memory. Single stream of length", role::failure, from::poplar, "stream"},
    {"Maximum peak HBM usage of <used> exceeds| HBM limit of <capacity>~consists of <+I/O tensors> I/O tensors, "
     "<+intermediate tensors> intermediate tensors, and <+scratchpad>",
     role::failure, from::neuron, "hbm", cause::program_too_large},
    {"Estimated peak HBM usage (<^used>) exceeds| <capacity>", role::failure, from::neuron, "hbm", cause::program_too_large},
    {"Size of total input and output tensors exceeds HBM limit~Needed <#used> bytes~available <#capacity> bytes",
     role::failure, from::neuron, "hbm", cause::arguments_too_large},
    {"Failed to alloc DEVICE memory: <#request>", role::failure, from::neuron, "hbm"},
    {"Failed to allocate <request> <_> ND |", role::failure, from::neuron, "hbm"},
    {"[NCC_EOOM00", role::fragment, from::neuron},
};
// clang-format on

inline constexpr std::size_t count = sizeof all / sizeof *all;
inline constexpr phrase_finder<count> finder([](std::size_t index) { return all[index].key(); });

}  // namespace wording_table

struct wording_match {
  const wording* found = nullptr;
  const char* start = nullptr;  // of the first wording in the line, which may be a fragment before `found`
  oom_fields fields;
};

constexpr wording_match find_wording(cursor line, bool line_is_cut = false) noexcept {
  wording_match best;
  std::uint64_t best_rank = largest;
  // Each try can read the whole line, so a hostile one gets only a few.
  int tries = 0;
  wording_table::finder.find(line, [&](std::size_t index, const char* key_at) {
    const wording& candidate = wording_table::all[index];
    const char* const at = candidate.start_before(key_at, line);
    if (at == nullptr) return false;
    oom_fields fields;
    pattern_matcher matcher(fields, line_is_cut, candidate.may_be_reworded());
    if (matcher.match(cursor(candidate.text.view()), cursor(at, line.end))) {
      const std::uint64_t rank =
          std::uint64_t{candidate.says_little()} << 62 | static_cast<std::uint64_t>(at - line.at) << 9 |
          std::uint64_t{matcher.is_reworded() && candidate.role != wording_role::warning} << 8 | index;
      const char* const start = best.found == nullptr ? at : smaller(at, best.start);
      if (rank < best_rank) best_rank = rank, best.found = &candidate, best.fields = fields;
      best.start = start;
    }
    return ++tries == 64;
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

// Of an array that a framework prints by its dimensions, as in `48,128`.
constexpr maybe<bytes> size_of_array(std::uint64_t bits, std::string_view dimensions) noexcept {
  maybe_number size = (bits + 7) / 8;
  for (const number_view extent : list_view<number_view>(dimensions)) size = multiply(size, extent.value());
  return as_bytes(size);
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
  item.op = got.op.empty() ? match.found->asker.view() : got.op;
  item.op_name = got.op_name;
  item.shape = shape_view(got.shape);
  item.allocator = got.allocator;
  item.device = got.device;
  item.profile = got.profile;
  if (got.tile) item.tile = got.tile->count();
  item.dimensions = got.dimensions;
  item.element_type = from_tensorflow_type(got.type);
  if (const auto bits = element_bits(item.element_type)) item.requested = size_of_array(*bits, got.dimensions);
  return item;
}

constexpr oom::warning warning_of(const wording_match& match) noexcept {
  oom::warning item;
  item.kind = match.found->kind;
  item.requested = match.fields.request;
  item.estimate = match.fields.estimate;
  item.original = match.fields.original;
  item.target = match.fields.target;
  item.used = match.fields.used;
  item.peak = match.fields.peak;
  item.capacity = match.fields.capacity;
  return item;
}

}  // namespace detail
HIGHWATER_DETAIL_END
