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

/// Reads the `AWS_` variables, and then the profile in `~/.aws` for whatever they do not set. It
/// calls no server and runs no program, so a named profile without keys is a usage error.
AwsSettings aws_settings();

}  // namespace cleave::remote
