#include "table/log/log_table.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "table/delta/constraints.h"
#include "table/delta/schema.h"
#include "table/folder/history.h"
#include "table/log/log_load.h"
#include "table/log/undo.h"
#include "table/model/task_folder.h"
#include "table/model/upkeep.h"
#include "table/versioned/versioned.h"

namespace cleave::delta {
namespace {

class DeltaTable final : public Table {
 public:
  DeltaTable(std::unique_ptr<Storage> store, Layout layout, const Control* control)
      : store_(std::move(store)), views_(*store_, layout), access_{*store_, views_, control} {}

  [[nodiscard]] const std::string& path() const override { return store_->root(); }
  [[nodiscard]] TableState state() const override { return view()->state(); }

  [[nodiscard]] ReadableVersion readable_version(const std::string& scratch) const override {
    const auto now = view();
    ReadableVersion version{.state = now->state()};
    for (const auto& [name, file] : version.state.files) version.paths.push_back(store_->at(name));
    version.paths = on_disk(std::move(version.paths), scratch);
    if (version.state.shape.format == kDeltaFormat) {
      version.delta_schema = schema_in(now->snapshot().metadata, Voids::kKept);
    }
    return version;
  }

  [[nodiscard]] FindViolation violation_finder() const override {
    const auto now = view();
    if (now->snapshot().layout != Layout::kDelta || !now->snapshot().version) return {};
    Constraints constraints(now->snapshot().metadata);
    if (constraints.empty()) return {};
    return std::bind_front(&Constraints::find_breach, std::move(constraints));
  }

  [[nodiscard]] bool exists() const override {
    const auto now = view();
    return now->snapshot().version || !now->kept_runs(1).empty();
  }

  [[nodiscard]] std::vector<RunRecord> last_runs(std::size_t most, Detail detail) const override {
    const auto now = view();
    const std::vector<std::uint64_t> runs = now->kept_runs(most);
    std::vector<RunRecord> records(runs.size());
    store_->for_each(runs.size(),
                     [&](std::size_t at) { records[at] = now->record(runs[at], detail); });
    return records;
  }

