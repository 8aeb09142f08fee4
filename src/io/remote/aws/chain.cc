// `fetch_aws_keys` of credentials.h, on the AWS SDK's providers.
//
// The SDK's own chain goes on to the next provider when one fails, so an expired SSO session would
// act as the machine's role. Here the settings choose one source, whose failure is an error.
#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProvider.h>
#include <aws/core/auth/GeneralHTTPCredentialsProvider.h>
#include <aws/core/auth/SSOCredentialsProvider.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/config/ConfigAndCredentialsCacheManager.h>
#include <aws/sts/STSClient.h>
#include <aws/sts/model/AssumeRoleRequest.h>
#include <aws/sts/model/AssumeRoleWithWebIdentityRequest.h>
#include <fmt/format.h>

#include <cstdlib>
#include <fstream>

#include "core/environment.h"
#include "core/error.h"
#include "core/strings.h"
#include "io/remote/aws/credentials.h"
#include "io/remote/connection.h"

namespace cleave::remote {
namespace {

constexpr int kLongestRoleChain = 10;  // Profiles can form a cycle.
constexpr long kAwsTimeoutMilliseconds = 10'000;
constexpr long kAwsRetries = 3;

// The providers that are used here go through libcurl, and need none of the SDK's threads.
void start_aws_sdk() {
  static std::once_flag once;
  std::call_once(once, [] {
    Aws::SDKOptions options;
    options.ioOptions.clientBootstrap_create_fn = [] { return nullptr; };
    options.ioOptions.tlsConnectionOptions_create_fn = [] { return nullptr; };
    Aws::InitAPI(options);
  });
  Aws::Config::ReloadCachedConfigFile();
}

Aws::Client::ClientConfiguration client_settings(const AwsConfig& config,
                                                 const std::string& service) {
  start_aws_sdk();
  Aws::Client::ClientConfiguration settings(
      Aws::Client::ClientConfigurationInitValues{.shouldDisableIMDS = true});
  settings.profileName = config.profile();
  settings.region = config.region();
  settings.endpointOverride = config.endpoint(service);
  settings.caFile = config.setting("ca_bundle").empty() ? ca_bundle() : config.setting("ca_bundle");
  settings.allowSystemProxy = true;
  settings.connectTimeoutMs = settings.requestTimeoutMs = kAwsTimeoutMilliseconds;
  settings.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(kAwsRetries);
  return settings;
}

ExpiringKeys from_sdk(const Aws::Auth::AWSCredentials& given) {
  return {{given.GetAWSAccessKeyId(), given.GetAWSSecretKey(), given.GetSessionToken()},
          given.GetExpiration().UnderlyingTimestamp()};
}

[[noreturn]] void refuse_profile(const AwsConfig& config, std::string_view why,
                                 ErrorKind kind = ErrorKind::kUsage) {
  throw Error(kind, fmt::format("the AWS profile '{}' {}", visible(config.profile()), why));
}

AwsKeys keys_in_variables() {
  return {environment("AWS_ACCESS_KEY_ID"), environment("AWS_SECRET_ACCESS_KEY"),
          environment("AWS_SESSION_TOKEN")};
}

/// The role of the container, or else that of the EC2 instance. No keys if there is neither.
ExpiringKeys keys_of_machine() {
  const std::string relative = environment("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
  const std::string full = environment("AWS_CONTAINER_CREDENTIALS_FULL_URI");
  if (!relative.empty() || !full.empty()) {
    start_aws_sdk();
    Aws::Auth::GeneralHTTPCredentialsProvider container(
        relative, full, environment("AWS_CONTAINER_AUTHORIZATION_TOKEN"),
        environment("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"));
    ExpiringKeys got =
        container.IsValid() ? from_sdk(container.GetAWSCredentials()) : ExpiringKeys();
    if (!got.keys.id.empty()) return got;
    throw Error(ErrorKind::kIo, "the address in AWS_CONTAINER_CREDENTIALS_*_URI gives no keys");
  }
  if (equals_ignoring_case(environment("AWS_EC2_METADATA_DISABLED"), "true")) return {};
  start_aws_sdk();
  // Outside EC2 nothing answers, and a public bucket should not wait long for that.
  Aws::Client::ClientConfiguration::CredentialProviderConfiguration once{};
  once.imdsConfig.imdsRetryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(0);
  return from_sdk(Aws::Auth::InstanceProfileCredentialsProvider(once).GetAWSCredentials());
}

// The role is set up in `profile`, and STS in `config`, the profile in use. Only an error's code is
// shown, since its message may quote a token.
template <typename Request, typename Call>
ExpiringKeys keys_from_sts(const AwsConfig& config, const AwsConfig& profile, const AwsKeys& source,
                           const std::string& role, Request request, const Call& call) {
  const std::string session = profile.setting("role_session_name");
  request.SetRoleArn(role);
  request.SetRoleSessionName(session.empty() ? "cleave" : session);
  if (const std::string seconds = profile.value("duration_seconds"); !seconds.empty()) {
    request.SetDurationSeconds(static_cast<int>(std::strtol(seconds.c_str(), nullptr, 10)));
  }
  const Aws::Client::ClientConfiguration settings = client_settings(config, "sts");
  const Aws::STS::STSClient client(
      Aws::Auth::AWSCredentials(source.id, source.secret, source.token), settings);
  const auto outcome = call(client, request);
  const auto& got = outcome.GetResult().GetCredentials();
  if (outcome.IsSuccess() && !got.GetAccessKeyId().empty()) {
    return {{got.GetAccessKeyId(), got.GetSecretAccessKey(), got.GetSessionToken()},
            got.GetExpiration().UnderlyingTimestamp()};
  }
  const std::string& code = outcome.GetError().GetExceptionName();
  throw Error(ErrorKind::kIo, fmt::format("cannot assume the AWS role {}: {}", visible(role),
                                          code.empty() ? "STS cannot be reached, or gives no keys"
                                                       : "STS says " + visible(code, 60)));
}

ExpiringKeys keys_by_web_identity(const AwsConfig& config, const AwsConfig& profile,
                                  const std::string& role, const std::string& file) {
  std::string token;
  if (!(std::ifstream(file) >> token)) {
    throw Error(ErrorKind::kIo,
                fmt::format("cannot read AWS's web identity token in {}", visible(file)));
  }
  start_aws_sdk();
  return keys_from_sts(
      config, profile, {}, role,
      Aws::STS::Model::AssumeRoleWithWebIdentityRequest().WithWebIdentityToken(token),
      [](const auto& client, const auto& request) {
        return client.AssumeRoleWithWebIdentity(request);
      });
}

/// The sources in a profile other than a role. No keys if it has none of them.
ExpiringKeys own_keys_of(const AwsConfig& profile) {
  if (!(profile.value("sso_account_id") + profile.value("sso_role_name")).empty()) {
    const auto settings =
        std::make_shared<Aws::Client::ClientConfiguration>(client_settings(profile, "sso"));
    ExpiringKeys got = from_sdk(
        Aws::Auth::SSOCredentialsProvider(profile.profile(), settings).GetAWSCredentials());
    if (!got.keys.id.empty()) return got;
    refuse_profile(profile, "gets no keys through SSO; run aws sso login", ErrorKind::kIo);
  }
  const std::string command = profile.value("credential_process");
  if (AwsKeys keys = profile.keys(); !keys.id.empty() || command.empty()) return {std::move(keys)};
  start_aws_sdk();
  // The program must not eat our input. The comment drops the `2>&1` that the SDK appends, which
  // would mix the program's warnings into its JSON.
  ExpiringKeys got = from_sdk(Aws::Auth::GetCredentialsFromProcess(command + " </dev/null #"));
  if (!got.keys.id.empty()) return got;
  refuse_profile(profile, "has a credential_process that gives no keys", ErrorKind::kIo);
}

ExpiringKeys keys_of_role(const AwsConfig& config, const AwsConfig& profile, int depth = 0) {
  const std::string role = profile.value("role_arn");
  if (const std::string file = profile.value("web_identity_token_file"); !file.empty()) {
    return keys_by_web_identity(config, profile, role, file);
  }
  if (!profile.value("mfa_serial").empty()) {
    refuse_profile(profile,
                   "needs an MFA code; first run: eval \"$(aws configure export-credentials "
                   "--format env)\"");
  }
  if (depth == kLongestRoleChain) refuse_profile(profile, "is its own source_profile");
  AwsKeys source;
  if (const std::string name = profile.value("source_profile"); !name.empty()) {
    const AwsConfig other = profile.with_profile(name);
    const bool is_role = !other.value("role_arn").empty() && other.keys().id.empty();
    source = (is_role ? keys_of_role(config, other, depth + 1) : own_keys_of(other)).keys;
  } else if (const std::string kind = profile.value("credential_source"); !kind.empty()) {
    source = kind == "Environment" ? keys_in_variables() : keys_of_machine().keys;
  }
  if (source.id.empty()) {
    refuse_profile(profile, "has a role, but no source_profile or credential_source with keys");
  }
  start_aws_sdk();
  Aws::STS::Model::AssumeRoleRequest request;
  if (!profile.value("external_id").empty()) request.SetExternalId(profile.value("external_id"));
  return keys_from_sts(
      config, profile, source, role, request,
      [](const auto& client, const auto& sent) { return client.AssumeRole(sent); });
}

}  // namespace

ExpiringKeys fetch_aws_keys(const AwsConfig& config) {
  // A role whose source is the variables would otherwise never be assumed.
  const bool has_role = !config.value("role_arn").empty();
  const bool needs_variables = has_role && config.value("credential_source") == "Environment";
  if (AwsKeys keys = keys_in_variables(); !keys.id.empty() && !needs_variables) return {keys};
  if (has_role) return keys_of_role(config, config);
  const std::string role = environment("AWS_ROLE_ARN");
  const std::string file = environment("AWS_WEB_IDENTITY_TOKEN_FILE");
  if (!role.empty() && !file.empty()) return keys_by_web_identity(config, config, role, file);
  if (ExpiringKeys own = own_keys_of(config); !own.keys.id.empty()) return own;
  ExpiringKeys machine = config.value("login_session").empty() ? keys_of_machine() : ExpiringKeys();
  if (!machine.keys.id.empty()) return machine;
  if (config.profile() == "default" && config.value("login_session").empty()) return {};
  refuse_profile(config,
                 "gives no keys that cleave can use; first run: eval \"$(aws configure "
                 "export-credentials --format env)\"");
}

}  // namespace cleave::remote
