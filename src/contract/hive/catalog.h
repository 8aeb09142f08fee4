#pragma once

#include <string>

#include "contract/cluster/cluster.h"
#include "contract/spec/contract.h"
#include "table/hive/hive_table.h"

namespace cleave {

/// The contract's table in `folder`, still without a shape. It has no name unless the contract
/// gives both `target.database` and `target.table`.
HiveTable hive_table_of(const Contract& contract, const std::string& folder);

/// Throws a usage error that says why, if readers could see half of a load at the contract's URL.
void require_atomic_target(const Contract& contract);

/// Throws a usage error if the catalog uses the table's name for something in another place.
CatalogEntry claim_name(Cluster& cluster, const HiveTable& table);

/// Brings the catalog's entry, its partitions and their statistics up to date.
void register_table(Cluster& cluster, Table& published, HiveTable table);

}  // namespace cleave
