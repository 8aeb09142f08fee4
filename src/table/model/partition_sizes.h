#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "io/storage/storage.h"
#include "table/model/state.h"

namespace cleave {

/// The rows that `overwrite_partitions` takes from each partition and gives it, by its folder.
class PartitionSizes {
 public:
  void add(std::string_view folder, const DataFile& file);
  void remove(std::string_view folder, std::uint64_t rows);

  /// One late row for a day whose files are archived must not take the place of that day. Throws a
  /// refusal if a partition would lose more than `share` of its rows.
  void refuse_drop_above(double share) const;

 private:
  struct Rows {
    std::uint64_t before = 0;
    std::uint64_t after = 0;
  };

  std::map<std::string, Rows> partitions_;
};

/// Asks a data file for its rows. `format` is the table's.
std::uint64_t count_rows(const Storage& storage, const std::string& path, std::string_view format);

}  // namespace cleave
