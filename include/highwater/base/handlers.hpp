// Which records a callback takes, and the compile errors for one that takes none.
#pragma once

#include <type_traits>
#include <utility>

#include "result.hpp"

HIGHWATER_DETAIL_BEGIN

/// What a callback may return in place of `void`.
enum class flow {
  next,
  skip_section,  ///< this callback gets nothing more until the next section
  stop,          ///< takes effect once every callback has seen the current record
};

/// A class with several overloads, or a generic one, lists what it takes: `using handles = records<A, B>;`.
template <class... Records>
struct records {};

namespace detail {
struct strict_mode {
  using handles = records<>;
};
}  // namespace detail

/// Passed among the callbacks: decodes every line, and fails at the first that is unknown or malformed.
inline constexpr detail::strict_mode strict{};

namespace detail {

template <class Record, class List>
inline constexpr bool is_listed = false;
template <class Record, class... Listed>
inline constexpr bool is_listed<Record, records<Listed...>> = (std::is_same_v<Record, Listed> || ...);

// Declarations only: they deduce the one parameter of a function or a call operator.
template <class Result, class Parameter>
records<std::decay_t<Parameter>> parameter_of(Result (*)(Parameter));
template <class Result, class Class, class Parameter>
records<std::decay_t<Parameter>> parameter_of(Result (Class::*)(Parameter));
template <class Result, class Class, class Parameter>
records<std::decay_t<Parameter>> parameter_of(Result (Class::*)(Parameter) const);

struct undeducible {};

template <class Handler>
auto handled_by(int, int) -> typename Handler::handles;
template <class Handler>
auto handled_by(int, long) -> decltype(parameter_of(&Handler::operator()));
template <class Handler>
auto handled_by(long, long) -> decltype(parameter_of(std::declval<Handler>()));
template <class Handler>
auto handled_by(...) -> undeducible;

template <class Handler>
using handled_list = decltype(handled_by<std::decay_t<Handler>>(0, 0));

template <class Handler, class Record>
inline constexpr bool handles = is_listed<Record, handled_list<Handler>>;

// std::is_invocable and its kin say the same as these, at several times the cost to compile.
template <class Handler, class Record>
auto call_with(int) -> decltype(std::declval<Handler&>()(std::declval<const Record&>()));
template <class Handler, class Record>
auto call_with(...) -> undeducible;

template <class Handler, class Record, class Result>
inline constexpr bool returns =
    std::is_same_v<const std::remove_reference_t<decltype(call_with<Handler, Record>(0))>, const Result>;
template <class Handler, class Record>
inline constexpr bool is_callable = !returns<Handler, Record, undeducible>;

template <class Handler, class Handled = handled_list<Handler>>
inline constexpr bool steers = false;
template <class Handler, class... Handled>
inline constexpr bool steers<Handler, records<Handled...>> = (returns<Handler, Handled, flow> || ...);

template <class Handler, class Record, class Format>
constexpr bool check_record() noexcept {
  static_assert(is_listed<Record, Format>,
                "highwater: this callback takes no record of this format. Give it one parameter such as "
                "`const highwater::xla::allocation&`, from the namespace whose parser you call.");
  static_assert(is_callable<Handler, Record>,
                "highwater: take each record by const reference, in a public operator() for every type in `handles`.");
  if constexpr (is_callable<Handler, Record>) {
    static_assert(returns<Handler, Record, void> || returns<Handler, Record, flow>,
                  "highwater: a callback returns void or highwater::flow. Return flow::stop to end the parse.");
    return noexcept(std::declval<Handler&>()(std::declval<const Record&>()));
  } else {
    return true;
  }
}

// Checks one callback alone, since merged into an overload set a good one would hide a bad one.
template <class Handler, class Format, class Handled = handled_list<Handler>>
struct handler_traits {
  static_assert(!std::is_same_v<Handled, undeducible>,
                "highwater: cannot tell which record this callback takes. Give it one parameter of a record type, "
                "or list its types: `using handles = highwater::records<...>;`.");
  static constexpr bool nothrow = true;
};

template <class Handler, class... All, class... Handled>
struct handler_traits<Handler, records<All...>, records<Handled...>> {
  static constexpr bool nothrow = (check_record<Handler, Handled, records<All...>>() && ...);

  static_assert(is_callable<Handler, undeducible> || ((handles<Handler, All> || !is_callable<Handler, All>)&&...),
                "highwater: this class has an overload that would never be called. Add its record to `handles`.");
};

template <class Format, class... Handlers>
inline constexpr bool never_throws = (handler_traits<std::remove_reference_t<Handlers>, Format>::nothrow && ...);

}  // namespace detail
HIGHWATER_DETAIL_END
