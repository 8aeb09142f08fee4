// The structs of Hive's hive_metastore.thrift, to and from ours.
#pragma once

#include "io/metastore/metastore.h"
#include "io/metastore/thrift_value.h"

namespace cleave::metastore {

Table table_from(const Value& stored);
Partition partition_from(const Value& stored);

/// Lays the members of `table` over what the server has stored of it, if anything.
Value table_struct(const Table& table);

/// A new partition with the storage descriptor of `table`, which is a `table_struct`.
Value new_partition_struct(const Value& table, const Partition& partition);

/// Lays the location, format and parameters of `partition`, and `columns`, over `stored`.
Value partition_struct(Value stored, const Partition& partition,
                       const std::vector<Column>& columns);

}  // namespace cleave::metastore
