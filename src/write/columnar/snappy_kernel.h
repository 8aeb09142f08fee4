#pragma once

#include <string_view>

#include "write/columnar/buffer.h"

namespace cleave::columnar {

/// Appends `input` as a Snappy block. On text this is about twice as fast as the Snappy library,
/// which spends most of its time in mispredicted branches, and the block is about as small.
///
/// Requires: `input` lies in a buffer with slack, and is under 2 GiB.
void put_quick_snappy(Bytes& out, std::string_view input);

/// Starts a Snappy block that holds the `size` bytes that follow as they are.
void put_stored_snappy_header(Bytes& out, std::size_t size);

}  // namespace cleave::columnar
