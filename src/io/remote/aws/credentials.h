#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <utility>

#include "io/remote/aws/config.h"

namespace cleave::remote {

/// The keys that sign requests, replaced before they expire. Any thread may call.
class AwsCredentials {
 public:
  using Time = std::chrono::system_clock::time_point;

  /// Stores with the same settings share one object, so a role is assumed once for all of them.
  static std::shared_ptr<AwsCredentials> of(const AwsConfig& config);

  explicit AwsCredentials(AwsConfig config) : config_(std::move(config)) {}

  /// Throws if the source of keys that the settings name gives none.
  AwsKeys keys();

  /// Asks the source again, unless that has been done since it gave the `expired` keys.
  AwsKeys keys_after(const AwsKeys& expired);

 private:
  void refresh();

  std::mutex mutex_;
  AwsConfig config_;
  AwsKeys keys_;
  Time expiry_;
  Time next_refresh_;
};

struct ExpiringKeys {
  AwsKeys keys;
  AwsCredentials::Time expiry = AwsCredentials::Time::max();
};

/// Gets keys from the first source that is set up, in the order of AWS's credential chain.
ExpiringKeys fetch_aws_keys(const AwsConfig& config);

}  // namespace cleave::remote
