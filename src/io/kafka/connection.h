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
  std::chrono::duration<double> timeout{};                      ///< Of silence from the brokers.
};

/// Takes `kafka://host:port[,host:port]/topic`. Throws a usage error that does not quote it.
Connection connection_to(std::string_view url);

/// Throws a usage error unless a user may give librdkafka this property.
void check_property(const std::string& name, const std::string& value);

using Settings = Owned<rd_kafka_conf_t, &Api::conf_destroy>;

/// The user's properties, between cleave's defaults and those that it depends on.
Settings settings_for(const Connection& connection);

}  // namespace cleave::kafka
