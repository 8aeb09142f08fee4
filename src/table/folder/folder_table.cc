// Plain Parquet or ORC in a local folder, with the history beside it. A commit swaps the folder.
#include <fmt/format.h>

#include <filesystem>
#include <numeric>

#include "core/strings.h"
#include "table/folder/transaction.h"
#include "table/hive/update.h"
#include "table/model/verify.h"
#include "write/table_folder.h"

namespace cleave {
namespace {

class FolderTable final : public Table {
 public:
  explicit FolderTable(std::unique_ptr<Storage> folder)
      : Table(std::move(folder)), history_(path()) {}

  [[nodiscard]] const RunFiles& run_files() const override { return history_; }

  [[nodiscard]] TableState state() const override {
    Head head = history_.head();
    return is_dropped(head) ? TableState{} : std::move(head.state);
  }

  [[nodiscard]] ReadableVersion readable_version() const override {
    const Head head = history_.head();
    if (is_dropped(head)) return {};
    ReadableVersion version{.state = head.state};
    for (const auto& [name, file] : version.state.files) {
      if (!path_exists(in_table(file)) && is_newest(head)) {
        throw Error(
            ErrorKind::kIo,
            fmt::format("'{}' lacks '{}' of version {}. Restore it with `cleave rollback "
                        "--to {}`",
                        visible(path()), visible(name), head.state.version, head.state.version),
            {.file = in_table(file)});
      }
      version.paths.push_back(readable_path(file));
    }
    return version;
  }

  // Gives the history's link to the file, since the next commit may take it out of the table.
  [[nodiscard]] std::string readable_path(const DataFile& file) const override {
    const std::string stored = history_.stored_file(file);
    return path_exists(stored) ? stored : in_table(file);
  }

  [[nodiscard]] std::optional<RunRecord> record_of(std::uint64_t version) const override {
    // The version that is asked for is nearly always the first, or among the last runs.
    const std::uint64_t last = version > 0 ? history_.last_run() : 0;
    for (std::uint64_t tried = 0; tried < last; ++tried) {
      auto record =
          history_.record(version == 1 ? tried + 1 : last - tried, Detail::kWithoutInputs);
      if (record && record->status == RunStatus::kPublished && record->version == version)
        return record;
    }
    return std::nullopt;
  }

  [[nodiscard]] Verification verify() const override {
    while (true) {
      const Head head = history_.head(/*trust_checkpoint=*/false);
      Verification result = verify_files(head.state, storage(), storage().control());
      for (const std::string& name : compare(list_tree(path()), head.state).foreign) {
        result.faults.push_back(fmt::format("'{}' was not published by cleave", visible(name)));
      }
      if (result.faults.empty() || is_newest(head)) return result;
    }
  }

  [[nodiscard]] std::unique_ptr<Load> begin() override {
    return begin_folder_load(history_, *this);
  }

  RunRecord restore(std::optional<std::uint64_t> version,
                    std::optional<std::uint64_t> from) override {
    RunRecord record = RunRecord::start();
    Transaction transaction(history_, storage());
    const Head& head = transaction.head();
    const std::uint64_t current = head.state.version;
    if (!version && current == 0) refuse_empty_rollback();
    const std::uint64_t target = version ? *version : history_.load_of(head, current).base;
    if (target > head.version_runs.size())
      refuse_number("version", target, head.version_runs.size());
    require_way_back(head.state, target, from);
    const Tree present = transaction.inspect();
    TableState returning = history_.state_of(head, target);
    std::erase_if(returning.files,
                  [&](const auto& file) { return present.files.contains(file.first); });
    const auto stored_copy = std::bind_front(&History::stored_file, &history_);
    require_restorable(target,
                       verify_files(returning, local_disk(), storage().control(), stored_copy),
                       "the history's copy of ");

    describe_rollback(record, current, head.last_run);
    transaction.commit({.kind = Change::Kind::kRollback, .version = target}, record, {}, present);
    HiveTable hive{.folder = path(), .shape = head.state.shape, .version = target};
    update_hive(*this, hive, record.notes);
    return record;
  }

