#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace cleave {

/// Stands in the text for each byte that cannot be decoded. UTF-8 never holds it.
inline constexpr char kUndecodable = '\xFF';

/// Bytes whose room is reused, and never filled with zeros.
class ByteBuffer {
 public:
  /// Returns the end of the bytes, with room for `count` more behind it.
  char* make_room(std::size_t count) {
    if (size_ + count > capacity_) {
      capacity_ = 2 * size_ + count;
      auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
      if (size_ > 0) std::memcpy(larger.get(), bytes_.get(), size_);
      bytes_ = std::move(larger);
    }
    return bytes_.get() + size_;
  }

  void grow(std::size_t count) { size_ += count; }
  void append(std::string_view bytes) { grow(bytes.copy(make_room(bytes.size()), bytes.size())); }
  void truncate(std::size_t size) { size_ = size; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::string_view view() const { return {bytes_.get(), size_}; }

 private:
  std::unique_ptr<char[]> bytes_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// A block of input as UTF-8, with places from which to find the way back to the input.
struct DecodedBlock {
  struct Landmark {
    std::uint32_t raw;
    std::uint32_t text;
  };

  /// Notes that the text from here on comes from the input at `raw`.
  void add_landmark(std::size_t raw) {
    landmarks.push_back({static_cast<std::uint32_t>(raw), static_cast<std::uint32_t>(text.size())});
  }

  ByteBuffer text;
  std::vector<Landmark> landmarks;  ///< Ascending, from {0, 0}.
};

/// Turns one encoding into UTF-8, a block at a time.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// A stateful decoder takes its blocks in order. Any other takes them on many threads at once.
  [[nodiscard]] virtual bool is_stateful() const { return false; }

  /// How much of `raw` is whole characters, whatever follows it.
  [[nodiscard]] virtual std::size_t whole_prefix(std::string_view raw) const { return raw.size(); }

  /// Appends `raw` to the empty `out` and returns how much of it was used: all, except that a
  /// stateful decoder leaves an unfinished character unless the input `ends` here.
  virtual std::size_t decode(std::string_view raw, bool ends, DecodedBlock& out) = 0;

  /// How much of `raw` made `text`. Both start at a landmark, and `text` ends before the next.
  [[nodiscard]] virtual std::size_t raw_size(std::string_view raw, std::string_view text) const = 0;
};

/// Raw bytes between landmarks: the most that must be walked again to locate a record.
inline constexpr std::size_t kLandmarkSpacing = 1024;

/// For "UTF-16LE", "UTF-16BE", "UTF-32LE" and "UTF-32BE".
std::unique_ptr<Decoder> make_unicode_decoder(std::string_view encoding);

/// For any name that iconv knows.
std::unique_ptr<Decoder> make_iconv_decoder(const std::string& encoding);

}  // namespace cleave
