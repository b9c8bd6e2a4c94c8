// What to do after a failure, for its cause and in its framework's words.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../analysis/figures/failure_cause.hpp"
#include "../../analysis/shared/summaries.hpp"
#include "../remedies/dialect.hpp"
#include "../remedies/finding.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline framework framework_of(const oom::document& doc) {
  const auto shows = [&doc](std::string_view mark) { return message_shows(doc, mark); };
  const oom::message& said = doc.message();
  if (const framework named = framework_of(said.program, shows); named != framework::other) return named;
  if (shows("jax.errors") || shows("jaxlib") || shows("XlaRuntimeError") ||
      warning_of(doc, oom::warning_kind::unusable_donation) || warning_of(doc, oom::warning_kind::captured_constants))
    return framework::jax;
  if (shows("Bad StatusOr access") || shows("torch_xla")) return framework::pytorch;
  // JAX leaves the allocator's `requested by op` empty.
  const bool names_op = said.reporter == oom::reporter::allocator && !said.op.empty();
  return names_op || said.reporter == oom::reporter::tensorflow || shows("tensorflow.python") || shows("op_type=\"")
             ? framework::tensorflow
             : framework::other;
}

// False only where JAX names ops and none is differentiated. Other frameworks' names do not tell.
inline bool may_have_backward_pass(const oom::document& doc) {
  return !message_shows(doc, "op_name=\"jit(") || message_shows(doc, "jvp(") || message_shows(doc, "transpose(");
}

class step_chooser {
 public:
  step_chooser(const oom::document& doc, const summary& known)
      : doc_(doc), said_(doc.message()), known_(known), framework_(framework_of(doc)) {}

  std::vector<std::string> choose() {
    using oom::cause;
    if (!doc_.failed()) {
      after_a_warning();
    } else if (said_.reporter == oom::reporter::poplar) {
      for_poplar();
    } else if (known_.cause == cause::outside_the_pool) {
      for_the_driver();
    } else if (known_.memory == "unified" ||
               (known_.memory == "host" && said_.reporter != oom::reporter::cpu &&
                said_.reporter != oom::reporter::tpu && said_.reporter != oom::reporter::tensorflow)) {
      for_the_host();
    } else if (known_.memory == "FFT scratch") {
      add("That limit is XLA's own, whatever the device has. Transform a part of the batch at a time, as with "
          "jax.lax.map.");
    } else if (contains(said_.text, "workspace for") || said_.op == "An FFT") {
      add("Its workspace comes from the pool while the program runs, so no dump shows it, and a smaller pool makes it "
          "worse. Give it a smaller batch at a time, as with jax.lax.map, or leave more of the pool free.");
    } else if (contains(said_.text, "Dst tensor")) {
      add("If that is the whole data set, feed it in batches, from tf.data or a generator. If not, look for what else "
          "holds the GPU.");
    } else if (known_.cause == cause::kernel_too_large || (known_.cause && is_small_memory())) {
      for_a_kernel();
    } else if (known_.cause == cause::already_held) {
      for_held_memory();
    } else if (known_.cause == cause::fragmented) {
      for_fragments();
    } else {
      for_too_much();
    }
    if (doc_.failed() && (known_.memory.empty() || known_.memory == "hbm")) name_the_launchers_setting();
    return std::move(steps_);
  }

 private:
  void add(std::string step) { steps_.push_back(std::move(step)); }

  std::string say(const phrasing& words) const { return words.in(framework_); }

  bool is_small_memory() const { return known_.memory == "vmem" || known_.memory == "smem"; }

  // TensorFlow's own ops never go through XLA, so a dump would be empty.
  bool is_compiled_by_xla() const {
    const bool is_eager = said_.reporter == oom::reporter::tensorflow ||
                          (framework_ == framework::tensorflow &&
                           (said_.reporter == oom::reporter::allocator || said_.reporter == oom::reporter::driver));
    return !is_eager && said_.reporter != oom::reporter::neuron;
  }

  void suggest_dump() {
    if (!is_compiled_by_xla()) return;
    add(join("For what holds the peak and what each remedy would save, run again with XLA_FLAGS=--xla_dump_to=DIR",
             said_.reporter == oom::reporter::tpu ? " on a device where it fits, or with a smaller batch," : "",
             " and pass DIR, with this log in it",
             known_.program.empty() || known_.program_may_be_later
                 ? "."
                 : join(". The module to look at is ", known_.program, ".")));
  }

