#include "upkeep/undo_merge.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "table/edit/key_files.h"
#include "table/edit/key_index.h"

namespace cleave {
namespace {

/// Who last wrote or deleted a key. It stands in `NumberedKey::row` of the keys that are looked up.
enum LastWriter : std::uint8_t { kThisRun, kAnotherRun };

class MergeUndoing {
 public:
  MergeUndoing(TableEdit& edit, std::uint64_t run, const Change& merge)
      : edit_(edit),
        run_(run),
        merge_(merge),
        columns_(select_columns(*edit.state().shape.schema(), merge.merge_key)),
        key_(columns_named(*columns_, merge.merge_key)),
        old_files_(edit.load().files_removed_by(merge.version)),
        index_({.memory =
                    edit.load().plan().options.memory.value_or(2 * KeyLimits::kDefaultMemory) / 2,
                .spill_beside = edit.load().sink().folder() + "/keys",
                .threads = edit.threads(),
                .control = edit.table().storage().control()}) {
    std::erase_if(old_files_, [](const DataFile& file) { return file.is_empty; });
  }

  void restore(const std::set<std::uint64_t>& undone) {
    index_old_rows();
    match_current_rows();
    match_tombstones();
    index_.finish(on_repeat(), on_match());
    for (const auto& [first, later] : repeats_) {
      for (std::vector<RowSet>& rows : written_by_) {
        if (rows[RowId::file(first)].has(RowId::row(first))) mark(rows, later);
      }
    }
    const auto is_undone = [&](const RowSpan& span) { return undone.contains(span.run); };
    for (std::size_t at = 0; at < old_files_.size(); ++at) {
      RowSet& rows = written_by_[kThisRun][at] -= written_by_[kAnotherRun][at];
      const std::uint64_t count = rows.count();
      if ((rows -= rows_from(old_files_[at], rows.size(), is_undone)).count() != count)
        refuse_undo(run_, merge_, "it replaced rows of a run that was taken back since");
      edit_.record.rows.inserted += count;
      edit_.editor.restore_rows(old_files_[at], rows);
    }
    edit_.editor.edits.has_read_rows = true;
  }

 private:
  using Callback = std::function<void(const NumberedKey&, const NumberedKey&)>;

  static void mark(std::vector<RowSet>& rows, std::uint64_t id) {
    rows[RowId::file(id)].add(RowId::row(id));
  }

  // The table may have had a key twice before its first merge.
  Callback on_repeat() {
    return [this](const NumberedKey& first, const NumberedKey& later) {
      const std::scoped_lock lock(mutex_);
      repeats_.emplace_back(first.row, later.row);
    };
  }

  Callback on_match() {
    return [this](const NumberedKey& old, const NumberedKey& now) {
      mark(written_by_[now.row], old.row);
    };
  }

  [[nodiscard]] std::vector<NumberedKey> keys_of(const arrow::RecordBatch& rows,
                                                 const auto& number_of) const {
    std::vector<NumberedKey> keys;
    for (const KeyHash& key : hash_keys(rows, key_)) keys.push_back({key, number_of(keys.size())});
    return keys;
  }

  void index_old_rows() {
    for (std::size_t at = 0; at < old_files_.size(); ++at) {
      const Table& table = edit_.table();
      const DataFile& old = old_files_[at];
      if (table.storage().is_local() ? !path_exists(table.readable_path(old))
                                     : !table.storage().size_of(table.stored_path(old))) {
        throw Error(ErrorKind::kRefused,
                    fmt::format("cannot take back run {}, since the rows that it replaced were "
                                "vacuumed. Merge corrected records instead",
                                run_));
      }
      const auto file = edit_.editor.files().open(old, columns_);
      for (std::vector<RowSet>& rows : written_by_) rows.emplace_back(file->row_count());
      file->read({0, file->row_count()}, [&](const auto& rows, std::uint64_t first) {
        index_.add(keys_of(*rows, [&](std::size_t row) { return RowId::of(at, first + row); }),
                   on_repeat());
      });
    }
  }

  void match_current_rows() {
    const std::vector<const DataFile*> files = files_with_rows(edit_.state());
    std::vector<RowSet> own(files.size());
    const auto open = [&](std::size_t at, const OpenDataFile& file) {
      own[at] = rows_from(*files[at], file.row_count(), edit_.editor.is_withdrawn);
      return true;
    };
    const auto match = [&](std::size_t at, const arrow::RecordBatch& rows, std::uint64_t first) {
      const auto writer = [&](std::size_t row) {
        return own[at].has(first + row) ? kThisRun : kAnotherRun;
      };
      index_.match(keys_of(rows, writer), on_match());
    };
    edit_.editor.files().scan(
        files, {.columns = columns_, .threads = edit_.threads(), .open = open, .visit = match});
  }

  void match_tombstones() {
    for (const std::uint64_t run : edit_.state().tombstone_runs) {
      if (run < run_) continue;
      const auto match = [&](const TombstoneColumns& then, std::span<const Tombstone> tombstones) {
        if (then.key != describe_key(*columns_, merge_.merge_key))
          refuse_undo(run_, merge_, "the key's type has changed since");
        std::vector<NumberedKey> keys;
        for (const Tombstone& tombstone : tombstones)
          keys.push_back({tombstone.key, run == run_ ? kThisRun : kAnotherRun});
        index_.match(keys, on_match());
      };
      read_tombstones(edit_.table(), {&run, 1}, match);
    }
  }

  TableEdit& edit_;
  const std::uint64_t run_;
  const Change& merge_;
  const std::shared_ptr<arrow::Schema> columns_;
  const std::vector<int> key_;
  std::vector<DataFile> old_files_;
  KeyIndex<NumberedKey> index_;
  std::array<std::vector<RowSet>, 2> written_by_;  // The old rows, by `LastWriter` of their key.
  std::mutex mutex_;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> repeats_;
};

}  // namespace

void restore_merged_rows(TableEdit& edit, std::uint64_t run, const Change& merge,
                         const std::set<std::uint64_t>& undone) {
  MergeUndoing(edit, run, merge).restore(undone);
}

void refuse_undo(std::uint64_t run, const Change& change, std::string_view why) {
  throw Error(
      ErrorKind::kRefused,
      fmt::format("cannot take back run {} alone, since {}. `cleave rollback --to {}` takes "
                  "back the later runs too, whose inputs you then need to load again",
                  run, why, change.base));
}

}  // namespace cleave
