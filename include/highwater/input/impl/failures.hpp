// Joins the parts of one failure. A log tells of it several times, far apart: the compiler warns, the allocator prints
// its pool, the runtime logs an error, the exception repeats it, and every rank does all of that again.
//
// Two parts belong together if they share a figure and disagree on none. Attempts with other figures stay apart.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../oom/parse.hpp"
#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../../support/ordered_map.hpp"
#include "../shared/printed_sizes.hpp"
#include "dumped_files.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// A callback that reads one part, from its first line up to the next part's, and keeps what tells it from others.
struct failure_part {
  using handles = oom::all_records;

  maybe<oom::message> message;
  maybe<oom::warning> warning;
  ordered_map<std::string, bytes> figures;
  std::uint64_t record_count = 0;
  std::uint64_t last_start = 0;  // the line of its last record
  std::uint64_t next_part = 0;
  std::uint64_t position = 0;  // the lines of the log before it

  flow operator()(const oom::message& item) {
    // Statistics whose first line is lost turn out to be a failure's when their list or map begins.
    const auto kind = item.reporter == oom::reporter::allocator ? oom::warning_kind::pool : oom::warning_kind::usage;
    const bool proves_failure = item.head_lost && is_warning(kind) && !warning->used && !warning->capacity;
    if (item.line > 1 && !proves_failure) return stop_at(item);
    message = item;
    add("used", item.used);
    add("capacity", item.capacity);
    return count(item);
  }

  flow operator()(const oom::warning& item) {
    if (item.line > 1) return stop_at(item);
    warning = item;
    add("estimate", item.estimate);
    if (item.kind == oom::warning_kind::large_arguments) add("arguments and outputs", item.used);
    return count(item);
  }

  flow operator()(const oom::culprit& item) {
    oom::message named = *message;
    named.program = item.program;
    if (message && !item.program.empty()) message = named;
    return count(item);
  }

  // What the pool holds differs from rank to rank, so an allocator's statistics are not compared.
  flow operator()(const oom::statistic& item) {
    if (!is_from_allocator() && !is_warning(oom::warning_kind::pool)) add(join(item.parent, " ", item.name), item.size);
    return count(item);
  }

  flow operator()(const oom::buffer& item) {
    if (item.number) add(join("buffer ", *item.number), item.size);
    return count(item);
  }

  flow operator()(const diagnostic&) { return flow::next; }
  flow operator()(const record& item) { return count(item); }

  bool is_from_allocator() const {
    return message && (message->reporter == oom::reporter::allocator || message->reporter == oom::reporter::driver);
  }

  bool is_warning(oom::warning_kind kind) const { return !message && warning && warning->kind == kind; }

 private:
  void add(std::string name, maybe<bytes> size) {
    if (size && figures.size() < 64) figures.try_emplace(name, *size);
  }

  flow count(const record& item) {
    ++record_count;
    last_start = larger(last_start, item.line);
    return flow::next;
  }

  flow stop_at(const record& item) {
    next_part = item.line;
    return flow::stop;
  }
};

class failure_joiner {
 public:
  explicit failure_joiner(std::vector<module_source>& modules) : modules_(modules) {}

  void add(const failure_part& part, source text) {
    if (part.is_warning(oom::warning_kind::harmless) || part.is_warning(oom::warning_kind::usage)) return;
    if (part.is_warning(oom::warning_kind::pool) || part.is_warning(oom::warning_kind::failed_autotuning)) {
      (part.warning->capacity ? capacity_ : pool_) = std::move(text);
      pool_end_ = part.position + part.last_start;
      return;
    }
    failure* joined = latest([&part](const failure& known) { return known.is_repeated_by(part); });
    if (joined == nullptr && !failures_.empty() && failures_.back().leads_to(part)) joined = &failures_.back();
    if (joined == nullptr) joined = latest([&part](const failure& known) { return known.may_be(part); });
    if (joined == nullptr) {
      joined = &failures_.emplace_back();
      joined->module = modules_.size();
      modules_.push_back(make_module(text.name(), format::oom, text));
      modules_.back().texts.clear();
    }
    std::vector<source>& texts = modules_[joined->module].texts;
    texts.push_back(std::move(text));
    if (joined->absorb(part)) std::swap(texts.front(), texts.back());
    if (!part.message || !part.message->requested || !failure::is_on_gpu(part.message->reporter)) return;
    if (capacity_ && !std::exchange(joined->has_capacity, true)) texts.push_back(*capacity_);
    if (pool_ && part.position <= pool_end_ + nearby_lines) texts.push_back(*pool_);
    pool_.reset();
  }

  // People quote the compiler's warning under the error. One that is further on, or whose
  // figure does not go with the request, is about a later program.
  void finish() {
    if (failures_.size() < 2 || failures_.back().module + 1 != modules_.size()) return;
    const failure& last = failures_.back();
    const failure& before = failures_[failures_.size() - 2];
    const auto estimate = last.figures.find("estimate");
    if (last.is_final || estimate == last.figures.end() || !before.asked || before.figures.count("estimate") != 0 ||
        !failure::is_on_gpu(before.reporter) || known_below(estimate->second, before.asked->requested) ||
        *before.asked->requested * 3 < estimate->second || last.end > before.end + nearby_lines)
      return;
    for (source& text : modules_.back().texts) modules_[before.module].texts.push_back(std::move(text));
    modules_.pop_back();
  }

