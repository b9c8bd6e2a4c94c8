// Protos written field by field, and the real ones in data/.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fixtures.hpp"

namespace support {

inline const std::string scan_mlp_proto = "proto/" + scan_mlp_stem + ".hlo.pb";

inline std::string varint(std::uint64_t value) {
  std::string out;
  for (; value > 127; value >>= 7) out += static_cast<char>(value | 128);
  return out + static_cast<char>(value);
}

inline std::string field(std::uint64_t number, std::uint64_t value) { return varint(number << 3) + varint(value); }
inline std::string field(std::uint64_t number, const std::string& bytes) {
  return varint(number << 3 | 2) + varint(bytes.size()) + bytes;
}

inline std::string part_of(const std::string& message, std::uint64_t number) {
  return std::string(hw::detail::field_of(message, number).bytes);
}

// A plane of trace events, and then one with these programs.
inline std::string profile_with(const std::vector<std::string>& programs) {
  std::string plane = field(2, "/host:metadata");
  for (const std::string& program : programs)
    plane += field(4, field(1, 1) + field(2, field(5, field(1, 8) + field(6, "other")) +
                                                 field(5, field(1, 7) + field(6, program))));
  plane += field(5, field(1, 7) + field(2, field(1, 7) + field(2, "Hlo Proto")));
  return field(1, field(1, 3) + field(2, "/host:CPU") + field(3, "\xFF not a sound line")) + field(1, plane);
}

}  // namespace support
