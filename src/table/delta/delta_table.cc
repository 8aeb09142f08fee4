#include "table/delta/delta_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/strings.h"
#include "table/delta/delta_load.h"
#include "table/delta/undo.h"
#include "table/history.h"
#include "table/upkeep.h"

namespace cleave::delta {
namespace {

class DeltaTable final : public Table {
 public:
  DeltaTable(const std::string& path, const Control* control, FileOps* files)
      : files_(files != nullptr ? *files : real_files_),
        store_(local_store(real_folder(path), files_)),
        views_(*store_),
        access_{*store_, views_, files_, control} {}

  [[nodiscard]] const std::string& path() const override { return store_->root(); }
  [[nodiscard]] TableState state() const override { return view()->state(); }

  [[nodiscard]] bool exists() const override {
    const auto now = view();
    return now->snapshot().version || !now->kept_runs().empty();
  }

  [[nodiscard]] std::vector<RunRecord> history(std::size_t most) const override {
    const auto now = view();
    const std::vector<std::uint64_t> runs = now->kept_runs();
    std::vector<RunRecord> records;
    for (const std::uint64_t run : std::span(runs).last(std::min(most, runs.size()))) {
      records.push_back(now->record(run));
    }
    return records;
  }

  [[nodiscard]] std::optional<RunRecord> record_of(std::uint64_t version) const override {
    const auto now = view();
    const Entry* load = now->load_of(version);
    return load != nullptr ? std::optional(now->record(load->run)) : std::nullopt;
  }

  [[nodiscard]] std::vector<std::string> record_files() const override {
    std::vector<std::string> paths;
    for (const std::uint64_t run : view()->kept_runs()) paths.push_back(run_file(run, kRecordFile));
    return paths;
  }

  void read_log(LogKind kind, std::optional<std::uint64_t> run,
                const std::function<void(std::uint64_t, std::string_view)>& take) const override {
    const auto now = view();
    const LogReader reader{kind, std::bind_front(&DeltaTable::run_file, this), take};
    if (!run) {
      return reader.read_held(now->state(),
                              [&](std::uint64_t held) { return now->entries().at(held).change; });
    }
    const std::vector<std::uint64_t> runs = now->kept_runs();
    if (!std::ranges::binary_search(runs, *run)) {
      refuse_number(path(), "run", *run, runs.empty() ? 0 : runs.back());
    }
    reader.read_run(*run);
  }

  [[nodiscard]] Verification verify() const override {
    while (true) {
      const auto now = view();
      Verification result = verify_files(now->state(), path(), access_.control);
      result.version = now->snapshot().version.value_or(0);
      if (result.faults.empty() || now->is_current()) return result;
    }
  }

  [[nodiscard]] std::unique_ptr<Load> begin() override { return begin_load(access_); }

  RunRecord rollback(std::optional<std::uint64_t> version) override {
    RunRecord record = RunRecord::start();
    Writer writer(access_);
    const View& first = writer.view();
    const std::uint64_t current = first.state().version;
    if (first.head() == 0 || (!version && current == 0)) refuse_empty_rollback(path());
    const std::uint64_t target = version ? *version : first.load_of(current)->change.base;
    if (target > 0 && first.load_of(target) == nullptr) {
      throw Error(ErrorKind::kUsage,
                  fmt::format("no load by cleave made version {} of '{}'. See `cleave history`",
                              target, visible(path())));
    }
    record.status = RunStatus::kRolledBack;
    record.reason = fmt::format("from version {}", current);
    record.source_id = first.record(first.head()).source_id;
    writer.commit(
        [&](const View& now, Entry& entry, RunRecord& planned) {
          plan_rollback(now, target, entry);
          require_restorable(now, entry);
          note_kept_files(now, entry, planned);
        },
        record, {});
    return record;
  }

  Vacuumed vacuum(const VacuumPlan& plan) override {
    const Writer writer(access_);
    Vacuumed freed;
    for (const std::string& name : needless_files(writer.view(), plan.keep)) {
      const std::string file = access_.at(name);
      std::error_code absent;
      const std::uint64_t size = std::filesystem::file_size(file, absent);
      if (absent) continue;
      ++freed.files;
      freed.bytes += size;
      if (!plan.dry_run) files_.remove(file);
    }
    return freed;
  }

 private:
  [[nodiscard]] std::shared_ptr<const View> view() const { return access_.views.current(); }

  [[nodiscard]] std::string run_file(std::uint64_t run, std::string_view name) const {
    return access_.at(run_path(run, name));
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
    const auto faults = verify_files(returning, path(), access_.control).faults;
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

  FileOps real_files_;
  FileOps& files_;
  std::unique_ptr<LogStore> store_;
  Views views_;
  Access access_;
};

}  // namespace

bool is_table(const std::string& path) {
  const std::string folder = real_folder(path);
  return path_exists(fmt::format("{}/{}", folder, kLogFolder)) ||
         path_exists(fmt::format("{}/{}/runs", folder, kOwnFolder));
}

std::unique_ptr<Table> open(const std::string& path, const Control* control, FileOps* files) {
  return std::make_unique<DeltaTable>(path, control, files);
}

}  // namespace cleave::delta
