#pragma once

#include <string>

#include "io/remote/aws/config.h"

namespace cleave::remote {

/// Where a bucket is: at Amazon or at another endpoint, and in the host name or in the path.
class BucketAddress {
 public:
  BucketAddress(const AwsConfig& config, std::string bucket);

  /// Without a slash at its end.
  [[nodiscard]] std::string url(const std::string& region) const;

 private:
  std::string bucket_;
  std::string endpoint_;
  std::string amazon_service_;  ///< What comes before the region in Amazon's host name.
  bool is_virtual_hosted_ = false;
};

}  // namespace cleave::remote
