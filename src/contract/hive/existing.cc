#include "contract/hive/existing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/strings.h"
#include "table/versioned/adoption.h"

namespace cleave {
namespace {

// The names by which the contract knows its columns.
std::vector<std::string> column_names_in(const Contract& contract) {
  std::vector<std::string> names;
  for (const Setting& use : contract.column_uses) names.push_back(use.text);
  for (const DeclaredColumn& column : parse_schema(contract.reading.schema))
    names.push_back(column.name);
  for (const ColumnRules& column : contract.columns) names.push_back(column.name);
  for (const sql::Expression& derived : contract.program.derive) names.push_back(derived.name);
  return names;
}

// Sets a key of `target` that the contract leaves out. Tasks on a cluster read these settings too.
void set_default(Contract& contract, Setting setting) {
  if (contract.settings["target"][setting.key]) return;
  Setting& target = *std::ranges::find(contract.settings.children, "target", &Setting::key);
  std::erase_if(target.children, [&](const Setting& old) { return old.key == setting.key; });
  setting.written = setting.text;
  setting.source = "the metastore";
  setting.path = "target." + setting.key;
  target.children.push_back(std::move(setting));
}

void take_defaults(Contract& contract, const ExistingTable& table) {
  using enum Setting::Kind;
  Setting partition_by{.kind = kList, .key = "partition_by"};
  for (const std::string& name : table.partition_by)
    partition_by.children.push_back({.kind = kScalar, .text = name, .written = name});
  set_default(contract, std::move(partition_by));
  set_default(contract, {.kind = kScalar, .key = "storage_format", .text = table.format});
  set_default(contract, {.kind = kScalar, .key = "path", .text = table.location});
  const Setting& target = contract.settings["target"];
  if (target["storage_format"].text != table.format)
    target["storage_format"].refuse(fmt::format("the existing table is {}", table.format));
  if (target["partition_by"].texts() != table.partition_by) {
    target["partition_by"].refuse(visible(fmt::format("the existing table is partitioned by [{}]",
                                                      fmt::join(table.partition_by, ", "))));
  }
  contract.plan.options.to = table.format;
  contract.plan.options.partition_by = table.partition_by;
}

}  // namespace

void target_existing_table(Contract& contract, bool dry_run, const Control* control) {
  if (contract.metastore.empty() || contract.plan.options.to == kDeltaFormat) return;
  const Setting target = contract.settings["target"];
  const auto named = open_storage(contract.table_path, control);
  if (holds_own_table(*named)) return;
  std::optional<ExistingTable> table =
      find_existing_table({contract.metastore, target["database"].text, target["table"].text},
                          target["path"] ? named->root() : "", control);
  if (!table) return;
  if (!target["path"]) contract.table_path = table->location;
  const auto storage = open_storage(contract.table_path, control);
  const std::vector<std::string> names = column_names_in(contract);
  table->spell_as(names);
  take_defaults(contract, *table);
  if (holds_own_table(*storage)) return;
  adopt_table(*storage, *table, names, dry_run);
  contract.fixed_columns = table->columns;
}

}  // namespace cleave
