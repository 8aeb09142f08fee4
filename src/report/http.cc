#include "report/http.h"

#include <fmt/format.h>

#include "core/error.h"
#include "io/remote/connection.h"

namespace cleave {
namespace {

constexpr std::size_t kMostReplyBytes = 16 << 20;

// After a timeout the receiver may have acted already, so that is not tried again.
bool is_safe_to_repeat(const remote::Reply& reply) {
  return reply.fault == remote::Reply::kUnreachable ||
         (reply.fault == remote::Reply::kNone && reply.is_busy());
}

}  // namespace

std::string http_call(const HttpRequest& request) {
  remote::Reply reply{.fault = remote::Reply::kOther, .fault_text = "unsupported protocol"};
  std::optional<std::chrono::seconds> pause;
  for (unsigned made = 0; is_http_url(request.url) && made < request.attempts; ++made) {
    remote::back_off(made, request.control, pause);
    reply = remote::Connection().perform({.method = request.method,
                                          .url = request.url,
                                          .headers = request.headers,
                                          .payload = remote::Payload::of(request.body),
                                          .most_bytes = kMostReplyBytes,
                                          .timeout = request.timeout},
                                         request.control);
    pause = reply.ok() && request.retry_after_in_body ? request.retry_after_in_body(reply.body)
                                                      : std::nullopt;
    if (!pause && !is_safe_to_repeat(reply)) break;
    if (reply.retry_after()) pause = reply.retry_after();
  }
  if (reply.ok()) return std::move(reply.body);
  throw Error(ErrorKind::kIo, fmt::format("{} to {} failed: {}", request.method,
                                          url_origin(request.url), reply.cause()));
}

std::string url_origin(const std::string& url) {
  try {
    if (is_http_url(url)) return Url(url).origin();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): handled below.
  }
  return "a malformed URL";
}

}  // namespace cleave
