#pragma once

#include <thrift/transport/TSocket.h>

#include <memory>
#include <optional>
#include <string>

#include "core/control.h"
#include "core/ticker.h"
#include "io/metastore/address.h"
#include "io/metastore/thrift_value.h"

namespace cleave::metastore {

/// A connection to the first of an address's servers that answers. Methods throw I/O errors.
class Session {
 public:
  Session(Address address, const Control* control);

  /// Calls `method`, and returns Thrift's struct of results. Its field 0 is the return value, and
  /// any other field is an exception that the method declares.
  Value call(const char* method, const Value& arguments);

  /// The server in use.
  [[nodiscard]] const std::string& url() const { return url_; }

  /// Whom the server takes us for.
  [[nodiscard]] const std::string& user() const { return user_; }

 private:
  void open(const Server& server);
  Value exchange(const char* method, const Value& arguments);
  [[nodiscard]] std::string explain(const apache::thrift::TException& failure) const;

  Address address_;
  const Control* control_;
  std::string url_;
  std::string user_;
  std::shared_ptr<apache::thrift::transport::TSocket> socket_;
  std::unique_ptr<TProtocol> protocol_;
  std::optional<Ticker> canceller_;  ///< Uses the socket, so it must end first.
};

}  // namespace cleave::metastore
