#include "contract/rows/read_job.h"

#include <fmt/format.h>

#include "column/letter_case.h"
#include "contract/rows/schema_adapter.h"

namespace cleave {

ReadJob read_job(const Contract& contract, RecordLog& rejects, RecordLog& repairs,
                 Control& control) {
  ReadJob job{.options = contract.with_limits(contract.reading),
              .columns = contract.columns,
              .rejects = &rejects,
              .repairs = &repairs,
              .control = &control};
  expect_table_columns(contract, job);
  std::set<std::string> known;
  for (const ColumnRules& column : contract.columns) known.insert(column.name);
  for (const TableColumn& column : contract.table_columns) known.insert(column.name);
  job.rename = [known](const Input& /*input*/, Layout& layout) {
    make_names_unique(layout.names, known);
  };
  job.options.provenance = true;
  if (job.options.columns.empty() && contract.extra_columns != ExtraColumns::kKeep) {
    for (const ColumnRules& column : job.columns) job.options.columns.push_back(column.name);
  }
  return job;
}

void make_names_unique(std::vector<std::string>& names, const std::set<std::string>& fixed) {
  std::set<std::string> all;
  std::set<std::string> seen;
  for (const std::string& name : names) {
    all.insert(caseless(name));
    if (fixed.contains(name)) seen.insert(caseless(name));
  }
  for (std::string& name : names) {
    if (fixed.contains(name) || seen.insert(caseless(name)).second) continue;
    const std::string stem = name;
    for (int number = 2; !all.insert(caseless(name)).second; ++number) {
      name = fmt::format("{}_{}", stem, number);
    }
  }
}

}  // namespace cleave
