#pragma once

#include "contract/spec/contract.h"

namespace cleave {

/// If `target.metastore` has the contract's table and cleave did not create it, makes the contract
/// load into that table as it is. Throws a usage error if the two disagree.
void target_existing_table(Contract& contract, bool dry_run, const Control* control);

}  // namespace cleave
