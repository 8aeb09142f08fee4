#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "write/text/cells.h"

namespace cleave {

/// One value of any type as text, as in CSV but never quoted. Arrays, maps and structs become JSON,
/// and a null is empty. Pass the result through `visible` for a terminal.
std::string value_text(const arrow::Array& array, std::int64_t row);

}  // namespace cleave

namespace cleave::text_format {

enum class BinaryStyle : std::uint8_t { kRaw, kBase64, kHex };

/// How values are written as text, before any dialect quotes or escapes them.
struct Style {
  bool json = false;  ///< Every cell is a JSON value. Otherwise the cell of a null is empty.
  std::string_view true_text = "true";
  std::string_view false_text = "false";
  char before_time = ' ';
  std::string_view utc_mark = "Z";
  BinaryStyle binary = BinaryStyle::kRaw;
  /// For arrays and maps of plain values. Without them, and for anything deeper, JSON is used.
  std::string_view item_delimiter;
  std::string_view key_delimiter;
};

inline constexpr Style kJsonStyle{.json = true, .before_time = 'T', .binary = BinaryStyle::kBase64};

/// Some consecutive values of an array, and where their text goes.
struct Slice {
  const arrow::ArrayData& array;
  std::int64_t first;
  std::span<Cell> cells;  ///< One for each value.
};

/// Formats values of any type, and appends their text to `arena`.
void format_values(const Slice& slice, const Style& style, Arena& arena);

/// The parts of `format_values` for types that hold one value, and for those that hold several.
/// Neither looks at nulls, and the first leaves JSON's quotes to its caller.
void format_scalars(const Slice& slice, const arrow::DataType& type, const Style& style,
                    Arena& arena);
void format_nested(const Slice& slice, const arrow::DataType& type, const Style& style,
                   Arena& arena);

/// Makes JSON strings of the `cells` that are not null. Their text lies at `from` or later.
void quote_as_json(std::span<Cell> cells, std::size_t from, Arena& arena);

/// The type of the values that `type` stands for, without dictionary, run-end or extension.
const arrow::DataType& value_type_of(const arrow::DataType& type);

/// Whether values of `type` are numbers, booleans, dates or times. Their text holds only bytes of
/// `kPlainAlphabet`.
bool is_plain(const arrow::DataType& type);
inline constexpr std::string_view kPlainAlphabet = "0123456789+-.: TZ NaN Infinity true false";

}  // namespace cleave::text_format
