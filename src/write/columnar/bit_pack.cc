#include "write/columnar/bit_pack.h"

#include <array>
#include <utility>

namespace cleave::columnar {
namespace {

// Eight values fill exactly `kWidth` bytes. With the width fixed, every shift is a constant.
template <std::endian kOrder, typename Unsigned, int kWidth>
void pack_eights(const Unsigned* values, std::size_t eights, char* out) {
  for (; eights > 0; --eights, values += 8, out += kWidth) {
    std::array<std::uint64_t, (kWidth + 7) / 8> words{};
#pragma GCC unroll 8
    for (int at = 0; at < 8; ++at) {
      const std::uint64_t value = values[at];
      const int word = at * kWidth / 64;
      const int used = at * kWidth % 64;
      const int spill = used + kWidth - 64;
      if constexpr (kOrder == std::endian::little) {
        words[word] |= value << used;
        if (spill > 0) words[word + 1] = value >> (64 - used);
      } else {
        words[word] |= spill > 0 ? value >> spill : value << -spill;
        if (spill > 0) words[word + 1] = value << (64 - spill);
      }
    }
#pragma GCC unroll 8
    for (std::size_t word = 0; word < words.size(); ++word) {
      store(out + 8 * word,
            kOrder == std::endian::big ? __builtin_bswap64(words[word]) : words[word]);
    }
  }
}

}  // namespace

template <std::endian kOrder, typename Unsigned>
void put_packed(Bytes& out, const Unsigned* values, std::size_t count, int width) {
  static constexpr auto kPackers = []<int... kBelow>(std::integer_sequence<int, kBelow...>) {
    return std::array{pack_eights<kOrder, Unsigned, kBelow + 1>...};
  }(std::make_integer_sequence<int, 8 * sizeof(Unsigned)>());
  if (width == 0) return;
  const auto pack = kPackers[width - 1];
  char* const bytes = out.extend((count * width + 7) / 8);
  pack(values, count / 8, bytes);
  if (count % 8 == 0) return;
  std::array<Unsigned, 8> last{};
  std::copy_n(values + count / 8 * 8, count % 8, last.begin());
  pack(last.data(), 1, bytes + count / 8 * width);
}

template void put_packed<std::endian::little>(Bytes&, const std::uint8_t*, std::size_t, int);
template void put_packed<std::endian::little>(Bytes&, const std::uint32_t*, std::size_t, int);
template void put_packed<std::endian::little>(Bytes&, const std::uint64_t*, std::size_t, int);
template void put_packed<std::endian::big>(Bytes&, const std::uint8_t*, std::size_t, int);
template void put_packed<std::endian::big>(Bytes&, const std::uint64_t*, std::size_t, int);

}  // namespace cleave::columnar
