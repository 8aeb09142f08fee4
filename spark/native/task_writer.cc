#include "native/task_writer.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>

#include "core/arrow_check.h"

namespace cleave::spark {

TaskWriter::TaskWriter(const Pairs& options, std::string folder, std::string stem,
                       const std::vector<std::string>& partition_by) {
  PartitionJob job{std::move(folder), std::move(stem), write_settings(options)};
  if (!partition_by.empty()) job.options.partition_by = partition_by;
  sink_ = partitioned_sink(std::move(job));
}

void TaskWriter::write(std::string stream) {
  const auto batches = unwrap(arrow::ipc::RecordBatchStreamReader::Open(
      std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(stream)))));
  if (!std::exchange(is_started_, true)) sink_->start(batches->schema());
  const std::unique_ptr<Part> part = sink_->new_part();
  while (const auto batch = unwrap(batches->Next())) {
    if (batch->num_rows() > 0) part->append(batch);
  }
  part->seal();
  part->commit();
  part->store();
}

std::vector<std::string> TaskWriter::finish() {
  sink_->finish();
  std::vector<std::string> paths;
  for (const WrittenFile& file : sink_->files()) paths.push_back(file.path);
  return paths;
}

}  // namespace cleave::spark
