// Writes trace events. The first process has the schedule and every counter, since Perfetto puts a process's counters
// below all of its threads. Each memory space is another, with lifetimes packed onto as few tracks as they need.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "../../advice/shared/listing.hpp"
#include "../../analysis/shared/facts.hpp"
#include "../../analysis/shared/values.hpp"
#include "../../model/any_document.hpp"
#include "../../support/algorithms.hpp"
#include "../../support/lean_vector.hpp"
#include "../exports.hpp"
#include "../shared/json_writer.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

class trace_writer {
 public:
  explicit trace_writer(json_writer& out) : out_(out) {}

  void write(const oom::document&, analyzer&) {}
  void write(const arrays::document&, analyzer&) {}

  void write(const xla::document& doc, analyzer& subject) {
    name_track("process_name", 1, 0, join(doc.name(), " (1 us = 1 step)"));
    name_track("thread_name", 1, 1, "schedule");
    for (std::size_t step = 0; step < doc.schedule().size(); ++step) slice(doc.schedule()[step], 1, 1, step, 1, [] {});
    std::uint64_t process = 1;
    for (const space_summary& space : summarize(doc).spaces) {
      name_track("process_name", ++process, 0, join("space ", space.color));
      write_counters(subject.timeline(space.color), space);
      write_lifetimes(doc, subject, space.color, process);
      if (!space.peak_time) continue;
      event("i", "peak", process, 0, [&] {
        out_.field("ts", *space.peak_time);
        out_.field("s", "p");
      });
    }
  }

  // Repeated phases are merged in the report, so this is their order and not a strict timeline.
  void write(const poplar::document& doc, analyzer&) {
    name_track("process_name", 1, 0, join(doc.name(), " (1 us = 1 cycle)"));
    name_track("thread_name", 1, 1, "phases");
    std::uint64_t now = 0;
    for (const poplar::phase& item : doc.phases()) {
      slice(join(item.name, " ", name_of(item.kind)), 1, 1, now, item.cycles, [&] {
        out_.field("op", item.op);
        out_.field("op_name", item.op_name);
        out_.field("executions", item.executions);
        out_.field("compute", item.parts.compute);
        out_.field("exchange", item.parts.exchange);
        out_.field("sync", item.parts.sync);
      });
      count_tiles(now, item.tiles_computing, item.tiles_exchanging);
      now += item.cycles;
    }
    count_tiles(now, 0, 0);
  }

 private:
  template <class Fill>
  void event(std::string_view phase, std::string_view name, std::uint64_t process, std::uint64_t thread, Fill fill) {
    out_.object([&] {
      out_.field("ph", phase);
      out_.field("name", name);
      out_.field("pid", process);
      out_.field("tid", thread);
      fill();
    });
  }

  void name_track(std::string_view what, std::uint64_t process, std::uint64_t thread, std::string_view name) {
    event("M", what, process, thread, [&] { out_.key("args").object([&] { out_.field("name", name); }); });
  }

  template <class Arguments>
  void slice(std::string_view name, std::uint64_t process, std::uint64_t thread, std::uint64_t start,
             std::uint64_t length, Arguments arguments) {
    event("X", name, process, thread, [&] {
      out_.field("ts", start);
      out_.field("dur", length);
      out_.key("args").object(arguments);
    });
  }

  template <class Arguments>
  void counter(std::string_view name, std::uint64_t time, Arguments arguments) {
    event("C", name, 1, 0, [&] {
      out_.field("ts", time);
      out_.key("args").object(arguments);
    });
  }

  void count_tiles(std::uint64_t time, std::uint64_t computing, std::uint64_t exchanging) {
    counter("tiles", time, [&] {
      out_.field("computing", computing);
      out_.field("exchanging", exchanging);
    });
  }

  void write_counters(const std::vector<xla::occupancy>& steps, const space_summary& space) {
    maybe<std::pair<bytes, bytes>> previous;
    const auto sample_at = [&](std::uint64_t step) {
      counter(space.color == 0 ? "bytes" : join("space ", space.color, " bytes"), step, [&] {
        out_.field("reserved", space.reserved_bytes);
        if (previous) out_.field("live", previous->first);
        if (previous) out_.field("temp", previous->second);
      });
    };
    for (std::size_t step = 0; step < steps.size(); ++step) {
      const std::pair<bytes, bytes> level(steps[step].total(), steps[step][xla::memory_kind::temp]);
      if (std::exchange(previous, level) != level) sample_at(step);
    }
    sample_at(steps.size());
  }

  // Slices on one track must nest, and lifetimes do not, so each takes a track that is free.
  void write_lifetimes(const xla::document& doc, analyzer& subject, std::uint64_t color, std::uint64_t process) {
    value_list order;
    for (const xla::value_entry& item : doc.values()) {
      if (doc.has_live_ranges() && takes_space(doc, item) && doc.allocation_of(item).color == color)
        order.push_back(&item);
    }
    sort_items(order, starts_before);
    // The tracks become free in the order in which their values end.
    lean_vector<std::uint64_t> track_of(order.size());
    const auto by_end = sorted_by_key(id_range<std::uint32_t>{0, narrow(order.size())},
                                      [&](std::uint32_t i) { return order[i]->range->end; });
    std::size_t reused = 0;
    for (std::size_t i = 0; i < order.size(); ++i) {
      const xla::value_entry* const item = order[i];
      const bool reuses = order[by_end[reused]]->range->end < item->range->start;
      const std::uint64_t thread = track_of[i] = reuses ? track_of[by_end[reused++]] : i + 1 - reused;
      if (!reuses) name_track("thread_name", process, thread, "lifetimes");
      const value_facts& facts = facts_of(subject, *item);
      slice(facts.name, process, thread, item->range->start, item->range->end - item->range->start + 1, [&] {
        out_.field("size", item->size);
        out_.field("shape", item->shape);
        out_.field("allocation", item->allocation);
        out_.field("offset", item->offset);
        out_.field("op_name", facts.op_name);
        out_.field("source", facts.line());
      });
    }
  }

  json_writer& out_;
};

}  // namespace detail

HIGHWATER_DETAIL_API bool has_trace(const any_document& doc) {
  const auto* const report = std::get_if<poplar::document>(&doc);
  return std::holds_alternative<xla::document>(doc) || (report != nullptr && !report->phases().empty());
}

HIGHWATER_DETAIL_API bool write_perfetto(const sink& target, analyzer& subject) {
  detail::json_writer out(target, 2);
  const auto put_events = [&](auto& doc) { detail::trace_writer(out).write(doc, subject); };
  out.object([&] { out.key("traceEvents").array([&] { detail::visit_document(subject.document(), put_events); }); });
  out.end_line();
  return out.finish();
}

HIGHWATER_DETAIL_API bool write_perfetto(const sink& target, const any_document& doc) {
  analyzer subject(doc);
  return write_perfetto(target, subject);
}

HIGHWATER_DETAIL_END
