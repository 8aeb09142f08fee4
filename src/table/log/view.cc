#include "table/log/view.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <ranges>
#include <utility>

#include "core/error.h"
#include "core/strings.h"
#include "table/delta/schema.h"
#include "table/delta/values.h"
#include "table/folder/history.h"
#include "table/model/map_zones.h"
#include "table/model/state_cache.h"
#include "write/table_folder.h"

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
  std::set<std::string> condemned;
  for (const Json& name : json.value("condemned", Json::array())) condemned.insert(name_from(name));
  return {.run = run,
          .parent = json.at("parent"),
          .table_id = json.at("table_id"),
          .change = json.at("change"),
          .adds = actions_from(json.at("adds")),
          .removes = actions_from(json.at("removes")),
          .metadata_before = json.at("metadata_before"),
          .metadata = json.at("metadata"),
          .condemned = std::move(condemned)};
}

template <typename Parse>
auto read_stored(const Storage& store, const std::string& path, Parse parse)
    -> std::optional<decltype(parse(std::string()))> {
  const std::optional<std::string> text = store.get(path);
  if (!text) return std::nullopt;
  try {
    return parse(*text);
  } catch (const std::exception& fault) {
    fail_as_unreadable(store, path, fault.what());
  }
}

}  // namespace

std::string Entry::json() const {
  Json json = {{"format_version", kEntryFormat},
               {"parent", parent},
               {"table_id", table_id},
               {"change", change},
               {"adds", actions_json(adds)},
               {"removes", actions_json(removes)},
               {"metadata_before", metadata_before},
               {"metadata", metadata}};
  for (const std::string& path : condemned) json["condemned"].push_back(exact_name(path));
  return dump(json) + '\n';
}

std::string own_path(std::string_view name) { return fmt::format("{}/{}", kOwnFolder, name); }

std::string run_path(std::uint64_t run, std::string_view name) {
  return fmt::format("{}/runs/{:08}/{}", kOwnFolder, run, name);
}

// In this order: the log has all that the checkpoint has, and whatever run the log names had stored
// its entry before.
View::View(const Storage& store, Layout layout)
    : store_(store),
      checkpoint_(read_own_checkpoint(store)),
      snapshot_(read_snapshot(store, layout)) {
  const std::uint64_t known = checkpoint_.steps.empty() ? 0 : checkpoint_.steps.back().run;
  last_claimed_ = last_listed_run(known);
  read_entries(known + 1, last_claimed_);
  trace_steps();
}

// It is only a cache, so one that is unreadable or of another history is passed over.
View::Checkpoint View::read_own_checkpoint(const Storage& store) {
  auto found = unpack_cache<Checkpoint>(kCheckpointLayout, store.get(own_path(kCheckpointFile)));
  if (!found || found->steps.empty() ||
      !is_change_of(found->run_id, store.get(run_path(found->steps.back().run, kChangeFile)))) {
    return {};
  }
  return *std::move(found);
}

std::string View::pack_checkpoint() const {
  return pack_cache(kCheckpointLayout,
                    Checkpoint{entry(head()).change.run_id, steps_, own_state()});
}

void View::trace_steps() {
  const std::uint64_t known = checkpoint_.steps.empty() ? 0 : checkpoint_.steps.back().run;
  std::uint64_t run = snapshot_.last_run() > 0 ? snapshot_.last_run() : last_run_by_traces();
  for (; run > 0 && run != known; run = entry(run).parent) {
    const Change& change = entry(run).change;
    steps_.push_back({run, change.kind, change.version});
  }
  if (run == 0) checkpoint_ = {};
  steps_.insert(steps_.end(), checkpoint_.steps.rbegin(), checkpoint_.steps.rend());
  std::ranges::reverse(steps_);
  for (const Step& step : steps_) {
    if (step.kind == Change::Kind::kLoad) loads_[step.version] = step.run;
  }
}

void View::read_entries(std::uint64_t first, std::uint64_t last) const {
  std::vector<std::uint64_t> runs;
  for (std::uint64_t run = std::max<std::uint64_t>(first, 1); run <= last; ++run) {
    if (!entries_.contains(run)) runs.push_back(run);
  }
  std::vector<std::optional<Entry>> found(runs.size());
  store_.for_each(runs.size(), [&](std::size_t at) {
    found[at] = read_stored(store_, run_path(runs[at], kChangeFile), [&](const std::string& text) {
      return entry_from(Json::parse(text), runs[at]);
    });
  });
  for (std::size_t at = 0; at < runs.size(); ++at) entries_[runs[at]] = std::move(found[at]);
}

// Whoever needs an old entry mostly goes on to those before it.
const Entry* View::find_entry(std::uint64_t run) const {
  constexpr std::uint64_t kReadAhead = 15;
  if (!entries_.contains(run)) read_entries(run - std::min(run, kReadAhead), run);
  const std::optional<Entry>& found = entries_[run];
  return found ? &*found : nullptr;
}

const Entry& View::entry(std::uint64_t run) const {
  const Entry* found = find_entry(run);
  if (found == nullptr || found->parent >= run) {
    fail_as_unreadable(store_, run_path(run, kChangeFile),
                       "it is missing, and without it inputs would be loaded twice");
  }
  return *found;
}

std::vector<const Entry*> View::effective() const {
  read_entries(1, head());
  std::vector<const Entry*> all;
  for (const Step& step : steps_) all.push_back(&entry(step.run));
  return all;
}

std::vector<const Entry*> View::entries() const {
  read_entries(1, last_claimed_);
  std::vector<const Entry*> all;
  for (const auto& [run, found] : entries_) {
    if (found) all.push_back(&*found);
  }
  return all;
}

