#include "io/url.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <memory>

#include "core/error.h"
#include "core/strings.h"

namespace cleave {

std::string scheme_of(std::string_view location) {
  const std::size_t end = location.find("://");
  if (end == std::string_view::npos || !is_letter(location.front())) return "";
  const std::string_view scheme = location.substr(0, end);
  const auto fits = [](char c) { return is_alnum(c) || c == '+' || c == '-'; };
  return std::ranges::all_of(scheme, fits) ? lower_case(scheme) : "";
}

bool is_http_url(std::string_view location) {
  const std::string scheme = scheme_of(location);
  return scheme == "http" || scheme == "https";
}

bool is_remote(std::string_view location) {
  const std::string scheme = scheme_of(location);
  return !scheme.empty() && scheme != "file";
}

std::string without_file_scheme(const std::string& location) {
  if (scheme_of(location) != "file") return location;
  std::string_view path = std::string_view(location).substr(std::string_view("file://").size());
  if (path.starts_with("localhost/")) path.remove_prefix(path.find('/'));
  if (!path.starts_with('/') || path.find("%00") != std::string_view::npos) {
    throw Error(ErrorKind::kUsage,
                "a file:// URL names an absolute path, as in file:///data/a.csv");
  }
  return percent_decoded(path);
}

std::string shown_location(const std::string& location) {
  if (!is_remote(location)) return location;
  const Url url(location);
  return url.origin() + '/' + url.path;
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    if (is_alnum(c) || c == '-' || c == '.' || c == '_' || c == '~' ||
        kept.find(c) != std::string_view::npos) {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

std::string percent_decoded(std::string_view text) {
  if (text.empty()) return "";  // libcurl takes a length of zero for a C string.
  int size = 0;
  const std::unique_ptr<char, void (*)(void*)> decoded(
      curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size), curl_free);
  if (!decoded) throw std::bad_alloc();
  return {decoded.get(), static_cast<std::size_t>(size)};
}

Url::Url(std::string_view text) : scheme(scheme_of(text)) {
  const std::string_view end = is_http_url(text) ? R"((?:/([^?#]*))?(?:\?([^#]*))?(?:#.*)?)"
                                                 : R"((?:/(.*?))?(?:\?([\w.-]+=.*))?)";
  const RE2 pattern(
      fmt::format(
          R"([^:]+://(?:([^:/?#]*)(?::([^/?#]*))?@)?([\w.-]*|\[[\w:.]+\])(?::(\d{{1,5}}))?{})",
          end),
      RE2::Latin1);
  if (!RE2::FullMatch(text, pattern, &user, &password, &host, &port, &path, &query) ||
      (host.empty() && scheme != "hdfs")) {
    throw Error(ErrorKind::kUsage,
                fmt::format("the {0}:// URL is malformed; write {0}://host/path, and spell / ? # "
                            "in a password as %2F %3F %23",
                            scheme));
  }
  user = percent_decoded(user);
  password = percent_decoded(password);
}

std::string Url::origin() const { return scheme + "://" + host + (port.empty() ? "" : ":") + port; }

}  // namespace cleave
