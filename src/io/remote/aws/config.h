#pragma once

#include <memory>
#include <string>

struct aws_profile_collection;

namespace cleave::remote {

struct AwsKeys {
  bool operator==(const AwsKeys&) const = default;

  std::string id;  ///< Empty for anonymous requests.
  std::string secret;
  std::string token;
};

/// One profile of AWS's two shared files, as they were when it was made, under the `AWS_`
/// variables. The AWS runtime's parser reads them, since the C++ SDK's own flattens nested keys.
class AwsConfig {
 public:
  /// The profile that the variables name, or `default`. Throws a usage error if a file cannot be
  /// parsed or a named profile is missing: requests would go to another server than was meant.
  AwsConfig();
  explicit AwsConfig(std::string profile);

  /// Another profile in the same files.
  [[nodiscard]] AwsConfig with_profile(const std::string& name) const;

  [[nodiscard]] const std::string& profile() const { return profile_; }

  /// A key of the profile, or `nested` below that key. Empty if it is not set.
  [[nodiscard]] std::string value(const std::string& key, const char* nested = nullptr) const;

  /// The variable `AWS_` + `key` in capitals, or else that key of the profile.
  [[nodiscard]] std::string setting(const std::string& key) const;
  [[nodiscard]] bool is_on(const std::string& key) const;

  /// The keys that are written in the profile.
  [[nodiscard]] AwsKeys keys() const;

  [[nodiscard]] std::string region() const;

  /// The URL of a `service` such as `s3`, without a slash at its end. Empty for Amazon's own.
  [[nodiscard]] std::string endpoint(const std::string& service) const;

  /// Differs if the files or the variables do. It holds secrets.
  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }

 private:
  using File = std::shared_ptr<aws_profile_collection>;

  File read_file(const std::string& path, bool is_config);
  void require_profile() const;

  std::string fingerprint_;
  File config_;
  File credentials_;
  std::string profile_;
};

}  // namespace cleave::remote
