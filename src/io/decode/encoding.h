#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace cleave {

class Decoder;

/// iconv's name for an encoding that is given in any usual spelling: "UTF-8" for `utf8` and
/// `utf-8-sig`. Throws a usage error if there is no such encoding.
std::string standard_encoding_name(std::string_view name);

/// How one input's bytes become text.
struct Encoding {
  std::string name = "UTF-8";        ///< As shown to the user.
  std::size_t mark_size = 0;         ///< The byte order mark's size.
  std::shared_ptr<Decoder> decoder;  ///< Null for UTF-8.
};

/// The encoding of `file`, which starts with `head`. `given` is `--encoding`, or empty. Throws if
/// it contradicts a byte order mark.
Encoding choose_encoding(const std::string& file, std::string_view given, std::string_view head);

}  // namespace cleave
