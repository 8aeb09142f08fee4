#include "io/metastore/structs.h"

#include <algorithm>

#include "core/strings.h"

namespace cleave::metastore {
namespace {

// The ids of the fields in each of Hive's structs.
namespace table_id {
constexpr std::int16_t kName = 1, kDatabase = 2, kDescriptor = 7, kPartitionKeys = 8,
                       kParameters = 9, kType = 12, kCatalog = 17;
}
namespace partition_id {
constexpr std::int16_t kValues = 1, kDatabase = 2, kTable = 3, kDescriptor = 6, kParameters = 7,
                       kCatalog = 9;
}
namespace descriptor_id {
constexpr std::int16_t kColumns = 1, kLocation = 2, kInput = 3, kOutput = 4, kBuckets = 6,
                       kSerde = 7, kBucketColumns = 8, kSortColumns = 9, kParameters = 10,
                       kSkew = 11, kHasSkewFolders = 12;
}
namespace serde_id {
constexpr std::int16_t kClass = 2, kParameters = 3;
}
namespace column_id {
constexpr std::int16_t kName = 1, kType = 2;
}
constexpr std::int16_t kSkewedColumnsId = 1;

std::vector<Column> columns_from(const Value& list) {
  std::vector<Column> columns;
  for (const Value& one : list.items())
    columns.push_back({one[column_id::kName].text(), one[column_id::kType].text()});
  return columns;
}

Value column_list(const std::vector<Column>& columns, const Value& stored) {
  std::map<std::string, const Value*> by_name;
  for (const Value& one : stored.items()) by_name[lower_case(one[column_id::kName].text())] = &one;
  std::vector<Value> list;
  for (const Column& column : columns) {
    const auto old = by_name.find(lower_case(column.name));
    Value& one = list.emplace_back(old == by_name.end() ? Value() : *old->second);
    one.set(column_id::kName, Value::of_text(column.name));
    one.set(column_id::kType, Value::of_text(column.type));
  }
  return Value::of_list(TType::T_STRUCT, std::move(list));
}

FileFormat format_from(const Value& descriptor) {
  return {descriptor[descriptor_id::kInput].text(), descriptor[descriptor_id::kOutput].text(),
          descriptor[descriptor_id::kSerde][serde_id::kClass].text()};
}

void set_files(Value& descriptor, const std::string& location, const FileFormat& format) {
  descriptor.set(descriptor_id::kLocation, Value::of_text(location));
  descriptor.set(descriptor_id::kInput, Value::of_text(format.input));
  descriptor.set(descriptor_id::kOutput, Value::of_text(format.output));
  Value serde = descriptor[descriptor_id::kSerde];
  serde.set(serde_id::kClass, Value::of_text(format.serde));
  descriptor.set(descriptor_id::kSerde, std::move(serde));
}

// Hive's readers expect these to be present.
Value new_descriptor() {
  return Value::of_struct({{descriptor_id::kBuckets, Value::of_number(TType::T_I32, -1)},
                           {descriptor_id::kBucketColumns, Value::of_texts({})},
                           {descriptor_id::kSortColumns, Value::of_list(TType::T_STRUCT, {})},
                           {descriptor_id::kParameters, Value::of_map({})}});
}

}  // namespace

Table table_from(const Value& stored) {
  const Value& descriptor = stored[table_id::kDescriptor];
  return {.database = stored[table_id::kDatabase].text(),
          .name = stored[table_id::kName].text(),
          .type = stored[table_id::kType].text(),
          .parameters = stored[table_id::kParameters].text_map(),
          .columns = columns_from(descriptor[descriptor_id::kColumns]),
          .partition_keys = columns_from(stored[table_id::kPartitionKeys]),
          .location = descriptor[descriptor_id::kLocation].text(),
          .format = format_from(descriptor),
          .serde_parameters = descriptor[descriptor_id::kSerde][serde_id::kParameters].text_map(),
          .bucket_columns = descriptor[descriptor_id::kBucketColumns].texts(),
          .skewed_columns = descriptor[descriptor_id::kSkew][kSkewedColumnsId].texts(),
          .has_skew_folders = descriptor[descriptor_id::kHasSkewFolders].number() != 0,
          .stored = std::make_shared<Value>(stored)};
}

Partition partition_from(const Value& stored) {
  const Value& descriptor = stored[partition_id::kDescriptor];
  return {.values = stored[partition_id::kValues].texts(),
          .location = descriptor[descriptor_id::kLocation].text(),
          .format = format_from(descriptor),
          .parameters = stored[partition_id::kParameters].text_map()};
}

Value table_struct(const Table& table) {
  Value whole = table.stored ? *table.stored : Value();
  Value descriptor = table.stored ? whole[table_id::kDescriptor] : new_descriptor();
  descriptor.set(descriptor_id::kColumns,
                 column_list(table.columns, descriptor[descriptor_id::kColumns]));
  Value serde = descriptor[descriptor_id::kSerde];
  serde.set(serde_id::kParameters, Value::of_map(table.serde_parameters));
  descriptor.set(descriptor_id::kSerde, std::move(serde));
  set_files(descriptor, table.location, table.format);
  whole.set(table_id::kName, Value::of_text(table.name));
  whole.set(table_id::kDatabase, Value::of_text(table.database));
  whole.set(table_id::kDescriptor, std::move(descriptor));
  whole.set(table_id::kPartitionKeys,
            column_list(table.partition_keys, whole[table_id::kPartitionKeys]));
  whole.set(table_id::kParameters, Value::of_map(table.parameters));
  whole.set(table_id::kType, Value::of_text(table.type));
  return whole;
}

Value new_partition_struct(const Value& table, const Partition& partition) {
  Value descriptor = table[table_id::kDescriptor];
  descriptor.set(descriptor_id::kLocation, Value::of_text(partition.location));
  Value whole = Value::of_struct({{partition_id::kValues, Value::of_texts(partition.values)},
                                  {partition_id::kDatabase, table[table_id::kDatabase]},
                                  {partition_id::kTable, table[table_id::kName]}});
  whole.set(partition_id::kDescriptor, std::move(descriptor));
  whole.set(partition_id::kParameters, Value::of_map(partition.parameters));
  if (table[table_id::kCatalog].is_present())
    whole.set(partition_id::kCatalog, table[table_id::kCatalog]);
  return whole;
}

Value partition_struct(Value stored, const Partition& partition,
                       const std::vector<Column>& columns) {
  Value descriptor = stored[partition_id::kDescriptor];
  set_files(descriptor, partition.location, partition.format);
  descriptor.set(descriptor_id::kColumns,
                 column_list(columns, descriptor[descriptor_id::kColumns]));
  stored.set(partition_id::kDescriptor, std::move(descriptor));
  stored.set(partition_id::kParameters, Value::of_map(partition.parameters));
  return stored;
}

}  // namespace cleave::metastore
