#include "report/monitoring.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <simdutf.h>

#include <filesystem>

#include "core/strings.h"
#include "io/storage/storage.h"
#include "report/http.h"

namespace cleave {
namespace {

AlertLevel level_of(const RunRecord& record) {
  if (!record.succeeded()) return AlertLevel::kFailure;
  return record.has_warnings() ? AlertLevel::kWarning : AlertLevel::kAlways;
}

void make_parent_folder(const std::string& path) {
  FileOps().make_folder(std::filesystem::absolute(path).parent_path());
}

// A Pushgateway replaces a whole group, so each source needs its own.
std::string push_url(std::string url, const RunRecord& record) {
  if (url.find("/metrics/job") != std::string::npos) return url;
  const std::string query = url.substr(std::min(url.find('?'), url.size()));
  url.resize(url.size() - query.size());
  if (url.ends_with('/')) url.pop_back();
  const std::string source = visible(record.name());
  std::string encoded(simdutf::base64_length_from_binary(source.size(), simdutf::base64_url), '\0');
  simdutf::binary_to_base64(source.data(), source.size(), encoded.data(), simdutf::base64_url);
  return url + "/metrics/job/cleave/source@base64/" + encoded + query;
}

void send_metrics(const RunRecord& record, const std::string& target) {
  if (is_http_url(target)) {
    http_call({.method = "PUT",
               .url = push_url(target, record),
               .headers = {"Content-Type: text/plain; version=0.0.4"},
               .body = prometheus_metrics(record)});
    return;
  }
  make_parent_folder(target);
  local_disk().put(target, prometheus_metrics(record));
}

void send_lineage(const RunRecord& record, const Monitoring& monitoring) {
  const std::vector<std::string> events = lineage_events(record, monitoring.lineage_namespace);
  if (!is_http_url(monitoring.lineage)) {
    make_parent_folder(monitoring.lineage);
    // In one write, so that the lines of runs that share the file do not mix.
    write_file(monitoring.lineage, O_APPEND, fmt::format("{}\n{}\n", events.at(0), events.at(1)));
    return;
  }
  HttpRequest request{
      .method = "POST", .url = monitoring.lineage, .headers = {"Content-Type: application/json"}};
  if (!monitoring.lineage_api_key.empty()) {
    request.headers.push_back("Authorization: Bearer " + monitoring.lineage_api_key);
  }
  for (const std::string& event : events) {
    request.body = event;
    http_call(request);
  }
}

}  // namespace

std::vector<std::string> announce(const RunRecord& record, const Monitoring& monitoring) {
  std::vector<std::string> warnings;
  const auto deliver = [&](std::string_view what, const std::string& target, const auto& send) {
    if (target.empty() || record.status == RunStatus::kDryRun) return;
    try {
      if (target.find("://") != std::string::npos && !is_http_url(target)) {
        throw Error(ErrorKind::kUsage, "only http and https URLs are supported");
      }
      send();
    } catch (const Error& fault) {
      warnings.push_back(fmt::format("could not deliver {}: {}", what, fault.what()));
    }
  };
  for (const Webhook& hook : monitoring.webhooks) {
    if (level_of(record) > hook.on) continue;
    deliver("an alert", hook.url, [&] { send_alert(hook.url, hook.format, record); });
  }
  deliver("the metrics", monitoring.metrics, [&] { send_metrics(record, monitoring.metrics); });
  deliver("the lineage", monitoring.lineage, [&] { send_lineage(record, monitoring); });
  return warnings;
}

}  // namespace cleave
