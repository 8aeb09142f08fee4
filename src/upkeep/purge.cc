#include "upkeep/purge.h"

#include <arrow/array/array_binary.h>
#include <arrow/compute/cast.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <unordered_map>

#include "core/arrow_check.h"
#include "core/strings.h"
#include "table/edit/key_files.h"
#include "upkeep/scrub.h"
#include "upkeep/value_finder.h"

namespace cleave {
namespace {

// The columns by which a later load knows an erased row: all but those that may differ each time.
std::vector<std::string> steady_columns(const TableEdit& edit) {
  std::string unsteady = R"((?i)\b(?:current_\w+|localtimestamp|now|rand\w*|uuid|_source_\w+)\b)"
                         R"(|unix_timestamp\s*\(\s*\))";
  std::set<std::string> left_out{std::string(kSourceFileColumn), std::string(kSourceLineColumn)};
  const RunRecord last_load = edit.table().record_of(edit.state().last_load).value_or(RunRecord());
  for (const ColumnProfile& column : last_load.columns) {
    if (column.transformation.empty() || !RE2::PartialMatch(column.transformation, unsteady))
      continue;
    left_out.insert(column.name);
    unsteady += fmt::format(R"(|\b{}\b)", RE2::QuoteMeta(column.name));
  }
  std::vector<std::string> names;
  for (const auto& [name, type] : edit.state().shape.columns) {
    if (!left_out.contains(name) && can_be_key(*type)) names.push_back(name);
  }
  return names;
}

// The last load if it was a merge by `latest_by`, and otherwise a change without a key.
Change last_ordered_merge(const TableEdit& edit) {
  const std::uint64_t version = edit.state().last_load;
  const Change load = version > 0 ? edit.load().load_of(version).second : Change();
  // Another writer may have changed the columns since.
  const auto columns = edit.state().shape.schema();
  const auto is_gone = [&](const std::string& name) { return columns->GetFieldIndex(name) < 0; };
  const bool applies = !load.latest_by.empty() && std::ranges::none_of(load.merge_key, is_gone) &&
                       std::ranges::none_of(load.latest_by, is_gone) &&
                       why_no_rank(*columns, columns_named(*columns, load.latest_by)).empty();
  return applies ? load : Change();
}

/// The texts and whole numbers in one column of the erased rows.
struct ColumnValues {
  struct Value {
    std::string text;
    std::atomic<bool> is_shared = false;  ///< A row that stays has it too.
  };

  int column = 0;
  std::unordered_map<std::uint64_t, Value> by_hash;
};

/// What is known of the erased rows.
class Traces {
 public:
  explicit Traces(TableEdit& edit)
      : edit_(edit),
        columns_(edit.state().shape.schema()),
        hashed_names_(steady_columns(edit)),
        merge_(last_ordered_merge(edit)) {
    for (int at = 0; at < columns_->num_fields(); ++at) {
      const arrow::Field& field = *columns_->field(at);
      if (is_provenance_column(field.name())) continue;
      if (field.type()->id() == arrow::Type::STRING || arrow::is_integer(field.type()->id()))
        values_.emplace_back(at);
    }
  }

  void add_rows(const DataFile& stored, const RowSet& rows) {
    if (rows.count() == 0 || has_too_many()) return;
    for (const RowSpan& span : spans_with(stored, rows)) runs_.insert(span.run);
    const bool is_current = edit_.state().files.contains(stored.path);
    const RowSet others = rows.complement();
    edit_.editor.files()
        .open(stored, columns_)
        ->read({0, rows.size()}, [&](const auto& batch, std::uint64_t first) {
          if (rows.count(first, batch->num_rows()) == 0 || has_too_many()) return;
          const auto erased = others.remove_from(batch, first);
          add_batch(*erased);
          if (is_current && !merge_.latest_by.empty()) bury_keys(*erased);
        });
  }

  // An earlier `delete` or merge may have left rows only in old versions.
  void add_old_rows(const Condition& condition) {
    for (const std::uint64_t version : edit_.load().versions()) {
      for (const DataFile& file : edit_.load().load_of(version).second.added) {
        if (file.is_empty || edit_.state().files.contains(file.path)) continue;
        try {
          add_rows(file, condition.find(edit_.editor.files(), std::array{&file})[0]);
        } catch (const Error& error) {
          // The file was vacuumed, or has other columns. It is deleted in any case.
          if (error.kind() == ErrorKind::kCancelled) throw;
        }
      }
    }
  }

  void find_shared_values(std::span<const DataFile* const> files, std::span<const RowSet> erased) {
    if (has_too_many() || row_count_ == 0) return;
    std::vector<std::string> names;
    for (const ColumnValues& values : values_)
      names.push_back(columns_->field(values.column)->name());
    const auto mark = [&](std::size_t file, const arrow::RecordBatch& rows, std::uint64_t first) {
      for (int at = 0; at < rows.num_columns(); ++at) {
        auto& by_hash = values_[at].by_hash;
        for (std::uint64_t row = first; const KeyHash& key : hash_keys(rows, std::array{at})) {
          const auto found = erased[file].has(row++) ? by_hash.end() : by_hash.find(key.low);
          if (found != by_hash.end())
            found->second.is_shared.store(true, std::memory_order_relaxed);
        }
      }
    };
    edit_.editor.files().scan(
        files,
        {.columns = select_columns(*columns_, names), .threads = edit_.threads(), .visit = mark});
  }

