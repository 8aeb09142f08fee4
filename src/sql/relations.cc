// The relations of scan.h.
#include <arrow/adapters/orc/adapter.h>
#include <arrow/array/util.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/table.h>
#include <fmt/format.h>

#include "core/arrow_check.h"
#include "core/strings.h"
#include "sql/scan.h"

namespace cleave::sql {
namespace {

void require_same_columns(const arrow::Schema& first, const arrow::Schema& other,
                          const std::string& path) {
  if (first.Equals(other)) return;
  throw Error(ErrorKind::kData,
              fmt::format("{} has other columns than the files before it; query it on its own",
                          visible(path)),
              {.file = path});
}

class BatchRelation final : public Relation {
 public:
  BatchRelation(std::shared_ptr<arrow::Schema> columns, arrow::RecordBatchVector batches)
      : batches_(std::move(batches)) {
    schema = std::move(columns);
    piece_count = batches_.size();
    for (const auto& batch : batches_) row_estimate += batch->num_rows();
  }

  std::shared_ptr<arrow::RecordBatch> read(std::size_t piece,
                                           const std::vector<int>& columns) override {
    return unwrap(batches_[piece]->SelectColumns(columns));
  }

 private:
  arrow::RecordBatchVector batches_;
};

class OrcRelation final : public Relation {
 public:
  explicit OrcRelation(std::vector<std::string> paths) : paths_(std::move(paths)) {
    for (std::size_t file = 0; file < paths_.size(); ++file) {
      const auto reader = open(file);
      const auto columns = unwrap(reader->ReadSchema());
      if (stored_ == nullptr) stored_ = columns;
      require_same_columns(*stored_, *columns, paths_[file]);
      row_estimate += reader->NumberOfRows();
      for (std::int64_t stripe = 0; stripe < reader->NumberOfStripes(); ++stripe) {
        stripes_.emplace_back(file, stripe);
      }
    }
    schema =
        unwrap(stored_->AddField(stored_->num_fields(), arrow::field(kFileIndex, arrow::int64())));
    piece_count = stripes_.size();
  }

  std::shared_ptr<arrow::RecordBatch> read(std::size_t piece,
                                           const std::vector<int>& columns) override {
    const auto [file, stripe] = stripes_[piece];
    std::vector<std::string> names;
    for (const int column : columns) {
      if (column < stored_->num_fields()) names.push_back(stored_->field(column)->name());
    }
    if (names.empty()) names.push_back(stored_->field(0)->name());
    const auto rows = unwrap(open(file)->ReadStripe(stripe, names));

    arrow::FieldVector fields;
    arrow::ArrayVector arrays;
    for (const int column : columns) {
      fields.push_back(schema->field(column));
      arrays.push_back(
          column < stored_->num_fields()
              ? rows->GetColumnByName(fields.back()->name())
              : unwrap(arrow::MakeArrayFromScalar(
                    arrow::Int64Scalar(static_cast<std::int64_t>(file)), rows->num_rows())));
    }
    return arrow::RecordBatch::Make(arrow::schema(fields), rows->num_rows(), std::move(arrays));
  }

 private:
  [[nodiscard]] std::unique_ptr<arrow::adapters::orc::ORCFileReader> open(std::size_t file) const {
    return unwrap(arrow::adapters::orc::ORCFileReader::Open(
        unwrap(arrow::io::ReadableFile::Open(paths_[file])), arrow::default_memory_pool()));
  }

  std::vector<std::string> paths_;
  std::shared_ptr<arrow::Schema> stored_;
  std::vector<std::pair<std::size_t, std::int64_t>> stripes_;  // Each one's file and number.
};

}  // namespace

std::shared_ptr<Relation> table_relation(const arrow::Table& table) {
  return std::make_shared<BatchRelation>(table.schema(),
                                         unwrap(arrow::TableBatchReader(table).ToRecordBatches()));
}

std::shared_ptr<Relation> arrow_relation(const std::vector<std::string>& paths) {
  std::shared_ptr<arrow::Schema> schema;
  arrow::RecordBatchVector batches;
  for (const std::string& path : paths) {
    const auto reader = unwrap(arrow::ipc::RecordBatchFileReader::Open(
        unwrap(arrow::io::MemoryMappedFile::Open(path, arrow::io::FileMode::READ))));
    if (schema == nullptr) schema = reader->schema();
    require_same_columns(*schema, *reader->schema(), path);
    for (int at = 0; at < reader->num_record_batches(); ++at) {
      batches.push_back(unwrap(reader->ReadRecordBatch(at)));
      check(batches.back()->ValidateFull());
    }
  }
  return std::make_shared<BatchRelation>(schema, std::move(batches));
}

std::shared_ptr<Relation> orc_relation(std::vector<std::string> paths) {
  return std::make_shared<OrcRelation>(std::move(paths));
}

}  // namespace cleave::sql
