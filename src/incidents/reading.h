#pragma once

#include <string>

#include "core/sink.h"
#include "incidents/analysis.h"

namespace cleave::incidents {

/// Feeds `sink` the records of logs, of CSV or of stored tables, each with its file and line.
/// An invalid record is counted and set aside.
Summary read_logs(const LogsJob& job, const Options& options, const std::string& scratch_folder,
                  Sink& sink);

/// Whether a second `read_logs` would give the same records, and write nothing twice.
bool can_read_again(const LogsJob& job);

}  // namespace cleave::incidents
