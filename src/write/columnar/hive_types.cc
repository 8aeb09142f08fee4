#include "write/columnar/hive_types.h"

#include <arrow/array/data.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "core/arrow_check.h"
#include "types/types.h"
#include "write/columnar/values.h"

namespace cleave::columnar {
namespace {

TypePointer storable_decimal(const arrow::DecimalType& type) {
  const bool fits = type.precision() <= arrow::Decimal128Type::kMaxPrecision && type.scale() >= 0 &&
                    type.scale() <= type.precision();
  return fits ? arrow::decimal128(type.precision(), type.scale()) : nullptr;
}

// Replaces the outermost type with one that Hive has, or returns `type` if there is no such rule.
TypePointer nearer_type(const TypePointer& type) {
  switch (type->id()) {
    case arrow::Type::NA:
      return arrow::utf8();
    case arrow::Type::UINT8:
    case arrow::Type::UINT16:
    case arrow::Type::UINT32:
    case arrow::Type::UINT64:
      return scalar_type_named(TypeSystem::kHive, type_name(*type, TypeSystem::kHive));
    case arrow::Type::HALF_FLOAT:
      return arrow::float32();
    case arrow::Type::DATE64:
      return arrow::date32();
    case arrow::Type::FIXED_SIZE_BINARY:
      return arrow::binary();
    case arrow::Type::LARGE_LIST:
    case arrow::Type::FIXED_SIZE_LIST:
      return arrow::list(type->field(0));
    case arrow::Type::DICTIONARY: {
      // Arrow cannot look indices up in views.
      const TypePointer& values = static_cast<const arrow::DictionaryType&>(*type).value_type();
      return values->id() == arrow::Type::STRING_VIEW ? arrow::utf8() : nearer_type(values);
    }
    case arrow::Type::EXTENSION:
      return nearer_type(static_cast<const arrow::ExtensionType&>(*type).storage_type());
    default:
      return arrow::is_decimal(type->id())
                 ? storable_decimal(static_cast<const arrow::DecimalType&>(*type))
                 : type;
  }
}

bool is_hive_scalar(const arrow::DataType& type) {
  const arrow::Type::type id = type.id();
  return id == arrow::Type::BOOL || arrow::is_signed_integer(id) || arrow::is_floating(id) ||
         id == arrow::Type::DECIMAL128 || id == arrow::Type::DATE32 ||
         id == arrow::Type::TIMESTAMP || is_text(type);
}

}  // namespace

TypePointer in_hive_types(const TypePointer& type) {
  TypePointer nearer = nearer_type(type);
  if (!nearer || is_hive_scalar(*nearer)) return nearer;
  const ColumnKind kind = column_kind(*nearer);
  if (kind != ColumnKind::kArray && kind != ColumnKind::kMap && kind != ColumnKind::kStruct) {
    return nullptr;
  }
  arrow::FieldVector parts = parts_of(*nearer);
  for (auto& part : parts) {
    const TypePointer inner = in_hive_types(part->type());
    if (!inner) return nullptr;
    part = part->WithType(inner);
  }
  return with_parts(nearer, parts);
}

void convert_to(const TypePointer& type, std::shared_ptr<arrow::ArrayData>& array) {
  if (array->type->Equals(type)) return;
  if (array->dictionary) {  // Its values first, which may be views.
    array = array->Copy();
    convert_to(type, array->dictionary);
    const auto& indexed = static_cast<const arrow::DictionaryType&>(*array->type);
    array->type = arrow::dictionary(indexed.index_type(), type);
  }
  array = unwrap(arrow::compute::Cast(array, type)).array();
}

}  // namespace cleave::columnar
