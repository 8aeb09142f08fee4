#include "contract/hive/old_readers.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>

#include "io/local/scratch_folder.h"
#include "io/url.h"
#include "types/types.h"
#include "write/old_readers.h"

namespace cleave {
namespace {

// Looks at the smallest file, since a remote one must be downloaded. Nothing if that is damaged.
std::optional<bool> holds_files_for_old_readers(const Table& table, const TableState& state) {
  const auto smallest = std::ranges::min_element(state.files, {}, [](const auto& entry) {
    return std::pair(entry.second.is_empty, entry.second.size);
  });
  try {
    std::optional<ScratchFolder> scratch;
    const std::string path =
        table.on_disk({table.readable_path(smallest->second)},
                      is_remote(table.path()) ? scratch.emplace().path() : "")[0];
    return was_written_for_old_readers(path, state.shape.format);
  } catch (const std::exception&) {
    if (is_remote(table.path())) throw;  // A retry may succeed.
    return std::nullopt;
  }
}

}  // namespace

std::string choose_readers(Contract& contract, const Table& table, const TableState& state) {
  const Setting& setting = contract.settings["target"]["old_readers"];
  Options& options = contract.plan.options;
  const bool is_wanted = setting.flag_or(contract.names_catalog_table() &&
                                         !contract.settings["target"]["table"].text.empty());
  options.old_readers = is_wanted;
  // The files of an adopted table are of several writers, and Hive must read all of them.
  if (!state.has_rows() || state.shape.format != options.to || table.is_adopted()) return "";

  const arrow::Schema stored = *state.shape.schema();
  const bool has_obstacle =
      is_wanted && !setting && !obstacle_to_old_readers(stored, options).empty();
  // Delta's readers take the schema from its log, but a plain folder needs files that agree.
  const bool must_match = contract.plan.mode != LoadMode::kOverwrite &&
                          options.to != kDeltaFormat &&
                          is_stored_otherwise_for_old_readers(stored, options);
  if (!has_obstacle && !must_match) return "";
  options.old_readers = holds_files_for_old_readers(table, state).value_or(is_wanted);
  if (options.old_readers == is_wanted) return "";
  if (setting) {
    setting.refuse(fmt::format(
        "the table's files were written {} it, and store {} in another way, so the two kinds "
        "cannot share a folder. Leave it out, or load a new table",
        is_wanted ? "without" : "with", options.to == "orc" ? "names" : "timestamps"));
  }
  if (!is_wanted) return "";
  return "Hive 3.1 and Spark 3.1 cannot read this table, which was begun without "
         "`target.old_readers`. Load a new table for them, or set that key to false";
}

bool serves_old_readers(const Contract& contract, const TableShape& shape) {
  const Options& options = contract.plan.options;
  return options.old_readers && !keeps_wall_clocks(*shape.schema(), options);
}

void require_readable_ahead(const Contract& contract, const arrow::Schema& declared) {
  const Options& options = contract.plan.options;
  if (!options.old_readers) return;
  // In Parquet they need zoned timestamps, and only the values will show whether those have zones.
  arrow::FieldVector fields = declared.fields();
  std::erase_if(fields, [&](const auto& field) {
    return options.to != "orc" && holds_timestamps(*field->type());
  });
  require_fit_for_old_readers(arrow::Schema(std::move(fields)), options);
}

}  // namespace cleave
