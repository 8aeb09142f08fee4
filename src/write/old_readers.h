// What Hive 3.1 and Spark 3.1 can read. docs/hive.md lists the rules.
#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <string_view>

#include "core/error.h"
#include "core/options.h"

namespace cleave {

/// Whether `schema` has a column of zoneless timestamps that Parquet stores as usual. No spelling
/// of those is right in both Hive 3.1 and Spark 3.1, so the table is left to newer readers.
bool keeps_wall_clocks(const arrow::Schema& schema, const Options& options);

/// Why they could not read `schema` in the format, codec and partitions of `options`, and what to
/// do about it. Empty if they could. The schema may lack the partition columns.
std::string obstacle_to_old_readers(const arrow::Schema& schema, const Options& options);

/// Throws a usage error with that obstacle, if there is one.
void require_fit_for_old_readers(const arrow::Schema& schema, const Options& options);

[[noreturn]] void refuse_for_old_readers(ErrorKind kind, std::string_view obstacle);

/// The same check, and then the names, types and metadata that a file for them gets.
std::shared_ptr<arrow::Schema> schema_for_old_readers(const arrow::Schema& schema,
                                                      const Options& options);

/// Whether files for them store a column so differently that other readers take it for another.
bool is_stored_otherwise_for_old_readers(const arrow::Schema& schema, const Options& options);

/// Whether the Parquet or ORC file at the local `path` was written for them.
bool was_written_for_old_readers(const std::string& path, std::string_view format);

/// Whether a Hive catalog takes this as the name of a struct's field.
bool is_hive_field_name(std::string_view name);

}  // namespace cleave
