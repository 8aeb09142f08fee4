#pragma once

#include <functional>
#include <memory>
#include <string>

#include "io/remote/connection.h"
#include "io/url.h"

namespace cleave::remote {

/// Tells WebHDFS who makes each request. That is a user's name until the server asks for Kerberos.
/// From then on it is a delegation token, which all stores of a cluster in this process share.
///
/// A token spares each request a handshake. It also spares the name node, which would otherwise
/// issue and keep a new token for each block that it sends us to a data node for.
class HdfsLogin {
 public:
  /// Sends a request to the active name node, or to where else its URL points.
  using Send = std::function<Reply(const Request&)>;

  /// `name_node` is the `http(s)://host:port` that requests are addressed to.
  HdfsLogin(Url url, std::string name_node);

  /// Sends `request` in the user's name, and logs in if the server asks for that. If the log-in
  /// fails, the reply has status 401 and the cause in `fault_text`. Any thread may call.
  Reply call(const Request& request, const Send& send);

  struct Session;

 private:
  struct Proof;

  [[nodiscard]] Request with(const Proof& proof, Request request) const;
  Reply fetch_proof(const Send& send);

  Url url_;
  std::string name_node_;
  std::string query_;      ///< The URL's own parameters, such as `doas`.
  std::string user_name_;  ///< As a parameter too.
  std::shared_ptr<Session> session_;
};

}  // namespace cleave::remote
