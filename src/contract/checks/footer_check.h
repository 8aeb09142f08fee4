#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "contract/checks/totals.h"
#include "contract/spec/contract.h"

namespace cleave {

/// Reads the file once more, for its count and the sums of these columns.
using ReadTotals = std::function<Totals(std::vector<std::string> columns)>;

/// Looks at the first line with a value that `skip_footer` left out. Returns its place in
/// `footer.lines` if it is an ordinary record or the start of one, as when the file was cut before
/// or within its footer. `schema` has the reader's columns.
std::optional<std::size_t> find_skipped_record(const Contract& contract,
                                               const SkippedFooter& footer,
                                               const arrow::Schema& schema,
                                               const ReadTotals& read_totals);

}  // namespace cleave
