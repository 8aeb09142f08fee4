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
struct MessageRules {
  std::string encoding;    ///< Empty for UTF-8.
  std::string record_end;  ///< That a message may end in, besides a line end.
  char line_feed = '\n';   ///< What the text has for a line feed inside a message.
};

/// Messages in memory, each of which is one record whatever it holds. Their text has a line feed
/// after each. A message's number stands for both its line and its offset.
class Messages final : public Input {
 public:
  Messages(std::string name, MessageRules rules)
      : name_(std::move(name)),
        rules_(std::move(rules)),
        decoder_(choose_encoding(name_, rules_.encoding, "").decoder) {}

  /// Numbers must ascend. Returns false, and adds nothing, if the message is empty.
  bool add(std::uint64_t number, std::string_view bytes);

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] std::optional<std::uint64_t> stored_size() const override { return text_.size(); }
  [[nodiscard]] std::unique_ptr<Text> open(const OpenOptions& options) override;

  [[nodiscard]] std::size_t count() const { return numbers_.size(); }
  [[nodiscard]] std::uint64_t text_size() const { return text_.size(); }

  /// Where a message starts in the text. `count()` gives the text's size.
  [[nodiscard]] std::uint64_t start_of(std::size_t message) const { return starts_[message]; }

  /// The first message that starts at `offset` or later, or else `count()`.
  [[nodiscard]] std::size_t first_from(std::uint64_t offset) const;

  /// The number of the message that `offset` lies in, or at the end one more than the last.
  [[nodiscard]] std::uint64_t number_at(std::uint64_t offset) const;

  /// As `Text::read_at`.
  std::size_t read_at(std::uint64_t offset, std::span<char> out) const;

  /// Puts the line feeds back in `text`, which was read from `offset`.
  void restore_line_feeds(std::uint64_t offset, std::span<char> text) const;

  /// The number and the bytes of the message that the text at `offset` belongs to.
  [[nodiscard]] SourceBytes message_around(std::uint64_t offset) const;

 private:
  [[nodiscard]] bool hides_line_feeds() const {
    return has_line_feeds_ && rules_.line_feed != '\n';
  }

  std::string name_;
  MessageRules rules_;
  ByteBuffer text_;
  std::vector<std::uint64_t> starts_ = {0};
  std::vector<std::uint64_t> numbers_;
  bool has_line_feeds_ = false;

  // Only if the messages are decoded.
  std::shared_ptr<Decoder> decoder_;
  DecodedBlock decoded_;
  ByteBuffer raw_;
  std::vector<std::uint64_t> raw_starts_ = {0};
};

/// The texts of `parts`, one after another. They must outlive it.
std::unique_ptr<Text> joined_text(std::vector<const Messages*> parts);

}  // namespace cleave
