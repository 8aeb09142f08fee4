// How the values that a run and its tasks exchange are packed, for core/serialization.h.
#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "contract/checks/counting_log.h"
#include "core/serialization.h"
#include "table/edit/data_files.h"
#include "table/model/state_cache.h"

namespace cleave {

void each_member(auto& visit, Setting& setting) {
  visit(setting.kind, setting.key, setting.text, setting.written, setting.children, setting.source,
        setting.line, setting.path);
}

void each_member(auto& visit, SampleRow& row) {
  visit(row.file, row.line, row.column, row.reason, row.text);
}

void each_member(auto& visit, Failures& failures) { visit(failures.count, failures.samples); }

void each_member(auto& visit, ColumnStats& column) {
  visit(column.nulls, column.max_length, column.longest);
}

void each_member(auto& visit, InputStats& input) {
  visit(input.loaded, input.duplicates, input.nulls);
}

void each_member(auto& visit, RowStats& stats) {
  auto& [loaded, erased, columns, rules, inputs, sums, misses] = stats;
  visit(loaded, erased, columns, rules, inputs, sums.files, misses);
}

void each_member(auto& visit, LogCounts::File& file) { visit(file.first, file.counts); }
void each_member(auto& visit, LogCounts& log) { visit(log.files, log.samples, log.first); }

void each_member(auto& visit, std::optional<std::string>& value) {
  bool is_set = value.has_value();
  visit(is_set);
  if (is_set) visit(value ? *value : value.emplace());
}

void each_member(auto& visit, StagedFile& file) {
  visit(file.path, file.written_as, file.rows, file.bytes, file.location, file.is_uploaded,
        file.checksum, file.statistics, file.spans, file.partition);
}

void each_member(auto& visit, TableShape& shape) {
  visit(shape.format, shape.columns, shape.partition_by);
}

struct SentError {
  ErrorKind kind = ErrorKind::kData;
  std::string message;  ///< Empty if there was no error.
  Place place;

  friend void each_member(auto& visit, SentError& error) {
    visit(error.kind, error.message, error.place.file, error.place.line, error.place.column);
  }
};

/// The data files that an attempt has written, for `StagedSink::adopt`.
struct WrittenFiles {
  std::string folder;
  std::vector<StagedFile> files;

  friend void each_member(auto& visit, WrittenFiles& own) { visit(own.folder, own.files); }
};

/// Some of a table's files, and which of their rows the run withdraws.
struct StoredFiles {
  struct File {
    DataFile file;

    // A checkpoint leaves the partition out.
    friend void each_member(auto& visit, File& own) { visit(own.file, own.file.partition); }
  };

  StoredFiles() = default;
  StoredFiles(TableShape of_table, std::span<const DataFile* const> all,
              const IsWithdrawn& is_withdrawn = {});

  [[nodiscard]] std::vector<const DataFile*> pointers() const;
  [[nodiscard]] IsWithdrawn is_withdrawn() const;

  TableShape shape;
  std::vector<File> files;
  std::vector<RowSpan> withdrawn;

  friend void each_member(auto& visit, StoredFiles& own) {
    visit(own.shape, own.files, own.withdrawn);
  }
};

std::string pack_schema(const arrow::Schema& schema);
std::shared_ptr<arrow::Schema> unpack_schema(std::string_view bytes);

}  // namespace cleave
