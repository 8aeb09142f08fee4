#include "table/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/strings.h"
#include "io/glob.h"
#include "io/remote/store.h"
#include "io/url.h"
#include "table/folder/folder_load.h"
#include "table/folder/transaction.h"
#include "table/hive/hive_table.h"
#include "table/log/log_table.h"
#include "table/model/json.h"
#include "table/model/upkeep.h"

namespace cleave {
namespace {

class FolderTable final : public Table {
 public:
  FolderTable(const std::string& path, const Control* control, FileOps* files)
      : history_(path), control_(control), files_(files != nullptr ? *files : real_files_) {}

  [[nodiscard]] const std::string& path() const override { return history_.table(); }
  [[nodiscard]] bool exists() const override { return history_.last_run() > 0; }

  [[nodiscard]] TableState state() const override {
    Head head = history_.head();
    return is_dropped(head) ? TableState{} : std::move(head.state);
  }

  // The next commit takes files out of the table's folder, but not out of the history.
  [[nodiscard]] ReadableVersion readable_version(const std::string& /*scratch*/) const override {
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
      const std::string stored = history_.stored_file(file);
      version.paths.push_back(path_exists(stored) ? stored : in_table(file));
    }
    return version;
  }

  [[nodiscard]] std::vector<RunRecord> last_runs(std::size_t most, Detail detail) const override {
    const std::uint64_t last = history_.last_run();
    std::vector<RunRecord> records;
    for (std::uint64_t run = last - std::min<std::uint64_t>(last, most); run < last;) {
      records.push_back(history_.record(++run, detail));
    }
    return records;
  }