  VacuumResult vacuum(const VacuumPlan& plan) override {
    Transaction transaction(history_, storage());
    const Head& head = transaction.head();
    const std::set<std::string> needed = needed_files(head, plan);
    if (!plan.dry_run) transaction.remove_spare();
    VacuumResult freed{.notes = transaction.take_notes()};
    for (const std::uint64_t run : head.version_runs) {
      const std::string folder = history_.run_file(run, kDataFolder);
      for (const auto& [name, inode] : list_tree(folder).files) {
        const std::string file = fmt::format("{}/{}", folder, name);
        if (needed.contains(file)) continue;
        ++freed.files;
        freed.bytes += std::filesystem::file_size(file);
        if (!plan.dry_run) storage().local_files().remove(file);
      }
      std::error_code is_in_use;
      if (!plan.dry_run) std::filesystem::remove(folder, is_in_use);
    }
    const std::uint64_t last_load = head.state.last_load;
    freed.records =
        expire_records(plan, {head.last_run, last_load > 0 ? head.version_runs[last_load - 1] : 0});
    if (plan.erases_past && path_exists(history_.at(kFoundFolder))) {
      freed.notes.push_back(fmt::format("'{}' holds files of others, which were left as they are",
                                        history_.at(kFoundFolder)));
    }
    return freed;
  }

 private:
  [[nodiscard]] std::vector<std::uint64_t> kept_runs(std::size_t most) const override {
    const std::uint64_t last = history_.last_run();
    std::vector<std::uint64_t> runs(std::min<std::uint64_t>(last, most));
    std::iota(runs.begin(), runs.end(), last - runs.size() + 1);
    return runs;
  }

  [[nodiscard]] bool is_kept(std::uint64_t run) const override {
    return run > 0 && run <= history_.last_run();
  }

  [[nodiscard]] Ledger ledger() const override {
    return {history_.head().state.inputs, std::bind_front(&History::change, &history_)};
  }

  [[nodiscard]] std::string in_table(const DataFile& file) const {
    return path() + '/' + file.path;
  }

  // A listing of the table's folder describes `head` only if no run has committed since. So call
  // this after listing the folder.
  [[nodiscard]] bool is_newest(const Head& head) const {
    return history_.last_run() == head.last_run;
  }

  [[nodiscard]] bool is_dropped(const Head& head) const {
    const TableState& state = head.state;
    if (state.files.empty() || path_exists(in_table(state.files.begin()->second))) return false;
    return was_dropped(compare(list_tree(path()), state), state) && is_newest(head);
  }

  /// The stored files of the current version, and of the earlier ones that `plan` keeps.
  [[nodiscard]] std::set<std::string> needed_files(const Head& head, const VacuumPlan& plan) const {
    std::set<std::string> needed;
    const auto need_version = [&](std::uint64_t version) {
      for (const auto& [name, file] : history_.state_of(head, version).files)
        needed.insert(history_.stored_file(file));
    };
    const auto need_added = [&](const Change& load) {
      for (const DataFile& file : load.added) needed.insert(history_.stored_file(file));
    };
    std::uint64_t oldest = head.state.version;
    for (std::uint64_t keep = plan.keep.value_or(0); keep > 0 && oldest > 0; --keep) {
      const Change load = history_.load_of(head, oldest);
      need_added(load);
      oldest = load.base;
    }
    need_version(oldest);

    const std::uint64_t first = first_run_within(plan.retention());
    if (first > 1) need_version(history_.change(first - 1).version);
    for (std::uint64_t run = first; run <= head.last_run; ++run) {
      const Change change = history_.change(run);
      need_added(change);
      if (change.kind == Change::Kind::kRollback) need_version(change.version);
    }
    return needed;
  }

  History history_;
};

}  // namespace

extern const TableFormat kFolderTable = {
    .is_chosen =
        [](std::string_view name, const Storage& storage) {
          return is_plain_format(name) && storage.is_local() &&
                 (path_exists(history_folder_of(storage.root())) ||
                  can_swap_folders(storage.root()));
        },
    .open = [](std::unique_ptr<Storage> storage) -> std::unique_ptr<Table> {
      return std::make_unique<FolderTable>(std::move(storage));
    }};

}  // namespace cleave
