#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/control.h"
#include "core/options.h"
#include "core/summary.h"
#include "io/input.h"

namespace cleave::incidents {

struct LogsJob {
  Inputs inputs;
  /// The paths that gave `inputs`, if any. A table's folder stands for its current version.
  std::vector<std::string> locations;
  Options options;
  std::vector<std::string> rule_files;
  std::string window;  ///< Such as "10s", which is the default.
  std::optional<std::uint64_t> most_events;
  std::optional<std::uint64_t> top;

  /// The outputs. Each may be empty.
  std::function<void(std::string_view)> write_json;
  bool json_is_stdout = false;
  std::string incidents_path;
  std::string events_path;
  std::string report_path;

  Control* control = nullptr;
};

struct LogsResult {
  std::string findings;  ///< For a terminal.
  Summary summary;       ///< What reading the logs counted.
};

/// Makes an incident of each error in the logs.
LogsResult analyse_logs(const LogsJob& job);

}  // namespace cleave::incidents
