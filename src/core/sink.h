#pragma once

#include <arrow/type_fwd.h>

#include <cstddef>
#include <memory>
#include <string_view>

namespace cleave {

/// The schema's metadata has this key when the input had no header and nothing named its columns.
inline constexpr std::string_view kMadeUpNamesKey = "cleave.made_up_names";

/// The columns that `--provenance` adds, last: a dictionary<int32, string> and an int64.
inline constexpr std::string_view kSourceFileColumn = "_source_file";
inline constexpr std::string_view kSourceLineColumn = "_source_line";

/// A run of consecutive rows on its way into a sink, such as a Parquet row group. Its methods are
/// called in the order below, one at a time, though not always by the same thread.
///
/// A part may get no rows. It may also be destroyed at any point before `commit`, since the reader
/// guesses where records start, and must then leave no trace in the output.
class Part {
 public:
  virtual ~Part() = default;

  /// Takes the next rows, while they are still in the cache. Runs beside other parts.
  virtual void append(const std::shared_ptr<arrow::RecordBatch>& batch) = 0;

  /// No more rows will come, and the part will not be discarded. Runs beside other parts.
  virtual void seal() {}

  /// Reserves the part's place in the output. Parts commit one at a time, in the order of their
  /// rows. No other step of a job is serial, so keep this one short.
  virtual void commit() = 0;

  /// Does the work that can wait until after `commit`, such as writing at the reserved offset. Runs
  /// beside other parts, in any order.
  virtual void store() {}
};

/// How a sink wants to be fed. Sizes are bytes of input text, and hints: `--memory` lowers them.
struct SinkNeeds {
  std::size_t part_bytes = 4 << 20;
  std::size_t batch_bytes = 512 << 10;
  bool can_restart = true;  ///< False if what was committed cannot be taken back, as on stdout.
  /// Raises both sizes for a wide table, since each array has a fixed cost in the sink.
  std::size_t bytes_per_column = 0;
  bool packs_nulls = false;  ///< A part encodes rows as they come, so a null takes only a bit.
};

/// Where rows go. A sink that is destroyed before `finish` abandons its output.
class Sink {
 public:
  virtual ~Sink() = default;

  [[nodiscard]] virtual SinkNeeds needs() const = 0;

  /// Called before any part exists. A sink that can restart may get this call again, with wider
  /// types, and then forgets all earlier parts. Must write nothing yet: the first row may be bad.
  virtual void start(const std::shared_ptr<arrow::Schema>& schema) = 0;

  /// Called from any thread.
  [[nodiscard]] virtual std::unique_ptr<Part> new_part() = 0;

  /// Completes the output and makes it appear, after the last part was stored.
  virtual void finish() = 0;
};

}  // namespace cleave
