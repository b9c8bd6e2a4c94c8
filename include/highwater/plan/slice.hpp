// A memory plan at its barest: slices of memory, each live over a range of steps. The code in this folder works on an
// array of them and on scratch memory, both the caller's, so the same code serves a microcontroller and a document.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../base/bytes.hpp"

HIGHWATER_DETAIL_BEGIN
namespace xla {

/// What an allocation is for. A temporary that borrows an output's space counts as that output.
enum class memory_kind { argument, donated, output, constant, temp, thread_local_scratch, other };

constexpr const char* name_of(memory_kind kind) noexcept {
  switch (kind) {
    case memory_kind::argument: return "argument";
    case memory_kind::donated: return "donated";
    case memory_kind::output: return "output";
    case memory_kind::constant: return "constant";
    case memory_kind::temp: return "temp";
    case memory_kind::thread_local_scratch: return "thread-local";
    case memory_kind::other: break;
  }
  return "other";
}

/// The length of the union of the slices that are live at one step.
class occupancy {
 public:
  constexpr bytes operator[](memory_kind kind) const noexcept { return by_kind_[static_cast<std::size_t>(kind)]; }
  constexpr bytes& operator[](memory_kind kind) noexcept { return by_kind_[static_cast<std::size_t>(kind)]; }

  constexpr bytes total() const noexcept {
    bytes sum;
    for (const bytes part : by_kind_) sum += part;
    return sum;
  }

 private:
  bytes by_kind_[static_cast<std::size_t>(memory_kind::other) + 1] = {};
};

}  // namespace xla

namespace detail {

// The allocations are laid end to end, so that one address tells a byte from every other.
struct slice {
  std::uint64_t address;
  std::uint64_t size;
  std::uint32_t start;  // both ends are inclusive
  std::uint32_t end;
  std::uint32_t tag;   // the caller's own
  std::uint8_t kind;   // an `xla::memory_kind`
  std::uint8_t space;  // the caller's own, as are the two flags
  bool timed;
  bool scheduled;
};

struct slice_plan {
  static constexpr std::size_t wide_words = 4;  // of scratch, for each slice
  static constexpr std::size_t narrow_words = 8;

  const slice* slices;
  std::size_t count;
  std::uint64_t* wide;
  std::uint32_t* narrow;
};

}  // namespace detail
HIGHWATER_DETAIL_END
