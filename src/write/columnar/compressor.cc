#include "write/columnar/compressor.h"

#include <algorithm>

#include "core/arrow_check.h"
#include "write/columnar/snappy_kernel.h"

namespace cleave::columnar {
namespace {

constexpr int kGzipLevel = 6;  // gzip's own default; Arrow's is 9.
constexpr std::size_t kSnappyWindow = 64 << 10;
constexpr std::size_t kSmallestSample = 2 << 10;
constexpr std::size_t kBytesPerSampleByte = 32;
constexpr double kTolerance = 1.025;    // The target may exceed the library's size by this factor,
constexpr double kMostOverQuick = 1.2;  // and the quick encoder's by this one.
constexpr double kCompressibleShare = 0.99;

}  // namespace

arrow::Compression::type codec_of(const Options& options) {
  if (options.compression == "none") return arrow::Compression::UNCOMPRESSED;
  if (options.compression == "zstd") return arrow::Compression::ZSTD;
  if (options.compression == "gzip") return arrow::Compression::GZIP;
  if (options.compression == "lz4") return arrow::Compression::LZ4;
  return arrow::Compression::SNAPPY;
}

Compressor::Compressor(arrow::Compression::type codec, bool raw_deflate) : codec_(codec) {
  arrow::util::GZipCodecOptions gzip;
  gzip.compression_level = kGzipLevel;
  if (raw_deflate) gzip.gzip_format = arrow::util::GZipFormat::DEFLATE;
  library_ = unwrap(codec == arrow::Compression::GZIP ? arrow::util::Codec::Create(codec, gzip)
                                                      : arrow::util::Codec::Create(codec));
}

void put_compressed(Bytes& out, arrow::util::Codec& codec, std::string_view input) {
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(input.data());
  const std::int64_t most = codec.MaxCompressedLen(std::ssize(input), bytes);
  auto* const room = reinterpret_cast<std::uint8_t*>(out.room(most));
  out.extend(unwrap(codec.Compress(std::ssize(input), bytes, most, room)));
}

std::string_view Compressor::compress(std::string_view input, Effort effort) {
  output_.clear();
  effort == Effort::kQuick ? put_quick_snappy(output_, input)
                           : put_compressed(output_, *library_, input);
  return output_.view();
}

std::size_t CompressionPlan::wanted_sample(std::size_t size, double column_bytes) const {
  if (bytes_until_sample_ > 0) return 0;
  const auto affordable = static_cast<std::size_t>(column_bytes) / (kBytesPerSampleByte / 2);
  return std::min(size, std::clamp(affordable, kSmallestSample, kSnappyWindow));
}

bool CompressionPlan::learn(Compressor& compressor, std::string_view ours,
                            std::string_view standard) {
  bytes_until_sample_ = kBytesPerSampleByte * std::max(ours.size(), kSmallestSample);
  if (compressor.codec() == arrow::Compression::UNCOMPRESSED) return true;
  const auto share = [&](std::string_view input, Effort effort) {
    return static_cast<double>(compressor.compress(input, effort).size()) /
           static_cast<double>(ours.size());
  };
  const bool is_standard = ours.data() == standard.data();
  const bool is_snappy = compressor.codec() == arrow::Compression::SNAPPY;
  if (is_standard && !is_snappy) return true;

  const double target = kTolerance * share(standard, Effort::kFull);
  if (is_snappy) {
    quick_ = share(ours, Effort::kQuick);
    target_ = std::min(target, kMostOverQuick * quick_);
    // A sample shorter than the window misses most repeats, so even a slight gain means that the
    // column is worth compressing.
    if (ours.size() < kSnappyWindow / 2 && quick_ < kCompressibleShare)
      target_ = std::min(target_, quick_);
    if (is_standard || std::min(quick_, 1.0) <= target) return true;
  }
  return share(ours, Effort::kFull) <= target;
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
    const double left = bytes_under_target_ + (target_ - share) * bytes;
    if (left >= 0) bytes_under_target_ = std::min(left, bytes);
    return left >= 0;
  };
  if (affords(1)) return Effort::kStore;
  if (affords(quick_)) return Effort::kQuick;
  affords(target_ / kTolerance);
  return Effort::kFull;
}

}  // namespace cleave::columnar
