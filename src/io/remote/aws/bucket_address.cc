#include "io/remote/aws/bucket_address.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "core/error.h"
#include "core/strings.h"
#include "io/url.h"

namespace cleave::remote {
namespace {

// Most other servers have no host name for each bucket, so only these get one by default. They are
// Alibaba OSS and Tencent COS, which refuse a bucket in the path.
bool demands_virtual_hosts(const std::string& endpoint) {
  return RE2::PartialMatch(Url(endpoint).host, R"((?i)\.(aliyuncs|myqcloud)\.)");
}

}  // namespace

BucketAddress::BucketAddress(const AwsConfig& config, std::string bucket)
    : bucket_(std::move(bucket)),
      endpoint_(config.endpoint("s3")),
      amazon_service_(fmt::format("s3{}{}", config.is_on("use_fips_endpoint") ? "-fips" : "",
                                  config.is_on("use_dualstack_endpoint") ? ".dualstack" : "")) {
  const std::string style = config.value("s3", "addressing_style");
  if (style == "virtual" || style == "path") {
    is_virtual_hosted_ = style == "virtual";
  } else if (style.empty() || style == "auto") {
    // A certificate covers no bucket with a dot.
    is_virtual_hosted_ = RE2::FullMatch(bucket_, "[a-z0-9-]+") &&
                         (endpoint_.empty() || demands_virtual_hosts(endpoint_));
  } else {
    throw Error(
        ErrorKind::kUsage,
        fmt::format("addressing_style in the AWS profile '{}' must be auto, virtual or path",
                    visible(config.profile())));
  }
}

std::string BucketAddress::url(const std::string& region) const {
  std::string url = !endpoint_.empty()
                        ? endpoint_
                        : fmt::format("https://{}.{}.amazonaws.com{}", amazon_service_, region,
                                      region.starts_with("cn-") ? ".cn" : "");
  return is_virtual_hosted_ ? url.insert(url.find("//") + 2, bucket_ + '.') : url + '/' + bucket_;
}

}  // namespace cleave::remote
