#include "io/remote/connection.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <thread>

#include "core/environment.h"
#include "core/strings.h"
#include "io/kerberos.h"
#include "io/url.h"

namespace cleave::remote {

using Clock = std::chrono::steady_clock;

struct Connection::State {
  template <auto release>
  struct Release {
    void operator()(auto* pointer) const { release(pointer); }
  };

  ~State() { curl_multi_remove_handle(multi.get(), easy.get()); }

  void set(CURLoption option, auto value) const { curl_easy_setopt(easy.get(), option, value); }

  Request request;
  Reply reply;
  std::uint64_t sent = 0;
  Clock::time_point last_activity;
  std::chrono::seconds idle_timeout{};
  std::unique_ptr<curl_slist, Release<curl_slist_free_all>> headers;
  std::unique_ptr<CURLM, Release<curl_multi_cleanup>> multi{curl_multi_init()};
  std::unique_ptr<CURL, Release<curl_easy_cleanup>> easy{curl_easy_init()};
};

namespace {

using State = Connection::State;

constexpr auto kCancelCheck = std::chrono::milliseconds(50);
constexpr auto kFirstPause = std::chrono::milliseconds(250);
constexpr std::chrono::seconds kLongestPause{30};
constexpr long kDefaultIdleSeconds = 30;
constexpr long kMostIdleSeconds = 86'400;
constexpr long kReceiveBytes = 512 << 10;
constexpr long kMostRedirects = 10;

std::size_t on_body(char* bytes, std::size_t /*one*/, std::size_t count, State* state) {
  state->last_activity = Clock::now();
  if (state->reply.body.size() + count > state->request.most_bytes) return 0;
  state->reply.body.append(bytes, count);
  return count;
}

std::size_t on_header(char* bytes, std::size_t /*one*/, std::size_t count, State* state) {
  state->last_activity = Clock::now();
  std::string_view line(bytes, count);
  line = line.substr(0, line.find_first_of("\r\n"));
  if (line.starts_with("HTTP/")) state->reply.headers.clear();  // Drop those of a redirect.
  if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
    state->reply.headers[lower_case(line.substr(0, colon))] = trim(line.substr(colon + 1));
  }
  return count;
}

std::size_t read_payload(char* out, std::size_t /*one*/, std::size_t room, State* state) {
  state->last_activity = Clock::now();
  const Payload& payload = state->request.payload;
  const std::size_t wanted = std::min<std::uint64_t>(room, payload.size - state->sent);
  if (wanted == 0) return 0;
  const ssize_t count =
      payload.file < 0
          ? static_cast<ssize_t>(payload.text.copy(out, wanted, state->sent))
          : ::pread(payload.file, out, wanted, static_cast<off_t>(payload.offset + state->sent));
  if (count <= 0) return CURL_READFUNC_ABORT;
  state->sent += count;
  return count;
}

int rewind_payload(State* state, curl_off_t offset, int /*from_start*/) {
  state->sent = offset;
  return CURL_SEEKFUNC_OK;
}

void set_method(State& state) {
  const Request& request = state.request;
  if (request.method == "HEAD") {
    state.set(CURLOPT_NOBODY, 1L);
    state.set(CURLOPT_FILETIME, 1L);
  } else if (request.method == "LIST") {
    state.set(CURLOPT_DIRLISTONLY, 1L);
  } else if (request.method != "GET") {
    state.set(CURLOPT_UPLOAD, 1L);
    state.set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    state.set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request.payload.size));
    state.set(CURLOPT_READFUNCTION, read_payload);
    state.set(CURLOPT_READDATA, &state);
    state.set(CURLOPT_SEEKFUNCTION, rewind_payload);
    state.set(CURLOPT_SEEKDATA, &state);
  }
  if (!request.range.empty()) state.set(CURLOPT_RANGE, request.range.c_str());
}

