#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/control.h"
#include "core/options.h"
#include "core/sink.h"
#include "io/partition_folders.h"
#include "io/storage/output.h"
#include "io/url.h"

namespace cleave {

inline constexpr std::size_t kMostPartitions = 10'000;
inline constexpr std::size_t kMostFilesInFolder = 100'000;

struct WrittenFile {
  std::string path;  ///< Within the folder: `dt=2024-03-01/part-0.parquet`.
  /// One for each partition column, as text and not escaped. Null is `nullopt`.
  std::vector<std::optional<std::string>> values;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::string written_as;  ///< `path`, unless the job is `flat`.
};

using SinkFactory = std::function<std::unique_ptr<Sink>(std::unique_ptr<Output>, const Options&)>;

struct PartitionJob {
  std::string folder;  ///< Made if need be. Removing it after a failure is the caller's job.
  std::string stem = "part-0";  ///< Every file's name, before its extension.
  /// `partition_by` names the columns, which the files then leave out. With none, there is one
  /// file, or with `max_file_size` as many as that needs, whose stems then have `{}` for a number.
  /// `to` (Parquet if empty) and `compression` give the extension.
  Options options;
  SinkFactory make_sink;  ///< `file_sink` if empty.
  const Control* control = nullptr;
  bool flat = false;  ///< Makes no folders, for a caller that moves each file to its `path`.
};

/// Splits rows into Hive-style folders, with one file in each and the rows in their order.
/// Nothing appears in the folder before `finish`, and nothing is synced.
class PartitionedSink : public Sink {
 public:
  /// Sorted by path, and complete after `finish`. Without partition columns there is always one
  /// file; with them there are none if there were no rows.
  [[nodiscard]] virtual const std::vector<WrittenFile>& files() const = 0;
};

std::unique_ptr<PartitionedSink> partitioned_sink(PartitionJob job);

/// The job of the two sinks below, with file names that show that cleave wrote them.
PartitionJob folder_job(std::string folder, const Options& options, const Control* control);

/// As the sink below, on S3 or HDFS. The folder is whole only while it holds `_SUCCESS`.
std::unique_ptr<Sink> remote_folder_sink(const std::string& url, const Options& options,
                                         const Control* control);

/// A folder of partitions, or of files of limited size, that appears whole or not at all. It
/// replaces only an empty folder, or one that holds nothing but what an earlier call wrote.
std::unique_ptr<Sink> partitioned_folder_sink(const std::string& path, const Options& options,
                                              const Control* control = nullptr);

}  // namespace cleave
