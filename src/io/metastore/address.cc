#include "io/metastore/address.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <filesystem>

#include "core/environment.h"
#include "core/error.h"
#include "core/strings.h"
#include "io/remote/hadoop_settings.h"

namespace cleave::metastore {
namespace {

constexpr std::string_view kAuto = "auto";
constexpr std::string_view kPrincipalOption = "?principal=";

std::vector<Server> servers_in(std::string_view list) {
  constexpr int kUsualPort = 9083;
  constexpr int kLastPort = 65535;
  static const RE2 form(R"((?i)thrift://(?:([\w.-]+)|\[([0-9a-f:.]+)\])(?::(\d{1,5}))?/?)");
  std::vector<Server> servers;
  for (const std::string_view url : split(list, ",")) {
    std::string name;
    std::string ipv6;
    std::string digits;
    const bool has_form = RE2::FullMatch(trim(url), form, &name, &ipv6, &digits);
    const int port = digits.empty() ? kUsualPort : std::stoi(digits);
    if (!has_form || port == 0 || port > kLastPort) {
      // The text is not quoted, since it might hold a password.
      throw Error(ErrorKind::kUsage,
                  "a Metastore's address is thrift://host:9083, or several of those with commas "
                  "between; `auto` takes it from hive-site.xml");
    }
    servers.push_back({name + ipv6, port});
  }
  return servers;
}

Address written_address(std::string_view text) {
  const std::size_t option = text.find(kPrincipalOption);
  const bool has_option = option != std::string_view::npos;
  return {
      .servers = servers_in(text.substr(0, option)),
      .principal = std::string(has_option ? text.substr(option + kPrincipalOption.size()) : "")};
}

// Empty if there is none.
std::string hive_site_file() {
  for (const auto& [variable, below] : {std::pair{"HIVE_CONF_DIR", ""},
                                        {"HIVE_HOME", "/conf"},
                                        {"SPARK_CONF_DIR", ""},
                                        {"SPARK_HOME", "/conf"},
                                        {"HADOOP_CONF_DIR", ""}}) {
    const std::string folder = environment(variable);
    std::string file = folder + below + "/hive-site.xml";
    std::error_code ignored;
    if (!folder.empty() && std::filesystem::exists(file, ignored)) return file;
  }
  return "";
}

// Hive's durations, such as 600, 600s or 10min.
std::chrono::milliseconds hive_duration(const std::string& text, const std::string& file) {
  static const RE2 form(R"((?i)([1-9]\d{0,8})(?:(ms|msecs?)|(m|min\w*)|(h|hours?)|s|sec\w*|))");
  std::int64_t count = 0;
  std::string milliseconds;
  std::string minutes;
  std::string hours;
  if (!RE2::FullMatch(text, form, &count, &milliseconds, &minutes, &hours)) {
    throw Error(ErrorKind::kUsage,
                fmt::format("'{}' gives the Metastore's timeout as '{}'; write it like 600s",
                            visible(file), visible(text, 60)));
  }
  if (!milliseconds.empty()) return std::chrono::milliseconds(count);
  if (!minutes.empty()) return std::chrono::minutes(count);
  if (!hours.empty()) return std::chrono::hours(count);
  return std::chrono::seconds(count);
}

}  // namespace

std::string Server::url() const {
  const bool is_ipv6 = host.find(':') != std::string::npos;
  return fmt::format("thrift://{}:{}", is_ipv6 ? '[' + host + ']' : host, port);
}

void check_address(const std::string& text) {
  if (text != kAuto) written_address(text);
}

Address resolve_address(const std::string& text) {
  const std::string file = hive_site_file();
  const auto site = remote::settings_in(file);
  const auto setting = [&](const char* key) { return site(fmt::format("hive.metastore.{}", key)); };
  if (text == kAuto && setting("uris").empty()) {
    throw Error(
        ErrorKind::kUsage,
        fmt::format("the Metastore's address is `auto`, but {}; set HIVE_CONF_DIR to the "
                    "folder of your cluster's hive-site.xml, or write thrift://host:9083",
                    file.empty() ? "there is no hive-site.xml"
                                 : fmt::format("'{}' lacks hive.metastore.uris", visible(file))));
  }
  if (equals_ignoring_case(setting("use.SSL"), "true")) {
    throw Error(ErrorKind::kUsage,
                fmt::format("'{}' sets hive.metastore.use.SSL, and cleave cannot reach a Metastore "
                            "over TLS; leave out target.metastore, and run hive.sql instead",
                            visible(file)));
  }
  Address address = written_address(text == kAuto ? setting("uris") : text);
  if (address.principal.empty() && equals_ignoring_case(setting("sasl.enabled"), "true")) {
    address.principal = setting("kerberos.principal");
    if (address.principal.empty()) {
      throw Error(ErrorKind::kUsage, fmt::format("'{}' sets hive.metastore.sasl.enabled, but lacks "
                                                 "hive.metastore.kerberos.principal",
                                                 visible(file)));
    }
  }
  if (const std::string timeout = setting("client.socket.timeout"); !timeout.empty())
    address.timeout = hive_duration(timeout, file);
  return address;
}

}  // namespace cleave::metastore
