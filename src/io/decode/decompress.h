#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/decode/byte_stream.h"

namespace cleave {

/// The bytes inside `packed`: any number of members or frames of `compression`, a name that
/// `compression_of` returns. Reading them throws if the stream is damaged or cut short.
std::unique_ptr<StoredBytes> decompress(std::string name, std::string_view compression,
                                        ByteStream packed);

}  // namespace cleave
