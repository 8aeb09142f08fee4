#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "contract/privacy/redactor.h"
#include "contract/rows/row_stats.h"
#include "core/record_log.h"
#include "write/record_log_file.h"

namespace cleave {

/// What a `CountingLog` has noted of consecutive records.
struct LogCounts {
  struct File {
    SampleRow first;
    std::map<std::vector<std::string>, std::uint64_t> counts;  ///< By a record's bad columns.
  };

  std::map<std::string, File, std::less<>> files;
  std::map<std::string, std::vector<SampleRow>> samples;  ///< By bad column.
  std::vector<SampleRow> first;
};

/// Counts bad records by file and column, keeps samples, and passes all records on to the table's
/// log and to a file, as far as the contract lets them be seen.
class CountingLog final : public RecordLog {
 public:
  /// For a read without a contract. It passes no record on.
  CountingLog() = default;
  /// `table` may be null. `reading` names the file, if any, and the encoding of the samples.
  CountingLog(LogKind kind, RecordLog* table, const Options& reading, const Redactor& redactor);

  [[nodiscard]] bool can_restart() const override { return !file_ || file_->can_restart(); }
  void restart() override;
  void add(std::span<const LoggedRecord> records) override;
  void finish();

  [[nodiscard]] const LogCounts& counts() const { return counts_; }
  /// Counts the next records, which another process has logged. They are not passed on.
  void add_counts(const LogCounts& later);
  /// The file that the contract names for a copy of the log, or null.
  [[nodiscard]] RecordLogFile* file() const { return file_.get(); }

  /// The records with a bad value in one of `columns`, and those that could not be split.
  [[nodiscard]] Failures bad_in(std::span<const std::string> columns) const;
  /// How many of those are in `file`.
  [[nodiscard]] std::uint64_t count_bad_in(std::span<const std::string> columns,
                                           std::string_view file) const;
  /// The first record of `file`, if it has one.
  [[nodiscard]] std::vector<SampleRow> first_of(std::string_view file) const;
  [[nodiscard]] const std::vector<SampleRow>& first() const { return counts_.first; }

  std::function<void(const LoggedRecord&)> watcher;

 private:
  [[nodiscard]] SampleRow sample_of(const LoggedRecord& bad) const;

  LogKind kind_ = LogKind::kRejects;
  const Redactor* redactor_ = nullptr;
  std::string encoding_;
  std::vector<RecordLog*> logs_;
  std::unique_ptr<RecordLogFile> file_;
  LogCounts counts_;
};

}  // namespace cleave
