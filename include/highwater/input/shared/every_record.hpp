// Parsing with a callback that is chosen at run time. A parser is compiled afresh for each set of callbacks, at 30 kB a
// time. Whatever checks every line takes every record anyway, so all of those share one copy, at one call a record.
#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>

#include "../../base/handlers.hpp"
#include "../../oom/records.hpp"
#include "../../poplar/records.hpp"
#include "../../xla/records.hpp"

HIGHWATER_DETAIL_BEGIN
namespace detail {

template <class Records>
class record_callback;

template <class... Records>
class record_callback<records<Records...>> {
 public:
  using handles = records<Records...>;

  // `target` takes each of the records, and must outlive this.
  template <class Target>
  static record_callback of(Target& target) {
    static constexpr entry table[] = {call<Target, Records>...};
    return record_callback(&target, table);
  }

  template <class Record>
  flow operator()(const Record& item) const {
    constexpr std::size_t place = place_of<Record>();
    return table_[place](target_, item);
  }

 private:
  using entry = flow (*)(void*, const record&);

  record_callback(void* target, const entry* table) : target_(target), table_(table) {}

  template <class Record>
  static constexpr std::size_t place_of() {
    std::size_t place = 0;
    static_cast<void>(((std::is_base_of_v<Records, Record> || ++place == 0) || ...));
    return place;
  }

  template <class Target, class Record>
  static flow call([[maybe_unused]] void* target, [[maybe_unused]] const record& item) {
    if constexpr (steers<Target>) {
      return (*static_cast<Target*>(target))(static_cast<const Record&>(item));
    } else {
      if constexpr (detail::handles<Target, Record>) (*static_cast<Target*>(target))(static_cast<const Record&>(item));
      return flow::next;
    }
  }

  void* target_;
  const entry* table_;
};

HIGHWATER_DETAIL_API result parse_with(std::string_view text, record_callback<xla::all_records> callback);
HIGHWATER_DETAIL_API result parse_with(std::string_view text, record_callback<poplar::all_records> callback);
HIGHWATER_DETAIL_API result parse_with(std::string_view text, record_callback<oom::all_records> callback);

// `Records` is a format's `all_records`. Errors arrive as records too.
template <class Records, class Target>
result parse_every_record(std::string_view text, Target& target) {
  return parse_with(text, record_callback<Records>::of(target));
}

}  // namespace detail
HIGHWATER_DETAIL_END
