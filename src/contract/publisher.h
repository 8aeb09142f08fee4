#pragma once

#include "contract/privacy/redactor.h"
#include "contract/run.h"
#include "table/edit/editor.h"

namespace cleave {

/// One attempt's hold on the contract's table, and the record of that attempt. It commits the load,
/// keeps the record, and tells the catalog and the monitoring.
class Publisher {
 public:
  /// Both must outlive it.
  Publisher(const Contract& contract, const RunJob& job);

  /// Waits for the table's lock, or in a dry run only reads its state. First it throws a usage
  /// error if the job's other outputs or the catalog conflict with the table.
  void begin();
  /// Gives up the load, so that the table's history will not get the record.
  void release() { load_.reset(); }

  [[nodiscard]] RunRecord& record() { return record_; }
  [[nodiscard]] Redactor& redactor() { return redactor_; }
  [[nodiscard]] const Table& table() const { return *table_; }
  [[nodiscard]] Load* load() const { return load_.get(); }  ///< Null in a dry run.
  [[nodiscard]] const TableState& state() const { return load_ ? load_->state() : dry_state_; }

  /// The runs before this one. They are read on first use, so an idle poll does not pay for them.
  std::span<const RunRecord> recent_runs();
  /// The run that last loaded a feed into the table's current version.
  std::optional<RunRecord> previous_load();

  /// Publishes the load's rows, which have this `shape`, with the `editor`'s changes.
  void commit(TableShape shape, Editor& editor);

  /// Records and announces the outcome, unless `error` says that the contract is wrong or the run
  /// was cancelled. Throws any `error` but a refusal.
  RunRecord conclude(std::optional<Error> error, const RunWatchers& watchers);

 private:
  RenderReport renderer();
  [[nodiscard]] std::string show_version(const TableShape& shape);
  void keep_unpublished();
  void write_report();

  const Contract& contract_;
  const RunJob& job_;
  Redactor redactor_;
  bool has_begun_ = false;  // Before that no input is open, so no message can quote one.
  std::unique_ptr<Table> table_;
  std::unique_ptr<Load> load_;
  TableState dry_state_;
  std::optional<std::vector<RunRecord>> recent_runs_;
  RunRecord record_ = RunRecord::start();
  TableShape shape_;
};

}  // namespace cleave
