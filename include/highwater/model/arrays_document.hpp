// The arrays that a process held at one moment, from JAX's device memory profile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "../program/node.hpp"
#include "document_base.hpp"

HIGHWATER_DETAIL_BEGIN
namespace arrays {

/// Arrays of one size, which one Python stack made on one device.
struct group : private detail::extensible {
  std::uint64_t count = 0;
  bytes size;                ///< of them all
  std::size_t device = 0;    ///< a place in `document::devices()`
  std::vector<frame> stack;  ///< innermost first
};

struct device : private detail::extensible {
  std::string name;
  bytes in_use;
  std::uint64_t count = 0;  ///< of its arrays
};

/// Never changes once built. Its views last as long as it does.
class document : public detail::document_base {
 public:
  /// From a `memory.prof` that has been through gunzip.
  HIGHWATER_DETAIL_API explicit document(const source& profile);
  template <class Text, detail::if_named_string<Text> = 0>
  explicit document(Text&& text HIGHWATER_DETAIL_BORROWED)
      : document(source(text)) {}  // NOLINT(*-forwarding-reference-overload)
  HIGHWATER_DETAIL_API explicit document(module_source input);

  const std::vector<group>& groups() const& noexcept { return groups_; }
  /// Those that hold an array, by their numbers.
  const std::vector<device>& devices() const& noexcept { return devices_; }
  /// A place in `devices()`; empty if there is no array.
  maybe<std::size_t> fullest_device() const noexcept { return fullest_; }

  // These lists go with the document, so a loop over those of a temporary would dangle. Keep it in a variable.
  void groups() const&& = delete;
  void devices() const&& = delete;

 private:
  class builder;

  std::vector<group> groups_;
  std::vector<device> devices_;
  maybe<std::size_t> fullest_;
  std::shared_ptr<const void> strings_;
};

}  // namespace arrays
HIGHWATER_DETAIL_END

#ifndef HIGHWATER_SEPARATE_COMPILATION
#include "impl/arrays_document.hpp"
#endif