void set_security(const State& state) {
  const Request& request = state.request;
  if (!request.user.empty()) state.set(CURLOPT_USERNAME, request.user.c_str());
  if (!request.password.empty()) state.set(CURLOPT_PASSWORD, request.password.c_str());
  if (request.reads_netrc) state.set(CURLOPT_NETRC, long{CURL_NETRC_OPTIONAL});
  if (request.uses_kerberos) {
    state.set(CURLOPT_HTTPAUTH, CURLAUTH_NEGOTIATE);
    state.set(CURLOPT_USERPWD, ":");  // libcurl tries no log-in without a user, even an empty one.
  }
  if (!request.s3_region.empty()) {
    state.set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", request.s3_region).c_str());
  }
  if (const std::string bundle = request.ca_file.empty() ? ca_bundle() : request.ca_file;
      !bundle.empty()) {
    state.set(CURLOPT_CAINFO, bundle.c_str());
  }
  if (request.follows_redirects) {
    state.set(CURLOPT_FOLLOWLOCATION, 1L);
    state.set(CURLOPT_MAXREDIRS, kMostRedirects);
    state.set(CURLOPT_REDIR_PROTOCOLS_STR,
              request.url.starts_with("https:") ? "https" : "http,https");
  }
  if (!request.url.starts_with("sftp:")) return;
  const std::string folder = environment("HOME") + "/.ssh/";
  state.set(CURLOPT_SSH_KNOWNHOSTS, (folder + "known_hosts").c_str());
  for (const char* name : {"id_rsa", "id_ecdsa", "id_ed25519"}) {  // The last one found counts.
    const std::string key = folder + name;
    if (::access(key.c_str(), R_OK) == 0) state.set(CURLOPT_SSH_PRIVATE_KEYFILE, key.c_str());
  }
}

Reply::Fault fault_of(CURLcode code) {
  switch (code) {
    case CURLE_OK:
      return Reply::kNone;
    case CURLE_COULDNT_CONNECT:
    case CURLE_COULDNT_RESOLVE_HOST:
      return Reply::kUnreachable;
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_WEIRD_SERVER_REPLY:
      return Reply::kBroken;
    case CURLE_REMOTE_FILE_NOT_FOUND:
    case CURLE_REMOTE_ACCESS_DENIED:
    case CURLE_FTP_COULDNT_RETR_FILE:
    case CURLE_SSH:
      return Reply::kNoSuchPath;
    case CURLE_WRITE_ERROR:
      return Reply::kTooLong;
    default:
      return Reply::kOther;
  }
}

// Uses libcurl's short messages, since its detailed ones may quote the URL.
std::string describe(CURLcode code, const Request& request) {
  if (code == CURLE_WRITE_ERROR) {
    return fmt::format("the reply is larger than {} MiB", request.most_bytes >> 20);
  }
  if (code != CURLE_PEER_FAILED_VERIFICATION) return lower_case(curl_easy_strerror(code));
  return request.url.starts_with("sftp:")
             ? "the server's key is not the one in ~/.ssh/known_hosts; connect once with ssh"
             : "the server's certificate is not trusted; SSL_CERT_FILE names other authorities";
}

void finish_reply(State& state, CURLcode code) {
  Reply& reply = state.reply;
  reply.fault = fault_of(code);
  if (code != CURLE_OK) reply.fault_text = describe(code, state.request);
  if (state.request.uses_kerberos && (code == CURLE_AUTH_ERROR || reply.status == 401)) {
    std::string cause = kerberos::why_no_ticket_for("HTTP", Url(state.request.url).host);
    if (!cause.empty()) reply.kerberos_fault = std::move(cause);
  }
  curl_off_t length = -1;
  curl_off_t modified = -1;
  curl_easy_getinfo(state.easy.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
  curl_easy_getinfo(state.easy.get(), CURLINFO_FILETIME_T, &modified);
  if (length >= 0) reply.length = length;
  reply.modified = modified;
}

}  // namespace

// Prefers the system's CA bundle. The one that curl was built with may be outdated or absent.
std::string ca_bundle() {
  if (std::string given = environment("SSL_CERT_FILE"); !given.empty()) return given;
  for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (::access(file, R_OK) == 0) return file;
  }
  return {};
}

std::string Reply::cause() const {
  if (fault != kNone && status < 300) return fault_text;
  return fmt::format("status {}{}", status,
                     status / 100 == 3 ? ", a redirect; give the final URL" : "");
}

