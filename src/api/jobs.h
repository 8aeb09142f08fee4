#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "cleave/cleave.h"
#include "core/sink.h"
#include "read/reader.h"

/// The public functions, for callers whose inputs or outputs have no path.
namespace cleave {

/// Throws a usage error if two outputs, which the roles name, would write one path.
void refuse_overlap(std::string_view role, const std::string& path, std::string_view other_role,
                    const std::string& other_path);

/// Reads into `sink` and finishes it, together with the files that `--rejects` and `--repairs`
/// name.
Summary run_job(ReadJob job, Sink& sink);

Summary convert_job(ReadJob job, const std::string& output);
ReadResult read_job(ReadJob job);

using JobRunner = std::function<Summary(ReadJob, Sink&)>;

/// Calls `run` on a thread of its own, with a sink that the scan draws from.
std::shared_ptr<Scan> scan_job(ReadJob job, JobRunner run = run_job);

/// Feeds `batches` to `sink` and finishes it.
Summary write_job(arrow::RecordBatchReader& batches, Sink& sink, const Options& options,
                  Control* control);

}  // namespace cleave
