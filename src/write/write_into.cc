// Feeds a stream of record batches, of any sizes, to a sink in the sizes that it asks for.
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/arrow_check.h"
#include "core/pipeline.h"
#include "write/sinks.h"

namespace cleave {
namespace {

constexpr std::size_t kSmallestPartBytes = 64 << 10;
constexpr std::int64_t kTinyBatchRows = 256;
constexpr std::size_t kBatchBytesPerColumn = 2 << 10;
// Each row group adds an entry for every column to the footer, which stays in memory. With fewer
// rows than this, the entries would be larger than the rows.
constexpr std::uint64_t kFewestRowsInGroup = 30'000;

/// Cuts a stream into parts, and each part into batches.
class BatchCutter {
 public:
  BatchCutter(arrow::RecordBatchReader& source, SinkNeeds needs) : source_(source), needs_(needs) {}

  /// Empty at the end of the stream.
  arrow::RecordBatchVector next_part() {
    arrow::RecordBatchVector slices;
    for (std::size_t bytes = 0; bytes < needs_.part_bytes && has_rows();) {
      const auto wanted = static_cast<std::int64_t>(needs_.batch_bytes / row_bytes_) + 1;
      const std::int64_t rows = std::min(wanted, batch_->num_rows() - taken_);
      slices.push_back(rows == batch_->num_rows() ? batch_ : batch_->Slice(taken_, rows));
      taken_ += rows;
      bytes += rows * row_bytes_ + kBytesPerArray * batch_->num_columns();
    }
    return slices;
  }

 private:
  static constexpr std::size_t kBytesPerArray = 128;  // What an array costs, however short.

  bool has_rows() {
    while (!ended_ && (!batch_ || taken_ == batch_->num_rows())) {
      check(source_.ReadNext(&batch_));
      taken_ = 0;
      ended_ = !batch_;
      if (ended_ || batch_->num_rows() == 0) continue;
      // Arrow cannot measure a slice of every type, but it can always measure whole buffers.
      const arrow::Result<std::int64_t> exact = arrow::util::ReferencedBufferSize(*batch_);
      const std::int64_t bytes = exact.ok() ? *exact : arrow::util::TotalBufferSize(*batch_);
      row_bytes_ = std::max<std::size_t>(bytes / batch_->num_rows(), batch_->num_columns() + 1);
    }
    return !ended_;
  }

  arrow::RecordBatchReader& source_;
  const SinkNeeds needs_;
  std::shared_ptr<arrow::RecordBatch> batch_;
  std::int64_t taken_ = 0;
  std::size_t row_bytes_ = 1;
  bool ended_ = false;
};

struct CellCounts {
  std::int64_t all = 0;
  std::int64_t nulls = 0;

  void add(const arrow::ArrayDataVector& arrays) {
    for (const auto& array : arrays) {
      all += array->length;
      nulls += array->GetNullCount();
      add(array->child_data);
    }
  }
};

/// Whether `batches` would take a small share of their size once their nulls are packed.
bool are_mostly_null(const arrow::RecordBatchVector& batches) {
  CellCounts cells;
  for (const auto& batch : batches) cells.add(batch->column_data());
  return cells.nulls > cells.all / 8 * 7;  // Over seven in eight.
}

// Concatenates consecutive tiny batches, since each batch has a fixed cost in the sink.
void append_joining_tiny(const arrow::RecordBatchVector& batches, Part& part) {
  const auto is_tiny = [](const auto& batch) { return batch->num_rows() < kTinyBatchRows; };
  for (auto first = batches.begin(); first != batches.end();) {
    const auto last = std::max(first + 1, std::find_if_not(first, batches.end(), is_tiny));
    std::shared_ptr<arrow::RecordBatch> joined;
    if (last - first > 1) joined = arrow::ConcatenateRecordBatches({first, last}).ValueOr(nullptr);
    if (joined) part.append(joined);
    for (; first != last; ++first) {
      if (!joined) part.append(*first);
    }
  }
}

}  // namespace

Summary write_into(arrow::RecordBatchReader& batches, Sink& sink, const Options& options,
                   const Control* control) {
  struct Slot {
    arrow::RecordBatchVector batches;
    std::unique_ptr<Part> part;
  };
  const unsigned threads = options.thread_count();
  std::vector<Slot> slots(threads + 1);
  const auto slot_of = [&](std::uint64_t item) -> Slot& { return slots[item % slots.size()]; };

  sink.start(batches.schema());
  SinkNeeds needs = sink.needs();
  const std::size_t share = options.memory.value_or(SIZE_MAX) / (4 * slots.size());
  needs.part_bytes = std::min(needs.part_bytes, std::max(share, kSmallestPartBytes));
  needs.batch_bytes =
      std::min(std::max(needs.batch_bytes, kBatchBytesPerColumn * batches.schema()->num_fields()),
               needs.part_bytes);
  BatchCutter cutter(batches, needs);

  Summary summary;
  const auto hand_over = [&](Slot& slot) {
    if (!slot.part) slot.part = sink.new_part();
    append_joining_tiny(std::exchange(slot.batches, {}), *slot.part);
  };
  // In a wide and sparse table, few rows fill a part's share of memory. So they are handed to the
  // part at once, which packs their nulls, and more rows are then added to the same part.
  const auto admit = [&](std::uint64_t item) {
    Slot& slot = slot_of(item);
    const std::uint64_t before = summary.counts.loaded;
    for (;; hand_over(slot)) {
      if (control != nullptr) control->throw_if_cancelled();
      slot.batches = cutter.next_part();
      for (const auto& batch : slot.batches) summary.counts.loaded += batch->num_rows();
      const std::uint64_t rows = summary.counts.loaded - before;
      if (!needs.packs_nulls || rows >= kFewestRowsInGroup || !are_mostly_null(slot.batches))
        return rows > 0;
    }
  };
  const auto encode = [&](std::uint64_t item, unsigned) {
    hand_over(slot_of(item));
    slot_of(item).part->seal();
  };
  const auto commit = [&](std::uint64_t item, unsigned) { slot_of(item).part->commit(); };
  const auto store = [&](std::uint64_t item, unsigned) {
    slot_of(item).part->store();
    slot_of(item) = {};
  };
  const std::array stages{Stage{false, encode}, Stage{true, commit}, Stage{false, store}};
  const PipelineTimes times = run_pipeline(threads, slots.size(), admit, stages);

  summary.columns = batches.schema()->num_fields();
  summary.passes = 1;
  summary.serial_seconds = times.serial_seconds;
  summary.busy_seconds = times.busy_seconds;
  return summary;
}

}  // namespace cleave
