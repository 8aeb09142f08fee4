// ORC's run-length encodings. Each function appends whole runs, so a reader can start after it.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "write/columnar/buffer.h"

namespace cleave::columnar::orc_format {

enum class Sign : std::uint8_t { kUnsigned, kSigned };

void put_byte_runs(Bytes& out, std::string_view bytes);

/// Version 2 of the encoding for integers.
void put_integer_runs(Bytes& out, std::span<const std::int64_t> values, Sign sign);

}  // namespace cleave::columnar::orc_format
