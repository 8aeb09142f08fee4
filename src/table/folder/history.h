#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/model/change.h"
#include "table/model/state.h"

namespace cleave {

/// The layout that docs/reliability.md describes. Raise it for a change that older releases would
/// misread, and go on reading every lower one.
inline constexpr std::uint64_t kHistoryFormat = 1;

/// The files in a run's folder.
inline constexpr std::string_view kChangeFile = "change.json";
inline constexpr std::string_view kRecordFile = "record.json";
inline constexpr std::string_view kReportFile = "report.html";
inline constexpr std::string_view kRejectsFile = "rejects.jsonl";
inline constexpr std::string_view kRepairsFile = "repairs.jsonl";
inline constexpr std::string_view kPendingFile = "pending.json";
inline constexpr std::string_view kDataFolder = "data";

/// The files at the history's top.
inline constexpr std::string_view kFormatFile = "format.json";
inline constexpr std::string_view kCheckpointFile = "checkpoint.bin";
inline constexpr std::string_view kKnownFilesFile = "known-files.bin";

/// Tells from the table's folder alone whether a swap took place, since the folder can hold no
/// file of cleave's own: it did if `path` is there just when `present` says so.
struct Witness {
  std::string path;
  bool present = true;

  [[nodiscard]] std::string json() const;
};

/// Where all runs have led.
struct Head {
  std::uint64_t last_run = 0;
  std::uint64_t checkpoint_run = 0;         ///< The replay started after this one.
  std::vector<std::uint64_t> version_runs;  ///< The run that made version 1, 2 and so on.
  TableState state;
};

/// Reads the history that lies beside a table's folder. It needs no lock: a run's folder appears
/// whole, and what it says never changes.
class History {
 public:
  explicit History(const std::string& table);

  [[nodiscard]] const std::string& table() const { return table_; }
  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] std::string at(std::string_view name) const;
  [[nodiscard]] std::string run_folder(std::uint64_t run) const;
  [[nodiscard]] std::string run_file(std::uint64_t run, std::string_view name) const;
  [[nodiscard]] std::string stored_file(const DataFile& file) const;

  /// Whether there is a history at all. Throws if its format is newer than this release.
  [[nodiscard]] bool exists() const;

  /// The highest run that has a folder, even if its swap has not taken place.
  [[nodiscard]] std::uint64_t last_started_run() const;
  [[nodiscard]] bool took_effect(std::uint64_t run) const;
  [[nodiscard]] std::uint64_t last_run() const;

  [[nodiscard]] Head head(bool trust_checkpoint = true) const;
  [[nodiscard]] Change change(std::uint64_t run) const;
  [[nodiscard]] RunRecord record(std::uint64_t run, Detail detail) const;

  /// The load that made `version`.
  [[nodiscard]] Change load_of(const Head& head, std::uint64_t version) const;
  [[nodiscard]] TableState state_of(const Head& head, std::uint64_t version) const;

  /// Moves `head` past the next run, which made `change`.
  void advance(Head& head, const Change& change) const;

  /// What spares later readers the replay up to `head`, whose last run has that id.
  [[nodiscard]] static std::string pack_checkpoint(const Head& head, const std::string& run_id);

 private:
  [[nodiscard]] Head checkpoint(std::uint64_t last_run) const;

  std::string table_;
  std::string root_;
};

}  // namespace cleave
