#include "write/parquet/encodings.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <type_traits>

#include "write/columnar/bit_pack.h"
#include "write/columnar/numbers_kernel.h"

namespace cleave::columnar::parquet_format {
namespace {

constexpr std::size_t kMiniblocks = 4;
constexpr std::size_t kMiniblockValues = 64;
constexpr std::size_t kBlockValues = kMiniblocks * kMiniblockValues;

// A run costs its own header and value, and another header for the packed values after it.
constexpr std::size_t kFewestBitsForRun = 24;

void put_run(Bytes& out, std::size_t count, std::uint32_t value, int width) {
  put_varint(out, count << 1);
  store(out.extend((width + 7) / 8), value);
}

template <typename Unsigned>
int width_of(const Unsigned* values, std::size_t count) {
  return std::bit_width(std::reduce(values, values + count, Unsigned{0}, std::bit_or<>()));
}

// A copy of fixed size is inlined. Both texts lie in buffers with slack, so it may overrun.
char* copy_text(char* out, const char* text, std::int32_t length) {
  constexpr int kShort = 32;
  std::memcpy(out, text, kShort);
  if (length > kShort) std::memcpy(out, text, length);
  return out + length;
}

// Puts a four-byte length before what `put` appends.
void put_with_length(Bytes& out, const auto& put) {
  out.extend(sizeof(std::uint32_t));
  const std::size_t start = out.size();
  put();
  store<std::uint32_t>(&out[start - sizeof(std::uint32_t)], out.size() - start);
}

void put_level_runs(Bytes& out, const Validity& validity) {
  const Buffer<std::uint8_t>& bits = validity.bits();
  std::size_t written = 0;
  const auto put_bits_up_to = [&](std::size_t end) {
    if (end == written) return;
    put_varint(out, (end - written) << 1 | 1);
    out.append(bits.view().substr(written, end - written));
  };
  const std::size_t whole_bytes = validity.rows() / 8;
  for (std::size_t at = 0; at + sizeof(std::uint32_t) <= whole_bytes;) {
    if (load<std::uint32_t>(&bits[at]) + 1 > 1) {  // Neither all zeros nor all ones.
      ++at;
      continue;
    }
    put_bits_up_to(at);
    written = at;
    while (written < whole_bytes && bits[written] == bits[at]) ++written;
    put_run(out, 8 * (written - at), bits[at] & 1, 1);
    at = written;
  }
  put_bits_up_to(bits.size());
}

// Packed values come in eights, so a run can only start at a multiple of eight after the last.
void put_runs_or_packed(Bytes& out, std::span<const std::uint32_t> numbers, int width) {
  std::size_t written = 0;
  const auto put_packed_up_to = [&](std::size_t end) {
    if (end == written) return;
    const std::size_t eights = (end - written + 7) / 8;
    put_varint(out, eights << 1 | 1);
    const std::size_t packed_end = out.size() + eights * width;
    put_packed<std::endian::little>(out, &numbers[written], end - written, width);
    while (out.size() < packed_end) out.push(0);
  };
  for (std::size_t at = 0; at + 8 <= numbers.size();) {
    std::size_t end = at + 8;
    const std::uint32_t value = numbers[at];
    if (std::reduce(&numbers[at], &numbers[at] + 8, 0U, std::bit_or<>()) ==
        std::reduce(&numbers[at], &numbers[at] + 8, value, std::bit_and<>())) {
      while (end < numbers.size() && numbers[end] == value) ++end;
      if ((end - at) * width >= kFewestBitsForRun) {
        put_packed_up_to(at);
        put_run(out, end - at, value, width);
        written = end;
      } else {
        end = at + 8;
      }
    }
    at = end;
  }
  put_packed_up_to(numbers.size());
}

}  // namespace

void put_levels(Bytes& out, const Validity& validity) {
  put_with_length(out, [&] {
    validity.nulls() == 0 ? put_run(out, validity.rows(), 1, 1) : put_level_runs(out, validity);
  });
}

void put_levels(Bytes& out, std::span<const std::uint32_t> levels, std::uint32_t most) {
  if (most == 0) return;
  put_with_length(out, [&] { put_runs_or_packed(out, levels, std::bit_width(most)); });
}

void put_indices(Bytes& out, std::span<const std::uint32_t> indices, std::size_t entries) {
  const int width = std::max<int>(std::bit_width(entries - 1), 1);
  out.push(static_cast<char>(width));
  put_runs_or_packed(out, indices, width);
}

template <typename T>
void put_deltas(Bytes& out, std::span<const T> values) {
  put_varint(out, kBlockValues);
  put_varint(out, kMiniblocks);
  put_varint(out, values.size());
  put_varint(out, zigzag(values.empty() ? 0 : values[0]));
  std::array<std::make_unsigned_t<T>, kBlockValues> steps;
  for (std::size_t first = 0; first + 1 < values.size(); first += kBlockValues) {
    const std::size_t count = std::min(values.size() - first - 1, kBlockValues);
    put_varint(out, zigzag(deltas_above_least(&values[first], count, steps.data())));
    std::fill(steps.begin() + count, steps.end(), 0);
    const std::size_t widths = out.size();
    out.extend(kMiniblocks);
    for (std::size_t block = 0; block < kMiniblocks; ++block) {
      const auto* const next = &steps[block * kMiniblockValues];
      const int width = width_of(next, kMiniblockValues);
      out[widths + block] = static_cast<char>(width);
      put_packed<std::endian::little>(out, next, kMiniblockValues, width);
    }
  }
}

template <typename T>
double delta_bytes_per_value(std::span<const T> values) {
  constexpr std::size_t kPlaces = 4;
  if (values.size() < 2) return sizeof(T);
  const std::size_t count = std::min(values.size() - 1, kMiniblockValues);
  std::array<std::make_unsigned_t<T>, kMiniblockValues> steps;
  int bits = 0;
  for (std::size_t place = 0; place < kPlaces; ++place) {
    const std::size_t first = (values.size() - 1 - count) * place / (kPlaces - 1);
    deltas_above_least(&values[first], count, steps.data());
    bits += width_of(steps.data(), count);
  }
  return bits / (8.0 * kPlaces) + (kMiniblocks + 2.0) / kBlockValues;
}

template void put_deltas(Bytes&, std::span<const std::int32_t>);
template void put_deltas(Bytes&, std::span<const std::int64_t>);
template double delta_bytes_per_value(std::span<const std::int32_t>);
template double delta_bytes_per_value(std::span<const std::int64_t>);

void put_after_prefix(Bytes& out, std::span<const std::int32_t> lengths, const char* text,
                      std::int32_t prefix) {
  Buffer<std::int32_t> numbers;
  std::fill_n(numbers.extend(lengths.size()), lengths.size(), prefix);
  numbers[0] = 0;  // The first has nothing to share with.
  put_deltas<std::int32_t>(out, numbers);
  std::ranges::transform(lengths, numbers, numbers.begin(), std::minus());
  put_deltas<std::int32_t>(out, numbers);
  char* next = out.extend(std::reduce(numbers.begin(), numbers.end()));
  for (const std::int32_t length : numbers) {
    next = copy_text(next, text, length);
    text += length + prefix;
  }
}

void put_plain(Bytes& out, std::span<const bool> values) {
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(values.data());
  put_packed<std::endian::little>(out, bytes, values.size(), 1);
}

void put_plain(Bytes& out, std::span<const Int128> decimals, int width) {
  char* next = out.extend(decimals.size() * width);
  for (const Int128 decimal : decimals) {
    const UInt128 bits = static_cast<UInt128>(decimal) << (128 - 8 * width);
    store(next, __builtin_bswap64(static_cast<std::uint64_t>(bits >> 64)));
    store(next + 8, __builtin_bswap64(static_cast<std::uint64_t>(bits)));
    next += width;
  }
}

void put_plain(Bytes& out, std::span<const std::int32_t> lengths, const char* text) {
  const std::size_t bytes = std::accumulate(lengths.begin(), lengths.end(), lengths.size_bytes());
  char* next = out.extend(bytes);
  for (const std::int32_t length : lengths) {
    store(next, length);
    next = copy_text(next + sizeof length, text, length);
    text += length;
  }
}

}  // namespace cleave::columnar::parquet_format
