#pragma once

#include <arrow/record_batch.h>
#include <arrow/table.h>

#include <memory>
#include <string>
#include <vector>

#include "core/control.h"
#include "core/error.h"
#include "core/options.h"
#include "core/summary.h"

/// Inputs are files, globs, folders or `-`. Every function throws `cleave::Error`, and may be
/// called from any thread. A `control` shows the job's progress and can stop it.
namespace cleave {

struct ReadResult {
  std::shared_ptr<arrow::Table> table;
  Summary summary;
};

/// Record batches that are read a little ahead of their use. Destroying it stops the job.
class Scan : public arrow::RecordBatchReader {
 public:
  /// As `ReadNext`, but throws the `Error` with its place. Returns null at the end.
  virtual std::shared_ptr<arrow::RecordBatch> next() = 0;

  /// Requires that the end was reached.
  [[nodiscard]] virtual const Summary& summary() const = 0;
};

/// Writes `inputs` to `output`, which appears whole or not at all.
Summary convert(const std::vector<std::string>& inputs, const std::string& output,
                const Options& options = {}, Control* control = nullptr);

ReadResult read(const std::vector<std::string>& inputs, const Options& options = {},
                Control* control = nullptr);

/// Returns once the types are final. `control` must outlive the scan, and is cancelled if the scan
/// is destroyed before its end.
std::shared_ptr<Scan> scan(const std::vector<std::string>& inputs, const Options& options = {},
                           Control* control = nullptr);

/// Writes `batches` to `output`, which appears whole or not at all.
Summary write(arrow::RecordBatchReader& batches, const std::string& output,
              const Options& options = {}, Control* control = nullptr);

}  // namespace cleave
