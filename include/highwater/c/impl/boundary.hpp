// What every C function does at the boundary: it keeps exceptions in, and copies structs whose size the caller chose.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../highwater.hpp"
#include "../highwater.h"

HIGHWATER_DETAIL_BEGIN
namespace detail {

inline highwater_status status_of(error_code code) {
  switch (code) {
    case error_code::none: return HIGHWATER_OK;
    case error_code::unreadable: return HIGHWATER_UNREADABLE;
    case error_code::empty_input:
    case error_code::wrong_format:
    case error_code::old_dialect: return HIGHWATER_WRONG_FORMAT;
    case error_code::bad_request: return HIGHWATER_BAD_REQUEST;
    default: return HIGHWATER_DAMAGED;
  }
}

// A struct whose size was left at 0, or is that of a pointer, would be passed over in silence, and its zeros taken for
// figures. An older caller's is shorter than ours, and a newer one's longer.
template <class Struct>
bool is_sized(const Struct* given) {
  return given != nullptr && given->struct_size > sizeof given->struct_size &&
         given->struct_size % alignof(Struct) == 0;
}

template <class Struct>
Struct copy_in(const Struct* given) {
  Struct whole = {};
  std::memcpy(&whole, given, smaller(given->struct_size, sizeof whole));
  return whole;
}

template <class Struct>
void copy_out(Struct whole, Struct* given) {
  if (!is_sized(given)) return;
  whole.struct_size = given->struct_size;
  std::memcpy(given, &whole, smaller(given->struct_size, sizeof whole));
}

inline highwater_status set_error(highwater_status status, highwater_error* out, std::string_view message,
                                  const problem* place = nullptr) {
  highwater_error whole = {};
  message.copy(whole.message, sizeof whole.message - 1);
  if (place != nullptr) {
    place->file.copy(whole.file, sizeof whole.file - 1);
    whole.line = place->line;
    whole.column = place->column;
  }
  copy_out(whole, out);
  // Text that a short struct cuts off still ends in a zero.
  if (is_sized(out) && out->struct_size > offsetof(highwater_error, file) && out->struct_size < sizeof whole)
    reinterpret_cast<char*>(out)[out->struct_size - 1] = '\0';
  return status;
}

inline highwater_status set_error(const problem& why, highwater_error* out) {
  return set_error(status_of(why.code), out, printable(why.message), &why);
}

inline problem bad_call(std::string why) { return {error_code::bad_request, "", std::move(why)}; }

inline highwater_status refuse_arguments(std::string_view needed, highwater_error* out) {
  return set_error(bad_call(join("this needs ", needed, ", with its struct_size set")), out);
}

template <class Work>
highwater_status guarded(highwater_error* error, Work work) noexcept {
  set_error(HIGHWATER_OK, error, "");
#if defined(__cpp_exceptions)
  try {
    return work();
  } catch (...) {
    return set_error(HIGHWATER_INTERNAL, error, "out of memory, or a callback threw an exception");
  }
#else
  return work();
#endif
}

inline std::uint64_t for_c(maybe<std::uint64_t> number) { return number.value_or(HIGHWATER_UNKNOWN); }
inline std::uint64_t for_c(maybe<bytes> size) { return size ? size->count() : HIGHWATER_UNKNOWN; }

struct c_report {
  catalog run;
  bool is_chosen = false;  // by name, so that the other modules are dropped
  analyzer first;
  std::vector<problem> problems;
};

}  // namespace detail
HIGHWATER_DETAIL_END
