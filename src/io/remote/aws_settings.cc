#include "io/remote/aws_settings.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <fstream>
#include <map>

#include "core/environment.h"
#include "core/error.h"
#include "core/strings.h"

namespace cleave::remote {
namespace {

using Profile = std::map<std::string, std::string>;

std::string first_set(std::initializer_list<const char*> names, std::string otherwise) {
  for (const char* name : names) {
    if (std::string value = environment(name); !value.empty()) return value;
  }
  return otherwise;
}

// Indented keys belong to a single service, and are left out unless the whole section is indented.
void read_profile(const std::string& path, const std::string& name, Profile& profile) {
  static const RE2 heading(R"(\[\s*(?:profile\s+)?(.*?)\s*\])", RE2::Latin1);
  static const RE2 pair(R"((\s*)(\w+)\s*=\s*(\S*))", RE2::Latin1);
  std::ifstream file(path);
  std::string section;
  bool is_nested = false;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    std::string_view start = trim(line);
    if (RE2::Consume(&start, heading, &section)) is_nested = false;
    start = line;
    std::string indent;
    std::string key;
    std::string value;
    if (section != name || !RE2::Consume(&start, pair, &indent, &key, &value)) continue;
    if (is_nested && !indent.empty()) continue;
    is_nested = value.empty();
    profile[lower_case(key)] = value;
  }
}

}  // namespace

AwsSettings aws_settings() {
  const std::string folder = environment("HOME") + "/.aws/";
  const std::string name = environment("AWS_PROFILE", "default");
  Profile profile;
  read_profile(first_set({"AWS_CONFIG_FILE"}, folder + "config"), name, profile);
  read_profile(first_set({"AWS_SHARED_CREDENTIALS_FILE"}, folder + "credentials"), name, profile);

  AwsSettings settings{
      .endpoint = first_set({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}, profile["endpoint_url"]),
      .region = first_set({"AWS_REGION", "AWS_DEFAULT_REGION"}, profile["region"]),
      .key = environment("AWS_ACCESS_KEY_ID"),
      .secret = environment("AWS_SECRET_ACCESS_KEY"),
      .token = environment("AWS_SESSION_TOKEN")};
  if (settings.region.empty()) settings.region = "us-east-1";
  if (!settings.key.empty()) return settings;
  // In a profile with a role, the keys serve only to assume that role.
  if (!profile.contains("role_arn")) {
    settings.key = profile["aws_access_key_id"];
    settings.secret = profile["aws_secret_access_key"];
    settings.token = profile["aws_session_token"];
  }
  if (!settings.key.empty() || name == "default") return settings;
  throw Error(ErrorKind::kUsage,
              fmt::format("the AWS profile '{}' has no keys of its own in ~/.aws; for a role or "
                          "SSO, first run: eval \"$(aws configure export-credentials --format "
                          "env)\"",
                          visible(name)));
}

}  // namespace cleave::remote
