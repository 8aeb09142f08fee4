#include "write/orc/types.h"

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include <optional>

#include "core/error.h"
#include "core/strings.h"

namespace cleave::columnar::orc_format {
namespace {

using TypePointer = std::shared_ptr<arrow::DataType>;

TypePointer storable_decimal(const arrow::DecimalType& type) {
  const bool fits = type.precision() <= arrow::Decimal128Type::kMaxPrecision && type.scale() >= 0 &&
                    type.scale() <= type.precision();
  return fits ? arrow::decimal128(type.precision(), type.scale()) : nullptr;
}

// One step towards a type that ORC has: `type` itself if there is none to take.
TypePointer nearer_type(const TypePointer& type) {
  switch (type->id()) {
    case arrow::Type::NA:
      return arrow::utf8();
    case arrow::Type::UINT8:
      return arrow::int16();
    case arrow::Type::UINT16:
      return arrow::int32();
    case arrow::Type::UINT32:
      return arrow::int64();
    case arrow::Type::UINT64:
      return arrow::decimal128(20, 0);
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

std::optional<TypeKind> kind_of(const arrow::DataType& type) {
  using enum TypeKind;
  using Id = arrow::Type;
  static constexpr std::pair<Id::type, TypeKind> kKinds[] = {{Id::BOOL, kBoolean},
                                                             {Id::INT8, kByte},
                                                             {Id::INT16, kShort},
                                                             {Id::INT32, kInt},
                                                             {Id::INT64, kLong},
                                                             {Id::FLOAT, kFloat},
                                                             {Id::DOUBLE, kDouble},
                                                             {Id::STRING, kString},
                                                             {Id::LARGE_STRING, kString},
                                                             {Id::STRING_VIEW, kString},
                                                             {Id::BINARY, kBinary},
                                                             {Id::LARGE_BINARY, kBinary},
                                                             {Id::BINARY_VIEW, kBinary},
                                                             {Id::DECIMAL128, kDecimal},
                                                             {Id::DATE32, kDate},
                                                             {Id::LIST, kList},
                                                             {Id::MAP, kMap},
                                                             {Id::STRUCT, kStruct}};
  if (type.id() == Id::TIMESTAMP) {
    return static_cast<const arrow::TimestampType&>(type).timezone().empty() ? kTimestamp
                                                                             : kInstant;
  }
  for (const auto& [id, kind] : kKinds) {
    if (id == type.id()) return kind;
  }
  return std::nullopt;
}

// Adds the node for `given` and those below it, and returns the type that they store.
TypePointer add_nodes(const TypePointer& given, const arrow::Field* column,
                      std::vector<Node>& nodes) {
  TypePointer type = nearer_type(given);
  const std::optional<TypeKind> kind = type ? kind_of(*type) : std::nullopt;
  if (!kind) {
    throw Error(ErrorKind::kUsage,
                fmt::format("ORC cannot hold column '{}' of type {}; cast it, or write Parquet",
                            visible(column->name()), visible(column->type()->ToString())),
                {.column = column->name()});
  }
  const std::size_t id = nodes.size();
  nodes.push_back({*kind, type, {}});
  arrow::FieldVector fields = (kind == TypeKind::kMap ? type->field(0)->type() : type)->fields();
  for (auto& field : fields) {
    nodes[id].children.push_back(nodes.size());
    field = field->WithType(add_nodes(field->type(), column ? column : field.get(), nodes));
  }
  if (kind == TypeKind::kStruct) type = arrow::struct_(fields);
  if (kind == TypeKind::kList) type = arrow::list(fields[0]);
  if (kind == TypeKind::kMap) {
    const bool is_sorted = static_cast<const arrow::MapType&>(*type).keys_sorted();
    type = std::make_shared<arrow::MapType>(fields[0], fields[1], is_sorted);
  }
  return nodes[id].type = type;
}

}  // namespace

std::vector<Node> nodes_for(const arrow::Schema& schema) {
  std::vector<Node> nodes;
  add_nodes(arrow::struct_(schema.fields()), nullptr, nodes);
  return nodes;
}

Message type_message(const Node& node) {
  enum : std::uint8_t { kKind = 1, kSubtypes, kFieldNames, kPrecision = 5, kScale, kAttributes };
  Message message;
  message.number(kKind, static_cast<int>(node.kind)).numbers(kSubtypes, node.children);
  if (node.kind == TypeKind::kStruct) {
    for (const auto& field : node.type->fields()) message.text(kFieldNames, field->name());
  }
  if (node.kind == TypeKind::kDecimal) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(*node.type);
    message.number(kPrecision, decimal.precision()).number(kScale, decimal.scale());
  }
  // Spark does not know this type by its ORC name, but reads it when told what to make of it.
  if (node.kind == TypeKind::kInstant) {
    message.message(kAttributes, Message().text(1, "spark.sql.catalyst.type").text(2, "timestamp"));
  }
  return message;
}

}  // namespace cleave::columnar::orc_format
