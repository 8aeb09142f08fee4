#include "table/model/table.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <atomic>
#include <ranges>

#include "core/json.h"
#include "core/setting.h"
#include "core/strings.h"
#include "table/model/rejects.h"

namespace cleave {
namespace {

void for_each_stored_line(const Storage& storage, const std::string& path,
                          const std::function<void(std::string_view)>& take) {
  std::string line;
  storage.read(path, [&](std::string_view bytes) {
    for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos; line.clear()) {
      take(line.append(bytes.substr(0, end)));
      bytes.remove_prefix(end + 1);
    }
    line += bytes;
  });
  if (!line.empty()) take(line);
}

}  // namespace

std::optional<VacuumPlan::Duration> VacuumPlan::parse_age(std::string_view name,
                                                          const std::optional<std::string>& text) {
  if (!text) return std::nullopt;
  // Somebody who writes 7 means days, and seconds would delete what they wanted to keep.
  const auto age = parse_duration(*text);
  if (age && (age->count() == 0 || !is_digit(text->back()))) return age;
  throw Error(ErrorKind::kUsage,
              fmt::format("{} takes a time such as 12h or 30d, not '{}'", name, visible(*text)));
}

std::vector<RunRecord> Table::last_runs(std::size_t most, Detail detail) const {
  const std::vector<std::uint64_t> runs = kept_runs(most);
  std::vector<std::optional<RunRecord>> found(runs.size());
  storage_->for_each(runs.size(),
                     [&](std::size_t at) { found[at] = run_files().record(runs[at], detail); });
  std::vector<RunRecord> records;
  for (std::optional<RunRecord>& record : found) {
    if (record) records.push_back(*std::move(record));
  }
  return records;
}

std::uint64_t Table::first_run_within(VacuumPlan::Duration age) const {
  const std::vector<std::uint64_t> runs = kept_runs(SIZE_MAX);
  const auto now = std::chrono::system_clock::now();
  std::uint64_t first = runs.empty() ? 1 : runs.back() + 1;
  for (const std::uint64_t run : std::views::reverse(runs)) {
    const auto record = run_files().record(run, Detail::kWithoutInputs);
    if (age == age.zero() || !record || now - record->end_time() >= age) break;
    first = run;
  }
  return first;
}

// A vacuum tells a version's age from the records, so those within the retention stay too.
std::uint64_t Table::expire_records(const VacuumPlan& plan,
                                    const std::set<std::uint64_t>& needed) const {
  if (!plan.history) return 0;
  const std::uint64_t first_kept = first_run_within(std::max(*plan.history, plan.retention()));
  std::vector<std::uint64_t> runs = kept_runs(SIZE_MAX);
  std::erase_if(runs, [&](std::uint64_t run) { return run >= first_kept || needed.contains(run); });
  const RunFiles& files = run_files();
  std::atomic<std::uint64_t> expired = 0;
  storage_->for_each(runs.size(), [&](std::size_t at) {
    if (!files.storage().size_of(files.run_file(runs[at], kRecordFile))) return;
    ++expired;
    if (plan.dry_run) return;
    for (const std::string_view name : {kRejectsFile, kRepairsFile, kReportFile, kRecordFile})
      files.storage().remove(files.run_file(runs[at], name));
  });
  return expired;
}

std::optional<std::string> Table::known_files() const {
  return run_files().storage().get(run_files().at(kKnownFilesFile));
}

std::vector<std::string> Table::record_files() const {
  const std::vector<std::uint64_t> runs = kept_runs(SIZE_MAX);
  const Storage& files = run_files().storage();
  std::vector<std::string> paths(runs.size());
  storage_->for_each(runs.size(), [&](std::size_t at) {
    const std::string path = run_files().run_file(runs[at], kRecordFile);
    if (files.size_of(path)) paths[at] = files.at(path);
  });
  std::erase(paths, "");
  return paths;
}

std::vector<std::string> Table::on_disk(std::vector<std::string> files,
                                        const std::string& scratch) const {
  if (storage_->is_local()) return files;
  storage_->for_each(files.size(), [&](std::size_t at) {
    const std::string name = files[at].substr(path().size() + 1);
    const std::string& copy = files[at] = fmt::format("{}/{}", scratch, name);
    storage_->local_files().make_folder(std::string(parent_of(copy)));
    if (!storage_->read(name, [&](std::string_view bytes) { write_file(copy, O_APPEND, bytes); })) {
      run_files().fail_as_damaged(name, "the file is missing");
    }
  });
  return files;
}

