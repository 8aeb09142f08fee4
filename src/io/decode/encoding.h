#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace cleave {

class Decoder;

/// The name by which iconv knows `name`, in any of its usual spellings: "UTF-8" for `utf8` and
/// `utf-8-sig`. Throws a usage error if there is no such encoding.
std::string standard_encoding_name(std::string_view name);

/// How one input's bytes become text.
struct Encoding {
  std::string name = "UTF-8";        ///< For the user.
  std::size_t mark_size = 0;         ///< Of its byte order mark.
  std::shared_ptr<Decoder> decoder;  ///< Null for UTF-8.
};

/// The encoding of `file`, which starts with `head`. `given` is `--encoding`, or empty. Throws if
/// it contradicts a byte order mark.
Encoding choose_encoding(const std::string& file, std::string_view given, std::string_view head);

}  // namespace cleave
