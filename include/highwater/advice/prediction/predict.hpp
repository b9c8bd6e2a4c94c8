// Resizes the program as the options say, plans it, and words what the figure rests on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "../../input/shared/file_names.hpp"
#include "../../model/any_document.hpp"
#include "../predict.hpp"
#include "../transforms/readings.hpp"
#include "axis_list.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// The largest extent for which `need` is at most `budget`, or 0. The need is close to a line or a parabola, so a
// secant through the last two tries finds it in a few sweeps. Bisection takes over where that is slow.
template <class Need>
std::uint64_t largest_within(double budget, std::uint64_t first_try, const Need& need) {
  constexpr int secants = 12;  // twice as many while no extent is known to fail
  std::uint64_t fits = 0;
  std::uint64_t fails = most_extent + 1;
  std::pair<double, double> earlier{0, 0};
  std::uint64_t next = smaller(first_try, most_extent);
  for (int tries = 0; fails - fits > 1; ++tries) {
    const std::pair<double, double> point{static_cast<double>(next), need(next)};
    (point.second <= budget ? fits : fails) = next;
    const double slope = (point.second - earlier.second) / (point.first - earlier.first);
    const bool can_aim = slope > 0 && (tries < secants || fails > most_extent);
    const double aim = can_aim ? point.first + (budget - point.second) / slope : 0;
    next = tries < 2 * secants && can_aim ? rounded(aim) : fails > most_extent ? 2 * fits : fits + (fails - fits) / 2;
    next = smaller(larger(next, fits + 1), fails - 1);
    earlier = point;
  }
  return fits;
}

class predictor {
 public:
  predictor(derived& dump, const prediction_options& options) : dump_(dump), doc_(dump.doc), options_(options) {}

  outcome<prediction> run() {
    breakdown_options view;
    view.by = options_.by;
    auto peak = start_breakdown(dump_, view, spaces_);
    if (!peak) return peak.error();
    if (!options_.largest_axis.empty() && !options_.budget) return refuse("the largest extent needs a budget");
    out_.compiled_bytes = *doc_.device_bytes_read();
    out_.set = options_.set;
    out_.largest_axis = options_.largest_axis;
    out_.budget = options_.budget;
    if (!doc_) {
      out_.notes.push_back("The input is damaged, so it needs at least that, and nothing is predicted.");
      return std::move(out_);
    }
    if (!changes_anything()) out_.high_bytes = out_.device_bytes = out_.compiled_bytes;
    if (!dump_.model().flow.is_known) {
      out_.notes.push_back(
          xla_internals::program(doc_).has_module
              ? "The module's HLO text could not be followed from its arguments to its results, so its axes are "
                "unknown."
              : join("Axes need the module's HLO text, ", sibling_for_people(doc_.file(), {}), ", beside the dump."));
    } else if (auto error = resize(*peak)) {
      return std::move(*error);
    }
    // Between the two readings it cannot be told.
    if (known_below(out_.budget, out_.device_bytes)) out_.fits = false;
    if (known_at_most(out_.high_bytes, out_.budget)) out_.fits = true;
    return std::move(out_);
  }

 private:
  bool changes_anything() const { return !options_.set.empty() || !options_.largest_axis.empty(); }
  problem refuse(std::string why) const { return {error_code::bad_request, doc_.file(), std::move(why)}; }

  struct request {
    std::string_view name;
    axis_members members;
    std::uint64_t extent;
  };

  std::optional<problem> add_request(const axis_names& names, std::string_view name, std::uint64_t extent) {
    auto members = names.find(name);
    if (!members) return members.error();
    if (extent == 0) return refuse(join("`", name, "` needs an extent of 1 or more"));
    if (extent > most_extent) return refuse("at that extent the sizes overflow");
    requests_.push_back({name, std::move(*members), extent});
    return std::nullopt;
  }

