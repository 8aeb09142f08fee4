#include "write/parquet/chunk.h"

#include <initializer_list>

#include "write/columnar/snappy_kernel.h"

namespace cleave::columnar::parquet_format {
namespace {

// In Thrift's compact protocol a field starts with its distance from the last field, and its type.
constexpr char kNextInt32 = 0x15;
constexpr char kStruct = 0x0C;
constexpr char kEndOfStruct = 0;

void put_int32_fields(Bytes& out, std::initializer_list<std::int64_t> values) {
  for (const std::int64_t value : values) {
    out.push(kNextInt32);
    put_varint(out, zigzag(value));
  }
}

// Writes a version 1 page, which every reader knows. That version cannot mark a page as
// uncompressed, so `kStore` wraps the bytes in one Snappy literal.
Bytes make_page(Chunk& chunk, PageBody& body, parquet::PageType::type type,
                std::initializer_list<std::int64_t> details, Compressor& compressor,
                Effort effort) {
  const auto size = static_cast<std::int64_t>(body.size());
  Bytes lead;
  std::string_view head = body.head.view();
  std::string_view tail = body.tail;
  if (compressor.codec() != arrow::Compression::UNCOMPRESSED) {
    if (effort == Effort::kStore) {
      put_stored_snappy_header(lead, size);
    } else {
      head = compressor.compress(body.joined(), effort);
      tail = {};
    }
  }
  const auto stored = static_cast<std::int64_t>(lead.size() + head.size() + tail.size());

  constexpr std::size_t kLongestHeader = 64;
  Bytes page;
  page.room(kLongestHeader + stored);
  put_int32_fields(page, {type, size, stored});
  const int details_field = type == parquet::PageType::DATA_PAGE ? 5 : 7;
  page.push(static_cast<char>((details_field - 3) << 4 | kStruct));
  put_int32_fields(page, details);
  page.push(kEndOfStruct);
  page.push(kEndOfStruct);
  chunk.uncompressed_bytes += static_cast<std::int64_t>(page.size()) + size;
  for (const std::string_view run : {lead.view(), head, tail}) page.append(run);
  return page;
}

}  // namespace

std::string_view PageBody::joined() {
  head.append(std::exchange(tail, {}));
  return head.view();
}

void Chunk::add_data_page(PageBody& body, std::size_t rows, parquet::Encoding::type encoding,
                          Compressor& compressor, Effort effort) {
  const auto count = static_cast<std::int64_t>(rows);
  constexpr auto kLevels = parquet::Encoding::RLE;
  data_pages.push_back(make_page(*this, body, parquet::PageType::DATA_PAGE,
                                 {count, encoding, kLevels, kLevels}, compressor, effort));
  values += count;
  ++data_encodings[encoding];
}

void Chunk::set_dictionary_page(PageBody& body, std::size_t entries, Compressor& compressor,
                                Effort effort) {
  dictionary_page =
      make_page(*this, body, parquet::PageType::DICTIONARY_PAGE,
                {static_cast<std::int64_t>(entries), parquet::Encoding::PLAIN}, compressor, effort);
  ++dictionary_encodings[parquet::Encoding::PLAIN];
}

}  // namespace cleave::columnar::parquet_format
