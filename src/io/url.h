#pragma once

#include <string>
#include <string_view>

namespace cleave {

/// The part before `://`, in lower case. Empty for a path.
std::string scheme_of(std::string_view location);

bool is_http_url(std::string_view location);

/// Whether `location` is a URL other than `file://`.
bool is_remote(std::string_view location);

/// The path that a `file://` URL names. Any other location comes back as it is.
std::string without_file_scheme(const std::string& location);

/// `location` without the parts of a URL that may be secret: its user, password and query.
std::string shown_location(const std::string& location);

/// Escapes each byte as `%XX`, except letters, digits, `-._~` and the characters of `kept`.
std::string percent_encoded(std::string_view text, std::string_view kept = "");

/// Undoes `%XX`. A plus sign stays a plus sign.
std::string percent_decoded(std::string_view text);

struct Url {
  /// Throws a usage error that quotes only the scheme, since the rest may hold a password. Outside
  /// HTTP, `?` is a wildcard, and starts a query only if `name=` follows it.
  explicit Url(std::string_view text);

  /// `scheme://host:port`
  [[nodiscard]] std::string origin() const;

  std::string scheme;  ///< In lower case.
  std::string user;    ///< Decoded, as is the password.
  std::string password;
  std::string host;
  std::string port;
  std::string path;  ///< Not decoded, and without the leading slash.
  std::string query;
};

}  // namespace cleave
