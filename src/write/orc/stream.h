#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "write/columnar/compressor.h"
#include "write/columnar/group_size.h"
#include "write/columnar/values.h"

namespace cleave::columnar::orc_format {

enum class Sign : std::uint8_t { kUnsigned, kSigned };

/// ORC's run-length encodings, for integers in version 2. Each appends whole runs, so a reader can
/// start after it.
void put_byte_runs(Bytes& out, std::string_view bytes);
void put_integer_runs(Bytes& out, std::span<const std::int64_t> values, Sign sign);

/// The size of a file's compression blocks, which is also how much a column encodes at once.
std::size_t block_bytes_for(std::size_t columns, arrow::Compression::type codec);

/// One of ORC's streams: bytes that are compressed a block at a time, and the positions in them
/// where a reader can start.
class Stream {
 public:
  enum Kind : std::uint8_t {
    kPresent = 0,
    kData = 1,
    kLength = 2,
    kDictionaryData = 3,
    kSecondary = 5,
    kRowIndex = 6,
  };

  /// What the bytes hold, which decides the form of a position in the row index.
  enum class Content : std::uint8_t { kBytes, kRuns, kBits };

  Stream(Kind kind, Content content, GroupContext& context)
      : kind_(kind), content_(content), context_(&context) {}

  void put(std::string_view bytes);
  void put_byte_runs(std::string_view bytes);
  void put_integers(std::span<const std::int64_t> values, Sign sign);
  void put_bits(std::span<const bool> bits);
  void put_bits(const Validity& validity);

  /// Records that a row group starts here. The first group needs no call.
  void record_position();

  /// Appends the position where `group` starts.
  void add_position(std::size_t group, std::vector<std::uint64_t>& positions) const;

  /// Compresses what is left, and returns the size of all `blocks`.
  std::uint64_t close();

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] std::vector<Bytes>& blocks() { return blocks_; }

 private:
  struct Position {
    std::uint64_t block = 0;
    std::uint64_t byte = 0;
    std::uint64_t bit = 0;
  };

  void put_bitmap(const std::uint8_t* lowest_first, std::size_t count);
  void write_full_blocks();
  void write_block(std::string_view bytes);

  Kind kind_;
  Content content_;
  GroupContext* context_;
  Bytes pending_;
  std::uint8_t last_bits_ = 0;  // Those that do not fill a byte yet, lowest first.
  int last_bit_count_ = 0;
  CompressionPlan plan_;
  std::vector<Bytes> blocks_;
  std::uint64_t size_ = 0;
  std::vector<Position> positions_;
};

}  // namespace cleave::columnar::orc_format