  std::optional<problem> resize(breakdown& peak) {
    const axis_names names(dump_);
    for (const axis_setting& setting : options_.set) {
      if (auto error = add_request(names, setting.axis, setting.extent)) return error;
    }
    program_model& model = dump_.model();
    if (auto error = options_.largest_axis.empty() ? std::nullopt : add_request(names, options_.largest_axis, 1))
      return error;
    if (auto error = refuse_conflicts(names)) return error;
    if (!doc_.has_live_ranges()) {
      out_.axes = axis_lister(dump_, names, nullptr).list(scaling(model.flow, model.axes(), {}));
      out_.notes.push_back("A prediction needs live ranges, and this dump has none.");
      return std::nullopt;
    }
    written_program written(dump_);
    resizer sizes(dump_, written);
    out_.written_bytes = written.written_bytes();
    if (out_.written_bytes)
      out_.notes.push_back(
          join("XLA recomputed values to fit this dump into less. Predictions are for the program as written, which "
               "needs about ",
               *out_.written_bytes, " at this size."));
    if (!options_.largest_axis.empty()) {
      request& open = requests_.back();
      const auto need_at = [&](std::uint64_t extent) {
        open.extent = extent;
        return static_cast<double>(rounded(sizes.highest(extents(), sizes.likeliest(extents())).need.device));
      };
      out_.largest =
          largest_within(static_cast<double>(options_.budget->count()), names.extent_of(open.members.front()), need_at);
      open.extent = larger<std::uint64_t>(*out_.largest, 1);
    }
    out_.axes = axis_lister(dump_, names, &written).list(scaling(model.flow, model.axes(), extents()));
    if (any_in(out_.axes, [](const program_axis& axis) { return axis.shards > 1; }))
      out_.notes.push_back("Extents are for one device.");
    if (out_.axes.empty())
      out_.notes.push_back(
          "No argument has an axis, so there is nothing to resize. Pass as arguments the arrays whose sizes you want "
          "to change.");
    if (!changes_anything()) return std::nullopt;
    const sized_program likely = sizes.likeliest(extents());
    const sized_program high = sizes.highest(extents(), likely);
    if (!(high.need.device < static_cast<double>(most_planned_bytes)) || out_.largest == most_extent)
      return refuse("at that extent the sizes overflow");
    list_resized(names, likely.changed.scales());
    if (const op_id op = op_that_loses_axis(names, written, likely.changed); op != no_id) {
      out_.largest = nothing;
      out_.notes.push_back(join("The axis is lost at ", describe(model.flow.ops[op]),
                                ": nothing says how the results of that op grow."));
      return std::nullopt;
    }
    peak.time = nothing;
    peak.subject = "device memory at the predicted peak";
    fill_planned_peak(dump_, likely.changed, likely.need, peak);
    out_.high_bytes = out_.device_bytes = bytes{peak.total};
    out_.peak = std::move(peak);
    if (high.need.device > likely.need.device) note_doubt(likely, high);
    if (may_be_rewritten(*out_.device_bytes))
      out_.notes.push_back(
          "Near the device's size XLA recomputes values by itself, so the compiled program may need less, and run "
          "slower.");
    out_.notes.push_back(
        "This assumes today's order of ops, which XLA sometimes changes with the size. Compile to be sure.");
    return std::nullopt;
  }

  // XLA rewrites what needs more than about 70% of the device. A dump does not give the device's size, but a file's
  // name gives its generation: from the H100 on they have 80 GB or more, and earlier ones as little as 16.
  bool may_be_rewritten(bytes need) const {
    if (doc_.backend() == xla::backend::cpu) return false;
    const bool is_large = contains(doc_.file(), ".sm_9.") || contains(doc_.file(), ".sm_10.");
    return need > bytes{std::uint64_t{is_large ? 56U : 11U} << 30} ||
           (out_.written_bytes && need > out_.compiled_bytes);
  }

  // The array that decides is the one at the higher peak that differs most.
  void note_doubt(const sized_program& likely, const sized_program& high) {
    out_.high_bytes = larger(bytes{rounded(high.need.device)}, *out_.device_bytes);
    std::pair<double, buffer_id> most{-1, no_id};
    const auto size_in = [](const sized_program& which, buffer_id id) {
      return which.changed.program.buffers[id].size;
    };
    for_each_at_peak(doc_, high.changed, high.need, [&](buffer_id id, double size) {
      most = larger(most, {size - static_cast<double>(size_in(likely, id)), id});
    });
    if (most.second == no_id) return;
    const buffer_label& item = high.changed.labels[most.second];
    const value_facts& facts = dump_.values()[item.origin->value()];
    const auto shape_in = [&](const sized_program& which) {
      return item.shape_source != no_id
                 ? planned_shape(dump_.model(), which.changed.scales(), item.shape_source, facts.shape)
                 : join(bytes{size_in(which, most.second)});
    };
    out_.doubt = join("The dump fits two programs. In the likelier, ",
                      join(facts.name, facts.line().empty() ? "" : " from ", facts.line()), " would be ",
                      shape_in(likely), ", and in the other ", shape_in(high), ". A dump at a second size would tell.");
  }

