#include "table/delta/snapshot.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "core/error.h"
#include "core/strings.h"
#include "io/url.h"

namespace cleave::delta {
namespace {

struct Listing {
  std::optional<std::uint64_t> last;
  // The files of each complete checkpoint, by its version and its number of parts.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::vector<std::string>> checkpoints;
  bool has_named_checkpoint = false;
};

Listing list_log(const Snapshot& log, std::uint64_t first) {
  static const RE2 commit(R"((\d{20})\.json)");
  static const RE2 checkpoint(R"((\d{20})\.checkpoint(?:\.\d{10}\.(\d{10}))?\.parquet)");
  static const RE2 named_checkpoint(R"(\d{20}\.checkpoint\.[-0-9a-f]{36}\.\w+)");
  Listing listing;
  for (const std::string& name :
       log.storage->list(log.log_folder, first > 0 ? fmt::format("{:020}", first) : "")) {
    std::uint64_t version = 0;
    std::optional<std::uint64_t> parts;
    if (RE2::FullMatch(name, checkpoint, &version, &parts)) {
      listing.checkpoints[{version, parts.value_or(1)}].push_back(log.in_log(name));
    } else if (!RE2::FullMatch(name, commit, &version)) {
      listing.has_named_checkpoint |= RE2::FullMatch(name, named_checkpoint);
      continue;
    }
    listing.last = std::max(listing.last.value_or(0), version);
  }
  std::erase_if(listing.checkpoints,
                [](const auto& found) { return found.second.size() != found.first.second; });
  return listing;
}

// The pointer is only a hint, and may be damaged or name a checkpoint that is gone.
std::uint64_t hinted_checkpoint(const Snapshot& log) {
  const auto pointer = log.storage->get(log.in_log(kLastCheckpointFile));
  const Json json = Json::parse(pointer.value_or(""), nullptr, /*allow_exceptions=*/false);
  const bool is_valid = json.contains("version") && json.at("version").is_number_unsigned();
  return is_valid ? json.at("version").get<std::uint64_t>() : 0;
}

void apply_action(const Json& action, Snapshot& snapshot) {
  for (const auto& [kind, body] : action.items()) {
    if (body.is_null()) continue;
    if (kind == "add") {
      const std::string path = path_of(body);
      snapshot.tombstones.erase(path);
      snapshot.files[path] = body;
    }
    if (kind == "remove") {
      const std::string path = percent_decoded(body.at("path").get<std::string>());
      snapshot.files.erase(path);
      snapshot.tombstones[path] = body;
    }
    if (kind == "metaData") snapshot.metadata = body;
    if (kind == "protocol") snapshot.protocol = body;
    if (kind == "txn") snapshot.transactions[body.at("appId")] = body;
  }
}

void apply_commit(std::string_view lines, Snapshot& snapshot) {
  for (const std::string_view line : split(lines, "\n")) {
    // `commitInfo` can be long and does not affect the table, so it is not parsed.
    if (trim(line).empty() || (line.starts_with(R"({"commitInfo":)") && line.ends_with("}}")))
      continue;
    apply_action(Json::parse(line), snapshot);
  }
}

/// A file of the log that is missing or cannot be parsed.
struct ReadFailure {
  std::string path;
  std::string why;

