// Which line of the user's program made a value.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "../hlo/module.hpp"
#include "summary.hpp"

HIGHWATER_DETAIL_BEGIN

enum class frame_choice {
  user,  ///< the innermost outside installed libraries, or else the innermost
  innermost,
};

namespace detail {
class derived;
}

namespace xla {

struct origin : private detail::extensible {
  maybe<frame> source;
  escaped_view op_name;
  std::string argument;            ///< for an argument: the user's name for it, or else `argument 3`
  std::string_view inferred_from;  ///< the instruction whose source it has, if this value's own has none
  metadata_view metadata;          ///< where `source` was found
};

/// Finds origins on demand, through the document's graph. It remembers what it has found, so it and
/// its copies are for one thread each. It keeps the document alive.
class origins {
 public:
  HIGHWATER_DETAIL_API explicit origins(const document& doc, frame_choice choice = frame_choice::user);
  HIGHWATER_DETAIL_API origins(const origins& other);
  HIGHWATER_DETAIL_API ~origins();

  /// `item` is an entry of the document's `values()`, or a copy of one.
  HIGHWATER_DETAIL_API origin of(const value_entry& item);

  /// What the value is to the program's author, as `key::role` labels it: `parameters`, `saved activations` and so on.
  /// The first call reads the whole program, which `of` does not.
  HIGHWATER_DETAIL_API std::string_view role_of(const value_entry& item);

 private:
  std::unique_ptr<detail::derived> dump_;
  frame_choice choice_;
};

}  // namespace xla
HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "figures/origins.hpp"
#endif
