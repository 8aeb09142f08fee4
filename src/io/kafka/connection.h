#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/kafka/api.h"

namespace cleave::kafka {

/// How to reach one topic.
struct Connection {
  std::string brokers;  ///< `host:port`, joined by commas.
  std::string topic;
  std::vector<std::pair<std::string, std::string>> properties;  ///< librdkafka's.
  std::chrono::duration<double> timeout{};  ///< How long the brokers may be silent.
};

/// Takes `kafka://host:port[,host:port]/topic`. Throws a usage error that does not quote it.
Connection connection_to(std::string_view url);

/// Throws a usage error unless a user may give librdkafka this property.
void check_property(const std::string& name, const std::string& value);

/// The Kerberos service name of the brokers, if cleave logs in to them with the process's own
/// ticket or keytab. Empty if it does not, as when the properties give librdkafka a keytab.
std::string kerberos_service(const Connection& connection);

using Settings = Owned<rd_kafka_conf_t, &Api::conf_destroy>;

/// cleave's defaults, overridden by the user's properties and then by those that cleave fixes.
Settings settings_for(const Connection& connection);

}  // namespace cleave::kafka
