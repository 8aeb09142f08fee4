#include <gtest/gtest.h>

#include <cstdlib>

#include "io/remote/store.h"
#include "io/remote/xml.h"

namespace cleave::remote {
namespace {

// Only spells the request; nothing is sent.
std::string address_in(const char* region, std::string_view url) {
  for (const char* name : {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_PROFILE"})
    unsetenv(name);
  for (const char* name : {"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"}) {
    setenv(name, "/dev/null", 1);
  }
  setenv("AWS_REGION", region, 1);
  return s3_store(Url(url))->request_for("a b+c").url;
}

TEST(S3, ReadsEntitiesInAReplyAsUtf8) {
  EXPECT_EQ(xml_text("<Key>a&amp;&#233;&#x6797;</Key>", "Key"), "a&é林");
}

TEST(S3, FindsAmazonsHostForTheRegion) {
  EXPECT_EQ(address_in("eu-west-1", "s3://lake"),
            "https://lake.s3.eu-west-1.amazonaws.com/a%20b%2Bc");
  EXPECT_EQ(address_in("cn-north-1", "s3://my.lake"),
            "https://s3.cn-north-1.amazonaws.com.cn/my.lake/a%20b%2Bc");
}

}  // namespace
}  // namespace cleave::remote