  [[nodiscard]] std::optional<RunRecord> record_of(std::uint64_t version) const override {
    // The version that is asked for is nearly always the first, or among the last runs.
    const std::uint64_t last = version > 0 ? history_.last_run() : 0;
    for (std::uint64_t tried = 0; tried < last; ++tried) {
      RunRecord record =
          history_.record(version == 1 ? tried + 1 : last - tried, Detail::kWithoutInputs);
      if (record.status == RunStatus::kPublished && record.version == version) return record;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> known_files() const override {
    return read_whole_file(history_.at(kKnownFilesFile));
  }

  [[nodiscard]] std::vector<std::string> record_files() const override {
    std::vector<std::string> paths(history_.last_run());
    for (std::size_t at = 0; at < paths.size(); ++at) {
      paths[at] = history_.run_file(at + 1, kRecordFile);
    }
    return paths;
  }

  void read_log(LogKind kind, std::optional<std::uint64_t> run,
                const std::function<void(std::uint64_t, std::string_view)>& take) const override {
    const LogReader reader{kind, local_disk(), std::bind_front(&History::run_file, &history_),
                           take};
    if (!run) {
      return reader.read_held(history_.head().state, std::bind_front(&History::change, &history_));
    }
    const std::uint64_t last = history_.last_run();
    if (*run == 0 || *run > last) refuse_number(path(), "run", *run, last);
    reader.read_run(*run);
  }

  [[nodiscard]] Verification verify() const override {
    while (true) {
      const Head head = history_.head(false);
      Verification result = verify_state(head.state);
      if (result.faults.empty() || is_newest(head)) return result;
    }
  }

  [[nodiscard]] std::unique_ptr<Load> begin() override {
    return begin_folder_load(history_, files_, control_);
  }

  RunRecord rollback(std::optional<std::uint64_t> version) override {
    RunRecord record = RunRecord::start();
    Transaction transaction(history_, files_, control_);
    const Head& head = transaction.head();
    const std::uint64_t current = head.state.version;
    if (!version && current == 0) refuse_empty_rollback(path());
    const std::uint64_t target = version ? *version : history_.load_of(head, current).base;
    if (target > head.version_runs.size())
      refuse_number(path(), "version", target, head.version_runs.size());
    const Tree shown = transaction.inspect();
    require_restorable(history_.state_of(head, target), shown);

    record.status = RunStatus::kRolledBack;
    record.reason = fmt::format("from version {}", current);
    if (head.last_run > 0)
      record.source_id = history_.record(head.last_run, Detail::kWithoutInputs).source_id;
    transaction.commit({.kind = Change::Kind::kRollback, .version = target}, record, {}, shown);
    HiveTable hive{.folder = path(), .shape = head.state.shape, .version = target};
    update_hive_script(hive, record.notes);
    return record;
  }

  VacuumResult vacuum(const VacuumPlan& plan) override {
    Transaction transaction(history_, files_, control_);
    const Head& head = transaction.head();
    const std::set<std::string> needed = needed_files(head, plan.keep);
    if (!plan.dry_run) transaction.remove_spare();
    VacuumResult freed{.notes = transaction.take_notes()};
    for (const std::uint64_t run : head.version_runs) {
      const std::string folder = history_.run_file(run, kDataFolder);
      for (const auto& [name, inode] : list_tree(folder).files) {
        const std::string file = fmt::format("{}/{}", folder, name);
        if (needed.contains(file)) continue;
        ++freed.files;
        freed.bytes += std::filesystem::file_size(file);
        if (!plan.dry_run) files_.remove(file);
      }
    }
    return freed;
  }

 private:
  [[nodiscard]] std::string in_table(const DataFile& file) const {
    return path() + '/' + file.path;
  }

  // Only then does the table's folder tell anything about `head`. Ask after looking at the folder.
  [[nodiscard]] bool is_newest(const Head& head) const {
    return history_.last_run() == head.last_run;
  }

  [[nodiscard]] bool is_dropped(const Head& head) const {
    const TableState& state = head.state;
    if (state.files.empty() || path_exists(in_table(state.files.begin()->second))) return false;
    return was_dropped(compare(list_tree(path()), state), state) && is_newest(head);
  }

  [[nodiscard]] Verification verify_state(const TableState& state) const {
    Verification result = verify_files(state, *open_storage(path(), control_), control_);
    for (const std::string& name : compare(list_tree(path()), state).foreign) {
      result.faults.push_back(fmt::format("'{}' was not published by cleave", visible(name)));
    }
    return result;
  }

  void require_restorable(const TableState& target, const Tree& shown) const {
    std::vector<const DataFile*> returning;
    for (const auto& [name, file] : target.files) {
      if (!shown.files.contains(name)) returning.push_back(&file);
    }
    const std::vector<std::string> faults = faults_of(
        local_disk(), returning, [&](const DataFile& file) { return history_.stored_file(file); },
        control_);
    if (faults.empty()) return;
    throw Error(ErrorKind::kIo,
                fmt::format("version {} cannot be restored, since it was vacuumed or damaged: the "
                            "history's copy of {}",
                            target.version, faults.front()));
  }

  /// The stored files of the current version and of the `keep` that it was built on.
  [[nodiscard]] std::set<std::string> needed_files(const Head& head, std::uint64_t keep) const {
    std::set<std::string> needed;
    std::uint64_t oldest = head.state.version;
    for (; keep > 0 && oldest > 0; --keep) {
      const Change load = history_.load_of(head, oldest);
      for (const DataFile& file : load.added) needed.insert(history_.stored_file(file));
      oldest = load.base;
    }
    for (const auto& [name, file] : history_.state_of(head, oldest).files) {
      needed.insert(history_.stored_file(file));
    }
    return needed;
  }

  History history_;
  const Control* control_;
  FileOps real_files_;
  FileOps& files_;
};

}  // namespace

std::string json_text(const Verification& verification) {
  const auto& [version, files, bytes, faults] = verification;
  return dump({{"intact", faults.empty()},
               {"version", version},
               {"files", files},
               {"bytes", bytes},
               {"faults", faults}},
              2) +
         '\n';
}

std::string json_text(const VacuumResult& vacuumed) {
  return dump({{"files", vacuumed.files}, {"bytes", vacuumed.bytes}, {"notes", vacuumed.notes}},
              2) +
         '\n';
}

bool may_be_table(const std::string& path, const Control* control) {
  if (!is_remote(path)) return std::filesystem::is_directory(path);
  if (!remote::is_writable(path)) return false;
  const auto store = remote::open_store(path);
  const std::string start = store->start();
  // A file may be readable for someone who may not list.
  if (start.empty() || is_glob(start) || (!start.ends_with('/') && store->find(start, control))) {
    return false;
  }
  return delta::layout_in(*open_storage(path, control)).has_value();
}

std::unique_ptr<Table> open_table(const std::string& path, const Control* control, FileOps* files) {
  auto storage = open_storage(path, control, files);
  const std::optional<delta::Layout> layout = delta::layout_in(*storage);
  if (!layout && storage->is_local()) return std::make_unique<FolderTable>(path, control, files);
  return delta::open(std::move(storage), layout.value_or(delta::Layout::kDelta), control);
}

std::unique_ptr<Table> open_table_as(std::string_view format, const std::string& path,
                                     const Control* control) {
  auto storage = open_storage(path, control);
  const auto wanted = format == kDeltaFormat ? delta::Layout::kDelta : delta::Layout::kVersioned;
  if (delta::layout_in(*storage).value_or(wanted) != wanted) {
    throw Error(ErrorKind::kUsage,
                fmt::format(wanted == delta::Layout::kDelta
                                ? fmt::runtime("'{}' is a table of plain Parquet or ORC; set that "
                                               "`storage_format`, or name another folder")
                                : fmt::runtime("'{}' is a Delta table; set `storage_format: "
                                               "delta`, or name another folder"),
                            visible(storage->root())),
                {.file = storage->root()});
  }
  if (format != kDeltaFormat && storage->is_local()) {
    return std::make_unique<FolderTable>(path, control, nullptr);
  }
  return delta::open(std::move(storage), wanted, control);
}

std::unique_ptr<Table> open_existing_table(const std::string& path, const Control* control) {
  auto table = open_table(path, control);
  if (table->exists()) return table;
  const std::string shown = shown_location(path);
  if (std::error_code absent; std::filesystem::is_regular_file(path, absent)) {
    throw Error(ErrorKind::kUsage,
                fmt::format("'{}' is a file; name the table's folder, which `cleave run` prints",
                            visible(shown)),
                {.file = shown});
  }
  throw Error(
      ErrorKind::kUsage,
      fmt::format(
          "'{}' is not a table that cleave published: no run is recorded {}", visible(shown),
          is_remote(path) ? "there" : fmt::format("in '{}'", visible(History(path).root()))),
      {.file = shown});
}

}  // namespace cleave
