#include "io/messages.h"

#include <algorithm>
#include <utility>

namespace cleave {
namespace {

std::string_view without_framing(std::string_view text, std::string_view record_end) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  const auto drop = [&](std::string_view end) {
    if (text.ends_with(end)) text.remove_suffix(end.size());
  };
  if (text.starts_with(kMark)) text.remove_prefix(kMark.size());
  if (record_end.empty() || !text.ends_with(record_end)) {
    drop("\n");
    drop("\r");
  }
  drop(record_end);
  return text;
}

class MessageText final : public Text {
 public:
  explicit MessageText(std::vector<const Messages*> parts) : parts_(std::move(parts)) {
    for (const Messages* part : parts_) size_ += part->text_size();
  }

  std::size_t read_at(std::uint64_t offset, std::span<char> out) override {
    std::size_t filled = 0;
    for (const Messages* part : parts_) {
      filled += part->read_at(offset, out.subspan(filled));
      offset -= std::min(offset, part->text_size());
    }
    return filled;
  }

  SourceBytes source_of(std::uint64_t begin, std::uint64_t /*end*/) override {
    for (const Messages* part : parts_) {
      if (begin < part->text_size()) return part->message_around(begin);
      begin -= part->text_size();
    }
    return {};
  }

  [[nodiscard]] bool seekable() const override { return true; }
  [[nodiscard]] std::optional<std::uint64_t> size() const override { return size_; }
  void release(std::uint64_t /*offset*/) override {}
  [[nodiscard]] std::uint64_t stored_bytes_before(std::uint64_t offset) const override {
    return std::min(offset, size_);
  }
  [[nodiscard]] std::string encoding() const override { return "UTF-8"; }
  [[nodiscard]] std::string compression() const override { return {}; }
  [[nodiscard]] bool has_byte_order_mark() const override { return false; }

 private:
  std::vector<const Messages*> parts_;
  std::uint64_t size_ = 0;
};

}  // namespace

bool Messages::add(std::uint64_t number, std::string_view bytes) {
  std::string_view text = bytes;
  if (decoder_) {
    // Each message gets a new stateful decoder, so that no state carries over to the next.
    if (decoder_->is_stateful()) decoder_ = new_decoder();
    decoded_.text.truncate(0);
    decoded_.checkpoints.clear();
    decoder_->decode(bytes, true, decoded_);
    text = decoded_.text.view();
  }
  text = without_framing(text, format_.record_end);
  if (text.empty()) return false;
  has_line_feeds_ = has_line_feeds_ || text.find('\n') != std::string_view::npos;
  text_.append(text);
  text_.append("\n");
  starts_.push_back(text_.size());
  numbers_.push_back(number);
  if (decoder_) {
    raw_.append(bytes);
    raw_starts_.push_back(raw_.size());
  }
  return true;
}

std::unique_ptr<StoredBytes> Messages::open_stored(const OpenOptions& options) {
  return memory_input(name(), (decoder_ ? raw_ : text_).view())->open_stored(options);
}

std::unique_ptr<Text> Messages::open(const OpenOptions& options) {
  return options.binary && decoder_ ? Input::open(options) : joined_text({this});
}

std::size_t Messages::first_from(std::uint64_t offset) const {
  return std::lower_bound(starts_.begin(), starts_.end() - 1, offset) - starts_.begin();
}

std::uint64_t Messages::number_at(std::uint64_t offset) const {
  if (offset < text_.size()) return numbers_[first_from(offset + 1) - 1];
  return numbers_.empty() ? 0 : numbers_.back() + 1;
}

std::size_t Messages::read_at(std::uint64_t offset, std::span<char> out) const {
  if (offset >= text_.size()) return 0;
  const std::size_t size = text_.view().copy(out.data(), out.size(), offset);
  if (!has_line_feeds_ || format_.line_feed == '\n') return size;
  std::ranges::replace(out.first(size), '\n', format_.line_feed);
  for (std::size_t next = first_from(offset + 1); next <= count(); ++next) {
    if (starts_[next] - offset > size) break;
    out[starts_[next] - offset - 1] = '\n';
  }
  return size;
}

void Messages::restore_line_feeds(std::uint64_t offset, std::span<char> text) const {
  if (!has_line_feeds_) return;
  const char* whole = text_.view().data() + offset;
  for (std::size_t at = 0; at < text.size(); ++at) text[at] = whole[at] == '\n' ? '\n' : text[at];
}

SourceBytes Messages::message_around(std::uint64_t offset) const {
  const std::size_t at = first_from(offset + 1) - 1;
  const std::string_view bytes =
      decoder_ ? raw_.view().substr(raw_starts_[at], raw_starts_[at + 1] - raw_starts_[at])
               : text_.view().substr(starts_[at], starts_[at + 1] - starts_[at] - 1);
  return {numbers_[at], std::string(bytes)};
}

std::unique_ptr<Text> joined_text(std::vector<const Messages*> parts) {
  return std::make_unique<MessageText>(std::move(parts));
}

}  // namespace cleave
