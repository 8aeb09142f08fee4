#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "table/delta/snapshot.h"
#include "table/model/change.h"

namespace cleave::delta {

inline constexpr std::string_view kCommittedFile = "committed";

/// What a run set out to do. It is stored before the run's commit, and counts once the `txn` action
/// of a commit names it or a later run. Unlike a commit, no other writer clears it away.
struct Entry {
  std::uint64_t run = 0;
  std::uint64_t parent = 0;  ///< The last run that had taken effect.
  std::string table_id;
  Change change;
  Adds adds;
  Adds removes;  ///< As they had been added, so that they can be added again.
  Json metadata_before = Json::object();
  Json metadata = Json::object();
  std::set<std::string> condemned;  ///< What a vacuum without a lock is about to delete.

  [[nodiscard]] std::string json() const;
};

/// "_cleave/NAME"
std::string own_path(std::string_view name);

/// "_cleave/runs/00000007/NAME"
std::string run_path(std::uint64_t run, std::string_view name);

/// A run that took effect. A vacuum is of kind `kNone`.
struct Step {
  std::uint64_t run = 0;
  Change::Kind kind = Change::Kind::kNone;
  std::uint64_t version = 0;
};

/// A Delta table at one moment, with what cleave's runs have done to it. The entries of runs before
/// cleave's last checkpoint are read when they are first needed, so one thread at a time may ask.
class View {
 public:
  View(const Storage& store, Layout layout);

  [[nodiscard]] bool is_current() const;
  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }

  /// Oldest first.
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] std::uint64_t head() const { return steps_.empty() ? 0 : steps_.back().run; }
  [[nodiscard]] std::uint64_t version() const { return steps_.empty() ? 0 : steps_.back().version; }

  /// The run of the last load or rollback, or 0.
  [[nodiscard]] std::uint64_t last_change() const;
  [[nodiscard]] std::uint64_t next_run() const { return last_claimed_ + 1; }

  /// Of a run that took effect.
  [[nodiscard]] const Entry& entry(std::uint64_t run) const;

  /// Those of all steps.
  [[nodiscard]] std::vector<const Entry*> effective() const;

  /// Also those of runs that were refused, killed or beaten to their commit.
  [[nodiscard]] std::vector<const Entry*> entries() const;

  /// Whether the table's history shows `run`, and the last `most` that it does, oldest first.
  [[nodiscard]] bool is_kept(std::uint64_t run) const;
  [[nodiscard]] std::vector<std::uint64_t> kept_runs(std::size_t most = SIZE_MAX) const;

  /// Any thread may call this.
  [[nodiscard]] RunRecord record(std::uint64_t run, Detail detail) const;

  /// The run that made `version`, or 0 unless that was a load of cleave's.
  [[nodiscard]] std::uint64_t run_of(std::uint64_t version) const;

  /// Null unless a load of cleave's made `version`.
  [[nodiscard]] const Entry* load_of(std::uint64_t version) const;

  /// The version of the last load that stands, with the ledger, and with the columns and files that
  /// the table has now.
  [[nodiscard]] TableState state() const;

  /// The same, plus those files of cleave's that another writer has taken out. A load plans with
  /// this, and so finds out when rows that it must replace are no longer where they were.
  [[nodiscard]] TableState planning_state() const;

  /// What spares later views the entries up to `head`, and how many steps have come since the last.
  [[nodiscard]] std::string pack_checkpoint() const;
  [[nodiscard]] std::size_t steps_since_checkpoint() const {
    return steps_.size() - checkpoint_.steps.size();
  }

 private:
  struct Checkpoint {
    std::string run_id;  ///< Of the last step.
    std::vector<Step> steps;
    TableState state;

    friend void each_member(auto& visit, Checkpoint& checkpoint) {
      visit(checkpoint.run_id, checkpoint.steps, checkpoint.state);
    }
  };

  static Checkpoint read_own_checkpoint(const Storage& store);
  void trace_steps();
  void read_entries(std::uint64_t first, std::uint64_t last) const;
  [[nodiscard]] const Entry* find_entry(std::uint64_t run) const;
  [[nodiscard]] TableState own_state() const;
  [[nodiscard]] bool has_own_columns() const;
  [[nodiscard]] std::uint64_t last_run_by_traces() const;
  [[nodiscard]] std::uint64_t last_listed_run(std::uint64_t likely_least) const;

  const Storage& store_;
  Checkpoint checkpoint_;
  Snapshot snapshot_;
  std::uint64_t last_claimed_ = 0;
  std::vector<Step> steps_;
  std::map<std::uint64_t, std::uint64_t> loads_;  // Their runs, by version.
  mutable std::map<std::uint64_t, std::optional<Entry>> entries_;
  mutable std::optional<TableShape> restored_shape_;  // Kept, since it may cost a download.
};

/// Reads a table again only when it has changed.
class Views {
 public:
  Views(const Storage& store, Layout layout) : store_(store), layout_(layout) {}

  [[nodiscard]] std::shared_ptr<const View> current();

 private:
  const Storage& store_;
  Layout layout_;
  std::shared_ptr<const View> last_;
};

}  // namespace cleave::delta
