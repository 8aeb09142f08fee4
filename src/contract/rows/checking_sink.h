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

/// Fits, derives, filters, drops duplicates, checks and profiles the reader's rows, on the reader's
/// threads, and hands them on. The rows must end in the provenance columns.
class CheckingSink final : public Sink {
 public:
  /// Sees each batch that is handed on, from any thread.
  using Watcher = std::function<void(const sql::Evaluated&)>;

  /// `plan` may be null; it is used if the reader's columns turn out to be its own. Without
  /// `next`, the rows go nowhere.
  CheckingSink(const Contract& contract, std::unique_ptr<RowPlan> plan, Sink* next,
               const Control* control, Watcher watcher);
  ~CheckingSink() override;

  [[nodiscard]] SinkNeeds needs() const override;
  void start(const std::shared_ptr<arrow::Schema>& input) override;
  [[nodiscard]] std::unique_ptr<Part> new_part() override;
  void finish() override {}

  /// These two require `start`.
  [[nodiscard]] const RowPlan& plan() const { return *plan_; }
  [[nodiscard]] const Tally& tally() const { return tally_; }

  /// The reader's columns. Requires `start`.
  [[nodiscard]] const arrow::Schema& input() const { return *input_; }

  /// Counts rows that were checked elsewhere, and that follow those so far. Requires `start`.
  void absorb(const Tally& later) { tally_.merge(later); }

  /// The sets of keys are numbered: this one, then one for each rule.
  static constexpr std::size_t kDuplicateKeys = 0;
  [[nodiscard]] std::size_t key_set_count() const { return 1 + contract_.rules.size(); }

  /// Gets each set when `start` has emptied it.
  std::function<void(std::size_t number, KeySet&)> prepare_keys;

 private:
  class CheckedRows;
  class DirectPart;
  class DeduplicatingPart;
  class SummingPart;

  [[nodiscard]] Tally empty_tally() const;
  void commit_in_turn(std::uint64_t turn, std::unique_ptr<CheckedRows> rows);

  const Contract& contract_;
  std::shared_ptr<arrow::Schema> input_;
  std::unique_ptr<Fitting> fitting_;
  std::unique_ptr<RowPlan> plan_;
  Sink* next_;
  const Control* control_;
  Watcher watcher_;

  std::vector<int> summed_;  // The reader's columns whose sums the trailer states.
  std::string decimal_marks_;
  std::vector<int> gated_;  // The plan's columns that `max_null_rate` names.

  Tally tally_;
  std::vector<KeySet> unique_keys_;  // For each rule.
  KeySet kept_keys_;

  std::uint64_t turns_given_ = 0;
  std::mutex mutex_;
  std::uint64_t turn_ = 0;
  std::map<std::uint64_t, std::unique_ptr<CheckedRows>> waiting_;
};

}  // namespace cleave
