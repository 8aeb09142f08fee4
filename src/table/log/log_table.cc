// A table with a commit log, in any format.
#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "table/log/writer.h"
#include "table/model/task_folder.h"
#include "table/model/verify.h"

namespace cleave::commit_log {
namespace {

class LogTable final : public Table {
 public:
  LogTable(std::unique_ptr<Storage> folder, std::unique_ptr<const Format> format)
      : Table(std::move(folder)), log_(std::move(format)), format_(log_.format()) {}

  [[nodiscard]] const RunFiles& run_files() const override { return format_.run_files; }
  [[nodiscard]] TableState state() const override { return log_.view()->state(); }

  [[nodiscard]] bool exists() const override {
    const auto view = log_.view();
    return view->snapshot().version || !view->kept_runs(1).empty();
  }

  [[nodiscard]] ReadableVersion readable_version() const override {
    const auto view = log_.view();
    ReadableVersion version{.state = view->state()};
    const LocateFile locate = locator(*view);
    for (const auto& [name, file] : version.state.files)
      version.paths.push_back(storage().at(locate(file)));
    if (view->snapshot().version)
      version.declared_schema = format_.declared_schema(view->snapshot().metadata);
    return version;
  }

  [[nodiscard]] std::string stored_path(const DataFile& file) const override {
    const std::vector<std::string> places = format_.places_of(file.path);
    if (places.size() == 1) return file.path;
    const auto found = std::ranges::find_if(
        places, [&](const std::string& place) { return storage().size_of(place).has_value(); });
    return found == places.end() ? file.path : *found;
  }

  [[nodiscard]] bool keeps_files(const TableShape& old, const TableShape& next) const override {
    return old == next || format_.keeps_files(log_.view()->snapshot().metadata, old, next);
  }
  [[nodiscard]] bool switches_folders() const override {
    return format_.switches_folders(log_.view()->snapshot().metadata);
  }
  [[nodiscard]] bool is_adopted() const override {
    return format_.is_adopted(log_.view()->snapshot().metadata);
  }

  void place_files() override {
    const Storage::Uncancellable uncancellable(storage());
    try {
      format_.place_files(log_);
    } catch (const Error& error) {
      throw Error(ErrorKind::kIo,
                  fmt::format("the new version is published, but other programs do not see all of "
                              "it until the next run has moved its files: {}",
                              error.what()));
    }
  }

  [[nodiscard]] std::optional<VersionFolders> version_folders() override {
    return format_.version_folders(log_);
  }

  [[nodiscard]] TableShape shape_of(const arrow::Schema& schema,
                                    const LoadPlan& plan) const override {
    format_.check_columns(schema, plan);
    return stored_shape(schema, plan);
  }

  [[nodiscard]] FindViolation violation_finder() const override {
    const auto view = log_.view();
    return view->snapshot().version ? format_.violation_finder(view->snapshot().metadata) : nullptr;
  }

  [[nodiscard]] std::optional<RunRecord> record_of(std::uint64_t version) const override {
    const std::uint64_t run = log_.view()->run_of(version);
    return run > 0 ? run_files().record(run, Detail::kWithoutInputs) : std::nullopt;
  }

  [[nodiscard]] Verification verify() const override {
    while (true) {
      const auto view = log_.view();
      Verification result =
          verify_files(view->state(), storage(), storage().control(), locator(*view));
      result.version = view->snapshot().version.value_or(0);
      if (result.faults.empty() || view->is_current()) return result;
    }
  }

  [[nodiscard]] std::unique_ptr<Load> begin() override { return begin_load(*this, log_); }

  RunRecord restore(std::optional<std::uint64_t> version,
                    std::optional<std::uint64_t> from) override {
    RunRecord record = RunRecord::start();
    Writer writer(log_);
    const View& first = writer.view();
    const std::uint64_t current = first.version();
    if (first.last_change() == 0 || (!version && current == 0)) refuse_empty_rollback();
    const std::uint64_t target = version ? *version : first.load_of(current)->change.base;
    if (target > 0 && first.load_of(target) == nullptr) {
      throw Error(ErrorKind::kUsage,
                  fmt::format("no load by cleave made version {} of '{}'. See `cleave history`",
                              target, visible(path())));
    }
    require_way_back(first.own_state(current), target, from);
    describe_rollback(record, current, first.last_change());
    writer.commit(
        [&](const View& view, RunEntry& entry, RunRecord& planned) {
          plan_rollback(format_, view, target, entry);
          check_rollback(view, entry, planned);
        },
        record, {});
    place_files();
    format_.after_rollback(*this, record);
    return record;
  }

