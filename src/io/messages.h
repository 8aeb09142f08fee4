#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/decode/decoder.h"
#include "io/decode/encoding.h"
#include "io/input.h"

namespace cleave {

/// How messages become lines of text.
struct MessageFormat {
  std::string encoding;    ///< Empty for UTF-8.
  std::string record_end;  ///< A terminator to strip from each message, besides a line end.
  char line_feed = '\n';   ///< Replaces a line feed inside a message.
};

/// Messages in memory, such as a batch from Kafka. Each is exactly one record, and is followed by a
/// line feed in the text. Rejects give a message's number as both its line and its offset.
class Messages final : public Input {
 public:
  Messages(std::string name, MessageFormat format)
      : Input(std::move(name)), format_(std::move(format)), decoder_(new_decoder()) {}

  /// Numbers must ascend. Returns false, and adds nothing, if the message is empty.
  bool add(std::uint64_t number, std::string_view bytes);

  [[nodiscard]] std::optional<std::uint64_t> stored_size() const override { return text_.size(); }
  [[nodiscard]] std::unique_ptr<StoredBytes> open_stored(const OpenOptions& options) override;
  [[nodiscard]] std::unique_ptr<Text> open(const OpenOptions& options) override;
  [[nodiscard]] const Messages* messages() const override { return this; }

  [[nodiscard]] std::size_t count() const { return numbers_.size(); }
  [[nodiscard]] std::uint64_t text_size() const { return text_.size(); }

  /// Where a message starts in the text. `start_of(count())` is the text's size.
  [[nodiscard]] std::uint64_t start_of(std::size_t message) const { return starts_[message]; }

  /// The first message that starts at `offset` or later, or else `count()`.
  [[nodiscard]] std::size_t first_from(std::uint64_t offset) const;

  /// The number of the message that holds `offset`. At the end, the last message's number plus one.
  [[nodiscard]] std::uint64_t number_at(std::uint64_t offset) const;

  /// As `Text::read_at`.
  std::size_t read_at(std::uint64_t offset, std::span<char> out) const;

  /// Undoes the replacement of line feeds in `text`, which was read from `offset`.
  void restore_line_feeds(std::uint64_t offset, std::span<char> text) const;

  /// The number and the bytes of the message that the text at `offset` belongs to.
  [[nodiscard]] SourceBytes message_around(std::uint64_t offset) const;

 private:
  [[nodiscard]] std::shared_ptr<Decoder> new_decoder() const {
    return choose_encoding(name(), format_.encoding, "").decoder;
  }

  MessageFormat format_;
  ByteBuffer text_;
  std::vector<std::uint64_t> starts_ = {0};
  std::vector<std::uint64_t> numbers_;
  bool has_line_feeds_ = false;

  // These are used only if the messages are not UTF-8.
  std::shared_ptr<Decoder> decoder_;
  DecodedBlock decoded_;
  ByteBuffer raw_;
  std::vector<std::uint64_t> raw_starts_ = {0};
};

/// The texts of `parts`, one after another. They must outlive it.
std::unique_ptr<Text> joined_text(std::vector<const Messages*> parts);

}  // namespace cleave
