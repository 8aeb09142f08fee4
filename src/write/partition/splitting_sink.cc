// Sorts each part's rows by partition and keeps them in a `RowStore`. `finish` then writes one file
// after another, so many partitions need neither many open files nor many unfinished row groups.
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "core/arrow_check.h"
#include "core/pipeline.h"
#include "write/partition/keys.h"
#include "write/partition/row_store.h"
#include "write/partitioned.h"
#include "write/plain_layout.h"
#include "write/sinks.h"

namespace cleave::partition {
namespace {

constexpr std::uint64_t kRowStoreBytes = 256 << 20;

std::unique_ptr<Sink> open_file(const PartitionJob& job, const Options& options,
                                const WrittenFile& file) {
  const std::filesystem::path path = std::filesystem::path(job.folder) / file.written_as;
  std::error_code fault;
  create_directories(path.parent_path(), fault);
  if (fault) fail_to_write(path, fault.value());
  // On a case-insensitive file system, two values can lead to one folder.
  if (exists(path, fault)) fail_to_write(path, EEXIST);
  return job.make_sink(open_output(path, job.control), options);
}

void finish_file(const PartitionJob& job, Sink& sink, WrittenFile& file) {
  sink.finish();
  std::error_code fault;
  file.bytes = std::filesystem::file_size(job.folder + "/" + file.written_as, fault);
  if (fault) fail_to_write(file.path, fault.value());
}

class SingleFileSink final : public PartitionedSink {
 public:
  explicit SingleFileSink(PartitionJob job)
      : job_(std::move(job)),
        files_{{.path = job_.stem + extension_for(job_.options),
                .written_as = job_.stem + extension_for(job_.options)}},
        sink_(open_file(job_, job_.options, files_[0])) {}

  [[nodiscard]] SinkNeeds needs() const override { return sink_->needs(); }
  void start(const std::shared_ptr<arrow::Schema>& schema) override {
    files_[0].rows = 0;
    sink_->start(schema);
  }
  [[nodiscard]] std::unique_ptr<Part> new_part() override {
    return std::make_unique<CountedPart>(sink_->new_part(), files_[0].rows);
  }
  void finish() override { finish_file(job_, *sink_, files_[0]); }
  [[nodiscard]] const std::vector<WrittenFile>& files() const override { return files_; }

 private:
  class CountedPart final : public Part {
   public:
    CountedPart(std::unique_ptr<Part> part, std::uint64_t& total)
        : part_(std::move(part)), total_(total) {}

    void append(const std::shared_ptr<arrow::RecordBatch>& batch) override {
      rows_ += batch->num_rows();
      part_->append(batch);
    }
    void seal() override { part_->seal(); }
    void commit() override {
      total_ += rows_;
      part_->commit();
    }
    void store() override { part_->store(); }

   private:
    std::unique_ptr<Part> part_;
    std::uint64_t& total_;
    std::uint64_t rows_ = 0;
  };

  const PartitionJob job_;
  std::vector<WrittenFile> files_;
  std::unique_ptr<Sink> sink_;
};

class SplittingSink final : public PartitionedSink {
 public:
  explicit SplittingSink(PartitionJob job) : job_(std::move(job)) {}

  [[nodiscard]] SinkNeeds needs() const override { return {}; }

  void start(const std::shared_ptr<arrow::Schema>& schema) override {
    keys_ = std::make_unique<Keys>(*schema, job_.options);
    arrow::FieldVector fields;
    for (const int column : keys_->other_columns()) fields.push_back(schema->field(column));
    stored_ = plain_layout(arrow::schema(fields, schema->metadata()));
    // Start a sink on /dev/null, so that an unsupported type is reported before the input is read.
    job_.make_sink(open_output("/dev/null"), job_.options)->start(stored_);
    const std::uint64_t memory = job_.options.memory ? *job_.options.memory / 2 : kRowStoreBytes;
    store_ = std::make_unique<RowStore>(stored_, memory, job_.folder);
  }

  [[nodiscard]] std::unique_ptr<Part> new_part() override {
    return std::make_unique<SortedPart>(*this);
  }

  // A large file gets all threads. Small ones get one each, the largest first.
  void finish() override {
    const unsigned threads = job_.options.thread_count();
    std::vector<std::pair<std::uint64_t, const Key*>> by_size;
    std::uint64_t total = 0;
    for (const Key& key : keys_->all()) {
      total += by_size.emplace_back(store_->bytes_of(key.number), &key).first;
    }
    std::ranges::sort(by_size, std::greater());
    files_.resize(by_size.size());
    std::size_t large = 0;
    for (; large < by_size.size() && by_size[large].first > total / threads; ++large) {
      write_file(*by_size[large].second, threads);
    }
    parallel_for(threads, by_size.size() - large,
                 [&](std::size_t at) { write_file(*by_size[large + at].second, 1); });
    std::ranges::sort(files_, {}, &WrittenFile::path);
    store_.reset();
  }

  [[nodiscard]] const std::vector<WrittenFile>& files() const override { return files_; }

 private:
  class SortedPart final : public Part {
   public:
    explicit SortedPart(SplittingSink& sink) : sink_(sink) {}

    void append(const std::shared_ptr<arrow::RecordBatch>& batch) override {
      if (batch->num_rows() > 0) batches_.push_back(batch);
    }

    // Partitions are looked up only here: before `seal`, the part may still be discarded.
    void seal() override {
      std::vector<std::uint32_t> numbers;
      for (auto& batch : batches_) {
        sink_.keys_->find(*batch, numbers);
        batch = in_plain_layout(*unwrap(batch->SelectColumns(sink_.keys_->other_columns())),
                                sink_.stored_);
      }
      if (!batches_.empty()) rows_ = sort_rows(std::exchange(batches_, {}), numbers);
    }

    void commit() override {
      if (rows_.batch) full_ = sink_.store_->add(std::move(rows_));
    }

    void store() override {
      if (full_ != nullptr) sink_.store_->spill(*full_, sink_.job_.options.thread_count());
    }

   private:
    SplittingSink& sink_;
    arrow::RecordBatchVector batches_;
    SortedRows rows_;
    RowStore::Run* full_ = nullptr;
  };

  void write_file(const Key& key, unsigned threads) {
    Options options = job_.options;
    options.threads = threads;
    if (options.memory) *options.memory = *options.memory / job_.options.thread_count() * threads;
    WrittenFile& file = files_[key.number];
    file = {.path = key.folder + job_.stem + extension_for(options), .values = key.values};
    file.written_as = job_.flat ? job_.stem + "." + std::to_string(key.number) : file.path;
    const std::unique_ptr<Sink> sink = open_file(job_, options, file);
    file.rows =
        write_into(*store_->rows_of(key.number), *sink, options, job_.control).counts.loaded;
    finish_file(job_, *sink, file);
  }

  const PartitionJob job_;
  std::unique_ptr<Keys> keys_;
  std::shared_ptr<arrow::Schema> stored_;
  std::unique_ptr<RowStore> store_;
  std::vector<WrittenFile> files_;
};

}  // namespace
}  // namespace cleave::partition

std::unique_ptr<cleave::PartitionedSink> cleave::partitioned_sink(PartitionJob job) {
  if (job.options.to.empty()) job.options.to = "parquet";
  if (!job.make_sink) job.make_sink = file_sink;
  if (job.options.partition_by.empty()) {
    return std::make_unique<partition::SingleFileSink>(std::move(job));
  }
  return std::make_unique<partition::SplittingSink>(std::move(job));
}
