// The delegation tokens of this process. A token lets its holder use HDFS as the user who fetched
// it, so it is as secret as a password.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/url.h"

namespace cleave::remote {

/// The tokens that this process was given for the cluster at `url`, as values for WebHDFS's
/// `delegation` parameter. They come from `accept_hadoop_tokens`, and then from the file in
/// HADOOP_TOKEN_FILE_LOCATION. `cluster` is the name that `share_hadoop_token` was called with.
std::vector<std::string> given_hadoop_tokens(const Url& url, const std::string& cluster);

/// Makes `token` the one that `shared_hadoop_tokens` holds for `cluster`.
void share_hadoop_token(const std::string& cluster, const std::string& token);

/// The tokens in use here, for a driver to send along with its tasks. Empty if there are none.
std::string shared_hadoop_tokens();

/// Takes the result of `shared_hadoop_tokens`, or Hadoop's `Credentials` as they are stored.
void accept_hadoop_tokens(std::string_view stored);

}  // namespace cleave::remote
