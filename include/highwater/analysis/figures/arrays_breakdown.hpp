// Which lines of a program hold the arrays of a snapshot.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "../../model/arrays_document.hpp"
#include "../shared/facts.hpp"
#include "breakdown.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// `3 arrays of 4.00MiB`. A profile does not have their shapes.
inline std::string description_of(const arrays::group& item) {
  return join(counted(item.count, "array"), " of ", bytes{item.size.count() / larger<std::uint64_t>(item.count, 1)});
}

// The device that the options ask about: the fullest, or none in particular if the rows are by device.
inline maybe<std::size_t> chosen_device(const arrays::document& doc, const breakdown_options& options) {
  if (options.space) return static_cast<std::size_t>(*options.space);
  return std::count(options.by.begin(), options.by.end(), key::device) != 0 ? nothing : doc.fullest_device();
}

}  // namespace detail

HIGHWATER_DETAIL_API outcome<breakdown> break_down(const arrays::document& doc, const breakdown_options& options) {
  auto out = detail::start_breakdown(doc, options, {key::source, key::value, key::device});
  if (!out) return out;
  if (options.space >= doc.devices().size()) {
    return problem(error_code::bad_request, doc.file(),
                   detail::join("a snapshot's spaces are its devices, from 0, and it has ", doc.devices().size()));
  }
  const maybe<std::size_t> device = detail::chosen_device(doc, options);
  detail::row_builder rows;
  for (const arrays::group& item : doc.groups()) {
    if (device && item.device != *device) continue;
    const maybe<frame> place = detail::choose(item.stack, options.frame);
    for (const key by : out->by) {
      if (by == key::device) rows.step(by, doc.devices()[item.device].name);
      if (by == key::value) rows.step(by, detail::description_of(item));
      if (by != key::source) continue;
      rows.step(by, place ? to_string(*place) : "(no source)", place ? row_kind::named : row_kind::unlabelled);
      if (place) rows.place_at(*place);
    }
    rows.add(
        item.size.count(), nothing, false, [&item] { return detail::description_of(item); }, item.count);
  }
  rows.finish(*out);
  out->subject = device ? detail::join("the arrays on ", doc.devices()[*device].name) : "the arrays on all devices";
  return out;
}
HIGHWATER_DETAIL_END
