#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace cleave::metastore {

struct Server {
  std::string host;
  int port = 0;

  [[nodiscard]] std::string url() const;
};

/// How to reach a Metastore.
struct Address {
  std::vector<Server> servers;  ///< In the order in which they are tried.
  std::string principal;  ///< Its Kerberos name, perhaps with `_HOST`. Empty without Kerberos.
  std::chrono::milliseconds timeout = std::chrono::minutes(10);  ///< For a reply, as in Hive.
};

/// Throws a usage error unless `text` is `auto`, or `thrift://host:port` once or more with commas
/// between, and perhaps `?principal=NAME` at the end. It reads no file.
void check_address(const std::string& text);

/// Completes such a text from `hive-site.xml`, if there is one.
Address resolve_address(const std::string& text);

}  // namespace cleave::metastore
