#include "table/state.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/strings.h"

namespace cleave {
namespace {

std::vector<std::string> column_differences(const std::vector<TableColumn>& old,
                                            const std::vector<TableColumn>& next) {
  std::map<std::string_view, std::string_view> unmatched;
  for (const TableColumn& column : old) unmatched[column.name] = column.type;
  std::vector<std::string> differences;
  for (const auto& [name, type] : next) {
    const auto before = unmatched.extract(name);
    if (!before) {
      differences.push_back(fmt::format("column '{}' is new", visible(name)));
    } else if (before.mapped() == "timestamp" && type == "timestamp_utc") {
      differences.push_back(fmt::format(
          "column '{}' is timestamp_utc, not timestamp: its times have a zone, and those of the "
          "table's first rows had none or were null",
          visible(name)));
    } else if (before.mapped() != type) {
      differences.push_back(
          fmt::format("column '{}' is {}, not {}", visible(name), type, before.mapped()));
    }
  }
  for (const auto& [name, type] : unmatched) {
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
  throw Error(ErrorKind::kRefused,
              fmt::format("cannot replace the rows of '{}': {}. Roll back to a version before it "
                          "was loaded, or load everything again with mode overwrite",
                          visible(name), why));
}

// Whether `later` may have been read from where a load of `input` ended.
bool may_continue(const LoadedInput& later, const LoadedInput& input) {
  return later.renamed && &later > &input &&
         std::ranges::count(input.parts, later.parts.front().begin, &LoadedPart::end) > 0;
}

}  // namespace

bool TableState::has_rows() const {
  return std::ranges::any_of(files, [](const auto& file) { return !file.second.is_empty; });
}

const LoadedInput* TableState::last_input(std::string_view name) const {
  const auto found = std::find_if(inputs.rbegin(), inputs.rend(), [&](const LoadedInput& input) {
    return input.last.name == name;
  });
  return found == inputs.rend() ? nullptr : &*found;
}

std::vector<InputRecord> TableState::companions(std::span<const std::string> names) const {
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
      if (mixed_runs.erase(run) == 0) continue;
      for (const LoadedInput& other : inputs) {
        if (!std::ranges::binary_search(other.runs, run)) continue;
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
  if (mode == LoadMode::kOverwrite || !has_rows() || next == shape) return;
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
                          "back, write to another table, or reload with mode overwrite{}",
                          version, fmt::join(differences, "; "),
                          next.columns.size() > shape.columns.size()
                              ? ". A table begun with `extra_columns: gather` takes new keys"
                              : ""));
}

}  // namespace cleave
