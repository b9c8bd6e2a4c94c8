// Fills a message's document from its parts. Each figure comes from the first part that has it, the list from the part
// with the longest, and the pool from the fullest dump. Lists and dumps are never mixed, as those of two ranks can
// differ.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "../../input/shared/printed_sizes.hpp"
#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../oom_document.hpp"
#include "builder_base.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// All the records of one part.
struct message_part {
  using handles = records<oom::message, oom::warning, oom::culprit, oom::statistic, oom::chunk, oom::chunk_count,
                          oom::pool_map, oom::buffer, oom::unsized_buffer, diagnostic>;

  const source* text = nullptr;
  maybe<oom::message> message;
  std::vector<oom::warning> warnings;
  std::vector<oom::statistic> statistics;
  std::vector<oom::chunk> chunks;
  std::vector<oom::chunk_count> chunk_counts;
  std::vector<oom::buffer> buffers;
  std::vector<oom::unsized_buffer> unsized_buffers;
  lean_vector<diagnostic> errors;
  std::string_view pool_map;
  bool repeats_a_line = false;

  void operator()(const oom::message& item) { message = item; }
  void operator()(const oom::warning& item) { keep(warnings, item); }
  void operator()(const oom::chunk& item) { keep(chunks, item); }
  void operator()(const oom::chunk_count& item) { keep(chunk_counts, item); }
  void operator()(const oom::pool_map& item) { pool_map = item.cells; }
  void operator()(const oom::buffer& item) { keep(buffers, item); }
  void operator()(const oom::unsized_buffer& item) { keep(unsized_buffers, item); }
  void operator()(const diagnostic& item) { keep(errors, item); }

  void operator()(const oom::statistic& item) {
    const bool is_repeat =
        !statistics.empty() && statistics.back().name == item.name && statistics.back().parent == item.parent;
    is_repeat ? static_cast<void>(repeats_a_line = true) : keep(statistics, item);
  }

  void operator()(const oom::culprit& item) {
    oom::message named = *message;
    if (named.program.empty()) named.program = item.program;
    if (!item.op.empty()) named.op = item.op;
    if (message) message = named;
  }

  bool is_dump() const {
    if (!message) return !warnings.empty() && warnings.front().kind == oom::warning_kind::pool;
    return (message->reporter == oom::reporter::allocator || message->reporter == oom::reporter::driver);
  }
  std::size_t rows() const {
    return statistics.size() + chunks.size() + buffers.size() + unsized_buffers.size() + (pool_map.empty() ? 0 : 1);
  }

 private:
  template <class Rows, class Row>
  static void keep(Rows& rows, const Row& row) {
    if (rows.size() < most_rows) rows.push_back(row);
  }
};

inline void fill_in(oom::message& known, const oom::message& other) {
  // `24.00GiB` in the exception is `25769803776` in the allocator's line.
  if (has_exact_request(other) && !has_exact_request(known) &&
      is_roughly(*other.requested, known.requested.value_or(*other.requested)))
    known.requested = other.requested;
  // An op's name says more than a wording's own `A copy to the device`.
  const auto* const wording = find_wording(cursor(known.text)).found;
  if (wording != nullptr && known.op == wording->asker.view() && !other.op.empty()) known.op = other.op;
  using oom::message;
  for (const auto size : {&message::requested, &message::used, &message::capacity, &message::excess, &message::free,
                          &message::largest_hole}) {
    if (!(known.*size)) known.*size = other.*size;
  }
  for (const auto text : {&message::space, &message::program, &message::op, &message::op_name, &message::dimensions,
                          &message::element_type, &message::allocator, &message::device, &message::profile}) {
    if ((known.*text).empty()) known.*text = other.*text;
  }
  if (known.shape.raw().empty()) known.shape = other.shape;
  if (!known.cause) known.cause = other.cause;
  if (!known.tile) known.tile = other.tile;
  if (known.reporter == oom::reporter::unknown) known.reporter = other.reporter;
  known.head_lost = known.head_lost && other.head_lost;
}

}  // namespace detail

namespace oom {

class document::builder : public detail::builder_base {
 public:
  explicit builder(document& target) : builder_base(target), doc_(target) {}

  void build() {
    for (const source& part : doc_.input().texts) {
      if (start(part)) read(part);
    }
    if (doc_.input().texts.empty()) return finish();
    take_pool();
    take_list();
    if (doc_.buffers_.empty()) list_the_one_array();
    if (copies_ > 1) note(detail::join("This message is in the log ", copies_, " times, and counts once."));
    if (repeats_a_line_)
      note(
          "Some of its lines are there twice, as when several processes are mixed in one log, so its list may be "
          "wrong.");
    if (first_headless_ < first_lone_head_ && first_lone_head_ != detail::largest)
      note("A part of it stands above its first line, so the log's lines may be out of order, and figures missing.");
    note_faults_of_list();
    finish();
  }

