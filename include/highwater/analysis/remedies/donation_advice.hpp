// Advice on arguments that could give their space to an output.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "../figures/derived.hpp"
#include "finding.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

// An output's space can hold temporaries first, so the result is the value that lasts longest. Without ranges, it
// is known only if all the values that fill the space have one shape.
inline const xla::value_entry* final_value(const xla::allocation& home, const value_list& members) {
  const xla::value_entry* last = nullptr;
  for (const xla::value_entry* item : members) {
    if (item->size != home.size) continue;
    if (last != nullptr && !(item->range && last->range) && item->shape.raw() != last->shape.raw()) return nullptr;
    if (last == nullptr || (item->range && last->range && item->range->end >= last->range->end)) last = item;
  }
  return last;
}

inline std::optional<finding> find_donation(const xla::document& doc, origin_finder& origins, bytes device) {
  using signature = std::tuple<std::uint64_t, bytes, std::string>;
  std::map<signature, std::uint64_t> outputs;
  std::vector<std::pair<signature, const xla::value_entry*>> arguments;
  for_each_allocation(doc, [&](const xla::allocation& home, const value_list& members) {
    const xla::memory_kind kind = kind_of(home);
    if (!doc.totals().on_device(home.color) || (kind != xla::memory_kind::argument && kind != xla::memory_kind::output))
      return;
    const xla::value_entry* const item = home.parameter ? sole_purpose(home, members) : final_value(home, members);
    if (item == nullptr || item->shape.is_tuple()) return;
    signature identity(home.color, home.size, plain_shape(item->shape));
    if (home.parameter) arguments.emplace_back(identity, item);
    if (!home.parameter) ++outputs[identity];
  });

  // JAX pairs a donated argument with the first output of its shape, in the order of the arguments.
  const auto number = [&doc](const auto& argument) { return doc.allocation_of(*argument.second).parameter; };
  std::stable_sort(arguments.begin(), arguments.end(), [&](auto& a, auto& b) { return number(a) < number(b); });
  value_list paired;
  bytes saving;
  for (const auto& [identity, item] : arguments) {
    if (outputs[identity] == 0) continue;
    --outputs[identity];
    paired.push_back(item);
    saving += std::get<bytes>(identity);
  }
  if (!matters(saving, device, 1)) return std::nullopt;

  finding out = make_finding(
      finding_kind::donation, saving,
      join(counted(paired.size(), "argument"), " could give their space to outputs of the same shape"),
      "If the caller is done with them, donate them: jax.jit(f, donate_argnums=...). Temporaries that now borrow "
      "the outputs' space will need their own, so expect less than the bound.");
  if (paired.size() == 1) out.title = "1 argument could give its space to an output of the same shape";
  std::stable_sort(paired.begin(), paired.end(), [](auto* a, auto* b) { return a->size > b->size; });
  for (const xla::value_entry* item : paired) {
    cite(out, item->id, label_of(*item, origins.of(*item)), join(plain_shape(item->shape), ", ", item->size));
  }
  return out;
}

}  // namespace detail
HIGHWATER_DETAIL_END
