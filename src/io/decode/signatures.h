#pragma once

#include <string_view>

namespace cleave {

/// "gzip", "zstd", "bzip2" or "lz4" if a stream that starts with `head` is one, or else empty.
std::string_view compression_of(std::string_view head);

/// What to call a stream that starts with `head` and is a known kind of file other than text, with
/// advice: "a zip archive; unpack it first". Otherwise empty.
std::string_view describe_foreign_format(std::string_view head);

}  // namespace cleave
