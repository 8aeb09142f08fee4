#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "write/columnar/buffer.h"

namespace cleave::columnar {

/// Appends `count` values of `width` bits each, padded to a whole byte. Parquet fills a byte from
/// its low bit (little) and ORC from its high bit (big).
///
/// Requires: the values fit the width.
template <std::endian kOrder, typename Unsigned>
void put_packed(Bytes& out, const Unsigned* values, std::size_t count, int width);

}  // namespace cleave::columnar
