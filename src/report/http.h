#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/control.h"
#include "io/url.h"

namespace cleave {

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers;  ///< `Name: value`
  std::string body;
  std::chrono::milliseconds timeout{10'000};  ///< For each attempt.
  unsigned attempts = 3;  ///< Tries again if it cannot connect, or after status 429 or 5xx.
  const Control* control = nullptr;

  /// For a service that reports in a 2xx body that it is busy. Returns how long to wait, if it is.
  std::function<std::optional<std::chrono::seconds>(const std::string&)> retry_after_in_body;
};

/// The body of a 2xx reply, of at most 16 MiB. Otherwise throws an I/O error that names the host
/// but no more of the URL, since its user, path and query may be secret. Follows no redirect.
std::string http_call(const HttpRequest& request);

/// `https://host:port` of a URL, for messages.
std::string url_origin(const std::string& url);

}  // namespace cleave
