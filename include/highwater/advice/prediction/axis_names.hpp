// Axes as a person spells them: by an argument that has one, and the place of the dimension in its shape.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "../../analysis/figures/derived.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

struct named_argument {
  const array* item;
  array_id row;      // its array in the data flow
  std::string name;  // its number, if the dump has no name for it
};

struct argument_dimension {
  const named_argument* argument;
  std::size_t place;
  dimension_id dimension;

  std::string name() const { return join(argument->name, ":", place); }
};

// One axis, or several that a name stands for, such as the length of each layer's cache. Their extents are equal.
using axis_members = lean_vector<argument_dimension>;

class axis_names {
 public:
  explicit axis_names(derived& dump) : dump_(dump), axes_(dump.model().axes()) {
    for (const dimension_id dimension : dump.model().data_axes().batch) batch_.insert(identity_of(dimension));
    for (const array* item : dump.roles().arguments) {
      const found_origin from = dump.values().origins.of(*item->first);
      const array_id array = dump.flow_array(*item);
      if (array == no_id || from.argument.empty()) continue;
      arguments.push_back(
          {item, array,
           from.is_numbered ? join(dump.arrays().parameter_number(*item), item->first->index.raw()) : from.argument});
    }
  }

  lean_vector<named_argument> arguments;

  template <class Visit>
  void for_each_dimension(const Visit& visit) const {
    for (const named_argument& argument : arguments) {
      const items_view<dimension_id> dimensions = axes_.of(argument.row);
      for (std::size_t i = 0; i < dimensions.size(); ++i) {
        if (dimensions[i] != factor_table::unit) visit(argument_dimension{&argument, i, dimensions[i]});
      }
    }
  }

  // Equal for dimensions that are one axis.
  using identity = std::pair<dimension_id, std::uint64_t>;
  identity identity_of(dimension_id dimension) const {
    return {axes_.factors.growing_factor(dimension), axes_.factors.extent(dimension)};
  }

  ordered_set<identity> identities_of(const axis_members& members) const {
    ordered_set<identity> all;
    for (const argument_dimension& member : members) all.insert(identity_of(member.dimension));
    return all;
  }

  outcome<axis_members> find(std::string_view spelling) const {
    if (spelling == "batch") return find_batch();
    const std::size_t colon = spelling.rfind(':');
    const maybe_number place =
        colon == std::string_view::npos || colon == 0 ? nothing : whole_number(spelling.substr(colon + 1));
    if (!place) return refuse(join("`", spelling, "` is no axis: write `batch`, or ARGUMENT:DIMENSION", examples()));
    const std::string_view wanted = spelling.substr(0, colon);
    axis_members found;
    for (const match rule : {match::name, match::number, match::pattern, match::part_of_path, match::substring}) {
      if (!found.empty()) break;
      for (const named_argument& argument : arguments) {
        if (!matches(argument, wanted, rule)) continue;
        const items_view<dimension_id> dimensions = axes_.of(argument.row);
        if (*place >= dimensions.size())
          return refuse(join("there is no axis `", spelling, "`: ", argument.name, " is ", shape_of(argument),
                             ", and dimensions count from 0"));
        found.push_back({&argument, static_cast<std::size_t>(*place), dimensions[static_cast<std::size_t>(*place)]});
        if (extent_of(found.back()) != extent_of(found.front()))
          return refuse(join("`", spelling, "` is ambiguous: ", found.front().name(), " has an extent of ",
                             extent_of(found.front()), ", and ", found.back().name(), " of ", extent_of(found.back())));
      }
    }
    if (found.empty()) return refuse(join("no argument is called `", wanted, "`", examples()));
    if (found.front().dimension == factor_table::unit)
      return refuse(join("`", spelling,
                         "` has an extent of 1 here, and XLA removes such an axis; dump the program with 2 or more"));
    return found;
  }

  // The shortest spelling for this dimension, and for the same one of each other layer: `up:1` for `params[0]['up']`.
  std::string short_name(const argument_dimension& member) const {
    const std::string place = join(":", member.place);
    const std::string& whole = member.argument->name;
    const std::string pattern = with_numbers_folded(whole);
    const auto layers = find(pattern + place);
    const bool has_layers = layers && pattern != "*" && all_in(*layers, [&](const argument_dimension& other) {
                              return dump_.arrays().sorted_extents(*other.argument->item) ==
                                     dump_.arrays().sorted_extents(*member.argument->item);
                            });
    const ordered_set<identity> meant = identities_of(has_layers ? *layers : axis_members{member});
    const std::vector<std::string_view> parts = argument_path(whole);
    for (std::size_t i = parts.size(); i-- > 0;) {
      const auto named = is_digit(parts[i].front()) ? refuse({}) : find(join(parts[i], place));
      if (named && identities_of(*named).size() == meant.size() && all_in(*named, [&](const argument_dimension& other) {
            return meant.count(identity_of(other.dimension)) != 0;
          }))
        return join(parts[i], place);
    }
    // A number is easier to type in a shell than brackets and quotes are.
    const array& item = *member.argument->item;
    return join(meant.size() > 1                                    ? pattern
                : contains(whole, "[") && item.first->index.empty() ? join(dump_.arrays().parameter_number(item))
                                                                    : whole,
                place);
  }

  bool is_batch(const argument_dimension& member) const { return batch_.count(identity_of(member.dimension)) != 0; }
  std::uint64_t extent_of(const argument_dimension& member) const { return axes_.factors.extent(member.dimension); }
  static std::string shape_of(const named_argument& argument) { return plain_shape(argument.item->first->shape); }

 private:
  outcome<axis_members> refuse(std::string why) const {
    return problem(error_code::bad_request, dump_.doc.file(), std::move(why));
  }

  // The first rule that any argument meets counts, so `x` is not every name with an x in it.
  enum class match { name, number, pattern, part_of_path, substring };

  bool matches(const named_argument& argument, std::string_view wanted, match rule) const {
    const bool is_pattern = contains(wanted, "*");
    switch (rule) {
      case match::name: return argument.name == wanted;
      case match::number: return whole_number(wanted) == dump_.arrays().parameter_number(*argument.item);
      case match::pattern: return is_pattern && with_numbers_folded(argument.name) == wanted;
      case match::part_of_path:
        return !whole_number(wanted) &&
               any_in(argument_path(argument.name), [wanted](std::string_view part) { return part == wanted; });
      case match::substring:
        return !whole_number(wanted) &&
               contains(is_pattern ? with_numbers_folded(argument.name) : argument.name, wanted);
    }
    return false;
  }

  outcome<axis_members> find_batch() const {
    axis_members found;
    for_each_dimension([&](const argument_dimension& member) {
      if (is_batch(member)) found.push_back(member);
    });
    return found.empty()
               ? refuse(join(
                     "this program has no batch that we can tell (XLA removes one of 1), so write ARGUMENT:DIMENSION",
                     examples()))
               : found;
  }

  // For an error. The data comes first, as that is what people resize.
  std::string examples() const {
    std::string text;
    std::size_t count = 0;
    for (const bool wants_weights : {false, true}) {
      for (const named_argument& argument : arguments) {
        if (is_of_weights(dump_.roles().of(*argument.item)) == wants_weights && !axes_.of(argument.row).empty() &&
            ++count <= 4)
          text += join(text.empty() ? "; the arguments are " : ", ", argument.name, " (", shape_of(argument), ")");
      }
    }
    return count > 4 ? join(text, " and ", grouped(count - 4), " more") : text;
  }

  derived& dump_;
  const program_axes& axes_;
  ordered_set<identity> batch_;
};

}  // namespace detail
HIGHWATER_DETAIL_END
