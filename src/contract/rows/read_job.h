#pragma once

#include <set>

#include "contract/spec/contract.h"

namespace cleave {

/// The read that the contract asks for, with provenance columns, and still without inputs.
ReadJob read_job(const Contract& contract, RecordLog& rejects, RecordLog& repairs,
                 Control& control);

/// Adds a number to each name that differs from another only in case, since no table can hold both.
/// Names in `fixed` are never changed.
void make_names_unique(std::vector<std::string>& names, const std::set<std::string>& fixed);

}  // namespace cleave
