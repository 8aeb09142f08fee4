#include "table/model/partition_sizes.h"

#include <arrow/adapters/orc/adapter.h>
#include <fmt/format.h>
#include <parquet/file_reader.h>

#include "core/arithmetic.h"
#include "core/arrow_check.h"
#include "core/error.h"
#include "core/strings.h"

namespace cleave {

void PartitionSizes::add(std::string_view folder, const DataFile& file) {
  partitions_[std::string(folder)].after += file.rows.value_or(0);
}

void PartitionSizes::remove(std::string_view folder, std::uint64_t rows) {
  partitions_[std::string(folder)].before += rows;
}

void PartitionSizes::refuse_drop_above(double share) const {
  for (const auto& [folder, rows] : partitions_) {
    if (rows.after >= rows.before || share_of(rows.before - rows.after, rows.before, 0) <= share) {
      continue;
    }
    throw Error(
        ErrorKind::kRefused,
        fmt::format(
            "the partition {} would shrink from {} to {}. If these rows are late, "
            "bring back the partition's earlier files and run again, or add the "
            "late file alone with mode append and then archive it. If it is meant to shrink, allow "
            "that with a rule `change: {{max_drop: 1}}`",
            visible(folder), counted(rows.before, "row"), grouped(rows.after)));
  }
}

std::uint64_t count_rows(const Storage& storage, const std::string& path, std::string_view format) {
  try {
    const auto file = storage.open(path);
    if (format != "orc") return parquet::ReadMetaData(file)->num_rows();
    return unwrap(arrow::adapters::orc::ORCFileReader::Open(file, arrow::default_memory_pool()))
        ->NumberOfRows();
  } catch (const std::exception& fault) {
    throw Error(ErrorKind::kIo, fmt::format("cannot count the rows of '{}': {}",
                                            visible(storage.at(path)), visible(fault.what())));
  }
}

}  // namespace cleave
