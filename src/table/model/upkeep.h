// What the kinds of table do alike.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "io/storage/storage.h"
#include "table/model/change.h"
#include "table/table.h"

namespace cleave {

/// `path` made absolute, with links followed. Throws if it cannot be a table's.
std::string real_folder(const std::string& path);

[[noreturn]] void refuse_foreign_folder(const std::string& path);
[[noreturn]] void refuse_empty_rollback(const std::string& table);
[[noreturn]] void refuse_number(const std::string& table, std::string_view noun,
                                std::uint64_t asked, std::uint64_t last);

using LocateFile = std::function<std::string(const DataFile&)>;

/// What is wrong with each of `files` where `locate` says it lies.
std::vector<std::string> faults_of(const Storage& storage,
                                   const std::vector<const DataFile*>& files,
                                   const LocateFile& locate, const Control* control);

/// Checks the files of `state` in the table's folder.
Verification verify_files(const TableState& state, const Storage& table, const Control* control);

/// Reads the rejects or repairs that runs have kept.
struct LogReader {
  LogKind kind;
  const Storage& storage;
  std::function<std::string(std::uint64_t run, std::string_view name)> run_file;
  std::function<void(std::uint64_t run, std::string_view line)> take;

  /// All lines of `run` but those of the inputs whose locations are `left_out`.
  void read_run(std::uint64_t run, const std::set<std::string>& left_out = {}) const;

  /// The lines of the inputs in the ledger of `state`.
  void read_held(const TableState& state,
                 const std::function<Change(std::uint64_t run)>& change_of) const;
};

}  // namespace cleave