  void after_a_warning() {
    if (known_.estimate_bytes || known_.used_bytes) {
      add(join("If the run went on, it has little room to spare",
               known_.estimate_bytes ? ", and recomputes values to get by" : "", "."));
      suggest_dump();
    } else if (warning_of(doc_, oom::warning_kind::autotuner)) {
      add("Nothing, unless convolutions are slow: the autotuner passed over one algorithm, and took the best of the "
          "others.");
    } else if (warning_of(doc_, oom::warning_kind::refused_on_host)) {
      for_the_host();
    } else if (warning_of(doc_, oom::warning_kind::refused)) {
      add("If the run went on, there is nothing to do. If not, look for another process on the GPU.");
    }
  }

  void name_the_launchers_setting() {
    const std::string_view launcher = doc_.input().internal.launcher;
    if (launcher == "vllm/")
      add("In vLLM, lower --gpu-memory-utilization, which sizes the cache, or --max-num-batched-tokens or "
          "--max-model-len.");
    if (launcher == "sgl_jax/") add("In SGLang, lower --mem-fraction-static, or --chunked-prefill-size.");
    if (launcher == "MaxText/" || launcher == "maxtext/")
      add("In MaxText, lower per_device_batch_size, or set remat_policy=full, or raise gradient_accumulation_steps.");
    if (launcher == "alphafold")
      add("AlphaFold can spill to the host, with TF_FORCE_UNIFIED_MEMORY=true and XLA_CLIENT_MEM_FRACTION over 1.");
  }

  void for_the_host() {
    add(known_.memory == "unified" ? "The host backs unified memory, and has too little. Lower "
                                     "XLA_CLIENT_MEM_FRACTION, which sizes it, or give the job more RAM."
        : contains(said_.allocator, "xla_gpu_host") || contains(said_.text, "Out of host memory")
            ? "This is the host's pinned memory, and not the GPU's. Raise XLA_PJRT_GPU_HOST_MEMORY_LIMIT_GB if the "
              "machine has more, or offload less."
            : "This is the host's pinned memory, and not the GPU's. Keep less there, or give the job more RAM.");
  }

  void for_the_driver() {
    if (said_.op == "A constant") add(pass_as_arguments);
    const std::string for_jax = "lower XLA_CLIENT_MEM_FRACTION (in older releases, XLA_PYTHON_CLIENT_MEM_FRACTION)";
    add(join("Make the pool smaller, so that kernels and libraries have room beside it",
             say({join(": ", for_jax, ", or set XLA_PYTHON_CLIENT_PREALLOCATE=false"),
                  ": set TF_FORCE_GPU_ALLOW_GROWTH=true", "",
                  join(": ", for_jax, " for JAX, or set TF_FORCE_GPU_ALLOW_GROWTH=true for TensorFlow")}),
             ". A smaller batch will not help."));
    if (contains(said_.text, "command buffer") || contains(said_.text, "CUDA graph"))
      add("Or turn command buffers off: XLA_FLAGS=--xla_gpu_enable_command_buffer= with nothing after it.");
    add("Look for another process on the GPU, or a second framework in this one: each takes a pool of its own.");
  }

  void for_poplar() {
    if (known_.memory == "stream")
      return add(
          "A host stream's buffer is too large, and no tile is at fault: transfer less at a time, with fewer device "
          "iterations or a smaller batch.");
    add(join(
        contains(said_.text, "_poplar_start") ? "The tile has too much code. Reuse it: outline repeated layers as "
                                                "functions, and use loops in place of unrolled steps."
        : said_.op.empty()
            ? "Lower the micro-batch size or availableMemoryProportion, recompute activations, or spread the model "
              "over more IPUs."
            : "That exchange sends one tile more than it can hold. Split the op, or map its result over more tiles."));
    add(join("To see what fills the tile, ",
             said_.profile.empty() ? "" : join("open ", said_.profile, " in PopVision, or "),
             "set debug.allowOutOfMemory in POPLAR_ENGINE_OPTIONS, print the profile summary, and pass that text."));
  }

