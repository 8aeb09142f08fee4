#include "io/remote/aws/credentials.h"

#include <algorithm>

#include "core/error.h"

namespace cleave::remote {
namespace {

constexpr std::chrono::minutes kRefreshMargin{5};
/// A machine's metadata service may have been silent only for a moment.
constexpr std::chrono::minutes kTimeWithoutKeys{10};

}  // namespace

std::shared_ptr<AwsCredentials> AwsCredentials::of(const AwsConfig& config) {
  static std::mutex mutex;
  static std::string fingerprint;
  static std::shared_ptr<AwsCredentials> latest;
  const std::scoped_lock lock(mutex);
  if (fingerprint != config.fingerprint()) latest = std::make_shared<AwsCredentials>(config);
  fingerprint = config.fingerprint();
  return latest;
}

AwsKeys AwsCredentials::keys() {
  const std::scoped_lock lock(mutex_);
  if (Time::clock::now() >= next_refresh_) refresh();
  return keys_;
}

AwsKeys AwsCredentials::keys_after(const AwsKeys& expired) {
  const std::scoped_lock lock(mutex_);
  if (keys_ != expired) return keys_;
  config_ = AwsConfig(config_.profile());  // Some tools write new keys into the files.
  expiry_ = {};
  refresh();
  return keys_;
}

void AwsCredentials::refresh() {
  try {
    const auto [keys, expiry] = fetch_aws_keys(config_);
    if (keys.id.empty() && !keys_.id.empty()) {
      throw Error(ErrorKind::kIo, "the AWS credentials have expired, and there are no new ones");
    }
    keys_ = keys;
    expiry_ = keys.id.empty() ? Time::clock::now() + kTimeWithoutKeys : expiry;
  } catch (const Error&) {
    if (keys_.id.empty() || Time::clock::now() >= expiry_) throw;  // Else the old ones still serve.
  }
  const Time::duration left = expiry_ - Time::clock::now();
  next_refresh_ = expiry_ - std::min<Time::duration>(kRefreshMargin, left / 2);
}

}  // namespace cleave::remote
