// Plans rollbacks and vacuums.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/strings.h"
#include "table/log/writer.h"

namespace cleave::commit_log {
namespace {

void undo(const Format& format, const RunEntry& done, FileActions& files, Json& metadata) {
  const auto refuse = [&](std::string_view what) {
    const std::string_view both = format.restore_command();
    throw Error(
        ErrorKind::kRefused,
        fmt::format("cannot take back run {} without undoing the work of another writer, who "
                    "has since {}. Nothing was changed; delete the run's rows with that "
                    "writer{}",
                    done.run, what,
                    both.empty() ? "" : fmt::format(", or use {}, which undoes both", both)));
  };
  for (const auto& [path, add] : done.adds) {
    if (files.erase(path) == 0)
      refuse(fmt::format("compacted, changed or deleted '{}'", visible(path)));
  }
  files.insert(done.removes.begin(), done.removes.end());
  if (format.is_adopted(metadata)) return;  // Others may use its new columns by now, so they stay.
  const bool changed_columns = !format.have_same_columns(done.metadata, done.metadata_before);
  if ((changed_columns || !done.removes.empty()) &&
      format.shape_in(done.metadata) != format.shape_in(metadata)) {
    refuse("changed the columns");
  }
  if (changed_columns) {
    // If only cleave writes, the remaining files are older than `done`, and fit the old columns.
    const auto is_newer = [&](const auto& file) {
      return !done.kept.contains(file.first) && !done.removes.contains(file.first);
    };
    if (format.has_other_writers() && std::ranges::any_of(files, is_newer))
      refuse("added rows with its new columns");
    format.restore_columns(done, metadata);
  }
}

FileActions only_in(FileActions these, const FileActions& others) {
  std::erase_if(these, [&](const auto& file) { return others.contains(file.first); });
  return these;
}

}  // namespace

void plan_rollback(const Format& format, const View& view, std::uint64_t version, RunEntry& entry) {
  FileActions files = view.snapshot().files;
  for (const CommittedRun& done : std::views::reverse(view.committed())) {
    if (done.version == version) break;
    undo(format, view.entry(done.run), files, entry.metadata);
  }
  entry.change = {.kind = Change::Kind::kRollback, .version = version};
  entry.removes = only_in(view.snapshot().files, files);
  entry.adds = only_in(std::move(files), view.snapshot().files);
  format.finish_plan(entry);
}

std::set<std::string> unused_files(const View& view, std::uint64_t keep,
                                   std::uint64_t first_recent_run) {
  std::set<std::string> paths;
  const auto add_all = [&](const FileActions& files) {
    for (const auto& [path, add] : files) paths.insert(path);
  };
  const auto erase_all = [&](const FileActions& files) {
    for (const auto& [path, add] : files) paths.erase(path);
  };
  for (const RunEntry* entry : view.entries()) {
    if (entry->change.kind == Change::Kind::kLoad) add_all(entry->adds);
  }
  for (const RunEntry* done : view.committed_entries()) {
    erase_all(done->adds);
    add_all(done->removes);
  }
  for (const RunEntry* done : view.committed_entries()) {
    if (done->run >= first_recent_run) erase_all(done->removes);
  }
  erase_all(view.snapshot().files);
  const RunEntry* load = view.load_of(view.version());
  for (; keep > 0 && load != nullptr; --keep, load = view.load_of(load->change.base)) {
    erase_all(load->removes);
  }
  return paths;
}

}  // namespace cleave::commit_log
