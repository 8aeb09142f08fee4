#pragma once

#include <string>
#include <string_view>

#include "core/options.h"
#include "write/text/cells.h"

namespace cleave::text_format {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// Converts UTF-8 to the output's encoding, and compresses it. Each part is encoded on its own, and
/// the concatenated parts read as one stream. Immutable.
class TextEncoder {
 public:
  /// Throws a usage error for an encoding or a codec that text cannot have.
  explicit TextEncoder(const Options& options);

  /// Whether the text should start with `kByteOrderMark`.
  [[nodiscard]] bool wants_bom() const { return wants_bom_; }

  void encode(Bytes& text) const;

 private:
  std::string encoding_;
  std::string codec_;
  bool wants_bom_ = false;
};

}  // namespace cleave::text_format
