#include "table/model/change.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/strings.h"

namespace cleave {
namespace {

/// Files by the run and the input that they came from; the input is empty where it is unknown.
class FileOrigins {
 public:
  void add(const DataFile& file) { origins_.emplace(file.run, file.input); }

  [[nodiscard]] bool may_hold(const LoadedInput& input) const {
    return std::ranges::any_of(input.runs, [&](std::uint64_t run) {
      return origins_.contains({run, ""}) || origins_.contains({run, input.last.name});
    });
  }

 private:
  std::set<std::pair<std::uint64_t, std::string_view>> origins_;
};

void plan_replacement(const TableState& state, const RunRecord& record, Change& change) {
  if (const auto others = state.inputs_sharing_files(record.replaced); !others.empty()) {
    throw Error(ErrorKind::kRefused,
                fmt::format("the replaced rows share files with those of '{}', which was not "
                            "read again",
                            visible(others.front().name)));
  }
  std::set<std::pair<std::uint64_t, std::string_view>> origins;
  for (const std::string& name : record.replaced) {
    const LoadedInput* input = state.last_input(name);
    change.withdrawn.push_back(input - state.inputs.data());
    for (std::size_t at = 0; at < input->runs.size(); ++at) {
      origins.emplace(input->runs[at], name);
      if (!input->parts.at(at).is_apart) origins.emplace(input->runs[at], "");
    }
  }
  for (const std::size_t place : change.shortened) {
    const LoadedInput& input = state.inputs.at(place);
    origins.emplace(input.runs.back(), input.last.name);
  }
  std::ranges::sort(change.withdrawn);
  change.withdrawn.erase(std::ranges::unique(change.withdrawn).begin(), change.withdrawn.end());
  for (const auto& [path, file] : state.files) {
    if (origins.contains({file.run, file.input})) change.removed.push_back(path);
  }
}

// An input whose rows are overwritten stays in the ledger, since a later append would otherwise
// load them again. It leaves the ledger only when an input of its name is loaded again.
void plan_partition_overwrite(const TableState& state, Change& change) {
  std::set<std::string_view> partitions;
  for (const DataFile& file : change.added) partitions.insert(partition_folder_of(file.path));
  FileOrigins gone;
  FileOrigins kept;
  for (const auto& [path, file] : state.files) {
    const bool goes = partitions.contains(partition_folder_of(path));
    (goes ? gone : kept).add(file);
    if (goes) change.removed.push_back(path);
  }
  std::set<std::string_view> reloaded;
  for (const InputRecord& input : change.inputs) reloaded.insert(input.name);
  for (std::size_t place = 0; place < state.inputs.size(); ++place) {
    const LoadedInput& input = state.inputs[place];
    if (reloaded.contains(input.last.name) && !kept.may_hold(input)) {
      change.withdrawn.push_back(place);
    } else if (gone.may_hold(input)) {
      change.overwritten.push_back(place);
    }
  }
}

void drop_last_part(LoadedInput& input) {
  input.parts.pop_back();
  input.runs.pop_back();
  if (input.parts.empty()) return;
  const LoadedPart& part = input.parts.back();
  input.last = {.name = input.last.name,
                .location = input.last.location,
                .size = part.size,
                .hash = part.hash,
                .begin = part.begin,
                .end = part.end,
                .marks = input.last.marks.substr(0, part.marks_size),
                .ending = part.ending,
                .is_apart = part.is_apart};
}

void withdraw_inputs(const Change& change, TableState& state) {
  std::set<std::string_view> reloaded;
  for (const InputRecord& input : change.inputs) reloaded.insert(input.hash);
  const auto withdraw_last_part = [&](LoadedInput& input) {
    const LoadedPart& part = input.parts.back();
    if (part.holds_records() && !reloaded.contains(part.hash))
      state.corrected[part.hash] = input.last.name;
    drop_last_part(input);
  };
  for (const std::size_t place : change.shortened) withdraw_last_part(state.inputs.at(place));
  for (const std::size_t place : change.withdrawn) {
    for (LoadedInput& input = state.inputs.at(place); !input.parts.empty();) {
      withdraw_last_part(input);
    }
  }
  std::erase_if(state.inputs, [](const LoadedInput& input) { return input.parts.empty(); });
}

}  // namespace

Change plan_load(const TableState& state, const RunRecord& record, TableShape shape,
                 std::vector<DataFile> added) {
  state.require_fit(shape, record.mode);
  Change change{.kind = Change::Kind::kLoad,
                .base = state.version,
                .shape = std::move(shape),
                .spellings = record.spellings,
                .added = std::move(added),
                .inputs = record.inputs};
  for (const InputRecord& input : record.inputs) {
    if (input.rereads) change.shortened.push_back(*input.rereads);
  }
  std::ranges::sort(change.shortened);
  if (record.mode == LoadMode::kAppend) {
    if (!record.replaced.empty() || !change.shortened.empty())
      plan_replacement(state, record, change);
  } else if (record.mode == LoadMode::kOverwrite || change.shape.partition_by.empty()) {
    change.clears = true;
  } else {
    plan_partition_overwrite(state, change);
  }
  return change;
}

void apply_load(const Change& change, std::uint64_t run, TableState& state) {
  if (change.clears) state = {};
  state.version = change.version;
  state.shape = change.shape;
  state.spellings = change.spellings;
  for (const std::string& path : change.removed) state.files.erase(path);
  for (const DataFile& file : change.added) state.files[file.path] = file;

  for (const std::size_t place : change.overwritten) state.inputs.at(place).overwritten = true;
  if (!change.withdrawn.empty() || !change.shortened.empty()) withdraw_inputs(change, state);
  for (const InputRecord& input : change.inputs) {
    const LoadedInput* grown =
        input.begin > 0 && !input.is_renamed ? state.last_input(input.name) : nullptr;
    LoadedInput& entry =
        grown != nullptr ? state.inputs[grown - state.inputs.data()] : state.inputs.emplace_back();
    if (grown == nullptr) entry.renamed = input.begin > 0;
    const std::uint64_t before = entry.parts.empty() ? 0 : entry.parts.back().records;
    // A topic is loaded thousands of times, so its entry keeps only the last load, and the runs
    // that have rejects or repairs to show.
    if (input.is_partition() && grown != nullptr) {
      entry.parts.clear();
      if (entry.last.records.rejected + entry.last.records.repaired == 0) entry.runs.pop_back();
    }
    entry.parts.push_back({input.size, input.hash, input.begin, input.end,
                           before + input.records.read(), input.marks.size(), input.ending,
                           input.is_apart});
    entry.last = input;
    entry.runs.push_back(run);
  }
}

}  // namespace cleave