 private:
  void read(const source& text) {
    detail::message_part part;
    part.text = &text;
    // Each error arrives as a diagnostic.
    if (detail::parse_every_record<all_records>(text.text(), part).saw(section::buffers)) announces_list_ = true;
    repeats_a_line_ = repeats_a_line_ || part.repeats_a_line;
    for (const warning& item : part.warnings) {
      if (item.kind == warning_kind::pool && !item.capacity) continue;
      detail::erase_where(doc_.warnings_, [&item](const warning& other) { return other.kind == item.kind; });
      if (item.kind != warning_kind::usage) doc_.warnings_.push_back(item);
    }
    if (part.message) {
      const oom::message& said = *part.message;
      if (!std::exchange(doc_.failed_, true)) doc_.message_ = said;
      const oom::message& known = doc_.message_;
      const bool is_copy = said.reporter == known.reporter && (said.requested || said.used) &&
                           said.requested.has_value() == known.requested.has_value() &&
                           detail::find_wording(detail::cursor(said.text)).found ==
                               detail::find_wording(detail::cursor(known.text)).found;
      if (copies_ == 0 || is_copy) ++copies_;
      // Only the allocator and a list's own first line lead up to what a part without a head has.
      if (said.head_lost ||
          (part.rows() == 0 && said.reporter != reporter::gpu && said.reporter != reporter::tensorflow)) {
        std::uint64_t& first = said.head_lost ? first_headless_ : first_lone_head_;
        first = detail::smaller(first, text.original_line(1));
      }
      detail::fill_in(doc_.message_, said);
    }
    detail::message_part& best = part.is_dump() ? pool_ : list_;
    if (best.text == nullptr || part.rows() > best.rows()) best = std::move(part);
  }

  void take_pool() {
    doc_.chunks_ = std::move(pool_.chunks);
    doc_.chunk_counts_ = std::move(pool_.chunk_counts);
    doc_.pool_map_ = pool_.pool_map;
    doc_.statistics_ = std::move(list_.statistics);
    detail::append_all(doc_.statistics_, pool_.statistics);
  }

  void take_list() {
    if (list_.text == nullptr) return;
    start(*list_.text);
    for (const diagnostic& item : list_.errors) builder_base::operator()(item);
    doc_.unsized_buffers_ = std::move(list_.unsized_buffers);
    bytes sum;
    for (const buffer& item : list_.buffers) {
      if (!checked_add(sum, item.size)) {
        report(error_code::number_too_large, item, "the buffers' sum overflows");
        continue;
      }
      sum += item.size;
      doc_.buffers_.push_back(item);
    }
  }

  // TensorFlow's message, and one of the TPU's, name a single array in place of a list.
  void list_the_one_array() {
    const oom::message& said = doc_.message_;
    if (!said.requested || (said.element_type.empty() && said.shape.raw().empty())) return;
    const auto texts = std::make_shared<detail::string_pool>();
    const bool op_is_a_scope = said.reporter == reporter::tensorflow && !detail::contains(said.op, "\"");
    buffer& only = doc_.buffers_.emplace_back();
    only.line = said.line;
    only.size = *said.requested;
    only.shape = said.element_type.empty()
                     ? said.shape
                     : shape_view(texts->keep(detail::join(said.element_type, "[", said.dimensions, "]")));
    if (op_is_a_scope && !said.op.empty())
      only.metadata = metadata_view(texts->keep(detail::join("op_name=\"", said.op, "\"")));
    only.label = said.op;
    only.complete = true;
    doc_.strings_ = texts;
  }

  void note_faults_of_list() {
    const std::vector<buffer>& all = list_.buffers;
    if (all.empty() && announces_list_ && doc_.unsized_buffers_.empty())
      note("It announces a list of buffers, but none could be read: the log is cut there, or its lines were changed.");
    if (all.empty()) return;
    if (all.front().number > 1U) {
      note(detail::join("The top of the list is missing: it starts at buffer ", *all.front().number,
                        ", so the largest are not here."));
    }
    const auto skips = [](const buffer& a, const buffer& b) {
      const bool starts_second_list = b.number == 1U && a.allocation_type != b.allocation_type &&
                                      b.allocation_type == detail::buffer_list::argument_or_output.view();
      return a.number && b.number && *b.number != *a.number + 1 && !starts_second_list;
    };
    if (const auto gap = std::adjacent_find(all.begin(), all.end(), skips); gap != all.end()) {
      note(detail::join("The list goes from buffer ", *gap->number, " to buffer ", *(gap + 1)->number, " at line ",
                        text().original_line((gap + 1)->line),
                        ": lines are lost or out of order, or two lists are mixed."));
    }
    const auto broken = detail::first_where(all, [](const buffer& item) { return item.interrupted; });
    if (broken != all.end()) {
      note(detail::join("A line of the buffer at line ", text().original_line(broken->line),
                        " is broken in two and cannot be joined with certainty, so its source or shape is unknown."));
    }
    if (!all.back().complete) note("The message is cut short.");
    note("A message rounds its sizes and lists only the largest buffers, which need not be live together.");
  }

  document& doc_;
  detail::message_part list_;
  detail::message_part pool_;
  std::uint64_t copies_ = 0;
  std::uint64_t first_headless_ = detail::largest, first_lone_head_ = detail::largest;  // lines
  bool announces_list_ = false, repeats_a_line_ = false;
};

HIGHWATER_DETAIL_API document::document(const source& text)
    : document(detail::only_module(format::oom, text, find_modules(text))) {}
HIGHWATER_DETAIL_API document::document(module_source input) : document_base(std::move(input)) {
  builder(*this).build();
}

HIGHWATER_DETAIL_API maybe<bytes> document::find(std::string_view statistic_name) const noexcept {
  for (const statistic& item : statistics_) {
    if (item.name == statistic_name) return item.size;
  }
  return nothing;
}

}  // namespace oom
HIGHWATER_DETAIL_END
