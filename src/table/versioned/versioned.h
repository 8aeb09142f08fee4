// What only a table of `Layout::kVersioned` needs.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "table/hive/hive_table.h"
#include "table/log/view.h"

namespace cleave::delta {

/// Gives a load's files a folder of their own within their partition's.
void move_to_new_folder(std::vector<DataFile>& files, std::uint64_t run, std::string_view run_id);

/// Throws a refusal if a catalog would have to switch several partitions to show `entry`.
void require_one_switch(const Entry& entry);

/// Makes `table` describe the newest version and calls `show`. Nothing orders that among runs, so
/// it starts again if the log has grown meanwhile: `show` may have undone what a later run showed.
void show_newest(Storage& store, HiveTable& table,
                 const std::function<void(const Snapshot&)>& show);

/// The files that the catalog may still show: those that the last change took out, and all that
/// have left since the last receipt.
std::set<std::string> files_in_catalog(const View& view, const Storage& store);

/// Only the last one tells anything.
void remove_old_receipts(const View& view, Storage& store);

}  // namespace cleave::delta
