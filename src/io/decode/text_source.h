#pragma once

#include <memory>
#include <string>
#include <utility>

#include "core/control.h"
#include "io/decode/byte_stream.h"
#include "io/decode/encoding.h"
#include "io/text.h"

namespace cleave {

/// An input that has been opened and recognised.
struct TextSource {
  std::string name;
  ByteStream stream;  ///< Decompressed, and just past the byte order mark.
  std::string compression;
  Encoding encoding;
  const Control* control = nullptr;
};

/// Answers what is known of a text from its first bytes.
class SourcedText : public Text {
 public:
  explicit SourcedText(TextSource source) : source_(std::move(source)) {}

  [[nodiscard]] std::string encoding() const final { return source_.encoding.name; }
  [[nodiscard]] std::string compression() const final { return source_.compression; }
  [[nodiscard]] bool has_byte_order_mark() const final { return source_.encoding.mark_size != 0; }

 protected:
  TextSource source_;
};

/// Text that can only be made from front to back.
std::unique_ptr<Text> make_window_text(TextSource source);

/// Puts the decompressor and the decoder that `stored` needs in front of it.
std::unique_ptr<Text> open_text(const std::string& name, std::unique_ptr<StoredBytes> stored,
                                const OpenOptions& options);

}  // namespace cleave
