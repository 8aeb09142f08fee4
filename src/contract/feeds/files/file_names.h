#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "contract/feeds/feed.h"
#include "contract/feeds/files/ledger.h"

namespace cleave {

/// A path as `_source_file` spells it.
std::string location_of(std::string path);

/// The names under which a table's ledger knows files. A local one is relative to the table, so
/// that moving both keeps it. If the table moved alone, a file keeps the name that it had.
class FileNames {
 public:
  FileNames(const Destination& destination, const Ledger& ledger);

  /// The name, location, stored size and version of a listed file.
  [[nodiscard]] InputRecord record_of(const Input& input);

  /// The file that has this name, if it is still there. Only the servers of `inbox` are asked.
  [[nodiscard]] std::shared_ptr<Input> find(const std::string& name, const Inputs& inbox,
                                            const Control* control) const;

 private:
  const std::vector<std::string>& prefixes_of(const std::string& folder);
  [[nodiscard]] std::string name_in(const std::string& folder, const std::string& file);

  const Ledger& ledger_;
  std::vector<std::filesystem::path> tables_;  // Where the table is, and then where it used to be.
  std::map<std::string, std::vector<std::string>> prefixes_;  // By folder, one for each of those.
};

}  // namespace cleave
