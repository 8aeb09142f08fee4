// Resolves dictionaries, run ends and unions, and adds nulls and JSON's quotes to the values' text.
#include "write/text/value_text.h"

#include <arrow/array/array_base.h>
#include <arrow/array/array_dict.h>
#include <arrow/extension_type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/ree_util.h>

#include <algorithm>
#include <vector>

#include "core/strings.h"
#include "write/text/digits.h"
#include "write/text/special_bytes.h"

namespace cleave::text_format {
namespace {

constexpr ByteSet kEscapedInJson = [] {
  ByteSet set;
  for (char byte = 0; byte < ' '; ++byte) set.add(byte);
  set.add_each("\"\\");
  return set;
}();

Cell null_cell(const Style& style) { return style.json ? kJsonNull : Cell{}; }

void blank_nulls(const Slice& slice, Cell null) {
  if (slice.array.null_count == 0 || !slice.array.buffers[0]) return;
  const std::uint8_t* const validity = slice.array.buffers[0]->data();
  std::int64_t row = slice.array.offset + slice.first;
  const auto blank = std::bit_cast<std::uint64_t>(null);
  for (Cell& cell : slice.cells) {
    // Nulls come at random, so a branch would often be mispredicted.
    const std::uint64_t keep = 0 - std::uint64_t{arrow::bit_util::GetBit(validity, row++)};
    cell = std::bit_cast<Cell>((std::bit_cast<std::uint64_t>(cell) & keep) | (blank & ~keep));
  }
}

Cell format_one(const arrow::ArrayData& array, std::int64_t row, const Style& style, Arena& arena) {
  Cell cell;
  format_values({array, row, {&cell, 1}}, style, arena);
  return cell;
}

void format_dictionary(const Slice& slice, const arrow::DataType& type, const Style& style,
                       Arena& arena) {
  const std::shared_ptr<arrow::ArrayData> data = slice.array.Copy();
  data->type = type.GetSharedPtr();
  const arrow::DictionaryArray indices(data);
  const arrow::ArrayData& words = *slice.array.dictionary;
  // Format the whole dictionary only if it has no more entries than there are rows.
  std::vector<Cell> texts(words.length <= std::ssize(slice.cells) ? words.length : 0);
  if (!texts.empty()) format_values({words, 0, texts}, style, arena);
  std::int64_t row = slice.first;
  for (Cell& cell : slice.cells) {
    cell = null_cell(style);
    if (indices.IsValid(row)) {
      const std::int64_t index = indices.GetValueIndex(row);
      cell = texts.empty() ? format_one(words, index, style, arena) : texts[index];
    }
    ++row;
  }
}

void format_run_ends(const Slice& slice, const Style& style, Arena& arena) {
  const arrow::ArraySpan runs(slice.array);
  std::int64_t row = slice.first;
  for (Cell& cell : slice.cells) {
    const std::int64_t index = arrow::ree_util::FindPhysicalIndex(runs, row++, runs.offset);
    cell = format_one(*slice.array.child_data[1], index, style, arena);
  }
}

void format_union(const Slice& slice, const arrow::UnionType& type, const Style& style,
                  Arena& arena) {
  const bool is_dense = type.mode() == arrow::UnionMode::DENSE;
  std::int64_t row = slice.first;
  for (Cell& cell : slice.cells) {
    const int child = type.child_ids()[slice.array.GetValues<std::int8_t>(1)[row]];
    const std::int64_t index =
        is_dense ? slice.array.GetValues<std::int32_t>(2)[row] : slice.array.offset + row;
    cell = format_one(*slice.array.child_data[child], index, style, arena);
    ++row;
  }
}

const arrow::DataType& stored_type_of(const arrow::DataType& type) {
  if (type.id() != arrow::Type::EXTENSION) return type;
  return stored_type_of(*static_cast<const arrow::ExtensionType&>(type).storage_type());
}

bool is_json_literal(arrow::Type::type id) {
  return id == arrow::Type::BOOL || arrow::is_numeric(id) || arrow::is_decimal(id);
}

}  // namespace

void format_values(const Slice& slice, const Style& style, Arena& arena) {
  if (slice.cells.empty()) return;
  const arrow::DataType& type = stored_type_of(*slice.array.type);
  const arrow::Type::type id = type.id();
  if (id == arrow::Type::NA)
    return std::fill(slice.cells.begin(), slice.cells.end(), null_cell(style));
  if (id == arrow::Type::DICTIONARY) return format_dictionary(slice, type, style, arena);
  if (id == arrow::Type::RUN_END_ENCODED) return format_run_ends(slice, style, arena);
  if (arrow::is_union(id)) {
    return format_union(slice, static_cast<const arrow::UnionType&>(type), style, arena);
  }
  const std::size_t from = arena.size();
  const bool is_nested = arrow::is_nested(id);
  (is_nested ? format_nested : format_scalars)(slice, type, style, arena);
  if (style.json && !is_nested && !is_json_literal(id)) quote_as_json(slice.cells, from, arena);
  blank_nulls(slice, null_cell(style));
}

void quote_as_json(std::span<Cell> cells, std::size_t from, Arena& arena) {
  const SpecialBytes special(arena, from, kEscapedInJson);
  const auto escape = [&](char* out, std::size_t at) {
    return put_json_escape(out, arena.data()[at]);
  };
  for (Cell& cell : cells) {
    if (cell.is_null()) continue;
    char* const out = put(arena.room(kLongestJsonEscape * cell.size + 2), "\"");
    cell = arena.close_cell(put(special.rewrite(arena, cell, out, escape), "\""));
  }
}

const arrow::DataType& value_type_of(const arrow::DataType& type) {
  const arrow::DataType& stored = stored_type_of(type);
  if (stored.id() == arrow::Type::DICTIONARY) {
    return value_type_of(*static_cast<const arrow::DictionaryType&>(stored).value_type());
  }
  if (stored.id() == arrow::Type::RUN_END_ENCODED) return value_type_of(*stored.field(1)->type());
  return stored;
}

bool is_plain(const arrow::DataType& type) {
  const arrow::Type::type id = value_type_of(type).id();
  return is_json_literal(id) || arrow::is_temporal(id);
}

}  // namespace cleave::text_format

std::string cleave::value_text(const arrow::Array& array, std::int64_t row) {
  text_format::Arena arena;
  return std::string(arena.text(text_format::format_one(*array.data(), row, {}, arena)));
}
