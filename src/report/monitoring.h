#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "table/model/run_record.h"

namespace cleave {

enum class AlertFormat : std::uint8_t { kJson, kSlack, kWeCom };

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

/// The run as gauges in Prometheus's text format, for a textfile collector or a Pushgateway.
std::string prometheus_metrics(const RunRecord& record);

/// The run as two OpenLineage events, each one line of JSON: START, then COMPLETE or FAIL.
std::vector<std::string> lineage_events(const RunRecord& record, const std::string& job_namespace);

/// The JSON body of a webhook call. It holds no sample rows, since chats have many readers.
std::string alert_payload(const RunRecord& record, AlertFormat format);

/// Throws an I/O error, which never holds the URL, unless the receiver accepted the alert.
void send_alert(const std::string& url, AlertFormat format, const RunRecord& record);

}  // namespace cleave
