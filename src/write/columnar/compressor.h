#pragma once

#include <arrow/util/compression.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "core/options.h"
#include "write/columnar/buffer.h"

namespace cleave::columnar {

/// The codec that `--compression` names.
arrow::Compression::type codec_of(const Options& options);

/// Appends `input`, compressed by the codec's library.
void put_compressed(Bytes& out, arrow::util::Codec& codec, std::string_view input);

/// How a block is compressed: not at all, by our Snappy encoder, or by the codec's library.
enum class Effort : std::uint8_t { kStore, kQuick, kFull };

/// One codec, for one thread. Inputs must lie in buffers with slack.
class Compressor {
 public:
  /// With `raw_deflate`, gzip's header and checksum are left out, as ORC requires.
  Compressor(arrow::Compression::type codec, bool raw_deflate);

  [[nodiscard]] arrow::Compression::type codec() const { return codec_; }

  /// The result lasts until the next call. Requires a codec, and an effort above `kStore`.
  std::string_view compress(std::string_view input, Effort effort);

 private:
  arrow::Compression::type codec_;
  std::unique_ptr<arrow::util::Codec> library_;
  Bytes output_;
};

/// Picks the cheapest effort that keeps a column about as small as other writers make it, with the
/// standard encoding and the codec's library. It measures each effort on samples, and alternates
/// between two efforts if the target size lies between them. This applies only to Snappy: a user
/// who picks another codec wants the best compression.
class CompressionPlan {
 public:
  /// How many of the next block's `size` bytes to pass to `learn`; usually none. `column_bytes` is
  /// the expected size of the whole column.
  [[nodiscard]] std::size_t wanted_sample(std::size_t size, double column_bytes) const;

  /// Measures one sample in our encoding and in the standard one. Returns false if ours is too
  /// large at any effort.
  bool learn(Compressor& compressor, std::string_view ours, std::string_view standard);

  /// The effort for the next block. The first overload takes a block in the standard encoding, and
  /// samples it if a sample is due.
  Effort next(Compressor& compressor, std::string_view block, double column_bytes);

  Effort next(std::size_t size);

 private:
  // The target size, and what the quick effort achieves, as shares of a block's size.
  double target_ = 0;
  double quick_ = 1;

  double bytes_under_target_ = 0;
  std::size_t bytes_until_sample_ = 0;
};

}  // namespace cleave::columnar
