// `LogFiles` of store.h.
#include <re2/re2.h>

#include <filesystem>

#include "incidents/store.h"

namespace cleave::incidents {
namespace {

// A bare number after a hyphen stays, since web-1.log and web-2.log are two servers.
std::string without_rotation(std::string name) {
  static const RE2 compression(R"(\.(gz|zst|bz2|lz4)$)");
  static const RE2 date(R"([-._](19|20)\d\d[-_.]?\d\d[-_.]?\d\d([-._T:]?\d+)*)");
  static const RE2 number(R"(\.(\d{1,4}|old)(\.[a-z]+)?$)");
  static const RE2 address(R"(\d+\.\d+\.\d+\.\d+(\.[a-z]+)?$)");
  RE2::Replace(&name, compression, "");
  RE2::Replace(&name, date, "");
  if (!RE2::PartialMatch(name, address) || RE2::PartialMatch(name, R"((\.\d+){4}$)")) {
    RE2::Replace(&name, number, R"(\2)");
  }
  return name;
}

}  // namespace

const LogFile& LogFiles::named(std::string_view path) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = numbers_.find(path); known != numbers_.end()) return files_[known->second];
  const auto parts = std::filesystem::path(path).lexically_normal();
  LogFile file{.number = files_.size(),
               .path = std::string(path),
               .name = without_rotation(parts.filename()),
               .folder_key = key_of(parts.parent_path().native())};
  file.key = key_of(file.name, file.folder_key);
  const LogFile& added = files_.emplace_back(std::move(file));
  numbers_.emplace(added.path, added.number);
  return added;
}

}  // namespace cleave::incidents
