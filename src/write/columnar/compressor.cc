#include "write/columnar/compressor.h"

#include <arrow/util/compression.h>

#include <algorithm>

#include "core/arrow_check.h"
#include "write/columnar/snappy_kernel.h"

namespace cleave::columnar {
namespace {

constexpr int kGzipLevel = 6;  // gzip's own default; Arrow's is 9.
constexpr std::size_t kSnappyWindow = 64 << 10;
constexpr std::size_t kSmallestSample = 2 << 10;
constexpr std::size_t kBytesPerSampleByte = 32;
constexpr double kTolerance = 1.025;
constexpr double kMostLoss = 1.2;  // Against our own best, whatever others achieve.
constexpr double kTraceOfGain = 0.99;

}  // namespace

arrow::Compression::type codec_of(const Options& options) {
  if (options.compression == "none") return arrow::Compression::UNCOMPRESSED;
  if (options.compression == "zstd") return arrow::Compression::ZSTD;
  if (options.compression == "gzip") return arrow::Compression::GZIP;
  if (options.compression == "lz4") return arrow::Compression::LZ4;
  return arrow::Compression::SNAPPY;
}

Compressor::Compressor(arrow::Compression::type codec, bool bare) : codec_(codec) {
  arrow::util::GZipCodecOptions gzip;
  gzip.compression_level = kGzipLevel;
  if (bare) gzip.gzip_format = arrow::util::GZipFormat::DEFLATE;
  library_ = unwrap(codec == arrow::Compression::GZIP ? arrow::util::Codec::Create(codec, gzip)
                                                      : arrow::util::Codec::Create(codec));
}

Compressor::Compressor(Compressor&& other) noexcept = default;
Compressor::~Compressor() = default;

std::string_view Compressor::compress(std::string_view input, Effort effort) {
  output_.clear();
  if (effort == Effort::kQuick) {
    put_quick_snappy(output_, input);
    return output_.view();
  }
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(input.data());
  const auto size = static_cast<std::int64_t>(input.size());
  const std::int64_t most = library_->MaxCompressedLen(size, bytes);
  auto* const room = reinterpret_cast<std::uint8_t*>(output_.room(most));
  output_.extend(unwrap(library_->Compress(size, bytes, most, room)));
  return output_.view();
}

std::size_t CompressionPlan::wanted_sample(std::size_t size, double column_bytes) const {
  if (bytes_until_sample_ > 0) return 0;
  const auto affordable = static_cast<std::size_t>(column_bytes) / (kBytesPerSampleByte / 2);
  return std::min(size, std::clamp(affordable, kSmallestSample, kSnappyWindow));
}

bool CompressionPlan::learn(Compressor& compressor, std::string_view ours,
                            std::string_view customary) {
  bytes_until_sample_ = kBytesPerSampleByte * std::max(ours.size(), kSmallestSample);
  if (compressor.codec() == arrow::Compression::UNCOMPRESSED) return true;
  const auto share = [&](std::string_view input, Effort effort) {
    return static_cast<double>(compressor.compress(input, effort).size()) /
           static_cast<double>(ours.size());
  };
  const bool is_customary = ours.data() == customary.data();
  const bool is_snappy = compressor.codec() == arrow::Compression::SNAPPY;
  if (is_customary && !is_snappy) return true;

  const double goal = kTolerance * share(customary, Effort::kFull);
  if (is_snappy) {
    quick_ = share(ours, Effort::kQuick);
    goal_ = std::min(goal, kMostLoss * quick_);
    // A sample shorter than the window misses most repeats, so any gain at all must be pursued.
    if (ours.size() < kSnappyWindow / 2 && quick_ < kTraceOfGain) goal_ = std::min(goal_, quick_);
    if (is_customary || std::min(quick_, 1.0) <= goal) return true;
  }
  return share(ours, Effort::kFull) <= goal;
}

Effort CompressionPlan::next(Compressor& compressor, std::string_view block, double column_bytes) {
  if (block.size() < kSmallestSample) return Effort::kFull;
  const std::string_view sample = block.substr(0, wanted_sample(block.size(), column_bytes));
  if (!sample.empty()) learn(compressor, sample, sample);
  return next(block.size());
}

Effort CompressionPlan::next(std::size_t size) {
  bytes_until_sample_ -= std::min(bytes_until_sample_, size);
  const auto bytes = static_cast<double>(size);
  const auto affords = [&](double share) {
    const double left = bytes_in_hand_ + (goal_ - share) * bytes;
    if (left >= 0) bytes_in_hand_ = std::min(left, bytes);
    return left >= 0;
  };
  if (affords(1)) return Effort::kStore;
  if (affords(quick_)) return Effort::kQuick;
  affords(goal_ / kTolerance);
  return Effort::kFull;
}

}  // namespace cleave::columnar
