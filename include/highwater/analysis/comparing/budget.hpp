// Picks the figure of a module that a limit applies to, and compares. Whatever cannot be measured is an error.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "../../support/algorithms.hpp"
#include "../figures/summary.hpp"
#include "../gate.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline maybe<bytes> parse_size(std::string_view text) {
  return text == "0" || !parse_decimal(text) ? parse_bytes(text) : nothing;
}

struct device_budget {
  bool is_gpu;
  bool is_default;
  std::string_view memory;
  decimal percent;
  bytes usable;
};

// A TPU's runtime keeps up to 4%: a v4 has 30.75 GiB of its 32 for programs.
inline maybe<device_budget> parse_device_budget(std::string_view text) {
  cursor in(text);
  const bool is_gpu = in.skip("gpu:");
  if (!is_gpu && !in.skip("tpu:")) return nothing;
  const std::string_view memory = in.take_until('@');
  const bool is_default = in.empty();
  const maybe<decimal> percent = is_default                          ? decimal{is_gpu ? 75U : 96U}
                                 : in.skip('@') && in.skip_back("%") ? parse_decimal(in.rest())
                                                                     : maybe<decimal>();
  const maybe<bytes> size = parse_size(memory);
  const maybe_number hundredfold = size && percent ? percent->times(size->count()) : nothing;
  if (!hundredfold || *hundredfold / 100 > size->count()) return nothing;
  return device_budget{is_gpu, is_default, memory, *percent, bytes{*hundredfold / 100}};
}

// A space that the module does not use needs nothing. The callers make sure that some module does use it, since a
// mistyped number would otherwise pass any limit.
inline outcome<verdict> measure(const summary& item, maybe<std::uint64_t> color) {
  const auto refuse = [&item](const std::string& why) { return problem(error_code::bad_request, item.file, why); };
  verdict out;
  if (item.format == format::poplar) {
    if (color) return refuse("only an XLA dump has spaces");
    if (!item.worst_tile) return refuse("cannot be held to a limit: the report does not give its fullest tile");
    out.subject = join("tile ", item.worst_tile->index);
    out.needed = item.worst_tile->size;
    return out;
  }
  if (item.format == format::arrays && size_of(item)) {
    if (color) return refuse("a limit holds for the fullest device of a snapshot, and not for one space");
    out.subject = "the fullest device";
    out.needed = *size_of(item);
    return out;
  }
  if (!size_of(item) || item.format != format::xla)
    return refuse("cannot be held to a limit: that needs the allocations of a dump");
  out.at_least = (!item.verified && !item.estimated) || item.damaged;
  out.subject = color ? join("space ", *color) : "device memory";
  out.needed = color ? bytes{} : *size_of(item);
  for (const space_summary& space : item.spaces) {
    if (space.color == color) out.needed = space.reserved_bytes;
  }
  return out;
}

inline outcome<verdict> measure_against(const summary& item, bytes budget, maybe<std::uint64_t> space) {
  auto out = measure(item, space);
  if (out) out->limit = budget;
  return out;
}

// What could be read of a damaged input can show that it is over a limit, and never that it is within one.
inline outcome<verdict> unless_damaged(const summary& item, outcome<verdict> found) {
  if (found && found->passed() && item.damaged)
    return problem(error_code::inconsistent, item.file,
                   "the input is damaged, so it is not known to be within the limit");
  return found;
}

inline problem other_backend(const summary& before, const summary& after) {
  return {error_code::bad_request, before.file,
          join("the baseline was compiled for a ", upper_case(name_of(*before.backend)), " and ", after.name, " for a ",
               upper_case(name_of(*after.backend)), ", and figures do not carry over between them")};
}

inline outcome<verdict> measure_growth(const summary& before, const summary& after, const growth_limit& growth,
                                       maybe<std::uint64_t> space) {
  if (backends_differ(before, after)) return other_backend(before, after);
  if (before.format != after.format || before.damaged) {
    return problem(
        error_code::bad_request, before.file,
        before.damaged ? "the baseline is damaged, so it cannot be compared with" : "the baseline has another format");
  }
  const auto old = measure(before, space);
  auto out = old ? measure(after, space) : old;
  if (!out) return out;
  // Rounded down, so that no growth beyond the percentage passes.
  const bytes hundredfold{growth.percent.times(old->needed.count()).value_or(largest)};
  out->baseline = old->needed;
  out->limit = old->needed + bytes{hundredfold.count() / 100} + growth.size;
  return out;
}

}  // namespace detail

HIGHWATER_DETAIL_API maybe<bytes> parse_budget(std::string_view text) noexcept {
  const maybe<detail::device_budget> device = detail::parse_device_budget(text);
  return device ? maybe(device->usable) : detail::parse_size(text);
}

HIGHWATER_DETAIL_API std::string explain_budget(std::string_view text) {
  const maybe<detail::device_budget> device = detail::parse_device_budget(text);
  if (!device) return {};
  const std::string share = detail::join("The budget is ", device->percent, "% of the ", device->is_gpu ? "GPU" : "TPU",
                                         "'s ", device->memory);
  if (!device->is_gpu) return share + ", as its runtime keeps the rest.";
  return detail::join(
      share, device->is_default ? ", which is what JAX takes by default. To take more, set " : ". That needs ",
      "XLA_CLIENT_MEM_FRACTION=",
      device->is_default ? decimal{9, 1} : decimal{device->percent.digits(), device->percent.places() + 2},
      " (in older releases, XLA_PYTHON_CLIENT_MEM_FRACTION)",
      device->is_default ? detail::join(", and give `", text, "@90%`.") : ".");
}

HIGHWATER_DETAIL_API maybe<growth_limit> parse_growth_limit(std::string_view text) noexcept {
  detail::cursor number(text);
  const maybe<decimal> percent = number.skip_back("%") ? parse_decimal(number.rest()) : nothing;
  const maybe<bytes> size = detail::parse_size(text);
  growth_limit limit;
  limit.percent = percent.value_or({});
  limit.size = size.value_or({});
  return percent || size ? maybe(limit) : nothing;
}

HIGHWATER_DETAIL_API outcome<verdict> check_budget(const summary& item, bytes budget, maybe<std::uint64_t> space) {
  auto out = detail::measure_against(item, budget, space);
  if (out && !detail::has_space(item, space)) return detail::no_such_space(item.file, *space);
  return detail::unless_damaged(item, std::move(out));
}

HIGHWATER_DETAIL_API outcome<verdict> check_growth(const summary& before, const summary& after,
                                                   const growth_limit& growth, maybe<std::uint64_t> space) {
  auto out = detail::measure_growth(before, after, growth, space);
  if (out && !detail::has_space(before, space) && !detail::has_space(after, space)) {
    return detail::no_such_space(after.file, *space);
  }
  return detail::unless_damaged(after, std::move(out));
}

HIGHWATER_DETAIL_END
