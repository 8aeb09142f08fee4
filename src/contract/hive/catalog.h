#pragma once

#include <string>

#include "contract/cluster/cluster.h"
#include "contract/spec/contract.h"
#include "table/hive/hive_table.h"

namespace cleave {

/// The catalog is the contract's Metastore, or else the cluster's, if there is one. Throws a usage
/// error if it uses the name of the contract's table for anything but `published`.
void check_catalog_name(const Contract& contract, const Table& published, Cluster* cluster);

/// Updates `hive.sql` and the catalog for the table `published`, and adds notes to `record`.
/// Returns why the catalog could not be updated, or empty.
std::string update_catalog(const Contract& contract, Table& published, const TableShape& shape,
                           Cluster* cluster, RunRecord& record);

}  // namespace cleave
