#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include <memory>
#include <string_view>

namespace cleave {

/// No other Parquet timestamp is in seconds, so this unit marks those that are INT96.
inline constexpr auto kInt96Unit = arrow::TimeUnit::SECOND;

/// The columns of a file whose `format` is `orc`, or else Parquet. Null if it is damaged.
///
/// Spark and Hive store instants as INT96, which has no mark for a zone. These come back in UTC.
std::shared_ptr<arrow::Schema> read_file_schema(
    const std::shared_ptr<arrow::io::RandomAccessFile>& file, std::string_view format);

}  // namespace cleave
