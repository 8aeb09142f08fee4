#include "table/model/state.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/strings.h"
#include "io/storage/file_ops.h"
#include "types/widening.h"

namespace cleave {
namespace {

// A partition's folder is named by the text of its value, so that text must stay as it is.
bool can_become(const TableColumn& was, const TableColumn& is, const TableShape& shape) {
  const bool keeps_text =
      arrow::is_signed_integer(was.type->id()) && arrow::is_signed_integer(is.type->id());
  const bool is_partition = std::ranges::count(shape.partition_by, was.name) > 0;
  return was == is || (can_widen(*was.type, *is.type) && (keeps_text || !is_partition));
}

std::string describe_type_change(const TableColumn& was, const TableColumn& is) {
  return fmt::format(
      "column '{}' is {}, not {}{}", visible(is.name), is.stored_type(), was.stored_type(),
      with_instants(was.type)->Equals(is.type)
          ? ": its times have a zone, and those of the table's first rows had none or were null"
      : can_widen(*was.type, *is.type) ? ", and it names the partitions"
                                       : "");
}

// The differences that would lose something.
std::vector<std::string> column_losses(const TableShape& old, const TableShape& next) {
  std::map<std::string_view, const TableColumn*> by_name;
  for (const TableColumn& column : next.columns) by_name[column.name] = &column;
  std::vector<std::string> losses;
  const TableColumn* before = nullptr;
  for (const TableColumn& was : old.columns) {
    const auto found = by_name.find(was.name);
    if (found == by_name.end()) {
      losses.push_back(fmt::format("column '{}' is missing", visible(was.name)));
      continue;
    }
    const TableColumn* is = found->second;
    if (!can_become(was, *is, old)) losses.push_back(describe_type_change(was, *is));
    if (before != nullptr && is < before && losses.empty()) {
      losses.push_back(fmt::format("column '{}' stands where the table has '{}'", visible(is->name),
                                   visible(before->name)));
    }
    before = is;
  }
  return losses;
}

[[noreturn]] void refuse_replacement(const std::string& name, const std::string& why) {
  throw Error(ErrorKind::kRefused, fmt::format("cannot replace the rows of '{}': {}. {}",
                                               visible(name), why, kAdviceOnCorrections));
}

// Whether `input` has rows in the data files that `run` wrote for several inputs together.
bool shares_files_of(const LoadedInput& input, std::uint64_t run) {
  const auto found = std::ranges::lower_bound(input.runs, run);
  if (found == input.runs.end() || *found != run) return false;
  return input.last.is_partition() || !input.parts[found - input.runs.begin()].is_apart;
}

}  // namespace

bool TableColumn::operator==(const TableColumn& other) const {
  return name == other.name && type->Equals(other.type);
}

std::shared_ptr<arrow::Schema> TableShape::schema() const {
  arrow::FieldVector fields;
  for (const auto& [name, type] : columns) fields.push_back(arrow::field(name, type));
  return arrow::schema(std::move(fields));
}

std::vector<TableColumn> TableShape::columns_in_files() const {
  std::vector<TableColumn> stored = columns;
  std::erase_if(stored, [&](const TableColumn& column) {
    return std::ranges::count(partition_by, column.name) > 0;
  });
  return stored;
}

std::vector<RowSpan> DataFile::origins() const {
  return is_copy() ? spans : std::vector<RowSpan>{{run, input, rows.value_or(0)}};
}

PartitionValues DataFile::partition_key() const {
  return partition.empty() ? PartitionValues{std::string(partition_folder_of(path))} : partition;
}

std::string_view partition_folder_of(std::string_view path) {
  const std::string_view folder = parent_of(path);
  const bool is_partition = folder.find('=', parent_of(folder).size()) != std::string_view::npos;
  return is_partition ? folder : parent_of(folder);
}

bool may_continue(const LoadedInput& later, const LoadedInput& input) {
  return later.renamed && &later > &input &&
         std::ranges::count(input.parts, later.parts.front().begin, &LoadedPart::end) > 0;
}

bool TableState::has_rows() const {
  return std::ranges::any_of(files, [](const auto& file) { return !file.second.is_empty; });
}

const LoadedInput* TableState::last_input(std::string_view name) const {
  const auto found = std::find_if(inputs.rbegin(), inputs.rend(), [&](const LoadedInput& input) {
    return input.last.name == name;
  });
  return found == inputs.rend() ? nullptr : &*found;
}

bool TableState::can_withdraw_last_part(const LoadedInput& input) const {
  const LoadedPart& part = input.parts.back();
  const auto continues_it = [&](const LoadedInput& other) {
    return may_continue(other, input) && other.parts.front().begin == part.end;
  };
  const auto is_rewritten = [&](const auto& entry) {
    const DataFile& file = entry.second;
    return file.was_rewritten && std::ranges::any_of(file.origins(), [&](const RowSpan& span) {
             return span.run == input.runs.back() && span.input == input.last.name;
           });
  };
  return part.is_apart && !input.overwritten && std::ranges::none_of(inputs, continues_it) &&
         std::ranges::none_of(files, is_rewritten);
}

std::vector<InputRecord> TableState::inputs_sharing_files(
    std::span<const std::string> names) const {
  std::set<std::uint64_t> mixed_runs;
  for (const auto& [path, file] : files) {
    for (const RowSpan& span : file.origins()) {
      if (span.input.empty()) mixed_runs.insert(span.run);
    }
  }
  std::vector<const LoadedInput*> withdrawn;
  for (const std::string& name : names) {
    withdrawn.push_back(last_input(name));
    if (withdrawn.back() == nullptr) refuse_replacement(name, "the table holds none");
  }

  std::vector<InputRecord> others;
  for (std::size_t next = 0; next < withdrawn.size(); ++next) {
    const LoadedInput& changed = *withdrawn[next];
    if (changed.renamed)
      refuse_replacement(changed.last.name, "some were loaded under another name");
    for (const LoadedInput& other : inputs) {
      if (!may_continue(other, changed)) continue;
      refuse_replacement(changed.last.name,
                         fmt::format("they are also the start of '{}'", visible(other.last.name)));
    }
    for (const std::uint64_t run : changed.runs) {
      if (!shares_files_of(changed, run) || mixed_runs.erase(run) == 0) continue;
      for (const LoadedInput& other : inputs) {
        if (!shares_files_of(other, run)) continue;
        if (std::ranges::find(withdrawn, &other) != withdrawn.end()) continue;
        const auto refuse = [&](std::string_view why) {
          refuse_replacement(changed.last.name,
                             fmt::format("they share files with those of '{}', {}",
                                         visible(other.last.name), why));
        };
        const bool is_superseded = last_input(other.last.name) != &other;
        if (is_superseded && !other.parts.back().holds_records()) continue;
        if (other.overwritten) refuse("which were merged, or partly overwritten or deleted since");
        if (is_superseded) refuse("whose name was used again since");
        withdrawn.push_back(&other);
        others.push_back(other.last);
      }
    }
  }
  return others;
}

void TableState::require_fit(const TableShape& next, LoadMode mode) const {
  if (mode == LoadMode::kOverwrite || !has_settled_shape() || next == shape) return;
  std::vector<std::string> differences = column_losses(shape, next);
  if (next.format != shape.format) {
    differences.push_back(fmt::format("the format is {}, not {}", next.format, shape.format));
  }
  if (next.partition_by != shape.partition_by) {
    differences.push_back(
        visible(fmt::format("partition_by is [{}], not [{}]", fmt::join(next.partition_by, ", "),
                            fmt::join(shape.partition_by, ", "))));
  }
  if (differences.empty()) return;
  throw Error(ErrorKind::kRefused,
              fmt::format("the load does not fit version {} of the table: {}. A table can gain "
                          "columns and wider types, but lose none. Change the contract back, or "
                          "write to another table. Mode overwrite may change anything, but it "
                          "keeps only the rows of the inputs that it is given",
                          version, fmt::join(differences, "; ")));
}

}  // namespace cleave
