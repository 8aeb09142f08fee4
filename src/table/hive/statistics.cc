#include "table/hive/statistics.h"

#include <arrow/util/crc32.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace cleave {
namespace {

std::string files_hash(FileSpan files) {
  std::uint32_t hash = 0;
  std::uint64_t bytes = 0;
  for (const DataFile* file : files) {
    hash = arrow::internal::crc32(hash, file->path.data(), file->path.size());
    bytes += file->size;
  }
  return fmt::format("{:08x}-{:x}", hash, bytes);
}

}  // namespace

bool describes_files(const metastore::Parameters& parameters, FileSpan files) {
  const auto found = parameters.find(kFilesParameter);
  return found != parameters.end() && found->second == files_hash(files);
}

bool are_all_files(FileSpan files, const std::vector<std::string>& names) {
  std::set<std::string_view> listed;
  for (const std::string& name : names) {
    if (!name.starts_with('_') && !name.starts_with('.')) listed.insert(name);
  }
  return listed.size() == files.size() && std::ranges::all_of(files, [&](const DataFile* file) {
           return listed.contains(std::string_view(file->path).substr(file->path.rfind('/') + 1));
         });
}

void set_statistics(metastore::Parameters& parameters, FileSpan files, Coverage coverage) {
  constexpr const char* kAccurate = "COLUMN_STATS_ACCURATE";
  for (const char* key : {"numFiles", "totalSize", "numRows", "rawDataSize", kAccurate})
    parameters.erase(key);
  std::erase_if(parameters,
                [](const auto& old) { return old.first.starts_with("spark.sql.statistics."); });
  parameters[kFilesParameter] = files_hash(files);
  if (coverage == Coverage::kUnknown) return;
  std::uint64_t bytes = 0;
  std::uint64_t rows = 0;
  bool knows_rows = true;
  for (const DataFile* file : files) {
    bytes += file->size;
    rows += file->rows.value_or(0);
    knows_rows &= file->rows || file->is_empty;
  }
  parameters["numFiles"] = std::to_string(files.size());
  parameters["totalSize"] = std::to_string(bytes);
  // Without this figure, Hive 4 would list the files itself and withdraw the mark of accuracy.
  parameters.emplace("numFilesErasureCoded", "0");
  if (!knows_rows) return;
  parameters["numRows"] = std::to_string(rows);
  if (coverage == Coverage::kExact) parameters[kAccurate] = R"({"BASIC_STATS":"true"})";
}

}  // namespace cleave
