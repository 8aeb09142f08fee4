#include "sql/pruned_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "core/strings.h"
#include "io/origin.h"
#include "sql/quote.h"
#include "sql/where_clause.h"
#include "table/edit/data_files.h"
#include "types/types.h"

namespace cleave::sql {

PrunedView::PrunedView(std::string name, const std::shared_ptr<Table>& table,
                       ReadableVersion version)
    : name_(std::move(name)),
      table_columns_(version.declared_schema ? version.declared_schema
                                             : version.state.shape.schema()) {
  const TableShape& shape = version.state.shape;
  for (const std::string& column : shape.partition_by) partition_columns_.push_back({column});
  std::vector<DataFile> files;
  for (auto& [path, file] : version.state.files) {
    // Delta's log gives a file's partition. In a plain table, its folders do.
    const Partition folders = partition_below("/", '/' + path);
    for (std::size_t at = 0; at < partition_columns_.size(); ++at) {
      partition_columns_[at].values.push_back(shape.format == kDeltaFormat ? file.partition.at(at)
                                              : at < folders.size()        ? folders[at].second
                                                                           : std::nullopt);
    }
    files.push_back(std::move(file));
  }
  arrow::FieldVector fields = table_columns_->fields();
  std::erase_if(fields, [&](const auto& field) {
    return std::ranges::count(shape.partition_by, field->name()) > 0;
  });
  const auto stored = arrow::schema(fields);
  const std::size_t count = files.size();
  auto find = [table, finder = DataFiles(*table, shape), files = std::move(files),
               stored](std::size_t at) { return finder.input_of(files[at], stored); };
  files_ = std::make_shared<FileRelation>(shape.format, count, std::move(find), stored,
                                          table->storage().control());
  group_files(count);
}

PrunedView::PrunedView(std::string name, const Inputs& inputs, std::string_view format,
                       const Control* control)
    : name_(std::move(name)),
      files_(std::make_shared<FileRelation>(
          format, inputs.size(), [inputs](std::size_t at) { return inputs[at]; }, nullptr,
          control)) {
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    for (const auto& [key, value] :
         partition_below(inputs[at]->origin()->root, inputs[at]->name())) {
      auto column = std::ranges::find(partition_columns_, key, &PartitionColumn::name);
      if (column == partition_columns_.end()) {
        column = partition_columns_.insert(column, {key, PartitionValues(inputs.size())});
      }
      column->values[at] = value;
    }
  }
  group_files(inputs.size());
}

void PrunedView::group_files(std::size_t count) {
  is_ruled_out_.resize(count);
  std::map<PartitionValues, std::size_t> numbers;
  for (std::size_t file = 0; file < count; ++file) {
    PartitionValues key;
    for (const PartitionColumn& column : partition_columns_) key.push_back(column.values[file]);
    const auto [found, is_new] = numbers.emplace(std::move(key), partitions_.size());
    if (is_new) partitions_.emplace_back();
    partitions_[found->second].push_back(file);
  }
}

TypePointer PrunedView::type_of(const PartitionColumn& column) const {
  return table_columns_ ? table_columns_->GetFieldByName(column.name)->type() : arrow::utf8();
}

// `values` has an expression for each partition column.
std::string PrunedView::select(Scans& scans, const std::vector<std::string>& values) const {
  std::vector<std::string> names =
      (table_columns_ ? table_columns_ : files_->schema)->field_names();
  if (!table_columns_) names.erase(names.begin());
  std::vector<std::string> items;
  items.reserve(names.size() + values.size());
  for (const std::string& name : names) items.push_back("stored." + identifier(name));
  for (std::size_t at = 0; at < values.size(); ++at) {
    const std::string& name = partition_columns_[at].name;
    const std::string item = fmt::format("{} AS {}", values[at], identifier(name));
    if (table_columns_) {
      items[std::ranges::find(names, name) - names.begin()] = item;
    } else {
      items.push_back(item);
    }
  }
  return fmt::format("SELECT {} FROM {} AS stored", fmt::join(items, ", "), scans.add(files_));
}

