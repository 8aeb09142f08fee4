#include "write/text/text_encoder.h"

#include <fmt/format.h>
#include <iconv.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "core/arrow_check.h"
#include "core/strings.h"
#include "io/decode/encoding.h"
#include "io/descriptor.h"
#include "write/columnar/compressor.h"

namespace cleave::text_format {
namespace {

// Converts `text` up to the first character that fails.
Bytes convert(const std::string& from, const std::string& to, std::string_view text) {
  iconv_t opened = iconv_open(to.c_str(), from.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) throw_errno("convert to", to);
  const std::unique_ptr<void, decltype(&iconv_close)> converter(opened, &iconv_close);
  Bytes out;
  char* in = const_cast<char*>(text.data());
  std::size_t in_left = text.size();
  // The second round, without input, returns a stateful encoding to its initial shift state.
  for (char** const source : {&in, static_cast<char**>(nullptr)}) {
    for (bool is_full = true; is_full;) {
      std::size_t out_left = 2 * in_left + kSlackBytes;
      char* end = out.room(out_left);
      is_full =
          iconv(converter.get(), source, &in_left, &end, &out_left) == SIZE_MAX && errno == E2BIG;
      out.end_at(end);
    }
  }
  return out;
}

// iconv silently replaces some characters with others, so the result is decoded again and compared.
Bytes transcode(std::string_view text, const std::string& encoding) {
  Bytes out = convert("UTF-8", encoding, text);
  const Bytes again = convert(encoding, "UTF-8", out.view());
  if (again.view() == text) return out;
  auto at = static_cast<std::size_t>(std::ranges::mismatch(text, again.view()).in1 - text.begin());
  while (at > 0 && at < text.size() && continues_character(text[at])) --at;
  throw Error(ErrorKind::kData,
              fmt::format("{} cannot spell the first character of '{}'; choose another "
                          "--out-encoding, such as utf-8",
                          encoding, visible(text.substr(at, 100), 20)));
}

Bytes gzip(std::string_view text) {
  constexpr std::size_t kLongestMember = 1 << 30;  // ISA-L counts in 32 bits.
  const auto stream = std::make_unique_for_overwrite<isal_zstream>();
  const auto tables = std::make_unique_for_overwrite<std::uint8_t[]>(ISAL_DEF_LVL2_DEFAULT);
  Bytes out;
  do {
    const std::string_view member = text.substr(0, kLongestMember);
    isal_deflate_stateless_init(stream.get());
    stream->level = 2;
    stream->level_buf = tables.get();
    stream->level_buf_size = ISAL_DEF_LVL2_DEFAULT;
    stream->gzip_flag = IGZIP_GZIP;
    stream->end_of_stream = 1;
    stream->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(member.data()));
    stream->avail_in = member.size();
    stream->avail_out = member.size() + member.size() / 8 + 1024;
    stream->next_out = reinterpret_cast<std::uint8_t*>(out.room(stream->avail_out));
    if (isal_deflate_stateless(stream.get()) != COMP_OK) throw Error(ErrorKind::kIo, "gzip failed");
    out.end_at(reinterpret_cast<const char*>(stream->next_out));
    text.remove_prefix(member.size());
  } while (!text.empty());
  return out;
}

Bytes compress(std::string_view text, arrow::Compression::type kind) {
  Bytes out;
  columnar::put_compressed(out, *unwrap(arrow::util::Codec::Create(kind)), text);
  return out;
}

}  // namespace

TextEncoder::TextEncoder(const Options& options)
    : encoding_(options.out.encoding.empty() ? "UTF-8"
                                             : standard_encoding_name(options.out.encoding)),
      codec_(options.compression) {
  if (codec_ == "snappy") {
    throw Error(ErrorKind::kUsage, "text cannot be compressed with snappy; use gzip, zstd or lz4");
  }
  // Without a byte order in the name, iconv would start every part with a byte order mark.
  const bool needs_order = encoding_ == "UTF-16" || encoding_ == "UTF-32";
  const bool is_for_excel = options.out.preset == "excel" && encoding_.starts_with("UTF-");
  wants_bom_ = needs_order || is_for_excel || lower_case(options.out.encoding).ends_with("sig");
  if (needs_order) encoding_ += "LE";
}

void TextEncoder::encode(Bytes& text) const {
  if (encoding_ != "UTF-8") text = transcode(text.view(), encoding_);
  if (codec_ == "gzip") text = gzip(text.view());
  if (codec_ == "zstd") text = compress(text.view(), arrow::Compression::ZSTD);
  if (codec_ == "lz4") text = compress(text.view(), arrow::Compression::LZ4_FRAME);
}

}  // namespace cleave::text_format
