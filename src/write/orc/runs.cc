// The run-length encodings of stream.h.
#include <algorithm>
#include <array>
#include <bit>
#include <functional>

#include "write/columnar/bit_pack.h"
#include "write/columnar/numbers_kernel.h"
#include "write/orc/stream.h"

namespace cleave::columnar::orc_format {
namespace {

using Integers = std::span<const std::int64_t>;

constexpr std::size_t kLongestRun = 512;
constexpr std::size_t kFewestBitsForRepeat = 96;
constexpr std::size_t kFewestWithDeltas = 8;  // Shorter runs do not repay a longer header.
constexpr std::size_t kFewestWithABase = 32;
constexpr std::size_t kMostPatches = 29;  // ORC allows 31; two are kept for long gaps.
constexpr std::size_t kValuesPerPatch = 16;
constexpr int kGapBits = 8;
constexpr int kWidestWithABase = 64 - kGapBits;

enum RunKind : std::uint8_t { kDirect = 1, kPatchedBase = 2, kDelta = 3 };

/// One of the 32 widths that a run's header can name.
struct Width {
  explicit Width(int least_bits) {
    static constexpr std::array kWide{26, 28, 30, 32, 40, 48, 56, 64};
    constexpr int kExact = 24;
    const auto* const wide = std::ranges::lower_bound(kWide, least_bits);
    bits = least_bits <= kExact ? std::max(least_bits, 1) : *wide;
    code = bits <= kExact ? bits - 1 : kExact + static_cast<int>(wide - kWide.begin());
  }

  int bits;
  int code;
};

std::uint64_t distance(std::int64_t from, std::int64_t to) {
  return static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from);
}

/// Encodes up to `kLongestRun` values at a time.
class RunWriter {
 public:
  RunWriter(Bytes& out, Sign sign) : out_(out), is_signed_(sign == Sign::kSigned) {}

  // Looks for repeats only at every fourth value: any repeat of eight or more covers two of those.
  void put(Integers values) {
    const int bits = direct_width(range_of(values)).bits;
    std::size_t written = 0;
    for (std::size_t at = 0; at + 4 < values.size(); at += 4) {
      const std::int64_t value = values[at];
      if (((value ^ values[at + 1]) | (value ^ values[at + 2]) | (value ^ values[at + 3]) |
           (value ^ values[at + 4])) != 0) {
        continue;
      }
      std::size_t first = at;
      std::size_t end = at + 5;
      while (first > written && values[first - 1] == value) --first;
      while (end < values.size() && values[end] == value) ++end;
      if ((end - first) * bits >= kFewestBitsForRepeat) {
        put_without_repeats(values.subspan(written, first - written));
        put_delta_header(0, end - first, value, 0);
        written = end;
      }
      at = end - 4;
    }
    put_without_repeats(values.subspan(written));
  }

 private:
  [[nodiscard]] std::uint64_t stored(std::int64_t value) const {
    return is_signed_ ? zigzag(value) : value;
  }

  [[nodiscard]] Width direct_width(Range<std::int64_t> range) const {
    return Width(std::bit_width(stored(range.least) | stored(range.most)));
  }

  void put_header(RunKind kind, int width_code, std::size_t count) {
    out_.push(static_cast<char>(kind << 6 | width_code << 1 | (count - 1) >> 8));
    out_.push(static_cast<char>(count - 1));
  }

  void put_delta_header(int width_code, std::size_t count, std::int64_t first, std::int64_t step) {
    put_header(kDelta, width_code, count);
    put_varint(out_, stored(first));
    put_varint(out_, zigzag(step));
  }

  void put_without_repeats(Integers values) {
    if (values.empty()) return;
    const Range<std::int64_t> range = range_of(values);
    const int spread = std::bit_width(distance(range.least, range.most));
    const bool is_safe = spread <= kWidestWithABase && (is_signed_ || range.least >= 0);
    if (is_safe && values.size() >= kFewestWithDeltas && put_if_sorted(values)) return;
    if (is_safe && values.size() >= kFewestWithABase && put_patched_if_smaller(values, range))
      return;
    put_direct(values, direct_width(range));
  }

  void put_direct(Integers values, Width width) {
    std::ranges::transform(values, packed_.begin(), [&](auto value) { return stored(value); });
    put_header(kDirect, width.code, values.size());
    put_packed<std::endian::big>(out_, packed_.data(), values.size(), width.bits);
  }

  bool put_if_sorted(Integers values) {
    const bool falls = values.back() < values.front();
    if (!(falls ? std::ranges::is_sorted(values, std::greater())
                : std::ranges::is_sorted(values))) {
      return false;
    }
    // The first step gives the direction, so it must not be zero.
    const std::size_t flat =
        std::ranges::adjacent_find(values, std::not_equal_to()) - values.begin();
    if (flat + 3 > values.size()) return false;
    if (flat > 0) put_direct(values.first(flat), direct_width({values[0], values[0]}));
    values = values.subspan(flat);

    const std::size_t steps = values.size() - 1;
    std::uint64_t any = 0;
    std::uint64_t all = ~any;
    for (std::size_t at = 0; at < steps; ++at) {
      const std::int64_t step = values[at + 1] - values[at];
      packed_[at] = falls ? -step : step;
      any |= packed_[at];
      all &= packed_[at];
    }
    // The code for 1 bit means a fixed step.
    const Width width(std::max<int>(std::bit_width(any), 2));
    put_delta_header(any == all ? 0 : width.code, values.size(), values[0], values[1] - values[0]);
    if (any != all) put_packed<std::endian::big>(out_, &packed_[1], steps - 1, width.bits);
    return true;
  }

