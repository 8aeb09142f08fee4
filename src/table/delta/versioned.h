// What only a table of `Layout::kVersioned` needs.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "table/delta/view.h"
#include "table/hive.h"

namespace cleave::delta {

/// Gives a load's files a folder of their own within their partition's.
void move_to_new_folder(std::vector<DataFile>& files, std::uint64_t run, std::string_view run_id);

/// Throws a refusal if a catalog would have to switch several partitions to show `entry`.
void require_one_switch(const Entry& entry);

/// Makes `table` describe the version that `view` shows.
void point_at_version(const View& view, Storage& store, HiveTable& table);

}  // namespace cleave::delta
