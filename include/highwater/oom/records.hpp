// The records of XLA's out-of-memory messages. Their sizes are rounded to three or four digits.
#pragma once

#include <cstdint>
#include <string_view>

#include "../base/bytes.hpp"
#include "../base/decimal.hpp"
#include "../base/handlers.hpp"
#include "../hlo/instruction.hpp"

HIGHWATER_DETAIL_BEGIN
namespace oom {

enum class section { message, buffers };

/// The first line of a message: a GPU's `Out of memory while trying to allocate 8000000000 bytes.`, or a TPU's
/// `Ran out of memory in memory space hbm. Used 17.60G of 16.00G hbm.` If that line is lost, the first one left.
struct message : record {
  std::string_view text;
  maybe<bytes> requested;
  std::string_view space;  ///< `hbm`, `vmem` or `smem`
  maybe<bytes> used;
  maybe<bytes> capacity;
};

/// `parameter allocation: 1.53MiB`, `HLO temp 17.08G (92.8% utilization, ...)`, `arguments unknown size`
struct statistic : record {
  std::string_view name;
  maybe<bytes> size;
  std::string_view remark;  ///< what follows the size
};

/// `Buffer 1:` or `1. Size: 512.00M`, with the lines under it. The buffers of a message need not be live together.
struct buffer : record {
  maybe<std::uint64_t> number;
  bytes size;
  maybe<bytes> unpadded_size;
  maybe<bytes> padding;
  metadata_view metadata;
  shape_view shape;
  std::string_view label;  ///< an opcode, an instruction that may be cut short, or free text
  std::string_view allocation_type;
  std::string_view tag;
  bool parameter = false;
  bool complete = false;  ///< false if the log breaks off inside it
};

/// For a generic callback: `using handles = oom::all_records;`. Later versions can add to it.
using all_records = records<message, statistic, buffer, diagnostic>;

}  // namespace oom
HIGHWATER_DETAIL_END
