#include "io/kafka/connection.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

#include "core/error.h"
#include "core/strings.h"

namespace cleave::kafka {
namespace {

using Property = std::pair<const char*, const char*>;

// cleave needs these to read each committed message once, and to change nothing on the brokers.
constexpr auto kFixedProperties = std::to_array<Property>({
    {"isolation.level", "read_committed"},
    {"auto.offset.reset", "error"},
    {"enable.partition.eof", "true"},
    {"enable.auto.commit", "false"},
    {"allow.auto.create.topics", "false"},
});

constexpr auto kDefaultProperties = std::to_array<Property>({
    {"client.id", "cleave"},
    {"enable.metrics.push", "false"},
    {"check.crcs", "true"},
    // Each message that waits in the queue takes a few hundred bytes besides its payload.
    {"queued.min.messages", "20000"},
    {"queued.max.messages.kbytes", "8192"},
    {"fetch.queue.backoff.ms", "1"},
    // cleave fetches only offsets that exist, so waiting would just delay other requests.
    {"fetch.wait.max.ms", "5"},
});

constexpr std::int64_t kFetchBytes = 2 << 20;
constexpr std::int64_t kFramingBytes = 512;  // What librdkafka adds to a fetch for its reply.
constexpr std::int64_t kLongestBackoffMilliseconds = 1000;

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

void set_property(rd_kafka_conf_t& settings, const char* name, const char* value) {
  std::array<char, 512> fault{};
  if (api().conf_set(&settings, name, value, fault.data(), fault.size()) == RD_KAFKA_CONF_OK)
    return;
  throw Error(ErrorKind::kUsage, fmt::format("librdkafka says: {}", visible(fault.data())));
}

}  // namespace

Connection connection_to(std::string_view url) {
  static const RE2 shape(
      R"((?i)kafka://((?:[\w.-]+|\[[\da-f:.]+\])(?::\d+)?(?:,(?:[\w.-]+|\[[\da-f:.]+\])(?::\d+)?)*))"
      R"(/([\w.-]+)/?)");
  Connection connection;
  if (RE2::FullMatch(url, shape, &connection.brokers, &connection.topic)) return connection;
  throw Error(ErrorKind::kUsage,
              "a topic is named as kafka://HOST:PORT[,HOST:PORT]/TOPIC; a user, a password and "
              "other settings go under kafka.properties");
}

void check_property(const std::string& name, const std::string& value) {
  const auto refuse = [](const char* why) { throw Error(ErrorKind::kUsage, why); };
  if (is_among(name, {"bootstrap.servers", "metadata.broker.list"})) {
    refuse("the brokers are those of source_path");
  }
  if (name.starts_with("group.")) {
    refuse("cleave keeps the offsets in the table, and joins no consumer group");
  }
  const auto* fixed = std::ranges::find(kFixedProperties, name, &Property::first);
  if (fixed != kFixedProperties.end() && value != fixed->second) {
    refuse("cleave sets this itself; kafka.start says where to begin");
  }
  // librdkafka puts Kerberos settings into a shell's command line.
  const bool reaches_shell =
      name.starts_with("sasl.kerberos.") && !RE2::FullMatch(value, R"([\pL\pN_./@:=+,~ -]*)");
  if (reaches_shell ||
      is_among(name, {"plugin.library.paths", "sasl.kerberos.kinit.cmd", "ssl.engine.location"}) ||
      (name == "ssl.providers" && value.find('/') != std::string::npos)) {
    refuse("a contract cannot load or run code, as this would");
  }
  set_property(*Settings(api().conf_new()), name.c_str(), value.c_str());
}

std::string kerberos_service(const Connection& connection) {
  const auto given = [&](std::initializer_list<std::string_view> names, std::string otherwise) {
    for (const auto& [name, value] : connection.properties) {
      if (is_among(name, names)) otherwise = value;
    }
    return otherwise;
  };
  const bool uses_own_ticket = lower_case(given({"security.protocol"}, "")).starts_with("sasl_") &&
                               given({"sasl.mechanism", "sasl.mechanisms"}, "GSSAPI") == "GSSAPI" &&
                               given({"sasl.kerberos.keytab"}, "").empty();
  return uses_own_ticket ? given({"sasl.kerberos.service.name"}, "kafka") : "";
}

Settings settings_for(const Connection& connection) {
  Settings settings(api().conf_new());
  for (const auto& [name, value] : kDefaultProperties) set_property(*settings, name, value);
  // librdkafka requires some properties to be no larger than others, so two defaults adapt to the
  // user's values.
  const auto given = [&](std::string_view name, std::int64_t otherwise) {
    for (const auto& [key, value] : connection.properties) {
      if (key == name) otherwise = std::strtoll(value.c_str(), nullptr, 0);
    }
    return otherwise;
  };
  const std::int64_t room = given("receive.message.max.bytes", INT64_MAX) - kFramingBytes;
  const auto fetch = std::max(std::min(kFetchBytes, room), given("message.max.bytes", 0));
  const auto backoff = std::max(kLongestBackoffMilliseconds, given("reconnect.backoff.ms", 0));
  set_property(*settings, "fetch.max.bytes", std::to_string(fetch).c_str());
  set_property(*settings, "reconnect.backoff.max.ms", std::to_string(backoff).c_str());
  for (const auto& [name, value] : connection.properties) {
    set_property(*settings, name.c_str(), value.c_str());
  }
  if (!kerberos_service(connection).empty()) {
    set_property(*settings, "sasl.kerberos.min.time.before.relogin", "0");  // Or it runs kinit.
  }
  for (const auto& [name, value] : kFixedProperties) set_property(*settings, name, value);
  set_property(*settings, "bootstrap.servers", connection.brokers.c_str());
  return settings;
}

}  // namespace cleave::kafka
