#include "contract/logs.h"

#include "contract/stored_file.h"

namespace cleave {
namespace {

constexpr std::size_t kMostRejectSamples = 20;
constexpr std::size_t kMostSampleBytes = 5 * kMostSampleCharacters;

}  // namespace

SampleRow CountingLog::sample_of(const LoggedRecord& record) const {
  std::string text = record.bytes.substr(0, kMostSampleBytes);
  if (!encoding_.empty()) {
    try {
      text = text_at(*memory_input("", text), {.encoding = encoding_}, 0, kMostSampleBytes);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The record starts like a compressed file; its bytes will do.
    }
  }
  return {std::string(record.file), record.line, record.column, record.reason, shortened(text)};
}

CountingLog::CountingLog(RecordLog* table, const std::string& path, std::string encoding)
    : encoding_(std::move(encoding)) {
  if (table != nullptr) logs_.push_back(table);
  if (path.empty()) return;
  file_ = std::make_unique<RecordLogFile>(open_output(path));
  logs_.push_back(file_.get());
}

void CountingLog::restart() {
  by_column_.clear();
  first_.clear();
  for (RecordLog* log : logs_) log->restart();
}

void CountingLog::add(std::span<const LoggedRecord> records) {
  for (const LoggedRecord& record : records) {
    Failures& failures = by_column_[record.column];
    if (++failures.count <= kMostSamples) failures.samples.push_back(sample_of(record));
    if (first_.size() < kMostRejectSamples) first_.push_back(sample_of(record));
    if (watcher) watcher(record);
  }
  for (RecordLog* log : logs_) log->add(records);
}

void CountingLog::finish() {
  if (file_) file_->finish();
}

Failures CountingLog::touching(std::span<const std::string> columns) const {
  Failures all;
  const auto take = [&](const std::string& column) {
    if (const auto found = by_column_.find(column); found != by_column_.end()) {
      all.merge(found->second);
    }
  };
  for (const std::string& column : columns) take(column);
  take("");
  return all;
}

}  // namespace cleave