std::string Reply::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::optional<std::chrono::seconds> Reply::retry_after() const {
  const std::string text = header("retry-after");
  std::uint32_t seconds = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), seconds).ec != std::errc()) return {};
  return std::chrono::seconds(seconds);
}

Connection::Connection() : state_(std::make_unique<State>()) {
  if (!state_->multi || !state_->easy) throw Error(ErrorKind::kIo, "cannot start libcurl");
  const long seconds = std::strtol(environment("CLEAVE_REMOTE_TIMEOUT").c_str(), nullptr, 10);
  state_->idle_timeout =
      std::chrono::seconds(seconds > 0 ? std::min(seconds, kMostIdleSeconds) : kDefaultIdleSeconds);
}

Connection::~Connection() = default;

void Connection::start(const Request& request) {
  State& state = *state_;
  curl_multi_remove_handle(state.multi.get(), state.easy.get());
  curl_easy_reset(state.easy.get());
  state.request = request;
  state.reply = {};
  state.sent = 0;
  state.last_activity = Clock::now();
  state.headers.reset(curl_slist_append(nullptr, "Expect:"));
  for (const std::string& header : request.headers) {
    if (header.find_first_of("\r\n") != std::string::npos) {
      throw Error(ErrorKind::kUsage, fmt::format("the value for HTTP header {} holds a line break",
                                                 visible(header.substr(0, header.find(':')))));
    }
    curl_slist_append(state.headers.get(), header.c_str());
  }
  state.set(CURLOPT_URL, request.url.c_str());
  state.set(CURLOPT_PROTOCOLS_STR, "http,https,ftp,sftp");
  state.set(CURLOPT_HTTPHEADER, state.headers.get());
  state.set(CURLOPT_USERAGENT, "cleave/" CLEAVE_VERSION);
  state.set(CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout.count()));
  state.set(CURLOPT_SERVER_RESPONSE_TIMEOUT, static_cast<long>(state.idle_timeout.count()));
  state.set(CURLOPT_NOSIGNAL, 1L);
  state.set(CURLOPT_BUFFERSIZE, kReceiveBytes);
  state.set(CURLOPT_WRITEFUNCTION, on_body);
  state.set(CURLOPT_WRITEDATA, &state);
  state.set(CURLOPT_HEADERFUNCTION, on_header);
  state.set(CURLOPT_HEADERDATA, &state);
  set_method(state);
  set_security(state);
  curl_multi_add_handle(state.multi.get(), state.easy.get());
}

bool Connection::advance(const Control* control) {
  if (control != nullptr) control->throw_if_cancelled();
  State& state = *state_;
  int count = 0;
  curl_multi_poll(state.multi.get(), nullptr, 0, kCancelCheck.count(), nullptr);
  curl_multi_perform(state.multi.get(), &count);
  if (is_http_url(state.request.url)) {
    curl_easy_getinfo(state.easy.get(), CURLINFO_RESPONSE_CODE, &state.reply.status);
  }
  if (const CURLMsg* done = curl_multi_info_read(state.multi.get(), &count)) {
    finish_reply(state, done->data.result);
  } else if (state.request.timeout.count() == 0 &&
             Clock::now() - state.last_activity > state.idle_timeout) {
    finish_reply(state, CURLE_OPERATION_TIMEDOUT);
  } else {
    return true;
  }
  curl_multi_remove_handle(state.multi.get(), state.easy.get());
  return false;
}

Reply& Connection::reply() { return state_->reply; }

Reply Connection::perform(const Request& request, const Control* control) {
  start(request);
  if (!request.range.empty()) state_->reply.body.reserve(request.most_bytes);
  while (advance(control)) {
  }
  return std::move(state_->reply);
}

void back_off(unsigned made, const Control* control, std::optional<std::chrono::seconds> asked) {
  const std::chrono::milliseconds least =
      std::min(asked.value_or(std::chrono::seconds(0)), kLongestPause);
  for (auto left = std::max<std::chrono::milliseconds>(kFirstPause * made * made, least);
       left.count() > 0; left -= kCancelCheck) {
    if (control != nullptr) control->throw_if_cancelled();
    std::this_thread::sleep_for(kCancelCheck);
  }
}

}  // namespace cleave::remote
