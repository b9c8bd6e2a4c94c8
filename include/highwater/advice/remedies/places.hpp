// Says where a set of arrays comes from, in words that can be acted on: a function and its lines, or arguments by name.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../support/algorithms.hpp"
#include "../../support/ordered_map.hpp"
#include "remedy.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline std::string heaviest(const ordered_map<std::string, double>& weights) {
  auto best = weights.begin();
  for (auto at = weights.begin(); at != weights.end(); ++at) best = at->second > best->second ? at : best;
  return best != weights.end() ? best->first : std::string();
}

// `attend, model.py:33-35`
inline std::string lines_in_words(const frame& place, std::uint64_t first, std::uint64_t last) {
  const std::string name = short_function(place);
  return join(name, name.empty() ? "" : ", ", cursor(to_string(place.file)).take_back_until('/'), ":", first,
              last != first ? join("-", last) : "");
}

// Gathers weighted origins, and gives the line that holds most and the function that nearly all are under.
class place_finder {
 public:
  explicit place_finder(remedy_search& search) : search_(search) {}

  HIGHWATER_DETAIL_SHARED void add(const origin_fields& fields, double weight) {
    total_ += weight;
    if (!fields.frame_id && !fields.printed_frame && fields.op_name.empty()) return;
    const std::uint64_t place = fields.frame_id.value_or(fields.printed_frame.value_or({}).line);
    origins_.try_emplace({place, fields.frame_id ? std::string_view() : fields.op_name.raw()}, fields.metadata, 0)
        .first->second.second += weight;
  }

  // A line that was only inferred says little.
  void add(const buffer_ids& about) {
    for (const buffer_id number : about) {
      const value_facts& facts = search_.facts(*search_[number].origin);
      add(origin_fields(facts.metadata), search_[number].size / (facts.inferred_from.empty() ? 1 : inferred_discount));
    }
  }

  // The function is the innermost such, unless one is `wanted`.
  HIGHWATER_DETAIL_SHARED void fill(finding& out, std::string_view wanted = {}) {
    ordered_map<std::string, double> lines;
    for (const auto& [identity, item] : origins_) add_stack(item.first, item.second, lines);
    out.source = heaviest(lines);
    double most = 0;
    for (const auto& entry : functions_) most = larger(most, entry.second.weight);
    const function_use* best = nullptr;
    for (const auto& [identity, use] : functions_) {
      const bool is_right =
          wanted.empty() ? use.weight >= most * threshold::common_function : identity.second == wanted;
      if (is_right && (best == nullptr || use.depth < best->depth)) best = &use;
    }
    out.where = best != nullptr ? lines_in_words(best->place, best->first_line, best->last_line) : shared_scope();
    if (best != nullptr && !starts_with(short_function(best->place), "<")) out.function = short_function(best->place);
  }

 private:
  static constexpr double inferred_discount = 16;

  struct function_use {
    frame place;
    double weight = 0;
    std::size_t depth = 0;  // at its furthest from the innermost frame
    std::uint64_t first_line = largest;
    std::uint64_t last_line = 0;
  };

  // Where every line is inside a library, as with Keras, the longest scope that most of them share must do.
  std::string shared_scope() const {
    ordered_map<std::string, double> weights;
    for (const auto& [identity, item] : origins_) {
      const std::vector<std::string_view> scopes = scopes_of(item.first.op_name().raw());
      std::string path;
      for (std::size_t i = 0; i + 1 < scopes.size() && i < 4; ++i)
        weights[path += join(i == 0 ? "" : "/", with_numbers_folded(scopes[i]))] += item.second;
    }
    std::string longest;
    for (const auto& [path, weight] : weights) {
      if (weight >= total_ * threshold::common_function && path.size() > longest.size()) longest = path;
    }
    if (contains(longest, "/")) return longest;
    // The outermost is only the model's name, so say which of its parts is heaviest.
    ordered_map<std::string, double> parts;
    for (const auto& [path, weight] : weights) {
      if (starts_with(path, longest + "/") && std::count(path.begin(), path.end(), '/') == 1) parts[path] = weight;
    }
    if (parts.empty()) return longest;
    return join(heaviest(parts), parts.size() > 1 ? join(" and ", counted(parts.size() - 1, "other scope")) : "");
  }

