#include "contract/rows/table_keys.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "core/strings.h"
#include "types/widening.h"

namespace cleave {

TableKeys::TableKeys(const Contract& contract, const Table& table, const TableState& state,
                     IsWithdrawn is_replaced)
    : contract_(contract), table_(table), state_(state), is_replaced_(std::move(is_replaced)) {}

bool TableKeys::settle(const std::function<KeyFindings(std::size_t)>& find) {
  bool reads_again = false;
  while (settled_sets_ < contract_.key_sets.size()) {
    const std::size_t set = settled_sets_++;
    const KeySet& keys = contract_.key_sets[set];
    const KeyFindings found = find(set);
    if (found.stored > 0 && !keys.scope) {
      question_ = ask_for_scope(set, found.stored);
      return false;
    }
    if (found.returning < found.leaving) {
      question_ = fmt::format(
          "the correction takes {} out of the table, and `deduplicate` may since have left out "
          "later records with such a key. {}",
          counted(found.leaving - found.returning, "key"), kAdviceOnCorrections);
      return false;
    }
    has_dropped_rows_ |= found.stored > 0 && !keys.rule;
    reads_again |= found.reads_again;
    // The rules see only the rows that are kept, so duplicates are dropped first.
    if (reads_again && !keys.rule) break;
  }
  return reads_again;
}

bool TableKeys::settle(CheckingSink& sink) {
  for (std::size_t set = 0; set < contract_.key_sets.size(); ++set)
    sink.repeats(set).require_same_keys();
  return settle([&](std::size_t set) {
    Repeats& repeats = sink.repeats(set);
    KeyFindings found;
    if (const auto search = plan_search(sink, set, repeats.seen(), repeats.ranges())) {
      found.leaving = search->run(contract_, DataFiles(table_, state_.shape),
                                  files_with_rows(state_), [&](auto staying, auto leaving) {
                                    repeats.match(staying);
                                    repeats.match_leaving(leaving);
                                  });
    }
    found.stored = repeats.settle();
    found.returning = repeats.returning();
    found.reads_again = repeats.rows().count() != repeats.reported();
    return found;
  });
}

std::optional<StoredKeySearch> TableKeys::plan_search(const CheckingSink& sink, std::size_t set,
                                                      std::uint64_t count,
                                                      const KeyRanges& ranges) {
  const KeySet& keys = contract_.key_sets[set];
  if (keys.scope == KeyScope::kRun || (count == 0 && !is_replaced_)) return std::nullopt;
  std::vector<std::string> names = keys.columns.texts();
  const std::vector<std::string>& partition_by = contract_.plan.options.partition_by;
  if (!sink.partitions.empty()) names.insert(names.end(), partition_by.begin(), partition_by.end());
  const auto columns = select_columns(sink.plan().output(), names);
  for (const auto& field : columns->fields()) {
    const auto stored = std::ranges::find(state_.shape.columns, field->name(), &TableColumn::name);
    // Either no stored row has this key, or the load does not fit the table and will be refused.
    if (stored == state_.shape.columns.end() || !can_widen(*stored->type, *field->type()))
      return std::nullopt;
  }
  has_read_rows_ = true;
  return StoredKeySearch{.columns = columns,
                         .key = keys.columns.texts(),
                         .overwritten = {sink.partitions.begin(), sink.partitions.end()},
                         .ranges = is_replaced_ ? KeyRanges() : ranges,
                         .is_replaced = is_replaced_,
                         .last_reliant_run = keys.rule ? 0 : state_.last_reliant_run};
}

std::uint64_t StoredKeySearch::run(const Contract& contract, const DataFiles& table,
                                   std::span<const DataFile* const> files, const Take& take) const {
  std::vector<RowSet> replaced(files.size());
  std::vector<RowSet> relied_on(files.size());
  std::atomic<std::uint64_t> relied_on_count = 0;
  const auto is_relied_on = [&](const RowSpan& span) {
    return span.run < last_reliant_run && is_replaced && is_replaced(span);
  };
  const auto stays = [&](std::size_t at, const OpenDataFile& file) {
    replaced[at] = rows_from(*files[at], file.row_count(), is_replaced);
    relied_on[at] = rows_from(*files[at], file.row_count(), is_relied_on);
    if (overwritten.empty() || file.row_count() == 0) return true;
    KeyHash partition;
    file.read({0, 1}, [&](const auto& row, std::uint64_t /*first*/) {
      partition = hash_keys(*row, columns_named(*columns, contract.plan.options.partition_by),
                            Nulls::kAreValues)[0];
    });
    return !std::ranges::binary_search(overwritten, partition);
  };
  const auto match = [&](std::size_t at, const arrow::RecordBatch& rows, std::uint64_t first) {
    std::vector<KeyHash> keys = hash_keys(rows, columns_named(*columns, key));
    std::vector<KeyHash> leaving;
    for (std::size_t row = 0; is_replaced && row < keys.size(); ++row) {
      if (relied_on[at].has(first + row) && !keys[row].is_null()) leaving.push_back(keys[row]);
      if (replaced[at].has(first + row)) keys[row] = {};
    }
    take(keys, leaving);
    relied_on_count += leaving.size();
  };
  table.scan(files, {columns, contract.reading.thread_count(), ranges, stays, match});
  return relied_on_count;
}

std::string TableKeys::ask_for_scope(std::size_t set, std::uint64_t stored) const {
  const std::optional<std::size_t> rule = contract_.key_sets[set].rule;
  const std::string found =
      fmt::format("the table already has {} of this load", counted(stored, "key"));
  return rule ? fmt::format(
                    "{}, and the rule '{}' does not say whether that counts. Give it `scope: "
                    "table` if a key must be unique in the whole table, or `scope: run` if it "
                    "comes again with each load, as in a daily snapshot",
                    found, visible(contract_.rules[*rule].name))
              : fmt::format(
                    "{}, and `deduplicate` does not say whether that counts. Set "
                    "`deduplicate_scope: table` to leave such rows out, or `deduplicate_scope: "
                    "run` to load them, as for a daily snapshot. To replace the table's rows "
                    "with them, use mode merge",
                    found);
}

void TableKeys::describe(Change& edits) const {
  edits.has_read_rows |= has_read_rows_;
  edits.relies_on_rows |= has_dropped_rows_;
}

}  // namespace cleave