  VacuumResult vacuum(const VacuumPlan& plan) override {
    Writer writer(log_);
    VacuumResult freed;
    const auto choose = [&](const View& view) {
      freed = {};
      std::set<std::string> unused =
          unused_files(view, plan.keep.value_or(0), first_run_within(plan.retention()));
      if (plan.erases_past) unused.merge(view.snapshot().removed_files());
      if (!plan.erases_past) format_.keep_needed_files(view, unused, freed.notes);
      return count_present({unused.begin(), unused.end()}, freed);
    };
    const View& first = writer.view();
    const std::set<std::uint64_t> needed{first.last_change(),
                                         first.run_of(first.own_state(first.version()).last_load)};
    if (plan.dry_run) {
      choose(first);
      freed.records = expire_records(plan, needed);
      return freed;
    }
    const std::set<std::string> chosen = writer.reserve_for_deletion(choose);
    const std::vector<std::string> names(chosen.begin(), chosen.end());
    storage().for_each(names.size(), [&](std::size_t at) {
      for (const std::string& place : format_.places_of(names[at])) storage().remove(place);
    });
    format_.after_vacuum(first);
    freed.records = expire_records(plan, needed);
    if (plan.erases_past) erase_statistics();
    if (!storage().is_local()) remove_old_task_folders(storage());
    return freed;
  }

 private:
  [[nodiscard]] std::vector<std::uint64_t> kept_runs(std::size_t most) const override {
    return log_.view()->kept_runs(most);
  }

  [[nodiscard]] bool is_kept(std::uint64_t run) const override { return log_.view()->is_kept(run); }

  [[nodiscard]] Ledger ledger() const override {
    const auto view = log_.view();
    return {view->state().inputs, [view](std::uint64_t run) { return view->entry(run).change; }};
  }

  [[nodiscard]] LocateFile locator(const View& view) const {
    if (format_.is_placed(view)) return &DataFile::path;
    return std::bind_front(&LogTable::stored_path, this);
  }

  // The log and the runs' entries quote the least and greatest values of each file that ever was.
  void erase_statistics() const {
    const auto view = log_.view();
    for (const RunEntry* stored : view->entries()) {
      RunEntry entry = *stored;
      for (FileActions* files : {&entry.adds, &entry.removes}) {
        for (auto& [path, add] : *files) {
          if (!view->snapshot().files.contains(path)) format_.drop_statistics(add);
        }
      }
      if (entry.adds == stored->adds && entry.removes == stored->removes) continue;
      storage().replace(run_files().run_file(entry.run, kChangeFile), entry_text(entry));
    }
    view->snapshot().drop_earlier_commits();
  }

  // Returns those of `names` that exist.
  std::set<std::string> count_present(const std::vector<std::string>& names,
                                      VacuumResult& counts) const {
    std::vector<std::optional<std::uint64_t>> sizes(names.size());
    storage().for_each(names.size(), [&](std::size_t at) {
      sizes[at] = storage().size_of(stored_path({.path = names[at]}));
    });
    std::set<std::string> present;
    for (std::size_t at = 0; at < names.size(); ++at) {
      if (sizes[at]) present.insert(names[at]);
      counts.bytes += sizes[at].value_or(0);
    }
    counts.files = present.size();
    return present;
  }

  // Verifies the files that come back, and notes those of other writers that stay.
  void check_rollback(const View& view, const RunEntry& entry, RunRecord& record) const {
    std::map<std::string, std::string> own_checksums;
    for (const RunEntry* done : view.committed_entries()) {
      for (const DataFile& file : done->change.added) own_checksums[file.path] = file.checksum;
    }
    const auto kept = std::ranges::count_if(view.snapshot().files, [&](const auto& file) {
      return !own_checksums.contains(file.first) && !entry.removes.contains(file.first);
    });
    if (kept > 0)
      record.notes.push_back(fmt::format("kept {} of another writer", counted(kept, "file")));

    TableState returning;
    for (const auto& [name, add] : entry.adds) {
      DataFile& file = returning.files[name] = format_.file_of(add);
      file.checksum = own_checksums[name];
    }
    require_restorable(entry.change.version,
                       verify_files(returning, storage(), storage().control(),
                                    std::bind_front(&LogTable::stored_path, this)));
  }

  Log log_;
  const Format& format_;
};

}  // namespace

std::unique_ptr<Table> open(std::unique_ptr<Storage> storage,
                            std::unique_ptr<const Format> format) {
  return std::make_unique<LogTable>(std::move(storage), std::move(format));
}

}  // namespace cleave::commit_log
