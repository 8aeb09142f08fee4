#pragma once

#include <string>
#include <string_view>

namespace cleave {

/// What stands before `://`, in lower case. Empty for a path.
std::string scheme_of(std::string_view location);

/// Whether `location` is a URL other than `file://`.
bool is_remote(std::string_view location);

/// The path that a `file://` URL names. Any other location comes back as it is.
std::string without_file_scheme(const std::string& location);

/// `location` without the parts of a URL that may be secret: its user, password and query.
std::string shown_location(const std::string& location);

/// Spells all but letters, digits, `-._~` and the characters of `kept` as `%XX`.
std::string percent_encoded(std::string_view text, std::string_view kept = "");

/// A plus sign is itself.
std::string percent_decoded(std::string_view text);

struct Url {
  /// Throws a usage error that quotes no more than the scheme. Outside HTTP, `?` is a wildcard
  /// unless `name=` follows it.
  explicit Url(std::string_view text);

  /// `scheme://host:port`
  [[nodiscard]] std::string origin() const;

  std::string scheme;  ///< In lower case.
  std::string user;    ///< Decoded, as is the password.
  std::string password;
  std::string host;
  std::string port;
  std::string path;  ///< As spelled, without the slash that ends the host.
  std::string query;
};

}  // namespace cleave
