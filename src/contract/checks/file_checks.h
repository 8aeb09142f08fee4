#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "contract/checks/load_checks.h"
#include "contract/rows/checking_sink.h"

namespace cleave {

/// One file that a run has read.
struct FileRead {
  Input& input;
  const InputRecord& record;                    ///< With its counts.
  std::shared_ptr<const SkippedFooter> footer;  ///< From its `Extent`.
  std::uint64_t earlier_records = 0;            ///< Those before `record.begin`.
};

/// Holds each file to the gates, and to its trailer or footer. Returns every file that fails, in
/// order, and adds the failed checks of the first few to `record`, which `judge` has filled.
///
/// A file is read once more if its sums are needed and `sink` has not seen all its records.
std::vector<BadFile> judge_files(const Contract& contract, const CheckingSink& sink,
                                 const CountingLog& rejects, std::span<const FileRead> files,
                                 RunRecord& record, Control& control);

/// Why the checks refuse the load, or empty. If it has several files, names the first bad one.
std::string reason_to_refuse(const RunRecord& record, std::span<const BadFile> bad_files);

}  // namespace cleave
