#include "table/edit/merge_steps.h"

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <array>
#include <mutex>
#include <tuple>

#include "table/edit/copy_rows.h"
#include "table/edit/merge.h"

namespace cleave {
namespace {

std::shared_ptr<arrow::Schema> ranked_key_columns(const MergeReader& reader, bool with_flag) {
  const auto& [key, latest_by] = reader.plan.merge;
  std::vector<std::string> names = key;
  names.insert(names.end(), latest_by.begin(), latest_by.end());
  if (with_flag) names.emplace_back(kUpsertsColumn);
  return select_columns(reader.schema, names);
}

std::vector<RankedKey> ranked_keys_of(const arrow::RecordBatch& rows, const MergeKey& names,
                                      std::uint64_t first) {
  const auto keys = hash_keys(rows, columns_named(*rows.schema(), names.key));
  const auto ranks = rank_rows(rows, columns_named(*rows.schema(), names.latest_by));
  std::vector<RankedKey> ranked(keys.size());
  for (std::size_t at = 0; at < keys.size(); ++at) ranked[at] = {keys[at], ranks[at], first + at};
  return ranked;
}

// Calls `inspect(rows, keys)` for each batch of the spool, side by side. It may drop keys.
// `take` then gets the rest, in order.
void read_spooled_keys(const MergeReader& reader, const auto& inspect, const TakeRankedKeys& take) {
  constexpr std::uint64_t kRowsAtOnce = 1 << 16;
  const unsigned threads = reader.plan.options.thread_count();
  std::vector<std::vector<std::vector<RankedKey>>> slots(threads + 1);
  std::uint64_t before = 0;
  for (const StagedFile& staged : reader.spooled) {
    const auto file =
        reader.files.open_staged(reader.spool_folder, staged, ranked_key_columns(reader, true));
    const auto hash = [&](std::uint64_t item, unsigned) {
      const RowRange range{item * kRowsAtOnce, std::min((item + 1) * kRowsAtOnce, staged.rows)};
      file->read(range, [&](const auto& rows, std::uint64_t first) {
        inspect(*rows, slots[item % slots.size()].emplace_back(
                           ranked_keys_of(*rows, reader.plan.merge, before + first)));
      });
    };
    const auto pass_on = [&](std::uint64_t item, unsigned) {
      for (const auto& keys : std::exchange(slots[item % slots.size()], {})) take(keys);
    };
    run_pipeline(
        threads, slots.size(), [&](std::uint64_t item) { return item * kRowsAtOnce < staged.rows; },
        std::array{Stage{false, hash}, Stage{true, pass_on}});
    before += staged.rows;
  }
}

TombstoneColumns tombstone_columns_of(const MergeReader& reader) {
  return {describe_key(reader.schema, reader.plan.merge.key),
          describe_key(reader.schema, reader.plan.merge.latest_by)};
}

}  // namespace

void MergeMatcher::keep_later(RankedKey& kept, const RankedKey& other) const {
  const bool is_earlier = std::tie(other.rank, other.row) < std::tie(kept.rank, kept.row);
  note_(Fate::kSuperseded, is_earlier ? other.row : std::exchange(kept, other).row);
}

void MergeMatcher::compare(const RankedKey& record, const RankedKey& stored) const {
  if (record.rank < stored.rank) return note_(Fate::kLate, record.row);
  if (stored.row == RankedKey::kTombstone) return;
  note_(Fate::kMatched, record.row);
  note_(Fate::kDropped, stored.row);
}

void MergeMatcher::add_records(std::span<const RankedKey> records) {
  index_.add(records, std::bind_front(&MergeMatcher::keep_later, this));
}

void MergeMatcher::match(std::span<const RankedKey> stored) {
  index_.match(stored, std::bind_front(&MergeMatcher::compare, this));
}

void MergeMatcher::finish() {
  index_.finish(std::bind_front(&MergeMatcher::keep_later, this),
                std::bind_front(&MergeMatcher::compare, this));
  index_ = KeyIndex<RankedKey>({});
}

void RecordFates::note(Fate fate, std::uint64_t record) {
  (fate == Fate::kSuperseded ? superseded : fate == Fate::kLate ? late : matched).add(record);
}

RowSet RecordFates::left_out() const {
  RowSet records = superseded;
  records |= late;
  records |= deletes;
  return records;
}

RowSet RecordFates::tombstones() const {
  RowSet records = deletes;
  records -= superseded;
  records -= late;
  return records;
}

RowChanges RecordFates::changes() const {
  RowSet ignored = left_out();
  const std::uint64_t kept = ignored.size() - ignored.count();
  RowSet updates = matched;
  updates -= ignored;
  RowSet effective = matched;
  ignored -= (effective -= late);
  return {
      .inserted = kept - updates.count(), .updated = updates.count(), .ignored = ignored.count()};
}

KeyRanges MergeReader::read_records(RowSet& deletes, const TakeRankedKeys& take) const {
  std::mutex mutex;
  KeyRanges all;
  const auto inspect = [&](const arrow::RecordBatch& rows, const std::vector<RankedKey>& keys) {
    const arrow::BooleanArray upserts(rows.column_data(rows.num_columns() - 1));
    for (std::int64_t row = 0; row < upserts.length(); ++row) {
      if (!upserts.Value(row)) deletes.add(keys[row].row);
    }
    const KeyRanges ranges(rows, columns_named(*rows.schema(), plan.merge.key));
    const std::scoped_lock lock(mutex);
    all.merge(ranges);
  };
  read_spooled_keys(*this, inspect, take);
  return all;
}

void MergeReader::read_stored(std::span<const DataFile* const> stored, std::size_t first,
                              const KeyRanges& ranges,
                              const std::function<void(std::size_t, std::uint64_t)>& open,
                              const TakeRankedKeys& take) const {
  files.scan(stored, {.columns = ranked_key_columns(*this, false),
                      .threads = plan.options.thread_count(),
                      .keys = ranges,
                      .open =
                          [&](std::size_t at, const OpenDataFile& file) {
                            open(at, file.row_count());
                            return true;
                          },
                      .visit =
                          [&](std::size_t at, const arrow::RecordBatch& rows, std::uint64_t row) {
                            take(ranked_keys_of(rows, plan.merge, RowId::of(first + at, row)));
                          }});
}

// Without `latest_by` the later record wins, so no tombstone can outrank one.
void MergeReader::read_deleted(std::span<const std::uint64_t> runs,
                               const TakeRankedKeys& take) const {
  if (plan.merge.latest_by.empty()) return;
  const TombstoneColumns own = tombstone_columns_of(*this);
  const auto pass_on = [&](const TombstoneColumns& then, std::span<const Tombstone> tombstones) {
    if (then.latest_by.empty()) return;
    if (then.key != own.key || then.latest_by != own.latest_by) {
      throw Error(ErrorKind::kRefused,
                  fmt::format("the table remembers its deleted keys by ({}) and their order by "
                              "({}), so a merge by ({}) and ({}) could bring them back. Change "
                              "the contract back, or merge into a new table",
                              then.key, then.latest_by, own.key, own.latest_by));
    }
    std::vector<RankedKey> keys;
    for (const auto& [key, rank] : tombstones) keys.push_back({key, rank, RankedKey::kTombstone});
    take(keys);
  };
  read_tombstones(files.table(), runs, pass_on);
}

void MergeReader::write_tombstones(const RowSet& records, const std::string& path) const {
  const auto keep_wanted = [&](const arrow::RecordBatch& /*rows*/, std::vector<RankedKey>& keys) {
    std::erase_if(keys, [&](const RankedKey& key) { return !records.has(key.row); });
  };
  const TombstoneColumns columns = tombstone_columns_of(*this);
  read_spooled_keys(*this, keep_wanted, [&](std::span<const RankedKey> keys) {
    std::vector<Tombstone> tombstones;
    for (const auto& [key, rank, row] : keys) tombstones.push_back({key, rank});
    if (!keys.empty()) append_tombstones(path, columns, tombstones);
  });
}

std::shared_ptr<arrow::Schema> MergeReader::row_columns() const {
  const std::vector<std::string> names = schema.field_names();
  return select_columns(schema, std::span(names).subspan(1));
}

void MergeReader::write_rows(const RowSet& left_out, Sink& sink) const {
  const auto columns = row_columns();
  sink.start(columns);
  auto next = spooled.begin();
  std::uint64_t before = 0;
  const auto open_next = [&]() -> std::optional<RowSource> {
    if (next == spooled.end()) return std::nullopt;
    const StagedFile& file = *next++;
    const std::uint64_t first = std::exchange(before, before + file.rows);
    return RowSource{files.open_staged(spool_folder, file, columns),
                     {0, file.rows},
                     std::make_shared<RowSet>(left_out.slice(first, file.rows))};
  };
  copy_rows(open_next, sink, plan.options);
}

}  // namespace cleave