  [[nodiscard]] std::optional<RunRecord> record_of(std::uint64_t version) const override {
    const auto now = view();
    const std::uint64_t run = now->run_of(version);
    return run > 0 ? std::optional(now->record(run, Detail::kWithoutInputs)) : std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> known_files() const override {
    return store_->get(own_path(kKnownFilesFile));
  }

  [[nodiscard]] std::vector<std::string> record_files() const override {
    std::vector<std::string> paths;
    for (const std::uint64_t run : view()->kept_runs()) {
      paths.push_back(store_->at(run_path(run, kRecordFile)));
    }
    return paths;
  }

  [[nodiscard]] std::vector<std::string> on_disk(std::vector<std::string> files,
                                                 const std::string& scratch) const override {
    if (store_->is_local()) return files;
    store_->for_each(files.size(), [&](std::size_t at) {
      const std::string name = files[at].substr(path().size() + 1);
      const std::string& copy = files[at] = fmt::format("{}/{}", scratch, name);
      FileOps().make_folder(std::string(parent_of(copy)));
      if (!store_->read(name, [&](std::string_view bytes) { write_file(copy, O_APPEND, bytes); })) {
        fail_as_unreadable(*store_, name, "the file is missing");
      }
    });
    return files;
  }

  void read_log(LogKind kind, std::optional<std::uint64_t> run,
                const std::function<void(std::uint64_t, std::string_view)>& take) const override {
    const auto now = view();
    const LogReader reader{kind, *store_, run_path, take};
    if (!run) {
      return reader.read_held(now->state(),
                              [&](std::uint64_t held) { return now->entry(held).change; });
    }
    if (!now->is_kept(*run)) {
      const std::vector<std::uint64_t> runs = now->kept_runs(1);
      refuse_number(path(), "run", *run, runs.empty() ? 0 : runs.back());
    }
    reader.read_run(*run);
  }

  [[nodiscard]] Verification verify() const override {
    while (true) {
      const auto now = view();
      Verification result = verify_files(now->state(), *store_, access_.control);
      result.version = now->snapshot().version.value_or(0);
      if (result.faults.empty() || now->is_current()) return result;
    }
  }

  [[nodiscard]] std::unique_ptr<Load> begin() override { return begin_load(access_); }

  RunRecord rollback(std::optional<std::uint64_t> version) override {
    RunRecord record = RunRecord::start();
    Writer writer(access_);
    const View& first = writer.view();
    const std::uint64_t current = first.version();
    if (first.last_change() == 0 || (!version && current == 0)) refuse_empty_rollback(path());
    const std::uint64_t target = version ? *version : first.load_of(current)->change.base;
    if (target > 0 && first.load_of(target) == nullptr) {
      throw Error(ErrorKind::kUsage,
                  fmt::format("no load by cleave made version {} of '{}'. See `cleave history`",
                              target, visible(path())));
    }
    record.status = RunStatus::kRolledBack;
    record.reason = fmt::format("from version {}", current);
    record.source_id = first.record(first.last_change(), Detail::kWithoutInputs).source_id;
    const bool is_versioned = first.snapshot().layout == Layout::kVersioned;
    writer.commit(
        [&](const View& now, Entry& entry, RunRecord& planned) {
          plan_rollback(now, target, entry);
          if (is_versioned) require_one_switch(entry);
          require_restorable(now, entry);
          note_kept_files(now, entry, planned);
        },
        record, {});
    if (HiveTable hive{.folder = path()}; is_versioned) {
      update_hive_script(hive, *store_, record.notes);
    }
    return record;
  }

  VacuumResult vacuum(const VacuumPlan& plan) override {
    Writer writer(access_);
    VacuumResult freed;
    const bool is_versioned = writer.view().snapshot().layout == Layout::kVersioned;
    const auto choose = [&](const View& now) {
      std::set<std::string> needless = needless_files(now, plan.keep);
      std::size_t spared = 0;
      if (is_versioned) {
        for (const std::string& name : files_in_catalog(now, *store_))
          spared += needless.erase(name);
      }
      std::set<std::string> present = present_among(needless, freed);
      if (spared > 0) {
        freed.notes.push_back(fmt::format(
            "kept {} that the catalog may still show; they go once it has a later version",
            counted(spared, "replaced file")));
      }
      return present;
    };
    if (plan.dry_run) {
      choose(writer.view());
      return freed;
    }
    const std::set<std::string> condemned = writer.condemn(choose);
    const std::vector<std::string> names(condemned.begin(), condemned.end());
    store_->for_each(names.size(), [&](std::size_t at) { store_->remove(names[at]); });
    if (is_versioned) remove_old_receipts(writer.view(), *store_);
    if (!store_->is_local()) remove_old_task_folders(*store_);
    return freed;
  }

 private:
  [[nodiscard]] std::shared_ptr<const View> view() const { return access_.views.current(); }

  std::set<std::string> present_among(const std::set<std::string>& paths,
                                      VacuumResult& counts) const {
    const std::vector<std::string> names(paths.begin(), paths.end());
    std::vector<std::optional<std::uint64_t>> sizes(names.size());
    store_->for_each(names.size(), [&](std::size_t at) { sizes[at] = store_->size_of(names[at]); });
    std::set<std::string> present;
    counts = {};
    for (std::size_t at = 0; at < names.size(); ++at) {
      if (sizes[at]) present.insert(names[at]);
      counts.bytes += sizes[at].value_or(0);
    }
    counts.files = present.size();
    return present;
  }

  static std::map<std::string, std::string> own_checksums(const View& now) {
    std::map<std::string, std::string> checksums;
    for (const Entry* done : now.effective()) {
      for (const DataFile& file : done->change.added) checksums[file.path] = file.checksum;
    }
    return checksums;
  }

  void require_restorable(const View& now, const Entry& entry) const {
    std::map<std::string, std::string> checksums = own_checksums(now);
    TableState returning;
    for (const auto& [name, add] : entry.adds) {
      returning.files[name] = {.path = name, .size = add.at("size"), .checksum = checksums[name]};
    }
    const auto faults = verify_files(returning, *store_, access_.control).faults;
    if (faults.empty()) return;
    throw Error(ErrorKind::kIo,
                fmt::format("version {} cannot be restored, since it was vacuumed or damaged: {}",
                            entry.change.version, faults.front()));
  }

  static void note_kept_files(const View& now, const Entry& entry, RunRecord& record) {
    const std::map<std::string, std::string> own = own_checksums(now);
    const auto kept = std::ranges::count_if(now.snapshot().files, [&](const auto& file) {
      return !own.contains(file.first) && !entry.removes.contains(file.first);
    });
    if (kept == 0) return;
    record.notes.push_back(fmt::format("kept {} of another writer", counted(kept, "file")));
  }

  std::unique_ptr<Storage> store_;
  Views views_;
  Access access_;
};

}  // namespace

std::unique_ptr<Table> open(std::unique_ptr<Storage> storage, Layout layout,
                            const Control* control) {
  return std::make_unique<DeltaTable>(std::move(storage), layout, control);
}

}  // namespace cleave::delta
