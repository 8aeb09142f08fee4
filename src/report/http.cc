#include "report/http.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <memory>
#include <thread>

#include "core/error.h"
#include "core/strings.h"

namespace cleave {
namespace {

constexpr std::size_t kMostReplyBytes = 16 << 20;
constexpr auto kFirstPause = std::chrono::milliseconds(250);

template <auto release>
struct CurlRelease {
  void operator()(auto* pointer) const { release(pointer); }
};

struct Reply {
  CURLcode code = CURLE_OK;
  long status = 0;
  std::string body;

  // After a timeout the receiver may have acted already, so that is not tried again.
  [[nodiscard]] bool is_worth_retrying() const {
    return code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST ||
           (code == CURLE_OK && (status == 429 || status >= 500));
  }

  // libcurl's longer messages may quote the URL.
  [[nodiscard]] std::string cause() const {
    if (code == CURLE_WRITE_ERROR) return "the reply is larger than 16 MiB";
    if (code != CURLE_OK) return lower_case(curl_easy_strerror(code));
    const bool redirects = status / 100 == 3;
    return fmt::format("status {}{}", status, redirects ? ", a redirect; give the final URL" : "");
  }
};

std::size_t keep_reply(char* bytes, std::size_t /*one*/, std::size_t count, void* reply) {
  std::string& body = static_cast<Reply*>(reply)->body;
  if (body.size() + count > kMostReplyBytes) return 0;
  body.append(bytes, count);
  return count;
}

int is_cancelled(void* control, curl_off_t /*to_get*/, curl_off_t /*got*/, curl_off_t /*to_send*/,
                 curl_off_t /*sent*/) {
  return control != nullptr && static_cast<const Control*>(control)->cancelled ? 1 : 0;
}

Reply attempt(const HttpRequest& request) {
  const std::unique_ptr<CURL, CurlRelease<curl_easy_cleanup>> handle(curl_easy_init());
  if (!handle) return {.code = CURLE_FAILED_INIT};
  std::unique_ptr<curl_slist, CurlRelease<curl_slist_free_all>> headers(
      curl_slist_append(nullptr, "Expect:"));
  for (const std::string& header : request.headers)
    curl_slist_append(headers.get(), header.c_str());

  Reply reply;
  CURL* curl = handle.get();
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "cleave/" CLEAVE_VERSION);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout.count()));
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_reply);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_cancelled);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, request.control);
  if (request.method != "GET") {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE,
                     static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  }
  reply.code = curl_easy_perform(curl);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
  return reply;
}

}  // namespace

std::string http_call(const HttpRequest& request) {
  for (const std::string& header : request.headers) {
    if (header.find_first_of("\r\n") == std::string::npos) continue;
    throw Error(ErrorKind::kUsage, fmt::format("the value for HTTP header {} holds a line break",
                                               visible(header.substr(0, header.find(':')))));
  }
  Reply reply = attempt(request);
  for (unsigned made = 1; made < request.attempts && reply.is_worth_retrying(); ++made) {
    std::this_thread::sleep_for(kFirstPause * made * made);
    reply = attempt(request);
  }
  if (request.control != nullptr) request.control->throw_if_cancelled();
  if (reply.code == CURLE_OK && reply.status / 100 == 2) return std::move(reply.body);
  throw Error(ErrorKind::kIo, fmt::format("{} to {} failed: {}", request.method,
                                          url_origin(request.url), reply.cause()));
}

bool is_http_url(std::string_view text) {
  const std::string start = lower_case(text.substr(0, 8));
  return start.starts_with("http://") || start.starts_with("https://");
}

std::string url_origin(const std::string& url) {
  const std::unique_ptr<CURLU, CurlRelease<curl_url_cleanup>> parsed(curl_url());
  if (!is_http_url(url) || curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) {
    return "a malformed URL";
  }
  const auto part = [&](CURLUPart which, std::string_view prefix) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, 0);
    const std::unique_ptr<char, CurlRelease<curl_free>> owned(text);
    return text == nullptr ? "" : fmt::format("{}{}", prefix, visible(text));
  };
  return part(CURLUPART_SCHEME, "") + part(CURLUPART_HOST, "://") + part(CURLUPART_PORT, ":");
}

}  // namespace cleave
