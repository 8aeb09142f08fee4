#include "contract/checks/counting_log.h"

#include <algorithm>

#include "contract/input_bytes.h"

namespace cleave {
namespace {

constexpr std::size_t kMostRejectSamples = 20;
constexpr std::size_t kMostSampleBytes = 5 * kMostSampleCharacters;

// A record that could not be split names no column, and counts as bad in all.
bool is_among(std::span<const std::string> columns, const std::string& bad) {
  return bad.empty() || std::ranges::count(columns, bad) > 0;
}

}  // namespace

SampleRow CountingLog::sample_of(const LoggedRecord& bad) const {
  const LoggedRecord record = redactor_ != nullptr ? redactor_->shown(bad) : bad;
  std::string text = record.bytes.substr(0, kMostSampleBytes);
  if (!encoding_.empty() && !record.is_redacted) {
    try {
      text = text_at(*memory_input("", text), {.encoding = encoding_}, 0, kMostSampleBytes);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The record starts like a compressed file, so it is shown undecoded.
    }
  }
  return {std::string(record.file), record.line, record.column, record.reason, shortened(text)};
}

CountingLog::CountingLog(LogKind kind, RecordLog* table, const Options& reading,
                         const Redactor& redactor)
    : kind_(kind), redactor_(&redactor), encoding_(reading.in.encoding) {
  if (table != nullptr) logs_.push_back(table);
  const std::string& path = kind == LogKind::kRejects ? reading.rejects : reading.repairs;
  if (path.empty()) return;
  file_ = std::make_unique<RecordLogFile>(open_output(path));
  logs_.push_back(file_.get());
}

void CountingLog::restart() {
  counts_ = {};
  for (RecordLog* log : logs_) log->restart();
}

void CountingLog::add(std::span<const LoggedRecord> records) {
  std::vector<LoggedRecord> hidden;
  if (redactor_ != nullptr && redactor_->changes(kind_)) {
    for (const LoggedRecord& record : records) hidden.push_back(redactor_->logged(record, kind_));
    records = hidden;
  }
  std::vector<std::string> columns;
  for (const LoggedRecord& record : records) {
    columns = record.more_columns;
    columns.push_back(record.column);
    auto file = counts_.files.find(record.file);
    if (file == counts_.files.end())
      file = counts_.files.emplace(record.file, LogCounts::File{sample_of(record)}).first;
    ++file->second.counts[columns];
    for (const std::string& column : columns) {
      std::vector<SampleRow>& samples = counts_.samples[column];
      if (samples.size() < kMostSamples) samples.push_back(sample_of(record));
    }
    if (counts_.first.size() < kMostRejectSamples) counts_.first.push_back(sample_of(record));
    if (watcher) watcher(record);
  }
  for (RecordLog* log : logs_) log->add(records);
}

void CountingLog::add_counts(const LogCounts& later) {
  const auto fill_up = [](auto& samples, const auto& more, std::size_t most) {
    std::copy_n(more.begin(), std::min(more.size(), most - samples.size()),
                std::back_inserter(samples));
  };
  for (const auto& [name, file] : later.files) {
    auto& counts = counts_.files.try_emplace(name, file.first).first->second.counts;
    for (const auto& [columns, count] : file.counts) counts[columns] += count;
  }
  for (const auto& [column, samples] : later.samples)
    fill_up(counts_.samples[column], samples, kMostSamples);
  fill_up(counts_.first, later.first, kMostRejectSamples);
}

void CountingLog::finish() {
  if (file_) file_->finish();
}

std::uint64_t CountingLog::count_bad_in(std::span<const std::string> columns,
                                        std::string_view file) const {
  const auto found = counts_.files.find(file);
  if (found == counts_.files.end()) return 0;
  std::uint64_t all = 0;
  for (const auto& [bad, count] : found->second.counts) {
    if (std::ranges::any_of(bad, std::bind_front(is_among, columns))) all += count;
  }
  return all;
}

std::vector<SampleRow> CountingLog::first_of(std::string_view file) const {
  const auto found = counts_.files.find(file);
  if (found == counts_.files.end()) return {};
  return {found->second.first};
}

Failures CountingLog::bad_in(std::span<const std::string> columns) const {
  Failures all;
  for (const auto& [file, records] : counts_.files) all.count += count_bad_in(columns, file);
  for (const auto& [column, samples] : counts_.samples) {
    if (!is_among(columns, column)) continue;
    for (const SampleRow& row : samples) {
      const bool is_shown = std::ranges::any_of(all.samples, [&](const SampleRow& shown) {
        return shown.line == row.line && shown.file == row.file;
      });
      if (!is_shown && all.samples.size() < kMostSamples) all.samples.push_back(row);
    }
  }
  return all;
}

}  // namespace cleave
