#pragma once

#include <string>

#include "core/sink.h"
#include "incidents/analysis.h"

namespace cleave::incidents {

/// Feeds `sink` the records of logs, of CSV or of stored tables, each with its file and line.
/// An invalid record is counted and set aside.
Summary read_logs(const LogsJob& job, const Options& options, const std::string& scratch_folder,
                  Sink& sink);

}  // namespace cleave::incidents
