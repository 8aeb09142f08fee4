#include "table/model/state.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/strings.h"
#include "io/storage/file_ops.h"

namespace cleave {
namespace {

std::vector<std::string> column_differences(const std::vector<TableColumn>& old,
                                            const std::vector<TableColumn>& next) {
  std::map<std::string_view, const TableColumn*> unmatched;
  for (const TableColumn& column : old) unmatched[column.name] = &column;
  std::vector<std::string> differences;
  for (const TableColumn& column : next) {
    const std::string& name = column.name;
    const auto before = unmatched.extract(name);
    if (!before) {
      differences.push_back(fmt::format("column '{}' is new", visible(name)));
    } else if (const TableColumn& was = *before.mapped(); was != column) {
      const bool gains_zone = with_instants(was.type)->Equals(column.type);
      differences.push_back(fmt::format(
          "column '{}' is {}, not {}{}", visible(name), column.stored_type(), was.stored_type(),
          gains_zone ? ": its times have a zone, and those of the table's first rows had none or "
                       "were null"
                     : ""));
    }
  }
  for (const auto& [name, column] : unmatched) {
    differences.push_back(fmt::format("column '{}' is missing", visible(name)));
  }
  if (differences.empty() && old != next) {
    const auto [was, is] = std::ranges::mismatch(old, next);
    differences.push_back(fmt::format("column '{}' stands where the table has '{}'",
                                      visible(is->name), visible(was->name)));
  }
  return differences;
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
    return file.was_rewritten && file.run == input.runs.back() && file.input == input.last.name;
  };
  return part.is_apart && !input.overwritten && std::ranges::none_of(inputs, continues_it) &&
         std::ranges::none_of(files, is_rewritten);
}

std::vector<InputRecord> TableState::inputs_sharing_files(
    std::span<const std::string> names) const {
  std::set<std::uint64_t> mixed_runs;
  for (const auto& [path, file] : files) {
    if (file.input.empty()) mixed_runs.insert(file.run);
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
        if (other.overwritten) refuse("which were partly overwritten since");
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
  std::vector<std::string> differences = column_differences(shape.columns, next.columns);
  if (next.format != shape.format) {
    differences.push_back(fmt::format("the format is {}, not {}", next.format, shape.format));
  }
  if (next.partition_by != shape.partition_by) {
    differences.push_back(
        visible(fmt::format("partition_by is [{}], not [{}]", fmt::join(next.partition_by, ", "),
                            fmt::join(shape.partition_by, ", "))));
  }
  throw Error(ErrorKind::kRefused,
              fmt::format("the load does not fit version {} of the table: {}. Change the contract "
                          "back, or write to another table. Mode overwrite may change the columns, "
                          "but it keeps only the rows of the inputs that it is given{}",
                          version, fmt::join(differences, "; "),
                          next.columns.size() > shape.columns.size()
                              ? ". A table begun with `extra_columns: gather` takes new keys"
                              : ""));
}

}  // namespace cleave