// A table can be set to let `txn` actions expire.
std::uint64_t View::last_run_by_traces() const {
  for (std::uint64_t run = snapshot_.version ? last_claimed_ : 0; run > 0; --run) {
    const Entry* found = find_entry(run);
    if (found == nullptr || found->table_id != snapshot_.metadata.value("id", "")) continue;
    const bool shows = found->change.kind == Change::Kind::kLoad && !found->adds.empty() &&
                       snapshot_.files.contains(found->adds.begin()->first);
    if (shows || store_.size_of(run_path(run, kCommittedFile))) return run;
  }
  return 0;
}

std::uint64_t View::last_listed_run(std::uint64_t likely_least) const {
  std::uint64_t last = 0;
  for (const std::string& name :
       store_.list(fmt::format("{}/runs", kOwnFolder),
                   likely_least > 0 ? fmt::format("{:08}", likely_least) : "")) {
    std::uint32_t run = 0;
    if (*std::from_chars(name.data(), name.data() + name.size(), run).ptr == '\0') {
      last = std::max<std::uint64_t>(last, run);
    }
  }
  return last == 0 && likely_least > 0 ? last_listed_run(0) : last;
}

bool View::is_current() const {
  return !is_stale(snapshot_, store_) && last_listed_run(last_claimed_) == last_claimed_;
}

std::uint64_t View::last_change() const {
  for (const Step& step : std::views::reverse(steps_)) {
    if (step.kind != Change::Kind::kNone) return step.run;
  }
  return 0;
}

bool View::is_kept(std::uint64_t run) const {
  const auto step = std::ranges::lower_bound(steps_, run, {}, &Step::run);
  if (step != steps_.end() && step->run == run) return step->kind != Change::Kind::kNone;
  const Entry* found = run <= last_claimed_ ? find_entry(run) : nullptr;
  return found != nullptr && found->change.kind == Change::Kind::kNone &&
         store_.size_of(run_path(run, kRecordFile));
}

std::vector<std::uint64_t> View::kept_runs(std::size_t most) const {
  std::vector<std::uint64_t> runs;
  for (std::uint64_t run = last_claimed_; run > 0 && runs.size() < most; --run) {
    if (is_kept(run)) runs.push_back(run);
  }
  std::ranges::reverse(runs);
  return runs;
}

RunRecord View::record(std::uint64_t run, Detail detail) const {
  const std::string path = run_path(run, kRecordFile);
  auto record = read_stored(store_, path,
                            [&](const std::string& text) { return parse_record(text, detail); });
  if (!record) fail_as_unreadable(store_, path, "the file is missing");
  record->table_then =
      std::exchange(record->table, store_.root());  // The warehouse may have moved.
  if (!record->report.empty()) record->report = store_.root() + '/' + run_path(run, kReportFile);
  return std::move(*record);
}

std::uint64_t View::run_of(std::uint64_t version) const {
  const auto found = loads_.find(version);
  return found == loads_.end() ? 0 : found->second;
}

const Entry* View::load_of(std::uint64_t version) const {
  const std::uint64_t run = run_of(version);
  return run == 0 ? nullptr : &entry(run);
}

TableState View::own_state() const {
  std::vector<const Entry*> loads;
  std::uint64_t base = version();
  while (base > 0 && base != checkpoint_.state.version) {
    const Entry* load = loads.emplace_back(load_of(base));
    if (load == nullptr || load->change.base >= base) {
      fail_as_unreadable(store_, kOwnFolder, fmt::format("no run made version {}", base));
    }
    base = load->change.clears ? 0 : load->change.base;
  }
  TableState state = base > 0 ? checkpoint_.state : TableState();
  for (const Entry* load : std::views::reverse(loads)) apply_load(load->change, load->run, state);
  return state;
}

// A new table takes the id of the run that makes it.
bool View::has_own_columns() const {
  return std::ranges::any_of(entries(), [&](const Entry* load) {
    const bool set_columns = load->table_id == load->change.run_id ||
                             !have_same_columns(load->metadata_before, load->metadata);
    return load->change.kind == Change::Kind::kLoad && set_columns &&
           have_same_columns(load->metadata, snapshot_.metadata);
  });
}

TableState View::planning_state() const {
  TableState state = own_state();
  state.shape = shape_in(snapshot_.metadata);
  state.has_foreign_shape = snapshot_.layout == Layout::kDelta && snapshot_.version &&
                            snapshot_.files.empty() && !has_own_columns();
  const std::optional<TimeZone> zone = partition_zone_in(snapshot_.metadata);
  for (auto& [path, file] : state.files) file.was_rewritten = !snapshot_.files.contains(path);
  for (const auto& [path, add] : snapshot_.files) {
    DataFile& file = state.files[path];
    file.path = path;
    file.size = add.at("size");
    file.partition = partition_of(add, state.shape, zone);
  }
  if (snapshot_.layout == Layout::kVersioned && !state.files.empty() &&
      !records_map_zones(snapshot_.metadata)) {
    if (!restored_shape_) restore_map_zones(state, store_, &DataFile::path);
    restored_shape_ = state.shape = restored_shape_.value_or(state.shape);
  }
  return state;
}

TableState View::state() const {
  TableState state = planning_state();
  std::erase_if(state.files, [](const auto& file) { return file.second.was_rewritten; });
  return state;
}

std::shared_ptr<const View> Views::current() {
  if (!last_ || !last_->is_current()) last_ = std::make_shared<View>(store_, layout_);
  return last_;
}

}  // namespace cleave::delta
