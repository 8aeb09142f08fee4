// Reads `target`.
#include <fmt/format.h>

#include "contract/spec/contract.h"
#include "core/strings.h"
#include "io/metastore/address.h"
#include "io/remote/store.h"
#include "io/url.h"

namespace cleave {
namespace {

std::string folder_name(const Setting& setting, std::string_view absent, const Setting& whole) {
  std::string name = setting.text_or(absent);
  if (name.empty() || name.starts_with('.') || name.find('/') != std::string::npos) {
    (setting ? setting : whole)
        .refuse(fmt::format("'{}' cannot name a table's folder; give target.table or target.path",
                            visible(name)));
  }
  return name;
}

// The share of earlier rows that a correction or an overwritten partition may drop.
double allowed_drop(const std::vector<Rule>& rules) {
  constexpr double kDefaultShare = 0.5;  // Losing more suggests a file that was cut short.
  double share = kDefaultShare;
  for (const Rule& rule : rules) {
    if (rule.kind == Rule::Kind::kRowCount && rule.terms["min"].number_or(1) == 0) share = 1;
    if (rule.kind == Rule::Kind::kChange)
      share = std::max(share, rule.terms["max_drop"].number_or(0));
  }
  return share;
}

void add_merge(Contract& contract) {
  const Setting& target = contract.settings["target"];
  if (contract.plan.mode != LoadMode::kMerge) {
    for (const char* key : {"key", "latest_by", "delete_when"}) {
      if (target[key]) target[key].refuse("this needs `mode: merge`");
    }
    return;
  }
  if (target["key"].children.empty()) target["mode"].refuse("merge needs target.key");
  if (contract.inbox.on_changed == OnChanged::kReplace) {
    contract.settings["on_changed"].refuse(
        "a merge cannot withdraw a file's rows; `append` merges the changed file again");
  }
  contract.plan.merge = {target["key"].texts(), target["latest_by"].texts()};
  for (const Setting* list : {&target["key"], &target["latest_by"]})
    std::ranges::copy(list->children, std::back_inserter(contract.column_uses));
  if (const Setting& deletes = target["delete_when"]; !deletes.text.empty()) {
    contract.delete_when = contract.program.checks.size();
    contract.program.checks.push_back(
        {.name = deletes.key, .text = deletes.text, .origin = deletes.origin(), .is_strict = true});
    contract.program.subject = "`derive`, `filter` or `delete_when`";
  }
}

void add_metastore(Contract& contract) {
  const Setting& target = contract.settings["target"];
  contract.metastore = target["metastore"].text;
  if (contract.metastore.empty()) return;
  try {
    metastore::check_address(contract.metastore);
  } catch (const Error& error) {
    target["metastore"].refuse(error.what());
  }
  for (const char* key : {"database", "table"}) {
    const std::string& name = target[key].text;
    if (name.empty()) target["metastore"].refuse("this needs target.database and target.table");
    if (!std::ranges::all_of(name, [](char c) { return is_alnum(c) || c == '_'; }))
      target[key].refuse("a Metastore allows only letters, digits and _ in this name");
  }
}

}  // namespace

void add_target(Contract& contract) {
  const Setting& settings = contract.settings;
  const Setting& target = settings["target"];
  contract.table_path = contract.resolve(
      !target["path"].text.empty()
          ? target["path"].text
          : fmt::format("warehouse/{}.db/{}", folder_name(target["database"], "default", settings),
                        folder_name(target["table"], contract.source_id, settings)));
  LoadPlan& plan = contract.plan;
  plan.mode = target["mode"].choice_or(LoadMode::kAppend,
                                       {"append", "overwrite", "overwrite_partitions", "merge"});
  plan.options.to = target["storage_format"].text_or("parquet");
  plan.options.compression = target["compression"].text;
  plan.options.keeps_wall_clocks = !target["old_readers"];
  plan.options.partition_by = target["partition_by"].texts();
  plan.options.provenance = target["provenance"].flag_or(contract.reading.provenance);
  plan.max_drop = allowed_drop(contract.rules);
  plan.separate_inputs =
      plan.mode == LoadMode::kAppend && contract.inbox.on_changed == OnChanged::kReplace;
  if (plan.mode == LoadMode::kOverwritePartitions && plan.options.partition_by.empty()) {
    target["mode"].refuse("overwrite_partitions needs target.partition_by");
  }
  add_merge(contract);
  add_metastore(contract);
  if (!is_remote(contract.table_path)) {
    // On a disk, the two names may only choose the folder, which others then read by its path.
    plan.has_catalog = !contract.metastore.empty();
  } else if (remote::is_writable(contract.table_path)) {
    plan.has_catalog = contract.names_catalog_table();
  } else {
    target["path"].refuse("a table must be in a local folder, on S3 or on HDFS");
  }
}

LoadPlan storing_plan(const Contract& contract) {
  LoadPlan plan = contract.plan;
  plan.options = contract.with_limits(plan.options);
  return plan;
}

}  // namespace cleave