  // A traceback shows who started the program.
  void note_launcher(std::string_view log) {
    if (!has_failure()) return;
    for (const char* name : {"vllm/", "sgl_jax/", "MaxText/", "maxtext/", "alphafold"}) {
      if (!contains(log, name)) continue;
      for (const failure& known : failures_) {
        if (known.module < modules_.size()) modules_[known.module].internal.launcher = name;
      }
      return;
    }
  }

  bool has_failure() const {
    return any_in(failures_, [](const failure& known) { return known.is_final; });
  }

 private:
  static constexpr std::uint64_t nearby_lines = 20;

  struct failure {
    std::size_t module = 0;
    std::uint64_t end = 0;  // the line of its last record
    ordered_map<std::string, bytes> figures;
    maybe<oom::message> asked;  // the part with the best word on the request
    std::string_view program, space;
    oom::reporter reporter = oom::reporter::unknown;
    bool is_final = false;  // it has more than the lines that come before a failure
    bool was_refused = false;
    bool is_outside_pool = false;
    bool has_capacity = false;
    bool is_about_gpu = false;  // JAX's own warnings are about any device
    std::pair<int, std::uint64_t> best_weight;

    bool is_repeated_by(const failure_part& part) const {
      const auto is_shared = [this](const auto& figure) { return figures.count(figure.first) != 0; };
      return agrees(part) && ((asked && part.message && part.message->requested) || any_in(part.figures, is_shared));
    }

    // Whether this is only what comes before a failure on a GPU, and `part` carries on from it. The compiler's
    // warning is about some other program if the request is well over all that it expected.
    bool leads_to(const failure_part& part) const {
      if (is_final || !agrees(part)) return false;
      if (part.is_warning(oom::warning_kind::refused)) return true;
      if (!part.message) return !was_refused;
      if (!is_about_gpu) return true;
      const auto estimate = figures.find("estimate");
      const bytes request = part.message->requested.value_or(bytes{});
      return is_on_gpu(part.message->reporter) && part.message->space.empty() &&
             (estimate == figures.end() || request.count() / 3 <= estimate->second.count() / 2);
    }

    // A fragment, or a list without its head, has no figure to share. It goes with whatever it does not contradict.
    bool may_be(const failure_part& part) const {
      if (!part.message || !is_final || !agrees(part)) return false;
      const oom::message& said = *part.message;
      const bool same_kind = reporter == said.reporter || reporter == oom::reporter::unknown ||
                             said.reporter == oom::reporter::unknown ||
                             (is_on_gpu(reporter) && is_on_gpu(said.reporter));
      const bool is_bare = !asked && figures.count("used") == 0;
      const bool same_place = is_outside_pool == (said.cause == oom::cause::outside_the_pool) ||
                              reporter == oom::reporter::unknown || said.reporter == oom::reporter::unknown;
      return same_kind && same_place && (is_bare || (!said.requested && !said.used));
    }

    // Returns whether `part` is the fullest so far.
    bool absorb(const failure_part& part) {
      for (const auto& [name, size] : part.figures) figures.try_emplace(name, size);
      was_refused = was_refused || part.is_warning(oom::warning_kind::refused);
      is_final = is_final || part.message;
      is_about_gpu = is_about_gpu || !(part.is_warning(oom::warning_kind::captured_constants) ||
                                       part.is_warning(oom::warning_kind::unusable_donation) ||
                                       part.is_warning(oom::warning_kind::device_statistics));
      end = part.position + part.last_start;
      if (const maybe<oom::message>& said = part.message) {
        if (said->requested && !(asked && has_exact_request(*asked))) asked = said;
        is_outside_pool = is_outside_pool || said->cause == oom::cause::outside_the_pool;
        if (!said->program.empty()) program = said->program;
        if (!said->space.empty()) space = said->space;
        if (said->reporter != oom::reporter::unknown) reporter = said->reporter;
      }
      const std::pair<int, std::uint64_t> weight(
          !part.message              ? 0
          : part.is_from_allocator() ? 1
                                     : 2,
          part.record_count + part.figures.size() + (part.message && part.message->requested ? 1 : 0));
      return std::exchange(best_weight, larger(best_weight, weight)) < weight;
    }

    static bool is_on_gpu(oom::reporter from) {
      return from == oom::reporter::gpu || from == oom::reporter::allocator || from == oom::reporter::driver ||
             from == oom::reporter::tensorflow || from == oom::reporter::unknown;
    }

   private:
    bool agrees(const failure_part& part) const {
      for (const auto& [name, size] : part.figures) {
        const auto known = figures.find(name);
        if (known != figures.end() && known->second != size) return false;
      }
      if (!part.message) return true;
      const oom::message& said = *part.message;
      const auto differ = [](std::string_view a, std::string_view b) { return !a.empty() && !b.empty() && a != b; };
      if (differ(program, said.program) || differ(space, said.space)) return false;
      if (!asked || !said.requested) return true;
      const bool both_exact = has_exact_request(*asked) && has_exact_request(said);
      const std::uint64_t apart = delta(*asked->requested, *said.requested).magnitude();
      return both_exact ? apart < 256 : is_roughly(*asked->requested, *said.requested);
    }
  };

  // The parts of a failure follow one another, so only the latest few are compared.
  template <class Test>
  failure* latest(Test test) {
    for (std::size_t i = failures_.size(); i-- > 0 && i + 64 >= failures_.size();) {
      if (test(failures_[i])) return &failures_[i];
    }
    return nullptr;
  }

  std::vector<module_source>& modules_;
  lean_vector<failure> failures_;
  std::optional<source> capacity_, pool_;  // the latest of each, which only a later failure makes worth keeping
  std::uint64_t pool_end_ = 0;
};

}  // namespace detail
HIGHWATER_DETAIL_END
