#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <span>
#include <string_view>

#include "write/text/cells.h"

namespace cleave::spelling {

enum class BinaryStyle : std::uint8_t { kRaw, kBase64, kHex };

/// How values are spelled, before any dialect quotes or escapes them.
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
struct Run {
  const arrow::ArrayData& array;
  std::int64_t first;
  std::span<Cell> cells;  ///< One for each value.
};

/// Spells values of any type at the end of `arena`.
void spell(const Run& run, const Style& style, Arena& arena);

/// The parts of `spell` for types that hold one value, and for those that hold several. Neither
/// looks at nulls, and the first leaves JSON's quotes to its caller.
void spell_scalars(const Run& run, const arrow::DataType& type, const Style& style, Arena& arena);
void spell_nested(const Run& run, const arrow::DataType& type, const Style& style, Arena& arena);

/// Makes JSON strings of the `cells` that are not null. Their text lies at `from` or later.
void quote_as_json(std::span<Cell> cells, std::size_t from, Arena& arena);

/// The type of the values that `type` stands for, without dictionary, run-end or extension.
const arrow::DataType& value_type_of(const arrow::DataType& type);

/// Whether values of `type` are numbers, booleans, dates or times. They are spelled with no other
/// bytes than `kPlainAlphabet`.
bool is_plain(const arrow::DataType& type);
inline constexpr std::string_view kPlainAlphabet = "0123456789+-.: TZ NaN Infinity true false";

}  // namespace cleave::spelling
