#include "io/decode/signatures.h"

#include <array>

#include "core/strings.h"

namespace cleave {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view bytes;
  std::string_view description;
  std::size_t offset = 0;
};

constexpr std::string_view kTar = "a tar archive; unpack it first, or pipe it through `tar -xO`";

// Each is long enough that no text starts with it: `PAR1` alone could be a column's name.
constexpr std::array kBinaryFormats{
    Signature{"PK\x03\x04",
              "a zip archive or an xlsx workbook; unpack it first, or save the sheet as CSV"},
    Signature{"PK\x05\x06", "an empty zip archive"},
    Signature{"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "an xls workbook; save the sheet as CSV"},
    Signature{"\xFD\x37zXZ\0"sv, "compressed with xz; pipe it through `xz -dc`"},
    Signature{"7z\xBC\xAF\x27\x1C", "a 7z archive; unpack it first"},
    Signature{"Rar!\x1A\x07", "a RAR archive; unpack it first"},
    Signature{"\x1F\x9D\x90", "compressed with `compress`; pipe it through `gzip -dc`"},
    Signature{"\x02\x21\x4C\x18", "in lz4's legacy format; pipe it through `lz4 -dc`"},
    Signature{"ustar\0\x30\x30"sv, kTar, 257},
    Signature{"ustar  \0"sv, kTar, 257},
    Signature{"PAR1\x15", "a Parquet file, not text"},
    Signature{"ARROW1\0\0"sv, "an Arrow file, not text"},
    Signature{"SQLite format 3\0"sv, "an SQLite database, not text"},
};

bool has_at(std::string_view head, std::size_t offset, std::string_view bytes) {
  return offset <= head.size() && head.substr(offset).starts_with(bytes);
}

bool is_bzip2(std::string_view head) {
  const bool block_or_end =
      has_at(head, 4, "1AY&SY") || has_at(head, 4, "\x17\x72\x45\x38\x50\x90");
  return block_or_end && head.starts_with("BZh") && is_digit(head[3]);
}

bool is_zstd(std::string_view head) {
  const bool skippable_frame = has_at(head, 1, "\x2A\x4D\x18") && (head[0] & 0xF0) == 0x50;
  return skippable_frame || head.starts_with("\x28\xB5\x2F\xFD");
}

/// ORC's signature is only `ORC`, and a header may start with `ORCID`. So the head must also hold
/// a NUL and invalid UTF-8.
bool is_orc(std::string_view head) {
  if (!head.starts_with("ORC") || head.find('\0') == std::string_view::npos) return false;
  while ((head.back() & 0x80) != 0) head.remove_suffix(1);  // The head may end within a character.
  return !is_utf8(head);
}

}  // namespace

std::string_view compression_of(std::string_view head) {
  if (head.starts_with("\x1F\x8B\x08")) return "gzip";
  if (is_zstd(head)) return "zstd";
  if (is_bzip2(head)) return "bzip2";
  if (head.starts_with("\x04\x22\x4D\x18")) return "lz4";
  return {};
}

std::string_view describe_binary_format(std::string_view head) {
  for (const Signature& signature : kBinaryFormats) {
    if (has_at(head, signature.offset, signature.bytes)) return signature.description;
  }
  if (is_orc(head)) return "an ORC file, not text";
  if (!compression_of(head).empty()) return "compressed twice; decompress it once first";
  return {};
}

}  // namespace cleave