  // The narrowest width at which few enough values of `packed_` need a patch.
  [[nodiscard]] Width width_without_outliers(std::size_t count, int spread) const {
    const std::size_t allowed = std::min(kMostPatches, count / kValuesPerPatch);
    const auto wider_than = [&](int bits) {
      return static_cast<std::size_t>(
          std::count_if(&packed_[0], &packed_[0] + count,
                        [&](std::uint64_t value) { return value >> bits != 0; }));
    };
    if (spread < 4 || wider_than(spread - 2) > allowed) return Width(spread);
    std::array<std::uint16_t, 65> of_width{};
    for (std::size_t at = 0; at < count; ++at) ++of_width[std::bit_width(packed_[at])];
    int bits = spread;
    for (std::size_t patches = of_width[bits]; bits > 1 && patches <= allowed;) {
      patches += of_width[--bits];
    }
    return Width(bits);
  }

  // ORC's patched base run: each value minus the minimum, with the high bits of a few outliers in a
  // separate patch list. Returns false if a direct run is no larger.
  bool put_patched_if_smaller(Integers values, Range<std::int64_t> range) {
    const std::uint64_t base = range.least < 0 ? distance(range.least, 0) : range.least;
    if (std::bit_width(base) > kWidestWithABase) return false;
    std::ranges::transform(values, packed_.begin(),
                           [&](auto value) { return distance(range.least, value); });
    const int spread = std::bit_width(distance(range.least, range.most));
    const Width width = width_without_outliers(values.size(), spread);
    constexpr std::size_t kHeaderBits = 64;
    if (values.size() * width.bits + kHeaderBits >= values.size() * direct_width(range).bits) {
      return false;
    }

    const Width patch_width(spread - width.bits);
    std::array<std::uint64_t, kMostPatches + 2> patches{};
    std::size_t patch_count = 0;
    constexpr std::size_t kLongestGap = (1 << kGapBits) - 1;
    for (std::size_t at = 0, last = 0; spread > width.bits && at < values.size(); ++at) {
      const std::uint64_t high = packed_[at] >> width.bits;
      if (high == 0) continue;
      for (; at - last > kLongestGap; last += kLongestGap) {
        patches[patch_count++] = kLongestGap << patch_width.bits;
      }
      patches[patch_count++] = (at - std::exchange(last, at)) << patch_width.bits | high;
      packed_[at] -= high << width.bits;
    }
    // Readers need a patch, even an empty one.
    patch_count = std::max<std::size_t>(patch_count, 1);

    const int base_bytes = std::bit_width(base) / 8 + 1;  // With room for the sign.
    const std::uint64_t signed_base = base | std::uint64_t{range.least < 0} << (8 * base_bytes - 1);
    put_header(kPatchedBase, width.code, values.size());
    out_.push(static_cast<char>((base_bytes - 1) << 5 | patch_width.code));
    out_.push(static_cast<char>((kGapBits - 1) << 5 | patch_count));
    put_packed<std::endian::big>(out_, &signed_base, 1, 8 * base_bytes);
    put_packed<std::endian::big>(out_, packed_.data(), values.size(), width.bits);
    put_packed<std::endian::big>(out_, patches.data(), patch_count,
                                 Width(kGapBits + patch_width.bits).bits);
    return true;
  }

  Bytes& out_;
  bool is_signed_;
  std::array<std::uint64_t, kLongestRun> packed_;
};

}  // namespace

void put_byte_runs(Bytes& out, std::string_view bytes) {
  constexpr std::size_t kShortestRepeat = 3;
  constexpr std::size_t kLongestLiteral = 128;
  const auto repeats_at = [&](std::size_t at) {
    return at + kShortestRepeat <= bytes.size() && bytes[at] == bytes[at + 1] &&
           bytes[at] == bytes[at + 2];
  };
  while (!bytes.empty()) {
    std::size_t count = 0;
    if (repeats_at(0)) {
      const std::string_view most = bytes.substr(0, kShortestRepeat + 127);
      count = std::min(most.find_first_not_of(bytes[0]), most.size());
      out.push(static_cast<char>(count - kShortestRepeat));
      out.push(bytes[0]);
    } else {
      while (count < std::min(bytes.size(), kLongestLiteral) && !repeats_at(count)) ++count;
      out.push(static_cast<char>(-count));
      out.append(bytes.substr(0, count));
    }
    bytes.remove_prefix(count);
  }
}

void put_integer_runs(Bytes& out, Integers values, Sign sign) {
  RunWriter writer(out, sign);
  for (std::size_t first = 0; first < values.size(); first += kLongestRun) {
    writer.put(values.subspan(first, std::min(values.size() - first, kLongestRun)));
  }
}

}  // namespace cleave::columnar::orc_format
