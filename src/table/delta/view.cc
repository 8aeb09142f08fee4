#include "table/delta/view.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <ranges>
#include <utility>

#include "core/error.h"
#include "core/strings.h"
#include "table/delta/schema.h"
#include "table/delta/values.h"
#include "table/history.h"

namespace cleave::delta {
namespace {

constexpr std::uint64_t kEntryFormat = 1;

Json actions_json(const Adds& adds) {
  Json list = Json::array();
  for (const auto& [path, add] : adds) list.push_back(add);
  return list;
}

Adds actions_from(const Json& list) {
  Adds adds;
  for (const Json& add : list) adds[path_of(add)] = add;
  return adds;
}

Entry entry_from(const Json& json, std::uint64_t run) {
  if (json.at("format_version") > kEntryFormat) {
    throw Error(ErrorKind::kIo, "a newer release wrote it, so upgrade cleave");
  }
  return {.run = run,
          .parent = json.at("parent"),
          .table_id = json.at("table_id"),
          .change = json.at("change"),
          .adds = actions_from(json.at("adds")),
          .removes = actions_from(json.at("removes")),
          .metadata_before = json.at("metadata_before"),
          .metadata = json.at("metadata")};
}

template <typename Convert>
auto read_stored(const LogStore& store, const std::string& path, Convert convert)
    -> std::optional<decltype(convert(Json()))> {
  const std::optional<std::string> text = store.get(path);
  if (!text) return std::nullopt;
  try {
    return convert(Json::parse(*text));
  } catch (const std::exception& fault) {
    fail_as_unreadable(store, path, fault.what());
  }
}

std::vector<std::uint64_t> listed_runs(const LogStore& store) {
  std::vector<std::uint64_t> runs;
  for (const std::string& name : store.list(fmt::format("{}/runs", kOwnFolder))) {
    std::uint64_t run = 0;
    if (*std::from_chars(name.data(), name.data() + name.size(), run).ptr == '\0') {
      runs.push_back(run);
    }
  }
  return runs;
}

}  // namespace

std::string Entry::json() const {
  return dump({{"format_version", kEntryFormat},
               {"parent", parent},
               {"table_id", table_id},
               {"change", change},
               {"adds", actions_json(adds)},
               {"removes", actions_json(removes)},
               {"metadata_before", metadata_before},
               {"metadata", metadata}}) +
         '\n';
}

std::string run_path(std::uint64_t run, std::string_view name) {
  return fmt::format("{}/runs/{:08}/{}", kOwnFolder, run, name);
}

// The log is read first: whatever run it names had stored its entry before.
View::View(const LogStore& store) : store_(store), snapshot_(read_snapshot(store)) {
  read_entries();
  std::uint64_t run = snapshot_.last_run > 0 ? snapshot_.last_run : last_run_by_traces();
  for (; run > 0; run = effective_.back()->parent) {
    const auto found = entries_.find(run);
    if (found == entries_.end() || found->second.parent >= run) {
      fail_as_unreadable(store, run_path(run, kChangeFile),
                         "it is missing, and without it inputs would be loaded twice");
    }
    const Entry& entry = *effective_.emplace_back(&found->second);
    if (entry.change.kind == Change::Kind::kLoad) loads_[entry.change.version] = &entry;
  }
  std::ranges::reverse(effective_);
}

void View::read_entries() {
  for (const std::uint64_t run : listed_runs(store_)) {
    last_claimed_ = std::max(last_claimed_, run);
    auto entry = read_stored(store_, run_path(run, kChangeFile),
                             [&](const Json& json) { return entry_from(json, run); });
    if (entry) entries_.emplace(run, std::move(*entry));
  }
}

// A table can be set to let `txn` actions expire.
std::uint64_t View::last_run_by_traces() const {
  for (const auto& [run, entry] : std::views::reverse(entries_)) {
    if (!snapshot_.version || entry.table_id != snapshot_.metadata.value("id", "")) continue;
    const bool shows = entry.change.kind == Change::Kind::kLoad && !entry.adds.empty() &&
                       snapshot_.files.contains(entry.adds.begin()->first);
    if (shows || store_.get(run_path(run, kCommittedFile))) return run;
  }
  return 0;
}

std::uint64_t View::last_listed_run() const {
  const std::vector<std::uint64_t> runs = listed_runs(store_);
  return runs.empty() ? 0 : std::ranges::max(runs);
}

bool View::is_current() const {
  return !is_stale(snapshot_, store_) && last_listed_run() == last_claimed_;
}

std::uint64_t View::head() const { return effective_.empty() ? 0 : effective_.back()->run; }

std::vector<std::uint64_t> View::kept_runs() const {
  std::vector<std::uint64_t> runs;
  for (const Entry* entry : effective_) runs.push_back(entry->run);
  for (const auto& [run, entry] : entries_) {
    if (entry.change.kind == Change::Kind::kNone && store_.get(run_path(run, kRecordFile))) {
      runs.push_back(run);
    }
  }
  std::ranges::sort(runs);
  return runs;
}

RunRecord View::record(std::uint64_t run) const {
  const std::string path = run_path(run, kRecordFile);
  auto record = read_stored(store_, path, [](const Json& json) { return json.get<RunRecord>(); });
  if (!record) fail_as_unreadable(store_, path, "the file is missing");
  record->table_then =
      std::exchange(record->table, store_.root());  // The warehouse may have moved.
  if (!record->report.empty()) record->report = store_.root() + '/' + run_path(run, kReportFile);
  return std::move(*record);
}

const Entry* View::load_of(std::uint64_t version) const {
  const auto found = loads_.find(version);
  return found == loads_.end() ? nullptr : found->second;
}

TableState View::planning_state() const {
  std::vector<const Entry*> loads;
  for (auto version = effective_.empty() ? 0 : effective_.back()->change.version; version > 0;) {
    const Entry* load = loads.emplace_back(load_of(version));
    if (load == nullptr || load->change.base >= version) {
      fail_as_unreadable(store_, kOwnFolder, fmt::format("no run made version {}", version));
    }
    version = load->change.clears ? 0 : load->change.base;
  }
  TableState state;
  for (const Entry* load : std::views::reverse(loads)) apply_load(load->change, load->run, state);
  state.shape = shape_in(snapshot_.metadata);
  for (const auto& [path, add] : snapshot_.files) {
    DataFile& file = state.files[path];
    file.path = path;
    file.size = add.at("size");
    file.partition = partition_of(add, state.shape);
  }
  return state;
}

TableState View::state() const {
  TableState state = planning_state();
  std::erase_if(state.files,
                [&](const auto& file) { return !snapshot_.files.contains(file.first); });
  return state;
}

std::shared_ptr<const View> Views::current() {
  if (!last_ || !last_->is_current()) last_ = std::make_shared<View>(store_);
  return last_;
}

}  // namespace cleave::delta
