// Arrays that a TPU's tiles inflate. With tiles of 8 by 128, f32[64,1024,4] takes the room of f32[64,1024,128].
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../analysis/figures/xla_breakdown.hpp"
#include "../../support/lean_vector.hpp"
#include "../../support/ordered_map.hpp"
#include "finding.hpp"
#include "remedy.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// From the shape alone, since a slice's printed size can be a slot-mate's.
inline bytes padding_of(shape_view shape) {
  if (!shape.is_tiled()) return {};
  const auto tiled = shape.tiled_size();
  const auto logical = shape.size();
  return tiled && logical ? *tiled - *logical : bytes{};
}

// Arrays of one shape from one line make one finding.
class padding_findings {
 public:
  // A message prints both sizes, which count whether or not the shape shows its tiles.
  void add(const array_facts& item, bytes padded, bytes logical, bytes held, maybe<std::uint64_t> id) {
    group& found = groups_[{std::string(item.line()), item.shape.raw()}];
    found.padded = padded;
    found.logical = logical;
    found.saving += smaller(padded - logical, held);
    cite(found.cited, id, std::string(item.name), item.description());
  }

  void finish(bytes whole, std::vector<finding>& out) const {
    for (const auto& [identity, found] : groups_) {
      if (!matters(found.saving, whole, threshold::percent_for(finding_kind::padding))) continue;
      const shape_view shape(identity.second);
      finding item = make_finding(
          finding_kind::padding, found.saving,
          join("Tiles pad ", counted(found.cited.values.size(), "array"), " of ", plain_shape(shape), " ",
               ratio_text(found.padded.count(), found.logical.count()), "x, from ", found.logical, " to ",
               found.padded),
          "Make the padded dimension a multiple of its tile, or reshape or transpose so that a larger one is minor.");
      item.source = identity.first;
      describe_dimensions(shape, item.evidence);
      append_all(item.evidence, found.cited.evidence);
      item.values = found.cited.values;
      item.value_ids = found.cited.value_ids;
      out.push_back(std::move(item));
    }
  }

 private:
  struct group {
    bytes saving, padded, logical;
    finding cited;
  };

  static void describe_dimensions(shape_view shape, std::vector<std::string>& evidence) {
    std::size_t remaining = shape.layout().tile().size();
    for (const number_view number : shape.layout().minor_to_major()) {
      if (remaining-- == 0) break;
      const std::uint64_t index = number.value().value_or(largest);
      const auto dimension = shape.dimensions().at(index);
      const maybe_number size = dimension ? dimension->size() : nothing;
      const maybe_number padded = round_up(size, shape.tile_extent(index));
      if (!padded || padded == size) continue;
      evidence.push_back(
          join("dimension ", index, " grows from ", *size, " to ", *padded, " in ", shape.layout().raw()));
    }
  }

  ordered_map<std::pair<std::string, std::string_view>, group> groups_;
};

// Those at the peak make the finding, and every array of the same shape would shrink with them.
inline void find_padding(remedy_search& search) {
  padding_findings padded;
  ordered_map<std::uint64_t, std::string_view> shape_of_id;
  for (const space_summary& space : *search.dump.chosen_spaces(nothing)) {
    for (const holding& held : search.dump.holdings(space)) {
      if (held.value == nullptr || padding_of(held.value->shape) == bytes{}) continue;
      padded.add(search.dump.values()[*held.value], *held.value->shape.tiled_size(), *held.value->shape.size(),
                 held.size, held.value->id);
      shape_of_id[held.value->id] = held.value->shape.raw();
    }
  }
  std::vector<finding> findings;
  padded.finish(search.device, findings);
  for (finding& text : findings) {
    const std::string_view shape = shape_of_id[text.value_ids.front()];
    const auto is_taken = [&text](const remedy& step) { return step.text.value_ids == text.value_ids; };
    if (any_in(search.earlier, is_taken)) continue;
    const buffer_ids alike = search.buffers_where([&](const live_buffer& item) {
      return item.origin->last->shape.raw() == shape && search.facts(*item.origin).line() == text.source;
    });
    const double padded_size = static_cast<double>(shape_view(shape).tiled_size().value_or(bytes{1}).count());
    remedy& out = search.remedies.emplace_back(remedy{
        finding(), search.scaled(alike, 1 - static_cast<double>(padding_of(shape_view(shape)).count()) / padded_size),
        threshold::percent_for(finding_kind::padding)});
    out.text = std::move(text);
  }
}

}  // namespace detail
HIGHWATER_DETAIL_END