  void for_a_kernel() {
    if (known_.memory == "shared" || known_.memory == "tensor" || known_.memory == "SparseCore")
      return add("Use smaller blocks, or fewer pipeline stages, in that kernel. A smaller batch will not help.");
    if (known_.memory == "smem")
      return add(
          "Pass fewer scalars to the kernel, or split it: smem holds its scalar arguments and its grid's indices.");
    add("In a Pallas kernel, use smaller blocks or less scratch. More HBM, or a smaller batch, seldom helps.");
    if (contains(said_.text, "Scoped"))
      add("Or raise the limit: vmem_limit_bytes in the kernel's compiler parameters, or "
          "--xla_tpu_scoped_vmem_limit_kib in LIBTPU_INIT_ARGS.");
  }

  void for_held_memory() {
    if (is_held_outside_pool(doc_, known_))
      return add("The pool was allowed to grow and the driver refused, so look for another process on the GPU.");
    add(join("Find the arrays that are still alive, and free those that are done with: ",
             say({"highwater.live_arrays() gives the lines that made them, and so does the file of "
                  "jax.profiler.save_device_memory_profile(). donate_argnums lets a step reuse its old state",
                  "look for a dataset held as one tensor, and call tf.keras.backend.clear_session() between models",
                  "look for tensors kept from earlier steps, such as losses in a list",
                  "look for an old copy of the model, a cache, or results kept from earlier steps"}),
             "."));
    add("A dump of one program will not show them.");
  }

  void for_fragments() {
    if (said_.reporter == oom::reporter::tpu)
      return add(
          "Load the largest programs and arrays first, and free short-lived arrays before making long-lived ones.");
    if (known_at_most(known_.requested_bytes, holes_of(doc_).value_or({}).largest_one) &&
        message_shows(doc_, "usable by"))
      return add(
          "Arrays take the pool's lower end and collective buffers its upper end, and the hole that would serve is the "
          "other end's. Let them share: XLA_FLAGS=--xla_gpu_enable_allocator_spatial_partitioning=false.");
    if (framework_ != framework::pytorch)
      add(join("Use an allocator that can join holes: ",
               say({"XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async", "TF_GPU_ALLOCATOR=cuda_malloc_async", "",
                    "XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async for JAX, or "
                    "TF_GPU_ALLOCATOR=cuda_malloc_async for TensorFlow"}),
               "."));
    add("Let the pool take its memory at once and not grow, and make the large arrays first.");
  }

  void for_too_much() {
    using oom::cause;
    if (!known_.cause && known_at_most(known_.requested_bytes, known_.free_bytes))
      return add(
          "Keep the allocator's whole dump, whose chunks show the holes, and look for another process on the GPU.");
    if (known_.cause == cause::arguments_too_large) {
      add(join("Shard the arguments over more devices, donate those that are returned (",
               say({"donate_argnums", "tf.Variable", "in-place updates", "input-output aliasing"}),
               "), or store them in a smaller type. Rematerialization cannot help."));
    } else if (known_.cause == cause::program_too_large && is_mostly_arguments(known_)) {
      add("Shard the arguments over more devices, or shrink them: fewer bits for the weights, a smaller cache or "
          "optimizer state.");
    } else if (known_.cause == cause::array_too_large || starts_with(known_.op, "The autotuner") ||
               said_.reporter == oom::reporter::tensorflow) {
      add("Make that array smaller: use a smaller batch, work on it in pieces, or shard it.");
    } else if (known_.cause == cause::program_too_large) {
      add(join(
          "Use a smaller batch",
          may_have_backward_pass(doc_) ? join(", recompute activations (", checkpoint_call.in(framework_), ")") : "",
          ", or shard over more devices."));
    } else if (doc_.buffers().empty() && said_.requested) {
      add(join("Compare the request with the ", known_.memory == "host" ? "machine" : "device",
               "'s memory. If it is a small part, other arrays hold the rest",
               say({": highwater.live_arrays() gives the lines that made them.", ".", ".", "."})));
    } else if (doc_.buffers().empty() && !said_.used) {
      add("Keep the whole error: its next lines have the figures.");
    }
    if (contains(said_.text, "Aborting compilation early"))
      add("For a list of the largest buffers, put --xla_tpu_impure_oom_fast_exit_threshold=-1 in LIBTPU_INIT_ARGS.");
    suggest_dump();
  }

  const oom::document& doc_;
  const oom::message& said_;
  const summary& known_;
  framework framework_;
  std::vector<std::string> steps_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
