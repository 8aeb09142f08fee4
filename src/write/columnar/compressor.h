#pragma once

#include <arrow/util/type_fwd.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "core/options.h"
#include "write/columnar/buffer.h"

namespace cleave::columnar {

/// The codec that `--compression` names.
arrow::Compression::type codec_of(const Options& options);

enum class Effort : std::uint8_t { kStore, kQuick, kFull };

/// One codec, for one thread. Inputs must lie in buffers with slack.
class Compressor {
 public:
  /// ORC wants gzip's blocks `bare`, without header or checksum.
  Compressor(arrow::Compression::type codec, bool bare);
  Compressor(Compressor&& other) noexcept;
  ~Compressor();

  [[nodiscard]] arrow::Compression::type codec() const { return codec_; }

  /// The result lasts until the next call. Requires a codec, and an effort above `kStore`.
  std::string_view compress(std::string_view input, Effort effort);

 private:
  arrow::Compression::type codec_;
  std::unique_ptr<arrow::util::Codec> library_;
  Bytes output_;
};

/// Spends the least effort on a column's blocks that keeps them about as small as other writers
/// make them: the customary encoding, through the codec's own library. It learns from samples what
/// each effort achieves, and where the goal lies between two efforts it takes turns.
///
/// Only Snappy is treated so. Whoever asks for another codec wants all that it can do.
class CompressionPlan {
 public:
  /// How many bytes of the next block, of `size`, `learn` wants to see; mostly none. The column is
  /// expected to have `column_bytes` in all.
  [[nodiscard]] std::size_t wanted_sample(std::size_t size, double column_bytes) const;

  /// Takes the same values in our encoding and in the customary one. Returns false if ours is too
  /// large at any effort.
  bool learn(Compressor& compressor, std::string_view ours, std::string_view customary);

  /// The effort for the next block, after learning from it if that is due. For blocks that are in
  /// the customary encoding.
  Effort next(Compressor& compressor, std::string_view block, double column_bytes);

  Effort next(std::size_t size);

 private:
  // Shares of a block's size.
  double goal_ = 0;
  double quick_ = 1;

  double bytes_in_hand_ = 0;
  std::size_t bytes_until_sample_ = 0;
};

}  // namespace cleave::columnar
