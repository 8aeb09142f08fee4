#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "contract/rows/key_set.h"
#include "contract/rows/row_plan.h"
#include "contract/rows/row_stats.h"
#include "contract/rows/schema_adapter.h"
#include "core/sink.h"

namespace cleave {

/// Takes the reader's rows through a contract's steps, on the reader's threads: it casts, derives,
/// filters, drops duplicates, applies the rules, counts, and passes the rows to the next sink. They
/// must end in the provenance columns.
class CheckingSink final : public Sink {
 public:
  /// Sees each batch that is passed on, from any thread.
  using Watcher = std::function<void(const sql::Evaluated&)>;

  /// `plan` is reused if it was made for the reader's columns, and may be null. Without `next`, the
  /// rows are only checked.
  CheckingSink(const Contract& contract, std::unique_ptr<RowPlan> plan, Sink* next,
               const Control* control, Watcher watcher);
  ~CheckingSink() override;

  [[nodiscard]] SinkNeeds needs() const override;
  void start(const std::shared_ptr<arrow::Schema>& input) override;
  [[nodiscard]] std::unique_ptr<Part> new_part() override;
  void finish() override {}

  /// These three require `start`. `input` has the reader's columns.
  [[nodiscard]] const RowPlan& plan() const { return *plan_; }
  [[nodiscard]] const RowStats& stats() const { return stats_; }
  [[nodiscard]] const arrow::Schema& input() const { return *input_; }

  /// Counts the next rows, which a task has checked. Requires `start`.
  void add_stats(const RowStats& later) { stats_.merge(later); }

  /// The key sets are numbered: first that of `deduplicate`, then one for each rule.
  static constexpr std::size_t kDuplicateKeys = 0;
  [[nodiscard]] std::size_t key_set_count() const { return 1 + contract_.rules.size(); }

  /// `start` calls this with each empty set, so that keys from elsewhere can be added.
  std::function<void(std::size_t number, KeySet&)> prepare_keys;

 private:
  class CheckedRows;
  class DeduplicatingPart;
  class SummingPart;

  [[nodiscard]] RowStats empty_stats() const;
  void commit_in_turn(std::uint64_t turn, std::unique_ptr<CheckedRows> rows);

  const Contract& contract_;
  std::shared_ptr<arrow::Schema> input_;
  std::unique_ptr<SchemaAdapter> adapter_;
  std::unique_ptr<RowPlan> plan_;
  Sink* next_;
  const Control* control_;
  Watcher watcher_;

  std::vector<int> summed_;  // The reader's columns whose sums the trailer states.
  std::string decimal_marks_;
  std::vector<int> gated_;  // The plan's columns that `max_null_rate` names.

  RowStats stats_;
  std::vector<KeySet> unique_keys_;  // For each rule.
  KeySet kept_keys_;

  std::uint64_t turns_given_ = 0;
  std::mutex mutex_;
  std::uint64_t turn_ = 0;
  std::map<std::uint64_t, std::unique_ptr<CheckedRows>> waiting_;
};

}  // namespace cleave
