#include <simdutf.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/strings.h"
#include "io/decode/decoder.h"

namespace cleave {
namespace {

char16_t swap_bytes(char16_t unit) { return __builtin_bswap16(unit); }
char32_t swap_bytes(char32_t unit) { return __builtin_bswap32(unit); }

simdutf::result to_utf8(const char16_t* units, std::size_t count, char* out) {
  return simdutf::convert_utf16_to_utf8_with_errors(units, count, out);
}
simdutf::result to_utf8(const char32_t* units, std::size_t count, char* out) {
  return simdutf::convert_utf32_to_utf8_with_errors(units, count, out);
}

template <typename Unit>
class UnicodeDecoder final : public Decoder {
 public:
  explicit UnicodeDecoder(std::endian order) : swapped_(order != std::endian::native) {}

  [[nodiscard]] std::size_t whole_prefix(std::string_view raw) const override {
    const std::size_t size = raw.size() - raw.size() % sizeof(Unit);
    if (size == 0) return 0;
    Unit last = 0;
    load(raw.substr(size - sizeof(Unit), sizeof(Unit)), &last);
    const bool opens_pair = sizeof(Unit) == 2 && (last & 0xFC00) == 0xD800;
    return opens_pair ? size - sizeof(Unit) : size;
  }

  std::size_t decode(std::string_view raw, bool /*ends*/, DecodedBlock& out) override {
    out.text.reserve_more(2 * raw.size() + kSlack);
    alignas(64) std::array<Unit, kCheckpointSpacing / sizeof(Unit)> units;
    std::size_t done = 0;
    while (raw.size() - done >= sizeof(Unit)) {
      std::string_view piece = raw.substr(done, kCheckpointSpacing);
      if (done + piece.size() < raw.size()) piece = piece.substr(0, whole_prefix(piece));
      const std::size_t count = load(piece, units.data());
      out.add_checkpoint(done);
      append(units.data(), count, out.text);
      done += count * sizeof(Unit);
    }
    out.add_checkpoint(done);
    out.text.append(std::string(raw.size() - done, kUndecodable));
    return raw.size();
  }

  [[nodiscard]] std::size_t raw_size(std::string_view /*raw*/,
                                     std::string_view text) const override {
    std::size_t size = 0;
    for (const char c : text) {
      const auto byte = static_cast<std::uint8_t>(c);
      if (byte >= 0xF0) {
        size += c == kUndecodable ? 1 : 4;
      } else if (!continues_character(c)) {
        size += sizeof(Unit);
      }
    }
    return size;
  }

 private:
  static constexpr std::size_t kSlack = 64;  ///< simdutf stores whole vectors.

  std::size_t load(std::string_view raw, Unit* units) const {
    const std::size_t count = raw.size() / sizeof(Unit);
    std::memcpy(units, raw.data(), count * sizeof(Unit));
    if (swapped_) std::transform(units, units + count, units, [](Unit u) { return swap_bytes(u); });
    return count;
  }

  static void append(const Unit* units, std::size_t count, ByteBuffer& text) {
    while (count > 0) {
      char* out = text.reserve_more(2 * count * sizeof(Unit) + kSlack);
      const simdutf::result result = to_utf8(units, count, out);
      if (result.error == simdutf::SUCCESS) return text.grow(result.count);
      text.grow(to_utf8(units, result.count, out).count);
      text.append(std::string(sizeof(Unit), kUndecodable));
      units += result.count + 1;
      count -= result.count + 1;
    }
  }

  bool swapped_;
};

}  // namespace

std::unique_ptr<Decoder> make_unicode_decoder(std::string_view encoding) {
  const std::endian order = encoding.ends_with("LE") ? std::endian::little : std::endian::big;
  if (encoding.starts_with("UTF-16")) return std::make_unique<UnicodeDecoder<char16_t>>(order);
  return std::make_unique<UnicodeDecoder<char32_t>>(order);
}

}  // namespace cleave
