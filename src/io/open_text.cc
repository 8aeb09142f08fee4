#include <algorithm>
#include <array>
#include <utility>

#include "io/stored_bytes.h"

namespace cleave {
namespace {

/// UTF-8 that is read in place.
class PlainText final : public Text {
 public:
  PlainText(std::unique_ptr<StoredBytes> stored, std::uint64_t size, std::size_t mark_size)
      : stored_(std::move(stored)), size_(size - mark_size), mark_size_(mark_size) {}

  std::size_t read_at(std::uint64_t offset, std::span<char> out) override {
    return offset < size_ ? stored_->read(offset + mark_size_, out) : 0;
  }

  SourceBytes source_of(std::uint64_t begin, std::uint64_t end) override {
    SourceBytes source{begin + mark_size_, std::string(std::clamp(size_, begin, end) - begin, 0)};
    read_at(begin, source.bytes);
    return source;
  }

  [[nodiscard]] bool seekable() const override { return true; }
  [[nodiscard]] std::optional<std::uint64_t> size() const override { return size_; }
  void release(std::uint64_t /*offset*/) override {}
  [[nodiscard]] std::uint64_t stored_bytes_before(std::uint64_t offset) const override {
    return std::min(offset, size_) + mark_size_;
  }
  [[nodiscard]] std::string encoding() const override { return "UTF-8"; }
  [[nodiscard]] std::string compression() const override { return {}; }
  [[nodiscard]] bool has_byte_order_mark() const override { return mark_size_ != 0; }

 private:
  std::unique_ptr<StoredBytes> stored_;
  std::uint64_t size_;
  std::size_t mark_size_;
};

}  // namespace

std::unique_ptr<Text> open_text(const std::string& /*name*/, std::unique_ptr<StoredBytes> stored,
                                const OpenOptions& options) {
  std::array<char, 3> buffer{};
  const std::string_view head(buffer.data(), stored->read(0, buffer));
  const std::size_t mark_size = !options.binary && head == "\xEF\xBB\xBF" ? 3 : 0;
  const std::uint64_t size = stored->size().value_or(0);
  return std::make_unique<PlainText>(std::move(stored), size, mark_size);
}

}  // namespace cleave