  bool operator==(const ReadFailure&) const = default;
};

std::optional<ReadFailure> apply_files(const std::vector<std::string>& paths, Snapshot& snapshot) {
  const Storage& storage = *snapshot.storage;
  std::vector<std::optional<std::string>> files(paths.size());
  storage.for_each(paths.size(), [&](std::size_t at) { files[at] = storage.get(paths[at]); });
  for (std::size_t at = 0; at < paths.size(); ++at) {
    std::optional<std::string>& bytes = files[at];
    if (!bytes) return ReadFailure{paths[at], "the file is missing"};
    try {
      if (paths[at].ends_with(".json")) {
        apply_commit(*bytes, snapshot);
      } else {
        read_checkpoint(std::move(*bytes), [&](const Json& one) { apply_action(one, snapshot); });
      }
    } catch (const Error& fault) {
      if (fault.kind() == ErrorKind::kUsage) throw;  // Not damage, but a feature that cleave lacks.
      return ReadFailure{paths[at], fault.what()};
    } catch (const std::exception& fault) {
      return ReadFailure{paths[at], fault.what()};
    }
  }
  return std::nullopt;
}

bool describes_table(const Snapshot& snapshot) {
  return !snapshot.protocol.empty() && snapshot.metadata.contains("schemaString");
}

std::optional<ReadFailure> apply_commits(std::uint64_t next, std::uint64_t last,
                                         Snapshot& snapshot) {
  constexpr std::size_t kCommitsAtOnce = 64;
  while (next <= last) {
    std::vector<std::string> paths;
    while (paths.size() < kCommitsAtOnce && next <= last) {
      paths.push_back(snapshot.commit_path(next++));
    }
    if (auto failure = apply_files(paths, snapshot)) return failure;
  }
  return std::nullopt;
}

/// Reads the log into the empty `snapshot`. A checkpoint only repeats the commits up to it, so one
/// that a dying writer left empty or cut short is skipped for an older one, or for the commits.
std::optional<ReadFailure> replay_once(Snapshot& snapshot, Listing& listing) {
  std::optional<ReadFailure> skipped;  // The newest checkpoint that could not be read.
  // Returns whether there is a readable checkpoint of version `first` or later.
  const auto start_from = [&](std::uint64_t first) {
    listing = list_log(snapshot, first);
    for (const auto& [key, parts] : std::views::reverse(listing.checkpoints)) {
      Snapshot start = snapshot;  // Still empty.
      start.checkpoint = key.first;
      const auto failure = apply_files(parts, start);
      if (!failure && describes_table(start)) {
        snapshot = std::move(start);
        return true;
      }
      if (!skipped) skipped = failure.value_or(ReadFailure{parts[0], "it has no schema"});
    }
    return false;
  };
  const std::uint64_t hint = hinted_checkpoint(snapshot);
  const bool has_checkpoint = (hint > 0 && start_from(hint)) || start_from(0);
  snapshot.version = listing.last;
  if (!listing.last) return std::nullopt;
  auto failure =
      apply_commits(has_checkpoint ? snapshot.checkpoint + 1 : 0, *listing.last, snapshot);
  if (!failure && !describes_table(snapshot)) {
    failure = {snapshot.log_folder, "it has no protocol or no schema"};
  }
  return failure && skipped ? skipped : failure;
}

}  // namespace

std::uint64_t Snapshot::last_run() const {
  const auto own = transactions.find(std::string(kApplication));
  return own == transactions.end() ? 0 : own->second.at("version").get<std::uint64_t>();
}

std::optional<std::string> property_in(const Json& metadata, std::string_view name) {
  const Json properties = metadata.value("configuration", Json());
  for (const auto& [key, value] : properties.items()) {
    if (equals_ignoring_case(key, name) && value.is_string()) return value.get<std::string>();
  }
  return std::nullopt;
}

std::string Snapshot::setting(std::string_view name) const {
  return lower_case(property_in(metadata, name).value_or(""));
}

std::string Snapshot::in_log(std::string_view name) const {
  return fmt::format("{}/{}", log_folder, name);
}

std::string Snapshot::commit_path(std::uint64_t number) const {
  return in_log(fmt::format("{:020}.json", number));
}

bool Snapshot::is_stale() const { return list_log(*this, version.value_or(0)).last != version; }

Snapshot replay_log(Storage& storage, const std::string& log_folder) {
  for (std::optional<ReadFailure> last;;) {
    Snapshot snapshot(storage, log_folder);
    Listing listing;
    const std::optional<ReadFailure> failure = replay_once(snapshot, listing);
    if (!failure) {
      if (snapshot.version) require_readable(snapshot);
      return snapshot;
    }
    if (listing.has_named_checkpoint) refuse_features({"v2Checkpoint"}, storage.root());
    // Another writer may be deleting old commits after a checkpoint, so give up only if the
    // same file fails twice.
    if (failure == last) throw unreadable_file(storage.root(), failure->path, failure->why);
    last = failure;
  }
}

Error unreadable_file(const std::string& table, const std::string& path, std::string_view why) {
  return Error(ErrorKind::kIo,
               fmt::format("cannot read '{}' of the table '{}': {}. Restore it from a backup",
                           visible(path), visible(table), visible(why, 200)),
               {.file = table});
}

std::string path_of(const Json& action) {
  static const RE2 absolute(R"(^(/|[a-zA-Z][a-zA-Z0-9+.-]*:))");
  const std::string uri = action.at("path");
  std::string path = percent_decoded(uri);
  if (RE2::PartialMatch(uri, absolute) || path.find('\0') != std::string::npos ||
      ('/' + path + '/').find("/../") != std::string::npos) {
    throw Error(ErrorKind::kUsage,
                fmt::format("the Delta table names a file outside its folder, as a shallow clone "
                            "does, and cleave does not support that: '{}'",
                            visible(path, 200)));
  }
  return path;
}

}  // namespace cleave::delta
