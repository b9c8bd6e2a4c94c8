// A whole XLA dump: a plan, which says where each value is and when, and the graph of instructions that makes them.
// It does not know what filled it: text, chunks, a proto or anything else that goes through a `document_builder`.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../plan/sweep.hpp"
#include "../support/lean_vector.hpp"
#include "../support/made_once.hpp"
#include "../xla/totals.hpp"
#include "document_base.hpp"
#include "xla_graph.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {
class xla_assembler;
struct xla_internals;

inline constexpr std::size_t most_spaces = 64;
}  // namespace detail

namespace xla {

struct value_entry : value {
  maybe<step_range> range;       ///< empty means unknown, and not dead
  instruction_view instruction;  ///< empty if the dump does not print it

 private:
  friend class document;
  friend class detail::xla_assembler;
  friend struct detail::xla_internals;
  std::uint32_t place_ = 0;
  std::uint32_t allocation_place_ = 0;
  std::uint32_t first_mention_ = 0;  // its positions, and then its uses
  std::uint32_t positions_ = 0;
  std::uint32_t uses_ = 0;
  bool defined_ = false;
  bool uses_known_ = false;
};

/// What is left empty stays as it is. A slice cannot grow, nor a range widen, as they would run into other values.
struct value_change : private detail::extensible {
  value_place value{~0U};  ///< must be set
  maybe<bytes> size;
  maybe<step_range> range;
};

/// `fusion.4` or `while.2{1}`: unique in a module.
inline std::string name_of(const value_reference& item) { return detail::join(item.name, item.index.raw()); }

}  // namespace xla

namespace detail {

// A position or a use. They are most of a dump's lines, so they are kept in a third of their records' size.
struct mention {
  const char* name_start;
  std::uint32_t name_size;
  std::uint32_t line;
  std::uint32_t operand;
  std::uint32_t index;  // into `xla_program::indices`

  std::string_view name() const noexcept { return {name_start, name_size}; }
};

// What a change to the plan leaves as it is.
struct xla_program {
  std::vector<std::string_view> schedule;
  // The values' places in the order of their ids. That is the order of their text, so it is the fast one to walk.
  lean_vector<std::uint32_t> by_id;
  lean_vector<mention> mentions;
  lean_vector<std::uint64_t> overlapping;  // the allocations in which live values share bytes
  lean_vector<index_view> indices{index_view()};
  maybe<bytes> printed_total;
  maybe<bytes> reported_device_bytes;  // from a memory usage report that came without its dump

  maybe<std::uint64_t> printed_peak_time;
  maybe<std::uint64_t> partitions;
  maybe<std::uint64_t> replicas;
  std::string ranges_file;  // if the live ranges came in a file of their own
  unsigned sections = 0;
  bool is_estimated = false;
  bool has_module = false;                           // its text, or its records
  lean_vector<std::shared_ptr<const void>> strings;  // those that are in no text of the document's
  made_once<xla::graph> graph;

  // What checking the module's text has read of it, for the first that builds a graph to take over.
  mutable std::atomic<graph_data*> parsed_module{nullptr};

  HIGHWATER_DETAIL_API ~xla_program();
};

// Where each value is, and when.
struct xla_plan {
  std::vector<xla::allocation> allocations;
  std::vector<xla::value_entry> values;
  xla::totals<most_spaces> totals;
  bool has_live_ranges = false;
  made_once<lean_vector<peak_tracker>> peaks;  // one for each space of `totals`
};

}  // namespace detail

namespace xla {

/// Checks every line, and never changes once built. Copies are cheap, and share its rows. Its views last as long as
/// any copy does, and as its text if that is borrowed.
class document : public detail::document_base {
 public:
  /// From a text or a proto with one dump or scheduled module in it, in any form that `find_modules` reads.
  HIGHWATER_DETAIL_API explicit document(const source& text);
  template <class Text, detail::if_named_string<Text> = 0>
  explicit document(Text&& text HIGHWATER_DETAIL_BORROWED)
      : document(source(text)) {}  // NOLINT(*-forwarding-reference-overload)
  /// A bare buffer assignment in `texts` is joined to a bare module in `module_text`.
  HIGHWATER_DETAIL_API explicit document(module_source input);