  /// Whether a text may tell of the erased rows. A value that other rows have too tells nothing.
  [[nodiscard]] Mentions mentions(std::span<const std::string> sought) const {
    if (has_too_many()) return [](std::string_view /*text*/) { return true; };
    ValueFinder finder;
    std::set<std::string_view> unshared(sought.begin(), sought.end());
    for (const ColumnValues& values : values_) {
      for (const auto& [hash, value] : values.by_hash) {
        value.is_shared ? static_cast<void>(unshared.erase(value.text)) : finder.add(value.text);
      }
    }
    for (const std::string_view value : unshared) finder.add(value);
    return std::bind_front(&ValueFinder::may_be_in, std::move(finder));
  }

  void remember_rows(ErasedRows::Inputs inputs) {
    for (const std::uint64_t version : edit_.load().versions()) {
      const auto [run, change] = edit_.load().load_of(version);
      if (!runs_.contains(run)) continue;
      for (const InputRecord& input : change.inputs) inputs.emplace(input.name, input.stored_size);
    }
    std::string bytes = ErasedRows::stored_bytes(edit_.table(), edit_.state());
    std::ranges::sort(hashes_);
    hashes_.erase(std::ranges::unique(hashes_).begin(), hashes_.end());
    if (!has_too_many() &&
        ErasedRows(bytes, *columns_).size() + hashes_.size() <= ErasedRows::kMost) {
      bytes = ErasedRows::with_more(std::move(bytes), *columns_, hashed_names_, hashes_, inputs);
    } else {
      edit_.record.notes.push_back(fmt::format(
          "a table remembers at most {} purged rows, so these would be loaded again from an input "
          "that is read again",
          grouped(ErasedRows::kMost)));
    }
    write_file(edit_.load().work_path(kErasedRowsFile), O_EXCL, bytes);
  }

 private:
  [[nodiscard]] bool has_too_many() const { return row_count_ > ErasedRows::kMost; }

  // A rank just above the row's keeps out its own record too, and lets a later one in.
  void bury_keys(const arrow::RecordBatch& rows) {
    const auto keys = hash_keys(rows, columns_named(*columns_, merge_.merge_key));
    const auto ranks = rank_rows(rows, columns_named(*columns_, merge_.latest_by));
    std::vector<Tombstone> tombstones;
    for (std::size_t row = 0; row < keys.size(); ++row) {
      const auto [first, second] = ranks[row];
      tombstones.push_back({keys[row], {second == UINT64_MAX ? first + 1 : first, second + 1}});
    }
    append_tombstones(
        edit_.load().work_path(kTombstonesFile),
        {describe_key(*columns_, merge_.merge_key), describe_key(*columns_, merge_.latest_by)},
        tombstones);
    edit_.editor.edits.has_tombstones = true;
  }

  void add_batch(const arrow::RecordBatch& rows) {
    row_count_ += rows.num_rows();
    if (!hashed_names_.empty()) {
      const auto more = hash_keys(rows, columns_named(*columns_, hashed_names_), Nulls::kAreValues);
      hashes_.insert(hashes_.end(), more.begin(), more.end());
    }
    for (auto& [column, by_hash] : values_) {
      const arrow::StringArray texts(
          unwrap(arrow::compute::Cast(*rows.column(column), arrow::utf8()))->data());
      for (std::int64_t row = 0; const KeyHash& key : hash_keys(rows, std::array{column})) {
        if (!key.is_null()) by_hash[key.low].text = texts.GetView(row);
        ++row;
      }
    }
  }

  TableEdit& edit_;
  std::shared_ptr<arrow::Schema> columns_;
  std::vector<std::string> hashed_names_;
  const Change merge_;
  std::set<std::uint64_t> runs_;  // Those that loaded the rows.
  std::vector<KeyHash> hashes_;
  std::deque<ColumnValues> values_;
  std::uint64_t row_count_ = 0;
};

}  // namespace

void erase_traces(TableEdit& edit, const Condition& condition, std::span<const std::string> sought,
                  std::span<const DataFile* const> files, std::span<const RowSet> found) {
  Traces traces(edit);
  for (std::size_t at = 0; at < files.size(); ++at) traces.add_rows(*files[at], found[at]);
  traces.add_old_rows(condition);
  traces.find_shared_values(files, found);
  const Scrubbed scrubbed = scrub_runs(edit.table().run_files(), traces.mentions(sought));
  traces.remember_rows(scrubbed.inputs);
  edit.record.notes.push_back(
      fmt::format("erased the text of {}, and all samples and longest values in the history",
                  counted(scrubbed.records, "rejected or repaired record")));
}

}  // namespace cleave
