#pragma once

#include <string>

#include "contract/cluster/cluster.h"
#include "contract/spec/contract.h"
#include "table/hive/hive_table.h"

namespace cleave {

/// Throws a usage error if the cluster's catalog uses the name of the contract's table for anything
/// but `folder`. Without a cluster or such a name, it does nothing.
void check_catalog_name(const Contract& contract, const std::string& folder, Cluster* cluster);

/// Updates `hive.sql`, and the cluster's catalog if there is one, for the table `published`, and
/// adds notes to `record`. Returns why the catalog could not be updated, or empty.
std::string update_catalog(const Contract& contract, Table& published, const TableShape& shape,
                           Cluster* cluster, RunRecord& record);

}  // namespace cleave
