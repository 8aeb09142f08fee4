#include "table/folder/history.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <ranges>
#include <utility>

#include "core/error.h"
#include "core/strings.h"
#include "io/storage/file_ops.h"
#include "table/model/json.h"
#include "table/model/map_zones.h"
#include "table/model/state_cache.h"
#include "table/model/upkeep.h"
#include "write/table_folder.h"

namespace cleave {
namespace {

[[noreturn]] void fail_as_damaged(const std::string& path, std::string_view why) {
  throw Error(ErrorKind::kIo,
              fmt::format("the table's history is damaged at '{}': {}. Restore it from a backup; "
                          "the table's own files are not affected",
                          visible(path), visible(why, 200)),
              {.file = path});
}

/// `parse` of the text of the file at `path`, or nothing if there is no such file.
template <typename Parse>
auto read_parsed(const std::string& path, Parse parse)
    -> std::optional<decltype(parse(std::string()))> {
  const std::optional<std::string> text = read_whole_file(path);
  if (!text) return std::nullopt;
  try {
    return parse(*text);
  } catch (const std::exception& fault) {
    fail_as_damaged(path, fault.what());
  }
}

template <typename Convert>
auto read_json(const std::string& path, Convert convert) {
  return read_parsed(path, [&](const std::string& text) { return convert(Json::parse(text)); });
}

template <typename Parse>
auto read_required(const std::string& path, Parse parse) {
  auto value = read_parsed(path, parse);
  if (!value) fail_as_damaged(path, "the file is missing");
  return std::move(*value);
}

struct FolderCheckpoint {
  std::string run_id;
  Head head;
};

void each_member(auto& visit, FolderCheckpoint& checkpoint) {
  Head& head = checkpoint.head;
  visit(checkpoint.run_id, head.last_run, head.version_runs, head.state);
}

}  // namespace

std::string Witness::json() const {
  return dump({{"path", exact_name(path)}, {"present", present}}) + '\n';
}

History::History(const std::string& table) {
  const std::filesystem::path folder = real_folder(table);
  table_ = folder;
  root_ = history_folder_of(folder);
}

std::string History::at(std::string_view name) const { return fmt::format("{}/{}", root_, name); }

std::string History::run_folder(std::uint64_t run) const {
  return fmt::format("{}/runs/{:08}", root_, run);
}

std::string History::run_file(std::uint64_t run, std::string_view name) const {
  return fmt::format("{}/{}", run_folder(run), name);
}

std::string History::stored_file(const DataFile& file) const {
  return fmt::format("{}/{}", run_file(file.run, kDataFolder), file.number);
}

bool History::exists() const {
  const auto format = read_json(at(kFormatFile), [](const Json& json) {
    return json.at("format_version").get<std::uint64_t>();
  });
  if (format > kHistoryFormat) {
    throw Error(ErrorKind::kIo,
                fmt::format("the history of '{}' has format version {}, and cleave {} reads only "
                            "up to {}; upgrade cleave",
                            visible(table_), *format, CLEAVE_VERSION, kHistoryFormat));
  }
  return format.has_value();
}

std::uint64_t History::last_started_run() const {
  if (!exists()) return 0;
  std::uint64_t last = 0;
  for (const std::string& name : list_tree(at("runs"), false).folders) {
    std::uint64_t run = 0;
    const auto [end, fault] = std::from_chars(name.data(), name.data() + name.size(), run);
    if (*end == '\0') last = std::max(last, run);
  }
  return last;
}

bool History::took_effect(std::uint64_t run) const {
  const auto witness = read_json(run_file(run, kPendingFile), [](const Json& json) {
    return Witness{name_from(json.at("path")), json.at("present")};
  });
  if (witness && path_exists(table_ + '/' + witness->path) == witness->present) return true;
  // Asked again, since a writer may have confirmed the run or taken it back meanwhile.
  return !path_exists(run_file(run, kPendingFile)) && path_exists(run_folder(run));
}

std::uint64_t History::last_run() const {
  const std::uint64_t run = last_started_run();
  return run == 0 || took_effect(run) ? run : run - 1;
}

Head History::head(bool trust_checkpoint) const {
  const std::uint64_t last = last_run();
  Head head = trust_checkpoint ? checkpoint(last) : Head{};
  while (head.last_run < last) advance(head, change(head.last_run + 1));
  restore_map_zones(head.state, local_disk(), std::bind_front(&History::stored_file, this));
  return head;
}

Change History::change(std::uint64_t run) const {
  return read_required(run_file(run, kChangeFile),
                       [](const std::string& text) { return Json::parse(text).get<Change>(); });
}

RunRecord History::record(std::uint64_t run, Detail detail) const {
  RunRecord record = read_required(run_file(run, kRecordFile), [&](const std::string& text) {
    return parse_record(text, detail);
  });
  record.table_then = std::exchange(record.table, table_);  // The warehouse may have moved.
  if (!record.report.empty()) record.report = run_file(run, kReportFile);
  return record;
}

Change History::load_of(const Head& head, std::uint64_t version) const {
  if (version == 0 || version > head.version_runs.size()) {
    fail_as_damaged(root_, fmt::format("no run made version {}", version));
  }
  return change(head.version_runs[version - 1]);
}

TableState History::state_of(const Head& head, std::uint64_t version) const {
  if (version == head.state.version) return head.state;
  std::vector<Change> chain;
  while (version > 0) {
    const Change& load = chain.emplace_back(load_of(head, version));
    if (load.version != version || load.base >= version) fail_as_damaged(root_, "versions loop");
    version = load.clears ? 0 : load.base;
  }
  TableState state;
  for (const Change& load : std::views::reverse(chain)) {
    apply_load(load, head.version_runs[load.version - 1], state);
  }
  restore_map_zones(state, local_disk(), std::bind_front(&History::stored_file, this));
  return state;
}

void History::advance(Head& head, const Change& change) const {
  ++head.last_run;
  if (change.kind == Change::Kind::kRollback) head.state = state_of(head, change.version);
  if (change.kind != Change::Kind::kLoad) return;
  if (change.base != head.state.version) head.state = state_of(head, change.base);
  const auto known = [&](std::size_t place) { return place < head.state.inputs.size(); };
  if (change.version != head.version_runs.size() + 1 ||
      !std::ranges::all_of(change.withdrawn, known) ||
      !std::ranges::all_of(change.shortened, known) ||
      !std::ranges::all_of(change.overwritten, known)) {
    fail_as_damaged(run_folder(head.last_run), "it does not follow from the runs before it");
  }
  head.version_runs.push_back(head.last_run);
  apply_load(change, head.last_run, head.state);
}

std::string History::pack_checkpoint(const Head& head, const std::string& run_id) {
  return pack_cache(kCheckpointLayout, FolderCheckpoint{run_id, head});
}

// A checkpoint is only a cache, so one that is unreadable or of another history is passed over.
Head History::checkpoint(std::uint64_t last_run) const {
  auto found =
      unpack_cache<FolderCheckpoint>(kCheckpointLayout, read_whole_file(at(kCheckpointFile)));
  if (!found || found->head.last_run > last_run) return {};
  Head& head = found->head;
  if (!is_change_of(found->run_id, read_whole_file(run_file(head.last_run, kChangeFile))))
    return {};
  head.checkpoint_run = head.last_run;
  return std::move(head);
}

}  // namespace cleave
