#include "write/partition/shelf.h"

#include <arrow/array/array_primitive.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <numeric>
#include <utility>

#include "core/arrow_check.h"
#include "core/pipeline.h"
#include "io/storage/output.h"

namespace cleave::partition {
namespace {

constexpr std::int64_t kJoinedBytes = 512 << 10;

std::shared_ptr<arrow::RecordBatch> concatenated(const arrow::RecordBatchVector& batches) {
  return batches.size() == 1 ? batches[0] : unwrap(arrow::ConcatenateRecordBatches(batches));
}

Descriptor open_nameless(const std::string& neighbour) {
  const std::string name = hidden_sibling(neighbour);
  Descriptor file(open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600));
  if (!file.is_open()) fail_to_write(neighbour, errno);
  unlink(name.c_str());
  return file;
}

}  // namespace

SortedRows sort_rows(const arrow::RecordBatchVector& batches,
                     std::span<const std::uint32_t> numbers) {
  SortedRows sorted;
  std::vector<std::uint32_t>& next = sorted.ends;
  next.resize(std::ranges::max(numbers) + 1);
  for (const std::uint32_t number : numbers) ++next[number];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  std::vector<std::uint32_t> order(numbers.size());
  for (std::uint32_t row = 0; row < numbers.size(); ++row) order[next[numbers[row]]++] = row;

  const arrow::UInt32Array indices(std::ssize(order), arrow::Buffer::Wrap(order));
  sorted.batch = unwrap(arrow::compute::Take(concatenated(batches), indices,
                                             arrow::compute::TakeOptions::NoBoundsCheck()))
                     .record_batch();
  sorted.bytes = arrow::util::TotalBufferSize(*sorted.batch);
  return sorted;
}

class Shelf::Reader final : public arrow::RecordBatchReader {
 public:
  Reader(const Shelf& shelf, std::vector<Piece> pieces)
      : shelf_(shelf), pieces_(std::move(pieces)) {}

  [[nodiscard]] std::shared_ptr<arrow::Schema> schema() const override { return shelf_.schema_; }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    *batch = rest_.empty() ? nullptr : shelf_.take_batch(rest_);
    return arrow::Status::OK();
  }

 private:
  const Shelf& shelf_;
  const std::vector<Piece> pieces_;
  std::span<const Piece> rest_ = pieces_;
};

Shelf::Shelf(std::shared_ptr<arrow::Schema> schema, std::uint64_t memory, std::string neighbour)
    : schema_(std::move(schema)), memory_(memory), neighbour_(std::move(neighbour)), loads_(1) {}

Shelf::Load* Shelf::add(SortedRows rows) {
  Load& load = loads_.back();
  load.pieces.resize(std::max(load.pieces.size(), rows.ends.size()));
  const auto row_bytes = static_cast<std::int64_t>(rows.bytes) / rows.batch->num_rows() + 1;
  std::uint32_t start = 0;
  for (std::size_t partition = 0; partition < rows.ends.size(); ++partition) {
    const std::int64_t count = rows.ends[partition] - start;
    if (count == 0) continue;
    load.pieces[partition].push_back({rows.batch.get(), start, count, count * row_bytes});
    load.bytes += sizeof(Piece);
    start = rows.ends[partition];
  }
  load.batches.push_back(std::move(rows.batch));
  load.bytes += rows.bytes;
  if (load.bytes < memory_) return nullptr;
  if (!file_.is_open()) file_ = open_nameless(neighbour_);
  loads_.emplace_back();
  return &load;
}

void Shelf::spill(Load& load, unsigned threads) {
  parallel_for(threads, load.pieces.size(),
               [&](std::size_t at) { load.pieces[at] = write_out(load.pieces[at]); });
  load.batches.clear();
}

std::vector<Piece> Shelf::write_out(std::span<const Piece> pieces) {
  arrow::ipc::IpcWriteOptions options;
  options.allow_64bit = true;
  std::vector<Piece> spilled;
  while (!pieces.empty()) {
    const auto batch = take_batch(pieces);
    const auto message = unwrap(arrow::ipc::SerializeRecordBatch(*batch, options));
    const std::string_view bytes(*message);
    const std::int64_t offset = file_size_.fetch_add(message->size());
    write_fully(file_, offset, {&bytes, 1}, neighbour_);
    spilled.push_back({nullptr, offset, batch->num_rows(), message->size()});
  }
  return spilled;
}

std::shared_ptr<arrow::RecordBatch> Shelf::take_batch(std::span<const Piece>& pieces) const {
  std::size_t count = 1;
  const bool is_spilled = pieces[0].batch == nullptr;
  // The spilled pieces of a partition all come before those in memory.
  for (std::int64_t bytes = pieces[0].bytes; !is_spilled && count < pieces.size(); ++count) {
    bytes += pieces[count].bytes;
    if (bytes > kJoinedBytes) break;
  }
  const std::span<const Piece> taken = std::exchange(pieces, pieces.subspan(count)).first(count);
  return is_spilled ? read_back(taken[0]) : join_pieces(taken);
}

std::shared_ptr<arrow::RecordBatch> Shelf::read_back(const Piece& piece) const {
  std::shared_ptr<arrow::Buffer> message = unwrap(arrow::AllocateBuffer(piece.bytes));
  const std::span<char> bytes(message->mutable_data_as<char>(), piece.bytes);
  for (std::size_t done = 0; done < bytes.size();) {
    done += file_.read_some(piece.start + done, bytes.subspan(done), neighbour_);
  }
  arrow::io::BufferReader in(std::move(message));
  const arrow::ipc::DictionaryMemo no_dictionaries;
  return unwrap(
      arrow::ipc::ReadRecordBatch(schema_, &no_dictionaries, {.use_threads = false}, &in));
}

std::vector<Piece> Shelf::pieces_of(std::uint32_t partition) const {
  std::vector<Piece> all;
  for (const Load& load : loads_) {
    if (partition >= load.pieces.size()) continue;
    all.insert(all.end(), load.pieces[partition].begin(), load.pieces[partition].end());
  }
  return all;
}

std::uint64_t Shelf::bytes_of(std::uint32_t partition) const {
  std::uint64_t bytes = 0;
  for (const Piece& piece : pieces_of(partition)) bytes += piece.bytes;
  return bytes;
}

std::unique_ptr<arrow::RecordBatchReader> Shelf::rows_of(std::uint32_t partition) const {
  return std::make_unique<Reader>(*this, pieces_of(partition));
}

}  // namespace cleave::partition
