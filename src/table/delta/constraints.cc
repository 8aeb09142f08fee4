#include "table/delta/constraints.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/chunked_array.h>
#include <arrow/compute/cast.h>
#include <arrow/record_batch.h>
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

bool restricts_values(const Constraint& constraint) {
  return !constraint.takes_null || constraint.most_characters ||
         std::ranges::any_of(constraint.parts, restricts_values);
}

// These return what is wrong, or the empty string. They do not show the value, since it may be
// sensitive.
std::string violation_message(const std::string& path, const std::string& wanted,
                              const std::string& found) {
  return fmt::format(
      "the Delta table declares that '{}' {}, and the load has {}. Correct or filter those rows, "
      "or loosen the column's type with the table's other writer",
      visible(path), wanted, found);
}

std::string violation_in_text(std::string_view text, const Constraint& constraint,
                              const std::string& path) {
  const std::size_t most = constraint.most_characters.value_or(SIZE_MAX);
  if (text.size() <= most || count_characters(text) <= most) return "";
  return violation_message(path, "holds at most " + counted(most, "character"),
                           "a value of " + grouped(count_characters(text)));
}

// The named field, elements, keys or values. If `values` is a slice, only those within the slice.
std::shared_ptr<arrow::Array> part_of(const arrow::Array& values, const std::string& name) {
  if (const auto* fields = dynamic_cast<const arrow::StructArray*>(&values)) {
    return unwrap(fields->GetFlattenedField(fields->struct_type()->GetFieldIndex(name)));
  }
  if (const auto* list = dynamic_cast<const arrow::LargeListArray*>(&values)) {
    return unwrap(list->Flatten());
  }
  const auto items = unwrap(dynamic_cast<const arrow::ListArray&>(values).Flatten());
  if (values.type_id() != arrow::Type::MAP) return items;
  return dynamic_cast<const arrow::StructArray&>(*items).field(name == "key" ? 0 : 1);
}

std::string violation_in(const arrow::Array& values, const Constraint& constraint,
                         const std::string& path) {
  if (!constraint.takes_null && values.null_count() > 0) {
    return violation_message(path, "is never null", "a null");
  }
  std::string violation;
  if (constraint.most_characters) {
    const auto plain = unwrap(arrow::compute::Cast(values, arrow::utf8()));
    const auto& texts = dynamic_cast<const arrow::StringArray&>(*plain);
    for (std::int64_t row = 0; row < texts.length() && violation.empty(); ++row) {
      if (texts.IsValid(row)) violation = violation_in_text(texts.GetView(row), constraint, path);
    }
  }
  for (const Constraint& part : constraint.parts) {
    if (!violation.empty() || !restricts_values(part)) continue;
    violation = violation_in(*part_of(values, part.name), part, path + '.' + part.name);
  }
  return violation;
}

}  // namespace

Constraints::Constraints(const Json& metadata) {
  const Json schema = parsed_schema(metadata);
  for (const Json& column : schema.value("fields", Json::array())) {
    Lengths lengths = declared_lengths(column);
    Constraint constraint = constraint_of(column.at("name"), column.at("type"), lengths);
    if (restricts_values(constraint)) columns_.push_back(std::move(constraint));
  }
}

std::optional<Violation> Constraints::find_violation(const arrow::RecordBatch& rows) const {
  for (const Constraint& column : columns_) {
    const auto values = rows.GetColumnByName(column.name);
    if (!values || violation_in(*values, column, column.name).empty()) continue;
    for (std::int64_t row = 0; row < values->length(); ++row) {
      std::string message = violation_in(*values->Slice(row, 1), column, column.name);
      if (!message.empty()) return Violation{row, column.name, std::move(message)};
    }
  }
  return std::nullopt;
}

void Constraints::check_file(std::shared_ptr<arrow::io::RandomAccessFile> file, const Json& add,
                             const std::string& input) const {
  const auto reader =
      unwrap(parquet::arrow::OpenFile(std::move(file), arrow::default_memory_pool()));
  std::shared_ptr<arrow::Schema> schema;
  check(reader->GetSchema(&schema));
  for (const Constraint& column : columns_) {
    const auto refuse_any = [&](const std::string& violation) {
      if (violation.empty()) return;
      throw Error(ErrorKind::kRefused,
                  input.empty() ? violation : fmt::format("{}: {}", visible(input), violation),
                  {.column = column.name});
    };
    if (const Json value = add.at("partitionValues").value(column.name, Json());
        value.is_string()) {
      refuse_any(violation_in_text(value.get<std::string>(), column, column.name));
    }
    const int index = schema->GetFieldIndex(column.name);
    for (int group = 0; index >= 0 && group < reader->num_row_groups(); ++group) {
      std::shared_ptr<arrow::ChunkedArray> values;
      check(reader->RowGroup(group)->Column(index)->Read(&values));
      for (const auto& chunk : values->chunks()) {
        refuse_any(violation_in(*chunk, column, column.name));
      }
    }
  }
}

}  // namespace cleave::delta
