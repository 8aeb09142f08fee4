#include "write/plain_layout.h"

#include <arrow/array/array_base.h>
#include <arrow/compute/cast.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "core/arrow_check.h"

namespace cleave {
namespace {

std::shared_ptr<arrow::DataType> without_views(const std::shared_ptr<arrow::DataType>& type,
                                               bool keeps_dictionaries) {
  arrow::FieldVector fields = type->fields();
  for (auto& field : fields) {
    field = field->WithType(without_views(field->type(), keeps_dictionaries));
  }
  switch (type->id()) {
    case arrow::Type::STRING_VIEW:
      return arrow::utf8();
    case arrow::Type::BINARY_VIEW:
      return arrow::binary();
    case arrow::Type::DICTIONARY: {
      const auto& dictionary = static_cast<const arrow::DictionaryType&>(*type);
      const auto values = without_views(dictionary.value_type(), keeps_dictionaries);
      return keeps_dictionaries ? arrow::dictionary(dictionary.index_type(), values) : values;
    }
    case arrow::Type::LIST:
      return arrow::list(fields[0]);
    case arrow::Type::LARGE_LIST:
      return arrow::large_list(fields[0]);
    case arrow::Type::FIXED_SIZE_LIST:
      return arrow::fixed_size_list(
          fields[0], static_cast<const arrow::FixedSizeListType&>(*type).list_size());
    case arrow::Type::MAP:
      return std::make_shared<arrow::MapType>(
          fields[0], static_cast<const arrow::MapType&>(*type).keys_sorted());
    case arrow::Type::STRUCT:
      return arrow::struct_(fields);
    default:
      return type;
  }
}

}  // namespace

std::shared_ptr<arrow::Schema> plain_layout(const std::shared_ptr<arrow::Schema>& schema) {
  arrow::FieldVector fields = schema->fields();
  for (auto& field : fields) field = field->WithType(without_views(field->type(), false));
  return arrow::schema(fields, schema->metadata());
}

std::shared_ptr<arrow::RecordBatch> in_plain_layout(const arrow::RecordBatch& batch,
                                                    const std::shared_ptr<arrow::Schema>& plain) {
  arrow::ArrayDataVector columns = batch.column_data();
  for (int at = 0; at < batch.num_columns(); ++at) {
    const auto& wanted = plain->field(at)->type();
    if (columns[at]->type->Equals(*wanted)) continue;
    // Arrow cannot decode a dictionary of views in one step.
    const auto halfway = without_views(columns[at]->type, true);
    const arrow::Datum viewless = unwrap(arrow::compute::Cast(columns[at], halfway));
    columns[at] = unwrap(arrow::compute::Cast(viewless, wanted)).array();
  }
  return arrow::RecordBatch::Make(plain, batch.num_rows(), std::move(columns));
}

}  // namespace cleave
