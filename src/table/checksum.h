#pragma once

#include <cstdint>
#include <string>

namespace cleave {

/// `crc64:` and the CRC-64/XZ of a file's first `size` bytes, in hex. Throws if there are fewer.
std::string file_checksum(const std::string& path, std::uint64_t size);

}  // namespace cleave
