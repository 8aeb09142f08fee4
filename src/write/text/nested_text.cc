// The text of arrays, maps and structs: JSON, or items between delimiters.
#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/strings.h"
#include "write/text/digits.h"
#include "write/text/value_text.h"

namespace cleave::text_format {
namespace {

constexpr std::string_view kNullItem = "\\N";

struct ItemRange {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

template <typename Offset>
ItemRange stored_range(const arrow::ArrayData& array, std::int64_t row, bool has_sizes) {
  const Offset* const offset = array.GetValues<Offset>(1) + row;
  return {offset[0], has_sizes ? array.GetValues<Offset>(2)[row] : offset[1] - offset[0]};
}

ItemRange items_of(const arrow::ArrayData& array, const arrow::DataType& type, std::int64_t row) {
  const arrow::Type::type id = type.id();
  if (array.IsNull(row)) return {};
  if (id == arrow::Type::FIXED_SIZE_LIST) {
    const std::int64_t size = static_cast<const arrow::FixedSizeListType&>(type).list_size();
    return {(array.offset + row) * size, size};
  }
  const bool is_large = id == arrow::Type::LARGE_LIST || id == arrow::Type::LARGE_LIST_VIEW;
  return is_large ? stored_range<std::int64_t>(array, row, arrow::is_list_view(id))
                  : stored_range<std::int32_t>(array, row, arrow::is_list_view(id));
}

/// The items of one array, or the keys and values of one map.
struct Items {
  std::vector<Cell> keys;
  std::vector<Cell> values;

  void read(const arrow::ArrayData& child, bool is_map, ItemRange range, const Style& style,
            Arena& arena) {
    values.resize(range.count);
    if (!is_map) return format_values({child, range.first, values}, style, arena);
    keys.resize(range.count);
    const std::size_t from = arena.size();
    Style key_style = style;
    key_style.json = false;
    format_values({*child.child_data[0], child.offset + range.first, keys}, key_style, arena);
    if (style.json) quote_as_json(keys, from, arena);
    format_values({*child.child_data[1], child.offset + range.first, values}, style, arena);
  }

  Cell join(std::string_view brackets, std::string_view comma, std::string_view colon,
            Arena& arena) const {
    std::size_t size = brackets.size();
    for (const Cell cell : keys) size += cell.size + colon.size();
    for (const Cell cell : values) size += cell.size + comma.size();
    char* out = put(arena.room(size), brackets.substr(0, brackets.size() / 2));
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (at > 0) out = put(out, comma);
      if (!keys.empty()) out = put(arena.copy(out, keys[at]), colon);
      out = arena.copy(out, values[at]);
    }
    return arena.close_cell(put(out, brackets.substr(brackets.size() / 2)));
  }
};

[[noreturn]] void refuse_item(std::string_view item, std::string_view why) {
  throw Error(ErrorKind::kData, fmt::format("the item '{}' {}", visible(item, 60), why));
}

// Items cannot be quoted, so the first delimiter found must be the one written after the item.
void require_apart(std::string_view item, std::string_view delimiter, std::string_view option) {
  if (item.find(delimiter[0]) == std::string_view::npos) return;
  if ((std::string(item) += delimiter).find(delimiter) == item.size()) return;
  refuse_item(item, fmt::format("runs into the delimiter '{}'; choose another with {}",
                                visible(delimiter), option));
}

Cell join_with_delimiters(Items& items, const Style& style, Arena& arena) {
  for (Cell& value : items.values) {
    if (arena.text(value) == kNullItem) refuse_item(kNullItem, "would be read as null; use JSON");
    if (value.is_null()) value = arena.add(kNullItem);
    require_apart(arena.text(value), style.item_delimiter, "--out-item-delimiter");
  }
  for (const Cell key : items.keys) {
    require_apart(arena.text(key), style.item_delimiter, "--out-item-delimiter");
    require_apart(arena.text(key), style.key_delimiter, "--out-key-delimiter");
  }
  const Cell joined = items.join("", style.item_delimiter, style.key_delimiter, arena);
  if (joined.size == 0 && !items.values.empty()) {
    refuse_item("", "alone would be read as an empty array; write JSON Lines instead");
  }
  return joined;
}

bool holds_only_scalars(const arrow::DataType& type) {
  return std::ranges::none_of(type.fields(), [](const auto& field) {
    return arrow::is_nested(value_type_of(*field->type()).id());
  });
}

void format_lists(const Slice& slice, const arrow::DataType& type, const Style& style,
                  Arena& arena) {
  const bool is_map = type.id() == arrow::Type::MAP;
  const bool is_delimited =
      !style.item_delimiter.empty() && holds_only_scalars(is_map ? *type.field(0)->type() : type);
  Items items;
  std::int64_t row = slice.first;
  for (Cell& cell : slice.cells) {
    items.read(*slice.array.child_data[0], is_map, items_of(slice.array, type, row++),
               is_delimited ? style : kJsonStyle, arena);
    cell = is_delimited ? join_with_delimiters(items, style, arena)
                        : items.join(is_map ? "{}" : "[]", ",", ":", arena);
  }
}

void format_structs(const Slice& slice, const arrow::DataType& type, Arena& arena) {
  const std::size_t rows = slice.cells.size();
  const std::size_t from = arena.size();
  Items members;
  for (const auto& field : type.fields()) members.keys.push_back(arena.add(field->name()));
  quote_as_json(members.keys, from, arena);
  members.values.resize(members.keys.size());
  std::vector<Cell> columns(rows * members.keys.size());
  for (std::size_t at = 0; at < members.keys.size(); ++at) {
    format_values({*slice.array.child_data[at],
                   slice.array.offset + slice.first,
                   {&columns[at * rows], rows}},
                  kJsonStyle, arena);
  }
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t at = 0; at < members.keys.size(); ++at) {
      members.values[at] = columns[at * rows + row];
    }
    slice.cells[row] = members.join("{}", ",", ":", arena);
  }
}

}  // namespace

void format_nested(const Slice& slice, const arrow::DataType& type, const Style& style,
                   Arena& arena) {
  if (type.id() == arrow::Type::STRUCT) return format_structs(slice, type, arena);
  format_lists(slice, type, style, arena);
}

}  // namespace cleave::text_format
