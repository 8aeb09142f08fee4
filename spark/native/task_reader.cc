#include "native/task_reader.h"

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/util.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <filesystem>

#include "api/jobs.h"
#include "core/arrow_check.h"
#include "core/strings.h"
#include "io/locations.h"
#include "io/url.h"
#include "read/split_format.h"
#include "write/record_log_file.h"

namespace cleave::spark {
namespace {

/// A batch with this schema holds bad records. Its last two columns are those of `--provenance`.
const std::shared_ptr<arrow::Schema>& bad_record_schema() {
  static const auto schema =
      arrow::schema({{"text", arrow::utf8()}, {"file", arrow::utf8()}, {"line", arrow::int64()}});
  return schema;
}

/// This batch is sent at the end of each file.
const std::shared_ptr<arrow::RecordBatch>& file_end() {
  static const auto batch = arrow::RecordBatch::Make(arrow::schema({}), 1, arrow::ArrayVector());
  return batch;
}

void send_batch(Sink& sink, const std::shared_ptr<arrow::RecordBatch>& batch) {
  const auto part = sink.new_part();
  part->append(batch);
  part->commit();
}

/// `bytes` decoded, or else with what is not UTF-8 spelled as `\xNN`.
std::string as_text(const std::string& bytes, const std::string& encoding) {
  std::string text = bytes;
  if (!encoding.empty()) {
    constexpr std::size_t kMostGrowth = 4;
    text.resize(kMostGrowth * bytes.size());
    try {
      text.resize(memory_input("", bytes)->open({encoding})->read_at(0, text));
    } catch (const Error&) {  // The record starts like a compressed or foreign file.
      return visible(bytes);
    }
  }
  return is_utf8(text) ? text : visible(bytes);
}

/// Passes records on to a file in `folder`, if there is one, and as rows to `rows`, if it is set.
class TaskLog final : public RecordLog {
 public:
  TaskLog(std::string folder, std::string name, Sink* rows, std::string encoding)
      : folder_(std::move(folder)),
        name_(std::move(name)),
        rows_(rows),
        encoding_(std::move(encoding)) {}

  [[nodiscard]] bool can_restart() const override { return false; }
  void restart() override {}

  void add(std::span<const LoggedRecord> records) override {
    if (!folder_.empty()) file().add(records);
    if (rows_ == nullptr) return;
    arrow::StringBuilder texts;
    arrow::StringBuilder files;
    arrow::Int64Builder lines;
    for (const LoggedRecord& record : records) {
      check(texts.Append(as_text(record.bytes, encoding_)));
      check(files.Append(record.file));
      check(lines.Append(static_cast<std::int64_t>(record.line)));
    }
    send_batch(*rows_, arrow::RecordBatch::Make(bad_record_schema(), std::ssize(records),
                                                {unwrap(texts.Finish()), unwrap(files.Finish()),
                                                 unwrap(lines.Finish())}));
  }

  void finish() {
    if (file_) file_->finish();
  }

 private:
  RecordLogFile& file() {
    if (file_) return *file_;
    std::error_code reported_by_open;
    if (!is_remote(folder_)) std::filesystem::create_directories(folder_, reported_by_open);
    return file_.emplace(open_output(folder_ + '/' + name_));
  }

  const std::string folder_;
  const std::string name_;
  Sink* const rows_;
  const std::string encoding_;
  std::optional<RecordLogFile> file_;
};

Summary run_task(const SourceJob& source, const std::string& split, const std::vector<int>& columns,
                 ReadJob job, Sink& sink) {
  // Another attempt at the same split replaces the file, and so lists nothing twice. The
  // tokens that come with the split differ from run to run, and are left out.
  const std::size_t id = std::hash<std::string>()(pack(unpack_split(split)));
  TaskLog rejects(job.options.rejects, fmt::format("rejects-{:016x}.jsonl", id),
                  source.keeps_bad_records ? &sink : nullptr, job.options.in.encoding);
  TaskLog repairs(job.options.repairs, fmt::format("repairs-{:016x}.jsonl", id), nullptr, "");
  if (source.takes_bad_records()) job.rejects = &rejects;
  if (!job.options.repairs.empty()) job.repairs = &repairs;
  const Counts counts =
      read_split(job, split, sink, columns, [&] { send_batch(sink, file_end()); });
  rejects.finish();
  repairs.finish();
  return {counts};
}

}  // namespace

TaskReader::TaskReader(const Request& request, std::string split, std::vector<int> columns,
                       int width)
    : source_(request), columns_(std::move(columns)), width_(width) {
  std::vector<int> planned = columns_;
  std::erase_if(planned, [&](int column) { return column >= width_; });
  scan_ = scan_job(source_.for_task(), std::bind_front(run_task, std::cref(source_),
                                                       std::move(split), std::move(planned)));
}

TaskReader::~TaskReader() { release(); }

void TaskReader::release() {
  if (current_.release != nullptr) current_.release(&current_);
}

// Puts the columns in the task's order. A good row gets null in the corrupt column, and a bad row
// in the others.
std::shared_ptr<arrow::RecordBatch> TaskReader::arrange(const arrow::RecordBatch& batch) const {
  const bool is_bad = batch.schema() == bad_record_schema();
  const auto nulls = [&](const auto& type) {
    return unwrap(arrow::MakeArrayOfNull(type, batch.num_rows()));
  };
  arrow::ArrayVector arrays;
  arrow::FieldVector fields;
  int read = 0;
  for (const int column : columns_) {
    if (column >= width_) {
      arrays.push_back(is_bad ? batch.column(0) : nulls(arrow::utf8()));
    } else if (!is_bad) {
      arrays.push_back(batch.column(read++));
    } else {
      const int from_end = width_ - column;
      const auto& type = scan_->schema()->field(read++)->type();
      const bool is_provenance = source_.job.options.provenance && from_end <= 2;
      arrays.push_back(is_provenance ? batch.column(batch.num_columns() - from_end) : nulls(type));
    }
    fields.push_back(arrow::field("", arrays.back()->type()));
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), batch.num_rows(), arrays);
}

const ArrowArray* TaskReader::next() {
  release();
  std::shared_ptr<arrow::RecordBatch> batch;
  while ((batch = scan_->next()) == file_end()) ++file_;
  if (!batch) {
    counts_ = scan_->summary().counts;
    return nullptr;
  }
  check(arrow::ExportRecordBatch(*arrange(*batch), &current_));
  return &current_;
}

}  // namespace cleave::spark
