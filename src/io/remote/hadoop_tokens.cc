#include "io/remote/hadoop_tokens.h"

#include <fmt/format.h>
#include <netdb.h>
#include <simdutf.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iterator>
#include <map>
#include <mutex>

#include "core/environment.h"
#include "core/error.h"
#include "core/strings.h"

namespace cleave::remote {
namespace {

constexpr std::string_view kTokenFileMagic = "HDTS";

struct HadoopToken {
  std::string identifier;
  std::string password;
  std::string kind;
  std::string service;  ///< `host:port`, or `ha-hdfs:` and a name service.
};

using TokensByAlias = std::map<std::string, HadoopToken>;

/// Reads the two encodings that Hadoop stores tokens in: `Writable` and Protocol Buffers.
class TokenReader {
 public:
  explicit TokenReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) throw Error(ErrorKind::kUsage, "Hadoop's tokens are cut short");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  std::uint8_t byte() { return take(1)[0]; }

  /// A first byte from 0x8f down to 0x88 says that one to eight bytes follow, the highest first.
  std::uint64_t writable_number() {
    const std::uint8_t first = byte();
    if (first < 0x80) return first;
    std::uint64_t number = 0;
    for (const char next : take(0x90U - first))
      number = number << 8 | static_cast<std::uint8_t>(next);
    return number;
  }

  std::string writable_text() { return std::string(take(writable_number())); }

  HadoopToken writable_token() {
    return {writable_text(), writable_text(), writable_text(), writable_text()};
  }

  std::string_view delimited() {
    std::uint64_t size = 0;
    for (unsigned shift = 0;; shift += 7) {
      const std::uint8_t next = byte();
      size |= std::uint64_t{next & 0x7fU} << (shift % 64);
      if (next < 0x80) return take(size);
    }
  }

  /// The fields of a message by number. All those in `CredentialsProto` are bytes or messages.
  std::multimap<int, std::string> fields() {
    std::multimap<int, std::string> found;
    while (!rest_.empty()) {
      const int number = byte() >> 3;
      found.emplace(number, delimited());
    }
    return found;
  }

 private:
  std::string_view rest_;
};

TokensByAlias protobuf_tokens(std::string_view credentials) {
  const auto field = [](std::string_view message, int number) {
    const auto fields = TokenReader(message).fields();
    return fields.contains(number) ? fields.find(number)->second : "";
  };
  TokensByAlias tokens;
  for (const auto& [number, entry] : TokenReader(credentials).fields()) {
    if (number != 1) continue;  // A secret key.
    const std::string token = field(entry, 2);
    tokens[field(entry, 1)] = {field(token, 1), field(token, 2), field(token, 3), field(token, 4)};
  }
  return tokens;
}

TokensByAlias parse_tokens(std::string_view stored) {
  TokenReader reader(stored);
  const std::uint8_t version = reader.take(4) == kTokenFileMagic ? reader.byte() : UINT8_MAX;
  if (version == 1) return protobuf_tokens(reader.delimited());
  if (version != 0) throw Error(ErrorKind::kUsage, "these are not Hadoop's tokens");
  TokensByAlias tokens;
  for (std::uint64_t left = reader.writable_number(); left > 0; --left) {
    const std::string alias = reader.writable_text();
    tokens[alias] = reader.writable_token();
  }
  return tokens;
}

// The file is read each time, since its owner may put new tokens in it.
TokensByAlias tokens_in_file() {
  const std::string path = environment("HADOOP_TOKEN_FILE_LOCATION");
  if (path.empty()) return {};
  std::ifstream file(path, std::ios::binary);
  try {
    return parse_tokens(file.peek() == EOF ? "" : std::string(std::istreambuf_iterator(file), {}));
  } catch (const Error&) {
    throw Error(ErrorKind::kUsage,
                fmt::format("HADOOP_TOKEN_FILE_LOCATION names {}, which is not a file of Hadoop's "
                            "tokens that can be read",
                            visible(path)));
  }
}

std::string writable_number(std::size_t number) {
  if (number < 0x80) return {static_cast<char>(number)};
  std::string bytes;
  for (; number > 0; number >>= 8) bytes.insert(0, 1, static_cast<char>(number));
  return static_cast<char>(0x90 - bytes.size()) + bytes;
}

std::string writable_text(const std::string& text) { return writable_number(text.size()) + text; }

std::string url_string(const HadoopToken& token) {
  const std::string bytes = writable_text(token.identifier) + writable_text(token.password) +
                            writable_text(token.kind) + writable_text(token.service);
  std::string text(simdutf::base64_length_from_binary(bytes.size()), '\0');
  text.resize(
      simdutf::binary_to_base64(bytes.data(), bytes.size(), text.data(), simdutf::base64_url));
  return text;
}

// Hadoop names a token's server by its IP address unless it is told otherwise.
bool is_address_of(const std::string& address, const std::string& host) {
  if (equals_ignoring_case(address, host)) return true;
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, nullptr, &found) != 0) return false;
  bool is_found = false;
  for (const addrinfo* at = found; at != nullptr && !is_found; at = at->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    getnameinfo(at->ai_addr, at->ai_addrlen, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
    is_found = address == text.data();
  }
  freeaddrinfo(found);
  return is_found;
}

