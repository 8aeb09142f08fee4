#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report/alert.h"
#include "table/model/run_record.h"

namespace cleave {

/// Each level includes those before it.
enum class AlertLevel : std::uint8_t {
  kFailure,  ///< Refused or failed.
  kWarning,  ///< Published though a check of severity `warning` failed.
  kAlways,
};

struct Webhook {
  std::string url;
  AlertFormat format = AlertFormat::kJson;
  AlertLevel on = AlertLevel::kWarning;
};

/// Where a run's metrics, lineage and alerts go. An empty target is skipped.
struct Monitoring {
  std::string metrics;  ///< A file, which is replaced whole, or a Pushgateway's URL.
  std::string lineage;  ///< A file, which gains a line for each event, or a URL to post them to.
  std::string lineage_namespace = "cleave";
  std::string lineage_api_key;  ///< Sent as a bearer token.
  std::vector<Webhook> webhooks;
};

/// Sends to every target, and returns a warning for each that failed. A failure to send does not
/// change the run's status.
std::vector<std::string> announce(const RunRecord& record, const Monitoring& monitoring);

}  // namespace cleave
