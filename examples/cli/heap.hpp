// Sets up the command's heap. A run takes milliseconds and touches each page of it once, so without this a fifth of
// the time goes to the kernel's handing out 4 KiB at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#if defined(__GLIBC__)
#include <malloc.h>
#include <sys/mman.h>
#endif

namespace cli {

// Grows glibc's heap once, asks for huge pages there, and leaves the space to `malloc`. Pages that are never touched
// cost nothing, and if a step fails the heap works as it always does.
inline void prefer_huge_pages() {
#if defined(__GLIBC__) && defined(MADV_HUGEPAGE)
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  constexpr std::size_t room = 15 * huge_page;
  mallopt(M_MMAP_THRESHOLD, room + huge_page);  // smaller blocks come from the heap, and not from mappings of their own
  mallopt(M_TRIM_THRESHOLD, 2 * room);          // and the heap keeps what is freed
  void* const block = std::malloc(room);
  if (block == nullptr) return;
  // A huge page starts at a multiple of its size. What lies before the first is kept out of use, for good.
  const std::size_t lead = huge_page - reinterpret_cast<std::uintptr_t>(block) % huge_page;
  madvise(static_cast<char*>(block) + lead, room - huge_page, MADV_HUGEPAGE);
  [[maybe_unused]] static void* const volatile kept = std::realloc(block, lead);
#endif
}

}  // namespace cli