std::string PrunedView::rows(Scans& scans) const {
  std::vector<std::string> values;
  values.reserve(partition_columns_.size());
  for (const PartitionColumn& column : partition_columns_) {
    values.push_back(value_for_file(column, *type_of(column), kFileIndex));
  }
  return select(scans, values);
}

// Each branch has a condition that the optimizer cannot work out, whose text names the partition.
std::string PrunedView::stand_in(Scans& scans) const {
  if (partitions_.empty()) return rows(scans);
  std::vector<std::string> branches;
  for (const std::vector<std::size_t>& files : partitions_) {
    std::string items = "0";
    for (std::size_t at = 0; at < partition_columns_.size(); ++at) {
      const TypePointer type = type_of(partition_columns_[at]);
      items += fmt::format(", CAST({} AS {}) AS p{}",
                           partition_literal(partition_columns_[at].values[files[0]], *type),
                           type_name(*type, TypeSystem::kDuckDb), at);
    }
    branches.push_back(fmt::format("SELECT {} WHERE random()::VARCHAR = '{}_part_{}'", items, name_,
                                   branches.size()));
  }
  std::vector<std::string> values;
  while (values.size() < partition_columns_.size()) {
    values.push_back(fmt::format("keys.p{}", values.size()));
  }
  // DuckDB limits how deeply unions nest, so they are joined as a balanced tree.
  while (branches.size() > 1) {
    std::vector<std::string> pairs;
    for (std::size_t at = 0; at < branches.size(); at += 2) {
      pairs.push_back(at + 1 == branches.size()
                          ? branches[at]
                          : fmt::format("({}) UNION ALL ({})", branches[at], branches[at + 1]));
    }
    branches = std::move(pairs);
  }
  return fmt::format("{}, ({}) AS keys", select(scans, values), branches[0]);
}

void PrunedView::apply_where_of(Connection& connection, const std::string& query) {
  is_ruled_out_.assign(is_ruled_out_.size(), false);
  const std::vector<std::string> stored = files_->schema->field_names();
  std::vector<std::string> names;
  std::string items = fmt::format("range AS {}", kFileIndex);
  for (const PartitionColumn& column : partition_columns_) {
    if (std::ranges::count(stored, lower_case(column.name), lower_case) > 0) continue;  // Hidden.
    names.push_back(column.name);
    items += fmt::format(", {} AS {}", value_for_file(column, *type_of(column), "range"),
                         identifier(column.name));
  }
  if (names.empty()) return;
  try {
    const std::string probe = with_conditions_of(
        connection,
        fmt::format("SELECT coalesce(string_agg({}, ' '), '') FROM (SELECT {} FROM range({})) t",
                    kFileIndex, items, is_ruled_out_.size()),
        query, name_, names);
    if (probe.empty()) return;
    std::istringstream passed(connection.text_of(probe));
    is_ruled_out_.flip();
    for (std::size_t file = 0; passed >> file;) is_ruled_out_.at(file) = false;
  } catch (const DuckDbError&) {  // If the condition is at fault, the query will say so.
    connection.execute("ROLLBACK");
    connection.execute("BEGIN");
  }
}

bool PrunedView::keep_partitions_in(const std::optional<std::string>& plan) {
  std::vector<bool> is_needed(partitions_.size(), !plan);
  const RE2 mark(name_ + R"(_part_(\d+))", RE2::Latin1);
  std::string_view rest = plan ? std::string_view(*plan) : "";
  for (std::size_t number = 0; RE2::FindAndConsume(&rest, mark, &number);) {
    if (number < is_needed.size()) is_needed[number] = true;
  }
  std::vector<std::size_t> files;
  for (std::size_t at = 0; at < partitions_.size(); ++at) {
    if (is_needed[at]) files.insert(files.end(), partitions_[at].begin(), partitions_[at].end());
  }
  std::erase_if(files, [&](std::size_t file) { return is_ruled_out_[file]; });
  std::ranges::sort(files);
  return files_->keep(files);
}

}  // namespace cleave::sql
