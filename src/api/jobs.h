#pragma once

#include <memory>
#include <string>

#include "cleave/cleave.h"
#include "core/sink.h"
#include "read/reader.h"

/// The public functions, for callers whose inputs or outputs have no path.
namespace cleave {

/// Reads into `sink` and finishes it, together with the files that `--rejects` and `--repairs`
/// name.
Summary run_job(ReadJob job, Sink& sink);

Summary convert_job(ReadJob job, const std::string& output);
ReadResult read_job(ReadJob job);
std::shared_ptr<Scan> scan_job(ReadJob job);

/// Feeds `batches` to `sink` and finishes it.
Summary write_job(arrow::RecordBatchReader& batches, Sink& sink, const Options& options,
                  Control* control);

}  // namespace cleave