  void add_stack(metadata_view metadata, double weight, ordered_map<std::string, double>& lines) {
    ordered_set<const function_use*> counted_already;
    std::size_t depth = 0;
    for (const frame& place : search_.dump.values().origins.stack(metadata)) {
      if (is_installed(place)) continue;
      if (depth == 0) lines[to_string(place)] += weight;
      function_use& use = functions_[{place.file.raw(), place.function.raw()}];
      if (!counted_already.insert(&use)) continue;
      use.place = place;
      use.weight += weight;
      if (weight >= total_ * threshold::named_line || use.last_line == 0) {
        use.depth = larger(use.depth, depth);
        use.first_line = smaller(use.first_line, place.line);
        use.last_line = larger(use.last_line, place.line);
      }
      ++depth;
    }
  }

  remedy_search& search_;
  double total_ = 0;
  ordered_map<std::pair<std::uint64_t, std::string_view>, std::pair<metadata_view, double>> origins_;
  ordered_map<std::pair<std::string_view, std::string_view>, function_use> functions_;
};

HIGHWATER_DETAIL_SHARED inline void locate(remedy_search& search, const buffer_ids& about, finding& out,
                                           std::string_view function = {}) {
  place_finder places(search);
  places.add(about);
  places.fill(out, function);
}

inline void locate(remedy_search& search, const flow_op& op, finding& out) {
  place_finder places(search);
  places.add(op.origin(), 1);
  places.fill(out);
}

// A wrapper such as Equinox's has its own names for the user's arguments.
inline bool has_users_name(const value_facts& argument) {
  return argument.has_name && !starts_with(argument.name, "dynamic_") && !starts_with(argument.name, "flat_args");
}

// `state['mu']['embed']` is `state` at depth 1, and `state['mu']` at depth 2.
inline std::string_view argument_prefix(std::string_view name, std::size_t depth) {
  std::size_t end = 0;
  for (; depth > 0 && end != std::string::npos; --depth) end = name.find_first_of("[.{", end + 1);
  return name.substr(0, end);
}

// The arguments by their shortest names that take in little else: `state` for all its leaves, but `state['mu']` if
// `state['params']` is not meant. Empty if the dump has no names for them.
inline std::vector<std::string> argument_names(remedy_search& search, const buffer_ids& chosen,
                                               std::size_t deepest = 3) {
  ordered_set<const array*> is_chosen;
  for (const buffer_id number : chosen) is_chosen.insert(search[number].origin);
  std::vector<std::string> names;
  for (std::size_t depth = 1; depth <= deepest; ++depth) {
    ordered_map<std::string_view, std::pair<bytes, bytes>> groups;  // what is chosen, and what is not
    names.clear();
    for (const array* item : search.roles.arguments) {
      const std::string_view name = search.facts(*item).name;
      if (!has_users_name(search.facts(*item))) return {};
      auto& [inside, outside] = groups[argument_prefix(name, depth)];
      if (is_chosen.count(item) != 0 && inside == bytes{}) names.emplace_back(argument_prefix(name, depth));
      (is_chosen.count(item) != 0 ? inside : outside) += item->size + bytes{1};
    }
    const auto is_clean = [&groups](const std::string& name) {
      return static_cast<double>(groups[name].second.count()) <=
             threshold::other_arguments * static_cast<double>(groups[name].first.count());
    };
    if (all_in(names, is_clean)) break;
  }
  return names;
}

// "`a`, `b` and 3 more"
inline std::string names_in_words(const std::vector<std::string>& names, std::size_t most = 3) {
  std::string text;
  for (std::size_t i = 0; i < names.size() && i < most; ++i)
    text += join(i == 0 ? "" : i + 1 == names.size() ? " and " : ", ", "`", names[i], "`");
  return names.size() > most ? join(text, " and ", names.size() - most, " more") : text;
}

inline std::string arguments_in_words(remedy_search& search, const buffer_ids& chosen) {
  const std::vector<std::string> names = argument_names(search, chosen);
  return names.empty() ? counted(chosen.size(), "argument") : names_in_words(names);
}

}  // namespace detail
HIGHWATER_DETAIL_END
