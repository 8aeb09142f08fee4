#include "io/remote/aws/config.h"

#include <aws/common/byte_buf.h>
#include <aws/common/string.h>
#include <aws/sdkutils/aws_profile.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <optional>

#include "core/environment.h"
#include "core/error.h"
#include "core/strings.h"
#include "io/url.h"

namespace cleave::remote {
namespace {

std::string in_capitals(std::string text) {
  for (char& c : text) c = is_letter(c) ? static_cast<char>(c & ~0x20) : c;
  return text;
}

auto aws_text(const std::string& text) {
  return std::unique_ptr<aws_string, decltype(&aws_string_destroy)>(
      aws_string_new_from_c_str(aws_default_allocator(), text.c_str()), aws_string_destroy);
}

const aws_profile* section_in(const aws_profile_collection* file, const std::string& name,
                              aws_profile_section_type type = AWS_PROFILE_SECTION_TYPE_PROFILE) {
  return aws_profile_collection_get_section(file, type, aws_text(name).get());
}

std::string value_in(const aws_profile* section, const std::string& key,
                     const char* nested = nullptr) {
  if (section == nullptr) return "";
  const aws_profile_property* property = aws_profile_get_property(section, aws_text(key).get());
  if (property == nullptr) {
    property = aws_profile_get_property(section, aws_text(in_capitals(key)).get());
  }
  if (property == nullptr) return "";
  const aws_string* value =
      nested == nullptr ? aws_profile_property_get_value(property)
                        : aws_profile_property_get_sub_property(property, aws_text(nested).get());
  return value == nullptr ? "" : aws_string_c_str(value);
}

// The `aws` command takes a section whose keys are all indented, which the parser here refuses.
std::string unindented_text(const std::string& path) {
  std::ifstream file(path);
  std::string text;
  std::optional<std::size_t> first_indent;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    const std::size_t indent = line.find_first_not_of(" \t\r");
    if (indent == std::string::npos || line[indent] == '#' || line[indent] == ';') continue;
    first_indent = first_indent.value_or(indent);
    text += line.substr(line[indent] == '[' ? indent : std::min(indent, *first_indent)) + '\n';
    if (line[indent] == '[') first_indent.reset();
  }
  return text;
}

}  // namespace

AwsConfig::AwsConfig()
    : AwsConfig(environment("AWS_PROFILE", environment("AWS_DEFAULT_PROFILE", "default").c_str())) {
}

AwsConfig::AwsConfig(std::string profile) : profile_(std::move(profile)) {
  const auto path = [](const char* variable, const char* name) {
    const std::string named = environment(variable, fmt::format("~/.aws/{}", name).c_str());
    return named.starts_with("~/") ? environment("HOME") + named.substr(1) : named;
  };
  config_ = read_file(path("AWS_CONFIG_FILE", "config"), true);
  credentials_ = read_file(path("AWS_SHARED_CREDENTIALS_FILE", "credentials"), false);
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (std::string_view(*variable).starts_with("AWS_")) (fingerprint_ += *variable) += '\0';
  }
  if (profile_ != "default") require_profile();
}

AwsConfig::File AwsConfig::read_file(const std::string& path, bool is_config) {
  const std::string text = unindented_text(path);
  fingerprint_ += path + '\0' + text + '\0';
  const aws_byte_buf buffer = aws_byte_buf_from_array(text.data(), text.size());
  aws_profile_collection* parsed = aws_profile_collection_new_from_buffer(
      aws_default_allocator(), &buffer, is_config ? AWS_PST_CONFIG : AWS_PST_CREDENTIALS);
  if (parsed != nullptr) return {parsed, aws_profile_collection_release};
  throw Error(ErrorKind::kUsage,
              fmt::format("{} has a line that is neither a [section] nor a key = value below one",
                          visible(path)),
              {.file = path});
}

void AwsConfig::require_profile() const {
  if (section_in(config_.get(), profile_) != nullptr) return;
  if (section_in(credentials_.get(), profile_) != nullptr) return;
  throw Error(ErrorKind::kUsage,
              fmt::format("the AWS profile '{}' is in neither ~/.aws/config nor ~/.aws/credentials",
                          visible(profile_)));
}

AwsConfig AwsConfig::with_profile(const std::string& name) const {
  AwsConfig other = *this;
  other.profile_ = name;
  other.require_profile();
  return other;
}

std::string AwsConfig::value(const std::string& key, const char* nested) const {
  const std::string found = value_in(section_in(credentials_.get(), profile_), key, nested);
  return found.empty() ? value_in(section_in(config_.get(), profile_), key, nested) : found;
}

std::string AwsConfig::setting(const std::string& key) const {
  return environment(("AWS_" + in_capitals(key)).c_str(), value(key).c_str());
}

bool AwsConfig::is_on(const std::string& key) const {
  return equals_ignoring_case(setting(key), "true");
}

AwsKeys AwsConfig::keys() const {
  for (const File& file : {credentials_, config_}) {
    const aws_profile* section = section_in(file.get(), profile_);
    AwsKeys keys{value_in(section, "aws_access_key_id"), value_in(section, "aws_secret_access_key"),
                 value_in(section, "aws_session_token")};
    if (!keys.id.empty()) return keys;
  }
  return {};
}

std::string AwsConfig::region() const {
  for (const std::string& region :
       {environment("AWS_REGION"), environment("AWS_DEFAULT_REGION"), value("region")}) {
    if (!region.empty()) return region;
  }
  return "us-east-1";
}

std::string AwsConfig::endpoint(const std::string& service) const {
  if (is_on("ignore_configured_endpoint_urls")) return "";
  const std::string name = value("services");
  const aws_profile* services = section_in(config_.get(), name, AWS_PROFILE_SECTION_TYPE_SERVICES);
  if (!name.empty() && services == nullptr) {
    throw Error(ErrorKind::kUsage,
                fmt::format("the AWS profile '{}' names [services {}], which ~/.aws/config lacks",
                            visible(profile_), visible(name)));
  }
  for (std::string url :
       {environment(("AWS_ENDPOINT_URL_" + in_capitals(service)).c_str()),
        environment("AWS_ENDPOINT_URL"), value_in(services, service, "endpoint_url"),
        value(service, "endpoint_url"), value("endpoint_url")}) {
    if (url.empty()) continue;
    if (!is_http_url(url)) {
      throw Error(ErrorKind::kUsage,
                  "AWS_ENDPOINT_URL, or endpoint_url in a profile, must start with http:// or "
                  "https://");
    }
    while (url.ends_with('/')) url.pop_back();
    return url;
  }
  return "";
}

}  // namespace cleave::remote
