#include "io/metastore/session.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/socket.h>
#include <thrift/TApplicationException.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <algorithm>
#include <climits>

#include "core/environment.h"
#include "core/strings.h"
#include "io/kerberos.h"
#include "io/local/login_name.h"
#include "io/metastore/sasl.h"

namespace cleave::metastore {
namespace {

namespace thrift = apache::thrift;

constexpr std::chrono::milliseconds kConnectTimeout = std::chrono::seconds(10);
constexpr std::chrono::milliseconds kGreetingTimeout = std::chrono::seconds(60);
constexpr std::chrono::milliseconds kCancelPeriod{50};
constexpr int kLongestThriftText = 64 << 20;
constexpr std::uint32_t kThriftBufferSize = 64 << 10;

void set_timeout(thrift::transport::TSocket& socket, std::chrono::milliseconds timeout) {
  const auto count = static_cast<int>(std::min<std::int64_t>(timeout.count(), INT_MAX));
  socket.setRecvTimeout(count);
  socket.setSendTimeout(count);
}

}  // namespace

Session::Session(Address address, const Control* control)
    : address_(std::move(address)), control_(control) {
  // Thrift would also print each failure that it throws.
  static const bool is_quiet = (thrift::GlobalOutput.setOutputFunction([](const char*) {}), true);
  static_cast<void>(is_quiet);
  std::vector<std::string> failures;
  for (const Server& server : address_.servers) {
    try {
      open(server);
      return;
    } catch (const thrift::TException& failure) {
      if (control_ != nullptr) control_->throw_if_cancelled();
      const bool may_want_kerberos = socket_->isOpen() && address_.principal.empty();
      failures.push_back(fmt::format(
          "{} ({}{})", url_, explain(failure),
          may_want_kerberos
              ? "; if it needs Kerberos, set HIVE_CONF_DIR to the folder of its hive-site.xml"
              : ""));
    }
  }
  throw Error(ErrorKind::kIo,
              fmt::format("cannot reach the Metastore at {}", fmt::join(failures, " or ")));
}

void Session::open(const Server& server) {
  canceller_.reset();
  url_ = server.url();
  const auto limits = std::make_shared<thrift::TConfiguration>(INT_MAX);
  socket_ = std::make_shared<thrift::transport::TSocket>(server.host, server.port, limits);
  socket_->setConnTimeout(static_cast<int>(kConnectTimeout.count()));
  socket_->setKeepAlive(true);
  set_timeout(*socket_, std::min(address_.timeout, kGreetingTimeout));
  socket_->open();
  if (control_ != nullptr) {
    canceller_.emplace(kCancelPeriod, [control = control_, descriptor = socket_->getSocketFD()] {
      if (control->cancelled) shutdown(descriptor, SHUT_RDWR);
    });
  }
  const bool uses_kerberos = !address_.principal.empty();
  const std::shared_ptr<TTransport> transport =
      uses_kerberos ? log_in(socket_, address_.principal, server.host)
                    : std::make_shared<thrift::transport::TBufferedTransport>(
                          socket_, kThriftBufferSize, limits);
  protocol_ = std::make_unique<thrift::protocol::TBinaryProtocol>(
      transport, kLongestThriftText, /*container_limit=*/0, /*strict_read=*/true,
      /*strict_write=*/true);
  if (uses_kerberos) {
    const std::string principal = kerberos::client_principal();
    user_ = principal.substr(0, principal.find_first_of("/@"));
  } else {
    // The server makes folders as this user. Its reply also shows that it is a Metastore.
    user_ = environment("HADOOP_USER_NAME", login_name().c_str());
    exchange("set_ugi", Value::of_struct({{1, Value::of_text(user_)}, {2, Value::of_texts({})}}));
  }
  set_timeout(*socket_, address_.timeout);
}

Value Session::call(const char* method, const Value& arguments) {
  try {
    return exchange(method, arguments);
  } catch (const thrift::TException& failure) {
    if (control_ != nullptr) control_->throw_if_cancelled();
    throw Error(ErrorKind::kIo, fmt::format("the Metastore at {} failed in {}: {}", url_, method,
                                            explain(failure)));
  }
}

Value Session::exchange(const char* method, const Value& arguments) {
  protocol_->writeMessageBegin(method, thrift::protocol::T_CALL, 0);
  arguments.write(*protocol_);
  protocol_->getTransport()->flush();
  std::string name;
  thrift::protocol::TMessageType kind{};
  std::int32_t sequence = 0;
  protocol_->readMessageBegin(name, kind, sequence);
  Value reply = Value::read(*protocol_, TType::T_STRUCT);
  if (kind != thrift::protocol::T_REPLY) throw thrift::TApplicationException(reply[1].text());
  return reply;
}

std::string Session::explain(const thrift::TException& failure) const {
  using thrift::transport::TTransportException;
  if (dynamic_cast<const thrift::protocol::TProtocolException*>(&failure) != nullptr)
    return "its reply is not in Thrift's binary protocol";
  if (const auto* lost = dynamic_cast<const TTransportException*>(&failure)) {
    if (lost->getType() == TTransportException::END_OF_FILE) return "it closed the connection";
    if (lost->getType() == TTransportException::TIMED_OUT && socket_->isOpen())
      return "it did not answer in time, which hive.metastore.client.socket.timeout sets";
  }
  return visible(failure.what(), 500);
}

}  // namespace cleave::metastore
