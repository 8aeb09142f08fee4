// Sees through encodings, and adds nulls and JSON's quotes to the values' own text.
#include "write/text/value_text.h"

#include <arrow/array/array_base.h>
#include <arrow/array/array_dict.h>
#include <arrow/extension_type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/ree_util.h>

#include <algorithm>
#include <vector>

#include "write/text/digits.h"
#include "write/text/special_bytes.h"
#include "write/text/value_text.h"

namespace cleave::spelling {
namespace {

constexpr ByteSet kEscapedInJson = [] {
  ByteSet set;
  for (char byte = 0; byte < ' '; ++byte) set.add(byte);
  set.add_each("\"\\");
  return set;
}();

char* put_json_escape(char* out, char byte) {
  switch (byte) {
    case '"':
      return put(out, "\\\"");
    case '\\':
      return put(out, "\\\\");
    case '\n':
      return put(out, "\\n");
    case '\r':
      return put(out, "\\r");
    case '\t':
      return put(out, "\\t");
    default:
      out = put(out, byte < 16 ? "\\u000" : "\\u001");
      *out = "0123456789abcdef"[byte % 16];
      return out + 1;
  }
}

Cell null_cell(const Style& style) { return style.json ? kJsonNull : Cell{}; }

void blank_nulls(const Run& run, Cell null) {
  if (run.array.null_count == 0 || !run.array.buffers[0]) return;
  const std::uint8_t* const validity = run.array.buffers[0]->data();
  std::int64_t row = run.array.offset + run.first;
  const auto blank = std::bit_cast<std::uint64_t>(null);
  for (Cell& cell : run.cells) {
    // Nulls come at random, so a branch would often be mispredicted.
    const std::uint64_t keep = 0 - std::uint64_t{arrow::bit_util::GetBit(validity, row++)};
    cell = std::bit_cast<Cell>((std::bit_cast<std::uint64_t>(cell) & keep) | (blank & ~keep));
  }
}

Cell spell_one(const arrow::ArrayData& array, std::int64_t row, const Style& style, Arena& arena) {
  Cell cell;
  spell({array, row, {&cell, 1}}, style, arena);
  return cell;
}

void spell_dictionary(const Run& run, const arrow::DataType& type, const Style& style,
                      Arena& arena) {
  const std::shared_ptr<arrow::ArrayData> data = run.array.Copy();
  data->type = type.GetSharedPtr();
  const arrow::DictionaryArray indices(data);
  const arrow::ArrayData& words = *run.array.dictionary;
  // Only a small dictionary is worth spelling whole for so few rows.
  std::vector<Cell> spelled(words.length <= std::ssize(run.cells) ? words.length : 0);
  if (!spelled.empty()) spell({words, 0, spelled}, style, arena);
  std::int64_t row = run.first;
  for (Cell& cell : run.cells) {
    cell = null_cell(style);
    if (indices.IsValid(row)) {
      const std::int64_t index = indices.GetValueIndex(row);
      cell = spelled.empty() ? spell_one(words, index, style, arena) : spelled[index];
    }
    ++row;
  }
}

void spell_run_ends(const Run& run, const Style& style, Arena& arena) {
  const arrow::ArraySpan runs(run.array);
  std::int64_t row = run.first;
  for (Cell& cell : run.cells) {
    const std::int64_t index = arrow::ree_util::FindPhysicalIndex(runs, row++, runs.offset);
    cell = spell_one(*run.array.child_data[1], index, style, arena);
  }
}

void spell_union(const Run& run, const arrow::UnionType& type, const Style& style, Arena& arena) {
  const bool is_dense = type.mode() == arrow::UnionMode::DENSE;
  std::int64_t row = run.first;
  for (Cell& cell : run.cells) {
    const int child = type.child_ids()[run.array.GetValues<std::int8_t>(1)[row]];
    const std::int64_t index =
        is_dense ? run.array.GetValues<std::int32_t>(2)[row] : run.array.offset + row;
    cell = spell_one(*run.array.child_data[child], index, style, arena);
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

void spell(const Run& run, const Style& style, Arena& arena) {
  if (run.cells.empty()) return;
  const arrow::DataType& type = stored_type_of(*run.array.type);
  const arrow::Type::type id = type.id();
  if (id == arrow::Type::NA) return std::fill(run.cells.begin(), run.cells.end(), null_cell(style));
  if (id == arrow::Type::DICTIONARY) return spell_dictionary(run, type, style, arena);
  if (id == arrow::Type::RUN_END_ENCODED) return spell_run_ends(run, style, arena);
  if (arrow::is_union(id)) {
    return spell_union(run, static_cast<const arrow::UnionType&>(type), style, arena);
  }
  const std::size_t from = arena.size();
  const bool is_nested = arrow::is_nested(id);
  (is_nested ? spell_nested : spell_scalars)(run, type, style, arena);
  if (style.json && !is_nested && !is_json_literal(id)) quote_as_json(run.cells, from, arena);
  blank_nulls(run, null_cell(style));
}

void quote_as_json(std::span<Cell> cells, std::size_t from, Arena& arena) {
  constexpr std::size_t kLongestEscape = 6;
  const Marks marks(arena, from, kEscapedInJson);
  const auto escape = [&](char* out, std::size_t at) {
    return put_json_escape(out, arena.data()[at]);
  };
  for (Cell& cell : cells) {
    if (cell.is_null()) continue;
    char* const out = put(arena.room(kLongestEscape * cell.size + 2), "\"");
    cell = arena.close_cell(put(marks.rewrite(arena, cell, out, escape), "\""));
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

}  // namespace cleave::spelling

std::string cleave::value_text(const arrow::Array& array, std::int64_t row) {
  spelling::Arena arena;
  return std::string(arena.text(spelling::spell_one(*array.data(), row, {}, arena)));
}