void Table::read_log(LogKind kind, std::optional<std::uint64_t> run,
                     const std::function<void(std::uint64_t, std::string_view)>& take) const {
  std::set<LocatedReject> settled;
  const auto read_run = [&](std::uint64_t number, const std::set<std::string>& left_out) {
    const std::string log =
        run_files().run_file(number, kind == LogKind::kRejects ? kRejectsFile : kRepairsFile);
    for_each_stored_line(run_files().storage(), log, [&](std::string_view line) {
      if (left_out.empty() && settled.empty()) return take(number, line);
      const LocatedReject reject = locate_reject(number, line);
      if (!left_out.contains(reject.first) && !settled.contains(reject)) take(number, line);
    });
  };
  if (run) {
    if (is_kept(*run)) return read_run(*run, {});
    const std::vector<std::uint64_t> last = kept_runs(1);
    refuse_number("run", *run, last.empty() ? 0 : last.back());
  }
  const auto [inputs, change_of] = ledger();
  std::map<std::uint64_t, std::set<std::string>> names_by_run;
  if (kind == LogKind::kRejects) settled = settled_rejects(inputs);
  for (const LoadedInput& input : inputs) {
    // A correction that is still bad is listed as the reject that it was meant to settle.
    if (kind == LogKind::kRejects && !input.last.corrects.empty()) continue;
    for (const std::uint64_t number : input.runs) names_by_run[number].insert(input.last.name);
  }
  for (const auto& [number, names] : names_by_run) {
    std::set<std::string> withdrawn;
    for (const InputRecord& input : change_of(number).inputs) {
      if (!names.contains(input.name)) withdrawn.insert(input.location);
    }
    read_run(number, withdrawn);
  }
}

std::vector<InputRecord> Table::inputs_of(std::uint64_t run) const {
  return ledger().change_of(run).inputs;
}

void Table::describe_rollback(RunRecord& record, std::uint64_t current,
                              std::uint64_t last_run) const {
  record.status = RunStatus::kRolledBack;
  record.reason = fmt::format("from version {}", current);
  if (const auto last = run_files().record(last_run, Detail::kWithoutInputs))
    record.source_id = last->source_id;
}

void Table::require_way_back(const TableState& current, std::uint64_t version,
                             std::optional<std::uint64_t> from) const {
  if (from && from != current.version)
    throw CommitConflict(fmt::format("another run changed '{}'; run again", visible(path())));
  const Purge& purge = current.purge;
  if (version >= purge.version) return;
  throw Error(ErrorKind::kRefused,
              fmt::format("version {} of '{}' purged rows, so no earlier version can be restored. "
                          "`cleave rollback --run` can still take back a load",
                          purge.version, visible(path())));
}

void Table::refuse_empty_rollback() const {
  throw Error(
      ErrorKind::kUsage,
      fmt::format("'{}' is at version 0, so there is nothing to roll back", visible(path())));
}

void Table::refuse_number(std::string_view noun, std::uint64_t asked, std::uint64_t last) const {
  throw Error(ErrorKind::kUsage,
              fmt::format("'{}' has no {} {}; the last is {}. See `cleave history`",
                          visible(path()), noun, asked, last));
}

std::string json_text(const Verification& verification) {
  const auto& [version, files, bytes, faults] = verification;
  const Json json = {{"intact", faults.empty()},
                     {"version", version},
                     {"files", files},
                     {"bytes", bytes},
                     {"faults", faults}};
  return dump(json, 2) + '\n';
}

std::string json_text(const VacuumResult& vacuumed) {
  const auto& [files, bytes, records, notes] = vacuumed;
  return dump({{"files", files}, {"bytes", bytes}, {"records", records}, {"notes", notes}}, 2) +
         '\n';
}

void refuse_foreign_folder(const std::string& path) {
  throw Error(ErrorKind::kUsage,
              fmt::format("'{}' exists and was not written by cleave, so it is left alone; name "
                          "a new or empty folder. To load into an existing Hive table, give "
                          "`target.metastore`",
                          visible(path)),
              {.file = path});
}

std::string first_few(const std::vector<std::string>& paths) {
  constexpr std::size_t kShown = 3;
  std::string text;
  for (std::size_t at = 0; at < std::min(paths.size(), kShown); ++at) {
    text += fmt::format("{}'{}'", at > 0 ? ", " : "", visible(paths[at]));
  }
  return paths.size() > kShown ? fmt::format("{} and {} more", text, paths.size() - kShown) : text;
}

}  // namespace cleave
