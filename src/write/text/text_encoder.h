#pragma once

#include <string>
#include <string_view>

#include "core/options.h"
#include "write/text/cells.h"

namespace cleave::spelling {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// Takes UTF-8 to the output's encoding and codec. Each piece is complete in itself, and pieces
/// that follow each other read as one. Immutable.
class Packing {
 public:
  /// Throws a usage error for an encoding or a codec that text cannot have.
  explicit Packing(const Options& options);

  /// Whether the text should start with `kByteOrderMark`.
  [[nodiscard]] bool wants_mark() const { return wants_mark_; }

  void pack(Bytes& text) const;

 private:
  std::string encoding_;
  std::string codec_;
  bool wants_mark_ = false;
};

}  // namespace cleave::spelling
