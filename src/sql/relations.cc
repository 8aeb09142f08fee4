#include "sql/relations.h"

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
  BatchRelation(std::shared_ptr<arrow::Schema> schema, arrow::RecordBatchVector batches)
      : schema_(std::move(schema)), batches_(std::move(batches)) {
    for (const auto& batch : batches_) rows_ += batch->num_rows();
  }

  [[nodiscard]] std::shared_ptr<arrow::Schema> schema() const override { return schema_; }
  [[nodiscard]] std::size_t piece_count() const override { return batches_.size(); }
  [[nodiscard]] std::uint64_t row_estimate() const override { return rows_; }

  std::shared_ptr<arrow::RecordBatch> read(std::size_t piece,
                                           const std::vector<int>& columns) override {
    return unwrap(batches_[piece]->SelectColumns(columns));
  }

 private:
  std::shared_ptr<arrow::Schema> schema_;
  arrow::RecordBatchVector batches_;
  std::uint64_t rows_ = 0;
};

class OrcRelation final : public Relation {
 public:
  explicit OrcRelation(std::vector<std::string> paths) : paths_(std::move(paths)) {
    for (std::size_t file = 0; file < paths_.size(); ++file) {
      const auto reader = open(file);
      const auto schema = unwrap(reader->ReadSchema());
      if (stored_ == nullptr) stored_ = schema;
      require_same_columns(*stored_, *schema, paths_[file]);
      rows_ += reader->NumberOfRows();
      for (std::int64_t stripe = 0; stripe < reader->NumberOfStripes(); ++stripe) {
        stripes_.push_back({file, stripe});
      }
    }
    arrow::FieldVector fields = stored_->fields();
    fields.push_back(arrow::field(kFileIndex, arrow::int64()));
    schema_ = arrow::schema(std::move(fields));
  }

  [[nodiscard]] std::shared_ptr<arrow::Schema> schema() const override { return schema_; }
  [[nodiscard]] std::size_t piece_count() const override { return stripes_.size(); }
  [[nodiscard]] std::uint64_t row_estimate() const override { return rows_; }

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
      fields.push_back(schema_->field(column));
      arrays.push_back(
          column < stored_->num_fields()
              ? rows->GetColumnByName(fields.back()->name())
              : unwrap(arrow::MakeArrayFromScalar(
                    arrow::Int64Scalar(static_cast<std::int64_t>(file)), rows->num_rows())));
    }
    return arrow::RecordBatch::Make(arrow::schema(fields), rows->num_rows(), std::move(arrays));
  }

 private:
  struct Stripe {
    std::size_t file;
    std::int64_t number;
  };

  [[nodiscard]] std::unique_ptr<arrow::adapters::orc::ORCFileReader> open(std::size_t file) const {
    return unwrap(arrow::adapters::orc::ORCFileReader::Open(
        unwrap(arrow::io::ReadableFile::Open(paths_[file])), arrow::default_memory_pool()));
  }

  std::vector<std::string> paths_;
  std::shared_ptr<arrow::Schema> stored_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<Stripe> stripes_;
  std::uint64_t rows_ = 0;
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
