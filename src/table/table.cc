#include "table/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/strings.h"
#include "io/glob.h"
#include "io/remote/store.h"
#include "io/url.h"
#include "table/delta/statistics.h"

namespace cleave {

// Each is defined in the folder of its name.
extern const TableFormat kVersionedTable, kDeltaTable, kFolderTable;

namespace {

// The first that recognises a folder opens it, and the first that a contract chooses makes it.
constexpr std::array kTableFormats = {&kFolderTable, &kVersionedTable, &kDeltaTable};

const TableFormat* format_in(const Storage& storage) {
  for (const TableFormat* format : kTableFormats) {
    if (format->is_in != nullptr && format->is_in(storage)) return format;
  }
  return nullptr;
}

// A local disk has two formats for plain files, and a table keeps the one that it began with.
const TableFormat& format_for(std::string_view storage_format, const Storage& storage) {
  if (storage_format != kDeltaFormat && !is_plain_format(storage_format)) {
    throw Error(ErrorKind::kUsage,
                fmt::format("a table is stored as parquet, orc or delta, not as {}",
                            visible(storage_format)));
  }
  if (const TableFormat* found = format_in(storage)) {
    if (found->is_chosen(storage_format, storage)) return *found;
    throw Error(
        ErrorKind::kUsage,
        fmt::format("'{}' {}, or name another folder", visible(storage.root()), found->mismatch),
        {.file = storage.root()});
  }
  return **std::ranges::find_if(kTableFormats, [&](const TableFormat* format) {
    return format->is_chosen(storage_format, storage);
  });
}

std::unique_ptr<Table> open_at(const std::string& location, const TableFormat& format,
                               std::unique_ptr<Storage> storage) {
  auto table = format.open(std::move(storage));
  table->location = location;
  return table;
}

}  // namespace

bool may_be_table(const std::string& path, const Control* control) {
  if (!is_remote(path)) return std::filesystem::is_directory(path);
  if (!remote::is_writable(path)) return false;
  const auto store = remote::open_store(path);
  const std::string start = store->start();
  // A file may be readable for someone who may not list.
  if (start.empty() || is_glob(start) || (!start.ends_with('/') && store->find(start, control))) {
    return false;
  }
  return format_in(*open_storage(path, control)) != nullptr;
}

std::unique_ptr<Table> open_table(const std::string& path, const Control* control, FileOps* files) {
  auto storage = open_storage(path, control, files);
  const TableFormat* format = format_in(*storage);
  // Without a log, a URL may still hold the records of refused runs, which Delta's reader finds.
  if (format == nullptr) format = storage->is_local() ? &kFolderTable : &kDeltaTable;
  return open_at(path, *format, std::move(storage));
}

std::unique_ptr<Table> open_table_as(std::string_view storage_format, const std::string& path,
                                     const Control* control) {
  auto storage = open_storage(path, control);
  const TableFormat& wanted = format_for(storage_format, *storage);
  return open_at(path, wanted, std::move(storage));
}

std::unique_ptr<Table> open_existing_table(const std::string& path, const Control* control) {
  auto table = open_table(path, control);
  if (table->exists()) return table;
  const std::string shown = shown_location(path);
  if (std::error_code absent; std::filesystem::is_regular_file(path, absent)) {
    throw Error(ErrorKind::kUsage,
                fmt::format("'{}' is a file; name the table's folder, which `cleave run` prints",
                            visible(shown)),
                {.file = shown});
  }
  throw Error(
      ErrorKind::kUsage,
      fmt::format(
          "'{}' is not a table that cleave published: no run is recorded {}", visible(shown),
          is_remote(path) ? "there" : fmt::format("in '{}'", visible(table->run_files().root()))),
      {.file = shown});
}

void describe_for_driver(std::vector<StagedFile>& files, const std::string& folder,
                         std::string_view storage_format) {
  for (StagedFile& file : files) {
    const std::string path = folder + '/' + file.written_as;
    file.checksum = local_disk().checksum(path);
    if (storage_format == kDeltaFormat) file.statistics = delta::statistics_of(path);
  }
}

}  // namespace cleave
