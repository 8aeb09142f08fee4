// The checks that decide whether a load is published.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "contract/checks/counting_log.h"
#include "contract/checks/totals.h"
#include "contract/feeds/feed.h"
#include "contract/rows/checking_sink.h"

namespace cleave {

/// Throws a refusal with the difference if an input's columns, delimiter, quote or encoding are
/// not the contract's.
void refuse_drift(const Contract& contract, Input& input, const Layout& layout,
                  const Control* control);

/// What a complete read has shown.
struct ReadResults {
  const CheckingSink& rows;
  const CountingLog& rejects;
};

/// Completes the entries that `load_lookups` has added to `record`.
void count_misses(const CheckingSink& rows, RunRecord& record);

/// Adds column profiles, and a result for each rule and gate, to a record that has its counts.
/// `previous` is the last load that the table still holds, if any.
void check_load(const Contract& contract, const ReadResults& read,
                const std::optional<RunRecord>& previous, RunRecord& record);

/// Applies the gates to one input. Its `earlier_records`, which the table has, count as good.
std::vector<CheckResult> check_gates(const Contract& contract, const ReadResults& read,
                                     const InputRecord& input, std::uint64_t earlier_records);

/// Checks each file against the gates, and against its trailer or footer. Returns every file that
/// fails, in order, and adds the failed checks of the first few to `record`. A file is read again
/// if its sums are needed and the first read did not see all its records.
std::vector<BadFile> check_files(const Contract& contract, const ReadResults& read,
                                 std::span<const Delivery> files, RunRecord& record,
                                 FileQuestions& questions, const Control& control);

/// Reads the file once more, for its count and the sums of these columns.
using ReadTotals = std::function<Totals(std::vector<std::string> columns)>;

/// Looks at the first line with a value that `skip_footer` left out. Returns its index in
/// `footer.lines` if it is a record or the start of one, as when the file was cut before its
/// footer. `schema` has the reader's columns.
std::optional<std::size_t> find_skipped_record(const Contract& contract,
                                               const SkippedFooter& footer,
                                               const arrow::Schema& schema,
                                               const ReadTotals& read_totals);

/// Why the checks refuse the load, or empty. If it has several files, names the first bad one.
std::string reason_to_refuse(const RunRecord& record, std::span<const BadFile> bad_files);

}  // namespace cleave
