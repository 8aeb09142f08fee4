#pragma once

#include <string_view>

namespace cleave {

/// "gzip", "zstd", "bzip2" or "lz4" if a stream that starts with `head` is one, or else empty.
std::string_view compression_of(std::string_view head);

/// If `head` starts a known kind of binary file, its description with advice: "a zip archive;
/// unpack it first". Otherwise empty.
std::string_view describe_binary_format(std::string_view head);

}  // namespace cleave
