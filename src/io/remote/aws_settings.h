#pragma once

#include <string>

namespace cleave::remote {

struct AwsSettings {
  std::string endpoint;  ///< Empty for Amazon's own.
  std::string region;
  std::string key;  ///< Empty for anonymous requests.
  std::string secret;
  std::string token;
};

/// From the `AWS_` variables, and what those leave open from the profile in `~/.aws`. It asks no
/// server and runs no program, so it throws a usage error for a named profile without keys.
AwsSettings aws_settings();

}  // namespace cleave::remote
