#include "table/delta/constraints.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_dict.h>
#include <arrow/array/array_nested.h>
#include <arrow/chunked_array.h>
#include <fmt/format.h>
#include <parquet/arrow/reader.h>
#include <re2/re2.h>

#include <algorithm>
#include <deque>

#include "core/arrow_check.h"
#include "core/strings.h"
#include "table/delta/schema.h"

namespace cleave::delta {
namespace {

using Lengths = std::deque<std::optional<std::size_t>>;

// Spark stores CHAR and VARCHAR as strings, and keeps the column's declaration in its metadata, as
// in `struct<a:string,b:array<varchar(3)>>`. This gives the limit of each string in it, in order.
Lengths declared_lengths(const Json& column) {
  static const RE2 text_type(R"((?i)\b(?:string|(?:var)?char\((\d+)\))(?:[,>]|$))");
  const std::string declaration =
      column.value(Json::json_pointer("/metadata/__CHAR_VARCHAR_TYPE_STRING"), "");
  std::string_view rest = declaration;
  Lengths lengths;
  for (std::optional<std::size_t> most; RE2::FindAndConsume(&rest, text_type, &most);) {
    lengths.push_back(most);
  }
  return lengths;
}

Constraint constraint_of(const std::string& name, const Json& type, Lengths& lengths) {
  Constraint constraint{.name = name};
  if (type == "string" && !lengths.empty()) {
    constraint.most_characters = lengths.front();
    lengths.pop_front();
  }
  if (!type.is_object()) return constraint;
  const auto add_part = [&](const char* part, const char* type_key, const char* null_key) {
    if (!type.contains(type_key)) return;
    constraint.parts.push_back(constraint_of(part, type.at(type_key), lengths));
    constraint.parts.back().takes_null = type.value(null_key, true);
  };
  add_part("element", "elementType", "containsNull");
  add_part("key", "keyType", "");
  add_part("value", "valueType", "valueContainsNull");
  for (const Json& field : type.value("fields", Json::array())) {
    constraint.parts.push_back(constraint_of(field.at("name"), field.at("type"), lengths));
  }
  return constraint;
}

bool asks_for_something(const Constraint& constraint) {
  return !constraint.takes_null || constraint.most_characters ||
         std::ranges::any_of(constraint.parts, asks_for_something);
}

/// Checks the values that one input, or the whole load, has for one column.
struct ColumnCheck {
  const std::string& column;
  const std::string& input;

  // The value is not shown, since it may be sensitive.
  [[noreturn]] void refuse(const std::string& path, const std::string& wanted,
                           const std::string& found) const {
    throw Error(
        ErrorKind::kRefused,
        fmt::format("the Delta table declares that '{}' {}, and {} has {}. Correct or "
                    "filter those rows, or loosen the column's type with the table's other "
                    "writer",
                    visible(path), wanted,
                    input.empty() ? "the load" : fmt::format("'{}'", visible(input)), found),
        {.column = column});
  }

  void check_text(std::string_view text, const Constraint& constraint,
                  const std::string& path) const {
    const std::size_t most = constraint.most_characters.value_or(SIZE_MAX);
    if (text.size() <= most || count_characters(text) <= most) return;
    refuse(path, "holds at most " + counted(most, "character"),
           "a value of " + grouped(count_characters(text)));
  }

  // Arrays that were just read from Parquet have no unused elements, so all of them count.
  void check_array(const arrow::Array& values, const Constraint& constraint,
                   const std::string& path) const {
    if (!constraint.takes_null && values.null_count() > 0) refuse(path, "is never null", "a null");
    if (constraint.most_characters) {
      const auto* coded = dynamic_cast<const arrow::DictionaryArray*>(&values);
      const auto& texts =
          dynamic_cast<const arrow::StringArray&>(coded != nullptr ? *coded->dictionary() : values);
      for (std::int64_t row = 0; row < values.length(); ++row) {
        if (values.IsNull(row)) continue;
        check_text(texts.GetView(coded != nullptr ? coded->GetValueIndex(row) : row), constraint,
                   path);
      }
    }
    for (const Constraint& part : constraint.parts) {
      if (!asks_for_something(part)) continue;
      check_array(*part_of(values, part.name), part, path + '.' + part.name);
    }
  }

  static std::shared_ptr<arrow::Array> part_of(const arrow::Array& values,
                                               const std::string& name) {
    if (const auto* map = dynamic_cast<const arrow::MapArray*>(&values)) {
      return name == "key" ? map->keys() : map->items();
    }
    if (const auto* list = dynamic_cast<const arrow::ListArray*>(&values)) return list->values();
    return dynamic_cast<const arrow::StructArray&>(values).GetFieldByName(name);
  }
};

}  // namespace

Constraints::Constraints(const Json& metadata) {
  const Json schema = parsed_schema(metadata);
  for (const Json& column : schema.value("fields", Json::array())) {
    Lengths lengths = declared_lengths(column);
    Constraint constraint = constraint_of(column.at("name"), column.at("type"), lengths);
    if (asks_for_something(constraint)) columns_.push_back(std::move(constraint));
  }
}

void Constraints::check_file(std::shared_ptr<arrow::io::RandomAccessFile> file, const Json& add,
                             const std::string& input) const {
  const auto reader =
      unwrap(parquet::arrow::OpenFile(std::move(file), arrow::default_memory_pool()));
  std::shared_ptr<arrow::Schema> schema;
  check(reader->GetSchema(&schema));
  for (const Constraint& column : columns_) {
    const ColumnCheck checker{column.name, input};
    if (const Json value = add.at("partitionValues").value(column.name, Json());
        value.is_string()) {
      checker.check_text(value.get<std::string>(), column, column.name);
    }
    const int index = schema->GetFieldIndex(column.name);
    for (int group = 0; index >= 0 && group < reader->num_row_groups(); ++group) {
      std::shared_ptr<arrow::ChunkedArray> values;
      check(reader->RowGroup(group)->Column(index)->Read(&values));
      for (const auto& chunk : values->chunks()) checker.check_array(*chunk, column, column.name);
    }
  }
}

}  // namespace cleave::delta