// The port is not compared, since a token for a name node's RPC port serves at its HTTP port too.
bool is_token_for(const HadoopToken& token, const Url& url) {
  if (token.kind != "HDFS_DELEGATION_TOKEN" && !token.kind.ends_with("WEBHDFS delegation")) {
    return false;
  }
  const std::size_t colon = token.service.rfind(':');
  const std::string start = token.service.substr(0, colon);
  if (start == "ha-hdfs" || start == "ha-webhdfs" || start == "ha-swebhdfs") {
    return token.service.substr(colon + 1) == url.host;
  }
  return is_address_of(start, url.host);
}

struct ProcessTokens {
  std::mutex mutex;
  TokensByAlias accepted;
  std::map<std::string, std::string> shared;  ///< Each cluster's token, as a `Writable`.
};

ProcessTokens& process_tokens() {
  static ProcessTokens tokens;
  return tokens;
}

}  // namespace

std::vector<std::string> given_hadoop_tokens(const Url& url, const std::string& cluster) {
  std::unique_lock lock(process_tokens().mutex);
  const TokensByAlias accepted = process_tokens().accepted;
  lock.unlock();
  std::vector<std::string> found;
  if (accepted.contains(cluster)) found.push_back(url_string(accepted.at(cluster)));
  for (const TokensByAlias& tokens : {accepted, tokens_in_file()}) {
    for (const auto& [alias, token] : tokens) {
      if (!is_http_url(alias) && is_token_for(token, url)) found.push_back(url_string(token));
    }
  }
  return found;
}

void share_hadoop_token(const std::string& cluster, const std::string& token) {
  std::string bytes(token.size(), '\0');
  const simdutf::result decoded =
      simdutf::base64_to_binary(token.data(), token.size(), bytes.data(), simdutf::base64_url);
  if (decoded.error != simdutf::SUCCESS) return;
  bytes.resize(decoded.count);
  const std::scoped_lock lock(process_tokens().mutex);
  process_tokens().shared[cluster] = bytes;
}

std::string shared_hadoop_tokens() {
  const std::scoped_lock lock(process_tokens().mutex);
  const auto& shared = process_tokens().shared;
  if (shared.empty()) return "";
  std::string stored = std::string(kTokenFileMagic) + '\0' + writable_number(shared.size());
  for (const auto& [cluster, token] : shared) stored += writable_text(cluster) + token;
  return stored + writable_number(0);  // No secret keys follow.
}

void accept_hadoop_tokens(std::string_view stored) {
  if (stored.empty()) return;
  TokensByAlias tokens = parse_tokens(stored);
  const std::scoped_lock lock(process_tokens().mutex);
  tokens.merge(process_tokens().accepted);
  process_tokens().accepted = std::move(tokens);
}

}  // namespace cleave::remote
