#include "io/remote/hdfs_login.h"

#include <fmt/format.h>

#include <array>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>

#include "core/environment.h"
#include "core/strings.h"
#include "io/kerberos.h"
#include "io/local/login_name.h"
#include "io/remote/hadoop_settings.h"
#include "io/remote/hadoop_tokens.h"

namespace cleave::remote {

/// What a log-in gave. A server that issues no tokens still sets a cookie.
struct HdfsLogin::Proof {
  bool operator==(const Proof&) const = default;

  std::string token;
  std::string cookie;
};

struct HdfsLogin::Session {
  std::mutex mutex;
  Proof proof;
  /// Set if this process fetched the proof, and so can fetch another.
  std::optional<std::chrono::steady_clock::time_point> fetched_at;
  std::set<std::string> refused_tokens;
};

namespace {

constexpr long kUnauthorized = 401;
/// A token lasts a day. One that is no older than this leaves executors most of that day.
constexpr std::chrono::hours kTokenAge{1};

// Some Kerberized clusters take a user's name at their HTTP port, and never ask for a ticket.
std::string user_for(const Url& url, const std::string& principal) {
  const std::string named = url.user.empty() ? environment("HADOOP_USER_NAME") : url.user;
  if (!named.empty() || url.scheme != "hdfs" || !url.query.empty()) return named;
  if (principal.empty() || !hadoop_uses_kerberos()) return login_name();
  return principal.substr(0, principal.find_first_of("/@"));
}

// A program may log in as someone else between two calls, so the identity is part of the key.
std::shared_ptr<HdfsLogin::Session> session_of(const std::string& cluster,
                                               const std::string& principal) {
  static std::mutex mutex;
  static std::map<std::array<std::string, 3>, std::shared_ptr<HdfsLogin::Session>> sessions;
  const std::scoped_lock lock(mutex);
  auto& session = sessions[{cluster, principal, environment("HADOOP_TOKEN_FILE_LOCATION")}];
  if (!session) session = std::make_shared<HdfsLogin::Session>();
  return session;
}

// Name nodes, data nodes and HttpFS each wrap InvalidToken in an exception of their own.
bool asks_for_login(const Reply& reply) {
  return reply.status == kUnauthorized ||
         (reply.status == 403 && reply.body.find("InvalidToken") != std::string::npos);
}

Reply failed_login(std::string cause) {
  return {.fault_text = std::move(cause), .status = kUnauthorized};
}

}  // namespace

HdfsLogin::HdfsLogin(Url url, std::string name_node)
    : url_(std::move(url)),
      name_node_(std::move(name_node)),
      query_(url_.query.empty() ? "" : '&' + url_.query) {
  const std::string principal = kerberos::client_principal();
  const std::string user = user_for(url_, principal);
  if (!user.empty()) user_name_ = "&user.name=" + percent_encoded(user);
  session_ = session_of(name_node_ + query_, principal);
}

Reply HdfsLogin::call(const Request& request, const Send& send) {
  // A data node's URL holds what the name node put there.
  if (!request.url.starts_with(name_node_ + '/')) return send(request);
  Session& session = *session_;
  std::unique_lock lock(session.mutex);
  if (session.fetched_at && std::chrono::steady_clock::now() - *session.fetched_at > kTokenAge) {
    session.fetched_at = std::chrono::steady_clock::now();
    fetch_proof(send);  // If this fails, the old one still serves.
  }
  for (bool has_fetched = false;;) {
    const Proof proof = session.proof;
    if (!proof.token.empty()) share_hadoop_token(name_node_ + query_, proof.token);
    lock.unlock();
    const Reply reply = send(with(proof, request));
    if (!asks_for_login(reply)) return reply;
    if (query_.find("&delegation=") != std::string::npos) {
      return failed_login("the server refuses the delegation token in the URL");
    }
    if (has_fetched) return failed_login("the server refuses what it gave at the Kerberos log-in");
    lock.lock();
    if (session.proof != proof) continue;  // Another thread has logged in meanwhile.
    if (!proof.token.empty()) session.refused_tokens.insert(proof.token);
    session.proof = {};
    session.fetched_at.reset();
    for (const std::string& token : given_hadoop_tokens(url_, name_node_ + query_)) {
      if (session.proof.token.empty() && !session.refused_tokens.contains(token)) {
        session.proof.token = token;
      }
    }
    if (!session.proof.token.empty()) continue;
    if (Reply fetched = fetch_proof(send); !fetched.ok()) return fetched;
    has_fetched = true;
  }
}

// With Kerberos the name is left out: the server would refuse one that differs from the ticket's.
Request HdfsLogin::with(const Proof& proof, Request request) const {
  if (!proof.cookie.empty()) request.headers.push_back("Cookie: " + proof.cookie);
  if (!proof.token.empty()) request.url += "&delegation=" + percent_encoded(proof.token);
  request.url += proof == Proof() ? user_name_ + query_ : query_;
  return request;
}

Reply HdfsLogin::fetch_proof(const Send& send) {
  kerberos::keep_ticket_renewed();
  const Reply reply = send(
      {.url = name_node_ + "/webhdfs/v1/?op=GETDELEGATIONTOKEN" + query_, .uses_kerberos = true});
  if (reply.kerberos_fault || reply.status == kUnauthorized) {
    return failed_login(fmt::format(
        "{}{}",
        session_->refused_tokens.empty() ? "" : "the delegation token is no longer valid, and ",
        reply.kerberos_fault.value_or(
            fmt::format("the server refuses the Kerberos ticket of {}; check this machine's clock",
                        visible(kerberos::client_principal())))));
  }
  if (!reply.ok()) return reply;
  const auto answer = nlohmann::json::parse(reply.body, nullptr, /*allow_exceptions=*/false);
  const nlohmann::json::json_pointer token("/Token/urlString");
  const std::string cookie = reply.header("set-cookie");
  session_->proof = answer.contains(token) && answer.at(token).is_string()
                        ? Proof{.token = answer.at(token)}
                        : Proof{.cookie = cookie.substr(0, cookie.find(';'))};
  session_->fetched_at = std::chrono::steady_clock::now();
  return reply;
}

}  // namespace cleave::remote
