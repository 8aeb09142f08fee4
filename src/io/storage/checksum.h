#pragma once

#include <string>

#include "io/storage/storage.h"

namespace cleave {

/// `crc64:` and the CRC-64/XZ of a file, in hex.
std::string file_checksum(const Storage& storage, const std::string& path);

}  // namespace cleave
