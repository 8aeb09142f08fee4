#include "table/model/verify.h"

#include <fmt/format.h>

#include "core/pipeline.h"
#include "core/strings.h"

namespace cleave {

std::optional<std::string> damage_of(const Storage& storage, const std::string& path,
                                     const DataFile& file) {
  const std::optional<std::uint64_t> size = storage.size_of(path);
  if (!size) return "is missing";
  if (*size != file.size) {
    return fmt::format("has {}, not {}", counted(*size, "byte"), grouped(file.size));
  }
  if (!file.checksum.empty() && storage.checksum(path) != file.checksum) {
    return "does not match its checksum";
  }
  return std::nullopt;
}

Verification verify_files(const TableState& state, const Storage& storage, const Control* control,
                          const LocateFile& locate) {
  Verification result{.version = state.version, .files = state.files.size()};
  std::vector<const DataFile*> files;
  for (const auto& [name, file] : state.files) {
    files.push_back(&file);
    result.bytes += file.size;
  }
  result.faults.resize(files.size());
  const auto inspect = [&](std::size_t at) {
    if (control != nullptr) control->throw_if_cancelled();
    if (const auto damage = damage_of(storage, locate(*files[at]), *files[at])) {
      result.faults[at] = fmt::format("'{}' {}", visible(files[at]->path), *damage);
    }
  };
  if (storage.is_local()) {
    parallel_for(Options().thread_count(), files.size(), inspect);
  } else {
    storage.for_each(files.size(), inspect);
  }
  std::erase(result.faults, "");
  return result;
}

void require_restorable(std::uint64_t version, const Verification& found, std::string_view whose) {
  if (found.faults.empty()) return;
  throw Error(ErrorKind::kIo,
              fmt::format("version {} cannot be restored, since it was vacuumed or damaged: {}{}",
                          version, whose, found.faults.front()));
}

}  // namespace cleave
