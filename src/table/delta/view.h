#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "table/change.h"
#include "table/delta/delta_table.h"
#include "table/delta/snapshot.h"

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

  [[nodiscard]] std::string json() const;
};

/// "_cleave/runs/00000007/NAME"
std::string run_path(std::uint64_t run, std::string_view name);

/// A Delta table at one moment, with what cleave's runs have done to it.
class View {
 public:
  explicit View(const LogStore& store);

  [[nodiscard]] bool is_current() const;
  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }

  /// The loads and rollbacks that took effect, oldest first.
  [[nodiscard]] const std::vector<const Entry*>& effective() const { return effective_; }
  [[nodiscard]] std::uint64_t head() const;

  /// Also those of runs that were refused, killed or beaten to their commit.
  [[nodiscard]] const std::map<std::uint64_t, Entry>& entries() const { return entries_; }
  [[nodiscard]] std::uint64_t next_run() const { return last_claimed_ + 1; }

  /// The runs that the table's history shows, oldest first.
  [[nodiscard]] std::vector<std::uint64_t> kept_runs() const;
  [[nodiscard]] RunRecord record(std::uint64_t run) const;

  /// Null unless a load of cleave's made `version`.
  [[nodiscard]] const Entry* load_of(std::uint64_t version) const;

  /// The version of the last load that stands, with the ledger, and with the columns and files that
  /// the table has now.
  [[nodiscard]] TableState state() const;

  /// The same, plus those files of cleave's that another writer has taken out. A load plans with
  /// this, and so finds out when rows that it must replace are no longer where they were.
  [[nodiscard]] TableState planning_state() const;

 private:
  void read_entries();
  [[nodiscard]] std::uint64_t last_run_by_traces() const;
  [[nodiscard]] std::uint64_t last_listed_run() const;

  const LogStore& store_;
  Snapshot snapshot_;
  std::uint64_t last_claimed_ = 0;
  std::map<std::uint64_t, Entry> entries_;
  std::vector<const Entry*> effective_;
  std::map<std::uint64_t, const Entry*> loads_;  // By version.
};

/// Reads a table again only when it has changed.
class Views {
 public:
  explicit Views(const LogStore& store) : store_(store) {}

  [[nodiscard]] std::shared_ptr<const View> current();

 private:
  const LogStore& store_;
  std::shared_ptr<const View> last_;
};

}  // namespace cleave::delta
