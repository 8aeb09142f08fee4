#include "write/orc/types.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "types/types.h"
#include "write/columnar/hive_types.h"

namespace cleave::columnar::orc_format {
namespace {

TypeKind kind_of(const arrow::DataType& type) {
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
  if (type.id() == Id::TIMESTAMP) return is_instant(type) ? kInstant : kTimestamp;
  return std::ranges::find(kKinds, type.id(), &std::pair<Id::type, TypeKind>::first)->second;
}

// Adds the node for `type`, which is one of Hive's, and those below it.
void add_nodes(const std::shared_ptr<arrow::DataType>& type, const std::string& column,
               std::vector<Node>& nodes) {
  const std::size_t id = nodes.size();
  const TypeKind kind = kind_of(*type);
  nodes.push_back({kind, type, column, {}});
  for (const auto& field : (kind == TypeKind::kMap ? type->field(0)->type() : type)->fields()) {
    nodes[id].children.push_back(nodes.size());
    add_nodes(field->type(), id == 0 ? field->name() : column, nodes);
  }
}

}  // namespace

std::vector<Node> nodes_for(const arrow::Schema& schema) {
  arrow::FieldVector fields = schema.fields();
  for (auto& field : fields) {
    const auto type = in_hive_types(field->type());
    if (!type) {
      throw Error(ErrorKind::kUsage,
                  fmt::format("ORC cannot hold column '{}' of type {}; cast it, or write Parquet",
                              visible(field->name()), visible(field->type()->ToString())),
                  {.column = field->name()});
    }
    field = field->WithType(type);
  }
  std::vector<Node> nodes;
  add_nodes(arrow::struct_(fields), "", nodes);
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
  // Spark does not know ORC's TIMESTAMP_INSTANT, but reads it if this attribute names a Spark type.
  if (node.kind == TypeKind::kInstant) {
    message.message(kAttributes, Message().text(1, "spark.sql.catalyst.type").text(2, "timestamp"));
  }
  return message;
}

}  // namespace cleave::columnar::orc_format