  // With no move of its own, a document that was moved from is still whole.
  document(const document&) = default;
  document& operator=(const document&) = default;
  ~document() = default;

  /// Whether any of the texts had this section.
  bool saw(section part) const noexcept { return ((program_->sections >> static_cast<unsigned>(part)) & 1U) != 0; }

  const std::vector<allocation>& allocations() const& noexcept { return plan_->allocations; }
  /// In the dump's order, which groups them by allocation.
  const std::vector<value_entry>& values() const& noexcept { return plan_->values; }
  /// The instruction at each step.
  const std::vector<std::string_view>& schedule() const& noexcept { return program_->schedule; }
  const xla::totals<detail::most_spaces>& totals() const& noexcept { return plan_->totals; }
  /// Empty if the document is damaged, or has neither allocations nor a total that confirms that there are none.
  maybe<bytes> device_bytes() const noexcept { return *this ? device_bytes_read() : nothing; }
  /// The same sum over what could be read. For a damaged document the need is at least this.
  maybe<bytes> device_bytes_read() const noexcept {
    return saw(section::allocations) ? totals().device_bytes() : nothing;
  }

  /// Whether highwater worked the plan out from the module, which came without XLA's own.
  bool is_estimated() const noexcept { return program_->is_estimated; }

  /// From the file's name, or else from the instructions and layouts.
  maybe<xla::backend> backend() const noexcept { return totals().backend(); }
  /// Partitions times replicas. Every other figure is for one of them. Empty without the module's text.
  maybe<std::uint64_t> devices() const noexcept { return detail::multiply(program_->partitions, program_->replicas); }

  maybe<bytes> printed_total() const noexcept { return program_->printed_total; }
  maybe<std::uint64_t> printed_peak_time() const noexcept { return program_->printed_peak_time; }

  /// Whether the live ranges are there and whole. Without them nothing is known about time.
  bool has_live_ranges() const noexcept { return plan_->has_live_ranges; }

  /// The arguments of these four are entries of this document's `values()`, or copies of them.
  std::size_t index_of(const value_entry& item) const noexcept { return item.place_; }
  const allocation& allocation_of(const value_entry& item) const noexcept {
    return plan_->allocations[item.allocation_place_];
  }
  HIGHWATER_DETAIL_API std::vector<position> positions(const value_entry& item) const;
  /// An error if the dump does not say, which is not the same as no uses.
  HIGHWATER_DETAIL_API outcome<std::vector<use>> uses(const value_entry& item) const;

  /// Built at the first call, which a summary never makes.
  HIGHWATER_DETAIL_API const xla::graph& graph() const&;

  /// From the graph's id of a value to the value, and back.
  const value_entry& operator[](value_place place) const noexcept {
    return plan_->values[static_cast<std::size_t>(place)];
  }
  value_place place_of(const value_entry& item) const noexcept { return value_place{item.place_}; }

  /// From XLA's own id of a value, as in `finding::value_ids` and `row::value_ids`.
  HIGHWATER_DETAIL_API maybe<value_place> find(std::uint64_t id) const noexcept;

  /// The same program with some values smaller or shorter-lived. It shares this one's strings and graph. Nothing is
  /// packed afresh, so the allocations keep their sizes, and what the change frees shows in `peak_bytes`.
  HIGHWATER_DETAIL_API outcome<document> with_changes(const std::vector<value_change>& changes) const;

  // These lists go with the document, so a loop over those of a temporary would dangle. Keep it in a variable.
  void allocations() const&& = delete;
  void values() const&& = delete;
  void schedule() const&& = delete;
  void totals() const&& = delete;
  void graph() const&& = delete;

 private:
  friend class detail::xla_assembler;
  friend struct detail::xla_internals;

  document(module_source input, std::shared_ptr<const detail::xla_plan> plan,
           std::shared_ptr<const detail::xla_program> program)
      : document_base(std::move(input)), plan_(std::move(plan)), program_(std::move(program)) {}

  std::shared_ptr<const detail::xla_plan> plan_;
  std::shared_ptr<const detail::xla_program> program_;
};

}  // namespace xla
HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/xla_document.hpp"
#endif
