#include "contract/rows/fixed_columns.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include "core/arrow_check.h"
#include "core/strings.h"
#include "types/widening.h"

namespace cleave {
namespace {

bool is_any_number(const arrow::DataType& type) {
  return arrow::is_numeric(type.id()) || arrow::is_decimal(type.id());
}

bool has_longer_text(const arrow::StringArray& texts, std::uint64_t most) {
  for (std::int64_t row = 0; row < texts.length(); ++row) {
    const std::string_view text = texts.IsValid(row) ? texts.GetView(row) : "";
    if (text.size() > most && count_characters(text) > most) return true;
  }
  return false;
}

// Null if any value does not fit.
std::shared_ptr<arrow::Array> cast_all(std::shared_ptr<arrow::Array> values,
                                       const FixedColumn& fixed) {
  const TypePointer& type = fixed.column.type;
  // From text, Arrow refuses just the digits that a decimal has no room for. It would round a
  // double, and refuse every long.
  if (arrow::is_decimal(type->id()) && !arrow::is_decimal(values->type_id()))
    values = unwrap(arrow::compute::Cast(*values, arrow::utf8()));
  const auto cast = arrow::compute::Cast(*values, type);
  if (!cast.ok()) return nullptr;
  const bool is_too_long =
      fixed.most_characters > 0 &&
      has_longer_text(arrow::StringArray((*cast)->data()), fixed.most_characters);
  return is_too_long ? nullptr : *cast;
}

}  // namespace

void require_castable(const arrow::DataType& read, const FixedColumn& fixed) {
  const auto& [name, type] = fixed.column;
  const bool is_text = column_kind(read) == ColumnKind::kString;
  if (read.Equals(*type) || read.id() == arrow::Type::NA || can_widen(read, *type) ||
      ((is_text || is_any_number(read)) && is_any_number(*type)) ||
      (is_text && column_kind(*type) == ColumnKind::kString)) {
    return;
  }
  std::string_view advice = "Give it that type in `schema`, or cast it in `derive`";
  if (holds_kind(*type, ColumnKind::kInstant) && (is_text || holds_timestamps(read))) {
    advice =
        "Hive keeps instants in Parquet. If the times have no zone, name it in `format.timezone`; "
        "otherwise declare the column in `schema`";
  } else if (holds_timestamps(read) && holds_timestamps(*type)) {
    advice =
        "Hive keeps times without a zone in ORC, so leave out `format.timezone`, or cast the "
        "column to TIMESTAMP_NTZ in `derive`";
  }
  throw Error(
      ErrorKind::kRefused,
      fmt::format("the load's column '{}' is {}, and the table declares it {}. {}", visible(name),
                  type_name(read, TypeSystem::kStored), declaration_of(fixed), advice));
}

FittedValues fit_values(const std::shared_ptr<arrow::Array>& values, const FixedColumn& fixed) {
  if (auto cast = cast_all(values, fixed)) return {std::move(cast)};
  std::int64_t first = 0;
  for (std::int64_t end = values->length(); end - first > 1;) {
    const std::int64_t middle = first + (end - first) / 2;
    (cast_all(values->Slice(first, middle - first), fixed) ? first : end) = middle;
  }
  return {unwrap(arrow::MakeArrayOfNull(fixed.column.type, values->length())), first};
}

std::string declaration_of(const FixedColumn& fixed) {
  if (fixed.most_characters > 0) return fmt::format("varchar({})", fixed.most_characters);
  return type_name(*with_instants(fixed.column.type), TypeSystem::kHive);
}

}  // namespace cleave
