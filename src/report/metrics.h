#pragma once

#include <string>

#include "table/model/run_record.h"

namespace cleave {

/// The run as gauges in Prometheus's text format, for a textfile collector or a Pushgateway.
std::string prometheus_metrics(const RunRecord& record);

}  // namespace cleave
