#pragma once

#include <arrow/type_fwd.h>

#include <algorithm>
#include <any>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/dialect.h"
#include "core/summary.h"

namespace cleave {

class Format;

/// The order of day and month in a column whose dates the format itself reads.
struct ColumnDateOrder {
  std::string column;
  bool is_day_first = false;
};

/// The rows of an input that stores values with their types. It has no text, so the reader counts
/// offsets as if each row took `row_bytes`.
struct TypedRows {
  /// `bytes` is about what all rows take when they are not compressed.
  TypedRows(arrow::FieldVector stored, std::uint64_t rows, std::uint64_t bytes)
      : fields(std::move(stored)),
        count(rows),
        row_bytes(std::min(
            std::max<std::uint64_t>(bytes / (rows + 1), sizeof(double) * (fields.size() + 1)),
            kMostRowBytes)) {}

  static constexpr std::uint64_t kMostRowBytes = 1 << 20;

  arrow::FieldVector fields;
  std::uint64_t count;
  std::uint64_t row_bytes;
};

/// Where one file's records lie and how they are spelled.
struct Layout {
  Dialect dialect;
  /// Distinct and not empty, one for each column. There are none if the file is empty. Without a
  /// header they are `column_N`.
  std::vector<std::string> names;
  /// If the header has several rows: as `names`, but from the row of names alone, so `mass` where
  /// `names` has `mass kg`. Otherwise there are none.
  std::vector<std::string> bare_names;
  bool has_header = false;
  /// How many of the last `names` the schema has added to the fields that the file seemed to have.
  std::size_t unseen_fields = 0;
  /// The text of each header row, without its record end. A later record that equals one is a
  /// repeated header.
  std::vector<std::string> header_records;
  /// Records may end with one more delimiter, with nothing after it.
  bool trailing_delimiter = false;
  std::uint64_t data_start = 0;  ///< The offset in the text of the first line after the header.
  Counts skipped;                ///< The lines before `data_start`, other than the header.
  std::vector<std::string> assumptions;  ///< What was guessed, not given: see `Summary`.
  std::vector<std::string> notes;
  std::shared_ptr<const Format> format;  ///< Set by whoever asked it for the layout.
  std::any state;       ///< What else the format knows of the input, in a type of its own.
  bool is_log = false;  ///< Its first columns are `kLogColumns`.
  std::optional<ColumnDateOrder> date_order;
  std::optional<TypedRows> typed;  ///< If set, the splitters are `BatchSplitter`s.
};

}  // namespace cleave
