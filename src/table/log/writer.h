#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "table/log/view.h"

namespace cleave::commit_log {

/// Adds one run to a table.
///
/// A local table's lock only makes cleave's own runs wait for each other. What protects the table
/// against any writer is that a commit is stored under the next number only if that is still free.
class Writer {
 public:
  /// Fills in `entry` and `record` for the table as `view` shows it, or throws.
  using Plan = std::function<void(const View& view, RunEntry& entry, RunRecord& record)>;

  /// Throws a usage error if the folder holds something else, or a table that cleave cannot write.
  explicit Writer(const Log& log);

  /// The table when the lock was taken.
  [[nodiscard]] const View& view() const { return *first_; }
  [[nodiscard]] const std::shared_ptr<WorkFolder>& work_folder() const { return work_folder_; }

  /// Makes version 0, which has no rows, unless there is a table.
  void create(const Json& metadata);

  /// Plans again each time that another writer commits first. `place_data` is called once, after an
  /// entry lists the files, so that `vacuum` can find those of a run that was killed.
  void commit(const Plan& plan, RunRecord& record, const RenderReport& render,
              std::function<void()> place_data = {});

  /// Keeps the record of a run that changes nothing.
  void keep(RunRecord& record, const RenderReport& render);

  /// Returns the files that `choose` picks, once no run under way can bring them into the table.
  std::set<std::string> reserve_for_deletion(
      const std::function<std::set<std::string>(const View&)>& choose);

  /// Files of the run that are in the table's storage already, and not in the work folder: their
  /// paths, by name.
  std::map<std::string, std::string, std::less<>>* uploaded_files = nullptr;

 private:
  /// Calls `attempt` with the newest view and a blank entry until it returns true.
  void retry_on_conflict(const std::function<bool(const View&, RunEntry&)>& attempt);
  void refuse_vacuumed_files(const View& view, const RunEntry& entry) const;
  bool claim_run(const RunEntry& entry);
  bool store_run(const RunEntry& entry, RunRecord& record, const RenderReport& render);
  bool put_commit(const Snapshot& snapshot, const RunEntry& entry, RunRecord* record);
  void checkpoint_if_due(const View& before, const Change& change, std::vector<std::string>& notes);

  const Log& log_;
  Storage& storage_;
  const RunFiles& files_;
  std::shared_ptr<WorkFolder> work_folder_;
  std::shared_ptr<const View> first_;
};

/// `Table::begin` for a table with a commit log.
std::unique_ptr<Load> begin_load(const Table& table, const Log& log);

/// Makes `entry` take back what cleave's runs did since the table was last at `version`, and
/// nothing else. Throws a refusal if another writer has built on any of it.
void plan_rollback(const Format& format, const View& view, std::uint64_t version, RunEntry& entry);

/// The files that cleave took out of the table or never committed, except for those that the `keep`
/// versions before the current one need, and those that left with `first_recent_run` or later.
std::set<std::string> unused_files(const View& view, std::uint64_t keep,
                                   std::uint64_t first_recent_run);

}  // namespace cleave::commit_log
