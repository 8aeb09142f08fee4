#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <span>
#include <string>

#include "contract/contract.h"
#include "contract/totals.h"

namespace cleave {

/// Reads the file once more, for its count and the sums of these columns.
using ReadTotals = std::function<Totals(std::vector<std::string> columns)>;

/// Whether the first line that `skip_footer` left out is an ordinary record, or the start of one,
/// and no total. The file was then cut before its footer. `schema` has the reader's columns.
bool skips_a_record(const Contract& contract, const SkippedFooter& footer,
                    const arrow::Schema& schema, const ReadTotals& read_totals);

}  // namespace cleave
