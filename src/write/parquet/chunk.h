#pragma once

#include <parquet/statistics.h>
#include <parquet/types.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "write/columnar/compressor.h"

namespace cleave::columnar::parquet_format {

/// A page before compression: `head` followed by `tail`. Both lie in buffers with slack, and are
/// copied together only if the codec needs that.
struct PageBody {
  Bytes head;
  std::string_view tail;

  [[nodiscard]] std::size_t size() const { return head.size() + tail.size(); }
  std::string_view joined();
};

/// One column of one row group: its bytes, and what the footer says about them.
struct Chunk {
  using PageCounts = std::map<parquet::Encoding::type, std::int32_t>;

  void add_data_page(PageBody& body, std::size_t rows, parquet::Encoding::type encoding,
                     Compressor& compressor, Effort effort);
  void set_dictionary_page(PageBody& body, std::size_t entries, Compressor& compressor,
                           Effort effort);

  Bytes dictionary_page;
  std::vector<Bytes> data_pages;
  std::int64_t values = 0;
  std::int64_t uncompressed_bytes = 0;
  PageCounts dictionary_encodings;
  PageCounts data_encodings;
  parquet::EncodedStatistics statistics;
};

}  // namespace cleave::columnar::parquet_format