  lean_vector<new_extent> extents() const {
    lean_vector<new_extent> all;
    for (const request& item : requests_) append_all(all, extents_for(item.members, item.extent));
    return all;
  }

  // `text:0` and `labels:0` are one axis, and cannot have two extents.
  std::optional<problem> refuse_conflicts(const axis_names& names) const {
    ordered_map<dimension_id, const request*> owners;
    for (const request& item : requests_) {
      for (const argument_dimension& member : item.members) {
        const request& other = *owners.try_emplace(names.identity_of(member.dimension).first, &item).first->second;
        const bool is_open = !options_.largest_axis.empty() && &item == &requests_.back();
        if (&other != &item && (is_open || other.extent != item.extent))
          return refuse(join("`", other.name, "` and `", item.name, "` are one axis, which can have only one extent"));
      }
    }
    return std::nullopt;
  }

  // A batch that reaches a weight is a mistake of ours, and a length that reaches one may be a table of positions.
  void list_resized(const axis_names& names, const scaling& scales) {
    const auto is_weight = [this](const named_argument& argument) {
      return dump_.roles().of(*argument.item) == role::parameter;
    };
    bool warns = all_in(requests_, [&](const request& item) {
      return !any_in(item.members, [&](const argument_dimension& member) { return is_weight(*member.argument); });
    });
    for (const named_argument& argument : names.arguments) {
      resized_argument change;
      change.name = argument.name;
      change.shape = plain_shape(argument.item->first->shape);
      change.new_shape = planned_shape(dump_.model(), scales, argument.row, argument.item->first->shape);
      if (scales.of_array(argument.row) == 1 || change.new_shape == change.shape) continue;
      if (is_weight(argument) && std::exchange(warns, false))
        out_.notes.push_back(join("This resizes the weight ", argument.name,
                                  " too. If yours would stay as it is, the figure may be wrong."));
      out_.resized.push_back(std::move(change));
    }
    const factor_table& factors = dump_.model().axes().factors;
    for (const request& item : requests_) {
      const dimension_id major = factors.growing_factor(item.members.front().dimension);
      const std::uint64_t piece = names.extent_of(item.members.front()) / factors.extent(major);
      if (piece > 1 && (factors.traits(major) & is_trips) != 0)
        out_.notes.push_back(join("A loop takes ", item.name, " in pieces of ", piece,
                                  ". This assumes more such pieces, and not larger ones."));
    }
  }

  // An array beyond an op with no rule may or may not grow. That matters if growing them all would move the figure.
  op_id op_that_loses_axis(const axis_names& names, const written_program& written,
                           const changed_program& changed) const {
    double ratio = 1;
    for (const request& item : requests_) {
      const double scale =
          static_cast<double>(item.extent) / static_cast<double>(names.extent_of(item.members.front()));
      ratio *= larger(scale, 1 / scale);
    }
    changed_program guess = changed;
    std::pair<std::uint64_t, op_id> largest_lost{0, no_id};
    for (const buffer_id id : changed.labels.ids()) {
      const array_id array = changed.labels[id].shape_source;
      const op_id op = array != no_id ? changed.scales().array_lost_at(array) : no_id;
      if (op == no_id) continue;
      if (changed.program.buffers[id].size >= largest_lost.first) largest_lost = {changed.program.buffers[id].size, op};
      guess.scale(id, ratio);
    }
    const bool matters = largest_lost.second != no_id &&
                         written.plan_unpacked(guess).device > written.plan_unpacked(changed).device * (1 + lost_share);
    return matters ? largest_lost.second : no_id;
  }

  static std::string describe(const flow_op& op) {
    return join(op.hlo->name, " (", library_target(op).empty() ? op.opcode() : library_target(op), ")");
  }

  derived& dump_;
  const xla::document& doc_;
  const prediction_options& options_;
  std::vector<space_summary> spaces_;
  lean_vector<request> requests_;  // that for the largest comes last
  prediction out_;
};

}  // namespace detail

HIGHWATER_DETAIL_API outcome<prediction> predict(const any_document& doc, const prediction_options& options) {
  const auto* const plan = std::get_if<xla::document>(&doc);
  if (plan == nullptr)
    return problem(error_code::bad_request, detail::base_of(doc).file(), "only an XLA dump can be resized");
  detail::derived dump(*plan);
  return detail::predictor(dump, options).run();
}

HIGHWATER_DETAIL_END
