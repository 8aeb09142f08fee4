#include "report/http.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/strings.h"
#include "io/remote/connection.h"
#include "io/url.h"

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
    remote::pause_after(made, request.control, pause);
    reply = remote::Connection().perform({.method = request.method,
                                          .url = request.url,
                                          .headers = request.headers,
                                          .payload = remote::Payload::of(request.body),
                                          .most_bytes = kMostReplyBytes,
                                          .timeout = request.timeout},
                                         request.control);
    pause =
        reply.ok() && request.pause_asked_by ? request.pause_asked_by(reply.body) : std::nullopt;
    if (!pause && !is_safe_to_repeat(reply)) break;
    if (reply.asked_pause()) pause = reply.asked_pause();
  }
  if (reply.ok()) return std::move(reply.body);
  throw Error(ErrorKind::kIo, fmt::format("{} to {} failed: {}", request.method,
                                          url_origin(request.url), reply.cause()));
}

bool is_http_url(std::string_view text) {
  const std::string start = lower_case(text.substr(0, 8));
  return start.starts_with("http://") || start.starts_with("https://");
}

std::string url_origin(const std::string& url) {
  try {
    if (is_http_url(url)) return Url(url).origin();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the answer below serves.
  }
  return "a malformed URL";
}

}  // namespace cleave
